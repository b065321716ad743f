//! Preemption among the jobs of one leaf, which follows Hadoop's `FifoIntraQueuePreemptionPlugin`.
//!
//! What the leaf holds is dealt out again to its jobs in order, each user up to the limit that all of the leaf's users
//! would have. A job that would get more than it has takes from the last jobs that would get less: from those of a lower
//! priority, and from those of other users who are above that limit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Capacity;
use super::ideal::Scale;
use super::preemption::{Chosen, Excesses};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::classes::PartitionId;
use crate::hadoop::scheduler::policies::load::Load;
use crate::hadoop::scheduler::{Container, IntraQueueSettings, JobView, Lane, Order, Review};
use crate::units::{JobId, QueueId, UserId};

const LANE: Lane = Lane::Containers;

/// A job in one partition. No amount includes its ApplicationMaster.
#[derive(Default)]
struct Part {
    job: JobId,
    user: UserId,
    tier: u32,
    /// Without what the round takes for other queues.
    held: Resources,
    wanted: Resources,
    ideal: Resources,
    /// What it could give up, and what it does.
    spare: Resources,
    given: Resources,
}

#[derive(Default)]
struct User {
    masters: Resources,
    /// Like the rest, without those.
    limit: Resources,
    held: Resources,
    /// What the round takes for other queues.
    doomed: Resources,
    ideal: Resources,
    /// Whether all that is above the limit has been given up.
    is_at_limit: bool,
}

/// One leaf in one partition.
struct Leaf {
    rules: IntraQueueSettings,
    scale: Scale,
    /// In the order in which they are dealt to.
    parts: Vec<Part>,
    users: BTreeMap<UserId, User>,
}

impl Capacity {
    pub(super) fn choose_within_leaves<'a>(
        &self,
        review: &Review<'a>,
        rules: IntraQueueSettings,
        excesses: &Excesses,
        chosen: &mut Chosen<'a>,
    ) {
        let mut leaves = BTreeMap::<QueueId, Vec<&JobView>>::new();
        review.jobs.iter().for_each(|(_, state)| leaves.entry(state.view.queue).or_default().push(&state.view));
        leaves.retain(|&leaf, jobs| jobs.len() > 1 && self.trees[0].settings(leaf).preemptable);
        let mut doomed = BTreeMap::<_, Resources>::new();
        for task in &chosen.containers {
            *doomed.entry((task.job, review.partition(task.node))).or_default() += task.size;
        }
        let (allowed, mut tasks) = (chosen.allowed, None);
        for (partition, tree) in (0..).zip(&self.trees) {
            for (&queue, jobs) in &leaves {
                let (total, used) = (tree.capacity(LANE), tree.load(LANE, queue).held);
                let (scale, guarantee) = (Scale(total), tree.settings(queue).guarantee(total));
                let is_content = !scale.is_below(guarantee, used)
                    && self.users[usize::from(partition)].pending(tree, queue)[0] == Resources::NONE;
                if is_content || scale.size(used) < rules.minimum_use * scale.size(guarantee) {
                    continue;
                }
                let mut leaf = self.gather(rules, (queue, partition), jobs, &doomed);
                let excess = excesses.get(&(queue, partition)).copied().unwrap_or_default();
                leaf.deal(leaf.users.values().fold(used - excess, |left, user| left - user.masters));
                let least = Resources { units: self.settings.step, vcores: total.vcores.min(1) };
                leaf.find_spare(scale.min(guarantee.scale(rules.per_round) - excess, allowed), least);
                leaf.settle();
                if leaf.parts.iter().any(|part| part.given != Resources::NONE) {
                    let tasks = &*tasks.get_or_insert_with(|| self.unchosen_tasks(review, chosen));
                    leaf.choose(|job| tasks.get(&(job, partition)).map_or(&[], Vec::as_slice), chosen);
                }
            }
        }
    }

    fn gather(
        &self,
        rules: IntraQueueSettings,
        (queue, partition): (QueueId, PartitionId),
        jobs: &[&JobView],
        doomed: &BTreeMap<(JobId, PartitionId), Resources>,
    ) -> Leaf {
        let (tree, limits) = (&self.trees[usize::from(partition)], &self.users[usize::from(partition)]);
        let mut leaf = Leaf { rules, scale: Scale(tree.capacity(LANE)), parts: Vec::new(), users: BTreeMap::new() };
        for job in jobs {
            let abroad = self.abroad.range((job.id, 0)..=(job.id, PartitionId::MAX));
            let load = Load::in_partition(job, partition);
            let held = abroad.fold(load.held - load.masters, |held, (&(_, there), &amount)| match partition {
                _ if partition == there => held + amount,
                _ if partition == job.partitions[0] => held - amount,
                _ => held,
            });
            let (user, doomed) = (leaf.users.entry(job.user).or_default(), doomed.get(&(job.id, partition)));
            let doomed = doomed.copied().unwrap_or_default();
            user.doomed += doomed;
            if job.partitions[2] == partition && !self.gate.is_waiting(job.id) {
                user.masters += job.master_size;
            }
            let (tier, held) = (tree.tier(job), held - doomed);
            leaf.parts.push(Part { job: job.id, user: job.user, tier, held, wanted: load.wanted, ..Part::default() });
        }
        let weight = leaf.users.keys().map(|&user| limits.weight(queue, user)).sum();
        for (&id, user) in &mut leaf.users {
            user.limit = limits.limit_among_all(tree, queue, id, weight) - user.masters;
            user.held = limits.held(LANE, queue, id) - user.masters;
        }
        let submitted: BTreeMap<_, _> = jobs.iter().map(|job| (job.id, job.submitted)).collect();
        let by_use = rules.user_limit_first && tree.settings(queue).order != Order::Fifo;
        leaf.parts.sort_by_cached_key(|part| {
            let first =
                if by_use { [leaf.users[&part.user].held.units, part.held.units] } else { [part.tier.into(), 0] };
            (first, submitted[&part.job], part.job)
        });
        leaf
    }

    /// The tasks of each job in each partition that the round has not chosen, in the order in which they are given up.
    fn unchosen_tasks<'a>(
        &self,
        review: &Review<'a>,
        chosen: &Chosen,
    ) -> BTreeMap<(JobId, PartitionId), Vec<&'a Container>> {
        let mut spared: BTreeSet<_> = self.warnings.shielded(review);
        spared.extend(chosen.containers.iter().map(|task| task.id));
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for task in review.containers().filter(|task| !spared.contains(&task.id)) {
            tasks.entry((task.job, review.partition(task.node))).or_default().push(task);
        }
        tasks.values_mut().for_each(|tasks| tasks.sort_unstable_by_key(|task| (task.kind, Reverse(task.id))));
        tasks
    }
}

