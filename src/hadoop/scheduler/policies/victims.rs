//! Chooses the tasks to preempt, so that what they free is of use to a starved request.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::tree::Tree;
use crate::engine::state::{Map, Set, Step};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{Container, ContainerId, JobView, Lane, Request, RequestKind, Review};
use crate::units::{HostId, JobId, QueueId, SimTime};

/// The first multiple of `interval` after `time`.
pub(super) fn tick_after(time: SimTime, interval: SimTime) -> SimTime {
    interval * (time.0 / interval.0 + 1)
}

/// The first multiple of `interval` that is after `now` and not before `time`.
pub(super) fn tick_from(time: SimTime, now: SimTime, interval: SimTime) -> SimTime {
    tick_after(now.max(time - SimTime(1)), interval)
}

/// What may be taken from one queue.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    /// No more is taken than this, in memory or else in vcores.
    pub surplus: Resources,
    /// Once this much is taken, only the request in hand is completed.
    pub quota: Resources,
}

impl Budget {
    pub const UNLIMITED: Self = Self { surplus: Resources::UNLIMITED, quota: Resources::UNLIMITED };

    fn spend(&mut self, size: Resources) -> bool {
        let affords = size.units <= self.surplus.units || (1..=self.surplus.vcores).contains(&size.vcores);
        if affords {
            (self.surplus, self.quota) = (self.surplus - size, self.quota - size);
        }
        affords
    }
}

/// The tasks of one lane that may be preempted, and those chosen so far.
pub(super) struct Victims<'a> {
    lane: Lane,
    /// In the order in which they are given up. One that has been chosen is `None`.
    candidates: Vec<Option<(&'a JobView, &'a Container)>>,
    by_node: Vec<Vec<usize>>,
    budgets: BTreeMap<QueueId, Budget>,
    /// The free resources of each node that no claim has counted on yet.
    spare: Vec<Resources>,
    chosen: Vec<ContainerId>,
}

impl<'a> Victims<'a> {
    /// Gathers the tasks of the queues that have a budget, in the order of a key.
    pub fn new<K: Ord>(
        review: &Review<'a>,
        lane: Lane,
        budget: impl Fn(QueueId) -> Option<Budget>,
        order: impl Fn(&JobView, &Container) -> K,
    ) -> Self {
        let (mut of_queue, mut candidates) = (Vec::<Option<Option<Budget>>>::new(), Vec::new());
        for container in review.containers().filter(|container| container.lane == lane) {
            let Some(job) = review.job(container.job) else { continue };
            of_queue.resize(of_queue.len().max(job.queue.index() + 1), None);
            if of_queue[job.queue.index()].get_or_insert_with(|| budget(job.queue)).is_some() {
                candidates.push((job, container));
            }
        }
        let budgets = (0..).map(QueueId).zip(of_queue).filter_map(|(queue, it)| Some((queue, it??))).collect();
        candidates.sort_by_cached_key(|(job, container)| order(job, container));
        let spare = review.spare(lane);
        let mut by_node = vec![Vec::new(); spare.len()];
        candidates.iter().enumerate().for_each(|(index, (_, task))| by_node[task.node.index()].push(index));
        let candidates = candidates.into_iter().map(Some).collect();
        Self { lane, candidates, by_node, budgets, spare, chosen: Vec::new() }
    }

    pub fn chosen(self) -> Vec<ContainerId> {
        self.chosen
    }

    /// Finds resources for `count` of a request: first what is spare, then tasks of jobs that `yields` picks.
    pub fn free_up(&mut self, review: &Review, request: Request, mut count: u64, yields: impl Fn(&JobView) -> bool) {
        let lane = self.lane;
        for node in (0..self.spare.len() as u32).map(HostId).filter(|&node| review.could_host(node, lane, request)) {
            count -= self.use_spare(node, request.size, count);
        }
        for index in 0..self.candidates.len() {
            if count == 0 {
                break;
            }
            if let Some((job, task)) = self.candidates[index]
                && yields(job)
                && self.budgets[&job.queue].quota != Resources::NONE
                && review.could_host(task.node, lane, request)
            {
                self.clear(task.node, index, request.size, &yields);
                count -= self.use_spare(task.node, request.size, count);
            }
        }
    }

    /// Chooses tasks of jobs that `yields` picks, on any nodes, until they hold `amount`.
    pub fn take(&mut self, mut amount: Resources, yields: impl Fn(&JobView) -> bool) {
        for candidate in &mut self.candidates {
            if let Some((job, task)) = candidate.filter(|(job, _)| amount != Resources::NONE && yields(job))
                && let Some(budget) = self.budgets.get_mut(&job.queue).filter(|budget| budget.quota != Resources::NONE)
                && budget.spend(task.size)
            {
                amount -= task.size;
                self.chosen.push(task.id);
                *candidate = None;
            }
        }
    }

    fn use_spare(&mut self, node: HostId, size: Resources, most: u64) -> u64 {
        let count = self.spare[node.index()].holds(size).min(most);
        self.spare[node.index()] -= size * count;
        count
    }

    /// Chooses enough of a node's tasks, from the candidate `first` on, for `size` to fit there; or else none.
    fn clear(&mut self, node: HostId, first: usize, size: Resources, yields: impl Fn(&JobView) -> bool) {
        let (mut free, mut picked, mut budgets) = (self.spare[node.index()], Vec::new(), BTreeMap::new());
        for &index in self.by_node[node.index()].iter().filter(|&&index| index >= first) {
            if let Some((job, task)) = self.candidates[index].filter(|(job, _)| !size.fits_in(free) && yields(job))
                && budgets.entry(job.queue).or_insert(self.budgets[&job.queue]).spend(task.size)
            {
                free += task.size;
                picked.push(index);
            }
        }
        if size.fits_in(free) {
            self.spare[node.index()] = free;
            self.budgets.extend(budgets);
            self.chosen.extend(picked.into_iter().filter_map(|index| Some(self.candidates[index].take()?.1.id)));
        }
    }
}

