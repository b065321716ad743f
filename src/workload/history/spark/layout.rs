//! Which files make up one log.
//!
//! | Layout | Parts, in order |
//! |---|---|
//! | Single | Any name |
//! | Rolling | `events_<n>_<app>[.<codec>]`, by n. One that ends in `.compact` stands for all up to it. |
//! | Databricks | `eventlog-<date>--<time>[.gz]`, and then `eventlog` |

use std::path::{Path, PathBuf};

/// What packing or saving adds to `eventlog`. With any other ending, it is the name of a whole log.
const ENDINGS: [&str; 10] = ["gz", "zst", "zstd", "lz4", "lzf", "snappy", "json", "jsonl", "txt", "log"];

/// A file's place in a log of several.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::workload::history) struct Part {
    /// The same for all parts of one log.
    pub log: (PathBuf, String),
    /// A rolling log's count from 1, or the digits of a date.
    number: u64,
    is_compact: bool,
}

impl Part {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let stem = name.split('.').next()?;
        let is_ending = |ending: &str| ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending));
        let (application, number) = match stem.strip_prefix("events_") {
            Some(rest) => rest.split_once('_').and_then(|(number, app)| Some((app, number.parse().ok()?)))?,
            None if stem == "eventlog" && name.split('.').skip(1).all(is_ending) => ("", u64::MAX),
            None => ("", stem.strip_prefix("eventlog-").filter(|it| it.contains("--"))?.replace('-', "").parse().ok()?),
        };
        // Spark's ids have digits and its parts no such ending, so `events_4_executors.json` is a name that a user gave.
        let is_id = application.is_empty() || application.contains(|letter: char| letter.is_ascii_digit());
        if !is_id && name.contains(".json") {
            return None;
        }
        let log = (path.parent()?.to_owned(), application.to_owned());
        Some(Self { log, number, is_compact: name.ends_with(".compact") })
    }
}

/// Whether it is the empty file that tells whether a rolling log is finished, which its events tell too.
pub(in crate::workload::history) fn is_status(path: &Path) -> bool {
    let is_named = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"appstatus_"));
    is_named && path.metadata().is_ok_and(|file| file.len() == 0)
}

/// Puts the parts of one log in order, each once, and tells whether they have lost events.
pub(super) fn in_order<T>(mut parts: Vec<(Part, T)>) -> (Vec<T>, bool) {
    parts.sort_by(|a, b| a.0.cmp(&b.0));
    parts.drain(..parts.iter().rposition(|(part, _)| part.is_compact).unwrap_or(0));
    // A part may lie beside an unpacked copy of itself.
    parts.dedup_by_key(|(part, _)| part.number);
    let is_amiss =
        |((part, _), due): (&(Part, T), u64)| part.is_compact || !part.log.1.is_empty() && part.number != due;
    let has_gaps = parts.iter().zip(1..).any(is_amiss);
    (parts.into_iter().map(|(_, file)| file).collect(), has_gaps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_that_a_user_numbered_are_not_parts_of_one() {
        let is_part = |name: &str| Part::of(&Path::new("logs").join(name)).is_some();
        assert_eq!(["events_4_executors.json", "events_4_local-17.json"].map(is_part), [false, true]);
    }
}
