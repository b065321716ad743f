//! The ends of the connections at a site's hosts: what joins TCP's state machines to links, timers and transfers.
//!
//! A deadline moves with nearly every packet, so its timer is not moved with it. The timer fires early instead, and
//! is set again.

use serde::{Deserialize, Serialize};

use super::state::State;
use super::tcp::{Islands, Place, Receiver, Scoreboards, Sender};
use super::transfers::{Home, Order, Plan, Report, TransferId};
use super::wire::{Content, Packet, Path, Wires};
use super::{PacketEvent, Signal, Stack};
use crate::engine::state::{Cell, Key, Map, Slab, Step};
use crate::engine::{Context, Timer};
use crate::network::Network;
use crate::units::{HostId, LpId, SimTime};

/// A source that is held back writes this much at a time, as HDFS does.
const WRITE: u64 = 64 << 10;

/// What seldom changes at a sending end.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct SendingEnd {
    path: Path,
    home: Home,
    segments: u64,
    last_payload: u16,
    timer: Option<Timer>,
    pacing_timer: Option<Timer>,
}

/// What seldom changes at a receiving end.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct ReceivingEnd {
    path: Path,
    destination: Destination,
    timer: Option<Timer>,
}

/// Where a receiver's data goes.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Destination {
    /// To the next host of a pipeline, through this sender.
    Relay(Key),
    /// Nowhere. The transfer's home hears of each piece, and next when this many segments are in.
    Home(Report, u64),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Sockets {
    /// Each pair has the same keys. They are apart so that a packet logs only the first.
    senders: Slab<Sender>,
    sending_ends: Slab<SendingEnd>,
    receivers: Slab<Receiver>,
    receiving_ends: Slab<ReceivingEnd>,
    /// Under the keys of `senders`, if the congestion control has state of its own.
    states: Slab<State>,
    islands: Islands,
    scoreboards: Scoreboards,
    sender_of: Map<(TransferId, HostId), Key>,
    receiver_of: Map<(TransferId, HostId), Key>,
    pub delivered: Cell<u64>,
    pub reordered: Cell<u64>,
    /// By the first port of the connection that timed out.
    pub timeouts: Map<u32, u64>,
}

crate::rewindable!(Sockets {
    senders,
    sending_ends,
    receivers,
    receiving_ends,
    states,
    islands,
    scoreboards,
    sender_of,
    receiver_of,
    delivered,
    reordered,
    timeouts
});

/// The sockets, with all that they use during one event.
pub(super) struct Hosts<'a, 'c, E, F> {
    pub network: &'a Network,
    pub stack: &'a Stack,
    pub sockets: &'a mut Sockets,
    pub wires: &'a mut Wires,
    pub cx: &'a mut Context<'c, E, F>,
}

impl<E: From<PacketEvent>, F> Hosts<'_, '_, E, F> {
    #[inline]
    pub fn receive(&mut self, packet: &Packet) {
        let (tcp, step, now, sockets) = (&self.stack.tcp, self.cx.step(), self.cx.now(), &mut *self.sockets);
        let (key, connection) = (packet.address.socket, packet.address.connection);
        // A packet may outlive its connection.
        let is_outlet = |sending_end: &SendingEnd| sending_end.path.address.connection == connection;
        let is_inlet = |receiving_end: &ReceivingEnd| receiving_end.path.address.connection == connection;
        *sockets.delivered.get_mut(step) += 1;
        match packet.content {
            Content::Data(segment) if sockets.receiving_ends.get(key).is_some_and(is_inlet) => {
                let receiver = sockets.receivers.get_mut(step, key);
                let before = receiver.received();
                if receiver.was_overtaken(segment, &sockets.islands, key) {
                    *sockets.reordered.get_mut(step) += 1;
                }
                let receipts = receiver.receive(tcp, segment, now, (&mut sockets.islands, key, step));
                let (received, deadline, receiving_end) =
                    (receiver.received(), receiver.deadline, &sockets.receiving_ends[key]);
                for receipt in receipts.into_iter().flatten() {
                    let (content, options) = (Content::Ack(receipt), receiver.option_bytes(&receipt));
                    self.wires.send((self.network, self.stack), &receiving_end.path, content, options, self.cx);
                }
                let (needs_timer, destination) =
                    (receiving_end.timer.is_none() && deadline != SimTime::MAX, receiving_end.destination);
                if needs_timer {
                    self.ack_timer(key);
                }
                match destination {
                    // A relay's writes end where its source's do, one of which may lie in a gap that has just closed.
                    Destination::Relay(sender) if received > before => {
                        self.supply(sender, received, segment.is_pushed || received > before + 1);
                    }
                    Destination::Home(report, due) if received >= due => self.report(key, report, received),
                    _ => {}
                }
            }
            Content::Ack(receipt) if sockets.sending_ends.get(key).is_some_and(is_outlet) => {
                let state = tcp.has_state.then(|| sockets.states.get_mut(step, key));
                let place = &mut Place { boards: &mut sockets.scoreboards, key, step };
                sockets.senders.get_mut(step, key).receive(tcp, state, place, receipt, now);
                self.transmit(key);
            }
            Content::Syn(transfer) => self.accept(transfer, packet.address.dst, key),
            Content::SynAck(receiver) if sockets.sending_ends.get(key).is_some_and(is_outlet) => {
                self.establish(key, receiver);
            }
            Content::Established(Some(true)) if sockets.receiving_ends.get(key).is_some_and(is_inlet) => {
                sockets.receivers.get_mut(step, key).note_marked_handshake();
            }
            _ => {}
        }
    }

