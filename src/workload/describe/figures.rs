//! Works out a description.

use std::collections::BTreeMap;

use super::{
    Description, Durations, Ended, Gini, KindFigures, Observed, Sample, Sizes, SparkFigures, Tally, TaskFigures, Tasks,
};
use crate::Result;
use crate::error::InputError;
use crate::stats::{Family, Sorted, Summary, gini};
use crate::units::Bytes;
use crate::workload::history::Outcome;

const FORMAT: u32 = 1;
/// Fewer durations than this suit any distribution.
const FEWEST_TO_FIT: usize = 5;

/// Picks a job's maps or its reduces.
pub(super) type Kind = fn(&Observed) -> &Tasks;
pub(super) const MAPS: Kind = |job| &job.maps;
pub(super) const REDUCES: Kind = |job| &job.reduces;

impl Sample {
    /// The workload in figures. It is an error if there is no job.
    pub fn describe(&self) -> Result<Description> {
        let no_jobs = || InputError::new("there are no jobs to describe").remedy("name a workload that has some");
        let mut description = Description {
            format: FORMAT,
            jobs: self.len(),
            arrivals: self.arrivals().ok_or_else(no_jobs)?,
            recurrence: self.recurrence(),
            running: self.running(),
            nodes_per_job: summary(self.values(|job| job.nodes.map(f64::from))),
            outcomes: self.outcomes(),
            bytes: self.size_figures(),
            tasks: self.task_figures(),
            spark: self.spark_figures(),
            users: self.tally(|job| &job.user),
            queues: self.tally(|job| &job.queue),
            missing: Vec::new(),
        };
        description.missing = missing(&description);
        Ok(description)
    }

    pub(crate) fn sizes(&self, size: impl Fn(&Observed) -> Option<Bytes>) -> Vec<f64> {
        self.values(|job| Some(size(job)?.0 as f64))
    }

    pub(super) fn ended(&self, outcome: Outcome) -> impl Iterator<Item = &Observed> + Clone {
        self.jobs.iter().filter(move |job| job.status.or(job.finish.map(|_| Outcome::Succeeded)) == Some(outcome))
    }

    pub(super) fn task_seconds(&self, kind: Kind) -> impl Iterator<Item = f64> + Clone {
        self.jobs.iter().flat_map(move |job| kind(job).seconds.iter().copied())
    }

    pub(super) fn ginis(&self, kind: Kind) -> Vec<f64> {
        self.values(|job| Some(&kind(job).seconds).filter(|seconds| seconds.len() > 1).and_then(|all| gini(all)))
    }

    fn outcomes(&self) -> BTreeMap<Outcome, Ended> {
        let figures = |outcome| {
            let jobs = self.ended(outcome);
            let from_submission = jobs.clone().filter_map(|job| Some((job.finish? - job.submit).as_secs_f64()));
            let ended = Ended {
                jobs: jobs.clone().count(),
                start_to_finish_s: durations(jobs.filter_map(Observed::running_time)),
                submit_to_finish_s: summary(from_submission),
            };
            (ended.jobs > 0).then_some((outcome, ended))
        };
        let outcomes = [Outcome::Succeeded, Outcome::Failed, Outcome::Killed, Outcome::Unfinished];
        outcomes.into_iter().filter_map(figures).collect()
    }

    fn size_figures(&self) -> Sizes {
        let output = Sorted::new(self.sizes(|job| job.output));
        Sizes {
            input: summary(self.sizes(|job| job.input)),
            shuffle: summary(self.sizes(|job| job.shuffle)),
            output: output.as_ref().map(Sorted::summary),
            local_read: summary(self.sizes(|job| job.local_read)),
            local_written: summary(self.sizes(|job| job.local_written)),
            output_under_64_mb: output.map(|output| output.share_below(64e6)),
        }
    }

    fn task_figures(&self) -> TaskFigures {
        let per_job = Sorted::new(self.values(Observed::task_count));
        let seconds = self.task_seconds(MAPS).chain(self.task_seconds(REDUCES));
        let (all, short) = (seconds.clone().count(), seconds.filter(|&seconds| seconds < 10.0).count());
        let figures = |kind: Kind, bound| KindFigures {
            per_job: summary(self.values(|job| kind(job).count.map(f64::from))),
            duration_s: durations(self.task_seconds(kind)),
            work_per_job_s: summary(self.values(|job| kind(job).work)),
            gini: Sorted::new(self.ginis(kind)).map(|ginis| Gini {
                summary: ginis.summary(),
                bound,
                under_bound: ginis.share_below(bound),
            }),
        };
        let (maps, reduces) = rayon::join(|| figures(MAPS, 0.15), || figures(REDUCES, 0.05));
        TaskFigures {
            per_job: per_job.as_ref().map(Sorted::summary),
            jobs_under_10: per_job.map(|counts| counts.share_below(10.0)),
            under_10_s: (all > 0).then(|| short as f64 / all as f64),
            maps,
            reduces,
        }
    }

    fn spark_figures(&self) -> Option<SparkFigures> {
        let applications = self.jobs.iter().filter_map(|job| job.spark.as_deref());
        Some(SparkFigures {
            jobs: summary(applications.clone().map(|it| it.jobs as f64))?,
            stages: summary(applications.clone().map(|it| it.stages as f64))?,
            executors: summary(applications.filter_map(|it| it.executors.map(f64::from))),
        })
    }

    fn tally(&self, name: impl Fn(&Observed) -> &Option<String>) -> Vec<Tally> {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.jobs.iter().filter_map(|job| name(job).as_deref()).for_each(|name| *counts.entry(name).or_default() += 1);
        let mut tallies: Vec<_> = counts.into_iter().map(|(name, jobs)| Tally { name: name.into(), jobs }).collect();
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.jobs));
        tallies
    }
}

fn summary(values: impl IntoIterator<Item = f64>) -> Option<Summary> {
    Sorted::new(values).map(|sorted| sorted.summary())
}

fn durations(seconds: impl Iterator<Item = f64>) -> Option<Durations> {
    let sorted = Sorted::new(seconds)?;
    let positive = &sorted.values()[sorted.values().partition_point(|&seconds| seconds <= 0.0)..];
    let families = Family::DURATIONS.iter().filter(|_| positive.len() >= FEWEST_TO_FIT);
    let mut fits: Vec<_> = families.filter_map(|family| family.fit(positive)).collect();
    fits.sort_by(|a, b| a.ks.statistic.total_cmp(&b.ks.statistic));
    Some(Durations { summary: sorted.summary(), fits })
}

fn missing(description: &Description) -> Vec<&'static str> {
    let Description { bytes, tasks, .. } = description;
    let gaps = [
        (description.recurrence.is_none(), "recurring jobs"),
        (description.running.is_none(), "running jobs"),
        (description.outcomes.values().all(|ended| ended.start_to_finish_s.is_none()), "job durations"),
        (description.nodes_per_job.is_none(), "nodes per job"),
        (bytes.input.is_none() && bytes.output.is_none(), "HDFS bytes"),
        (bytes.shuffle.is_none(), "shuffle bytes"),
        (bytes.local_read.is_none() && bytes.local_written.is_none(), "local bytes"),
        (tasks.per_job.is_none(), "tasks per job"),
        (tasks.under_10_s.is_none(), "task durations"),
        (tasks.maps.gini.is_none() && tasks.reduces.gini.is_none(), "Gini coefficients"),
        (description.users.is_empty(), "users"),
        (description.queues.is_empty(), "queues"),
    ];
    gaps.into_iter().filter_map(|(is_missing, what)| is_missing.then_some(what)).collect()
}
