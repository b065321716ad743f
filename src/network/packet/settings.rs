//! The packet model's settings, already validated.
//!
//! The bandwidth-delay product is the speed of the fastest link out of a host, times the round trip of propagation on the
//! longest path. A registered topology is taken to have six links in that path. The starred defaults are for a product of
//! 40 packets, and are multiplied by the nearest whole number for a larger one. A threshold that is left out stays within
//! half of `buffer_packets`, and RED's first within a third. `max_window` is instead twice what is in flight at full speed,
//! if that is over 256 KiB. `howdah check` prints them all.

use std::collections::BTreeMap;

use super::{SwitchSettings, TraceSettings};
use crate::units::{Bytes, SimTime};

/// Switches, hosts and TCP, for a run that goes packet by packet.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PacketSettings {
    /// The name of the congestion control.
    pub transport: String,
    /// The name of the queue discipline.
    pub queue: String,
    /// How many packets may wait to be forwarded on a link, besides the one being sent.
    pub buffer_packets: u32,
    /// Buffers in bytes, priorities and routing.
    pub switches: SwitchSettings,
    /// The flows and ports that are followed over time.
    pub trace: TraceSettings,
    /// How many of a host's own packets may wait for a link, if there is a limit.
    pub host_buffer_packets: Option<u32>,
    /// Whether the discipline marks a host's own packets too.
    pub host_marking: bool,
    /// Whether connections use ECN even if their congestion control does not ask for it.
    pub ecn: bool,
    /// `drop-tail` marks a packet that finds this many waiting. Zero marks none.
    pub ecn_threshold_packets: u32,
    /// The settings of `red`.
    pub red: RedSettings,
    /// The probability that a packet is lost at each link, whatever its queue.
    pub random_loss: f64,
    /// The payload of a full segment.
    pub segment: Bytes,
    /// What every packet carries besides its payload.
    pub header: Bytes,
    /// The first congestion window, in segments.
    pub initial_window: u32,
    /// The first slow-start threshold, in segments, if there is one.
    pub initial_threshold: Option<u32>,
    /// The most that a connection may have unacknowledged.
    pub max_window: Bytes,
    /// A receiver acknowledges at once when this many segments await it.
    pub ack_every: u32,
    /// The longest that a receiver holds an acknowledgement back.
    pub ack_delay: SimTime,
    /// How many duplicate acknowledgements start a fast retransmit.
    pub duplicate_acks: u32,
    /// The least retransmission timeout.
    pub min_rto: SimTime,
    /// The timeout until a round trip has been measured.
    pub syn_timeout: SimTime,
    /// The weight of the latest window in DCTCP's estimate.
    pub dctcp_gain: f64,
    /// That estimate at the start.
    pub dctcp_initial_alpha: f64,
    /// Whom TCP follows where ns-3 and the RFCs differ.
    pub tcp_rules: TcpRules,
    /// Whether acknowledgements are selective.
    pub sack: bool,
    /// Whether a host's data arrives up to one packet's time late, so that senders keep no phase at a full queue.
    pub send_jitter: bool,
    /// What the timers of tail loss probes and of reordering wait beyond their time.
    pub timer_slack: SimTime,
    /// Whether a sender spreads its window over the round trip, where its congestion control sets no rate.
    pub pacing: bool,
    /// The values of the keys that the chosen plug-ins have declared, by their full names. `scenario::PluginKey::get` reads one.
    pub plugin_keys: BTreeMap<String, String>,
}

impl PacketSettings {
    /// How many segments carry `bytes`.
    pub fn segments_for(&self, bytes: Bytes) -> u64 {
        bytes.0.div_ceil(self.segment.0)
    }
}

/// Random early detection.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RedSettings {
    /// Below this mean length no packet is picked.
    pub min_packets: u32,
    /// From this mean length on every packet is.
    pub max_packets: u32,
    /// The probability just below `max_packets`.
    pub probability: f64,
    /// The weight of the latest length in the mean.
    pub weight: f64,
}

/// Whom TCP follows where ns-3 and the RFCs differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TcpRules {
    /// ns-3 3.37.
    Ns3,
    /// RFCs 3042, 5681, 6298, 6582, 6937, 8257, 8985 and 9438, with Linux's choices where they leave one.
    Rfc,
}

/// The buffer, thresholds and window suit links of 1 Gbit/s. A scenario raises them with its bandwidth-delay product.
impl Default for PacketSettings {
    fn default() -> Self {
        Self {
            transport: "newreno".into(),
            queue: "drop-tail".into(),
            buffer_packets: 100,
            switches: SwitchSettings::default(),
            trace: TraceSettings::default(),
            host_buffer_packets: None,
            host_marking: true,
            ecn: false,
            ecn_threshold_packets: 20,
            red: RedSettings { min_packets: 20, max_packets: 60, probability: 0.1, weight: 0.002 },
            random_loss: 0.0,
            segment: Bytes(1448),
            header: Bytes(54),
            initial_window: 10,
            initial_threshold: None,
            max_window: Bytes(256 << 10),
            ack_every: 2,
            ack_delay: SimTime::millis(40),
            duplicate_acks: 3,
            min_rto: SimTime::millis(200),
            syn_timeout: SimTime::secs(1),
            dctcp_gain: 1.0 / 16.0,
            dctcp_initial_alpha: 1.0,
            tcp_rules: TcpRules::Rfc,
            sack: true,
            send_jitter: true,
            timer_slack: SimTime::millis(2),
            pacing: false,
            plugin_keys: BTreeMap::new(),
        }
    }
}