    pub fn obey(&mut self, transfer: TransferId, host: HostId, order: &Order) {
        match *order {
            Order::Open(ref plan) => self.open(transfer, host, plan),
            Order::Supply { from, to, by } => {
                let Some(&sender) = self.sockets.sender_of.get(&(transfer, host)) else { return };
                let (now, write) = (self.cx.now(), WRITE.div_ceil(self.stack.tcp.settings.segment.0));
                let from = if by > now { from } else { to };
                self.supply(sender, from, true);
                if from < to {
                    let next = to.min(from + write);
                    let signal = Signal::Host(transfer, host, Order::Supply { from: next, to, by });
                    self.cx.set_timer(now + (by - now).portion(next - from, to - from), PacketEvent::from(signal));
                }
            }
            Order::Close => self.sockets.close_receiver(transfer, host, self.cx),
            Order::Abort => {
                self.sockets.close_receiver(transfer, host, self.cx);
                self.sockets.close_sender(transfer, host, self.cx);
            }
        }
    }

    /// Listens for the host before this one, and connects to the one after it.
    fn open(&mut self, transfer: TransferId, host: HostId, plan: &Plan) {
        let (tcp, step, sockets) = (&self.stack.tcp, self.cx.step(), &mut *self.sockets);
        let (bytes, settings) = (plan.report.pieces.bytes, &tcp.settings);
        let path_to = |peer| Path::new(self.network, host, peer, plan.connection, plan.priority);
        let sender = plan.next.map(|next| {
            let segments = settings.segments_for(bytes);
            let last_payload = (bytes.0 - (segments - 1) * settings.segment.0) as u16;
            let mut state = tcp.has_state.then(State::default);
            let base_rtt = base_rtt(self.network, host, next, plan.connection);
            sockets.senders.insert(step, Sender::connect(tcp, state.as_mut(), base_rtt, self.cx.now()));
            if let Some(state) = state {
                sockets.states.insert(step, state);
            }
            let (path, home) = (path_to(next), plan.report.home);
            sockets
                .sending_ends
                .insert(step, SendingEnd { path, home, segments, last_payload, timer: None, pacing_timer: None })
        });
        if let Some(previous) = plan.previous {
            let first_piece = Destination::Home(plan.report, plan.report.pieces.segments_in(1, settings));
            let destination = sender.map_or(first_piece, Destination::Relay);
            sockets.receivers.insert(step, Receiver::new(tcp));
            let key =
                sockets.receiving_ends.insert(step, ReceivingEnd { path: path_to(previous), destination, timer: None });
            sockets.receiver_of.insert(step, (transfer, host), key);
        }
        if let Some(key) = sender {
            sockets.sender_of.insert(step, (transfer, host), key);
            self.send_syn(key);
            self.transmit(key);
        }
    }

    fn send_syn(&mut self, key: Key) {
        let SendingEnd { mut path, home, .. } = self.sockets.sending_ends[key];
        path.address.socket = key;
        self.wires.send((self.network, self.stack), &path, Content::Syn(home.id), 0, self.cx);
    }

