//! Spark applications as the simulation runs them, and how a logged one becomes that.

mod application;
mod cores;
mod logged;
mod resize;
mod tasks;
mod warm_up;

pub(crate) use application::*;
pub(crate) use logged::{Logged, Timing};
pub(crate) use resize::Resizing;
pub(crate) use tasks::waits_for_shuffle;
