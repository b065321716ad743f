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
    turns_to_skip: usize,
}

impl Outlook {
    pub fn new(workers: usize, logs_all: bool, lookahead: SimTime) -> Self {
        Self { slowest: SimTime::ZERO, safe: SimTime::ZERO, lookahead, workers, logs_all, turns_to_skip: 0 }
    }

    /// Whether this turn may read the clocks just in the hope of safe events. A survey costs more and finds less as
    /// workers grow in number, so one that found none is not repeated for a turn for each of them.
    #[inline]
    pub fn may_hope(&mut self) -> bool {
        self.turns_to_skip = self.turns_to_skip.saturating_sub(1);
        self.turns_to_skip == 0
    }

    /// Takes a survey that began when the next input was due at `horizon`, and this worker's next event at `next`.
    #[inline]
    pub fn update(&mut self, survey: Survey, horizon: SimTime, next: SimTime) {
        self.slowest = SimTime(survey.slowest);
        if survey.is_certain && !self.logs_all {
            self.safe = (self.slowest + self.lookahead).min(SimTime(survey.own_mail)).min(horizon);
        }
        self.turns_to_skip = if next < self.safe { 0 } else { self.workers - 1 };
    }

    /// Notes a letter that can affect nothing before `time`.
    #[inline]
    pub fn note_letter(&mut self, time: SimTime) {
        (self.slowest, self.safe) = (self.slowest.min(time), self.safe.min(time + self.lookahead));
    }
}
