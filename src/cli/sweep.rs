//! `howdah sweep`: validate every point, run what is missing here or on Slurm, and gather.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{self, count};
use super::run::LargeFile;
use super::signals::Signals;
use super::slurm::SlurmFlags;
use super::study_flags::{StudyFlags, StudyWatch};
use crate::scenario::Plugins;
use crate::study::sweep::{self, Shard, Tables};
use crate::study::{Pace, slurm};
use crate::{Error, Result};

/// Run a scenario with many settings and seeds, on this machine or on Slurm
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Sweep {
    /// Keep the results in this folder, and do only the runs that it lacks; without it, only the summary is printed
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Do only part I of N, counted from 1, as one of N batch jobs
    #[arg(long, value_name = "I/N", requires = "out")]
    shard: Option<Shard>,

    /// Run nothing: say how far the sweep is, and gather what is done
    #[arg(long, requires = "out", conflicts_with_all = ["slurm", "force", "retry_failed"])]
    status: bool,

    /// Keep a result folder for each run, with these large files, separated by commas; runs.csv names the folders
    #[arg(long, value_name = "FILES", value_delimiter = ',', requires = "out")]
    record: Vec<LargeFile>,

    /// Do the failed runs again
    #[arg(long)]
    retry_failed: bool,

    /// Do all the runs again
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    study: StudyFlags,

    #[command(flatten)]
    batch: SlurmFlags,
}

const EXAMPLES: &str = "\
Examples:
  howdah sweep study.toml --out results
  howdah sweep study.toml --out results --slurm --partition batch --time 2h --memory 4G --max-running 50
  howdah sweep study.toml --out results --shard 2/8
  howdah sweep study.toml --out results --status";

impl Sweep {
    pub(super) fn execute(self, plugins: &Plugins, signals: &Signals) -> Result<()> {
        if let Some(folder) = &self.out {
            return self.sweep_into(folder, plugins, signals);
        }
        let folder = tempfile::tempdir().map_err(|source| Error::Io { path: std::env::temp_dir(), source })?;
        self.sweep_into(folder.path(), plugins, signals)
    }

    fn sweep_into(&self, folder: &Path, plugins: &Plugins, signals: &Signals) -> Result<()> {
        let (study, watch) = (self.study.read(plugins)?, StudyWatch::new(signals));
        let open = if self.status { sweep::Sweep::inspect } else { sweep::Sweep::prepare };
        let sweep =
            open(&study, folder, Pace { record: LargeFile::recording(&self.record), ..self.study.pace() }, &watch)?;
        sweep.warnings().iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let (points, seeds) = (count(sweep.points(), "point"), count(study.seeds().len(), "seed"));
        let part = self.shard.map(|shard| format!(", of which shard {shard} has {}", sweep.runs(shard)));
        console::note(format_args!(
            "{points} with {seeds}: {}{}.",
            count(sweep.runs(Shard::WHOLE), "run"),
            part.unwrap_or_default()
        ));
        if self.force || self.retry_failed {
            sweep.forget(shard, !self.force)?;
        }

        let outcome = match (self.status, self.batch.slurm) {
            (true, _) => slurm::state(&sweep, shard).map(console::note),
            (_, true) => self.batch.send(&sweep, shard, &self.study),
            _ => self.run_here(&sweep, shard),
        };
        // A metric that the runs turn out to lack leaves nothing to rank, and must not replace earlier tables.
        if matches!(outcome, Err(Error::Input(_))) && !self.status && !self.batch.slurm {
            return outcome;
        }
        // Why the runs stopped matters more than that their tables could not be written either.
        let (findings, tables) = match sweep.gather() {
            Ok(gathered) => gathered,
            Err(error) => return outcome.and(Err(error)),
        };
        if findings.missing() < findings.runs() {
            console::print(&findings)?;
        }
        let folder = folder.display();
        match tables {
            _ if self.out.is_none() => console::note("No files were written. Add --out DIR to keep the results."),
            Tables::Written => {
                sweep.notes_on_queues(&findings)?.iter().for_each(console::note);
                console::note(format_args!("The results are in {folder}"));
            }
            Tables::KeptUntilDone => console::note(format_args!(
                "{folder} keeps its earlier tables and page until all of these runs are done, and some succeed."
            )),
            Tables::OfAnotherSweep => console::note(format_args!(
                "warning: {folder}: its tables are of other settings, input files or another build of Howdah, and are \
                 left as they are"
            )),
        }
        outcome?;
        match sweep.failed(shard)? {
            failed @ 1.. if !self.status => Err(Error::Study(format!("{} failed", count(failed, "run")))),
            _ => Ok(()),
        }
    }

    fn run_here(&self, sweep: &sweep::Sweep, shard: Shard) -> Result<()> {
        let outcome = sweep.run(shard);
        let done = count(sweep.simulated(), "run");
        match (&outcome, sweep.runs(shard) - sweep.simulated()) {
            (Err(error), _) if self.out.is_some() && !matches!(error, Error::Input(_)) => {
                console::note(format_args!("Simulated {done}. The same command carries on."))
            }
            (Ok(()), others @ 1..) => console::note(format_args!("Simulated {done}; {others} needed no simulation.")),
            _ => console::note(format_args!("Simulated {done}.")),
        }
        outcome
    }
}
