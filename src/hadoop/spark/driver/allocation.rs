//! How many executors the driver wants: a fixed number, those of a real run, or what dynamic allocation says.
//!
//! With dynamic allocation, tasks that keep waiting add 1, 2, 4… executors, up to what they and the running ones can
//! fill. An executor that stays idle is released, unless a stage may yet fetch from it and no service would serve that.

use serde::{Deserialize, Serialize};

use super::{Acting, Phase};
use crate::hadoop::jobs::DynamicAllocation;
use crate::hadoop::records::ExecutorEnd;
use crate::hadoop::scheduler::Ask;
use crate::hadoop::spark::messages::Due;
use crate::units::SimTime;

/// Spark's allocation manager acts no more often than this.
const LOOK_INTERVAL: SimTime = SimTime::millis(100);
/// A real run's executor is asked for this long before it registered, so that its container is there in time.
const RECORDED_NOTICE: SimTime = SimTime::secs(10);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Allocation {
    /// How many executors it wants, and what the scheduler was last told of that.
    target: u32,
    told: u32,
    /// How many of those that it holds have registered.
    registered: u32,
    /// The first executors are kept until a stage runs or one of them has been idle for too long.
    has_begun: bool,
    /// When it next adds executors, and the power of two that it adds.
    adds_at: Option<SimTime>,
    doublings: u32,
    /// How many of a real run's executors it has asked for.
    recorded_asked: u32,
}

impl Acting<'_, '_> {
    fn allocation(&mut self) -> &mut Allocation {
        self.state.allocation.get_mut(self.cx.step())
    }

    #[inline]
    fn dynamic(&self) -> Option<DynamicAllocation> {
        self.conf.dynamic.filter(|_| self.application.executors.is_empty())
    }

    /// The driver has started up.
    pub(super) fn ask_for_executors(&mut self) {
        self.life().phase = Phase::Registering;
        if !self.application.executors.is_empty() {
            return self.begin_jobs();
        }
        self.allocation().target = self.conf.executors;
        self.tell_target();
        self.begin_if_registered();
        if self.phase() == Phase::Registering {
            self.set_timer(self.cx.now() + self.conf.registration_wait, Due::Registration);
        }
    }

    pub(super) fn count_registered(&mut self, change: i32) {
        let allocation = self.allocation();
        allocation.registered = allocation.registered.saturating_add_signed(change);
    }

    pub(super) fn begin_if_registered(&mut self) {
        let registered = self.state.allocation.registered;
        // The margin keeps 80% of 15 executors at 12, where floating point makes it a hair more.
        if f64::from(registered) >= f64::from(self.conf.executors) * self.conf.registered_share - 1e-9 {
            self.begin_jobs();
        }
    }

    pub(super) fn ask_for_recorded_executors(&mut self) {
        while let Some(real) = self.application.executors.get(self.state.allocation.recorded_asked as usize) {
            let due = self.state.life.started + (real.ready - RECORDED_NOTICE);
            if due > self.cx.now() {
                self.set_timer(due, Due::RecordedExecutor);
                break;
            }
            let place = self.state.allocation.recorded_asked;
            self.state.awaited.push(self.cx.step(), place);
            self.set_timer(self.state.life.started + real.ready + RECORDED_NOTICE, Due::Late(place));
            let allocation = self.allocation();
            (allocation.recorded_asked, allocation.target) = (allocation.recorded_asked + 1, allocation.target + 1);
        }
        self.tell_target();
    }

    /// The real executor was removed. The last one stays, since the replay may have work left.
    pub(super) fn retire(&mut self, executor: u32) {
        let stays = |&other: &u32| other != executor && !self.state.executors[other as usize].is_retiring;
        let is_last = self.state.allocation.recorded_asked as usize == self.application.executors.len()
            && self.state.awaited.is_empty()
            && !self.state.held.values().any(stays);
        if self.state.executors[executor as usize].is_working() && !is_last {
            self.executor(executor).is_retiring = true;
            self.note_free_cores(executor);
        }
    }

    pub(super) fn release_retired(&mut self, executor: u32) {
        self.allocation().target -= 1;
        self.remove_executor(executor, ExecutorEnd::Released);
    }

    pub(super) fn wants_another_executor(&self) -> bool {
        self.state.held.len() < self.state.allocation.target as usize
    }

    /// Whether dynamic allocation is about to ask for more executors, or those that it holds have yet to register.
    #[inline]
    pub(super) fn is_adding_executors(&self) -> bool {
        let Allocation { adds_at, registered, .. } = *self.state.allocation;
        adds_at.is_some() || (registered as usize) < self.state.held.len()
    }

    /// Withdraws all requests, and starts afresh.
    pub(super) fn want_none(&mut self) {
        let told = self.state.allocation.told;
        *self.allocation() = Allocation::default();
        if told > 0 {
            self.ask(Ask::Limit { component: 0, most: 0 });
        }
    }

