//! HDFS, nodes, map and reduce tasks, job masters and schedulers. It does not know which engine or network model
//! runs it.
//!
//! Three kinds of logical process make a cluster. The *scheduler* decides who gets which node. A *job master* keeps
//! its jobs' tasks, attempts and map outputs. The *nodes* of a site run attempts on their cores, disks and links.

mod cluster;
mod events;
mod hdfs;
mod heartbeats;
mod job_conf;
mod jobs;
mod map_outputs;
mod master;
mod node;
mod outages;
mod plan;
mod readings;
mod recorded;
mod records;
mod resources;
pub mod scheduler;
mod settings;
mod splits;
mod task;

pub(crate) use cluster::Cluster;
pub(crate) use events::{Cx, Effect, Event, JobEvent, Ticket, Usage};
pub use job_conf::{JobConf, TaskConf};
pub use jobs::{Jobs, Submissions};
pub(crate) use master::JobMaster;
pub(crate) use node::Site;
pub(crate) use plan::{JobPlan, gathers};
pub(crate) use readings::{Reading, SiteWork};
pub use records::*;
pub use resources::Resources;
pub use scheduler::SchedulerSettings;
pub use settings::*;
pub(crate) use splits::{expected_maps, split_size};
pub(crate) use task::{DECOMPRESSION_SPEEDUP, DISK_REQUEST, ShuffleFiles, Spills, map_output_compression};
