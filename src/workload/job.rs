//! What a workload is made of.

mod priority;
mod profile;
mod real;
mod recorded;
mod script;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::priority::*;
pub use self::profile::*;
pub(crate) use self::real::*;
pub(crate) use self::recorded::*;
pub(crate) use self::script::*;
use super::spark::Application;
use crate::units::{Bytes, HostId, SimTime};

/// A MapReduce job or a Spark application, as a trace or a scenario describes it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// Its name in the results.
    pub name: String,
    /// When it is submitted, unless it waits for other jobs.
    pub submit: SimTime,
    /// The queue that it asks for, if any.
    pub queue: Option<String>,
    /// Who submits it.
    pub user: String,
    /// Its priority.
    pub priority: Priority,
    /// The number that it asked for, of which `priority` is the nearest. See [`asked_priority`](Self::asked_priority).
    pub(crate) priority_number: Option<PriorityNumber>,
    /// What its maps read.
    pub input: Bytes,
    /// What its maps emit, before any combiner or compression. Zero when there are no reduces.
    pub shuffle: Bytes,
    /// What it writes to HDFS, before compression and replication.
    pub output: Bytes,
    /// How the input is cut into maps.
    pub splitting: Splitting,
    /// The number of reduces. With none, the maps write the output.
    pub reduces: u32,
    /// If given, every map takes this long and computes nothing else.
    pub map_time: Option<SimTime>,
    /// If given, every reduce takes this long once it has its input.
    pub reduce_time: Option<SimTime>,
    /// What its data and its code are like.
    pub profile: Profile,
    /// If given, it is killed at this moment unless it has ended.
    pub kill_at: Option<SimTime>,
    /// If given, it should succeed within this time of its submission.
    pub deadline: Option<SimTime>,
    /// Its splits and tasks as a real run had them, if it comes from one.
    pub(crate) recorded: Option<Arc<Recorded>>,
    /// Its jobs and stages, if it is a Spark application. Its sizes are then their totals, and it has no maps or reduces.
    pub(crate) spark: Option<Arc<Application>>,
}

impl Job {
    /// A job of one map that does nothing, for a reader to fill in.
    pub fn new(name: impl Into<String>, submit: SimTime) -> Self {
        Self {
            name: name.into(),
            submit,
            queue: None,
            user: "hadoop".into(),
            priority: Priority::Normal,
            priority_number: None,
            input: Bytes::ZERO,
            shuffle: Bytes::ZERO,
            output: Bytes::ZERO,
            splitting: Splitting::Files { files: 1 },
            reduces: 0,
            map_time: None,
            reduce_time: None,
            profile: Profile::default(),
            kill_at: None,
            deadline: None,
            recorded: None,
            spark: None,
        }
    }

    /// The priority that it asks for, if it does. One that has been put in `priority` since it asked wins.
    pub(crate) fn asked_priority(&self) -> Option<PriorityNumber> {
        let named = (self.priority != Priority::Normal).then(|| self.priority.into());
        self.priority_number.filter(|number| number.nearest() == self.priority).or(named)
    }

    pub(crate) fn ask_for_priority(&mut self, number: Option<PriorityNumber>) {
        (self.priority, self.priority_number) = (number.map_or(Priority::Normal, PriorityNumber::nearest), number);
    }
}

/// How a job's input becomes maps. There is always at least one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Splitting {
    /// Hadoop's `FileInputFormat`, over files of equal size.
    Files {
        /// How many files hold the input.
        files: u32,
    },
    /// Hive's combined splits: blocks of one node, then of one rack, up to the largest split size.
    Combined {
        /// How many files hold the input.
        files: u32,
    },
    /// One map for each split or part of one, as for a trace that gives only bytes.
    Blocks {
        /// If that gives fewer maps, the input is shared equally among this many.
        min_maps: u32,
    },
    /// The input is shared equally among exactly this many maps.
    Maps(u32),
}

/// A bare transfer between two hosts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flow {
    /// Its row in the flow list, from 0. Coflows' flows and generated ones are numbered after those.
    pub index: u32,
    /// The sender.
    pub src: HostId,
    /// The receiver, which may be the sender.
    pub dst: HostId,
    /// Its size.
    pub bytes: Bytes,
    /// When it starts.
    pub start: SimTime,
}

impl Flow {
    /// The row `index` of a flow list.
    pub fn new(index: u32, src: HostId, dst: HostId, bytes: Bytes, start: SimTime) -> Self {
        Self { index, src, dst, bytes, start }
    }
}
