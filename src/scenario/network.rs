//! The `[network]` table. Its topology is read before the nodes, since it may settle their number.

mod bandwidth_delay;
mod direct;
mod edge_list;
mod fabrics;
mod graph;
mod packets;
mod switches;
mod trace;
mod uplink;

use std::collections::BTreeMap;

use self::bandwidth_delay::BandwidthDelay;
use self::graph::GraphFile;
pub(super) use self::packets::{KEYS as PACKET_KEYS, warn_if_long};
pub(super) use self::switches::KEYS as SWITCH_KEYS;
pub(super) use self::trace::{KEYS as TRACE_KEYS, check_flows as check_traced_flows};
use super::Overrides;
use super::form::{ANY_TIME, Choice, LinkSpeed, NAMES, Naming, Pluggable, Size, Switch, Text, Time, Whole, WordOr};
use super::key::{Keys, keys, needing};
use super::node_groups::MAX_NODES;
use super::section::Section;
use crate::conf::Need;
use crate::error::InputError;
use crate::hadoop::Gather;
use crate::network::{NetworkSettings, Shape, Topologies};
use crate::units::{Bytes, Rate, SimTime};

type Result<T> = std::result::Result<T, InputError>;

const PLUGIN_GUIDE: &str = "docs/guides/extend-the-network.md";
const TOPOLOGIES: [&str; 7] = ["star", "tree", "leaf-spine", "fat-tree", "camcube", "dcell", "graph"];
/// The topologies that have keys of their own, and why those do nothing for the others.
const WITH_OWN_KEYS: [(&str, Need, &str); 5] = [
    ("leaf-spine", Need::LeafSpine, "network.topology is not leaf-spine"),
    ("fat-tree", Need::FatTree, "network.topology is not fat-tree"),
    ("camcube", Need::CamCube, "network.topology is not camcube"),
    ("dcell", Need::DCell, "network.topology is not dcell"),
    ("graph", Need::Graph, "network.topology is not graph"),
];
pub(super) const LINK_KEYS: &[Keys] = &[KEYS, uplink::KEYS];
pub(super) const SHAPE_KEYS: &[Keys] = &[fabrics::KEYS, direct::KEYS, graph::KEYS];
/// The most links in a graph file, or between the switches of a fabric.
const MAX_LINKS: usize = 4_000_000;

keys! {
    KEYS {
        /// See [the network](network.md).
        TOPOLOGY: Pluggable<'static> = "topology", Pluggable::new(|| TOPOLOGIES.map(String::from).into(), PLUGIN_GUIDE),
            default "tree".into();
        /// The last rack takes the remainder. In a fat-tree the default is k/2; in a DCell this is n.
        HOSTS_PER_RACK: Whole = "hosts_per_rack", Whole(1, MAX_NODES), default 20;
        /// Each direction of a host's link.
        HOST_LINK: LinkSpeed = "host_link", LinkSpeed, default Rate::from_bits(1e9), needs [Transfers];
        /// Each link's propagation delay.
        LINK_DELAY: Time = "link_delay", ANY_TIME, default SimTime::micros(25), needs [Transfers];
        /// Links and switches that are down for the whole run: `["rack0-spine1", "spine2"]`.
        FAILED_LINKS: Naming = "failed_links", NAMES;
        /// Packets are thousands of times slower to simulate.
        MODEL: Choice<'static, bool> = "model", Choice(&[("flow", false), ("packet", true)]), default false;
        /// The unit of work where there is competition. Smaller is more exact and slower.
        SLICE: Size = "slice", Size(Bytes(1024)), default Bytes::mib(8), needs [FlowModel, Transfers];
        /// A listed or drawn flow that competes has so many slices, or more. More is more exact and slower.
        MIN_SLICES: Whole = "min_slices", Whole(1, 1024), default 16, needs [FlowModel, TimedFlows];
        /// Sums up [flows' times](flows.md#completion-time-and-slowdown). `auto` does unless the flow model has only tasks' transfers.
        COMPLETION_TIMES: WordOr<Switch> = "completion_times", WordOr("auto", Switch), default None;
        /// Gathers small shuffle fetches. `auto` does so in large jobs, never with packets.
        GATHER: Choice<'static, Gather> = "gather",
            Choice(&[("auto", Gather::Auto), ("on", Gather::On), ("off", Gather::Off)]), default Gather::Auto,
            needs [Fetches, ModelledTasks, RealTasks];
    }
}

/// The topology that the scenario names.
pub(super) struct Chosen {
    name: String,
    file: Option<GraphFile>,
}

/// The hosts to lay out.
#[derive(Clone, Copy)]
struct Hosts<'a> {
    count: u32,
    /// The hosts in each rack, if there is a rack table.
    listed: Option<&'a [u32]>,
}

impl Hosts<'_> {
    /// The listed racks, or else racks of `size` with the remainder in the last.
    fn in_racks_of(self, size: u32) -> Vec<u32> {
        let even = || (0..self.count).step_by(size as usize).map(|first| size.min(self.count - first)).collect();
        self.listed.map_or_else(even, <[u32]>::to_vec)
    }

    fn read_racks(self, network: &Section) -> Result<Vec<u32>> {
        Ok(self.in_racks_of(network.read(&HOSTS_PER_RACK)?))
    }
}

