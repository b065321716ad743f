//! The usual plots of flows' times. A curve is of one run, or the mean of several with its 95% confidence interval.

use std::collections::BTreeMap;

use crate::display::plot::{Axis, Chart, Unit};
use crate::network::SizeClass;
use crate::simulation::{Completions, Quantile};
use crate::stats::{mean, mean_interval};

const CONFIDENCE: f64 = 0.95;

/// Runs that differ only in their seeds.
pub(crate) struct Curve<'a> {
    pub name: String,
    pub runs: Vec<&'a Completions>,
}

impl Curve<'_> {
    /// For each class of size, what those of the runs that have such flows give.
    pub fn classes(&self) -> Vec<Vec<&SizeClass>> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for class in self.runs.iter().flat_map(|run| &run.by_size) {
            classes.entry(class.above_bytes).or_default().push(class);
        }
        classes.into_values().collect()
    }

    /// Adds a figure of each class to a chart over flow sizes.
    pub fn by_size(&self, chart: Chart, name: &str, figure: fn(&SizeClass) -> f64) -> Chart {
        let at = |runs: &Vec<&SizeClass>| {
            (Mean::of(runs.iter().map(|it| it.mean_bytes)).value, Mean::of(runs.iter().map(|it| figure(it))))
        };
        let points = Vec::from_iter(self.classes().iter().map(at));
        let bands = points.iter().filter_map(|&(size, mean)| Some(mean.ends?.map(|end| (size, end))));
        chart.line(name, points.iter().map(|&(size, mean)| (size, mean.value))).intervals(bands)
    }

    fn distribution(&self, chart: Chart, figure: fn(&Quantile) -> f64) -> Chart {
        let shares = self.runs.iter().map(|run| &run.distribution).find(|it| !it.is_empty());
        let at = |(place, point): (usize, &Quantile)| {
            (Mean::of(self.runs.iter().filter_map(|run| run.distribution.get(place)).map(figure)), point.share)
        };
        let points = Vec::from_iter(shares.into_iter().flatten().enumerate().map(at));
        let bands = points.iter().filter_map(|&(mean, share)| Some(mean.ends?.map(|end| (end, share))));
        chart.line(&self.name, points.iter().map(|&(mean, share)| (mean.value, share))).intervals(bands)
    }
}

#[derive(Clone, Copy)]
struct Mean {
    value: f64,
    /// Of its confidence interval.
    ends: Option<[f64; 2]>,
}

impl Mean {
    fn of(sample: impl Iterator<Item = f64>) -> Self {
        let sample = Vec::from_iter(sample);
        // The axes are logarithmic, so this is the interval of the mean's logarithm, which never reaches zero.
        let ends = mean_interval(&sample, CONFIDENCE)
            .map(|it| [-1.0, 1.0].map(|side| it.mean * (side * it.half_width / it.mean).exp()));
        Self { value: mean(&sample).unwrap_or(f64::NAN), ends }
    }
}

/// An empty chart over the curves' flow sizes.
pub(crate) fn over_sizes(curves: &[Curve], title: &str, axis: Axis) -> Chart {
    let sizes = || curves.iter().flat_map(|curve| &curve.runs).flat_map(|run| &run.by_size).map(|it| it.mean_bytes);
    let (least, most) = (sizes().fold(f64::MAX, f64::min), sizes().fold(0.0, f64::max));
    Chart::new(title, Axis::log("Flow size", Unit::Bytes).range(least / 2.0, most * 2.0), axis)
}

/// The median and the 99th percentile of the slowdown against size.
pub(crate) fn slowdowns(curves: &[Curve]) -> [Chart; 2] {
    let chart = |title, figure: fn(&SizeClass) -> f64| {
        let empty = over_sizes(curves, title, Axis::log("Slowdown", Unit::Number));
        curves.iter().fold(empty, |chart, curve| curve.by_size(chart, &curve.name, figure))
    };
    [
        chart("Median slowdown, by size", |class| class.slowdown.p50),
        chart("99th-percentile slowdown, by size", |class| class.slowdown.p99),
    ]
}

/// The cumulative distributions of the completion time and of the slowdown.
pub(crate) fn distributions(curves: &[Curve]) -> [Chart; 2] {
    let chart = |title: &str, axis, figure: fn(&Quantile) -> f64| {
        let empty = Chart::new(title, axis, Axis::linear("Flows within", Unit::Share).range(0.0, 1.0));
        curves.iter().fold(empty, |chart, curve| curve.distribution(chart, figure))
    };
    [
        chart("Distribution of completion times", Axis::log("Completion time", Unit::Seconds), |it| it.completion_s),
        chart("Distribution of slowdowns", Axis::log("Slowdown", Unit::Number), |it| it.slowdown),
    ]
}
