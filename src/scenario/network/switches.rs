//! The keys of `[network]` for byte buffers, priorities and routing, which belong to the packet model.

use super::{BandwidthDelay, PLUGIN_GUIDE, Result};
use crate::conf::Need;
use crate::hadoop::FlowKind::{self, HdfsRead, HdfsWrite, Other, Shuffle};
use crate::network::{NetworkSettings, Protocols, Shape, SwitchSettings};
use crate::scenario::Overrides;
use crate::scenario::form::{Choice, Form, NAMES, Naming, Number, Pluggable, Size, Time, WordOr};
use crate::scenario::key::keys;
use crate::scenario::section::Section;
use crate::units::{Bytes, SimTime};

const KINDS: Choice<'static, &[FlowKind]> = Choice(&[
    ("shuffle", &[Shuffle]),
    ("hdfs", &[HdfsRead, HdfsWrite]),
    ("hdfs_read", &[HdfsRead]),
    ("hdfs_write", &[HdfsWrite]),
    ("other", &[Other]),
]);

keys! {
    KEYS {
        /// The bytes that may wait in each queue. It takes the place of `buffer_packets`, unless that is given too.
        BUFFER: WordOr<Size> = "buffer", WordOr("none", Size(Bytes(1))), default None, needs [Packets];
        /// The same for all the queues of a switch together.
        SHARED_BUFFER: WordOr<Size> = "shared_buffer", WordOr("none", Size(Bytes(1))), default None, needs [Packets];
        /// α: a queue grows only while it is under α times the free part of `shared_buffer`.
        DYNAMIC_THRESHOLD: WordOr<Number> = "dynamic_threshold", WordOr("none", Number(0.001, 1000.0)),
            default SwitchSettings::default().dynamic_threshold, needs [Packets];
        /// Kinds of traffic in strict priority, highest first, of `shuffle`, `hdfs`, `hdfs_read`, `hdfs_write` and
        /// `other`. The rest come last.
        PRIORITIES: Naming = "priorities", NAMES, needs [Packets, Jobs];
        /// How a switch chooses among equally short paths.
        ROUTING: Pluggable<'static> = "routing",
            Pluggable::new(|| Protocols::default().routings().map(String::from).collect(), PLUGIN_GUIDE),
            default SwitchSettings::default().routing, needs [Packets];
        /// The pause after which a flow may change its path.
        FLOWLET_GAP: Time = "flowlet_gap", Time(SimTime(1)), unset "`auto`: the longest path's round trip of propagation",
            needs [Packets];
    }
}

/// Reads the keys, for packets of up to `packet` bytes. The flow model gives no `product`, and then they are only checked.
pub(super) fn read(
    network: &Section,
    product: Option<BandwidthDelay>,
    packet: Bytes,
    overrides: &Overrides,
) -> Result<SwitchSettings> {
    if product.is_none() {
        network.lacks(Need::Packets, &[KEYS], "the flow model has no packets");
    }
    let (buffer, shared_buffer) = (network.read(&BUFFER)?, network.read(&SHARED_BUFFER)?);
    for (key, size) in [(&BUFFER, buffer), (&SHARED_BUFFER, shared_buffer)] {
        if size.is_some_and(|size| size < packet) {
            return Err(network.error(key.name(), format_args!("must hold a full packet of {packet}")));
        }
    }
    let dynamic_threshold = network.read(&DYNAMIC_THRESHOLD)?;
    if shared_buffer.is_none() {
        network.warn_idle(&[DYNAMIC_THRESHOLD.name()], "there is no network.shared_buffer");
    }
    let priorities = read_priorities(network)?;

    let routing = network.read(&ROUTING.with_form(ROUTING.form.and(&overrides.added.routings)))?;
    // A plug-in is given every setting, and may use any.
    if product.is_some() && ["ecmp", "spray"].contains(&routing.as_str()) {
        network.disable(&[FLOWLET_GAP.name()], "network.routing is not flowlet");
    }
    let round_trip = product.map_or(SimTime::ZERO, BandwidthDelay::round_trip).max(SimTime::micros(1));
    network.derive(FLOWLET_GAP.name(), round_trip, "the round trip of the longest path");
    let flowlet_gap = network.read_auto(&FLOWLET_GAP, round_trip)?;
    Ok(SwitchSettings {
        buffer,
        shared_buffer,
        dynamic_threshold,
        counts_packets: true,
        priorities,
        routing,
        flowlet_gap,
    })
}

fn read_priorities(network: &Section) -> Result<[u8; 4]> {
    let (names, mut ranks) = (network.names(&PRIORITIES)?, [None; 4]);
    let refuse = |cause: String| network.error(PRIORITIES.name(), cause);
    for (name, rank) in names.iter().zip(0_u8..) {
        for &kind in KINDS.parse(name).map_err(refuse)? {
            if ranks[kind as usize].replace(rank).is_some() {
                return Err(refuse(format!("ranks {} twice", kind.name())));
            }
        }
    }
    Ok(ranks.map(|rank| rank.unwrap_or(names.len() as u8)))
}

/// Warns of routing where there is nothing to choose.
pub(super) fn warn_idle(network: &Section, settings: &NetworkSettings) {
    let has_one_path = match settings.shape {
        Shape::Star | Shape::Tree | Shape::LeafSpine { spines: 1 } => true,
        Shape::LeafSpine { .. } | Shape::FatTree { .. } => settings.racks.len() == 1,
        _ => false,
    };
    if has_one_path {
        network.warn_idle(&[ROUTING.name(), FLOWLET_GAP.name()], "there is only one path between any two hosts");
    }
}
