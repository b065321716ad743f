//! The nodes that are kept for a container that they do not yet have room for.
//!
//! Without them, smaller containers would take a node's resources bit by bit as they came free. A reserved node is
//! offered to no policy. Its heartbeats matter again once the container fits.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::applications::Applications;
use super::claims::Claims;
use super::nodes::NodeTracker;
use super::offer::Choice;
use super::policy::Charge;
use super::view::{Next, Request};
use crate::engine::state::{SmallSet, Step, Table};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::records::Locality;
use crate::hadoop::resources::Resources;
use crate::units::{HostId, JobId, SimTime};

/// The number of one of a job's requests, or `None` for its ApplicationMaster.
pub(super) type RequestNumber = Option<u16>;

pub(super) const ANY_REQUEST: RangeInclusive<RequestNumber> = None..=Some(u16::MAX);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Reservation {
    pub job: JobId,
    /// Unless it is for the ApplicationMaster.
    pub next: Option<Next>,
    pub size: Resources,
}

impl Reservation {
    pub fn number(&self) -> RequestNumber {
        self.next.map(|next| next.request)
    }

    /// What the job gets now that the node has room, unless it may no longer have it.
    pub fn choice(
        &self,
        step: Step,
        cluster: &Cluster,
        nodes: &NodeTracker,
        jobs: &mut Applications,
        node: HostId,
    ) -> Option<Choice> {
        let (job, request, view) = (self.job, Request::new(self.next, self.size), &*jobs.totals.view);
        let state = jobs.states.get_mut(step, job).filter(|state| jobs.policy.honours(view, &state.view, request))?;
        let (which, locality) = match self.next {
            None if nodes.bars_master(view, node, self.size) => return None,
            None => (None, None),
            next if nodes.lacks_further(node, next) => return None,
            Some(next) if state.backlog.places(next.request).is_some() => {
                let (which, locality) = state.backlog.nearest(step, cluster, next.request, node, Locality::OffRack)?;
                (Some((next, which)), Some(locality).filter(|_| !state.backlog.hosts_of(which).is_empty()))
            }
            Some(next) => (Some((next, state.backlog.next_in_order(next.request, node)?)), None),
        };
        Some(Choice {
            job,
            request,
            which,
            locality,
            restarts_wait: locality.is_some_and(|it| it != Locality::OffRack),
            unreserves: false,
        })
    }
}

/// All that one job has reserved.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Reserved {
    pub nodes: u32,
    pub amount: Resources,
    pub latest: SimTime,
}

/// What a change to the reservations reaches.
pub(super) struct Reach<'a> {
    pub step: Step,
    pub now: SimTime,
    pub cluster: &'a Cluster<'a>,
    pub nodes: &'a mut NodeTracker,
    pub jobs: &'a mut Applications,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Reservations {
    by_node: Table<Option<Reservation>>,
    by_job: SmallSet<(JobId, RequestNumber, HostId)>,
    pub claims: Claims,
}

crate::rewindable!(Reservations { by_node, by_job, claims });

impl Reservations {
    pub fn new(nodes: usize) -> Self {
        Self { by_node: vec![None; nodes].into(), by_job: SmallSet::default(), claims: Claims::default() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_job.is_empty()
    }

    #[inline]
    pub fn on(&self, node: HostId) -> Option<&Reservation> {
        self.by_node[node.index()].as_ref()
    }

    pub fn nodes(&self) -> impl Iterator<Item = HostId> {
        self.by_job.iter().map(|&(.., node)| node)
    }

    /// A node that is reserved for one of some requests of a job.
    pub fn find(&self, job: JobId, requests: &RangeInclusive<RequestNumber>) -> Option<HostId> {
        let &(of, request, node) = self.by_job.iter_from((job, *requests.start(), HostId(0))).next()?;
        (of == job && requests.contains(&request)).then_some(node)
    }

    /// Reserves a node that is not reserved.
    pub fn make(&mut self, reach: &mut Reach, node: HostId, reservation: Reservation) {
        *self.by_node.get_mut(reach.step, node.index()) = Some(reservation);
        self.by_job.insert(reach.step, (reservation.job, reservation.number(), node));
        reach.count(node, &reservation, true);
    }

    pub fn cancel(&mut self, reach: &mut Reach, node: HostId) {
        if let Some(reservation) = self.by_node[node.index()] {
            *self.by_node.get_mut(reach.step, node.index()) = None;
            self.by_job.remove(reach.step, (reservation.job, reservation.number(), node));
            reach.count(node, &reservation, false);
        }
    }

    pub fn cancel_for(&mut self, reach: &mut Reach, job: JobId, requests: RangeInclusive<RequestNumber>) {
        while let Some(node) = self.find(job, &requests) {
            self.cancel(reach, node);
        }
    }

    pub fn cancel_all(&mut self, reach: &mut Reach) {
        while let Some(&(.., node)) = self.by_job.first() {
            self.cancel(reach, node);
        }
    }

    /// Cancels those of a job's reservations that it no longer asks for, or may no longer have.
    pub fn cancel_unwanted(&mut self, reach: &mut Reach, job: JobId) {
        let mut from = *ANY_REQUEST.start();
        while let Some(reservation) = self.find(job, &(from..=*ANY_REQUEST.end())).and_then(|node| self.on(node)) {
            let (number, request, jobs) =
                (reservation.number(), Request::new(reservation.next, reservation.size), &*reach.jobs);
            if !jobs.states.get(job).is_some_and(|state| {
                state.asks_for(reservation.next) && jobs.policy.honours(&jobs.totals.view, &state.view, request)
            }) {
                self.cancel_for(reach, job, number..=number);
            }
            from = Some(number.map_or(0, |number| number + 1));
        }
    }
}

impl Reach<'_> {
    fn count(&mut self, node: HostId, &Reservation { job, size, next, .. }: &Reservation, is_made: bool) {
        let state = self.jobs.states.get_mut(self.step, job).expect("a job's reservations end before it does");
        let Reserved { nodes, amount, latest } = &mut state.status.get_mut(self.step).reserved;
        (*nodes, *amount, *latest) =
            if is_made { (*nodes + 1, *amount + size, self.now) } else { (*nodes - 1, *amount - size, *latest) };
        let class = next.map_or(state.view.master_class, |next| next.class);
        self.nodes.set_reserved(self.step, self.cluster, node, is_made.then_some(class));
        let charge = Charge { partition: self.nodes.partition(node), size, is_reserved: true, is_added: is_made };
        self.jobs.policy.charge(self.step, self.now, &self.jobs.totals.view, &state.view, charge);
    }
}
