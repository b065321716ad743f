//! Makes the flows of a container that was drawn from a traffic model.
//!
//! A flow starts at its drawn time, or as soon after as it can: once the container has launched, a reduce's write
//! after its shuffle, and a write after the one before it.

use serde::{Deserialize, Serialize};

use super::container::Container;
use crate::hadoop::cluster::OPENING;
use crate::hadoop::hdfs::Replicas;
use crate::hadoop::mapreduce::messages::{Purpose, TaskEvent};
use crate::hadoop::mapreduce::task::{Assignment, Replayed};
use crate::hadoop::records::{FlowKind, TaskKind};
use crate::network::{Delivery, Slicing, Transfer};
use crate::traffic::model::Planned;
use crate::units::{Bytes, HostId, SimTime};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Replay {
    flows_done: u32,
}

impl Replay {
    /// Schedules the first flows, or says that there are none.
    pub fn begin(on: &mut Container) -> bool {
        let (replayed, ready) = (replayed(on.work), on.progress.not_before);
        if replayed.flows == 0 {
            return true;
        }
        (0..replayed.script.fetches).for_each(|flow| schedule_flow(on, flow, ready));
        // A map writes while it reads.
        if on.work.id.kind == TaskKind::Map {
            schedule_first_writes(on, ready);
        }
        false
    }

    /// Sends a flow that is due, or what is `left` of one, between hosts that are up.
    pub fn send(on: &mut Container, flow: u32, left: Option<Bytes>) {
        start_flow(on, flow, left.unwrap_or(planned(on.work, flow).bytes), on.cx.now() + OPENING);
    }

    /// Says whether that was the end of the attempt's last flow.
    pub fn delivered<T>(&mut self, on: &mut Container, flow: u32, delivery: &Delivery<T>) -> bool {
        let (replayed, kind, bytes) = (replayed(on.work), kind_of(on.work, flow), &mut on.progress.bytes);
        *match kind {
            FlowKind::HdfsRead => &mut bytes.input,
            FlowKind::Shuffle => &mut bytes.shuffle,
            _ => &mut bytes.output,
        } += delivery.bytes;
        if !delivery.is_last {
            return false;
        }
        self.flows_done += 1;
        on.progress.wait_until(delivery.at);
        if self.flows_done == replayed.flows {
            return true;
        }
        if kind == FlowKind::Shuffle && self.flows_done == replayed.script.fetches {
            schedule_first_writes(on, on.progress.not_before);
        } else if replayed.script.flows.get(flow as usize + 1).is_some_and(|next| next.follows) {
            schedule_flow(on, flow + 1, delivery.at);
        }
        false
    }
}

fn replayed(work: &Assignment) -> &Replayed {
    work.replayed.as_deref().expect("the attempt has a script")
}

fn planned(work: &Assignment, flow: u32) -> &Planned {
    &replayed(work).script.flows[flow as usize]
}

fn kind_of(work: &Assignment, flow: u32) -> FlowKind {
    match work.id.kind {
        _ if flow >= replayed(work).script.fetches => FlowKind::HdfsWrite,
        TaskKind::Map => FlowKind::HdfsRead,
        TaskKind::Reduce => FlowKind::Shuffle,
    }
}

fn schedule_first_writes(on: &mut Container, earliest: SimTime) {
    let script = &replayed(on.work).script;
    for flow in script.fetches..script.flows.len() as u32 {
        if !planned(on.work, flow).follows {
            schedule_flow(on, flow, earliest);
        }
    }
}

fn schedule_flow(on: &mut Container, flow: u32, earliest: SimTime) {
    let start = earliest.max(replayed(on.work).zero + planned(on.work, flow).start);
    if start > on.cx.now() + OPENING {
        let event = TaskEvent::FlowDue { attempt: on.key, container: on.work.container, flow };
        on.cx.set_timer(start - OPENING, event);
    } else {
        start_flow(on, flow, planned(on.work, flow).bytes, start);
    }
}

fn start_flow(on: &mut Container, flow: u32, bytes: Bytes, start: SimTime) {
    let (planned, kind) = (planned(on.work, flow), kind_of(on.work, flow));
    let mut hosts = hosts_of(on, planned);
    if kind != FlowKind::HdfsWrite {
        hosts.reverse();
    }
    let transfer = Transfer {
        hosts,
        bytes,
        start,
        disks: Default::default(),
        seeks: 0,
        least_duration: planned.least_duration.portion(bytes.0, planned.bytes.0),
        slicing: Slicing::timed(bytes),
        class: kind as u8,
        ticket: on.ticket(Purpose::Replayed(flow)),
    };
    on.start(transfer);
}

/// The container's end first. The next host that is up stands in for a peer that is lost.
fn hosts_of(on: &Container, planned: &Planned) -> Replicas {
    let (count, now) = (on.cluster.node_count() as u32, on.cx.now());
    let is_up = |host: &HostId| on.cluster.outages.is_up(*host, now);
    let home = planned.home.map(HostId).filter(is_up).unwrap_or(on.work.node);
    let mut hosts = Replicas::from_elem(home, 1);
    for &peer in &planned.peers {
        let mut candidates = (0..count).map(|further| HostId((home.0 + peer + further) % count));
        hosts.extend(candidates.find(|host| is_up(host) && !hosts.contains(host)));
    }
    hosts
}
