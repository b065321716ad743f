//! The least time that a flow's path allows, which its slowdown is measured against.
//!
//! It depends on the path alone, and not on the transport, so that transports can be compared by their slowdowns.

use smallvec::SmallVec;

use super::Network;
use crate::units::{Bytes, HostId, SimTime};

impl Network {
    /// From the start to the last byte's arrival, alone on the path and with no window.
    pub(super) fn ideal_time(&self, (src, dst, connection): (HostId, HostId, u64), bytes: Bytes) -> SimTime {
        let packets = self.settings.packets.as_ref();
        if src == dst || packets.is_some() && bytes == Bytes::ZERO {
            return SimTime::ZERO;
        }
        let (mut delay, mut rates) = (SimTime::ZERO, SmallVec::<[f64; 8]>::new());
        self.route(src, dst, connection, |link| {
            delay += link.delay;
            rates.push(link.rate.0);
        });
        let Some(packets) = packets else {
            return delay + SimTime::from_secs_f64(bytes.0 as f64 / rates.into_iter().fold(f64::MAX, f64::min));
        };
        let before_last = packets.segments_for(bytes) - 1;
        let [full, last] = [packets.segment, bytes - packets.segment * before_last].map(|it| (it + packets.header).0);
        // The handshake is a round trip.
        delay * 3 + SimTime::from_secs_f64(stored_and_forwarded(&rates, before_last, full as f64, last as f64))
    }
}

/// The seconds that `count` packets of `full` bytes and then one of `last` take across links of these `rates`.
fn stored_and_forwarded(rates: &[f64], count: u64, full: f64, last: f64) -> f64 {
    let (mut first_is_out, mut slowest, mut last_is_out) = (0.0, f64::MAX, 0.0_f64);
    for &rate in rates {
        (first_is_out, slowest) = (first_is_out + full / rate, slowest.min(rate));
        let others_are_out = if count == 0 { 0.0 } else { first_is_out + (count - 1) as f64 * full / slowest };
        last_is_out = last_is_out.max(others_are_out) + last / rate;
    }
    last_is_out
}
