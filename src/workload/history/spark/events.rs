//! The parts of Spark's events that are used. Whatever some release leaves out is optional.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::units::{Bytes, SimTime};
use crate::workload::history::spelling::LATEST;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    LogStart,
    Environment,
    ApplicationStart,
    ApplicationEnd,
    ExecutorAdded,
    ExecutorRemoved,
    JobStart,
    JobEnd,
    Stage,
    TaskEnd,
    /// Adaptive execution has changed a plan. Nothing more is read of it.
    Replanned,
    Unused,
}

impl Kind {
    fn named(name: &[u8]) -> Self {
        match name.strip_prefix(b"SparkListener").unwrap_or(name) {
            b"TaskEnd" => Self::TaskEnd,
            b"StageSubmitted" | b"StageCompleted" => Self::Stage,
            b"JobStart" => Self::JobStart,
            b"JobEnd" => Self::JobEnd,
            b"ExecutorAdded" => Self::ExecutorAdded,
            b"ExecutorRemoved" => Self::ExecutorRemoved,
            b"LogStart" | b"DBCEventLoggingListenerMetadata" => Self::LogStart,
            b"EnvironmentUpdate" => Self::Environment,
            b"ApplicationStart" => Self::ApplicationStart,
            b"ApplicationEnd" => Self::ApplicationEnd,
            b"org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate" => Self::Replanned,
            _ => Self::Unused,
        }
    }

    /// Spark names an event first, so most of a log need not be parsed.
    pub(super) fn at_start(mut text: &[u8]) -> Option<Self> {
        for token in ["{", "\"Event\"", ":", "\""] {
            text = text.strip_prefix(b" ").unwrap_or(text).strip_prefix(token.as_bytes())?;
        }
        let end = memchr::memchr2(b'"', b'\n', text).filter(|&end| text[end] == b'"')?;
        Some(Self::named(&text[..end]))
    }

    /// For a log that another tool has written again.
    pub(super) fn of(line: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            #[serde(rename = "Event")]
            name: String,
        }
        serde_json::from_str(line).map(|Named { name }| Self::named(name.as_bytes()))
    }
}

/// Milliseconds. A clock that was set back can make them negative.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "i64")]
pub(super) struct Millis(pub SimTime);

impl From<i64> for Millis {
    fn from(millis: i64) -> Self {
        Self(SimTime::millis(millis.max(0) as u64).min(LATEST))
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "i64")]
pub(super) struct Size(pub Bytes);

impl From<i64> for Size {
    fn from(bytes: i64) -> Self {
        Self(Bytes(bytes.max(0) as u64))
    }
}

#[derive(Deserialize)]
pub(super) struct LogStart {
    #[serde(rename = "Spark Version", default)]
    pub version: String,
}

#[derive(Deserialize)]
pub(super) struct Environment {
    /// Any value parses as this, so that no error can quote a password.
    #[serde(rename = "Spark Properties", default)]
    pub properties: Value,
}

