//! The explanation, as `answer.json` holds it and as it is printed.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::memory_use::MemoryUse;
use crate::display::numbers::binary_bytes;
use crate::display::plot::Unit;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::display::words::{capitalised, count, plain};
use crate::hadoop::Cause;
use crate::report::Results;
use crate::report::summary::bottleneck::{finding, meaning};
use crate::scenario::{Change, Loaded};

/// Text and pages leave out a smaller cause, and the memory of further kinds of task.
const LEAST_SHOWN: f64 = 0.005;
pub(super) const MOST_MEMORY_ROWS: usize = 10;
pub(super) const NO_ADVICE: &str = "Nothing that was tried gained 2% or more for certain.";

/// Where the time went, and what would help. It prints as a report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The version of this format.
    pub format: u32,
    /// `explain`.
    pub command: String,
    /// The scenario or history, as it was named.
    pub source: String,
    /// The seed of the run that the causes are of. Remedies are tried on it and those after it.
    pub seed: u64,
    /// The jobs in that run.
    pub jobs: u64,
    /// Their mean time, however they ended.
    pub mean_job_time_s: f64,
    /// The same in reality, if the scenario was fitted to real runs.
    pub real_mean_job_time_s: Option<f64>,
    /// Largest first. The shares add up to 1.
    pub causes: Vec<CauseShare>,
    /// What more is known of them, in sentences.
    pub details: Vec<String>,
    /// The remedies that help, from the largest gain down. Each was tried alone, so gains do not add up.
    pub advice: Vec<Advice>,
    /// The others that were tried.
    pub no_help: Vec<Advice>,
    /// What real tasks asked for and used, where their histories say.
    pub memory: Vec<MemoryUse>,
    /// What limits the whole answer.
    pub cautions: Vec<String>,
    /// How many runs were simulated, besides those of any fit.
    pub runs: usize,
}

/// One cause of the jobs' time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CauseShare {
    /// Which it is.
    pub cause: Cause,
    /// Its share of the sum of the jobs' times.
    pub share: f64,
    /// Its seconds in that sum.
    pub time_s: f64,
}

/// What a remedy takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effort {
    /// A change to the configuration.
    Setting,
    /// Something to buy.
    Hardware,
    /// A repair, or a change to a job's code. The settings only describe its result.
    Rework,
}

impl Effort {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Setting => "setting",
            Self::Hardware => "hardware",
            Self::Rework => "rework",
        }
    }
}

/// A remedy that has been simulated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Advice {
    /// The cause that it was tried for.
    pub cause: Cause,
    /// It, in words.
    pub what: String,
    /// What it takes.
    pub effort: Effort,
    /// Scenario keys and Hadoop's or Spark's properties, with values as `--set` and `-D` take them.
    pub set: BTreeMap<String, String>,
    /// The share by which it lowers the mean job time.
    pub gain: f64,
    /// The 95% confidence interval of that, unless every seed gave the same.
    pub interval: Option<[f64; 2]>,
    /// The seeds that it was tried on.
    pub seeds: usize,
    /// Whether more jobs or runs fail with it, or on most seeds no job succeeds. That rules it out.
    pub loses_jobs: bool,
    /// Whether every job succeeds with it, and most fail without. It is then advised whatever its gain.
    pub saves_jobs: bool,
    /// The warnings that the scenario draws with it.
    pub cautions: Vec<String>,
}

impl Advice {
    pub(super) fn margin(&self) -> f64 {
        self.interval.map_or(0.0, |[low, high]| (high - low) / 2.0)
    }

    /// Such as `59% ± 1.2`.
    pub(super) fn gain_in_words(&self) -> String {
        let margin = self.interval.map(|_| format!(" \u{b1} {:.1}", 100.0 * self.margin())).unwrap_or_default();
        let jobs = match (self.loses_jobs, self.saves_jobs) {
            (true, _) => ", but jobs fail",
            (false, true) => ", and jobs succeed",
            (false, false) => "",
        };
        format!("{:.1}%{margin}{jobs}", 100.0 * self.gain)
    }

    /// Its settings as a shell takes them.
    pub(super) fn flags(&self) -> Vec<String> {
        let flags = self.set.iter().map(|(key, value)| {
            let flag = if Change::new(key, value, "").property().is_some() { "-D" } else { "--set" };
            let assignment = format!("{key}={value}");
            let is_plain = assignment.chars().all(|c| c.is_ascii_alphanumeric() || "=._-/".contains(c));
            let quoted = shlex::try_quote(&assignment).ok().filter(|_| !is_plain);
            format!("{flag} {}", quoted.as_deref().unwrap_or(&assignment))
        });
        flags.collect()
    }
}

