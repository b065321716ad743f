//! Jobs and flows, and a reader for each format that holds them.

pub(crate) mod describe;
pub(crate) mod estimate;
pub mod flow_list;
pub(crate) mod generator;
pub mod history;
mod job;
mod load;
mod packed;
pub(crate) mod spark;
pub mod swim;
pub(crate) mod synthesis;

pub use job::*;
pub(crate) use load::scale_load;
pub(crate) use packed::PackedJobs;
pub use synthesis::Classes;

/// The most jobs that a workload may hold.
pub(crate) const MAX_JOBS: usize = 4_000_000;
/// The most bare flows that a workload may hold.
pub(crate) const MAX_FLOWS: usize = 10_000_000;
/// The most maps, input blocks or reduces that one job may have.
pub(crate) const MAX_TASKS_PER_JOB: u64 = crate::conf::properties::catalogue::MAX_REDUCES as u64;
