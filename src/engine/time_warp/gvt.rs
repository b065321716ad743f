//! Global virtual time (GVT): a time below which nothing can be undone, found without stopping any worker.
//!
//! Any worker may open a round. Each worker, when it notices, first takes in its messages and then reports the least of
//! its next event's time and the times of all that it has sent since its previous report. The least report is GVT:
//!
//! - a message sent before the sender's previous report was posted before this round opened, so its receiver has
//!   taken it in and counts it;
//! - a message sent between the two reports is counted by its sender;
//! - a message sent later stems from an event that somebody counted, and is no earlier than that event.
//!
//! This file uses nothing but `super::atomic`, so that `tests/engine/gvt_loom.rs` can compile it against loom.

use super::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use super::atomic::{AtomicU64, AtomicUsize};

/// What the workers share.
pub(super) struct Gvt {
    opened: AtomicU64,
    closed: AtomicU64,
    value: AtomicU64,
    least: AtomicU64,
    missing: AtomicUsize,
    workers: usize,
}

/// One worker's part in the rounds.
pub(super) struct Participant {
    /// The last round whose result it has taken.
    seen: u64,
    reported: u64,
    least_sent: u64,
}

/// What a worker must do next about GVT.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Duty {
    /// Commit everything before this time.
    Commit(u64),
    /// Take in the messages, send all that waits to be sent, then call `report`.
    Report,
}

impl Gvt {
    pub fn new(workers: usize) -> Self {
        Self {
            opened: AtomicU64::new(0),
            closed: AtomicU64::new(0),
            value: AtomicU64::new(0),
            least: AtomicU64::new(u64::MAX),
            missing: AtomicUsize::new(workers),
            workers,
        }
    }

    /// How many rounds have closed, and the last one's result. Only for when no worker runs.
    pub fn outcome(&self) -> (u64, u64) {
        (self.closed.load(Acquire), self.value.load(Relaxed))
    }
}

impl Participant {
    pub fn new() -> Self {
        Self { seen: 0, reported: 0, least_sent: u64::MAX }
    }

    /// Notes the time of a message or anti-message that is being sent.
    #[inline]
    pub fn sent(&mut self, time: u64) {
        self.least_sent = self.least_sent.min(time);
    }

    /// Opens a round, unless one is open or this worker has yet to see the last result. Says whether it did.
    pub fn open_round(&self, gvt: &Gvt) -> bool {
        gvt.opened.load(Relaxed) == self.seen
            && gvt.opened.compare_exchange(self.seen, self.seen + 1, AcqRel, Relaxed).is_ok()
    }

    /// Whether [`duty`](Self::duty) would give one.
    #[inline]
    pub fn has_duty(&self, gvt: &Gvt) -> bool {
        if self.seen == self.reported {
            gvt.opened.load(Acquire) > self.reported
        } else {
            gvt.closed.load(Acquire) >= self.reported
        }
    }

    /// Every worker commits each round's result before it reports in the next.
    #[inline]
    pub fn duty(&mut self, gvt: &Gvt) -> Option<Duty> {
        if !self.has_duty(gvt) {
            return None;
        }
        if self.seen == self.reported {
            return Some(Duty::Report);
        }
        self.seen = self.reported;
        // No later round can close before this worker reports again, so the value is this round's.
        Some(Duty::Commit(gvt.value.load(Relaxed)))
    }

    /// Reports the time of this worker's next event. Says whether that closed the round.
    pub fn report(&mut self, gvt: &Gvt, next_event: u64) -> bool {
        self.reported += 1;
        gvt.least.fetch_min(next_event.min(std::mem::replace(&mut self.least_sent, u64::MAX)), Relaxed);
        let last = gvt.missing.fetch_sub(1, AcqRel) == 1;
        if last {
            gvt.value.store(gvt.least.swap(u64::MAX, Relaxed), Relaxed);
            gvt.missing.store(gvt.workers, Relaxed);
            gvt.closed.store(self.reported, Release);
        }
        last
    }
}
