//! Hadoop's comparators, as keys that sort: the job or queue of the lowest rank is served first.

use serde::{Deserialize, Serialize};

use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{JobView, Order, QueueSettings};
use crate::units::{QueueId, SimTime};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Rank {
    tier: u32,
    /// The bits of two floats that are not negative, which sort as the floats do.
    ratios: [u64; 2],
    submitted: SimTime,
    /// The number of the job or queue.
    pub id: u32,
}

/// `amount / per`. With nothing to divide by, it sorts last.
#[inline]
fn ratio(amount: f64, per: f64) -> u64 {
    if per > 0.0 { amount / per } else { f64::INFINITY }.to_bits()
}

/// An amount's shares of the cluster's memory and vcores.
#[inline]
fn shares(amount: Resources, total: Resources) -> [f64; 2] {
    [amount.units as f64 / total.units.max(1) as f64, amount.vcores as f64 / total.vcores.max(1) as f64]
}

/// The larger of an amount's two shares, as slots or MiB.
#[inline]
pub(super) fn dominant(amount: Resources, total: Resources) -> f64 {
    let by_vcores = amount.vcores as f64 * total.units as f64 / total.vcores.max(1) as f64;
    by_vcores.max(amount.units as f64)
}

/// An amount's two shares as slots or MiB, the larger first. Hadoop's `DominantResourceCalculator` compares these.
pub(super) fn by_dominance(amount: Resources, total: Resources) -> [f64; 2] {
    let by_vcores = amount.vcores as f64 * total.units as f64 / total.vcores.max(1) as f64;
    [by_vcores.max(amount.units as f64), by_vcores.min(amount.units as f64)]
}

/// Where a Capacity queue stands by its use of its guarantee: those below it, then those above, then those with none.
/// Within each of these, a higher priority goes first.
#[inline]
pub(super) fn standing(used: f64, guarantee: f64, priority: u32) -> (u32, u64) {
    let side = if guarantee > 0.0 { u32::from(used >= guarantee) } else { 2 };
    (side << 30 | (u32::MAX >> 2).saturating_sub(priority), ratio(used, if side == 2 { 1.0 } else { guarantee }))
}

#[inline]
fn by_weight(order: Order, held: Resources, weight: f64, total: Resources) -> [u64; 2] {
    match order {
        Order::Fifo => [0; 2],
        Order::Fair => [ratio(held.units as f64, weight), 0],
        Order::Drf => {
            let [memory, vcores] = shares(held, total);
            [ratio(memory.max(vcores), weight), ratio(memory.min(vcores), weight)]
        }
    }
}

impl Rank {
    /// A rank for a queue that has no sibling to be compared with.
    pub fn of_only_child(queue: QueueId) -> Self {
        Self { id: queue.0, ..Self::default() }
    }

    /// A job that holds `held`, of a cluster of `total`. Its `tier` counts only in a fifo queue.
    #[inline]
    pub fn of_job(
        queue: &QueueSettings,
        job: &JobView,
        tier: u32,
        held: Resources,
        weight: f64,
        total: Resources,
    ) -> Self {
        let tier = if queue.order == Order::Fifo { tier } else { 0 };
        Self { tier, ratios: by_weight(queue.order, held, weight, total), submitted: job.submitted, id: job.id.0 }
    }

    /// A Fair queue. Those below `due`, the lesser of their minimum share and their demand, go first.
    #[inline]
    pub fn of_fair_queue(
        queue: QueueId,
        order: Order,
        weight: f64,
        held: Resources,
        due: Resources,
        total: Resources,
    ) -> Self {
        let by_vcores = order == Order::Drf && matches!(shares(held, total), [memory, vcores] if vcores > memory);
        let (has, needs) = if by_vcores { (held.vcores, due.vcores) } else { (held.units, due.units) };
        let weighted = by_weight(order, held, weight, total);
        let (tier, ratios) =
            if has < needs { (0, [ratio(has as f64, needs as f64), weighted[0]]) } else { (1, weighted) };
        Self { tier, ratios, submitted: SimTime::ZERO, id: queue.0 }
    }

    /// A Capacity queue, by its use over its guarantee. Of equals, the larger goes first.
    #[inline]
    pub fn of_capacity_queue(queue: QueueId, settings: &QueueSettings, held: Resources, total: Resources) -> Self {
        let capacity = settings.vcore_capacities.map_or(settings.capacity, |[vcores, _]| vcores.max(settings.capacity));
        let (tier, used) = standing(dominant(held, total), capacity * total.units as f64, settings.priority);
        Self { tier, ratios: [used, ratio(1.0, capacity)], ..Self::of_only_child(queue) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOTAL: Resources = Resources { units: 18, vcores: 9 };

    fn fair(order: Order, weight: f64, (units, vcores): (u64, u64), due: u64) -> Rank {
        Rank::of_fair_queue(
            QueueId(0),
            order,
            weight,
            Resources { units, vcores },
            Resources { units: due, vcores: 0 },
            TOTAL,
        )
    }

    #[test]
    fn needy_queues_go_first_then_the_least_held_for_the_weight() {
        let ranks = [(1.0, 2, 8), (1.0, 1, 2), (1.0, 0, 0), (3.0, 5, 0), (1.0, 2, 2), (0.0, 0, 0)];
        assert!(ranks.map(|(weight, held, due)| fair(Order::Fair, weight, (held, 0), due)).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn drf_compares_the_larger_share_and_fair_only_memory() {
        let (by_memory, by_vcores) = ((8, 2), (2, 6));
        assert!(fair(Order::Drf, 1.0, by_memory, 0) < fair(Order::Drf, 1.0, by_vcores, 0));
        assert!(fair(Order::Fair, 1.0, by_memory, 0) > fair(Order::Fair, 1.0, by_vcores, 0));
    }

    #[test]
    fn capacity_serves_the_emptiest_queue_and_of_equals_the_larger() {
        let rank = |(capacity, units)| {
            let settings = QueueSettings { capacity, ..QueueSettings::default() };
            Rank::of_capacity_queue(QueueId(0), &settings, Resources { units, vcores: 0 }, TOTAL)
        };
        assert!([(0.75, 0), (0.25, 0), (0.75, 2), (0.25, 1), (0.0, 0)].map(rank).is_sorted_by(|a, b| a < b));
    }
}
