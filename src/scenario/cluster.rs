//! The `[cluster]` table: how many nodes there are, what each has, and how the daemons behave.

use std::path::Path;

use super::erasure_coding::Policy;
use super::form::{ANY_SIZE, ANY_TIME, Choice, FILE, Naming, Number, SHARE, Size, Speed, Switch, Time, Whole};
use super::key::keys;
use super::node_groups::{self, GROUP_NAME, GROUP_SIZE, Hardware, NODES};
use super::node_labels;
use super::node_manager;
use super::properties::catalogue::{
    self, HEARTBEAT_SCALING, HEARTBEATS_A_SECOND, MASTER_HEARTBEAT, MAX_CORES, MAX_SLOTS, NODE_HEARTBEAT, OUT_OF_BAND,
};
use super::properties::{Properties, follows_from};
use super::section::{Given, Section};
use super::spark_cluster;
use super::upgrades::{self, Speedups};
use crate::conf::{Need, rack_table};
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, FailureSettings, Gather, NodeGroup, Placement, Resources};
use crate::units::{Bytes, Rate, SimTime};

type Result<T> = std::result::Result<T, InputError>;

/// The slots of each kind on a TaskTracker whose files do not say.
const HADOOPS_SLOTS: u32 = 2;

/// `job.xml` with its checksums: all that a map of TeraGen writes locally under Hadoop 3.5.0.
const JOB_CONF_OF_3_5: Bytes = Bytes(301_000);

keys! {
    KEYS {
        /// The nodes and their racks, as `host /rack` or Ambari's `host=/rack` lines.
        RACK_TABLE: Naming = "rack_table", FILE;
        /// How fast a core sorts a spill.
        SORT_SPEED: Speed = "sort_speed", Speed, unset "4 × `core_speed`", needs [Reduces, ModelledTasks, RealTasks];
        /// How fast a core compresses raw bytes. It decompresses three times as fast.
        COMPRESS_SPEED: Speed = "compress_speed", Speed, unset "4 × `core_speed`",
            needs [ModelledTasks, RealTasks, Compression];
        /// From a grant to a task's first byte.
        TASK_LAUNCH: Time = "task_launch", ANY_TIME, default SimTime::secs(1), needs [Jobs];
        /// What each task's JVM then computes as it starts, on a core of `core_speed`.
        LAUNCH_CPU: Time = "launch_cpu", ANY_TIME, default SimTime::ZERO, needs [ModelledTasks, RealTasks];
        /// The cores that this and a task's startup can keep busy, as a JVM does by compiling on the side.
        STARTUP_THREADS: Number = "startup_threads", Number(1.0, 2.0), default 1.0, needs [ModelledTasks, RealTasks];
        /// From an ApplicationMaster's grant to its first request.
        MASTER_LAUNCH: Time = "master_launch", ANY_TIME, default SimTime::secs(3), needs [Containers];
        /// The copy of its job's configuration that each MapReduce task writes locally. It is counted, and takes no time.
        JOB_CONF_SIZE: Size = "job_conf_size", ANY_SIZE, unset "301 kB where `hadoop.version` names 3.5 or later, else 0",
            needs [Containers, ModelledTasks];
        /// The time between a node's heartbeats.
        HEARTBEAT: Time = "heartbeat", Time(SimTime::millis(1)), unset "Hadoop's rule", needs [Jobs];
        /// Runs even heartbeats that can change nothing: slower, with the same jobs, tasks and flows.
        EVERY_HEARTBEAT: Switch = "every_heartbeat", Switch, default false, needs [Jobs];
        /// Where HDFS puts replicas. `default` is rack-aware.
        PLACEMENT: Choice<'static, Option<Placement>> = "placement",
            Choice(&[("default", Some(Placement::RackAware)), ("random", Some(Placement::Random)), ("skewed", None)]),
            default Some(Placement::RackAware), needs [ModelledTasks, RealTasks, Hdfs];
        /// HDFS's [erasure coding](model.md#erasure-coding) policy by Hadoop's name, such as `RS-6-3-1024k`.
        pub(super) ERASURE_CODING: Policy = "erasure_coding", Policy, default None,
            needs [ModelledTasks, RealTasks, Hdfs];
        /// The share of nodes, from node 0, that is favoured.
        SKEWED_NODES: Number = "skewed_nodes", SHARE, default 0.2, needs [SkewedPlacement];
        /// Their share of the replicas.
        SKEWED_REPLICAS: Number = "skewed_replicas", SHARE, default 0.8, needs [SkewedPlacement];
        /// HDFS data of no simulated job, re-replicated when its node is lost.
        STORED_PER_NODE: Size = "stored_per_node", ANY_SIZE, default Bytes::ZERO, needs [Losses];
    }

    NODE_KEYS {
        /// Processor cores.
        CORES: Whole = "cores", Whole(1, MAX_CORES), default 8, needs [Jobs];
        /// How fast one core processes bytes, for a job with no speeds of its own.
        CORE_SPEED: Speed = "core_speed", Speed, default Rate(50e6), needs [ModelledTasks, RealTasks];
        /// Installed memory.
        MEMORY: Size = "memory", Size(Bytes::mib(1)), default Bytes::mib(16 * 1024), needs [Jobs];
        /// Memory that caches local files and holds writes.
        PAGE_CACHE: Size = "page_cache", ANY_SIZE, default Bytes::ZERO, needs [ModelledTasks, RealTasks];
        /// Disks.
        DISKS: Whole = "disks", Whole(1, 255), default 4, needs [ModelledTasks, RealTasks];
        /// Of one disk.
        DISK_SPEED: Speed = "disk_speed", Speed, default Rate(100e6), needs [ModelledTasks, RealTasks];
        /// Of one disk.
        DISK_SEEK: Time = "disk_seek", ANY_TIME, default SimTime::millis(8), needs [ModelledTasks, RealTasks];
        /// Hadoop's property replaces the default; `hadoop.conf_dir` makes it 2.
        MAP_SLOTS: Whole = "map_slots", Whole(0, MAX_SLOTS), default 8, needs [Slots];
        /// The same for reduces.
        REDUCE_SLOTS: Whole = "reduce_slots", Whole(0, MAX_SLOTS), default 4, needs [Slots];
        /// What one node costs, in any currency. It gives the run a [cost](results.md#cost).
        PRICE_PER_HOUR: Number = "price_per_hour", Number(0.0, 1e12);
    }
}

