//! What a sender with SACK knows of each segment, and which it takes as lost: by time (RACK, RFC 8985), or by the
//! count of those beyond it (RFC 6675).
//!
//! Nothing is kept while all arrives in order. A segment is entered once a later one has arrived or a timer expires,
//! and leaves when it is known to have arrived. Each costs a few steps in a tree, whatever the window.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::engine::state::{Key, Map, Set, Step};
use crate::units::SimTime;

/// For so many recoveries a widened reordering window stays so.
const RECOVERIES_WIDE: u8 = 16;

/// Orders the copies of segments as they were sent: how many new ones went before, and then which retransmission it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Turn(u64, u64);

impl Turn {
    fn of_original(number: u64) -> Self {
        Self(number, u64::MAX)
    }

    fn is_original(self) -> bool {
        self.1 == u64::MAX
    }
}

/// The latest copy of a segment that may still arrive.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Flying {
    turn: Turn,
    /// When it was sent. For an original that is not kept, so this is the time of the one that overtook it.
    at: SimTime,
    /// Whether it has been sent again though it is not taken as lost, and so counts twice in the flight.
    is_doubled: bool,
}

/// The window before a reduction, which comes back if nothing turns out to have been lost (RFCs 3522 and 3708).
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Undo {
    pub size: f64,
    pub threshold: f64,
    /// When the reduction began, and the segments that were then outstanding.
    pub since: SimTime,
    pub first: u64,
    pub end: u64,
}

/// One connection's, besides its segments.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// Before this, a segment that is not entered has arrived. From it on, all are in flight for the first time.
    pub frontier: u64,
    /// The segment after the highest that has arrived.
    highest: u64,
    /// How many have arrived beyond a gap, wait to be sent again, and count once more than they would.
    pub sacked: u32,
    pub lost: u32,
    pub doubled: u32,
    retransmissions: u64,
    /// The last sent of all that have arrived, and the latest round trip.
    newest: Turn,
    rtt: SimTime,
    /// When the next segment that has been overtaken will have had its time.
    pub due: Option<SimTime>,
    has_seen_reordering: bool,
    /// How often the reordering window has been widened, for how many more recoveries, and what had been sent then.
    widenings: u8,
    recoveries_left: u8,
    widened_at: u64,
    /// The rule of counts has passed the segments before the first, and `resend_any` those before the second.
    counted: u64,
    rescued: u64,
    undo: Option<Undo>,
    /// The retransmissions since `undo`, those whose original came after all, and those reported as duplicates.
    doubted: u32,
    overtaken_by_original: u32,
    duplicated: u32,
    /// What had been sent after the last tail loss probe, if that was a retransmission.
    pub probed_up_to: Option<u64>,
}

/// Those of all the senders in a site.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Scoreboards {
    records: Map<Key, Record>,
    flying: Map<(Key, u64), Flying>,
    by_turn: Map<(Key, Turn), u64>,
    /// With whether it has been sent again before.
    lost: Map<(Key, u64), bool>,
    /// Resent segments that have arrived beyond a gap, which ns-3 counts as in flight until the gap closes.
    lingering: Set<(Key, u64)>,
}

crate::rewindable!(Scoreboards { records, flying, by_turn, lost, lingering });

/// Where one sender's scoreboard is, during one event.
pub(crate) struct Place<'a> {
    pub boards: &'a mut Scoreboards,
    pub key: Key,
    pub step: Step,
}

impl Place<'_> {
    /// The scoreboard of a sender whose segments before `acknowledged` have arrived.
    pub(super) fn open(&mut self, acknowledged: u64) -> Scoreboard<'_> {
        let (Scoreboards { records, flying, by_turn, lost, lingering }, key, step) =
            (&mut *self.boards, self.key, self.step);
        let record = records.get_or_default(step, key);
        record.frontier = record.frontier.max(acknowledged);
        Scoreboard { record, flying, by_turn, lost, lingering, key, step }
    }

    pub(super) fn due(&self) -> Option<SimTime> {
        self.boards.records.get(&self.key)?.due
    }

    /// The sender has closed.
    pub fn clear(&mut self) {
        if self.boards.records.contains_key(&self.key) {
            let mut board = self.open(0);
            board.deliver(0..board.record.frontier, SimTime::ZERO, false);
            board.forget_lingering(u64::MAX);
            self.boards.records.remove(self.step, &self.key);
        }
    }
}

pub(super) struct Scoreboard<'a> {
    pub record: &'a mut Record,
    flying: &'a mut Map<(Key, u64), Flying>,
    by_turn: &'a mut Map<(Key, Turn), u64>,
    lost: &'a mut Map<(Key, u64), bool>,
    lingering: &'a mut Set<(Key, u64)>,
    key: Key,
    step: Step,
}

