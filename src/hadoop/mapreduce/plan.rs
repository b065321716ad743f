//! A job's plan: its splits, and what each task reads, writes and costs. It is drawn from the job's own streams, so
//! two settings that are compared see the same job. It exists from the job's submission until its end commits.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use super::recorded::HostMap;
use super::requests::Requests;
use super::splits::InputLayout;
use super::task::Spills;
use crate::engine::{Stream, mix, prefetch, sharing};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::hdfs;
use crate::hadoop::jobs::{JobConf, Submission, Unpacked};
use crate::hadoop::lists::Lists;
use crate::hadoop::records::{Locality, TaskKind};
use crate::hadoop::settings::Gather;
use crate::traffic::model::JobTraffic;
use crate::units::{Bytes, HostId, JobId, SimTime};
use crate::workload::{Job, Recorded, Splitting};

/// `network.gather = "auto"` gathers the fetches of jobs with more pairs of a map and a reduce than this.
const MOST_UNGATHERED_PAIRS: u64 = 2048;

/// Weights that share any total among tasks, to the byte.
#[derive(Debug, Serialize, Deserialize)]
struct Shares {
    running_sums: Vec<u64>,
}

impl Shares {
    fn new(weights: impl Iterator<Item = u64>) -> Self {
        let mut running_sums = Vec::with_capacity(weights.size_hint().0 + 1);
        running_sums.push(0);
        weights.for_each(|weight| running_sums.push(weight.saturating_add(running_sums[running_sums.len() - 1])));
        Self { running_sums }
    }

    /// None if nothing has any weight.
    fn by<'a>(weights: impl Iterator<Item = &'a Bytes>) -> Option<Self> {
        Some(Self::new(weights.map(|weight| weight.0))).filter(|shares| shares.running_sums.last() != Some(&0))
    }

    #[inline]
    fn of(&self, total: Bytes, task: u32) -> Bytes {
        let (sums, task) = (&self.running_sums, task as usize);
        total.portion(sums[task + 1], sums[sums.len() - 1]) - total.portion(sums[task], sums[sums.len() - 1])
    }
}

/// Every launch changes its `Arc`'s count, on two threads. The alignment keeps that off the cache lines that are read.
#[derive(Debug, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct JobPlan {
    pub id: JobId,
    #[serde(with = "sharing")]
    pub unpacked: Arc<Unpacked>,
    pub input: InputLayout,
    pub requests: Requests,
    pub maps: u32,
    pub reduces: u32,
    /// All that the maps leave for the reduces, after combining and compression.
    pub shuffled: Bytes,
    pub gathers: bool,
    /// What each task does, if the job is drawn from a traffic model.
    pub traffic: Option<JobTraffic>,
    shares: [Shares; 2],
    /// The factor on each task's computing time.
    efforts: [Vec<f32>; 2],
    /// How the reduces share the output, if not as they share the shuffle.
    reduce_outputs: Option<Shares>,
    /// The node that each task must run on, if they must.
    pins: [Vec<HostId>; 2],
}

/// A plan follows from the scenario and the seed, and shows in the events of its tasks.
impl Hash for JobPlan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.id, self.maps, self.reduces, self.shuffled).hash(state);
    }
}

