//! What the model reports of jobs and tasks.

use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::causes::Causes;
use super::resources::Resources;
use crate::units::{Bytes, HostId, JobId, SimTime};
use crate::workload::history::Outcome;

/// How a job or an attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Status {
    /// It did all its work.
    Succeeded,
    /// It ended with a fault.
    Failed,
    /// It was stopped through no fault of its own.
    Killed,
}

impl Status {
    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Killed => "killed",
        }
    }
}

/// What had not ended when its record stopped counts as killed then.
impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Succeeded => Self::Succeeded,
            Outcome::Failed => Self::Failed,
            Outcome::Killed | Outcome::Unfinished => Self::Killed,
        }
    }
}

/// What runs a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framework {
    /// Hadoop's MapReduce.
    MapReduce,
    /// Spark on YARN. The job is a whole application.
    Spark,
}

/// The two kinds of task. Of Spark's, those of a stage that fetches a shuffle count as reduces, and the others as maps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TaskKind {
    /// Processes a split of the input.
    Map,
    /// Fetches and processes a partition of the maps' output.
    Reduce,
}

impl TaskKind {
    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::Reduce => "reduce",
        }
    }
}

/// One attempt among those of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttemptId {
    /// Map or reduce.
    pub kind: TaskKind,
    /// The task's number among those of its kind, from 0.
    pub task: u32,
    /// The attempt's number within the task, from 0.
    pub attempt: u32,
}

/// Its spelling in the result files: `map-12-0`.
impl std::fmt::Display for AttemptId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}-{}", self.kind.name(), self.task, self.attempt)
    }
}

/// How near a map ran to its input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Locality {
    /// On a node with a replica.
    NodeLocal,
    /// On another node in a rack with a replica.
    RackLocal,
    /// In a rack with no replica.
    OffRack,
}

impl Locality {
    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::NodeLocal => "node_local",
            Self::RackLocal => "rack_local",
            Self::OffRack => "off_rack",
        }
    }
}

/// What a flow carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FlowKind {
    /// Data that is read from HDFS.
    HdfsRead,
    /// Map output on its way to a reduce.
    Shuffle,
    /// Data on one hop of an HDFS write pipeline.
    HdfsWrite,
    /// Anything else.
    Other,
}

impl FlowKind {
    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::HdfsRead => "hdfs_read",
            Self::Shuffle => "shuffle",
            Self::HdfsWrite => "hdfs_write",
            Self::Other => "other",
        }
    }
}

/// Bytes that tasks moved, as Hadoop's counters count them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ByteCounters {
    /// Bytes read from HDFS.
    pub input: Bytes,
    /// Bytes shuffled.
    pub shuffle: Bytes,
    /// Bytes written to HDFS, before replication.
    pub output: Bytes,
    /// Bytes read from local disks, outside HDFS.
    pub local_read: Bytes,
    /// Bytes written to local disks, outside HDFS.
    pub local_written: Bytes,
}

impl AddAssign for ByteCounters {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.shuffle += other.shuffle;
        self.output += other.output;
        self.local_read += other.local_read;
        self.local_written += other.local_written;
    }
}

/// Counts of tasks and attempts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaskCounters {
    /// Maps that succeeded.
    pub maps: u64,
    /// Reduces that succeeded.
    pub reduces: u64,
    /// Attempts that were killed.
    pub killed: u64,
    /// Attempts that failed.
    pub failed: u64,
    /// Successful maps on a node that held their input.
    pub node_local: u64,
    /// Successful maps in a rack that held their input.
    pub rack_local: u64,
    /// The other successful maps, including those with no input.
    pub off_rack: u64,
}

impl AddAssign for TaskCounters {
    fn add_assign(&mut self, other: Self) {
        self.maps += other.maps;
        self.reduces += other.reduces;
        self.killed += other.killed;
        self.failed += other.failed;
        self.node_local += other.node_local;
        self.rack_local += other.rack_local;
        self.off_rack += other.off_rack;
    }
}

/// What a Spark application's executors cost, each from its grant until its driver gave it up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExecutorCounters {
    /// How many were granted.
    pub granted: u64,
    /// The time for which they were held, summed over their cores.
    pub core_time: Duration,
    /// The part of that which attempts took.
    pub busy_time: Duration,
}

impl AddAssign for ExecutorCounters {
    fn add_assign(&mut self, other: Self) {
        self.granted += other.granted;
        self.core_time = self.core_time.saturating_add(other.core_time);
        self.busy_time = self.busy_time.saturating_add(other.busy_time);
    }
}

