//! Reads Spark's event logs as a stream: single files, logs in parts, and zip files of either.
//!
//! | Found | Result |
//! |---|---|
//! | No end, or a last line that is cut off | The application is kept as `unfinished`. |
//! | Dropped events, or missing parts | It is kept, with a notice. |
//! | A corrupt line, damaged compression or a cycle of stages | It is skipped. |
//! | No task | It is ignored. |

mod events;
mod graph;
mod layout;
mod listener;
mod properties;
pub(crate) mod record;

use std::collections::BTreeMap;
use std::path::Path;

use self::events::Kind;
pub(super) use self::layout::{Part, is_status};
use self::listener::Listener;
use super::input::{Input, MAX_RECORD};
use super::sink::{Message, Sink};
use super::{Notice, Outcome, json};
use crate::error::InputError;
use crate::io::decode::{unreadable, zip};
use crate::units::Bytes;

pub(super) const FORMAT: &str = "Spark event log";
/// An event's name lies within this many bytes of its start.
const NAME_WITHIN: usize = 512;

/// Whether a file starts with one of Spark's events.
pub(super) fn is_log(path: &Path) -> bool {
    Input::open(path).is_ok_and(|input| starts_with_event(&input))
}

fn starts_with_event(input: &Input) -> bool {
    Kind::at_start(input.window().trim_ascii_start()).is_some()
}

/// Reads the log that `input` is, or is a part of.
pub(super) fn read(input: Input, sink: &Sink) -> Result<(), InputError> {
    let size = |path: &Path| Bytes(path.metadata().map_or(0, |file| file.len()));
    let Some(Part { log, .. }) = Part::of(&sink.path).filter(|_| starts_with_event(&input)) else {
        return read_log(&sink.path, [Ok(input)], false, size(&sink.path), sink);
    };
    let folder = if log.0.as_os_str().is_empty() { Path::new(".") } else { &log.0 };
    let mut parts = Vec::new();
    for entry in folder.read_dir().map_err(|error| unreadable(folder, &error))? {
        let path = log.0.join(entry.map_err(|error| unreadable(folder, &error))?.file_name());
        parts.extend(Part::of(&path).filter(|part| part.log == log && path.is_file()).map(|part| (part, path)));
    }
    parts.sort();
    let (paths, has_gaps) = layout::in_order(parts);
    let place = if paths.len() > 1 { folder } else { &sink.path };
    read_log(place, paths.iter().map(|path| Input::open(path)), has_gaps, paths.iter().map(|it| size(it)).sum(), sink)
}

/// Reads the logs in a zip file. It is false if there are none, or if `is_other` holds for the start of another file
/// in it, which would be missed.
pub(super) fn read_zip(sink: &Sink, is_other: impl Fn(&[u8]) -> bool) -> Result<bool, InputError> {
    let members = zip::members(&sink.path)?;
    let open = |member: &zip::Member| Input::over(&member.path, member.text(&sink.path)?);
    let (mut singles, mut in_parts, mut is_all) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), true);
    for member in &members {
        match (Part::of(&member.path), open(member)) {
            (_, Ok(input)) if !starts_with_event(&input) => is_all &= !is_other(input.window()),
            (Some(part), _) => in_parts.entry(part.log.clone()).or_default().push((part, member)),
            (None, _) => singles.push((vec![member], false)),
        }
    }
    is_all &= !singles.is_empty() || !in_parts.is_empty();
    let mut size = Bytes(sink.path.metadata().map_or(0, |file| file.len()));
    for (parts, has_gaps) in singles.into_iter().chain(in_parts.into_values().map(layout::in_order)) {
        let place = parts[0].path.parent().filter(|_| parts.len() > 1).unwrap_or(&parts[0].path);
        let read = read_log(place, parts.iter().map(|member| open(member)), has_gaps, std::mem::take(&mut size), sink);
        read.or_else(|error| sink.notice(Notice::Skipped(error)))?;
    }
    Ok(is_all)
}

fn read_log(
    place: &Path,
    parts: impl IntoIterator<Item = Result<Input, InputError>>,
    has_gaps: bool,
    size: Bytes,
    sink: &Sink,
) -> Result<(), InputError> {
    let mut log = Log { place, sink, listener: Listener::default(), cut: None, has_gaps, size };
    for part in parts {
        let mut input = part?;
        match log.read(&mut input) {
            Err(error) if input.is_cut_off() => log.cut = Some(error),
            result => result?,
        }
    }
    log.hand_over()
}

