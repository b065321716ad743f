//! Who gets a node under Fair, and who reserves it.

use std::ops::ControlFlow;

use super::{Fair, rules};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::offer::Reserving;
use crate::hadoop::scheduler::policies::leaf::{Wish, try_jobs};
use crate::hadoop::scheduler::policies::rank::{Rank, by_dominance};
use crate::hadoop::scheduler::policies::tree::Stop;
use crate::hadoop::scheduler::{Choice, JobView, Lane, Offer, Order, Patience};
use crate::units::{JobId, QueueId};

/// A node on which nothing fits is offered to no more jobs than this, which are the furthest below their shares.
const MOST_TRIED_TO_RESERVE: u32 = 8;

/// If so many of a leaf's first ApplicationMasters are over its limit, the later ones wait too, even if smaller.
const SMALLER_MASTERS_SOUGHT: usize = 4;

impl Fair {
    #[inline]
    pub(super) fn choose_job(&self, offer: &mut Offer) -> Option<Choice> {
        let (lane, mut tries) = (offer.lane(), if offer.fits_nothing() { MOST_TRIED_TO_RESERVE } else { u32::MAX });
        self.tree.offer(lane, (Resources::UNLIMITED, false), |leaf, headroom| {
            if !self.tree.may_fit(leaf, headroom) {
                return ControlFlow::Continue(());
            }
            let is_hurried = lane == Lane::MapSlots && self.starvation.is_overdue(lane, leaf);
            let with_masters = lane == Lane::Containers && self.may_start_any_master(offer, leaf);
            try_jobs(offer, (&self.tree, leaf), self.askers_of(lane, leaf, with_masters), |offer, wish| {
                tries = tries.checked_sub(1).map_or(ControlFlow::Break(Stop::Nobody), ControlFlow::Continue)?;
                self.try_job(offer, wish, headroom, is_hurried)
            })
        })
    }

    /// A claim counts while its job is starved. It passes the limit on a heartbeat's grants, and no other.
    pub(super) fn place_claimant(&self, offer: &mut Offer, id: JobId) -> Option<Choice> {
        let (lane, job) = (offer.lane(), offer.job(id));
        let (request, next) = offer.request(job).filter(|_| self.keeps_claims(job))?;
        let headroom = self.tree.room_below_maximums(lane, job.queue);
        if !request.size.fits_in(offer.free()) || next.is_none() && !self.may_start_any_master(offer, job.queue) {
            return None;
        }
        match self.try_job(offer, Wish { job: id, request, next }, headroom, false) {
            ControlFlow::Break(Stop::Chosen(choice)) => Some(choice),
            _ => None,
        }
    }

    #[inline]
    fn may_start_master(&self, offer: &Offer, job: &JobView) -> bool {
        self.shares().may_start_master(offer.cluster(), job, offer.granted_amount())
    }

    #[inline]
    fn may_start_any_master(&self, offer: &Offer, leaf: QueueId) -> bool {
        let may_start = |rank: &Rank| self.may_start_master(offer, offer.job(JobId(rank.id)));
        self.tree.has_master_askers(leaf) && self.ranks_in(1, leaf).take(SMALLER_MASTERS_SOUGHT).any(may_start)
    }

    #[inline]
    fn try_job(&self, offer: &mut Offer, wish: Wish, headroom: Resources, is_hurried: bool) -> ControlFlow<Stop> {
        let (job, size) = (offer.job(wish.job), wish.request.size);
        if !size.fits_in(headroom) || wish.next.is_none() && !self.may_start_master(offer, job) {
            return ControlFlow::Continue(());
        }
        let patience = match is_hurried {
            true => Patience::NONE,
            false => rules::patience(self.settings.locality_delay, job.last_locality, self.heartbeat),
        };
        let may_reserve = !size.fits_in(offer.free()) && offer.is_reservable_for(job, wish.next);
        let mut reserving = if may_reserve { self.reserving(offer, job, size) } else { Reserving::Never };
        if reserving != Reserving::Never && offer.is_claimed_by(wish.job) {
            reserving = Reserving::Never;
        }
        match offer.place_or_reserve(wish.job, patience, reserving) {
            Ok(choice) => ControlFlow::Break(Stop::Chosen(choice)),
            Err(_) => ControlFlow::Continue(()),
        }
    }

    /// In Hadoop 3 only a starved job reserves, for a large container, and few nodes besides those that hold its input.
    fn reserving(&self, offer: &Offer, job: &JobView, size: Resources) -> Reserving {
        let is_large = match self.tree.settings(job.queue).order {
            Order::Drf => {
                let (total, one) = (self.tree.capacity(Lane::Containers), Resources { units: 1, vcores: 1 });
                by_dominance(size, total) >= by_dominance(self.largest_unreserved + one, total)
            }
            Order::Fair | Order::Fifo => size.units > self.largest_unreserved.units,
        };
        let most = (f64::from(offer.cluster().nodes()) * self.settings.reservable_nodes - 1e-6).ceil();
        match self.starves_jobs {
            true if !is_large || !self.is_starved(job) => Reserving::Never,
            true if f64::from(offer.reserved(job.id).nodes) >= most => Reserving::NodeLocal,
            _ => Reserving::Anywhere,
        }
    }
}
