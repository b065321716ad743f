//! Studies as users run them: sweeps here, in shards and on Slurm; tuning; and sizing.

#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

mod against_sweeps;
mod designs;
mod extended;
mod flaws;
mod folders;
mod histories;
mod restarts;
mod seeds;
mod size;
mod slurm;
mod spark;
mod study_files;
mod sweep;
mod tables;
mod tune;
