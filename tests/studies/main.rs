//! Studies as users run them: sweeps here, in shards and on Slurm; tuning; and sizing.

#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

mod against_sweeps;
mod cheapest;
mod designs;
mod extended;
mod flaws;
mod folders;
mod histories;
mod platform;
mod queues;
mod restarts;
mod seeds;
mod size;
mod slurm;
mod smallest;
mod spark;
mod study_files;
mod sweep;
mod tables;
mod tune;
