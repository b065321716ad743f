//! Random scenarios on 2 to 16 real threads, with random partitions and with workers stalled at random.
//!
//! `HOWDAH_SOAK=1000 cargo test --test hadoop soak` makes that many runs, and `HOWDAH_SOAK=417..418` repeats one.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, fs, thread};

use howdah::Result;
use howdah::engine::{Engine, Stream, TimeWarp};
use howdah::network::{Graph, Topologies, Topology};
use howdah::scenario::{Plugins, Scenario};
use howdah::simulation::{
    ExecutorRecord, FlowRecord, JobRecord, LinkRecord, Partition, Recording, Records, Simulation, Sink, StageRecord,
    TaskRecord,
};
use howdah::units::{HostId, LinkId};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::flags::with_flags;
use crate::random_scenarios::draw_scenario;
use crate::support::Ran;

/// A run takes a fraction of a second, so one that takes this long hangs, however busy the machine is.
const PATIENCE: Duration = Duration::from_secs(180);
const STALLS_IN_A_RUN: u64 = 6;

/// Each has at least as many nodes as `draw_scenario` counts on.
const NETWORKS: [&str; 9] = [
    "tree cluster.nodes=8 network.hosts_per_rack=2",
    "tree cluster.nodes=12 network.hosts_per_rack=1",
    "star cluster.nodes=44",
    "leaf-spine cluster.nodes=9 network.hosts_per_rack=3 network.spines=2",
    "leaf-spine cluster.nodes=10 network.hosts_per_rack=2 network.failed_links=rack0-spine1,spine2",
    "fat-tree cluster.nodes=16",
    "camcube network.torus=2x2x3",
    "dcell cluster.nodes=42 network.hosts_per_rack=2 network.levels=2",
    "graph",
];

/// The jobs and the flags of a scenario, whose files go in `folder`.
fn draw(seed: u64, rng: &mut Stream, folder: &Path) -> (String, String) {
    let (mut toml, flags) = draw_scenario(seed);
    let of_shape = |flag: &&str| {
        ["cluster.nodes", "network.topology", "network.hosts_per"].iter().any(|key| flag.starts_with(key))
    };
    let mut flags = flags.split_whitespace().filter(|flag| !of_shape(flag)).collect::<Vec<_>>().join(" ");
    let network = NETWORKS[seed as usize % NETWORKS.len()];
    flags += &format!(" network.topology={network}");
    if rng.random_bool(0.25) {
        let transport = ["newreno", "dctcp", "cubic"].choose(rng).unwrap();
        let buffer = [8, 100].choose(rng).unwrap();
        flags += &format!(" network.model=packet network.transport={transport} network.buffer_packets={buffer}");
        flags += " network.ecn_threshold_packets=4 network.gather=off workload.input_scale=0.002";
    }
    let mut file = |table: &str, key: &str, content: String| {
        let path = folder.join(format!("{key}.csv"));
        fs::write(&path, content).unwrap();
        toml = format!("{table}.{key} = {}\n{toml}", toml::Value::from(path.to_str().unwrap()));
    };
    if network == "graph" {
        // A ring of four switches with two hosts on each.
        let ring = (0..4).map(|n| format!("h{},s{n}\nh{},s{n}\ns{n},s{}\n", 2 * n, 2 * n + 1, (n + 1) % 4));
        file("network", "graph", ring.collect());
    }
    if rng.random_bool(0.3) {
        let mut pick = |below: u32| rng.random_range(0..below);
        let flows = (0..12).map(|_| format!("{},{},{},{}\n", pick(8), pick(8), pick(200_000), pick(3)));
        file("workload", "flows", format!("src,dst,bytes,start_s\n{}", flows.collect::<String>()));
    }
    (toml, flags)
}

fn draw_engine(rng: &mut Stream, simulation: &Simulation) -> TimeWarp {
    let (graph, threads) = (simulation.graph(), rng.random_range(2..=16_u32));
    let lps = 0..graph.loads.len() as u32;
    let assignment = match rng.random_range(0..4) {
        0 => Partition::compute(&graph, threads as usize).assignment().to_vec(),
        1 => lps.map(|lp| lp % threads).collect(),
        _ => lps.map(|_| rng.random_range(0..threads)).collect(),
    };
    let engine = TimeWarp::new(threads as usize).with_assignment(assignment).with_migration(rng.random_bool(0.5));
    match [None, None, None, Some(4), Some(200)].choose(rng).unwrap() {
        Some(lead) => engine.with_fixed_lead(*lead),
        None => engine,
    }
}

/// Stops whichever thread comes by at one chance in `period`, as the operating system might.
struct Stalls {
    seed: u64,
    period: u64,
    chances: AtomicU64,
}

