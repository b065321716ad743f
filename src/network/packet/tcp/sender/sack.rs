//! Recovery with selective acknowledgements. By the RFCs' rules it is Linux's: RACK and tail loss probes (RFC 8985),
//! proportional rate reduction, and the undoing of a needless one. By ns-3's it is RFC 6675.
//!
//! While all arrives in order, an acknowledgement passes through `receive_with_sack` and `respond` alone.

use super::{Phase, Sender};
use crate::network::packet::state::State;
use crate::network::packet::tcp::scoreboard::{Scoreboard, Undo};
use crate::network::packet::tcp::{Place, Receipt, Selection, Tcp};
use crate::network::{Ack, Congestion};
use crate::units::SimTime;

/// What an acknowledgement has shown, in segments.
#[derive(Clone, Copy)]
struct News {
    /// How far it moves the first unacknowledged segment.
    advance: u32,
    /// How many were not known to have arrived.
    delivered: u32,
    /// What ns-3 tells the congestion control instead.
    counted_by_ns3: u32,
    shows_loss: bool,
    was_window_filled: bool,
    rtt: SimTime,
}

impl Sender {
    #[inline]
    pub(super) fn receive_with_sack(
        &mut self,
        tcp: &Tcp,
        mut state: Option<&mut State>,
        place: &mut Place,
        receipt: Receipt,
        now: SimTime,
    ) {
        // One that others have overtaken may still select a segment.
        let next = receipt.next.near(self.acknowledged);
        let advance = next.saturating_sub(self.acknowledged) as u32;
        let mut news = News {
            advance,
            delivered: advance,
            counted_by_ns3: advance,
            shows_loss: false,
            was_window_filled: self.is_window_filled(),
            rtt: receipt.echo.age(now),
        };
        if self.is_scoring || receipt.selection != Selection::None {
            news = self.score(tcp, state.as_deref_mut(), place.open(self.acknowledged), (receipt, news), now);
        } else if advance > 0 || next == self.acknowledged && next < self.sent {
            self.pass(tcp, state.as_deref_mut(), receipt, news);
        } else {
            return;
        }
        self.respond(tcp, state, news, now);
    }

    /// Moves past what is acknowledged, which may end a reduction. A mark may begin one.
    #[inline]
    fn pass(&mut self, tcp: &Tcp, state: Option<&mut State>, receipt: Receipt, news: News) {
        self.acknowledged += u64::from(news.advance);
        self.cursor = self.cursor.max(self.acknowledged);
        if news.delivered > 0 {
            self.measure(news.rtt);
        }
        match self.phase {
            Phase::Reduced if self.acknowledged > self.recover => self.end_reduction(),
            Phase::FastRecovery if self.acknowledged >= self.recover => self.end_reduction(),
            Phase::TimedOut if self.acknowledged >= self.recover => self.phase = Phase::Open,
            _ => {}
        }
        let is_heeded = news.advance > 0 || !tcp.follows_ns3;
        self.is_echoing = receipt.echoes_mark && (is_heeded || self.is_echoing);
        let may_reduce = self.phase == Phase::Open || tcp.follows_ns3 && self.phase != Phase::Reduced;
        if self.is_echoing && is_heeded && may_reduce {
            self.reduce(tcp, state, Congestion::Mark, Phase::Reduced);
        }
    }

    #[inline]
    fn end_reduction(&mut self) {
        (self.phase, self.window.size, self.has_had_partial_ack) = (Phase::Open, self.window.threshold, false);
    }

    /// Tells the congestion control, and restarts the timer.
    #[inline]
    fn respond(&mut self, tcp: &Tcp, mut state: Option<&mut State>, news: News, now: SimTime) {
        let segments = if tcp.follows_ns3 { news.counted_by_ns3 } else { news.delivered };
        let ack = self.ack(tcp, segments.max(1), (news.delivered > 0).then_some(news.rtt), now);
        tcp.control.observe(state.as_deref_mut(), &mut self.window, &ack);
        if matches!(self.phase, Phase::Open | Phase::TimedOut) {
            if segments > 0 && if tcp.follows_ns3 { news.advance > 0 } else { news.was_window_filled } {
                tcp.control.grow(state, &mut self.window, &Ack { segments, ..ack });
            }
        } else if tcp.uses_rack && (news.delivered > 0 || self.prr.sent == 0) {
            self.prr.update(news.delivered, self.in_flight(), self.window.size, news.advance > 0 && !news.shows_loss);
        }
        if news.advance > 0 {
            let is_partial = tcp.follows_ns3 && self.phase == Phase::FastRecovery;
            if !(is_partial && std::mem::replace(&mut self.has_had_partial_ack, true)) {
                self.restart_timer(tcp, now);
            }
        }
    }

