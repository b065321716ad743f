//! Samples of chosen connections and ports over time.
//!
//! A site takes them after its first packet event in each interval. That needs no event of its own, so a trace changes
//! nothing in a run, and a site that is idle adds no rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::PacketNetwork;
use crate::engine::Context;
use crate::error::InputError;
use crate::network::topology::LinkNames;
use crate::network::{Graph, Network, Vertex};
use crate::units::{Bytes, HostId, LinkId, SimTime, SiteId};

/// The most ports in a trace, and the most choices of flows.
const MOST_TRACED: usize = 1024;

/// What a run traces.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct TraceSettings {
    /// Bare flows by number, and all the connections from one host to another, as `host0-host5`.
    pub flows: Vec<String>,
    /// Ports by the ends of their links, the sending one first, and all the ports of a switch or host by its name.
    pub ports: Vec<String>,
    /// The least time between two samples.
    pub interval: SimTime,
}

impl TraceSettings {
    /// Whether anything is traced.
    pub fn is_on(&self) -> bool {
        !self.flows.is_empty() || !self.ports.is_empty()
    }
}

/// One sample of a connection or a port.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TraceRecord {
    /// When it was taken.
    pub time: SimTime,
    /// The name of the sending host, or of the port's switch or host.
    pub from: Arc<str>,
    /// The name of the other end.
    pub to: Arc<str>,
    /// What was seen.
    pub sample: Sample,
}

/// The state of what is traced.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Sample {
    /// A connection's sender.
    Connection {
        /// Its number, if it is a bare flow.
        flow: Option<u32>,
        /// Tells it from the others between the same hosts.
        connection: u64,
        /// The congestion window.
        window: Bytes,
        /// What the sender takes to be in flight.
        flight: Bytes,
        /// The smoothed round-trip time.
        rtt: SimTime,
    },
    /// A port's queue.
    Port {
        /// How many packets wait, besides the one being sent.
        packets: u32,
    },
}

/// The choices, by number.
#[derive(Debug, Clone)]
pub(crate) struct Tracing {
    flows: Vec<u32>,
    pairs: Vec<(HostId, HostId)>,
    ports: BTreeMap<SiteId, Vec<LinkId>>,
    interval: SimTime,
}

impl Tracing {
    pub fn new(settings: &TraceSettings, graph: &Graph) -> Result<Self, InputError> {
        let (names, interval) = (LinkNames::new(graph), settings.interval.max(SimTime(1)));
        let mut tracing = Self { flows: Vec::new(), pairs: Vec::new(), ports: BTreeMap::new(), interval };
        for name in &settings.flows {
            match (name.parse(), names.ends(name)) {
                (Ok(number), _) => tracing.flows.push(number),
                (_, Some([Vertex::Host(src), Vertex::Host(dst)])) => tracing.pairs.push((src, dst)),
                _ => {
                    let cause = format_args!("`{}` is not a flow's number or a pair of hosts", name.escape_debug());
                    return Err(InputError::new(cause).remedy("write `0` for the first bare flow, or `host0-host1`"));
                }
            }
        }
        let mut ports = Vec::new();
        for name in &settings.ports {
            ports.extend(names.ports(name)?);
        }
        ports.sort_unstable();
        ports.dedup();
        if ports.len().max(settings.flows.len()) > MOST_TRACED {
            return Err(InputError::new(format_args!("at most {MOST_TRACED} ports, and as many flows, can be traced")));
        }
        ports
            .into_iter()
            .for_each(|link| tracing.ports.entry(graph.links()[link.index()].site).or_default().push(link));
        Ok(tracing)
    }
}

impl<T: Copy> PacketNetwork<T> {
    /// Emits the samples that are due. `number_of` gives a bare flow's number.
    #[cold]
    pub fn trace<E, F: From<Box<TraceRecord>>>(
        &mut self,
        network: &Network,
        tracing: &Tracing,
        number_of: impl Fn(&T) -> Option<u32>,
        cx: &mut Context<E, F>,
    ) {
        let (graph, site, step, time) = (network.graph(), SiteId(cx.lp().0), cx.step(), cx.now());
        if time < *self.next_sample {
            return;
        }
        self.next_sample.set(step, tracing.interval * (time.0 / tracing.interval.0 + 1));
        let mut emit = |from, to, sample| {
            cx.emit(Box::new(TraceRecord { time, from: graph.name(from), to: graph.name(to), sample }))
        };
        for link in tracing.ports.get(&site).into_iter().flatten().map(|link| &graph.links()[link.index()]) {
            emit(link.from, link.to, Sample::Port { packets: self.wires.waiting(step, time, link.local) });
        }
        let segment = network.stack().tcp.settings.segment;
        for (home, hosts, sender) in self.sockets.established() {
            let flow = self.transfers.ticket(home).and_then(&number_of);
            if flow.is_some_and(|flow| tracing.flows.contains(&flow)) || tracing.pairs.contains(&hosts) {
                let (window, flight, rtt) = sender.gauges();
                let (window, flight) = (segment.scale(window), segment * flight.into());
                let sample = Sample::Connection { flow, connection: home.id.number(graph), window, flight, rtt };
                emit(Vertex::Host(hosts.0), Vertex::Host(hosts.1), sample);
            }
        }
    }
}
