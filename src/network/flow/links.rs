//! A site's links, and how they serve a slice.
//!
//! A slice is a customer of every link of its leg. It takes all that it can get from its bottleneck, and is paced on
//! the others. Only the slowest link matters for its end, so it is watched on the one that looks slowest. When that link
//! is done the others are checked, and the watch moves if one is not.

use serde::{Deserialize, Serialize};

use super::route::{LINKS_PER_LEG, Leg};
use super::slicing::bulk;
use crate::engine::Context;
use crate::network::{Disks, Network, Owner, SharedServers, Tag};
use crate::units::{Bytes, SimTime, SiteId};

/// A slice is paced on a link if it needs less than this share of what it could have there.
const PACED_BELOW: f64 = 0.9;
/// A paced slice runs this much faster than it is expected to need, so that it has left when the next one comes.
const HASTE: f64 = 1.15;

/// Where a slice ends on each link of a leg.
pub(super) type Tags = [Tag; LINKS_PER_LEG];

/// What the links of a leg have for a slice that is about to be served.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// The rate that each could give it, in bytes a nanosecond.
    levels: [f64; LINKS_PER_LEG],
    /// What each had left of its owner's last slice, which is served with it so that a flow never competes with itself.
    rests: [f64; LINKS_PER_LEG],
    owner: Owner,
}

impl Room {
    #[inline]
    pub fn least_level(&self) -> f64 {
        self.levels.iter().fold(f64::INFINITY, |least, &level| if level < least { level } else { least })
    }
}

/// A link that has yet to finish a slice.
#[derive(Clone, Copy)]
pub(super) struct Unfinished {
    pub link: u32,
    pub tag: Tag,
    pub work: f64,
    pub time: SimTime,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Links {
    pub servers: SharedServers<5>,
    /// A task's smaller slices are not paced. They are soon served, so pacing them would hardly move a job's time.
    least_paced: Bytes,
}

crate::rewindable!(Links { servers } constant { least_paced });

impl Links {
    pub fn new(network: &Network, site: SiteId) -> Self {
        let graph = network.graph();
        let speeds = graph.links_of(site).iter().map(|link| (graph.links()[link.index()].rate.0, network.ceiling.0));
        Self { servers: SharedServers::new(speeds), least_paced: bulk(&network.settings) / 2 }
    }

    /// Makes room for a slice, which must be served next.
    #[inline]
    pub fn make_room<E, F>(&mut self, leg: &Leg, owner: Owner, cx: &Context<E, F>) -> Room {
        let mut room = Room { levels: [f64::INFINITY; LINKS_PER_LEG], rests: [0.0; LINKS_PER_LEG], owner };
        leg.links().iter().for_each(|&link| self.servers.prefetch(link as usize));
        leg.links().iter().for_each(|&link| self.servers.prefetch_crowd(link as usize));
        for ((level, rest), &link) in room.levels.iter_mut().zip(&mut room.rests).zip(leg.links()) {
            if let Some(owner) = owner {
                *rest = self.servers.withdraw(cx.step(), cx.now(), link as usize, owner);
            }
            *level = self.servers.level_for_another(cx.step(), cx.now(), link as usize);
        }
        room
    }

    /// Starts serving a slice that is `expected` to take so long, for all that is known of its path.
    #[inline]
    pub fn serve<E, F>(&mut self, leg: &Leg, room: Room, bytes: Bytes, expected: SimTime, cx: &Context<E, F>) -> Tags {
        let (work, mut tags) = (bytes.0 as f64, Tags::default());
        let (time, owner) = (expected.scale(1.0 / HASTE), room.owner);
        let may_be_paced = if owner.is_some() { bytes > Bytes::ZERO } else { bytes >= self.least_paced };
        let time_at_level = if may_be_paced { time.0 as f64 * PACED_BELOW } else { 0.0 };
        for (((tag, &link), level), rest) in tags.iter_mut().zip(leg.links()).zip(room.levels).zip(room.rests) {
            let pace = (work + rest < level * time_at_level).then_some((time, owner));
            *tag = self.servers.offer_paced(cx.step(), cx.now(), link as usize, [work, rest], pace);
        }
        tags
    }

    /// The link that looks like taking longest over the rest of a slice.
    #[inline]
    pub fn slowest<E, F>(&mut self, links: &[u32], tags: &Tags, cx: &Context<E, F>) -> Option<Unfinished> {
        let mut slowest = Unfinished { link: 0, tag: Tag::default(), work: 0.0, time: SimTime::ZERO };
        for (&link, &tag) in links.iter().zip(tags) {
            let left = self.servers.remainder(cx.step(), cx.now(), link as usize, tag);
            if left.time > slowest.time {
                slowest = Unfinished { link, tag, work: left.work, time: left.time };
            }
        }
        (slowest.time > SimTime::ZERO).then_some(slowest)
    }
}

/// Asks a leg's disks for a slice that is served `ahead` of its time, and says when they are done. A cache has room at a
/// time of its own, however early it is asked.
#[inline]
pub(super) fn use_disks<E, F>(
    leg: &Leg,
    (bytes, seeks): (Bytes, u32),
    ahead: SimTime,
    disks: &mut impl Disks,
    cx: &Context<E, F>,
) -> SimTime {
    leg.disks().iter().fold(cx.now(), |done, &disk| {
        let served = disks.request(cx.step(), cx.now(), disk, bytes, seeks);
        done.max(if disk.is_cache() { served - ahead } else { served })
    })
}

/// How long `bytes` take at a `level`, rounded up without the call that `ceil` is on x86-64.
#[inline]
pub(super) fn time_at(level: f64, bytes: Bytes) -> SimTime {
    SimTime((bytes.0 as f64 / level + 0.999) as u64)
}