impl Leaf {
    fn deal(&mut self, mut left: Resources) {
        for part in &mut self.parts {
            let user = self.users.entry(part.user).or_default();
            part.ideal = self.scale.min(left, self.scale.min(part.held + part.wanted, user.limit - user.ideal));
            user.ideal += part.ideal;
            left -= part.ideal;
        }
    }

    /// The last jobs can spare what they hold above their ideal, up to `most` in all. The `least` container is slack.
    fn find_spare(&mut self, mut most: Resources, least: Resources) {
        for part in self.parts.iter_mut().rev() {
            part.spare = self.scale.min(part.held - part.ideal - least * self.rules.user_limit_first.into(), most);
            most -= part.spare;
        }
    }

    /// Matches each job that is below its ideal with the jobs that it may take from.
    fn settle(&mut self) {
        let givers: Vec<_> =
            (0..self.parts.len()).rev().filter(|&at| self.parts[at].spare != Resources::NONE).collect();
        for taker in 0..self.parts.len() {
            let Part { user, tier, ideal, held, .. } = self.parts[taker];
            let mut need = if self.scale.is_below(held, ideal) { ideal - held } else { continue };
            for &giver in &givers {
                let giver = &mut self.parts[giver];
                let (owner, mut amount) = (self.users.entry(giver.user).or_default(), giver.spare - giver.given);
                let is_over = self.scale.is_below(owner.limit, owner.held);
                let yields =
                    if giver.user == user { giver.tier > tier } else { is_over || !self.rules.user_limit_first };
                if !yields || need == Resources::NONE || amount == Resources::NONE {
                    continue;
                }
                let above_limit = (owner.held - owner.doomed - owner.limit) * (!owner.is_at_limit).into();
                if giver.user != user && giver.tier == tier && is_over && self.scale.is_below(above_limit, amount) {
                    (amount, owner.is_at_limit) = (above_limit, true);
                }
                let taken = self.scale.min(need, amount);
                (need, giver.given) = (need - taken, giver.given + taken);
            }
        }
    }

    /// Chooses among the tasks of the jobs that give something up, from the last job on.
    fn choose<'a: 'b, 'b>(&mut self, tasks_of: impl Fn(JobId) -> &'b [&'a Container], chosen: &mut Chosen<'a>) {
        let mut left = self.parts.iter().fold(Resources::NONE, |sum, part| sum + part.given);
        for part in self.parts.iter().rev().filter(|part| part.given != Resources::NONE) {
            let user = self.users.entry(part.user).or_default();
            for &task in tasks_of(part.job) {
                let is_done = left.units == 0 || task.size.vcores > 0 && left.vcores == 0;
                if is_done || self.rules.user_limit_first && !self.scale.is_below(user.limit, user.held - task.size) {
                    break;
                }
                if task.size.fits_in(chosen.allowed) {
                    (left, user.held, chosen.allowed) =
                        (left - task.size, user.held - task.size, chosen.allowed - task.size);
                    chosen.containers.push(task);
                }
            }
        }
    }
}
