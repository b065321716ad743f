//! Amounts of what a scheduler hands out.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// An amount of a node or a cluster. Its arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Resources {
    /// Slots under MRv1, and MiB of memory under YARN.
    pub units: u64,
    /// Virtual cores; zero under MRv1.
    pub vcores: u64,
}

impl Resources {
    /// Nothing.
    pub const NONE: Self = Self { units: 0, vcores: 0 };
    /// One slot.
    pub const SLOT: Self = Self { units: 1, vcores: 0 };
    /// More than any cluster has.
    pub const UNLIMITED: Self = Self { units: u64::MAX, vcores: u64::MAX };

    /// The lesser of the two, part by part.
    #[inline]
    #[must_use]
    pub fn within(self, bound: Self) -> Self {
        Self { units: self.units.min(bound.units), vcores: self.vcores.min(bound.vcores) }
    }

    /// Whether this is no more than `limit`, in both parts.
    #[inline]
    pub fn fits_in(self, limit: Self) -> bool {
        self.units <= limit.units && self.vcores <= limit.vcores
    }

    /// How many of `size` this holds.
    pub fn holds(self, size: Self) -> u64 {
        let times = |have: u64, each| have.checked_div(each).unwrap_or(u64::MAX);
        times(self.units, size.units).min(times(self.vcores, size.vcores))
    }

    /// Replaces one of the amounts that this is the sum of.
    #[inline]
    pub(crate) fn shift(&mut self, before: Self, after: Self) {
        self.units = self.units.wrapping_add(after.units).wrapping_sub(before.units);
        self.vcores = self.vcores.wrapping_add(after.vcores).wrapping_sub(before.vcores);
    }

    /// Both parts times `factor`, rounded down.
    #[must_use]
    pub fn scale(self, factor: f64) -> Self {
        Self { units: (self.units as f64 * factor) as u64, vcores: (self.vcores as f64 * factor) as u64 }
    }
}

impl Add for Resources {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { units: self.units.saturating_add(other.units), vcores: self.vcores.saturating_add(other.vcores) }
    }
}

impl Sub for Resources {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { units: self.units.saturating_sub(other.units), vcores: self.vcores.saturating_sub(other.vcores) }
    }
}

impl Mul<u64> for Resources {
    type Output = Self;

    #[inline]
    fn mul(self, times: u64) -> Self {
        Self { units: self.units.saturating_mul(times), vcores: self.vcores.saturating_mul(times) }
    }
}

impl AddAssign for Resources {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The most resource types that a cluster may have besides memory and vcores.
pub const MAX_FURTHER: usize = 8;

/// An amount of each of those, in the cluster's order. They limit what a node runs, and have no part in any share.
pub type Further = [u32; MAX_FURTHER];

/// A kind of capacity that is shared out on its own. MRv1 has the first two, and YARN the third.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Lane {
    /// MRv1's slots for maps.
    MapSlots,
    /// MRv1's slots for reduces.
    ReduceSlots,
    /// YARN's memory and vcores, for tasks and ApplicationMasters alike.
    Containers,
}

impl Lane {
    /// A cluster has at most two lanes, so arrays of two hold them: 1 for reduce slots, and 0 for the others.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self == Self::ReduceSlots)
    }
}
