//! A rewindable array whose rows each have a head, two priority queues and a list between them.
//!
//! A row keeps its first few items in itself, `N` of them on the left, so using it touches one place in memory and not
//! five. All the rows share one log.

use std::ops::{Deref, Index};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::heap;
use super::log::{Log, Rewind, Step};

/// One row. Each queue is in heap order: the least is first, and the children of `i` are `2i + 1` and `2i + 2`.
#[derive(Debug, Serialize, Deserialize)]
#[repr(C, align(64))]
pub(crate) struct HeapRow<H, L, M, R, const N: usize> {
    pub head: H,
    /// The last step in which the head was logged.
    #[serde(skip, default = "never")]
    logged: Step,
    pub middle: SmallVec<[M; 1]>,
    pub right: SmallVec<[R; 1]>,
    pub left: SmallVec<[L; N]>,
}

fn never() -> Step {
    Step::UNLOGGED
}

#[derive(Debug)]
enum Undo<H, L, M, R> {
    Head(H),
    Left(heap::Undo<L>),
    Inserted(u32),
    Removed(u32, M),
    Right(heap::Undo<R>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct HeapTable<H, L, M, R, const N: usize> {
    rows: Vec<HeapRow<H, L, M, R, N>>,
    #[serde(skip, default = "Log::default")]
    log: Log<(u32, Undo<H, L, M, R>)>,
}

impl<H: Copy, L: Ord + Copy, M: Copy, R: Ord + Copy, const N: usize> HeapTable<H, L, M, R, N> {
    /// A row with empty queues for each head.
    pub fn new(heads: impl Iterator<Item = H>) -> Self {
        let row = |head| HeapRow {
            head,
            logged: never(),
            left: SmallVec::new(),
            middle: SmallVec::new(),
            right: SmallVec::new(),
        };
        Self { rows: heads.map(row).collect(), log: Log::default() }
    }

    /// A row, to change.
    #[inline]
    pub fn get_mut(&mut self, step: Step, index: usize) -> RowMut<'_, H, L, M, R, N> {
        RowMut { row: &mut self.rows[index], log: &mut self.log, step, index: index as u32 }
    }
}

/// A row's index, and how to undo a change to it.
type RowUndo<H, L, M, R> = (u32, Undo<H, L, M, R>);

/// Logs each change to one row. Read the row by dereferencing.
pub(crate) struct RowMut<'a, H, L, M, R, const N: usize> {
    row: &'a mut HeapRow<H, L, M, R, N>,
    log: &'a mut Log<RowUndo<H, L, M, R>>,
    step: Step,
    index: u32,
}

impl<H, L, M, R, const N: usize> Deref for RowMut<'_, H, L, M, R, N> {
    type Target = HeapRow<H, L, M, R, N>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.row
    }
}

impl<H: Copy, L: Ord + Copy, M: Copy, R: Ord + Copy, const N: usize> RowMut<'_, H, L, M, R, N> {
    #[inline(always)]
    pub fn head_mut(&mut self) -> &mut H {
        if self.step.logs() && self.row.logged != self.step {
            self.row.logged = self.step;
            self.log.record(self.step, || (self.index, Undo::Head(self.row.head)));
        }
        &mut self.row.head
    }

    #[inline(always)]
    pub fn push_left(&mut self, item: L) {
        let change = heap::push(&mut self.row.left, item);
        self.log.record(self.step, || (self.index, Undo::Left(change)));
    }

    #[inline(always)]
    pub fn push_right(&mut self, item: R) {
        let change = heap::push(&mut self.row.right, item);
        self.log.record(self.step, || (self.index, Undo::Right(change)));
    }

    #[inline(always)]
    pub fn pop_left(&mut self) -> Option<L> {
        let (item, change) = pop(&mut self.row.left)?;
        self.log.record(self.step, || (self.index, Undo::Left(change)));
        Some(item)
    }

    #[inline(always)]
    pub fn pop_right(&mut self) -> Option<R> {
        let (item, change) = pop(&mut self.row.right)?;
        self.log.record(self.step, || (self.index, Undo::Right(change)));
        Some(item)
    }

    #[inline(always)]
    pub fn insert_middle(&mut self, place: usize, item: M) {
        let items = &mut self.row.middle;
        if place == items.len() {
            items.push(item)
        } else {
            items.insert(place, item)
        }
        self.log.record(self.step, || (self.index, Undo::Inserted(place as u32)));
    }

    #[inline(always)]
    pub fn remove_middle(&mut self, place: usize) -> M {
        let item = self.row.middle.remove(place);
        self.log.record(self.step, || (self.index, Undo::Removed(place as u32, item)));
        item
    }

    #[inline(always)]
    pub fn truncate_middle(&mut self, len: usize) {
        if self.step.logs() {
            for (place, &item) in self.row.middle.iter().enumerate().skip(len).rev() {
                self.log.record(self.step, || (self.index, Undo::Removed(place as u32, item)));
            }
        }
        if len == 0 { self.row.middle = SmallVec::new() } else { self.row.middle.truncate(len) }
    }

    /// Replaces the least item of the right queue with one that is also no greater than the others.
    #[inline(always)]
    pub fn replace_least_right(&mut self, item: R) {
        let items = &mut self.row.right;
        assert!(items.iter().skip(1).take(2).all(|child| item <= *child), "the new item is not the least");
        let item = std::mem::replace(&mut items[0], item);
        self.log.record(self.step, || (self.index, Undo::Right(heap::Undo::Replaced { item })));
    }
}

