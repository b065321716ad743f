//! `howdah sweep`: every point of a grid or a Latin hypercube, with every seed.
//!
//! ```
//! use howdah::scenario::Overrides;
//! use howdah::study::sweep::{Shard, Sweep};
//! use howdah::study::{Pace, Study};
//!
//! let folder = tempfile::tempdir()?;
//! let path = |name| folder.path().join(name);
//! std::fs::write(path("scan.toml"), "workload.job = [{ input = '4 GiB' }]")?;
//! std::fs::write(path("study.toml"), "scenario = 'scan.toml'\nvary = { cluster.nodes = [1, 8] }")?;
//!
//! let study = Study::read(&path("study.toml"), &Overrides::default())?;
//! let sweep = Sweep::prepare(&study, &path("swept"), Pace::default(), &())?;
//! sweep.run(Shard::WHOLE)?;
//! let (findings, _) = sweep.gather()?;
//! let mut seconds = Vec::new();
//! for (values, seed, outcome) in findings.outcomes() {
//!     seconds.push(outcome.clone()?.results.jobs.duration_s.mean);
//!     println!("{:?} = {values:?} with seed {seed}", findings.keys());
//! }
//! assert!(seconds[0] > seconds[1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `design` lists the points. They are validated and become a `plan`, which the folder keeps. The runner fills the
// folder's store, here or elsewhere, and `findings` are made from the plan and the store alone.
mod charts;
mod design;
mod effects;
mod files;
mod findings;
mod flows;
mod hypercube;
mod page;
mod plan;
mod ranking;
mod tables;
mod text;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use self::design::Design;
pub use self::findings::Findings;
pub(crate) use self::page::page;
pub(crate) use self::plan::PLAN_FILE;
use self::plan::{Plan, PlannedRun};
use super::runner::Ticket;
use super::{Change, Pace, Runner, Study, StudyFolder, Trial, Watch, scheduler_file};
use crate::error::InputError;
use crate::scenario::{ContentHash, SchedulerFile};
use crate::{Error, Result};

/// How many different warnings of the points are passed on.
const MOST_WARNINGS: usize = 20;

/// A study whose every run is valid, with the folder for its results.
pub struct Sweep<'a> {
    pub(super) study: &'a Study,
    pub(super) runner: Runner<'a>,
    pub(super) folder: StudyFolder,
    plan: Plan,
    /// Point by point, and seed by seed within a point.
    runs: Vec<(Trial, Ticket)>,
    warnings: Vec<String>,
    /// A hash of the plan, which all its shards have.
    identity: String,
}

impl<'a> Sweep<'a> {
    /// Validates every point with every seed, and only then takes the folder, unless another study is at work there.
    pub fn prepare(study: &'a Study, folder: &Path, pace: Pace, watch: &'a dyn Watch) -> Result<Self> {
        Self::open(study, folder, pace, watch, true)
    }

    /// Like [`prepare`](Self::prepare), but leaves the folder to any other sweep that has been started there.
    pub fn inspect(study: &'a Study, folder: &Path, pace: Pace, watch: &'a dyn Watch) -> Result<Self> {
        Self::open(study, folder, pace, watch, false)
    }

