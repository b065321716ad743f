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

mod ablation;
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
mod usual;
mod words;

use std::collections::BTreeMap;

use self::ablation::{Ablation, Parts};
pub use self::answer::{Answer, Bound, Gain, QueueShare, Smallest, Tried};
use self::request::Request;
use self::search::{Candidate, Search};
use super::inquiry::{FORMAT, Inquiry};
use super::target::{figures, mean_of};
use super::{Change, Outcome, SearchOptions, Study, Watch, scheduler_file, seeds};
use crate::Result;

const COMMAND: &str = "tune";
const XML_FILE: &str = "best.xml";
const SCENARIO_FILE: &str = "best.toml";
const SMALLEST_XML_FILE: &str = "smallest.xml";
const SMALLEST_SCENARIO_FILE: &str = "smallest.toml";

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
        let mut names = vec![XML_FILE, SCENARIO_FILE, SMALLEST_XML_FILE, SMALLEST_SCENARIO_FILE];
        names.extend([spark_defaults::FILE, spark_defaults::SMALLEST_FILE].iter().filter(|_| has_defaults));
        let mut inquiry = Inquiry::open(study, (COMMAND, &names), space.keys(), options, watch)?;
        let baseline = search.baseline(&mut inquiry)?;
        search.explore(opening, &mut inquiry)?;
        let winner = search.race(&mut inquiry)?;

        let winner = &search.candidates[winner];
        let (changes, fresh) = (space.changes(&winner.point), self.fresh_seeds());
        let ablation = Ablation { study, request, search: &search, winner };
        let Parts { changed, alone, mut fewest } = ablation.run(&mut inquiry)?;
        let mut points = vec![Vec::new(), changes.clone()];
        points.extend((fewest.len() < changed.len()).then(|| ablation.changes(&fewest)));
        let confirmation = inquiry.run(&points, &fresh)?;
        let (before, after, mut of_fewest) = (&confirmation[0], &confirmation[1], &confirmation[points.len() - 1]);
        if search.shortfall(of_fewest) > search.shortfall(after) {
            (fewest, of_fewest) = (changed.clone(), after);
        }
        let gain =
            |runs| Gain::between(objective, fresh.clone(), figures(objective, before)?, figures(objective, runs)?);
        let (smallest, smallest_toml) = self.smallest(&ablation.changes(&fewest), gain(of_fewest))?;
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
        let has_queues = meets_constraints && changes.iter().any(Change::sets_scheduler);
        let queues = if has_queues { inquiry.include_queues(&changes)?.cloned() } else { None };
        cautions.extend(queues.iter().flat_map(scheduler_file::cautions));
        let key = |axis: usize| space.dimensions[axis].key.clone();
        let mut gains_alone = BTreeMap::from_iter(alone.into_iter().map(|(axis, gain)| (key(axis), gain)));
        if let [only] = changed[..] {
            gains_alone.extend(gain(after).map(|gain| (key(only), gain)));
        } else if meets_constraints
            && gains_alone.is_empty()
            && inquiry.runs() + changed.len() + request.confirm > request.budget
            && !changed.is_empty()
        {
            cautions.push("The budget had no room to find what each setting gains.".into());
        }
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
            gain: gain(after),
            changed: changed.iter().copied().map(key).collect(),
            gains_alone,
            smallest: meets_constraints.then_some(smallest),
            bounds: self.bounds(before, after),
            queues: baseline::moved_shares(&as_it_is, &loaded),
            scheduler_file: queues.filter(|file| file.text.is_some()).map(|file| file.name.into()),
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
        let smallest = answer.smallest_proposal();
        let mut files = vec![
            (XML_FILE, answer.to_xml()),
            (SCENARIO_FILE, loaded.resolved_toml),
            (SMALLEST_XML_FILE, smallest.to_xml()),
            (SMALLEST_SCENARIO_FILE, smallest_toml),
        ];
        if has_defaults {
            files.push((spark_defaults::FILE, answer.to_spark_defaults()));
            files.push((spark_defaults::SMALLEST_FILE, smallest.to_spark_defaults()));
        }
        answer.folder_keeps_earlier =
            inquiry.finish(&answer, |answer| vec![answer.meets_constraints], &answer.page(), &files)?;
        Ok(answer)
    }

    /// Some of the best settings, and the scenario that has them.
    fn smallest(&self, changes: &[Change], gain: Option<Gain>) -> Result<(Smallest, String)> {
        let loaded = self.study.base().load(changes, self.study.seeds()[0])?;
        let (properties, other_settings) = hadoop_xml::split(changes, &loaded);
        let settings = changes.iter().map(|change| (change.key.clone(), change.value.clone())).collect();
        Ok((Smallest { settings, gain, properties, other_settings }, loaded.resolved_toml))
    }

    fn bounds(&self, before: &[Outcome], after: &[Outcome]) -> Vec<Bound> {
        let bounds = self.request.targets.iter().map(|target| Bound {
            constraint: target.text.clone(),
            metric: target.metric.name.to_string(),
            baseline: mean_of(&target.metric, before),
            tuned: mean_of(&target.metric, after),
            was_met: target.miss(before) <= 0.0,
            is_met: target.miss(after) <= 0.0,
        });
        bounds.collect()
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
