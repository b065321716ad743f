//! A packet's way across a link in a run with byte buffers, priorities, adaptive routing or failing links. A run with
//! none of them never comes here.
//!
//! A packet either carries its path, as in a plain run, or is *routed*: each switch then finds its next hop. That is so
//! under adaptive routing, and on a detour around a failure.

use std::sync::Arc;

use rand::Rng;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::queues::{Held, QueueId, Queues};
use super::{ARRIVED, Address, Content, Packet, Path, UNKNOWN, Wires};
use crate::engine::state::{Map, Step};
use crate::engine::{Context, mix};
use crate::network::packet::discipline::Memories;
use crate::network::packet::ports::{Offered, Ports};
use crate::network::packet::routing::FLOW_TABLE_ENTRIES;
use crate::network::packet::{Arrival, Fork, NextHop, PacketEvent, Routing, Signal, Verdict};
use crate::network::topology::{Links, detour_hash};
use crate::network::{Graph, Network, Vertex, ecmp};
use crate::units::{Bytes, LinkId, LpId, SimTime, SiteId};

/// Stands first among the links ahead of a routed packet. The second is then the link that it came by.
const ROUTED: LinkId = LinkId(u32::MAX - 2);
/// A packet's priority is in the bits of `links_passed` from this one up, so that the packet is no larger for it.
const PRIORITY_BIT: u32 = 14;

/// What all switches share, and no event changes.
#[derive(Clone)]
pub(in crate::network::packet) struct Switching {
    /// None under ECMP.
    pub routing: Option<Arc<dyn Routing>>,
    /// A link out of each vertex that has any, by the vertex's place in the graph.
    exits: Arc<[LinkId]>,
}

impl Switching {
    pub fn new(graph: &Graph, routing: Option<Arc<dyn Routing>>) -> Self {
        let mut exits = vec![UNKNOWN; graph.hosts().len() + graph.switch_count()];
        for (link, id) in graph.links().iter().zip((0..).map(LinkId)) {
            exits[graph.place_of(link.from)] = id;
        }
        Self { routing, exits: exits.into() }
    }
}

/// What a site has for its switches besides their ports.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Switches {
    queues: Queues,
    /// The routing rule's memory, by the vertex's place in the graph and the entry of its flow table.
    choices: Map<(u32, u32), [u64; 4]>,
}

crate::rewindable!(Switches { queues, choices });

impl Switches {
    pub fn new(network: &Network, site: SiteId) -> Self {
        let graph = network.graph();
        let links = graph.links_of(site).iter().map(|link| &graph.links()[link.index()]);
        let queues = Queues::new(links, network.stack().tcp.settings.switches.priority_classes());
        Self { queues, choices: Map::default() }
    }

    pub fn waiting(&mut self, step: Step, now: SimTime, port: u32) -> u32 {
        self.queues.catch_up(step, now);
        self.queues.at_port(port, 0).0.packets
    }
}

impl Packet {
    fn priority(&self) -> u8 {
        (self.links_passed >> PRIORITY_BIT) as u8
    }

    fn hops(&self) -> u16 {
        self.links_passed & ((1 << PRIORITY_BIT) - 1)
    }
}

/// A site's switches, with all that they use during one event.
struct Crossing<'a, 'c, E, F> {
    network: &'a Network,
    switching: &'a Switching,
    ports: &'a mut Ports,
    memories: &'a mut Memories,
    switches: &'a mut Switches,
    cx: &'a mut Context<'c, E, F>,
}

impl Wires {
    #[inline(never)]
    pub(super) fn send_switched<E: From<PacketEvent>, F>(
        &mut self,
        network: &Network,
        path: &Path,
        (content, size): (Content, u16),
        cx: &mut Context<E, F>,
    ) {
        let links_passed = u16::from(path.priority) << PRIORITY_BIT;
        let mut packet = Packet { address: path.address, content, size, links_passed };
        let (mut crossing, src) = (self.crossing(network, cx), Vertex::Host(path.address.src));
        let is_routed = crossing.switching.routing.is_some() || crossing.needs_detour(&path.address);
        // With no other way it keeps its usual path, and is lost where that is broken.
        let routed = is_routed.then(|| crossing.next_hop(src, &packet)).flatten();
        if routed.is_some() {
            packet.address.ahead[0] = ROUTED;
        }
        crossing.offer(routed.map_or(path.port, |link| network.graph().links()[link.index()].local), packet);
    }

