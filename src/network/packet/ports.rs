//! The output queues of a site's links.
//!
//! A queue is first in, first out, so a packet's departure is known when it joins and needs no event. A port keeps
//! only the times at which its waiting packets start, and forgets those that are past when the next packet comes.
//!
//! This is a rewindable container of its own: every packet passes here at every link, and one small undo record
//! stands for the six that general containers would write. A run with `Switching` keeps its waiting packets elsewhere,
//! and uses `count`, `transmit` and `lose` in place of `offer`.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::histogram::{Counts, bucket_of};
use super::{Arrival, Verdict};
use crate::engine::state::{Rewind, Step};
use crate::network::{Link, Vertex};
use crate::units::{Bytes, HostId, SimTime};

/// Delays are counted in units of this many nanoseconds.
pub(super) const DELAY_UNIT: u64 = 256;
/// The fractional bits of `Port::pace`.
const PACE_BITS: u32 = 16;

/// What a packet is counted as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PacketClass {
    Control,
    Data,
    Resent,
}

/// What a port needs to know of a packet.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offered {
    pub size: u16,
    pub class: PacketClass,
    /// Whether this is its first link.
    pub is_own: bool,
}

/// What became of a packet at a port.
pub(super) struct PortOutcome {
    pub verdict: Verdict,
    /// When it reaches the far end.
    pub arrival: SimTime,
    /// Like links keep packets in step, so several often reach a full queue in the same nanosecond, and their order
    /// decides which is dropped. It is that of ns-3: the one that set out first, then the one from the shorter train.
    pub rank: u16,
}

#[derive(Debug, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Port {
    free_at: SimTime,
    /// Nanoseconds for each byte.
    pace: u64,
    delay: SimTime,
    /// For each waiting packet, twice its start, plus one if it is the host's own.
    starts: VecDeque<u64>,
    own_waiting: u32,
    /// How many packets went back to back before the latest one.
    train: u8,
    pub leads_to: Option<HostId>,
    /// On the wire, of the packets that were let in.
    pub bytes: u64,
    /// The queue that each packet found, and the wait of each that was let in.
    pub lengths: Counts,
    pub delays: Counts,
    /// By `is_own` and `class`.
    pub offered: [[u64; 3]; 2],
    pub drops: u64,
    pub marks: u64,
}

impl Port {
    #[inline]
    pub fn time_for(&self, size: u16) -> SimTime {
        SimTime(((self.pace * u64::from(size) + (1 << (PACE_BITS - 1))) >> PACE_BITS).max(1))
    }

    /// When it has sent all the packets whose turn is settled.
    #[inline]
    pub fn free_at(&self) -> SimTime {
        self.free_at
    }

    /// Whether a packet that comes `now` must wait. An arrival comes before a departure of the same moment.
    #[inline]
    pub fn is_busy(&self, now: SimTime) -> bool {
        self.free_at >= now && self.bytes > 0
    }

    /// How long a packet would wait, behind those whose turn is settled and `more` bytes.
    #[inline]
    pub fn wait(&self, now: SimTime, more: Bytes) -> SimTime {
        self.free_at - now + SimTime(self.pace.saturating_mul(more.0) >> PACE_BITS)
    }

    /// When a packet that is given the next turn is at the far end.
    #[inline]
    pub fn arrival(&self, now: SimTime, size: u16) -> SimTime {
        self.free_at.max(now) + self.time_for(size) + self.delay
    }

    #[inline]
    fn rank(&self, sending: SimTime) -> u16 {
        (sending.0.leading_zeros() as u16) << 8 | u16::from(self.train)
    }

    /// How many packets wait in a plain queue.
    pub fn waiting(&self, now: SimTime) -> u32 {
        (self.starts.len() - self.starts.partition_point(|start| start >> 1 < now.0)) as u32
    }

    /// The bytes that have left by `time`, which is no earlier than the last arrival.
    pub fn carried_by(&self, time: SimTime) -> f64 {
        (self.bytes as f64 - (self.free_at - time).0 as f64 * f64::from(1 << PACE_BITS) / self.pace as f64).max(0.0)
    }
}

