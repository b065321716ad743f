//! Follows a MapReduce job's critical path: its start, its maps, what is then left of its reduces, and its commit.

use super::attempts::Launch;
use super::{MapReduceMaster, Phase};
use crate::hadoop::causes::{Cause, Causes, Delayed};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::critical_path::{self, LastAttempt, Spent, Width, cause_of_wait};
use crate::hadoop::events::Cx;
use crate::hadoop::records::{Status, TaskKind};

impl MapReduceMaster {
    /// The kind of task that the job waits for.
    #[inline]
    fn critical_kind(&self) -> TaskKind {
        if self.progress(TaskKind::Map).done < self.plan.maps { TaskKind::Map } else { TaskKind::Reduce }
    }

    pub(super) fn time_master(&mut self, cluster: &Cluster, delayed: Delayed, cx: &Cx) {
        if !self.life.maps_asked && self.life.masters_lost == 0 {
            self.path.get_mut(cx.step()).start_master(cluster, cx.now(), delayed);
        }
    }

    /// Its tasks may run, for the first time or after the loss of an ApplicationMaster.
    pub(super) fn time_start(&mut self, is_first: bool, cx: &Cx) {
        if !is_first {
            return self.critical.get_mut(cx.step()).wait(cx.now(), Cause::Failures);
        }
        let cause = if self.life.masters_lost > 0 { Cause::Failures } else { Cause::StartUp };
        self.path.get_mut(cx.step()).extend(cx.now(), cause);
        self.critical.set(cx.step(), critical_path::Phase::starting(cx.now(), 0));
    }

    /// The job has put off asking for tasks until now.
    pub(super) fn time_batch(&mut self, kind: TaskKind, cx: &Cx) {
        let progress = self.progress(kind);
        if kind == self.critical_kind() && progress.idle == progress.unasked {
            self.critical.get_mut(cx.step()).wait(cx.now(), Cause::StartUp);
        }
    }

    #[inline]
    pub(super) fn time_launch(&mut self, cluster: &Cluster, launch: &Launch, delayed: Delayed, cx: &Cx) {
        if launch.kind != self.critical_kind() {
            return;
        }
        let running = self.progress(launch.kind).running;
        let limit = self.plan.submission(cluster).conf.of(launch.kind).running_limit;
        let critical = self.critical.get_mut(cx.step());
        let cause = match critical.has_reached(limit) && delayed.by == Cause::StartUp {
            true => Cause::JobLimit,
            // A task that runs again was not asked for all along.
            false if launch.number > 0 => delayed.by,
            false => cause_of_wait(cluster, critical.uncounted(cx.now()), delayed),
        };
        critical.launch(cx.now(), cause, launch.number, running);
    }

    pub(super) fn time_loss(&mut self, launch: &Launch, cx: &Cx) {
        if launch.kind == self.critical_kind() {
            self.critical.get_mut(cx.step()).waste(launch.start, cx.now());
        }
    }

    /// Call it before the success is counted. The attempt may have beaten a `twin`.
    #[inline]
    pub(super) fn time_success(
        &mut self,
        cluster: &Cluster,
        launch: &Launch,
        twin: Option<Launch>,
        spent: Spent,
        cx: &Cx,
    ) {
        let (step, now, kind) = (cx.step(), cx.now(), launch.kind);
        if let Some(lost) = self.task(kind, launch.task).success {
            if kind == self.critical_kind() {
                return self.time_loss(launch, cx);
            }
            let outage = cluster.outages.latest(lost.launch.node, now);
            return self.critical.get_mut(step).stall(outage.map_or(launch.start, |outage| outage.start), now);
        }
        if kind != self.critical_kind() {
            return;
        }
        self.critical.get_mut(step).succeed(&spent);
        if self.progress(kind).done + 1 < self.plan.count(kind) {
            return;
        }
        let submission = self.plan.submission(cluster);
        let is_outrun = |twin: Launch| twin.number == 0 && cluster.outages.keeps(twin.node, twin.start, now);
        let repeats_for =
            (launch.number > 0).then(|| if twin.is_some_and(is_outrun) { Cause::Skew } else { Cause::Failures });
        let stated = if kind == TaskKind::Map { submission.job.map_time } else { submission.job.reduce_time };
        let is_fixed = stated.is_some() || submission.job.script().is_some();
        let last = LastAttempt { kind, stage: None, launched: launch.start, spent, repeats_for, is_fixed };
        let (container, limit) = (self.plan.requests.largest(kind).0, submission.conf.of(kind).running_limit);
        self.critical.close(self.path.get_mut(step), now, &last, &Width::new(cluster, kind, container, 1, limit));
        self.critical.set(step, critical_path::Phase::starting(now, self.progress(TaskKind::Reduce).running));
    }

    /// The causes of a job that ends now. A phase that it did not finish was lost work.
    pub(super) fn causes(&self, status: Status, cx: &Cx) -> Causes {
        let (mut path, is_done) = (*self.path, status == Status::Succeeded || self.phase() == Phase::CleaningUp);
        path.extend(cx.now(), if is_done { Cause::StartUp } else { Cause::Failures });
        path.causes
    }
}
