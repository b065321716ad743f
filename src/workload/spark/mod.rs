//! Spark applications as the simulation runs them, and how a logged one becomes that.

mod application;
mod cores;
mod crowding;
mod logged;
mod preallocation;
mod resize;
mod tasks;
mod warm_up;

pub(crate) use application::*;
pub(crate) use crowding::{host_cores, measure_crowding};
pub(crate) use logged::{Logged, Timing, task_cores};
pub(crate) use resize::Resizing;
pub(crate) use tasks::waits_for_shuffle;