    #[inline(never)]
    pub(super) fn forward_switched<E: From<PacketEvent>, F>(
        &mut self,
        network: &Network,
        packet: &Packet,
        cx: &mut Context<E, F>,
    ) {
        let (mut crossing, mut packet, graph) = (self.crossing(network, cx), *packet, network.graph());
        let port_of = |link: LinkId| graph.links()[link.index()].local;
        let [link, last, ..] = packet.address.ahead;
        if link != ROUTED {
            packet.address.ahead[0] = UNKNOWN;
            packet.address.ahead.rotate_left(1);
            return crossing.offer(port_of(link), packet);
        }
        let at = graph.links()[last.index()].to;
        match crossing.next_hop(at, &packet) {
            Some(link) => crossing.offer(port_of(link), packet),
            // Its host has been cut off since it set out.
            None => crossing.count(port_of(crossing.switching.exits[graph.place_of(at)]), &packet, Verdict::Drop),
        }
    }

    /// Sends the next packet that a port holds, unless one of the highest priority has taken the link.
    pub(in crate::network::packet) fn release<E: From<PacketEvent>, F>(
        &mut self,
        network: &Network,
        port: u32,
        cx: &mut Context<E, F>,
    ) {
        let (step, now) = (cx.step(), cx.now());
        let mut crossing = self.crossing(network, cx);
        while crossing.ports.get(port as usize).free_at() <= now
            && let Some(Held { packet, since, .. }) = crossing.switches.queues.release(step, port)
        {
            crossing.transmit(port, packet, since);
        }
        if crossing.switches.queues.holds_any(port) {
            crossing.await_link(port);
        }
    }

    #[inline]
    fn crossing<'a, 'c, E, F>(
        &'a mut self,
        network: &'a Network,
        cx: &'a mut Context<'c, E, F>,
    ) -> Crossing<'a, 'c, E, F> {
        let (Some(switches), Some(switching)) = (self.switches.as_deref_mut(), &network.stack().switching) else {
            unreachable!("a plain run does not come here")
        };
        switches.queues.catch_up(cx.step(), cx.now());
        Crossing { network, switching, ports: &mut self.ports, memories: &mut self.memories, switches, cx }
    }
}

impl<E: From<PacketEvent>, F> Crossing<'_, '_, E, F> {
    fn needs_detour(&self, address: &Address) -> bool {
        let (network, now) = (self.network, self.cx.now());
        network.forwarding().is_some_and(|forwarding| {
            let usual = || network.usual_path(address.src, address.dst, address.connection);
            forwarding.has_detours(now) && usual().iter().any(|&link| forwarding.avoids(link, now))
        })
    }

    /// The link that a routed packet takes from `at`, if any leads to its host.
    fn next_hop(&mut self, at: Vertex, packet: &Packet) -> Option<LinkId> {
        let (network, Address { src, dst, connection, .. }) = (self.network, packet.address);
        let links = network.forwarding()?.next_hops(network.graph(), at, dst, self.cx.now());
        if links.len() < 2 {
            return links.first().copied();
        }
        let (flow_hash, switching) = (network.flow_hash(src, dst, connection), self.switching);
        Some(match &switching.routing {
            Some(routing) => self.ask(routing.as_ref(), (at, &links), packet, flow_hash),
            None => links[ecmp(detour_hash(flow_hash), at, links.len())],
        })
    }

    fn ask(&mut self, routing: &dyn Routing, (at, links): (Vertex, &Links), packet: &Packet, flow_hash: u64) -> LinkId {
        let (graph, now, priority) = (self.network.graph(), self.cx.now(), packet.priority());
        let describe = |&link: &LinkId| {
            let facts = &graph.links()[link.index()];
            let (all, held_ahead) = self.switches.queues.at_port(facts.local, priority);
            let delay = self.ports.get(facts.local as usize).wait(now, held_ahead);
            NextHop { link, to: facts.to, rate: facts.rate, waiting: all.packets, waiting_bytes: all.bytes, delay }
        };
        let hops: SmallVec<[NextHop; 16]> = links.iter().map(describe).collect();
        let (Address { src, dst, .. }, size) = (packet.address, Bytes(packet.size.into()));
        let fork = Fork { now, at, src, dst, flow_hash, size, priority, hops: &hops };

        let place = graph.place_of(at) as u32;
        let entry = if routing.has_flow_table() { mix(flow_hash, place.into()) % FLOW_TABLE_ENTRIES } else { 0 };
        let key = (place, entry as u32);
        let before = self.switches.choices.get(&key).copied().unwrap_or_default();
        let mut memory = before;
        let choice = routing.choose(&fork, &mut memory, self.cx.rng());
        if memory != before {
            self.switches.choices.insert(self.cx.step(), key, memory);
        }
        // The engine reports a handler's panic as the failure of the run.
        *links.get(choice).unwrap_or_else(|| {
            let name = &self.network.stack().tcp.settings.switches.routing;
            panic!("the routing {name:?} chose hop {choice} at {}, which has {}", graph.name(at), links.len())
        })
    }

