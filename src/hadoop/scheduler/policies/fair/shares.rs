//! What one job is owed under YARN's Fair, and when its ApplicationMaster may start.

use super::levels::Levels;
use super::{Fair, rules};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::dominant;
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::{ClusterView, JobView, Lane, Order};
use crate::units::{JobId, QueueId, SimTime};

const LANE: Lane = Lane::Containers;

/// The gate lets in this many jobs of a leaf beyond its limit on ApplicationMasters. As in Hadoop, they then count in
/// its demand and take their part of its share while they wait.
const WAITING_MASTERS: u64 = 4;

/// With more active leaves than this, no job waits beyond the gate, since each leaf would cost a step too.
const MOST_LEAVES_WITH_WAITING: u32 = 16;

/// The fair shares of the leaves.
#[derive(Clone, Copy)]
pub(super) struct Shares<'a> {
    pub tree: &'a Tree,
    pub levels: &'a Levels,
}

impl Shares<'_> {
    /// Only DRF divides vcores, so a queue has a share of them only if all above it use DRF.
    fn queue_share(&self, leaf: QueueId) -> Resources {
        let share = self.levels.share(self.tree, leaf);
        let has_vcores = self.tree.path(leaf).skip(1).all(|above| self.tree.settings(above).order == Order::Drf);
        Resources { vcores: if has_vcores { share.vcores } else { 0 }, ..share }
    }

    /// A part of the leaf's fair share. Where it has none of a resource, what is `free` stands in.
    fn master_limit(&self, leaf: QueueId, free: Resources) -> Resources {
        let (share, part) = (self.queue_share(leaf), self.tree.settings(leaf).max_master_share);
        if part >= 1.0 {
            return Resources::UNLIMITED;
        }
        let free = free.within(self.tree.maximum(LANE, leaf));
        let of = |share: u64, free: u64| ((if share > 0 { share } else { free }) as f64 * part - 1e-9).ceil() as u64;
        Resources { units: of(share.units, free.units), vcores: of(share.vcores, free.vcores) }
    }

    /// Whether the gate alone limits ApplicationMasters. Where the average leaf could start none, Hadoop would hang.
    fn is_crowded(&self, leaf: QueueId) -> bool {
        let of_all = self.tree.capacity(LANE).units as f64 * self.tree.settings(leaf).max_master_share;
        self.tree.active_leaves() > MOST_LEAVES_WITH_WAITING
            || (self.tree.largest_master(leaf).units * u64::from(self.tree.active_leaves())) as f64 > of_all
    }

    /// What the ApplicationMasters of the jobs that the gate lets into a leaf may add up to.
    pub fn gate_limit(&self, leaf: QueueId) -> Resources {
        let waiting = if self.is_crowded(leaf) { 0 } else { WAITING_MASTERS };
        self.master_limit(leaf, self.tree.capacity(LANE)) + self.tree.largest_master(leaf) * waiting
    }

    /// A leaf's first passes the limit wherever waiting would never end. What this heartbeat has `granted` still counts
    /// as free.
    pub fn may_start_master(&self, cluster: &ClusterView, job: &JobView, granted: Resources) -> bool {
        let running = self.tree.load(LANE, job.queue).masters;
        self.is_crowded(job.queue)
            || (running + job.master_size)
                .fits_in(self.master_limit(job.queue, cluster.capacity(LANE) - cluster.held(LANE) + granted))
            || running == Resources::NONE && !cluster.will_free()
    }
}

impl Fair {
    pub(super) fn shares(&self) -> Shares<'_> {
        Shares { tree: &self.tree, levels: &self.levels }
    }

    /// A leaf's jobs divide its share by their weights, but in a fifo leaf the first has all.
    pub(super) fn job_share(&self, job: &JobView) -> Resources {
        let (share, jobs) = (self.shares().queue_share(job.queue), u64::from(self.tree.jobs(job.queue)).max(1));
        let first = || self.fifo_jobs.range((job.queue, SimTime::ZERO, JobId(0))..).next().map(|&(.., first)| first);
        match self.tree.settings(job.queue).order {
            Order::Fifo => share * (first() == Some(job.id)).into(),
            order if self.settings.size_based_weight => {
                let weight = rules::weight_by_size(job.held(LANE) + job.wanted(LANE));
                let part = weight as f64 / self.job_weights[job.queue.index()].max(1) as f64;
                let vcores = if order == Order::Drf { (share.vcores as f64 * part).ceil() as u64 } else { 0 };
                Resources { vcores, ..share.scale(part) }
            }
            Order::Fair => Resources { units: share.units / jobs, vcores: 0 },
            Order::Drf => Resources { units: share.units / jobs, vcores: share.vcores.div_ceil(jobs) },
        }
    }

    /// Compares two amounts as a leaf's order does.
    pub(super) fn is_below(&self, leaf: QueueId, amount: Resources, other: Resources) -> bool {
        match self.tree.settings(leaf).order {
            Order::Drf => dominant(amount, self.tree.capacity(LANE)) < dominant(other, self.tree.capacity(LANE)),
            Order::Fair | Order::Fifo => amount.units < other.units,
        }
    }

    pub(super) fn is_starved(&self, job: &JobView) -> bool {
        self.is_below(job.queue, job.held(LANE), self.job_share(job)) || self.starved.is_owed_minimum(job)
    }
}
