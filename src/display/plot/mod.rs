//! Charts, as SVG that stands alone or goes inline in a page.
//!
//! Any data draws: values that are not finite, or not positive on a logarithmic axis, are left out, and a long series
//! is thinned to what the picture can show. Text is escaped.
//!
//! ```
//! use howdah::plot::{Axis, Chart, Unit, panels};
//!
//! let times = Chart::new("Job time", Axis::log("Time", Unit::Seconds), Axis::linear("Jobs", Unit::Share))
//!     .cdf("real", [12.0, 40.0, 95.0, 610.0])
//!     .cdf("simulated", [11.0, 43.0, 90.0, 655.0]);
//! let kinds = Axis::categories("", ["read", "shuffle"]);
//! let traffic = Chart::new("Traffic", kinds, Axis::linear("", Unit::Bytes)).bars("", [(0.0, 3e9), (1.0, 8e9)]);
//! assert!(times.svg().starts_with("<svg"));
//! assert!(panels(&[times, traffic], 2).contains("shuffle"));
//! ```

mod axis;
mod canvas;
mod draw;
mod marks;
mod scale;
mod unit;

pub use axis::Axis;
pub use draw::panels;
pub use unit::Unit;

use crate::stats::Sorted;

/// The most steps that a cumulative distribution keeps, which is more than it has pixels.
const CDF_STEPS: usize = 2000;

/// One panel: a title, two axes and some series. A series with an empty name stays out of the legend.
#[derive(Debug, Clone)]
#[must_use]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    size: (u32, u32),
    series: Vec<Series>,
    heat: Option<Heat>,
}

#[derive(Debug, Clone)]
struct Series {
    name: String,
    mark: Mark,
    points: Vec<(f64, f64)>,
    /// The two ends of each confidence interval.
    intervals: Vec<[(f64, f64); 2]>,
    is_muted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mark {
    Line,
    Guide,
    Steps,
    Cdf,
    Points,
    Bars,
    Area,
    /// Its points come in pairs: the two ends of each span.
    Spans,
    /// Upright lines, whose points have no y.
    Moments,
}

#[derive(Debug, Clone)]
struct Heat {
    rows: Vec<Vec<f64>>,
    unit: Unit,
    /// What the darkest shade stands for, at least.
    top: f64,
}

impl Chart {
    /// An empty chart of 560 by 340 pixels.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, size: (560, 340), series: Vec::new(), heat: None }
    }

