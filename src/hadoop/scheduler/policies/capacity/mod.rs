//! The Capacity scheduler, for YARN and MRv1: the node goes to the queue that uses the least of its guarantee, and
//! there to the first job whose user is within the limit. Each partition has a tree of queues and users of its own.
//!
//! **User limit.** With G the leaf's guarantee, and C either G or the leaf's use plus one container if that is more, a user
//! may hold the lesser of G × `user_limit_factor` and max(C / users that ask, C × `min_user_percent` / 100), times the
//! user's weight. Hadoop 3 divides not C but what those users hold. So by default one user cannot pass a declared queue's
//! guarantee, even on an idle cluster. YARN lets one container overshoot.
//!
//! **ApplicationMasters** may hold `max_master_share` of the leaf's guarantee, or of what the leaf could hold now if that
//! is more. One user's may hold that part of G × `user_limit_factor` × max(1 / users that ask or wait,
//! `min_user_percent` / 100), or of G where there is no factor. Only a leaf's first master may pass either limit.
//!
//! **Locality,** under YARN. A job accepts a rack-local map after 40 missed offers, or as many as there are nodes. It accepts
//! any after waiting maps × min(1, nodes and racks that hold its input / nodes), and in Hadoop 3 after one round at most. A
//! heartbeat ends with its first grant that is not a node-local or rack-local map.

mod ideal;
mod intra_queue;
mod limits;
mod masters;
mod offers;
mod preemption;
mod rules;
mod users;

use serde::{Deserialize, Serialize};

