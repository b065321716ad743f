//! The content of `answer.json`, and the same in words.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::display::plot::Unit;
use crate::display::table::TextTable;
use crate::display::words::plain;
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
    fn is_loss(&self) -> bool {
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

    /// The answer in one sentence.
    pub(super) fn headline(&self) -> String {
        let Metric { label, unit, is_benefit, .. } = self.metric();
        match &self.gain {
            _ if !self.meets_constraints => "No settings that were tried meet the constraints.".into(),
            None => "The best settings found could not be confirmed.".into(),
            Some(gain) if gain.is_confirmed => {
                let (verb, by) = (if is_benefit { "raise" } else { "cut" }, gain.show(gain.mean, unit));
                let [from, to] = [gain.baseline, gain.tuned].map(|value| unit.format(value));
                format!("The best settings {verb} the {label} by {by}, from {from} to {to}.")
            }
            Some(gain) if self.baseline_flaw.is_some() => {
                let value = unit.format(gain.tuned);
                format!("The best settings give a {label} of {value}, and mend a flaw in the scenario's own.")
            }
            Some(gain) if gain.is_loss() => format!("The scenario's own settings give a better {label}."),
            Some(_) => format!("No settings found give a clearly better {label} than the scenario's own."),
        }
    }

    /// What the answer rests on.
    pub(super) fn evidence(&self) -> String {
        let unit = self.metric().unit;
        let (tried, points) = (self.tried.len(), Unit::Number.format(self.points));
        let search =
            format!("The search tried {tried} of {points} points, and used {} of {} runs.", self.runs, self.budget);
        let Some(gain) = &self.gain else { return search };
        let (mean, seeds) = (gain.show(gain.mean, unit), gain.seeds.len());
        let gain = match gain.interval.filter(|[low, high]| low < high) {
            Some(ends) => {
                let [low, high] = ends.map(|end| gain.show(end, unit));
                format!("On {seeds} fresh seeds the gain is {mean}, with a 95% interval of {low} to {high}.")
            }
            None => format!("On each of {seeds} fresh seeds the gain is {mean}."),
        };
        let flattered =
            self.baseline_flaw.as_ref().map(|flaw| format!(" A flaw flatters the scenario as it is: {flaw}."));
        format!("{gain}{} {search}", flattered.unwrap_or_default())
    }

    /// Each searched setting, with its value as it is and its best.
    pub(super) fn rows(&self) -> impl Iterator<Item = [&str; 3]> {
        let replaced =
            |key: &str| self.replaced.get(key).filter(|it| !it.is_empty()).map_or("\u{2013}", String::as_str);
        self.best.iter().map(move |(key, value)| [key.as_str(), replaced(key), value.as_str()])
    }

    pub(super) fn caption(&self) -> &'static str {
        if self.meets_constraints { "Best found" } else { "Nearest" }
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines = [self.headline(), self.evidence()];
        lines.iter().chain(&self.verdict).chain(&self.cautions).try_for_each(|it| writeln!(f, "{}", plain(it)))?;
        let rows = [["Setting", "As it is", self.caption()]].into_iter().chain(self.rows());
        write!(f, "\n{}", TextTable::default().with_rows(rows))
    }
}
