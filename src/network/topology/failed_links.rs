//! Any topology with some of its links down. A flow keeps its usual path if that is whole, and otherwise takes a
//! shortest path over the links that are left.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::reach::Reach;
use super::shortest_paths::Routes;
use super::{Graph, Topology, Vertex};
use crate::engine::mix;
use crate::error::InputError;
use crate::units::{HostId, LinkId};

/// What may stand between the names of a link's ends.
const JOINERS: [char; 3] = ['-', ':', ' '];

pub(super) struct FailedLinks {
    whole: Box<dyn Topology>,
    is_down: Vec<bool>,
    detours: Routes,
}

impl FailedLinks {
    /// Each of `failed` names the two ends of a link, or a switch that has lost all of its links.
    pub fn new(whole: Box<dyn Topology>, failed: &[String]) -> Result<Self, InputError> {
        let graph = whole.graph();
        let names = LinkNames::new(graph);
        let is_down = names.down(failed)?;
        let left = Reach::new(graph, |link| !is_down[link.index()]);
        let hosts_forward = names.intact.needs_hosts_to_forward();
        left.check(hosts_forward, "fail fewer links; to take a node out, use [[failures.loss]]")?;
        let detours = Routes::new(graph, &left, hosts_forward)?;
        Ok(Self { whole, is_down, detours })
    }
}

impl Topology for FailedLinks {
    fn graph(&self) -> &Graph {
        self.whole.graph()
    }

    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        let mut usual = SmallVec::<[LinkId; 16]>::new();
        self.whole.route(src, dst, flow_hash, &mut |link| usual.push(link));
        match usual.iter().any(|link| self.is_down[link.index()]) {
            true => self.detours.route(self.graph(), src, dst, detour_hash(flow_hash), each_link),
            false => usual.into_iter().for_each(each_link),
        }
    }
}

/// What a switch's hosts can send, over what its links to other switches that have not `failed` can carry, where that is
/// greatest.
pub(crate) fn oversubscription_of_racks(graph: &Graph, failed: &[String]) -> Result<f64, InputError> {
    let (is_down, mut rates) = (LinkNames::new(graph).down(failed)?, vec![[0.0; 2]; graph.vertices().count()]);
    for (link, _) in graph.links().iter().zip(is_down).filter(|(_, is_down)| !is_down) {
        match (link.from, link.to) {
            (_, Vertex::Host(_)) => {}
            (Vertex::Host(_), switch) => rates[graph.place_of(switch)][0] += link.rate.0,
            (switch, _) => rates[graph.place_of(switch)][1] += link.rate.0,
        }
    }
    Ok(rates.into_iter().filter(|&[_, up]| up > 0.0).map(|[hosts, up]| hosts / up).fold(0.0, f64::max))
}

/// The flows that met a dead link all hashed alike, so with the same hash they would all move together.
#[inline]
pub(in crate::network) fn detour_hash(flow_hash: u64) -> u64 {
    mix(flow_hash, 1)
}

/// Finds links by the names that a scenario gives them.
pub(in crate::network) struct LinkNames<'g> {
    graph: &'g Graph,
    pub(super) intact: Reach<'g>,
    places: HashMap<Arc<str>, u32>,
}

impl<'g> LinkNames<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let places = graph.vertices().map(|vertex| graph.name(vertex)).zip(0..).collect();
        Self { graph, intact: Reach::new(graph, |_| true), places }
    }

    /// A name may hold a joiner itself, so the first few places to cut are all tried.
    fn cuts(&self, name: &str) -> impl Iterator<Item = [Option<&u32>; 2]> {
        name.match_indices(JOINERS).take(32).map(move |(at, _)| {
            [name[..at].trim_end_matches(JOINERS), name[at..].trim_start_matches(JOINERS)]
                .map(|end| self.places.get(end))
        })
    }

    /// The two hosts or switches in a name, whether or not a link joins them.
    pub fn ends(&self, name: &str) -> Option<[Vertex; 2]> {
        let vertex = |place: Option<&u32>| self.graph.vertices().nth(*place? as usize);
        self.cuts(name).find_map(|[one, other]| Some([vertex(one)?, vertex(other)?]))
    }

    /// The links from the first end that is named to the second, or all those out of a switch.
    pub fn ports(&self, name: &str) -> Result<Vec<LinkId>, InputError> {
        let (mut links, whole) = (self.links(name)?, self.places.get(name));
        let from = |link: &LinkId| self.graph.links()[link.index()].from;
        match whole {
            Some(&place) => links.retain(|link| self.graph.place_of(from(link)) == place as usize),
            None => links.retain(|link| self.ends(name).is_some_and(|[first, _]| from(link) == first)),
        }
        Ok(links)
    }

    /// For each link, whether one of these names it.
    fn down(&self, failed: &[String]) -> Result<Vec<bool>, InputError> {
        let mut is_down = vec![false; self.graph.links().len()];
        for name in failed {
            self.links(name)?.into_iter().for_each(|link| is_down[link.index()] = true);
        }
        Ok(is_down)
    }

    /// Both directions of the link between two ends, or of all the links of a switch.
    pub fn links(&self, name: &str) -> Result<Vec<LinkId>, InputError> {
        let Self { graph, intact: reach, places } = self;
        let links_at = |vertex| reach.outgoing.of(vertex).iter().chain(reach.incoming.of(vertex));
        if let Some(&vertex) = places.get(name) {
            return Ok(links_at(vertex).map(|&(_, link)| link).collect());
        }
        let mut near_end = None;
        for ends in self.cuts(name) {
            if let [Some(&one), Some(&other)] = ends {
                let links: Vec<_> = links_at(one).filter(|&&(far, _)| far == other).map(|&(_, link)| link).collect();
                if !links.is_empty() {
                    return Ok(links);
                }
            }
            near_end = near_end.or(ends[0]).or(ends[1]);
        }
        let known = near_end.and_then(|&vertex| reach.outgoing.of(vertex).last());
        let error = InputError::new(format_args!("the network has no link or switch `{}`", name.escape_debug()));
        Err(match known.map(|&(_, link)| &graph.links()[link.index()]).or(graph.links().last()) {
            Some(link) => {
                let [from, to] = [link.from, link.to].map(|end| graph.name(end).escape_debug().to_string());
                error.remedy(format_args!("name a link by its ends, such as `{from}-{to}`"))
            }
            None => error,
        })
    }
}
