//! What a driver does about what it loses.
//!
//! | Event | What follows |
//! |---|---|
//! | An executor is preempted | Its attempts run again. Without a shuffle service its output is gone too, and attempts that have more to fetch fail. |
//! | A node is lost | Its executors fall silent. The driver gives them up, with all output on the node, after `spark.network.timeout` or when YARN does. |
//! | HDFS gives it up | The input of an unfinished application is copied again, as for MapReduce. |
//! | A fetch from it fails | The stage's attempt fails, and all output on that node is forgotten. |
//! | Output is gone | A running stage runs those tasks again. A finished one is submitted again once a stage needs it. |
//! | The ApplicationMaster is lost | So are the executors. In cluster mode the next one starts the application again. |

use std::collections::BTreeSet;

use super::executors::{Executor, ExecutorPhase};
use super::stages::{JobState, StageState};
use super::tasks::TaskState;
use super::{Acting, Driver, Phase};
use crate::hadoop::cluster::{Cluster, Outage};
use crate::hadoop::events::Cx;
use crate::hadoop::hdfs::re_replicate;
use crate::hadoop::records::{ExecutorEnd, Status};
use crate::hadoop::scheduler::{Ask, ContainerId};
use crate::hadoop::spark::messages::{DriverEvent, Due, ExecutorEvent};
use crate::units::{Bytes, HostId};

impl Driver {
    /// Sets a timer for when HDFS copies what an outage took of the input.
    pub(super) fn await_copies(&self, cluster: &Cluster, outage: u32, cx: &mut Cx) {
        if self.plan.stages.iter().any(|stage| stage.places.is_some()) {
            let time = cluster.outages.all()[outage as usize].re_replicated;
            cx.set_timer(time, (self.plan.id, DriverEvent::DataNodeExpired(outage)));
        }
    }
}

impl Acting<'_, '_> {
    pub(super) fn re_replicate_input(&mut self, outage: u32) {
        let (cluster, outage) = (self.cluster, &self.cluster.outages.all()[outage as usize]);
        for (site, order) in re_replicate(cluster, outage, self.plan.input_blocks(cluster)) {
            self.cx.send(site, cluster.handoff, order);
        }
    }

    pub(super) fn preempt(&mut self, container: ContainerId) {
        let Some(&executor) = self.state.held.get(&container) else { return };
        self.remove_executor(executor, ExecutorEnd::Preempted);
        if !self.conf.has_shuffle_service {
            self.forget_outputs(|number, _| number == executor);
            self.break_fetches(self.state.executors[executor as usize].node);
        }
        self.offer_all();
    }

    /// Tells the attempts whose input has gone with an executor on `node`. Of a lost node they find out by themselves.
    fn break_fetches(&mut self, node: HostId) {
        let running = self.state.attempts.iter().map(|(_, attempt)| attempt);
        let places =
            running.map(|it| (it.stage, self.cluster.site_lp(self.state.executors[it.executor as usize].node)));
        for (stage, site) in BTreeSet::from_iter(places) {
            if !self.application.is_recorded && !self.has_all_input(stage) {
                let event = ExecutorEvent::OutputLost { job: self.plan.id, stage, node, time: self.cx.now() };
                self.cx.send(site, self.cluster.handoff, event);
            }
        }
    }

    pub(super) fn node_lost(&mut self, outage: &Outage) {
        let there = self.state.executors.iter().zip(0..).filter(|(executor, _)| executor.node == outage.host);
        let there: Vec<u32> = there.map(|(_, number)| number).collect();
        for &executor in &there {
            if self.state.executors[executor as usize].phase != ExecutorPhase::Gone {
                self.executor(executor).phase = ExecutorPhase::Silent;
                self.state.overdue.remove(self.cx.step(), &self.overdue_entry(executor));
                self.note_free_cores(executor);
            }
        }
        if !there.is_empty() {
            self.set_timer(outage.noticed.min(outage.start + self.conf.executor_timeout), Due::Expired(outage.host));
        }
        if self.state.life.master_node == Some(outage.host) {
            self.lose_master();
        }
    }

