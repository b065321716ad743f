//! Containers that log their own changes, so that a model needs no code to run backwards.
//!
//! Every method that changes a container takes the [`Step`] of the current event, from
//! [`Context::step`](super::Context::step). On the sequential engine that step logs nothing. Undoing, and saving and
//! restoring, keep keys and the order of iteration.
//!
//! A changed element is logged by cloning it, so keep elements small. State that is itself made of containers goes
//! in a [`Nest`], or in a struct that [`rewindable!`](crate::rewindable) is called on.

mod cell;
mod heap;
mod heap_table;
mod log;
mod map;
mod nest;
mod queue;
mod slab;
mod small_set;
mod table;
mod tallies;

pub use cell::Cell;
pub use heap::Heap;
pub(crate) use heap_table::{HeapRow, HeapTable, RowMut};
pub use log::{Rewind, Step};
pub use map::{Map, Set};
pub use nest::Nest;
pub use queue::Queue;
pub use slab::{Key, Slab};
pub use small_set::SmallSet;
pub use table::Table;
pub(crate) use tallies::Tallies;

/// Implements [`Rewind`](crate::engine::state::Rewind) for a struct of rewindable fields. Fields that no event
/// changes are listed after `constant`. Leaving a field out does not compile.
///
/// ```
/// use howdah::engine::state::{Cell, Queue};
///
/// struct Counter {
///     waiting: Queue<u32>,
///     served: Cell<u64>,
///     clerks: u32,
/// }
///
/// howdah::rewindable!(Counter { waiting, served } constant { clerks });
/// ```
///
/// For LPs of several kinds, it takes an enum whose variants each hold one rewindable value. An LP must stay the
/// variant that it started as, since a change of variant is not undone.
///
/// ```
/// use howdah::engine::state::{Cell, Queue};
///
/// enum Station {
///     Source(Cell<u64>),
///     Server(Queue<u32>),
/// }
///
/// howdah::rewindable!(enum Station { Source, Server });
/// ```
#[macro_export]
macro_rules! rewindable {
    (enum $name:ident { $($variant:ident),+ $(,)? }) => {
        impl $crate::engine::state::Rewind for $name {
            fn rewind(&mut self, step: $crate::engine::state::Step) {
                match self {
                    $(Self::$variant(state) => $crate::engine::state::Rewind::rewind(state, step),)+
                }
            }

            #[inline]
            fn commit(&mut self, step: $crate::engine::state::Step) {
                match self {
                    $(Self::$variant(state) => $crate::engine::state::Rewind::commit(state, step),)+
                }
            }
        }
    };
    ($name:ident $(<$($parameter:ident),*>)? { $($field:ident),* $(,)? } $(constant { $($constant:ident),* $(,)? })?) => {
        impl $(<$($parameter),*>)? $crate::engine::state::Rewind for $name $(<$($parameter),*>)? {
            fn rewind(&mut self, step: $crate::engine::state::Step) {
                let Self { $($field,)* $($($constant: _,)*)? } = self;
                $($crate::engine::state::Rewind::rewind($field, step);)*
            }

            #[inline]
            fn commit(&mut self, step: $crate::engine::state::Step) {
                $($crate::engine::state::Rewind::commit(&mut self.$field, step);)*
            }
        }
    };
}
