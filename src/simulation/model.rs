//! The cluster as a model for the engine: its three kinds of logical process, and its workload as their input.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Recording;
use super::memory::{MemoryGuard, bytes_of_flow, bytes_of_job};
use super::series::Intervals;
use crate::Result;
use crate::engine::state::Cell;
use crate::engine::{Input, Model, ModelError, Upcoming};
use crate::hadoop::scheduler::{Factory, Scheduler};
use crate::hadoop::{Cluster, Cx, Effect, Event, Masters, Reading, Site, SiteWork, Usage, least_spark_delay};
use crate::network::Network;
use crate::scenario::{Plugins, Scenario};
use crate::units::{JobId, LpId, SimTime, SiteId};
use crate::workload::Flow;

/// A bare flow is announced this long before it starts, which gives its first slice lookahead.
pub(super) const FLOW_NOTICE: SimTime = SimTime::millis(100);

pub(super) struct ClusterModel<'s> {
    pub scenario: &'s Scenario,
    pub cluster: Cluster<'s>,
    pub intervals: Intervals,
    pub records_links: bool,
    pub records_flows: bool,
    pub times_flows: bool,
    pub memory: MemoryGuard,
    policy: Arc<Factory>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Lp {
    /// The end of the interval that the LP's last event was in.
    pub interval_end: Cell<SimTime>,
    pub role: Role,
}

crate::rewindable!(Lp { interval_end, role });

#[derive(Serialize, Deserialize)]
pub(super) enum Role {
    Site(Box<Site>),
    Master(Box<Masters>),
    Scheduler(Box<Scheduler>),
}

crate::rewindable!(
    enum Role {
        Site,
        Master,
        Scheduler,
    }
);

enum Arrival<'s> {
    Job(JobId),
    Flow(&'s Flow),
}

impl<'s> ClusterModel<'s> {
    pub fn new(scenario: &'s Scenario, plugins: &Plugins) -> Result<Self> {
        let Plugins { policies, topologies, protocols, .. } = plugins;
        let network = Network::new(&scenario.network, topologies, protocols, scenario.seed)?;
        Ok(Self::build(scenario, policies.find(&scenario.scheduler.policy)?, network, Recording::default()))
    }

    /// The same model, emitting more or fewer effects.
    pub fn recording(&self, recording: Recording) -> Self {
        Self::build(self.scenario, self.policy.clone(), self.cluster.network.clone(), recording)
    }

    fn build(scenario: &'s Scenario, policy: Arc<Factory>, mut network: Network, recording: Recording) -> Self {
        let times_flows = scenario.times_flows();
        network.records_hops = recording.flows || times_flows;
        let mut cluster = Cluster::new(scenario.seed, &scenario.cluster, &scenario.jobs, network);
        (cluster.records_tasks, cluster.records_stages) = (recording.tasks, recording.stages);
        Self {
            scenario,
            cluster,
            intervals: Intervals::new(scenario),
            records_links: recording.links,
            records_flows: recording.flows,
            times_flows,
            memory: MemoryGuard::default(),
            policy,
        }
    }

    /// Gives `emit` what an LP has used by the end of each interval from `first` to `last`, between which it has no
    /// event. It creates no event and changes no state.
    pub fn sample(&self, lp: LpId, role: &Role, [first, last]: [SimTime; 2], mut emit: impl FnMut(Effect)) {
        match role {
            Role::Master(_) => {}
            Role::Scheduler(scheduler) => {
                for end in self.intervals.ends(first, last) {
                    emit(Effect::Usage(lp, end, Box::new(scheduler.usage_by(end))));
                    emit(Effect::Reading(end, Box::new(Reading::Scheduler(scheduler.sample_at(&self.cluster, end)))));
                }
            }
            Role::Site(site) => self.sample_site(SiteId(lp.0), site, [first, last], emit),
        }
    }

