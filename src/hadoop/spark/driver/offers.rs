//! Which task a free core gets.
//!
//! Stages take their turns by job or, with FAIR pools, the pool furthest below its share goes first. A stage whose
//! input is in HDFS takes only cores on its input's nodes at first, then those in their racks, and then any. It narrows
//! its choice again at a launch, unless it has refused a core since all were last offered, as from Spark 3.1.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Acting;
use crate::hadoop::cluster::next_tick;
use crate::hadoop::records::Locality;
use crate::hadoop::settings::SparkPool;
use crate::hadoop::spark::messages::Due;
use crate::units::{HostId, SimTime};

/// How often the driver offers all its free cores.
const REVIVE_INTERVAL: SimTime = SimTime::secs(1);

/// A stage's state in delay scheduling.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct LocalityWait {
    /// The farthest from its input that a task may run, and since when.
    level: Locality,
    since: SimTime,
    has_refused: bool,
}

impl Default for LocalityWait {
    fn default() -> Self {
        Self { level: Locality::OffRack, since: SimTime::ZERO, has_refused: false }
    }
}

impl LocalityWait {
    #[inline]
    fn at(mut self, now: SimTime, wait: SimTime) -> Self {
        while self.level != Locality::OffRack && now >= self.since + wait {
            self.since += wait;
            self.level = if self.level == Locality::NodeLocal { Locality::RackLocal } else { Locality::OffRack };
        }
        self
    }
}

/// Orders pools as Spark does: first those below their minimum share, by the part of it that they have, and then the
/// others, by running tasks for their weight.
fn rank(pool: SparkPool, running: u32) -> (bool, u64) {
    let has_minimum = running >= pool.min_share;
    let share = if has_minimum { pool.weight } else { pool.min_share };
    (has_minimum, (u64::from(running) << 32) / u64::from(share))
}

impl Acting<'_, '_> {
    /// A stage does not wait for a level at which it has no executor.
    pub(super) fn first_locality_wait(&self, stage: u32) -> LocalityWait {
        let Some(places) = &self.plan.stages[stage as usize].places else { return LocalityWait::default() };
        let executors = self.state.held.values().map(|&executor| &self.state.executors[executor as usize]);
        let levels = executors.filter(|executor| executor.is_working()).map(|executor| match executor.node {
            node if places.on_node(node).is_some() => Locality::NodeLocal,
            node if places.in_rack_of(self.cluster, node).is_some() => Locality::RackLocal,
            _ => Locality::OffRack,
        });
        LocalityWait { level: levels.min().unwrap_or(Locality::OffRack), since: self.cx.now(), has_refused: false }
    }

    /// Offers the free cores of one executor.
    #[inline]
    pub(super) fn offer(&mut self, executor: u32) {
        while self.has_free_core(executor) && !self.state.ready.is_empty() {
            let taken = self.stages_in_turn().into_iter().any(|stage| {
                let launched = self.launch_within(stage, executor, Locality::OffRack);
                self.note_offer(stage, launched, launched.is_none(), false);
                launched.is_some()
            });
            if !taken {
                break;
            }
        }
        if !self.state.slow.is_empty() {
            self.offer_for_speculation(executor);
        }
        self.note_free_cores(executor);
    }

    pub(super) fn revive(&mut self) {
        if self.state.life.revive_at == Some(self.cx.now()) {
            self.life().revive_at = None;
            self.offer_all();
        }
    }

    /// Offers all free cores, one executor after another in a drawn order, and the nearest to each stage's input first.
    pub(super) fn offer_all(&mut self) {
        if self.state.free.is_empty() || self.state.ready.is_empty() && self.state.slow.is_empty() {
            return;
        }
        let mut offered = Vec::from_iter(self.state.free.iter().copied());
        offered.shuffle(self.cx.rng());
        for stage in self.stages_in_turn() {
            let levels = [Locality::NodeLocal, Locality::RackLocal, Locality::OffRack];
            let mut nearest = None;
            for &level in &levels[if self.plan.stages[stage as usize].places.is_some() { 0 } else { 2 }..] {
                let mut takers = offered.clone();
                while !takers.is_empty() {
                    takers.retain(|&executor| {
                        let launched = self.has_free_core(executor).then(|| self.launch_within(stage, executor, level));
                        nearest = nearest.into_iter().chain(launched.flatten()).min();
                        launched.flatten().is_some()
                    });
                }
            }
            let has_refused =
                self.state.stages[stage as usize].pending > 0 && offered.iter().any(|&it| self.has_free_core(it));
            self.note_offer(stage, nearest, has_refused, true);
        }
        for executor in offered {
            if !self.state.slow.is_empty() {
                self.offer_for_speculation(executor);
            }
            self.note_free_cores(executor);
        }
    }

