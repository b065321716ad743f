//! Finds the values of a few parameters that give the least misfit, and how far the misfit pins each of them down.
//!
//! Every parameter starts at the value that would be assumed without data, and leaves it only for a clear gain. In each
//! round the parameter that gains most is changed, so a misfit is blamed on the one cause that explains it best.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{brent, rounded};
use crate::Result;

/// A misfit that is larger by this much is clearly worse. One time that misses by its tolerance adds 0.69.
const CLEARLY: f64 = 0.4;
/// What a parameter that has been changed already must gain to be changed again.
const SLIGHTLY: f64 = 0.05;
/// The price of a value that is e times, or an e-th of, the one assumed.
const SURPRISE: f64 = 0.1;
const MOST_ROUNDS: usize = 6;

pub(super) struct Parameter {
    pub assumed: f64,
    /// The values to try, in ascending order.
    pub grid: Vec<f64>,
    /// Whether it may lie between them.
    pub is_continuous: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Found {
    pub value: f64,
    /// The nearest values either side that are clearly worse, if any is.
    pub too_low: Option<f64>,
    pub too_high: Option<f64>,
}

impl Parameter {
    fn surprise(&self, value: f64) -> f64 {
        SURPRISE * (value / self.assumed).max(1e-3).ln().abs()
    }
}

/// The values, and their price: the misfit that is left, and more for each that is not what was assumed.
pub(super) fn search(parameters: &[Parameter], misfit: &dyn Fn(&[f64]) -> Result<f64>) -> Result<(Vec<Found>, f64)> {
    let known = RefCell::default();
    let mut point: Vec<_> = parameters.iter().map(|parameter| parameter.assumed).collect();
    let line = |point: &[f64], index| Line {
        misfit,
        known: &known,
        parameter: &parameters[index],
        index,
        point: point.to_vec(),
    };
    for _ in 0..MOST_ROUNDS {
        let mut turn = None::<(f64, usize, f64)>;
        for (index, parameter) in parameters.iter().enumerate() {
            let (line, needed) =
                (line(&point, index), if point[index] == parameter.assumed { CLEARLY } else { SLIGHTLY });
            if line.misfit_at(point[index])? > needed {
                let best = line.best()?;
                let gain = line.price(point[index])? - line.price(best)?;
                let is_clear = line.misfit_at(point[index])? - line.misfit_at(best)? > needed;
                if is_clear && turn.is_none_or(|(most, ..)| gain > most) {
                    turn = Some((gain, index, best));
                }
            }
        }
        let Some((_, index, value)) = turn else { break };
        point[index] = value;
    }
    let found = (0..parameters.len()).map(|index| line(&point, index).bounds()).collect::<Result<_>>()?;
    let changed = parameters.iter().zip(&point).filter(|&(parameter, &value)| value != parameter.assumed);
    let changes: f64 = changed.map(|(parameter, &value)| CLEARLY + parameter.surprise(value)).sum();
    Ok((found, line(&point, 0).misfit_at(point[0])? + changes))
}

/// One parameter's values, with the others held.
struct Line<'a> {
    misfit: &'a dyn Fn(&[f64]) -> Result<f64>,
    known: &'a RefCell<HashMap<Vec<u64>, f64>>,
    parameter: &'a Parameter,
    index: usize,
    point: Vec<f64>,
}

impl Line<'_> {
    fn misfit_at(&self, value: f64) -> Result<f64> {
        let mut point = self.point.clone();
        point[self.index] = value;
        let key: Vec<_> = point.iter().map(|value| value.to_bits()).collect();
        let known = self.known.borrow().get(&key).copied();
        let misfit = known.map_or_else(|| (self.misfit)(&point), Ok)?;
        self.known.borrow_mut().insert(key, misfit);
        Ok(misfit)
    }

    fn price(&self, value: f64) -> Result<f64> {
        Ok(self.misfit_at(value)? + self.parameter.surprise(value))
    }

    /// The grid's values below `value` and those above it, each from the nearest.
    fn either_side(&self, value: f64) -> [Vec<f64>; 2] {
        let grid = self.parameter.grid.iter().copied();
        [
            grid.clone().rev().filter(|&candidate| candidate < value).collect(),
            grid.filter(|&candidate| candidate > value).collect(),
        ]
    }

    /// Goes each way until things get clearly worse, and then looks between the neighbours of the best value.
    fn best(&self) -> Result<f64> {
        let mut best = self.point[self.index];
        for side in self.either_side(best) {
            for candidate in side {
                if self.price(candidate)? < self.price(best)? {
                    best = candidate;
                } else if self.misfit_at(candidate)? > self.misfit_at(best)? + CLEARLY {
                    break;
                }
            }
        }
        let [low, high] = self.either_side(best).map(|side| side.first().copied().unwrap_or(best));
        let slope = (self.misfit_at(low)? - self.misfit_at(best)?)
            .abs()
            .max((self.misfit_at(high)? - self.misfit_at(best)?).abs());
        if self.parameter.is_continuous && slope > SLIGHTLY {
            let log = brent::minimum(|log| self.price(rounded(log.exp())), [low.ln(), high.ln()], 0.005, 12)?;
            let between = rounded(log.exp());
            best = if self.price(between)? < self.price(best)? { between } else { best };
        }
        Ok(best)
    }

    fn bounds(&self) -> Result<Found> {
        let value = self.point[self.index];
        let limit = self.misfit_at(value)? + CLEARLY;
        let [too_low, too_high] = self.either_side(value).map(|side| -> Result<_> {
            let worse = side.into_iter().map(|candidate| Ok((self.misfit_at(candidate)? > limit).then_some(candidate)));
            worse.filter_map(Result::transpose).next().transpose()
        });
        Ok(Found { value, too_low: too_low?, too_high: too_high? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_slowest_of_two_parts_in_a_row_is_found_and_the_other_is_bounded() {
        let parameter = || Parameter {
            assumed: 64.0,
            grid: (0..10).map(|power| f64::from(1 << power)).collect(),
            is_continuous: true,
        };
        // One time is that of the first part, and another that of the slower of the two.
        let miss = |time: f64| ((time * 11.0 - 1.0) / 0.05).powi(2).ln_1p();
        let misfit = |speeds: &[f64]| Ok(miss(1.0 / speeds[0]) + miss(1.0 / speeds[0].min(speeds[1])));
        let (found, _) = search(&[parameter(), parameter()], &misfit).unwrap();
        assert!((found[0].value - 11.0).abs() < 0.2, "{found:?}");
        assert_eq!((found[0].too_low, found[0].too_high), (Some(8.0), Some(16.0)));
        assert_eq!(found[1], Found { value: 64.0, too_low: Some(8.0), too_high: None });
    }
}
