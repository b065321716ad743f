//! The keys that ask "what if the cores or disks were faster" in one setting, which holds for every job.

use super::Scenario;
use super::form::{Choice, Number, Speed};
use super::key::keys;
use super::record::Record;
use super::section::{Given, Section};
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, NodeGroup};
use crate::units::{Rate, SimTime};
use crate::workload::Job;

type Result<T> = std::result::Result<T, InputError>;

/// A disk's speed and its seek time.
type Disk = (Rate, SimTime);

const FACTOR: Number = Number(1e-3, 1e3);
const DISK_TYPES: &[(&str, Disk)] = &[
    ("hdd", (Rate(180e6), SimTime::millis(8))),
    ("ssd", (Rate(500e6), SimTime::micros(100))),
    ("nvme", (Rate(2e9), SimTime::micros(20))),
];
/// The highest speed that a key takes.
const FASTEST: f64 = 1e18;

keys! {
    KEYS {
        /// Makes cores this many times as fast, for every job. A group's multiplies the cluster's.
        CORE_SPEEDUP: Number = "core_speedup", FACTOR, default 1.0, needs [RealTasks];
        /// The same for disks: their speed and their seeks.
        DISK_SPEEDUP: Number = "disk_speedup", FACTOR, default 1.0, needs [ModelledTasks, RealTasks];
        /// Sets `disk_speed` and `disk_seek`: 180 MB/s and 8 ms, 500 MB/s and 0.1 ms, or 2 GB/s and 0.02 ms.
        DISK_TYPE: Choice<'static, Disk> = "disk_type", Choice(DISK_TYPES), needs [ModelledTasks, RealTasks];
    }
}

/// How many times as fast as their keys say a node's cores and disks are.
#[derive(Clone, Copy)]
pub(super) struct Speedups {
    cores: f64,
    disks: f64,
}

impl Speedups {
    pub(super) fn of_cluster(cluster: &Section) -> Result<Self> {
        Ok(Self { cores: cluster.read(&CORE_SPEEDUP)?, disks: cluster.read(&DISK_SPEEDUP)? })
    }

    pub(super) fn within(self, group: &Section) -> Result<Self> {
        let own = |key| group.read_optional(key).map(|factor| factor.unwrap_or(1.0));
        Ok(Self { cores: self.cores * own(&CORE_SPEEDUP)?, disks: self.disks * own(&DISK_SPEEDUP)? })
    }

    pub(super) fn applied_to(self, node: NodeGroup) -> NodeGroup {
        NodeGroup {
            core_speed: Rate((node.core_speed.0 * self.cores).min(FASTEST)),
            core_speedup: self.cores,
            disk_speed: Rate((node.disk_speed.0 * self.disks).min(FASTEST)),
            disk_seek: node.disk_seek.scale(1.0 / self.disks),
            ..node
        }
    }
}

/// Lets `disk_type` stand for the two keys of a disk. Call it before reading those.
pub(super) fn offer_disk_type(section: &Section) -> Result<()> {
    let Some(Given { value: (speed, seek), source }) = section.read_shorthand(&DISK_TYPE)? else { return Ok(()) };
    // A calibration may have found disks that are faster than the type, which is then no upgrade.
    let own = section.peek("disk_speed", &Speed)?;
    if let Some(own) = own.filter(|own| own.source.rank < source.rank && own.value.0 > speed.0) {
        let (own, remedy) = (own.value.in_bytes(), "`cluster.disk_speedup = 2` makes them twice as fast");
        section.record.warn(&source, format_args!("is slower than the disks of {own} that it replaces; {remedy}"));
    }
    section.offer("disk_speed", Some(Given { value: speed.in_bytes(), source: source.clone() }));
    section.offer("disk_seek", Some(Given { value: seek, source }));
    Ok(())
}

/// Warns of the keys of hardware that do less, or more, for this scenario's jobs than their names say.
pub(super) fn warn(scenario: &Scenario, record: &Record) {
    let (all, cluster) = (scenario.jobs.len(), &scenario.cluster);
    let count = |key: &str, is_special: fn(&Job) -> bool| match record.is_deliberate(key) {
        true => scenario.jobs.iter().filter(|submission| is_special(&submission.job)).count(),
        false => 0,
    };
    warn_of_own_speeds(record, cluster, count("cluster.core_speed", has_own_speed), all);
    let sorting = count("cluster.sort_speed", |job| job.profile.sort_speed.is_some());
    if 2 * sorting > all {
        let message = format!("does not change {sorting} of {all} jobs, which have a sort_speed of their own");
        record.warn_if_deliberate("cluster.sort_speed", &message);
    }
    let on_cores = "which it shortens as if they were all computing, so its effect is the most to expect";
    let on_disks = "which it does not change";
    for (key, effect) in [("core_speedup", on_cores), ("disk_speedup", on_disks), ("disk_type", on_disks)] {
        let key = format!("cluster.{key}");
        let timed = count(&key, has_given_times);
        if timed > 0 {
            let message = format!("meets recorded or fixed task times in {timed} of {all} jobs, {effect}");
            record.warn_if_deliberate(&key, &message);
        }
    }
}

/// `own` of `all` jobs or stages have speeds that `cluster.core_speed` does not set. In a file the key may well be
/// meant for the others, or for comparing groups of nodes; as a flag it asks about all.
pub(super) fn warn_of_own_speeds(record: &Record, cluster: &ClusterSettings, own: usize, all: usize) {
    let is_reference = |node: &NodeGroup| node.core_speed.0 == cluster.core_speed.0 * node.core_speedup;
    let is_mostly_idle = 2 * own > all && cluster.groups.iter().all(is_reference);
    if is_mostly_idle || own > 0 && record.is_flagged(&["cluster.core_speed"]) {
        let message = "does not change the jobs that have speeds of their own, given or measured; \
            `cluster.core_speedup = 2` makes the cores twice as fast for every job";
        record.warn_if_deliberate("cluster.core_speed", message);
    }
}

fn has_own_speed(job: &Job) -> bool {
    job.profile.map_speed.is_some() || job.script().is_some() || job.spark.is_some() && job.recorded.is_some()
}

fn has_given_times(job: &Job) -> bool {
    let is_recorded = job.spark.as_ref().map_or(job.script().is_some(), |spark| spark.is_recorded);
    is_recorded || job.map_time.or(job.reduce_time).is_some()
}
