//! The scheduler's settings, already validated. `docs/settings.md` names the key or property behind each field.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Lane;
use crate::hadoop::resources::Resources;
use crate::hadoop::settings::{NodeGroup, NodeLabel};
use crate::units::{QueueId, SimTime};

/// The first of the queues, where they form a tree.
pub(super) const ROOT: QueueId = QueueId(0);

/// The scheduler's policy and queues.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SchedulerSettings {
    /// The policy's registered name.
    pub policy: String,
    /// The name of each queue: its path, without `root.`.
    pub queue_names: Vec<String>,
    /// Each queue. Under Fair and Capacity they form a tree in which the root is first and a parent comes before its
    /// children. Under any other policy there is one for each name that a job asks for, with no parent.
    pub queues: Vec<QueueSettings>,
    /// Under Capacity, one for each node label. The nodes without a label are partition 0, and these follow from 1.
    pub partitions: Vec<Partition>,
    /// Whether the policy may kill tasks to free resources.
    pub preemption: bool,
    /// Round-robin only: whether a job waits until all of it fits.
    pub whole_jobs: bool,
    /// The most jobs that a user may run at once, for the users that have a limit.
    pub user_max_jobs: BTreeMap<String, u32>,
    /// The values of the keys that the policy has declared, by their full names. `scenario::PluginKey::get` reads one.
    pub plugin_keys: BTreeMap<String, String>,
    /// The Fair scheduler's own settings, if it is the policy.
    pub(crate) fair: Option<FairSettings>,
    /// The Capacity scheduler's own settings, if it is the policy.
    pub(crate) capacity: Option<CapacitySettings>,
    /// Under YARN's Fair and Capacity, which reserve nodes.
    pub(crate) reservations: Option<ReservationSettings>,
}

impl SchedulerSettings {
    /// The partition that a group's nodes are in.
    pub(crate) fn partition_of_nodes(&self, group: &NodeGroup) -> usize {
        let named = self.partitions.iter().position(|partition| Some(&partition.label) == group.label.as_ref());
        named.map_or(0, |index| index + 1)
    }

    /// The partition of a container that is asked for in `queue`, with or without a label.
    pub(crate) fn partition_of(&self, queue: QueueId, label: Option<&str>) -> usize {
        let named = label.and_then(|label| self.partitions.iter().position(|partition| partition.label.name == label));
        named.map_or(self.queues[queue.index()].default_partition, |index| index + 1)
    }
}

/// The nodes that have one label.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Partition {
    /// Their label.
    pub label: NodeLabel,
    /// Each queue, with the capacities that it has on these nodes.
    pub queues: Vec<QueueSettings>,
}

/// The order in which a queue serves its jobs or its children.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Whoever holds the fewest slots, or the least memory, for its weight.
    Fair,
    /// By priority, then by submission.
    Fifo,
    /// Dominant resource fairness: whoever has the least of its larger share of memory and vcores, for its weight.
    Drf,
}

/// One queue, or under MRv1 one pool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueueSettings {
    /// The queue above it.
    pub parent: Option<QueueId>,
    /// The order of its jobs or children.
    pub order: Order,
    /// Whether its jobs' priorities count.
    pub priorities: bool,
    /// YARN's Capacity: the priority of a job that asks for none.
    pub default_priority: i32,
    /// Fair: its weight among its siblings.
    pub weight: f64,
    /// Fair: its minimum share, by [`Lane::index`].
    pub min_share: [Resources; 2],
    /// Fair: its maximum share, by [`Lane::index`].
    pub max_share: [Resources; 2],
    /// Capacity: the part of the whole cluster, or of a partition, that it is guaranteed.
    pub capacity: f64,
    /// Capacity: the part of that which it may hold.
    pub max_capacity: f64,
    /// Capacity: those two for vcores, where they differ from memory's.
    pub vcore_capacities: Option<[f64; 2]>,
    /// Capacity: the partition of a container that is asked for without a label.
    pub default_partition: usize,
    /// Capacity: of siblings on the same side of their guarantees, the one with the higher goes first.
    pub priority: u32,
    /// Capacity: by what the limits of some users are multiplied.
    pub user_weights: BTreeMap<String, f64>,
    /// Capacity: the part of the queue that a user may hold however many others ask.
    pub min_user_share: f64,
    /// Capacity: how many times the queue's guarantee one user may hold, if that is limited.
    pub user_limit_factor: Option<f64>,
    /// The most jobs that run at once in it and below it. More wait.
    pub max_jobs: Option<u32>,
    /// Capacity: the most jobs that run or wait in it and below it. More are rejected.
    pub max_applications: Option<u32>,
    /// Capacity: the same for each user of a leaf.
    pub max_user_applications: Option<u32>,
    /// The part of the queue that ApplicationMasters may hold.
    pub max_master_share: f64,
    /// Fair: how long it stays below its minimum share before it preempts.
    pub min_share_timeout: Option<SimTime>,
    /// Fair: how long it stays below the threshold of its fair share before it preempts.
    pub fair_share_timeout: Option<SimTime>,
    /// Fair: that threshold.
    pub fair_share_threshold: f64,
    /// Whether its tasks may be preempted.
    pub preemptable: bool,
}

