//! The Capacity scheduler's rules that need no state. Amounts are slots, or MiB of the dominant resource.

use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::rank::dominant;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{CapacitySettings, Patience, QueueSettings, Wait};

/// The next multiple of `step`, unless `amount` is above one only by an error of rounding.
#[inline]
pub(super) fn round_up(amount: f64, step: u64) -> f64 {
    (amount / step as f64 - 1e-9).ceil() * step as f64
}

/// A queue's guarantee, which is taken to be at least one container.
pub(super) fn guarantee(queue: &QueueSettings, total: Resources, step: u64) -> f64 {
    dominant(queue.guarantee(total), total).max(step as f64)
}

/// The most that one user may hold in a queue, even alone in a cluster of `total`.
pub(super) fn user_ceiling(queue: &QueueSettings, total: Resources, step: u64) -> f64 {
    let (Some(factor), guarantee) = (queue.user_limit_factor, queue.guarantee(total)) else { return f64::INFINITY };
    if guarantee == Resources::NONE && step > 1 {
        return f64::INFINITY;
    }
    let most = part_of(Resources { units: guarantee.units.max(step), ..guarantee }, factor);
    dominant(Resources { units: round_up(most.units as f64, step) as u64, ..most }, total)
}

/// The share of a queue that each of its `active` users may have.
#[inline]
pub(super) fn user_share(queue: &QueueSettings, active: u32) -> f64 {
    queue.min_user_share.max(1.0 / f64::from(active.max(1)))
}

/// One user's part of a queue that holds `used`, while users of this `weight` together ask for more. Hadoop 3 divides
/// what those users hold, and earlier releases the whole queue.
#[inline]
pub(super) fn user_part(
    (guarantee, min_share, step): (f64, f64, u64),
    used: f64,
    weight: f64,
    held_by_askers: Option<f64>,
) -> f64 {
    let current = if used < guarantee { guarantee } else { used + step as f64 };
    let divided = held_by_askers.map_or(current, |held| held + step as f64);
    round_up((if weight > 0.0 { divided / weight } else { 0.0 }).max(current * min_share), step)
}

/// The limit of a user who has a weight.
#[inline]
pub(super) fn weighted(limit: f64, weight: Option<f64>, step: u64) -> f64 {
    weight
        .filter(|_| limit.is_finite())
        .map_or(limit, |weight| (limit * weight / step as f64 + 1e-9).floor() * step as f64)
}

/// How many heartbeats a job waits before it reserves one node more, once it has reserved one for each of the
/// containers that it asks for. The larger they are, the longer.
pub(super) fn heartbeats_to_overbook(excess: u32, size: u64, [least, most]: [u64; 2]) -> f64 {
    let of_largest = size.min(most - least) as f64 / most as f64;
    f64::from(excess + 1) / (1.0 - of_largest)
}

/// The offers that a job passes over, with `waiting` maps whose input is in `places` nodes and racks.
#[inline]
pub(super) fn patience(settings: &CapacitySettings, capped: bool, nodes: u32, waiting: u32, places: usize) -> Patience {
    let Some(delay) = settings.node_locality_delay else { return Patience::NONE };
    let (nodes, delay) = (u64::from(nodes.max(1)), u64::from(delay));
    let for_rack = match settings.rack_locality_delay {
        Some(more) => delay + u64::from(more),
        None => u64::from(waiting) * nodes.min(places as u64) / nodes,
    };
    let off_rack = Wait::Offers(if capped { for_rack.min(nodes) } else { for_rack });
    Patience { off_rack_restarts: false, ..Patience::new(Wait::Offers(delay.min(nodes)), off_rack) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_split_a_queue_down_to_the_minimum_percent() {
        let part = |used, users, held| user_part((60.0, 0.25, 1), used, users, held);
        assert_eq!([1.0, 2.0, 3.0, 4.0, 5.0].map(|users| part(0.0, users, None)), [60.0, 30.0, 20.0, 15.0, 15.0]);
        assert_eq!([part(80.0, 2.0, None), part(80.0, 2.0, Some(50.0))], [41.0, 26.0]);
    }

    #[test]
    fn a_user_may_hold_the_factor_times_the_guarantee_in_whole_containers() {
        let queue = QueueSettings { capacity: 0.6, user_limit_factor: Some(1.5), ..QueueSettings::default() };
        assert_eq!(user_ceiling(&queue, Resources::SLOT * 100, 1), 90.0);
        assert_eq!(user_ceiling(&queue, Resources::SLOT * 10_240, 1024), 9216.0);
        assert_eq!(weighted(9216.0, Some(0.5), 1024), 4096.0);
    }
}
