//! One `[[workload.spark.stage]]` entry, and the tasks that follow from its sizes.

use super::Result;
use crate::hadoop::SparkConf;
use crate::scenario::form::{ANY_SIZE, ANY_TIME, Choice, NAMES, Naming, Number, Size, Speed, Text, Time, Whole};
use crate::scenario::key::keys;
use crate::scenario::section::Section;
use crate::units::{Bytes, Rate, SimTime};
use crate::workload::MAX_TASKS_PER_JOB;
use crate::workload::spark::{Stage, Storage, Task, Tasks};

keys! {
    KEYS {
        /// Unique among the application's stages.
        pub(super) NAME: Text = "name", Text, unset "its number, from 1", needs [Jobs];
        /// The job that it is part of. Jobs run in the order in which they are first named.
        pub(super) JOB: Text = "job", Text, unset "that of the stage before", needs [Jobs];
        /// The stages whose shuffle it fetches, and so waits for.
        pub(super) PARENTS: Naming = "parents", NAMES, unset "the stage before, unless it has `input`", needs [Jobs];
        /// What it reads.
        pub(super) INPUT: Size = "input", ANY_SIZE, default Bytes::ZERO, needs [Jobs];
        /// What it writes for later stages to fetch, as compressed on disk.
        SHUFFLE: Size = "shuffle", ANY_SIZE, default Bytes::ZERO, needs [Jobs];
        /// What it writes as its result, before replication.
        OUTPUT: Size = "output", ANY_SIZE, default Bytes::ZERO, needs [Jobs];
        /// Where its input and output lie. With `cache`, the input is in memory and the output goes to HDFS.
        STORAGE: Choice<'static, Storage> = "storage",
            Choice(&[("hdfs", Storage::Hdfs), ("object-store", Storage::ObjectStore), ("cache", Storage::Cache)]),
            default Storage::Hdfs, needs [Jobs];
        /// Its tasks, which share its data equally.
        TASKS: Whole = "tasks", Whole(1, MAX_TASKS_PER_JOB as u32),
            unset "`spark.sql.shuffle.partitions` if it fetches; else one a split", needs [Jobs];
        /// Every task computes for this long on average, whatever its data.
        TASK_TIME: Time = "task_time", ANY_TIME, needs [Jobs];
        /// How fast a task gets through the larger of what it reads and writes, on a core of `cluster.core_speed`.
        SPEED: Speed = "speed", Speed, unset "`cluster.core_speed`", needs [Jobs];
        /// What each task takes besides, with its messages to and from the driver.
        TASK_STARTUP: Time = "task_startup", ANY_TIME, default SimTime::millis(20), needs [Jobs];
        /// The coefficient of variation of a log-normal factor on each task's computing.
        VARIATION: Number = "variation", Number(0.0, 10.0), unset "the application's", needs [Jobs];
        /// The memory that its shuffle data takes for each byte on disk. A task spills what does not fit.
        EXPANSION: Number = "expansion", Number(0.0, 1000.0), default 3.0, needs [Jobs];
    }
}

pub(super) struct StageEntry {
    /// Its place in the file, which is its number in the results.
    pub id: u32,
    pub job: u32,
    pub parents: Vec<u32>,
    pub input: Bytes,
    shuffle: Bytes,
    output: Bytes,
    storage: Storage,
    tasks: Option<u32>,
    task_time: Option<SimTime>,
    speed: Rate,
    task_startup: SimTime,
    variation: f64,
    expansion: f64,
}

impl StageEntry {
    /// Reads all but its place in the graph.
    pub(super) fn read(entry: &Section, id: u32, variation: f64, core_speed: Rate) -> Result<Self> {
        let task_time = entry.read_optional(&TASK_TIME)?;
        if task_time.is_some() {
            entry.disable(&["speed", "task_startup"], "task_time fixes the tasks' length");
        }
        let (input, shuffle, output) = (entry.read(&INPUT)?, entry.read(&SHUFFLE)?, entry.read(&OUTPUT)?);
        if input + output == Bytes::ZERO {
            entry.disable(&["storage"], "the stage has no input or output");
        }
        Ok(Self {
            id,
            job: 0,
            parents: Vec::new(),
            input,
            shuffle,
            output,
            storage: entry.read(&STORAGE)?,
            tasks: entry.read_optional(&TASKS)?,
            task_time,
            speed: entry.read_optional(&SPEED)?.unwrap_or(core_speed),
            task_startup: entry.read(&TASK_STARTUP)?,
            variation: entry.read_optional(&VARIATION)?.unwrap_or(variation),
            expansion: entry.read(&EXPANSION)?,
        })
    }
}

/// The stages with their data multiplied by `scale`, and cut into tasks as `conf` says.
pub(super) fn scaled(entries: &[StageEntry], conf: &SparkConf, scale: f64) -> Vec<Stage> {
    let stage = |entry: &StageEntry| {
        let [input, shuffle_write, output] = [entry.input, entry.shuffle, entry.output].map(|it| it.scale(scale));
        let shuffle_read = entry.parents.iter().map(|&parent| entries[parent as usize].shuffle.scale(scale)).sum();
        let count = entry.tasks.unwrap_or(match (shuffle_read, input) {
            (Bytes::ZERO, Bytes::ZERO) => conf.parallelism,
            (Bytes::ZERO, _) => input.0.div_ceil(conf.split_size(input).0).try_into().unwrap_or(u32::MAX),
            _ => conf.shuffle_partitions,
        });
        let work = match entry.task_time {
            Some(time) => time * count.into(),
            None => {
                entry.speed.time_for((input + shuffle_read).max(shuffle_write + output))
                    + entry.task_startup * count.into()
            }
        };
        let spill = shuffle_read.max(shuffle_write);
        let memory = spill.scale(entry.expansion);
        let total = Task { work, input, shuffle_read, shuffle_write, output, memory, spill, ..Task::default() };
        Stage {
            id: entry.id,
            job: entry.job,
            parents: entry.parents.clone(),
            storage: entry.storage,
            tasks: Tasks::Alike { count, total, variation: entry.variation },
            is_fixed: entry.task_time.is_some(),
            ..Stage::default()
        }
    };
    entries.iter().map(stage).collect()
}
