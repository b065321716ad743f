//! Chooses what a reduce's idle fetcher fetches next.
//!
//! As in Hadoop, it takes a random host that has outputs waiting and no other fetcher of this reduce. A large job has
//! too many pairs of a map and a reduce for that, so its fetches are *gathered*: the new outputs are cut into a few
//! runs, and a run's bytes all come from one of its outputs, chosen in proportion to size.
//!
//! - Finished maps are announced a sixteenth of the job at a time, and in halving batches towards the end.
//! - A reduce cuts new outputs into runs of at most a 32nd of its partition, within 1 to 32 MiB, and at least one output.
//!   All of a run's bytes come from one of its hosts. The job's reduces choose so that each host sends about what it holds.
//! - During a merge, a reduce goes on fetching for as long as Hadoop's longer requests would have.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::mix;
use crate::engine::state::{Key, Map, Set, Step};
use crate::hadoop::cluster::{Cluster, DISK_REQUEST, FINEST_SLICE};
use crate::hadoop::events::Cx;
use crate::hadoop::mapreduce::map_outputs::MapOutputs;
use crate::hadoop::mapreduce::task::{Assignment, FetchPlan};
use crate::hadoop::settings::Version;
use crate::units::{Bytes, HostId};

/// How many outputs one request carries, from Hadoop 2 on.
const OUTPUTS_PER_REQUEST: usize = 20;
/// A reduce waits for its slowest source, so even a small partition must come from enough hosts to meet a busy one.
const FEWEST_RUNS: u64 = 32;
/// New outputs keep several fetchers at work, if they make a slice for each.
const FEWEST_RUNS_OF_A_WINDOW: u64 = 4;
/// The fractional part of the golden ratio. Its multiples spread evenly, however many there are.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// One request to one host.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Fetch {
    pub host: HostId,
    /// Each output's position, and the bytes that come from it.
    pub segments: SmallVec<[(u32, Bytes); 1]>,
    /// Whether it stands for several outputs, or for a remade one. Such a fetch does not keep its host busy.
    pub is_gathered: bool,
    /// How many outputs each of its segments stands for.
    pub run: u32,
}

impl Fetch {
    pub fn bytes(&self) -> Bytes {
        self.segments.iter().map(|(_, bytes)| *bytes).sum()
    }
}

/// An idle fetcher of a reduce.
#[derive(Clone, Copy)]
pub(super) struct Fetcher<'a> {
    pub attempt: Key,
    pub work: &'a Assignment,
    /// What the buffer can take besides the fetches under way.
    pub budget: Bytes,
}

/// The outputs that a reduce last took in. When gathered, they are fetched as `runs` runs, in an order of the
/// reduce's own, so that reduces that start together do not crowd the same hosts.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Window {
    from: u32,
    to: u32,
    runs: u32,
    runs_left: u32,
    run: u32,
    stride: u32,
}

impl Window {
    pub fn has_seen(&self, maps: u32) -> bool {
        self.to == maps
    }

    /// What one of Hadoop's requests would carry, from Hadoop 2 on, if these outputs were not gathered.
    pub fn typical_request(&self, cluster: &Cluster, plan: &FetchPlan) -> Bytes {
        let on_a_host = (self.to - self.from).div_ceil(cluster.node_count() as u32);
        plan.bytes.portion(on_a_host.min(OUTPUTS_PER_REQUEST as u32).into(), plan.maps.into())
    }