#[derive(Deserialize)]
pub(super) struct ApplicationStart {
    #[serde(rename = "App Name")]
    pub name: Option<String>,
    #[serde(rename = "App ID")]
    pub id: Option<String>,
    #[serde(rename = "App Attempt ID")]
    pub attempt: Option<String>,
    #[serde(rename = "Timestamp")]
    pub time: Millis,
    #[serde(rename = "User")]
    pub user: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ApplicationEnd {
    #[serde(rename = "Timestamp")]
    pub time: Millis,
    #[serde(rename = "ExitCode")]
    pub exit_code: Option<i64>,
}

/// An executor's arrival or removal.
#[derive(Deserialize)]
pub(super) struct ExecutorEvent {
    #[serde(rename = "Timestamp")]
    pub time: Millis,
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Executor Info", default)]
    pub info: ExecutorInfo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ExecutorInfo {
    #[serde(rename = "Host")]
    pub host: Option<String>,
    #[serde(rename = "Total Cores")]
    pub cores: u32,
}

#[derive(Deserialize)]
pub(super) struct JobStart<'a> {
    #[serde(rename = "Job ID")]
    pub id: u32,
    #[serde(rename = "Submission Time")]
    pub time: Option<Millis>,
    #[serde(rename = "Stage Infos", default, borrow)]
    pub stages: Vec<StageInfo<'a>>,
    #[serde(rename = "Stage IDs", default)]
    pub stage_ids: Vec<u32>,
    #[serde(rename = "Properties")]
    pub properties: Option<JobProperties>,
}

#[derive(Default, Deserialize)]
pub(super) struct JobProperties {
    #[serde(rename = "spark.scheduler.pool")]
    pub pool: Option<String>,
    /// A session may set it after the application's start.
    #[serde(rename = "spark.sql.shuffle.partitions")]
    pub shuffle_partitions: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct JobEnd {
    #[serde(rename = "Job ID")]
    pub id: u32,
    #[serde(rename = "Completion Time")]
    pub time: Option<Millis>,
    #[serde(rename = "Job Result")]
    pub result: Option<JobResult>,
}

#[derive(Deserialize)]
pub(super) struct JobResult {
    #[serde(rename = "Result")]
    pub name: String,
}

/// A stage's submission or completion.
#[derive(Deserialize)]
pub(super) struct StageEvent<'a> {
    #[serde(rename = "Stage Info", borrow)]
    pub info: StageInfo<'a>,
}

#[derive(Deserialize)]
pub(super) struct StageInfo<'a> {
    #[serde(rename = "Stage ID")]
    pub id: u32,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: u32,
    #[serde(rename = "Number of Tasks", default)]
    pub tasks: u32,
    #[serde(rename = "RDD Info", default, borrow)]
    pub rdds: Vec<Rdd<'a>>,
    #[serde(rename = "Parent IDs")]
    pub parents: Option<Vec<u32>>,
    #[serde(rename = "Submission Time")]
    pub submit: Option<Millis>,
    #[serde(rename = "Completion Time")]
    pub finish: Option<Millis>,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Rdd<'a> {
    #[serde(rename = "RDD ID")]
    pub id: u32,
    /// Its class, unless the program has named it.
    #[serde(rename = "Name", default, borrow)]
    pub name: Option<Cow<'a, str>>,
    #[serde(rename = "Storage Level", default)]
    pub level: StorageLevel,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StorageLevel {
    #[serde(rename = "Use Disk")]
    pub on_disk: bool,
    #[serde(rename = "Use Memory")]
    pub in_memory: bool,
}

#[derive(Deserialize)]
pub(super) struct TaskEnd<'a> {
    /// It is -1 for a task that outlived its stage.
    #[serde(rename = "Stage Attempt ID", default)]
    pub stage_attempt: i32,
    #[serde(rename = "Stage ID")]
    pub stage: u32,
    #[serde(rename = "Task End Reason", borrow)]
    pub end: Option<EndReason<'a>>,
    #[serde(rename = "Task Info", borrow)]
    pub info: TaskInfo<'a>,
    #[serde(rename = "Task Metrics")]
    pub metrics: Option<Metrics>,
}

#[derive(Deserialize)]
pub(super) struct EndReason<'a> {
    #[serde(rename = "Reason", borrow)]
    pub reason: Cow<'a, str>,
}

#[derive(Deserialize)]
pub(super) struct TaskInfo<'a> {
    #[serde(rename = "Index")]
    pub index: u32,
    #[serde(rename = "Launch Time")]
    pub start: Millis,
    #[serde(rename = "Finish Time")]
    pub finish: Millis,
    #[serde(rename = "Executor ID", borrow)]
    pub executor: Cow<'a, str>,
    #[serde(rename = "Host", default, borrow)]
    pub host: Cow<'a, str>,
    #[serde(rename = "Locality", default, borrow)]
    pub locality: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metrics {
    #[serde(rename = "Executor Deserialize Time")]
    pub deserialize: Millis,
    #[serde(rename = "Executor Run Time")]
    pub run: Millis,
    #[serde(rename = "Result Serialization Time")]
    pub serialize: Millis,
    #[serde(rename = "Result Size")]
    pub result: Size,
    #[serde(rename = "Peak Execution Memory")]
    pub peak_memory: Size,
    #[serde(rename = "Memory Bytes Spilled")]
    pub memory_spilled: Size,
    #[serde(rename = "Disk Bytes Spilled")]
    pub disk_spilled: Size,
    #[serde(rename = "Input Metrics")]
    pub input: Moved,
    #[serde(rename = "Output Metrics")]
    pub output: Moved,
    #[serde(rename = "Shuffle Write Metrics")]
    pub shuffle_write: Moved,
    #[serde(rename = "Shuffle Read Metrics")]
    pub shuffle_read: Fetched,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Moved {
    #[serde(rename = "Bytes Read", alias = "Bytes Written", alias = "Shuffle Bytes Written")]
    pub bytes: Size,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fetched {
    #[serde(rename = "Fetch Wait Time")]
    pub wait: Millis,
    #[serde(rename = "Remote Bytes Read")]
    pub remote: Size,
    #[serde(rename = "Local Bytes Read")]
    pub local: Size,
}
