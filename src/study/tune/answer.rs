//! The content of `answer.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::display::plot::Unit;
use crate::stats::mean;
use crate::study::{Metric, labels, seeds};

/// What a search found. Values of the objective are in seconds or bytes. Its `Display` form is the text for people.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The version of this format.
    pub format: u32,
    /// Always `tune`.
    pub command: String,
    /// The study file.
    pub study: String,
    /// The name of the metric.
    pub objective: String,
    /// The best value of each searched setting, as `--set` or `-D` takes it.
    pub best: BTreeMap<String, String>,
    /// What each of those settings is in the scenario, in words, since jobs may differ. Empty where it is not set.
    #[serde(default)]
    pub replaced: BTreeMap<String, String>,
    /// The objective of the best settings, as a mean over `seeds`. They were chosen for it, so it flatters them; `gain` does not.
    pub value: Option<f64>,
    /// If not, no point did, and `best` is the one that came nearest.
    pub meets_constraints: bool,
    /// The jobs that the best settings lose and the rules of memory that they break, in words.
    #[serde(default)]
    pub flaw: Option<String>,
    /// The same of the scenario's own settings, if they are the worse in that. `gain` then understates the gain.
    #[serde(default)]
    pub baseline_flaw: Option<String>,
    /// What they gain on fresh seeds, unless one of those runs failed.
    pub gain: Option<Gain>,
    /// Those of `best` that change the scenario.
    #[serde(default)]
    pub changed: Vec<String>,
    /// What each of those gains with the others left as they are, on the search's first seeds. One that cannot be run
    /// alone is missing, and so are all if the budget had no room.
    #[serde(default)]
    pub gains_alone: BTreeMap<String, Gain>,
    /// The fewest of them that were found to give nearly all of the gain, if the constraints are met.
    #[serde(default)]
    pub smallest: Option<Smallest>,
    /// How the bounds on metrics fare on the fresh seeds.
    #[serde(default)]
    pub bounds: Vec<Bound>,
    /// The queues whose shares the best settings change.
    #[serde(default)]
    pub queues: Vec<QueueShare>,
    /// The name of the scheduler's file that holds the queues of the best settings, if they have one.
    #[serde(default)]
    pub scheduler_file: Option<String>,
    /// The part of `best` that Hadoop or Spark has properties for, as they read them.
    pub properties: BTreeMap<String, String>,
    /// The rest of `best`.
    pub other_settings: BTreeMap<String, String>,
    /// What holds the best settings back, in words.
    pub verdict: Option<String>,
    /// What limits the answer.
    pub cautions: Vec<String>,
    /// Whether it was not written, since it falls short and the folder has an earlier answer that does not.
    #[serde(skip)]
    pub folder_keeps_earlier: bool,
    /// The study's constraints, and the rules of memory that were in force.
    pub constraints: Vec<String>,
    /// The seeds on which the choice was made.
    pub seeds: Vec<u64>,
    /// The most runs allowed.
    pub budget: usize,
    /// The runs used, those of the baseline and the confirmation included.
    pub runs: usize,
    /// The size of the space.
    pub points: f64,
    /// How many points were proposed and not run, because they were not valid or broke a constraint.
    pub refused: usize,
    /// The objective of the scenario as it is, on the first seed.
    pub baseline_first_value: f64,
    /// The points that were run, in that order.
    pub tried: Vec<Tried>,
}

/// A part of the best settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Smallest {
    /// Its settings, as `--set` or `-D` takes them.
    pub settings: BTreeMap<String, String>,
    /// What they gain on the fresh seeds, unless one of those runs failed.
    pub gain: Option<Gain>,
    /// Those that Hadoop or Spark has properties for, as they read them.
    pub properties: BTreeMap<String, String>,
    /// The rest.
    pub other_settings: BTreeMap<String, String>,
}

/// A constraint on a metric.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bound {
    /// As the study has it.
    pub constraint: String,
    /// The name of its metric.
    pub metric: String,
    /// The metric's mean in the scenario as it is.
    pub baseline: Option<f64>,
    /// That with the best settings.
    pub tuned: Option<f64>,
    /// Whether the scenario as it is keeps the bound.
    pub was_met: bool,
    /// Whether the best settings do.
    pub is_met: bool,
}

