//! All that an attempt has to do on its node.

use std::sync::Arc;

use rand::Rng;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::shuffle_files::ShuffleFiles;
use super::stages::{Stage, Stager, Stages, map_output_compression};
use super::{Replayed, Spills};
use crate::engine::{Stream, digest_of, sharing};
use crate::hadoop::cluster::{Cluster, OPENING};
use crate::hadoop::erasure_coding::BlockGroup;
use crate::hadoop::hdfs::{Block, Replicas};
use crate::hadoop::jobs::Unpacked;
use crate::hadoop::mapreduce::map_outputs::MapOutputs;
use crate::hadoop::mapreduce::plan::JobPlan;
use crate::hadoop::records::{AttemptId, Status, TaskKind};
use crate::hadoop::scheduler::ContainerId;
use crate::units::{Bytes, HostId, JobId, SimTime};
use crate::workload::Sequel;

/// An attempt that has not said otherwise is taken to last about this long.
pub(crate) const UNREPORTED_DURATION: SimTime = SimTime::secs(10);

/// A map's input in one block.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Read {
    pub offset: Bytes,
    pub bytes: Bytes,
    name: u64,
    since: SimTime,
    replicas: Replicas,
    group: Option<BlockGroup>,
}

impl Read {
    pub fn block(&self) -> Block<'_> {
        Block { name: self.name, since: self.since, replicas: &self.replicas, group: self.group }
    }
}

/// A reduce's shuffle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FetchPlan {
    /// This reduce's part of all the map outputs, and their whole size.
    pub bytes: Bytes,
    pub of: Bytes,
    pub maps: u32,
    pub gathers: bool,
    pub files: ShuffleFiles,
    /// The outputs that were known at the launch.
    pub outputs: Arc<MapOutputs>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub job: JobId,
    #[serde(with = "sharing")]
    pub unpacked: Arc<Unpacked>,
    pub container: ContainerId,
    pub node: HostId,
    pub id: AttemptId,
    /// Names the attempt's own files, and seeds its choices.
    pub name: u64,
    pub reads: SmallVec<[Read; 1]>,
    pub fetch: Option<Box<FetchPlan>>,
    pub replayed: Option<Box<Replayed>>,
    pub stages: Stages,
    /// Totals over the stages.
    pub input: Bytes,
    pub output: Bytes,
    /// The nominal time of the whole task.
    pub nominal: SimTime,
    /// How it ends when its stages are done. Those of an attempt that fails stop short, at that point.
    pub outcome: Status,
    /// Whether the ApplicationMaster wants to hear when it expects to end.
    pub reports: bool,
}

impl Assignment {
    /// Panics unless it is of a reduce that shuffles.
    #[inline]
    pub fn fetch_plan(&self) -> &FetchPlan {
        self.fetch.as_deref().expect("only a reduce shuffles")
    }

    /// Roughly how long it takes with its node and the network to itself.
    #[inline]
    pub fn time_alone(&self, cluster: &Cluster) -> SimTime {
        let (link, mut time) = (cluster.network.settings.host_link, self.nominal);
        if cluster.has_slow_disks(self.node) {
            let slowdown = cluster.slowdown(self.node);
            let bytes = |stage: &Stage| stage.input.max(stage.output).max(stage.local_read + stage.local_written);
            time = time
                .max(cluster.node(self.node).disk_speed.time_for(self.stages.iter().map(bytes).sum()).scale(slowdown));
        }
        if self.output > Bytes::ZERO && self.unpacked.get(cluster.jobs).conf.output_replication > 1 {
            time = time.max(link.time_for(self.output));
        }
        time + self.fetch.as_ref().map_or(SimTime::ZERO, |fetch| link.time_for(fetch.bytes))
    }

