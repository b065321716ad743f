//! A site's part of the network, in whichever model the run has.

use serde::{Deserialize, Serialize};

use super::flow::{FlowEvent, FlowNetwork};
use super::packet::{PacketEvent, PacketNetwork};
use super::transfer::{Carried, Ended};
use super::{Disks, HopEnded, Network, Transfer};
use crate::engine::Context;
use crate::engine::state::{Rewind, Step};
use crate::units::{Bytes, HostId, SimTime, SiteId};

/// The site's links, and the transfers with tickets `T` that were started there. Each model has its own events, which
/// go straight to it.
#[derive(Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a box would cost every event a cache miss")]
pub(crate) enum SiteNetwork<T> {
    Flow(FlowNetwork<T>),
    Packet(PacketNetwork<T>),
}

impl<T: Copy> SiteNetwork<T> {
    pub fn new(network: &Network, site: SiteId) -> Self {
        match network.stack {
            None => Self::Flow(FlowNetwork::new(network, site)),
            Some(_) => Self::Packet(PacketNetwork::new(network, site)),
        }
    }

    #[inline]
    pub fn start<E: From<FlowEvent> + From<PacketEvent>, F>(
        &mut self,
        network: &Network,
        transfer: Transfer<T>,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) {
        match self {
            Self::Flow(flows) => flows.start(network, transfer, disks, cx),
            Self::Packet(packets) => packets.start(network, transfer, cx),
        }
    }

    /// Aborts the transfers that `doomed` picks by ticket and hosts, and gives their tickets and undelivered bytes.
    pub fn abort<E: From<PacketEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        doomed: impl Fn(&T, &[HostId]) -> bool,
        cx: &mut Context<E, F>,
    ) -> Vec<(T, Bytes)> {
        match self {
            Self::Flow(flows) => flows.abort(cx.step(), doomed),
            Self::Packet(packets) => packets.abort(network, doomed, cx),
        }
    }

    /// What the transfers that were started here have delivered, and those of their hops that have ended.
    pub fn totals(&self) -> (Carried, Ended) {
        match self {
            Self::Flow(flows) => (*flows.carried, *flows.ended),
            Self::Packet(packets) => packets.totals(),
        }
    }

    /// The bytes that a link, by its place in the site, has carried by `time`.
    pub fn carried_by(&self, link: usize, time: SimTime) -> f64 {
        match self {
            Self::Flow(flows) => flows.carried_by(link, time),
            Self::Packet(packets) => packets.carried_by(link, time),
        }
    }

    pub fn packets(&self) -> Option<&PacketNetwork<T>> {
        if let Self::Packet(packets) = self { Some(packets) } else { None }
    }
}

impl<T> Rewind for SiteNetwork<T> {
    fn rewind(&mut self, step: Step) {
        match self {
            Self::Flow(flows) => flows.rewind(step),
            Self::Packet(packets) => packets.rewind(step),
        }
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        match self {
            Self::Flow(flows) => flows.commit(step),
            Self::Packet(packets) => packets.commit(step),
        }
    }
}
