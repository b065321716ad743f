//! Fits a cluster and its jobs' rates to real runs, and writes a scenario that runs as it is.
//!
//! What the histories state or show is read first: the `daemons`, a node's `capacity` and the time of a `launch`. Each
//! job's `costs` then come from its CPU counters. What is left of the tasks' time is fitted as `hardware`, by simulated
//! `trials`, and `tuning` closes the last gaps. `docs/workloads.md` gives an outline. Spark's applications
//! are fitted apart, in `spark`.
//!
//! ```no_run
//! use howdah::study::calibrate::{Options, calibrate};
//!
//! let calibration = calibrate(&["history/done"], "fitted".as_ref(), &Options::default())?;
//! for quantity in &calibration.quantities {
//!     println!("{} = {} ({})", quantity.key, quantity.value, quantity.basis.name());
//! }
//! # Ok::<(), howdah::Error>(())
//! ```
//!
//! | Setting | Comes from |
//! |---|---|
//! | Nodes and racks | The hosts that the files name. Several racks are a tree with no oversubscription. If there is one, a larger `cluster.nodes` makes racks of its size or of 20, whichever is more, with the default `network.uplink`. |
//! | Release, `memory` or slots, the locality delay | The same rules as a replay's, in `workload::estimate::cluster` |
//! | Scheduler and heartbeats | The configuration; under MRv1, when the JobTracker heard of tasks' ends. |
//! | `task_launch`, `launch_cpu` | The least of: a setup task, an ApplicationMaster's start, the quickest shuffle, and what the quickest map did not spend computing. Under YARN it is computing, unless a mere delay fits better. |
//! | `master_launch` | The time from submission to the first task |
//! | `disk_speed`, `host_link`, `page_cache`, `cores` | The search below. Configured vcores are believed, unless they are Hadoop's default or fewer than were kept busy, or the maps saturated fewer. |
//!
//! Each quantity starts at what would be assumed without data: 400 MB/s of disks, the slowest of 1, 10, 25 and 100 Gbit/s
//! that carries the recorded shuffles, all the memory that tasks left free, and 8 cores. In each round the one that explains
//! most is changed, by steps and then by Brent's method, if it removes a miss of about 4% or more. Of a large workload the
//! search uses the earliest jobs, up to about 100,000 tasks, fetches and steps of 32 MB.
//!
//! Without a `conf.xml`, a job's block size, replicas, slowstart, sort buffer and containers are inferred from its splits,
//! the start of its first reduce, its spill counters and the tasks that ran side by side. The rest are Hadoop's defaults.
//!
//! | In `rates` | Stands for `workload.` | Comes from |
//! |---|---|---|
//! | `map_startup_s`, `reduce_startup_s` | `map_startup`, `reduce_startup` | The intercept of computing against bytes, over the tasks of all runs with that name and input. If one kind's tasks are all of a size it takes the other's; if both are, 3 s is assumed, with a range. |
//! | `sort_bytes_per_s` | `sort_speed` | The time from the end of the map function to the end of the map |
//! | `merge_bytes_per_s` | `merge_speed` | What the reduces computed outside their reduce phase |
//! | `map_bytes_per_s`, `reduce_bytes_per_s` | `map_speed`, `reduce_speed` | The rest |
//! | `variation` | `variation` | The spread of the tasks about that line. Recorded tasks keep their own factors, and new ones draw from this. |
//! | `setup_s`, `commit_s` | `setup_time`, `commit_time` | MRv1: the time before the first task and after the last, if under 30 s |
//!
//! If a mean task time still misses by over 2% on the fitted hardware, that job's computing is scaled to close the gap,
//! though above its counter only for a miss of 5%. The report says so when this takes it far from the counter: tasks that
//! sleep or call a database take longer, and tasks on several threads take less. Edit
//! `rates`, or override them with `--set workload.map_speed=20MB/s` and the like.

mod brent;
mod capacity;
mod costs;
mod daemons;
mod draft;
mod hardware;
mod launch;
mod missing_conf;
mod page;
mod range;
mod report;
mod runs;
mod search;
mod site;
mod spark;
mod trials;
mod tuning;

use std::path::{Path, PathBuf};

use self::daemons::Probe;
pub use self::draft::{Basis, Quantity};
use self::draft::{Draft, WORKLOAD_FILE};
use self::launch::Launch;
pub(crate) use self::range::Range;
pub use self::report::{Calibration, Figures, JobFit};
use self::runs::Runs;
pub use self::spark::ApplicationFit;
use self::trials::Bench;
use super::StudyFolder;
use crate::display::page::FILE as PAGE_FILE;
use crate::error::InputError;
use crate::io::inputs;
use crate::io::output::OutputFile;
use crate::scenario::Plugins;
use crate::workload::estimate::cluster::Shown;
use crate::workload::estimate::costs::Costs;
use crate::workload::history::Writer;
use crate::{Error, Result};

const SCENARIO_FILE: &str = "scenario.toml";
const FIT_FILE: &str = "fit.json";
const FILES: [&str; 4] = [SCENARIO_FILE, WORKLOAD_FILE, FIT_FILE, PAGE_FILE];
/// What the likeliest way of launching tasks is let off, against the price of another.
const HEAD_START: f64 = 0.25;

/// How to calibrate.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Hadoop XML files, each on top of those before it and of a run's own `conf.xml`. One that is the configuration
    /// of one of the runs applies to that run, and any other to all. A folder stands for its site files, which give a
    /// run only what it lacks.
    pub conf: Vec<PathBuf>,
    /// Whether the files of an earlier calibration may be replaced.
    pub force: bool,
    /// What the trials are loaded and built with.
    pub plugins: Plugins,
}