/// A queue's percentage of its parent, while all queues are busy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueueShare {
    /// Its path.
    pub name: String,
    /// In the scenario as it is.
    pub baseline: f64,
    /// With the best settings.
    pub tuned: f64,
}

/// A point that was run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tried {
    /// Its value of each searched setting.
    pub settings: BTreeMap<String, String>,
    /// Its objective on the first seed, unless the run failed.
    pub first_value: Option<f64>,
    /// The mean over its seeds.
    pub value: Option<f64>,
    /// On how many of the study's seeds it ran.
    pub seeds: usize,
    /// Whether it kept the bounds on metrics, and finished about as many jobs as the baseline.
    pub meets_constraints: bool,
    /// The jobs that it loses and the rules of memory that it breaks, in words.
    #[serde(default)]
    pub flaw: Option<String>,
}

/// The best settings against the scenario's own, seed by seed. A gain is positive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gain {
    /// The mean objective of the scenario as it is.
    pub baseline: f64,
    /// That of the best settings.
    pub tuned: f64,
    /// The mean gain.
    pub mean: f64,
    /// Its 95% confidence interval, by Student's t on the pairs. There is none if every pair gains the same.
    pub interval: Option<[f64; 2]>,
    /// The mean gain as a share of the baseline, unless that is 0.
    pub share: Option<f64>,
    /// Whether all of the interval is above 0, or else the gain itself.
    pub is_confirmed: bool,
    /// The fresh seeds.
    pub seeds: Vec<u64>,
    /// The objective on each: the baseline's, then that of the best settings.
    pub pairs: Vec<[f64; 2]>,
}

impl Gain {
    pub(super) fn between(objective: &Metric, seeds: Vec<u64>, before: Vec<f64>, after: Vec<f64>) -> Option<Self> {
        let pairs: Vec<_> = before.iter().zip(&after).map(|(&before, &after)| [before, after]).collect();
        let gain = |&[before, after]: &[f64; 2]| if objective.is_benefit { after - before } else { before - after };
        let gains = Vec::from_iter(pairs.iter().map(gain));
        let (baseline, tuned, mean) = (mean(&before)?, mean(&after)?, mean(&gains)?);
        let interval = seeds::margin(&gains).map(|margin| [mean - margin, mean + margin]);
        let (share, is_confirmed) =
            ((baseline != 0.0).then(|| mean / baseline), interval.map_or(mean, |it| it[0]) > 0.0);
        Some(Self { baseline, tuned, mean, interval, share, is_confirmed, seeds, pairs })
    }

    /// Whether even the top of the interval is below 0.
    pub(super) fn is_loss(&self) -> bool {
        self.interval.map_or(self.mean, |[_, high]| high) < 0.0
    }

    /// An amount of the objective, as a share of the baseline if it can be.
    pub(super) fn show(&self, amount: f64, unit: Unit) -> String {
        if self.baseline == 0.0 { unit.format(amount) } else { format!("{:.1}%", 100.0 * amount / self.baseline) }
    }
}

impl Answer {
    pub(in crate::study) fn is_sound(&self) -> bool {
        self.command == super::COMMAND && Metric::named(&self.objective).is_ok()
    }

    /// A stored answer, with the values that its page has made fit to be shown.
    pub(in crate::study) fn gated(mut self) -> Self {
        for (key, best) in &mut self.best {
            let tried = self.tried.iter_mut().filter_map(|tried| tried.settings.get_mut(key));
            labels::gate(key, [best].into_iter().chain(tried));
        }
        for (key, value) in self.properties.iter_mut().chain(&mut self.other_settings) {
            labels::gate(key, [value].into_iter());
        }
        for (key, value) in self.smallest.iter_mut().flat_map(|smallest| &mut smallest.settings) {
            self.best.get(key).inspect(|best| value.clone_from(best));
        }
        // In release 0.1.0, which did not record what was replaced, the rest of these may quote a value.
        if self.replaced.is_empty() {
            for caution in &mut self.cautions {
                caution.truncate(caution.find(" The first ").unwrap_or(caution.len()));
            }
        }
        self
    }

    pub(super) fn metric(&self) -> Metric {
        Metric::named(&self.objective).unwrap_or(Metric::MEAN_JOB_TIME)
    }
}