#[derive(Debug)]
struct Undo {
    step: Step,
    free_at: SimTime,
    port: u32,
    /// How many starts went to `Ports::forgotten`.
    forgotten: u32,
    packet: Offered,
    delay_bucket: u16,
    verdict: Verdict,
    train: u8,
}

/// How to undo `count`, `transmit` or `lose`.
#[derive(Debug)]
enum Change {
    Counted { packet: Offered, length_bucket: u16, verdict: Verdict },
    Transmitted { free_at: SimTime, size: u16, delay_bucket: u16, train: u8 },
    Lost,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ports {
    ports: Vec<Port>,
    #[serde(skip)]
    log: Vec<Undo>,
    #[serde(skip)]
    forgotten: Vec<u64>,
    #[serde(skip)]
    changes: Vec<(Step, u32, Change)>,
}

impl Ports {
    pub fn new<'a>(links: impl Iterator<Item = &'a Link>) -> Self {
        let port = |link: &Link| Port {
            free_at: SimTime::ZERO,
            pace: ((1e9 / link.rate.0 * f64::from(1 << PACE_BITS)).round() as u64).max(1),
            delay: link.delay,
            starts: VecDeque::new(),
            own_waiting: 0,
            train: 0,
            leads_to: if let Vertex::Host(host) = link.to { Some(host) } else { None },
            bytes: 0,
            lengths: Counts::default(),
            delays: Counts::default(),
            offered: Default::default(),
            drops: 0,
            marks: 0,
        };
        Self { ports: links.map(port).collect(), log: Vec::new(), forgotten: Vec::new(), changes: Vec::new() }
    }

    #[inline]
    pub fn get(&self, port: usize) -> &Port {
        &self.ports[port]
    }

    /// Offers a packet to a port, where `judge` decides its fate.
    #[inline(always)]
    pub fn offer(
        &mut self,
        (step, now): (Step, SimTime),
        index: u32,
        packet: Offered,
        (full_size, uses_ecn): (u16, bool),
        judge: impl FnOnce(&Arrival) -> Verdict,
    ) -> PortOutcome {
        let (port, logs, mut forgotten) = (&mut self.ports[index as usize], step != Step::UNLOGGED, 0);
        // Where an arrival and a departure coincide, the arrival comes first, as it does in ns-3.
        while let Some(&start) = port.starts.front().filter(|&&start| start >> 1 < now.0) {
            port.starts.pop_front();
            port.own_waiting -= start as u32 & 1;
            if logs {
                self.forgotten.push(start);
                forgotten += 1;
            }
        }
        let (free_at, train, length) = (port.free_at, port.train, port.starts.len() as u32);
        let waiting = if packet.is_own { port.own_waiting } else { length - port.own_waiting };
        let (delay, idle, segment_time) = (free_at - now, now - free_at, port.time_for(full_size));
        let verdict = judge(&Arrival { now, waiting, delay, idle, segment_time, uses_ecn });

        let sending = port.time_for(packet.size);
        let (waited, delay_bucket) = (port.is_busy(now), bucket_of(delay.0 / DELAY_UNIT));
        port.offered[usize::from(packet.is_own)][packet.class as usize] += 1;
        port.lengths.add(bucket_of(length.into()));
        if verdict == Verdict::Drop {
            port.drops += 1;
        } else {
            if verdict == Verdict::Mark {
                port.marks += 1;
            }
            if waited {
                port.starts.push_back(free_at.0 << 1 | u64::from(packet.is_own));
                port.own_waiting += u32::from(packet.is_own);
            }
            port.train = if waited { train.saturating_add(1) } else { 0 };
            port.free_at = free_at.max(now) + sending;
            port.bytes += u64::from(packet.size);
            port.delays.add(delay_bucket);
        }
        if logs {
            self.log.push(Undo { step, free_at, port: index, forgotten, packet, delay_bucket, verdict, train });
        }
        PortOutcome { verdict, arrival: port.free_at + port.delay, rank: port.rank(sending) }
    }

