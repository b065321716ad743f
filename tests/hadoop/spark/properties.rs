//! Each of Spark's modelled properties, and each key of an application, moves a result the way that it would in Spark.

use std::cmp::Ordering::{self, Greater as UP, Less as DOWN};

use howdah::scenario::modelled_properties;
use howdah::simulation::Status;

use super::failures::{APART, nodes};
use super::*;

type Measure = fn(&Ran) -> u64;
const TIME: Measure = |ran| ran.job("a").finish.0;
const EXECUTORS: Measure = |ran| ran.records.executors.len() as u64;
const HELD: Measure = |ran| ran.records.executors.iter().map(|it| (it.finish - it.start).0).sum();
const TASKS: Measure = |ran| ran.job("a").tasks.maps + ran.job("a").tasks.reduces;
const WRITTEN: Measure = |ran| ran.job("a").bytes.local_written.0;
const SUCCEEDED: Measure = |ran| (ran.job("a").status == Status::Succeeded).into();
const FIRST_JOB: Measure = |ran| ran.records.stages[0].submit.0;
const LAST_JOB: Measure = |ran| ran.stage(2).finish.0;
const QUEUE: Measure = |ran| ran.scenario.scheduler.queue_names[0].len() as u64;
const LOCAL: Measure = |ran| ran.job("a").tasks.node_local;

const STAGES: [&str; 3] = [
    "name = 'map', input = '1 GiB', shuffle = '2 GiB', speed = '5 MB/s'",
    "name = 'reduce', speed = '2 MB/s'",
    "name = 'last', job = 'second', parents = [], tasks = 1, task_time = '100 s'",
];
const USUAL: &str = "spark.sql.shuffle.partitions=24";
/// Executors fill the only node.
const FULL: &str = "cluster.nodes=1 spark.executor.instances=20 spark.executor.memory=1500m";
const VCORES: &str = "scheduler.policy=fair yarn.nodemanager.resource.cpu-vcores=7";
const CLUSTER: &str = "spark.submit.deployMode=cluster";
const DYNAMIC: &str = "spark.dynamicAllocation.enabled=true spark.shuffle.service.enabled=true";
const SLOW: &str = "cluster.memory=3GiB spark.executor.instances=4 failures.slow_nodes=0.25 failures.slowdown=30";
const SPECULATE: &str = "spark.speculation=true";
/// The test puts the nodes of an executor and of the ApplicationMaster in place of the words.
const LOSS: &str = "lose=EXECUTOR@200s";
const MASTER_LOSS: &str = "lose=MASTER@100s failures.repair=30s";

