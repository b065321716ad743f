//! A MapReduce job's ApplicationMaster, or under MRv1 the JobTracker's part in one job. It keeps the job's tasks,
//! attempts and map outputs, and does slowstart, ramp-up, speculation and retries.

mod announcing;
mod asking;
mod attempts;
mod recovery;
mod scripted;
mod speculation;
mod timing;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::announcing::Announcer;
use self::asking::RampUp;
use self::attempts::{Attempt, Task};
use self::speculation::Speculator;
use super::messages::JobEvent;
use super::plan::JobPlan;
use crate::engine::state::{Cell, Map, Set, Table};
use crate::engine::{Timer, sharing};
use crate::hadoop::cluster::{Cluster, next_tick};
use crate::hadoop::critical_path::{self, Path};
use crate::hadoop::events::{Cx, Effect};
use crate::hadoop::meter::Meter;
use crate::hadoop::records::{ByteCounters, JobRecord, Locality, Status, TaskCounters, TaskKind};
use crate::hadoop::scheduler::{Ask, ContainerId, Response, SchedulerEvent};
use crate::units::{HostId, SimTime};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    /// It waits for its setup task or its ApplicationMaster's container.
    #[default]
    Starting,
    Running,
    CleaningUp,
    Ended(Status),
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Life {
    phase: Phase,
    submitted: SimTime,
    /// When its current ApplicationMaster started, and where.
    started: SimTime,
    master_node: Option<HostId>,
    first_grant: Option<SimTime>,
    masters_lost: u32,
    is_input_missing: bool,
    maps_asked: bool,
    reduces_asked: bool,
    /// It has all but the successes, which may yet be undone.
    meter: Meter,
}

