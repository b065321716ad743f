//! The work of a Spark application. It holds no wait for executors, cores, disks or links.
//!
//! Jobs and stages refer to each other by place, and only to earlier ones, so there is never a cycle.

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::units::{Bytes, SimTime};

/// A driver's program. Its properties, such as the size of an executor, are in its job's configuration.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Application {
    pub jobs: Vec<SparkJob>,
    pub stages: Vec<Stage>,
    /// From the driver's start until it asks for executors.
    pub startup: SimTime,
    /// From the launch of an executor's container until it registers, if that was measured.
    pub executor_startup: Option<SimTime>,
    /// What a task takes longer if it starts on an executor where no task has ended yet, if that was measured.
    pub warm_up: Option<SimTime>,
    /// From the end of the last job until the application ends.
    pub shutdown: SimTime,
    /// Whether each task's work is all the time that it really took. Its bytes are then counted, and do not move.
    pub is_recorded: bool,
    /// If there are any, the application runs on these, whatever its properties ask for. They are in order of `ready`.
    pub executors: Vec<RecordedExecutor>,
}

/// An executor of a real run. Moments count from the driver's start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RecordedExecutor {
    /// How many tasks it runs at once.
    pub slots: u32,
    /// When it registered.
    pub ready: SimTime,
    /// When it was removed, if that was before the application's end.
    pub removed: Option<SimTime>,
}

/// An action. It ends when all its stages have.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct SparkJob {
    /// The jobs that the driver waits for. With none, it waits until scheduling begins.
    pub after: Vec<u32>,
    /// What the driver then does by itself before it submits this job.
    pub driver_time: SimTime,
    /// Its pool under `spark.scheduler.mode = FAIR`, if not the default one.
    pub pool: Option<String>,
}

/// A stage that runs. One that a job skips is there once, under the job that ran it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Stage {
    /// Its number in the results.
    pub id: u32,
    /// Its first attempt's number in the results. Under recorded timing, each real attempt is a stage of its own.
    pub attempt: u32,
    pub job: u32,
    /// The stages that it waits for and whose shuffle output it reads. They are of its own job or of earlier ones.
    pub parents: Vec<u32>,
    /// From its submission until its tasks can be launched.
    pub driver_time: SimTime,
    /// What a task takes longer if it starts on an executor where no task of this stage has ended yet.
    pub warm_up: SimTime,
    /// What each task takes of its node's cores besides its own one, without being any faster for them.
    pub extra_cores: f64,
    /// Where its tasks' input and output lie.
    pub storage: Storage,
    pub tasks: Tasks,
    /// Whether the workload states each task's time, so that more tasks would be no shorter.
    pub is_fixed: bool,
    /// On recorded executors: the place of the one that ran each task. Otherwise it is empty.
    pub placement: Vec<u32>,
    /// The attempts that really failed, by task and then by start.
    pub failures: Vec<FailedAttempt>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Storage {
    #[default]
    Hdfs,
    /// Outside the cluster, so that tasks prefer no node.
    ObjectStore,
    /// The input is cached, and reading it is part of the work. Output goes to HDFS.
    Cache,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Tasks {
    /// Tasks that share a total equally, but for a log-normal factor on each one's work.
    Alike {
        count: u32,
        total: Task,
        /// That factor's coefficient of variation.
        variation: f64,
    },
    /// Each task, in the order of their launches.
    Listed(Vec<Task>),
}

/// What a task does, or the sum for several. Shuffle and spill are in bytes as they lie on disk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Task {
    /// How long it holds its core on a warm executor if no byte keeps it waiting, with the messages to and from it.
    pub work: SimTime,
    /// How long the driver, which takes one result at a time, spends on this one once the core is free.
    pub collect: SimTime,
    pub input: Bytes,
    pub shuffle_read: Bytes,
    pub shuffle_write: Bytes,
    pub output: Bytes,
    /// The execution memory that it needs in order not to spill.
    pub memory: Bytes,
    /// What it writes and reads again if it has less: all its records, serialised and compressed.
    pub spill: Bytes,
}

/// It holds a core for `work`, moves no bytes and fails. It does not count towards `spark.task.maxFailures`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FailedAttempt {
    pub task: u32,
    pub work: SimTime,
    /// The place of the recorded executor that ran it, which counts only if its stage has a placement.
    pub executor: u32,
}

impl Application {
    /// The sum over all its tasks.
    pub fn total(&self) -> Task {
        self.stages.iter().map(|stage| stage.tasks.total()).sum()
    }

    pub fn task_count(&self) -> u64 {
        self.stages.iter().map(|stage| u64::from(stage.tasks.count())).sum()
    }
}

impl Default for Tasks {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl Tasks {
    pub fn count(&self) -> u32 {
        match self {
            Self::Alike { count, .. } => *count,
            Self::Listed(tasks) => tasks.len() as u32,
        }
    }

    pub fn total(&self) -> Task {
        match self {
            Self::Alike { total, .. } => *total,
            Self::Listed(tasks) => tasks.iter().copied().sum(),
        }
    }

    /// One task, before any variation. The tasks add up to the total exactly.
    #[inline]
    pub fn get(&self, index: u32) -> Task {
        match self {
            Self::Alike { count, total, .. } => total.map(|sum| Bytes(sum).piece(index.into(), (*count).into()).0),
            Self::Listed(tasks) => tasks[index as usize],
        }
    }
}

impl Task {
    /// Applies one rule to each of its times and sizes.
    #[inline]
    pub fn map(self, rule: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |amount, _| rule(amount))
    }

    #[inline]
    fn zip(self, other: Self, rule: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            work: SimTime(rule(self.work.0, other.work.0)),
            collect: SimTime(rule(self.collect.0, other.collect.0)),
            input: Bytes(rule(self.input.0, other.input.0)),
            shuffle_read: Bytes(rule(self.shuffle_read.0, other.shuffle_read.0)),
            shuffle_write: Bytes(rule(self.shuffle_write.0, other.shuffle_write.0)),
            output: Bytes(rule(self.output.0, other.output.0)),
            memory: Bytes(rule(self.memory.0, other.memory.0)),
            spill: Bytes(rule(self.spill.0, other.spill.0)),
        }
    }
}

impl Add for Task {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl Sum for Task {
    fn sum<I: Iterator<Item = Self>>(tasks: I) -> Self {
        tasks.fold(Self::default(), Add::add)
    }
}
