//! Fits a cluster to Spark's applications.
//!
//! A task's work is measured, and holds all that it did not spend waiting for shuffle data. So disks and links are only
//! bounded: they must be fast enough not to hold up that work again. What is fitted is the speed at which a node serves
//! shuffle data to the others, by bisection, until the tasks that waited take as long as they really did. Tasks
//! that ran faster on emptier hosts also show how many a node runs at full speed.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Serialize;
use tempfile::TempDir;

use super::draft::{Basis, Draft, WORKLOAD_FILE};
use super::hardware::USUAL_RACK;
use super::rounded;
use crate::Result;
use crate::engine::Engine;
use crate::error::{InputError, io_error};
use crate::scenario::{Loaded, Overrides, Plugins, Scenario, load_str};
use crate::simulation::{Recording, Records, Simulation, Status};
use crate::study::replay::{Pair, Replay};
use crate::units::{Bytes, SimTime};
use crate::workload::history::spark::record::{SparkRun, Stage};
use crate::workload::history::{RecordedJob, Writer};
use crate::workload::spark::{Storage, Task, host_cores, measure_crowding, task_cores, waits_for_shuffle};

/// Disks and links are taken to be this much faster than the busiest stage shows, since tasks do not take turns.
const HEADROOM: f64 = 2.0;
const USUAL_DISKS: f64 = 400e6;
const USUAL_LINKS_GBIT: [f64; 3] = [10.0, 25.0, 100.0];
/// The search spans these factors on the rate at which the nodes really served, and ends within 1%.
const SEARCHED: [f64; 2] = [0.25, 16.0];
const BISECTIONS: u32 = 8;
/// The search uses the earliest applications that waited, up to about this many tasks.
const SEARCH_TASKS: usize = 100_000;
/// Up to so many pairs of a task that waited and a host, each fetch is simulated.
const MOST_FETCHES: f64 = 200_000.0;

/// A Spark application beside its simulation. Times are seconds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ApplicationFit {
    /// Its name in the results.
    pub job: String,
    /// From its first job's submission to its last job's end.
    pub real_span_s: f64,
    /// The same in the scenario.
    pub simulated_span_s: f64,
    /// From its start to its end.
    pub real_s: f64,
    /// The same in the scenario.
    pub simulated_s: f64,
}

/// Adds what the applications need to a draft, which is empty unless MapReduce's jobs have been fitted.
pub(super) fn fit(
    applications: &mut [RecordedJob],
    plugins: &Plugins,
    draft: &mut Draft,
) -> Result<Vec<ApplicationFit>> {
    if applications.is_empty() {
        return Ok(Vec::new());
    }
    if value(draft, "cluster.resources") == Some("slots") {
        let error = InputError::new("the histories show a cluster with MRv1's slots, which cannot run Spark");
        return Err(error.remedy("calibrate them and the event logs apart").into());
    }
    let mut own = Draft { is_of_spark: true, ..Draft::default() };
    own.set("cluster.resources", "containers", Basis::Assumed, "Spark runs on YARN");
    let probe = Trials::new(applications, plugins)?.load(&own)?.scenario;
    let (cores, is_alone) = (probe.cluster.groups[0].cores, draft.quantities.is_empty());
    let is_crowded = fit_crowding(applications, is_alone.then_some(cores));
    let probe = if is_crowded { Trials::new(applications, plugins)?.load(&own)?.scenario } else { probe };
    describe_nodes(&probe, &mut own);
    if is_crowded {
        let evidence = "the executors' cores on the busiest host, where tasks slowed each other; more speed them up";
        own.set("cluster.cores", cores, Basis::Fitted, evidence);
    }
    fit_shuffle(applications, is_alone, plugins, &mut own)?;
    if is_alone {
        *draft = own;
    } else {
        make_room(&probe, &own, draft);
    }

    let scenario = Trials::new(applications, plugins)?.load(draft)?.scenario;
    let mut replay = Replay::new(&scenario)?;
    Simulation::with_plugins(&scenario, plugins)?.run(&Engine::Sequential, Replay::RECORDING, &mut replay)?;
    let fits = replay.finish().jobs.into_iter().filter_map(|job| {
        let (Pair { real: real_span_s, simulated: simulated_span_s }, time) = (job.span?, job.time);
        Some(ApplicationFit {
            job: job.name,
            real_span_s,
            simulated_span_s,
            real_s: time.real,
            simulated_s: time.simulated,
        })
    });
    Ok(fits.collect())
}

