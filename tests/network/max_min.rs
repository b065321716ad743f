//! Exact max-min fairness, by progressive filling at every arrival and departure: the oracle.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use howdah::engine::Engine;
use howdah::network::{Graph, NetworkSettings, Topologies, Topology};
use howdah::scenario::{Plugins, Scenario};
use howdah::simulation::{Recording, Records, Simulation};
use howdah::units::{HostId, LinkId, SimTime};

/// The paths of the flows between each two hosts, in the order of their starts.
type Paths = BTreeMap<(HostId, HostId), VecDeque<Vec<usize>>>;

/// A topology that notes the path that it gives each flow, once.
struct Watched(Box<dyn Topology>, Arc<Mutex<Paths>>, Mutex<HashSet<u64>>);

impl Topology for Watched {
    fn graph(&self) -> &Graph {
        self.0.graph()
    }

    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        let mut path = Vec::new();
        self.0.route(src, dst, flow_hash, &mut |link| {
            path.push(link.index());
            each_link(link);
        });
        if self.2.lock().unwrap().insert(flow_hash) {
            self.1.lock().unwrap().entry((src, dst)).or_default().push_back(path);
        }
    }
}

fn watched_run(scenario: &Scenario) -> (Records, Paths) {
    let (paths, mut plugins, mut scenario) = (Arc::default(), Plugins::default(), scenario.clone());
    let (noted, settings) = (Arc::clone(&paths), scenario.network.clone());
    let watch = move |_: &NetworkSettings| {
        Ok(Watched(Topologies::default().build(&settings)?, Arc::clone(&noted), Mutex::default()))
    };
    plugins.topologies.register(&scenario.network.topology, watch);
    scenario.network.failed_links.clear();
    let simulation = Simulation::with_plugins(&scenario, &plugins).unwrap();
    let (mut records, recording) = (Records::default(), Recording::default().with_flows(true));
    simulation.run(&Engine::Sequential, recording, &mut records).unwrap();
    (records, std::mem::take(&mut paths.lock().unwrap()))
}

/// Each flow's finish by its row, in the flow model and exactly. ECMP's luck is no part of the sharing, so both take the
/// same paths.
pub fn simulated_and_exact(scenario: &Scenario) -> [Vec<f64>; 2] {
    let (mut records, paths) = watched_run(scenario);
    records.flows.sort_by_key(|flow| flow.flow);
    [records.flows.iter().map(|flow| flow.finish.as_secs_f64()).collect(), finishes(scenario, paths)]
}

fn finishes(scenario: &Scenario, mut paths: Paths) -> Vec<f64> {
    let topology = Topologies::default().build(&scenario.network).unwrap();
    let links = topology.graph().links();
    let capacities: Vec<_> = links.iter().map(|link| link.rate.0).collect();

    let mut waiting = Vec::new();
    for flow in &scenario.flows {
        let path = paths.get_mut(&(flow.src, flow.dst)).and_then(VecDeque::pop_front).unwrap();
        let start = (flow.start + path.iter().map(|&link| links[link].delay).sum::<SimTime>()).as_secs_f64();
        waiting.push((start, Active { row: flow.index as usize, left: flow.bytes.0 as f64, path }));
    }
    waiting.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut now, mut active, mut finishes) = (0.0, Vec::<Active>::new(), vec![0.0; waiting.len()]);
    while !(waiting.is_empty() && active.is_empty()) {
        let rates = fair_rates(&active, &capacities);
        let to_arrival = waiting.last().map_or(f64::INFINITY, |(start, _)| start - now);
        let elapsed = active.iter().zip(&rates).map(|(flow, rate)| flow.left / rate).fold(to_arrival, f64::min);
        now += elapsed;
        active.iter_mut().zip(&rates).for_each(|(flow, rate)| flow.left -= rate * elapsed);
        active.extract_if(.., |flow| flow.left < 1e-3).for_each(|flow| finishes[flow.row] = now);
        active.extend(waiting.pop_if(|_| elapsed == to_arrival).map(|(_, flow)| flow));
    }
    finishes
}

struct Active {
    row: usize,
    left: f64,
    path: Vec<usize>,
}

fn fair_rates(flows: &[Active], capacities: &[f64]) -> Vec<f64> {
    let (mut spare, mut rates) = (capacities.to_vec(), vec![0.0; flows.len()]);
    let mut crossing = vec![Vec::new(); capacities.len()];
    for (number, flow) in flows.iter().enumerate() {
        flow.path.iter().for_each(|&link| crossing[link].push(number));
    }
    let mut users: Vec<_> = crossing.iter().map(|flows| flows.len() as f64).collect();
    let mut open: Vec<_> = (0..capacities.len()).collect();
    loop {
        open.retain(|&link| users[link] > 0.0);
        let shares = open.iter().map(|&link| (link, spare[link] / users[link]));
        let Some((tightest, share)) = shares.min_by(|a, b| a.1.total_cmp(&b.1)) else { return rates };
        for &flow in &crossing[tightest] {
            if rates[flow] == 0.0 {
                rates[flow] = share;
                for &link in &flows[flow].path {
                    spare[link] -= share;
                    users[link] -= 1.0;
                }
            }
        }
    }
}
