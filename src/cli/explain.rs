//! `howdah explain`.

use std::path::PathBuf;

use clap::Args;

use super::engine_flags::part_count;
use super::output_flags::OutputFlags;
use super::scenario_flags::{ScenarioFlags, refuse_folder_of_scenario};
use super::signals::Signals;
use super::study_flags::StudyWatch;
use crate::Result;
use crate::scenario::Plugins;
use crate::study::SearchOptions;
use crate::study::explain::explain;

/// Show where the jobs' time went, and simulate what would help
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Explain {
    /// A scenario, or a job history, Spark event log, trace or folder of them
    #[arg(value_name = "SCENARIO|HISTORY")]
    source: PathBuf,

    #[command(flatten)]
    output: OutputFlags,

    /// Keep N cores busy [default: all that this process may use]
    #[arg(long, value_name = "N", value_parser = part_count())]
    cores: Option<usize>,

    #[command(flatten)]
    overrides: ScenarioFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah explain job.jhist
  howdah explain spark-events/application_1700000000000_0042 --out why
  howdah explain cluster.toml -D mapreduce.job.reduces=20 --json";

impl Explain {
    pub(super) fn execute(self, plugins: &Plugins, signals: &Signals) -> Result<()> {
        refuse_folder_of_scenario(&self.source)?;
        let mut options =
            SearchOptions { folder: self.output.out.clone(), force: self.output.force, ..Default::default() };
        options.pace.cores = self.cores.unwrap_or(options.pace.cores);
        let answer = explain(&self.source, &self.overrides.overrides(plugins), &options, &StudyWatch::new(signals))?;
        let json = || serde_json::to_string_pretty(&answer).expect("it holds only numbers and strings") + "\n";
        self.output.print(&answer, json)
    }
}
