//! `howdah run`: load, build, partition, simulate, write.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};

use super::console;
use super::engine_flags::{EngineFlags, part_count};
use super::output_flags::{OutputFlags, wall_time};
use super::progress::Watch;
use super::scenario_flags::{ScenarioFlags, note_not_modelled};
use super::signals::Signals;
use crate::engine::Engine;
use crate::error::InputError;
use crate::report::{EarlierRun, Report, ResultFolder, Resumable, StoppedRun, Summary};
use crate::scenario::{self, DEFAULT_BUILTIN, Loaded, Overrides, Plugins};
use crate::simulation::{Recording, Simulation};
use crate::study::calibrate::Range;
use crate::study::validate::Ungathered;
use crate::units::{Bytes, SimTime};
use crate::{Error, Result};

/// A run of up to this size takes every step in a moment, a checkpoint included, so a signal can always wait for one.
const SAVED_AT_ONCE: Bytes = Bytes::mib(48);

/// Simulate a scenario
#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("folder").args(["out", "resume"]).multiple(true))]
pub(super) struct Run {
    /// A scenario file or a built-in scenario's name; or a trace, history, Spark event log, workload file or folder of
    /// them, to run on a cluster that fits it [default: the built-in scenario `default`]
    scenario: Option<PathBuf>,

    #[command(flatten)]
    output: OutputFlags,

    /// Add large result files, separated by commas
    #[arg(long, value_name = "FILES", value_delimiter = ',', requires = "folder")]
    record: Vec<LargeFile>,

    /// Write a checkpoint after each stretch of this much wall time, such as 10min, as well as on a signal
    #[arg(long, value_name = "DURATION", value_parser = wall_time, requires = "folder")]
    checkpoint_every: Option<Duration>,

    /// Carry on the run that stopped in this result folder; with a scenario, start it there if none has
    #[arg(long, value_name = "DIR", conflicts_with = "force")]
    resume: Option<PathBuf>,

    #[command(flatten)]
    overrides: ScenarioFlags,

    #[command(flatten)]
    engine: EngineFlags,

    /// Run on one thread, and report the critical path by the events' cost, and the bound that it sets on speed-up
    #[arg(long, help_heading = "Engine", conflicts_with = "resume")]
    profile: bool,

    /// Project the speed-up on these numbers of threads, separated by commas; each takes a run and its memory
    #[arg(long, value_name = "THREADS", value_delimiter = ',', value_parser = part_count(), help_heading = "Engine")]
    #[arg(conflicts_with_all = ["profile", "resume", "checkpoint_every", "record"])]
    project: Vec<usize>,

    /// The time that the projection assumes for a cache line to go from one core to another
    #[arg(long, value_name = "DURATION", value_parser = transfer_time, help_heading = "Engine")]
    #[arg(default_value = "80ns", requires = "project")]
    core_latency: Duration,
}

const EXAMPLES: &str = "\
Examples:
  howdah run
  howdah run day.tsv --set workload.from=9h --set workload.until=10h
  howdah run cluster.toml --threads 8 --out results --record tasks,flows
  howdah run cluster.toml --set cluster.nodes=2000 -D dfs.replication=2 --json
  howdah run cluster.toml --out results --checkpoint-every 10min
  howdah run --resume results
  howdah run cluster.toml --project 2,8,32";

