//! The one way from a file to its bytes or its text: through its codec and a byte-order mark, if it has them.

mod codecs;
pub(crate) mod zip;

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use self::codecs::{Codec, Decoder};
use crate::error::InputError;
use crate::io::inputs;
use crate::units::Bytes;

/// The most that compressed data may grow. Real histories, traces and flow records grow up to 25 times.
const MAX_EXPANSION: u64 = 100;
/// Zstd looks back far enough to find a query's plan that Spark has logged before.
const MAX_ZSTD_EXPANSION: u64 = 500;
/// Up to this much text, it may grow by any factor.
const FREE_TEXT: Bytes = Bytes::mib(4);
/// Packets may be full of zeros, and their readers keep little.
const FREE_BYTES: Bytes = Bytes::mib(512);

/// The content of a file, plain or compressed.
pub(crate) fn bytes(path: &Path) -> Result<Box<dyn Read + Send>, InputError> {
    open(path, FREE_BYTES)
}

/// The same without a byte-order mark, and as UTF-8 if the mark says UTF-16. Other content is left as it is.
pub(crate) fn text(path: &Path) -> Result<Box<dyn Read + Send>, InputError> {
    open(path, FREE_TEXT).map(without_mark)
}

fn open(path: &Path, free: Bytes) -> Result<Box<dyn Read + Send>, InputError> {
    let content = inputs::open(path).and_then(|file| unpacked(Box::new(BufReader::new(file)), free));
    content.map_err(|error| unreadable(path, &error))
}

fn unpacked(mut source: Box<dyn BufRead + Send>, free: Bytes) -> io::Result<Box<dyn Read + Send>> {
    let Some(codec) = Codec::of(source.fill_buf()?) else { return Ok(Box::new(source)) };
    Ok(Box::new(Compressed { codec, decoder: codec.decoder(source.take(u64::MAX)), free, given: 0, flaw: None }))
}

fn without_mark(content: impl Read + Send + 'static) -> Box<dyn Read + Send> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(content))
}

/// The file of this `name` in a folder or, failing that, one in another letter case or with `.gz` after it.
pub(crate) fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let is_like = |file: &PathBuf| {
        let found = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        found.strip_suffix(".gz").unwrap_or(&found).eq_ignore_ascii_case(name) && file.is_file()
    };
    let others = || folder.read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path())).filter(is_like).min();
    Some(folder.join(name)).filter(|file| file.exists()).or_else(others)
}

/// The error for a file or folder that cannot be opened.
pub(crate) fn unreadable(path: &Path, error: &dyn Display) -> InputError {
    InputError::new(format_args!("cannot be read: {error}")).at(path.display()).remedy("check the path")
}

/// The error for a read that failed part of the way through. The caller knows the place.
pub(crate) fn broken(error: &io::Error) -> InputError {
    InputError::new(error).remedy(if is_bomb(error) {
        "if it is the right file, unpack it first"
    } else {
        "copy the file again"
    })
}

/// Whether a read failed because compressed data grew too much, and not because it is damaged.
pub(crate) fn is_bomb(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::FileTooLarge
}

fn grows_too_much(codec: &str, limit: u64) -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("the {codec} data grows over {limit} times, which is the limit"),
    )
}

/// Names the codec in its errors, and repeats the first so that a later read cannot take it for the end.
struct Compressed {
    codec: Codec,
    decoder: Decoder,
    free: Bytes,
    given: u64,
    flaw: Option<io::Error>,
}

impl Read for Compressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (used, name) = (u64::MAX - self.decoder.source().limit(), self.codec.name());
        let limit = if self.codec == Codec::Zstd { MAX_ZSTD_EXPANSION } else { MAX_EXPANSION };
        if self.given > self.free.0.max(limit * used) {
            return Err(grows_too_much(name, limit));
        }
        let flaw = match &self.flaw {
            Some(flaw) => flaw,
            None => match self.decoder.read(buffer) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => self.flaw.insert(error),
                result => return result.inspect(|&count| self.given += count as u64),
            },
        };
        Err(io::Error::new(flaw.kind(), format!("the {name} data is cut off or damaged ({flaw})")))
    }
}
