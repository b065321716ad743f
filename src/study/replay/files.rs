//! The files of a replay. Their names keep clear of a run's, so both can share a folder.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::summary::Quantity;
use super::{Comparison, Pair};
use crate::Result;
use crate::error::{InputError, io_error};
use crate::io::cell::{OrEmpty, Text};
use crate::io::inputs;
use crate::io::output::{self, OutputFile};
use crate::stats::Sorted;

const SCENARIO: &str = "replay-scenario.toml";
/// The summary is the last to be written.
const NAMES: [&str; 7] =
    ["replay-jobs.csv", "replay-tasks.csv", "replay-errors.csv", "replay.svg", "replay.html", SCENARIO, "replay.json"];
const JOBS: &str = "job,submit_s,timing,real_status,status,real_s,simulated_s,error,real_wait_s,simulated_wait_s,\
    running_during_wait,real_local_bytes,simulated_local_bytes,local_error,real_span_s,simulated_span_s,span_error";
const TASKS: &str =
    "job,kind,task,real_assigned_s,real_reported_s,real_start_s,simulated_start_s,real_s,simulated_s,error";
const ERRORS: &str = "quantity,error,share";
/// The most rows of one distribution.
const CDF_ROWS: usize = 1000;

type Content<'a> = &'a dyn Fn(&mut OutputFile) -> io::Result<()>;

/// A folder that can take the files of one replay. It stays as it is until they are published.
#[derive(Debug)]
pub struct ReplayFolder<'a> {
    path: PathBuf,
    resolved_toml: &'a str,
    force: bool,
}

impl<'a> ReplayFolder<'a> {
    /// Tries whether the files can be written. Those of an earlier replay are refused unless `force` is set.
    pub fn claim(path: &Path, resolved_toml: &'a str, force: bool) -> Result<Self> {
        if path.exists() && !path.is_dir() {
            let error = InputError::new("a file is in the way of the result folder").at(path.display());
            return Err(error.remedy("give --out another folder").into());
        }
        let scenario = path.join(SCENARIO);
        if output::opening(&scenario, resolved_toml.len() + 1) == resolved_toml.as_bytes() {
            inputs::take_as_own(&scenario);
        }
        let (folder, is_new) = (Self { path: path.to_owned(), resolved_toml, force }, !path.exists());
        let tried = folder.create().map(drop);
        if is_new {
            // This removes only an empty folder.
            let _ = std::fs::remove_dir(path);
        }
        tried.map(|()| folder)
    }

    fn create(&self) -> Result<Vec<OutputFile>> {
        std::fs::create_dir_all(&self.path).map_err(io_error(&self.path))?;
        NAMES.iter().map(|name| OutputFile::create(&self.path.join(name), self.force)).collect()
    }

    /// Writes the comparison, and the scenario that gave it.
    pub fn publish(self, comparison: &Comparison) -> Result<()> {
        let contents: [Content; 7] = [
            &|file| jobs(comparison, file),
            &|file| tasks(comparison, file),
            &|file| errors(comparison, file),
            &|file| file.write_all(comparison.svg().as_bytes()),
            &|file| file.write_all(comparison.page().html().as_bytes()),
            &|file| file.write_all(self.resolved_toml.as_bytes()),
            &|file| file.write_all(comparison.summary().to_json().as_bytes()),
        ];
        let mut files = self.create()?;
        for (file, write) in files.iter_mut().zip(contents) {
            write(file).map_err(|source| file.error(source))?;
        }
        files.into_iter().try_for_each(OutputFile::finish)
    }
}

fn table<'a>(file: &'a mut OutputFile, header: &str) -> io::Result<csv::Writer<&'a mut OutputFile>> {
    let mut table = csv::Writer::from_writer(file);
    table.write_record(header.split(','))?;
    Ok(table)
}

fn row(table: &mut csv::Writer<&mut OutputFile>, cells: &[&dyn Display]) -> io::Result<()> {
    Ok(table.write_record(cells.iter().map(ToString::to_string))?)
}

/// Milliseconds are all that a history has.
fn seconds(value: impl Into<Option<f64>>) -> impl Display {
    OrEmpty(value.into().map(|value| format!("{value:.3}")))
}

fn error(pair: impl Into<Option<Pair>>) -> impl Display {
    OrEmpty(pair.into().and_then(|pair| pair.error()).map(|error| format!("{error:.6}")))
}

fn jobs(comparison: &Comparison, file: &mut OutputFile) -> io::Result<()> {
    let mut table = table(file, JOBS)?;
    for job in &comparison.jobs {
        let cells: [&dyn Display; 17] = [
            &Text(&job.name),
            &seconds(job.submit.as_secs_f64()),
            if job.is_recorded { &"recorded" } else { &"modelled" },
            &job.real_status.name(),
            &job.status.name(),
            &seconds(job.time.real),
            &seconds(job.time.simulated),
            &error(job.time),
            &seconds(job.wait.map(|wait| wait.real)),
            &seconds(job.wait.map(|wait| wait.simulated)),
            &OrEmpty(job.running_during_wait.map(|running| format!("{running:.1}"))),
            &OrEmpty(job.local_bytes.map(|bytes| bytes.real)),
            &OrEmpty(job.local_bytes.map(|bytes| bytes.simulated)),
            &error(job.local_bytes),
            &seconds(job.span.map(|span| span.real)),
            &seconds(job.span.map(|span| span.simulated)),
            &error(job.span),
        ];
        row(&mut table, &cells)?;
    }
    table.flush()
}

fn tasks(comparison: &Comparison, file: &mut OutputFile) -> io::Result<()> {
    let mut table = table(file, TASKS)?;
    for (job, task) in comparison.jobs.iter().flat_map(|job| job.tasks.iter().map(move |task| (job, task))) {
        let cells: [&dyn Display; 10] = [
            &Text(&job.name),
            &task.kind.name(),
            &task.task,
            &seconds(task.assigned),
            &seconds(task.reported),
            &seconds(task.start.real),
            &seconds(task.start.simulated),
            &seconds(task.time.real),
            &seconds(task.time.simulated),
            &error(task.time),
        ];
        row(&mut table, &cells)?;
    }
    table.flush()
}

fn errors(comparison: &Comparison, file: &mut OutputFile) -> io::Result<()> {
    let mut table = table(file, ERRORS)?;
    for quantity in Quantity::ALL {
        let Some(sizes) = Sorted::new(comparison.errors(quantity).into_iter().map(f64::abs)) else { continue };
        let mut steps: Vec<_> =
            sizes.values().rchunks(sizes.values().len().div_ceil(CDF_ROWS)).map(|run| run[run.len() - 1]).collect();
        steps.dedup();
        for &size in steps.iter().rev() {
            row(&mut table, &[&quantity.names().0, &size, &format_args!("{:.6}", sizes.share_up_to(size))])?;
        }
    }
    table.flush()
}
