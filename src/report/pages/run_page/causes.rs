//! The section on where the jobs' time went.

use crate::display::page::{Cell, Page, Table};
use crate::display::plot::Unit;
use crate::display::words::capitalised;
use crate::report::pages::stored::StoredRun;
use crate::report::summary::bottleneck::ranked;

/// A smaller share would show as 0.0%.
const LEAST_SHOWN: f64 = 0.0005;

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let results = &run.summary.results;
    if results.causes.is_empty() {
        return;
    }
    let mut table = Table::new(["Cause", "Share", "For each job"]);
    for (place, (cause, share)) in ranked(&results.causes).into_iter().filter(|it| it.1 >= LEAST_SHOWN).enumerate() {
        let share = Cell::share(share).field(format_args!("results.causes.{}.share", cause.name()));
        let each = Cell::number(results.causes[&cause].time_s / results.jobs.submitted as f64, Unit::Seconds);
        table.row([capitalised(cause).into(), share, each].map(|cell| if place == 0 { cell.strong() } else { cell }));
    }
    page.section("Where the time went").table(&table).note(
        "Each job's time is split along its critical path, and the parts are summed over the jobs. causes.csv has \
         every job's.",
    );
}
