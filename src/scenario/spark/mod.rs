//! One `[[workload.spark]]` entry: a Spark application by hand, or a series of like ones.

mod graph;
mod stage;

use std::sync::Arc;

use rand::Rng;
use rand_distr::{Exp1, StandardNormal};

pub(super) use self::stage::KEYS as STAGE_KEYS;
use self::stage::StageEntry;
use super::document::Node;
use super::form::{ANY_TIME, Number, Switch, Time};
use super::job::{AFTER, Series, USER};
use super::job_settings::{self, JobSettings};
use super::key::keys;
use super::properties::Properties;
use super::section::Section;
use crate::conf::properties::spark;
use crate::engine::Stream;
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, SparkConf};
use crate::units::SimTime;
use crate::workload::Job;
use crate::workload::spark::{Application, SparkJob};

type Result<T> = std::result::Result<T, InputError>;

keys! {
    KEYS {
        /// From its driver's start until that asks for executors.
        STARTUP: Time = "startup", ANY_TIME, default SimTime::secs(5), needs [Jobs];
        /// What the driver does by itself before each job.
        DRIVER_TIME: Time = "driver_time", ANY_TIME, default SimTime::millis(500), needs [Jobs];
        /// Submits its jobs together, each in a pool of its own, and not one after another.
        CONCURRENT_JOBS: Switch = "concurrent_jobs", Switch, default false, needs [Jobs];
        /// Draws the gaps of a series from an exponential distribution, with `interval` as its mean.
        RANDOM_ARRIVALS: Switch = "random_arrivals", Switch, default false, needs [Jobs];
        /// The coefficient of variation of a log-normal factor on each application's data.
        SIZE_VARIATION: Number = "size_variation", Number(0.0, 10.0), default 0.0, needs [Jobs];
    }
}

/// Whether `[workload]` has any such entry.
pub(super) fn is_in(workload: &Section) -> bool {
    matches!(workload.entry("spark").map(|entry| &entry.node), Some(Node::Tables(entries)) if !entries.is_empty())
}

pub(super) struct SparkEntry {
    pub job: Job,
    pub settings: JobSettings,
    pub after: Vec<String>,
    pub series: Series,
    has_random_arrivals: bool,
    size_variation: f64,
    startup: SimTime,
    jobs: Vec<SparkJob>,
    /// Each comes after its parents.
    stages: Vec<StageEntry>,
}

impl SparkEntry {
    /// Reads the entry at `index` of the list. `hadoop` includes its own properties.
    pub(super) fn read(
        entry: &Section,
        index: usize,
        (workload, like): (&Section, &JobSettings),
        hadoop: &Properties,
        cluster: &ClusterSettings,
    ) -> Result<Self> {
        let (mut job, series) = Series::read(entry, format!("spark-{}", index + 1))?;
        job.user = entry.read(&USER)?;
        entry.offer("queue", hadoop.peek(&spark::QUEUE)?);
        entry.disable(&job_settings::of_mapreduce(), "it is for MapReduce");
        let settings = JobSettings::read(entry, Some((workload, like)), hadoop)?;
        job.queue.clone_from(&settings.queue);
        job.ask_for_priority(settings.priority);
        job.deadline = settings.deadline;
        let after = entry.names(&AFTER)?;
        if series.count == 1 {
            entry.disable(&["random_arrivals"], "count is 1");
        }
        let (has_random_arrivals, size_variation) = (entry.read(&RANDOM_ARRIVALS)?, entry.read(&SIZE_VARIATION)?);
        let (startup, driver_time) = (entry.read(&STARTUP)?, entry.read(&DRIVER_TIME)?);
        let is_concurrent = entry.read(&CONCURRENT_JOBS)?;
        let sections = entry.entries("stage")?;
        entry.finish()?;
        if sections.is_empty() {
            let error = entry.source.error(format_args!("application `{}` has no stages", job.name));
            return Err(error.remedy("add a [[workload.spark.stage]] with its `input`"));
        }

        let (stages, names) = graph::read(&sections, settings.profile.variation, cluster.core_speed)?;
        let with_speeds = sections.iter().filter(|stage| stage.has("speed")).count();
        super::upgrades::warn_of_own_speeds(entry.record, cluster, with_speeds, sections.len());
        let jobs = names.into_iter().zip(0_u32..).map(|(name, place)| SparkJob {
            after: place.checked_sub(1).filter(|_| !is_concurrent).into_iter().collect(),
            driver_time,
            pool: is_concurrent.then_some(name),
        });
        let jobs = jobs.collect();
        Ok(Self { job, settings, after, series, has_random_arrivals, size_variation, startup, jobs, stages })
    }

    /// Its applications, with their data multiplied by `scale`. The draws are those of the entry at `index`.
    pub(super) fn jobs(&self, conf: &SparkConf, scale: f64, seed: u64, index: usize) -> impl Iterator<Item = Job> {
        let [mut gaps, mut sizes] = ["spark arrivals", "spark sizes"].map(|it| Stream::new(seed, it, index as u64));
        let (sigma, mut later) = (libm::log1p(self.size_variation.powi(2)).sqrt(), SimTime::ZERO);
        (0..self.series.count).map(move |number| {
            let factor = libm::exp(sigma * (sizes.sample::<f64, _>(StandardNormal) - sigma / 2.0));
            let application = Application {
                jobs: self.jobs.clone(),
                stages: stage::scaled(&self.stages, conf, scale * factor),
                startup: self.startup,
                ..Application::default()
            };
            let (total, job) = (application.total(), self.series.member(&self.job, number, later));
            later += self.series.interval.scale(if self.has_random_arrivals { gaps.sample(Exp1) } else { 1.0 });
            Job {
                input: total.input,
                shuffle: total.shuffle_read,
                output: total.output,
                spark: Some(Arc::new(application)),
                ..job
            }
        })
    }
}
