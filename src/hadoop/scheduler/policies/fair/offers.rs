//! Who gets a node under Fair, and who reserves it.

use std::ops::ControlFlow;

use super::{Fair, rules};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::offer::Reserving;
use crate::hadoop::scheduler::policies::leaf::{Wish, try_jobs};
use crate::hadoop::scheduler::policies::rank::Rank;
use crate::hadoop::scheduler::policies::tree::Stop;
use crate::hadoop::scheduler::{Choice, JobView, Lane, Offer, Order, Patience};
use crate::units::JobId;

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
            let may_start = |rank: &Rank| self.shares().may_start_master(offer.cluster(), offer.job(JobId(rank.id)));
            let with_masters = lane == Lane::Containers
                && self.tree.has_master_askers(leaf)
                && self.ranks_in(1, leaf).take(SMALLER_MASTERS_SOUGHT).any(may_start);
            try_jobs(offer, (&self.tree, leaf), self.askers_of(lane, leaf, with_masters), |offer, wish| {
                tries = tries.checked_sub(1).map_or(ControlFlow::Break(Stop::Nobody), ControlFlow::Continue)?;
                self.try_job(offer, wish, headroom, is_hurried)
            })
        })
    }

    #[inline]
    fn try_job(&self, offer: &mut Offer, wish: Wish, headroom: Resources, is_hurried: bool) -> ControlFlow<Stop> {
        let (job, size) = (offer.job(wish.job), wish.request.size);
        if !size.fits_in(headroom) || wish.next.is_none() && !self.shares().may_start_master(offer.cluster(), job) {
            return ControlFlow::Continue(());
        }
        let patience = match is_hurried {
            true => Patience::NONE,
            false => rules::patience(self.settings.locality_delay, job.last_locality, self.heartbeat),
        };
        let may_reserve = !size.fits_in(offer.free()) && offer.is_reservable_for(job, wish.next);
        let reserving = if may_reserve { self.reserving(offer, job, size) } else { Reserving::Never };
        match offer.place_or_reserve(wish.job, patience, reserving) {
            Ok(choice) => ControlFlow::Break(Stop::Chosen(choice)),
            Err(_) => ControlFlow::Continue(()),
        }
    }

    /// In Hadoop 3 only a starved job reserves, for a large container, and few nodes besides those that hold its input.
    fn reserving(&self, offer: &Offer, job: &JobView, size: Resources) -> Reserving {
        let counts_vcores = self.tree.settings(job.queue).order == Order::Drf;
        let is_large = counts_vcores || size.units > self.largest_unreserved.units;
        let most = (f64::from(offer.cluster().nodes()) * self.settings.reservable_nodes - 1e-6).ceil();
        match self.starves_jobs {
            true if !is_large || !self.is_starved(job) => Reserving::Never,
            true if f64::from(offer.reserved(job.id).nodes) >= most => Reserving::NodeLocal,
            _ => Reserving::Anywhere,
        }
    }
}
