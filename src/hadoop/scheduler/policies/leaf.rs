//! Offers a node to the jobs of one leaf queue, in turn.

use std::ops::ControlFlow;

use super::tree::{Stop, Tree};
use crate::hadoop::scheduler::view::Next;
use crate::hadoop::scheduler::{Offer, Request};
use crate::units::{JobId, QueueId};

/// What a job wants next.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub job: JobId,
    pub request: Request,
    /// Unless that is its ApplicationMaster.
    pub next: Option<Next>,
}

/// Thousands of jobs may wait for ApplicationMasters, so the walk ends once one is refused and no other request is
/// left.
#[inline]
pub(super) fn try_jobs(
    offer: &mut Offer,
    (tree, leaf): (&Tree, QueueId),
    jobs: impl Iterator<Item = JobId>,
    mut try_job: impl FnMut(&mut Offer, Wish) -> ControlFlow<Stop>,
) -> ControlFlow<Stop> {
    let mut askers_left = tree.task_askers_among_like_masters(offer.lane(), leaf);
    for job in jobs {
        let Some((request, next)) = offer.request(offer.job(job)) else { continue };
        try_job(offer, Wish { job, request, next })?;
        if next.is_some() {
            askers_left = askers_left.map(|left| left - 1);
        } else if askers_left == Some(0) {
            return ControlFlow::Break(if offer.has_refused_master { Stop::MasterRefused } else { Stop::QueueFull });
        }
    }
    ControlFlow::Continue(())
}
