//! What waits at a site's ports, counted in bytes: for each priority of each port, and for each switch.
//!
//! A packet takes up room from its arrival until it starts to be sent. One of the highest priority knows that time when
//! it comes, as in a plain queue. Any other is *held* while the link is busy, since a later one may pass it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Packet;
use crate::engine::state::{Cell, Heap, Map, Step, Table};
use crate::network::Link;
use crate::units::{Bytes, SimTime};

/// One of a port's queues. A host counts its own packets apart from those that it forwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct QueueId {
    pub port: u32,
    pub priority: u8,
    pub is_own: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Backlog {
    pub packets: u32,
    pub bytes: Bytes,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Held {
    pub packet: Packet,
    pub queue: QueueId,
    pub since: SimTime,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Queues {
    backlogs: Table<Backlog>,
    /// The bytes that wait to be forwarded at each switch or host, and which of those each port belongs to.
    buffers: Table<Bytes>,
    buffer_of: Vec<u32>,
    /// The start, queue and size of each waiting packet that is not held.
    starts: Heap<(SimTime, QueueId, u16)>,
    /// By port, priority and order of arrival.
    held: Map<(u32, u8, u64), Held>,
    arrivals: Cell<u64>,
    priorities: usize,
}

crate::rewindable!(Queues { backlogs, buffers, starts, held, arrivals } constant { buffer_of, priorities });

impl Queues {
    pub fn new<'a>(links: impl Iterator<Item = &'a Link>, priorities: usize) -> Self {
        let mut numbers = BTreeMap::new();
        let number = |link: &Link| {
            let next = numbers.len() as u32;
            *numbers.entry(link.from).or_insert(next)
        };
        let buffer_of: Vec<_> = links.map(number).collect();
        let (starts, held, arrivals) = Default::default();
        let backlogs = vec![Backlog::default(); 2 * priorities * buffer_of.len()].into();
        Self {
            backlogs,
            buffers: vec![Bytes::ZERO; numbers.len()].into(),
            buffer_of,
            starts,
            held,
            arrivals,
            priorities,
        }
    }

    /// A queue's number in the site.
    #[inline]
    pub fn place(&self, queue: QueueId) -> usize {
        2 * (queue.port as usize * self.priorities + usize::from(queue.priority)) + usize::from(queue.is_own)
    }

    #[inline]
    pub fn backlog(&self, queue: QueueId) -> Backlog {
        self.backlogs[self.place(queue)]
    }

    /// All that waits at a port, and the bytes of it that are held ahead of a packet of `priority`.
    #[inline]
    pub fn at_port(&self, port: u32, priority: u8) -> (Backlog, Bytes) {
        let all = &self.backlogs[2 * self.priorities * port as usize..][..2 * self.priorities];
        let bytes = |backlogs: &[Backlog]| backlogs.iter().map(|backlog| backlog.bytes).sum::<Bytes>();
        let packets = all.iter().map(|backlog| backlog.packets).sum();
        (Backlog { packets, bytes: bytes(all) }, bytes(&all[2..2 * (usize::from(priority) + 1)]))
    }

    /// The bytes that wait to be forwarded at all ports of this one's switch.
    #[inline]
    pub fn at_switch(&self, port: u32) -> Bytes {
        self.buffers[self.buffer_of[port as usize] as usize]
    }

    /// Frees the room of the packets that have started. Where an arrival and a departure coincide, the arrival is first.
    #[inline]
    pub fn catch_up(&mut self, step: Step, now: SimTime) {
        while let Some(&(_, queue, size)) = self.starts.peek().filter(|&&(start, ..)| start < now) {
            self.starts.pop(step);
            self.free(step, queue, size);
        }
    }

    #[inline]
    pub fn wait_until(&mut self, step: Step, queue: QueueId, size: u16, start: SimTime) {
        self.occupy(step, queue, size);
        self.starts.push(step, (start, queue, size));
    }

    pub fn hold(&mut self, step: Step, held: Held) {
        self.occupy(step, held.queue, held.packet.size);
        self.held.insert(step, (held.queue.port, held.queue.priority, *self.arrivals), held);
        *self.arrivals.get_mut(step) += 1;
    }

    pub fn holds_any(&self, port: u32) -> bool {
        self.first_held(port).is_some()
    }

    /// Takes the packet whose turn it is, of those that a port holds.
    pub fn release(&mut self, step: Step, port: u32) -> Option<Held> {
        let key = self.first_held(port)?;
        let held = self.held.remove(step, &key)?;
        self.free(step, held.queue, held.packet.size);
        Some(held)
    }

    fn first_held(&self, port: u32) -> Option<(u32, u8, u64)> {
        self.held.range((port, 0, 0)..(port + 1, 0, 0)).next().map(|(&key, _)| key)
    }

    #[inline]
    fn occupy(&mut self, step: Step, queue: QueueId, size: u16) {
        let (place, size) = (self.place(queue), Bytes(size.into()));
        let backlog = self.backlogs.get_mut(step, place);
        (backlog.packets, backlog.bytes) = (backlog.packets + 1, backlog.bytes + size);
        if !queue.is_own {
            *self.buffers.get_mut(step, self.buffer_of[queue.port as usize] as usize) += size;
        }
    }

    #[inline]
    fn free(&mut self, step: Step, queue: QueueId, size: u16) {
        let (place, size) = (self.place(queue), Bytes(size.into()));
        let backlog = self.backlogs.get_mut(step, place);
        (backlog.packets, backlog.bytes) = (backlog.packets - 1, backlog.bytes - size);
        if !queue.is_own {
            *self.buffers.get_mut(step, self.buffer_of[queue.port as usize] as usize) -= size;
        }
    }
}
