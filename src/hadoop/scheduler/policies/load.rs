//! What jobs hold and ask for, in a form that adds up over users and queues.

use serde::{Deserialize, Serialize};

use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::classes::PartitionId;
use crate::hadoop::scheduler::{JobView, Lane, MasterState, RequestKind};

/// What a job, a user or a queue has in one lane.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Load {
    pub held: Resources,
    pub wanted: Resources,
    /// The part of `held` that is ApplicationMasters.
    pub masters: Resources,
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

    /// A job's part in one of several partitions. All its tasks count in that of its first component.
    pub fn in_partition(job: &JobView, partition: PartitionId) -> Self {
        let (lane, [first, _, of_master]) = (Lane::Containers, job.partitions.map(|own| u64::from(own == partition)));
        let apart = job.next[1].map_or(Resources::NONE, |next| next.size * job.components[1].waiting.into());
        let (masters, next) = (job.master_held() * of_master, job.next_in(lane, partition));
        let wanted = match next {
            _ if job.master == MasterState::Waiting => job.master_size * of_master,
            Some(_) if first == 1 => job.wanted(lane) - apart,
            Some(_) => apart,
            None => Resources::NONE,
        };
        Self {
            held: (job.held(lane) - job.master_held()) * first + masters,
            wanted,
            masters,
            task_askers: next.is_some().into(),
        }
    }

    /// The loads before and after an amount is added to what is held, or taken off it.
    pub fn change(held: Resources, is_added: bool) -> [Self; 2] {
        let (with, without) = (Self { held, ..Self::default() }, Self::default());
        if is_added { [without, with] } else { [with, without] }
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
    pub fn runs_tasks(&self, reserved: Resources) -> bool {
        self.held.units != self.masters.units + reserved.units
    }
}
