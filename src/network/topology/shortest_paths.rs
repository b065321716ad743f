//! Routing on any graph: the fewest links, with ECMP wherever several next hops are as near.
//!
//! A table holds every vertex's distance to one destination, and is made when a route first needs it. A host with a
//! single link is in no table and uses that of its switch, so the tables of a switched network grow with its switches
//! and not with its hosts.

use std::sync::OnceLock;

use super::reach::{Adjacency, Reach};
use super::{Graph, Topology, ecmp};
use crate::error::InputError;
use crate::units::{Bytes, HostId, LinkId};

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
    first_forwarder: u32,
    distances_to: Vec<OnceLock<Box<[u16]>>>,
}

impl Routes {
    /// `reach` has passed its check.
    pub fn new(graph: &Graph, reach: &Reach, hosts_forward: bool) -> Result<Self, InputError> {
        let hosts = graph.hosts().len() as u32;
        let only_switch = |vertex: u32| match (reach.outgoing.of(vertex), reach.incoming.of(vertex)) {
            (&[(to, up)], &[(from, down)]) if vertex < hosts && to == from && to >= hosts => Some((to, [up, down])),
            _ => None,
        };
        let mut next = 0..;
        let numbers: Vec<Option<u32>> = (0..hosts + graph.switch_count() as u32)
            .map(|vertex| if only_switch(vertex).is_some() { None } else { next.next() })
            .collect();
        let (vertices, number) = (next.start as usize, |vertex: u32| numbers[vertex as usize]);

        let access = (0..hosts).filter_map(|host| {
            let (vertex, links) = only_switch(host).map_or((host, None), |(switch, links)| (switch, Some(links)));
            Some(Access { vertex: number(vertex)?, links })
        });
        let hosts: Vec<_> = access.collect();
        check_size(&hosts, vertices)?;
        let links = reach.links.iter().filter_map(|&(from, to, link)| Some((number(from)?, number(to)?, link)));
        let [outgoing, incoming] = Adjacency::both_ways(vertices, &links.collect::<Vec<_>>());
        let first_forwarder = if hosts_forward { 0 } else { (vertices - graph.switch_count()) as u32 };
        Ok(Self { hosts, outgoing, incoming, first_forwarder, distances_to: vec![OnceLock::new(); vertices] })
    }

    pub fn route(&self, graph: &Graph, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        let (from, to) = (self.hosts[src.index()], self.hosts[dst.index()]);
        let distances = self.distances_to[to.vertex as usize]
            .get_or_init(|| self.incoming.distances(to.vertex, self.first_forwarder));
        from.links.into_iter().for_each(|[up, _]| each_link(up));
        let mut here = from.vertex;
        while here != to.vertex {
            let (links, left) = (self.outgoing.of(here), distances[here as usize] - 1);
            let mut nearer = links
                .iter()
                .filter(|&&(next, _)| distances[next as usize] == left && (next >= self.first_forwarder || left == 0));
            let choice = ecmp(flow_hash, graph.links()[links[0].1.index()].from, nearer.clone().count());
            let &(next, link) = nearer.nth(choice).expect("a vertex has a neighbour that is nearer");
            each_link(link);
            here = next;
        }
        to.links.into_iter().for_each(|[_, down]| each_link(down));
    }
}

fn check_size(hosts: &[Access], vertices: usize) -> Result<(), InputError> {
    let mut destinations: Vec<_> = hosts.iter().map(|host| host.vertex).collect();
    destinations.sort_unstable();
    destinations.dedup();
    if Bytes((destinations.len() * size_of::<u16>()) as u64) * vertices as u64 <= LARGEST_TABLES {
        return Ok(());
    }
    let cause = format!(
        "the routing tables, for {} destinations at {vertices} vertices, would be over the limit of {LARGEST_TABLES}",
        destinations.len()
    );
    Err(InputError::new(cause).remedy("use a smaller network, or a built-in topology with no failed link"))
}
