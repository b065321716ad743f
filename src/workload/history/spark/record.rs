//! What an event log says of an application. It is also the key `spark` of a job in a workload file.
//!
//! Moments count from the application's start, which is its job's submission.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::units::{Bytes, SimTime};
use crate::workload::history::spelling::{optional_seconds, seconds};
use crate::workload::spark::Storage;

/// The most attempts of one application, whose line in a workload file must stay under the limit for a job.
pub(crate) const MAX_ATTEMPTS: usize = 4_000_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SparkRun {
    /// Such as `3.5.3`, without any vendor's suffix.
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
    /// Whether adaptive execution changed a plan.
    #[serde(skip_serializing_if = "is_default")]
    pub adaptive: bool,
    pub executors: Vec<Executor>,
    /// In order of submission.
    pub jobs: Vec<Job>,
    /// The attempts of the stages that ran, in order of submission.
    pub stages: Vec<Stage>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Executor {
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<String>,
    pub cores: u32,
    #[serde(rename = "added_s", with = "seconds")]
    pub added: SimTime,
    #[serde(rename = "removed_s", with = "optional_seconds", skip_serializing_if = "is_default")]
    pub removed: Option<SimTime>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Job {
    pub id: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub pool: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: bool,
    #[serde(rename = "submit_s", with = "seconds")]
    pub submit: SimTime,
    #[serde(rename = "finish_s", with = "optional_seconds", skip_serializing_if = "is_default")]
    pub finish: Option<SimTime>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Stage {
    pub id: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub attempt: u32,
    /// The id of the job that ran it.
    pub job: u32,
    /// The ids of the stages that wrote what it fetches.
    #[serde(skip_serializing_if = "is_default")]
    pub parents: Vec<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: bool,
    #[serde(rename = "submit_s", with = "seconds")]
    pub submit: SimTime,
    #[serde(rename = "finish_s", with = "optional_seconds", skip_serializing_if = "is_default")]
    pub finish: Option<SimTime>,
    /// The tasks that it declared.
    pub tasks: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub partitioning: Partitioning,
    pub storage: Storage,
    /// How many of its tasks a host ran without their slowing each other, if a calibration has found that.
    #[serde(skip_serializing_if = "is_default")]
    pub full_speed_tasks: Option<u32>,
    /// Those that ended, in order of launch.
    pub attempts: Vec<Attempt>,
}

/// What decides how many tasks a stage has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Partitioning {
    /// The program, its input's own splits, or adaptive execution.
    #[default]
    Fixed,
    /// `spark.sql.shuffle.partitions`.
    ShufflePartitions,
    /// `spark.default.parallelism`.
    Parallelism,
    /// `spark.sql.files.maxPartitionBytes`.
    Files,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Attempt {
    /// Its task's index in this attempt of the stage.
    pub task: u32,
    /// A place among the executors.
    pub executor: u32,
    /// Whether it failed or was killed.
    #[serde(skip_serializing_if = "is_default")]
    pub failed: bool,
    #[serde(rename = "start_s", with = "seconds")]
    pub start: SimTime,
    /// When the driver had handled its result, which may be well after its core was free.
    #[serde(rename = "finish_s", with = "seconds")]
    pub finish: SimTime,
    /// The executor's time for loading the task.
    #[serde(rename = "deserialize_s", with = "seconds", skip_serializing_if = "is_default")]
    pub deserialize: SimTime,
    /// Its time for running the task and serialising the result.
    #[serde(rename = "run_s", with = "seconds", skip_serializing_if = "is_default")]
    pub run: SimTime,
    /// The part of that in which it was blocked on other nodes' shuffle data.
    #[serde(rename = "fetch_wait_s", with = "seconds", skip_serializing_if = "is_default")]
    pub fetch_wait: SimTime,
    #[serde(skip_serializing_if = "is_default")]
    pub input: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub shuffle_read: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub shuffle_write: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub output: Bytes,
    /// What it sent to the driver.
    #[serde(skip_serializing_if = "is_default")]
    pub result: Bytes,
    /// Its peak of execution memory, or what it spilled from memory if that is more.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Bytes,
    /// What its spills took on disk.
    #[serde(skip_serializing_if = "is_default")]
    pub spill: Bytes,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Attempt {
    /// When its executor was done with it, at the earliest. A failed attempt may have no times but its ends.
    pub fn executed(&self) -> SimTime {
        let own = self.deserialize + self.run;
        if self.failed && own == SimTime::ZERO { self.finish } else { self.finish.min(self.start + own) }
    }
}

impl Stage {
    pub fn successes(&self) -> impl Iterator<Item = &Attempt> + Clone {
        self.attempts.iter().filter(|attempt| !attempt.failed)
    }

    /// How many of its tasks must have succeeded, though their ends are not in the log. A later attempt of a stage
    /// may be completed by the tasks of an earlier one.
    pub fn dropped(&self) -> usize {
        let is_complete = self.finish.is_some() && !self.failed && self.attempt == 0;
        if is_complete { (self.tasks as usize).saturating_sub(self.successes().count()) } else { 0 }
    }
}

impl SparkRun {
    pub fn attempts(&self) -> impl Iterator<Item = &Attempt> + Clone {
        self.stages.iter().flat_map(|stage| &stage.attempts)
    }

    /// The last moment that it knows of.
    pub fn end(&self) -> SimTime {
        let stages = self.stages.iter().map(|stage| stage.finish.unwrap_or(stage.submit));
        let jobs = self.jobs.iter().map(|job| job.finish.unwrap_or(job.submit));
        stages.chain(jobs).chain(self.attempts().map(|attempt| attempt.finish)).max().unwrap_or_default()
    }

    /// From the first job's submission to the last job's end.
    pub fn span(&self) -> SimTime {
        let ends: Option<Vec<_>> = self.jobs.iter().map(|job| job.finish).collect();
        let last = ends.and_then(|ends| ends.into_iter().max()).unwrap_or_else(|| self.end());
        last - self.jobs.first().map_or(SimTime::ZERO, |job| job.submit)
    }

    /// The most executors that it had at once. Those that came after its last launch do not count.
    pub fn most_executors(&self) -> u32 {
        let last_launch = self.attempts().map(|attempt| attempt.start).max().unwrap_or(SimTime::MAX);
        let in_time = self.executors.iter().filter(|executor| executor.added <= last_launch);
        peak(in_time.map(|executor| (executor.added, executor.removed.unwrap_or(SimTime::MAX), 1))) as u32
    }

    /// The first two numbers of its version, if it has one.
    pub fn release(&self) -> Option<(u32, u32)> {
        let mut numbers = self.version.split('.').map(|number| number.parse().ok());
        numbers.next()?.zip(numbers.next()?)
    }

    /// Makes a run that may have been typed keep the promises of its type.
    pub fn check(&mut self) -> Result<(), String> {
        self.jobs.sort_by_key(|job| job.submit);
        self.stages.sort_by_key(|stage| stage.submit);
        self.stages.iter_mut().for_each(|stage| stage.attempts.sort_by_key(|attempt| attempt.start));
        if self.stages.iter().map(|stage| stage.attempts.len() + stage.dropped()).sum::<usize>() > MAX_ATTEMPTS {
            return Err(too_many_attempts());
        }
        check_for_cycles(self.stages.iter().map(|stage| (stage.id, &stage.parents[..])))?;
        let (jobs, mut earlier) = (self.jobs.iter().map(|job| job.id).collect::<HashSet<_>>(), HashSet::new());
        for Stage { id, job, parents, attempts, .. } in &self.stages {
            if !jobs.contains(job) {
                return Err(format!("stage {id} is of job {job}, which is not listed"));
            }
            if let Some(parent) = parents.iter().find(|parent| !earlier.contains(parent)) {
                return Err(format!("stage {id} has the parent {parent}, which is not submitted before it"));
            }
            if let Some(attempt) = attempts.iter().find(|attempt| attempt.executor as usize >= self.executors.len()) {
                return Err(format!("stage {id} uses executor {}, which is not listed", attempt.executor));
            }
            earlier.insert(id);
        }
        match self.executors.iter().any(|executor| executor.cores == 0) {
            true => Err("an executor has no cores".into()),
            false if self.executors.is_empty() => Err("the application has no executor".into()),
            false => Ok(()),
        }
    }
}

/// The most that is held at once, of amounts that are each held from a start until an end.
pub(crate) fn peak(spans: impl Iterator<Item = (SimTime, SimTime, u64)>) -> u64 {
    let changes = spans.flat_map(|(start, end, amount)| [(start, i128::from(amount)), (end, -i128::from(amount))]);
    let mut changes: Vec<_> = changes.collect();
    changes.sort_unstable();
    let held = changes.into_iter().scan(0, |held, (_, change)| {
        *held += change;
        Some(*held)
    });
    u64::try_from(held.max().unwrap_or(0)).unwrap_or(u64::MAX)
}

pub(super) fn too_many_attempts() -> String {
    format!("the application has over {MAX_ATTEMPTS} attempts of tasks, which is the limit")
}

/// Takes each stage's id with its parents' ids.
pub(super) fn check_for_cycles<'a>(stages: impl Iterator<Item = (u32, &'a [u32])>) -> Result<(), String> {
    // The search is depth first. A stage leaves `unvisited` when it is entered, and `path` when it is left.
    let mut unvisited: BTreeMap<_, _> = stages.collect();
    while let Some((root, parents)) = unvisited.pop_first() {
        let (mut stack, mut path) = (vec![(root, parents.iter())], HashSet::from([root]));
        while let Some((stage, parents)) = stack.last_mut() {
            let Some(&parent) = parents.next() else {
                path.remove(stage);
                stack.pop();
                continue;
            };
            if path.contains(&parent) {
                return Err(format!("the stages form a cycle, in which stage {stage} waits for stage {parent}"));
            }
            if let Some(parents) = unvisited.remove(&parent) {
                path.insert(parent);
                stack.push((parent, parents.iter()));
            }
        }
    }
    Ok(())
}
