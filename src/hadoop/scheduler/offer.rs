//! A node's free resources, as offered to a policy, and delay scheduling.

use super::application::{ApplicationState, Delay, Parked};
use super::classes::{Class, Classes, PartitionId};
use super::nodes::{NodeTracker, capacity_of};
use super::places::Sieve;
use super::protocol::Numbered;
use super::reservations::{Reservations, Reserved};
use super::skipping::{Passed, Skipping, Wait};
use super::view::{ClusterView, JobView, MasterState, Next, Request, RequestKind};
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
    /// Whether a time counts from when the job last became less particular instead, which a grant does not change.
    pub(super) runs_on: bool,
}

impl Patience {
    /// Takes any node at once, for the container whose place is nearest.
    pub const NONE: Self = Self::new(Wait::Offers(0), Wait::Offers(0));

    /// These waits, with a count that starts afresh at every grant.
    pub const fn new(rack_local: Wait, off_rack: Wait) -> Self {
        Self { rack_local, off_rack, off_rack_restarts: true, runs_on: false }
    }

    /// The waits that take some time, the shorter first.
    fn times(&self) -> impl Iterator<Item = SimTime> {
        let time = |wait| if let Wait::Time(time) = wait { Some(time) } else { None };
        [self.rack_local, self.off_rack].into_iter().filter_map(time).filter(|time| *time > SimTime::ZERO)
    }

    /// When a wait that runs on has begun. However long ago that was, a job relaxes only one level after a grant.
    fn start_after(&self, delay: &Delay) -> SimTime {
        delay.last_relaxed.max(delay.last_grant - self.times().next().unwrap_or(SimTime::MAX))
    }

