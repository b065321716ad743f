//! Sets a replayed history beside the real one, job by job.
//!
//! A [`Replay`] is the [`Sink`] of a run of recorded jobs. It ends as a [`Comparison`], which has a summary and
//! fills a [`ReplayFolder`]. An error is (simulated − real) / real.
//!
//! The summary and the distributions cover the jobs that succeeded in both runs.
//! Copies, and jobs with no recorded end, run but are not compared.
//!
//! | Quantity | Is | Note |
//! |---|---|---|
//! | Job time | Submission to finish | |
//! | Span | A Spark application's first job's submission to its last job's end | It leaves out the start of the driver and the first executors. |
//! | Task time | The length of a task's successful attempt | A reduce's includes its wait for maps. A recorded map's has no error. Tasks that were planned afresh are not compared. |
//! | Local I/O | A job's local bytes, read and written | Only for modelled jobs. Hadoop also counts a copy of the job's configuration for each task, which is all that a map-only job writes, and the model does not. So jobs with under 1 MiB a task are in `replay-jobs.csv`, and not in the summary or the distribution. |
//! | Wait | The time in which a job's last map, and after it its last reduce, had no attempt running | It includes the job's startup. |

mod files;
mod page;
mod summary;
mod waiting;

use std::collections::HashMap;

pub use self::files::ReplayFolder;
use self::waiting::{Occupancy, waits};
use crate::Result;
use crate::error::InputError;
use crate::scenario::Scenario;
use crate::simulation::{JobRecord, Recording, Sink, StageRecord, Status, TaskKind, TaskRecord};
use crate::units::{Bytes, JobId, SimTime};
use crate::workload::{Job, RealAttempt, RealRun};

/// A bound on what Hadoop counts for each task beside its data: a copy of the job's configuration, indexes, checksums.
const LOCAL_OVERHEAD: Bytes = Bytes::mib(1);

/// A figure of the real run and of the simulated one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    /// As it was recorded.
    pub real: f64,
    /// As it was replayed, in the same unit.
    pub simulated: f64,
}

impl Pair {
    fn of_times(real: SimTime, simulated: SimTime) -> Self {
        Self { real: real.as_secs_f64(), simulated: simulated.as_secs_f64() }
    }

    /// (simulated − real) / real, unless the real figure is zero.
    pub fn error(&self) -> Option<f64> {
        (self.real > 0.0).then(|| (self.simulated - self.real) / self.real)
    }
}

/// The jobs whose real end is known, each beside its replay.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// In order of submission.
    pub jobs: Vec<ComparedJob>,
    /// How many other jobs ran beside them: copies, and jobs with no recorded end.
    pub others: usize,
    /// The size of the simulated cluster.
    pub nodes: u32,
}

/// One job. Its times are seconds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ComparedJob {
    /// Its name in the results.
    pub name: String,
    /// When it was submitted, from the start of the replay.
    pub submit: SimTime,
    /// How it really ended.
    pub real_status: Status,
    /// How its replay ended.
    pub status: Status,
    /// Whether its tasks took their recorded times.
    pub is_recorded: bool,
    /// From submission to finish.
    pub time: Pair,
    /// Of a Spark application: from its first job's submission to its last job's end.
    pub span: Option<Pair>,
    /// How long its last map and then its last reduce had no attempt running, if its tasks are known.
    pub wait: Option<Pair>,
    /// The mean number of the trace's attempts that really ran during the real wait.
    pub running_during_wait: Option<f64>,
    /// Bytes read from and written to local disks. A recorded job only repeats the real count, and so has none.
    pub local_bytes: Option<Pair>,
    /// Whether its real local bytes are so few for each task that Hadoop's own files count for much of them.
    pub is_mostly_overhead: bool,
    /// The tasks that succeeded in both runs. A kind that was planned afresh has none.
    pub tasks: Vec<ComparedTask>,
}

/// The successful attempt of one task.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ComparedTask {
    /// Map or reduce.
    pub kind: TaskKind,
    /// Its number among those of its kind, from 0.
    pub task: u32,
    /// When a JobTracker really first gave the task a host, in seconds from the job's submission.
    pub assigned: Option<f64>,
    /// When it heard of the task's end.
    pub reported: Option<f64>,
    /// When the attempt started, on the same scale.
    pub start: Pair,
    /// Its length, which for a reduce includes its wait for maps.
    pub time: Pair,
}

/// Gathers the results of a run.
pub struct Replay<'s> {
    scenario: &'s Scenario,
    ended: Vec<JobRecord>,
    /// The simulated attempts of the jobs that are compared, in the form of real ones.
    attempts: HashMap<JobId, [Vec<RealAttempt>; 2]>,
    /// When each application's first stage was submitted, and when its last one ended.
    spans: HashMap<JobId, (SimTime, SimTime)>,
}

impl<'s> Replay<'s> {
    /// What the run has to record.
    pub const RECORDING: Recording = Recording { tasks: true, flows: false, links: false, stages: true };