    pub(super) fn expire(&mut self, node: HostId) {
        for executor in Vec::from_iter(self.state.held.values().copied()) {
            let state = &self.state.executors[executor as usize];
            if state.node == node && state.is_silent() {
                self.remove_executor(executor, ExecutorEnd::Lost);
            }
        }
        self.forget_outputs_on(node);
        self.offer_all();
    }

    /// A stage's next attempt takes all its unfinished tasks, so it does not wait for those on a lost node to time out.
    pub(super) fn give_up_silent_attempts(&mut self, stage: u32) {
        let is_silent = |executor: u32| self.state.executors[executor as usize].is_silent();
        let silent = self.state.attempts.iter().filter(|(_, it)| it.stage == stage && is_silent(it.executor));
        for key in Vec::from_iter(silent.map(|(key, _)| key)) {
            let attempt = self.close(key, Status::Killed);
            self.run_again(&attempt);
        }
    }

    /// The node may be back by now, with new output on it.
    pub(super) fn forget_outputs_on(&mut self, node: HostId) {
        let (outages, now) = (&self.cluster.outages, self.cx.now());
        self.forget_outputs(|_, executor| executor.node == node && !outages.keeps(node, executor.granted, now));
    }

    /// Has the tasks wait again whose shuffle output was written by an executor that `is_lost`.
    fn forget_outputs(&mut self, is_lost: impl Fn(u32, &Executor) -> bool) {
        let executors = self.state.executors.iter().zip(0..);
        let lost: Vec<bool> = executors.map(|(it, number)| it.serves_until > 0 && is_lost(number, it)).collect();
        if self.phase() != Phase::Running || !lost.contains(&true) {
            return;
        }
        let stages = 0..self.plan.stages.len() as u32;
        for stage in stages.clone().filter(|&stage| !self.plan.children.get(stage as usize).is_empty()) {
            let work = &self.application.stages[stage as usize].tasks;
            for task in 0..work.count() {
                let is_there = self.tasks_of(stage)[task as usize].done_on.is_some_and(|it| lost[it as usize]);
                if is_there && work.get(task).shuffle_write > Bytes::ZERO {
                    self.task(stage, task).done_on = None;
                    self.stage(stage).missing += 1;
                    self.make_pending(stage, task);
                }
            }
        }
        stages.for_each(|stage| self.note_pending(stage));
    }

    /// Executors do not outlive their ApplicationMaster, so nothing runs until there is another.
    fn lose_master(&mut self) {
        if self.life().master_node.take().is_none() || self.phase() == Phase::ShuttingDown {
            return;
        }
        if self.conf.is_in_cluster {
            return self.restart();
        }
        self.remove_executors();
        if !self.conf.has_shuffle_service {
            self.forget_outputs(|_, _| true);
        }
    }

    /// The scheduler has given up the ApplicationMaster's node, which `counts` as a failed attempt, or has preempted it.
    pub(super) fn replace_master(&mut self, counts: bool) {
        self.lose_master();
        if matches!(self.phase(), Phase::ShuttingDown | Phase::Ended(_)) {
            return;
        }
        self.life().masters_lost += u32::from(counts);
        match self.state.life.masters_lost < self.submission.conf.master_attempts {
            true => self.ask(Ask::Master),
            false => self.end(Status::Failed),
        }
    }

    /// Forgets all that the driver has done. Its attempts go on counting, so that each is recorded under its own number.
    fn restart(&mut self) {
        let step = self.cx.step();
        self.stop_everything();
        self.state.path.get_mut(step).write_off();
        self.forget_pins();
        let life = self.life();
        (life.phase, life.restarts, life.first_unfinished, life.revive_at) =
            (Phase::Submitted, life.restarts + 1, 0, None);
        (0..self.state.jobs.len()).for_each(|job| *self.state.jobs.get_mut(step, job) = JobState::default());
        (0..self.state.cursors.len()).for_each(|list| *self.state.cursors.get_mut(step, list) = 0);
        for (plan, stage) in self.plan.stages.iter().zip(0..) {
            let state = self.stage(stage);
            let attempts = state.attempts;
            *state = StageState::new(plan.tasks);
            state.attempts = attempts;
        }
        for task in 0..self.state.tasks.len() {
            let TaskState { attempts, is_counted, .. } = self.state.tasks[task];
            *self.state.tasks.get_mut(step, task) = TaskState { attempts, is_counted, ..TaskState::default() };
        }
    }
}
