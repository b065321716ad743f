//! The cores and disks of a site's nodes.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::layout::Cluster;
use crate::engine::prefetch;
use crate::engine::state::{Cell, Step, Table};
use crate::network::{DiskId, Disks, SharedServers};
use crate::units::{Bytes, HostId, SimTime};

/// A disk serves a stream in requests of this size, with one seek each.
pub(crate) const DISK_REQUEST: Bytes = Bytes::mib(32);
/// Opening a block or a connection takes this long, unless it was known to be needed that much sooner.
pub(crate) const OPENING: SimTime = SimTime::millis(20);
/// Against launches and heartbeats of seconds, the timing of less than this does not matter.
pub(crate) const FINEST_SLICE: Bytes = Bytes::mib(1);
/// The share of a page cache that may wait to be written before writers wait too: Linux's `vm.dirty_ratio`.
const DIRTY_SHARE: f64 = 0.2;
/// A site's disks are contended while more than this share of their latest requests had to wait. They start so, since
/// a first wave of tasks comes at once.
const CONTENDED: f32 = 0.3;
const CONTENTION_AT_FIRST: f32 = 0.5;
/// How many full requests of each disk count as the latest.
const REQUESTS_REMEMBERED: f32 = 2.0;

/// Where `host` writes the file named by `file`.
#[inline]
pub(crate) fn target_of(cluster: &Cluster, host: HostId, file: u64) -> DiskId {
    if cluster.node(host).page_cache == Bytes::ZERO { cluster.disk_of(host, file) } else { DiskId::cache_of(host) }
}

pub(crate) fn seeks_for(bytes: Bytes) -> u32 {
    bytes.0.div_ceil(DISK_REQUEST.0).min(u32::MAX.into()) as u32
}

/// A first-in, first-out queue needs no events: a request's end is known as soon as it joins.
///
/// A *bulk* request stands for several that follow one another, so others pass it as they would have taken turns with those.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Disk {
    /// When all its work is done, and when the requests that are not bulk are.
    free_at: SimTime,
    front_free_at: SimTime,
    scheduled: SimTime,
    /// The bulk requests that may still share it, and when those that came after the first are all done.
    bulks: u32,
    shared_until: SimTime,
}

impl Disk {
    /// The work of bulk requests that is left.
    #[inline]
    fn bulk(&self, now: SimTime) -> SimTime {
        self.free_at - self.front_free_at.max(now)
    }

    /// When one more request would start. On average a bulk request is half way through a `turn`.
    #[inline]
    fn next_start(&self, now: SimTime, turn: SimTime) -> SimTime {
        self.front_free_at.max(now + self.bulk(now).min(turn / 2))
    }

