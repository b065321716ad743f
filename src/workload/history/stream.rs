//! Reads many files at once, and hands over what they hold in the order of the files.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam::channel::{self, Receiver};

use super::pairing::Pairing;
use super::repeats::Repeats;
use super::sink::{Message, Sink, count_unknown};
use super::walk::Walk;
use super::{Item, Notice, Options, Report, format, spark};
use crate::error::InputError;
use crate::io::decode::unreadable;
use crate::{Error, Result};

/// How many items a file's reader may be ahead by.
const ITEMS_AHEAD: usize = 32;
/// How many files may wait beyond one for each thread, so that threads seldom wait for each other.
const FILES_AHEAD: usize = 16;

/// Reads everything. Beside the totals it gives the first reason why something was left out.
pub(super) fn read(
    paths: &[&Path],
    options: Options,
    each: &mut dyn FnMut(Item) -> Result<()>,
) -> Result<(Report, Option<InputError>)> {
    for path in paths {
        path.metadata().map_err(|error| unreadable(path, &error))?;
    }
    // The readers block while they are ahead, so they need a pool of their own. Files start in order, so the one
    // that is waited for always has a thread.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build();
    let pool = pool.map_err(|error| Error::Io { path: "threads".into(), source: std::io::Error::other(error) })?;
    let pairing = Arc::new(Pairing::new(paths));
    let unused = pairing.named.clone();
    let repeats = Repeats::new(paths.len() > 1 || paths.iter().any(|path| path.is_dir()));
    let mut tally =
        Tally { strict: options.strict, each, report: Report::default(), first: None, repeats, file: 0, unused };
    pool.in_place_scope_fifo(|scope| {
        let (mut started, mut logs) = (VecDeque::new(), HashSet::new());
        let mut start = |file: Result<PathBuf, InputError>, named: bool| {
            // The first part of an event log to come is read with all the others.
            if let Ok(path) = &file
                && (spark::is_status(path)
                    || spark::Part::of(path)
                        .is_some_and(|part| logs.contains(&part.log) || spark::is_log(path) && !logs.insert(part.log)))
            {
                return Ok(());
            }
            let (sender, receiver) = channel::bounded(ITEMS_AHEAD);
            match file {
                Ok(path) => {
                    let sink = Sink { path: path.into(), pairing: pairing.clone(), sender };
                    scope.spawn_fifo(move |_| format::read(&sink, named));
                }
                Err(error) => drop(sender.send(Message::Item(Item::Notice(Notice::Skipped(error))))),
            }
            started.push_back((receiver, named));
            let excess = started.len().saturating_sub(FILES_AHEAD + pool.current_num_threads());
            started.drain(..excess).try_for_each(|file| tally.drain(file))
        };
        for &path in paths {
            match path.is_dir() {
                true => Walk::new(path)?.try_for_each(|file| start(file, false))?,
                false => start(Ok(path.to_owned()), true)?,
            }
        }
        started.into_iter().try_for_each(|file| tally.drain(file))
    })?;
    for path in std::mem::take(&mut tally.unused) {
        let error = InputError::new("no history took its properties from this configuration").at(path.display());
        let error = error.remedy("name it with its history alone, or put it beside that as JOBID_conf.xml");
        tally.hand_over(Item::Notice(Notice::Ignored(error)), false)?;
    }
    tally.release(true)?;
    Ok((tally.report, tally.first))
}

struct Tally<'a> {
    strict: bool,
    each: &'a mut dyn FnMut(Item) -> Result<()>,
    report: Report,
    first: Option<InputError>,
    repeats: Repeats,
    /// The number of the file whose items come now.
    file: usize,
    /// The configurations that the user named and no job has used so far.
    unused: BTreeSet<PathBuf>,
}

impl Tally<'_> {
    fn drain(&mut self, (messages, named): (Receiver<Message>, bool)) -> Result<()> {
        self.file += 1;
        for message in messages {
            match message {
                Message::Item(item) => self.hand_over(item, named)?,
                Message::UnknownEvents(counts) => {
                    counts
                        .iter()
                        .for_each(|(kind, &count)| count_unknown(&mut self.report.unknown_events, kind, count));
                }
                Message::UnusedKey(key) => count_unknown(&mut self.report.unused_keys, &key, 1),
                Message::Read(format, size) => {
                    *self.report.files.entry(format).or_default() += 1;
                    self.report.bytes += size;
                }
                Message::Fatal(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn hand_over(&mut self, item: Item, named: bool) -> Result<()> {
        self.count(&item, named)?;
        let is_job = matches!(item, Item::Job(_));
        match self.repeats.push(item, self.file) {
            true => self.report.jobs += usize::from(is_job),
            false => self.report.repeated += 1,
        }
        self.release(false)
    }

    fn release(&mut self, is_end: bool) -> Result<()> {
        std::iter::from_fn(|| self.repeats.pop(is_end)).try_for_each(&mut *self.each)
    }

    fn count(&mut self, item: &Item, named: bool) -> Result<(), InputError> {
        match item {
            Item::Job(job) => {
                if let Some(conf) = &job.conf {
                    self.unused.remove(conf);
                }
            }
            Item::Host(_) => self.report.hosts += 1,
            Item::Notice(Notice::Ignored(error)) if self.strict && named => return Err(error.clone()),
            Item::Notice(Notice::Skipped(error) | Notice::Incomplete(error)) if self.strict => {
                return Err(error.clone());
            }
            Item::Notice(Notice::Ignored(error)) => {
                self.report.ignored += 1;
                self.first.get_or_insert_with(|| error.clone());
            }
            Item::Notice(Notice::Skipped(error)) => {
                self.report.skipped += 1;
                if self.report.skipped == 1 {
                    self.first = Some(error.clone());
                }
            }
            Item::Notice(Notice::Incomplete(_)) => {}
        }
        Ok(())
    }
}
