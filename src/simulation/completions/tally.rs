//! The times of some flows, in histograms.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use super::{CoflowTimes, FlowTimes, Quantile};
use crate::network::Spread;
use crate::simulation::FlowRecord;
use crate::units::SimTime;

const SIGNIFICANT_DIGITS: u8 = 3;
const NANOSECONDS: f64 = 1e9;
/// Slowdowns are counted in these parts of one.
const PARTS: f64 = 1e6;
/// The points of a distribution, in thousandths.
const SHARES: [u16; 29] = [
    0, 10, 25, 50, 100, 150, 200, 250, 300, 350, 400, 450, 500, 550, 600, 650, 700, 750, 800, 850, 900, 925, 950, 970,
    980, 990, 995, 999, 1000,
];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tally {
    bytes: u128,
    times: Values,
    slowdowns: Values,
    coflow_times: Values,
}

impl Tally {
    pub fn add(&mut self, flow: &FlowRecord) {
        let time = flow.finish - flow.start;
        self.bytes += u128::from(flow.bytes.0);
        self.times.add(time.0);
        self.slowdowns.add((PARTS * time.0.max(1) as f64 / flow.ideal.0.max(1) as f64).round() as u64);
    }

    pub fn add_coflow(&mut self, time: SimTime) {
        self.coflow_times.add(time.0);
    }

    pub fn sum<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.bytes += part.bytes;
            sum.times.merge(&part.times);
            sum.slowdowns.merge(&part.slowdowns);
            sum.coflow_times.merge(&part.coflow_times);
        }
        sum
    }

    pub fn mean_bytes(&self) -> f64 {
        self.bytes as f64 / self.times.count().max(1) as f64
    }

    pub fn times(&self) -> FlowTimes {
        let count = self.coflow_times.count();
        FlowTimes {
            flows: self.times.count(),
            completion_s: self.times.spread(NANOSECONDS),
            slowdown: self.slowdowns.spread(PARTS),
            coflows: (count > 0).then(|| CoflowTimes { count, completion_s: self.coflow_times.spread(NANOSECONDS) }),
        }
    }

    pub fn distribution(&self) -> Vec<Quantile> {
        let at = |share| {
            let (time, slowdown) = (self.times.quantile(share), self.slowdowns.quantile(share));
            Quantile { share, completion_s: time / NANOSECONDS, slowdown: slowdown / PARTS }
        };
        SHARES.iter().filter(|_| self.times.count() > 0).map(|&share| at(f64::from(share) / 1000.0)).collect()
    }
}

/// Whole numbers, with their exact sum and maximum.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
struct Values {
    histogram: Histogram<u64>,
    sum: u128,
    most: u64,
}

/// The buckets that hold something, the sum and the maximum.
type Saved = (Vec<(u64, u64)>, u128, u64);

impl Default for Values {
    fn default() -> Self {
        Self { histogram: Histogram::new(SIGNIFICANT_DIGITS).expect("the precision is valid"), sum: 0, most: 0 }
    }
}

impl Values {
    fn add(&mut self, value: u64) {
        self.record(value, 1);
        (self.sum, self.most) = (self.sum + u128::from(value), self.most.max(value));
    }

    fn record(&mut self, value: u64, count: u64) {
        self.histogram.record_n(value, count).expect("the histogram grows to hold any value");
    }

    fn merge(&mut self, other: &Self) {
        self.histogram.add(&other.histogram).expect("the histogram grows to hold any value");
        (self.sum, self.most) = (self.sum + other.sum, self.most.max(other.most));
    }

    fn count(&self) -> u64 {
        self.histogram.len()
    }

    /// The histogram gives the top of a bucket, which can lie above every value in it. At 0 it would give the bottom.
    fn quantile(&self, share: f64) -> f64 {
        self.histogram.value_at_quantile(share.max(f64::MIN_POSITIVE)).min(self.most) as f64
    }

    fn spread(&self, per_unit: f64) -> Spread {
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| self.quantile(share) / per_unit);
        let mean = self.sum as f64 / self.count().max(1) as f64 / per_unit;
        Spread { mean, p50, p95, p99, max: self.most as f64 / per_unit }
    }
}

impl From<Values> for Saved {
    fn from(values: Values) -> Self {
        let buckets = values.histogram.iter_recorded().map(|it| (it.value_iterated_to(), it.count_at_value()));
        (buckets.collect(), values.sum, values.most)
    }
}

impl From<Saved> for Values {
    fn from((buckets, sum, most): Saved) -> Self {
        let mut values = Self { sum, most, ..Self::default() };
        buckets.into_iter().for_each(|(value, count)| values.record(value, count));
        values
    }
}
