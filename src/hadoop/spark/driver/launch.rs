//! Turns a task into an attempt on an executor.

use std::sync::Arc;

use rand::Rng;

use super::Acting;
use super::tasks::Attempt;
use crate::engine::state::Key;
use crate::engine::{Stream, digest_of};
use crate::hadoop::critical_path::Spent;
use crate::hadoop::records::{AttemptId, Locality, TaskKind};
use crate::hadoop::spark::messages::{Assignment, DriverEvent, ExecutorEvent, Outcome, least_delay};
use crate::hadoop::spark::plan::group_of;
use crate::hadoop::spark::shuffle::Fetches;
use crate::units::{Bytes, HostId, SimTime};
use crate::workload::spark::{Storage, Task};

impl Acting<'_, '_> {
    pub(super) fn launch(&mut self, stage: u32, task: u32, executor: u32, locality: Locality) {
        let (step, now, plan) = (self.cx.step(), self.cx.now(), &self.plan.stages[stage as usize]);
        let state = self.task(stage, task);
        let id = AttemptId { kind: plan.kind, task: plan.first_of_kind + task, attempt: state.attempts };
        let is_speculative = state.running > 0;
        (state.attempts, state.running) = (state.attempts + 1, state.running + 1);
        let state = self.stage(stage);
        state.pending -= u32::from(!is_speculative);
        let stage_attempt = state.attempts;
        if state.pending == 0 {
            self.state.ready.remove(step, &(self.application.stages[stage as usize].job, stage));
        }
        if !self.plan.pools.is_empty() {
            *self.state.pools.get_mut(step, plan.pool) += 1;
        }
        if self.state.life.first_launch.is_none() {
            self.life().first_launch = Some(now);
        }
        let node = self.occupy(executor);
        let locality = (plan.kind == TaskKind::Map && plan.places.is_some()).then_some(locality);
        let warm_up = self.warm_up_of(stage, executor);
        let attempt = Attempt { id, stage, stage_attempt, task, executor, locality, start: now, warm_up };
        let key = self.state.attempts.insert(step, attempt);
        self.time_launch(&attempt);

        let (work, outcome) = self.work_of(&attempt, node);
        if self.application.is_recorded {
            let ended = DriverEvent::Ended { attempt: key, id, outcome, spent: Spent::passing(work.work) };
            self.cx.set_timer(now + work.work, (self.plan.id, ended));
            return;
        }
        let delay = (work.work / 8).clamp(least_delay(self.cluster), self.cluster.handoff);
        let assignment = self.assign(key, &attempt, node, Task { work: work.work - delay, ..work }, outcome);
        self.cx.send(self.cluster.site_lp(node), delay, ExecutorEvent::Launch(Arc::new(assignment)));
    }

    fn warm_up_of(&self, stage: u32, executor: u32) -> SimTime {
        let (of_stage, mut time) = (self.application.stages[stage as usize].warm_up, SimTime::ZERO);
        if !self.state.executors[executor as usize].is_warm {
            let usual = if self.application.is_recorded { SimTime::ZERO } else { self.cluster.settings.spark.warm_up };
            time += self.application.warm_up.unwrap_or(usual);
        }
        if of_stage > SimTime::ZERO && !self.state.warm.contains(&(stage, executor)) {
            time += of_stage;
        }
        time
    }

    /// What an attempt does on its node, and how it ends. One that fails stops short.
    fn work_of(&self, &Attempt { id, stage: place, task, warm_up, .. }: &Attempt, node: HostId) -> (Task, Outcome) {
        let (cluster, stage) = (self.cluster, &self.application.stages[place as usize]);
        if let Some(failure) = self.recorded_failure(place, task, id.attempt) {
            return (
                Task { work: failure.work.scale(cluster.stretch(node)), ..Task::default() },
                Outcome::FailedAsRecorded,
            );
        }
        let mut work = self.plan.stages[place as usize].task(stage, task);
        work.work += warm_up;
        let slower = if self.application.is_recorded {
            1.0 / cluster.node(node).core_speedup
        } else {
            cluster.settings.core_speed.0 / cluster.node(node).core_speed.0
        };
        work.work = work.work.scale(slower * cluster.slowdown(node));

        // The attempt has a stream of its own, so that the same attempts fail whatever else is changed.
        let probability = cluster.settings.failures.attempt_failure;
        if probability > 0.0 {
            let name = digest_of(cluster.seed, &(self.plan.id, id));
            let draw: f64 = Stream::new(cluster.seed, "attempt failures", name).random();
            if draw < probability {
                return (work.map(|amount| (amount as f64 * draw / probability) as u64), Outcome::Failed);
            }
        }
        (work, Outcome::Succeeded)
    }

    fn assign(&self, key: Key, attempt: &Attempt, node: HostId, work: Task, outcome: Outcome) -> Assignment {
        let (&Attempt { id, stage, task, executor, start, .. }, cluster) = (attempt, self.cluster);
        let plan = &self.plan.stages[stage as usize];
        let (input, output, stored) = match self.application.stages[stage as usize].storage {
            Storage::Hdfs => (work.input, work.output, [Bytes::ZERO; 2]),
            Storage::ObjectStore => (Bytes::ZERO, Bytes::ZERO, [work.input, work.output]),
            Storage::Cache => (Bytes::ZERO, work.output, [Bytes::ZERO; 2]),
        };
        let sources = self.state.sources.get(&stage).filter(|_| work.shuffle_read > Bytes::ZERO);
        let fetches = sources.and_then(|it| Fetches::new(cluster, it, node, work.shuffle_read, [task, plan.tasks]));
        let spilled = self.conf.spilled(work.memory, work.spill);
        let has_cache = cluster.node(node).page_cache > Bytes::ZERO;
        Assignment {
            job: self.plan.id,
            attempt: key,
            id,
            stage,
            executor,
            node,
            launched: start,
            name: self.plan.name_of(plan, task),
            computing: work.work,
            extra_cores: self.application.stages[stage as usize].extra_cores as f32,
            input,
            // An attempt that fails reads only part of it.
            group: group_of(&self.submission.conf, self.application.stages[stage as usize].tasks.get(task).input),
            replicas: plan.places.as_ref().map_or(&[][..], |places| places.hosts_of(task)).into(),
            output,
            stored,
            local_fetch: work.shuffle_read - fetches.as_ref().map_or(Bytes::ZERO, |it| it.remote),
            fetches,
            fetch_timeout: self.conf.fetch_timeout,
            local_read: spilled,
            local_written: spilled + work.shuffle_write,
            cached_share: if has_cache { sources.map_or(1.0, |it| it.cached_share(cluster, node)) } else { 0.0 },
            outcome,
        }
    }
}
