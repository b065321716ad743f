//! What a calibration found, for programs and for people.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::costs::is_large;
use super::draft::{Draft, Quantity};
use super::rounded;
use super::runs::{MAP, REDUCE, Run, Runs, Times, attempts};
use super::spark::ApplicationFit;
use super::tuning::LONGEST_OVERHEAD;
use crate::display::numbers::decimal_bytes;
use crate::display::table::TextTable;
use crate::display::words::count;
use crate::units::{Rate, SimTime};
use crate::workload::estimate::costs::Costs;
use crate::workload::history::{Outcome, Rates};

/// The version of `fit.json`.
const FORMAT: u32 = 1;
/// The text lists this many jobs.
const MOST_JOBS: usize = 20;
/// Under YARN a task writes a copy of its job's configuration, which is less than this.
const OVERHEAD_PER_TASK: f64 = 1e6;

pub(super) const RATES: [&str; 7] = ["job", "map", "sort", "merge", "reduce", "map startup", "reduce startup"];

/// The result of [`calibrate`](super::calibrate), as `fit.json` holds it. It prints as a report.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The version of this format.
    pub format: u32,
    /// The settings of the scenario.
    pub quantities: Vec<Quantity>,
    /// The simulated figures are means over the seeds from 1 to this.
    pub seeds: u64,
    /// Each run, in order of submission.
    pub jobs: Vec<JobFit>,
    /// Each of Spark's applications, likewise.
    pub applications: Vec<ApplicationFit>,
    /// What was left out of the histories.
    pub warnings: Vec<String>,
}

/// A run beside its simulation. These are the runs that were fitted, so they show no prediction.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JobFit {
    /// Its name in the results.
    pub job: String,
    /// None if it has no bytes, so that its tasks take their recorded times.
    pub rates: Option<Rates>,
    /// What it really did.
    pub real: Figures,
    /// What it does in the scenario.
    pub simulated: Figures,
    /// What its history could not determine, and what in it the model does not explain.
    pub notes: Vec<String>,
}

/// A job's times and bytes. One that did not succeed has only the times of the tasks that did.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// From submission to finish.
    pub job_s: Option<f64>,
    /// The mean of the successful maps.
    pub map_s: Option<f64>,
    /// The mean of the successful reduces, with their wait for maps.
    pub reduce_s: Option<f64>,
    /// Read from and written to local disks.
    pub local_bytes: Option<f64>,
}

impl From<&Times> for Figures {
    fn from(times: &Times) -> Self {
        Self {
            job_s: times.job,
            map_s: times.length[MAP],
            reduce_s: times.length[REDUCE],
            local_bytes: times.local_bytes,
        }
    }
}

impl Calibration {
    pub(super) fn new(runs: &Runs, costs: &[Option<Costs>], simulated: &[Times], seeds: u64, draft: &Draft) -> Self {
        let jobs = runs.all.iter().zip(costs).zip(simulated).map(|((run, costs), simulated)| JobFit {
            job: run.record.id.clone(),
            rates: run.record.rates,
            real: (&run.times).into(),
            simulated: simulated.into(),
            notes: notes(run, costs.as_ref(), simulated).into_iter().map(String::from).collect(),
        });
        let mut quantities = draft.quantities.clone();
        quantities.sort_by_key(|quantity| ["cluster", "network"].map(|table| !quantity.key.starts_with(table)));
        let (jobs, warnings) = (jobs.collect(), runs.warnings.clone());
        Self { format: FORMAT, quantities, seeds, jobs, applications: Vec::new(), warnings }
    }
}

