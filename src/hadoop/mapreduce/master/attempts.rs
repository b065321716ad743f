//! A job's tasks and their attempts: launching, ending, killing and retrying them.

use serde::{Deserialize, Serialize};

use super::{MapReduceMaster, Phase};
use crate::engine::prefetch;
use crate::engine::state::Step;
use crate::hadoop::cluster::Cluster;
use crate::hadoop::events::{Cx, Effect};
use crate::hadoop::mapreduce::map_outputs::Location;
use crate::hadoop::mapreduce::messages::{Ending, TaskEvent};
use crate::hadoop::mapreduce::plan::JobPlan;
use crate::hadoop::mapreduce::requests::Need;
use crate::hadoop::mapreduce::task::{LaunchContext, Spills, UNREPORTED_DURATION, launch_times};
use crate::hadoop::records::{AttemptId, Locality, Status, TaskKind, TaskRecord};
use crate::hadoop::scheduler::{ContainerId, Grant, SchedulerEvent};
use crate::traffic::model::Clock;
use crate::units::{HostId, SimTime};
use crate::workload::Sequel;
use crate::workload::history::Outcome;

/// Which attempt ran where, and from when.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Launch {
    pub kind: TaskKind,
    pub task: u32,
    pub number: u32,
    pub node: HostId,
    pub locality: Option<Locality>,
    pub start: SimTime,
}

/// An attempt that is running, as far as the ApplicationMaster knows.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub launch: Launch,
    pub expected_end: SimTime,
    /// The other attempt of the same task, if one runs.
    pub twin: Option<ContainerId>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Success {
    pub launch: Launch,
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
}

impl MapReduceMaster {
    fn place_of(&self, kind: TaskKind, task: u32) -> usize {
        task as usize + if kind == TaskKind::Map { 0 } else { self.plan.maps as usize }
    }

    pub(super) fn task(&self, kind: TaskKind, task: u32) -> &Task {
        &self.tasks[self.place_of(kind, task)]
    }

    pub(super) fn task_mut(&mut self, step: Step, kind: TaskKind, task: u32) -> &mut Task {
        self.tasks.get_mut(step, self.place_of(kind, task))
    }

    /// Most grants are for a map's first attempt, which has the map's number.
    #[inline(always)]
    pub fn prefetch_launch(&self, grant: &Grant) {
        self.tasks.get(grant.which.number as usize).into_iter().for_each(prefetch);
        prefetch::<JobPlan>(&self.plan);
    }