    fn accept(&mut self, transfer: TransferId, host: HostId, sender: Key) {
        let Some(&key) = self.sockets.receiver_of.get(&(transfer, host)) else { return };
        let path = &mut self.sockets.receiving_ends.get_mut(self.cx.step(), key).path;
        path.address.socket = sender;
        self.wires.send((self.network, self.stack), path, Content::SynAck(key), 0, self.cx);
    }

    fn establish(&mut self, key: Key, receiver: Key) {
        if self.sockets.senders[key].is_connecting() {
            self.sockets.senders.get_mut(self.cx.step(), key).establish(&self.stack.tcp, self.cx.now());
            let path = &mut self.sockets.sending_ends.get_mut(self.cx.step(), key).path;
            path.address.socket = receiver;
            let content = Content::Established(self.stack.tcp.marks_handshake.then_some(false));
            self.wires.send((self.network, self.stack), path, content, 0, self.cx);
            self.transmit(key);
        }
    }

    #[inline]
    fn supply(&mut self, key: Key, segments: u64, ends_write: bool) {
        let (tcp, step) = (&self.stack.tcp, self.cx.step());
        let state = tcp.has_state.then(|| self.sockets.states.get_mut(step, key));
        self.sockets.senders.get_mut(step, key).supply(tcp, state, segments, ends_write, self.cx.now());
        self.transmit(key);
    }

    /// Sends what the window and the rate allow, and sees that timers fire when the sender has more to do.
    fn transmit(&mut self, key: Key) {
        let (tcp, step, now) = (&self.stack.tcp, self.cx.step(), self.cx.now());
        let (sender, sending_end) = (self.sockets.senders.get_mut(step, key), &self.sockets.sending_ends[key]);
        let (place, mut resent) = (&mut Place { boards: &mut self.sockets.scoreboards, key, step }, 0);
        while let Some(segment) = sender.next_segment(tcp, place, now) {
            let is_last = segment.number.near(sender.acknowledged()) + 1 == sending_end.segments;
            let payload = if is_last { sending_end.last_payload } else { tcp.settings.segment.0 as u16 };
            self.wires.send((self.network, self.stack), &sending_end.path, Content::Data(segment), payload, self.cx);
            resent += u32::from(segment.is_resent);
        }
        if resent > 0 {
            let signal =
                Signal::Resent { home: sending_end.home, host: sending_end.path.address.src, segments: resent };
            self.cx.send(LpId(sending_end.home.id.site.0), self.network.signal_delay(), PacketEvent::from(signal));
        }
        if sender.acknowledged() == sending_end.segments {
            let (transfer, address) = (sending_end.home.id, sending_end.path.address);
            self.sockets.close_sender(transfer, address.src, self.cx);
            Order::Close.send(self.network, transfer, address.dst, now + self.network.signal_delay(), self.cx);
            return;
        }
        let sooner =
            |time: SimTime, timer: Option<Timer>| (time < timer.map_or(SimTime::MAX, Timer::time)).then_some(time);
        let wake = sooner(sender.wake_time(tcp, place).max(now), sending_end.timer);
        let release = sooner(sender.release_time(tcp, now), sending_end.pacing_timer);
        if let Some(time) = wake {
            self.bring_forward(key, time, Signal::RetransmissionTimer(key), |end| &mut end.timer);
        }
        if let Some(time) = release {
            self.bring_forward(key, time, Signal::PacingTimer(key), |end| &mut end.pacing_timer);
        }
    }

    #[inline(never)]
    fn bring_forward(
        &mut self,
        key: Key,
        time: SimTime,
        signal: Signal,
        slot: fn(&mut SendingEnd) -> &mut Option<Timer>,
    ) {
        let timer = self.cx.set_timer(time, PacketEvent::from(signal));
        if let Some(later) = slot(self.sockets.sending_ends.get_mut(self.cx.step(), key)).replace(timer) {
            self.cx.cancel(later);
        }
    }

