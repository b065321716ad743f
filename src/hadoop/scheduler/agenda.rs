//! What the scheduler does at set times: policy reviews, node losses, and reduce preemption for starved maps.

use serde::{Deserialize, Serialize};

use super::demand::Demand;
use super::process::{Scheduler, tell_master};
use super::review::is_preemptable;
use super::room::capacity_of;
use super::{Container, ContainerId, JobView, Lane, RequestKind, Review};
use crate::engine::state::{Set, Step};
use crate::hadoop::events::{Cx, Event, JobEvent, NodeEvent};
use crate::hadoop::{Cluster, JobConf, Resources, TaskKind};
use crate::units::{HostId, JobId, LpId, SimTime};

/// An application master acts on its heartbeat, and no more often than this.
const SHORTEST_CHECK: SimTime = SimTime::secs(1);

/// The first three are by the outage's number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Item {
    NodeLost(u32),
    NodeExpired(u32),
    NodeBack(u32),
    /// A job has been starved of maps since this time.
    StarvedMaps(JobId, SimTime),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Agenda {
    items: Set<(SimTime, Item)>,
}

crate::rewindable!(Agenda { items });

impl Agenda {
    pub fn new(cluster: &Cluster) -> Self {
        let mut agenda = Self { items: Set::default() };
        agenda.expect_outage(Step::UNLOGGED, cluster, 0);
        agenda
    }

    #[inline]
    pub fn next(&self) -> Option<SimTime> {
        self.items.first().map(|(time, _)| *time)
    }

    /// The scheduler tells the others of a loss, because only it knows whether any job is left to suffer it.
    fn expect_outage(&mut self, step: Step, cluster: &Cluster, number: u32) {
        if let Some(outage) = cluster.outages.all().get(number as usize) {
            self.items.insert(step, (outage.start - cluster.handoff, Item::NodeLost(number)));
        }
    }

    /// Books a check when a job's reduces hold containers while its maps wait and none runs.
    pub fn watch_for_starved_maps(&mut self, step: Step, now: SimTime, cluster: &Cluster, demand: &mut Demand) {
        let job = *demand.view;
        // A backup does not count: reduces go before it, so they would only take the freed room again.
        let needs_map = job.maps.waiting > 0 && demand.needed(TaskKind::Map) > 0;
        let is_starved = needs_map && job.maps.running == 0 && job.reduces.running > 0;
        if is_starved != demand.standing.starved_since.is_some() {
            demand.standing.get_mut(step).starved_since = is_starved.then_some(now);
            if is_starved {
                let conf = &demand.plan.submission(cluster).conf;
                let delay = conf.reduce_preemption_delay.min(conf.unconditional_preemption_delay);
                let check = now + delay.max(cluster.settings.master_heartbeat).max(SHORTEST_CHECK);
                self.items.insert(step, (check, Item::StarvedMaps(job.id, now)));
            }
        }
    }
}

impl Scheduler {
    pub(super) fn run_agenda(&mut self, cluster: &Cluster, cx: &mut Cx) {
        let (step, now) = (cx.step(), self.books.clock);
        while let Some(&(time, item)) = self.agenda.items.first().filter(|(time, _)| *time <= now) {
            self.agenda.items.remove(step, &(time, item));
            self.skipping.stir(step);
            match item {
                Item::NodeLost(number) => self.announce_loss(cluster, number, cx),
                Item::NodeExpired(number) => self.give_up(cluster, cluster.outages.all()[number as usize].host, cx),
                Item::NodeBack(number) => {
                    let host = cluster.outages.all()[number as usize].host;
                    self.room.set_up(step, cluster, host, true);
                    self.resize(cluster, host, true, cx);
                }
                Item::StarvedMaps(job, since) => self.preempt_reduces(cluster, job, since, cx),
            }
        }
        if !self.jobs.is_empty() && self.policy.next_review().is_some_and(|time| time <= now) {
            let Self { policy, view, jobs, containers, room, .. } = self;
            let mut review = Review { step, now, view, jobs, containers, room, victims: Vec::new(), hurries: false };
            policy.review(&mut review);
            let Review { victims, hurries, .. } = review;
            if hurries {
                self.unpark_all(step);
            }
            for victim in victims {
                self.preempt(cluster, victim, cx);
            }
            assert!(self.policy.next_review().is_none_or(|time| time > now), "a review must move the next one on");
            self.skipping.stir(step);
        }
    }

    fn preempt(&mut self, cluster: &Cluster, id: ContainerId, cx: &mut Cx) {
        let found = self.containers.get(id.key).filter(|found| found.id == id && is_preemptable(found, &self.jobs));
        let Some((&container, demand)) = found.and_then(|found| Some((found, self.jobs.get(found.job)?))) else {
            return;
        };
        tell_master(cluster, demand, JobEvent::Preempted(id), self.books.clock, cx);
        self.containers.get_mut(cx.step(), id.key).preempted = true;
        self.stop_counting(cluster, &container, cx);
    }

