//! What a driver and its executors say to each other and to themselves.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shuffle::Fetches;
use crate::engine::state::Key;
use crate::hadoop::cluster::Cluster;
use crate::hadoop::critical_path::Spent;
use crate::hadoop::erasure_coding::BlockGroup;
use crate::hadoop::hdfs::Replicas;
use crate::hadoop::records::AttemptId;
use crate::units::{Bytes, HostId, JobId, SimTime};

/// The least time that a message between a driver and an executor takes.
#[inline]
pub(crate) fn least_delay(cluster: &Cluster) -> SimTime {
    SimTime::micros(500).min(cluster.handoff)
}

/// For the executors of a site.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum ExecutorEvent {
    Launch(Arc<Assignment>),
    /// Stops one attempt on an executor, or all.
    Kill {
        job: JobId,
        executor: u32,
        attempt: Option<AttemptId>,
    },
    /// Some of what a stage fetches was lost at `time` with an executor on `node`, which is itself still up.
    OutputLost {
        job: JobId,
        stage: u32,
        node: HostId,
        time: SimTime,
    },
    /// A task's step may be over.
    Resume(Key),
}

/// For an application's driver.
#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum DriverEvent {
    /// The driver may have given this attempt up, and its key to another.
    Ended { attempt: Key, id: AttemptId, outcome: Outcome, spent: Spent },
    /// One of its own timers, which was set after it had been restarted so many times.
    Timer { restarts: u32, due: Due },
    /// The NameNode has given up the DataNode of this outage.
    DataNodeExpired(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    /// It failed as it did in a real run.
    FailedAsRecorded,
    /// No replica of its input is left.
    InputMissing,
    FetchFailed(HostId),
}

/// A number is the place of a job, stage or executor in the application.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) enum Due {
    /// The driver has started up, and asks for executors.
    Startup,
    /// It has waited long enough for them.
    Registration,
    /// It is time to ask for the next executor of a real run.
    RecordedExecutor,
    /// That executor should long have registered.
    Late(u32),
    Registered(u32),
    /// The real executor that this one stands for was removed.
    Removed(u32),
    Idle(u32),
    Backlog,
    Job(u32),
    /// A stage's tasks can be launched.
    Prepared(u32),
    /// The driver has taken the last of a stage's results.
    Collected(u32),
    Resubmit(u32),
    Speculate(u32),
    /// A wait for locality is over.
    Revive,
    /// The driver gives up its executors on this node.
    Expired(HostId),
    Shutdown,
}

/// What a task's transfer is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Read,
    Write,
    Fetch(HostId),
}

/// All that an executor needs to run one attempt.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub job: JobId,
    /// The driver's key for it.
    pub attempt: Key,
    pub id: AttemptId,
    pub stage: u32,
    pub executor: u32,
    pub node: HostId,
    pub launched: SimTime,
    /// Names the task's input and its own files.
    pub name: u64,
    /// Time on a core.
    pub computing: SimTime,
    /// What it takes of other cores meanwhile.
    pub extra_cores: f32,
    /// From HDFS, where it lies on `replicas`, and to HDFS.
    pub input: Bytes,
    pub replicas: Replicas,
    pub group: Option<BlockGroup>,
    pub output: Bytes,
    /// From and to the object store.
    pub stored: [Bytes; 2],
    /// Shuffle data from its own node and from others.
    pub local_fetch: Bytes,
    pub fetches: Option<Fetches>,
    pub fetch_timeout: SimTime,
    /// Spills, and what it writes of them and of the shuffle.
    pub local_read: Bytes,
    pub local_written: Bytes,
    /// The share of the shuffle data on its node that is still in memory.
    pub cached_share: f64,
    /// How it ends when all that is done.
    pub outcome: Outcome,
}

impl Assignment {
    /// Roughly how long it takes with its node and the network to itself.
    pub fn time_alone(&self, cluster: &Cluster) -> SimTime {
        let on_disks = self.input.max(self.output).max(self.local_read + self.local_written);
        let disks = cluster.node(self.node).disk_speed.time_for(on_disks).scale(cluster.slowdown(self.node));
        let fetched = self.fetches.as_ref().map_or(Bytes::ZERO, |fetches| fetches.remote);
        let sent = fetched.max(self.output).max(self.stored[0]).max(self.stored[1]);
        self.computing.max(disks).max(cluster.network.settings.host_link.time_for(sent))
    }
}

/// The rest follows from these, and shows in the attempt's own events.
impl Hash for Assignment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.job, self.id, self.node, self.computing, self.local_fetch).hash(state);
    }
}
