//! What every logical process knows of the cluster and the jobs, and no event changes.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use super::heartbeats::Heartbeats;
use super::outages::Outages;
use crate::engine::{Stream, mix};
use crate::hadoop::jobs::Jobs;
use crate::hadoop::records::Locality;
use crate::hadoop::settings::{ClusterSettings, NodeGroup, ResourceModel};
use crate::network::{DiskId, Network, Shape};
use crate::units::{HostId, JobId, LpId, RackId, SimTime, SiteId};

/// The longest that a control message takes. It is taken out of a task's launch time, and is how long before a
/// heartbeat a task must end to be reported in it. It is also the lookahead between the three kinds of LP.
const HANDOFF: SimTime = SimTime::millis(100);
const MOST_MASTERS: usize = 64;

struct Node {
    group: u32,
    slow: bool,
    has_slow_disks: bool,
}

pub(crate) struct Cluster<'s> {
    pub seed: u64,
    pub settings: &'s ClusterSettings,
    pub jobs: &'s Jobs,
    pub network: Network,
    pub heartbeats: Heartbeats,
    pub outages: Outages,
    pub handoff: SimTime,
    /// Whether each attempt that ends is emitted as an effect.
    pub records_tasks: bool,
    /// The same for Spark's stages and executors.
    pub records_stages: bool,
    nodes: Vec<Node>,
    any_has_slow_disks: bool,
    dependents: BTreeMap<JobId, Vec<JobId>>,
}

impl<'s> Cluster<'s> {
    pub fn new(seed: u64, settings: &'s ClusterSettings, jobs: &'s Jobs, network: Network) -> Self {
        let groups = settings.groups.iter().zip(0..).flat_map(|(group, index)| (0..group.count).map(move |_| index));
        let lags = settings.lags();
        let node = |group: u32| Node { group, slow: false, has_slow_disks: lags[group as usize][1].is_some() };
        let mut nodes: Vec<_> = groups.map(node).collect();
        let mut order: Vec<_> = (0..nodes.len()).collect();
        order.shuffle(&mut Stream::new(seed, "slow nodes", 0));
        // The margin keeps 10% of 30 nodes at 3, where floating point makes it a hair more.
        let slow = (settings.failures.slow_nodes * nodes.len() as f64 - 1e-9).ceil() as usize;
        for node in order.into_iter().take(slow) {
            nodes[node].slow = true;
            nodes[node].has_slow_disks |= settings.failures.slowdown > 1.0;
        }

        let mut dependents = BTreeMap::<_, Vec<_>>::new();
        for (awaited, id) in jobs.awaited().zip(0..) {
            awaited.iter().for_each(|&earlier| dependents.entry(earlier).or_default().push(JobId(id)));
        }
        Self {
            seed,
            settings,
            jobs,
            network,
            heartbeats: Heartbeats::new(seed, nodes.len(), settings.heartbeat),
            outages: Outages::new(seed, nodes.len(), &settings.failures),
            handoff: HANDOFF.min(settings.task_launch / 2).max(SimTime(1)),
            records_tasks: false,
            records_stages: false,
            any_has_slow_disks: nodes.iter().any(|node| node.has_slow_disks),
            nodes,
            dependents,
        }
    }

    #[inline]
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn hosts(&self) -> impl Iterator<Item = HostId> + use<> {
        (0..self.nodes.len() as u32).map(HostId)
    }

    #[inline]
    pub fn node(&self, host: HostId) -> &'s NodeGroup {
        match &self.settings.groups[..] {
            [only] => only,
            groups => &groups[self.nodes[host.index()].group as usize],
        }
    }

    /// How many times slower than its group the node's cores and disks are.
    #[inline]
    pub fn slowdown(&self, host: HostId) -> f64 {
        if self.nodes[host.index()].slow { self.settings.failures.slowdown } else { 1.0 }
    }

    /// Whether the node is a straggler for its disks, by a failure or as one of a slow group.
    #[inline]
    pub fn has_slow_disks(&self, host: HostId) -> bool {
        self.any_has_slow_disks && self.nodes[host.index()].has_slow_disks
    }

    /// How many times as long a task whose time is recorded or fixed takes on the node.
    #[inline]
    pub fn stretch(&self, host: HostId) -> f64 {
        self.slowdown(host) / self.node(host).core_speedup
    }

    #[inline]
    pub fn rack_of(&self, host: HostId) -> RackId {
        self.network.graph().hosts()[host.index()].rack
    }

    #[inline]
    pub fn distance(&self, a: HostId, b: HostId) -> Locality {
        match a == b {
            true => Locality::NodeLocal,
            false if self.rack_of(a) == self.rack_of(b) => Locality::RackLocal,
            false => Locality::OffRack,
        }
    }

    /// The disk of `host` that holds the file named by `file`.
    #[inline]
    pub fn disk_of(&self, host: HostId, file: u64) -> DiskId {
        DiskId::new(host, (((mix(file, host.0.into()) >> 32) * u64::from(self.node(host).disks)) >> 32) as u8)
    }

    /// The jobs that wait for this one.
    pub fn dependents(&self, job: JobId) -> &[JobId] {
        self.dependents.get(&job).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn uses_containers(&self) -> bool {
        self.settings.resources == ResourceModel::Containers
    }

    /// The sites come first among the LPs, then the job masters, then the scheduler.
    #[inline]
    pub fn site_count(&self) -> usize {
        self.network.graph().site_count()
    }

    /// It follows from the network alone, so one partition map serves any workload.
    #[inline]
    pub fn master_count(&self) -> usize {
        masters_for(self.site_count())
    }

    /// For each LP, the one that had its work in a partition map of release 0.1.0, where a fat-tree's pod was always one site.
    pub fn lps_with_whole_pods(&self) -> Vec<usize> {
        let (graph, sites) = (self.network.graph(), 0..self.site_count());
        let mut lps: Vec<_> = match self.network.settings.shape {
            Shape::FatTree { racks_per_pod, .. } => {
                let pod_of = |site| self.rack_of(graph.hosts_of(SiteId(site as u32))[0]).0 / racks_per_pod;
                sites.map(|site| pod_of(site) as usize).collect()
            }
            _ => sites.collect(),
        };
        let pods = lps.last().map_or(0, |last| last + 1);
        lps.extend((0..self.master_count()).map(|master| pods + master % masters_for(pods)));
        lps.push(pods + masters_for(pods));
        lps
    }

    #[inline]
    pub fn site_lp(&self, host: HostId) -> LpId {
        LpId(self.network.graph().hosts()[host.index()].site.0)
    }

    #[inline]
    pub fn master_lp(&self, job: JobId) -> LpId {
        LpId(self.site_count() as u32 + job.0 % self.master_count() as u32)
    }

    /// Being last, the scheduler's own timers sort after all that others send it for the same moment.
    #[inline]
    pub fn scheduler_lp(&self) -> LpId {
        LpId((self.site_count() + self.master_count()) as u32)
    }
}

fn masters_for(sites: usize) -> usize {
    sites.div_ceil(2).min(MOST_MASTERS)
}
