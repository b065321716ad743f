//! First in, first out: by priority, then by submission. The first job with a task to run gets the node. As an option,
//! a job preempts the tasks of jobs of a lower priority.
//!
//! No job waits for locality. Under MRv1 a node is filled only to the cluster's mean load, and a heartbeat gets one reduce
//! and any number of node-local or rack-local maps, ending with the first other map. A cluster of over three nodes gives one
//! map a heartbeat once its free map slots are no more than the node's slots and 1% of the maps that run or wait.
//!
//! Preemption by priority is Howdah's own. On the next whole second after a change, a job that cannot get what it asks for
//! kills tasks of the lowest priority below its own, newest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::job_order::{JobOrder, Place};
use super::victims::{Budget, Victims, tick_after};
use crate::engine::state::{Cell, Step};
use crate::hadoop::scheduler::{
    Admission, Choice, ClusterView, Container, JobView, Lane, Offer, Policy, PolicySetup, Request, RequestKind, Review,
};
use crate::units::SimTime;
use crate::workload::Priority;

/// Preemption is considered on the next multiple of this after a change.
const PREEMPTION_INTERVAL: SimTime = SimTime::secs(1);
const PRIORITIES: usize = Priority::VeryLow as usize + 1;

/// For each priority, how many jobs ask for something in a lane, and how many run a task in it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct PriorityCounts {
    asking: [u32; PRIORITIES],
    running: [u32; PRIORITIES],
}

impl PriorityCounts {
    fn lowest_running(&self) -> usize {
        self.running.iter().rposition(|&jobs| jobs > 0).unwrap_or(0)
    }

