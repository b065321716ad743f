//! Parts what a task computes into a fixed cost and a cost for each byte, from tasks of different sizes.

use super::rules::LARGEST_SHARE;
use crate::stats::{Sorted, mean};

/// A task that handles less than this spends its time on something else.
pub(crate) const FEW_BYTES: f64 = 1e6;

/// The seconds that a task computes whatever its size, as measured on real Hadoop: the least, the usual and the most.
/// `docs/accuracy.md` has the measurements.
const MEASURED: [f64; 3] = [0.5, 3.0, 6.0];

/// A task's bytes, and the seconds that it computed.
pub(crate) type Point = (f64, f64);

/// The seconds that a task of no bytes would compute, if the tasks differ enough in size to tell.
pub(crate) fn intercept(points: &[Point]) -> Option<f64> {
    let (sizes, times): (Vec<_>, Vec<_>) = points.iter().copied().unzip();
    let (bytes, seconds) = (mean(&sizes)?, mean(&times)?);
    if bytes < FEW_BYTES {
        return Some(seconds);
    }
    let sum = |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|(x, y)| term(x - bytes, y - seconds)).sum::<f64>();
    let (count, spread) = (points.len() as f64, sum(&|x, _| x * x));
    let slope = sum(&|x, y| x * y) / spread;
    let variance = sum(&|x, y| (y - slope * x).powi(2)) / (count - 2.0);
    let (intercept, error) = (seconds - slope * bytes, (variance * (1.0 / count + bytes * bytes / spread)).sqrt());
    // A few tasks of nearly one size may lie on a line by chance.
    let sizes_differ = points.iter().any(|(x, _)| (x - bytes).abs() > 0.1 * bytes);
    let is_clear = count > 2.0 && sizes_differ && error < (intercept / 2.0).max(MEASURED[0].min(seconds / 10.0));
    is_clear.then_some(intercept.clamp(0.0, seconds))
}

/// The least, the usual and the greatest fixed cost of tasks that do not show theirs, and of which the `quickest`
/// computed so long. Their data is taken to cost at least as much as their start.
pub(crate) fn assumed(quickest: f64) -> [f64; 3] {
    let [least, usual, most] = MEASURED;
    [least.min(quickest / 4.0), usual.min(quickest / 2.0), most.min(LARGEST_SHARE * quickest)]
}

/// Each task's time over what its bytes and the `fixed` cost give.
pub(crate) fn efforts(points: &[Point], fixed: f64) -> Vec<f64> {
    let speed = points.iter().map(|it| it.0).sum::<f64>() / points.iter().map(|it| it.1 - fixed).sum::<f64>();
    points.iter().map(|(bytes, seconds)| seconds / (fixed + bytes / speed)).collect()
}

/// Their coefficient of variation, from the quantiles a standard deviation either side, which a straggler cannot move.
pub(crate) fn variation(efforts: &[f64]) -> Option<f64> {
    let sorted = Sorted::new(efforts.iter().copied()).filter(|_| efforts.len() > 2)?;
    Some(((sorted.quantile(0.84) - sorted.quantile(0.16)) / 2.0).min(10.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_small_task_among_equal_ones_shows_the_fixed_cost() {
        let large = (0..20).map(|task| (200e6, 3.0 + 10.0 + [0.2, -0.2][task % 2]));
        let fixed = intercept(&large.clone().chain([(40e6, 3.0 + 2.0)]).collect::<Vec<_>>()).unwrap();
        assert!((fixed - 3.0).abs() < 1e-6, "{fixed}");
        assert_eq!(intercept(&large.collect::<Vec<_>>()), None);
    }
}