/// Fits the runs in `histories`, and writes `scenario.toml`, `workload.jsonl`, `fit.json` and a page to `out`.
pub fn calibrate(histories: &[impl AsRef<Path>], out: &Path, options: &Options) -> Result<Calibration> {
    check_folder(out, options.force)?;
    let reserved = StudyFolder::reserve(out)?;
    let mut runs = Runs::read(histories, &options.conf, &options.plugins)?;
    FILES.iter().try_for_each(|name| inputs::check_replaceable(&out.join(name)))?;
    let mut draft = Draft::default();
    let costs = if runs.all.is_empty() { Vec::new() } else { fit_mapreduce(&mut runs, &mut draft)? };
    let applications = spark::fit(&mut runs.applications, &runs.plugins, &mut draft)?;

    let (mut seeds, mut simulated) = (1, Vec::new());
    if !runs.all.is_empty() {
        let bench = Bench::new(&runs.all, &runs.hosts, &runs.plugins)?;
        seeds = bench.seeds_to_judge();
        simulated = bench.simulate(&draft, seeds)?;
    }
    let calibration = Calibration { applications, ..Calibration::new(&runs, &costs, &simulated, seeds, &draft) };
    drop(reserved);
    write(out, options.force, &runs, &draft, &calibration)?;
    Ok(calibration)
}

/// Fills an empty draft, and gives each run's costs.
fn fit_mapreduce(runs: &mut Runs, draft: &mut Draft) -> Result<Vec<Option<Costs>>> {
    let shown = missing_conf::infer(runs, draft);
    daemons::describe(&runs.all, &shown, draft)?;

    let bench = Bench::new(&runs.all, &runs.hosts, &runs.plugins)?;
    let probe = daemons::settle(&bench, &runs.all, &shown, draft)?;
    capacity::describe(&runs.all, &probe, &shown, draft);
    let Fit { launch, mut costs, draft: fitted, .. } = best_fit(runs, &probe, &shown, draft)?;
    *draft = fitted;
    tuning::tune(runs, &mut costs, &probe, launch.overhead(0.0), draft)?;
    Ok(costs)
}

/// The hardware and the jobs' costs, under one way of launching tasks.
struct Fit {
    launch: Launch,
    costs: Vec<Option<Costs>>,
    draft: Draft,
    price: f64,
}

/// The likeliest way of launching is kept unless another fits better, or with fewer changes to the hardware.
fn best_fit(runs: &mut Runs, probe: &Probe, shown: &Shown, draft: &Draft) -> Result<Fit> {
    let (likeliest, other) = launch::measure(&runs.all, probe);
    let mut fit = |launch: Launch| -> Result<_> {
        let (mut draft, costs) = (draft.clone(), costs::measure(&runs.all, probe, launch));
        launch.describe(&mut draft);
        runs.all.iter_mut().zip(&costs).for_each(|(run, costs)| run.record.rates = costs.as_ref().map(Costs::rates));
        let price = hardware::fit(runs, probe, capacity::node(&runs.all, probe, shown, launch), &mut draft)?;
        Ok(Fit { launch, costs, draft, price })
    };
    let first = fit(likeliest)?;
    let second = other.filter(|_| first.price > HEAD_START).map(fit).transpose()?;
    Ok(second.filter(|second| second.price < first.price - HEAD_START).unwrap_or(first))
}

fn check_folder(out: &Path, force: bool) -> Result<(), InputError> {
    if out.exists() && !out.is_dir() {
        return Err(InputError::new("is not a folder").at(out.display()).remedy("name a folder for the scenario"));
    }
    match FILES.iter().map(|name| out.join(name)).find(|path| path.exists()) {
        Some(path) if !force => Err(InputError::new("exists already")
            .at(path.display())
            .remedy("name another folder, or replace the calibration with --force")),
        _ => Ok(()),
    }
}

/// The scenario comes last, so that one that exists has its workload.
fn write(out: &Path, force: bool, runs: &Runs, draft: &Draft, calibration: &Calibration) -> Result<()> {
    std::fs::create_dir_all(out).map_err(|source| Error::Io { path: out.to_owned(), source })?;
    // The folder may be new.
    let _reserved = StudyFolder::reserve(out)?;
    let mut workload = Writer::create(&out.join(WORKLOAD_FILE), force)?;
    let (fit, scenario) = (OutputFile::create(&out.join(FIT_FILE), force)?, out.join(SCENARIO_FILE));
    let scenario = OutputFile::create(&scenario, force)?;
    let page = OutputFile::create(&out.join(PAGE_FILE), force)?;
    runs.applications.iter().try_for_each(|application| workload.job(application))?;
    trials::write_workload(workload, &runs.all, &runs.hosts)?;
    let json = serde_json::to_string_pretty(calibration).map_err(|error| fit.error(error.into()))?;
    fit.finish_with(&(json + "\n"))?;
    page.finish_with(&calibration.page().html())?;
    scenario.finish_with(&draft.to_toml())
}

/// To three significant digits, which is more than any history determines.
fn rounded(value: f64) -> f64 {
    crate::stats::significant(value, 3)
}

fn average(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    crate::stats::mean(&values.into_iter().collect::<Vec<_>>())
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    crate::stats::Sorted::new(values).map(|sorted| sorted.quantile(share))
}
