//! Offers a node to the jobs of one leaf queue, in turn.

use std::ops::ControlFlow;

use super::tree::{Stop, Tree};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{JobView, Lane, Offer, Patience, RequestKind};
use crate::units::{JobId, QueueId};

/// Thousands of jobs may wait for ApplicationMasters, so the walk ends once one is refused and no other request is
/// left.
#[inline]
pub(super) fn try_jobs(
    offer: &mut Offer,
    (tree, leaf, headroom): (&Tree, QueueId, Resources),
    jobs: impl Iterator<Item = JobId>,
    patience: impl Fn(&Offer, &JobView) -> Patience,
) -> ControlFlow<Stop> {
    let mut askers_left = tree.task_askers_among_like_masters(offer.lane(), leaf);
    for job in jobs {
        try_job(offer, job, headroom, &patience)?;
        if offer.lane() != Lane::Containers {
            continue;
        }
        let Some(request) = offer.job(job).next(offer.lane()) else { continue };
        if request.kind != RequestKind::Master {
            askers_left = askers_left.map(|left| left - 1);
        } else if askers_left == Some(0) {
            return ControlFlow::Break(if request.size.fits_in(headroom) {
                Stop::MasterRefused
            } else {
                Stop::QueueFull
            });
        }
    }
    ControlFlow::Continue(())
}

/// Offers the node to a job whose queue has `headroom` left.
#[inline]
fn try_job(
    offer: &mut Offer,
    job: JobId,
    headroom: Resources,
    patience: impl FnOnce(&Offer, &JobView) -> Patience,
) -> ControlFlow<Stop> {
    let view = offer.job(job);
    if view.next(offer.lane()).is_some_and(|request| !request.size.fits_in(headroom)) {
        return if offer.cluster().is_draining() {
            ControlFlow::Break(Stop::QueueFull)
        } else {
            ControlFlow::Continue(())
        };
    }
    match offer.place(job, patience(offer, view)) {
        Ok(choice) => ControlFlow::Break(Stop::Chosen(choice)),
        Err(_) if offer.lane() == Lane::Containers && offer.reserve(job) => ControlFlow::Break(Stop::NodeReserved),
        Err(_) => ControlFlow::Continue(()),
    }
}
