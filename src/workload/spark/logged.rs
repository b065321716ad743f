//! Turns what an event log recorded into an application's work.
//!
//! | Part | Work | Left to the simulation |
//! |---|---|---|
//! | Start | The time until the first executors had registered, up to a limit | Waiting for containers |
//! | Job | The driver's time since the jobs before it. It waits for every job that had ended when it was submitted. | |
//! | Stage | The driver's time since its parents, and a warm-up on each executor | Waiting for cores and for locality |
//! | Task | Its time on its core, and the driver's on its result | Its wait for the driver; under modelled timing, its waits for shuffle data and for a crowded host, and its failed attempts |

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use super::application::{Application, RecordedExecutor, SparkJob, Stage, Tasks};
use super::tasks::{self, Rules};
use super::{cores, crowding, preallocation, warm_up};
use crate::units::{Bytes, SimTime};
use crate::workload::history::RecordedJob;
use crate::workload::history::spark::record::{self, Partitioning, SparkRun};

/// The driver offers all free cores this often, so a later first launch has waited for something else.
const REVIVE_INTERVAL: SimTime = SimTime::secs(1);
/// The most jobs that one waits for. Of more, those that ended last are kept.
const MOST_AWAITED: usize = 64;

/// How the scenario wants an application replayed.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub is_recorded: bool,
    /// Whether it runs on the executors that it really had, each task on its own.
    pub keeps_executors: bool,
    /// The most of a start, or of a warm-up, that counts as work.
    pub startup_limit: SimTime,
}

/// An application, and what a scenario needs to know in order to change it.
#[derive(Clone)]
pub(crate) struct Logged {
    pub application: Application,
    /// One for each stage.
    pub(super) cuts: Vec<Cut>,
    /// The most executors that it had at once, and the cores that most of them had.
    pub executors: u32,
    pub executor_cores: u32,
    /// Those that it had before any tasks called for them.
    pub initial_executors: u32,
    /// When most of its first executors had registered, up to the limit.
    pub registered: SimTime,
    /// Whether its first job was submitted before that.
    pub starts_early: bool,
    pub is_adaptive: bool,
    /// The cores of its fullest host, if its tasks slowed each other there.
    pub crowded_cores: Option<u64>,
    /// The most memory that a task had without spilling.
    unspilled: Bytes,
    pub(super) release: Option<(u32, u32)>,
}

/// How a stage was cut into tasks.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub partitioning: Partitioning,
    /// The part of a task's work that is the same for any size.
    pub overhead: SimTime,
    /// The mean size of a task's result.
    pub result: Bytes,
}

impl Logged {
    /// Spark's default on YARN for the share of its executors that the first job waits for.
    pub const REGISTERED_SHARE: f64 = 0.8;

    pub fn of(record: &RecordedJob, run: &SparkRun, timing: Timing) -> Self {
        let task_cores = task_cores(record);
        let slots = cores::slots(run, task_cores);
        let mut attempts = cores::time(run, &slots);
        if run.stages.iter().any(|stage| stage.full_speed_tasks.is_some()) {
            crowding::count_neighbours(run, &mut attempts);
        }
        let (executors, executor_cores) = (run.most_executors().max(1), usual_cores(run));
        let rules = Rules {
            is_recorded: timing.is_recorded,
            warm_up: (!timing.keeps_executors).then(|| warm_up::of_executors(&attempts).min(timing.startup_limit)),
            longest_warm_up: timing.startup_limit,
            slots: u64::from(executors) * u64::from((executor_cores / task_cores).max(1)),
            host_cores: crowding::host_cores(run),
        };

        let (mut stages, ends) = stages(run);
        let mut rest = &attempts[..];
        let cuts = stages.iter_mut().zip(&run.stages).zip(&ends).map(|((stage, real), &end)| {
            let attempts = rest.split_off(..real.attempts.len()).expect("every attempt was timed");
            let overhead = tasks::fill(stage, (run, real), attempts, end, &rules);
            let results: Bytes = real.successes().map(|attempt| attempt.result).sum();
            Cut { partitioning: real.partitioning, overhead, result: results / real.successes().count().max(1) as u64 }
        });
        let cuts = cuts.collect();

        let mut job_ends: Vec<_> = run.jobs.iter().map(|job| job.submit).collect();
        for (stage, &end) in stages.iter().zip(&ends) {
            job_ends[stage.job as usize] = end.max(job_ends[stage.job as usize]);
        }
        let mut application = Application {
            jobs: jobs(run, &job_ends),
            stages,
            warm_up: Some(rules.warm_up.unwrap_or_default()),
            shutdown: record.duration().unwrap_or_else(|| run.end()) - job_ends.into_iter().max().unwrap_or_default(),
            is_recorded: timing.is_recorded,
            ..Application::default()
        };

        let (registered, first_job) = (registered(run), run.jobs.first().map_or(SimTime::ZERO, |job| job.submit));
        let starts_early = first_job < registered;
        if timing.keeps_executors {
            keep_executors(&mut application, run, &slots);
        } else if !starts_early {
            application
                .jobs
                .iter_mut()
                .filter(|job| job.after.is_empty())
                .for_each(|job| job.driver_time -= registered);
        }
        let registered = registered.min(timing.startup_limit + if starts_early { first_job } else { SimTime::ZERO });
        let unspilled =
            run.attempts().filter(|it| it.spill == Bytes::ZERO).map(|it| it.memory).max().unwrap_or_default();
        Self {
            crowded_cores: application.stages.iter().any(|stage| stage.extra_cores > 0.0).then_some(rules.host_cores),
            application,
            cuts,
            executors,
            executor_cores,
            initial_executors: preallocation::initial_executors(run, (executor_cores / task_cores).max(1)),
            registered,
            starts_early,
            is_adaptive: run.adaptive,
            unspilled,
            release: run.release(),
        }
    }

