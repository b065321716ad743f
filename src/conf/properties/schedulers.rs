//! The schedulers' properties that have fixed names.

use super::forms::{IfPositive, UnlessMinusOne};
use super::spark::Either;
use crate::conf::form::{Number, Switch, Text, Whole};

const INT: u32 = i32::MAX as u32;

super::declaration::properties! {
    "The scheduler", Scheduler {
        /// The class stands for `scheduler.policy`.
        SLOT_SCHEDULER = "mapreduce.jobtracker.taskscheduler" | "mapred.jobtracker.taskScheduler", Text, [""; 3], Slots;
        /// The class stands for `scheduler.policy`.
        CONTAINER_SCHEDULER = "yarn.resourcemanager.scheduler.class", Text, [""; 3], Containers;
    }

    "Fair under MRv1", Scheduler {
        /// The allocation file. From a site file only its last part counts, and is looked for in `hadoop.conf_dir`.
        POOL_FILE = "mapred.fairscheduler.allocation.file", Text, [""; 3], Slots;
        /// With `user.name`, a job that names no queue goes in its user's pool; with any other value, in `default`.
        POOL_NAME_PROPERTY = "mapred.fairscheduler.poolnameproperty", Text, ["user.name"; 3], Slots;
        /// If false, a job that names an undeclared pool is an input error.
        POOL_UNDECLARED = "mapred.fairscheduler.allow.undeclared.pools", Switch, ["true"; 3], Slots;
        /// Multiplies a job's weight by log2(1 + its tasks that run or wait).
        POOL_SIZE_WEIGHT = "mapred.fairscheduler.sizebasedweight", Switch, ["false"; 3], Slots;
        /// If false, a heartbeat gets at most one map and one reduce.
        POOL_ASSIGN_MULTIPLE = "mapred.fairscheduler.assignmultiple", Switch, ["true"; 3], Slots;
        /// The most maps on one heartbeat.
        POOL_MAX_MAPS = "mapred.fairscheduler.assignmultiple.maps", IfPositive(INT), ["-1"; 3], Slots;
        /// The most reduces on one heartbeat.
        POOL_MAX_REDUCES = "mapred.fairscheduler.assignmultiple.reduces", IfPositive(INT), ["-1"; 3], Slots,
            needs [Reduces];
        /// The wait at each level of locality, in ms. -1 is 1.5 heartbeats, and at most 15 s.
        POOL_DELAY = "mapred.fairscheduler.locality.delay", UnlessMinusOne(INT), ["-1"; 3], Slots;
        /// The wait for a node that holds the input, in place of that.
        POOL_NODE_DELAY = "mapred.fairscheduler.locality.delay.node", UnlessMinusOne(INT), ["-1"; 3], Slots;
        /// The further wait for a rack that holds it, in place of that.
        POOL_RACK_DELAY = "mapred.fairscheduler.locality.delay.rack", UnlessMinusOne(INT), ["-1"; 3], Slots;
        /// Stands for `scheduler.preemption`.
        POOL_PREEMPTION = "mapred.fairscheduler.preemption", Switch, ["false"; 3], Slots;
        /// How often starvation is looked for, in ms.
        POOL_UPDATE = "mapred.fairscheduler.update.interval", Whole(1, INT), ["500"; 3], Slots;
        /// How often starved pools preempt, in ms.
        POOL_PREEMPTION_INTERVAL = "mapred.fairscheduler.preemption.interval", Whole(1, INT), ["15000"; 3], Slots;
    }

    "Fair under YARN", Scheduler {
        /// The allocation file, found as under MRv1.
        FAIR_FILE = "yarn.scheduler.fair.allocation.file", Text, [""; 3], Containers;
        /// A job that names no queue goes in its user's; if false, in `default`.
        FAIR_USER_QUEUES = "yarn.scheduler.fair.user-as-default-queue", Switch, ["true"; 3], Containers;
        /// If false, a job that would go in an undeclared queue goes in `default`.
        FAIR_UNDECLARED = "yarn.scheduler.fair.allow-undeclared-pools", Switch, ["true"; 3], Containers;
        /// Multiplies a job's weight by log2(1 + the MiB that it holds or asks for).
        FAIR_SIZE_WEIGHT = "yarn.scheduler.fair.sizebasedweight", Switch, ["false"; 3], Containers;
        /// If false, a heartbeat gets one container.
        FAIR_ASSIGN_MULTIPLE = "yarn.scheduler.fair.assignmultiple", Switch, ["false"; 3], Containers;
        /// With `assignmultiple`, a heartbeat stops once it has given out over half of what was free.
        FAIR_DYNAMIC_ASSIGN = "yarn.scheduler.fair.dynamic.max.assign", Switch, ["", "", "true"], Hadoop3;
        /// Otherwise, the most containers on one heartbeat.
        FAIR_MAX_ASSIGN = "yarn.scheduler.fair.max.assign", IfPositive(INT), ["-1"; 3], Containers;
        /// Offers passed over before a rack-local map, as a part of the nodes.
        FAIR_NODE_THRESHOLD = "yarn.scheduler.fair.locality.threshold.node",
            Number(-1.0, 1000.0), ["-1"; 3], Containers;
        /// Further offers before an off-rack map. If either is negative, no job waits.
        FAIR_RACK_THRESHOLD = "yarn.scheduler.fair.locality.threshold.rack",
            Number(-1.0, 1000.0), ["-1"; 3], Containers;
        /// Stands for `scheduler.preemption`.
        FAIR_PREEMPTION = "yarn.scheduler.fair.preemption", Switch, ["false"; 3], Containers;
        /// How often starvation is looked for. Hadoop 3 preempts each time.
        FAIR_UPDATE = "yarn.scheduler.fair.update-interval-ms", Whole(1, INT), ["500"; 3], Containers;
        /// Hadoop 2: how often starved queues preempt, in ms.
        FAIR_PREEMPTION_INTERVAL = "yarn.scheduler.fair.preemptionInterval",
            Whole(1, INT), ["", "5000", ""], Containers;
        /// Nothing is preempted unless more than this part of the memory or vcores is held.
        FAIR_UTILIZATION = "yarn.scheduler.fair.preemption.cluster-utilization-threshold",
            Number(0.0, 1.0), ["0.8"; 3], Containers;
        /// From the choice of a victim to its death, in ms.
        FAIR_KILL_WAIT = "yarn.scheduler.fair.waitTimeBeforeKill", Whole(0, INT), ["15000"; 3], Containers;
        /// Hadoop 3: from the death of a job's victims, and four heartbeats, to the next look at that job, in ms.
        FAIR_RECHECK_WAIT = "yarn.scheduler.fair.waitTimeBeforeNextStarvationCheck",
            Whole(0, INT), ["", "", "10000"], Hadoop3;
        /// Hadoop 3: an ApplicationMaster is preempted where no task can be.
        FAIR_MASTER_PREEMPTION = "yarn.scheduler.fair.am.preemption", Switch, ["", "", "true"], Hadoop3;
        /// The part of the nodes that one job may reserve, besides those that hold its input.
        FAIR_RESERVABLE = "yarn.scheduler.fair.reservable-nodes", Number(0.0, 1.0), ["", "", "0.05"], Hadoop3;
        /// Nodes are reserved only for containers of this many increments or more.
        FAIR_RESERVATION_THRESHOLD = "yarn.scheduler.reservation-threshold.increment-multiple",
            Number(0.0, 1e6), ["", "", "2"], Hadoop3;
    }

    "Capacity", Scheduler {
        /// The queues.
        QUEUE_NAMES = "mapred.queue.names", Text, ["default"; 3], Slots;
        /// Vcores count only with `DominantResourceCalculator`.
        CALCULATOR = "yarn.scheduler.capacity.resource-calculator", Text, ["DefaultResourceCalculator"; 3], Containers;
        /// Stands for `scheduler.max_applications`.
        MAX_APPLICATIONS = "yarn.scheduler.capacity.maximum-applications", Text, ["10000"; 3], Containers;
        /// Stands for `scheduler.max_master_share`.
        MASTER_PERCENT = "yarn.scheduler.capacity.maximum-am-resource-percent", Text, ["0.1"; 3], Containers;
        /// Each `u:USER:QUEUE` becomes a rule of `scheduler.placement`. Either part may have `%user`.
        MAPPINGS = "yarn.scheduler.capacity.queue-mappings", Text, [""; 3], Containers;
        /// Mapping rules go before a job's own choice.
        MAPPINGS_OVERRIDE = "yarn.scheduler.capacity.queue-mappings-override.enable", Switch, ["false"; 3], Containers;
        /// Each `NAME:QUEUE` becomes a rule for the jobs of that name.
        NAME_MAPPINGS = "yarn.scheduler.queue-placement-rules.app-name", Text, [""; 3], Containers;
        /// With `json`, the next two replace `queue-mappings` and `app-name`.
        MAPPING_FORMAT = "yarn.scheduler.capacity.mapping-rule-format", Text, ["legacy"; 3], Containers;
        /// Mapping rules as JSON.
        MAPPING_JSON = "yarn.scheduler.capacity.mapping-rule-json", Text, [""; 3], Containers;
        /// A file of them, whose last part is looked for in `hadoop.conf_dir`.
        MAPPING_JSON_FILE = "yarn.scheduler.capacity.mapping-rule-json-file", Text, [""; 3], Containers;
        /// If false, siblings' capacities may be of different kinds, and need not add up.
        LEGACY_MODE = "yarn.scheduler.capacity.legacy-queue-mode.enabled", Switch, ["", "", "true"], Hadoop3;
        /// A higher priority counts as this one.
        MAX_PRIORITY = "yarn.cluster.max-application-priority", Whole(0, INT), ["0"; 3], Containers;
        /// Offers passed over before a rack-local map; at most the number of nodes. With -1 no job waits.
        NODE_DELAY = "yarn.scheduler.capacity.node-locality-delay", UnlessMinusOne(INT), ["40"; 3], Containers;
        /// Further offers before an off-rack map. With -1 they follow from what the job asks for.
        RACK_DELAY = "yarn.scheduler.capacity.rack-locality-additional-delay",
            UnlessMinusOne(INT), ["", "", "-1"], Hadoop3;
        /// The most containers on one heartbeat.
        MAX_ASSIGN = "yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments",
            IfPositive(INT), ["", "", "100"], Hadoop3;
        /// The most of them that are not node-local or rack-local maps.
        MAX_REMOTE_ASSIGN = "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments",
            Whole(1, INT), ["", "", "1"], Hadoop3;
        /// Nodes are offered on a clock, for one container each, and not on their heartbeats. It is the default where
        /// `hadoop.version` names 3.5 or later.
        ASYNCHRONOUS = "yarn.scheduler.capacity.schedule-asynchronously.enable", Switch, [""; 3], Containers;
        /// That clock, in ms. It stands for `cluster.heartbeat`.
        OFFER_INTERVAL = "yarn.scheduler.capacity.schedule-asynchronously.scheduling-interval-ms",
            Whole(1, INT), ["5"; 3], Containers;
        /// Stands for `scheduler.preemption`.
        MONITOR = "yarn.resourcemanager.scheduler.monitor.enable", Switch, ["false"; 3], Containers;
        /// If true, that switch is off.
        OBSERVE_ONLY = "yarn.resourcemanager.monitor.capacity.preemption.observe_only",
            Switch, ["false"; 3], Containers;
        /// The time between rounds of preemption, in ms.
        ROUND_INTERVAL = "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval",
            Whole(1, INT), ["3000"; 3], Containers;
        /// From the choice of a victim to its death, in ms.
        KILL_WAIT = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill",
            Whole(0, INT), ["15000"; 3], Containers;
        /// The part of the cluster that counts as excess in one round.
        PER_ROUND = "yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round",
            Number(0.0, 1.0), ["0.1"; 3], Containers;
        /// How far above its guarantee a queue is left alone.
        IGNORED_OVER = "yarn.resourcemanager.monitor.capacity.preemption.max_ignored_over_capacity",
            Number(0.0, 1000.0), ["0.1"; 3], Containers;
        /// The part of the excess that one round takes.
        TERMINATION = "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor",
            Number(0.0, 1.0), ["0.2"; 3], Containers;
        /// Jobs of one leaf preempt each other too.
        INTRA_QUEUE = "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled",
            Switch, ["false"; 3], Containers;
        /// They do so only in a leaf that uses this part of its guarantee.
        INTRA_QUEUE_THRESHOLD =
            "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.minimum-threshold",
            Number(0.0, 1000.0), ["0.5"; 3], Containers;
        /// The part of its guarantee that one round takes for that.
        INTRA_QUEUE_LIMIT =
            "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.max-allowable-limit",
            Number(0.0, 1000.0), ["0.2"; 3], Containers;
        /// With `priority_first`, a job of a higher priority also takes from users within their limits.
        INTRA_QUEUE_ORDER =
            "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.preemption-order-policy",
            Either("priority_first", "userlimit_first"), ["userlimit_first"; 3], Containers;
    }

    "A job's node labels", Job {
        /// The [node label](schedulers.md#node-labels) of all its containers.
        JOB_LABEL = "mapreduce.job.node-label-expression", Text, [""; 3], Containers;
        /// That of its maps, in place of that.
        MAP_LABEL = "mapreduce.map.node-label-expression", Text, [""; 3], Containers;
        /// That of its reduces.
        REDUCE_LABEL = "mapreduce.reduce.node-label-expression", Text, [""; 3], Containers, needs [Reduces];
        /// That of its ApplicationMaster.
        MASTER_LABEL = "mapreduce.job.am.node-label-expression", Text, [""; 3], Containers;
    }
}
