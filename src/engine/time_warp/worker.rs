//! A worker: receive, process, send, commit.

use std::time::{Duration, Instant};

use super::clock::Snapshot;
use super::gvt::{Duty, Participant};
use super::history::{History, LocalLp};
use super::lbts::Lbts;
use super::messages::{Message, Outboxes, Receipts};
use super::optimism::Optimism;
use super::placement::Activity;
use super::shared::Shared;
use super::{TimeWarp, Turns};
use crate::Result;
use crate::engine::Model;
use crate::engine::context::Output;
use crate::engine::event::EventKey;
use crate::engine::state::Step;
use crate::units::{LpId, SimTime};

/// Safe events leave only their effects waiting.
const SAFE_EVENTS_BETWEEN_GVT_ROUNDS: u64 = 4096;
/// Where safe events are dense, a batch goes on for this part of the lookahead, which its messages can spare.
const BATCHES_IN_A_LOOKAHEAD: u64 = 4;
const LONGEST_DENSE_BATCH: usize = 512;
/// Timing an event costs about as much as running the cheapest.
const EVENTS_BETWEEN_TIMED: u32 = 127;
/// An event that took longer has most likely lost its core meanwhile.
const LONGEST_TIMED: Duration = Duration::from_micros(200);

/// A core fetches this many cache lines at once, if it knows their addresses beforehand.
const OVERLAPPING_TRANSFERS: usize = 8;

/// Few enough that the history and the undo logs stay in the cache, and slow events log more. But every worker touches
/// one shared cache line in a round, so the time between rounds grows with the number of workers.
fn events_between_gvt_rounds(workers: usize, longest_batch: usize) -> usize {
    if workers == 1 { 64 } else { (workers * longest_batch / 2).max(4 * longest_batch).max(64) }
}

/// What an idle worker waits for, besides a message or a round of GVT.
pub(super) struct Wait {
    /// The next input's time, and whether this worker may draw it.
    inputs: (SimTime, bool),
    /// The time that the slowest worker must reach, if that would help.
    pub clock: Option<SimTime>,
}

/// Workers lie side by side, and must not share a cache line.
#[repr(align(128))]
pub(super) struct Worker<'a, 'm, M: Model> {
    pub id: usize,
    pub shared: &'a Shared<'m, M>,
    pub lps: Vec<LocalLp<M::Lp>>,
    pub history: History<M::Effect>,
    pub outboxes: Outboxes<M::Event>,
    pub optimism: Optimism,
    pub next_step: Step,
    /// The slots of events that must be annihilated.
    pub cancelled: Vec<u32>,
    /// For each of its LPs.
    pub rolled_back: Vec<u64>,
    pub timed: Vec<Activity>,
    events_until_timed: u32,
    /// The last GVT that this worker has committed to.
    pub gvt: SimTime,
    /// It runs no event at or after this time.
    pub until: SimTime,
    pub commits: u64,
    pub events_committed: u64,
    pub lbts: Lbts,
    /// Whose clock was the slowest in the last snapshot.
    slowest_worker: usize,
    pub last_safe: EventKey,
    /// How many safe events have run since the last commit.
    pub safe_events: u64,
    /// Whether a safe event has failed, so that only GVT is needed to end the run.
    pub has_failed: bool,
    pub output: Output<M::Event, M::Effect>,
    /// The cache lines that it has had to fetch from other cores, as a projection charges them.
    pub transfers: u32,
    /// The horizon after the inputs that it has drawn and not yet posted.
    drawn_until: Option<SimTime>,
    /// The messages that are being taken in.
    messages: Vec<Message<M::Event>>,
    receipts: Vec<Receipts>,
    participant: Participant,
}

impl<'a, 'm, M: Model> Worker<'a, 'm, M> {
    pub fn new(id: usize, shared: &'a Shared<'m, M>, next_step: Step, settings: &TimeWarp, lookahead: SimTime) -> Self {
        let workers = shared.inboxes.len();
        Self {
            id,
            shared,
            lps: Vec::new(),
            history: History::new(),
            outboxes: Outboxes::new(id, workers),
            optimism: Optimism::new(settings.fixed_lead, workers),
            next_step,
            cancelled: Vec::new(),
            rolled_back: Vec::new(),
            timed: Vec::new(),
            // Seeded turns must not depend on wall time.
            events_until_timed: if matches!(settings.turns, Turns::Interleaved(_)) {
                u32::MAX
            } else {
                EVENTS_BETWEEN_TIMED
            },
            gvt: SimTime::ZERO,
            until: SimTime::MAX,
            commits: 0,
            events_committed: 0,
            output: Output::new(shared.model),
            transfers: 0,
            drawn_until: None,
            messages: Vec::new(),
            receipts: (0..workers).map(|_| Receipts::default()).collect(),
            participant: Participant::new(),
            lbts: Lbts::new(workers, settings.threads == 1, lookahead),
            slowest_worker: id,
            last_safe: EventKey::default(),
            safe_events: 0,
            has_failed: false,
        }
    }