/// Only an application that had all of a node's `cores` shows how many tasks a node runs at full speed. It is true if
/// any stage does.
fn fit_crowding(applications: &mut [RecordedJob], cores: Option<u32>) -> bool {
    let mut is_crowded = false;
    for record in applications {
        let task_cores = task_cores(record);
        let Some(run) = record.spark.as_deref_mut() else { continue };
        run.stages.iter_mut().for_each(|stage| stage.full_speed_tasks = None);
        if cores.is_some_and(|cores| u64::from(cores) == host_cores(run)) {
            measure_crowding(run, task_cores);
        }
        is_crowded |= run.stages.iter().any(|stage| stage.full_speed_tasks.is_some());
    }
    is_crowded
}

fn describe_nodes(probe: &Scenario, draft: &mut Draft) {
    let (node, hosts) = (&probe.cluster.groups[0], probe.cluster.groups[0].count);
    let evidence = "the executors on the busiest host, and room for ApplicationMasters";
    draft.set("cluster.memory", node.memory, Basis::Bounded, evidence);
    draft.set("cluster.cores", node.cores, Basis::Bounded, "the executors' cores on the busiest host");

    let (mut disks, mut link, mut local) = (0.0_f64, 0.0_f64, Bytes::ZERO);
    for application in probe.jobs.iter().filter_map(|submission| submission.job.spark) {
        local = local.max(application.total().shuffle_write);
        for stage in &application.stages {
            let Task { work, input, shuffle_read, shuffle_write, output, .. } = stage.tasks.total();
            let input = if stage.storage == Storage::Cache { Bytes::ZERO } else { input };
            let at_once = f64::from(node.cores.min(stage.tasks.count()));
            let rate = |bytes: Bytes| HEADROOM * at_once * bytes.0 as f64 / work.max(SimTime::secs(1)).as_secs_f64();
            // HDFS writes three replicas.
            let stored = if stage.storage == Storage::ObjectStore { Bytes::ZERO } else { input + output * 3 };
            disks = disks.max(rate(stored + shuffle_read + shuffle_write));
            link = link.max(rate(stored.max(input + output) + shuffle_read));
        }
    }
    let evidence = "fast enough for the busiest stage, whose work includes its reading and writing";
    draft.set("cluster.disks", 1, Basis::Assumed, "a node's disks count as one, since no log tells them apart");
    draft.set("cluster.disk_speed", megabytes(disks.max(USUAL_DISKS)), Basis::Bounded, evidence);
    draft.set("cluster.disk_seek", "0 s", Basis::Assumed, "seeks are part of the tasks' work");
    let cache = Bytes::mib((local / hosts.into()).0.div_ceil(1 << 30).max(1) << 10);
    draft.set("cluster.page_cache", cache, Basis::Assumed, "a node's shuffle files, whose writing is part of the work");
    let gbit = USUAL_LINKS_GBIT.into_iter().find(|gbit| gbit * 125e6 >= link).unwrap_or(rounded(link / 125e6));
    let racks = "a log names no racks, so its hosts are in one; further racks get the default uplink";
    draft.set("network.hosts_per_rack", hosts.max(USUAL_RACK), Basis::Assumed, racks);
    draft.set("network.host_link", format_args!("{gbit} Gbit/s"), Basis::Bounded, evidence);
}

fn value<'a>(draft: &'a Draft, key: &str) -> Option<&'a str> {
    draft.quantities.iter().find(|it| it.key == key).map(|it| it.value.as_str())
}

fn megabytes(speed: f64) -> String {
    format!("{} MB/s", rounded(speed / 1e6))
}

/// MapReduce's cluster stays as it was fitted, but for nodes that are too small or too few for the executors.
fn make_room(probe: &Scenario, own: &Draft, draft: &mut Draft) {
    let node = &probe.cluster.groups[0];
    if value(draft, "cluster.memory").and_then(|it| it.parse::<Bytes>().ok()).is_some_and(|it| it < node.memory) {
        draft.set("cluster.memory", node.memory, Basis::Bounded, "what Spark's busiest host held");
    }
    for (key, needed) in [("cluster.cores", node.cores), ("cluster.nodes", node.count)] {
        if value(draft, key).and_then(|it| it.parse::<u32>().ok()).is_some_and(|it| it < needed) {
            draft.set(key, needed, Basis::Bounded, "what Spark's executors had");
        }
    }
    draft.quantities.retain(|it| !it.key.contains("yarn.scheduler.maximum-allocation"));
    draft.quantities.extend(own.quantities.iter().filter(|it| it.key == "cluster.shuffle_speed").cloned());
}

