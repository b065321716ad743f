//! Cuts a job's input into blocks and splits.
//!
//! A split is max(smallest split, min(largest split, block)) bytes. Each file is split on its own, and its last split may
//! be a tenth larger: with 128 MiB blocks, 140 MiB is one map and 141 MiB is two. An empty file has one map. With
//! `combine_splits`, blocks of one node and then of one rack are added until a split reaches the largest size.
//! Erasure coding leaves the size of a split as it is, so several maps share a block group.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::engine::{Stream, mix, prefetch};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::erasure_coding::{BlockGroup, ErasureCoding, block_span};
use crate::hadoop::hdfs::{self, Block, Replicas};
use crate::hadoop::jobs::JobConf;
use crate::hadoop::lists::Lists;
use crate::units::{Bytes, HostId, JobId, SimTime};
use crate::workload::{Job, Splitting};

/// A file's last split may be this much larger than the others.
const SLOP: f64 = 1.1;

/// A split's bytes in one block or block group.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Part {
    pub block: u32,
    pub offset: Bytes,
    pub bytes: Bytes,
}

/// A job's input as it lies in HDFS, and as its maps share it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct InputLayout {
    job: JobId,
    coding: Option<ErasureCoding>,
    /// For each block, as in [`Block`]. `since` is empty if no node is ever lost.
    pub block_sizes: Vec<Bytes>,
    replicas: Lists<HostId>,
    since: Vec<SimTime>,
    /// For each map, what it reads.
    pub parts: Lists<Part>,
}

impl InputLayout {
    pub fn empty(job: JobId, conf: &JobConf) -> Self {
        let (block_sizes, since) = (Vec::new(), Vec::new());
        Self { job, coding: conf.erasure_coding, block_sizes, replicas: Lists::new(), since, parts: Lists::new() }
    }

    /// Adds the blocks of a file, where HDFS would have put them.
    pub fn add_file(&mut self, cluster: &Cluster, file: Bytes, conf: &JobConf, rng: &mut Stream, submit: SimTime) {
        let span = block_span(conf.block_size, self.coding);
        let blocks = file.0.div_ceil(span.0);
        self.block_sizes.reserve(blocks as usize);
        self.replicas.reserve(blocks as usize, blocks as usize * cluster.node_count().min(conf.replication as usize));
        for block in 0..blocks {
            let bytes = span.min(file - span * block);
            let replicas = match self.group_of(bytes) {
                Some(group) => hdfs::place_existing_group(cluster, rng, group),
                None => hdfs::place_existing(cluster, rng, conf.replication),
            };
            self.add_block(cluster, bytes, replicas, submit);
        }
    }

    /// Adds a block that lay on `replicas` before the run, for a job that is submitted at `submit`.
    pub fn add_block(&mut self, cluster: &Cluster, bytes: Bytes, replicas: Replicas, submit: SimTime) {
        if cluster.outages.all().is_empty() {
            self.replicas.push(replicas);
        } else {
            let (name, group) = (self.name_of(self.block_sizes.len() as u32), self.group_of(bytes));
            let (since, replicas) =
                Block { name, replicas: &replicas, since: SimTime::ZERO, group }.caught_up(cluster, submit);
            self.since.push(since);
            self.replicas.push(replicas);
        }
        self.block_sizes.push(bytes);
    }

