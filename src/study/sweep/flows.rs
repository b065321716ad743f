//! A sweep's flow times by size: a curve for each point, and their table.

use super::findings::{Estimate, Findings};
use super::tables::{interval_cells, interval_columns};
use crate::display::page::Page;
use crate::display::plot::Chart;
use crate::network::SizeClass;
use crate::report::pages::flow_charts::{Curve, distributions, slowdowns};
use crate::study::table::{text_cell, to_csv};

/// As many as there are colours.
const MOST_CURVES: usize = 8;

type Figure = (&'static str, fn(&SizeClass) -> f64);

const FIGURES: [Figure; 6] = [
    ("mean_fct_s", |class| class.completion_s.mean),
    ("p50_fct_s", |class| class.completion_s.p50),
    ("p99_fct_s", |class| class.completion_s.p99),
    ("mean_flow_slowdown", |class| class.slowdown.mean),
    ("p50_flow_slowdown", |class| class.slowdown.p50),
    ("p99_flow_slowdown", |class| class.slowdown.p99),
];

fn curve(findings: &Findings, point: usize) -> Option<Curve<'_>> {
    let summaries = findings.outcomes[point].iter().flatten().flatten();
    let runs = Vec::from_iter(summaries.filter_map(|it| it.results.network.completion.as_ref()));
    // A word speaks for itself, and a number needs the end of its key.
    let part = |column: usize| {
        let (key, value) = (&findings.plan.keys[column], &findings.plan.points[point].values[column]);
        let is_word = value.starts_with(char::is_alphabetic) && value.parse::<bool>().is_err();
        if is_word { value.clone() } else { format!("{} {value}", key.rsplit('.').next().unwrap_or(key)) }
    };
    let name = Vec::from_iter(findings.factors.iter().map(|factor| part(factor.column))).join(", ");
    runs.iter().any(|run| run.all.flows > 0).then_some(Curve { name, runs })
}

/// The curves to draw, in the order of the settings' values, and how many there are in all. Of too many, those are
/// drawn that are evenly spaced from the best to the worst.
fn drawn(findings: &Findings) -> (Vec<Curve<'_>>, usize) {
    let all = Vec::from_iter(findings.ranking.order.iter().copied().filter(|&it| curve(findings, it).is_some()));
    let count = all.len().min(MOST_CURVES);
    let mut points = Vec::from_iter((0..count).map(|place| all[place * (all.len() - 1) / (count - 1).max(1)]));
    points.sort_by_cached_key(|&point| Vec::from_iter(findings.factors.iter().map(|factor| factor.of_point[point])));
    (points.into_iter().filter_map(|point| curve(findings, point)).collect(), all.len())
}

pub(super) fn charts(findings: &Findings) -> Vec<Chart> {
    let (curves, all) = drawn(findings);
    if all == 0 { Vec::new() } else { [slowdowns(&curves), distributions(&curves)].concat() }
}

pub(super) fn add_section(page: &mut Page, findings: &Findings) {
    let (curves, all @ 1..) = drawn(findings) else { return };
    page.section("Flows");
    if curves.len() < all {
        page.paragraph(format_args!("These are {} of the {all} points, from the best to the worst.", curves.len()));
    }
    for chart in charts(findings) {
        page.chart(&chart);
    }
    page.note(
        "A slowdown is a flow's time over the least that its path allows. A curve is the mean over the seeds of each \
         run's figure, and its band the 95% confidence interval, taken on logarithms. Where a run has under 100 flows of a size, its 99th \
         percentile is the slowest of them. flows-by-size.csv has every point's figures and counts.",
    );
}

/// A row for each point and class of size, unless no run has timed its flows.
pub(super) fn table(findings: &Findings) -> Option<String> {
    let mut header = Vec::from_iter(findings.plan.keys.iter().map(|key| text_cell(key)));
    header.extend(["above_bytes", "up_to_bytes", "runs", "flows"].map(String::from));
    header.extend(FIGURES.iter().flat_map(|(name, _)| interval_columns(name)));
    let mut rows = Vec::new();
    for (point, curve) in findings.points().filter_map(|point| Some((point, curve(findings, point)?))) {
        for runs in curve.classes() {
            let mut row = Vec::from_iter(findings.plan.points[point].values.iter().map(|value| text_cell(value)));
            let flows: u64 = runs.iter().map(|class| class.flows).sum();
            let counts = [Some(runs[0].above_bytes), runs[0].up_to_bytes, Some(runs.len() as u64), Some(flows)];
            row.extend(counts.map(|count| count.map(|it| it.to_string()).unwrap_or_default()));
            row.extend(FIGURES.iter().flat_map(|(_, of)| interval_cells(Estimate::of(runs.iter().map(|it| of(it))))));
            rows.push(row);
        }
    }
    (!rows.is_empty()).then(|| to_csv(header, rows))
}
