//! Runs that can be stopped or killed, and carried on. `docs/results.md` describes them for users.
//!
//! | `DIR` holds | `--resume DIR` | `SCENARIO --resume DIR` |
//! |---|---|---|
//! | A stopped run | Carries it on | The same, but refuses another scenario or other overrides |
//! | A finished run | Prints its summary | The same, but also refuses if a file that the scenario names has changed |
//! | Neither | Refuses | Starts the scenario there |
//!
//! | Found on resuming | What Howdah does |
//! |---|---|
//! | A trace, history, graph or other file that the scenario names has changed or gone | Refuses, and names it. The files must be at the same paths. |
//! | The newest checkpoint is cut short or damaged, or rows that it counts on are missing | Says so, and uses the one before |
//! | No state is whole | Says so, and runs again from the start, with the scenario in the header |
//! | Another build of Howdah wrote the checkpoints | The same, and leaves them for that build until either build finishes the run |
//! | A checkpoint of a newer format | Refuses, and names the format |

mod file;
mod fingerprint;
mod stopped;
pub(super) mod store;
mod watcher;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use self::file::{Checkpoint, Flaw, Header, Reached};
use self::fingerprint::{Fingerprint, Origin, Program};
pub use self::stopped::{EarlierRun, StoppedRun};
use self::store::Store;
use self::watcher::Stretch;
pub use self::watcher::{Notice, Watcher};
use super::folder::ResultFolder;
use super::report::Report;
use super::tables::Tables;
use super::totals::JobTotals;
use crate::engine::{Engine, decode, encode};
use crate::io::checksum::Checksum;
use crate::io::output::remove;
use crate::report::summary::Summary;
use crate::scenario::{Loaded, Scenario};
use crate::simulation::{Recording, RunningSimulation, Simulation};
use crate::units::SimTime;
use crate::{Error, Result};

/// Less work than this is done again sooner than it is missed, so no stop has to wait for its checkpoint.
pub const WORTH_SAVING: Duration = Duration::from_secs(10);

/// A run with checkpoints. However often it is stopped, and on whichever engines it goes on, its results are those of
/// an unbroken run.
///
/// ```
/// use std::ops::ControlFlow::{Break, Continue};
///
/// use howdah::engine::Engine;
/// use howdah::report::{EarlierRun, ResultFolder, Resumable};
/// use howdah::scenario::{Overrides, Plugins, load_str};
/// use howdah::simulation::{Progress, Recording, Simulation};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let path = scratch.path().join("results");
/// let toml = "[[workload.job]]\nname = 'sort'\ninput = '20 GiB'\nshuffle = '20 GiB'";
/// let loaded = load_str(toml, "example", ".".as_ref(), &Overrides::default())?;
/// let folder = ResultFolder::claim(&path, &loaded.resolved_toml, Recording::default(), &loaded.inputs, false)?;
/// let simulation = Simulation::new(&loaded.scenario)?;
/// let first = Resumable::in_folder(&loaded, folder)?.run(&simulation, &Engine::Sequential, &mut |_: &Progress| Break(()));
/// assert!(matches!(first, Err(howdah::Error::Interrupted)));
///
/// // Later, and in another process if you like:
/// let EarlierRun::Stopped(stopped) = EarlierRun::in_folder(&path)? else { unreachable!() };
/// let loaded = stopped.load(&Plugins::default())?;
/// let simulation = Simulation::new(&loaded.scenario)?;
/// let resumed = Resumable::resume(&loaded, *stopped)?;
/// let summary = resumed.run(&simulation, &simulation.engine(2), &mut |_: &Progress| Continue(()))?;
/// assert_eq!(summary.results.jobs.succeeded, 1);
/// # Ok::<(), howdah::Error>(())
/// ```
#[derive(Debug)]
pub struct Resumable<'a> {
    checkpoints: Checkpoints<'a>,
    folder: Option<ResultFolder>,
}

impl<'a> Resumable<'a> {
    /// A new run that fills `folder`, and keeps its checkpoints there until it ends.
    pub fn in_folder(loaded: &'a Loaded, folder: ResultFolder) -> Result<Self> {
        let inputs = Fingerprint::of_inputs(&loaded.inputs)?;
        folder.stage_scenario(&loaded.resolved_toml, &Fingerprint::note(&inputs))?;
        Ok(Self {
            checkpoints: Checkpoints::new(loaded, folder.path(), folder.recording(), inputs),
            folder: Some(folder),
        })
    }

