//! Estimates from recorded tasks: how fast a job's code computes, and what its cluster was like.
//!
//! There are two ways to a job's rates, which keep to the same `rules`. A replay takes them from the job's `counters`
//! alone. Calibration gathers `costs` that also part merging, compression and a `fixed_cost` from the rest, tunes
//! them against simulations, and stores the rates with the job, where they take the place of the first estimate.
//!
//! There is one way to the rest, for both: what the histories show of their `cluster`, and of the `settings` of a job
//! that comes without its configuration.

pub(crate) mod cluster;
pub(crate) mod combining;
mod containers;
pub(crate) mod costs;
pub(crate) mod counters;
mod crowd;
pub(crate) mod finding;
pub(crate) mod fixed_cost;
pub(crate) mod loads;
pub(crate) mod rules;
pub(crate) mod settings;
pub(crate) mod tracker;
