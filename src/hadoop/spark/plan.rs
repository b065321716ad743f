//! An application's plan: where its input lies, how long each task computes, and its graph as the driver follows it.
//! It is drawn from the application's own streams, so two settings that are compared see the same application.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rand::Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::engine::{Stream, mix, sharing};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::erasure_coding::BlockGroup;
use crate::hadoop::hdfs::{self, Block};
use crate::hadoop::jobs::{JobConf, SparkConf, Submission, Unpacked};
use crate::hadoop::lists::Lists;
use crate::hadoop::records::TaskKind;
use crate::hadoop::scheduler::{self, Component, Places, ResourceRequest};
use crate::hadoop::settings::SparkPool;
use crate::units::{Bytes, JobId, SimTime};
use crate::workload::spark::{Application, Stage, Storage, Task, Tasks};

/// The driver's one request never runs out. It steers by its limit alone, which is how it withdraws what it asked for.
const ENDLESS: u32 = i32::MAX as u32;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SparkPlan {
    pub id: JobId,
    unpacked: Unpacked,
    #[serde(with = "sharing")]
    pub request: Arc<scheduler::Application>,
    pub stages: Vec<StagePlan>,
    /// For each stage, those that read its output. For each job, its stages, and the jobs that wait for it.
    pub children: Lists<u32>,
    pub stages_of: Lists<u32>,
    pub followers: Lists<u32>,
    /// The counts of all tasks, and of all the lists in the stages' places.
    pub tasks: usize,
    pub lists: usize,
    /// Its jobs' pools in the order of their names, or none if all its stages simply take their turns.
    pub pools: Vec<SparkPool>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StagePlan {
    pub tasks: u32,
    /// In the results, the tasks of a stage that fetches count as reduces, and the others as maps.
    pub kind: TaskKind,
    /// Where its tasks start among all, and among those of their kind.
    pub first_task: usize,
    pub first_of_kind: u32,
    /// Its pool, by the order of their names.
    pub pool: usize,
    /// The nodes with each task's input, if that is in HDFS, and where its lists start among all.
    pub places: Option<Places>,
    pub first_list: usize,
    /// The factor on each task's work, if it varies.
    efforts: Vec<f32>,
}

/// A plan follows from the scenario and the seed, and shows in the events of its tasks.
impl Hash for SparkPlan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.id, self.tasks as u64).hash(state);
    }
}

impl SparkPlan {
    pub fn new(cluster: &Cluster, id: JobId) -> Self {
        let unpacked = Unpacked::new(id);
        let submission = unpacked.get(cluster.jobs);
        let (application, conf) = submission.spark().expect("only an application has this plan");
        let pool_of =
            |job: usize| application.jobs[job].pool.as_deref().filter(|_| conf.has_fair_pools).unwrap_or("default");
        let pools = Vec::from_iter((0..application.jobs.len()).map(pool_of).collect::<BTreeSet<_>>());
        let [mut blocks, mut times] =
            ["input blocks", "task times"].map(|it| Stream::new(cluster.seed, it, id.0.into()));
        let (mut tasks, mut lists, mut of_kind) = (0, 0, [0; 2]);
        let stages = application.stages.iter().map(|stage| {
            let (count, total) = (stage.tasks.count(), stage.tasks.total());
            let kind = if total.shuffle_read > Bytes::ZERO { TaskKind::Reduce } else { TaskKind::Map };
            let reads_hdfs = total.input > Bytes::ZERO && stage.storage == Storage::Hdfs && !application.is_recorded;
            let plan = StagePlan {
                tasks: count,
                kind,
                first_task: tasks,
                first_of_kind: of_kind[kind as usize],
                pool: pools.partition_point(|pool| *pool < pool_of(stage.job as usize)),
                places: reads_hdfs.then(|| lay_out(cluster, stage, &submission.conf, &mut blocks)),
                first_list: lists,
                efforts: efforts(stage, &mut times),
            };
            tasks += count as usize;
            of_kind[kind as usize] += count;
            lists += plan.places.as_ref().map_or(0, Places::list_count);
            plan
        });
        let stages = stages.collect();
        let declared = |name: &str| cluster.settings.spark.pools.get(name).copied().unwrap_or_default();
        let pools = Vec::from_iter(pools.iter().map(|name| declared(name)));
        let shares = conf.has_fair_pools && (pools.len() > 1 || pools.iter().any(|pool| pool.is_fair));
        let (jobs, all) = (&application.jobs, &application.stages);
        Self {
            id,
            request: Arc::new(request(cluster, id, submission, conf)),
            stages,
            children: inverse(all.len(), all.iter().map(|stage| &stage.parents[..])),
            stages_of: inverse(jobs.len(), all.iter().map(|stage| std::slice::from_ref(&stage.job))),
            followers: inverse(jobs.len(), jobs.iter().map(|job| &job.after[..])),
            tasks,
            lists,
            pools: if shares { pools } else { Vec::new() },
            unpacked,
        }
    }

