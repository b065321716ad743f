//! Turns a job's Hadoop properties into its `JobConf`, and finds out whether its tasks could ever run.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::containers::{Allocation, describe, fits_beside};
use super::form::{Switch, Whole};
use super::properties::catalogue::*;
use super::properties::forms::{Amount, IfPositive, JavaOptions, UnlessZero};
use super::properties::{Properties, Property};
use super::section::Section;
use super::{further_resources, node_labels};
use crate::conf::properties::resource_types::*;
use crate::conf::{Rank, Source};
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, JobConf, NodeGroup, Resources, TaskConf};
use crate::units::{Bytes, SimTime};

type Result<T> = std::result::Result<T, InputError>;

const DEFAULT_CONTAINER_MIB: u64 = 1024;
const DEFAULT_HEAP: Bytes = Bytes::mib(200);

/// Why a kind of task can never be placed.
#[derive(Clone)]
pub(super) struct Obstacle {
    /// The setting to blame, unless it is a default.
    pub source: Option<Source>,
    pub cause: String,
}

/// A job's configuration. An obstacle is no error yet, since no job may need that kind of task.
#[derive(Clone)]
pub(super) struct Configured {
    pub conf: JobConf,
    /// What stops every job.
    pub obstacle: Option<Obstacle>,
    /// What stops a job that has reduces.
    pub reduce_obstacle: Option<Obstacle>,
    /// A warning, with its place, that holds if a job has this configuration.
    pub caution: Option<(Source, String)>,
}

/// A configuration as a member of a set. Its numbers have bounds, so none is NaN and equality is total.
#[derive(PartialEq)]
pub(super) struct ByValue(pub Arc<JobConf>);

impl Eq for ByValue {}

impl Hash for ByValue {
    /// It takes the fields in which many jobs differ, and equality tells the rest apart.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let conf = &self.0;
        let sizes =
            [conf.block_size, conf.split_min, conf.split_max, conf.sort_buffer, conf.map.heap, conf.reduce.heap];
        let containers = [conf.map.container, conf.reduce.container, conf.master_container];
        (sizes.map(|size| size.0), containers.map(|it| (it.units, it.vcores))).hash(state);
        (conf.output_replication, conf.sort_factor, conf.parallel_copies).hash(state);
        (conf.map.running_limit, conf.reduce.running_limit).hash(state);
        // Zero and minus zero are equal, and so must hash alike.
        [conf.slowstart, conf.spill_percent].map(|share| share.abs().to_bits()).hash(state);
    }
}

/// The properties that maps and reduces each have.
struct TaskKind {
    name: &'static str,
    options: Property<JavaOptions>,
    memory: Property<IfPositive>,
    vcores: Property<Whole>,
    typed_memory: Property<Amount>,
    typed_vcores: Property<Amount>,
    speculative: Property<Switch>,
    attempts: Property<Whole>,
    limit: Property<UnlessZero>,
    slots: fn(&NodeGroup) -> u32,
}

const MAP: TaskKind = TaskKind {
    name: "map",
    options: MAP_OPTIONS,
    memory: MAP_MEMORY,
    vcores: MAP_VCORES,
    typed_memory: TYPED_MAP_MEMORY,
    typed_vcores: TYPED_MAP_VCORES,
    speculative: MAP_SPECULATIVE,
    attempts: MAP_ATTEMPTS,
    limit: MAP_LIMIT,
    slots: |group| group.map_slots,
};

const REDUCE: TaskKind = TaskKind {
    name: "reduce",
    options: REDUCE_OPTIONS,
    memory: REDUCE_MEMORY,
    vcores: REDUCE_VCORES,
    typed_memory: TYPED_REDUCE_MEMORY,
    typed_vcores: TYPED_REDUCE_VCORES,
    speculative: REDUCE_SPECULATIVE,
    attempts: REDUCE_ATTEMPTS,
    limit: REDUCE_LIMIT,
    slots: |group| group.reduce_slots,
};

/// The cluster, as far as it bounds what a job may ask for.
pub(super) struct Bounds<'a> {
    pub cluster: &'a ClusterSettings,
    pub nodes: u32,
    pub allocation: Allocation,
    /// The resource manager's cap on a job's application masters.
    pub master_attempts: u32,
    /// The `[cluster]` table, for errors.
    pub section: &'a Section<'a>,
}

