//! The section on who held the slots or containers, and how each queue's jobs fared.

use super::jobs::{Times, by_queue};
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Unit};
use crate::display::words::capitalised;
use crate::report::pages::figures::clipped;
use crate::report::pages::stored::{QueueUse, StoredRun};
use crate::simulation::Resource;

type Held = fn(&QueueUse) -> Option<f64>;

pub(super) const HELD: [(Resource, Held); 3] = [
    (Resource::MapSlots, |row| row.map_slot_use),
    (Resource::ReduceSlots, |row| row.reduce_slot_use),
    (Resource::Containers, |row| row.container_use),
];
/// As many as there are colours to tell apart.
const COLOURED: usize = 7;
const LISTED: usize = 15;

impl StoredRun {
    /// What some rows of queues held together, in each interval of the series.
    pub(super) fn by_interval<'a>(&self, rows: impl Iterator<Item = &'a QueueUse>, held: Held) -> Vec<f64> {
        let mut sums = vec![0.0; self.series.len()];
        for row in rows {
            if let Some(sum) = sums.get_mut(self.series.partition_point(|interval| interval.end_s <= row.start_s)) {
                *sum += held(row).unwrap_or_default();
            }
        }
        sums
    }
}

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    // The file has the busiest first.
    let mut names: Vec<&str> = run.queues.iter().map(|row| &*row.queue.0).filter(|name| !name.is_empty()).collect();
    names.dedup();
    // The use over time and the job times are those of the only queue.
    if names.len() < 2 {
        return;
    }
    page.section("Queues");
    let coloured = &names[..names.len().min(COLOURED)];
    let of = |name| run.queues.iter().filter(move |row| &*row.queue.0 == name);
    let resources: Vec<_> =
        HELD.into_iter().filter(|(_, held)| run.queues.iter().any(|row| held(row) > Some(0.0))).collect();
    for &(resource, held) in &resources {
        let title = format!("{} in use, by queue", capitalised(resource));
        // Left to round by itself, the axis would reach past 100% for a sum that is a hair over.
        let peak = run.by_interval(run.queues.iter(), held).into_iter().fold(0.0, f64::max);
        let axis = Axis::linear("", Unit::Share);
        let mut chart = run.over_time(title, if peak > 0.8 { axis.range(0.0, 1.0) } else { axis });
        for &name in coloured {
            chart = chart.area(name, run.steps(run.by_interval(of(name), held)));
        }
        if names.len() > COLOURED {
            let rest = run.queues.iter().filter(|row| !coloured.contains(&&*row.queue.0));
            chart = chart.area("all others", run.steps(run.by_interval(rest, held))).muted();
        }
        page.chart(&chart);
    }

    let mut queues: Vec<_> = by_queue(run).into_iter().collect();
    queues.sort_by_key(|(name, _)| names.iter().position(|known| known == name).unwrap_or(usize::MAX));
    let shares = resources.iter().map(|(resource, _)| format!("{}, mean", capitalised(resource)));
    let mut table = Table::new(["Queue"].into_iter().chain(Times::HEADER).map(String::from).chain(shares));
    for (name, jobs) in queues.iter().take(LISTED) {
        let mean = |&(_, held): &(Resource, Held)| {
            let uses = run.by_interval(of(*name), held);
            let held: f64 = run.series.iter().zip(uses).map(|(row, share)| share * (row.end_s - row.start_s)).sum();
            Cell::share(held / run.summary.results.work_end_s())
        };
        let cells = Times::of(jobs.iter().copied()).cells();
        table.row([clipped(name).into()].into_iter().chain(cells).chain(resources.iter().map(mean)));
    }
    if !queues.is_empty() {
        page.table(&table);
    }
    if queues.len() > LISTED {
        page.note(format_args!("The {LISTED} busiest of {} queues. jobs.csv has every job's queue.", queues.len()));
    }
}
