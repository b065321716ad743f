//! The content of `summary.json`. Field names are the file's keys; times are seconds and sizes are bytes.

pub(crate) mod bottleneck;
mod failures;
mod file;
pub(crate) mod profile;
mod projection;
pub(crate) mod tenants;
mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::bottleneck::{CauseSummary, NarrowPhaseSummary};
pub use crate::engine::Projection;
pub use crate::simulation::{Cause, Failures, Incident, Pressure, Resource};
use crate::simulation::{Completions, PacketTotals};

/// A finished run in a few figures. Its `Display` form is the short text for people.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of the result files.
    pub format: u32,
    /// A function of the scenario and the seed alone.
    pub results: Results,
    /// How the engine fared, which differs from run to run.
    pub engine: EngineSummary,
}

impl Summary {
    /// The text of `summary.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary holds only numbers and strings") + "\n"
    }
}

/// What happened in the simulated cluster.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// A hash over every committed event, in hexadecimal.
    pub digest: String,
    /// When the last job or flow ended.
    pub simulated_s: f64,
    /// How the jobs ended and how long they took.
    pub jobs: JobSummary,
    /// The same by queue, user, name and size.
    #[serde(default, skip_serializing_if = "JobGroups::is_empty")]
    pub jobs_by: JobGroups,
    /// The same for each selector of the study that made the run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub selected: BTreeMap<String, JobSummary>,
    /// What all the nodes cost until the run ended, if they have prices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// What was lost and how long recovery took, if the scenario loses nodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failures: Option<Failures>,
    /// Counts of tasks and attempts.
    pub tasks: TaskSummary,
    /// What successful tasks moved.
    pub bytes: ByteSummary,
    /// What Spark's applications held, if there were any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spark: Option<SparkSummary>,
    /// What crossed the network.
    pub network: NetworkSummary,
    /// How busy the nodes were.
    pub mean_use: MeanUse,
    /// How hard each resource was pressed.
    pub saturation: BTreeMap<Resource, Pressure>,
    /// The resource that the largest cause stands for, if any does; for bare flows, the links that were full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bottleneck: Option<Resource>,
    /// Where the jobs' time went, however they ended. A cause that took none is left out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub causes: BTreeMap<Cause, CauseSummary>,
    /// The phase that lost the most time for having too few tasks, if any lost some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrowest_phase: Option<NarrowPhaseSummary>,
}

impl Results {
    /// Whether there are jobs, and all are Spark's.
    pub(crate) fn is_all_spark(&self) -> bool {
        self.spark.as_ref().is_some_and(|spark| spark.applications == self.jobs.submitted)
    }
}

/// Spark's applications and their executors.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SparkSummary {
    /// The jobs that are Spark applications.
    pub applications: u64,
    /// Those that are of no real run.
    pub synthetic: u64,
    /// The executors that they were granted.
    pub executors: u64,
    /// The seconds for which those were held, summed over their cores.
    pub executor_core_s: f64,
    /// The share of that which attempts took.
    pub executor_use: f64,
}

impl SparkSummary {
    /// Says so if any application is outside what was validated because it is synthetic.
    pub(crate) fn caution(&self) -> Option<&'static str> {
        (self.synthetic > 0)
            .then_some("Synthetic applications follow Spark's rules, but are not validated by real runs.")
    }
}

/// How the jobs ended and how long they took.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobSummary {
    /// The jobs in the workload.
    pub submitted: u64,
    /// Those that succeeded.
    pub succeeded: u64,
    /// Those that failed.
    pub failed: u64,
    /// Those that were killed.
    pub killed: u64,
    /// From submission to the end, over the jobs that succeeded. All zero if none did.
    pub duration_s: Durations,
    /// From submission until the first task is granted, over the same jobs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_s: Option<Durations>,
    /// Their bounded slowdowns: the whole time over that after the wait, which counts as 10 s at least.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowdown: Option<Durations>,
    /// Jain's index of those slowdowns: 1 if they are equal, and towards 0 as a few jobs bear all the waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fairness: Option<f64>,
    /// The jobs that have a deadline, if any has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadlines: Option<u64>,
    /// Those of them that did not succeed by then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline_misses: Option<u64>,
    /// The memory that all the jobs held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_gib_hours: Option<f64>,
    /// The vcores that they held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vcore_hours: Option<f64>,
    /// Their part of the run's cost, by the memory that they held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