impl Default for QueueSettings {
    /// A queue with no limits.
    fn default() -> Self {
        Self {
            parent: None,
            order: Order::Fifo,
            priorities: true,
            default_priority: 0,
            weight: 1.0,
            min_share: [Resources::NONE; 2],
            max_share: [Resources::UNLIMITED; 2],
            capacity: 1.0,
            max_capacity: 1.0,
            vcore_capacities: None,
            default_partition: 0,
            priority: 0,
            user_weights: BTreeMap::new(),
            min_user_share: 1.0,
            user_limit_factor: None,
            max_jobs: None,
            max_applications: None,
            max_user_applications: None,
            max_master_share: 1.0,
            min_share_timeout: None,
            fair_share_timeout: None,
            fair_share_threshold: 0.5,
            preemptable: true,
        }
    }
}

impl QueueSettings {
    /// The most that it may hold in a lane of which the cluster has `total`.
    pub fn maximum(&self, lane: Lane, total: Resources) -> Resources {
        let of_vcores = self.vcore_capacities.map_or(self.max_capacity, |[_, most]| most);
        let by_capacity = match self.max_capacity.min(of_vcores) < 1.0 {
            true => parts_of(total, self.max_capacity, of_vcores),
            false => Resources::UNLIMITED,
        };
        self.max_share[lane.index()].within(by_capacity)
    }

    /// What Capacity guarantees it of `total`.
    pub fn guarantee(&self, total: Resources) -> Resources {
        parts_of(total, self.capacity, self.vcore_capacities.map_or(self.capacity, |[least, _]| least))
    }
}

/// A share of an amount, rounded down. A share such as 0.29 lies just below its decimal, which must not cost a slot.
pub(super) fn part_of(total: Resources, share: f64) -> Resources {
    total.scale(share * (1.0 + 1e-12))
}

fn parts_of(total: Resources, of_units: f64, of_vcores: f64) -> Resources {
    Resources { units: part_of(total, of_units).units, vcores: part_of(total, of_vcores).vcores }
}

/// Which nodes may be reserved, and for what. Vcores are zero where they do not count.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReservationSettings {
    /// A node with less free is not reserved: it is the least that a container may have.
    pub least_free: Resources,
    /// Whether a task reserves a node even with less, as under Hadoop 3's Fair.
    pub tasks_reserve_full_nodes: bool,
    /// Nothing is reserved for a container that fits in this.
    pub largest_unreserved: Resources,
    /// The most that a container may have.
    pub largest_container: Resources,
}

/// How long a job under Fair waits for a node that holds its input, and then for a rack.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub(crate) enum LocalityDelay {
    /// MRv1: two times.
    Times([SimTime; 2]),
    /// YARN: two numbers of missed offers, as parts of the number of nodes.
    Offers([f64; 2]),
}

/// The Fair scheduler's own settings.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub(crate) struct FairSettings {
    /// Whether a job's weight grows with the logarithm of its demand.
    pub size_based_weight: bool,
    /// The most grants on one heartbeat, by [`Lane::index`].
    pub max_assign: [u32; 2],
    /// Whether a heartbeat stops once it has given out over half of what was free.
    pub dynamic_max_assign: bool,
    /// Delay scheduling.
    pub locality_delay: LocalityDelay,
    /// How often starvation is looked for.
    pub update_interval: SimTime,
    /// How often starved queues preempt.
    pub preemption_interval: SimTime,
    /// The use of the cluster above which they do.
    pub utilization_threshold: f64,
    /// From the choice of a victim to its death.
    pub wait_before_kill: SimTime,
    /// Hadoop 3: from the death of a job's victims, and four heartbeats, to the next look at that job.
    pub wait_before_next_check: SimTime,
    /// Hadoop 3: whether an ApplicationMaster is a victim where no task can be.
    pub preempts_masters: bool,
    /// Hadoop 3: the part of the nodes that one job may reserve, besides those that hold its input.
    pub reservable_nodes: f64,
    /// Hadoop 3: nodes are reserved only for containers of this many increments or more.
    pub reservation_threshold: f64,
}

/// The Capacity scheduler's own settings.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub(crate) struct CapacitySettings {
    /// Limits on users and ApplicationMasters are rounded up to this many slots or MiB; at least 1.
    pub step: u64,
    /// Whether a user's ApplicationMasters are limited even in a queue that has no limit on users.
    pub limits_every_users_masters: bool,
    /// Under YARN, a higher priority counts as this one.
    pub max_priority: i32,
    /// Missed offers before a rack-local map, or `None` if jobs never wait for locality.
    pub node_locality_delay: Option<u32>,
    /// Further missed offers before an off-rack map, or `None` if that follows from what the job asks for.
    pub rack_locality_delay: Option<u32>,
    /// Whether nodes are offered on a clock, and so not when they report.
    pub is_asynchronous: bool,
    /// The most grants on one heartbeat.
    pub max_assign: u32,
    /// The most of them that are not local maps.
    pub max_remote_assign: u32,
    /// The time between two rounds of preemption.
    pub preemption_interval: SimTime,
    /// From the choice of a victim to its death.
    pub wait_before_kill: SimTime,
    /// The part of the cluster that one round may preempt.
    pub preemption_per_round: f64,
    /// How far above its guarantee a queue is left alone.
    pub ignored_over_capacity: f64,
    /// The part of a queue's excess that one round preempts.
    pub natural_termination: f64,
    /// Preemption among the jobs of one leaf, if that is on.
    pub intra_queue: Option<IntraQueueSettings>,
}

/// Capacity's preemption within a leaf.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct IntraQueueSettings {
    /// A leaf that uses less than this part of its guarantee is left alone.
    pub minimum_use: f64,
    /// The part of its guarantee that one round may preempt.
    pub per_round: f64,
    /// Whether a user keeps the user limit, whatever the jobs' priorities.
    pub user_limit_first: bool,
}
