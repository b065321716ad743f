//! The two ends of a TCP connection, as state machines that know nothing of links or events. Data goes one way, and
//! is counted in segments.
//!
//! | Subject | `ns-3` | `rfc` |
//! |---|---|---|
//! | After a lost SYN | The usual first window, and a timeout of `syn_timeout` | A window of one segment, and a timeout of at least 3 s until a round trip is measured |
//! | After sending nothing for longer than the timeout | Keeps the window | Starts again from `initial_window` |
//! | CUBIC's clock, while there is nothing to send | Runs | Stops |
//! | Acknowledged at once | The first segment, and any out of order | Also the first 16, and 16 after a duplicate or a gap of `min_rto`; the last of a write; one that uses up `max_window`; one whose mark differs from the last; and with ECN the first after a cut of the window |
//! | The first two duplicate acknowledgements | Release nothing | Each release a new segment (limited transmit) |
//! | A loss in the window after a mark | Without SACK, waits for the timer | Fast retransmit |
//! | A mark during recovery | Cuts the window again | Is only counted |
//! | A loss under DCTCP | Cuts the window as a mark does | Halves it, unless a mark has cut that window |
//! | The acknowledgement at a change of mark | Stops short of the delayed segment | Covers it |
//! | A mark on a segment that fills a gap, or on the first after a marked handshake | May be overlooked | Is echoed |
//! | A window that is less than half used | Grows | Stays |
//! | Fast recovery | Counts one of the first duplicates as having left the network, and grows the window as it ends | Counts all, and ends at the threshold |
//! | After a timeout | A second one cuts the threshold again, and duplicates of resent data can start a recovery | Neither |
//! | CUBIC where Reno would be faster | Stays on its curve | Grows as Reno |
//! | With SACK, a segment is lost | Once `duplicate_acks` later ones have arrived, and if it is resent only at a timeout | Also when one that was sent after it has arrived, and the reordering window has passed. Once the path has reordered, only then. |
//! | With SACK, a cut of the window | Takes effect at once | Is spread over a round trip, and undone if nothing was lost |
//! | With SACK and nothing new to send | In recovery, resends all that has not arrived | Probes after two round trips and `timer_slack` |

mod blocks;
mod prr;
mod receiver;
mod scoreboard;
mod sender;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::blocks::{Earlier, Selection};
pub(super) use self::receiver::{Islands, Receiver};
pub(super) use self::scoreboard::{Place, Scoreboards};
pub(super) use self::sender::Sender;
use super::control::Rule;
use super::{PacketSettings, TcpRules};
use crate::units::SimTime;

/// What all connections share.
#[derive(Clone)]
pub(super) struct Tcp {
    pub settings: PacketSettings,
    control: Arc<dyn Rule>,
    /// Whether the congestion control keeps a state for each sender.
    pub has_state: bool,
    pub uses_ecn: bool,
    /// Whether the handshake's last packet can be marked, as under ns-3's DCTCP.
    pub marks_handshake: bool,
    /// In segments.
    max_window: u64,
    /// How many segments may await an acknowledgement without causing one.
    patience: u16,
    follows_ns3: bool,
    /// Whether recovery is Linux's, which needs SACK.
    uses_rack: bool,
}

impl Tcp {
    pub fn new(settings: &PacketSettings, control: Arc<dyn Rule>) -> Self {
        let max_window = (settings.max_window.0 / settings.segment.0).max(1);
        let follows_ns3 = settings.tcp_rules == TcpRules::Ns3;
        // A receiver whose window is used up reopens it at once.
        let ack_every = if control.needs_every_ack() { 1 } else { settings.ack_every };
        let ack_every = u64::from(ack_every).min(if follows_ns3 { u64::MAX } else { max_window });
        Self {
            settings: settings.clone(),
            uses_ecn: settings.ecn || control.uses_ecn(),
            marks_handshake: follows_ns3 && control.uses_ecn(),
            has_state: control.has_state(),
            control,
            max_window,
            patience: (ack_every - 1) as u16,
            follows_ns3,
            uses_rack: settings.sack && !follows_ns3,
        }
    }
}

/// A segment of data.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Segment {
    pub number: Wrapped,
    pub sent: Timestamp,
    pub is_resent: bool,
    pub is_marked: bool,
    /// The PSH flag: it ends a write, and no more data waits behind it.
    pub is_pushed: bool,
    /// The CWR flag: it is the first new data since the window was reduced.
    pub follows_reduction: bool,
}

/// An acknowledgement.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The first segment that is missing.
    pub next: Wrapped,
    pub echo: Timestamp,
    pub echoes_mark: bool,
    /// With SACK, what it says of the segment `named` and of those before that.
    selection: Selection,
    named: Wrapped,
    earlier: Earlier,
}

/// The low half of a segment's number, as a header has it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Wrapped(pub u32);

impl Wrapped {
    #[inline]
    fn of(number: u64) -> Self {
        Self(number as u32)
    }

    /// The whole number that is nearest to `other`.
    #[inline]
    pub fn near(self, other: u64) -> u64 {
        other.wrapping_add_signed((self.0.wrapping_sub(other as u32) as i32).into())
    }
}

/// A time in ticks of 256 ns, which wraps after 18 minutes.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Timestamp(u32);

impl Timestamp {
    const TICK_BITS: u32 = 8;

    #[inline]
    fn of(time: SimTime) -> Self {
        Self((time.0 >> Self::TICK_BITS) as u32)
    }

    /// The time itself, if it is one that has not wrapped.
    #[inline]
    fn time(self) -> SimTime {
        Self(0).until(self)
    }

    /// The latest time that it can stand for.
    fn latest_time(self, now: SimTime) -> SimTime {
        (SimTime(now.0 | ((1 << Self::TICK_BITS) - 1)) - self.age(now)).min(now)
    }

    #[inline]
    fn age(self, now: SimTime) -> SimTime {
        self.until(Self::of(now))
    }

    #[inline]
    fn until(self, later: Self) -> SimTime {
        SimTime(u64::from(later.0.wrapping_sub(self.0)) << Self::TICK_BITS)
    }
}
