//! Histograms that can take a value out again, which a rollback needs and `hdrhistogram` cannot do.

use serde::{Deserialize, Serialize};

/// Each doubling has this many bits of buckets, so values under 128 are exact and the others within 0.8%.
const PRECISION: u32 = 6;

/// How often each value occurred. The last count is never zero, so equal contents are equal values.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Histogram(Vec<u64>);

/// The bucket of a value.
#[inline]
pub(super) fn bucket_of(value: u64) -> u16 {
    let shift = (value | 1 << PRECISION).ilog2() - PRECISION;
    ((u64::from(shift) << PRECISION) + (value >> shift)) as u16
}

fn middle_of(bucket: usize) -> f64 {
    let shift = (bucket >> PRECISION).saturating_sub(1);
    let width = (1_u64 << shift) as f64;
    (bucket - (shift << PRECISION)) as f64 * width + (width - 1.0) / 2.0
}

/// Five figures of a distribution, each within 1%. All are zero if it is empty.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The greatest.
    pub max: f64,
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, bucket: u16, count: u64) {
        match self.0.get_mut(usize::from(bucket)) {
            Some(total) => *total += count,
            None => self.extend_to(bucket, count),
        }
    }

    #[cold]
    fn extend_to(&mut self, bucket: u16, count: u64) {
        self.0.resize(bucket.into(), 0);
        self.0.push(count);
    }

    pub fn remove(&mut self, bucket: u16) {
        self.0[usize::from(bucket)] -= 1;
        while self.0.pop_if(|count| *count == 0).is_some() {}
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(total, count)| *total += count);
    }

    pub fn count(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The figures, where a value of one stands for `unit`.
    pub fn spread(&self, unit: f64) -> Spread {
        let count = self.count() as f64;
        let quantile = |share: f64| {
            let mut below = 0;
            let reaches = |&more: &u64| {
                below += more;
                below as f64 >= share * count
            };
            self.0.iter().position(reaches).map_or(0.0, middle_of) * unit
        };
        let sum = self.0.iter().enumerate().fold(0.0, |sum, (bucket, &count)| sum + middle_of(bucket) * count as f64);
        let [p50, p95, p99, max] = [0.5, 0.95, 0.99, 1.0].map(quantile);
        Spread { mean: sum / count.max(1.0) * unit, p50, p95, p99, max }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_stands_for_its_values_within_the_precision() {
        for value in (0..5000).chain((12..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 3 << (bits - 1)])) {
            let error = (middle_of(bucket_of(value).into()) - value as f64).abs();
            assert!(error <= if value < 128 { 0.0 } else { value as f64 / 128.0 }, "{value}");
        }
    }

    #[test]
    fn the_figures_of_one_to_a_hundred_are_exact() {
        let mut histogram = Histogram::default();
        (1..=100).chain([9999]).for_each(|value| histogram.add(bucket_of(value), 1));
        histogram.remove(bucket_of(9999));
        assert_eq!(histogram.spread(2.0), Spread { mean: 101.0, p50: 100.0, p95: 190.0, p99: 198.0, max: 200.0 });
    }
}