/// A queue that has outgrown its row moves back once it is empty.
#[inline(always)]
fn pop<T: Ord + Copy, const N: usize>(items: &mut SmallVec<[T; N]>) -> Option<(T, heap::Undo<T>)> {
    let popped = heap::pop(items);
    if items.spilled() && items.is_empty() {
        *items = SmallVec::new();
    }
    popped
}

impl<H, L, M, R, const N: usize> Index<usize> for HeapTable<H, L, M, R, N> {
    type Output = HeapRow<H, L, M, R, N>;

    #[inline]
    fn index(&self, row: usize) -> &Self::Output {
        &self.rows[row]
    }
}

impl<H, L: Copy, M: Copy, R: Copy, const N: usize> Rewind for HeapTable<H, L, M, R, N> {
    fn rewind(&mut self, step: Step) {
        while let Some((row, undo)) = self.log.pop_since(step) {
            let row = &mut self.rows[row as usize];
            match undo {
                Undo::Head(head) => row.head = head,
                Undo::Left(change) => heap::undo(&mut row.left, change),
                Undo::Inserted(place) => _ = row.middle.remove(place as usize),
                Undo::Removed(place, item) => row.middle.insert(place as usize, item),
                Undo::Right(change) => heap::undo(&mut row.right, change),
            }
        }
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.log.commit(step);
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::engine::Stream;

    #[test]
    fn rewinding_restores_every_row_exactly_also_past_its_inline_capacity() {
        let (mut rng, mut next) = (Stream::new(1, "heap table", 0), Step::FIRST);
        let (mut table, mut earlier) = (HeapTable::<u8, u8, u8, u8, 4>::new(0..2), Vec::new());
        let contents = |table: &HeapTable<_, _, _, _, 4>| crate::engine::encode(&table.rows).unwrap();
        for round in 0..600 {
            let (step, grows) = (next.take(), round / 100 % 2 == 0);
            earlier.push((step, contents(&table)));
            let (mut row, item) = (table.get_mut(step, rng.random_range(0..2)), rng.random_range(0..20));
            *row.head_mut() = item;
            *row.head_mut() += 1;
            if rng.random_bool(if grows { 0.8 } else { 0.1 }) {
                row.push_left(item);
                row.insert_middle(row.middle.len() / 2, item);
                row.push_right(item);
                row.replace_least_right(row.right[0] / 2);
            } else {
                let least = [&row.left[..], &row.right].map(|items| items.iter().min().copied());
                assert_eq!([row.pop_left(), row.pop_right()], least);
                if !row.middle.is_empty() {
                    row.remove_middle(row.middle.len() / 3);
                    row.truncate_middle(row.middle.len() * 7 / 8);
                }
            }
        }
        for (step, rows) in earlier.into_iter().rev() {
            table.rewind(step);
            assert_eq!(contents(&table), rows);
        }
    }
}
