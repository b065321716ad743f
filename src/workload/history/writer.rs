//! Writes a workload file.

mod anonymise;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use self::anonymise::Anonymiser;
use super::{FORMAT, Host, RecordedJob};
use crate::Result;
use crate::io::output::OutputFile;

/// A workload file that is being written. It appears under its name, whole, only when it is finished.
pub struct Writer {
    file: Destination,
    anonymiser: Option<Anonymiser>,
}

enum Destination {
    Plain(OutputFile),
    Gzip(Box<GzEncoder<OutputFile>>),
}

impl Writer {
    /// Starts a file, which is gzip if its name ends in `.gz`. One that exists is refused, unless it is to be replaced.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        let file = OutputFile::create(path, replace)?;
        let file = match path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
            true => Destination::Gzip(Box::new(GzEncoder::new(file, Compression::fast()))),
            false => Destination::Plain(file),
        };
        let mut writer = Self { file, anonymiser: None };
        writer.line(&serde_json::json!({ "howdah": "workload", "format": FORMAT }))?;
        Ok(writer)
    }

    /// Gives numbers in place of the names of jobs, users, users' queues, hosts and racks.
    pub(crate) fn anonymised(self) -> Result<Self> {
        Ok(Self { anonymiser: Some(Anonymiser::new()?), ..self })
    }

    /// The parts of queues' names that anonymising leaves as they are, going by the jobs so far.
    pub(crate) fn kept_queues(&self) -> Vec<String> {
        self.anonymiser.as_ref().map(Anonymiser::kept_queues).unwrap_or_default()
    }

    /// Adds a job. Jobs may come in any order.
    pub fn job(&mut self, job: &RecordedJob) -> Result<()> {
        match &mut self.anonymiser {
            Some(anonymiser) => anonymiser.add_job(job.clone()),
            None => self.line(job),
        }
    }

    /// Adds a host.
    pub fn host(&mut self, host: &Host) -> Result<()> {
        let Some(anonymiser) = &mut self.anonymiser else { return self.line(host) };
        anonymiser.add_host(host.clone());
        Ok(())
    }

    /// Gives the file its name. A writer that is dropped without this leaves nothing behind.
    pub fn finish(mut self) -> Result<()> {
        if let Some(anonymiser) = self.anonymiser.take() {
            let (hosts, mut jobs) = anonymiser.finish()?;
            hosts.iter().try_for_each(|host| self.line(host))?;
            jobs.try_for_each(|job| self.line(&job?))?;
        }
        match self.file {
            Destination::Plain(file) => file.finish(),
            Destination::Gzip(mut encoder) => {
                encoder.try_finish().map_err(|source| encoder.get_ref().error(source))?;
                encoder.finish().expect("all is written already").finish()
            }
        }
    }

    fn line(&mut self, value: &impl Serialize) -> Result<()> {
        match &mut self.file {
            Destination::Plain(file) => write_line(file, value).map_err(|error| file.error(error)),
            Destination::Gzip(gzip) => write_line(gzip, value).map_err(|error| gzip.get_ref().error(error)),
        }
    }
}

/// The line of a large job is never held whole. The file is not flushed, which would end a block of gzip.
fn write_line(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = BufWriter::new(file);
    serde_json::to_writer(&mut line, value)?;
    line.write_all(b"\n")?;
    line.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}
