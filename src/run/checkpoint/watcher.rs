//! How a caller follows a resumable run, and how the run is paused for a checkpoint.

use std::fmt::{self, Display, Formatter};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::Result;
use crate::run::report::Report;
use crate::simulation::{
    ExecutorRecord, FlowRecord, JobRecord, LinkRecord, Progress, Sink, StageRecord, TaskRecord, TraceRecord,
};
use crate::units::SimTime;

/// Follows a [`Resumable`](super::Resumable) run. A closure that does the work of `progress` is one.
pub trait Watcher {
    /// Called every few milliseconds of wall time. `Break` writes a checkpoint and stops the run.
    fn progress(&mut self, progress: &Progress) -> ControlFlow<()>;

    /// A job has ended. Those that ended before the checkpoint that the run resumed from are not told again.
    fn job(&mut self, _record: &JobRecord) {}

    /// Something has been done with a checkpoint.
    fn notice(&mut self, _notice: &Notice) {}
}

impl<F: FnMut(&Progress) -> ControlFlow<()>> Watcher for F {
    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// What has been done with a checkpoint. Its `Display` form is a sentence for people.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// One has been written.
    Saved {
        /// The simulated time of the checkpoint.
        time: SimTime,
        /// The events committed before it.
        events: u64,
    },
    /// The run carries on from one.
    Resumed {
        /// The simulated time of the checkpoint.
        time: SimTime,
        /// The events committed before it.
        events: u64,
    },
    /// One cannot be used. It is removed, unless it is another build's.
    Unusable {
        /// The checkpoint's file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// None holds a state that can be used, so the run is made from its start.
    Restarted,
}

impl Display for Notice {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Saved { time, .. } => {
                write!(f, "Saved a checkpoint at {:.3} s of simulated time.", time.as_secs_f64())
            }
            Self::Resumed { time, .. } => write!(f, "Resuming at {:.3} s of simulated time.", time.as_secs_f64()),
            Self::Unusable { path, reason } => write!(f, "{} cannot be used: {reason}.", path.display()),
            Self::Restarted => f.write_str("There is no saved state to carry on from, so the run starts again."),
        }
    }
}

/// The sink for one stretch of a run, which ends when a checkpoint is due or the watcher asks.
pub(super) struct Stretch<'s, 'a> {
    report: &'s mut Report<'a>,
    watcher: &'s mut dyn Watcher,
    due: Option<Instant>,
    /// The events before this stretch. It must add some, however short the interval.
    events_before: u64,
    pub time: SimTime,
    pub is_last: bool,
}

impl<'s, 'a> Stretch<'s, 'a> {
    pub fn new(
        report: &'s mut Report<'a>,
        watcher: &'s mut dyn Watcher,
        length: Option<Duration>,
        events: u64,
    ) -> Self {
        let due = length.and_then(|length| Instant::now().checked_add(length));
        Self { report, watcher, due, events_before: events, time: SimTime::ZERO, is_last: false }
    }
}

impl Sink for Stretch<'_, '_> {
    fn job(&mut self, record: &JobRecord) -> Result<()> {
        self.watcher.job(record);
        self.report.job(record)
    }

    fn task(&mut self, record: &TaskRecord) -> Result<()> {
        self.report.task(record)
    }

    fn stage(&mut self, record: &StageRecord) -> Result<()> {
        self.report.stage(record)
    }

    fn executor(&mut self, record: &ExecutorRecord) -> Result<()> {
        self.report.executor(record)
    }

    fn flow(&mut self, record: &FlowRecord) -> Result<()> {
        self.report.flow(record)
    }

    fn trace(&mut self, record: &TraceRecord) -> Result<()> {
        self.report.trace(record)
    }

    fn link(&mut self, record: &LinkRecord) -> Result<()> {
        self.report.link(record)
    }

    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        self.time = progress.time;
        self.is_last |= self.watcher.progress(progress).is_break();
        let is_due = progress.events > self.events_before && self.due.is_some_and(|due| Instant::now() >= due);
        if self.is_last || is_due { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
