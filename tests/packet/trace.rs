//! Flows and ports that are followed over time.

use howdah::engine::Engine;
use howdah::network::Sample;
use howdah::units::SimTime;

use super::sandbox::Sandbox;
use super::{MB, Ran, link, support, with_flows};

const TWO_INTO_ONE: [super::Row; 2] = [(2, 0, 4 * MB, 0.0), (3, 0, 4 * MB, 0.0)];
const SHAPE: &str = "hosts_per_rack = 2, transport = 'dctcp'";
const TRACED: &str = "trace_flows = ['host2-host0'], trace_ports = ['rack0-host0']";

fn queue(ran: &Ran) -> Vec<f64> {
    let length = |sample| if let Sample::Port { packets } = sample { Some(f64::from(packets)) } else { None };
    ran.records.trace.iter().filter_map(|record| length(record.sample)).collect()
}

#[test]
fn a_trace_shows_what_the_ports_count_and_changes_nothing_on_any_engine() {
    for buffers in ["", ", shared_buffer = '1 MB'"] {
        let plain = support::run_on(&with_flows(4, &format!("{SHAPE}{buffers}"), TWO_INTO_ONE), &Engine::Sequential);
        let traced = support::agree_on(&with_flows(4, &format!("{SHAPE}{buffers}, {TRACED}"), TWO_INTO_ONE));
        assert_eq!((traced.outcome.digest, plain.records.trace.len()), (plain.outcome.digest, 0));

        let (queue, counted) = (queue(&traced), link(&traced, "rack0", "host0").queue.length_packets.mean);
        support::assert_near(queue.iter().sum::<f64>() / queue.len() as f64, counted, 0.15 * counted);
        support::assert_near(queue.len() as f64, traced.outcome.simulated.as_secs_f64() / 100e-6, 20.0);

        // Each flow has half the link, so its window is that rate times its round trip.
        let steady = traced.records.trace.iter().filter(|it| (20..40).contains(&(it.time.0 / SimTime::millis(1).0)));
        let rates: Vec<_> = steady
            .filter_map(|record| match record.sample {
                Sample::Connection { flow, window, rtt, .. } => {
                    assert_eq!((flow, &*record.from), (Some(0), "host2"));
                    Some(window.0 as f64 / rtt.as_secs_f64())
                }
                _ => None,
            })
            .collect();
        support::assert_near(rates.iter().sum::<f64>() / rates.len() as f64, 60e6, 15e6);
    }
}

#[test]
fn a_run_writes_and_plots_its_trace_and_a_wrong_name_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("flows.csv", "src,dst,bytes,start_s\n1,0,100000,0\n2,0,100000,0\n");
    sandbox.write("s.toml", "cluster.nodes = 3\nnetwork.model = 'packet'\nworkload.flows = 'flows.csv'\n");
    sandbox.succeeds("run s.toml --set network.trace_flows=1 --set network.trace_ports=rack0 --out traced");
    let rows = sandbox.read("traced/network-trace.csv");
    assert!(rows.contains(",host2,host0,1,") && rows.contains(",rack0,host1,,") && !rows.contains(",host1,host0,"));
    let page = sandbox.read("traced/report.html");
    assert!(["Congestion window", "Smoothed round trip", "Packets waiting"].iter().all(|title| page.contains(title)));
    sandbox.succeeds("run s.toml --out traced --force");
    assert!(!sandbox.path("traced/network-trace.csv").exists());

    for (key, cause) in [
        ("trace_flows=2", "there is no flow 2"),
        ("trace_flows=rack0-host1", "not a flow's number or a pair of hosts"),
        ("trace_ports=rack0-host7", "no link or switch `rack0-host7`"),
    ] {
        sandbox.refuses(&format!("run s.toml --set network.{key}"), &[cause]);
    }
}
