//! The receiving end: reassembly, delayed acknowledgements, and the echo of marks segment by segment (RFC 8257).
//!
//! The RFCs leave open when an acknowledgement may be delayed, so their rules take Linux's choices: see
//! `tcp_event_data_recv`, `__tcp_ack_snd_check` and `tcp_cleanup_rbuf` there.

use serde::{Deserialize, Serialize};

use super::{Earlier, Receipt, Segment, Selection, Tcp, Timestamp, Wrapped};
use crate::engine::state::{Key, Map, Step};
use crate::units::SimTime;

/// The runs of segments that have arrived beyond a gap, for all of a site's receivers. Each maps its receiver and
/// first segment to its end.
pub(crate) type Islands = Map<(Key, u64), u64>;

/// How many segments Linux acknowledges one by one when the sender's window may be small: at the start, after a pause
/// and after a needless retransmission.
const QUICK_ACKS: u8 = 16;
/// How many blocks of 8 bytes fit beside the timestamps. The option has 4 bytes more.
const SACK_BLOCKS: u32 = 3;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Receiver {
    /// The first segment that is missing. All before it have gone to the application.
    next: u64,
    /// What `next` was when the last segment came, and the end of the last marked one. Only ns-3's rules use these.
    previous: u64,
    marked_up_to: u64,
    /// When the delayed acknowledgement is due, or never.
    pub deadline: SimTime,
    /// The timestamp of the first segment that the next acknowledgement covers.
    echo: Timestamp,
    islands: u32,
    /// How many more segments may come before one must be acknowledged.
    patience: u16,
    /// How many of those quick acknowledgements are left.
    quick_acks: u8,
    is_marked: bool,
    /// Whether the last segment that came in order was not acknowledged at once.
    has_delayed: bool,
}

impl Receiver {
    pub fn new(tcp: &Tcp) -> Self {
        Self {
            next: 0,
            previous: 0,
            marked_up_to: 0,
            deadline: SimTime::MAX,
            echo: Timestamp::default(),
            islands: 0,
            patience: 0,
            quick_acks: if tcp.follows_ns3 { 0 } else { QUICK_ACKS },
            is_marked: false,
            has_delayed: false,
        }
    }

    #[inline]
    pub fn received(&self) -> u64 {
        self.next
    }

    /// Whether a segment that is about to be taken was sent only once, and a later one has come before it.
    #[inline]
    pub fn was_overtaken(&self, segment: Segment, islands: &Islands, key: Key) -> bool {
        let number = segment.number.near(self.next);
        if number >= self.next && self.islands == 0 || segment.is_resent {
            return false;
        }
        let last_island = islands.range((key, 0)..=(key, u64::MAX)).next_back();
        number + 1 < last_island.map_or(self.next, |(_, &end)| end)
    }

    /// Takes a segment, and gives the acknowledgements to send at once: one for a change of mark, and its own.
    #[inline]
    pub fn receive(
        &mut self,
        tcp: &Tcp,
        segment: Segment,
        now: SimTime,
        (islands, key, step): (&mut Islands, Key, Step),
    ) -> [Option<Receipt>; 2] {
        let number = segment.number.near(self.next);
        // A duplicate counts too (RFC 7323), or the wait for a lost acknowledgement would pass for a round trip.
        if number <= self.next && self.deadline == SimTime::MAX {
            if (number < self.next || self.echo.until(segment.sent) >= tcp.settings.min_rto) && !tcp.follows_ns3 {
                self.quick_acks = QUICK_ACKS;
            }
            self.echo = segment.sent;
        }
        if number + 1 < self.next && tcp.follows_ns3 {
            return [None, Some(Receipt { echoes_mark: false, ..self.acknowledge(tcp) })];
        }
        let was_marked = self.is_marked;
        let for_change = if tcp.uses_ecn { self.note_mark(tcp, number, segment.is_marked) } else { None };
        if number != self.next {
            let is_new = number > self.next && self.store(number, islands, key, step);
            self.has_delayed &= !is_new;
            let selection = if is_new { Selection::Arrived } else { Selection::Duplicate };
            let receipt = self.acknowledge(tcp);
            if !tcp.settings.sack || tcp.follows_ns3 && !is_new {
                return [for_change, Some(receipt)];
            }
            return [
                for_change,
                Some(select(Receipt { echo: segment.sent, selection, ..receipt }, number, islands, key)),
            ];
        }
        self.next += 1;
        self.has_delayed = self.patience > 0
            && self.islands == 0
            && self.quick_acks == 0
            && !(segment.is_pushed | segment.follows_reduction)
            && (self.is_marked == was_marked || tcp.follows_ns3);
        if self.has_delayed {
            self.patience -= 1;
            self.deadline = self.deadline.min(now + tcp.settings.ack_delay);
            return [for_change, None];
        }
        [
            for_change,
            Some(if self.islands > 0 { self.fill_gap(tcp, islands, key, step) } else { self.acknowledge(tcp) }),
        ]
    }

