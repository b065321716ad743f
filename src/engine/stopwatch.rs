//! Times one thread's work, without the time for which other threads had its core.

use std::time::{Duration, Instant};

/// A shorter lap is taken as it is. Asking the system takes a good part of this.
const SUSPECT_LAP: Duration = Duration::from_micros(40);
const TRIAL_READINGS: usize = 101;

pub(crate) struct Stopwatch {
    last: Instant,
    /// What it takes to read the clock, which every lap includes once.
    reading: Duration,
    queued: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        let mut readings = [(); TRIAL_READINGS].map(|()| Instant::now().elapsed());
        readings.sort_unstable();
        Self { reading: readings[TRIAL_READINGS / 2], queued: time_queued().unwrap_or_default(), last: Instant::now() }
    }

    /// The time since the last lap, or the start.
    #[inline]
    pub fn lap(&mut self) -> Duration {
        let now = Instant::now();
        let lap = (now - std::mem::replace(&mut self.last, now)).saturating_sub(self.reading);
        if lap < SUSPECT_LAP { lap } else { lap.saturating_sub(self.newly_queued()) }
    }

    #[cold]
    fn newly_queued(&mut self) -> Duration {
        let before = self.queued;
        (self.queued, self.last) = (time_queued().unwrap_or(before), Instant::now());
        self.queued.saturating_sub(before)
    }
}

/// For how long this thread has been ready to run and had no core. Only Linux tells.
fn time_queued() -> Option<Duration> {
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    figures.split_whitespace().nth(1)?.parse().ok().map(Duration::from_nanos)
}
