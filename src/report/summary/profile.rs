//! A run's profile as `summary.json` has it, and as a few lines for people.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::display::numbers::thousands;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::engine::{Costs, LpCost, LpProfile, Profile};

const THREADS: [usize; 7] = [2, 4, 8, 16, 32, 64, 128];
const LPS_SHOWN: usize = 8;

/// What limits a run's speed-up, from its [`Profile`] and [`Costs`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProfileSummary {
    /// The events that were profiled.
    pub events: u64,
    /// The longest chain of events that wait for each other.
    pub critical_events: u64,
    /// The nanoseconds that the run took, without the profiling.
    #[serde(default)]
    pub nanos: u64,
    /// The nanoseconds of the critical path: the chain that took longest.
    #[serde(default)]
    pub critical_nanos: u64,
    /// At 2, 4 and so on to 128 threads.
    pub speed_up_bounds: Vec<SpeedUpBound>,
    /// Every logical process, from the one with most time on the critical path.
    pub lps: Vec<LpSummary>,
}

/// See [`Costs::speed_up_bound`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpeedUpBound {
    /// The number of threads.
    pub threads: usize,
    /// How many times as fast as one thread they could be at best.
    pub bound: f64,
}

/// See [`LpProfile`] and [`LpCost`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LpSummary {
    /// What the model calls it.
    pub name: String,
    /// The events that it handled.
    pub events: u64,
    /// Those of them that are on the longest chain.
    pub critical_events: u64,
    /// The nanoseconds that they took.
    #[serde(default)]
    pub nanos: u64,
    /// Those of them that are on the critical path.
    #[serde(default)]
    pub critical_nanos: u64,
}

impl ProfileSummary {
    pub(crate) fn new((profile, costs): (&Profile, &Costs)) -> Self {
        let summary = |(LpProfile { name, events, critical_events }, &LpCost { nanos, critical_nanos })| LpSummary {
            name,
            events,
            critical_events,
            nanos,
            critical_nanos,
        };
        let mut lps: Vec<_> = profile.lps.iter().cloned().zip(&costs.lps).map(summary).collect();
        lps.sort_by_key(|lp| Reverse((lp.critical_nanos, lp.nanos)));
        let bounds = THREADS.map(|threads| SpeedUpBound { threads, bound: costs.speed_up_bound(threads) });
        Self {
            events: profile.events(),
            critical_events: profile.critical_events(),
            nanos: costs.nanos(),
            critical_nanos: costs.critical_nanos(),
            speed_up_bounds: bounds.into(),
            lps,
        }
    }
}

impl Display for ProfileSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let percent = |part: u64, whole: u64| format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64);
        let (of_time, events) = (percent(self.critical_nanos, self.nanos), thousands(self.events));
        writeln!(f, "Critical path  {of_time} of the time that {events} events took")?;
        if let Some(lp) = self.lps.iter().max_by_key(|lp| lp.nanos) {
            writeln!(f, "Busiest        {}, with {} of the time", lp.name, percent(lp.nanos, self.nanos))?;
        }
        let bounds = || self.speed_up_bounds.iter();
        let mut table = TextTable::new([Left(17), Right(6)]).gap(1);
        table.row(["Threads".to_owned()].into_iter().chain(bounds().map(|at| at.threads.to_string())));
        table.row(["Bound on speed-up".to_owned()].into_iter().chain(bounds().map(|at| format!("{:.1}", at.bound))));
        writeln!(f, "\n{table}")?;

        let mut table = TextTable::new([Left(17), Right(12), Right(12), Right(14)]);
        table.row(["Logical process", "Of the path", "Of all time", "Of all events"]);
        let mut row = |name: String, lps: &[LpSummary]| {
            let share = |of: fn(&LpSummary) -> u64, whole| percent(lps.iter().map(of).sum(), whole);
            let of_path = share(|lp| lp.critical_nanos, self.critical_nanos);
            table.row([name, of_path, share(|lp| lp.nanos, self.nanos), share(|lp| lp.events, self.events)]);
        };
        let on_path = &self.lps[..self.lps.partition_point(|lp| lp.critical_nanos > 0)];
        let (shown, rest) = on_path.split_at(if on_path.len() > LPS_SHOWN { LPS_SHOWN - 1 } else { on_path.len() });
        shown.chunks(1).for_each(|lp| row(lp[0].name.clone(), lp));
        if !rest.is_empty() {
            row(format!("{} others", thousands(rest.len() as u64)), rest);
        }
        write!(f, "{table}")
    }
}