fn notes(run: &Run, costs: Option<&Costs>, simulated: &Times) -> Vec<&'static str> {
    let sides = || costs.iter().flat_map(|costs| costs.sides).flatten();
    let [knows_sort, knows_merge] = costs.map_or([true; 2], Costs::knows_sort_and_merge);
    let tasks = run.tasks.iter().map(Vec::len).sum::<usize>() as f64;
    let is_late = |time: Option<f64>| time.is_some_and(|time| time > LONGEST_OVERHEAD);
    let is_longer = run.times.job.zip(simulated.job).is_some_and(|(real, simulated)| real > 1.05 * simulated);
    let has_failures = attempts(&run.record).any(|(_, attempt)| attempt.status == Some(Outcome::Failed));
    let has_waited = is_late(run.times.opening) || is_late(run.times.closing);
    let is_small = [MAP, REDUCE].map(|kind| costs.is_some_and(|it| it.sides[kind].is_some()) && !is_large(run, kind));
    let overhead =
        run.times.local_bytes.zip(simulated.local_bytes).filter(|(real, simulated)| *real > 1.05 * simulated);
    let wait = |times: &Times| Some(times.length[REDUCE]? - times.work[REDUCE]?);
    let wait_error = || Some((wait(simulated)? - wait(&run.times)?) / run.times.length[REDUCE]?);
    let notes = [
        (
            !run.has_conf,
            "no conf.xml: the settings after `job.` are inferred and the rest are defaults; give one with --conf",
        ),
        (run.times.job.is_none(), "did not succeed: only the tasks that did are fitted"),
        (costs.is_none(), "no bytes: the tasks take their recorded times, whatever the settings"),
        (
            costs.is_some_and(|costs| {
                costs.sides.iter().zip(&run.tasks).any(|(side, tasks)| side.is_none() && !tasks.is_empty())
            }),
            "maps or reduces with no bytes: they all take their mean time",
        ),
        (sides().any(|side| side.counted.is_none()), "no CPU counter: waits for disks and links count as computing"),
        (
            sides().any(|side| side.fixed_range.is_some()),
            "task sizes do not show a fixed cost: it is assumed, and a run with tasks of other sizes gives a range",
        ),
        (is_small.contains(&true), "tasks of under 1 MB: their rates say nothing of larger ones"),
        (!knows_sort && !is_small[MAP], "the maps' phases do not show the speed of sorting: it is assumed"),
        (!knows_merge && !is_small[REDUCE], "the reduces' phases are not recorded: merging counts as reducing"),
        (
            sides().any(|side| side.counted.is_some_and(|cpu| side.computing > 1.1 * cpu + 0.25)),
            "tasks took longer than their CPU counter and the hardware explain: the rest counts as computing",
        ),
        (
            overhead.is_some_and(|(real, simulated)| real - simulated < OVERHEAD_PER_TASK * tasks),
            "the local bytes that it lacks are Hadoop's overhead for each task, which is not modelled",
        ),
        (
            sides().any(|side| side.counted.is_some_and(|cpu| side.computing < 0.8 * cpu - 0.25)),
            "tasks had less time than their CPU counter, as if on several threads: they compute that much less",
        ),
        (
            wait_error().is_some_and(|error| error.abs() > 0.1),
            "its reduces' wait for maps, which is not fitted, is off by over a tenth of their time",
        ),
        (has_waited, "waited over 30 s before its first task or after its last, which is not simulated"),
        (is_longer && has_failures, "had failed attempts, which are not simulated"),
        (
            is_longer && !has_waited && !has_failures,
            "its tasks started later than the simulated ones: other jobs may have held the resources",
        ),
    ];
    notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect()
}

impl Display for Calibration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (title, is_determined) in [("Determined by the runs", true), ("Not determined by the runs", false)] {
            let quantities = self.quantities.iter().filter(|it| it.basis.is_determined() == is_determined);
            let rows = quantities
                .map(|it| vec![it.key.clone(), it.value.clone(), format!("{}: {}", it.basis.name(), it.evidence)]);
            section(f, title, rows.collect())?;
        }
        let shown = || self.jobs.iter().take(MOST_JOBS);
        let row = |cells: &[&str]| std::iter::once(cells.iter().map(|&cell| cell.to_owned()).collect::<Vec<_>>());
        let head = row(&RATES);
        if shown().any(|job| job.rates.is_some()) {
            section(f, "Rates on one core", head.chain(shown().map(rates_row)).collect())?;
        }
        let head = row(&["job", "job time", "mean map", "mean reduce", "local bytes"]);
        let title = format!("Fit, real / simulated (mean of {})", count(self.seeds, "seed"));
        if !self.jobs.is_empty() {
            section(f, &title, head.chain(shown().map(fit_row)).collect())?;
        }
        if !self.applications.is_empty() {
            let rows = self.applications.iter().take(MOST_JOBS).map(application_row);
            section(f, "Fit of Spark, real / simulated", row(&["application", "span", "time"]).chain(rows).collect())?;
        }
        if self.jobs.len().max(self.applications.len()) > MOST_JOBS {
            writeln!(f, "fit.json has all {} jobs.\n", self.jobs.len() + self.applications.len())?;
        }
        section(f, "Notes", self.notes().into_iter().map(Vec::from).collect())
    }
}

