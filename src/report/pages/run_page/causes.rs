//! The section on where the jobs' time went.

use crate::display::page::{Cell, Page, Table};
use crate::display::plot::Unit;
use crate::display::words::capitalised;
use crate::report::pages::stored::StoredRun;
use crate::report::summary::bottleneck::ranked;

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let results = &run.summary.results;
    if results.causes.is_empty() {
        return;
    }
    let mut table = Table::new(["Cause", "Share", "Time"]);
    for (place, (cause, share)) in ranked(&results.causes).into_iter().enumerate() {
        let path = |figure| format!("results.causes.{}.{figure}", cause.name());
        let cells = [
            capitalised(cause).into(),
            Cell::share(share).field(path("share")),
            run.cell_at(&path("time_s"), Unit::Seconds),
        ];
        table.row(cells.map(|cell| if place == 0 { cell.strong() } else { cell }));
    }
    page.section("Where the time went").table(&table).note(
        "Each job's time is split along its critical path, and the parts are summed over the jobs. causes.csv has \
         every job's.",
    );
    if let Some(phase) = &results.narrowest_phase {
        let cell = |figure, unit| run.cell_at(&format!("results.narrowest_phase.{figure}"), unit);
        let stage = phase.stage.map(|_| ("Narrowest stage", cell("stage", Unit::Number)));
        let tasks = match phase.kind.as_str() {
            _ if stage.is_some() => "Its tasks",
            "map" => "Maps of the narrowest phase",
            _ => "Reduces of the narrowest phase",
        };
        let rest = [
            (tasks, cell("tasks", Unit::Number)),
            ("Could have run at once", cell("room", Unit::Number)),
            ("Share of its job's time", cell("share_of_job", Unit::Share)),
        ];
        page.figures(stage.into_iter().chain(rest));
    }
}
