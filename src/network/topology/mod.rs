//! The shape of a network: a graph cut into sites, and routes over it.
//!
//! | Topology | Hosts | Switches | Links | Links in a path |
//! |---|---|---|---|---|
//! | Leaf-spine: r racks of h, s spines | rh | r + s | r(h + s) | 2 or 4 |
//! | Fat-tree | k³/4 | 5k²/4 | 3k³/4 | 2, 4 or 6 |
//! | CamCube, with sides of 3 or more | xyz | 0 | 3xyz | The distance on the torus |
//! | DCell | tₖ, where t₀ = n and tₖ = tₖ₋₁(tₖ₋₁ + 1) | tₖ/n | tₖ(1 + k/2) | Up to 3·2ᵏ − 1 |
//!
//! | Subject | Rule |
//! |---|---|
//! | Hosts | As many as `cluster.nodes`. Hadoop sees the graph's racks. |
//! | Switches | Each has a name of its own, which results and `failed_links` use. |
//! | Sites | Usually one for each rack. More allow more threads, and a path costs more for each that it crosses. |
//! | A route | Depends only on its hosts and the flow's hash. Detours, and a [`Routing`](super::Routing), keep to shortest paths instead. |
//! | A wrong route | One that has a gap or misses its host is an error. Routes among 32 hosts are tried first, and each other when it is taken. |

mod camcube;
mod checked;
mod dcell;
mod edge_list;
mod failed_links;
mod fat_tree;
mod forwarding;
mod graph;
mod leaf_spine;
mod reach;
mod registry;
mod shortest_paths;
mod star;
mod tree;
mod wiring;

pub(super) use failed_links::LinkNames;
pub(super) use failed_links::detour_hash;
pub(crate) use failed_links::oversubscription_of_racks;
pub(crate) use forwarding::Forwarding;
pub use forwarding::LinkFailure;
pub use graph::{Graph, Host, Link, Vertex};
pub use registry::Topologies;
pub(super) use shortest_paths::Links;
pub use shortest_paths::ShortestPaths;
pub(crate) use wiring::{Wire, Wiring};

use crate::engine::mix;
use crate::units::{HostId, LinkId};

/// A graph and the way across it. [`ShortestPaths`] is one for any graph, and [`Topologies`] gives it a name.
pub trait Topology: Send + Sync {
    /// The hosts, switches and links, each in its site.
    fn graph(&self) -> &Graph;

    /// Gives the links from `src` to another host `dst`, in order. Where there are several paths, `flow_hash`
    /// chooses one, through [`ecmp`]. The same arguments must always give the same path.
    ///
    /// Each link must start where the last one ended. A registered topology that breaks this is refused, or fails the
    /// run.
    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId));
}

/// Which of `choices` equal next hops a flow takes at the vertex `at`.
///
/// Each vertex hashes apart. If all used one hash, the flows that took a switch's first uplink would take the first of
/// the next switch too, and most core links would stay idle.
#[inline]
pub fn ecmp(flow_hash: u64, at: Vertex, choices: usize) -> usize {
    let salt = match at {
        Vertex::Host(host) => u64::from(host.0),
        Vertex::Switch(switch) => 1 << 32 | u64::from(switch),
    };
    ((u128::from(mix(mix(flow_hash, salt), 0)) * choices as u128) >> 64) as usize
}
