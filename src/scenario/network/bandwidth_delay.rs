//! The bandwidth-delay product of a network, and the window and queues that one flow needs to fill it.

use crate::network::{NetworkSettings, Topology, Vertex};
use crate::units::{Bytes, HostId, Rate, SimTime};

/// The links that a path of a registered topology is taken to have, since its graph is not known until it runs.
const ASSUMED_LINKS: u32 = 6;
/// The product, in packets, that the usual buffer and thresholds are for: twice the marking threshold. Slow start sends
/// in bursts, and so is first marked with a window of about four thresholds, half of which must still fill the path.
const USUAL_PACKETS: f64 = 40.0;

/// The fastest link out of a host, and the longest path between two hosts.
#[derive(Debug, Clone, Copy)]
pub(super) struct BandwidthDelay {
    rate: Rate,
    /// One way.
    delay: SimTime,
    links: u32,
}

impl BandwidthDelay {
    /// There are too many pairs of hosts to try, so this goes from a host to the farthest from it for as long as the
    /// path grows. That finds the longest of a tree or a regular fabric, and one near to it elsewhere.
    pub(super) fn of(topology: &dyn Topology) -> Self {
        let graph = topology.graph();
        let path = |src, dst| {
            let (mut delay, mut links) = (SimTime::ZERO, 0);
            topology.route(src, dst, 0, &mut |link| {
                (delay, links) = (delay + graph.links()[link.index()].delay, links + 1)
            });
            (delay, links)
        };
        let farthest_from = |end: HostId| {
            let others = (0..graph.hosts().len() as u32).map(HostId).filter(|&host| host != end);
            others.map(|host| (path(host, end), host)).max()
        };
        let (mut longest, mut end) = ((SimTime::ZERO, 0), HostId(0));
        while let Some(longer) = farthest_from(end).filter(|&(length, _)| length > longest) {
            (longest, end) = longer;
        }
        let from_hosts = graph.links().iter().filter(|link| matches!(link.from, Vertex::Host(_)));
        let rate = Rate(from_hosts.map(|link| link.rate.0).fold(0.0, f64::max));
        Self { rate, delay: longest.0, links: longest.1 }
    }

    pub(super) fn assumed(settings: &NetworkSettings) -> Self {
        Self { rate: settings.host_link, delay: settings.link_delay * ASSUMED_LINKS.into(), links: ASSUMED_LINKS }
    }

    pub(super) fn round_trip(self) -> SimTime {
        self.delay * 2
    }

    fn bytes(self) -> f64 {
        self.rate.0 * 2.0 * self.delay.as_secs_f64()
    }

    /// How many times their usual length queues of such packets should be.
    pub(super) fn queue_scale(self, packet: Bytes) -> u32 {
        ((self.bytes() / packet.0 as f64 / USUAL_PACKETS).round() as u32).max(1)
    }

    /// Twice what is in flight at full speed, which is how Linux tunes a receive window. Besides the product, that is
    /// a packet being sent on each link and one that awaits its acknowledgement.
    pub(super) fn window(self, packet: Bytes) -> Bytes {
        let in_flight = self.bytes() + f64::from(self.links + 1) * packet.0 as f64;
        Bytes(1024) * (2.0 * in_flight / 1024.0).ceil() as u64
    }
}