    /// The rest of a stopped run, whose scenario has been [loaded](StoppedRun::load). It keeps its interval.
    pub fn resume(loaded: &'a Loaded, stopped: StoppedRun) -> Result<Self> {
        let StoppedRun { folder, header, .. } = stopped;
        let mut checkpoints = Checkpoints::new(loaded, folder.path(), header.record, header.inputs);
        checkpoints.header.every_ms = header.every_ms;
        let folder = folder.take_over(&loaded.resolved_toml, header.record, &checkpoints.store)?;
        folder.stage_scenario(&loaded.resolved_toml, &Fingerprint::note(&checkpoints.header.inputs))?;
        Ok(Self { checkpoints, folder: Some(folder) })
    }

    /// A run that gives only a summary, and keeps its checkpoints in the folder at `path`.
    ///
    /// It carries on from those that the same scenario has left there, and removes this build's others. The folder is
    /// made for the first checkpoint and removed at the end. The caller keeps other runs out of it.
    pub fn in_scratch(loaded: &'a Loaded, path: &Path) -> Result<Self> {
        Ok(Self { checkpoints: Checkpoints::new(loaded, path, Recording::default(), Vec::new()), folder: None })
    }

    /// Also writes a checkpoint whenever the run has gone on for this much wall time. `None` changes nothing.
    #[must_use]
    pub fn checkpoint_every(mut self, interval: Option<Duration>) -> Self {
        let header = &mut self.checkpoints.header;
        header.every_ms =
            interval.map(|interval| interval.as_millis().try_into().unwrap_or(u64::MAX)).or(header.every_ms);
        self
    }

    /// The sink for a new run that will not be resumed.
    pub(crate) fn without_checkpoints(self) -> Result<Report<'a>> {
        let scenario = self.checkpoints.scenario;
        self.folder.map_or_else(|| Ok(Report::new(scenario)), |folder| Report::in_folder(scenario, folder))
    }

    /// Runs `simulation`, which must be of the same scenario, to its end.
    ///
    /// If the watcher stops it, the error is [`Error::Interrupted`]. After that, or an [`Error::Io`] such as a full
    /// disk, the checkpoints stay.
    pub fn run(self, simulation: &Simulation, engine: &Engine, watcher: &mut dyn Watcher) -> Result<Summary> {
        let Self { mut checkpoints, folder } = self;
        // This comes first, so that no checkpoint is taken for damaged because it cannot be restored here.
        simulation.check_memory()?;
        let simulation = simulation.recording(checkpoints.header.record);
        let is_new = checkpoints.first.paths().is_empty();
        let (running, mut report) = checkpoints.pick_up(&simulation, folder, watcher)?;
        let outcome =
            checkpoints.drive(running, engine, &mut report, watcher).and_then(|run| run.conclude(&mut report));

        let has_saved = !is_new || checkpoints.store.has_state();
        if let Some((_, folder)) = &mut report.files {
            // A scenario that fails would fail again.
            let fails = matches!(outcome, Err(Error::Input(_) | Error::Simulation(_)));
            folder.keep_if_unfinished(has_saved || !fails);
        } else if outcome.is_ok() && has_saved {
            checkpoints.first.clear()?;
            // This removes only an empty folder.
            let _ = fs::remove_dir(checkpoints.first.folder());
        }
        report.finish(&outcome?)
    }
}

/// Writes and reads the checkpoints of one run.
#[derive(Debug)]
struct Checkpoints<'a> {
    scenario: &'a Scenario,
    /// The store of the build that first saved a state, and that of this build. Mostly they are the same.
    first: Store,
    store: Store,
    header: Header,
    program: Program,
    /// Worked out when it is first needed, which a short run is spared.
    origin: Option<Origin>,
}

/// A report's sums, and how much of each table had been written.
type SavedReport = (JobTotals, Option<Vec<Checksum>>);

impl<'a> Checkpoints<'a> {
    fn new(loaded: &'a Loaded, path: &Path, record: Recording, inputs: Vec<Fingerprint>) -> Self {
        let header = Header {
            release: env!("CARGO_PKG_VERSION").into(),
            reached: Reached::default(),
            every_ms: None,
            record,
            inputs,
            scenario: loaded.resolved_toml.clone(),
            origin: serde_json::Value::Null,
            body: Vec::new(),
        };
        let (first, program) = (Store::new(path), Program::open());
        let store = if first.paths().is_empty() { first.clone() } else { first.of_build(program.checksum()) };
        Self { scenario: &loaded.scenario, first, store, header, program, origin: None }
    }

    fn origin(&mut self) -> Origin {
        *self.origin.get_or_insert_with(|| Origin::new(self.program.checksum(), self.scenario))
    }

