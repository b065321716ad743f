//! `howdah replay`.

use std::path::PathBuf;

use clap::Args;

use super::engine_flags::EngineFlags;
use super::output_flags::OutputFlags;
use super::progress::Watch;
use super::scenario_flags::{ScenarioFlags, is_scenario, note_not_modelled};
use super::signals::Signals;
use crate::Result;
use crate::error::InputError;
use crate::scenario::{Loaded, Plugins};
use crate::simulation::Simulation;
use crate::study::replay::{self, ReplayFolder};

/// Replay job histories and set the simulated jobs beside the real ones
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Replay {
    /// Histories, Spark event logs, traces, topologies, workload files or folders of them; a scenario (.toml) gives the
    /// cluster, and its jobs run too
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Whether tasks take their recorded work, or a time that follows from their bytes [default: the scenario's, or
    /// recorded without one]
    #[arg(long, value_parser = ["recorded", "modelled"], ignore_case = true)]
    timing: Option<String>,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    overrides: ScenarioFlags,

    #[command(flatten)]
    engine: EngineFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah replay trace.json.gz topology.json --out replayed
  howdah replay history/done --timing modelled --set cluster.nodes=40
  howdah replay calibrated/scenario.toml";

impl Replay {
    pub(super) fn execute(self, plugins: &Plugins, signals: &Signals) -> Result<()> {
        self.engine.validate()?;
        let loaded = self.load(plugins)?;
        note_not_modelled(&loaded);
        let sink = replay::Replay::new(&loaded.scenario)?;
        let simulation = Simulation::with_plugins(&loaded.scenario, plugins)?;
        simulation.check_memory()?;
        let engine = self.engine.engine(&simulation)?;

        let claim = |path| ReplayFolder::claim(path, &loaded.resolved_toml, self.output.force);
        signals.defer();
        let folder = self.output.out.as_deref().map(claim).transpose()?;
        signals.enforce();
        let mut watch = Watch::new(sink, &loaded.scenario, signals);
        simulation.run(&engine, replay::Replay::RECORDING, &mut watch)?;
        let comparison = watch.into_sink().finish();
        signals.let_finish(true);
        folder.into_iter().try_for_each(|folder| folder.publish(&comparison))?;
        self.output.print(&comparison, || comparison.summary().to_json())
    }

    fn load(&self, plugins: &Plugins) -> Result<Loaded> {
        let (scenarios, histories): (Vec<_>, Vec<_>) = self.paths.iter().partition(|path| is_scenario(path));
        let mut names = toml::value::Array::new();
        for path in histories {
            let refusal = |cause: &dyn std::fmt::Display| InputError::new(cause).at(path.display());
            path.metadata().map_err(|error| refusal(&error))?;
            names.push(path.to_str().ok_or_else(|| refusal(&"its name is not valid Unicode"))?.into());
        }
        let jobs = match &names[..] {
            [] => None,
            [toml::Value::String(only)] if only.trim() == only => Some(only.clone()),
            _ => Some(toml::Value::Array(names).to_string()),
        };
        let timing = self.timing.clone().or(scenarios.is_empty().then(|| "recorded".into()));
        let flags = self.overrides.after([("workload.jobs", jobs), ("workload.timing", timing)]);
        match scenarios[..] {
            [] => flags.load_empty(plugins),
            [scenario] => flags.load(scenario, plugins),
            [_, second, ..] => {
                Err(InputError::new("is a second scenario").at(second.display()).remedy("name only one").into())
            }
        }
    }
}
