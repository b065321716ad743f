//! Packets, and their way from link to link. A packet is an event, and carries the next links of its path.

mod queues;
mod switches;

use rand::Rng;
use serde::{Deserialize, Serialize};

use self::switches::Switches;
pub(super) use self::switches::Switching;
use super::discipline::Memories;
use super::ports::{Offered, PacketClass, Port, Ports};
use super::tcp::{Receipt, Segment};
use super::transfers::TransferId;
use super::{PacketEvent, PacketSettings, Stack, Verdict};
use crate::engine::state::{Key, Rewind, Step};
use crate::engine::{Context, mix};
use crate::network::Network;
use crate::units::{HostId, LinkId, LpId, SimTime, SiteId};

/// Enough for a fat-tree's path after its first link. A longer path is looked up again on the way.
const LINKS_AHEAD: usize = 5;
const UNKNOWN: LinkId = LinkId(u32::MAX);
const ARRIVED: LinkId = LinkId(u32::MAX - 1);
/// The option that a SYN has beyond other headers: the window scale, padded.
const SYN_OPTIONS: u16 = 4;

/// Where a packet goes.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Address {
    /// Chooses among equal paths, and tells a connection from a later one that has the same `socket`.
    pub connection: u64,
    pub src: HostId,
    pub dst: HostId,
    /// In the site of `dst`. A SYN has the sender's own here, to be answered at.
    pub socket: Key,
    ahead: [LinkId; LINKS_AHEAD],
}

/// One direction of a connection.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Path {
    pub address: Address,
    /// The first link, by its place in the site.
    pub port: u32,
    priority: u8,
}

impl Path {
    pub fn new(network: &Network, src: HostId, dst: HostId, connection: u64, priority: u8) -> Self {
        let mut address = Address { connection, src, dst, socket: Key::default(), ahead: [UNKNOWN; LINKS_AHEAD] };
        let [first, ahead @ ..] = address.links_from::<{ LINKS_AHEAD + 1 }>(network, 0);
        address.ahead = ahead;
        Self { address, port: network.graph().links()[first.index()].local, priority }
    }
}

impl Address {
    #[inline(always)]
    fn links_from<const N: usize>(&self, network: &Network, passed: u16) -> [LinkId; N] {
        links_between(network, self.src, self.dst, self.connection, passed)
    }
}

/// It takes no reference to a packet, so that the packet can stay in registers.
#[inline(never)]
fn links_between<const N: usize>(
    network: &Network,
    src: HostId,
    dst: HostId,
    connection: u64,
    passed: u16,
) -> [LinkId; N] {
    let (mut links, mut place) = ([UNKNOWN; N], 0_usize.wrapping_sub(passed.into()));
    network.route(src, dst, connection, |link| {
        if let Some(slot) = links.get_mut(place) {
            *slot = network.graph().links_of(link.site)[link.local as usize];
        }
        place = place.wrapping_add(1);
    });
    links
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum Content {
    Syn(TransferId),
    /// With the receiver's socket.
    SynAck(Key),
    /// The handshake's last packet, which takes up room. If it can be marked, this says whether it is.
    Established(Option<bool>),
    Data(Segment),
    Ack(Receipt),
}

impl Content {
    #[inline(always)]
    fn class(&self) -> PacketClass {
        match self {
            Content::Data(Segment { is_resent: true, .. }) => PacketClass::Resent,
            Content::Data(_) => PacketClass::Data,
            _ => PacketClass::Control,
        }
    }

    #[inline(always)]
    fn may_be_marked(&self) -> bool {
        matches!(self, Content::Data(Segment { is_marked: false, .. }) | Content::Established(Some(false)))
    }

    #[inline(always)]
    fn marked(self) -> Self {
        match self {
            Content::Data(segment) => Content::Data(Segment { is_marked: true, ..segment }),
            Content::Established(Some(_)) => Content::Established(Some(true)),
            other => other,
        }
    }
}

/// A packet that has reached the next link of its path, or its end.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Packet {
    pub(super) address: Address,
    pub(super) content: Content,
    size: u16,
    links_passed: u16,
}

impl Packet {
    #[inline]
    pub(super) fn has_arrived(&self) -> bool {
        self.address.ahead[0] == ARRIVED
    }

    /// Stands for the packet in the run's digest. The rest of it follows from this and from the events before it.
    #[inline]
    pub(super) fn fingerprint(&self) -> u64 {
        let (number, flag) = match self.content {
            Content::Data(segment) => (segment.number.0, segment.is_marked),
            Content::Ack(receipt) => (receipt.next.0, receipt.echoes_mark),
            _ => (u32::MAX, false),
        };
        let details = u32::from(self.size) << 16 | u32::from(self.links_passed) << 1 | u32::from(flag);
        self.address.connection ^ (u64::from(number) << 32 | u64::from(details))
    }
}

/// A site's links.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Wires {
    pub ports: Ports,
    /// The discipline's memory of each port and priority: for forwarded packets, then for a host's own.
    memories: Memories,
    /// Only a run with `Switching` has them.
    switches: Option<Box<Switches>>,
}

impl Rewind for Wires {
    fn rewind(&mut self, step: Step) {
        self.ports.rewind(step);
        self.memories.rewind(step);
        self.switches.as_mut_slice().rewind(step);
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.ports.commit(step);
        self.memories.commit(step);
        self.switches.as_mut_slice().commit(step);
    }
}