    /// It is an error if no job has a real run to be set against.
    pub fn new(scenario: &'s Scenario) -> Result<Self> {
        if scenario.jobs.iter().all(|submission| real_run(&submission.job).is_none()) {
            let error = InputError::new("no job has a recorded end, so there is nothing to compare with");
            return Err(error.remedy("give job histories, event logs or a Rumen trace, or use `howdah run`").into());
        }
        Ok(Self { scenario, ended: Vec::new(), attempts: HashMap::new(), spans: HashMap::new() })
    }

    /// Compares the jobs, once the run has ended.
    pub fn finish(mut self) -> Comparison {
        let jobs = Vec::from_iter(&self.scenario.jobs);
        let occupancy = Occupancy::of(jobs.iter().filter_map(|it| Some((it.job.submit, real_run(&it.job)?))));
        self.ended.sort_by_key(|record| record.job);
        let compared = self.ended.iter().filter_map(|record| {
            let (job, attempts) = (&jobs[record.job.index()].job, self.attempts.remove(&record.job));
            let (real, span) = (real_run(job)?, self.spans.get(&record.job));
            let span = real.span.zip(span).map(|(real, &(first, last))| Pair::of_times(real, last - first));
            Some(ComparedJob { span, ..compare(job, real, record, &attempts.unwrap_or_default(), &occupancy) })
        });
        let compared: Vec<_> = compared.collect();
        let nodes = self.scenario.cluster.groups.iter().map(|group| group.count).sum();
        Comparison { others: jobs.len() - compared.len(), jobs: compared, nodes }
    }
}

impl Sink for Replay<'_> {
    fn job(&mut self, record: &JobRecord) -> Result<()> {
        self.ended.push(record.clone());
        Ok(())
    }

    fn stage(&mut self, record: &StageRecord) -> Result<()> {
        let (first, last) = self.spans.entry(record.job).or_insert((record.submit, record.finish));
        (*first, *last) = (record.submit.min(*first), record.finish.max(*last));
        Ok(())
    }

    fn task(&mut self, record: &TaskRecord) -> Result<()> {
        let job = &self.scenario.jobs.get(record.job).job;
        if real_run(job).is_some() && job.spark.is_none() {
            let (start, finish) = (record.start - job.submit, record.finish - job.submit);
            let succeeded = record.status == Status::Succeeded;
            let attempt = RealAttempt { task: record.task, assigned: None, reported: None, start, finish, succeeded };
            self.attempts.entry(record.job).or_default()[record.kind as usize].push(attempt);
        }
        Ok(())
    }
}

/// A copy that `workload.load` made has none.
fn real_run(job: &Job) -> Option<&RealRun> {
    job.recorded.as_ref()?.real.as_deref().filter(|real| real.name == job.name)
}

fn compare(
    job: &Job,
    real: &RealRun,
    record: &JobRecord,
    attempts: &[Vec<RealAttempt>; 2],
    occupancy: &Occupancy,
) -> ComparedJob {
    let is_recorded = job.spark.as_ref().map_or(job.script().is_some(), |application| application.is_recorded);
    let real_waits = waits(&real.attempts);
    let total = |waits: &[(SimTime, SimTime)]| waits.iter().map(|&(from, to)| to - from).sum();
    let local = (record.bytes.local_read + record.bytes.local_written).0 as f64;
    let recorded_maps = job.recorded.as_ref().map(|recorded| recorded.splits.len() as u64);
    let real_tasks = real.attempts.iter().flatten().filter(|attempt| attempt.succeeded).count();
    let is_kept = [job.recorded_maps() == recorded_maps, job.reduces == real.reduces];
    let kinds = [TaskKind::Map, TaskKind::Reduce].into_iter().filter(|&kind| is_kept[kind as usize]);
    ComparedJob {
        name: job.name.clone(),
        submit: job.submit,
        real_status: real.outcome.into(),
        status: record.status,
        is_recorded,
        time: Pair::of_times(real.duration, record.finish - record.submit),
        span: None,
        wait: real_waits
            .as_ref()
            .zip(waits(attempts))
            .map(|(real, simulated)| Pair::of_times(total(real), total(&simulated))),
        running_during_wait: real_waits.and_then(|waits| occupancy.mean_over(job.submit, &waits)),
        local_bytes: real.local.filter(|_| !is_recorded).map(|real| Pair { real: real.0 as f64, simulated: local }),
        is_mostly_overhead: real.local.is_some_and(|local| local < LOCAL_OVERHEAD * real_tasks as u64),
        tasks: kinds
            .flat_map(|kind| compare_tasks(kind, &real.attempts[kind as usize], &attempts[kind as usize]))
            .collect(),
    }
}

fn compare_tasks(kind: TaskKind, real: &[RealAttempt], simulated: &[RealAttempt]) -> Vec<ComparedTask> {
    let successes: HashMap<_, _> = simulated.iter().filter(|it| it.succeeded).map(|it| (it.task, it)).collect();
    let pairs = real.iter().filter(|it| it.succeeded).filter_map(|real| Some((real, *successes.get(&real.task)?)));
    let compared = pairs.map(|(real, simulated)| ComparedTask {
        kind,
        task: real.task,
        assigned: real.assigned.map(SimTime::as_secs_f64),
        reported: real.reported.map(SimTime::as_secs_f64),
        start: Pair::of_times(real.start, simulated.start),
        time: Pair::of_times(real.finish - real.start, simulated.finish - simulated.start),
    });
    compared.collect()
}
