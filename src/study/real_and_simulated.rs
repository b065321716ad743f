//! What the pages of `replay` and `calibrate` share: simulated times beside real ones.

use super::replay::Pair;
use crate::display::page::Cell;
use crate::display::plot::{Axis, Chart, Unit};

/// The error within which a job counts as matched.
pub(super) const TOLERANCE: f64 = 0.1;

/// Real, simulated and the error, or three empty cells.
pub(super) fn cells(pair: Option<Pair>, unit: Unit) -> [Cell; 3] {
    let Some(pair) = pair else { return Default::default() };
    let error = pair.error().map(|error| if error.abs() > TOLERANCE { signed(error).strong() } else { signed(error) });
    [Cell::number(pair.real, unit), Cell::number(pair.simulated, unit), error.unwrap_or_default()]
}

/// A share with its sign.
pub(super) fn signed(share: f64) -> Cell {
    Cell::exact(percent(share), share)
}

/// Adding zero takes the sign off what rounds to nothing.
fn percent(share: f64) -> String {
    format!("{:+.1}%", (1000.0 * share).round() / 10.0 + 0.0)
}

/// Such as `took 42 s, and 44 s in the simulation (+4.8%)`.
pub(super) fn in_words(pair: Pair, simulation: &str) -> String {
    let [real, simulated] = [pair.real, pair.simulated].map(|time| Unit::Seconds.format(time));
    let error = pair.error().map_or(String::new(), |error| format!(" ({})", percent(error)));
    format!("took {real}, and {simulated} in the {simulation}{error}")
}

/// Simulated against real times, on the line where they are equal. One time makes no chart.
pub(super) fn scatter(title: &str, times: &[Pair]) -> Option<Chart> {
    let points = times.iter().map(|it| (it.real, it.simulated));
    let all = || points.clone().flat_map(<[f64; 2]>::from).filter(|&time| time > 0.0);
    let (low, high) = (all().reduce(f64::min)? / 1.2, all().reduce(f64::max)? * 1.2);
    // Times within a decade would leave a logarithmic axis with hardly a label.
    let (low, is_wide) = if high > 20.0 * low { (low, true) } else { (0.0, false) };
    let axis = |label| if is_wide { Axis::log(label, Unit::Seconds) } else { Axis::linear(label, Unit::Seconds) };
    let chart = Chart::new(title, axis("Real").range(low, high), axis("Simulated").range(low, high));
    (times.len() > 1).then(|| chart.guide("", [(low, low), (high, high)]).points("", points))
}