    pub fn new(
        cluster: &Cluster,
        plan: &JobPlan,
        container: ContainerId,
        node: HostId,
        id: AttemptId,
        outputs: Option<&Arc<MapOutputs>>,
    ) -> Self {
        let AttemptId { kind, task, attempt } = id;
        let submission = plan.submission(cluster);
        let (job, conf) = (&submission.job, &*submission.conf);
        let stager = Stager::new(cluster, submission, node, plan.effort(kind, task));
        let (mut reads, mut fetch) = (SmallVec::<[Read; 1]>::new(), None);
        let mut stages = if kind == TaskKind::Map {
            reads.extend(plan.input.parts.get(task as usize).iter().map(|part| {
                let Block { name, since, replicas, group } = plan.input.block(part.block);
                Read {
                    offset: part.offset,
                    bytes: part.bytes,
                    name,
                    since,
                    replicas: Replicas::from_slice(replicas),
                    group,
                }
            }));
            let input = reads.iter().map(|read| read.bytes).sum();
            match plan.reduces {
                0 => stager.map_to_hdfs(input, plan.share(kind, task, job.output)),
                _ => stager.map(input, &Spills::new(plan.share(kind, task, job.shuffle), conf, &job.profile)),
            }
        } else {
            let (bytes, compression) = (plan.share(kind, task, plan.shuffled), map_output_compression(submission));
            let files = ShuffleFiles::new(bytes, plan.maps.into(), compression, conf, cluster.settings.version);
            let (of, maps, gathers, outputs) =
                (plan.shuffled, plan.maps, plan.gathers, outputs.cloned().unwrap_or_default());
            fetch = Some(Box::new(FetchPlan { bytes, of, maps, gathers, files, outputs }));
            stager.reduce(bytes, &files, plan.output_of(task, job.output))
        };
        let mut outcome = Status::Succeeded;
        let script = job.scripted_task(kind as usize, task);
        if let Some(scripted) = script.map(|script| script.attempt(attempt)) {
            stages =
                [Stage { least: scripted.work.scale(cluster.stretch(node)), ..Stage::default() }].into_iter().collect();
            if scripted.sequel != Sequel::TaskIsOver {
                outcome = scripted.outcome.into();
                // All its time went by while maps ran, so it has no reason to wait for the last.
                fetch = fetch.filter(|_| scripted.work > SimTime::ZERO);
            }
        }
        let nominal = stages.iter().map(|stage| stage.nominal(cluster.node(node))).sum();

        // The attempt has a stream of its own, so that the same attempts fail whatever else is changed. Its name will
        // not do for a draw: the names of a task's successive attempts are too evenly spread.
        let name = digest_of(cluster.seed, &(plan.id, kind, task, attempt));
        let probability = cluster.settings.failures.attempt_failure;
        let draw = if probability > 0.0 { Stream::new(cluster.seed, "attempt failures", name).random() } else { 1.0 };
        if draw < probability {
            outcome = Status::Failed;
            cut_short(&mut stages, cluster, node, SimTime::scale(nominal, draw / probability));
        }
        let (input, output) =
            (stages.iter().map(|stage| stage.input).sum(), stages.iter().map(|stage| stage.output).sum());
        let reports = conf.of(kind).speculative && plan.count(kind) > 1 && script.is_none();
        Self {
            job: plan.id,
            unpacked: plan.unpacked.clone(),
            container,
            node,
            id,
            name,
            reads,
            fetch,
            replayed: None,
            stages,
            input,
            output,
            nominal,
            outcome,
            reports,
        }
    }
}

/// How long an attempt's launch travels from its ApplicationMaster, and how much of the launch time is then left. It
/// arrives as late as it can, which spares an event and is lookahead: a map's when it is ready to run, and a reduce's
/// just before its first fetches. But drawn flows are scheduled ahead, and news of map outputs must not pass a launch.
#[inline]
pub(crate) fn launch_times(cluster: &Cluster, plan: &JobPlan, kind: TaskKind) -> (SimTime, SimTime) {
    // The grant and the launch have each used up a handoff.
    let (handoff, all) = (cluster.handoff, cluster.settings.task_launch - cluster.handoff * 2);
    let has_no_news = || cluster.outages.all().is_empty() && plan.submission(cluster).conf.slowstart >= 1.0;
    let left = match kind {
        _ if plan.traffic.is_some() => all,
        TaskKind::Map => SimTime::ZERO,
        TaskKind::Reduce if has_no_news() => all.min(OPENING),
        TaskKind::Reduce => all,
    };
    (handoff + all - left, left)
}

fn cut_short(stages: &mut Stages, cluster: &Cluster, node: HostId, mut left: SimTime) {
    for stage in stages {
        let nominal = stage.nominal(cluster.node(node));
        if nominal > left {
            *stage = stage.scale(left.0 as f64 / nominal.0 as f64);
        }
        left -= nominal;
    }
}
