//! What a worker has run and may have to undo: one log for all its LPs, with each LP's entries chained.

use std::ops::Range;

use super::effects::{Committed, Emitted};
use crate::engine::kernel::Mark;
use crate::engine::pending::PendingEvents;
use crate::engine::process::Process;
use crate::engine::state::{Rewind, Step};
use crate::units::SimTime;

const NO_ENTRY: u32 = u32::MAX;
const MOST_ENTRIES: usize = 1 << 16;
/// This holds the workers back if the observer is slower than they are, and a helper serves it.
const MOST_EFFECTS: usize = 1 << 14;
/// Trimming visits each of an LP's logs, which does not pay for fewer events than this.
const EVENTS_BETWEEN_TRIMS: u8 = 8;

/// An LP on its worker.
#[repr(C)]
pub(super) struct LocalLp<L> {
    /// The collection that `newest` dates from. An older one means that all this LP's events have committed, so a
    /// collection need not visit the LPs that are left with nothing to undo.
    epoch: u64,
    newest: u32,
    /// How many events it has logged since its logs were last trimmed.
    logged: u8,
    /// Whether an uncommitted event has failed. Later events are then logged but not run.
    pub suspended: bool,
    newest_time: SimTime,
    pub process: Process<L>,
}

impl<L> LocalLp<L> {
    pub fn new(process: Process<L>) -> Self {
        Self { epoch: 0, newest: NO_ENTRY, logged: 0, suspended: false, newest_time: SimTime::ZERO, process }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Handled,
    /// A cancelled timer, or an event of a suspended LP.
    Skipped,
    Failed,
    Undone,
}

/// An event that an entry's event sent: a slot of this worker, or a message number of another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Child {
    pub worker: u32,
    pub id: u64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    /// Zero once undone, so that it counts as no lead and is dropped at the next collection.
    pub time: SimTime,
    pub mark: Mark,
    pub slot: u32,
    lp: u32,
    previous: u32,
    /// Its children follow those of the entry before, up to here.
    children_end: u32,
    pub outcome: Outcome,
}

pub(super) struct History<F> {
    entries: Vec<Entry>,
    children: Vec<Child>,
    /// Each with the step of its entry, unless its event was safe. Steps grow along the entries.
    effects: Vec<(Step, Emitted<F>)>,
    /// Whether an event has been undone since the last collection.
    has_undone: bool,
    epoch: u64,
    /// How many entries the last collection left.
    survivors: usize,
}