impl JobPlan {
    pub fn new(cluster: &Cluster, id: JobId) -> Self {
        let unpacked = Arc::new(Unpacked::new(id));
        let submission = unpacked.get(cluster.jobs);
        let (job, conf) = (&submission.job, &*submission.conf);
        let stream = |purpose| Stream::new(cluster.seed, purpose, id.0.into());
        let stage = submission.traffic.as_ref();
        let traffic = stage.map(|stage| stage.draw(cluster.node_count() as u32, &mut stream("traffic")));
        let drawn = traffic.as_ref().map(|traffic| tasks_of(traffic, job));
        let job = drawn.as_ref().unwrap_or(job);
        let (input, mut hosts) = lay_out(cluster, id, job, conf, &mut stream("input blocks"));
        if traffic.is_some() {
            hosts = wished_for(cluster, input.parts.len(), conf, job.submit, &mut stream("input blocks"));
        }
        let (maps, reduces) = (input.parts.len() as u32, job.reduces);
        let recorded = job.recorded.as_deref();
        let is_scripted = job.script().is_some();
        let of_reduces = |weights: fn(&Recorded) -> &Vec<Bytes>| {
            Shares::by(recorded.map(weights).filter(|weights| weights.len() == reduces as usize)?.iter())
        };

        let read_by = |map: u32| input.parts.get(map as usize).iter().map(|part| part.bytes.0).sum();
        let map_shares =
            recorded.and_then(|recorded| Shares::by(recorded.for_maps(&recorded.map_outputs)?)).unwrap_or_else(|| {
                Shares::new((0..maps).map(|map| if job.input == Bytes::ZERO { 1 } else { read_by(map) }))
            });
        let reduce_shares = of_reduces(|recorded| &recorded.partitions)
            .unwrap_or_else(|| partitions(reduces, job.profile.skew, &mut stream("partitions")));
        let left_by = |map| Spills::new(map_shares.of(job.shuffle, map), conf, &job.profile).output;
        let efforts = |kind, purpose, count| {
            if let Some(efforts) = recorded.and_then(|recorded| each_task(recorded, &recorded.efforts, kind, count)) {
                return efforts;
            }
            let (mut rng, sigma) = (stream(purpose), log_normal_sigma(job.profile.variation));
            (0..count).map(|_| libm::exp(sigma * (rng.sample::<f64, _>(StandardNormal) - sigma / 2.0)) as f32).collect()
        };
        Self {
            id,
            unpacked: unpacked.clone(),
            requests: Requests::new(cluster, id, submission, hosts, reduces),
            input,
            maps,
            reduces,
            shuffled: if reduces == 0 || is_scripted { Bytes::ZERO } else { (0..maps).map(left_by).sum() },
            gathers: is_scripted || gathers(cluster.settings.gather, maps.into(), reduces.into()),
            traffic,
            shares: [map_shares, reduce_shares],
            efforts: [efforts(TaskKind::Map, "map times", maps), efforts(TaskKind::Reduce, "reduce times", reduces)],
            reduce_outputs: of_reduces(|recorded| &recorded.reduce_outputs),
            pins: [(TaskKind::Map, maps), (TaskKind::Reduce, reduces)].map(|(kind, count)| {
                recorded.and_then(|recorded| pins(cluster, recorded, id, kind, count)).unwrap_or_default()
            }),
        }
    }

    #[inline]
    pub fn submission(&self, cluster: &Cluster) -> &Submission {
        self.unpacked.get(cluster.jobs)
    }

    #[inline]
    pub fn count(&self, kind: TaskKind) -> u32 {
        [self.maps, self.reduces][kind as usize]
    }

    /// A task's part of `total`: by its input for a map, and by its partition for a reduce.
    #[inline]
    pub fn share(&self, kind: TaskKind, task: u32, total: Bytes) -> Bytes {
        self.shares[kind as usize].of(total, task)
    }

    /// A reduce's part of the job's output.
    #[inline]
    pub fn output_of(&self, reduce: u32, total: Bytes) -> Bytes {
        self.reduce_outputs.as_ref().unwrap_or(&self.shares[TaskKind::Reduce as usize]).of(total, reduce)
    }

    #[inline]
    pub fn pin(&self, kind: TaskKind, task: u32) -> Option<HostId> {
        self.pins[kind as usize].get(task as usize).copied()
    }

    /// Prefetches what a task's assignment is made from.
    #[inline(always)]
    pub fn prefetch(&self, kind: TaskKind, task: u32) {
        prefetch::<Unpacked>(&self.unpacked);
        self.shares[kind as usize].running_sums.get(task as usize).into_iter().for_each(prefetch);
        self.efforts[kind as usize].get(task as usize).into_iter().for_each(prefetch);
        if kind == TaskKind::Map {
            self.input.prefetch(task as usize);
        }
    }

    #[inline]
    pub fn effort(&self, kind: TaskKind, task: u32) -> f64 {
        self.efforts[kind as usize][task as usize].into()
    }

