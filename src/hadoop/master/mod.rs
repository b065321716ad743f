//! Job masters. Each logical process of this kind keeps the detail of the jobs that are dealt to it: their tasks and
//! attempts, map outputs, slowstart, speculation and retries.

mod announcing;
mod attempts;
mod job;
mod recovery;
mod scripted;
mod speculation;

use serde::{Deserialize, Serialize};

use self::job::{Job, Phase};
use super::events::{Cx, JobEvent, SchedulerEvent};
use super::{Cluster, Status};
use crate::engine::state::{Map, Nest};
use crate::units::JobId;

/// How the jobs that one job waits for have ended so far.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Prerequisites {
    ended: usize,
    any_unsuccessful: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct JobMaster {
    jobs: Nest<JobId, Job>,
    prerequisites: Map<JobId, Prerequisites>,
}

crate::rewindable!(JobMaster { jobs, prerequisites });

impl JobMaster {
    pub fn handle(&mut self, cluster: &Cluster, id: JobId, event: &JobEvent, cx: &mut Cx) {
        let step = cx.step();
        match event {
            JobEvent::Submit(plan) => self.jobs.insert(step, id, Job::new(cluster, plan.clone(), cx)),
            JobEvent::Prerequisite(status) => {
                let seen = self.prerequisites.get_or_default(step, id);
                seen.ended += 1;
                seen.any_unsuccessful |= *status != Status::Succeeded;
            }
            _ => {}
        }
        let Some(job) = self.jobs.get_mut(step, id) else {
            if let JobEvent::Granted(grant) = event {
                cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Release(grant.container));
            }
            return;
        };
        job.handle(cluster, event, cx);
        if job.phase() == Phase::Held {
            let seen = self.prerequisites.get(&id).copied().unwrap_or_default();
            if seen.ended == job.plan.submission(cluster).after.len() {
                self.prerequisites.remove(step, &id);
                job.release(cluster, !seen.any_unsuccessful, cx);
            }
        }
        if job.phase() == Phase::Ended {
            self.jobs.remove(step, id);
        }
    }

    pub fn node_lost(&mut self, cluster: &Cluster, outage: u32, cx: &mut Cx) {
        for id in self.jobs.iter().map(|(id, _)| id).collect::<Vec<_>>() {
            self.jobs.get_mut(cx.step(), id).into_iter().for_each(|job| job.node_lost(cluster, outage, cx));
        }
    }
}
