//! Gathers an application's jobs and stages, and works out what a log only implies of the stages that ran.
//!
//! | What | Rule |
//! |---|---|
//! | Its job | The first that lists it and has not ended |
//! | Its parents | A skipped parent stands for the stage that computed the same RDD. |
//! | Its storage | The cache if an earlier stage computed one of its persisted RDDs; HDFS if a task that read input ran on a node that it preferred; otherwise an object store |
//! | Its partitioning | By the classes of its RDDs, if it has as many tasks as the property gives |

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::events::{JobEnd, JobStart, StageInfo};
use super::properties::Properties;
use super::record::{Attempt, Job, Partitioning, SparkRun, Stage, check_for_cycles};
use crate::units::{Bytes, SimTime};
use crate::workload::spark::Storage;

const DEFAULT_SHUFFLE_PARTITIONS: u32 = 200;

#[derive(Default)]
pub(super) struct Graph {
    jobs: IndexMap<u32, StartedJob>,
    /// Of every stage that was named, skipped ones too.
    plans: HashMap<u32, Plan>,
    /// By id and attempt.
    stages: IndexMap<(u32, u32), StartedStage>,
    lacks_events: bool,
}

struct StartedJob {
    job: Job,
    /// Early releases give a job no times, so its stages' stand for them.
    has_end_time: bool,
    shuffle_partitions: Option<u32>,
}

#[derive(Default)]
struct Plan {
    /// The first job that lists it and has not ended, or else the last that did.
    job: Option<u32>,
    /// Early releases do not name them.
    parents: Option<Vec<u32>>,
    /// The RDD that it computes, which is the newest of its own.
    rdd: Option<u32>,
    persisted: Vec<u32>,
    partitioning: Partitioning,
}

struct StartedStage {
    stage: Stage,
    job: Option<u32>,
    is_announced: bool,
    has_local_input: bool,
}

impl Graph {
    pub fn start_job(&mut self, JobStart { id, time, stages, stage_ids, properties }: JobStart) {
        let properties = properties.unwrap_or_default();
        let job = Job { id, pool: properties.pool, submit: time.map_or(SimTime::MAX, |it| it.0), ..Job::default() };
        let shuffle_partitions = properties.shuffle_partitions.and_then(|count| count.trim().parse().ok());
        self.jobs.insert(id, StartedJob { job, has_end_time: false, shuffle_partitions });
        stages.iter().for_each(|info| self.plan(info));
        for stage in stage_ids.into_iter().chain(stages.iter().map(|info| info.id)) {
            let owner = &mut self.plans.entry(stage).or_default().job;
            if owner.is_none_or(|owner| self.jobs[&owner].job.finish.is_some()) {
                *owner = Some(id);
            }
        }
    }

    pub fn end_job(&mut self, JobEnd { id, time, result }: &JobEnd) {
        let Some(StartedJob { job, has_end_time, .. }) = self.jobs.get_mut(id) else {
            self.lacks_events = true;
            return;
        };
        (job.finish, *has_end_time) = (Some(time.unwrap_or_default().0), time.is_some());
        job.failed = result.as_ref().is_some_and(|result| result.name != "JobSucceeded");
    }

    fn plan(&mut self, info: &StageInfo) {
        let plan = self.plans.entry(info.id).or_default();
        let has = |class: &str| info.rdds.iter().any(|rdd| rdd.name.as_deref() == Some(class));
        plan.parents = info.parents.clone().or(plan.parents.take());
        plan.rdd = info.rdds.iter().map(|rdd| rdd.id).max();
        plan.persisted = info.rdds.iter().filter(|it| it.level.in_memory || it.level.on_disk).map(|it| it.id).collect();
        plan.partitioning = match () {
            () if has("FileScanRDD") => Partitioning::Files,
            () if has("ShuffledRowRDD") => Partitioning::ShufflePartitions,
            () if has("ParallelCollectionRDD") || has("ShuffledRDD") || has("CoGroupedRDD") => {
                Partitioning::Parallelism
            }
            () => Partitioning::Fixed,
        };
    }

    fn started(&mut self, id: u32, attempt: u32) -> &mut StartedStage {
        self.stages.entry((id, attempt)).or_insert_with(|| StartedStage {
            stage: Stage { id, attempt, submit: SimTime::MAX, ..Stage::default() },
            job: self.plans.entry(id).or_default().job,
            is_announced: false,
            has_local_input: false,
        })
    }

    pub fn note_stage(&mut self, info: &StageInfo) {
        self.plan(info);
        let StartedStage { stage, is_announced, .. } = self.started(info.id, info.attempt);
        *is_announced = true;
        stage.tasks = info.tasks;
        stage.failed |= info.failure.is_some();
        stage.finish = info.finish.map(|time| time.0).or(stage.finish);
        stage.submit = info.submit.or(info.finish).map_or(stage.submit, |time| time.0.min(stage.submit));
    }

