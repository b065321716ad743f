//! A site's logical process: its part of the network, its nodes, and what runs on them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cluster::{Cluster, Hardware, SiteWork, Usage};
use super::events::{Cx, Event, Ticket};
use super::hdfs::{DamageLog, Replication, ReplicationEvent};
use super::mapreduce::messages::TaskEvent;
use super::mapreduce::node::{Nodes, Tasks};
use super::records::FlowKind;
use super::scheduler::NodeLost;
use super::spark::executor::Executors;
use super::spark::messages::ExecutorEvent;
use crate::engine::Upcoming;
use crate::network::{Delivery, NetworkEvent, PacketEvent, SiteNetwork, Slicing, Transfer};
use crate::units::{SimTime, SiteId};
use crate::workload::Flow;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub network: SiteNetwork<Ticket>,
    hardware: Hardware,
    replication: Replication,
    tasks: Tasks,
    executors: Executors,
}

crate::rewindable!(Site { network, hardware, replication, tasks, executors });

impl Site {
    pub fn new(cluster: &Cluster, site: SiteId) -> Self {
        Self {
            network: SiteNetwork::new(&cluster.network, site),
            hardware: Hardware::new(cluster, cluster.network.graph().hosts_of(site)),
            replication: Replication::new(site),
            tasks: Tasks::default(),
            executors: Executors::default(),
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

    pub fn damage(&self) -> &DamageLog {
        &self.replication.log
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
            slicing: Slicing::timed(flow.bytes),
            class: FlowKind::Other as u8,
            ticket: Ticket::Row(flow.index),
        };
        self.network.start(&cluster.network, transfer, &mut self.hardware.disks(cluster), cx);
    }

    #[inline(always)]
    pub fn prefetch(&self, cluster: &Cluster, event: &Event, upcoming: Upcoming) {
        let Self { network, hardware, tasks, .. } = self;
        match (event, network) {
            (Event::Network(event), SiteNetwork::Flow(flows)) => {
                let ticket = flows.prefetch(event, upcoming, |disk| hardware.prefetch_disk(cluster, disk));
                if let Some(&Ticket::Task { attempt, purpose, .. }) = ticket {
                    tasks.prefetch_attempt(attempt, Some(purpose));
                }
            }
            (Event::Task(event), _) => tasks.prefetch(cluster, hardware, event, upcoming),
            (&Event::Cores(node), _) if upcoming == Upcoming::Second => hardware.cores.prefetch(node as usize),
            (&Event::Cores(node), _) => {
                if let Some(attempt) = hardware.cores.first_watcher(node as usize) {
                    tasks.prefetch_attempt(attempt, None);
                }
            }
            _ => {}
        }
    }

    #[inline]
    pub fn handle_network(&mut self, cluster: &Cluster, event: &NetworkEvent, cx: &mut Cx) {
        let SiteNetwork::Flow(flows) = &mut self.network else { unreachable!("only the flow model sends these") };
        let mut deliveries = SmallVec::<[Delivery<Ticket>; 2]>::new();
        flows.handle(&cluster.network, event, &mut self.hardware.disks(cluster), |it| deliveries.push(it), cx);
        for delivery in &deliveries {
            self.deliver(cluster, delivery, cx);
        }
    }

    #[inline]
    pub fn handle_packet(&mut self, cluster: &Cluster, event: &PacketEvent, cx: &mut Cx) {
        let SiteNetwork::Packet(packets) = &mut self.network else { unreachable!("only the packet model sends these") };
        let delivery = packets.handle(&cluster.network, event, &mut self.hardware.disks(cluster), cx);
        if let Some(tracing) = &cluster.network.tracing {
            packets.trace(&cluster.network, tracing, Ticket::row, cx);
        }
        if let Some(delivery) = &delivery {
            self.deliver(cluster, delivery, cx);
        }
    }

    #[inline]
    fn deliver(&mut self, cluster: &Cluster, delivery: &Delivery<Ticket>, cx: &mut Cx) {
        match delivery.ticket {
            Ticket::Task { attempt, purpose, .. } => {
                let (tasks, mut nodes) = self.split(cluster);
                tasks.delivered(&mut nodes, attempt, purpose, delivery, cx);
            }
            Ticket::Spark { task, .. } => {
                let (executors, mut nodes) = self.split_for_spark(cluster);
                executors.delivered(&mut nodes, task, delivery, cx);
            }
            Ticket::Replication => {
                self.replication.log.note_copied(cx.step(), delivery.at, delivery.bytes);
                if delivery.is_last {
                    self.end_copy(cluster, cx);
                }
            }
            Ticket::Row(_) => {}
        }
    }

    #[inline]
    pub fn handle_task(&mut self, cluster: &Cluster, event: &TaskEvent, cx: &mut Cx) {
        let (tasks, mut nodes) = self.split(cluster);
        tasks.handle(&mut nodes, event, cx);
    }

    pub fn handle_executor(&mut self, cluster: &Cluster, event: &ExecutorEvent, cx: &mut Cx) {
        let (executors, mut nodes) = self.split_for_spark(cluster);
        executors.handle(&mut nodes, event, cx);
    }

    /// Wakes those who watch the cores of a node, by its place in the site.
    pub fn handle_cores(&mut self, cluster: &Cluster, node: u32, cx: &mut Cx) {
        let (tasks, mut nodes) = self.split(cluster);
        while let Some(attempt) = nodes.hardware.cores.take_due(cx.step(), cx.now(), node as usize) {
            tasks.computed(&mut nodes, attempt, cx);
        }
        if let Some(alarm) = nodes.hardware.cores.rearm(cx.step(), cx.now(), node as usize) {
            cx.set_timer(alarm, Event::Cores(node));
        }
    }

    pub fn handle_replication(&mut self, cluster: &Cluster, event: &ReplicationEvent, cx: &mut Cx) {
        self.replication.handle(cx.step(), cx.now(), cluster, event, cx.rng());
        self.start_copies(cluster, cx);
    }

    /// Ends what runs on a lost node, and breaks the transfers that touch it.
    pub fn node_lost(&mut self, cluster: &Cluster, NodeLost(number): NodeLost, cx: &mut Cx) {
        let outage = &cluster.outages.all()[number as usize];
        let (tasks, mut nodes) = self.split(cluster);
        tasks.kill_all_on(&mut nodes, outage.host, cx);
        let (executors, mut nodes) = self.split_for_spark(cluster);
        executors.kill_all_on(&mut nodes, outage.host, cx);
        let touches = |ticket: &Ticket, hosts: &[_]| !matches!(ticket, Ticket::Row(_)) && hosts.contains(&outage.host);
        for (ticket, undelivered) in self.network.abort(&cluster.network, touches, cx) {
            if let Ticket::Task { attempt, purpose, .. } = ticket {
                let (tasks, mut nodes) = self.split(cluster);
                tasks.broken(&mut nodes, attempt, purpose, undelivered, cx);
            } else if let Ticket::Spark { task, purpose, .. } = ticket {
                let (executors, mut nodes) = self.split_for_spark(cluster);
                executors.broken(&mut nodes, task, purpose, undelivered, cx);
            } else {
                self.end_copy(cluster, cx);
            }
        }
        if self.replication.note_loss(cx.step(), cluster, number) {
            cx.set_timer(outage.re_replicated, ReplicationEvent::Expired(number));
        }
    }

    fn end_copy(&mut self, cluster: &Cluster, cx: &mut Cx) {
        self.replication.free_stream(cx.step());
        self.start_copies(cluster, cx);
    }

    fn start_copies(&mut self, cluster: &Cluster, cx: &mut Cx) {
        while let Some(transfer) = self.replication.next_transfer(cx.step(), cx.now(), cluster, Ticket::Replication) {
            self.network.start(&cluster.network, transfer, &mut self.hardware.disks(cluster), cx);
        }
    }

    #[inline]
    fn split<'a>(&'a mut self, cluster: &'a Cluster<'a>) -> (&'a mut Tasks, Nodes<'a>) {
        let Self { network, hardware, replication, tasks, .. } = self;
        (tasks, Nodes { cluster, network, hardware, replication })
    }

    #[inline]
    fn split_for_spark<'a>(&'a mut self, cluster: &'a Cluster<'a>) -> (&'a mut Executors, Nodes<'a>) {
        let Self { network, hardware, replication, executors, .. } = self;
        (executors, Nodes { cluster, network, hardware, replication })
    }
}
