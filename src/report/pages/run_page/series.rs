//! Charts over a run's time, from its series.

use crate::display::plot::{Axis, Chart, Unit};
use crate::report::pages::stored::{Interval, StoredRun};

/// The width of a chart that fills a row.
pub(in crate::report::pages) const WIDE: u32 = 1120;

impl StoredRun {
    /// An empty chart over the time in which there was work.
    pub(super) fn over_time(&self, title: impl Into<String>, y: Axis) -> Chart {
        let time = Axis::linear("", Unit::Seconds).range(0.0, self.summary.results.work_end_s());
        self.with_losses(Chart::new(title, time, y).size(WIDE, 270))
    }

    /// The intervals of that time.
    fn charted(&self) -> &[Interval] {
        &self.series[..self.series.partition_point(|row| row.start_s < self.summary.results.work_end_s())]
    }

    /// A figure of the series, level over each interval.
    pub(super) fn levels(&self, figure: impl Fn(&Interval) -> f64) -> Vec<(f64, f64)> {
        self.steps(self.series.iter().map(figure))
    }

    pub(super) fn steps(&self, values: impl IntoIterator<Item = f64>) -> Vec<(f64, f64)> {
        self.charted().iter().zip(values).flat_map(|(row, value)| [(row.start_s, value), (row.end_s, value)]).collect()
    }

    /// A value for each interval of the series, as a line of few enough points to tell it from others.
    pub(in crate::report::pages) fn smooth(&self, values: impl IntoIterator<Item = f64>) -> Vec<(f64, f64)> {
        let rows = self.charted();
        let (values, size) = (Vec::from_iter(values.into_iter().take(rows.len())), rows.len().div_ceil(128).max(1));
        let point = |(rows, values): (&[Interval], &[f64])| {
            ((rows[0].start_s + rows[rows.len() - 1].end_s) / 2.0, values.iter().sum::<f64>() / values.len() as f64)
        };
        rows.chunks(size).zip(values.chunks(size)).map(point).collect()
    }
}