    /// The positions of the next run, taking in new outputs if the last window is used up.
    fn next_run(
        &mut self,
        cluster: &Cluster,
        work: &Assignment,
        plan: &FetchPlan,
        outputs: &MapOutputs,
    ) -> Option<(u32, u32)> {
        if self.runs_left == 0 {
            let (from, to, slice) = (self.to, outputs.len(), cluster.network.settings.slice);
            if from == to {
                return None;
            }
            let bytes = share_of(plan, outputs, from, to);
            let slices = bytes.0.div_ceil(slice.0).clamp(1, FEWEST_RUNS_OF_A_WINDOW);
            // A larger run would hold a disk for longer than any request does, and reach the buffer too late to be
            // merged while the rest comes.
            let longest = (plan.bytes / FEWEST_RUNS).clamp(FINEST_SLICE, DISK_REQUEST);
            let runs = slices.max(bytes.0.div_ceil(longest.0)).min((to - from).into()) as u32;
            let draw = mix(work.name, from.into());
            let stride = (draw as u32 % runs..).find(|&stride| greatest_common_divisor(stride, runs) == 1)?;
            *self = Self { from, to, runs, runs_left: runs, run: (draw >> 32) as u32 % runs, stride };
        }
        self.runs_left -= 1;
        self.run = (self.run + self.stride) % self.runs;
        let edge =
            |run: u32| self.from + (u64::from(self.to - self.from) * u64::from(run) / u64::from(self.runs)) as u32;
        Some((edge(self.run), edge(self.run + 1)))
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if a == 0 { b } else { greatest_common_divisor(b % a, a) }
}

/// A reduce's bytes in the outputs `from..to`. Over all the outputs they add up to its partition exactly.
fn share_of(plan: &FetchPlan, outputs: &MapOutputs, from: u32, to: u32) -> Bytes {
    let through = |count| plan.bytes.portion(outputs.size_of_first(count).0, plan.of.0);
    through(to) - through(from)
}

/// What the reduces of a site have yet to fetch. Every key starts with the attempt.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct FetchLists {
    /// When not gathered: the outputs on each host, the hosts that have some and no fetcher, in a random order, and
    /// the hosts that have a fetcher.
    waiting: Set<(Key, HostId, u32)>,
    ready: Set<(Key, u64, HostId)>,
    busy: Set<(Key, HostId)>,
    /// The bytes that must wait until a lost output has been made again.
    lacking: Map<(Key, u32), Bytes>,
}

crate::rewindable!(FetchLists { waiting, ready, busy, lacking });

impl FetchLists {
    /// The next fetch; or a host that turned out to be lost, after which there may be more; or none for now.
    pub fn next_fetch(
        &mut self,
        cluster: &Cluster,
        fetcher @ Fetcher { attempt, work, .. }: Fetcher,
        outputs: &MapOutputs,
        window: &mut Window,
        cx: &Cx,
    ) -> Option<Result<Fetch, HostId>> {
        let (step, plan) = (cx.step(), work.fetch.as_deref()?);
        let is_intact = |position| {
            let location = outputs.location(position);
            cluster.outages.keeps(location.host, location.written, cx.now())
        };
        let remade = self.lacking_of(attempt).find(|(position, _)| is_intact(*position));
        if let Some(segment @ (position, _)) = remade {
            self.lacking.remove(step, &(attempt, position));
            return Some(Ok(Fetch {
                host: outputs.location(position).host,
                segments: [segment].into(),
                is_gathered: true,
                run: 1,
            }));
        }
        let fetch = match plan.gathers {
            true => gathered(cluster, work, plan, outputs, window)?,
            false => self.next_host(step, cluster, fetcher, outputs, window)?,
        };
        if !cluster.outages.all().is_empty() {
            let is_there =
                |(position, _): &(u32, Bytes)| is_intact(*position) && outputs.location(*position).host == fetch.host;
            if !fetch.segments.iter().all(is_there) {
                self.give_up(step, attempt, work, &fetch);
                return Some(Err(fetch.host));
            }
        }
        Some(Ok(fetch))
    }