fn waiting(run: &SparkRun) -> impl Iterator<Item = &Stage> {
    run.stages.iter().filter(move |stage| waits_for_shuffle(run, stage))
}

/// `is_alone` is false beside MapReduce's jobs, whose fetches stay as they were fitted.
fn fit_shuffle(applications: &[RecordedJob], is_alone: bool, plugins: &Plugins, draft: &mut Draft) -> Result<()> {
    let (mut chosen, mut stages, mut tasks) = (Vec::new(), HashMap::<&str, HashSet<u32>>::new(), 0);
    let (mut real, mut fetched, mut host_time, mut fetches) = (0.0, 0.0, 0.0, 0.0);
    for (record, run) in applications.iter().filter_map(|record| Some((record, record.spark.as_deref()?))) {
        if tasks > SEARCH_TASKS || waiting(run).next().is_none() {
            continue;
        }
        chosen.push(record.clone());
        tasks += run.attempts().count();
        let hosts = run.executors.iter().map(|executor| &executor.host).collect::<HashSet<_>>().len() as f64;
        for stage in waiting(run) {
            stages.entry(&record.id).or_default().insert(stage.id);
            real += stage.successes().map(|it| (it.executed() - it.start).as_secs_f64()).sum::<f64>();
            fetched += stage.successes().map(|it| it.shuffle_read.0 as f64).sum::<f64>();
            let end = stage.successes().map(|it| it.finish).max().unwrap_or_default();
            fetches += hosts * f64::from(stage.tasks);
            host_time += hosts * (end - stage.submit).as_secs_f64();
        }
    }
    if chosen.is_empty() || host_time == 0.0 {
        return Ok(());
    }
    if is_alone && fetches <= MOST_FETCHES && tasks <= SEARCH_TASKS {
        let evidence = "tasks waited for shuffle data, and gathered fetches would keep fewer nodes serving it";
        draft.set("network.gather", "off", Basis::Assumed, evidence);
    }
    let trials = Trials::new(&chosen, plugins)?;
    let is_too_slow = |speed: f64| -> Result<bool> {
        let mut trial = draft.clone();
        trial.try_out("cluster.shuffle_speed", megabytes(speed.max(1e3)));
        Ok(trials.task_time(&trial, &stages)? > real)
    };
    let searched = SEARCHED.map(|factor| factor * fetched / host_time);
    let [mut slow, mut fast] = searched;
    for _ in 0..BISECTIONS {
        let middle = (slow * fast).sqrt();
        *(if is_too_slow(middle)? { &mut slow } else { &mut fast }) = middle;
    }
    if slow > searched[0] && fast < searched[1] {
        let evidence = "it explains the waits for shuffle data; a log does not tell whether disks or links caused them";
        draft.set("cluster.shuffle_speed", megabytes((slow * fast).sqrt().max(1e3)), Basis::Fitted, evidence);
    }
    Ok(())
}

/// Some applications, ready to be simulated under any draft. They go through the files, as a user's would.
struct Trials {
    folder: TempDir,
    overrides: Overrides,
}

impl Trials {
    fn new(applications: &[RecordedJob], plugins: &Plugins) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(io_error(Path::new("a temporary folder")))?;
        let mut writer = Writer::create(&folder.path().join(WORKLOAD_FILE), false)?;
        applications.iter().try_for_each(|application| writer.job(application))?;
        writer.finish()?;
        Ok(Self { folder, overrides: Overrides::default().with_plugins(plugins) })
    }

    fn load(&self, draft: &Draft) -> Result<Loaded> {
        load_str(&draft.to_toml(), "the calibrated scenario", self.folder.path(), &self.overrides)
    }

    /// The seconds that the successful tasks of these stages of each application take in all.
    fn task_time(&self, draft: &Draft, stages: &HashMap<&str, HashSet<u32>>) -> Result<f64> {
        let (scenario, mut records) = (self.load(draft)?.scenario, Records::default());
        let recording = Recording { tasks: true, ..Recording::default() };
        Simulation::with_plugins(&scenario, self.overrides.plugins())?.run(
            &Engine::Sequential,
            recording,
            &mut records,
        )?;
        let stages: Vec<_> = scenario.jobs.iter().map(|it| stages.get(it.job.name.as_str())).collect();
        let tasks = records.tasks.iter().filter(|task| {
            let waited = stages[task.job.index()].zip(task.stage).is_some_and(|(all, stage)| all.contains(&stage));
            waited && task.status == Status::Succeeded
        });
        Ok(tasks.map(|task| (task.finish - task.start).as_secs_f64()).sum())
    }
}
