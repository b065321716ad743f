//! The files in a zip archive, each as a stream of text.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::{FREE_TEXT, MAX_EXPANSION, MAX_ZSTD_EXPANSION, grows_too_much, unpacked, unreadable, without_mark};
use crate::error::InputError;
use crate::io::inputs;

pub(crate) const MAGIC: &[u8] = b"PK\x03\x04";

pub(crate) struct Member {
    /// The archive's path, and then its own.
    pub path: PathBuf,
    start: u64,
    packed: u64,
    length: u64,
    checksum: u32,
    is_deflated: bool,
    /// The most text that it may give. It may be compressed itself, and the two factors must not multiply.
    most_text: u64,
}

/// The files that are not hidden, in the archive's order.
pub(crate) fn members(path: &Path) -> Result<Vec<Member>, InputError> {
    let file = inputs::open(path).map_err(|error| unreadable(path, &error))?;
    let size = file.metadata().map_err(|error| unreadable(path, &error))?.len();
    let refusal = |cause: &str| InputError::new(format_args!("it is packed with zip, {cause}")).at(path.display());
    let damaged = |_| refusal("and cut off or damaged").remedy("copy the file again, or unpack it first");
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(file, &mut buffer).map_err(damaged)?;
    let (mut entries, mut members) = (archive.entries(&mut buffer), Vec::new());
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let name = String::from_utf8_lossy(entry.file_path().as_bytes()).replace(char::is_control, " ");
        let parts = name.split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part));
        if entry.is_dir() || parts.clone().any(|part| part.starts_with('.')) {
            continue;
        }
        let is_deflated = entry.compression_method() == CompressionMethod::DEFLATE;
        if entry.flags().is_encrypted() || !is_deflated && entry.compression_method() != CompressionMethod::STORE {
            return Err(refusal("and encrypted or not deflated").remedy("unpack it first"));
        }
        members.push(Member {
            path: path.join(PathBuf::from_iter(parts)),
            start: archive.get_entry(entry.wayfinder()).map_err(damaged)?.compressed_data_range().0,
            packed: entry.compressed_size_hint(),
            length: entry.uncompressed_size_hint(),
            checksum: entry.crc32(),
            is_deflated,
            most_text: 0,
        });
    }
    // Members of a bomb share their data.
    let total = |of: fn(&Member) -> u64| members.iter().map(of).fold(0, u64::saturating_add);
    if total(|it| it.packed) > size || total(|it| it.length) > FREE_TEXT.0.max(MAX_EXPANSION * size) {
        return Err(super::broken(&grows_too_much("zip", MAX_EXPANSION)).at(path.display()));
    }
    let free = FREE_TEXT.0 / members.len().max(1) as u64;
    members.iter_mut().for_each(|it| it.most_text = free.max(it.length).max(MAX_ZSTD_EXPANSION * it.packed));
    Ok(members)
}

impl Member {
    /// As [`text`](super::text) gives for a file.
    pub(crate) fn text(&self, archive: &Path) -> Result<Box<dyn Read + Send>, InputError> {
        let open = || {
            let mut file = inputs::open(archive)?;
            file.seek(SeekFrom::Start(self.start))?;
            let data = file.take(self.packed);
            let data: Box<dyn Read + Send> =
                if self.is_deflated { Box::new(DeflateDecoder::new(data)) } else { Box::new(data) };
            let checked = Checked(CrcReader::new(data.take(self.length)), self.checksum);
            unpacked(Box::new(BufReader::new(checked)), FREE_TEXT)
        };
        let content = open().map_err(|error| super::broken(&error).at(self.path.display()))?;
        Ok(without_mark(Capped(content.take(self.most_text + 1))))
    }
}

/// Fails at its end unless the data has this checksum.
struct Checked<R>(CrcReader<R>, u32);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = || io::Error::new(ErrorKind::InvalidData, "the zip data is damaged");
        match self.0.read(buffer).map_err(|_| damaged())? {
            0 if !buffer.is_empty() && self.0.crc().sum() != self.1 => Err(damaged()),
            count => Ok(count),
        }
    }
}

/// Fails once its limit is used up.
struct Capped<R>(io::Take<R>);

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 { Err(grows_too_much("zip", MAX_ZSTD_EXPANSION)) } else { self.0.read(buffer) }
    }
}