    fn next_host(
        &mut self,
        step: Step,
        cluster: &Cluster,
        Fetcher { attempt, work, mut budget }: Fetcher,
        outputs: &MapOutputs,
        window: &mut Window,
    ) -> Option<Fetch> {
        let plan = work.fetch.as_deref()?;
        let segment = |position| (position, share_of(plan, outputs, position, position + 1));
        for position in std::mem::replace(&mut window.to, outputs.len())..outputs.len() {
            let host = outputs.location(position).host;
            if segment(position).1 > Bytes::ZERO {
                if self.waiting_on(attempt, host).next().is_none() && !self.busy.contains(&(attempt, host)) {
                    self.ready.insert(step, (attempt, mix(work.name, position.into()), host));
                }
                self.waiting.insert(step, (attempt, host, position));
            }
        }
        let first @ (_, _, host) =
            *self.ready.range((attempt, 0, HostId(0))..).next().filter(|first| first.0 == attempt)?;
        self.ready.remove(step, &first);
        self.busy.insert(step, (attempt, host));
        let most = if cluster.settings.version == Version::Hadoop1 { 1 } else { OUTPUTS_PER_REQUEST };
        // A request ends with the segment that fills the buffer.
        let mut segments = SmallVec::new();
        for segment @ (_, bytes) in self.waiting_on(attempt, host).take(most).map(segment) {
            segments.push(segment);
            budget -= bytes;
            if budget == Bytes::ZERO {
                break;
            }
        }
        for &(position, _) in &segments {
            self.waiting.remove(step, &(attempt, host, position));
        }
        Some(Fetch { host, segments, is_gathered: false, run: 1 })
    }

    /// Frees the fetch's host for another fetcher.
    pub fn finish(&mut self, step: Step, attempt: Key, work: &Assignment, fetch: &Fetch) {
        if !fetch.is_gathered && self.busy.remove(step, &(attempt, fetch.host)) {
            let next = self.waiting_on(attempt, fetch.host).next();
            if let Some(position) = next {
                self.ready.insert(step, (attempt, mix(work.name, position.into()), fetch.host));
            }
        }
    }

    pub fn give_up(&mut self, step: Step, attempt: Key, work: &Assignment, fetch: &Fetch) {
        fetch.segments.iter().for_each(|&(position, bytes)| self.lacking.insert(step, (attempt, position), bytes));
        self.finish(step, attempt, work, fetch);
    }

    pub fn lacks_any(&self, attempt: Key) -> bool {
        self.lacking_of(attempt).next().is_some()
    }

    pub fn clear(&mut self, step: Step, attempt: Key) {
        while let Some(&entry) = self.waiting.range((attempt, HostId(0), 0)..).next().filter(|entry| entry.0 == attempt)
        {
            self.waiting.remove(step, &entry);
        }
        while let Some(&entry) = self.ready.range((attempt, 0, HostId(0))..).next().filter(|entry| entry.0 == attempt) {
            self.ready.remove(step, &entry);
        }
        while let Some(&entry) = self.busy.range((attempt, HostId(0))..).next().filter(|entry| entry.0 == attempt) {
            self.busy.remove(step, &entry);
        }
        for (position, _) in self.lacking_of(attempt).collect::<Vec<_>>() {
            self.lacking.remove(step, &(attempt, position));
        }
    }

    fn waiting_on(&self, attempt: Key, host: HostId) -> impl Iterator<Item = u32> {
        self.waiting.range((attempt, host, 0)..=(attempt, host, u32::MAX)).map(|(.., position)| *position)
    }

    fn lacking_of(&self, attempt: Key) -> impl Iterator<Item = (u32, Bytes)> {
        self.lacking.range((attempt, 0)..=(attempt, u32::MAX)).map(|((_, position), bytes)| (*position, *bytes))
    }
}

fn gathered(
    cluster: &Cluster,
    work: &Assignment,
    plan: &FetchPlan,
    outputs: &MapOutputs,
    window: &mut Window,
) -> Option<Fetch> {
    loop {
        let (from, to) = window.next_run(cluster, work, plan, outputs)?;
        let bytes = share_of(plan, outputs, from, to);
        if bytes == Bytes::ZERO {
            continue;
        }
        // The job's reduces spread evenly over the run, so each host sends what it would have sent.
        let point = GOLDEN.wrapping_mul(work.id.task.into()).wrapping_add(mix(work.job.0.into(), from.into())) >> 32;
        let (start, end) = (outputs.size_of_first(from), outputs.size_of_first(to));
        let if_alike = from + ((u64::from(to - from) * point) >> 32) as u32;
        let position = outputs.position_of(start + (end - start).portion(point, 1 << 32), if_alike);
        let (host, run) = (outputs.location(position).host, to - from);
        return Some(Fetch { host, segments: [(position, bytes)].into(), is_gathered: run > 1, run });
    }
}
