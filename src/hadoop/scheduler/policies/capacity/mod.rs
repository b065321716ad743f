//! The Capacity scheduler, for YARN and MRv1: the node goes to the queue that uses the least of its guarantee, and
//! there to the first job whose user is within the limit.
//!
//! **User limit.** With G the leaf's guarantee, and C either G or the leaf's use plus one container if that is more, a user
//! may hold the lesser of G × `user_limit_factor` and C × max(1 / users that ask, `min_user_percent` / 100). So by default
//! one user cannot pass a declared queue's guarantee, even on an idle cluster. YARN lets one container overshoot.
//!
//! **ApplicationMasters** may hold `max_master_share` of the leaf's guarantee, or of what the leaf could hold now if that
//! is more. One user's may hold that part of G × `user_limit_factor` × max(1 / users that ask or wait,
//! `min_user_percent` / 100). Only a leaf's first master may pass either limit.
//!
//! **Locality,** under YARN. A job accepts a rack-local map after 40 missed offers, or as many as there are nodes. It accepts
//! any after waiting maps × min(1, nodes and racks that hold its input / nodes), and in Hadoop 3 after one round at most. A
//! heartbeat ends with its first grant that is not a node-local or rack-local map.

mod preemption;
mod rules;
mod users;

use serde::{Deserialize, Serialize};

use self::users::Users;
use super::gate::{Gate, Limit, limits_on};
use super::leaf::try_jobs;
use super::load::Load;
use super::rank::dominant;
use super::tree::Tree;
use super::victims::{Warnings, tick_after};
use crate::engine::state::{Cell, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{
    Admission, CapacitySettings, Choice, ClusterView, JobView, Lane, Offer, Policy, PolicySetup, Review,
};
use crate::hadoop::settings::Version;
use crate::units::{QueueId, SimTime};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Capacity {
    tree: Tree,
    gate: Gate,
    users: Users,
    /// The jobs that run or wait in and below each queue.
    applications: Table<u32>,
    warnings: Warnings,
    review: Cell<Option<SimTime>>,
    settings: CapacitySettings,
    preempts: bool,
    /// Hadoop 3 waits for a rack for at most one round of heartbeats.
    caps_locality_wait: bool,
}

crate::rewindable!(Capacity { tree, gate, users, applications, warnings, review }
    constant { settings, preempts, caps_locality_wait });

impl Capacity {
    pub fn new(setup: &PolicySetup) -> Self {
        let settings = setup.settings.capacity.expect("a scenario that is loaded for Capacity has its settings");
        let tree = Tree::new(setup);
        Self {
            gate: Gate::new(setup),
            users: Users::new(&tree, settings.step),
            applications: vec![0; tree.len()].into(),
            tree,
            warnings: Warnings::default(),
            review: Cell::default(),
            settings,
            preempts: setup.settings.preemption,
            caps_locality_wait: setup.cluster_settings.version >= Version::Hadoop3,
        }
    }

    /// Moves an admitted job from one view of it to the next.
    #[inline]
    fn refile(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView, views: [Option<&JobView>; 2]) {
        for &lane in cluster.lanes() {
            let loads = [Load::of(views[0], lane), Load::of(views[1], lane)];
            if loads[0] != loads[1] {
                let readied = self.users.refile(step, &self.tree, cluster, lane, job, &loads);
                self.tree.shift(step, lane, job.queue, &loads, readied);
            }
        }
        self.schedule_review(step, now, cluster);
    }

    #[inline]
    fn schedule_review(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        if self.preempts && self.tree.active_leaves() > 1 && cluster.wanted(Lane::Containers) != Resources::NONE {
            let due = tick_after(now, self.settings.preemption_interval);
            if self.review.is_none_or(|scheduled| due < scheduled) {
                self.review.set(step, Some(due));
            }
        }
    }

    fn admit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, eased: &[Limit]) {
        loop {
            let for_masters =
                |gate: &Gate, limit| master_limit((&self.tree, gate, &self.users), cluster, limit, self.settings.step);
            let Some(job) = self.gate.admit(step, &self.tree, cluster, eased, for_masters) else { return };
            self.tree.count_job(step, job.queue, true);
            self.refile(step, now, cluster, &job, [None, Some(&job)]);
        }
    }

    /// Admits what the coming or the end of `job` lets in. Hadoop too looks at the jobs that wait only then.
    fn admit_around(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) {
        let mut eased = limits_on(&self.tree, job);
        // Other users' limits ease if they follow the number of users, or if the leaf has lost its last
        // ApplicationMaster.
        if self.tree.settings(job.queue).min_user_share < 1.0 || self.tree.jobs(job.queue) == 0 {
            eased.extend(self.gate.binding_user_limits(job.queue));
        }
        self.admit(step, now, cluster, &eased);
    }

    fn count_application(&mut self, step: Step, leaf: QueueId, change: i32) {
        for queue in self.tree.path(leaf) {
            let count = self.applications.get_mut(step, queue.index());
            *count = count.wrapping_add_signed(change);
        }
    }
}

