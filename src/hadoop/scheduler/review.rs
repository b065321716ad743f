//! A policy's chance to look at what runs, and to preempt.

use std::collections::BTreeMap;

use super::application::ApplicationState;
use super::claims::Claim;
use super::classes::PartitionId;
use super::containers::{Container, Containers};
use super::nodes::NodeTracker;
use super::protocol::ContainerId;
use super::reservations::Reservations;
use super::view::{ClusterView, JobView, MasterState, Request, RequestKind};
use crate::engine::state::{Nest, Step};
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{HostId, JobId, SimTime};

/// The cluster at a time that the policy asked for.
pub struct Review<'a> {
    pub(super) step: Step,
    pub(super) now: SimTime,
    pub(super) view: &'a ClusterView,
    pub(super) jobs: &'a Nest<JobId, ApplicationState>,
    pub(super) containers: &'a Containers,
    pub(super) nodes: &'a NodeTracker,
    pub(super) reservations: &'a Reservations,
    pub(super) victims: Vec<ContainerId>,
    /// The nodes whose reservation ends.
    pub(super) unreserved: Vec<HostId>,
    /// The claims that end, and those that are made or grow.
    pub(super) lapsed: Vec<Claim>,
    pub(super) claimed: Vec<(Claim, Resources)>,
    pub(super) hurries: bool,
}

impl<'a> Review<'a> {
    /// What the policy's containers need in order to log a change.
    pub fn step(&self) -> Step {
        self.step
    }

    /// The simulated time.
    pub fn now(&self) -> SimTime {
        self.now
    }

    /// Says that some job may now wait less long for locality, so that none stays [parked](JobView::is_parked).
    pub fn hurry(&mut self) {
        self.hurries = true;
    }

    /// The cluster.
    pub fn cluster(&self) -> &'a ClusterView {
        self.view
    }

    /// A job, if it has been submitted and has not ended.
    pub fn job(&self, job: JobId) -> Option<&'a JobView> {
        self.jobs.get(job).map(|state| &*state.view)
    }

    /// All that could be preempted, in no useful order: the running tasks of running jobs. ApplicationMasters are
    /// not among them. This visits every container, so call it only when something is starved.
    pub fn containers(&self) -> impl Iterator<Item = &'a Container> + use<'a> {
        let jobs = self.jobs;
        self.containers.iter().filter(move |container| is_preemptable(container, jobs))
    }

    /// A container, if it can still be preempted.
    pub fn container(&self, id: ContainerId) -> Option<&'a Container> {
        self.containers.get(id).filter(|container| is_preemptable(container, self.jobs))
    }

    /// For each node, what is free in a lane or is about to be, because its task has been preempted.
    pub fn spare(&self, lane: Lane) -> Vec<Resources> {
        let mut spare = self.nodes.free_by_node(lane);
        for container in self.containers.iter().filter(|held| held.is_preempted && held.lane == lane) {
            spare[container.node.index()] += container.size;
        }
        self.containers.half_cleared().for_each(|(node, freed)| spare[node.index()] += freed);
        spare
    }

    /// Whether a node would take a request once the tasks on it had ended.
    pub fn could_host(&self, node: HostId, lane: Lane, request: Request) -> bool {
        self.nodes.could_host(node, lane, request)
    }

    pub(super) fn partition(&self, node: HostId) -> PartitionId {
        self.nodes.partition(node)
    }

    /// As [`containers`](Self::containers), with the ApplicationMasters.
    pub(super) fn containers_and_masters(&self) -> impl Iterator<Item = &'a Container> + use<'a> {
        let jobs = self.jobs;
        self.containers.iter().filter(move |container| is_held(container, jobs))
    }

    /// The nodes that a job's next request prefers, in order, each with how many of its waiting containers do.
    pub(super) fn preferred_nodes(&self, job: &JobView) -> BTreeMap<HostId, u64> {
        let (mut counts, next) = (BTreeMap::new(), job.next[0].filter(|_| job.master != MasterState::Waiting));
        if let Some((next, state)) = next.zip(self.jobs.get(job.id)) {
            let waiting = state.backlog.waiting_with_places().filter(|which| which.request == next.request);
            for &node in waiting.flat_map(|which| state.backlog.hosts_of(which)) {
                *counts.entry(node).or_default() += 1;
            }
        }
        counts
    }

    /// As [`preempt`](Self::preempt), for an ApplicationMaster too, whose tasks die with it. Gives the container.
    pub(super) fn kill(&mut self, id: ContainerId) -> Option<&'a Container> {
        let container = self.containers.get(id).filter(|container| is_held(container, self.jobs))?;
        self.victims.push(id);
        Some(container)
    }

    /// Kills a container's task, if it still runs, once the review is over. The job is updated then, and asks for the
    /// task again a little later.
    pub fn preempt(&mut self, id: ContainerId) {
        self.victims.extend(self.container(id).map(|container| container.id));
    }
}

fn is_preemptable(container: &Container, jobs: &Nest<JobId, ApplicationState>) -> bool {
    container.kind != RequestKind::Master && is_held(container, jobs)
}

fn is_held(container: &Container, jobs: &Nest<JobId, ApplicationState>) -> bool {
    !container.is_preempted && jobs.get(container.job).is_some()
}
