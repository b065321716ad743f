//! The flow model's error against exact max-min fairness: our own solver's, and SimGrid's.

use howdah::engine::{Engine, Stream};
use howdah::scenario::{Overrides, Scenario, load};
use howdah::units::Bytes;
use rand::Rng;
use rand_distr::Exp1;

use crate::support::{agree_on, run_on, shared};
use crate::{GIGABIT, finishes, max_min, with_flows};

/// Poisson arrivals of log-uniform sizes from 100 kB to 100 MB on four racks of four, filling `load` of the uplinks.
pub fn random_tree(seed: u64, count: usize, load: f64) -> Scenario {
    let mut rng = Stream::new(seed, "flows", 0);
    let mean_gap = 1e8 / 1000_f64.ln() * 0.8 / (load * 4.0 * 2.0 * GIGABIT);
    let mut time = 0.0;
    let flows = (0..count).map(|_| {
        time += mean_gap * rng.sample::<f64, _>(Exp1);
        let src = rng.random_range(0..16);
        (src, (src + rng.random_range(1..16)) % 16, (1e5 * 1000_f64.powf(rng.random())) as u64, time)
    });
    with_flows(16, "hosts_per_rack = 4, uplink = '2 Gbit/s'", flows)
}

/// The mean error of a flow's completion time, the error of their mean, and the error of the last finish.
fn errors(scenario: &Scenario, ours: &[f64], exact: &[f64]) -> [f64; 3] {
    assert_eq!(ours.len(), exact.len());
    let (mut each, mut our_sum, mut exact_sum) = (0.0, 0.0, 0.0);
    for flow in &scenario.flows {
        let [ours, exact] = [ours, exact].map(|finishes| finishes[flow.index as usize] - flow.start.as_secs_f64());
        (each, our_sum, exact_sum) = (each + (ours / exact - 1.0).abs(), our_sum + ours, exact_sum + exact);
    }
    let last = |finishes: &[f64]| finishes.iter().copied().fold(0.0, f64::max);
    [each / ours.len() as f64, our_sum / exact_sum - 1.0, last(ours) / last(exact) - 1.0]
}

pub fn assert_within(name: &str, [each, mean, last]: [f64; 3], bounds: [f64; 3]) {
    println!("{name}: each flow {:.2}%, mean {:+.2}%, last {:+.2}%", 100.0 * each, 100.0 * mean, 100.0 * last);
    assert!(each <= bounds[0] && mean.abs() <= bounds[1] && last.abs() <= bounds[2], "{name}");
}

pub fn against_oracle(scenario: &Scenario) -> [f64; 3] {
    let [ours, exact] = max_min::simulated_and_exact(scenario);
    errors(scenario, &ours, &exact)
}

#[test]
fn random_flows_finish_close_to_max_min_at_any_load() {
    for (seed, load) in [(1, 0.2), (2, 0.5), (3, 0.8)] {
        assert_within(&format!("load {load}"), against_oracle(&random_tree(seed, 1000, load)), [0.08, 0.03, 0.03]);
    }
}

#[test]
fn a_flow_that_meets_nothing_costs_few_events_whatever_its_size() {
    for bytes in [1e6, 1e9, 1e12] {
        let ran = run_on(&with_flows(8, "hosts_per_rack = 4", [(0, 7, bytes as u64, 0.0)]), &Engine::Sequential);
        assert!((finishes(&ran)[0] / (bytes / GIGABIT) - 1.0).abs() < 0.02, "{bytes} bytes");
        assert!(
            ran.outcome.engine.events_committed <= 25,
            "{bytes} bytes: {} events",
            ran.outcome.engine.events_committed
        );
    }
}

