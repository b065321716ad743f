//! A case for each Hadoop property.

use howdah::scenario::modelled_properties;

use super::Measure::*;
use super::*;
use crate::containers::STARVED_MAPS;
use crate::failures::LOST_MASTER;
use crate::speculation::{STRAGGLER, STRAGGLING_REDUCE};

const FAIR: &str = "scheduler.policy=fair";
const DETECT: &str = "yarn.nodemanager.resource.detect-hardware-capabilities=true";
const ALL_MEMORY: &str = "yarn.nodemanager.resource.system-reserved-memory-mb=0";
const AT_ONCE: &str = "job.submit=0";
const REDUCE_FAILS: &str = "failures.attempt_failure=0.5 mapred.map.max.attempts=50 mapred.reduce.max.attempts=50";

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("dfs.blocksize=64m", Maps, UP, &[SORT]),
    ("dfs.replication=2", Traffic(FlowKind::HdfsWrite), DOWN, &[SORT]),
    ("mapreduce.input.fileinputformat.split.minsize=256m", Maps, DOWN, &[SORT]),
    ("mapreduce.input.fileinputformat.split.maxsize=32m", Maps, UP, &[SORT]),

    ("mapreduce.job.reduces=4", Reduces, UP, &["cluster.nodes=4 job.shuffle=1MiB"]),
    ("job.hadoop.mapreduce.job.queuename=b", Time, DOWN,
        &[CONTEST, FAIR, "workload.job.rival.queue=a job.hadoop.mapreduce.job.queuename=a scheduler.order=fifo"]),
    ("job.hadoop.mapreduce.job.priority=HIGH", Time, DOWN, &[CONTEST]),
    ("mapreduce.job.committer.setup.cleanup.needed=false", Time, DOWN, &[MAPS]),
    ("mapreduce.output.fileoutputformat.compress=true", Output, DOWN, &[SORT]),

    ("mapreduce.task.io.sort.mb=1000", LocalWrites, DOWN, &[SORT]),
    ("mapreduce.task.io.sort.factor=2", LocalWrites, UP, &[SORT]),
    ("mapreduce.map.sort.spill.percent=0.4", LocalWrites, UP, &[SORT, "io.sort.mb=1000"]),
    ("io.sort.record.percent=0.3", LocalWrites, DOWN, &[SORT, "io.sort.mb=300"]),
    ("mapreduce.map.combine.minspills=10", Shuffled, UP, &[SORT, "job.combine=0.5 job.recombine=0.5"]),
    ("mapreduce.map.output.compress=true", Traffic(FlowKind::Shuffle), DOWN, &[SORT]),

    ("mapreduce.job.reduce.slowstart.completedmaps=1", FirstReduce, UP, &[MAPS, "job.reduces=1"]),
    ("mapreduce.reduce.shuffle.parallelcopies=1", Time, UP, &[SEGMENTS, "cluster.disk_speed=10MB/s"]),
    ("mapreduce.reduce.shuffle.input.buffer.percent=0.2", LocalWrites, UP, &[SEGMENTS]),
    ("mapreduce.reduce.shuffle.memory.limit.percent=0.01", LocalWrites, UP, &[SEGMENTS, "hadoop.version=2"]),
    ("mapreduce.reduce.shuffle.merge.percent=0.2", LocalWrites, UP, &[SEGMENTS]),
    ("mapreduce.reduce.merge.inmem.threshold=2", LocalWrites, UP, &[SEGMENTS]),
    ("mapreduce.reduce.input.buffer.percent=1", LocalWrites, DOWN, &[SEGMENTS, "mapred.child.java.opts=-Xmx1g"]),

    ("mapred.child.java.opts=-Xmx50m", LocalWrites, UP, &[SEGMENTS]),
    ("mapreduce.map.java.opts=-Xmx3g", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("mapreduce.reduce.java.opts=-Xmx50m", LocalWrites, UP, &[SEGMENTS]),
    ("mapreduce.job.heap.memory-mb.ratio=0.25", MapsAtOnce, DOWN, &[MAPS, YARN, "mapreduce.map.java.opts=-Xmx1g"]),
    ("mapreduce.map.memory.mb=2048", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("mapreduce.reduce.memory.mb=2048", ReducesAtOnce, DOWN, &[REDUCES, YARN]),
    ("mapreduce.map.cpu.vcores=2", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("mapreduce.reduce.cpu.vcores=2", ReducesAtOnce, DOWN, &[REDUCES, YARN, FAIR]),
    ("mapreduce.map.speculative=false", Time, UP, &[STRAGGLER]),
    ("mapreduce.reduce.speculative=false", Time, UP, &[STRAGGLING_REDUCE]),
    ("mapreduce.map.maxattempts=6", Failed, UP, &["cluster.nodes=1 failures.attempt_failure=1"]),
    ("mapreduce.reduce.maxattempts=1", Succeeded, DOWN, &[REDUCES, REDUCE_FAILS]),
    ("mapreduce.job.running.map.limit=2", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("mapreduce.job.running.reduce.limit=2", ReducesAtOnce, DOWN, &[REDUCES, YARN]),

    ("yarn.app.mapreduce.am.resource.mb=4096", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("yarn.app.mapreduce.am.resource.cpu-vcores=4", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("mapreduce.am.max-attempts=1", Succeeded, DOWN, &[LOST_MASTER]),
    ("yarn.resourcemanager.am.max-attempts=1", Succeeded, DOWN, &[LOST_MASTER]),
    ("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=5000", Time, UP, &[MAPS, YARN]),
    ("yarn.app.mapreduce.am.job.reduce.rampup.limit=0", FirstReduce, UP, &[MAPS, YARN, "job.reduces=4"]),
    ("yarn.app.mapreduce.am.job.reduce.preemption.limit=0", KilledTogether, DOWN, &[STARVED_MAPS, AT_ONCE]),
    ("mapreduce.job.reducer.preempt.delay.sec=250", FirstKill, UP, &[STARVED_MAPS, AT_ONCE]),
    ("mapreduce.job.reducer.unconditional-preempt.delay.sec=20", FirstKill, DOWN,
        &[STARVED_MAPS, AT_ONCE, "mapreduce.job.reducer.preempt.delay.sec=1000"]),

    ("mapreduce.tasktracker.map.tasks.maximum=2", MapsAtOnce, DOWN, &[MAPS]),
    ("mapreduce.tasktracker.reduce.tasks.maximum=2", ReducesAtOnce, DOWN, &[REDUCES]),
    ("mapreduce.jobtracker.heartbeats.in.second=1", Time, UP, &[SORT]),
    ("mapreduce.jobtracker.heartbeats.scaling.factor=100", Time, UP, &[SORT]),
    ("mapreduce.tasktracker.outofband.heartbeat=true", Time, DOWN, &[MAPS, "cluster.heartbeat=3s"]),
    ("mapreduce.jobtracker.expire.trackers.interval=60000", Time, DOWN, &[LOSS]),

    ("mapreduce.framework.name=yarn", MapsAtOnce, UP, &[MAPS]),
    ("yarn.nodemanager.resource.memory-mb=6144", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("yarn.nodemanager.resource.cpu-vcores=4", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.scheduler.minimum-allocation-mb=2048", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("yarn.scheduler.maximum-allocation-mb=2560", MapsAtOnce, UP, &[MAPS, YARN, "mapreduce.map.memory.mb=2500"]),
    ("yarn.scheduler.minimum-allocation-vcores=2", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.scheduler.maximum-allocation-vcores=2", MapsAtOnce, UP,
        &[MAPS, YARN, FAIR, "yarn.scheduler.increment-allocation-vcores=4"]),
    ("yarn.scheduler.increment-allocation-mb=2048", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.scheduler.increment-allocation-vcores=2", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=7000", Time, UP, &[MAPS, YARN]),
    ("yarn.nm.liveness-monitor.expiry-interval-ms=60000", Time, DOWN, &[LOSS, YARN]),

    ("yarn.nodemanager.resource.detect-hardware-capabilities=true", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("yarn.nodemanager.resource.system-reserved-memory-mb=1024", MapsAtOnce, UP, &[MAPS, YARN, DETECT]),
    ("yarn.nodemanager.resource.percentage-physical-cpu-limit=50", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR, DETECT, ALL_MEMORY]),
    ("yarn.nodemanager.resource.pcores-vcores-multiplier=2", MapsAtOnce, UP, &[MAPS, YARN, FAIR, DETECT, ALL_MEMORY]),

    ("mapreduce.map.resource.memory-mb=2Gi", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("mapreduce.reduce.resource.memory-mb=2048", ReducesAtOnce, DOWN, &[REDUCES, YARN]),
    ("yarn.app.mapreduce.am.resource.memory-mb=4096", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("mapreduce.map.resource.vcores=2", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("mapreduce.reduce.resource.vcores=2", ReducesAtOnce, DOWN, &[REDUCES, YARN, FAIR]),
    ("yarn.app.mapreduce.am.resource.vcores=4", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.nodemanager.resource-type.memory-mb=6Gi", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("yarn.nodemanager.resource-type.vcores=4", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.resource-types.memory-mb.minimum-allocation=2048", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("yarn.resource-types.memory-mb.maximum-allocation=2560", MapsAtOnce, UP,
        &[MAPS, YARN, "mapreduce.map.memory.mb=2500"]),
    ("yarn.resource-types.vcores.minimum-allocation=2", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.resource-types.vcores.maximum-allocation=2", MapsAtOnce, UP,
        &[MAPS, YARN, FAIR, "yarn.scheduler.increment-allocation-vcores=4"]),
    ("yarn.resource-types.memory-mb.increment-allocation=2Gi", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),
    ("yarn.resource-types.vcores.increment-allocation=2", MapsAtOnce, DOWN, &[MAPS, YARN, FAIR]),

    ("dfs.heartbeat.interval=30", FirstRecopy, UP, &[LOSS]),
    ("dfs.namenode.heartbeat.recheck-interval=30000", FirstRecopy, DOWN, &[LOSS]),

    ("mapreduce.jobtracker.taskscheduler=org.apache.hadoop.mapred.FairScheduler", Time, DOWN, &[CONTEST]),
    ("yarn.resourcemanager.scheduler.class=FairScheduler", Time, DOWN, &[CONTEST, "cluster.resources=containers"]),
    ("mapred.fairscheduler.allocation.file=tests/hadoop/directions/weights.xml", Time, DOWN,
        &[CONTEST, FAIR, "job.maps=24"]),
    ("yarn.scheduler.fair.allocation.file=tests/hadoop/directions/weights.xml", Time, DOWN,
        &[CONTEST, YARN, FAIR, "job.maps=24"]),
];

/// The Fair and Capacity schedulers' own properties, apart from their files, have their cases in `tests/schedulers`.
const OF_POLICIES: [&str; 9] = [
    "mapred.fairscheduler.",
    "yarn.scheduler.fair.",
    "mapred.queue.names",
    "yarn.scheduler.capacity.",
    "yarn.scheduler.queue-placement-rules.",
    "yarn.scheduler.reservation-threshold.",
    "yarn.cluster.max-application-priority",
    "yarn.resourcemanager.scheduler.monitor.",
    "yarn.resourcemanager.monitor.capacity.",
];

#[test]
fn every_modelled_property_moves_a_result_as_in_hadoop() {
    let names = modelled_properties().map(|property| property.names[0]).filter(|name| !name.starts_with("spark."));
    // A job's node labels have their cases in `tests/schedulers` too.
    let names = names.filter(|name| !name.ends_with(".node-label-expression"));
    let own =
        names.filter(|name| name.ends_with(".file") || !OF_POLICIES.iter().any(|prefix| name.starts_with(prefix)));
    let missing: Vec<_> = own.filter(|name| CASES.iter().all(|case| name_of(case) != *name)).collect();
    assert!(missing.is_empty(), "no case for {missing:?}");
    assert_directions(CASES);
}
