//! How an engine fared. None of it is a function of the model and the seed, except the committed events.

use serde::{Deserialize, Serialize};

/// How an engine fared.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EngineStats {
    /// `sequential`, `time-warp`, `checking` or `profiling`.
    pub name: &'static str,
    /// Worker threads.
    pub threads: usize,
    /// Seconds of wall time spent running events.
    pub wall_s: f64,
    /// Events that happened. Cancelled timers do not count.
    pub events_committed: u64,
    /// Events that were run and undone.
    pub events_rolled_back: u64,
    /// How often global virtual time was computed.
    pub gvt_rounds: u64,
    /// How often Time Warp stopped to move logical processes between its workers.
    pub migrations: u64,
    /// The committed events that ran while they were gathered on fewer workers than `threads`.
    pub events_on_fewer_threads: u64,
    /// The most memory that the process has had resident, on Linux; elsewhere zero.
    pub peak_memory_bytes: u64,
    /// How each of Time Warp's workers fared.
    pub workers: Vec<WorkerStats>,
    /// The events that were run and undone at each logical process.
    #[serde(skip)]
    pub rolled_back_by_lp: Vec<u64>,
    /// Of the events that the profiling engine has run since the run was started or restored.
    #[serde(skip)]
    pub profile: Option<super::Profile>,
    /// The time that those events took.
    #[serde(skip)]
    pub costs: Option<super::Costs>,
    /// The seconds that a [projected](super::TimeWarp::projected) run would have taken. The workers' waits are then
    /// projected too.
    #[serde(skip)]
    pub projected_s: f64,
    /// Projected runs of the same model, if this sequential one was compared with any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub projection: Vec<Projection>,
}

/// How Time Warp would fare with a core for each thread.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Projection {
    /// Worker threads.
    pub threads: usize,
    /// How many times as fast as the sequential engine they would be.
    pub speed_up: f64,
    /// Of all the events that they ran, the share that was undone.
    pub rolled_back_share: f64,
    /// The share of their time in which they ran nothing.
    pub waited_share: f64,
}

impl Projection {
    /// Compares a `projected` run with a sequential one that took `sequential_s`.
    pub fn new(projected: &EngineStats, sequential_s: f64) -> Self {
        let EngineStats { threads, events_committed, events_rolled_back, projected_s, .. } = *projected;
        let busy_s: f64 = projected.workers.iter().map(|worker| worker.busy_s).sum();
        let projected_s = projected_s.max(f64::EPSILON);
        Self {
            threads,
            speed_up: sequential_s / projected_s,
            rolled_back_share: events_rolled_back as f64 / (events_committed + events_rolled_back).max(1) as f64,
            waited_share: (1.0 - busy_s / (projected_s * threads as f64)).max(0.0),
        }
    }
}

/// How one worker fared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WorkerStats {
    /// The events that happened on it.
    pub events_committed: u64,
    /// The events that it ran and undid.
    pub events_rolled_back: u64,
    /// Seconds of wall time for which it had logical processes and waited for the others.
    pub waited_s: f64,
    /// Seconds for which it ran and did not wait.
    #[serde(skip)]
    pub busy_s: f64,
}

pub(super) fn peak_memory_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}
