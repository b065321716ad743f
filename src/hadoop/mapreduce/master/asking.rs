//! What a job asks the scheduler for, and when: slowstart, the ramp-up of reduces, and their preemption.

use serde::{Deserialize, Serialize};

use super::MapReduceMaster;
use crate::hadoop::cluster::{Cluster, next_tick};
use crate::hadoop::events::Cx;
use crate::hadoop::mapreduce::messages::JobEvent;
use crate::hadoop::mapreduce::ramp_up::{self, Load};
use crate::hadoop::mapreduce::requests::Need;
use crate::hadoop::records::TaskKind;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{Ask, Headroom, SchedulerEvent};
use crate::units::{HostId, SimTime};

/// An ApplicationMaster acts on its heartbeat, and looks for starved maps no more often than this.
const SHORTEST_CHECK: SimTime = SimTime::secs(1);

/// How an ApplicationMaster under YARN shares its job's resources between maps and reduces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RampUp {
    /// What the job's tasks held or could have had, when the scheduler last said.
    resource_limit: Resources,
    /// The most reduces that the scheduler has been told to allow, if fewer than all.
    reduce_limit: Option<u32>,
    /// Since when maps have waited and none has run, while reduces hold containers.
    starved_since: Option<SimTime>,
    /// The maps that preempted reduces have made way for. Headroom counts what no task can use, on silent nodes and in
    /// fragments, so ramp-up alone would hand that back to the reduces.
    maps_owed: u32,
    /// When the last limit left, or will. The next must not overtake it.
    limit_leaves: SimTime,
}

impl MapReduceMaster {
    /// An ApplicationMaster's requests leave on its heartbeat.
    pub(super) fn ask(&self, cluster: &Cluster, ask: Ask, cx: &mut Cx) {
        self.ask_at(cluster, self.heartbeat(cluster, 0, cx), ask, cx);
    }

    fn ask_at(&self, cluster: &Cluster, leaves: SimTime, ask: Ask, cx: &mut Cx) {
        cx.send_at(cluster.scheduler_lp(), leaves + cluster.handoff, SchedulerEvent::Ask(self.plan.id, ask));
    }

    /// The time of the next heartbeat, or of one that many `later`. An ApplicationMaster decides on reduces after the
    /// answer to a heartbeat, so those requests leave one later than others.
    fn heartbeat(&self, cluster: &Cluster, later: u64, cx: &Cx) -> SimTime {
        let period = if cluster.uses_containers() { cluster.settings.master_heartbeat } else { SimTime::ZERO };
        next_tick(self.life.started, period, cx.now()) + period * later
    }

    /// Asks for one more container for a task.
    pub(super) fn ask_again(&self, cluster: &Cluster, (kind, task): (TaskKind, u32), need: Need, cx: &mut Cx) {
        self.ask(cluster, Ask::Again { which: self.plan.requests.container_for(kind, need, task), avoid: None }, cx);
    }

    /// Asks for a speculative attempt of a task that runs on `node`.
    pub(super) fn ask_to_speculate(&mut self, cluster: &Cluster, kind: TaskKind, task: u32, node: HostId, cx: &mut Cx) {
        self.speculation_asked.insert(cx.step(), (kind, task));
        let which = self.plan.requests.container_for(kind, Need::Speculative, task);
        self.ask(cluster, Ask::Again { which, avoid: Some(node) }, cx);
    }

    /// Asks for the tasks of a kind that are not wanted from the start, each batch as soon as it is due.
    pub(super) fn ask_for_batches(&mut self, cluster: &Cluster, kind: TaskKind, cx: &mut Cx) {
        for (batch, number) in self.plan.clone().requests.batches(kind).iter().zip(0..) {
            match self.life.submitted + batch.delay {
                _ if kind == TaskKind::Map && batch.delay == SimTime::ZERO => {}
                due if due > cx.now() => _ = self.set_timer(due, JobEvent::BatchDue(kind, number), cx),
                _ => self.ask_for_batch(cluster, kind, number, cx),
            }
        }
    }

    pub(super) fn ask_for_batch(&mut self, cluster: &Cluster, kind: TaskKind, number: u32, cx: &mut Cx) {
        let batch = self.plan.requests.batches(kind)[number as usize].clone();
        self.time_batch(kind, cx);
        self.counters.get_mut(cx.step()).progress[kind as usize].unasked -= batch.numbers.len() as u32;
        if kind == TaskKind::Reduce {
            self.ramp_reduces(cluster, cx);
        }
        let request = self.plan.requests.first(kind, Need::Ordinary) + batch.request;
        let leaves = self.heartbeat(cluster, (kind == TaskKind::Reduce).into(), cx);
        self.ask_at(cluster, leaves, Ask::More { request, until: batch.numbers.end }, cx);
    }

    pub(super) fn note_grant(&mut self, kind: TaskKind, headroom: Headroom, cx: &Cx) {
        if self.plan.requests.application.follows_headroom {
            let state = self.ramp_up.get_mut(cx.step());
            state.resource_limit = headroom.available + headroom.held;
            state.maps_owed = state.maps_owed.saturating_sub((kind == TaskKind::Map).into());
        }
    }

