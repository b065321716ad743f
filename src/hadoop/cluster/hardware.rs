//! The cores and disks of a site's nodes.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::layout::Cluster;
use crate::engine::state::{Step, Table};
use crate::network::{DiskId, Disks, SharedServers};
use crate::units::{Bytes, HostId, SimTime};

/// A disk serves a stream in requests of this size, with one seek each.
pub(crate) const DISK_REQUEST: Bytes = Bytes::mib(32);
/// Opening a block or a connection takes this long, unless it was known to be needed that much sooner.
pub(crate) const OPENING: SimTime = SimTime::millis(20);
/// Against launches and heartbeats of seconds, the timing of less than this does not matter.
pub(crate) const FINEST_SLICE: Bytes = Bytes::mib(1);
/// No node has a disk of this number.
const CACHE: u8 = u8::MAX;
/// The share of a page cache that may wait to be written before writers wait too: Linux's `vm.dirty_ratio`.
const DIRTY_SHARE: f64 = 0.2;

/// Stands for a host's disks when they read ahead or write behind: one of them does the work, but nobody waits for it.
#[inline]
pub(crate) fn cache_of(host: HostId) -> DiskId {
    DiskId::new(host, CACHE)
}

/// Where `host` writes the file named by `file`.
#[inline]
pub(crate) fn target_of(cluster: &Cluster, host: HostId, file: u64) -> DiskId {
    if cluster.node(host).page_cache == Bytes::ZERO { cluster.disk_of(host, file) } else { cache_of(host) }
}

pub(crate) fn seeks_for(bytes: Bytes) -> u32 {
    bytes.0.div_ceil(DISK_REQUEST.0).min(u32::MAX.into()) as u32
}

/// A first-in, first-out queue needs no events: a request's end is known as soon as it joins.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Disk {
    free_at: SimTime,
    scheduled: SimTime,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct DiskModel {
    per_node: u32,
    nanos_per_byte: f64,
    seek: SimTime,
    /// How far a disk may fall behind those who go through the cache.
    slack: SimTime,
}

impl DiskModel {
    fn of(cluster: &Cluster, host: HostId) -> Self {
        let (node, slowdown) = (cluster.node(host), cluster.slowdown(host));
        let (nanos_per_byte, seek) = (slowdown * 1e9 / node.disk_speed.0, node.disk_seek.scale(slowdown));
        let slack = match node.page_cache {
            Bytes::ZERO => SimTime::MAX,
            cache => SimTime((cache.0 as f64 * DIRTY_SHARE / f64::from(node.disks) * nanos_per_byte) as u64),
        };
        Self { per_node: node.disks, nanos_per_byte, seek, slack }
    }
}

/// Neighbouring nodes with the same disks. Most sites are one such run, which stays in the cache.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct AlikeNodes {
    first_node: usize,
    first_disk: usize,
    model: DiskModel,
}

#[derive(Debug, Serialize, Deserialize)]
struct DiskLayout {
    runs: SmallVec<[AlikeNodes; 1]>,
    nodes: usize,
    disks: usize,
}

impl DiskLayout {
    fn new(models: impl Iterator<Item = DiskModel>) -> Self {
        let mut layout = Self { runs: SmallVec::new(), nodes: 0, disks: 0 };
        for model in models {
            if layout.runs.last().is_none_or(|run| run.model != model) {
                layout.runs.push(AlikeNodes { first_node: layout.nodes, first_disk: layout.disks, model });
            }
            (layout.nodes, layout.disks) = (layout.nodes + 1, layout.disks + model.per_node as usize);
        }
        layout
    }

    /// The place of a node's first disk among the site's, and what its disks are like.
    #[inline]
    fn of(&self, node: usize) -> (usize, DiskModel) {
        let run = &self.runs[self.runs[1..].partition_point(|run| run.first_node <= node)];
        (run.first_disk + (node - run.first_node) * run.model.per_node as usize, run.model)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hardware {
    /// One server for each node. Work is nanoseconds of one core, and a thread gets at most one core.
    pub cores: SharedServers,
    disks: Table<Disk>,
    layout: DiskLayout,
}

crate::rewindable!(Hardware { cores, disks } constant { layout });

impl Hardware {
    pub fn new(cluster: &Cluster, hosts: &[HostId]) -> Self {
        let layout = DiskLayout::new(hosts.iter().map(|&host| DiskModel::of(cluster, host)));
        let cores = SharedServers::new(hosts.iter().map(|&host| (f64::from(cluster.node(host).cores) * 1e9, 1e9)));
        // After the disks come the nodes' shuffle servers, if their speed is limited.
        let servers = cluster.settings.spark.shuffle_speed.map_or(0, |_| layout.nodes);
        Self { cores, disks: vec![Disk::default(); layout.disks + servers].into(), layout }
    }

    pub fn disks<'a>(&'a mut self, cluster: &'a Cluster) -> impl Disks + 'a {
        SiteDisks { hardware: self, cluster }
    }

    /// The seconds for which each node's cores, and each disk, have been busy by `time`.
    pub fn busy_by(&self, time: SimTime) -> (Vec<f64>, Vec<f64>) {
        let cores = (0..self.layout.nodes).map(|node| self.cores.served_by(node, time) / 1e9).collect();
        (
            cores,
            self.disks[..self.layout.disks]
                .iter()
                .map(|disk| (disk.scheduled - (disk.free_at - time)).as_secs_f64())
                .collect(),
        )
    }
}

/// A node's place among its site's.
#[inline]
pub(crate) fn place_of(cluster: &Cluster, host: HostId) -> usize {
    cluster.network.graph().hosts()[host.index()].local as usize
}

struct SiteDisks<'a> {
    hardware: &'a mut Hardware,
    cluster: &'a Cluster<'a>,
}

impl Disks for SiteDisks<'_> {
    #[inline]
    fn request(&mut self, step: Step, now: SimTime, disk: DiskId, bytes: Bytes, seeks: u32) -> SimTime {
        if bytes == Bytes::ZERO {
            return now;
        }
        if disk.is_shuffle_server() {
            let place = self.hardware.layout.disks + place_of(self.cluster, disk.host());
            let (server, speed) = (self.hardware.disks.get_mut(step, place), self.cluster.settings.spark.shuffle_speed);
            server.free_at = server.free_at.max(now) + speed.map_or(SimTime::ZERO, |speed| speed.time_for(bytes));
            return server.free_at;
        }
        let is_cached = disk.number() == CACHE;
        let disk = if is_cached { self.cluster.disk_of(disk.host(), now.0) } else { disk };
        let (first, model) = self.hardware.layout.of(place_of(self.cluster, disk.host()));
        let service = model.seek * seeks.into() + SimTime((bytes.0 as f64 * model.nanos_per_byte) as u64);
        let disk = self.hardware.disks.get_mut(step, first + usize::from(disk.number()));
        disk.scheduled += service;
        disk.free_at = disk.free_at.max(now) + service;
        if is_cached { now.max(disk.free_at - model.slack) } else { disk.free_at }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_node_has_disks_of_its_own_however_its_neighbours_differ() {
        let model =
            |(per_node, nanos_per_byte)| DiskModel { per_node, nanos_per_byte, seek: SimTime(1), slack: SimTime(1) };
        let models = [(1, 1.0), (3, 1.0), (3, 1.0), (3, 4.0), (2, 1.0), (2, 1.0)].map(model);
        let layout = DiskLayout::new(models.into_iter());
        assert!((0..6).map(|node| layout.of(node)).eq([0, 1, 4, 7, 10, 12].into_iter().zip(models)));
        assert_eq!((layout.runs.len(), layout.disks), (4, 14));
    }
}
