//! What `tune` and `size` share: their flags, and how their answer is printed.

use std::fmt::Display;

use clap::Args;
use serde::Serialize;

use super::console;
use super::output_flags::OutputFlags;
use super::study_flags::StudyFlags;
use crate::study::{ANSWER_FILE, SearchOptions};
use crate::{Error, Result};

#[derive(Args)]
#[command(mut_arg("force", |it| it.help("Do again the runs that the folder already holds")))]
pub(super) struct SearchFlags {
    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    pub study: StudyFlags,
}

impl SearchFlags {
    pub(super) fn options(&self) -> SearchOptions {
        let mut options = SearchOptions::default();
        (options.folder, options.force, options.pace) = (self.output.out.clone(), self.output.force, self.study.pace());
        options
    }

    /// Prints the answer if there is one, and hands it on.
    pub(super) fn print<A: Display + Serialize>(
        &self,
        answer: Result<A>,
        folder_keeps_earlier: fn(&A) -> bool,
    ) -> Result<A> {
        if matches!(answer, Err(Error::Interrupted)) && self.output.out.is_some() {
            console::note("The same command carries on.");
        }
        let has_answer = self.output.out.as_ref().is_some_and(|folder| folder.join(ANSWER_FILE).exists());
        if has_answer && matches!(answer, Err(Error::Interrupted | Error::Study(_))) {
            console::note("The folder still holds its earlier answer.");
        }
        let answer = answer?;
        let json = || serde_json::to_string_pretty(&answer).expect("an answer holds only numbers and strings") + "\n";
        if folder_keeps_earlier(&answer) {
            self.output.print_summary(&answer, json)?;
            console::note("The folder still holds its earlier answer. To keep this one, give --out another folder.");
        } else {
            self.output.print(&answer, json)?;
        }
        Ok(answer)
    }
}