#[rustfmt::skip]
const CASES: &[(&str, Measure, Ordering, &[&str])] = &[
    ("spark.executor.instances=4", TIME, DOWN, &[]),
    ("spark.executor.cores=4", TIME, DOWN, &[]),
    ("spark.task.cpus=2", TIME, UP, &[]),
    ("spark.executor.memory=4g", WRITTEN, DOWN, &[]),
    ("spark.executor.memoryOverhead=1g", EXECUTORS, DOWN, &[FULL]),
    ("spark.executor.memoryOverheadFactor=0.5", EXECUTORS, DOWN, &[FULL]),
    ("spark.executor.pyspark.memory=1g", EXECUTORS, DOWN, &[FULL]),
    ("spark.memory.offHeap.enabled=true", WRITTEN, DOWN, &["spark.memory.offHeap.size=2g"]),
    ("spark.memory.offHeap.size=1g", EXECUTORS, DOWN, &[FULL, "spark.memory.offHeap.enabled=true"]),
    ("spark.memory.fraction=1", WRITTEN, DOWN, &[]),

    ("spark.yarn.queue=etl", QUEUE, DOWN, &["scheduler.policy=fifo"]),
    ("spark.submit.deployMode=cluster", EXECUTORS, DOWN, &[FULL, "spark.driver.memory=4g"]),
    ("spark.driver.memory=4g", EXECUTORS, DOWN, &[FULL, CLUSTER]),
    ("spark.driver.cores=3", EXECUTORS, DOWN, &[FULL, CLUSTER, VCORES]),
    ("spark.driver.memoryOverhead=2g", EXECUTORS, DOWN, &[FULL, CLUSTER]),
    ("spark.driver.memoryOverheadFactor=2", EXECUTORS, DOWN, &[FULL, CLUSTER]),
    ("spark.yarn.am.memory=4g", EXECUTORS, DOWN, &[FULL]),
    ("spark.yarn.am.cores=3", EXECUTORS, DOWN, &[FULL, VCORES]),
    ("spark.yarn.am.memoryOverhead=2g", EXECUTORS, DOWN, &[FULL]),
    ("spark.yarn.maxAppAttempts=1", SUCCEEDED, DOWN, &[APART, MASTER_LOSS]),
    ("spark.scheduler.minRegisteredResourcesRatio=0.1", FIRST_JOB, DOWN, &[FULL]),
    ("spark.scheduler.maxRegisteredResourcesWaitingTime=1m", FIRST_JOB, UP, &[FULL]),
    ("spark.scheduler.mode=FAIR", LAST_JOB, DOWN, &["app.concurrent_jobs=true"]),
    ("spark.locality.wait=1h", LOCAL, UP, &[APART, "dfs.replication=2 app.stage.map.tasks=100 spark.locality.wait=0"]),

    ("spark.dynamicAllocation.enabled=true", EXECUTORS, UP, &[]),
    ("spark.dynamicAllocation.minExecutors=10", HELD, UP, &[DYNAMIC]),
    ("spark.dynamicAllocation.maxExecutors=3", EXECUTORS, DOWN, &[DYNAMIC]),
    ("spark.dynamicAllocation.initialExecutors=20", EXECUTORS, UP, &[DYNAMIC]),
    ("spark.dynamicAllocation.executorAllocationRatio=0.5", EXECUTORS, DOWN, &[DYNAMIC]),
    ("spark.dynamicAllocation.schedulerBacklogTimeout=20", TIME, UP, &[DYNAMIC]),
    ("spark.dynamicAllocation.sustainedSchedulerBacklogTimeout=20s", TIME, UP, &[DYNAMIC]),
    ("spark.dynamicAllocation.executorIdleTimeout=5s", HELD, DOWN, &[DYNAMIC]),

    ("spark.sql.shuffle.partitions=50", TASKS, UP, &[]),
    ("spark.sql.files.maxPartitionBytes=64m", TASKS, UP, &[]),
    ("spark.sql.files.openCostInBytes=100m", TASKS, DOWN, &["spark.default.parallelism=100"]),
    ("spark.default.parallelism=100", TASKS, UP, &[]),
    ("spark.shuffle.service.enabled=true", HELD, DOWN,
        &["spark.dynamicAllocation.enabled=true spark.sql.shuffle.partitions=1"]),
    ("spark.speculation=true", TIME, DOWN, &[SLOW]),
    ("spark.speculation.quantile=1", TIME, UP, &[SLOW, SPECULATE]),
    ("spark.speculation.multiplier=10", TIME, UP, &[SLOW, SPECULATE]),
    ("spark.task.maxFailures=50", SUCCEEDED, UP, &["failures.attempt_failure=0.7"]),
    ("spark.stage.maxConsecutiveAttempts=1", SUCCEEDED, DOWN, &[APART, LOSS]),
    ("spark.shuffle.io.maxRetries=10", TIME, UP, &[APART, LOSS]),
    ("spark.shuffle.io.retryWait=20s", TIME, UP, &[APART, LOSS]),
    ("spark.network.timeout=10s", HELD, DOWN, &[APART, "lose=EXECUTOR@20s spark.executor.cores=1 app.kill_at=300s"]),

    ("cluster.executor_launch=20s", TIME, UP, &[]),
    ("app.startup=20s", FIRST_JOB, UP, &[]),
    ("app.stage.reduce.task_startup=1s", TIME, UP, &[]),
    ("app.stage.reduce.variation=1", TIME, UP, &["spark.sql.shuffle.partitions=8 spark.executor.instances=4"]),
    ("app.stage.map.storage=cache", TIME, DOWN, &["cluster.disk_speed=1MB/s app.stage.map.shuffle=1"]),
];

#[test]
fn every_property_moves_a_result_as_in_spark() {
    let names = modelled_properties().map(|property| property.names[0]).filter(|name| name.starts_with("spark."));
    let missing: Vec<_> =
        names.filter(|name| CASES.iter().all(|case| !case.0.starts_with(&format!("{name}=")))).collect();
    assert!(missing.is_empty(), "no case for {missing:?}");

    let [executor, master] = nodes().map(|node| node.to_string());
    let miss = |&(change, measure, direction, base): &(&str, Measure, Ordering, &[&str])| {
        let base = base.join(" ").replace("EXECUTOR", &executor).replace("MASTER", &master);
        let [before, after] = ["", change].map(|more| measure(&run(&STAGES, &format!("{USUAL} {base} {more}"))));
        (after.cmp(&before) != direction).then(|| format!("{change}: from {before} to {after}"))
    };
    assert_eq!(Vec::from_iter(CASES.iter().filter_map(miss)), [""; 0]);
}