    /// Work only adds up. So once a site has done all that it will have done by `last`, it is idle until then, and the
    /// intervals between need no samples. Most sites of a large cluster are idle for most of a run.
    fn sample_site(&self, id: SiteId, site: &Site, [first, last]: [SimTime; 2], mut emit: impl FnMut(Effect)) {
        let mut emit_sample = |end, (usage, work): (Usage, SiteWork)| {
            let links = if self.records_links { work.links.clone() } else { Vec::new() };
            emit(Effect::Usage(LpId(id.0), end, Box::new(usage)));
            emit(Effect::Reading(end, Box::new(Reading::Site(id, work))));
            for (place, (bytes, &link)) in links.into_iter().zip(self.cluster.network.graph().links_of(id)).enumerate()
            {
                let packets = site.network.packets().map_or([0; 2], |packets| packets.drops_and_marks(place));
                emit(Effect::Carried(link, end, bytes, packets));
            }
        };
        let (at_last, mut was_done) = (site.usage_by(&self.cluster, id, last), false);
        for end in self.intervals.ends(first, last).take_while(|&end| end < last) {
            let sample = site.usage_by(&self.cluster, id, end);
            let is_done = sample.1 == at_last.1;
            emit_sample(end, sample);
            // A link's row may pass a byte on to the next interval.
            if is_done && (was_done || !self.records_links) {
                break;
            }
            was_done = is_done;
        }
        emit_sample(last, at_last);
    }

    /// Hadoop's messages take half a handoff or more, except the news of a node that is lost at the very start.
    /// Those of Spark's shortest tasks take less.
    fn hadoop_lookahead(&self) -> SimTime {
        let starts = self.cluster.outages.all().iter().map(|outage| outage.start);
        let usual = starts.fold(self.cluster.handoff, SimTime::min) / 2;
        if self.scenario.jobs.has_spark() { usual.min(least_spark_delay(&self.cluster)) } else { usual }
    }

    #[cold]
    fn close_intervals(&self, lp: &mut Lp, cx: &mut Cx) {
        let (first, [last, next]) = (*lp.interval_end, self.intervals.around(cx.now()));
        if matches!(lp.role, Role::Scheduler(_)) {
            for end in self.intervals.ends(first, last) {
                if let Role::Scheduler(scheduler) = &mut lp.role {
                    scheduler.catch_up(&self.cluster, end + SimTime(1), cx);
                }
                self.sample(cx.lp(), &lp.role, [end, end], |effect| cx.emit(effect));
            }
        } else {
            self.sample(cx.lp(), &lp.role, [first, last], |effect| cx.emit(effect));
        }
        lp.interval_end.set(cx.step(), next);
    }
}

