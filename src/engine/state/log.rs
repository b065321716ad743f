//! Steps, and the undo log that every container keeps.

/// One execution of one event. Steps only grow: an event that runs again gets a new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step(u64);

impl Step {
    /// A step that is never undone, for building state outside any event.
    pub const UNLOGGED: Self = Self(0);
    pub(in crate::engine) const FIRST: Self = Self(1);

    #[inline]
    pub(super) fn logs(self) -> bool {
        self != Self::UNLOGGED
    }

    /// Returns this step and moves on to the next.
    #[inline]
    pub(in crate::engine) fn take(&mut self) -> Self {
        std::mem::replace(self, Self(self.0 + 1))
    }
}

/// State that can be taken back. Implement it with [`rewindable!`](crate::rewindable).
pub trait Rewind {
    /// Undoes the changes made in `step` and after it.
    fn rewind(&mut self, step: Step);
    /// Lets it forget how to undo the changes made before `step`.
    fn commit(&mut self, step: Step);
}

impl Rewind for () {
    fn rewind(&mut self, _: Step) {}
    fn commit(&mut self, _: Step) {}
}

impl<T: Rewind + ?Sized> Rewind for Box<T> {
    fn rewind(&mut self, step: Step) {
        (**self).rewind(step);
    }

    fn commit(&mut self, step: Step) {
        (**self).commit(step);
    }
}

impl<T: Rewind> Rewind for [T] {
    fn rewind(&mut self, step: Step) {
        self.iter_mut().for_each(|part| part.rewind(step));
    }

    fn commit(&mut self, step: Step) {
        self.iter_mut().for_each(|part| part.commit(step));
    }
}

impl<T: Rewind, const N: usize> Rewind for [T; N] {
    fn rewind(&mut self, step: Step) {
        self.iter_mut().for_each(|part| part.rewind(step));
    }

    fn commit(&mut self, step: Step) {
        self.iter_mut().for_each(|part| part.commit(step));
    }
}

/// A log shorter than this is not trimmed in part.
const SHORT_LOG: usize = 64;
/// A log keeps this much capacity, however little of it is used.
const KEPT_BYTES: usize = 16 << 10;

/// How to undo each change, oldest first.
#[derive(Debug)]
pub(super) struct Log<U> {
    entries: Vec<(Step, U)>,
    /// No entry is of a later step. It spares looking at the last entry, which has mostly left the cache.
    newest: Step,
}

impl<U> Default for Log<U> {
    fn default() -> Self {
        Self { entries: Vec::new(), newest: Step::UNLOGGED }
    }
}

impl<U> Log<U> {
    #[inline(always)]
    pub fn record(&mut self, step: Step, undo: impl FnOnce() -> U) {
        if step.logs() {
            self.append(step, undo);
        }
    }

    /// Records, unless the last entry is of this step and already `covers` the change.
    #[inline]
    pub fn record_once(&mut self, step: Step, covers: impl FnOnce(&U) -> bool, undo: impl FnOnce() -> U) {
        let is_covered = || self.entries.last().is_some_and(|(last, entry)| *last == step && covers(entry));
        if step.logs() && !(self.newest == step && is_covered()) {
            self.append(step, undo);
        }
    }

    /// Where it is known that there is space, the compiler builds a large entry in place and does not copy it.
    #[inline(always)]
    fn append(&mut self, step: Step, undo: impl FnOnce() -> U) {
        self.newest = step;
        if self.entries.len() < self.entries.capacity() {
            self.entries.push((step, undo()));
        } else {
            self.grow_by(step, undo());
        }
    }

    #[cold]
    #[inline(never)]
    fn grow_by(&mut self, step: Step, undo: U) {
        self.entries.push((step, undo));
    }

    /// Takes the newest entry, if it is of `step` or later.
    #[inline]
    pub fn pop_since(&mut self, step: Step) -> Option<U> {
        if self.newest < step {
            return None;
        }
        self.entries.pop_if(|(logged, _)| *logged >= step).map(|(_, undo)| undo)
    }

    pub fn drain_before(&mut self, step: Step) -> impl Iterator<Item = U> {
        self.shrink();
        let old = self.entries.partition_point(|(logged, _)| *logged < step);
        self.entries.drain(..old).map(|(_, undo)| undo)
    }

    #[inline]
    pub fn commit(&mut self, step: Step) {
        if self.newest < step {
            self.shrink();
            self.entries.clear();
        } else if self.entries.len() >= SHORT_LOG && self.entries[self.entries.len() / 2].0 < step {
            // Moving the entries that stay pays only once most can go.
            drop(self.drain_before(step));
        }
    }

    /// Otherwise every log would keep the capacity of its worst moment, and memory would grow with the length of a run.
    #[inline]
    fn shrink(&mut self) {
        let capacity = self.entries.capacity();
        if capacity > KEPT_BYTES / size_of::<(Step, U)>() && self.entries.len() < capacity / 16 {
            // A new allocation, since an allocator may keep a block that is only halved.
            let old = std::mem::replace(&mut self.entries, Vec::with_capacity(capacity / 2));
            self.entries.extend(old);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_back_the_capacity_of_a_burst_but_not_capacity_in_use() {
        let (mut log, mut next) = (Log::<u64>::default(), Step::FIRST);
        let mut capacity_after = |rounds, entries| {
            for _ in 0..rounds {
                (0..entries).for_each(|entry| log.record(next.take(), || entry));
                log.commit(next);
            }
            log.entries.capacity() * size_of::<(Step, u64)>()
        };
        let burst = capacity_after(1, 100_000);
        assert_eq!(capacity_after(20, 50_000), burst);
        assert!(capacity_after(20, 10) <= KEPT_BYTES);
    }
}
