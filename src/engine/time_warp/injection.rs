//! Turns the model's inputs into events, a little ahead of their time.
//!
//! No worker may pass the next input, and drawing one may be slow. So a worker that has to wait anyway draws it, and
//! failing that the first to reach it.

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

pub(super) struct Injector<'m, E> {
    source: CachePadded<Mutex<Source<'m, E>>>,
    /// It is raised only after the earlier inputs are posted.
    horizon: CachePadded<AtomicU64>,
    /// It is outside the lock, so that waiting workers need not take that to ask.
    awaited: CachePadded<AtomicU64>,
    /// Whether a worker is drawing inputs, or has yet to post them.
    is_claimed: CachePadded<AtomicBool>,
}

struct Source<'m, E> {
    feed: InputFeed<'m, E>,
    /// The times of the injected inputs that the slowest worker had not reached, when last seen.
    ahead: VecDeque<SimTime>,
}

impl<'m, E> Injector<'m, E> {
    pub fn new(feed: InputFeed<'m, E>) -> Self {
        let horizon = AtomicU64::new(feed.horizon().0).into();
        let source = Mutex::new(Source { feed, ahead: VecDeque::new() }).into();
        Self { source, horizon, awaited: Default::default(), is_claimed: Default::default() }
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

    #[inline]
    pub fn is_claimed(&self) -> bool {
        self.is_claimed.load(Relaxed)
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
        ahead.drain(..ahead.partition_point(|time| *time <= slowest));
        if feed.horizon() != horizon || ahead.len() == INPUTS_AHEAD || self.is_claimed.swap(true, Acquire) {
            return Ok(None);
        }
        for _ in 0..most.min(INPUTS_AHEAD - ahead.len()) {
            let Some(input) = feed.take()? else { break };
            ahead.push_back(input.key.time);
            take(input);
        }
        if ahead.len() == INPUTS_AHEAD {
            self.awaited.store(ahead[0].0, Relaxed);
        }
        Ok(Some(feed.horizon()))
    }

    pub fn raise(&self, horizon: SimTime) {
        self.horizon.store(horizon.0, Release);
        self.is_claimed.store(false, Release);
    }
}
