//! What each queue would ideally hold, and so what one round of preemption takes from it. It follows Hadoop's
//! `PreemptableResourceCalculator`, whose result depends on the order of its steps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::users::Users;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::{by_dominance, dominant, standing};
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::settings::ROOT;
use crate::hadoop::scheduler::{CapacitySettings, Lane};
use crate::units::QueueId;

const LANE: Lane = Lane::Containers;

/// An active queue in one partition.
#[derive(Default)]
struct Claim {
    queue: QueueId,
    used: Resources,
    guarantee: Resources,
    maximum: Resources,
    /// What its users may ask for, and the part of that which is not reserved.
    pending: Resources,
    unreserved: Resources,
    /// The parts of its use above the guarantee that may not be taken, and that may.
    untouchable: Resources,
    preemptable: Resources,
    ideal: Resources,
    children: Vec<Claim>,
}

pub(super) struct Round<'a> {
    pub tree: &'a Tree,
    pub users: &'a Users,
    pub settings: &'a CapacitySettings,
    /// The most that the round may take in the whole cluster.
    pub allowed: Resources,
    /// Hadoop 3 preempts for no leaf that has its guarantee.
    pub stops_at_guarantee: bool,
}

/// The amount against which others are compared by their dominant shares. Among siblings it is their parent's ideal.
#[derive(Clone, Copy)]
pub(super) struct Scale(pub Resources);

impl Scale {
    pub fn size(self, amount: Resources) -> f64 {
        dominant(amount, self.0)
    }

    pub fn is_below(self, one: Resources, other: Resources) -> bool {
        by_dominance(one, self.0) < by_dominance(other, self.0)
    }

    pub fn min(self, one: Resources, other: Resources) -> Resources {
        if self.is_below(other, one) { other } else { one }
    }

    fn max(self, one: Resources, other: Resources) -> Resources {
        if self.is_below(one, other) { other } else { one }
    }
}

impl Round<'_> {
    /// What is to be taken from each leaf that is well above its guarantee.
    pub fn excesses(&self) -> Vec<(QueueId, Resources)> {
        let (mut root, mut excesses) = (self.gather(ROOT), Vec::new());
        if root.pending != Resources::NONE {
            root.ideal = self.tree.capacity(LANE);
            self.divide(&mut root, &mut excesses);
        }
        excesses
    }

    fn gather(&self, queue: QueueId) -> Claim {
        let (tree, total) = (self.tree, self.tree.capacity(LANE));
        let (used, guarantee) = (tree.load(LANE, queue).held, tree.settings(queue).guarantee(total));
        let mut claim =
            Claim { queue, used, guarantee, maximum: tree.maximum(LANE, queue).within(total), ..Claim::default() };
        claim.children = tree.active_children(queue).map(|child| self.gather(child)).collect();
        if tree.is_leaf(queue) {
            [claim.pending, claim.unreserved] = self.users.pending(tree, queue);
            claim.preemptable = if tree.settings(queue).preemptable { used } else { Resources::NONE };
        }
        for child in &claim.children {
            claim.pending += child.pending;
            claim.unreserved += child.unreserved;
            claim.preemptable += child.preemptable;
        }
        claim.untouchable = used - guarantee - claim.preemptable;
        claim.preemptable = Scale(total).min(claim.preemptable, used - guarantee);
        claim
    }

    fn divide(&self, parent: &mut Claim, excesses: &mut Vec<(QueueId, Resources)>) {
        let (mut unassigned, scale, whole) = (parent.ideal, Scale(parent.ideal), Scale(self.tree.capacity(LANE)));
        for is_guaranteed in [true, false] {
            let children = parent.children.iter_mut().filter(|it| (it.guarantee != Resources::NONE) == is_guaranteed);
            self.fill(scale, children.collect(), &mut unassigned);
        }
        let over = parent.children.iter().filter(|child| scale.is_below(child.ideal, child.used));
        let needed = over.fold(Resources::NONE, |sum, child| sum + (child.used - child.ideal));
        let factor = (scale.size(self.allowed) / scale.size(needed)).min(1.0);
        for child in &mut parent.children {
            let kept = scale.max(scale.min(child.used + child.pending, child.guarantee), child.ideal);
            let tolerated = child.guarantee.scale(1.0 + self.settings.ignored_over_capacity);
            if !self.tree.is_leaf(child.queue) {
                self.divide(child, excesses);
            } else if self.tree.settings(child.queue).preemptable
                && whole.is_below(tolerated, child.used)
                && scale.is_below(kept, child.used)
            {
                let part = |amount: u64| (amount as f64 * self.settings.natural_termination - 1e-9).ceil() as u64;
                let Resources { units, vcores } = (child.used - kept).scale(factor);
                excesses.push((child.queue, Resources { units: part(units), vcores: part(vcores) }));
            }
        }
    }

    /// Each starts with what it holds of its guarantee. Then the least served are offered their part of the rest, by
    /// their guarantees, until none takes any.
    fn fill(&self, scale: Scale, mut claims: Vec<&mut Claim>, unassigned: &mut Resources) {
        let weight =
            |claim: &Claim| Resources { units: claim.guarantee.units.max(1), vcores: claim.guarantee.vcores.max(1) };
        let need = |claim: &Claim| {
            standing(scale.size(claim.ideal), scale.size(claim.guarantee), self.tree.settings(claim.queue).priority)
        };
        let (mut by_need, mut weights) = (BinaryHeap::new(), Resources::NONE);
        for (index, claim) in claims.iter_mut().enumerate() {
            let is_over = scale.is_below(claim.guarantee, claim.used);
            claim.ideal = if is_over { claim.guarantee.within(claim.used) + claim.untouchable } else { claim.used };
            *unassigned -= claim.ideal;
            if scale.is_below(claim.ideal, claim.used + claim.pending) {
                by_need.push(Reverse((need(claim), index)));
                weights += weight(claim);
            }
        }
        while let Some(&Reverse((least, _))) = by_need.peek().filter(|_| *unassigned != Resources::NONE) {
            let (round, of_all, mut neediest) = (*unassigned, weights, Vec::new());
            while let Some(&Reverse((_, index))) = by_need.peek().filter(|Reverse((need, _))| *need == least) {
                neediest.push(index);
                by_need.pop();
            }
            for index in neediest {
                let claim = &mut *claims[index];
                let part = |amount: u64, own: u64, all: u64| (amount as f64 * own as f64 / all as f64).ceil() as u64;
                let offered = Resources {
                    units: part(round.units, weight(claim).units, of_all.units),
                    vcores: part(round.vcores, weight(claim).vcores, of_all.vcores),
                };
                let accepted = self.accepted(scale, claim, offered.within(*unassigned));
                claim.ideal += accepted;
                *unassigned -= accepted;
                match accepted {
                    Resources::NONE => weights -= weight(claim),
                    _ => by_need.push(Reverse((need(claim), index))),
                }
            }
        }
    }

    fn accepted(&self, scale: Scale, claim: &Claim, offered: Resources) -> Resources {
        let wanted = scale.min(offered, claim.used + claim.unreserved - claim.ideal);
        let mut accepted = wanted.within(claim.maximum - claim.ideal);
        if self.stops_at_guarantee && self.tree.is_leaf(claim.queue) {
            accepted = scale.min(accepted, scale.max(claim.used, claim.guarantee) - claim.ideal);
        }
        accepted.within(offered)
    }
}
