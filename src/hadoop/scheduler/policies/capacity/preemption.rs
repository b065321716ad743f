//! The Capacity scheduler's proportional preemption: each round moves the queues part of the way to their ideal sizes.
//!
//! A round is scheduled only after a change while something is asked for, or for when a warning runs out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Capacity;
use super::ideal::Round;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::Rank;
use crate::hadoop::scheduler::policies::victims::tick_from;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{ContainerId, JobView, Lane, Review};
use crate::units::HostId;

const LANE: Lane = Lane::Containers;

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

    /// A leaf gives up what it has borrowed, and then what its last job has: reservations, which end at once, maps and
    /// reduces, the newest first.
    fn choose(&self, review: &mut Review) -> Vec<ContainerId> {
        let mut allowed = part_of(review.cluster().capacity(LANE), self.settings.preemption_per_round);
        let mut excesses = BTreeMap::new();
        for (partition, (tree, users)) in (0..).zip(self.trees.iter().zip(&self.users)) {
            let round = Round { tree, users, settings: &self.settings, allowed, stops_at_guarantee: self.is_hadoop_3 };
            excesses.extend(round.excesses().into_iter().map(|(leaf, excess)| ((leaf, partition), excess)));
        }
        if excesses.is_empty() {
            return Vec::new();
        }
        let tree = &self.trees[0];
        let place = |job: &JobView, node: HostId| {
            let key = (job.queue, review.partition(node));
            let rank =
                || Rank::of_job(tree.settings(job.queue), job, tree.tier(job), job.held(LANE), 1.0, tree.total(LANE));
            excesses.contains_key(&key).then(|| (key, job.partitions[..2].contains(&key.1), Reverse(rank())))
        };
        let shielded = self.warnings.shielded(review);
        let running = review.containers().filter(|task| !shielded.contains(&task.id)).filter_map(|task| {
            Some((place(review.job(task.job)?, task.node)?, Some((task.kind, Reverse(task.id))), task.node, task.size))
        });
        let reserved = review.reservations.nodes().filter_map(|node| {
            let reservation = review.reservations.on(node)?;
            Some((place(review.job(reservation.job)?, node)?, None, node, reservation.size))
        });
        let (mut candidates, mut chosen) = (running.chain(reserved).collect::<Vec<_>>(), Vec::new());
        candidates.sort_unstable();
        for ((key, ..), task, node, size) in candidates {
            let Some(excess) = excesses.get_mut(&key).filter(|excess| **excess != Resources::NONE) else { continue };
            if task.is_none() {
                review.rebooked.push((node, None));
            }
            if size.fits_in(allowed) {
                (*excess, allowed) = (*excess - size, allowed - size);
                chosen.extend(task.map(|(_, Reverse(id))| id));
            }
        }
        chosen
    }
}
