//! What a job's time is put down to.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::units::SimTime;

/// One reason for the time that a job takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It waited for a limit of its queue or its user, though the cluster had room.
    QueueLimit,
    /// It waited for memory on a full cluster.
    Memory,
    /// It waited for vcores on a full cluster.
    Vcores,
    /// It waited for MRv1's slots on a full cluster.
    Slots,
    /// Its tasks waited for the executors, or the number of running tasks, to which it limits itself.
    JobLimit,
    /// Launching its ApplicationMaster, executors and tasks; heartbeats and waits for locality; setup and commit.
    StartUp,
    /// Spark's driver worked alone, between stages.
    Driver,
    /// A phase had so few tasks that most of what could have worked on it was idle.
    TooFewTasks,
    /// The last task of a phase had more to do than the others, or a slower node.
    Skew,
    /// Tasks computed, or waited their turn on a core.
    Cores,
    /// Tasks waited for disks.
    Disks,
    /// Tasks waited for the network.
    Links,
    /// Tasks took a time that the workload states, whatever the hardware.
    FixedTime,
    /// Work was lost to a failure or to preemption, and done again.
    Failures,
}

impl Cause {
    /// Every cause, in the order of the columns of `causes.csv`.
    pub const ALL: [Self; 14] = [
        Self::QueueLimit,
        Self::Memory,
        Self::Vcores,
        Self::Slots,
        Self::JobLimit,
        Self::StartUp,
        Self::Driver,
        Self::TooFewTasks,
        Self::Skew,
        Self::Cores,
        Self::Disks,
        Self::Links,
        Self::FixedTime,
        Self::Failures,
    ];

    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        self.spellings().0
    }

    fn spellings(self) -> (&'static str, &'static str) {
        match self {
            Self::QueueLimit => ("queue_limit", "waiting for a queue's limit"),
            Self::Memory => ("memory", "waiting for memory"),
            Self::Vcores => ("vcores", "waiting for vcores"),
            Self::Slots => ("slots", "waiting for slots"),
            Self::JobLimit => ("job_limit", "waiting for the job's own limit"),
            Self::StartUp => ("start_up", "start-up"),
            Self::Driver => ("driver", "the driver"),
            Self::TooFewTasks => ("too_few_tasks", "too few tasks"),
            Self::Skew => ("skew", "skew and stragglers"),
            Self::Cores => ("cores", "cores"),
            Self::Disks => ("disks", "disks"),
            Self::Links => ("links", "links"),
            Self::FixedTime => ("fixed_time", "tasks of a fixed time"),
            Self::Failures => ("failures", "failures and preemption"),
        }
    }
}

/// Its name in a sentence.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spellings().1)
    }
}

/// A job's time along its critical path, by cause. Index it with a [`Cause`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Causes {
    times: [SimTime; Cause::ALL.len()],
    pub(crate) narrowest: Option<NarrowPhase>,
}

/// The phase of a job that `lost` the most time for having too few tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NarrowPhase {
    /// Whether its tasks are reduces, or count as such.
    pub is_of_reduces: bool,
    pub stage: Option<u32>,
    /// Its tasks, and how many could have run at once.
    pub tasks: u32,
    pub room: u32,
    pub length: SimTime,
    pub lost: SimTime,
}

impl Causes {
    /// The sum, which for a job that has ended is exactly the time from its submission to its end.
    pub fn total(&self) -> SimTime {
        self.times.iter().copied().sum()
    }
}

impl Index<Cause> for Causes {
    type Output = SimTime;

    #[inline]
    fn index(&self, cause: Cause) -> &SimTime {
        &self.times[cause as usize]
    }
}

impl IndexMut<Cause> for Causes {
    #[inline]
    fn index_mut(&mut self, cause: Cause) -> &mut SimTime {
        &mut self.times[cause as usize]
    }
}

/// What the scheduler knows of why a container was not granted sooner. [`Cause::StartUp`] stands for its own pace: a
/// wait for heartbeats or for locality.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Delayed {
    pub by: Cause,
    /// Whether the application passed over nodes that were far from its input.
    pub for_locality: bool,
}

impl Default for Delayed {
    fn default() -> Self {
        Self { by: Cause::StartUp, for_locality: false }
    }
}

/// It decides nothing, so it is no part of the digest.
impl Hash for Delayed {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
