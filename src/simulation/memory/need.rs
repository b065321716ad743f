//! Estimates the memory that a run needs at its peak, from the scenario alone. `docs/limits.md` says how the sizes of
//! the parts were measured.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::display::words::count;
use crate::hadoop::{Cluster, NodeGroup, ResourceModel, Submission, expected_maps};
use crate::network::{Graph, Shape, Vertex};
use crate::scenario::Scenario;
use crate::simulation::model::FLOW_NOTICE;
use crate::units::SimTime;
use crate::workload::Splitting;

const PROGRAM: f64 = 30e6;
const NODE: f64 = 400.0;
const DISK: f64 = 30.0;
/// In the flow model, and in the packet model.
const LINK: [f64; 2] = [500.0, 650.0];
const FLOW_UNDER_WAY: [f64; 2] = [650.0, 1500.0];
const LISTED_FLOW: f64 = 32.0;
const DRAWN_FLOW: f64 = 80.0;
const LISTED_JOB: f64 = 130.0;
/// From here on, each counts from its job's submission to that job's end.
const JOB: f64 = 3300.0;
const TASK: f64 = 130.0;
const SPARK_STAGE: f64 = 500.0;
const SPARK_TASK: f64 = 30.0;
const BLOCK: f64 = 50.0;
const REPLICA: f64 = 20.0;
const RUNNING_ATTEMPT: f64 = 1400.0;

/// Bytes, and how many there are of what takes them.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::simulation) struct Need {
    cluster: (f64, Nodes),
    jobs: (f64, Submitted),
    flows: (f64, usize),
}

#[derive(Debug, Clone, Copy, Default)]
struct Nodes {
    nodes: u64,
    links: u64,
}

/// Jobs that have not ended.
#[derive(Debug, Clone, Copy, Default)]
struct Submitted {
    jobs: u64,
    tasks: u64,
    blocks: u64,
    bytes: u64,
}

impl Need {
    /// What the nodes alone take, with a link each way. It is known before the network is built.
    pub fn of_nodes(scenario: &Scenario) -> Self {
        let nodes = total(scenario, |_| 1.0) as u64;
        Self { cluster: of_cluster(scenario, Nodes { nodes, links: 2 * nodes }), ..Self::default() }
    }

    pub fn of_run(scenario: &Scenario, cluster: &Cluster) -> Self {
        let graph = cluster.network.graph();
        let (bytes, size) =
            of_cluster(scenario, Nodes { nodes: cluster.node_count() as u64, links: graph.links().len() as u64 });
        Self { cluster: (bytes + of_routes(scenario, graph), size), jobs: of_jobs(scenario), flows: of_flows(scenario) }
    }

    pub fn bytes(&self) -> f64 {
        PROGRAM + self.cluster.0 + self.jobs.0 + self.flows.0
    }

    /// What takes the most, and how to make that less.
    pub fn largest_part(&self) -> (String, &'static str) {
        let (Nodes { nodes, links }, Submitted { jobs, tasks, blocks, .. }) = (self.cluster.1, self.jobs.1);
        if self.cluster.0 >= self.jobs.0.max(self.flows.0) {
            (format!("{} and {}", count(nodes, "node"), count(links, "link")), "use a smaller cluster")
        } else if self.jobs.0 >= self.flows.0 {
            let [jobs, tasks, blocks] = [(jobs, "job"), (tasks, "task"), (blocks, "block")].map(|it| count(it.0, it.1));
            (
                format!("{jobs} at once, with {tasks} and {blocks}"),
                "use larger blocks, fewer tasks or fewer jobs at once",
            )
        } else {
            (format!("{} at once", count(self.flows.1 as u64, "flow")), "start fewer flows at once")
        }
    }
}

pub(in crate::simulation) fn bytes_of_job(submission: &Submission) -> u64 {
    Submitted::of(submission).bytes
}

pub(in crate::simulation) fn bytes_of_flow(scenario: &Scenario) -> u64 {
    in_model(scenario, FLOW_UNDER_WAY) as u64
}

fn total(scenario: &Scenario, each: impl Fn(&NodeGroup) -> f64) -> f64 {
    scenario.cluster.groups.iter().map(|group| f64::from(group.count) * each(group)).sum()
}

fn in_model(scenario: &Scenario, sizes: [f64; 2]) -> f64 {
    sizes[usize::from(scenario.network.packets.is_some())]
}

fn of_cluster(scenario: &Scenario, size: Nodes) -> (f64, Nodes) {
    let nodes = total(scenario, |group| NODE + DISK * f64::from(group.disks));
    (nodes + size.links as f64 * in_model(scenario, LINK), size)
}

/// Shortest paths take two bytes for each destination in use and each vertex. A host with one link counts as its switch.
fn of_routes(scenario: &Scenario, graph: &Graph) -> f64 {
    let network = &scenario.network;
    let has_failures = !network.failed_links.is_empty() || !network.link_failures.is_empty();
    let is_adaptive = network.packets.as_ref().is_some_and(|packets| packets.switches.is_adaptive());
    if !has_failures && !is_adaptive && !matches!(network.shape, Shape::Graph(_)) {
        return 0.0;
    }
    let mut links = vec![0_u32; graph.hosts().len()];
    for link in graph.links() {
        if let Vertex::Host(host) = link.from {
            links[host.index()] += 1;
        }
    }
    let hosts = links.into_iter().filter(|&links| links > 1).count();
    let used = if scenario.jobs.is_empty() { scenario.flows.len() } else { usize::MAX };
    2.0 * hosts.max(graph.racks().len()).min(used) as f64 * (hosts + graph.switch_count()) as f64
}