impl Model for ClusterModel<'_> {
    type Lp = Lp;
    type Event = Event;
    type Effect = Effect;

    fn lp_count(&self) -> usize {
        self.cluster.scheduler_lp().index() + 1
    }

    fn lp_name(&self, lp: LpId) -> String {
        match lp.index().checked_sub(self.cluster.site_count()) {
            None => format!("site {lp}"),
            Some(_) if lp.index() + 1 == self.lp_count() => "scheduler".into(),
            Some(master) => format!("job master {master}"),
        }
    }

    /// The flow model's messages for listed and drawn flows have no least delay.
    fn lookahead(&self) -> SimTime {
        match self.scenario.network.packets {
            None if !self.scenario.flows.is_empty() || self.scenario.jobs.has_drawn_traffic() => SimTime::ZERO,
            None => self.cluster.network.lag.min(self.hadoop_lookahead()),
            Some(_) => self.cluster.network.signal_delay().min(self.hadoop_lookahead()),
        }
    }

    fn distant_lps(&self) -> Option<(LpId, SimTime)> {
        Some((LpId(self.cluster.site_count() as u32), self.hadoop_lookahead()))
    }

    fn start(&self, cx: &mut Cx) -> Lp {
        let (cluster, first_end) = (&self.cluster, self.intervals.end_after(SimTime::ZERO));
        let (role, interval_end) = match cx.lp() {
            lp if lp.index() < cluster.site_count() => {
                (Role::Site(Box::new(Site::new(cluster, SiteId(lp.0)))), first_end)
            }
            lp if lp < cluster.scheduler_lp() => (Role::Master(Box::default()), SimTime::MAX),
            _ => (
                Role::Scheduler(Box::new(Scheduler::start(cluster, &self.scenario.scheduler, &self.policy, cx))),
                first_end,
            ),
        };
        Lp { interval_end: Cell::new(interval_end), role }
    }

    #[inline]
    fn handle(&self, lp: &mut Lp, event: &Event, cx: &mut Cx) -> Result<(), ModelError> {
        if cx.now() > *lp.interval_end {
            self.close_intervals(lp, cx);
        }
        let cluster = &self.cluster;
        match (&mut lp.role, event) {
            (Role::Site(site), Event::Network(event)) => site.handle_network(cluster, event, cx),
            (Role::Site(site), Event::Packet(event)) => site.handle_packet(cluster, event, cx),
            (Role::Site(site), Event::Task(event)) => site.handle_task(cluster, event, cx),
            (Role::Site(site), Event::Cores(node)) => site.handle_cores(cluster, *node, cx),
            (Role::Site(site), Event::Executor(event)) => site.handle_executor(cluster, event, cx),
            (Role::Site(site), Event::Replication(event)) => site.handle_replication(cluster, event, cx),
            (Role::Site(site), Event::NodeLost(outage)) => site.node_lost(cluster, *outage, cx),
            (Role::Site(site), Event::Flow(flow)) => site.start_flow(cluster, flow, cx),
            (Role::Master(master), Event::Master(job, event)) => master.handle(cluster, *job, event, cx),
            (Role::Master(master), Event::NodeLost(outage)) => master.node_lost(cluster, *outage, cx),
            (Role::Scheduler(scheduler), Event::Scheduler(event)) => scheduler.handle(cluster, event, cx),
            _ => return Err(ModelError::new("an event reached the wrong kind of logical process")),
        }
        Ok(())
    }

    #[inline(always)]
    fn prefetch(&self, lp: &Lp, event: &Event, upcoming: Upcoming) {
        // The packet model's events are too quick for it, and come back to the same few queues.
        if self.cluster.network.settings.packets.is_some() {
            return;
        }
        match (&lp.role, event) {
            (Role::Site(site), _) => site.prefetch(&self.cluster, event, upcoming),
            (Role::Master(masters), Event::Master(job, event)) => masters.prefetch(*job, event, upcoming),
            (Role::Scheduler(scheduler), Event::Scheduler(event)) => scheduler.prefetch(event, upcoming),
            _ => {}
        }
    }

    /// The jobs and flows, merged by time.
    fn inputs(&self, skip: u64) -> Box<dyn Iterator<Item = Input<Event>> + Send + '_> {
        let cluster = &self.cluster;
        let mut jobs = self.scenario.jobs.submit_times().zip((0..).map(JobId)).peekable();
        let mut flows = self.scenario.flows.iter().map(|flow| (flow.start - FLOW_NOTICE, flow)).peekable();
        let merged = std::iter::from_fn(move || {
            let next_flow = flows.peek().map_or(SimTime::MAX, |(time, _)| *time);
            let job = jobs.next_if(|(time, _)| *time <= next_flow).map(|(time, job)| (time, Arrival::Job(job)));
            job.or_else(|| flows.next().map(|(time, flow)| (time, Arrival::Flow(flow))))
        });
        let admitted = merged.skip(skip as usize).take_while(|(time, item)| {
            let bytes = match item {
                Arrival::Job(job) => bytes_of_job(&self.scenario.jobs.get(*job)),
                Arrival::Flow(_) => bytes_of_flow(self.scenario),
            };
            self.memory.admits(bytes, *time)
        });
        Box::new(admitted.map(move |(time, item)| match item {
            Arrival::Job(job) => Input { time, to: cluster.master_lp(job), event: Masters::submission(cluster, job) },
            Arrival::Flow(flow) => Input { time, to: cluster.site_lp(flow.src), event: Event::Flow(*flow) },
        }))
    }

    fn restore(&self, lp: &mut Lp) -> Result<()> {
        if let Role::Scheduler(scheduler) = &mut lp.role { scheduler.restore(&self.policy) } else { Ok(()) }
    }
}
