//! How finely a transfer is cut, which follows the competition that it meets.
//!
//! | Transfer | Finest slice |
//! |---|---|
//! | A timed flow: a row of a flow list, or one drawn from a traffic model | `network.slice`, and at most the flow over `network.min_slices`. Above 512 MiB it grows in proportion. |
//! | A task's, from a site whose disks are contended | `network.slice`, since slices take turns at a disk, and at most half the transfer |
//! | Any other task's | 16 times `network.slice`, and at most half the transfer |
//! | Such a one of up to two slices, any task's of up to 1 MiB, and a gathered fetch | All of it |
//!
//! Slices grow while their rate holds, so a transfer that meets nothing costs few events whatever its size. They shrink
//! when the rate moves. A timed flow that competes keeps the finest even in a steady crowd, since a link that paces a
//! slice cannot hold it back for a crowd that comes later.

use serde::{Deserialize, Serialize};

use crate::network::{Network, NetworkSettings, Slicing};
use crate::units::{Bytes, Rate, SimTime};

/// How many times `network.slice` a task moves at once where little competes with it.
const BULK: u64 = 16;
const MOST_SLICES_OF_A_TASK: u64 = 64;
/// A timed flow's messages between sites take this share of its finest slice's least time.
const LAG_OF_TIMED_FLOWS: f64 = 1.0 / 32.0;
/// A task's slice is expected to last at least so many of its lags, unless they are the least there can be.
const SLICE_IN_LAGS: u64 = 16;
/// A slice that waits for no reply only adds to the load elsewhere, so its lag is so many times the least.
const LAGS_WITHOUT_A_REPLY: u64 = 8;
const LONGEST_LAG: SimTime = SimTime::millis(500);
/// By how much a slice is larger than the last, if the rate has changed by less than each share.
const GROWTH: [(f64, f64); 3] = [(0.001, 4.0), (0.03, 2.0), (0.1, 1.0)];
const SHRINKING: f64 = 0.25;
/// A slice claims its links until each has served it, even if a newcomer slows it elsewhere. So a timed flow's slices
/// grow to only this part of it.
const FEWEST_SLICES_OF_TIMED_FLOWS: u64 = 4;
/// How far ahead of its time a task's transfer may be served.
pub(super) const NOTICE: SimTime = SimTime::millis(20);

/// The least time that a message takes between two sites, if all transfers are tasks'. A slice goes there and back in
/// its notice, and in a quarter of the time that `network.slice` takes at the `ceiling`.
pub(crate) fn lag_of_tasks(settings: &NetworkSettings, ceiling: Rate) -> SimTime {
    (ceiling.time_for(settings.slice) / 8).min(NOTICE / 2)
}

/// How much later than the home leg the others serve a slice, if it awaits their reply and if it does not. They reply
/// that much sooner, so the slice takes no longer unless its rate jumps near its end, and then by two lags at most.
/// Workers can be a lag apart before its messages are stragglers.
pub(super) struct Lags {
    pub awaited: SimTime,
    pub unawaited: SimTime,
}

impl Lags {
    /// For a task's slice that is `expected` to take so long, and cannot be done before `soonest`. Where it can, it lags
    /// as much as the `last` did, or it would meet the rest of that one.
    #[inline]
    pub fn of_task(least: SimTime, last: SimTime, [soonest, expected]: [SimTime; 2]) -> Self {
        let awaited = (expected / SLICE_IN_LAGS).max(last).min(soonest / 2).min(LONGEST_LAG).max(least);
        Self { awaited, unawaited: least * LAGS_WITHOUT_A_REPLY }
    }
}

/// What a task moves at once where little competes with it.
#[inline]
pub(crate) fn bulk(settings: &NetworkSettings) -> Bytes {
    settings.slice * BULK
}

/// What a task moves at once.
#[inline]
pub(crate) fn turn(settings: &NetworkSettings, are_disks_contended: bool) -> Bytes {
    if are_disks_contended { settings.slice } else { bulk(settings) }
}

/// The smallest slice of `bytes`, but for a last one.
#[inline]
pub(crate) fn finest_slice(
    bytes: Bytes,
    slicing: Slicing,
    settings: &NetworkSettings,
    are_disks_contended: bool,
) -> Bytes {
    let count = if slicing.is_timed() {
        slicing.count(bytes, settings.slice).max(settings.min_slices.into())
    } else if bytes <= slicing.finest || (bytes <= settings.slice * 2 && !are_disks_contended) {
        return bytes;
    } else {
        bytes.0.div_ceil(turn(settings, are_disks_contended).0).clamp(2, MOST_SLICES_OF_A_TASK)
    };
    Bytes(bytes.0.div_ceil(count))
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Cut {
    finest: Bytes,
    largest: Bytes,
    /// How much later than the home leg the others serve each slice, at least.
    pub lag: SimTime,
    /// Whether the transfer's own time is a result.
    pub is_timed: bool,
    /// Whether its slices stay the finest, to take turns at disks.
    pub takes_turns: bool,
}

impl Cut {
    #[inline]
    pub fn new(network: &Network, bytes: Bytes, slicing: Slicing, are_disks_contended: bool) -> Self {
        let (finest, is_timed) =
            (finest_slice(bytes, slicing, &network.settings, are_disks_contended), slicing.is_timed());
        let lag = if is_timed { network.ceiling.time_for(finest).scale(LAG_OF_TIMED_FLOWS) } else { network.lag };
        let takes_turns = are_disks_contended && !is_timed;
        let largest = match is_timed {
            true => bytes / FEWEST_SLICES_OF_TIMED_FLOWS,
            false if takes_turns => finest,
            false => bytes,
        };
        Self { finest, largest, lag, is_timed, takes_turns }
    }

    /// The next slice, of the bytes that are `left`. The `last` one was so large, and its rate was off that of the one
    /// before by the share `change`.
    #[inline]
    pub fn next(&self, left: Bytes, last: Bytes, change: f64) -> Bytes {
        let growth = GROWTH.iter().find(|(most, _)| change < *most).map_or(SHRINKING, |(_, growth)| *growth);
        let slice = last.scale(growth).min(self.largest).max(self.finest);
        if left < slice + self.finest / 2 { left } else { slice }
    }
}
