//! A reduce's buffer, and what the reduce does beside its fetchers, one piece at a time: starting up, emptying the
//! buffer and merging files.

use serde::{Deserialize, Serialize};

use super::container::Container;
use super::fetching::Window;
use crate::hadoop::cluster::DISK_REQUEST;
use crate::hadoop::critical_path::Activity;
use crate::hadoop::mapreduce::messages::TaskEvent;
use crate::hadoop::mapreduce::task::{FetchPlan, Stager};
use crate::hadoop::settings::Version;
use crate::network::{Tag, bulk};
use crate::units::{Bytes, SimTime};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct MergeManager {
    /// What the fetchers have asked for, and what has come of that.
    pub requested: Bytes,
    pub received: Bytes,
    /// No fetch starts before this.
    pub stalled_until: SimTime,
    /// The computing that is still to be offered before the first fetch.
    startup: SimTime,
    /// What has been handed to the disks: from the buffer, and by merges of files.
    flushed: Bytes,
    merged: Bytes,
    /// The piece under way ends no sooner than this, and once the cores have served it.
    until: Option<SimTime>,
    computing: Option<Tag>,
    /// Whether the fetchers wait for those cores. The end of a disk's work is known at once, but theirs is not.
    holds_fetchers: bool,
}

impl MergeManager {
    /// For a reduce whose process is there at `ready`.
    pub fn new(on: &mut Container, ready: SimTime) -> Self {
        let (idle, [startup, _]) = (Self { stalled_until: ready, ..Self::default() }, stager(on).reduce_startup());
        if startup == SimTime::ZERO {
            return idle;
        }
        on.cx.set_timer(ready, TaskEvent::Merged { attempt: on.key });
        Self { startup, until: Some(ready), holds_fetchers: true, ..idle }
    }

    /// What the buffer can take besides the fetches under way.
    #[inline]
    pub fn budget(&self, plan: &FetchPlan) -> Bytes {
        if plan.files.direct { Bytes::MAX } else { plan.files.buffer + self.flushed - self.requested }
    }

    /// Whether the piece under way is done. If only the cores are not, it watches them.
    pub fn has_finished_piece(&self, on: &mut Container) -> bool {
        if self.until.is_none_or(|until| until > on.cx.now()) {
            return false;
        }
        let unfinished = self.computing.filter(|&work| on.computing_left(work).1);
        unfinished.inspect(|&work| on.watch_cores(work)).is_none()
    }

    /// Counts the time for which a piece that is done has kept the reduce from fetching.
    pub fn time_piece(&self, on: &mut Container) {
        let computing = if self.requested == Bytes::ZERO { Activity::StartUp } else { Activity::Cores };
        on.progress.stopwatch.count(self.until.unwrap_or_default(), Activity::Disks);
        on.progress.stopwatch.count(on.cx.now(), computing);
    }

    pub fn forget_piece(&mut self) {
        (self.until, self.computing, self.holds_fetchers) = (None, None, false);
    }

    /// When the disks will be done, if nothing else is left to do.
    pub fn end(&self, plan: &FetchPlan) -> Option<SimTime> {
        let is_idle = self.startup == SimTime::ZERO && self.computing.is_none();
        (is_idle && self.backlog(plan) == (Bytes::ZERO, Bytes::ZERO)).then(|| self.until.unwrap_or_default())
    }

    /// Fetchers wait while the buffer is merged to disk; in Hadoop 1, only once it is full.
    pub fn stalls_fetchers(&self, on: &Container, window: &Window) -> bool {
        let plan = on.work.fetch_plan();
        let to_flush = self.backlog(plan).0;
        if self.holds_fetchers || to_flush == Bytes::ZERO {
            return self.holds_fetchers;
        }
        if on.cluster.settings.version == Version::Hadoop1 {
            return self.received - self.flushed > plan.files.buffer;
        }
        !plan.gathers || !self.has_unfinished_requests(on, window, to_flush)
    }

    /// Starts the next piece, unless one is under way.
    pub fn merge_in_background(&mut self, on: &mut Container, window: &Window) {
        if self.until.is_some() {
            return;
        }
        let (done, computing, stalls) = match self.backlog(on.work.fetch_plan()) {
            _ if self.startup > SimTime::ZERO => {
                // The compiler has no more to do than the reduce's own thread, so nothing waits for it.
                let [_, compiling] = stager(on).reduce_startup();
                if compiling > SimTime::ZERO {
                    on.compute(compiling);
                }
                (on.cx.now(), std::mem::take(&mut self.startup), true)
            }
            (Bytes::ZERO, Bytes::ZERO) => return,
            (Bytes::ZERO, to_merge) => {
                let piece = to_merge.min(piece(on));
                self.merged += piece;
                (on.use_local_disks(piece, piece), stager(on).merge_time(piece), false)
            }
            (to_flush, _) => {
                let (piece, stalls) = (to_flush.min(piece(on)), self.stalls_fetchers(on, window));
                self.flushed += piece;
                (on.use_local_disks(Bytes::ZERO, piece), stager(on).merge_time(piece), stalls)
            }
        };
        if stalls {
            self.stalled_until = done;
        }
        if computing > SimTime::ZERO {
            (self.computing, self.holds_fetchers) = (Some(on.compute(computing)), stalls);
        }
        self.until = Some(done);
        on.cx.set_timer(done, TaskEvent::Merged { attempt: on.key });
    }

    /// What waits to be written from the buffer, and to be merged from files.
    fn backlog(&self, plan: &FetchPlan) -> (Bytes, Bytes) {
        let (in_files, to_merge) = plan.files.due(self.received);
        (if plan.files.direct { Bytes::ZERO } else { in_files - self.flushed }, to_merge - self.merged)
    }

    /// Requests go on during a merge until they end or the buffer is full, and are on average half done when it
    /// starts. Gathered fetches may be shorter than requests, and then must go on for as long.
    fn has_unfinished_requests(&self, on: &Container, window: &Window, to_flush: Bytes) -> bool {
        let (plan, copies) = (on.work.fetch_plan(), on.work.unpacked.get(on.cluster.jobs).conf.parallel_copies);
        let rest = window.typical_request(on.cluster, plan) * copies.into() / 2;
        let reserved = self.requested - self.flushed;
        reserved < plan.files.buffer && reserved - to_flush < rest
    }
}

/// Pieces are for taking turns at a disk, so they are large while it has no queue.
fn piece(on: &Container) -> Bytes {
    if on.is_disk_busy(None) { DISK_REQUEST } else { bulk(&on.cluster.network.settings).max(DISK_REQUEST) }
}

fn stager<'a>(on: &Container<'a, '_>) -> Stager<'a> {
    Stager::new(on.cluster, on.work.unpacked.get(on.cluster.jobs), on.work.node, 1.0)
}
