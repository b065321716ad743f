//! What a policy sees of jobs and of the cluster.

use serde::{Deserialize, Serialize};

use super::classes::{JobPartitions, PartitionId};
use crate::hadoop::records::Locality;
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{JobId, QueueId, SimTime, UserId};
use crate::workload::Priority;

/// What a slot or container is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RequestKind {
    /// The work of one of the job's [components](JobView::components).
    Task {
        /// The component's number.
        component: u8,
    },
    /// A job's ApplicationMaster, under YARN.
    Master,
}

/// The slot or container that a job wants next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Request {
    /// What it is for.
    pub kind: RequestKind,
    /// Its size. Vcores are zero wherever the scheduler does not count them.
    pub size: Resources,
}

impl Request {
    /// One for a task, or else for an ApplicationMaster.
    #[inline]
    pub(super) fn new(next: Option<Next>, size: Resources) -> Self {
        Self { kind: next.map_or(RequestKind::Master, |next| RequestKind::Task { component: next.component }), size }
    }
}

/// The containers of one of a job's [components](JobView::components).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaskCounts {
    /// How many the job expects to need.
    pub total: u32,
    /// Those that it asks for now.
    pub waiting: u32,
    /// Those that it holds. One that is being preempted does not count.
    pub running: u32,
}

/// The most urgent of the requests that wait in a lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Next {
    pub request: u16,
    pub component: u8,
    /// The number of its size among the cluster's.
    pub class: u8,
    pub size: Resources,
}

/// Where a job's ApplicationMaster stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum MasterState {
    /// Under MRv1 there is none.
    NotNeeded,
    /// It needs a container, and the job asks for nothing else until it has one.
    Waiting,
    /// It holds a container.
    Running,
}

/// A job, from its submission to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobView {
    /// The job.
    pub id: JobId,
    /// Its leaf queue.
    pub queue: QueueId,
    /// Its user.
    pub user: UserId,
    /// Its priority.
    pub priority: Priority,
    /// When the scheduler first heard of it.
    pub submitted: SimTime,
    /// Its containers, by the kind of work that they do. A MapReduce job has its maps first, and then its reduces.
    pub components: [TaskCounts; 2],
    /// Its ApplicationMaster.
    pub master: MasterState,
    /// The ApplicationMaster's container.
    pub master_size: Resources,
    /// How near its place the job's last container ran, of those that had one; at first, node-local.
    pub last_locality: Locality,
    /// Whether it is known to refuse the map slots that are offered, since it waits for a node nearer its input. A
    /// policy may leave such a job out. If the job's patience shrinks, call [`Review::hurry`](super::Review::hurry).
    pub is_parked: bool,
    /// Whether all that it holds may be unable to end until it is given more.
    pub(super) is_stalled: bool,
    /// Whether it has ever had a container besides its ApplicationMaster's.
    pub(super) has_started: bool,
    pub(super) master_class: u8,
    pub(super) partitions: JobPartitions,
    /// By lane. The sums include the ApplicationMaster.
    pub(super) whole: [Resources; 2],
    pub(super) held: [Resources; 2],
    pub(super) wanted: [Resources; 2],
    /// Under YARN the second is for a second component that runs in another partition than the first.
    pub(super) next: [Option<Next>; 2],
}

impl JobView {
    /// What the job wants next in a lane: its ApplicationMaster, or else its most urgent request.
    #[inline]
    pub fn next(&self, lane: Lane) -> Option<Request> {
        if self.master == MasterState::Waiting {
            return Some(Request { kind: RequestKind::Master, size: self.master_size });
        }
        let Next { component, size, .. } = self.next[lane.index()]?;
        Some(Request { kind: RequestKind::Task { component }, size })
    }

    /// The classes of its two `next` requests.
    #[inline]
    pub(super) fn next_classes(&self) -> [Option<u8>; 2] {
        if self.master == MasterState::Waiting {
            return [Some(self.master_class), None];
        }
        [self.next[0].map(|next| next.class), self.next[1].map(|next| next.class)]
    }

    /// The task that it wants next in a lane and a partition.
    #[inline]
    pub(super) fn next_in(&self, lane: Lane, partition: PartitionId) -> Option<Next> {
        match self.partitions {
            [first, ..] if first == partition => self.next[lane.index()],
            [_, second, _] if second == partition => self.next[1],
            _ => None,
        }
    }

    /// Whether it holds containers that will end without another grant.
    #[inline]
    fn is_ending(&self) -> bool {
        !self.is_stalled && self.components[0].running | self.components[1].running != 0
    }

