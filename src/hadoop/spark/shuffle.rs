//! Where a stage's shuffle data lies, and which nodes each of its tasks fetches from.
//!
//! Every task takes the same share of what each node holds. It reads its own node's part from disk, and has up to five
//! fetches under way. Unless `network.gather` is off, a stage with many tasks and many sources, or little data, has
//! fewer and larger fetches, down to one for each step of a task. Their sources are spread so that each node and disk
//! still sends about what it holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::{mix, sharing};
use crate::hadoop::cluster::{Cluster, FINEST_SLICE};
use crate::hadoop::jobs::SparkConf;
use crate::hadoop::settings::{ClusterSettings, Gather};
use crate::network::DiskId;
use crate::units::{Bytes, HostId, SimTime};
use crate::workload::spark::{Application, Stage};

/// Spark cuts what may be in flight into five requests.
const IN_FLIGHT: u32 = 5;
/// A stage waits for its slowest source, so even one with few tasks must have enough fetches to meet a busy one.
const FEWEST_FETCHES: u32 = 64;
/// The fractional part of the golden ratio. Its multiples spread evenly, however many there are.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// How many gathered fetches each task of a stage with so many has under way.
pub(crate) fn fetches_at_once(tasks: u32) -> u32 {
    FEWEST_FETCHES.div_ceil(tasks.max(1)).min(IN_FLIGHT)
}

/// At most how many pairs of a task and a source an application has in the stages whose fetches may be gathered.
pub(crate) fn gathered_pairs(application: &Application, conf: &SparkConf, cluster: &ClusterSettings) -> u64 {
    let executors = match application.executors.len() {
        0 => conf.dynamic.map_or(conf.executors, |dynamic| dynamic.most).into(),
        recorded => recorded as u64,
    };
    let nodes: u64 = cluster.groups.iter().map(|group| u64::from(group.count)).sum();
    let pairs = |stage: &Stage| {
        let writers = stage.parents.iter().map(|&parent| u64::from(application.stages[parent as usize].tasks.count()));
        let (sources, tasks) = (writers.sum::<u64>().min(executors).min(nodes), stage.tasks.count());
        let is_gathered = sources > fetches_at_once(tasks).into() && stage.tasks.total().shuffle_read > Bytes::ZERO;
        if is_gathered { sources * u64::from(tasks) } else { 0 }
    };
    if application.is_recorded || cluster.gather == Gather::Off {
        0
    } else {
        application.stages.iter().map(pairs).sum()
    }
}

/// The nodes that hold the output of a stage's parents.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// In order of node, each with the bytes on it and on those before it.
    nodes: Vec<(HostId, Bytes)>,
    /// When the driver took them all to be there.
    pub listed: SimTime,
}

impl Sources {
    pub fn new(mut outputs: Vec<(HostId, Bytes)>, listed: SimTime) -> Self {
        outputs.retain(|&(_, bytes)| bytes > Bytes::ZERO);
        outputs.sort_unstable();
        let mut through = Bytes::ZERO;
        let nodes = outputs.chunk_by(|a, b| a.0 == b.0).map(|on_node| {
            through += on_node.iter().map(|&(_, bytes)| bytes).sum();
            (on_node[0].0, through)
        });
        Self { nodes: nodes.collect(), listed }
    }

    fn before(&self, place: usize) -> Bytes {
        place.checked_sub(1).map_or(Bytes::ZERO, |last| self.nodes[last].1)
    }

    fn held(&self, place: usize) -> Bytes {
        self.nodes[place].1 - self.before(place)
    }

    fn total(&self) -> Bytes {
        self.before(self.nodes.len())
    }

    /// The part of the node at `place` in a task's `bytes`. The parts add up to them exactly.
    fn share(&self, place: usize, bytes: Bytes) -> Bytes {
        let through = |count| bytes.portion(self.before(count).0, self.total().0);
        through(place + 1) - through(place)
    }

    fn place_of(&self, node: HostId) -> Option<usize> {
        self.nodes.binary_search_by_key(&node, |&(host, _)| host).ok()
    }

    /// The share of the data on a node that fits in its page cache.
    pub fn cached_share(&self, cluster: &Cluster, node: HostId) -> f64 {
        let held = self.place_of(node).map_or(Bytes::ZERO, |place| self.held(place));
        (cluster.node(node).page_cache.0 as f64 / held.0.max(1) as f64).min(1.0)
    }
}

/// One request to one node. It uses a disk there unless the data is cached.
pub(crate) struct Fetch {
    pub host: HostId,
    pub bytes: Bytes,
    pub disk: Option<DiskId>,
}

