//! Hadoop 3's preemption under Fair, which is for jobs and not for queues.
//!
//! While the cluster is busy, each update looks at a leaf's jobs in order, as far as they have been below the threshold of
//! their fair share for the timeout. A leaf that has been below its minimum for that timeout passes its shortfall on to
//! its first jobs. For each container that a job is owed, the first node is found on which tasks of jobs above their
//! share make room. Those die after a fixed wait, whatever has happened meanwhile, and the node is then the job's. The
//! job is not looked at again for a while.
//!
//! A timeout counts from the last look that found nothing amiss. So it runs on while the cluster is not busy.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Fair;
use crate::engine::state::{Cell, Map, Step};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::victims::tick_from;
use crate::hadoop::scheduler::{Container, ContainerId, JobView, Lane, Review};
use crate::units::{HostId, JobId, QueueId, SimTime};

const LANE: Lane = Lane::Containers;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct JobClock {
    at_share: SimTime,
    next_look: SimTime,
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
    /// The job that each warned task makes room for.
    heirs: Map<ContainerId, JobId>,
    /// When the cluster ceased to be busy, or `SimTime::MAX` while it is.
    busy_until: Cell<SimTime>,
}

crate::rewindable!(StarvedJobs { leaves, jobs, heirs, busy_until });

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
        if let Some(clock) = self.leaves.get_mut(step, &job.queue).filter(|clock| clock.job_at_share == Some(job.id)) {
            clock.job_at_share = None;
        }
    }

    fn clock(&self, job: &JobView) -> JobClock {
        let clock = self.jobs.get(&job.id).copied().unwrap_or_default();
        JobClock { at_share: clock.at_share.max(job.submitted), ..clock }
    }
}

