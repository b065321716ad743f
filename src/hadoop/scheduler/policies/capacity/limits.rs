//! What one user may hold in each leaf.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rules::{guarantee, user_ceiling, user_part, weighted};
use crate::engine::state::{Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::dominant;
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::{Lane, PolicySetup, QueueSettings};
use crate::hadoop::settings::Version;
use crate::units::{QueueId, UserId};

/// What follows from the size of the cluster.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Bounds {
    guarantee: f64,
    ceiling: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct UserLimits {
    /// For each lane and queue.
    bounds: [Table<Bounds>; 2],
    weights: BTreeMap<(QueueId, UserId), f64>,
    step: u64,
    divides_among_askers: bool,
}

crate::rewindable!(UserLimits { bounds } constant { weights, step, divides_among_askers });

impl UserLimits {
    pub fn new(setup: &PolicySetup, tree: &Tree, step: u64) -> Self {
        let has_weights = setup.settings.queues.iter().any(|queue| !queue.user_weights.is_empty());
        let weights = setup.jobs.iter().take_while(|_| has_weights).filter_map(|job| {
            Some(((job.queue, job.user), *tree.settings(job.queue).user_weights.get(&job.job.user)?))
        });
        let mut limits = Self {
            bounds: [(); 2].map(|()| vec![Bounds::default(); tree.len()].into()),
            weights: weights.collect(),
            step,
            divides_among_askers: setup.cluster.uses_containers && setup.cluster_settings.version >= Version::Hadoop3,
        };
        setup.cluster.lanes().iter().for_each(|&lane| limits.resize(Step::UNLOGGED, tree, lane));
        limits
    }

    pub fn resize(&mut self, step: Step, tree: &Tree, lane: Lane) {
        for index in 0..tree.len() {
            let (queue, total) = (tree.settings(QueueId(index as u32)), tree.capacity(lane));
            *self.bounds[lane.index()].get_mut(step, index) = Bounds {
                guarantee: guarantee(queue, total, self.step),
                ceiling: user_ceiling(queue, total, self.step),
            };
        }
    }

    /// Whether what a user may hold in a leaf depends on the other users.
    #[inline]
    pub fn divides(queue: &QueueSettings) -> bool {
        queue.min_user_share < 1.0 || !queue.user_weights.is_empty()
    }

    #[inline]
    pub fn weight(&self, member: (QueueId, UserId)) -> Option<f64> {
        self.weights.get(&member).copied()
    }

    /// The most that a user may hold, even alone.
    #[inline]
    pub fn ceiling(&self, lane: Lane, member: (QueueId, UserId)) -> f64 {
        weighted(self.bounds[lane.index()][member.0.index()].ceiling, self.weight(member), self.step)
    }

    /// Each user's part of a leaf, while users of this `weight` together ask for more than they have `held`. Without that,
    /// they divide the whole leaf.
    #[inline]
    pub fn part(&self, tree: &Tree, lane: Lane, leaf: QueueId, weight: f64, held: Option<Resources>) -> f64 {
        let (total, guarantee) = (tree.capacity(lane), self.bounds[lane.index()][leaf.index()].guarantee);
        let (used, held) = (dominant(tree.load(lane, leaf).held, total), held.map(|held| dominant(held, total)));
        let queue = (guarantee, tree.settings(leaf).min_user_share, self.step);
        user_part(queue, used, weight, held.filter(|_| self.divides_among_askers))
    }

    /// A user's limit, while each has this `part`.
    #[inline]
    pub fn of(&self, lane: Lane, member: (QueueId, UserId), part: f64) -> f64 {
        weighted(part.min(self.bounds[lane.index()][member.0.index()].ceiling), self.weight(member), self.step)
    }
}
