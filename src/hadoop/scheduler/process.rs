//! The scheduler's logical process: applications come and go, nodes are offered, containers are granted and released.

use serde::{Deserialize, Serialize};

use super::agenda::{Agenda, NodeChange};
use super::application::Master;
use super::applications::Applications;
use super::classes::{Class, Classes};
use super::clock::Clock;
use super::containers::{Container, Containers};
use super::gauges::{LaneSample, SchedulerSample};
use super::nodes::{NodeTracker, capacity_of};
use super::offer::{Choice, Given, Offer};
use super::parking::Parking;
use super::policy::Admission;
use super::protocol::{Ask, ContainerId, Grant, Messages, NodeLost, Numbered, Response, SchedulerEvent};
use super::registry::Factory;
use super::reservations::{ANY_REQUEST, Reach, Reservation, Reservations};
use super::review::Review;
use super::settings::SchedulerSettings;
use super::shortage::Shortages;
use super::skipping::{Passed, Skipping};
use super::view::{JobView, RequestKind};
use crate::Result;
use crate::engine::state::{Cell, Step};
use crate::engine::{Context, Upcoming, prefetch};
use crate::hadoop::causes::{Cause, Delayed};
use crate::hadoop::cluster::{Beat, Cluster, Usage, next_tick};
use crate::hadoop::records::Locality;
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{HostId, JobId, LpId, SimTime};

#[derive(Serialize, Deserialize)]
pub(crate) struct Scheduler {
    jobs: Applications,
    containers: Containers,
    nodes: NodeTracker,
    reservations: Reservations,
    skipping: Skipping,
    parking: Parking,
    agenda: Agenda,
    clock: Cell<Clock>,
    shortages: Shortages,
    /// Whether a node is offered as soon as it reports the end of a container.
    offers_on_release: bool,
}

crate::rewindable!(Scheduler { jobs, containers, nodes, reservations, skipping, parking, agenda, clock, shortages }
    constant { offers_on_release });

impl Scheduler {
    pub fn start<F>(
        cluster: &Cluster,
        settings: &SchedulerSettings,
        factory: &Factory,
        cx: &mut Context<impl Messages, F>,
    ) -> Self {
        let nodes = NodeTracker::new(cluster, settings);
        let mut scheduler = Self {
            jobs: Applications::new(cluster, settings, factory, &nodes),
            containers: Containers::default(),
            skipping: Skipping::new(cluster, &nodes),
            shortages: Shortages::new(&nodes),
            nodes,
            reservations: Reservations::new(cluster.node_count()),
            parking: Parking::default(),
            agenda: Agenda::new(cluster),
            clock: Cell::default(),
            offers_on_release: cluster.settings.out_of_band_heartbeat
                && !settings.capacity.is_some_and(|capacity| capacity.is_asynchronous),
        };
        scheduler.find_due(cx.step(), cluster);
        scheduler.set_timer(cluster, cx);
        scheduler
    }

    pub fn restore(&mut self, factory: &Factory) -> Result<()> {
        self.jobs.policy.restore(factory)
    }

    /// The jobs that have been submitted and have not ended.
    pub fn unfinished(&self) -> impl Iterator<Item = &JobView> {
        self.jobs.states.iter().map(|(_, state)| &*state.view)
    }

    pub fn usage_by(&self, time: SimTime) -> Usage {
        self.jobs.totals.gauges.usage_by(time)
    }

    pub fn sample_at(&self, cluster: &Cluster, time: SimTime) -> SchedulerSample {
        let lanes = LaneSample::both(cluster, &self.jobs.totals.view, &self.nodes, self.jobs.totals.requested());
        SchedulerSample {
            held_by_queue: self.jobs.totals.gauges.held_by_queue(time),
            jobs: self.jobs.states.len(),
            lanes,
        }
    }