    pub fn retransmission_timer(&mut self, key: Key) {
        let (tcp, step, now, sockets) = (&self.stack.tcp, self.cx.step(), self.cx.now(), &mut *self.sockets);
        let (sender, sending_end) = (sockets.senders.get_mut(step, key), sockets.sending_ends.get_mut(step, key));
        sending_end.timer = None;
        let state = tcp.has_state.then(|| sockets.states.get_mut(step, key));
        if sender.wake(tcp, state, &mut Place { boards: &mut sockets.scoreboards, key, step }, now) {
            *sockets.timeouts.get_or_default(step, sending_end.path.port) += 1;
            if sender.is_connecting() {
                self.send_syn(key);
            }
        }
        self.transmit(key);
    }

    pub fn pacing_timer(&mut self, key: Key) {
        self.sockets.sending_ends.get_mut(self.cx.step(), key).pacing_timer = None;
        self.transmit(key);
    }

    /// Sends the delayed acknowledgement if it is due, and otherwise sets the timer for it.
    pub fn ack_timer(&mut self, key: Key) {
        let step = self.cx.step();
        let (receiver, receiving_end) =
            (self.sockets.receivers.get_mut(step, key), self.sockets.receiving_ends.get_mut(step, key));
        if receiver.deadline <= self.cx.now() {
            let content = Content::Ack(receiver.acknowledge(&self.stack.tcp));
            self.wires.send((self.network, self.stack), &receiving_end.path, content, 0, self.cx);
        }
        receiving_end.timer = (receiver.deadline != SimTime::MAX)
            .then(|| self.cx.set_timer(receiver.deadline, PacketEvent::from(Signal::AckTimer(key))));
    }

    /// Tells the transfer's home how many pieces are in.
    fn report(&mut self, key: Key, report: Report, received: u64) {
        let (settings, pieces) = (&self.stack.tcp.settings, report.pieces);
        let arrived = pieces.within(received, settings);
        let due = if arrived == pieces.count { u64::MAX } else { pieces.segments_in(arrived + 1, settings) };
        self.sockets.receiving_ends.get_mut(self.cx.step(), key).destination = Destination::Home(report, due);
        let signal = Signal::Arrived { home: report.home, pieces: arrived, at: self.cx.now() };
        self.cx.send(LpId(report.home.id.site.0), self.network.signal_delay(), PacketEvent::from(signal));
    }
}

/// The round trip of a full segment and its acknowledgement when nothing waits, if that comes back by like links.
fn base_rtt(network: &Network, src: HostId, dst: HostId, connection: u64) -> SimTime {
    let (settings, mut rtt) = (&network.stack().tcp.settings, SimTime::ZERO);
    network.route(src, dst, connection, |link| {
        rtt += link.delay * 2 + link.rate.time_for(settings.segment + settings.header * 2);
    });
    rtt
}

impl Sockets {
    /// The senders that have connected, each with its transfer and its hosts.
    pub fn established(&self) -> impl Iterator<Item = (Home, (HostId, HostId), &Sender)> {
        self.senders.iter().filter(|(_, sender)| !sender.is_connecting()).map(|(key, sender)| {
            let SendingEnd { home, path, .. } = self.sending_ends[key];
            (home, (path.address.src, path.address.dst), sender)
        })
    }

    fn close_sender<E, F>(&mut self, transfer: TransferId, host: HostId, cx: &mut Context<E, F>) {
        let Some(key) = self.sender_of.remove(cx.step(), &(transfer, host)) else { return };
        self.senders.discard(cx.step(), key);
        if self.states.get(key).is_some() {
            self.states.discard(cx.step(), key);
        }
        Place { boards: &mut self.scoreboards, key, step: cx.step() }.clear();
        let SendingEnd { timer, pacing_timer, .. } = self.sending_ends.remove(cx.step(), key);
        timer.into_iter().chain(pacing_timer).for_each(|timer| cx.cancel(timer));
    }

    fn close_receiver<E, F>(&mut self, transfer: TransferId, host: HostId, cx: &mut Context<E, F>) {
        let Some(key) = self.receiver_of.remove(cx.step(), &(transfer, host)) else { return };
        self.receivers.discard(cx.step(), key);
        self.receiving_ends.remove(cx.step(), key).timer.into_iter().for_each(|timer| cx.cancel(timer));
        self.forget_islands(cx.step(), key);
    }

    fn forget_islands(&mut self, step: Step, key: Key) {
        while let Some((&island, _)) = self.islands.range((key, 0)..=(key, u64::MAX)).next() {
            self.islands.remove(step, &island);
        }
    }
}
