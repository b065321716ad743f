//! Re-replication: HDFS copies a lost node's blocks again, a few at a time. An internal block of a block group has no
//! copy, and is reconstructed from as many others as the group has data blocks.
//!
//! A job's input is its ApplicationMaster's to name. The site copies the output that its own tasks wrote, whose first replica
//! is here, and its part of the data that belongs to no simulated job.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::access::Access;
use super::block::{Block, Repair};
use super::damage::DamageLog;
use super::placement::{Replicas, pick};
use crate::engine::Stream;
use crate::engine::state::{Cell, Map, Queue, Step};
use crate::hadoop::cluster::{Cluster, FINEST_SLICE, OPENING, Outage, seeks_for};
use crate::hadoop::records::FlowKind;
use crate::network::{Slicing, Transfer};
use crate::units::{Bytes, HostId, LpId, SimTime, SiteId};

/// HDFS's default for `dfs.namenode.replication.max-streams`.
const STREAMS_PER_NODE: usize = 2;
/// Data of no known block size is copied in blocks of this size, or larger where there would be too many.
const BLOCK: Bytes = Bytes::mib(128);
const MOST_BLOCKS: u64 = 4096;

/// For a site.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum ReplicationEvent {
    /// The NameNode has given up the DataNode of this outage.
    Expired(u32),
    Copy(Repair, Bytes),
}

/// The orders that make good what an outage took of some blocks, each with its bytes, for the sites that send them.
pub(crate) fn re_replicate<'b>(
    cluster: &Cluster,
    outage: &Outage,
    blocks: impl Iterator<Item = (Block<'b>, Bytes)>,
) -> impl Iterator<Item = (LpId, ReplicationEvent)> {
    let mut copies = BTreeMap::<_, Bytes>::new();
    for (repair, bytes) in blocks.flat_map(|(block, bytes)| block.repairs(cluster, outage, bytes)) {
        *copies.entry(repair).or_default() += bytes;
    }
    copies.into_iter().map(move |(repair, bytes)| (cluster.site_lp(repair.from), ReplicationEvent::Copy(repair, bytes)))
}

/// Data on a node that can be made again if the node is lost.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Redundant {
    stored: Bytes,
    /// What must be read from other nodes to do so.
    cost: Bytes,
}

/// A site's part in re-replication.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Replication {
    /// The output that this site's tasks have put on each node, and that each outage took.
    written: Map<HostId, Redundant>,
    lost: Map<u32, Redundant>,
    waiting: Queue<(Repair, Bytes)>,
    streams: Cell<usize>,
    pub log: DamageLog,
    site: SiteId,
}

crate::rewindable!(Replication { written, lost, waiting, streams, log } constant { site });

impl Replication {
    pub fn new(site: SiteId) -> Self {
        let (written, lost, waiting, streams, log) = Default::default();
        Self { written, lost, waiting, streams, log, site }
    }

    #[inline]
    pub fn note_write(&mut self, step: Step, now: SimTime, cluster: &Cluster, write: &Access) {
        if cluster.outages.all().is_empty() {
            return;
        }
        self.log.note_write(step, now, cluster, write);
        let (channels, group) = (&write.channels, write.group);
        let is_redundant = group.map_or(channels[0].disks.len() > 1, |group| channels.len() > group.data_blocks());
        if !is_redundant {
            return;
        }
        for (index, channel) in channels.iter().enumerate() {
            for disk in &channel.disks {
                let held = self.written.get_or_default(step, disk.host());
                held.stored += channel.bytes;
                held.cost += group.map_or(channel.bytes, |group| group.cost_of(index));
            }
        }
    }

    /// Says whether the site has anything to copy once the node of this outage has expired.
    pub fn note_loss(&mut self, step: Step, cluster: &Cluster, number: u32) -> bool {
        *self.log.outages.get_mut(step) += 1;
        let stored = cluster.settings.failures.stored_per_node.piece(self.site.0.into(), cluster.site_count() as u64);
        let sources = cluster.settings.erasure_coding.map_or(1, |policy| policy.data_blocks().into());
        let written = self.written.remove(step, &cluster.outages.all()[number as usize].host).unwrap_or_default();
        let lost = Redundant { stored: stored + written.stored, cost: stored * sources + written.cost };
        if lost.stored > Bytes::ZERO {
            self.lost.insert(step, number, lost);
        }
        lost.stored > Bytes::ZERO
    }

    /// Queues the copies that an event calls for.
    pub fn handle(&mut self, step: Step, now: SimTime, cluster: &Cluster, event: &ReplicationEvent, rng: &mut Stream) {
        let Redundant { stored, cost } = match *event {
            ReplicationEvent::Copy(repair, bytes) => return self.waiting.push(step, (repair, bytes)),
            ReplicationEvent::Expired(outage) => self.lost.remove(step, &outage).unwrap_or_default(),
        };
        let (own, blocks) = (cluster.network.graph().hosts_of(self.site), stored.0.div_ceil(BLOCK.0).min(MOST_BLOCKS));
        let (everywhere, is_up) = (0..cluster.node_count() as u32, |host| cluster.outages.is_up(host, now));
        for block in 0..blocks {
            let near = pick(rng, 0..own.len() as u32, |place| is_up(own[place.index()]));
            let first = near.map(|place| own[place.index()]).or_else(|| pick(rng, everywhere.clone(), is_up));
            // The last of these is the target, and the others are its sources.
            let mut hosts = Replicas::from_iter(first);
            while hosts.len() as u64 <= cost.0.div_ceil(stored.0)
                && let Some(host) = pick(rng, everywhere.clone(), |host| is_up(host) && !hosts.contains(&host))
            {
                hosts.push(host);
            }
            let Some((&to, sources)) = hosts.split_last() else { return };
            for (&from, place) in sources.iter().zip(0..) {
                let bytes = cost.piece(block, blocks).piece(place, sources.len() as u64);
                self.waiting.push(step, (Repair { from, to, reads: true, writes: place == 0 }, bytes));
            }
        }
    }

    /// A copy has ended, or has been broken off.
    pub fn free_stream(&mut self, step: Step) {
        *self.streams.get_mut(step) -= 1;
    }

    /// The next copy to start, if one waits and a stream is free.
    pub fn next_transfer<T>(&mut self, step: Step, now: SimTime, cluster: &Cluster, ticket: T) -> Option<Transfer<T>> {
        // A site of switches alone has its part of the stored data too, which it copies between others' nodes.
        if *self.streams >= STREAMS_PER_NODE * cluster.network.graph().hosts_of(self.site).len().max(1) {
            return None;
        }
        let is_possible =
            |(copy, _): &(Repair, _)| [copy.from, copy.to].iter().all(|&it| cluster.outages.is_up(it, now));
        let (Repair { from, to, reads, writes }, bytes) =
            std::iter::from_fn(|| self.waiting.pop(step)).find(is_possible)?;
        let disks = reads.then_some(from).into_iter().chain(writes.then_some(to));
        if *self.streams == 0 {
            self.log.begin_copying(step, now);
        }
        *self.streams.get_mut(step) += 1;
        Some(Transfer {
            hosts: [from, to].into_iter().collect(),
            bytes,
            start: now + OPENING,
            disks: disks.map(|host| cluster.disk_of(host, now.0 ^ u64::from(from.0 ^ to.0))).collect(),
            seeks: seeks_for(bytes),
            least_duration: SimTime::ZERO,
            slicing: Slicing { stream: bytes, finest: FINEST_SLICE },
            class: FlowKind::Other as u8,
            ticket,
        })
    }
}
