//! Job histories, Spark's event logs and traces of real clusters, and the workload file that holds them.
//!
//! [`read`] streams the jobs and hosts of any mix of files and folders, [`collect`] gathers them, and a [`Writer`]
//! saves them. `docs/inputs.md` describes the formats.
//!
//! ```
//! use howdah::workload::history::{self, Options, Writer};
//!
//! let trace = history::collect(&["examples/history.jsonl"], Options::default())?;
//! trace.notices.iter().for_each(|notice| eprintln!("warning: {notice}"));
//!
//! // The jobs that have a recorded end, as a file that `workload.jobs` can name.
//! let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("ended.jsonl");
//! let ended: Vec<_> = trace.jobs.iter().filter(|job| job.duration().is_some()).collect();
//! let mut writer = Writer::create(&path, false)?;
//! ended.iter().try_for_each(|job| writer.job(job))?;
//! writer.finish()?;
//! assert_eq!(history::collect(&[path], Options::default())?.jobs.len(), ended.len());
//! # Ok::<(), howdah::Error>(())
//! ```
//!
//! | Found | Result | With `--strict` |
//! |---|---|---|
//! | A `.jhist` that is corrupt, or any history cut off within an event | The job is skipped. | Error |
//! | An event log that is corrupt | The application is skipped. | Error |
//! | A history or event log with no end | The job is kept as `unfinished`. | Error |
//! | A corrupt record in a text history | The job is kept without it. | Error |
//! | A corrupt job in a Rumen or SLS trace | It is skipped. After 100, so is the rest of the file. | Error |
//! | A malformed configuration | The job is kept without properties. | Error |
//! | A fault in a SWIM, coflow, SYNTH or workload file | Error if the file was named. In a folder, the rest of it is skipped. | Error |
//! | A file of no known format | It is ignored. The first ten are listed; name one to learn why. | Error if it was named |

mod assembly;
mod coflow;
mod counters;
mod format;
mod input;
mod jhist;
mod json;
mod pairing;
mod properties;
mod rates;
mod record;
mod repeats;
mod rumen;
pub(crate) mod script;
mod sink;
mod sls;
pub(crate) mod spark;
mod spelling;
mod stream;
mod text;
pub(crate) mod timeline;
mod walk;
mod workload_file;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;

pub use counters::Counters;
pub(crate) use properties::{job_id, read_properties};
pub use rates::Rates;
pub use record::*;
pub use writer::Writer;

use crate::Result;
use crate::error::InputError;
use crate::units::{Bytes, SimTime};

/// The version of the workload file that this release writes, and the newest that it reads.
pub(crate) const FORMAT: u32 = 1;
/// A submission later than this counts from 1970, and not from the start of its trace.
pub(crate) const CALENDAR_TIME: SimTime = SimTime::secs(10 * 365 * 86_400);

/// How to read.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether a history that is damaged or has no end is an error, in place of a notice.
    pub strict: bool,
    /// How many files to read at once. 0 means one for each core.
    pub threads: usize,
}

/// Something that was read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Item {
    /// A job.
    Job(Box<RecordedJob>),
    /// A host of a topology.
    Host(Host),
    /// Something to tell the user.
    Notice(Notice),
}

/// What was left out or is in doubt, where, and why. It prints as one line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Notice {
    /// A file is of no known format, or is a configuration that was named and belongs to no history.
    #[error("ignored {0}")]
    Ignored(InputError),
    /// A job, or the rest of a file, is cut off or corrupt and was left out.
    #[error("skipped {0}")]
    Skipped(InputError),
    /// A job was kept, but its history has no end or lacks a record, or its configuration cannot be read.
    #[error("{0}")]
    Incomplete(InputError),
}

/// What a reading came to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many files of each format were read, by the format's name.
    pub files: BTreeMap<&'static str, usize>,
    /// Their size on disk, without the configurations beside them.
    pub bytes: Bytes,
    /// The number of jobs.
    pub jobs: usize,
    /// How many further records of those jobs were left out.
    pub repeated: usize,
    /// The number of hosts.
    pub hosts: usize,
    /// The number of [`Notice::Skipped`].
    pub skipped: usize,
    /// The number of [`Notice::Ignored`].
    pub ignored: usize,
    /// How many events of each unknown type were passed over.
    pub unknown_events: BTreeMap<String, usize>,
    /// How many objects of SLS's files have each key that is not simulated.
    pub unused_keys: BTreeMap<String, usize>,
}

impl Report {
    /// What the user should be told beside the notices, a line each.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.unknown_events.is_empty() {
            let counts: Vec<_> = self.unknown_events.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            warnings.push(format!("skipped events of unknown types: {}", counts.join(", ")));
        }
        if !self.unused_keys.is_empty() {
            let keys: Vec<_> = self.unused_keys.keys().map(String::as_str).collect();
            warnings.push(format!("ignored keys that are not simulated: {}", keys.join(", ")));
        }
        if self.repeated > 0 {
            let (repeated, all) = (self.repeated, self.jobs + self.repeated);
            warnings.push(format!("left out {repeated} of {all} jobs, which came more than once"));
        }
        warnings
    }
}

/// Everything that some files hold.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The jobs in the order of their files, which need not be that of submission. There is at least one.
    pub jobs: Vec<RecordedJob>,
    /// The hosts of any topologies and node lists.
    pub hosts: Vec<Host>,
    /// What the user should be told.
    pub notices: Vec<Notice>,
    /// The totals.
    pub report: Report,
}

/// Reads files and folders of any known formats, plain or compressed, and hands over what they hold.
///
/// Files are read in parallel, but `each` is called on this thread and in a fixed order: that of `paths`, and by
/// name within a folder. Finding no job is an error.
pub fn read(paths: &[impl AsRef<Path>], options: Options, mut each: impl FnMut(Item) -> Result<()>) -> Result<Report> {
    let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    let (report, first_fault) = stream::read(&paths, options, &mut each)?;
    if report.jobs > 0 {
        return Ok(report);
    }
    let place = match paths[..] {
        [only] => only.display().to_string(),
        _ => format!("these {} paths", paths.len()),
    };
    let error = InputError::new(format_args!("no jobs found in {place}"));
    Err(match first_fault {
        Some(fault) if report.skipped > 0 || report.files.is_empty() => error.remedy(fault),
        _ if report.hosts > 0 => error.remedy("there are only hosts, so name the trace that goes with them too"),
        _ => {
            error.remedy("name job histories, Spark event logs, a Rumen, SLS, SWIM or coflow trace, or a workload file")
        }
    }
    .into())
}

/// Like [`read`], but keeps everything in memory.
pub fn collect(paths: &[impl AsRef<Path>], options: Options) -> Result<Trace> {
    let mut trace = Trace::default();
    trace.report = read(paths, options, |item| {
        match item {
            Item::Job(job) => trace.jobs.push(*job),
            Item::Host(host) => trace.hosts.push(host),
            Item::Notice(notice) => trace.notices.push(notice),
        }
        Ok(())
    })?;
    Ok(trace)
}
