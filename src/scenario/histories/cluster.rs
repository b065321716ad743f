//! What the histories show of their cluster. It stands in for each key that the scenario leaves out.
//!
//! | Setting | From |
//! |---|---|
//! | `cluster.nodes` and the racks | The hosts that the jobs and any topology name. A sample of a large cluster names only some. |
//! | Containers or slots, the release, `cluster.memory`, the slots, the locality delay | `workload::estimate::cluster`, as in calibration |
//! | `cluster.cores`, the bounds on a container, YARN's heartbeats and its scheduler | The latest configuration |
//! | `cluster.task_launch` (YARN) | Next to nothing if all tasks take their recorded times, which include their launch |
//! | `cluster.task_launch` (MRv1) | The median time from a short task's assignment to its start |
//! | `cluster.heartbeat`, or out-of-band heartbeats (MRv1) | Whichever best explains when the JobTracker heard of short tasks' ends |

use std::sync::Arc;

use crate::Result;
use crate::conf::properties::schedulers::CONTAINER_SCHEDULER;
use crate::conf::{Rank, Source};
use crate::scenario::cluster::Nodes;
use crate::scenario::form::{Form, Text};
use crate::scenario::node_groups::{Hardware, MAX_NODES};
use crate::scenario::properties::catalogue::*;
use crate::scenario::properties::{Properties, Property};
use crate::scenario::section::{Given, Section};
use crate::units::{Bytes, SimTime};
use crate::workload::estimate::cluster::{self, CONTAINER_LAUNCH, Shown};
use crate::workload::estimate::finding::{Basis, Finding};
use crate::workload::estimate::tracker::{Reporting, Reports};
use crate::workload::history::RecordedJob;

/// Hadoop's default for the largest container.
const USUAL_LARGEST_MIB: u32 = 8192;

/// What is gathered while the jobs are read.
#[derive(Default)]
pub(super) struct Evidence {
    pub cluster: cluster::Evidence,
    pub reports: Reports,
}

/// How the jobs are replayed, as far as that bears on their cluster.
#[derive(Clone, Copy)]
pub(super) struct Use {
    /// Whether tasks work for as long as they held their slots, so that launching and reporting them is part of that.
    pub holds_slots: bool,
    pub is_all_scripted: bool,
    pub infers: bool,
}

impl Evidence {
    pub fn add(&mut self, record: &RecordedJob) {
        self.cluster.add(record);
        self.reports.add(record);
    }

    pub fn conclude(self, racks: Arc<[u32]>, hardware: Vec<Hardware>, usage: Use, source: &Source) -> RecordedCluster {
        let tracker = match usage.holds_slots && !self.reports.is_empty() {
            true => Some((SimTime::millis(1), Reporting::AtOnce)),
            false => self.reports.launch().zip(self.reports.reporting()),
        };
        let shown = self.cluster.conclude();
        let is_sls = shown.origins.sls.is_some() && self.reports.is_empty();
        RecordedCluster { racks, hardware, is_sls, shown, tracker, usage, source: source.clone() }
    }
}

pub(in crate::scenario) struct RecordedCluster {
    /// How many hosts each rack has.
    racks: Arc<[u32]>,
    /// What the node lists say of each host.
    pub hardware: Vec<Hardware>,
    /// Whether there are jobs of SLS, which simulates YARN, and none that ran under a JobTracker.
    pub is_sls: bool,
    pub(super) shown: Shown,
    /// Under MRv1: how long a launch took, and when an end was reported.
    tracker: Option<(SimTime, Reporting)>,
    usage: Use,
    source: Source,
}

impl RecordedCluster {
    fn value<F: Form>(&self, property: &Property<F>) -> Option<F::Value> {
        self.shown.daemons.value(property)
    }

    fn infers_yarn(&self) -> bool {
        self.usage.infers && self.shown.origins.yarn.is_some()
    }

    /// Offers YARN if the jobs ran under it, unless the scenario has a Hadoop of its own in mind. With jobs of MRv1
    /// among them, it takes a configuration that says how much the nodes hold.
    pub fn offer_release(&self, cluster: &Section, hadoop: &Section) {
        let origins = &self.shown.origins;
        let is_yarn =
            origins.yarn.is_some() && (origins.job_tracker.is_none() || self.value(&NODE_MEMORY).flatten().is_some());
        let is_chosen =
            ["resources", "map_slots", "reduce_slots"].iter().any(|key| cluster.has(key)) || names_files(hadoop);
        if is_yarn && !is_chosen {
            hadoop.offer("version", Some(shown(self.shown.release.value, "jobs")));
        }
    }

    /// Offers how YARN's daemons were set. A scenario that `has_scheduler` keeps its own policy.
    pub fn offer_daemons(&self, has_scheduler: bool, properties: &mut Properties) {
        if !self.infers_yarn() || !properties.has_containers() {
            return;
        }
        for property in [&NODE_HEARTBEAT, &MASTER_HEARTBEAT, &MEMORY_STEP, &VCORE_STEP] {
            if let Some(value) = self.value(property) {
                offer_property(properties, property, shown(value, "configuration"));
            }
        }
        if let Some(class) = self.value(&CONTAINER_SCHEDULER).filter(|_| self.shown.daemons.is_fair() && !has_scheduler)
        {
            offer_property(properties, &CONTAINER_SCHEDULER, shown(class, "configuration"));
        }
        for (name, found) in &self.shown.scheduler {
            if properties.configuration.find(&[*name]).is_none() {
                properties.configuration.set(name, &found.value, shown((), "tasks").source);
            }
        }
    }