    #[inline]
    pub fn block(&self, block: u32) -> Block<'_> {
        let since = self.since.get(block as usize).copied().unwrap_or_default();
        let group = self.group_of(self.block_sizes[block as usize]);
        Block { name: self.name_of(block), replicas: self.replicas.get(block as usize), since, group }
    }

    /// A map mostly reads the block of its own number, which mostly has three replicas.
    #[inline(always)]
    pub fn prefetch(&self, map: usize) {
        self.parts.prefetch(map, 1);
        self.replicas.prefetch(map, 3);
        self.block_sizes.get(map).into_iter().for_each(prefetch);
    }

    /// Every block, with its size.
    pub fn blocks(&self) -> impl Iterator<Item = (Block<'_>, Bytes)> {
        self.block_sizes.iter().zip(0..).map(|(&bytes, number)| (self.block(number), bytes))
    }

    #[inline]
    fn group_of(&self, bytes: Bytes) -> Option<BlockGroup> {
        self.coding.map(|policy| BlockGroup { policy, bytes })
    }

    #[inline]
    fn name_of(&self, block: u32) -> u64 {
        mix(self.job.0.into(), u64::from(block) << 32)
    }

    /// The layout, and the nodes that each map would best run on.
    pub fn new(cluster: &Cluster, id: JobId, job: &Job, conf: &JobConf, rng: &mut Stream) -> (Self, Lists<HostId>) {
        let (mut layout, mut hosts) = (Self::empty(id, conf), Lists::new());
        let files = match job.splitting {
            Splitting::Files { files } | Splitting::Combined { files } => u64::from(files.max(1)),
            Splitting::Blocks { .. } | Splitting::Maps(_) => 1,
        };
        let mut splits = Vec::new();
        for file in (0..files).map(|file| job.input.piece(file, files)) {
            let first_block = layout.block_sizes.len() as u32;
            layout.add_file(cluster, file, conf, rng, job.submit);
            splits.extend(cut(file, job.splitting, split_size(conf)).map(|range| (first_block, range)));
        }
        if matches!(job.splitting, Splitting::Combined { .. }) && job.input > Bytes::ZERO {
            let hosts = layout.combine(cluster, conf, job.submit);
            return (layout, hosts);
        }
        splits.sort_by_key(|(_, range)| std::cmp::Reverse(range.end - range.start));
        layout.parts.reserve(splits.len(), splits.len().max(layout.block_sizes.len()));
        hosts.reserve(splits.len(), splits.len() * cluster.node_count().min(conf.replication as usize));
        for (first_block, range) in splits {
            let size = block_span(conf.block_size, layout.coding).0;
            let blocks = if range.is_empty() { 0..0 } else { range.start / size..range.end.div_ceil(size) };
            let part = |block: u64| Part {
                block: first_block + block as u32,
                offset: Bytes(range.start.saturating_sub(block * size)),
                bytes: Bytes(range.end.min((block + 1).saturating_mul(size)) - range.start.max(block * size)),
            };
            let first = blocks.clone().next().map(|block| layout.block(part(block).block).holders(cluster, job.submit));
            hosts.push(first.unwrap_or_default());
            layout.parts.push(blocks.map(part));
        }
        (layout, hosts)
    }

    /// Hive's rule: full splits from one node's blocks while there are any, then splits from one rack's.
    fn combine(&mut self, cluster: &Cluster, conf: &JobConf, now: SimTime) -> Lists<HostId> {
        let (mut hosts, largest) = (Lists::new(), conf.split_max);
        // A block group may hold several splits' worth, and is then taken in pieces.
        let size = largest.max(conf.block_size);
        let pieces = self.block_sizes.iter().zip(0..).flat_map(|(&bytes, block)| {
            let offsets = (0..bytes.0.div_ceil(size.0)).map(move |piece| size * piece);
            offsets.map(move |offset| Part { block, offset, bytes: size.min(bytes - offset) })
        });
        let pieces: Vec<_> = pieces.collect();
        let mut taken = vec![false; pieces.len()];
        let mut holders = Lists::new();
        pieces.iter().for_each(|piece| holders.push(self.block(piece.block).holders(cluster, now)));
        let mut by_node = blocks_by(&holders, |host| host.0);
        while !by_node.is_empty() {
            by_node.retain(|&node, blocks| {
                let (split, full) = Self::next_combination(&pieces, blocks, &taken, largest);
                if full {
                    hosts.push(self.add_combined(&split, &pieces, &holders, &mut taken, |host| host.0 == node));
                }
                full
            });
        }
        for (rack, mut blocks) in blocks_by(&holders, |host| cluster.rack_of(host).0) {
            while let (split, _) = Self::next_combination(&pieces, &mut blocks, &taken, largest)
                && !split.is_empty()
            {
                hosts.push(
                    self.add_combined(&split, &pieces, &holders, &mut taken, |host| cluster.rack_of(host).0 == rack),
                );
            }
        }
        let missing: Vec<_> = (0..taken.len() as u32).filter(|&block| !taken[block as usize]).collect();
        if !missing.is_empty() {
            hosts.push(self.add_combined(&missing, &pieces, &holders, &mut taken, |_| false));
        }
        hosts
    }

    /// Takes blocks until they reach `largest`, and says whether they did.
    fn next_combination(pieces: &[Part], blocks: &mut Vec<u32>, taken: &[bool], largest: Bytes) -> (Vec<u32>, bool) {
        let (mut split, mut bytes) = (Vec::new(), Bytes::ZERO);
        while let Some(block) = blocks.pop() {
            if !taken[block as usize] {
                split.push(block);
                bytes += pieces[block as usize].bytes;
                if bytes >= largest {
                    return (split, true);
                }
            }
        }
        (split, false)
    }

    /// Makes a split of some blocks, and gives the nodes that it would best run on.
    fn add_combined(
        &mut self,
        blocks: &[u32],
        pieces: &[Part],
        holders: &Lists<HostId>,
        taken: &mut [bool],
        is_home: impl Fn(HostId) -> bool,
    ) -> Replicas {
        blocks.iter().for_each(|&block| taken[block as usize] = true);
        let holders = blocks.iter().flat_map(|&block| holders.get(block as usize));
        let mut hosts: Replicas = holders.copied().filter(|&host| is_home(host)).collect();
        hosts.sort_unstable();
        hosts.dedup();
        self.parts.push(blocks.iter().map(|&block| pieces[block as usize]));
        hosts
    }
}

