//! Buffers in bytes, shared buffers, priorities and adaptive routing.

use std::ops::ControlFlow;

use howdah::Error;
use howdah::engine::Stream;
use howdah::network::{Fork, Routing};
use howdah::report::{EarlierRun, ResultFolder, Resumable};
use howdah::scenario::{Overrides, PluginKey, Plugins, load_str};
use howdah::simulation::{FlowKind, Progress, Recording, Records, Simulation, Status};

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{agree_on, assert_near, reckless, run_on};

const FULL_PACKET: f64 = 1502.0;
/// Four racks of two hosts, under two spines.
pub const LEAF_SPINE: &str = "topology = 'leaf-spine', hosts_per_rack = 2, spines = 2, uplink = '1 Gbit/s'";

fn run(scenario: &Scenario) -> Ran {
    run_on(scenario, &Engine::Sequential)
}

/// Each flow has delivered all its bytes, which a receiver does only in order, and each segment was new only once.
#[track_caller]
pub fn assert_all_arrives_once(ran: &Ran) {
    let mut delivered: Vec<_> = ran.records.flows.iter().map(|flow| (flow.flow, flow.bytes)).collect();
    let mut listed: Vec<_> = ran.scenario.flows.iter().map(|flow| (u64::from(flow.index), flow.bytes)).collect();
    delivered.sort();
    listed.sort();
    assert_eq!(delivered, listed);
    assert_eq!(ran.outcome.traffic.by_kind[FlowKind::Other as usize], listed.iter().map(|flow| flow.1).sum());
    if let Some(settings) = &ran.scenario.network.packets {
        assert_packets_are_conserved(ran);
        let segments: u64 = listed.iter().map(|flow| settings.segments_for(flow.1)).sum();
        assert_eq!(totals(ran).data_packets - totals(ran).retransmissions, segments);
    }
}

#[test]
fn a_buffer_in_bytes_that_is_never_full_changes_nothing() {
    for keys in ["transport = 'dctcp'", "queue = 'red'", "random_loss = 0.01"] {
        let [plain, counted] =
            ["none", "1 GB"].map(|size| incast(6, 300_000, &format!("{keys}, buffer_packets = 40, buffer = '{size}'")));
        assert!(totals(&plain).packets_dropped + totals(&plain).packets_marked > 0);
        assert_eq!((counted.outcome.digest, &counted.outcome.packets), (plain.outcome.digest, &plain.outcome.packets));
    }
}

#[test]
fn a_buffer_in_bytes_holds_more_packets_if_they_are_small() {
    let longest = |segment: u32| {
        let ran = incast(8, 200_000, &format!("buffer = '75100 B', segment = '{segment} B'"));
        assert_all_arrives_once(&ran);
        link(&ran, "switch", "host0").queue.length_packets.max
    };
    assert_eq!(longest(1448), 50.0);
    // That is beyond the 100 that `buffer_packets` would allow.
    assert_near(longest(446), 150.0, 2.0);
}

#[test]
fn a_dynamic_threshold_keeps_one_port_from_taking_the_buffer() {
    // Eight senders flood the port to host 0. Then two short flows meet at the port to host 1.
    let flows = (2..10).map(|src| (src, 0, 600_000, 0.0)).chain([(10, 1, 30_000, 0.002), (11, 1, 30_000, 0.002)]);
    let with_threshold = |alpha: &str| {
        let keys = format!("topology = 'star', shared_buffer = '300400 B', dynamic_threshold = '{alpha}'");
        let ran = run(&with_flows(12, &keys, flows.clone()));
        assert_all_arrives_once(&ran);
        let share = link(&ran, "switch", "host0").queue.length_packets.max * FULL_PACKET / 300_400.0;
        let drops = link(&ran, "switch", "host1").drops;
        println!("alpha {alpha}: the busy port takes {:.0}% of the buffer, and the other drops {drops}", 100.0 * share);
        (share, drops)
    };
    let (share, drops) = with_threshold("none");
    assert!(share > 0.98 && drops > 0);
    // One busy port settles at alpha / (1 + alpha) of the buffer.
    for alpha in [0.5, 1.0, 2.0] {
        let (share, drops) = with_threshold(&alpha.to_string());
        assert_near(share, alpha / (1.0 + alpha), 0.02);
        assert_eq!(drops, 0);
    }
}

