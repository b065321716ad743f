//! Spark on YARN: an application's plan, its driver, and its tasks on their executors.
//!
//! The driver lives where a MapReduce job's ApplicationMaster does, and holds all that Spark's own driver decides. An
//! executor is only a container to the scheduler, and only a number to its site, which runs its tasks.
//!
//! A task's time holds its messages. Its launch takes the first eighth of its work to arrive, and its site reports its
//! end when the last eighth begins. So they add nothing to a task that computes, and give the engine its lookahead.

pub(super) mod driver;
pub(super) mod executor;
pub(super) mod messages;
pub(super) mod plan;
mod shuffle;

pub(crate) use messages::least_delay;
pub(crate) use shuffle::{fetches_at_once, gathered_pairs};