    pub fn handle<F>(&mut self, cluster: &Cluster, event: &SchedulerEvent, cx: &mut Context<impl Messages, F>) {
        let (step, now) = (cx.step(), cx.now());
        if matches!(event, SchedulerEvent::Wake) {
            self.catch_up(cluster, now + SimTime(1), cx);
            return self.set_timer(cluster, cx);
        }
        self.catch_up(cluster, now, cx);
        self.move_to(step, now, cluster.heartbeats.first_from(now));
        self.skipping.stir(step);
        self.clock.get_mut(step).last_progress = now;
        match *event {
            SchedulerEvent::Submit(ref application) => {
                if self.jobs.submit(step, now, &self.nodes, application) == Admission::Rejected {
                    self.respond(cluster, application.id, Response::Rejected, cx);
                }
            }
            SchedulerEvent::Ask(job, ask) => self.ask(cluster, job, ask, cx),
            SchedulerEvent::Finish(job) => self.finish(step, cluster, job),
            SchedulerEvent::Release(container) => {
                let node = self.release(step, cluster, container);
                if self.offers_on_release {
                    self.follow_load(step, cluster);
                    self.skipping.count_extra(step, self.wanted_on(node));
                    self.heartbeat(cluster, node, true, cx);
                }
            }
            SchedulerEvent::Wake => {}
        }
        self.follow_load(step, cluster);
        self.find_due(step, cluster);
        self.set_timer(cluster, cx);
    }

    #[inline]
    pub fn prefetch(&self, event: &SchedulerEvent, upcoming: Upcoming) {
        let &SchedulerEvent::Release(id) = event else { return };
        if upcoming == Upcoming::Second {
            self.containers.prefetch(id);
        } else if let Some(container) = self.containers.get(id) {
            self.nodes.prefetch(container.node);
            if let Some(state) = self.jobs.states.get(container.job) {
                prefetch(state);
            }
        }
    }

    /// Does all that is due before `time`.
    pub fn catch_up<F>(&mut self, cluster: &Cluster, time: SimTime, cx: &mut Context<impl Messages, F>) {
        let step = cx.step();
        while let Some(due) = self.clock.due.filter(|due| *due < time) {
            if let Some(beat) = self.clock.due_beat.or_else(|| self.keep_agenda(cluster, due, cx)) {
                self.move_to(step, due, beat + 1);
                self.heartbeat(cluster, cluster.heartbeats.host_of(beat), false, cx);
            }
            self.find_due(step, cluster);
        }
    }

    /// Makes the changes of nodes and the review that are due at `time`, and gives the heartbeat that is, if any.
    fn keep_agenda<F>(&mut self, cluster: &Cluster, time: SimTime, cx: &mut Context<impl Messages, F>) -> Option<Beat> {
        let (step, beat) = (cx.step(), cluster.heartbeats.first_from(time));
        self.move_to(step, time, beat);
        while let Some(change) = self.agenda.take_due(step, time, cluster) {
            self.change_node(cluster, change, cx);
        }
        if self.next_review().is_some_and(|review| review <= time) {
            self.review(cluster, cx);
        }
        self.follow_load(step, cluster);
        (beat == self.skipping.next_beat() && cluster.heartbeats.time_of(beat) == time).then_some(beat)
    }

    /// Sets the clock, and leaves the heartbeats before `beat` behind.
    #[inline]
    fn move_to(&mut self, step: Step, time: SimTime, beat: Beat) {
        self.clock.get_mut(step).now = time;
        self.skipping.pass_to(step, &self.nodes, self.jobs.totals.asked(), beat);
    }

    /// Call it after any change but a grant, which leaves the sum of what runs and waits as it was.
    #[inline]
    fn follow_load(&mut self, step: Step, cluster: &Cluster) {
        if !cluster.uses_containers() {
            self.nodes.follow_load(step, cluster, &self.jobs.totals.view, self.jobs.policy.spreads_load());
        } else if !self.reservations.is_empty() && !self.jobs.totals.view.will_free() {
            // No reservation would ever be met, and what they hold back may be all that a stalled job needs.
            self.rebook(step, cluster, Reservations::cancel_all);
            self.skipping.stir(step);
        }
    }

    fn rebook(&mut self, step: Step, cluster: &Cluster, change: impl FnOnce(&mut Reservations, &mut Reach)) {
        let (now, nodes, jobs) = (self.clock.now, &mut self.nodes, &mut self.jobs);
        change(&mut self.reservations, &mut Reach { step, now, cluster, nodes, jobs });
    }

