//! Turns the model's committed effects into records for a sink, and the final state into an outcome.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::completions::FlowTallies;
use super::gauges::Gauges;
use super::model::{ClusterModel, Role};
use super::series::Series;
use super::{Failures, FlowKind, FlowRecord, LinkRecord, Outcome, PacketMeasures, Progress, Sink, Traffic};
use crate::Result;
use crate::engine::{Model, Observer, Run};
use crate::error::InputError;
use crate::hadoop::scheduler::{JobView, MasterState};
use crate::hadoop::{Effect, Ticket};
use crate::network::HopEnded;
use crate::units::{Bytes, LinkId, LpId, SimTime};

const FLOW_KINDS: [FlowKind; 4] = [FlowKind::HdfsRead, FlowKind::Shuffle, FlowKind::HdfsWrite, FlowKind::Other];

/// All that is kept from one effect to the next, and so in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct Collector {
    series: Series,
    gauges: Gauges,
    /// For each link, the end of its last interval, and its whole bytes, drops and marks by then.
    carried: Vec<(SimTime, u64, [u64; 2])>,
    next_flow: u64,
    flow_times: FlowTallies,
    jobs_ended: usize,
    last_job_end: SimTime,
}

impl Collector {
    pub fn new(model: &ClusterModel) -> Self {
        let links = if model.records_links { model.cluster.network.graph().links().len() } else { 0 };
        Self {
            series: Series::new(model.intervals, model.lp_count()),
            gauges: Gauges::new(model),
            carried: vec![(SimTime::ZERO, 0, [0; 2]); links],
            next_flow: model.scenario.flows.len() as u64,
            flow_times: FlowTallies::default(),
            jobs_ended: 0,
            last_job_end: SimTime::ZERO,
        }
    }

    pub fn feeding<'a>(&'a mut self, model: &'a ClusterModel, sink: &'a mut dyn Sink) -> Feed<'a> {
        Feed { kept: self, model, sink }
    }
}

/// A collector at work.
pub(super) struct Feed<'a> {
    kept: &'a mut Collector,
    model: &'a ClusterModel<'a>,
    sink: &'a mut dyn Sink,
}

