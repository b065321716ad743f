//! Spark's modelled properties, with the defaults of Spark 3.5, and the forms that only they have.

use super::forms::Interval;
use crate::conf::form::{Form, Number, Switch, Text, Whole};
use crate::units::{Bytes, SimTime};

/// The most executors of one application.
pub(crate) const MAX_EXECUTORS: u32 = 1_000_000;
const INT: u32 = i32::MAX as u32;
const CORES: u32 = super::catalogue::MAX_CORES;
const TASKS: u32 = super::catalogue::MAX_REDUCES;
const MILLISECOND: SimTime = SimTime::millis(1);
const SECOND: SimTime = SimTime::secs(1);
const BYTE: Bytes = Bytes(1);
const MIB: Bytes = Bytes::mib(1);
const NONE: Bytes = Bytes::ZERO;
/// Spark refuses to start in a smaller heap.
const LEAST_HEAP: Bytes = Bytes::mib(450);

super::declaration::properties! {
    "Spark's executors", Job {
        /// Executors. With dynamic allocation, it starts with at least so many if this is set.
        INSTANCES = "spark.executor.instances", Whole(0, MAX_EXECUTORS), ["2"; 3], Containers, needs [Spark];
        /// The cores of each.
        EXECUTOR_CORES = "spark.executor.cores", Whole(1, CORES), ["1"; 3], Containers, needs [Spark];
        /// The cores that a task takes. It computes on one.
        TASK_CORES = "spark.task.cpus", Whole(1, CORES), ["1"; 3], Containers, needs [Spark];
        /// The heap of each.
        EXECUTOR_MEMORY = "spark.executor.memory", SparkSize(MIB, LEAST_HEAP), ["1g"; 3], Containers, needs [Spark];
        /// What its container has besides; by default, the factor's share of the heap and at least 384 MiB.
        EXECUTOR_OVERHEAD = "spark.executor.memoryOverhead" | "spark.yarn.executor.memoryOverhead",
            SparkSize(MIB, NONE), [""; 3], Containers, needs [Spark];
        /// That factor. The second name is Amazon EMR's.
        EXECUTOR_OVERHEAD_FACTOR = "spark.executor.memoryOverheadFactor" | "spark.yarn.executor.memoryOverheadFactor",
            Number(0.0, 100.0), ["0.1"; 3], Containers, needs [Spark];
        /// Memory for Python, which adds to the container.
        PYTHON_MEMORY = "spark.executor.pyspark.memory", SparkSize(MIB, NONE), [""; 3], Containers, needs [Spark];
        /// Gives tasks memory outside the heap.
        OFF_HEAP = "spark.memory.offHeap.enabled", Switch, ["false"; 3], Containers, needs [Spark];
        /// That memory, which adds to the container.
        OFF_HEAP_SIZE = "spark.memory.offHeap.size", SparkSize(BYTE, NONE), ["0"; 3], Containers, needs [Spark];
        /// The share of the heap above 300 MiB that tasks may fill before they spill.
        MEMORY_FRACTION = "spark.memory.fraction", Number(0.01, 1.0), ["0.6"; 3], Containers, needs [Spark];
    }

    "Spark's driver", Job {
        /// Stands for `workload.queue`.
        QUEUE = "spark.yarn.queue", Text, [""; 3], Containers, needs [Spark];
        /// With `cluster`, the driver runs in the ApplicationMaster's container.
        DEPLOY_MODE = "spark.submit.deployMode", Either("client", "cluster"), ["client"; 3], Containers, needs [Spark];
        /// In cluster mode, the driver's heap.
        DRIVER_MEMORY = "spark.driver.memory", SparkSize(MIB, LEAST_HEAP), ["1g"; 3], Containers, needs [Spark];
        /// Its cores.
        DRIVER_CORES = "spark.driver.cores", Whole(1, CORES), ["1"; 3], Containers, needs [Spark];
        /// Its overhead, as for an executor.
        DRIVER_OVERHEAD = "spark.driver.memoryOverhead" | "spark.yarn.driver.memoryOverhead",
            SparkSize(MIB, NONE), [""; 3], Containers, needs [Spark];
        /// The factor for that, and in client mode for the ApplicationMaster's.
        DRIVER_OVERHEAD_FACTOR = "spark.driver.memoryOverheadFactor", Number(0.0, 100.0), ["0.1"; 3], Containers,
            needs [Spark];
        /// In client mode, the ApplicationMaster's heap.
        MASTER_MEMORY = "spark.yarn.am.memory", SparkSize(MIB, MIB), ["512m"; 3], Containers, needs [Spark];
        /// Its cores.
        MASTER_CORES = "spark.yarn.am.cores", Whole(1, CORES), ["1"; 3], Containers, needs [Spark];
        /// Its overhead.
        MASTER_OVERHEAD = "spark.yarn.am.memoryOverhead", SparkSize(MIB, NONE), [""; 3], Containers, needs [Spark];
        /// ApplicationMasters that it may use up; by default and at most, `yarn.resourcemanager.am.max-attempts`.
        MASTER_ATTEMPTS = "spark.yarn.maxAppAttempts", Whole(1, 1000), [""; 3], Containers, needs [Spark, Losses];
        /// The first job waits for this share of the first executors.
        REGISTERED_SHARE = "spark.scheduler.minRegisteredResourcesRatio", Number(0.0, 1.0), ["0.8"; 3], Containers,
            needs [Spark];
        /// It waits no longer than this.
        REGISTRATION_WAIT = "spark.scheduler.maxRegisteredResourcesWaitingTime", SparkTime(MILLISECOND), ["30s"; 3],
            Containers, needs [Spark];
        /// How jobs that overlap share the executors.
        SCHEDULER_MODE = "spark.scheduler.mode", Either("FIFO", "FAIR"), ["FIFO"; 3], Containers, needs [Spark];
        /// How long a stage waits for an executor on its input's node, and again for one in its rack.
        LOCALITY_WAIT = "spark.locality.wait", SparkTime(MILLISECOND), ["3s"; 3], Containers, needs [Spark];
    }

    "Spark's dynamic allocation", Job {
        /// Adds executors while tasks wait, and releases idle ones.
        DYNAMIC = "spark.dynamicAllocation.enabled", Switch, ["false"; 3], Containers, needs [Spark];
        /// The fewest executors.
        MIN_EXECUTORS = "spark.dynamicAllocation.minExecutors", Whole(0, MAX_EXECUTORS), ["0"; 3], Containers,
            needs [Spark];
        /// The most.
        MOST_EXECUTORS = "spark.dynamicAllocation.maxExecutors", Whole(1, INT), ["2147483647"; 3], Containers,
            needs [Spark];
        /// The first; by default, the fewest.
        INITIAL_EXECUTORS = "spark.dynamicAllocation.initialExecutors", Whole(0, MAX_EXECUTORS), [""; 3], Containers,
            needs [Spark];
        /// The share of the running and waiting tasks that it wants cores for.
        ALLOCATION_RATIO = "spark.dynamicAllocation.executorAllocationRatio", Number(0.001, 1.0), ["1"; 3], Containers,
            needs [Spark];
        /// How long tasks wait before it adds an executor.
        BACKLOG_TIMEOUT = "spark.dynamicAllocation.schedulerBacklogTimeout", SparkTime(SECOND), ["1s"; 3], Containers,
            needs [Spark];
        /// How long until it adds twice as many again; by default, the same.
        SUSTAINED_TIMEOUT = "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", SparkTime(SECOND), [""; 3],
            Containers, needs [Spark];
        /// How long an executor is idle before it is released.
        IDLE_TIMEOUT = "spark.dynamicAllocation.executorIdleTimeout", SparkTime(SECOND), ["60s"; 3], Containers,
            needs [Spark];
    }

    "Spark's tasks and shuffle", Job {
        /// The tasks of a stage that fetches a shuffle.
        SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions", Whole(1, TASKS), ["200"; 3], Containers, needs [Spark];
        /// The most input that one task reads.
        SPLIT_MAX = "spark.sql.files.maxPartitionBytes", SparkSize(BYTE, Bytes(1024)), ["128m"; 3], Containers,
            needs [Spark];
        /// The least, when a small input is split to fill the cores.
        SPLIT_MIN = "spark.sql.files.openCostInBytes", SparkSize(BYTE, NONE), ["4m"; 3], Containers, needs [Spark];
        /// How many tasks such an input is split into; by default, the first executors' cores.
        PARALLELISM = "spark.default.parallelism", Whole(1, TASKS), [""; 3], Containers, needs [Spark];
        /// Has nodes serve shuffle files, which then outlive their executors.
        SHUFFLE_SERVICE = "spark.shuffle.service.enabled", Switch, ["false"; 3], Containers, needs [Spark];
        /// Gives slow tasks a speculative attempt.
        SPECULATION = "spark.speculation", Switch, ["false"; 3], Containers, needs [Spark];
        /// It starts once this share of a stage's tasks has finished.
        SPECULATION_QUANTILE = "spark.speculation.quantile", Number(0.0, 1.0), ["0.75"; 3], Containers, needs [Spark];
        /// A task is slow after so many times their median time.
        SPECULATION_MULTIPLIER = "spark.speculation.multiplier", Number(0.0, 1e6), ["1.5"; 3], Containers,
            needs [Spark];
        /// The failures of one task that fail the application.
        TASK_FAILURES = "spark.task.maxFailures", Whole(1, 1000), ["4"; 3], Containers, needs [Spark, Failures];
        /// The attempts of one stage that fail it by ending with a failed fetch.
        STAGE_ATTEMPTS = "spark.stage.maxConsecutiveAttempts", Whole(1, 1000), ["4"; 3], Containers, needs [Spark];
        /// How often a fetch is tried again before it fails.
        FETCH_RETRIES = "spark.shuffle.io.maxRetries", Whole(0, 1000), ["3"; 3], Containers, needs [Spark];
        /// The time between those tries.
        FETCH_RETRY_WAIT = "spark.shuffle.io.retryWait", SparkTime(SECOND), ["5s"; 3], Containers, needs [Spark];
        /// The silence after which the driver gives an executor up, unless YARN does sooner.
        NETWORK_TIMEOUT = "spark.network.timeout", SparkTime(SECOND), ["120s"; 3], Containers, needs [Spark, Losses];
    }
}

