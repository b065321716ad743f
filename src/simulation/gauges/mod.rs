//! How hard each resource was pressed, what each queue held, and how busy each rack's links were.
//!
//! All of it comes from the samples that the LPs give at the end of each interval, so it costs no event.
//! `docs/results.md` defines the figures.

mod containers;
mod hardware;
mod racks;
mod timeline;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use self::containers::ContainerUse;
use self::hardware::Hardware;
use super::SeriesRow;
use super::model::ClusterModel;
use crate::hadoop::{Cluster, Reading};
use crate::units::{QueueId, RackId, SimTime};

/// From this share in use, a thing counts as full.
pub(crate) const FULL: f64 = 0.9;

/// Something that jobs can run short of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resource {
    /// MRv1's slots for maps.
    MapSlots,
    /// MRv1's slots for reduces.
    ReduceSlots,
    /// The memory that YARN's NodeManagers offer.
    Containers,
    /// The nodes' processors.
    Cores,
    /// The nodes' disks.
    Disks,
    /// Links with a host at either end.
    HostLinks,
    /// Links between two switches.
    Uplinks,
    /// The scheduler's grants: tasks wait although resources are free. It has no use to measure.
    Scheduling,
    /// The vcores that YARN's NodeManagers offer, if the scheduler counts them.
    Vcores,
}

impl Resource {
    /// Its spelling in the result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::MapSlots => "map_slots",
            Self::ReduceSlots => "reduce_slots",
            Self::Containers => "containers",
            Self::Vcores => "vcores",
            Self::Cores => "cores",
            Self::Disks => "disks",
            Self::HostLinks => "host_links",
            Self::Uplinks => "uplinks",
            Self::Scheduling => "scheduling",
        }
    }
}

/// Its name in a sentence.
impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().replace('_', " "))
    }
}

/// How hard a resource was pressed. Each figure is a share from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pressure {
    /// What was in use, as a mean over the run.
    pub mean_use: f64,
    /// What was in use in its busiest interval.
    pub peak_use: f64,
    /// The share of the jobs' time for which it was full.
    pub saturated: f64,
}

/// What a queue held in an interval.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct QueueRow {
    /// `None` stands for all the queues that have no rows of their own.
    pub queue: Option<QueueId>,
    /// When the interval starts.
    pub start: SimTime,
    /// When it ends.
    pub end: SimTime,
    /// Its mean share of the cluster's map slots, reduce slots and container memory, where it has them.
    pub uses: [Option<f64>; 3],
}

/// How busy the links of some neighbouring racks were in an interval.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RackRow {
    /// The first of the racks.
    pub first_rack: RackId,
    /// The last of them, which may be the first.
    pub last_rack: RackId,
    /// When the interval starts.
    pub start: SimTime,
    /// When it ends.
    pub end: SimTime,
    /// The share in use of the links out of a rack, into it, out of its hosts and into them, where there are any.
    pub uses: [Option<f64>; 4],
}

/// How the cluster was used. Its size has a bound, whatever the cluster and the length of the run.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Uses {
    /// Each resource that the run had.
    pub saturation: BTreeMap<Resource, Pressure>,
    /// By queue, the busiest first, and then by time. A queue that held nothing in an interval has no row.
    pub queues: Vec<QueueRow>,
    /// By rack, and then by time.
    pub racks: Vec<RackRow>,
}

/// Sums the readings. They come in the order of their events, so the sums are the same on any engine.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Gauges {
    hardware: Hardware,
    containers: ContainerUse,
}

impl Gauges {
    pub fn new(model: &ClusterModel) -> Self {
        let (shortest, queues) = (model.intervals.end_after(SimTime::ZERO), model.scenario.scheduler.queue_names.len());
        Self { hardware: Hardware::new(&model.cluster, shortest), containers: ContainerUse::new(queues, shortest) }
    }

    /// Takes what an LP read at the `end` of an interval.
    pub fn add(&mut self, cluster: &Cluster, end: SimTime, reading: Reading) {
        match reading {
            Reading::Site(site, work) => self.hardware.add(cluster, site, end, work),
            Reading::Scheduler(sample) => self.containers.add(cluster, end, sample),
        }
    }

    /// The figures of a run that ended at `end` and has this series. Pressures are of the time until `measured`.
    pub fn uses(&self, cluster: &Cluster, series: &[SeriesRow], [measured, end]: [SimTime; 2]) -> Uses {
        let mut saturation = self.hardware.pressures(series, !cluster.jobs.is_empty(), measured);
        saturation.extend(self.containers.pressures(cluster, measured));
        Uses { saturation, queues: self.containers.queue_rows(cluster, end), racks: self.hardware.racks.rows(end) }
    }
}

/// `part` of `whole`, from 0 to 1. Of nothing it is 0.
fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 && part > 0.0 { (part / whole).min(1.0) } else { 0.0 }
}
