//! Runs scenarios for the tests.
#![allow(dead_code)]

pub mod builtin;
pub mod mutation;
pub mod sampling;

use std::path::{Path, PathBuf};

use howdah::engine::{Engine, TimeWarp};
use howdah::scenario::{Overrides, Scenario, load_str};
use howdah::simulation::{JobRecord, Outcome, Recording, Records, Simulation};

pub struct Ran {
    pub scenario: Scenario,
    pub records: Records,
    pub outcome: Outcome,
}

impl Ran {
    pub fn job(&self, name: &str) -> &JobRecord {
        let named = |record: &&JobRecord| self.scenario.jobs.name(record.job) == name;
        self.records.jobs.iter().find(named).unwrap_or_else(|| panic!("no job {name}"))
    }

    /// From submission to finish.
    pub fn seconds(&self, name: &str) -> f64 {
        (self.job(name).finish - self.job(name).submit).as_secs_f64()
    }

    pub fn assert_same_results(&self, other: &Ran, what: &str) {
        let results = |ran: &Ran| {
            let mut outcome = ran.outcome.clone();
            outcome.engine = Default::default();
            (outcome, ran.outcome.engine.events_committed)
        };
        assert_eq!(self.outcome.digest, other.outcome.digest, "digests differ: {what}");
        assert!(results(self) == results(other), "outcomes differ: {what}");
        assert!(self.records == other.records, "records differ: {what}");
    }
}

/// The folder of outside data, beside the project.
pub fn shared() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared")
}

pub fn scenario(toml: &str) -> Scenario {
    load_str(toml, "test.toml", Path::new("."), &Overrides::default())
        .unwrap_or_else(|error| panic!("{error}"))
        .scenario
}

pub fn run_on(scenario: &Scenario, engine: &Engine) -> Ran {
    let mut records = Records::default();
    let outcome = Simulation::new(scenario).and_then(|simulation| simulation.run(engine, Recording::ALL, &mut records));
    Ran { scenario: scenario.clone(), outcome: outcome.unwrap_or_else(|error| panic!("{error}")), records }
}

/// Runs on the sequential engine, recording everything.
pub fn run(toml: &str) -> Ran {
    run_on(&scenario(toml), &Engine::Sequential)
}

/// Time Warp with neighbouring LPs apart, far too much optimism, and workers that take turns at random.
pub fn reckless(scenario: &Scenario, threads: u32, seed: u64) -> Engine {
    let lps = Simulation::new(scenario).unwrap().graph().loads.len() as u32;
    let dealt = (0..lps).map(|lp| lp % threads).collect();
    Engine::TimeWarp(TimeWarp::new(threads as usize).with_assignment(dealt).with_fixed_lead(100).interleaved(seed))
}

/// Asserts that Time Warp, made to roll back, equals the sequential engine, and so do real threads. The run that is
/// returned is the one that rolled back.
pub fn agree(toml: &str) -> Ran {
    agree_on(&scenario(toml))
}

pub fn agree_on(scenario: &Scenario) -> Ran {
    let sequential = run_on(scenario, &Engine::Sequential);
    sequential.assert_same_results(&run_on(scenario, &Simulation::new(scenario).unwrap().engine(2)), "two threads");
    let rolled_back = run_on(scenario, &reckless(scenario, 3, 1));
    sequential.assert_same_results(&rolled_back, "forced rollbacks");
    assert!(rolled_back.outcome.engine.events_rolled_back > 0, "nothing was rolled back");
    rolled_back
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}
