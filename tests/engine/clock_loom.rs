//! The workers' clocks under loom: no message arrives before a time that a snapshot has called safe.

use loom::sync::{Arc, Mutex, atomic};
use loom::thread;

#[path = "../../src/engine/time_warp/clock.rs"]
mod clock;

use self::clock::{Clock, Snapshot};

const IDLE: u64 = u64::MAX;

struct World {
    clocks: Vec<Clock>,
    inboxes: Vec<Mutex<Vec<u64>>>,
}

/// One turn of a worker that passes each event on to `next`, one tick later.
fn relay(world: &World, id: usize, next: usize, pending: &mut Vec<u64>) {
    if world.clocks[id].begin_receiving() {
        pending.append(&mut world.inboxes[id].lock().unwrap());
    }
    for time in pending.drain(..) {
        world.inboxes[next].lock().unwrap().push(time + 1);
        world.clocks[next].note_delivery(time + 1);
    }
    world.clocks[id].set(IDLE);
}

/// The last worker has an event at time 1, which is relayed down to worker 0, against the order in which worker 0
/// reads the clocks. No snapshot may call a later time safe.
fn explore(workers: usize, trusts_any_snapshot: bool) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        let clocks = (0..workers).map(|_| Clock::new()).collect();
        let world = Arc::new(World { clocks, inboxes: (0..workers).map(|_| Mutex::default()).collect() });
        (0..workers).for_each(|id| _ = world.clocks[id].set(if id == workers - 1 { 1 } else { IDLE }));
        let spawn = |id: usize| {
            let (world, mut pending) = (world.clone(), if id == workers - 1 { vec![1] } else { Vec::new() });
            thread::spawn(move || relay(&world, id, id - 1, &mut pending))
        };
        let threads: Vec<_> = (1..workers).rev().map(spawn).collect();
        let snapshot = Snapshot::of(world.clocks.iter(), 0);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        if snapshot.is_consistent || trusts_any_snapshot {
            // Each hop takes one tick, which is the lookahead.
            let safe = snapshot.slowest.saturating_add(1).min(snapshot.own_inbox);
            assert!(safe <= workers as u64, "an event in flight was missed");
        }
    });
}

#[test]
fn a_consistent_snapshot_misses_no_event_in_flight() {
    explore(2, false);
    explore(3, false);
}

#[test]
#[should_panic(expected = "was missed")]
fn the_check_fails_if_deliveries_during_a_snapshot_are_ignored() {
    explore(2, true);
}

#[test]
fn a_snapshot_names_the_clock_to_wait_for_whether_an_event_or_a_message_holds_it_back() {
    loom::model(|| {
        let clocks = [(); 3].map(|()| Clock::new());
        clocks.iter().zip([1, 7, 5]).for_each(|(clock, time)| _ = clock.set(time));
        let awaited = || {
            let snapshot = Snapshot::of(clocks.iter(), 0);
            (snapshot.slowest_worker, clocks[snapshot.slowest_worker].glance())
        };
        assert_eq!(awaited(), (2, 5));
        clocks[1].note_delivery(3);
        assert_eq!(awaited(), (1, 3));
        assert_eq!(clocks.each_ref().map(Clock::has_delivery), [false, true, false]);
    });
}
