//! Gzip and Spark's four codecs, told apart by how they start.
//!
//! Spark's lz4, snappy and lzf are raw blocks in the frames of its Java libraries, and not the formats' standard frames.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use twox_hash::XxHash32;

const LZ4_MAGIC: &[u8] = b"LZ4Block";
const LZ4_SEED: u32 = 0x9747_b28c;
const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";
/// The most that lz4-java allows. Spark's blocks hold 32 KiB.
const MAX_BLOCK: usize = 1 << 25;

/// `Take` counts what a decoder has used.
pub(super) type Source = io::Take<Box<dyn BufRead + Send>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Codec {
    Gzip,
    Zstd,
    Lz4,
    Snappy,
    Lzf,
}

impl Codec {
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [b'Z', b'V', 0 | 1, ..] => Self::Lzf,
            _ if head.starts_with(LZ4_MAGIC) => Self::Lz4,
            _ if head.starts_with(SNAPPY_MAGIC) => Self::Snappy,
            _ => return None,
        })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Lz4 => "lz4",
            Self::Snappy => "snappy",
            Self::Lzf => "lzf",
        }
    }

    pub(super) fn decoder(self, source: Source) -> Decoder {
        match self {
            Self::Gzip => Decoder::Gzip(Box::new(MultiGzDecoder::new(source))),
            Self::Zstd => Decoder::Zstd(source, Box::default()),
            Self::Lz4 => Decoder::Blocks(source, lz4_block, Cursor::default()),
            Self::Snappy => Decoder::Blocks(source, snappy_block, Cursor::default()),
            Self::Lzf => Decoder::Blocks(source, lzf_block, Cursor::default()),
        }
    }
}

/// Data that is cut off fails with `UnexpectedEof`.
pub(super) enum Decoder {
    Gzip(Box<MultiGzDecoder<Source>>),
    Zstd(Source, Box<FrameDecoder>),
    /// With the way to read the next block, and what is left of the last.
    Blocks(Source, fn(&mut Source) -> io::Result<Vec<u8>>, Cursor<Vec<u8>>),
}

impl Decoder {
    pub(super) fn source(&self) -> &Source {
        match self {
            Self::Gzip(decoder) => decoder.get_ref(),
            Self::Zstd(source, _) | Self::Blocks(source, ..) => source,
        }
    }
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Gzip(decoder) => decoder.read(buffer),
            Self::Zstd(source, frame) => read_zstd(source, frame, buffer),
            Self::Blocks(source, next, block) => {
                while block.fill_buf()?.is_empty() && !source.fill_buf()?.is_empty() {
                    *block = Cursor::new(next(source)?);
                }
                block.read(buffer)
            }
        }
    }
}

/// Spark ends a frame at each flush, so there are many.
fn read_zstd(source: &mut Source, frame: &mut FrameDecoder, buffer: &mut [u8]) -> io::Result<usize> {
    while frame.can_collect() == 0 {
        let step = if !frame.is_finished() {
            frame.decode_blocks(&mut *source, BlockDecodingStrategy::UptoBlocks(1)).map(drop)
        } else if frame.get_checksum_from_data().is_some_and(|sum| Some(sum) != frame.get_calculated_checksum()) {
            return Err(damaged("a frame's checksum is wrong"));
        } else if source.fill_buf()?.is_empty() {
            return Ok(0);
        } else {
            frame.reset(&mut *source)
        };
        match step {
            Ok(()) => {}
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                io::copy(&mut source.take(length.into()), &mut io::sink())?;
            }
            Err(error) if ran_out(&error) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(error) => return Err(damaged(error)),
        }
    }
    frame.read(buffer)
}

fn ran_out(error: &(dyn std::error::Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    causes.any(|cause| cause.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == ErrorKind::UnexpectedEof))
}

/// An empty block ends a stream, and another stream may follow.
fn lz4_block(source: &mut Source) -> io::Result<Vec<u8>> {
    let [magic @ .., token] = array::<9>(source)?;
    if magic != LZ4_MAGIC {
        return Err(damaged("a block has no header"));
    }
    let mut word = || array(source).map(u32::from_le_bytes);
    let (packed, length, checksum) = (word()?, word()?, word()?);
    let mut block = body(source, packed as usize)?;
    if token >> 4 != 1 {
        let mut plain = vec![0; within_limit(length as usize)?];
        lz4_flex::block::decompress_into(&block, &mut plain).map_err(damaged)?;
        block = plain;
    }
    if !block.is_empty() && XxHash32::oneshot(LZ4_SEED, &block) & 0x0fff_ffff != checksum {
        return Err(damaged("a block's checksum is wrong"));
    }
    Ok(block)
}

/// A stream's header, which is its magic number and two versions, counts as an empty block.
fn snappy_block(source: &mut Source) -> io::Result<Vec<u8>> {
    let length = array::<4>(source)?;
    if SNAPPY_MAGIC.starts_with(&length) {
        return array::<12>(source).map(|_| Vec::new());
    }
    let block = body(source, u32::from_be_bytes(length) as usize)?;
    within_limit(snap::raw::decompress_len(&block).map_err(damaged)?)?;
    snap::raw::Decoder::new().decompress_vec(&block).map_err(damaged)
}

fn lzf_block(source: &mut Source) -> io::Result<Vec<u8>> {
    let [b'Z', b'V', kind @ (0 | 1), high, low] = array(source)? else { return Err(damaged("a chunk has no header")) };
    let packed = u16::from_be_bytes([high, low]).into();
    if kind == 0 {
        return body(source, packed);
    }
    let length = u16::from_be_bytes(array(source)?).into();
    lzf(&body(source, packed)?, length).ok_or_else(|| damaged("a chunk does not decode"))
}

/// LZF is runs of literal bytes, and references to earlier output. Its only crate is no longer kept.
fn lzf(mut packed: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut plain = Vec::with_capacity(length);
    while let Some(&control) = packed.split_off_first().filter(|_| plain.len() < length) {
        let (run, low_bits) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if run == 0 {
            plain.extend_from_slice(packed.split_off(..=low_bits)?);
            continue;
        }
        let run = 2 + run + if run == 7 { usize::from(*packed.split_off_first()?) } else { 0 };
        let start = plain.len().checked_sub((low_bits << 8) + usize::from(*packed.split_off_first()?) + 1)?;
        // A reference may reach into what it writes itself.
        let end = plain.len() + run;
        while plain.len() < end {
            plain.extend_from_within(start..plain.len().min(start + end - plain.len()));
        }
    }
    (plain.len() == length).then_some(plain)
}

fn array<const N: usize>(source: &mut Source) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn body(source: &mut Source, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; within_limit(length)?];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn within_limit(length: usize) -> io::Result<usize> {
    if length > MAX_BLOCK { Err(damaged("a block is over 32 MiB")) } else { Ok(length) }
}

fn damaged(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}
