//! Runs many variants of a scenario side by side, and never the same one twice.

mod store;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use rayon::ThreadPool;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

pub(crate) use self::store::Store;
use crate::report::{EarlierRun, ResultFolder, Resumable, Summary};
use crate::scenario::{Base, Change, ContentHash, Loaded};
use crate::simulation::{Progress, Recording, Simulation};
use crate::{Error, Result};

/// One run: the changes to the scenario, and the seed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// The settings that differ from the scenario's.
    pub changes: Vec<Change>,
    /// The run's seed.
    pub seed: u64,
}

/// A run's summary, or why it has none.
pub type Outcome = std::result::Result<Summary, String>;

/// How to use the machine. None of it changes a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pace {
    /// How many cores to keep busy.
    pub cores: usize,
    /// Runs each simulation on Time Warp with this many threads. Without it, a run has more than one only if there
    /// are more cores than runs.
    pub threads: Option<usize>,
    /// The wall time between a run's checkpoints.
    pub checkpoint_every: Duration,
    /// With any of these, each run keeps a result folder that has them.
    #[serde(default)]
    pub record: Recording,
}

impl Default for Pace {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores, threads: None, checkpoint_every: Duration::from_secs(600), record: Recording::default() }
    }
}

impl Pace {
    pub(crate) fn records(&self) -> bool {
        self.record != Recording::default()
    }

    /// The most runs that go on together.
    pub(crate) fn runs_at_once(&self) -> usize {
        (self.cores / self.threads.unwrap_or(1).max(1)).max(1)
    }
}

/// Follows a study's runs, from any thread.
pub trait Watch: Sync {
    /// Asked every few milliseconds. Once it is true, the runs save checkpoints and end with `Error::Interrupted`.
    fn stop_requested(&self) -> bool {
        false
    }

    /// So many more runs are about to start.
    fn queued(&self, _runs: usize) {}

    /// A line for the user on what the study is about to do, or a warning.
    fn note(&self, _line: &str) {}

    /// A run has ended.
    fn finished(&self, _outcome: &Outcome) {}
}

impl Watch for () {}

/// What is known of a valid trial before it runs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ticket {
    /// A hash of all that decides its results: the resolved scenario, its files, this program and its plug-ins.
    pub key: ContentHash,
    /// About how many events it has.
    pub events: u64,
}

/// Validates and runs trials, and keeps their outcomes in a folder.
pub struct Runner<'a> {
    base: &'a Base,
    pace: Pace,
    watch: &'a dyn Watch,
    store: Store,
    program: ContentHash,
    pool: ThreadPool,
    simulated: AtomicUsize,
    _temporary: Option<TempDir>,
}

impl<'a> Runner<'a> {
    /// A runner that keeps outcomes under `folder`, or else until it is dropped. It writes nothing before a run.
    pub fn new(base: &'a Base, folder: Option<&Path>, pace: Pace, watch: &'a dyn Watch) -> Result<Self> {
        let failed = |what: &'static str| move |source| Error::Io { path: what.into(), source };
        let temporary = folder.is_none().then(TempDir::new).transpose().map_err(failed("a temporary folder"))?;
        let store = Store::under(folder.or(temporary.as_ref().map(TempDir::path)).expect("there is one of the two"));
        // A version number would not tell two builds apart, and their models may differ.
        let program = std::env::current_exe().and_then(|path| ContentHash::of_file(&path));
        let program = program.map_err(failed("the running program"))?;
        let program = ContentHash::of(format!("{program} {}", base.plugins().identity()));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(pace.cores.max(1)).stack_size(8 << 20).build();
        let pool = pool.map_err(std::io::Error::other).map_err(failed("threads"))?;
        Ok(Self { base, pace, watch, store, program, pool, simulated: AtomicUsize::new(0), _temporary: temporary })
    }

    /// The outcome of each trial, which is an error if it is invalid or its run fails. Only the runs that the folder
    /// lacks are simulated.
    pub fn run(&self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let checked = self.each(trials, self.pace.cores, |trial, _| Ok(self.check(trial, true).map(|it| it.0)))?;
        let valid = trials.iter().zip(&checked).filter_map(|(trial, ticket)| Some((trial, *ticket.as_ref().ok()?)));
        self.fill(valid.collect())?;
        let outcome = |ticket: &Result<Ticket>| match ticket {
            Ok(ticket) => self.store.get(ticket.key)?.ok_or_else(|| self.store.lost(ticket.key)),
            Err(error) => Ok(Err(error.to_string())),
        };
        checked.iter().map(outcome).collect()
    }

    /// How many runs it has simulated, as against found in the folder.
    pub fn simulated(&self) -> usize {
        self.simulated.load(Relaxed)
    }

