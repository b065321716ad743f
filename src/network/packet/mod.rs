//! The packet model: store-and-forward links with finite queues, and TCP on the hosts.
//!
//! From the top down: `transfers` drives what a site has started, `sockets` holds the ends of the connections, `tcp`
//! is their protocol, `wire` moves a packet over one link, and `ports` are the queues. A packet costs one event for
//! each link that it crosses, and nothing else does so often.
//!
//! | Subject | Rule |
//! |---|---|
//! | A link | Sends one packet at a time, which then takes the link's delay to arrive whole. Switches add no delay. |
//! | A queue | Is first in, first out, and counted in packets of any size, besides the one being sent. Each link has its own. `wire/switches` adds bytes, shared buffers and priorities. |
//! | A host | Has one queue on each link for all its data and acknowledgements. It does not hold TCP back. |
//! | A host that forwards | Puts others' packets in that queue too. They have `buffer_packets` to themselves, and the discipline counts them and the host's own apart. |
//! | ECMP | Keeps each direction of a connection on one path. A row of a flow list takes the same path as in the flow model. |
//! | Simultaneous arrivals | Come before a departure, and among themselves in ns-3's order: the packet that set out first, then the one with fewer sent back to back before it. |
//!
//! - A host in an HDFS pipeline sends on each segment as it gets it. All hops are recorded as ending with the last.
//! - Disks serve a transfer in the flow model's slices. The first host writes each slice in parts of 64 KiB, evenly until
//!   the slowest disk or the producer is done with it, and stays within two slices of the last host, or `max_window` if
//!   that is more.
//! - Those limits reach the sender in one link delay and outside TCP, so there is no receive window besides `max_window`.
//! - Shuffle fetches are not gathered unless `network.gather = "on"`, since that would hide incast.
//! - A transfer with no bytes, or within one host, sends no packet.
//!
//! A workload that would take over an hour, at two million data packets a second, gets a warning at the start with its
//! packet count. The count leaves out maps' remote reads, and the copies after random losses of nodes.

mod control;
mod discipline;
mod histogram;
mod measures;
mod ports;
mod registry;
mod routing;
mod settings;
mod sockets;
mod state;
mod switch_settings;
mod tcp;
mod trace;
mod transfers;
mod wire;

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

pub(crate) use self::control::Swift;
pub use self::control::{Ack, Congestion, CongestionControl, NewReno, StatefulControl, Window};
use self::discipline::Discipline;
pub use self::discipline::{Arrival, QueueDiscipline, StatefulDiscipline, Verdict};
pub use self::histogram::Spread;
pub use self::measures::{LinkTotals, PacketMeasures, PacketTotals, Queueing, SizeClass};
pub use self::registry::Protocols;
pub use self::routing::{Fork, NextHop, Routing};
pub use self::settings::{PacketSettings, RedSettings, TcpRules};
use self::sockets::{Hosts, Sockets};
pub use self::switch_settings::SwitchSettings;
use self::tcp::Tcp;
pub(crate) use self::trace::Tracing;
pub use self::trace::{Sample, TraceRecord, TraceSettings};
use self::transfers::{Home, Order, TransferId, Transfers};
use self::wire::{Packet, Switching, Wires};
use super::transfer::{Carried, Ended};
use super::{Delivery, DiskId, Disks, Graph, HopEnded, Network, Transfer};
use crate::engine::Context;
use crate::engine::state::{Cell, Key};
use crate::error::InputError;
use crate::units::{Bytes, HostId, LpId, SimTime, SiteId};

/// The protocols that every host and switch runs.
#[derive(Clone)]
pub(super) struct Stack {
    tcp: Tcp,
    discipline: Discipline,
    /// A run has this only with byte buffers, priorities, adaptive routing or links that fail.
    switching: Option<Switching>,
    least_delay: SimTime,
}

impl Stack {
    pub fn new(
        settings: &PacketSettings,
        protocols: &Protocols,
        graph: &Graph,
        has_failures: bool,
    ) -> Result<Self, InputError> {
        let routing = protocols.routing(settings)?;
        let is_plain = settings.switches.has_plain_queues() && routing.is_none() && !has_failures;
        let least_delay = graph.links().iter().map(|link| link.delay).min().unwrap_or_default();
        Ok(Self {
            tcp: Tcp::new(settings, protocols.transport(settings)?),
            discipline: protocols.queue(settings)?,
            switching: (!is_plain).then(|| Switching::new(graph, routing)),
            least_delay,
        })
    }

    /// Whether packets choose their paths as they go.
    pub fn is_adaptive(&self) -> bool {
        self.switching.as_ref().is_some_and(|switching| switching.routing.is_some())
    }
}

impl Network {
    #[inline]
    fn stack(&self) -> &Stack {
        self.stack.as_ref().expect("only a run with packet settings has packet sites")
    }

    /// How long a signal takes: the least delay of any link. Nothing that one site sends another comes sooner.
    pub fn signal_delay(&self) -> SimTime {
        self.stack().least_delay
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum PacketEvent {
    Packet(Packet),
    /// Boxed, since it is rare and would make every event larger.
    Signal(Box<Signal>),
}

/// Each word costs every event a multiplication, so the variant is left out.
impl Hash for PacketEvent {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Packet(packet) => packet.fingerprint().hash(state),
            Self::Signal(signal) => signal.hash(state),
        }
    }
}

