//! The files of a result folder: their names and columns, and how they are written and read.
//!
//! `docs/results.md` describes them for users. A run's `flows.csv` is also a flow table and a flow list, which users
//! write too, so the readers of those take it.

mod cells;
mod file;
mod reader;
mod rows;
#[cfg(test)]
mod tests;
pub(crate) mod version;
mod writer;

pub(crate) use cells::{Framework, Name, Size, Status, TaskKind};
pub(crate) use file::{INPUTS_NOTE, PAGE, ResultFile, SCENARIO, SUMMARY};
pub(crate) use reader::{AGAIN, for_each, read};
pub(crate) use rows::*;
pub(crate) use writer::Writer;
