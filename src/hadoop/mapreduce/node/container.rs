//! An attempt's container: all of its node that the attempt's parts can use, and the progress that they add to.

use serde::{Deserialize, Serialize};

use super::local_files::cached_share;
use crate::engine::state::Key;
use crate::hadoop::cluster::{Cluster, DISK_REQUEST, Hardware, seeks_for, target_of};
use crate::hadoop::critical_path::{Activity, Stopwatch};
use crate::hadoop::events::{Cx, Event, Ticket};
use crate::hadoop::hdfs::Replication;
use crate::hadoop::mapreduce::messages::{JobEvent, Purpose};
use crate::hadoop::mapreduce::task::{Assignment, UNREPORTED_DURATION};
use crate::hadoop::records::ByteCounters;
use crate::network::{DiskId, Disks, SiteNetwork, Tag, Transfer};
use crate::units::{Bytes, SimTime};

/// How often Hadoop's attempts report their progress, and so how soon after its launch one first does.
pub(super) const REPORT_INTERVAL: SimTime = SimTime::secs(3);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Progress {
    /// The attempt goes on no sooner than this.
    pub not_before: SimTime,
    pub bytes: ByteCounters,
    /// Its node's place in the site.
    pub place: u32,
    /// Counts the attempt's local files, which go to its node's disks in turn.
    files: u32,
    launched: SimTime,
    reported_duration: SimTime,
    pub stopwatch: Stopwatch,
}

impl Progress {
    pub fn new(place: usize, launched: SimTime, ready: SimTime) -> Self {
        let (place, bytes) = (place as u32, ByteCounters::default());
        let mut stopwatch = Stopwatch::starting(launched);
        stopwatch.count(ready, Activity::StartUp);
        Self { not_before: ready, bytes, place, files: 0, launched, reported_duration: UNREPORTED_DURATION, stopwatch }
    }

    /// The name of the next local file of the attempt that does this `work`.
    #[inline]
    pub fn next_file(&self, work: &Assignment) -> u64 {
        work.name.wrapping_add(u64::from(self.files) + 1)
    }

    #[inline]
    pub fn wait_until(&mut self, time: SimTime) {
        self.not_before = self.not_before.max(time);
    }
}

pub(super) struct Container<'a, 'c> {
    pub cluster: &'a Cluster<'a>,
    pub key: Key,
    pub work: &'a Assignment,
    pub progress: &'a mut Progress,
    pub network: &'a mut SiteNetwork<Ticket>,
    pub hardware: &'a mut Hardware,
    pub replication: &'a mut Replication,
    pub cx: &'a mut Cx<'c>,
}

impl Container<'_, '_> {
    /// Tells the ApplicationMaster what end the `share` of the attempt that is done at `time` points to, if that has moved by a quarter.
    #[inline]
    pub fn report(&mut self, share: f64, time: SimTime) {
        if !self.work.reports || share <= 0.0 {
            return;
        }
        let Progress { launched, reported_duration: reported, .. } = *self.progress;
        let duration = (time - launched).scale(1.0 / share.min(1.0)).max(UNREPORTED_DURATION);
        if (duration - reported).max(reported - duration) > reported / 4 {
            self.progress.reported_duration = duration;
            let event = (self.work.job, JobEvent::Estimate(self.work.container, launched + duration));
            let arrives = (self.cx.now() + self.cluster.handoff).max(launched + REPORT_INTERVAL);
            self.cx.send_at(self.cluster.master_lp(self.work.job), arrives, event);
        }
    }

    pub fn ticket(&self, purpose: Purpose) -> Ticket {
        Ticket::Task { job: self.work.job, attempt: self.key, id: self.work.id, purpose }
    }

    #[inline]
    pub fn start(&mut self, transfer: Transfer<Ticket>) {
        self.network.start(&self.cluster.network, transfer, &mut self.hardware.disks(self.cluster), self.cx);
    }

    /// Gives the node's cores `time` of work for one thread.
    #[inline]
    pub fn compute(&mut self, time: SimTime) -> Tag {
        self.hardware.cores.offer(self.cx.step(), self.cx.now(), self.progress.place as usize, time.0 as f64)
    }

    /// How long the cores look like taking over some work, and whether any of it is left.
    #[inline(always)]
    pub fn computing_left(&mut self, work: Tag) -> (SimTime, bool) {
        let left = self.hardware.cores.remainder(self.cx.step(), self.cx.now(), self.progress.place as usize, work);
        (left.time, left.work > 0.0)
    }

    /// Has the attempt woken when the cores have served some work.
    #[inline]
    pub fn watch_cores(&mut self, work: Tag) {
        let place = self.progress.place;
        if let Some(alarm) = self.hardware.cores.watch(self.cx.step(), place as usize, work, 0.0, self.key) {
            self.cx.set_timer(alarm, Event::Cores(place));
        }
    }

    /// Reads and writes local files, counts the bytes, and says when both are done.
    pub fn use_local_disks(&mut self, read: Bytes, written: Bytes) -> SimTime {
        let (cluster, node) = (self.cluster, self.work.node);
        self.progress.bytes.local_read += read;
        self.progress.bytes.local_written += written;
        let mut done = self.cx.now();
        if read > Bytes::ZERO {
            let (file, missed) = (self.next_file(), read.scale(1.0 - cached_share(cluster, &self.work.unpacked, node)));
            done = done.max(self.request_in_turn(cluster.disk_of(node, file), missed));
        }
        if written > Bytes::ZERO {
            let target = target_of(cluster, node, self.next_file());
            done = done.max(self.request_in_turn(target, written));
        }
        done
    }

    /// Whether it matters how requests take turns at the node's disk that holds `file`, or else at any of them.
    #[inline]
    pub fn is_disk_busy(&self, file: Option<u64>) -> bool {
        let disk = file.map(|file| self.cluster.disk_of(self.work.node, file));
        self.hardware.are_disks_contended()
            || self.hardware.has_queue(self.progress.place as usize, disk, self.cx.now())
    }

    /// Whether every thread on the node has a core to itself.
    #[inline]
    pub fn has_spare_cores(&self) -> bool {
        self.hardware.cores.level(self.progress.place as usize) >= 1.0
    }

    /// Queues a request on the node's disk that holds `file`.
    pub fn use_disk(&mut self, file: u64, bytes: Bytes) -> SimTime {
        self.request(self.cluster.disk_of(self.work.node, file), bytes)
    }

    /// Local files go to the disks in turn, so only a single request is sure to be at `first`.
    fn request_in_turn(&mut self, first: DiskId, bytes: Bytes) -> SimTime {
        if bytes <= DISK_REQUEST || first.is_cache() {
            return self.request(first, bytes);
        }
        self.hardware.request_in_turn(self.cx.step(), self.cx.now(), self.progress.place as usize, bytes)
    }

    fn request(&mut self, disk: DiskId, bytes: Bytes) -> SimTime {
        self.hardware.disks(self.cluster).request(self.cx.step(), self.cx.now(), disk, bytes, seeks_for(bytes))
    }

    fn next_file(&mut self) -> u64 {
        let file = self.progress.next_file(self.work);
        self.progress.files += 1;
        file
    }
}
