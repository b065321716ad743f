//! Defaults that follow the speed and the delay of the links.

use howdah::network::PacketSettings;
use howdah::scenario::{Overrides, load_str};
use howdah::simulation::{Recording, Records, Simulation};

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{agree_on, run_on};

/// The nodes and keys of each topology, and a host that is as far from host 0 as any.
const NETWORKS: [(u32, &str, u32); 6] = [
    (4, "topology = 'star'", 3),
    (40, "topology = 'tree'", 39),
    (40, "topology = 'leaf-spine'", 39),
    (16, "topology = 'fat-tree'", 15),
    (64, "topology = 'camcube'", 42),
    (42, "topology = 'dcell'", 41),
];
const TRANSPORTS: [&str; 3] = ["transport = 'newreno'", "transport = 'dctcp'", "transport = 'cubic'"];

/// The share of its link that a lone flow gets, if it would take 200 round trips at full speed, and at least 10 MB.
/// The handshake and slow start take up to 12.
fn lone_share((nodes, topology, far): (u32, &str, u32), gigabits: f64, micros: f64, keys: &str) -> f64 {
    let keys = format!("{topology}, host_link = '{gigabits} Gbit/s', link_delay = '{micros} us', {keys}");
    let mut scenario = with_flows(nodes, &keys, [(0, far, 0, 0.0)]);
    let mut links = 0.0;
    let topology = howdah::network::Topologies::default().build(&scenario.network).unwrap();
    topology.route(HostId(0), HostId(far), 0, &mut |_| links += 1.0);
    let bytes = (gigabits * 125e6 * 200.0 * 2e-6 * links * micros).max(1e7);
    scenario.flows[0].bytes = Bytes(bytes as u64);
    let simulation = Simulation::new(&scenario).unwrap();
    let outcome = simulation.run(&Engine::Sequential, Recording::default(), &mut Records::default()).unwrap();
    assert_eq!(outcome.packets.unwrap().totals.packets_dropped, 0, "{keys}");
    outcome.mean_flow_throughput_bps / (gigabits * 1e9)
}

fn assert_lone_flows_fill(links: &[(f64, f64)], networks: &[(u32, &str, u32)]) {
    for &(gigabits, micros) in links {
        for &network in networks {
            let shares = TRANSPORTS.map(|transport| lone_share(network, gigabits, micros, transport));
            println!("{gigabits} Gbit/s, {micros} us, {}: {shares:.3?}", network.1);
            assert!(shares.iter().all(|&share| share >= 0.85));
        }
    }
}

#[test]
fn a_lone_flow_fills_its_link_with_each_transport_on_each_topology() {
    assert_lone_flows_fill(&[(1.0, 25.0), (400.0, 0.25)], &NETWORKS);
    assert_lone_flows_fill(&[(25.0, 25.0)], &NETWORKS[1..2]);
}

#[test]
#[ignore = "simulates a billion events"]
fn a_lone_flow_fills_its_link_at_every_speed() {
    assert_lone_flows_fill(&[1.0, 2.5, 10.0, 25.0, 40.0, 100.0, 400.0].map(|gigabits| (gigabits, 25.0)), &NETWORKS);
}

fn settings(nodes: u32, keys: &str) -> PacketSettings {
    with_flows(nodes, keys, []).network.packets.unwrap()
}

fn lengths(settings: &PacketSettings) -> [u32; 3] {
    [settings.buffer_packets, settings.ecn_threshold_packets, settings.red.min_packets]
}

#[test]
fn at_a_gigabit_every_topology_has_the_usual_window_and_queues() {
    for (nodes, keys, _) in NETWORKS {
        // A trace's interval and a flowlet's gap follow the length of the path.
        let mut found = settings(nodes, keys);
        found.trace.interval = SimTime::ZERO;
        found.switches.flowlet_gap = PacketSettings::default().switches.flowlet_gap;
        assert_eq!(found, PacketSettings::default(), "{keys}");
    }
}

#[test]
fn the_window_and_the_queues_follow_the_product_of_speed_and_round_trip() {
    // Four links each way hold 2.5 MB, which is 1,664 packets, or 42 times 40.
    for links in ["host_link = '100 Gbit/s'", "host_link = '1 Gbit/s', link_delay = '2.5 ms'"] {
        let found = settings(40, &format!("{links}, queue = 'red'"));
        assert_eq!(lengths(&found), [4200, 840, 840]);
        assert!((5_000_000..5_020_000).contains(&found.max_window.0), "{}", found.max_window);
    }
    // A threshold stays within a buffer that is given, and jumbo packets are fewer.
    let fast = |keys| settings(40, &format!("host_link = '100 Gbit/s', queue = 'red', {keys}"));
    assert_eq!(lengths(&fast("buffer_packets = 300")), [300, 150, 100]);
    assert_eq!(fast("red_max_packets = 90").red.min_packets, 30);
    assert_eq!(lengths(&fast("segment = '8948 B'")), [700, 140, 140]);
}

