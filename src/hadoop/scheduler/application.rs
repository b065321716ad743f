//! What the scheduler knows of one application, and the view of it that follows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::classes::ClassTable;
use super::containers::Container;
use super::places::Sieve;
use super::protocol::{Application, Component, ContainerId};
use super::reservations::Reserved;
use super::view::{JobView, MasterState, Next, RequestKind, TaskCounts};
use crate::engine::state::{Cell, Step};
use crate::hadoop::cluster::Beat;
use crate::hadoop::records::Locality;
use crate::hadoop::resources::Resources;
use crate::units::SimTime;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Master {
    NotNeeded,
    Waiting,
    /// It holds a container, and its heartbeats count from `started`.
    Running {
        container: ContainerId,
        started: SimTime,
    },
    /// It has been lost, and the application has not yet asked for another.
    Lost,
    /// The same, by preemption. The next is a new attempt, which must be admitted again.
    Preempted,
}

impl Master {
    pub fn container(self) -> Option<ContainerId> {
        if let Self::Running { container, .. } = self { Some(container) } else { None }
    }
}

/// What an application waits for while it is parked.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Parked {
    /// When it becomes less particular, and the first heartbeat from then on.
    pub until: SimTime,
    pub beat: Beat,
    pub accepts_rack: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Status {
    pub master: Master,
    /// Whether its requests may be granted.
    pub is_registered: bool,
    /// By component, the most containers that it may hold.
    pub limits: [u32; 2],
    pub reserved: Reserved,
}

/// An application's state in delay scheduling.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Delay {
    /// Since when it has been passing nodes over: the time, and the count of offers then.
    pub waiting_since: Option<(SimTime, u64)>,
    /// When it last had a container that has a place, or else registered.
    pub last_grant: SimTime,
    /// Under YARN's Fair: when it registered or became less particular, as of its last grant.
    pub last_relaxed: SimTime,
    /// The count of offers when it first passed over a node of another partition, since it last had one of its own.
    pub borrows_since: Option<u64>,
    pub parked: Option<Parked>,
    /// The racks that its waiting containers prefer, if they have been worked out since those last changed.
    pub racks: Option<Sieve>,
    /// Whether its waiting containers are counted among those that nodes are wanted for.
    pub is_advertised: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ApplicationState {
    /// A change to the status or the backlog reaches it through [`refresh`](Self::refresh).
    pub view: Cell<JobView>,
    pub status: Cell<Status>,
    pub delay: Cell<Delay>,
    pub backlog: Backlog,
    /// A copy, which spares a release the look at an application that has long left the cache.
    pub components: [Component; 2],
}

crate::rewindable!(ApplicationState { view, status, delay, backlog } constant { components });

impl ApplicationState {
    pub fn new(application: Arc<Application>, classes: &ClassTable, now: SimTime) -> Self {
        let (mut components, mut whole) = ([TaskCounts::default(); 2], [Resources::NONE; 2]);
        for request in &application.requests {
            let counts = &mut components[usize::from(request.component)];
            counts.total += request.count;
            whole[request.lane.index()] += request.size * request.count.into();
        }
        let (master_size, partitions) = (application.master.unwrap_or_default(), classes.partitions_of(application.id));
        let view = JobView {
            id: application.id,
            queue: application.queue,
            user: application.user,
            priority: application.priority,
            submitted: now,
            components,
            master: if application.master.is_some() { MasterState::Waiting } else { MasterState::NotNeeded },
            master_size,
            last_locality: Locality::NodeLocal,
            is_parked: false,
            is_stalled: false,
            has_started: false,
            master_class: application.master.map_or(0, |size| classes.of_master(application.id, size) as u8),
            partitions,
            whole: [whole[0] + master_size, whole[1]],
            held: [Resources::NONE; 2],
            wanted: [master_size, Resources::NONE],
            next: [None; 2],
        };
        let status = Status {
            master: if application.master.is_some() { Master::Waiting } else { Master::NotNeeded },
            is_registered: false,
            limits: application.components.map(|component| component.limit.unwrap_or(u32::MAX)),
            reserved: Reserved::default(),
        };
        let (view, status, components) = (Cell::new(view), Cell::new(status), application.components);
        Self { view, status, delay: Cell::default(), backlog: Backlog::new(application, classes), components }
    }

    #[inline]
    pub fn application(&self) -> &Application {
        &self.backlog.application
    }

    /// Whether it could be granted one more container for a request, or else its ApplicationMaster.
    pub fn asks_for(&self, next: Option<Next>) -> bool {
        next.map_or(self.status.master == Master::Waiting, |Next { request, component, .. }| {
            self.view.components[usize::from(component)].waiting > 0 && self.backlog.waits_for(request)
        })
    }

    /// Counts a container as the application's, or stops counting it.
    #[inline]
    pub fn count(&mut self, step: Step, container: &Container, is_held: bool) {
        let RequestKind::Task { component } = container.kind else { return };
        let (view, component) = (self.view.get_mut(step), usize::from(component));
        let (running, held) = (&mut view.components[component].running, &mut view.held[container.lane.index()]);
        (*running, *held) =
            if is_held { (*running + 1, *held + container.size) } else { (*running - 1, *held - container.size) };
        view.has_started = true;
        // Only under a limit does a release change what is asked for.
        if is_held || self.status.limits[component] != u32::MAX {
            self.refresh(step);
        } else {
            view.is_stalled = is_stalled(&self.components, view);
        }
    }

    /// Brings the view up to date with the status and the backlog.
    pub fn refresh(&mut self, step: Step) {
        let (status, view) = (&*self.status, self.view.get_mut(step));
        (view.wanted, view.next) = ([Resources::NONE; 2], [None; 2]);
        view.components.iter_mut().for_each(|counts| counts.waiting = 0);
        for (next, lane, count) in self.backlog.waiting().take_while(|_| status.is_registered) {
            let (component, lane) = (usize::from(next.component), lane.index());
            let counts = &mut view.components[component];
            let count = count.min(status.limits[component].saturating_sub(counts.running) - counts.waiting);
            if count > 0 {
                counts.waiting += count;
                view.wanted[lane] += next.size * count.into();
                let is_apart = view.partitions[component] != view.partitions[0];
                view.next[lane | usize::from(is_apart)].get_or_insert(next);
            }
        }
        view.is_stalled = is_stalled(&self.components, view);
        let master_held = view.master_held();
        match status.master {
            Master::NotNeeded => return,
            Master::Waiting => {
                (view.master, view.wanted[0]) = (MasterState::Waiting, view.wanted[0] + view.master_size)
            }
            // A lost ApplicationMaster keeps its share until it is replaced, so that no other application takes its
            // turn.
            Master::Running { .. } | Master::Lost | Master::Preempted => view.master = MasterState::Running,
        }
        view.held[0] = view.held[0] - master_held + view.master_held();
    }
}

#[inline]
fn is_stalled(components: &[Component; 2], view: &JobView) -> bool {
    let waits_for = |own: usize, other: TaskCounts| {
        components[own].is_dependent && view.components[own].running > 0 && other.running == 0 && other.waiting > 0
    };
    waits_for(0, view.components[1]) || waits_for(1, view.components[0])
}
