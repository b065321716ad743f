//! What one attempt has to do, as pure functions of its job, its configuration and its node.

mod assignment;
mod launch_context;
mod merge;
mod replayed;
mod shuffle_files;
mod spills;
mod stages;

pub(crate) use assignment::{Assignment, FetchPlan, UNREPORTED_DURATION, launch_times};
pub(crate) use launch_context::LaunchContext;
pub(crate) use replayed::Replayed;
pub(crate) use shuffle_files::ShuffleFiles;
pub(crate) use spills::Spills;
pub(crate) use stages::{DECOMPRESSION_SPEEDUP, Stage, Stager, map_output_compression};
