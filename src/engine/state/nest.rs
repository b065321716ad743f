//! A rewindable map whose values rewind themselves.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash};

use serde::{Deserialize, Serialize, Serializer};

use super::log::{Log, Rewind, Step};
use crate::engine::digest::Chain;

type Entries<K, V> = HashMap<K, Box<V>, BuildHasherDefault<Chain>>;

/// A map of values that are too large to clone, such as a job with a table of tasks. It logs only which
/// values an event touched, and they log the rest.
#[derive(Debug, Serialize, Deserialize)]
pub struct Nest<K: Ord + Hash, V> {
    #[serde(serialize_with = "save_in_order", bound(serialize = "K: Serialize, V: Serialize"))]
    entries: Entries<K, V>,
    #[serde(skip, default = "Log::default")]
    log: Log<Undo<K, V>>,
}

#[derive(Debug)]
enum Undo<K, V> {
    Touched(K),
    Replaced(K, Option<Box<V>>),
}

/// The table's own order depends on its past, undone events included, so it is never shown.
fn in_order<K: Ord, V>(entries: &Entries<K, V>) -> std::vec::IntoIter<(&K, &V)> {
    let mut sorted: Vec<_> = entries.iter().map(|(key, value)| (key, value.as_ref())).collect();
    sorted.sort_unstable_by_key(|(key, _)| *key);
    sorted.into_iter()
}

fn save_in_order<K: Ord + Serialize, V: Serialize, S: Serializer>(
    entries: &Entries<K, V>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(in_order(entries))
}

impl<K: Ord + Hash + Copy, V: Rewind> Nest<K, V> {
    /// Sets the value of a key.
    pub fn insert(&mut self, step: Step, key: K, value: V) {
        let old = self.entries.insert(key, Box::new(value));
        self.log.record(step, || Undo::Replaced(key, old));
    }

    /// A key's value.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.entries.get(&key).map(Box::as_ref)
    }

    /// A key's value, to change through its own containers.
    #[inline]
    pub fn get_mut(&mut self, step: Step, key: K) -> Option<&mut V> {
        let value = self.entries.get_mut(&key)?;
        self.log.record_once(
            step,
            |undo| matches!(undo, Undo::Touched(logged) if *logged == key),
            || Undo::Touched(key),
        );
        Some(value)
    }

    /// Drops a key's value, some time after this event commits.
    pub fn remove(&mut self, step: Step, key: K) {
        let old = self.entries.remove(&key);
        self.log.record(step, || Undo::Replaced(key, old));
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The keys and values, sorted by key.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        in_order(&self.entries).map(|(key, value)| (*key, value))
    }
}

impl<K: Ord + Hash, V> Default for Nest<K, V> {
    fn default() -> Self {
        Self { entries: Entries::default(), log: Log::default() }
    }
}

impl<K: Ord + Hash, V: Rewind> Rewind for Nest<K, V> {
    fn rewind(&mut self, step: Step) {
        while let Some(undo) = self.log.pop_since(step) {
            match undo {
                Undo::Touched(key) => self.entries.get_mut(&key).expect("a touched value is there").rewind(step),
                Undo::Replaced(key, Some(old)) => drop(self.entries.insert(key, old)),
                Undo::Replaced(key, None) => drop(self.entries.remove(&key)),
            }
        }
    }

    fn commit(&mut self, step: Step) {
        let mut previous = None;
        for undo in self.log.drain_before(step) {
            if let Undo::Touched(key) = undo
                && previous.as_ref() != Some(&key)
                && let Some(value) = self.entries.get_mut(&key)
            {
                value.commit(step);
                previous = Some(key);
            }
        }
    }
}
