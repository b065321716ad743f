//! Tries remedies beside the scenario as it is, seed by seed: all on a few seeds, and those that may help on more.

use std::collections::BTreeMap;

use super::answer::Advice;
use super::remedies::Remedy;
use crate::display::words::count;
use crate::report::{Results, Summary};
use crate::scenario::{Base, Change, Loaded};
use crate::study::flaws::TOLERATED_LOSS;
use crate::study::memory::MemoryRule;
use crate::study::{Runner, Trial, Watch, seeds};
use crate::{Error, Result};

/// A smaller gain is not worth a change, and two gains that are closer count as equal.
const LEAST_GAIN: f64 = 0.02;
/// Every remedy is tried on so many seeds, unless the runs are long.
const FIRST_SEEDS: usize = 3;
/// So many go on. Their seeds double until each gain is known to this margin, or there are this many.
const MOST_ADVICE: usize = 6;
const MARGIN: f64 = 0.02;
const FEWEST_SEEDS: usize = 6;
/// Where runs are short, the best has at least so many. A few seeds that agree may all have missed a rare mishap, such
/// as the loss of an ApplicationMaster.
const SEEDS_OF_THE_BEST: usize = 24;
const SHORT_RUN_EVENTS: u64 = 100_000;
const MOST_SEEDS: usize = 48;
/// No round of seeds that could be left out is started if it would take more events than this.
const ROUND_EVENTS: u64 = 50_000_000;
/// What messages about a remedy's settings point at.
const PLACE: &str = "this remedy";

pub(super) struct Trials<'a> {
    base: &'a Base,
    runner: &'a Runner<'a>,
    loaded: &'a Loaded,
    watch: &'a dyn Watch,
    first_seed: u64,
    first: Summary,
    /// The scenario as it is, on each seed so far.
    usual: Vec<Option<Results>>,
}

/// A remedy that is valid in the scenario.
struct Candidate {
    remedy: Remedy,
    cautions: Vec<String>,
    runs: Vec<Option<Results>>,
}

fn changes(remedy: &Remedy) -> Vec<Change> {
    remedy.set.iter().map(|(key, value)| Change::new(key, value, PLACE)).collect()
}

impl<'a> Trials<'a> {
    /// Runs the scenario as it is.
    pub fn start(
        base: &'a Base,
        runner: &'a Runner,
        loaded: &'a Loaded,
        seed: u64,
        watch: &'a dyn Watch,
    ) -> Result<Self> {
        let trial = Trial { changes: Vec::new(), seed };
        runner.check(&trial, true)?;
        watch.note(&format!("Simulating {}", count(loaded.scenario.jobs.len() as u64, "job")));
        let first = runner.run(&[trial])?.remove(0).map_err(Error::Study)?;
        Ok(Self { base, runner, loaded, watch, first_seed: seed, usual: vec![Some(first.results.clone())], first })
    }

    pub fn first(&self) -> &Summary {
        &self.first
    }

