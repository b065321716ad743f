//! The nodes and racks that the containers of a request would best run on.

use std::ops::BitOrAssign;

use serde::{Deserialize, Serialize};

use crate::hadoop::cluster::Cluster;
use crate::hadoop::lists::Lists;
use crate::units::HostId;

/// Each container's preferred nodes, and the lists in which to look for a container that suits a node. The lists are
/// numbered: those of the nodes, then those of the racks.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Places {
    hosts: Lists<HostId>,
    by_node: Index,
    by_rack: Index,
    is_complete: bool,
}

impl Places {
    pub fn new(cluster: &Cluster, hosts: Lists<HostId>) -> Self {
        let (by_node, by_rack) =
            (Index::new(&hosts, |host| host.0), Index::new(&hosts, |host| cluster.rack_of(host).0));
        let is_complete = (0..hosts.len()).all(|number| !hosts.get(number).is_empty());
        Self { hosts, by_node, by_rack, is_complete }
    }

    #[inline]
    pub fn hosts_of(&self, number: u32) -> &[HostId] {
        self.hosts.get(number as usize)
    }

    /// Whether every container prefers some node.
    #[inline]
    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// How many nodes and racks are named, together.
    #[inline]
    pub fn list_count(&self) -> usize {
        self.by_node.places.len() + self.by_rack.places.len()
    }

    /// The number of a node's list, and the containers that prefer the node, in ascending order.
    #[inline]
    pub fn on_node(&self, node: HostId) -> Option<(usize, &[u32])> {
        self.by_node.find(node.0)
    }

    /// The same for the node's rack.
    #[inline]
    pub fn in_rack_of(&self, cluster: &Cluster, node: HostId) -> Option<(usize, &[u32])> {
        let (list, numbers) = self.by_rack.find(cluster.rack_of(node).0)?;
        Some((self.by_node.places.len() + list, numbers))
    }
}

/// A set of nodes or racks that may seem to hold more than it does: it has bit `n % 256` for each member `n`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Sieve([u64; 4]);

impl Sieve {
    pub const EMPTY: Self = Self([0; 4]);
    pub const FULL: Self = Self([u64::MAX; 4]);

    #[inline]
    pub fn insert(&mut self, place: u32) {
        self.0[place as usize / 64 % 4] |= 1 << (place % 64);
    }

    #[inline]
    pub fn may_hold(&self, place: u32) -> bool {
        self.0[place as usize / 64 % 4] >> (place % 64) & 1 == 1
    }
}

impl BitOrAssign for Sieve {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }
}

/// The containers that prefer each place: a node, or a rack.
#[derive(Debug, Serialize, Deserialize)]
struct Index {
    /// It settles most searches of a small job without a look at its lists.
    sieve: Sieve,
    places: Vec<u32>,
    /// Only where places are dense, to spare a search: which of each 32 are named, and how many before those.
    ranks: Vec<(u32, u32)>,
    numbers: Lists<u32>,
}

impl Index {
    fn new(hosts: &Lists<HostId>, place_of: impl Fn(HostId) -> u32) -> Self {
        let mut pairs = Vec::new();
        for number in 0..hosts.len() {
            pairs.extend(hosts.get(number).iter().map(|&host| u64::from(place_of(host)) << 32 | number as u64));
        }
        pairs.sort_unstable();
        pairs.dedup();
        let mut index = Self { sieve: Sieve::EMPTY, places: Vec::new(), ranks: Vec::new(), numbers: Lists::new() };
        let groups = || pairs.chunk_by(|a, b| a >> 32 == b >> 32);
        let count = groups().count();
        index.places.reserve(count);
        index.numbers.reserve(count, pairs.len());
        for group in groups() {
            let place = (group[0] >> 32) as u32;
            index.sieve.insert(place);
            index.places.push(place);
            index.numbers.push(group.iter().map(|&pair| pair as u32));
        }
        let words = index.places.last().map_or(0, |&last| last as usize / 32 + 1);
        if words <= index.places.len() {
            index.ranks = vec![(0, 0); words];
            for (list, &place) in index.places.iter().enumerate().rev() {
                let (named, before) = &mut index.ranks[place as usize / 32];
                (*named, *before) = (*named | 1 << (place % 32), list as u32);
            }
        }
        index
    }

    #[inline]
    fn find(&self, place: u32) -> Option<(usize, &[u32])> {
        if !self.sieve.may_hold(place) {
            return None;
        }
        let list = if self.ranks.is_empty() {
            self.places.binary_search(&place).ok()?
        } else {
            let (&(named, before), bit) = (self.ranks.get(place as usize / 32)?, 1_u32 << (place % 32));
            (named & bit != 0).then(|| (before + (named & (bit - 1)).count_ones()) as usize)?
        };
        Some((list, self.numbers.get(list)))
    }
}
