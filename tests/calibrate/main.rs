//! Calibration, and the parts of the model that it fits.

mod command;
#[allow(dead_code)]
#[path = "../support/event_log.rs"]
mod event_log;
mod mechanisms;
mod real_runs;
mod recovery;
#[path = "../cli/sandbox.rs"]
#[allow(dead_code)]
mod sandbox;
mod spark;
#[path = "../support/mod.rs"]
mod support;
mod synthetic;
mod undetermined;
#[path = "../replay/waves.rs"]
mod waves;

use std::path::Path;

use howdah::engine::Engine;
use howdah::scenario::{Overrides, Scenario, load};
use howdah::study::calibrate::{Basis, Calibration, Options, calibrate};
use howdah::units::JobId;
use tempfile::TempDir;

/// A calibration, and the folder that it wrote.
struct Fitted(Calibration, TempDir);

impl Fitted {
    fn to(histories: &[impl AsRef<Path>]) -> Self {
        let folder = TempDir::new().unwrap();
        let calibration = calibrate(histories, folder.path(), &Options::default());
        Self(calibration.unwrap_or_else(|error| panic!("{}: {error}", histories[0].as_ref().display())), folder)
    }

    fn quantity(&self, key: &str) -> (&str, Basis) {
        let found = self.0.quantities.iter().find(|quantity| quantity.key == key);
        found.map(|it| (it.value.as_str(), it.basis)).unwrap_or_else(|| panic!("no {key} in\n{}", self.0))
    }

    /// The written scenario, with scenario keys or Hadoop properties changed.
    fn scenario(&self, changes: &[(&str, &str)]) -> Scenario {
        load(&self.1.path().join("scenario.toml"), &overrides(changes)).unwrap().scenario
    }
}

fn overrides(changes: &[(&str, &str)]) -> Overrides {
    let changes = changes.iter().map(|&(key, value)| (key.to_owned(), value.to_owned()));
    let (set, define): (Vec<_>, Vec<_>) =
        changes.partition(|(key, _)| key.starts_with("cluster.") || key.starts_with("workload."));
    Overrides::default().with_keys(set).with_properties(define)
}

/// The time of a scenario's only job, as a mean over ten seeds.
fn job_time(scenario: &Scenario) -> f64 {
    let time = |seed| {
        let mut scenario = scenario.clone();
        scenario.seed = seed;
        let ran = support::run_on(&scenario, &Engine::Sequential);
        ran.seconds(&scenario.jobs.get(JobId(0)).job.name)
    };
    (1..=10).map(time).sum::<f64>() / 10.0
}

#[track_caller]
fn assert_within(simulated: f64, real: f64, share: f64, what: &str) {
    assert!((simulated / real - 1.0).abs() <= share, "{what}: {simulated} is not within {share} of {real}");
}
