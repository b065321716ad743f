//! What description and synthesis keep of each job.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::Result;
use crate::error::InputError;
use crate::stats::mean;
use crate::units::{Bytes, SimTime};
use crate::workload::history::spark::record::SparkRun;
use crate::workload::history::{
    self, Attempt, CALENDAR_TIME, Item, Notice, Options, Outcome, RecordedJob, Report, TaskKind,
};
use crate::workload::{MAX_JOBS, PriorityNumber};

/// The jobs of a trace, a scenario or a run, each reduced to its sizes and times.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub(crate) jobs: Vec<Observed>,
    /// Whether the Spark applications that are added stay whole, as synthesis needs them.
    keeps_applications: bool,
}

/// One job. `None` is what its source does not tell.
#[derive(Debug, Clone, Default)]
pub(crate) struct Observed {
    /// Its name with every number left out, which is what the runs of one script share.
    pub script: Option<String>,
    pub user: Option<String>,
    pub queue: Option<String>,
    pub priority: Option<PriorityNumber>,
    pub status: Option<Outcome>,
    pub submit: SimTime,
    pub start: Option<SimTime>,
    pub finish: Option<SimTime>,
    pub input: Option<Bytes>,
    pub shuffle: Option<Bytes>,
    pub output: Option<Bytes>,
    pub local_read: Option<Bytes>,
    pub local_written: Option<Bytes>,
    /// How many hosts ran its attempts.
    pub nodes: Option<u32>,
    pub maps: Tasks,
    pub reduces: Tasks,
    pub spark: Option<Box<Application>>,
}

/// What a Spark application has besides. Its tasks count as reduces if their stage fetches, and otherwise as maps.
#[derive(Debug, Clone, Default)]
pub(crate) struct Application {
    pub jobs: usize,
    pub stages: usize,
    /// The most that it had at once.
    pub executors: Option<u32>,
    pub whole: Option<Arc<RecordedJob>>,
}

/// A job's maps, or its reduces.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tasks {
    pub count: Option<u32>,
    /// How long each one that succeeded held its slot.
    pub seconds: Vec<f64>,
    /// The mean seconds that one works. A reduce's shuffle, which includes its wait for the maps, is left out.
    pub work: Option<f64>,
}

impl Sample {
    /// A sample of no jobs so far, which keeps each Spark application whole.
    pub(crate) fn for_synthesis() -> Self {
        Self { jobs: Vec::new(), keeps_applications: true }
    }

    /// Adds the jobs of histories, traces and workload files, or folders of them. `warn` hears of what is left out.
    pub(crate) fn and_read(
        self,
        paths: &[impl AsRef<Path>],
        options: Options,
        mut warn: impl FnMut(Notice),
    ) -> Result<(Self, Report)> {
        let mut sample = self;
        let report = history::read(paths, options, |item| {
            match item {
                Item::Job(_) if sample.len() == MAX_JOBS => {
                    let error = InputError::new(format_args!("the workload is over the limit of {MAX_JOBS} jobs"));
                    return Err(error.remedy("use a part of it").into());
                }
                Item::Job(job) => sample.push(&job),
                Item::Notice(notice) => warn(notice),
                Item::Host(_) => {}
            }
            Ok(())
        })?;
        Ok((sample, report))
    }

    /// Adds a job.
    pub fn push(&mut self, job: &RecordedJob) {
        let mut observed = Observed::of(job);
        if let Some(application) = observed.spark.as_mut().filter(|_| self.keeps_applications) {
            application.whole = Some(Arc::new(job.clone()));
        }
        self.jobs.push(observed);
    }

    /// The number of jobs.
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Whether some submissions are dates, and others count from the start of a trace.
    pub fn mixes_origins(&self) -> bool {
        self.period().is_some_and(|(first, last)| first <= CALENDAR_TIME && last > CALENDAR_TIME)
    }

    /// A figure of every job that has it.
    pub(crate) fn values(&self, figure: impl Fn(&Observed) -> Option<f64>) -> Vec<f64> {
        self.jobs.iter().filter_map(figure).collect()
    }

