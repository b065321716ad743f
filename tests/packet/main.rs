//! The packet model against arithmetic, the known behaviour of TCP, the flow model and ns-3.

mod arithmetic;
mod behaviour;
mod fast_links;
mod jobs;
mod link_failures;
mod ns3;
mod ns3_sack;
mod plugin_keys;
mod plugin_state;
mod rates;
mod recovery;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod switches;
mod trace;

use howdah::engine::Engine;
use howdah::scenario::{Plugins, Scenario};
use howdah::simulation::{LinkTotals, PacketTotals, Recording, Records, Simulation};
use howdah::units::{Bytes, HostId, SimTime};
use howdah::workload::Flow;
use support::Ran;

const MB: u64 = 1_000_000;
/// The payload that a gigabit link carries in a second.
const GOODPUT: f64 = 125e6 * 1448.0 / 1502.0;

/// Sender, receiver, bytes and start in seconds.
type Row = (u32, u32, u64, f64);

/// A scenario of bare flows, with these keys of `[network]`.
fn with_flows(nodes: u32, keys: &str, flows: impl IntoIterator<Item = Row>) -> Scenario {
    let toml = format!("cluster.nodes = {nodes}\nnetwork = {{ model = 'packet', {keys} }}\n[workload]");
    let mut scenario = support::scenario(&toml);
    let flow = |((src, dst, bytes, start), index)| {
        Flow::new(index, HostId(src), HostId(dst), Bytes(bytes), SimTime::from_secs_f64(start))
    };
    scenario.flows = flows.into_iter().zip(0..).map(flow).collect();
    scenario.flows.sort_by_key(|flow| flow.start);
    scenario
}

/// Runs `senders` flows of `bytes` each into host 0 of a star, all from the start.
fn incast(senders: u32, bytes: u64, keys: &str) -> Ran {
    let flows = (1..=senders).map(|src| (src, 0, bytes, 0.0));
    support::run_on(&with_flows(senders + 1, &format!("topology = 'star', {keys}"), flows), &Engine::Sequential)
}

/// Runs on the sequential engine, with plug-ins that replace built-in ones.
fn run_with(scenario: &Scenario, plugins: &Plugins) -> Ran {
    let (simulation, mut records) = (Simulation::with_plugins(scenario, plugins).unwrap(), Records::default());
    let outcome = simulation.run(&Engine::Sequential, Recording::ALL, &mut records).unwrap();
    Ran { scenario: scenario.clone(), records, outcome }
}

/// Each flow's seconds from start to finish, by its row.
fn times(ran: &Ran) -> Vec<f64> {
    let mut flows: Vec<_> = ran.records.flows.iter().collect();
    flows.sort_by_key(|flow| flow.flow);
    flows.iter().map(|flow| (flow.finish - flow.start).as_secs_f64()).collect()
}

fn totals(ran: &Ran) -> &PacketTotals {
    &ran.outcome.packets.as_ref().expect("the run has packets").totals
}

fn link<'a>(ran: &'a Ran, from: &str, to: &str) -> &'a LinkTotals {
    let links = &ran.outcome.packets.as_ref().expect("the run has packets").links;
    links.iter().find(|link| (&*link.from, &*link.to) == (from, to)).expect("the link was used")
}

/// A run ends with nothing in flight.
#[track_caller]
fn assert_packets_are_conserved(ran: &Ran) {
    let totals = totals(ran);
    assert!(totals.packets_sent > 0);
    assert_eq!(totals.packets_sent, totals.packets_delivered + totals.packets_dropped);
}