    #[inline]
    pub fn submission(&self, cluster: &Cluster) -> &Submission {
        self.unpacked.get(cluster.jobs)
    }

    /// What names the input and the files of a task of a stage.
    #[inline]
    pub fn name_of(&self, stage: &StagePlan, task: u32) -> u64 {
        mix(self.id.0.into(), (stage.first_task as u64 + u64::from(task)) << 16)
    }

    /// The input in HDFS of every task that has any, with its size.
    pub fn input_blocks<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = (Block<'a>, Bytes)> {
        let (conf, stages) = (&self.submission(cluster).conf, &self.spark(cluster).0.stages);
        let stored = self.stages.iter().zip(stages).filter_map(|(plan, it)| Some((plan, it, plan.places.as_ref()?)));
        let blocks = stored.flat_map(move |(plan, stage, places)| {
            (0..plan.tasks).map(move |task| {
                let (name, bytes) = (self.name_of(plan, task), stage.tasks.get(task).input);
                let group = group_of(conf, bytes);
                (Block { name, replicas: places.hosts_of(task), since: SimTime::ZERO, group }, bytes)
            })
        });
        blocks.filter(|(_, bytes)| *bytes > Bytes::ZERO)
    }

    #[inline]
    pub fn spark(&self, cluster: &Cluster) -> (&Application, &SparkConf) {
        self.submission(cluster).spark().expect("only an application has this plan")
    }
}

impl StagePlan {
    /// What a task of the `stage` that this is the plan of does.
    #[inline]
    pub fn task(&self, stage: &Stage, index: u32) -> Task {
        let task = stage.tasks.get(index);
        Task { work: self.efforts.get(index as usize).map_or(task.work, |&it| task.work.scale(it.into())), ..task }
    }
}

fn request(cluster: &Cluster, id: JobId, submission: &Submission, conf: &SparkConf) -> scheduler::Application {
    let ((lane, size), count) = (submission.container(cluster.settings, 0, None), conf.executors.max(1));
    scheduler::Application {
        id,
        queue: submission.queue,
        user: submission.user,
        priority: submission.job.priority,
        master: submission.master_size(cluster.settings),
        components: [Component { limit: Some(0), ..Component::default() }, Component::default()],
        requests: vec![ResourceRequest { component: 0, lane, size, count, at_first: ENDLESS, places: None }],
        follows_headroom: false,
    }
}

/// All of a task's input lies on one set of nodes.
fn lay_out(cluster: &Cluster, stage: &Stage, conf: &JobConf, rng: &mut Stream) -> Places {
    let mut hosts = Lists::new();
    for task in 0..stage.tasks.count() {
        let input = stage.tasks.get(task).input;
        hosts.push(match group_of(conf, input) {
            _ if input == Bytes::ZERO => hdfs::Replicas::new(),
            Some(group) => hdfs::place_existing_group(cluster, rng, group),
            None => hdfs::place_existing(cluster, rng, conf.replication),
        });
    }
    Places::new(cluster, hosts)
}

/// With erasure coding, a task's `input` is one block group.
#[inline]
pub(super) fn group_of(conf: &JobConf, input: Bytes) -> Option<BlockGroup> {
    conf.erasure_coding.map(|policy| BlockGroup { policy, bytes: input })
}

fn efforts(stage: &Stage, rng: &mut Stream) -> Vec<f32> {
    match stage.tasks {
        Tasks::Alike { count, variation, .. } if variation > 0.0 => {
            let sigma = libm::log1p(variation * variation).sqrt();
            (0..count).map(|_| libm::exp(sigma * (rng.sample::<f64, _>(StandardNormal) - sigma / 2.0)) as f32).collect()
        }
        _ => Vec::new(),
    }
}

/// For each of `count` things, the places of the lists that name it.
fn inverse<'a>(count: usize, lists: impl Iterator<Item = &'a [u32]>) -> Lists<u32> {
    let mut pairs: Vec<_> = lists.zip(0..).flat_map(|(list, place)| list.iter().map(move |&it| (it, place))).collect();
    pairs.sort_unstable();
    let (mut pairs, mut inverse) = (pairs.into_iter().peekable(), Lists::new());
    for thing in 0..count as u32 {
        inverse.push(std::iter::from_fn(|| pairs.next_if(|pair| pair.0 == thing)).map(|(_, place)| place));
    }
    inverse
}
