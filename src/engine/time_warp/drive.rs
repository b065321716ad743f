//! Gives the workers their turns: each on a thread of its own, or all on one thread in a seeded order.

use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use crossbeam::sync::Parker;
use rand::Rng;

use super::balance::{Balancer, Watch};
use super::effects::EffectMerge;
use super::inbox::Inbox;
use super::shared::Shared;
use super::worker::Worker;
use crate::engine::{Model, Stream};
use crate::units::SimTime;
use crate::{Error, Result};

/// A wait that lasts this long may well last as long as it takes to draw an input.
const IDLE_TURNS_BEFORE_INPUT: u32 = 20;
/// Most waits are shorter than a yield. Backing off would only make the worker see their end late.
const SPINS_BEFORE_YIELD: u32 = 500;
/// Linux often wakes a thread on the core of its waker, and takes many milliseconds to part the two. So a worker with a
/// core of its own stays awake for this long.
const LEAST_WAKEFUL: Duration = Duration::from_millis(5);
/// Waking a thread costs about as much as this many yields. They are counted and not timed, since one that takes long
/// has given the core to a worker with something to do.
const YIELDS_BEFORE_SLEEP: u32 = 400;

/// What the first worker does besides its own events: it serves the observer, and stops the others when needed.
pub(super) struct Coordinator<'o, F> {
    pub merge: EffectMerge<'o, F>,
    pub balancer: Balancer,
    pub paused: bool,
    migrates: bool,
    events_at_start: u64,
    started: Duration,
}

impl<'o, F> Coordinator<'o, F> {
    pub fn new(merge: EffectMerge<'o, F>, balancer: Balancer, migrates: bool) -> Self {
        Self { merge, balancer, paused: false, migrates, events_at_start: 0, started: Duration::ZERO }
    }

    /// The workers are about to run.
    pub fn start(&mut self) {
        self.events_at_start = self.merge.events;
        self.started = self.balancer.watch.now();
        self.balancer.start();
    }

    /// For how long they have run.
    pub fn span(&self) -> Duration {
        self.balancer.watch.now() - self.started
    }

    /// The second half of a worker's turn, with the first worker's other duties.
    pub fn publish<M: Model<Effect = F>>(&mut self, worker: &mut Worker<M>) -> Result<bool> {
        let (previous_gvt, commits) = (worker.gvt, worker.commits);
        let took_part = worker.publish();
        if worker.id == 0 && worker.commits != commits {
            // A new round has closed, so every worker has committed the one before.
            worker.note_transfers(self.merge.release(&worker.shared.committed, previous_gvt)?);
            self.paused = self.merge.wants_pause(previous_gvt);
            let waits = worker.shared.inboxes.iter().map(Inbox::waits);
            // A move undoes what has not committed, so moves with no commit between them could go on for ever.
            let may_move = self.migrates && self.merge.events > self.events_at_start;
            if self.paused || (may_move && self.balancer.wants_move(waits)) {
                worker.shared.halt();
            }
        }
        Ok(took_part)
    }
}

/// The first worker runs on the caller's thread.
pub(super) fn on_threads<M: Model>(
    workers: &mut [Worker<M>],
    parkers: Vec<Parker>,
    coordinator: &mut Coordinator<M::Effect>,
) -> Result<()> {
    coordinator.start();
    // With more workers than cores, the one that is awaited is most likely not running.
    let spins = if coordinator.balancer.has_a_core_for_each() { SPINS_BEFORE_YIELD } else { 0 };
    let mut unstarted = workers.iter_mut().zip(parkers);
    let (first, parker) = unstarted.next().expect("there is a worker");
    let joined = crossbeam::scope(|scope| {
        let _guard = HaltOnDrop(first.shared);
        let mut threads = Vec::new();
        for (worker, parker) in unstarted {
            let builder = scope.builder().name(format!("worker-{}", worker.id));
            let thread = builder.spawn(move |_| work(worker, &parker, spins, None));
            threads.push(thread.map_err(|error| Error::Simulation(format!("cannot start a thread: {error}")))?);
        }
        let result = work(first, &parker, spins, Some(coordinator));
        let join = |thread: crossbeam::thread::ScopedJoinHandle<_>| thread.join().unwrap_or_else(|_| Err(crashed()));
        threads.into_iter().map(join).fold(result, Result::and)
    });
    joined.unwrap_or_else(|_| Err(crashed()))
}