    /// Counts a packet that has found `length` waiting.
    #[inline]
    pub fn count(&mut self, step: Step, index: u32, packet: Offered, length: u32, verdict: Verdict) {
        let (port, length_bucket) = (&mut self.ports[index as usize], bucket_of(length.into()));
        port.offered[usize::from(packet.is_own)][packet.class as usize] += 1;
        port.lengths.add(length_bucket);
        port.drops += u64::from(verdict == Verdict::Drop);
        port.marks += u64::from(verdict == Verdict::Mark);
        self.note(step, index, Change::Counted { packet, length_bucket, verdict });
    }

    /// Gives the next turn to a packet that has waited `since` then, and returns the rank of its arrival.
    #[inline]
    pub fn transmit(&mut self, (step, now): (Step, SimTime), index: u32, size: u16, since: SimTime) -> u16 {
        let port = &mut self.ports[index as usize];
        let (free_at, train, sending) = (port.free_at, port.train, port.time_for(size));
        let delay_bucket = bucket_of((free_at.max(now) - since).0 / DELAY_UNIT);
        port.train = if port.is_busy(now) { train.saturating_add(1) } else { 0 };
        port.free_at = free_at.max(now) + sending;
        port.bytes += u64::from(size);
        port.delays.add(delay_bucket);
        let rank = port.rank(sending);
        self.note(step, index, Change::Transmitted { free_at, size, delay_bucket, train });
        rank
    }

    /// Drops a packet that was let in, because its link fails.
    pub fn lose(&mut self, step: Step, index: u32) {
        self.ports[index as usize].drops += 1;
        self.note(step, index, Change::Lost);
    }

    #[inline]
    fn note(&mut self, step: Step, port: u32, change: Change) {
        if step != Step::UNLOGGED {
            self.changes.push((step, port, change));
        }
    }

    fn undo(&mut self, port: u32, change: &Change) {
        let port = &mut self.ports[port as usize];
        match *change {
            Change::Counted { packet, length_bucket, verdict } => {
                port.offered[usize::from(packet.is_own)][packet.class as usize] -= 1;
                port.lengths.remove(length_bucket);
                port.drops -= u64::from(verdict == Verdict::Drop);
                port.marks -= u64::from(verdict == Verdict::Mark);
            }
            Change::Transmitted { free_at, size, delay_bucket, train } => {
                (port.free_at, port.train) = (free_at, train);
                port.bytes -= u64::from(size);
                port.delays.remove(delay_bucket);
            }
            Change::Lost => port.drops -= 1,
        }
    }
}

impl Rewind for Ports {
    fn rewind(&mut self, step: Step) {
        while let Some((_, port, change)) = self.changes.pop_if(|change| change.0 >= step) {
            self.undo(port, &change);
        }
        while let Some(undo) = self.log.pop_if(|undo| undo.step >= step) {
            let (port, packet) = (&mut self.ports[undo.port as usize], undo.packet);
            if undo.verdict == Verdict::Drop {
                port.drops -= 1;
            } else {
                port.marks -= u64::from(undo.verdict == Verdict::Mark);
                if port.train > 0 {
                    port.starts.pop_back();
                    port.own_waiting -= u32::from(packet.is_own);
                }
                (port.free_at, port.train) = (undo.free_at, undo.train);
                port.bytes -= u64::from(packet.size);
                port.delays.remove(undo.delay_bucket);
            }
            port.lengths.remove(bucket_of(port.starts.len() as u64));
            port.offered[usize::from(packet.is_own)][packet.class as usize] -= 1;
            for start in self.forgotten.drain(self.forgotten.len() - undo.forgotten as usize..).rev() {
                port.starts.push_front(start);
                port.own_waiting += start as u32 & 1;
            }
        }
    }

    fn commit(&mut self, step: Step) {
        // Moving the records that stay pays only once most can go.
        if self.log.get(self.log.len() / 2).is_some_and(|middle| middle.step < step) {
            self.log.drain(..self.log.partition_point(|undo| undo.step < step));
            let needed: usize = self.log.iter().map(|undo| undo.forgotten as usize).sum();
            self.forgotten.drain(..self.forgotten.len() - needed);
        }
        if self.changes.get(self.changes.len() / 2).is_some_and(|middle| middle.0 < step) {
            self.changes.drain(..self.changes.partition_point(|change| change.0 < step));
        }
    }
}
