//! Turns the flags about engines, threads and partitions into one engine.

use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};

use super::console::{self, count};
use crate::Result;
use crate::engine::{Engine, TimeWarp};
use crate::error::InputError;
use crate::report::partition_map::{self, MAX_PARTS};
use crate::simulation::Simulation;

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub(super) struct EngineFlags {
    /// Run Time Warp on exactly N worker threads, from 1 to 1024
    #[arg(long, value_name = "N", value_parser = part_count())]
    threads: Option<usize>,

    /// Use this engine [default: the one that suits the model and the cores]
    #[arg(long, value_name = "NAME")]
    engine: Option<EngineName>,

    /// Run Time Warp on a map from `howdah partition`, with a thread for each part
    #[arg(long, value_name = "FILE")]
    partition: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum EngineName {
    /// Optimistic and parallel
    TimeWarp,
    /// One event after another, with nothing to undo
    Sequential,
    /// Runs each event forward, back and forward again, to catch a wrong undo; slow
    Checking,
}

impl EngineFlags {
    /// Refuses flags that contradict each other. It needs no scenario, so it can come before a long load.
    pub(super) fn validate(&self) -> Result<(), InputError> {
        let flag = match (self.threads, &self.partition) {
            (Some(_), _) => "--threads",
            (_, Some(_)) => "--partition",
            _ => return Ok(()),
        };
        match self.engine {
            None | Some(EngineName::TimeWarp) => Ok(()),
            Some(_) => Err(InputError::new("it is for Time Warp, but --engine names another engine")
                .at(flag)
                .remedy("leave out one of the two")),
        }
    }

    pub(super) fn engine(&self, simulation: &Simulation) -> Result<Engine> {
        let cores = available_parallelism().map_or(1, |cores| cores.get().min(MAX_PARTS));
        Ok(match (&self.partition, self.threads, self.engine) {
            (Some(map), ..) => self.on_saved_map(map, simulation)?,
            (_, Some(threads), _) => simulation.engine(threads),
            (.., Some(EngineName::TimeWarp)) => simulation.engine(cores),
            (.., Some(EngineName::Sequential)) => Engine::Sequential,
            (.., Some(EngineName::Checking)) => Engine::Checking,
            (None, None, None) => {
                let engine = simulation.choose_engine(cores);
                let (name, threads, cores) = (engine.name(), count(engine.threads(), "thread"), count(cores, "core"));
                console::note(format_args!("Using the {name} engine on {threads}, chosen for this model and {cores}."));
                engine
            }
        })
    }

    /// Warns of the flags that `option` overrules, since it has an engine of its own.
    pub(super) fn ignore_for(&self, option: &str) {
        let other_engine = self.engine.is_some_and(|engine| engine != EngineName::Sequential);
        let flags = [
            ("--threads", self.threads.is_some()),
            ("--partition", self.partition.is_some()),
            ("--engine", other_engine),
        ];
        for (flag, _) in flags.into_iter().filter(|(_, given)| *given) {
            console::note(format_args!("warning: {option} runs one event after another, so {flag} is ignored"));
        }
    }

    fn on_saved_map(&self, map: &Path, simulation: &Simulation) -> Result<Engine> {
        let partition = partition_map::read_for(map, simulation)?;
        if let Some(threads) = self.threads.filter(|&threads| threads != partition.parts()) {
            let cause = format!("the map has {}, but --threads is {threads}", count(partition.parts(), "part"));
            return Err(InputError::new(cause).at(map.display()).remedy("leave out --threads").into());
        }
        Ok(Engine::TimeWarp(TimeWarp::new(partition.parts()).with_assignment(partition.assignment().to_vec())))
    }
}

/// Parses a number of threads or parts.
pub(super) fn part_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_PARTS as u64)
}
