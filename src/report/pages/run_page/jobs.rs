//! The sections on jobs: how many ran and waited, how long they took, and when.

use std::collections::BTreeMap;

use super::series::WIDE;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::count;
use crate::report::pages::stored::{Job, StoredRun};
use crate::results::Status;
use crate::stats::{Sorted, bounded_slowdown, mean};

/// Each size of job, and the most tasks that it has.
const SIZES: [(&str, u64); 4] =
    [("up to 10 tasks", 10), ("11 to 100 tasks", 100), ("101 to 1,000 tasks", 1000), ("over 1,000 tasks", u64::MAX)];
/// The jobs that a timeline has room for.
const TIMELINE_JOBS: usize = 30;
/// Job time is shown against submit time in up to this many parts, with this many jobs in each on average.
const MOST_PERIODS: usize = 96;
const JOBS_IN_PERIOD: usize = 20;

/// The jobs that succeeded, by size.
pub(in crate::report::pages) fn by_size(run: &StoredRun) -> [(&'static str, Vec<&Job>); 4] {
    let mut classes = SIZES.map(|(name, _)| (name, Vec::new()));
    for job in run.succeeded() {
        classes[SIZES.partition_point(|&(_, most)| most < job.tasks)].1.push(job);
    }
    classes
}

/// The jobs that succeeded, by queue.
pub(in crate::report::pages) fn by_queue(run: &StoredRun) -> BTreeMap<&str, Vec<&Job>> {
    let mut queues = BTreeMap::<_, Vec<_>>::new();
    run.succeeded().for_each(|job| queues.entry(&*job.queue).or_default().push(job));
    queues
}

/// How some jobs fared. With no jobs, the times are not numbers.
pub(in crate::report::pages) struct Times {
    pub jobs: u64,
    mean_wait: f64,
    pub p95_wait: f64,
    /// The mean.
    pub slowdown: f64,
    pub mean: f64,
    median: f64,
    p95: f64,
}

impl Times {
    pub const HEADER: [&str; 5] = ["Jobs", "Mean wait", "Mean time", "Median", "95% within"];

    pub fn of<'a>(jobs: impl Iterator<Item = &'a Job>) -> Self {
        let (waits, times): (Vec<_>, Vec<_>) = jobs.map(|job| (job.wait(), job.time())).unzip();
        let slowdowns =
            Vec::from_iter(times.iter().zip(&waits).map(|(time, wait)| bounded_slowdown(*time, time - wait)));
        let [mean_wait, mean, slowdown] = [&waits, &times, &slowdowns].map(|values| mean(values).unwrap_or(f64::NAN));
        let (jobs, waits, times) = (times.len() as u64, Sorted::new(waits), Sorted::new(times));
        let within = |sample: &Option<Sorted>, percent| sample.as_ref().map_or(f64::NAN, |it| it.percentile(percent));
        let (p95_wait, median, p95) = (within(&waits, 95), within(&times, 50), within(&times, 95));
        Self { jobs, mean_wait, p95_wait, slowdown, mean, median, p95 }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let times = [self.mean_wait, self.mean, self.median, self.p95].map(|time| Cell::number(time, Unit::Seconds));
        [Cell::count(self.jobs)].into_iter().chain(times)
    }
}

/// An empty chart for distributions of time.
pub(in crate::report::pages) fn distribution(title: &str) -> Chart {
    Chart::new(title, Axis::log("", Unit::Seconds), Axis::linear("Jobs within", Unit::Share).range(0.0, 1.0))
}

pub(super) fn add_load(run: &StoredRun, page: &mut Page) {
    let chart = |title: &str, running, waiting| {
        let chart = run.over_time(title, Axis::linear("", Unit::Number));
        chart.area("running", running).area("waiting", waiting).muted()
    };
    let jobs = chart("Jobs", run.levels(|row| row.jobs_running), run.levels(|row| row.jobs_waiting));
    let results = &run.summary.results;
    let title = match results.spark {
        _ if results.is_all_spark() => "Executors",
        Some(_) => "Maps and Spark's executors",
        None => "Maps",
    };
    let maps = chart(title, run.levels(|row| row.maps_running), run.levels(|row| row.maps_waiting));
    let reduces = chart("Reduces", run.levels(|row| row.reduces_running), run.levels(|row| row.reduces_waiting));
    let (waited, took) =
        run.jobs.iter().fold((0.0, 0.0), |(waited, took), job| (waited + job.wait(), took + job.time()));
    page.section("Load");
    if took > 0.0 {
        let share = 100.0 * waited / took;
        page.paragraph(format_args!("Jobs spent {share:.0}% of their time waiting for their first task."));
    }
    if run.jobs.len() > 1 {
        page.chart(&jobs);
    }
    match reduces.says_nothing() {
        true => page.chart(&maps),
        false => page.chart(&maps.size(WIDE / 2, 250)).chart(&reduces.size(WIDE / 2, 250)),
    };
}