    /// Tells the scheduler how many reduces may run, if that has changed, and watches for maps that they starve.
    pub(super) fn ramp_reduces(&mut self, cluster: &Cluster, cx: &mut Cx) {
        if !self.plan.requests.application.follows_headroom || !self.life.reduces_asked {
            return;
        }
        let (conf, mut state) = (&self.plan.submission(cluster).conf, *self.ramp_up);
        let [maps, reduces] = self.loads(cluster);
        if maps.waiting == 0 {
            (state.reduce_limit, state.maps_owed) = (None, 0);
        } else if state.maps_owed > 0 {
            state.reduce_limit = Some(0);
        } else if reduces.waiting > 0 {
            let allowed = ramp_up::reduces_allowed(&maps, &reduces, state.resource_limit, conf.rampup_limit);
            state.reduce_limit = Some(allowed).filter(|&allowed| allowed < reduces.total);
        }
        if state.reduce_limit != self.ramp_up.reduce_limit {
            let most = state.reduce_limit.into_iter().chain(conf.reduce.running_limit).min().unwrap_or(u32::MAX);
            // Hadoop gives back at once any container that comes for a reduce while it preempts.
            state.limit_leaves = state.limit_leaves.max(self.heartbeat(cluster, (state.maps_owed == 0).into(), cx));
            self.ask_at(cluster, state.limit_leaves, Ask::Limit { component: TaskKind::Reduce as u8, most }, cx);
        }
        let is_starved = maps.waiting > 0 && maps.running == 0 && reduces.running > 0;
        if is_starved && state.starved_since.is_none() {
            let delay = conf.reduce_preemption_delay.min(conf.unconditional_preemption_delay);
            let check = cx.now() + delay.max(cluster.settings.master_heartbeat).max(SHORTEST_CHECK);
            self.set_timer(check, JobEvent::Starved(cx.now()), cx);
        }
        state.starved_since = is_starved.then(|| state.starved_since.unwrap_or(cx.now()));
        if state != *self.ramp_up {
            self.ramp_up.set(cx.step(), state);
        }
    }

    /// If the maps have been starved all along, asks for the headroom, on which it depends what to do.
    pub(super) fn check_starved_maps(&mut self, cluster: &Cluster, since: SimTime, cx: &mut Cx) {
        if self.ramp_up.starved_since != Some(since) {
            return;
        }
        self.ask(cluster, Ask::Headroom { request: self.plan.requests.largest(TaskKind::Map).1 }, cx);
        // Checks space out as the wait grows, so a long wait costs few events.
        let deadline = since + self.plan.submission(cluster).conf.unconditional_preemption_delay;
        let again = cx.now() + (cx.now() - since).max(SHORTEST_CHECK);
        let again = if deadline > cx.now() { deadline.min(again) } else { again };
        if again < SimTime::LIMIT {
            self.set_timer(again, JobEvent::Starved(since), cx);
        }
    }

    /// Kills the newest reduces if the starved maps cannot run otherwise, or have waited too long.
    pub(super) fn preempt_reduces(&mut self, cluster: &Cluster, headroom: Headroom, fits_a_node: bool, cx: &mut Cx) {
        let Some(since) = self.ramp_up.starved_since else { return };
        let (conf, waited) = (self.plan.submission(cluster).conf.clone(), cx.now() - since);
        let [maps, reduces] = self.loads(cluster);
        let allowed = self.ramp_up.reduce_limit.map_or(u32::MAX, |limit| limit.saturating_sub(reduces.running));
        let left_by_reduces = headroom.available - reduces.size * reduces.asked().min(allowed).into();
        let can_run = fits_a_node && maps.size.fits_in(left_by_reduces);
        if waited < conf.unconditional_preemption_delay && (can_run || waited < conf.reduce_preemption_delay) {
            return;
        }
        let resource_limit = headroom.available + headroom.held;
        let victims = ramp_up::reduces_to_preempt(&maps, &reduces, resource_limit, conf.reduce_preemption_limit);
        let maps_owed = (reduces.size * victims).holds(maps.size).clamp(1, maps.asked().max(1).into()) as u32;
        self.ramp_up.set(cx.step(), RampUp { resource_limit, maps_owed, ..*self.ramp_up });
        // The limit must reach the scheduler before the freed containers do.
        self.ramp_reduces(cluster, cx);
        let newest_first = self.attempts.iter().rev().filter(|(_, attempt)| attempt.launch.kind == TaskKind::Reduce);
        for container in newest_first.map(|(&container, _)| container).take(victims as usize).collect::<Vec<_>>() {
            self.preempt(cluster, container, cx);
        }
    }

    fn loads(&self, cluster: &Cluster) -> [Load; 2] {
        let conf = &self.plan.submission(cluster).conf;
        [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let progress = self.progress(kind);
            Load {
                total: self.plan.count(kind),
                done: progress.done,
                waiting: progress.idle - progress.unasked,
                running: progress.running,
                limit: conf.of(kind).running_limit,
                size: self.plan.requests.largest(kind).0,
            }
        })
    }
}
