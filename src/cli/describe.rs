//! `howdah describe`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{self, count};
use super::workload_flags::{Workload, WorkloadFlags};
use crate::display::plot::Chart;
use crate::io::output::OutputFile;
use crate::scenario::Plugins;
use crate::workload::describe::Sample;
use crate::{Error, Result};

/// Characterise a workload: its arrivals, sizes, durations, users and queues
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Describe {
    /// Print every figure as JSON
    #[arg(long)]
    json: bool,

    /// Write the plots to this folder, as SVG files
    #[arg(long, visible_alias = "out", value_name = "DIR")]
    plots: Option<PathBuf>,

    /// Replace plots that the folder already holds
    #[arg(long, requires = "plots")]
    force: bool,

    #[command(flatten)]
    workload: WorkloadFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah describe workload.jsonl
  howdah describe history/done --plots plots
  howdah describe yunti-day --json";

impl Describe {
    pub(super) fn execute(self, plugins: &Plugins) -> Result<()> {
        let sample = match self.workload.read(plugins, Sample::default())? {
            Workload::Scenario(loaded) => Sample::from(&loaded.scenario),
            Workload::Jobs(sample) => {
                if self.workload.overrides.seed().is_some() {
                    console::note("warning: --seed has no effect: only a scenario draws anything");
                }
                sample
            }
        };
        let description = sample.describe()?;
        if let Some(folder) = &self.plots {
            write_plots(folder, &sample.charts(&description), self.force)?;
        }
        if self.json {
            console::print(serde_json::to_string_pretty(&description).expect("the figures serialise") + "\n")
        } else {
            console::print(description)
        }
    }
}

fn write_plots(folder: &Path, charts: &[(&str, Chart)], replace: bool) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|source| Error::Io { path: folder.into(), source })?;
    // If one is refused, none is written.
    let files = charts.iter().map(|(name, _)| OutputFile::create(&folder.join(format!("{name}.svg")), replace));
    for (file, (_, chart)) in files.collect::<Result<Vec<_>>>()?.into_iter().zip(charts) {
        file.finish_with(&chart.svg())?;
    }
    console::note(format_args!("wrote {} to {}", count(charts.len(), "plot"), folder.display()));
    Ok(())
}