#[test]
fn a_switch_has_one_buffer_though_its_hosts_are_in_several_sites() {
    // A star has a site for each 20 hosts. Two busy ports each settle at alpha / (1 + 2 alpha).
    let flows = (1..=8).flat_map(|sender| [(sender, 0, 100_000, 0.0), (20 + sender, 39, 100_000, 0.0)]);
    let ran = agree_on(&with_flows(40, "topology = 'star', shared_buffer = '225300 B'", flows));
    let longest = ["host0", "host39"].map(|host| link(&ran, "switch", host).queue.length_packets.max);
    assert!(longest.iter().all(|&packets| (48.0..60.0).contains(&packets)), "{longest:?}");
}

/// A sort of a few megabytes, with these keys of `[network]`, and the rest of a scenario.
pub fn sort(keys: &str, rest: &str) -> String {
    format!(
        "cluster.nodes = 8
         network = {{ topology = 'leaf-spine', hosts_per_rack = 2, spines = 2, {keys} }}
         hadoop.'dfs.blocksize' = '1m'
         workload.job = [{{ name = 'sort', input = '4 MiB', shuffle = '4 MiB', output = '2 MiB', reduces = 2 }}]
         {rest}"
    )
}

pub const SLOW_PACKETS: &str = "model = 'packet', host_link = '10 Mbit/s', uplink = '10 Mbit/s', segment = '8 KiB'";

#[test]
fn traffic_of_a_higher_priority_goes_first() {
    let with_ranks = |priorities: &str| {
        let mut scenario = support::scenario(&sort(&format!("{SLOW_PACKETS}, priorities = [{priorities}]"), ""));
        // Bare flows keep every host's link busy, in both directions, for 25 s.
        let flow = |src: u32| Flow::new(src, HostId(src), HostId(src ^ 1), Bytes(30 * MB), SimTime::ZERO);
        scenario.flows = (0..8).map(flow).collect();
        let ran = run(&scenario);
        assert_packets_are_conserved(&ran);
        let fetches = ran.records.flows.iter().filter(|flow| flow.kind == FlowKind::Shuffle && flow.src != flow.dst);
        let seconds: Vec<_> = fetches.map(|flow| (flow.finish - flow.start).as_secs_f64()).collect();
        let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
        println!("[{priorities}]: a fetch takes {mean:.2} s, and the job {:.1} s", ran.seconds("sort"));
        (mean, ran.seconds("sort"))
    };
    let alone = support::run(&sort(SLOW_PACKETS, "")).seconds("sort");
    let [first, equal, last] = ["'shuffle', 'hdfs'", "", "'other'"].map(with_ranks);
    println!("alone the job takes {alone:.1} s");
    assert!(first.0 < equal.0 / 1.5 && first.1 < equal.1 && equal.1 < last.1);
    assert_near(first.1 / alone, 1.0, 0.1);
}

#[test]
fn a_queue_that_nothing_passes_is_first_in_first_out_at_any_priority() {
    let [top, held] = ["'other'", "'shuffle'"].map(|first| incast(4, 60_000, &format!("priorities = [{first}]")));
    assert_eq!(times(&held), times(&top));
    assert_eq!(link(&held, "switch", "host0"), link(&top, "switch", "host0"));
    assert!(held.outcome.engine.events_committed > top.outcome.engine.events_committed);
}

/// Every host of a fat-tree with k = 4 sends to another pod.
fn permutation(keys: &str) -> Scenario {
    let keys = format!("topology = 'fat-tree', hosts_per_rack = 2, {keys}");
    with_flows(16, &keys, (0..16).map(|src| (src, (src + 4 + 4 * (src % 3)) % 16, 500_000, f64::from(src) * 1e-6)))
}

/// The bytes on the busiest link into the core, over the mean of all 16.
fn imbalance(ran: &Ran) -> f64 {
    let links = ran.outcome.packets.iter().flat_map(|packets| &packets.links);
    let bytes: Vec<_> = links.filter(|link| link.to.starts_with("core")).map(|link| link.bytes.0 as f64).collect();
    bytes.iter().copied().fold(0.0, f64::max) * 16.0 / bytes.iter().sum::<f64>()
}

