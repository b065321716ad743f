//! The Hadoop model against Hadoop's rules. Expected values come from those rules or are worked out in the comments.

#[path = "../support/mod.rs"]
mod support;

mod containers;
mod directions;
mod engines;
mod erasure_coding;
mod facebook;
mod failures;
mod flags;
mod gathering;
mod hdfs;
mod invariants;
mod job_control;
mod local_bytes;
mod nodes;
mod random_scenarios;
mod real_cluster;
mod recovery;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod soak;
mod spark;
mod speculation;
mod upgrades;
mod whole_scenarios;