pub(super) fn add_times(run: &StoredRun, page: &mut Page) {
    let (mut times, mut waits) = (distribution("Job time, by size"), distribution("Wait for the first task, by size"));
    let mut table = Table::new(["Size"].into_iter().chain(Times::HEADER));
    let classes: Vec<_> = by_size(run).into_iter().filter(|(_, jobs)| !jobs.is_empty()).collect();
    for (name, jobs) in &classes {
        times = times.cdf(*name, jobs.iter().map(|job| job.time()));
        waits = waits.cdf(*name, jobs.iter().map(|job| job.wait()));
        table.row([Cell::from(*name)].into_iter().chain(Times::of(jobs.iter().copied()).cells()));
    }
    if run.succeeded().nth(1).is_some() {
        page.section("Job times").chart(&times).chart(&waits).table(&table);
    }
}

pub(super) fn add_timeline(run: &StoredRun, page: &mut Page) {
    if run.jobs.len() < 2 {
        return;
    }
    page.section("Timeline").chart(&timeline(run));
    let (periods, last) =
        (run.jobs.len() / JOBS_IN_PERIOD, run.jobs.iter().map(|job| job.submit_s).fold(0.0, f64::max));
    if periods < 5 || last == 0.0 {
        return;
    }
    let mut periods = vec![Vec::new(); periods.min(MOST_PERIODS)];
    let (length, count) = (last / periods.len() as f64, periods.len());
    run.succeeded().for_each(|job| periods[((job.submit_s / length) as usize).min(count - 1)].push(job));
    let times: Vec<_> = periods.into_iter().map(|jobs| Times::of(jobs.into_iter())).collect();
    let points =
        |of: fn(&Times) -> f64| times.iter().zip(0..).map(move |(it, n)| ((f64::from(n) + 0.5) * length, of(it)));
    let chart = run.over_time("Job time, by when the job was submitted", Axis::log("", Unit::Seconds));
    page.chart(&chart.line("median", points(|it| it.median)).line("95% within", points(|it| it.p95)));
}

fn timeline(run: &StoredRun) -> Chart {
    let mut jobs: Vec<&Job> = run.jobs.iter().collect();
    jobs.sort_by(|a, b| b.time().total_cmp(&a.time()));
    jobs.truncate(TIMELINE_JOBS);
    // The first row is at the bottom.
    jobs.sort_by(|a, b| b.submit_s.total_cmp(&a.submit_s).then(b.finish_s.total_cmp(&a.finish_s)));
    let title = match run.jobs.len() {
        all if all > TIMELINE_JOBS => format!("The {TIMELINE_JOBS} longest of {}", count(all as u64, "job")),
        _ => "Every job".into(),
    };
    let rows = || jobs.iter().zip(0..).map(|(job, row)| (job, f64::from(row), job.submit_s + job.wait()));
    let ran = |succeeded| {
        let chosen = rows().filter(move |(job, ..)| (job.status == Status::Succeeded) == succeeded);
        chosen.map(|(job, row, start)| (row, start, job.finish_s))
    };
    let chart = run.over_time(title, Axis::categories("", jobs.iter().map(|job| &*job.job)));
    let chart = chart.size(WIDE, 120 + 20 * jobs.len() as u32);
    let chart = chart.spans("waiting", rows().map(|(job, row, start)| (row, job.submit_s, start))).muted();
    let chart = chart.spans("running", ran(true));
    if ran(false).next().is_some() { chart.spans("running, then failed or killed", ran(false)) } else { chart }
}