    fn find_due(&mut self, step: Step, cluster: &Cluster) {
        let beat = match cluster.settings.every_heartbeat {
            true => Some(self.skipping.next_beat()).filter(|_| !self.jobs.states.is_empty()),
            false => {
                let asked = self.parking.asked_by_others(&self.jobs, &self.nodes);
                self.skipping.next_useful(cluster, &self.nodes, asked, self.parking.waiting(&self.nodes))
            }
        };
        let view = &*self.jobs.totals.view;
        let runs_tasks = || view.lanes().iter().any(|&lane| view.held(lane) != view.masters());
        let if_tried = |time: Option<SimTime>| time.filter(|&time| self.clock.still_tries_at(time) || runs_tasks());
        let heartbeat = if_tried(beat.map(|beat| cluster.heartbeats.time_of(beat))).unwrap_or(SimTime::MAX);
        let other =
            if_tried(self.next_review()).unwrap_or(SimTime::MAX).min(self.agenda.next().unwrap_or(SimTime::MAX));
        let clock = self.clock.get_mut(step);
        clock.due = Some(heartbeat.min(other).max(clock.now)).filter(|&time| time < SimTime::MAX);
        clock.due_beat = beat.filter(|_| heartbeat < other);
    }

    #[inline]
    fn set_timer<F>(&mut self, cluster: &Cluster, cx: &mut Context<impl Messages, F>) {
        self.clock.get_mut(cx.step()).set_timer(cluster.handoff, self.agenda.next(), cx);
    }

    fn ask<F>(&mut self, cluster: &Cluster, job: JobId, ask: Ask, cx: &mut Context<impl Messages, F>) {
        let (step, now) = (cx.step(), self.clock.now);
        self.parking.unpark(step, now, &mut self.jobs, job);
        if matches!(ask, Ask::Master)
            && self.jobs.states.get(job).is_some_and(|it| it.status.master == Master::Preempted)
        {
            return self.jobs.resubmit(step, now, job);
        }
        let state = self.jobs.update(step, now, job, |state| {
            match ask {
                Ask::Register if matches!(state.status.master, Master::Preempted | Master::Waiting) => {}
                Ask::Register => {
                    // The message may have been on its way when the ApplicationMaster was lost.
                    let node = state.status.master.container().and_then(|id| Some(self.containers.get(id)?.node));
                    if node.is_none_or(|node| cluster.outages.is_up(node, now + cluster.handoff)) {
                        state.status.get_mut(step).is_registered = true;
                        let delay = state.delay.get_mut(step);
                        (delay.last_grant, delay.last_relaxed) = (now, now);
                    }
                }
                Ask::Master if state.status.master == Master::Lost => {
                    state.status.get_mut(step).master = Master::Waiting
                }
                Ask::More { request, until } => {
                    let added = state.backlog.add_more(step, cluster, request, until);
                    if state.backlog.places(request).is_some() {
                        added.for_each(|number| {
                            self.skipping.want(step, cluster, state, Numbered { request, number }, 1)
                        });
                    }
                }
                Ask::Again { which, avoid } => {
                    if state.backlog.add_again(step, cluster, which, avoid) {
                        self.skipping.want(step, cluster, state, which, 1);
                    }
                }
                Ask::Limit { component, most } => state.status.get_mut(step).limits[usize::from(component)] = most,
                Ask::Master | Ask::Headroom { .. } => {}
            }
            state.delay.get_mut(step).racks = None;
            state.refresh(step);
        });
        match (state, ask) {
            (Some(state), Ask::Headroom { request }) => {
                let request = &state.application().requests[usize::from(request)];
                let fits_a_node = self.nodes.fitted_by(self.nodes.classes.of_request(job, request)).len > 0;
                let headroom = self.jobs.headroom(&self.nodes, job);
                self.respond(cluster, job, Response::Headroom { headroom, fits_a_node }, cx);
            }
            (Some(state), _) if state.status.reserved.nodes > 0 => {
                self.rebook(step, cluster, |all, reach| all.cancel_unwanted(reach, job))
            }
            _ => {}
        }
    }

