//! The cluster's settings, already validated.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::hadoop::erasure_coding::ErasureCoding;
use crate::hadoop::resources::Resources;
use crate::units::{Bytes, HostId, Rate, SimTime};

/// The most replicas of a block, which is also HDFS's default limit.
pub(crate) const MAX_REPLICATION: u32 = 512;

/// The nodes and the daemons that run on them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClusterSettings {
    /// The nodes, group after group in the order of their numbers.
    pub groups: Vec<NodeGroup>,
    /// The core that a job's own speeds, and the two below, refer to.
    pub core_speed: Rate,
    /// Bytes a second that such a core sorts in a spill.
    pub sort_speed: Rate,
    /// Raw bytes a second that such a core compresses. It decompresses three times as fast.
    pub compress_speed: Rate,
    /// Whose rules the tasks follow.
    pub version: Version,
    /// Slots or containers.
    pub resources: ResourceModel,
    /// Containers only: whether a container needs free vcores as well as free memory.
    pub count_vcores: bool,
    /// The further resource types that containers need, such as GPUs, each with how many every node has.
    pub further_resources: Vec<(String, u32)>,
    /// The time between two heartbeats of a node; at least 1 ms.
    pub heartbeat: SimTime,
    /// Whether a node reports at once when a task ends.
    pub out_of_band_heartbeat: bool,
    /// Runs even the heartbeats that can change nothing. Slower, with the same jobs, tasks and flows.
    pub every_heartbeat: bool,
    /// From the scheduler's grant to the task's first byte.
    pub task_launch: SimTime,
    /// What a task's JVM then computes as it starts, before the job's own startup.
    pub launch_cpu: SimTime,
    /// How many cores those two can keep busy, from 1 to 2.
    pub startup_threads: f64,
    /// Containers only: from the grant of an ApplicationMaster to its first request.
    pub master_launch: SimTime,
    /// What each MapReduce task writes locally whatever its data: a copy of its job's configuration.
    pub job_conf_size: Bytes,
    /// Containers only: the time between two heartbeats of an ApplicationMaster.
    pub master_heartbeat: SimTime,
    /// Where HDFS puts replicas.
    pub placement: Placement,
    /// The policy of HDFS's root folder, which data has unless its job says otherwise. With none, it has replicas.
    pub erasure_coding: Option<ErasureCoding>,
    /// Whether small shuffle fetches are gathered into larger ones.
    pub gather: Gather,
    /// What goes wrong.
    pub failures: FailureSettings,
    pub(crate) spark: SparkSettings,
}

/// What Spark's applications find on the cluster.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SparkSettings {
    /// From the grant of an executor until it registers.
    pub executor_launch: SimTime,
    /// What a task takes longer on an executor where none has ended yet.
    pub warm_up: SimTime,
    /// How fast one task reads or writes the object store, and one node serves shuffle data, if they are limited.
    pub object_store_speed: Option<Rate>,
    pub shuffle_speed: Option<Rate>,
    /// The pools that are declared, by name.
    pub pools: BTreeMap<String, SparkPool>,
}

/// Some of an application's jobs, which share its executors with the others in FAIR mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SparkPool {
    pub weight: u32,
    /// In running tasks.
    pub min_share: u32,
    /// Whether its own stages share its cores, and do not take them in turn.
    pub is_fair: bool,
}

impl Default for SparkPool {
    fn default() -> Self {
        Self { weight: 1, min_share: 0, is_fair: false }
    }
}

impl ClusterSettings {
    /// What all the nodes cost an hour, if they have prices.
    pub fn price_per_hour(&self) -> Option<f64> {
        self.groups.iter().map(|group| Some(group.price_per_hour? * f64::from(group.count))).sum()
    }

    /// For each group, how many times slower than the median node's its cores and its disks are, if over twice.
    pub(crate) fn lags(&self) -> Vec<[Option<f64>; 2]> {
        let speeds = |group: &NodeGroup| [group.core_speed.0, group.disk_speed.0];
        let nodes: u64 = self.groups.iter().map(|group| u64::from(group.count)).sum();
        let usual = [0, 1].map(|part| {
            let mut groups = Vec::from_iter(self.groups.iter().map(|group| (speeds(group)[part], group.count)));
            groups.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut slower = 0;
            let median = groups.into_iter().find(|&(_, count)| {
                slower += u64::from(count);
                2 * slower >= nodes
            });
            median.map_or(0.0, |(speed, _)| speed)
        });
        let lag = |group| [0, 1].map(|part| Some(usual[part] / speeds(group)[part]).filter(|&lag| lag > 2.0));
        self.groups.iter().map(lag).collect()
    }

