//! Spark's properties that each application may set for itself, already validated.

use crate::units::{Bytes, SimTime};

/// An application's configuration. Its containers' sizes are in the [`JobConf`](super::JobConf) that holds this: an
/// executor's stands in place of a map's.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SparkConf {
    /// The executors that it asks for at first.
    pub executors: u32,
    pub dynamic: Option<DynamicAllocation>,
    /// How many tasks an executor runs at once; at least 1.
    pub slots: u32,
    /// The cores and the execution memory of each of those tasks.
    pub task_cores: u32,
    pub task_memory: Bytes,
    /// Whether the driver runs in the ApplicationMaster, and so is lost with it.
    pub is_in_cluster: bool,
    /// The share of the first executors that the first job waits for, and for how long at most.
    pub registered_share: f64,
    pub registration_wait: SimTime,
    pub has_fair_pools: bool,
    pub locality_wait: SimTime,
    pub shuffle_partitions: u32,
    /// How many tasks a small input is split into, and the bounds on a split.
    pub parallelism: u32,
    pub split_min: Bytes,
    pub split_max: Bytes,
    pub has_shuffle_service: bool,
    pub speculation: Option<Speculation>,
    pub task_failures: u32,
    pub stage_attempts: u32,
    /// How long a fetch from a lost node is tried before it fails.
    pub fetch_timeout: SimTime,
    /// The silence after which the driver gives an executor up.
    pub executor_timeout: SimTime,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct DynamicAllocation {
    pub fewest: u32,
    pub most: u32,
    pub ratio: f64,
    pub backlog_timeout: SimTime,
    pub sustained_timeout: SimTime,
    pub idle_timeout: SimTime,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Speculation {
    pub quantile: f64,
    pub multiplier: f64,
}

impl SparkConf {
    /// The most that one task reads of an input of this size, by the rule of Spark SQL's `FilePartition`.
    pub fn split_size(&self, input: Bytes) -> Bytes {
        Bytes(input.0.div_ceil(self.parallelism.into())).max(self.split_min).min(self.split_max).max(Bytes(1))
    }

    /// What a task spills of its `records` if they need this much `memory`. Each time that they fill its share it
    /// spills them, and those that are left at the end stay in memory.
    #[inline]
    pub fn spilled(&self, memory: Bytes, records: Bytes) -> Bytes {
        if memory <= self.task_memory {
            return Bytes::ZERO;
        }
        let share = self.task_memory.0.max(1);
        records.portion((memory.0.div_ceil(share) - 1) * share, memory.0)
    }
}
