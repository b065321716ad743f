//! A job's tasks and their attempts: launching, ending, killing and retrying them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::job::{Job, Phase};
use crate::engine::state::Step;
use crate::hadoop::events::{Ask, ContainerId, Cx, Effect, Ending, Grant, NodeEvent, SchedulerEvent};
use crate::hadoop::map_outputs::Location;
use crate::hadoop::task::{Assignment, Spills, UNREPORTED_DURATION};
use crate::hadoop::{Cluster, Locality, Status, TaskKind, TaskRecord};
use crate::traffic::model::Clock;
use crate::units::{HostId, SimTime};
use crate::workload::Sequel;
use crate::workload::history::Outcome;

/// Which attempt ran where, and from when.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Run {
    pub kind: TaskKind,
    pub task: u32,
    pub number: u32,
    pub node: HostId,
    pub locality: Option<Locality>,
    pub start: SimTime,
}

/// An attempt that is running, as far as the job master knows.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub run: Run,
    pub expected_end: SimTime,
    /// The other attempt of the same task, if one runs.
    pub twin: Option<ContainerId>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Success {
    pub run: Run,
    pub finish: SimTime,
    /// A map's place among the job's map outputs.
    position: u32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Task {
    attempts: u32,
    failures: u32,
    /// One of its running attempts.
    pub running: Option<ContainerId>,
    pub success: Option<Success>,
    /// Whether the output of that success is lost.
    pub lost: bool,
    pub backup_asked: bool,
}

impl Job {
    fn place_of(&self, kind: TaskKind, task: u32) -> usize {
        task as usize + if kind == TaskKind::Map { 0 } else { self.plan.maps as usize }
    }

    pub fn task(&self, kind: TaskKind, task: u32) -> &Task {
        &self.tasks[self.place_of(kind, task)]
    }

    pub fn task_mut(&mut self, step: Step, kind: TaskKind, task: u32) -> &mut Task {
        self.tasks.get_mut(step, self.place_of(kind, task))
    }

    pub fn launch(&mut self, cluster: &Cluster, grant: &Grant, cx: &mut Cx) {
        let (step, now, phase) = (cx.step(), cx.now(), self.phase());
        let pin = self.plan.pin(grant.kind, grant.task).filter(|&node| cluster.outages.is_up(node, now));
        let grant = &Grant { node: pin.unwrap_or(grant.node), ..*grant };
        let Grant { container, node, kind, task: number, is_backup } = *grant;
        let twin = self.task(kind, number).running;
        let needs_backup =
            twin.is_some_and(|twin| self.attempts[&twin].twin.is_none() && self.attempts[&twin].run.node != node);
        let task = self.task_mut(step, kind, number);
        task.backup_asked &= !is_backup;
        if phase != Phase::Running || (is_backup && !needs_backup) {
            cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Release(container));
            if phase == Phase::Starting && !is_backup {
                self.ask(cluster, Ask::Again(kind, number), cx);
            }
            return;
        }
        let attempt = task.attempts;
        (task.attempts, task.running) = (attempt + 1, Some(container));
        match twin.and_then(|twin| self.attempts.get_mut(step, &twin)) {
            Some(original) => original.twin = Some(container),
            None => self.counters.get_mut(step).tallies[kind as usize].idle -= 1,
        }
        if self.life.first_grant.is_none() {
            self.life.get_mut(step).first_grant = Some(now);
        }
        let has_input = kind == TaskKind::Map && self.plan.traffic.is_none();
        let locality = has_input.then(|| self.plan.locality(cluster, number, node));
        let run = Run { kind, task: number, number: attempt, node, locality, start: now };
        self.attempts.insert(step, container, Attempt { run, expected_end: now + UNREPORTED_DURATION, twin });
        if kind == TaskKind::Reduce {
            self.announcer.add_listener(cluster, &self.plan, node, cx);
        }
        let assignment = Assignment::new(cluster, &self.plan, grant, attempt, self.announcer.outputs());
        let assignment = self.with_drawn_traffic(cluster, assignment);
        cx.send_at(cluster.site_lp(node), self.arrival_of(cluster, &run), NodeEvent::Launch(Arc::new(assignment)));
        self.book_scripted_backup(cluster, &run, cx);
    }

    /// When an attempt's node hears of it.
    fn arrival_of(&self, cluster: &Cluster, run: &Run) -> SimTime {
        run.start + cluster.launch_times(run.kind, self.plan.traffic.is_some()).0
    }

    fn with_drawn_traffic(&self, cluster: &Cluster, assignment: Assignment) -> Assignment {
        let Some(traffic) = &self.plan.traffic else { return assignment };
        let zero = match traffic.clock {
            Clock::Submission => self.life.submitted,
            Clock::FirstFlow => self.life.first_grant.unwrap_or_default() + cluster.settings.task_launch,
        };
        let script = traffic.scripts[assignment.id.kind as usize][assignment.id.task as usize].clone();
        assignment.replaying(script, zero)
    }

    pub fn attempt_ended(&mut self, cluster: &Cluster, ending: &Ending, cx: &mut Cx) {
        // An attempt that was killed may still report.
        let Some(Attempt { run, twin, .. }) = self.forget(cluster, ending.container, cx) else { return };
        // Nor does a node report what it finished just before it was lost.
        let is_lost = ending.status == Status::Succeeded && !cluster.outages.keeps(run.node, ending.finish, cx.now());
        match if is_lost { Status::Killed } else { ending.status } {
            Status::Succeeded => {
                if let Some(twin) = twin {
                    self.kill(cluster, twin, cx);
                }
                self.succeed(cluster, run, ending, cx);
            }
            Status::Killed => {
                self.count_killed(cluster, &run, ending.finish, cx);
                self.run_again(cluster, &run, Ask::Again, cx);
            }
            Status::Failed => {
                self.counters.get_mut(cx.step()).failed += 1;
                self.record(cluster, &run, Status::Failed, ending.finish, cx);
                // The record says which of its own failures was one too many.
                let scripted = self
                    .scripted_attempt(cluster, &run)
                    .filter(|it| it.outcome == Outcome::Failed && it.sequel != Sequel::TaskIsOver)
                    .map(|it| it.sequel);
                let task = self.task_mut(cx.step(), run.kind, run.task);
                task.failures += u32::from(scripted.is_none());
                let may_retry = task.failures < self.plan.submission(cluster).conf.of(run.kind).max_attempts;
                match may_retry && scripted != Some(Sequel::JobFails) {
                    true => self.run_again(cluster, &run, Ask::Retry, cx),
                    false => self.end(cluster, Status::Failed, cx),
                }
            }
        }
    }

    fn succeed(&mut self, cluster: &Cluster, run: Run, ending: &Ending, cx: &mut Cx) {
        let (step, finish) = (cx.step(), ending.finish);
        let location = Location { host: run.node, written: finish };
        let position = if let Some(lost) = self.task(run.kind, run.task).success {
            self.count_killed(cluster, &lost.run, lost.finish, cx);
            self.announcer.relocate(cluster, &self.plan, lost.position, location, cx);
            lost.position
        } else {
            let bytes = self.scripted_bytes(cluster, &run).unwrap_or(ending.bytes);
            let counters = self.counters.get_mut(step);
            let tally = &mut counters.tallies[run.kind as usize];
            let position = tally.done;
            tally.done += 1;
            tally.done_time += finish - run.start;
            counters.bytes += bytes;
            if run.kind == TaskKind::Map && self.plan.reduces > 0 && self.plan.traffic.is_none() {
                let submission = self.plan.submission(cluster);
                let emitted = self.plan.share(run.kind, run.task, submission.job.shuffle);
                let size = Spills::new(emitted, &submission.conf, &submission.job.profile).output;
                self.announcer.add(cluster, &self.plan, location, size, cx);
                if position + 1 == self.plan.maps {
                    self.begin_scripted_reduces(cluster, cx);
                }
            }
            position
        };
        let task = self.task_mut(step, run.kind, run.task);
        (task.success, task.lost) = (Some(Success { run, finish, position }), false);
    }

    /// Asks for a task again, unless it has another attempt running.
    pub fn run_again(&mut self, cluster: &Cluster, run: &Run, ask: fn(TaskKind, u32) -> Ask, cx: &mut Cx) {
        if self.task(run.kind, run.task).running.is_none() {
            self.counters.get_mut(cx.step()).tallies[run.kind as usize].idle += 1;
            self.ask(cluster, ask(run.kind, run.task), cx);
        }
    }

    pub fn preempt(&mut self, cluster: &Cluster, container: ContainerId, cx: &mut Cx) {
        if let Some(run) = self.kill(cluster, container, cx) {
            self.run_again(cluster, &run, Ask::Again, cx);
        }
    }

    pub fn kill_all(&mut self, cluster: &Cluster, cx: &mut Cx) {
        while let Some(&container) = self.attempts.keys().next() {
            self.kill(cluster, container, cx);
        }
    }

    fn kill(&mut self, cluster: &Cluster, container: ContainerId, cx: &mut Cx) -> Option<Run> {
        let run = self.forget(cluster, container, cx)?.run;
        let arrives = self.arrival_of(cluster, &run).max(cx.now() + cluster.handoff);
        cx.send_at(cluster.site_lp(run.node), arrives, NodeEvent::Kill(container));
        self.count_killed(cluster, &run, cx.now(), cx);
        Some(run)
    }

    fn forget(&mut self, cluster: &Cluster, container: ContainerId, cx: &Cx) -> Option<Attempt> {
        let step = cx.step();
        let attempt @ Attempt { run, twin, .. } = self.attempts.remove(step, &container)?;
        self.task_mut(step, run.kind, run.task).running = twin;
        if let Some(twin) = twin.and_then(|twin| self.attempts.get_mut(step, &twin)) {
            twin.twin = None;
        }
        if run.kind == TaskKind::Reduce {
            self.announcer.remove_listener(step, cluster, run.node);
        }
        Some(attempt)
    }

    fn count_killed(&mut self, cluster: &Cluster, run: &Run, finish: SimTime, cx: &mut Cx) {
        self.counters.get_mut(cx.step()).killed += 1;
        self.record(cluster, run, Status::Killed, finish, cx);
    }

    pub fn record(&self, cluster: &Cluster, run: &Run, status: Status, finish: SimTime, cx: &mut Cx) {
        if cluster.records_tasks {
            let (job, Run { kind, task, number, node, locality, start }) = (self.plan.id, *run);
            // A history times an attempt from its launch on the node.
            let is_scripted = self.plan.submission(cluster).job.script().is_some();
            let launch = cluster.settings.task_launch - cluster.handoff;
            let start = if is_scripted { (start + launch).min(finish) } else { start };
            cx.emit(Effect::Task(TaskRecord {
                job,
                kind,
                task,
                attempt: number,
                node,
                locality,
                status,
                start,
                finish,
            }));
        }
    }
}
