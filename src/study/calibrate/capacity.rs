//! How many nodes there are and what each can hold, from what ran side by side.

use super::daemons::Probe;
use super::draft::{Basis, Draft};
use super::launch::Launch;
use super::quantile;
use super::runs::{MAP, Run, attempts, size};
use crate::conf::properties::catalogue::NODE_VCORES;
use crate::hadoop::Submission;
use crate::units::{Bytes, SimTime};
use crate::workload::estimate::cluster::Shown;
use crate::workload::estimate::loads::Loads;
use crate::workload::history::{Attempt, TaskKind};

/// Hadoop's default, which a job's configuration shows whenever its client was not told better.
const USUAL_CORES: f64 = 8.0;
pub(super) const COMMON_CORES: [f64; 11] = [1.0, 2.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0, 48.0, 64.0];
/// Cores are saturated if the tasks compute this share of the time. The daemons have the rest, and counters overshoot.
const SATURATED: (f64, f64) = (0.75, 1.15);
/// Bytes a second. One old disk that many tasks share delivers more.
pub(super) const SLOWEST_DISKS: f64 = 25e6;

/// What the runs show of a node's hardware.
#[derive(Clone, Copy)]
pub(super) struct Node {
    /// The cores to start from, and the fewest that are possible.
    pub cores: f64,
    pub fewest_cores: f64,
    pub cores_are_configured: bool,
    /// Whether the maps waited for those cores.
    pub is_saturated: bool,
    /// The memory that the tasks left free.
    pub free_memory: f64,
}

/// Every attempt weighs what `weight` gives it, from its start until its end or the moment given.
pub(super) fn peak_load(
    runs: &[Run],
    probe: &Probe,
    weight: impl Fn(&Submission, TaskKind, &Attempt) -> Option<(f64, Option<SimTime>)>,
) -> f64 {
    let mut loads = Loads::default();
    for (run, job) in runs.iter().zip(&probe.jobs) {
        for (kind, attempt) in attempts(&run.record) {
            if let (Some(host), Some(start), Some((weight, until))) =
                (&attempt.host, attempt.start, weight(job, kind, attempt))
                && let Some(until) = until.or(attempt.finish)
            {
                loads.add(host, start, until, weight);
            }
        }
    }
    loads.peak()
}

pub(super) fn describe(runs: &[Run], probe: &Probe, shown: &Shown, draft: &mut Draft) {
    if runs.iter().any(|run| attempts(&run.record).any(|(_, attempt)| attempt.host.is_some())) {
        let evidence = "the hosts that the files name, which leaves out any that stayed idle";
        draft.set("cluster.nodes", probe.nodes(), Basis::Measured, evidence);
    } else {
        draft.set("cluster.nodes", probe.nodes(), Basis::Assumed, "no attempt names its host");
    }
    if probe.has_containers() {
        draft.set("cluster.memory", memory(probe, shown), shown.memory.basis, &shown.memory.evidence);
    } else {
        draft.set_found("cluster.map_slots", &shown.slots[0]);
        draft.set_found("cluster.reduce_slots", &shown.slots[1]);
    }
}

fn memory(probe: &Probe, shown: &Shown) -> Bytes {
    Bytes::mib(if probe.has_containers() { shown.memory.value.min(1 << 30) } else { 16 * 1024 })
}

pub(super) fn node(runs: &[Run], probe: &Probe, shown: &Shown, launch: Launch) -> Node {
    let memory = memory(probe, shown).0 as f64;
    let used = peak_load(runs, probe, |job, _, attempt| {
        Some((size(attempt.counters.memory.or(Some(job.conf.map.heap))), None))
    });
    // An attempt with no CPU counter is taken to compute all the time.
    let busy = peak_load(runs, probe, |_, _, attempt| {
        let share = attempt.counters.cpu.zip(attempt.duration()).map(|(cpu, length)| cpu.0 as f64 / length.0 as f64);
        Some((share.unwrap_or(1.0).min(1.0), None))
    });
    // Tasks do not compute evenly, so their means may add up to a little more than there is.
    let fewest_cores = (busy - 0.25).ceil().clamp(1.0, 10_000.0);
    let vcores = shown.daemons.value(&NODE_VCORES).flatten().map(f64::from).filter(|_| probe.has_containers());
    let vcores = vcores.filter(|&vcores| (fewest_cores..=10_000.0).contains(&vcores));
    // Where the scheduler does not count them, a node may offer any number of vcores.
    let saturated = saturated_cores(runs, probe, launch).filter(|_| !(probe.cluster.count_vcores && vcores.is_some()));
    let cores = saturated.or(vcores).unwrap_or(USUAL_CORES.max(fewest_cores));
    Node {
        cores,
        fewest_cores: fewest_cores.min(cores),
        cores_are_configured: vcores == Some(cores) && (cores != USUAL_CORES || probe.cluster.count_vcores),
        is_saturated: saturated.is_some(),
        free_memory: (memory - used).max(memory / 10.0),
    }
}

/// The cores that the maps of a full node waited for. Slow disks would give the same times, and other predictions. So
/// it takes maps that outnumber a common number of cores, keep just those busy, and move too little to wait for a disk.
fn saturated_cores(runs: &[Run], probe: &Probe, launch: Launch) -> Option<f64> {
    let at_once = peak_load(runs, probe, |_, kind, _| (kind == TaskKind::Map).then_some((1.0, None)));
    let maps = || runs.iter().flat_map(|run| &run.tasks[MAP]).filter(|task| task.work > 0.0);
    let busy = at_once * quantile(maps().filter_map(|task| Some((task.cpu? + launch.computing) / task.work)), 0.5)?;
    let moved = maps().map(|task| {
        let counters = &task.counters;
        let written = size(counters.local_written.or(counters.map_output)) + size(counters.hdfs_written);
        (size(counters.hdfs_read) + written) / task.work
    });
    let spares_disks = at_once * quantile(moved, 0.5)? < SLOWEST_DISKS;
    let fits = |&cores: &f64| cores < at_once && (SATURATED.0 * cores..=SATURATED.1 * cores).contains(&busy);
    COMMON_CORES.into_iter().find(fits).filter(|_| spares_disks)
}
