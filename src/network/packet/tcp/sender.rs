//! The sending end: the window, pacing, the retransmission timer (RFC 6298), and NewReno's recovery (RFC 6582), which
//! `sack` replaces where acknowledgements are selective.
//!
//! Without SACK, the scoreboard is three counts. As in Linux and ns-3, a duplicate acknowledgement takes a segment out of
//! the flight, where the RFC inflates the window by one.

mod sack;

use serde::{Deserialize, Serialize};

use super::prr::Prr;
use super::{Place, Receipt, Segment, Tcp, Timestamp, Wrapped};
use crate::network::packet::state::State;
use crate::network::{Ack, Congestion, Window};
use crate::units::SimTime;

const LONGEST_RTO: SimTime = SimTime::secs(60);
/// The least timeout for the first data after the SYN has timed out (RFC 6298, 5.7).
const RTO_AFTER_LOST_SYN: SimTime = SimTime::secs(3);
/// How many duplicate acknowledgements each let a new segment go before a loss is certain (RFC 3042).
const LIMITED_TRANSMITS: u32 = 2;
/// Linux paces so many windows in a round trip: in the first half of slow start, and after it. The first segments of a
/// connection go at once.
const PACING_GAINS: [f64; 2] = [2.0, 1.2];
const UNPACED_SEGMENTS: u64 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    Connecting,
    Open,
    /// The window has been cut for a mark. This and the next two last until `recover` is acknowledged.
    Reduced,
    FastRecovery,
    TimedOut,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sender {
    window: Window,
    /// The segments before these are acknowledged, have been sent, and may be sent.
    acknowledged: u64,
    sent: u64,
    supplied: u64,
    /// The segment after the one last sent, which a retransmission sets back.
    cursor: u64,
    recover: u64,
    /// The segment that last told the receiver of a reduced window.
    announced: u64,
    /// When the retransmission timer expires, or never.
    pub(super) deadline: SimTime,
    rto: SimTime,
    last_sent: SimTime,
    /// Zero until a round trip has been measured.
    smoothed_rtt: SimTime,
    rtt_variation: SimTime,
    least_rtt: Timestamp,
    base_rtt: Timestamp,
    prr: Prr,
    /// The first `lost` unacknowledged segments are taken as lost, and the first `resent` of those have gone again. With
    /// SACK, `lost` wait to go again, and `resent` have gone again without being taken as lost.
    lost: u32,
    resent: u32,
    /// How many segments beyond a gap are taken to have arrived.
    overtaken: u32,
    duplicates: u32,
    phase: Phase,
    /// Whether the next segment goes whatever the window and the rate.
    must_send: bool,
    /// Whether the scoreboard must see every acknowledgement, and whether a tail loss probe awaits its answer.
    is_scoring: bool,
    has_probed: bool,
    has_had_partial_ack: bool,
    /// Whether the last acknowledgement echoed a mark. By ns-3's rules a duplicate can only keep this set, and
    /// announcing a reduction clears it.
    is_echoing: bool,
    /// Whether the last segment supplied is to be pushed, and whether the next new one is to report a reduction.
    pushes: bool,
    has_reduced: bool,
}

impl Sender {
    /// A sender whose SYN leaves now, on a path whose round trip is `base_rtt` when nothing waits.
    pub fn connect(tcp: &Tcp, state: Option<&mut State>, base_rtt: SimTime, now: SimTime) -> Self {
        let settings = &tcp.settings;
        let threshold = settings.initial_threshold.map_or(f64::MAX, f64::from);
        let mut window = Window::new(settings.initial_window.into(), threshold);
        tcp.control.start(state, &mut window);
        Self {
            window,
            acknowledged: 0,
            sent: 0,
            supplied: 0,
            cursor: 0,
            recover: 0,
            announced: 0,
            deadline: now + settings.syn_timeout,
            rto: settings.syn_timeout,
            last_sent: now,
            smoothed_rtt: SimTime::ZERO,
            rtt_variation: SimTime::ZERO,
            least_rtt: Timestamp(u32::MAX),
            base_rtt: Timestamp::of(base_rtt),
            prr: Prr::default(),
            lost: 0,
            resent: 0,
            overtaken: 0,
            duplicates: 0,
            phase: Phase::Connecting,
            must_send: false,
            is_scoring: false,
            has_probed: false,
            has_had_partial_ack: false,
            is_echoing: false,
            pushes: false,
            has_reduced: false,
        }
    }

