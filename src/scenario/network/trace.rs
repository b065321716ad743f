//! The keys of `[network]` that choose the flows and ports to follow over time.

use super::{BandwidthDelay, Result};
use crate::conf::Need;
use crate::network::{Graph, NetworkSettings, TraceSettings, Tracing};
use crate::scenario::form::{NAMES, Naming, Time};
use crate::scenario::key::keys;
use crate::scenario::section::Section;
use crate::units::SimTime;

keys! {
    KEYS {
        /// Records the window and round trip of bare flows by number, and of connections by hosts: `[0, "host1-host5"]`.
        TRACE_FLOWS: Naming = "trace_flows", NAMES, needs [Packets];
        /// Records the queue of ports, or of all a switch's: `["rack0-host5", "spine1"]`.
        TRACE_PORTS: Naming = "trace_ports", NAMES, needs [Packets];
        /// The least time between two samples of those.
        TRACE_INTERVAL: Time = "trace_interval", Time(SimTime(1)),
            unset "`auto`: half the longest path's round trip of propagation", needs [Packets];
    }
}

/// Reads the keys. The flow model gives no `product`, and a registered topology no `graph` to check the names against.
pub(super) fn read(network: &Section, product: Option<BandwidthDelay>, graph: Option<&Graph>) -> Result<TraceSettings> {
    if product.is_none() {
        network.lacks(Need::Packets, &[KEYS], "the flow model has no packets");
    }
    let (flows, ports) = (network.names(&TRACE_FLOWS)?, network.names(&TRACE_PORTS)?);
    if product.is_some() && flows.is_empty() && ports.is_empty() {
        network.disable(&[TRACE_INTERVAL.name()], "no flow or port is traced");
    }
    let usual = (product.map_or(SimTime::ZERO, BandwidthDelay::round_trip) / 2).max(SimTime::micros(1));
    network.derive(TRACE_INTERVAL.name(), usual, "half the round trip of the longest path");
    let trace = TraceSettings { flows, ports, interval: network.read_auto(&TRACE_INTERVAL, usual)? };
    if let Some(graph) = graph.filter(|_| trace.is_on()) {
        let only_flows = TraceSettings { ports: Vec::new(), ..trace.clone() };
        Tracing::new(&only_flows, graph).map_err(|error| network.error(TRACE_FLOWS.name(), error))?;
        Tracing::new(&trace, graph).map_err(|error| network.error(TRACE_PORTS.name(), error))?;
    }
    Ok(trace)
}

/// Refuses a traced number that none of the `count` bare flows has.
pub(in crate::scenario) fn check_flows(network: &Section, settings: &NetworkSettings, count: usize) -> Result<()> {
    let mut names = settings.packets.iter().flat_map(|packets| &packets.trace.flows);
    match names.find(|name| name.parse::<u32>().is_ok_and(|number| number as usize >= count)) {
        Some(name) => {
            let cause = format_args!("there is no flow {name}: the bare flows count from 0, and there are {count}");
            Err(network.error(TRACE_FLOWS.name(), cause))
        }
        None => Ok(()),
    }
}