/// A whole number of the first unit, or of one that it names: `512`, `4g`, `4gb`, `4 GiB`. All are powers of 1,024.
/// It is no smaller than the bound.
pub(crate) struct SparkSize(Bytes, Bytes);

impl Form for SparkSize {
    type Value = Bytes;

    fn parse(&self, text: &str) -> Result<Bytes, String> {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let unit = unit.trim_start().to_ascii_lowercase();
        let is_named = |letter: &str| unit.strip_prefix(letter).is_some_and(|rest| ["", "b", "ib"].contains(&rest));
        let scale = match &*unit {
            "" => Some(self.0.0),
            "b" => Some(1),
            _ => ["k", "m", "g", "t", "p"].into_iter().position(is_named).map(|power| 1024 << (10 * power)),
        };
        match digits.parse::<u64>().ok().zip(scale).and_then(|(count, scale)| count.checked_mul(scale)).map(Bytes) {
            Some(size) if size >= self.1 => Ok(size),
            Some(_) => Err(format!("must be at least {}", self.1)),
            None => Err(format!("`{text}` is not a size; write a whole number like `1536m` or `4g`")),
        }
    }

    fn show(&self, value: &Bytes) -> String {
        let fits = |&(_, unit): &(&str, u64)| value.0 > 0 && value.0.is_multiple_of(unit);
        let (name, unit) = [("g", 1 << 30), ("m", 1 << 20), ("k", 1 << 10)].into_iter().find(fits).unwrap_or(("b", 1));
        format!("{}{name}", value.0 / unit)
    }

