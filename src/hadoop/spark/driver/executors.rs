//! An executor's life, from the grant of its container to its release.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Acting, Phase};
use crate::hadoop::events::Effect;
use crate::hadoop::records::{ExecutorCounters, ExecutorEnd, ExecutorRecord, Status};
use crate::hadoop::scheduler::{ContainerId, Grant, SchedulerEvent};
use crate::hadoop::spark::messages::Due;
use crate::units::{HostId, SimTime};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ExecutorPhase {
    Starting,
    Working,
    /// Its node is lost, and the driver has yet to give it up.
    Silent,
    Gone,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Executor {
    pub phase: ExecutorPhase,
    container: ContainerId,
    pub node: HostId,
    /// The executor of a real run that it stands for.
    pub recorded: Option<u32>,
    /// Whether that one has been removed, so that this takes only its own tasks and is released once it is idle.
    pub is_retiring: bool,
    slots: u32,
    pub running: u32,
    /// Whether it is among the free ones.
    is_listed: bool,
    pub is_warm: bool,
    /// Stages before this one may read the shuffle files that it has written.
    pub serves_until: u32,
    pub granted: SimTime,
    ready: Option<SimTime>,
    /// Since when it has been idle, or `SimTime::MAX`, and whether a timer is set to see how long ago that is.
    pub idle_since: SimTime,
    pub is_watched: bool,
    /// The attempts that have ended on it, and their time.
    pub tasks: u64,
    pub busy: SimTime,
}

impl Executor {
    #[inline]
    pub fn is_working(&self) -> bool {
        self.phase == ExecutorPhase::Working
    }

    #[inline]
    pub fn is_silent(&self) -> bool {
        self.phase == ExecutorPhase::Silent
    }
}

impl Acting<'_, '_> {
    #[inline]
    pub(super) fn executor(&mut self, executor: u32) -> &mut Executor {
        self.state.executors.get_mut(self.cx.step(), executor as usize)
    }

    /// Starts an executor in a container, unless it is no longer wanted or cannot be reached.
    pub(super) fn add_executor(&mut self, &Grant { container, node, delayed, .. }: &Grant) {
        let (step, now, cluster) = (self.cx.step(), self.cx.now(), self.cluster);
        let is_wanted = self.state.life.master_node.is_some() && self.wants_another_executor();
        if !is_wanted || !cluster.outages.is_up(node, now) {
            return self.release(container);
        }
        self.time_grant(delayed);
        let recorded = self.state.awaited.pop(step);
        let real = recorded.map(|place| self.application.executors[place as usize]);
        let executor = self.state.executors.len() as u32;
        self.state.held.insert(step, container, executor);
        self.state.executors.push(
            step,
            Executor {
                phase: ExecutorPhase::Starting,
                container,
                node,
                recorded,
                slots: real.map_or(self.conf.slots, |real| real.slots.max(1)),
                is_retiring: false,
                running: 0,
                is_listed: false,
                is_warm: false,
                serves_until: 0,
                granted: now,
                ready: None,
                idle_since: SimTime::MAX,
                is_watched: false,
                tasks: 0,
                busy: SimTime::ZERO,
            },
        );
        let startup = self.application.executor_startup.unwrap_or(cluster.settings.spark.executor_launch);
        self.set_timer(
            real.map_or(now + startup, |real| self.state.life.started + real.ready),
            Due::Registered(executor),
        );
    }

    pub(super) fn register(&mut self, executor: u32) {
        let now = self.cx.now();
        let state = self.executor(executor);
        if state.phase != ExecutorPhase::Starting {
            return;
        }
        (state.phase, state.ready) = (ExecutorPhase::Working, Some(now));
        if let Some(real) = state.recorded {
            self.state.absent.remove(self.cx.step(), &real);
            if let Some(removed) = self.application.executors[real as usize].removed {
                self.set_timer(self.state.life.started + removed, Due::Removed(executor));
            }
        }
        self.count_registered(1);
        if self.phase() == Phase::Registering {
            self.begin_if_registered();
        }
        self.offer(executor);
    }

    #[inline]
    pub(super) fn has_free_core(&self, executor: u32) -> bool {
        let executor = &self.state.executors[executor as usize];
        executor.is_working() && executor.running < executor.slots
    }

    /// Takes one of an executor's cores, and gives its node.
    #[inline]
    pub(super) fn occupy(&mut self, executor: u32) -> HostId {
        if !self.state.overdue.is_empty() {
            self.state.overdue.remove(self.cx.step(), &self.overdue_entry(executor));
        }
        let state = self.executor(executor);
        (state.running, state.idle_since) = (state.running + 1, SimTime::MAX);
        state.node
    }

    /// Follows any change of an executor's tasks or phase.
    #[inline]
    pub(super) fn note_free_cores(&mut self, executor: u32) {
        let (is_free, state) = (self.has_free_core(executor), self.state.executors[executor as usize]);
        if is_free != state.is_listed {
            self.executor(executor).is_listed = is_free;
            self.state.free.set(self.cx.step(), executor, is_free);
        }
        if state.is_working() && state.running == 0 {
            if state.is_retiring { self.release_retired(executor) } else { self.watch_idle(executor) }
        }
    }

    pub(super) fn remove_executors(&mut self) {
        for executor in Vec::from_iter(self.state.held.values().copied()) {
            let is_silent = self.state.executors[executor as usize].is_silent();
            self.remove_executor(executor, if is_silent { ExecutorEnd::Lost } else { ExecutorEnd::Stopped });
        }
    }

    /// Kills an executor's attempts, whose tasks then wait again, and releases its container.
    pub(super) fn remove_executor(&mut self, executor: u32, end: ExecutorEnd) {
        let (step, state) = (self.cx.step(), self.state.executors[executor as usize]);
        if state.phase == ExecutorPhase::Gone {
            return;
        }
        self.executor(executor).phase = ExecutorPhase::Gone;
        self.note_free_cores(executor);
        self.state.overdue.remove(step, &self.overdue_entry(executor));
        self.state.held.remove(step, &state.container);
        self.count_registered(-i32::from(state.ready.is_some()));
        let mut killed = Vec::new();
        if state.running > 0 {
            let there = self.state.attempts.iter().filter(|(_, attempt)| attempt.executor == executor);
            let keys: Vec<_> = there.map(|(key, _)| key).collect();
            killed.extend(keys.into_iter().map(|key| self.close(key, Status::Killed)));
            self.send_kill(executor, None);
        }
        if let Some(real) = state.recorded {
            self.unpin(real);
            if end != ExecutorEnd::Released {
                self.state.awaited.push(step, real);
            }
        }
        self.release(state.container);
        self.record_executor(executor, end);
        for attempt in &killed {
            self.time_loss(attempt);
            self.run_again(attempt);
        }
    }

    fn record_executor(&mut self, executor: u32, end: ExecutorEnd) {
        let Executor { node, slots, granted: start, ready, tasks, busy, .. } = self.state.executors[executor as usize];
        let (job, finish) = (self.plan.id, self.cx.now());
        let of_cores = |time: SimTime| Duration::from_nanos(time.0) * self.conf.task_cores;
        let (core_time, busy_time) = (of_cores(finish - start).saturating_mul(slots), of_cores(busy));
        *self.state.cost.get_mut(self.cx.step()) += ExecutorCounters { granted: 1, core_time, busy_time };
        self.state.meter.get_mut(self.cx.step()).add(self.submission.conf.map.container, finish - start);
        if self.cluster.records_stages {
            // Spark numbers its executors from 1.
            let record =
                ExecutorRecord { job, executor: executor + 1, node, slots, start, ready, finish, end, tasks, busy };
            self.cx.emit(Effect::Executor(record));
        }
    }

    /// The scheduler hears first how many executors are wanted, or it would grant the container again.
    fn release(&mut self, container: ContainerId) {
        self.tell_target();
        self.cx.send(self.cluster.scheduler_lp(), self.cluster.handoff, SchedulerEvent::Release(container));
    }
}
