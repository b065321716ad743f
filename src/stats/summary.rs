//! Figures that sum up a sample.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The arithmetic mean.
pub fn mean(sample: &[f64]) -> Option<f64> {
    (!sample.is_empty()).then(|| sample.iter().sum::<f64>() / sample.len() as f64)
}

/// The standard deviation, with n − 1 below the line. It takes two values.
pub fn std_dev(sample: &[f64]) -> Option<f64> {
    (sample.len() > 1).then(|| (squares_about_mean(sample) / (sample.len() - 1) as f64).sqrt())
}

pub(super) fn squares_about_mean(sample: &[f64]) -> f64 {
    // The rounding of the mean would give equal values a spread.
    if sample.iter().all(|&value| value == sample[0]) {
        return 0.0;
    }
    let mean = mean(sample).unwrap_or_default();
    sample.iter().map(|value| (value - mean) * (value - mean)).sum()
}

/// A confidence interval of a mean.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    /// The sample's mean, which is the interval's middle.
    pub mean: f64,
    /// How far the interval reaches to either side.
    pub half_width: f64,
}

/// Student's interval for the mean, at a `confidence` such as 0.95. It takes two values.
pub fn mean_interval(sample: &[f64], confidence: f64) -> Option<Interval> {
    let (mean, spread, count) = (mean(sample)?, std_dev(sample)?, sample.len() as f64);
    let student = StudentsT::new(0.0, 1.0, count - 1.0).ok().filter(|_| (0.0..1.0).contains(&confidence))?;
    Some(Interval { mean, half_width: student.inverse_cdf(0.5 + confidence / 2.0) * spread / count.sqrt() })
}

/// Pearson's correlation of paired values. There is none if either side is constant, or the lengths differ.
pub fn pearson(first: &[f64], second: &[f64]) -> Option<f64> {
    let (first_mean, second_mean) = (mean(first)?, mean(second)?);
    let products: f64 = first.iter().zip(second).map(|(x, y)| (x - first_mean) * (y - second_mean)).sum();
    let spreads = squares_about_mean(first).sqrt() * squares_about_mean(second).sqrt();
    (first.len() == second.len() && spreads > 0.0).then(|| (products / spreads).clamp(-1.0, 1.0))
}

/// The Gini coefficient of values that are not negative: 0 if all are equal, and 1 − 1/n if one holds everything.
pub fn gini(sample: &[f64]) -> Option<f64> {
    let Sorted(values) = Sorted::new(sample.iter().copied())?;
    let (count, total) = (values.len() as f64, values.iter().sum::<f64>());
    let weighted: f64 = values.iter().zip(0..).map(|(value, rank)| value * (2.0 * f64::from(rank) + 1.0 - count)).sum();
    Some(if total > 0.0 { (weighted / (count * total)).max(0.0) } else { 0.0 })
}

/// A sample in ascending order, never empty: its quantiles and its empirical distribution.
#[derive(Debug, Clone, PartialEq)]
pub struct Sorted(Vec<f64>);

impl Sorted {
    /// Sorts the finite ones of `values`, if there are any.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        (!values.is_empty()).then_some(Self(values))
    }

    /// The values, least first.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// The quantile at a `share` from 0 to 1, interpolated between neighbours as R and NumPy do by default.
    pub fn quantile(&self, share: f64) -> f64 {
        interpolate(&self.0, share)
    }

    /// The least value that `percent` of them, from 1 to 100, do not exceed. It never lies between two.
    pub(crate) fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }

    /// The share of values that are at most `bound`.
    pub fn share_up_to(&self, bound: f64) -> f64 {
        self.0.partition_point(|&value| value <= bound) as f64 / self.0.len() as f64
    }

    /// The share of values that are less than `bound`.
    pub fn share_below(&self, bound: f64) -> f64 {
        self.0.partition_point(|&value| value < bound) as f64 / self.0.len() as f64
    }

    /// The usual figures.
    pub fn summary(&self) -> Summary {
        let total = self.0.iter().sum();
        Summary {
            count: self.0.len(),
            total,
            mean: total / self.0.len() as f64,
            std_dev: std_dev(&self.0).unwrap_or_default(),
            min: self.quantile(0.0),
            p50: self.quantile(0.5),
            p95: self.quantile(0.95),
            p99: self.quantile(0.99),
            max: self.quantile(1.0),
        }
    }
}

/// The value at `share` of the way through `sorted`.
pub(super) fn interpolate(sorted: &[f64], share: f64) -> f64 {
    let position = share.clamp(0.0, 1.0) * sorted.len().saturating_sub(1) as f64;
    match sorted[position as usize..] {
        [low, high, ..] => low + (high - low) * position.fract(),
        [last] => last,
        [] => f64::NAN,
    }
}

/// The usual figures of a sample.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// How many values there are.
    pub count: usize,
    /// Their sum.
    pub total: f64,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, or zero for a single value.
    pub std_dev: f64,
    /// The least.
    pub min: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The greatest.
    pub max: f64,
}