    /// Queues a packet at a port, unless it is dropped.
    fn offer(&mut self, port: u32, mut packet: Packet) {
        let (step, now) = (self.cx.step(), self.cx.now());
        let queue = QueueId { port, priority: packet.priority(), is_own: packet.hops() == 0 };
        let verdict = self.judge(queue, &packet);
        self.count(port, &packet, verdict);
        match verdict {
            Verdict::Drop => return,
            Verdict::Mark => packet.content = packet.content.marked(),
            Verdict::Accept => {}
        }
        let link = self.ports.get(port as usize);
        let (is_busy, start) = (link.is_busy(now), link.free_at());
        if is_busy && queue.priority > 0 {
            // A port has one timer for as long as it holds any packet.
            if !self.switches.queues.holds_any(port) {
                self.await_link(port);
            }
            self.switches.queues.hold(step, Held { packet, queue, since: now });
        } else if self.transmit(port, packet, now) && is_busy {
            self.switches.queues.wait_until(step, queue, packet.size, start);
        }
    }

    fn judge(&mut self, queue: QueueId, packet: &Packet) -> Verdict {
        let (stack, queues, now) = (self.network.stack(), &self.switches.queues, self.cx.now());
        let (settings, uses_ecn, port) = (&stack.tcp.settings, stack.tcp.uses_ecn, self.ports.get(queue.port as usize));
        let (backlog, mut verdict) = (queues.backlog(queue), Verdict::Accept);
        if !queue.is_own || uses_ecn && settings.host_marking {
            let arrival = Arrival {
                now,
                waiting: backlog.packets,
                delay: port.wait(now, queues.at_port(queue.port, queue.priority).1),
                idle: now - port.free_at(),
                segment_time: port.time_for((settings.segment.0 + settings.header.0) as u16),
                uses_ecn,
            };
            let memory = (&mut *self.memories, queues.place(queue), self.cx.step());
            verdict = stack.discipline.judge(&arrival, memory, self.cx.rng());
        }
        let is_full = if queue.is_own {
            settings.host_buffer_packets.is_some_and(|most| backlog.packets >= most)
        } else {
            let (size, at_switch) = (Bytes(packet.size.into()), queues.at_switch(queue.port));
            settings.switches.counts_packets && backlog.packets >= settings.buffer_packets
                || port.is_busy(now) && !settings.switches.has_room(size, backlog.bytes, at_switch)
        };
        if is_full || settings.random_loss > 0.0 && self.cx.rng().random_bool(settings.random_loss) {
            return Verdict::Drop;
        }
        if verdict == Verdict::Mark && !(uses_ecn && packet.content.may_be_marked()) {
            Verdict::Accept
        } else {
            verdict
        }
    }

    fn count(&mut self, port: u32, packet: &Packet, verdict: Verdict) {
        let offered = Offered { size: packet.size, class: packet.content.class(), is_own: packet.hops() == 0 };
        self.ports.count(self.cx.step(), port, offered, self.switches.queues.at_port(port, 0).0.packets, verdict);
    }

    /// Sets the timer for a port's held packets. It comes after the arrivals of its moment.
    fn await_link(&mut self, port: u32) {
        let free_at = self.ports.get(port as usize).free_at();
        self.cx.send_ranked(self.cx.lp(), free_at, u16::MAX, PacketEvent::from(Signal::LinkFree(port)));
    }

    /// Gives a packet that has waited `since` then the link's next turn, and says whether it gets across. It does not
    /// if the link is down at any time before it is there.
    fn transmit(&mut self, port: u32, mut packet: Packet, since: SimTime) -> bool {
        let (network, step, now) = (self.network, self.cx.step(), self.cx.now());
        let graph = network.graph();
        let link = graph.links_of(SiteId(self.cx.lp().0))[port as usize];
        let mut arrival = self.ports.get(port as usize).arrival(now, packet.size);
        if packet.hops() == 0 {
            let (settings, seed) = (&network.stack().tcp.settings, packet.address.connection ^ arrival.0);
            arrival += super::jitter(settings, self.ports.get(port as usize), (&packet.content, packet.size), seed);
        }
        if network.forwarding().is_some_and(|forwarding| forwarding.down_from(link, since) < arrival) {
            self.ports.lose(step, port);
            return false;
        }
        let rank = self.ports.transmit((step, now), port, packet.size, since);
        packet.links_passed += 1;
        let (to, hops, address) = (graph.links()[link.index()].to, packet.hops(), &mut packet.address);
        let site = if to == Vertex::Host(address.dst) {
            address.ahead[0] = ARRIVED;
            graph.hosts()[address.dst.index()].site
        } else if address.ahead[0] == ROUTED {
            address.ahead[1] = link;
            graph.links()[self.switching.exits[graph.place_of(to)].index()].site
        } else {
            if address.ahead[0] == UNKNOWN {
                address.ahead = address.links_from(network, hops);
            }
            graph.links()[address.ahead[0].index()].site
        };
        self.cx.send_ranked(LpId(site.0), arrival, rank, PacketEvent::Packet(packet));
        true
    }
}