/// For maps, or for reduces.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Progress {
    /// Tasks that need an attempt and have none, and those of them that have yet to be asked for.
    idle: u32,
    unasked: u32,
    /// Attempts that run.
    running: u32,
    /// Tasks that have ever succeeded, and the time that they took in all.
    done: u32,
    done_time: SimTime,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Counters {
    progress: [Progress; 2],
    killed: u64,
    failed: u64,
    bytes: ByteCounters,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct MapReduceMaster {
    life: Cell<Life>,
    counters: Cell<Counters>,
    /// The maps, then the reduces.
    tasks: Table<Task>,
    attempts: Map<ContainerId, Attempt>,
    announcer: Announcer,
    speculator: Cell<Speculator>,
    /// The tasks for which a speculative attempt has been asked and not yet granted.
    speculation_asked: Set<(TaskKind, u32)>,
    ramp_up: Cell<RampUp>,
    /// The outages, by node and start, whose map outputs have been asked for again.
    recovered: Set<(HostId, SimTime)>,
    /// Its critical path up to the phase that it is in, and that phase.
    path: Cell<Path>,
    critical: Cell<critical_path::Phase>,
    #[serde(with = "sharing")]
    plan: Arc<JobPlan>,
}

crate::rewindable!(MapReduceMaster { life, counters, tasks, attempts, announcer, speculator, speculation_asked, ramp_up, recovered,
    path, critical }
    constant { plan });

impl MapReduceMaster {
    /// Submits the job to the scheduler.
    pub fn submit(cluster: &Cluster, plan: Arc<JobPlan>, cx: &mut Cx) -> Self {
        let at_first = plan.requests.application.requests.iter().map(|request| request.at_first).sum();
        let progress = [(plan.maps, at_first), (plan.reduces, 0)].map(|(idle, asked)| Progress {
            idle,
            unasked: idle - asked,
            ..Progress::default()
        });
        cx.send(cluster.scheduler_lp(), cluster.handoff, SchedulerEvent::Submit(plan.requests.application.clone()));
        let master = Self {
            life: Cell::new(Life { submitted: cx.now(), ..Life::default() }),
            counters: Cell::new(Counters { progress, ..Counters::default() }),
            tasks: vec![Task::default(); plan.maps as usize + plan.reduces as usize].into(),
            attempts: Map::default(),
            announcer: Announcer::default(),
            speculator: Cell::default(),
            speculation_asked: Set::default(),
            ramp_up: Cell::default(),
            recovered: Set::default(),
            path: Cell::new(Path::starting(cx.now())),
            critical: Cell::default(),
            plan,
        };
        if !cluster.uses_containers() {
            let setup = master.plan.submission(cluster).job.profile.setup_time;
            let time = master.scripted_startup(cluster).max(setup.unwrap_or(master.housekeeping_time(cluster)));
            master.set_timer(cx.now() + time, JobEvent::Started(None), cx);
        }
        master.schedule_earlier_re_replications(cluster, cx);
        master
    }

    /// How the job has ended, if it has.
    #[inline]
    pub fn outcome(&self) -> Option<Status> {
        if let Phase::Ended(status) = self.phase() { Some(status) } else { None }
    }

    fn phase(&self) -> Phase {
        self.life.phase
    }

    fn progress(&self, kind: TaskKind) -> &Progress {
        &self.counters.progress[kind as usize]
    }

    /// Takes news from the scheduler.
    pub fn hear(&mut self, cluster: &Cluster, response: &Response, cx: &mut Cx) {
        if Meter::follows(response) {
            self.life.get_mut(cx.step()).meter.hear(cluster, self.plan.submission(cluster), response, cx.now());
        }
        match *response {
            Response::Rejected => self.end(cluster, Status::Failed, cx),
            Response::MasterStarted(node, delayed) => {
                self.time_master(cluster, delayed, cx);
                self.start(cluster, Some(node), cx);
            }
            Response::MasterLost => self.lose_master(cluster, cx),
            Response::MasterPreempted if self.phase() == Phase::CleaningUp => {}
            Response::MasterPreempted => self.replace_master(cluster, cx),
            Response::Granted(ref grant) => self.launch(cluster, grant, cx),
            Response::Preempted(container) => self.preempt(cluster, container, cx),
            Response::Headroom { headroom, fits_a_node } if self.phase() == Phase::Running => {
                self.preempt_reduces(cluster, headroom, fits_a_node, cx);
            }
            Response::Headroom { .. } => {}
        }
        self.move_on(cluster, cx);
    }

    pub fn handle(&mut self, cluster: &Cluster, event: &JobEvent, cx: &mut Cx) {
        match *event {
            JobEvent::Started(master_node) => self.start(cluster, master_node, cx),
            JobEvent::BatchDue(kind, batch) => self.ask_for_batch(cluster, kind, batch, cx),
            JobEvent::Starved(since) => self.check_starved_maps(cluster, since, cx),
            JobEvent::CleanedUp => self.conclude(cluster, cx),
            JobEvent::RecordedSpeculation(kind, task) => self.speculate_as_recorded(cluster, kind, task, cx),
            JobEvent::Ended(ref ending) => self.attempt_ended(cluster, ending, cx),
            JobEvent::Estimate(container, end) => self.note_estimate(container, end, cx),
            JobEvent::Speculate => self.speculate(cluster, cx),
            JobEvent::Announce => self.announcer.announce(cluster, self.plan.id, cx),
            JobEvent::FetchFailed(host) => self.remake_outputs(cluster, host, cx),
            JobEvent::NodeExpired(outage) => {
                self.remake_outputs(cluster, cluster.outages.all()[outage as usize].host, cx)
            }
            JobEvent::DataNodeExpired(outage) => {
                self.re_replicate_input(cluster, &cluster.outages.all()[outage as usize], cx)
            }
        }
        self.move_on(cluster, cx);
    }

    /// An MRv1 setup or cleanup task launches, does nothing, and is reported on its node's next heartbeat.
    fn housekeeping_time(&self, cluster: &Cluster) -> SimTime {
        let settings = cluster.settings;
        match !cluster.uses_containers() && self.plan.submission(cluster).conf.setup_and_cleanup {
            true if settings.out_of_band_heartbeat => settings.task_launch,
            true => next_tick(settings.heartbeat, settings.heartbeat, settings.task_launch),
            false => SimTime::ZERO,
        }
    }

    fn start(&mut self, cluster: &Cluster, master_node: Option<HostId>, cx: &mut Cx) {
        if master_node.is_some_and(|node| !cluster.outages.is_up(node, cx.now())) {
            return;
        }
        let launch = self.life.submitted + self.scripted_startup(cluster);
        if cx.now() < launch {
            self.set_timer(launch, JobEvent::Started(master_node), cx);
            return;
        }
        let life = self.life.get_mut(cx.step());
        (life.phase, life.started, life.master_node) = (Phase::Running, cx.now(), master_node);
        let is_first = !std::mem::replace(&mut life.maps_asked, true);
        self.time_start(is_first, cx);
        self.ask(cluster, Ask::Register, cx);
        if is_first && self.progress(TaskKind::Map).unasked > 0 {
            self.ask_for_batches(cluster, TaskKind::Map, cx);
        }
    }

    fn move_on(&mut self, cluster: &Cluster, cx: &mut Cx) {
        if self.phase() != Phase::Running {
            return;
        }
        let last = if self.plan.reduces > 0 { TaskKind::Reduce } else { TaskKind::Map };
        // Reduces that are drawn from a traffic model do not wait for the last maps.
        let awaits_maps = self.plan.traffic.is_some() && self.progress(TaskKind::Map).done < self.plan.maps;
        if self.progress(last).done == self.plan.count(last) && !awaits_maps {
            self.life.get_mut(cx.step()).phase = Phase::CleaningUp;
            self.kill_all(cluster, cx);
            let commit = self.scripted_cleanup(cluster).or(self.plan.submission(cluster).job.profile.commit_time);
            self.set_timer(cx.now() + commit.unwrap_or(self.housekeeping_time(cluster)), JobEvent::CleanedUp, cx);
            return;
        }
        // The margin keeps 5% of 100 maps at 5, where floating point makes it a hair more.
        let slowstart = self.plan.submission(cluster).conf.slowstart * f64::from(self.plan.maps) - 1e-9;
        if last == TaskKind::Reduce
            && !self.life.reduces_asked
            && f64::from(self.progress(TaskKind::Map).done) >= slowstart
        {
            self.life.get_mut(cx.step()).reduces_asked = true;
            self.ask_for_batches(cluster, TaskKind::Reduce, cx);
        }
        self.ramp_reduces(cluster, cx);
        self.schedule_speculation(cluster, cx);
    }

    /// Tasks do not outlive their ApplicationMaster, so nothing runs until there is another.
    fn suspend(&mut self, cluster: &Cluster, cx: &mut Cx) {
        self.life.get_mut(cx.step()).phase = Phase::Starting;
        while let Some(&container) = self.attempts.keys().next() {
            self.preempt(cluster, container, cx);
        }
        self.ramp_reduces(cluster, cx);
    }

    /// The next ApplicationMaster keeps the finished tasks, and runs the others again.
    fn lose_master(&mut self, cluster: &Cluster, cx: &mut Cx) {
        if self.phase() == Phase::CleaningUp {
            return;
        }
        let life = self.life.get_mut(cx.step());
        life.masters_lost += 1;
        if life.masters_lost >= self.plan.submission(cluster).conf.master_attempts {
            return self.end(cluster, Status::Failed, cx);
        }
        self.replace_master(cluster, cx);
    }

    fn replace_master(&mut self, cluster: &Cluster, cx: &mut Cx) {
        self.suspend(cluster, cx);
        self.ask(cluster, Ask::Master, cx);
    }

    pub fn end(&mut self, cluster: &Cluster, status: Status, cx: &mut Cx) {
        let (job, life, causes) = (self.plan.id, *self.life, self.causes(status, cx));
        self.life.get_mut(cx.step()).phase = Phase::Ended(status);
        self.kill_all(cluster, cx);
        self.speculator.timer.into_iter().for_each(|timer| cx.cancel(timer));

        let Counters { progress: [maps, reduces], killed, failed, mut bytes } = *self.counters;
        let mut tasks =
            TaskCounters { maps: maps.done.into(), reduces: reduces.done.into(), killed, failed, ..Default::default() };
        let (submission, mut meter) = (self.plan.submission(cluster), self.life.meter);
        // Recorded counters include that already.
        if submission.job.script().is_none() {
            bytes.local_written.0 += cluster.settings.job_conf_size.0 * (tasks.maps + tasks.reduces);
        }
        // A success is recorded only now, because until now a lost node could turn it into a killed attempt.
        for success in self.tasks.iter().filter_map(|task| task.success) {
            // A recorded task may be over without having succeeded.
            let scripted = self.scripted_attempt(cluster, &success.launch);
            let status = scripted.map_or(Status::Succeeded, |scripted| scripted.outcome.into());
            if status != Status::Succeeded {
                *if success.launch.kind == TaskKind::Map { &mut tasks.maps } else { &mut tasks.reduces } -= 1;
                *if status == Status::Failed { &mut tasks.failed } else { &mut tasks.killed } += 1;
            }
            match success.launch.locality.filter(|_| status == Status::Succeeded) {
                Some(Locality::NodeLocal) => tasks.node_local += 1,
                Some(Locality::RackLocal) => tasks.rack_local += 1,
                Some(Locality::OffRack) => tasks.off_rack += 1,
                None => {}
            }
            let size = submission.charged(cluster.settings, success.launch.kind, success.launch.task);
            meter.add(size, success.finish - success.launch.start);
            self.record(cluster, &success.launch, status, success.finish, cx);
        }
        let (Life { submitted: submit, first_grant: start, is_input_missing, .. }, finish) = (life, cx.now());
        cx.emit(Effect::Job(Box::new(JobRecord {
            job,
            status,
            submit,
            start,
            finish,
            tasks,
            bytes,
            held: meter.total(submission, finish),
            executors: None,
            is_input_missing,
            causes,
        })));
    }

    fn set_timer(&self, time: SimTime, event: JobEvent, cx: &mut Cx) -> Timer {
        cx.set_timer(time, (self.plan.id, event))
    }
}
