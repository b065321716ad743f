//! What the runs that a folder holds come to: each point's means, the best point, and each setting's effect.

use std::path::Path;

use super::design::label;
use super::effects::{self, Factor};
use super::plan::Plan;
use super::ranking::Ranking;
use crate::Result;
use crate::stats::mean;
use crate::study::flaws::Flaws;
use crate::study::runner::Store;
use crate::study::{Metric, Outcome, seeds};

/// The metrics that count flaws, and so are not flattered by them.
const OF_FLAWS: [&str; 2] = ["jobs_succeeded", "jobs_failed"];

/// The results of a sweep, which may be unfinished. Its `Display` form is the short text for people.
#[derive(Debug)]
pub struct Findings {
    pub(super) plan: Plan,
    pub(super) metric: Metric,
    /// For each point and seed.
    pub(super) outcomes: Vec<Vec<Option<Outcome>>>,
    pub(super) factors: Vec<Factor>,
    /// For each point.
    pub(super) flaws: Vec<Flaws>,
    /// For each point, whether its runs are the same on every seed.
    pub(super) is_alike: Vec<bool>,
    pub(super) ranking: Ranking,
}

/// A mean over seeds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Estimate {
    pub mean: f64,
    /// Half its 95% confidence interval, which takes two runs whose figures differ.
    pub margin: Option<f64>,
}

impl Estimate {
    pub(super) fn of(sample: impl IntoIterator<Item = f64>) -> Option<Self> {
        let sample = Vec::from_iter(sample);
        Some(Self { mean: mean(&sample)?, margin: seeds::margin(&sample) })
    }

    /// Whether the interval takes in zero.
    pub(super) fn may_be_chance(&self) -> bool {
        self.margin.is_some_and(|margin| margin >= self.mean.abs())
    }
}

/// What one setting does to one metric.
pub(super) struct Effect<'a> {
    pub key: &'a str,
    pub factor: &'a Factor,
    /// The share of the variance between points that it explains.
    pub share: f64,
    /// The metric at each of its levels.
    pub means: Vec<Option<f64>>,
    pub best: usize,
    pub worst: usize,
    /// How far the metric is apart at those two levels.
    pub swing: Estimate,
}

impl Findings {
    /// Reads what a sweep's folder holds now.
    pub fn read(folder: &Path) -> Result<Self> {
        Self::new(Plan::read(folder)?.gated(), &Store::under(folder))
    }

    pub(super) fn new(plan: Plan, store: &Store) -> Result<Self> {
        let outcomes = plan.points.iter().map(|point| point.runs.iter().map(|&key| store.get(key)).collect());
        let outcomes: Vec<Vec<Option<Outcome>>> = outcomes.collect::<Result<_>>()?;
        let metric = Metric::named(&plan.metric).expect("a plan's metric has been checked");
        let flaws = plan.points.iter().zip(&outcomes).map(|(point, outcomes)| {
            let mut flaws = Flaws::before_any_run(point.out_of_memory.clone());
            for (seed, outcome) in outcomes.iter().enumerate() {
                outcome.iter().for_each(|run| flaws.add(run, point.fated.get(seed).copied().unwrap_or_default()));
            }
            flaws
        });
        let (factors, flaws) = (Factor::all(&plan), flaws.collect());
        let is_alike = outcomes.iter().map(|runs| seeds::change_nothing(runs.iter().flatten())).collect();
        let unranked = Self { factors, plan, metric, outcomes, flaws, is_alike, ranking: Ranking::default() };
        let metric = &unranked.metric;
        let standing = |point: usize| {
            let flaws = unranked.outcomes[point].iter().any(Option::is_some).then(|| &unranked.flaws[point]);
            (flaws, unranked.estimate(metric, point).map(|estimate| cost(metric, estimate.mean)))
        };
        let ranking = Ranking::new(&Vec::from_iter(unranked.points().map(standing)));
        Ok(Self { ranking, ..unranked })
    }

    /// How many runs the sweep has.
    pub fn runs(&self) -> usize {
        self.plan.points.len() * self.plan.seeds.len()
    }

    /// How many of them have no outcome yet.
    pub fn missing(&self) -> usize {
        self.outcomes.iter().flatten().filter(|outcome| outcome.is_none()).count()
    }

    /// How many of them failed.
    pub fn failed(&self) -> usize {
        self.failures().count()
    }

    /// The settings that it varies.
    pub fn keys(&self) -> &[String] {
        &self.plan.keys
    }

    /// Each run that has ended: its value of each of the [keys](Self::keys), its seed and its outcome.
    pub fn outcomes(&self) -> impl Iterator<Item = (&[String], u64, &Outcome)> {
        self.ended().map(|(point, seed, outcome)| (&self.plan.points[point].values[..], seed, outcome))
    }

