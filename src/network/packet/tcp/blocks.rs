//! What an acknowledgement says of segments beyond a gap (RFC 2018), in the few bytes that a packet has to spare.
//!
//! A real header repeats up to three blocks, so that a lost acknowledgement loses no news. This names one segment, and
//! repeats what has come just before it: the length of its run if that is long, and otherwise 15 segments one by one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// What an acknowledgement says of the segment that it names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::network::packet) enum Selection {
    /// It names none.
    #[default]
    None,
    /// That has arrived beyond a gap.
    Arrived,
    /// That has arrived twice (RFC 2883).
    Duplicate,
}

/// Some of the segments before a named one that have arrived too.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::network::packet) struct Earlier(u16);

impl Earlier {
    const BITS: u64 = 15;
    /// Set if the other bits are the length of a run. Otherwise bit `n` is for the segment `n + 1` before the named one.
    const IS_RUN: u16 = 1 << Self::BITS;

    /// From the runs that have arrived, going down from the one that holds `named`.
    pub fn of(named: u64, runs: impl Iterator<Item = Range<u64>>) -> Self {
        let (lowest, mut bits) = (named.saturating_sub(Self::BITS), 0);
        for run in runs.take_while(|run| run.end > lowest) {
            if run.end > named && named - run.start > Self::BITS {
                return Self(Self::IS_RUN | (named - run.start).min(u64::from(!Self::IS_RUN)) as u16);
            }
            (run.start.max(lowest)..run.end.min(named)).for_each(|number| bits |= 1 << (named - 1 - number));
        }
        Self(bits)
    }

    /// The runs that this and `named` stand for, going up.
    pub fn runs(self, named: u64) -> impl Iterator<Item = Range<u64>> {
        let (length, mut bits) = match self.0 & Self::IS_RUN {
            0 => (0, u32::from(self.0) << 1 | 1),
            _ => (u64::from(self.0 & !Self::IS_RUN), 1),
        };
        std::iter::from_fn(move || {
            let farthest = bits.checked_ilog2()?;
            let count = (bits << (u32::BITS - 1 - farthest)).leading_ones();
            bits &= (1 << (farthest + 1 - count)) - 1;
            let first = named - u64::from(farthest);
            Some(first - length..first + u64::from(count))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_runs_come_back_whole_and_nothing_is_claimed_that_has_not_arrived() {
        let through = |named, runs: &[(u64, u64)]| {
            let earlier = Earlier::of(named, runs.iter().rev().map(|&(first, end)| first..end));
            Vec::from_iter(earlier.runs(named).map(|run| (run.start, run.end)))
        };
        assert_eq!(through(7, &[(1, 3), (4, 5), (6, 9)]), [(1, 3), (4, 5), (6, 8)]);
        assert_eq!(through(100, &[(10, 20), (80, 90), (100, 101)]), [(85, 90), (100, 101)]);
        assert_eq!(through(100, &[(1, 5), (10, 101)]), [(10, 101)]);
        assert_eq!(through(50_000, &[(1, 50_001)]), [(50_000 - 32_767, 50_001)]);
    }
}
