//! The Fair scheduler, for MRv1's pools and YARN's nested queues: the node goes to whoever is furthest below its share.
//!
//! **Delay scheduling.** A job starts from the locality of its last map and relaxes one level after each delay. Under MRv1
//! the delays are times, 1.5 heartbeats by default, and a pool whose timeout for preemption has run out does not wait. Under
//! YARN they are missed offers, and off by default.
//!
//! | | MRv1 | Hadoop 2 | Hadoop 3 |
//! |---|---|---|---|
//! | Checked every | 15 s | 5 s | 0.5 s |
//! | Below its minimum for `min_share_timeout`, a leaf claims up to | its minimum | its minimum | its minimum |
//! | Below the threshold of its fair share for `fair_share_timeout`, up to | its share | its share | the threshold |
//! | Only if the cluster's use is above | | 0.8 | 0.8 |
//! | A victim dies after | 0 s | 15 s | 15 s |
//!
//! Victims are the newest tasks of leaves above their share, maps before reduces, and no leaf is pushed below its share. A
//! task is spared if the claim lapses while it waits. A new YARN job first claims only its master, so its maps wait for a
//! second timeout.

mod levels;
mod rules;
mod starvation;

use serde::{Deserialize, Serialize};

use self::levels::Levels;
use self::starvation::Starvation;
use super::gate::{Gate, Limit, limits_on};
use super::leaf::try_jobs;
use super::load::Load;
use super::rank::Rank;
use super::tree::Tree;
use crate::engine::state::{Cell, SmallSet, Step};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{
    Admission, Choice, ClusterView, FairSettings, JobView, Lane, Offer, Order, Patience, Policy, PolicySetup, Review,
};
use crate::hadoop::settings::Version;
use crate::units::{JobId, QueueId, SimTime};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fair {
    tree: Tree,
    gate: Gate,
    /// For each lane, the admitted jobs of each leaf that ask for something and are not parked.
    asking: [SmallSet<(QueueId, Rank)>; 2],
    levels: Levels,
    starvation: Starvation,
    /// The most leaves that have been active since the jobs at the gate were last all looked at.
    most_active: Cell<u32>,
    settings: FairSettings,
    preempts: bool,
    /// Hadoop 3 claims only up to the threshold of a fair share, and earlier releases the whole share.
    claims_whole_share: bool,
}

crate::rewindable!(Fair { tree, gate, asking, levels, starvation, most_active }
    constant { settings, preempts, claims_whole_share });

impl Fair {
    pub fn new(setup: &PolicySetup) -> Self {
        let tree = Tree::new(setup);
        Self {
            gate: Gate::new(setup),
            asking: Default::default(),
            levels: Levels::new(&tree),
            tree,
            starvation: Starvation::default(),
            most_active: Cell::default(),
            settings: setup.settings.fair.expect("a scenario that is loaded for Fair has its settings"),
            preempts: setup.settings.preemption,
            claims_whole_share: !setup.cluster.uses_containers || setup.cluster_settings.version < Version::Hadoop3,
        }
    }

    /// The jobs of a leaf that ask for something, in order.
    #[inline]
    fn jobs_of(&self, lane: Lane, leaf: QueueId) -> impl Iterator<Item = JobId> {
        let from_first = self.asking[lane.index()].iter_from((leaf, Rank::default()));
        from_first.take_while(move |(queue, _)| *queue == leaf).map(|(_, rank)| JobId(rank.id))
    }

    /// Moves an admitted job of `leaf` from one view of it to the next.
    #[inline(always)]
    fn refile(&mut self, step: Step, now: SimTime, cluster: &ClusterView, leaf: QueueId, views: [Option<&JobView>; 2]) {
        let is_parked = |job: Option<&JobView>| job.is_some_and(|job| job.is_parked);
        let toggles = is_parked(views[0]) != is_parked(views[1]);
        for &lane in cluster.lanes() {
            let loads = [Load::of(views[0], lane), Load::of(views[1], lane)];
            if (toggles && lane == Lane::MapSlots) || loads[0] != loads[1] {
                self.refile_in(step, lane, leaf, views, &loads);
            }
        }
        if !toggles {
            self.schedule_review(step, now);
        }
    }

    fn refile_in(&mut self, step: Step, lane: Lane, leaf: QueueId, views: [Option<&JobView>; 2], loads: &[Load; 2]) {
        let (before, after) = (self.entry(lane, views[0], &loads[0]), self.entry(lane, views[1], &loads[1]));
        self.asking[lane.index()].replace(step, before, after);
        let asked = self.tree.load(lane, leaf).asks();
        self.tree.shift(step, lane, leaf, loads, i32::from(after.is_some()) - i32::from(before.is_some()));
        if self.preempts && asked != self.tree.load(lane, leaf).asks() {
            self.starvation.watch(step, &self.tree, lane, leaf);
        }
    }

