//! The Fair scheduler's preemption, for leaves that stay below their minimum share or far below their fair share.
//! Hadoop 3 shares only the clocks with it; see `starved_jobs`.
//!
//! Hadoop looks on two clocks for ever. Here a review is scheduled on the same clocks, but only after a change while a
//! leaf that has a timeout asks for something, or for when a timeout or a warning runs out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Fair;
use super::rules::shortfall;
use crate::engine::state::{Cell, Map, Set, Step};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::dominant;
use crate::hadoop::scheduler::policies::shares::{BRIMMING, Claimant};
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::policies::victims::{Budget, Claims, Victims, Warnings, tick_after, tick_from};
use crate::hadoop::scheduler::settings::ROOT;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{
    ClusterView, Container, ContainerId, JobView, Lane, Order, Request, RequestKind, Review,
};
use crate::units::{QueueId, SimTime};

/// A look costs time for each active leaf, so each further lot of this many adds one interval between looks.
const LEAVES_PER_INTERVAL: u32 = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Timeouts {
    /// When it may preempt for its minimum share and for its fair share, while it is starved of them.
    deadlines: [Option<SimTime>; 2],
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Starvation {
    /// The leaves that have a timeout and ask for something.
    watched: Map<(Lane, QueueId), Timeouts>,
    /// Those that have been starved for their timeout. Every offer asks, and there are mostly none.
    pub overdue: Set<(Lane, QueueId)>,
    pub warnings: Warnings,
    review: Cell<Option<SimTime>>,
}

crate::rewindable!(Starvation { watched, overdue, warnings, review });

impl Starvation {
    #[inline]
    pub fn next_review(&self) -> Option<SimTime> {
        *self.review
    }

    #[inline]
    pub fn is_overdue(&self, lane: Lane, leaf: QueueId) -> bool {
        self.overdue.contains(&(lane, leaf))
    }

    /// Call it when a leaf starts or stops asking. Says whether it has a timeout.
    pub fn watch(&mut self, step: Step, tree: &Tree, lane: Lane, leaf: QueueId) -> bool {
        let queue = tree.settings(leaf);
        let has_minimum = queue.min_share_timeout.is_some() && queue.min_share[lane.index()] != Resources::NONE;
        if !has_minimum && queue.fair_share_timeout.is_none() {
            return false;
        }
        if !tree.load(lane, leaf).asks() {
            self.watched.remove(step, &(lane, leaf));
            self.overdue.remove(step, &(lane, leaf));
        } else {
            self.watched.insert(step, (lane, leaf), Timeouts::default());
        }
        true
    }
}

impl Fair {
    /// Call it after any change.
    #[inline]
    pub(super) fn schedule_review(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        if self.preempts && self.starves_jobs {
            self.starved.note_use(step, now, self.is_busy(cluster, Lane::Containers));
        }
        if self.starvation.watched.is_empty() {
            return;
        }
        let between_looks =
            self.settings.update_interval * (1 + self.tree.active_leaves() / LEAVES_PER_INTERVAL).into();
        let due = tick_after(now, between_looks);
        if self.starvation.review.is_none_or(|scheduled| due < scheduled) {
            self.starvation.review.set(step, Some(due));
        }
    }

    pub(super) fn review_starvation(&mut self, review: &mut Review) {
        if self.starves_jobs {
            let next = self.review_jobs(review);
            return self.starvation.review.set(review.step(), next);
        }
        let (step, now, interval) = (review.step(), review.now(), self.settings.preemption_interval);
        let (is_check, mut chosen) = (now.0.is_multiple_of(interval.0), Vec::new());
        for &lane in review.cluster().lanes() {
            if self.starvation.watched.keys().any(|&(of, _)| of == lane) {
                let claims = self.look(review, lane);
                if is_check && !claims.is_empty() && self.is_busy(review.cluster(), lane) {
                    chosen.extend(self.choose(review, lane, &self.fair_shares(review.cluster(), lane), claims));
                }
            }
        }
        let Starvation { watched, warnings, review: next, .. } = &mut self.starvation;
        if is_check {
            warnings.serve(review, chosen, self.settings.wait_before_kill);
        }
        // What a check could not settle stays so until something changes.
        let timeouts = watched.values().flat_map(|leaf_timeouts| leaf_timeouts.deadlines).flatten();
        let pending = timeouts.filter(|&deadline| !is_check || deadline > now).chain(warnings.first_deadline());
        next.set(step, pending.min().map(|time| tick_from(time, now, interval)));
    }

    /// Under MRv1 no queue gets more than it asks for.
    fn claimant(&self, lane: Lane, queue: QueueId) -> Claimant {
        let (settings, maximum) = (self.tree.settings(queue), self.tree.maximum(lane, queue));
        let ceiling =
            if lane == Lane::Containers { maximum } else { maximum.within(self.tree.load(lane, queue).demand()) };
        Claimant { weight: settings.weight, floor: settings.min_share[lane.index()], ceiling }
    }

    /// The fair share of each active leaf.
    fn fair_shares(&self, cluster: &ClusterView, lane: Lane) -> BTreeMap<QueueId, Resources> {
        self.tree.divide(cluster.capacity(lane), |queue| self.claimant(lane, queue)).into_iter().collect()
    }

    /// A queue's fair share of slots, if its parent's is enough for all that is asked there. Its siblings then do not matter.
    fn uncontended_share(&self, cluster: &ClusterView, lane: Lane, queue: QueueId) -> Option<Resources> {
        let claimant = self.claimant(lane, queue);
        let Some(parent) = self.tree.settings(queue).parent else {
            return (lane != Lane::Containers).then(|| cluster.capacity(lane).within(claimant.ceiling));
        };
        let is_enough = self.tree.load(lane, parent).demand().fits_in(self.uncontended_share(cluster, lane, parent)?);
        is_enough.then(|| claimant.share([BRIMMING, 0.0]))
    }

    /// Notes which leaves are starved, and gives the claims of those that have been so for their timeout.
    fn look(&mut self, review: &mut Review, lane: Lane) -> Claims {
        let (now, cluster, mut claims, mut shares) = (review.now(), review.cluster(), Claims::default(), None);
        let watched = self.starvation.watched.iter().filter(|((of, _), _)| *of == lane);
        for (leaf, before) in watched.map(|(&(_, leaf), &leaf_timeouts)| (leaf, leaf_timeouts)).collect::<Vec<_>>() {
            let first = self.jobs_of(lane, leaf).find_map(|job| review.job(job)?.next(lane));
            let of_parked = Request { kind: RequestKind::Task { component: 0 }, size: Resources::SLOT };
            let Some(request) = first.or((lane == Lane::MapSlots).then_some(of_parked)) else { continue };
            let share = self.uncontended_share(cluster, lane, leaf);
            let share = share.unwrap_or_else(|| shares.get_or_insert_with(|| self.fair_shares(cluster, lane))[&leaf]);
            let (queue, owed) = (self.tree.settings(leaf), self.owed(lane, leaf, share, request));
            let timeouts = [queue.min_share_timeout, queue.fair_share_timeout];
            let deadlines = [0, 1].map(|kind| {
                let timeout = timeouts[kind].filter(|_| owed[kind] > 0)?;
                Some(before.deadlines[kind].unwrap_or(now + timeout))
            });
            let overdue = owed.into_iter().zip(deadlines).filter(|(_, deadline)| deadline.is_some_and(|at| at <= now));
            let count = overdue.map(|(count, _)| count).max().unwrap_or(0);
            if count > 0 {
                claims.add(&self.tree, lane, leaf, request, count);
            }
            if count > 0 && !self.starvation.is_overdue(lane, leaf) {
                review.hurry();
            }
            self.starvation.overdue.set(review.step(), (lane, leaf), count > 0);
            let after = Timeouts { deadlines };
            if after != before {
                self.starvation.watched.insert(review.step(), (lane, leaf), after);
            }
        }
        claims
    }

    /// How many of its next request a leaf would claim for its minimum share, and for its fair share.
    fn owed(&self, lane: Lane, leaf: QueueId, share: Resources, request: Request) -> [u64; 2] {
        let (queue, load) = (self.tree.settings(leaf), self.tree.load(lane, leaf));
        let short_of = |target: Resources| shortfall(load.held, target.within(load.demand()), request.size);
        let mut minimum = queue.min_share[lane.index()];
        if self.tree.settings(queue.parent.unwrap_or(ROOT)).order != Order::Drf {
            minimum.vcores = 0;
        }
        let to_threshold = short_of(part_of(share, queue.fair_share_threshold));
        let for_fair_share = if to_threshold > 0 { short_of(share) } else { 0 };
        [short_of(minimum), for_fair_share]
    }

    pub(super) fn is_busy(&self, cluster: &ClusterView, lane: Lane) -> bool {
        let total = cluster.capacity(lane);
        dominant(cluster.held(lane), total) > self.settings.utilization_threshold * total.units as f64
    }

    /// The newest tasks of the leaves above their share. Under YARN maps go before reduces.
    fn choose(
        &self,
        review: &Review,
        lane: Lane,
        shares: &BTreeMap<QueueId, Resources>,
        claims: Claims,
    ) -> Vec<ContainerId> {
        let budget = |leaf| {
            let mut surplus = self.tree.load(lane, leaf).held - *shares.get(&leaf)?;
            // Taking its spare vcores could take it below its minimum of memory, which it would claim back.
            if self.tree.settings(leaf).min_share[lane.index()].units > 0 {
                surplus.vcores = 0;
            }
            let yields = surplus != Resources::NONE && self.tree.settings(leaf).preemptable;
            yields.then_some(Budget { surplus, quota: surplus })
        };
        if shares.keys().all(|&leaf| budget(leaf).is_none()) {
            return Vec::new();
        }
        let order =
            |_: &JobView, task: &Container| (!self.starvation.warnings.has(task.id), task.kind, Reverse(task.id));
        claims.settle(review, &self.tree, &self.starvation.warnings, Victims::new(review, lane, budget, order))
    }
}