fn transfer_time(text: &str) -> Result<Duration, InputError> {
    match text.parse::<SimTime>()? {
        time if time > SimTime::millis(1) => Err(InputError::new("it must be at most 1 ms, such as 200ns")),
        time => Ok(Duration::from_nanos(time.0)),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum LargeFile {
    /// A row for each attempt
    Tasks,
    /// A row for each hop of a transfer
    Flows,
    /// The bytes on each link in each interval, and with packets each link's queue
    Links,
    /// A row for each of Spark's stages and executors, and their timeline in the report
    Stages,
}

impl LargeFile {
    pub(super) fn recording(files: &[Self]) -> Recording {
        let has = |file| files.contains(&file);
        Recording::default()
            .with_tasks(has(LargeFile::Tasks))
            .with_flows(has(LargeFile::Flows))
            .with_links(has(LargeFile::Links))
            .with_stages(has(LargeFile::Stages))
    }
}

impl Run {
    pub(super) fn execute(mut self, plugins: &Plugins, signals: &Signals) -> Result<()> {
        self.engine.validate()?;
        let (summary, loaded) = match self.resume.clone() {
            Some(path) => (self.take_up(&path, plugins, signals)?, None),
            None => {
                let loaded = self.load(plugins)?;
                (self.simulate(&loaded, None, plugins, signals)?, Some(loaded))
            }
        };
        let range = loaded.map_or(Ok(None), |loaded| self.range(&loaded, &summary, plugins, signals));
        self.output.print_with_range(&summary, || summary.to_json(), range)
    }

    /// Runs a calibrated scenario again at both ends of the costs that were assumed, if it leans on any.
    fn range(&self, loaded: &Loaded, usual: &Summary, plugins: &Plugins, signals: &Signals) -> Result<Option<Range>> {
        Range::of(loaded, plugins, usual.results.jobs.duration_s.mean, |scenario| {
            let simulation = Simulation::with_plugins(scenario, plugins)?;
            let mut watch = Watch::new(Report::new(scenario), scenario, signals);
            let outcome = simulation.run(&Engine::Sequential, Recording::default(), &mut watch)?;
            Ok(watch.into_sink().finish(&outcome)?.results.jobs.duration_s.mean)
        })
    }

    fn load(&self, plugins: &Plugins) -> Result<Loaded> {
        let loaded = match &self.scenario {
            Some(source) => self.overrides.load(source, plugins),
            None => self.overrides.load_builtin(DEFAULT_BUILTIN, plugins),
        };
        loaded.inspect(note_not_modelled)
    }

    fn simulate(
        &self,
        loaded: &Loaded,
        stopped: Option<StoppedRun>,
        plugins: &Plugins,
        signals: &Signals,
    ) -> Result<Summary> {
        let simulation = Simulation::with_plugins(&loaded.scenario, plugins)?;
        simulation.check_memory()?;
        if !self.project.is_empty() {
            return self.project(loaded, &simulation, signals);
        }
        let engine = if self.profile {
            self.engine.ignore_for("--profile");
            Engine::Profiling
        } else {
            self.engine.engine(&simulation)?
        };

        let Some(path) = &self.output.out else {
            signals.defer();
            signals.enforce();
            let mut watch = Watch::new(Report::new(&loaded.scenario), &loaded.scenario, signals);
            let outcome = simulation.run(&engine, Recording::default(), &mut watch)?;
            return watch.into_sink().finish(&outcome);
        };
        let recording = stopped.as_ref().map_or(self.recording(), StoppedRun::recording);
        let run = match stopped {
            Some(stopped) => {
                signals.defer();
                Resumable::resume(loaded, stopped)?
            }
            None => {
                let folder = ResultFolder::claim(path, &loaded.resolved_toml, recording, &[], self.output.force)?;
                Resumable::in_folder(loaded, folder)?
            }
        };
        // A new run has read all its inputs again by now, for their checksums.
        signals.defer();
        if simulation.expected_memory() > SAVED_AT_ONCE {
            signals.enforce();
        }
        let run = run.checkpoint_every(self.checkpoint_every);
        let summary = run.run(&simulation, &engine, &mut Watch::new((), &loaded.scenario, signals));
        if matches!(summary, Err(Error::Interrupted | Error::Io { .. }))
            && matches!(EarlierRun::in_folder(path), Ok(EarlierRun::Stopped(_)))
        {
            // A program with plug-ins of its own is the only one that can carry its run on.
            let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
            let program = program.file_name().unwrap_or("howdah".as_ref());
            console::note(format_args!("To carry on: {} run --resume {}", program.display(), path.display()));
        }
        if summary.is_ok() && recording.flows {
            Ungathered::note_on_recording(&loaded.scenario).into_iter().for_each(console::note);
        }
        summary
    }

    /// A projection is of whole runs, so it keeps no checkpoints.
    fn project(&self, loaded: &Loaded, simulation: &Simulation, signals: &Signals) -> Result<Summary> {
        self.engine.ignore_for("--project");
        let report = match &self.output.out {
            Some(path) => {
                let folder =
                    ResultFolder::claim(path, &loaded.resolved_toml, self.recording(), &[], self.output.force)?;
                Resumable::in_folder(loaded, folder)?.without_checkpoints()?
            }
            None => Report::new(&loaded.scenario),
        };
        signals.defer();
        signals.enforce();
        let mut watch = Watch::new(report, &loaded.scenario, signals);
        let outcome = simulation.project(&self.project, self.core_latency, &mut watch)?;
        watch.into_sink().finish(&outcome)
    }

    /// Does what is left of the run in the folder at `path`.
    fn take_up(&mut self, path: &Path, plugins: &Plugins, signals: &Signals) -> Result<Summary> {
        let refusal = |cause: &str, remedy: &str| InputError::new(cause).at(path.display()).remedy(remedy).into();
        let is_same =
            |out: &PathBuf| out == path || out.canonicalize().is_ok_and(|out| path.canonicalize().ok() == Some(out));
        if !self.output.out.replace(path.to_owned()).as_ref().is_none_or(is_same) {
            return Err(refusal("a run is resumed in its own folder, but --out names another", "leave out --out"));
        }
        let earlier = EarlierRun::in_folder(path)?;
        let asked = (self.scenario.is_some() || !self.overrides.is_empty()).then(|| self.load(plugins)).transpose()?;
        let other_run = || {
            let remedy = "give only --resume to carry it on, or --out and --force to replace it";
            refusal("the run in this folder has another scenario, or other overrides", remedy)
        };
        match (earlier, asked) {
            (EarlierRun::None, None) => {
                Err(refusal("there is no run to resume here", "check the folder, or name a scenario to start in it"))
            }
            (EarlierRun::None, Some(asked)) => self.simulate(&asked, None, plugins, signals),
            (EarlierRun::Stopped(stopped), asked) => {
                if !self.record.is_empty() && self.recording() != stopped.recording() {
                    return Err(refusal("the run in this folder records other files", "leave out --record"));
                }
                let loaded = stopped.load(plugins)?;
                if asked.is_some_and(|asked| asked.scenario != loaded.scenario) {
                    return Err(other_run());
                }
                self.simulate(&loaded, Some(*stopped), plugins, signals)
            }
            (EarlierRun::Finished(summary), asked) => {
                if let Some(asked) = asked {
                    let overrides = Overrides::default().with_plugins(plugins);
                    if asked.scenario != scenario::load(&path.join("scenario.toml"), &overrides)?.scenario {
                        return Err(other_run());
                    }
                    EarlierRun::check_inputs(path, &asked)?;
                }
                console::note("The run in this folder has finished, so nothing was simulated or recorded.");
                Ok(*summary)
            }
        }
    }

    fn recording(&self) -> Recording {
        LargeFile::recording(&self.record)
    }
}
