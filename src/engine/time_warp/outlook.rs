//! What a worker knows of the others: how far the slowest has come, and so which of its own events are *safe*.
//!
//! No straggler can come before a safe event, so it runs without undo logs. The worker that the others wait for is
//! the one whose events are safe, so that speeds the whole run. If the model has lookahead, so are the events of the
//! others that are no more than that ahead.

use super::clock::Survey;
use crate::units::SimTime;

pub(super) struct Outlook {
    /// The slowest other worker's clock when last read, or the earliest mail written since, which sets it back.
    pub slowest: SimTime,
    /// Events before this time are safe.
    pub safe: SimTime,
    /// The least delay of an event that another worker sends to this one.
    lookahead: SimTime,
    workers: usize,
    /// A run on one thread logs everything, since it is made to measure or test the logs.
    logs_all: bool,
    /// The turns and safe events since the last survey.
    progress: usize,
}

impl Outlook {
    pub fn new(workers: usize, logs_all: bool, lookahead: SimTime) -> Self {
        Self { slowest: SimTime::ZERO, safe: SimTime::ZERO, lookahead, workers, logs_all, progress: workers }
    }

    /// Counts a turn or a safe event.
    #[inline]
    pub fn note_progress(&mut self) {
        self.progress += 1;
    }

    /// Whether the clocks may be read just in the hope of safe events. That costs as much as there are other workers,
    /// so it waits for a turn or a safe event for each of them.
    #[inline]
    pub fn may_hope(&self) -> bool {
        self.progress + 1 >= self.workers
    }

    /// While any other clock is before this, an event at `time` is not safe.
    #[inline]
    pub fn clock_needed_for_safety(&self, time: SimTime) -> SimTime {
        time + SimTime(1) - self.lookahead
    }

    /// Takes a survey that began when the next input was due at `horizon`.
    #[inline]
    pub fn update(&mut self, survey: Survey, horizon: SimTime) {
        self.slowest = SimTime(survey.slowest);
        if survey.is_certain && !self.logs_all {
            self.safe = (self.slowest + self.lookahead).min(SimTime(survey.own_mail)).min(horizon);
        }
        self.progress = 0;
    }

    /// Notes a letter that can affect nothing before `time`.
    #[inline]
    pub fn note_letter(&mut self, time: SimTime) {
        (self.slowest, self.safe) = (self.slowest.min(time), self.safe.min(time + self.lookahead));
    }
}
