//! What a run produces, and the trait that receives it.

use std::ops::{AddAssign, ControlFlow};

use serde::{Deserialize, Serialize};

pub use super::completions::{CoflowTimes, Completions, FlowTimes, Quantile};
pub use super::failures::{Failures, Incident};
pub(crate) use super::gauges::FULL;
pub use super::gauges::{Pressure, QueueRow, RackRow, Resource, Uses};
use crate::Result;
pub use crate::engine::{EngineStats, Progress};
pub use crate::hadoop::{
    AttemptId, ByteCounters, Cause, Causes, ExecutorCounters, ExecutorEnd, ExecutorRecord, FlowKind, Framework,
    Holdings, JobRecord, Locality, StageRecord, Status, TaskCounters, TaskKind, TaskRecord,
};
pub use crate::network::{LinkTotals, PacketMeasures, PacketTotals, TraceRecord};
use crate::units::{Bytes, HostId, JobId, LinkId, SimTime};

/// Receives committed results, in an order that depends only on the scenario and the seed.
pub trait Sink {
    /// A job has ended.
    fn job(&mut self, record: &JobRecord) -> Result<()>;

    /// An attempt has ended. Called only when tasks are recorded.
    fn task(&mut self, _record: &TaskRecord) -> Result<()> {
        Ok(())
    }

    /// An attempt of one of Spark's stages has ended. Called only when stages are recorded.
    fn stage(&mut self, _record: &StageRecord) -> Result<()> {
        Ok(())
    }

    /// One of Spark's executors has ended. Called only when stages are recorded.
    fn executor(&mut self, _record: &ExecutorRecord) -> Result<()> {
        Ok(())
    }

    /// One hop of a transfer has ended. Called only when flows are recorded.
    fn flow(&mut self, _record: &FlowRecord) -> Result<()> {
        Ok(())
    }

    /// A link carried something in an interval. Called only when links are recorded.
    fn link(&mut self, _record: &LinkRecord) -> Result<()> {
        Ok(())
    }

    /// A flow or port that the scenario traces has been sampled.
    fn trace(&mut self, _record: &TraceRecord) -> Result<()> {
        Ok(())
    }

    /// Called every few milliseconds of wall time. `Break` stops the run with `Error::Interrupted`.
    fn progress(&mut self, _progress: &Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Which of the large results a run produces. It changes no other result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Recording {
    /// A record for each attempt.
    pub tasks: bool,
    /// A record for each hop of a transfer.
    pub flows: bool,
    /// A record for each link and interval with traffic.
    pub links: bool,
    /// A record for each of Spark's executors and each attempt of its stages.
    pub stages: bool,
}

impl Recording {
    /// Tasks, flows, links and stages.
    pub const ALL: Self = Self { tasks: true, flows: true, links: true, stages: true };

    /// Says whether each attempt is recorded.
    #[must_use]
    pub const fn with_tasks(self, tasks: bool) -> Self {
        Self { tasks, ..self }
    }

    /// Says whether each hop of a transfer is recorded.
    #[must_use]
    pub const fn with_flows(self, flows: bool) -> Self {
        Self { flows, ..self }
    }

    /// Says whether each link's traffic is recorded.
    #[must_use]
    pub const fn with_links(self, links: bool) -> Self {
        Self { links, ..self }
    }

    /// Says whether Spark's stages and executors are recorded.
    #[must_use]
    pub const fn with_stages(self, stages: bool) -> Self {
        Self { stages, ..self }
    }
}

/// One hop of a transfer that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlowRecord {
    /// For a bare flow, its index. Other flows are numbered after those, as they end.
    pub flow: u64,
    /// Its job, if it has one.
    pub job: Option<JobId>,
    /// What it carried.
    pub kind: FlowKind,
    /// The sender.
    pub src: HostId,
    /// The receiver.
    pub dst: HostId,
    /// The bytes delivered.
    pub bytes: Bytes,
    /// When it started.
    pub start: SimTime,
    /// When its last byte arrived.
    pub finish: SimTime,
    /// The attempt that asked for it, if one did.
    pub task: Option<AttemptId>,
    /// Its place in a write's pipeline, from 0.
    pub hop: u8,
    /// The least time that its path allows for its bytes: alone, with no window and no disks.
    pub ideal: SimTime,
    /// The segments that were sent again before its last byte arrived. The flow model has none.
    pub retransmissions: u32,
    /// The coflow that it is in, numbered from 0.
    pub coflow: Option<u32>,
}

/// What one direction of a link carried in an interval.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LinkRecord {
    /// The link.
    pub link: LinkId,
    /// The name of the sending end, such as `host3`, `rack0` or `core`.
    pub from: std::sync::Arc<str>,
    /// The name of the receiving end.
    pub to: std::sync::Arc<str>,
    /// The link's speed.
    pub rate: crate::units::Rate,
    /// The start of the interval.
    pub start: SimTime,
    /// Its end.
    pub end: SimTime,
    /// The bytes carried. In the packet model they include headers.
    pub bytes: Bytes,
    /// The packets dropped.
    pub drops: u64,
    /// The packets marked.
    pub marks: u64,
}

/// Bytes that crossed the network, hop by hop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// By kind: index it with `FlowKind as usize`.
    pub by_kind: [Bytes; 4],
    /// The part of it that went from one rack to another.
    pub cross_rack: Bytes,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        for (own, more) in self.by_kind.iter_mut().zip(other.by_kind) {
            *own += more;
        }
        self.cross_rack += other.cross_rack;
    }
}

/// Cluster-wide figures for one interval. Counts are means over the interval; uses are shares from 0 to 1.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SeriesRow {
    /// When the interval starts.
    pub start: SimTime,
    /// When it ends.
    pub end: SimTime,
    /// Jobs that have been submitted and have not started.
    pub jobs_waiting: f64,
    /// Jobs that have started and not ended.
    pub jobs_running: f64,
    /// Maps that wait for a slot or container.
    pub maps_waiting: f64,
    /// Maps that hold one.
    pub maps_running: f64,
    /// Reduces that wait for a slot or container.
    pub reduces_waiting: f64,
    /// Reduces that hold one.
    pub reduces_running: f64,
    /// The use of the nodes' cores.
    pub core_use: f64,
    /// The use of their memory.
    pub memory_use: f64,
    /// The use of their disks.
    pub disk_use: f64,
    /// The bytes that crossed the network in the interval.
    pub traffic: Traffic,
}

/// What a finished run adds to the records that its sink has had.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// A hash over every committed event.
    pub digest: u64,
    /// When the last job or flow ended.
    pub simulated: SimTime,
    /// Hops of transfers between two different hosts, and every row of a flow list.
    pub flows: u64,
    /// The mean over flows of bits over duration, leaving out those with no bytes or no duration.
    pub mean_flow_throughput_bps: f64,
    /// The network's [ratio](crate::network::NetworkSettings::oversubscription), if it has one.
    pub oversubscription: Option<f64>,
    /// All that crossed the network.
    pub traffic: Traffic,
    /// What the packet model measured, if it ran.
    pub packets: Option<PacketMeasures>,
    /// The flows' times, unless they were not summed up.
    pub completion: Option<Completions>,
    /// What was lost, if the scenario loses nodes.
    pub failures: Option<Failures>,
    /// At most 512 rows.
    pub series: Vec<SeriesRow>,
    /// What was full, what each queue held, and how busy each rack's links were.
    pub uses: Uses,
    /// How the engine fared: the only part that is not a function of the scenario and the seed.
    pub engine: EngineStats,
}
