//! What a job does about a lost node: maps whose output was there run again, and its input blocks are copied again.
//!
//! | Event | What follows |
//! |---|---|
//! | A slow node | Its cores, disks and fixed-length tasks take `slowdown` times as long. |
//! | An attempt fails | The task runs again first, on any node. Its fourth failure fails the job. Killed attempts do not count. |
//! | A node is lost | Its attempts stop, and reads and writes that touch it go on with other nodes. It gets no more tasks. |
//! | It expires | At the first check after `node_expiry`, with three checks in that time, or when it is repaired. Its attempts run again, and so do its finished maps unless the job is map-only. |
//! | A fetch from it fails | 30 s later its finished maps of that job run again, without waiting for the expiry. |
//! | HDFS gives it up | After `datanode_expiry`, the input of unfinished jobs, written output and `stored_per_node` are copied again, as `other` traffic. A block whose replicas were all lost before one could be copied is missing, and its map fails. |
//! | It held an ApplicationMaster | The job's attempts are killed, and nothing runs until the expiry. A second master keeps the finished tasks. Losing that one fails the job. |
//! | It is repaired | It comes back with empty disks. |

use super::{MapReduceMaster, Phase};
use crate::hadoop::cluster::{Cluster, Outage};
use crate::hadoop::events::Cx;
use crate::hadoop::hdfs::re_replicate;
use crate::hadoop::mapreduce::messages::JobEvent;
use crate::hadoop::mapreduce::requests::Need;
use crate::hadoop::records::TaskKind;
use crate::units::{HostId, SimTime};

impl MapReduceMaster {
    /// Nobody knows yet, but the attempts there stop making progress, and speculation may notice that.
    pub fn node_lost(&mut self, cluster: &Cluster, number: u32, cx: &mut Cx) {
        let outage = &cluster.outages.all()[number as usize];
        if self.phase() == Phase::Running && self.life.master_node == Some(outage.host) {
            self.suspend(cluster, cx);
        }
        let stalled = self.attempts.iter().filter(|(_, attempt)| attempt.launch.node == outage.host);
        for container in stalled.map(|(container, _)| *container).collect::<Vec<_>>() {
            self.note_estimate(container, SimTime::LIMIT, cx);
        }
        if self.phase() == Phase::Running {
            self.schedule_speculation(cluster, cx);
        }
        if self.plan.reduces > 0 && self.progress(TaskKind::Map).done > 0 && self.plan.traffic.is_none() {
            self.set_timer(outage.noticed, JobEvent::NodeExpired(number), cx);
        }
        if outage.start > self.life.submitted {
            self.schedule_re_replication(number, outage, cx);
        }
    }

    /// The input of a new job may already lack replicas that HDFS has yet to copy.
    pub(super) fn schedule_earlier_re_replications(&self, cluster: &Cluster, cx: &mut Cx) {
        for (number, outage) in cluster.outages.awaiting_copies(cx.now()) {
            self.schedule_re_replication(number, outage, cx);
        }
    }

    fn schedule_re_replication(&self, number: u32, outage: &Outage, cx: &mut Cx) {
        if !self.plan.input.block_sizes.is_empty() {
            self.set_timer(outage.re_replicated, JobEvent::DataNodeExpired(number), cx);
        }
    }

    pub(super) fn remake_outputs(&mut self, cluster: &Cluster, host: HostId, cx: &mut Cx) {
        let Some(outage) = cluster.outages.latest(host, cx.now()) else { return };
        if self.phase() == Phase::CleaningUp || !self.recovered.insert(cx.step(), (host, outage.start)) {
            return;
        }
        for map in 0..self.plan.maps {
            let task = self.task(TaskKind::Map, map);
            let is_there = task.success.filter(|success| success.launch.node == host && success.finish <= outage.start);
            if let Some(success) = is_there.filter(|_| !task.lost) {
                self.task_mut(cx.step(), TaskKind::Map, map).lost = true;
                self.run_again(cluster, &success.launch, Need::Ordinary, cx);
            }
        }
    }

    pub(super) fn re_replicate_input(&self, cluster: &Cluster, outage: &Outage, cx: &mut Cx) {
        for (site, order) in re_replicate(cluster, outage, self.plan.input.blocks()) {
            cx.send(site, cluster.handoff, order);
        }
    }
}
