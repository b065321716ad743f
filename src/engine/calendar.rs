//! The priority queue of event times: a hierarchical timing wheel behind a short sorted list.
//!
//! An entry sits at the level of the highest base-64 digit in which its time differs from `base`. The earliest
//! bucket is sorted if it is small and spread over the lower levels if not, so the cost of an entry does not depend
//! on how many there are, and there is no bucket width to tune. Entries may also be earlier than the last one
//! taken, as they are after a rollback.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::event::EventKey;

const DIGIT_BITS: u32 = 6;
const BUCKETS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
/// A bucket up to this size is sorted rather than spread.
const SORTED_BUCKET: usize = 24;
/// A refill takes small buckets until the sorted list is this long.
const REFILL: usize = 12;
/// A larger bucket, up to this size, is sorted by counting if few entries arrive in the span of the sorted list.
const COUNTED_BUCKET: usize = 255;
const COUNTED_BITS: u32 = 8;
const FEW_ARRIVALS: usize = 2;
/// How many entries before its turn a slot is warmed.
const WARMED_AHEAD: usize = 12;
/// Insertion into the sorted list stops being cheap at this length.
const NEAR_CAPACITY: usize = 64;
/// Each bucket takes its turn at holding most of the queue, so one with more capacity than this gives its memory back.
const KEPT_CAPACITY: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub time: u64,
    pub slot: u32,
}

/// Entries hold only a time. Each method takes `key_of`, which finds the whole key of a slot to break a tie.
pub(super) struct Calendar {
    /// The entries up to `near_limit`, earliest last.
    near: Vec<Entry>,
    near_limit: u64,
    /// How many entries have lately gone straight into it. Each refill takes one off.
    arrivals: usize,
    /// No entry of the wheel is before this, and `near_limit` is not either.
    base: u64,
    occupied: [u64; LEVELS],
    buckets: Vec<Vec<Entry>>,
    /// Takes what arrives while `near` is full of entries with one time, which the wheel cannot separate.
    ties: BinaryHeap<Reverse<(EventKey, u32)>>,
}

#[inline]
fn level_of(time: u64, base: u64) -> usize {
    (((time ^ base) | 1).ilog2() / DIGIT_BITS) as usize
}

#[inline]
fn digit_of(time: u64, level: usize) -> usize {
    (time >> (level as u32 * DIGIT_BITS)) as usize % BUCKETS
}

#[inline]
fn compare(a: &Entry, b: &Entry, key_of: impl Fn(u32) -> EventKey) -> Ordering {
    a.time.cmp(&b.time).then_with(|| key_of(a.slot).cmp(&key_of(b.slot)))
}

#[inline]
fn start_of_bucket(time: u64, level: usize) -> u64 {
    let shift = level as u32 * DIGIT_BITS;
    time >> shift << shift
}

/// Puts `entry` before the last entries, as many as `follow` it.
#[inline(always)]
fn insert_sorted(list: &mut Vec<Entry>, entry: Entry, follow: impl Fn(&Entry) -> bool) {
    list.push(entry);
    let (mut place, list) = (list.len() - 1, list.as_mut_slice());
    while place > 0 && follow(&list[place - 1]) {
        list[place] = list[place - 1];
        place -= 1;
    }
    list[place] = entry;
}

