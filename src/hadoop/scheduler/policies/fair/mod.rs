//! The Fair scheduler, for MRv1's pools and YARN's nested queues: the node goes to whoever is furthest below its share.
//!
//! **Delay scheduling.** A job starts from the locality of its last map and relaxes one level after each delay. Under MRv1
//! the delays are times, 1.5 heartbeats by default, and a pool whose timeout for preemption has run out does not wait. Under
//! YARN they are parts of one round of heartbeats, which count from when the job last relaxed, and off by default.
//!
//! | | MRv1 | Hadoop 2 | Hadoop 3 |
//! |---|---|---|---|
//! | Checked every | 15 s | 5 s | 0.5 s |
//! | Who is starved | A leaf | A leaf | A job |
//! | Below the threshold of its fair share for `fair_share_timeout`, it claims up to | its share | its share | the threshold |
//! | Only if the cluster's use is above | | 0.8 | 0.8 |
//! | A victim dies after | 0 s | 15 s, unless the claim lapses | 15 s |
//!
//! A leaf that is below its minimum for `min_share_timeout` claims too. Victims are the tasks of those above their share,
//! and none is pushed below it.

mod clearing;
mod levels;
mod offers;
mod rules;
mod shares;
mod starvation;
mod starved_jobs;

use std::slice;

use serde::{Deserialize, Serialize};