/// Eight flows share an uplink, and the first of them also shares its host's link with a flow in the rack.
#[test]
fn a_flow_leaves_to_others_what_its_bottleneck_does_not_let_it_use() {
    let flows = (0..8).map(|host| (host, 8 + host, 100_000_000, 0.0)).chain([(0, 1, 100_000_000, 0.5)]);
    let scenario = with_flows(16, "hosts_per_rack = 8, uplink = '1 Gbit/s'", flows);
    let local = finishes(&agree_on(&scenario))[8] - 0.5;
    assert!((local / (1e8 / (GIGABIT * 7.0 / 8.0)) - 1.0).abs() < 0.03, "{local} s");
}

/// The first flow has half of its sender's link for 6 s, and then an eleventh of its receiver's.
#[test]
fn a_flow_in_a_steady_crowd_is_slowed_by_a_later_crowd_on_another_link() {
    let early = [8, 16].map(|dst| (0, dst, 1_000_000_000, 0.0));
    let flows = early.into_iter().chain((17..27).map(|src| (src, 8, 1_000_000_000, 6.0)));
    let scenario = with_flows(32, "hosts_per_rack = 8, uplink = '10 Gbit/s'", flows);
    let first = finishes(&run_on(&scenario, &Engine::Sequential))[0];
    assert!((first / 61.0 - 1.0).abs() < 0.03, "{first} s");
}

#[test]
fn smaller_slices_are_more_exact() {
    let error = |slice| {
        let mut scenario = random_tree(4, 500, 0.6);
        scenario.network.slice = slice;
        against_oracle(&scenario)[0]
    };
    assert!(error(Bytes(1 << 18)) < 0.6 * error(Bytes::mib(8)));
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_cases_finish_close_to_simgrid() {
    let mut cases: Vec<_> =
        std::fs::read_dir(shared().join("netref/cases")).unwrap().map(|case| case.unwrap().path()).collect();
    cases.sort();
    assert!(cases.len() >= 6);
    for case in cases {
        let scenario = load(&case.join("scenario.toml"), &Overrides::default()).unwrap().scenario;
        let mut rows = csv::Reader::from_path(case.join("maxmin.csv")).unwrap();
        let simgrid: Vec<f64> = rows.deserialize::<(usize, f64)>().map(|row| row.unwrap().1).collect();
        let ran =
            if scenario.network.racks.len() > 1 { agree_on(&scenario) } else { run_on(&scenario, &Engine::Sequential) };
        assert_within(
            &case.file_name().unwrap().to_string_lossy(),
            errors(&scenario, &finishes(&ran), &simgrid),
            [0.06, 0.03, 0.03],
        );
        if scenario.flows.len() < 1000 {
            let [_, exact] = max_min::simulated_and_exact(&scenario);
            assert!(errors(&scenario, &exact, &simgrid)[0] < 1e-3, "our oracle is SimGrid's");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn loaded_trees_finish_close_to_max_min_in_the_mean_and_the_tail() {
    let cases: Vec<_> =
        std::fs::read_dir(shared().join("cases/network/maxmin")).unwrap().map(|case| case.unwrap().path()).collect();
    assert!(cases.len() >= 4);
    for case in cases {
        let scenario = load(&case.join("s.toml"), &Overrides::default()).unwrap().scenario;
        let mut rows = csv::Reader::from_path(case.join("exact.csv")).unwrap();
        let exact: Vec<f64> = rows.deserialize::<(usize, f64)>().map(|row| row.unwrap().1).collect();
        let (ours, name) = (finishes(&run_on(&scenario, &Engine::Sequential)), case.display().to_string());
        assert_within(&name, errors(&scenario, &ours, &exact), [0.08, 0.03, 0.03]);
        let [ours, exact] = [ours, exact].map(|finishes| {
            let mut times: Vec<_> =
                scenario.flows.iter().map(|flow| finishes[flow.index as usize] - flow.start.as_secs_f64()).collect();
            times.sort_by(f64::total_cmp);
            times[times.len() * 99 / 100]
        });
        assert!((ours / exact - 1.0).abs() <= 0.05, "{name}: {ours} s against {exact} s");
    }
}
