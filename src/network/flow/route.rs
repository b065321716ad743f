//! A transfer's plan: its slices, and its path cut into legs that each lie in one site.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::slicing::Cut;
use crate::network::{DiskId, Link, Network, Transfer};
use crate::units::{Bytes, HostId, LinkId, SimTime, SiteId};

pub(super) const LINKS_PER_LEG: usize = 4;
const DISKS_PER_LEG: usize = 3;

type Legs = SmallVec<[(SiteId, Leg); 2]>;

/// Links and disks of one site that serve a transfer. Its size is fixed, so a site may have several legs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Leg {
    links: [u32; LINKS_PER_LEG],
    disks: [DiskId; DISKS_PER_LEG],
    link_count: u8,
    disk_count: u8,
}

impl Leg {
    /// By their places in the site.
    #[inline]
    pub fn links(&self) -> &[u32] {
        &self.links[..self.link_count.into()]
    }

    #[inline]
    pub fn disks(&self) -> &[DiskId] {
        &self.disks[..self.disk_count.into()]
    }
}

/// What a route needs of a link. Routes visit links at random, and these are small enough to stay in the cache.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stop {
    site: SiteId,
    local: u32,
    delay: SimTime,
}

impl From<&Link> for Stop {
    fn from(&Link { site, local, delay, .. }: &Link) -> Self {
        Self { site, local, delay }
    }
}

/// All of a transfer that does not change while it runs, unless a link fails.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Route<T> {
    /// The first is in the site that started the transfer.
    pub legs: Legs,
    pub hosts: SmallVec<[HostId; 4]>,
    pub connection: u64,
    pub bytes: Bytes,
    pub start: SimTime,
    pub least_duration: SimTime,
    pub cut: Cut,
    pub seeks: u32,
    pub hops: u16,
    pub cross_rack_hops: u16,
    pub class: u8,
    pub ticket: T,
}

impl<T> Route<T> {
    /// The route, and the propagation delay along it.
    pub fn new(
        network: &Network,
        home: SiteId,
        transfer: Transfer<T>,
        connection: u64,
        are_disks_contended: bool,
    ) -> (Self, SimTime) {
        let Transfer { hosts, bytes, start, disks, seeks, least_duration, slicing, class, ticket } = transfer;
        let (graph, mut delay) = (network.graph(), SimTime::ZERO);
        let (mut legs, mut hops, mut cross_rack_hops) = (SmallVec::new(), 0, 0);
        let mut path = SmallVec::<[Stop; 12]>::new();
        legs.push((home, Leg::default()));
        for hop in hosts.windows(2).filter(|hop| hop[0] != hop[1]) {
            hops += 1;
            cross_rack_hops += u16::from(graph.hosts()[hop[0].index()].rack != graph.hosts()[hop[1].index()].rack);
            let hash = network.flow_hash(hop[0], hop[1], connection);
            network.topology.route(hop[0], hop[1], hash, &mut |link| path.push(network.stops[link.index()]));
        }
        for stop in &path {
            add_link(&mut legs, stop);
            delay += stop.delay;
        }
        for disk in disks {
            add_disk(&mut legs, network, disk);
        }
        let cut = Cut::new(network, bytes, slicing, are_disks_contended);
        (
            Self {
                legs,
                hosts,
                connection,
                bytes,
                start,
                least_duration,
                cut,
                seeks,
                hops,
                cross_rack_hops,
                class,
                ticket,
            },
            delay,
        )
    }

    pub fn links(&self, network: &Network) -> impl Iterator<Item = LinkId> {
        let graph = network.graph();
        self.legs.iter().flat_map(|(site, leg)| leg.links().iter().map(|&link| graph.links_of(*site)[link as usize]))
    }

    /// Its legs if it took these links instead.
    pub fn legs_over(&self, network: &Network, links: &[LinkId]) -> Legs {
        let mut legs = Legs::from_iter([(self.legs[0].0, Leg::default())]);
        links.iter().for_each(|link| add_link(&mut legs, &network.stops[link.index()]));
        self.legs.iter().flat_map(|(_, leg)| leg.disks()).for_each(|&disk| add_disk(&mut legs, network, disk));
        legs
    }

    /// The seeks, and the least duration, of a slice of `bytes` that follows those that are `delivered`.
    #[inline]
    pub fn needs(&self, delivered: Bytes, bytes: Bytes) -> (u32, SimTime) {
        if bytes == self.bytes {
            return (self.seeks, self.least_duration);
        }
        let seeks_before = |byte: Bytes| (f64::from(self.seeks) * byte.0 as f64 / self.bytes.0 as f64).ceil() as u32;
        let share = bytes.0 as f64 / self.bytes.0 as f64;
        (seeks_before(delivered + bytes) - seeks_before(delivered), self.least_duration.scale(share))
    }
}

#[inline(always)]
fn add_link(legs: &mut Legs, link: &Stop) {
    let leg = unfilled_leg(legs, link.site, |leg| leg.links().len() < LINKS_PER_LEG);
    leg.links[usize::from(leg.link_count)] = link.local;
    leg.link_count += 1;
}

#[inline]
fn add_disk(legs: &mut Legs, network: &Network, disk: DiskId) {
    let site = network.graph().hosts()[disk.host().index()].site;
    let leg = unfilled_leg(legs, site, |leg| leg.disks().len() < DISKS_PER_LEG);
    leg.disks[usize::from(leg.disk_count)] = disk;
    leg.disk_count += 1;
}

#[inline(always)]
fn unfilled_leg(legs: &mut Legs, site: SiteId, is_unfilled: impl Fn(&Leg) -> bool) -> &mut Leg {
    let found = legs.iter().position(|(at, leg)| *at == site && is_unfilled(leg)).unwrap_or_else(|| {
        legs.push((site, Leg::default()));
        legs.len() - 1
    });
    &mut legs[found].1
}
