//! The figures that describe a workload. Their names are the keys of the JSON. `None` is what the source cannot give.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::stats::{Fit, Summary};
use crate::workload::history::Outcome;

/// A workload in figures. Times are in seconds and sizes in bytes.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The version of this layout.
    pub format: u32,
    /// The number of jobs.
    pub jobs: usize,
    /// When they are submitted.
    pub arrivals: Arrivals,
    /// How many are runs of the same script.
    pub recurrence: Option<Recurrence>,
    /// How many run at once.
    pub running: Option<Running>,
    /// How many hosts ran each job's attempts.
    pub nodes_per_job: Option<Summary>,
    /// The jobs that ended in each way. One that has an end and no outcome counts as succeeded.
    pub outcomes: BTreeMap<Outcome, Ended>,
    /// Each job's data.
    pub bytes: Sizes,
    /// Each job's tasks.
    pub tasks: TaskFigures,
    /// The Spark applications among the jobs, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spark: Option<SparkFigures>,
    /// Who submits the jobs, the busiest first.
    pub users: Vec<Tally>,
    /// Where they go, the busiest first.
    pub queues: Vec<Tally>,
    /// What the source cannot give, in words.
    pub missing: Vec<&'static str>,
}

/// When jobs are submitted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Arrivals {
    /// The first submission, from the source's own origin: 1970 for a history.
    pub first_s: f64,
    /// From the first submission to the last.
    pub span_s: f64,
    /// The mean number in 10 minutes, over the intervals from the first submission's to the last's.
    pub mean: f64,
    /// The most in one of the clock's 10-minute intervals.
    pub peak: usize,
    /// The start of the first interval that has that many.
    pub peak_at_s: f64,
    /// The start of each 10-minute interval that has any, and their number.
    pub per_10_min: Vec<(f64, usize)>,
    /// The same for each day.
    pub per_day: Vec<(f64, usize)>,
    /// The number in each hour of the day, over all days. A history's hours are UTC.
    pub per_hour_of_day: [usize; 24],
    /// The mean correlation between the hourly numbers of one whole day and the next.
    pub daily_correlation: Option<f64>,
}

/// Jobs recur if their user submits another of the same name, apart from any digits.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recurrence {
    /// The jobs that recur.
    pub recurring: usize,
    /// How many different scripts those are.
    pub scripts: usize,
    /// Those of the jobs that come on a timetable: three or more, with most gaps within a tenth of the median gap.
    pub periodic: usize,
    /// The other jobs that have names.
    pub one_off: usize,
}

/// How many jobs are between their start and their finish.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Running {
    /// The mean from the first start to the last finish.
    pub mean: f64,
    /// The most.
    pub peak: usize,
    /// When that is first reached.
    pub peak_at_s: f64,
}

/// The jobs that ended in one way.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ended {
    /// Their number.
    pub jobs: usize,
    /// Their times from start to finish.
    pub start_to_finish_s: Option<Durations>,
    /// Their times from submission to finish.
    pub submit_to_finish_s: Option<Summary>,
}

/// Some durations, and the distributions that fit them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Durations {
    /// The usual figures.
    #[serde(flatten)]
    pub summary: Summary,
    /// The exponential, Weibull and log-normal fits to those above zero, the best first. They take five values.
    pub fits: Vec<Fit>,
}

/// Each job's data.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// Read from HDFS.
    pub input: Option<Summary>,
    /// Fetched by reduces.
    pub shuffle: Option<Summary>,
    /// Written to HDFS, before replication.
    pub output: Option<Summary>,
    /// Read from local disks.
    pub local_read: Option<Summary>,
    /// Written to local disks.
    pub local_written: Option<Summary>,
    /// The share of jobs that write under 64,000,000 bytes to HDFS.
    pub output_under_64_mb: Option<f64>,
}

/// Each job's tasks.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TaskFigures {
    /// Maps and reduces together.
    pub per_job: Option<Summary>,
    /// The share of jobs with under 10 tasks.
    pub jobs_under_10: Option<f64>,
    /// The share of successful tasks that took under 10 s.
    pub under_10_s: Option<f64>,
    /// The maps.
    pub maps: KindFigures,
    /// The reduces.
    pub reduces: KindFigures,
}

/// Each Spark application's parts. Its tasks count as reduces if their stage fetches, and otherwise as maps.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SparkFigures {
    /// Its jobs, which Spark has one of for each action.
    pub jobs: Summary,
    /// Its stages that ran.
    pub stages: Summary,
    /// The most executors that it had at once.
    pub executors: Option<Summary>,
}

/// The maps, or the reduces.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KindFigures {
    /// Their number in a job.
    pub per_job: Option<Summary>,
    /// How long those that succeeded held their slots.
    pub duration_s: Option<Durations>,
    /// Each job's mean time of work for one, which is known of some jobs that have not run.
    pub work_per_job_s: Option<Summary>,
    /// How unequal the durations are within a job.
    pub gini: Option<Gini>,
}

/// The Gini coefficients of task durations, one for each job that has two or more such tasks.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gini {
    /// The usual figures.
    #[serde(flatten)]
    pub summary: Summary,
    /// WaxElephant's bound: 0.15 for maps and 0.05 for reduces.
    pub bound: f64,
    /// The share of those jobs that are under it.
    pub under_bound: f64,
}

/// The jobs of one user or queue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// Its name.
    pub name: String,
    /// Their number.
    pub jobs: usize,
}
