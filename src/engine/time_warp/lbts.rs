//! A worker's lower bound on the time stamps (LBTS) of the messages that it may yet receive: the slowest other clock,
//! plus the lookahead. Events before that bound are *safe*.
//!
//! No straggler can come before a safe event, so it runs without undo logs. The worker that the others wait for is
//! the one whose events are safe, so that speeds the whole run. If the model has lookahead, so are the events of the
//! others that are no more than that ahead.

use super::clock::Snapshot;
use crate::units::SimTime;

pub(super) struct Lbts {
    /// The slowest other worker's clock when last read, or the earliest message written since, which sets it back.
    pub slowest: SimTime,
    /// The bound itself. Events before this time are safe.
    pub safe: SimTime,
    /// The least delay of an event that another worker sends to this one.
    pub lookahead: SimTime,
    workers: usize,
    /// A run on one thread logs everything, since it is made to measure or test the logs.
    logs_all: bool,
    /// The turns and safe events since the last snapshot.
    progress: usize,
}

impl Lbts {
    pub fn new(workers: usize, logs_all: bool, lookahead: SimTime) -> Self {
        Self { slowest: SimTime::ZERO, safe: SimTime::ZERO, lookahead, workers, logs_all, progress: workers }
    }

    /// Counts a turn or a safe event.
    #[inline]
    pub fn note_progress(&mut self) {
        self.progress += 1;
    }

    /// Whether the clocks may be read only to raise the bound. That costs as much as there are other workers, so it
    /// waits for a turn or a safe event for each of them, or for fewer where events are so many `times_slower` than the
    /// quickest.
    #[inline]
    pub fn is_update_due(&self, times_slower: usize) -> bool {
        (self.progress + 1) * times_slower >= self.workers
    }

    /// While any other clock is before this, an event at `time` is not safe.
    #[inline]
    pub fn clock_needed_for_safety(&self, time: SimTime) -> SimTime {
        time + SimTime(1) - self.lookahead
    }

    /// Takes a snapshot that began when the next input was due at `horizon`.
    #[inline]
    pub fn update(&mut self, snapshot: Snapshot, horizon: SimTime) {
        self.slowest = SimTime(snapshot.slowest);
        if snapshot.is_consistent && !self.logs_all {
            self.safe = (self.slowest + self.lookahead).min(SimTime(snapshot.own_inbox)).min(horizon);
        }
        self.progress = 0;
    }

    /// Notes a message that can affect nothing before `time`.
    #[inline]
    pub fn note_sent(&mut self, time: SimTime) {
        (self.slowest, self.safe) = (self.slowest.min(time), self.safe.min(time + self.lookahead));
    }
}
