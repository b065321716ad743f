//! What a policy sees of jobs and of the cluster.

use serde::{Deserialize, Serialize};

use crate::hadoop::{Locality, Resources, TaskKind};
use crate::units::{JobId, QueueId, SimTime, UserId};
use crate::workload::Priority;

/// A kind of capacity that is shared out on its own. MRv1 has the first two, and YARN the third.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Lane {
    /// MRv1's slots for maps.
    MapSlots,
    /// MRv1's slots for reduces.
    ReduceSlots,
    /// YARN's memory and vcores, for tasks and application masters alike.
    Containers,
}

impl Lane {
    /// A cluster has at most two lanes, so arrays of two hold them: 1 for reduce slots, and 0 for the others.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self == Self::ReduceSlots)
    }
}

/// What a slot or container is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RequestKind {
    /// An attempt at a map.
    Map,
    /// An attempt at a reduce.
    Reduce,
    /// A job's application master, under YARN.
    Master,
}

impl RequestKind {
    /// The kind of task, unless it is for an application master.
    pub fn task(self) -> Option<TaskKind> {
        match self {
            Self::Map => Some(TaskKind::Map),
            Self::Reduce => Some(TaskKind::Reduce),
            Self::Master => None,
        }
    }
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

/// A job's maps, or its reduces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaskCounts {
    /// How many the job has.
    pub total: u32,
    /// Attempts that it asks for now.
    pub waiting: u32,
    /// Attempts that hold a slot or container. One that is being preempted does not count.
    pub running: u32,
    /// What each holds.
    pub size: Resources,
}

/// Where a job's application master stands.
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
    /// Its maps.
    pub maps: TaskCounts,
    /// Its reduces.
    pub reduces: TaskCounts,
    /// Its application master.
    pub master: MasterState,
    /// The application master's container.
    pub master_size: Resources,
    /// How near its input the job's last map ran, of those that had a choice; at first, node-local.
    pub last_locality: Locality,
    /// Whether it is known to refuse the map slots that are offered, since it waits for a node nearer its input. A
    /// policy may leave such a job out. If the job's patience shrinks, call [`Review::hurry`](super::Review::hurry).
    pub is_parked: bool,
    /// Whether a failed map waits, which goes before reduces.
    pub(super) retries_map: bool,
}

impl JobView {
    /// What the job wants next in a lane. Under YARN that is its master, else a failed map, a reduce, or a map.
    #[inline]
    pub fn next(&self, lane: Lane) -> Option<Request> {
        let task = |kind, tasks: &TaskCounts| (tasks.waiting > 0).then_some(Request { kind, size: tasks.size });
        let (map, reduce) = (task(RequestKind::Map, &self.maps), task(RequestKind::Reduce, &self.reduces));
        match lane {
            Lane::MapSlots => map,
            Lane::ReduceSlots => reduce,
            Lane::Containers if self.master == MasterState::Waiting => {
                Some(Request { kind: RequestKind::Master, size: self.master_size })
            }
            Lane::Containers if self.retries_map => map.or(reduce),
            Lane::Containers => reduce.or(map),
        }
    }

    /// What it holds in a lane.
    #[inline]
    pub fn held(&self, lane: Lane) -> Resources {
        self.sum(lane, |tasks| tasks.running, MasterState::Running)
    }

    /// What it asks for in a lane, besides what it holds.
    #[inline]
    pub fn wanted(&self, lane: Lane) -> Resources {
        self.sum(lane, |tasks| tasks.waiting, MasterState::Waiting)
    }

    /// What its application master holds.
    #[inline]
    pub fn master_held(&self) -> Resources {
        self.master_size * (self.master == MasterState::Running).into()
    }

    /// Whether its reduces hold room and cannot end until one of its maps is given some.
    #[inline]
    fn is_stalled(&self) -> bool {
        self.reduces.running > 0 && self.maps.waiting > 0 && self.maps.running == 0
    }

    #[inline]
    fn sum(&self, lane: Lane, count: impl Fn(&TaskCounts) -> u32, master: MasterState) -> Resources {
        let of = |tasks: &TaskCounts| tasks.size * count(tasks).into();
        match lane {
            Lane::MapSlots => of(&self.maps),
            Lane::ReduceSlots => of(&self.reduces),
            Lane::Containers => of(&self.maps) + of(&self.reduces) + self.master_size * (self.master == master).into(),
        }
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

    /// What all application masters hold.
    pub fn masters(&self) -> Resources {
        self.masters
    }

    /// Whether every running task will end without another grant, so that room may be kept back with no deadlock.
    #[inline]
    pub fn is_draining(&self) -> bool {
        self.stalled_jobs == 0
    }

    /// Whether application masters may hold `size` more, if they may hold `share` of the cluster. One always may.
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
    #[inline]
    pub(super) fn account(&mut self, before: Option<&JobView>, after: Option<&JobView>) {
        let change = |total: &mut Resources, part: &dyn Fn(&JobView) -> Resources| {
            *total = *total + after.map(part).unwrap_or_default() - before.map(part).unwrap_or_default();
        };
        for &lane in self.lanes() {
            change(&mut self.held[lane.index()], &|job| job.held(lane));
            change(&mut self.wanted[lane.index()], &|job| job.wanted(lane));
        }
        change(&mut self.masters, &JobView::master_held);
        let stalled = |job: Option<&JobView>| u32::from(job.is_some_and(JobView::is_stalled));
        self.stalled_jobs = self.stalled_jobs + stalled(after) - stalled(before);
    }
}
