//! A Spark application's driver, with its ApplicationMaster. Its parts are Spark's: `stages` is the `DAGScheduler`,
//! `tasks` and `offers` are the task scheduler, and `executors` and `allocation` keep the executors that it wants.

mod allocation;
mod executors;
mod launch;
mod offers;
mod pinning;
mod recovery;
mod speculation;
mod stages;
mod tasks;
mod timing;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::allocation::Allocation;
use self::executors::Executor;
use self::stages::{JobState, StageState};
use self::tasks::{Attempt, TaskState};
use super::messages::{DriverEvent, Due};
use super::plan::SparkPlan;
use super::shuffle::Sources;
use crate::engine::state::{Cell, Key, Map, Queue, Set, Slab, Table};
use crate::hadoop::causes::{Cause, Delayed};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::critical_path::{self, Path};
use crate::hadoop::events::{Cx, Effect};
use crate::hadoop::jobs::{SparkConf, Submission};
use crate::hadoop::meter::Meter;
use crate::hadoop::records::{ByteCounters, ExecutorCounters, JobRecord, Status, TaskCounters};
use crate::hadoop::scheduler::{Ask, ContainerId, Response, SchedulerEvent};
use crate::units::{HostId, SimTime};
use crate::workload::spark::Application;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    /// It waits for its ApplicationMaster's container.
    #[default]
    Submitted,
    StartingUp,
    /// Its first job waits for executors.
    Registering,
    Running,
    ShuttingDown,
    Ended(Status),
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Life {
    phase: Phase,
    submitted: SimTime,
    /// When the driver started, and how often it has had to start again.
    started: SimTime,
    restarts: u32,
    /// The node of its ApplicationMaster, while that runs.
    master_node: Option<HostId>,
    masters_lost: u32,
    first_launch: Option<SimTime>,
    is_input_missing: bool,
    jobs_left: u32,
    /// Every stage before this one has finished once.
    first_unfinished: u32,
    /// When the timer for the end of a wait for locality fires.
    revive_at: Option<SimTime>,
    /// What held up its latest executor.
    delayed: Delayed,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Counters {
    /// A task that runs again because its output was lost counts once.
    tasks: TaskCounters,
    bytes: ByteCounters,
    /// When the driver will have taken all the results that it has been sent.
    collected: SimTime,
}

/// All of a driver that changes.
#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    life: Cell<Life>,
    counters: Cell<Counters>,
    /// Of the executors that are gone.
    cost: Cell<ExecutorCounters>,
    meter: Cell<Meter>,
    jobs: Table<JobState>,
    stages: Table<StageState>,
    /// The stages with tasks to launch, each after its job, which is FIFO's order.
    ready: Set<(u32, u32)>,
    /// What the running stages fetch from.
    sources: Map<u32, Arc<Sources>>,
    tasks: Table<TaskState>,
    /// For each list of the stages' places, no task waits before this position.
    cursors: Table<u32>,
    attempts: Slab<Attempt>,
    /// The attempts that run, in each pool.
    pools: Table<u32>,
    /// The slow attempts that wait for a speculative one.
    slow: Set<Key>,
    /// Every executor that it has had, those that hold a container, and those that have a free core.
    executors: Table<Executor>,
    held: Map<ContainerId, u32>,
    free: Set<u32>,
    /// The stages and executors for which warming up is over.
    warm: Set<(u32, u32)>,
    allocation: Cell<Allocation>,
    /// The executors that have been idle for too long, each after the number of stages that it must stay for.
    overdue: Set<(u32, u32)>,
    /// The executors of a real run that wait for a container.
    awaited: Queue<u32>,
    /// The tasks that wait for one of those, each after it and its stage, and those for which none need wait.
    pinned: Set<(u32, u32, u32)>,
    absent: Set<u32>,
    /// Its critical path. Each stage that runs has the path up to its start, and a phase.
    path: Cell<Path>,
    paths: Map<u32, Path>,
    critical: Map<u32, critical_path::Phase>,
}