    fn finish(&mut self, step: Step, cluster: &Cluster, job: JobId) {
        self.agenda.count_ended_job(step);
        self.parking.unpark(step, self.clock.now, &mut self.jobs, job);
        let Some(state) = self.jobs.states.get(job) else { return };
        let master = state.status.master.container();
        self.skipping.want_all(step, cluster, state, -1);
        self.rebook(step, cluster, |all, reach| all.cancel_for(reach, job, ANY_REQUEST));
        self.jobs.finish(step, self.clock.now, job);
        if let Some(master) = master {
            self.release(step, cluster, master);
        }
    }

    /// Frees a container's resources, and gives its node.
    fn release(&mut self, step: Step, cluster: &Cluster, id: ContainerId) -> HostId {
        let totals = &self.jobs.totals;
        self.shortages.note(step, self.clock.now, &self.nodes, &totals.view, totals.requested());
        let container = self.containers.release(step, id);
        if container.is_preempted {
            let size = self.containers.cleared(step, &container);
            self.nodes.give_back(step, cluster, &Container { size, ..container });
        } else {
            self.nodes.give_back(step, cluster, &container);
            self.stop_counting(step, &container);
        }
        container.node
    }

    /// Takes a container off what its job holds.
    fn stop_counting(&mut self, step: Step, container: &Container) {
        if self.nodes.has_partitions {
            self.jobs.charge(step, self.clock.now, container, self.nodes.partition(container.node), false);
        }
        self.jobs.update(step, self.clock.now, container.job, |state| state.count(step, container, false));
    }

    /// The classes that are asked for and fit on a node.
    #[inline]
    fn wanted_on(&self, node: HostId) -> Classes {
        Classes(self.nodes.fitting(node).0 & self.jobs.totals.asked().0)
    }

    /// Offers a node to the policy, lane by lane, until it grants nothing more. An extra heartbeat is out of turn.
    fn heartbeat<F>(&mut self, cluster: &Cluster, node: HostId, is_extra: bool, cx: &mut Context<impl Messages, F>) {
        let (step, now) = (cx.step(), self.clock.now);
        if !self.reservations.claims.is_empty() {
            self.serve_claims(cluster, node, is_extra, cx);
        }
        if self.nodes.is_reserved(node) && self.serve_reservation(cluster, node, cx) {
            return;
        }
        let (mut passed, mut refused) = (Passed::default(), Some(Classes(0)));
        for &lane in self.jobs.totals.view.lanes() {
            let mut given = Given::default();
            loop {
                let offered = self.nodes.in_lane(self.wanted_on(node), lane);
                if offered.0 == 0 || !self.nodes.is_below_load_cap(cluster, node, lane) {
                    break;
                }
                if lane == Lane::MapSlots && given.count == 0 {
                    self.parking.unpark_for(step, now, cluster, &mut self.jobs, &self.skipping, node);
                }
                if offered.0 & self.parking.asked_by_others(&self.jobs, &self.nodes).0 == 0 {
                    break;
                }
                let choice = self.jobs.policy.offer(&mut Offer {
                    step,
                    now,
                    node,
                    lane,
                    partition: self.nodes.partition(node),
                    given,
                    has_refused_master: false,
                    master_share: if lane == Lane::Containers { self.jobs.policy.master_share() } else { 0.0 },
                    cluster,
                    requested: self.jobs.totals.requested(),
                    view: &self.jobs.totals.view,
                    nodes: &self.nodes,
                    reservations: &self.reservations,
                    jobs: &mut self.jobs.states,
                    skipping: &mut self.skipping,
                    passed: &mut passed,
                });
                self.parking.park(step, now, &mut self.jobs, &mut passed);
                let Some(choice) = choice else {
                    refused = refused.map(|classes| Classes(classes.0 | offered.0));
                    break;
                };
                refused = None;
                if !choice.request.size.fits_in(self.nodes.free(node, lane)) {
                    let (next, size) = (choice.which.map(|(next, _)| next), choice.request.size);
                    let reservation = Reservation { job: choice.job, next, size };
                    self.rebook(step, cluster, |all, reach| all.make(reach, node, reservation));
                    // As in Hadoop, a job that reserves a node near its input starts its wait afresh.
                    if let Some(state) = self.jobs.states.get_mut(step, choice.job).filter(|_| choice.restarts_wait) {
                        state.delay.get_mut(step).waiting_since = None;
                    }
                    break;
                }
                given.count += 1;
                given.remote += u32::from(choice.locality.is_none_or(|locality| locality == Locality::OffRack));
                given.amount += choice.request.size;
                self.grant(cluster, node, lane, choice, cx);
            }
        }
        self.skipping.learn(step, cluster, &self.nodes, now, refused, &passed);
    }

