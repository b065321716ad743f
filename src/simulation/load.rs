//! Estimates each logical process's events, and the messages between them, from the scenario alone.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::LpGraph;
use super::model::ClusterModel;
use crate::engine::Model;
use crate::hadoop::{Cluster, DISK_REQUEST, Submission, expected_maps, fetches_at_once, gathers};
use crate::network::Slicing;
use crate::units::{Bytes, HostId, JobId, SiteId};
use crate::workload::spark::Stage;

/// What a task, a slice and a disk request cost each kind of LP, in a site's events. The others' are fewer and slower.
const SITE_EVENTS_PER_TASK: f64 = 3.0;
const MASTER_EVENTS_PER_TASK: f64 = 4.0;
const SCHEDULER_EVENTS_PER_TASK: f64 = 3.0;
const DRIVER_EVENTS_PER_TASK: f64 = 2.0;
const EXECUTOR_EVENTS_PER_TASK: f64 = 2.0;
const EVENTS_PER_SLICE: f64 = 3.0;
const EVENTS_PER_REQUEST: f64 = 0.5;
/// A shuffled byte is written and read by a spill, by a merge at each end, and on its way into the reduce.
const PASSES_OVER_SHUFFLE: f64 = 6.0;
/// Jobs' traffic is taken to be among all hosts alike. Each host's routes to this many others stand for it, and to
/// fewer where that would be more than `MOST_ROUTES` in all.
const MOST_PEERS: usize = 16;
const MOST_ROUTES: usize = 1 << 16;

/// The loads and messages that have been found so far.
struct Estimate {
    loads: Vec<f64>,
    edges: BTreeMap<(u32, u32), f64>,
}

type Add = fn(&mut Estimate, &Cluster, HostId, HostId, u64, f64);

impl Estimate {
    fn connect(&mut self, a: u32, b: u32, messages: f64) {
        if a != b && messages > 0.0 {
            *self.edges.entry((a.min(b), a.max(b))).or_default() += messages;
        }
    }

    /// Half of a slice's events are at each end. Each site between them, which may hold only switches, has as many.
    fn add_slices(&mut self, cluster: &Cluster, src: HostId, dst: HostId, connection: u64, slices: f64) {
        let [from, to] = [src, dst].map(|host| cluster.site_lp(host).0);
        let mut sites = SmallVec::<[u32; 8]>::from_slice(&[from, to]);
        if src != dst {
            cluster.network.route(src, dst, connection, |link| {
                if !sites.contains(&link.site.0) {
                    sites.push(link.site.0);
                }
            });
        }
        for site in sites {
            self.loads[site as usize] += slices * EVENTS_PER_SLICE / 2.0;
            self.connect(from, site, 2.0 * slices);
        }
    }

    /// A segment is an event at each link after its first and at its host, and so is each acknowledgement.
    fn add_segments(&mut self, cluster: &Cluster, src: HostId, dst: HostId, connection: u64, segments: f64) {
        let every = cluster.network.settings.packets.as_ref().map_or(1, |packets| packets.ack_every);
        for (src, dst, packets) in [(src, dst, segments), (dst, src, segments / f64::from(every))] {
            let mut sites = SmallVec::<[u32; 8]>::new();
            if src != dst {
                cluster.network.route(src, dst, connection, |link| sites.push(link.site.0));
                sites.push(cluster.site_lp(dst).0);
            }
            for step in sites.windows(2) {
                self.loads[step[1] as usize] += packets;
                self.connect(step[0], step[1], packets);
            }
        }
    }

    /// Every host sends the same distances ahead, so that each also receives as much as any other.
    fn add_among_all(&mut self, cluster: &Cluster, add: Add, amount: f64) {
        let hosts = cluster.node_count();
        let peers = (MOST_ROUTES / hosts).clamp(1, MOST_PEERS);
        for peer in 0..peers {
            // Steps of the golden ratio are spread evenly, and share no period with a rack or a torus.
            let ahead = (((peer + 1) as f64 * 0.618_033_988_75).fract() * hosts as f64) as usize;
            for src in cluster.hosts() {
                let dst = HostId(((src.index() + ahead) % hosts) as u32);
                add(self, cluster, src, dst, peer as u64, amount / (hosts * peers) as f64);
            }
        }
    }
}

