//! The flows that Hadoop would open, for a run whose shuffle fetches were gathered into fewer and larger ones.
//!
//! Recording must not change a run, so its `flows.csv` has the gathered fetches. Which requests they stand for depends
//! on when each fetcher was idle, which only a simulation without gathering can tell.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::engine::Engine;
use crate::hadoop::{ClusterSettings, Gather, Submission, expected_maps, gathered_spark_pairs, gathers};
use crate::io::inputs;
use crate::results::{FLOWS, SCENARIO};
use crate::run::{EarlierRun, Report, ResultFolder};
use crate::scenario::{self, Loaded, Overrides, Plugins, Scenario};
use crate::simulation::{Recording, Simulation};
use crate::traffic::runs::Run;
use crate::units::Bytes;
use crate::workload::MAX_FLOWS;
use crate::{Error, Result};

const SIMULATED_AGAIN: &str = "a run's shuffle fetches were gathered, so it was simulated again with \
    network.gather=off for the flows that Hadoop would open; its times differ a little from those in its folder";
const ASKED_FOR: &str = "a run has fewer and larger shuffle flows than Hadoop would open, as its scenario asks; \
    run it with --set network.gather=off";
const TOO_MANY: &str = "a run has fewer and larger shuffle flows than Hadoop would open, and those would be too many \
    for a flow table; run fewer jobs";
const OUT_OF_DATE: &str = "a run may have fewer and larger shuffle flows than Hadoop would open, and cannot be \
    simulated again since its files have changed or gone, or this program lacks its plug-ins; run it with --set network.gather=off";

/// A flow table with no gathered fetches, where one can be had.
#[derive(Debug)]
pub struct Ungathered {
    /// The table to read, which lasts as long as this does.
    pub table: PathBuf,
    /// What the user should know of it.
    pub note: Option<&'static str>,
    _scratch: Option<TempDir>,
}

impl Ungathered {
    /// Finds or makes it for any flow table.
    pub fn of(table: &Path, plugins: &Plugins) -> Result<Self> {
        let as_it_is = |note| Ok(Self { table: table.to_owned(), note, _scratch: None });
        let (file, folder) = (table.with_file_name(SCENARIO.name), table.parent().unwrap_or(table));
        if !table.ends_with(FLOWS.name) || inputs::open(table).is_err() || !may_gather(&file) {
            return as_it_is(None);
        }
        let loaded = scenario::load(&file, &Overrides::default().with_plugins(plugins));
        let Some(loaded) = loaded.ok().filter(|loaded| EarlierRun::check_inputs(folder, loaded).is_ok()) else {
            return as_it_is(Some(OUT_OF_DATE));
        };
        match Fetches::of(&loaded.scenario) {
            Fetches::Separate => as_it_is(None),
            Fetches::GatheredOnRequest => as_it_is(Some(ASKED_FOR)),
            Fetches::TooManyToSeparate => as_it_is(Some(TOO_MANY)),
            Fetches::Gathered => Self::simulate(loaded, plugins),
        }
    }

    /// What the user should know of the `flows.csv` of a run of `scenario`.
    pub fn note_on_recording(scenario: &Scenario) -> Option<String> {
        let remedy = match Fetches::of(scenario) {
            Fetches::Separate => return None,
            Fetches::GatheredOnRequest => "--set network.gather=off gives those",
            Fetches::TooManyToSeparate => "those would be too many for a flow table",
            Fetches::Gathered => "`howdah traffic export` gives those",
        };
        Some(format!("flows.csv has gathered shuffle fetches, fewer and larger than Hadoop's flows; {remedy}."))
    }

    fn simulate(Loaded { mut scenario, resolved_toml, .. }: Loaded, plugins: &Plugins) -> Result<Self> {
        scenario.cluster.gather = Gather::Off;
        let scratch = TempDir::new().map_err(|source| Error::Io { path: std::env::temp_dir(), source })?;
        let recording = Recording::default().with_flows(true);
        let folder = ResultFolder::claim(scratch.path(), &resolved_toml, recording, &[], false)?;
        let mut report = Report::in_folder(&scenario, folder)?;
        let outcome = Simulation::with_plugins(&scenario, plugins)?.run(&Engine::Sequential, recording, &mut report)?;
        report.finish(&outcome)?;
        Ok(Self { table: scratch.path().join(FLOWS.name), note: Some(SIMULATED_AGAIN), _scratch: Some(scratch) })
    }
}

/// How a scenario's shuffle fetches are simulated.
enum Fetches {
    Separate,
    Gathered,
    GatheredOnRequest,
    TooManyToSeparate,
}

impl Fetches {
    fn of(scenario: &Scenario) -> Self {
        let gather = scenario.cluster.gather;
        match scenario.jobs.iter().map(|job| gathered_pairs(&job, &scenario.cluster)).sum::<u64>() {
            0 => Self::Separate,
            _ if gather == Gather::On => Self::GatheredOnRequest,
            pairs if pairs > MAX_FLOWS as u64 => Self::TooManyToSeparate,
            _ => Self::Gathered,
        }
    }
}

/// As [`Run::read`], with the flows that Hadoop would open.
pub fn read_run(table: &Path, plugins: &Plugins) -> Result<Run> {
    let ungathered = Ungathered::of(table, plugins)?;
    let mut run = Run::read(&ungathered.table)?;
    run.notes.extend(ungathered.note);
    Ok(run)
}

/// Whether `file` is a resolved scenario that allows gathering. The files that it names need not exist any more.
fn may_gather(file: &Path) -> bool {
    let scenario = inputs::read_to_string(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
    let key = |name: &str| scenario.as_ref()?.get("network")?.get(name)?.as_str();
    key("gather") == Some("on") || key("gather") == Some("auto") && key("model") != Some("packet")
}

/// The pairs of a map and a reduce in a job whose fetches are gathered. Drawn and recorded jobs fetch nothing.
fn gathered_pairs(submission @ Submission { job, conf, .. }: &Submission, cluster: &ClusterSettings) -> u64 {
    if let Some((application, conf)) = submission.spark() {
        return gathered_spark_pairs(application, conf, cluster);
    }
    let (maps, reduces) = (expected_maps(job, conf), u64::from(job.reduces));
    let fetches = job.shuffle > Bytes::ZERO && submission.traffic.is_none() && job.script().is_none();
    if fetches && gathers(cluster.gather, maps, reduces) { maps * reduces } else { 0 }
}