/// What one task fetches from other nodes.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Fetches {
    #[serde(with = "sharing")]
    pub sources: Arc<Sources>,
    /// All the task's shuffle data, and the part of it that is on other nodes.
    bytes: Bytes,
    pub remote: Bytes,
    /// The place of the task's own node among the sources.
    own: Option<usize>,
    task: u32,
    /// How many gathered fetches each step has, or none if each source is asked for its own part.
    gathered: Option<u32>,
}

impl Fetches {
    /// For `task` of a stage's `tasks`, which takes `bytes` and runs on `node`. None if they are all on that node.
    pub fn new(
        cluster: &Cluster,
        sources: &Arc<Sources>,
        node: HostId,
        bytes: Bytes,
        [task, tasks]: [u32; 2],
    ) -> Option<Self> {
        let own = sources.place_of(node);
        let others = sources.nodes.len() - usize::from(own.is_some());
        let remote = bytes - own.map_or(Bytes::ZERO, |own| sources.share(own, bytes));
        let gathers = |&at_once: &u32| {
            let is_worth_each = others <= IN_FLIGHT as usize && remote >= FINEST_SLICE * others as u64;
            cluster.settings.gather != Gather::Off && (at_once as usize) < others && !is_worth_each
        };
        let gathered = Some(fetches_at_once(tasks)).filter(gathers);
        (others > 0 && remote > Bytes::ZERO).then(|| Self {
            sources: sources.clone(),
            bytes,
            remote,
            own,
            task,
            gathered,
        })
    }

    /// The steps that it takes to ask each source once. A task's steps are a multiple of this.
    #[inline]
    pub fn round(&self) -> u64 {
        if self.gathered.is_some() { 1 } else { self.sources.nodes.len().div_ceil(IN_FLIGHT as usize) as u64 }
    }

    /// The fetches of `step` of the task's `steps`.
    pub fn of_step(&self, cluster: &Cluster, step: u64, steps: u64) -> SmallVec<[Fetch; IN_FLIGHT as usize]> {
        let sources = &*self.sources;
        let Some(at_once) = self.gathered.map(u64::from) else {
            let (count, round) = (sources.nodes.len() as u64, self.round());
            let first = step % round * u64::from(IN_FLIGHT);
            // Each task starts at a source of its own, so that those that start together do not crowd the same ones.
            let places = (first..count.min(first + u64::from(IN_FLIGHT)))
                .map(|turn| ((turn + spread(self.task.into(), count)) % count) as usize);
            let fetches = places.filter(|&place| Some(place) != self.own).map(|place| {
                let bytes = sources.share(place, self.bytes).piece(step / round, steps / round);
                self.fetch(cluster, place, bytes, spread(u64::from(self.task) * steps + step, sources.held(place).0))
            });
            return fetches.filter(|fetch| fetch.bytes > Bytes::ZERO).collect();
        };
        let (gap, skipped) = self.own.map_or((Bytes::MAX, Bytes::ZERO), |own| (sources.before(own), sources.held(own)));
        let fetches = (step * at_once..(step + 1) * at_once).map(|number| {
            // The points spread over all the data, whichever nodes the tasks run on. Only one that falls on the task's
            // own node moves, to the same part of the others'.
            let mut point = Bytes(spread(u64::from(self.task) * steps * at_once + number, sources.total().0));
            if (gap..gap + skipped).contains(&point) {
                point = (sources.total() - skipped).portion((point - gap).0, skipped.0);
                point += if point >= gap { skipped } else { Bytes::ZERO };
            }
            let place = sources.nodes.partition_point(|&(_, through)| through <= point);
            self.fetch(cluster, place, self.remote.piece(number, steps * at_once), (point - sources.before(place)).0)
        });
        fetches.filter(|fetch| fetch.bytes > Bytes::ZERO).collect()
    }

    /// The data of a node lies evenly over its disks, and the fetch starts at `offset` in it.
    fn fetch(&self, cluster: &Cluster, place: usize, bytes: Bytes, offset: u64) -> Fetch {
        let (host, held) = (self.sources.nodes[place].0, self.sources.held(place));
        let node = cluster.node(host);
        let is_cached = mix(offset, host.0.into()) % held.0 < node.page_cache.0;
        let disk = Bytes(node.disks.into()).portion(offset, held.0).0 as u8;
        Fetch { host, bytes, disk: (!is_cached).then(|| DiskId::new(host, disk)) }
    }
}

/// Point `number` of a sequence that covers the numbers below `range` evenly from its start on.
#[inline]
fn spread(number: u64, range: u64) -> u64 {
    ((u128::from(GOLDEN.wrapping_mul(number + 1)) * u128::from(range)) >> 64) as u64
}
