//! A reduce's shuffle: its fetchers and its buffer.
//!
//! Reduces are asked for once the slowstart share of the maps has finished, and hold their slot while they wait for the rest.
//! They hear of finished maps every second; with slots, no more often than the heartbeat.
//!
//! Each fetcher takes a random host that has output waiting and no other fetcher of the same reduce. A request carries one
//! map's output in Hadoop 1. Later it carries up to 20, and ends with the one that fills the buffer. Hosts read ahead, so a
//! reduce waits for a source's disk once in 4 MiB and causes a seek once in 32 MiB.
//!
//! | Stage | Rule, with the defaults |
//! |---|---|
//! | Buffer | 70% of the heap. A segment above a quarter of that, before compression, goes straight to disk. |
//! | Merge from memory | At 66% of the buffer, or 1,000 segments in Hadoop 1, it becomes one file. Hadoop 1 fetches on until the buffer is full; later releases start no request meanwhile. |
//! | Merge of files | At 19 files the 10 smallest become one, beside the fetching. |
//! | Final merge | What may not stay in memory is written, or joins the first pass if there are 10 files or more. The last pass feeds the reduce. |

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::container::Container;
use super::fetching::{Fetch, FetchLists, Fetcher, Window};
use super::local_files::is_cached;
use super::merging::MergeManager;
use crate::engine::mix;
use crate::engine::state::{Key, Map, Set, Slab, Step};
use crate::hadoop::cluster::{DISK_REQUEST, FINEST_SLICE, target_of};
use crate::hadoop::critical_path::Activity;
use crate::hadoop::events::Ticket;
use crate::hadoop::mapreduce::map_outputs::MapOutputs;
use crate::hadoop::mapreduce::messages::{JobEvent, Purpose};
use crate::hadoop::records::FlowKind;
use crate::network::{Delivery, DiskId, Slicing, Transfer};
use crate::units::{Bytes, HostId, JobId, SimTime};

/// Three tries at a dead host, with a fetcher's back-off between them, make a map's output count as lost.
const FETCH_FAILURE_DELAY: SimTime = SimTime::secs(30);
/// How far a host that serves map output reads ahead.
const READ_AHEAD: Bytes = Bytes::mib(4);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Shuffle {
    window: Window,
    fetchers_busy: u32,
    buffer: MergeManager,
}

/// The shuffles of a site's reduces.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Shuffles {
    states: Slab<Shuffle>,
    fetches: Slab<Fetch>,
    lists: FetchLists,
    outputs: Map<JobId, Arc<MapOutputs>>,
    /// Each job's attempts that are shuffling.
    members: Set<(JobId, Key)>,
}

crate::rewindable!(Shuffles { states, fetches, lists, outputs, members });

impl Shuffles {
    /// Takes news of a job's maps, and gives the attempts that it concerns.
    pub fn learn(&mut self, step: Step, job: JobId, outputs: &Arc<MapOutputs>) -> Vec<Key> {
        let members: Vec<_> = self.members_of(job).collect();
        if !members.is_empty() {
            self.outputs.insert(step, job, outputs.clone());
        }
        members
    }

    #[inline]
    pub fn prefetch(&self, fetch: Key) {
        self.fetches.prefetch(fetch);
    }

    fn members_of(&self, job: JobId) -> impl Iterator<Item = Key> {
        self.members.range((job, Key(0))..=(job, Key(u32::MAX))).map(|(_, attempt)| *attempt)
    }

    /// Forgets an attempt's shuffle, and its fetches that were under way.
    pub fn close(&mut self, step: Step, job: JobId, attempt: Key, shuffle: Key, fetches: impl Iterator<Item = Key>) {
        fetches.for_each(|fetch| self.fetches.discard(step, fetch));
        self.states.discard(step, shuffle);
        self.lists.clear(step, attempt);
        self.members.remove(step, &(job, attempt));
        if self.members_of(job).next().is_none() {
            self.outputs.remove(step, &job);
        }
    }

    /// Starts an attempt's shuffle, and gives its key.
    pub fn open(&mut self, on: &mut Container) -> Key {
        let (step, job) = (on.cx.step(), on.work.job);
        let buffer = MergeManager::new(on, on.progress.not_before);
        self.members.insert(step, (job, on.key));
        // No announcement passes a launch, so this is the newest that the site has had.
        self.outputs.insert(step, job, on.work.fetch_plan().outputs.clone());
        self.states.insert(step, Shuffle { buffer, ..Shuffle::default() })
    }

