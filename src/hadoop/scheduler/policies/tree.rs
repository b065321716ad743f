//! A tree of queues: what each holds and asks for, and its children in the order in which they are served.
//!
//! A queue is *ready*, and filed under its parent, while something below it asks and it is below its maximum. So an
//! offer goes straight down to a leaf that can use it, however many queues and jobs there are.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::load::Load;
use super::rank::Rank;
use super::shares::{Claimant, level};
use super::summary::{QueueSummary, summaries};
use super::tiers::Tiers;
use crate::engine::state::{Cell, Set, SmallSet, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::nodes::offered_by;
use crate::hadoop::scheduler::settings::ROOT;
use crate::hadoop::scheduler::{Choice, JobView, Lane, Order, PolicySetup, QueueSettings};
use crate::units::QueueId;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Account {
    load: Load,
    /// The part of what it holds that is only reserved. Only Capacity counts that.
    reserved: Resources,
    maximum: Resources,
    /// How many of its children, or in a leaf of its jobs or users, are ready.
    ready_below: u32,
    filed: Option<Rank>,
}

impl Account {
    #[inline]
    fn below_maximum(&self) -> Resources {
        if self.load.runs_tasks(self.reserved) { self.maximum - self.load.held } else { Resources::UNLIMITED }
    }
}

/// Why the search of a leaf ends.
pub(super) enum Stop {
    Chosen(Choice),
    /// The search of every other leaf ends too.
    Nobody,
    /// Nothing that is asked for here is within the queue's limits.
    QueueFull,
    /// The next job needs more than the queue's headroom, which is kept for it from the queues that follow.
    Blocked,
    /// The queue has the headroom for an ApplicationMaster, but the node does not take it, and nothing else is asked
    /// for.
    MasterRefused,
}

/// What holds for the rest of one search.
struct Search {
    /// Whether a queue in which nothing fits keeps its headroom from the queues that follow.
    blocks: bool,
    /// Once the node has refused an ApplicationMaster that stands for them all, the queues that ask for nothing else
    /// are passed over. There may be thousands, and they come first because they hold nothing.
    tasks_only: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Tree {
    accounts: [Table<Account>; 2],
    /// For each lane, the ready queues under each parent.
    ready: [SmallSet<(QueueId, Rank)>; 2],
    /// Under each parent, the queues that have reserved something.
    reserving: SmallSet<(QueueId, QueueId)>,
    /// The running jobs in and below each queue, and under each parent the queues that have any.
    jobs: Table<u32>,
    active: Set<(QueueId, QueueId)>,
    active_leaves: Cell<u32>,
    /// What the partition's nodes offer now.
    capacity: Cell<[Resources; 2]>,
    queues: Vec<QueueSettings>,
    summaries: Vec<QueueSummary>,
    /// The whole partition. Ranks are taken against it, so that they hold while nodes come and go.
    total: [Resources; 2],
    by_capacity: bool,
    tiers: Tiers,
}

crate::rewindable!(Tree { accounts, ready, reserving, jobs, active, active_leaves, capacity } constant { queues, summaries, total, by_capacity, tiers });

impl Tree {
    pub fn new(setup: &PolicySetup, partition: usize) -> Self {
        let (settings, cluster) = (setup.settings, setup.cluster_settings);
        let queues =
            partition.checked_sub(1).map_or(&settings.queues, |index| &settings.partitions[index].queues).clone();
        let groups = || cluster.groups.iter().filter(|group| settings.partition_of_nodes(group) == partition);
        let total = [0, 1].map(|lane| {
            groups().fold(Resources::NONE, |sum, group| sum + offered_by(cluster, group)[lane] * group.count.into())
        });
        let mut tree = Self {
            accounts: [(); 2].map(|()| vec![Account::default(); queues.len()].into()),
            ready: Default::default(),
            reserving: SmallSet::default(),
            jobs: vec![0; queues.len()].into(),
            active: Set::default(),
            active_leaves: Cell::default(),
            summaries: summaries(setup),
            queues,
            capacity: Cell::default(),
            total,
            by_capacity: setup.settings.capacity.is_some(),
            tiers: Tiers::new(setup),
        };
        tree.resize(Step::UNLOGGED, total, true);
        tree
    }

    #[inline]
    pub fn settings(&self, queue: QueueId) -> &QueueSettings {
        &self.queues[queue.index()]
    }

    /// Where a job's priority puts it among the others. The lowest goes first.
    #[inline]
    pub fn tier(&self, job: &JobView) -> u32 {
        self.tiers.of(job.id)
    }

    pub fn len(&self) -> usize {
        self.queues.len()
    }

    #[inline]
    pub fn is_leaf(&self, queue: QueueId) -> bool {
        self.summaries[queue.index()].children == 0
    }

    pub fn largest_task(&self, queue: QueueId) -> Resources {
        self.summaries[queue.index()].largest_task
    }

    pub fn largest_master(&self, leaf: QueueId) -> Resources {
        self.summaries[leaf.index()].largest_master
    }

    #[inline]
    pub fn capacity(&self, lane: Lane) -> Resources {
        self.capacity[lane.index()]
    }

    #[inline]
    pub fn total(&self, lane: Lane) -> Resources {
        self.total[lane.index()]
    }

    /// A queue and those above it.
    #[inline]
    pub fn path(&self, queue: QueueId) -> impl Iterator<Item = QueueId> + Clone {
        std::iter::successors(Some(queue), |&queue| self.settings(queue).parent)
    }

    #[inline]
    fn account(&self, lane: Lane, queue: QueueId) -> &Account {
        &self.accounts[lane.index()][queue.index()]
    }

    #[inline]
    pub fn load(&self, lane: Lane, queue: QueueId) -> &Load {
        &self.account(lane, queue).load
    }

    #[inline]
    pub fn reserved(&self, lane: Lane, queue: QueueId) -> Resources {
        self.account(lane, queue).reserved
    }

    #[inline]
    pub fn runs_tasks(&self, lane: Lane, queue: QueueId) -> bool {
        self.load(lane, queue).runs_tasks(self.reserved(lane, queue))
    }

    /// Under YARN's Fair, whether a job of a leaf asks for an ApplicationMaster.
    #[inline]
    pub fn has_master_askers(&self, leaf: QueueId) -> bool {
        let account = self.account(Lane::Containers, leaf);
        account.ready_below > account.load.task_askers
    }

    /// Whether any ready job of a leaf may ask for as little as `headroom`. A no is certain.
    #[inline]
    pub fn may_fit(&self, leaf: QueueId, headroom: Resources) -> bool {
        self.summaries[leaf.index()].smallest_task.fits_in(headroom) || self.has_master_askers(leaf)
    }

    /// How many of a leaf's jobs ask for a task, if one refusal of an ApplicationMaster there stands for them all.
    #[inline]
    pub fn task_askers_among_like_masters(&self, lane: Lane, leaf: QueueId) -> Option<u32> {
        self.summaries[leaf.index()].masters_alike.then(|| self.load(lane, leaf).task_askers)
    }

    pub fn maximum(&self, lane: Lane, queue: QueueId) -> Resources {
        self.account(lane, queue).maximum
    }

    /// What a queue's own maximum leaves it.
    pub fn below_maximum(&self, lane: Lane, queue: QueueId) -> Resources {
        self.maximum(lane, queue) - self.load(lane, queue).held
    }

    /// Whether a maximum on its path leaves a queue less than `size`.
    #[inline]
    pub fn is_at_maximum(&self, lane: Lane, queue: QueueId, size: Resources) -> bool {
        self.path(queue).any(|queue| !size.fits_in(self.below_maximum(lane, queue)))
    }

    /// What [`offer`](Self::offer) leaves a leaf of unlimited headroom.
    pub fn room_below_maximums(&self, lane: Lane, leaf: QueueId) -> Resources {
        self.path(leaf).fold(Resources::UNLIMITED, |room, queue| room.within(self.account(lane, queue).below_maximum()))
    }

    /// What the maximums on its path and the free part of the partition leave a queue.
    pub fn headroom(&self, lane: Lane, queue: QueueId) -> Resources {
        let free = self.capacity(lane) - self.load(lane, ROOT).held;
        self.path(queue).fold(free, |headroom, queue| headroom.within(self.below_maximum(lane, queue)))
    }

    /// Whether any queue that is not above a leaf is ready for a container.
    pub fn has_ready_rivals(&self, leaf: QueueId) -> bool {
        let is_ready = |queue| u32::from(self.account(Lane::Containers, queue).filed.is_some());
        let mut steps = self.path(leaf).zip(self.path(leaf).skip(1));
        steps.any(|(queue, parent)| self.account(Lane::Containers, parent).ready_below > is_ready(queue))
    }

    pub fn jobs(&self, queue: QueueId) -> u32 {
        self.jobs[queue.index()]
    }

    pub fn active_leaves(&self) -> u32 {
        *self.active_leaves
    }

    pub fn active_children(&self, parent: QueueId) -> impl Iterator<Item = QueueId> {
        self.active.range((parent, ROOT)..=(parent, QueueId(u32::MAX))).map(|&(_, child)| child)
    }

    /// Counts a job in or out of a leaf. Gives how many queues, from the leaf up, became active or ceased to be.
    pub fn count_job(&mut self, step: Step, leaf: QueueId, starts: bool) -> usize {
        let (mut next, mut toggled) = (Some(leaf), 0);
        while let Some(queue) = next {
            next = self.settings(queue).parent;
            let jobs = self.jobs.get_mut(step, queue.index());
            *jobs = if starts { *jobs + 1 } else { *jobs - 1 };
            if let Some(parent) = next.filter(|_| *jobs == u32::from(starts)) {
                self.active.set(step, (parent, queue), starts);
                toggled += 1;
            }
        }
        if toggled > 0 {
            self.active_leaves.set(step, if starts { *self.active_leaves + 1 } else { *self.active_leaves - 1 });
        }
        toggled
    }

    /// Replaces one job's load in a leaf and above it. `readied` is the change in the leaf's ready jobs or users.
    #[inline]
    pub fn shift(&mut self, step: Step, lane: Lane, leaf: QueueId, loads: &[Load; 2], mut readied: i32) {
        let mut next = Some(leaf);
        while let Some(queue) = next {
            let account = self.accounts[lane.index()].get_mut(step, queue.index());
            account.load.shift(loads);
            account.ready_below = account.ready_below.wrapping_add_signed(readied);
            next = self.settings(queue).parent;
            readied = next.map_or(0, |parent| self.refile(step, lane, parent, queue));
        }
    }

    /// Notes that the next [`shift`](Self::shift) is of a reservation.
    pub fn shift_reserved(&mut self, step: Step, leaf: QueueId, [before, after]: &[Load; 2]) {
        let mut next = Some(leaf);
        while let Some(queue) = next {
            next = self.settings(queue).parent;
            let reserved = &mut self.accounts[0].get_mut(step, queue.index()).reserved;
            let entry =
                |reserved: Resources| next.filter(|_| reserved != Resources::NONE).map(|parent| (parent, queue));
            let filed = entry(*reserved);
            reserved.shift(before.held, after.held);
            self.reserving.replace(step, filed, entry(*reserved));
        }
    }

    /// Gives the change in the parent's ready children.
    #[inline]
    fn refile(&mut self, step: Step, lane: Lane, parent: QueueId, queue: QueueId) -> i32 {
        let account = self.account(lane, queue);
        if account.ready_below == 0 && account.filed.is_none() {
            return 0;
        }
        let is_ready = account.ready_below > 0
            && self.summaries[queue.index()].smallest.fits_in(account.below_maximum() + account.reserved);
        let (before, after) = (account.filed, is_ready.then(|| self.rank(lane, parent, queue)));
        if before != after {
            let entry = |rank| (parent, rank);
            self.ready[lane.index()].replace(step, before.map(entry), after.map(entry));
            self.accounts[lane.index()].get_mut(step, queue.index()).filed = after;
        }
        i32::from(after.is_some()) - i32::from(before.is_some())
    }

    #[inline]
    pub fn rank(&self, lane: Lane, parent: QueueId, queue: QueueId) -> Rank {
        let (settings, load, total) = (self.settings(queue), self.load(lane, queue), self.total(lane));
        if self.summaries[parent.index()].children == 1 {
            Rank::of_only_child(queue)
        } else if self.by_capacity {
            Rank::of_capacity_queue(queue, settings, load.held, total)
        } else {
            let (order, least) = (self.settings(parent).order, settings.min_share[lane.index()]);
            let due = if order == Order::Drf { least } else { least.within(load.demand()) };
            Rank::of_fair_queue(queue, order, settings.weight, load.held, due, total)
        }
    }

    /// Adds nodes that offer this much or takes them away, and works the maximums out again.
    pub fn resize(&mut self, step: Step, nodes: [Resources; 2], joins: bool) {
        // Containers share their index with map slots.
        for (lane, change) in [Lane::MapSlots, Lane::ReduceSlots].into_iter().zip(nodes) {
            let capacity = &mut self.capacity.get_mut(step)[lane.index()];
            *capacity = if joins { *capacity + change } else { *capacity - change };
            for queue in (0..self.len() as u32).map(QueueId) {
                let maximum = self.settings(queue).maximum(lane, self.capacity(lane));
                if maximum != self.maximum(lane, queue) {
                    self.accounts[lane.index()].get_mut(step, queue.index()).maximum = maximum;
                    self.shift(step, lane, queue, &Default::default(), 0);
                }
            }
        }
    }

    /// Goes through the ready leaves in order, each with what `headroom` and the maximums leave it, until one takes the node.
    #[inline]
    pub fn offer(
        &self,
        lane: Lane,
        (headroom, blocks): (Resources, bool),
        mut in_leaf: impl FnMut(QueueId, Resources) -> ControlFlow<Stop>,
    ) -> Option<Choice> {
        match self.search(lane, ROOT, headroom, &mut Search { blocks, tasks_only: false }, &mut in_leaf) {
            ControlFlow::Break(Stop::Chosen(choice)) => Some(choice),
            _ => None,
        }
    }

    /// It goes on with the headroom that is blocked below the queue.
    fn search(
        &self,
        lane: Lane,
        queue: QueueId,
        headroom: Resources,
        search: &mut Search,
        in_leaf: &mut impl FnMut(QueueId, Resources) -> ControlFlow<Stop>,
    ) -> ControlFlow<Stop, Resources> {
        let (account, mut blocked) = (self.account(lane, queue), Resources::NONE);
        let headroom = headroom.within(account.below_maximum());
        if !self.summaries[queue.index()].smallest.fits_in(headroom + account.reserved) {
            return ControlFlow::Continue(if search.blocks { headroom } else { blocked });
        }
        if self.is_leaf(queue) {
            match in_leaf(queue, headroom) {
                ControlFlow::Continue(()) | ControlFlow::Break(Stop::QueueFull) => {}
                ControlFlow::Break(Stop::Blocked) => blocked = headroom,
                ControlFlow::Break(Stop::MasterRefused) => {
                    search.tasks_only = self.summaries[ROOT.index()].masters_alike
                }
                ControlFlow::Break(stop) => return ControlFlow::Break(stop),
            }
            return ControlFlow::Continue(blocked);
        }
        let from_first = self.ready[lane.index()].iter_from((queue, Rank::default()));
        for &(_, rank) in from_first.take_while(|(parent, _)| *parent == queue) {
            if !self.summaries[queue.index()].smallest.fits_in(headroom - blocked) {
                // All that is left is to trade a reservation.
                let reserving = self.reserving.iter_from((queue, ROOT)).take_while(|(parent, _)| *parent == queue);
                let ranks = reserving.filter_map(|&(_, child)| self.account(lane, child).filed);
                let mut later: SmallVec<[Rank; 4]> = ranks.filter(|other| *other >= rank).collect();
                later.sort_unstable();
                for rank in later {
                    self.search(lane, QueueId(rank.id), Resources::NONE, search, in_leaf)?;
                }
                return ControlFlow::Continue(if search.blocks { headroom } else { blocked });
            }
            if !search.tasks_only || self.load(lane, QueueId(rank.id)).task_askers > 0 {
                blocked += self.search(lane, QueueId(rank.id), headroom - blocked, search, in_leaf)?;
            }
        }
        ControlFlow::Continue(blocked)
    }

    /// Divides `total` among the active queues, level by level, and gives each active leaf's share.
    pub fn divide(&self, total: Resources, claimant: impl Fn(QueueId) -> Claimant) -> Vec<(QueueId, Resources)> {
        let (mut leaves, mut parents) = (Vec::new(), vec![(ROOT, total.within(claimant(ROOT).ceiling))]);
        while let Some((parent, total)) = parents.pop() {
            let claimants: Vec<_> = self.active_children(parent).map(&claimant).collect();
            let level = level(total, &claimants, 0.0);
            for (child, claimant) in self.active_children(parent).zip(claimants) {
                if self.is_leaf(child) { &mut leaves } else { &mut parents }.push((child, claimant.share(level)));
            }
        }
        leaves
    }
}
