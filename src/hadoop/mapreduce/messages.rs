//! What a job's ApplicationMaster and its tasks say to each other and to themselves.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::map_outputs::MapOutputs;
use super::task::LaunchContext;
use crate::engine::state::Key;
use crate::hadoop::critical_path::Spent;
use crate::hadoop::records::{ByteCounters, Status, TaskKind};
use crate::hadoop::scheduler::ContainerId;
use crate::units::{HostId, JobId, SimTime};

/// For the tasks of a site.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum TaskEvent {
    Launch(LaunchContext),
    Kill(ContainerId),
    /// More of a job's maps have finished.
    Outputs(JobId, Arc<MapOutputs>),
    /// An attempt's launch, disk request or wait is over.
    Resume {
        attempt: Key,
    },
    /// A reduce's disk has served a piece of a background merge.
    Merged {
        attempt: Key,
    },
    /// A flow of a container's script is about to start.
    FlowDue {
        attempt: Key,
        container: ContainerId,
        flow: u32,
    },
}

/// For a job's ApplicationMaster.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum JobEvent {
    /// An attempt expects to end at this time.
    Estimate(ContainerId, SimTime),
    Ended(Ending),
    /// Reduces have failed to fetch from this node.
    FetchFailed(HostId),
    /// The rest are its own timers. First, its setup is done, on this node if it has one.
    Started(Option<HostId>),
    /// This batch of a kind of task may now be asked for.
    BatchDue(TaskKind, u32),
    /// Its maps have been starved since this time.
    Starved(SimTime),
    Announce,
    Speculate,
    NodeExpired(u32),
    DataNodeExpired(u32),
    CleanedUp,
    /// A task's recorded speculative attempt is due.
    RecordedSpeculation(TaskKind, u32),
}

#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub container: ContainerId,
    pub status: Status,
    pub finish: SimTime,
    pub bytes: ByteCounters,
    pub spent: Spent,
}

/// What an attempt's transfer is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Read,
    Write,
    Fetch(Key),
    /// The flow of this number in a container's script.
    Replayed(u32),
}
