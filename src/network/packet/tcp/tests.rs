//! A sender and a receiver joined by a wire that loses, marks and reorders.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;

use super::*;
use crate::engine::Stream;
use crate::engine::state::{Key, Step};
use crate::network::Protocols;

fn place(boards: &mut Scoreboards) -> Place<'_> {
    Place { boards, key: Key(0), step: Step::UNLOGGED }
}

enum OnWire {
    Data(Segment),
    Ack(Receipt),
}

#[test]
fn every_segment_reaches_the_application_once_and_in_order_whatever_the_wire_does() {
    const SEGMENTS: u64 = 400;
    for seed in 0..240 {
        let mut rng = Stream::new(seed, "wire", 0);
        let settings = PacketSettings {
            transport: ["newreno", "dctcp", "cubic"][seed as usize % 3].into(),
            tcp_rules: [TcpRules::Ns3, TcpRules::Rfc][seed as usize % 2],
            sack: seed % 8 >= 2,
            pacing: rng.random_bool(0.3),
            min_rto: [SimTime::micros(100), SimTime::millis(200)][rng.random_range(0..2)],
            ack_every: rng.random_range(1..4),
            duplicate_acks: rng.random_range(1..5),
            ..PacketSettings::default()
        };
        let tcp = Tcp::new(&settings, Protocols::default().transport(&settings).unwrap());
        let (loss, jitter) = (rng.random_range(0.0..0.3), [1, 100_000][rng.random_range(0..2)]);
        let (mut sender, mut receiver) =
            (Sender::connect(&tcp, None, SimTime::ZERO, SimTime::ZERO), Receiver::new(&tcp));
        let (mut wire, mut arrived, mut islands) = (BTreeMap::new(), BTreeSet::new(), Islands::default());
        let (mut now, mut outgoing, mut serial) = (SimTime::micros(100), Vec::new(), 0);
        let mut boards = Scoreboards::default();
        sender.establish(&tcp, now);
        sender.supply(&tcp, None, SEGMENTS, true, now);
        while sender.acknowledged() < SEGMENTS {
            outgoing.extend(
                std::iter::from_fn(|| sender.next_segment(&tcp, &mut place(&mut boards), now)).map(OnWire::Data),
            );
            for packet in outgoing.drain(..) {
                serial += 1;
                if !rng.random_bool(loss) {
                    wire.insert((now + SimTime(50_000 + rng.random_range(0..jitter)), serial), packet);
                }
            }
            let arrival = wire.first_key_value().map_or(SimTime::MAX, |(&(time, _), _)| time);
            let wake = sender.wake_time(&tcp, &place(&mut boards)).max(now).min(sender.release_time(&tcp, now));
            now = arrival.min(wake).min(receiver.deadline);
            assert!(now < SimTime::MAX, "seed {seed}: the connection is stuck");
            if now == wake {
                sender.wake(&tcp, None, &mut place(&mut boards), now);
            } else if now == receiver.deadline {
                outgoing.push(OnWire::Ack(receiver.acknowledge(&tcp)));
            } else {
                match wire.pop_first().unwrap().1 {
                    OnWire::Ack(receipt) => sender.receive(&tcp, None, &mut place(&mut boards), receipt, now),
                    OnWire::Data(segment) => {
                        arrived.insert(u64::from(segment.number.0));
                        let segment = Segment { is_marked: rng.random_bool(0.1), ..segment };
                        let receipts = receiver.receive(&tcp, segment, now, (&mut islands, Key(0), Step::UNLOGGED));
                        outgoing.extend(receipts.into_iter().flatten().map(OnWire::Ack));
                    }
                }
            }
            assert_eq!(Some(receiver.received()), (0..).find(|number| !arrived.contains(number)), "seed {seed}");
            assert!(sender.acknowledged() <= receiver.received(), "seed {seed}");
        }
        assert_eq!((arrived.len() as u64, islands.len(), boards.segments()), (SEGMENTS, 0, 0), "seed {seed}");
    }
}

