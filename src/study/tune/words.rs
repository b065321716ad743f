//! The answer of a search in words.

use std::fmt::{self, Display, Formatter};

use super::{Answer, Bound, Gain, Smallest};
use crate::display::plot::Unit;
use crate::display::table::TextTable;
use crate::display::words::{capitalised, plain};
use crate::study::Metric;

const NOTHING: &str = "\u{2013}";

impl Answer {
    /// The smallest change, if it is worth telling apart from the best settings.
    pub(super) fn shortcut(&self) -> Option<&Smallest> {
        let is_sure = |gain: &Option<Gain>| gain.as_ref().is_some_and(|gain| gain.is_confirmed);
        let smallest = self.smallest.as_ref().filter(|smallest| smallest.settings.len() < self.changed.len())?;
        (is_sure(&smallest.gain) && is_sure(&self.gain) || self.mended().next().is_some()).then_some(smallest)
    }

    /// The bounds that the best settings keep and the scenario's own do not.
    fn mended(&self) -> impl Iterator<Item = &Bound> {
        self.bounds.iter().filter(|bound| self.meets_constraints && bound.is_met && !bound.was_met)
    }

    /// Such as `cuts the mean job time by 20.0%, from 50 s to 40 s`. The verb takes the `ending`.
    fn effect(&self, gain: &Gain, ending: &str) -> String {
        let Metric { label, unit, is_benefit, .. } = self.metric();
        let verb = if is_benefit == (gain.mean >= 0.0) { "raise" } else { "cut" };
        let [from, to] = [gain.baseline, gain.tuned].map(|value| unit.format(value));
        format!("{verb}{ending} the {label} by {}, from {from} to {to}", gain.show(gain.mean.abs(), unit))
    }

    /// What to do, if that is less than all of the best settings, and then what those give.
    pub(super) fn headline(&self) -> String {
        match self.shortcut() {
            Some(smallest) => self.of_smallest(smallest),
            None => self.of_best(),
        }
    }

    pub(super) fn of_smallest(&self, Smallest { settings, gain, .. }: &Smallest) -> String {
        let list = Vec::from_iter(settings.iter().map(|(key, value)| format!("{key} = {value}"))).join(", ");
        let (subject, ending) = match settings.len() {
            0 => return "The best settings found are the scenario's own.".into(),
            1 => ("One change".into(), "s"),
            count => (format!("{count} changes"), ""),
        };
        let meets = self.mended().next().map(|_| format!("meet{ending} the constraints"));
        let effects = Vec::from_iter(meets.into_iter().chain(gain.as_ref().map(|gain| self.effect(gain, ending))));
        format!("{subject} {}: {list}.", effects.join(" and "))
    }

    /// What the best settings give, in one sentence.
    pub(super) fn of_best(&self) -> String {
        let Metric { label, unit, .. } = self.metric();
        let mended = Vec::from_iter(self.mended().map(|bound| format!("\u{201c}{}\u{201d}", bound.constraint)));
        match &self.gain {
            _ if !self.meets_constraints => "No settings that were tried meet the constraints.".into(),
            None => "The best settings found could not be confirmed.".into(),
            Some(gain) if !mended.is_empty() => {
                let (mended, effect) = (mended.join(" and "), self.effect(gain, ""));
                format!("The best settings meet {mended}, which the scenario's own miss. They {effect}.")
            }
            Some(gain) if gain.is_confirmed => format!("The best settings {}.", self.effect(gain, "")),
            Some(gain) if self.baseline_flaw.is_some() => {
                let value = unit.format(gain.tuned);
                format!("The best settings give a {label} of {value}, and mend a flaw in the scenario's own.")
            }
            Some(gain) if gain.is_loss() => format!("The scenario's own settings give a better {label}."),
            Some(_) => format!("No settings found give a clearly better {label} than the scenario's own."),
        }
    }

    /// How sure a gain on the fresh seeds is.
    pub(super) fn certainty(&self, gain: &Gain) -> String {
        let unit = self.metric().unit;
        let (mean, seeds) = (gain.show(gain.mean, unit), gain.seeds.len());
        match gain.interval.filter(|[low, high]| low < high) {
            Some(ends) => {
                let [low, high] = ends.map(|end| gain.show(end, unit));
                format!("On {seeds} fresh seeds the gain is {mean}, with a 95% interval of {low} to {high}.")
            }
            None => format!("On each of {seeds} fresh seeds the gain is {mean}."),
        }
    }

