//! Follows an application's critical path. A stage's path is the application's at the stage's start, and then the
//! stage itself. When the stage finishes, that becomes the application's, so a stage that ran beside a longer one drops
//! out.

use super::tasks::Attempt;
use super::{Acting, Phase};
use crate::hadoop::causes::{Cause, Causes, Delayed};
use crate::hadoop::critical_path::{self, LastAttempt, Spent, Width, cause_of_wait};
use crate::hadoop::records::{Status, TaskKind};

impl Acting<'_, '_> {
    /// Extends the application's path to now.
    pub(super) fn time(&mut self, cause: Cause) {
        self.state.path.get_mut(self.cx.step()).extend(self.cx.now(), cause);
    }

    pub(super) fn time_master(&mut self, delayed: Delayed) {
        let (step, now) = (self.cx.step(), self.cx.now());
        match self.state.life.masters_lost {
            0 => self.state.path.get_mut(step).start_master(self.cluster, now, delayed),
            _ if self.state.critical.is_empty() => self.time(Cause::Failures),
            _ => self.time_waits(|_| Cause::Failures),
        }
    }

    /// The scheduler has granted an executor.
    pub(super) fn time_grant(&mut self, delayed: Delayed) {
        let (cluster, now) = (self.cluster, self.cx.now());
        self.life().delayed = delayed;
        if self.phase() == Phase::Registering {
            self.state.path.get_mut(self.cx.step()).wait(cluster, now, delayed);
        } else if self.state.held.is_empty() {
            self.time_waits(|critical| cause_of_wait(cluster, critical.uncounted(now), delayed));
        }
    }

    fn time_waits(&mut self, cause: impl Fn(&critical_path::Phase) -> Cause) {
        for stage in Vec::from_iter(self.state.critical.keys().copied()) {
            let critical = self.state.critical.get_mut(self.cx.step(), &stage).expect("the stage has a key");
            critical.wait(self.cx.now(), cause(critical));
        }
    }

    /// Why it has no more executors than it has.
    #[inline]
    pub(super) fn lack_of_executors(&self) -> Cause {
        match self.state.life.delayed.by {
            _ if self.is_adding_executors() && !self.wants_another_executor() => Cause::StartUp,
            _ if !self.wants_another_executor() => Cause::JobLimit,
            // There was room at its last grant, so others have taken that since, unless the next is yet to come.
            Cause::StartUp if self.is_grant_overdue() => Cause::Memory,
            cause => cause,
        }
    }

    fn is_grant_overdue(&self) -> bool {
        let granted = self.state.executors.last().map_or(self.state.life.started, |executor| executor.granted);
        cause_of_wait(self.cluster, self.cx.now() - granted, Delayed::default()) != Cause::StartUp
    }

    /// A stage's tasks may run.
    pub(super) fn time_stage(&mut self, stage: u32) {
        let (step, now, mut path) = (self.cx.step(), self.cx.now(), *self.state.path);
        let is_repeated = self.state.stages[stage as usize].attempts > 0 && self.state.life.restarts == 0;
        path.extend(now, if is_repeated { Cause::Failures } else { Cause::Driver });
        self.state.paths.insert(step, stage, path);
        self.state.critical.insert(step, stage, critical_path::Phase::starting(now, 0));
    }

    #[inline]
    pub(super) fn time_launch(&mut self, attempt: &Attempt) {
        let (now, executor) = (self.cx.now(), &self.state.executors[attempt.executor as usize]);
        // It has waited for a new executor, or passed over free ones that were far from its input.
        let cause = match executor.tasks == 0 || self.state.life.revive_at.is_some() && self.state.free.len() > 1 {
            true if !self.wants_another_executor() => Cause::StartUp,
            _ => self.lack_of_executors(),
        };
        let running = self.state.attempts.len() as u32;
        if let Some(critical) = self.state.critical.get_mut(self.cx.step(), &attempt.stage) {
            critical.launch(now, cause, attempt.id.attempt, running);
        }
    }

    pub(super) fn time_loss(&mut self, attempt: &Attempt) {
        if let Some(critical) = self.state.critical.get_mut(self.cx.step(), &attempt.stage) {
            critical.waste(attempt.start, self.cx.now());
        }
    }

    /// Call it before the success is counted, and any other attempt of the task is killed.
    #[inline]
    pub(super) fn time_success(&mut self, attempt: &Attempt, spent: Spent) {
        let (step, now, stage) = (self.cx.step(), self.cx.now(), attempt.stage);
        let spent = spent.with_warm_up(attempt.warm_up);
        let Some(critical) = self.state.critical.get_mut(step, &stage) else { return };
        critical.succeed(&spent);
        let state = &self.state.stages[stage as usize];
        // A stage that runs again because its output was lost is left to count as a failure.
        if state.missing > 1 || state.has_finished {
            return;
        }
        let mut others = self.state.attempts.iter().filter(|(_, it)| (it.stage, it.task) == (stage, attempt.task));
        let has_outrun = others.any(|(_, twin)| !self.state.executors[twin.executor as usize].is_silent());
        let repeats_for = (attempt.id.attempt > 0).then_some(if has_outrun { Cause::Skew } else { Cause::Failures });
        let last = LastAttempt {
            kind: attempt.id.kind,
            stage: Some(self.application.stages[stage as usize].id),
            launched: attempt.start,
            spent,
            repeats_for,
            is_fixed: self.application.is_recorded || self.application.stages[stage as usize].is_fixed,
        };
        let executors = self.conf.dynamic.map_or(self.conf.executors, |dynamic| dynamic.most);
        let (container, limit) = (self.submission.conf.map.container, executors.saturating_mul(self.conf.slots));
        let width = Width::new(self.cluster, TaskKind::Map, container, self.conf.slots, Some(limit));
        let path = self.state.paths.get_mut(step, &stage).expect("a stage that runs has a path");
        critical.close(path, now, &last, &width);
    }

    /// A stage's attempt ends.
    pub(super) fn time_stage_end(&mut self, stage: u32, status: Status) {
        let step = self.cx.step();
        self.state.critical.remove(step, &stage);
        let Some(path) = self.state.paths.remove(step, &stage) else { return };
        self.state.path.set(step, path);
        let is_first_success = status == Status::Succeeded && !self.state.stages[stage as usize].has_finished;
        self.time(if is_first_success { Cause::Driver } else { Cause::Failures });
    }

    /// The causes of an application that ends now, from a `phase`.
    pub(super) fn causes(&mut self, phase: Phase) -> Causes {
        self.time(if phase == Phase::ShuttingDown { Cause::StartUp } else { Cause::Failures });
        self.state.path.causes
    }
}
