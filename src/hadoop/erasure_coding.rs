//! HDFS's erasure coding policies, and how they lay a file's bytes out.
//!
//! A file is cut into block groups. A group's bytes are dealt in cells to its data blocks, and each round, or stripe,
//! adds a cell to every parity block. The data and parity blocks are the group's *internal blocks*.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::units::Bytes;

/// HDFS's limits on a policy.
const MOST_INTERNAL_BLOCKS: u8 = 16;
const LARGEST_CELL_KIB: u16 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Codec {
    ReedSolomon,
    LegacyReedSolomon,
    Xor,
}

impl Codec {
    const ALL: [Self; 3] = [Self::ReedSolomon, Self::LegacyReedSolomon, Self::Xor];

    fn name(self) -> &'static str {
        match self {
            Self::ReedSolomon => "RS",
            Self::LegacyReedSolomon => "RS-LEGACY",
            Self::Xor => "XOR",
        }
    }
}

/// An erasure coding policy. It is parsed from Hadoop's name for it, such as `RS-6-3-1024k`, and shown as that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ErasureCoding {
    codec: Codec,
    data: u8,
    parity: u8,
    cell_kib: u16,
}

impl ErasureCoding {
    /// The data blocks of a full block group.
    pub fn data_blocks(self) -> u32 {
        self.data.into()
    }

    /// The parity blocks of any block group, which is also how many of its blocks it can lose.
    pub fn parity_blocks(self) -> u32 {
        self.parity.into()
    }

    /// How much goes to one block before the next has its turn.
    pub fn cell(self) -> Bytes {
        Bytes(u64::from(self.cell_kib) << 10)
    }

    fn stripe(self) -> Bytes {
        self.cell() * self.data.into()
    }

    /// How many of a group's first `bytes` lie in the data block of this index.
    fn share_of(self, bytes: Bytes, index: usize) -> Bytes {
        let (stripes, rest) = (bytes.0 / self.stripe().0, Bytes(bytes.0 % self.stripe().0));
        self.cell() * stripes + (rest - self.cell() * index as u64).min(self.cell())
    }
}

/// The most bytes of a file that lie in one block, or with a policy in one block group.
#[inline]
pub(crate) fn block_span(block_size: Bytes, coding: Option<ErasureCoding>) -> Bytes {
    block_size * coding.map_or(1, |policy| policy.data.into())
}

impl FromStr for ErasureCoding {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let parse = || {
            let [cell, parity, data, codec] = *name.rsplitn(4, '-').collect::<Vec<_>>() else { return None };
            let codec = Codec::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(codec))?;
            let cell_kib = cell.strip_suffix(['k', 'K'])?.parse().ok()?;
            Some(Self { codec, data: data.parse().ok()?, parity: parity.parse().ok()?, cell_kib })
        };
        let policy = parse().ok_or_else(|| {
            format!(
                "`{name}` is no erasure coding policy; Hadoop's are RS-6-3-1024k, RS-3-2-1024k, RS-10-4-1024k, \
                 RS-LEGACY-6-3-1024k and XOR-2-1-1024k"
            )
        })?;
        let Self { codec, data, parity, cell_kib } = policy;
        if data == 0 || parity == 0 || data.saturating_add(parity) > MOST_INTERNAL_BLOCKS {
            return Err(format!(
                "`{name}` must have data and parity blocks, and at most {MOST_INTERNAL_BLOCKS} in all"
            ));
        }
        if codec == Codec::Xor && parity > 1 {
            return Err(format!("`{name}` has {parity} parity blocks, and XOR makes only one"));
        }
        if !(1..=LARGEST_CELL_KIB).contains(&cell_kib) {
            return Err(format!("`{name}` must have cells of 1k to {LARGEST_CELL_KIB}k"));
        }
        Ok(policy)
    }
}

impl fmt::Display for ErasureCoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}-{}k", self.codec.name(), self.data, self.parity, self.cell_kib)
    }
}

/// A block group that holds some bytes. Its internal blocks are numbered from the data to the parity, without the data
/// blocks that a group of less than a stripe leaves empty, since those are never made.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct BlockGroup {
    pub policy: ErasureCoding,
    pub bytes: Bytes,
}

impl BlockGroup {
    /// Any this many of its internal blocks give all of it.
    pub fn data_blocks(self) -> usize {
        self.bytes.0.div_ceil(self.policy.cell().0).min(self.policy.data.into()) as usize
    }

    /// The size of an internal block. Parity is as long as the first data block.
    pub fn size_of(self, index: usize) -> Bytes {
        self.policy.share_of(self.bytes, if index < self.data_blocks() { index } else { 0 })
    }

    /// What is read of other internal blocks to make this one again.
    pub fn cost_of(self, index: usize) -> Bytes {
        (0..self.data_blocks()).map(|source| self.size_of(source).min(self.size_of(index))).sum()
    }

    /// What a client reads of each internal block that is `live`, for a `range` of the group. It reads on to the end of
    /// a stripe, and a parity block in place of each data block that is lost.
    pub fn reads(self, range: Range<Bytes>, live: &[usize]) -> SmallVec<[Bytes; 16]> {
        let (policy, data) = (self.policy, self.data_blocks());
        let end = (policy.stripe() * range.end.0.div_ceil(policy.stripe().0)).min(self.bytes);
        let wanted = |index| policy.share_of(range.start, index)..policy.share_of(end, index);
        let mut lost = (0..data).filter(|index| !live.contains(index));
        // A lost cell is decoded from the cells at the same offset in the other blocks.
        let decoded = lost.clone().map(wanted).fold(Bytes::ZERO..Bytes::ZERO, hull);
        let decoded_within = |index| decoded.start..decoded.end.min(self.size_of(index));
        let read = |&index: &usize| match index < data {
            true => Some(hull(wanted(index), decoded_within(index))),
            false => lost.next().map(decoded_within),
        };
        live.iter().map(read).map(|read| read.map_or(Bytes::ZERO, |read| read.end - read.start)).collect()
    }
}

/// The least range that holds both.
fn hull(one: Range<Bytes>, other: Range<Bytes>) -> Range<Bytes> {
    match (one.is_empty(), other.is_empty()) {
        (true, _) => other,
        (_, true) => one,
        _ => one.start.min(other.start)..one.end.max(other.end),
    }
}
