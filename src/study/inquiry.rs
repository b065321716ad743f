//! What `tune` and `size` share: runs that are chosen as the answer takes shape, and the folder that keeps it.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::asked::Asked;
use super::folder::{read_json, refuse_newer};
use super::table::runs_csv;
use super::{Change, Outcome, Pace, Runner, Study, StudyFolder, Trial, Watch, scheduler_file};
use crate::display::page::{FILE as PAGE_FILE, Page};
use crate::scenario::SchedulerFile;
use crate::{Error, Result};

/// The file that `tune` and `size` write last.
pub const ANSWER_FILE: &str = "answer.json";
/// The version of that file.
pub(super) const FORMAT: u32 = 1;
const RUNS_FILE: &str = "runs.csv";

/// Where and how a search runs. None of it changes the answer.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The folder for the results. Runs that it holds already are not done again. An answer that it holds is
    /// not replaced by one that misses its target or constraints.
    pub folder: Option<PathBuf>,
    /// Does them again all the same.
    pub force: bool,
    /// How to use the machine.
    pub pace: Pace,
}

pub(super) struct Inquiry<'a> {
    study: &'a Study,
    asked: Asked,
    runner: Runner<'a>,
    folder: Option<StudyFolder>,
    force: bool,
    /// The settings that have a column in `runs.csv`.
    keys: Vec<String>,
    rows: Vec<(Vec<String>, u64, Outcome)>,
    /// The value of a column that is no setting, for the runs from now on.
    pub label: Option<(&'static str, String)>,
    scheduler_file: Option<SchedulerFile>,
}

impl<'a> Inquiry<'a> {
    /// Takes the folder for `command`, which will write `files` besides the usual ones.
    pub fn open(
        study: &'a Study,
        (command, files): (&str, &[&str]),
        keys: Vec<String>,
        options: &SearchOptions,
        watch: &'a dyn Watch,
    ) -> Result<Self> {
        let files = [&[ANSWER_FILE, RUNS_FILE, PAGE_FILE], files].concat();
        if let Some(folder) = &options.folder {
            refuse_newer(&folder.join(ANSWER_FILE), "answer", FORMAT)?;
        }
        let mut folder = options.folder.as_deref().map(|path| StudyFolder::claim(path, command, &files)).transpose()?;
        folder.iter_mut().try_for_each(StudyFolder::occupy)?;
        let runner = Runner::new(study.base(), options.folder.as_deref(), options.pace, watch)?;
        Ok(Self {
            study,
            asked: study.asked(command),
            runner,
            folder,
            force: options.force,
            keys,
            rows: Vec::new(),
            label: None,
            scheduler_file: None,
        })
    }

    /// The outcomes of each point, one for each seed.
    pub fn run(&mut self, points: &[Vec<Change>], seeds: &[u64]) -> Result<Vec<Vec<Outcome>>> {
        let trials = points.iter().flat_map(|it| seeds.iter().map(|&seed| Trial { changes: it.clone(), seed }));
        let trials: Vec<_> = trials.collect();
        let is_first = self.rows.is_empty();
        if is_first {
            self.asked.check_before(self.study.base(), &trials)?;
        }
        for trial in trials.iter().filter(|_| self.force) {
            if let Ok((ticket, _)) = self.runner.check(trial, false) {
                self.runner.store().forget(ticket.key)?;
            }
        }
        let outcomes = self.runner.run(&trials)?;
        if is_first {
            self.asked.check_after(outcomes.iter().cloned())?;
        }
        for (trial, outcome) in trials.iter().zip(&outcomes) {
            let value = |key: &String| trial.changes.iter().find(|it| it.key == *key).map(|it| it.value.clone());
            let label = |key: &String| self.label.as_ref().filter(|it| it.0 == key).map(|it| it.1.clone());
            let values = self.keys.iter().map(|key| label(key).or_else(|| value(key)).unwrap_or_default()).collect();
            self.rows.push((values, trial.seed, outcome.clone()));
        }
        Ok(outcomes.chunks(seeds.len()).map(<[_]>::to_vec).collect())
    }

    /// Has the results include the queues that these changes give, if the policy has any.
    pub fn include_queues(&mut self, changes: &[Change]) -> Result<Option<&SchedulerFile>> {
        let file = self.study.base().scheduler_file(changes, self.study.seeds()[0])?;
        self.scheduler_file = file.map(|file| scheduler_file::yielding(file, self.folder.as_ref()));
        Ok(self.scheduler_file.as_ref())
    }

    /// How many runs it has asked for, whether or not the folder had them.
    pub fn runs(&self) -> usize {
        self.rows.len()
    }

    /// A caution about the runs that failed, if any did.
    pub fn failures(&self) -> Option<String> {
        let mut errors = self.rows.iter().filter_map(|(_, _, outcome)| outcome.as_ref().err());
        let first = errors.next()?;
        Some(format!("{} of the {} runs failed. The first said: {first}.", errors.count() + 1, self.runs()))
    }

    /// Writes the results, if there is a folder. Until now it has kept its earlier answer, and it still does if that
    /// found anything and this one falls short. `met` says of each thing that was asked whether an answer found it.
    /// It returns whether the folder keeps an answer other than this.
    pub fn finish<A: Serialize + DeserializeOwned + PartialEq>(
        self,
        answer: &A,
        met: fn(&A) -> Vec<bool>,
        page: &Page,
        files: &[(&str, String)],
    ) -> Result<bool> {
        let Some(folder) = &self.folder else { return Ok(false) };
        if self.rows.iter().all(|(.., outcome)| outcome.is_err()) && folder.path().join(ANSWER_FILE).exists() {
            return Err(Error::Study(self.failures().unwrap_or_default().trim_end_matches('.').into()));
        }
        if met(answer).contains(&false)
            && let Ok(earlier) = read_json::<A>(&folder.path().join(ANSWER_FILE), "answer", FORMAT, |_| true)
            && met(&earlier).contains(&true)
        {
            return Ok(earlier != *answer);
        }
        let rows = self.rows.iter().map(|(values, seed, outcome)| (&values[..], *seed, outcome));
        let answer = serde_json::to_string_pretty(answer).expect("an answer holds only numbers and strings") + "\n";
        let usual = [
            (RUNS_FILE, runs_csv(&self.keys, self.asked.metrics(), rows)),
            (PAGE_FILE, page.html()),
            (ANSWER_FILE, answer),
        ];
        folder.write(&[files, &usual].concat())?;
        scheduler_file::keep(self.scheduler_file.as_ref(), folder).map(|()| false)
    }
}
