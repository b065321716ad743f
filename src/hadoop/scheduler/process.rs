//! The scheduler's logical process: jobs come and go, nodes are offered, containers are granted and released.

use serde::{Deserialize, Serialize};

use super::agenda::Agenda;
use super::demand::{Demand, Pick};
use super::holdings::Holdings;
use super::offer::Given;
use super::parking::Parking;
use super::registry::{Factory, Plugged};
use super::room::{Classes, Room, capacity_of};
use super::skipping::{Passed, Skipping};
use super::{Admission, Choice, ClusterView, Container, ContainerId, JobView, Lane, Offer, PolicySetup};
use crate::Result;
use crate::engine::Timer;
use crate::engine::state::{Cell, Nest, Slab};
use crate::hadoop::events::{Ask, Cx, Event, Grant, JobEvent, SchedulerEvent};
use crate::hadoop::heartbeats::next_tick;
use crate::hadoop::plan::JobPlan;
use crate::hadoop::{Cluster, Locality, SchedulerSettings, TaskKind, Usage};
use crate::units::{Bytes, HostId, JobId, SimTime};

/// Counts that the series shows, and their integrals up to `since`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Gauges {
    since: SimTime,
    /// Waiting jobs, maps and reduces; running jobs, maps and reduces; bytes of memory.
    levels: [i64; 7],
    integrals: [f64; 7],
}

