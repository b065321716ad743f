//! A site: its part of the network, and its nodes with the attempts that run on them.

mod attempt;
mod fetching;
mod hardware;
mod hdfs_streams;
mod local_files;
mod merging;
mod recopy;
mod replaying;
mod shuffle;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::attempt::{Attempt, Running, Waits};
use self::hardware::{Hardware, place_of};
use self::recopy::Recopier;
use self::shuffle::Shuffles;
use super::events::{ContainerId, Cx, Ending, Event, JobEvent, NodeEvent, Purpose, SchedulerEvent, Ticket, Usage};
use super::task::Assignment;
use super::{ByteCounters, Cluster, FlowKind, SiteWork, Status};
use crate::engine::state::{Key, Slab};
use crate::network::{Delivery, NetworkEvent, PacketEvent, SiteNetwork, Slicing, Transfer};
use crate::units::{Bytes, SimTime, SiteId};
use crate::workload::Flow;

/// Opening a block or a connection takes this long, unless it was known to be needed that much sooner.
const OPENING: SimTime = SimTime::millis(20);
/// Against launches and heartbeats of seconds, the timing of less than this does not matter.
const FINEST_SLICE: Bytes = Bytes::mib(1);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub network: SiteNetwork<Ticket>,
    hardware: Hardware,
    /// These two have the same keys. They are apart so that a change logs only what changes.
    assignments: Slab<Arc<Assignment>>,
    attempts: Slab<Attempt>,
    shuffles: Shuffles,
    recopier: Recopier,
}

crate::rewindable!(Site { network, hardware, assignments, attempts, shuffles, recopier });

impl Site {
    pub fn new(cluster: &Cluster, site: SiteId) -> Self {
        Self {
            network: SiteNetwork::new(&cluster.network, site),
            hardware: Hardware::new(cluster, cluster.network.graph().hosts_of(site)),
            assignments: Slab::default(),
            attempts: Slab::default(),
            shuffles: Shuffles::default(),
            recopier: Recopier::new(site),
        }
    }

    /// What the site has done by `time`, in all and part by part.
    pub fn usage_by(&self, cluster: &Cluster, site: SiteId, time: SimTime) -> (Usage, SiteWork) {
        let (cores, disks) = if cluster.jobs.is_empty() { Default::default() } else { self.hardware.busy_by(time) };
        let links = (0..cluster.network.graph().links_of(site).len()).map(|link| self.network.carried_by(link, time));
        let work = SiteWork { cores, disks, links: links.collect() };
        let (cores, disks, carried) = (work.cores.iter().sum(), work.disks.iter().sum(), self.network.totals().0);
        (Usage { cores, disks, traffic: carried.by_class, cross_rack: carried.cross_rack, ..Usage::default() }, work)
    }

    /// Starts a row of a flow list. It uses links alone, whatever becomes of the nodes.
    pub fn start_flow(&mut self, cluster: &Cluster, flow: &Flow, cx: &mut Cx) {
        let transfer = Transfer {
            hosts: [flow.src, flow.dst].into_iter().collect(),
            bytes: flow.bytes,
            start: flow.start,
            disks: SmallVec::new(),
            seeks: 0,
            least_duration: SimTime::ZERO,
            slicing: Slicing::of_row(flow.bytes),
            class: FlowKind::Other as u8,
            ticket: Ticket::Row(flow.index),
        };
        self.network.start(&cluster.network, transfer, cx);
    }

    #[inline]
    pub fn handle_network(&mut self, cluster: &Cluster, event: &NetworkEvent, cx: &mut Cx) {
        let SiteNetwork::Flow(flows) = &mut self.network else { unreachable!("only the flow model sends these") };
        let mut deliveries = SmallVec::<[Delivery<Ticket>; 2]>::new();
        flows.handle(&cluster.network, event, &mut self.hardware.disks(cluster), &mut deliveries, cx);
        for delivery in &deliveries {
            self.deliver(cluster, delivery, cx);
        }
    }

    #[inline]
    pub fn handle_packet(&mut self, cluster: &Cluster, event: &PacketEvent, cx: &mut Cx) {
        let SiteNetwork::Packet(packets) = &mut self.network else { unreachable!("only the packet model sends these") };
        let delivery = packets.handle(&cluster.network, event, &mut self.hardware.disks(cluster), cx);
        if let Some(delivery) = &delivery {
            self.deliver(cluster, delivery, cx);
        }
    }

    #[inline]
    fn deliver(&mut self, cluster: &Cluster, delivery: &Delivery<Ticket>, cx: &mut Cx) {
        match delivery.ticket {
            Ticket::Task { attempt, purpose, .. } => {
                self.drive(cluster, attempt, cx, |running| running.delivered(purpose, delivery))
            }
            Ticket::Recopy if delivery.is_last => self.recopier.finish_one(cluster, &mut self.network, cx),
            Ticket::Recopy | Ticket::Row(_) => {}
        }
    }

