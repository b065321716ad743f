//! Parks the jobs that wait for locality, so that an offer of map slots costs the same however many do.
//!
//! A parked job is known to refuse every node that none of its containers prefers, until its wait runs out or it
//! changes. Its view says so, and a policy may leave it out. It is put back before any offer that it might take.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::applications::Applications;
use super::classes::Classes;
use super::nodes::NodeTracker;
use super::places::Sieve;
use super::skipping::{Passed, Skipping, Waiting};
use crate::engine::state::{SmallSet, Step};
use crate::hadoop::cluster::{Beat, Cluster};
use crate::hadoop::resources::Lane;
use crate::units::{HostId, JobId, SimTime};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Parking {
    /// Each with the end of its wait, and the first heartbeat from then on.
    by_time: SmallSet<(SimTime, JobId, Beat)>,
    /// Each with the racks that it would take. These are few, since a rack's turn soon comes.
    accept_racks: SmallSet<(JobId, Sieve)>,
}

crate::rewindable!(Parking { by_time, accept_racks });

impl Parking {
    /// Parks the jobs that have just passed a node over.
    #[inline]
    pub fn park(&mut self, step: Step, now: SimTime, jobs: &mut Applications, passed: &mut Passed) {
        for &(job, parked) in &passed.to_park {
            self.by_time.insert(step, (parked.until, job, parked.beat));
            let delay = jobs.set_parked(step, now, job, Some(parked));
            if let Some(racks) = delay.racks.filter(|_| parked.accepts_rack) {
                self.accept_racks.insert(step, (job, racks));
            }
        }
        passed.to_park.clear();
    }

    #[inline]
    pub fn unpark(&mut self, step: Step, now: SimTime, jobs: &mut Applications, job: JobId) {
        if let Some(parked) = jobs.states.get(job).and_then(|state| state.delay.parked) {
            self.by_time.remove(step, (parked.until, job, parked.beat));
            let delay = jobs.set_parked(step, now, job, None);
            if let Some(racks) = delay.racks.filter(|_| parked.accepts_rack) {
                self.accept_racks.remove(step, (job, racks));
            }
        }
    }

    pub fn unpark_all(&mut self, step: Step, now: SimTime, jobs: &mut Applications) {
        while let Some(&(_, job, _)) = self.by_time.first() {
            self.unpark(step, now, jobs, job);
        }
    }

    /// Puts back the jobs that might take `node` now.
    pub fn unpark_for(
        &mut self,
        step: Step,
        now: SimTime,
        cluster: &Cluster,
        jobs: &mut Applications,
        skipping: &Skipping,
        node: HostId,
    ) {
        if self.by_time.is_empty() {
            return;
        }
        while let Some(&(_, job, _)) = self.by_time.first().filter(|(until, ..)| *until <= now) {
            self.unpark(step, now, jobs, job);
        }
        let mut near = SmallVec::<[JobId; 8]>::new();
        if skipping.jobs_wanting(node).len() <= self.by_time.len() {
            skipping.jobs_wanting(node).for_each(|job| self.unpark(step, now, jobs, job));
        } else {
            self.by_time.iter().filter(|&&(_, job, _)| skipping.wants(job, node)).for_each(|it| near.push(it.1));
            near.drain(..).for_each(|job| self.unpark(step, now, jobs, job));
        }
        if self.accept_racks.is_empty() {
            return;
        }
        let suits = |job| {
            let state = jobs.states.get(job).expect("a parked job is with the scheduler");
            let next = state.view.next[Lane::MapSlots.index()];
            next.is_none_or(|next| state.backlog.may_suit(cluster, next.request, node, true))
        };
        let rack = cluster.rack_of(node).0;
        let in_rack = self.accept_racks.iter().filter(|(job, racks)| racks.may_hold(rack) && suits(*job));
        in_rack.for_each(|&(job, _)| near.push(job));
        near.iter().for_each(|&job| self.unpark(step, now, jobs, job));
    }

    /// The classes that some job wants next and is not parked for.
    #[inline]
    pub fn asked_by_others(&self, jobs: &Applications, nodes: &NodeTracker) -> Classes {
        let asked = jobs.totals.asked();
        match nodes.in_lane(asked, Lane::MapSlots).iter().next() {
            Some(class) if jobs.totals.askers(class) == self.by_time.len() => Classes(asked.0 & !(1 << class)),
            _ => asked,
        }
    }

    /// What the parked jobs wait for.
    #[inline]
    pub fn waiting(&self, nodes: &NodeTracker) -> Waiting {
        let Some(&(.., beat)) = self.by_time.first() else { return Waiting::default() };
        let mut waiting =
            Waiting { classes: nodes.in_lane(Classes::ALL, Lane::MapSlots), ends: beat, racks: Sieve::EMPTY };
        if !self.accept_racks.is_empty() {
            self.accept_racks.iter().for_each(|&(_, racks)| waiting.racks |= racks);
        }
        waiting
    }
}
