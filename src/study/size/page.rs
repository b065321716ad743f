//! The `report.html` of a sizing, and its curve.

use std::collections::BTreeSet;

use super::{Answer, Need, Size};
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::capitalised;
use crate::report::Pressure;
use crate::study::Metric;

impl Answer {
    /// The page.
    pub(crate) fn page(&self) -> Page {
        let mut page = Page::new(format!("Sizing of {}", self.study));
        page.headline(self.headline());
        for finding in self.loads.iter().filter_map(Need::finding) {
            page.paragraph(finding);
        }
        for caution in &self.cautions {
            page.warning(caution);
        }
        let needs = self.loads.iter().enumerate().map(|(index, need)| {
            let nodes = match need.range {
                None => need.nodes.map(|nodes| Cell::count(nodes.into()).field(format_args!("loads.{index}.nodes"))),
                Some(_) => need.in_figures().map(Cell::from),
            };
            (format!("Nodes at {}", need.name()), nodes.unwrap_or_else(|| "none".into()))
        });
        let own = ("Nodes in the scenario".into(), Cell::count(self.scenario_nodes.into()).field("scenario_nodes"));
        let prices = self.loads.iter().enumerate().filter_map(|(index, need)| {
            let price = Cell::number(need.price_per_hour?, Unit::Number);
            Some((format!("An hour at {}", need.name()), price.field(format_args!("loads.{index}.price_per_hour"))))
        });
        page.figures(needs.chain(prices).chain([own, ("Runs".into(), Cell::count(self.runs as u64).field("runs"))]));

        let mut rows = self.rows().into_iter();
        let mut table = Table::new(rows.next().unwrap_or_default());
        for row in rows {
            table.row(row.into_iter().map(Cell::from));
        }
        page.section("Curve").table(&table);
        for chart in self.charts() {
            page.chart(&chart);
        }
        page.note("Figures are means over the seeds, with their 95% intervals where the seeds differ.");
        if self.spare_racks > 0 {
            page.note(
                "Nodes and prices include the racks to spare. All other figures are of the cluster without them.",
            );
        }
        for need in self.loads.iter().flat_map(Need::kinds) {
            page.section(need.kind.as_ref().map_or_else(|| need.name(), |kind| format!("{}: {kind}", need.name())));
            page.chart(&pressure(need, "Time for which each was full", |it| it.saturated));
            page.chart(&pressure(need, "Use at the peak", |it| it.peak_use));
            page.table(&self.sizes(need));
            if need.untried > 0 {
                page.note(format_args!("Sizes not tried, among those that might be the least: {}.", need.untried));
            }
        }
        page
    }

    /// The first target's metric against the nodes or, for each load, against the price of each kind of node.
    pub(super) fn charts(&self) -> Vec<Chart> {
        if self.loads.iter().all(|need| need.other_kinds.is_empty()) {
            let lines = Vec::from_iter(self.loads.iter().map(|need| (need.name(), need)));
            return vec![self.chart("nodes", "Nodes", &lines, |size| Some(size.nodes.into()))];
        }
        let chart = |need: &Need| {
            let mut lines = Vec::from_iter(need.kinds().map(|it| (it.kind.clone().unwrap_or_default(), it)));
            // A kind has one colour at every load.
            lines.sort_by(|first, second| first.0.cmp(&second.0));
            self.chart(&format!("price, at {}", need.name()), "Price of an hour", &lines, |size| size.price_per_hour)
        };
        self.loads.iter().map(chart).collect()
    }

    fn chart(&self, against: &str, x: &str, lines: &[(String, &Need)], place: fn(&Size) -> Option<f64>) -> Chart {
        let Metric { label, unit, .. } = self.metric();
        let dot = |size: &Size| place(size).zip(size.value);
        let y = if self.bound > 0.0 { Axis::log("", unit) } else { Axis::linear("", unit) };
        let mut chart = Chart::new(format!("{} against {against}", capitalised(&label)), Axis::log(x, Unit::Number), y);
        for (name, need) in lines {
            chart = chart.line(name, need.curve.iter().filter_map(dot));
        }
        let sizes = || lines.iter().flat_map(|(_, need)| &need.curve);
        let ends = [f64::min, f64::max].map(|end| Some((sizes().filter_map(place).reduce(end)?, self.bound)));
        let found = lines.iter().filter_map(|(_, need)| need.shown()).filter(|size| size.meets_target);
        let lossy = sizes().filter(|size| size.jobs_lost > 0);
        let lossy = Vec::from_iter(lossy.filter_map(dot));
        if !lossy.is_empty() {
            chart = chart.points("loses jobs", lossy).muted();
        }
        chart.guide("target", ends.into_iter().flatten()).points("least that meets it", found.filter_map(dot))
    }

    fn sizes(&self, need: &Need) -> Table {
        let Metric { label, unit, .. } = self.metric();
        let others = self.other_targets();
        let labels = [&label].into_iter().chain(others.iter().map(|it| &it.metric.label)).map(capitalised);
        let labels = Vec::from_iter(labels);
        let header = ["Nodes"].into_iter().chain(labels.iter().map(String::as_str));
        let header = header.chain(["Target", "Seeds that meet it", "Saturates first"]);
        let has_flaws = need.curve.iter().any(|size| size.flaw.is_some() || size.jobs_lost > 0);
        let mut table = Table::new(header.chain(["Jobs lost", "Flaw"].into_iter().filter(|_| has_flaws)));
        for size in &need.curve {
            let figures = [(size.value, size.show(unit))].into_iter().chain(size.show_others(&others));
            let figures = figures.map(|(value, text)| match value {
                Some(value) => Cell::exact(text, value),
                None => text.into(),
            });
            let met = if size.meets_target { "met" } else { "missed" };
            let verdict = [met.into(), self.seeds_met(size).into(), size.tightest().into()];
            let cells = [Cell::count(size.nodes.into())].into_iter().chain(figures).chain(verdict);
            let flaws = [Cell::count(size.jobs_lost), size.flaw.clone().unwrap_or_default().into()];
            let cells = cells.chain(flaws.into_iter().filter(|_| has_flaws));
            table.row(cells.map(|cell| if need.nodes == Some(size.nodes) { cell.strong() } else { cell }));
        }
        table
    }
}

/// A line for each resource.
fn pressure(need: &Need, title: &str, figure: fn(&Pressure) -> f64) -> Chart {
    let resources: BTreeSet<_> = need.curve.iter().flat_map(|size| size.saturation.keys()).collect();
    let chart = Chart::new(title, Axis::log("Nodes", Unit::Number), Axis::linear("", Unit::Share).range(0.0, 1.0));
    resources.into_iter().fold(chart, |chart, resource| {
        let dot = |size: &Size| Some((f64::from(size.nodes), figure(size.saturation.get(resource)?)));
        chart.line(resource.to_string(), need.curve.iter().filter_map(dot))
    })
}
