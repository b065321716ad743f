//! How much each setting matters: an additive model with a term for each of its levels, and a slope within a pooled one.
//!
//! On a whole grid this is the analysis of variance with main effects. It also serves samples, failed runs and cases
//! that fix a setting, where plain means by level would credit one setting with another's effect.

use std::collections::HashMap;

use super::plan::Plan;
use crate::stats::mean;
use crate::study::file::{in_one_unit, split_number};

/// Where nearly every point has a value of its own, neighbours are pooled into at most so many levels.
const MOST_POOLS: usize = 8;
const MOST_ROUNDS: usize = 200;

/// A varied setting, or the case.
#[derive(Debug, Clone)]
pub(super) struct Factor {
    /// Its place among the plan's keys.
    pub column: usize,
    /// The names of its levels, in ascending order if they are numbers.
    pub levels: Vec<String>,
    /// Each point's level. It has none if its case fixes the setting.
    pub of_point: Vec<Option<usize>>,
    /// How far each point's value is from the middle of its level, in ranks. Only a pooled level has any extent.
    offsets: Vec<f64>,
}

impl Factor {
    /// Those of the plan's keys that have several values.
    pub(super) fn all(plan: &Plan) -> Vec<Self> {
        (0..plan.keys.len()).map(|column| Self::new(plan, column)).filter(|factor| factor.levels.len() > 1).collect()
    }

    fn new(plan: &Plan, column: usize) -> Self {
        let given: Vec<_> = plan
            .points
            .iter()
            .map(|point| (!point.pinned.contains(&column)).then_some(&point.values[column]))
            .collect();
        let (mut values, mut places) = (Vec::new(), HashMap::new());
        values.extend(given.iter().flatten().copied().filter(|&value| places.insert(value, (0, 0.0)).is_none()));
        let is_numeric = numbers(values.iter().copied()).is_some();
        // Words such as `auto` follow the numbers, in the order given.
        let (counted, words): (Vec<&String>, Vec<_>) = values.iter().partition(|value| split_number(value).is_some());
        if let Some((numbers, _)) = numbers(counted.iter().copied()) {
            let mut sorted = Vec::from_iter(numbers.into_iter().zip(counted));
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
            values = sorted.into_iter().map(|(_, value)| value).chain(words).collect();
        }
        // In a sample, a level for each value would explain anything.
        let is_sampled = is_numeric && plan.is_sampled;
        let pools =
            if is_sampled { (plan.points.len() / (2 * plan.keys.len() + 2)).clamp(2, MOST_POOLS) } else { usize::MAX };
        let pools = pools.min(values.len());
        let mut levels = Vec::new();
        for level in 0..pools {
            let pool = &values[level * values.len() / pools..(level + 1) * values.len() / pools];
            let middle = (pool.len() - 1) as f64 / 2.0;
            places.extend(pool.iter().enumerate().map(|(rank, &value)| (value, (level, rank as f64 - middle))));
            levels.push(match pool {
                [first, .., last] => match (split_number(first), split_number(last)) {
                    (Some((number, unit)), Some((_, same))) if unit == same => format!("{number}\u{2013}{last}"),
                    _ => format!("{first}\u{2013}{last}"),
                },
                _ => pool[0].clone(),
            });
        }
        let of_point = given.iter().map(|value| value.map(|value| places[value].0)).collect();
        let offsets = given.iter().map(|value| value.map_or(0.0, |value| places[value].1)).collect();
        Self { column, levels, of_point, offsets }
    }

    /// Takes a straight line within each level out of what is left of the points' figures.
    fn remove_slopes(&self, rests: &mut [(usize, f64)]) {
        let mut sums = vec![(0.0, 0.0); self.levels.len()];
        for &(point, rest) in rests.iter() {
            if let Some(level) = self.of_point[point] {
                let offset = self.offsets[point];
                sums[level] = (sums[level].0 + offset * rest, sums[level].1 + offset * offset);
            }
        }
        for (point, rest) in rests {
            if let Some((product, square)) = self.of_point[*point].map(|level| sums[level]).filter(|it| it.1 > 0.0) {
                *rest -= product / square * self.offsets[*point];
            }
        }
    }
}

/// The values as numbers of one unit, if they all are numbers of one kind.
pub(super) fn numbers<'a>(values: impl IntoIterator<Item = &'a String>) -> Option<(Vec<f64>, String)> {
    in_one_unit(values.into_iter().map(String::as_str)).ok().map(|(numbers, unit)| (numbers, unit.trim().into()))
}

/// The model that fits a figure of the points best.
pub(super) struct Fit {
    /// For each factor, the figure at each level with the others' effects taken out. A level may have no point.
    pub means: Vec<Vec<Option<f64>>>,
    /// The sum of squares that it leaves.
    pub left: f64,
}

