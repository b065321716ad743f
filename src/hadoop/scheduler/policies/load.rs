//! What jobs hold and ask for, in a form that adds up over users and queues.

use serde::{Deserialize, Serialize};

use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{JobView, Lane, RequestKind};

/// What a job, a user or a queue has in one lane.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Load {
    pub held: Resources,
    pub wanted: Resources,
    /// The part of `held` that is ApplicationMasters.
    masters: Resources,
    /// The jobs whose next request is a task.
    pub task_askers: u32,
}

impl Load {
    #[inline(always)]
    pub fn of(job: Option<&JobView>, lane: Lane) -> Self {
        let Some(job) = job else { return Self::default() };
        Self {
            held: job.held(lane),
            wanted: job.wanted(lane),
            masters: job.master_held(),
            task_askers: job.next(lane).is_some_and(|request| request.kind != RequestKind::Master).into(),
        }
    }

    /// Replaces one of the loads that this is the sum of.
    #[inline]
    pub fn shift(&mut self, [before, after]: &[Self; 2]) {
        self.held.shift(before.held, after.held);
        self.wanted.shift(before.wanted, after.wanted);
        self.masters.shift(before.masters, after.masters);
        self.task_askers = self.task_askers + after.task_askers - before.task_askers;
    }

    #[inline]
    pub fn demand(&self) -> Resources {
        self.held + self.wanted
    }

    #[inline]
    pub fn asks(&self) -> bool {
        self.wanted != Resources::NONE
    }

    /// Whoever runs no task is given one whatever its limit, or a limit that has shrunk would stop it for ever.
    #[inline]
    pub fn runs_tasks(&self) -> bool {
        self.held != self.masters
    }
}
