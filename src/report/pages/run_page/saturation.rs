//! The section on what was full, and when.

use super::network::{MAPS, RackFigure};
use super::queues::HELD;
use super::series::WIDE;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Unit};
use crate::display::words::capitalised;
use crate::report::pages::stored::StoredRun;
use crate::simulation::Resource;

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let results = &run.summary.results;
    let full = if run.jobs.is_empty() { "Full, of the time that flows ran" } else { "Full, of the jobs' time" };
    let mut table = Table::new(["Resource", full, "Mean use", "Peak use"]);
    for &resource in results.saturation.keys() {
        let name = Cell::from(capitalised(resource));
        let name = if results.bottleneck == Some(resource) { name.strong() } else { name };
        let figures = ["saturated", "mean_use", "peak_use"].map(|figure| run.pressure(resource, figure));
        table.row([name].into_iter().chain(figures));
    }

    let mut chart = run.over_time("Use over time", Axis::linear("", Unit::Share).range(0.0, 1.0)).size(WIDE, 300);
    for (resource, held) in HELD.into_iter().filter(|(resource, _)| results.saturation.contains_key(resource)) {
        chart = chart.line(resource.to_string(), run.smooth(run.by_interval(run.queues.iter(), held)));
    }
    if results.saturation.contains_key(&Resource::Cores) {
        let (cores, disks): (Vec<_>, Vec<_>) = run.series.iter().map(|row| (row.core_use, row.disk_use)).unzip();
        chart = chart.line("cores", run.smooth(cores)).line("disks", run.smooth(disks));
    }
    for (name, figure) in MAPS.into_iter().filter(|&(_, figure)| run.racks.iter().any(|row| figure(row).is_some())) {
        chart = chart.line(name, mean_of_racks(run, figure));
    }
    page.section("Use").table(&table).chart(&chart).note(
        "A node's cores, a disk or a link is full while 90% busy, and slots or containers while tasks wait and under \
         10% are free. Scheduling is the share of tasks that wait beside free room, for a limit, locality or a \
         heartbeat. Bursts shorter than an interval do not show. The lines for links take each rack's busier \
         direction, so they can pass the table's peak, which is of one direction.",
    );
}

fn mean_of_racks(run: &StoredRun, figure: RackFigure) -> Vec<(f64, f64)> {
    let mut uses: Vec<_> =
        run.racks.iter().filter_map(|row| Some(((row.start_s + row.end_s) / 2.0, figure(row)?))).collect();
    uses.retain(|&(time, _)| run.summary.results.failures.as_ref().is_none_or(|it| time <= it.work_end_s));
    uses.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mean = |same: &[(f64, f64)]| (same[0].0, same.iter().map(|it| it.1).sum::<f64>() / same.len() as f64);
    uses.chunk_by(|a, b| a.0 == b.0).map(mean).collect()
}