impl Gauges {
    fn integrals_at(&self, time: SimTime) -> [f64; 7] {
        let elapsed = (time - self.since).as_secs_f64();
        std::array::from_fn(|gauge| self.integrals[gauge] + self.levels[gauge] as f64 * elapsed)
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Books {
    /// The time of what the scheduler is doing, which may be a little before that of its event.
    pub clock: SimTime,
    /// The next heartbeat, review or agenda item that matters.
    pub due: Option<SimTime>,
    pub wake: Option<Timer>,
    containers_granted: u64,
    pub jobs_ended: usize,
    pub last_heard: SimTime,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Scheduler {
    pub(super) policy: Plugged,
    pub(super) jobs: Nest<JobId, Demand>,
    pub(super) containers: Slab<Container>,
    pub(super) room: Room,
    pub(super) skipping: Skipping,
    pub(super) parking: Parking,
    pub(super) view: Cell<ClusterView>,
    pub(super) agenda: Agenda,
    pub(super) books: Cell<Books>,
    gauges: Cell<Gauges>,
    pub(super) holdings: Holdings,
}

crate::rewindable!(Scheduler {
    policy,
    jobs,
    containers,
    room,
    skipping,
    parking,
    view,
    agenda,
    books,
    gauges,
    holdings
});

impl Scheduler {
    pub fn start(cluster: &Cluster, settings: &SchedulerSettings, factory: &Factory, cx: &mut Cx) -> Self {
        let mut view = ClusterView { uses_containers: cluster.uses_containers(), ..ClusterView::default() };
        cluster.hosts().for_each(|host| view.resize(capacity_of(cluster, host), true));
        let setup = PolicySetup { settings, cluster_settings: cluster.settings, cluster: &view, jobs: cluster.jobs };
        let room = Room::new(cluster);
        let mut scheduler = Self {
            policy: Plugged::new(factory, &setup),
            jobs: Nest::default(),
            containers: Slab::default(),
            skipping: Skipping::new(cluster, &room),
            room,
            parking: Parking::default(),
            view: Cell::new(view),
            agenda: Agenda::new(cluster),
            books: Cell::default(),
            gauges: Cell::default(),
            holdings: Holdings::new(settings.queue_names.len()),
        };
        scheduler.find_due(cx.step(), cluster);
        scheduler.set_wake(cluster, cx);
        scheduler
    }

    pub fn restore(&mut self, factory: &Factory) -> Result<()> {
        self.policy.restore(factory)
    }

    /// The jobs that have been submitted and have not ended.
    pub fn unfinished(&self) -> impl Iterator<Item = &JobView> {
        self.jobs.iter().map(|(_, demand)| &*demand.view)
    }

    pub fn usage_by(&self, time: SimTime) -> Usage {
        let [jobs, maps, reduces, running @ .., memory_bytes] = self.gauges.integrals_at(time);
        Usage { waiting: [jobs, maps, reduces], running, memory_bytes, ..Usage::default() }
    }

    pub fn handle(&mut self, cluster: &Cluster, event: &SchedulerEvent, cx: &mut Cx) {
        let (step, now) = (cx.step(), cx.now());
        if matches!(event, SchedulerEvent::Wake) {
            self.catch_up(cluster, now + SimTime(1), cx);
            return self.set_wake(cluster, cx);
        }
        self.catch_up(cluster, now, cx);
        self.move_to(step, cluster, now);
        self.skipping.stir(step);
        self.books.get_mut(step).last_heard = now;
        match *event {
            SchedulerEvent::Submit(ref plan) => self.submit(cluster, plan, cx),
            SchedulerEvent::Ask(job, ask) => self.ask(cluster, job, ask, cx),
            SchedulerEvent::Finish(job) => self.finish(cluster, job, cx),
            SchedulerEvent::Release(container) => {
                let node = self.release(cluster, container, cx);
                if cluster.settings.out_of_band_heartbeat {
                    self.skipping.count_extra(step, self.room.fitting(node));
                    self.heartbeat(cluster, node, cx);
                }
            }
            SchedulerEvent::Wake => {}
        }
        self.find_due(step, cluster);
        self.set_wake(cluster, cx);
    }

    fn submit(&mut self, cluster: &Cluster, plan: &std::sync::Arc<JobPlan>, cx: &mut Cx) {
        let demand = Demand::new(cluster, plan.clone(), self.books.clock);
        let (job, heaps) = (*demand.view, demand.heaps(cluster));
        if self.policy.submit(cx.step(), self.books.clock, &self.view, &job) == Admission::Rejected {
            return cx.send(cluster.master_lp(job.id), cluster.handoff, Event::Master(job.id, JobEvent::Rejected));
        }
        self.jobs.insert(cx.step(), job.id, demand);
        self.account(cluster, heaps, None, Some(&job), cx);
        self.gauges.get_mut(cx.step()).levels[0] += 1;
    }

    fn ask(&mut self, cluster: &Cluster, job: JobId, ask: Ask, cx: &mut Cx) {
        self.unpark(cx.step(), job);
        let Some(demand) = self.jobs.get_mut(cx.step(), job) else { return };
        // The request was on its way when the application master was lost.
        if let (Ask::Maps, Some((master, _))) = (ask, demand.standing.master)
            && !cluster.outages.is_up(self.containers[master.key].node, self.books.clock + cluster.handoff)
        {
            return;
        }
        if let Ask::Again(TaskKind::Map, map) = ask
            && !demand.is_waiting(map)
        {
            self.skipping.want(cx.step(), cluster, demand, map, 1);
        }
        demand.ask(cx.step(), cluster, ask);
        self.refresh(cluster, job, cx);
    }

    fn finish(&mut self, cluster: &Cluster, job: JobId, cx: &mut Cx) {
        let step = cx.step();
        self.books.get_mut(step).jobs_ended += 1;
        self.unpark(step, job);
        let Some(demand) = self.jobs.get(job) else { return };
        let (view, standing, heaps) = (*demand.view, *demand.standing, demand.heaps(cluster));
        self.skipping.want_all(step, cluster, demand, -1);
        self.jobs.remove(step, job);
        self.account(cluster, heaps, Some(&view), None, cx);
        self.gauges.get_mut(step).levels[if standing.started { 3 } else { 0 }] -= 1;
        self.policy.finish(step, self.books.clock, &self.view, &view);
        if let Some((master, _)) = standing.master {
            self.release(cluster, master, cx);
        }
    }

    /// Frees a container's room, and gives its node.
    pub(super) fn release(&mut self, cluster: &Cluster, id: ContainerId, cx: &mut Cx) -> HostId {
        let container = self.containers.remove(cx.step(), id.key);
        assert_eq!(container.id, id, "a container is released once");
        self.room.give_back(cx.step(), cluster, container.node, container.lane, container.kind, container.size);
        if !container.preempted {
            self.stop_counting(cluster, &container, cx);
        }
        container.node
    }

    /// Takes a task off what its job holds.
    pub(super) fn stop_counting(&mut self, cluster: &Cluster, container: &Container, cx: &mut Cx) {
        if let Some(kind) = container.kind.task()
            && let Some(demand) = self.jobs.get_mut(cx.step(), container.job)
        {
            demand.standing.get_mut(cx.step()).running[kind as usize] -= 1;
            self.refresh(cluster, container.job, cx);
        }
    }

    pub(super) fn heartbeat(&mut self, cluster: &Cluster, node: HostId, cx: &mut Cx) {
        let (step, now, master_share) = (cx.step(), self.books.clock, self.policy.master_share());
        let (mut passed, mut refused) = (Passed::default(), Some(Classes(0)));
        for &lane in self.view.lanes() {
            let mut given = Given::default();
            loop {
                let fitting = Classes(self.room.fitting(node).0 & self.skipping.asked().0);
                let offered = fitting
                    .iter()
                    .filter(|&class| self.room.lane_of(class) == lane)
                    .fold(0, |set, class| set | 1 << class);
                if offered == 0 || !self.is_below_load_cap(cluster, node, lane) {
                    break;
                }
                if lane == Lane::MapSlots && given.count == 0 {
                    self.unpark_for(step, cluster, node);
                }
                let Self { jobs, room, skipping, view, policy, .. } = self;
                let passed = &mut passed;
                let mut offer =
                    Offer { step, now, node, lane, given, master_share, cluster, view, room, jobs, skipping, passed };
                let choice = policy.offer(&mut offer);
                self.park(step, passed);
                let Some(choice) = choice else {
                    refused = refused.map(|classes| Classes(classes.0 | offered));
                    break;
                };
                given.count += 1;
                given.remote += u32::from(choice.locality.is_none_or(|locality| locality == Locality::OffRack));
                given.amount += choice.request.size;
                refused = None;
                self.grant(cluster, node, lane, choice, cx);
            }
        }
        self.note_parked(&mut passed);
        self.skipping.learn(step, cluster, &self.room, now, refused, &passed);
    }

    /// MRv1 fills a node only to its share of the tasks that run or wait.
    #[inline]
    pub(super) fn is_below_load_cap(&self, cluster: &Cluster, node: HostId, lane: Lane) -> bool {
        if lane == Lane::Containers || !self.policy.spreads_load() {
            return true;
        }
        let slots = capacity_of(cluster, node)[lane.index()].units;
        let (taken, load) = (slots - self.room.free(node, lane).units, self.view.held(lane) + self.view.wanted(lane));
        taken * self.view.capacity(lane).units < slots * load.units
    }

    fn grant(&mut self, cluster: &Cluster, node: HostId, lane: Lane, choice: Choice, cx: &mut Cx) {
        let (step, now) = (cx.step(), self.books.clock);
        let Choice { job, request, pick, locality, restarts_wait } = choice;
        if lane == Lane::MapSlots {
            self.unpark(step, job);
        }
        let books = self.books.get_mut(step);
        books.containers_granted += 1;
        books.last_heard = now;
        let id = ContainerId { serial: books.containers_granted, key: self.containers.next_key() };
        let (kind, size) = (request.kind, request.size);
        self.containers.insert(step, Container { id, job, kind, lane, node, size, preempted: false });
        self.room.take(step, cluster, node, lane, kind, size);

        let demand = self.jobs.get_mut(step, job).expect("a choice is of a job that is with the scheduler");
        let had_started = demand.standing.started;
        if let Pick::Fresh(TaskKind::Map, map) = pick {
            self.skipping.want(step, cluster, demand, map, -1);
            let standing = demand.standing.get_mut(step);
            standing.last_locality = locality.or(standing.last_locality);
            standing.waiting_since = standing.waiting_since.filter(|_| !restarts_wait);
        }
        match demand.take(step, pick) {
            Some((kind, task)) => {
                let grant = Grant { container: id, node, kind, task, is_backup: matches!(pick, Pick::Backup(_)) };
                tell_master(cluster, demand, JobEvent::Granted(grant), now, cx);
            }
            None => {
                let started = now + cluster.settings.master_launch.max(cluster.handoff);
                demand.standing.get_mut(step).master = Some((id, started));
                cx.send_at(cluster.master_lp(job), started, Event::Master(job, JobEvent::Started(Some(node))));
            }
        }
        let starts = i64::from(demand.standing.started && !had_started);
        self.refresh(cluster, job, cx);
        let levels = &mut self.gauges.get_mut(step).levels;
        (levels[0], levels[3]) = (levels[0] - starts, levels[3] + starts);
    }

    /// Brings the view of a job up to date after any change to its demand, and tells the policy.
    pub(super) fn refresh(&mut self, cluster: &Cluster, job: JobId, cx: &mut Cx) {
        let step = cx.step();
        let Some(demand) = self.jobs.get_mut(step, job) else { return };
        let (conf, heaps) = (&*demand.plan.submission(cluster).conf, demand.heaps(cluster));
        let (before, after) = (*demand.view, demand.current_view(conf, |job| self.policy.headroom(&self.view, job)));
        if before == after {
            return;
        }
        demand.view.set(step, after);
        if cluster.uses_containers() {
            self.agenda.watch_for_starved_maps(step, self.books.clock, cluster, demand);
        }
        self.account(cluster, heaps, Some(&before), Some(&after), cx);
        self.policy.update(step, self.books.clock, &self.view, &before, &after);
    }

    /// Moves a job's part of every total from one view of it to the next.
    fn account(
        &mut self,
        cluster: &Cluster,
        heaps: [Bytes; 2],
        before: Option<&JobView>,
        after: Option<&JobView>,
        cx: &Cx,
    ) {
        let step = cx.step();
        self.view.get_mut(step).account(before, after);
        for &lane in self.view.lanes() {
            let class = |job: Option<&JobView>| Some(self.room.class_of(lane, job?.next(lane)?.size));
            self.skipping.move_asker(step, class(before), class(after));
        }
        let (now, gauges) = (self.books.clock, self.gauges.get_mut(step));
        self.holdings.account(step, now, &self.view, [before, after]);
        (gauges.integrals, gauges.since) = (gauges.integrals_at(now), now);
        for (job, sign) in [(before, -1), (after, 1)] {
            let Some(job @ JobView { maps, reduces, .. }) = job else { continue };
            let memory = match cluster.uses_containers() {
                true => job.held(Lane::Containers).units << 20,
                false => (heaps[0] * maps.running.into() + heaps[1] * reduces.running.into()).0,
            };
            for (gauge, count) in [(1, maps.waiting), (2, reduces.waiting), (4, maps.running), (5, reduces.running)] {
                gauges.levels[gauge] += sign * i64::from(count);
            }
            gauges.levels[6] = gauges.levels[6].wrapping_add(sign.wrapping_mul(memory as i64));
        }
    }
}

/// An application master collects its news on its own heartbeat.
pub(super) fn tell_master(cluster: &Cluster, demand: &Demand, event: JobEvent, now: SimTime, cx: &mut Cx) {
    let (job, soonest) = (demand.plan.id, now + cluster.handoff);
    let on_heartbeat = |(_, started)| next_tick(started, cluster.settings.master_heartbeat, soonest);
    cx.send_at(cluster.master_lp(job), demand.standing.master.map_or(soonest, on_heartbeat), Event::Master(job, event));
}
