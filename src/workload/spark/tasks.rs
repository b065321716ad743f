//! Turns the recorded attempts of one stage into its tasks' work.

use std::collections::HashMap;

use super::application::{FailedAttempt, Stage, Task, Tasks};
use super::cores::{self, Timed};
use super::warm_up::{self, Sample, median};
use crate::units::{Bytes, SimTime};
use crate::workload::history::spark::record::{self, Attempt, SparkRun};

/// A task that fetches less waits for its requests' round trips, and not for bytes.
const LEAST_FETCH: Bytes = Bytes::mib(1);
/// A task waits for its first blocks even where nothing is contended, so a smaller share of its time is work.
const LEAST_WAITING: f64 = 0.1;
/// Each of a task's cores costs the simulation time.
const MOST_EXTRA_CORES: f64 = 255.0;

/// Whether a stage's tasks were held up by the bytes that they fetched from other hosts.
pub(crate) fn waits_for_shuffle(run: &SparkRun, stage: &record::Stage) -> bool {
    let total = |time: fn(&Attempt) -> SimTime| stage.successes().map(time).sum::<SimTime>();
    let fetched: Bytes = stage.successes().map(|attempt| attempt.shuffle_read).sum();
    fetched >= LEAST_FETCH * stage.successes().count() as u64
        && total(|attempt| attempt.fetch_wait) > total(|attempt| attempt.run).scale(LEAST_WAITING)
        && run.executors.iter().any(|executor| executor.host.is_none() || executor.host != run.executors[0].host)
}

/// What is the same for all the stages of an application.
pub(super) struct Rules {
    pub is_recorded: bool,
    /// Of a new executor. Without it, tasks stay on their executors, and what those cost stays in their work.
    pub warm_up: Option<SimTime>,
    pub longest_warm_up: SimTime,
    /// How many tasks ran at once at the most.
    pub slots: u64,
    pub host_cores: u64,
}

/// A task that succeeded.
struct Line<'a> {
    success: Timed<'a>,
    /// The attempt that held a core for it. Under recorded timing, that is the one that a speculative winner backed up.
    holder: Timed<'a>,
    failures: Vec<Timed<'a>>,
}

/// Fills in the tasks of `stage`, which ends at `end`. It gives the part of a task's work that is the same for any size.
pub(super) fn fill(
    stage: &mut Stage,
    (run, real): (&SparkRun, &record::Stage),
    attempts: &[Timed],
    end: SimTime,
    rules: &Rules,
) -> SimTime {
    let lines = lines(attempts, rules.is_recorded);
    let drops_waits = !rules.is_recorded && waits_for_shuffle(run, real);
    let full_speed = real.full_speed_tasks.filter(|_| !rules.is_recorded).map(|tasks| f64::from(tasks.max(1)));
    stage.extra_cores =
        full_speed.map_or(0.0, |tasks| (rules.host_cores as f64 / tasks - 1.0).clamp(0.0, MOST_EXTRA_CORES));
    let task = |Line { success, holder, .. }: &Line| {
        let Attempt { input, shuffle_read, shuffle_write, output, memory, spill, fetch_wait, .. } = *success.attempt;
        let waited = if drops_waits { fetch_wait } else { SimTime::ZERO };
        let work = success.released.min(end) - holder.attempt.start - waited;
        let work = full_speed.map_or(work, |tasks| work.scale((tasks / holder.on_host).min(1.0)));
        // A task that did not spill would spill the records that it sorts.
        let spill = if spill > Bytes::ZERO { spill } else { shuffle_read.max(shuffle_write) };
        Task { work, collect: success.collect, input, shuffle_read, shuffle_write, output, memory, spill }
    };
    let mut tasks: Vec<_> = lines.iter().map(task).collect();
    let round_trip = median(lines.iter().map(|Line { success, .. }| success.released - success.attempt.executed()));
    let round_trip = round_trip.unwrap_or_default();

    if let Some(of_executor) = rules.warm_up {
        let samples = samples(&lines, &tasks, of_executor);
        stage.warm_up = warm_up::of_stage(&samples).min(rules.longest_warm_up);
        for (task, sample) in tasks.iter_mut().zip(samples) {
            let warm_up = sample.paid + if sample.is_first { stage.warm_up } else { SimTime::ZERO };
            task.work = (task.work - warm_up).max(round_trip.min(task.work));
        }
    } else {
        stage.placement = lines.iter().map(|line| line.holder.attempt.executor).collect();
    }

    if rules.is_recorded {
        for (line, task) in lines.iter().zip(0..) {
            let failure = |it: &Timed| FailedAttempt { task, work: it.held(), executor: it.attempt.executor };
            stage.failures.extend(line.failures.iter().map(failure));
        }
    }
    if rules.is_recorded && real.failed {
        // The last task to succeed stands for those that never did, until the stage was given up.
        match lines.iter().zip(&mut tasks).max_by_key(|(line, _)| line.success.attempt.finish) {
            Some((line, task)) => task.work += end - line.success.attempt.finish,
            None => stage.driver_time += end - real.attempts.first().map_or(real.submit, |first| first.start),
        }
    }
    if real.dropped() > 0 {
        // The recorded executors were busy with these too, but it is not known which with which.
        stage.placement.clear();
        let usual = match tasks.len() as u64 {
            0 => Task { work: (end - real.submit) / u64::from(real.tasks).div_ceil(rules.slots), ..Task::default() },
            count => tasks.iter().copied().sum::<Task>().map(|sum| sum / count),
        };
        tasks.resize(tasks.len() + real.dropped(), usual);
    }
    stage.tasks = Tasks::Listed(tasks);
    round_trip
}

/// In the order of their first launches.
fn lines<'a>(attempts: &[Timed<'a>], is_recorded: bool) -> Vec<Line<'a>> {
    let mut failed = HashMap::<u32, Vec<Timed>>::new();
    let mut lines = Vec::new();
    for &timed in attempts {
        if timed.attempt.failed {
            failed.entry(timed.attempt.task).or_default().push(timed);
            continue;
        }
        let earlier = failed.remove(&timed.attempt.task).filter(|_| is_recorded).unwrap_or_default();
        let (failures, beside): (Vec<_>, Vec<_>) =
            earlier.into_iter().partition(|earlier| earlier.attempt.finish <= timed.attempt.start);
        lines.push(Line { success: timed, holder: beside.first().copied().unwrap_or(timed), failures });
    }
    lines.sort_by_key(|line| line.failures.first().unwrap_or(&line.holder).attempt.start);
    lines
}

fn samples(lines: &[Line], tasks: &[Task], of_executor: SimTime) -> Vec<Sample> {
    let first_ends =
        cores::first_ends(lines.iter().map(|line| Timed { released: line.success.released, ..line.holder }));
    let sample = |(Line { holder, .. }, task): (&Line, &Task)| Sample {
        work: task.work,
        loading: holder.attempt.deserialize,
        bytes: (task.input + task.shuffle_read).0 as f64,
        paid: if holder.is_cold { of_executor } else { SimTime::ZERO },
        is_first: holder.attempt.start < first_ends[&holder.attempt.executor],
    };
    lines.iter().zip(tasks).map(sample).collect()
}