/// All the jobs, divided in four ways. Each field is named after the selector that picks its groups.
///
/// Queues, users and names come in order of the memory that they held. Past the first 64, the rest share an empty name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobGroups {
    /// By leaf queue.
    pub queue: Vec<JobGroup>,
    /// By user.
    pub user: Vec<JobGroup>,
    /// By name, with `*` for any numbers at its end.
    pub name: Vec<JobGroup>,
    /// By the number of tasks that succeeded, from the smallest jobs up.
    pub tasks: Vec<JobGroup>,
}

/// The jobs of one queue, user, name or size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobGroup {
    /// The value that selects them, such as `adhoc`, `etl-*` or `11..100`.
    pub name: String,
    /// How they fared. In the file these keys stand beside `name`.
    #[serde(flatten)]
    pub jobs: JobSummary,
}

/// Times in seconds, or ratios of times. A percentile is the least value that so many do not exceed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Durations {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The greatest.
    pub max: f64,
}

/// The sum of every job's [`TaskCounters`](crate::simulation::TaskCounters).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaskSummary {
    /// Maps that succeeded.
    pub maps: u64,
    /// Reduces that succeeded.
    pub reduces: u64,
    /// Attempts that were killed.
    pub killed: u64,
    /// Attempts that failed.
    pub failed: u64,
    /// Successful maps whose input was on their node.
    pub node_local: u64,
    /// Successful maps whose input was elsewhere in their rack.
    pub rack_local: u64,
    /// Successful maps whose input was in another rack, or that had none.
    pub off_rack: u64,
}

/// The sum of every job's [`ByteCounters`](crate::simulation::ByteCounters).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ByteSummary {
    /// Bytes read from HDFS.
    pub input: u64,
    /// Bytes shuffled.
    pub shuffle: u64,
    /// Bytes written to HDFS, before replication.
    pub output: u64,
    /// Bytes read from local disks, outside HDFS.
    pub local_read: u64,
    /// Bytes written to local disks, outside HDFS.
    pub local_written: u64,
}

/// What crossed the network.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NetworkSummary {
    /// Hops of transfers between two different hosts, and every row of a flow list.
    pub flows: u64,
    /// The mean over flows of bits over duration.
    pub mean_flow_throughput_bps: f64,
    /// The bytes by kind of flow.
    pub bytes: TrafficSummary,
    /// The part of them that went from one rack to another.
    pub cross_rack_bytes: u64,
    /// What the hosts of a rack or pod can send, over what its uplinks can carry, where that is greatest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oversubscription: Option<f64>,
    /// The flows' completion times and slowdowns, if the run summed them up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completion: Option<Completions>,
    /// What the packet model measured, if it ran. In the file these keys stand beside the ones above.
    #[serde(flatten)]
    pub packets: Option<PacketTotals>,
}

/// Bytes by kind of flow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrafficSummary {
    /// Bytes read from HDFS on another host.
    pub hdfs_read: u64,
    /// Bytes of map output fetched from another host.
    pub shuffle: u64,
    /// Bytes written to HDFS, counted at each hop of a pipeline.
    pub hdfs_write: u64,
    /// Bytes of any other flows.
    pub other: u64,
}

/// The share of each resource that was in use, from 0 to 1, as a mean until the work ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeanUse {
    /// The share of the nodes' cores.
    pub cores: f64,
    /// The share of their memory.
    pub memory: f64,
    /// The share of their disks.
    pub disks: f64,
}

/// The run's [`EngineStats`](crate::simulation::EngineStats).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EngineSummary {
    /// `time-warp`, `sequential`, `checking` or `profiling`.
    pub name: String,
    /// The number of worker threads.
    pub threads: usize,
    /// Wall time spent running events, in seconds.
    pub wall_s: f64,
    /// Events that happened.
    pub events_committed: u64,
    /// Events that were run and undone.
    pub events_rolled_back: u64,
    /// How often global virtual time was computed.
    pub gvt_rounds: u64,
    /// How often Time Warp stopped to move logical processes between its threads.
    pub migrations: u64,
    /// The events that ran while those were gathered on fewer threads.
    pub events_on_fewer_threads: u64,
    /// The most memory that the process had resident, or 0 where the system does not say.
    pub peak_memory_bytes: u64,
    /// The critical path, if the run was profiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<profile::ProfileSummary>,
    /// What more threads would gain, if the run was projected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub projection: Vec<Projection>,
    /// Time Warp's threads.
    pub workers: Vec<WorkerSummary>,
}

/// The load of one thread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorkerSummary {
    /// Its events that happened.
    pub events_committed: u64,
    /// Its events that were run and undone.
    pub events_rolled_back: u64,
    /// Wall time in which it had nothing that it could run, in seconds.
    pub waited_s: f64,
}