    /// The point, seed and error of each failed run.
    pub(super) fn failures(&self) -> impl Iterator<Item = (usize, u64, &str)> {
        self.ended().filter_map(|(point, seed, outcome)| Some((point, seed, outcome.as_ref().err()?.as_str())))
    }

    pub(super) fn ended(&self) -> impl Iterator<Item = (usize, u64, &Outcome)> {
        self.outcomes.iter().enumerate().flat_map(|(point, outcomes)| {
            outcomes
                .iter()
                .zip(&self.plan.seeds)
                .filter_map(move |(outcome, &seed)| Some((point, seed, outcome.as_ref()?)))
        })
    }

    pub(super) fn label(&self, point: usize) -> String {
        label(&self.plan.keys, &self.plan.points[point].values)
    }

    /// The metric of one run, by the places of its point and seed.
    pub(super) fn figure(&self, metric: &Metric, point: usize, seed: usize) -> Option<f64> {
        metric.of(&self.outcomes[point][seed].as_ref()?.as_ref().ok()?.results)
    }

    fn seeds(&self) -> std::ops::Range<usize> {
        0..self.plan.seeds.len()
    }

    pub(super) fn points(&self) -> std::ops::Range<usize> {
        0..self.plan.points.len()
    }

    pub(super) fn estimate(&self, metric: &Metric, point: usize) -> Option<Estimate> {
        Estimate::of(self.seeds().filter_map(|seed| self.figure(metric, point, seed)))
    }

    /// The sweep's metric at `point` less that at `other`. Taken seed by seed, the luck that both share cancels.
    pub(super) fn difference(&self, point: usize, other: usize) -> Option<Estimate> {
        let of = |point, seed| self.figure(&self.metric, point, seed);
        let differences = self.seeds().filter_map(|seed| Some(of(point, seed)? - of(other, seed)?));
        Estimate::of(differences)
    }

    /// Whether the point has a say in the settings' effects on the metric.
    pub(super) fn counts(&self, metric: &Metric, point: usize) -> bool {
        !self.ranking.is_last[point] || OF_FLAWS.contains(&metric.figure)
    }

    /// The points that have a value of the sweep's metric and are not last for their flaws, best first.
    pub(super) fn contenders(&self) -> Vec<(usize, Estimate)> {
        let points = self.ranking.order.iter().filter(|&&point| !self.ranking.is_last[point]);
        points.filter_map(|&point| Some((point, self.estimate(&self.metric, point)?))).collect()
    }

    /// Each point's place from 1, if it has a run.
    pub(super) fn ranks(&self) -> Vec<Option<usize>> {
        let mut ranks = vec![None; self.plan.points.len()];
        self.ranking.order.iter().zip(1..).for_each(|(&point, rank)| ranks[point] = Some(rank));
        ranks
    }

    /// Whether any point is marked.
    pub(super) fn has_flaws(&self) -> bool {
        self.ranking.order.iter().any(|&point| self.flaws[point].in_words().is_some())
    }

    /// The settings, with the one that matters most first.
    pub(super) fn effects(&self, metric: &Metric) -> Vec<Effect<'_>> {
        let factors: Vec<_> = self.factors.iter().collect();
        let figure = |point, seed| self.figure(metric, point, seed).filter(|_| self.counts(metric, point));
        let mean_at = |point| mean(&Vec::from_iter(self.seeds().filter_map(|seed| figure(point, seed))));
        let figures: Vec<_> = self.points().map(mean_at).collect();
        let of_seed = |seed| Vec::from_iter(self.points().map(|point| figure(point, seed)));
        let by_seed: Vec<_> = self.seeds().map(|seed| effects::fit(&factors, &of_seed(seed)).means).collect();
        let (shares, fit) = (effects::shares(&factors, &figures), effects::fit(&factors, &figures));
        let effect = |(index, means): (usize, Vec<Option<f64>>)| {
            let mut levels: Vec<_> =
                means.iter().enumerate().filter_map(|(level, mean)| Some((level, (*mean)?))).collect();
            levels.sort_by(|(_, a), (_, b)| cost(metric, *a).total_cmp(&cost(metric, *b)));
            let [(best, at_best), .., (worst, at_worst)] = levels[..] else { return None };
            let swings = by_seed.iter().filter_map(|means| Some(means[index][worst]? - means[index][best]?));
            let swing =
                Estimate { mean: (at_worst - at_best).abs(), margin: Estimate::of(swings).and_then(|it| it.margin) };
            let factor = &self.factors[index];
            Some(Effect {
                key: &self.plan.keys[factor.column],
                factor,
                share: shares[index],
                means,
                best,
                worst,
                swing,
            })
        };
        let mut effects: Vec<_> = fit.means.into_iter().enumerate().filter_map(effect).collect();
        effects.sort_by(|a, b| b.share.total_cmp(&a.share));
        effects
    }
}

/// Less is better.
fn cost(metric: &Metric, value: f64) -> f64 {
    if metric.is_benefit { -value } else { value }
}
