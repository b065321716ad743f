//! Sets replayed traffic beside captured traffic: Keddah's correlation and MAPE of the cumulative curves, and the
//! duration, bytes and flows, which those curves hide.

mod curves;
mod show;
mod simulate;
mod ungathered;

use serde::Serialize;

pub use self::curves::{Agreement, STATISTICS};
use self::curves::{MEDIAN, Side};
pub use self::simulate::simulate;
pub use self::ungathered::{Ungathered, read_run};
use crate::error::InputError;
use crate::stats::{mean, std_dev};
use crate::traffic::model::KINDS;
use crate::traffic::runs::Run;

/// What a replay must reach to match.
const LEAST_CORRELATION: f64 = 0.97;
const MOST_MAPE: f64 = 0.10;
const MOST_ERROR: f64 = 0.10;

/// A mean over the runs of each side.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Means {
    /// Over the captured runs.
    pub captured: f64,
    /// Over the replayed ones.
    pub replayed: f64,
    /// The standard error of their difference. It takes two runs on each side.
    pub standard_error: Option<f64>,
}

impl Means {
    fn of(captured: &[f64], replayed: &[f64]) -> Self {
        let of_mean = |sample: &[f64]| Some(std_dev(sample)? / (sample.len() as f64).sqrt());
        Self {
            captured: mean(captured).unwrap_or_default(),
            replayed: mean(replayed).unwrap_or_default(),
            standard_error: of_mean(captured).zip(of_mean(replayed)).map(|(first, second)| first.hypot(second)),
        }
    }

    fn miss(self, name: &str) -> Option<String> {
        let excess = (self.replayed - self.captured).abs() - MOST_ERROR * self.captured;
        let may_be_chance = self.standard_error.is_some_and(|error| excess < 2.0 * error);
        let advice = if may_be_chance { " (perhaps by chance: take more runs)" } else { "" };
        (excess > 0.0).then(|| format!("{name} is off by over {:.0}%{advice}", MOST_ERROR * 100.0))
    }

    /// By what share of the captured mean the replayed one is greater.
    pub fn error(self) -> f64 {
        if self.replayed == self.captured { 0.0 } else { self.replayed / self.captured - 1.0 }
    }
}

/// The comparison. Its `Display` is a table with a verdict.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Validation {
    /// How many runs were captured, and how many replayed.
    pub runs: [usize; 2],
    /// Whether time counts from each run's first submission. If a side does not show it, it is from the first flow.
    pub from_submission: bool,
    /// The curves at each of the [`STATISTICS`].
    pub agreements: [Agreement; 6],
    /// A control: a steady ramp of the captured duration, against the captured median.
    pub ramp: Agreement,
    /// Seconds until the last flow ends.
    pub duration: Means,
    /// A run's bytes of each of the [`KINDS`].
    pub bytes: [Means; 3],
    /// Its flows of each.
    pub flows: [Means; 3],
    /// The mean bytes of one such flow, over the runs that have any.
    pub sizes: [Means; 3],
    sides: [Side; 2],
}

impl Validation {
    /// Compares two sets of runs.
    pub fn new(captured: &[Run], replayed: &[Run]) -> Result<Self, InputError> {
        let from_submission =
            captured.iter().chain(replayed).flat_map(|run| &run.jobs).all(|job| job.submitted.is_some());
        let real = Side::of(captured, from_submission, "captured")?;
        let made = Side::of(replayed, from_submission, "replayed")?;
        Ok(Self {
            runs: [captured.len(), replayed.len()],
            from_submission,
            agreements: std::array::from_fn(|place| Agreement::of(&real.curves[place], &made.curves[place])),
            ramp: Agreement::of(&real.curves[MEDIAN], &real.ramp()),
            duration: Means::of(&real.durations, &made.durations),
            bytes: std::array::from_fn(|kind| Means::of(&real.bytes[kind], &made.bytes[kind])),
            flows: std::array::from_fn(|kind| Means::of(&real.flows[kind], &made.flows[kind])),
            sizes: std::array::from_fn(|kind| Means::of(&real.sizes(kind), &made.sizes(kind))),
            sides: [real, made],
        })
    }

    /// The agreement of the median curves, which the verdict goes by.
    pub fn median(&self) -> Agreement {
        self.agreements[MEDIAN]
    }

    /// Each way in which the replay does not match. It matches if there is none.
    pub fn misses(&self) -> Vec<String> {
        // Any two of a kind's bytes, flows and size give the third, so one miss says enough.
        let kinds = KINDS.iter().enumerate().map(|(place, kind)| {
            let name = kind.name();
            let of_flows = || self.flows[place].miss(&format!("the number of {name} flows"));
            let of_size = || self.sizes[place].miss(&format!("the size of {name} flows"));
            self.bytes[place].miss(name).or_else(of_flows).or_else(of_size)
        });
        let mut misses = self.median().misses();
        misses.extend([self.duration.miss("duration")].into_iter().chain(kinds).flatten());
        misses
    }
}

impl Agreement {
    /// Each limit that it misses.
    pub fn misses(self) -> Vec<String> {
        // Curves too short to correlate are judged by their error alone.
        let is_unlike = self.correlation.is_some_and(|correlation| correlation < LEAST_CORRELATION);
        let correlation = is_unlike.then(|| format!("the correlation is below {LEAST_CORRELATION}"));
        correlation
            .into_iter()
            .chain((self.mape > MOST_MAPE).then(|| format!("the MAPE is above {MOST_MAPE}")))
            .collect()
    }
}