    /// The part of an amount that the scheduler goes by.
    #[inline]
    pub(crate) fn counted(&self, amount: Resources) -> Resources {
        Resources { vcores: if self.count_vcores { amount.vcores } else { 0 }, ..amount }
    }
}

/// Nodes that are alike.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NodeGroup {
    /// How many nodes.
    pub count: u32,
    /// Cores in each; at least 1.
    pub cores: u32,
    /// Bytes a second that one core processes.
    pub core_speed: Rate,
    /// How many times as fast as usual its cores are. `core_speed` includes it, and it shortens given task times too.
    pub core_speedup: f64,
    /// Memory in each.
    pub memory: Bytes,
    /// The memory in each that caches local files and holds writes until the disks have time for them.
    pub page_cache: Bytes,
    /// Disks in each; 1 to 255.
    pub disks: u32,
    /// The speed of one disk.
    pub disk_speed: Rate,
    /// The seek time of one disk.
    pub disk_seek: SimTime,
    /// Slots only: map slots in each.
    pub map_slots: u32,
    /// Slots only: reduce slots in each.
    pub reduce_slots: u32,
    /// What each costs an hour, in any currency.
    pub price_per_hour: Option<f64>,
    /// Containers only: what each NodeManager offers.
    pub offered: Resources,
    /// Containers only: their node label.
    pub label: Option<NodeLabel>,
}

/// What sets some nodes apart as a partition of the Capacity scheduler.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeLabel {
    /// The name that jobs and queues ask for it by.
    pub name: String,
    /// Whether the nodes stay idle rather than run tasks that asked for no label.
    pub is_exclusive: bool,
}

/// A line of Hadoop releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Version {
    /// Hadoop 1, with MRv1's slots.
    Hadoop1,
    /// Hadoop 2, with YARN's containers.
    Hadoop2,
    /// Hadoop 3, also with YARN's containers.
    Hadoop3,
}

/// How a node's capacity is handed out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResourceModel {
    /// MRv1: fixed numbers of map and reduce slots.
    Slots,
    /// YARN: containers of memory and vcores, and an ApplicationMaster for each job.
    Containers,
}

/// Where HDFS puts replicas.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Placement {
    /// Hadoop's default: one on the writer, two in another rack, the rest anywhere.
    RackAware,
    /// Every replica on a random node.
    Random,
    /// Each replica goes to one of the first nodes with a given probability, and else to one of the others.
    Skewed {
        /// The share of the nodes that are favoured.
        nodes: f64,
        /// The share of the replicas that they get.
        replicas: f64,
    },
}

/// Whether small shuffle fetches are gathered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gather {
    /// For large jobs only.
    Auto,
    /// For every job.
    On,
    /// Never.
    Off,
}

/// Slow nodes, failing attempts and lost nodes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FailureSettings {
    /// The share of the nodes, drawn from the seed, that are slow.
    pub slow_nodes: f64,
    /// How many times slower their cores and disks are; at least 1.
    pub slowdown: f64,
    /// The probability that an attempt fails, at a uniformly drawn point of its work.
    pub attempt_failure: f64,
    /// Nodes lost at given times.
    pub losses: Vec<(SimTime, HostId)>,
    /// The mean time between random losses anywhere in the cluster, if any.
    pub mean_time_between_losses: Option<SimTime>,
    /// How long until a lost node is back, empty; never if `None`.
    pub repair: Option<SimTime>,
    /// The silence after which the scheduler gives a node up.
    pub node_expiry: SimTime,
    /// The silence after which HDFS gives a node up and copies its blocks again.
    pub datanode_expiry: SimTime,
    /// HDFS data on each node that belongs to no simulated job, and is copied again when the node is lost.
    pub stored_per_node: Bytes,
}
