//! A node's free resources, as offered to a policy, and delay scheduling.

use super::application::{ApplicationState, Parked};
use super::nodes::{Classes, NodeTracker, capacity_of};
use super::places::Sieve;
use super::protocol::Numbered;
use super::skipping::{Passed, Skipping, Wait};
use super::view::{ClusterView, JobView, Next, Request, RequestKind};
use crate::engine::state::{Nest, Step};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::records::Locality;
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{HostId, JobId, SimTime};

/// Delay scheduling for one job. Both waits count from the first node passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patience {
    /// Before a rack-local container.
    pub rack_local: Wait,
    /// Before an off-rack container.
    pub off_rack: Wait,
    /// Whether an off-rack container starts the count afresh, as a nearer one always does.
    pub off_rack_restarts: bool,
}

impl Patience {
    /// Takes any node at once, for the container whose place is nearest.
    pub const NONE: Self = Self::new(Wait::Offers(0), Wait::Offers(0));

    /// These waits, with a count that starts afresh at every grant.
    pub const fn new(rack_local: Wait, off_rack: Wait) -> Self {
        Self { rack_local, off_rack, off_rack_restarts: true }
    }
}

/// Why a job does not take the node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It wants nothing in this lane.
    NothingWanted,
    /// What it wants does not fit here, or may not run here.
    NoRoom,
    /// It waits for a node nearer its input.
    WaitsForLocality,
}

/// A job's request that fits the node. Returning it from [`Policy::offer`](super::Policy::offer) grants it.
#[derive(Debug)]
#[must_use]
pub struct Choice {
    pub(super) job: JobId,
    pub(super) request: Request,
    /// Unless it is for the ApplicationMaster.
    pub(super) which: Option<Numbered>,
    /// For a container that preferred some nodes.
    pub(super) locality: Option<Locality>,
    pub(super) restarts_wait: bool,
}

/// What a node has been given in one lane on this heartbeat.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Given {
    pub count: u32,
    pub remote: u32,
    pub amount: Resources,
}

/// One lane of one node, on one heartbeat.
pub struct Offer<'a> {
    pub(super) step: Step,
    pub(super) now: SimTime,
    pub(super) node: HostId,
    pub(super) lane: Lane,
    pub(super) given: Given,
    pub(super) master_share: f64,
    pub(super) asked: Classes,
    pub(super) cluster: &'a Cluster<'a>,
    pub(super) view: &'a ClusterView,
    pub(super) nodes: &'a NodeTracker,
    pub(super) jobs: &'a mut Nest<JobId, ApplicationState>,
    pub(super) skipping: &'a mut Skipping,
    pub(super) passed: &'a mut Passed,
}