    /// The first half of a turn, which the others see nothing of. Says whether there was anything to do.
    #[inline]
    pub fn work(&mut self) -> Result<bool> {
        let worked = self.receive() | self.process()?;
        if worked && self.receipts.len() > 1 {
            // Posting takes each receiver's inbox and buffer, and then this worker's own clock.
            self.note_transfers(2 * self.outboxes.receivers() + 1);
        }
        Ok(worked)
    }

    /// The second half of a turn. Says whether there was anything to do about GVT.
    #[inline]
    pub fn publish(&mut self) -> bool {
        self.send();
        self.take_part_in_gvt()
    }

    #[inline]
    pub fn note_transfers(&mut self, lines: usize) {
        self.transfers = self.transfers.wrapping_add(lines as u32);
    }

    pub fn receive(&mut self) -> bool {
        if !self.shared.inboxes[self.id].collect(&mut self.messages) {
            return false;
        }
        self.note_transfers(1 + self.messages.len());
        for message in self.messages.drain(..) {
            match message {
                Message::Positive { from, envelope, sent_at } => {
                    self.receipts[from as usize].add(sent_at, self.output.pending.insert(envelope))
                }
                Message::Anti { from, number } => self.cancelled.push(self.receipts[from as usize].cancel(number)),
                Message::Final(envelope) => drop(self.output.pending.insert(envelope)),
            }
        }
        self.annihilate_cancelled();
        true
    }

    fn process(&mut self) -> Result<bool> {
        let horizon = self.shared.horizon().min(self.until);
        let (mut processed, mut looked) = (0, false);
        self.lbts.note_progress();
        let (batch, is_full) = (self.optimism.batch(), self.history.is_full());
        let (mut limit, mut dense_until) = (self.optimism.safe_batch(), SimTime::ZERO);
        while processed < LONGEST_DENSE_BATCH {
            let first = self.output.pending.first();
            let time = first.map_or(SimTime::MAX, |first| SimTime(first.time));
            if processed == 0 {
                dense_until = time.min(SimTime::LIMIT) + self.lbts.lookahead / BATCHES_IN_A_LOOKAHEAD;
            } else if processed >= limit && time >= dense_until.min(self.lbts.safe) {
                break;
            }
            let Some(first) = first.filter(|_| time < horizon) else {
                self.optimism.note_processed(processed);
                return Ok(self.draw_inputs(horizon, usize::MAX)? || processed > 0);
            };
            if time < self.lbts.safe {
                looked = false;
                self.lbts.note_progress();
            } else {
                let is_too_far = time > self.lbts.slowest && self.clock_needed_for(time) > self.lbts.slowest;
                if !looked
                    && (if is_too_far {
                        !self.is_still_held(time)
                    } else {
                        self.lbts.is_update_due(self.optimism.slowness())
                    })
                {
                    let snapshot = self.snapshot();
                    self.lbts.update(snapshot, horizon);
                    self.lbts.note_sent(self.outboxes.earliest());
                    looked = true;
                    continue;
                }
                if is_too_far {
                    self.optimism.note_held_back();
                    break;
                }
                limit = batch;
            }
            if is_full && time > self.gvt {
                self.open_gvt_round();
                break;
            }
            self.events_until_timed -= 1;
            let timing =
                (self.events_until_timed == 0).then(|| (self.output.pending.slot(first.slot).to, Instant::now()));
            self.execute(first);
            if let Some((lp, started)) = timing {
                self.note_time(lp, started);
            }
            processed += 1;
        }
        self.optimism.note_processed(processed);
        Ok(processed > 0)
    }

    /// Draws the next input and posts it, if it may.
    pub fn inject_input(&mut self) -> Result<()> {
        if self.draw_inputs(self.shared.horizon(), 1)? {
            self.send();
        }
        Ok(())
    }

    /// Draws up to `most` inputs, if the next is still due at `horizon`. Says whether it did, or the horizon has moved.
    pub fn draw_inputs(&mut self, horizon: SimTime, most: usize) -> Result<bool> {
        let shared = self.shared;
        if horizon >= self.until || !shared.injector.is_open_to(self.id) {
            return Ok(false);
        }
        let (awaited, own) = (shared.injector.awaited(), self.output.pending.first_time());
        if own < awaited || self.slowest_is_before(awaited) {
            return Ok(false);
        }
        let slowest = SimTime(self.snapshot().slowest).min(own);
        if slowest < awaited {
            return Ok(false);
        }
        self.drawn_until = shared.injector.draw(horizon, slowest, most, |input| {
            match shared.locations[input.to.index()].worker as usize {
                worker if worker == self.id => drop(self.output.pending.insert(input)),
                worker => self.outboxes.write(worker, input.key.time, Message::Final(input)),
            }
        })?;
        Ok(self.drawn_until.is_some() || shared.horizon() != horizon)
    }

