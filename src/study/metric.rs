//! The headline figures of a run, by the names that study files and their tables use.

use crate::display::plot::Unit;
use crate::report::Results;
use crate::scenario::form::Form;
use crate::scenario::nearest;

/// One figure of a run's results.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Metric {
    /// Its name in a study file, such as `mean_job_time`.
    pub name: &'static str,
    /// What it is in a sentence, such as `mean job time`.
    pub label: &'static str,
    /// What it measures.
    pub unit: Unit,
    /// Whether more of it is better.
    pub is_benefit: bool,
    read: fn(&Results) -> Option<f64>,
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// A figure of the jobs that succeeded, if any did.
fn of_jobs(results: &Results, figure: f64) -> Option<f64> {
    (results.jobs.succeeded > 0).then_some(figure)
}

fn node_local_share(results: &Results) -> Option<f64> {
    let placed = results.tasks.node_local + results.tasks.rack_local + results.tasks.off_rack;
    (placed > 0).then(|| results.tasks.node_local as f64 / placed as f64)
}

fn network_bytes(results: &Results) -> Option<f64> {
    let bytes = &results.network.bytes;
    Some([bytes.hdfs_read, bytes.shuffle, bytes.hdfs_write, bytes.other].iter().map(|&part| part as f64).sum())
}

impl Metric {
    /// The mean time from a job's submission to its end.
    pub const MEAN_JOB_TIME: Self =
        Self::cost("mean_job_time", "mean job time", Unit::Seconds, |it| of_jobs(it, it.jobs.duration_s.mean));
    /// The time within which 95% of the jobs end.
    pub const P95_JOB_TIME: Self =
        Self::cost("p95_job_time", "95th-percentile job time", Unit::Seconds, |it| of_jobs(it, it.jobs.duration_s.p95));
    /// When the last job or flow ends.
    pub const MAKESPAN: Self = Self::cost("makespan", "makespan", Unit::Seconds, |it| Some(it.simulated_s));
    /// What goes from one rack to another.
    pub const CROSS_RACK_BYTES: Self = Self::cost("cross_rack_bytes", "cross-rack traffic", Unit::Bytes, |it| {
        Some(it.network.cross_rack_bytes as f64)
    });
    /// What the hosts of a rack or pod can send, over what its uplinks can carry.
    pub const OVERSUBSCRIPTION: Self =
        Self::cost("oversubscription", "oversubscription", Unit::Number, |it| it.network.oversubscription);

    /// Every metric, in the order of the columns.
    pub const ALL: &[Self] = &[
        Self::MEAN_JOB_TIME,
        Self::cost("p50_job_time", "median job time", Unit::Seconds, |it| of_jobs(it, it.jobs.duration_s.p50)),
        Self::P95_JOB_TIME,
        Self::cost("p99_job_time", "99th-percentile job time", Unit::Seconds, |it| of_jobs(it, it.jobs.duration_s.p99)),
        Self::cost("max_job_time", "longest job time", Unit::Seconds, |it| of_jobs(it, it.jobs.duration_s.max)),
        Self::MAKESPAN,
        Self::CROSS_RACK_BYTES,
        Self::cost("network_bytes", "network traffic", Unit::Bytes, network_bytes),
        Self::cost("local_written_bytes", "data written to local disks", Unit::Bytes, |it| {
            Some(it.bytes.local_written as f64)
        }),
        Self::benefit("mean_flow_throughput", "mean flow throughput", Unit::BitsPerSecond, |it| {
            (it.network.flows > 0).then_some(it.network.mean_flow_throughput_bps)
        }),
        Self::benefit("jobs_succeeded", "number of jobs that succeed", Unit::Number, |it| {
            Some(it.jobs.succeeded as f64)
        }),
        Self::cost("jobs_failed", "number of jobs that fail", Unit::Number, |it| Some(it.jobs.failed as f64)),
        Self::cost("attempts_killed", "number of killed attempts", Unit::Number, |it| Some(it.tasks.killed as f64)),
        Self::benefit("node_local_share", "share of node-local maps", Unit::Share, node_local_share),
        Self::benefit("core_use", "use of the cores", Unit::Share, |it| Some(it.mean_use.cores)),
        Self::benefit("memory_use", "use of memory", Unit::Share, |it| Some(it.mean_use.memory)),
        Self::benefit("disk_use", "use of the disks", Unit::Share, |it| Some(it.mean_use.disks)),
        Self::OVERSUBSCRIPTION,
        Self::cost("executor_core_time", "core time held by executors", Unit::Seconds, |it| {
            Some(it.spark.as_ref()?.executor_core_s)
        }),
        Self::benefit("executor_use", "use of the executors", Unit::Share, |it| Some(it.spark.as_ref()?.executor_use)),
    ];

    const fn cost(name: &'static str, label: &'static str, unit: Unit, read: fn(&Results) -> Option<f64>) -> Self {
        Self { name, label, unit, is_benefit: false, read }
    }

    const fn benefit(name: &'static str, label: &'static str, unit: Unit, read: fn(&Results) -> Option<f64>) -> Self {
        Self { is_benefit: true, ..Self::cost(name, label, unit, read) }
    }

    /// The metric of this name or column, in any letter case, or why there is none.
    pub fn named(name: &str) -> Result<Self, String> {
        let word = name.trim().to_ascii_lowercase().replace(['-', ' '], "_");
        let names = || Self::ALL.iter().map(|metric| metric.name);
        Self::ALL.iter().find(|metric| metric.name == word || metric.column() == word).copied().ok_or_else(|| {
            match nearest(&word, names()) {
                Some(near) => format!("there is no metric `{name}`; did you mean `{near}`?"),
                None => format!("there is no metric `{name}`; choose from {}", Vec::from_iter(names()).join(", ")),
            }
        })
    }

    /// Its column in `runs.csv`: the name, and the unit if the name lacks it.
    pub fn column(&self) -> String {
        match self.unit {
            Unit::Seconds => format!("{}_s", self.name),
            Unit::BitsPerSecond => format!("{}_bps", self.name),
            _ => self.name.to_owned(),
        }
    }

    /// Its value. A run in which no job succeeded has no job times.
    pub fn of(&self, results: &Results) -> Option<f64> {
        (self.read)(results)
    }
}

/// The form of a key that names a metric.
pub(crate) struct MetricName;

impl Form for MetricName {
    type Value = Metric;

    fn parse(&self, text: &str) -> Result<Metric, String> {
        Metric::named(text)
    }

    fn show(&self, value: &Metric) -> String {
        value.name.to_owned()
    }
}