    /// A real task may borrow beyond its `share` of memory, and a simulated one may not. So the tasks' needs shrink
    /// until those that did not spill fit in it.
    pub fn fit_memory(&mut self, share: Bytes) {
        for stage in self.application.stages.iter_mut().filter(|_| self.unspilled > share) {
            if let Tasks::Listed(tasks) = &mut stage.tasks {
                tasks.iter_mut().for_each(|task| task.memory = task.memory.portion(share.0, self.unspilled.0));
            }
        }
    }

    /// Has the driver start, and its first executors register, as long after the submission as they really did. It is
    /// for a cluster that takes `to_driver` to start a driver, `to_grant` to grant a container that it has room for,
    /// and usually `to_register` to start an executor. Dynamic allocation withdraws the requests that its first stage
    /// does not need, so executors that are `preallocated` are asked for in time to be granted before that.
    pub fn start_on(&mut self, [to_driver, to_grant, to_register]: [SimTime; 3], preallocated: Option<u32>) {
        let application = &mut self.application;
        let first_jobs = application.jobs.iter_mut().filter(|job| job.after.is_empty());
        let first = first_jobs.map(|job| &mut job.driver_time).collect::<Vec<_>>();
        let earliest = first.iter().map(|time| **time).min().unwrap_or_default();
        let mut ahead = SimTime::ZERO;
        if !application.executors.is_empty() {
            ahead = to_driver.min(earliest);
            for executor in &mut application.executors {
                executor.ready -= ahead;
                executor.removed = executor.removed.map(|time| time - ahead);
            }
        } else if self.starts_early {
            // It asks for its executors as it submits its first job, which is when dynamic allocation would.
            // At worst, they are granted one at a time.
            let notice = preallocated.map_or(SimTime::ZERO, |count| to_grant * u64::from(count) + REVIVE_INTERVAL);
            ahead = (earliest - notice).max(to_driver.min(earliest));
            application.startup = ahead - to_driver;
            application.executor_startup = Some(self.registered - ahead - to_grant);
        } else {
            let left = self.registered - to_driver - to_grant;
            (application.startup, application.executor_startup) = (left - to_register, Some(left.min(to_register)));
        }
        first.into_iter().for_each(|time| *time -= ahead);
    }
}

/// The cores that each of an application's tasks took.
pub(crate) fn task_cores(record: &RecordedJob) -> u32 {
    record.property(&["spark.task.cpus"]).and_then(|it| it.parse().ok()).unwrap_or(1_u32).max(1)
}

