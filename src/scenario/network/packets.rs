//! The keys of `[network]` that belong to the packet model, and the warning about runs that are too long for it.

use super::{BandwidthDelay, PLUGIN_GUIDE, Result, switches};
use crate::conf::Need;
use crate::display::numbers::thousands;
use crate::network::{PacketSettings, Protocols, RedSettings, SwitchSettings, TcpRules};
use crate::scenario::form::{ANY_TIME, Choice, Form, Number, Pluggable, SHARE, Size, Switch, Time, Whole, WordOr};
use crate::scenario::key::{Key, keys, needing};
use crate::scenario::section::Section;
use crate::scenario::{Overrides, Plugins, Scenario};
use crate::units::{Bytes, SimTime};

const PACKETS: Whole = Whole(1, u32::MAX);
const TIMEOUT: Time = Time(SimTime::micros(10));
/// The most that TCP's window scale allows.
const LARGEST_WINDOW: Bytes = Bytes::mib(1024);
const FOR_THE_PRODUCT: &str = "for the bandwidth-delay product";

/// A round figure for one core, over paths of four links.
const DATA_PACKETS_A_SECOND: f64 = 2e6;
const HOURS_WORTH_A_WARNING: f64 = 1.0;

keys! {
    KEYS {
        /// Congestion control.
        TRANSPORT: Pluggable<'static> = "transport",
            Pluggable::new(|| Plugins::default().protocols.transports().map(String::from).collect(), PLUGIN_GUIDE),
            default usual().transport, needs [Packets];
        /// RED marks where the connection uses ECN, and otherwise drops.
        QUEUE: Pluggable<'static> = "queue",
            Pluggable::new(|| Protocols::default().queues().map(String::from).collect(), PLUGIN_GUIDE),
            default usual().queue, needs [Packets];
        /// How many may wait to be forwarded on a link.†
        BUFFER_PACKETS: Whole = "buffer_packets", PACKETS, default usual().buffer_packets, needs [Packets];
        /// How many of a host's own may wait. Others are dropped.
        HOST_BUFFER_PACKETS: WordOr<Whole> = "host_buffer_packets", WordOr("unlimited", PACKETS),
            default usual().host_buffer_packets, needs [Packets];
        /// NewReno and CUBIC take a mark as a loss, at most once a window.
        ECN: Switch = "ecn", Switch, default usual().ecn, needs [Packets];
        /// `drop-tail` marks a packet that finds this many waiting; 0 marks none.†
        ECN_THRESHOLD_PACKETS: Whole = "ecn_threshold_packets", Whole(0, u32::MAX),
            default usual().ecn_threshold_packets, needs [Packets];
        /// Hosts' queues mark too. Otherwise a sender builds a backlog that no mark reveals.
        HOST_MARKING: Switch = "host_marking", Switch, default usual().host_marking, needs [Packets];
        /// No packet is picked below this mean length.†
        RED_MIN_PACKETS: Whole = "red_min_packets", PACKETS, default usual().red.min_packets, needs [Packets, Red];
        /// All are picked from this one.
        RED_MAX_PACKETS: Whole = "red_max_packets", PACKETS, unset "`auto`: 3 × `red_min_packets`",
            needs [Packets, Red];
        /// The chance just below that.
        RED_PROBABILITY: Number = "red_probability", SHARE, default usual().red.probability, needs [Packets, Red];
        /// The present length's weight in the mean.
        RED_WEIGHT: Number = "red_weight", Number(1e-6, 1.0), default usual().red.weight, needs [Packets, Red];
        /// The chance of loss at each link.
        RANDOM_LOSS: Number = "random_loss", Number(0.0, 0.25), default usual().random_loss, needs [Packets];
        /// A full packet's payload.
        SEGMENT: SizeUpTo = "segment", SizeUpTo(Bytes(64), Bytes(60_000)), default usual().segment, needs [Packets];
        /// The rest of it. A SYN has 4 B more.
        HEADER: SizeUpTo = "header", SizeUpTo(Bytes(1), Bytes(5_000)), default usual().header, needs [Packets];
        /// In segments.
        INITIAL_WINDOW: Whole = "initial_window", PACKETS, default usual().initial_window, needs [Packets];
        /// The window, in segments, that ends the first slow start.
        INITIAL_THRESHOLD: WordOr<Whole> = "initial_threshold", WordOr("none", Whole(2, u32::MAX)),
            default usual().initial_threshold, needs [Packets];
        /// The most that may be unacknowledged.†
        MAX_WINDOW: SizeUpTo = "max_window", SizeUpTo(Bytes(64), LARGEST_WINDOW), default usual().max_window,
            needs [Packets];
        /// Segments for each acknowledgement. Some get one at once.
        ACK_EVERY: Whole = "ack_every", Whole(1, 1024), default usual().ack_every, needs [Packets];
        /// The longest wait for them.
        ACK_DELAY: Time = "ack_delay", ANY_TIME, default usual().ack_delay, needs [Packets];
        /// How many start a fast retransmit.
        DUPLICATE_ACKS: Whole = "duplicate_acks", PACKETS, default usual().duplicate_acks, needs [Packets];
        /// Selective acknowledgements, with the loss recovery that they allow.
        SACK: Switch = "sack", Switch, unset "`auto`: on, but off under ns-3's rules", needs [Packets];
        /// A host's data arrives up to one packet's time late, so that no sender wins a full queue by its phase.
        SEND_JITTER: Switch = "send_jitter", Switch, unset "`auto`: on, but off under ns-3's rules", needs [Packets];
        /// Added to the timers of tail loss probes and of reordering, as in Linux.
        TIMER_SLACK: Time = "timer_slack", ANY_TIME, default usual().timer_slack, needs [Packets];
        /// Spreads each window over its round trip.
        PACING: Switch = "pacing", Switch, default usual().pacing, needs [Packets];
        /// The least retransmission timeout.
        MIN_RTO: Time = "min_rto", TIMEOUT, default usual().min_rto, needs [Packets];
        /// The timeout until a round trip is measured.
        SYN_TIMEOUT: Time = "syn_timeout", TIMEOUT, default usual().syn_timeout, needs [Packets];
        /// DCTCP's g.
        DCTCP_GAIN: Number = "dctcp_gain", SHARE, default usual().dctcp_gain, needs [Packets, Dctcp];
        /// Its first estimate.
        DCTCP_INITIAL_ALPHA: Number = "dctcp_initial_alpha", SHARE, default usual().dctcp_initial_alpha,
            needs [Packets, Dctcp];
        /// Whose rules hold where the two differ.
        TCP_RULES: Choice<'static, TcpRules> = "tcp_rules", Choice(&[("ns-3", TcpRules::Ns3), ("rfc", TcpRules::Rfc)]),
            default usual().tcp_rules, needs [Packets];
    }
}

