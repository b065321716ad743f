//! The sections on who waited, and on who held the cluster and what that cost.

use crate::display::page::{Cell, Page, Table};
use crate::display::plot::Unit;
use crate::report::pages::figures::{FAIRNESS, MEAN_SLOWDOWN, MEAN_WAIT, OF_DEADLINES, OF_HOLDINGS, P95_WAIT};
use crate::report::pages::stored::StoredRun;
use crate::report::summary::JobGroup;
use crate::report::summary::tenants::Division;

const LISTED: usize = 12;

/// A heading, the field of a group that stands under it, and its unit.
type Column = (&'static str, &'static str, Unit);

const WAITS: [Column; 6] = [
    ("Mean slowdown", "slowdown.mean", Unit::Number),
    ("Mean wait", "wait_s.mean", Unit::Seconds),
    ("95% wait", "wait_s.p95", Unit::Seconds),
    ("Mean time", "duration_s.mean", Unit::Seconds),
    ("Jobs", "submitted", Unit::Number),
    ("Missed deadlines", "deadline_misses", Unit::Number),
];
const HOLDINGS: [Column; 3] = [
    ("GiB-hours", "memory_gib_hours", Unit::Number),
    ("Vcore-hours", "vcore_hours", Unit::Number),
    ("Cost", "cost", Unit::Number),
];

pub(super) fn add_waits(run: &StoredRun, page: &mut Page) {
    let results = &run.summary.results;
    if results.jobs.submitted < 2 || results.jobs.wait_s.is_none() {
        return;
    }
    page.section("Who waits");
    if let Some(who) = results.slowed_most() {
        page.paragraph(format_args!("Waiting slowed these most: {who}."));
    }
    let tiles = [MEAN_WAIT, P95_WAIT, MEAN_SLOWDOWN, FAIRNESS].into_iter().chain(OF_DEADLINES);
    page.figures(tiles.filter(|&it| run.value(it).is_some()).map(|figure| (figure.label, run.cell(figure))));
    let slowdown = |group: &JobGroup| group.jobs.slowdown.as_ref().map_or(f64::INFINITY, |it| it.mean);
    for division in results.jobs_by.divisions() {
        let mut places = Vec::from_iter(0..division.groups.len());
        if division.key != "tasks" {
            places.sort_by(|&a, &b| slowdown(&division.groups[b]).total_cmp(&slowdown(&division.groups[a])));
        }
        add_table(run, page, (division, &places, "were slowed most"), &WAITS, false);
    }
    let mut table = Table::new(["All jobs", "Mean", "Median", "95% within", "99% within", "Most"]);
    for (name, field, unit) in [("Wait", "wait_s", Unit::Seconds), ("Slowdown", "slowdown", Unit::Number)] {
        let cells =
            ["mean", "p50", "p95", "p99", "max"].map(|it| run.cell_at(&format!("results.jobs.{field}.{it}"), unit));
        table.row([name.into()].into_iter().chain(cells));
    }
    page.table(&table).note(
        "A job waits from its submission until its first task is granted. Its slowdown is its whole time over the time \
         after that wait, which counts as 10 s at least. Fairness is Jain's index of the slowdowns: 1 if all are equal.",
    );
}

pub(super) fn add_holdings(run: &StoredRun, page: &mut Page) {
    let results = &run.summary.results;
    let mut divisions = results.jobs_by.divisions().filter(|it| it.key != "tasks").peekable();
    if divisions.peek().is_none() {
        return;
    }
    page.section(if results.cost.is_some() { "Who pays" } else { "Who uses it" });
    page.figures(OF_HOLDINGS.into_iter().filter(|&it| run.value(it).is_some()).map(|it| (it.label, run.cell(it))));
    for division in divisions {
        let places = Vec::from_iter(0..division.groups.len());
        add_table(run, page, (division, &places, "held the most memory"), &HOLDINGS, true);
    }
    page.note(match results.cost {
        Some(_) => "These are the containers that were held, busy or not. The cost of all nodes is shared by memory.",
        None => "These are the containers that were held, busy or not. Set cluster.price_per_hour to see their cost.",
    });
}

/// The groups at these `places`, in the `order` that they have. A column that the run lacks is left out.
fn add_table(
    run: &StoredRun,
    page: &mut Page,
    (division, places, order): (Division, &[usize], &str),
    columns: &[Column],
    has_share: bool,
) {
    let columns = Vec::from_iter(columns.iter().filter(|(_, field, _)| run.has(&format!("results.jobs.{field}"))));
    let header = [division.title()].into_iter().chain(columns.iter().map(|column| column.0.into()));
    let mut table = Table::new(header.chain(has_share.then(|| "Share of memory".into())));
    for &place in places.iter().take(LISTED) {
        let group = &division.groups[place];
        let cells = columns.iter().map(|&&(_, field, unit)| match field {
            "duration_s.mean" if group.jobs.succeeded == 0 => Cell::number(f64::NAN, unit),
            _ => run.cell_at(&format!("results.jobs_by.{}.{place}.{field}", division.key), unit),
        });
        let held = group.jobs.memory_gib_hours.zip(run.summary.results.jobs.memory_gib_hours).filter(|_| has_share);
        let share = held.map(|(own, all)| Cell::share(own / all));
        table.row([division.label(group).into()].into_iter().chain(cells).chain(share));
    }
    page.table(&table);
    if places.len() > LISTED {
        page.note(format_args!("The {LISTED} that {order}. summary.json has more, and jobs.csv has every job."));
    }
}