    fn open(study: &'a Study, folder: &Path, pace: Pace, watch: &'a dyn Watch, will_run: bool) -> Result<Self> {
        let last = StudyFolder::last_sweep(folder);
        let design = Design::read(study)?;
        let runner = Runner::new(study.base(), Some(folder), pace, watch)?;
        let seeds = study.seeds();
        let trials = design.points.iter().flat_map(|point| seeds.iter().map(move |&seed| (point, seed)));
        let checked = runner.each(&Vec::from_iter(trials), pace.cores, |&(point, seed), _| {
            let trial = Trial { changes: point.changes.clone(), seed };
            match runner.check(&trial, seed == seeds[0]) {
                Ok((ticket, loaded)) => {
                    Ok((trial, ticket, loaded.warnings, PlannedRun::new(ticket.key, &loaded.scenario)))
                }
                Err(Error::Input(error)) if !point.changes.is_empty() => {
                    let remedy = format!("this is at the point {}, and nothing was run", design.describe(point));
                    Err(InputError::new(error).remedy(remedy).into())
                }
                Err(error) => Err(error),
            }
        })?;

        let (mut runs, mut warnings) = (Vec::<(Trial, Ticket)>::new(), design.warnings.clone());
        let (mut seen, mut planned) = (HashSet::new(), Vec::new());
        let mut counts = HashMap::<String, usize>::new();
        for (index, (trial, ticket, own, run)) in checked.into_iter().enumerate() {
            let events = runs.get(index - index % seeds.len()).map_or(ticket.events, |(_, first)| first.events);
            runs.push((trial, Ticket { events, ..ticket }));
            own.iter().for_each(|warning| *counts.entry(warning.clone()).or_default() += 1);
            warnings.extend(own.into_iter().filter(|warning| seen.insert(warning.clone())));
            planned.push(run);
        }
        // A setting that one case has no use for may be the point of another.
        for warning in warnings.iter_mut().filter(|warning| warning.contains("` has no effect: ")) {
            if let Some(count) = counts.get(warning.as_str()).filter(|&&count| count < runs.len()) {
                *warning = format!("{warning} (in {count} of {} runs)", runs.len());
            }
        }
        if let Some(more @ 1..) = warnings.len().checked_sub(MOST_WARNINGS) {
            warnings.truncate(MOST_WARNINGS);
            warnings.push(format!("{}: {more} more warnings; `howdah check` gives those of one point", study.name()));
        }

        study.asked("metric").check_before(study.base(), runs.iter().map(|(trial, _)| trial))?;
        let plan = Plan::new(study, design, &planned, pace.records());
        Plan::refuse_newer(folder)?;
        let identity = ContentHash::of(plan.to_json()).to_string();
        let mut folder = StudyFolder::claim(folder, "sweep", &files::FILES)?;
        if will_run {
            folder.share(&identity, last.as_deref())?;
            // With a plan, the folder can be reported on while the runs go on.
            folder.alone(|| match files::runs_in_tables(folder.path()) {
                0 if Plan::read(folder.path()).ok().as_ref() != Some(&plan) => {
                    files::FILES.iter().try_for_each(|name| folder.remove(name))?;
                    folder.write(&[(PLAN_FILE, plan.to_json())])
                }
                _ => Ok(()),
            })?;
        }
        Ok(Self { study, runner, folder, plan, runs, warnings, identity })
    }

    /// What the user should know about the points, each once.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How many points there are.
    pub fn points(&self) -> usize {
        self.plan.points.len()
    }

    /// How many runs the shard has.
    pub fn runs(&self, shard: Shard) -> usize {
        self.share(shard).count()
    }

    /// How many runs this process has simulated.
    pub fn simulated(&self) -> usize {
        self.runner.simulated()
    }

    /// How many of the shard's runs have failed.
    pub fn failed(&self, shard: Shard) -> Result<usize> {
        let has_failed = |key| Ok(usize::from(matches!(self.runner.store().get(key)?, Some(Err(_)))));
        self.share(shard).map(|(_, ticket)| has_failed(ticket.key)).sum()
    }

    /// Drops the shard's outcomes from the folder, or only its failures, so that those runs are done again.
    pub fn forget(&self, shard: Shard, only_failures: bool) -> Result<()> {
        let store = self.runner.store();
        self.share(shard).try_for_each(|(_, Ticket { key, .. })| match store.get(key)? {
            Some(outcome) if outcome.is_err() || !only_failures => store.forget(key),
            _ => Ok(()),
        })
    }

    /// Simulates the shard's runs that the folder lacks.
    pub fn run(&self, shard: Shard) -> Result<()> {
        self.runner.fill(self.share(shard).collect())?;
        let outcomes = self.runs.iter().filter_map(|(_, ticket)| self.runner.store().get(ticket.key).ok()?);
        if shard == Shard::WHOLE { Ok(self.study.asked("metric").check_after(outcomes)?) } else { Ok(()) }
    }

