//! Decides, while a run goes, when to move LPs between workers. It goes by how long each worker waits.
//!
//! If some wait much more than others, the busiest hand LPs to the idlest. If all wait so much that half as many would
//! be as fast, because few events can run at once or other programs hold the cores, the LPs gather on half as many.
//! Nothing shows when that has passed, so they spread again from time to time.

use std::ops::Range;
use std::time::{Duration, Instant};

/// Long enough for a share of time to be told from noise.
const SHORTEST_WINDOW: Duration = Duration::from_millis(15);
/// Workers run for this many times what a move costs before they are judged again.
const RUN_PER_MOVE: u32 = 30;
/// A difference in the share of time spent waiting that is worth a move.
const IMBALANCE: f64 = 0.12;
/// Workers that are busy less than this share of the time, in two windows running, gather. It is more than a half
/// because fewer workers also log and post less.
const LEAST_BUSY: f64 = 0.63;
/// The windows after which gathered LPs spread again. The wait doubles each time that they soon gather again.
const PATIENCE: std::ops::RangeInclusive<u32> = 2..=32;
/// With fewer of its events timed, an LP is judged by their number alone.
const FEWEST_SAMPLES: u32 = 8;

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

    pub fn count_turn(&mut self) {
        *self = Self::Virtual(self.now() + Self::TURN);
    }
}

/// What an LP has done lately.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Activity {
    /// The events that it has sent, which are counted anyway.
    pub sent: u64,
    /// How many of its events were timed, and what they took.
    pub samples: u32,
    pub nanos: u64,
}

enum Move {
    Gather,
    Spread,
    /// With the share of its time that each worker was busy, and the groups of workers that are uneven.
    EvenOut(Vec<f64>, Vec<Range<usize>>),
}

pub(super) struct Balancer {
    pub watch: Watch,
    pub activity: Vec<Activity>,
    threads: usize,
    /// So many of the first workers, and those that they gather on, trade LPs only among themselves.
    reserved: usize,
    /// The worker of each LP: on all the threads, on half of them, and so on to those that run now.
    assignments: Vec<Vec<u32>>,
    wanted: Option<Move>,
    /// When the workers last stopped, and the least time that it has taken until they ran again.
    stopped: Duration,
    move_cost: Duration,
    /// When this window began, and how long each worker had waited then.
    window: (Duration, Vec<Duration>),
    /// The windows since the LPs last gathered or spread, and how many of the last ones were too idle.
    windows: u32,
    idle_windows: u32,
    patience: u32,
}

impl Balancer {
    pub fn new(threads: usize, reserved: usize, assignment: Vec<u32>, watch: Watch) -> Self {
        Self {
            watch,
            activity: vec![Activity::default(); assignment.len()],
            threads,
            reserved,
            assignments: vec![assignment],
            wanted: None,
            stopped: Duration::ZERO,
            move_cost: Duration::ZERO,
            window: Default::default(),
            windows: 0,
            idle_windows: 0,
            patience: *PATIENCE.start(),
        }
    }

    /// How many workers have LPs.
    pub fn workers(&self) -> usize {
        self.threads.div_ceil(1 << (self.assignments.len() - 1))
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
        self.window = (now, vec![Duration::ZERO; self.workers()]);
    }

    /// Says whether the workers should stop for a move, from how long each has waited since `start`.
    pub fn wants_move(&mut self, waited: impl Iterator<Item = Duration>) -> bool {
        let now = self.watch.now();
        let span = now - self.window.0;
        if self.wanted.is_none() && span >= SHORTEST_WINDOW.max(self.move_cost * RUN_PER_MOVE) {
            let (_, before) = std::mem::replace(&mut self.window, (now, waited.collect()));
            let waits = self.window.1.iter().zip(before).map(|(waited, before)| waited.saturating_sub(before));
            let busy: Vec<f64> = waits.map(|waited| (1.0 - waited.div_duration_f64(span)).max(0.0)).collect();
            (self.wanted, self.stopped) = (self.judge(busy), now);
        }
        self.wanted.is_some()
    }

    fn judge(&mut self, busy: Vec<f64>) -> Option<Move> {
        let is_idle = busy.len() > 1 && busy.iter().sum::<f64>() < LEAST_BUSY * busy.len() as f64;
        (self.windows, self.idle_windows) = (self.windows + 1, if is_idle { self.idle_windows + 1 } else { 0 });
        if self.idle_windows == 2 {
            let is_soon = self.windows == self.idle_windows;
            self.patience = if is_soon { (self.patience * 2).min(*PATIENCE.end()) } else { *PATIENCE.start() };
            return Some(Move::Gather);
        }
        if self.assignments.len() > 1 && self.windows >= self.patience && !is_idle {
            return Some(Move::Spread);
        }
        let first = self.reserved.div_ceil(1 << (self.assignments.len() - 1));
        let is_uneven = |group: &Range<usize>| {
            extremes(&busy, group.clone()).is_some_and(|(busiest, idlest)| busy[busiest] - busy[idlest] > IMBALANCE)
        };
        let uneven: Vec<_> = [0..first, first..busy.len()].into_iter().filter(is_uneven).collect();
        (!uneven.is_empty()).then_some(Move::EvenOut(busy, uneven))
    }

