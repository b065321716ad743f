//! Many short lists without an allocation for each.

use serde::{Deserialize, Serialize};

use crate::engine::prefetch;

/// Lists of varying length, end to end in one array.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Lists<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Lists<T> {
    pub fn new() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }

    /// Makes room for more lists, with so many `items` in all. Plans are most of a run's memory, and growing would
    /// leave a third of them unused.
    pub fn reserve(&mut self, lists: usize, items: usize) {
        self.ends.reserve(lists);
        self.items.reserve(items);
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.ends.push(self.items.len() as u32);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Prefetches a list, from where it lies if all are `usual` long.
    #[inline(always)]
    pub fn prefetch(&self, list: usize, usual: usize) {
        self.ends.get(list).into_iter().for_each(prefetch);
        self.items.get(list * usual).into_iter().for_each(prefetch);
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[T] {
        let start = list.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.items[start as usize..self.ends[list] as usize]
    }
}