    #[inline]
    pub fn locality(&self, cluster: &Cluster, map: u32, node: HostId) -> Locality {
        let distances = self.requests.hosts_of(map).iter().map(|&host| cluster.distance(host, node));
        distances.min().unwrap_or(Locality::OffRack)
    }
}

/// A job with the drawn tasks, and no data of its own.
fn tasks_of(traffic: &JobTraffic, job: &Job) -> Job {
    let [maps, reduces] = traffic.scripts.each_ref().map(|scripts| scripts.len() as u32);
    Job { splitting: Splitting::Maps(maps), reduces, ..Job::new("", job.submit) }
}

/// Drawn maps ask for nodes as maps with input do. Maps with no wishes would all go to the first nodes to report.
fn wished_for(cluster: &Cluster, maps: usize, conf: &JobConf, now: SimTime, rng: &mut Stream) -> Lists<HostId> {
    let mut hosts = Lists::new();
    (0..maps).for_each(|_| hosts.push(hdfs::place(cluster, rng, None, conf.replication, now)));
    hosts
}

/// A job's input, and the nodes that each map would best run on.
fn lay_out(cluster: &Cluster, id: JobId, job: &Job, conf: &JobConf, rng: &mut Stream) -> (InputLayout, Lists<HostId>) {
    let Some((recorded, splits)) = job.recorded.as_deref().and_then(|it| Some((it, it.for_maps(&it.splits)?))) else {
        return InputLayout::new(cluster, id, job, conf, rng);
    };
    let sizes = Shares::by(splits.clone().map(|split| &split.bytes)).unwrap_or_else(|| Shares::new(splits.map(|_| 1)));
    // A map that takes its recorded time reads nothing, and needs only to know where it would best run.
    let input = if job.script().is_some() { Bytes::ZERO } else { job.input };
    InputLayout::recorded(cluster, id, job, conf, recorded, |map| sizes.of(input, map), rng)
}

/// What is recorded for each task of a kind, if the tasks are still those that were recorded.
fn each_task<T: Copy>(recorded: &Recorded, lists: &[Vec<T>; 2], kind: TaskKind, count: u32) -> Option<Vec<T>> {
    match kind {
        TaskKind::Map => Some(recorded.for_maps(&lists[0])?.copied().collect()),
        TaskKind::Reduce => (lists[1].len() == count as usize).then(|| lists[1].clone()),
    }
}

fn pins(cluster: &Cluster, recorded: &Recorded, job: JobId, kind: TaskKind, count: u32) -> Option<Vec<HostId>> {
    let hosts = each_task(recorded, &recorded.pins, kind, count)?;
    let host_map = HostMap::new(cluster, recorded);
    let draw = |host: HostId| mix(cluster.seed, u64::from(job.0) << 32 | u64::from(host.0));
    Some(hosts.into_iter().map(|host| host_map.node(host, draw(host))).collect())
}

pub(crate) fn gathers(gather: Gather, maps: u64, reduces: u64) -> bool {
    gather == Gather::On || (gather == Gather::Auto && maps * reduces > MOST_UNGATHERED_PAIRS)
}

fn log_normal_sigma(coefficient_of_variation: f64) -> f64 {
    libm::log1p(coefficient_of_variation * coefficient_of_variation).sqrt()
}

/// Evenly spaced quantiles of a log-normal law, in a drawn order, so that the skew itself does not vary by seed.
fn partitions(reduces: u32, skew: f64, rng: &mut Stream) -> Shares {
    if skew == 0.0 || reduces < 2 {
        return Shares::new((0..reduces).map(|_| 1));
    }
    let quantile = |reduce: u32| Normal::standard().inverse_cdf((f64::from(reduce) + 0.5) / f64::from(reduces));
    let (sigma, top) = (log_normal_sigma(skew), quantile(reduces - 1));
    let weight = |reduce| (libm::exp(sigma * (quantile(reduce) - top)) * f64::from(u32::MAX)) as u64;
    let mut weights: Vec<_> = (0..reduces).map(weight).collect();
    weights.shuffle(rng);
    Shares::new(weights.into_iter())
}