    fn offer_containers(&self, cluster: &Section, properties: &mut Properties) {
        let configured = self.value(&NODE_MEMORY).flatten().map(|mib| shown(u64::from(mib), "configuration"));
        let mib = determined(&self.shown.memory).filter(|_| self.infers_yarn()).or(configured);
        cluster.offer("memory", mib.map(|given| given.map(|mib| Bytes::mib(mib.min(1 << 30)))));
        cluster.offer("cores", self.value(&NODE_VCORES).flatten().map(|cores| shown(cores, "configuration")));
        // Whatever ran was allowed.
        let largest = self.shown.largest_container.min(i32::MAX as u64) as u32;
        if self.infers_yarn() && largest > self.value(&MAX_MEMORY).unwrap_or(USUAL_LARGEST_MIB) {
            offer_property(properties, &MAX_MEMORY, shown(largest, "largest container"));
        }
        for bound in [&MIN_MEMORY, &MAX_MEMORY, &MIN_VCORES, &MAX_VCORES] {
            if let Some(value) = self.value(bound) {
                offer_property(properties, bound, shown(value, "configuration"));
            }
        }
        if self.shown.origins.yarn.is_some() && self.usage.is_all_scripted {
            cluster.offer("task_launch", Some(shown(CONTAINER_LAUNCH, "attempts, which include their launch")));
        }
    }

    /// Offers what each node holds, and how soon it launches and reports a task.
    pub fn offer_nodes(&self, cluster: &Section, properties: &mut Properties) {
        if properties.has_containers() {
            return self.offer_containers(cluster, properties);
        }
        for (key, found) in ["map_slots", "reduce_slots"].into_iter().zip(&self.shown.slots) {
            cluster.offer(key, determined(found));
        }
        let Some((launch, reporting)) = self.tracker else { return };
        cluster.offer("task_launch", Some(shown(launch, "launches of tasks")));
        match reporting {
            Reporting::Every(time) => cluster.offer("heartbeat", Some(shown(time, "reports of tasks' ends"))),
            Reporting::AtOnce => offer_property(properties, &OUT_OF_BAND, shown(true, "reports of tasks' ends")),
        }
    }

    /// Gives the cluster the recorded number of hosts unless the scenario has another, and then the recorded racks
    /// unless it shapes the network itself.
    pub fn shape(&self, nodes: &mut Nodes, cluster: &Section, network: &Section) -> Result<()> {
        let (hosts, racks) = (self.racks.iter().sum::<u32>(), self.racks.len());
        if nodes.count.is_none() && (1..=MAX_NODES).contains(&hosts) {
            cluster.offer("nodes", Some(shown(hosts, "hosts")));
            nodes.count = Some(hosts);
            let message = format!(
                "the cluster has no size, so it gets the hosts that the history names (hosts: {hosts}, racks: {racks}); \
                 cluster.nodes sets another"
            );
            cluster.record.warn(&self.source, message);
        }
        let is_star =
            |given: &Given<String>| given.value.eq_ignore_ascii_case("star") && given.source.rank < Rank::Flag;
        let grown = nodes.count.filter(|&count| count > hosts && cluster.source_of("nodes").rank == Rank::Flag);
        if let Some((star, count)) = network.peek("topology", &Text)?.filter(is_star).zip(grown.filter(|_| hosts > 0)) {
            let message = format_args!(
                "the history has {hosts} hosts, and a star puts all {count} on one switch; topology = \"tree\" gives racks"
            );
            network.record.warn(&star.source, message);
        }
        let is_tree = network.peek("topology", &Text)?.is_none_or(|given| given.value.eq_ignore_ascii_case("tree"));
        if nodes.count == Some(hosts) && nodes.racks.is_none() && is_tree && !network.has("hosts_per_rack") {
            nodes.racks = Some(self.racks.to_vec());
        }
        Ok(())
    }
}

/// Whether the `[hadoop]` table gives Hadoop's own files, which then say what the histories lack.
pub(super) fn names_files(hadoop: &Section) -> bool {
    ["conf_dir", "job_conf"].iter().any(|key| hadoop.has(key))
}

/// The value, unless the histories say nothing of it.
fn determined(found: &Finding<u64>) -> Option<Given<u64>> {
    match found.basis {
        Basis::Assumed => None,
        Basis::Configured => Some(shown(found.value, "configuration")),
        _ => Some(shown(found.value, "busiest hosts")),
    }
}

/// A value that wins over a default, and loses to whatever the user gives.
pub(super) fn shown<T>(value: T, by: &str) -> Given<T> {
    Given { value, source: Source::new(Rank::Xml, format_args!("default: the history's {by}")) }
}

pub(super) fn offer_property<F: Form>(properties: &mut Properties, property: &Property<F>, given: Given<F::Value>) {
    if properties.source_of(property).is_none() {
        properties.configuration.set(property.name(), &property.form.show(&given.value), given.source);
    }
}
