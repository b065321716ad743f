//! The section on traffic, and where the links were busy.

use super::series::WIDE;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::count;
use crate::report::pages::figures::*;
use crate::report::pages::stored::{Interval, RackUse, StoredRun};

pub(in crate::report::pages) type RackFigure = fn(&RackUse) -> Option<f64>;

/// The links that have a map, each in its busier direction.
pub(in crate::report::pages) const MAPS: [(&str, RackFigure); 2] = [
    ("host links", |row| [row.host_out_use, row.host_in_use].into_iter().flatten().reduce(f64::max)),
    ("links between racks", |row| [row.rack_out_use, row.rack_in_use].into_iter().flatten().reduce(f64::max)),
];

type Kind = (&'static str, fn(&Interval) -> f64);

/// In the order of [`TRAFFIC`].
const KINDS: [Kind; 4] = [
    ("HDFS read", |row| row.hdfs_read_bytes),
    ("shuffle", |row| row.shuffle_bytes),
    ("HDFS write", |row| row.hdfs_write_bytes),
    ("other", |row| row.other_bytes),
];

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let total: f64 = TRAFFIC.iter().filter_map(|&figure| run.value(figure)).sum();
    page.section("Network");
    if total == 0.0 {
        page.paragraph("Nothing crossed the network.");
        return;
    }
    page.paragraph(format_args!(
        "{} crossed the network in {}, at a mean of {} each.",
        Unit::Bytes.format(total),
        count(run.summary.results.network.flows, "flow"),
        run.text(THROUGHPUT)
    ));
    let mut chart = run.over_time("Traffic, by kind", Axis::linear("", Unit::BitsPerSecond)).size(WIDE, 300);
    for (name, bytes) in KINDS {
        chart = chart.area(name, run.levels(|row| rate(row, bytes(row))));
    }
    let mut table = Table::new(["Kind", "Bytes", "Share"]);
    for figure in TRAFFIC.into_iter().chain([CROSS_RACK]) {
        table.row([figure.label.into(), run.cell(figure), Cell::share(run.value(figure).unwrap_or_default() / total)]);
    }
    page.chart(&chart).table(&table);
    for (name, figure) in MAPS.into_iter().rev() {
        if let Some(map) = rack_map(run, format!("Use of the {name}, by rack"), figure) {
            page.chart(&map.shades_up_to(darkest(&[run], figure)));
        }
    }
    if !run.racks.is_empty() {
        page.note("A cell is the mean over a rack's links, in their busier direction. Each map has its own scale.");
    }
}

/// What only the packet model has: losses and queues.
pub(super) fn add_packets(run: &StoredRun, page: &mut Page) {
    const SPREAD: [&str; 5] = ["mean", "p50", "p95", "p99", "max"];
    if run.value(OF_PACKETS[0]).is_none() {
        return;
    }
    page.section("Packets").figures(OF_PACKETS.iter().map(|&figure| (figure.label, run.cell(figure))));
    let at = |path: String, unit| run.cell_at(&format!("results.network.{path}"), unit);
    let mut table = Table::new(["Queues", "Mean", "Median", "95% within", "99% within", "Most"]);
    for (place, key) in [("switches", "switch_queues"), ("hosts", "host_queues")] {
        for (name, field, unit) in [("Packets", "length_packets", Unit::Number), ("Delay", "delay_s", Unit::Seconds)] {
            let cells = SPREAD.map(|figure| at(format!("{key}.{field}.{figure}"), unit));
            table.row([format!("{name} at {place}").into()].into_iter().chain(cells));
        }
    }
    page.table(&table);
}

/// Bytes in an interval, as bits a second.
pub(in crate::report::pages) fn rate(row: &Interval, bytes: f64) -> f64 {
    8.0 * bytes / (row.end_s - row.start_s)
}

/// The use that the darkest shade stands for: the next fifth above the highest, so that idle links never look busy.
pub(in crate::report::pages) fn darkest(runs: &[&StoredRun], figure: RackFigure) -> f64 {
    let highest = runs.iter().flat_map(|run| &run.racks).filter_map(figure).fold(0.01, f64::max);
    (5.0 * highest).ceil() / 5.0
}

/// Racks from the top down against time, if they have such links.
pub(in crate::report::pages) fn rack_map(run: &StoredRun, title: String, figure: RackFigure) -> Option<Chart> {
    let end = run.racks.iter().filter(|row| figure(row).is_some()).map(|row| row.end_s).reduce(f64::max)?;
    let groups: Vec<_> = run.racks.chunk_by(|a, b| a.first_rack == b.first_rack).rev().collect();
    let name = |rows: &&[RackUse]| match (rows[0].first_rack, rows[0].last_rack) {
        (first, last) if first == last => format!("rack {first}"),
        (first, last) => format!("racks {first}\u{2013}{last}"),
    };
    let cells = groups.iter().map(|rows| rows.iter().map(|row| figure(row).unwrap_or(f64::NAN)).collect()).collect();
    let (time, racks) =
        (Axis::linear("", Unit::Seconds).range(0.0, end), Axis::categories("", groups.iter().map(name)));
    let height = 140 + 6 * groups.len().min(64) as u32;
    Some(Chart::new(title, time, racks).size(WIDE, height).heat_map(cells, Unit::Share))
}
