//! Tasks and the ends of their attempts.

use serde::{Deserialize, Serialize};

use super::Acting;
use super::stages::StagePhase;
use crate::engine::state::Key;
use crate::hadoop::critical_path::Spent;
use crate::hadoop::events::Effect;
use crate::hadoop::records::{AttemptId, ByteCounters, Locality, Status, TaskKind, TaskRecord};
use crate::hadoop::spark::messages::{ExecutorEvent, Outcome};
use crate::units::{Bytes, SimTime};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct TaskState {
    /// The executor on which it succeeded, while its output is there, and the seconds that it took.
    pub done_on: Option<u32>,
    pub seconds: f32,
    /// Its attempts that have been launched, that run, and that have failed.
    pub attempts: u32,
    pub running: u8,
    pub failures: u16,
    pub is_counted: bool,
}

impl TaskState {
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.running == 0 && self.done_on.is_none()
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub id: AttemptId,
    pub stage: u32,
    /// How many of the stage's attempts had ended before its launch.
    pub stage_attempt: u32,
    pub task: u32,
    pub executor: u32,
    /// Only of one that counts as a map, and whose input is in HDFS.
    pub locality: Option<Locality>,
    pub start: SimTime,
    /// What it takes longer because it is among the first on its executor.
    pub warm_up: SimTime,
}

impl Acting<'_, '_> {
    #[inline]
    pub(super) fn tasks_of(&self, stage: u32) -> &[TaskState] {
        let plan = &self.plan.stages[stage as usize];
        &self.state.tasks[plan.first_task..][..plan.tasks as usize]
    }

    #[inline]
    pub(super) fn task(&mut self, stage: u32, task: u32) -> &mut TaskState {
        self.state.tasks.get_mut(self.cx.step(), self.plan.stages[stage as usize].first_task + task as usize)
    }

    pub(super) fn attempt_ended(&mut self, key: Key, id: AttemptId, outcome: Outcome, spent: Spent) {
        let Some(&attempt) = self.state.attempts.get(key).filter(|attempt| attempt.id == id) else { return };
        // An end is announced ahead of its time, and the node may have been lost since.
        if self.state.executors[attempt.executor as usize].is_silent() {
            return;
        }
        self.close(key, if outcome == Outcome::Succeeded { Status::Succeeded } else { Status::Failed });
        self.warm_up(&attempt);
        match outcome {
            Outcome::Succeeded => self.time_success(&attempt, spent),
            _ => self.time_loss(&attempt),
        }
        match outcome {
            Outcome::Succeeded => self.succeed(&attempt),
            Outcome::FailedAsRecorded => self.run_again(&attempt),
            Outcome::Failed | Outcome::InputMissing => {
                let task = self.task(attempt.stage, attempt.task);
                task.failures += 1;
                if u32::from(task.failures) >= self.conf.task_failures {
                    self.life().is_input_missing = outcome == Outcome::InputMissing;
                    return self.end(Status::Failed);
                }
                self.run_again(&attempt);
            }
            Outcome::FetchFailed(node) => {
                let stage = &self.state.stages[attempt.stage as usize];
                if stage.phase == StagePhase::Running && stage.attempts == attempt.stage_attempt {
                    self.fail_attempt(attempt.stage);
                }
                self.forget_outputs_on(node);
                self.run_again(&attempt);
            }
        }
        self.offer(attempt.executor);
        match outcome {
            Outcome::Succeeded => self.schedule_speculation(attempt.stage),
            _ => self.offer_all(),
        }
    }

