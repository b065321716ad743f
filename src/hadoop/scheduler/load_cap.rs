//! MRv1 fills a node only to its share of the tasks that run or wait.

use serde::{Deserialize, Serialize};

/// The cap in one lane. It moves by a slot only when the load has moved by about one task for each node, so it is
/// kept, with the loads for which it stands.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct LoadCap {
    load: u64,
    capacity: u64,
    least_load: u64,
    most_load: u64,
}

impl LoadCap {
    /// No cap, which a `capacity` of zero stands for.
    pub const NONE: Self = Self { load: 1, capacity: 0, least_load: 0, most_load: u64::MAX };

    /// For a `load` above zero on `capacity` slots, where each node has one of these numbers of them.
    pub fn new(load: u64, capacity: u64, slots: impl Iterator<Item = u64>) -> Self {
        let mut cap = Self { load, capacity, ..Self::NONE };
        for slots in slots.filter(|&slots| slots > 0 && capacity > 0) {
            let allowed = (slots * load).div_ceil(capacity).min(slots);
            cap.least_load = cap.least_load.max((allowed - 1) * capacity / slots + 1);
            if allowed < slots {
                cap.most_load = cap.most_load.min(allowed * capacity / slots);
            }
        }
        cap
    }

    #[inline]
    pub fn stands_for(&self, load: u64, capacity: u64) -> bool {
        capacity == self.capacity && (self.least_load..=self.most_load).contains(&load)
    }

    /// Whether a node with `free` of its `slots` may have another task.
    #[inline]
    pub fn admits(&self, free: u64, slots: u64) -> bool {
        free > 0 && (slots - free) * self.capacity < slots * self.load
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_stands_for_just_the_loads_that_allow_each_node_the_same() {
        let (sizes, capacity) = ([0, 3, 8], 70);
        let cap = |load| LoadCap::new(load, capacity, sizes.into_iter());
        let allowed = |load| sizes.map(|slots| (0..=slots).filter(|&free| cap(load).admits(free, slots)).count());
        assert_eq!([1, 35, 36, 500].map(allowed), [[0, 1, 1], [0, 2, 4], [0, 2, 5], [0, 3, 8]]);
        for (load, other) in (1..90).flat_map(|load| (1..90).map(move |other| (load, other))) {
            assert_eq!(cap(load).stands_for(other, capacity), allowed(load) == allowed(other), "{load} and {other}");
        }
    }
}
