//! Transfers, as the site that started them drives them.
//!
//! Each hop is one TCP connection, and a host in the middle sends on each segment as it gets it. The home site tells
//! the hosts to open their ends, and hears from the last as each piece arrives. If disks or a slow producer can hold
//! the transfer back, home offers each piece to the disks, and lets the first host write it evenly until the slowest
//! is done. These signals stand for what applications know, and take up no room on any link.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{PacketEvent, PacketSettings, Signal};
use crate::engine::state::{Cell, Key, Slab, Step};
use crate::engine::{Context, mix};
use crate::network::transfer::{Carried, Concluded, Ended};
use crate::network::{Delivery, DiskId, Graph, HeldBy, HopEnded, Network, Slicing, Transfer, slice_count};
use crate::units::{Bytes, HostId, LpId, SimTime, SiteId};

/// The source may be this many pieces ahead of the last host, or a window if that is more, which bounds what the hosts
/// between them hold.
const PIECES_AHEAD: u32 = 2;
const FINEST_PIECE: Bytes = Bytes::mib(1);

/// Names a transfer in every site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TransferId {
    pub site: SiteId,
    serial: u32,
}

impl TransferId {
    /// A small number that no other transfer has.
    pub(super) fn number(self, graph: &Graph) -> u64 {
        u64::from(self.serial) * graph.site_count() as u64 + u64::from(self.site.0)
    }
}

/// Where a transfer is kept. After an abort, its key may be another's.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) struct Home {
    pub id: TransferId,
    key: Key,
}

/// A transfer's bytes, in the pieces that disks serve and deliveries report. They are the flow model's slices.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(super) struct Pieces {
    pub bytes: Bytes,
    pub count: u32,
}

impl Pieces {
    fn bytes_in(self, first: u32) -> Bytes {
        self.bytes.portion(first.into(), self.count.into())
    }

    pub fn segments_in(self, first: u32, settings: &PacketSettings) -> u64 {
        settings.segments_for(self.bytes_in(first))
    }

    /// How many pieces the first `segments` hold whole.
    pub fn within(self, segments: u64, settings: &PacketSettings) -> u32 {
        let beyond = u128::from(segments) * u128::from(settings.segment.0) + 1;
        ((beyond * u128::from(self.count) - 1) / u128::from(self.bytes.0)).min(self.count.into()) as u32
    }
}

/// Whom the last host tells of what.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(super) struct Report {
    pub home: Home,
    pub pieces: Pieces,
}

/// One host's part in a transfer.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(super) previous: Option<HostId>,
    pub(super) next: Option<HostId>,
    pub(super) connection: u64,
    pub(super) priority: u8,
    pub(super) report: Report,
}

/// What a host is told about a transfer.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum Order {
    Open(Plan),
    /// The segments before `from` may be sent now, and those before `to` become ready evenly until `by`.
    Supply {
        from: u64,
        to: u64,
        by: SimTime,
    },
    /// The host before this one has had everything acknowledged.
    Close,
    Abort,
}

impl Order {
    /// It arrives `at` that time, or as soon as it can.
    pub(super) fn send<E: From<PacketEvent>, F>(
        self,
        network: &Network,
        transfer: TransferId,
        host: HostId,
        at: SimTime,
        cx: &mut Context<E, F>,
    ) {
        let site = site_of(network, host);
        let at = if site == cx.lp() { at } else { at.max(cx.now() + network.signal_delay()) };
        cx.send_at(site, at, PacketEvent::from(Signal::Host(transfer, host, self)));
    }
}

