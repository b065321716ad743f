//! Lays the logical processes out on threads.
//!
//! Sites answer each other within milliseconds, so every cut between them causes rollbacks and waits. The scheduler and
//! the job masters are a handoff away from them, so that cut is nearly free. Those two therefore get threads of their
//! own whenever they are enough work, even at some cost in balance. Among many threads the scheduler is what all wait
//! for, so it has one to itself, and helpers take the planning of jobs and the writing of results off the workers.

use std::ops::Range;

use super::{LpGraph, Partition};
use crate::engine::TimeWarp;

/// The scheduler and job masters get a thread of their own from this much of a thread's work.
const LEAST_CONTROL_LOAD: f64 = 0.4;
/// The scheduler is alone on a thread from this much of its work, and among this many threads from any work.
const LEAST_SCHEDULER_LOAD: f64 = 0.5;
const THREADS_TO_SPARE: usize = 12;
/// From each of these numbers of threads, one more is a helper.
const THREADS_WITH_A_HELPER: [usize; 2] = [8, 24];

/// Fewer events than this for each thread do not pay for starting it and keeping in step with it.
const EVENTS_WORTH_A_THREAD: f64 = 250_000.0;
/// Among fewer sites, so many messages are stragglers that threads gain little, and can lose.
const FEWEST_SITES: usize = 24;
const SITES_WORTH_A_THREAD: usize = 4;
/// Work comes in bursts, so it takes more threads than the parallelism to use all of that.
const THREADS_PER_PARALLELISM: f64 = 2.0;

/// The most threads that are likely to help. The parallelism is the whole load over that of the busiest logical process,
/// which no number of threads can share.
pub(super) fn useful_threads(loads: &[f64], sites: usize) -> usize {
    let (total, busiest) = (loads.iter().sum::<f64>(), loads.iter().copied().fold(1.0, f64::max));
    let by_work = (total / EVENTS_WORTH_A_THREAD).min(THREADS_PER_PARALLELISM * total / busiest);
    if sites < FEWEST_SITES { 1 } else { (by_work as usize).min(sites / SITES_WORTH_A_THREAD) }
}

/// Time Warp for a graph whose first `sites` logical processes are the sites, and whose last is the scheduler.
pub(super) fn time_warp(graph: &LpGraph, sites: usize, threads: usize) -> TimeWarp {
    let helpers = THREADS_WITH_A_HELPER.partition_point(|&least| least <= threads);
    let groups = groups(&graph.loads, sites, threads - helpers);
    let (mut assignment, mut first) = (vec![0; graph.loads.len()], helpers);
    for (lps, workers) in &groups {
        let partition = Partition::compute(&part_of(graph, lps.clone()), *workers);
        for (worker, part) in assignment[lps.clone()].iter_mut().zip(partition.assignment()) {
            *worker = first as u32 + part;
        }
        first += workers;
    }
    let reserved = groups[..groups.len() - 1].iter().map(|(_, workers)| workers).sum();
    TimeWarp::new(threads).with_assignment(assignment).with_migration(true).with_roles(helpers, reserved)
}

/// The runs of logical processes that are kept apart, each with its number of workers. The last has the sites.
fn groups(loads: &[f64], sites: usize, workers: usize) -> Vec<(Range<usize>, usize)> {
    let (all, scheduler) = (loads.len(), loads.len() - 1);
    let in_workers = |lps: Range<usize>| loads[lps].iter().sum::<f64>() / loads.iter().sum::<f64>() * workers as f64;
    let (of_masters, of_scheduler) = (in_workers(sites..scheduler), in_workers(scheduler..all));
    if workers >= 3 && (of_scheduler >= LEAST_SCHEDULER_LOAD || (of_scheduler > 0.0 && workers >= THREADS_TO_SPARE)) {
        let for_masters = (of_masters.round() as usize).clamp(1, (scheduler - sites).min(workers - 2));
        vec![(scheduler..all, 1), (sites..scheduler, for_masters), (0..sites, workers - 1 - for_masters)]
    } else if workers >= 2 && of_masters + of_scheduler >= LEAST_CONTROL_LOAD {
        let for_control = ((of_masters + of_scheduler).round() as usize).clamp(1, workers - 1);
        vec![(sites..all, for_control), (0..sites, workers - for_control)]
    } else {
        vec![(0..all, workers)]
    }
}

fn part_of(graph: &LpGraph, lps: Range<usize>) -> LpGraph {
    let place = |lp: u32| lps.contains(&(lp as usize)).then(|| lp - lps.start as u32);
    let edges = graph.edges.iter().filter_map(|&(from, to, weight)| Some((place(from)?, place(to)?, weight))).collect();
    LpGraph { loads: graph.loads[lps].to_vec(), edges }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workers of each group, for 40 sites and 10 masters.
    fn workers_of(site: f64, master: f64, scheduler: f64, workers: usize) -> Vec<usize> {
        let loads = [vec![site; 40], vec![master; 10], vec![scheduler]].concat();
        groups(&loads, 40, workers).into_iter().map(|(_, workers)| workers).collect()
    }

    #[test]
    fn the_scheduler_is_alone_if_it_is_much_work_or_workers_are_many() {
        assert_eq!(workers_of(1.5, 2.0, 20.0, 1), [1]);
        assert_eq!(workers_of(1.5, 2.0, 20.0, 2), [1, 1]);
        assert_eq!(workers_of(1.5, 2.0, 20.0, 4), [1, 1, 2]);
        assert_eq!(workers_of(1.5, 2.0, 20.0, 100), [1, 10, 89]);
        assert_eq!(workers_of(2.3, 0.6, 2.0, 2), [2]);
        assert_eq!(workers_of(2.3, 0.6, 2.0, 7), [1, 6]);
        assert_eq!(workers_of(2.3, 0.6, 2.0, 30), [1, 2, 27]);
    }

    #[test]
    fn a_busy_scheduler_limits_the_threads_that_are_useful() {
        let threads = |scheduler| useful_threads(&[vec![1e6; 100], vec![scheduler]].concat(), 100);
        assert_eq!([1e6, 25e6, 100e6].map(threads), [25, 10, 4]);
        assert_eq!(useful_threads(&[0.0; 101], 100), 0);
    }

    #[test]
    fn without_jobs_every_worker_is_for_the_sites() {
        assert_eq!(workers_of(1.0, 0.0, 0.0, 30), [30]);
        assert_eq!(workers_of(0.0, 0.0, 0.0, 30), [30]);
    }
}
