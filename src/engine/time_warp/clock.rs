//! How far each worker has come, as the others see it, and from that a time before which no message can arrive.
//!
//! Every unfinished event is covered by some clock: by its worker's next event, by the mark that its message left on
//! the receiver's clock, or still by the sender's own next event. The cover is always handed on before it is lifted.
//! Reading the clocks one by one misses it only if it moves to a clock that has been read, and then that clock's
//! count of deliveries has changed by the time it is read again.
//!
//! This file uses nothing but `super::atomic`, so that `tests/engine/clock_loom.rs` can compile it against loom.

use super::atomic::AtomicU64;
use super::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const NO_MESSAGE: u64 = u64::MAX;

/// One worker's clock.
pub(super) struct Clock {
    next_event: AtomicU64,
    /// Senders lower this, so that a worker that has lost its core still holds the others back.
    earliest_message: AtomicU64,
    deliveries: AtomicU64,
}

/// What one worker has seen of all the clocks.
pub(super) struct Snapshot {
    /// The earliest time that another worker has yet to deal with, or that a waiting message is for.
    pub slowest: u64,
    /// The worker whose clock that is.
    pub slowest_worker: usize,
    /// The earliest time that a message in this worker's own inbox is for.
    pub own_inbox: u64,
    /// If so, no message for an earlier time can come, except in answer to what this worker has yet to post.
    pub is_consistent: bool,
}

impl Clock {
    pub fn new() -> Self {
        Self {
            next_event: AtomicU64::new(0),
            earliest_message: AtomicU64::new(NO_MESSAGE),
            deliveries: AtomicU64::new(0),
        }
    }

    /// For a sender, after it has queued the messages and before it sets its own clock.
    #[inline]
    pub fn note_delivery(&self, earliest: u64) {
        self.earliest_message.fetch_min(earliest, AcqRel);
        self.deliveries.fetch_add(1, Release);
    }

    /// Whether a message waits.
    #[inline]
    pub fn has_delivery(&self) -> bool {
        self.earliest_message.load(Relaxed) != NO_MESSAGE
    }

    /// For the owner, before it takes in its messages. Says whether there are any.
    #[inline]
    pub fn begin_receiving(&self) -> bool {
        let mut earliest = self.earliest_message.load(Acquire);
        if earliest == NO_MESSAGE {
            return false;
        }
        loop {
            self.set(earliest.min(self.next_event.load(Relaxed)));
            match self.earliest_message.compare_exchange(earliest, NO_MESSAGE, AcqRel, Acquire) {
                Ok(_) => return true,
                Err(lower) => earliest = lower,
            }
        }
    }

    /// For the owner, once it has posted all that it has written. Gives the time that it had set before.
    #[inline]
    pub fn set(&self, next_event: u64) -> u64 {
        let before = self.next_event.load(Relaxed);
        if before != next_event {
            self.next_event.store(next_event, Release);
        }
        before
    }

    /// Roughly how far the owner has come. It can justify waiting, but proves no event safe.
    #[inline]
    pub fn glance(&self) -> u64 {
        self.next_event.load(Relaxed).min(self.earliest_message.load(Relaxed))
    }
}

impl Snapshot {
    /// Reads all the clocks, for the worker that has number `own`.
    #[inline]
    pub fn of<'a>(clocks: impl Iterator<Item = &'a Clock> + Clone, own: usize) -> Self {
        let (mut slowest, mut slowest_worker, mut own_inbox, mut deliveries) = (u64::MAX, own, NO_MESSAGE, 0);
        for (worker, clock) in clocks.clone().enumerate() {
            deliveries += clock.deliveries.load(Acquire);
            let mut time = clock.earliest_message.load(Acquire);
            if worker == own {
                own_inbox = time;
            } else {
                time = time.min(clock.next_event.load(Acquire));
            }
            if time < slowest {
                (slowest, slowest_worker) = (time, worker);
            }
        }
        Self {
            slowest,
            slowest_worker,
            own_inbox,
            is_consistent: clocks.map(|clock| clock.deliveries.load(Acquire)).sum::<u64>() == deliveries,
        }
    }
}
