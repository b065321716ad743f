//! The errors of a replay in a few figures, as JSON and as text.

use std::fmt;

use serde::Serialize;

use super::{ComparedJob, Comparison, LOCAL_OVERHEAD, Pair};
use crate::display::plot::Unit;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::simulation::{Status, TaskKind};
use crate::stats::{Sorted, mean};
use crate::study::real_and_simulated::TOLERANCE;

/// The version of `replay.json`.
const FORMAT: u32 = 1;
/// How many jobs the text lists.
const LISTED: usize = 20;

/// What is compared.
#[derive(Clone, Copy)]
pub(super) enum Quantity {
    JobTime,
    Span,
    TaskTime(TaskKind),
    LocalBytes,
}

impl Quantity {
    pub const ALL: [Self; 5] =
        [Self::JobTime, Self::Span, Self::TaskTime(TaskKind::Map), Self::TaskTime(TaskKind::Reduce), Self::LocalBytes];

    /// Its name in files, and for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::JobTime => ("job_time", "Job time"),
            Self::Span => ("span", "Span"),
            Self::TaskTime(TaskKind::Map) => ("map_time", "Map time"),
            Self::TaskTime(TaskKind::Reduce) => ("reduce_time", "Reduce time"),
            Self::LocalBytes => ("local_io", "Local I/O"),
        }
    }
}

/// The content of `replay.json`. Its errors are those of the jobs that succeeded in both runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of this format.
    pub format: u32,
    /// The jobs that were compared.
    pub jobs: usize,
    /// Those that really succeeded.
    pub succeeded: usize,
    /// The share of those whose replay succeeded within 10% of their time.
    pub succeeded_within_10_percent: Option<f64>,
    /// The jobs whose replay ended in another way than they did.
    pub other_ending: usize,
    /// From submission to finish.
    pub job_time: Option<Errors>,
    /// Of Spark's applications: from the first job's submission to the last job's end.
    pub span: Option<Errors>,
    /// The length of each map's successful attempt.
    pub map_time: Option<Errors>,
    /// The same for each reduce.
    pub reduce_time: Option<Errors>,
    /// Each modelled job's bytes on local disks, where they are above Hadoop's fixed overhead.
    pub local_io: Option<Errors>,
    /// The jobs whose time is over 10% off.
    pub misses: Misses,
}

/// Errors as shares of the real figure. All but `bias` take no notice of their sign.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Errors {
    /// How many figures were compared.
    pub count: usize,
    /// The mean with signs: above 0 if the simulated figures are too high.
    pub bias: f64,
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The greatest.
    pub max: f64,
    /// The share of the errors that are at most 10%, from 0 to 1.
    pub within_10_percent: f64,
    /// The same for 15%.
    pub within_15_percent: f64,
}

impl Errors {
    pub(super) fn of(errors: &[f64]) -> Option<Self> {
        let sizes = Sorted::new(errors.iter().map(|error| error.abs()))?;
        let crate::stats::Summary { count, mean: size, p50, p95, max, .. } = sizes.summary();
        let (within_10_percent, within_15_percent) = (sizes.share_up_to(TOLERANCE), sizes.share_up_to(0.15));
        Some(Self { count, bias: mean(errors)?, mean: size, p50, p95, max, within_10_percent, within_15_percent })
    }
}

/// How many jobs missed, and how many of them for want of a wait.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Misses {
    /// All of them.
    pub count: usize,
    /// Those that really waited longer, and would be within 10% had their replay waited as long.
    pub waited_longer: usize,
    /// For those, the greatest mean number of the trace's attempts on a node during a job's real wait. If it is far
    /// below a node's room, they did not wait for the trace's jobs.
    pub most_running_per_node: Option<f64>,
}

impl ComparedJob {
    fn is_miss(&self) -> bool {
        self.time.error().is_some_and(|error| error.abs() > TOLERANCE)
    }

    fn misses_by_waiting(&self) -> bool {
        let Some(wait) = self.wait.filter(|wait| self.is_miss() && wait.real > wait.simulated) else { return false };
        let time = Pair { simulated: self.time.simulated + wait.real - wait.simulated, ..self.time };
        time.error().is_some_and(|error| error.abs() <= TOLERANCE)
    }
}

impl Comparison {
    pub(super) fn successes(&self) -> impl Iterator<Item = &ComparedJob> + Clone {
        self.jobs.iter().filter(|job| job.real_status == Status::Succeeded && job.status == Status::Succeeded)
    }

    pub(super) fn errors(&self, quantity: Quantity) -> Vec<f64> {
        let jobs = self.successes();
        match quantity {
            Quantity::JobTime => jobs.filter_map(|job| job.time.error()).collect(),
            Quantity::Span => jobs.filter_map(|job| job.span?.error()).collect(),
            Quantity::TaskTime(kind) => {
                let tasks = jobs.flat_map(|job| &job.tasks).filter(|task| task.kind == kind);
                tasks.filter_map(|task| task.time.error()).collect()
            }
            Quantity::LocalBytes => {
                jobs.filter(|job| !job.is_mostly_overhead).filter_map(|job| job.local_bytes?.error()).collect()
            }
        }
    }

