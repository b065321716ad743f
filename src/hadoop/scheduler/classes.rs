//! The kinds of room that requests need on a node. There are few, so a set of them is one word.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::node_sets::set_bits;
use super::protocol::ResourceRequest;
use super::settings::SchedulerSettings;
use crate::hadoop::jobs::{Jobs, Submission};
use crate::hadoop::resources::{Further, Lane, Resources};
use crate::hadoop::settings::{ClusterSettings, NodeGroup};
use crate::units::JobId;

/// The number of a kind of room.
pub(super) type Class = usize;

/// The number of the nodes that have one label. Those with none are 0.
pub(super) type PartitionId = u8;

/// Stands for all the partitions that are not exclusive.
const LENDERS: PartitionId = PartitionId::MAX;

/// Where a job's two components and its ApplicationMaster run.
pub(super) type JobPartitions = [PartitionId; 3];

/// A set of classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Classes(pub u64);

impl Classes {
    pub const ALL: Self = Self(u64::MAX);
    const MOST: usize = u64::BITS as usize;

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Class> {
        set_bits(self.0)
    }

    #[inline]
    pub fn has(self, class: Class) -> bool {
        self.0 >> class & 1 == 1
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Room {
    lane: Lane,
    free: Resources,
    partition: PartitionId,
    /// What the node must offer when it is empty, where not every node does.
    whole: Resources,
    /// The number of what must be free of the further resource types. For nothing it is 0.
    further: u8,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ClassTable {
    rooms: Vec<Room>,
    by_lane: [Classes; 3],
    /// For each class, that of the nodes that could be reserved for it, or else itself.
    reservable: Vec<u8>,
    /// The same where an ApplicationMaster asks.
    reservable_for_master: Vec<u8>,
    /// For each class, that of the nodes that could be lent to it, or else itself.
    lent: Vec<u8>,
    /// Empty where no node has a label.
    job_partitions: Vec<JobPartitions>,
    /// The amounts of further resource types that tasks need, and for each job's components the number of theirs. The
    /// latter is empty where the cluster has no such types.
    further: Vec<Further>,
    job_further: Vec<[u8; 2]>,
    largest_task: Resources,
}

/// Whether the sizes of container, each counted once for each partition that it may run in, are too many to schedule.
pub(crate) fn has_too_many_classes(jobs: &Jobs, cluster: &ClusterSettings, settings: &SchedulerSettings) -> bool {
    (!settings.partitions.is_empty() || !cluster.further_resources.is_empty())
        && (settings.partitions.len() >= LENDERS.into()
            || ClassTable::new(jobs, cluster, settings).len() > Classes::MOST)
}

impl ClassTable {
    pub fn new(jobs: &Jobs, cluster: &ClusterSettings, settings: &SchedulerSettings) -> Self {
        let mut table = Self {
            rooms: Vec::new(),
            by_lane: Default::default(),
            reservable: Vec::new(),
            reservable_for_master: Vec::new(),
            lent: Vec::new(),
            job_partitions: Vec::new(),
            further: vec![Further::default()],
            job_further: Vec::new(),
            largest_task: Resources::NONE,
        };
        let mut of_tasks = BTreeSet::new();
        jobs.iter().for_each(|job| table.add_job(&job, cluster, settings, &mut of_tasks));
        let asked = table.len();
        if settings.partitions.iter().any(|partition| !partition.label.is_exclusive) {
            for class in 0..asked {
                if let room @ Room { partition: 0, .. } = table.rooms[class] {
                    table.lent[class] = table.add(Room { partition: LENDERS, ..room });
                }
            }
        }
        if let Some(rules) = settings.reservations {
            for class in 0..table.len() {
                let room = table.rooms[class];
                let fits_all = cluster.groups.iter().all(|group| room.free.fits_in(group.offered));
                let whole = if fits_all { Resources::NONE } else { room.free };
                let mut with_free = |least: Resources| {
                    let open = Room { free: least.within(room.free), whole, ..room };
                    let is_large = room.free != open.free && !room.free.fits_in(rules.largest_unreserved);
                    let is_possible = table.len() < Classes::MOST || table.rooms.contains(&open);
                    if is_large && is_possible { table.add(open) } else { class as u8 }
                };
                let for_master = with_free(rules.least_free);
                let on_full = rules.tasks_reserve_full_nodes && of_tasks.contains(&(class as u8));
                let for_tasks = if on_full { with_free(Resources::NONE) } else { for_master };
                (table.reservable[class], table.reservable_for_master[class]) = (for_tasks, for_master);
            }
        }
        for (class, room) in table.rooms.iter().enumerate().take(Classes::MOST) {
            table.by_lane[room.lane as usize].0 |= 1 << class;
        }
        table
    }

    fn add_job(
        &mut self,
        job: &Submission,
        cluster: &ClusterSettings,
        settings: &SchedulerSettings,
        of_tasks: &mut BTreeSet<u8>,
    ) {
        let mut partitions = JobPartitions::default();
        if !settings.partitions.is_empty() {
            partitions = job.labels().each_ref().map(|it| settings.partition_of(job.queue, it.as_deref()) as u8);
            self.job_partitions.push(partitions);
        }
        let mut further = [0; 2];
        if !cluster.further_resources.is_empty() {
            further = job.further().map(|needs| self.add_further(needs));
            self.job_further.push(further);
        }
        let room = |lane, free, partition, further| Room { lane, free, partition, whole: Resources::NONE, further };
        for (lane, size) in job.task_sizes(cluster) {
            self.largest_task += size - self.largest_task;
            of_tasks.insert(self.add(room(lane, size, partitions[0], further[0])));
            if partitions[1] != partitions[0] || further[1] != further[0] {
                of_tasks.insert(self.add(room(lane, size, partitions[1], further[1])));
            }
        }
        if let Some(size) = job.master_size(cluster) {
            self.add(room(Lane::Containers, size, partitions[2], 0));
        }
    }

    fn add_further(&mut self, amounts: Further) -> u8 {
        let number = self.further.iter().position(|other| *other == amounts).unwrap_or(self.further.len());
        if number == self.further.len() {
            self.further.push(amounts);
        }
        number as u8
    }

    fn add(&mut self, room: Room) -> u8 {
        let class = self.rooms.iter().position(|other| *other == room).unwrap_or(self.len());
        if class == self.len() {
            self.rooms.push(room);
            self.reservable.push(class as u8);
            self.reservable_for_master.push(class as u8);
            self.lent.push(class as u8);
        }
        class as u8
    }

    pub fn len(&self) -> usize {
        self.rooms.len()
    }

    pub fn of_master(&self, job: JobId, free: Resources) -> Class {
        let partition = self.partitions_of(job)[2];
        self.find(Room { lane: Lane::Containers, free, partition, whole: Resources::NONE, further: 0 })
    }

    #[inline]
    pub fn of_request(&self, job: JobId, request: &ResourceRequest) -> Class {
        let component = usize::from(request.component);
        let (partition, further) = (self.partitions_of(job)[component], self.further_numbers(job)[component]);
        self.find(Room { lane: request.lane, free: request.size, partition, whole: Resources::NONE, further })
    }

    #[inline]
    fn find(&self, room: Room) -> Class {
        self.rooms.iter().position(|other| *other == room).expect("every job's sizes are classes")
    }

    fn further_numbers(&self, job: JobId) -> [u8; 2] {
        self.job_further.get(job.index()).copied().unwrap_or_default()
    }

    /// Whether any task needs a further resource type.
    pub fn has_further(&self) -> bool {
        self.further.len() > 1
    }

    /// What a task of one of a job's components needs of those.
    pub fn further_of(&self, job: JobId, component: u8) -> Further {
        self.further[usize::from(self.further_numbers(job)[usize::from(component)])]
    }

    /// Whether a class needs more of them than is `free`.
    pub fn needs_more(&self, class: Class, free: &Further) -> bool {
        self.further[usize::from(self.rooms[class].further)].iter().zip(free).any(|(needed, free)| needed > free)
    }

    #[inline]
    pub fn lane(&self, class: Class) -> Lane {
        self.rooms[class].lane
    }

    #[inline]
    pub fn size(&self, class: Class) -> Resources {
        self.rooms[class].free
    }

    #[inline]
    pub fn in_lane(&self, lane: Lane) -> Classes {
        self.by_lane[lane as usize]
    }

    #[inline]
    pub fn reservable(&self, class: Class) -> Class {
        self.reservable[class].into()
    }

    #[inline]
    pub fn reservable_for_master(&self, class: Class) -> Class {
        self.reservable_for_master[class].into()
    }

    #[inline]
    pub fn lent(&self, class: Class) -> Class {
        self.lent[class].into()
    }

    pub fn is_lent(&self, class: Class) -> bool {
        self.rooms[class].partition == LENDERS
    }

    /// For each class, those whose nodes are worth an offer while it is asked for.
    pub fn offered_for(&self) -> Vec<Classes> {
        let with_reservable =
            |class: Class| 1_u64 << class | 1 << self.reservable(class) | 1 << self.reservable_for_master(class);
        (0..self.len()).map(|class| Classes(with_reservable(class) | with_reservable(self.lent(class)))).collect()
    }

    /// The classes that a node of a group can ever have room for.
    pub fn of_node(&self, group: &NodeGroup, partition: PartitionId) -> Classes {
        let lends = group.label.as_ref().is_some_and(|label| partition > 0 && !label.is_exclusive);
        let suits = |room: &Room| {
            (room.partition == partition || room.partition == LENDERS && lends) && room.whole.fits_in(group.offered)
        };
        Classes(self.rooms.iter().rev().fold(0, |bits, room| bits << 1 | u64::from(suits(room))))
    }

    pub fn partitions_of(&self, job: JobId) -> JobPartitions {
        self.job_partitions.get(job.index()).copied().unwrap_or_default()
    }

    pub fn largest_task(&self) -> Resources {
        self.largest_task
    }
}