/// The nodes as the scenario gives them, before a flow list has had its say in their number.
pub(super) struct Nodes {
    /// What a node has unless its group says otherwise.
    plain: NodeGroup,
    /// The speed of the core that jobs' own speeds refer to.
    core_speed: Rate,
    groups: Vec<NodeGroup>,
    /// The hosts in each rack, if there is a rack table.
    pub racks: Option<Vec<u32>>,
    /// The number of nodes, if the scenario settles it.
    pub count: Option<u32>,
}

impl Nodes {
    pub(super) fn read(
        cluster: &Section,
        properties: &Properties,
        has_plain_nodes: bool,
        listed: &[Hardware],
    ) -> Result<Self> {
        let racks = cluster.path(&RACK_TABLE)?.map(|path| read_racks(&path, cluster)).transpose()?;
        let mut group_sections = cluster.entries("group")?;
        node_groups::fit(cluster, &group_sections, racks.as_deref(), has_plain_nodes)?;
        node_groups::offer_listed(cluster, &mut group_sections, racks.as_deref(), listed)?;
        if properties.has_containers() {
            cluster.lacks(Need::Slots, &[NODE_KEYS], "this cluster has containers, not slots");
        }
        if properties.conf_dir.is_some() {
            for key in ["map_slots", "reduce_slots"] {
                cluster.derive(key, HADOOPS_SLOTS, "Hadoop's, since hadoop.conf_dir sets none");
            }
        }
        cluster.offer("map_slots", properties.peek(&catalogue::MAP_SLOTS)?);
        cluster.offer("reduce_slots", properties.peek(&catalogue::REDUCE_SLOTS)?);
        let plain = read_node(cluster, None, properties)?;
        let speedups = Speedups::of_cluster(cluster)?;
        let groups = group_sections.iter().map(|group| {
            group.read_optional(&GROUP_NAME)?;
            let count = group.read(&GROUP_SIZE)?;
            let node = read_node(group, Some((cluster, &plain)), properties)?;
            let node = speedups.within(group)?.applied_to(node);
            let label = node_labels::of_group(group, properties)?;
            group.finish()?;
            Ok(NodeGroup { count, label, ..node })
        });
        let groups = groups.collect::<Result<Vec<_>>>()?;

        let grouped: u64 = groups.iter().map(|group| u64::from(group.count)).sum();
        let racked = racks.as_ref().map(|racks| racks.iter().sum::<u32>());
        match racked {
            Some(racked) => cluster.derive("nodes", racked, "the rack table"),
            None if !groups.is_empty() => cluster.derive("nodes", grouped, "the sum of the groups"),
            None => {}
        }
        let count = cluster.given(&NODES).map_err(|error| match cluster.has("nodes") {
            true => error,
            false => error.at(&cluster.source),
        })?;
        let count = count.map(|given| given.value);
        match (count, racked) {
            (Some(count), Some(racked)) if count != racked => Err(cluster
                .error("nodes", format_args!("is {count}, but the rack table lists {racked} machines"))
                .remedy("leave out one of cluster.nodes and cluster.rack_table")),
            (Some(count), _) if u64::from(count) < grouped => {
                Err(cluster.error("nodes", format_args!("is {count}, but the groups have {grouped} nodes")))
            }
            _ => Ok(Self { core_speed: plain.core_speed, plain: speedups.applied_to(plain), groups, racks, count }),
        }
    }

