//! What TCP is known to do in a data centre.

use super::*;
use crate::support::{assert_near, run_on};

/// Flows into host 0 that join 2 ms apart, so that their first windows do not collide.
fn long_flows(senders: u32, bytes: u64, keys: &str) -> Ran {
    let flows = (1..=senders).map(|src| (src, 0, bytes, 0.002 * f64::from(src - 1)));
    run_on(&with_flows(senders + 1, &format!("topology = 'star', {keys}"), flows), &Engine::Sequential)
}

fn share_of_the_link(ran: &Ran) -> f64 {
    totals(ran).throughput_bps / 8.0 / GOODPUT
}

#[test]
fn dctcp_holds_a_shared_queue_near_its_threshold_at_full_throughput_while_newreno_fills_the_buffer() {
    for (threshold, rules) in [(20.0, "ns-3"), (40.0, "ns-3"), (20.0, "rfc")] {
        let keys = format!("transport = 'dctcp', ecn_threshold_packets = {threshold}, tcp_rules = '{rules}'");
        let ran = long_flows(2, 15 * MB, &keys);
        let queue = link(&ran, "switch", "host0").queue;
        println!("{keys}: {queue:?}, {:.3} of the link", share_of_the_link(&ran));
        assert_near(queue.length_packets.p50, threshold, 0.2 * threshold);
        assert!(queue.length_packets.p95 < threshold + 10.0 && totals(&ran).packets_dropped == 0);
        assert!(share_of_the_link(&ran) > 0.99);
        // Each waiting packet takes 12 us.
        assert_near(queue.delay_s.p50 / 12.016e-6, queue.length_packets.p50, 1.5);
    }
    let ran = long_flows(2, 15 * MB, "transport = 'newreno'");
    let port = link(&ran, "switch", "host0");
    println!("newreno: {:?}", port.queue);
    assert!(port.queue.length_packets.max == 100.0 && port.queue.length_packets.p95 > 90.0 && port.drops > 0);
    assert_eq!(port.marks, 0);
}

#[test]
fn long_flows_share_fairly() {
    for transport in ["newreno", "dctcp", "cubic"] {
        // A short timeout lets every flow past its first losses, and RED keeps them out of step.
        let queue = if transport == "dctcp" { "drop-tail" } else { "red" };
        let keys = format!("transport = '{transport}', queue = '{queue}', min_rto = '5 ms', syn_timeout = '5 ms'");
        let rates: Vec<f64> = times(&long_flows(4, 100 * MB, &keys)).iter().map(|time| 1.0 / time).collect();
        let jain = rates.iter().sum::<f64>().powi(2) / (4.0 * rates.iter().map(|rate| rate * rate).sum::<f64>());
        println!("{transport}: Jain's index is {jain:.4}");
        assert!(jain > 0.97, "{transport}: {jain}");
    }
}

#[test]
fn a_timeout_shorter_than_the_delay_of_acknowledgements_does_not_fire_for_every_segment() {
    for rules in ["ns-3", "rfc"] {
        let ran = long_flows(4, 5 * MB, &format!("queue = 'red', min_rto = '5 ms', tcp_rules = '{rules}'"));
        assert!((1..200).contains(&totals(&ran).timeouts), "{rules}: {}", totals(&ran).timeouts);
    }
}

#[test]
fn without_sack_incast_collapses_as_senders_grow_unless_the_timeout_is_short_or_the_buffer_deep() {
    let share = |senders: u32, keys: &str| {
        share_of_the_link(&incast(senders, MB / u64::from(senders), &format!("sack = false, {keys}")))
    };
    let shares = [1, 4, 48, 64].map(|senders| share(senders, "min_rto = '200 ms'"));
    println!("1, 4, 48 and 64 senders get {shares:.3?} of the link");
    assert!(shares[0] > 0.9 && shares[1] > 0.7 && shares[2] < 0.1 && shares[3] < 0.1);
    assert!(share(48, "min_rto = '1 ms'") > 0.5 && share(48, "buffer_packets = 1000") > 0.9);
}

#[test]
fn red_keeps_the_queue_between_its_thresholds_and_with_ecn_drops_nothing() {
    let red = "queue = 'red', red_min_packets = 10, red_weight = 0.02, buffer_packets = 1000";
    let [dropping, marking] = [false, true].map(|ecn| long_flows(3, 10 * MB, &format!("{red}, ecn = {ecn}")));
    for ran in [&dropping, &marking] {
        assert!(link(ran, "switch", "host0").queue.length_packets.p50 < 30.0);
    }
    assert!(totals(&dropping).packets_dropped > 0 && totals(&dropping).packets_marked == 0);
    assert!(totals(&marking).packets_dropped == 0 && totals(&marking).packets_marked > 0);
}

/// Mathis, Semke, Mahdavi and Ott, 1997: about 1.22 / sqrt(p) segments in each round trip.
#[test]
fn under_light_random_loss_newreno_follows_the_square_root_law() {
    let ran = incast(1, 40 * MB, "link_delay = '10 ms', random_loss = 0.001, ack_every = 1, tcp_rules = 'rfc'");
    let window = 4e7 / 1448.0 / (times(&ran)[0] / 0.04);
    assert_near(window * 0.002_f64.sqrt(), 1.22, 0.25);
}

/// Lockstep senders make this case repeatable, so that it pins the order of simultaneous arrivals as well as TCP.
#[test]
fn sixteen_flows_of_a_megabyte_lose_and_repeat_exactly_what_they_do_in_ns3() {
    for (transport, in_ns3) in [("newreno", [396, 406, 5]), ("dctcp", [65, 80, 16])] {
        let ran = incast(16, MB, &format!("transport = '{transport}', tcp_rules = 'ns-3'"));
        assert_eq!([totals(&ran).packets_dropped, totals(&ran).retransmissions, totals(&ran).timeouts], in_ns3);
    }
}

#[test]
fn a_host_that_does_not_mark_builds_a_backlog_of_its_own() {
    let backlog = |marks| {
        totals(&incast(1, 5 * MB, &format!("transport = 'dctcp', tcp_rules = 'ns-3', host_marking = {marks}")))
            .host_queues
            .length_packets
            .max
    };
    // ns-3 has 171 and 51, counting the packet that arrives.
    assert_near(backlog(false), 170.0, 2.0);
    assert_near(backlog(true), 50.0, 3.0);
}

#[test]
fn no_sender_wins_a_full_queue_by_its_phase() {
    let shares_of_resent = |keys: &str| {
        [0.0, 0.3e-6, 31e-6].map(|later| {
            let keys = format!("topology = 'star', host_link = '10 Gbit/s', link_delay = '2 us', {keys}");
            let flows = [(1, 0, 10 * MB, 0.0), (2, 0, 10 * MB, later)];
            let ran = run_on(&with_flows(3, &keys, flows), &Engine::Sequential);
            let resent = Vec::from_iter(ran.records.flows.iter().map(|flow| f64::from(flow.retransmissions)));
            (resent[0].min(resent[1]) / (resent[0] + resent[1]), totals(&ran).timeouts)
        })
    };
    for keys in ["sack = true", "buffer = '150 kB'"] {
        let runs = shares_of_resent(keys);
        assert!(runs.iter().all(|&(share, timeouts)| share > 0.15 && timeouts == 0), "{keys}: {runs:?}");
    }
    assert!(shares_of_resent("send_jitter = false").iter().any(|&(share, _)| share < 0.05));
}
