//! Who gets a node under Capacity: a container, a reservation, or the loan of a node that has a label.
//!
//! What is reserved counts as held. A job reserves a node only while its queue and its user could have the container,
//! so the cluster's reservations never add up to more than is free in it. Beyond those limits a job may still trade a
//! reservation for a container. A queue whose next job needs more than the queue may have keeps that headroom from the
//! queues after it, until enough has come free.

use std::ops::ControlFlow;

use super::{Capacity, rules};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::offer::Reserving;
use crate::hadoop::scheduler::policies::leaf::{Wish, try_jobs};
use crate::hadoop::scheduler::policies::rank::dominant;
use crate::hadoop::scheduler::policies::tree::Stop;
use crate::hadoop::scheduler::settings::ROOT;
use crate::hadoop::scheduler::{Choice, Lane, Offer};
use crate::units::{JobId, QueueId};

impl Capacity {
    #[inline]
    pub(super) fn choose_job(&self, offer: &mut Offer) -> Option<Choice> {
        let (lane, partition) = (offer.lane(), usize::from(offer.partition));
        let (tree, users) = (&self.trees[partition], &self.users[partition]);
        let is_bounded = lane == Lane::Containers && offer.cluster().will_free() && tree.runs_tasks(lane, ROOT);
        let free = if is_bounded { tree.capacity(lane) - tree.load(lane, ROOT).held } else { Resources::UNLIMITED };
        let choice = tree.offer(lane, (free, is_bounded), |leaf, headroom| {
            let jobs = users.jobs_of(tree, lane, leaf);
            try_jobs(offer, (tree, leaf), jobs, |offer, wish| self.try_job(offer, wish, leaf, headroom))
        });
        if choice.is_some() || partition == 0 || !offer.lend() {
            return choice;
        }
        // Hadoop drops a choice that would overfill the partition, reservations included, and makes no other.
        let choice = self.lend(offer, partition, ROOT)?;
        if !choice.request.size.fits_in(free) {
            offer.ask_again();
            return None;
        }
        Some(choice)
    }

    #[inline]
    fn try_job(&self, offer: &mut Offer, wish: Wish, leaf: QueueId, headroom: Resources) -> ControlFlow<Stop> {
        let (Wish { job, request, next }, lane) = (wish, offer.lane());
        let (tree, users) = (&self.trees[usize::from(offer.partition)], &self.users[usize::from(offer.partition)]);
        let (mut reserved, mut trades) = (Default::default(), false);
        if tree.reserved(lane, leaf) != Resources::NONE {
            reserved = offer.reserved(job);
            let user = offer.job(job).user;
            let (held, limit) = (users.held(lane, leaf, user), users.limit(tree, leaf, user));
            let is_over = |held| dominant(held, tree.capacity(lane)) > limit;
            trades = is_over(held) && users.has_reserved(leaf, user);
            if trades && reserved.nodes == 0 {
                return ControlFlow::Continue(());
            }
        }
        if !request.size.fits_in(headroom + reserved.amount) {
            let blocks = offer.cluster().will_free() && (next.is_some() || !offer.has_refused_master);
            return if blocks { ControlFlow::Break(Stop::Blocked) } else { ControlFlow::Continue(()) };
        }
        trades |= !request.size.fits_in(headroom);
        let waiting = offer.job(job).counts(request.kind).waiting;
        let is_fitting = request.size.fits_in(offer.free());
        let unreserves = is_fitting && (trades || reserved.nodes >= waiting) && offer.has_reserved(job, next);
        if trades && is_fitting && !unreserves {
            return ControlFlow::Continue(());
        }
        let reserves = !is_fitting && !trades && offer.is_reservable_for(offer.job(job), next) && {
            let heartbeats = reserved.nodes.checked_sub(waiting).map_or(0.0, |excess| {
                rules::heartbeats_to_overbook(excess, request.size.units, [self.settings.step, self.largest_container])
            });
            let due = reserved.latest + self.heartbeat.scale(heartbeats);
            if due > offer.now() {
                offer.reserve_later(job, next, due - offer.now());
            }
            due <= offer.now()
        };
        let (nodes, places) = (offer.cluster().nodes(), offer.places_of(job));
        let patience = rules::patience(&self.settings, self.is_hadoop_3, nodes, waiting, places);
        match offer.place_or_reserve(job, patience, if reserves { Reserving::Anywhere } else { Reserving::Never }) {
            Ok(choice) => ControlFlow::Break(Stop::Chosen(Choice { unreserves, ..choice })),
            Err(_) => ControlFlow::Continue(()),
        }
    }

    /// Offers a node that its own partition does not want to the tasks that ask for no label. No maximum applies, and
    /// queues go by what they hold in the node's partition.
    #[cold]
    fn lend(&self, offer: &mut Offer, partition: usize, queue: QueueId) -> Option<Choice> {
        let (lane, tree, users) = (Lane::Containers, &self.trees[partition], &self.users[partition]);
        if tree.is_leaf(queue) {
            let jobs = self.users[0].all_jobs_of(queue).filter(|&(user, _)| users.is_within_part(tree, queue, user));
            let mut jobs: Vec<_> = jobs.map(|(_, rank)| rank).collect();
            jobs.sort_unstable();
            return jobs.into_iter().find_map(|rank| offer.borrow(JobId(rank.id)));
        }
        let asking =
            self.trees[0].active_children(queue).filter(|&child| self.trees[0].load(lane, child).task_askers > 0);
        let mut children: Vec<_> = asking.map(|child| tree.rank(lane, queue, child)).collect();
        children.sort_unstable();
        children.into_iter().find_map(|rank| self.lend(offer, partition, QueueId(rank.id)))
    }
}
