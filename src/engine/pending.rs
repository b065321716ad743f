//! Where events live, from their sending until they commit or are annihilated.

use std::mem::ManuallyDrop;

use super::calendar::{Calendar, Entry};
use super::event::{Envelope, EventKey};
use super::{Model, Upcoming, prefetch};
use crate::units::{LpId, SimTime};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Queued,
    Processed,
    /// Still in the calendar, and dropped when it comes to the front.
    Annihilated,
}

pub(super) struct Slot<E> {
    pub key: EventKey,
    event: Option<E>,
    pub to: LpId,
    pub status: Status,
}

/// An event that a handler has sent, and that has a slot but is not queued yet.
#[derive(Clone, Copy)]
pub(super) struct Staged {
    pub time: SimTime,
    pub slot: u32,
    pub to: LpId,
}

/// An event has one slot for as long as it is with this worker, so the queue and the history move only slot numbers.
pub(super) struct PendingEvents<E> {
    slots: Vec<Slot<E>>,
    free: Vec<u32>,
    staged: Vec<Staged>,
    calendar: Calendar,
}

/// An empty place holds nothing to drop, and looking would wait for the cache.
#[inline(always)]
pub(super) fn fill<E>(empty: &mut Option<E>, event: E) {
    std::mem::forget(empty.replace(event));
}

impl<E> PendingEvents<E> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), staged: Vec::new(), calendar: Calendar::new() }
    }

    #[inline]
    pub fn slot(&self, slot: u32) -> &Slot<E> {
        &self.slots[slot as usize]
    }

    #[inline(always)]
    fn claim(&mut self, key: EventKey, to: LpId) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| self.add_slot());
        let claimed = &mut self.slots[slot as usize];
        (claimed.key, claimed.to, claimed.status) = (key, to, Status::Queued);
        slot
    }

    #[cold]
    fn add_slot(&mut self) -> u32 {
        self.slots.push(Slot { key: EventKey::default(), event: None, to: LpId(0), status: Status::Processed });
        self.slots.len() as u32 - 1
    }

    #[inline(always)]
    pub fn insert(&mut self, Envelope { key, to, event }: Envelope<E>) -> u32 {
        let event = ManuallyDrop::new(event);
        let slot = self.claim(key, to);
        self.put_back(slot, ManuallyDrop::into_inner(event));
        self.enqueue(Staged { time: key.time, slot, to });
        slot
    }

    /// Gives the place that a sender must [`fill`], so that it can build the event there.
    #[inline(always)]
    pub fn stage(&mut self, key: EventKey, to: LpId) -> &mut Option<E> {
        let slot = self.claim(key, to);
        self.staged.push(Staged { time: key.time, slot, to });
        &mut self.slots[slot as usize].event
    }

    /// The staged events, in the order sent.
    pub fn staged(&self) -> impl Iterator<Item = (EventKey, LpId, Option<&E>)> {
        self.staged.iter().map(|staged| self.slot(staged.slot)).map(|slot| (slot.key, slot.to, slot.event.as_ref()))
    }

    /// One staged event, to `enqueue` or `withdraw`.
    #[inline]
    pub fn pop_staged(&mut self) -> Option<Staged> {
        self.staged.pop()
    }

    #[inline(always)]
    pub fn enqueue(&mut self, Staged { time, slot, .. }: Staged) {
        self.calendar.push(Entry { time: time.0, slot }, |slot| self.slots[slot as usize].key);
    }

    #[inline(always)]
    pub fn enqueue_staged(&mut self) {
        while let Some(staged) = self.pop_staged() {
            self.enqueue(staged);
        }
    }

    pub fn discard_staged(&mut self) {
        while let Some(staged) = self.pop_staged() {
            self.release(staged.slot);
        }
    }

    /// Takes an event that is not queued, and frees its slot.
    #[inline(always)]
    pub fn withdraw(&mut self, slot: u32) -> Envelope<E> {
        self.free.push(slot);
        let Slot { key, to, .. } = *self.slot(slot);
        Envelope { key, to, event: self.lend(slot) }
    }

    /// Takes an event out while it runs, since its handler fills other slots.
    #[inline(always)]
    pub fn lend(&mut self, slot: u32) -> E {
        self.slots[slot as usize].event.take().expect("a slot in use holds an event")
    }

    #[inline(always)]
    pub fn put_back(&mut self, slot: u32, event: E) {
        let event = ManuallyDrop::new(event);
        fill(&mut self.slots[slot as usize].event, ManuallyDrop::into_inner(event));
    }

    /// Queues an event again after it was undone.
    pub fn requeue(&mut self, slot: u32) {
        let undone = &mut self.slots[slot as usize];
        undone.status = Status::Queued;
        self.calendar.push(Entry { time: undone.key.time.0, slot }, |slot| self.slots[slot as usize].key);
    }

    /// Cancels a queued event.
    pub fn annihilate(&mut self, slot: u32) {
        self.slots[slot as usize].status = Status::Annihilated;
    }

    /// The earliest queued event.
    #[inline(always)]
    pub fn first(&mut self) -> Option<Entry> {
        loop {
            let slot = |slot: u32| &self.slots[slot as usize];
            let first = self.calendar.peek(|tied| slot(tied).key, |next| prefetch(slot(next)))?;
            if self.slot(first.slot).status == Status::Queued {
                return Some(first);
            }
            self.calendar.remove_first(first);
            self.release(first.slot);
        }
    }

    /// Lets the model prefetch for the next two events.
    #[inline(always)]
    pub fn prefetch<'l, M: Model<Event = E, Lp: 'l>>(&self, model: &M, state_of: impl Fn(LpId) -> Option<&'l M::Lp>) {
        let event = |before| {
            let slot = self.slots.get(self.calendar.upcoming(before)? as usize)?;
            Some((state_of(slot.to)?, slot.event.as_ref()?))
        };
        if let Some((lp, event)) = event(0) {
            model.prefetch(lp, event, Upcoming::First);
        }
        if let Some((lp, event)) = event(1) {
            model.prefetch(lp, event, Upcoming::Second);
        }
    }

    #[inline]
    pub fn first_time(&mut self) -> SimTime {
        self.first().map_or(SimTime::MAX, |first| SimTime(first.time))
    }

    /// Takes the event that `first` has just returned off the queue. It keeps its slot until `release`.
    #[inline]
    pub fn dequeue(&mut self, first: Entry) {
        self.calendar.remove_first(first);
        self.slots[first.slot as usize].status = Status::Processed;
    }

    #[inline]
    pub fn release(&mut self, slot: u32) {
        self.slots[slot as usize].event = None;
        self.free.push(slot);
    }

    /// The queued and staged events, in no particular order.
    pub fn into_queued(self) -> impl Iterator<Item = Envelope<E>> {
        let queued = self.slots.into_iter().filter(|slot| slot.status == Status::Queued);
        queued.filter_map(|slot| Some(Envelope { key: slot.key, to: slot.to, event: slot.event? }))
    }
}
