//! Swift, Google's delay-based rule for data centres. The window grows while the round trip is below a target, and
//! shrinks in proportion to the excess at most once in a round trip. Below one segment it becomes a rate.
//!
//! The target is the path's own round trip, some time in queues, and more for a small window, since many flows that
//! share a link each have one. Hosts add no delay here, so there is only the window for the fabric. Swift's connections
//! are long-lived and these are new, so each begins with slow start.

use super::{Ack, Congestion, CongestionControl, Window};
use crate::units::SimTime;

/// From the first window to the second, the target falls by `flow_scaling`.
const SCALED_WINDOWS: [f64; 2] = [0.1, 100.0];

/// Each field is a key of `[network.swift]`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Swift {
    pub target: SimTime,
    pub flow_scaling: SimTime,
    pub increase: f64,
    pub beta: f64,
    pub max_decrease: f64,
    pub min_window: f64,
}

impl Swift {
    /// The share of a round trip of `rtt` that is beyond the target.
    fn excess(&self, size: f64, rtt: SimTime, ack: &Ack) -> f64 {
        let [at_least, at_most] = SCALED_WINDOWS.map(|size| size.sqrt().recip());
        let scaling = ((size.sqrt().recip() - at_most) / (at_least - at_most)).clamp(0.0, 1.0);
        let target = ack.base_rtt + self.target + self.flow_scaling.scale(scaling);
        (rtt - target).0 as f64 / rtt.0.max(1) as f64
    }

    /// The threshold follows the window, so that the end of a recovery leaves that as it is.
    fn resize(&self, window: &mut Window, size: f64) {
        window.size = size.max(self.min_window);
        window.threshold = window.size;
    }

    fn pace(window: &mut Window, ack: &Ack) {
        let rtt = ack.rtt.unwrap_or(ack.smoothed_rtt).max(ack.base_rtt);
        window.rate = if window.size < 1.0 { window.size / rtt.as_secs_f64() } else { f64::INFINITY };
    }
}

impl CongestionControl for Swift {
    fn needs_every_ack(&self) -> bool {
        true
    }

    fn observe(&self, window: &mut Window, ack: &Ack) {
        let ([last_decrease, before_loss, ..], now) = (window.memory, ack.now.as_secs_f64());
        let may_decrease = now - last_decrease >= ack.rtt.unwrap_or(ack.smoothed_rtt).as_secs_f64();
        // TCP's own cut stops at two segments, so the one for a loss is made here.
        let (size, decrease) = match ack.rtt {
            _ if before_loss > 0.0 => (before_loss, self.max_decrease),
            Some(rtt) => (window.size, (self.beta * self.excess(window.size, rtt, ack)).min(self.max_decrease)),
            None => (window.size, 0.0),
        };
        if may_decrease && decrease > 0.0 {
            self.resize(window, size * (1.0 - decrease));
            window.memory[0] = now;
        } else if before_loss > 0.0 {
            self.resize(window, size);
        }
        window.memory[1] = 0.0;
        Self::pace(window, ack);
    }

    fn grow(&self, window: &mut Window, ack: &Ack) {
        if ack.rtt.is_some_and(|rtt| self.excess(window.size, rtt, ack) == 0.0) && !window.slow_start(ack) {
            self.resize(window, window.size + self.increase * f64::from(ack.segments) / window.size.max(1.0));
        }
        Self::pace(window, ack);
    }

    fn reduce(&self, window: &mut Window, _: Congestion) -> f64 {
        window.memory[1] = window.size;
        window.size * (1.0 - self.max_decrease)
    }
}
