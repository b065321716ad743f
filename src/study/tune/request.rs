//! The `[tune]` table, read and checked against the scenario.

use super::constraints::Inequality;
use super::lattice::Point;
use super::space::Space;
use super::usual;
use crate::scenario::form::{Seed, Switch, Whole};
use crate::scenario::{Loaded, Section};
use crate::study::file::MAX_RUNS;
use crate::study::memory::MemoryRule;
use crate::study::target::{Target, texts};
use crate::study::{Change, Metric, MetricName, Study};
use crate::{Error, Result};

/// The baseline, one point, and both again on two fresh seeds.
const LEAST_BUDGET: u32 = 6;
/// A setting with up to this many values has each loaded before the search. Of any other, its ends and middle are.
const MOST_PROBES: usize = 12;

pub(super) struct Request {
    pub objective: Metric,
    pub budget: usize,
    /// How many fresh seeds confirm the winner.
    pub confirm: usize,
    pub search_seed: u64,
    pub space: Space,
    pub inequalities: Vec<Inequality>,
    pub targets: Vec<Target>,
    pub rules: Vec<MemoryRule>,
    pub warnings: Vec<String>,
}

impl Request {
    pub fn read(study: &Study) -> Result<Self> {
        let mut request = study.root(|root| Self::from_table(study, &root.table("tune")?))?;
        request.probe(study)?;
        Ok(request)
    }

    fn from_table(study: &Study, table: &Section) -> Result<Self> {
        let objective = table.get("objective", MetricName, Metric::MEAN_JOB_TIME)?;
        let budget = table.get("budget", Whole(LEAST_BUDGET, MAX_RUNS), 100)?;
        let usual = (budget / 8).clamp(2, 5).max(budget / 25).min(20);
        let confirm = table.get("confirm", Whole(2, (budget - 2) / 2), usual)?;
        let search_seed = table.get("search_seed", Seed, study.seeds()[0])?;
        let rules = if table.get("check_memory", Switch, true)? { MemoryRule::ALL.to_vec() } else { Vec::new() };
        let (mut dimensions, constraints) = (study.dimensions(table, "search")?, texts(table, "constraints")?);
        let is_usual = !table.has("search");
        table.finish()?;
        let error = |cause: String| table.error("constraints", cause);
        let (inequalities, targets): (Vec<_>, Vec<_>) = constraints.iter().partition(|it| Inequality::is_meant(it));
        let targets: Vec<_> = targets.iter().map(|it| Target::parse(it).map_err(error)).collect::<Result<_, _>>()?;
        if is_usual {
            let metrics = [Vec::from_iter(targets.iter().map(|target| &target.metric)), vec![&objective]];
            dimensions = usual::dimensions(study, &study.base().load(&[], study.seeds()[0])?, metrics);
        }
        if dimensions.is_empty() {
            let cause =
                if is_usual { "none of the usual settings matters to this scenario" } else { "names no setting" };
            let remedy = "add `search = { \"mapreduce.job.reduces\" = { min = 1, max = 100 } }` or the like to [tune]";
            return Err(table.error("search", cause).remedy(remedy).into());
        }
        let space = Space::new(dimensions)?;
        let inequalities = inequalities.iter().map(|it| Inequality::parse(it, &space).map_err(error));
        let inequalities = inequalities.collect::<Result<_, _>>()?;
        let (budget, confirm) = (budget as usize, confirm as usize);
        let warnings = study.unused(&["vary", "case", "samples", "sample_seed", "metric"]);
        Ok(Self { objective, budget, confirm, search_seed, space, inequalities, targets, rules, warnings })
    }

    /// Loads some values of each setting, so that a slip is found before any run.
    fn probe(&mut self, study: &Study) -> Result<()> {
        let baseline = study.base().load(&[], study.seeds()[0])?;
        let demands = |loaded: &Loaded| Vec::from_iter(self.rules.iter().map(|rule| rule.demand(&loaded.scenario)));
        let usual = demands(&baseline);
        let (mut moved, mut warnings) = (vec![false; usual.len()], baseline.warnings);
        for (axis, levels) in self.space.levels.iter().enumerate() {
            let last = levels.len() - 1;
            let probes = if last < MOST_PROBES { (0..=last).collect() } else { vec![0, last / 2, last] };
            let mut errors = Vec::new();
            for &level in &probes {
                match self.load_with(study, axis, level) {
                    Ok(loaded) => {
                        let demands = demands(&loaded);
                        moved.iter_mut().zip(demands.iter().zip(&usual)).for_each(|(it, (a, b))| *it |= a != b);
                        // What breaks a rule is never run, so nothing need be said of it.
                        let is_run = demands.iter().zip(&usual).all(|(new, old)| *new <= 1.0 || new == old);
                        warnings.extend(loaded.warnings.into_iter().filter(|_| is_run));
                    }
                    Err(error) => errors.push((level, error)),
                }
            }
            if errors.len() == probes.len() {
                return Err(errors.remove(0).1);
            }
            let skipped =
                |(level, error): (usize, Error)| format!("{error}; the search leaves out `{}`", levels[level]);
            warnings.extend(errors.into_iter().map(skipped));
        }
        for index in (0..usual.len()).rev().filter(|&index| usual[index] > 1.0 && !moved[index]) {
            let (name, rule) = (study.base().name(), self.rules.remove(index).text);
            warnings.push(format!("{name}: it breaks the rule that {rule}, and no searched setting can mend that"));
        }
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        Ok(())
    }

    /// Loads one value alone or, since it may need one of the other settings, with those at either end.
    fn load_with(&self, study: &Study, axis: usize, level: usize) -> Result<Loaded> {
        let (space, seed) = (&self.space, study.seeds()[0]);
        study.base().load(&[space.change(axis, level)], seed).or_else(|error| {
            let ends = [vec![0; space.levels.len()], space.levels.iter().map(|levels| levels.len() - 1).collect()];
            let loaded = ends.into_iter().find_map(|mut point| {
                point[axis] = level;
                study.base().load(&space.changes(&point), seed).ok()
            });
            loaded.ok_or(error)
        })
    }

    /// Why the point may not be run, if it may not.
    pub fn objection(&self, study: &Study, point: &Point) -> Option<String> {
        if let Some(broken) = self.inequalities.iter().find(|it| !it.holds(point)) {
            return Some(format!("breaks the constraint `{}`", broken.text));
        }
        self.flaw_before_running(study, &self.space.changes(point))
    }

    /// Why these changes may not be run, if they give no valid scenario or break a rule of memory.
    pub fn flaw_before_running(&self, study: &Study, changes: &[Change]) -> Option<String> {
        match study.base().load(changes, study.seeds()[0]) {
            Ok(loaded) => {
                let broken = self.rules.iter().find(|rule| !rule.holds(&loaded.scenario))?;
                Some(format!("breaks the rule that {}", broken.text))
            }
            Err(error) => Some(format!("is not valid: {error}")),
        }
    }
}
