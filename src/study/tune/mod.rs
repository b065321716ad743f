//! Searches ranges of settings for the best, within a budget of runs. `docs/studies.md` describes the method.
//!
//! ```no_run
//! use howdah::study::{SearchOptions, Study, tune::Tuning};
//!
//! let study = Study::read("study.toml".as_ref(), &Default::default())?;
//! let answer = Tuning::prepare(&study)?.run(&SearchOptions::default(), &())?;
//! println!("{:?} gains {:?}", answer.best, answer.gain);
//! # Ok::<(), howdah::Error>(())
//! ```
//!
//! A range with no `step` or `count` has each of its whole numbers, up to 1,001 of them, or else 101 values. Settings must
//! be worth the same to you at any value: given `cluster.nodes` or `dfs.replication`, the search just takes the fastest.
//!
//! A point that breaks a rule of memory is not run. A rule that the scenario itself breaks, and that no
//! searched setting touches, is dropped with a warning. Points that are not valid scenarios are left out too. None of these
//! costs a run.

mod answer;
mod baseline;
mod constraints;
mod hadoop_xml;
mod lattice;
mod optimiser;
mod page;
mod request;
mod search;
mod space;
mod spark_defaults;
mod surrogate;

use std::collections::BTreeMap;

pub use self::answer::{Answer, Gain, Tried};
use self::request::Request;
use self::search::{Candidate, Search};
use super::inquiry::{FORMAT, Inquiry};
use super::target::{figures, mean_of};
use super::{Outcome, SearchOptions, Study, Watch, seeds};
use crate::Result;

const COMMAND: &str = "tune";
const XML_FILE: &str = "best.xml";
const SCENARIO_FILE: &str = "best.toml";

/// A study whose `[tune]` table has been checked.
pub struct Tuning<'a> {
    study: &'a Study,
    request: Request,
}

impl<'a> Tuning<'a> {
    /// Reads the table, and loads the scenario with some values of each setting.
    pub fn prepare(study: &'a Study) -> Result<Self> {
        Ok(Self { study, request: Request::read(study)? })
    }

    /// What the user should know before the search.
    pub fn warnings(&self) -> &[String] {
        &self.request.warnings
    }

