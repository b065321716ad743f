//! The page of a stored answer, whichever command gave it.

use std::path::Path;

use serde::Deserialize;

use super::folder::read_json;
use super::inquiry::{ANSWER_FILE, FORMAT};
use super::{explain, size, tune};
use crate::Result;
use crate::display::page::Page;

/// The page of the `tune`, `size` or `explain` whose results are in `folder`.
pub fn answer_page(folder: &Path) -> Result<Page> {
    #[derive(Deserialize)]
    struct Opening {
        command: String,
    }
    let path = folder.join(ANSWER_FILE);
    let Opening { command } = read_json(&path, "answer", FORMAT, |_| true)?;
    match command.as_str() {
        size::COMMAND => read_json(&path, "answer", FORMAT, size::Answer::is_sound).map(|answer| answer.page()),
        explain::COMMAND => read_json(&path, "answer", FORMAT, explain::Explanation::is_sound).map(|it| it.page()),
        _ => read_json(&path, "answer", FORMAT, tune::Answer::is_sound).map(|answer| answer.gated().page()),
    }
}