impl Calibration {
    /// Each note once, after its job or the number of its jobs.
    pub(super) fn notes(&self) -> Vec<[String; 2]> {
        let mut notes = Vec::<(&String, Vec<&str>)>::new();
        for (job, note) in self.jobs.iter().flat_map(|job| job.notes.iter().map(move |note| (job, note))) {
            match notes.iter_mut().find(|(known, _)| *known == note) {
                Some((_, jobs)) => jobs.push(&job.job),
                None => notes.push((note, vec![&job.job])),
            }
        }
        let rows = notes.into_iter().map(|(note, jobs)| match jobs[..] {
            [only] => [only.escape_debug().to_string(), note.clone()],
            _ => [format!("{} jobs", jobs.len()), note.clone()],
        });
        rows.collect()
    }
}

pub(super) fn rates_row(job: &JobFit) -> Vec<String> {
    let rates = job.rates.unwrap_or_default();
    let speed = |speed: Option<Rate>| match speed?.0 {
        speed if speed < 1e5 => Some(format!("{speed} B/s")),
        speed => Some(format!("{} MB/s", rounded(speed / 1e6))),
    };
    let time = |time: Option<SimTime>| Some(format!("{:.1} s", time?.as_secs_f64()));
    let speeds = [rates.map_speed, rates.sort_speed, rates.merge_speed, rates.reduce_speed].map(speed);
    let startups = [
        [rates.map_startup, rates.map_startup_low, rates.map_startup_high],
        [rates.reduce_startup, rates.reduce_startup_low, rates.reduce_startup_high],
    ];
    let startups = startups.map(|times| match times.map(time) {
        [Some(usual), Some(low), Some(high)] => Some(format!("{usual}, assumed ({low} to {high})")),
        [usual, ..] => usual,
    });
    cells(job, speeds.into_iter().chain(startups))
}

fn error(real: f64, simulated: f64) -> String {
    if real == 0.0 { String::new() } else { format!(" ({:+.1}%)", 100.0 * (simulated / real - 1.0)) }
}

fn seconds((real, simulated): (f64, f64)) -> String {
    format!("{real:.1} / {simulated:.1} s{}", error(real, simulated))
}

fn application_row(fit: &ApplicationFit) -> Vec<String> {
    let times = [(fit.real_span_s, fit.simulated_span_s), (fit.real_s, fit.simulated_s)];
    [fit.job.escape_debug().to_string()].into_iter().chain(times.map(seconds)).collect()
}

fn fit_row(job: &JobFit) -> Vec<String> {
    let (real, simulated) = (&job.real, &job.simulated);
    let times =
        [real.job_s.zip(simulated.job_s), real.map_s.zip(simulated.map_s), real.reduce_s.zip(simulated.reduce_s)];
    let times = times.map(|pair| pair.map(seconds));
    let bytes = real.local_bytes.zip(simulated.local_bytes).map(|(real, simulated)| {
        format!("{} / {}{}", decimal_bytes(real as u64), decimal_bytes(simulated as u64), error(real, simulated))
    });
    cells(job, times.into_iter().chain([bytes]))
}

fn cells(job: &JobFit, figures: impl Iterator<Item = Option<String>>) -> Vec<String> {
    [job.job.escape_debug().to_string()].into_iter().chain(figures.map(|it| it.unwrap_or_else(|| "-".into()))).collect()
}

/// A title over indented rows, or nothing if there are none.
fn section(f: &mut Formatter<'_>, title: &str, rows: Vec<Vec<String>>) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(f, "{title}\n{}", TextTable::default().indent(2).widest(32).with_rows(rows))
}
