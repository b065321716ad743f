//! The Fair scheduler's rules that need no state.

use crate::hadoop::records::Locality;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{FairSettings, Lane, LocalityDelay, Patience, Wait};
use crate::units::SimTime;
use crate::workload::Priority;

/// A job's weight, from its priority and from its demand in tasks or MiB, where those count.
#[inline]
pub(super) fn job_weight(priority: Option<Priority>, demand: Option<u64>) -> f64 {
    let weights = [4.0, 2.0, 1.0, 0.5, 0.25];
    let by_size = demand.map_or(1.0, |demand| libm::log2(1.0 + demand as f64));
    by_size * priority.map_or(1.0, |priority| weights[priority as usize])
}

/// The weight of a job with this demand, in millionths, so that adding and taking away leaves no error behind.
pub(super) fn weight_by_size(demand: Resources) -> u64 {
    (job_weight(None, Some(demand.units)) * 1e6) as u64
}

/// A job starts from the level of its last map, and relaxes one level after each delay.
#[inline]
pub(super) fn patience(delay: LocalityDelay, last: Locality, heartbeat: SimTime) -> Patience {
    let applies = [last == Locality::NodeLocal, last != Locality::OffRack];
    let (times, runs_on) = match delay {
        LocalityDelay::Times(times) => (times, false),
        // YARN counts the heartbeats of full nodes too, so a part of the nodes is that part of one round.
        LocalityDelay::Offers(parts) => (parts.map(|part| heartbeat.scale(part.min(1.0))), parts != [0.0; 2]),
    };
    let delay = |level: usize| if applies[level] { times[level] } else { SimTime::ZERO };
    Patience { runs_on, ..Patience::new(Wait::Time(delay(0)), Wait::Time(delay(0) + delay(1))) }
}

/// Whether a heartbeat that has had `count` grants, of `given` in all, gets no more.
#[inline]
pub(super) fn has_had_enough(
    settings: &FairSettings,
    lane: Lane,
    count: u32,
    given: Resources,
    free: Resources,
) -> bool {
    count >= settings.max_assign[lane.index()] || settings.dynamic_max_assign && !given.fits_in(free)
}

/// How many of `size` bring `held` up to `target`, in the first of the parts that `target` has.
pub(super) fn shortfall(held: Resources, target: Resources, size: Resources) -> u64 {
    let short = target - held;
    let parts = [(target.units, short.units, size.units), (target.vcores, short.vcores, size.vcores)];
    let counted = parts.into_iter().filter(|&(target, _, size)| target > 0 && size > 0);
    counted.map(|(_, short, size)| short.div_ceil(size)).min().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_double_with_each_priority_and_grow_with_the_logarithm_of_demand() {
        assert_eq!(job_weight(Some(Priority::VeryHigh), None), 4.0);
        assert_eq!(job_weight(Some(Priority::Low), Some(255)), 4.0);
        assert_eq!(job_weight(None, Some(1023)), 10.0);
    }

    #[test]
    fn a_job_waits_only_for_the_levels_that_its_last_map_reached() {
        let waits = |last| {
            let patience = patience(LocalityDelay::Offers([0.5, 0.25]), last, SimTime::secs(40));
            [patience.rack_local, patience.off_rack]
        };
        assert_eq!(waits(Locality::NodeLocal), [20, 30].map(SimTime::secs).map(Wait::Time));
        assert_eq!(waits(Locality::RackLocal), [0, 10].map(SimTime::secs).map(Wait::Time));
        assert_eq!(waits(Locality::OffRack), [0, 0].map(SimTime::secs).map(Wait::Time));
    }

    #[test]
    fn a_shortfall_ends_with_the_first_part_that_is_reached() {
        let of = |units, vcores| Resources { units, vcores };
        assert_eq!(shortfall(of(1024, 1), of(4000, 0), of(1024, 1)), 3);
        assert_eq!(shortfall(of(1024, 1), of(4000, 2), of(1024, 1)), 1);
        assert_eq!(shortfall(of(0, 0), of(0, 0), of(1024, 1)), 0);
    }
}
