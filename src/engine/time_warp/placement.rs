//! Decides which LPs move where, once the workers have stopped because some wait much more than others.
//!
//! A worker that has none of the near LPs, or all of them, can count on the longer lookahead of the
//! [distant](crate::engine::Model::distant_lps) ones. So distant LPs go to any worker, but near ones go to the workers
//! that are reserved for distant ones only while their own cannot cope.

use std::ops::Range;

/// With fewer of its events timed, an LP is judged by their number alone.
const FEWEST_SAMPLES: u32 = 8;
/// Reserved workers take near LPs if they are busy less than this share of the time, and the others more than that.
const MIXES_BELOW: f64 = 0.55;
const SATURATED: f64 = 0.85;
/// A worker that has all the near LPs logs and posts little, so it can do this many times what it does in company.
const CAPACITY_ALONE: f64 = 1.15;
/// The moves for which near LPs stay off the reserved workers, once they have left.
const MOVES_APART: u32 = 2;

/// What an LP has done lately.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Activity {
    /// The events that it has sent, which are counted anyway.
    pub sent: u64,
    /// How many of its events were timed, and what they took.
    pub samples: u32,
    pub nanos: u64,
}

/// What the first workers are for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Roles {
    /// So many have no LPs. The first serves the observer, and the last draws the inputs.
    pub helpers: usize,
    /// So many more are for the distant LPs.
    pub reserved: usize,
}

impl Roles {
    /// The roles that are left once each `factor` workers have become one.
    pub fn gathered(self, factor: usize) -> Self {
        let helpers = self.helpers / factor;
        let reserved = if self.reserved == 0 { 0 } else { (self.helpers + self.reserved).div_ceil(factor) - helpers };
        Self { helpers, reserved }
    }
}

pub(super) struct Placement {
    pub activity: Vec<Activity>,
    near_lps: usize,
    moves_apart: u32,
}

/// The share of its time that each worker is busy, and that each LP takes of its worker's.
struct Loads<'a> {
    assignment: &'a mut [u32],
    busy: Vec<f64>,
    costs: Vec<f64>,
}

impl Placement {
    pub fn new(lp_count: usize, near_lps: usize) -> Self {
        Self { activity: vec![Activity::default(); lp_count], near_lps, moves_apart: 0 }
    }

    /// Changes the `assignment`, given the share of its time that each worker was `busy`.
    pub fn even_out(&mut self, assignment: &mut [u32], busy: Vec<f64>, roles: Roles) {
        let (near, distant) = (0..self.near_lps, self.near_lps..assignment.len());
        let (all, first_own) = (roles.helpers..busy.len(), roles.helpers + roles.reserved);
        let (reserved, own) = (all.start..first_own, first_own..all.end);
        let guests: Vec<_> = near.clone().filter(|&lp| (assignment[lp] as usize) < first_own).collect();
        let mut loads = Loads::new(assignment, busy, &self.activity);
        let capacity = if own.len() == 1 { CAPACITY_ALONE } else { SATURATED * own.len() as f64 };
        self.moves_apart = self.moves_apart.saturating_sub(1);

        if reserved.is_empty() || own.is_empty() {
            loads.halve_gaps();
            loads.even_out(0..distant.end, all);
        } else if !guests.is_empty() && loads.costs[near.clone()].iter().sum::<f64>() <= capacity {
            guests.into_iter().for_each(|lp| loads.hand_to_idlest(lp, own.clone()));
            self.moves_apart = MOVES_APART;
        } else if !guests.is_empty() {
            loads.halve_gaps();
            loads.even_out(near, all);
        } else if self.moves_apart == 0 && loads.mean(reserved) < MIXES_BELOW && loads.mean(own.clone()) > SATURATED {
            loads.even_out(distant, all.clone());
            loads.even_out(near, all);
        } else {
            loads.halve_gaps();
            loads.even_out(distant, all);
            loads.even_out(near, own);
        }
    }

    /// Lets what is past count for half. A large job moves the load within a few windows.
    pub fn age(&mut self) {
        for Activity { sent, samples, nanos } in &mut self.activity {
            (*sent, *samples, *nanos) = (*sent / 2, *samples / 2, *nanos / 2);
        }
    }
}

