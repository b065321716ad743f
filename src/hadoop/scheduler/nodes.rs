//! The free resources of each node, indexed so that the next heartbeat at which a request fits is found without events.

use serde::{Deserialize, Serialize};

use super::classes::{Class, ClassTable, Classes, PartitionId};
use super::containers::Container;
use super::load_cap::LoadCap;
use super::node_sets::{NodeSet, NodeSets};
use super::settings::SchedulerSettings;
use super::view::{ClusterView, Next, Request, RequestKind};
use crate::engine::prefetch;
use crate::engine::state::{Cell, Step, Table};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::resources::{Further, Lane, Resources};
use crate::hadoop::settings::{ClusterSettings, NodeGroup, ResourceModel};
use crate::units::HostId;

#[inline]
fn slots_of(node: &NodeGroup, lane: Lane) -> u64 {
    if lane == Lane::MapSlots { node.map_slots } else { node.reduce_slots }.into()
}

/// What an empty node offers in each lane.
pub(super) fn capacity_of(cluster: &Cluster, host: HostId) -> [Resources; 2] {
    offered_by(cluster.settings, cluster.node(host))
}

pub(super) fn offered_by(cluster: &ClusterSettings, node: &NodeGroup) -> [Resources; 2] {
    match cluster.resources {
        ResourceModel::Containers => [cluster.counted(node.offered), Resources::NONE],
        ResourceModel::Slots => [Lane::MapSlots, Lane::ReduceSlots].map(|lane| Resources::SLOT * slots_of(node, lane)),
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Node {
    free: [Resources; 2],
    /// What it offers besides its ApplicationMasters.
    for_tasks: Resources,
    fitting: Classes,
    /// Those that could fit, and the class that it is reserved for.
    eligible: Classes,
    reserved: Option<u8>,
    partition: PartitionId,
    turn: u32,
    up: bool,
}

impl Node {
    #[inline]
    fn is_below(&self, cap: &LoadCap, group: &NodeGroup, lane: Lane) -> bool {
        self.up && cap.admits(self.free[lane.index()].units, slots_of(group, lane))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct NodeTracker {
    nodes: Table<Node>,
    /// For each class, the nodes that it fits on and that are not reserved. Then the nodes that their reservation fits on.
    fits: NodeSets,
    /// For each lane of slots: its cap, and the nodes that are up and below it.
    caps: Cell<[LoadCap; 2]>,
    below_cap: NodeSets,
    /// The nodes that are up and could run the largest task beside their ApplicationMasters.
    fitting_largest: Cell<u32>,
    /// What is free of the further resource types on each node. It is empty unless a task needs any.
    further: Table<Further>,
    pub classes: ClassTable,
    pub has_partitions: bool,
}

crate::rewindable!(NodeTracker { nodes, fits, caps, below_cap, fitting_largest, further } constant { classes, has_partitions });

impl NodeTracker {
    pub fn new(cluster: &Cluster, settings: &SchedulerSettings) -> Self {
        let classes = ClassTable::new(cluster.jobs, cluster.settings, settings);
        let absent = |host| {
            let (free, turn) = (capacity_of(cluster, host), cluster.heartbeats.turn_of(host) as u32);
            let partition = settings.partition_of_nodes(cluster.node(host)) as PartitionId;
            let (fitting, eligible) = (Classes(0), classes.of_node(cluster.node(host), partition));
            Node { free, for_tasks: free[0], fitting, eligible, reserved: None, partition, turn, up: false }
        };
        let further: Further =
            std::array::from_fn(|at| cluster.settings.further_resources.get(at).map_or(0, |it| it.1));
        let mut nodes = Self {
            nodes: cluster.hosts().map(absent).collect::<Vec<_>>().into(),
            fits: NodeSets::new(classes.len() + 1, cluster.node_count()),
            caps: Cell::new([LoadCap::NONE; 2]),
            below_cap: NodeSets::new(2, cluster.node_count()),
            fitting_largest: Cell::new(0),
            further: vec![further; if classes.has_further() { cluster.node_count() } else { 0 }].into(),
            classes,
            has_partitions: !settings.partitions.is_empty(),
        };
        cluster.hosts().for_each(|host| nodes.set_up(Step::UNLOGGED, cluster, host, true));
        nodes
    }

    #[inline]
    pub fn prefetch(&self, host: HostId) {
        prefetch(&self.nodes[host.index()]);
    }

    #[inline]
    pub fn partition(&self, host: HostId) -> PartitionId {
        self.nodes[host.index()].partition
    }

    #[inline]
    pub fn is_reserved(&self, host: HostId) -> bool {
        self.nodes[host.index()].reserved.is_some()
    }

    pub fn is_up(&self, host: HostId) -> bool {
        self.nodes[host.index()].up
    }

    /// The reserved nodes that now have room for what they are reserved for.
    #[inline]
    pub fn ripe(&self) -> NodeSet<'_> {
        self.fits.get(self.classes.len())
    }

    pub fn set_reserved(&mut self, step: Step, cluster: &Cluster, host: HostId, class: Option<u8>) {
        let node = self.nodes.get_mut(step, host.index());
        node.reserved = class;
        self.fits.set(step, self.classes.len(), node.turn as usize, false);
        self.refile(step, cluster, host, Lane::Containers);
    }

    #[inline]
    pub fn free(&self, host: HostId, lane: Lane) -> Resources {
        self.nodes[host.index()].free[lane.index()]
    }

    /// The classes that fit on a node now. None do on a node that is down or reserved.
    #[inline]
    pub fn fitting(&self, host: HostId) -> Classes {
        self.nodes[host.index()].fitting
    }

    /// Whether a node has too little of a further resource type for a task.
    #[inline]
    pub fn lacks_further(&self, host: HostId, next: Option<Next>) -> bool {
        let free = self.further.get(host.index());
        free.is_some_and(|free| next.is_some_and(|next| self.classes.needs_more(next.class.into(), free)))
    }

    /// Those of `classes` that are in a lane.
    #[inline]
    pub fn in_lane(&self, classes: Classes, lane: Lane) -> Classes {
        Classes(classes.0 & self.classes.in_lane(lane).0)
    }

    /// Whether an ApplicationMaster here would leave no node for the largest task, and so deadlock the cluster.
    fn is_last_for_tasks(&self, host: HostId, master: Resources) -> bool {
        let for_tasks = self.nodes[host.index()].for_tasks;
        *self.fitting_largest == 1
            && self.classes.largest_task().fits_in(for_tasks)
            && !self.classes.largest_task().fits_in(for_tasks - master)
    }

    /// One ApplicationMaster may go anywhere.
    pub fn bars_master(&self, view: &ClusterView, host: HostId, master: Resources) -> bool {
        view.masters != Resources::NONE && self.is_last_for_tasks(host, master)
    }

    /// Whether a node would take a request once the tasks on it had ended.
    pub fn could_host(&self, host: HostId, lane: Lane, request: Request) -> bool {
        let node = &self.nodes[host.index()];
        let is_barred = request.kind == RequestKind::Master && self.is_last_for_tasks(host, request.size);
        node.up && (lane != Lane::Containers || request.size.fits_in(node.for_tasks) && !is_barred)
    }

    /// How many more containers of a class will be reserved out of `available`: one on each node that has some room
    /// but too little, as far as that leaves enough for the nodes that can take one now.
    pub fn reservable(&self, class: Class, available: Resources) -> u64 {
        let open = self.fitted_by(self.classes.reservable(class)).len;
        available.holds(self.classes.size(class)).min(open).saturating_sub(self.fitted_by(class).len)
    }

    pub fn free_by_node(&self, lane: Lane) -> Vec<Resources> {
        self.nodes.iter().map(|node| node.free[lane.index()]).collect()
    }

    /// The nodes that a class fits on.
    #[inline]
    pub fn fitted_by(&self, class: Class) -> NodeSet<'_> {
        self.fits.get(class)
    }

    /// Those of them that are offered for it.
    #[inline]
    pub fn offered_for(&self, class: Class) -> NodeSet<'_> {
        match self.classes.lane(class) {
            Lane::Containers => self.fits.get(class),
            lane => self.below_cap.get(lane.index()),
        }
    }

    #[inline]
    pub fn is_below_load_cap(&self, cluster: &Cluster, host: HostId, lane: Lane) -> bool {
        lane == Lane::Containers
            || self.nodes[host.index()].is_below(&self.caps[lane.index()], cluster.node(host), lane)
    }

    /// Moves the caps on slots to the load, or lifts them if the policy does not `spread` it.
    #[inline]
    pub fn follow_load(&mut self, step: Step, cluster: &Cluster, view: &ClusterView, spread: bool) {
        for lane in [Lane::MapSlots, Lane::ReduceSlots] {
            let load = view.held(lane).units + view.wanted(lane).units;
            let capacity = if spread { view.capacity(lane).units } else { 0 };
            if load > 0 && !self.caps[lane.index()].stands_for(load, capacity) {
                self.set_cap(step, cluster, lane, load, capacity);
            }
        }
    }

    #[cold]
    fn set_cap(&mut self, step: Step, cluster: &Cluster, lane: Lane, load: u64, capacity: u64) {
        let cap = LoadCap::new(load, capacity, cluster.settings.groups.iter().map(|group| slots_of(group, lane)));
        self.caps.get_mut(step)[lane.index()] = cap;
        self.below_cap.fill(step, lane.index(), |turn| {
            let host = cluster.heartbeats.host_at(turn);
            self.nodes[host.index()].is_below(&cap, cluster.node(host), lane)
        });
    }

    #[inline]
    pub fn take(&mut self, step: Step, cluster: &Cluster, container: &Container) {
        let &Container { node, lane, kind, size, .. } = container;
        if !self.further.is_empty() {
            self.shift_further(step, cluster, container, true);
        }
        self.nodes.get_mut(step, node.index()).free[lane.index()] -= size;
        if kind == RequestKind::Master {
            self.change_for_tasks(step, node, |node| node.for_tasks -= size);
        }
        self.refile(step, cluster, node, lane);
    }

    #[inline]
    pub fn give_back(&mut self, step: Step, cluster: &Cluster, container: &Container) {
        let &Container { node, lane, kind, size, .. } = container;
        if !self.further.is_empty() {
            self.shift_further(step, cluster, container, false);
        }
        self.nodes.get_mut(step, node.index()).free[lane.index()] += size;
        if kind == RequestKind::Master {
            self.change_for_tasks(step, node, |node| node.for_tasks += size);
        }
        self.refile(step, cluster, node, lane);
    }

    /// A class that needs more than is left of a further resource type ceases to be eligible for the node.
    #[cold]
    fn shift_further(&mut self, step: Step, cluster: &Cluster, container: &Container, is_taken: bool) {
        let RequestKind::Task { component } = container.kind else { return };
        let (host, classes) = (container.node, &self.classes);
        let (node, free) = (self.nodes.get_mut(step, host.index()), self.further.get_mut(step, host.index()));
        for (free, needed) in free.iter_mut().zip(classes.further_of(container.job, component)) {
            *free = if is_taken { *free - needed } else { *free + needed };
        }
        node.eligible = classes.of_node(cluster.node(host), node.partition);
        for class in node.eligible.iter().filter(|&class| classes.needs_more(class, free)) {
            node.eligible.0 &= !(1 << class);
            if node.fitting.has(class) {
                node.fitting.0 ^= 1 << class;
                self.fits.set(step, class, node.turn as usize, false);
            }
        }
    }

    pub fn set_up(&mut self, step: Step, cluster: &Cluster, host: HostId, up: bool) {
        self.change_for_tasks(step, host, |node| node.up = up);
        let lanes =
            if cluster.uses_containers() { &[Lane::Containers][..] } else { &[Lane::MapSlots, Lane::ReduceSlots] };
        lanes.iter().for_each(|&lane| self.refile(step, cluster, host, lane));
    }

    /// Makes a change that may decide whether a node could run the largest task.
    fn change_for_tasks(&mut self, step: Step, host: HostId, change: impl FnOnce(&mut Node)) {
        let node = self.nodes.get_mut(step, host.index());
        let fits_largest = |node: &Node| u32::from(node.up && self.classes.largest_task().fits_in(node.for_tasks));
        let before = fits_largest(node);
        change(node);
        self.fitting_largest.set(step, *self.fitting_largest + fits_largest(node) - before);
    }

    /// Puts a node in the right sets after a change in one lane.
    fn refile(&mut self, step: Step, cluster: &Cluster, host: HostId, lane: Lane) {
        let node = self.nodes.get_mut(step, host.index());
        let (free, is_open) = (node.free[lane.index()], node.up && node.reserved.is_none());
        for class in Classes(self.classes.in_lane(lane).0 & node.eligible.0).iter() {
            let fits = is_open && self.classes.size(class).fits_in(free);
            if fits != node.fitting.has(class) {
                node.fitting.0 ^= 1 << class;
                self.fits.set(step, class, node.turn as usize, fits);
            }
        }
        if lane != Lane::Containers {
            let is_below = node.is_below(&self.caps[lane.index()], cluster.node(host), lane);
            self.below_cap.set(step, lane.index(), node.turn as usize, is_below);
        } else if let Some(class) = node.reserved {
            self.fits.set(step, self.classes.len(), node.turn as usize, self.classes.size(class.into()).fits_in(free));
        }
    }
}