impl Offer<'_> {
    /// The simulated time.
    pub fn now(&self) -> SimTime {
        self.now
    }

    /// The node.
    pub fn node(&self) -> HostId {
        self.node
    }

    /// The lane that is offered.
    pub fn lane(&self) -> Lane {
        self.lane
    }

    /// What is free on the node in that lane.
    pub fn free(&self) -> Resources {
        self.nodes.free(self.node, self.lane)
    }

    /// What the node offers in that lane when it is empty.
    pub fn capacity(&self) -> Resources {
        capacity_of(self.cluster, self.node)[self.lane.index()]
    }

    /// How many grants this heartbeat has had in that lane.
    pub fn granted(&self) -> u32 {
        self.given.count
    }

    /// How many of them were not on a node or in a rack that they preferred.
    pub fn granted_remote(&self) -> u32 {
        self.given.remote
    }

    /// What they took.
    pub fn granted_amount(&self) -> Resources {
        self.given.amount
    }

    /// The cluster.
    pub fn cluster(&self) -> &ClusterView {
        self.view
    }

    /// A job. Panics if it has not been submitted, or has ended.
    #[inline]
    pub fn job(&self, job: JobId) -> &JobView {
        &self.state(job).view
    }

    /// How many nodes and racks the job's next request names, together.
    pub fn places_of(&self, job: JobId) -> usize {
        let state = self.state(job);
        let places = state.view.next[self.lane.index()].and_then(|next| state.backlog.places(next.request));
        places.map_or(0, |places| places.list_count())
    }

    /// Says that another node might be taken where this one was not.
    pub fn ask_again(&mut self) {
        self.passed.node_matters = true;
    }

    /// Finds what a job would get here: of its [next request](JobView::next), the container whose place is nearest.
    pub fn place(&mut self, job: JobId, patience: Patience) -> Result<Choice, Refusal> {
        let state = self.state(job);
        let request = state.view.next(self.lane).ok_or(Refusal::NothingWanted)?;
        if !request.size.fits_in(self.free()) {
            return Err(Refusal::NoRoom);
        }
        let choose = |which| Ok(Choice { job, request, which, locality: None, restarts_wait: false });
        let Some(next) = state.view.next[self.lane.index()].filter(|_| request.kind != RequestKind::Master) else {
            return self.admit_master(request.size).and_then(|()| choose(None));
        };
        if state.backlog.places(next.request).is_some() {
            self.place_nearest(job, request, next, patience)
        } else if let Some(which) = state.backlog.next_in_order(next.request, self.node) {
            choose(Some(which))
        } else {
            self.ask_again();
            Err(Refusal::NoRoom)
        }
    }

    /// Whether to reserve this node for a job that it is too small for, by answering `None`. Otherwise smaller
    /// containers take the resources bit by bit as they come free, and a large one waits until the cluster empties.
    ///
    /// It holds if the job's request fits on no node now, and would fit here once tasks end.
    pub fn reserve(&mut self, job: JobId) -> bool {
        let (nodes, lane) = (self.nodes, self.lane);
        let Some(request) = self.job(job).next(lane).filter(|request| !request.size.fits_in(self.free())) else {
            return false;
        };
        let is_allowed =
            request.kind != RequestKind::Master || self.view.admits_master(request.size, self.master_share);
        let reserves = is_allowed
            && self.view.is_draining()
            && nodes.could_host(self.node, lane, request)
            && nodes.fitted_by(nodes.class_of(lane, request.size)).len == 0;
        if reserves {
            let mut fitting = self.asked.iter().flat_map(|class| nodes.fitted_by(class).turns());
            let heartbeats = &self.cluster.heartbeats;
            self.passed.node_matters |= fitting.any(|turn| !nodes.could_host(heartbeats.host_at(turn), lane, request));
        }
        reserves
    }

    #[inline]
    fn state(&self, job: JobId) -> &ApplicationState {
        self.jobs.get(job).expect("the job is with the scheduler")
    }

    /// One ApplicationMaster is always admitted.
    fn admit_master(&mut self, size: Resources) -> Result<(), Refusal> {
        if !self.view.admits_master(size, self.master_share) {
            return Err(Refusal::NoRoom);
        }
        if self.view.masters != Resources::NONE && self.nodes.is_last_for_tasks(self.node, size) {
            self.ask_again();
            return Err(Refusal::NoRoom);
        }
        Ok(())
    }

    #[inline]
    fn place_nearest(
        &mut self,
        job: JobId,
        request: Request,
        next: Next,
        patience: Patience,
    ) -> Result<Choice, Refusal> {
        let (step, class, number) = (self.step, usize::from(next.class), next.request);
        let (state, offers) = (self.state(job), self.skipping.offers(class));
        let since = state.delay.waiting_since.unwrap_or((self.now, offers));
        let left = |wait| match wait {
            Wait::Time(time) => Some(since.0 + time - self.now).filter(|left| *left > SimTime::ZERO).map(Wait::Time),
            Wait::Offers(count) => {
                Some(count.saturating_sub(offers - since.1)).filter(|left| *left > 0).map(Wait::Offers)
            }
        };
        let (for_rack, for_any) = (left(patience.rack_local), left(patience.off_rack));
        let is_particular = state.backlog.places(number).is_some_and(|places| places.is_complete());
        let may_park = self.lane == Lane::MapSlots && is_particular && state.delay.parked.is_none();
        let (is_waiting, mut racks) = (state.delay.waiting_since.is_some(), state.delay.racks);
        let farthest = match (for_rack, for_any) {
            (_, None) => Locality::OffRack,
            (None, _) => Locality::RackLocal,
            _ => Locality::NodeLocal,
        };
        let accepts_rack = farthest == Locality::RackLocal;
        // Most offers go to jobs that already wait and have nothing near, and that can be told without a change.
        let is_known = is_waiting && for_any.is_some() && (racks.is_some() || !accepts_rack);
        if !is_known || state.backlog.may_suit(self.cluster, number, self.node, accepts_rack) {
            let state = self.jobs.get_mut(step, job).expect("the job is with the scheduler");
            let reach = if is_particular { farthest } else { Locality::OffRack };
            if let Some((which, locality)) = state.backlog.nearest(step, self.cluster, number, self.node, reach) {
                let has_place = is_particular || !state.backlog.hosts_of(which).is_empty();
                if locality <= farthest || !has_place {
                    let restarts_wait = locality != Locality::OffRack || patience.off_rack_restarts;
                    let locality = has_place.then_some(locality);
                    return Ok(Choice { job, request, which: Some(which), locality, restarts_wait });
                }
            }
            if !is_waiting {
                state.delay.get_mut(step).waiting_since = Some(since);
                self.skipping.advertise(step, self.cluster, state);
            }
            if accepts_rack && racks.is_none() {
                racks = Some(state.backlog.racks(self.cluster));
                state.delay.get_mut(step).racks = racks;
            }
        }
        match (for_rack.or(for_any), for_any) {
            (Some(Wait::Time(first)), Some(Wait::Time(last))) if may_park => {
                if self.passed.to_park.iter().all(|(other, _)| *other != job) {
                    let until = self.now + first.min(last);
                    let beat = self.cluster.heartbeats.first_from(until.min(SimTime::LIMIT));
                    self.passed.to_park.push((job, Parked { until, beat, accepts_rack }));
                }
            }
            _ => {
                let racks = racks.filter(|_| accepts_rack).unwrap_or(Sieve::EMPTY);
                self.passed.note_waiting(class, racks, for_rack.into_iter().chain(for_any));
            }
        }
        Err(Refusal::WaitsForLocality)
    }
}