    /// Puts the number of nodes in force. `needed` stands in where the scenario gives none.
    pub(super) fn settle_count(&self, cluster: &Section, needed: Option<u32>) -> Result<u32> {
        if let (None, Some(needed)) = (self.count, needed) {
            cluster.derive("nodes", needed, "the hosts of the flow list");
        }
        cluster.read(&NODES)
    }

    /// The groups, then plain nodes up to `count`.
    fn into_groups(mut self, count: u32) -> Vec<NodeGroup> {
        let grouped: u32 = self.groups.iter().map(|group| group.count).sum();
        self.groups.push(NodeGroup { count: count - grouped, ..self.plain });
        self.groups.retain(|group| group.count > 0);
        self.groups
    }
}

fn read_racks(path: &Path, cluster: &Section) -> Result<Vec<u32>> {
    let nodes = cluster.given(&NODES)?.map(|given| given.value);
    let table = rack_table::read(path, nodes)?;
    table.doubt.iter().for_each(|doubt| cluster.record.warn(path.display(), doubt));
    Ok(table.racks)
}

/// The keys that `[cluster]` and each `[[cluster.group]]` share.
fn read_node(section: &Section, above: Option<(&Section, &NodeGroup)>, properties: &Properties) -> Result<NodeGroup> {
    upgrades::offer_disk_type(section)?;
    let mut node = NodeGroup {
        cores: section.shared(above, &CORES, |it| it.cores)?,
        memory: section.shared(above, &MEMORY, |it| it.memory)?,
        page_cache: section.shared(above, &PAGE_CACHE, |it| it.page_cache)?,
        core_speed: section.shared(above, &CORE_SPEED, |it| it.core_speed)?,
        disks: section.shared(above, &DISKS, |it| it.disks)?,
        disk_speed: section.shared(above, &DISK_SPEED, |it| it.disk_speed)?,
        disk_seek: section.shared(above, &DISK_SEEK, |it| it.disk_seek)?,
        map_slots: section.shared(above, &MAP_SLOTS, |it| it.map_slots)?,
        reduce_slots: section.shared(above, &REDUCE_SLOTS, |it| it.reduce_slots)?,
        price_per_hour: section.shared_optional(above, &PRICE_PER_HOUR, |it| it.price_per_hour)?,
        core_speedup: 1.0,
        count: 0,
        offered: Resources::NONE,
        label: None,
    };
    if node.memory > Bytes::mib(1 << 30) {
        return Err(section.error("memory", "is above the limit of 1 PiB a node"));
    }
    if properties.has_containers() {
        node.offered = node_manager::offered(&node, section, properties)?;
    }
    Ok(node)
}

/// What other tables contribute to the cluster's settings.
pub(super) struct Context {
    pub count_vcores: bool,
    /// How often the scheduler offers each node, if it does not wait for heartbeats.
    pub offer_interval: Option<Given<SimTime>>,
    pub gather: Gather,
    pub has_spark: bool,
    pub failures: FailureSettings,
}

