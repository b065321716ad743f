//! A run between its start and its end, which can be paused, saved and restored.

use serde::{Deserialize, Serialize};

use super::collector::Collector;
use super::memory::Lease;
use super::model::ClusterModel;
use super::{EngineStats, Outcome, Sink};
use crate::engine::{Engine, Run, decode, encode};
use crate::units::SimTime;
use crate::{Error, Result};

pub(crate) struct RunningSimulation<'m> {
    model: &'m ClusterModel<'m>,
    run: Run<'m, ClusterModel<'m>>,
    collector: Collector,
    earlier: EarlierStats,
    /// It comes last, so that the run is freed before another gets its memory.
    _lease: Lease,
}

/// What the engines spent on a run before it was last restored.
#[derive(Default, Serialize, Deserialize)]
struct EarlierStats {
    wall_s: f64,
    events_rolled_back: u64,
    gvt_rounds: u64,
    migrations: u64,
    events_on_fewer_threads: u64,
    peak_memory_bytes: u64,
    rolled_back_by_lp: Vec<u64>,
}

impl EarlierStats {
    fn of(stats: EngineStats) -> Self {
        let EngineStats { wall_s, events_rolled_back, gvt_rounds, peak_memory_bytes, rolled_back_by_lp, .. } = stats;
        let EngineStats { migrations, events_on_fewer_threads, .. } = stats;
        Self {
            wall_s,
            events_rolled_back,
            gvt_rounds,
            migrations,
            events_on_fewer_threads,
            peak_memory_bytes,
            rolled_back_by_lp,
        }
    }

    fn added_to(&self, mut stats: EngineStats) -> EngineStats {
        stats.wall_s += self.wall_s;
        stats.events_rolled_back += self.events_rolled_back;
        stats.gvt_rounds += self.gvt_rounds;
        stats.migrations += self.migrations;
        stats.events_on_fewer_threads += self.events_on_fewer_threads;
        stats.peak_memory_bytes = stats.peak_memory_bytes.max(self.peak_memory_bytes);
        stats.rolled_back_by_lp.iter_mut().zip(&self.rolled_back_by_lp).for_each(|(sum, earlier)| *sum += earlier);
        stats
    }
}

impl<'m> RunningSimulation<'m> {
    pub(super) fn start(model: &'m ClusterModel<'m>, lease: Lease) -> Result<Self> {
        let run = Run::new(model, model.cluster.seed)?;
        Ok(Self { model, run, collector: Collector::new(model), earlier: EarlierStats::default(), _lease: lease })
    }

    pub(super) fn restore(model: &'m ClusterModel<'m>, lease: Lease, [run, results]: &[Vec<u8>; 2]) -> Result<Self> {
        let (collector, earlier) = decode(results)?;
        Ok(Self { model, run: Run::restore(model, run)?, collector, earlier, _lease: lease })
    }

    /// The logical processes with their events, and the results so far. Any change to the model may outdate them.
    pub fn save(&self) -> Result<[Vec<u8>; 2]> {
        let effort = EarlierStats::of(self.earlier.added_to(self.run.stats().clone()));
        Ok([self.run.save()?, encode(&(&self.collector, effort))?])
    }

    /// Runs to the end, unless the sink pauses the run sooner. The sink then has all that has happened, and no more.
    pub fn advance(mut self, engine: &Engine, sink: &mut dyn Sink) -> Result<Self> {
        self.run = self.run.advance(engine, SimTime::MAX, &mut self.collector.feeding(self.model, sink))?;
        self.model.memory.verdict()?;
        Ok(self)
    }

    pub fn is_finished(&self) -> bool {
        self.run.is_finished()
    }

    /// The events that had committed when [`advance`](Self::advance) last returned.
    pub fn events(&self) -> u64 {
        self.run.stats().events_committed
    }

    /// Gives the sink its last records, if the run is finished.
    pub fn conclude(mut self, sink: &mut dyn Sink) -> Result<Outcome> {
        if !self.is_finished() {
            return Err(Error::Interrupted);
        }
        let outcome = self.collector.feeding(self.model, sink).conclude(&self.run)?;
        Ok(Outcome { engine: self.earlier.added_to(outcome.engine), ..outcome })
    }
}