/// The defaults are those that a program gets from the library.
fn usual() -> PacketSettings {
    PacketSettings::default()
}

/// A size from the first bound to the second.
#[derive(Clone, Copy)]
struct SizeUpTo(Bytes, Bytes);

impl Form for SizeUpTo {
    type Value = Bytes;

    fn parse(&self, text: &str) -> std::result::Result<Bytes, String> {
        Some(Size(self.0).parse(text)?).filter(|&size| size <= self.1).ok_or(format!("must be at most {}", self.1))
    }

    fn show(&self, value: &Bytes) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        format!("{}–{}", self.0, self.1)
    }
}

/// Reads the keys. The flow model gives no `product`, and then they are only checked.
pub(super) fn read(
    network: &Section,
    product: Option<BandwidthDelay>,
    overrides: &Overrides,
) -> Result<Option<PacketSettings>> {
    let has_packets = product.is_some();
    if !has_packets {
        network.lacks(Need::Packets, &[KEYS], "the flow model has no packets");
    }
    let transport = network.read(&TRANSPORT.with_form(TRANSPORT.form.and(&overrides.added.transports)))?;
    let queue = network.read(&QUEUE.with_form(QUEUE.form.and(&overrides.added.queues)))?;
    // A plug-in is given every setting, and may use any.
    let disable_if = |is_idle: bool, keys: &[&'static str], why| {
        if has_packets && is_idle {
            network.disable(keys, why);
        }
    };
    let is_classic = ["newreno", "cubic", "swift"].contains(&transport.as_str());
    disable_if(is_classic, &needing(&[KEYS], Need::Dctcp), "network.transport is not dctcp");
    disable_if(transport == "dctcp", &["ecn"], "DCTCP always uses ECN");
    disable_if(transport == "swift", &["ack_every", "ack_delay"], "Swift has every segment acknowledged at once");
    disable_if(queue == "drop-tail", &needing(&[KEYS], Need::Red), "network.queue is not red");

    let segment = network.read(&SEGMENT)?;
    let header = network.read(&HEADER)?;
    let usual_window = MAX_WINDOW.default_value();
    let window = product.map_or(usual_window, |it| it.window(segment + header).clamp(usual_window, LARGEST_WINDOW));
    if window > usual_window {
        network.derive("max_window", window, FOR_THE_PRODUCT);
    }
    let lengths = Lengths { network, scale: product.map_or(1, |it| it.queue_scale(segment + header)) };
    let mut switches = switches::read(network, product, segment + header, overrides)?;
    let buffer_packets = read_buffer_packets(&lengths, &mut switches, segment + header)?;
    let tcp_rules = network.read(&TCP_RULES)?;
    if tcp_rules == TcpRules::Ns3 {
        network.derive("sack", false, "for ns-3's rules");
        network.derive("send_jitter", false, "for ns-3's rules");
    }
    let sack = network.read_auto(&SACK, tcp_rules != TcpRules::Ns3)?;
    disable_if(!sack || tcp_rules == TcpRules::Ns3, &["timer_slack"], "only SACK by the RFCs' rules has those timers");

    let settings = PacketSettings {
        transport,
        queue,
        buffer_packets,
        switches,
        trace: usual().trace,
        host_buffer_packets: network.read(&HOST_BUFFER_PACKETS)?,
        ecn: network.read(&ECN)?,
        ecn_threshold_packets: lengths.read(&ECN_THRESHOLD_PACKETS, buffer_packets / 2)?,
        host_marking: network.read(&HOST_MARKING)?,
        red: read_red(&lengths, buffer_packets)?,
        random_loss: network.read(&RANDOM_LOSS)?,
        segment,
        header,
        initial_window: network.read(&INITIAL_WINDOW)?,
        initial_threshold: network.read(&INITIAL_THRESHOLD)?,
        max_window: network.read_auto(&MAX_WINDOW, window)?,
        ack_every: network.read(&ACK_EVERY)?,
        ack_delay: network.read(&ACK_DELAY)?,
        duplicate_acks: network.read(&DUPLICATE_ACKS)?,
        min_rto: network.read(&MIN_RTO)?,
        syn_timeout: network.read(&SYN_TIMEOUT)?,
        dctcp_gain: network.read(&DCTCP_GAIN)?,
        dctcp_initial_alpha: network.read(&DCTCP_INITIAL_ALPHA)?,
        tcp_rules,
        sack,
        send_jitter: network.read_auto(&SEND_JITTER, tcp_rules != TcpRules::Ns3)?,
        timer_slack: network.read(&TIMER_SLACK)?,
        pacing: network.read(&PACING)?,
        plugin_keys: Default::default(),
    };
    if settings.max_window < settings.segment {
        return Err(network.error("max_window", format_args!("must hold a segment of {}", settings.segment)));
    }
    warn_idle(network, &settings, is_classic);
    Ok(has_packets.then_some(settings))
}