    /// The window and the flight in segments, and the smoothed round trip.
    pub fn gauges(&self) -> (f64, u32, SimTime) {
        (self.window.size, self.in_flight(), self.smoothed_rtt)
    }

    pub fn is_connecting(&self) -> bool {
        self.phase == Phase::Connecting
    }

    #[inline]
    pub fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    /// The SYN is answered. If it was sent twice, nothing tells which one was.
    pub fn establish(&mut self, tcp: &Tcp, now: SimTime) {
        let has_timed_out = self.resent > 0;
        if !has_timed_out {
            self.measure(now - (self.deadline - self.rto));
        }
        (self.phase, self.resent, self.deadline, self.rto) = (Phase::Open, 0, SimTime::MAX, self.fresh_rto(tcp));
        if has_timed_out && !tcp.follows_ns3 {
            // RFC 5681, 3.1.
            (self.window.size, self.rto) = (1.0, self.rto.max(RTO_AFTER_LOST_SYN));
        }
    }

    /// The application has written the first `segments`. `ends_write` is false if the rest of that write is to follow.
    #[inline]
    pub fn supply(&mut self, tcp: &Tcp, state: Option<&mut State>, segments: u64, ends_write: bool, now: SimTime) {
        if segments <= self.supplied {
            return;
        }
        if !tcp.follows_ns3 {
            if self.sent == self.supplied && !self.is_window_filled() {
                self.resume(tcp, state, now - self.last_sent);
            }
            self.pushes = ends_write;
        }
        self.supplied = segments;
    }

    /// There has been nothing to send for `pause`. After a long one the window says nothing of the network any more,
    /// and slow start finds it again (RFC 5681, 4.1).
    #[inline]
    fn resume(&mut self, tcp: &Tcp, mut state: Option<&mut State>, pause: SimTime) {
        tcp.control.pause(state.as_deref_mut(), &mut self.window, pause);
        let restart_window = f64::from(tcp.settings.initial_window);
        if pause > self.rto && self.window.size > restart_window {
            self.window.size = restart_window;
            // The end of a reduction would otherwise set the window back to the threshold.
            if self.phase == Phase::Reduced {
                self.phase = Phase::Open;
            }
            tcp.control.restart(state, &mut self.window);
        }
    }

    /// The next segment to put on the wire, if one may go now.
    #[inline]
    pub fn next_segment(&mut self, tcp: &Tcp, place: &mut Place, now: SimTime) -> Option<Segment> {
        let is_forced = std::mem::take(&mut self.must_send);
        if !is_forced && (!self.is_window_open(tcp) || self.is_paced(tcp) && now < self.paced_until()) {
            return None;
        }
        let repair = if self.is_scoring {
            self.next_to_repair(tcp, place, now)
        } else if self.resent < self.lost {
            self.resent += 1;
            Some(self.acknowledged + u64::from(self.resent - 1))
        } else {
            None
        };
        let is_resent = repair.is_some();
        let number = if let Some(number) = repair {
            number
        } else if self.has_new_segment(tcp) {
            if self.is_echoing && self.acknowledged > self.announced {
                (self.is_echoing, self.announced) = (false, self.sent);
            }
            self.sent += 1;
            self.sent - 1
        } else {
            return None;
        };
        self.cursor = number + u64::from(!is_forced);
        self.prr.sent = self.prr.sent.wrapping_add(1);
        if self.deadline == SimTime::MAX {
            self.deadline = now + self.rto;
        }
        self.last_sent = now;
        Some(Segment {
            number: Wrapped::of(number),
            sent: Timestamp::of(now),
            is_resent,
            is_marked: false,
            is_pushed: self.pushes && number + 1 == self.supplied,
            follows_reduction: !is_resent && std::mem::take(&mut self.has_reduced),
        })
    }