    #[cold]
    fn note_time(&mut self, lp: LpId, started: Instant) {
        let timed = &mut self.timed[self.shared.locations[lp.index()].index as usize];
        let nanos = started.elapsed().min(LONGEST_TIMED).as_nanos() as u64;
        self.optimism.note_cost(nanos);
        timed.nanos += nanos;
        timed.samples = timed.samples.saturating_add(1);
        self.events_until_timed = EVENTS_BETWEEN_TIMED;
    }

    /// How far the slowest worker must have come before this one may run an event at `time`.
    #[inline]
    fn clock_needed_for(&self, time: SimTime) -> SimTime {
        time.min(self.history.time_back(self.optimism.lead()))
    }

    /// Reads all the clocks.
    #[inline]
    pub fn snapshot(&mut self) -> Snapshot {
        let snapshot = self.shared.snapshot(self.id);
        self.slowest_worker = snapshot.slowest_worker;
        self.note_transfers((self.receipts.len() - 1).div_ceil(OVERLAPPING_TRANSFERS));
        snapshot
    }

    /// Whether the other worker that was last the slowest is still before `time`. A worker that waits reads only this
    /// one clock, and leaves the others' cache lines alone.
    #[inline]
    pub fn slowest_is_before(&self, time: SimTime) -> bool {
        self.slowest_worker != self.id && self.shared.inboxes[self.slowest_worker].clock().glance() < time.0
    }

    #[inline]
    fn is_still_held(&self, time: SimTime) -> bool {
        self.slowest_is_before(self.clock_needed_for(time).min(self.lbts.clock_needed_for_safety(time)))
    }

    pub fn post(&mut self) {
        let earliest = self.outboxes.post(&self.shared.inboxes);
        self.participant.sent(earliest.0);
        self.lbts.note_sent(earliest);
    }

    pub fn send(&mut self) {
        self.post();
        let clock = self.output.pending.first_time();
        let before = self.shared.inboxes[self.id].clock().set(clock.0);
        self.shared.wake_for_clock(SimTime(before), clock.min(SimTime::LIMIT));
        if let Some(horizon) = self.drawn_until.take() {
            self.shared.injector.raise(horizon);
            self.shared.wake_all();
        }
    }

    fn take_part_in_gvt(&mut self) -> bool {
        let spacing = events_between_gvt_rounds(self.receipts.len(), self.optimism.longest_batch());
        if self.history.growth() >= spacing.max(self.history.len() / 2)
            || self.safe_events >= SAFE_EVENTS_BETWEEN_GVT_ROUNDS
            || self.has_failed
        {
            self.open_gvt_round();
        }
        match self.participant.duty(&self.shared.gvt) {
            None => return false,
            Some(Duty::Commit(gvt)) => self.commit(SimTime(gvt)),
            Some(Duty::Report) => {
                let horizon = self.shared.horizon();
                self.receive();
                self.post();
                if self.participant.report(&self.shared.gvt, self.output.pending.first_time().min(horizon).0) {
                    self.shared.wake_all();
                }
            }
        }
        // It has read the round's line, and written that or the queue of committed events.
        self.note_transfers(2);
        true
    }

    pub fn open_gvt_round(&self) {
        if self.participant.open_round(&self.shared.gvt) {
            self.shared.wake_all();
        }
    }

    pub fn commit(&mut self, gvt: SimTime) {
        self.gvt = self.gvt.max(gvt);
        self.commits += 1;
        self.receipts.iter_mut().for_each(|receipts| receipts.fossil_collect(gvt));
        let mut committed = self.history.fossil_collect(self.gvt, &mut self.lps, &mut self.output.pending);
        committed.events += std::mem::take(&mut self.safe_events);
        self.events_committed += committed.events;
        if committed.events > 0 || !committed.effects.is_empty() {
            self.shared.committed.push(committed);
        }
    }

    /// Whether no worker seems to have anything left to run, so that only GVT can end the wait.
    pub fn all_seem_done(&mut self) -> bool {
        let until = self.until;
        self.output.pending.first_time() >= until
            && !self.slowest_is_before(until)
            && self.snapshot().slowest >= until.0
    }

    /// What must change before this idle worker's next turn can do anything.
    pub fn wait(&mut self) -> Wait {
        let (time, injector) = (self.output.pending.first_time(), &self.shared.injector);
        let inputs @ (horizon, may_draw) = (injector.horizon(), injector.is_open_to(self.id));
        let clock = if time < horizon.min(self.until) {
            Some(self.clock_needed_for(time).min(self.lbts.clock_needed_for_safety(time)))
        } else {
            (horizon < self.until && may_draw).then(|| injector.awaited())
        };
        Wait { inputs, clock }
    }

    #[inline]
    pub fn is_over(&self, wait: &Wait) -> bool {
        let Shared { inboxes, gvt, injector, .. } = self.shared;
        inboxes[self.id].clock().has_delivery()
            || self.participant.has_duty(gvt)
            || (injector.horizon(), injector.is_open_to(self.id)) != wait.inputs
            || wait.clock.is_some_and(|clock| !self.slowest_is_before(clock))
    }
}
