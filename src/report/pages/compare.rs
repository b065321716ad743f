//! Two runs side by side, as text and as a page.

mod changes;
mod tenants;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fmt::{self, Display, Formatter};

use self::changes::{Change, Changes};
use self::tenants::Division;
use super::figures::*;
use super::flow_charts::{Curve, distributions, slowdowns};
use super::run_page::jobs::distribution;
use super::run_page::network::{MAPS, darkest, rack_map, rate};
use super::run_page::series::WIDE;
use super::stored::{Interval, Job, StoredRun};
use crate::display::numbers::thousands;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::display::words::{capitalised, count, plain};

/// A smaller change than this is called none.
const NOTICEABLE: f64 = 0.005;
/// The settings that the text lists. The page has room for more.
const PRINTED_SETTINGS: usize = 20;
/// The letters of a run's name that a heading has room for.
const LONGEST_NAME: usize = 40;
const ONE_SEED: &str =
    "Each side is one run, so a small change may be chance. A sweep with several seeds gives intervals.";

/// Two runs under their names. Changes are from the first to the second. Its `Display` form is for the terminal.
#[derive(Debug, Clone)]
pub struct Comparison<'a> {
    names: [String; 2],
    runs: [&'a StoredRun; 2],
}

impl<'a> Comparison<'a> {
    /// Sets two runs side by side, each with the name that the reader knows it by.
    pub fn new(a: (&str, &'a StoredRun), b: (&str, &'a StoredRun)) -> Self {
        let [first, second] = [a.0, b.0].map(short_name);
        let names = if first == second { [format!("{first} (1)"), format!("{second} (2)")] } else { [first, second] };
        Self { names, runs: [a.1, b.1] }
    }

    fn names(&self) -> [&str; 2] {
        self.names.each_ref().map(String::as_str)
    }

    /// The page.
    pub fn page(&self) -> Page {
        let ([a, b], changes) = (self.names(), Changes::between(self.runs));
        let mut page = Page::new(format_args!("{b} against {a}"));
        page.headline(format_args!("{}\n{}", changes.in_words([a, b]), self.answer()));
        self.pairs().into_iter().for_each(|text| _ = page.paragraph(text));
        self.caveat().into_iter().for_each(|text| _ = page.warning(text));
        if !changes.chosen.is_empty() {
            page.table(&self.settings_table("Changed", &changes.chosen));
        }
        let leading = [MEAN_TIME, P95_TIME, P95_WAIT, MISSED, COST, RUN_LENGTH, MEAN_FCT, P99_FLOW_SLOWDOWN];
        page.table(&self.figures_table(leading.into_iter().filter(|&figure| self.has(figure)))).note(ONE_SEED);

        let have_jobs = self.runs.iter().all(|run| run.succeeded().next().is_some());
        if have_jobs {
            page.section("Who gains");
            Division::all(self.runs).iter().for_each(|division| division.add_to(&mut page, [a, b]));
            page.note(format_args!("These are the jobs that succeeded. A job's size is the one that it had in {a}."));
        }
        self.add_bottlenecks(&mut page);
        if have_jobs && self.runs.iter().any(|run| run.jobs.len() > 1) {
            self.add_job_times(&mut page);
        }
        self.add_flow_times(&mut page);
        if self.has(FLOWS) {
            self.add_network(&mut page);
        }
        page.section("Totals").table(&self.figures_table(self.figures()));
        if !changes.following.is_empty() {
            page.section("Other settings")
                .note("These come with the changes above, or have defaults that follow them.");
            page.table(&self.settings_table("Setting", &changes.following));
        }
        page
    }

    fn settings_table(&self, title: &str, changes: &[Change]) -> Table {
        let mut table = Table::new([title].into_iter().chain(self.names()));
        changes.iter().for_each(|change| _ = table.row(change.cells().map(Cell::from)));
        table
    }