    #[inline]
    fn has_new_segment(&self, tcp: &Tcp) -> bool {
        self.sent < self.supplied && u64::from(self.outstanding()) < tcp.max_window && !self.is_connecting()
    }

    #[inline]
    fn is_window_open(&self, tcp: &Tcp) -> bool {
        let in_flight = self.in_flight();
        // A cut for a mark holds at once. Spread over a round trip, it would drain a host's own long queue so late that
        // a lone flow is cut once too often. Linux, which does spread it, lets no such queue form.
        if tcp.uses_rack && self.phase == Phase::FastRecovery {
            return in_flight < self.prr.limit.max(1);
        }
        let is_limited_transmit = || {
            self.duplicates > 0
                && !tcp.follows_ns3
                && matches!(self.phase, Phase::Open | Phase::Reduced)
                && f64::from(in_flight + 1) <= self.window.size + f64::from(self.duplicates.min(LIMITED_TRANSMITS))
        };
        in_flight == 0 || f64::from(in_flight + 1) <= self.window.size || is_limited_transmit()
    }

    #[inline]
    fn is_paced(&self, tcp: &Tcp) -> bool {
        tcp.settings.pacing || self.window.rate < f64::INFINITY
    }

    /// The earliest time for the next segment, at the present rate. It does not hold up the answer to a timeout.
    #[inline(never)]
    fn paced_until(&self) -> SimTime {
        let Window { size, threshold, rate, .. } = self.window;
        let seconds = if self.sent == 0 || self.phase == Phase::TimedOut && self.in_flight() == 0 {
            0.0
        } else if rate < f64::INFINITY {
            rate.recip()
        } else if self.sent < UNPACED_SEGMENTS {
            0.0
        } else {
            let gain = PACING_GAINS[usize::from(size >= threshold / 2.0)];
            self.smoothed_rtt.as_secs_f64() / (gain * size.max(self.outstanding().max(1).into()))
        };
        self.last_sent + SimTime::from_secs_f64(seconds).min(LONGEST_RTO)
    }

    /// When a segment that only the rate holds back may go, or never.
    #[inline]
    pub fn release_time(&self, tcp: &Tcp, now: SimTime) -> SimTime {
        let has_segment = || self.has_new_segment(tcp) || self.lost > 0 || self.phase == Phase::FastRecovery;
        match self.is_paced(tcp) && self.is_window_open(tcp) && has_segment() {
            true => Some(self.paced_until()).filter(|&time| time > now).unwrap_or(SimTime::MAX),
            false => SimTime::MAX,
        }
    }

    /// When `wake` next has something to do, or never.
    #[inline]
    pub fn wake_time(&self, tcp: &Tcp, place: &Place) -> SimTime {
        if !tcp.uses_rack {
            return self.deadline;
        }
        let due = if self.is_scoring { place.due() } else { None };
        due.map_or_else(|| self.probe_time(tcp), |due| due + tcp.settings.timer_slack).min(self.deadline)
    }

    /// Does what is due, and says whether that was a timeout. After one while connecting, the caller sends the SYN again.
    pub fn wake(&mut self, tcp: &Tcp, mut state: Option<&mut State>, place: &mut Place, now: SimTime) -> bool {
        let is_put_off = tcp.uses_rack && self.forestall_timeout(tcp, state.as_deref_mut(), place, now);
        let is_timeout = !is_put_off && self.deadline <= now;
        if is_timeout {
            self.time_out(tcp, state, place, now);
        }
        is_timeout
    }

    #[inline]
    pub fn receive(
        &mut self,
        tcp: &Tcp,
        mut state: Option<&mut State>,
        place: &mut Place,
        receipt: Receipt,
        now: SimTime,
    ) {
        if tcp.settings.sack {
            return self.receive_with_sack(tcp, state, place, receipt, now);
        }
        let next = receipt.next.near(self.acknowledged);
        if next > self.acknowledged {
            self.advance(tcp, state, next, receipt, now);
        } else if next == self.acknowledged && next < self.sent {
            self.is_echoing = receipt.echoes_mark && (self.is_echoing || !tcp.follows_ns3);
            self.count_duplicate(tcp, state.as_deref_mut());
            let ack = self.ack(tcp, 1, None, now);
            tcp.control.observe(state, &mut self.window, &ack);
        }
    }

