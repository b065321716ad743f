//! A rewindable array of multisets.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::log::{Log, Rewind, Step};

/// Each row counts some keys. A change logs only itself, however many keys its row has.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tallies<K> {
    /// The keys whose count is above zero, in order.
    rows: Vec<SmallVec<[(K, u32); 3]>>,
    #[serde(skip, default = "Log::default")]
    log: Log<(u32, K, i32)>,
}

impl<K: Ord + Copy> Tallies<K> {
    pub fn new(rows: usize) -> Self {
        Self { rows: vec![SmallVec::new(); rows], log: Log::default() }
    }

    /// The keys that a row counts, in order.
    #[inline]
    pub fn keys(&self, row: usize) -> impl ExactSizeIterator<Item = K> {
        self.rows[row].iter().map(|&(key, _)| key)
    }

    #[inline]
    pub fn counts(&self, row: usize, key: K) -> bool {
        self.rows[row].binary_search_by_key(&key, |&(key, _)| key).is_ok()
    }

    /// Changes a key's count, which must not fall below zero.
    #[inline]
    pub fn add(&mut self, step: Step, row: usize, key: K, change: i32) {
        self.shift(row, key, change);
        self.log.record(step, || (row as u32, key, change));
    }

    #[inline]
    fn shift(&mut self, row: usize, key: K, change: i32) {
        let counts = &mut self.rows[row];
        let found = counts.binary_search_by_key(&key, |&(key, _)| key);
        let count = found.map_or(0, |place| counts[place].1).checked_add_signed(change);
        match (found, count.expect("a count is not negative")) {
            (Ok(place), 0) => _ = counts.remove(place),
            (Ok(place), count) => counts[place].1 = count,
            (Err(_), 0) => {}
            (Err(place), count) => counts.insert(place, (key, count)),
        }
    }
}

impl<K: Ord + Copy> Rewind for Tallies<K> {
    fn rewind(&mut self, step: Step) {
        while let Some((row, key, change)) = self.log.pop_since(step) {
            self.shift(row as usize, key, -change);
        }
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.log.commit(step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_there_while_its_count_is_above_zero_also_after_rewinding() {
        let (mut tallies, mut next) = (Tallies::new(2), Step::FIRST);
        let changes = [(7, 2), (3, 1), (7, -1), (5, 1), (3, -1), (7, -1)];
        let steps = changes.map(|(key, change)| {
            let (step, before) = (next.take(), Vec::from_iter(tallies.keys(1)));
            tallies.add(step, 1, key, change);
            (step, before)
        });
        assert!(steps[4].1 == [3, 5, 7] && tallies.keys(1).eq([5]));
        assert!(tallies.counts(1, 5) && !tallies.counts(1, 7) && !tallies.counts(0, 5));
        for (step, before) in steps.into_iter().rev() {
            tallies.rewind(step);
            assert!(tallies.keys(1).eq(before));
        }
    }
}
