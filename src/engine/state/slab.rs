//! A rewindable store that hands out keys.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::log::{Log, Rewind, Step};
use crate::engine::pending::fill;
use crate::engine::prefetch;

/// Names a value in a [`Slab`]. Once the value is removed, its key is used again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u32);

/// Values that come and go, each found in constant time by the key that it was given.
#[derive(Debug, Serialize, Deserialize)]
pub struct Slab<T> {
    slots: Vec<Option<T>>,
    free: Vec<Key>,
    #[serde(skip, default = "Log::default")]
    log: Log<Undo<T>>,
}

#[derive(Debug)]
enum Undo<T> {
    Appended,
    Refilled(Key),
    Changed(Key, T),
    Removed(Key, T),
}

impl<T: Clone> Slab<T> {
    /// The key that the next `insert` gives.
    #[inline]
    pub fn next_key(&self) -> Key {
        self.free.last().copied().unwrap_or(Key(self.slots.len() as u32))
    }

    /// Adds a value.
    #[inline(always)]
    pub fn insert(&mut self, step: Step, value: T) -> Key {
        let key = self.claim(step);
        fill(&mut self.slots[key.0 as usize], value);
        key
    }

    #[inline]
    fn claim(&mut self, step: Step) -> Key {
        let Some(key) = self.free.pop() else { return self.append(step) };
        self.log.record(step, || Undo::Refilled(key));
        key
    }

    #[cold]
    fn append(&mut self, step: Step) -> Key {
        self.slots.push(None);
        self.log.record(step, || Undo::Appended);
        Key(self.slots.len() as u32 - 1)
    }

    /// A value, if the key is in use.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&T> {
        self.slots.get(key.0 as usize)?.as_ref()
    }

    /// Starts to load a key's value into the cache.
    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        if let Some(slot) = self.slots.get(key.0 as usize) {
            prefetch(slot);
        }
    }

    /// A value, to change. Panics if the key is not in use.
    #[inline]
    pub fn get_mut(&mut self, step: Step, key: Key) -> &mut T {
        let value = self.slots[key.0 as usize].as_mut().expect("the key is in use");
        let covers =
            |undo: &Undo<T>| matches!(undo, Undo::Changed(logged, _) | Undo::Refilled(logged) if *logged == key);
        self.log.record_once(step, covers, || Undo::Changed(key, value.clone()));
        value
    }

    /// Takes a value out. Panics if the key is not in use.
    #[inline]
    pub fn remove(&mut self, step: Step, key: Key) -> T {
        let value = self.slots[key.0 as usize].take().expect("the key is in use");
        self.free.push(key);
        self.log.record(step, || Undo::Removed(key, value.clone()));
        value
    }

    /// Like `remove`, but spares a clone when the value is not wanted.
    #[inline]
    pub fn discard(&mut self, step: Step, key: Key) {
        let slot = &mut self.slots[key.0 as usize];
        assert!(slot.is_some(), "the key is in use");
        self.log.record(step, || Undo::Removed(key, slot.take().expect("it was just there")));
        *slot = None;
        self.free.push(key);
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The keys and values, in order of key.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        self.slots.iter().zip(0..).filter_map(|(slot, key)| Some((Key(key), slot.as_ref()?)))
    }
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), log: Log::default() }
    }
}

impl<T: Clone> Index<Key> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: Key) -> &T {
        self.get(key).expect("the key is in use")
    }
}

impl<T> Rewind for Slab<T> {
    fn rewind(&mut self, step: Step) {
        while let Some(undo) = self.log.pop_since(step) {
            match undo {
                Undo::Appended => drop(self.slots.pop()),
                Undo::Refilled(key) => {
                    self.slots[key.0 as usize] = None;
                    self.free.push(key);
                }
                Undo::Changed(key, old) => self.slots[key.0 as usize] = Some(old),
                Undo::Removed(key, old) => {
                    self.slots[key.0 as usize] = Some(old);
                    self.free.pop();
                }
            }
        }
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.log.commit(step);
    }
}
