//! The cumulative traffic of many runs, second by second.

use serde::Serialize;

use crate::error::InputError;
use crate::stats::{Sorted, mean, pearson};
use crate::traffic::capture::Flow;
use crate::traffic::model::KINDS;
use crate::traffic::runs::{JobFlows, Run, span_of};
use crate::units::SimTime;

/// The statistics over runs that are compared, as in Keddah's tables.
pub const STATISTICS: [&str; 6] = ["minimum", "1st quartile", "median", "mean", "3rd quartile", "maximum"];
pub(super) const MEDIAN: usize = 2;
/// Points below this share of the total are skipped, since an error relative to next to nothing says nothing.
const LEAST_SHARE: f64 = 0.01;
/// The most runs times seconds.
const MOST_POINTS: f64 = 2e8;
const LONGEST_S: f64 = 30.0 * 86_400.0;

/// One side of a comparison.
#[derive(Debug, Clone)]
pub(super) struct Side {
    /// For each statistic, the share of a run's bytes that has been sent by each second from 0, until it is all.
    pub curves: [Vec<f64>; 6],
    /// For each run, the time until its last flow ends, and its bytes and flows of each kind.
    pub durations: Vec<f64>,
    pub bytes: [Vec<f64>; 3],
    pub flows: [Vec<f64>; 3],
}

impl Side {
    pub fn of(runs: &[Run], from_submission: bool, name: &str) -> Result<Self, InputError> {
        let timed: Vec<_> = runs.iter().filter_map(|run| Some((run, bounds(run, from_submission)?))).collect();
        let durations: Vec<_> = timed.iter().map(|(_, (zero, end))| (*end - *zero).as_secs_f64()).collect();
        if timed.is_empty() {
            return Err(InputError::new(format_args!("the {name} runs have no traffic")));
        }
        let longest = durations.iter().copied().fold(0.0, f64::max).floor() + 1.0;
        if longest > LONGEST_S || longest * timed.len() as f64 > MOST_POINTS {
            let cause = format_args!("the {name} runs are too long: {} of up to {longest} s", timed.len());
            return Err(InputError::new(cause)
                .remedy(format_args!("give at most 30 days a run and {MOST_POINTS} s in all, or compare --per-job")));
        }
        let each: Vec<_> = timed.iter().map(|&(run, (zero, end))| cumulative(run, zero, end)).collect();
        let mut curves = <[Vec<f64>; 6]>::default();
        for second in 0..=longest as usize {
            let shares = Sorted::new(each.iter().map(|curve| at(curve, second))).expect("there is a run");
            let [least, low, median, high, most] = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| shares.quantile(share));
            let figures = [least, low, median, mean(shares.values()).unwrap_or_default(), high, most];
            for (curve, share) in curves.iter_mut().zip(figures).filter(|(curve, _)| curve.last() != Some(&1.0)) {
                curve.push(share);
            }
        }
        let sums = |measure: fn(&Flow) -> f64| {
            let sum = |run: &Run, kind| {
                let flows = run.jobs.iter().flat_map(|job| &job.flows).filter(|flow| flow.kind == kind);
                flows.fold(0.0, |sum, flow| sum + measure(flow))
            };
            KINDS.map(|kind| runs.iter().map(|run| sum(run, kind)).collect())
        };
        Ok(Self { curves, durations, bytes: sums(|flow| flow.bytes.0 as f64), flows: sums(|_| 1.0) })
    }

    /// The mean size of a flow of one of the kinds, in each run that has any.
    pub fn sizes(&self, kind: usize) -> Vec<f64> {
        let runs = self.bytes[kind].iter().zip(&self.flows[kind]);
        runs.filter(|(_, flows)| **flows > 0.0).map(|(bytes, flows)| bytes / flows).collect()
    }

    /// The same bytes at a steady rate over the same time.
    pub fn ramp(&self) -> Vec<f64> {
        let duration = mean(&self.durations).unwrap_or_default().max(1e-9);
        (0..=duration.ceil() as u32).map(|second| (f64::from(second) / duration).min(1.0)).collect()
    }
}

/// A run's time zero and the end of its last flow, if it has one.
fn bounds(run: &Run, from_submission: bool) -> Option<(SimTime, SimTime)> {
    let zero = |job: &JobFlows| if from_submission { job.submitted } else { job.first_flow() };
    let ends = run.jobs.iter().flat_map(|job| &job.flows).map(|flow| span_of(flow).finish);
    run.jobs.iter().filter_map(zero).min().zip(ends.max())
}

/// Each flow's bytes are spread evenly over its time.
fn cumulative(run: &Run, zero: SimTime, end: SimTime) -> Vec<f64> {
    let seconds = (end - zero).as_secs_f64() as usize + 1;
    // What is sent in parts of a second, and the changes in what is sent in each whole one.
    let (mut parts, mut changes, mut total) = (vec![0.0; seconds], vec![0.0; seconds], 0.0);
    for flow in run.jobs.iter().flat_map(|job| &job.flows) {
        let [from, to] = [span_of(flow).start, span_of(flow).finish].map(|time| (time - zero).as_secs_f64());
        let (first, last, bytes) = (from as usize, to as usize, flow.bytes.0 as f64);
        total += bytes;
        if first == last {
            parts[first] += bytes;
            continue;
        }
        let rate = bytes / (to - from);
        parts[first] += rate * (1.0 - from.fract());
        parts[last] += rate * to.fract();
        if last > first + 1 {
            changes[first + 1] += rate;
            changes[last] -= rate;
        }
    }
    let (mut rate, mut sent) = (0.0, 0.0);
    let shares = parts.iter().zip(changes).map(|(part, change)| {
        let before = sent;
        rate += change;
        sent += part + rate;
        f64::min(before / total, 1.0)
    });
    shares.collect()
}

fn at(curve: &[f64], second: usize) -> f64 {
    curve.get(second).copied().unwrap_or(1.0)
}

/// How near one curve is to another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// Pearson's. There is none if either curve is flat.
    pub correlation: Option<f64>,
    /// The mean absolute error, as a share of the captured value.
    pub mape: f64,
}

impl Agreement {
    /// From when the captured curve reaches 1% until both are complete. Going on would only add perfect points.
    pub(super) fn of(captured: &[f64], replayed: &[f64]) -> Self {
        let seconds = 0..captured.len().max(replayed.len());
        let points = seconds.map(|second| (at(captured, second), at(replayed, second)));
        let (captured, replayed): (Vec<_>, Vec<_>) = points.filter(|(share, _)| *share >= LEAST_SHARE).unzip();
        let errors: Vec<_> = captured.iter().zip(&replayed).map(|(real, made)| (real - made).abs() / real).collect();
        Self { correlation: pearson(&captured, &replayed), mape: mean(&errors).unwrap_or_default() }
    }
}
