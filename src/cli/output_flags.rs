//! What the commands that simulate share: where their results go.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::console;
use crate::Result;
use crate::error::InputError;
use crate::units::SimTime;

#[derive(Args)]
pub(super) struct OutputFlags {
    /// Write the results to this folder; without it, only the summary is printed
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Replace the results that the folder already holds
    #[arg(long)]
    pub force: bool,

    /// Print the summary as JSON, as the folder would hold it
    #[arg(long)]
    json: bool,
}

impl OutputFlags {
    /// Prints the summary in the form that was asked for, and says where the rest is.
    pub(super) fn print(&self, text: impl Display, json: impl FnOnce() -> String) -> Result<()> {
        self.print_summary(text, json)?;
        match &self.out {
            Some(folder) => console::note(format_args!("The results are in {}", folder.display())),
            None if self.json => {}
            None => console::note("No files were written. Add --out DIR to keep the results."),
        }
        Ok(())
    }

    /// The same, with the range of a prediction if it has one. The summary is printed even if finding that failed.
    pub(super) fn print_with_range(
        &self,
        text: impl Display,
        json: impl FnOnce() -> String,
        range: Result<Option<impl Display>>,
    ) -> Result<()> {
        let line = range.as_ref().ok().and_then(Option::as_ref);
        let appended = line.map_or(String::new(), |line| format!("{line}\n"));
        self.print(format_args!("{text}{appended}"), json)?;
        line.filter(|_| self.json).into_iter().for_each(console::note);
        range.map(drop)
    }

    pub(super) fn print_summary(&self, text: impl Display, json: impl FnOnce() -> String) -> Result<()> {
        console::print(if self.json { json() } else { text.to_string() })
    }
}

/// Parses a length of wall time, such as `10min`.
pub(super) fn wall_time(text: &str) -> Result<Duration, InputError> {
    match text.parse::<SimTime>()? {
        time if time < SimTime::millis(1) => Err(InputError::new("it must be at least 1 ms")),
        time => Ok(Duration::from_nanos(time.0)),
    }
}