/// A leaf's ApplicationMasters may hold a part of its guarantee, or of what it could have now if that is more. One
/// user's may hold that part of the user's limit, which follows the users that ask or wait.
fn master_limit(
    (tree, gate, users): (&Tree, &Gate, &Users),
    cluster: &ClusterView,
    limit: Limit,
    step: u64,
) -> Resources {
    let (Limit::Queue(leaf) | Limit::UserInQueue(leaf, _)) = limit else { return Resources::UNLIMITED };
    let (lane, queue) = (Lane::Containers, tree.settings(leaf));
    let total = cluster.capacity(lane);
    let base = match (limit, queue.user_limit_factor) {
        (Limit::Queue(_), _) => {
            let (guarantee, within_reach) =
                (part_of(total, queue.capacity), tree.load(lane, leaf).held + tree.headroom(cluster, lane, leaf));
            guarantee + (within_reach - guarantee)
        }
        (_, Some(factor)) => {
            // Beyond this many users, the minimum holds.
            let enough = (1.0 / queue.min_user_share) as usize;
            let active =
                users.asking(leaf) + gate.users_who_only_wait(leaf).take(enough.saturating_add(1)).count() as u32;
            part_of(total, (queue.capacity * factor * rules::user_share(queue, active)).min(1.0))
        }
        (_, None) => return Resources::UNLIMITED,
    };
    let part = |amount: u64, step| rules::round_up(amount as f64 * queue.max_master_share, step) as u64;
    Resources { units: part(base.units, step), vcores: part(base.vcores, 1) }
}

impl Policy for Capacity {
    fn submit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) -> Admission {
        let is_full = |queue: QueueId| {
            self.tree.settings(queue).max_applications.is_some_and(|most| self.applications[queue.index()] >= most)
        };
        if self.tree.path(job.queue).any(is_full) {
            return Admission::Rejected;
        }
        self.count_application(step, job.queue, 1);
        self.gate.enter(step, &self.tree, job);
        self.admit_around(step, now, cluster, job);
        Admission::Accepted
    }

    fn update(&mut self, step: Step, now: SimTime, cluster: &ClusterView, before: &JobView, job: &JobView) {
        if !self.gate.holds(step, job) {
            self.refile(step, now, cluster, job, [Some(before), Some(job)]);
        }
    }

    fn finish(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) {
        self.count_application(step, job.queue, -1);
        if self.gate.leave(step, &self.tree, job) {
            self.refile(step, now, cluster, job, [Some(job), None]);
            self.tree.count_job(step, job.queue, false);
        }
        self.admit_around(step, now, cluster, job);
    }

    fn offer(&self, offer: &mut Offer) -> Option<Choice> {
        if offer.granted() >= self.settings.max_assign || offer.granted_remote() >= self.settings.max_remote_assign {
            return None;
        }
        let (lane, total) = (offer.lane(), offer.cluster().capacity(offer.lane()));
        let patience = |offer: &Offer, job: &JobView| {
            let waiting = job.next(lane).map_or(0, |request| job.counts(request.kind).waiting);
            let (nodes, places) = (offer.cluster().nodes(), offer.places_of(job.id));
            rules::patience(&self.settings, self.caps_locality_wait, nodes, waiting, places)
        };
        self.tree.offer(lane, |leaf, headroom| {
            try_jobs(offer, (&self.tree, leaf, headroom), self.users.jobs_of(&self.tree, lane, leaf, total), patience)
        })
    }

    fn next_review(&self) -> Option<SimTime> {
        *self.review
    }

    fn review(&mut self, review: &mut Review) {
        self.preempt(review);
    }

    fn resize(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        self.tree.resize(step, cluster);
        for &lane in cluster.lanes() {
            for (leaf, readied) in self.users.resize(step, &self.tree, cluster, lane) {
                self.tree.shift(step, lane, leaf, &Default::default(), readied);
            }
        }
        for limit in self.gate.binding_limits() {
            self.admit(step, now, cluster, &[limit]);
        }
        self.schedule_review(step, now, cluster);
    }

    fn headroom(&self, cluster: &ClusterView, job: &JobView) -> Resources {
        let (lane, total) = (Lane::Containers, cluster.capacity(Lane::Containers));
        let limit = self.users.lasting_limit(&self.tree, job.queue, total) / dominant(total, total).max(1.0);
        let below_limit = part_of(total, limit.min(1.0)) - self.users.held(lane, job.queue, job.user);
        below_limit.within(self.tree.headroom(cluster, lane, job.queue))
    }

    fn charges_reservations(&self) -> bool {
        true
    }

    fn spreads_load(&self) -> bool {
        false
    }

    fn master_share(&self) -> f64 {
        1.0
    }
}
