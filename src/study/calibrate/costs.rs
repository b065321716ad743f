//! Gathers what a job's tasks compute from their CPU counters, and what they merge and compress from the model's rules.

use std::collections::HashMap;

use super::average;
use super::daemons::Probe;
use super::launch::Launch;
use super::runs::{MAP, REDUCE, Run, Task, size};
use crate::hadoop::{ClusterSettings, DECOMPRESSION_SPEEDUP, ShuffleFiles, Spills, Submission, map_output_compression};
use crate::units::Bytes;
use crate::workload::estimate::costs::{Costs, Side};
use crate::workload::estimate::fixed_cost::{self, Point};
use crate::workload::estimate::rules::{self, LARGEST_SHARE};

/// Every task computes at least this long, in seconds, so that it has a rate.
const LEAST_COMPUTING: f64 = 0.001;

/// A task computes what its counter says, or all the time if it has none.
fn counted(task: &Task, launch: Launch) -> f64 {
    task.cpu.unwrap_or(task.work - launch.overhead(0.0)).max(LEAST_COMPUTING)
}

/// None for a job whose tasks take their recorded times, since it has no bytes.
pub(super) fn measure(runs: &[Run], probe: &Probe, launch: Launch) -> Vec<Option<Costs>> {
    let points = |run: &Run| {
        run.tasks.each_ref().map(|tasks| tasks.iter().map(|it| (it.bytes, counted(it, launch))).collect::<Vec<Point>>())
    };
    // Runs of one name over the same input are one job under other settings, and together show more sizes.
    let kin = |run: &Run| {
        (run.record.name.clone().unwrap_or_else(|| run.record.id.clone()), size(run.record.input) as u64 >> 24)
    };
    let mut pools = HashMap::<_, [Vec<Point>; 2]>::new();
    for run in runs {
        pools.entry(kin(run)).or_default().iter_mut().zip(points(run)).for_each(|(pool, more)| pool.extend(more));
    }
    let fixed = |(kin, pool): (_, [Vec<Point>; 2])| (kin, pool.map(|points| fixed_cost::intercept(&points)));
    let fixed: HashMap<_, _> = pools.into_iter().map(fixed).collect();
    let costs = |(run, job): (&Run, &Submission)| {
        // Both kinds load the same classes and plan, so each stands in for the other.
        let [map, reduce] = fixed[&kin(run)];
        let fixed = [map.or(reduce.filter(|_| is_large(run, REDUCE))), reduce.or(map.filter(|_| is_large(run, MAP)))];
        job.job.script().is_none().then(|| of_run(run, job, &probe.cluster, &points(run), fixed, launch))
    };
    runs.iter().zip(&probe.jobs).map(costs).collect()
}

fn of_run(
    run: &Run,
    submission: &Submission,
    cluster: &ClusterSettings,
    points: &[Vec<Point>; 2],
    fixed: [Option<f64>; 2],
    launch: Launch,
) -> Costs {
    let (job, conf, compression) = (&submission.job, &*submission.conf, map_output_compression(submission));
    let (maps, reduces) = (&run.tasks[MAP], &run.tasks[REDUCE]);
    let (sorted, output) = (job.shuffle.0 as f64, job.output.0 as f64);
    let raw = sorted * job.profile.combine;
    let spills =
        || shares(sorted, maps, |it| it.counters.map_output).map(|bytes| Spills::new(bytes, conf, &job.profile));
    let files = shares(raw * compression, reduces, |it| it.counters.shuffle)
        .map(|bytes| ShuffleFiles::new(bytes, maps.len().max(1) as u64, compression, conf, cluster.version));
    let merged = [spills().map(|it| it.merge(conf.sort_factor).1).sum::<Bytes>(), files.map(|it| it.merged()).sum()];
    let merged = merged.map(|bytes| bytes.0 as f64 / compression);

    let coded = |is_on: bool, bytes: f64| if is_on { bytes / cluster.compress_speed.0 } else { 0.0 };
    let passes = |bytes: f64| bytes * (1.0 + 1.0 / DECOMPRESSION_SPEEDUP);
    let mut coding =
        [raw + passes(merged[MAP]), raw / DECOMPRESSION_SPEEDUP].map(|it| coded(conf.compress_map_output, it));
    coding[usize::from(job.reduces > 0)] += coded(conf.compress_output, output);
    let handled = [(job.input.0 as f64).max(if job.reduces > 0 { sorted } else { output }), raw.max(output)];

    let mut efforts = Vec::new();
    let sides = [MAP, REDUCE].map(|kind| {
        let (tasks, points) = (&run.tasks[kind], &points[kind]);
        let has_rate = handled[kind] > 0.0 && [job.map_time, job.reduce_time][kind].is_none();
        let mean = average(points.iter().map(|it| it.1)).filter(|_| has_rate)?;
        let least = points.iter().map(|it| it.1).fold(mean, f64::min);
        let [low, usual, high] = fixed_cost::assumed(least);
        let fixed_range = fixed[kind].is_none().then_some([low / mean, high / mean]);
        let fixed = fixed[kind].map_or(usual, |fixed| fixed.min(LARGEST_SHARE * least));
        efforts.extend(fixed_cost::efforts(points, fixed));
        // The counter has all the threads of a task, and once it has started the model computes on one.
        let longest = |task: &Task| task.finish - task.start - launch.overhead(fixed);
        let possible = tasks.iter().zip(points).map(|(task, point)| point.1.min(longest(task)));
        Some(Side {
            computing: average(possible)?.max(mean / 10.0),
            counted: run.counts_cpu(kind).then_some(mean),
            fixed_share: fixed / mean,
            fixed_range,
            tasks: tasks.len() as f64,
            handled: handled[kind],
            merged: merged[kind],
            coding: coding[kind],
        })
    });
    Costs {
        sides,
        sorted,
        last_spills: spills().map(|spills| spills.last.0 as f64).sum(),
        tails: maps.iter().map(|task| task.merging).sum(),
        usual_sort_speed: cluster.sort_speed,
        merge_share: sides[REDUCE].and_then(|side| merge_share(reduces, &side)),
        variation: fixed_cost::variation(&efforts),
        setup_time: None,
        commit_time: None,
    }
}
/// Whether a kind of task has enough bytes for its fixed cost to be that of starting, and not all that it does.
pub(super) fn is_large(run: &Run, kind: usize) -> bool {
    average(run.tasks[kind].iter().map(|task| task.bytes)).is_some_and(|bytes| bytes >= fixed_cost::FEW_BYTES)
}

/// `total` shared by a counter, or equally if the tasks lack it.
fn shares(total: f64, tasks: &[Task], counter: fn(&Task) -> Option<Bytes>) -> impl Iterator<Item = Bytes> {
    let weights: Vec<_> = tasks.iter().map(|task| counter(task).unwrap_or_default()).collect();
    rules::shares(total, &weights).into_iter().map(|bytes| Bytes(bytes as u64))
}

/// The reduce function computes no longer than its phase lasts, nor more than its phase's share. Merges have the rest,
/// which includes those that ran beside the fetching.
fn merge_share(reduces: &[Task], side: &Side) -> Option<f64> {
    let phase = |of: fn(&Task) -> Option<f64>| average(reduces.iter().filter_map(of));
    let (merging, reducing) = (phase(|task| task.merging)?, phase(|task| task.reducing)?);
    let share = 1.0 - (reducing / side.computing).min(reducing / (merging + reducing));
    share.is_finite().then(|| share.min(LARGEST_SHARE))
}