    /// The run as it was at the newest checkpoint that can be used, or else at its start.
    fn pick_up<'m>(
        &mut self,
        simulation: &'m Simulation,
        mut folder: Option<ResultFolder>,
        watcher: &mut dyn Watcher,
    ) -> Result<(RunningSimulation<'m>, Report<'a>)> {
        let (paths, is_new) = (self.store.paths(), self.first.paths().is_empty());
        let (mut restored, mut unusable) = (None, Vec::new());
        for path in &paths {
            let state = match Checkpoint::open(path)? {
                Ok(start) if start.header.body.is_empty() => continue,
                found => found.and_then(|checkpoint| self.restore(&checkpoint, simulation, folder.as_ref())),
            };
            match state {
                Ok(state) => restored = Some(state),
                Err(reason) => {
                    watcher.notice(&Notice::Unusable { path: path.clone(), reason });
                    unusable.push(path);
                    continue;
                }
            }
            break;
        }
        if let Some(folder) = &mut folder {
            // This comes before any removal, so that some header is always there.
            self.store.begin(&mut self.header)?;
            folder.keep_if_unfinished(true);
        }
        unusable.into_iter().filter(|path| !self.store.is_start(path)).try_for_each(|path| remove(path))?;

        let mut report = Report::new(self.scenario);
        let (running, written) = match restored {
            Some((running, (totals, written), reached)) => {
                watcher.notice(&Notice::Resumed { time: SimTime(reached.simulated_ns), events: reached.events });
                (report.totals, self.header.reached) = (totals, reached);
                (running, written)
            }
            None => {
                if !is_new {
                    if let Some(path) = self.first.state_of_another(self.program.checksum()) {
                        let reason = "another build of Howdah wrote it, and can use it until the run finishes".into();
                        watcher.notice(&Notice::Unusable { path, reason });
                    }
                    watcher.notice(&Notice::Restarted);
                }
                (simulation.start()?, None)
            }
        };
        if let Some(folder) = folder {
            report.files = Some((Tables::open(self.scenario, &folder, written.as_deref())?, folder));
        }
        Ok((running, report))
    }

    fn restore<'m>(
        &mut self,
        checkpoint: &Checkpoint,
        simulation: &'m Simulation,
        folder: Option<&ResultFolder>,
    ) -> Result<(RunningSimulation<'m>, SavedReport, Reached), Flaw> {
        if let Some(objection) = self.origin().objection_to(checkpoint.header.origin()) {
            return Err(objection.into());
        }
        if checkpoint.header.record != self.header.record {
            return Err("its run recorded other files".into());
        }
        let [run, results, report] = checkpoint.body()?.try_into().map_err(|_| "its body has another layout")?;
        let (totals, written): SavedReport = decode(&report).map_err(|error| error.to_string())?;
        match (folder, &written) {
            (Some(folder), Some(written)) => Tables::check(folder, written)?,
            (Some(_), None) => return Err("its run wrote no result files".into()),
            (None, _) => {}
        }
        let running = simulation.restore(&[run, results]).map_err(|error| error.to_string())?;
        Ok((running, (totals, written), checkpoint.header.reached))
    }

    /// Runs from checkpoint to checkpoint, until the run is finished.
    fn drive<'m>(
        &mut self,
        mut running: RunningSimulation<'m>,
        engine: &Engine,
        report: &mut Report,
        watcher: &mut dyn Watcher,
    ) -> Result<RunningSimulation<'m>> {
        loop {
            let Header { every_ms, reached, .. } = self.header;
            let mut stretch = Stretch::new(report, watcher, every_ms.map(Duration::from_millis), reached.events);
            let started = Instant::now();
            running = running.advance(engine, &mut stretch)?;
            let (time, is_last) = (stretch.time.max(SimTime(reached.simulated_ns)), stretch.is_last);
            // The tables and the page of a large run take a while, and a stop then must not cost the run.
            let is_finished = running.is_finished();
            if is_finished && (report.files.is_none() || started.elapsed() < WORTH_SAVING) {
                return Ok(running);
            }
            self.save(&running, time, report)?;
            watcher.notice(&Notice::Saved { time, events: running.events() });
            if is_finished {
                return Ok(running);
            }
            if is_last {
                return Err(Error::Interrupted);
            }
        }
    }

    /// The rows reach the disk before the checkpoint that counts on them.
    fn save(&mut self, running: &RunningSimulation, time: SimTime, report: &mut Report) -> Result<()> {
        let written = report.files.as_mut().map(|(tables, _)| tables.sync()).transpose()?;
        let [run, results] = running.save()?;
        self.header.reached = Reached { simulated_ns: time.0, events: running.events() };
        self.header.origin = serde_json::json!(self.origin());
        self.store.add(&mut self.header, &[run, results, encode(&(&report.totals, written))?])
    }
}