/// The sizes of containers, each times the time for which it was held.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holdings {
    mib_nanos: u128,
    vcore_nanos: u128,
}

impl Holdings {
    #[inline]
    pub(crate) fn of(size: Resources, time: SimTime) -> Self {
        let [mib_nanos, vcore_nanos] = [size.units, size.vcores].map(|amount| u128::from(amount) * u128::from(time.0));
        Self { mib_nanos, vcore_nanos }
    }

    /// The memory, in GiB-seconds.
    pub fn memory_gib_s(self) -> f64 {
        self.mib_nanos as f64 / 1024e9
    }

    /// The vcores, in vcore-seconds.
    pub fn vcore_s(self) -> f64 {
        self.vcore_nanos as f64 / 1e9
    }
}

impl AddAssign for Holdings {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.mib_nanos += other.mib_nanos;
        self.vcore_nanos += other.vcore_nanos;
    }
}

/// A job that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobRecord {
    /// The job.
    pub job: JobId,
    /// How it ended.
    pub status: Status,
    /// When it was submitted: for a job that waits for others, once they had ended.
    pub submit: SimTime,
    /// When its first task was granted, if one was.
    pub start: Option<SimTime>,
    /// When it ended.
    pub finish: SimTime,
    /// Its tasks.
    pub tasks: TaskCounters,
    /// What its successful tasks moved.
    pub bytes: ByteCounters,
    /// What its attempts or executors and its ApplicationMaster held.
    pub held: Holdings,
    /// Its executors, if and only if it is a Spark application.
    pub executors: Option<ExecutorCounters>,
    /// Whether it failed on a map whose input had a block with no replica left.
    pub is_input_missing: bool,
    /// Where its time went.
    pub causes: Causes,
}

/// An attempt that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskRecord {
    /// Its job.
    pub job: JobId,
    /// Map or reduce.
    pub kind: TaskKind,
    /// The task's number among those of its kind, from 0.
    pub task: u32,
    /// The attempt's number within the task, from 0.
    pub attempt: u32,
    /// For one of Spark's, its stage's number.
    pub stage: Option<u32>,
    /// Where it ran.
    pub node: HostId,
    /// For a map, how near its input was. One of Spark's has this only if it reads HDFS.
    pub locality: Option<Locality>,
    /// How it ended.
    pub status: Status,
    /// When it got its slot or container or, if it takes its recorded time, was launched there.
    pub start: SimTime,
    /// When it ended.
    pub finish: SimTime,
}

/// An attempt of one of Spark's stages that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageRecord {
    /// Its application.
    pub job: JobId,
    /// The stage's number in its log or, from 0, in the scenario.
    pub stage: u32,
    /// The attempt's number within the stage, from 0.
    pub attempt: u32,
    /// How it ended. It fails if a fetch does.
    pub status: Status,
    /// Its tasks that succeeded.
    pub tasks: u64,
    /// When its job had been submitted and its parents had finished.
    pub submit: SimTime,
    /// When it ended.
    pub finish: SimTime,
    /// What those tasks read.
    pub input: Bytes,
    /// What they fetched, from their own nodes too.
    pub shuffle_read: Bytes,
    /// What they wrote for later stages.
    pub shuffle_write: Bytes,
}

/// Why an executor ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExecutorEnd {
    /// Its application or its ApplicationMaster ended.
    Stopped,
    /// Its driver gave it back.
    Released,
    /// The scheduler took it.
    Preempted,
    /// Its node was lost.
    Lost,
}

impl ExecutorEnd {
    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::Released => "released",
            Self::Preempted => "preempted",
            Self::Lost => "lost",
        }
    }
}

/// One of Spark's executors that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecutorRecord {
    /// Its application.
    pub job: JobId,
    /// Its number there, from 1.
    pub executor: u32,
    /// Where it ran.
    pub node: HostId,
    /// How many tasks it could run at once.
    pub slots: u32,
    /// When its driver got its container.
    pub start: SimTime,
    /// When it registered, if it did.
    pub ready: Option<SimTime>,
    /// When its driver gave it up.
    pub finish: SimTime,
    /// Why.
    pub end: ExecutorEnd,
    /// The attempts that it ran.
    pub tasks: u64,
    /// The sum of their times.
    pub busy: SimTime,
}
