//! Decides, while a run goes, when to move LPs between workers. It goes by how long each worker waits.
//!
//! If some wait much more than others, the busiest hand LPs to the idlest. The LPs gather on half as many workers if
//! one alone would be as fast, or if other programs hold the cores. Nothing shows when that has passed, so they spread
//! again from time to time. Short waits alone are no reason to gather: among many workers, those that mostly wait still
//! shorten the critical path.

use std::time::{Duration, Instant};

use super::inbox::Waits;
use super::placement::{Placement, Roles, extremes};

/// Long enough for a share of time to be told from noise.
const SHORTEST_WINDOW: Duration = Duration::from_millis(15);
/// Workers run for this many times what a move costs before they are judged again.
const RUN_PER_MOVE: u32 = 30;
/// Windows double with each stop that takes nothing off the busiest worker, up to this many times their length.
const LONGEST_STRETCH: u32 = 8;
/// A difference in the share of time spent waiting that is worth a move.
const IMBALANCE: f64 = 0.12;
/// Workers that together are busy for less than this many gather. It is more than one because a worker that is alone
/// logs and posts nothing.
const LEAST_BUSY: f64 = 1.26;
/// So do workers that spend more than this share of their time in stalls, or in any wait if they outnumber the cores.
const MOST_STALLED: f64 = 0.37;
/// Either must hold for two windows running, and one more for so many workers, since a pause of any one stalls them all.
const WORKERS_PER_IDLE_WINDOW: usize = 8;
/// The windows after which gathered LPs spread again. The wait doubles each time that they soon gather again.
const PATIENCE: std::ops::RangeInclusive<u32> = 2..=32;

/// Wall time, or the time of workers that take turns on one thread.
pub(super) enum Watch {
    Wall(Instant),
    Virtual(Duration),
}

impl Watch {
    /// What a turn counts as in a repeatable test.
    pub const TURN: Duration = Duration::from_micros(500);

    pub fn now(&self) -> Duration {
        match self {
            Self::Wall(start) => start.elapsed(),
            Self::Virtual(now) => *now,
        }
    }

    /// Workers that take turns each have a virtual core.
    fn cores(&self) -> usize {
        match self {
            Self::Wall(_) => std::thread::available_parallelism().map_or(1, usize::from),
            Self::Virtual(_) => usize::MAX,
        }
    }

    pub fn count_turn(&mut self) {
        *self = Self::Virtual(self.now() + Self::TURN);
    }
}

enum Move {
    Gather,
    Spread,
    /// With the share of its time that each worker was busy.
    EvenOut(Vec<f64>),
}

pub(super) struct Balancer {
    pub watch: Watch,
    pub placement: Placement,
    threads: usize,
    cores: usize,
    roles: Roles,
    /// The worker of each LP: on all the threads, on half of them, and so on to those that run now.
    assignments: Vec<Vec<u32>>,
    wanted: Option<Move>,
    /// When the workers last stopped, and the least time that it has taken until they ran again.
    stopped: Duration,
    move_cost: Duration,
    /// When this window began, and how long each worker had waited then.
    window: (Duration, Vec<Waits>),
    stretch: u32,
    /// The windows since the LPs last gathered or spread, and how many of the last ones were too idle.
    windows: u32,
    idle_windows: u32,
    patience: u32,
}

impl Balancer {
    pub fn new(threads: usize, roles: Roles, assignment: Vec<u32>, near_lps: usize, watch: Watch) -> Self {
        Self {
            cores: watch.cores(),
            watch,
            placement: Placement::new(assignment.len(), near_lps),
            threads,
            roles,
            assignments: vec![assignment],
            wanted: None,
            stopped: Duration::ZERO,
            move_cost: Duration::ZERO,
            window: Default::default(),
            stretch: 1,
            windows: 0,
            idle_windows: 0,
            patience: *PATIENCE.start(),
        }
    }

    /// How many workers run.
    pub fn workers(&self) -> usize {
        self.threads.div_ceil(1 << (self.assignments.len() - 1))
    }

    pub fn has_a_core_for_each(&self) -> bool {
        self.workers() <= self.cores
    }

    pub fn roles(&self) -> Roles {
        self.roles.gathered(1 << (self.assignments.len() - 1))
    }

    pub fn assignment(&self) -> &[u32] {
        &self.assignments[self.assignments.len() - 1]
    }

    /// The workers are about to run.
    pub fn start(&mut self) {
        let now = self.watch.now();
        // A move that took much longer than the last has most likely lost its core meanwhile.
        self.move_cost =
            (now - self.stopped).min(if self.stopped.is_zero() { now } else { self.move_cost * 2 + Watch::TURN });
        self.window = (now, vec![Waits::default(); self.workers()]);
    }

