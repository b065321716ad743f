//! Tasks that slow each other on a host, because they share its hardware threads or memory, or run threads of their own.
//!
//! A log shows that where a stage ran both on full hosts and on emptier ones, such as an executor that got few tasks,
//! or any in the last wave. A host is then taken to run only so many tasks at full speed, and more to share it.

use std::collections::HashMap;

use super::cores::{self, Timed};
use super::tasks::waits_for_shuffle;
use crate::stats::Sorted;
use crate::units::SimTime;
use crate::workload::history::spark::record::{SparkRun, peak};

/// Of the number of tasks on a full host, the share from which a host counts as full, and that up to which it is emptier.
const FULL: f64 = 0.9;
const EMPTIER: f64 = 0.75;
/// Fewer tasks on either kind of host show nothing.
const FEWEST_TASKS: usize = 8;
/// Like hosts differ by less than this.
const LEAST_SLOWDOWN: f64 = 1.15;
/// Tasks are compared if their bytes are within this factor of the median.
const ALIKE: f64 = 1.25;

/// Sets `full_speed_tasks` in each stage that shows it.
pub(crate) fn measure_crowding(run: &mut SparkRun, task_cores: u32) {
    let mut attempts = cores::time(run, &cores::slots(run, task_cores));
    count_neighbours(run, &mut attempts);
    let mut rest = &attempts[..];
    let found = run.stages.iter().map(|stage| {
        let own = rest.split_off(..stage.attempts.len()).expect("every attempt was timed");
        // A task that waits for bytes leaves its core to the others.
        full_speed_tasks(own).filter(|_| !waits_for_shuffle(run, stage))
    });
    let found: Vec<_> = found.collect();
    run.stages.iter_mut().zip(found).for_each(|(stage, tasks)| stage.full_speed_tasks = tasks);
}

/// The most cores that the executors had on one host at once.
pub(crate) fn host_cores(run: &SparkRun) -> u64 {
    let mut by_host = vec![Vec::new(); run.executors.len()];
    for (executor, host) in run.executors.iter().zip(hosts(run)) {
        by_host[host].push((executor.added, executor.removed.unwrap_or(SimTime::MAX), executor.cores.into()));
    }
    by_host.into_iter().map(|spans| peak(spans.into_iter())).max().unwrap_or(0)
}

/// For each executor, the place of the first one on its host. One whose host is unknown is alone there.
fn hosts(run: &SparkRun) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let hosts = run.executors.iter().map(|executor| executor.host.as_ref()).enumerate();
    hosts.map(|(place, host)| host.map_or(place, |host| *firsts.entry(host).or_insert(place))).collect()
}

/// Sets each attempt's `on_host`.
pub(super) fn count_neighbours(run: &SparkRun, attempts: &mut [Timed]) {
    let (hosts, mut changes) = (hosts(run), Vec::new());
    for (place, timed) in attempts.iter().enumerate().filter(|(_, timed)| timed.held() > SimTime::ZERO) {
        let host = hosts[timed.attempt.executor as usize];
        changes.extend([(host, timed.attempt.start, true, place), (host, timed.released, false, place)]);
    }
    changes.sort_unstable();
    for on_host in changes.chunk_by(|a, b| a.0 == b.0) {
        // An attempt's mean is what the integral of the running attempts gains between its ends, over its length.
        let (mut running, mut integral, mut before) = (0.0, 0.0, SimTime::ZERO);
        for &(_, time, is_start, place) in on_host {
            integral += running * (time - std::mem::replace(&mut before, time)).as_secs_f64();
            running += if is_start { 1.0 } else { -1.0 };
            let timed = &mut attempts[place];
            timed.on_host = if is_start { integral } else { (integral - timed.on_host) / timed.held().as_secs_f64() };
        }
    }
}

fn full_speed_tasks(attempts: &[Timed]) -> Option<u32> {
    let tasks = comparable(attempts)?;
    let most = Sorted::new(tasks.iter().map(|task| task.on_host))?.quantile(0.75);
    let hosts_with = |is_in: &dyn Fn(f64) -> bool| {
        let group = tasks.iter().filter(|task| is_in(task.on_host / most));
        let times = Sorted::new(group.clone().map(|task| task.attempt.run.as_secs_f64()))?;
        let on_host = Sorted::new(group.clone().map(|task| task.on_host))?.quantile(0.5);
        (group.count() >= FEWEST_TASKS).then_some((on_host, times))
    };
    let ((on_full, slow), (on_emptier, fast)) = (hosts_with(&|it| it >= FULL)?, hosts_with(&|it| it <= EMPTIER)?);
    let slowdown = slow.quantile(0.5) / fast.quantile(0.5);
    let is_clear = slowdown >= LEAST_SLOWDOWN && fast.quantile(0.75) < slow.quantile(0.25);
    // Nothing shows what still fewer tasks would gain.
    is_clear.then(|| (on_full / slowdown).max(on_emptier).round() as u32)
}

/// The successful tasks of the usual size that were the first on their executors, or else those that were not.
fn comparable<'a>(attempts: &[Timed<'a>]) -> Option<Vec<Timed<'a>>> {
    let successes = attempts.iter().copied().filter(|timed| !timed.attempt.failed);
    let first_ends = cores::first_ends(successes.clone());
    let (first, later): (Vec<_>, Vec<_>) =
        successes.partition(|timed| timed.attempt.start < first_ends[&timed.attempt.executor]);
    let mut tasks = if first.len() > later.len() { first } else { later };
    let bytes = |timed: &Timed| (timed.attempt.input + timed.attempt.shuffle_read).0 as f64;
    let usual = Sorted::new(tasks.iter().map(bytes))?.quantile(0.5);
    tasks.retain(|timed| (usual / ALIKE..=usual * ALIKE).contains(&bytes(timed)));
    Some(tasks)
}