    pub fn add_attempt(&mut self, stage: u32, stage_attempt: u32, attempt: Attempt, is_node_local: bool) {
        let started = self.started(stage, stage_attempt);
        started.has_local_input |= is_node_local && attempt.input > Bytes::ZERO;
        started.stage.submit = started.stage.submit.min(attempt.start);
        started.stage.attempts.push(attempt);
    }

    /// Gives `run` its jobs and stages, and tells whether events of theirs are missing.
    pub fn finish(mut self, properties: &Properties, run: &mut SparkRun) -> Result<bool, String> {
        check_for_cycles(self.plans.iter().map(|(&id, plan)| (id, plan.parents.as_deref().unwrap_or_default())))?;
        let mut stages: Vec<_> = std::mem::take(&mut self.stages).into_values().collect();
        stages.retain(|started| started.stage.submit < SimTime::MAX);
        stages.sort_by_key(|started| started.stage.submit);
        let has_hdfs = stages.iter().any(|started| started.has_local_input);
        // The tasks of each stage that has run, and for each RDD the last stage to write it as a shuffle.
        let (mut tasks, mut writers, mut cached) = (HashMap::new(), HashMap::new(), HashSet::new());
        for StartedStage { mut stage, job, is_announced, has_local_input } in stages {
            self.lacks_events |= !is_announced || job.is_none();
            stage.job = job.unwrap_or_else(|| self.stand_in_job());
            let (plan, started) = (&self.plans[&stage.id], &mut self.jobs[&stage.job]);
            started.job.submit = started.job.submit.min(stage.submit);
            if !started.has_end_time {
                started.job.finish = started.job.finish.map(|end| end.max(stage.finish.unwrap_or(stage.submit)));
            }

            let has = |bytes: fn(&Attempt) -> Bytes| stage.attempts.iter().any(|it| bytes(it) > Bytes::ZERO);
            let (reads, fetches, writes) = (has(|it| it.input), has(|it| it.shuffle_read), has(|it| it.shuffle_write));
            let that_ran = |parent: &u32| match tasks.contains_key(parent) {
                true => Some(*parent),
                false => writers.get(&self.plans.get(parent)?.rdd?).copied().filter(|&writer| writer != stage.id),
            };
            stage.parents = match &plan.parents {
                Some(parents) => parents.iter().filter_map(that_ran).collect(),
                None => Vec::from_iter(last_of_its_job(&run.stages, &stage).map(|earlier| earlier.id)),
            };
            stage.parents.sort_unstable();
            stage.parents.dedup();

            stage.storage = match () {
                () if reads && plan.persisted.iter().any(|rdd| cached.contains(rdd)) => Storage::Cache,
                () if has_local_input || has_hdfs && !reads => Storage::Hdfs,
                () => Storage::ObjectStore,
            };
            let usual = match plan.partitioning {
                Partitioning::ShufflePartitions => {
                    started.shuffle_partitions.or(properties.shuffle_partitions).or(Some(DEFAULT_SHUFFLE_PARTITIONS))
                }
                Partitioning::Parallelism if fetches => {
                    properties.parallelism.or(stage.parents.iter().map(|parent| tasks[parent]).max())
                }
                Partitioning::Parallelism => properties.parallelism.or(Some(stage.tasks).filter(|&tasks| tasks > 1)),
                Partitioning::Files => Some(stage.tasks).filter(|&tasks| tasks > 1 && stage.storage != Storage::Cache),
                Partitioning::Fixed => None,
            };
            if usual == Some(stage.tasks) {
                stage.partitioning = plan.partitioning;
            }

            tasks.entry(stage.id).or_insert(stage.tasks);
            writers.extend(plan.rdd.filter(|_| writes).map(|rdd| (rdd, stage.id)));
            cached.extend(plan.persisted.iter().copied());
            run.stages.push(stage);
        }
        run.jobs = self.jobs.into_values().map(|started| started.job).filter(|job| job.submit < SimTime::MAX).collect();
        Ok(self.lacks_events)
    }

    /// A job for a stage whose own is not in the log.
    fn stand_in_job(&mut self) -> u32 {
        let mut id = self.jobs.last().map_or(0, |(id, _)| *id);
        while self.jobs.contains_key(&id) {
            id = id.wrapping_add(1);
        }
        let job = Job { id, submit: SimTime::MAX, finish: Some(SimTime::ZERO), ..Job::default() };
        self.jobs.insert(id, StartedJob { job, has_end_time: false, shuffle_partitions: None });
        id
    }
}

/// Of the stages just before it that are of its job, the last to finish before its submission.
fn last_of_its_job<'a>(earlier: &'a [Stage], stage: &Stage) -> Option<&'a Stage> {
    let own = earlier.iter().rev().take_while(|earlier| earlier.job == stage.job).take(64);
    own.filter(|it| it.id != stage.id && it.finish.is_some_and(|end| end <= stage.submit)).max_by_key(|it| it.finish)
}
