//! The logical processes that hold ApplicationMasters. Each has those of the jobs that are dealt to it, and does what
//! all kinds of job have in common: waiting for other jobs, being killed at a given time, and ending.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::causes::{Cause, Causes};
use super::cluster::Cluster;
use super::events::{Cx, Effect, Event, MasterEvent, Plan};
use super::hdfs::Block;
use super::jobs::Submission;
use super::mapreduce::master::MapReduceMaster;
use super::mapreduce::plan::JobPlan;
use super::records::{Framework, JobRecord, Status};
use super::scheduler::{NodeLost, Response, SchedulerEvent};
use super::spark::driver::Driver;
use super::spark::plan::SparkPlan;
use crate::engine::state::{Map, Nest};
use crate::engine::{Timer, Upcoming, prefetch};
use crate::units::{JobId, SimTime};

/// A job that waits for others. They may end before it is submitted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Held {
    submitted: Option<(SimTime, Plan)>,
    prerequisites_ended: usize,
    any_unsuccessful: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Masters {
    running: Nest<JobId, MapReduceMaster>,
    drivers: Nest<JobId, Driver>,
    held: Map<JobId, Held>,
    kills: Map<JobId, Timer>,
}

crate::rewindable!(Masters { running, drivers, held, kills });

impl Masters {
    /// The event that submits a job. It is made outside any logical process, so no rollback ever plans a job again.
    pub fn submission(cluster: &Cluster, job: JobId) -> Event {
        let plan = match cluster.jobs.framework(job) {
            Framework::MapReduce => Plan::MapReduce(Arc::new(JobPlan::new(cluster, job))),
            Framework::Spark => Plan::Spark(Arc::new(SparkPlan::new(cluster, job))),
        };
        Event::Master(job, MasterEvent::Submit(plan))
    }

    /// How many blocks of a job's input are missing after the losses up to `time`. It plans the job again.
    pub fn missing_input(cluster: &Cluster, job: JobId, time: SimTime) -> u64 {
        let is_missing = |(block, _): &(Block, _)| block.missing_since(cluster, time).is_some();
        match cluster.jobs.framework(job) {
            Framework::MapReduce => JobPlan::new(cluster, job).input.blocks().filter(is_missing).count() as u64,
            Framework::Spark => SparkPlan::new(cluster, job).input_blocks(cluster).filter(is_missing).count() as u64,
        }
    }