impl<F> History<F> {
    pub fn new() -> Self {
        Self {
            entries: Vec::new(),
            children: Vec::new(),
            effects: Vec::new(),
            has_undone: false,
            epoch: 0,
            survivors: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether its worker may run only the events at GVT, so that memory stays bounded.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() >= MOST_ENTRIES || self.effects.len() >= MOST_EFFECTS
    }

    #[inline]
    pub fn growth(&self) -> usize {
        self.entries.len() - self.survivors
    }

    /// The time of the event that was run `count` events ago, or zero if that has committed.
    #[inline]
    pub fn time_back(&self, count: usize) -> SimTime {
        self.entries.len().checked_sub(count).map_or(SimTime::ZERO, |index| self.entries[index].time)
    }

    /// Catches an LP up with the collections that passed it by. Call it before the LP's next event, at `step`.
    #[inline]
    pub fn visit<L: Rewind>(&self, local: &mut LocalLp<L>, step: Step) {
        if local.epoch != self.epoch {
            if local.logged >= EVENTS_BETWEEN_TRIMS {
                local.logged = 0;
                local.process.commit(step);
            }
            (local.epoch, local.newest, local.newest_time) = (self.epoch, NO_ENTRY, SimTime::ZERO);
        }
    }

    /// The LP's newest uncommitted event, unless that is before `time`.
    #[inline]
    pub fn newest_since<L>(&self, local: &LocalLp<L>, time: SimTime) -> Option<&Entry> {
        let recent = local.epoch == self.epoch && local.newest_time >= time;
        self.entries.get(local.newest as usize).filter(|_| recent)
    }

    /// Notes a child of the event that is pushed next.
    #[inline]
    pub fn add_child(&mut self, child: Child) {
        self.children.push(child);
    }

    /// Notes an effect of the event that is pushed next, at `step`.
    pub fn add_effect(&mut self, step: Step, effect: Emitted<F>) {
        self.effects.push((step, effect));
    }

    #[inline]
    pub fn push<L>(
        &mut self,
        (local, index): (&mut LocalLp<L>, u32),
        time: SimTime,
        slot: u32,
        mark: Mark,
        outcome: Outcome,
    ) {
        let children_end = self.children.len() as u32;
        let previous = std::mem::replace(&mut local.newest, self.entries.len() as u32);
        local.newest_time = time;
        local.logged = local.logged.saturating_add(1);
        self.entries.push(Entry { time, mark, slot, lp: index, previous, children_end, outcome });
    }

    /// Strikes out the LP's newest event, and returns it with its children.
    pub fn undo_newest<L>(&mut self, local: &mut LocalLp<L>) -> (Entry, &[Child]) {
        let children = self.children_of(local.newest as usize);
        let entry = &mut self.entries[local.newest as usize];
        let undone = *entry;
        self.has_undone = true;
        (entry.outcome, entry.time) = (Outcome::Undone, SimTime::ZERO);
        local.newest = undone.previous;
        local.newest_time = self.entries.get(undone.previous as usize).map_or(SimTime::ZERO, |entry| entry.time);
        (undone, &self.children[children])
    }

    #[inline]
    fn children_of(&self, entry: usize) -> Range<usize> {
        let start = entry.checked_sub(1).map_or(0, |before| self.entries[before].children_end);
        start as usize..self.entries[entry].children_end as usize
    }

    /// Commits the events before `gvt`, frees their memory, and closes up the rest.
    pub fn fossil_collect<L: Rewind, E>(
        &mut self,
        gvt: SimTime,
        lps: &mut [LocalLp<L>],
        pending: &mut PendingEvents<E>,
    ) -> Committed<F> {
        self.epoch += 1;
        let mut committed = Committed { events: 0, effects: self.take_effects_before(gvt) };
        let (mut kept, mut kept_children, mut children_end) = (0, 0, 0);
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            let children = std::mem::replace(&mut children_end, entry.children_end)..entry.children_end;
            if entry.time < gvt || entry.outcome == Outcome::Undone {
                committed.events += u64::from(entry.outcome == Outcome::Handled);
                if entry.outcome != Outcome::Undone {
                    pending.release(entry.slot);
                }
                continue;
            }
            let local = &mut lps[entry.lp as usize];
            self.visit(local, entry.mark.step);
            // An event has a child or two, too few for a call of `copy_within`.
            for child in children {
                self.children[kept_children as usize] = self.children[child as usize];
                kept_children += 1;
            }
            let moved = Entry { previous: local.newest, children_end: kept_children, ..*entry };
            (local.newest, local.newest_time) = (kept, moved.time);
            self.entries[kept as usize] = moved;
            kept += 1;
        }
        self.entries.truncate(kept as usize);
        self.children.truncate(kept_children as usize);
        self.survivors = kept as usize;
        committed
    }

    /// Also drops the effects of undone events.
    fn take_effects_before(&mut self, gvt: SimTime) -> Vec<Emitted<F>> {
        if std::mem::take(&mut self.has_undone) {
            let mut entries = self.entries.as_slice();
            self.effects.retain(|(step, _)| {
                entries = &entries[entries.partition_point(|entry| entry.mark.step < *step)..];
                *step == Step::UNLOGGED || entries[0].outcome != Outcome::Undone
            });
        }
        self.effects.extract_if(.., |(_, (key, _))| key.time < gvt).map(|(_, effect)| effect).collect()
    }
}
