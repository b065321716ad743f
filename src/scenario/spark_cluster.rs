//! The keys of `[cluster]` that only Spark's applications use.

use std::path::Path;

use super::form::{ANY_TIME, Speed, Time, WordOr};
use super::key::keys;
use super::section::Section;
use super::spark_pools;
use crate::conf::Need;
use crate::error::InputError;
use crate::hadoop::SparkSettings;
use crate::units::SimTime;

pub(super) const NO_SPARK: &str = "no job is a Spark application";

keys! {
    KEYS {
        /// From the grant of an executor until it registers, unless a log says.
        EXECUTOR_LAUNCH: Time = "executor_launch", ANY_TIME, default SimTime::secs(4), needs [Spark];
        /// What a task takes longer on an executor where none has ended yet, unless a log says.
        WARM_UP: Time = "executor_warm_up", ANY_TIME, default SimTime::secs(1), needs [Spark, ModelledTasks];
        /// How fast one task reads or writes the object store. A node's tasks also share `network.host_link`.
        OBJECT_STORE_SPEED: WordOr<Speed> = "object_store_speed", WordOr("unlimited", Speed), default None,
            needs [Spark, ModelledTasks, ObjectStore];
        /// How fast one node serves shuffle data to the others, if that is slower than its disks and link.
        SHUFFLE_SPEED: WordOr<Speed> = "shuffle_speed", WordOr("unlimited", Speed), default None,
            needs [Spark, ModelledTasks];
    }
}

pub(super) fn read(cluster: &Section, has_spark: bool, conf_dir: Option<&Path>) -> Result<SparkSettings, InputError> {
    if !has_spark {
        cluster.lacks(Need::Spark, &[KEYS], NO_SPARK);
    }
    Ok(SparkSettings {
        executor_launch: cluster.read(&EXECUTOR_LAUNCH)?,
        warm_up: cluster.read(&WARM_UP)?,
        object_store_speed: cluster.read(&OBJECT_STORE_SPEED)?,
        shuffle_speed: cluster.read(&SHUFFLE_SPEED)?,
        pools: spark_pools::read(cluster, conf_dir.filter(|_| has_spark))?,
    })
}