/// What the starved leaves of a tree are owed in one lane.
#[derive(Default)]
pub(super) struct Claims {
    anywhere: BTreeMap<Request, u64>,
    /// What must be freed below a queue that is at its maximum, where resources elsewhere are of no use.
    below: BTreeMap<QueueId, Resources>,
}

impl Claims {
    pub fn add(&mut self, tree: &Tree, lane: Lane, leaf: QueueId, request: Request, count: u64) {
        let fitting = |queue| tree.below_maximum(lane, queue).holds(request.size);
        let count = count.min(fitting(leaf));
        let tightest = tree.path(leaf).min_by_key(|&queue| fitting(queue)).unwrap_or(leaf);
        let allowed = count.min(fitting(tightest));
        if allowed > 0 {
            *self.anywhere.entry(request).or_default() += allowed;
        }
        if count > allowed {
            *self.below.entry(tightest).or_default() += request.size * count - tree.below_maximum(lane, tightest);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.anywhere.is_empty() && self.below.is_empty()
    }

    pub fn settle(self, review: &Review, tree: &Tree, warnings: &Warnings, mut victims: Victims) -> Vec<ContainerId> {
        let shielded = warnings.shielded(review);
        for candidate in &mut victims.candidates {
            candidate.take_if(|(_, task)| shielded.contains(&task.id));
        }
        for (full, amount) in self.below {
            victims.take(amount, |job| tree.path(job.queue).any(|queue| queue == full));
        }
        for (request, count) in self.anywhere.into_iter().rev() {
            victims.free_up(review, request, count, |_| true);
        }
        victims.chosen()
    }
}

/// The tasks that have been warned, each with the time from which it may be killed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Warnings {
    deadlines: Map<ContainerId, SimTime>,
    /// The jobs that have lost all the containers of a component at once. From then on they keep the oldest of
    /// each: freed resources can go back to the victim, whose tasks would otherwise be killed for ever.
    stripped: Set<JobId>,
    /// The jobs that have lost an ApplicationMaster. They lose no other, or two could restart each other for ever.
    restarted: Set<JobId>,
}

crate::rewindable!(Warnings { deadlines, stripped, restarted });

impl Warnings {
    pub fn has(&self, task: ContainerId) -> bool {
        self.deadlines.contains_key(&task)
    }

    pub fn first_deadline(&self) -> Option<SimTime> {
        self.deadlines.values().min().copied()
    }

    pub fn deadline(&self, task: ContainerId) -> Option<SimTime> {
        self.deadlines.get(&task).copied()
    }

    pub fn warn(&mut self, step: Step, task: ContainerId, deadline: SimTime) {
        self.deadlines.insert(step, task, deadline);
    }

    /// Drops some warnings, by task and deadline, and gives their tasks.
    pub fn forget(&mut self, step: Step, picks: impl Fn(ContainerId, SimTime) -> bool) -> Vec<ContainerId> {
        let tasks: Vec<_> =
            self.deadlines.iter().filter(|(task, time)| picks(**task, **time)).map(|(task, _)| *task).collect();
        tasks.iter().for_each(|task| _ = self.deadlines.remove(step, task));
        tasks
    }

    /// The oldest container of each component of the jobs that have been stripped, and the ApplicationMasters of those
    /// that have been restarted.
    pub fn shielded(&self, review: &Review) -> BTreeSet<ContainerId> {
        let mut oldest = BTreeMap::new();
        let tasks = review.containers().take_while(|_| !self.stripped.is_empty());
        for task in tasks.filter(|task| self.stripped.contains(&task.job)) {
            let known = oldest.entry((task.job, task.kind)).or_insert(task.id);
            *known = task.id.min(*known);
        }
        let masters = self.restarted.iter().filter_map(|&job| review.jobs.get(job)?.status.master.container());
        oldest.into_values().chain(masters).collect()
    }

    /// Warns the chosen tasks, kills those that were warned `wait` ago, and lets all others off.
    pub fn serve(&mut self, review: &mut Review, mut chosen: Vec<ContainerId>, wait: SimTime) {
        let (step, now) = (review.step(), review.now());
        chosen.sort_unstable();
        self.forget(step, |task, _| chosen.binary_search(&task).is_err());
        for &task in &chosen {
            if !self.has(task) {
                self.warn(step, task, now + wait);
            }
        }
        chosen.retain(|task| self.deadlines[task] <= now);
        self.kill(review, chosen);
    }

    pub fn kill(&mut self, review: &mut Review, tasks: Vec<ContainerId>) {
        let mut killed = Vec::new();
        for task in tasks {
            self.deadlines.remove(review.step(), &task);
            killed.extend(review.kill(task).map(|task| (task.job, task.kind)));
        }
        self.note_stripped(review, killed);
    }

    fn note_stripped(&mut self, review: &Review, mut killed: Vec<(JobId, RequestKind)>) {
        if killed.is_empty() {
            return;
        }
        for jobs in [&mut self.stripped, &mut self.restarted] {
            for ended in jobs.iter().copied().filter(|&job| review.job(job).is_none()).collect::<Vec<_>>() {
                jobs.remove(review.step(), &ended);
            }
        }
        killed.sort_unstable();
        for alike in killed.chunk_by(PartialEq::eq) {
            let (id, kind) = alike[0];
            if kind == RequestKind::Master {
                self.restarted.insert(review.step(), id);
            } else if review.job(id).is_some_and(|job| job.counts(kind).running == alike.len() as u32) {
                self.stripped.insert(review.step(), id);
            }
        }
    }
}
