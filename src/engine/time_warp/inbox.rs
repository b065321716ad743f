//! Where the others reach a worker: the messages that wait for it, its clock, and the means to wake it.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam::sync::{Parker, Unparker};
use crossbeam::utils::CachePadded;

use super::clock::Clock;
use crate::units::SimTime;

/// A wake-up can be missed, so no sleep lasts longer than this.
const LONGEST_SLEEP: Duration = Duration::from_millis(1);
const AWAKE: u64 = 0;
/// Events take microseconds, so a wait this long is most likely for a worker that has lost its core.
const SHORTEST_STALL: Duration = Duration::from_micros(700);

/// For how long a worker has had nothing to do.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Waits {
    pub all: Duration,
    /// The part of it that was in long waits.
    pub stalled: Duration,
}

/// What the others see of one worker.
pub(super) struct Inbox<T> {
    incoming: CachePadded<Incoming<T>>,
    /// Its [`Waits`] in nanoseconds. Only its worker writes them.
    waits: CachePadded<[AtomicU64; 2]>,
    wake_at: AtomicU64,
    unparker: Unparker,
}

/// These share one cache line, since moving a line between cores is most of what an exchange of messages costs.
struct Incoming<T> {
    clock: Clock,
    messages: Mutex<Vec<T>>,
}

impl<T> Inbox<T> {
    pub fn new(parker: &Parker) -> Self {
        let incoming = Incoming { clock: Clock::new(), messages: Mutex::default() };
        Self {
            incoming: incoming.into(),
            waits: Default::default(),
            wake_at: AtomicU64::new(AWAKE),
            unparker: parker.unparker().clone(),
        }
    }

    pub fn waits(&self) -> Waits {
        let [all, stalled] = self.waits.each_ref().map(|nanos| Duration::from_nanos(nanos.load(Relaxed)));
        Waits { all, stalled }
    }

    pub fn note_wait(&self, wait: Duration) {
        for nanos in &self.waits[..1 + usize::from(wait >= SHORTEST_STALL)] {
            nanos.store(nanos.load(Relaxed) + wait.as_nanos() as u64, Relaxed);
        }
    }

    #[inline]
    pub fn clock(&self) -> &Clock {
        &self.incoming.clock
    }

    /// Leaves `batch` empty.
    pub fn deliver(&self, batch: &mut Vec<T>, earliest: SimTime) {
        let mut messages = self.messages();
        if messages.is_empty() {
            std::mem::swap(&mut *messages, batch);
        } else {
            messages.append(batch);
        }
        drop(messages);
        self.clock().note_delivery(earliest.0);
        self.wake();
    }

    /// Moves the waiting messages to `empty`, and says whether there may be any.
    #[inline]
    pub fn collect(&self, empty: &mut Vec<T>) -> bool {
        let has_messages = self.clock().begin_receiving();
        if has_messages {
            std::mem::swap(&mut *self.messages(), empty);
        }
        has_messages
    }

    #[inline]
    fn messages(&self) -> MutexGuard<'_, Vec<T>> {
        self.incoming.messages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks to be woken by a delivery, or once another worker's clock reaches `time`.
    pub fn set_alarm(&self, time: SimTime) {
        self.wake_at.store(time.0.max(AWAKE + 1), Relaxed);
    }

    pub fn clear_alarm(&self) {
        self.wake_at.store(AWAKE, Relaxed);
    }

    pub fn park_if_empty(&self, parker: &Parker) {
        if self.messages().is_empty() {
            parker.park_timeout(LONGEST_SLEEP);
        }
    }

    pub fn wake(&self) {
        self.wake_if_waiting_in(AWAKE + 1..=u64::MAX);
    }

    pub fn wake_if_waiting_in(&self, times: RangeInclusive<u64>) {
        if times.contains(&self.wake_at.load(Relaxed)) {
            self.clear_alarm();
            self.unparker.unpark();
        }
    }
}
