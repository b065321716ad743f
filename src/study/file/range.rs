//! Ranges of numbers, which may carry units: `{ min = "64 MiB", max = "1 GiB", count = 5, scale = "log" }`.

use super::{MAX_RUNS, Values};
use crate::scenario::form::{Choice, Form, Whole};
use crate::units::{Bytes, Rate, SimTime};

pub(super) const KEYS: [&str; 5] = ["min", "max", "step", "count", "scale"];
/// Beyond this, a float no longer holds every whole number.
const LARGEST: f64 = 1e15;

/// The numbers from `min` to `max`, which is greater, in one unit.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Range {
    pub min: f64,
    pub max: f64,
    pub is_whole: bool,
    pub is_log: bool,
    /// What follows a number, with its space if it has one.
    unit: String,
}

impl Range {
    /// The number at `share`, from 0 to 1, of the way through. The ends of whole numbers get their full part.
    pub(crate) fn at(&self, share: f64) -> f64 {
        let margin = if self.is_whole { 0.5 } else { 0.0 };
        self.between(self.min - margin, self.max + margin, share).clamp(self.min, self.max)
    }

    fn between(&self, low: f64, high: f64, share: f64) -> f64 {
        if self.is_log { low * (high / low).powf(share) } else { low + (high - low) * share }
    }

    /// A number as the setting takes it: whole, or to about four digits of the range.
    pub(crate) fn show(&self, number: f64) -> String {
        let scale = if self.is_log { number.min(self.max - self.min) } else { self.max - self.min };
        let decimals = if self.is_whole { 0.0 } else { (3.0 - scale.log10().floor()).clamp(0.0, 20.0) };
        let is_end = number == self.min || number == self.max;
        let rounded = if is_end { number } else { format!("{number:.*}", decimals as usize).parse().unwrap_or(number) };
        self.with_unit(rounded.clamp(self.min, self.max))
    }

    /// Twelve digits hide what sums such as 0.1 + 0.2 leave behind.
    fn with_unit(&self, number: f64) -> String {
        let tidy = if number.fract() == 0.0 { number } else { format!("{number:.11e}").parse().unwrap_or(number) };
        format!("{}{}", tidy + 0.0, self.unit)
    }
}

/// A range's keys as the file has them.
pub(super) struct Written<'a> {
    pub min: &'a str,
    pub max: &'a str,
    pub step: Option<&'a str>,
    pub count: Option<&'a str>,
    pub scale: Option<&'a str>,
}

impl Written<'_> {
    /// Ends that are written as whole numbers mean whole values, unless the setting `takes` a fraction.
    pub(super) fn values(&self, takes: impl Fn(&str) -> bool) -> Result<Values, String> {
        let texts = [self.min, self.max, self.step.unwrap_or(self.max)];
        let (numbers, unit) = in_one_unit(texts)?;
        let [min, max, step] = [0, 1, 2].map(|place| numbers[place]);
        let scale = self.scale.map(|scale| Choice(&[("linear", false), ("log", true)]).parse(scale));
        let is_log = scale.transpose().map_err(|cause| format!("scale: {cause}"))?.unwrap_or(false);
        if min > max {
            return Err(format!("min, {}, is above max, {}", self.min, self.max));
        }
        if is_log && min <= 0.0 {
            return Err("a logarithmic range must start above zero".into());
        }
        let mut range = Range { min, max, is_whole: false, is_log, unit };
        if min == max {
            return Ok(Values::List(vec![range.with_unit(min)]));
        }
        let count = match (self.step, self.count) {
            (Some(_), Some(_)) => return Err("a range takes a step or a count, not both".into()),
            (Some(_), None) => return stepped(&range, step).map(Values::List),
            (None, count) => count.map(|count| Whole(2, MAX_RUNS).parse(count)).transpose(),
        };
        let looks_whole = min.fract() == 0.0 && max.fract() == 0.0 && !texts.iter().any(|text| text.contains('.'));
        range.is_whole = looks_whole && !takes(&range.with_unit(min + 0.375));
        let Some(count) = count.map_err(|cause| format!("count: {cause}"))? else { return Ok(Values::Range(range)) };
        let at = |index| range.show(range.between(min, max, f64::from(index) / f64::from(count - 1)));
        let mut values: Vec<_> = (0..count - 1).map(at).chain([range.show(max)]).collect();
        values.dedup();
        Ok(Values::List(values))
    }
}

