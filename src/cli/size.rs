//! `howdah size`.

use clap::Args;

use super::console;
use super::search_flags::SearchFlags;
use super::signals::Signals;
use super::study_flags::StudyWatch;
use crate::scenario::Plugins;
use crate::study::size::Sizing;
use crate::{Error, Result};

/// Find the smallest or cheapest cluster that meets a target, and what saturates first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Size {
    #[command(flatten)]
    flags: SearchFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah size study.toml --out sized
  howdah size study.toml --out sized-fair --set scheduler.policy=fair

A study file for it:
  scenario = \"cluster.toml\"

  [size]
  target = \"p95_job_time <= 10 min\"
  nodes = { min = 100, max = 4000, step = 20 }
  load = [1, 2]
  spare_racks = 1
  kind = [
    { name = \"small\", set = { \"cluster.cores\" = 16, \"cluster.price_per_hour\" = 1 } },
    { name = \"large\", set = { \"cluster.cores\" = 64, \"cluster.price_per_hour\" = 3 } },
  ]";

impl Size {
    pub(super) fn execute(self, plugins: &Plugins, signals: &Signals) -> Result<()> {
        let study = self.flags.study.read(plugins)?;
        let sizing = Sizing::prepare(&study)?;
        sizing.warnings().iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
        let answer = sizing.run(&self.flags.options(), &StudyWatch::new(signals));
        let answer = self.flags.print(answer, |answer| answer.folder_keeps_earlier)?;
        if answer.is_met() { Ok(()) } else { Err(Error::Study("no size in the range met the target".into())) }
    }
}
