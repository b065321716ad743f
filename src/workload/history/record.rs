//! What a history or a trace says of a job, and what a topology says of a host. These are also the lines of a
//! workload file, where whatever is unknown or empty is left out.
//!
//! A moment counts from the trace's own origin: 1970 for histories and Rumen, the start of the trace for others.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::spark::record::SparkRun;
use super::spelling::{count, optional_seconds, priority, seconds, size};
use super::{Counters, Rates};
use crate::units::{Bytes, SimTime};
use crate::workload::PriorityNumber;

/// A job. One that is known only by its sizes has no tasks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RecordedJob {
    /// Such as `job_1475271333482_0121`. A line of a workload file that has none is named after its place.
    pub id: String,
    /// What its user called it. It may hold any text, line ends included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Who submitted it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The last queue or pool that it was in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<String>,
    /// Its last priority.
    #[serde(with = "priority", skip_serializing_if = "Option::is_none")]
    pub priority: Option<PriorityNumber>,
    /// How it ended, if the trace tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Outcome>,
    /// When it was submitted.
    #[serde(rename = "submit_s", with = "seconds")]
    pub submit: SimTime,
    /// When its tasks had been made and could be scheduled.
    #[serde(rename = "launch_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub launch: Option<SimTime>,
    /// When it ended.
    #[serde(rename = "finish_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub finish: Option<SimTime>,
    /// Read from HDFS. Each total is the job's own counter or else the sum over its successful attempts.
    #[serde(rename = "input_bytes", deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub input: Option<Bytes>,
    /// Fetched by its reduces: after any combiner and compression.
    #[serde(rename = "shuffle_bytes", deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub shuffle: Option<Bytes>,
    /// Written to HDFS, before replication.
    #[serde(rename = "output_bytes", deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub output: Option<Bytes>,
    /// Read from local disks.
    #[serde(rename = "local_read_bytes", deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub local_read: Option<Bytes>,
    /// Written to local disks.
    #[serde(rename = "local_written_bytes", deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub local_written: Option<Bytes>,
    /// The maps that it declared. `tasks` may hold another number.
    #[serde(deserialize_with = "count", skip_serializing_if = "Option::is_none")]
    pub maps: Option<u32>,
    /// The reduces that it declared. `tasks` may hold another number.
    #[serde(deserialize_with = "count", skip_serializing_if = "Option::is_none")]
    pub reduces: Option<u32>,
    /// For a job without tasks: the mean time of a map, in place of one that follows from its bytes.
    #[serde(rename = "map_time_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub map_time: Option<SimTime>,
    /// The same for a reduce, once it has its input.
    #[serde(rename = "reduce_time_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub reduce_time: Option<SimTime>,
    /// Its Hadoop properties that bear on speed and scheduling, under the names that it used, old or new.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: BTreeMap<String, String>,
    /// Its costs, if it has been calibrated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rates: Option<Rates>,
    /// The attempts of its application master, in order. MRv1 has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masters: Vec<Master>,
    /// Its tasks, by kind and then by index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    /// Its shuffle, if it comes from the coflow benchmark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coflow: Option<Coflow>,
    /// Its executors, jobs and stages, if it is a Spark application. Its shuffle is then what its tasks wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) spark: Option<Box<SparkRun>>,
    /// The file that it was read from. A workload file does not store this.
    #[serde(skip)]
    pub source: Option<Arc<Path>>,
    /// The `conf.xml` that goes with its history. A workload file does not store this.
    #[serde(skip)]
    pub conf: Option<PathBuf>,
}

impl RecordedJob {
    /// A job of which nothing else is known yet.
    pub fn new(id: impl Into<String>, submit: SimTime) -> Self {
        Self { id: id.into(), submit, ..Self::default() }
    }

    /// Its tasks of one kind.
    pub fn tasks_of(&self, kind: TaskKind) -> impl Iterator<Item = &Task> + Clone {
        self.tasks.iter().filter(move |task| task.kind == kind)
    }

    /// From submission to finish.
    pub fn duration(&self) -> Option<SimTime> {
        Some(self.finish? - self.submit)
    }

    /// The value of the first of `names` that it has. Give a property's new name and then its old ones.
    pub fn property(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|&name| self.properties.get(name)).map(String::as_str)
    }
}

/// How a job, a task or an attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It did its work.
    #[serde(alias = "SUCCEEDED")]
    Succeeded,
    /// It went wrong.
    #[serde(alias = "FAILED")]
    Failed,
    /// It was stopped from outside.
    #[serde(alias = "KILLED")]
    Killed,
    /// The record stops before its end.
    #[serde(alias = "UNFINISHED")]
    Unfinished,
}

