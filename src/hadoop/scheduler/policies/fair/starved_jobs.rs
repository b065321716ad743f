//! Hadoop 3's preemption under Fair, which is for jobs and not for queues.
//!
//! While the cluster is busy, each update looks at a leaf's jobs in order, as far as they have been below the threshold of
//! their fair share for the timeout. A leaf that has been below its minimum for that timeout passes its shortfall on to
//! its first jobs. For each container that a job is owed, `clearing` finds victims on one node, and the job has a claim
//! on that node for as long as it is starved. The victims die after a fixed wait, whatever has happened meanwhile. The job
//! is not looked at again for a while.
//!
//! A timeout counts from the last look that found nothing amiss. So it runs on while the cluster is not busy.

use serde::{Deserialize, Serialize};

use super::Fair;
use super::clearing::Clearing;
use crate::engine::state::{Cell, Map, Set, Step};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::victims::tick_from;
use crate::hadoop::scheduler::{JobView, Lane, Review};
use crate::units::{JobId, QueueId, SimTime};

const LANE: Lane = Lane::Containers;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct JobClock {
    at_share: SimTime,
    next_look: SimTime,
    /// Whether the last look at it found it owed something for its fair share.
    is_owed: bool,
}

/// Looks that would find the same as the last are skipped, so this says which of its times still move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct LeafClock {
    at_minimum: SimTime,
    is_at_minimum: bool,
    job_at_share: Option<JobId>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct StarvedJobs {
    /// The leaves that have a timeout and ask for something.
    leaves: Map<QueueId, LeafClock>,
    jobs: Map<JobId, JobClock>,
    /// The jobs that the last look at them gave a part of their leaf's shortfall.
    owed_minimum: Set<(QueueId, JobId)>,
    /// When the cluster ceased to be busy, or `SimTime::MAX` while it is.
    busy_until: Cell<SimTime>,
}

crate::rewindable!(StarvedJobs { leaves, jobs, owed_minimum, busy_until });

impl StarvedJobs {
    #[inline]
    pub fn note_use(&mut self, step: Step, now: SimTime, is_busy: bool) {
        if is_busy != (*self.busy_until == SimTime::MAX) {
            self.busy_until.set(step, if is_busy { SimTime::MAX } else { now });
        }
    }

    /// Call it when a leaf that has a timeout starts or stops asking.
    pub fn watch(&mut self, step: Step, now: SimTime, leaf: QueueId, asks: bool) {
        if asks {
            self.leaves.insert(step, leaf, LeafClock { at_minimum: now.min(*self.busy_until), ..LeafClock::default() });
        } else if let Some(job) = self.leaves.remove(step, &leaf).and_then(|clock| clock.job_at_share) {
            self.jobs.get_or_default(step, job).at_share = now;
        }
    }

    pub fn forget(&mut self, step: Step, job: &JobView) {
        self.jobs.remove(step, &job.id);
        self.owed_minimum.remove(step, &(job.queue, job.id));
        if let Some(clock) = self.leaves.get_mut(step, &job.queue).filter(|clock| clock.job_at_share == Some(job.id)) {
            clock.job_at_share = None;
        }
    }

    #[inline]
    pub fn is_owed_minimum(&self, job: &JobView) -> bool {
        self.owed_minimum.contains(&(job.queue, job.id))
    }

    fn note_owed(&mut self, step: Step, job: JobId, is_owed: bool) {
        if is_owed != self.jobs.get(&job).is_some_and(|clock| clock.is_owed) {
            self.jobs.get_or_default(step, job).is_owed = is_owed;
        }
    }

    fn clock(&self, job: &JobView) -> JobClock {
        let clock = self.jobs.get(&job.id).copied().unwrap_or_default();
        JobClock { at_share: clock.at_share.max(job.submitted), ..clock }
    }
}

impl Fair {
    /// Gives the time of the next review, should nothing change.
    pub(super) fn review_jobs(&mut self, review: &mut Review) -> Option<SimTime> {
        let (step, now, interval) = (review.step(), review.now(), self.settings.update_interval);
        let (mut wake, mut starved) = (SimTime::MAX, Vec::new());
        if now.0.is_multiple_of(interval.0) {
            for (leaf, clock) in self.starved.leaves.iter().map(|(&leaf, &clock)| (leaf, clock)).collect::<Vec<_>>() {
                wake = wake.min(self.look_at_leaf(review, leaf, clock, &mut starved));
            }
        } else if !self.starved.leaves.is_empty() {
            wake = now;
        }
        let lapses = |job| !review.job(job).is_some_and(|job| self.keeps_claims(job));
        review.lapsed =
            review.reservations.claims.iter().map(|(claim, _)| claim).filter(|&(_, job)| lapses(job)).collect();
        let mut clearing = None;
        for (job, owed) in starved {
            if job.next(LANE).is_some_and(|request| request.size.units <= owed.units) {
                let clearing = clearing.get_or_insert_with(|| Clearing::new(self, review));
                for victim in clearing.make_room(self, review, job, owed) {
                    self.starvation.warnings.warn(step, victim.id, now + self.settings.wait_before_kill);
                    review.claimed.push(((victim.node, job.id), victim.size));
                }
            }
            self.starved.jobs.get_or_default(step, job.id).next_look = now + self.time_between_looks;
            wake = now;
        }
        let due = self.starvation.warnings.forget(step, |_, deadline| deadline <= now);
        self.starvation.warnings.kill(review, due);
        let look = (wake < SimTime::MAX).then(|| tick_from(wake, now, interval));
        look.into_iter().chain(self.starvation.warnings.first_deadline()).min()
    }