#[test]
fn numbers_and_timestamps_survive_wrapping() {
    let edge = 1 << 32;
    assert_eq!([Wrapped::of(edge + 5).near(edge - 9), Wrapped::of(edge - 9).near(edge + 5)], [edge + 5, edge - 9]);
    assert_eq!(Timestamp::of(SimTime((edge << 8) - 512)).age(SimTime((edge << 8) + 512)), SimTime(1024));
}

#[test]
fn only_by_the_rfcs_do_duplicates_after_a_mark_repair_a_loss() {
    for (tcp_rules, expected) in [(TcpRules::Ns3, None), (TcpRules::Rfc, Some(1))] {
        let settings = PacketSettings { transport: "dctcp".into(), ..by(tcp_rules) };
        let mut boards = Scoreboards::default();
        let (tcp, now) = (Tcp::new(&settings, Protocols::default().transport(&settings).unwrap()), SimTime(1));
        let mut sender = Sender::connect(&tcp, None, SimTime::ZERO, now);
        sender.establish(&tcp, now);
        sender.supply(&tcp, None, 100, true, now);
        assert_eq!(std::iter::from_fn(|| sender.next_segment(&tcp, &mut place(&mut boards), now)).count(), 10);
        for _ in 0..4 {
            sender.receive(
                &tcp,
                None,
                &mut place(&mut boards),
                Receipt { next: Wrapped(1), echo: Timestamp::of(now), echoes_mark: true, ..Receipt::default() },
                now,
            );
        }
        assert_eq!(sender.next_segment(&tcp, &mut place(&mut boards), now).map(|segment| segment.number.0), expected);
    }
}

/// A connection over a wire that loses nothing, and takes no time but what a test lets pass.
struct Connection {
    tcp: Tcp,
    sender: Sender,
    receiver: Receiver,
    islands: Islands,
    boards: Scoreboards,
    now: SimTime,
    written: u64,
}

impl Connection {
    const ROUND_TRIP: SimTime = SimTime::millis(50);

    fn open(settings: PacketSettings, lost_syns: u32) -> Self {
        let tcp = Tcp::new(&settings, Protocols::default().transport(&settings).unwrap());
        let (mut sender, mut now) = (Sender::connect(&tcp, None, SimTime::ZERO, SimTime::ZERO), SimTime::ZERO);
        let mut boards = Scoreboards::default();
        for _ in 0..lost_syns {
            now = sender.deadline;
            sender.wake(&tcp, None, &mut place(&mut boards), now);
        }
        now += Self::ROUND_TRIP;
        sender.establish(&tcp, now);
        Self { receiver: Receiver::new(&tcp), tcp, sender, islands: Islands::default(), boards, now, written: 0 }
    }

    fn write(&mut self, segments: u64) {
        self.written += segments;
        self.sender.supply(&self.tcp, None, self.written, true, self.now);
    }

    fn send(&mut self) -> Vec<Segment> {
        std::iter::from_fn(|| self.sender.next_segment(&self.tcp, &mut place(&mut self.boards), self.now)).collect()
    }

    fn deliver(&mut self, segment: Segment) -> Vec<Receipt> {
        let place = (&mut self.islands, Key(0), Step::UNLOGGED);
        self.receiver.receive(&self.tcp, segment, self.now, place).into_iter().flatten().collect()
    }

    /// Passes `flight` and its acknowledgements, and gives the segments that those release.
    fn round_trip(&mut self, flight: Vec<Segment>) -> Vec<Segment> {
        self.now += Self::ROUND_TRIP;
        let receipts: Vec<_> = flight.into_iter().flat_map(|segment| self.deliver(segment)).collect();
        let release = |receipt| {
            self.sender.receive(&self.tcp, None, &mut place(&mut self.boards), receipt, self.now);
            self.send()
        };
        receipts.into_iter().flat_map(release).collect()
    }