    fn time_out(&mut self, tcp: &Tcp, state: Option<&mut State>, place: &mut Place, now: SimTime) {
        self.rto = (self.rto * 2).min(LONGEST_RTO.max(self.rto));
        self.deadline = now + self.rto;
        if self.is_connecting() {
            self.resent = 1;
            return;
        }
        match tcp.settings.sack {
            true => self.lose_all(place, now),
            false => (self.lost, self.resent, self.overtaken) = (self.outstanding(), 0, 0),
        }
        if tcp.follows_ns3 || self.phase != Phase::TimedOut {
            self.reduce(tcp, state, Congestion::Timeout, Phase::TimedOut);
        }
        (self.window.size, self.recover, self.duplicates) = (1.0, self.sent, 0);
    }

    #[inline]
    fn in_flight(&self) -> u32 {
        self.outstanding() + self.resent - self.lost - self.overtaken
    }

    #[inline]
    fn outstanding(&self) -> u32 {
        (self.sent - self.acknowledged) as u32
    }

    /// Whether over half of the window is in use. Otherwise it is not the window that holds the sender back.
    #[inline]
    fn is_window_filled(&self) -> bool {
        f64::from(self.outstanding()) * 2.0 > self.window.size
    }

    fn count_duplicate(&mut self, tcp: &Tcp, state: Option<&mut State>) {
        let may_recover = match self.phase {
            Phase::FastRecovery => return self.overtake(1),
            Phase::Connecting | Phase::TimedOut => return,
            // ns-3 leaves a loss that follows a mark to the timer.
            Phase::Reduced => !tcp.follows_ns3,
            // Duplicates of what a timeout sent again show no new loss.
            Phase::Open => tcp.follows_ns3 || self.acknowledged >= self.recover,
        };
        self.duplicates += 1;
        if may_recover && self.duplicates == tcp.settings.duplicate_acks {
            match self.phase {
                Phase::Reduced => (self.phase, self.recover) = (Phase::FastRecovery, self.sent),
                _ => self.reduce(tcp, state, Congestion::Loss, Phase::FastRecovery),
            }
            self.overtake(if tcp.follows_ns3 { 1 } else { self.duplicates });
            self.resend_first();
        }
    }

    /// The segments before `next` are acknowledged, some of them for the first time.
    #[inline]
    fn advance(&mut self, tcp: &Tcp, mut state: Option<&mut State>, next: u64, receipt: Receipt, now: SimTime) {
        let (segments, rtt) = ((next - self.acknowledged) as u32, receipt.echo.age(now));
        let was_filled = self.is_window_filled();
        self.measure(rtt);
        self.forget(segments);
        if self.phase == Phase::Reduced && next > self.recover {
            (self.phase, self.window.size, self.duplicates) = (Phase::Open, self.window.threshold, 0);
        }
        self.is_echoing = receipt.echoes_mark;
        if self.is_echoing && (self.phase == Phase::Open || tcp.follows_ns3 && self.phase != Phase::Reduced) {
            self.reduce(tcp, state.as_deref_mut(), Congestion::Mark, Phase::Reduced);
        }

        let (duplicates, mut restarts_timer) = (std::mem::take(&mut self.duplicates), true);
        let (observed, earned) = match self.phase {
            Phase::Open => (segments.saturating_sub(duplicates), segments),
            Phase::Connecting | Phase::Reduced => (segments, 0),
            Phase::FastRecovery if next < self.recover => {
                self.resend_first();
                restarts_timer = !std::mem::replace(&mut self.has_had_partial_ack, true);
                (1, 0)
            }
            Phase::FastRecovery => {
                (self.phase, self.has_had_partial_ack) = (Phase::Open, false);
                self.window.size = self.window.threshold;
                if tcp.follows_ns3 {
                    (segments, segments)
                } else {
                    (self.lost, self.overtaken) = (0, 0);
                    (1, 0)
                }
            }
            Phase::TimedOut if next < self.recover => (segments, segments),
            Phase::TimedOut => {
                (self.phase, self.has_had_partial_ack) = (Phase::Open, false);
                let beyond = (next - self.recover) as u32;
                self.recover += u64::from(!tcp.follows_ns3);
                (beyond, beyond)
            }
        };
        let ack = self.ack(tcp, observed, Some(rtt), now);
        // The duplicates before it may have stood for more than all its segments.
        if self.phase != Phase::Open || duplicates <= segments || !tcp.follows_ns3 {
            tcp.control.observe(state.as_deref_mut(), &mut self.window, &ack);
        }
        if earned > 0 && (was_filled || tcp.follows_ns3) {
            tcp.control.grow(state, &mut self.window, &Ack { segments: earned, ..ack });
        }
        self.cursor = self.cursor.max(next);
        if restarts_timer {
            self.restart_timer(tcp, now);
        }
    }