fn crashed() -> Error {
    Error::Simulation("a worker thread panicked outside any event".into())
}

/// However one worker ends, the others must not wait for it.
struct HaltOnDrop<'a, 'm, M: Model>(&'a Shared<'m, M>);

impl<M: Model> Drop for HaltOnDrop<'_, '_, M> {
    fn drop(&mut self) {
        self.0.halt();
    }
}

fn work<M: Model>(
    worker: &mut Worker<M>,
    parker: &Parker,
    spins: u32,
    mut coordinator: Option<&mut Coordinator<M::Effect>>,
) -> Result<()> {
    let shared = worker.shared;
    let _guard = HaltOnDrop(shared);
    let (mut idle_turns, mut idle) = (0, None::<(Instant, Instant)>);
    while goes_on(worker) {
        if take_turn(worker, coordinator.as_deref_mut())? {
            idle_turns = 0;
            if let Some((since, until)) = idle.take() {
                shared.inboxes[worker.id].note_wait(until - since);
            }
            continue;
        }
        let (since, last) = idle.unwrap_or_else(|| (Instant::now(), Instant::now()));
        if idle_turns == IDLE_TURNS_BEFORE_INPUT {
            worker.inject_input()?;
        }
        if worker.all_seem_done() {
            worker.open_gvt_round();
            std::thread::yield_now();
        } else if idle_turns < spins {
            idle_turns += 1;
            std::hint::spin_loop();
        } else if idle_turns < spins + YIELDS_BEFORE_SLEEP
            || (spins > 0 && last.saturating_duration_since(since) < LEAST_WAKEFUL)
        {
            idle_turns += 1;
            std::thread::yield_now();
        } else {
            shared.sleep(worker.id, parker, worker.wait().clock.unwrap_or(SimTime::MAX));
        }
        idle = Some((since, Instant::now()));
    }
    Ok(())
}

pub(super) fn interleaved<M: Model>(
    workers: &mut [Worker<M>],
    seed: u64,
    coordinator: &mut Coordinator<M::Effect>,
) -> Result<()> {
    let mut rng = Stream::new(seed, "interleaving", 0);
    coordinator.start();
    while workers.iter().all(goes_on) {
        let worker = &mut workers[rng.random_range(0..workers.len())];
        for _ in 0..rng.random_range(1..4) {
            coordinator.balancer.watch.count_turn();
            if !take_turn(worker, Some(coordinator))? {
                worker.shared.inboxes[worker.id].note_wait(Watch::TURN * worker.shared.inboxes.len() as u32);
                worker.inject_input()?;
                worker.open_gvt_round();
            }
        }
    }
    Ok(())
}

/// With lookahead a safe event may be later than one that another worker has yet to run. So stopped workers take turns
/// until all have come as far as the last safe event.
pub(super) fn catch_up<M: Model>(workers: &mut [Worker<M>]) -> Result<()> {
    let last_safe = workers.iter().map(|worker| worker.last_safe.time).max().unwrap_or_default();
    workers.iter_mut().for_each(|worker| worker.until = worker.until.min(last_safe + SimTime(1)));
    while workers.iter().any(|worker| worker.gvt < worker.until) {
        for worker in workers.iter_mut() {
            if !take_turn(worker, None)? {
                worker.open_gvt_round();
            }
        }
    }
    Ok(())
}

pub(super) fn goes_on<M: Model>(worker: &Worker<M>) -> bool {
    worker.gvt < worker.until && !worker.shared.stop.load(Acquire)
}

fn take_turn<M: Model>(worker: &mut Worker<M>, coordinator: Option<&mut Coordinator<M::Effect>>) -> Result<bool> {
    let worked = worker.work()?;
    let took_part = match coordinator {
        Some(coordinator) => coordinator.publish(worker)?,
        None => worker.publish(),
    };
    Ok(worked || took_part)
}
