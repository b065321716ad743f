//! The executors that an application under dynamic allocation had before any tasks called for them.

use crate::units::SimTime;
use crate::workload::history::spark::record::SparkRun;

/// How many executors it must have started with, whatever its properties say. Amazon EMR, for one, asks for some by
/// itself. Dynamic allocation asks for no more than the tasks so far can fill, at `slots` for each, so those that had
/// registered beyond that number when the first task ended were asked for at the start.
pub(super) fn initial_executors(run: &SparkRun, slots: u32) -> u32 {
    let first_end = run.attempts().map(|attempt| attempt.finish).min().unwrap_or_default();
    let early = run.executors.iter().filter(|it| it.added <= first_end && it.removed.is_none_or(|end| end > first_end));
    let (mut added, mut stages) =
        (Vec::from_iter(early.map(|it| it.added)), Vec::from_iter(run.stages.iter().map(|it| (it.submit, it.tasks))));
    added.sort_unstable();
    stages.sort_unstable();
    let (mut stages, mut tasks) = (stages.into_iter().peekable(), 0);
    let is_uncalled_for = |&(time, count): &(SimTime, u32)| {
        while let Some((_, more)) = stages.next_if(|&(submit, _)| submit <= time) {
            tasks += u64::from(more);
        }
        u64::from(count) > tasks.div_ceil(slots.into())
    };
    added.into_iter().zip(1..).filter(is_uncalled_for).fold(0, |_, (_, count)| count)
}
