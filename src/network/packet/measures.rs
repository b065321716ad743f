//! What a packet run measures, gathered from the sites once it has ended.
//!
//! | Field | Meaning |
//! |---|---|
//! | `packets_sent` | All that hosts sent: data, acknowledgements and handshakes. Forwarding does not count. |
//! | `packets_delivered`, `packets_dropped` | What became of them. A run ends with none in flight, so these add up to `packets_sent`. |
//! | `packets_marked` | Data packets that were marked, each once. Under ns-3's rules a handshake's last packet can be too. |
//! | `packets_reordered` | Data packets, other than retransmissions, that arrived after a later one of their connection |
//! | `data_packets`, `retransmissions` | The packets sent that carried data, and those of them that had been sent before |
//! | `timeouts` | Each expiry of a retransmission timer, for data or for a SYN |
//! | `loss_rate` | `packets_dropped` over `packets_sent` |
//! | `throughput_bps` | The payload that all flows delivered, over `simulated_s`. For a single flow, see `mean_flow_throughput_bps`. |
//! | `switch_queues`, `host_queues` | For the links out of each, spreads of `length_packets`, as each arriving packet found it, and of `delay_s`, the wait of each that was let in |
//! | `flows_by_size` | Classes of completed flows, cut at 10 kB, 100 kB, 1 MB, 10 MB and 100 MB. Each has `above_bytes`, `up_to_bytes`, `flows`, and spreads of `completion_s` and `slowdown`. |

use serde::{Deserialize, Serialize};

use super::PacketNetwork;
use super::histogram::{Histogram, Spread};
use super::ports::{DELAY_UNIT, PacketClass};
use crate::network::{Network, Vertex};
use crate::units::{Bytes, LinkId, Rate, SimTime};

/// The packets of a whole run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PacketTotals {
    /// All that hosts sent: data, retransmissions, acknowledgements and handshakes.
    pub packets_sent: u64,
    /// Those that reached the host that they were for.
    pub packets_delivered: u64,
    /// Those that a queue dropped, or that were lost at random.
    pub packets_dropped: u64,
    /// The data packets that were marked, each counted once.
    pub packets_marked: u64,
    /// The data packets, other than retransmissions, that a later one overtook. Results of release 0.1.0 lack it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets_reordered: Option<u64>,
    /// The packets sent that carried data, retransmissions included.
    pub data_packets: u64,
    /// The data packets that had been sent before.
    pub retransmissions: u64,
    /// How often a retransmission timer expired, for data or for a SYN.
    pub timeouts: u64,
    /// Packets dropped over packets sent.
    pub loss_rate: f64,
    /// The bits that all flows delivered, over the length of the run.
    pub throughput_bps: f64,
    /// Over all arrivals at the links out of switches.
    pub switch_queues: Queueing,
    /// Over all arrivals at the links out of hosts.
    pub host_queues: Queueing,
    /// The flows that were completed, for each class of size that had any.
    pub flows_by_size: Vec<SizeClass>,
}

/// A queue, as the packets that came to it found it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Queueing {
    /// How many were waiting.
    pub length_packets: Spread,
    /// How long each that was let in waited.
    pub delay_s: Spread,
}

/// The completed flows of some sizes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeClass {
    /// The flows are larger than this.
    pub above_bytes: u64,
    /// They are no larger than this, unless the class is the last.
    pub up_to_bytes: Option<u64>,
    /// How many there were.
    pub flows: u64,
    /// Their mean size. Results of 0.1.0 have none, and so zero.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub mean_bytes: f64,
    /// From the start to the last byte's arrival.
    pub completion_s: Spread,
    /// That time over the least that the flow's path allows.
    pub slowdown: Spread,
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}

/// One direction of a link over a whole run.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LinkTotals {
    /// The link.
    pub link: LinkId,
    /// The name of the sending end.
    pub from: std::sync::Arc<str>,
    /// The name of the receiving end.
    pub to: std::sync::Arc<str>,
    /// The link's speed.
    pub rate: Rate,
    /// What it carried, headers included.
    pub bytes: Bytes,
    /// The packets that came to its queue.
    pub packets: u64,
    /// Those of them that were dropped.
    pub drops: u64,
    /// Those that were marked here first.
    pub marks: u64,
    /// Those that were retransmissions.
    pub retransmissions: u64,
    /// The timeouts of the connections whose first link it is.
    pub timeouts: u64,
    /// Its queue.
    pub queue: Queueing,
}

/// All that a packet run measures.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PacketMeasures {
    /// For the whole network.
    pub totals: PacketTotals,
    /// For each link that any packet came to, in order.
    pub links: Vec<LinkTotals>,
}

fn queueing(lengths: &Histogram, delays: &Histogram) -> Queueing {
    Queueing { length_packets: lengths.spread(1.0), delay_s: delays.spread(SimTime(DELAY_UNIT).as_secs_f64()) }
}

impl PacketMeasures {
    /// Sums up every site, in order, of a run that lasted until `end`. A run of the flow model gives none.
    /// The caller fills in `flows_by_size`.
    pub(crate) fn gather<T>(network: &Network, sites: &[&PacketNetwork<T>], end: SimTime) -> Option<Self> {
        network.stack.as_ref()?;
        let (graph, mut totals, mut links) = (network.graph(), PacketTotals::default(), Vec::new());
        let mut queues = <[[Histogram; 2]; 2]>::default();
        for (facts, link) in graph.links().iter().zip((0..).map(LinkId)) {
            let site = sites[facts.site.index()];
            let port = site.wires.ports.get(facts.local as usize);
            let [forwarded, own] = port.offered;
            let [control, data, resent] = own;
            totals.packets_sent += control + data + resent;
            totals.data_packets += data + resent;
            totals.retransmissions += resent;
            totals.packets_dropped += port.drops;
            totals.packets_marked += port.marks;
            let (sender, packets) = (facts.from, forwarded.iter().chain(&own).sum());
            let timeouts = site.sockets.timeouts.get(&facts.local).copied().unwrap_or(0);
            totals.timeouts += timeouts;
            let [lengths, delays] = &mut queues[usize::from(matches!(sender, Vertex::Host(_)))];
            let (own_lengths, own_delays) = (port.lengths.histogram(), port.delays.histogram());
            lengths.merge(&own_lengths);
            delays.merge(&own_delays);
            links.extend((packets > 0).then(|| LinkTotals {
                link,
                from: graph.name(sender),
                to: graph.name(facts.to),
                rate: facts.rate,
                bytes: Bytes(port.bytes),
                packets,
                drops: port.drops,
                marks: port.marks,
                retransmissions: resent + forwarded[PacketClass::Resent as usize],
                timeouts,
                queue: queueing(&own_lengths, &own_delays),
            }));
        }
        [totals.switch_queues, totals.host_queues] = queues.map(|[lengths, delays]| queueing(&lengths, &delays));
        totals.packets_delivered = sites.iter().map(|site| *site.sockets.delivered).sum();
        totals.packets_reordered = Some(sites.iter().map(|site| *site.sockets.reordered).sum());
        totals.loss_rate = totals.packets_dropped as f64 / totals.packets_sent.max(1) as f64;
        let delivered: Bytes = sites.iter().flat_map(|site| site.transfers.carried.by_class).sum();
        totals.throughput_bps = delivered.0 as f64 * 8.0 / end.max(SimTime(1)).as_secs_f64();
        Some(Self { totals, links })
    }
}
