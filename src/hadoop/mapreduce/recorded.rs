//! Lays what was recorded on one cluster onto the simulated one: hosts onto nodes, and splits onto blocks.

use super::splits::{InputLayout, Part};
use crate::engine::{Stream, mix};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::hdfs::{self, Replicas};
use crate::hadoop::jobs::JobConf;
use crate::hadoop::lists::Lists;
use crate::units::{Bytes, HostId, JobId, SimTime};
use crate::workload::{Job, Recorded};

/// Each recorded rack stands for its share of the cluster's racks, and each of its hosts for its share of a rack's
/// nodes. Clusters of one shape map host for host. In a larger one, the data spreads as if it had been rebalanced.
pub(super) struct HostMap<'a> {
    cluster: &'a Cluster<'a>,
    /// The number after each recorded rack's last host.
    ends: Vec<u32>,
}

impl<'a> HostMap<'a> {
    pub fn new(cluster: &'a Cluster, recorded: &Recorded) -> Self {
        let ends = recorded.racks.iter().scan(0, |end, &hosts| {
            *end = u32::saturating_add(*end, hosts);
            Some(*end)
        });
        Self { cluster, ends: ends.collect() }
    }

    /// Hosts that share a rack and a `draw` get nodes that share a rack.
    pub fn node(&self, host: HostId, draw: u64) -> HostId {
        let rack = self.ends.partition_point(|&end| end <= host.0);
        let Some(&end) = self.ends.get(rack) else { return HostId(host.0 % self.cluster.node_count() as u32) };
        let first = rack.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        let racks = self.cluster.network.graph().racks();
        let nodes = &racks[stretch(rack as u32, self.ends.len() as u32, racks.len() as u32, draw as u32) as usize];
        HostId(nodes.start + stretch(host.0 - first, end - first, nodes.len() as u32, (draw >> 32) as u32))
    }
}

/// One of the places among `to` that `place` among `from` covers, each as likely as its part of that cover.
fn stretch(place: u32, from: u32, to: u32, draw: u32) -> u32 {
    // Where places must merge, each goes to one place only, so that what lay together stays together.
    let within = if to > from { draw % to } else { 0 };
    ((u64::from(place) * u64::from(to) + u64::from(within)) / u64::from(from)) as u32
}

impl InputLayout {
    /// A map for each recorded split, with its blocks where the split lay. `sizes` are the splits' own.
    pub(super) fn recorded(
        cluster: &Cluster,
        id: JobId,
        job: &Job,
        conf: &JobConf,
        recorded: &Recorded,
        sizes: impl Fn(u32) -> Bytes,
        rng: &mut Stream,
    ) -> (Self, Lists<HostId>) {
        let (mut layout, mut preferred) = (Self::empty(id, conf), Lists::new());
        let host_map = HostMap::new(cluster, recorded);
        let salt: u64 = rand::Rng::random(rng);
        // Among splits that name their hosts, one that names none is combined from the blocks that each node had left
        // over. So the nodes take turns to hold those, and its map prefers no node and comes last.
        let names_hosts = recorded.splits.iter().any(|split| !split.hosts.is_empty());
        let nodes = cluster.node_count();
        let mut in_turn = (salt % nodes as u64..).map(|turn| HostId((turn % nodes as u64) as u32));
        for (split, map) in recorded.for_maps(&recorded.splits).into_iter().flatten().zip(0u32..) {
            let (bytes, mut hosts) = (sizes(map), Replicas::new());
            for node in split.hosts.iter().map(|&host| host_map.node(host, mix(salt, map.into()))) {
                if !hosts.contains(&node) {
                    hosts.push(node);
                }
            }
            let first_block = layout.block_sizes.len();
            let replicated = if conf.erasure_coding.is_some() { Bytes::ZERO } else { bytes };
            let is_left_over = names_hosts && hosts.is_empty();
            if bytes > replicated {
                // The recorded hosts do not say which block of a group each held.
                hosts.clear();
                layout.add_file(cluster, bytes, conf, rng, job.submit);
            } else if is_left_over {
                hosts.extend(in_turn.by_ref().take(nodes.min(bytes.0.div_ceil(conf.block_size.0) as usize)));
            } else if hosts.is_empty() && bytes > Bytes::ZERO {
                hosts = hdfs::place_existing(cluster, rng, conf.replication);
            }
            for block in 0..replicated.0.div_ceil(conf.block_size.0) {
                // A combined split names the hosts of all its blocks, or only the one that they share.
                let named = hosts.iter().cycle().skip(block as usize % hosts.len().max(1));
                let mut replicas: Replicas = named.take(hosts.len().min(conf.replication as usize)).copied().collect();
                while replicas.len() < conf.replication as usize {
                    let is_free = |node| !replicas.contains(&node);
                    let Some(node) = hdfs::pick(rng, 0..cluster.node_count() as u32, is_free) else { break };
                    replicas.push(node);
                }
                layout.add_block(cluster, conf.block_size.min(bytes - conf.block_size * block), replicas, job.submit);
            }
            let blocks = layout.block_sizes[first_block..].iter().zip(first_block as u32..);
            layout.parts.push(blocks.map(|(&bytes, block)| Part { block, offset: Bytes::ZERO, bytes }));
            hosts.retain(|node| cluster.outages.keeps(*node, SimTime::ZERO, job.submit));
            if is_left_over {
                hosts.clear();
            } else if hosts.is_empty() && bytes > Bytes::ZERO {
                hosts = layout.block(first_block as u32).holders(cluster, job.submit);
            }
            preferred.push(hosts);
        }
        (layout, preferred)
    }
}