fn usual_cores(run: &SparkRun) -> u32 {
    let mut counts = BTreeMap::new();
    run.executors.iter().for_each(|executor| *counts.entry(executor.cores).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(1, |(cores, _)| cores)
}

/// When most of the executors had registered that were there for the first stage.
fn registered(run: &SparkRun) -> SimTime {
    let mut times: Vec<_> = run.executors.iter().map(|executor| executor.added).collect();
    times.sort_unstable();
    let first_end = run.attempts().map(|attempt| attempt.finish).min().unwrap_or(SimTime::MAX);
    let first_job = run.jobs.first().map_or(SimTime::ZERO, |job| job.submit);
    let until = if times.first().is_some_and(|&first| first <= first_job) { first_job } else { first_end };
    let first = times.partition_point(|&time| time <= until);
    times
        .get(((first as f64 * Logged::REGISTERED_SHARE).ceil() as usize).saturating_sub(1))
        .copied()
        .unwrap_or_default()
}

/// The stages without their tasks, and when each one's work was over.
fn stages(run: &SparkRun) -> (Vec<Stage>, Vec<SimTime>) {
    let jobs: HashMap<_, _> = run.jobs.iter().zip(0..).map(|(job, place)| (job.id, place)).collect();
    let first_executor = run.executors.iter().map(|executor| executor.added).min().unwrap_or_default();
    let (mut stages, mut ends) = (Vec::<Stage>::new(), Vec::<SimTime>::new());
    // The latest attempt of each stage, and the latest of each job to fail.
    let (mut latest, mut failures, mut busy_until) = (HashMap::<u32, u32>::new(), HashMap::new(), first_executor);
    for (real, place) in run.stages.iter().zip(0..) {
        let job: u32 = jobs[&real.job];
        let mut parents: Vec<_> = real.parents.iter().filter_map(|parent| latest.get(parent).copied()).collect();
        parents.extend(failures.get(&job).filter(|_| real.attempt > 0));
        parents.retain(|&parent| stages[parent as usize].job <= job);
        parents.sort_unstable();
        parents.dedup();

        let submitted = run.jobs[job as usize].submit;
        let ready = parents.iter().map(|&parent| ends[parent as usize]).fold(submitted, SimTime::max);
        let first_launch = real.attempts.first().map(|attempt| attempt.start);
        let had_free_cores = |launch: &SimTime| busy_until <= real.submit && *launch < real.submit + REVIVE_INTERVAL;
        let driver_time = first_launch.filter(had_free_cores).unwrap_or(real.submit) - ready;
        let (id, attempt, storage) = (real.id, real.attempt, real.storage);
        stages.push(Stage { id, attempt, job, parents, driver_time, storage, ..Stage::default() });

        ends.push(end_of(real));
        busy_until = busy_until.max(ends[place as usize]);
        latest.insert(id, place);
        failures.extend(real.failed.then_some((job, place)));
    }
    (stages, ends)
}

fn end_of(stage: &record::Stage) -> SimTime {
    let last_success = stage.successes().map(|attempt| attempt.finish).max().unwrap_or(stage.submit);
    match stage.finish {
        Some(finish) if stage.failed || stage.dropped() > 0 => finish,
        Some(finish) => finish.min(last_success),
        None => last_success,
    }
}

/// `ends` has when each job's work was over. The time of one that waits for none counts from the application's start.
fn jobs(run: &SparkRun, ends: &[SimTime]) -> Vec<SparkJob> {
    // Of the jobs that have ended, `last` has those that no other of them waits for, in order of their ends.
    let (mut running, mut last) = (BinaryHeap::<Reverse<(SimTime, u32)>>::new(), Vec::<(SimTime, u32)>::new());
    let jobs = run.jobs.iter().zip(0..).map(|(job, place): (_, u32)| {
        while let Some(&Reverse(ended @ (finish, next))) = running.peek()
            && finish <= job.submit
        {
            running.pop();
            last.retain(|&(finish, earlier)| earlier > next || finish > run.jobs[next as usize].submit);
            last.drain(..last.len().saturating_sub(MOST_AWAITED - 1));
            last.push(ended);
        }
        running.push(Reverse((job.finish.unwrap_or(ends[place as usize]), place)));
        let after: Vec<_> = last.iter().map(|&(_, earlier)| earlier).collect();
        let ready = after.iter().map(|&earlier| ends[earlier as usize]).max().unwrap_or_default();
        SparkJob { after, driver_time: job.submit - ready, pool: job.pool.clone() }
    });
    jobs.collect()
}

fn keep_executors(application: &mut Application, run: &SparkRun, slots: &[u32]) {
    let mut order: Vec<_> = (0..slots.len()).collect();
    order.sort_by_key(|&place| run.executors[place].added);
    let mut places = vec![0; order.len()];
    for (&old, new) in order.iter().zip(0..) {
        let record::Executor { added, removed, .. } = run.executors[old];
        application.executors.push(RecordedExecutor { slots: slots[old], ready: added, removed });
        places[old] = new;
    }
    for stage in &mut application.stages {
        let executors = stage.placement.iter_mut().chain(stage.failures.iter_mut().map(|it| &mut it.executor));
        executors.for_each(|executor| *executor = places[*executor as usize]);
    }
}