    /// Grants what a node is reserved for, as far as that fits. Says whether the heartbeat is over.
    #[inline(never)]
    fn serve_reservation<F>(&mut self, cluster: &Cluster, node: HostId, cx: &mut Context<impl Messages, F>) -> bool {
        let (step, lane) = (cx.step(), Lane::Containers);
        let fits = |reservation: &&Reservation| reservation.size.fits_in(self.nodes.free(node, lane));
        let Some(&reservation) = self.reservations.on(node).filter(fits) else { return true };
        self.skipping.stir(step);
        let choice = reservation.choice(step, cluster, &self.nodes, &mut self.jobs, node);
        self.rebook(step, cluster, |all, reach| all.cancel(reach, node));
        choice.map(|choice| self.grant(cluster, node, lane, choice, cx)).is_some()
    }

    /// Gives the jobs that have a claim on a node all that they take of it, even if it is reserved. That needs no
    /// heartbeats of its own: an open node is offered for such a job anyway, and a reserved one when it has come free.
    #[cold]
    fn serve_claims<F>(&mut self, cluster: &Cluster, node: HostId, is_extra: bool, cx: &mut Context<impl Messages, F>) {
        let (step, lane) = (cx.step(), Lane::Containers);
        let is_unripe = |reservation: &Reservation| !reservation.size.fits_in(self.nodes.free(node, lane));
        if !self.nodes.is_up(node) || !is_extra && self.reservations.on(node).is_some_and(is_unripe) {
            return;
        }
        for job in self.reservations.claims.on(node) {
            if self.jobs.states.get(job).is_none() {
                self.reservations.claims.settle(step, (node, job), Resources::UNLIMITED);
            }
            while self.reservations.claims.has((node, job)) {
                let mut offer = Offer {
                    step,
                    now: self.clock.now,
                    node,
                    lane,
                    partition: self.nodes.partition(node),
                    given: Given::default(),
                    has_refused_master: false,
                    master_share: self.jobs.policy.master_share(),
                    cluster,
                    requested: self.jobs.totals.requested(),
                    view: &self.jobs.totals.view,
                    nodes: &self.nodes,
                    reservations: &self.reservations,
                    jobs: &mut self.jobs.states,
                    skipping: &mut self.skipping,
                    passed: &mut Passed::default(),
                };
                let Some(choice) = self.jobs.policy.offer_claimed(&mut offer, job) else { break };
                self.skipping.stir(step);
                self.grant(cluster, node, lane, choice, cx);
            }
        }
    }

