//! Spends the budget: many points on one seed, then the best of them on the study's other seeds.

use super::lattice::Point;
use super::optimiser::Optimiser;
use super::request::Request;
use crate::error::InputError;
use crate::study::flaws::{Fated, Flaws, TOLERATED_LOSS};
use crate::study::inquiry::Inquiry;
use crate::study::memory::MemoryRule;
use crate::study::target::{HOPELESS, mean_of};
use crate::study::{Change, Metric, Outcome, Study, Watch};
use crate::{Error, Result};

/// The search takes about this many batches, whatever its budget, so that a large one keeps many cores busy.
const BATCHES: usize = 20;
/// The share of the runs that is kept for the other seeds, if there are any.
const RACE_SHARE: f64 = 0.3;
/// The share of them that is kept to take the winner apart. It rises to a third where less would not do.
const ABLATION_SHARE: f64 = 0.25;

/// Less is better. Any point that keeps the constraints is ahead of all that do not, and then any that loses
/// fewer jobs.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
struct Score {
    shortfall: f64,
    loss: f64,
    cost: f64,
}

pub(super) struct Candidate {
    pub point: Point,
    /// On the first few of the study's seeds.
    pub runs: Vec<Outcome>,
    pub flaws: Flaws,
}

pub(super) struct Search<'a> {
    study: &'a Study,
    request: &'a Request,
    watch: &'a dyn Watch,
    optimiser: Optimiser<'a, Score>,
    /// The run of the scenario as it is, on the first seed.
    pub baseline: Vec<Outcome>,
    /// How many jobs succeed in it.
    usual_jobs: f64,
    /// In the order of their first runs.
    pub candidates: Vec<Candidate>,
    /// Why each point that was proposed and not run was refused.
    pub objections: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(study: &'a Study, request: &'a Request, watch: &'a dyn Watch) -> Self {
        let optimiser = Optimiser::new(&request.space.lattice, request.search_seed);
        let (baseline, candidates, objections) = Default::default();
        Self { study, request, watch, optimiser, baseline, usual_jobs: 0.0, candidates, objections }
    }

    /// The runs that are left after the baseline's first, the confirmation, and those that take the winner apart.
    fn spare(&self) -> usize {
        let Request { budget, confirm, space, .. } = self.request;
        let (left, axes) = (budget - 1 - 2 * confirm, space.levels.len());
        let wanted = (axes + 2) * self.study.seeds().len().min(2) + confirm;
        let kept = wanted.min((left as f64 * ABLATION_SHARE) as usize).max(axes + confirm);
        if axes < 2 || 3 * kept > left { left } else { left - kept }
    }

    fn most_points(&self) -> usize {
        let kept = if self.study.seeds().len() > 1 { self.spare() as f64 * RACE_SHARE } else { 0.0 };
        self.spare() - kept as usize
    }

    /// The points to start with. It runs nothing.
    pub fn opening(&mut self) -> Result<Vec<Point>> {
        let (most, axes) = (self.most_points(), self.request.space.levels.len());
        let points = self.ask((most / 7).max(2 * axes + 2).min(most.div_ceil(2)))?;
        match self.objections.first() {
            Some(objection) if points.is_empty() => {
                let cause = format!("tune.search has no point that may be run: the first {objection}");
                Err(InputError::new(cause).at(self.study.name()).into())
            }
            _ => Ok(points),
        }
    }

    fn ask(&mut self, count: usize) -> Result<Vec<Point>> {
        let points = self.optimiser.ask(count, |point| {
            !self.watch.stop_requested()
                && self.request.objection(self.study, point).map(|objection| self.objections.push(objection)).is_none()
        });
        if self.watch.stop_requested() { Err(Error::Interrupted) } else { Ok(points) }
    }

    /// Runs the scenario as it is, and gives its objective.
    pub fn baseline(&mut self, inquiry: &mut Inquiry) -> Result<f64> {
        let (runs, objective) =
            (inquiry.run(&[Vec::new()], &self.study.seeds()[..1])?.concat(), &self.request.objective);
        if let [Err(error)] = &runs[..] {
            return Err(Error::Study(format!("the scenario does not run as it is: {error}")));
        }
        self.usual_jobs = mean_of(&jobs_succeeded(), &runs).unwrap_or_default();
        let error = InputError::new(format_args!("tune.objective: the scenario has no {}", objective.label));
        let remedy = "see that some of its jobs succeed, or choose another objective, such as makespan";
        self.baseline = runs;
        Ok(mean_of(objective, &self.baseline).ok_or_else(|| error.at(self.study.name()).remedy(remedy))?)
    }

    /// Runs batches of points on the first seed, so that all meet the same chances.
    pub fn explore(&mut self, mut points: Vec<Point>, inquiry: &mut Inquiry) -> Result<()> {
        while !points.is_empty() {
            let changes: Vec<_> = points.iter().map(|point| self.request.space.changes(point)).collect();
            for (point, runs) in points.into_iter().zip(inquiry.run(&changes, &self.study.seeds()[..1])?) {
                let flaws = self.flaws(&self.request.space.changes(&point), &runs, self.study.seeds())?;
                self.candidates.push(Candidate { point, runs, flaws });
            }
            let least = self.least_loss(0..self.candidates.len());
            for candidate in &self.candidates[self.candidates.len() - changes.len()..] {
                self.optimiser.tell(candidate.point.clone(), self.score(candidate, least));
            }
            let most = self.most_points();
            points = self.ask((most / BATCHES).max(2).min(most - self.candidates.len()))?;
        }
        Ok(())
    }

    /// Runs ever fewer of the best on each further seed, and gives the place of the one with the best mean.
    pub fn race(&mut self, inquiry: &mut Inquiry) -> Result<usize> {
        let mut field: Vec<_> = (0..self.candidates.len()).collect();
        let seeds = &self.study.seeds()[1..];
        for (size, &seed) in rounds(self.spare() - field.len(), field.len(), seeds.len()).into_iter().zip(seeds) {
            self.rank(&mut field);
            field.truncate(size);
            let changes: Vec<_> =
                field.iter().map(|&it| self.request.space.changes(&self.candidates[it].point)).collect();
            for ((&index, changes), runs) in field.iter().zip(&changes).zip(inquiry.run(&changes, &[seed])?) {
                let fated = self.study.base().load(changes, seed).map(|loaded| Fated::of(&loaded.scenario));
                self.candidates[index].flaws.add(&runs[0], fated.unwrap_or_default());
                self.candidates[index].runs.extend(runs);
            }
        }
        self.rank(&mut field);
        Ok(field[0])
    }

    fn rank(&self, field: &mut [usize]) {
        let least = self.least_loss(field.iter().copied());
        let score = |index: usize| self.score(&self.candidates[index], least);
        field.sort_by(|&first, &second| score(first).partial_cmp(&score(second)).expect("scores are numbers"));
    }

    /// What is wrong with these settings, given their `runs` on the first of `seeds`.
    pub fn flaws(&self, changes: &[Change], runs: &[Outcome], seeds: &[u64]) -> Result<Flaws> {
        let mut flaws = Flaws::default();
        for (run, &seed) in runs.iter().zip(seeds) {
            let mut fated = Fated::default();
            if run.is_ok() {
                let scenario = self.study.base().load(changes, seed)?.scenario;
                (flaws.out_of_memory, fated) = (MemoryRule::breaches(&scenario), Fated::of(&scenario));
            }
            flaws.add(run, fated);
        }
        Ok(flaws)
    }

    /// The least share of jobs that any of these candidates loses while it keeps the constraints.
    fn least_loss(&self, field: impl Iterator<Item = usize>) -> f64 {
        let allowed = field.map(|index| &self.candidates[index]).filter(|it| self.shortfall(&it.runs) == 0.0);
        allowed.map(|candidate| candidate.flaws.lost_share()).reduce(f64::min).unwrap_or(0.0)
    }

    fn score(&self, Candidate { runs, flaws, .. }: &Candidate, least_loss: f64) -> Score {
        let objective = &self.request.objective;
        let value = mean_of(objective, runs).unwrap_or(0.0);
        let cost = if objective.is_benefit { -value } else { value };
        Score { shortfall: self.shortfall(runs), loss: flaws.loss_beyond(least_loss), cost }
    }

    /// How far the runs are from keeping the constraints. Job times count only the jobs that succeed, so one of those
    /// is to finish about as many as the baseline.
    pub fn shortfall(&self, runs: &[Outcome]) -> f64 {
        let Some(jobs) = mean_of(&self.request.objective, runs).and(mean_of(&jobs_succeeded(), runs)) else {
            return HOPELESS;
        };
        let lost = (self.usual_jobs - jobs) / self.usual_jobs.max(1.0) - TOLERATED_LOSS;
        let misses = self.request.targets.iter().map(|target| target.miss(runs)).chain([lost]);
        misses.map(|miss| miss.max(0.0)).sum()
    }
}

fn jobs_succeeded() -> Metric {
    Metric::named("jobs_succeeded").expect("it is a metric")
}

/// How many of `field` points to run on each of up to `seeds` seeds with `runs`: evenly fewer, down to two.
fn rounds(mut runs: usize, mut field: usize, seeds: usize) -> Vec<usize> {
    let seeds = seeds.min(runs / 2);
    let size = |after: usize| {
        field = field.min(2 * runs / (after + 2)).min(runs - 2 * after).max(field.min(2));
        runs -= field;
        field
    };
    (0..seeds).rev().map(size).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_keeps_to_its_runs_and_drops_nobody_that_it_can_afford() {
        for (runs, field, seeds) in
            (0..60).flat_map(|runs| (1..12).flat_map(move |it| [0, 1, 4, 9].map(|seeds| (runs, it, seeds))))
        {
            let sizes = rounds(runs, field, seeds);
            assert!(sizes.iter().sum::<usize>() <= runs && sizes.is_sorted_by(|a, b| a >= b), "{runs}: {sizes:?}");
            assert!(runs < field.max(2) * seeds || sizes == vec![field; seeds], "{runs}, {field}: {sizes:?}");
        }
    }
}
