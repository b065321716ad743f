//! A Hadoop cluster: its nodes, HDFS, the scheduler, and the applications that run on them. It does not know which
//! engine or network model runs it.
//!
//! Three kinds of logical process make a cluster. The *scheduler* decides who gets which node. The *masters* hold the
//! jobs' ApplicationMasters, which decide what runs in each container. A *site* runs that work on the cores, disks
//! and links of its nodes.

mod causes;
mod cluster;
mod critical_path;
mod erasure_coding;
mod events;
mod hdfs;
mod jobs;
mod lists;
mod mapreduce;
mod masters;
mod meter;
mod records;
mod resources;
pub mod scheduler;
mod settings;
mod site;
mod spark;

pub(crate) use causes::NarrowPhase;
pub use causes::{Cause, Causes};
pub(crate) use cluster::{Cluster, DISK_REQUEST, SiteWork, Usage};
pub use erasure_coding::ErasureCoding;
#[cfg(test)]
pub(crate) use events::MasterEvent;
pub(crate) use events::{Cx, Effect, Event, Reading, Ticket};
pub(crate) use hdfs::DamageLog;
pub(crate) use jobs::{DynamicAllocation, SparkConf, Speculation};
pub use jobs::{JobConf, Jobs, Submission, Submissions, TaskConf};
pub(crate) use mapreduce::{
    DECOMPRESSION_SPEEDUP, ShuffleFiles, Spills, expected_maps, gathers, map_output_compression, split_size,
};
pub(crate) use masters::Masters;
pub use records::*;
pub use resources::{Further, MAX_FURTHER, Resources};
pub use scheduler::SchedulerSettings;
pub use settings::*;
pub(crate) use site::Site;
pub(crate) use spark::{fetches_at_once, gathered_pairs as gathered_spark_pairs, least_delay as least_spark_delay};
