//! The scheduler's keys, files and properties, and the queue that each job is placed in.
//!
//! Hadoop's two files (`fair_file`, `capacity_file`) are turned into values for the scenario's own `keys`, so that one
//! reader (`queues`) checks, lists and resolves a queue wherever it came from. `placement` then puts each job in a
//! queue by the `rules`, the `hierarchy` works out the queues' `capacities`, and `feasibility` refuses a job that could
//! never run. `assignment` does those in turn. `files` chooses between the two files. The properties that are not about
//! queues are in `tuning`. `shares` moves one queue's share against its siblings, and `export` writes the files.
//!
//! | Key | In `fair-scheduler.xml` | In `capacity-scheduler.xml` |
//! |---|---|---|
//! | `name` | `<pool>`, `<queue>` | `queues`; `mapred.queue.names` |
//! | `parent` | `type="parent"` | |
//! | A template | `maxChildResources` | `auto-create-child-queue.enabled` with `leaf-queue-template`; `auto-queue-creation-v2.enabled` with its `template`, `leaf-template` and `parent-template` |
//! | `managed` | | `auto-create-child-queue.enabled` |
//! | `max_container` | `maxContainerAllocation` | `maximum-allocation`, `maximum-allocation-mb`, `maximum-allocation-vcores` |
//! | `labels`, `default_label`, `label_…` | | `accessible-node-labels`, `default-node-label-expression`, and a label's `capacity` and `maximum-capacity` |
//! | `priority`, `user_weights` | | `priority` under `priority-utilization`, `user-settings.USER.weight` |
//! | `weight`, `min_…`, `max_maps`, `max_reduces`, `max_resources` | `weight`, `minMaps`, `minReduces`, `minResources`, `maxMaps`, `maxReduces`, `maxResources`, `queueMaxResourcesDefault` | |
//! | Timeouts and threshold | `minSharePreemptionTimeout`, `fairSharePreemptionTimeout`, `fairSharePreemptionThreshold`, and their `default…` forms | |
//! | `capacity`, `max_capacity` | | `capacity`, `maximum-capacity` |
//! | `min_user_percent`, `user_limit_factor` | | `minimum-user-limit-percent`, `user-limit-factor` |
//! | `max_applications` | | `maximum-applications` |
//! | `order` | `schedulingMode`, `schedulingPolicy`, `defaultPoolSchedulingMode`, `defaultQueueSchedulingPolicy` | `ordering-policy` |
//! | `priorities`, `default_priority` | | `supports-priority` (MRv1), `default-application-priority` |
//! | `max_jobs` | `maxRunningJobs`, `maxRunningApps`, `poolMaxJobsDefault`, `queueMaxAppsDefault` | `max-parallel-apps` |
//! | `user_max_jobs` | `<user>`, `userMaxJobsDefault`, `userMaxAppsDefault` | `user.max-parallel-apps`, `user.USER.max-parallel-apps` |
//! | `max_master_share` | `maxAMShare`, `queueMaxAMShareDefault` | `maximum-am-resource-percent` |
//! | `preemptable`, `stopped` | `allowPreemptionFrom` | `disable_preemption`, `state` |
//! | `placement` | `<queuePlacementPolicy>` | `queue-mappings`, `mapping-rule-json` |
//!
//! Capacity's names follow `yarn.scheduler.capacity.root.QUEUE.` or `mapred.capacity-scheduler.queue.QUEUE.`, and may also
//! be given in `[hadoop]` or after `-D`. Either form works with slots and with containers; where both declare queues, the
//! cluster's own form counts. Without `mapred.queue.names`, MRv1's queues are those that have a `capacity`. Siblings may all
//! give weights, such as `2w`, in place of percentages, or absolute resources, such as `[memory=10240,vcores=12]`. Those
//! stay the same as nodes are added, and siblings shrink alike where their parent has less than their sum. With
//! `legacy-queue-mode.enabled = false` siblings may mix the three, also for each resource as in `[memory=50%,vcores=2w]`:
//! absolute resources go first, percentages are of what they leave, and weights divide the rest.

