//! What event logs show of their cluster. It stands in for each key that the scenario leaves out.
//!
//! | Setting | From |
//! |---|---|
//! | `cluster.memory`, `cluster.cores` | The most that executors held of a host at once, and room for the ApplicationMasters |
//! | The largest container | A node |
//! | `cluster.nodes` | The logs' hosts, or as many as hold the executors and the driver that the scenario asks for |
//! | Heartbeats, `cluster.master_launch` | Next to nothing, since a log's own times include them |
//!
//! Beside MapReduce's histories, the nodes only grow to hold the executors, and the rest is theirs.

use std::collections::{BTreeMap, HashMap};

use super::{Applications, as_recorded};
use crate::Result;
use crate::conf::properties::catalogue::{
    MASTER_HEARTBEAT, MAX_CORES, MAX_MEMORY, MAX_VCORES, MIN_MEMORY, NODE_HEARTBEAT,
};
use crate::conf::properties::schedulers::MASTER_PERCENT;
use crate::conf::properties::spark::{
    DEPLOY_MODE, DRIVER_MEMORY, DRIVER_OVERHEAD, DRIVER_OVERHEAD_FACTOR, DYNAMIC, EXECUTOR_CORES, EXECUTOR_MEMORY,
    EXECUTOR_OVERHEAD, EXECUTOR_OVERHEAD_FACTOR, INITIAL_EXECUTORS, INSTANCES, MASTER_MEMORY, MASTER_OVERHEAD,
    MAX_EXECUTORS, MIN_EXECUTORS, MOST_EXECUTORS, OFF_HEAP, OFF_HEAP_SIZE, PYTHON_MEMORY,
};
use crate::conf::{Rank, Source};
use crate::hadoop::{ClusterSettings, JobConf, Resources};
use crate::scenario::form::{Size, Whole};
use crate::scenario::histories::Histories;
use crate::scenario::histories::cluster::{offer_property, shown};
use crate::scenario::histories::hosts::Hosts;
use crate::scenario::histories::overrides::Overridden;
use crate::scenario::properties::Properties;
use crate::scenario::record::Record;
use crate::scenario::section::Section;
use crate::scenario::{MAX_NODES, spark_conf};
use crate::units::{Bytes, HostId, SimTime};
use crate::workload::history::RecordedJob;
use crate::workload::history::spark::record::{SparkRun, peak};
use crate::workload::spark::Logged;

/// In milliseconds.
const SHORT_HEARTBEAT: u32 = 100;
/// What a node has by default, and so at least where MapReduce's histories do not tell.
const USUAL_NODE: Resources = Resources { units: 16 * 1024, vcores: 8 };

type Span = (SimTime, SimTime, u64);

/// When an application ran, and where.
pub(super) struct Footprint {
    life: (SimTime, SimTime),
    /// Each executor's host, and its time with its cores.
    executors: Vec<(Option<HostId>, Span)>,
}

impl Footprint {
    pub fn of(record: &RecordedJob, run: &SparkRun, hosts: &mut Hosts) -> Self {
        let (start, end) = (record.submit, record.finish.unwrap_or_else(|| record.submit + run.end()));
        let last_launch = run.attempts().map(|attempt| attempt.start).max().unwrap_or(SimTime::MAX);
        let executors = run.executors.iter().filter(|executor| executor.added <= last_launch).map(|it| {
            let span = (start + it.added, it.removed.map_or(end, |time| start + time), it.cores.into());
            (it.host.as_deref().map(|host| hosts.number(host, None)), span)
        });
        Self { life: (start, end), executors: executors.collect() }
    }
}

/// What the applications needed of their nodes.
#[derive(Default)]
struct Needs {
    hosts: u64,
    /// Of the busiest host, for executors.
    node: Resources,
    /// The MiB of the most ApplicationMasters that ran at once, and of their share of one node.
    masters: u64,
    masters_on_node: u64,
    /// The most applications that ran at once.
    at_once: u64,
}