    pub fn handle(&mut self, cluster: &Cluster, job: JobId, event: &MasterEvent, cx: &mut Cx) {
        let step = cx.step();
        match event {
            MasterEvent::Submit(plan) => self.submit(cluster, job, plan, cx),
            MasterEvent::Prerequisite(status) => {
                let held = self.held.get_or_default(step, job);
                held.prerequisites_ended += 1;
                held.any_unsuccessful |= *status != Status::Succeeded;
                self.release_if_ready(cluster, job, cx);
            }
            MasterEvent::Kill => {
                let held = self.held.remove(step, &job).and_then(|held| held.submitted);
                match held {
                    Some((submit, _)) => self.end_unstarted(cluster, job, submit, cx),
                    None => {
                        self.drive(cluster, job, cx, |master, cx| master.end(cluster, Status::Killed, cx));
                        self.drive_spark(cluster, job, cx, |driver, cx| driver.kill(cluster, cx));
                    }
                }
            }
            MasterEvent::Scheduler(response) => {
                let is_running = self.drive(cluster, job, cx, |master, cx| master.hear(cluster, response, cx))
                    || self.drive_spark(cluster, job, cx, |driver, cx| driver.hear(cluster, response, cx));
                if let (false, Response::Granted(grant)) = (is_running, response) {
                    cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Release(grant.container));
                }
            }
            MasterEvent::MapReduce(event) => {
                self.drive(cluster, job, cx, |master, cx| master.handle(cluster, event, cx));
            }
            MasterEvent::Spark(event) => {
                self.drive_spark(cluster, job, cx, |driver, cx| driver.handle(cluster, event, cx));
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, job: JobId, event: &MasterEvent, upcoming: Upcoming) {
        let master = || self.running.get(job).into_iter();
        match (event, upcoming) {
            (_, Upcoming::Second) => master().for_each(prefetch),
            (MasterEvent::Scheduler(Response::Granted(grant)), _) => master().for_each(|it| it.prefetch_launch(grant)),
            _ => {}
        }
    }

    pub fn node_lost(&mut self, cluster: &Cluster, NodeLost(outage): NodeLost, cx: &mut Cx) {
        for job in self.running.iter().map(|(job, _)| job).collect::<Vec<_>>() {
            self.drive(cluster, job, cx, |master, cx| master.node_lost(cluster, outage, cx));
        }
        for job in self.drivers.iter().map(|(job, _)| job).collect::<Vec<_>>() {
            self.drive_spark(cluster, job, cx, |driver, cx| driver.node_lost(cluster, outage, cx));
        }
    }

    fn submit(&mut self, cluster: &Cluster, job: JobId, plan: &Plan, cx: &mut Cx) {
        let (step, submission) = (cx.step(), submission_of(cluster, plan));
        if let Some(time) = submission.job.kill_at {
            self.kills.insert(step, job, cx.set_timer(time.max(cx.now()), Event::Master(job, MasterEvent::Kill)));
        }
        if submission.after.is_empty() {
            return self.start(cluster, job, plan.clone(), cx);
        }
        self.held.get_or_default(step, job).submitted = Some((cx.now(), plan.clone()));
        self.release_if_ready(cluster, job, cx);
    }

    /// Once all that a job waits for has ended, starts it, or kills it if any of them did not succeed.
    fn release_if_ready(&mut self, cluster: &Cluster, job: JobId, cx: &mut Cx) {
        let Held { submitted: Some((_, plan)), prerequisites_ended, any_unsuccessful } = self.held[&job].clone() else {
            return;
        };
        if prerequisites_ended == submission_of(cluster, &plan).after.len() {
            self.held.remove(cx.step(), &job);
            match any_unsuccessful {
                true => self.end_unstarted(cluster, job, cx.now(), cx),
                false => self.start(cluster, job, plan, cx),
            }
        }
    }

    fn start(&mut self, cluster: &Cluster, job: JobId, plan: Plan, cx: &mut Cx) {
        match plan {
            Plan::MapReduce(plan) => self.running.insert(cx.step(), job, MapReduceMaster::submit(cluster, plan, cx)),
            Plan::Spark(plan) => self.drivers.insert(cx.step(), job, Driver::submit(cluster, plan, cx)),
        }
    }

    /// Lets a job's ApplicationMaster act, and ends the job if it says so. Says whether the job was running.
    #[inline]
    fn drive(
        &mut self,
        cluster: &Cluster,
        job: JobId,
        cx: &mut Cx,
        act: impl FnOnce(&mut MapReduceMaster, &mut Cx),
    ) -> bool {
        let Some(master) = self.running.get_mut(cx.step(), job) else { return false };
        act(master, cx);
        if let Some(status) = master.outcome() {
            self.running.remove(cx.step(), job);
            self.announce_end(cluster, job, status, cx);
        }
        true
    }

    /// Like [`drive`](Self::drive), for a Spark application's driver.
    fn drive_spark(
        &mut self,
        cluster: &Cluster,
        job: JobId,
        cx: &mut Cx,
        act: impl FnOnce(&mut Driver, &mut Cx),
    ) -> bool {
        let Some(driver) = self.drivers.get_mut(cx.step(), job) else { return false };
        act(driver, cx);
        if let Some(status) = driver.outcome() {
            self.drivers.remove(cx.step(), job);
            self.announce_end(cluster, job, status, cx);
        }
        true
    }

    fn end_unstarted(&mut self, cluster: &Cluster, job: JobId, submit: SimTime, cx: &mut Cx) {
        let (status, (tasks, bytes)) = (Status::Killed, Default::default());
        let (start, finish, is_input_missing) = (None, cx.now(), false);
        let executors = (cluster.jobs.framework(job) == Framework::Spark).then(Default::default);
        let mut causes = Causes::default();
        causes[Cause::Failures] = finish - submit;
        cx.emit(Effect::Job(Box::new(JobRecord {
            job,
            status,
            submit,
            start,
            finish,
            tasks,
            bytes,
            held: Default::default(),
            executors,
            is_input_missing,
            causes,
        })));
        self.announce_end(cluster, job, status, cx);
    }

    fn announce_end(&mut self, cluster: &Cluster, job: JobId, status: Status, cx: &mut Cx) {
        self.kills.remove(cx.step(), &job).into_iter().for_each(|timer| cx.cancel(timer));
        cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Finish(job));
        for &dependent in cluster.dependents(job) {
            cx.send(cluster.master_lp(dependent), cluster.handoff, (dependent, MasterEvent::Prerequisite(status)));
        }
    }
}

fn submission_of<'a>(cluster: &Cluster, plan: &'a Plan) -> &'a Submission {
    match plan {
        Plan::MapReduce(plan) => plan.submission(cluster),
        Plan::Spark(plan) => plan.submission(cluster),
    }
}
