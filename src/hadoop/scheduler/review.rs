//! A policy's chance to look at what runs, and to preempt.

use super::application::ApplicationState;
use super::classes::PartitionId;
use super::containers::{Container, Containers};
use super::nodes::NodeTracker;
use super::protocol::ContainerId;
use super::reservations::{Reservation, Reservations};
use super::view::{ClusterView, JobView, Request, RequestKind};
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
    /// The nodes whose reservation ends, each with the one that replaces it, if any.
    pub(super) rebooked: Vec<(HostId, Option<Reservation>)>,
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
    /// never preempted. This visits every container, so call it only when something is starved.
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
        spare
    }

    /// Whether a node would take a request once the tasks on it had ended.
    pub fn could_host(&self, node: HostId, lane: Lane, request: Request) -> bool {
        self.nodes.could_host(node, lane, request)
    }

    pub(super) fn partition(&self, node: HostId) -> PartitionId {
        self.nodes.partition(node)
    }

    /// Reserves a node for as many of a job's next request as `amount` holds, once the review is over.
    pub(super) fn reserve(&mut self, node: HostId, job: &JobView, amount: Resources) {
        if let Some(Request { kind, size }) = job.next(Lane::Containers).filter(|_| self.nodes.is_up(node)) {
            let (next, count) = (job.next[0].filter(|_| kind != RequestKind::Master), amount.holds(size).max(1) as u32);
            self.rebooked.push((node, Some(Reservation { job: job.id, next, size, count })));
        }
    }

    /// Kills a container's task, if it still runs, once the review is over. The job is updated then, and asks for the
    /// task again a little later.
    pub fn preempt(&mut self, id: ContainerId) {
        self.victims.extend(self.container(id).map(|container| container.id));
    }
}

fn is_preemptable(container: &Container, jobs: &Nest<JobId, ApplicationState>) -> bool {
    !container.is_preempted && container.kind != RequestKind::Master && jobs.get(container.job).is_some()
}
