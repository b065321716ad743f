//! The users of each Capacity leaf, with their jobs in order, so that a user at the limit is passed over in one step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::limits::UserLimits;
use crate::engine::state::{Map, SmallSet, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::load::Load;
use crate::hadoop::scheduler::policies::rank::{Rank, dominant};
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{JobView, Lane};
use crate::units::{JobId, QueueId, UserId};

type Member = (QueueId, UserId);

/// Weights are summed as whole numbers of this part, so that adding and taking away leaves no error behind.
const WEIGHT_UNIT: f64 = 1e-6;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Account {
    load: Load,
    /// The part of what it holds that is only reserved.
    reserved: Resources,
    /// The rank of the user's first job that asks for something.
    first: Option<Rank>,
    filed: Option<Rank>,
    /// The user's jobs in this leaf that ask in other partitions. As in Hadoop, they make the user active here too.
    asking_elsewhere: u32,
}

impl Account {
    #[inline]
    fn asks(&self) -> bool {
        self.first.is_some() || self.asking_elsewhere > 0
    }

    /// YARN serves a user who is at the limit, and so lets one container overshoot. MRv1 does not. A user who is above
    /// it only by what is reserved may trade that for containers.
    #[inline]
    fn is_served(&self, lane: Lane, limit: f64, total: Resources) -> bool {
        let held = dominant(self.load.held - self.reserved, total);
        held < limit || (held == limit && lane == Lane::Containers) || !self.load.runs_tasks(self.reserved)
    }
}

/// The users of a leaf that ask for something.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Askers {
    count: u32,
    weight: u64,
    /// Kept only where the users divide the leaf.
    held: Resources,
}

impl Askers {
    /// Replaces whether one user asks, and what the user holds.
    #[inline]
    fn shift(&mut self, weight: Option<f64>, (asked, before): (bool, Resources), (asks, after): (bool, Resources)) {
        let weight = (weight.unwrap_or(1.0) / WEIGHT_UNIT).round() as u64;
        self.count = self.count + u32::from(asks) - u32::from(asked);
        self.weight = self.weight + weight * u64::from(asks) - weight * u64::from(asked);
        self.held.shift(before * asked.into(), after * asks.into());
    }
}

/// Everything is kept for each lane.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Users {
    accounts: [Map<Member, Account>; 2],
    /// The admitted jobs that ask for something.
    jobs: [SmallSet<(Member, Rank)>; 2],
    /// The users that ask and are below their ceiling, by their first job.
    ready: [SmallSet<(QueueId, Rank, UserId)>; 2],
    askers: [Table<Askers>; 2],
    limits: UserLimits,
}

crate::rewindable!(Users { accounts, jobs, ready, askers, limits });

impl Users {
    pub fn new(tree: &Tree, limits: UserLimits) -> Self {
        let askers = [(); 2].map(|()| vec![Askers::default(); tree.len()].into());
        Self { accounts: Default::default(), jobs: Default::default(), ready: Default::default(), askers, limits }
    }

    pub fn held(&self, lane: Lane, leaf: QueueId, user: UserId) -> Resources {
        self.accounts[lane.index()].get(&(leaf, user)).map(|account| account.load.held).unwrap_or_default()
    }

    pub fn has_reserved(&self, leaf: QueueId, user: UserId) -> bool {
        self.accounts[0].get(&(leaf, user)).is_some_and(|account| account.reserved != Resources::NONE)
    }

    /// How many users have an admitted job in a leaf that asks for a container.
    pub fn asking(&self, leaf: QueueId) -> u32 {
        self.askers[Lane::Containers.index()][leaf.index()].count
    }

    pub fn weight(&self, leaf: QueueId, user: UserId) -> f64 {
        self.limits.weight((leaf, user)).unwrap_or(1.0)
    }

