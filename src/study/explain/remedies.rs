//! What is worth trying for each cause. A remedy need not suit the scenario: one that is invalid there, changes nothing
//! or does not help falls out when it is tried.

use super::answer::Effort::{self, Hardware, Rework, Setting};
use super::facts::{Facts, Set, amount_of, set};
use crate::hadoop::{Cause, TaskKind, split_size};
use crate::report::NarrowPhaseSummary;

const MIB: u64 = 1 << 20;
/// A smaller container leaves this much over the most that a real task used.
const MEMORY_MARGIN: f64 = 1.25;
/// The share of a container that Hadoop gives the heap.
const HEAP_SHARE: f64 = 0.8;
const FITS: &str = ", if the tasks fit in them";

#[derive(Debug, Clone)]
pub(super) struct Remedy {
    pub cause: Cause,
    /// Remedies that differ only in degree have the same words. The mildest comes first.
    pub what: String,
    pub effort: Effort,
    pub set: Set,
}

/// No two have the same settings.
pub(super) fn for_causes(causes: impl Iterator<Item = Cause>, facts: &Facts) -> Vec<Remedy> {
    let mut list = List { facts, cause: Cause::Cores, remedies: Vec::new() };
    for cause in causes {
        list.cause = cause;
        match cause {
            Cause::QueueLimit => list.lift_limits(),
            Cause::Memory => list.free_memory(),
            Cause::Vcores => list.free_vcores(),
            Cause::Slots => list.add_slots(),
            Cause::JobLimit => list.lift_own_limits(),
            Cause::StartUp => list.start_sooner(),
            Cause::Driver => list.unburden_driver(),
            Cause::TooFewTasks => facts.results.narrowest_phase.iter().for_each(|phase| list.widen(phase)),
            Cause::Skew => list.even_out(),
            Cause::Cores => list.speed_up_cores(),
            Cause::Disks => list.relieve_disks(),
            Cause::Links => list.relieve_links(),
            Cause::Failures => list.recover_sooner(),
            Cause::FixedTime => {}
        }
    }
    // Memory that real tasks left unused is worth a try, whatever the causes.
    if facts.has_containers() && facts.memory.iter().any(|it| it.kind == "map") {
        list.cause = Cause::Memory;
        list.shrink_containers();
    }
    list.remedies
}

struct List<'a> {
    facts: &'a Facts<'a>,
    cause: Cause,
    remedies: Vec<Remedy>,
}