fn site_of(network: &Network, host: HostId) -> LpId {
    LpId(network.graph().hosts()[host.index()].site.0)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Running<T> {
    id: TransferId,
    hosts: SmallVec<[HostId; 4]>,
    disks: SmallVec<[DiskId; 4]>,
    pieces: Pieces,
    connection: u64,
    start: SimTime,
    least_duration: SimTime,
    seeks: u32,
    class: u8,
    ticket: T,
    /// How many pieces have been begun, and have arrived.
    begun: u32,
    arrived: u32,
    /// The latest piece is ready no sooner than this, and so many disks have yet to say when.
    ready: SimTime,
    disks_awaited: u32,
    /// How many segments each host has sent again, by its place in `hosts`, as far as any has.
    resent: SmallVec<[u32; 4]>,
}

impl<T> Running<T> {
    fn hops(&self) -> impl Iterator<Item = (HostId, HostId)> {
        self.hosts.windows(2).map(|hop| (hop[0], hop[1])).filter(|(src, dst)| src != dst)
    }

    /// The hosts that open connections: none if there is nothing to send or nowhere to send it.
    fn parties(&self) -> SmallVec<[HostId; 4]> {
        let hops = self.hops().filter(|_| self.pieces.bytes > Bytes::ZERO);
        hops.enumerate().flat_map(|(hop, (src, dst))| (hop == 0).then_some(src).into_iter().chain([dst])).collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Transfers<T> {
    running: Slab<Running<T>>,
    started: Cell<u32>,
    pub carried: Cell<Carried>,
    pub ended: Cell<Ended>,
}

crate::rewindable!(Transfers<T> { running, started, carried, ended });

impl<T: Copy> Transfers<T> {
    pub fn new() -> Self {
        let (running, started, carried, ended) = Default::default();
        Self { running, started, carried, ended }
    }

    pub fn start<E: From<PacketEvent>, F>(&mut self, network: &Network, transfer: Transfer<T>, cx: &mut Context<E, F>) {
        let Transfer { hosts, bytes, start, disks, seeks, least_duration, slicing, class, ticket } = transfer;
        // As in the flow model, so that a row of a flow list takes the same path in both.
        let connection = mix(self.ended.hops + self.running.len() as u64, 0) ^ start.0;
        let id = TransferId { site: SiteId(cx.lp().0), serial: *self.started };
        self.started.set(cx.step(), id.serial.wrapping_add(1));
        let slicing = Slicing { finest: slicing.finest.max(FINEST_PIECE), ..slicing };
        let pieces = Pieces { bytes, count: slice_count(bytes, slicing, &network.settings) as u32 };
        let mut running = Running {
            id,
            hosts,
            disks,
            pieces,
            connection,
            start,
            least_duration,
            seeks,
            class,
            ticket,
            begun: 0,
            arrived: 0,
            ready: start,
            disks_awaited: 0,
            resent: SmallVec::new(),
        };
        let (home, parties) = (Home { id, key: self.running.next_key() }, running.parties());
        let priority = network.stack().tcp.settings.switches.priorities[usize::from(class)];
        for (place, &host) in parties.iter().enumerate() {
            let (previous, next) = (place.checked_sub(1).map(|place| parties[place]), parties.get(place + 1).copied());
            let plan = Plan { previous, next, connection, priority, report: Report { home, pieces } };
            Order::Open(plan).send(network, id, host, start, cx);
        }
        if parties.len() == 2 && running.disks.is_empty() && least_duration == SimTime::ZERO {
            let all = network.stack().tcp.settings.segments_for(bytes);
            Order::Supply { from: all, to: all, by: start }.send(network, id, parties[0], start, cx);
            running.begun = pieces.count;
        }
        self.running.insert(cx.step(), running);
        self.begin_pieces(network, home, cx);
    }

    /// Offers the next piece to the disks, for when the one before it is ready.
    fn begin_pieces<E: From<PacketEvent>, F>(&mut self, network: &Network, home: Home, cx: &mut Context<E, F>) {
        loop {
            let running = self.running.get_mut(cx.step(), home.key);
            let (piece, pieces) = (running.begun, running.pieces);
            let ahead = (network.stack().tcp.settings.max_window.0 / pieces.bytes_in(1).0.max(1)) as u32;
            if running.disks_awaited > 0 || piece >= pieces.count.min(running.arrived + ahead.max(PIECES_AHEAD)) {
                return;
            }
            let begin = running.ready.max(cx.now() + network.signal_delay());
            running.begun += 1;
            running.ready = begin + running.least_duration / pieces.count.into();
            running.disks_awaited = running.disks.len() as u32;
            let bytes = pieces.bytes_in(piece + 1) - pieces.bytes_in(piece);
            let seeks = running.seeks / pieces.count + u32::from(piece < running.seeks % pieces.count);
            for &disk in &running.disks {
                let signal = Signal::Disk { home, disk, bytes, seeks };
                cx.send_at(site_of(network, disk.host()), begin, PacketEvent::from(signal));
            }
            if running.disks.is_empty() {
                self.release_piece(network, home, begin, cx);
            }
        }
    }

    /// A disk will have served the latest piece at `end`.
    pub fn served<E: From<PacketEvent>, F>(
        &mut self,
        network: &Network,
        home: Home,
        end: SimTime,
        cx: &mut Context<E, F>,
    ) {
        if !self.is_running(home) {
            return;
        }
        let running = self.running.get_mut(cx.step(), home.key);
        (running.ready, running.disks_awaited) = (running.ready.max(end), running.disks_awaited - 1);
        if running.disks_awaited == 0 {
            self.release_piece(network, home, cx.now() + network.signal_delay(), cx);
            self.begin_pieces(network, home, cx);
        }
    }

    /// Lets the first host write the latest piece, starting `at` that time.
    fn release_piece<E: From<PacketEvent>, F>(
        &self,
        network: &Network,
        home: Home,
        at: SimTime,
        cx: &mut Context<E, F>,
    ) {
        let running @ &Running { pieces, begun, ready, .. } = &self.running[home.key];
        match running.parties().first() {
            Some(&source) => {
                let [from, to] =
                    [begun - 1, begun].map(|first| pieces.segments_in(first, &network.stack().tcp.settings));
                Order::Supply { from, to, by: ready }.send(network, home.id, source, at, cx);
            }
            None => {
                let at = ready.max(cx.now());
                cx.set_timer(at, PacketEvent::from(Signal::Arrived { home, pieces: begun, at }));
            }
        }
    }

    /// `host` has sent so many `segments` again. Those that it sends after the last byte has arrived do not count.
    pub fn resent(&mut self, step: Step, home: Home, host: HostId, segments: u32) {
        if !self.is_running(home) {
            return;
        }
        let Running { hosts, resent, .. } = self.running.get_mut(step, home.key);
        let hop = hosts.windows(2).position(|hop| hop[0] == host && hop[1] != host).expect("the host sends");
        resent.resize(resent.len().max(hop + 1), 0);
        resent[hop] = resent[hop].saturating_add(segments);
    }

    /// The ticket of a transfer that was started here, and still runs.
    pub fn ticket(&self, home: Home) -> Option<&T> {
        self.is_running(home).then(|| &self.running[home.key].ticket)
    }

    fn is_running(&self, home: Home) -> bool {
        self.running.get(home.key).is_some_and(|running| running.id == home.id)
    }

    /// The first `pieces` were all at the last host `at` that time.
    pub fn arrived<E: From<PacketEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        home: Home,
        (pieces, at): (u32, SimTime),
        cx: &mut Context<E, F>,
    ) -> Option<Delivery<T>> {
        if !self.is_running(home) || pieces <= self.running[home.key].arrived {
            return None;
        }
        let (step, running) = (cx.step(), self.running.get_mut(cx.step(), home.key));
        let bytes = running.pieces.bytes_in(pieces) - running.pieces.bytes_in(running.arrived);
        running.arrived = pieces;
        let is_last = pieces == running.pieces.count;
        // Links that are the slower have pieces waiting, which the disks served long before they arrive.
        let piece_time = (at - running.start) / u64::from(pieces);
        let waited_for_disks =
            !running.disks.is_empty() && (running.disks_awaited > 0 || at - running.ready < piece_time / 4);
        let held_by = if waited_for_disks { HeldBy::Disks } else { HeldBy::Links };
        let delivery = Delivery { ticket: running.ticket, bytes, at: cx.now(), is_last, held_by };
        let (carried, hosts) = (self.carried.get_mut(step), network.graph().hosts());
        for (src, dst) in running.hops() {
            carried.by_class[usize::from(running.class)] += bytes;
            if hosts[src.index()].rack != hosts[dst.index()].rack {
                carried.cross_rack += bytes;
            }
        }
        match is_last {
            true => self.end(network, home.key, at, cx),
            false => self.begin_pieces(network, home, cx),
        }
        Some(delivery)
    }

    pub fn abort<E: From<PacketEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        doomed: impl Fn(&T, &[HostId]) -> bool,
        cx: &mut Context<E, F>,
    ) -> Vec<(T, Bytes)> {
        let keys = self.running.iter().filter(|(_, running)| doomed(&running.ticket, &running.hosts));
        let keys: Vec<Key> = keys.map(|(key, _)| key).collect();
        let abort = |key| {
            let running = &self.running[key];
            let finish = running.start.max(cx.now());
            for host in running.parties() {
                Order::Abort.send(network, running.id, host, finish + network.signal_delay(), cx);
            }
            let aborted = (running.ticket, running.pieces.bytes - running.pieces.bytes_in(running.arrived));
            self.end(network, key, finish, cx);
            aborted
        };
        keys.into_iter().map(abort).collect()
    }

    fn end<E, F: From<HopEnded<T>>>(&mut self, network: &Network, key: Key, finish: SimTime, cx: &mut Context<E, F>) {
        let Running { hosts, pieces, arrived, start, connection, class, ticket, resent, .. } =
            self.running.remove(cx.step(), key);
        let (bytes, is_whole) = (pieces.bytes_in(arrived), arrived == pieces.count);
        Concluded { ticket, class, hosts: &hosts, connection, bytes, start, is_whole, resent: &resent }.report(
            network,
            finish,
            &mut self.ended,
            cx,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_is_whole_exactly_when_its_last_segment_is_in() {
        let settings = PacketSettings::default();
        for (bytes, count) in [(1, 1), (1448 * 8, 4), (1448 * 8 + 1, 4), (100_003, 7)] {
            let pieces = Pieces { bytes: Bytes(bytes), count };
            for first in 1..=count {
                let needed = pieces.segments_in(first, &settings);
                assert_eq!([needed - 1, needed].map(|segments| pieces.within(segments, &settings)), [first - 1, first]);
            }
        }
    }
}
