//! Topologies, routing and the flow and packet models, behind one transfer interface. It knows nothing of Hadoop.
//!
//! A [`Topology`] cuts its graph into sites. Each site's logical process holds a `SiteNetwork`: that site's links,
//! and the transfers that were started there.

mod flow;
mod ideal;
mod packet;
mod settings;
mod sharing;
mod site;
mod topology;
mod transfer;

use std::sync::Arc;

pub(crate) use flow::{FlowEvent as NetworkEvent, bulk};
use packet::Stack;
pub use packet::{
    Ack, Arrival, Congestion, CongestionControl, Fork, LinkTotals, NewReno, NextHop, PacketMeasures, PacketSettings,
    PacketTotals, Protocols, QueueDiscipline, Queueing, RedSettings, Routing, Sample, SizeClass, Spread,
    StatefulControl, StatefulDiscipline, SwitchSettings, TcpRules, TraceRecord, TraceSettings, Verdict, Window,
};
pub(crate) use packet::{PacketEvent, Swift, Tracing};
pub use settings::NetworkSettings;
pub(crate) use settings::Shape;
pub(crate) use sharing::{Owner, SharedServers, Tag};
pub(crate) use site::SiteNetwork;
pub(crate) use topology::{Forwarding, Wire, Wiring, oversubscription_of_racks};
pub use topology::{Graph, Host, Link, LinkFailure, ShortestPaths, Topologies, Topology, Vertex, ecmp};
use topology::{Links, detour_hash};
pub(crate) use transfer::{Delivery, DiskId, Disks, HeldBy, HopEnded, Slicing, Transfer, slice_count};

use crate::engine::mix;
use crate::error::InputError;
use crate::units::{Bytes, HostId, Rate, SimTime};

/// What every site knows of the network, and no event changes.
#[derive(Clone)]
pub(crate) struct Network {
    topology: Arc<dyn Topology>,
    /// The topology's, copied so that the hot paths need no dynamic call to reach it.
    graph: Graph,
    /// For each link.
    stops: Arc<[flow::Stop]>,
    pub settings: NetworkSettings,
    /// Only the packet model has one.
    stack: Option<Stack>,
    /// Only a run with adaptive routing, or with links that fail during it, has this.
    forwarding: Option<Arc<Forwarding>>,
    /// Only a run that follows flows or ports over time has this.
    pub tracing: Option<Arc<Tracing>>,
    /// The speed of the fastest link out of a host, which no flow exceeds on any link.
    ceiling: Rate,
    /// The least time that the flow model's messages take between sites, unless they are for a timed flow.
    pub lag: SimTime,
    /// Gives each seed its own choices among equal paths.
    salt: u64,
    /// Whether each hop that ends is emitted as an effect.
    pub records_hops: bool,
}

impl Network {
    pub fn new(
        settings: &NetworkSettings,
        topologies: &Topologies,
        protocols: &Protocols,
        seed: u64,
    ) -> Result<Self, InputError> {
        let topology: Arc<dyn Topology> = topologies.build(settings)?.into();
        let mut graph = topology.graph().clone();
        let has_failures = !settings.link_failures.is_empty();
        let stack = settings.packets.as_ref().map(|packets| Stack::new(packets, protocols, &graph, has_failures));
        let stack = stack.transpose()?;
        let has_tables = has_failures || stack.as_ref().is_some_and(Stack::is_adaptive);
        let forwarding = has_tables.then(|| Forwarding::new(&graph, settings).map(Arc::new)).transpose();
        let forwarding = forwarding.map_err(|(_, error)| error)?;
        if let Some(packets) = &settings.packets {
            graph.give_hosts_their_links();
            if has_tables || packets.switches.shared_buffer.is_some() {
                graph.give_switches_their_links();
            }
        }
        let trace = settings.packets.as_ref().map(|packets| &packets.trace).filter(|trace| trace.is_on());
        let tracing = trace.map(|trace| Tracing::new(trace, &graph).map(Arc::new)).transpose()?;
        let from_hosts = graph.links().iter().filter(|link| matches!(link.from, Vertex::Host(_)));
        let ceiling = from_hosts.map(|link| link.rate.0).reduce(f64::max).map_or(settings.host_link, Rate);
        Ok(Self {
            topology,
            stops: graph.links().iter().map(flow::Stop::from).collect(),
            graph,
            settings: settings.clone(),
            stack,
            forwarding,
            tracing,
            ceiling,
            lag: flow::lag_of_tasks(settings, ceiling),
            salt: mix(seed, 0),
            records_hops: false,
        })
    }

    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// About how much of a task's transfer of `bytes` is delivered at a time.
    #[inline]
    pub fn delivery_size(&self, bytes: Bytes, slicing: Slicing, are_disks_contended: bool) -> Bytes {
        match self.stack {
            None => bytes.min(flow::turn(&self.settings, are_disks_contended)),
            Some(_) => Bytes(bytes.0.div_ceil(slice_count(bytes, slicing, &self.settings))),
        }
    }

    /// About how many slices `bytes` go in, for estimates of load.
    pub fn expected_slices(&self, bytes: Bytes, slicing: Slicing) -> u64 {
        bytes.0.div_ceil(flow::finest_slice(bytes, slicing, &self.settings, false).0.max(1))
    }

    /// Gives the links from `src` to another host `dst`, under ECMP and with no failure during the run. `connection`
    /// tells apart the flows between the two.
    #[inline]
    pub fn route(&self, src: HostId, dst: HostId, connection: u64, mut each_link: impl FnMut(&Link)) {
        let flow_hash = self.flow_hash(src, dst, connection);
        self.topology.route(src, dst, flow_hash, &mut |link| each_link(&self.graph.links()[link.index()]));
    }

    #[inline]
    fn flow_hash(&self, src: HostId, dst: HostId, connection: u64) -> u64 {
        mix(mix(self.salt, u64::from(src.0) << 32 | u64::from(dst.0)), connection)
    }

    #[inline]
    fn forwarding(&self) -> Option<&Forwarding> {
        self.forwarding.as_deref()
    }

    /// The links of [`route`](Self::route).
    fn usual_path(&self, src: HostId, dst: HostId, connection: u64) -> Links {
        let mut links = Links::new();
        self.topology.route(src, dst, self.flow_hash(src, dst, connection), &mut |link| links.push(link));
        links
    }

    /// The path at `time` of a flow whose usual one is broken, if any joins its hosts. Its packets find the same one.
    fn detour(&self, src: HostId, dst: HostId, connection: u64, time: SimTime) -> Option<Links> {
        let (forwarding, hash) = (self.forwarding()?, detour_hash(self.flow_hash(src, dst, connection)));
        let (mut links, mut at) = (Links::new(), Vertex::Host(src));
        while at != Vertex::Host(dst) {
            let hops = forwarding.next_hops(&self.graph, at, dst, time);
            let &link = hops.get(ecmp(hash, at, hops.len()))?;
            links.push(link);
            at = self.graph.links()[link.index()].to;
        }
        Some(links)
    }
}
