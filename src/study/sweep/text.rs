//! A sweep's findings in words, for the terminal and the page.

use std::fmt::{self, Display, Formatter};

use super::findings::{Effect, Estimate, Findings};
use crate::output::words::capitalised;
use crate::plot::Unit;
use crate::study::text::{plain, table};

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
        let (label, unit) = (self.metric.label, self.metric.unit);
        let ranking = self.ranking();
        match (&ranking[..], self.effects(self.metric).first()) {
            ([], _) => format!("No run has given a {label}."),
            ([(_, only)], _) => format!("The {label} is {}.", only.show(unit)),
            ([(_, best), .., (_, worst)], _) if best.mean == worst.mean => {
                format!("No setting changes the {label}, which is {}.", best.show(unit))
            }
            (_, Some(top)) if top.share > 0.0 => {
                let subject = if top.key == super::design::CASE { "The case" } else { top.key };
                let verb = if self.factors.len() > 1 { "matters most: it moves" } else { "moves" };
                let doubt = if top.swing.may_be_chance() { ", though that may be chance" } else { "" };
                let (worst, best) = (top.at(top.worst, unit), top.at(top.best, unit));
                format!("{subject} {verb} the {label} from {worst} to {best}{doubt}.")
            }
            _ => format!("No one setting explains how the {label} varies."),
        }
    }

    /// Which point is best, and whether the seeds tell it from the next.
    pub(super) fn best_in_words(&self) -> Option<String> {
        let [(best, estimate), (next, _), ..] = self.ranking()[..] else { return None };
        let (extreme, unit) = (if self.metric.is_benefit { "highest" } else { "lowest" }, self.metric.unit);
        let lead = match self.difference(next, best) {
            Some(gap) if gap.mean == 0.0 => " The next point is level with it.".to_owned(),
            Some(gap) if gap.may_be_chance() => " These seeds cannot tell it from the next point.".to_owned(),
            Some(gap) => {
                format!(" It leads the next point by {}.", Estimate { mean: gap.mean.abs(), ..gap }.show(unit))
            }
            None => String::new(),
        };
        Some(format!("The {extreme} {} is {}, at {}.{lead}", self.metric.label, estimate.show(unit), self.label(best)))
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
        let lossy = self.points().filter(|&point| self.failed_share(point) > 0.0).count();
        let flattered = (lossy > 0).then(|| {
            let points = self.plan.points.len();
            format!("Jobs fail at {lossy} of the {points} points. Job times are of the others only; see jobs_failed.")
        });
        [unfinished, failed, flattered].into_iter().flatten().collect()
    }
}

impl Display for Findings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (unit, ranking, effects) = (self.metric.unit, self.ranking(), self.effects(self.metric));
        writeln!(f, "{}", plain(&self.headline()))?;
        self.best_in_words().iter().chain(&self.cautions()).try_for_each(|line| writeln!(f, "{}", plain(line)))?;
        if effects.len() > 1 {
            let header = ["Setting", "Explains", "Worst", "Best"].map(String::from).to_vec();
            let row = |it: &Effect| {
                vec![it.key.into(), format!("{:.1}%", it.share * 100.0), it.at(it.worst, unit), it.at(it.best, unit)]
            };
            table(f, [header].into_iter().chain(effects.iter().map(row)).collect())?;
        }
        if ranking.len() > 1 {
            let line = |values: &[String], last: String| [values, &[last]].concat();
            let row =
                |(point, estimate): &(usize, Estimate)| line(&self.plan.points[*point].values, estimate.show(unit));
            let header = line(&self.plan.keys, capitalised(self.metric.label));
            table(f, [header].into_iter().chain(ranking.iter().take(MOST_ROWS).map(row)).collect())?;
        }
        match ranking.len().checked_sub(MOST_ROWS) {
            Some(more @ 1..) => writeln!(f, "and {more} more in points.csv"),
            _ => Ok(()),
        }
    }
}