    /// Takes an acknowledgement while something is, or may be, out of order.
    #[inline(never)]
    fn score(
        &mut self,
        tcp: &Tcp,
        mut state: Option<&mut State>,
        mut board: Scoreboard,
        (receipt, mut news): (Receipt, News),
        now: SimTime,
    ) -> News {
        let (next, named) = (self.acknowledged + u64::from(news.advance), receipt.named.near(self.acknowledged));
        let (sent_at, phase_before) = (receipt.echo.latest_time(now), self.phase);
        let beyond = (receipt.selection != Selection::None).then(|| receipt.earlier.runs(named));
        news.delivered =
            board.acknowledge(self.acknowledged..next, beyond.into_iter().flatten(), (sent_at, now), tcp.follows_ns3);
        let was_timed_out_until = (phase_before == Phase::TimedOut).then_some(self.recover);
        self.pass(tcp, state.as_deref_mut(), receipt, news);

        if tcp.follows_ns3 {
            news.counted_by_ns3 = match was_timed_out_until {
                Some(end) if next >= end => (next - end) as u32,
                _ if self.phase == Phase::FastRecovery => 1,
                _ => news.advance,
            };
            let selects = receipt.selection != Selection::None && news.delivered > 0;
            self.recover_by_count(tcp, state, &mut board, selects, news.advance > 0);
        } else {
            let is_duplicate = receipt.selection == Selection::Duplicate;
            if self.has_probed {
                self.judge_probe(tcp, state.as_deref_mut(), &mut board, is_duplicate, news);
            }
            if is_duplicate {
                board.note_duplicate(named, next, self.sent);
            }
            if receipt.echoes_mark {
                board.confirm_reduction();
            }
            self.undo(&mut board, (phase_before == Phase::TimedOut && news.advance > 0).then_some(sent_at));
            news.shows_loss = self.recover_by_time(tcp, state, &mut board, now);
        }
        self.copy_counts(&board);
        news
    }

    /// Looks for losses as RACK does, and says whether there are new ones.
    fn recover_by_time(&mut self, tcp: &Tcp, state: Option<&mut State>, board: &mut Scoreboard, now: SimTime) -> bool {
        let is_recovering = matches!(self.phase, Phase::FastRecovery | Phase::TimedOut);
        let (is_sure, known) = (is_recovering || board.record.sacked >= tcp.settings.duplicate_acks, board.record.lost);
        board.lose_by_time(board.reordering_window(is_sure, self.least_rtt.time(), self.smoothed_rtt), now);
        if board.record.lost > 0 && !is_recovering {
            self.begin_recovery(board, now);
            match self.phase {
                Phase::Reduced => self.phase = Phase::FastRecovery,
                _ => self.reduce(tcp, state, Congestion::Loss, Phase::FastRecovery),
            }
        }
        board.record.lost > known
    }

    /// Looks for losses as ns-3 does. After a mark it repairs them, but begins no recovery.
    fn recover_by_count(
        &mut self,
        tcp: &Tcp,
        state: Option<&mut State>,
        board: &mut Scoreboard,
        selects: bool,
        advances: bool,
    ) {
        if selects {
            board.lose_by_count(self.acknowledged, tcp.settings.duplicate_acks);
        }
        self.duplicates = if selects { self.duplicates + 1 } else { self.duplicates * u32::from(!advances) };
        if self.phase == Phase::FastRecovery {
            self.must_send |= advances && board.is_flying_once(self.acknowledged);
        } else if self.phase == Phase::Open
            && selects
            && (board.record.lost > 0 || self.duplicates == tcp.settings.duplicate_acks)
        {
            self.reduce(tcp, state, Congestion::Loss, Phase::FastRecovery);
            self.must_send = true;
        }
    }

    /// Only a reduction that no other came just before can be undone.
    fn begin_recovery(&mut self, board: &mut Scoreboard, now: SimTime) {
        let (size, threshold) = (self.window.size, self.window.threshold);
        let undo = Undo { size, threshold, since: now, first: self.acknowledged, end: self.sent };
        board.begin_recovery((self.phase == Phase::Open).then_some(undo));
        self.has_probed = false;
    }

