//! Who gained and who lost between two runs: by queue, user, name and size.

use std::collections::{BTreeMap, HashMap};

use super::{change, change_cell, signed};
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::Unit;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::report::pages::figures::clipped;
use crate::report::pages::run_page::jobs::{Times, by_size};
use crate::report::pages::stored::{Job, StoredRun};
use crate::scenario::selector::family;

/// The groups that a page and the text have room for.
const LISTED: usize = 15;
const PRINTED: usize = 8;

type Sides<'a> = [Vec<&'a Job>; 2];

/// The jobs that succeeded in each run, divided in one way.
pub(super) struct Division {
    title: &'static str,
    groups: Vec<(String, [Times; 2])>,
}

impl Division {
    /// By size, and by whatever else makes several groups.
    pub fn all(runs: [&StoredRun; 2]) -> Vec<Self> {
        let named = [
            Self::by("Queue", runs, |job| job.queue.to_string()),
            Self::by("User", runs, |job| job.user.to_string()),
            Self::by("Name", runs, |job| family(&job.job)),
        ];
        let sizes = sizes(runs).into_iter().filter(|(_, jobs)| jobs.iter().any(|jobs| !jobs.is_empty()));
        let sizes = Self { title: "Size", groups: sizes.map(|(name, jobs)| (name.into(), times(&jobs))).collect() };
        named.into_iter().filter(|division| division.groups.len() > 1).chain([sizes]).collect()
    }

    /// Those whose jobs gained or lost the most time in all come first.
    fn by(title: &'static str, runs: [&StoredRun; 2], name: fn(&Job) -> String) -> Self {
        let mut groups = BTreeMap::<String, Sides>::new();
        for (side, run) in runs.into_iter().enumerate() {
            run.succeeded().for_each(|job| groups.entry(name(job)).or_default()[side].push(job));
        }
        let mut groups = Vec::from_iter(groups.into_iter().map(|(name, jobs)| (name, times(&jobs))));
        let total = |times: &Times| if times.jobs == 0 { 0.0 } else { times.mean * times.jobs as f64 };
        let moved = |[a, b]: &[Times; 2]| (total(b) - total(a)).abs();
        groups.sort_by(|(_, a), (_, b)| moved(b).total_cmp(&moved(a)));
        Self { title, groups }
    }

    pub fn has_several(&self) -> bool {
        self.groups.len() > 1
    }

    pub fn add_to(&self, page: &mut Page, names: [&str; 2]) {
        let both = |what: &str| names.map(|name| format!("{what} in {name}"));
        let others = ["95% wait", "Slowdown", "Jobs"].into_iter().flat_map(both);
        let header = [self.title.into()].into_iter().chain(both("Mean time")).chain(["Change".into()]);
        let mut table = Table::new(header.chain(others));
        for (name, [a, b]) in self.groups.iter().take(LISTED) {
            let [means, waits] =
                [[a.mean, b.mean], [a.p95_wait, b.p95_wait]].map(|it| it.map(|time| Cell::number(time, Unit::Seconds)));
            let slowdowns = [a.slowdown, b.slowdown].map(|ratio| Cell::number(ratio, Unit::Number));
            let start = [clipped(name).into()].into_iter().chain(means).chain([change_cell(change(a.mean, b.mean))]);
            table.row(start.chain(waits).chain(slowdowns).chain([a.jobs, b.jobs].map(Cell::count)));
        }
        page.table(&table);
        if self.groups.len() > LISTED {
            page.note(format_args!("The {LISTED} of {} whose jobs' time changed most.", self.groups.len()));
        }
    }

    pub fn text(&self, [before, after]: [&str; 2]) -> TextTable {
        let mut table = TextTable::new([Left(0), Right(0), Right(0), Right(8)]);
        table.row([&format!("By {}", self.title.to_lowercase()), before, after, "Change"]);
        for (name, [a, b]) in self.groups.iter().take(PRINTED) {
            for (what, sides) in [("mean time", [a.mean, b.mean]), ("95% wait", [a.p95_wait, b.p95_wait])] {
                let [a, b] =
                    sides.map(|time| if time.is_nan() { "\u{2013}".into() } else { Unit::Seconds.format(time) });
                let change = change(sides[0], sides[1]).map(signed).unwrap_or_default();
                table.row([format!("{}, {what}", clipped(name)), a, b, change]);
            }
        }
        if self.groups.len() > PRINTED {
            table.row([format!("and {} more", self.groups.len() - PRINTED)]);
        }
        table
    }
}

fn times(jobs: &Sides) -> [Times; 2] {
    jobs.each_ref().map(|jobs| Times::of(jobs.iter().copied()))
}

/// Each size with its jobs on both sides. A job of the second run goes where its namesakes in the first are, if that is
/// one place, so that a row is of the same jobs even if their tasks were cut otherwise.
fn sizes(runs: [&StoredRun; 2]) -> [(&'static str, Sides<'_>); 4] {
    let [a, b] = runs.map(by_size);
    let mut places = HashMap::new();
    for (place, job) in a.iter().enumerate().flat_map(|(place, (_, jobs))| jobs.iter().map(move |&job| (place, job))) {
        places.entry(&*job.job).or_insert(Some(place)).take_if(|earlier| *earlier != place);
    }
    let mut sizes = a.map(|(name, jobs)| (name, [jobs, Vec::new()]));
    for (own, (_, jobs)) in b.into_iter().enumerate() {
        for job in jobs {
            sizes[places.get(&*job.job).copied().flatten().unwrap_or(own)].1[1].push(job);
        }
    }
    sizes
}