    /// Another size in pixels, from 240 to 4,000 each way.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: (width.clamp(240, 4000), height.clamp(240, 4000)), ..self }
    }

    /// A line through `points`, in their order.
    pub fn line(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Mark::Line, points)
    }

    /// A thin grey line to read the others against, such as a limit or y = x.
    pub fn guide(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Mark::Guide, points)
    }

    /// A level that holds from each point until the next.
    pub fn steps(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Mark::Steps, points)
    }

    /// The cumulative distribution of `values`, for a y axis of [`Unit::Share`]. On a logarithmic x axis it starts at
    /// the share of zeros.
    pub fn cdf(self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let sorted = Sorted::new(values);
        let values = sorted.as_ref().map_or(&[][..], Sorted::values);
        let (count, stride) = (values.len(), values.len().div_ceil(CDF_STEPS));
        // The far tail is sparse on the axis, so each of its values is a step that shows.
        let kept = (0..count).filter(|&rank| rank % stride == 0 || count - rank <= 100);
        self.with(name, Mark::Cdf, kept.map(|rank| (values[rank], (rank + 1) as f64 / count as f64)))
    }

    /// A dot at each point.
    pub fn points(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Mark::Points, points)
    }

    /// A bar centred on each x, which on an axis of categories is an index. Several series stand side by side.
    pub fn bars(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Mark::Bars, points)
    }

    /// A filled area, stacked on the areas before it. Their points must be at the same x, in the same order.
    pub fn area(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let below = self.series.iter().rfind(|series| series.mark == Mark::Area).map_or(&[][..], |area| &area.points);
        let floors = below.iter().map(|&(_, y)| y).chain(std::iter::repeat(0.0));
        let stack = |((x, y), floor): ((f64, f64), f64)| (x, if y.is_finite() { y + floor } else { floor });
        let stacked: Vec<_> = points.into_iter().zip(floors).map(stack).collect();
        self.with(name, Mark::Area, stacked)
    }

    /// A level bar for each `(y, from, to)`, where y is an index on an axis of categories.
    pub fn spans(self, name: impl Into<String>, spans: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        self.with(name, Mark::Spans, spans.into_iter().flat_map(|(y, from, to)| [(from, y), (to, y)]))
    }

    /// Gives the last series confidence intervals, each by its lower and upper end: a band around a line, or else
    /// whiskers.
    pub fn intervals(mut self, ends: impl IntoIterator<Item = [(f64, f64); 2]>) -> Self {
        if let Some(series) = self.series.last_mut() {
            series.intervals = ends.into_iter().filter(|ends| ends.iter().all(|(x, y)| (x + y).is_finite())).collect();
        }
        self
    }

    /// An upright dashed line at each x that the axis reaches. The first such series is red, and any other grey.
    pub fn moments(self, name: impl Into<String>, places: impl IntoIterator<Item = f64>) -> Self {
        let is_reached = |x: &f64| self.x.range.is_none_or(|(low, high)| (low..=high).contains(x));
        let points = Vec::from_iter(places.into_iter().filter(is_reached).map(|x| (x, f64::NAN)));
        if points.is_empty() { self } else { self.with(name, Mark::Moments, points) }
    }

    /// Makes the last series light grey, for what is only the background to the others.
    pub fn muted(mut self) -> Self {
        self.series.last_mut().into_iter().for_each(|series| series.is_muted = true);
        self
    }

    /// A grid of shaded cells that fills the chart, with row 0 at the bottom. The axes count columns and rows, unless
    /// they have a [`range`](Axis::range). Past 128 rows or columns, neighbours are averaged.
    pub fn heat_map(self, rows: Vec<Vec<f64>>, unit: Unit) -> Self {
        Self { heat: Some(Heat { rows, unit, top: 0.0 }), ..self }
    }

    /// Has the shades of a heat map reach `top` even if its values do not, so that two maps can be compared.
    pub fn shades_up_to(self, top: f64) -> Self {
        Self { heat: self.heat.map(|heat| Heat { top, ..heat }), ..self }
    }

    /// Its title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Whether it would show only zeros, or distributions of one value each.
    pub(crate) fn says_nothing(&self) -> bool {
        let is_blank = |series: &Series| match series.mark {
            Mark::Cdf => series.points.iter().all(|point| point.0 == series.points[0].0),
            Mark::Spans | Mark::Points => series.points.is_empty(),
            Mark::Line | Mark::Steps | Mark::Bars | Mark::Area => !series.points.iter().any(|it| it.1.abs() > 0.0),
            // The rest only help to read those.
            _ => true,
        };
        let mut cells = self.heat.iter().flat_map(|heat| heat.rows.iter().flatten());
        self.series.iter().all(is_blank) && !cells.any(|cell| cell.abs() > 0.0)
    }

    /// The same chart for a screen of `width` pixels, with room for the more rows that its legend takes there.
    pub(crate) fn narrowed(&self, width: u32) -> Self {
        let entries = self.series.iter().filter(|it| !it.name.is_empty()).count() + 5 * self.heat.iter().len();
        self.clone().size(width, self.size.1 + 17 * (entries as u32 / 3).min(3))
    }

    /// The picture.
    #[must_use]
    pub fn svg(&self) -> String {
        panels(std::slice::from_ref(self), 1)
    }

    fn with(mut self, name: impl Into<String>, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.series.push(Series {
            name: name.into(),
            mark,
            points: points.into_iter().collect(),
            intervals: Vec::new(),
            is_muted: false,
        });
        self
    }
}
