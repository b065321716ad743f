//! Holds a registered topology to its contract. A route with a gap would otherwise give plausible, wrong results.

use std::collections::HashSet;

use super::{Graph, Topology, Vertex};
use crate::engine::mix;
use crate::error::InputError;
use crate::units::{HostId, LinkId};

/// Routes among this many hosts are tried before a run.
const PROBED_HOSTS: usize = 32;

/// A topology whose every route is checked as it is taken.
pub(super) struct Checked {
    name: String,
    topology: Box<dyn Topology>,
}

impl Checked {
    pub fn new(name: &str, topology: Box<dyn Topology>) -> Self {
        Self { name: name.into(), topology }
    }

    /// Finds the usual mistakes while they can still be reported as bad input.
    pub fn probe(&self) -> Result<(), InputError> {
        let graph = self.graph();
        graph.check_ends()?;
        let mut names = HashSet::new();
        if let Some(name) = graph.vertices().map(|vertex| graph.name(vertex)).find(|name| !names.insert(name.clone())) {
            let error = InputError::new(format_args!("the topology {:?} has two vertices called {name:?}", self.name));
            return Err(error.remedy("name each switch apart, since results and failed links go by name"));
        }
        let (count, probed) = (graph.hosts().len(), graph.hosts().len().min(PROBED_HOSTS));
        let hosts = (0..probed).map(|place| HostId((place * count / probed) as u32));
        for src in hosts.clone() {
            for dst in hosts.clone().filter(|&dst| dst != src) {
                self.follow(src, dst, mix(src.0.into(), dst.0.into()), &mut |_| {})?;
            }
        }
        Ok(())
    }

    /// Passes on a route's links for as long as each starts where the last one ended.
    fn follow(&self, src: HostId, dst: HostId, hash: u64, each_link: &mut dyn FnMut(LinkId)) -> Result<(), InputError> {
        let (graph, mut here, mut stray) = (self.graph(), Vertex::Host(src), None);
        self.topology.route(src, dst, hash, &mut |id| match graph.links().get(id.index()) {
            Some(link) if stray.is_none() && link.from == here => {
                here = link.to;
                each_link(id);
            }
            _ => stray = stray.or(Some(id)),
        });
        let flaw = match stray.map(|id| (id, graph.links().get(id.index()))) {
            None if here == Vertex::Host(dst) => return Ok(()),
            None => format!("ends at {}", graph.name(here)),
            Some((id, None)) => format!("takes link {id}, which is not in the graph"),
            Some((_, Some(link))) => format!("jumps from {} to {}", graph.name(here), graph.name(link.from)),
        };
        let [src, dst] = [src, dst].map(|host| graph.name(Vertex::Host(host)));
        let error =
            InputError::new(format_args!("in the topology {:?}, a route from {src} to {dst} {flaw}", self.name));
        Err(error.remedy("Topology::route must give every link of the way, in order"))
    }
}

impl Topology for Checked {
    fn graph(&self) -> &Graph {
        self.topology.graph()
    }

    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        // The engine reports a handler's panic as the failure of the run.
        self.follow(src, dst, flow_hash, each_link).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::{Rate, SimTime};

    /// Gives these links from host 0 to host 1, and the right ones back.
    struct Listed(Graph, &'static [u32]);

    impl Topology for Listed {
        fn graph(&self) -> &Graph {
            &self.0
        }

        fn route(&self, src: HostId, _: HostId, _: u64, each_link: &mut dyn FnMut(LinkId)) {
            let links = if src == HostId(0) { self.1 } else { &[2, 5, 1] };
            links.iter().for_each(|&link| each_link(LinkId(link)));
        }
    }

    /// Two hosts, each under its own switch. The way from the first to the second is links 0, 4 and 3.
    fn pair(names: [&str; 2], far_end: u32, links: &'static [u32]) -> Checked {
        let mut graph = Graph::default();
        let site = graph.add_site();
        for name in names {
            let switch = graph.add_switch(name);
            graph.add_rack(1, switch, Rate(1.0), SimTime::ZERO, site);
        }
        graph.connect(Vertex::Switch(0), Vertex::Switch(far_end), Rate(1.0), SimTime::ZERO, site);
        Checked::new("pair", Box::new(Listed(graph, links)))
    }

    #[test]
    fn each_mistake_in_a_graph_or_a_route_is_named() {
        assert_eq!(pair(["a", "b"], 1, &[0, 4, 3]).probe(), Ok(()));
        for (topology, expected) in [
            (pair(["a", "b"], 1, &[0, 3]), "from host0 to host1 jumps from a to b"),
            (pair(["a", "b"], 1, &[0, 4]), "ends at b"),
            (pair(["a", "b"], 1, &[]), "ends at host0"),
            (pair(["a", "b"], 1, &[0, 9, 3]), "takes link 9"),
            (pair(["a", "a"], 1, &[0, 4, 3]), "two vertices called \"a\""),
            (pair(["a", "b"], 7, &[0, 4, 3]), "link 4 has an end, Switch(7),"),
        ] {
            let error = topology.probe().unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    #[should_panic(expected = "jumps from a to b")]
    fn a_route_that_was_not_probed_fails_when_it_is_taken() {
        pair(["a", "b"], 1, &[0, 3]).route(HostId(0), HostId(1), 0, &mut |_| {});
    }
}
