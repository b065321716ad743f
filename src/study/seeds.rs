//! What several seeds of one point show, and what they cannot.

use super::{Metric, Outcome};
use crate::stats::mean_interval;

const CONFIDENCE: f64 = 0.95;
/// Values that differ by no more than this share are equal but for their rounding.
const ROUNDING: f64 = 1e-9;

/// Half the width of the 95% interval of a mean over seeds. Equal values give none: they show that the seed does not
/// reach the figure, not that the figure is certain.
pub(super) fn margin(sample: &[f64]) -> Option<f64> {
    let rounding = ROUNDING * sample.iter().fold(0.0, |largest, value| value.abs().max(largest));
    mean_interval(sample, CONFIDENCE).map(|interval| interval.half_width).filter(|&margin| margin > rounding)
}

/// The seeds after the last of `seeds` that are not among them.
pub(super) fn after(seeds: &[u64]) -> impl Iterator<Item = u64> {
    (1..).map(|step| seeds[seeds.len() - 1].wrapping_add(step)).filter(|seed| !seeds.contains(seed))
}

/// Whether there are several runs, and they agree in every metric.
pub(super) fn change_nothing<'a>(runs: impl IntoIterator<Item = &'a Outcome>) -> bool {
    let figures = |run: &Outcome| {
        run.as_ref().ok().map(|summary| Vec::from_iter(Metric::ALL.iter().map(|metric| metric.of(&summary.results))))
    };
    let runs = Vec::from_iter(runs.into_iter().filter_map(figures));
    runs.len() > 1 && runs.iter().all(|run| *run == runs[0])
}

/// The caution for runs that are the same on every seed, at a `place` such as `at 3 of the 4 points`.
pub(super) fn caution(place: &str) -> String {
    format!(
        "The seed changes nothing {place}, so there is no interval, and the result may hang on exact timing. \
         workload.start_jitter varies the starts of bare flows, and workload.variation the times of tasks."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_that_are_equal_but_for_rounding_give_no_interval() {
        assert_eq!(margin(&[6.1 - 5.8, 106.4 - 106.1, 0.3]), None);
        assert!(margin(&[0.3, 0.300_001, 0.3]).is_some());
    }
}
