//! Which replicas of a block, or internal blocks of a block group, are left after nodes are lost.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::placement::{Replicas, pick, spread};
use crate::engine::Stream;
use crate::hadoop::cluster::{Cluster, Outage};
use crate::hadoop::erasure_coding::BlockGroup;
use crate::units::{Bytes, HostId, SimTime};

/// A block or block group that was there before the run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Block<'a> {
    /// Names it among all blocks.
    pub name: u64,
    /// The nodes that held it just before `since`, when no copy of it was due. A group's are in the order of its
    /// internal blocks.
    pub replicas: &'a [HostId],
    pub since: SimTime,
    pub group: Option<BlockGroup>,
}

/// A replica or an internal block.
#[derive(Clone, Copy)]
struct Stored {
    host: HostId,
    /// Its place among [`Block::replicas`], which its replacement takes over.
    index: u32,
    /// The time from which it is there.
    ready: SimTime,
}

type Copies = SmallVec<[Stored; 4]>;

/// A transfer that helps to make good a loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Repair {
    pub from: HostId,
    pub to: HostId,
    /// Whether the sender reads the bytes from a disk, and does not decode them.
    pub reads: bool,
    /// Whether the receiver writes as many. Of the sources of a reconstruction, one stands for that.
    pub writes: bool,
}

impl Block<'_> {
    /// The nodes that hold it at `time`. Each lost replica is made again from those that are left, if they suffice.
    #[inline]
    pub fn holders(&self, cluster: &Cluster, time: SimTime) -> Replicas {
        if cluster.outages.all().is_empty() {
            return Replicas::from_slice(self.replicas);
        }
        self.stored_before(cluster, time + SimTime(1)).iter().map(|copy| copy.host).collect()
    }

    /// A group's internal blocks that are there at `time`, in order, each with its node.
    pub(super) fn internal_blocks(&self, cluster: &Cluster, time: SimTime) -> SmallVec<[(usize, HostId); 16]> {
        self.stored_before(cluster, time + SimTime(1)).iter().map(|copy| (copy.index as usize, copy.host)).collect()
    }

    /// A later `since` and its `replicas`, from which the block's holders at `time` or after are quicker to find.
    pub fn caught_up(&self, cluster: &Cluster, time: SimTime) -> (SimTime, Replicas) {
        let mut latest = (self.since, self.replicas.into());
        self.follow_losses(cluster, time, |copies, loss| {
            let keeps_its_order = self.group.is_none() || copies.len() == self.replicas.len();
            if keeps_its_order && copies.iter().all(|copy| copy.ready < loss.start) {
                latest = (loss.start, copies.iter().map(|copy| copy.host).collect());
            }
        });
        latest
    }

    /// The loss, at `time` or before, after which too little was left of it.
    pub fn missing_since(&self, cluster: &Cluster, time: SimTime) -> Option<SimTime> {
        let mut last = None;
        let left = self.follow_losses(cluster, time + SimTime(1), |_, loss| last = Some(loss.start));
        last.filter(|_| left.is_empty())
    }

    /// The transfers that replace what an outage took of the block's `bytes`.
    pub fn repairs(&self, cluster: &Cluster, outage: &Outage, bytes: Bytes) -> SmallVec<[(Repair, Bytes); 1]> {
        let held = self.stored_before(cluster, outage.start);
        let Some(lost) = held.iter().find(|copy| copy.host == outage.host) else { return SmallVec::new() };
        let after = self.stored_before(cluster, outage.re_replicated + SimTime(1));
        let (made, sources): (Copies, Copies) =
            after.into_iter().partition(|copy| copy.ready == outage.re_replicated && copy.ready > self.since);
        let Some(own) = made.iter().find(|copy| copy.index == lost.index) else { return SmallVec::new() };
        let repair = |from: &Stored, reads, writes| Repair { from: from.host, to: own.host, reads, writes };
        let Some(group) = self.group else {
            return sources.first().map(|source| (repair(source, true, true), bytes)).into_iter().collect();
        };
        // Where a group lost several blocks at once, the first target decodes them all and sends the others theirs.
        let size = |copy: &Stored| group.size_of(copy.index as usize);
        if own.index != made[0].index {
            return smallvec![(repair(&made[0], false, true), size(own))];
        }
        let longest = made.iter().map(size).fold(Bytes::ZERO, Bytes::max);
        let sources = sources.iter().take(group.data_blocks()).enumerate();
        sources.map(|(place, source)| (repair(source, true, place == 0), size(source).min(longest))).collect()
    }

    /// What is there just before `time`.
    fn stored_before(&self, cluster: &Cluster, time: SimTime) -> Copies {
        let mut copies = self.follow_losses(cluster, time, |_, _| {});
        copies.retain(|copy| copy.ready < time || copy.ready == self.since);
        copies
    }

    /// Goes through the losses of its replicas before `time`, and shows each to `visit` before it takes effect.
    fn follow_losses(&self, cluster: &Cluster, time: SimTime, mut visit: impl FnMut(&Copies, &Outage)) -> Copies {
        let stored = |(&host, index)| Stored { host, index, ready: self.since };
        let mut copies: Copies = self.replicas.iter().zip(0..).map(stored).collect();
        let needed = self.group.map_or(1, BlockGroup::data_blocks);
        loop {
            let losses = copies.iter().enumerate();
            let losses = losses.filter_map(|(place, copy)| Some((place, cluster.outages.next(copy.host, copy.ready)?)));
            let first = losses.filter(|(_, loss)| loss.start < time).min_by_key(|(_, loss)| (loss.start, loss.host));
            let Some((place, loss)) = first else { return copies };
            visit(&copies, loss);
            let index = copies.remove(place).index;
            if copies.iter().filter(|copy| copy.ready <= loss.start).count() < needed {
                return Copies::new();
            }
            if let Some((host, ready)) = self.replacement(cluster, loss, &copies) {
                copies.insert(if self.group.is_some() { place } else { copies.len() }, Stored { host, index, ready });
            }
        }
    }

    /// The replica that is made after a loss. If every node that is up has one, it waits for the repair.
    fn replacement(&self, cluster: &Cluster, loss: &Outage, copies: &Copies) -> Option<(HostId, SimTime)> {
        let mut rng = Stream::new(cluster.seed ^ loss.start.0, "substitute", self.name);
        let holders: Replicas = copies.iter().map(|copy| copy.host).collect();
        let suits = |host| !holders.contains(&host) && cluster.outages.is_up(host, loss.re_replicated);
        let elsewhere = match self.group {
            Some(_) => spread(cluster, &mut rng, &holders, suits),
            None => pick(&mut rng, 0..cluster.node_count() as u32, suits),
        };
        elsewhere.map(|host| (host, loss.re_replicated)).or((loss.end < SimTime::MAX).then_some((loss.host, loss.end)))
    }
}
