//! What a real job did, as far as a replay is measured against it.

use crate::units::{Bytes, SimTime};
use crate::workload::history::Outcome;

/// Moments count from the job's submission.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RealRun {
    /// The job's name in the scenario, which its copies do not share.
    pub name: String,
    pub outcome: Outcome,
    pub duration: SimTime,
    /// Of a Spark application: from its first job's submission to its last job's end.
    pub span: Option<SimTime>,
    /// Read from and written to local disks, if the history counts them.
    pub local: Option<Bytes>,
    pub reduces: u32,
    /// Of maps and of reduces, by task and then by start.
    pub attempts: [Vec<RealAttempt>; 2],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RealAttempt {
    pub task: u32,
    /// When a JobTracker first gave its task a host, and when it heard of the task's end.
    pub assigned: Option<SimTime>,
    pub reported: Option<SimTime>,
    pub start: SimTime,
    pub finish: SimTime,
    pub succeeded: bool,
}