crate::rewindable!(State {
    life,
    counters,
    cost,
    meter,
    jobs,
    stages,
    ready,
    sources,
    tasks,
    cursors,
    attempts,
    pools,
    slow,
    executors,
    held,
    free,
    warm,
    allocation,
    overdue,
    awaited,
    pinned,
    absent,
    path,
    paths,
    critical
});

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Driver {
    state: State,
    plan: Arc<SparkPlan>,
}

crate::rewindable!(Driver { state } constant { plan });

impl Driver {
    /// Submits the application to the scheduler.
    pub fn submit(cluster: &Cluster, plan: Arc<SparkPlan>, cx: &mut Cx) -> Self {
        cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Submit(plan.request.clone()));
        let jobs = &plan.spark(cluster).0.jobs;
        let state = State {
            life: Cell::new(Life { submitted: cx.now(), ..Life::default() }),
            jobs: vec![JobState::default(); jobs.len()].into(),
            stages: Vec::from_iter(plan.stages.iter().map(|stage| StageState::new(stage.tasks))).into(),
            tasks: vec![TaskState::default(); plan.tasks].into(),
            cursors: vec![0; plan.lists].into(),
            pools: vec![0; plan.pools.len()].into(),
            path: Cell::new(Path::starting(cx.now())),
            ..State::default()
        };
        let driver = Self { state, plan };
        cluster.outages.awaiting_copies(cx.now()).for_each(|(outage, _)| driver.await_copies(cluster, outage, cx));
        driver
    }

    /// How the application has ended, if it has.
    #[inline]
    pub fn outcome(&self) -> Option<Status> {
        if let Phase::Ended(status) = self.state.life.phase { Some(status) } else { None }
    }

    /// Takes news from the scheduler.
    pub fn hear(&mut self, cluster: &Cluster, response: &Response, cx: &mut Cx) {
        if Meter::follows(response) {
            self.state.meter.get_mut(cx.step()).hear(cluster, self.plan.submission(cluster), response, cx.now());
        }
        self.act(cluster, cx, |driver| match *response {
            Response::Rejected => driver.end(Status::Failed),
            Response::MasterStarted(node, delayed) => driver.start(node, delayed),
            Response::MasterLost => driver.replace_master(true),
            Response::MasterPreempted => driver.replace_master(false),
            Response::Granted(ref grant) => driver.add_executor(grant),
            Response::Preempted(container) => driver.preempt(container),
            Response::Headroom { .. } => {}
        });
    }

    #[inline]
    pub fn handle(&mut self, cluster: &Cluster, event: &DriverEvent, cx: &mut Cx) {
        self.act(cluster, cx, |driver| match *event {
            DriverEvent::Ended { attempt, id, outcome, spent } => driver.attempt_ended(attempt, id, outcome, spent),
            DriverEvent::Timer { restarts, due } if restarts == driver.state.life.restarts => driver.wake(due),
            DriverEvent::Timer { .. } => {}
            DriverEvent::DataNodeExpired(outage) => driver.re_replicate_input(outage),
        });
    }

    pub fn node_lost(&mut self, cluster: &Cluster, outage: u32, cx: &mut Cx) {
        if cx.now() > self.state.life.submitted {
            self.await_copies(cluster, outage, cx);
        }
        self.act(cluster, cx, |driver| driver.node_lost(&cluster.outages.all()[outage as usize]));
    }

    pub fn kill(&mut self, cluster: &Cluster, cx: &mut Cx) {
        self.act(cluster, cx, |driver| driver.end(Status::Killed));
    }

    #[inline]
    fn act<'c>(&mut self, cluster: &Cluster, cx: &mut Cx<'c>, act: impl for<'a> FnOnce(&mut Acting<'a, 'c>)) {
        let (plan, state) = (&*self.plan, &mut self.state);
        let (submission, (application, conf)) = (plan.submission(cluster), plan.spark(cluster));
        let mut driver = Acting { cluster, plan, submission, application, conf, state, cx };
        act(&mut driver);
        driver.allocate();
    }
}

