//! A sweep's findings in words, for the terminal and the page.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::findings::{Effect, Estimate, Findings};
use crate::display::plot::Unit;
use crate::display::table::TextTable;
use crate::display::words::{capitalised, plain};
use crate::study::Metric;
use crate::study::seeds;

/// How many points the terminal shows.
const MOST_ROWS: usize = 20;

impl Estimate {
    pub(super) fn show(&self, unit: Unit) -> String {
        match self.margin {
            Some(margin) => format!("{} \u{b1} {}", unit.format(self.mean), unit.format(margin)),
            None => unit.format(self.mean),
        }
    }
}

impl Effect<'_> {
    /// The metric at a level.
    pub(super) fn at(&self, level: usize, unit: Unit) -> String {
        format!("{} at {}", unit.format(self.means[level].unwrap_or_default()), self.factor.levels[level])
    }
}

impl Findings {
    /// The answer in one sentence.
    pub(super) fn headline(&self) -> String {
        let (label, unit) = (&self.metric.label, self.metric.unit);
        let (contenders, last) = (self.contenders(), self.ranked_last());
        match (&contenders[..], self.effects(&self.metric).first()) {
            ([], _) => format!("No run has given a {label}."),
            ([(point, only)], _) if last > 0 => {
                let (point, value) = (self.label(*point), only.show(unit));
                format!("The best point is {point}, with a {label} of {value}; the rest rank last for their flaws.")
            }
            ([(_, best), .., (_, worst)], _) if best.mean == worst.mean && last > 0 => {
                format!("The {label} is {} at all points but those that rank last.", best.show(unit))
            }
            ([(_, only)], _) => format!("The {label} is {}.", only.show(unit)),
            ([(_, best), .., (_, worst)], _) if best.mean == worst.mean => {
                format!("No setting changes the {label}, which is {}.", best.show(unit))
            }
            (_, Some(top)) if top.share > 0.0 => {
                let subject = if top.key == super::design::CASE { "The case" } else { top.key };
                let verb = if self.factors.len() > 1 && last == 0 { "matters most: it moves" } else { "moves" };
                let doubt = if top.swing.may_be_chance() { ", though that may be chance" } else { "" };
                let (worst, best) = (top.at(top.worst, unit), top.at(top.best, unit));
                let among = if last > 0 {
                    format!(" Flaws rule out {last} of the {} points.", self.points().len())
                } else {
                    String::new()
                };
                format!("{subject} {verb} the {label} from {worst} to {best}{doubt}.{among}")
            }
            _ => format!("No one setting explains how the {label} varies."),
        }
    }

    /// Which point is best, and whether the seeds tell it from the next.
    pub(super) fn best_in_words(&self) -> Option<String> {
        let [(best, estimate), (next, _), ..] = self.contenders()[..] else { return None };
        let (extreme, unit) = (if self.metric.is_benefit { "highest" } else { "lowest" }, self.metric.unit);
        let lead = match self.difference(next, best) {
            Some(gap) if gap.mean == 0.0 => " The next point is level with it.".to_owned(),
            Some(gap) if gap.may_be_chance() => " These seeds cannot tell it from the next point.".to_owned(),
            Some(gap) => {
                format!(" It leads the next point by {}.", Estimate { mean: gap.mean.abs(), ..gap }.show(unit))
            }
            None => String::new(),
        };
        let opening = if self.ranked_last() > 0 { "Apart from the points that rank last, the" } else { "The" };
        let (label, value, best) = (&self.metric.label, estimate.show(unit), self.label(best));
        Some(format!("{opening} {extreme} {label} is {value}, at {best}.{lead}"))
    }

    fn ranked_last(&self) -> usize {
        self.ranking.is_last.iter().filter(|&&is_last| is_last).count()
    }

    /// The values of settings at which every point ranks last, if several settings vary.
    fn culprits(&self) -> Vec<String> {
        let mut culprits = Vec::new();
        for factor in self.factors.iter().filter(|_| self.factors.len() > 1) {
            let mut all_last = vec![None; factor.levels.len()];
            for (point, level) in self.ranking.order.iter().filter_map(|&it| Some((it, factor.of_point[it]?))) {
                *all_last[level].get_or_insert(true) &= self.ranking.is_last[point];
            }
            let levels = factor.levels.iter().zip(all_last).filter(|(_, all_last)| *all_last == Some(true));
            culprits.extend(levels.map(|(level, _)| format!("{} = {level}", self.plan.keys[factor.column])));
        }
        culprits
    }