pub(super) fn expected(model: &ClusterModel) -> LpGraph {
    let (cluster, graph) = (&model.cluster, model.cluster.network.graph());
    let scheduler = cluster.scheduler_lp().0;
    let mut estimate = Estimate { loads: vec![0.0; model.lp_count()], edges: BTreeMap::new() };
    let packets = cluster.network.settings.packets.as_ref();
    let add: Add = if packets.is_some() { Estimate::add_segments } else { Estimate::add_slices };
    for flow in &model.scenario.flows {
        let slices = cluster.network.expected_slices(flow.bytes, Slicing::timed(flow.bytes));
        let amount = packets.map_or(slices, |packets| packets.segments_for(flow.bytes));
        add(&mut estimate, cluster, flow.src, flow.dst, flow.index.into(), amount as f64);
    }

    let (mut all_tasks, mut all_slices, mut all_requests, mut traffic) = (0.0, 0.0, 0.0, Bytes::ZERO);
    let mut spark_tasks = 0.0;
    for (submission, id) in cluster.jobs.iter().zip(0..) {
        let master = cluster.master_lp(JobId(id));
        if let Some((application, _)) = submission.spark() {
            let tasks = application.task_count() as f64;
            estimate.loads[master.index()] += tasks * DRIVER_EVENTS_PER_TASK;
            if !application.is_recorded {
                spark_tasks += tasks;
                all_slices += application.stages.iter().map(transfers_of).sum::<f64>();
                traffic += submission.expected_traffic();
            }
            continue;
        }
        let (tasks, slices) = tasks_and_slices(cluster, &submission);
        estimate.loads[master.index()] += tasks * MASTER_EVENTS_PER_TASK;
        estimate.connect(master.0, scheduler, tasks);
        (all_tasks, all_slices) = (all_tasks + tasks, all_slices + slices);
        let [input, shuffle, output] =
            [submission.job.input, submission.job.shuffle, submission.job.output].map(|bytes| bytes.0 as f64);
        all_requests += (input + shuffle * PASSES_OVER_SHUFFLE + output) / DISK_REQUEST.0 as f64;
        traffic += submission.expected_traffic();
    }
    estimate.loads[scheduler as usize] += all_tasks * SCHEDULER_EVENTS_PER_TASK;
    for site in 0..cluster.site_count() as u32 {
        let share = graph.hosts_of(SiteId(site)).len() as f64 / cluster.node_count() as f64;
        estimate.loads[site as usize] += share * (all_tasks * SITE_EVENTS_PER_TASK + all_requests * EVENTS_PER_REQUEST);
        estimate.loads[site as usize] += share * spark_tasks * EXECUTOR_EVENTS_PER_TASK;
        estimate.connect(site, scheduler, share * all_tasks);
    }
    let amount = packets.map_or(all_slices, |packets| packets.segments_for(traffic) as f64);
    if amount > 0.0 {
        estimate.add_among_all(cluster, add, amount);
    }
    let edges = estimate.edges.into_iter().map(|((a, b), messages)| (a, b, messages)).collect();
    LpGraph { loads: estimate.loads, edges }
}

fn slices_of(cluster: &Cluster, bytes: Bytes) -> f64 {
    let runs = bytes.0.div_ceil(DISK_REQUEST.0);
    runs.max(cluster.network.expected_slices(bytes, Slicing { stream: bytes, finest: Bytes::mib(1) })) as f64
}

/// Each of the transfers of Spark's tasks is one slice.
fn transfers_of(stage: &Stage) -> f64 {
    let (tasks, total) = (stage.tasks.count(), stage.tasks.total());
    let each = [(total.input, 1), (total.output, 1), (total.shuffle_read, fetches_at_once(tasks))];
    each.into_iter()
        .filter(|&(bytes, _)| bytes > Bytes::ZERO)
        .map(|(_, count)| f64::from(count) * f64::from(tasks))
        .sum()
}

fn tasks_and_slices(cluster: &Cluster, Submission { job, conf, .. }: &Submission) -> (f64, f64) {
    let (maps, reduces) = (expected_maps(job, conf), u64::from(job.reduces));
    let among = |total: Bytes, tasks: u64| match total {
        Bytes::ZERO => 0.0,
        _ => tasks as f64 * slices_of(cluster, total / tasks.max(1)),
    };
    let pairs = if gathers(cluster.settings.gather, maps, reduces) { 0 } else { maps * reduces };
    let slices =
        among(job.shuffle, reduces).max(pairs as f64) + among(job.output, if reduces == 0 { maps } else { reduces });
    ((maps + reduces) as f64, slices)
}
