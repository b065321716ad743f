//! Topologies against their formulas, and the flow model against arithmetic, queueing theory, exact max-min fairness
//! and SimGrid.

mod accuracy;
mod basics;
mod completion;
mod export;
mod generator;
mod graph_files;
mod jitter;
mod max_min;
mod routes;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod shapes;
#[path = "../support/mod.rs"]
mod support;
mod theory;
mod topologies;
mod uplinks;

use howdah::scenario::{Loaded, Overrides, Scenario, load_str};
use howdah::units::{Bytes, HostId, SimTime};
use howdah::workload::Flow;

/// A gigabit, in bytes a second.
const GIGABIT: f64 = 125e6;

/// Loads the keys of `[network]`, which may end with the cluster's `nodes`.
fn loaded(keys: &str) -> howdah::Result<Loaded> {
    let keys = keys.replace(", nodes = ", " }\ncluster = { nodes = ");
    load_str(&format!("network = {{ {keys} }}\n[workload]"), "test.toml", ".".as_ref(), &Overrides::default())
}

#[track_caller]
fn refusal(keys: &str) -> String {
    match loaded(keys) {
        Err(howdah::Error::Input(error)) => error.to_string(),
        _ => panic!("not refused as bad input: {keys}"),
    }
}

/// A scenario of bare flows: sender, receiver, bytes and start in seconds.
fn with_flows(nodes: u32, network: &str, flows: impl IntoIterator<Item = (u32, u32, u64, f64)>) -> Scenario {
    let mut scenario = support::scenario(&format!("cluster.nodes = {nodes}\nnetwork = {{ {network} }}\n[workload]"));
    let flow = |((src, dst, bytes, start), index)| {
        Flow::new(index, HostId(src), HostId(dst), Bytes(bytes), SimTime::from_secs_f64(start))
    };
    scenario.flows = flows.into_iter().zip(0..).map(flow).collect();
    scenario.flows.sort_by_key(|flow| flow.start);
    scenario
}

/// Each flow's finish, by its row.
fn finishes(ran: &support::Ran) -> Vec<f64> {
    let mut flows: Vec<_> = ran.records.flows.iter().collect();
    flows.sort_by_key(|flow| flow.flow);
    flows.iter().map(|flow| flow.finish.as_secs_f64()).collect()
}
