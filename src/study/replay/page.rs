//! The page and the charts of a replay.

use super::summary::{Errors, Quantity};
use super::{ComparedJob, Comparison};
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit, panels};
use crate::display::words::count;
use crate::simulation::{Status, TaskKind};
use crate::study::real_and_simulated::{TOLERANCE, cells, in_words, scatter, signed};

/// How many jobs the page lists.
const LISTED: usize = 50;

impl Comparison {
    /// Simulated against real times, and the distribution of each error's size.
    pub fn svg(&self) -> String {
        panels(&self.charts(0), 2)
    }

    /// How near the replay came, for all jobs and for each.
    pub fn page(&self) -> Page {
        let (jobs, nodes) = (count(self.jobs.len() as u64, "job"), count(self.nodes.into(), "node"));
        let (mut page, summary) = (Page::new(format_args!("Replay \u{b7} {jobs} \u{b7} {nodes}")), self.summary());
        let hits = summary.job_time.map_or(0, |errors| errors.count) - summary.misses.count;
        page.headline(match (&self.jobs[..], summary.succeeded) {
            ([only], _) => format!("The job {}.", in_words(only.time, "replay")),
            (_, 0) => "No job really succeeded, so no errors are summed up.".into(),
            (_, all) => {
                format!("{hits} of {} replayed within 10% of their real time.", count(all as u64, "successful job"))
            }
        });
        page.paragraph(match self.jobs.iter().filter(|job| job.is_recorded).count() {
            0 => "Tasks computed for as long as they really did, and moved their bytes over simulated disks and links.",
            _ => "Recorded tasks repeat their real work and bytes, so only their scheduling is tested.",
        });
        if summary.other_ending > 0 {
            let jobs = count(summary.other_ending as u64, "job");
            page.warning(format_args!("{jobs} ended in another way than in reality."));
        }
        if summary.misses.waited_longer > 0 {
            let jobs = count(summary.misses.waited_longer as u64, "more job");
            page.paragraph(format_args!("{jobs} would be within 10% but for a longer real wait."));
        }
        if summary.job_time.is_some() {
            self.add_errors(&mut page);
        }
        self.add_jobs(&mut page);
        page
    }

    fn add_errors(&self, page: &mut Page) {
        let mut table = Table::new(["Of", "Count", "Bias", "Median", "95% within", "Greatest", "Within 10%"]);
        for quantity in Quantity::ALL {
            let Some(errors) = Errors::of(&self.errors(quantity)) else { continue };
            let first = [quantity.names().1.into(), Cell::count(errors.count as u64), signed(errors.bias)];
            let sizes =
                [errors.p50, errors.p95, errors.max].map(|it| Cell::exact(format_args!("{:.1}%", 100.0 * it), it));
            table.row(first.into_iter().chain(sizes).chain([Cell::share(errors.within_10_percent)]));
        }
        page.section("Errors").table(&table);
        for chart in self.charts(1) {
            page.chart(&chart);
        }
        page.note(
            "An error is simulated less real, over real, and the bias is their mean. They are of the jobs that succeeded \
             in both runs. A Spark application's span is from its first job's submission to its last job's end.",
        );
    }

    fn add_jobs(&self, page: &mut Page) {
        let size = |job: &ComparedJob| job.time.error().map_or(0.0, f64::abs);
        let mut jobs = Vec::from_iter(&self.jobs);
        jobs.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let has_spans = jobs.iter().any(|job| job.span.is_some());
        let spans = ["Real span", "Simulated", "Error"].into_iter().filter(|_| has_spans);
        let mut table = Table::new(["Job", "Real", "Simulated", "Error"].into_iter().chain(spans).chain(["Ended"]));
        for job in jobs.iter().take(LISTED) {
            let ending = match (job.real_status, job.status) {
                (real, replayed) if real != replayed => format!("{} (replay: {})", real.name(), replayed.name()),
                (real, _) => real.name().into(),
            };
            let ending = if job.status == Status::Succeeded { ending.into() } else { Cell::from(ending).strong() };
            let spans = cells(job.span, Unit::Seconds).into_iter().filter(|_| has_spans);
            let first = [job.name.as_str().into()].into_iter().chain(cells(Some(job.time), Unit::Seconds));
            table.row(first.chain(spans).chain([ending]));
        }
        page.section("Jobs").table(&table);
        if jobs.len() > LISTED {
            page.note(format_args!("The {LISTED} with the largest errors. replay-jobs.csv has all {}.", jobs.len()));
        }
    }

    /// Without the distributions of no more than `too_few` errors.
    fn charts(&self, too_few: usize) -> Vec<Chart> {
        let distribution = |title: &str, of: &str, quantities: &[Quantity]| {
            let series = quantities.iter().map(|&it| (it.names().1, self.errors(it)));
            let series: Vec<_> = series.filter(|it| it.1.len() > too_few).collect();
            let largest = series.iter().flat_map(|it| &it.1).map(|error| error.abs()).reduce(f64::max)?;
            // Tasks that repeat their recorded times have no error to show.
            if too_few > 0 && largest < 1e-3 {
                return None;
            }
            let x = Axis::linear(if largest > 1.0 { "Error, cut off at 100%" } else { "Error" }, Unit::Share);
            let x = x.range(0.0, (largest * 1.1).clamp(0.2, 1.0));
            let chart = Chart::new(title, x, Axis::linear(of, Unit::Share).range(0.0, 1.0));
            let chart = series.into_iter().fold(chart, |chart, (name, errors)| {
                chart.cdf(if quantities.len() > 1 { name } else { "" }, errors.into_iter().map(f64::abs))
            });
            Some(chart.guide("", [(TOLERANCE, 0.0), (TOLERANCE, 1.0)]))
        };
        let charts = [
            scatter("Job time", &Vec::from_iter(self.successes().map(|job| job.time))),
            distribution("Error of job time", "Jobs", &[Quantity::JobTime]),
            scatter("Span", &Vec::from_iter(self.successes().filter_map(|job| job.span))),
            distribution("Error of span", "Applications", &[Quantity::Span]),
            distribution("Error of task time", "Tasks", &[TaskKind::Map, TaskKind::Reduce].map(Quantity::TaskTime)),
            distribution("Error of local I/O", "Jobs", &[Quantity::LocalBytes]),
        ];
        charts.into_iter().flatten().collect()
    }
}
