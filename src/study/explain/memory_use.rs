//! The memory that real tasks asked for, against what their histories say that they used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::display::words::count;
use crate::hadoop::{ResourceModel, Submission};
use crate::scenario::Loaded;
use crate::units::Bytes;
use crate::workload::history::{self, RecordedJob, TaskKind};

const OF_SPARK: &str = "spark";

/// The tasks of one kind in one job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemoryUse {
    /// The job's name in the results.
    pub job: String,
    /// `map`, `reduce` or `spark`.
    pub kind: String,
    /// How many recorded their use.
    pub tasks: u64,
    /// The container of each or, under MRv1, its heap. For Spark it is a task's share of execution memory.
    pub asked_bytes: u64,
    /// Their physical memory, or for Spark their peak of execution memory: the mean over the tasks.
    pub mean_used_bytes: u64,
    /// The most that any used.
    pub peak_used_bytes: u64,
}

impl MemoryUse {
    /// For the scenario's recorded jobs, those that leave the most unused first.
    pub(super) fn of(loaded: &Loaded) -> Result<Vec<Self>> {
        let recorded = loaded.scenario.jobs.iter().filter(|it| it.job.recorded.is_some());
        let jobs = BTreeMap::from_iter(recorded.map(|it| (it.job.name.clone(), it)));
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let has_containers = loaded.scenario.cluster.resources == ResourceModel::Containers;
        let mut uses = Vec::new();
        for record in history::collect(&loaded.inputs, history::Options::default())?.jobs {
            if let Some(submission) = jobs.get(&record.id) {
                uses.extend(Self::of_job(&record, submission, has_containers));
            }
        }
        let unused = |it: &Self| u128::from(it.asked_bytes.saturating_sub(it.mean_used_bytes)) * u128::from(it.tasks);
        uses.sort_by_key(|it| std::cmp::Reverse(unused(it)));
        Ok(uses)
    }

    /// Such as `85 maps`.
    pub(super) fn tasks_in_words(&self) -> String {
        count(self.tasks, if self.kind == OF_SPARK { "Spark task" } else { &self.kind })
    }

    fn of_job(record: &RecordedJob, submission: &Submission, has_containers: bool) -> Vec<Self> {
        if let Some((run, (_, conf))) = record.spark.as_ref().zip(submission.spark()) {
            let used = run.stages.iter().flat_map(|stage| stage.successes()).map(|attempt| attempt.memory);
            return Vec::from_iter(Self::new(record, OF_SPARK, conf.task_memory, used));
        }
        let kinds = [(TaskKind::Map, "map", submission.conf.map), (TaskKind::Reduce, "reduce", submission.conf.reduce)];
        let of_kind = kinds.into_iter().filter_map(|(kind, name, conf)| {
            let usual = if has_containers { Bytes::mib(conf.container.units) } else { conf.heap };
            let asked = record.tasks_of(kind).filter_map(|task| task.memory).max().unwrap_or(usual);
            Self::new(record, name, asked, record.tasks_of(kind).filter_map(|task| task.successful()?.counters.memory))
        });
        of_kind.collect()
    }

    fn new(record: &RecordedJob, kind: &str, asked: Bytes, used: impl Iterator<Item = Bytes>) -> Option<Self> {
        let used = Vec::from_iter(used.filter(|&used| used > Bytes::ZERO));
        let (peak, tasks) = (used.iter().max()?.0, used.len() as u64);
        Some(Self {
            job: record.id.clone(),
            kind: kind.into(),
            tasks,
            asked_bytes: asked.0,
            mean_used_bytes: used.iter().copied().sum::<Bytes>().0 / tasks,
            peak_used_bytes: peak,
        })
    }
}
