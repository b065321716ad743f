//! Selective acknowledgements, and Linux's recovery with them.

use howdah::engine::Stream;
use howdah::network::{Arrival, QueueDiscipline, Verdict};
use howdah::scenario::Plugins;

use super::*;
use crate::support::{agree_on, run_on};

const LINK_DELAY: SimTime = SimTime::millis(1);
const ROUND_TRIP: f64 = 0.004;

/// Drops these packets of data, counted from 0, on their way to the receiver.
struct Chosen(&'static [u32]);

impl QueueDiscipline for Chosen {
    fn judge(&self, arrival: &Arrival, [seen, first, ..]: &mut [f64; 4], _: &mut Stream) -> Verdict {
        if *seen == 0.0 {
            *first = arrival.now.as_secs_f64();
        }
        *seen += 1.0;
        // The port towards the receiver sees the SYN first, and one more packet of the handshake.
        let is_data = *first < 2.0 * LINK_DELAY.as_secs_f64();
        if is_data && self.0.iter().any(|&lost| f64::from(lost + 3) == *seen) { Verdict::Drop } else { Verdict::Accept }
    }
}

/// The round trips, retransmissions and timeouts of one flow that loses those packets.
fn losing(lost: &'static [u32], segments: u64, keys: &str) -> (f64, u64, u64) {
    let mut plugins = Plugins::default();
    plugins.protocols.register_queue("drop-tail", move |_| Chosen(lost));
    let keys = format!("topology = 'star', link_delay = '{LINK_DELAY}', ack_every = 1, host_marking = false, {keys}");
    let keys = format!("{keys}, send_jitter = false");
    let ran = run_with(&with_flows(2, &keys, [(1, 0, 1448 * segments, 0.0)]), &plugins);
    assert_eq!(totals(&ran).packets_dropped, lost.len() as u64);
    (times(&ran)[0] / ROUND_TRIP, totals(&ran).retransmissions, totals(&ran).timeouts)
}

#[test]
fn sack_repairs_several_losses_in_one_window_at_once_and_without_a_timeout() {
    let lost = &[32, 34, 35, 41, 47, 48, 49, 56];
    for keys in ["transport = 'newreno'", "transport = 'cubic'", "transport = 'dctcp'", "pacing = true"] {
        let (round_trips, resent, timeouts) = losing(lost, 100, keys);
        println!("{keys}: {round_trips:.1} round trips");
        // Without loss it takes 4.5.
        assert!(round_trips < 7.0 && (resent, timeouts) == (8, 0), "{keys}: {round_trips}, {resent}, {timeouts}");
    }
    let (round_trips, _, timeouts) = losing(lost, 100, "tcp_rules = 'ns-3', sack = true");
    assert!(round_trips < 7.0 && timeouts == 0, "{round_trips}");
    // NewReno finds one loss in each round trip.
    assert!(losing(lost, 100, "sack = false").0 > 10.0);
}

#[test]
fn a_probe_finds_a_lost_tail_after_two_round_trips_and_the_slack() {
    for lost in [&[28, 29][..], &[25, 26, 27, 28, 29]] {
        let (round_trips, resent, timeouts) = losing(lost, 30, "sack = true");
        // A timeout would take 50.
        assert!(round_trips < 10.0 && (resent, timeouts) == (lost.len() as u64, 0), "{round_trips}, {resent}");
        let later = losing(lost, 30, "timer_slack = '42 ms'").0;
        crate::support::assert_near(later - round_trips, 10.0, 0.01);
        for keys in ["sack = false", "tcp_rules = 'ns-3', sack = true"] {
            assert!(losing(lost, 30, keys).2 > 0, "{keys}");
        }
    }
}

#[test]
fn a_retransmission_that_is_lost_too_needs_no_timeout() {
    // The first packet after the initial window is the retransmission, since one duplicate is enough.
    let (lost, keys) = (&[0, 10], "duplicate_acks = 1");
    let (_, resent, timeouts) = losing(lost, 60, keys);
    assert_eq!((resent, timeouts), (2, 0));
    assert_eq!(losing(lost, 60, &format!("{keys}, tcp_rules = 'ns-3', sack = true")).2, 1);
}

#[test]
fn ns3s_rules_have_no_sack_unless_it_is_asked_for() {
    let sack = |keys| with_flows(2, keys, []).network.packets.unwrap().sack;
    let keys = ["tcp_rules = 'rfc'", "sack = false", "tcp_rules = 'ns-3'", "tcp_rules = 'ns-3', sack = true"];
    assert_eq!(keys.map(sack), [true, false, false, true]);
}

#[test]
fn every_byte_arrives_and_all_engines_agree_with_each_feature_under_loss() {
    let flows = || (1..6).map(|src| (src, 0, 90_001, 1e-5 * f64::from(src)));
    for keys in [
        "transport = 'cubic', pacing = true",
        "transport = 'dctcp', ecn_threshold_packets = 3, min_rto = '300 us'",
        "transport = 'swift', swift.target = '5 us', swift.flow_scaling = '0 s'",
        "transport = 'dctcp', ecn_threshold_packets = 3, tcp_rules = 'ns-3', sack = true",
        "sack = false, pacing = true",
    ] {
        let scenario =
            with_flows(6, &format!("hosts_per_rack = 2, buffer_packets = 8, random_loss = 0.01, {keys}"), flows());
        let ran = agree_on(&scenario);
        assert_packets_are_conserved(&ran);
        assert!(ran.records.flows.len() == 5 && ran.records.flows.iter().all(|flow| flow.bytes.0 == 90_001), "{keys}");
        assert!(totals(&ran).retransmissions > 0, "{keys}");
        assert_eq!(totals(&ran).data_packets - totals(&ran).retransmissions, 5 * 63, "{keys}");
        if keys.contains("cubic") {
            ran.assert_same_results(&run_on(&scenario, &Engine::Checking), "checking");
        }
    }
}

#[test]
fn packets_that_spraying_reorders_are_seldom_taken_as_lost_and_cost_little_of_the_rate() {
    let run = |senders: usize, bytes: u64, sack: bool| {
        let keys = format!("topology = 'fat-tree', routing = 'spray', buffer_packets = 1000, sack = {sack}");
        let flows = (0..16_u32).step_by(16 / senders).map(|src| (src, (src + 4) % 16, bytes, 1e-6 * f64::from(src)));
        let ran = run_on(&with_flows(16, &keys, flows), &Engine::Sequential);
        assert_eq!(totals(&ran).packets_dropped + totals(&ran).timeouts, 0);
        ran
    };
    let [with, without] = [true, false].map(|sack| totals(&run(8, 4 * MB, sack)).retransmissions);
    assert!(with * 5 < without, "{with} and {without} retransmissions");
    // At full load the paths' queues differ by more than the first reordering window, and it is undoing that helps.
    let [with, without] = [true, false].map(|sack| run(16, MB, sack).outcome.mean_flow_throughput_bps);
    assert!(with > 1.3 * without, "{with} and {without} bit/s");
}

#[test]
fn each_flow_has_its_own_count_of_retransmissions() {
    let flows = [(1, 0, MB, 0.0), (2, 0, MB, 0.0), (3, 4, MB, 0.0)];
    let ran = run_on(&with_flows(5, "topology = 'star', buffer_packets = 20", flows), &Engine::Sequential);
    for flow in &ran.records.flows {
        let at_its_host = link(&ran, &format!("host{}", flow.src.0), "switch").retransmissions;
        assert_eq!(u64::from(flow.retransmissions), at_its_host);
        assert!(at_its_host == 0 || flow.dst == HostId(0));
    }
    assert!(totals(&ran).retransmissions > 0);
}