    /// Its containers of one kind.
    #[inline]
    pub fn counts(&self, kind: RequestKind) -> TaskCounts {
        match kind {
            RequestKind::Task { component } => self.components[usize::from(component)],
            RequestKind::Master => TaskCounts {
                total: (self.master != MasterState::NotNeeded).into(),
                waiting: (self.master == MasterState::Waiting).into(),
                running: (self.master == MasterState::Running).into(),
            },
        }
    }

    /// What it holds in a lane.
    #[inline]
    pub fn held(&self, lane: Lane) -> Resources {
        self.held[lane.index()]
    }

    /// What it asks for in a lane, besides what it holds.
    #[inline]
    pub fn wanted(&self, lane: Lane) -> Resources {
        self.wanted[lane.index()]
    }

    /// What it would hold in a lane with all the containers that it expects to need.
    pub fn whole(&self, lane: Lane) -> Resources {
        self.whole[lane.index()]
    }

    /// What its ApplicationMaster holds.
    #[inline]
    pub fn master_held(&self) -> Resources {
        if self.master == MasterState::Running { self.master_size } else { Resources::NONE }
    }
}

/// The cluster as a whole.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ClusterView {
    pub(super) uses_containers: bool,
    pub(super) nodes: u32,
    pub(super) capacity: [Resources; 2],
    pub(super) held: [Resources; 2],
    pub(super) wanted: [Resources; 2],
    pub(super) masters: Resources,
    pub(super) stalled_jobs: u32,
    pub(super) ending_jobs: u32,
}

impl ClusterView {
    /// The lanes that this cluster has.
    #[inline]
    pub fn lanes(&self) -> &'static [Lane] {
        if self.uses_containers { &[Lane::Containers] } else { &[Lane::MapSlots, Lane::ReduceSlots] }
    }

    /// The nodes that the scheduler has not given up.
    pub fn nodes(&self) -> u32 {
        self.nodes
    }

    /// What those nodes offer.
    #[inline]
    pub fn capacity(&self, lane: Lane) -> Resources {
        self.capacity[lane.index()]
    }

    /// What all jobs hold.
    #[inline]
    pub fn held(&self, lane: Lane) -> Resources {
        self.held[lane.index()]
    }

    /// What all jobs ask for, besides what they hold.
    #[inline]
    pub fn wanted(&self, lane: Lane) -> Resources {
        self.wanted[lane.index()]
    }

    /// What all ApplicationMasters hold.
    pub fn masters(&self) -> Resources {
        self.masters
    }

    /// Whether every running task will end without another grant, so that a node may be reserved with no deadlock.
    #[inline]
    pub fn is_draining(&self) -> bool {
        self.stalled_jobs == 0
    }

    /// Whether some running task will end without another grant. While none will, to wait for room is to deadlock.
    #[inline]
    pub(super) fn will_free(&self) -> bool {
        self.ending_jobs > 0
    }

    /// Whether ApplicationMasters may hold `size` more, if they may hold `share` of the cluster. One always may.
    #[inline]
    pub(super) fn admits_master(&self, size: Resources, share: f64) -> bool {
        self.masters == Resources::NONE || (self.masters + size).fits_in(self.capacity(Lane::Containers).scale(share))
    }

    pub(super) fn resize(&mut self, node: [Resources; 2], joins: bool) {
        self.nodes = if joins { self.nodes + 1 } else { self.nodes - 1 };
        for (capacity, own) in self.capacity.iter_mut().zip(node) {
            *capacity = if joins { *capacity + own } else { *capacity - own };
        }
    }

    /// Moves a job's part of the totals from one view of it to the next.
    #[inline(always)]
    pub(super) fn account(&mut self, [before, after]: [Option<&JobView>; 2]) {
        let parts = |job: Option<&JobView>| {
            job.map_or_else(Default::default, |job| {
                (job.held, job.wanted, job.master_held(), u32::from(job.is_stalled), u32::from(job.is_ending()))
            })
        };
        let (before, after) = (parts(before), parts(after));
        for lane in 0..2 {
            self.held[lane].shift(before.0[lane], after.0[lane]);
            self.wanted[lane].shift(before.1[lane], after.1[lane]);
        }
        self.masters.shift(before.2, after.2);
        self.stalled_jobs = self.stalled_jobs + after.3 - before.3;
        self.ending_jobs = self.ending_jobs + after.4 - before.4;
    }
}
