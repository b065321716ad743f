//! Reads what `scripts/record-sockets.py` saw on each node.

use std::path::Path;

use super::evidence::Evidence;
use super::route::Endpoint;
use super::rows::{Row, each_line, plain};
use super::sockets::Socket;
use super::{Source, SourceFormat, Span, task_id};
use crate::error::InputError;
use crate::io::table::cells::Cells;
use crate::io::table::lines::Lines;
use crate::io::table::number;
use crate::units::{Bytes, SimTime};

const VERSION: u64 = 1;
const COLUMNS: [&str; 11] = [
    "first_s",
    "last_s",
    "local_address",
    "local_port",
    "remote_address",
    "remote_port",
    "pid",
    "process",
    "container",
    "attempt",
    "format",
];

/// Where a file has each of the columns.
pub(super) struct Header([usize; COLUMNS.len()]);

impl Header {
    pub(super) fn of(cells: &Cells) -> Option<Self> {
        let names: Vec<_> = cells.iter().map(plain).collect();
        let places = COLUMNS.iter().map(|column| names.iter().position(|name| *name == plain(column.as_bytes())));
        places.collect::<Option<Vec<_>>>()?.try_into().ok().map(Self)
    }
}

/// `lines` is at the header.
pub(super) fn read(
    path: &Path,
    lines: Lines,
    (header, mut cells): (Header, Cells),
    evidence: &mut Evidence,
) -> Result<(), InputError> {
    let [first, last, local, local_port, remote, remote_port, _pid, process, container, attempt, format] = header.0;
    let width = cells.len();
    let mut source = Source::new(path, SourceFormat::Sockets);
    each_line(path, lines, evidence, |lines, evidence| {
        let row = Row::split(lines, &mut cells, "record-sockets.py");
        if row.is_empty() || plain(row.cells.get(format)) == "format" {
            return Ok(());
        }
        row.check_width(width)?;
        let version: u64 = row.whole(format, "a format's number")?;
        if version != VERSION {
            let cause = format_args!("the socket record has format {version}, and this release reads format {VERSION}");
            return Err(lines.error(lines.number, cause).remedy("use the release that the script came with"));
        }
        let time = |place| row.cell(place, "a time in seconds", |text| number::nanoseconds(text).ok().map(SimTime));
        let end = |address, port| Ok::<_, InputError>(Endpoint::new(row.address(address)?, row.whole(port, "a port")?));
        let mut name =
            |place| row.cell(place, "UTF-8 text", |text| Some((!text.is_empty()).then(|| evidence.names.get(text))));
        let (process, container, attempt) = (name(process)?, name(container)?, name(attempt)?);
        let task = attempt.or_else(|| container.clone());
        let socket = Socket {
            span: Span::at(time(first)?).union(Span::at(time(last)?)),
            owner: container.or(process),
            job: task.as_deref().and_then(task_id::job_of).map(|job| evidence.names.get(&job)),
            task,
            block: None,
        };
        let ends = (end(local, local_port)?, end(remote, remote_port)?);
        evidence.sockets.add(ends, socket);
        source.count(Bytes::ZERO);
        Ok(())
    })?;
    evidence.sources.push(source);
    Ok(())
}