    /// Where a job with this load stands among those that ask in a lane, if it does.
    #[inline(always)]
    fn entry(&self, lane: Lane, job: Option<&JobView>, load: &Load) -> Option<(QueueId, Rank)> {
        let job = job.filter(|job| load.asks() && !(job.is_parked && lane == Lane::MapSlots))?;
        let queue = self.tree.settings(job.queue);
        let priority = queue.priorities.then_some(job.priority);
        let weight = rules::job_weight(priority, self.settings.size_based_weight.then(|| load.demand().units));
        Some((job.queue, Rank::of_job(queue, job, self.tree.tier(job), load.held, weight, self.tree.total(lane))))
    }

    fn count_job(&mut self, step: Step, cluster: &ClusterView, leaf: QueueId, starts: bool) {
        let toggled = self.tree.count_job(step, leaf, starts);
        if toggled > 0 && cluster.uses_containers {
            self.levels.toggle(step, &self.tree, cluster, leaf, toggled, starts);
            self.most_active.set(step, self.tree.active_leaves().max(*self.most_active));
        }
    }

    fn admit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, eased: &[Limit]) {
        loop {
            let for_masters = |_: &Gate, limit| match limit {
                Limit::Queue(leaf) => master_limit(&self.tree, &self.levels, leaf),
                _ => Resources::UNLIMITED,
            };
            let Some(job) = self.gate.admit(step, &self.tree, cluster, eased, for_masters) else { return };
            self.count_job(step, cluster, job.queue, true);
            self.refile(step, now, cluster, job.queue, [None, Some(&job)]);
        }
    }

    /// Looks at every job at the gate, now that the fair shares may have grown.
    fn admit_anywhere(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        for limit in self.gate.binding_limits() {
            self.admit(step, now, cluster, &[limit]);
        }
        self.most_active.set(step, self.tree.active_leaves());
    }
}

fn master_limit(tree: &Tree, levels: &Levels, leaf: QueueId) -> Resources {
    let queue = tree.settings(leaf);
    let limit = part_of(levels.share(tree, leaf), queue.max_master_share);
    match queue.order {
        _ if queue.max_master_share >= 1.0 => Resources::UNLIMITED,
        Order::Drf => limit,
        Order::Fair | Order::Fifo => Resources { units: limit.units, ..Resources::UNLIMITED },
    }
}

impl Policy for Fair {
    fn submit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) -> Admission {
        self.gate.enter(step, &self.tree, job);
        self.admit(step, now, cluster, &limits_on(&self.tree, job));
        Admission::Accepted
    }

    fn update(&mut self, step: Step, now: SimTime, cluster: &ClusterView, before: &JobView, job: &JobView) {
        if !self.gate.holds(step, job) {
            self.refile(step, now, cluster, job.queue, [Some(before), Some(job)]);
        }
    }

    fn finish(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) {
        if self.gate.leave(step, &self.tree, job) {
            self.refile(step, now, cluster, job.queue, [Some(job), None]);
            self.count_job(step, cluster, job.queue, false);
        }
        self.admit(step, now, cluster, &limits_on(&self.tree, job));
        // One of many leaves falling idle hardly moves the shares, so wait until a sixteenth of them have.
        if self.tree.active_leaves() < *self.most_active - *self.most_active / 16 {
            self.admit_anywhere(step, now, cluster);
        }
    }

    fn offer(&self, offer: &mut Offer) -> Option<Choice> {
        let lane = offer.lane();
        if rules::has_had_enough(&self.settings, lane, offer.granted(), offer.granted_amount(), offer.free()) {
            return None;
        }
        self.tree.offer(lane, |leaf, headroom| {
            let is_starved = lane == Lane::MapSlots && self.starvation.is_overdue(lane, leaf);
            let patience = |offer: &Offer, job: &JobView| match is_starved {
                true => Patience::NONE,
                false => rules::patience(self.settings.locality_delay, job.last_locality, offer.cluster().nodes()),
            };
            try_jobs(offer, (&self.tree, leaf, headroom), self.jobs_of(lane, leaf), patience)
        })
    }

    fn next_review(&self) -> Option<SimTime> {
        self.starvation.next_review()
    }

    fn review(&mut self, review: &mut Review) {
        self.review_starvation(review);
    }

    fn resize(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        if cluster.uses_containers {
            self.levels.resize(step, &self.tree, cluster);
            self.admit_anywhere(step, now, cluster);
        }
        self.schedule_review(step, now);
    }

    fn headroom(&self, cluster: &ClusterView, job: &JobView) -> Resources {
        let (tree, lane) = (&self.tree, Lane::Containers);
        let below_share = self.levels.share(tree, job.queue) - tree.load(lane, job.queue).held;
        below_share.within(tree.headroom(cluster, lane, job.queue))
    }

    fn master_share(&self) -> f64 {
        1.0
    }
}