use self::limits::UserLimits;
use self::masters::master_limit;
use self::users::Users;
use super::gate::{Gate, Limit, limits_on};
use super::load::Load;
use super::tree::Tree;
use super::victims::{Warnings, tick_after};
use crate::engine::state::{Cell, Map, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::classes::PartitionId;
use crate::hadoop::scheduler::policy::Charge;
use crate::hadoop::scheduler::settings::{ROOT, part_of};
use crate::hadoop::scheduler::{
    Admission, CapacitySettings, Choice, ClusterView, JobView, Lane, Offer, Policy, PolicySetup, Review,
};
use crate::hadoop::settings::Version;
use crate::units::{JobId, QueueId, SimTime, UserId};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Capacity {
    /// By partition.
    trees: Box<[Tree]>,
    users: Box<[Users]>,
    gate: Gate,
    /// What jobs hold outside the partition of their first component.
    abroad: Map<(JobId, PartitionId), Resources>,
    /// The jobs that run or wait in and below each queue, and those of each user in a leaf that limits them.
    applications: Table<u32>,
    user_applications: Map<(QueueId, UserId), u32>,
    warnings: Warnings,
    review: Cell<Option<SimTime>>,
    settings: CapacitySettings,
    heartbeat: SimTime,
    /// In MiB.
    largest_container: u64,
    preempts: bool,
    is_hadoop_3: bool,
}

crate::rewindable!(Capacity { trees, users, gate, abroad, applications, user_applications, warnings, review }
    constant { settings, heartbeat, largest_container, preempts, is_hadoop_3 });

impl Capacity {
    pub fn new(setup: &PolicySetup) -> Self {
        let settings = setup.settings.capacity.expect("a scenario that is loaded for Capacity has its settings");
        let trees: Box<[_]> =
            (0..=setup.settings.partitions.len()).map(|partition| Tree::new(setup, partition)).collect();
        Self {
            users: trees.iter().map(|tree| Users::new(tree, UserLimits::new(setup, tree, settings.step))).collect(),
            gate: Gate::new(setup),
            abroad: Map::default(),
            applications: vec![0; trees[0].len()].into(),
            user_applications: Map::default(),
            trees,
            warnings: Warnings::default(),
            review: Cell::default(),
            settings,
            heartbeat: setup.cluster_settings.heartbeat,
            largest_container: setup.settings.reservations.map_or(1, |rules| rules.largest_container.units),
            preempts: setup.settings.preemption,
            is_hadoop_3: setup.cluster_settings.version >= Version::Hadoop3,
        }
    }

    /// Moves an admitted job from one view of it to the next.
    #[inline]
    fn refile(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView, views: [Option<&JobView>; 2]) {
        if self.trees.len() > 1 {
            for partition in 0..self.trees.len() as PartitionId {
                let loads = views.map(|view| view.map(|view| Load::in_partition(view, partition)).unwrap_or_default());
                self.shift(step, (Lane::Containers, partition), job, &loads, false);
                let others = (0..).zip(self.trees.iter().zip(&mut self.users)).filter(|(other, _)| *other != partition);
                for (_, (tree, users)) in others.filter(|_| loads[0].asks() != loads[1].asks()) {
                    users.note_elsewhere(step, tree, job, loads[1].asks());
                }
            }
        } else {
            for &lane in cluster.lanes() {
                self.shift(step, (lane, 0), job, &[Load::of(views[0], lane), Load::of(views[1], lane)], false);
            }
        }
        self.schedule_review(step, now);
    }

    #[inline]
    fn shift(
        &mut self,
        step: Step,
        (lane, partition): (Lane, PartitionId),
        job: &JobView,
        loads: &[Load; 2],
        reserved: bool,
    ) {
        if loads[0] != loads[1] {
            let tree = &mut self.trees[usize::from(partition)];
            let readied = self.users[usize::from(partition)].refile(step, tree, lane, job, loads, reserved);
            if reserved {
                tree.shift_reserved(step, job.queue, loads);
            }
            tree.shift(step, lane, job.queue, loads, readied);
        }
    }

    /// Moves what a job holds from its usual partition to another, or back.
    fn relocate(&mut self, step: Step, job: &JobView, partition: PartitionId, size: Resources, is_out: bool) {
        self.shift(step, (Lane::Containers, partition), job, &Load::change(size, is_out), false);
        self.shift(step, (Lane::Containers, job.partitions[0]), job, &Load::change(size, !is_out), false);
        let held = self.abroad.get_or_default(step, (job.id, partition));
        *held = if is_out { *held + size } else { *held - size };
        if *held == Resources::NONE {
            self.abroad.remove(step, &(job.id, partition));
        }
    }

    #[inline]
    fn schedule_review(&mut self, step: Step, now: SimTime) {
        let has_rivals = || self.trees[0].active_leaves() > 1 || self.settings.intra_queue.is_some();
        // The cluster's own totals do not yet count a job that is being submitted.
        let is_asked = || self.trees.iter().any(|tree| tree.load(Lane::Containers, ROOT).asks());
        if self.preempts && has_rivals() && is_asked() {
            let due = tick_after(now, self.settings.preemption_interval);
            if self.review.is_none_or(|scheduled| due < scheduled) {
                self.review.set(step, Some(due));
            }
        }
    }

    fn admit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, eased: &[Limit]) {
        loop {
            let for_masters =
                |gate: &Gate, limit| master_limit((&self.trees, &self.users), gate, limit, &self.settings);
            let Some(job) = self.gate.admit(step, &self.trees, eased, for_masters) else { return };
            self.trees.iter_mut().for_each(|tree| _ = tree.count_job(step, job.queue, true));
            self.refile(step, now, cluster, &job, [None, Some(&job)]);
        }
    }

    /// Admits what the coming or the end of `job` lets in. Hadoop too looks at the jobs that wait only then.
    fn admit_around(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) {
        let mut eased = limits_on(&self.trees, job);
        // Other users' limits ease if they follow the number of users, or if the leaf has lost its last
        // ApplicationMaster.
        if self.trees[0].settings(job.queue).min_user_share < 1.0
            || !self.gate.has_masters(job.queue, job.partitions[2])
        {
            eased.extend(self.gate.binding_user_limits(job.queue));
        }
        self.admit(step, now, cluster, &eased);
    }

    fn is_full_for(&self, job: &JobView) -> bool {
        let is_full = |queue: QueueId| {
            self.trees[0].settings(queue).max_applications.is_some_and(|most| self.applications[queue.index()] >= most)
        };
        let of_user = || self.user_applications.get(&(job.queue, job.user)).copied().unwrap_or(0);
        self.trees[0].path(job.queue).any(is_full)
            || self.trees[0].settings(job.queue).max_user_applications.is_some_and(|most| of_user() >= most)
    }

    fn count_application(&mut self, step: Step, job: &JobView, change: i32) {
        for queue in self.trees[0].path(job.queue) {
            let count = self.applications.get_mut(step, queue.index());
            *count = count.wrapping_add_signed(change);
        }
        if self.trees[0].settings(job.queue).max_user_applications.is_some() {
            let count = self.user_applications.get_or_default(step, (job.queue, job.user));
            *count = count.wrapping_add_signed(change);
        }
    }

    fn headroom_in(&self, partition: PartitionId, job: &JobView) -> Resources {
        let (lane, tree, users) =
            (Lane::Containers, &self.trees[usize::from(partition)], &self.users[usize::from(partition)]);
        let limit = users.limit(tree, job.queue, job.user) / tree.capacity(lane).units.max(1) as f64;
        let below_limit = part_of(tree.capacity(lane), limit.min(1.0)) - users.held(lane, job.queue, job.user);
        below_limit.within(tree.headroom(lane, job.queue))
    }
}

