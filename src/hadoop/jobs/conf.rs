//! The Hadoop properties that each job may set for itself, already validated.

use crate::hadoop::erasure_coding::ErasureCoding;
use std::sync::Arc;

use super::spark_conf::SparkConf;
use crate::hadoop::records::TaskKind;
use crate::hadoop::resources::{Further, Resources};
use crate::units::{Bytes, SimTime};

/// A job's configuration. `docs/settings.md` names the property behind each field.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct JobConf {
    /// The HDFS block size.
    pub block_size: Bytes,
    /// Replicas of each input block.
    pub replication: u32,
    /// Replicas of each output block.
    pub output_replication: u32,
    /// The input's erasure coding policy, if it has one in place of replicas.
    pub erasure_coding: Option<ErasureCoding>,
    /// The same for the output.
    pub output_erasure_coding: Option<ErasureCoding>,
    /// The smallest split.
    pub split_min: Bytes,
    /// The largest split.
    pub split_max: Bytes,
    /// The map side's sort buffer.
    pub sort_buffer: Bytes,
    /// The share of the sort buffer at which a spill starts.
    pub spill_percent: f64,
    /// The share of the sort buffer kept for metadata (Hadoop 1 only).
    pub record_percent: Option<f64>,
    /// How many streams one merge pass takes; at least 2.
    pub sort_factor: u32,
    /// The fewest spills for which the final merge runs the combiner again.
    pub combine_min_spills: u32,
    /// Whether map output is compressed.
    pub compress_map_output: bool,
    /// Whether the job's output is compressed.
    pub compress_output: bool,
    /// The share of maps that must finish before reduces are asked for.
    pub slowstart: f64,
    /// Fetchers in each reduce; at least 1.
    pub parallel_copies: u32,
    /// The share of a reduce's heap that holds fetched segments.
    pub shuffle_buffer_percent: f64,
    /// The share of that buffer above which a segment goes straight to disk.
    pub shuffle_segment_percent: f64,
    /// The share of that buffer at which it is merged to disk.
    pub shuffle_merge_percent: f64,
    /// The number of segments at which it is merged to disk (Hadoop 1 only).
    pub shuffle_merge_segments: Option<u32>,
    /// The share of the heap (Hadoop 1) or of the shuffle buffer that may stay in memory for the reduce.
    pub reduce_buffer_percent: f64,
    /// What is set apart for maps.
    pub map: TaskConf,
    /// What is set apart for reduces.
    pub reduce: TaskConf,
    /// Slots only: whether a setup task runs before the job and a cleanup task after it.
    pub setup_and_cleanup: bool,
    /// Containers only: the ApplicationMaster's container, rounded as the scheduler rounds it.
    pub master_container: Resources,
    /// Containers only: the node labels that maps, reduces and the ApplicationMaster ask for, in that order.
    pub labels: [Option<String>; 3],
    /// Containers only: how many ApplicationMasters the job may use up.
    pub master_attempts: u32,
    /// Containers only: the largest share of the job's resources that reduces take while maps wait.
    pub rampup_limit: f64,
    /// Containers only: the share of the job's resources that reduce preemption frees.
    pub reduce_preemption_limit: f64,
    /// Containers only: how long maps wait, with no headroom for one, before reduces are preempted.
    pub reduce_preemption_delay: SimTime,
    /// Containers only: how long maps wait, whatever the headroom, before reduces are preempted.
    pub unconditional_preemption_delay: SimTime,
    /// Spark's properties, if and only if the job is a Spark application.
    pub(crate) spark: Option<Arc<SparkConf>>,
}

/// How HDFS stores a file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Storage {
    pub block_size: Bytes,
    pub replication: u32,
    pub erasure_coding: Option<ErasureCoding>,
}

impl JobConf {
    #[inline]
    pub(crate) fn output_storage(&self) -> Storage {
        Storage {
            block_size: self.block_size,
            replication: self.output_replication,
            erasure_coding: self.output_erasure_coding,
        }
    }

    pub(crate) fn of(&self, kind: TaskKind) -> &TaskConf {
        match kind {
            TaskKind::Map => &self.map,
            TaskKind::Reduce => &self.reduce,
        }
    }
}

/// The settings that maps and reduces each have.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TaskConf {
    /// The JVM's heap.
    pub heap: Bytes,
    /// Containers only: the container, rounded as the scheduler rounds it.
    pub container: Resources,
    /// Containers only: what it needs of the cluster's further resource types.
    pub further: Further,
    /// Whether slow tasks get a speculative attempt.
    pub speculative: bool,
    /// The number of failed attempts that fails the job; at least 1.
    pub max_attempts: u32,
    /// The most that run at once, if limited.
    pub running_limit: Option<u32>,
}