mod assignment;
mod capacities;
mod capacity_file;
mod export;
mod fair_file;
mod feasibility;
mod files;
mod forms;
mod hierarchy;
mod keys;
mod mappings;
mod placement;
mod priorities;
mod queues;
mod rules;
mod shares;
mod tuning;
mod user_limit;

use std::collections::{BTreeMap, HashMap};

use self::assignment::Assignment;
pub(super) use self::keys::{GENERAL_KEYS, POLICY_KEYS, QUEUE_KEYS, SHARED_KEYS, USER_KEYS};
use self::keys::{POLICY, PREEMPTION, Setup, WHOLE_JOBS};
use self::queues::Queues;
pub(crate) use self::shares::queue_shares;
use self::tuning::{CALCULATOR, CONTAINER_SCHEDULER, FairTuning, LEGACY_MODE, SLOT_SCHEDULER};
use super::Overrides;
use super::containers::Allocation;
use super::properties::Properties;
use super::record::Record;
use super::section::{Given, Section};
use super::workload::Workload;
use crate::conf::Source;
use crate::error::InputError;
use crate::hadoop::scheduler::{CapacitySettings, QueueSettings};
use crate::hadoop::{ClusterSettings, SchedulerSettings};
use crate::units::{QueueId, SimTime};

type Result<T> = std::result::Result<T, InputError>;

/// All that is known of the scheduler before there are nodes or jobs.
pub(super) struct Scheduling {
    policy: String,
    source: Source,
    preemption: bool,
    whole_jobs: bool,
    fair: Option<FairTuning>,
    capacity: Option<CapacitySettings>,
    queues: Queues,
    plugin_keys: BTreeMap<String, String>,
    /// Whether a container needs free vcores as well as free memory.
    pub count_vcores: bool,
    /// Whether requests are rounded up to the increment properties instead of to the minimum allocation.
    pub rounds_by_increment: bool,
    /// How often each node is offered, if that is not on its heartbeats.
    pub offer_interval: Option<Given<SimTime>>,
}

impl Scheduling {
    /// Reads `[scheduler]`.
    pub(super) fn read(section: &Section, properties: &mut Properties, overrides: &Overrides) -> Result<Self> {
        let policy = read_policy(section, properties, &overrides.added.policies)?;
        let (is_fair, is_capacity, containers) = (policy == "fair", policy == "capacity", properties.has_containers());
        keys::disable_switches(section, &policy, containers);
        let mut offered = files::read(section, &policy, properties)?;
        if is_fair || is_capacity {
            files::add_groups(properties, &mut offered)?;
        }
        section.offer("preemption", tuning::preemption(&policy, properties)?);
        if offered.is_carried
            && let Some(switch) = tuning::preemption(files::other_than(&policy), properties)?.filter(|it| it.value)
        {
            keys::offer_all(section, vec![("preemption", switch.map(|is_on| is_on.to_string()))]);
        }
        let preemption = section.read(&PREEMPTION)?;
        let whole_jobs = section.read(&WHOLE_JOBS)?;
        let setup = Setup {
            is_fifo: policy == "fifo",
            is_fair,
            is_capacity,
            containers,
            preemption,
            release: properties.release,
            checks_capacities: is_capacity && properties.optional(&LEGACY_MODE)?.unwrap_or(true),
        };
        let queues = Queues::read(section, setup, offered)?;
        let plugin_keys = overrides.plugins().read_policy_keys(section, &policy)?;
        section.finish()?;

        let count_vcores = match &*policy {
            "fifo" => false,
            "capacity" => tuning::counts_vcores(&properties.get(&CALCULATOR)?),
            _ => true,
        };
        let fair = is_fair.then(|| tuning::fair(properties, preemption)).transpose()?;
        let offer_interval = if is_capacity { tuning::offer_interval(properties)? } else { None };
        let capacity =
            is_capacity.then(|| tuning::capacity(properties, preemption, offer_interval.is_some())).transpose()?;
        let limits_every_users_masters = !queues.lifts_user_limits;
        let capacity = capacity.map(|capacity| CapacitySettings { limits_every_users_masters, ..capacity });
        Ok(Self {
            policy,
            source: section.source_of("policy"),
            preemption,
            whole_jobs,
            fair,
            capacity,
            queues,
            plugin_keys,
            count_vcores,
            rounds_by_increment: is_fair,
            offer_interval,
        })
    }

