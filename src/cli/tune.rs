//! `howdah tune`.

use clap::Args;

use super::console;
use super::search_flags::SearchFlags;
use super::signals::Signals;
use super::study_flags::StudyWatch;
use crate::scenario::Plugins;
use crate::study::tune::Tuning;
use crate::{Error, Result};

/// Search ranges of settings for the best, and write them as Hadoop and Spark read them
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Tune {
    #[command(flatten)]
    flags: SearchFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah tune study.toml --out tuned
  howdah tune study.toml --out tuned --set workload.input_scale=2

A study file for it:
  scenario = \"cluster.toml\"

  [tune]
  objective = \"mean_job_time\"
  budget = 100
  search = { \"mapreduce.job.reduces\" = { min = 1, max = 100 } }

Without `search` it tries the usual settings, or the shares of the queues that a metric selects.";

impl Tune {
    pub(super) fn execute(self, plugins: &Plugins, signals: &Signals) -> Result<()> {
        let study = self.flags.study.read(plugins)?;
        let tuning = Tuning::prepare(&study)?;
        tuning.warnings().iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
        let answer = tuning.run(&self.flags.options(), &StudyWatch::new(signals));
        let answer = self.flags.print(answer, |answer| answer.folder_keeps_earlier)?;
        if answer.meets_constraints { Ok(()) } else { Err(Error::Study("no settings met the constraints".into())) }
    }
}