    /// The sweep's metric at a point.
    pub(super) fn show(&self, point: usize) -> String {
        self.estimate(&self.metric, point).map_or_else(|| "none".into(), |estimate| estimate.show(self.metric.unit))
    }

    /// What limits the findings.
    pub(super) fn cautions(&self) -> Vec<String> {
        let (runs, missing) = (self.runs(), self.missing());
        let unfinished = (missing > 0).then(|| format!("{missing} of the {runs} runs are not done yet."));
        let failed = self.failures().next().map(|(point, seed, error)| {
            format!(
                "{} of the {runs} runs failed, the first at {} with seed {seed}: {error}.",
                self.failed(),
                self.label(point)
            )
        });
        let at = |has: &dyn Fn(usize) -> bool| {
            let (count, points) = (self.points().filter(|&point| has(point)).count(), self.plan.points.len());
            (count > 0).then(|| {
                if count == points { "at every point".into() } else { format!("at {count} of the {points} points") }
            })
        };
        let lossy = at(&|point| self.flaws[point].lost_jobs > 0)
            .map(|at| format!("Jobs fail or are killed {at}. Job times are of the other jobs only."));
        let tight = at(&|point| !self.flaws[point].out_of_memory.is_empty())
            .map(|at| format!("Real tasks would run out of memory {at}, though simulated ones never do."));
        let last = (self.ranked_last() > 0).then(|| {
            let points = if self.ranked_last() == 1 {
                "1 point ranks".into()
            } else {
                format!("{} points rank", self.ranked_last())
            };
            let culprits = Some(self.culprits().join(" or ")).filter(|culprits| !culprits.is_empty());
            let culprits = culprits.map(|it| format!(" That is true of every point with {it}.")).unwrap_or_default();
            format!("{points} last for such flaws, with no say in the settings' effects.{culprits}")
        });
        let alike = at(&|point| self.is_alike[point]);
        let alike = alike.map(|at| seeds::caution(&at.replace("every", "any")));
        [unfinished, failed, lossy, tight, last, alike].into_iter().flatten().collect()
    }
}

impl Display for Findings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (unit, ranking, effects) = (self.metric.unit, &self.ranking.order, self.effects(&self.metric));
        writeln!(f, "{}", plain(&self.headline()))?;
        self.best_in_words().iter().chain(&self.cautions()).try_for_each(|line| writeln!(f, "{}", plain(line)))?;
        if effects.len() > 1 {
            let header = ["Setting", "Explains", "Worst", "Best"].map(String::from).to_vec();
            let row = |it: &Effect| {
                vec![it.key.into(), format!("{:.1}%", it.share * 100.0), it.at(it.worst, unit), it.at(it.best, unit)]
            };
            let rows = [header].into_iter().chain(effects.iter().map(row));
            write!(f, "\n{}", TextTable::default().with_rows(rows))?;
        }
        if ranking.len() > 1 {
            let has_flaws = self.has_flaws();
            // A network may win by its capacity and not by its shape, so the reader is shown where that differs.
            let ratio =
                |point: usize| self.estimate(&Metric::OVERSUBSCRIPTION, point).map(|it| Unit::Number.format(it.mean));
            let ratios_differ = BTreeSet::from_iter(self.points().filter_map(ratio)).len() > 1;
            let line = |values: &[String], ratio: String, figure: String, flaw: String| {
                let values = values.iter().cloned().chain(ratios_differ.then_some(ratio));
                values.chain([figure]).chain(has_flaws.then_some(flaw)).collect::<Vec<_>>()
            };
            let row = |&point: &usize| {
                let flaw = self.flaws[point].in_words().unwrap_or_default();
                let ratio = ratio(point).map_or("none".into(), |ratio| format!("{ratio} to 1"));
                line(&self.plan.points[point].values, ratio, self.show(point), flaw)
            };
            let header =
                line(&self.plan.keys, "Oversubscription".into(), capitalised(&self.metric.label), "Flaw".into());
            let rows = [header].into_iter().chain(ranking.iter().take(MOST_ROWS).map(row));
            write!(f, "\n{}", TextTable::default().with_rows(rows))?;
        }
        match ranking.len().checked_sub(MOST_ROWS) {
            Some(more @ 1..) => writeln!(f, "and {more} more in points.csv"),
            _ => Ok(()),
        }
    }
}
