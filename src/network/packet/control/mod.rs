//! Congestion control: how a sender's window grows and shrinks. Finding and repairing losses is TCP's own job.

mod checked;
mod cubic;
mod dctcp;
mod new_reno;
mod rule;
mod swift;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use self::checked::Checked;
pub(super) use self::cubic::Cubic;
pub(super) use self::dctcp::Dctcp;
pub use self::new_reno::NewReno;
pub(super) use self::rule::{PerConnection, Rule};
pub(crate) use self::swift::Swift;
use crate::units::SimTime;

/// A rule for the congestion window. One value serves every connection, and keeps what it knows of each in that
/// connection's [`Window`], which is rolled back and saved for it. It must keep nothing that changes anywhere else. A window
/// that becomes NaN fails the run. A rule that needs more than six numbers is a [`StatefulControl`].
///
/// A rule can be tested with no simulation:
///
/// ```
/// use howdah::network::{Ack, Congestion, CongestionControl, NewReno, Window};
///
/// let (mut window, mut ack) = (Window::new(10.0, f64::INFINITY), Ack::default());
/// ack.segments = 2;
/// NewReno.grow(&mut window, &ack);
/// assert_eq!(window.size, 12.0);
/// assert_eq!(NewReno.reduce(&mut window, Congestion::Loss), 6.0);
/// ```
pub trait CongestionControl: Send + Sync {
    /// Whether its packets may be marked instead of dropped.
    fn uses_ecn(&self) -> bool {
        false
    }

    /// Whether receivers acknowledge every segment at once, whatever `ack_every` is. A delayed acknowledgement makes a
    /// round trip look longer, and holds up a window of one segment.
    fn needs_every_ack(&self) -> bool {
        false
    }

    /// A connection opens.
    fn start(&self, _window: &mut Window) {}

    /// An acknowledgement has come: any, even a duplicate or one during recovery.
    fn observe(&self, _window: &mut Window, _ack: &Ack) {}

    /// New data is acknowledged while the window is free to grow. `observe` has seen the acknowledgement first.
    fn grow(&self, window: &mut Window, ack: &Ack);

    /// The slow-start threshold after `signal`, in segments. TCP raises it to two if it is less, and then sets the
    /// window to it, or to one segment after a timeout. With SACK the flight comes down to it over a round trip, and if
    /// nothing turns out to have been lost, the size and the threshold are set back.
    fn reduce(&self, window: &mut Window, signal: Congestion) -> f64;

    /// The sender has had nothing to send for the last `time`, and has left most of the window unused. A rule that
    /// grows with the clock leaves that time out. It is not called under ns-3's rules.
    fn pause(&self, _window: &mut Window, _time: SimTime) {}

    /// That pause was longer than the retransmission timeout, so TCP has cut the window to the initial one.
    fn restart(&self, _window: &mut Window) {}
}

/// A rule for the congestion window whose fields are its state. Each connection gets a copy of the value that was
/// registered, which is rolled back and saved for it. The methods are called as those of [`CongestionControl`] are.
///
/// Time Warp clones the value before an event changes it, so a clone must share nothing that changes. A checkpoint
/// holds all that `Serialize` writes, and no more. `examples/extended.rs` has a whole one.
pub trait StatefulControl: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// See [`CongestionControl::uses_ecn`]. Only the value that was registered is asked.
    fn uses_ecn(&self) -> bool {
        false
    }

    /// See [`CongestionControl::needs_every_ack`]. Only the value that was registered is asked.
    fn needs_every_ack(&self) -> bool {
        false
    }

    /// See [`CongestionControl::start`].
    fn start(&mut self, _window: &mut Window) {}

    /// See [`CongestionControl::observe`].
    fn observe(&mut self, _window: &mut Window, _ack: &Ack) {}

    /// See [`CongestionControl::grow`].
    fn grow(&mut self, window: &mut Window, ack: &Ack);

    /// See [`CongestionControl::reduce`].
    fn reduce(&mut self, window: &mut Window, signal: Congestion) -> f64;

    /// See [`CongestionControl::pause`].
    fn pause(&mut self, _window: &mut Window, _time: SimTime) {}

    /// See [`CongestionControl::restart`].
    fn restart(&mut self, _window: &mut Window) {}
}

/// One connection's congestion state.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Window {
    /// How many segments may be in flight. Less than one counts as one.
    pub size: f64,
    /// The size at which slow start ends.
    pub threshold: f64,
    /// The most segments to send in a second, evenly spaced, and above zero. It is infinite at first, which leaves the
    /// spacing to `network.pacing`. The size still limits the flight, so a rule that wants only a rate makes that large.
    pub rate: f64,
    /// For the congestion control's own use, and zero at first. [`NewReno`] uses only the first.
    pub memory: [f64; 6],
}

impl Window {
    /// A window with nothing in its memory.
    pub fn new(size: f64, threshold: f64) -> Self {
        Self { size, threshold, rate: f64::INFINITY, memory: [0.0; 6] }
    }

    /// If the window is in slow start, adds a segment for each one acknowledged and says so.
    #[inline]
    pub fn slow_start(&mut self, ack: &Ack) -> bool {
        let is_starting = self.size < self.threshold;
        if is_starting {
            self.size = (self.size + f64::from(ack.segments)).min(self.threshold);
        }
        is_starting
    }
}

/// What an acknowledgement tells. Segments are numbered from 0. A test can start from the default.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Ack {
    /// When it came.
    pub now: SimTime,
    /// How many segments it stands for: with SACK, those that were not known to have arrived. A duplicate stands for one.
    pub segments: u32,
    /// Whether those were marked.
    pub is_marked: bool,
    /// The round trip that it measured, to 256 ns, unless it tells of no new segment.
    pub rtt: Option<SimTime>,
    /// The smoothed round trip.
    pub smoothed_rtt: SimTime,
    /// The least round trip that the connection has measured, the handshake's included.
    pub least_rtt: SimTime,
    /// The round trip of a full segment on the connection's path with empty queues, as an operator would work it out.
    pub base_rtt: SimTime,
    /// How many segments are still taken to be in the network.
    pub in_flight: u32,
    /// The first segment that is not yet acknowledged.
    pub acknowledged: u64,
    /// The next segment to send. A round trip has passed once `acknowledged` reaches it.
    pub next_to_send: u64,
}

/// How a sender learned of congestion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Congestion {
    /// A mark was echoed. This is signalled at most once for each window of data.
    Mark,
    /// Acknowledgements showed a loss.
    Loss,
    /// The retransmission timer expired.
    Timeout,
}
