//! Takes the winner apart: what each of its changes gains alone, and the fewest that get nearly all of the gain.
//!
//! Each change is run alone on the winner's first seeds. If none is enough, they are added in the order of their gains
//! until they are, and then any that the rest can do without is taken out again.

use super::Gain;
use super::request::Request;
use super::search::{Candidate, Search};
use crate::Result;
use crate::study::inquiry::Inquiry;
use crate::study::target::{figures, mean_of};
use crate::study::{Change, Outcome, Study};

/// The share of the winner's gain that counts as nearly all.
pub(super) const NEARLY_ALL: f64 = 0.9;

/// Settings are given by their axes.
pub(super) struct Parts {
    /// Those of the winner's settings that change the scenario.
    pub changed: Vec<usize>,
    /// What each gains alone, if it can be run alone and the budget allowed that.
    pub alone: Vec<(usize, Gain)>,
    /// The fewest that were found to be enough.
    pub fewest: Vec<usize>,
}

pub(super) struct Ablation<'a> {
    pub study: &'a Study,
    pub request: &'a Request,
    pub search: &'a Search<'a>,
    pub winner: &'a Candidate,
}

impl Ablation<'_> {
    pub fn changes(&self, axes: &[usize]) -> Vec<Change> {
        axes.iter().map(|&axis| self.request.space.change(axis, self.winner.point[axis])).collect()
    }

    /// It leaves the runs that confirm the winner and the fewest changes.
    pub fn run(&self, inquiry: &mut Inquiry) -> Result<Parts> {
        let changed = self.changed()?;
        let mut parts = Parts { alone: Vec::new(), fewest: changed.clone(), changed };
        let (count, last_run) = (parts.changed.len(), self.request.budget.saturating_sub(3 * self.request.confirm));
        let left = last_run.saturating_sub(inquiry.runs());
        if count < 2 || left < count || self.search.shortfall(&self.winner.runs) > 0.0 {
            return Ok(parts);
        }
        // The runs must reach for each change alone, and then for adding them one by one.
        let seeds = &self.study.seeds()[..((left + 1) / (2 * count - 1)).clamp(1, self.winner.runs.len())];
        let mut baseline = self.search.baseline.clone();
        if seeds.len() > 1 {
            baseline.extend(inquiry.run(&[Vec::new()], &seeds[1..])?.concat());
        }
        let singles = Vec::from_iter(parts.changed.iter().copied().filter(|&it| self.may_run(&[it], &parts.changed)));
        let runs = inquiry.run(&Vec::from_iter(singles.iter().map(|&axis| self.changes(&[axis]))), seeds)?;
        let mut singles = Vec::from_iter(singles.into_iter().zip(runs));
        let standing = |runs: &[Outcome]| (self.search.shortfall(runs), self.cost(runs));
        singles.sort_by(|a, b| standing(&a.1).partial_cmp(&standing(&b.1)).expect("these are numbers"));
        let objective = &self.request.objective;
        let gain =
            |runs| Gain::between(objective, seeds.to_vec(), figures(objective, &baseline)?, figures(objective, runs)?);
        parts.alone = singles.iter().filter_map(|(axis, runs)| Some((*axis, gain(runs)?))).collect();

        let best = self.cost(&self.winner.runs[..seeds.len()]);
        let bound = best + (1.0 - NEARLY_ALL) * (self.cost(&baseline) - best).abs();
        for (axis, runs) in &singles {
            if self.is_enough(&[*axis], runs, bound, &parts.changed)? {
                return Ok(Parts { fewest: vec![*axis], ..parts });
            }
        }
        let mut order = Vec::from_iter(singles.iter().map(|&(axis, _)| axis));
        order.extend(Vec::from_iter(parts.changed.iter().filter(|axis| !order.contains(axis))));
        let mut suffices = |axes: &[usize]| -> Result<bool> {
            if inquiry.runs() + seeds.len() > last_run || !self.may_run(axes, &parts.changed) {
                return Ok(false);
            }
            self.is_enough(axes, &inquiry.run(&[self.changes(axes)], seeds)?[0], bound, &parts.changed)
        };
        let mut length = 2;
        while length < count && !suffices(&order[..length])? {
            length += 1;
        }
        order.truncate(length);
        for place in (0..length - 1).rev() {
            let without = [&order[..place], &order[place + 1..]].concat();
            if without.len() > 1 && suffices(&without)? {
                order = without;
            }
        }
        Ok(Parts { fewest: order, ..parts })
    }

    /// Leaves out each setting without which the scenario is the same.
    fn changed(&self) -> Result<Vec<usize>> {
        let load = |axes: &[usize]| self.study.base().load(&self.changes(axes), self.study.seeds()[0]);
        let mut axes = Vec::from_iter(0..self.winner.point.len());
        let whole = load(&axes)?.scenario;
        for axis in (0..axes.len()).rev() {
            let without = [&axes[..axis], &axes[axis + 1..]].concat();
            if load(&without).is_ok_and(|loaded| loaded.scenario == whole) {
                axes = without;
            }
        }
        Ok(axes)
    }

    /// Less is better.
    fn cost(&self, runs: &[Outcome]) -> f64 {
        let objective = &self.request.objective;
        mean_of(objective, runs).map_or(f64::MAX, |value| if objective.is_benefit { -value } else { value })
    }

    /// For each inequality, how many of the `changed` settings that it ties together are among `axes`, and of how many.
    fn tied(&self, axes: &[usize], changed: &[usize]) -> Vec<(usize, usize)> {
        let counts = self.request.inequalities.iter().map(|inequality| {
            let tied = || changed.iter().filter(|&&axis| inequality.names(axis));
            (tied().filter(|axis| axes.contains(axis)).count(), tied().count())
        });
        counts.collect()
    }

    fn may_run(&self, axes: &[usize], changed: &[usize]) -> bool {
        self.tied(axes, changed).iter().all(|&(some, all)| some == 0 || some == all)
            && self.request.flaw_before_running(self.study, &self.changes(axes)).is_none()
    }

    /// Whether these changes keep all that the winner keeps, and cost no more than the `bound`.
    fn is_enough(&self, axes: &[usize], runs: &[Outcome], bound: f64, changed: &[usize]) -> Result<bool> {
        let (flaws, least) = (self.search.flaws(&self.changes(axes), runs, self.study.seeds())?, &self.winner.flaws);
        Ok(self.cost(runs) <= bound
            && self.search.shortfall(runs) == 0.0
            && self.tied(axes, changed).iter().all(|(some, all)| some == all)
            && flaws.out_of_memory.len() <= least.out_of_memory.len()
            && flaws.loss_beyond(least.lost_share()) == 0.0)
    }
}