/// Everything that is not a packet.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum Signal {
    RetransmissionTimer(Key),
    AckTimer(Key),
    /// A port may be free for the packets that it holds.
    LinkFree(u32),
    PacingTimer(Key),
    Host(TransferId, HostId, Order),
    /// A disk is offered a piece of a transfer.
    Disk {
        home: Home,
        disk: DiskId,
        bytes: Bytes,
        seeks: u32,
    },
    /// It will have served that at `end`.
    Served {
        home: Home,
        end: SimTime,
    },
    /// A host has sent so many segments of a transfer again.
    Resent {
        home: Home,
        host: HostId,
        segments: u32,
    },
    /// The first `pieces` were all at the last host `at` this time.
    Arrived {
        home: Home,
        pieces: u32,
        at: SimTime,
    },
}

impl From<Signal> for PacketEvent {
    fn from(signal: Signal) -> Self {
        Self::Signal(Box::new(signal))
    }
}

/// One site's part of the network, for transfers with tickets `T`. Site number `n` must be LP number `n`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PacketNetwork<T> {
    wires: Wires,
    sockets: Sockets,
    transfers: Transfers<T>,
    /// When a trace is next due its samples.
    next_sample: Cell<SimTime>,
}

crate::rewindable!(PacketNetwork<T> { wires, sockets, transfers, next_sample });

impl<T: Copy> PacketNetwork<T> {
    pub fn new(network: &Network, site: SiteId) -> Self {
        Self {
            wires: Wires::new(network, site),
            sockets: Sockets::default(),
            transfers: Transfers::new(),
            next_sample: Cell::default(),
        }
    }

    /// Starts a transfer. Its SYNs leave at its start.
    pub fn start<E: From<PacketEvent>, F>(&mut self, network: &Network, transfer: Transfer<T>, cx: &mut Context<E, F>) {
        self.transfers.start(network, transfer, cx);
    }

    /// Aborts the transfers that `doomed` picks by ticket and hosts, and gives their tickets and undelivered bytes.
    /// Packets that are under way still travel to their end.
    pub fn abort<E: From<PacketEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        doomed: impl Fn(&T, &[HostId]) -> bool,
        cx: &mut Context<E, F>,
    ) -> Vec<(T, Bytes)> {
        self.transfers.abort(network, doomed, cx)
    }

    pub fn totals(&self) -> (Carried, Ended) {
        (*self.transfers.carried, *self.transfers.ended)
    }

    /// The bytes that a link, by its place in the site, has carried by `time`, headers included.
    pub fn carried_by(&self, link: usize, time: SimTime) -> f64 {
        self.wires.ports.get(link).carried_by(time)
    }

    /// The packets that a link has dropped and marked so far.
    pub fn drops_and_marks(&self, link: usize) -> [u64; 2] {
        let port = self.wires.ports.get(link);
        [port.drops, port.marks]
    }

    #[inline]
    pub fn handle<E: From<PacketEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        event: &PacketEvent,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) -> Option<Delivery<T>> {
        match event {
            PacketEvent::Packet(packet) if packet.has_arrived() => self.hosts(network, cx).receive(packet),
            PacketEvent::Packet(packet) => self.wires.forward((network, network.stack()), packet, cx),
            PacketEvent::Signal(signal) => return self.handle_signal(network, signal, disks, cx),
        }
        None
    }

    #[inline(never)]
    fn handle_signal<E: From<PacketEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        signal: &Signal,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) -> Option<Delivery<T>> {
        match *signal {
            Signal::RetransmissionTimer(key) => self.hosts(network, cx).retransmission_timer(key),
            Signal::AckTimer(key) => self.hosts(network, cx).ack_timer(key),
            Signal::LinkFree(port) => self.wires.release(network, port, cx),
            Signal::PacingTimer(key) => self.hosts(network, cx).pacing_timer(key),
            Signal::Resent { home, host, segments } => self.transfers.resent(cx.step(), home, host, segments),
            Signal::Host(transfer, host, ref order) => self.hosts(network, cx).obey(transfer, host, order),
            Signal::Disk { home, disk, bytes, seeks } => {
                let end = disks.request(cx.step(), cx.now(), disk, bytes, seeks);
                cx.send(LpId(home.id.site.0), network.signal_delay(), PacketEvent::from(Signal::Served { home, end }));
            }
            Signal::Served { home, end } => self.transfers.served(network, home, end, cx),
            Signal::Arrived { home, pieces, at } => return self.transfers.arrived(network, home, (pieces, at), cx),
        }
        None
    }

    #[inline]
    fn hosts<'a, 'c, E, F>(&'a mut self, network: &'a Network, cx: &'a mut Context<'c, E, F>) -> Hosts<'a, 'c, E, F> {
        Hosts { network, stack: network.stack(), sockets: &mut self.sockets, wires: &mut self.wires, cx }
    }
}
