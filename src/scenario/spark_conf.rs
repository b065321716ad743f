//! Turns an application's Spark properties into its configuration, and finds out whether its executors could ever run.

use std::sync::Arc;

use super::containers::{describe, fits_beside};
use super::form::{Number, Whole};
use super::job_conf::{self, Bounds, Configured, Obstacle};
use super::properties::{Properties, Property};
use crate::conf::Source;
use crate::conf::properties::spark::*;
use crate::error::InputError;
use crate::hadoop::{DynamicAllocation, Resources, SparkConf, Speculation};
use crate::units::Bytes;

type Result<T> = std::result::Result<T, InputError>;

const LEAST_OVERHEAD_MIB: u64 = 384;
/// What Spark keeps of a heap for itself.
const RESERVED: Bytes = Bytes::mib(300);

/// The properties that size one kind of container.
struct Sizing {
    memory: Property<SparkSize>,
    overhead: Property<SparkSize>,
    factor: Property<Number>,
    cores: Property<Whole>,
}

const EXECUTOR: Sizing = Sizing {
    memory: EXECUTOR_MEMORY,
    overhead: EXECUTOR_OVERHEAD,
    factor: EXECUTOR_OVERHEAD_FACTOR,
    cores: EXECUTOR_CORES,
};
const DRIVER: Sizing =
    Sizing { memory: DRIVER_MEMORY, overhead: DRIVER_OVERHEAD, factor: DRIVER_OVERHEAD_FACTOR, cores: DRIVER_CORES };
const MASTER: Sizing =
    Sizing { memory: MASTER_MEMORY, overhead: MASTER_OVERHEAD, factor: DRIVER_OVERHEAD_FACTOR, cores: MASTER_CORES };

impl Sizing {
    fn request(&self, properties: &Properties, extra: Bytes) -> Result<Resources> {
        let heap = properties.get(&self.memory)?.0 >> 20;
        let overhead = match properties.optional(&self.overhead)? {
            Some(overhead) => overhead.0 >> 20,
            None => ((heap as f64 * properties.get(&self.factor)?) as u64).max(LEAST_OVERHEAD_MIB),
        };
        Ok(Resources { units: heap + overhead + (extra.0 >> 20), vcores: properties.get(&self.cores)?.into() })
    }

    /// The strongest of the places that set it.
    fn source(&self, properties: &Properties) -> Option<Source> {
        let sources = [
            properties.source_of(&self.cores),
            properties.source_of(&self.overhead),
            properties.source_of(&self.memory),
        ];
        sources.into_iter().flatten().max_by_key(|source| source.rank).cloned()
    }
}

/// What an application asks YARN for, before any rounding: for an executor, and for its ApplicationMaster.
pub(super) fn requests(properties: &Properties) -> Result<[Resources; 2]> {
    let extra = off_heap(properties)? + properties.optional(&PYTHON_MEMORY)?.unwrap_or_default();
    Ok([EXECUTOR.request(properties, extra)?, master(properties)?.request(properties, Bytes::ZERO)?])
}

/// Like [`job_conf::read`], for a Spark application.
pub(super) fn read(properties: &Properties, bounds: &Bounds) -> Result<Configured> {
    if !properties.has_containers() {
        let error = bounds.section.error("resources", "Spark runs in YARN's containers, and this cluster has slots");
        return Err(error.remedy("set cluster.resources = \"containers\""));
    }
    properties.has_spark.set(true);
    let mut conf = job_conf::read(properties, bounds)?.conf;
    let [executor, own] = requests(properties)?;
    let (granted_own, granted) =
        (bounds.allocation.grant(own, bounds.cluster), bounds.allocation.grant(executor, bounds.cluster));
    (conf.master_container, conf.map.container) =
        (granted_own.clone().unwrap_or(own), granted.clone().unwrap_or(executor));
    let advice = format!("lower {} or {}, or make room for it", EXECUTOR_MEMORY.name(), EXECUTOR_CORES.name());
    let obstacle = match (granted_own, granted) {
        (Err(why), _) => {
            Some((master(properties)?, format!("its ApplicationMaster's container, with overhead, is {why}")))
        }
        (_, Err(why)) => Some((&EXECUTOR, format!("its executor's container, with overhead, is {why}; {advice}"))),
        (Ok(own), Ok(executor)) if !fits_beside(executor, own, bounds.cluster) => {
            let (executor, own) = (describe(executor), describe(own));
            Some((
                &EXECUTOR,
                format!("its executor's {executor} fit on no node beside its ApplicationMaster's {own}; {advice}"),
            ))
        }
        _ => None,
    };
    let attempts = properties.optional(&MASTER_ATTEMPTS)?;
    conf.master_attempts = attempts.map_or(bounds.master_attempts, |attempts| attempts.min(bounds.master_attempts));
    conf.spark = Some(Arc::new(read_rest(properties)?));
    let obstacle = obstacle.map(|(sizing, cause)| Obstacle { source: sizing.source(properties), cause });
    // This is no error yet, since each application may give its executors more cores than the scenario does.
    let (cores, task_cores) = (properties.get(&EXECUTOR_CORES)?, properties.get(&TASK_CORES)?);
    let too_wide = (task_cores > cores).then(|| Obstacle {
        source: properties.source_of(&TASK_CORES).cloned(),
        cause: format!("{} ({task_cores}) is above {} ({cores})", TASK_CORES.name(), EXECUTOR_CORES.name()),
    });
    let obstacle = too_wide.or(obstacle);
    // A scheduler that counts vcores has made this an obstacle.
    let most = bounds.cluster.groups.iter().map(|group| group.offered.vcores).max().unwrap_or_default();
    let caution = properties.source_of(&EXECUTOR_CORES).filter(|_| executor.vcores > most).map(|source| {
        let cause = format!("an executor's {} cores are more than any node offers ({most})", executor.vcores);
        (source.clone(), format!("{cause}; YARN would refuse it, and here its tasks share the node's cores"))
    });
    Ok(Configured { conf, obstacle, reduce_obstacle: None, caution })
}