    /// Sums the errors up.
    pub fn summary(&self) -> Summary {
        let [job_time, span, map_time, reduce_time, local_io] = Quantity::ALL.map(|it| Errors::of(&self.errors(it)));
        let succeeded = self.jobs.iter().filter(|job| job.real_status == Status::Succeeded).count();
        let misses = self.successes().filter(|job| job.is_miss()).count();
        let hits = job_time.map_or(0, |errors| errors.count) - misses;
        let waiters = self.successes().filter(|job| job.misses_by_waiting());
        let most_running = waiters.clone().filter_map(|job| job.running_during_wait).reduce(f64::max);
        Summary {
            format: FORMAT,
            jobs: self.jobs.len(),
            succeeded,
            succeeded_within_10_percent: (succeeded > 0).then(|| hits as f64 / succeeded as f64),
            other_ending: self.jobs.iter().filter(|job| job.status != job.real_status).count(),
            job_time,
            span,
            map_time,
            reduce_time,
            local_io,
            misses: Misses {
                count: misses,
                waited_longer: waiters.count(),
                most_running_per_node: most_running.map(|running| running / f64::from(self.nodes)),
            },
        }
    }

    fn write_jobs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut jobs: Vec<_> = self.jobs.iter().collect();
        if jobs.len() > LISTED {
            let size =
                |job: &ComparedJob| (job.real_status == Status::Succeeded, job.time.error().unwrap_or(0.0).abs());
            jobs.sort_by(|a, b| size(b).partial_cmp(&size(a)).unwrap_or(std::cmp::Ordering::Equal));
            jobs.truncate(LISTED);
            writeln!(f, "The {LISTED} of {} jobs with the largest errors:", self.jobs.len())?;
        }
        let columns = [Left(0), Left(9), Right(10), Right(0), Right(7), Right(0), Right(0), Left(0)];
        let mut table = TextTable::new(columns).widest(40);
        // Applications have no waits, so a table of them alone has their spans there.
        let has_spans = jobs.iter().all(|job| job.span.is_some());
        let last = if has_spans { ["Real span s", "Simulated span s"] } else { ["Real wait s", "Simulated wait s"] };
        table.row(["Job", "Status", "Real s", "Simulated s", "Error"].into_iter().chain(last));
        let seconds = |pair: Pair| [pair.real, pair.simulated].map(|time| format!("{time:.1}"));
        for job in jobs {
            let (name, status) = (job.name.escape_debug().to_string(), job.real_status.name().to_owned());
            let [real, simulated] = seconds(job.time);
            let last = if has_spans { job.span } else { job.wait }.map(seconds).unwrap_or_default();
            let error = job.time.error().map(|error| format!("{:+.1}%", 100.0 * error)).unwrap_or_default();
            let remark = (job.status != job.real_status).then(|| format!("(replay: {})", job.status.name()));
            table.row([name, status, real, simulated, error].into_iter().chain(last).chain(remark));
        }
        write!(f, "{table}")
    }
}

impl Summary {
    /// As `replay.json` has it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it holds only numbers") + "\n"
    }
}

/// The jobs, or the worst of many, and then the summary.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_jobs(f)?;
        let Summary { succeeded, job_time, span, map_time, reduce_time, local_io, misses, .. } = self.summary();
        if succeeded == 0 {
            return writeln!(f, "\nNo job really succeeded, so no errors are summed up.");
        }
        let mut table = TextTable::new([Left(11), Right(8)]);
        table.row(["Error", "Count", "Bias", "Mean", "Median", "p95", "Max", "Within 10%"]);
        for (quantity, errors) in Quantity::ALL.iter().zip([job_time, span, map_time, reduce_time, local_io]) {
            let Some(Errors { count, bias, mean, p50, p95, max, within_10_percent, .. }) = errors else { continue };
            let first = [quantity.names().1.to_owned(), count.to_string(), format!("{:+.1}%", 100.0 * bias)];
            let shares = [mean, p50, p95, max, within_10_percent].map(|share| format!("{:.1}%", 100.0 * share));
            table.row(first.into_iter().chain(shares));
        }
        write!(f, "\n{table}")?;
        let hits = job_time.map_or(0, |errors| errors.count) - misses.count;
        writeln!(f, "\nWithin 10% of their real time: {hits} of {succeeded} successful jobs.")?;
        if let Some(running) = misses.most_running_per_node {
            let (waiters, running) = (misses.waited_longer, Unit::Number.format(running));
            writeln!(f, "Within 10% but for a longer real wait: {waiters} more.")?;
            writeln!(f, "During such a wait, the trace's jobs ran at most {running} attempts a node on average.")?;
        }
        let slight = self.successes().filter(|job| job.local_bytes.is_some() && job.is_mostly_overhead).count();
        if slight > 0 {
            writeln!(f, "Left out of local I/O, with under {LOCAL_OVERHEAD} a task: {slight} of the jobs.")?;
        }
        if self.successes().any(|job| job.is_recorded) {
            writeln!(f, "Recorded tasks repeat their real work and bytes, so only their scheduling is tested.")?;
        }
        if self.others > 0 {
            writeln!(f, "Other jobs, which have no real end to compare with: {}.", self.others)?;
        }
        Ok(())
    }
}