    /// Completes the queues, and gives the queue of each job.
    pub(super) fn place(
        self,
        jobs: &Workload,
        cluster: &ClusterSettings,
        allocation: &Allocation,
        record: &Record,
    ) -> Result<(SchedulerSettings, Vec<QueueId>)> {
        let user_max_jobs = self.queues.user_limits(jobs, record)?;
        let setup = self.queues.setup;
        let Assignment { queue_names, queues, partitions, placed } =
            match self.fair.is_some() || self.capacity.is_some() {
                true => assignment::assign(self.queues, jobs, cluster, record)?,
                false => one_queue_a_name(jobs, self.queues.usual.settings.priorities),
            };
        if partitions.is_empty() && cluster.groups.iter().any(|group| group.label.is_some()) {
            record.warn_no_effect(&self.source, "cluster.group.label", "only the capacity policy has partitions");
        }
        let Self { policy, preemption, whole_jobs, capacity, plugin_keys, .. } = self;
        let fair = self.fair.map(|fair| fair.for_heartbeat(cluster.heartbeat));
        let reserves = setup.containers && (setup.is_fair || setup.is_capacity);
        let threshold = fair.map_or(0.0, |fair| fair.reservation_threshold);
        let settings = SchedulerSettings {
            reservations: reserves.then(|| allocation.reservations(threshold, cluster)),
            policy,
            queue_names,
            queues,
            partitions,
            preemption,
            whole_jobs,
            user_max_jobs,
            plugin_keys,
            fair,
            capacity,
        };
        priorities::warn(jobs, &placed, &settings, setup, record);
        Ok((settings, placed))
    }
}

fn one_queue_a_name(jobs: &Workload, priorities: bool) -> Assignment {
    let (mut names, mut ids) = (Vec::new(), HashMap::new());
    let placed = jobs.iter().map(|(job, ..)| {
        let name = job.queue.unwrap_or_else(|| "default".into());
        *ids.entry(name).or_insert_with_key(|name| {
            names.push(name.clone());
            QueueId(names.len() as u32 - 1)
        })
    });
    let placed = placed.collect();
    let queues = vec![QueueSettings { priorities, ..QueueSettings::default() }; names.len()];
    Assignment { queue_names: names, queues, partitions: Vec::new(), placed }
}

fn read_policy(section: &Section, properties: &Properties, registered: &[String]) -> Result<String> {
    let class = if properties.has_containers() { &CONTAINER_SCHEDULER } else { &SLOT_SCHEDULER };
    section.offer("policy", properties.peek(class)?.map(|given| given.map(policy_of_class)));
    let usual = if properties.has_containers() { "capacity" } else { "fifo" };
    section.read_or(&POLICY.with_form(POLICY.form.and(registered)), usual.into())
}

/// The policy behind a Java class, or else the class's name, for the error that follows.
fn policy_of_class(class: String) -> String {
    match class.rsplit('.').next() {
        Some("JobQueueTaskScheduler" | "FifoScheduler") => "fifo".into(),
        Some("FairScheduler") => "fair".into(),
        Some("CapacityScheduler" | "CapacityTaskScheduler") => "capacity".into(),
        _ => class,
    }
}
