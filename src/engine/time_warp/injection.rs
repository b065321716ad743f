//! Turns the model's inputs into events, a little ahead of their time.
//!
//! No worker may pass the next input, and drawing one may be slow. So a worker that has to wait anyway draws it, and
//! failing that the first to reach it.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::mail::Letter;
use super::worker::Worker;
use crate::Result;
use crate::engine::Model;
use crate::engine::input::InputFeed;
use crate::units::SimTime;

/// Inputs run ahead of the slowest worker by no more than this many, however idle the others are.
const INPUTS_AHEAD: usize = 16;

pub(super) struct Injector<'m, E> {
    pub feed: InputFeed<'m, E>,
    /// The times of the injected inputs that the slowest worker had not reached, when last seen.
    ahead: VecDeque<SimTime>,
}

impl<'m, E> Injector<'m, E> {
    pub fn new(feed: InputFeed<'m, E>) -> Self {
        Self { feed, ahead: VecDeque::new() }
    }
}

impl<M: Model> Worker<'_, '_, M> {
    /// Injects up to `most` inputs, if the next is still due at `horizon`. Says whether the horizon has moved.
    pub(super) fn inject_inputs(&mut self, horizon: SimTime, most: usize) -> Result<bool> {
        let shared = self.shared;
        if horizon >= self.until {
            return Ok(false);
        }
        let (awaited, own) = (SimTime(shared.inputs_wait_for.load(Relaxed)), self.output.pending.first_time());
        if own < awaited || self.laggard_is_before(awaited) {
            return Ok(false);
        }
        let slowest = SimTime(self.survey().slowest).min(own);
        if slowest < awaited {
            return Ok(false);
        }
        let Ok(mut injector) = shared.injector.try_lock() else { return Ok(false) };
        let Injector { feed, ahead } = &mut *injector;
        ahead.drain(..ahead.partition_point(|time| *time <= slowest));
        if feed.horizon() != horizon || ahead.len() == INPUTS_AHEAD {
            return Ok(feed.horizon() != horizon);
        }
        for _ in 0..most.min(INPUTS_AHEAD - ahead.len()) {
            let Some(input) = feed.take()? else { break };
            ahead.push_back(input.key.time);
            match shared.homes[input.to.index()].worker as usize {
                worker if worker == self.id => drop(self.output.pending.insert(input)),
                worker => self.outboxes.write(worker, input.key.time, Letter::Final(input)),
            }
        }
        if ahead.len() == INPUTS_AHEAD {
            shared.inputs_wait_for.store(ahead[0].0, Relaxed);
        }
        self.send();
        shared.horizon.store(feed.horizon().0, Release);
        shared.wake_all();
        Ok(true)
    }
}