    #[inline]
    fn restart_timer(&mut self, tcp: &Tcp, now: SimTime) {
        self.rto = self.fresh_rto(tcp);
        self.deadline = if self.acknowledged == self.sent { SimTime::MAX } else { now + self.rto };
    }

    /// Takes acknowledged segments off the scoreboard. All but the first were among those beyond the gap, and if some
    /// of those are left, there is a new gap.
    #[inline]
    fn forget(&mut self, segments: u32) {
        self.acknowledged += u64::from(segments);
        (self.lost, self.resent) = (self.lost.saturating_sub(segments), self.resent.saturating_sub(segments));
        self.overtaken = self.overtaken.saturating_sub(segments - 1);
        if self.overtaken > 0 {
            self.overtake(0);
            (self.lost, self.resent) = (1, 0);
        }
    }

    fn overtake(&mut self, segments: u32) {
        self.overtaken = (self.overtaken + segments).min(self.outstanding() - 1);
    }

    fn resend_first(&mut self) {
        (self.lost, self.resent, self.must_send, self.cursor) = (1, 0, true, self.acknowledged);
    }

    fn reduce(&mut self, tcp: &Tcp, state: Option<&mut State>, signal: Congestion, phase: Phase) {
        self.has_had_partial_ack &= tcp.follows_ns3;
        self.has_reduced = tcp.uses_ecn && !tcp.follows_ns3;
        self.prr = Prr::after(self.window.size);
        self.window.threshold = tcp.control.reduce(state, &mut self.window, signal).max(2.0);
        (self.window.size, self.recover, self.phase) = (self.window.threshold, self.sent, phase);
    }

    #[inline]
    fn ack(&self, tcp: &Tcp, segments: u32, rtt: Option<SimTime>, now: SimTime) -> Ack {
        let &Self { is_echoing: is_marked, smoothed_rtt, acknowledged, .. } = self;
        let next_to_send = if tcp.follows_ns3 { self.cursor } else { self.sent };
        let (least_rtt, base_rtt, in_flight) = (self.least_rtt.time(), self.base_rtt.time(), self.in_flight());
        Ack { now, segments, is_marked, rtt, smoothed_rtt, least_rtt, base_rtt, in_flight, acknowledged, next_to_send }
    }

    #[inline]
    fn measure(&mut self, rtt: SimTime) {
        self.least_rtt.0 = self.least_rtt.0.min(Timestamp::of(rtt).0);
        let (rtt, smoothed) = (rtt.0.max(1), self.smoothed_rtt.0);
        (self.smoothed_rtt.0, self.rtt_variation.0) = match smoothed {
            0 => (rtt, rtt / 2),
            _ => ((7 * smoothed + rtt) / 8, (3 * self.rtt_variation.0 + rtt.abs_diff(smoothed)) / 4),
        };
    }

    #[inline]
    fn fresh_rto(&self, tcp: &Tcp) -> SimTime {
        let estimate = match self.smoothed_rtt {
            SimTime::ZERO => tcp.settings.syn_timeout,
            smoothed => smoothed + (self.rtt_variation * 4).max(SimTime::millis(1).min(tcp.settings.min_rto)),
        };
        estimate.min(LONGEST_RTO).max(tcp.settings.min_rto)
    }
}