impl List<'_> {
    fn add(&mut self, effort: Effort, what: impl Into<String>, set: Set) {
        if !set.is_empty() && self.remedies.iter().all(|known| known.set != set) {
            self.remedies.push(Remedy { cause: self.cause, what: what.into(), effort, set });
        }
    }

    fn add_for_mapreduce(&mut self, what: &str, set: Set) {
        if !self.facts.results.is_all_spark() {
            self.add(Setting, what, set);
        }
    }

    fn add_for_spark(&mut self, what: &str, set: Set) {
        if self.facts.results.spark.is_some() {
            self.add(Setting, what, set);
        }
    }

    /// Fewer tasks of a fixed time would not be longer, so they would gain by leaving work undone.
    fn add_fewer_tasks(&mut self, what: &str, set: Set) {
        if !self.facts.has_fixed_times() {
            self.add(Setting, what, set);
        }
    }

    fn lift_limits(&mut self) {
        let facts = self.facts;
        let lifted = |names: &[&str], value| facts.replaced("scheduler.", names, value);
        let maximums = [
            lifted(&["max_capacity"], "100"),
            lifted(&["max_resources"], "none"),
            lifted(&["max_maps", "max_reduces"], "unlimited"),
        ];
        let is_low = |share: &str| share.parse().is_ok_and(|share: f64| share < 0.5);
        let masters = facts.changed("scheduler.", &["max_master_share"], |it| is_low(it).then(|| "0.5".into()));
        let limits = [
            ("Let one user pass a queue's guarantee", lifted(&["user_limit_factor"], "unlimited")),
            ("Lift the queues' maximums", maximums.concat()),
            ("Let more jobs run at once", lifted(&["max_jobs", "user_max_jobs"], "unlimited")),
            ("Leave more room for ApplicationMasters", masters),
        ];
        limits.iter().for_each(|(what, set)| self.add(Setting, *what, set.clone()));
        // One limit may hide behind another.
        self.add(Setting, "Lift all the limits on queues and users", limits.map(|(_, set)| set).concat());
        self.add_nodes();
    }

    fn shrink_containers(&mut self) {
        let facts = self.facts;
        let used = |kind: &str| facts.memory.iter().filter(|it| it.kind == kind).map(|it| it.peak_used_bytes).max();
        let smaller = [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let (name, asked) = (kind.name(), facts.mapreduce(|conf| conf.of(kind).container.units)?);
            let needed = used(name).map(|used| ((used as f64 * MEMORY_MARGIN) as u64).div_ceil(256 * MIB) * 256);
            let size = needed.unwrap_or(asked / 2);
            let (mut set, heap) =
                (set(&format!("mapreduce.{name}.memory.mb"), size), (size as f64 * HEAP_SHARE) as u64);
            if facts.mapreduce(|conf| conf.of(kind).heap.0)? > heap * MIB {
                set.push((format!("mapreduce.{name}.java.opts"), format!("-Xmx{heap}m")));
            }
            (size < asked && (kind == TaskKind::Map || facts.results.tasks.reduces > 0)).then_some(set)
        });
        let what = match used("map") {
            Some(_) => "Ask for little more memory than the tasks used".into(),
            None => format!("Ask for containers of half the size{FITS}"),
        };
        self.add(Setting, what, smaller.into_iter().flatten().flatten().collect());
    }

    fn free_memory(&mut self) {
        let facts = self.facts;
        self.shrink_containers();
        let is_coarse = |mib: &str| mib.parse().is_ok_and(|mib: u64| mib > 1024);
        let finer =
            facts.changed("yarn.scheduler.", &["minimum-allocation-mb"], |it| is_coarse(it).then(|| "1024".into()));
        self.add(Setting, "Round containers up by less", finer);
        if let Some(container) = facts.spark(|conf, _| conf.map.container.units) {
            self.add(Setting, format!("Ask for executors of half the size{FITS}"), executor_memory(container / 2));
        }
        self.add_executor_cores();
        let offered = facts.scaled("yarn.nodemanager.", &["resource.memory-mb", "resource-type.memory-mb"], 2.0);
        let groups = &facts.loaded.scenario.cluster.groups;
        if groups.iter().all(|group| group.offered.units * 2 * MIB <= group.memory.0) {
            self.add(Setting, "Offer twice as much of each node's memory", offered);
        } else {
            self.add(
                Hardware,
                "Twice the memory in each node",
                [facts.scaled("cluster.", &["memory"], 2.0), offered].concat(),
            );
        }
        self.share_room();
    }

    fn free_vcores(&mut self) {
        let facts = self.facts;
        let fewer = [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let asked = facts.mapreduce(|conf| conf.of(kind).container.vcores);
            asked.filter(|&asked| asked > 1).map(|_| (format!("mapreduce.{}.cpu.vcores", kind.name()), "1".into()))
        });
        self.add(Setting, "Ask for one vcore for each task", fewer.into_iter().flatten().collect());
        if facts.spark(|_, spark| spark.task_cores.into()).is_some_and(|cores| cores > 1) {
            self.add(Setting, "Ask for one core for each of Spark's tasks", set("spark.task.cpus", 1));
        }
        let offered = facts.loaded.scenario.cluster.groups.iter().map(|group| group.offered.vcores).max().unwrap_or(1);
        for factor in [2, 4] {
            self.add(
                Setting,
                "Offer more vcores on each node",
                set("yarn.nodemanager.resource.cpu-vcores", offered * factor),
            );
        }
        self.share_room();
    }

    fn add_slots(&mut self) {
        for names in [&["map_slots"][..], &["reduce_slots"], &["map_slots", "reduce_slots"]] {
            for factor in [2.0, 4.0] {
                self.add(Setting, "More slots on each node", self.facts.scaled("cluster.", names, factor));
            }
        }
        self.share_room();
    }

    /// For any cluster that is full.
    fn share_room(&mut self) {
        let facts = self.facts;
        if facts.results.jobs.submitted > 1 {
            let (scheduler, what) = (&facts.loaded.scenario.scheduler, "Share the cluster fairly among jobs");
            match scheduler.policy.as_str() {
                "fifo" => self.add(Setting, what, set("scheduler.policy", "fair")),
                _ => self.add(
                    Setting,
                    what,
                    facts.changed("scheduler.", &["order"], |it| (it == "fifo").then(|| "fair".into())),
                ),
            }
        }
        if facts.results.tasks.reduces > 0 {
            self.add_for_mapreduce(
                "Start reduces when the maps are done",
                set("mapreduce.job.reduce.slowstart.completedmaps", 1),
            );
        }
        self.add_nodes();
    }

    fn add_nodes(&mut self) {
        self.add(Hardware, "Twice the nodes", self.facts.scaled("cluster.", &["nodes"], 2.0));
    }

    fn add_executor_cores(&mut self) {
        if let Some(cores) = self.facts.spark(|_, spark| (spark.slots * spark.task_cores).into()) {
            self.add(Setting, "Twice the cores in each executor", set("spark.executor.cores", cores * 2));
        }
    }

    fn lift_own_limits(&mut self) {
        let facts = self.facts;
        let limited = [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let limit = facts.mapreduce(|conf| conf.of(kind).running_limit.unwrap_or(0).into());
            limit
                .filter(|&limit| limit > 0)
                .map(|_| (format!("mapreduce.job.running.{}.limit", kind.name()), "0".into()))
        });
        self.add(Setting, "Lift the job's limit on running tasks", limited.into_iter().flatten().collect());
        let fixed = facts.spark(|_, spark| spark.dynamic.map_or(spark.executors.into(), |_| 0));
        let most = facts.spark(|_, spark| spark.dynamic.map_or(0, |dynamic| dynamic.most.into()));
        for (key, count) in [("spark.executor.instances", fixed), ("spark.dynamicAllocation.maxExecutors", most)] {
            for factor in [2, 4, 8] {
                count
                    .filter(|&count| count > 0)
                    .into_iter()
                    .for_each(|it| self.add(Setting, "More executors", set(key, it * factor)));
            }
        }
        self.add_executor_cores();
    }

    fn start_sooner(&mut self) {
        let facts = self.facts;
        if let Some(split) = facts.mapreduce(|conf| split_size(conf).0) {
            let largest = "mapreduce.input.fileinputformat.split.maxsize";
            for factor in [4, 16] {
                let larger = set("mapreduce.input.fileinputformat.split.minsize", split.saturating_mul(factor));
                self.add_fewer_tasks("Fewer and larger splits", larger);
                self.add_fewer_tasks(
                    "Fewer maps",
                    facts.recounted("workload.job.", &["maps"], |maps| maps.div_ceil(factor)),
                );
            }
            let many = facts.changed("workload.job.", &["files"], |files| (files != "1").then(|| "true".into()));
            let combined =
                many.into_iter().map(|(key, on)| (format!("{}combine_splits", key.trim_end_matches("files")), on));
            let combined = Vec::from_iter(combined);
            if !combined.is_empty() {
                self.add_fewer_tasks("Combine small files into splits", [combined, set(largest, split)].concat());
            }
            if facts.has_containers() {
                self.add(Setting, "Do not wait for locality", facts.replaced("yarn.", &["node-locality-delay"], "-1"));
            } else {
                self.add(
                    Setting,
                    "Report a task's end at once",
                    set("mapreduce.tasktracker.outofband.heartbeat", true),
                );
                self.add(
                    Setting,
                    "No setup and cleanup tasks",
                    set("mapreduce.job.committer.setup.cleanup.needed", false),
                );
            }
        }
        self.add(
            Setting,
            "Grant several containers on a heartbeat",
            facts.replaced("yarn.", &["assignmultiple"], "true"),
        );
        self.add(Setting, "Heartbeats twice as often", facts.scaled("cluster.", &["heartbeat"], 0.5));
        self.add_for_spark("Do not wait for locality", set("spark.locality.wait", "0s"));
        self.merge_partitions();
        // Only launches that the scenario or its history states are worth questioning.
        let is_stated = |(key, _): &(String, String)| {
            facts.loaded.settings.iter().any(|it| it.key == *key && !it.source.starts_with("default"))
        };
        let of_cluster = ["task_launch", "launch_cpu", "master_launch", "executor_launch", "executor_warm_up"];
        let of_jobs = ["startup", "map_startup", "reduce_startup", "task_startup", "setup_time", "commit_time"];
        let halved = [facts.scaled("cluster.", &of_cluster, 0.5), facts.scaled("workload.", &of_jobs, 0.5)].concat();
        self.add(Rework, "Launch jobs and tasks twice as fast", halved.into_iter().filter(is_stated).collect());
    }

    fn merge_partitions(&mut self) {
        if let Some(partitions) = self.facts.spark(|_, spark| spark.shuffle_partitions.into()) {
            self.add_fewer_tasks(
                "Fewer shuffle partitions",
                set("spark.sql.shuffle.partitions", partitions.div_ceil(4)),
            );
            self.add_fewer_tasks(
                "Fewer tasks in each stage",
                self.facts.recounted("workload.spark.", &["tasks"], |it| it.div_ceil(4)),
            );
        }
    }

    fn unburden_driver(&mut self) {
        self.merge_partitions();
        self.add(
            Rework,
            "Submit Spark's jobs side by side",
            self.facts.replaced("workload.", &["concurrent_jobs"], "true"),
        );
        self.add(Rework, "Halve the driver's own work", self.facts.scaled("workload.", &["driver_time"], 0.5));
    }

    fn widen(&mut self, phase: &NarrowPhaseSummary) {
        let (facts, tasks) = (self.facts, u64::from(phase.tasks));
        // An ApplicationMaster takes the room of a task.
        let room = u64::from(phase.room) - u64::from(facts.has_containers() && phase.stage.is_none());
        let bytes = &facts.results.bytes;
        for count in [tasks * 4, tasks * 16, tasks * 64, room].map(|count| count.min(room).max(tasks + 1)) {
            let (factor, raised) = (count.div_ceil(tasks), |own: u64| if own <= tasks { count } else { own });
            match (phase.stage, phase.kind.as_str()) {
                (Some(_), kind) => {
                    self.add(
                        Setting,
                        "More tasks in the stage",
                        facts.recounted("workload.spark.", &["tasks"], raised),
                    );
                    if kind == "reduce" {
                        self.add(Setting, "More shuffle partitions", set("spark.sql.shuffle.partitions", count));
                    } else if let Some(split) = facts.spark(|_, spark| spark.split_max.0.min(bytes.input / tasks)) {
                        self.add(
                            Setting,
                            "Smaller splits",
                            set("spark.sql.files.maxPartitionBytes", (split / factor).max(MIB)),
                        );
                    }
                    self.add(Setting, "More parallelism", set("spark.default.parallelism", count));
                }
                (None, "reduce") => {
                    self.add(Setting, "More reduces", set("mapreduce.job.reduces", count));
                    self.add_reduces_by_job(raised);
                    self.add(
                        Setting,
                        "More reduces",
                        facts.scaled("workload.", &["bytes_per_task"], 1.0 / factor.next_power_of_two() as f64),
                    );
                }
                (None, _) => {
                    self.add(Setting, "More maps", facts.recounted("workload.job.", &["maps"], raised));
                    self.split_finer(factor, bytes.input / tasks);
                }
            }
        }
        // Other phases may be too narrow as well.
        self.add_reduces();
        self.split_finer(4, u64::MAX);
    }

    /// Cuts splits, which are no larger than `most`, into so many `parts`.
    fn split_finer(&mut self, parts: u64, most: u64) {
        let Some(split) = self.facts.mapreduce(|conf| split_size(conf).0.min(most)) else { return };
        let split = (split / parts).max(MIB).next_multiple_of(MIB);
        let mut smaller = set("mapreduce.input.fileinputformat.split.maxsize", format_args!("{}m", split / MIB));
        if self.facts.mapreduce(|conf| conf.split_min.0).is_some_and(|least| least > split) {
            smaller.extend(set("mapreduce.input.fileinputformat.split.minsize", 0));
        }
        self.add(Setting, "Smaller splits", smaller);
    }

    fn speculate(&mut self) {
        let facts = self.facts;
        let off = [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let is_off = facts.mapreduce(|conf| (!conf.of(kind).speculative).into()) == Some(1);
            is_off.then(|| (format!("mapreduce.{}.speculative", kind.name()), "true".into()))
        });
        self.add(Setting, "Speculate on slow tasks", off.into_iter().flatten().collect());
        self.add_for_spark("Speculate on Spark's slow tasks", set("spark.speculation", true));
    }

    fn add_reduces(&mut self) {
        let results = self.facts.results;
        if results.tasks.reduces > 0 {
            let reduces = self.facts.loaded.scenario.jobs.iter().map(|it| u64::from(it.job.reduces)).max().unwrap_or(1);
            self.add_for_mapreduce("More reduces", set("mapreduce.job.reduces", reduces * 4));
            self.add_reduces_by_job(|own| own * 4);
        }
    }

    /// Hadoop's property gives all jobs one count, and loses to a flag for one job.
    fn add_reduces_by_job(&mut self, count: impl Fn(u64) -> u64) {
        let mut own = self
            .facts
            .loaded
            .settings
            .iter()
            .filter(|it| it.key.starts_with("workload.job.") && it.key.ends_with(".reduces"));
        if own.clone().count() > 1 || own.any(|it| it.source.starts_with("--set")) {
            let counts =
                self.facts.recounted("workload.job.", &["reduces"], |own| if own == 0 { 0 } else { count(own) });
            self.add(Setting, "More reduces", counts);
        }
    }

    fn split_partitions(&mut self) {
        if let Some(partitions) = self.facts.spark(|_, spark| spark.shuffle_partitions.into()) {
            self.add(Setting, "More shuffle partitions", set("spark.sql.shuffle.partitions", partitions * 4));
            self.add(Setting, "More tasks in each stage", self.facts.scaled("workload.spark.", &["tasks"], 4.0));
        }
    }

    fn even_out(&mut self) {
        let facts = self.facts;
        self.speculate();
        self.add_reduces();
        self.split_finer(4, u64::MAX);
        self.split_partitions();
        self.add(Rework, "Replace the slow nodes", facts.replaced("failures.", &["slow_nodes"], "0"));
        self.add(Hardware, "Make the slow groups of nodes as fast as the rest", facts.groups_caught_up());
        self.add(Rework, "Spread the keys evenly over the reduces", facts.replaced("workload.", &["skew"], "0"));
        let usual = |value: &str| amount_of(value).filter(|it| it.0 > 0.1).map(|_| "0.1".into());
        self.add(Rework, "Give the tasks equal work", facts.changed("workload.", &["variation"], usual));
    }

    fn speed_up_cores(&mut self) {
        let facts = self.facts;
        // It would shorten tasks of a fixed time too, which nothing shows that faster cores do.
        if !facts.has_fixed_times() {
            self.add(Hardware, "Cores twice as fast", facts.sped_up("cluster.core_speedup", 2.0));
        }
        self.add(Hardware, "Twice the cores in each node", facts.scaled("cluster.", &["cores"], 2.0));
        self.add_nodes();
        if facts.mapreduce(|conf| conf.compress_map_output.into()) == Some(1) {
            self.add(Setting, "Do not compress map output", set("mapreduce.map.output.compress", false));
        }
    }

    fn compress(&mut self) {
        let (facts, bytes) = (self.facts, &self.facts.results.bytes);
        if bytes.shuffle > 0 && facts.mapreduce(|conf| (!conf.compress_map_output).into()) == Some(1) {
            self.add(Setting, "Compress map output", set("mapreduce.map.output.compress", true));
        }
        if bytes.output > 0 && facts.mapreduce(|conf| (!conf.compress_output).into()) == Some(1) {
            self.add(Setting, "Compress the jobs' output", set("mapreduce.output.fileoutputformat.compress", true));
        }
    }

    fn relieve_disks(&mut self) {
        let facts = self.facts;
        self.compress();
        if let Some(heap) = facts.mapreduce(|conf| conf.map.heap.0).filter(|_| facts.results.bytes.shuffle > 0) {
            let buffer = (heap / MIB * 6 / 10).min(2047);
            if facts.mapreduce(|conf| conf.sort_buffer.0).is_some_and(|own| own < buffer * MIB) {
                self.add(Setting, "A larger sort buffer", set("mapreduce.task.io.sort.mb", buffer));
            }
            self.add(Setting, "Merge more files at once", set("mapreduce.task.io.sort.factor", 100));
        }
        if let Some(container) = facts.spark(|conf, _| conf.map.container.units) {
            self.add(Setting, "Executors of twice the size, which spill less", executor_memory(container * 2));
        }
        self.split_partitions();
        self.add(Hardware, "Disks twice as fast", facts.sped_up("cluster.disk_speedup", 2.0));
        self.add(Hardware, "SSDs", set("cluster.disk_type", "ssd"));
        self.add(Hardware, "Twice the disks in each node", facts.scaled("cluster.", &["disks"], 2.0));
        self.add(Hardware, "Serve shuffle data twice as fast", facts.scaled("cluster.", &["shuffle_speed"], 2.0));
    }

    fn relieve_links(&mut self) {
        let facts = self.facts;
        self.compress();
        self.add_reduces();
        for factor in [2.0, 10.0] {
            let [hosts, uplinks] = ["host_link", "uplink"].map(|name| facts.scaled("network.", &[name], factor));
            self.add(Hardware, "Faster links at the hosts", hosts.clone());
            self.add(Hardware, "Faster uplinks", uplinks.clone());
            self.add(Hardware, "A faster network", [hosts, uplinks].concat());
        }
        self.add(Hardware, "An object store twice as fast", facts.scaled("cluster.", &["object_store_speed"], 2.0));
    }

    fn recover_sooner(&mut self) {
        let (facts, cluster) = (self.facts, &self.facts.loaded.scenario.cluster);
        self.speculate();
        if !cluster.failures.losses.is_empty() || cluster.failures.mean_time_between_losses.is_some() {
            self.add(Setting, "Give a lost node up after a minute", set("failures.node_expiry", "1 min"));
            self.add_for_spark("Give a silent executor up sooner", set("spark.network.timeout", "30s"));
            self.add(
                Rework,
                "Lose no nodes at random",
                facts.replaced("failures.", &["mean_time_between_losses"], "never"),
            );
        }
        self.add(Rework, "Mend what makes attempts fail", facts.replaced("failures.", &["attempt_failure"], "0"));
        if facts.loaded.scenario.scheduler.preemption {
            self.add(Setting, "Do not preempt", set("scheduler.preemption", false));
            self.add_for_spark("Keep shuffle files when executors go", set("spark.shuffle.service.enabled", true));
        }
        self.split_finer(4, u64::MAX);
    }
}

/// The heap that, with Spark's usual overhead, fills a container of so many MiB.
fn executor_memory(container: u64) -> Set {
    set("spark.executor.memory", format_args!("{}m", (container * 10 / 11).min(container.saturating_sub(384))))
}
