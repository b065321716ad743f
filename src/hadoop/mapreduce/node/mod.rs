//! The attempts that run on a site's nodes.

mod attempt;
mod container;
mod fetching;
mod hdfs_streams;
mod local_files;
mod merging;
mod replaying;
mod shuffle;

use serde::{Deserialize, Serialize};

use self::attempt::{Attempt, Running, State, Waits};
use self::container::{Container, Progress};
use self::replaying::Replay;
use self::shuffle::Shuffles;
use super::messages::{Ending, JobEvent, Purpose, TaskEvent};
use super::plan::JobPlan;
use super::task::{Assignment, LaunchContext, launch_times};
use crate::engine::state::{Key, Slab};
use crate::engine::{Upcoming, prefetch};
use crate::hadoop::cluster::{Cluster, Hardware, OPENING, place_of};
use crate::hadoop::events::{Cx, Ticket};
use crate::hadoop::hdfs::Replication;
use crate::hadoop::records::Status;
use crate::hadoop::scheduler::{ContainerId, SchedulerEvent};
use crate::network::{Delivery, SiteNetwork};
use crate::units::{Bytes, HostId};

/// What a site lends to its tasks.
pub(crate) struct Nodes<'a> {
    pub cluster: &'a Cluster<'a>,
    pub network: &'a mut SiteNetwork<Ticket>,
    pub hardware: &'a mut Hardware,
    pub replication: &'a mut Replication,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tasks {
    /// These three have the same keys. They are apart so that a change logs only what changes, and a kill searches little.
    assignments: Slab<Assignment>,
    attempts: Slab<Attempt>,
    containers: Slab<ContainerId>,
    shuffles: Shuffles,
}

crate::rewindable!(Tasks { assignments, attempts, containers, shuffles });

impl Tasks {
    pub fn handle(&mut self, nodes: &mut Nodes, event: &TaskEvent, cx: &mut Cx) {
        match *event {
            TaskEvent::Launch(ref context) => self.launch(nodes, context, cx),
            TaskEvent::Kill(container) => self.kill(nodes, container, cx),
            TaskEvent::Resume { attempt } => self.drive(nodes, attempt, cx, |running| running.advance()),
            TaskEvent::Merged { attempt } => self.drive(nodes, attempt, cx, |running| running.merged()),
            // The attempt may have been killed since, and its key given to another.
            TaskEvent::FlowDue { attempt, container, flow } => self.drive(nodes, attempt, cx, |running| {
                if running.on.work.container == container {
                    Replay::send(&mut running.on, flow, None);
                }
                None
            }),
            TaskEvent::Outputs(job, ref outputs) => {
                let start = cx.now() + OPENING;
                for attempt in self.shuffles.learn(cx.step(), job, outputs) {
                    self.drive(nodes, attempt, cx, |running| running.learn_of_outputs(outputs.len(), start));
                }
            }
        }
    }

    #[inline]
    pub fn delivered(
        &mut self,
        nodes: &mut Nodes,
        attempt: Key,
        purpose: Purpose,
        delivery: &Delivery<Ticket>,
        cx: &mut Cx,
    ) {
        self.drive(nodes, attempt, cx, |running| running.delivered(purpose, delivery));
    }

    #[inline(always)]
    pub fn prefetch(&self, cluster: &Cluster, hardware: &Hardware, event: &TaskEvent, upcoming: Upcoming) {
        match (event, upcoming) {
            (&(TaskEvent::Resume { attempt } | TaskEvent::Merged { attempt }), Upcoming::Second) => {
                self.attempts.prefetch(attempt);
                self.assignments.prefetch(attempt);
            }
            (&(TaskEvent::Resume { attempt } | TaskEvent::Merged { attempt }), Upcoming::First) => {
                if let Some((work, attempt)) = self.assignments.get(attempt).zip(self.attempts.get(attempt)) {
                    hardware.cores.prefetch(attempt.progress.place as usize);
                    if let Some(stage) = work.stages.get(usize::from(attempt.state.stage)) {
                        prefetch(stage);
                        hardware.prefetch_disk(cluster, cluster.disk_of(work.node, attempt.progress.next_file(work)));
                    }
                }
                self.containers.prefetch(attempt);
            }
            (TaskEvent::Launch(context), Upcoming::Second) => {
                prefetch::<JobPlan>(&context.plan);
                let key = self.attempts.next_key();
                self.attempts.prefetch(key);
                self.assignments.prefetch(key);
                self.containers.prefetch(key);
            }
            (TaskEvent::Launch(context), Upcoming::First) => {
                context.plan.prefetch(context.id.kind, context.id.task);
                hardware.cores.prefetch(place_of(cluster, context.node));
            }
            _ => {}
        }
    }

    /// Prefetches an attempt that the next event is likely to wake.
    #[inline(always)]
    pub fn prefetch_attempt(&self, attempt: Key, purpose: Option<Purpose>) {
        self.attempts.prefetch(attempt);
        self.assignments.prefetch(attempt);
        if let Some(Purpose::Fetch(fetch)) = purpose {
            self.shuffles.prefetch(fetch);
        }
    }

    /// A transfer has been aborted because a node at its other end was lost.
    pub fn broken(&mut self, nodes: &mut Nodes, attempt: Key, purpose: Purpose, undelivered: Bytes, cx: &mut Cx) {
        self.drive(nodes, attempt, cx, |running| running.broken(purpose, undelivered));
    }