    /// The remedies that surely help, and the others, each from the largest gain down.
    pub fn judge(&mut self, remedies: Vec<Remedy>) -> Result<(Vec<Advice>, Vec<Advice>)> {
        let mut candidates = Vec::from_iter(remedies.into_iter().filter_map(|remedy| self.admit(remedy)));
        let mut seeds = if self.can_afford(candidates.len() * FIRST_SEEDS) { FIRST_SEEDS } else { 1 };
        self.run(candidates.iter_mut().collect(), seeds)?;
        // One that moved no time on any seed has no bearing on the scenario.
        candidates.retain(|it| {
            it.runs.iter().zip(&self.usual).any(|(new, old)| new.as_ref().map(times) != old.as_ref().map(times))
        });
        let mut candidates = self.best_of_each(candidates);
        candidates.sort_by(|a, b| self.advice(b).gain.total_cmp(&self.advice(a).gain));
        let hopeful = candidates.iter().take(MOST_ADVICE).take_while(|it| self.advice(it).gain >= LEAST_GAIN).count();

        while seeds < MOST_SEEDS {
            let is_short = self.first.engine.events_committed <= SHORT_RUN_EVENTS;
            let fewest = |rank: usize| if rank == 0 && is_short { SEEDS_OF_THE_BEST } else { FEWEST_SEEDS };
            let ranked = candidates[..hopeful].iter_mut().enumerate();
            let unsure = ranked.filter(|(rank, it)| seeds < fewest(*rank) || self.advice(it).margin() > MARGIN);
            let unsure = Vec::from_iter(unsure.map(|(_, it)| it));
            if unsure.is_empty() || seeds >= FIRST_SEEDS && !self.can_afford((unsure.len() + 1) * seeds) {
                break;
            }
            seeds = (seeds * 2).max(FIRST_SEEDS);
            self.run(unsure, seeds)?;
        }
        let mut all = Vec::from_iter(candidates.iter().map(|it| self.advice(it)));
        all.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let gains = |it: &Advice| it.gain >= LEAST_GAIN && it.gain > it.margin();
        Ok(all.into_iter().partition(|it| (gains(it) || it.saves_jobs) && it.seeds > 1 && !it.loses_jobs))
    }

    fn can_afford(&self, runs: usize) -> bool {
        self.first.engine.events_committed.saturating_mul(runs as u64) <= ROUND_EVENTS
    }

    /// A remedy that loads, changes the scenario, and makes no real task run out of memory.
    fn admit(&self, remedy: Remedy) -> Option<Candidate> {
        let Loaded { scenario, warnings, .. } = self.base.load(&changes(&remedy), self.first_seed).ok()?;
        let known = MemoryRule::breaches(&self.loaded.scenario);
        let fits = MemoryRule::breaches(&scenario).iter().all(|breach| known.contains(breach));
        let new = warnings.into_iter().filter(|warning| !self.loaded.warnings.contains(warning));
        let cautions = new.map(|warning| self.without_place(&warning).to_owned()).collect();
        (fits && scenario != self.loaded.scenario).then_some(Candidate { remedy, cautions, runs: Vec::new() })
    }

