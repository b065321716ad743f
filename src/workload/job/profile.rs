//! What a job's data and code are like.

use crate::units::{Bytes, Rate, SimTime};
use crate::workload::history::Rates;

/// The properties of a job's data and code that Hadoop's settings act on.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// Bytes a second that a map processes on a core of `cluster.core_speed`; by default, that speed.
    pub map_speed: Option<Rate>,
    /// The same for a reduce.
    pub reduce_speed: Option<Rate>,
    /// The same for the sort of a spill; by default, `cluster.sort_speed`.
    pub sort_speed: Option<Rate>,
    /// The same for what a merge writes, before compression; by default, merges compute nothing.
    pub merge_speed: Option<Rate>,
    /// What a map computes on such a core before it touches its data: loading classes, compiling, reading its plan.
    pub map_startup: SimTime,
    /// The same for a reduce.
    pub reduce_startup: SimTime,
    /// Slots only: from the job's submission until it asks for maps; by default, the time of a setup task.
    pub setup_time: Option<SimTime>,
    /// From the end of its last task to its own; by default, MRv1's cleanup task or nothing.
    pub commit_time: Option<SimTime>,
    /// The size of a map output record.
    pub record_size: Bytes,
    /// The part of that size that is the record's lengths, which are added as it is spilled.
    pub record_framing: Bytes,
    /// The share of a map's output that the combiner leaves in one spill. 1 means that there is no combiner.
    pub combine: f64,
    /// The exponent of Heaps' law: a spill with a share x of a map's output holds x to this power of its distinct keys.
    /// At 1 the combiner leaves the same share of any spill, and at 0 the same bytes.
    pub combine_exponent: f64,
    /// The share left when spills that were each combined are combined again in the final merge.
    pub recombine: f64,
    /// Compressed size over raw size, where compression is switched on.
    pub compression: f64,
    /// The coefficient of variation of the log-normal factor on each task's computing time.
    pub variation: f64,
    /// The coefficient of variation of the log-normal sizes of the reduces' partitions.
    pub skew: f64,
}

impl Profile {
    /// This profile with what calibration has fitted.
    pub(crate) fn with(self, fitted: &Rates) -> Self {
        Self {
            map_speed: fitted.map_speed.or(self.map_speed),
            reduce_speed: fitted.reduce_speed.or(self.reduce_speed),
            sort_speed: fitted.sort_speed.or(self.sort_speed),
            merge_speed: fitted.merge_speed.or(self.merge_speed),
            map_startup: fitted.map_startup.unwrap_or(self.map_startup),
            reduce_startup: fitted.reduce_startup.unwrap_or(self.reduce_startup),
            setup_time: fitted.setup_time.or(self.setup_time),
            commit_time: fitted.commit_time.or(self.commit_time),
            variation: fitted.variation.unwrap_or(self.variation),
            ..self
        }
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            map_speed: None,
            reduce_speed: None,
            sort_speed: None,
            merge_speed: None,
            map_startup: SimTime::ZERO,
            reduce_startup: SimTime::ZERO,
            setup_time: None,
            commit_time: None,
            record_size: Bytes(100),
            record_framing: Bytes::ZERO,
            combine: 1.0,
            combine_exponent: 1.0,
            recombine: 1.0,
            compression: 0.4,
            variation: 0.1,
            skew: 0.0,
        }
    }
}
