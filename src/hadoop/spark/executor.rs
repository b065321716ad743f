//! The tasks that run on a site's executors.
//!
//! A task works in equal steps. Each step's computing, input, fetches and output are offered to the cores, disks and
//! network at once, and the next follows when the slowest is done. What a step spills or writes for the shuffle goes to
//! disk during the next one, and after the last the task waits for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::messages::{Assignment, DriverEvent, ExecutorEvent, Outcome, Purpose, least_delay};
use super::shuffle::Fetch;
use crate::engine::state::{Key, Map, Slab};
use crate::engine::{Timer, mix};
use crate::hadoop::cluster::{OPENING, place_of, seeks_for, target_of};
use crate::hadoop::critical_path::{Activity, Stopwatch};
use crate::hadoop::events::{Cx, Ticket};
use crate::hadoop::hdfs::{self, Access, Block, Source, Unavailable};
use crate::hadoop::mapreduce::node::Nodes;
use crate::hadoop::records::FlowKind;
use crate::network::{Delivery, DiskId, Disks, Slicing, Tag, Transfer};
use crate::units::{Bytes, HostId, SimTime};

/// The most that a step moves of any one stream: a block, and the tenth by which a split may be larger.
const STEP: Bytes = Bytes::mib(141);
/// A longer task has larger steps.
const MOST_STEPS: u64 = 1024;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Progress {
    step: u64,
    steps: u64,
    /// The step ends once these transfers have, and the cores have served its computing, and no sooner than this.
    transfers: u32,
    computing: Tag,
    not_before: SimTime,
    timer: Option<Timer>,
    /// As in [`Access::spare_channels`].
    spare: Option<u8>,
    stopwatch: Stopwatch,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Executors {
    /// These two have the same keys. They are apart so that a change logs only what changes.
    assignments: Slab<Arc<Assignment>>,
    progress: Slab<Progress>,
    /// Until when each node's link is taken by reads from the object store, and by writes to it.
    store_links: Map<HostId, [SimTime; 2]>,
}

crate::rewindable!(Executors { assignments, progress, store_links });

/// How an attempt ends, and when its driver hears of that.
type Ending = (Outcome, SimTime);

impl Executors {
    pub fn handle(&mut self, nodes: &mut Nodes, event: &ExecutorEvent, cx: &mut Cx) {
        match *event {
            ExecutorEvent::Launch(ref work) => self.launch(nodes, work, cx),
            ExecutorEvent::Resume(key) => self.drive(nodes, key, cx, |running| running.advance()),
            ExecutorEvent::Kill { job, executor, attempt } => self.kill(nodes, cx, |work| {
                work.job == job && work.executor == executor && attempt.is_none_or(|id| id == work.id)
            }),
            ExecutorEvent::OutputLost { job, stage, node, time } => {
                for key in self.find(|work| (work.job, work.stage) == (job, stage) && work.launched <= time) {
                    self.drive(nodes, key, cx, |running| {
                        running.has_more_to_fetch().then(|| running.fetch_failure(node))
                    });
                }
            }
        }
    }

    #[inline]
    pub fn delivered(&mut self, nodes: &mut Nodes, key: Key, delivery: &Delivery<Ticket>, cx: &mut Cx) {
        if delivery.is_last {
            self.drive(nodes, key, cx, |running| {
                running.progress.transfers -= 1;
                running.wait_for(delivery.at, Activity::of(delivery));
                running.advance()
            });
        }
    }

    /// A transfer has been aborted because a node at its other end was lost.
    pub fn broken(&mut self, nodes: &mut Nodes, key: Key, purpose: Purpose, undelivered: Bytes, cx: &mut Cx) {
        self.drive(nodes, key, cx, |running| {
            running.progress.transfers -= 1;
            match purpose {
                Purpose::Read => running.read(undelivered),
                Purpose::Write => running.resume_write(undelivered),
                Purpose::Fetch(host) => Err(running.fetch_failure(host)),
            }
            .map_or_else(Some, |()| running.advance())
        });
    }

    /// The driver finds out by itself what it has lost.
    pub fn kill_all_on(&mut self, nodes: &mut Nodes, host: HostId, cx: &mut Cx) {
        self.kill(nodes, cx, |work| work.node == host);
    }

    fn kill(&mut self, nodes: &mut Nodes, cx: &mut Cx, is_doomed: impl Fn(&Assignment) -> bool) {
        self.find(is_doomed).into_iter().for_each(|key| self.remove(nodes, key, cx));
    }

    fn find(&self, is_wanted: impl Fn(&Assignment) -> bool) -> Vec<Key> {
        self.assignments.iter().filter(|(_, work)| is_wanted(work)).map(|(key, _)| key).collect()
    }

    fn launch(&mut self, nodes: &mut Nodes, work: &Arc<Assignment>, cx: &mut Cx) {
        if !nodes.cluster.outages.keeps(work.node, work.launched, cx.now()) {
            return;
        }
        let (remote, round) = work.fetches.as_ref().map_or((Bytes::ZERO, 1), |it| (it.remote, it.round()));
        let most = work.input.max(work.output).max(work.local_fetch + remote).max(work.local_written);
        let steps = most.0.div_ceil(STEP.0).clamp(1, MOST_STEPS).next_multiple_of(round);
        let mut stopwatch = Stopwatch::starting(work.launched);
        stopwatch.count(cx.now(), Activity::Cores);
        self.progress.insert(cx.step(), Progress { steps, stopwatch, ..Progress::default() });
        let key = self.assignments.insert(cx.step(), work.clone());
        self.drive(nodes, key, cx, |running| running.start_step().map_or_else(Some, |()| running.advance()));
    }

    /// Lets an attempt act, if it is still there, and ends it if it says so.
    #[inline]
    fn drive<'n, 'c>(
        &mut self,
        nodes: &mut Nodes<'n>,
        key: Key,
        cx: &mut Cx<'c>,
        act: impl for<'r> FnOnce(&mut Running<'r, 'n, 'c>) -> Option<Ending>,
    ) {
        let Some(work) = self.assignments.get(key) else { return };
        let (progress, store_links) = (self.progress.get_mut(cx.step(), key), &mut self.store_links);
        if let Some((outcome, time)) = act(&mut Running { nodes, key, work, progress, store_links, cx }) {
            let spent = self.progress[key].stopwatch.read(work.time_alone(nodes.cluster));
            let event = (work.job, DriverEvent::Ended { attempt: work.attempt, id: work.id, outcome, spent });
            cx.send_at(nodes.cluster.master_lp(work.job), time.max(cx.now() + least_delay(nodes.cluster)), event);
            self.remove(nodes, key, cx);
        }
    }

    fn remove(&mut self, nodes: &mut Nodes, key: Key, cx: &mut Cx) {
        let progress = self.progress.remove(cx.step(), key);
        self.assignments.discard(cx.step(), key);
        progress.timer.into_iter().for_each(|timer| cx.cancel(timer));
        if progress.transfers > 0 {
            let is_own = |ticket: &Ticket, _: &[_]| matches!(ticket, Ticket::Spark { task, .. } if *task == key);
            nodes.network.abort(&nodes.cluster.network, is_own, cx);
        }
    }
}

