//! The trait that a scheduling policy implements.

use super::offer::{Choice, Offer};
use super::review::Review;
use super::view::{ClusterView, JobView, Request};
use crate::engine::state::{Rewind, Step};
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{JobId, SimTime};

/// Decides which job gets a node's free resources, and whom to preempt.
///
/// A policy is written as for a sequential simulator. It keeps its state in the containers of
/// [`engine::state`](crate::engine::state), which lets it run under Time Warp and be saved. Register it in
/// [`Plugins`](crate::scenario::Plugins). `examples/custom_policy.rs` has a whole one.
pub trait Policy: Rewind + Send + 'static {
    /// A job has been submitted. Under MRv1 it asks for nothing until its setup is done.
    fn submit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) -> Admission;

    /// What a job holds or asks for has changed.
    fn update(&mut self, step: Step, now: SimTime, cluster: &ClusterView, before: &JobView, job: &JobView);

    /// A job has ended, as it was last seen. From now on it holds nothing.
    fn finish(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView);

    /// Chooses a job for the offered node, with [`Offer::place`]. After each choice the job is updated and the
    /// node is offered again, until the answer is `None`.
    ///
    /// Heartbeats that can change nothing are skipped. So when a node gets nothing at all, the reason must hold for
    /// other nodes and later times too, until a job or the cluster changes or a review runs. The refusals of
    /// `Offer::place` are known to the scheduler; for any other reason that depends on the node, call
    /// [`Offer::ask_again`].
    fn offer(&self, offer: &mut Offer) -> Option<Choice>;

    /// When [`review`](Self::review) should next run, if ever. It is asked after every change.
    fn next_review(&self) -> Option<SimTime> {
        None
    }

    /// Does what is due at a given time, such as preempting. It must move `next_review` on.
    fn review(&mut self, review: &mut Review) {
        let _ = review;
    }

    /// A node has been given up or has come back.
    fn resize(&mut self, step: Step, now: SimTime, cluster: &ClusterView) {
        let _ = (step, now, cluster);
    }

    /// Under YARN, how much more the job could have. Its ApplicationMaster is told this.
    fn headroom(&self, cluster: &ClusterView, job: &JobView) -> Resources {
        let _ = job;
        cluster.capacity(Lane::Containers) - cluster.held(Lane::Containers)
    }

    /// Whether a limit on the job's queue or user keeps it from one more slot or container of this `size`. It decides
    /// nothing, and tells only what the job's wait is put down to.
    fn is_at_limit(&self, job: &JobView, lane: Lane, size: Resources) -> bool {
        let _ = (job, lane, size);
        false
    }

    /// Under YARN, whether containers that are reserved on nodes too full for them count as used, and so come off the
    /// headroom. Otherwise the headroom includes leftovers that no container fits in.
    fn charges_reservations(&self) -> bool {
        false
    }

    /// Under MRv1, whether a node is offered only up to the cluster's mean load, which spreads a light load.
    fn spreads_load(&self) -> bool {
        true
    }

    /// Under YARN, the share of the cluster that ApplicationMasters may hold. A policy with limits of its own
    /// answers 1.
    fn master_share(&self) -> f64 {
        0.5
    }

    /// A job's reservation, or its container outside the partition of its first component, has come or gone.
    #[doc(hidden)]
    fn charge(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView, charge: Charge) {
        let _ = (step, now, cluster, job, charge);
    }

    /// Whether a job may still have the container that it reserved a node for.
    #[doc(hidden)]
    fn honours(&self, cluster: &ClusterView, job: &JobView, request: Request) -> bool {
        let _ = (cluster, job, request);
        true
    }

    /// Offers a node to a job that has a claim on it, before any other.
    #[doc(hidden)]
    fn offer_claimed(&self, offer: &mut Offer, job: JobId) -> Option<Choice> {
        let _ = (offer, job);
        None
    }

    /// Whether a job that has lost its ApplicationMaster to preemption counts as submitted anew.
    #[doc(hidden)]
    fn orders_by_attempt(&self) -> bool {
        false
    }

    /// Says which partition a node is in, before [`resize`](Self::resize).
    #[doc(hidden)]
    fn resize_partition(&mut self, step: Step, partition: u8, node: [Resources; 2], joins: bool) {
        let _ = (step, partition, node, joins);
    }
}

/// What counts against a job in a partition, and does not show in its view. Only the built-in policies cause any.
#[derive(Debug, Clone, Copy)]
pub struct Charge {
    pub(super) partition: u8,
    pub(super) size: Resources,
    pub(super) is_reserved: bool,
    pub(super) is_added: bool,
}

/// A policy's answer to a submission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Admission {
    /// The policy will run the job, sooner or later.
    Accepted,
    /// The job fails at once, and the policy hears no more of it.
    Rejected,
}