    /// Replaces a job's load, and gives the change in its leaf's ready users. Where what it holds is `reserved`, that
    /// is all that changes.
    #[inline]
    pub fn refile(
        &mut self,
        step: Step,
        tree: &Tree,
        lane: Lane,
        job: &JobView,
        loads: &[Load; 2],
        reserved: bool,
    ) -> i32 {
        let (member, queue, jobs) = ((job.queue, job.user), tree.settings(job.queue), &mut self.jobs[lane.index()]);
        let rank = |load: &Load| {
            load.asks().then(|| Rank::of_job(queue, job, tree.tier(job), load.held, 1.0, tree.total(lane)))
        };
        let (before, after) = (rank(&loads[0]), rank(&loads[1]));
        let account = self.accounts[lane.index()].get_or_default(step, member);
        let (asked, held) = (account.asks(), account.load.held);
        account.load.shift(loads);
        if reserved {
            account.reserved.shift(loads[0].held, loads[1].held);
        }
        if before != after {
            jobs.replace(step, before.map(|rank| (member, rank)), after.map(|rank| (member, rank)));
            let first = jobs.iter_from((member, Rank::default())).next().filter(|(of, _)| *of == member);
            account.first = first.map(|&(_, rank)| rank);
        }
        if account.asks() != asked || UserLimits::divides(queue) {
            let askers = self.askers[lane.index()].get_mut(step, job.queue.index());
            askers.shift(self.limits.weight(member), (asked, held), (account.asks(), account.load.held));
        }
        let is_ready = account.is_served(lane, self.limits.ceiling(lane, member), tree.capacity(lane));
        let readied = file(step, &mut self.ready[lane.index()], member, account, is_ready);
        if account.load == Load::default() && account.asking_elsewhere == 0 {
            self.accounts[lane.index()].remove(step, &member);
        }
        readied
    }

    /// Notes that a job has begun or ceased to ask in another partition.
    pub fn note_elsewhere(&mut self, step: Step, tree: &Tree, job: &JobView, asks: bool) {
        let member = (job.queue, job.user);
        let account = self.accounts[0].get_or_default(step, member);
        let (asked, held) = (account.asks(), account.load.held);
        account.asking_elsewhere = if asks { account.asking_elsewhere + 1 } else { account.asking_elsewhere - 1 };
        if account.asks() != asked || UserLimits::divides(tree.settings(job.queue)) {
            let askers = self.askers[0].get_mut(step, job.queue.index());
            askers.shift(self.limits.weight(member), (asked, held), (account.asks(), held));
        }
        if account.load == Load::default() && account.asking_elsewhere == 0 {
            self.accounts[0].remove(step, &member);
        }
    }

    /// Whether a user is within the part of a leaf that each has. Lent nodes have no other limit.
    pub fn is_within_part(&self, tree: &Tree, leaf: QueueId, user: UserId) -> bool {
        let (lane, account) = (Lane::Containers, self.accounts[0].get(&(leaf, user)));
        let weighed = |part| part * self.weight(leaf, user);
        let bound = account.zip(self.binding_part(tree, lane, leaf));
        bound.is_none_or(|(account, part)| account.is_served(lane, weighed(part), tree.capacity(lane)))
    }

    /// Applies the ceilings of the cluster as it is now, and gives the changes in the leaves' ready users.
    pub fn resize(&mut self, step: Step, tree: &Tree, lane: Lane) -> Vec<(QueueId, i32)> {
        self.limits.resize(step, tree, lane);
        let (accounts, mut changes) = (&mut self.accounts[lane.index()], Vec::new());
        for (member, mut account) in accounts.iter().map(|(&member, &account)| (member, account)).collect::<Vec<_>>() {
            let is_ready = account.is_served(lane, self.limits.ceiling(lane, member), tree.capacity(lane));
            let readied = file(step, &mut self.ready[lane.index()], member, &mut account, is_ready);
            if readied != 0 {
                accounts.insert(step, member, account);
                changes.push((member.0, readied));
            }
        }
        changes
    }

    /// Each user's part of a leaf. Where the users do not divide it, that is just ahead of all that it holds.
    #[inline]
    fn part(&self, tree: &Tree, lane: Lane, leaf: QueueId) -> f64 {
        let Askers { weight, held, .. } = self.askers[lane.index()][leaf.index()];
        let held = if UserLimits::divides(tree.settings(leaf)) { held } else { Resources::NONE };
        self.limits.part(tree, lane, leaf, weight as f64 * WEIGHT_UNIT, Some(held))
    }

    /// That part, if it can hold a user back.
    #[inline]
    fn binding_part(&self, tree: &Tree, lane: Lane, leaf: QueueId) -> Option<f64> {
        let (queue, count) = (tree.settings(leaf), self.askers[lane.index()][leaf.index()].count);
        (count > 1 && queue.min_user_share < 1.0 || !queue.user_weights.is_empty()).then(|| self.part(tree, lane, leaf))
    }

    /// Whether `size` more would take a user of a leaf past its limit.
    pub fn is_at_limit(&self, tree: &Tree, lane: Lane, (leaf, user): (QueueId, UserId), size: Resources) -> bool {
        let limit = self.limits.of(lane, (leaf, user), self.binding_part(tree, lane, leaf).unwrap_or(f64::INFINITY));
        dominant(self.held(lane, leaf, user) + size, tree.capacity(lane)) > limit
    }