/// An attempt that is acting.
struct Running<'a, 'n, 'c> {
    nodes: &'a mut Nodes<'n>,
    key: Key,
    work: &'a Assignment,
    progress: &'a mut Progress,
    store_links: &'a mut Map<HostId, [SimTime; 2]>,
    cx: &'a mut Cx<'c>,
}

impl Running<'_, '_, '_> {
    /// Runs steps until one has to wait, or the end of the last is known.
    fn advance(&mut self) -> Option<Ending> {
        let (cluster, now) = (self.nodes.cluster, self.cx.now());
        while self.progress.transfers == 0 {
            let place = place_of(cluster, self.work.node);
            let left = self.nodes.hardware.cores.remainder(self.cx.step(), now, place, self.progress.computing);
            let end = self.progress.not_before.max(now + left.time);
            let lead = (self.computing() / 8).max(cluster.handoff);
            let (is_last, is_near) = (self.progress.step + 1 == self.progress.steps, left.time <= lead + lead / 2);
            if is_last && is_near {
                let written = end + (self.use_local_files() - now);
                self.progress.stopwatch.count(end, Activity::Cores);
                self.progress.stopwatch.count(written, Activity::Disks);
                return Some((self.work.outcome, written));
            }
            if end > now {
                // The cores may get through the work sooner than it looks, but no sooner than a whole one would.
                let soonest = SimTime(left.work as u64) - if is_last { lead } else { SimTime::ZERO };
                let wake = if is_near { end } else { now + soonest.max(left.time / 2) };
                let wake = if is_last { wake } else { wake.max(self.progress.not_before) };
                self.progress.timer =
                    Some(self.cx.set_timer(wake.max(now + SimTime(1)), ExecutorEvent::Resume(self.key)));
                break;
            }
            self.progress.stopwatch.count(now, Activity::Cores);
            self.progress.not_before = self.use_local_files();
            self.progress.step += 1;
            if let Err(ending) = self.start_step() {
                return Some(ending);
            }
        }
        None
    }

    fn start_step(&mut self) -> Result<(), Ending> {
        let (cluster, work, now) = (self.nodes.cluster, self.work, self.cx.now());
        let (place, computing) = (place_of(cluster, work.node), self.computing());
        self.progress.stopwatch.count(now + computing, Activity::Cores);
        self.progress.stopwatch.count(self.progress.not_before, Activity::Disks);
        if computing > SimTime::ZERO {
            // Equal threads end together, so the last stands for them all.
            let cores = 1.0 + f64::from(work.extra_cores);
            let each = computing.0 as f64 * (cores / cores.ceil());
            for _ in 0..cores.ceil() as u32 {
                self.progress.computing = self.nodes.hardware.cores.offer(self.cx.step(), now, place, each);
            }
            if work.extra_cores > 0.0 {
                self.wait_for(now + computing, Activity::Cores);
            }
        }
        if work.stored != [Bytes::ZERO; 2] {
            self.use_object_store();
        }
        let uncached = self.part(work.local_fetch).scale(1.0 - work.cached_share);
        let done = self.request(cluster.disk_of(work.node, !self.file()), uncached);
        self.wait_for(done, Activity::Disks);
        self.read(self.part(work.input))?;
        self.write(self.part(work.output))?;
        let Some(fetches) = &work.fetches else { return Ok(()) };
        for fetch in fetches.of_step(cluster, self.progress.step, self.progress.steps) {
            if !cluster.outages.keeps(fetch.host, fetches.sources.listed, now) {
                return Err(self.fetch_failure(fetch.host));
            }
            self.fetch(fetch);
        }
        Ok(())
    }

    /// Reads the last `bytes` of the step's input.
    fn read(&mut self, bytes: Bytes) -> Result<(), Ending> {
        let (cluster, work, now) = (self.nodes.cluster, self.work, self.cx.now());
        if bytes == Bytes::ZERO {
            return Ok(());
        }
        let block = Block { name: work.name, replicas: &work.replicas, since: SimTime::ZERO, group: work.group };
        let end = work.input.portion(self.progress.step + 1, self.progress.steps).max(bytes);
        match hdfs::read(cluster, self.cx.rng(), block, end - bytes..end, work.node, now) {
            Ok(Source::Local) => {
                let done = self.request(cluster.disk_of(work.node, self.file()), bytes);
                self.wait_for(done, Activity::Disks);
            }
            Ok(Source::Remote(access)) => self.access(Purpose::Read, access),
            Err(Unavailable) => return Err((Outcome::InputMissing, now)),
        }
        Ok(())
    }

    fn write(&mut self, bytes: Bytes) -> Result<(), Ending> {
        let (cluster, work, now, mut written) = (self.nodes.cluster, self.work, self.cx.now(), Bytes::ZERO);
        while written < bytes {
            let (conf, unwritten) = (cluster.jobs.conf(work.job), (mix(self.file(), written.0), written..bytes));
            let access = hdfs::write(cluster, self.cx.rng(), conf.output_storage(), unwritten, work.node, now);
            let access = access.map_err(|Unavailable| (Outcome::Failed, now))?;
            self.nodes.replication.note_write(self.cx.step(), self.cx.now(), cluster, &access);
            (written, self.progress.spare) = (written + access.bytes, access.spare_channels());
            self.access(Purpose::Write, access);
        }
        Ok(())
    }

    /// A striped write goes on without a broken transfer's block. The rest of any other goes down a new pipeline.
    fn resume_write(&mut self, undelivered: Bytes) -> Result<(), Ending> {
        let Some(spare) = self.progress.spare else { return self.write(undelivered) };
        self.progress.spare = Some(spare.checked_sub(1).ok_or((Outcome::Failed, self.cx.now()))?);
        Ok(())
    }

    fn access(&mut self, purpose: Purpose, access: Access) {
        for transfer in access.into_transfers(self.opened(), SimTime::ZERO, Slicing::WHOLE, self.ticket(purpose)) {
            self.start(transfer);
        }
    }

    fn fetch(&mut self, Fetch { host, bytes, disk }: Fetch) {
        let server = self.nodes.cluster.settings.spark.shuffle_speed.map(|_| DiskId::shuffle_server(host));
        self.start(Transfer {
            hosts: [host, self.work.node].into_iter().collect(),
            bytes,
            start: self.opened(),
            disks: disk.into_iter().chain(server).collect(),
            seeks: seeks_for(bytes),
            least_duration: SimTime::ZERO,
            slicing: Slicing::WHOLE,
            class: FlowKind::Shuffle as u8,
            ticket: self.ticket(Purpose::Fetch(host)),
        });
    }

    /// Each task has the store's speed for itself, and takes its turn on its node's link.
    fn use_object_store(&mut self) {
        let (cluster, now) = (self.nodes.cluster, self.cx.now());
        let (bytes, mut done) = (self.work.stored.map(|total| self.part(total)), now);
        for (free_at, bytes) in self.store_links.get_or_default(self.cx.step(), self.work.node).iter_mut().zip(bytes) {
            if bytes > Bytes::ZERO {
                *free_at = now.max(*free_at) + cluster.network.settings.host_link.time_for(bytes);
                let alone = cluster.settings.spark.object_store_speed.map(|speed| speed.time_for(bytes));
                done = done.max(*free_at).max(now + alone.unwrap_or_default());
            }
        }
        self.wait_for(done, Activity::Links);
    }

    /// Writes the step's spill and shuffle data, reads its spill again, and says when that is done.
    fn use_local_files(&mut self) -> SimTime {
        let (cluster, work, file) = (self.nodes.cluster, self.work, mix(self.file(), 2));
        let written = self.request(target_of(cluster, work.node, file), self.part(work.local_written));
        let uncached = self.part(work.local_read).scale(1.0 - work.cached_share);
        written.max(self.request(cluster.disk_of(work.node, file), uncached))
    }

    fn start(&mut self, transfer: Transfer<Ticket>) {
        self.progress.transfers += 1;
        let cluster = self.nodes.cluster;
        self.nodes.network.start(&cluster.network, transfer, &mut self.nodes.hardware.disks(cluster), self.cx);
    }

    /// When a transfer that is asked for now starts.
    fn opened(&self) -> SimTime {
        self.cx.now() + OPENING.min(self.computing() / 8)
    }

    fn ticket(&self, purpose: Purpose) -> Ticket {
        Ticket::Spark { job: self.work.job, task: self.key, id: self.work.id, purpose }
    }

    /// Every step fetches, and what this one has asked for is taken to arrive.
    fn has_more_to_fetch(&self) -> bool {
        (self.work.fetches.is_some() || self.work.local_fetch > Bytes::ZERO)
            && self.progress.step + 1 < self.progress.steps
    }

    fn fetch_failure(&self, host: HostId) -> Ending {
        (Outcome::FetchFailed(host), self.cx.now() + self.work.fetch_timeout)
    }

    #[inline]
    fn request(&mut self, disk: DiskId, bytes: Bytes) -> SimTime {
        let (step, now) = (self.cx.step(), self.cx.now());
        self.nodes.hardware.disks(self.nodes.cluster).request(step, now, disk, bytes, seeks_for(bytes))
    }

    #[inline]
    fn wait_for(&mut self, time: SimTime, activity: Activity) {
        self.progress.stopwatch.count(time, activity);
        self.progress.not_before = self.progress.not_before.max(time);
    }

    /// The current step's part of one of the task's totals.
    #[inline]
    fn part(&self, total: Bytes) -> Bytes {
        total.piece(self.progress.step, self.progress.steps)
    }

    #[inline]
    fn computing(&self) -> SimTime {
        SimTime(self.part(Bytes(self.work.computing.0)).0)
    }

    #[inline]
    fn file(&self) -> u64 {
        self.work.name.wrapping_add(self.progress.step)
    }
}
