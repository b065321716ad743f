//! `howdah calibrate`.

use std::path::PathBuf;

use clap::Args;

use super::console;
use crate::Result;
use crate::scenario::Plugins;
use crate::study::calibrate::{Options, calibrate};

/// Fit a cluster and its jobs to real runs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Calibrate {
    /// Files or folders with runs of one cluster: .jhist or text histories, Spark event logs, Rumen traces and
    /// topologies, workload files
    #[arg(required = true, value_name = "HISTORY")]
    histories: Vec<PathBuf>,

    /// A conf.xml or site file, on top of the runs' own; or a folder of site files, beneath them; may be repeated
    #[arg(long, value_name = "XML")]
    conf: Vec<PathBuf>,

    /// The folder for scenario.toml, its workload.jsonl, fit.json and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Replace those files if they exist
    #[arg(long)]
    force: bool,
}

const EXAMPLES: &str = "\
Examples:
  howdah calibrate job.jhist --conf job_conf.xml --out fitted
  howdah calibrate history/done --conf /etc/hadoop/conf --out fitted
  howdah calibrate spark-events/application_1700000000000_0042 --out fitted
  howdah run fitted/scenario.toml -D mapreduce.job.reduces=20";

impl Calibrate {
    pub(super) fn execute(self, plugins: &Plugins) -> Result<()> {
        let options = Options { conf: self.conf, force: self.force, plugins: plugins.clone() };
        let calibration = calibrate(&self.histories, &self.out, &options)?;
        calibration.warnings.iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
        console::print(format_args!("{calibration}Wrote {}\n", self.out.join("scenario.toml").display()))
    }
}
