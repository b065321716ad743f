//! What `describe` and `synthesize` share: reading a workload in whichever form it is named.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console;
use super::scenario_flags::{ScenarioFlags, is_scenario};
use crate::Result;
use crate::error::InputError;
use crate::scenario::{Loaded, Plugins};
use crate::workload::describe::Sample;
use crate::workload::history::Options;

/// How many of the readers' notices are shown.
const MOST_NOTICES: usize = 20;

#[derive(Args)]
pub(super) struct WorkloadFlags {
    /// Workload files, traces, histories, Spark event logs or folders of them; or one scenario, built-in scenario or result folder
    #[arg(required = true, value_name = "WORKLOAD")]
    paths: Vec<PathBuf>,

    /// Stop at a history that is cut off, corrupt or unfinished
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    pub overrides: ScenarioFlags,
}

pub(super) enum Workload {
    Scenario(Box<Loaded>),
    Jobs(Sample),
}

impl WorkloadFlags {
    /// The jobs of histories and traces are added to `sample`.
    pub(super) fn read(&self, plugins: &Plugins, sample: Sample) -> Result<Workload> {
        let stands_alone = |path: &&PathBuf| is_scenario(path) || Sample::is_result_folder(path);
        if let Some(path) = self.paths.iter().find(stands_alone).filter(|_| self.paths.len() > 1) {
            let cause = "a scenario or a result folder cannot be read together with other files";
            return Err(InputError::new(cause).at(path.display()).remedy("name it alone").into());
        }
        let first = &self.paths[0];
        if is_scenario(first) {
            return Ok(Workload::Scenario(Box::new(self.overrides.load(first, plugins)?)));
        }
        if self.overrides.has_settings() {
            return Err(InputError::new("is not a scenario, so --set and -D have nothing to change")
                .at(first.display())
                .into());
        }
        if Sample::is_result_folder(first) {
            return Sample::read_results(first).map(Workload::Jobs);
        }
        let (mut options, mut notices) = (Options::default(), 0);
        options.strict = self.strict;
        let read = sample.and_read(&self.paths, options, |notice| {
            notices += 1;
            if notices <= MOST_NOTICES {
                console::note(format_args!("warning: {notice}"));
            }
        });
        if notices > MOST_NOTICES {
            console::note(format_args!("warning: {} more, which `howdah import` counts", notices - MOST_NOTICES));
        }
        let (sample, report) = read?;
        report.warnings().iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
        if sample.mixes_origins() {
            console::note("warning: some jobs have dates and others count from 0, so figures over time mean little");
        }
        Ok(Workload::Jobs(sample))
    }

    pub(super) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }
}

/// Refuses, before any is read, to write over a file that is named as an input or lies in a folder that is.
pub(super) fn check_is_no_input(output: &Path, inputs: &[PathBuf]) -> Result<(), InputError> {
    let Ok(found) = output.canonicalize() else { return Ok(()) };
    let holds = |input: &&PathBuf| input.canonicalize().is_ok_and(|input| found.starts_with(input));
    let cause = match inputs.iter().find(holds) {
        None => return Ok(()),
        Some(folder) if folder.is_dir() => format!("exists, and would be read as part of {}", folder.display()),
        Some(_) => "is also the input".into(),
    };
    Err(InputError::new(cause).at(output.display()).remedy("write it elsewhere"))
}