    /// When a job that has waited from `start` to `now` last became less particular.
    fn last_relaxed(&self, start: SimTime, now: SimTime) -> SimTime {
        self.times().map(|time| start + time).take_while(|&end| end <= now).last().unwrap_or(start)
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
    pub(super) which: Option<(Next, Numbered)>,
    /// For a container that preferred some nodes.
    pub(super) locality: Option<Locality>,
    pub(super) restarts_wait: bool,
    /// Whether the job gives up a node that it has reserved for this request.
    pub(super) unreserves: bool,
}

/// Whether a job reserves a node that has too little room for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reserving {
    Never,
    /// If the node holds its input.
    NodeLocal,
    /// If it would take the node, were there room.
    Anywhere,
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
    /// The partition whose requests are served. It is not the node's while the node is lent.
    pub(super) partition: PartitionId,
    pub(super) given: Given,
    /// Once one ApplicationMaster has found no room here, no later one holds anything up.
    pub(super) has_refused_master: bool,
    pub(super) master_share: f64,
    /// The classes that some job wants next.
    pub(super) requested: Classes,
    pub(super) cluster: &'a Cluster<'a>,
    pub(super) view: &'a ClusterView,
    pub(super) nodes: &'a NodeTracker,
    pub(super) reservations: &'a Reservations,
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
        let places = state.view.next_in(self.lane, self.partition).and_then(|next| state.backlog.places(next.request));
        places.map_or(0, |places| places.list_count())
    }

    /// Says that another node might be taken where this one was not.
    pub fn ask_again(&mut self) {
        self.passed.node_matters = true;
    }

    /// Finds what a job would get here: of its [next request](JobView::next), the container whose place is nearest.
    #[inline]
    pub fn place(&mut self, job: JobId, patience: Patience) -> Result<Choice, Refusal> {
        self.place_or_reserve(job, patience, Reserving::Never)
    }

    /// What a job wants next in the partition that is served.
    #[inline]
    pub(super) fn request(&self, job: &JobView) -> Option<(Request, Option<Next>)> {
        if job.master == MasterState::Waiting {
            return (job.partitions[2] == self.partition).then_some((Request::new(None, job.master_size), None));
        }
        job.next_in(self.lane, self.partition).map(|next| (Request::new(Some(next), next.size), Some(next)))
    }

    /// As [`place`](Self::place), but a choice that does not fit reserves the node.
    pub(super) fn place_or_reserve(
        &mut self,
        job: JobId,
        patience: Patience,
        reserving: Reserving,
    ) -> Result<Choice, Refusal> {
        let state = self.state(job);
        let (request, next) = self.request(&state.view).ok_or(Refusal::NothingWanted)?;
        if self.nodes.lacks_further(self.node, next) {
            return Err(Refusal::NoRoom);
        }
        let places = next.and_then(|next| state.backlog.places(next.request));
        let (has_places, is_particular) = (places.is_some(), places.is_some_and(|places| places.is_complete()));
        let mut patience = patience;
        if !request.size.fits_in(self.free()) {
            match reserving {
                Reserving::Anywhere if self.is_reservable_for(&state.view, next) => {}
                Reserving::NodeLocal if is_particular && self.is_reservable_for(&state.view, next) => {
                    patience = Patience::new(Wait::FOR_EVER, Wait::FOR_EVER)
                }
                _ => {
                    self.has_refused_master |= next.is_none();
                    return Err(Refusal::NoRoom);
                }
            }
        }
        let choose =
            |which| Ok(Choice { job, request, which, locality: None, restarts_wait: false, unreserves: false });
        let Some(next) = next else { return self.admit_master(request.size).and_then(|()| choose(None)) };
        if has_places {
            self.place_nearest(job, request, next, patience)
        } else if let Some(which) = state.backlog.next_in_order(next.request, self.node) {
            choose(Some((next, which)))
        } else {
            self.ask_again();
            Err(Refusal::NoRoom)
        }
    }

    #[inline]
    fn reservable_class(&self, job: &JobView, next: Option<Next>) -> Class {
        match next {
            Some(next) if self.partition != self.nodes.partition(self.node) => {
                self.nodes.classes.reservable(self.nodes.classes.lent(next.class.into()))
            }
            Some(next) => self.nodes.classes.reservable(next.class.into()),
            None => self.nodes.classes.reservable_for_master(job.master_class.into()),
        }
    }

    /// Whether this node may be reserved for a request that does not fit on it.
    #[inline]
    pub(super) fn is_reservable_for(&self, job: &JobView, next: Option<Next>) -> bool {
        self.nodes.fitting(self.node).has(self.reservable_class(job, next))
            && self.view.will_free()
            && (next.is_some() || !self.has_refused_master)
    }

    /// Whether the node is offered only so that it may be reserved.
    #[inline]
    pub(super) fn fits_nothing(&self) -> bool {
        self.nodes.fitting(self.node).0 & self.requested.0 == 0
    }

    #[inline]
    pub(super) fn reserved(&self, job: JobId) -> Reserved {
        self.state(job).status.reserved
    }

    /// Whether a job has reserved a node for this request.
    pub(super) fn has_reserved(&self, job: JobId, next: Option<Next>) -> bool {
        let number = next.map(|next| next.request);
        self.reservations.find(job, &(number..=number)).is_some()
    }

    /// Whether preemption makes room for a job on this node. If so, another node may do for what this one does not.
    #[inline]
    pub(super) fn is_claimed_by(&mut self, job: JobId) -> bool {
        let is_claimed = self.reservations.claims.has((self.node, job));
        self.passed.node_matters |= is_claimed;
        is_claimed
    }

    /// Says that a job would reserve such a node after this time.
    pub(super) fn reserve_later(&mut self, job: JobId, next: Option<Next>, wait: SimTime) {
        let class = self.reservable_class(self.job(job), next);
        self.passed.note_waiting(class, Sieve::EMPTY, [Wait::Time(wait)].into_iter());
    }

    /// Lets the jobs that ask for no label have this node from now on, if its label is not exclusive.
    pub(super) fn lend(&mut self) -> bool {
        let lends = self.nodes.fitting(self.node).iter().any(|class| self.nodes.classes.is_lent(class));
        if lends {
            self.partition = 0;
        }
        lends
    }

    /// Places a task on a node that is lent, or reserves it, once the job has passed over as many such offers as there
    /// are nodes.
    pub(super) fn borrow(&mut self, job: JobId) -> Option<Choice> {
        let (request, next) = self.request(self.job(job))?;
        let waiting = self.job(job).counts(request.kind).waiting;
        let reserves = self.reserved(job).nodes < waiting && self.is_reservable_for(self.job(job), next);
        let next = next.filter(|_| reserves || request.size.fits_in(self.free()))?;
        let class = self.nodes.classes.reservable(self.nodes.classes.lent(next.class.into()));
        let offers = self.skipping.offers(class);
        let since = self.state(job).delay.borrows_since.map_or(offers, |since| since.min(offers));
        let left = u64::from(self.view.nodes - 1).saturating_sub(offers - since);
        if left == 0 {
            return self.place_or_reserve(job, Patience::NONE, Reserving::Anywhere).ok();
        }
        self.jobs.get_mut(self.step, job)?.delay.get_mut(self.step).borrows_since = Some(since);
        self.passed.note_waiting(class, Sieve::EMPTY, [Wait::Offers(left)].into_iter());
        None
    }

    /// Whether to reserve this node for a job that it is too small for, by answering `None`. Otherwise smaller
    /// containers take the resources bit by bit as they come free, and a large one waits until the cluster empties.
    ///
    /// It holds if the job's request fits on no node now, and would fit here once tasks end.
    pub fn reserve(&mut self, job: JobId) -> bool {
        let (nodes, lane) = (self.nodes, self.lane);
        let Some((request, next)) =
            self.request(self.job(job)).filter(|(request, _)| !request.size.fits_in(self.free()))
        else {
            return false;
        };
        let is_allowed =
            request.kind != RequestKind::Master || self.view.admits_master(request.size, self.master_share);
        let reserves = is_allowed
            && self.view.is_draining()
            && nodes.could_host(self.node, lane, request)
            && nodes.fitted_by(next.map_or(self.job(job).master_class, |next| next.class).into()).len == 0;
        if reserves {
            let mut fitting = self.requested.iter().flat_map(|class| nodes.fitted_by(class).turns());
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
        let is_allowed = self.view.admits_master(size, self.master_share);
        let is_barred = is_allowed && self.nodes.bars_master(self.view, self.node, size);
        self.passed.node_matters |= is_barred;
        self.has_refused_master |= !is_allowed || is_barred;
        if is_allowed && !is_barred { Ok(()) } else { Err(Refusal::NoRoom) }
    }

    #[inline]
    fn place_nearest(
        &mut self,
        job: JobId,
        request: Request,
        next: Next,
        patience: Patience,
    ) -> Result<Choice, Refusal> {
        // Where nodes are reserved, one that has too little room is an offer too.
        let (step, class, number) = (self.step, self.nodes.classes.reservable(next.class.into()), next.request);
        let (state, offers) = (self.state(job), self.skipping.offers(class));
        let start = if patience.runs_on { patience.start_after(&state.delay) } else { self.now };
        let since = state.delay.waiting_since.filter(|_| !patience.runs_on).unwrap_or((start, offers));
        let left = |wait| match wait {
            Wait::FOR_EVER => Some(wait),
            Wait::Time(time) => Some(since.0 + time - self.now).filter(|left| *left > SimTime::ZERO).map(Wait::Time),
            Wait::Offers(count) => {
                Some(count.saturating_sub(offers.saturating_sub(since.1))).filter(|left| *left > 0).map(Wait::Offers)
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
                    if patience.runs_on && request.size.fits_in(self.nodes.free(self.node, self.lane)) {
                        state.delay.get_mut(step).last_relaxed = patience.last_relaxed(since.0, self.now);
                    }
                    let restarts_wait = locality != Locality::OffRack || patience.off_rack_restarts;
                    let locality = has_place.then_some(locality);
                    let which = Some((next, which));
                    return Ok(Choice { job, request, which, locality, restarts_wait, unreserves: false });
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
                self.passed.note_waiting(
                    class,
                    racks,
                    for_rack.into_iter().chain(for_any).filter(|wait| *wait != Wait::FOR_EVER),
                );
            }
        }
        Err(Refusal::WaitsForLocality)
    }
}