impl Chosen {
    /// Reads the topology's name, which may be one of `registered`, and offers `cluster` the nodes that it has.
    pub(super) fn read(network: &Section, cluster: &Section, registered: &[String]) -> Result<Self> {
        let chosen = network.read(&TOPOLOGY.with_form(TOPOLOGY.form.and(registered)))?;
        let name = chosen.as_str();
        for (_, need, why) in WITH_OWN_KEYS.into_iter().filter(|&(owner, ..)| owner != name) {
            let keys = needing(SHAPE_KEYS, need);
            network.disable(&keys, why);
            keys.iter().try_for_each(|key| network.peek(key, &Text).map(drop))?;
        }
        let file = (name == "graph").then(|| GraphFile::read(network, cluster)).transpose()?;
        let hosts = match name {
            "fat-tree" => fabrics::full_fat_tree(network)?,
            "camcube" => direct::full_camcube(network)?,
            "dcell" => direct::full_dcell(network)?,
            _ => file.as_ref().map(|file| file.host_count().into()),
        };
        if let Some(hosts) = hosts {
            cluster.derive("nodes", hosts, "the hosts of the network");
        }
        Ok(Self { name: chosen, file })
    }

    fn lay_out(self, network: &Section, hosts: Hosts) -> Result<(Vec<u32>, Shape)> {
        match self.name.as_str() {
            "star" => network.disable(&["hosts_per_rack", "uplink"], "a star is one rack"),
            "camcube" => network.disable(&["hosts_per_rack", "uplink"], "a CamCube has no switches"),
            "dcell" => network.disable(&["uplink"], "every link of a DCell is a host's"),
            _ if hosts.listed.is_some() => {
                network.disable(&["hosts_per_rack"], "the racks come from cluster.rack_table")
            }
            _ => {}
        }
        let own_racks = match self.name.as_str() {
            "star" => Some("a star is one rack"),
            "camcube" | "dcell" => Some("this topology has racks of its own"),
            _ => None,
        };
        if let Some(why) = own_racks.filter(|_| hosts.listed.is_some_and(|racks| racks.len() > 1)) {
            let message = format_args!("{why}, so the rack table gives only the number of nodes");
            network.record.warn(network.source_of("topology"), message);
        }
        network.given(&HOSTS_PER_RACK)?;
        match (self.name.as_str(), self.file) {
            (_, Some(file)) => file.lay_out(network, hosts),
            ("star", _) => Ok((vec![hosts.count], Shape::Star)),
            ("tree", _) => Ok((hosts.read_racks(network)?, Shape::Tree)),
            ("leaf-spine", _) => fabrics::leaf_spine(network, hosts),
            ("fat-tree", _) => fabrics::fat_tree(network, hosts),
            ("camcube", _) => direct::camcube(network, hosts.count),
            ("dcell", _) => direct::dcell(network, hosts.count),
            _ => Ok((hosts.read_racks(network)?, Shape::Registered)),
        }
    }
}

/// Reads the network of `count` hosts, whose racks are `listed` if there is a rack table.
pub(super) fn read(
    network: &Section,
    chosen: Chosen,
    count: u32,
    listed: Option<&[u32]>,
    overrides: &Overrides,
) -> Result<(NetworkSettings, Gather)> {
    let (topology, file) = (chosen.name.clone(), chosen.file.as_ref().map(|file| file.path.clone()));
    let (racks, shape) = chosen.lay_out(network, Hosts { count, listed })?;
    let host_link = network.read(&HOST_LINK)?;
    let uplink = uplink::read(network, &shape, host_link)?;
    let link_delay = network.read(&LINK_DELAY)?;
    let failed_links = network.names(&FAILED_LINKS)?;

    let has_packets = network.read(&MODEL)?;
    if has_packets {
        network.lacks(Need::FlowModel, &[KEYS], "the packet model has no slices");
    }
    let slice = network.read(&SLICE)?;
    let min_slices = network.read(&MIN_SLICES)?;
    let gather = network.read(&GATHER)?;
    // Gathered fetches would hide incast.
    let gather = if has_packets && gather == Gather::Auto { Gather::Off } else { gather };

    let mut settings = NetworkSettings {
        topology,
        shape,
        racks,
        host_link,
        uplink,
        link_delay,
        failed_links: Vec::new(),
        link_failures: Vec::new(),
        reroute_delay: SimTime::ZERO,
        slice,
        min_slices,
        completion_times: network.read(&COMPLETION_TIMES)?,
        packets: None,
        plugin_keys: BTreeMap::new(),
    };
    // Building finds a host that cannot be reached. Doing it here lets the error name its cause's place.
    if let Some(file) = file {
        Topologies::default().build(&settings).map_err(|error| error.at(file.display()))?;
    }
    settings.failed_links = failed_links;
    let is_needed = (has_packets || !settings.failed_links.is_empty()) && settings.shape != Shape::Registered;
    let built = is_needed.then(|| Topologies::default().build(&settings)).transpose();
    let built = built.map_err(|error| network.error("failed_links", error))?;

    let product = has_packets.then(|| built.as_deref().map_or(BandwidthDelay::assumed(&settings), BandwidthDelay::of));
    settings.packets = packets::read(network, product, overrides)?;
    let trace = trace::read(network, product, built.as_deref().map(|it| it.graph()))?;
    if let Some(packets) = &mut settings.packets {
        packets.trace = trace;
    }
    overrides.plugins().read_network_keys(network, &mut settings)?;
    network.finish()?;
    warn_idle(network, &settings);
    switches::warn_idle(network, &settings);
    Ok((settings, gather))
}

fn warn_idle(network: &Section, settings: &NetworkSettings) {
    let warn = |why, keys: &[&str]| network.warn_idle(keys, why);
    match settings.shape {
        Shape::Graph(ref wiring) => warn("no link of the graph file is left to it", &graph::idle_keys(wiring)),
        Shape::Registered => {}
        _ if settings.racks.len() == 1 => {
            warn("all hosts are in one rack", &["uplink", "spines", "racks_per_pod", "core_switches"]);
        }
        Shape::FatTree { racks_per_pod, .. } if settings.racks.len() <= racks_per_pod as usize => {
            warn("all hosts are in one pod", &["core_switches"]);
        }
        _ => {}
    }
}
