//! The bound on how far a worker may run ahead of the slowest, which adapts while the run goes.
//!
//! The bound counts events, not simulated time, so it suits any model and any density of events. It shrinks while
//! much work is undone, and grows while the worker is held back although little is.

const LEADS: std::ops::RangeInclusive<usize> = 4..=4096;
/// The lead grows while less than this part of the tolerated share is undone.
const GROWS_BELOW_ONE_IN: usize = 3;
const BATCHES: std::ops::RangeInclusive<usize> = 4..=64;
/// An exchange of messages costs a few tenths of a microsecond, so a longer batch saves nothing worth the stragglers.
const LONGEST_BATCH_NANOS: f64 = 8_000.0;
const SAFE_BATCH: usize = 16;
const EVENTS_BETWEEN_ADJUSTMENTS: usize = 512;

/// The lead shrinks once more than one event in so many is undone. Each costs its running, its undoing and often an
/// anti-message, but many workers mostly wait, and so have time to spare.
fn tolerance(workers: usize) -> usize {
    (32 / workers).clamp(4, 16)
}

pub(super) struct Optimism {
    lead: usize,
    adapts: bool,
    tolerance: usize,
    /// The recent mean time of an event, and the longest batch that it allows.
    event_nanos: f64,
    longest_batch: usize,
    slowness: usize,
    processed: usize,
    rolled_back: usize,
    held_back: bool,
}

impl Optimism {
    pub fn new(fixed_lead: Option<usize>, workers: usize) -> Self {
        let lead = fixed_lead.unwrap_or(64).max(1);
        Self {
            lead,
            event_nanos: 0.0,
            longest_batch: *BATCHES.end(),
            slowness: 1,
            adapts: fixed_lead.is_none(),
            tolerance: tolerance(workers),
            processed: 0,
            rolled_back: 0,
            held_back: false,
        }
    }

    /// How many events the worker may have run beyond the slowest worker's clock.
    #[inline]
    pub fn lead(&self) -> usize {
        self.lead
    }

    /// How many events to run between two exchanges of messages. A message that waits longer arrives late more often.
    #[inline]
    pub fn batch(&self) -> usize {
        (self.lead / 4).clamp(*BATCHES.start(), self.longest_batch)
    }

    /// How many events take about as long as a batch may.
    #[inline]
    pub fn longest_batch(&self) -> usize {
        self.longest_batch
    }

    /// How many times as long its events take as those that fill the longest batches.
    #[inline]
    pub fn slowness(&self) -> usize {
        self.slowness
    }

    /// As [`batch`](Self::batch), while they are all safe. Others then wait for this worker, and each exchange holds
    /// it up.
    #[inline]
    pub fn safe_batch(&self) -> usize {
        self.batch().max(SAFE_BATCH)
    }

    /// Takes the time of one event.
    pub fn note_cost(&mut self, nanos: u64) {
        self.event_nanos += (nanos as f64 - self.event_nanos) / 64.0;
        self.longest_batch =
            ((LONGEST_BATCH_NANOS / self.event_nanos) as usize).clamp(*BATCHES.start(), *BATCHES.end());
        self.slowness = *BATCHES.end() / self.longest_batch;
    }

    pub fn note_rollback(&mut self, events: usize) {
        self.rolled_back += events;
    }

    pub fn note_held_back(&mut self) {
        self.held_back = true;
    }

    pub fn note_processed(&mut self, events: usize) {
        self.processed += events;
        if !self.adapts || (self.processed < EVENTS_BETWEEN_ADJUSTMENTS && self.rolled_back < self.lead.max(128)) {
            return;
        }
        if self.rolled_back * self.tolerance > self.processed {
            self.lead = (self.lead * 2 / 3).max(*LEADS.start());
        } else if self.held_back && self.rolled_back * self.tolerance * GROWS_BELOW_ONE_IN < self.processed {
            self.lead = (self.lead * 5 / 4).min(*LEADS.end());
        }
        (self.processed, self.rolled_back, self.held_back) = (0, 0, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_events_go_in_shorter_batches() {
        let batch = |nanos| {
            let mut optimism = Optimism::new(Some(1000), 2);
            (0..1000).for_each(|_| optimism.note_cost(nanos));
            optimism.batch()
        };
        assert_eq!([0, 50, 1000, 100_000].map(batch), [64, 64, 8, 4]);
    }

    #[test]
    fn the_lead_shrinks_under_rollbacks_and_grows_only_when_it_binds() {
        let after = |workers, rolled_back, held_back| {
            let mut optimism = Optimism::new(None, workers);
            for _ in 0..100 {
                optimism.note_rollback(rolled_back);
                optimism.held_back = held_back;
                optimism.note_processed(1000);
            }
            optimism.lead()
        };
        assert_eq!(after(2, 500, true), *LEADS.start());
        assert_eq!(after(2, 0, true), *LEADS.end());
        assert_eq!(after(2, 0, false), Optimism::new(None, 2).lead());
        assert_eq!([2, 32].map(|workers| after(workers, 70, true)), [*LEADS.start(), *LEADS.end()]);
    }
}