    fn announce_loss(&mut self, cluster: &Cluster, number: u32, cx: &mut Cx) {
        let (step, outage) = (cx.step(), cluster.outages.all()[number as usize]);
        self.room.set_up(step, cluster, outage.host, false);
        for master in self.masters_on(outage.host) {
            let demand = self.jobs.get_mut(step, master.job).expect("a master ends with its job");
            demand.standing.get_mut(step).open[0] = false;
            self.refresh(cluster, master.job, cx);
        }
        for lp in (0..cluster.scheduler_lp().0).map(LpId) {
            let is_site = lp.index() < cluster.site_count();
            cx.send_at(
                lp,
                outage.start,
                if is_site { NodeEvent::NodeLost(number).into() } else { Event::NodeLost(number) },
            );
        }
        self.agenda.items.insert(step, (outage.noticed, Item::NodeExpired(number)));
        if outage.end < SimTime::LIMIT {
            self.agenda.items.insert(step, (outage.end, Item::NodeBack(number)));
        }
        self.agenda.expect_outage(step, cluster, number + 1);
    }

    /// The node's site releases its tasks at this same moment. Its application masters are the scheduler's to end.
    fn give_up(&mut self, cluster: &Cluster, host: HostId, cx: &mut Cx) {
        for master in self.masters_on(host) {
            self.release(cluster, master.id, cx);
            let demand = self.jobs.get_mut(cx.step(), master.job).expect("a master ends with its job");
            tell_master(cluster, demand, JobEvent::MasterLost, self.books.clock, cx);
            let standing = demand.standing.get_mut(cx.step());
            (standing.master, standing.masterless, standing.open[0]) = (None, true, false);
            self.refresh(cluster, master.job, cx);
        }
        self.resize(cluster, host, false, cx);
    }

    fn masters_on(&self, host: HostId) -> Vec<Container> {
        let on_node = self.containers.iter().map(|(_, container)| container).filter(|container| container.node == host);
        on_node.filter(|container| container.kind == RequestKind::Master).copied().collect()
    }

    fn resize(&mut self, cluster: &Cluster, host: HostId, joins: bool, cx: &Cx) {
        self.unpark_all(cx.step());
        self.view.get_mut(cx.step()).resize(capacity_of(cluster, host), joins);
        self.policy.resize(cx.step(), self.books.clock, &self.view);
    }

    fn preempt_reduces(&mut self, cluster: &Cluster, id: JobId, since: SimTime, cx: &mut Cx) {
        let Some(demand) = self.jobs.get(id).filter(|demand| demand.standing.starved_since == Some(since)) else {
            return;
        };
        let (job, conf) = (*demand.view, demand.plan.submission(cluster).conf.clone());
        let (headroom, waited) = (self.policy.headroom(&self.view, &job), self.books.clock - since);
        let fits_a_node = self.room.nodes_fitting(self.room.class_of(Lane::Containers, job.maps.size)) > 0;
        let has_room = fits_a_node && job.maps.size.fits_in(headroom - job.reduces.size * job.reduces.waiting.into());
        if waited >= conf.unconditional_preemption_delay || (!has_room && waited >= conf.reduce_preemption_delay) {
            let own = self.containers.iter().map(|(_, container)| container).filter(|container| container.job == id);
            let reduces = own.filter(|container| container.kind == RequestKind::Reduce && !container.preempted);
            let mut newest_last: Vec<_> = reduces.map(|container| container.id).collect();
            newest_last.sort_unstable();
            let victims = reduces_to_preempt(&job, headroom, &conf);
            let room_for = (job.reduces.size * victims as u64).holds(job.maps.size).clamp(1, job.maps.waiting.into());
            let demand = self.jobs.get_mut(cx.step(), id).expect("the job is starved");
            demand.standing.get_mut(cx.step()).maps_owed = room_for as u32;
            for &victim in newest_last.iter().rev().take(victims) {
                self.preempt(cluster, victim, cx);
            }
        }
        // Checks space out as the wait grows, so a long wait costs few events.
        let deadline =
            Some(since + conf.unconditional_preemption_delay).filter(|deadline| *deadline > self.books.clock);
        let again = self.books.clock + waited.max(SHORTEST_CHECK);
        let item = (deadline.map_or(again, |deadline| deadline.min(again)), Item::StarvedMaps(id, since));
        if item.0 < SimTime::LIMIT {
            self.agenda.items.insert(cx.step(), item);
        }
    }
}

/// Enough reduces to free a share of the job's resources, or one map's if that is more, but no more than all its
/// waiting maps need.
fn reduces_to_preempt(job: &JobView, headroom: Resources, conf: &JobConf) -> usize {
    let to_free = |amount: Resources| {
        let part = |wanted: u64, each: u64| if each == 0 { 0 } else { wanted.div_ceil(each) };
        part(amount.units, job.reduces.size.units).max(part(amount.vcores, job.reduces.size.vcores))
    };
    let total = headroom + job.held(Lane::Containers) - job.master_held();
    let by_limit = to_free(total.scale(conf.reduce_preemption_limit)).max(to_free(job.maps.size));
    by_limit.min(to_free(job.maps.size * job.maps.waiting.into())) as usize
}
