//! The free resources of each node, indexed so that the next heartbeat at which a request fits is found without events.

use serde::{Deserialize, Serialize};

use super::containers::Container;
use super::load_cap::LoadCap;
use super::node_sets::{NodeSet, NodeSets, set_bits};
use super::view::{ClusterView, Request, RequestKind};
use crate::engine::prefetch;
use crate::engine::state::{Cell, Step, Table};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::resources::{Lane, Resources};
use crate::hadoop::settings::NodeGroup;
use crate::units::HostId;

/// A size of request. There are few, so each has a bit for each node that says whether it fits there.
pub(super) type Class = usize;

/// A set of classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Classes(pub u64);

impl Classes {
    pub const ALL: Self = Self(u64::MAX);

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Class> {
        set_bits(self.0)
    }
}

#[inline]
fn slots_of(node: &NodeGroup, lane: Lane) -> u64 {
    if lane == Lane::MapSlots { node.map_slots } else { node.reduce_slots }.into()
}

/// What an empty node offers in each lane.
pub(super) fn capacity_of(cluster: &Cluster, host: HostId) -> [Resources; 2] {
    let node = cluster.node(host);
    match cluster.uses_containers() {
        true => [cluster.settings.counted(node.offered), Resources::NONE],
        false => [Lane::MapSlots, Lane::ReduceSlots].map(|lane| Resources::SLOT * slots_of(node, lane)),
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Node {
    free: [Resources; 2],
    /// What it offers besides its ApplicationMasters.
    for_tasks: Resources,
    fitting: Classes,
    turn: u32,
    up: bool,
    /// Whether it is up and has some memory free.
    is_unfilled: bool,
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
    /// For each class, the nodes that it fits on.
    fits: NodeSets,
    /// For each lane of slots: its cap, and the nodes that are up and below it.
    caps: Cell<[LoadCap; 2]>,
    below_cap: NodeSets,
    /// The nodes that are up and could run the largest task beside their ApplicationMasters.
    fitting_largest: Cell<u32>,
    /// The nodes that are up and have some memory free.
    unfilled: Cell<u32>,
    classes: Vec<(Lane, Resources)>,
    by_lane: [Classes; 3],
    largest_task: Resources,
}

crate::rewindable!(NodeTracker { nodes, fits, caps, below_cap, fitting_largest, unfilled }
    constant { classes, by_lane, largest_task });

impl NodeTracker {
    pub fn new(cluster: &Cluster) -> Self {
        let (mut classes, mut largest_task) = (Vec::new(), Resources::NONE);
        for job in cluster.jobs {
            let master = job.master_size(cluster.settings).map(|size| (Lane::Containers, size));
            let tasks = job.task_sizes(cluster.settings).inspect(|&(_, size)| largest_task += size - largest_task);
            for class in tasks.chain(master) {
                if !classes.contains(&class) {
                    classes.push(class);
                }
            }
        }
        let mut by_lane = [Classes(0); 3];
        classes.iter().enumerate().for_each(|(class, &(lane, _))| by_lane[lane as usize].0 |= 1 << class);
        let absent = |host| {
            let (free, turn) = (capacity_of(cluster, host), cluster.heartbeats.turn_of(host) as u32);
            Node { free, for_tasks: free[0], fitting: Classes(0), turn, up: false, is_unfilled: false }
        };
        let mut nodes = Self {
            nodes: cluster.hosts().map(absent).collect::<Vec<_>>().into(),
            fits: NodeSets::new(classes.len(), cluster.node_count()),
            caps: Cell::new([LoadCap::NONE; 2]),
            below_cap: NodeSets::new(2, cluster.node_count()),
            fitting_largest: Cell::new(0),
            unfilled: Cell::new(0),
            classes,
            by_lane,
            largest_task,
        };
        cluster.hosts().for_each(|host| nodes.set_up(Step::UNLOGGED, cluster, host, true));
        nodes
    }

    #[inline]
    pub fn prefetch(&self, host: HostId) {
        prefetch(&self.nodes[host.index()]);
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    #[inline]
    pub fn class_of(&self, lane: Lane, size: Resources) -> Class {
        self.classes.iter().position(|class| *class == (lane, size)).expect("every job's sizes are classes")
    }

    #[inline]
    pub fn free(&self, host: HostId, lane: Lane) -> Resources {
        self.nodes[host.index()].free[lane.index()]
    }

    /// The classes that fit on a node now. None do on a node that is down.
    #[inline]
    pub fn fitting(&self, host: HostId) -> Classes {
        self.nodes[host.index()].fitting
    }

    /// Those of `classes` that are in a lane.
    #[inline]
    pub fn in_lane(&self, classes: Classes, lane: Lane) -> Classes {
        Classes(classes.0 & self.by_lane[lane as usize].0)
    }

    /// Whether an ApplicationMaster here would leave no node for the largest task, and so deadlock the cluster.
    pub fn is_last_for_tasks(&self, host: HostId, master: Resources) -> bool {
        let for_tasks = self.nodes[host.index()].for_tasks;
        *self.fitting_largest == 1
            && self.largest_task.fits_in(for_tasks)
            && !self.largest_task.fits_in(for_tasks - master)
    }

    /// Whether a node would take a request once the tasks on it had ended.
    pub fn could_host(&self, host: HostId, lane: Lane, request: Request) -> bool {
        let node = &self.nodes[host.index()];
        let is_barred = request.kind == RequestKind::Master && self.is_last_for_tasks(host, request.size);
        node.up && (lane != Lane::Containers || request.size.fits_in(node.for_tasks) && !is_barred)
    }

    /// How many containers of a size Hadoop would reserve out of `available`. It reserves one on each node that has
    /// some memory free but too little, and leaves enough for the nodes that can take one now.
    pub fn reservable(&self, size: Resources, available: Resources) -> u64 {
        let most = available.holds(size);
        if most == 0 {
            return 0;
        }
        let fitting = self.fitted_by(self.class_of(Lane::Containers, size)).len;
        most.min((*self.unfilled).into()).saturating_sub(fitting)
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
        match self.classes[class].0 {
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
    pub fn take(&mut self, step: Step, cluster: &Cluster, &Container { node, lane, kind, size, .. }: &Container) {
        self.nodes.get_mut(step, node.index()).free[lane.index()] -= size;
        if kind == RequestKind::Master {
            self.change_for_tasks(step, node, |node| node.for_tasks -= size);
        }
        self.refile(step, cluster, node, lane);
    }

    #[inline]
    pub fn give_back(&mut self, step: Step, cluster: &Cluster, &Container { node, lane, kind, size, .. }: &Container) {
        self.nodes.get_mut(step, node.index()).free[lane.index()] += size;
        if kind == RequestKind::Master {
            self.change_for_tasks(step, node, |node| node.for_tasks += size);
        }
        self.refile(step, cluster, node, lane);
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
        let fits_largest = |node: &Node| u32::from(node.up && self.largest_task.fits_in(node.for_tasks));
        let before = fits_largest(node);
        change(node);
        self.fitting_largest.set(step, *self.fitting_largest + fits_largest(node) - before);
    }

    /// Puts a node in the right sets after a change in one lane.
    fn refile(&mut self, step: Step, cluster: &Cluster, host: HostId, lane: Lane) {
        let node = self.nodes.get_mut(step, host.index());
        for class in self.by_lane[lane as usize].iter() {
            let fits = node.up && self.classes[class].1.fits_in(node.free[lane.index()]);
            if fits != (node.fitting.0 >> class & 1 == 1) {
                node.fitting.0 ^= 1 << class;
                self.fits.set(step, class, node.turn as usize, fits);
            }
        }
        if lane != Lane::Containers {
            let is_below = node.is_below(&self.caps[lane.index()], cluster.node(host), lane);
            self.below_cap.set(step, lane.index(), node.turn as usize, is_below);
        } else if node.is_unfilled != (node.up && node.free[lane.index()].units > 0) {
            node.is_unfilled = !node.is_unfilled;
            self.unfilled.set(step, if node.is_unfilled { *self.unfilled + 1 } else { *self.unfilled - 1 });
        }
    }
}
