//! The section on flows' completion times and slowdowns.

use crate::display::page::{Page, Table};
use crate::display::plot::{Axis, Unit};
use crate::display::words::count;
use crate::network::SizeClass;
use crate::report::pages::flow_charts::{Curve, distributions, over_sizes};
use crate::report::pages::stored::StoredRun;

const COLUMNS: [(&str, &str, Unit); 6] = [
    ("Flows", "flows", Unit::Number),
    ("Mean time", "completion_s.mean", Unit::Seconds),
    ("99% within", "completion_s.p99", Unit::Seconds),
    ("Mean slowdown", "slowdown.mean", Unit::Number),
    ("Median", "slowdown.p50", Unit::Number),
    ("99% within", "slowdown.p99", Unit::Number),
];

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let network = &run.summary.results.network;
    let Some(completion) = network.completion.as_ref().filter(|it| it.all.flows > 0) else {
        // A run of 0.1.0 has only this.
        if let Some(sizes) = network.packets.as_ref().map(|it| &it.flows_by_size).filter(|it| !it.is_empty()) {
            page.section("Flows").table(&by_size(run, "flows_by_size", sizes));
        }
        return;
    };
    let all = &completion.all;
    page.section("Flows").paragraph(format_args!(
        "{} took {} on average, and 99% ended within {}. The median slowdown was {}, and 99% were within {}.",
        count(all.flows, "flow"),
        Unit::Seconds.format(all.completion_s.mean),
        Unit::Seconds.format(all.completion_s.p99),
        Unit::Number.format(all.slowdown.p50),
        Unit::Number.format(all.slowdown.p99),
    ));
    if all.coflows.is_some() {
        let at = |field, unit| run.cell_at(&format!("results.network.completion.coflows.{field}"), unit);
        let times = [("Mean coflow time", "mean"), ("Median", "p50"), ("95% within", "p95"), ("99% within", "p99")];
        let times = times.map(|(label, field)| (label, at(format!("completion_s.{field}"), Unit::Seconds)));
        page.figures([("Coflows", at("count".into(), Unit::Number))].into_iter().chain(times));
    }
    let curves @ [curve] = &[Curve { name: String::new(), runs: vec![completion] }];
    let chart = over_sizes(curves, "Slowdown, by size", Axis::log("Slowdown", Unit::Number));
    let chart = curve.by_size(chart, "median", |it| it.slowdown.p50);
    page.chart(&curve.by_size(chart, "99th percentile", |it| it.slowdown.p99));
    let chart = over_sizes(curves, "Completion time, by size", Axis::log("Time", Unit::Seconds));
    let chart = curve.by_size(chart, "median", |it| it.completion_s.p50);
    page.chart(&curve.by_size(chart, "99th percentile", |it| it.completion_s.p99));
    for chart in distributions(curves) {
        page.chart(&chart);
    }
    page.table(&by_size(run, "completion.by_size", &completion.by_size));
    if completion.by_kind.len() > 1 {
        let rows = completion
            .by_kind
            .keys()
            .map(|kind| (kind.replace("hdfs_", "HDFS "), format!("completion.by_kind.{kind}")));
        page.table(&table(run, "Kind", rows));
    }
    page.note(
        "A slowdown is a flow's time over the least that its path allows. A task's transfer also waits for disks. \
         Under 100 flows, the 99th percentile is the slowest flow.",
    );
}

fn by_size(run: &StoredRun, path: &str, classes: &[SizeClass]) -> Table {
    let name = |class: &SizeClass| match class.up_to_bytes {
        Some(most) => format!("up to {}", Unit::Bytes.format(most as f64)).replace(' ', "\u{a0}"),
        None => "larger".into(),
    };
    table(run, "Size", classes.iter().enumerate().map(|(place, class)| (name(class), format!("{path}.{place}"))))
}

/// Each row has a name, and the path of its figures under `results.network`.
fn table(run: &StoredRun, subject: &str, rows: impl Iterator<Item = (String, String)>) -> Table {
    let mut table = Table::new([subject].into_iter().chain(COLUMNS.map(|column| column.0)));
    for (name, path) in rows {
        let cells = COLUMNS.map(|(_, field, unit)| run.cell_at(&format!("results.network.{path}.{field}"), unit));
        table.row([name.into()].into_iter().chain(cells));
    }
    table
}
