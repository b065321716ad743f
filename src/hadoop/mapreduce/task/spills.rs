//! The map side: how the sort buffer turns a map's output into spills, and the spills into one file.
//!
//! A spill sorts, combines, compresses and writes. Meanwhile the map fills the rest of the buffer and then waits. More than
//! one spill are merged, smallest first, in Hadoop's passes of `io.sort.factor`. The final pass combines again if there are
//! three spills or more. With D bytes of spills, X bytes through the earlier passes and a final file of O bytes:
//!
//! | Spills | Local bytes written | Local bytes read |
//! |---|---|---|
//! | One | D | 0 |
//! | More | D + X + O | D + X |

use super::merge::Segments;
use crate::hadoop::jobs::JobConf;
use crate::units::Bytes;
use crate::workload::Profile;

const METADATA_PER_RECORD: f64 = 16.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Spills {
    pub count: u64,
    /// The emitted bytes in each spill but the last, and in the last.
    pub full: Bytes,
    pub last: Bytes,
    /// All the spills as written, after combining and compression, and the last of them.
    pub written: Bytes,
    pub last_written: Bytes,
    /// The file that the reduces fetch from.
    pub output: Bytes,
}

impl Spills {
    pub fn new(emitted: Bytes, conf: &JobConf, profile: &Profile) -> Self {
        let full = capacity(conf, profile);
        let count = emitted.0.div_ceil(full.0).max(1);
        let last = emitted - full * (count - 1);
        let compression = if conf.compress_map_output { profile.compression } else { 1.0 };
        let in_one = emitted.scale(profile.combine * compression);
        let (written, last_written) = if count == 1 || profile.combine_exponent == 1.0 {
            (in_one, in_one.portion(last.0, emitted.0))
        } else {
            let [of_full, of_last] = [full, last].map(|spill| {
                in_one.scale(share_of_keys(spill, emitted, profile.combine_exponent)).min(spill.scale(compression))
            });
            (of_full * (count - 1) + of_last, of_last)
        };
        let combines_again = count > 1 && count >= conf.combine_min_spills.into();
        let output = if combines_again { in_one.scale(profile.recombine) } else { written };
        Self { count, full, last, written, last_written, output }
    }

    /// The [exponent](Profile::combine_exponent) at which these spills together hold `repeats` times their map's keys.
    /// A lone spill does not show it.
    pub fn exponent_for(&self, repeats: f64) -> Option<f64> {
        let held = |exponent| {
            let [of_full, of_last] = [self.full, self.last].map(|spill| share_of_keys(spill, self.emitted(), exponent));
            of_full * (self.count - 1) as f64 + of_last
        };
        // The bisection fixes one bit at a time, from the highest.
        let raised = |exponent: f64, bit| Some(exponent + 0.5f64.powi(bit)).filter(|&it| held(it) >= repeats);
        (self.count > 1).then(|| (1..=20).fold(0.0, |exponent, bit| raised(exponent, bit).unwrap_or(exponent)))
    }

    pub fn emitted(&self) -> Bytes {
        self.full * (self.count - 1) + self.last
    }

    /// What the merge of the spills reads and writes. A lone spill is only renamed.
    pub fn merge(&self, factor: u32) -> (Bytes, Bytes) {
        if self.count == 1 {
            return (Bytes::ZERO, Bytes::ZERO);
        }
        let mut again = Bytes::ZERO;
        if self.count > factor.into() {
            let full = (self.written - self.last_written) / (self.count - 1);
            let mut segments = Segments::default();
            segments.add(full, self.count - 1);
            segments.add(self.written - full * (self.count - 1), 1);
            again = segments.intermediate_passes(factor.into(), Bytes::ZERO);
        }
        (self.written + again, again + self.output)
    }
}

/// The emitted bytes that fill the sort buffer to the point where it spills.
fn capacity(conf: &JobConf, profile: &Profile) -> Bytes {
    let (buffer, record) = (conf.sort_buffer.0 as f64 * conf.spill_percent, profile.record_size.0.max(1) as f64);
    let buffered = (profile.record_size - profile.record_framing).0.max(1) as f64;
    let capacity = match conf.record_percent {
        Some(share) => {
            (buffer * (1.0 - share) * (record / buffered)).min(buffer * share / METADATA_PER_RECORD * record)
        }
        None => buffer * record / (buffered + METADATA_PER_RECORD),
    };
    Bytes(capacity.max(record) as u64)
}

/// Heaps' law: the share of the distinct keys of `whole` that a `part` of it holds.
fn share_of_keys(part: Bytes, whole: Bytes, exponent: f64) -> f64 {
    libm::pow(part.0 as f64 / whole.0 as f64, exponent)
}
