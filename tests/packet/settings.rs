//! The packet model's keys, warnings, plug-ins and result files.

use howdah::engine::Stream;
use howdah::network::{Ack, Arrival, Congestion, CongestionControl, QueueDiscipline, Verdict, Window};
use howdah::scenario::{Overrides, Plugins, load_str};
use howdah::simulation::{Recording, Records, Simulation};

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{assert_near, reckless};

/// A folder with `incast.toml`, in which three hosts send to a fourth.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("incast.toml", "network = { model = 'packet', hosts_per_rack = 2 }\nworkload.flows = 'list.csv'");
    sandbox.write("list.csv", "src,dst,bytes,start_s\n1,0,500000,0\n2,0,500000,0\n3,0,500000,0\n");
    sandbox
}

#[test]
fn every_key_changes_the_run() {
    let contended = |base: &str, key: &str| incast(6, 400_001, &format!("{base} {key}")).outcome.digest;
    let lossy = "random_loss = 0.2,";
    let groups = [
        ("", "transport = 'cubic'; queue = 'red'; buffer_packets = 50; host_buffer_packets = 5; ecn = true"),
        ("", "random_loss = 0.01; segment = '1000 B'; header = '78 B'; initial_window = 4; initial_threshold = 12"),
        ("", "max_window = '32 KiB'; ack_every = 3; duplicate_acks = 2; send_jitter = false; tcp_rules = 'ns-3'"),
        ("", "sack = false; pacing = true; timer_slack = '0 s'; transport = 'swift'"),
        (lossy, "min_rto = '10 ms'; syn_timeout = '3 s'; ack_delay = '1 ms'"),
        ("transport = 'dctcp',", "ecn_threshold_packets = 5; dctcp_gain = 0.5; dctcp_initial_alpha = 0"),
        ("transport = 'dctcp', ecn_threshold_packets = 5,", "host_marking = false"),
        ("queue = 'red',", "red_min_packets = 5; red_max_packets = 30; red_probability = 0.5; red_weight = 0.1"),
    ];
    for (base, keys) in groups {
        let unchanged = contended(base, "link_delay = '25 us'");
        keys.split(';').for_each(|key| assert_ne!(contended(base, key), unchanged, "{base}{key}"));
    }
}

#[test]
fn a_key_that_cannot_matter_is_warned_of_and_a_bad_value_refused() {
    let sandbox = sandbox();
    assert_eq!(sandbox.succeeds("check incast.toml").stderr, "");
    for (setting, why) in [
        ("slice=1MiB", "no slices"),
        ("ecn_threshold_packets=5", "does not use ECN"),
        ("dctcp_gain=0.5", "not dctcp"),
        ("red_weight=0.5", "not red"),
        ("sack=false --set network.timer_slack=1ms", "only SACK"),
        ("swift.beta=0.5", "does not use swift"),
        ("model=flow --set network.min_rto=1ms", "no packets"),
    ] {
        let warning = sandbox.succeeds(&format!("check incast.toml --set network.{setting}")).stderr;
        assert!(warning.contains(why), "{setting}: {warning}");
    }
    for (setting, why) in [
        ("transport=bbr", "cubic, dctcp, newreno"),
        ("segment=1MB", "at most"),
        ("max_window=1000B", "must hold a segment"),
        ("random_loss=1", "from 0 to 0.25"),
        ("min_rto=0s", "at least"),
        ("queue=red --set network.red_max_packets=3", "at least red_min_packets"),
    ] {
        sandbox.refuses(&format!("run incast.toml --set network.{setting}"), &[why]);
    }
}

#[test]
fn a_workload_that_would_take_days_says_so_with_its_packet_count() {
    let sandbox = sandbox();
    sandbox.write("list.csv", "src,dst,bytes,start_s\n1,0,1448000000000000,0\n");
    let warning = sandbox.succeeds("check incast.toml").stderr;
    assert!(["1,000,000,000,000 data packets", "6 days", "network.model=flow"].iter().all(|it| warning.contains(it)));
    // Two of the three replicas cross the network.
    sandbox.write(
        "job.toml",
        "workload.job = [{ name = 'big', input = '1 TB', shuffle = '724 TB', output = '362 TB', reduces = 9999 }]",
    );
    assert_eq!(sandbox.succeeds("check job.toml").stderr, "");
    assert!(sandbox.succeeds("check job.toml --set network.model=packet").stderr.contains("1,000,000,000,000 data"));
}

