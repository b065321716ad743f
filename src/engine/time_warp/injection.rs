//! Turns the model's inputs into events, a little ahead of their time.
//!
//! No worker may pass the next input, and drawing one may be slow. So a worker that has to wait anyway draws it, and
//! failing that the first to reach it. Among many workers, a helper does nothing else and keeps further ahead.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, PoisonError};

use crossbeam::utils::CachePadded;

use crate::Result;
use crate::engine::event::Envelope;
use crate::engine::input::InputFeed;
use crate::units::SimTime;

/// Inputs run ahead of the slowest worker by no more than this many, however idle the others are.
const INPUTS_AHEAD: usize = 16;
/// A helper must be so far ahead that the others do not catch up while it draws an unusually costly one.
const INPUTS_AHEAD_OF_HELPER: usize = 256;

pub(super) struct Injector<'m, E> {
    source: CachePadded<Mutex<Source<'m, E>>>,
    /// It is raised only after the earlier inputs are posted.
    horizon: CachePadded<AtomicU64>,
    /// It is outside the lock, so that waiting workers need not take that to ask.
    awaited: CachePadded<AtomicU64>,
    /// Whether a worker is drawing inputs, or has yet to post them.
    is_claimed: CachePadded<AtomicBool>,
    /// The one worker that draws, if not all do.
    helper: Option<usize>,
}

struct Source<'m, E> {
    feed: InputFeed<'m, E>,
    /// The times of the injected inputs that the slowest worker had not reached, when last seen.
    ahead: VecDeque<SimTime>,
}

impl<'m, E> Injector<'m, E> {
    pub fn new(feed: InputFeed<'m, E>, helper: Option<usize>) -> Self {
        let horizon = AtomicU64::new(feed.horizon().0).into();
        let source = Mutex::new(Source { feed, ahead: VecDeque::new() }).into();
        Self { source, horizon, awaited: Default::default(), is_claimed: Default::default(), helper }
    }

    pub fn into_feed(self) -> InputFeed<'m, E> {
        CachePadded::into_inner(self.source).into_inner().unwrap_or_else(PoisonError::into_inner).feed
    }

    /// The time of the next input.
    #[inline]
    pub fn horizon(&self) -> SimTime {
        SimTime(self.horizon.load(Acquire))
    }

    /// No input is drawn until every clock has reached this time.
    #[inline]
    pub fn awaited(&self) -> SimTime {
        SimTime(self.awaited.load(Relaxed))
    }

    /// Whether this worker draws inputs, and no other is doing so.
    #[inline]
    pub fn is_open_to(&self, worker: usize) -> bool {
        self.helper.is_none_or(|helper| helper == worker) && !self.is_claimed.load(Relaxed)
    }

    /// Draws up to `most` inputs, if the next is still due at `horizon` and no other worker is drawing. `slowest` is
    /// the slowest worker's clock. If it did, it gives the horizon to [`raise`](Self::raise) once they are posted.
    pub fn draw(
        &self,
        horizon: SimTime,
        slowest: SimTime,
        most: usize,
        mut take: impl FnMut(Envelope<E>),
    ) -> Result<Option<SimTime>> {
        let Ok(mut source) = self.source.try_lock() else { return Ok(None) };
        let Source { feed, ahead } = &mut *source;
        let most_ahead = if self.helper.is_some() { INPUTS_AHEAD_OF_HELPER } else { INPUTS_AHEAD };
        ahead.drain(..ahead.partition_point(|time| *time <= slowest));
        if feed.horizon() != horizon || ahead.len() == most_ahead || self.is_claimed.swap(true, Acquire) {
            return Ok(None);
        }
        for _ in 0..most.min(INPUTS_AHEAD).min(most_ahead - ahead.len()) {
            let Some(input) = feed.take()? else { break };
            ahead.push_back(input.key.time);
            take(input);
        }
        if ahead.len() == most_ahead {
            // A helper waits until it can draw a few, since each look at the clocks slows their owners.
            self.awaited.store(ahead[most_ahead / INPUTS_AHEAD - 1].0, Relaxed);
        }
        Ok(Some(feed.horizon()))
    }

    pub fn raise(&self, horizon: SimTime) {
        self.horizon.store(horizon.0, Release);
        self.is_claimed.store(false, Release);
    }
}
