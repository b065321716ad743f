//! Flows' completion times and slowdowns: in a run's results, and in a sweep's.

use std::collections::BTreeMap;

use howdah::engine::Engine;
use howdah::simulation::FlowRecord;

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{agree, assert_near, run, run_on};

const TRAFFIC: &str = "\
cluster.nodes = 8
network = { topology = 'leaf-spine', hosts_per_rack = 4, spines = 2, uplink = '2 Gbit/s' }
[[workload.traffic]]
name = 'steady'
sizes = 'sizes.csv'
load = 0.4
duration = '10 ms'
[[workload.traffic]]
name = 'bursts'
pattern = 'incast'
senders = 4
sizes = '5 kB'
load = 0.02
duration = '10 ms'
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sizes.csv", "500,0\n20000,0.8\n200000,1\n");
    sandbox.write("s.toml", TRAFFIC);
    sandbox
}

fn rows(sandbox: &Sandbox, file: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(sandbox.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn number(row: &BTreeMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} in {row:?}"))
}

fn slowdown(flow: &FlowRecord) -> f64 {
    (flow.finish - flow.start).0 as f64 / flow.ideal.0 as f64
}

/// The mean and the 99th percentile, by nearest rank.
fn figures(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [howdah::stats::mean(&values).unwrap(), values[(values.len() * 99).div_ceil(100) - 1]]
}

#[test]
fn a_flow_that_is_alone_takes_its_ideal_time() {
    for uplink in ["400 Mbit/s", "1 Gbit/s", "10 Gbit/s"] {
        for (model, most) in
            [("model = 'flow'", 1.0001), ("model = 'packet', initial_window = 100, send_jitter = false", 1.03)]
        {
            let sizes = [1, 1448, 1449, 30_000, 100_000].into_iter().zip(0..);
            let flows =
                sizes.flat_map(|(bytes, at)| [(0, 1, bytes, f64::from(at)), (0, 3, bytes, f64::from(at) + 0.5)]);
            let scenario = with_flows(4, &format!("hosts_per_rack = 2, uplink = '{uplink}', {model}"), flows);
            for flow in &run_on(&scenario, &Engine::Sequential).records.flows {
                assert!((0.9999..most).contains(&slowdown(flow)), "{model}: {flow:?}");
            }
        }
    }
    let alone = run_on(&with_flows(2, "link_delay = '1 ms'", [(0, 1, 125_000_000, 0.0)]), &Engine::Sequential);
    assert_eq!(alone.records.flows[0].ideal, SimTime::millis(1002));
}

#[test]
fn the_mean_slowdown_of_one_shared_link_is_that_of_processor_sharing() {
    let network = "network = { topology = 'star', link_delay = '0 s' }";
    let traffic = "pattern = 'incast'\nsenders = 1\nreceiver = 0\nsizes = '1 MB'\nload = 0.5\nduration = '40 s'";
    let ran = run(&format!("cluster.nodes = 20\n{network}\n[[workload.traffic]]\n{traffic}"));
    assert_near(ran.outcome.completion.unwrap().all.slowdown.mean, 1.0 / (1.0 - 0.5), 0.2);
}

#[test]
fn the_summary_agrees_with_the_rows_on_every_engine_in_both_models() {
    for model in ["flow", "packet"] {
        let toml = TRAFFIC.replace("'sizes.csv'", "'20 kB'").replace("spines", &format!("model = '{model}', spines"));
        let ran = agree(&toml);
        let (flows, completion) = (&ran.records.flows, ran.outcome.completion.as_ref().unwrap());
        let times = figures(flows.iter().map(|flow| (flow.finish - flow.start).as_secs_f64()));
        let pairs =
            [(times, completion.all.completion_s), (figures(flows.iter().map(slowdown)), completion.all.slowdown)];
        for ([mean, p99], spread) in pairs {
            assert_near(spread.mean / mean, 1.0, 1e-6);
            assert_near(spread.p99 / p99, 1.0, 1e-3);
        }
        let classes = completion.by_size.iter().map(|class| (class.up_to_bytes, class.flows, class.mean_bytes));
        assert_eq!(Vec::from_iter(classes), [(Some(10_000), 40, 5e3), (Some(30_000), 200, 2e4)]);

        let mut bursts = BTreeMap::<u32, f64>::new();
        for (coflow, flow) in flows.iter().filter_map(|flow| Some((flow.coflow?, flow))) {
            let longest = bursts.entry(coflow).or_default();
            *longest = longest.max((flow.finish - flow.start).as_secs_f64());
        }
        let coflows = completion.all.coflows.as_ref().unwrap();
        assert_eq!((coflows.count, bursts.len()), (10, 10));
        assert_near(coflows.completion_s.mean, figures(bursts.into_values())[0], 1e-9);
    }
}

#[test]
fn each_flow_counts_its_own_retransmissions() {
    let flows = [(2, 0, 2_000_000, 0.0), (3, 0, 2_000_000, 0.0), (4, 5, 2_000_000, 0.0)];
    let ran = support::agree_on(&with_flows(6, "model = 'packet', hosts_per_rack = 2, buffer_packets = 8", flows));
    let of = |rows: &[u64]| {
        ran.records
            .flows
            .iter()
            .filter(|it| rows.contains(&it.flow))
            .map(|it| u64::from(it.retransmissions))
            .sum::<u64>()
    };
    let totals = &ran.outcome.packets.as_ref().unwrap().totals;
    assert!(totals.packets_dropped > 0 && (totals.packets_dropped..=totals.retransmissions).contains(&of(&[0, 1])));
    assert_eq!(of(&[2]), 0);
}

#[test]
fn tasks_transfers_are_timed_by_kind_in_the_flow_model_when_asked() {
    let sandbox = Sandbox::new();
    let [plain, timed] =
        ["", "--set network.completion_times=true"].map(|it| sandbox.summary(&format!("small.toml {it}")));
    assert!(plain["results"]["network"]["completion"].is_null());
    assert_eq!(plain["results"]["digest"], timed["results"]["digest"]);
    let shuffle = &timed["results"]["network"]["completion"]["by_kind"]["shuffle"];
    for (metric, column) in [("mean_fct{kind=shuffle}", "mean_fct_s{kind=shuffle}"), ("mean_fct", "mean_fct_s")] {
        sandbox.write("study.toml", format!("scenario = 'small.toml'\nmetric = '{metric}'"));
        sandbox.succeeds("sweep study.toml --out out");
        let expected = if metric == "mean_fct" { &timed["results"]["network"]["completion"] } else { shuffle };
        assert_near(
            number(&rows(&sandbox, "out/runs.csv")[0], column),
            expected["completion_s"]["mean"].as_f64().unwrap(),
            1e-9,
        );
    }
}

#[test]
fn a_sweep_selects_flows_plots_each_point_and_keeps_its_runs_rows() {
    let sandbox = sandbox();
    let metric = "p99_flow_slowdown{bytes=..10kB,traffic=steady}";
    let vary = "[vary]\n'network.uplink' = ['2 Gbit/s', '500 Mbit/s', '1 Gbit/s']";
    sandbox.write("study.toml", format!("scenario = 's.toml'\nseeds = 3\nmetric = '{metric}'\n{vary}"));
    sandbox.succeeds("sweep study.toml --out out");
    sandbox.succeeds("sweep study.toml --out out --record flows");
    let runs = rows(&sandbox, "out/runs.csv");
    assert_eq!(runs.len(), 9);
    for run in &runs {
        let flows = rows(&sandbox, &format!("out/{}/flows.csv", run["folder"]));
        let chosen = flows.iter().filter(|flow| number(flow, "bytes") <= 1e4 && flow["coflow"].is_empty());
        let slowdowns = chosen.map(|it| (number(it, "finish_s") - number(it, "start_s")) / number(it, "ideal_s"));
        assert_near(number(run, metric) / figures(slowdowns)[1], 1.0, 1e-3);
    }
    assert!(sandbox.succeeds("sweep study.toml --out out --record flows").stderr.contains("Simulated 0 runs"));

    let by_size = rows(&sandbox, "out/flows-by-size.csv");
    let small = Vec::from_iter(by_size.iter().filter(|row| row["up_to_bytes"] == "10000"));
    assert!(small.len() == 3 && number(small[1], "p99_fct_s") > number(small[0], "p99_fct_s_ci_high"));
    let page = sandbox.read("out/report.html");
    let plot = page.split("<figure").find(|figure| figure.contains("99th-percentile slowdown, by size")).unwrap();
    let places = ["500 Mbit/s", "1 Gbit/s", "2 Gbit/s"].map(|speed| plot.find(&format!("uplink {speed}")).unwrap());
    assert!(places.is_sorted() && plot.contains("<polygon"));
}

#[test]
fn a_metric_that_the_scenario_cannot_have_is_refused() {
    let sandbox = sandbox();
    for (scenario, metric, words) in [
        ("s", "timeouts", "only the packet model"),
        ("s", "mean_fct{kind=shuffle}", "no jobs"),
        ("s", "mean_fct{kind=video}", "choose from bare"),
        ("s", "mean_fct{traffic=web}", "steady, bursts"),
        ("s", "mean_fct{queue=a}", "choose from bytes"),
        ("small", "mean_cct", "no coflows"),
    ] {
        sandbox.write("study.toml", format!("scenario = '{scenario}.toml'\nmetric = '{metric}'"));
        sandbox.refuses("sweep study.toml", &[words]);
    }
}
