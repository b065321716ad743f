//! CUBIC (RFC 9438), with fast convergence and the Reno-friendly region, and without HyStart.

use super::{Ack, Congestion, CongestionControl, Window};
use crate::network::{PacketSettings, TcpRules};
use crate::units::SimTime;

/// In segments for each second cubed.
const C: f64 = 0.4;
/// The share of the window that is kept.
const BETA: f64 = 0.7;
/// The gain for each round trip that equals Reno's mean rate, given `BETA`.
const RENO_GAIN: f64 = 3.0 * (1.0 - BETA) / (1.0 + BETA);

/// ns-3 gains a segment for so many acknowledged before the first loss, and later for at most so many windows.
const NS3_FIRST_ACKS: f64 = 20.0;
const NS3_MOST_WINDOWS: f64 = 100.0;

#[derive(Default)]
pub(crate) struct Cubic {
    /// ns-3 3.37 has no Reno-friendly region, so on a short path its window hardly grows after a loss.
    follows_ns3: bool,
}

impl Cubic {
    pub fn new(settings: &PacketSettings) -> Self {
        Self { follows_ns3: settings.tcp_rules == TcpRules::Ns3 }
    }
}

impl CongestionControl for Cubic {
    fn grow(&self, window: &mut Window, ack: &Ack) {
        if window.slow_start(ack) {
            return;
        }
        let (size, now, segments) = (window.size, ack.now.as_secs_f64(), f64::from(ack.segments));
        // `reno` is zero until the first acknowledgement after a reduction, which starts the curve.
        let [reno, plateau, plateau_time, before_loss, ..] = &mut window.memory;
        if *reno == 0.0 {
            (*reno, *plateau) = (size, plateau.max(size));
            *plateau_time = now + libm::cbrt((*plateau - size) / C);
        }
        let curve = |time: f64| *plateau + C * (time - *plateau_time) * (time - *plateau_time) * (time - *plateau_time);
        *reno += if *reno < *before_loss { RENO_GAIN } else { 1.0 } * segments / size;
        window.size = if self.follows_ns3 {
            let least = if *before_loss == 0.0 { size / NS3_FIRST_ACKS } else { 1.0 / NS3_MOST_WINDOWS };
            size + (curve(now) - size).floor().max(least).min(size / 2.0) * segments / size
        } else if curve(now) < *reno {
            reno.max(size)
        } else {
            let target = curve(now + ack.smoothed_rtt.as_secs_f64()).clamp(size, 1.5 * size);
            size + (target - size) * (segments / size).min(1.0)
        };
    }

    fn reduce(&self, window: &mut Window, signal: Congestion) -> f64 {
        let (size, [reno, plateau, _, before_loss, ..]) = (window.size, &mut window.memory);
        *plateau = match signal {
            Congestion::Timeout => 0.0,
            // A flow that is losing ground leaves room for the others.
            _ if size < *plateau => size * (1.0 + BETA) / 2.0,
            _ => size,
        };
        (*reno, *before_loss) = (0.0, if self.follows_ns3 { *plateau } else { size });
        size * BETA
    }

    fn pause(&self, window: &mut Window, time: SimTime) {
        let [_, _, plateau_time, ..] = &mut window.memory;
        *plateau_time += time.as_secs_f64();
    }

    /// The old curve would take the window straight back to where it was, so a new one starts.
    fn restart(&self, window: &mut Window) {
        let [reno, ..] = &mut window.memory;
        *reno = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The window of 1,000 segments, `seconds` after a loss, with round trips of `rtt`.
    fn after_a_loss(rtt: SimTime, seconds: f64) -> f64 {
        let mut window = Window::new(1000.0, 0.0);
        window.size = Cubic::default().reduce(&mut window, Congestion::Loss);
        let mut now = SimTime::ZERO;
        while now.as_secs_f64() < seconds {
            let ack = Ack { now, segments: 1, smoothed_rtt: rtt, ..Ack::default() };
            Cubic::default().grow(&mut window, &ack);
            now += rtt.scale(1.0 / window.size);
        }
        window.size
    }

    #[test]
    fn on_a_long_path_the_window_follows_the_cubic_curve() {
        let k = (300.0 / C).cbrt();
        for seconds in [0.5 * k, k, 1.5 * k] {
            let expected = 1000.0 + C * (seconds - k).powi(3);
            assert!((after_a_loss(SimTime::millis(100), seconds) - expected).abs() < 3.0, "at {seconds} s");
        }
    }

    #[test]
    fn on_a_short_path_it_gains_nine_seventeenths_of_a_segment_each_round_trip() {
        assert!((after_a_loss(SimTime::millis(1), 0.17) - (700.0 + 90.0)).abs() < 1.0);
    }
}