    /// Does all that a shuffle can do from `start` on. If that is all, closes it and says so.
    pub fn carry_on(&mut self, on: &mut Container, key: Key, start: SimTime) -> bool {
        let (step, work, mut shuffle) = (on.cx.step(), on.work, self.states[key]);
        let (plan, copies) = (work.fetch_plan(), work.unpacked.get(on.cluster.jobs).conf.parallel_copies);
        shuffle.buffer.merge_in_background(on, &shuffle.window);
        let mut is_exhausted = false;
        while shuffle.fetchers_busy < copies && !shuffle.buffer.stalls_fetchers(on, &shuffle.window) {
            let fetcher = Fetcher { attempt: on.key, work, budget: shuffle.buffer.budget(plan) };
            match self.lists.next_fetch(on.cluster, fetcher, &self.outputs[&work.job], &mut shuffle.window, on.cx) {
                Some(Ok(fetch)) => self.start_fetch(on, &mut shuffle, fetch, start),
                Some(Err(dead)) => report_failed_fetch(on, dead),
                None => {
                    is_exhausted = shuffle.window.has_seen(plan.maps) && !self.lists.lacks_any(on.key);
                    break;
                }
            }
        }
        let end = (is_exhausted && shuffle.fetchers_busy == 0).then(|| shuffle.buffer.end(plan)).flatten();
        let Some(end) = end else {
            *self.states.get_mut(step, key) = shuffle;
            return false;
        };
        on.progress.bytes.shuffle = shuffle.buffer.received;
        if plan.files.direct {
            on.progress.bytes.local_written += shuffle.buffer.received;
        }
        on.progress.wait_until(end);
        self.close(step, work.job, on.key, key, std::iter::empty());
        true
    }

    /// Ends the piece of a merge that is under way, if it is done, and says whether it was.
    pub fn finish_merging(&mut self, on: &mut Container, key: Key) -> bool {
        let is_done = self.states[key].buffer.has_finished_piece(on);
        if is_done {
            if self.states[key].fetchers_busy == 0 {
                self.states[key].buffer.time_piece(on);
            }
            self.states.get_mut(on.cx.step(), key).buffer.forget_piece();
        }
        is_done
    }

    fn start_fetch(&mut self, on: &mut Container, shuffle: &mut Shuffle, fetch: Fetch, start: SimTime) {
        let (cluster, node, plan, bytes) = (on.cluster, on.work.node, on.work.fetch_plan(), fetch.bytes());
        // Read-ahead and the page cache serve neighbouring segments, so seeks and waits for a disk go by bytes and not
        // by segments.
        let crossings =
            |unit: Bytes| (shuffle.buffer.requested + bytes).0 / unit.0 - shuffle.buffer.requested.0 / unit.0;
        let seeks = crossings(DISK_REQUEST);
        let file = mix(on.work.job.0.into(), fetch.segments[0].0.into());
        let source = match crossings(READ_AHEAD) {
            _ if is_cached(cluster, &on.work.unpacked, fetch.host, mix(file, on.work.name)) => None,
            0 => Some(DiskId::cache_of(fetch.host)),
            // The outputs that it stands for lie on up to as many disks.
            _ if fetch.run > 1 => Some(cluster.disk_of(fetch.host, mix(file, on.work.name % u64::from(fetch.run)))),
            _ => Some(cluster.disk_of(fetch.host, file)),
        };
        let target = plan.files.direct.then(|| target_of(cluster, node, mix(on.work.name, shuffle.buffer.requested.0)));
        let hosts = SmallVec::from_buf_and_len([fetch.host, node, node, node], if fetch.host == node { 1 } else { 2 });
        let mut disks = SmallVec::new();
        [source, target].into_iter().flatten().for_each(|disk| disks.push(disk));
        let slicing =
            if fetch.is_gathered { Slicing::WHOLE } else { Slicing { stream: plan.bytes, finest: FINEST_SLICE } };
        if shuffle.fetchers_busy == 0 {
            on.progress.stopwatch.count(shuffle.buffer.stalled_until, Activity::Disks);
        }
        shuffle.buffer.requested += bytes;
        shuffle.fetchers_busy += 1;
        let fetch = self.fetches.insert(on.cx.step(), fetch);
        let transfer = Transfer {
            hosts,
            bytes,
            start: start.max(shuffle.buffer.stalled_until),
            disks,
            seeks: seeks as u32,
            least_duration: SimTime::ZERO,
            slicing,
            class: FlowKind::Shuffle as u8,
            ticket: on.ticket(Purpose::Fetch(fetch)),
        };
        on.start(transfer);
    }

    pub fn fetched(&mut self, on: &mut Container, key: Key, fetch: Key, delivery: &Delivery<Ticket>) {
        let (step, total) = (on.cx.step(), on.work.fetch_plan().bytes);
        on.progress.wait_until(delivery.at);
        let shuffle = self.states.get_mut(step, key);
        shuffle.buffer.received += delivery.bytes;
        shuffle.fetchers_busy -= u32::from(delivery.is_last);
        on.report(shuffle.buffer.received.0 as f64 / total.0 as f64 / 3.0, delivery.at);
        if delivery.is_last {
            self.lists.finish(step, on.key, on.work, &self.fetches[fetch]);
            self.fetches.discard(step, fetch);
        }
    }

    /// What came of a broken fetch is thrown away.
    pub fn fetch_broken(&mut self, on: &mut Container, key: Key, fetch: Key, undelivered: Bytes) {
        let step = on.cx.step();
        let (fetch, shuffle) = (self.fetches.remove(step, fetch), self.states.get_mut(step, key));
        shuffle.buffer.requested -= fetch.bytes();
        shuffle.buffer.received -= fetch.bytes() - undelivered;
        shuffle.fetchers_busy -= 1;
        self.lists.give_up(step, on.key, on.work, &fetch);
        report_failed_fetch(on, fetch.host);
    }
}

fn report_failed_fetch(on: &mut Container, host: HostId) {
    let job = on.work.job;
    on.cx.send(on.cluster.master_lp(job), FETCH_FAILURE_DELAY, (job, JobEvent::FetchFailed(host)));
}
