//! When each recorded attempt let go of its core, and what the driver then spent on its result.
//!
//! A log has only the moment at which the driver had handled the result. But a core was free at the latest when the next
//! task was launched on it, and the driver cannot have worked on a result before it was done with the one before.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::units::{Bytes, SimTime};
use crate::workload::history::spark::record::{Attempt, SparkRun};

/// `spark.task.maxDirectResultSize`. The driver fetches a larger result after its task has left the core.
const LARGEST_DIRECT_RESULT: Bytes = Bytes::mib(1);

/// An attempt that has been set beside the others.
#[derive(Clone, Copy)]
pub(super) struct Timed<'a> {
    pub attempt: &'a Attempt,
    pub released: SimTime,
    pub collect: SimTime,
    /// Whether it started before any task had ended on its executor.
    pub is_cold: bool,
    /// The mean number of attempts on its host while it ran, once `crowding` has counted them.
    pub on_host: f64,
}

impl Timed<'_> {
    pub fn held(&self) -> SimTime {
        self.released - self.attempt.start
    }
}

/// How many tasks each executor runs at once.
pub(super) fn slots(run: &SparkRun, task_cores: u32) -> Vec<u32> {
    run.executors.iter().map(|executor| (executor.cores / task_cores).max(1)).collect()
}

/// When the first of these attempts let go of its core on each executor.
pub(super) fn first_ends<'a>(attempts: impl Iterator<Item = Timed<'a>>) -> HashMap<u32, SimTime> {
    let mut ends = HashMap::new();
    for Timed { attempt, released, .. } in attempts {
        let end = ends.entry(attempt.executor).or_insert(released);
        *end = released.min(*end);
    }
    ends
}

/// All attempts, stage by stage.
pub(super) fn time<'a>(run: &'a SparkRun, slots: &[u32]) -> Vec<Timed<'a>> {
    let at_the_latest = |attempt: &'a Attempt| Timed {
        attempt,
        released: if attempt.result > LARGEST_DIRECT_RESULT { attempt.executed() } else { attempt.finish },
        collect: SimTime::ZERO,
        is_cold: false,
        on_host: 1.0,
    };
    let mut all: Vec<_> = run.attempts().map(at_the_latest).collect();
    let mut order: Vec<_> = (0..all.len()).collect();

    order.sort_by_key(|&place| all[place].attempt.start);
    let mut running = vec![BinaryHeap::new(); slots.len()];
    for &place in &order {
        let attempt = all[place].attempt;
        let running = &mut running[attempt.executor as usize];
        if running.len() >= slots[attempt.executor as usize] as usize
            && let Some(Reverse((_, earlier))) = running.pop()
        {
            let earlier: &mut Timed = &mut all[earlier];
            earlier.released = earlier.released.min(attempt.start);
        }
        running.push(Reverse((attempt.executed(), place)));
    }

    order.sort_by_key(|&place| all[place].attempt.finish);
    let (mut driver_free, mut first_ends) = (SimTime::ZERO, vec![SimTime::MAX; slots.len()]);
    for place in order {
        let Timed { attempt, released, collect, .. } = &mut all[place];
        *collect = attempt.finish - driver_free.max(*released);
        driver_free = attempt.finish;
        let first_end = &mut first_ends[attempt.executor as usize];
        *first_end = (*first_end).min(*released);
    }
    all.iter_mut().for_each(|timed| timed.is_cold = timed.attempt.start < first_ends[timed.attempt.executor as usize]);
    all
}
