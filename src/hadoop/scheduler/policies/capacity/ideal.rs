//! What each queue would ideally hold, and so what one round of preemption takes from it. It follows Hadoop's
//! `PreemptableResourceCalculator`, whose result depends on the order of its steps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::users::Users;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::{dominant, standing};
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

    fn size(&self, amount: Resources) -> f64 {
        dominant(amount, self.tree.capacity(LANE))
    }

    /// The smaller and the larger of two amounts, by their dominant shares.
    fn sorted(&self, one: Resources, other: Resources) -> [Resources; 2] {
        if self.size(one) <= self.size(other) { [one, other] } else { [other, one] }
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
        claim.preemptable = self.sorted(claim.preemptable, used - guarantee)[0];
        claim
    }

    fn divide(&self, parent: &mut Claim, excesses: &mut Vec<(QueueId, Resources)>) {
        let mut unassigned = parent.ideal;
        for is_guaranteed in [true, false] {
            let children = parent.children.iter_mut().filter(|it| (it.guarantee != Resources::NONE) == is_guaranteed);
            self.fill(children.collect(), &mut unassigned);
        }
        let over = parent.children.iter().filter(|child| self.size(child.used) > self.size(child.ideal));
        let needed = over.fold(Resources::NONE, |sum, child| sum + (child.used - child.ideal));
        let factor = (self.size(self.allowed) / self.size(needed)).min(1.0);
        for child in &mut parent.children {
            let settings = self.tree.settings(child.queue);
            let kept = self.sorted(self.sorted(child.used + child.pending, child.guarantee)[0], child.ideal)[1];
            let tolerated = self.size(child.guarantee) * (1.0 + self.settings.ignored_over_capacity);
            if !self.tree.is_leaf(child.queue) {
                self.divide(child, excesses);
            } else if settings.preemptable && self.size(child.used) > tolerated.max(self.size(kept)) {
                let part = |amount: u64| (amount as f64 * self.settings.natural_termination - 1e-9).ceil() as u64;
                let Resources { units, vcores } = (child.used - kept).scale(factor);
                excesses.push((child.queue, Resources { units: part(units), vcores: part(vcores) }));
            }
        }
    }

    /// Each starts with what it holds of its guarantee. Then the least served are offered their part of the rest, by
    /// their guarantees, until none takes any.
    fn fill(&self, mut claims: Vec<&mut Claim>, unassigned: &mut Resources) {
        let weight = |claim: &Claim| self.size(claim.guarantee).max(1.0);
        let need = |claim: &Claim| {
            standing(self.size(claim.ideal), self.size(claim.guarantee), self.tree.settings(claim.queue).priority)
        };
        let (mut by_need, mut weights) = (BinaryHeap::new(), 0.0);
        for (index, claim) in claims.iter_mut().enumerate() {
            let is_over = self.size(claim.used) > self.size(claim.guarantee);
            claim.ideal = if is_over { claim.guarantee.within(claim.used) + claim.untouchable } else { claim.used };
            *unassigned -= claim.ideal;
            if self.size(claim.ideal) < self.size(claim.used + claim.pending) {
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
                let part = |amount: u64| (amount as f64 * weight(claim) / of_all).ceil() as u64;
                let offered = Resources { units: part(round.units), vcores: part(round.vcores) }.within(*unassigned);
                let accepted = self.accepted(claim, offered);
                claim.ideal += accepted;
                *unassigned -= accepted;
                match accepted {
                    Resources::NONE => weights -= weight(claim),
                    _ => by_need.push(Reverse((need(claim), index))),
                }
            }
        }
    }

    fn accepted(&self, claim: &Claim, offered: Resources) -> Resources {
        let wanted = self.sorted(offered, claim.used + claim.unreserved - claim.ideal)[0];
        let mut accepted = wanted.within(claim.maximum - claim.ideal);
        if self.stops_at_guarantee && self.tree.is_leaf(claim.queue) {
            accepted = self.sorted(accepted, self.sorted(claim.used, claim.guarantee)[1] - claim.ideal)[0];
        }
        accepted.within(offered)
    }
}
