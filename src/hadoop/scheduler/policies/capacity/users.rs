//! The users of each Capacity leaf, with their jobs in order, so that a user at the limit is passed over in one step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::rules::{user_ceiling, user_part};
use crate::engine::state::{Map, SmallSet, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::load::Load;
use crate::hadoop::scheduler::policies::rank::{Rank, dominant};
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{ClusterView, JobView, Lane};
use crate::units::{JobId, QueueId, UserId};

type Member = (QueueId, UserId);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Account {
    load: Load,
    /// The rank of the user's first job that asks for something.
    first: Option<Rank>,
    filed: Option<Rank>,
}

/// Everything is kept for each lane.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Users {
    accounts: [Map<Member, Account>; 2],
    /// The admitted jobs that ask for something.
    jobs: [SmallSet<(Member, Rank)>; 2],
    /// The users that ask and are below their ceiling, by their first job.
    ready: [SmallSet<(QueueId, Rank, UserId)>; 2],
    /// How many users ask in each leaf.
    asking: [Table<u32>; 2],
    step: u64,
}

crate::rewindable!(Users { accounts, jobs, ready, asking } constant { step });

/// YARN serves a user who is at the limit, and so lets one container overshoot. MRv1 does not.
#[inline]
fn is_served(lane: Lane, load: &Load, limit: f64, total: Resources) -> bool {
    let held = dominant(load.held, total);
    held < limit || (held == limit && lane == Lane::Containers) || !load.runs_tasks()
}

impl Users {
    pub fn new(tree: &Tree, step: u64) -> Self {
        let asking = [(); 2].map(|()| vec![0; tree.len()].into());
        Self { accounts: Default::default(), jobs: Default::default(), ready: Default::default(), asking, step }
    }

    pub fn held(&self, lane: Lane, leaf: QueueId, user: UserId) -> Resources {
        self.accounts[lane.index()].get(&(leaf, user)).map(|account| account.load.held).unwrap_or_default()
    }

    /// How many users have an admitted job in a leaf that asks for a container.
    pub fn asking(&self, leaf: QueueId) -> u32 {
        self.asking[Lane::Containers.index()][leaf.index()]
    }

    /// Replaces a job's load, and gives the change in its leaf's ready users.
    #[inline]
    pub fn refile(
        &mut self,
        step: Step,
        tree: &Tree,
        cluster: &ClusterView,
        lane: Lane,
        job: &JobView,
        loads: &[Load; 2],
    ) -> i32 {
        let (member, queue, jobs) = ((job.queue, job.user), tree.settings(job.queue), &mut self.jobs[lane.index()]);
        let rank = |load: &Load| {
            load.asks().then(|| Rank::of_job(queue, job, tree.tier(job), load.held, 1.0, tree.total(lane)))
        };
        let (before, after) = (rank(&loads[0]), rank(&loads[1]));
        let account = self.accounts[lane.index()].get_or_default(step, member);
        account.load.shift(loads);
        if before != after {
            jobs.replace(step, before.map(|rank| (member, rank)), after.map(|rank| (member, rank)));
            let first = jobs.iter_from((member, Rank::default())).next().filter(|(of, _)| *of == member);
            if first.is_some() != account.first.is_some() {
                let asking = self.asking[lane.index()].get_mut(step, job.queue.index());
                *asking = if first.is_some() { *asking + 1 } else { *asking - 1 };
            }
            account.first = first.map(|&(_, rank)| rank);
        }
        let total = cluster.capacity(lane);
        let is_ready = is_served(lane, &account.load, user_ceiling(queue, total.units, self.step), total);
        let readied = file(step, &mut self.ready[lane.index()], member, account, is_ready);
        if account.load == Load::default() {
            self.accounts[lane.index()].remove(step, &member);
        }
        readied
    }

    /// Applies the ceilings of the cluster as it is now, and gives the changes in the leaves' ready users.
    pub fn resize(&mut self, step: Step, tree: &Tree, cluster: &ClusterView, lane: Lane) -> Vec<(QueueId, i32)> {
        let (total, accounts) = (cluster.capacity(lane), &mut self.accounts[lane.index()]);
        let mut changes = Vec::new();
        for (member, mut account) in accounts.iter().map(|(&member, &account)| (member, account)).collect::<Vec<_>>() {
            let is_ready =
                is_served(lane, &account.load, user_ceiling(tree.settings(member.0), total.units, self.step), total);
            let readied = file(step, &mut self.ready[lane.index()], member, &mut account, is_ready);
            if readied != 0 {
                accounts.insert(step, member, account);
                changes.push((member.0, readied));
            }
        }
        changes
    }

    /// Each user's part of a leaf, if the users that ask must share it.
    #[inline]
    fn part(&self, tree: &Tree, lane: Lane, leaf: QueueId, total: Resources) -> Option<f64> {
        let (queue, asking) = (tree.settings(leaf), self.asking[lane.index()][leaf.index()]);
        let used = || dominant(tree.load(lane, leaf).held, total);
        (asking > 1 && queue.min_user_share < 1.0).then(|| user_part(queue, total.units, self.step, used(), asking))
    }

    /// What a user of a leaf can count on holding under YARN, as things stand.
    pub fn lasting_limit(&self, tree: &Tree, leaf: QueueId, total: Resources) -> f64 {
        let ceiling = user_ceiling(tree.settings(leaf), total.units, self.step);
        self.part(tree, Lane::Containers, leaf, total).map_or(ceiling, |part| part.min(ceiling))
    }

    /// What a leaf's users ask for under YARN that their ceiling would let them have.
    pub fn wanted_below_ceiling(&self, tree: &Tree, leaf: QueueId, total: Resources) -> Resources {
        let ceiling = user_ceiling(tree.settings(leaf), total.units, self.step) + self.step as f64;
        let ceiling = part_of(total, (ceiling / total.units.max(1) as f64).min(1.0));
        let accounts = self.accounts[0].range((leaf, UserId(0))..=(leaf, UserId(u32::MAX))).map(|(_, account)| account);
        accounts.fold(Resources::NONE, |sum, Account { load, .. }| match load.runs_tasks() {
            true => sum + load.wanted.within(ceiling - load.held),
            false => sum + load.wanted.within(ceiling + (tree.largest_task(leaf) - ceiling)),
        })
    }

    /// The jobs of a leaf that ask for something and whose user is within the limit, in order.
    #[inline]
    pub fn jobs_of(&self, tree: &Tree, lane: Lane, leaf: QueueId, total: Resources) -> impl Iterator<Item = JobId> {
        let part = self.part(tree, lane, leaf, total);
        let is_within = move |user| {
            part.is_none_or(|part| is_served(lane, &self.accounts[lane.index()][&(leaf, user)].load, part, total))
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