    fn succeed(&mut self, attempt: &Attempt) {
        let (&Attempt { stage, task: index, executor, .. }, now) = (attempt, self.cx.now());
        let work = self.application.stages[stage as usize].tasks.get(index);
        let task = self.task(stage, index);
        (task.done_on, task.seconds) = (Some(executor), (now - attempt.start).as_secs_f64() as f32);
        let (is_new, has_twin) = (!std::mem::replace(&mut task.is_counted, true), task.running > 0);

        let counters = self.state.counters.get_mut(self.cx.step());
        counters.collected = counters.collected.max(now) + work.collect;
        let collected = counters.collected;
        if is_new {
            let spilled =
                if self.application.is_recorded { Bytes::ZERO } else { self.conf.spilled(work.memory, work.spill) };
            counters.bytes += ByteCounters {
                input: work.input,
                shuffle: work.shuffle_read,
                output: work.output,
                local_read: work.shuffle_read + spilled,
                local_written: work.shuffle_write + spilled,
            };
            let tasks = &mut counters.tasks;
            match attempt.id.kind {
                TaskKind::Reduce => tasks.reduces += 1,
                TaskKind::Map => tasks.maps += 1,
            }
            match attempt.locality {
                Some(Locality::NodeLocal) => tasks.node_local += 1,
                Some(Locality::RackLocal) => tasks.rack_local += 1,
                Some(Locality::OffRack) => tasks.off_rack += 1,
                None => {}
            }
        }
        let state = self.stage(stage);
        (state.missing, state.succeeded, state.collected) = (state.missing - 1, state.succeeded + 1, collected);
        state
            .bytes
            .iter_mut()
            .zip([work.input, work.shuffle_read, work.shuffle_write])
            .for_each(|(sum, it)| *sum += it);
        if let Some(&last_reader) =
            self.plan.children.get(stage as usize).last().filter(|_| work.shuffle_write > Bytes::ZERO)
        {
            let executor = self.executor(executor);
            executor.serves_until = executor.serves_until.max(last_reader + 1);
        }
        if has_twin {
            self.kill_twin(stage, index);
        }
        self.finish_if_done(stage);
    }

    /// The first attempt to succeed wins.
    fn kill_twin(&mut self, stage: u32, task: u32) {
        let found = self.state.attempts.iter().find(|(_, attempt)| (attempt.stage, attempt.task) == (stage, task));
        let Some((key, &twin)) = found else { return };
        self.close(key, Status::Killed);
        self.send_kill(twin.executor, Some(twin.id));
        self.offer(twin.executor);
    }

    /// It takes as long as the slowest launch, and so overtakes none.
    pub(super) fn send_kill(&mut self, executor: u32, attempt: Option<AttemptId>) {
        let site = self.cluster.site_lp(self.state.executors[executor as usize].node);
        self.cx.send(site, self.cluster.handoff, ExecutorEvent::Kill { job: self.plan.id, executor, attempt });
    }

    /// Has a task wait for another attempt, unless one runs.
    pub(super) fn run_again(&mut self, &Attempt { stage, task, .. }: &Attempt) {
        if self.tasks_of(stage)[task as usize].is_pending() {
            self.make_pending(stage, task);
            self.note_pending(stage);
        }
    }

    pub(super) fn make_pending(&mut self, stage: u32, task: u32) {
        let state = self.stage(stage);
        (state.pending, state.next) = (state.pending + 1, state.next.min(task));
        if self.is_pinned(stage) {
            self.pin(stage, task);
        }
    }

    /// Takes an attempt off its task, pool and executor, and records it.
    #[inline]
    pub(super) fn close(&mut self, key: Key, status: Status) -> Attempt {
        let (step, now) = (self.cx.step(), self.cx.now());
        let attempt @ Attempt { id, stage, task, executor, locality, start, .. } =
            self.state.attempts.remove(step, key);
        self.task(stage, task).running -= 1;
        self.state.slow.remove(step, &key);
        if !self.plan.pools.is_empty() {
            *self.state.pools.get_mut(step, self.plan.stages[stage as usize].pool) -= 1;
        }
        let executor = self.executor(executor);
        (executor.running, executor.tasks, executor.busy) =
            (executor.running - 1, executor.tasks + 1, executor.busy + (now - start));
        let node = executor.node;
        match status {
            Status::Succeeded => {}
            Status::Failed => self.state.counters.get_mut(step).tasks.failed += 1,
            Status::Killed => self.state.counters.get_mut(step).tasks.killed += 1,
        }
        if self.cluster.records_tasks {
            self.cx.emit(Effect::Task(TaskRecord {
                job: self.plan.id,
                kind: id.kind,
                task: id.task,
                attempt: id.attempt,
                stage: Some(self.application.stages[stage as usize].id),
                node,
                locality,
                status,
                start,
                finish: now,
            }));
        }
        attempt
    }

    #[inline]
    fn warm_up(&mut self, &Attempt { stage, executor, .. }: &Attempt) {
        self.executor(executor).is_warm = true;
        if self.application.stages[stage as usize].warm_up > SimTime::ZERO {
            self.state.warm.insert(self.cx.step(), (stage, executor));
        }
    }
}
