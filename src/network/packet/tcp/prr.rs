//! Proportional rate reduction (RFC 6937), as Linux's `tcp_cwnd_reduction` has it. The flight comes down to a smaller
//! window evenly over a round trip, where a plain cut would send nothing for half of one.

use serde::{Deserialize, Serialize};

/// One reduction. All is in segments.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Prr {
    /// The window before it.
    before: u32,
    /// How many have been delivered, and sent, since it began.
    delivered: u32,
    pub sent: u32,
    /// How many may be in flight now.
    pub limit: u32,
}

impl Prr {
    pub fn after(window: f64) -> Self {
        Self { before: (window as u32).max(1), ..Self::default() }
    }

    /// An acknowledgement shows that `delivered` more have arrived. It `is_progress` if it advances and shows no loss.
    #[inline]
    pub fn update(&mut self, delivered: u32, in_flight: u32, window: f64, is_progress: bool) {
        let target = (window as u32).max(1);
        self.delivered += delivered;
        let allowed = match target.checked_sub(in_flight) {
            None => {
                let due = (u64::from(target) * u64::from(self.delivered)).div_ceil(self.before.into());
                (due as u32).saturating_sub(self.sent)
            }
            // Losses have taken the flight below the target, and it returns no faster than in slow start.
            Some(room) => room.min(self.delivered.saturating_sub(self.sent).max(delivered) + u32::from(is_progress)),
        };
        self.limit = in_flight + allowed.max(u32::from(self.sent == 0));
    }
}
