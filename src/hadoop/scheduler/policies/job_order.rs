//! The jobs that ask for something, in one order, for a policy that has no queues.

use serde::{Deserialize, Serialize};

use crate::engine::state::{SmallSet, Step};
use crate::hadoop::scheduler::{Choice, JobView, Lane, Offer, Patience, RequestKind};
use crate::units::JobId;

/// A job's place in the order. The lower goes first.
pub(super) type Place = u64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct JobOrder {
    /// For each lane, the jobs that ask for a task in it.
    tasks: [SmallSet<(Place, JobId)>; 2],
    /// The jobs that ask for an ApplicationMaster. Thousands may, so only the first is ever offered a node.
    masters: SmallSet<(Place, JobId)>,
}

crate::rewindable!(JobOrder { tasks, masters });

impl JobOrder {
    /// Moves a job from one place and view of it to the next. `None` is out of the order.
    #[inline]
    pub fn refile(
        &mut self,
        step: Step,
        lane: Lane,
        before: Option<(Place, &JobView)>,
        after: Option<(Place, &JobView)>,
    ) {
        let entry =
            |(place, job): (Place, &JobView)| Some((job.next(lane)?.kind == RequestKind::Master, (place, job.id)));
        let (before, after) = (before.and_then(entry), after.and_then(entry));
        if before != after {
            let of_kind = |entry: Option<(bool, _)>, for_master| entry.filter(|it| it.0 == for_master).map(|it| it.1);
            self.masters.replace(step, of_kind(before, true), of_kind(after, true));
            self.tasks[lane.index()].replace(step, of_kind(before, false), of_kind(after, false));
        }
    }

    /// The jobs that may be offered a node, in order.
    #[inline]
    pub fn jobs(&self, lane: Lane) -> impl Iterator<Item = JobId> {
        let (mut master, mut tasks) = (self.masters.first(), self.tasks[lane.index()].iter().peekable());
        std::iter::from_fn(move || {
            let next = tasks.next_if(|&task| master.is_none_or(|master| task < master)).or_else(|| master.take());
            next.map(|&(_, job)| job)
        })
    }

    /// Gives the node to the first job that can use it. With `reserves`, a job that it is too small for may keep it.
    #[inline]
    pub fn offer(&self, offer: &mut Offer, reserves: bool) -> Option<Choice> {
        for job in self.jobs(offer.lane()) {
            match offer.place(job, Patience::NONE) {
                Ok(choice) => return Some(choice),
                Err(_) if reserves && offer.reserve(job) => break,
                Err(_) => {}
            }
        }
        None
    }
}