    /// A warning about a remedy, without the start that points at the remedy or at a line of the scenario.
    fn without_place<'w>(&self, warning: &'w str) -> &'w str {
        let rest = warning.strip_prefix(PLACE).or_else(|| warning.strip_prefix(self.base.name()));
        rest.and_then(|rest| rest.split_once(": ")).map_or(warning, |(_, text)| text)
    }

    /// Brings the candidates, and the scenario as it is, up to so many seeds.
    fn run(&mut self, candidates: Vec<&mut Candidate>, seeds: usize) -> Result<()> {
        if candidates.is_empty() {
            return Ok(());
        }
        let remedies = if candidates.len() == 1 { "1 remedy".into() } else { format!("{} remedies", candidates.len()) };
        self.watch.note(&format!("Trying {remedies} on {}", count(seeds as u64, "seed")));
        let others = candidates.into_iter().map(|it| (changes(&it.remedy), &mut it.runs));
        let mut points = Vec::from_iter([(Vec::new(), &mut self.usual)].into_iter().chain(others));
        let seed = |place: usize| self.first_seed.wrapping_add(place as u64);
        let trials = points.iter().flat_map(|(changes, runs)| {
            (runs.len()..seeds).map(move |place| Trial { changes: changes.clone(), seed: seed(place) })
        });
        let mut outcomes = self.runner.run(&Vec::from_iter(trials))?.into_iter().map(|it| it.ok().map(|it| it.results));
        for (_, runs) in &mut points {
            let missing = seeds.saturating_sub(runs.len());
            runs.extend(outcomes.by_ref().take(missing));
        }
        Ok(())
    }

    /// Of remedies that differ only in degree, the mildest that gains about as much as any. A remedy that only adds
    /// settings to one that gains as much goes too.
    fn best_of_each(&self, candidates: Vec<Candidate>) -> Vec<Candidate> {
        let gain = |it: &Candidate| Some(self.advice(it)).filter(|it| !it.loses_jobs).map_or(f64::MIN, |it| it.gain);
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        candidates.into_iter().for_each(|it| kinds.entry(it.remedy.what.clone()).or_default().push((gain(&it), it)));
        let best = Vec::from_iter(kinds.into_values().filter_map(|degrees| {
            let most = degrees.iter().map(|it| it.0).fold(f64::MIN, f64::max);
            degrees.into_iter().find(|it| it.0 >= most - LEAST_GAIN)
        }));
        let is_needless = |(gain, Candidate { remedy, .. }): &(f64, Candidate)| {
            let is_part = |other: &Remedy| {
                other.set.len() < remedy.set.len() && other.set.iter().all(|it| remedy.set.contains(it))
            };
            best.iter().any(|(other_gain, other)| is_part(&other.remedy) && *other_gain >= gain - LEAST_GAIN)
        };
        let needless = Vec::from_iter(best.iter().map(is_needless));
        best.into_iter().zip(needless).filter(|(_, is_needless)| !is_needless).map(|((_, it), _)| it).collect()
    }

    fn advice(&self, Candidate { remedy, cautions, runs }: &Candidate) -> Advice {
        let pairs = Vec::from_iter(self.usual.iter().zip(runs).filter_map(|(old, new)| old.as_ref().zip(new.as_ref())));
        let means = Vec::from_iter(pairs.iter().map(|&(old, new)| {
            // Where no job succeeds, the time until they end is all there is to compare.
            let place = usize::from(old.jobs.succeeded == 0 || new.jobs.succeeded == 0);
            (times(old)[place], times(new)[place])
        }));
        let (before, after) = means.iter().fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
        let ratio = if before > 0.0 { after / before } else { 1.0 };
        // The interval of a ratio of means, to the first order.
        let errors =
            means.iter().map(|(old, new)| (new - ratio * old) * means.len() as f64 / before.max(f64::MIN_POSITIVE));
        let margin = seeds::margin(&Vec::from_iter(errors.map(|error| ratio + error)));
        let lost: f64 = pairs.iter().map(|(old, new)| unsuccessful(new) - unsuccessful(old)).sum();
        let has_failed = self.usual.iter().zip(runs).any(|(old, new)| old.is_some() && new.is_none());
        // To fail sooner is no gain, and to succeed at last is one however long it takes.
        let is_futile = 2 * pairs.iter().filter(|(_, new)| new.jobs.succeeded == 0).count() > pairs.len();
        let all_succeed = pairs.iter().all(|(_, new)| new.jobs.failed + new.jobs.killed == 0);
        Advice {
            cause: remedy.cause,
            what: remedy.what.clone(),
            effort: remedy.effort,
            set: remedy.set.iter().cloned().collect(),
            gain: 1.0 - ratio,
            interval: margin.map(|margin| [1.0 - ratio - margin, 1.0 - ratio + margin]),
            seeds: pairs.len(),
            loses_jobs: has_failed || is_futile || lost > TOLERATED_LOSS * pairs.len() as f64,
            saves_jobs: all_succeed && -2.0 * lost > pairs.len() as f64,
            cautions: cautions.clone(),
        }
    }
}

/// The mean time of the jobs that succeeded, and of all.
fn times(results: &Results) -> [f64; 2] {
    let all = results.causes.values().map(|cause| cause.time_s).sum::<f64>() / results.jobs.submitted.max(1) as f64;
    [results.jobs.duration_s.mean, all]
}

fn unsuccessful(results: &Results) -> f64 {
    (results.jobs.failed + results.jobs.killed) as f64 / results.jobs.submitted.max(1) as f64
}
