//! A window on a file, plain or compressed, that moves forward and knows its line.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::error::InputError;
use crate::io::decode;
use crate::units::Bytes;

/// The least that is read at once, and so the part of a file that shows its format.
const CHUNK: usize = 128 << 10;
/// The longest line, event or record.
pub(super) const MAX_RECORD: Bytes = Bytes::mib(64);

pub(super) struct Input {
    pub(super) path: Arc<Path>,
    source: Box<dyn Read>,
    buffer: Vec<u8>,
    start: usize,
    /// A failure is held back until all that came before it has been used, so that its line is the right one.
    failure: Option<io::Error>,
    exhausted: bool,
    /// Whether lines end in a bare CR, which is turned into LF as it is read.
    ends_in_cr: bool,
    /// The line, from 1, on which the window starts.
    pub(super) line: usize,
}

impl Input {
    /// Opens a file with the window on its start.
    pub(super) fn open(path: &Path) -> Result<Self, InputError> {
        Self::over(path, decode::text(path)?)
    }

    /// The same for text that is not a file of its own, and that messages call `path`.
    pub(super) fn over(path: &Path, source: Box<dyn Read>) -> Result<Self, InputError> {
        let mut input = Self {
            path: path.into(),
            source,
            buffer: Vec::new(),
            start: 0,
            failure: None,
            exhausted: false,
            ends_in_cr: false,
            line: 1,
        };
        input.widen(MAX_RECORD)?;
        // Avro-Binary starts with a line that ends in LF, so its bytes are safe.
        input.ends_in_cr = memchr::memchr(b'\n', input.window()).is_none() && input.window().contains(&b'\r');
        input.end_lines_from(0);
        Ok(input)
    }

    /// What has been read and not yet consumed.
    pub(super) fn window(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Reads more, at least as much again, so that parsing the window anew each time stays linear. It is false at
    /// the end of the file.
    pub(super) fn widen(&mut self, limit: Bytes) -> Result<bool, InputError> {
        let held = self.window().len();
        if held as u64 >= limit.0 {
            return Err(self.too_long(limit));
        }
        self.fill(self.buffer.capacity().max(2 * held).clamp(CHUNK, limit.0 as usize).max(held + 1));
        match &self.failure {
            Some(error) if self.window().len() == held => {
                Err(decode::broken(error).at_line(&self.path, self.last_line()))
            }
            _ => Ok(self.window().len() > held),
        }
    }

    /// Makes the window hold at least `size` bytes, or else all that can be read.
    pub(super) fn look_ahead(&mut self, size: usize) {
        if self.window().len() < size {
            self.fill(2 * size);
        }
    }

    /// Reads until the window holds `size` bytes, which is more than it does.
    fn fill(&mut self, size: usize) {
        if self.exhausted {
            return;
        }
        self.buffer.drain(..self.start);
        self.start = 0;
        let held = self.buffer.len();
        let wanted = size - held;
        self.buffer.reserve_exact(wanted);
        self.failure = (&mut self.source).take(wanted as u64).read_to_end(&mut self.buffer).err();
        self.exhausted = self.failure.is_some() || self.buffer.len() < size;
        self.end_lines_from(held);
    }

    fn end_lines_from(&mut self, start: usize) {
        if self.ends_in_cr {
            self.buffer[start..].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }

    /// Moves the window's start on by `count` bytes.
    pub(super) fn consume(&mut self, count: usize) {
        self.line += line_ends(&self.window()[..count]);
        self.start += count;
    }

    /// Consumes a line and gives its number and its text, with its ending if it has one.
    pub(super) fn next_line(&mut self) -> Result<Option<(usize, &[u8])>, InputError> {
        let length = loop {
            match memchr::memchr(b'\n', self.window()) {
                Some(end) => break end + 1,
                None if self.widen(MAX_RECORD)? => {}
                None if self.window().is_empty() => return Ok(None),
                None => break self.window().len(),
            }
        };
        self.start += length;
        self.line += 1;
        Ok(Some((self.line - 1, &self.buffer[self.start - length..self.start])))
    }

    /// Whether all that could be read has been, and compressed data then stopped short of its end.
    pub(super) fn is_cut_off(&self) -> bool {
        let is_short = self.failure.as_ref().is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
        is_short && !self.window().contains(&b'\n')
    }

    /// The line on which the last text in the window lies.
    pub(super) fn last_line(&self) -> usize {
        self.line + line_ends(self.window().trim_ascii_end())
    }

    pub(super) fn error_at(&self, line: usize, cause: impl Display) -> InputError {
        InputError::new(cause).at_line(&self.path, line)
    }

    pub(super) fn too_long(&self, limit: Bytes) -> InputError {
        self.error_at(self.line, format_args!("the record is over the limit of {limit}"))
            .remedy("check that this is the right file")
    }

    /// All that is left, for a reader with a buffer of its own.
    pub(super) fn into_reader(mut self) -> impl Read + 'static {
        io::Cursor::new(self.buffer.split_off(self.start)).chain(self.source)
    }
}

fn line_ends(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}