    /// What the best settings rest on.
    pub(super) fn evidence(&self) -> String {
        let (tried, points) = (self.tried.len(), Unit::Number.format(self.points));
        let search =
            format!("The search tried {tried} of {points} points, and used {} of {} runs.", self.runs, self.budget);
        let Some(gain) = &self.gain else { return search };
        let flattered =
            self.baseline_flaw.as_ref().map(|flaw| format!(" A flaw flatters the scenario as it is: {flaw}."));
        format!("{}{} {search}", self.certainty(gain), flattered.unwrap_or_default())
    }

    /// The sentences under the headline.
    pub(super) fn findings(&self) -> Vec<String> {
        let of_smallest = self.shortcut().and_then(|smallest| smallest.gain.as_ref());
        let Some((of_smallest, of_all)) = of_smallest.zip(self.gain.as_ref()) else { return vec![self.evidence()] };
        let (count, effect) = (self.changed.len(), self.effect(of_all, ""));
        vec![
            self.certainty(of_smallest),
            format!("All {count} changes of the best settings {effect}. {}", self.evidence()),
        ]
    }

    pub(super) fn caption(&self) -> &'static str {
        if self.meets_constraints { "Best found" } else { "Nearest" }
    }

    /// A header and then each searched setting, those that gain most first.
    pub(super) fn settings_rows(&self) -> Vec<Vec<String>> {
        let (unit, shortcut) = (self.metric().unit, self.shortcut());
        let has_gains = !self.gains_alone.is_empty() && self.changed.len() > 1;
        let rank = |key: &String| {
            let gain = self.gains_alone.get(key).map_or(f64::MIN, |gain| gain.mean);
            (!self.changed.contains(key), -gain)
        };
        let mut settings = Vec::from_iter(&self.best);
        settings.sort_by(|a, b| rank(a.0).partial_cmp(&rank(b.0)).unwrap_or(std::cmp::Ordering::Equal));
        let row = |(key, value): (&String, &String)| {
            let replaced = self.replaced.get(key).filter(|it| !it.is_empty()).map_or(NOTHING, String::as_str);
            let alone = match self.gains_alone.get(key) {
                Some(gain) => gain.show(gain.mean, unit),
                None => if self.changed.contains(key) { "not run alone" } else { "no change" }.into(),
            };
            let is_needed = shortcut.map(|it| if it.settings.contains_key(key) { "yes" } else { "" }.into());
            let more = has_gains.then_some(alone).into_iter().chain(is_needed);
            [key.clone(), replaced.into(), value.clone()].into_iter().chain(more).collect()
        };
        let more = has_gains.then_some("Gain alone").into_iter().chain(shortcut.map(|_| "Needed"));
        let header = ["Setting", "As it is", self.caption()].into_iter().chain(more).map(String::from).collect();
        [header].into_iter().chain(settings.into_iter().map(row)).collect()
    }

    /// Likewise each queue whose share changes, if any does.
    pub(super) fn queue_rows(&self) -> Option<Vec<Vec<String>>> {
        let rows = self.queues.iter().map(|queue| {
            let shares = [queue.baseline, queue.tuned].map(|share| Unit::Share.format(share / 100.0));
            [queue.name.clone()].into_iter().chain(shares).collect()
        });
        let header = ["Share of its parent", "As it is", self.caption()].map(String::from).to_vec();
        (!self.queues.is_empty()).then(|| [header].into_iter().chain(rows).collect())
    }

    /// Likewise each bound on a metric, if there is any.
    pub(super) fn bound_rows(&self) -> Option<Vec<Vec<String>>> {
        let rows = self.bounds.iter().map(|bound| {
            let unit = Metric::named(&bound.metric).map_or(Unit::Number, |metric| metric.unit);
            let show = |value: Option<f64>, is_met: bool| {
                value.map_or(NOTHING.into(), |it| unit.format(it)) + if is_met { "" } else { ", missed" }
            };
            vec![bound.constraint.clone(), show(bound.baseline, bound.was_met), show(bound.tuned, bound.is_met)]
        });
        let header = ["on the fresh seeds", "as it is", self.caption()].map(capitalised).to_vec();
        (!self.bounds.is_empty()).then(|| [header].into_iter().chain(rows).collect())
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines = [vec![self.headline()], self.findings()].concat();
        lines.iter().chain(&self.verdict).chain(&self.cautions).try_for_each(|it| writeln!(f, "{}", plain(it)))?;
        let mut tables = [Some(self.settings_rows()), self.queue_rows(), self.bound_rows()].into_iter().flatten();
        tables.try_for_each(|rows| write!(f, "\n{}", TextTable::default().with_rows(rows)))
    }
}
