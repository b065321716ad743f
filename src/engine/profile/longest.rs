//! The longest path to each LP and to each message, as the events run in order.

use std::collections::HashMap;
use std::hash::BuildHasherDefault;

use super::paths::{Path, Paths};
use crate::engine::digest::Chain;
use crate::engine::event::EventKey;
use crate::units::LpId;

/// Compacting costs as much as there are stays and live paths, so it waits until the stays are this many times that.
const GROWTH_BETWEEN_COMPACTIONS: usize = 4;

pub(super) struct LongestPaths {
    /// The longest path that ends in each LP's latest event.
    to_lp: Vec<Path>,
    /// The path to each message that may prove longer than its receiver's, by its sender and the sender's count.
    in_transit: HashMap<(u32, u64), Path, BuildHasherDefault<Chain>>,
    paths: Paths,
    compact_at: usize,
    /// The weight of all of each LP's events.
    pub totals: Vec<u64>,
}

impl LongestPaths {
    pub fn new(lp_count: usize) -> Self {
        Self {
            to_lp: (0..lp_count as u32).map(LpId).map(Path::empty).collect(),
            in_transit: HashMap::default(),
            paths: Paths::new(lp_count),
            compact_at: 0,
            totals: vec![0; lp_count],
        }
    }

    /// Adds an event whose `weight` is above zero, and the messages that it sent to other LPs.
    pub fn add(&mut self, key: EventKey, lp: LpId, weight: u64, sent: &[(EventKey, LpId)]) {
        let path = &mut self.to_lp[lp.index()];
        if key.sender != lp.0
            && let Some(cause) = self.in_transit.remove(&(key.sender, key.count))
            && cause.length > path.length
        {
            *path = self.paths.cross(cause, lp);
        }
        path.extend(weight);
        self.totals[lp.index()] += weight;

        let path = *path;
        for (key, _) in sent.iter().filter(|(_, to)| path.length > self.to_lp[to.index()].length) {
            self.in_transit.insert((key.sender, key.count), path);
        }
        if self.paths.size() > self.compact_at {
            let mut live: Vec<_> = self.to_lp.iter_mut().chain(self.in_transit.values_mut()).collect();
            self.paths.compact(&mut live);
            self.compact_at = GROWTH_BETWEEN_COMPACTIONS * (self.paths.size() + live.len());
        }
    }

    /// Each LP's weight on the longest path of all.
    pub fn critical(&self) -> Vec<u64> {
        let longest = self.to_lp.iter().max_by_key(|path| path.length);
        longest.map(|&path| self.paths.weight_by_lp(path)).unwrap_or_default()
    }
}