    /// An attempt's watch on its node's cores is due.
    #[inline]
    pub fn computed(&mut self, nodes: &mut Nodes, attempt: Key, cx: &mut Cx) {
        self.drive(nodes, attempt, cx, |running| running.computed());
    }

    pub fn kill_all_on(&mut self, nodes: &mut Nodes, host: HostId, cx: &mut Cx) {
        let there = self.assignments.iter().filter(|(_, assignment)| assignment.node == host);
        for key in there.map(|(key, _)| key).collect::<Vec<_>>() {
            self.end(nodes, key, Status::Killed, cx);
        }
    }

    /// Lets an attempt act, if it is still there, and ends it if it says so.
    #[inline]
    fn drive<'c>(
        &mut self,
        nodes: &mut Nodes,
        key: Key,
        cx: &mut Cx<'c>,
        act: impl for<'r> FnOnce(&mut Running<'r, 'c>) -> Option<Status>,
    ) {
        let (Self { assignments, attempts, shuffles, .. }, Nodes { cluster, network, hardware, replication }) =
            (&mut *self, &mut *nodes);
        let Some(work) = assignments.get(key) else { return };
        let Attempt { progress, state } = attempts.get_mut(cx.step(), key);
        let on = Container { cluster, key, work, progress, network, hardware, replication, cx };
        if let Some(status) = act(&mut Running { on, state, shuffles }) {
            self.end(nodes, key, status, cx);
        }
    }

    fn launch(&mut self, nodes: &mut Nodes, context: &LaunchContext, cx: &mut Cx) {
        let (cluster, assignment) = (nodes.cluster, context.assignment(nodes.cluster));
        if let Some(read) = assignment.reads.first() {
            nodes.hardware.prefetch_disk(cluster, cluster.disk_of(context.node, read.block().name));
        }
        let (travelled, left) = launch_times(cluster, &context.plan, context.id.kind);
        let started = cx.now() - (travelled - cluster.handoff);
        let progress = Progress::new(place_of(cluster, context.node), started, cx.now() + left);
        self.attempts.insert(cx.step(), Attempt { progress, state: State::default() });
        self.containers.insert(cx.step(), context.container);
        let key = self.assignments.insert(cx.step(), assignment);
        // The node may have been lost during the launch, and be back already.
        match cluster.outages.keeps(context.node, started, cx.now()) {
            true => self.drive(nodes, key, cx, |running| running.begin()),
            false => self.end(nodes, key, Status::Killed, cx),
        }
    }

    fn kill(&mut self, nodes: &mut Nodes, container: ContainerId, cx: &mut Cx) {
        let found = self.containers.iter().find(|(_, held)| **held == container);
        if let Some(key) = found.map(|(key, _)| key) {
            self.end(nodes, key, Status::Killed, cx);
        }
    }

    /// Frees all that an attempt holds, and tells its ApplicationMaster and the scheduler when they would hear of it.
    fn end(&mut self, nodes: &mut Nodes, key: Key, status: Status, cx: &mut Cx) {
        let (cluster, step, now) = (nodes.cluster, cx.step(), cx.now());
        let (attempt, work) = (&self.attempts[key], &self.assignments[key]);
        if status != Status::Succeeded {
            if let Waits::Timer(timer) = attempt.state.waits {
                cx.cancel(timer);
            }
            let is_own = |ticket: &Ticket, _: &[_]| matches!(ticket, Ticket::Task { attempt, .. } if *attempt == key);
            let aborted = nodes.network.abort(&cluster.network, is_own, cx);
            let fetches = aborted.into_iter().filter_map(|(ticket, _)| match ticket {
                Ticket::Task { purpose: Purpose::Fetch(fetch), .. } => Some(fetch),
                _ => None,
            });
            if let Some(shuffle) = attempt.state.shuffle {
                self.shuffles.close(step, work.job, key, shuffle, fetches);
            }
        }

        // An attempt that is sure to succeed says so a little ahead.
        let now = if status == Status::Succeeded { now.max(attempt.progress.not_before) } else { now };
        let (soonest, settings) = (now + cluster.handoff, cluster.settings);
        let (reported, released, finish) = match cluster.outages.current(work.node, now) {
            Some(outage) => (outage.noticed.max(soonest), outage.noticed.max(soonest), outage.noticed.max(now)),
            None if settings.out_of_band_heartbeat => (soonest, soonest, now),
            None => {
                // Under YARN a task speaks to its ApplicationMaster itself.
                let heartbeat = cluster.heartbeats.next_of(work.node, soonest);
                (if cluster.uses_containers() { soonest } else { heartbeat }, heartbeat, now)
            }
        };
        let spent = attempt.progress.stopwatch.read(work.time_alone(cluster));
        let ending = Ending { container: work.container, status, finish, bytes: attempt.bytes(), spent };
        cx.send_at(cluster.master_lp(work.job), reported, (work.job, JobEvent::Ended(ending)));
        cx.send_at(cluster.scheduler_lp(), released, SchedulerEvent::Release(work.container));
        self.attempts.discard(step, key);
        self.assignments.discard(step, key);
        self.containers.discard(step, key);
    }
}
