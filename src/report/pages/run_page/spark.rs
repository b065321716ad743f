//! The section on Spark: what its executors cost, and the stages and executors of the longest applications in time.

use super::series::WIDE;
use crate::display::numbers::thousands;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::count;
use crate::report::pages::figures::{OF_SPARK, clipped};
use crate::report::pages::stored::{Application, Executor, Job, Stage, StoredRun};
use crate::results::Status;
use crate::simulation::ExecutorEnd;

/// The rows that a timeline has room for, and the stages that a table lists.
const ROWS: usize = 30;
const LISTED: usize = 5;

/// A name in a legend, and from when to when it holds of an item, if it does.
type Part<'a, T> = (&'a str, &'a dyn Fn(&T) -> Option<[f64; 2]>);

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let Some(spark) = &run.summary.results.spark else { return };
    page.section("Spark").figures(OF_SPARK.map(|figure| (figure.label, run.cell(figure))));
    if let Some(caution) = spark.caution() {
        page.note(caution);
    }
    if run.applications.is_empty() {
        page.note("Run it with --record stages for a timeline of stages and executors.");
    }
    for application in &run.applications {
        let job = &run.jobs[application.job];
        let mut stages = Vec::from_iter(&application.stages);
        stages.sort_by(|a, b| (b.finish_s - b.submit_s).total_cmp(&(a.finish_s - a.submit_s)));
        page.paragraph(in_words(job, application));
        if !stages.is_empty() {
            page.chart(&stage_timeline(job, stages.clone()));
        }
        if !application.executors.is_empty() {
            page.chart(&executor_timeline(job, &application.executors));
        }
        if application.executors.len() > ROWS {
            page.chart(&executor_count(job, &application.executors));
        }
        if !stages.is_empty() {
            page.table(&longest_stages(&stages));
        }
    }
    if (1..spark.applications).contains(&(run.applications.len() as u64)) {
        let (shown, all) = (run.applications.len(), count(spark.applications, "application"));
        page.note(format_args!("The {shown} longest of {all}. stages.csv and executors.csv have them all."));
    }
}

fn in_words(job: &Job, Application { executors, .. }: &Application) -> String {
    let (name, time) = (clipped(&job.job), Unit::Seconds.format(job.time()));
    let ending = match job.status {
        Status::Succeeded => "took",
        Status::Failed => "failed after",
        Status::Killed => "was killed after",
    };
    let held: f64 = executors.iter().map(|it| f64::from(it.slots) * (it.finish_s - it.start_s)).sum();
    let busy = 100.0 * executors.iter().map(|it| it.busy_s).sum::<f64>() / held;
    let usage = if held > 0.0 { format!(", {busy:.0}% busy") } else { String::new() };
    format!("{name} {ending} {time}, and had {}{usage}.", count(executors.len() as u64, "executor"))
}

/// An empty chart over an application's life.
fn over_life(job: &Job, title: String, y: Axis) -> Chart {
    Chart::new(title, Axis::linear("Since its submission", Unit::Seconds).range(0.0, job.time()), y).size(WIDE, 270)
}

/// A chart with a row for each of the `items`, from the top down, and a series for each of the `parts` that any has.
fn timeline<T>(job: &Job, title: String, (items, label): (&[&T], fn(&T) -> String), parts: &[Part<T>]) -> Chart {
    let rows = Axis::categories("", items.iter().rev().map(|item| label(item)));
    let mut chart = over_life(job, title, rows).size(WIDE, 130 + 20 * items.len() as u32);
    for (place, (name, part)) in parts.iter().enumerate() {
        let spans = items.iter().rev().zip(0..).filter_map(|(item, row)| Some((f64::from(row), part(item)?)));
        let spans = Vec::from_iter(spans.map(|(row, [from, to])| (row, from - job.submit_s, to - job.submit_s)));
        // A series with no name keeps its colour, and stays out of the legend.
        chart = chart.spans(if spans.is_empty() { "" } else { name }, spans);
        chart = if place == 0 { chart.muted() } else { chart };
    }
    chart
}

fn stage_name(stage: &Stage) -> String {
    match stage.attempt {
        0 => format!("stage {}", stage.stage),
        attempt => format!("stage {}, retry {attempt}", stage.stage),
    }
}

/// The `stages` come longest first.
fn stage_timeline(job: &Job, mut stages: Vec<&Stage>) -> Chart {
    let title = match stages.len() {
        all if all > ROWS => format!("The {ROWS} longest of its {} stages", thousands(all as u64)),
        _ => "Its stages".into(),
    };
    stages.truncate(ROWS);
    stages.sort_by(|a, b| a.submit_s.total_cmp(&b.submit_s).then(a.stage.cmp(&b.stage)));
    let ended = |status| move |stage: &Stage| (stage.status == status).then_some([stage.submit_s, stage.finish_s]);
    let [killed, succeeded, failed] = [Status::Killed, Status::Succeeded, Status::Failed].map(ended);
    timeline(job, title, (&stages, stage_name), &[("killed", &killed), ("succeeded", &succeeded), ("failed", &failed)])
}

fn executor_timeline(job: &Job, executors: &[Executor]) -> Chart {
    let mut all = Vec::from_iter(executors);
    all.sort_by_key(|executor| executor.executor);
    let rows = all.len().min(ROWS);
    let shown = Vec::from_iter((0..rows).map(|row| all[row * (all.len() - 1) / (rows - 1).max(1)]));
    let title = match all.len() {
        all if all > ROWS => format!("{ROWS} of its {} executors, evenly chosen", thousands(all as u64)),
        _ => "Its executors".into(),
    };
    let starting = |it: &Executor| Some([it.start_s, it.ready_s.unwrap_or(it.finish_s)]);
    let ended =
        |end: ExecutorEnd| move |it: &Executor| Some([it.ready_s.filter(|_| it.end == end.name())?, it.finish_s]);
    let [stopped, lost, released, preempted] =
        [ExecutorEnd::Stopped, ExecutorEnd::Lost, ExecutorEnd::Released, ExecutorEnd::Preempted].map(ended);
    let label = |it: &Executor| format!("{} on node {}", it.executor, it.node);
    timeline(
        job,
        title,
        (&shown, label),
        &[
            ("starting", &starting),
            ("kept to the end", &stopped),
            ("lost", &lost),
            ("released", &released),
            ("preempted", &preempted),
        ],
    )
}

fn executor_count(job: &Job, executors: &[Executor]) -> Chart {
    let changes = executors.iter().filter_map(|it| Some([(it.ready_s?, 1.0), (it.finish_s, -1.0)]));
    let mut changes = Vec::from_iter(changes.flatten().chain([(job.submit_s, 0.0)]));
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let levels = changes.into_iter().scan(0.0, |level, (time, change)| {
        *level += change;
        Some((time - job.submit_s, *level))
    });
    over_life(job, "Its registered executors".into(), Axis::linear("", Unit::Number)).steps("", levels)
}

fn longest_stages(stages: &[&Stage]) -> Table {
    let mut table = Table::new(["Longest stages", "Time", "Tasks", "Input", "Shuffle read", "Shuffle written"]);
    for stage in stages.iter().take(LISTED) {
        let sizes = [&stage.input_bytes, &stage.shuffle_read_bytes, &stage.shuffle_write_bytes];
        let time = Cell::number(stage.finish_s - stage.submit_s, Unit::Seconds);
        let cells = [stage_name(stage).into(), time, Cell::count(stage.tasks)];
        table.row(cells.into_iter().chain(sizes.map(|size| Cell::number(size.0.0 as f64, Unit::Bytes))));
    }
    table
}