    /// Queues a request, and says when it starts.
    #[inline]
    fn queue(&mut self, now: SimTime, service: SimTime, is_bulk: bool, turn: SimTime) -> SimTime {
        let (bulk, mut start) = (self.bulk(now), self.next_start(now, turn));
        if is_bulk {
            let others = if self.shared_until > now { self.bulks } else { u32::from(bulk > SimTime::ZERO) };
            start = self.front_free_at.max(now) + bulk.min(service.scale(others.into()));
            self.bulks = others.saturating_add(1);
            if others > 0 {
                self.shared_until = self.shared_until.max(start + service);
            }
        } else {
            self.front_free_at = start + service;
        }
        self.scheduled += service;
        self.free_at = self.free_at.max(now) + service;
        start
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct DiskModel {
    per_node: u32,
    nanos_per_byte: f64,
    seek: SimTime,
    /// What a full request takes.
    turn: SimTime,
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
        let turn = seek + SimTime((DISK_REQUEST.0 as f64 * nanos_per_byte) as u64);
        Self { per_node: node.disks, nanos_per_byte, seek, turn, slack }
    }

    #[inline]
    fn service(&self, bytes: Bytes, seeks: u32) -> SimTime {
        self.seek * seeks.into() + SimTime((bytes.0 as f64 * self.nanos_per_byte) as u64)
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
    pub cores: SharedServers<13>,
    disks: Table<Disk>,
    /// The share of the latest bytes that found their disk at work.
    contention: Cell<f32>,
    layout: DiskLayout,
}

crate::rewindable!(Hardware { cores, disks, contention } constant { layout });

impl Hardware {
    pub fn new(cluster: &Cluster, hosts: &[HostId]) -> Self {
        let layout = DiskLayout::new(hosts.iter().map(|&host| DiskModel::of(cluster, host)));
        let cores = SharedServers::new(hosts.iter().map(|&host| (f64::from(cluster.node(host).cores) * 1e9, 1e9)));
        // After the disks come the nodes' shuffle servers, if their speed is limited.
        let servers = cluster.settings.spark.shuffle_speed.map_or(0, |_| layout.nodes);
        Self {
            cores,
            disks: vec![Disk::default(); layout.disks + servers].into(),
            contention: Cell::new(CONTENTION_AT_FIRST),
            layout,
        }
    }

    pub fn disks<'a>(&'a mut self, cluster: &'a Cluster) -> impl Disks + 'a {
        SiteDisks { hardware: self, cluster }
    }

    #[inline]
    pub fn are_disks_contended(&self) -> bool {
        *self.contention > CONTENDED
    }

    #[inline]
    fn note_request(&mut self, step: Step, bytes: Bytes, waited: f32) {
        let weight =
            (bytes.0 as f32 / (DISK_REQUEST.0 as f32 * REQUESTS_REMEMBERED * self.layout.disks as f32)).min(0.25);
        let contention = self.contention.get_mut(step);
        *contention += weight * (waited - *contention);
    }

    /// Whether more than a full request waits at a disk of the node at a `place` in the site, or else at all of them.
    #[inline]
    pub fn has_queue(&self, place: usize, disk: Option<DiskId>, now: SimTime) -> bool {
        let (first, model) = self.layout.of(place);
        let has_queue = |number: usize| self.disks[first + number].free_at > now + model.turn;
        match disk {
            Some(disk) => has_queue(disk.number().into()),
            None => (0..model.per_node as usize).all(has_queue),
        }
    }

    /// Serves `bytes` as requests that go to a node's disks in turn, and says when the last is done. Each waits as long
    /// as one would now on average, and the disk that is free soonest takes all their work.
    #[inline]
    pub fn request_in_turn(&mut self, step: Step, now: SimTime, place: usize, bytes: Bytes) -> SimTime {
        let ((first, model), requests) = (self.layout.of(place), seeks_for(bytes));
        let (mut freest, mut waits) = (first, SimTime::ZERO);
        for place in first..first + model.per_node as usize {
            waits += self.disks[place].next_start(now, model.turn) - now;
            if self.disks[place].free_at < self.disks[freest].free_at {
                freest = place;
            }
        }
        let (service, wait) = (model.service(bytes, requests), waits / model.per_node.into());
        self.note_request(step, bytes, (2.0 * wait.0 as f32 / model.turn.0.max(1) as f32).min(1.0));
        let start = self.disks.get_mut(step, freest).queue(now, service, true, model.turn);
        start.max(now + wait * requests.into()) + service
    }

    #[inline]
    pub fn prefetch_disk(&self, cluster: &Cluster, disk: DiskId) {
        if !disk.is_cache() {
            prefetch(&self.disks[self.layout.of(place_of(cluster, disk.host())).0 + usize::from(disk.number())]);
        }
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
    fn are_contended(&self) -> bool {
        self.hardware.are_disks_contended()
    }

    #[inline]
    fn is_slow(&self, disk: DiskId) -> bool {
        self.cluster.has_slow_disks(disk.host())
    }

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
        let (first, model) = self.hardware.layout.of(place_of(self.cluster, disk.host()));
        let service = model.service(bytes, seeks);
        if disk.is_cache() {
            // Files go to the disks in turn, so a large write is spread over them.
            let start = u32::from(self.cluster.disk_of(disk.host(), now.0).number());
            let disks = u64::from(seeks_for(bytes).min(model.per_node));
            let done = (start..start + disks as u32).fold(now, |done, number| {
                let disk = self.hardware.disks.get_mut(step, first + (number % model.per_node) as usize);
                disk.queue(now, service / disks, bytes / disks > DISK_REQUEST, model.turn);
                done.max(disk.free_at - model.slack)
            });
            self.hardware.note_request(step, bytes, u8::from(done > now).into());
            return done;
        }
        let disk = self.hardware.disks.get_mut(step, first + usize::from(disk.number()));
        let start = disk.queue(now, service, bytes > DISK_REQUEST, model.turn);
        self.hardware.note_request(step, bytes, u8::from(start > now).into());
        start + service
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_node_has_disks_of_its_own_however_its_neighbours_differ() {
        let model = |(per_node, nanos_per_byte)| DiskModel {
            per_node,
            nanos_per_byte,
            seek: SimTime(1),
            turn: SimTime(2),
            slack: SimTime(1),
        };
        let models = [(1, 1.0), (3, 1.0), (3, 1.0), (3, 4.0), (2, 1.0), (2, 1.0)].map(model);
        let layout = DiskLayout::new(models.into_iter());
        assert!((0..6).map(|node| layout.of(node)).eq([0, 1, 4, 7, 10, 12].into_iter().zip(models)));
        assert_eq!((layout.runs.len(), layout.disks), (4, 14));
    }

    #[test]
    fn a_request_passes_a_bulk_after_half_a_turn_and_a_crowd_of_bulks_waits_in_line() {
        let (mut disk, now, turn) = (Disk::default(), SimTime::ZERO, SimTime::secs(2));
        assert_eq!(disk.queue(now, turn * 10, true, turn), now);
        assert_eq!([(); 2].map(|()| disk.queue(now, turn, false, turn)), [1, 3].map(SimTime::secs));
        let last = (0..9).map(|_| disk.queue(now, turn * 10, true, turn)).last();
        assert_eq!((last, disk.free_at), (Some(turn * 92), turn * 102));
    }
}