    /// Acknowledges a segment of the first gap. If others are left, it repeats the highest that has arrived.
    #[inline(never)]
    fn fill_gap(&mut self, tcp: &Tcp, islands: &mut Islands, key: Key, step: Step) -> Receipt {
        if let Some(end) = islands.remove(step, &(key, self.next)) {
            (self.next, self.islands) = (end, self.islands - 1);
        }
        let receipt = self.acknowledge(tcp);
        match islands.range((key, 0)..=(key, u64::MAX)).next_back().filter(|_| tcp.settings.sack) {
            Some((_, &end)) => select(Receipt { selection: Selection::Arrived, ..receipt }, end - 1, islands, key),
            None => receipt,
        }
    }

    /// The bytes that SACK adds to the header of `receipt`, which has just been made.
    #[inline]
    pub fn option_bytes(&self, receipt: &Receipt) -> u16 {
        match receipt.selection {
            Selection::None => 0,
            selection => 4 + 8 * (self.islands + u32::from(selection == Selection::Duplicate)).min(SACK_BLOCKS) as u16,
        }
    }

    /// The handshake's last packet has the first segment's number, so ns-3 then overlooks a mark on that segment.
    pub fn note_marked_handshake(&mut self) {
        self.marked_up_to = self.marked_up_to.max(1);
    }

    /// Acknowledges all that has come.
    #[inline]
    pub fn acknowledge(&mut self, tcp: &Tcp) -> Receipt {
        (self.patience, self.deadline) = (tcp.patience, SimTime::MAX);
        self.quick_acks = self.quick_acks.saturating_sub(1);
        Receipt { next: Wrapped::of(self.next), echo: self.echo, echoes_mark: self.is_marked, ..Receipt::default() }
    }

    /// One acknowledgement cannot cover marked and unmarked segments, so a change sends the delayed one.
    #[inline]
    fn note_mark(&mut self, tcp: &Tcp, number: u64, is_marked: bool) -> Option<Receipt> {
        // ns-3 overlooks a mark on a segment that is not beyond the last marked one, and its acknowledgement stops
        // short of the delayed segment.
        let is_marked = is_marked && !(tcp.follows_ns3 && number < self.marked_up_to);
        let (is_owed, covered) = match tcp.follows_ns3 {
            true => (self.has_delayed, self.previous),
            false => (self.deadline != SimTime::MAX, self.next),
        };
        let receipt = (is_owed && is_marked != self.is_marked)
            .then(|| Receipt { next: Wrapped::of(covered), ..self.acknowledge(tcp) });
        if is_marked {
            self.marked_up_to = number + 1;
        }
        (self.is_marked, self.previous) = (is_marked, self.next);
        receipt
    }

    /// Keeps a segment from beyond a gap, and says whether it is new.
    fn store(&mut self, number: u64, islands: &mut Islands, key: Key, step: Step) -> bool {
        let before = islands.range((key, 0)..=(key, number)).next_back().map(|(&(_, first), &end)| (first, end));
        let first = match before {
            Some((_, end)) if end > number => return false,
            Some((first, end)) if end == number => first,
            _ => number,
        };
        let after = islands.remove(step, &(key, number + 1));
        islands.insert(step, (key, first), after.unwrap_or(number + 1));
        self.islands = self.islands + u32::from(first == number) - u32::from(after.is_some());
        true
    }
}

/// Has `receipt` name a segment that has arrived.
#[inline(never)]
fn select(receipt: Receipt, number: u64, islands: &Islands, key: Key) -> Receipt {
    let runs = islands.range((key, 0)..=(key, number)).rev().map(|(&(_, first), &end)| first..end);
    Receipt { named: Wrapped::of(number), earlier: Earlier::of(number, runs), ..receipt }
}
