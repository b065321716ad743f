//! `howdah check`.

use std::path::PathBuf;

use clap::Args;
use howdah::Result;
use howdah::scenario::Setting;
use howdah::simulation::Simulation;

use super::console::{self, count};
use super::scenario_flags::ScenarioFlags;

/// Validate a scenario, and print every setting with its value and where it came from
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Check {
    /// A scenario file, or the name of a built-in scenario
    scenario: PathBuf,

    #[command(flatten)]
    overrides: ScenarioFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah check cluster.toml
  howdah check cluster.toml --set cluster.nodes=2000 -D dfs.replication=2";

/// A longer setting pushes its own source to the right, and not everyone's.
const MAX_WIDTH: usize = 72;

impl Check {
    pub(super) fn execute(self) -> Result<()> {
        let mut loaded = self.overrides.load(&self.scenario)?;
        Simulation::new(&loaded.scenario)?;

        for setting in &mut loaded.settings {
            if let Some(own) = loaded.own_values.get(&setting.key) {
                setting.source += &format!("; recorded jobs use their own: {own}");
            }
        }
        let mut text = listing(&loaded.settings);
        if !loaded.not_modelled.is_empty() {
            text += &format!("\nRead, but not modelled:\n{}", listing(&loaded.not_modelled));
        }
        let scenario = &loaded.scenario;
        let nodes = count(scenario.cluster.groups.iter().map(|group| group.count as usize).sum(), "node");
        let (jobs, flows) = (count(scenario.jobs.len(), "job"), count(scenario.flows.len(), "flow"));
        console::print(format_args!("{text}\nThe scenario is valid: {nodes}, {jobs}, {flows}.\n"))
    }
}

fn listing(settings: &[Setting]) -> String {
    let assignments: Vec<_> = settings.iter().map(|setting| format!("{} = {}", setting.key, setting.value)).collect();
    let width = assignments.iter().map(|text| text.chars().count()).filter(|&n| n <= MAX_WIDTH).max().unwrap_or(0);
    settings.iter().zip(assignments).map(|(setting, text)| format!("{text:width$}  # {}\n", setting.source)).collect()
}