#[test]
fn the_result_files_agree_with_the_summary_on_any_engine_and_the_resolved_scenario_repeats_them() {
    let sandbox = sandbox();
    let flags = "--set network.transport=dctcp --set network.buffer_packets=25 --record links,flows";
    let summary = sandbox.summary(&format!("incast.toml {flags} --engine sequential --out a"));
    sandbox.succeeds("run a/scenario.toml --record links,flows --threads 2 --out b");
    assert_eq!(sandbox.results("a"), sandbox.results("b"));
    let sum = |file: &str, name: &str| {
        let mut rows = csv::Reader::from_path(sandbox.path(file)).unwrap();
        let column = rows.headers().unwrap().iter().position(|header| header == name).unwrap();
        rows.records().map(|row| row.unwrap()[column].parse::<u64>().unwrap()).sum::<u64>()
    };
    for (column, key) in [("drops", "packets_dropped"), ("marks", "packets_marked")] {
        let total = summary["results"]["network"][key].as_u64().unwrap();
        assert!(total > 0 && [sum("a/links.csv", column), sum("a/ports.csv", column)] == [total; 2], "{column}");
    }
    assert_eq!(sum("a/links.csv", "bytes"), sum("a/ports.csv", "bytes"));
    assert_eq!(summary["results"]["network"]["timeouts"], sum("a/ports.csv", "timeouts"));
    let read: howdah::report::Summary = serde_json::from_value(summary).unwrap();
    assert!(read.results.network.packets.is_some());
}

/// A window of two segments, whatever happens.
struct Fixed;

impl CongestionControl for Fixed {
    fn start(&self, window: &mut Window) {
        window.size = 2.0;
    }

    fn grow(&self, _: &mut Window, _: &Ack) {}

    fn reduce(&self, _: &mut Window, _: Congestion) -> f64 {
        2.0
    }
}

/// Drops the third packet that each port forwards.
struct Third;

impl QueueDiscipline for Third {
    fn judge(&self, _: &Arrival, [seen, ..]: &mut [f64; 4], _: &mut Stream) -> Verdict {
        *seen += 1.0;
        if *seen == 3.0 { Verdict::Drop } else { Verdict::Accept }
    }
}

#[test]
fn plug_ins_are_found_by_name_and_rolled_back() {
    let mut plugins = Plugins::default();
    plugins.protocols.register_transport("fixed", |_| Fixed);
    plugins.protocols.register_queue("third", |_| Third);
    let run = |keys: &str| {
        let toml =
            format!("cluster.nodes = 4\nnetwork = {{ model = 'packet', hosts_per_rack = 1, {keys} }}\n[workload]");
        let overrides = Overrides::default().with_plugins(&plugins);
        let mut scenario = load_str(&toml, "test", ".".as_ref(), &overrides).unwrap().scenario;
        let plain = with_flows(4, "hosts_per_rack = 1", [(0, 1, 1448 * 100, 0.0), (2, 3, 1448 * 100, 0.0)]);
        scenario.flows.clone_from(&plain.flows);
        assert!(Simulation::new(&scenario).is_err_and(|error| error.to_string().contains("with_plugins")));
        let simulation = Simulation::with_plugins(&scenario, &plugins).unwrap();
        let [sequential, parallel] = [Engine::Sequential, reckless(&plain, 3, 1)]
            .map(|engine| simulation.run(&engine, Recording::default(), &mut Records::default()).unwrap());
        assert!(parallel.engine.events_rolled_back > 0 && parallel.digest == sequential.digest);
        parallel
    };
    // Fifty round trips of 80 ms, and half of one more for the handshake.
    assert_near(run("transport = 'fixed', link_delay = '10 ms', ack_every = 1").simulated.as_secs_f64(), 4.04, 0.01);
    // Each flow passes three switch ports each way.
    assert_eq!(run("queue = 'third'").packets.unwrap().totals.packets_dropped, 12);
}