/// A driver that is acting.
struct Acting<'a, 'c> {
    cluster: &'a Cluster<'a>,
    plan: &'a SparkPlan,
    submission: &'a Submission,
    application: &'a Application,
    conf: &'a SparkConf,
    state: &'a mut State,
    cx: &'a mut Cx<'c>,
}

impl Acting<'_, '_> {
    fn wake(&mut self, due: Due) {
        match due {
            Due::Startup => {
                self.time(Cause::StartUp);
                self.ask_for_executors();
            }
            Due::Registration => self.begin_jobs(),
            Due::RecordedExecutor => self.ask_for_recorded_executors(),
            Due::Late(real) => self.check_late(real),
            Due::Registered(executor) => self.register(executor),
            Due::Removed(executor) => self.retire(executor),
            Due::Idle(executor) => self.check_idle(executor),
            Due::Backlog => self.add_for_backlog(),
            Due::Job(job) => self.submit_job(job),
            Due::Prepared(stage) => self.run_stage(stage),
            Due::Collected(stage) => self.finish_if_done(stage),
            Due::Resubmit(stage) => self.submit_stage(stage),
            Due::Speculate(stage) => self.speculate(stage),
            Due::Revive => self.revive(),
            Due::Expired(node) => self.expire(node),
            Due::Shutdown => self.conclude(),
        }
    }

    /// An ApplicationMaster has started. The driver starts with it, unless it has outlived an earlier one.
    fn start(&mut self, node: HostId, delayed: Delayed) {
        let now = self.cx.now();
        if !self.cluster.outages.is_up(node, now) {
            return;
        }
        self.time_master(delayed);
        self.life().master_node = Some(node);
        self.ask(Ask::Register);
        if self.phase() == Phase::Submitted {
            let life = self.life();
            (life.phase, life.started) = (Phase::StartingUp, now);
            self.set_timer(now + self.application.startup, Due::Startup);
            self.ask_for_recorded_executors();
        }
    }

    /// The last job has ended, and the driver has shut down. An application that was killed in reality lasts until then.
    fn conclude(&mut self) {
        let job = &self.submission.job;
        match &job.recorded {
            Some(recorded) if recorded.fails => self.end(Status::Failed),
            Some(recorded) if recorded.real.is_some() && job.kill_at.is_some() => {}
            _ => self.end(Status::Succeeded),
        }
    }

    fn end(&mut self, status: Status) {
        if self.has_ended() {
            return;
        }
        let phase = std::mem::replace(&mut self.life().phase, Phase::Ended(status));
        self.stop_everything();
        let causes = self.causes(phase);
        let Life { submitted: submit, first_launch: start, is_input_missing, .. } = *self.state.life;
        let (Counters { tasks, bytes, .. }, job, finish) = (*self.state.counters, self.plan.id, self.cx.now());
        let (executors, held) = (Some(*self.state.cost), self.state.meter.total(self.submission, finish));
        let record =
            JobRecord { job, status, submit, start, finish, tasks, bytes, held, executors, is_input_missing, causes };
        self.cx.emit(Effect::Job(Box::new(record)));
    }

    /// Kills the stages that run, and gives every executor back.
    fn stop_everything(&mut self) {
        (0..self.plan.stages.len() as u32).for_each(|stage| self.close_attempt(stage, Status::Killed));
        self.want_none();
        self.remove_executors();
    }

    #[inline]
    fn phase(&self) -> Phase {
        self.state.life.phase
    }

    #[inline]
    fn has_ended(&self) -> bool {
        matches!(self.phase(), Phase::Ended(_))
    }

    #[inline]
    fn life(&mut self) -> &mut Life {
        self.state.life.get_mut(self.cx.step())
    }

    fn ask(&mut self, ask: Ask) {
        self.cx.send(self.cluster.scheduler_lp(), self.cluster.handoff, SchedulerEvent::Ask(self.plan.id, ask));
    }

    fn set_timer(&mut self, time: SimTime, due: Due) {
        // A timeout may be longer than any run can be.
        if time <= SimTime::LIMIT {
            let event = DriverEvent::Timer { restarts: self.state.life.restarts, due };
            self.cx.set_timer(time.max(self.cx.now()), (self.plan.id, event));
        }
    }
}
