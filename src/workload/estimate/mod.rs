//! Estimates from recorded tasks: how fast a job's code computes, and what its cluster was like.
//!
//! There are two ways to a job's rates, which keep to the same `rules`. A replay takes them from the job's `counters`
//! alone. Calibration gathers `costs` that also part merging, compression and a `fixed_cost` from the rest, tunes
//! them against simulations, and stores the rates with the job, where they take the place of the first estimate.

pub(crate) mod combining;
pub(crate) mod costs;
pub(crate) mod counters;
pub(crate) mod fixed_cost;
pub(crate) mod rules;
pub(crate) mod slots;
pub(crate) mod tracker;