    /// Writes `segments`, and gives how many go in each round trip until the connection falls silent.
    fn flights(&mut self, segments: u64) -> Vec<usize> {
        self.write(segments);
        let (mut flight, mut sizes) = (self.send(), Vec::new());
        while !flight.is_empty() {
            sizes.push(flight.len());
            flight = self.round_trip(flight);
        }
        sizes
    }
}

/// Without SACK.
fn by(tcp_rules: TcpRules) -> PacketSettings {
    PacketSettings { tcp_rules, sack: false, ..PacketSettings::default() }
}

#[test]
fn after_a_lost_syn_the_window_is_one_segment_and_the_timeout_three_seconds() {
    for (rules, lost_syns, window, timeout) in [
        (TcpRules::Rfc, 0, 10, 200),
        (TcpRules::Rfc, 1, 1, 3000),
        (TcpRules::Rfc, 3, 1, 3000),
        (TcpRules::Ns3, 1, 10, 1000),
    ] {
        let mut connection = Connection::open(by(rules), lost_syns);
        connection.write(100);
        assert_eq!(connection.send().len(), window);
        assert_eq!(connection.sender.deadline - connection.now, SimTime::millis(timeout));
    }
    assert_eq!(Connection::open(by(TcpRules::Rfc), 1).flights(15), [1, 2, 4, 8]);
}

#[test]
fn a_sender_that_was_idle_for_longer_than_its_timeout_starts_again_from_the_initial_window() {
    for (rules, pause, restarts) in
        [(TcpRules::Rfc, 100, false), (TcpRules::Rfc, 300, true), (TcpRules::Ns3, 300, false)]
    {
        let mut connection = Connection::open(PacketSettings { ack_every: 1, ..by(rules) }, 0);
        assert_eq!(connection.flights(70), [10, 20, 40]);
        connection.now += SimTime::millis(pause);
        assert_eq!(connection.flights(30), if restarts { vec![10, 20] } else { vec![30] });
    }
}

#[test]
fn cubic_gains_nothing_from_the_time_in_which_it_had_nothing_to_send() {
    let after = |pause, min_rto| {
        let settings =
            PacketSettings { transport: "cubic".into(), initial_threshold: Some(20), min_rto, ..by(TcpRules::Rfc) };
        let mut connection = Connection::open(settings, 0);
        connection.flights(200);
        connection.now += pause;
        connection.flights(200)
    };
    // On the curve, half a minute would be worth thousands of segments.
    let (half_a_minute, long) = (SimTime::secs(30), SimTime::secs(60));
    assert_eq!(after(half_a_minute, long), after(SimTime::ZERO, long));
    let restarted = after(half_a_minute, SimTime::millis(200));
    assert!(restarted[0] == 10 && restarted[2] <= 22, "{restarted:?}");
}

#[test]
fn nothing_is_left_waiting_for_a_delayed_acknowledgement_whatever_the_window_and_the_writes() {
    for (initial_window, window) in [(1, 100), (10, 1), (10, 2), (10, 3), (3, 100)] {
        let max_window = PacketSettings::default().segment * window;
        let mut connection = Connection::open(PacketSettings { initial_window, max_window, ..by(TcpRules::Rfc) }, 0);
        for segments in [1, 2, 41, 1, 7, 40] {
            connection.flights(segments);
            assert_eq!(connection.sender.acknowledged(), connection.written, "{initial_window}, {window}");
        }
    }
}

