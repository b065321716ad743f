//! Spark applications, as the simulation runs them.

mod application;

pub(crate) use application::*;