    fn describe(&self) -> String {
        if self.0 == MIB { "size, or MiB".into() } else { "size".into() }
    }
}

/// A count of the property's own unit, or a time that names its unit. `m` is minutes.
pub(crate) struct SparkTime(SimTime);

impl Form for SparkTime {
    type Value = SimTime;

    fn parse(&self, text: &str) -> Result<SimTime, String> {
        let text = text.to_ascii_lowercase();
        Interval(self.0).parse(&if text.ends_with('m') { text + "in" } else { text })
    }

    fn show(&self, value: &SimTime) -> String {
        let fits = |(_, unit): &(&str, SimTime)| value.0.is_multiple_of(unit.0);
        let whole = [("s", SECOND), ("ms", MILLISECOND)].into_iter().find(fits);
        whole.map_or_else(|| value.to_string(), |(name, unit)| format!("{}{name}", value.0 / unit.0))
    }

    fn describe(&self) -> String {
        format!("time, or {}", Interval(self.0).describe())
    }
}

/// One of two words, in any letter case. Its value is whether it is the second.
pub(crate) struct Either(pub &'static str, pub &'static str);

impl Form for Either {
    type Value = bool;

    fn parse(&self, text: &str) -> Result<bool, String> {
        crate::conf::form::Choice(&[(self.0, false), (self.1, true)]).parse(text)
    }

    fn show(&self, value: &bool) -> String {
        if *value { self.1 } else { self.0 }.into()
    }

    fn describe(&self) -> String {
        format!("`{}`, `{}`", self.0, self.1)
    }
}
