//! What a run tells of its flows' times. Field names are keys of `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::network::{SizeClass, Spread};

/// The times of the flows that brought all their bytes to another host. Means and maxima are exact, and percentiles
/// within 0.1%.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Completions {
    /// Of them all. In the file its keys stand beside those below.
    #[serde(flatten)]
    pub all: FlowTimes,
    /// For each class of size that has any. They are cut at 100 B, 300 B, 1 kB and so on to 1 GB.
    pub by_size: Vec<SizeClass>,
    /// For each kind that has any: `bare`, `hdfs_read`, `shuffle`, `hdfs_write` and `other`.
    pub by_kind: BTreeMap<String, FlowTimes>,
    /// The same shares in every run, from 0 to 1, unless there are no flows.
    pub distribution: Vec<Quantile>,
    /// For each selector that a study has asked for, such as `bytes=..100kB`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub selected: BTreeMap<String, FlowTimes>,
}

/// The times of some flows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FlowTimes {
    /// How many there were.
    pub flows: u64,
    /// From the start to the last byte's arrival.
    pub completion_s: Spread,
    /// That time over the flow's [ideal](crate::simulation::FlowRecord::ideal) time.
    pub slowdown: Spread,
    /// The coflows, if there were any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coflows: Option<CoflowTimes>,
}

/// The times of some coflows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CoflowTimes {
    /// How many there were.
    pub count: u64,
    /// From the start of a coflow's first flow to the end of its last.
    pub completion_s: Spread,
}

/// A point of two cumulative distributions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quantile {
    /// A share of the flows.
    pub share: f64,
    /// The time within which that share ended.
    pub completion_s: f64,
    /// The slowdown that that share stayed within.
    pub slowdown: f64,
}