#[test]
fn acknowledgements_are_quick_at_the_start_at_a_change_of_mark_and_after_a_reduction() {
    let settings = PacketSettings { transport: "dctcp".into(), initial_window: 40, ..by(TcpRules::Rfc) };
    let mut connection = Connection::open(settings, 0);
    connection.write(1000);
    let marked = |(segment, number)| Segment { is_marked: (21..24).contains(&number), ..segment };
    let flight: Vec<_> = connection.send().into_iter().zip(0..).map(marked).collect();
    let receipts: Vec<_> = flight[..27].iter().flat_map(|&segment| connection.deliver(segment)).collect();
    let expected = (1..=16).chain([18, 20, 21, 22, 24, 25, 27]).map(|next| (next, (22..=24).contains(&next)));
    assert_eq!(Vec::from_iter(receipts.iter().map(|it| (it.next.0, it.echoes_mark))), Vec::from_iter(expected));

    receipts.into_iter().for_each(|receipt| {
        connection.sender.receive(&connection.tcp, None, &mut place(&mut connection.boards), receipt, connection.now)
    });
    let next = connection.send();
    assert!(next[0].follows_reduction && !next[1].follows_reduction);
    assert_eq!(connection.deliver(Segment { follows_reduction: true, ..flight[27] }).len(), 1);
}

#[test]
fn the_first_two_duplicates_each_release_a_segment_so_that_a_small_window_needs_no_timeout() {
    for (rules, repairs) in [(TcpRules::Rfc, true), (TcpRules::Ns3, false)] {
        let mut connection = Connection::open(PacketSettings { initial_window: 3, ..by(rules) }, 0);
        connection.write(100);
        let survivors = connection.send().split_off(1);
        let released = connection.round_trip(survivors);
        assert_eq!(released.len(), if repairs { 2 } else { 0 });
        assert_eq!(connection.round_trip(released).iter().any(|segment| segment.is_resent), repairs);
    }
}

#[test]
fn a_segment_that_was_only_late_gives_the_window_back_and_is_waited_for_the_next_time() {
    let mut connection = Connection::open(PacketSettings { ack_every: 1, ..PacketSettings::default() }, 0);
    connection.write(1000);
    let mut flight = connection.send();
    for (resent, new) in [(1, 10..=20), (0, 20..=40)] {
        flight[..6].rotate_left(1);
        flight = connection.round_trip(flight);
        assert_eq!(flight.iter().filter(|segment| segment.is_resent).count(), resent);
        flight.retain(|segment| !segment.is_resent);
        assert!(new.contains(&flight.len()), "{}", flight.len());
    }
    let before = flight.len();
    assert_eq!(connection.round_trip(flight).len(), 2 * before, "slow start goes on");
}

#[test]
fn a_timeout_that_came_too_soon_is_undone_by_the_first_acknowledgement() {
    let mut connection = Connection::open(PacketSettings { ack_every: 1, ..PacketSettings::default() }, 0);
    connection.write(1000);
    let flight = connection.send();
    let Connection { tcp, sender, boards, now, .. } = &mut connection;
    loop {
        *now = sender.wake_time(tcp, &place(boards));
        let is_timeout = sender.wake(tcp, None, &mut place(boards), *now);
        assert_eq!(sender.next_segment(tcp, &mut place(boards), *now).unwrap().is_resent, is_timeout);
        if is_timeout {
            break;
        }
    }
    let next = connection.round_trip(flight);
    assert!(next.len() >= 18 && next.iter().all(|segment| !segment.is_resent), "{}", next.len());
}

#[test]
fn with_sack_a_halved_window_sends_on_every_second_acknowledgement() {
    let settings =
        PacketSettings { ack_every: 1, initial_window: 40, initial_threshold: Some(2), ..Default::default() };
    let mut connection = Connection::open(settings, 0);
    connection.write(1000);
    let survivors = connection.send().split_off(1);
    let halves = [&survivors[..20], &survivors[20..]].map(|half| connection.round_trip(half.to_vec()).len());
    assert!(halves.iter().all(|sent| (9..=11).contains(sent)), "{halves:?}");
}

#[test]
fn selecting_makes_an_acknowledgement_no_larger_than_a_segment_and_its_tag() {
    assert!(size_of::<crate::network::packet::wire::Content>() <= 16);
}
