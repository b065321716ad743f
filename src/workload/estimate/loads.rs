//! What each host held over time, and what that says of how much a node can hold.

use std::collections::BTreeMap;

use super::finding::{Basis, Finding};
use crate::units::SimTime;

/// An attempt may be reported as ended this long after its resources have been given to another.
const OVERLAP: SimTime = SimTime::millis(500);

/// When an attempt that is reported to have run from `from` to `until` has surely given up its resources.
pub(super) fn released(from: SimTime, until: SimTime) -> SimTime {
    until - OVERLAP.min((until - from) / 10)
}

/// The changes in each host's load.
pub(crate) struct Loads<Host>(BTreeMap<Host, Vec<(SimTime, f64)>>);

impl<Host> Default for Loads<Host> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Host: Ord> Loads<Host> {
    pub fn add(&mut self, host: Host, from: SimTime, until: SimTime, weight: f64) {
        let until = released(from, until);
        if until > from && weight.is_finite() {
            self.0.entry(host).or_default().extend([(from, weight), (until, -weight)]);
        }
    }

    /// Each host's greatest load, and the sum of all that it ever held.
    fn peaks(self) -> impl Iterator<Item = (f64, f64)> {
        self.0.into_values().map(|mut changes| {
            changes.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let (_, peak, total) = changes.iter().fold((0.0, 0.0, 0.0), |(load, peak, total), (_, change)| {
                (load + change, f64::max(peak, load + change), total + change.max(0.0))
            });
            (peak, total)
        })
    }

    pub fn peak(self) -> f64 {
        self.peaks().map(|(peak, _)| peak).fold(0.0, f64::max)
    }

    /// `unit` is what one task takes.
    pub(super) fn held(self, unit: f64, nodes: usize) -> Held {
        let peaks: Vec<_> = self.peaks().collect();
        let most = peaks.iter().map(|(peak, _)| *peak).fold(0.0, f64::max);
        let refilled: Vec<_> =
            peaks.iter().filter(|(peak, total)| *total >= 1.5 * peak).map(|(peak, _)| *peak).collect();
        let is_full = is_nearly_all(refilled.len(), nodes);
        match crate::stats::mean(&refilled) {
            // The nodes differ, and their mean keeps the capacity of the whole cluster.
            Some(mean) if is_full && most - mean > unit => Held { most: (mean / unit).round() * unit, unit, is_full },
            _ => Held { most, unit, is_full },
        }
    }
}

pub(super) fn is_nearly_all(hosts: usize, nodes: usize) -> bool {
    hosts > 0 && 4 * hosts >= 3 * nodes
}

/// The most that a node held.
pub(super) struct Held {
    pub most: f64,
    unit: f64,
    /// Whether tasks waited their turn on nearly every node, so that this is all that a node can hold.
    is_full: bool,
}

impl Held {
    /// A job's configuration is its client's, so it is believed only where the runs agree with it. It shows Hadoop's
    /// `usual` value whenever the client was not told better.
    pub fn settle(&self, configured: Option<u64>, usual: u64, suffix: &str) -> Finding<u64> {
        let most = self.most as u64;
        let but = configured.map_or(String::new(), |it| format!(", though the configuration says {it}{suffix}"));
        match configured.filter(|&value| value >= most) {
            Some(value) if self.is_full && ((value - most) as f64) < self.unit => {
                Finding::new(value, Basis::Configured, "the nodes were full with just this")
            }
            _ if self.is_full => {
                Finding::new(most, Basis::Measured, format!("tasks waited while a node held this{but}"))
            }
            Some(value) if value != usual => {
                Finding::new(value, Basis::Configured, format!("a node held up to {most}{suffix}"))
            }
            _ if most == 0 => Finding::new(usual, Basis::Assumed, "Hadoop's default; no such task ran on a known host"),
            _ => {
                let evidence = format!("a node held {most}{suffix}, but few nodes were ever full");
                Finding::new(usual.max(most), Basis::Bounded, evidence)
            }
        }
    }
}
