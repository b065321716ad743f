//! What people read: numbers, durations, terminal tables, charts and pages.

pub(crate) mod numbers;
pub(crate) mod order;
pub(crate) mod page;
pub mod plot;
pub(crate) mod table;
pub(crate) mod words;
