//! Transfers while links fail and recover.
//!
//! Each slice takes the path of its moment, and waits while there is none. A slice cannot be taken back from its links,
//! so slices shrink as a failure on their path comes near. The one that is caught delivers only its part from before.

use super::route::Route;
use crate::network::{Forwarding, Network};
use crate::units::{Bytes, LinkId, SimTime};

/// A slice is meant to take this share of the time until its path changes, which leaves room for its rate to fall.
const SHARE_OF_TIME_LEFT: f64 = 0.25;
/// A first slice knows nothing of the links away from home, and allows for this many times as much competition there.
const UNKNOWN_CROWD: f64 = 16.0;
/// Slices shrink no further than this for a failure.
const FINEST: Bytes = Bytes(16 << 10);

/// A transfer's way at some time.
pub(super) struct Way {
    pub links: Vec<LinkId>,
    /// When one of the links is first down, or a detour may end.
    pub until: SimTime,
}

impl Way {
    pub fn at<T>(network: &Network, forwarding: &Forwarding, route: &Route<T>, time: SimTime) -> Self {
        let (mut links, mut until) = (Vec::new(), SimTime::MAX);
        for hop in route.hosts.windows(2).filter(|hop| hop[0] != hop[1]) {
            let usual = network.usual_path(hop[0], hop[1], route.connection);
            let is_broken = usual.iter().any(|&link| forwarding.avoids(link, time));
            let detour = is_broken.then(|| network.detour(hop[0], hop[1], route.connection, time)).flatten();
            if detour.is_some() {
                until = forwarding.next_change(time);
            }
            links.extend(detour.unwrap_or(usual));
        }
        let until = links.iter().map(|&link| forwarding.down_from(link, time)).fold(until, SimTime::min);
        Self { links, until }
    }

    /// The first time after `time` at which a transfer has a way that works.
    pub fn next_open<T>(network: &Network, forwarding: &Forwarding, route: &Route<T>, mut time: SimTime) -> SimTime {
        loop {
            time = forwarding.next_change(time);
            assert!(time < SimTime::MAX, "no host is cut off for good");
            if Self::at(network, forwarding, route, time).until > time {
                return time;
            }
        }
    }
}

/// The most that a slice may hold with `time_left` on its way, at `level` at home and `last_pace` for the slice before.
pub(super) fn largest_slice(time_left: SimTime, level: f64, last_pace: f32) -> Bytes {
    let rate = if last_pace > 0.0 { level.min(1.0 / f64::from(last_pace)) } else { level / UNKNOWN_CROWD };
    Bytes((time_left.0 as f64 * SHARE_OF_TIME_LEFT * rate) as u64).max(FINEST)
}

/// How much of a slice that went from `start` to `end` got through before a link of its route failed.
pub(super) fn surviving_part<T>(
    network: &Network,
    forwarding: &Forwarding,
    route: &Route<T>,
    slice: Bytes,
    [start, end]: [SimTime; 2],
) -> Bytes {
    let failure = route.links(network).map(|link| forwarding.down_from(link, start)).fold(end, SimTime::min);
    slice.portion((failure - start).0, (end - start).0)
}