fn master(properties: &Properties) -> Result<&'static Sizing> {
    Ok(if properties.get(&DEPLOY_MODE)? { &DRIVER } else { &MASTER })
}

fn off_heap(properties: &Properties) -> Result<Bytes> {
    if properties.get(&OFF_HEAP)? { properties.get(&OFF_HEAP_SIZE) } else { Ok(Bytes::ZERO) }
}

/// An error at the first of the places that is not a default.
fn refusal<const N: usize>(places: [Option<&Source>; N], cause: String) -> InputError {
    match places.into_iter().flatten().next() {
        Some(source) => source.error(cause),
        None => InputError::new(cause),
    }
}

fn read_rest(properties: &Properties) -> Result<SparkConf> {
    let (cores, task_cores) = (properties.get(&EXECUTOR_CORES)?, properties.get(&TASK_CORES)?);
    let (executors, dynamic) = read_allocation(properties)?;
    let (slots, heap) = ((cores / task_cores).max(1), properties.get(&EXECUTOR_MEMORY)?);
    let execution = (heap - RESERVED).scale(properties.get(&MEMORY_FRACTION)?) + off_heap(properties)?;
    let speculation = || -> Result<_> {
        Ok(Speculation {
            quantile: properties.get(&SPECULATION_QUANTILE)?,
            multiplier: properties.get(&SPECULATION_MULTIPLIER)?,
        })
    };
    Ok(SparkConf {
        executors,
        dynamic,
        slots,
        task_cores,
        task_memory: execution / slots.into(),
        is_in_cluster: properties.get(&DEPLOY_MODE)?,
        registered_share: properties.get(&REGISTERED_SHARE)?,
        registration_wait: properties.get(&REGISTRATION_WAIT)?,
        has_fair_pools: properties.get(&SCHEDULER_MODE)?,
        locality_wait: properties.get(&LOCALITY_WAIT)?,
        shuffle_partitions: properties.get(&SHUFFLE_PARTITIONS)?,
        parallelism: properties.optional(&PARALLELISM)?.unwrap_or(executors.saturating_mul(cores).max(2)),
        split_min: properties.get(&SPLIT_MIN)?,
        split_max: properties.get(&SPLIT_MAX)?,
        has_shuffle_service: properties.get(&SHUFFLE_SERVICE)?,
        speculation: properties.get(&SPECULATION)?.then(speculation).transpose()?,
        task_failures: properties.get(&TASK_FAILURES)?,
        stage_attempts: properties.get(&STAGE_ATTEMPTS)?,
        fetch_timeout: properties.get(&FETCH_RETRY_WAIT)? * properties.get(&FETCH_RETRIES)?.into(),
        executor_timeout: properties.get(&NETWORK_TIMEOUT)?,
    })
}

/// The executors that it asks for at first, and how that number then changes.
fn read_allocation(properties: &Properties) -> Result<(u32, Option<DynamicAllocation>)> {
    if !properties.get(&DYNAMIC)? {
        let executors = properties.get(&INSTANCES)?;
        if executors == 0 {
            let cause = format!("{}: must be at least 1 unless {} is true", INSTANCES.name(), DYNAMIC.name());
            return Err(refusal([properties.source_of(&INSTANCES)], cause));
        }
        return Ok((executors, None));
    }
    let (fewest, most) = (properties.get(&MIN_EXECUTORS)?, properties.get(&MOST_EXECUTORS)?);
    let instances = properties.peek(&INSTANCES)?.map(|_| properties.get(&INSTANCES)).transpose()?;
    let first = properties.optional(&INITIAL_EXECUTORS)?.into_iter().chain(instances).fold(fewest, u32::max);
    if first > most {
        let cause = format!("{} ({most}) is below the {first} executors that it starts with", MOST_EXECUTORS.name());
        let names = [INSTANCES.name(), INITIAL_EXECUTORS.name(), MIN_EXECUTORS.name()].join(", ");
        let error = refusal([properties.source_of(&MOST_EXECUTORS)], cause);
        return Err(error.remedy(format_args!("that is the largest of {names}, so lower it too")));
    }
    let backlog_timeout = properties.get(&BACKLOG_TIMEOUT)?;
    let dynamic = DynamicAllocation {
        fewest,
        most,
        ratio: properties.get(&ALLOCATION_RATIO)?,
        backlog_timeout,
        sustained_timeout: properties.optional(&SUSTAINED_TIMEOUT)?.unwrap_or(backlog_timeout),
        idle_timeout: properties.get(&IDLE_TIMEOUT)?,
    };
    Ok((first, Some(dynamic)))
}
