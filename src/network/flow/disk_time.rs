//! How long disks take over a slice, which tells a task what it waited for.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::route::Leg;
use crate::network::{Disks, HeldBy};
use crate::units::SimTime;

/// A unit is about a microsecond.
const SHIFT: u32 = 10;

/// It is small, since every offer carries one. The lowest bit says whether a slow node has one of the disks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct DiskTime(u32);

impl DiskTime {
    #[inline]
    pub(super) fn new(time: SimTime, leg: &Leg, disks: &impl Disks) -> Self {
        let is_slow = leg.disks().iter().any(|&disk| disks.is_slow(disk));
        Self((time.0 >> SHIFT).min(u32::MAX.into()) as u32 & !1 | u32::from(is_slow))
    }

    /// For a slice that took `time` in all. Up to a fifth of that may go on messages.
    #[inline]
    pub(super) fn held_by(self, time: SimTime) -> HeldBy {
        match u64::from(self.0) * 5 > (time.0 >> SHIFT).min(u32::MAX.into()) * 4 {
            true if self.0 & 1 == 1 => HeldBy::SlowDisks,
            true => HeldBy::Disks,
            false => HeldBy::Links,
        }
    }
}

/// It decides nothing, so it is no part of the digest.
impl Hash for DiskTime {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