/// Reads the lengths of queues, whose defaults are `scale` times the usual ones.
struct Lengths<'a> {
    network: &'a Section<'a>,
    scale: u32,
}

impl Lengths<'_> {
    /// The default grows no further than `most`, since a threshold beyond the buffer would never be reached.
    fn read(&self, key: &Key<Whole>, most: u32) -> Result<u32> {
        let usual = key.default_value();
        let wanted = usual.saturating_mul(self.scale);
        let length = wanted.min(most).max(usual);
        if length > usual {
            self.network.derive(
                key.name(),
                length,
                if length == wanted { FOR_THE_PRODUCT } else { "as far as the queue has room" },
            );
        }
        self.network.read_auto(key, length)
    }
}

/// A buffer in bytes takes the place of the one in packets, unless both are given.
fn read_buffer_packets(lengths: &Lengths, switches: &mut SwitchSettings, packet: Bytes) -> Result<u32> {
    let Some(bytes) = switches.longest_queue() else { return lengths.read(&BUFFER_PACKETS, u32::MAX) };
    let (network, fitting) = (lengths.network, (bytes.0 / packet.0).clamp(1, u32::MAX.into()) as u32);
    switches.counts_packets = network.fixed(&BUFFER_PACKETS)?.is_some();
    network.derive(BUFFER_PACKETS.name(), fitting, "the full packets that one queue has bytes for");
    let packets = network.read_auto(&BUFFER_PACKETS, fitting)?;
    if packets < fitting {
        let message =
            format!("a queue has bytes for {fitting} packets, but `network.buffer_packets` stops it at {packets}");
        network.record.warn(network.source_of(BUFFER_PACKETS.name()), message + "; set that to `auto`");
    }
    Ok(packets)
}

