//! All that an application and the scheduler say to each other.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::places::Places;
use crate::engine::sharing;
use crate::engine::state::Key;
use crate::hadoop::causes::Delayed;
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{Bytes, HostId, JobId, QueueId, UserId};
use crate::workload::Priority;

/// A slot or container, from its grant to its release. Later ones sort later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// Padding would make every event larger.
#[repr(Rust, packed(4))]
pub struct ContainerId {
    pub(super) serial: u64,
    pub(super) key: Key,
}

/// What an application declares when it is submitted. It never changes, so the scheduler and the ApplicationMaster
/// share it, and their messages need only numbers.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Application {
    pub id: JobId,
    pub queue: QueueId,
    pub user: UserId,
    pub priority: Priority,
    /// The ApplicationMaster's own container. Under MRv1 there is none.
    pub master: Option<Resources>,
    pub components: [Component; 2],
    /// In order of priority: nothing is granted for a request while an earlier one of its lane waits.
    pub requests: Vec<ResourceRequest>,
    /// Whether each grant should come with the application's headroom, which takes time to work out.
    pub follows_headroom: bool,
}

/// An application follows from the scenario and the seed, and shows in its grants.
impl Hash for Application {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// An application's containers that do one kind of work. They are counted, limited and reported together.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Component {
    /// The most that may be held at once, until [`Ask::Limit`] says otherwise.
    pub limit: Option<u32>,
    /// Whether they may be unable to end until the other component's have run.
    pub is_dependent: bool,
    /// The memory that each is reported to use if it is a slot, which has no size.
    pub slot_memory: Bytes,
}

/// Containers of one priority and size, numbered from zero.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ResourceRequest {
    pub component: u8,
    pub lane: Lane,
    pub size: Resources,
    /// How many the application expects to need.
    pub count: u32,
    /// How many of those it wants as soon as it registers.
    pub at_first: u32,
    /// Where each would best run. Without these, they are granted in order, on any node.
    pub places: Option<Places>,
}

/// One of the containers of a request, as YARN's allocation request id names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Numbered {
    pub request: u16,
    pub number: u32,
}

#[derive(Debug, Hash, Serialize, Deserialize)]
pub(crate) enum SchedulerEvent {
    Submit(#[serde(with = "sharing")] Arc<Application>),
    Ask(JobId, Ask),
    /// Every job sends this once, even one that was never submitted.
    Finish(JobId),
    Release(ContainerId),
    /// The scheduler's one timer: a heartbeat, a review or an item of its agenda is due.
    Wake,
}

/// What an ApplicationMaster wants of the scheduler.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) enum Ask {
    /// It has started, and what it has asked for may be granted. A loss of its node undoes this.
    Register,
    /// A container for a new ApplicationMaster, after the last was lost.
    Master,
    /// The containers of a request that are numbered below `until` and have not been asked for.
    More { request: u16, until: u32 },
    /// A container that has been granted before, or one more than a request counts. It goes before the request's
    /// others unless it has a place, and then `avoid` does not apply.
    Again { which: Numbered, avoid: Option<HostId> },
    /// No container of a component is granted while this many are held.
    Limit { component: u8, most: u32 },
    /// Its headroom, and whether a container of this request fits on any node.
    Headroom { request: u16 },
}

/// What the scheduler tells an application.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) enum Response {
    Rejected,
    /// The ApplicationMaster has started on this node.
    MasterStarted(HostId, Delayed),
    /// The scheduler has given up the ApplicationMaster's node.
    MasterLost,
    /// The ApplicationMaster has been preempted, after all its tasks. That does not use up one of its attempts.
    MasterPreempted,
    Granted(Grant),
    /// The application must stop what runs in this container and release it.
    Preempted(ContainerId),
    Headroom {
        headroom: Headroom,
        fits_a_node: bool,
    },
}

#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub container: ContainerId,
    pub node: HostId,
    pub which: Numbered,
    /// Zero unless the application [follows it](Application::follows_headroom).
    pub headroom: Headroom,
    pub delayed: Delayed,
}

/// How much more an application could have, and what it holds besides its ApplicationMaster, at one moment.
#[derive(Debug, Clone, Copy, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Headroom {
    pub available: Resources,
    pub held: Resources,
}

/// For every other logical process: the outage of this number starts.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) struct NodeLost(pub u32);

/// The events of a model that has a scheduler in it.
pub(crate) trait Messages: From<SchedulerEvent> + From<(JobId, Response)> + From<NodeLost> {}

impl<E: From<SchedulerEvent> + From<(JobId, Response)> + From<NodeLost>> Messages for E {}