impl Applications {
    fn needs(&self, properties: &Properties) -> Result<Needs> {
        let (step, mut needs, mut master) = (memory_step(properties)?, Needs::default(), 0);
        let (mut requests, mut by_host) = (BTreeMap::new(), HashMap::<HostId, [Vec<Span>; 2]>::new());
        for imported in &self.0 {
            let read = || as_recorded(&imported.own, properties, |it| spark_conf::requests(it).unwrap_or_default());
            let [executor, own] =
                requests.entry(&imported.own).or_insert_with(read).map(|it| it.units.max(1).next_multiple_of(step));
            master = master.max(own);
            for &(host, span @ (from, to, cores)) in &imported.footprint.executors {
                needs.node = Resources { units: needs.node.units.max(executor), vcores: needs.node.vcores.max(cores) };
                if let Some([memory, cores]) = host.map(|host| by_host.entry(host).or_default()) {
                    memory.push((from, to, executor));
                    cores.push(span);
                }
            }
        }
        needs.hosts = by_host.len() as u64;
        for [memory, cores] in by_host.into_values().map(|spans| spans.map(|spans| peak(spans.into_iter()))) {
            needs.node = Resources { units: needs.node.units.max(memory), vcores: needs.node.vcores.max(cores) };
        }
        let at_once = peak(self.0.iter().map(|it| (it.footprint.life.0, it.footprint.life.1, 1))).max(1);
        let on_node = if needs.hosts > 0 { at_once.div_ceil(needs.hosts) } else { 1 };
        Ok(Needs { masters: at_once * master, masters_on_node: on_node * master, at_once, ..needs })
    }

    /// The nodes that hold the executors of any one application as the scenario changes them, and those that it takes
    /// to make up for larger ApplicationMasters. Each `node` has this much beside the masters as they were.
    fn nodes_for_executors(
        &self,
        (node, needs): (Resources, &Needs),
        properties: &Properties,
        overridden: &Overridden,
    ) -> Result<[u64; 2]> {
        let (step, mut nodes, mut more) = (memory_step(properties)?, 1, 0);
        let asked = |property| properties.peek(property).map(|it| it.filter(|_| overridden.has(property.name())));
        let instances = asked(&INSTANCES)?.map(|it| it.value);
        for imported in &self.0 {
            let (unlisted, source) = (Record::default(), Source::new(Rank::Entry, "the log"));
            let own = imported.own.iter().filter(|(name, _)| !overridden.has(name));
            let own: Vec<_> = own.map(|(name, value)| (*name, value.as_str())).collect();
            let in_force = properties.with_recorded(&own, &source, &unlisted);
            let Ok([executor, master]) = spark_conf::requests(&in_force) else { continue };
            let executors = if in_force.peek_or_default(&DYNAMIC).is_ok_and(|it| it.value) {
                let most = asked(&MOST_EXECUTORS)?.map(|it| it.value).filter(|&count| count <= MAX_EXECUTORS);
                let first = [asked(&MIN_EXECUTORS)?, asked(&INITIAL_EXECUTORS)?];
                let first = first.into_iter().flatten().map(|it| it.value).chain(instances);
                first.fold(most.unwrap_or(imported.logged.executors), u32::max)
            } else {
                instances.unwrap_or(imported.logged.executors)
            };
            let fitting =
                |units: u64| (units / executor.units.next_multiple_of(step)).min(node.vcores / executor.vcores);
            let growth = master.units.next_multiple_of(step).saturating_sub(needs.masters / needs.at_once);
            let on_node = fitting(node.units);
            let displaced = on_node - fitting(node.units.saturating_sub(growth));
            nodes = nodes.max((u64::from(executors) + displaced).div_ceil(on_node.max(1)));
            more = more.max((needs.at_once * displaced).div_ceil(on_node.max(1)));
        }
        Ok([nodes, more])
    }
}

/// Says so if an ApplicationMaster that is larger than it really was leaves the cluster too little memory for the
/// executors. The configurations are the real one and the simulated one.
pub(super) fn displaced(logged: &Logged, [real, now]: [&JobConf; 2], cluster: &ClusterSettings) -> Option<String> {
    let (spark, executor) = (now.spark.as_ref()?, now.map.container.units.max(1));
    let wanted = u64::from(spark.dynamic.map_or(spark.executors, |it| it.most.min(logged.executors)));
    let all: u64 = cluster.groups.iter().map(|node| u64::from(node.count) * (node.offered.units / executor)).sum();
    let largest = cluster.groups.iter().map(|node| node.offered.units).max()?;
    let [before, after] = [real, now].map(|conf| {
        let beside = largest.saturating_sub(conf.master_container.units) / executor;
        (all - largest / executor + beside).min(wanted)
    });
    (after < before).then(|| {
        format!(
            "a driver of {} MiB leaves room for {after} executors, not {before}; \
             raise cluster.memory or cluster.nodes to keep them",
            now.master_container.units
        )
    })
}

fn memory_step(properties: &Properties) -> Result<u64> {
    Ok(properties.peek_or_default(&MIN_MEMORY)?.value.max(1).into())
}