/// The blocks with a replica in each place, last first.
fn blocks_by(holders: &Lists<HostId>, place_of: impl Fn(HostId) -> u32) -> BTreeMap<u32, Vec<u32>> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for block in (0..holders.len()).rev() {
        holders.get(block).iter().for_each(|&host| places.entry(place_of(host)).or_default().push(block as u32));
    }
    places.values_mut().for_each(Vec::dedup);
    places
}

pub(crate) fn split_size(conf: &JobConf) -> Bytes {
    conf.split_max.min(conf.block_size).max(conf.split_min).max(Bytes(1))
}

/// About how many maps a job has, without laying its input out.
pub(crate) fn expected_maps(job: &Job, conf: &JobConf) -> u64 {
    if let Some(maps) = job.recorded_maps() {
        return maps;
    }
    match job.splitting {
        Splitting::Maps(maps) => maps.into(),
        Splitting::Blocks { min_maps: least } | Splitting::Files { files: least } => {
            job.input.0.div_ceil(split_size(conf).0).max(least.into())
        }
        Splitting::Combined { .. } => job.input.0.div_ceil(conf.split_max.max(conf.block_size).0),
    }
    .max(1)
}

/// The byte ranges of a file's splits. There is always one.
fn cut(file: Bytes, splitting: Splitting, size: Bytes) -> impl Iterator<Item = Range<u64>> {
    let whole = file.0.div_ceil(size.0).max(1);
    let (count, equal) = match splitting {
        Splitting::Maps(maps) => (u64::from(maps.max(1)), true),
        Splitting::Blocks { min_maps } => (whole.max(min_maps.into()), u64::from(min_maps) > whole),
        Splitting::Combined { .. } => (1, true),
        Splitting::Files { .. } => {
            let last_two = file - size * whole.saturating_sub(2);
            (whole - u64::from(whole > 1 && last_two.0 as f64 / size.0 as f64 <= SLOP), false)
        }
    };
    let start = move |split| if equal || split == count { file.portion(split, count).0 } else { size.0 * split };
    (0..count).map(move |split| start(split)..start(split + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(mib: u64, splitting: Splitting) -> Vec<u64> {
        cut(Bytes::mib(mib), splitting, Bytes::mib(128)).map(|range| (range.end - range.start) >> 20).collect()
    }

    #[test]
    fn a_file_keeps_a_tail_of_up_to_a_tenth_in_its_last_split() {
        let files = Splitting::Files { files: 1 };
        assert_eq!(sizes(0, files), [0]);
        assert_eq!(sizes(140, files), [140]);
        assert_eq!(sizes(141, files), [128, 13]);
        assert_eq!(sizes(256, files), [128, 128]);
        assert_eq!(sizes(396, files), [128, 128, 140]);
    }

    #[test]
    fn a_trace_gets_a_map_for_each_block_unless_it_needs_more() {
        assert_eq!(sizes(129, Splitting::Blocks { min_maps: 1 }), [128, 1]);
        assert_eq!(sizes(129, Splitting::Blocks { min_maps: 3 }), [43, 43, 43]);
        assert_eq!(sizes(0, Splitting::Blocks { min_maps: 2 }), [0, 0]);
    }
}
