//! The stages of jobs that are drawn from traffic models. Each is a job of its own that waits for the one before, as
//! the iterations of a real Kmeans are.

use std::collections::HashMap;
use std::sync::Arc;

use crate::hadoop::{JobConf, Jobs, Submission};
use crate::traffic::capture::Kind;
use crate::traffic::model::Stage;
use crate::units::JobId;
use crate::workload::{Job, Splitting};

/// The stages of one model.
pub(in crate::scenario) struct JobType(Vec<(Arc<Stage>, Arc<JobConf>)>);

impl JobType {
    pub fn new(stages: Vec<Stage>, conf: &JobConf, slowstart: Option<f64>, paced: bool) -> Self {
        let stages = stages.into_iter().map(|stage| {
            let conf = JobConf { slowstart: slowstart.unwrap_or(stage.slowstart), ..conf.clone() };
            (Arc::new(if paced { stage } else { stage.unpaced() }), Arc::new(conf))
        });
        Self(stages.collect())
    }

    /// How many jobs one of this type becomes.
    pub fn stages(&self) -> usize {
        self.0.len()
    }

    /// The job as all its stages together, for the scenario's checks.
    pub fn whole(&self, job: Job) -> Job {
        self.0.iter().fold(job, |job, (stage, _)| with_means_of(stage, job))
    }
}

/// Adds a stage's mean tasks and bytes. They serve for limits and estimates; a run draws each job's own.
fn with_means_of(stage: &Stage, job: Job) -> Job {
    let containers = |kind| stage.mean_containers(kind).ceil() as u32;
    let reduces = containers(Kind::Shuffle);
    let maps = containers(Kind::HdfsRead).max(if reduces == 0 { containers(Kind::HdfsWrite) } else { 0 });
    Job {
        splitting: Splitting::Maps(maps.max(1)),
        reduces: job.reduces.max(reduces),
        input: job.input + stage.mean_bytes(Kind::HdfsRead),
        shuffle: job.shuffle + stage.mean_bytes(Kind::Shuffle),
        output: job.output + stage.mean_bytes(Kind::HdfsWrite),
        ..job
    }
}

/// The types of an entry's jobs.
pub(in crate::scenario) struct Replays {
    types: Vec<JobType>,
    by_name: HashMap<String, usize>,
}

impl Replays {
    pub(super) fn new<'a>(types: Vec<JobType>, jobs: impl Iterator<Item = (&'a Job, usize)>) -> Self {
        Self { types, by_name: jobs.map(|(job, kind)| (job.name.clone(), kind)).collect() }
    }

    /// A copy that `workload.load` made, named `NAME.ROUND`, has the type of its original.
    pub fn type_of(&self, name: &str) -> &JobType {
        let original = || name.rsplit_once('.').map_or(name, |(original, _)| original);
        &self.types[self.by_name.get(name).copied().unwrap_or_else(|| self.by_name[original()])]
    }
}

/// Replaces each job that has one of the `types` by its stages, named `NAME/1`, `NAME/2` and so on if there are several.
pub(in crate::scenario) fn expand<'a>(
    jobs: impl Iterator<Item = Submission>,
    types: impl Iterator<Item = Option<&'a JobType>> + Clone,
) -> Jobs {
    let last_stages = types.clone().scan(0, |end, kind| {
        *end += kind.map_or(1, JobType::stages) as u32;
        Some(JobId(*end - 1))
    });
    let last_stages: Vec<JobId> = last_stages.collect();
    let mut expanded = Jobs::default();
    for (mut whole, kind) in jobs.zip(types) {
        whole.after.iter_mut().for_each(|awaited| *awaited = last_stages[awaited.index()]);
        let Some(JobType(stages)) = kind else {
            expanded.push(whole);
            continue;
        };
        let Submission { job, queue, user, mut after, .. } = whole;
        for ((stage, conf), number) in stages.iter().zip(1..) {
            let name = if stages.len() == 1 { job.name.clone() } else { format!("{}/{number}", job.name) };
            let (own_user, own_queue) = (job.user.clone(), job.queue.clone());
            let mut bare = Job { user: own_user, queue: own_queue, ..Job::new(name, job.submit) };
            bare.deadline = job.deadline;
            bare.ask_for_priority(job.asked_priority());
            let after = std::mem::replace(&mut after, vec![JobId(expanded.len() as u32)]);
            let (job, traffic) = (with_means_of(stage, bare), Some(stage.clone()));
            expanded.push(Submission { job, conf: conf.clone(), queue, user, after, traffic });
        }
    }
    expanded
}