use self::levels::Levels;
use self::shares::Shares;
use self::starvation::Starvation;
use self::starved_jobs::StarvedJobs;
use super::gate::{Gate, Limit, limits_on};
use super::load::Load;
use super::rank::Rank;
use super::tree::Tree;
use crate::engine::state::{Cell, Set, SmallSet, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{
    Admission, Choice, ClusterView, FairSettings, JobView, Lane, Offer, Order, Policy, PolicySetup, Request,
    RequestKind, Review,
};
use crate::hadoop::settings::Version;
use crate::units::{JobId, QueueId, SimTime};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fair {
    tree: Tree,
    gate: Gate,
    /// For each lane, the admitted jobs of each leaf that ask for something and are not parked. Under YARN the
    /// second has those that ask for an ApplicationMaster.
    asking: [SmallSet<(QueueId, Rank)>; 2],
    /// Under YARN, the admitted jobs of the fifo leaves.
    fifo_jobs: Set<(QueueId, SimTime, JobId)>,
    /// Under YARN, where a job's weight follows its size: the sum of those of each leaf's admitted jobs.
    job_weights: Table<u64>,
    levels: Levels,
    starvation: Starvation,
    starved: StarvedJobs,
    /// The most leaves that have been active since the jobs at the gate were last all looked at.
    most_active: Cell<u32>,
    settings: FairSettings,
    heartbeat: SimTime,
    preempts: bool,
    /// Hadoop 3 preempts and reserves for starved jobs, and leaves one alone for this long after it has.
    starves_jobs: bool,
    time_between_looks: SimTime,
    largest_unreserved: Resources,
}

crate::rewindable!(Fair { tree, gate, asking, fifo_jobs, job_weights, levels, starvation, starved, most_active }
    constant { settings, heartbeat, preempts, starves_jobs, time_between_looks, largest_unreserved });

impl Fair {
    pub fn new(setup: &PolicySetup) -> Self {
        let (tree, cluster) = (Tree::new(setup, 0), setup.cluster_settings);
        let settings = setup.settings.fair.expect("a scenario that is loaded for Fair has its settings");
        Self {
            gate: Gate::new(setup),
            asking: Default::default(),
            fifo_jobs: Set::default(),
            job_weights: vec![0; tree.len()].into(),
            starved: StarvedJobs::default(),
            levels: Levels::new(&tree),
            tree,
            starvation: Starvation::default(),
            most_active: Cell::default(),
            settings,
            heartbeat: cluster.heartbeat,
            preempts: setup.settings.preemption,
            starves_jobs: setup.cluster.uses_containers && cluster.version >= Version::Hadoop3,
            time_between_looks: settings.wait_before_kill + cluster.heartbeat * 4 + settings.wait_before_next_check,
            largest_unreserved: setup.settings.reservations.map(|rules| rules.largest_unreserved).unwrap_or_default(),
        }
    }

    /// The jobs of a leaf that ask for something, in order.
    #[inline]
    fn jobs_of(&self, lane: Lane, leaf: QueueId) -> impl Iterator<Item = JobId> {
        self.askers_of(lane, leaf, lane == Lane::Containers)
    }

    #[inline]
    fn askers_of(&self, lane: Lane, leaf: QueueId, with_masters: bool) -> impl Iterator<Item = JobId> {
        let mut tasks = self.ranks_in(lane.index(), leaf).peekable();
        let mut masters = with_masters.then(|| self.ranks_in(1, leaf).peekable());
        std::iter::from_fn(move || {
            let master = masters.as_mut().and_then(|all| all.next_if(|it| tasks.peek().is_none_or(|task| it < task)));
            master.or_else(|| tasks.next()).map(|rank| JobId(rank.id))
        })
    }

    #[inline]
    fn ranks_in(&self, index: usize, leaf: QueueId) -> impl Iterator<Item = &Rank> {
        let from_first = self.asking[index].iter_from((leaf, Rank::default()));
        from_first.take_while(move |(queue, _)| *queue == leaf).map(|(_, rank)| rank)
    }

    /// Moves an admitted job of `leaf` from one view of it to the next.
    #[inline(always)]
    fn refile(&mut self, step: Step, now: SimTime, cluster: &ClusterView, leaf: QueueId, views: [Option<&JobView>; 2]) {
        let is_parked = |job: Option<&JobView>| job.is_some_and(|job| job.is_parked);
        let toggles = is_parked(views[0]) != is_parked(views[1]);
        for &lane in cluster.lanes() {
            let loads = [Load::of(views[0], lane), Load::of(views[1], lane)];
            if (toggles && lane == Lane::MapSlots) || loads[0] != loads[1] {
                self.refile_in(step, now, lane, leaf, views, &loads);
            }
        }
        if !toggles {
            self.schedule_review(step, now, cluster);
        }
    }

    fn refile_in(
        &mut self,
        step: Step,
        now: SimTime,
        lane: Lane,
        leaf: QueueId,
        views: [Option<&JobView>; 2],
        loads: &[Load; 2],
    ) {
        let (before, after) = (self.entry(lane, views[0], &loads[0]), self.entry(lane, views[1], &loads[1]));
        let [from, to] = [0, 1].map(|at| if loads[at].task_askers == 0 { 1 } else { lane.index() });
        if from == to {
            self.asking[to].replace(step, before, after);
        } else {
            self.asking[from].replace(step, before, None);
            self.asking[to].replace(step, None, after);
        }
        if self.settings.size_based_weight && lane == Lane::Containers && loads[0].demand() != loads[1].demand() {
            let sum = self.job_weights.get_mut(step, leaf.index());
            *sum = *sum + rules::weight_by_size(loads[1].demand()) - rules::weight_by_size(loads[0].demand());
        }
        let asked = self.tree.load(lane, leaf).asks();
        self.tree.shift(step, lane, leaf, loads, i32::from(after.is_some()) - i32::from(before.is_some()));
        if self.preempts && asked != self.tree.load(lane, leaf).asks() {
            let has_timeout = self.starvation.watch(step, &self.tree, lane, leaf);
            if has_timeout && self.starves_jobs {
                self.starved.watch(step, now, leaf, !asked);
            }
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

    fn count_job(&mut self, step: Step, cluster: &ClusterView, job: &JobView, starts: bool) {
        let (leaf, toggled) = (job.queue, self.tree.count_job(step, job.queue, starts));
        if cluster.uses_containers && self.tree.settings(leaf).order == Order::Fifo {
            self.fifo_jobs.set(step, (leaf, job.submitted, job.id), starts);
        }
        if toggled > 0 && cluster.uses_containers {
            self.levels.toggle(step, &self.tree, cluster, leaf, toggled, starts);
            self.most_active.set(step, self.tree.active_leaves().max(*self.most_active));
        }
    }

    fn admit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, eased: &[Limit]) {
        loop {
            let shares = Shares { tree: &self.tree, levels: &self.levels };
            let for_masters = |_: &Gate, limit| match limit {
                Limit::Queue(leaf, _) => shares.gate_limit(leaf),
                _ => Resources::UNLIMITED,
            };
            let Some(job) = self.gate.admit(step, slice::from_ref(&self.tree), eased, for_masters) else { return };
            self.count_job(step, cluster, &job, true);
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

impl Policy for Fair {
    fn submit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) -> Admission {
        self.gate.enter(step, &self.tree, job);
        self.admit(step, now, cluster, &limits_on(slice::from_ref(&self.tree), job));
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
            self.count_job(step, cluster, job, false);
            self.starved.forget(step, job);
        }
        self.admit(step, now, cluster, &limits_on(slice::from_ref(&self.tree), job));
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
        self.choose_job(offer)
    }

    fn honours(&self, cluster: &ClusterView, job: &JobView, request: Request) -> bool {
        self.tree.path(job.queue).all(|queue| request.size.fits_in(self.tree.below_maximum(Lane::Containers, queue)))
            && (request.kind != RequestKind::Master || self.shares().may_start_master(cluster, job, Resources::NONE))
    }

    fn offer_claimed(&self, offer: &mut Offer, job: JobId) -> Option<Choice> {
        self.place_claimant(offer, job)
    }

    fn orders_by_attempt(&self) -> bool {
        true
    }

    fn next_review(&self) -> Option<SimTime> {
        self.starvation.next_review()
    }

    fn review(&mut self, review: &mut Review) {
        self.review_starvation(review);
    }

    fn resize_partition(&mut self, step: Step, _: u8, node: [Resources; 2], joins: bool) {
        self.tree.resize(step, node, joins);
    }

    fn resize(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        if cluster.uses_containers {
            self.levels.resize(step, &self.tree, cluster);
            self.admit_anywhere(step, now, cluster);
        }
        self.schedule_review(step, now, cluster);
    }

    fn headroom(&self, _: &ClusterView, job: &JobView) -> Resources {
        let (tree, lane) = (&self.tree, Lane::Containers);
        let below_share = self.levels.share(tree, job.queue) - tree.load(lane, job.queue).held;
        below_share.within(tree.headroom(lane, job.queue))
    }

    fn is_at_limit(&self, job: &JobView, lane: Lane, size: Resources) -> bool {
        self.tree.is_at_maximum(lane, job.queue, size)
    }

    fn master_share(&self) -> f64 {
        1.0
    }
}