    /// Makes the move that is wanted, if any.
    pub fn apply(&mut self) -> bool {
        let Some(wanted) = self.wanted.take() else { return false };
        if !matches!(wanted, Move::EvenOut(..)) {
            (self.windows, self.idle_windows) = (0, 0);
        }
        let level = self.assignments.len() - 1;
        match wanted {
            Move::EvenOut(busy, groups) => {
                for group in groups {
                    even_out(&mut self.assignments[level], busy.clone(), group, &self.activity);
                }
            }
            Move::Gather => self.assignments.push(self.assignment().iter().map(|worker| worker / 2).collect()),
            Move::Spread => self.assignments.truncate(level),
        }
        for Activity { sent, samples, nanos } in &mut self.activity {
            (*sent, *samples, *nanos) = (*sent - *sent / 8, *samples - *samples / 8, *nanos - *nanos / 8);
        }
        true
    }
}

/// The places of the greatest and the least in a `group`.
fn extremes(values: &[f64], group: Range<usize>) -> Option<(usize, usize)> {
    let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
    group.clone().max_by(by_value).zip(group.min_by(by_value))
}

/// Hands LPs from a group's busiest workers to its idlest, the largest first that fit, until half of the gap is closed.
fn even_out(assignment: &mut [u32], mut busy: Vec<f64>, group: Range<usize>, activity: &[Activity]) {
    let mut totals = vec![(1.0, 1.0); busy.len()];
    for (&worker, done) in assignment.iter().zip(activity) {
        let (sent, nanos) = &mut totals[worker as usize];
        (*sent, *nanos) = (*sent + done.sent as f64, *nanos + done.nanos as f64);
    }
    let mut held = vec![Vec::new(); busy.len()];
    for (lp, (&worker, done)) in assignment.iter().zip(activity).enumerate().filter(|(_, (_, done))| done.sent > 0) {
        let (sent, nanos) = totals[worker as usize];
        let by_time = if done.samples < FEWEST_SAMPLES { 0.0 } else { done.nanos as f64 / nanos };
        held[worker as usize].push((by_time.max(done.sent as f64 / sent) * busy[worker as usize], lp));
    }
    held.iter_mut().for_each(|lps| lps.sort_by(|a, b| a.0.total_cmp(&b.0)));
    // Closing all of it would chase each burst.
    let mean = busy.iter().sum::<f64>() / busy.len() as f64;
    busy.iter_mut().for_each(|busy| *busy = (*busy + mean) / 2.0);
    let mut may_give = busy.clone();
    while let Some(((giver, _), (_, taker))) = extremes(&may_give, group.clone()).zip(extremes(&busy, group.clone())) {
        if may_give[giver] <= busy[taker] {
            return;
        }
        let fitting = held[giver].partition_point(|(cost, _)| *cost <= (busy[giver] - busy[taker]) / 2.0);
        let Some((cost, lp)) = fitting.checked_sub(1).map(|largest| held[giver].remove(largest)) else {
            may_give[giver] = 0.0;
            continue;
        };
        assignment[lp] = taker as u32;
        (busy[giver], busy[taker]) = (busy[giver] - cost, busy[taker] + cost);
        may_give[giver] = busy[giver];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_processes_leave_a_worker_that_a_slow_one_fills() {
        let light = Activity { sent: 1000, samples: 10, nanos: 1000 };
        let mut activity = [light; 21];
        activity[0].nanos *= 30;
        let mut assignment: [u32; 21] = std::array::from_fn(|lp| (lp > 10).into());
        even_out(&mut assignment, vec![1.0, 0.25], 0..2, &activity);
        assert_eq!(assignment[0], 0);
        assert!(assignment[11..].iter().all(|&worker| worker == 1));
        assert_eq!(assignment[1..11].iter().sum::<u32>(), 2);
    }

    #[test]
    fn reserved_workers_even_out_among_themselves_and_take_nothing_from_the_rest() {
        let start: Vec<u32> = (0..40).map(|lp| lp / 10).collect();
        let mut balancer = Balancer::new(4, 2, start.clone(), Watch::Virtual(Duration::ZERO));
        balancer.activity.fill(Activity { sent: 100, ..Activity::default() });
        balancer.wanted = balancer.judge(vec![0.9, 0.3, 1.0, 1.0]);
        assert!(balancer.apply());
        let moved = start.iter().zip(balancer.assignment()).filter(|(before, after)| before != after);
        assert_eq!(moved.collect::<Vec<_>>(), [(&0, &1)]);
    }

    /// The share of the turns that is spent on each number of workers, if there is work for `work` workers.
    fn shares(balancer: &mut Balancer, work: f64) -> [f64; 5] {
        let (mut shares, mut waited) = ([0.0; 5], Duration::ZERO);
        balancer.start();
        for _ in 0..100_000 {
            balancer.watch.count_turn();
            shares[balancer.workers()] += 1e-5;
            waited += Watch::TURN.mul_f64((1.0 - work / balancer.workers() as f64).max(0.0));
            if balancer.wants_move(std::iter::repeat_n(waited, balancer.workers())) {
                balancer.apply();
                balancer.start();
                waited = Duration::ZERO;
            }
        }
        shares
    }

    #[test]
    fn the_number_of_workers_follows_the_work_that_there_is() {
        let mut balancer = Balancer::new(4, 0, vec![0, 1, 2, 3], Watch::Virtual(Duration::ZERO));
        for (work, workers) in [(3.5, 4), (1.0, 1), (1.8, 2), (3.5, 4)] {
            assert!(shares(&mut balancer, work)[workers] > 0.9, "work for {work}");
        }
    }
}