    /// The scheduler need not hear of a change while the application holds more than either number.
    #[inline]
    pub(super) fn tell_target(&mut self) {
        let Allocation { target, told, .. } = *self.state.allocation;
        if target != told && target.max(told) as usize > self.state.held.len() {
            self.allocation().told = target;
            self.ask(Ask::Limit { component: 0, most: target });
        }
    }

    /// Follows every event with what dynamic allocation does about it.
    #[inline]
    pub(super) fn allocate(&mut self) {
        let Some(dynamic) = self.dynamic().filter(|_| matches!(self.phase(), Phase::Running | Phase::ShuttingDown))
        else {
            return;
        };
        let ((waiting, needed), mut allocation) = (self.demand(dynamic), *self.state.allocation);
        allocation.has_begun |= waiting > 0 || !self.state.attempts.is_empty() || !self.state.overdue.is_empty();
        if !allocation.has_begun {
            return;
        }
        allocation.target = allocation.target.min(needed);
        if waiting == 0 || allocation.target == needed {
            (allocation.adds_at, allocation.doublings) = (None, 0);
        } else if allocation.adds_at.is_none() {
            let due = self.cx.now() + dynamic.backlog_timeout.max(LOOK_INTERVAL);
            allocation.adds_at = Some(due);
            self.set_timer(due, Due::Backlog);
        }
        if allocation != *self.state.allocation {
            *self.allocation() = allocation;
            self.tell_target();
        }
        while let Some(&(stays_for, executor)) = self.state.overdue.first()
            && stays_for <= self.state.life.first_unfinished
            && self.state.held.len() > allocation.target as usize
        {
            self.remove_executor(executor, ExecutorEnd::Released);
        }
    }

    /// The tasks that wait, and the executors that they and the running ones can fill.
    #[inline]
    fn demand(&self, dynamic: DynamicAllocation) -> (u64, u32) {
        let pending = self.state.ready.iter().map(|&(_, stage)| u64::from(self.state.stages[stage as usize].pending));
        let waiting = pending.sum::<u64>() + self.state.slow.len() as u64;
        let tasks = (waiting + self.state.attempts.len() as u64) as f64;
        let needed = (tasks * dynamic.ratio / f64::from(self.conf.slots)).ceil() as u32;
        // A speculative attempt cannot run beside the slow one.
        let needed = if self.state.slow.is_empty() { needed } else { needed.max(2) };
        (waiting, needed.clamp(dynamic.fewest, dynamic.most))
    }

    pub(super) fn add_for_backlog(&mut self) {
        let now = self.cx.now();
        let Some(dynamic) = self.dynamic().filter(|_| self.state.allocation.adds_at == Some(now)) else { return };
        let (needed, held) = (self.demand(dynamic).1, self.state.held.len() as u32);
        let allocation = self.allocation();
        allocation.target = allocation.target.max(held).saturating_add(1 << allocation.doublings).min(needed);
        allocation.doublings = (allocation.doublings + 1).min(u32::BITS - 1);
        if allocation.target < needed {
            // The manager acts at its first look after the timeout. Rounds exactly a second apart would keep step with
            // the nodes' heartbeats, and each would land on the same nodes.
            let due = now + dynamic.sustained_timeout + LOOK_INTERVAL;
            allocation.adds_at = Some(due);
            self.set_timer(due, Due::Backlog);
        }
        self.tell_target();
    }

    /// An executor has no task, and may have had none for a while.
    pub(super) fn watch_idle(&mut self, executor: u32) {
        let (Some(dynamic), now) = (self.dynamic(), self.cx.now()) else { return };
        let state = &self.state.executors[executor as usize];
        if state.idle_since == SimTime::MAX {
            let state = self.executor(executor);
            state.idle_since = now;
            if !std::mem::replace(&mut state.is_watched, true) {
                self.set_timer(now + dynamic.idle_timeout, Due::Idle(executor));
            }
        }
    }

    pub(super) fn check_idle(&mut self, executor: u32) {
        let (Some(dynamic), state) = (self.dynamic(), self.state.executors[executor as usize]) else { return };
        let (is_idle, due) = (state.is_working() && state.running == 0, state.idle_since + dynamic.idle_timeout);
        if is_idle && due > self.cx.now() {
            return self.set_timer(due, Due::Idle(executor));
        }
        self.executor(executor).is_watched = false;
        if is_idle {
            self.state.overdue.insert(self.cx.step(), self.overdue_entry(executor));
        }
    }

    #[inline]
    pub(super) fn overdue_entry(&self, executor: u32) -> (u32, u32) {
        (if self.conf.has_shuffle_service { 0 } else { self.state.executors[executor as usize].serves_until }, executor)
    }
}
