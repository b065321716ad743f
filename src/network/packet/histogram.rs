//! Histograms that can take a value out again, which a rollback needs and `hdrhistogram` cannot do.

use serde::{Deserialize, Serialize};

/// Each doubling has this many bits of buckets, so values under 128 are exact and the others within 0.8%.
const PRECISION: u32 = 6;

/// How often each value has occurred at a port. Every packet adds to two of these, so the counts' low bytes are apart,
/// where those of all ports fit in the cache. The last count is never zero, so equal contents are equal values.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Counts {
    low: Vec<u8>,
    high: Vec<u64>,
}

impl Counts {
    #[inline(always)]
    pub fn add(&mut self, bucket: u16) {
        match self.low.get_mut(usize::from(bucket)) {
            Some(low) if *low < u8::MAX => *low += 1,
            _ => self.carry(bucket.into()),
        }
    }

    #[cold]
    fn carry(&mut self, bucket: usize) {
        if bucket < self.low.len() {
            self.high.resize(self.high.len().max(bucket + 1), 0);
            (self.low[bucket], self.high[bucket]) = (0, self.high[bucket] + 1);
        } else {
            self.low.resize(bucket, 0);
            self.low.push(1);
        }
    }

    pub fn remove(&mut self, bucket: u16) {
        let (bucket, borrows) = (usize::from(bucket), self.low[usize::from(bucket)] == 0);
        self.low[bucket] = self.low[bucket].wrapping_sub(1);
        if borrows {
            self.high[bucket] -= 1;
            while self.high.pop_if(|count| *count == 0).is_some() {}
        }
        while self.low.len() > self.high.len() && self.low.pop_if(|count| *count == 0).is_some() {}
    }

    pub fn histogram(&self) -> Histogram {
        let high = self.high.iter().chain(std::iter::repeat(&0));
        Histogram(self.low.iter().zip(high).map(|(&low, high)| high << u8::BITS | u64::from(low)).collect())
    }
}

/// The same counts, whole.
#[derive(Debug, Default)]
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
        let mut counts = Counts::default();
        (1..=100).for_each(|value| counts.add(bucket_of(value)));
        let (before, more) = (counts.clone(), [[7; 600], [9999; 600]].concat());
        more.iter().for_each(|&value| counts.add(bucket_of(value)));
        assert_eq!(counts.histogram().count(), 1300);
        more.iter().for_each(|&value| counts.remove(bucket_of(value)));
        assert_eq!(counts, before);
        assert_eq!(
            counts.histogram().spread(2.0),
            Spread { mean: 101.0, p50: 100.0, p95: 190.0, p99: 198.0, max: 200.0 }
        );
    }
}