impl<'a> Loads<'a> {
    fn new(assignment: &'a mut [u32], busy: Vec<f64>, activity: &[Activity]) -> Self {
        let shares = |of: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let mut totals = vec![f64::EPSILON; busy.len()];
            assignment.iter().enumerate().for_each(|(lp, &worker)| totals[worker as usize] += of(lp));
            assignment.iter().enumerate().map(|(lp, &worker)| of(lp) / totals[worker as usize]).collect()
        };
        let (by_count, by_time) = (shares(&|lp| activity[lp].sent as f64), shares(&|lp| activity[lp].nanos as f64));
        let of_worker = shares(&|lp| if activity[lp].samples < FEWEST_SAMPLES { by_count[lp] } else { by_time[lp] });
        let costs = of_worker.iter().zip(&*assignment).map(|(share, &worker)| share * busy[worker as usize]).collect();
        Self { assignment, busy, costs }
    }

    fn mean(&self, workers: Range<usize>) -> f64 {
        self.busy[workers.clone()].iter().sum::<f64>() / workers.len() as f64
    }

    /// Closing all of a gap would chase each burst.
    fn halve_gaps(&mut self) {
        let mean = self.mean(0..self.busy.len());
        self.busy.iter_mut().for_each(|busy| *busy = (*busy + mean) / 2.0);
    }

    fn hand(&mut self, lp: usize, taker: usize) {
        let giver = std::mem::replace(&mut self.assignment[lp], taker as u32);
        self.busy[giver as usize] -= self.costs[lp];
        self.busy[taker] += self.costs[lp];
    }

    fn hand_to_idlest(&mut self, lp: usize, workers: Range<usize>) {
        if let Some((_, idlest)) = extremes(&self.busy, workers) {
            self.hand(lp, idlest);
        }
    }

    /// Hands some of the `lps` from the busiest of the `workers` to the idlest, the largest first that fit.
    fn even_out(&mut self, lps: Range<usize>, workers: Range<usize>) {
        let mut held = vec![Vec::new(); self.busy.len()];
        lps.filter(|&lp| self.costs[lp] > 0.0).for_each(|lp| held[self.assignment[lp] as usize].push(lp));
        held.iter_mut().for_each(|lps| lps.sort_by(|&a, &b| self.costs[a].total_cmp(&self.costs[b])));
        let mut may_give = self.busy.clone();
        while let Some(((giver, _), (_, taker))) =
            extremes(&may_give, workers.clone()).zip(extremes(&self.busy, workers.clone()))
            && may_give[giver] > self.busy[taker]
        {
            let most = (self.busy[giver] - self.busy[taker]) / 2.0;
            match held[giver].partition_point(|&lp| self.costs[lp] <= most).checked_sub(1) {
                Some(largest) => {
                    self.hand(held[giver].remove(largest), taker);
                    may_give[giver] = self.busy[giver];
                }
                None => may_give[giver] = f64::NEG_INFINITY,
            }
        }
    }
}

/// The places of the greatest and the least in a `group`.
pub(super) fn extremes(values: &[f64], group: Range<usize>) -> Option<(usize, usize)> {
    let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
    group.clone().max_by(by_value).zip(group.min_by(by_value))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIGHT: Activity = Activity { sent: 1000, samples: 10, nanos: 1000 };

    /// Equal LPs, of which the last 20 are distant, after one move.
    fn moved(mut assignment: Vec<u32>, busy: &[f64], helpers: usize) -> Vec<u32> {
        let mut placement = Placement::new(assignment.len(), assignment.len() - 20);
        placement.activity.fill(LIGHT);
        placement.even_out(&mut assignment, busy.to_vec(), Roles { helpers, reserved: 1 });
        assignment
    }

    fn runs(workers: &[u32]) -> Vec<u32> {
        workers.iter().flat_map(|&worker| [worker; 20]).collect()
    }

    #[test]
    fn light_processes_leave_a_worker_that_a_slow_one_fills() {
        let mut placement = Placement::new(21, 21);
        placement.activity.fill(LIGHT);
        placement.activity[0].nanos *= 30;
        let mut assignment: [u32; 21] = std::array::from_fn(|lp| (lp > 10).into());
        placement.even_out(&mut assignment, vec![1.0, 0.25], Roles::default());
        assert_eq!(assignment[0], 0);
        assert!(assignment[11..].iter().all(|&worker| worker == 1));
        // Half of the gap of 0.75 is closed by moving 0.1875, and a light one is 0.025.
        assert_eq!(assignment[1..11].iter().sum::<u32>(), 7);
    }

    #[test]
    fn a_reserved_worker_takes_near_processes_only_while_the_others_cannot_cope() {
        let apart = runs(&[1, 1, 0]);
        assert_eq!(moved(apart.clone(), &[0.7, 1.0], 0), apart);
        assert_eq!(moved(apart.clone(), &[0.2, 0.6], 0), apart);
        let mixed = moved(apart.clone(), &[0.19, 1.0], 0);
        assert_eq!(mixed[..40].iter().filter(|&&worker| worker == 0).count(), 16);
        assert_ne!(moved(mixed.clone(), &[1.0, 0.85], 0), apart);
        assert_eq!(moved(mixed, &[0.5, 0.8], 0), apart);
    }

    #[test]
    fn distant_processes_go_to_any_worker_but_a_helper() {
        let after = moved(runs(&[2, 2, 1]), &[0.0, 1.0, 0.5], 1);
        assert_eq!(after[..40], [2; 40]);
        assert!(after[40..].contains(&2) && !after.contains(&0));
    }
}