/// Jobs pile up at least as they would if each had the whole cluster in turn, and its tasks did no more than launch and
/// take the times that are given for them.
fn of_jobs(scenario: &Scenario) -> (f64, Submitted) {
    let smallest = scenario.jobs.confs().map(|conf| conf.map.container.units).min().unwrap_or(1).max(1);
    let slots = total(scenario, |group| match scenario.cluster.resources {
        ResourceModel::Containers => (group.offered.units / smallest) as f64,
        _ => f64::from(group.map_slots + group.reduce_slots),
    });
    let (mut waiting, mut now, mut peak) =
        (VecDeque::<(f64, Submitted)>::new(), Submitted::default(), Submitted::default());
    // A job is planned when the one before it is submitted.
    let (mut free_at, mut planned_at) = (0.0_f64, 0.0);
    for submission in &scenario.jobs {
        let (job, own) = (&submission.job, Submitted::of(&submission));
        while let Some(&(_, ended)) = waiting.front().filter(|(end, _)| *end < planned_at) {
            waiting.pop_front();
            now = now.with(ended, u64::saturating_sub);
        }
        let given = |time: Option<SimTime>, tasks: u64| time.unwrap_or_default().as_secs_f64() * tasks as f64;
        let (maps, reduces) = (own.tasks - u64::from(job.reduces), job.reduces.into());
        let launched = if job.spark.is_some() { 0 } else { own.tasks };
        let work = given(Some(scenario.cluster.task_launch), launched)
            + given(job.map_time, maps)
            + given(job.reduce_time, reduces);
        planned_at = job.submit.as_secs_f64();
        free_at = free_at.max(planned_at) + work / slots.max(1.0);
        waiting.push_back((free_at, own));
        now = now.with(own, u64::saturating_add);
        peak = if now.bytes > peak.bytes { now } else { peak };
    }
    (LISTED_JOB * scenario.jobs.len() as f64 + peak.bytes as f64 + RUNNING_ATTEMPT * slots.min(peak.tasks as f64), peak)
}

impl Submitted {
    fn of(Submission { job, conf, traffic, .. }: &Submission) -> Self {
        if let Some(application) = &job.spark {
            let (tasks, stages) = (application.task_count(), &application.stages);
            let readers = stages.iter().filter(|stage| !application.is_recorded && stage.tasks.total().input.0 > 0);
            let blocks = readers.map(|stage| u64::from(stage.tasks.count())).sum();
            let of_blocks = (BLOCK + REPLICA * f64::from(conf.replication)) * blocks as f64;
            let bytes = JOB + SPARK_STAGE * stages.len() as f64 + SPARK_TASK * tasks as f64 + of_blocks;
            return Self { jobs: 1, tasks, blocks, bytes: bytes as u64 };
        }
        let files = match job.splitting {
            Splitting::Files { files } | Splitting::Combined { files } => u64::from(files),
            Splitting::Blocks { .. } | Splitting::Maps(_) => 0,
        };
        let is_laid_out = traffic.is_none() && job.script().is_none();
        let blocks = if is_laid_out { job.input.0.div_ceil(conf.block_size.0).max(files) } else { 0 };
        let tasks = expected_maps(job, conf) + u64::from(job.reduces);
        let drawn = traffic.as_ref().map_or(0.0, |stage| stage.mean_flows());
        let block = BLOCK + REPLICA * f64::from(conf.replication);
        Self {
            jobs: 1,
            tasks,
            blocks,
            bytes: (JOB + TASK * tasks as f64 + block * blocks as f64 + DRAWN_FLOW * drawn) as u64,
        }
    }

    fn with(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            jobs: combine(self.jobs, other.jobs),
            tasks: combine(self.tasks, other.tasks),
            blocks: combine(self.blocks, other.blocks),
            bytes: combine(self.bytes, other.bytes),
        }
    }
}

/// Flows pile up at least as they would if each host sent its own in turn, at the full rate of its link.
fn of_flows(scenario: &Scenario) -> (f64, usize) {
    let hosts = scenario.flows.iter().map(|flow| flow.src.index() + 1).max().unwrap_or(0);
    let (mut free_at, mut ends, mut peak) = (vec![SimTime::ZERO; hosts], BinaryHeap::new(), 0);
    for flow in scenario.flows.iter().filter(|flow| flow.src != flow.dst) {
        while ends.peek().is_some_and(|&Reverse(end)| end < flow.start - FLOW_NOTICE) {
            ends.pop();
        }
        let (free_at, nanos) =
            (&mut free_at[flow.src.index()], 1e9 * flow.bytes.0 as f64 / scenario.network.host_link.0);
        *free_at = SimTime(flow.start.max(*free_at).0.saturating_add(nanos as u64));
        ends.push(Reverse(*free_at));
        peak = peak.max(ends.len());
    }
    (LISTED_FLOW * scenario.flows.len() as f64 + in_model(scenario, FLOW_UNDER_WAY) * peak as f64, peak)
}
