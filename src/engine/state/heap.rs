//! Rewindable priority queues.
//!
//! These are binary min-heaps that log where each sift ended. Walking that path the other way restores the exact
//! layout, which `BinaryHeap` cannot do, so equal items come out in the same order after a rollback.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::log::{Log, Rewind, Step};

#[derive(Debug)]
pub(super) enum Undo<T> {
    Pushed { place: u32 },
    Popped { place: u32, item: T },
    Replaced { item: T },
}

#[inline]
fn parent(place: usize) -> usize {
    (place - 1) / 2
}

#[inline]
pub(super) fn push<T: Ord + Copy, const N: usize>(items: &mut SmallVec<[T; N]>, item: T) -> Undo<T> {
    items.push(item);
    let (mut place, items) = (items.len() - 1, items.as_mut_slice());
    while place > 0 && item < items[parent(place)] {
        items[place] = items[parent(place)];
        place = parent(place);
    }
    items[place] = item;
    Undo::Pushed { place: place as u32 }
}

#[inline]
pub(super) fn pop<T: Ord + Copy, const N: usize>(items: &mut SmallVec<[T; N]>) -> Option<(T, Undo<T>)> {
    let (last, items) = (items.pop()?, items.as_mut_slice());
    let Some(&item) = items.first() else { return Some((last, Undo::Popped { place: 0, item: last })) };
    let (mut place, mut child) = (0, 1);
    while child < items.len() {
        child += usize::from(child + 1 < items.len() && items[child + 1] < items[child]);
        if last <= items[child] {
            break;
        }
        items[place] = items[child];
        (place, child) = (child, 2 * child + 1);
    }
    items[place] = last;
    Some((item, Undo::Popped { place: place as u32, item }))
}

pub(super) fn undo<T: Copy, const N: usize>(items: &mut SmallVec<[T; N]>, change: Undo<T>) {
    match change {
        Undo::Pushed { place } => {
            let mut at = items.len() - 1;
            let mut displaced = items.pop().expect("the pushed item is there");
            while at > place as usize {
                at = parent(at);
                std::mem::swap(&mut items[at], &mut displaced);
            }
        }
        Undo::Popped { place, item } => {
            let mut at = place as usize;
            items.push(items.get(at).copied().unwrap_or(item));
            while at > 0 {
                items[at] = items[parent(at)];
                at = parent(at);
            }
            items[0] = item;
        }
        Undo::Replaced { item } => items[0] = item,
    }
}

/// A priority queue that gives its least item first.
#[derive(Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Heap<T> {
    items: SmallVec<[T; 0]>,
    #[serde(skip, default = "Log::default")]
    log: Log<Undo<T>>,
}

impl<T: Ord + Copy> Heap<T> {
    /// The least item.
    #[inline]
    pub fn peek(&self) -> Option<&T> {
        self.items.first()
    }

    /// The items in heap order: the children of `i` are `2i + 1` and `2i + 2`.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Adds an item.
    #[inline]
    pub fn push(&mut self, step: Step, item: T) {
        let change = push(&mut self.items, item);
        self.log.record(step, || change);
    }

    /// Takes the least item.
    #[inline]
    pub fn pop(&mut self, step: Step) -> Option<T> {
        let (item, change) = pop(&mut self.items)?;
        self.log.record(step, || change);
        Some(item)
    }
}

impl<T> Default for Heap<T> {
    fn default() -> Self {
        Self { items: SmallVec::new(), log: Log::default() }
    }
}

impl<T: Copy> Rewind for Heap<T> {
    fn rewind(&mut self, step: Step) {
        while let Some(change) = self.log.pop_since(step) {
            undo(&mut self.items, change);
        }
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.log.commit(step);
    }
}