/// Reads the rest of `[cluster]`, for `count` nodes.
pub(super) fn read(
    cluster: &Section,
    properties: &Properties,
    nodes: Nodes,
    count: u32,
    context: Context,
) -> Result<ClusterSettings> {
    let core_speed = nodes.core_speed;
    let faster = Rate((4.0 * core_speed.0).min(1e18));
    if !properties.has_containers() {
        cluster.lacks(Need::Containers, &[KEYS], "only a cluster with containers has application masters");
    }
    let usual_heartbeat = context.offer_interval.map_or_else(|| heartbeat(properties, count), Ok)?;
    cluster.offer("heartbeat", Some(usual_heartbeat.clone()));
    let is_measured = properties.has_containers() && properties.release.is_named_3_5();
    let usual_conf_size = if is_measured { JOB_CONF_OF_3_5 } else { Bytes::ZERO };
    let stored_per_node = cluster.read(&STORED_PER_NODE)?;
    if stored_per_node > Bytes::mib(1 << 30) {
        return Err(cluster.error("stored_per_node", "is above the limit of 1 PiB a node"));
    }
    let job_conf_size = cluster.read_or(&JOB_CONF_SIZE, usual_conf_size)?;
    if job_conf_size > Bytes::mib(1024) {
        return Err(cluster.error("job_conf_size", "is above the limit of 1 GiB"));
    }
    let settings = ClusterSettings {
        groups: nodes.into_groups(count),
        core_speed,
        sort_speed: cluster.read_or(&SORT_SPEED, faster)?,
        compress_speed: cluster.read_or(&COMPRESS_SPEED, faster)?,
        version: properties.release.line(),
        resources: properties.resources,
        count_vcores: context.count_vcores,
        further_resources: super::further_resources::of_nodes(properties, context.count_vcores)?,
        heartbeat: cluster.read_or(&HEARTBEAT, usual_heartbeat.value)?,
        out_of_band_heartbeat: properties.optional(&OUT_OF_BAND)?.unwrap_or(properties.release.has_changes_of_2_7_3()),
        every_heartbeat: cluster.read(&EVERY_HEARTBEAT)?,
        task_launch: cluster.read(&TASK_LAUNCH)?,
        launch_cpu: cluster.read(&LAUNCH_CPU)?,
        startup_threads: cluster.read(&STARTUP_THREADS)?,
        master_launch: cluster.read(&MASTER_LAUNCH)?,
        job_conf_size,
        master_heartbeat: SimTime::millis(properties.get(&MASTER_HEARTBEAT)?.into()),
        placement: read_placement(cluster)?,
        erasure_coding: cluster.read(&ERASURE_CODING)?,
        gather: context.gather,
        failures: FailureSettings { stored_per_node, ..context.failures },
        spark: spark_cluster::read(cluster, context.has_spark, properties.conf_dir.as_deref())?,
    };
    cluster.finish()?;
    if settings.price_per_hour().is_none() && settings.groups.iter().any(|group| group.price_per_hour.is_some()) {
        let remedy = "give every group a price_per_hour, or the other nodes one with cluster.price_per_hour";
        return Err(cluster.source.error("only some of the nodes have a price").remedy(remedy));
    }
    Ok(settings)
}

/// The interval that Hadoop would choose for a cluster of this size.
fn heartbeat(properties: &Properties, nodes: u32) -> Result<Given<SimTime>> {
    if properties.has_containers() {
        let Given { value, source } = properties.peek_or_default(&NODE_HEARTBEAT)?;
        return Ok(follows_from(SimTime::millis(value.into()), NODE_HEARTBEAT.name(), &[&source]));
    }
    let rate = properties.peek_or_default(&HEARTBEATS_A_SECOND)?;
    let scaling = properties.peek_or_default(&HEARTBEAT_SCALING)?;
    let seconds = f64::from(nodes) / f64::from(rate.value);
    let interval = match properties.release.has_fast_heartbeats() {
        true => SimTime::millis((1000.0 * scaling.value * seconds).round() as u64).max(SimTime::millis(300)),
        false => SimTime::from_secs_f64(scaling.value * seconds.ceil()).max(SimTime::secs(3)),
    };
    Ok(follows_from(interval, "the JobTracker's rule for this many nodes", &[&rate.source, &scaling.source]))
}

fn read_placement(cluster: &Section) -> Result<Placement> {
    let plain = cluster.read(&PLACEMENT)?;
    if plain.is_some() {
        cluster.lacks(Need::SkewedPlacement, &[KEYS], "cluster.placement is not skewed");
    }
    let nodes = cluster.read(&SKEWED_NODES)?;
    let replicas = cluster.read(&SKEWED_REPLICAS)?;
    if nodes == 0.0 || nodes == 1.0 {
        return Err(cluster.error("skewed_nodes", "must be above 0 and below 1"));
    }
    Ok(plain.unwrap_or(Placement::Skewed { nodes, replicas }))
}
