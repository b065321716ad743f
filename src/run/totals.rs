//! Adds up jobs as they end, and makes the summary.

use serde::{Deserialize, Serialize};

use super::causes::CauseTotals;
use super::tenants::Tenants;
use crate::engine::WorkerStats;
use crate::hadoop::Submission;
use crate::report::summary::profile::ProfileSummary;
use crate::report::summary::*;
use crate::results::version::FORMAT;
use crate::scenario::Scenario;
use crate::simulation::{
    ByteCounters, EngineStats, ExecutorCounters, FlowKind, JobRecord, Outcome, SeriesRow, TaskCounters,
};

/// A checkpoint saves it whole.
#[derive(Serialize, Deserialize)]
pub(super) struct JobTotals {
    tenants: Tenants,
    price_per_hour: Option<f64>,
    tasks: TaskCounters,
    bytes: ByteCounters,
    causes: CauseTotals,
    /// Spark's applications, those of them that are of no real run, and their executors.
    applications: u64,
    synthetic: u64,
    executors: ExecutorCounters,
}

impl JobTotals {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let jobs = &scenario.jobs;
        let is_synthetic = |it: &Submission| it.job.spark.is_some() && it.job.recorded.is_none();
        Self {
            tenants: Tenants::new(scenario),
            price_per_hour: scenario.cluster.price_per_hour(),
            tasks: TaskCounters::default(),
            bytes: ByteCounters::default(),
            causes: CauseTotals::default(),
            applications: 0,
            synthetic: if jobs.has_spark() { jobs.iter().filter(is_synthetic).count() as u64 } else { 0 },
            executors: ExecutorCounters::default(),
        }
    }

    pub(super) fn add(&mut self, record: &JobRecord) {
        self.tasks += record.tasks;
        self.bytes += record.bytes;
        self.causes.add(&record.causes);
        if let Some(executors) = record.executors {
            self.applications += 1;
            self.executors += executors;
        }
        self.tenants.add(record);
    }

    pub(super) fn summary(&self, outcome: &Outcome) -> Summary {
        let TaskCounters { maps, reduces, killed, failed, node_local, rack_local, off_rack } = self.tasks;
        let work_s = outcome.failures.as_ref().map_or(outcome.simulated.as_secs_f64(), |failures| failures.work_end_s);
        let cost = self.price_per_hour.map(|price| price * work_s / 3600.0);
        let (jobs, jobs_by, selected) = self.tenants.summaries(cost);
        let results = Results {
            digest: format!("{:016x}", outcome.digest),
            simulated_s: outcome.simulated.as_secs_f64(),
            jobs,
            jobs_by,
            selected,
            cost,
            failures: outcome.failures.clone(),
            tasks: TaskSummary { maps, reduces, killed, failed, node_local, rack_local, off_rack },
            bytes: ByteSummary {
                input: self.bytes.input.0,
                shuffle: self.bytes.shuffle.0,
                output: self.bytes.output.0,
                local_read: self.bytes.local_read.0,
                local_written: self.bytes.local_written.0,
            },
            spark: self.spark(),
            network: network(outcome),
            mean_use: MeanUse {
                cores: mean_over_time(outcome, |row| row.core_use),
                memory: mean_over_time(outcome, |row| row.memory_use),
                disks: mean_over_time(outcome, |row| row.disk_use),
            },
            saturation: outcome.uses.saturation.clone(),
            bottleneck: bottleneck::find(&self.causes.summary(), &outcome.uses.saturation),
            causes: self.causes.summary(),
            narrowest_phase: self.causes.narrowest_phase(),
        };
        Summary { format: FORMAT, results, engine: engine(&outcome.engine) }
    }

    fn spark(&self) -> Option<SparkSummary> {
        let ExecutorCounters { granted, core_time, busy_time } = self.executors;
        (self.applications > 0).then(|| SparkSummary {
            applications: self.applications,
            synthetic: self.synthetic,
            executors: granted,
            executor_core_s: core_time.as_secs_f64(),
            executor_use: if core_time.is_zero() { 0.0 } else { busy_time.div_duration_f64(core_time) },
        })
    }
}

fn network(outcome: &Outcome) -> NetworkSummary {
    let of = |kind: FlowKind| outcome.traffic.by_kind[kind as usize].0;
    NetworkSummary {
        flows: outcome.flows,
        mean_flow_throughput_bps: outcome.mean_flow_throughput_bps,
        bytes: TrafficSummary {
            hdfs_read: of(FlowKind::HdfsRead),
            shuffle: of(FlowKind::Shuffle),
            hdfs_write: of(FlowKind::HdfsWrite),
            other: of(FlowKind::Other),
        },
        cross_rack_bytes: outcome.traffic.cross_rack.0,
        oversubscription: outcome.oversubscription,
        completion: outcome.completion.clone(),
        packets: outcome.packets.as_ref().map(|packets| packets.totals.clone()),
    }
}

fn engine(stats: &EngineStats) -> EngineSummary {
    let worker = |&WorkerStats { events_committed, events_rolled_back, waited_s, .. }| WorkerSummary {
        events_committed,
        events_rolled_back,
        waited_s,
    };
    EngineSummary {
        name: stats.name.to_owned(),
        threads: stats.threads,
        wall_s: stats.wall_s,
        events_committed: stats.events_committed,
        events_rolled_back: stats.events_rolled_back,
        gvt_rounds: stats.gvt_rounds,
        peak_memory_bytes: stats.peak_memory_bytes,
        profile: stats.profile.as_ref().zip(stats.costs.as_ref()).map(ProfileSummary::new),
        projection: stats.projection.clone(),
        migrations: stats.migrations,
        events_on_fewer_threads: stats.events_on_fewer_threads,
        workers: stats.workers.iter().map(worker).collect(),
    }
}

fn mean_over_time(outcome: &Outcome, figure: impl Fn(&SeriesRow) -> f64) -> f64 {
    let length = |row: &SeriesRow| (row.end - row.start).as_secs_f64();
    let whole = outcome.failures.as_ref().map_or(outcome.simulated.as_secs_f64(), |failures| failures.work_end_s);
    let rows = outcome.series.iter().take_while(|row| row.start.as_secs_f64() < whole);
    if whole > 0.0 { (rows.map(|row| figure(row) * length(row)).sum::<f64>() / whole).min(1.0) } else { 0.0 }
}