#[test]
fn spraying_evens_out_a_fat_trees_core_and_reorders_packets() {
    let [ecmp, spray] = ["ecmp", "spray"].map(|routing| {
        let ran = run(&permutation(&format!("routing = '{routing}', buffer_packets = 1000")));
        assert_all_arrives_once(&ran);
        let (imbalance, totals) = (imbalance(&ran), totals(&ran));
        assert_eq!(totals.packets_dropped, 0);
        let late = 100.0 * totals.packets_reordered.unwrap() as f64 / totals.data_packets as f64;
        println!(
            "{routing}: the busiest core link has {imbalance:.2} times the mean, and {late:.0}% of data is reordered"
        );
        (imbalance, late)
    });
    assert!(ecmp.0 > 1.8 && spray.0 < 1.2);
    assert!(ecmp.1 == 0.0 && spray.1 > 5.0);

    // A loss leaves a gap too, but nothing is overtaken.
    let lossy = incast(6, 300_000, "buffer_packets = 20");
    assert!(totals(&lossy).retransmissions > 0 && totals(&lossy).packets_reordered == Some(0));
}

#[test]
fn a_flowlet_keeps_its_path_until_a_pause_and_then_takes_the_shortest_queue() {
    // A window of four segments makes bursts with pauses between them.
    let spines_used = |gap: &str| {
        let keys = format!("{LEAF_SPINE}, routing = 'flowlet', max_window = '6 kB', flowlet_gap = '{gap}'");
        let ran = run(&with_flows(8, &keys, [(0, 2, 200_000, 0.0)]));
        let links = ran.outcome.packets.iter().flat_map(|packets| &packets.links);
        links.filter(|link| &*link.from == "rack0" && link.to.starts_with("spine")).count()
    };
    assert_eq!(["1 ms", "50 us"].map(spines_used), [1, 2]);

    // The second flow finds the first one's queue, whatever the seed.
    let keys = LEAF_SPINE.replace("1 Gbit/s", "500 Mbit/s") + ", routing = 'flowlet', flowlet_gap = '1 s'";
    for seed in 1..=8 {
        let mut scenario = with_flows(8, &keys, [(0, 2, 200_000, 0.0), (1, 4, 200_000, 0.001)]);
        scenario.seed = seed;
        let ran = run(&scenario);
        assert!(["spine0", "spine1"].iter().all(|spine| link(&ran, "rack0", spine).bytes > Bytes(200_000)), "{seed}");
    }
}

#[test]
fn every_byte_arrives_once_and_every_engine_agrees_with_each_feature() {
    let flows = (0..16).map(|src| (src, if src % 2 == 0 { (src + 7) % 16 } else { 0 }, 60_000, 0.0));
    let fat_tree = "topology = 'fat-tree', hosts_per_rack = 2";
    for (nodes, keys) in [
        (16, format!("{fat_tree}, buffer = '20 kB', queue = 'red', red_min_packets = 3")),
        (16, format!("{fat_tree}, shared_buffer = '40 kB', transport = 'dctcp', ecn_threshold_packets = 5")),
        (16, format!("{fat_tree}, routing = 'spray', buffer_packets = 12, failed_links = ['core0']")),
        (16, format!("{fat_tree}, routing = 'flowlet', flowlet_gap = '30 us', buffer_packets = 12")),
        (27, "topology = 'camcube', routing = 'spray', shared_buffer = '20 kB'".into()),
        (20, "topology = 'dcell', hosts_per_rack = 4, routing = 'flowlet', buffer = '10 kB'".into()),
    ] {
        let ran = agree_on(&with_flows(nodes, &keys, flows.clone()));
        assert_all_arrives_once(&ran);
        assert!(totals(&ran).packets_dropped > 0, "{keys}");
    }
}

#[test]
fn a_job_with_every_feature_agrees_on_every_engine_and_resumes_from_checkpoints() {
    let keys = "priorities = ['hdfs_write', 'shuffle'], shared_buffer = '100 kB', routing = 'flowlet', queue = 'red'";
    let failures = "failures.switch = [{ switch = 'spine0', at = '5 s', repair = '8 s' }]";
    let toml = sort(&format!("{SLOW_PACKETS}, {keys}"), failures);
    let ran = support::agree(&toml);
    assert_packets_are_conserved(&ran);
    assert_eq!((ran.job("sort").status, ran.job("sort").bytes.output), (Status::Succeeded, Bytes::mib(2)));
    assert_eq!(resumed_digest(&toml), format!("{:016x}", ran.outcome.digest));
}