pub(super) fn cautions(loaded: &Loaded, results: &Results) -> Vec<String> {
    let lost = results.jobs.failed + results.jobs.killed;
    let lost =
        (lost > 0).then(|| format!("{} failed or were killed. The causes count their time too.", count(lost, "job")));
    let assumed = loaded.leans_on_assumed_costs.then(|| {
        "A task's fixed cost is assumed, so gains from other numbers of tasks are less sure than their intervals."
            .into()
    });
    let synthetic = results.spark.as_ref().and_then(|spark| spark.caution()).map(String::from);
    [lost, assumed, synthetic].into_iter().flatten().collect()
}

impl Explanation {
    pub(in crate::study) fn is_sound(&self) -> bool {
        self.jobs > 0
    }

    /// How long the jobs took, and the largest cause.
    pub(super) fn headline(&self) -> [String; 2] {
        let time = Unit::Seconds.format(self.mean_job_time_s);
        let real = self
            .real_mean_job_time_s
            .map(|real| format!(" in simulation, and {} in reality", Unit::Seconds.format(real)));
        let took = match self.jobs {
            1 => format!("The job took {time}{}.", real.unwrap_or_default()),
            jobs => format!("On average, {} took {time}{}.", count(jobs, "job"), real.unwrap_or_default()),
        };
        [took, self.causes.first().map(|main| finding(main.cause, main.share)).unwrap_or_default()]
    }

    pub(super) fn evidence(&self) -> String {
        let main = self.causes.first().map(|main| meaning(main.cause));
        Vec::from_iter(main.into_iter().chain(self.details.iter().map(String::as_str))).join(" ")
    }

    /// Each cause that is worth a row, with its place and its mean time for a job.
    pub(super) fn shown_causes(&self) -> impl Iterator<Item = (usize, &CauseShare, f64)> {
        let shown = self.causes.iter().enumerate().filter(|(_, it)| it.share >= LEAST_SHOWN);
        shown.map(|(place, it)| (place, it, it.time_s / self.jobs as f64))
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}\n\nWhere the time went", self.headline().join(" "), plain(&self.evidence()))?;
        let causes = self.shown_causes().map(|(_, it, each)| {
            [capitalised(it.cause), format!("{:.1}%", 100.0 * it.share), Unit::Seconds.format(each)]
        });
        write!(f, "{}", TextTable::new([Left(0), Right(0)]).indent(2).with_rows(causes))?;

        match self.advice.is_empty() {
            true => writeln!(f, "\n{NO_ADVICE}")?,
            false => writeln!(f, "\nWhat helps: the fall in mean job time from each alone, with its 95% interval")?,
        }
        for advice in &self.advice {
            writeln!(f, "  {:<13} {} ({})", advice.gain_in_words(), plain(&advice.what), advice.effort.name())?;
            let lines =
                [advice.flags().join(" ")].into_iter().chain(advice.cautions.iter().map(|it| format!("Note: {it}")));
            lines.into_iter().try_for_each(|line| writeln!(f, "{:16}{}", "", plain(&line)))?;
        }
        if !self.no_help.is_empty() {
            let rows = self.no_help.iter().map(|it| [it.what.clone(), it.gain_in_words()]);
            write!(f, "\nTried, with no sure gain\n{}", TextTable::new([Left(0), Right(0)]).indent(2).with_rows(rows))?;
        }
        if !self.memory.is_empty() {
            let mut table = TextTable::new([Left(0), Left(0), Right(0)]).indent(2);
            table.row(["Job", "Tasks", "Asked for", "Mean use", "Peak use"]);
            for it in self.memory.iter().take(MOST_MEMORY_ROWS) {
                let sizes = [it.asked_bytes, it.mean_used_bytes, it.peak_used_bytes].map(binary_bytes);
                table.row([it.job.clone(), it.tasks_in_words()].into_iter().chain(sizes));
            }
            write!(f, "\nMemory of each task, in reality\n{table}")?;
        }
        if !self.cautions.is_empty() {
            writeln!(f)?;
        }
        self.cautions.iter().try_for_each(|caution| writeln!(f, "{}", plain(caution)))
    }
}