    /// Makes the findings from all the runs that the folder has, and writes their tables, plots and page unless that
    /// would cost better ones.
    pub fn gather(&self) -> Result<(Findings, Tables)> {
        self.folder.alone(|| {
            let findings = Findings::new(self.plan.clone(), self.runner.store())?;
            let tables = self.fate_of_tables(&findings);
            if tables == Tables::Written {
                files::write(&findings, &self.folder)?;
                scheduler_file::keep(self.best_queues(&findings)?.as_ref(), &self.folder)?;
            }
            Ok((findings, tables))
        })
    }

    /// What the user should know of the best point's `capacity-scheduler.xml` or `fair-scheduler.xml`, if it has one.
    pub fn notes_on_queues(&self, findings: &Findings) -> Result<Vec<String>> {
        let Some(file) = self.best_queues(findings)? else { return Ok(Vec::new()) };
        let path = self.folder.path().join(file.name);
        let written = file.text.is_some().then(|| format!("The best point's queues are in {}", path.display()));
        Ok(written.into_iter().chain(scheduler_file::cautions(&file)).collect())
    }

    /// The queues of the best point, once all runs are done, if the points differ in the scheduler's settings.
    fn best_queues(&self, findings: &Findings) -> Result<Option<SchedulerFile>> {
        let is_varied = self.runs.iter().any(|(trial, _)| trial.changes.iter().any(Change::sets_scheduler));
        let best = findings.ranks().iter().position(|&rank| rank == Some(1));
        let Some(best) = best.filter(|_| is_varied && findings.missing() == 0) else { return Ok(None) };
        let (Trial { changes, seed }, _) = &self.runs[best * self.study.seeds().len()];
        let file = self.study.base().scheduler_file(changes, *seed)?;
        Ok(file.map(|file| scheduler_file::yielding(file, Some(&self.folder))))
    }

    fn fate_of_tables(&self, findings: &Findings) -> Tables {
        let path = self.folder.path();
        let (earlier, listed) = (Plan::read(path).ok(), files::runs_in_tables(path));
        let ended = findings.runs() - findings.missing();
        if earlier.as_ref() == Some(&self.plan) {
            return if ended >= listed { Tables::Written } else { Tables::KeptUntilDone };
        }
        let mut earlier_runs = earlier.iter().flat_map(|plan| &plan.points).flat_map(|point| &point.runs);
        let is_ours = match StudyFolder::last_sweep(path) {
            Some(identity) => identity == self.identity,
            None => listed == 0 && !earlier_runs.any(|&key| self.runner.store().has(key)),
        };
        match (is_ours, findings.missing() == 0 && findings.failed() < ended) {
            (false, _) => Tables::OfAnotherSweep,
            (true, false) if listed > 0 => Tables::KeptUntilDone,
            (true, _) => Tables::Written,
        }
    }

    /// Dealt in turn, so that every shard gets its part of the slow points.
    pub(super) fn share(&self, shard: Shard) -> impl Iterator<Item = (&Trial, Ticket)> {
        self.runs.iter().skip(shard.number - 1).step_by(shard.of).map(|(trial, ticket)| (trial, *ticket))
    }
}

/// What gathering did with the folder's tables, plots and page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tables {
    /// They are this sweep's.
    Written,
    /// Earlier ones stay, since this sweep has runs left to do or none that succeeded.
    KeptUntilDone,
    /// The folder is another sweep's, and so are they.
    OfAnotherSweep,
}

/// One of several equal parts of a sweep's runs, written `2/8`. The first is `1/8`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    /// All the runs.
    pub const WHOLE: Self = Self { number: 1, of: 1 };
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let numbers = text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((number, of)) if (1..=of).contains(&number) => Ok(Self { number, of }),
            Some((_, of @ 1..)) => Err(InputError::new(format_args!("shards are numbered from 1/{of} to {of}/{of}"))),
            _ => Err(InputError::new("write the shard's number and the number of shards, as in 2/8")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}
