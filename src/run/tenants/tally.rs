//! The figures of any set of jobs.

use serde::{Deserialize, Serialize};

use crate::report::summary::{Durations, JobSummary};
use crate::simulation::{Holdings, JobRecord, Status};
use crate::stats::{Sorted, bounded_slowdown, jain_index};
use crate::units::SimTime;

/// The wait of a job that ran no task.
const NO_WAIT: SimTime = SimTime::MAX;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    /// The time and the wait of each job that succeeded.
    times: Vec<[SimTime; 2]>,
    failed: u64,
    killed: u64,
    /// The jobs that have a deadline, and those that missed it.
    due: u64,
    late: u64,
    held: Holdings,
}

impl Tally {
    pub fn add(&mut self, job: &JobRecord, deadline: Option<SimTime>) {
        let time = job.finish - job.submit;
        match job.status {
            Status::Succeeded => self.times.push([time, job.start.map_or(NO_WAIT, |start| start - job.submit)]),
            Status::Failed => self.failed += 1,
            Status::Killed => self.killed += 1,
        }
        if let Some(deadline) = deadline {
            self.due += 1;
            self.late += u64::from(job.status != Status::Succeeded || time > deadline);
        }
        self.held += job.held;
    }

    /// In GiB-seconds.
    pub fn memory(&self) -> f64 {
        self.held.memory_gib_s()
    }

    /// The jobs of several tallies together. `price` is what a GiB-second of them is charged.
    pub fn summary(parts: &[&Self], price: Option<f64>) -> JobSummary {
        let sum = |count: fn(&Self) -> u64| parts.iter().map(|&part| count(part)).sum::<u64>();
        let times = || parts.iter().flat_map(|part| part.times.iter().copied());
        let started = || times().filter(|&[_, wait]| wait != NO_WAIT);
        let slowdown = |[time, wait]: [SimTime; 2]| bounded_slowdown(time.as_secs_f64(), (time - wait).as_secs_f64());
        let slowdowns = Sorted::new(started().map(slowdown));
        let mut held = Holdings::default();
        parts.iter().for_each(|part| held += part.held);
        let (succeeded, failed, killed) = (sum(|it| it.times.len() as u64), sum(|it| it.failed), sum(|it| it.killed));
        let due = sum(|it| it.due);
        JobSummary {
            submitted: succeeded + failed + killed,
            succeeded,
            failed,
            killed,
            duration_s: durations(times().map(|[time, _]| time)).unwrap_or_default(),
            wait_s: durations(started().map(|[_, wait]| wait)),
            slowdown: slowdowns
                .as_ref()
                .map(|it| spread(it, it.values().iter().sum::<f64>() / it.values().len() as f64)),
            fairness: slowdowns.and_then(|it| jain_index(it.values())),
            deadlines: (due > 0).then_some(due),
            deadline_misses: (due > 0).then(|| sum(|it| it.late)),
            memory_gib_hours: Some(held.memory_gib_s() / 3600.0),
            vcore_hours: Some(held.vcore_s() / 3600.0),
            cost: price.map(|price| price * held.memory_gib_s()),
        }
    }
}

fn durations(times: impl Iterator<Item = SimTime>) -> Option<Durations> {
    let mut total = 0;
    let sample = Sorted::new(times.inspect(|time| total += u128::from(time.0)).map(SimTime::as_secs_f64))?;
    Some(spread(&sample, SimTime((total / sample.values().len() as u128) as u64).as_secs_f64()))
}

fn spread(sample: &Sorted, mean: f64) -> Durations {
    let [p50, p95, p99, max] = [50, 95, 99, 100].map(|percent| sample.percentile(percent));
    Durations { mean, p50, p95, p99, max }
}
