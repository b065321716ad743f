//! What an ApplicationMaster does otherwise for a job with a record: it repeats the recorded attempts and end.

use super::attempts::Launch;
use super::{MapReduceMaster, Phase};
use crate::hadoop::cluster::{Cluster, next_tick};
use crate::hadoop::events::Cx;
use crate::hadoop::mapreduce::messages::JobEvent;
use crate::hadoop::records::{ByteCounters, Status, TaskKind};
use crate::units::SimTime;
use crate::workload::{ScriptedAttempt, ScriptedTask, TaskBytes};

impl MapReduceMaster {
    #[inline]
    fn scripted_task(&self, cluster: &Cluster, launch: &Launch) -> Option<&ScriptedTask> {
        self.plan.submission(cluster).job.scripted_task(launch.kind as usize, launch.task)
    }

    #[inline]
    pub(super) fn scripted_attempt(&self, cluster: &Cluster, launch: &Launch) -> Option<&ScriptedAttempt> {
        Some(self.scripted_task(cluster, launch)?.attempt(launch.number))
    }

    /// A task that takes its recorded time moves nothing, and counts what the real one moved.
    #[inline]
    pub(super) fn scripted_bytes(&self, cluster: &Cluster, launch: &Launch) -> Option<ByteCounters> {
        let TaskBytes { input, shuffle, output, local_read, local_written } =
            self.scripted_task(cluster, launch)?.bytes;
        Some(ByteCounters { input, shuffle, output, local_read, local_written })
    }

    /// The least time from submission until the maps may run.
    #[inline]
    pub(super) fn scripted_startup(&self, cluster: &Cluster) -> SimTime {
        let Some(script) = self.plan.submission(cluster).job.script() else { return SimTime::ZERO };
        script.startup + script.setup.map_or(SimTime::ZERO, |work| housekeeping(cluster, work))
    }

    #[inline]
    pub(super) fn scripted_cleanup(&self, cluster: &Cluster) -> Option<SimTime> {
        let script = self.plan.submission(cluster).job.script()?;
        script.cleanup.map(|work| housekeeping(cluster, work)).or(script.commit)
    }

    /// If an attempt has begun its work and the next one was speculative, asks for that in due time.
    #[inline]
    pub(super) fn schedule_recorded_speculation(&self, cluster: &Cluster, launch: &Launch, cx: &mut Cx) {
        let next = self.scripted_task(cluster, launch).and_then(|task| task.attempts.get(launch.number as usize + 1));
        if let Some(delay) = next.and_then(|next| next.backs_up_after)
            && (launch.kind == TaskKind::Map || self.progress(TaskKind::Map).done == self.plan.maps)
        {
            self.set_timer(cx.now() + delay, JobEvent::RecordedSpeculation(launch.kind, launch.task), cx);
        }
    }

    /// The last map is done, so the reduces that have waited begin their work.
    pub(super) fn begin_scripted_reduces(&self, cluster: &Cluster, cx: &mut Cx) {
        if self.plan.submission(cluster).job.script().is_some() {
            let reduces = self.attempts.values().filter(|attempt| attempt.launch.kind == TaskKind::Reduce);
            reduces.for_each(|attempt| self.schedule_recorded_speculation(cluster, &attempt.launch, cx));
        }
    }

    pub(super) fn speculate_as_recorded(&mut self, cluster: &Cluster, kind: TaskKind, number: u32, cx: &mut Cx) {
        let task = self.task(kind, number);
        let alone = task.running.map(|container| self.attempts[&container]).filter(|attempt| attempt.twin.is_none());
        let is_asked = self.speculation_asked.contains(&(kind, number));
        if let Some(attempt) = alone.filter(|_| !is_asked && self.phase() == Phase::Running) {
            self.ask_to_speculate(cluster, kind, number, attempt.launch.node, cx);
        }
    }

    /// The job's work is done. One that was killed in reality lasts until that moment.
    pub(super) fn conclude(&mut self, cluster: &Cluster, cx: &mut Cx) {
        let job = &self.plan.submission(cluster).job;
        match &job.recorded {
            Some(recorded) if recorded.fails => self.end(cluster, Status::Failed, cx),
            Some(recorded) if recorded.real.is_some() && job.kill_at.is_some() => {}
            _ => self.end(cluster, Status::Succeeded, cx),
        }
    }
}

/// An ApplicationMaster does a job's setup and cleanup itself. Under MRv1 each is a task, which is launched on one
/// heartbeat and reported on another.
fn housekeeping(cluster: &Cluster, work: SimTime) -> SimTime {
    let settings = cluster.settings;
    match cluster.uses_containers() {
        true => work,
        false if settings.out_of_band_heartbeat => settings.task_launch + work,
        false => next_tick(settings.heartbeat, settings.heartbeat, settings.task_launch + work),
    }
}
