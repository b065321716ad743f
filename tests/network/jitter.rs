//! `workload.start_jitter`.

use std::collections::BTreeSet;

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{agree_on, assert_near};

const ROWS: u32 = 200;

/// A folder with `s.toml`, whose flows all start at 1 s.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows: String = (0..ROWS).map(|row| format!("{},{},3000,1\n", row % 4, 4 + row % 3)).collect();
    sandbox.write("list.csv", format!("src,dst,bytes,start_s\n{rows}"));
    sandbox.write("s.toml", "network.hosts_per_rack = 2\nworkload = { flows = 'list.csv', start_jitter = '2 ms' }");
    sandbox
}

#[test]
fn each_flow_is_delayed_by_a_uniform_draw_from_the_seed_in_both_models() {
    let sandbox = sandbox();
    let load = |model, seed| {
        let overrides = Overrides::default().with_keys([("network.model", model)]).with_seed(seed);
        let loaded = howdah::scenario::load(&sandbox.path("s.toml"), &overrides).unwrap();
        assert_eq!(loaded.warnings, [""; 0]);
        loaded.scenario
    };
    let flows = load("flow", 1).flows;
    assert!(flows == load("packet", 1).flows && flows != load("flow", 2).flows);
    let delays: Vec<_> = flows.iter().map(|flow| flow.start.as_secs_f64() - 1.0).collect();
    assert!(delays.is_sorted() && delays.iter().all(|delay| (0.0..=0.002).contains(delay)));
    // Four standard errors.
    assert_near(howdah::stats::mean(&delays).unwrap(), 0.001, 4.0 * 0.002 / f64::from(12 * ROWS).sqrt());
    for model in ["flow", "packet"] {
        let starts = BTreeSet::from_iter(agree_on(&load(model, 1)).records.flows.iter().map(|flow| flow.start));
        assert_eq!(starts, BTreeSet::from_iter(flows.iter().map(|flow| flow.start)));
    }
}

#[test]
fn a_sweep_and_a_resolved_scenario_draw_what_a_run_with_their_seed_draws() {
    let sandbox = sandbox();
    sandbox.write("study.toml", "scenario = 's.toml'\nseeds = 3\n[vary]\n'network.model' = ['flow']");
    sandbox.succeeds("sweep study.toml --out sweep");
    let mut runs = csv::Reader::from_path(sandbox.path("sweep/runs.csv")).unwrap();
    let column = runs.headers().unwrap().iter().position(|name| name == "makespan_s").unwrap();
    let swept: Vec<f64> = runs.records().map(|row| row.unwrap()[column].parse().unwrap()).collect();
    assert!(swept[0] != swept[1] && swept[1] != swept[2]);
    let alone = sandbox.summary("s.toml --seed 3 --out third");
    assert_eq!(alone["results"]["simulated_s"], swept[2]);
    assert_eq!(sandbox.summary("third/scenario.toml")["results"], alone["results"]);
}

#[test]
fn a_delay_beyond_the_end_of_time_is_refused() {
    let sandbox = sandbox();
    sandbox.write("list.csv", "src,dst,bytes,start_s\n0,1,3000,3000000000\n");
    sandbox.refuses("run s.toml --set workload.start_jitter=3650d", &["workload.start_jitter", "100 years"]);
}

#[test]
fn without_bare_flows_it_is_said_to_have_no_effect() {
    let warning = Sandbox::new().succeeds("check default --set workload.start_jitter=1ms").stderr;
    assert!(warning.contains("`workload.start_jitter` has no effect: the workload has no bare flows"), "{warning}");
}
