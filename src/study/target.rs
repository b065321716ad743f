//! A bound on a metric, such as `p95_job_time <= 10 min`: the target of `size`, or a constraint of `tune`.

use super::{Metric, Outcome};
use crate::display::plot::Unit;
use crate::error::InputError;
use crate::scenario::{Node, Section};
use crate::stats::mean;
use crate::units::{Bytes, Rate, SimTime};

/// The miss of runs that failed, or that lack the metric. It is finite, so that it can be averaged.
pub(super) const HOPELESS: f64 = 1e12;
const EXAMPLE: &str = "write it like `p95_job_time <= 10 min`";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Relation {
    is_upper: bool,
    is_strict: bool,
}

impl Relation {
    const AT_MOST: Self = Self { is_upper: true, is_strict: false };

    /// The two sides of an inequality, and what is between them.
    pub fn split(text: &str) -> Option<(&str, Self, &str)> {
        let signs = [("<=", true), ("\u{2264}", true), (">=", false), ("\u{2265}", false), ("<", true), (">", false)];
        // A selector may hold any sign.
        let start = text.rfind('}').map_or(0, |brace| brace + 1);
        signs.into_iter().find_map(|(sign, is_upper)| {
            let at = start + text[start..].find(sign)?;
            let (left, right) = (&text[..at], &text[at + sign.len()..]);
            Some((left.trim(), Self { is_upper, is_strict: sign.len() == 1 }, right.trim()))
        })
    }

    /// How far `value` is on the wrong side of `bound`, as a share of it. It is above 0 only if the relation fails.
    pub fn miss(self, value: f64, bound: f64) -> f64 {
        let excess = if self.is_upper { value - bound } else { bound - value };
        match excess {
            0.0 if self.is_strict => f64::EPSILON,
            _ if bound == 0.0 => excess,
            _ => excess / bound.abs(),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Target {
    /// As the user wrote it.
    pub text: String,
    pub metric: Metric,
    pub bound: f64,
    relation: Relation,
}

impl Target {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, relation, bound) = match Relation::split(text) {
            Some(parts) => parts,
            None => in_words(text).ok_or_else(|| format!("`{text}` has no <=, <, >= or >; {EXAMPLE}"))??,
        };
        let metric = Metric::named(name)?;
        let bound = match metric.unit {
            Unit::Seconds => bound.parse().map(SimTime::as_secs_f64),
            Unit::Bytes => bound.parse().map(|Bytes(bytes)| bytes as f64),
            Unit::BitsPerSecond => bound.parse().map(|Rate(bytes)| bytes * 8.0),
            Unit::Share => share(bound),
            _ => number(bound).ok_or_else(|| InputError::new(format_args!("`{bound}` is not a number"))),
        };
        Ok(Self { text: text.into(), metric, bound: bound.map_err(|error| error.to_string())?, relation })
    }

    /// By what share of the bound a value misses it. It is above 0 only if it does.
    pub fn miss_of(&self, value: f64) -> f64 {
        self.relation.miss(value, self.bound).min(HOPELESS)
    }

    /// By what share of the bound the mean of these runs misses it. It is above 0 only if they do.
    pub fn miss(&self, runs: &[Outcome]) -> f64 {
        mean_of(&self.metric, runs).map_or(HOPELESS, |value| self.miss_of(value))
    }
}

/// Reads `95% of jobs within 10 minutes`, if the text has that form.
fn in_words(text: &str) -> Option<Result<(&'static str, Relation, &str), String>> {
    let start = text.to_ascii_lowercase().find(" within ")?;
    let jobs = text[..start].split_whitespace().next()?.to_ascii_lowercase();
    let metric = match jobs.trim_end_matches('%') {
        "50" | "half" => "p50_job_time",
        "95" => "p95_job_time",
        "99" => "p99_job_time",
        "100" | "all" => "max_job_time",
        _ => return Some(Err(format!("`{text}` must be about 50%, 95%, 99% or 100% of jobs"))),
    };
    Some(Ok((metric, Relation::AT_MOST, text[start + " within ".len()..].trim())))
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn share(text: &str) -> Result<f64, InputError> {
    let share = text.strip_suffix('%').map_or_else(|| number(text), |percent| Some(number(percent)? / 100.0));
    let error = || InputError::new(format_args!("`{text}` is not a share")).remedy("write it like `80%` or `0.8`");
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or_else(error)
}

/// The metric in each of the runs, unless one lacks it.
pub(super) fn figures(metric: &Metric, runs: &[Outcome]) -> Option<Vec<f64>> {
    runs.iter().map(|run| metric.of(&run.as_ref().ok()?.results)).collect()
}

pub(super) fn mean_of(metric: &Metric, runs: &[Outcome]) -> Option<f64> {
    mean(&figures(metric, runs)?)
}

/// The text under `key`, or each text of a list there. Unlike a list of names, one text is not cut at its commas.
pub(super) fn texts<'a>(section: &Section<'a>, key: &'static str) -> Result<&'a [String], InputError> {
    match section.entry(key).map(|entry| &entry.node) {
        None => Ok(&[]),
        Some(Node::Scalar(text)) => Ok(std::slice::from_ref(text)),
        Some(Node::List(texts)) => Ok(texts),
        Some(_) => Err(section.error(key, "must be a text or a list of them").remedy(EXAMPLE)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_read_in_the_unit_of_its_metric() {
        for (text, metric, bound) in [
            ("p95_job_time <= 10 min", "p95_job_time", 600.0),
            ("P95_Job_Time\u{2264}1.5E+2s", "p95_job_time", 150.0),
            ("95% of jobs within 10 minutes", "p95_job_time", 600.0),
            ("All jobs Within 1 h", "max_job_time", 3600.0),
            ("cross_rack_bytes < 2 GiB", "cross_rack_bytes", 2_147_483_648.0),
            ("mean_flow_throughput >= 100 MB/s", "mean_flow_throughput", 8e8),
            ("node_local_share > 80%", "node_local_share", 0.8),
        ] {
            let target = Target::parse(text).unwrap();
            assert_eq!((&*target.metric.name, target.bound), (metric, bound), "{text}");
        }
    }

    #[test]
    fn only_a_strict_bound_is_missed_by_an_equal_value() {
        let misses = |text: &str, value: f64| Relation::split(text).unwrap().1.miss(value, 5.0) > 0.0;
        assert_eq!([4.0, 5.0, 6.0].map(|value| misses("a <= b", value)), [false, false, true]);
        assert_eq!([4.0, 5.0, 6.0].map(|value| misses("a < b", value)), [false, true, true]);
        assert_eq!([4.0, 5.0, 6.0].map(|value| misses("a >= b", value)), [true, false, false]);
        assert_eq!([4.0, 5.0, 6.0].map(|value| misses("a > b", value)), [true, true, false]);
    }
}