/// The digest of a run that is stopped and resumed from a checkpoint at every chance, up to 40 times.
pub fn resumed_digest(toml: &str) -> String {
    let (loaded, folder) = (load_str(toml, "test", ".".as_ref(), &Overrides::default()).unwrap(), Sandbox::new());
    let (simulation, path) = (Simulation::new(&loaded.scenario).unwrap(), folder.path("run"));
    let claimed = ResultFolder::claim(&path, &loaded.resolved_toml, Recording::default(), &[], false).unwrap();
    let (mut next, mut stops) = (Resumable::in_folder(&loaded, claimed), 0);
    let summary = loop {
        let mut stopping = |_: &Progress| if stops < 40 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        match next.unwrap().run(&simulation, &Engine::Sequential, &mut stopping) {
            Err(Error::Interrupted) => stops += 1,
            ending => break ending.unwrap(),
        }
        let EarlierRun::Stopped(stopped) = EarlierRun::in_folder(&path).unwrap() else { panic!("no run") };
        assert!(stopped.load(&Plugins::default()).unwrap().scenario == loaded.scenario);
        next = Resumable::resume(&loaded, *stopped);
    };
    assert!(stops > 1, "{stops}");
    summary.results.digest
}

const SKIP: PluginKey<u32> = PluginKey::whole("network.turns.skip", 0, 0..=9, "added to each choice");

/// Takes a switch's links in turn.
struct Turns(usize);

impl Routing for Turns {
    fn choose(&self, fork: &Fork, [turn, ..]: &mut [u64; 4], _: &mut Stream) -> usize {
        *turn += 1;
        *turn as usize % fork.hops.len() + self.0
    }
}

#[test]
fn a_routing_can_be_a_plug_in_with_keys_and_a_memory_that_is_rolled_back() {
    let mut plugins = Plugins::default();
    plugins.declare(SKIP);
    plugins.protocols.register_routing("turns", |settings| Turns(SKIP.get(&settings.plugin_keys) as usize));
    let flows = with_flows(8, LEAF_SPINE, [(0, 2, 200_000, 0.0), (3, 1, 100_000, 0.0)]);
    let run = |skip: u32, engine: &Engine| {
        let network = format!("model = 'packet', {LEAF_SPINE}, routing = 'turns', turns.skip = {skip}");
        let toml = format!("cluster.nodes = 8\nnetwork = {{ {network} }}\n[workload]");
        let mut scenario =
            load_str(&toml, "test", ".".as_ref(), &Overrides::default().with_plugins(&plugins))?.scenario;
        scenario.flows.clone_from(&flows.flows);
        Simulation::with_plugins(&scenario, &plugins)?.run(engine, Recording::default(), &mut Records::default())
    };
    let [sequential, rolled_back] = [Engine::Sequential, reckless(&flows, 3, 1)].map(|engine| run(0, &engine).unwrap());
    assert!(rolled_back.engine.events_rolled_back > 0 && rolled_back.digest == sequential.digest);
    let links = sequential.packets.iter().flat_map(|packets| &packets.links);
    let up: Vec<_> = links.filter(|link| &*link.from == "rack0" && link.to.starts_with("spine")).collect();
    assert!(up[0].packets > 50 && up[0].packets.abs_diff(up[1].packets) <= 1);

    let error = run(2, &Engine::Sequential).unwrap_err().to_string();
    assert!(error.contains("the routing \"turns\" chose hop 3 at rack"), "{error}");
}

#[test]
fn a_key_of_switches_that_cannot_matter_is_warned_of_and_a_bad_value_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("sort.toml", sort("model = 'packet'", ""));
    for (settings, why) in [
        ("routing=spray model=flow", "`network.routing` has no effect: the flow model has no packets"),
        ("priorities=shuffle model=flow", "`network.priorities` has no effect: the flow model has no packets"),
        ("shared_buffer=1MB model=flow", "`network.shared_buffer` has no effect: the flow model has no packets"),
        ("routing=spray spines=1", "only one path"),
        ("flowlet_gap=1ms", "not flowlet"),
        ("dynamic_threshold=2", "no network.shared_buffer"),
        ("buffer=1MB buffer_packets=10", "has bytes for 665 packets, but `network.buffer_packets` stops it at 10"),
    ] {
        let flags = settings.replace(' ', " --set network.");
        let warning = sandbox.succeeds(&format!("check sort.toml --set network.{flags}")).stderr;
        assert!(warning.contains(why), "{settings}: {warning}");
    }
    for (setting, why) in [
        ("routing=conga", "ecmp, flowlet, spray"),
        ("buffer=1kB", "must hold a full packet"),
        ("priorities=shuffle,web", "choose from shuffle, hdfs,"),
        ("priorities=hdfs,hdfs-read", "ranks hdfs_read twice"),
    ] {
        sandbox.refuses(&format!("check sort.toml --set network.{setting}"), &[why]);
    }
}