    fn figures_table(&self, figures: impl Iterator<Item = Figure>) -> Table {
        let mut table = Table::new(["Figure", &self.names[0], &self.names[1], "Change"]);
        for figure in figures {
            let cell = |side: usize, name| self.runs[side].cell(figure).field(format_args!("{name}.{}", figure.path));
            table.row([figure.label.into(), cell(0, "a"), cell(1, "b"), change_cell(self.change_in(figure))]);
        }
        table
    }

    fn answer(&self) -> String {
        let ([a, b], [before, after]) = (self.runs, self.names());
        if a.summary.results == b.summary.results {
            return "They have the same results.".into();
        }
        let has_times = self.runs.iter().all(|run| run.summary.results.jobs.succeeded > 0);
        let (figure, subject, scope) = match has_times {
            true => (MEAN_TIME, "Jobs", " on average"),
            false if self.runs.iter().all(|run| run.value(MEAN_FCT) > Some(0.0)) => (MEAN_FCT, "Flows", " on average"),
            false => (RUN_LENGTH, "The run", ""),
        };
        let how = match self.change_in(figure) {
            None => {
                return format!("{subject} took {} in {after}, and {} in {before}.", b.text(figure), a.text(figure));
            }
            Some(change) if change.abs() < NOTICEABLE => format!("about as long in {after} as in {before}"),
            Some(change) if change < 0.0 => {
                format!("{:.0}% less time in {after} than in {before}", (-100.0 * change).clamp(1.0, 99.0))
            }
            Some(change) if change < 1.0 => {
                format!("{:.0}% more time in {after} than in {before}", (100.0 * change).max(1.0))
            }
            Some(change) => format!("{} times as long in {after} as in {before}", Unit::Number.format(1.0 + change)),
        };
        format!("{subject} took {how}: {} against {}{scope}.", b.text(figure), a.text(figure))
    }

    /// How the same job fared in each, where the workloads have names in common.
    fn pairs(&self) -> Option<String> {
        let [a, b] = self.runs.map(|run| {
            let mut jobs: Vec<&Job> = run.succeeded().collect();
            jobs.sort_by(|a, b| a.submit_s.total_cmp(&b.submit_s));
            jobs
        });
        let mut earlier = HashMap::<&str, VecDeque<f64>>::new();
        a.iter().for_each(|job| earlier.entry(&job.job).or_default().push_back(job.time()));
        let ratios: Vec<_> =
            b.iter().filter_map(|job| Some(job.time() / earlier.get_mut(&*job.job)?.pop_front()?)).collect();
        let those = |test: fn(&&f64) -> bool| thousands(ratios.iter().filter(test).count() as u64);
        let (faster, slower) = (those(|ratio| **ratio < 0.95), those(|ratio| **ratio > 1.05));
        let (jobs, after) = (count(ratios.len() as u64, "job"), &self.names[1]);
        (ratios.len() > 1).then(|| {
            format!("Of the {jobs} that succeeded in both, by name, {faster} took over 5% less time in {after} and {slower} over 5% more.")
        })
    }

    fn caveat(&self) -> Option<String> {
        let [a, b] = self.runs.map(|run| &run.summary.results.jobs);
        ((a.succeeded, a.submitted) != (b.succeeded, b.submitted)).then(|| {
            let [a, b] = [a, b].map(|jobs| format!("{} of {}", jobs.succeeded, count(jobs.submitted, "job")));
            let [before, after] = self.names();
            format!("The times are not of the same jobs: {a} succeeded in {before}, and {b} in {after}.")
        })
    }

    fn has(&self, figure: Figure) -> bool {
        self.runs.iter().any(|run| run.value(figure) > Some(0.0))
    }