    pub fn handle(&mut self, cluster: &Cluster, event: &NodeEvent, cx: &mut Cx) {
        let (step, now) = (cx.step(), cx.now());
        match *event {
            NodeEvent::Launch(ref assignment) => self.launch(cluster, assignment, cx),
            NodeEvent::Kill(container) => self.kill(cluster, container, cx),
            NodeEvent::Resume { attempt } => self.drive(cluster, attempt, cx, |running| running.advance()),
            NodeEvent::Merged { attempt } => self.drive(cluster, attempt, cx, |running| running.merged()),
            // The attempt may have been killed since, and its key given to another.
            NodeEvent::FlowDue { attempt, container, flow } => self.drive(cluster, attempt, cx, |running| {
                if running.work.container == container { running.flow_due(flow) } else { None }
            }),
            NodeEvent::Cores { node } => {
                while let Some(attempt) = self.hardware.cores.take_due(step, now, node as usize) {
                    self.drive(cluster, attempt, cx, |running| running.computed());
                }
                if let Some(alarm) = self.hardware.cores.rearm(step, now, node as usize) {
                    cx.set_timer(alarm, NodeEvent::Cores { node });
                }
            }
            NodeEvent::Outputs(job, ref outputs) => {
                for attempt in self.shuffles.learn(step, job, outputs) {
                    self.drive(cluster, attempt, cx, |running| running.shuffle(now + OPENING));
                }
            }
            NodeEvent::NodeLost(outage) => self.lose_node(cluster, outage, cx),
            NodeEvent::DataNodeExpired(outage) => self.recopier.replace(cluster, outage, &mut self.network, cx),
            NodeEvent::Recopy(copy) => self.recopier.add(cluster, copy, &mut self.network, cx),
        }
    }

    /// Lets an attempt act, if it is still there, and ends it if it says so.
    #[inline]
    fn drive<'a, 'c>(
        &'a mut self,
        cluster: &'a Cluster<'a>,
        key: Key,
        cx: &'a mut Cx<'c>,
        act: impl for<'r> FnOnce(&mut Running<'r, 'c>) -> Option<Status>,
    ) {
        let Self { network, hardware, assignments, attempts, shuffles, recopier } = self;
        let Some(work) = assignments.get(key) else { return };
        let state = attempts.get_mut(cx.step(), key);
        if let Some(status) = act(&mut Running { cluster, key, work, state, network, hardware, shuffles, recopier, cx })
        {
            self.end(cluster, key, status, cx);
        }
    }

    fn launch(&mut self, cluster: &Cluster, assignment: &Arc<Assignment>, cx: &mut Cx) {
        let (travelled, left) = cluster.launch_times(assignment.id.kind, assignment.replayed.is_some());
        let started = cx.now() - (travelled - cluster.handoff);
        self.attempts.insert(cx.step(), Attempt::new(place_of(cluster, assignment.node), started, cx.now() + left));
        let key = self.assignments.insert(cx.step(), assignment.clone());
        // The node may have been lost during the launch, and be back already.
        match cluster.outages.keeps(assignment.node, started, cx.now()) {
            true => self.drive(cluster, key, cx, |running| running.begin()),
            false => self.end(cluster, key, Status::Killed, cx),
        }
    }

    fn kill(&mut self, cluster: &Cluster, container: ContainerId, cx: &mut Cx) {
        let found = self.assignments.iter().find(|(_, assignment)| assignment.container == container);
        if let Some(key) = found.map(|(key, _)| key) {
            self.end(cluster, key, Status::Killed, cx);
        }
    }

    /// Frees all that an attempt holds, and tells its job master and the scheduler when they would hear of it.
    fn end(&mut self, cluster: &Cluster, key: Key, status: Status, cx: &mut Cx) {
        let (step, now) = (cx.step(), cx.now());
        let (attempt, work) = (self.attempts.remove(step, key), self.assignments.remove(step, key));
        if status != Status::Succeeded {
            if let Waits::Timer(timer) = attempt.waits {
                cx.cancel(timer);
            }
            let is_own = |ticket: &Ticket, _: &[_]| matches!(ticket, Ticket::Task { attempt, .. } if *attempt == key);
            let aborted = self.network.abort(&cluster.network, is_own, cx);
            let fetches = aborted.into_iter().filter_map(|(ticket, _)| match ticket {
                Ticket::Task { purpose: Purpose::Fetch(fetch), .. } => Some(fetch),
                _ => None,
            });
            if let Some(shuffle) = attempt.shuffle {
                self.shuffles.close(step, work.job, key, shuffle, fetches);
            }
        }

        let (soonest, settings) = (now + cluster.handoff, cluster.settings);
        let (reported, released, finish) = match cluster.outages.current(work.node, now) {
            Some(outage) => (outage.noticed.max(soonest), outage.noticed.max(soonest), outage.noticed.max(now)),
            None if settings.out_of_band_heartbeat => (soonest, soonest, now),
            None => {
                // Under YARN a task speaks to its application master itself.
                let heartbeat = cluster.heartbeats.next_of(work.node, soonest);
                (if cluster.uses_containers() { soonest } else { heartbeat }, heartbeat, now)
            }
        };
        let bytes = ByteCounters { input: attempt.input.delivered, output: attempt.output.delivered, ..attempt.bytes };
        let ending = Ending { container: work.container, status, finish, bytes };
        cx.send_at(cluster.master_lp(work.job), reported, Event::Master(work.job, JobEvent::Ended(ending)));
        cx.send_at(cluster.scheduler_lp(), released, SchedulerEvent::Release(work.container));
    }

    /// Ends the attempts on a lost node, and breaks the transfers that touch it.
    fn lose_node(&mut self, cluster: &Cluster, number: u32, cx: &mut Cx) {
        let outage = &cluster.outages.all()[number as usize];
        let there = self.assignments.iter().filter(|(_, assignment)| assignment.node == outage.host);
        for key in there.map(|(key, _)| key).collect::<Vec<_>>() {
            self.end(cluster, key, Status::Killed, cx);
        }
        let touches = |ticket: &Ticket, hosts: &[_]| !matches!(ticket, Ticket::Row(_)) && hosts.contains(&outage.host);
        for (ticket, undelivered) in self.network.abort(&cluster.network, touches, cx) {
            match ticket {
                Ticket::Task { attempt, purpose, .. } => {
                    self.drive(cluster, attempt, cx, |running| running.broken(purpose, undelivered))
                }
                _ => self.recopier.finish_one(cluster, &mut self.network, cx),
            }
        }
        self.recopier.note_loss(cluster, number, cx);
    }
}