/// Least squares by backfitting, which takes one round on a whole grid.
pub(super) fn fit(factors: &[&Factor], figures: &[Option<f64>]) -> Fit {
    let known: Vec<_> = figures.iter().enumerate().filter_map(|(point, figure)| Some((point, (*figure)?))).collect();
    let centre = mean(&Vec::from_iter(known.iter().map(|&(_, figure)| figure))).unwrap_or(0.0);
    let mut rests: Vec<_> = known.iter().map(|&(point, figure)| (point, figure - centre)).collect();
    let squares = |rests: &[(usize, f64)]| rests.iter().map(|(_, rest)| rest * rest).sum::<f64>();
    let (total, mut left) = (squares(&rests), squares(&rests));
    let mut means: Vec<Vec<Option<f64>>> = factors.iter().map(|factor| vec![None; factor.levels.len()]).collect();
    for _ in 0..MOST_ROUNDS {
        for (factor, means) in factors.iter().zip(&mut means) {
            let mut sums = vec![(0.0, 0.0); means.len()];
            for (level, rest) in rests.iter().filter_map(|&(point, rest)| Some((factor.of_point[point]?, rest))) {
                sums[level] = (sums[level].0 + rest, sums[level].1 + 1.0);
            }
            // What all its levels share is not its doing: it belongs to the cases that leave it free.
            let (sum, count) = sums.iter().fold((0.0, 0.0), |all, level| (all.0 + level.0, all.1 + level.1));
            let shift = |level: usize| (sums[level].1 > 0.0).then(|| sums[level].0 / sums[level].1 - sum / count);
            for (level, mean) in means.iter_mut().enumerate() {
                *mean = shift(level).map(|shift| mean.unwrap_or(centre) + shift);
            }
            for (point, rest) in &mut rests {
                *rest -= factor.of_point[*point].and_then(shift).unwrap_or(0.0);
            }
            factor.remove_slopes(&mut rests);
        }
        let before = std::mem::replace(&mut left, squares(&rests));
        if before - left <= total * 1e-14 {
            break;
        }
    }
    // A level whose figures are all zero would keep what rounding leaves of the centre.
    means.iter_mut().flatten().flatten().filter(|mean| mean.abs() < centre.abs() * 1e-12).for_each(|mean| *mean = 0.0);
    Fit { means, left }
}

/// For each factor, the share of the points' variance that it alone explains.
pub(super) fn shares(factors: &[&Factor], figures: &[Option<f64>]) -> Vec<f64> {
    let (total, left) = (fit(&[], figures).left, fit(factors, figures).left);
    let largest = figures.iter().flatten().fold(0.0, |most, figure| figure.abs().max(most));
    // The rounding of the mean gives equal figures a variance.
    let varies = total.sqrt() > largest * 1e-12;
    let share = |index: usize| {
        let others = [&factors[..index], &factors[index + 1..]].concat();
        if varies { ((fit(&others, figures).left - left) / total).clamp(0.0, 1.0) } else { 0.0 }
    };
    (0..factors.len()).map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(of_point: &[usize]) -> Factor {
        let levels = (0..=*of_point.iter().max().unwrap()).map(|level| level.to_string()).collect();
        Factor {
            column: 0,
            levels,
            offsets: vec![0.0; of_point.len()],
            of_point: of_point.iter().copied().map(Some).collect(),
        }
    }

    /// 10 + 6a + 2b + 2ab for a, b = ±1 has sums of squares of 144, 16 and 16.
    #[test]
    fn a_whole_grid_gives_the_analysis_of_variance() {
        let (a, b) = (factor(&[0, 0, 1, 1]), factor(&[0, 1, 0, 1]));
        let figures = [4.0, 4.0, 12.0, 20.0].map(Some);
        assert_eq!(shares(&[&a, &b], &figures), [144.0 / 176.0, 16.0 / 176.0]);
        assert_eq!(fit(&[&a, &b], &figures).means, [[Some(4.0), Some(16.0)], [Some(8.0), Some(12.0)]]);
    }

    #[test]
    fn a_missing_point_does_not_lend_one_setting_the_effect_of_another() {
        let (a, b) = (factor(&[0, 0, 1, 1, 2, 2]), factor(&[0, 1, 0, 1, 0, 1]));
        let figures = [Some(1.0), Some(1.0), Some(5.0), Some(5.0), Some(90.0), None];
        let means = &fit(&[&b, &a], &figures).means[0];
        assert!((means[0].unwrap() - means[1].unwrap()).abs() < 1e-4, "{means:?}");
        assert!(shares(&[&b, &a], &figures)[0] < 1e-9);
    }
}
