//! Pacing, a congestion control that sets a rate, and Swift.

use howdah::network::{Ack, Congestion, CongestionControl, Window};
use howdah::scenario::Plugins;

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{assert_near, run_on};

#[test]
fn pacing_spreads_slow_starts_bursts_and_still_fills_the_link() {
    let run = |bytes, keys: &str| incast(1, bytes, &format!("link_delay = '1 ms', initial_window = 4, {keys}"));
    let backlog = |keys| link(&run(1448 * 250, keys), "host1", "switch").queue.length_packets.max;
    assert!(backlog("pacing = false") > 50.0 && backlog("pacing = true") < 6.0);
    let [bursty, paced] = ["pacing = false", "pacing = true"].map(|keys| times(&run(10 * MB, keys))[0]);
    assert_near(paced / bursty, 1.0, 0.05);
}

/// So many segments a second, with a window that is never reached.
struct Steady(f64);

impl CongestionControl for Steady {
    fn start(&self, window: &mut Window) {
        (window.size, window.rate) = (1e6, self.0);
    }

    fn grow(&self, _: &mut Window, _: &Ack) {}

    fn observe(&self, _: &mut Window, ack: &Ack) {
        // Two links of 25 us and 1 Gbit/s, each way.
        assert_near(ack.base_rtt.as_secs_f64(), 124.9e-6, 0.3e-6);
        assert_near(ack.rtt.unwrap().as_secs_f64(), ack.base_rtt.as_secs_f64(), 1e-6);
        assert!(ack.least_rtt < ack.base_rtt && f64::from(ack.in_flight) <= self.0 * 125e-6);
    }

    fn needs_every_ack(&self) -> bool {
        true
    }

    fn reduce(&self, window: &mut Window, _: Congestion) -> f64 {
        window.size
    }
}

#[test]
fn a_congestion_control_sets_a_rate_and_sees_the_round_trips() {
    for rate in [500.0, 40_000.0] {
        let mut plugins = Plugins::default();
        plugins.protocols.register_transport("newreno", move |_| Steady(rate));
        let ran =
            run_with(&with_flows(2, "topology = 'star', send_jitter = false", [(1, 0, 1448 * 1001, 0.0)]), &plugins);
        assert_near(times(&ran)[0], 1000.0 / rate, 3e-4);
    }
}

const FAST: &str = "host_link = '10 Gbit/s', link_delay = '2 us', transport = 'swift'";

fn share_of_the_link(ran: &Ran) -> f64 {
    totals(ran).throughput_bps / 80.0 / GOODPUT
}

#[test]
fn swift_fills_the_link_and_holds_the_queue_near_its_target() {
    for micros in [25.0, 60.0] {
        let ran = incast(4, 4 * MB, &format!("{FAST}, swift = {{ target = '{micros} us', flow_scaling = '0 s' }}"));
        let port = link(&ran, "switch", "host0");
        println!("{micros} us: {:?}, {:.3} of the link", port.queue.delay_s, share_of_the_link(&ran));
        assert_near(port.queue.delay_s.p50 * 1e6, micros, 0.2 * micros);
        assert!(share_of_the_link(&ran) > 0.97);
    }
}

#[test]
fn with_more_senders_than_the_buffer_has_packets_swift_sends_less_than_one_in_a_round_trip() {
    let run = |least| {
        let keys = "topology = 'star', min_rto = '1 ms', syn_timeout = '1 ms', initial_window = 1";
        let flows = (1..=150).map(|src| (src, 0, 300_000, 5e-5 * f64::from(src)));
        run_on(&with_flows(151, &format!("{FAST}, {keys}, swift.min_window = {least}"), flows), &Engine::Sequential)
    };
    let [paced, whole] = [0.001, 1.0].map(run);
    let timeouts = [&paced, &whole].map(|ran| totals(ran).timeouts);
    println!("{timeouts:?} timeouts, and {:.3} of the link", share_of_the_link(&paced));
    assert!(timeouts[0] * 4 < timeouts[1] && share_of_the_link(&paced) > 0.9);
}

#[test]
fn the_stock_command_runs_swift_with_its_keys() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", "network = { model = 'packet', transport = 'swift' }\nworkload.flows = 'list.csv'");
    sandbox.write("list.csv", "src,dst,bytes,start_s\n1,0,300000,0\n2,0,300000,0\n3,0,300000,0\n");
    let usual = sandbox.summary("s.toml --out first")["results"].clone();
    assert_eq!(sandbox.summary("first/scenario.toml")["results"], usual);
    for key in ["target=80us", "flow_scaling=0s", "increase=2", "beta=0.2", "max_decrease=0.1", "min_window=5"] {
        assert_ne!(sandbox.summary(&format!("s.toml --set network.swift.{key}"))["results"], usual, "{key}");
    }
    sandbox.refuses("run s.toml --set network.swift.beta=2", &["network.swift.beta", "from 0 to 1"]);
    assert!(sandbox.succeeds("check s.toml --set network.ack_every=4").stderr.contains("every segment"));
}