impl Policy for Capacity {
    fn submit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) -> Admission {
        if self.is_full_for(job) {
            return Admission::Rejected;
        }
        self.count_application(step, job, 1);
        self.gate.enter(step, &self.trees[0], job);
        self.admit_around(step, now, cluster, job);
        Admission::Accepted
    }

    fn update(&mut self, step: Step, now: SimTime, cluster: &ClusterView, before: &JobView, job: &JobView) {
        if !self.gate.holds(step, job) {
            self.refile(step, now, cluster, job, [Some(before), Some(job)]);
        }
    }

    fn finish(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) {
        self.count_application(step, job, -1);
        while let Some((&(_, partition), &size)) = self.abroad.range((job.id, 0)..=(job.id, PartitionId::MAX)).next() {
            self.relocate(step, job, partition, size, false);
        }
        if self.gate.leave(step, &self.trees[0], job) {
            self.refile(step, now, cluster, job, [Some(job), None]);
            self.trees.iter_mut().for_each(|tree| _ = tree.count_job(step, job.queue, false));
        }
        self.admit_around(step, now, cluster, job);
    }

    fn charge(&mut self, step: Step, now: SimTime, _: &ClusterView, job: &JobView, charge: Charge) {
        let Charge { partition, size, is_reserved, is_added } = charge;
        match is_reserved {
            true => self.shift(step, (Lane::Containers, partition), job, &Load::change(size, is_added), true),
            false => self.relocate(step, job, partition, size, is_added),
        }
        self.schedule_review(step, now);
    }

    fn offer(&self, offer: &mut Offer) -> Option<Choice> {
        if offer.granted() >= self.settings.max_assign || offer.granted_remote() >= self.settings.max_remote_assign {
            return None;
        }
        self.choose_job(offer)
    }

    fn next_review(&self) -> Option<SimTime> {
        *self.review
    }

    fn review(&mut self, review: &mut Review) {
        self.preempt(review);
    }

    fn resize_partition(&mut self, step: Step, partition: u8, node: [Resources; 2], joins: bool) {
        self.trees[usize::from(partition)].resize(step, node, joins);
    }

    fn resize(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        for (tree, users) in self.trees.iter_mut().zip(&mut self.users) {
            for &lane in cluster.lanes() {
                for (leaf, readied) in users.resize(step, tree, lane) {
                    tree.shift(step, lane, leaf, &Default::default(), readied);
                }
            }
        }
        for limit in self.gate.binding_limits() {
            self.admit(step, now, cluster, &[limit]);
        }
        self.schedule_review(step, now);
    }

    fn headroom(&self, _: &ClusterView, job: &JobView) -> Resources {
        let [first, second, _] = job.partitions;
        self.headroom_in(first, job) + if second == first { Resources::NONE } else { self.headroom_in(second, job) }
    }

    fn is_at_limit(&self, job: &JobView, lane: Lane, size: Resources) -> bool {
        let (tree, users) = (&self.trees[usize::from(job.partitions[0])], &self.users[usize::from(job.partitions[0])]);
        tree.is_at_maximum(lane, job.queue, size) || users.is_at_limit(tree, lane, (job.queue, job.user), size)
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