    fn has_inversion(&self) -> bool {
        self.asking[..self.lowest_running()].iter().any(|&jobs| jobs > 0)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fifo {
    job_order: JobOrder,
    counts: [Cell<PriorityCounts>; 2],
    review: Cell<Option<SimTime>>,
    preempts: bool,
    /// YARN's FIFO has no priorities.
    by_priority: bool,
}

crate::rewindable!(Fifo { job_order, counts, review } constant { preempts, by_priority });

impl Fifo {
    pub fn new(setup: &PolicySetup) -> Self {
        let preempts = setup.settings.preemption;
        let by_priority = setup.settings.queues.iter().all(|queue| queue.priorities);
        Self {
            job_order: JobOrder::default(),
            counts: Default::default(),
            review: Cell::default(),
            preempts,
            by_priority,
        }
    }

    #[inline]
    fn refile(&mut self, step: Step, now: SimTime, cluster: &ClusterView, views: [Option<&JobView>; 2]) {
        for &lane in cluster.lanes() {
            let placed = |job| (place(job, self.by_priority), job);
            self.job_order.refile(step, lane, views[0].map(placed), views[1].map(placed));
            if self.preempts {
                self.count(step, now, lane, views);
            }
        }
    }

    fn count(&mut self, step: Step, now: SimTime, lane: Lane, views: [Option<&JobView>; 2]) {
        let counts = self.counts[lane.index()].get_mut(step);
        for (job, sign) in views.into_iter().zip([-1, 1]).filter_map(|(job, sign)| Some((job?, sign))) {
            let counters = [
                (&mut counts.asking, job.next(lane).is_some()),
                (&mut counts.running, job.held(lane) != job.master_held()),
            ];
            for (jobs, _) in counters.into_iter().filter(|(_, applies)| *applies) {
                jobs[job.priority as usize] = jobs[job.priority as usize].wrapping_add_signed(sign);
            }
        }
        if self.review.is_none() && counts.has_inversion() {
            self.review.set(step, Some(tick_after(now, PREEMPTION_INTERVAL)));
        }
    }

    /// How many of each request the jobs ask for that outrank some running task.
    fn claims(&self, review: &Review, lane: Lane) -> BTreeMap<(Priority, Request), u64> {
        let (cluster, lowest) = (review.cluster(), self.counts[lane.index()].lowest_running());
        let (mut claims, mut unclaimed) = (BTreeMap::new(), cluster.capacity(lane).units);
        for job in self.job_order.jobs(lane).filter_map(|job| review.job(job)) {
            let Some(request) = job.next(lane).filter(|_| (job.priority as usize) < lowest && unclaimed > 0) else {
                break;
            };
            let count = match request.kind {
                RequestKind::Task { .. } => job.counts(request.kind).waiting.into(),
                RequestKind::Master => u64::from(cluster.admits_master(request.size, self.master_share())),
            };
            *claims.entry((job.priority, request)).or_default() += count;
            unclaimed = unclaimed.saturating_sub(request.size.units * count);
        }
        claims
    }
}

/// The priority, above the time of submission. A century of nanoseconds halved leaves it three bits.
fn place(job: &JobView, by_priority: bool) -> Place {
    (if by_priority { job.priority as u64 } else { 0 }) << 61 | job.submitted.0 >> 1
}

/// Whether a JobTracker keeps its last free slots for failed and speculative maps.
fn is_nearly_full(trackers: u32, tracker_slots: u64, slots: u64, running: u64, needed: u64) -> bool {
    trackers > 3 && running + tracker_slots.min(needed / 100) >= slots
}

impl Policy for Fifo {
    fn submit(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) -> Admission {
        self.refile(step, now, cluster, [None, Some(job)]);
        Admission::Accepted
    }

    fn update(&mut self, step: Step, now: SimTime, cluster: &ClusterView, before: &JobView, job: &JobView) {
        self.refile(step, now, cluster, [Some(before), Some(job)]);
    }

    fn finish(&mut self, step: Step, now: SimTime, cluster: &ClusterView, job: &JobView) {
        self.refile(step, now, cluster, [Some(job), None]);
    }

    fn offer(&self, offer: &mut Offer) -> Option<Choice> {
        let (lane, cluster) = (offer.lane(), offer.cluster());
        // A TaskTracker gets one reduce a heartbeat, and no more maps after one that is not local.
        if lane != Lane::Containers && offer.granted_remote() > 0 {
            return None;
        }
        if lane == Lane::MapSlots && offer.granted() == 1 {
            let (held, slots) = (cluster.held(lane).units, cluster.capacity(lane).units);
            if is_nearly_full(
                cluster.nodes(),
                offer.capacity().units,
                slots,
                held - 1,
                held + cluster.wanted(lane).units,
            ) {
                return None;
            }
        }
        // Hadoop's FIFO reserves nothing, but what is freed piece by piece must not go back to the victim.
        self.job_order.offer(offer, self.preempts)
    }

    fn next_review(&self) -> Option<SimTime> {
        *self.review
    }

    fn review(&mut self, review: &mut Review) {
        self.review.set(review.step(), None);
        for &lane in review.cluster().lanes().iter().filter(|lane| self.counts[lane.index()].has_inversion()) {
            let order = |job: &JobView, container: &Container| Reverse((job.priority, container.id));
            let mut victims = Victims::new(review, lane, |_| Some(Budget::UNLIMITED), order);
            for ((priority, request), count) in self.claims(review, lane) {
                victims.free_up(review, request, count, |job| job.priority > priority);
            }
            victims.chosen().into_iter().for_each(|victim| review.preempt(victim));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pad_is_a_hundredth_of_the_needed_maps_up_to_one_trackers_slots() {
        // Trackers, running and needed maps, on 80 slots of which a tracker has 8.
        let cases = [
            (10, 77, 300, true),
            (10, 76, 300, false),
            (10, 72, 5000, true),
            (10, 71, 5000, false),
            (3, 79, 5000, false),
        ];
        for (trackers, running, needed, expected) in cases {
            assert_eq!(is_nearly_full(trackers, 8, 80, running, needed), expected, "{running} of {needed}");
        }
    }
}
