//! Messages and anti-messages between workers.
//!
//! Messages from one worker to another arrive in the order sent, so both ends can number them by counting. An
//! anti-message names its message by that number, which is never rewound and affects no result.

use std::collections::VecDeque;

use super::inbox::Inbox;
use crate::engine::event::Envelope;
use crate::units::SimTime;

pub(super) enum Message<E> {
    Positive {
        from: u32,
        envelope: Envelope<E>,
        sent_at: SimTime,
    },
    Anti {
        from: u32,
        number: u64,
    },
    /// One of the model's inputs, or a message from a safe event. It is never cancelled, so it has no number.
    Final(Envelope<E>),
}

/// This and [`Receipts`] are made by one thread for all the workers, and must not share a cache line.
#[repr(align(64))]
struct Outbox<E> {
    messages: Vec<Message<E>>,
    earliest: SimTime,
    messages_sent: u64,
}

/// The messages that a worker has written and not yet posted.
pub(super) struct Outboxes<E> {
    from: u32,
    outboxes: Vec<Outbox<E>>,
    /// The outboxes that hold something, so that posting does not visit them all.
    filled: Vec<usize>,
}

impl<E> Outboxes<E> {
    pub fn new(from: usize, workers: usize) -> Self {
        let empty = |_| Outbox { messages: Vec::new(), earliest: SimTime::MAX, messages_sent: 0 };
        Self { from: from as u32, outboxes: (0..workers).map(empty).collect(), filled: Vec::new() }
    }

    /// Writes a positive message, and returns its number.
    #[inline(always)]
    pub fn message(&mut self, to: usize, envelope: Envelope<E>, sent_at: SimTime) -> u64 {
        self.write(to, envelope.key.time, Message::Positive { from: self.from, envelope, sent_at });
        let outbox = &mut self.outboxes[to];
        outbox.messages_sent += 1;
        outbox.messages_sent - 1
    }

    /// Writes a message that can affect nothing before `time`.
    #[inline(always)]
    pub fn write(&mut self, to: usize, time: SimTime, message: Message<E>) {
        let outbox = &mut self.outboxes[to];
        if outbox.messages.is_empty() {
            self.filled.push(to);
        }
        outbox.messages.push(message);
        outbox.earliest = outbox.earliest.min(time);
    }

    /// How many workers have messages waiting here.
    #[inline]
    pub fn receivers(&self) -> usize {
        self.filled.len()
    }

    /// The earliest time that the unposted messages can affect.
    #[inline]
    pub fn earliest(&self) -> SimTime {
        self.filled.iter().map(|&to| self.outboxes[to].earliest).min().unwrap_or(SimTime::MAX)
    }

    /// Posts everything, and returns the earliest time that it can affect.
    pub fn post(&mut self, inboxes: &[Inbox<Message<E>>]) -> SimTime {
        let mut earliest_of_all = SimTime::MAX;
        for to in self.filled.drain(..) {
            let outbox = &mut self.outboxes[to];
            let earliest = std::mem::replace(&mut outbox.earliest, SimTime::MAX);
            inboxes[to].deliver(&mut outbox.messages, earliest);
            earliest_of_all = earliest_of_all.min(earliest);
        }
        earliest_of_all
    }
}

/// Where the messages from one worker went, for as long as that worker can cancel them.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Receipts {
    first_number: u64,
    /// When each was sent, and its slot.
    messages: VecDeque<(SimTime, u32)>,
}

impl Receipts {
    #[inline]
    pub fn add(&mut self, sent_at: SimTime, slot: u32) {
        self.messages.push_back((sent_at, slot));
    }

    /// The slot of the message that an anti-message names.
    pub fn cancel(&mut self, number: u64) -> u32 {
        let (sent_at, slot) = &mut self.messages[(number - self.first_number) as usize];
        *sent_at = SimTime::ZERO;
        *slot
    }

    pub fn fossil_collect(&mut self, gvt: SimTime) {
        let committed = self.messages.iter().take_while(|(sent_at, _)| *sent_at < gvt).count();
        self.messages.drain(..committed);
        self.first_number += committed as u64;
    }
}