    fn grant<F>(
        &mut self,
        cluster: &Cluster,
        node: HostId,
        lane: Lane,
        choice: Choice,
        cx: &mut Context<impl Messages, F>,
    ) {
        let (step, now) = (cx.step(), self.clock.now);
        let Choice { job, request, which, locality, restarts_wait, unreserves } = choice;
        let (class, which) = (which.map(|(next, _)| next.class), which.map(|(_, which)| which));
        if unreserves {
            let number = which.map(|which| which.request);
            let other = self.reservations.find(job, &(number..=number)).expect("the job has a node to give up");
            self.rebook(step, cluster, |all, reach| all.cancel(reach, other));
        }
        if lane == Lane::MapSlots {
            self.parking.unpark(step, now, &mut self.jobs, job);
        }
        self.clock.get_mut(step).last_progress = now;
        let container = self.containers.grant(step, job, node, lane, request);
        self.nodes.take(step, cluster, &container);
        if !self.reservations.claims.is_empty() {
            self.reservations.claims.settle(step, (node, job), request.size);
        }

        let Some(which) = which else {
            let started = now + cluster.settings.master_launch.max(cluster.handoff);
            self.jobs.update(step, now, job, |state| {
                state.status.get_mut(step).master = Master::Running { container: container.id, started };
                state.refresh(step);
            });
            self.rebook(step, cluster, |all, reach| all.cancel_for(reach, job, ANY_REQUEST));
            let view = &self.jobs.states.get(job).expect("a choice is of a job that is with the scheduler").view;
            let by = self.shortage(cluster, view.master_class.into()).unwrap_or(Cause::StartUp);
            let response = Response::MasterStarted(node, Delayed { by, for_locality: false });
            return cx.send_at(cluster.master_lp(job), started, (job, response));
        };
        let mut for_locality = false;
        let state = self.jobs.update(step, now, job, |state| {
            if state.backlog.places(which.request).is_some() {
                self.skipping.want(step, cluster, state, which, -1);
                let delay = state.delay.get_mut(step);
                for_locality = delay.waiting_since.is_some();
                (delay.waiting_since, delay.racks) = (delay.waiting_since.filter(|_| !restarts_wait), None);
                delay.last_grant = now;
            }
            if let Some(locality) = locality {
                state.view.get_mut(step).last_locality = locality;
            }
            if self.nodes.has_partitions && self.nodes.partition(node) == 0 {
                state.delay.get_mut(step).borrows_since = None;
            }
            state.backlog.take(step, which);
            state.count(step, &container, true);
        });
        let state = state.expect("a choice is of a job that is with the scheduler");
        let heard = heard_at(cluster, state.status.master, now);
        let follows_headroom = state.application().follows_headroom;
        if state.status.reserved.nodes > 0 {
            self.rebook(step, cluster, |all, reach| all.cancel_unwanted(reach, job));
        }
        if self.nodes.has_partitions {
            self.jobs.charge(step, now, &container, self.nodes.partition(node), true);
        }
        let headroom = if follows_headroom { self.jobs.headroom(&self.nodes, job) } else { Default::default() };
        let by = class.and_then(|class| self.shortage(cluster, class.into())).unwrap_or_else(|| {
            let is_at_limit = |view: &JobView| self.jobs.policy.is_at_limit(view, lane, request.size);
            if self.jobs.states.get(job).is_some_and(|state| is_at_limit(&state.view)) {
                Cause::QueueLimit
            } else {
                Cause::StartUp
            }
        });
        let grant = Grant { container: container.id, node, which, headroom, delayed: Delayed { by, for_locality } };
        cx.send_at(cluster.master_lp(job), heard, (job, Response::Granted(grant)));
    }

    /// What the cluster lacks for a class, or did so lately that the room has yet to be handed out.
    #[inline]
    fn shortage(&self, cluster: &Cluster, class: Class) -> Option<Cause> {
        let lately = self.clock.now - (cluster.settings.heartbeat + cluster.handoff) * 2;
        self.shortages.since(lately, &self.nodes, &self.jobs.totals.view, class)
    }

    fn respond<F>(&self, cluster: &Cluster, job: JobId, response: Response, cx: &mut Context<impl Messages, F>) {
        let master = self.jobs.states.get(job).map_or(Master::NotNeeded, |state| state.status.master);
        cx.send_at(cluster.master_lp(job), heard_at(cluster, master, self.clock.now), (job, response));
    }

    #[inline]
    fn next_review(&self) -> Option<SimTime> {
        self.jobs.policy.next_review().filter(|_| !self.jobs.states.is_empty())
    }

    fn review<F>(&mut self, cluster: &Cluster, cx: &mut Context<impl Messages, F>) {
        let (step, now) = (cx.step(), self.clock.now);
        let mut review = Review {
            step,
            now,
            view: &self.jobs.totals.view,
            jobs: &self.jobs.states,
            containers: &self.containers,
            nodes: &self.nodes,
            reservations: &self.reservations,
            victims: Vec::new(),
            unreserved: Vec::new(),
            lapsed: Vec::new(),
            claimed: Vec::new(),
            hurries: false,
        };
        self.jobs.policy.review(&mut review);
        let Review { victims, unreserved, lapsed, claimed, hurries, .. } = review;
        unreserved.into_iter().for_each(|node| self.rebook(step, cluster, |all, reach| all.cancel(reach, node)));
        lapsed.into_iter().for_each(|claim| self.reservations.claims.settle(step, claim, Resources::UNLIMITED));
        claimed.into_iter().for_each(|(claim, amount)| self.reservations.claims.add(step, claim, amount));
        if hurries {
            self.parking.unpark_all(step, now, &mut self.jobs);
        }
        for victim in victims {
            match self.containers.get(victim) {
                Some(&master) if master.kind == RequestKind::Master => self.preempt_master(cluster, &master, cx),
                _ => self.preempt_task(cluster, victim, cx),
            }
        }
        assert!(self.next_review().is_none_or(|time| time > now), "a review must move the next one on");
        self.skipping.stir(step);
    }