    /// Searches, confirms the winner on fresh seeds, and writes the results if there is a folder.
    pub fn run(&self, options: &SearchOptions, watch: &dyn Watch) -> Result<Answer> {
        let Self { study, request } = self;
        let (space, objective) = (&request.space, &request.objective);
        let mut search = Search::new(study, request, watch);
        let opening = search.opening()?;
        let as_it_is = study.base().load(&[], study.seeds()[0])?;
        let has_defaults = spark_defaults::is_written(options.folder.as_deref(), &as_it_is)?;
        let names =
            Vec::from_iter([XML_FILE, SCENARIO_FILE].into_iter().chain(has_defaults.then_some(spark_defaults::FILE)));
        let mut inquiry = Inquiry::open(study, (COMMAND, &names), space.keys(), options, watch)?;
        let baseline = search.baseline(&mut inquiry)?;
        search.explore(opening, &mut inquiry)?;
        let winner = search.race(&mut inquiry)?;

        let winner = &search.candidates[winner];
        let (changes, fresh) = (space.changes(&winner.point), self.fresh_seeds());
        let confirmation = inquiry.run(&[Vec::new(), changes.clone()], &fresh)?;
        let (before, after) = (&confirmation[0], &confirmation[1]);
        let samples = figures(objective, before).zip(figures(objective, after));
        let loaded = study.base().load(&changes, study.seeds()[0])?;
        let mut cautions: Vec<_> =
            inquiry.failures().into_iter().chain(self.cautions(&search, winner, after)).collect();
        let own = search.flaws(&[], before, &fresh)?;
        let tuned = search.flaws(&changes, after, &fresh)?;
        let is_own_worse =
            own.out_of_memory.len() > tuned.out_of_memory.len() || own.loss_beyond(tuned.lost_share()) > 0.0;
        let flaw = winner.flaws.in_words().or(tuned.in_words());
        cautions.extend(flaw.iter().map(|flaw| format!("These settings have a flaw that flatters them: {flaw}.")));
        cautions.extend(seeds::change_nothing(after).then(|| seeds::caution("with these settings")));
        cautions.extend(baseline::assumed_compression(&as_it_is, &loaded));
        cautions.extend(baseline::less_task_memory(&as_it_is, &loaded));

        let tried = |candidate: &Candidate| Tried {
            settings: BTreeMap::from_iter(space.changes(&candidate.point).into_iter().map(|it| (it.key, it.value))),
            first_value: mean_of(objective, &candidate.runs[..1]),
            value: mean_of(objective, &candidate.runs),
            seeds: candidate.runs.len(),
            meets_constraints: search.shortfall(&candidate.runs) == 0.0,
            flaw: candidate.flaws.in_words(),
        };
        let Tried { settings: best, value, meets_constraints, .. } = tried(winner);
        let (properties, other_settings) = hadoop_xml::split(&changes, &loaded);
        let mut answer = Answer {
            format: FORMAT,
            command: COMMAND.into(),
            study: study.name().into(),
            objective: objective.name.to_string(),
            best,
            replaced: changes.iter().map(|it| (it.key.clone(), baseline::replaced(&as_it_is, it))).collect(),
            value,
            meets_constraints,
            flaw,
            baseline_flaw: own.in_words().filter(|_| is_own_worse),
            gain: samples.and_then(|(before, after)| Gain::between(objective, fresh, before, after)),
            properties,
            other_settings,
            verdict: winner.runs[0].as_ref().ok().map(|summary| summary.results.verdict()),
            cautions,
            folder_keeps_earlier: false,
            constraints: self.constraints(),
            seeds: study.seeds()[..winner.runs.len()].to_vec(),
            budget: request.budget,
            runs: inquiry.runs(),
            points: space.lattice.size(),
            refused: search.objections.len(),
            baseline_first_value: baseline,
            tried: search.candidates.iter().map(tried).collect(),
        };
        let mut files = vec![(XML_FILE, answer.to_xml()), (SCENARIO_FILE, loaded.resolved_toml)];
        files.extend(has_defaults.then(|| (spark_defaults::FILE, answer.to_spark_defaults())));
        answer.folder_keeps_earlier =
            inquiry.finish(&answer, |answer| vec![answer.meets_constraints], &answer.page(), &files)?;
        Ok(answer)
    }

    /// Seeds that took no part in the choice, so that the winner's luck does not count as gain.
    fn fresh_seeds(&self) -> Vec<u64> {
        seeds::after(self.study.seeds()).take(self.request.confirm).collect()
    }

    fn constraints(&self) -> Vec<String> {
        let Request { inequalities, targets, rules, .. } = &self.request;
        let own = inequalities.iter().map(|it| it.text.clone()).chain(targets.iter().map(|it| it.text.clone()));
        own.chain(rules.iter().map(|rule| rule.text.into())).collect()
    }

    fn cautions(&self, search: &Search, winner: &Candidate, confirmation: &[Outcome]) -> Vec<String> {
        let mut cautions = Vec::new();
        if let Some(first) = search.objections.first() {
            cautions.push(format!("Points not run: {}. The first {first}.", search.objections.len()));
        }
        let (used, seeds) = (winner.runs.len(), self.study.seeds().len());
        if used < seeds {
            cautions.push(format!("The budget allowed only {used} of the study's {seeds} seeds."));
        }
        if search.shortfall(&winner.runs) == 0.0 && search.shortfall(confirmation) > 0.0 {
            cautions.push("On the fresh seeds, the best settings miss a constraint or lose jobs.".into());
        }
        cautions
    }
}
