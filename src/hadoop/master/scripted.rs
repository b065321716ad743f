//! What a job master does otherwise for a job with a record: it repeats the recorded attempts and the recorded end.

use super::attempts::Run;
use super::job::{Job, Phase};
use crate::hadoop::events::{Ask, Cx, JobEvent};
use crate::hadoop::heartbeats::next_tick;
use crate::hadoop::{ByteCounters, Cluster, Status, TaskKind};
use crate::units::SimTime;
use crate::workload::{ScriptedAttempt, ScriptedTask, TaskBytes};

impl Job {
    #[inline]
    fn scripted_task(&self, cluster: &Cluster, run: &Run) -> Option<&ScriptedTask> {
        self.plan.submission(cluster).job.scripted_task(run.kind as usize, run.task)
    }

    #[inline]
    pub fn scripted_attempt(&self, cluster: &Cluster, run: &Run) -> Option<&ScriptedAttempt> {
        Some(self.scripted_task(cluster, run)?.attempt(run.number))
    }

    /// A task that takes its recorded time moves nothing, and counts what the real one moved.
    #[inline]
    pub fn scripted_bytes(&self, cluster: &Cluster, run: &Run) -> Option<ByteCounters> {
        let TaskBytes { input, shuffle, output, local_read, local_written } = self.scripted_task(cluster, run)?.bytes;
        Some(ByteCounters { input, shuffle, output, local_read, local_written })
    }

    /// The least time from submission until the maps may run.
    #[inline]
    pub fn scripted_startup(&self, cluster: &Cluster) -> SimTime {
        let Some(script) = self.plan.submission(cluster).job.script() else { return SimTime::ZERO };
        script.startup + script.setup.map_or(SimTime::ZERO, |work| housekeeping(cluster, work))
    }

    #[inline]
    pub fn scripted_cleanup(&self, cluster: &Cluster) -> Option<SimTime> {
        let script = self.plan.submission(cluster).job.script()?;
        script.cleanup.map(|work| housekeeping(cluster, work)).or(script.commit)
    }

    /// If an attempt has begun its work and the next one was its backup, asks for that in due time.
    #[inline]
    pub fn book_scripted_backup(&self, cluster: &Cluster, run: &Run, cx: &mut Cx) {
        let next = self.scripted_task(cluster, run).and_then(|task| task.attempts.get(run.number as usize + 1));
        if let Some(delay) = next.and_then(|next| next.backs_up_after)
            && (run.kind == TaskKind::Map || self.tally(TaskKind::Map).done == self.plan.maps)
        {
            self.set_timer(cx.now() + delay, JobEvent::BackUp(run.kind, run.task), cx);
        }
    }

    /// The last map is done, so the reduces that have waited begin their work.
    pub fn begin_scripted_reduces(&self, cluster: &Cluster, cx: &mut Cx) {
        if self.plan.submission(cluster).job.script().is_some() {
            let reduces = self.attempts.values().filter(|attempt| attempt.run.kind == TaskKind::Reduce);
            reduces.for_each(|attempt| self.book_scripted_backup(cluster, &attempt.run, cx));
        }
    }

    pub fn back_up(&mut self, cluster: &Cluster, kind: TaskKind, number: u32, cx: &mut Cx) {
        let task = self.task(kind, number);
        let alone = task.running.map(|container| self.attempts[&container]).filter(|attempt| attempt.twin.is_none());
        if let Some(attempt) = alone.filter(|_| !task.backup_asked && self.phase() == Phase::Running) {
            self.task_mut(cx.step(), kind, number).backup_asked = true;
            self.ask(cluster, Ask::Backup(kind, number, attempt.run.node), cx);
        }
    }

    /// The job's work is done. One that was killed in reality lasts until that moment.
    pub fn conclude(&mut self, cluster: &Cluster, cx: &mut Cx) {
        let job = &self.plan.submission(cluster).job;
        match &job.recorded {
            Some(recorded) if recorded.fails => self.end(cluster, Status::Failed, cx),
            Some(recorded) if recorded.real.is_some() && job.kill_at.is_some() => {}
            _ => self.end(cluster, Status::Succeeded, cx),
        }
    }
}

/// An application master does a job's setup and cleanup itself. Under MRv1 each is a task, which is launched on one
/// heartbeat and reported on another.
fn housekeeping(cluster: &Cluster, work: SimTime) -> SimTime {
    let settings = cluster.settings;
    match cluster.uses_containers() {
        true => work,
        false if settings.out_of_band_heartbeat => settings.task_launch + work,
        false => next_tick(settings.heartbeat, settings.heartbeat, settings.task_launch + work),
    }
}
