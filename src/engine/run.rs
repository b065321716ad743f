//! A run of a model: started, advanced by any engine, saved and restored.

use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::context::Output;
use super::event::Envelope;
use super::process::Process;
use super::state::Step;
use super::{
    EngineStats, Model, Observer, TimeWarp, checking, mix, panics, profile, sequential, sharing, stats, time_warp,
};
use crate::units::{LpId, SimTime};
use crate::{Error, Result};

/// What runs the events. All engines give the same results.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// One thread, with no undo logs.
    Sequential,
    /// One thread that runs each event forward, back and forward again, and fails if the states or the events sent
    /// differ. It finds state that is kept outside the rewindable containers. It is slow.
    Checking,
    /// One thread that also finds the critical path, and leaves a [`Profile`](super::Profile) and its
    /// [`Costs`](super::Costs) in the statistics.
    Profiling,
    /// Optimistic worker threads.
    TimeWarp(TimeWarp),
}

impl Engine {
    /// The name that results give it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sequential => "sequential",
            Self::Checking => "checking",
            Self::Profiling => "profiling",
            Self::TimeWarp(_) => "time-warp",
        }
    }

    /// How many workers it has.
    pub fn threads(&self) -> usize {
        match self {
            Self::TimeWarp(time_warp) => time_warp.threads,
            _ => 1,
        }
    }
}

/// A model between two events, with nothing speculative in it.
pub struct Run<'m, M: Model> {
    pub(super) model: &'m M,
    pub(super) state: RunState<M::Lp, M::Event>,
    /// Later than every step that has been logged.
    pub(super) next_step: Step,
    pub(super) stats: EngineStats,
    pub(super) tracer: Option<profile::Tracer>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RunState<L, E> {
    pub processes: Vec<Process<L>>,
    pub pending: Vec<Envelope<E>>,
    pub inputs_taken: u64,
    pub events_committed: u64,
    pub finished: bool,
}

impl<'m, M: Model> Run<'m, M> {
    /// Starts every LP. `seed` decides their random streams.
    pub fn new(model: &'m M, seed: u64) -> Result<Self> {
        let mut output = Output::new(model);
        let mut processes = Vec::with_capacity(model.lp_count());
        for lp in (0..model.lp_count() as u32).map(LpId) {
            processes.push(Process::start(model, lp, seed, &mut output));
            if let Some(fault) = output.fault.take() {
                return Err(fault.locate(lp, SimTime::ZERO));
            }
        }
        if !output.effects.is_empty() {
            return Err(Error::Simulation("an effect was emitted at the start, outside any event".into()));
        }
        let pending = output.pending.into_queued().collect();
        let state = RunState { processes, pending, inputs_taken: 0, events_committed: 0, finished: false };
        Ok(Self::with_state(model, state))
    }

    fn with_state(model: &'m M, state: RunState<M::Lp, M::Event>) -> Self {
        let stats = EngineStats { rolled_back_by_lp: vec![0; model.lp_count()], ..EngineStats::default() };
        Self { model, state, next_step: Step::FIRST, stats, tracer: None }
    }

    /// Runs every event before `until`, unless the observer pauses the run sooner.
    pub fn advance(mut self, engine: &Engine, until: SimTime, observer: &mut dyn Observer<M::Effect>) -> Result<Self> {
        panics::silence_handlers();
        let started = Instant::now();
        match engine {
            Engine::Sequential => sequential::advance(&mut self, until, observer, sequential::execute),
            Engine::Checking => sequential::advance(&mut self, until, observer, checking::execute),
            Engine::Profiling => profile::advance(&mut self, until, observer),
            Engine::TimeWarp(settings) => time_warp::advance(&mut self, settings, until, observer),
        }?;
        self.stats.wall_s += started.elapsed().as_secs_f64();
        (self.stats.name, self.stats.threads) = (engine.name(), engine.threads());
        self.stats.events_committed = self.state.events_committed;
        self.stats.peak_memory_bytes = stats::peak_memory_bytes().unwrap_or(0);
        Ok(self)
    }

    /// Runs until no event is left. A pause is reported as [`Error::Interrupted`].
    pub fn finish(self, engine: &Engine, observer: &mut dyn Observer<M::Effect>) -> Result<Self> {
        let run = self.advance(engine, SimTime::MAX, observer)?;
        if run.is_finished() { Ok(run) } else { Err(Error::Interrupted) }
    }

    /// Whether no event or input is left.
    pub fn is_finished(&self) -> bool {
        self.state.finished
    }

    /// A hash over the key and content of every event so far.
    pub fn digest(&self) -> u64 {
        self.state.processes.iter().fold(0, |digest, process| mix(digest, process.kernel.digest))
    }

    /// The state of each LP, in order.
    pub fn lps(&self) -> impl Iterator<Item = &M::Lp> {
        self.state.processes.iter().map(|process| &process.state)
    }

    /// How the engines have fared.
    pub fn stats(&self) -> &EngineStats {
        &self.stats
    }

    /// The LPs and pending events, as `bincode`. Any change to the model's types may outdate them.
    pub fn save(&self) -> Result<Vec<u8>> {
        encode(&self.state)
    }

    /// Carries on a saved run of the same model, on any engine.
    ///
    /// The model's own fields and the effects so far are not saved. Of the model, only the number of LPs is checked.
    pub fn restore(model: &'m M, saved: &[u8]) -> Result<Self> {
        let mut state: RunState<M::Lp, M::Event> = decode(saved)?;
        if state.processes.len() != model.lp_count() {
            let (saved, wanted) = (state.processes.len(), model.lp_count());
            return Err(Error::Simulation(format!("the saved run has {saved} logical processes, not {wanted}")));
        }
        state.processes.iter_mut().try_for_each(|process| model.restore(&mut process.state))?;
        Ok(Self::with_state(model, state))
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    sharing::scope(|| bincode::serde::encode_to_vec(value, bincode::config::standard()))
        .map_err(|error| Error::Simulation(format!("the state cannot be saved: {error}")))
}

pub(crate) fn decode<T: DeserializeOwned>(saved: &[u8]) -> Result<T> {
    let decoded = sharing::scope(|| bincode::serde::decode_from_slice(saved, bincode::config::standard()));
    decoded.map(|(value, _)| value).map_err(|error| Error::Simulation(format!("the saved state is damaged: {error}")))
}