/// The tasks that could make room in one review.
#[derive(Default)]
struct Candidates<'a> {
    /// The newest first.
    by_node: BTreeMap<HostId, Vec<&'a Container>>,
    doomed_of_job: BTreeMap<JobId, Resources>,
    doomed_on_node: BTreeMap<HostId, Resources>,
    /// For each size, no node before this one can be cleared for it.
    cursors: BTreeMap<Resources, HostId>,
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
        let mut candidates = None;
        for (job, owed) in starved {
            self.make_room(review, &mut candidates, job, owed);
            self.starved.jobs.get_or_default(step, job.id).next_look = now + self.time_between_looks;
            wake = now;
        }
        self.kill_due(review);
        let look = (wake < SimTime::MAX).then(|| tick_from(wake, now, interval));
        look.into_iter().chain(self.starvation.warnings.first_deadline()).min()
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
        let mut is_overdue = self.starvation.is_overdue(LANE, leaf);
        if self.is_busy(review.cluster(), LANE) {
            let (queue, load) = (self.tree.settings(leaf), self.tree.load(LANE, leaf));
            let mut wake_at = |time: SimTime| {
                wake = if time > now { wake.min(time) } else { wake };
                time <= now
            };
            let jobs = || self.jobs_of(LANE, leaf).filter_map(|job| review.job(job));
            for job in jobs() {
                let JobClock { at_share, next_look } = self.starved.clock(job);
                if !wake_at(next_look) {
                    continue;
                }
                let threshold = self.job_share(job).scale(queue.fair_share_threshold);
                let due = threshold.within(job.held(LANE) + job.wanted(LANE));
                if !self.is_below(leaf, job.held(LANE), due) {
                    clock.job_at_share = Some(job.id);
                    break;
                } else if !queue.fair_share_timeout.is_some_and(|timeout| wake_at(at_share + timeout)) {
                    break;
                }
                starved.push((job, due - job.held(LANE)));
            }
            let short = queue.min_share[0].within(load.demand()) - load.held;
            clock.is_at_minimum = short == Resources::NONE;
            is_overdue = !clock.is_at_minimum && queue.min_share_timeout.is_some_and(|wait| wake_at(at_minimum + wait));
            let mut left = starved[first..].iter().fold(short * is_overdue.into(), |left, (_, owed)| left - *owed);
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
                left = if is_last { Resources::NONE } else { left - wanted };
            }
        }
        self.starvation.overdue.set(step, (LANE, leaf), is_overdue);
        if clock != before {
            self.starved.leaves.insert(step, leaf, clock);
        }
        wake
    }

    /// Whether a task's job keeps its fair share without it, and without `taken`.
    fn can_spare(&self, review: &Review, task: &Container, taken: Resources) -> bool {
        review.job(task.job).is_some_and(|job| {
            self.tree.settings(job.queue).preemptable
                && !self.is_below(job.queue, job.held(LANE) - taken - task.size, self.job_share(job))
        })
    }

    fn candidates<'a>(&self, review: &Review<'a>) -> Candidates<'a> {
        let (mut all, shielded) = (Candidates::default(), self.starvation.warnings.shielded(review));
        for task in review.containers() {
            if self.starvation.warnings.has(task.id) {
                *all.doomed_of_job.entry(task.job).or_default() += task.size;
                *all.doomed_on_node.entry(task.node).or_default() += task.size;
            } else if self.can_spare(review, task, Resources::NONE) && !shielded.contains(&task.id) {
                all.by_node.entry(task.node).or_default().push(task);
            }
        }
        all.by_node.values_mut().for_each(|tasks| tasks.sort_unstable_by_key(|task| Reverse(task.id)));
        all
    }

    fn make_room<'a>(&mut self, review: &Review<'a>, all: &mut Option<Candidates<'a>>, job: &JobView, owed: Resources) {
        let Some(request) = job.next(LANE) else { return };
        let deadline = review.now() + self.settings.wait_before_kill;
        for _ in 0..(owed.units / request.size.units.max(1)).min(job.counts(request.kind).waiting.into()) {
            let all = all.get_or_insert_with(|| self.candidates(review));
            let cursor = all.cursors.entry(request.size).or_insert(HostId(0));
            let found = all.by_node.range(*cursor..).find_map(|(&node, tasks)| {
                let reserved = review.reservations.on(node).map(|reservation| reservation.size).unwrap_or_default();
                let doomed = all.doomed_on_node.get(&node).copied().unwrap_or_default();
                let (mut room, mut picked) =
                    (review.nodes.free(node, LANE) - reserved - doomed, Vec::<&Container>::new());
                for &task in tasks {
                    let doomed = all.doomed_of_job.get(&task.job).copied().unwrap_or_default();
                    let taken = picked.iter().filter(|it| it.job == task.job).fold(doomed, |sum, it| sum + it.size);
                    if self.can_spare(review, task, taken) {
                        room += task.size;
                        picked.push(task);
                    }
                    if request.size.fits_in(room) {
                        return Some((node, picked)).filter(|_| review.could_host(node, LANE, request));
                    }
                }
                None
            });
            *cursor = found.as_ref().map_or(HostId(u32::MAX), |(node, _)| *node);
            let Some((node, picked)) = found.filter(|(_, picked)| !picked.is_empty()) else { return };
            for task in picked {
                *all.doomed_of_job.entry(task.job).or_default() += task.size;
                *all.doomed_on_node.entry(node).or_default() += task.size;
                all.by_node.entry(node).or_default().retain(|other| other.id != task.id);
                self.starvation.warnings.warn(review.step(), task.id, deadline);
                self.starved.heirs.insert(review.step(), task.id, job.id);
            }
        }
    }

    fn kill_due(&mut self, review: &mut Review) {
        let (step, now, mut freed) = (review.step(), review.now(), BTreeMap::<_, Resources>::new());
        let due = self.starvation.warnings.forget(step, |_, deadline| deadline <= now);
        for id in &due {
            if let Some((heir, task)) = self.starved.heirs.remove(step, id).zip(review.container(*id)) {
                *freed.entry((task.node, heir)).or_default() += task.size;
            }
        }
        for ((node, heir), amount) in freed {
            let may_start =
                |job: &JobView| job.next[0].is_some() || self.shares().may_start_master(review.cluster(), job);
            if let Some(job) = review.job(heir).filter(|job| self.is_starved(job) && may_start(job)) {
                review.reserve(node, job, amount);
            }
        }
        self.starvation.warnings.kill(review, due);
    }
}