pub(super) fn read(properties: &Properties, bounds: &Bounds) -> Result<Configured> {
    let replication = properties.get(&REPLICATION)?;
    if let Some(source) = properties.source_of(&REPLICATION).filter(|_| replication > bounds.nodes.max(3)) {
        let nodes = bounds.nodes;
        properties.record.warn(source, format_args!("{nodes} nodes hold only {nodes} of {replication} replicas"));
    }
    let (master_container, master_obstacle) = read_master(properties, bounds)?;
    let (map, map_obstacle) = read_task(&MAP, properties, bounds, master_container)?;
    let (reduce, reduce_obstacle) = read_task(&REDUCE, properties, bounds, master_container)?;
    let master_attempts = properties.get(&MASTER_ATTEMPTS)?;
    if let Some(source) = properties.source_of(&MASTER_ATTEMPTS).filter(|_| master_attempts > bounds.master_attempts) {
        let (name, cap) = (MASTER_ATTEMPTS.name(), MASTER_ATTEMPTS_CAP.name());
        properties.record.warn(source, format_args!("`{name}` is held to {} by `{cap}`", bounds.master_attempts));
    }
    let conf = JobConf {
        block_size: properties.get(&BLOCK_SIZE)?,
        replication: replication.min(bounds.nodes),
        output_replication: replication.min(bounds.nodes),
        erasure_coding: None,
        output_erasure_coding: None,
        split_min: properties.get(&SPLIT_MIN)?,
        split_max: properties.get(&SPLIT_MAX)?,
        sort_buffer: Bytes::mib(properties.get(&SORT_MB)?.into()),
        spill_percent: properties.get(&SPILL_PERCENT)?,
        record_percent: properties.optional(&RECORD_PERCENT)?,
        sort_factor: properties.get(&SORT_FACTOR)?,
        combine_min_spills: properties.get(&COMBINE_MIN_SPILLS)?,
        compress_map_output: properties.get(&COMPRESS_MAP_OUTPUT)?,
        compress_output: properties.get(&COMPRESS_OUTPUT)?,
        slowstart: properties.get(&SLOWSTART)?,
        parallel_copies: properties.get(&PARALLEL_COPIES)?,
        shuffle_buffer_percent: properties.get(&SHUFFLE_BUFFER)?,
        shuffle_segment_percent: properties.get(&SHUFFLE_SEGMENT)?,
        shuffle_merge_percent: properties.get(&SHUFFLE_MERGE)?,
        shuffle_merge_segments: properties.optional(&MERGE_SEGMENTS)?.flatten(),
        reduce_buffer_percent: properties.get(&REDUCE_BUFFER)?,
        map,
        reduce,
        setup_and_cleanup: properties.optional(&SETUP_AND_CLEANUP)?.unwrap_or(false),
        master_container,
        labels: node_labels::of_job(properties, bounds.cluster)?,
        master_attempts: master_attempts.min(bounds.master_attempts),
        rampup_limit: properties.get(&RAMPUP_LIMIT)?,
        reduce_preemption_limit: properties.get(&PREEMPTION_LIMIT)?,
        reduce_preemption_delay: properties.get(&PREEMPTION_DELAY)?,
        unconditional_preemption_delay: properties.optional(&UNCONDITIONAL_DELAY)?.unwrap_or(SimTime::MAX),
        spark: None,
    };
    let suspects =
        [properties.source_of(&CHILD_OPTIONS), properties.source_of(&MAP_OPTIONS), properties.source_of(&SORT_MB)];
    let culprit = suspects.into_iter().flatten().max_by_key(|source| source.rank);
    let caution = culprit.filter(|_| conf.sort_buffer >= map.heap).map(|source| {
        let (buffer, heap) = (conf.sort_buffer, map.heap);
        let message = format!("a real map would run out of memory: its sort buffer is {buffer} and its heap {heap}");
        (source.to_owned(), message)
    });
    Ok(Configured { conf, obstacle: master_obstacle.or(map_obstacle), reduce_obstacle, caution })
}

