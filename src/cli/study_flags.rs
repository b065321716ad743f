//! What the commands that read a study file share: its overrides, the use of the machine, and progress.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::engine_flags::part_count;
use super::output_flags::wall_time;
use super::scenario_flags::ScenarioFlags;
use super::signals::Signals;
use crate::Result;
use crate::scenario::Plugins;
use crate::study::{Outcome, Pace, Study, Watch};

#[derive(Args)]
pub(super) struct StudyFlags {
    /// A study file
    pub study: PathBuf,

    /// Keep N cores busy [default: all that this process may use]
    #[arg(long, value_name = "N", value_parser = part_count())]
    pub cores: Option<usize>,

    /// Give each run Time Warp on N threads, so that fewer go on at once [default: a core each, and any that are left]
    #[arg(long, value_name = "N", value_parser = part_count())]
    threads: Option<usize>,

    /// The wall time between the checkpoints of a long run [default: 10min]
    #[arg(long, value_name = "DURATION", value_parser = wall_time)]
    checkpoint_every: Option<Duration>,

    #[command(flatten)]
    overrides: ScenarioFlags,
}

impl StudyFlags {
    pub(super) fn read(&self, plugins: &Plugins) -> Result<Study> {
        Study::read(&self.study, &self.overrides.overrides(plugins))
    }

    pub(super) fn pace(&self) -> Pace {
        let usual = Pace::default();
        Pace {
            cores: self.cores.unwrap_or(usual.cores),
            threads: self.threads,
            checkpoint_every: self.checkpoint_every.unwrap_or(usual.checkpoint_every),
            ..usual
        }
    }
}

/// Draws a bar of the runs, and stops them on a signal.
pub(super) struct StudyWatch<'a> {
    signals: &'a Signals,
    /// Hidden unless standard error is a terminal, and erased when dropped.
    bar: ProgressBar,
}

impl<'a> StudyWatch<'a> {
    pub(super) fn new(signals: &'a Signals) -> Self {
        let style = ProgressStyle::with_template("[{bar:24}] {pos} of {len} runs, {elapsed} so far");
        let style = style.expect("the template is valid").progress_chars("=> ");
        Self { signals, bar: ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear) }
    }
}

impl Watch for StudyWatch<'_> {
    fn stop_requested(&self) -> bool {
        self.signals.stop_requested()
    }

    fn queued(&self, runs: usize) {
        // Until now there was nothing to save.
        self.signals.defer();
        // A search queues batch after batch, and the bar was erased at the end of the last.
        if self.bar.is_finished() {
            let (done, elapsed) = (self.bar.position(), self.bar.elapsed());
            self.bar.reset();
            self.bar.set_position(done);
            self.bar.set_elapsed(elapsed);
        }
        self.bar.inc_length(runs as u64);
    }

    fn note(&self, line: &str) {
        self.bar.suspend(|| super::console::note(line));
    }

    fn finished(&self, _: &Outcome) {
        self.bar.inc(1);
        if self.bar.length() == Some(self.bar.position()) {
            self.bar.finish_and_clear();
        }
    }
}