struct Log<'a> {
    place: &'a Path,
    sink: &'a Sink,
    listener: Listener,
    /// Where the text broke off. That is damage only if more follows.
    cut: Option<InputError>,
    has_gaps: bool,
    /// On disk, until it has been reported.
    size: Bytes,
}

impl Log<'_> {
    fn read(&mut self, input: &mut Input) -> Result<(), InputError> {
        let corrupt = |input: &Input, line: usize, cause: &str| {
            input.error_at(line, format_args!("the event is corrupt ({cause})")).remedy("copy the log again")
        };
        loop {
            input.look_ahead(NAME_WITHIN);
            let (number, kind) = (input.line, Kind::at_start(input.window()));
            if let Some(kind @ (Kind::Unused | Kind::Replanned)) = kind {
                self.cut.take().map_or(Ok(()), Err)?;
                self.listener.adaptive |= kind == Kind::Replanned;
                if skip_line(input)? != Some(b'}') {
                    self.cut = Some(corrupt(input, number, "it is cut off"));
                }
                continue;
            }
            let Some((_, line)) = input.next_line()? else { return Ok(()) };
            let (text, is_whole) = (String::from_utf8_lossy(line.trim_ascii()), line.ends_with(b"\n"));
            if text.is_empty() {
                continue;
            }
            if kind.is_none() && (text.starts_with('[') || text == "{") && self.listener.is_new() {
                let cause = "the events are in a list or spread over lines, and Spark writes one on each line";
                return Err(input.error_at(number, cause).remedy("give the log as Spark wrote it"));
            }
            self.cut.take().map_or(Ok(()), Err)?;
            if kind == Some(Kind::LogStart) && self.listener.has_ended() {
                self.hand_over()?;
            }
            let heard = kind.map_or_else(|| Kind::of(&text), Ok).and_then(|kind| self.listener.hear(kind, &text));
            match heard {
                Ok(()) => self.listener.check().map_err(|cause| input.error_at(number, cause))?,
                Err(error) if error.is_eof() || !is_whole => self.cut = Some(corrupt(input, number, "it is cut off")),
                Err(error) => return Err(corrupt(input, number, &json::cause(&error))),
            }
        }
    }

    fn hand_over(&mut self) -> Result<(), InputError> {
        let about = |cause: &dyn std::fmt::Display| InputError::new(cause).at(self.place.display());
        let finished = std::mem::take(&mut self.listener).finish();
        let Some((job, lacks_events)) = finished.map_err(|cause| about(&cause).remedy("copy the log again"))? else {
            return self
                .sink
                .notice(Notice::Ignored(about(&"the application ran no task, so it holds nothing to run")));
        };
        if job.status == Some(Outcome::Unfinished) {
            let error = about(&"the log has no end").remedy("its application is kept as unfinished");
            self.sink.notice(Notice::Incomplete(error))?;
        } else if let Some(error) = self.cut.take() {
            self.sink.notice(Notice::Incomplete(error.remedy("its application had ended, and is kept")))?;
        }
        if lacks_events || self.has_gaps {
            let cause = if self.has_gaps { "parts of the log are missing or compacted" } else { "events were dropped" };
            let remedy = "a task with no end is taken to be like the others of its stage";
            self.sink.notice(Notice::Incomplete(about(&cause).remedy(remedy)))?;
        }
        self.sink.job(job)?;
        self.sink.send(Message::Read(FORMAT, std::mem::take(&mut self.size)))
    }
}

/// Passes over a line of any length, such as the plan of a query, and gives its last byte that is not blank.
fn skip_line(input: &mut Input) -> Result<Option<u8>, InputError> {
    let mut last = None;
    loop {
        let end = memchr::memchr(b'\n', input.window());
        let length = end.map_or(input.window().len(), |end| end + 1);
        last = input.window()[..length].trim_ascii_end().last().copied().or(last);
        input.consume(length);
        if end.is_some() || !input.widen(MAX_RECORD)? {
            return Ok(last);
        }
    }
}