    pub(crate) fn recording(&self) -> Recording {
        self.pace.record
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// Loads and validates a trial. It takes a `build` of the cluster to find every fault and to count
    /// the events, but one for all seeds is enough.
    pub(crate) fn check(&self, trial: &Trial, build: bool) -> Result<(Ticket, Loaded)> {
        let (loaded, scenario) = self.base.identify(&trial.changes, trial.seed)?;
        let simulation = build.then(|| Simulation::with_plugins(&loaded.scenario, self.base.plugins())).transpose()?;
        let events: f64 = simulation.map_or(0.0, |simulation| simulation.graph().loads.iter().sum());
        Ok((Ticket { key: self.key(scenario), events: events as u64 }, loaded))
    }

    fn key(&self, scenario: ContentHash) -> ContentHash {
        ContentHash::of(format!("{} {scenario} {:?}", self.program, self.pace.record))
    }

    /// Simulates those of the runs that the folder lacks, the longest first so that the cores finish together.
    pub(crate) fn fill(&self, runs: Vec<(&Trial, Ticket)>) -> Result<()> {
        let (mut seen, mut missing) = (HashSet::new(), Vec::new());
        for (trial, ticket) in runs {
            if seen.insert(ticket.key) && self.store.get(ticket.key)?.is_none() {
                missing.push((trial, ticket));
            }
        }
        missing.sort_by_key(|(_, ticket)| std::cmp::Reverse(ticket.events));
        self.watch.queued(missing.len());
        // What another process is running is left until the rest is done.
        while !missing.is_empty() {
            let workers = self.pace.runs_at_once().min(missing.len());
            let mut done = self.each(&missing, workers, |&(trial, ticket), worker| {
                let cores = self.pace.cores / workers + usize::from(worker < self.pace.cores % workers);
                self.settle(trial, ticket.key, cores)
            })?;
            done.reverse();
            missing.retain(|_| done.pop() == Some(false));
            if !missing.is_empty() {
                std::thread::sleep(Duration::from_millis(200));
            }
        }
        Ok(())
    }

    /// Maps the items in their order, on so many threads, until one gives an error. That of the first item wins.
    ///
    /// Threads take whole items and nothing else. If they could steal them, one that waits inside a run would start
    /// another run on top of it.
    pub(crate) fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        workers: usize,
        work: impl Fn(&T, usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let shares = self.pool.broadcast(|thread| {
            let mut done = Vec::new();
            while thread.index() < workers.max(1) && !failed.load(Relaxed) {
                let index = next.fetch_add(1, Relaxed);
                let Some(item) = items.get(index) else { break };
                let result =
                    if self.watch.stop_requested() { Err(Error::Interrupted) } else { work(item, thread.index()) };
                failed.fetch_or(result.is_err(), Relaxed);
                done.push((index, result));
            }
            done
        });
        let mut results: Vec<_> = shares.into_iter().flatten().collect();
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Sees that the run has an outcome, unless another process is at it.
    fn settle(&self, trial: &Trial, key: ContentHash, cores: usize) -> Result<bool> {
        let Some(claim) = self.store.claim(key)? else { return Ok(false) };
        let outcome = match self.store.get(key)? {
            Some(outcome) => outcome,
            None => {
                let outcome = self.simulate(trial, key, cores)?;
                self.store.put(key, &outcome)?;
                self.simulated.fetch_add(1, Relaxed);
                outcome
            }
        };
        claim.release();
        self.watch.finished(&outcome);
        Ok(true)
    }

    /// The run, from where it was stopped if it was.
    fn resumable<'l>(&self, loaded: &'l Loaded, key: ContentHash) -> Result<Resumable<'l>> {
        if !self.pace.records() {
            return Resumable::in_scratch(loaded, &self.store.scratch(key));
        }
        let path = self.store.recorded(key);
        if let Ok(EarlierRun::Stopped(stopped)) = EarlierRun::in_folder(&path) {
            return Resumable::resume(loaded, *stopped);
        }
        let folder = ResultFolder::claim(&path, &loaded.resolved_toml, self.pace.record, &loaded.inputs, true)?;
        Resumable::in_folder(loaded, folder)
    }

    fn simulate(&self, trial: &Trial, key: ContentHash, cores: usize) -> Result<Outcome> {
        let (loaded, scenario) = self.base.identify(&trial.changes, trial.seed)?;
        if self.key(scenario) != key {
            let cause = "a file that the scenario reads, or the program, has changed since the study was started";
            return Err(Error::Study(format!("{cause}; start it again")));
        }
        let run = catch_unwind(AssertUnwindSafe(|| {
            let simulation = Simulation::with_plugins(&loaded.scenario, self.base.plugins())?;
            let engine = match self.pace.threads {
                Some(threads) => simulation.engine(threads),
                None => simulation.choose_engine(cores),
            };
            let mut watcher = |_: &Progress| {
                if self.watch.stop_requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let run = self.resumable(&loaded, key)?;
            run.checkpoint_every(Some(self.pace.checkpoint_every)).run(&simulation, &engine, &mut watcher)
        }));
        match run {
            Ok(Ok(summary)) => Ok(Ok(summary)),
            Ok(Err(error @ (Error::Input(_) | Error::Simulation(_)))) => Ok(Err(error.to_string())),
            Ok(Err(error)) => Err(error),
            Err(_) => Ok(Err("the simulation failed with a panic, which is a fault in Howdah or in a plug-in".into())),
        }
    }
}
