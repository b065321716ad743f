//! A rewindable ordered set for keys that mostly are few.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::log::{Log, Rewind, Step};

/// Moving more keys than this costs more than a tree does.
const MOST_FLAT: usize = 64;

/// An ordered set whose least keys lie in one sorted array, and the rest in a tree. It is quicker than a
/// [`Set`](super::Set) while it is small, and its changes still take logarithmic time when it is large.
#[derive(Debug)]
pub struct SmallSet<K> {
    least: Vec<K>,
    rest: BTreeSet<K>,
    /// The keys that joined or left. Undoing either is doing the other.
    log: Log<K>,
}

impl<K: Ord + Copy> SmallSet<K> {
    /// Adds a key. Panics if it is there.
    #[inline]
    pub fn insert(&mut self, step: Step, key: K) {
        assert!(self.toggle(key), "a key joins once");
        self.log.record(step, || key);
    }

    /// Takes a key out. Panics if it is not there.
    #[inline]
    pub fn remove(&mut self, step: Step, key: K) {
        assert!(!self.toggle(key), "only a member leaves");
        self.log.record(step, || key);
    }

    /// Takes one key out and adds another, where there are any and they differ.
    #[inline]
    pub fn replace(&mut self, step: Step, before: Option<K>, after: Option<K>) {
        if before != after {
            before.into_iter().for_each(|key| self.remove(step, key));
            after.into_iter().for_each(|key| self.insert(step, key));
        }
    }

    /// How many keys there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.least.len() + self.rest.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The least key.
    #[inline]
    pub fn first(&self) -> Option<&K> {
        self.least.first().or_else(|| self.rest.first())
    }

    /// The keys, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &K> {
        self.least.iter().chain(&self.rest)
    }

    /// The keys that are not below `first`, in order.
    #[inline]
    pub fn iter_from(&self, first: K) -> impl Iterator<Item = &K> {
        let (mut least, mut rest) = (self.least[self.least.partition_point(|key| *key < first)..].iter(), None);
        std::iter::from_fn(move || match least.next() {
            None if !self.rest.is_empty() => rest.get_or_insert_with(|| self.rest.range(first..)).next(),
            next => next,
        })
    }

    /// Makes a key join or leave, and says whether it joined.
    #[inline]
    fn toggle(&mut self, key: K) -> bool {
        if !self.rest.is_empty() && self.rest.first() <= Some(&key) {
            return self.toggle_in_rest(key);
        }
        let found = self.least.binary_search(&key);
        match found {
            Ok(place) if place + 1 == self.least.len() => self.least.truncate(place),
            Ok(place) => _ = self.least.remove(place),
            Err(place) => self.least.insert(place, key),
        }
        if self.least.len() > MOST_FLAT {
            self.rest.extend(self.least.pop());
        }
        found.is_err()
    }

    #[inline(never)]
    fn toggle_in_rest(&mut self, key: K) -> bool {
        self.rest.insert(key) || !self.rest.remove(&key)
    }
}

impl<K> Default for SmallSet<K> {
    fn default() -> Self {
        Self { least: Vec::new(), rest: BTreeSet::new(), log: Log::default() }
    }
}

/// Where the array ends depends on the set's past, undone events included, so it is not saved.
impl<K: Ord + Copy + Serialize> Serialize for SmallSet<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.iter().collect::<Vec<_>>().serialize(serializer)
    }
}

impl<'de, K: Ord + Deserialize<'de>> Deserialize<'de> for SmallSet<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut least = Vec::deserialize(deserializer)?;
        let rest = least.drain(least.len().min(MOST_FLAT)..).collect();
        Ok(Self { least, rest, log: Log::default() })
    }
}

impl<K: Ord + Copy> Rewind for SmallSet<K> {
    fn rewind(&mut self, step: Step) {
        while let Some(key) = self.log.pop_since(step) {
            self.toggle(key);
        }
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.log.commit(step);
    }
}
