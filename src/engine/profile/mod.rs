//! How much of a run could have been parallel: its critical path, and the events and messages of each LP.
//!
//! An event cannot run before the event that sent it, nor before the one ahead of it at its own LP. The critical path
//! is the longest chain of such waits, counted in events or weighed by the time that they took. Inputs and the events
//! sent at the start wait for no sender.

mod longest;
mod paths;
mod tracer;

pub(super) use self::tracer::{Tracer, advance};

/// What [`Engine::Profiling`](super::Engine::Profiling) measured. It is a function of the model and the seed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Each logical process, in order.
    pub lps: Vec<LpProfile>,
    /// The sender, the receiver and the number of messages, for each pair of different LPs that had any.
    pub messages: Vec<(u32, u32, u64)>,
}

/// One logical process's part in a run.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LpProfile {
    /// What the model calls it.
    pub name: String,
    /// The events that it handled.
    pub events: u64,
    /// Those of them that are on the critical path.
    pub critical_events: u64,
}

/// The time that the events of a [`Profile`] took. It differs a little from run to run.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Costs {
    /// Each logical process, in order.
    pub lps: Vec<LpCost>,
    /// The nanoseconds between the handlers: in the queue, the inputs and the observer.
    pub other_nanos: u64,
}

/// The time that one logical process's events took.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct LpCost {
    /// The nanoseconds in its handlers.
    pub nanos: u64,
    /// Those of them that are on the path that took longest.
    pub critical_nanos: u64,
}

impl Profile {
    /// The events of all LPs.
    pub fn events(&self) -> u64 {
        self.lps.iter().map(|lp| lp.events).sum()
    }

    /// The length of the critical path in events. No LP has more events than this.
    pub fn critical_events(&self) -> u64 {
        self.lps.iter().map(|lp| lp.critical_events).sum()
    }

    /// The most that this many threads could gain over one, if all events cost the same, messages and rollbacks cost
    /// nothing, and each LP stays on one thread. It is a bound, not a forecast.
    pub fn speed_up_bound(&self, threads: usize) -> f64 {
        bound(self.lps.iter().map(|lp| lp.events).collect(), self.events(), self.critical_events(), threads)
    }
}

impl Costs {
    /// The nanoseconds of the whole run.
    pub fn nanos(&self) -> u64 {
        self.other_nanos + self.lps.iter().map(|lp| lp.nanos).sum::<u64>()
    }

    /// The nanoseconds of the path that took longest.
    pub fn critical_nanos(&self) -> u64 {
        self.lps.iter().map(|lp| lp.critical_nanos).sum()
    }

    /// Like [`Profile::speed_up_bound`], with each event weighed by its time. Any thread may do the work between the
    /// handlers.
    pub fn speed_up_bound(&self, threads: usize) -> f64 {
        bound(self.lps.iter().map(|lp| lp.nanos).collect(), self.nanos(), self.critical_nanos(), threads)
    }
}

/// The `total` work over the `critical` path, or over what some thread has at least under any partition of the `loads`.
fn bound(mut loads: Vec<u64>, total: u64, critical: u64, threads: usize) -> f64 {
    let threads = threads.max(1);
    loads.sort_unstable_by(|a, b| b.cmp(a));
    // Of the heaviest k × threads + 1 LPs, some thread has k + 1, which weigh no less than the lightest k + 1.
    let crowded = (0..loads.len()).step_by(threads).zip(0..).map(|(last, k)| loads[last - k..=last].iter().sum());
    match crowded.fold(total.div_ceil(threads as u64).max(critical), u64::max) {
        0 => 1.0,
        longest => total as f64 / longest as f64,
    }
}