    fn undo(&mut self, board: &mut Scoreboard, survivor: Option<SimTime>) {
        // A later reduction has moved `recover`.
        let Some(undo) = board.take_undo(survivor).filter(|undo| undo.end == self.recover) else { return };
        board.lose_none(undo.since);
        self.window.size = self.window.size.max(undo.size);
        self.window.threshold = self.window.threshold.max(undo.threshold);
        self.phase = Phase::Open;
    }

    /// A probe that was a retransmission has repaired a loss, unless the receiver got that segment twice.
    fn judge_probe(
        &mut self,
        tcp: &Tcp,
        state: Option<&mut State>,
        board: &mut Scoreboard,
        is_duplicate: bool,
        news: News,
    ) {
        match board.record.probed_up_to {
            None if news.advance == 0 => return,
            Some(end) if self.acknowledged < end || self.acknowledged == end && !is_duplicate => return,
            Some(_) if !is_duplicate && self.phase == Phase::Open => {
                board.confirm_reduction();
                self.reduce(tcp, state, Congestion::Loss, Phase::Open);
            }
            _ => {}
        }
        (self.has_probed, board.record.probed_up_to) = (false, None);
    }

    /// When a tail loss probe is due, or never: Linux's `tcp_schedule_loss_probe`.
    #[inline]
    pub(super) fn probe_time(&self, tcp: &Tcp) -> SimTime {
        let is_calm = matches!(self.phase, Phase::Open | Phase::Reduced) && self.overtaken == 0 && !self.has_probed;
        let wait = match (self.smoothed_rtt, self.outstanding()) {
            _ if !is_calm => return SimTime::MAX,
            (_, 0) => return SimTime::MAX,
            (SimTime::ZERO, _) => tcp.settings.syn_timeout,
            // The acknowledgement of a lone segment may be delayed.
            (rtt, 1) => rtt * 2 + tcp.settings.min_rto,
            (rtt, _) => rtt * 2 + tcp.settings.timer_slack,
        };
        (self.last_sent.max(self.deadline - self.rto) + wait).min(self.deadline)
    }

    /// Does what is due before a timeout, and says whether that has put the timeout off.
    pub(super) fn forestall_timeout(
        &mut self,
        tcp: &Tcp,
        state: Option<&mut State>,
        place: &mut Place,
        now: SimTime,
    ) -> bool {
        let is_waiting = place.due().is_some_and(|due| (due + tcp.settings.timer_slack).min(self.deadline) <= now);
        if !is_waiting && self.probe_time(tcp) > now {
            return false;
        }
        let mut board = place.open(self.acknowledged);
        if is_waiting {
            if !self.recover_by_time(tcp, state, &mut board, now) {
                return false;
            }
            self.copy_counts(&board);
            self.prr.update(1, self.in_flight(), self.window.size, false);
        } else {
            board.enter(self.sent, self.last_sent);
            if !self.has_new_segment(tcp) {
                board.lose(self.sent - 1);
                board.record.probed_up_to = Some(self.sent);
            }
            (self.has_probed, self.must_send) = (true, true);
            self.copy_counts(&board);
        }
        self.deadline = now + self.rto;
        true
    }

    /// The timer has expired, and the window has yet to be cut.
    pub(super) fn lose_all(&mut self, place: &mut Place, now: SimTime) {
        let mut board = place.open(self.acknowledged);
        if self.phase != Phase::TimedOut {
            self.begin_recovery(&mut board, now);
        }
        board.lose_all(self.sent);
        self.copy_counts(&board);
        self.is_scoring = true;
    }

    /// The segment to send again now, if any is lost. With nothing else to send, ns-3 resends what is not.
    #[inline(never)]
    pub(super) fn next_to_repair(&mut self, tcp: &Tcp, place: &mut Place, now: SimTime) -> Option<u64> {
        let is_rescue = tcp.follows_ns3 && self.phase == Phase::FastRecovery && !self.has_new_segment(tcp);
        if self.lost == 0 && !is_rescue {
            return None;
        }
        let mut board = place.open(self.acknowledged);
        let number = board.resend_lost(self.sent, now).or_else(|| board.resend_any(self.sent, now))?;
        self.copy_counts(&board);
        if number == self.acknowledged && !tcp.follows_ns3 {
            self.deadline = now + self.rto;
        }
        Some(number)
    }

    /// The sender has its own copy of what every packet needs.
    fn copy_counts(&mut self, board: &Scoreboard) {
        let record = &*board.record;
        (self.overtaken, self.lost, self.resent) = (record.sacked, record.lost, record.doubled);
        self.is_scoring = record.frontier > self.acknowledged
            || self.has_probed
            || matches!(self.phase, Phase::FastRecovery | Phase::TimedOut);
    }
}