    pub(super) fn keeps_claims(&self, job: &JobView) -> bool {
        self.starved.is_owed_minimum(job) || self.starved.clock(job).is_owed && self.is_starved(job)
    }

    /// Adds a leaf's starved jobs, each with what it is owed. Gives the time at which that could next change by itself.
    fn look_at_leaf<'a>(
        &mut self,
        review: &Review<'a>,
        leaf: QueueId,
        before: LeafClock,
        starved: &mut Vec<(&'a JobView, Resources)>,
    ) -> SimTime {
        let (step, now, first) = (review.step(), review.now(), starved.len());
        let last_update = now - self.settings.update_interval;
        let at_minimum = if before.is_at_minimum { last_update } else { before.at_minimum };
        let (mut clock, mut wake) = (LeafClock { at_minimum, ..LeafClock::default() }, SimTime::MAX);
        if let Some(job) = before.job_at_share {
            self.starved.jobs.get_or_default(step, job).at_share = last_update;
        }
        if self.is_busy(review.cluster(), LANE) {
            let (queue, load) = (self.tree.settings(leaf), self.tree.load(LANE, leaf));
            let mut wake_at = |time: SimTime| {
                wake = if time > now { wake.min(time) } else { wake };
                time <= now
            };
            let jobs = || self.jobs_of(LANE, leaf).filter_map(|job| review.job(job));
            let mut first_not_owed = None;
            for job in jobs() {
                let JobClock { at_share, next_look, .. } = self.starved.clock(job);
                if !wake_at(next_look) {
                    continue;
                }
                let threshold = self.job_share(job).scale(queue.fair_share_threshold);
                let due = threshold.within(job.held(LANE) + job.wanted(LANE));
                if !self.is_below(leaf, job.held(LANE), due) {
                    (clock.job_at_share, first_not_owed) = (Some(job.id), Some(job.id));
                    break;
                } else if !queue.fair_share_timeout.is_some_and(|timeout| wake_at(at_share + timeout)) {
                    first_not_owed = Some(job.id);
                    break;
                }
                starved.push((job, due - job.held(LANE)));
            }
            let for_share = starved.len();
            let short = queue.min_share[0].within(load.demand()) - load.held;
            clock.is_at_minimum = short == Resources::NONE;
            let is_overdue =
                !clock.is_at_minimum && queue.min_share_timeout.is_some_and(|wait| wake_at(at_minimum + wait));
            let mut left = starved[first..].iter().fold(short * is_overdue.into(), |left, (_, owed)| left - *owed);
            let flagged = self.starved.owed_minimum.range((leaf, JobId(0))..=(leaf, JobId(u32::MAX)));
            let flagged = flagged.filter_map(|&(_, job)| review.job(job)).filter(|job| job.next(LANE).is_some());
            let mut for_minimum: Vec<_> =
                flagged.filter(|job| wake_at(self.starved.clock(job).next_look)).map(|job| (job.id, false)).collect();
            for (job, place) in jobs().filter(|job| wake_at(self.starved.clock(job).next_look)).zip(first..) {
                if left == Resources::NONE {
                    break;
                } else if place == starved.len() {
                    starved.push((job, Resources::NONE));
                }
                // Hadoop gives a job that wants more than is left not that, but all that it wants beyond it.
                let wanted = job.wanted(LANE) - starved[place].1;
                let is_last = self.is_below(leaf, left, wanted);
                starved[place].1 += if is_last { wanted - left } else { wanted };
                for_minimum.push((job.id, wanted != Resources::NONE));
                left = if is_last { Resources::NONE } else { left - wanted };
            }
            starved[first..for_share].iter().for_each(|(job, _)| self.starved.note_owed(step, job.id, true));
            first_not_owed.into_iter().for_each(|job| self.starved.note_owed(step, job, false));
            for_minimum
                .into_iter()
                .for_each(|(job, is_owed)| self.starved.owed_minimum.set(step, (leaf, job), is_owed));
        }
        if clock != before {
            self.starved.leaves.insert(step, leaf, clock);
        }
        wake
    }
}
