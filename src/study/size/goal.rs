//! Whether the runs of one size meet the targets.

use crate::scenario::Scenario;
use crate::study::Outcome;
use crate::study::target::Target;

/// The jobs that failed or were killed in their histories. They end so on a cluster of any size.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fated {
    failed: u64,
    killed: u64,
}

impl Fated {
    pub fn of(scenario: &Scenario) -> Self {
        let jobs = || scenario.jobs.iter().filter_map(|it| Some((it.job.recorded.as_ref()?.fails, it.job.kill_at)));
        let failed = jobs().filter(|&(fails, _)| fails).count() as u64;
        Self { failed, killed: jobs().filter(|(_, kill_at)| kill_at.is_some()).count() as u64 }
    }

    pub fn count(self) -> u64 {
        self.failed + self.killed
    }
}

/// The targets under one load.
#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    pub targets: &'a [Target],
    /// One for each seed.
    pub fated: &'a [Fated],
}

impl Goal<'_> {
    /// The goal of one seed alone.
    pub fn on_seed(self, index: usize) -> Self {
        Self { fated: &self.fated[index..=index], ..self }
    }

    /// For each run, the jobs that failed, that were killed and that were submitted, without the fated ones.
    pub fn losses(self, runs: &[Outcome]) -> impl Iterator<Item = [u64; 3]> {
        runs.iter().zip(self.fated).filter_map(|(run, fated)| {
            let jobs = &run.as_ref().ok()?.results.jobs;
            let pairs = [(jobs.failed, fated.failed), (jobs.killed, fated.killed), (jobs.submitted, fated.count())];
            Some(pairs.map(|(all, fated)| all.saturating_sub(fated)))
        })
    }

    /// Jobs that fail or are killed flatter every figure, so a target is also missed if any do: for a percentile, if
    /// more do than it leaves out. A target on the number of such jobs takes the place of that rule.
    pub fn worst_miss(self, runs: &[Outcome]) -> f64 {
        let bounds = |metric: &str| self.targets.iter().any(|target| target.metric.name == metric);
        let (mut lost, mut all) = (0, 0);
        for [failed, killed, submitted] in self.losses(runs).filter(|_| !bounds("jobs_succeeded")) {
            lost += killed + if bounds("jobs_failed") { 0 } else { failed };
            all += submitted;
        }
        let miss = |target: &Target| {
            let left_out = match target.metric.name {
                "p50_job_time" => 50,
                "p95_job_time" => 5,
                "p99_job_time" => 1,
                _ => 0,
            };
            let too_many = if 100 * lost > left_out * all { lost as f64 / all as f64 } else { f64::NEG_INFINITY };
            target.miss(runs).max(too_many)
        };
        self.targets.iter().map(miss).fold(f64::NEG_INFINITY, f64::max)
    }
}
