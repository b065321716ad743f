//! Which settings may be tried: those that keep the user's inequalities.

use super::lattice::Point;
use super::space::Space;
use crate::scenario::nearest;
use crate::study::target::{Relation, number};
use crate::study::{Change, Metric};

/// An inequality between sums of products of searched settings and numbers.
pub(super) struct Inequality {
    pub text: String,
    sides: [Vec<Vec<Factor>>; 2],
    relation: Relation,
}

enum Factor {
    Number(f64),
    /// An axis, with the number at each of its levels.
    Setting(usize, Vec<f64>),
}

impl Inequality {
    /// Whether `text` is meant as one, and not as a bound on a metric.
    pub fn is_meant(text: &str) -> bool {
        Relation::split(text)
            .is_some_and(|(left, ..)| !left.contains('{') && (left.contains(['.', '+', '*']) || number(left).is_some()))
    }

    pub fn parse(text: &str, space: &Space) -> Result<Self, String> {
        let (left, relation, right) = Relation::split(text).ok_or("it has no <=, <, >= or >")?;
        let side = |sum: &str| -> Result<Vec<_>, String> {
            sum.split('+').map(|product| product.split('*').map(|it| factor(it.trim(), space)).collect()).collect()
        };
        Ok(Self { text: text.into(), sides: [side(left)?, side(right)?], relation })
    }

    pub fn names(&self, axis: usize) -> bool {
        self.sides.iter().flatten().flatten().any(|factor| matches!(factor, Factor::Setting(own, _) if *own == axis))
    }

    pub fn holds(&self, point: &Point) -> bool {
        let value = |factor: &Factor| match factor {
            Factor::Number(number) => *number,
            Factor::Setting(axis, numbers) => numbers[point[*axis]],
        };
        let sum = |side: &Vec<Vec<Factor>>| side.iter().map(|it| it.iter().map(value).product::<f64>()).sum::<f64>();
        let (left, right) = (sum(&self.sides[0]), sum(&self.sides[1]));
        // 0.1 + 0.2 is 0.3.
        let is_equal = (left - right).abs() <= 1e-12 * right.abs();
        self.relation.miss(if is_equal { right } else { left }, right) <= 0.0
    }
}

fn factor(text: &str, space: &Space) -> Result<Factor, String> {
    if let Some(number) = number(text) {
        return Ok(Factor::Number(number));
    }
    let named = Change::new(text.trim_matches(['"', '\'']), "", "");
    let Some(axis) = space.dimensions.iter().position(|it| it.change("").target() == named.target()) else {
        let remedy = match nearest(text, space.dimensions.iter().map(|it| it.key.as_str())) {
            _ if Metric::named(text).is_ok() => "a metric stands alone on the left".into(),
            Some(near) => format!("did you mean `{near}`?"),
            None => "join those with + and *, and write a fixed setting as its number".into(),
        };
        return Err(format!("`{text}` is neither a plain number nor a searched setting; {remedy}"));
    };
    let numbers: Option<_> = space.levels[axis].iter().map(|value| number(value)).collect();
    Ok(Factor::Setting(axis, numbers.ok_or_else(|| format!("the values of `{text}` are not plain numbers"))?))
}
