//! On the executors of a real run, each attempt goes to the one that ran it. A log does not say which places its tasks
//! preferred, so this is how a replay repeats their waits. The tasks of an executor that is not there go to any.

use super::Acting;
use crate::workload::spark::FailedAttempt;

/// Stands in place of a real executor's number for the tasks that any may take.
const ANY: u32 = u32::MAX;

impl Acting<'_, '_> {
    #[inline]
    pub(super) fn is_pinned(&self, stage: u32) -> bool {
        !self.application.executors.is_empty() && !self.application.stages[stage as usize].placement.is_empty()
    }

    /// The real attempt that a task's attempt of this `number` stands for, if that failed.
    #[inline]
    pub(super) fn recorded_failure(&self, stage: u32, task: u32, number: u32) -> Option<&FailedAttempt> {
        let failures = &self.application.stages[stage as usize].failures;
        let first = failures.partition_point(|failure| failure.task < task);
        failures.get(first + number as usize).filter(|failure| failure.task == task)
    }

    /// Puts a task of a pinned stage in its executor's queue, if it waits.
    pub(super) fn pin(&mut self, stage: u32, task: u32) {
        let state = self.tasks_of(stage)[task as usize];
        if state.is_pending() {
            let failed = self.recorded_failure(stage, task, state.attempts).map(|failure| failure.executor);
            let real = failed.or(self.application.stages[stage as usize].placement.get(task as usize).copied());
            let is_there =
                |real: &u32| (*real as usize) < self.application.executors.len() && !self.state.absent.contains(real);
            self.state.pinned.insert(self.cx.step(), (real.filter(is_there).unwrap_or(ANY), stage, task));
        }
    }

    /// Takes a stage's first task out of the queues that an executor serves.
    pub(super) fn take_pinned(&mut self, stage: u32, executor: u32) -> Option<u32> {
        let state = &self.state.executors[executor as usize];
        for real in state.recorded.into_iter().chain((!state.is_retiring).then_some(ANY)) {
            while let Some(&first @ (.., task)) =
                self.state.pinned.range((real, stage, 0)..=(real, stage, u32::MAX)).next()
            {
                self.state.pinned.remove(self.cx.step(), &first);
                // A stage's second attempt may have put it in a second queue.
                if self.tasks_of(stage)[task as usize].is_pending() {
                    return Some(task);
                }
            }
        }
        None
    }

    /// The real executor of this number has none that stands for it.
    pub(super) fn unpin(&mut self, real: u32) {
        let step = self.cx.step();
        self.state.absent.insert(step, real);
        while let Some(&entry @ (_, stage, task)) = self.state.pinned.range((real, 0, 0)..(real + 1, 0, 0)).next() {
            self.state.pinned.remove(step, &entry);
            self.state.pinned.insert(step, (ANY, stage, task));
        }
    }

    /// A real executor should long have registered, unless the cluster has no room for it.
    pub(super) fn check_late(&mut self, real: u32) {
        if self.state.awaited.contains(&real) {
            self.unpin(real);
            self.offer_all();
        }
    }

    pub(super) fn forget_pins(&mut self) {
        let step = self.cx.step();
        while let Some(&entry) = self.state.pinned.first() {
            self.state.pinned.remove(step, &entry);
        }
        while let Some(&real) = self.state.absent.first() {
            self.state.absent.remove(step, &real);
        }
        while self.state.awaited.pop(step).is_some() {}
    }
}