    /// The first submission and the last.
    pub(crate) fn period(&self) -> Option<(SimTime, SimTime)> {
        let times = self.jobs.iter().map(|job| job.submit);
        times.clone().min().zip(times.max())
    }
}

impl<'a> FromIterator<&'a RecordedJob> for Sample {
    fn from_iter<I: IntoIterator<Item = &'a RecordedJob>>(jobs: I) -> Self {
        jobs.into_iter().map(Observed::of).collect()
    }
}

impl FromIterator<Observed> for Sample {
    fn from_iter<I: IntoIterator<Item = Observed>>(jobs: I) -> Self {
        Self { jobs: jobs.into_iter().collect(), keeps_applications: false }
    }
}

impl Observed {
    fn of(job: &RecordedJob) -> Self {
        let attempts = job.tasks.iter().flat_map(|task| &task.attempts);
        let mut hosts: HashSet<&str> = attempts.filter_map(|attempt| attempt.host.as_deref()).collect();
        let run = job.spark.as_deref();
        hosts.extend(run.iter().flat_map(|run| &run.executors).filter_map(|executor| executor.host.as_deref()));
        let tasks = |kind, declared, planned| match run {
            Some(run) => Tasks::of_spark(run, kind),
            None => Tasks::of(job, kind, declared, planned),
        };
        Self {
            script: job.name.as_deref().map(without_numbers),
            user: job.user.clone(),
            queue: job.queue.clone(),
            priority: job.priority,
            status: job.status,
            submit: job.submit,
            start: job.launch,
            finish: job.finish,
            input: job.input,
            shuffle: job.shuffle,
            output: job.output,
            local_read: job.local_read,
            local_written: job.local_written,
            nodes: Some(hosts.len() as u32).filter(|&nodes| nodes > 0),
            maps: tasks(TaskKind::Map, job.maps, job.map_time),
            reduces: tasks(TaskKind::Reduce, job.reduces, job.reduce_time),
            spark: run.map(|run| {
                let (jobs, stages, executors) = (run.jobs.len(), run.stages.len(), Some(run.most_executors()));
                Box::new(Application { jobs, stages, executors, whole: None })
            }),
        }
    }

    /// Seconds from its start, or its submission if that is all that is known, to its finish.
    pub(crate) fn running_time(&self) -> Option<f64> {
        Some((self.finish? - self.start.unwrap_or(self.submit)).as_secs_f64())
    }

    pub(crate) fn has_reduces(&self) -> bool {
        self.reduces.count.map_or(self.shuffle > Some(Bytes::ZERO), |count| count > 0)
    }

    pub(super) fn task_count(&self) -> Option<f64> {
        Some(f64::from(self.maps.count?) + f64::from(self.reduces.count?))
    }
}

impl Tasks {
    fn of_spark(run: &SparkRun, kind: TaskKind) -> Self {
        let fetches = kind == TaskKind::Reduce;
        let stages =
            run.stages.iter().filter(|it| it.attempts.iter().any(|it| it.shuffle_read > Bytes::ZERO) == fetches);
        let successes = stages.flat_map(|stage| stage.successes());
        let seconds: Vec<_> = successes.map(|attempt| (attempt.finish - attempt.start).as_secs_f64()).collect();
        Self { count: Some(seconds.len() as u32), work: mean(&seconds), seconds }
    }

    fn of(job: &RecordedJob, kind: TaskKind, declared: Option<u32>, planned: Option<SimTime>) -> Self {
        let successes = job.tasks_of(kind).filter_map(|task| task.successful());
        let work = |attempt: &Attempt| Some(attempt.finish? - attempt.shuffle_finish.max(attempt.start)?);
        let works: Vec<f64> = successes.clone().filter_map(work).map(SimTime::as_secs_f64).collect();
        let listed = job.tasks_of(kind).count() as u32;
        Self {
            count: if job.tasks.is_empty() { declared } else { Some(listed.max(declared.unwrap_or(0))) },
            seconds: successes.filter_map(Attempt::duration).map(SimTime::as_secs_f64).collect(),
            work: mean(&works).or(planned.map(SimTime::as_secs_f64)),
        }
    }
}

fn without_numbers(name: &str) -> String {
    name.chars().filter(|c| !c.is_ascii_digit()).collect()
}
