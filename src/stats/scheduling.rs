//! The measures by which schedulers are compared.

/// A run shorter than this counts as this long, so that a brief wait does not make a tiny job the worst of all.
const LEAST_RUN_S: f64 = 10.0;

/// Feitelson's bounded slowdown of a job that took `time_s` from its submission, of which it ran for `run_s`.
pub fn bounded_slowdown(time_s: f64, run_s: f64) -> f64 {
    (time_s / run_s.max(LEAST_RUN_S)).max(1.0)
}

/// Jain's fairness index: 1 if all the values are equal, and 1/n if one of n has everything.
pub fn jain_index(sample: &[f64]) -> Option<f64> {
    let (sum, squares): (f64, f64) = (sample.iter().sum(), sample.iter().map(|value| value * value).sum());
    (squares > 0.0).then(|| (sum * sum / (sample.len() as f64 * squares)).min(1.0))
}