impl Calendar {
    pub fn new() -> Self {
        Self {
            near: Vec::new(),
            near_limit: 0,
            arrivals: 0,
            base: 0,
            occupied: [0; LEVELS],
            buckets: vec![Vec::new(); LEVELS * BUCKETS],
            ties: BinaryHeap::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, entry: Entry, key_of: impl Fn(u32) -> EventKey + Copy) {
        if entry.time > self.near_limit { self.push_to_wheel(entry) } else { self.push_near(entry, key_of) }
    }

    /// The earliest entry. `warm` is shown each slot shortly before its turn.
    #[inline]
    pub fn peek(&mut self, key_of: impl Fn(u32) -> EventKey + Copy, warm: impl Fn(u32)) -> Option<Entry> {
        if self.near.is_empty() {
            self.refill(key_of, &warm);
        }
        if let Some(later) = self.upcoming(WARMED_AHEAD) {
            warm(later);
        }
        let near = self.near.last().copied();
        match self.ties.peek() {
            Some(&Reverse((key, slot))) if near.is_none_or(|near| key < key_of(near.slot)) => {
                Some(Entry { time: key.time.0, slot })
            }
            _ => near,
        }
    }

    /// The slot that is likely to come after `before` others, if that is known without any work.
    #[inline(always)]
    pub fn upcoming(&self, before: usize) -> Option<u32> {
        Some(self.near.get(self.near.len().wrapping_sub(before + 1))?.slot)
    }

    /// Removes the entry that `peek` has just returned.
    #[inline]
    pub fn remove_first(&mut self, first: Entry) {
        if self.near.pop_if(|near| near.slot == first.slot).is_none() {
            self.ties.pop();
        }
    }

    #[inline]
    fn push_to_wheel(&mut self, entry: Entry) {
        let level = level_of(entry.time, self.base);
        let digit = digit_of(entry.time, level);
        self.occupied[level] |= 1 << digit;
        self.buckets[level * BUCKETS + digit].push(entry);
    }

    fn push_near(&mut self, entry: Entry, key_of: impl Fn(u32) -> EventKey + Copy) {
        self.arrivals = (self.arrivals + 1).min(NEAR_CAPACITY);
        if self.near.len() >= NEAR_CAPACITY {
            let middle = self.near[self.near.len() / 2].time;
            if self.near[0].time == middle {
                return self.ties.push(Reverse((key_of(entry.slot), entry.slot)));
            }
            self.spill_after(middle);
            return self.push(entry, key_of);
        }
        insert_sorted(&mut self.near, entry, |other| compare(other, &entry, key_of).is_lt());
    }

    /// Moves the sorted entries later than `time` back to the wheel.
    #[cold]
    fn spill_after(&mut self, time: u64) {
        let earliest = self.near.last().map_or(time, |entry| entry.time);
        if earliest < self.base {
            self.lower_base(earliest);
        }
        self.near_limit = time;
        let later = self.near.partition_point(|entry| entry.time > time);
        for index in 0..later {
            self.push_to_wheel(self.near[index]);
        }
        self.near.drain(..later);
    }

    /// Seen from an earlier base, all the levels below the digit that differs are one bucket.
    fn lower_base(&mut self, base: u64) {
        let differing = level_of(self.base, base);
        self.base = base;
        for level in 0..differing {
            while self.occupied[level] != 0 {
                let (digit, mut bucket) = self.take_first_bucket(level);
                bucket.drain(..).for_each(|entry| self.push_to_wheel(entry));
                self.buckets[level * BUCKETS + digit] = bucket;
            }
        }
    }

    #[inline]
    fn take_first_bucket(&mut self, level: usize) -> (usize, Vec<Entry>) {
        let digit = self.occupied[level].trailing_zeros() as usize;
        self.occupied[level] &= !(1 << digit);
        (digit, std::mem::take(&mut self.buckets[level * BUCKETS + digit]))
    }

    /// Fills the empty list from the first few buckets. Then its slots are warmed together, and the search for a bucket
    /// is shared.
    #[inline(never)]
    fn refill(&mut self, key_of: impl Fn(u32) -> EventKey + Copy, warm: impl Fn(u32)) {
        self.arrivals = self.arrivals.saturating_sub(1);
        let Some(level) = self.lowest_small_level(key_of) else {
            return self.near.iter().rev().take(WARMED_AHEAD).for_each(|entry| warm(entry.slot));
        };
        while self.near.len() < REFILL && self.occupied[level] != 0 {
            let digit = self.occupied[level].trailing_zeros() as usize;
            let bucket = &mut self.buckets[level * BUCKETS + digit];
            if bucket.len() > SORTED_BUCKET && !self.near.is_empty() {
                break;
            }
            self.occupied[level] &= !(1 << digit);
            self.base = start_of_bucket(bucket[0].time, level);
            if bucket.len() > SORTED_BUCKET {
                // They all have one time, and there may be any number.
                self.near = std::mem::take(bucket);
                self.near.sort_unstable_by(|a, b| compare(a, b, key_of));
                continue;
            }
            for entry in bucket.drain(..) {
                warm(entry.slot);
                insert_sorted(&mut self.near, entry, |other| compare(other, &entry, key_of).is_gt());
            }
        }
        self.near.reverse();
        self.near_limit = self.near[0].time;
    }

    /// Spreads the first bucket over the lower levels until it is small or has one time, and gives its level. It gives
    /// none if there is no entry, or if it has sorted a bucket itself.
    #[inline]
    fn lowest_small_level(&mut self, key_of: impl Fn(u32) -> EventKey + Copy) -> Option<usize> {
        loop {
            let level = self.occupied.iter().position(|&digits| digits != 0)?;
            let first = &self.buckets[level * BUCKETS + self.occupied[level].trailing_zeros() as usize];
            if level == 0 || first.len() <= SORTED_BUCKET {
                return Some(level);
            }
            let (digit, mut bucket) = self.take_first_bucket(level);
            self.base = start_of_bucket(bucket[0].time, level);
            if self.arrivals <= FEW_ARRIVALS && self.sort_by_counting(&bucket, level, key_of) {
                bucket.clear();
            }
            bucket.drain(..).for_each(|entry| self.push_to_wheel(entry));
            if bucket.capacity() <= KEPT_CAPACITY {
                self.buckets[level * BUCKETS + digit] = bucket;
            }
            if !self.near.is_empty() {
                return None;
            }
        }
    }

    /// Fills the empty list from a bucket, unless that is too large or its times are bunched. Placing entries by their
    /// leading bits takes no branch, and leaves few out of order.
    fn sort_by_counting(&mut self, bucket: &[Entry], level: usize, key_of: impl Fn(u32) -> EventKey + Copy) -> bool {
        const ONES: u64 = u64::MAX / 0xff;
        if bucket.len() > COUNTED_BUCKET {
            return false;
        }
        let shift = (level as u32 * DIGIT_BITS).saturating_sub(COUNTED_BITS);
        let bin_of = |entry: &Entry| usize::from(!((entry.time >> shift) as u8));
        let mut ends = [0_u8; 1 << COUNTED_BITS];
        bucket.iter().for_each(|entry| ends[bin_of(entry)] += 1);
        if ends.iter().fold(0, |most, &count| count.max(most)) > SORTED_BUCKET as u8 {
            return false;
        }
        // The running sums, eight at a time. None passes 255, so none carries into the next.
        let mut before = 0;
        for eight in ends.as_chunks_mut::<8>().0 {
            *eight = (u64::from_le_bytes(*eight) + before).wrapping_mul(ONES).to_le_bytes();
            before = eight[7].into();
        }
        self.near.extend_from_slice(bucket);
        let near = self.near.as_mut_slice();
        for entry in bucket {
            ends[bin_of(entry)] -= 1;
            near[usize::from(ends[bin_of(entry)])] = *entry;
        }
        for next in 1..near.len() {
            let (entry, mut place) = (near[next], next);
            while place > 0 && compare(&near[place - 1], &entry, key_of).is_lt() {
                near[place] = near[place - 1];
                place -= 1;
            }
            near[place] = entry;
        }
        self.near_limit = near[0].time;
        true
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::Rng;

    use super::*;
    use crate::engine::Stream;
    use crate::units::SimTime;

    #[test]
    fn entries_come_out_as_from_an_ordered_set() {
        for seed in 0..60 {
            let mut rng = Stream::new(seed, "calendar", 0);
            let (mut calendar, mut oracle, mut keys) = (Calendar::new(), BTreeSet::new(), Vec::new());
            let (mut now, mut spread, mut push_share) = (0_u64, 1, 0.5);
            for round in 0..6_000 {
                if round % 300 == 0 {
                    spread = if rng.random_bool(0.3) { 1 } else { 1 << rng.random_range(0..50) };
                    push_share = rng.random_range(0.2..0.95);
                }
                if rng.random_bool(push_share) {
                    let offset = rng.random_range(0..spread);
                    let time = if rng.random_bool(0.3) { now.saturating_sub(offset) } else { now + offset };
                    let key = EventKey { time: SimTime(time), depth: 0, sender: rng.random(), count: round };
                    oracle.insert(key);
                    keys.push(key);
                    calendar.push(Entry { time, slot: keys.len() as u32 - 1 }, |slot| keys[slot as usize]);
                } else {
                    let first = calendar.peek(|slot| keys[slot as usize], drop);
                    assert_eq!(first.map(|entry| keys[entry.slot as usize]), oracle.pop_first(), "seed {seed}");
                    if let Some(first) = first {
                        calendar.remove_first(first);
                        now = first.time;
                    }
                }
            }
        }
    }
}
