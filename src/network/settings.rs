//! The network's settings, already validated.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{LinkFailure, PacketSettings, Wiring};
use crate::units::{Bytes, Rate, SimTime};

/// The shape and speeds of the network.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// The topology's name.
    pub topology: String,
    /// What a built-in topology needs to know besides its racks.
    pub(crate) shape: Shape,
    /// How many hosts each rack has. Hosts are numbered rack by rack. A star has one rack.
    pub racks: Vec<u32>,
    /// Each direction of a host's link.
    pub host_link: Rate,
    /// Each direction of a link between two switches.
    pub uplink: Rate,
    /// The propagation delay of each link.
    pub link_delay: SimTime,
    /// The links that are down, each by the names of its ends, and the switches that are.
    pub failed_links: Vec<String>,
    /// The links and switches that fail during the run.
    pub link_failures: Vec<LinkFailure>,
    /// How long routes take to follow such a failure, or its repair.
    pub reroute_delay: SimTime,
    /// The flow model's unit of work. Streams above 512 MiB have slices larger in proportion.
    pub slice: Bytes,
    /// The fewest slices that a row of a flow list is cut into.
    pub min_slices: u32,
    /// Whether flows' completion times are summed up, if the scenario says.
    pub(crate) completion_times: Option<bool>,
    /// The packet model's settings, or none for the flow model.
    pub packets: Option<PacketSettings>,
    /// The values of the keys that the chosen plug-ins have declared, by their full names. `scenario::PluginKey::get` reads one.
    pub plugin_keys: BTreeMap<String, String>,
}

impl NetworkSettings {
    /// How many hosts there are.
    pub fn host_count(&self) -> u32 {
        self.racks.iter().sum()
    }

    /// What the hosts of a rack or pod can send, over what its uplinks can carry, where that is greatest. Failed links
    /// count as working. A network with no uplinks in use has no ratio, and neither has a registered topology.
    pub fn oversubscription(&self) -> Option<f64> {
        let ratio =
            |hosts: u32, uplinks: u32| f64::from(hosts) * self.host_link.0 / (f64::from(uplinks) * self.uplink.0);
        let rack = self.racks.iter().copied().max().filter(|_| self.racks.len() > 1);
        match self.shape {
            Shape::Tree => Some(ratio(rack?, 1)),
            Shape::LeafSpine { spines } => Some(ratio(rack?, spines)),
            Shape::FatTree { racks_per_pod, core_switches } => {
                let pods = self.racks.chunks(racks_per_pod as usize);
                let pod = if pods.len() > 1 { pods.map(|racks| racks.iter().sum()).max()? } else { 0 };
                Some(ratio(rack?, racks_per_pod).max(ratio(pod, core_switches)))
            }
            Shape::Graph(ref wiring) => wiring.oversubscription(self),
            Shape::Star | Shape::CamCube { .. } | Shape::DCell { .. } | Shape::Registered => None,
        }
    }
}

/// A topology's kind and dimensions. They agree with the racks beside them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub(crate) enum Shape {
    /// One switch.
    Star,
    /// Racks under one switch.
    Tree,
    /// Racks that each have a link to every spine.
    LeafSpine {
        /// How many spines there are.
        spines: u32,
    },
    /// Pods of racks under a core.
    FatTree {
        /// The racks in a full pod. Every pod has as many aggregation switches.
        racks_per_pod: u32,
        /// A multiple of `racks_per_pod`.
        core_switches: u32,
    },
    /// A torus of hosts.
    CamCube {
        /// The hosts along x, y and z.
        sides: [u32; 3],
    },
    /// Cells of cells of racks.
    DCell {
        /// The levels above the racks.
        levels: u32,
    },
    /// The graph in a file.
    Graph(Arc<Wiring>),
    /// One that is registered with [`Topologies`](super::Topologies).
    Registered,
}