    /// Those that are not zero on both sides.
    fn figures(&self) -> impl Iterator<Item = Figure> {
        let (times, others) = OF_JOBS.split_at(OF_JOBS.iter().take_while(|it| it.unit == Unit::Seconds).count());
        let lists: [&[Figure]; _] = [
            &[RUN_LENGTH],
            times,
            &[MEAN_WAIT, P95_WAIT, MEAN_SLOWDOWN, P95_SLOWDOWN, FAIRNESS, MISSED],
            &OF_HOLDINGS,
            others,
            &LOCALITY,
            &TRAFFIC,
            &[CROSS_RACK, FLOWS, THROUGHPUT, OVERSUBSCRIPTION],
            OF_FLOWS,
            OF_PACKETS,
        ];
        lists.concat().into_iter().filter(|&figure| self.has(figure))
    }

    fn change_in(&self, figure: Figure) -> Option<f64> {
        change(self.runs[0].value(figure)?, self.runs[1].value(figure)?)
    }

    fn sides(&self) -> impl Iterator<Item = (&str, &'a StoredRun)> {
        self.names().into_iter().zip(self.runs)
    }

    fn add_bottlenecks(&self, page: &mut Page) {
        page.section("Bottleneck");
        for (side, run) in self.sides() {
            page.paragraph(format_args!("{side}: {}", run.summary.results.verdict()));
        }
        let causes: BTreeSet<_> = self.runs.iter().flat_map(|run| run.summary.results.causes.keys()).collect();
        let headings = self.names().map(|name| format!("For each job in {name}"));
        let mut table = Table::new(["Cause".into()].into_iter().chain(headings));
        for &cause in &causes {
            let cells = self.runs.map(|run| {
                let results = &run.summary.results;
                // Without any causes, as in an earlier release's results, the time is unknown.
                let none = if results.causes.is_empty() { f64::NAN } else { 0.0 };
                let time = results.causes.get(cause).map_or(none, |it| it.time_s);
                Cell::number(time / results.jobs.submitted as f64, Unit::Seconds)
            });
            table.row([capitalised(cause).into()].into_iter().chain(cells));
        }
        if !causes.is_empty() {
            page.table(&table);
        }
        let resources: BTreeSet<_> = self.runs.iter().flat_map(|run| run.summary.results.saturation.keys()).collect();
        let headings =
            ["Full", "Mean use"].into_iter().map(|what| self.names().map(|name| format!("{what} in {name}")));
        let mut table = Table::new(["Resource".into()].into_iter().chain(headings.flatten()));
        for &resource in resources {
            let cells = ["saturated", "mean_use"].into_iter().flat_map(|figure| {
                let path = move |side| format!("{side}.results.saturation.{}.{figure}", resource.name());
                self.runs
                    .into_iter()
                    .zip(["a", "b"])
                    .map(move |(run, side)| run.pressure(resource, figure).field(path(side)))
            });
            table.row([capitalised(resource).into()].into_iter().chain(cells));
        }
        page.table(&table);
    }

    fn add_job_times(&self, page: &mut Page) {
        let spread = |title, of: fn(&Job) -> f64| {
            self.sides().fold(distribution(title), |chart, (side, run)| chart.cdf(side, run.succeeded().map(of)))
        };
        page.section("Job times")
            .chart(&spread("Job time", Job::time))
            .chart(&spread("Wait for the first task", Job::wait));
        page.chart(&self.over_time("Jobs running or waiting", Unit::Number, |row| row.jobs_running + row.jobs_waiting));
    }

    fn add_flow_times(&self, page: &mut Page) {
        let curve = |(side, run): (&str, &'a StoredRun)| {
            let completion = run.summary.results.network.completion.as_ref().filter(|it| it.all.flows > 0)?;
            Some(Curve { name: side.into(), runs: vec![completion] })
        };
        let Some(curves) = self.sides().map(curve).collect::<Option<Vec<_>>>() else { return };
        page.section("Flows");
        for chart in slowdowns(&curves).iter().chain(&distributions(&curves)) {
            page.chart(chart);
        }
    }

