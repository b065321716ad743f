//! The best settings as Spark reads them.

use std::path::Path;

pub(super) use crate::conf::spark_defaults::FILE;
use crate::error::InputError;
use crate::io::output;
use crate::scenario::Loaded;

/// The same file for the smallest change.
pub(super) const SMALLEST_FILE: &str = "smallest.conf";
const OPENING: &str = "# Written by `howdah tune`.\n";

pub(super) fn is_sparks(property: &str) -> bool {
    property.starts_with("spark.")
}

/// Whether a search writes the file: for Spark's applications, or so that no earlier search's stays in the `folder`.
pub(super) fn is_written(folder: Option<&Path>, baseline: &Loaded) -> Result<bool, InputError> {
    let has_spark = baseline.scenario.jobs.has_spark();
    match folder.map(|folder| folder.join(FILE)).filter(|path| path.symlink_metadata().is_ok()) {
        Some(path) if output::opening(&path, OPENING.len()) == OPENING.as_bytes() => Ok(true),
        Some(path) if has_spark => Err(InputError::new("`howdah tune` did not write this, and would replace it")
            .at(path.display())
            .remedy("move it, or give --out another folder")),
        _ => Ok(has_spark),
    }
}

/// The text of such a file. Of the `settings`, those that are not Spark's are named in its comments.
pub(super) fn text<'a>(notes: &[String], settings: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let (own, others): (Vec<_>, Vec<_>) = settings.partition(|(name, _)| is_sparks(name));
    let others = others.iter().map(|(key, value)| format!("Not a Spark property, and so not below: {key} = {value}"));
    let notes = notes.iter().cloned().chain(others).map(|note| format!("# {note}"));
    let lines = notes.chain(own.iter().map(|(name, value)| format!("{name} {}", value.replace('\\', "\\\\"))));
    lines.fold(OPENING.into(), |text: String, line| text + &line.replace(char::is_control, " ") + "\n")
}