impl Feed<'_> {
    fn take(&mut self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Job(record) => {
                (self.kept.jobs_ended, self.kept.last_job_end) = (self.kept.jobs_ended + 1, record.finish);
                self.sink.job(&record)
            }
            Effect::Task(record) => self.sink.task(&record),
            Effect::Stage(record) => self.sink.stage(&record),
            Effect::Executor(record) => self.sink.executor(&record),
            Effect::Hop(hop) => self.hop(&hop),
            Effect::Trace(record) => self.sink.trace(&record),
            Effect::Carried(link, end, total, packets) => self.link(link, end, total, packets),
            Effect::Reading(end, reading) => {
                self.kept.gauges.add(&self.model.cluster, end, *reading);
                Ok(())
            }
            Effect::Usage(lp, end, usage) => {
                self.kept.series.add(lp, end, &usage);
                Ok(())
            }
        }
    }

    fn hop(&mut self, ended: &HopEnded<Ticket>) -> Result<()> {
        let HopEnded { ticket, class, hop, src, dst, bytes, start, finish, ideal, is_whole, retransmissions } = *ended;
        let row = ticket.row();
        let flow = row.map_or(self.kept.next_flow, u64::from);
        self.kept.next_flow += u64::from(row.is_none());
        let (job, task) = if let Ticket::Task { job, id, .. } | Ticket::Spark { job, id, .. } = ticket {
            Some((job, id))
        } else {
            None
        }
        .unzip();
        let kind = FLOW_KINDS[usize::from(class)];
        let coflow = row.and_then(|row| self.model.scenario.flow_groups.coflow_of(row));
        let record =
            FlowRecord { flow, job, kind, src, dst, bytes, start, finish, task, hop, ideal, retransmissions, coflow };
        if self.model.times_flows && is_whole {
            self.kept.flow_times.add(self.model.scenario, &record, row);
        }
        if self.model.records_flows { self.sink.flow(&record) } else { Ok(()) }
    }

    fn link(&mut self, link: LinkId, end: SimTime, total: f64, packets: [u64; 2]) -> Result<()> {
        let (graph, (start, before, earlier)) = (self.model.cluster.network.graph(), self.kept.carried[link.index()]);
        let facts = graph.links()[link.index()];
        // Rounding may put a few bytes too many in a full interval. They go in the next instead.
        let capacity = (facts.rate.0 * (end - start).as_secs_f64()) as u64;
        let bytes = (total.round() as u64).saturating_sub(before);
        let bytes = if (capacity..capacity.saturating_add(8)).contains(&bytes) { capacity } else { bytes };
        self.kept.carried[link.index()] = (end, before + bytes, packets);
        let [drops, marks] = [0, 1].map(|count| packets[count] - earlier[count]);
        if bytes == 0 && packets == earlier {
            return Ok(());
        }
        let (from, to) = (graph.name(facts.from), graph.name(facts.to));
        self.sink.link(&LinkRecord { link, from, to, rate: facts.rate, start, end, bytes: Bytes(bytes), drops, marks })
    }

    pub fn conclude(mut self, run: &Run<ClusterModel>) -> Result<Outcome> {
        let (mut simulated, mut traffic) = (self.kept.last_job_end, Traffic::default());
        let (mut flows, mut timed_flows, mut throughput) = (0, 0, 0.0);
        let (mut packet_sites, mut damage) = (Vec::new(), Vec::new());
        for lp in run.lps() {
            match &lp.role {
                Role::Site(site) => {
                    let (carried, ended) = site.network.totals();
                    damage.push(site.damage());
                    packet_sites.extend(site.network.packets());
                    traffic += Traffic { by_kind: carried.by_class, cross_rack: carried.cross_rack };
                    (flows, timed_flows) = (flows + ended.hops, timed_flows + ended.timed_hops);
                    throughput += ended.throughput_sum;
                    simulated = simulated.max(ended.last_finish);
                }
                Role::Scheduler(scheduler) if self.kept.jobs_ended < self.model.scenario.jobs.len() => {
                    return Err(self.stuck(scheduler.unfinished().next()).into());
                }
                _ => {}
            }
        }
        self.close_last_intervals(run, simulated)?;
        let series = self.kept.series.rows(&self.model.cluster, simulated);
        let mut packets = PacketMeasures::gather(&self.model.cluster.network, &packet_sites, simulated);
        packets.iter_mut().for_each(|packets| packets.totals.flows_by_size = self.kept.flow_times.by_coarse_size());
        // Hours of re-replication after the last job would dilute every mean.
        let work_end = if self.model.scenario.flows.is_empty() { self.kept.last_job_end } else { simulated };
        let failures = Failures::gather(&self.model.cluster, &damage, work_end);
        let measured = if failures.is_some() { work_end } else { simulated };
        Ok(Outcome {
            failures,
            digest: run.digest(),
            simulated,
            flows,
            mean_flow_throughput_bps: if timed_flows == 0 { 0.0 } else { throughput / timed_flows as f64 },
            oversubscription: self.model.scenario.network.oversubscription(),
            traffic,
            packets,
            completion: self.model.times_flows.then(|| self.kept.flow_times.figures(self.model.scenario)),
            uses: self.kept.gauges.uses(&self.model.cluster, &series, [measured, simulated]),
            series,
            engine: run.stats().clone(),
        })
    }

    /// An LP closes an interval at its first event after it, so the last ones are still open.
    fn close_last_intervals(&mut self, run: &Run<ClusterModel>, simulated: SimTime) -> Result<()> {
        let (model, [_, last]) = (self.model, self.model.intervals.around(simulated));
        for (lp, id) in run.lps().zip(0..) {
            let (first, mut taken) = (*lp.interval_end, Ok(()));
            model.sample(LpId(id), &lp.role, [first, last.max(first)], |effect| {
                if taken.is_ok() {
                    taken = self.take(effect);
                }
            });
            taken?;
        }
        Ok(())
    }

    fn stuck(&self, first: Option<&JobView>) -> InputError {
        let jobs = &self.model.scenario.jobs;
        let example = first.map_or(String::new(), |job| {
            let lack = if job.master == MasterState::Waiting { "its ApplicationMaster" } else { "its tasks" };
            format!(": nothing ever gives job {:?} the resources for {lack}", jobs.name(job.id))
        });
        InputError::new(format_args!(
            "{} of {} jobs can never finish{example}",
            jobs.len() - self.kept.jobs_ended,
            jobs.len()
        ))
        .remedy("add nodes or raise the queue limits, and if nodes are lost, set failures.repair")
    }
}

impl Observer<Effect> for Feed<'_> {
    fn effect(&mut self, _: SimTime, effect: Effect) -> Result<()> {
        self.take(effect)
    }

    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        if self.model.memory.can_hold(0, progress.time) { self.sink.progress(progress) } else { ControlFlow::Break(()) }
    }
}