    fn add_network(&self, page: &mut Page) {
        let all = |row: &Interval| {
            rate(row, row.hdfs_read_bytes + row.shuffle_bytes + row.hdfs_write_bytes + row.other_bytes)
        };
        let across =
            self.over_time("Traffic between racks", Unit::BitsPerSecond, |row| rate(row, row.cross_rack_bytes));
        page.section("Network").chart(&self.over_time("All traffic", Unit::BitsPerSecond, all).size(WIDE / 2, 270));
        page.chart(&across.size(WIDE / 2, 270));
        for (name, figure) in MAPS.into_iter().rev() {
            let top = darkest(&self.runs, figure);
            let maps = self.sides().map(|(side, run)| rack_map(run, format!("{side}: use of the {name}"), figure));
            let maps: Vec<_> = maps.flatten().collect();
            let width = WIDE / maps.len().max(1) as u32;
            maps.into_iter().for_each(|map| _ = page.chart(&map.shades_up_to(top).size(width, 340)));
        }
    }

    fn over_time(&self, title: &str, unit: Unit, figure: fn(&Interval) -> f64) -> Chart {
        let chart = Chart::new(title, Axis::linear("", Unit::Seconds), Axis::linear("", unit)).size(WIDE, 270);
        self.sides().fold(chart, |chart, (side, run)| chart.line(side, run.smooth(run.series.iter().map(figure))))
    }
}

impl Display for Comparison<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ([before, after], changes) = (self.names(), Changes::between(self.runs));
        [Some(changes.in_words([before, after])), Some(self.answer()), self.pairs(), self.caveat()]
            .into_iter()
            .flatten()
            .try_for_each(|text| writeln!(f, "{}", plain(&text)))?;

        let mut rows = vec![["", before, after, "Change"].map(String::from)];
        let following = changes.following.iter().filter(|change| change.is_on_both_sides());
        let printed = changes.chosen.iter().map(|it| (it, "")).chain(following.map(|it| (it, "follows")));
        rows.extend(printed.take(PRINTED_SETTINGS).map(|(change, remark)| {
            let [key, a, b] = change.cells();
            [key, a, b, remark.into()]
        }));
        if let more @ 1.. = changes.chosen.len() + changes.following.len() + 1 - rows.len() {
            rows.push([&format!("and {}", count(more as u64, "more setting")), "", "", ""].map(String::from));
        }
        let [a, b] = self.runs.map(|run| run.summary.results.bottleneck_in_words());
        rows.push(["Bottleneck".into(), a, b, String::new()]);
        rows.extend(self.figures().map(|figure| {
            let [a, b] = self.runs.map(|run| run.text(figure));
            [figure.label.into(), a, b, self.change_in(figure).map(signed).unwrap_or_default()]
        }));
        let table = TextTable::new([Left(0), Right(0), Right(0), Right(8)]).widest(usize::MAX);
        write!(f, "\n{}", table.with_rows(rows))?;
        let division = Division::all(self.runs).into_iter().find(Division::has_several);
        division.iter().try_for_each(|division| write!(f, "\n{}", division.text([before, after])))
    }
}

/// The end of a folder's name, since runs that are compared often start alike.
fn short_name(name: &str) -> String {
    let name = plain(&clipped(name.strip_suffix('/').filter(|name| !name.is_empty()).unwrap_or(name)));
    match name.chars().count().checked_sub(LONGEST_NAME) {
        Some(excess @ 1..) => "\u{2026}".chars().chain(name.chars().skip(excess + 1)).collect(),
        _ => name,
    }
}

/// From `a` to `b`, as a share of `a`.
fn change(a: f64, b: f64) -> Option<f64> {
    Some((b - a) / a).filter(|change| change.is_finite())
}

fn signed(change: f64) -> String {
    if change == 0.0 { "0%".into() } else { format!("{:+.1}%", 100.0 * change) }
}

fn change_cell(change: Option<f64>) -> Cell {
    change.map_or_else(Cell::default, |change| Cell::exact(signed(change), change))
}