    pub(super) fn launch(&mut self, cluster: &Cluster, grant: &Grant, cx: &mut Cx) {
        let (step, now, phase) = (cx.step(), cx.now(), self.phase());
        let (container, (kind, need, number)) = (grant.container, self.plan.requests.task_for(grant.which));
        let node = self.plan.pin(kind, number).filter(|&node| cluster.outages.is_up(node, now)).unwrap_or(grant.node);
        let is_speculative = need == Need::Speculative;
        self.note_grant(kind, grant.headroom, cx);
        let twin = self.task(kind, number).running;
        let needs_twin =
            twin.is_some_and(|twin| self.attempts[&twin].twin.is_none() && self.attempts[&twin].launch.node != node);
        if is_speculative {
            self.speculation_asked.remove(step, &(kind, number));
        }
        if phase != Phase::Running || (is_speculative && !needs_twin) {
            cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Release(container));
            if phase == Phase::Starting && !is_speculative {
                self.ask_again(cluster, (kind, number), Need::Ordinary, cx);
            }
            return;
        }
        let task = self.task_mut(step, kind, number);
        let attempt = task.attempts;
        (task.attempts, task.running) = (attempt + 1, Some(container));
        match twin.and_then(|twin| self.attempts.get_mut(step, &twin)) {
            Some(original) => original.twin = Some(container),
            None => self.counters.get_mut(step).progress[kind as usize].idle -= 1,
        }
        self.counters.get_mut(step).progress[kind as usize].running += 1;
        if self.life.first_grant.is_none() {
            self.life.get_mut(step).first_grant = Some(now);
        }
        let has_input = kind == TaskKind::Map && self.plan.traffic.is_none();
        let locality = has_input.then(|| self.plan.locality(cluster, number, node));
        let launch = Launch { kind, task: number, number: attempt, node, locality, start: now };
        self.attempts.insert(step, container, Attempt { launch, expected_end: now + UNREPORTED_DURATION, twin });
        self.time_launch(cluster, &launch, grant.delayed, cx);
        if kind == TaskKind::Reduce {
            self.announcer.add_listener(cluster, &self.plan, node, cx);
        }
        let context = LaunchContext {
            plan: self.plan.clone(),
            container,
            node,
            id: AttemptId { kind, task: number, attempt },
            outputs: (kind == TaskKind::Reduce).then(|| self.announcer.outputs().clone()),
            zero: self.zero_of_scripts(cluster),
        };
        cx.send_at(cluster.site_lp(node), self.arrival_of(cluster, &launch), TaskEvent::Launch(context));
        self.schedule_recorded_speculation(cluster, &launch, cx);
    }

    /// When an attempt's node hears of it.
    fn arrival_of(&self, cluster: &Cluster, launch: &Launch) -> SimTime {
        launch.start + launch_times(cluster, &self.plan, launch.kind).0
    }

    /// What the start times of drawn flows count from.
    fn zero_of_scripts(&self, cluster: &Cluster) -> SimTime {
        match self.plan.traffic.as_ref().map(|traffic| traffic.clock) {
            None | Some(Clock::Submission) => self.life.submitted,
            Some(Clock::FirstFlow) => self.life.first_grant.unwrap_or_default() + cluster.settings.task_launch,
        }
    }

    pub(super) fn attempt_ended(&mut self, cluster: &Cluster, ending: &Ending, cx: &mut Cx) {
        // An attempt that was killed may still report.
        let Some(Attempt { launch, twin, .. }) = self.forget(cluster, ending.container, cx) else { return };
        // Nor does a node report what it finished just before it was lost.
        let is_lost =
            ending.status == Status::Succeeded && !cluster.outages.keeps(launch.node, ending.finish, cx.now());
        match if is_lost { Status::Killed } else { ending.status } {
            Status::Succeeded => {
                let twin = twin.and_then(|twin| self.kill(cluster, twin, cx));
                self.time_success(cluster, &launch, twin, ending.spent, cx);
                self.succeed(cluster, launch, ending, cx);
            }
            Status::Killed => {
                self.count_killed(cluster, &launch, ending.finish, cx);
                self.run_again(cluster, &launch, Need::Ordinary, cx);
            }
            Status::Failed => {
                self.counters.get_mut(cx.step()).failed += 1;
                self.charge(cluster, &launch, ending.finish, cx);
                self.record(cluster, &launch, Status::Failed, ending.finish, cx);
                // The record says which of its own failures was one too many.
                let scripted = self
                    .scripted_attempt(cluster, &launch)
                    .filter(|it| it.outcome == Outcome::Failed && it.sequel != Sequel::TaskIsOver)
                    .map(|it| it.sequel);
                let task = self.task_mut(cx.step(), launch.kind, launch.task);
                task.failures += u32::from(scripted.is_none());
                let may_retry = task.failures < self.plan.submission(cluster).conf.of(launch.kind).max_attempts;
                match may_retry && scripted != Some(Sequel::JobFails) {
                    true => self.run_again(cluster, &launch, Need::Retry, cx),
                    false => {
                        let is_missing = self.is_input_missing(cluster, &launch, ending.finish);
                        self.life.get_mut(cx.step()).is_input_missing = is_missing;
                        self.end(cluster, Status::Failed, cx);
                    }
                }
            }
        }
    }

    /// Whether the attempt is a map that has to read a block of which no replica is left at `time`.
    fn is_input_missing(&self, cluster: &Cluster, launch: &Launch, time: SimTime) -> bool {
        let input = &self.plan.input;
        if launch.kind != TaskKind::Map || self.plan.traffic.is_some() {
            return false;
        }
        let mut parts = input.parts.get(launch.task as usize).iter();
        parts.any(|part| part.bytes.0 > 0 && input.block(part.block).holders(cluster, time).is_empty())
    }

    fn succeed(&mut self, cluster: &Cluster, launch: Launch, ending: &Ending, cx: &mut Cx) {
        let (step, finish) = (cx.step(), ending.finish);
        let location = Location { host: launch.node, written: finish };
        let position = if let Some(lost) = self.task(launch.kind, launch.task).success {
            self.count_killed(cluster, &lost.launch, lost.finish, cx);
            self.announcer.relocate(cluster, &self.plan, lost.position, location, cx);
            lost.position
        } else {
            let bytes = self.scripted_bytes(cluster, &launch).unwrap_or(ending.bytes);
            let counters = self.counters.get_mut(step);
            let progress = &mut counters.progress[launch.kind as usize];
            let position = progress.done;
            progress.done += 1;
            progress.done_time += finish - launch.start;
            counters.bytes += bytes;
            if launch.kind == TaskKind::Map && self.plan.reduces > 0 && self.plan.traffic.is_none() {
                let submission = self.plan.submission(cluster);
                let emitted = self.plan.share(launch.kind, launch.task, submission.job.shuffle);
                let size = Spills::new(emitted, &submission.conf, &submission.job.profile).output;
                self.announcer.add(cluster, &self.plan, location, size, cx);
                if position + 1 == self.plan.maps {
                    self.begin_scripted_reduces(cluster, cx);
                }
            }
            position
        };
        let task = self.task_mut(step, launch.kind, launch.task);
        (task.success, task.lost) = (Some(Success { launch, finish, position }), false);
    }

    /// Asks for a task again, unless it has another attempt running.
    pub(super) fn run_again(&mut self, cluster: &Cluster, launch: &Launch, need: Need, cx: &mut Cx) {
        if self.task(launch.kind, launch.task).success.is_none() {
            self.time_loss(launch, cx);
        }
        if self.task(launch.kind, launch.task).running.is_none() {
            self.counters.get_mut(cx.step()).progress[launch.kind as usize].idle += 1;
            self.ask_again(cluster, (launch.kind, launch.task), need, cx);
        }
    }

    pub(super) fn preempt(&mut self, cluster: &Cluster, container: ContainerId, cx: &mut Cx) {
        if let Some(launch) = self.kill(cluster, container, cx) {
            self.run_again(cluster, &launch, Need::Ordinary, cx);
        }
    }

    pub(super) fn kill_all(&mut self, cluster: &Cluster, cx: &mut Cx) {
        while let Some(&container) = self.attempts.keys().next() {
            self.kill(cluster, container, cx);
        }
    }

    fn kill(&mut self, cluster: &Cluster, container: ContainerId, cx: &mut Cx) -> Option<Launch> {
        let launch = self.forget(cluster, container, cx)?.launch;
        let arrives = self.arrival_of(cluster, &launch).max(cx.now() + cluster.handoff);
        cx.send_at(cluster.site_lp(launch.node), arrives, TaskEvent::Kill(container));
        self.count_killed(cluster, &launch, cx.now(), cx);
        Some(launch)
    }

    fn forget(&mut self, cluster: &Cluster, container: ContainerId, cx: &Cx) -> Option<Attempt> {
        let step = cx.step();
        let attempt @ Attempt { launch, twin, .. } = self.attempts.remove(step, &container)?;
        self.task_mut(step, launch.kind, launch.task).running = twin;
        self.counters.get_mut(step).progress[launch.kind as usize].running -= 1;
        if let Some(twin) = twin.and_then(|twin| self.attempts.get_mut(step, &twin)) {
            twin.twin = None;
        }
        if launch.kind == TaskKind::Reduce {
            self.announcer.remove_listener(step, cluster, launch.node);
        }
        Some(attempt)
    }

    fn count_killed(&mut self, cluster: &Cluster, launch: &Launch, finish: SimTime, cx: &mut Cx) {
        self.counters.get_mut(cx.step()).killed += 1;
        self.charge(cluster, launch, finish, cx);
        self.record(cluster, launch, Status::Killed, finish, cx);
    }

    fn charge(&mut self, cluster: &Cluster, launch: &Launch, finish: SimTime, cx: &Cx) {
        let size = self.plan.submission(cluster).charged(cluster.settings, launch.kind, launch.task);
        self.life.get_mut(cx.step()).meter.add(size, finish - launch.start);
    }

    pub(super) fn record(&self, cluster: &Cluster, launch: &Launch, status: Status, finish: SimTime, cx: &mut Cx) {
        if cluster.records_tasks {
            let (job, Launch { kind, task, number, node, locality, start }) = (self.plan.id, *launch);
            // A history times an attempt from its launch on the node.
            let is_scripted = self.plan.submission(cluster).job.script().is_some();
            let launching = cluster.settings.task_launch - cluster.handoff;
            let start = if is_scripted { (start + launching).min(finish) } else { start };
            cx.emit(Effect::Task(TaskRecord {
                stage: None,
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