    /// What a user of a leaf can count on holding under YARN, as things stand.
    pub fn limit(&self, tree: &Tree, leaf: QueueId, user: UserId) -> f64 {
        let part = self.binding_part(tree, Lane::Containers, leaf).unwrap_or(f64::INFINITY);
        self.limits.of(Lane::Containers, (leaf, user), part)
    }

    /// What a leaf's users ask for under YARN that their limits would let them have, with and without what they have
    /// reserved.
    pub fn pending(&self, tree: &Tree, leaf: QueueId) -> [Resources; 2] {
        let (lane, mut sums) = (Lane::Containers, [Resources::NONE; 2]);
        let (part, total, queue) = (self.part(tree, lane, leaf), tree.capacity(lane), tree.settings(leaf));
        for (&member, Account { load, reserved, .. }) in
            self.accounts[0].range((leaf, UserId(0))..=(leaf, UserId(u32::MAX)))
        {
            let limit = self.limits.of(lane, member, part);
            let mut left = part_of(total, limit / total.units.max(1) as f64) - load.held;
            // A ceiling has the proportions of the guarantee, and a user asks for nothing beyond either part of it.
            if let Some(factor) = queue.user_limit_factor.filter(|_| limit >= self.limits.ceiling(lane, member)) {
                let vcores = queue.guarantee(total).vcores as f64 * factor * self.weight(leaf, member.1);
                left.vcores = left.vcores.min((vcores as u64).saturating_sub(load.held.vcores));
            }
            sums = [sums[0] + load.wanted.within(left), sums[1] + (load.wanted - *reserved).within(left)];
        }
        sums
    }

    /// What a user may hold if a leaf is divided among all that have jobs there, who have this `weight` together.
    pub fn limit_among_all(&self, tree: &Tree, leaf: QueueId, user: UserId, weight: f64) -> Resources {
        let (lane, total) = (Lane::Containers, tree.capacity(Lane::Containers));
        let limit = self.limits.of(lane, (leaf, user), self.limits.part(tree, lane, leaf, weight, None));
        part_of(total, limit / total.units.max(1) as f64)
    }

    /// All the jobs of a leaf that ask for a container, whatever their users hold.
    pub fn all_jobs_of(&self, leaf: QueueId) -> impl Iterator<Item = (UserId, Rank)> {
        let from_first = self.jobs[Lane::Containers.index()].iter_from(((leaf, UserId(0)), Rank::default()));
        from_first.take_while(move |((of, _), _)| *of == leaf).map(|&((_, user), rank)| (user, rank))
    }

    /// The jobs of a leaf that ask for something and whose user is within the limit, in order.
    #[inline]
    pub fn jobs_of(&self, tree: &Tree, lane: Lane, leaf: QueueId) -> impl Iterator<Item = JobId> {
        let (part, total) = (self.binding_part(tree, lane, leaf), tree.capacity(lane));
        let is_within = move |user| {
            part.is_none_or(|part| {
                self.accounts[lane.index()][&(leaf, user)].is_served(
                    lane,
                    self.limits.of(lane, (leaf, user), part),
                    total,
                )
            })
        };
        let ready = self.ready[lane.index()].iter_from((leaf, Rank::default(), UserId(0)));
        let ready = ready.take_while(move |(of, ..)| *of == leaf).map(|&(_, rank, user)| (rank, user));
        let mut firsts = ready.filter(move |&(_, user)| is_within(user)).peekable();
        // A user's later jobs join the merge only once the one before has passed the node over.
        let (mut laters, mut passed) = (BinaryHeap::new(), None);
        std::iter::from_fn(move || {
            if let Some((rank, user)) = passed {
                let next = self.jobs[lane.index()].iter_from(((leaf, user), rank)).nth(1);
                laters.extend(next.filter(|(of, _)| *of == (leaf, user)).map(|&(_, rank)| Reverse((rank, user))));
            }
            let first = firsts.next_if(|first| laters.peek().is_none_or(|Reverse(later)| first < later));
            passed = first.or_else(|| laters.pop().map(|Reverse(later)| later));
            passed.map(|(rank, _)| JobId(rank.id))
        })
    }
}

/// Gives the change in the leaf's ready users.
#[inline]
fn file(
    step: Step,
    ready: &mut SmallSet<(QueueId, Rank, UserId)>,
    (leaf, user): Member,
    account: &mut Account,
    is_ready: bool,
) -> i32 {
    let after = account.first.filter(|_| is_ready);
    let before = std::mem::replace(&mut account.filed, after);
    ready.replace(step, before.map(|rank| (leaf, rank, user)), after.map(|rank| (leaf, rank, user)));
    i32::from(after.is_some()) - i32::from(before.is_some())
}
