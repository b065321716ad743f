//! Drives a run into a folder: its result files, checkpoints, resuming, and partition maps.

mod causes;
mod checkpoint;
mod folder;
pub mod partition_map;
mod report;
mod tables;
mod tenants;
#[cfg(test)]
mod tests;
mod totals;

pub use checkpoint::{EarlierRun, Notice, Resumable, StoppedRun, WORTH_SAVING, Watcher};
pub use folder::ResultFolder;
pub use report::Report;
