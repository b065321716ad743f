//! `howdah init`.

use std::path::PathBuf;

use clap::Args;

use super::console;
use super::scenario_flags::{builtin, refuse_folder_of_scenario, unknown};
use crate::Result;
use crate::display::table::TextTable;
use crate::scenario;

/// Print a commented built-in scenario, to start your own from
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Init {
    /// A built-in scenario; or a trace, history or folder of them, for the scenario that `howdah run` gives it
    #[arg(default_value = "starter")]
    name: PathBuf,

    /// List the built-in scenarios
    #[arg(long, conflicts_with = "name")]
    list: bool,
}

const EXAMPLES: &str = "\
Examples:
  howdah init --list
  howdah init > cluster.toml
  howdah init day.tsv > day.toml";

impl Init {
    pub(super) fn execute(self) -> Result<()> {
        if self.list {
            let rows = scenario::builtins().iter().map(|builtin| [builtin.name, builtin.summary]);
            return console::print(TextTable::default().with_rows(rows));
        }
        if let Some(builtin) = self.name.to_str().and_then(builtin) {
            return console::print(builtin.text);
        }
        refuse_folder_of_scenario(&self.name)?;
        let unknown = || unknown("there is no such built-in scenario or trace").at(self.name.display());
        console::print(scenario::fitting_scenario(&self.name)?.ok_or_else(unknown)?.text)
    }
}
