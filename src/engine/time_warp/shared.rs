//! All that the workers share.
//!
//! Results rest on the queues, the clocks and [`Gvt`]. The sleep flags are hints: a stale one costs a short sleep.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam::queue::SegQueue;
use crossbeam::sync::{Parker, Unparker};
use crossbeam::utils::CachePadded;

use super::clock::{Clock, Survey};
use super::effects::Committed;
use super::gvt::Gvt;
use super::injection::Injector;
use super::mail::Letter;
use crate::engine::Model;
use crate::units::SimTime;

/// A wake-up can be missed, so no sleep lasts longer than this.
const LONGEST_SLEEP: Duration = Duration::from_millis(1);
const AWAKE: u64 = 0;

/// Which worker has an LP, and where among its own.
#[derive(Debug, Clone, Copy)]
pub(super) struct Home {
    pub worker: u32,
    pub index: u32,
}

impl Home {
    pub fn of_each(assignment: &[u32], workers: usize) -> Vec<Self> {
        let mut counts = vec![0; workers];
        let settle = |&worker: &u32| {
            counts[worker as usize] += 1;
            Self { worker, index: counts[worker as usize] - 1 }
        };
        assignment.iter().map(settle).collect()
    }
}

pub(super) struct Shared<'m, M: Model> {
    pub model: &'m M,
    pub homes: Vec<Home>,
    pub stations: Vec<Station<M::Event>>,
    pub gvt: CachePadded<Gvt>,
    pub injector: CachePadded<Mutex<Injector<'m, M::Event>>>,
    /// The time of the next input. It is raised only after the earlier inputs are posted.
    pub horizon: CachePadded<AtomicU64>,
    /// No input is drawn until every clock has reached this time, so waiting workers need not take the lock to ask.
    pub inputs_wait_for: CachePadded<AtomicU64>,
    pub committed: SegQueue<Committed<M::Effect>>,
    pub sleepers: CachePadded<AtomicUsize>,
    /// Those of the sleepers that wait for a clock.
    pub clock_watchers: CachePadded<AtomicUsize>,
    pub stop: AtomicBool,
}

impl<M: Model> Shared<'_, M> {
    #[inline]
    pub fn horizon(&self) -> SimTime {
        SimTime(self.horizon.load(Acquire))
    }

    #[inline]
    pub fn survey(&self, worker: usize) -> Survey {
        Survey::of(self.stations.iter().map(|station| station.clock()), worker)
    }

    /// Wakes the workers that wait for a time that a clock has just passed. The last clock to pass it is the one that
    /// they wait for.
    #[inline]
    pub fn wake_for_clock(&self, before: SimTime, now: SimTime) {
        if before < now && self.clock_watchers.load(Relaxed) > 0 {
            self.stations.iter().for_each(|station| station.wake_if_waiting_in(before.0 + 1..=now.0));
        }
    }

    #[inline]
    pub fn wake_all(&self) {
        if self.sleepers.load(Relaxed) > 0 {
            self.stations.iter().for_each(Station::wake);
        }
    }

    pub fn halt(&self) {
        self.stop.store(true, Release);
        self.wake_all();
    }

    /// Sleeps until mail comes, GVT needs this worker, or another worker's clock reaches `wake_at`.
    pub fn sleep(&self, worker: usize, parker: &Parker, wake_at: SimTime) {
        let (station, watches) = (&self.stations[worker], wake_at < SimTime::MAX);
        let counts = || [&self.sleepers, &self.clock_watchers].into_iter().take(1 + usize::from(watches));
        station.wake_at.store(wake_at.0.max(AWAKE + 1), Relaxed);
        counts().for_each(|count| _ = count.fetch_add(1, Release));
        if station.letters().is_empty() {
            parker.park_timeout(LONGEST_SLEEP);
        }
        counts().for_each(|count| _ = count.fetch_sub(1, Relaxed));
        station.wake_at.store(AWAKE, Relaxed);
    }
}

/// What the others see of one worker.
pub(super) struct Station<E> {
    inbox: CachePadded<Inbox<E>>,
    /// In nanoseconds. Only its worker writes it.
    waited: CachePadded<AtomicU64>,
    wake_at: AtomicU64,
    unparker: Unparker,
}

/// These share one cache line, since moving a line between cores is most of what an exchange of mail costs.
struct Inbox<E> {
    clock: Clock,
    letters: Mutex<Vec<Letter<E>>>,
}

impl<E> Station<E> {
    pub fn new(parker: &Parker) -> Self {
        let inbox = Inbox { clock: Clock::new(), letters: Mutex::default() };
        Self {
            inbox: inbox.into(),
            waited: Default::default(),
            wake_at: AtomicU64::new(AWAKE),
            unparker: parker.unparker().clone(),
        }
    }

    /// For how long its worker has had nothing to do.
    pub fn waited(&self) -> Duration {
        Duration::from_nanos(self.waited.load(Relaxed))
    }

    pub fn note_wait(&self, wait: Duration) {
        self.waited.store((self.waited() + wait).as_nanos() as u64, Relaxed);
    }

    #[inline]
    pub fn clock(&self) -> &Clock {
        &self.inbox.clock
    }

    /// Leaves `batch` empty.
    pub fn deliver(&self, batch: &mut Vec<Letter<E>>, earliest: SimTime) {
        let mut letters = self.letters();
        if letters.is_empty() {
            std::mem::swap(&mut *letters, batch);
        } else {
            letters.append(batch);
        }
        drop(letters);
        self.clock().note_mail(earliest.0);
        self.wake();
    }

    /// Moves the waiting mail to `empty`, and says whether there may be any.
    #[inline]
    pub fn collect(&self, empty: &mut Vec<Letter<E>>) -> bool {
        let has_mail = self.clock().open_mail();
        if has_mail {
            std::mem::swap(&mut *self.letters(), empty);
        }
        has_mail
    }

    #[inline]
    fn letters(&self) -> MutexGuard<'_, Vec<Letter<E>>> {
        self.inbox.letters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake(&self) {
        self.wake_if_waiting_in(AWAKE + 1..=u64::MAX);
    }

    fn wake_if_waiting_in(&self, times: RangeInclusive<u64>) {
        if times.contains(&self.wake_at.load(Relaxed)) {
            self.wake_at.store(AWAKE, Relaxed);
            self.unparker.unpark();
        }
    }
}
