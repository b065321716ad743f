//! Chains of events that share their beginnings, and remember only how much weight each LP gave them.

use crate::units::LpId;

/// A chain of events. Its last stay at one LP is kept here, so that an LP's own next event costs only an addition.
#[derive(Debug, Clone, Copy)]
pub(super) struct Path {
    pub length: u64,
    last: Stay,
}

/// Some events at one LP, and the place in [`Paths`] of the stay before them.
#[derive(Debug, Clone, Copy)]
struct Stay {
    before: u32,
    lp: LpId,
    weight: u64,
}

/// The place of the empty stay that every path starts from.
const ORIGIN: u32 = 0;

/// A tree of stays. Each comes after the one before it.
pub(super) struct Paths {
    stays: Vec<Stay>,
    lp_count: usize,
}

impl Path {
    pub fn empty(lp: LpId) -> Self {
        Self { length: 0, last: Stay { before: ORIGIN, lp, weight: 0 } }
    }

    /// Adds an event at the LP where the path ends.
    pub fn extend(&mut self, weight: u64) {
        self.length += weight;
        self.last.weight += weight;
    }
}

impl Paths {
    pub fn new(lp_count: usize) -> Self {
        Self { stays: vec![Path::empty(LpId(0)).last], lp_count }
    }

    pub fn size(&self) -> usize {
        self.stays.len()
    }

    /// The same path, ready to go on at another LP.
    pub fn cross(&mut self, path: Path, lp: LpId) -> Path {
        Path { length: path.length, last: Stay { before: self.push(path.last), lp, weight: 0 } }
    }

    fn push(&mut self, stay: Stay) -> u32 {
        self.stays.push(stay);
        self.stays.len() as u32 - 1
    }

    /// How much of the path each LP has.
    pub fn weight_by_lp(&self, path: Path) -> Vec<u64> {
        let mut weights = vec![0; self.lp_count];
        let earlier = |stay: &Stay| (stay.before != ORIGIN).then(|| self.stays[stay.before as usize]);
        for stay in std::iter::successors(Some(path.last), earlier) {
            weights[stay.lp.index()] += stay.weight;
        }
        weights
    }

    /// Drops the stays that none of `live` has, and leaves one stay for each LP between any two forks. Memory then
    /// follows the number of live paths, and not their length.
    pub fn compact(&mut self, live: &mut [&mut Path]) {
        let old = std::mem::replace(self, Self::new(self.lp_count)).stays;
        // The end of a live path counts as a fork.
        let mut branches = vec![0_u8; old.len()];
        live.iter().for_each(|path| branches[path.last.before as usize] = 2);
        for (place, stay) in old.iter().enumerate().rev() {
            if branches[place] > 0 {
                branches[stay.before as usize] = branches[stay.before as usize].saturating_add(1);
            }
        }
        branches[ORIGIN as usize] = 2;

        let mut moved_to = vec![ORIGIN; old.len()];
        let (mut weights, mut visited) = (vec![0; self.lp_count], Vec::new());
        for fork in (1..old.len()).filter(|&place| branches[place] > 1) {
            let mut place = fork;
            while place == fork || branches[place] == 1 {
                let stay = old[place];
                if weights[stay.lp.index()] == 0 {
                    visited.push(stay.lp);
                }
                weights[stay.lp.index()] += stay.weight;
                place = stay.before as usize;
            }
            moved_to[fork] = visited.drain(..).fold(moved_to[place], |before, lp| {
                self.push(Stay { before, lp, weight: std::mem::take(&mut weights[lp.index()]) })
            });
        }
        live.iter_mut().for_each(|path| path.last.before = moved_to[path.last.before as usize]);
    }
}