    #[inline]
    fn stages_in_turn(&self) -> SmallVec<[u32; 4]> {
        let mut stages: SmallVec<[u32; 4]> = self.state.ready.iter().map(|&(_, stage)| stage).collect();
        if !self.plan.pools.is_empty() {
            stages.sort_by_key(|&stage| {
                let (place, state) = (self.plan.stages[stage as usize].pool, &self.state.stages[stage as usize]);
                let pool = self.plan.pools[place];
                (rank(pool, self.state.pools[place]), place, pool.is_fair.then_some(state.missing - state.pending))
            });
        }
        stages
    }

    /// Moves a stage's wait on after an offer, of all free cores or of one, at which it `launched` a task so near.
    #[inline]
    fn note_offer(&mut self, stage: u32, launched: Option<Locality>, has_refused: bool, is_of_all: bool) {
        if self.plan.stages[stage as usize].places.is_none() || self.is_pinned(stage) {
            return;
        }
        let (now, patience) = (self.cx.now(), self.conf.locality_wait);
        let wait = &mut self.stage(stage).wait;
        if has_refused {
            *wait = LocalityWait { has_refused, ..wait.at(now, patience) };
            let over = (wait.since + patience).max(now + SimTime(1));
            let due = next_tick(self.state.life.started, REVIVE_INTERVAL, over);
            if self.state.life.revive_at.is_none_or(|set| due < set) {
                self.life().revive_at = Some(due);
                self.set_timer(due, Due::Revive);
            }
        } else if let Some(level) = launched.filter(|_| is_of_all || !wait.has_refused) {
            *wait = LocalityWait { level, since: now, has_refused };
        }
    }

    /// Launches the stage's nearest task on an executor, if it is within `farthest` and the stage's own level.
    #[inline]
    fn launch_within(&mut self, stage: u32, executor: u32, farthest: Locality) -> Option<Locality> {
        let state = &self.state.stages[stage as usize];
        if state.pending == 0 {
            return None;
        }
        if self.is_pinned(stage) {
            let task = self.take_pinned(stage, executor)?;
            self.launch(
                stage,
                task,
                executor,
                self.locality(stage, task, self.state.executors[executor as usize].node),
            );
            return Some(Locality::OffRack);
        }
        let level = state.wait.at(self.cx.now(), self.conf.locality_wait).level.min(farthest);
        let node = Some(&self.state.executors[executor as usize]).filter(|it| !it.is_retiring)?.node;
        let (task, locality) = self.nearest_task(stage, node, level).or_else(|| {
            let task = self.first_pending(stage);
            let places = self.plan.stages[stage as usize].places.as_ref();
            // A task that runs again is in no list any more, and one with no input never was.
            let goes_anywhere = self.tasks_of(stage)[task as usize].attempts > 0
                || places.is_some_and(|it| it.hosts_of(task).is_empty());
            (level == Locality::OffRack || goes_anywhere).then(|| (task, self.locality(stage, task, node)))
        })?;
        self.launch(stage, task, executor, locality);
        Some(locality)
    }

    /// The first task that waits and has its input on a node, or at this `level` in its rack.
    #[inline]
    fn nearest_task(&mut self, stage: u32, node: HostId, level: Locality) -> Option<(u32, Locality)> {
        let (cluster, plan) = (self.cluster, &self.plan.stages[stage as usize]);
        let places = plan.places.as_ref()?;
        let mut first_of = |(list, tasks): (usize, &[u32])| {
            let from = self.state.cursors[plan.first_list + list] as usize;
            let states = self.tasks_of(stage);
            let passed = tasks[from..].iter().take_while(|&&task| !states[task as usize].is_pending()).count();
            if passed > 0 {
                *self.state.cursors.get_mut(self.cx.step(), plan.first_list + list) += passed as u32;
            }
            tasks.get(from + passed).copied()
        };
        if let Some(task) = places.on_node(node).and_then(&mut first_of) {
            return Some((task, Locality::NodeLocal));
        }
        let in_rack = (level > Locality::NodeLocal).then(|| places.in_rack_of(cluster, node)).flatten();
        in_rack.and_then(first_of).map(|task| (task, Locality::RackLocal))
    }

    /// Only for a stage with a task that waits.
    #[inline]
    fn first_pending(&mut self, stage: u32) -> u32 {
        let from = self.state.stages[stage as usize].next;
        let task = from + self.tasks_of(stage)[from as usize..].iter().take_while(|it| !it.is_pending()).count() as u32;
        self.stage(stage).next = task;
        task
    }

    #[inline]
    pub(super) fn locality(&self, stage: u32, task: u32, node: HostId) -> Locality {
        let hosts = self.plan.stages[stage as usize].places.as_ref().map_or(&[][..], |places| places.hosts_of(task));
        hosts.iter().map(|&host| self.cluster.distance(host, node)).min().unwrap_or(Locality::OffRack)
    }
}