fn read_master(properties: &Properties, bounds: &Bounds) -> Result<(Resources, Option<Obstacle>)> {
    if !properties.has_containers() {
        return Ok((Resources::default(), None));
    }
    let amount =
        |typed, plain: &Property<Whole>| properties.typed_or(typed, plain, || Ok(properties.get(plain)?.into()));
    let (units, memory_source) = amount(&TYPED_MASTER_MEMORY, &MASTER_MEMORY)?;
    let (vcores, vcores_source) = amount(&TYPED_MASTER_VCORES, &MASTER_VCORES)?;
    let (request, source) = (Resources { units, vcores }, memory_source.or(vcores_source));
    Ok(match bounds.allocation.grant(request, bounds.cluster) {
        Ok(container) => (container, None),
        Err(why) => (request, Some(Obstacle { source, cause: format!("its application master's container is {why}") })),
    })
}

fn read_task(
    kind: &TaskKind,
    properties: &Properties,
    bounds: &Bounds,
    master: Resources,
) -> Result<(TaskConf, Option<Obstacle>)> {
    let (heap, memory) = heap_and_memory(kind, properties)?;
    // The heap follows from the older name alone, even where the resource type sets the container.
    let (units, memory_source) = properties.typed_or(&kind.typed_memory, &kind.memory, || Ok(memory))?;
    let plain_vcores = || Ok(properties.get(&kind.vcores)?.into());
    let (vcores, vcores_source) = properties.typed_or(&kind.typed_vcores, &kind.vcores, plain_vcores)?;
    let request = Resources { units, vcores };
    let name = kind.name;
    let (container, obstacle) = if properties.has_containers() {
        let source = memory_source.or(vcores_source);
        let granted = bounds.allocation.grant(request, bounds.cluster).and_then(|container| {
            if fits_beside(container, master, bounds.cluster) {
                return Ok(container);
            }
            let (task, master) = (describe(container), describe(master));
            Err(format!("{task}, which fits on no node beside its application master's {master}"))
        });
        match granted {
            Ok(container) => (container, None),
            Err(why) => (request, Some(Obstacle { source, cause: format!("its {name} container is {why}") })),
        }
    } else {
        let none = bounds.cluster.groups.iter().all(|group| (kind.slots)(group) == 0);
        let cause = format!("the cluster has no {name} slots; raise cluster.{name}_slots");
        let source = Some(bounds.section.source_of(&format!("{name}_slots"))).filter(|at| at.rank > Rank::Default);
        (Resources::default(), none.then_some(Obstacle { source, cause }))
    };
    let (further, lack) = further_resources::of_task(name, properties, bounds.cluster)?;
    let conf = TaskConf {
        heap,
        container,
        further,
        speculative: properties.get(&kind.speculative)?,
        max_attempts: properties.get(&kind.attempts)?,
        running_limit: properties.optional(&kind.limit)?.flatten(),
    };
    Ok((conf, obstacle.or(lack)))
}

/// The JVM's heap, and the MiB asked for its container. Hadoop 3 works out either one from the other.
fn heap_and_memory(kind: &TaskKind, properties: &Properties) -> Result<(Bytes, u64)> {
    let heap = match properties.optional(&kind.options)? {
        Some(heap) => heap,
        None => properties.optional(&CHILD_OPTIONS)?.flatten(),
    };
    let memory = properties.optional(&kind.memory)?.flatten().map(u64::from);
    Ok(match (heap, memory) {
        (Some(heap), Some(memory)) => (heap, memory),
        _ if !properties.applies(&HEAP_RATIO) => {
            (heap.unwrap_or(DEFAULT_HEAP), memory.unwrap_or(DEFAULT_CONTAINER_MIB))
        }
        (Some(heap), None) => (heap, round_up((heap.0 >> 20) as f64 / properties.get(&HEAP_RATIO)?)),
        (None, memory) => {
            let memory = memory.unwrap_or(DEFAULT_CONTAINER_MIB);
            (Bytes::mib(round_up(memory as f64 * properties.get(&HEAP_RATIO)?)), memory)
        }
    })
}

/// Rounds up, but not for the last-place error in a product such as 1,000 × 0.8.
fn round_up(mib: f64) -> u64 {
    (mib - 1e-6).ceil() as u64
}
