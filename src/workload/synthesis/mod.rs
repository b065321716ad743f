//! Makes synthetic workloads, as section V of the WaxElephant paper does.
//!
//! [`Classes`] are a few kinds of job with a pattern of arrivals. They are fitted to a trace, or written in a scenario.
//! `docs/workloads.md` describes the method, and `docs/scenarios.md` the format.
//!
//! | Step | Rule |
//! |---|---|
//! | Features | Input, output, local I/O, job time, total map time and total reduce time: those that the trace has. The shuffle stands in for local I/O where that is not counted. |
//! | Scaling | Each feature goes from 0 to 1, by its logarithm or, with `--scaling linear`, in proportion as in the paper. Linear scaling puts nearly all jobs of a heavy-tailed trace in one cluster. |
//! | Clusters | k-means, with k raised until another cluster explains under 2% more of the variance, or `--clusters K`. The centres come from at most 10,000 jobs. |
//! | Classes | A cluster is parted into jobs with and without reduces, and by what the trace records of them. |
//! | Spreads | For each quantity of a class, enough quantiles to keep its shape and its total. Rank correlations join the quantities. Users keep their shares, queues and priorities within each class. |
//! | Spark | A cluster's Spark applications are a class of their own, whose jobs are those applications again. |
//! | Arrivals | The jobs in each 5 s, counted from the first submission |
//! | Drawing | A class of n jobs cuts each spread into n slices of equal probability, and each job gets one slice's mean, moved by up to 5%. Classes, users and steps of time get their shares to the nearest job. |

mod applications;
mod class;
mod correlation;
mod draw;
mod extent;
mod file;
mod fit;
mod k_means;
mod likeness;
mod outline;
mod pattern;
mod quantity;
mod spread;

pub(crate) use class::{Class, Owner};
pub(crate) use correlation::Correlations;
pub(crate) use draw::Drawn;
pub use extent::{Burst, Extent};
#[cfg(test)]
pub use fit::Fitted;
pub use k_means::{Clustering, MAX_CLUSTERS, Scaling};
pub use likeness::Likeness;
pub(crate) use pattern::Pattern;
pub(crate) use quantity::Quantity;
pub(crate) use spread::Spread;

use crate::units::SimTime;

/// All that is needed to draw a workload.
#[derive(Debug, Clone, PartialEq)]
pub struct Classes {
    /// The jobs in one pass of the pattern.
    pub(crate) count: f64,
    /// When the jobs come, unless their class has a pattern of its own.
    pub(crate) pattern: Pattern,
    /// The pattern is cut or repeated to fill this.
    pub(crate) duration: SimTime,
    /// There is at least one, and their shares add up to more than zero.
    pub(crate) classes: Vec<Class>,
    pub(crate) owners: Vec<Owner>,
    pub(crate) bursts: Vec<Burst>,
}
