//! Everything that the cluster's logical processes say to each other, to themselves and to the outside.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cluster::{SiteWork, Usage};
use super::hdfs::ReplicationEvent;
use super::mapreduce::messages::{JobEvent, Purpose, TaskEvent};
use super::mapreduce::plan::JobPlan;
use super::records::{AttemptId, ExecutorRecord, JobRecord, StageRecord, Status, TaskRecord};
use super::scheduler::{NodeLost, Response, SchedulerEvent, SchedulerSample};
use super::spark::messages::{self as spark, DriverEvent, ExecutorEvent};
use super::spark::plan::SparkPlan;
use crate::engine::Context;
use crate::engine::state::Key;
use crate::network::{HopEnded, NetworkEvent, PacketEvent, TraceRecord};
use crate::units::{JobId, LinkId, LpId, SimTime, SiteId};
use crate::workload::Flow;

pub(crate) type Cx<'a> = Context<'a, Event, Effect>;

#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum Event {
    Network(NetworkEvent),
    Flow(Flow),
    Task(TaskEvent),
    Master(JobId, MasterEvent),
    NodeLost(NodeLost),
    Scheduler(SchedulerEvent),
    Packet(PacketEvent),
    /// A watch on the cores of a node, by its place in the site, may be due.
    Cores(u32),
    Replication(ReplicationEvent),
    Executor(ExecutorEvent),
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub(crate) enum Plan {
    MapReduce(Arc<JobPlan>),
    Spark(Arc<SparkPlan>),
}

/// For the logical process that holds a job's ApplicationMaster.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum MasterEvent {
    Submit(Plan),
    /// A job that this one waits for has ended.
    Prerequisite(Status),
    Kill,
    Scheduler(Response),
    MapReduce(JobEvent),
    Spark(DriverEvent),
}

/// Says what a transfer is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ticket {
    /// A row of a flow list.
    Row(u32),
    Replication,
    Task {
        job: JobId,
        attempt: Key,
        id: AttemptId,
        purpose: Purpose,
    },
    Spark {
        job: JobId,
        task: Key,
        id: AttemptId,
        purpose: spark::Purpose,
    },
}

impl Ticket {
    /// Its number, if it is for a bare flow.
    pub fn row(&self) -> Option<u32> {
        if let Self::Row(row) = *self { Some(row) } else { None }
    }
}

#[derive(Debug)]
pub(crate) enum Effect {
    Job(Box<JobRecord>),
    Task(TaskRecord),
    Stage(StageRecord),
    Executor(ExecutorRecord),
    Hop(HopEnded<Ticket>),
    Trace(Box<TraceRecord>),
    /// All that an LP has used from time zero to the end of an interval.
    Usage(LpId, SimTime, Box<Usage>),
    /// All that a link has carried, dropped and marked from time zero to the end of an interval.
    Carried(LinkId, SimTime, f64, [u64; 2]),
    /// An LP's gauges at the end of an interval.
    Reading(SimTime, Box<Reading>),
}

/// What a logical process reads off its parts at the end of an interval. Reading changes nothing.
#[derive(Debug, Clone)]
pub(crate) enum Reading {
    Site(SiteId, SiteWork),
    Scheduler(SchedulerSample),
}

macro_rules! variants {
    ($($whole:ident::$variant:ident($part:ty),)*) => {$(
        impl From<$part> for $whole {
            #[inline]
            fn from(part: $part) -> Self {
                Self::$variant(part)
            }
        }
    )*};
}

variants! {
    Event::Network(NetworkEvent),
    Event::Packet(PacketEvent),
    Event::Task(TaskEvent),
    Event::NodeLost(NodeLost),
    Event::Scheduler(SchedulerEvent),
    Event::Replication(ReplicationEvent),
    Event::Executor(ExecutorEvent),
    MasterEvent::Scheduler(Response),
    MasterEvent::Spark(DriverEvent),
    MasterEvent::MapReduce(JobEvent),
    Effect::Hop(HopEnded<Ticket>),
    Effect::Trace(Box<TraceRecord>),
}

impl<T: Into<MasterEvent>> From<(JobId, T)> for Event {
    #[inline]
    fn from((job, event): (JobId, T)) -> Self {
        Self::Master(job, event.into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_event_and_its_key_fit_two_cache_lines() {
        assert!(size_of::<Option<super::Event>>() <= 96, "{} bytes", size_of::<super::Event>());
    }
}