impl Histories {
    /// Call it before MapReduce's histories make their offers, of which the first for a property stands.
    pub(in crate::scenario) fn offer_spark_limits(&self, properties: &mut Properties) {
        if self.applications.is_empty() || !properties.has_containers() {
            return;
        }
        offer_property(properties, &MAX_MEMORY, shown(i32::MAX as u32, "executors, which only a node bounds"));
        offer_property(properties, &MAX_VCORES, shown(MAX_CORES, "executors, which only a node bounds"));
        for heartbeat in [&NODE_HEARTBEAT, &MASTER_HEARTBEAT].into_iter().filter(|_| self.jobs.is_empty()) {
            offer_property(properties, heartbeat, shown(SHORT_HEARTBEAT, "times, which include heartbeats"));
        }
    }

    /// Call it after those offers, of which the last for a key stands.
    pub(in crate::scenario) fn offer_spark_nodes(&self, cluster: &Section, properties: &mut Properties) -> Result<()> {
        if self.applications.is_empty() || !properties.has_containers() {
            return Ok(());
        }
        let (needs, is_alone) = (self.applications.needs(properties)?, self.jobs.is_empty());
        let in_force = |otherwise: Resources| -> Result<_> {
            let units = cluster.peek("memory", &Size(Bytes::mib(1)))?.map_or(otherwise.units, |it| it.value.0 >> 20);
            let vcores = cluster.peek("cores", &Whole(1, MAX_CORES))?.map_or(otherwise.vcores, |it| it.value.into());
            Ok(Resources { units, vcores })
        };
        let before = in_force(if is_alone && needs.hosts > 0 { Resources::default() } else { USUAL_NODE })?;
        let (units, vcores) =
            ((needs.node.units + needs.masters_on_node).min(1 << 30), needs.node.vcores.min(MAX_CORES.into()));
        cluster.offer("memory", (units > before.units).then(|| shown(Bytes::mib(units), "busiest host")));
        cluster.offer("cores", (vcores > before.vcores).then(|| shown(vcores, "busiest host")));
        let node = in_force(USUAL_NODE)?;
        if needs.masters > needs.masters_on_node && 10 * needs.masters > needs.hosts * units && needs.hosts > 0 {
            let share = (100 * needs.masters).div_ceil(needs.hosts * units) as f64 / 100.0;
            offer_property(properties, &MASTER_PERCENT, shown(share.to_string(), "applications that ran at once"));
        }
        if !is_alone {
            return Ok(());
        }
        cluster.offer("master_launch", Some(shown(SimTime::ZERO, "times, which start with the driver")));
        let is_sized = ["nodes", "rack_table", "group"].iter().any(|key| cluster.has(key));
        if !is_sized && needs.hosts > 0 {
            let room = Resources { units: node.units.saturating_sub(needs.masters_on_node), ..node };
            let mut nodes = shown(needs.hosts, "hosts");
            let numbers = [INSTANCES.name(), MOST_EXECUTORS.name(), MIN_EXECUTORS.name(), INITIAL_EXECUTORS.name()];
            let sizes = [EXECUTOR_CORES.name(), EXECUTOR_MEMORY.name(), EXECUTOR_OVERHEAD.name()];
            let extras = [EXECUTOR_OVERHEAD_FACTOR.name(), PYTHON_MEMORY.name(), OFF_HEAP.name(), OFF_HEAP_SIZE.name()];
            let driver = [DRIVER_MEMORY.name(), DRIVER_OVERHEAD.name(), DRIVER_OVERHEAD_FACTOR.name()];
            let master = [MASTER_MEMORY.name(), MASTER_OVERHEAD.name(), DEPLOY_MODE.name()];
            let is_changed = |names: &[&str]| names.iter().any(|name| self.overridden.has(name));
            let has_other_executors = is_changed(&numbers) || is_changed(&sizes) || is_changed(&extras);
            if has_other_executors || is_changed(&driver) || is_changed(&master) {
                let [needed, more] =
                    self.applications.nodes_for_executors((room, &needs), properties, &self.overridden)?;
                let fewest = match self.applications.len() {
                    1 if has_other_executors => 1,
                    1 => needs.hosts,
                    _ => needs.hosts + more,
                };
                nodes = shown(needed.max(fewest), "hosts, as many as hold these executors and their driver");
            }
            cluster.offer("nodes", Some(nodes.map(|count| count.min(MAX_NODES.into()))));
        }
        Ok(())
    }
}
