//! Routing on any graph: the fewest links, with ECMP wherever several next hops are as near.
//!
//! A table holds every vertex's distance to one destination, and is made when a route first needs it. A host with a
//! single link is in no table and uses that of its switch, so the tables of a switched network grow with its switches
//! and not with its hosts.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::reach::{Adjacency, Reach, UNREACHED};
use super::{Graph, Topology, ecmp};
use crate::error::InputError;
use crate::units::{Bytes, HostId, LinkId};

/// A path, or a choice of next hops.
pub(in crate::network) type Links = SmallVec<[LinkId; 16]>;

/// The most that the tables may take, if every destination is used.
const LARGEST_TABLES: Bytes = Bytes::mib(2048);

/// A [`Topology`] that routes any graph by shortest paths, with ECMP.
///
/// Hosts forward for others only if the switches alone do not join them all.
pub struct ShortestPaths {
    graph: Graph,
    routes: Routes,
}

impl ShortestPaths {
    /// It is an error if a host cannot reach another, or if the tables could pass 2 GiB.
    pub fn new(graph: Graph) -> Result<Self, InputError> {
        graph.check_ends()?;
        let reach = Reach::new(&graph, |_| true);
        let hosts_forward = reach.needs_hosts_to_forward();
        reach.check(hosts_forward, "add the link that is missing, or mend a misspelt name")?;
        let routes = Routes::new(&graph, &reach, hosts_forward)?;
        Ok(Self { graph, routes })
    }
}

impl Topology for ShortestPaths {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        self.routes.route(&self.graph, src, dst, flow_hash, each_link);
    }
}

/// How a host is joined to the vertices that are in the tables.
#[derive(Clone, Copy)]
struct Access {
    /// The host itself, or else its only neighbour.
    vertex: u32,
    /// The links to that neighbour and back.
    links: Option<[LinkId; 2]>,
}

/// The vertices that are in the tables are numbered apart, hosts first.
pub(super) struct Routes {
    hosts: Vec<Access>,
    outgoing: Adjacency,
    incoming: Adjacency,
    switches: usize,
    first_forwarder: u32,
    distances_to: Vec<OnceLock<Box<[u16]>>>,
}

impl Routes {
    /// `reach` has passed its check.
    pub fn new(graph: &Graph, reach: &Reach, hosts_forward: bool) -> Result<Self, InputError> {
        let routes = Self::of_any_size(graph, reach, hosts_forward);
        routes.check_size().map(|()| routes)
    }

    /// If `reach` leaves hosts cut off, only `next_hops` may be asked for them.
    pub fn of_any_size(graph: &Graph, reach: &Reach, hosts_forward: bool) -> Self {
        let (hosts, switches) = (graph.hosts().len() as u32, graph.switch_count());
        let only_switch = |vertex: u32| match (reach.outgoing.of(vertex), reach.incoming.of(vertex)) {
            (&[(to, up)], &[(from, down)]) if vertex < hosts && to == from && to >= hosts => Some((to, [up, down])),
            _ => None,
        };
        let mut next = 0..;
        let numbers: Vec<Option<u32>> = (0..hosts + switches as u32)
            .map(|vertex| if only_switch(vertex).is_some() { None } else { next.next() })
            .collect();
        let (vertices, number) = (next.start as usize, |vertex: u32| numbers[vertex as usize]);

        let access = (0..hosts).filter_map(|host| {
            let (vertex, links) = only_switch(host).map_or((host, None), |(switch, links)| (switch, Some(links)));
            Some(Access { vertex: number(vertex)?, links })
        });
        let hosts: Vec<_> = access.collect();
        let links = reach.links.iter().filter_map(|&(from, to, link)| Some((number(from)?, number(to)?, link)));
        let [outgoing, incoming] = Adjacency::both_ways(vertices, &links.collect::<Vec<_>>());
        let first_forwarder = if hosts_forward { 0 } else { (vertices - switches) as u32 };
        Self { hosts, outgoing, incoming, switches, first_forwarder, distances_to: vec![OnceLock::new(); vertices] }
    }

    pub fn route(&self, graph: &Graph, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        let (from, to) = (self.hosts[src.index()], self.hosts[dst.index()]);
        from.links.into_iter().for_each(|[up, _]| each_link(up));
        let mut here = from.vertex;
        while here != to.vertex {
            let (at, mut nearer) =
                (graph.links()[self.outgoing.of(here)[0].1.index()].from, self.nearer(here, to.vertex));
            let choice = ecmp(flow_hash, at, nearer.clone().count());
            let (next, link) = nearer.nth(choice).expect("a vertex has a neighbour that is nearer");
            each_link(link);
            here = next;
        }
        to.links.into_iter().for_each(|[_, down]| each_link(down));
    }

    /// The links that start a shortest path from a vertex, by its place in the graph, to another host, if it has any.
    #[inline]
    pub fn next_hops(&self, place: usize, dst: HostId) -> Links {
        let (from, to) = (self.hosts.get(place), self.hosts[dst.index()]);
        let first_switch = self.distances_to.len() - self.switches;
        let here = from.map_or_else(|| (first_switch + place - self.hosts.len()) as u32, |host| host.vertex);
        match from.and_then(|host| host.links) {
            Some([up, _]) => {
                (self.distances(to.vertex)[here as usize] != UNREACHED).then_some(up).into_iter().collect()
            }
            None if here == to.vertex => to.links.into_iter().map(|[_, down]| down).collect(),
            None => self.nearer(here, to.vertex).map(|(_, link)| link).collect(),
        }
    }

    #[inline]
    fn distances(&self, to: u32) -> &[u16] {
        self.distances_to[to as usize].get_or_init(|| self.incoming.distances(to, self.first_forwarder))
    }

    /// The neighbours of `here` that are one link nearer to another vertex, with the links to them.
    #[inline]
    fn nearer(&self, here: u32, to: u32) -> impl Iterator<Item = (u32, LinkId)> + Clone {
        let distances = self.distances(to);
        let left = distances[here as usize] - 1;
        let links = self.outgoing.of(here).iter().copied();
        links.filter(move |&(next, _)| distances[next as usize] == left && (next >= self.first_forwarder || left == 0))
    }

    pub fn check_size(&self) -> Result<(), InputError> {
        let (mut destinations, vertices) =
            (Vec::from_iter(self.hosts.iter().map(|host| host.vertex)), self.distances_to.len());
        destinations.sort_unstable();
        destinations.dedup();
        if Bytes((destinations.len() * size_of::<u16>()) as u64) * vertices as u64 <= LARGEST_TABLES {
            return Ok(());
        }
        let cause = format!(
            "the routing tables, for {} destinations at {vertices} vertices, would be over the limit of {LARGEST_TABLES}",
            destinations.len()
        );
        Err(InputError::new(cause).remedy("use a smaller network, or a built-in topology with ECMP and no failed link"))
    }
}