fn stepped(range: &Range, step: f64) -> Result<Vec<String>, String> {
    let steps = ((range.max - range.min) / step + 1e-9).floor();
    match step {
        _ if range.is_log => Err("a logarithmic range takes a count, not a step".into()),
        ..=0.0 => Err("step must be above zero".into()),
        _ if steps >= f64::from(MAX_RUNS) => Err(format!("the step gives over {MAX_RUNS} values")),
        _ => {
            // Near zero, rounding leaves a speck that twelve digits of it would keep.
            let at = |index| Some(range.min + step * f64::from(index)).filter(|number| number.abs() > step * 1e-9);
            Ok((0..=steps as u32).map(|index| range.with_unit(at(index).unwrap_or(0.0))).collect())
        }
    }
}

/// The number that a value starts with, and what follows it.
pub(crate) fn split_number(text: &str) -> Option<(f64, &str)> {
    let ends = (1..=text.len().min(40)).rev().filter(|&end| text.is_char_boundary(end));
    let mut parts = ends.filter_map(|end| Some((text[..end].parse::<f64>().ok()?, &text[end..])));
    parts.find(|(number, _)| number.is_finite())
}

/// The numbers in the smallest of their units, and that unit.
pub(crate) fn in_one_unit<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<(Vec<f64>, String), String> {
    let mut parts = Vec::new();
    for text in texts {
        parts.push(split_number(text).ok_or_else(|| format!("`{text}` is not a number; list such values instead"))?);
    }
    // Zero is the same in any unit.
    let units: Vec<&str> = parts.iter().filter(|(number, _)| *number != 0.0).map(|&(_, unit)| unit).collect();
    let kinds: [fn(&str) -> Option<f64>; 5] = [
        |_| Some(1.0),
        |unit| Some(1024f64.powi(["", "k", "m", "g", "t"].iter().position(|it| it.eq_ignore_ascii_case(unit))? as i32)),
        |unit| Some(format!("1{unit}").parse::<Bytes>().ok().filter(|_| !unit.is_empty())?.0 as f64),
        |unit| Some(format!("1{unit}").parse::<Rate>().ok()?.0),
        |unit| Some(format!("1{unit}").parse::<SimTime>().ok()?.0 as f64),
    ];
    let differ = units.iter().any(|unit| unit.trim() != units[0].trim());
    let size = kinds.iter().skip(differ.into()).find(|size| units.iter().all(|unit| size(unit.trim()).is_some()));
    let size = size.ok_or("min, max and step must have units of one kind")?;
    let size = |unit: &str| size(unit.trim()).unwrap_or(1.0);
    let smallest = units
        .iter()
        .copied()
        .min_by(|a, b| size(a).total_cmp(&size(b)))
        .or(parts.first().map(|it| it.1))
        .ok_or("there are no numbers")?;
    let numbers = Vec::from_iter(parts.iter().map(|&(number, unit)| number * (size(unit) / size(smallest))));
    if numbers.iter().any(|number| number.abs() > LARGEST) {
        return Err(format!("a range's numbers may be at most {LARGEST:e}; use a larger unit"));
    }
    Ok((numbers, smallest.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(min: &str, max: &str, step: Option<&str>, count: Option<&str>, scale: Option<&str>) -> String {
        match (Written { min, max, step, count, scale }).values(|_| false) {
            Ok(Values::List(list)) => list.join(", "),
            Ok(Values::Range(range)) => [0.0, 0.5, 1.0].map(|share| range.show(range.at(share))).join(" .. "),
            Err(cause) => cause,
        }
    }

    #[test]
    fn steps_reach_the_end_without_rounding_errors() {
        assert_eq!(values("0.1", "0.4", Some("0.1"), None, None), "0.1, 0.2, 0.3, 0.4");
        assert_eq!(values("-0.3", "0.1", Some("0.1"), None, None), "-0.3, -0.2, -0.1, 0, 0.1");
        assert_eq!(values("10", "35", Some("10"), None, None), "10, 20, 30");
    }

    #[test]
    fn different_units_meet_in_the_smallest() {
        assert_eq!(values("256 MiB", "1 GiB", None, Some("3"), Some("log")), "256 MiB, 512 MiB, 1024 MiB");
        assert_eq!(values("512m", "1g", Some("256m"), None, None), "512m, 768m, 1024m");
        assert_eq!(values("0", "1 min", Some("30 s"), None, None), "0 s, 30 s, 60 s");
        assert_eq!(values("500 Mbit/s", "1 Gbit/s", None, Some("2"), None), "500 Mbit/s, 1000 Mbit/s");
        assert!(values("1 s", "1 GiB", None, None, None).contains("units of one kind"));
        assert!(values("64", "1 GiB", None, None, None).contains("units of one kind"));
    }

    #[test]
    fn whole_ends_give_whole_values() {
        assert_eq!(values("1", "9", None, None, None), "1 .. 5 .. 9");
        assert_eq!(values("1", "3", None, Some("9"), None), "1, 2, 3");
        assert_eq!(values("1.0", "2", None, Some("4"), None), "1, 1.333, 1.667, 2");
    }
}
