//! An axis fitted to its data: its ends, its ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::axis::Spacing;
use super::unit::{DAY, HOUR, MINUTE};
use super::{Axis, Unit};

const CLOCK_STEPS: [f64; 14] =
    [10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, HOUR, 2.0 * HOUR, 4.0 * HOUR, 6.0 * HOUR, 12.0 * HOUR];
/// What stands for the powers of ten from 100 s to 100,000 s.
const CLOCK_DECADES: [f64; 4] = [MINUTE, 10.0 * MINUTE, HOUR, 6.0 * HOUR];

#[derive(Debug, Clone)]
pub(super) struct Scale {
    pub(super) low: f64,
    pub(super) high: f64,
    is_log: bool,
    pub(super) ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Covers `extent`, with at most about `room` ticks. A linear scale ends on ticks only if it is to be `rounded`.
    pub(super) fn new(axis: &Axis, extent: Option<(f64, f64)>, room: usize, rounded: bool) -> Self {
        let fixed = axis.range.filter(|&(low, high)| axis.can_show(low) && axis.can_show(high) && is_wide(low, high));
        let room = room.max(2);
        let mut scale = match &axis.spacing {
            Spacing::Linear(unit) => Self::linear(fixed.or(extent).unwrap_or((0.0, 1.0)), *unit, room, rounded),
            // The two ticks just outside a fixed range are dropped, and so take no room.
            Spacing::Log(unit) => {
                Self::log(fixed.or(extent).unwrap_or((1.0, 10.0)), *unit, room + 2 * usize::from(fixed.is_some()))
            }
            Spacing::Categories(names) => {
                let shown = names.iter().enumerate().step_by(names.len().div_ceil(2 * room).max(1));
                let ticks = shown.map(|(index, name)| (index as f64, name.clone())).collect();
                Self { low: -0.5, high: names.len().max(1) as f64 - 0.5, is_log: false, ticks }
            }
        };
        (scale.low, scale.high) = fixed.unwrap_or((scale.low, scale.high));
        let margin = if scale.is_log { 0.0 } else { (scale.high - scale.low) * 1e-9 };
        scale.ticks.retain(|(value, _)| (scale.low - margin..=scale.high + margin).contains(value));
        scale
    }

    fn linear((low, high): (f64, f64), unit: Unit, room: usize, rounded: bool) -> Self {
        let (low, high) = match () {
            () if is_wide(low, high) => (low, high),
            () if high.abs() < 1e-90 => (0.0, 1.0),
            () => (low - low.abs() / 2.0, high + high.abs() / 2.0),
        };
        let least = (high - low) / room as f64;
        let step = match unit {
            Unit::Seconds if least > 12.0 * HOUR => round_step((least / DAY).max(1.0)) * DAY,
            Unit::Seconds if least > 5.0 => CLOCK_STEPS.into_iter().find(|&step| step >= least).unwrap_or(DAY),
            _ => round_step(least),
        };
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let size = if unit == Unit::Seconds { step * 1.01 } else { low.abs().max(high.abs()) };
        let label = |value: f64| if value == 0.0 { "0".to_owned() } else { unit.format_in(value, size, 12) };
        let values = (first as i64..=last as i64).map(|index| index as f64 * step);
        let (low, high) = if rounded { (first * step, last * step) } else { (low, high) };
        Self { low, high, is_log: false, ticks: values.map(|value| (value, label(value))).collect() }
    }

    fn log((low, high): (f64, f64), unit: Unit, room: usize) -> Self {
        let (low, high) = if high > low * 1.01 { (low, high) } else { (low / 1.5, high * 1.5) };
        let powers = low.log10().floor() as i32 - 1..=high.log10().ceil() as i32 + 1;
        let mut values: Vec<f64> = powers.map(|power| libm::exp10(power.into())).collect();
        let is_narrow = high / low <= 50.0;
        if is_narrow {
            values = values.iter().flat_map(|decade| [*decade, 2.0 * decade, 5.0 * decade]).collect();
        }
        if unit == Unit::Seconds && high > 10.0 {
            let days = values.iter().map(|value| value * DAY / 1e5).filter(|&value| value > 0.99 * DAY).collect();
            let clock = if is_narrow { CLOCK_STEPS.to_vec() } else { CLOCK_DECADES.to_vec() };
            values.retain(|&value| value <= 10.0);
            values = [values, clock, days].concat();
            values.dedup();
        }
        let first = values.iter().rposition(|&value| value <= low).unwrap_or(0);
        let last = values.iter().position(|&value| value >= high).unwrap_or(values.len() - 1);
        let (low, high) = (values[first].min(low), values[last].max(high));
        let values = &values[first..=last];
        // Every third power of ten is a prefix: 1 kB, 1 MB, 1 GB.
        let stride = match values.len().div_ceil(room + 1) {
            2.. if !is_narrow && unit != Unit::Seconds => values.len().div_ceil(room + 1).next_multiple_of(3),
            stride => stride,
        };
        let skipped = if stride % 3 == 0 { (-values[0].log10().round() as i32).rem_euclid(3) as usize } else { 0 };
        let ticks = values.iter().skip(skipped).step_by(stride).map(|&value| (value, unit.format(value))).collect();
        Self { low, high, is_log: true, ticks }
    }

    /// How far along `value` is, from 0 to 1.
    fn fraction(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        match self.is_log {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }
}

/// Whether ticks between the two could be told apart.
fn is_wide(low: f64, high: f64) -> bool {
    high - low > (low.abs().max(high.abs()) * 1e-9).max(1e-99)
}

/// The least of 1, 2, 5, 10, 20 and so on, either way, that is at least `least`.
fn round_step(least: f64) -> f64 {
    let decade = libm::exp10(least.log10().floor());
    decade * [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least * (1.0 - 1e-9)).unwrap_or(10.0)
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (f64::from(end - start) * self.fraction(*value)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().map(|&(value, _)| value).filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|(tick, _)| tick == value).map(|(_, label)| label.clone()).unwrap_or_default()
    }
}