impl Scoreboard<'_> {
    /// An acknowledgement for a segment that was `sent` then has come `now`. It moves past the segments `passed`, and
    /// reports the runs `beyond`. Gives how many of all those are news.
    pub fn acknowledge(
        &mut self,
        passed: Range<u64>,
        beyond: impl Iterator<Item = Range<u64>>,
        (sent, now): (SimTime, SimTime),
        follows_ns3: bool,
    ) -> u32 {
        let (next, count) = (passed.end, (passed.end - passed.start) as u32);
        let in_order = self.deliver(passed, sent, false);
        self.forget_lingering(next);
        let selected: u32 = beyond.map(|run| self.deliver(run.start.max(next)..run.end, sent, follows_ns3)).sum();
        self.record.sacked = self.record.sacked + selected - (count - in_order);
        if in_order + selected > 0 {
            self.record.rtt = now - sent;
        }
        in_order + selected
    }

    fn deliver(&mut self, run: Range<u64>, sent: SimTime, lingers: bool) -> u32 {
        if run.is_empty() {
            return 0;
        }
        let mut news = 0;
        while let Some((number, copy)) = self.first_flying(run.clone()) {
            self.take(number);
            if lingers && (copy.is_doubled || !copy.turn.is_original()) {
                self.lingering.insert(self.step, (self.key, number));
                self.record.doubled += 1;
            }
            if copy.turn.is_original() || sent >= copy.at {
                self.record.newest = self.record.newest.max(copy.turn);
            } else {
                self.record.overtaken_by_original += 1;
            }
            self.record.has_seen_reordering |=
                number < self.record.highest && (copy.turn.is_original() || sent < copy.at);
            news += 1;
        }
        while let Some((number, was_resent)) = self.first_lost(run.clone()) {
            self.lost.remove(self.step, &(self.key, number));
            self.record.lost -= 1;
            self.record.has_seen_reordering |= number < self.record.highest && !was_resent;
            news += 1;
        }
        if run.end > self.record.frontier {
            self.enter(run.start, sent);
            news += (run.end - self.record.frontier) as u32;
            self.record.frontier = run.end;
            self.record.newest = self.record.newest.max(Turn::of_original(run.end - 1));
        }
        self.record.highest = self.record.highest.max(run.end);
        news
    }

    /// Enters the segments before `end`, none of which was sent after `at`.
    pub fn enter(&mut self, end: u64, at: SimTime) {
        (self.record.frontier..end).for_each(|number| self.fly(number, Turn::of_original(number), at));
        self.record.frontier = self.record.frontier.max(end);
    }

    /// How long after a later segment an earlier one may still arrive: Linux's `tcp_rack_reo_wnd`.
    pub fn reordering_window(&self, is_sure: bool, least_rtt: SimTime, smoothed_rtt: SimTime) -> SimTime {
        match is_sure && !self.record.has_seen_reordering {
            true => SimTime::ZERO,
            false => (least_rtt / 4 * (1 + u64::from(self.record.widenings))).min(smoothed_rtt),
        }
    }

    /// Takes as lost each copy that was overtaken, and has had a round trip and `window` to arrive.
    pub fn lose_by_time(&mut self, window: SimTime, now: SimTime) {
        self.record.due = None;
        let overtaken = (self.key, Turn::default())..(self.key, self.record.newest);
        while let Some((_, &number)) = self.by_turn.range(overtaken.clone()).next() {
            let due = self.flying[&(self.key, number)].at + self.record.rtt + window;
            if due > now {
                self.record.due = Some(due);
                return;
            }
            self.lose(number);
        }
    }

    /// Takes as lost each original that `threshold` later segments have overtaken.
    pub fn lose_by_count(&mut self, acknowledged: u64, threshold: u32) {
        let unjudged = self.record.counted.max(acknowledged)..self.record.highest;
        let has_arrived = |&number: &u64| {
            !self.flying.contains_key(&(self.key, number)) && !self.lost.contains_key(&(self.key, number))
        };
        let Some(end) = unjudged.clone().rev().filter(has_arrived).nth(threshold as usize - 1) else { return };
        let mut first = unjudged.start;
        while let Some((number, copy)) = self.first_flying(first..end) {
            if copy.is_doubled {
                self.take(number);
                self.fly_again(number, end, copy.at);
            } else if copy.turn.is_original() {
                self.lose(number);
            }
            first = number + 1;
        }
        self.record.counted = end;
    }

    /// Takes as lost all that has not arrived of the first `sent` segments.
    pub fn lose_all(&mut self, sent: u64) {
        self.enter(sent, SimTime::ZERO);
        self.forget_lingering(sent);
        while let Some((number, _)) = self.first_flying(0..sent) {
            self.lose(number);
        }
        (self.record.due, self.record.probed_up_to) = (None, None);
    }

    /// Takes back what `lose_all` said, of segments that were sent by `at`.
    pub fn lose_none(&mut self, at: SimTime) {
        while let Some((number, _)) = self.first_lost(0..u64::MAX) {
            self.lost.remove(self.step, &(self.key, number));
            self.fly(number, Turn::of_original(number), at);
        }
        self.record.lost = 0;
    }

    /// The segment, which must be flying, is to be sent again.
    pub fn lose(&mut self, number: u64) {
        let copy = self.take(number);
        self.lost.insert(self.step, (self.key, number), !copy.turn.is_original());
        self.record.lost += 1;
    }

    /// The first lost segment, which goes again `now`, after `sent` new ones.
    pub fn resend_lost(&mut self, sent: u64, now: SimTime) -> Option<u64> {
        let (number, _) = self.first_lost(0..sent)?;
        self.lost.remove(self.step, &(self.key, number));
        self.record.lost -= 1;
        self.record.doubted += 1;
        self.fly_again(number, sent, now);
        Some(number)
    }

    /// The first segment that has neither arrived nor gone again, which goes again now.
    pub fn resend_any(&mut self, sent: u64, now: SimTime) -> Option<u64> {
        self.enter(sent, now);
        loop {
            let (number, copy) = self.first_flying(self.record.rescued..sent)?;
            self.record.rescued = number + 1;
            if copy.turn.is_original() {
                self.flying.insert(self.step, (self.key, number), Flying { is_doubled: true, ..copy });
                self.record.doubled += 1;
                return Some(number);
            }
        }
    }

    /// Whether the segment is in flight, and has been sent only once.
    pub fn is_flying_once(&self, number: u64) -> bool {
        let copy = self.flying.get(&(self.key, number));
        number >= self.record.frontier || copy.is_some_and(|copy| copy.turn.is_original() && !copy.is_doubled)
    }

    /// A recovery begins, which can be undone if there is an `undo`.
    pub fn begin_recovery(&mut self, undo: Option<Undo>) {
        let record = &mut *self.record;
        (record.undo, record.probed_up_to) = (undo, None);
        (record.doubted, record.overtaken_by_original, record.duplicated) = (0, 0, 0);
        record.recoveries_left = record.recoveries_left.saturating_sub(1);
        if record.recoveries_left == 0 {
            record.widenings = 0;
        }
    }

    /// Something else has called for the reduction too.
    pub fn confirm_reduction(&mut self) {
        self.record.undo = None;
    }

    /// A segment has arrived twice. On a path that reorders, that widens the window for it, once in a round trip.
    pub fn note_duplicate(&mut self, number: u64, acknowledged: u64, sent: u64) {
        let record = &mut *self.record;
        record.duplicated += u32::from(record.undo.is_some_and(|undo| number >= undo.first));
        if record.has_seen_reordering && acknowledged >= record.widened_at {
            (record.widenings, record.recoveries_left) = (record.widenings.saturating_add(1), RECOVERIES_WIDE);
            record.widened_at = sent;
        }
    }

    /// The window to go back to, if the last recovery has proved needless. After a timeout it is proof enough that a
    /// segment which was sent before it, at `survivor`, has arrived in order.
    pub fn take_undo(&mut self, survivor: Option<SimTime>) -> Option<Undo> {
        let Record { lost, doubted, overtaken_by_original, duplicated, .. } = *self.record;
        let is_needless = lost == 0 && overtaken_by_original.max(duplicated) >= doubted;
        self.record.undo.take_if(|undo| is_needless || survivor.is_some_and(|sent| sent < undo.since))
    }

    fn forget_lingering(&mut self, end: u64) {
        while let Some(&segment) = self.lingering.range((self.key, 0)..(self.key, end)).next() {
            self.lingering.remove(self.step, &segment);
            self.record.doubled -= 1;
        }
    }

    fn first_flying(&self, among: Range<u64>) -> Option<(u64, Flying)> {
        let among = (self.key, among.start)..(self.key, among.end.max(among.start));
        self.flying.range(among).next().map(|(&(_, number), &copy)| (number, copy))
    }

    fn first_lost(&self, among: Range<u64>) -> Option<(u64, bool)> {
        let among = (self.key, among.start)..(self.key, among.end);
        self.lost.range(among).next().map(|(&(_, number), &was_resent)| (number, was_resent))
    }

    fn fly(&mut self, number: u64, turn: Turn, at: SimTime) {
        self.flying.insert(self.step, (self.key, number), Flying { turn, at, is_doubled: false });
        self.by_turn.insert(self.step, (self.key, turn), number);
    }

    fn fly_again(&mut self, number: u64, sent: u64, at: SimTime) {
        self.record.retransmissions += 1;
        self.fly(number, Turn(sent, self.record.retransmissions), at);
    }

    fn take(&mut self, number: u64) -> Flying {
        let copy = self.flying.remove(self.step, &(self.key, number)).expect("the segment is flying");
        self.by_turn.remove(self.step, &(self.key, copy.turn));
        self.record.doubled -= u32::from(copy.is_doubled);
        copy
    }
}

#[cfg(test)]
impl Scoreboards {
    pub fn segments(&self) -> usize {
        self.flying.len() + self.by_turn.len() + self.lost.len() + self.lingering.len()
    }
}
