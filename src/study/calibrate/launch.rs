//! The time from a task's grant to its first byte, which is mostly the start of a JVM and is in no CPU counter.

use super::daemons::Probe;
use super::draft::{Basis, Draft};
use super::runs::{MAP, Run, attempts, seconds_between};
use super::{quantile, rounded};
use crate::workload::estimate::cluster::CONTAINER_LAUNCH;
use crate::workload::history::{Outcome, TaskKind};

/// The quickest of many is taken from this quantile, so that one odd record does not decide.
const QUICKEST: f64 = 0.02;
/// The cores that a starting JVM keeps busy, since it compiles beside its main thread. See `docs/accuracy.md`.
const JVM_THREADS: f64 = 1.5;

/// One way in which a launch may have spent its time. Times are seconds.
#[derive(Clone, Copy)]
pub(super) struct Launch {
    /// What it takes however busy the node is.
    pub delay: f64,
    /// What it computes, and on how many threads it and a task's startup do so.
    pub computing: f64,
    threads: f64,
    basis: Basis,
    evidence: &'static str,
}

impl Launch {
    /// How much longer than its counted computing a task takes on idle cores, if `startup` is part of that.
    pub fn overhead(&self, startup: f64) -> f64 {
        self.delay + (self.computing + startup) / self.threads - startup
    }

    pub fn describe(&self, draft: &mut Draft) {
        let seconds = |time| format!("{} s", rounded(time));
        if self.computing == 0.0 {
            return draft.set("cluster.task_launch", seconds(self.delay), self.basis, self.evidence);
        }
        draft.set("cluster.task_launch", seconds(self.delay), Basis::Assumed, "the rest of a launch is computing");
        draft.set("cluster.launch_cpu", seconds(self.computing), self.basis, self.evidence);
        draft.set("cluster.startup_threads", self.threads, Basis::Assumed, "what a starting JVM keeps busy");
    }
}

/// The likeliest way, and another if there is one. A JVM's start is computing, so it is slow on busy cores and quick on idle
/// ones. It can be told from a mere delay only with CPU counters, and under YARN, where it is part of an attempt.
pub(super) fn measure(runs: &[Run], probe: &Probe) -> (Launch, Option<Launch>) {
    let modelled = || runs.iter().zip(&probe.jobs).filter(|(_, it)| it.job.script().is_none()).map(|(run, _)| run);
    let waiting = as_delay(modelled(), probe.cluster.task_launch.as_secs_f64());
    let delay = CONTAINER_LAUNCH.as_secs_f64();
    let computing = Launch { delay, computing: rounded(waiting.delay - delay), threads: JVM_THREADS, ..waiting };
    let is_counted = modelled().next().is_some() && modelled().all(|run| run.counts_cpu(MAP));
    match probe.has_containers() && is_counted && computing.computing > 0.0 {
        true => (computing, Some(waiting)),
        false => (waiting, None),
    }
}

/// Several things take a launch and little else. Each is an upper bound, and the least is taken.
fn as_delay<'a>(runs: impl Iterator<Item = &'a Run> + Clone, usual: f64) -> Launch {
    let successes =
        || runs.clone().flat_map(|run| attempts(&run.record)).filter(|(_, it)| it.status == Some(Outcome::Succeeded));
    let setup_and_cleanup = successes().filter(|(kind, _)| matches!(kind, TaskKind::Setup | TaskKind::Cleanup));
    let setup_and_cleanup = setup_and_cleanup.filter_map(|(_, it)| seconds_between(it.start, it.finish));
    let masters =
        runs.clone().filter_map(|run| seconds_between(Some(run.record.masters.first()?.start), run.record.launch));
    let shuffles = successes().filter_map(|(_, it)| seconds_between(it.start, it.shuffle_finish));
    let direct = [
        (quantile(setup_and_cleanup, 0.5), "the length of a setup or cleanup task"),
        (quantile(masters, 0.5), "the time in which an application master started"),
    ];
    // A task's other threads count too, so its time off the processor is believed only down to half of its length.
    let idle = runs.clone().flat_map(|run| run.tasks[MAP].iter()).map(|task| {
        let length = task.finish - task.start;
        (length - task.cpu.unwrap_or_default()).max(length / 2.0)
    });
    let bounds = [
        (quantile(shuffles.filter(|&it| it > 0.0), QUICKEST), "the time to the end of the quickest shuffle"),
        (quantile(idle, QUICKEST), "what the quickest map did not spend computing"),
    ];

    let is_measured = direct.iter().any(|(seconds, _)| seconds.is_some());
    let known = direct.into_iter().chain(bounds).filter_map(|(seconds, evidence)| Some((seconds?, evidence)));
    let (delay, basis, evidence) = match known.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((seconds, evidence)) if is_measured || seconds < usual => (rounded(seconds), Basis::Measured, evidence),
        _ => (usual, Basis::Assumed, "nothing in the runs took only a launch"),
    };
    Launch { delay, computing: 0.0, threads: 1.0, basis, evidence }
}