impl Wires {
    pub fn new(network: &Network, site: SiteId) -> Self {
        let (graph, links) = (network.graph(), network.graph().links_of(site));
        let ports = Ports::new(links.iter().map(|link| &graph.links()[link.index()]));
        let stack = network.stack();
        let memories = stack.discipline.memories(2 * stack.tcp.settings.switches.priority_classes() * links.len());
        Self { ports, memories, switches: stack.switching.is_some().then(|| Box::new(Switches::new(network, site))) }
    }

    /// How many packets wait at a port, besides the one being sent.
    pub fn waiting(&mut self, step: Step, now: SimTime, port: u32) -> u32 {
        match &mut self.switches {
            Some(switches) => switches.waiting(step, now, port),
            None => self.ports.get(port as usize).waiting(now),
        }
    }

    /// Sends a new packet from a host of this site.
    #[inline]
    pub fn send<E: From<PacketEvent>, F>(
        &mut self,
        (network, stack): (&Network, &Stack),
        path: &Path,
        content: Content,
        payload: u16,
        cx: &mut Context<E, F>,
    ) {
        let options = if matches!(content, Content::Syn(_) | Content::SynAck(_)) { SYN_OPTIONS } else { 0 };
        let size = stack.tcp.settings.header.0 as u16 + options + payload;
        if self.switches.is_some() {
            return self.send_switched(network, path, (content, size), cx);
        }
        self.cross((network, stack), path.port, path.address, (&content, size, 0), cx);
    }

    #[inline]
    pub fn forward<E: From<PacketEvent>, F>(
        &mut self,
        (network, stack): (&Network, &Stack),
        packet: &Packet,
        cx: &mut Context<E, F>,
    ) {
        if self.switches.is_some() {
            return self.forward_switched(network, packet, cx);
        }
        let [link, a, b, c, d] = packet.address.ahead;
        let address = Address { ahead: [a, b, c, d, UNKNOWN], ..packet.address };
        let port = network.graph().links()[link.index()].local;
        self.cross((network, stack), port, address, (&packet.content, packet.size, packet.links_passed), cx);
    }

    /// Queues a packet at a port, and unless it is dropped sends it to the site of its next link or its host. The
    /// wait, the sending and the propagation are all lookahead.
    ///
    /// The packet comes in parts, and is put together where it is sent. Copying it whole just after a change stalls.
    #[inline(always)]
    fn cross<E: From<PacketEvent>, F>(
        &mut self,
        (network, stack): (&Network, &Stack),
        port: u32,
        mut address: Address,
        (content, size, links_passed): (&Content, u16, u16),
        cx: &mut Context<E, F>,
    ) {
        let (step, settings, uses_ecn) = (cx.step(), &stack.tcp.settings, stack.tcp.uses_ecn);
        let (class, is_own) = (content.class(), links_passed == 0);
        let may_mark = uses_ecn && content.may_be_marked();
        let offered = Offered { size, class, is_own };
        let link_facts = ((settings.segment.0 + settings.header.0) as u16, uses_ecn);
        let outcome = self.ports.offer(
            (step, cx.now()),
            port,
            offered,
            link_facts,
            #[inline(always)]
            |arrival| {
                let mut verdict = Verdict::Accept;
                if !is_own || uses_ecn && settings.host_marking {
                    let place = 2 * port as usize + usize::from(is_own);
                    verdict = stack.discipline.judge(arrival, (&mut self.memories, place, step), cx.rng());
                }
                let buffer =
                    if is_own { settings.host_buffer_packets.unwrap_or(u32::MAX) } else { settings.buffer_packets };
                if arrival.waiting >= buffer || settings.random_loss > 0.0 && cx.rng().random_bool(settings.random_loss)
                {
                    return Verdict::Drop;
                }
                if verdict == Verdict::Mark && !may_mark { Verdict::Accept } else { verdict }
            },
        );
        if outcome.verdict == Verdict::Drop {
            return;
        }

        let (graph, links_passed) = (network.graph(), links_passed + 1);
        let site = if self.ports.get(port as usize).leads_to == Some(address.dst) {
            address.ahead[0] = ARRIVED;
            graph.hosts()[address.dst.index()].site
        } else {
            if address.ahead[0] == UNKNOWN {
                address.ahead = address.links_from(network, links_passed);
            }
            graph.links()[address.ahead[0].index()].site
        };
        let (to, event) =
            (LpId(site.0), |content| PacketEvent::Packet(Packet { address, content, size, links_passed }));
        let mut arrival = outcome.arrival;
        if is_own {
            arrival += jitter(settings, self.ports.get(port as usize), (content, size), address.connection ^ arrival.0);
        }
        match outcome.verdict {
            Verdict::Mark => cx.send_ranked(to, arrival, outcome.rank, event(content.marked())),
            _ => cx.send_ranked(to, arrival, outcome.rank, event(*content)),
        }
    }
}

/// How much later a host's packet is across its first link. On perfect clocks two senders keep their phase at a full
/// queue, and the earlier takes every free place (Floyd and Jacobson, 1992). A short last segment takes the most, so no
/// segment passes another, and a first segment none.
#[inline(always)]
fn jitter(settings: &PacketSettings, port: &Port, (content, size): (&Content, u16), seed: u64) -> SimTime {
    let full = (settings.segment.0 + settings.header.0) as u16;
    match content {
        Content::Data(segment) if settings.send_jitter && segment.number.0 != 0 => {
            let share = if size >= full { mix(seed, 0) } else { u64::MAX };
            SimTime(((u128::from(port.time_for(full).0) * u128::from(share)) >> u64::BITS) as u64)
        }
        _ => SimTime::ZERO,
    }
}
