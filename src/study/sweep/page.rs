//! A sweep's `report.html`.

use std::path::Path;

use super::findings::Findings;
use super::{charts, flows};
use crate::Result;
use crate::display::page::{Cell, Page, Table};
use crate::display::words::capitalised;
use crate::study::Metric;

/// What the table of points shows beside the sweep's own metric.
const BESIDE: &[Metric] = &[Metric::MEAN_JOB_TIME, Metric::P95_JOB_TIME, Metric::MAKESPAN, Metric::CROSS_RACK_BYTES];
/// The same for a sweep of bare flows.
const BESIDE_FLOWS: [Metric; 6] = [
    Metric::MEAN_FCT,
    Metric::MEAN_FLOW_SLOWDOWN,
    Metric::P99_FLOW_SLOWDOWN,
    Metric::MEAN_CCT,
    Metric::PACKETS_DROPPED,
    Metric::MAKESPAN,
];

/// The page of the sweep in `folder`, from the runs that it holds now.
pub fn page(folder: &Path) -> Result<Page> {
    Findings::read(folder).map(|findings| build(&findings))
}

pub(super) fn build(findings: &Findings) -> Page {
    let (plan, metric, ranking) = (&findings.plan, &findings.metric, findings.contenders());
    let mut page = Page::new(format!("Sweep of {}", plan.study));
    page.headline(findings.headline());
    if let Some(best) = findings.best_in_words() {
        page.paragraph(best);
    }
    if let Some(summary) =
        ranking.first().and_then(|&(best, _)| findings.outcomes[best].iter().flatten().flatten().next())
    {
        page.paragraph(format!("In the first run of that point: {}", summary.results.verdict()));
    }
    for caution in findings.cautions() {
        page.warning(caution);
    }
    let mut figures = vec![
        ("Points".to_owned(), Cell::count(plan.points.len() as u64)),
        ("Seeds".to_owned(), Cell::count(plan.seeds.len() as u64)),
        ("Runs done".to_owned(), Cell::count((findings.runs() - findings.missing()) as u64)),
    ];
    for (which, (_, estimate)) in ["Best", "Worst"].into_iter().zip(ranking.first().into_iter().chain(ranking.last())) {
        figures.push((format!("{which} {}", metric.label), Cell::number(estimate.mean, metric.unit)));
    }
    page.figures(figures);

    settings(&mut page, findings);
    flows::add_section(&mut page, findings);
    points(&mut page, findings);
    if findings.has_flaws() {
        flaws(&mut page, findings);
    }
    if findings.failed() > 0 {
        let mut table = Table::new(["Point", "Seed", "Error"]);
        for (point, seed, error) in findings.failures() {
            table.row([Cell::from(findings.label(point)), Cell::from(seed.to_string()), Cell::from(error)]);
        }
        page.section("Failed runs").table(&table);
    }
    page
}

/// A figure that stays on one line in a narrow column.
fn unbroken(text: String) -> Cell {
    Cell::from(text.replace(' ', "\u{a0}"))
}

fn settings(page: &mut Page, findings: &Findings) {
    let (unit, effects) = (findings.metric.unit, findings.effects(&findings.metric));
    page.section("What matters");
    if !effects.is_empty() {
        let mut table = Table::new(["Setting", "Explains", "Worst", "Best", "Difference"]);
        for effect in &effects {
            let doubt = if effect.swing.may_be_chance() && effect.swing.mean > 0.0 { ", may be chance" } else { "" };
            let [worst, best] = [effect.worst, effect.best].map(|level| Cell::from(effect.at(level, unit)));
            let swing = Cell::from(format!("{}{doubt}", effect.swing.show(unit)));
            table.row([Cell::from(effect.key), Cell::share(effect.share), worst, best, swing]);
        }
        page.table(&table).note(
            "Each share is of the variance between the points' means, and holds only for the values that were tried. \
             What the shares leave comes from settings that act together, and from chance.",
        );
    }
    for chart in charts::all(findings) {
        page.chart(&chart);
    }
}

fn points(page: &mut Page, findings: &Findings) {
    let (metric, contenders) = (&findings.metric, findings.contenders());
    let Some(&(best, _)) = contenders.first() else { return };
    let is_known = |other: &Metric| contenders.iter().any(|&(point, _)| findings.estimate(other, point).is_some());
    let is_of_flows = !is_known(&Metric::MEAN_JOB_TIME) && is_known(&Metric::MEAN_FCT);
    let usual = if is_of_flows { Vec::from(BESIDE_FLOWS) } else { Vec::from(BESIDE) };
    let beside: Vec<_> = usual.into_iter().filter(|other| other != metric && is_known(other)).collect();
    let mut header = findings.plan.keys.clone();
    header.extend([capitalised(&metric.label), "Against the best".into()]);
    header.extend(beside.iter().map(|other| capitalised(&other.label)).chain(["Bottleneck".into()]));
    let mut table = Table::new(header);
    for (point, estimate) in contenders {
        let mut row: Vec<_> =
            findings.plan.points[point].values.iter().map(|value| Cell::from(value.as_str())).collect();
        let gap = findings.difference(point, best).filter(|_| point != best);
        row.push(unbroken(estimate.show(metric.unit)).strong());
        row.push(unbroken(gap.map(|gap| gap.show(metric.unit)).unwrap_or_default()));
        let cell = |other: &Metric| {
            findings.estimate(other, point).map_or(Cell::from(""), |it| Cell::number(it.mean, other.unit))
        };
        row.extend(beside.iter().map(cell));
        let summaries = findings.outcomes[point].iter().flatten().flatten();
        let mut names: Vec<_> = summaries.map(|it| it.results.bottleneck_in_words()).collect();
        names.sort_unstable();
        let usual = names.chunk_by(|a, b| a == b).max_by_key(|same| same.len());
        row.push(Cell::from(usual.map_or("none".into(), |same| same[0].clone())));
        table.row(row);
    }
    page.section("Points").table(&table).note(
        "Best first. \u{b1} gives the 95% confidence interval over the seeds, where they differ. Every point has the same seeds, and \
         differences are taken seed by seed, so they are often surer than the means themselves.",
    );
}

fn flaws(page: &mut Page, findings: &Findings) {
    let more = [capitalised(&findings.metric.label), "Ranks last".into(), "Flaw".into()];
    let mut table = Table::new(findings.plan.keys.iter().chain(&more));
    for &point in &findings.ranking.order {
        let Some(flaw) = findings.flaws[point].in_words() else { continue };
        let values = findings.plan.points[point].values.iter().map(|value| Cell::from(value.as_str()));
        let is_last = if findings.ranking.is_last[point] { "yes" } else { "no" };
        table.row(values.chain([unbroken(findings.show(point)), is_last.into(), flaw.into()]));
    }
    page.section("Points with flaws").table(&table).note("A flaw makes a point's figures look better than it is.");
}