#[test]
fn a_graph_file_gives_the_product_by_its_own_speeds_and_delays() {
    let sandbox = Sandbox::new();
    sandbox.write("far.csv", "h0,a,40 Gbit/s,1 us\nh1,a,40 Gbit/s,1 us\nh2,b,40 Gbit/s,1 us\na,b,,48 us\n");
    sandbox.write("list.csv", "src,dst,bytes,start_s\n0,2,100000000,0\n");
    let network = "{ model = 'packet', transport = 'dctcp', topology = 'graph', graph = 'far.csv' }";
    sandbox.write("far.toml", format!("network = {network}\nworkload.flows = 'list.csv'"));
    let summary = sandbox.summary("far.toml --out first");
    assert!(summary["results"]["network"]["mean_flow_throughput_bps"].as_f64().unwrap() > 0.85 * 40e9);
    assert_eq!(sandbox.succeeds("check first/scenario.toml").stderr, "");
    assert_eq!(sandbox.summary("first/scenario.toml")["results"], summary["results"]);
}

#[test]
fn without_loss_no_dctcp_flow_waits_for_a_delayed_acknowledgement() {
    let flows = (0..48).map(|row| (1 + row % 7, 0, 20_000 + 7_001 * u64::from(row), 1e-4 * f64::from(row)));
    let keys = "hosts_per_rack = 4, transport = 'dctcp', host_link = '10 Gbit/s', link_delay = '1 us', \
                buffer_packets = 1000";
    let ran = agree_on(&with_flows(8, keys, flows));
    assert!(totals(&ran).packets_marked > 0 && totals(&ran).packets_dropped == 0);
    assert!(times(&ran).iter().all(|&time| time < 0.02), "{:?}", times(&ran));
}

#[test]
fn the_end_of_a_write_is_acknowledged_at_once_on_every_hop_of_a_pipeline() {
    // The writes are 13 ms apart and have an odd number of segments, so a delayed acknowledgement would be too late.
    let job = "cluster = { nodes = 4, core_speed = '5 MB/s' }
               network = { model = 'packet', hosts_per_rack = 2, transport = 'cubic', segment = '1400 B', min_rto = '5 ms' }
               workload.job = [{ name = 'write', maps = 1, input = '2 MB', output = '2 MB' }]";
    let ran = crate::support::agree(job);
    assert!(totals(&ran).data_packets > 2800 && totals(&ran).timeouts == 0);
    let by_ns3 = crate::support::scenario(&job.replace("min_rto", "tcp_rules = 'ns-3', min_rto"));
    assert!(totals(&run_on(&by_ns3, &Engine::Sequential)).timeouts > 0);
}

#[test]
fn a_resolved_scenario_follows_a_faster_host_link_as_its_source_does() {
    let sandbox = Sandbox::new();
    sandbox.write("list.csv", "src,dst,bytes,start_s\n0,2,1000,0\n");
    sandbox.write("graph.csv", "h0,a\nh1,a,10 Gbit/s\nh2,b\na,b\n");
    let load = |toml: &str, speed: Option<&str>| {
        let flags = Overrides::default().with_keys(speed.map(|speed| ("network.host_link", speed)));
        load_str(toml, "s.toml", &sandbox.path(""), &flags).unwrap()
    };
    for (keys, uplink_gigabits) in [
        ("hosts_per_rack = 2", 200.0),
        ("hosts_per_rack = 2, uplink = '2.5x', transport = 'dctcp'", 250.0),
        ("topology = 'fat-tree', queue = 'red'", 100.0),
        ("topology = 'graph', graph = 'graph.csv'", 100.0),
        ("hosts_per_rack = 2, uplink = '2 Gbit/s', buffer_packets = 100, max_window = '256 KiB'", 2.0),
    ] {
        let source = format!("workload.flows = 'list.csv'\nnetwork = {{ model = 'packet', {keys} }}");
        let first = load(&source, None);
        let again = load(&first.resolved_toml, None);
        assert!(again.scenario == first.scenario && again.resolved_toml == first.resolved_toml, "{keys}");
        assert_eq!(again.warnings, first.warnings, "{keys}");

        let [direct, resolved] = [&source, &first.resolved_toml].map(|toml| load(toml, Some("100 Gbit/s")).scenario);
        assert!(direct == resolved, "{keys}");
        assert_eq!(resolved.network.uplink.0 * 8.0, uplink_gigabits * 1e9, "{keys}");
        let buffer = resolved.network.packets.unwrap().buffer_packets;
        assert_eq!(buffer == 100, keys.contains("buffer_packets"), "{keys}");
    }
}
