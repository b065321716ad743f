//! Projects a run onto a core for each worker, using only one. The real workers take turns, each with a virtual clock,
//! and the earliest always goes next.
//!
//! A turn is charged the time that it really took, and an assumed time for each cache line that it would have had to
//! fetch from another core. What a worker has written is posted only once the time of its events has passed, so
//! stragglers, rollbacks and waits come about as they would on threads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::balance::Watch;
use super::drive::{Coordinator, goes_on};
use super::worker::{Wait, Worker};
use crate::Result;
use crate::engine::{Model, Stopwatch};

/// What the first thread spends on starting another and joining it, as it does whenever LPs move.
const THREAD_START: Duration = Duration::from_micros(30);

pub(super) struct VirtualCores {
    /// The time on the first core while no worker runs.
    now: Duration,
    stopwatch: Stopwatch,
    transfer: Duration,
}

/// One worker's core.
#[derive(Clone, Copy)]
struct Core {
    time: Duration,
    /// Whether its worker has done the first half of a turn, and has yet to publish it.
    has_worked: bool,
}

impl VirtualCores {
    /// Cores between which a cache line takes `transfer`.
    pub fn new(transfer: Duration) -> Self {
        Self { now: Duration::ZERO, stopwatch: Stopwatch::start(), transfer }
    }

    /// The time while no worker runs. All that has been done since they stopped was done on one core.
    pub fn now(&mut self) -> Duration {
        self.now += self.stopwatch.lap();
        self.now
    }

    /// Runs the workers until they stop.
    pub fn run<M: Model>(&mut self, workers: &mut [Worker<M>], coordinator: &mut Coordinator<M::Effect>) -> Result<()> {
        let start = self.now() + THREAD_START * (workers.len() as u32 - 1);
        coordinator.balancer.watch = Watch::Virtual(start);
        coordinator.start();
        let mut cores = vec![Core { time: start, has_worked: false }; workers.len()];
        let mut ready: BinaryHeap<_> = (0..workers.len()).map(|id| Reverse((start, id))).collect();
        let mut waiting: Vec<(usize, Wait)> = Vec::new();
        while let Some(Reverse((now, id))) = ready.pop() {
            let (worker, core) = (&mut workers[id], &mut cores[id]);
            if now > core.time {
                worker.shared.inboxes[id].note_wait(now - core.time);
            }
            if id == 0 {
                coordinator.balancer.watch = Watch::Virtual(now);
            }
            self.stopwatch.lap();
            let had_worked = core.has_worked;
            core.has_worked =
                !had_worked && goes_on(worker) && (worker.work()? || worker.draw_inputs(worker.shared.horizon(), 1)?);
            let has_news = !core.has_worked && (coordinator.publish(worker)? || had_worked);
            core.time = now + self.stopwatch.lap() + self.transfer * std::mem::take(&mut worker.transfers);

            if core.has_worked || (has_news && goes_on(worker)) {
                ready.push(Reverse((core.time, id)));
            } else if goes_on(worker) {
                waiting.push((id, worker.wait()));
            }
            // Real threads spin while they wait. That changes nothing, so these are spared it.
            let all_wait = ready.is_empty();
            if all_wait {
                waiting.iter().for_each(|&(id, _)| workers[id].open_gvt_round());
            }
            if has_news || all_wait {
                let woken = waiting.extract_if(.., |(id, wait)| all_wait || workers[*id].is_over(wait));
                ready.extend(woken.map(|(id, _)| Reverse((cores[id].time.max(now), id))));
            }
        }
        self.now = cores.iter().map(|core| core.time).fold(start, Duration::max);
        coordinator.balancer.watch = Watch::Virtual(self.now);
        self.stopwatch.lap();
        Ok(())
    }
}
