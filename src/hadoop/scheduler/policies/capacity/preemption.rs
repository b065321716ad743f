//! The Capacity scheduler's proportional preemption: each round moves the queues part of the way to their ideal sizes.
//!
//! A round is scheduled only after a change while something is asked for, or for when a warning runs out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Capacity;
use super::ideal::{Round, Scale};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::classes::PartitionId;
use crate::hadoop::scheduler::policies::rank::Rank;
use crate::hadoop::scheduler::policies::victims::tick_from;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{Container, ContainerId, JobView, Lane, RequestKind, Review};
use crate::units::{HostId, QueueId};

const LANE: Lane = Lane::Containers;

/// What one round takes from each leaf in each partition.
pub(super) type Excesses = BTreeMap<(QueueId, PartitionId), Resources>;

/// The victims of one round so far.
pub(super) struct Chosen<'a> {
    pub containers: Vec<&'a Container>,
    /// What more the round may take.
    pub allowed: Resources,
}

impl Capacity {
    /// A task dies when it is chosen again after its warning has run out. A warning is forgotten after twice its time.
    pub(super) fn preempt(&mut self, review: &mut Review) {
        let (step, now) = (review.step(), review.now());
        let (interval, wait) = (self.settings.preemption_interval, self.settings.wait_before_kill);
        self.warnings.forget(step, |_, deadline| deadline + wait + interval < now);
        let (mut due, mut deadlines) = (Vec::new(), Vec::new());
        for task in self.choose(review) {
            match self.warnings.deadline(task) {
                Some(deadline) if deadline <= now => due.push(task),
                Some(deadline) => deadlines.push(deadline),
                None => {
                    self.warnings.warn(step, task, now + wait);
                    deadlines.push(now + wait);
                }
            }
        }
        self.warnings.kill(review, due);
        self.review.set(step, deadlines.into_iter().min().map(|time| tick_from(time, now, interval)));
    }

    fn choose(&self, review: &mut Review) -> Vec<ContainerId> {
        let allowed = part_of(review.cluster().capacity(LANE), self.settings.preemption_per_round);
        let (mut excesses, mut chosen) = (Excesses::new(), Chosen { containers: Vec::new(), allowed });
        for (partition, (tree, users)) in (0..).zip(self.trees.iter().zip(&self.users)) {
            let round = Round { tree, users, settings: &self.settings, allowed, stops_at_guarantee: self.is_hadoop_3 };
            excesses.extend(round.excesses().into_iter().map(|(leaf, excess)| ((leaf, partition), excess)));
        }
        if !excesses.is_empty() {
            self.choose_among_queues(review, excesses.clone(), &mut chosen);
        }
        if let Some(rules) = self.settings.intra_queue {
            self.choose_within_leaves(review, rules, &excesses, &mut chosen);
        }
        chosen.containers.into_iter().map(|container| container.id).collect()
    }

    /// A leaf gives up what it has borrowed, and then what its last job has: reservations, which end at once, maps and
    /// reduces, the newest first. ApplicationMasters go last of all, down to their part of the guarantee.
    fn choose_among_queues<'a>(&self, review: &mut Review<'a>, mut excesses: Excesses, chosen: &mut Chosen<'a>) {
        let tree = &self.trees[0];
        let place = |job: &JobView, node: HostId, is_master: bool| {
            let key = (job.queue, review.partition(node));
            let rank =
                || Rank::of_job(tree.settings(job.queue), job, tree.tier(job), job.held(LANE), 1.0, tree.total(LANE));
            let is_at_home = job.partitions[..2].contains(&key.1);
            excesses.contains_key(&key).then(|| (key, is_master, is_at_home, Reverse(rank())))
        };
        let shielded = self.warnings.shielded(review);
        let running = review.containers_and_masters().filter(|task| !shielded.contains(&task.id)).filter_map(|task| {
            let place = place(review.job(task.job)?, task.node, task.kind == RequestKind::Master)?;
            Some((place, Some(task), task.node, task.size))
        });
        let reserved = review.reservations.nodes().filter_map(|node| {
            let reservation = review.reservations.on(node)?;
            Some((place(review.job(reservation.job)?, node, false)?, None, node, reservation.size))
        });
        let (mut candidates, mut masters) = (running.chain(reserved).collect::<Vec<_>>(), BTreeMap::new());
        candidates
            .sort_unstable_by_key(|&(place, task, node, _)| (place, task.map(|it| (it.kind, Reverse(it.id))), node));
        for ((key @ (leaf, _), is_master, ..), task, node, size) in candidates {
            let Some(excess) = excesses.get_mut(&key).filter(|excess| **excess != Resources::NONE) else { continue };
            if task.is_none() {
                review.unreserved.push(node);
            }
            let masters = masters.entry(leaf).or_insert_with(|| self.masters_of(leaf));
            let (queue, total) = (tree.settings(leaf), tree.capacity(LANE));
            let is_kept =
                is_master && !Scale(total).is_below(queue.guarantee(total).scale(queue.max_master_share), *masters);
            if !is_kept && size.fits_in(chosen.allowed) {
                (*excess, chosen.allowed) = (*excess - size, chosen.allowed - size);
                *masters -= size * is_master.into();
                chosen.containers.extend(task);
            }
        }
    }

    /// What a leaf's ApplicationMasters hold in all partitions.
    fn masters_of(&self, leaf: QueueId) -> Resources {
        self.trees.iter().fold(Resources::NONE, |sum, tree| sum + tree.load(LANE, leaf).masters)
    }
}