    /// Says whether the workers should stop for a move, from how long each has waited since `start`.
    pub fn wants_move(&mut self, waits: impl Iterator<Item = Waits>) -> bool {
        let now = self.watch.now();
        let span = now - self.window.0;
        if self.wanted.is_none() && span >= SHORTEST_WINDOW.max(self.move_cost * RUN_PER_MOVE) * self.stretch {
            let (_, before) = std::mem::replace(&mut self.window, (now, waits.collect()));
            let shares = |of: fn(&Waits) -> Duration| {
                let spent = self.window.1.iter().zip(&before).map(move |(now, then)| of(now).saturating_sub(of(then)));
                spent.map(move |spent| spent.div_duration_f64(span).min(1.0))
            };
            let busy = shares(|waits| waits.all).map(|waited| 1.0 - waited).collect();
            let stalls = shares(if self.has_a_core_for_each() { |waits| waits.stalled } else { |waits| waits.all });
            let helpers = self.roles().helpers;
            let stalled = stalls.skip(helpers).sum::<f64>() / (before.len() - helpers) as f64;
            (self.wanted, self.stopped) = (self.judge(busy, stalled), now);
        }
        self.wanted.is_some()
    }

    fn judge(&mut self, busy: Vec<f64>, stalled: f64) -> Option<Move> {
        let is_idle = busy.len() > 1 && (busy.iter().sum::<f64>() < LEAST_BUSY || stalled > MOST_STALLED);
        (self.windows, self.idle_windows) = (self.windows + 1, if is_idle { self.idle_windows + 1 } else { 0 });
        if self.idle_windows as usize == 2 + busy.len() / WORKERS_PER_IDLE_WINDOW {
            let is_soon = self.windows == self.idle_windows;
            self.patience = if is_soon { (self.patience * 2).min(*PATIENCE.end()) } else { *PATIENCE.start() };
            return Some(Move::Gather);
        }
        if self.assignments.len() > 1 && self.windows >= self.patience && !is_idle {
            return Some(Move::Spread);
        }
        let (busiest, idlest) = extremes(&busy, self.roles().helpers..busy.len())?;
        (busy[busiest] - busy[idlest] > IMBALANCE).then_some(Move::EvenOut(busy))
    }

    /// Makes the move that is wanted, if any.
    pub fn apply(&mut self) -> bool {
        let Some(wanted) = self.wanted.take() else { return false };
        let (level, roles, before) = (self.assignments.len() - 1, self.roles(), self.assignment().to_vec());
        if !matches!(wanted, Move::EvenOut(..)) {
            (self.windows, self.idle_windows) = (0, 0);
        }
        let mut busiest = None;
        match wanted {
            Move::EvenOut(busy) => {
                busiest = extremes(&busy, roles.helpers..busy.len()).map(|(busiest, _)| busiest as u32);
                self.placement.even_out(&mut self.assignments[level], busy, roles);
            }
            Move::Gather => self.assignments.push(before.iter().map(|worker| worker / 2).collect()),
            Move::Spread => self.assignments.truncate(level),
        }
        let mut givers = before.iter().zip(self.assignment()).filter(|(from, to)| from != to).map(|(from, _)| *from);
        let is_in_vain = busiest.is_some_and(|busiest| !givers.any(|giver| giver == busiest));
        self.stretch = if is_in_vain { (self.stretch * 2).min(LONGEST_STRETCH) } else { 1 };
        self.placement.age();
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of the turns that is spent on each number of workers, if there is work for `work` workers, and more
    /// workers than `cores` stall each other.
    fn shares(balancer: &mut Balancer, work: f64, cores: usize) -> [f64; 9] {
        let (mut shares, mut waits) = ([0.0; 9], Waits::default());
        balancer.start();
        for _ in 0..100_000 {
            balancer.watch.count_turn();
            let workers = balancer.workers();
            shares[workers] += 1e-5;
            waits.all += Watch::TURN.mul_f64((1.0 - work.min(cores as f64) / workers as f64).max(0.0));
            waits.stalled += Watch::TURN.mul_f64((1.0 - cores as f64 / workers as f64).max(0.0));
            if balancer.wants_move(std::iter::repeat_n(waits, workers)) {
                balancer.apply();
                balancer.start();
                waits = Waits::default();
            }
        }
        shares
    }

    #[test]
    fn workers_are_given_up_only_for_want_of_cores_or_if_one_would_do() {
        let mut balancer = Balancer::new(8, Roles::default(), (0..8).collect(), 8, Watch::Virtual(Duration::ZERO));
        for (work, cores, workers) in [(7.0, 8, 8), (1.0, 8, 1), (2.5, 8, 8), (7.0, 4, 4), (7.0, 2, 2), (7.0, 8, 8)] {
            assert!(shares(&mut balancer, work, cores)[workers] > 0.85, "work for {work} on {cores} cores");
        }
    }
}
