//! What the first tasks on an executor take longer: loading classes, compiling, fetching broadcasts, starting Python.
//!
//! More executors have more such tasks, so this is taken out of the tasks' work and given back to each new executor.

use super::cores::Timed;
use crate::stats::Sorted;
use crate::units::SimTime;

/// Fewer warm tasks than this do not show what a task of their stage usually takes.
const FEWEST_WARM: usize = 4;

pub(super) fn median(times: impl Iterator<Item = SimTime>) -> Option<SimTime> {
    Sorted::new(times.map(|time| time.0 as f64)).map(|sorted| SimTime(sorted.quantile(0.5) as u64))
}

/// What a new executor costs whatever it runs, which shows in its time for loading tasks.
pub(super) fn of_executors(attempts: &[Timed]) -> SimTime {
    let loading = |is_cold: bool| {
        let alike = attempts.iter().filter(|timed| timed.is_cold == is_cold && !timed.attempt.failed);
        median(alike.map(|timed| timed.attempt.deserialize)).unwrap_or_default()
    };
    loading(true) - loading(false)
}

/// A successful task.
pub(super) struct Sample {
    pub work: SimTime,
    pub loading: SimTime,
    pub bytes: f64,
    /// What it has paid of its executor's warm-up.
    pub paid: SimTime,
    /// Whether it started before any task of its stage had ended on its executor.
    pub is_first: bool,
}

/// What a stage's first tasks on an executor take longer still. A stage of one wave shows only its time for loading.
pub(super) fn of_stage(tasks: &[Sample]) -> SimTime {
    let warm = tasks.iter().filter(|task| !task.is_first);
    let usual_work = median(warm.clone().map(|task| task.work)).filter(|_| warm.clone().count() >= FEWEST_WARM);
    let usual_bytes = Sorted::new(warm.map(|task| task.bytes)).map_or(0.0, |sorted| sorted.quantile(0.5));
    let excess = |task: &Sample| match usual_work {
        // Spark launches the largest splits first.
        Some(usual) if usual_bytes > 0.0 => task.work - usual.scale((task.bytes / usual_bytes).max(1.0)),
        Some(usual) => task.work - usual,
        None => task.loading,
    };
    median(tasks.iter().filter(|task| task.is_first).map(|task| excess(task) - task.paid)).unwrap_or_default()
}
