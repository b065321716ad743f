//! Merges the workers' committed effects into the order of their events, and hands them to the observer.

use crossbeam::queue::SegQueue;

use crate::engine::event::EventKey;
use crate::engine::observer::ProgressPace;
use crate::engine::{Observer, Progress};
use crate::units::SimTime;
use crate::{Error, Result};

/// An effect, or the failure of the event. A failure waits for its commit like any effect.
pub(super) type Emitted<F> = (EventKey, Result<F, Box<Error>>);

/// What one worker committed at one GVT.
pub(super) struct Committed<F> {
    pub events: u64,
    pub effects: Vec<Emitted<F>>,
}

pub(super) struct EffectMerge<'o, F> {
    observer: &'o mut dyn Observer<F>,
    held: Vec<Emitted<F>>,
    pace: ProgressPace,
    pub events: u64,
    /// The latest time that the observer has been told of.
    reached: SimTime,
}

impl<'o, F> EffectMerge<'o, F> {
    pub fn new(observer: &'o mut dyn Observer<F>, events: u64) -> Self {
        Self { observer, held: Vec::new(), pace: ProgressPace::default(), events, reached: SimTime::ZERO }
    }

    /// Hands over the effects before `time`, up to which every worker must have committed. Gives the number of batches
    /// and effects that it took from the workers.
    pub fn release(&mut self, committed: &SegQueue<Committed<F>>, time: SimTime) -> Result<usize> {
        let mut taken = 0;
        while let Some(batch) = committed.pop() {
            taken += 1 + batch.effects.len();
            self.events += batch.events;
            self.held.extend(batch.effects);
        }
        // Stable, because the effects of one event share its key.
        self.held.sort_by_key(|(key, _)| *key);
        let due = self.held.partition_point(|(key, _)| key.time < time);
        self.held.drain(..due).try_for_each(|(key, effect)| self.observer.effect(key.time, effect.map_err(|e| *e)?))?;
        Ok(taken)
    }

    pub fn wants_pause(&mut self, time: SimTime) -> bool {
        self.reached = self.reached.max(time);
        self.pace.wants_pause(self.observer, Progress { time: self.reached, events: self.events })
    }
}