    fn preempt_task<F>(&mut self, cluster: &Cluster, id: ContainerId, cx: &mut Context<impl Messages, F>) {
        if let Some(container) = self.containers.preempt(cx.step(), id) {
            self.respond(cluster, container.job, Response::Preempted(id), cx);
            self.stop_counting(cx.step(), &container);
        }
    }

    fn preempt_master<F>(&mut self, cluster: &Cluster, master: &Container, cx: &mut Context<impl Messages, F>) {
        let (step, job) = (cx.step(), master.job);
        let Some(status @ Master::Running { started, .. }) = self.jobs.states.get(job).map(|it| it.status.master)
        else {
            return;
        };
        let tasks = self.containers.iter().filter(|task| task.job == job && task.id != master.id);
        let mut tasks: Vec<_> = tasks.map(|task| task.id).collect();
        tasks.sort_unstable();
        tasks.into_iter().for_each(|task| self.preempt_task(cluster, task, cx));
        let heard = heard_at(cluster, status, self.clock.now).max(started);
        cx.send_at(cluster.master_lp(job), heard, (job, Response::MasterPreempted));
        self.release(step, cluster, master.id);
        self.suspend(step, cluster, job, Some(Master::Preempted));
    }

    fn change_node<F>(&mut self, cluster: &Cluster, change: NodeChange, cx: &mut Context<impl Messages, F>) {
        let (step, now) = (cx.step(), self.clock.now);
        let (NodeChange::Lost(number) | NodeChange::Expired(number) | NodeChange::Back(number)) = change;
        let outage = &cluster.outages.all()[number as usize];
        self.skipping.stir(step);
        match change {
            NodeChange::Lost(_) => {
                self.rebook(step, cluster, |all, reach| all.cancel(reach, outage.host));
                self.nodes.set_up(step, cluster, outage.host, false);
                for master in self.containers.masters_on(outage.host) {
                    self.suspend(step, cluster, master.job, None);
                }
                (0..cluster.scheduler_lp().0).for_each(|lp| cx.send_at(LpId(lp), outage.start, NodeLost(number)));
                return;
            }
            // Each application releases its own containers there at this same moment, but for its ApplicationMaster's.
            NodeChange::Expired(_) => {
                for master in self.containers.masters_on(outage.host) {
                    self.release(step, cluster, master.id);
                    self.respond(cluster, master.job, Response::MasterLost, cx);
                    self.suspend(step, cluster, master.job, Some(Master::Lost));
                }
            }
            NodeChange::Back(_) => self.nodes.set_up(step, cluster, outage.host, true),
        }
        self.parking.unpark_all(step, now, &mut self.jobs);
        let (partition, node) = (self.nodes.partition(outage.host), capacity_of(cluster, outage.host));
        self.jobs.resize(step, now, partition, node, matches!(change, NodeChange::Back(_)));
    }

    /// Grants a job nothing more until an ApplicationMaster registers for it.
    fn suspend(&mut self, step: Step, cluster: &Cluster, job: JobId, master: Option<Master>) {
        self.rebook(step, cluster, |all, reach| all.cancel_for(reach, job, ANY_REQUEST));
        self.jobs.update(step, self.clock.now, job, |state| {
            let status = state.status.get_mut(step);
            (status.is_registered, status.master) = (false, master.unwrap_or(status.master));
            state.refresh(step);
        });
    }
}

/// An ApplicationMaster collects its news on its own heartbeat.
#[inline]
fn heard_at(cluster: &Cluster, master: Master, now: SimTime) -> SimTime {
    match master {
        Master::Running { started, .. } => next_tick(started, cluster.settings.master_heartbeat, now + cluster.handoff),
        _ => now + cluster.handoff,
    }
}
