//! Composes the logical processes, partitions them and runs them. Committed results go to a [`Sink`].

mod collector;
mod completions;
mod failures;
mod gauges;
mod layout;
mod load;
mod memory;
mod model;
mod projection;
mod records;
mod results;
mod running;
mod series;
#[cfg(test)]
mod tests;

pub use self::memory::address_space_is_limited;
use self::memory::{Lease, Need};
use self::model::ClusterModel;
pub use self::records::Records;
pub use self::results::*;
pub(crate) use self::running::RunningSimulation;
use crate::Result;
pub use crate::engine::partition::{LpGraph, Partition, Quality};
use crate::engine::{Engine, Model};
use crate::scenario::{Plugins, Scenario};
use crate::units::{Bytes, LpId};

/// A scenario that is ready to run, as often as wanted and on any engine.
pub struct Simulation<'s> {
    model: ClusterModel<'s>,
    need: Need,
}

impl<'s> Simulation<'s> {
    /// Builds the cluster from built-in parts.
    pub fn new(scenario: &'s Scenario) -> Result<Self> {
        Self::with_plugins(scenario, &Plugins::default())
    }

    /// Builds the cluster from the parts that the scenario names among `plugins`.
    pub fn with_plugins(scenario: &'s Scenario, plugins: &Plugins) -> Result<Self> {
        Need::of_nodes(scenario).check_to_build()?;
        let model = ClusterModel::new(scenario, plugins)?;
        Ok(Self { need: Need::of_run(scenario, &model.cluster), model })
    }

    /// Refuses a scenario that cannot fit in the memory that this process may use, as its run would.
    pub fn check_memory(&self) -> Result<()> {
        Ok(self.need.check()?)
    }

    /// About how much memory a run takes at its peak, unless its jobs pile up more than the scenario shows.
    pub fn expected_memory(&self) -> Bytes {
        Bytes(self.need.bytes() as u64)
    }

    /// The expected load of each logical process, and the traffic between them.
    pub fn graph(&self) -> LpGraph {
        load::expected(&self.model)
    }

    /// What a logical process is, such as `site 3` or `scheduler`.
    pub fn lp_name(&self, lp: LpId) -> String {
        self.model.lp_name(lp)
    }

    /// Time Warp on this many threads. It starts from a partition by expected load and traffic, and adapts it.
    pub fn engine(&self, threads: usize) -> Engine {
        Engine::TimeWarp(layout::time_warp(&self.graph(), self.sites(), threads))
    }

    /// Time Warp on as many of `cores` as the model can keep busy, or the sequential engine if that is only one.
    pub fn choose_engine(&self, cores: usize) -> Engine {
        let (graph, sites) = (self.graph(), self.sites());
        match cores.min(layout::useful_threads(&graph.loads, sites)) {
            0 | 1 => Engine::Sequential,
            threads => Engine::TimeWarp(layout::time_warp(&graph, sites, threads)),
        }
    }

    /// Runs the scenario from its start to its end.
    pub fn run(&self, engine: &Engine, recording: Recording, sink: &mut dyn Sink) -> Result<Outcome> {
        let simulation = self.recording(recording);
        simulation.start()?.advance(engine, sink)?.conclude(sink)
    }

    /// For each logical process, its place in a partition map that keeps a fat-tree's pods whole.
    pub(crate) fn lps_with_whole_pods(&self) -> Vec<usize> {
        self.model.cluster.lps_with_whole_pods()
    }

    fn sites(&self) -> usize {
        self.model.cluster.site_count()
    }

    /// The same simulation, producing more or fewer of the large results.
    pub(crate) fn recording(&self, recording: Recording) -> Self {
        Self { model: self.model.recording(recording), need: self.need }
    }

    pub(crate) fn start(&self) -> Result<RunningSimulation<'_>> {
        RunningSimulation::start(&self.model, Lease::take(&self.need)?)
    }

    /// Carries on from what [`RunningSimulation::save`] gave for the same scenario and recording.
    pub(crate) fn restore(&self, saved: &[Vec<u8>; 2]) -> Result<RunningSimulation<'_>> {
        RunningSimulation::restore(&self.model, Lease::take(&self.need)?, saved)
    }
}
