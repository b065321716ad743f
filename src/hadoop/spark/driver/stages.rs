//! The graph of jobs and stages. A stage is submitted once its job is and all its parents' output is there. It runs
//! in attempts, each of which has the tasks that are missing.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::offers::LocalityWait;
use super::{Acting, Phase};
use crate::hadoop::causes::Cause;
use crate::hadoop::events::Effect;
use crate::hadoop::records::{StageRecord, Status};
use crate::hadoop::spark::messages::Due;
use crate::hadoop::spark::shuffle::Sources;
use crate::units::{Bytes, SimTime};

/// How long after a failed fetch the driver submits the stage again.
const RESUBMIT_DELAY: SimTime = SimTime::millis(200);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct JobState {
    /// How many of the jobs that it waits for have ended, and how many of its stages have finished.
    prerequisites_ended: u32,
    stages_finished: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum StagePhase {
    /// Nothing has asked for it, or it has finished.
    #[default]
    Idle,
    /// It waits for its parents.
    Waiting,
    Preparing,
    Running,
    /// An attempt has failed, and the next is not yet due.
    Failed,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct StageState {
    pub phase: StagePhase,
    pub has_finished: bool,
    /// Its attempts that have ended, and how many of the last failed in a row.
    pub attempts: u32,
    failures: u32,
    /// Its tasks that are not done, and those of them that do not run. None of those is before `next`.
    pub missing: u32,
    pub pending: u32,
    pub next: u32,
    pub wait: LocalityWait,
    pub is_checked_for_speculation: bool,
    submitted: SimTime,
    /// When the driver will have taken its results so far.
    pub collected: SimTime,
    /// The tasks that have succeeded since the last attempt ended, with their input, shuffle read and shuffle write.
    pub succeeded: u64,
    pub bytes: [Bytes; 3],
}

impl StageState {
    pub fn new(tasks: u32) -> Self {
        Self { missing: tasks, pending: tasks, ..Self::default() }
    }

    fn is_complete(&self) -> bool {
        self.phase == StagePhase::Idle && self.has_finished && self.missing == 0
    }
}

impl Acting<'_, '_> {
    #[inline]
    pub(super) fn stage(&mut self, stage: u32) -> &mut StageState {
        self.state.stages.get_mut(self.cx.step(), stage as usize)
    }

    /// Enough executors have registered, or the driver has waited long enough for them.
    pub(super) fn begin_jobs(&mut self) {
        if self.phase() != Phase::Registering {
            return;
        }
        self.time(if self.wants_another_executor() { self.lack_of_executors() } else { Cause::StartUp });
        let (jobs, now) = (&self.application.jobs, self.cx.now());
        let life = self.life();
        (life.phase, life.jobs_left) = (Phase::Running, jobs.len() as u32);
        for (job, place) in jobs.iter().zip(0..).filter(|(job, _)| job.after.is_empty()) {
            self.set_timer(now + job.driver_time, Due::Job(place));
        }
        self.shut_down_if_done();
    }

    pub(super) fn submit_job(&mut self, job: u32) {
        let stages = self.plan.stages_of.get(job as usize);
        stages.iter().for_each(|&stage| self.submit_stage(stage));
        if stages.is_empty() {
            self.end_job(job);
        }
    }

    fn end_job(&mut self, job: u32) {
        for &follower in self.plan.followers.get(job as usize) {
            let (state, next) =
                (self.state.jobs.get_mut(self.cx.step(), follower as usize), &self.application.jobs[follower as usize]);
            state.prerequisites_ended += 1;
            if state.prerequisites_ended as usize == next.after.len() {
                self.set_timer(self.cx.now() + next.driver_time, Due::Job(follower));
            }
        }
        self.life().jobs_left -= 1;
        self.shut_down_if_done();
    }

    fn shut_down_if_done(&mut self) {
        if self.state.life.jobs_left == 0 {
            self.time(Cause::Driver);
            self.life().phase = Phase::ShuttingDown;
            self.set_timer(self.cx.now() + self.application.shutdown, Due::Shutdown);
        }
    }

    /// Starts an attempt of a stage, or else has it wait, and submits the parents that have lost output.
    pub(super) fn submit_stage(&mut self, stage: u32) {
        let mut wanted = vec![stage];
        while let Some(stage) = wanted.pop() {
            let (work, now) = (&self.application.stages[stage as usize], self.cx.now());
            if self.has_all_input(stage) {
                let state = self.stage(stage);
                (state.phase, state.submitted) = (StagePhase::Preparing, now);
                self.set_timer(now + work.driver_time, Due::Prepared(stage));
                continue;
            }
            self.stage(stage).phase = StagePhase::Waiting;
            for &parent in &work.parents {
                let state = &self.state.stages[parent as usize];
                if state.phase == StagePhase::Idle && state.has_finished && state.missing > 0 {
                    self.stage(parent).phase = StagePhase::Waiting;
                    wanted.push(parent);
                }
            }
        }
    }

    pub(super) fn has_all_input(&self, stage: u32) -> bool {
        let parents = &self.application.stages[stage as usize].parents;
        parents.iter().all(|&parent| self.state.stages[parent as usize].is_complete())
    }

    /// The driver has prepared a stage's tasks.
    pub(super) fn run_stage(&mut self, stage: u32) {
        if self.state.stages[stage as usize].attempts > 0 {
            self.give_up_silent_attempts(stage);
        }
        self.time_stage(stage);
        let wait = self.first_locality_wait(stage);
        let state = self.stage(stage);
        (state.phase, state.wait) = (StagePhase::Running, wait);
        if !self.application.is_recorded && !self.application.stages[stage as usize].parents.is_empty() {
            let sources = Arc::new(self.list_sources(stage));
            self.state.sources.insert(self.cx.step(), stage, sources);
        }
        if self.is_pinned(stage) {
            (0..self.plan.stages[stage as usize].tasks).for_each(|task| self.pin(stage, task));
        }
        self.note_pending(stage);
        self.finish_if_done(stage);
        self.offer_all();
    }

    fn list_sources(&self, stage: u32) -> Sources {
        let mut outputs: Vec<_> = self.state.executors.iter().map(|executor| (executor.node, Bytes::ZERO)).collect();
        for &parent in &self.application.stages[stage as usize].parents {
            let work = &self.application.stages[parent as usize].tasks;
            for (task, index) in self.tasks_of(parent).iter().zip(0..) {
                if let Some(executor) = task.done_on {
                    outputs[executor as usize].1 += work.get(index).shuffle_write;
                }
            }
        }
        Sources::new(outputs, self.cx.now())
    }

    /// Lets a running stage launch the tasks that wait. If some of their input is gone, the first would fail its fetch.
    pub(super) fn note_pending(&mut self, stage: u32) {
        let state = &self.state.stages[stage as usize];
        if state.phase != StagePhase::Running || state.pending == 0 {
            return;
        }
        match self.has_all_input(stage) {
            true => _ = self.state.ready.insert(self.cx.step(), (self.application.stages[stage as usize].job, stage)),
            false => self.fail_attempt(stage),
        }
    }

    /// Finishes a stage if its tasks are done, or once the driver has taken their results.
    #[inline]
    pub(super) fn finish_if_done(&mut self, stage: u32) {
        let StageState { phase, missing, collected, .. } = self.state.stages[stage as usize];
        match phase == StagePhase::Running && missing == 0 {
            true if collected > self.cx.now() => self.set_timer(collected, Due::Collected(stage)),
            true => self.finish_stage(stage),
            false => {}
        }
    }

    fn finish_stage(&mut self, stage: u32) {
        self.close_attempt(stage, Status::Succeeded);
        let state = self.stage(stage);
        let is_first = !std::mem::replace(&mut state.has_finished, true);
        state.failures = 0;
        for &child in self.plan.children.get(stage as usize) {
            if self.state.stages[child as usize].phase == StagePhase::Waiting {
                self.submit_stage(child);
            }
        }
        if is_first {
            let from = self.state.life.first_unfinished;
            let finished = self.state.stages[from as usize..].iter().take_while(|stage| stage.has_finished).count();
            self.life().first_unfinished = from + finished as u32;
            let job = self.application.stages[stage as usize].job;
            let state = self.state.jobs.get_mut(self.cx.step(), job as usize);
            state.stages_finished += 1;
            if state.stages_finished as usize == self.plan.stages_of.get(job as usize).len() {
                self.end_job(job);
            }
        }
    }

    /// A fetch has failed. The tasks that run go on, and the others wait until the missing output has been made again.
    pub(super) fn fail_attempt(&mut self, stage: u32) {
        self.close_attempt(stage, Status::Failed);
        let state = self.stage(stage);
        (state.phase, state.failures) = (StagePhase::Failed, state.failures + 1);
        match state.failures < self.conf.stage_attempts {
            true => self.set_timer(self.cx.now() + RESUBMIT_DELAY, Due::Resubmit(stage)),
            false => self.end(Status::Failed),
        }
    }

    /// Ends and records a stage's attempt, if it has one.
    pub(super) fn close_attempt(&mut self, stage: u32, status: Status) {
        let (step, work, state) =
            (self.cx.step(), &self.application.stages[stage as usize], self.state.stages[stage as usize]);
        if !matches!(state.phase, StagePhase::Preparing | StagePhase::Running) {
            return;
        }
        self.time_stage_end(stage, status);
        let (phase, attempts) = (StagePhase::Idle, state.attempts + 1);
        *self.stage(stage) = StageState { phase, attempts, succeeded: 0, bytes: [Bytes::ZERO; 3], ..state };
        self.state.ready.remove(step, &(work.job, stage));
        self.state.sources.remove(step, &stage);
        while let Some(&warm) = self.state.warm.range((stage, 0)..=(stage, u32::MAX)).next() {
            self.state.warm.remove(step, &warm);
        }
        if self.cluster.records_stages {
            let [input, shuffle_read, shuffle_write] = state.bytes;
            self.cx.emit(Effect::Stage(StageRecord {
                job: self.plan.id,
                stage: work.id,
                attempt: work.attempt + state.attempts,
                status,
                tasks: state.succeeded,
                submit: state.submitted,
                finish: self.cx.now(),
                input,
                shuffle_read,
                shuffle_write,
            }));
        }
    }
}