fn read_red(lengths: &Lengths, buffer_packets: u32) -> Result<RedSettings> {
    let network = lengths.network;
    let room = network.fixed(&RED_MAX_PACKETS)?.unwrap_or(buffer_packets);
    let min_packets = lengths.read(&RED_MIN_PACKETS, room / 3)?;
    let usual_max = min_packets.saturating_mul(3);
    network.derive("red_max_packets", usual_max, "three times red_min_packets");
    let max_packets = network.read_auto(&RED_MAX_PACKETS, usual_max)?;
    if max_packets < min_packets {
        return Err(network.error("red_max_packets", format_args!("must be at least red_min_packets, {min_packets}")));
    }
    let probability = network.read(&RED_PROBABILITY)?;
    let weight = network.read(&RED_WEIGHT)?;
    Ok(RedSettings { min_packets, max_packets, probability, weight })
}

fn warn_idle(network: &Section, settings: &PacketSettings, is_classic: bool) {
    let (threshold, is_drop_tail) = (settings.ecn_threshold_packets, settings.queue == "drop-tail");
    let cases: [(bool, &[&str], &str); 5] = [
        (is_classic && !settings.ecn, &["host_marking"], "this transport does not use ECN; see network.ecn"),
        (
            is_classic && !settings.ecn && is_drop_tail,
            &["ecn_threshold_packets"],
            "this transport does not use ECN; see network.ecn",
        ),
        (settings.queue == "red", &["ecn_threshold_packets"], "RED has thresholds of its own"),
        (is_drop_tail && threshold == 0, &["ecn", "host_marking"], "a threshold of 0 marks nothing"),
        (settings.ack_every == 1, &["ack_delay"], "every segment is acknowledged at once"),
    ];
    for (_, keys, why) in cases.into_iter().filter(|&(is_idle, ..)| is_idle) {
        network.warn_idle(keys, why);
    }
}

/// Warns if the workload has more packets than can be simulated while one waits.
pub(in crate::scenario) fn warn_if_long(network: &Section, scenario: &Scenario) {
    let Some(settings) = &scenario.network.packets else { return };
    let recopied = scenario.cluster.failures.stored_per_node * scenario.cluster.failures.losses.len() as u64;
    let rows = scenario.flows.iter().filter(|flow| flow.src != flow.dst).map(|flow| flow.bytes);
    let bytes = scenario.jobs.iter().map(|job| job.expected_traffic()).chain(rows).chain([recopied]);
    let packets: f64 = bytes.map(|bytes| settings.segments_for(bytes) as f64).sum();
    let hours = packets / DATA_PACKETS_A_SECOND / 3600.0;
    if hours >= HOURS_WORTH_A_WARNING && scenario.network.host_count() > 1 {
        let time = if hours < 48.0 { format!("{hours:.1} hours") } else { format!("{:.0} days", hours / 24.0) };
        network.record.warn(
            network.source_of("model"),
            format_args!(
                "this workload has about {} data packets, which take roughly {time} on one core; the flow model \
                 (--set network.model=flow) is thousands of times faster",
                thousands(packets as u64)
            ),
        );
    }
}