/// One attempt of a job's application master.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Master {
    /// Where it ran.
    pub host: String,
    /// When its process started.
    #[serde(rename = "start_s", with = "seconds")]
    pub start: SimTime,
}

/// What a task does. Only MRv1 has tasks for a job's setup and cleanup.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    /// Processes a split of the input.
    #[default]
    Map,
    /// Fetches and processes a partition of the maps' output.
    Reduce,
    /// Prepares the job's output, before the maps.
    Setup,
    /// Commits or discards the job's output, after the other tasks.
    Cleanup,
}

/// A task, with every attempt at it. It may have none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Task {
    /// What it does.
    pub kind: TaskKind,
    /// The number that ends its id.
    pub index: u32,
    /// How it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Outcome>,
    /// When the JobTracker first gave it a host, or its application master first asked for one. Both of its moments
    /// are by that daemon's clock, while an MRv1 attempt is timed by its host's.
    #[serde(rename = "start_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub start: Option<SimTime>,
    /// When that daemon learned of its end.
    #[serde(rename = "finish_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub finish: Option<SimTime>,
    /// Where its split lies, each host once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locations: Vec<Location>,
    /// The memory of its container, if that is not what its job's properties give.
    #[serde(rename = "memory_bytes", deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub memory: Option<Bytes>,
    /// The same for virtual cores.
    #[serde(deserialize_with = "count", skip_serializing_if = "Option::is_none")]
    pub vcores: Option<u32>,
    /// How long after its job's submission its container is first asked for, at the earliest.
    #[serde(rename = "request_delay_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub request_delay: Option<SimTime>,
    /// Its attempts, by number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

impl Task {
    /// The attempt whose output counted: the last that succeeded, since a map whose output is lost runs again.
    pub fn successful(&self) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.status == Some(Outcome::Succeeded))
    }
}

/// A host and, if known, its rack. It is written `host` or `/rack/host`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct Location {
    /// The host's name.
    pub host: String,
    /// Such as `/default-rack`. Every rack's name starts with a slash.
    pub rack: Option<String>,
}

/// How near a map ran to its split.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Locality {
    /// On a node with a replica.
    NodeLocal,
    /// On another node in a rack with a replica.
    RackLocal,
    /// In a rack with no replica.
    OffRack,
}

/// One attempt at a task.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Attempt {
    /// The number that ends its id.
    pub number: u32,
    /// How it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Outcome>,
    /// Where it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// That host's rack, which starts with a slash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rack: Option<String>,
    /// For a map: as recorded, or else as follows from its host and its task's locations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locality: Option<Locality>,
    /// When it was launched.
    #[serde(rename = "start_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub start: Option<SimTime>,
    /// For a map: when its map function ended and its last spill and merge began.
    #[serde(rename = "map_finish_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub map_finish: Option<SimTime>,
    /// For a reduce: when it had fetched everything, which includes its wait for the last map.
    #[serde(rename = "shuffle_finish_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub shuffle_finish: Option<SimTime>,
    /// For a reduce: when its merge ended and its reduce function began.
    #[serde(rename = "sort_finish_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub sort_finish: Option<SimTime>,
    /// When it ended.
    #[serde(rename = "finish_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub finish: Option<SimTime>,
    /// What it read, wrote and used.
    #[serde(skip_serializing_if = "Counters::is_empty")]
    pub counters: Counters,
}

impl Attempt {
    /// From launch to end.
    pub fn duration(&self) -> Option<SimTime> {
        Some(self.finish? - self.start?)
    }
}

/// A shuffle between racks. Each reducer fetches an equal part of its bytes from each mapper.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Coflow {
    /// How many racks the cluster has. They are numbered from 0.
    pub racks: u32,
    /// The rack of each mapper.
    pub mappers: Vec<u32>,
    /// The rack of each reducer, and what it fetches.
    pub reducers: Vec<(u32, Bytes)>,
}

/// A host of a topology or a node list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Host {
    /// Its name, as attempts and locations give it.
    #[serde(rename = "host")]
    pub name: String,
    /// Its rack, which starts with a slash.
    pub rack: String,
    /// The memory that it offers to containers.
    #[serde(rename = "memory_bytes", default, deserialize_with = "size", skip_serializing_if = "Option::is_none")]
    pub memory: Option<Bytes>,
    /// The virtual cores that it offers to containers.
    #[serde(default, deserialize_with = "count", skip_serializing_if = "Option::is_none")]
    pub vcores: Option<u32>,
}
