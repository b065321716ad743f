//! The transfers that reading or writing a block takes, whatever kind of application does it.
//!
//! | | Replicas | A block group |
//! |---|---|---|
//! | Read | One transfer from the nearest replica | One from each data block, near or far, and from a parity block for each that is lost |
//! | Write | One transfer down a pipeline | One from the writer to each internal block |

use std::ops::Range;

use rand::seq::IndexedRandom;
use smallvec::{SmallVec, smallvec};

use super::block::Block;
use super::placement::{Replicas, place, place_group};
use crate::engine::Stream;
use crate::hadoop::cluster::{Cluster, seeks_for, target_of};
use crate::hadoop::erasure_coding::{BlockGroup, block_span};
use crate::hadoop::jobs::Storage;
use crate::hadoop::records::FlowKind;
use crate::network::{DiskId, Slicing, Transfer};
use crate::units::{Bytes, HostId, SimTime};

/// Too little of a block is left to read it, or too few nodes to write it.
pub(crate) struct Unavailable;

/// The bytes that go along one chain of hosts.
pub(crate) struct Channel {
    hosts: Replicas,
    pub(super) disks: SmallVec<[DiskId; 4]>,
    pub bytes: Bytes,
}

/// A read or write within one block or block group. Its channels run at the same time.
pub(crate) struct Access {
    kind: FlowKind,
    /// The bytes of the file. With erasure coding, the channels carry more.
    pub bytes: Bytes,
    pub channels: SmallVec<[Channel; 1]>,
    pub(super) group: Option<BlockGroup>,
}

pub(crate) enum Source {
    /// The reader's own disk has a replica.
    Local,
    Remote(Access),
}

/// How `reader` gets a range of a block's bytes.
#[inline]
pub(crate) fn read(
    cluster: &Cluster,
    rng: &mut Stream,
    block: Block,
    range: Range<Bytes>,
    reader: HostId,
    now: SimTime,
) -> Result<Source, Unavailable> {
    let from = |source, bytes| Channel {
        hosts: chain(source, &[reader]),
        disks: smallvec![cluster.disk_of(source, block.name)],
        bytes,
    };
    let bytes = range.end - range.start;
    let channels = if let Some(group) = block.group {
        let (live, holders): (SmallVec<[_; 16]>, Replicas) = block.internal_blocks(cluster, now).into_iter().unzip();
        if live.len() < group.data_blocks() {
            return Err(Unavailable);
        }
        let reads = holders.into_iter().zip(group.reads(range, &live));
        reads.filter(|&(_, bytes)| bytes > Bytes::ZERO).map(|(source, bytes)| from(source, bytes)).collect()
    } else {
        let mut holders = block.holders(cluster, now);
        if holders.contains(&reader) {
            return Ok(Source::Local);
        }
        let nearest = holders.iter().map(|&host| cluster.distance(host, reader)).min();
        holders.retain(|host| Some(cluster.distance(*host, reader)) == nearest);
        smallvec![from(*holders.choose(rng).ok_or(Unavailable)?, bytes)]
    };
    Ok(Source::Remote(Access { kind: FlowKind::HdfsRead, bytes, channels, group: block.group }))
}

/// Places the block in which the `unwritten` part of a job's output file starts, and writes as much as that holds.
/// `name` chooses its disks.
pub(crate) fn write(
    cluster: &Cluster,
    rng: &mut Stream,
    storage: Storage,
    (name, unwritten): (u64, Range<Bytes>),
    writer: HostId,
    now: SimTime,
) -> Result<Access, Unavailable> {
    let to = |targets: &[HostId], bytes| Channel {
        hosts: chain(writer, targets),
        disks: targets.iter().map(|&host| target_of(cluster, host, name)).collect(),
        bytes,
    };
    let span = block_span(storage.block_size, storage.erasure_coding);
    let bytes = (span - Bytes(unwritten.start.0 % span.0)).min(unwritten.end - unwritten.start);
    let group = storage.erasure_coding.map(|policy| BlockGroup { policy, bytes });
    let channels = match group {
        Some(group) => {
            let targets = place_group(cluster, rng, Some(writer), group, |host| cluster.outages.is_up(host, now));
            let targets = targets.ok_or(Unavailable)?;
            targets.iter().enumerate().map(|(index, &target)| to(&[target], group.size_of(index))).collect()
        }
        None => smallvec![to(&place(cluster, rng, Some(writer), storage.replication, now), bytes)],
    };
    Ok(Access { kind: FlowKind::HdfsWrite, bytes, channels, group })
}

/// A host sends nothing to itself.
#[inline]
fn chain(sender: HostId, receivers: &[HostId]) -> Replicas {
    std::iter::once(sender).chain(receivers.iter().copied().filter(|&host| host != sender)).collect()
}

impl Access {
    /// How many transfers a striped write can lose and go on. Any other access starts again from where it broke.
    #[inline]
    pub fn spare_channels(&self) -> Option<u8> {
        let group = self.group.filter(|_| self.kind == FlowKind::HdfsWrite)?;
        Some((self.channels.len() - group.data_blocks()) as u8)
    }

    /// `least_duration` is what the task needs to produce or use all the bytes.
    #[inline]
    pub fn into_transfers<T: Copy>(
        self,
        start: SimTime,
        least_duration: SimTime,
        slicing: Slicing,
        ticket: T,
    ) -> impl Iterator<Item = Transfer<T>> {
        let class = self.kind as u8;
        self.channels.into_iter().map(move |Channel { hosts, disks, bytes }| Transfer {
            hosts,
            bytes,
            start,
            disks,
            seeks: seeks_for(bytes),
            least_duration,
            slicing,
            class,
            ticket,
        })
    }
}