impl Stalls {
    fn new(seed: u64, period: u64) -> Arc<Self> {
        Arc::new(Self { seed, period, chances: AtomicU64::new(0) })
    }

    fn maybe(&self) {
        let chance = self.chances.fetch_add(1, Relaxed) + 1;
        if chance.is_multiple_of(self.period) {
            // From 8 us, which only delays some mail, to 4 ms, in which the other workers fall asleep.
            let power = Stream::new(self.seed, "stall", chance).random_range(3..=12);
            thread::sleep(Duration::from_micros(1 << power));
        }
    }
}

/// As a topology it stalls any worker in the middle of an event, and as a sink the thread that delivers results.
struct Stalling<T>(T, Arc<Stalls>);

impl Topology for Stalling<Box<dyn Topology>> {
    fn graph(&self) -> &Graph {
        self.0.graph()
    }

    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        self.1.maybe();
        self.0.route(src, dst, flow_hash, each_link);
    }
}

impl Sink for Stalling<Records> {
    fn job(&mut self, record: &JobRecord) -> Result<()> {
        self.0.job(record)
    }

    fn task(&mut self, record: &TaskRecord) -> Result<()> {
        self.1.maybe();
        self.0.task(record)
    }

    fn stage(&mut self, record: &StageRecord) -> Result<()> {
        self.0.stage(record)
    }

    fn executor(&mut self, record: &ExecutorRecord) -> Result<()> {
        self.0.executor(record)
    }

    fn flow(&mut self, record: &FlowRecord) -> Result<()> {
        self.0.flow(record)
    }

    fn link(&mut self, record: &LinkRecord) -> Result<()> {
        self.0.link(record)
    }
}

fn run_stalled(scenario: &Scenario, engine: &Engine, stalls: &Arc<Stalls>) -> Ran {
    let (mut plugins, for_routes) = (Plugins::default(), stalls.clone());
    plugins.topologies.register(&scenario.network.topology, move |settings| {
        // The failed links are taken out of what this returns.
        let mut whole = settings.clone();
        whole.failed_links.clear();
        Ok(Stalling(Topologies::default().build(&whole)?, for_routes.clone()))
    });
    let simulation = Simulation::with_plugins(scenario, &plugins).unwrap();
    let mut sink = Stalling(Records::default(), stalls.clone());
    let outcome = simulation.run(engine, Recording::ALL, &mut sink).unwrap_or_else(|error| panic!("{error}"));
    Ran { scenario: scenario.clone(), records: sink.0, outcome }
}

/// Says whether anything was rolled back.
fn check(seed: u64) -> bool {
    let (rng, folder) = (&mut Stream::new(seed, "soak", 0), tempfile::tempdir().unwrap());
    let (toml, flags) = draw(seed, rng, folder.path());
    let scenario = with_flags(&toml, &flags);
    let never = Stalls::new(seed, u64::MAX);
    let expected = run_stalled(&scenario, &Engine::Sequential, &never);

    let engine = Engine::TimeWarp(draw_engine(rng, &Simulation::new(&scenario).unwrap()));
    let stalls = Stalls::new(seed, never.chances.load(Relaxed).div_ceil(STALLS_IN_A_RUN).max(1));
    let ran = run_stalled(&scenario, &engine, &stalls);
    expected.assert_same_results(&ran, &format!("seed {seed} on {engine:?}\n{flags}\n{toml}"));
    ran.outcome.engine.events_rolled_back > 0
}

fn soak(seeds: Range<u64>) {
    let (runs, mut rolled_back, mut failed) = (seeds.clone().count(), 0, Vec::new());
    for seed in seeds {
        let (sender, receiver) = channel();
        thread::Builder::new().name(format!("seed {seed}")).spawn(move || sender.send(check(seed))).unwrap();
        match receiver.recv_timeout(PATIENCE) {
            Ok(any) => rolled_back += usize::from(any),
            Err(RecvTimeoutError::Disconnected) => failed.push(seed),
            Err(RecvTimeoutError::Timeout) => panic!("seed {seed} hangs, and these had failed: {failed:?}"),
        }
    }
    println!("{runs} runs, of which {rolled_back} rolled back and {} failed", failed.len());
    assert_eq!(failed, [0; 0], "the seeds that fail");
    assert!(runs < 10 || rolled_back > runs / 2, "only {rolled_back} of {runs} runs rolled back");
}

#[test]
fn stalled_threads_on_any_partition_match_the_sequential_engine_and_never_hang() {
    let wanted = env::var("HOWDAH_SOAK").unwrap_or_else(|_| "36".into());
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    let number = |text: &str| text.parse().expect("HOWDAH_SOAK is a number of runs, or a range of seeds such as 5..9");
    soak(number(first)..number(end));
}
