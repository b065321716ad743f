//! Small scenarios drawn from a seed, with everything that can go wrong switched on.

use std::ops::Range;
use std::panic::catch_unwind;

use howdah::engine::Engine;
use howdah::simulation::Status;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::flags::with_flags;
use crate::invariants::assert_sound;
use crate::support::{reckless, run_on};

const POLICIES: [&str; 4] = ["fifo", "fair", "capacity", "round-robin"];

/// Each line is a key and the values that it may take.
const CLUSTERS: &str = "
    cluster.cores 1 2 8
    cluster.disks 1 3
    cluster.task_launch 0 1s 1s 4s
    cluster.heartbeat 300ms 1s 3s
    cluster.placement default default random skewed
    cluster.stored_per_node 0 0 40MiB
    network.topology tree tree star
    network.hosts_per_rack 1 2 3
    network.host_link 100Mbit/s 1Gbit/s
    network.gather on off
    failures.slow_nodes 0 0.2
    failures.slowdown 4 30
    failures.attempt_failure 0 0.05 0.3
    failures.node_expiry 1ms 10s 1min 10min
    failures.datanode_expiry 1ms 20s 630s
    dfs.blocksize 8m 32m
    dfs.replication 1 2 3 3
    mapreduce.task.io.sort.mb 2 100
    mapreduce.task.io.sort.factor 2 10
    mapreduce.map.output.compress false true
    mapreduce.output.fileoutputformat.compress false false true
    mapreduce.job.reduce.slowstart.completedmaps 0 0.05 0.5 1
    mapreduce.reduce.shuffle.parallelcopies 1 5
    mapreduce.reduce.java.opts -Xmx4m -Xmx30m -Xmx800m
    mapreduce.reduce.input.buffer.percent 0 0.5
    mapreduce.map.speculative true true false";
const SLOTS: &str = "
    cluster.resources slots
    hadoop.version 1 1 2
    cluster.map_slots 1 3
    cluster.reduce_slots 1 2
    mapreduce.tasktracker.outofband.heartbeat false true
    mapreduce.job.committer.setup.cleanup.needed false true";
const CONTAINERS: &str = "
    cluster.resources containers
    hadoop.version 2.6.0 3
    cluster.memory 4GiB 5GiB 6GiB
    cluster.master_launch 0 3s
    yarn.nodemanager.resource.cpu-vcores 2 8
    mapreduce.map.memory.mb 1024 2048
    mapreduce.reduce.memory.mb 1024 2048
    mapreduce.job.running.map.limit 0 0 2
    mapreduce.job.running.reduce.limit 0 0 1
    yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms 200 1000 5000
    yarn.app.mapreduce.am.job.reduce.rampup.limit 0 0.5 1
    yarn.app.mapreduce.am.job.reduce.preemption.limit 0 0.5
    mapreduce.job.reducer.preempt.delay.sec 0 20";
const FAIR: &str = "
    scheduler.min_share_timeout 2s 20s
    scheduler.fair_share_timeout 2s 20s
    mapred.fairscheduler.preemption.interval 2000 15000
    yarn.scheduler.fair.waitTimeBeforeKill 0 15000
    yarn.scheduler.fair.assignmultiple false true
    yarn.scheduler.fair.locality.threshold.node -1 2
    yarn.scheduler.fair.locality.threshold.rack 0.5 2";
const CAPACITY: &str = "
    scheduler.user_limit_factor 1 4
    scheduler.min_user_percent 100 50
    yarn.scheduler.capacity.resource-calculator DefaultResourceCalculator DominantResourceCalculator
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor 0.2 1
    yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill 0 15000";
const CAPACITY_QUEUES: &str =
    "[[scheduler.queue]]\nname = 'a'\ncapacity = 70\n[[scheduler.queue]]\nname = 'b'\ncapacity = 30\n";
const JOBS: &str = "
    submit '0s' '0s' '7s' '30s'
    queue 'a' 'b'
    user 'ana' 'ben'
    priority 'normal' 'high' 'low'
    input 0 1000 '50MiB' '150MiB'
    output 0 1 '40MiB'
    map_speed '500kB/s' '5MB/s' 'auto'
    reduce_speed '500kB/s' 'auto'
    variation 0 0.5
    skew 0 1.5
    combine 1 1 0.5";

const SPARK: &str = "
    spark.executor.instances 1 2 5
    spark.executor.cores 1 2
    spark.executor.memory 512m 1g
    spark.submit.deployMode client cluster
    spark.dynamicAllocation.enabled false true
    spark.dynamicAllocation.executorIdleTimeout 0 5s 60s
    spark.shuffle.service.enabled false true
    spark.speculation false true
    spark.scheduler.mode FIFO FAIR
    spark.locality.wait 0 3s
    spark.network.timeout 5s 120s
    spark.sql.shuffle.partitions 1 3 12
    spark.stage.maxConsecutiveAttempts 1000
    cluster.page_cache 0 0 20MiB
    cluster.shuffle_speed unlimited 5MB/s
    cluster.executor_launch 0 4s";
const APPLICATIONS: &str = "
    submit '0s' '0s' '7s' '30s'
    queue 'a' 'b'
    user 'ana' 'ben'
    startup '0s' '5s'
    concurrent_jobs false true
    variation 0 0.5";
const STAGES: &str = "
    input 0 0 1000 '50MiB' '300MiB'
    shuffle 0 5 '20MiB' '200MiB'
    output 0 0 1 '40MiB'
    storage 'hdfs' 'hdfs' 'object-store' 'cache'
    speed '1MB/s' '5MB/s' '1GB/s'";

fn draw(rng: &mut ChaCha8Rng, choices: &str, separator: &str) -> String {
    let line = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        format!("{}={}{separator}", words[0], words[1..].choose(rng).unwrap())
    };
    choices.trim().lines().map(line).collect()
}

fn draw_job(rng: &mut ChaCha8Rng, number: u32) -> String {
    let mut job = format!("[[workload.job]]\nname = 'j{number}'\n{}", draw(rng, JOBS, "\n"));
    let mut sometimes = |chance, choices: &str| {
        if rng.random_bool(chance) {
            job += &draw(rng, choices, "\n");
        }
    };
    sometimes(0.75, "shuffle 0 5 '20MiB' '120MiB'\nreduces 1 3 9");
    sometimes(0.3, "maps 1 7 40");
    sometimes(0.2, "map_time '0s' '20s' '100s'");
    sometimes(0.1, "kill_at '30s' '33s' '60s'");
    sometimes(if number > 0 { 0.2 } else { 0.0 }, "after ['j0']");
    job
}

fn draw_application(rng: &mut ChaCha8Rng, number: u32) -> String {
    let mut toml = format!("[[workload.spark]]\nname = 's{number}'\n{}", draw(rng, APPLICATIONS, "\n"));
    toml += ["kill_at = '45s'\n", "after = ['j0']\n"].get(rng.random_range(0..10)).unwrap_or(&"");
    let mut job = 0;
    for stage in 0..rng.random_range(1..=5) {
        job += rng.random_range(0..3) / 2;
        let parents = Vec::from_iter((0..stage).filter(|_| rng.random_bool(0.6)).map(|parent| format!("s{parent}")));
        toml += &format!("[[workload.spark.stage]]\nname = 's{stage}'\njob = {job}\nparents = {parents:?}\n");
        toml += &draw(rng, STAGES, "\n");
    }
    toml
}

/// The jobs, and the flags. Every policy meets both resource models in turn.
pub fn draw_scenario(seed: u64) -> (String, String) {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let (nodes, policy) = (rng.random_range(2..=7), POLICIES[seed as usize / 2 % POLICIES.len()]);
    let mut flags = format!("seed={seed} cluster.nodes={nodes} scheduler.policy={policy} ");
    flags += &draw(rng, CLUSTERS, " ");
    flags += &draw(rng, [SLOTS, CONTAINERS][seed as usize % 2], " ");
    flags += &draw(rng, "scheduler.preemption true true false", " ");
    let (own, queues) = match policy {
        "fair" => (FAIR, ""),
        "capacity" => (CAPACITY, CAPACITY_QUEUES),
        _ => ("scheduler.whole_jobs false true", ""),
    };
    flags += &draw(rng, own, " ");
    let lost = rng.random_range(0..nodes.min(4));
    for node in 1..=lost {
        flags += &format!("lose={node}@{}ms ", rng.random_range(0..600) * 100);
    }
    // Application masters could fill fewer nodes for good, as they can in Hadoop.
    let may_stay_lost = seed.is_multiple_of(2) || nodes - lost >= 3;
    match rng.random_range(0..12) {
        0 => flags += &draw(rng, "failures.repair 1ms 15s\nfailures.mean_time_between_losses 2min 5min", " "),
        1..6 if may_stay_lost => {}
        _ => flags += &draw(rng, "failures.repair 1ms 15s 2min", " "),
    }
    let mut jobs: String = (0..rng.random_range(1..=4)).map(|number| draw_job(rng, number)).collect();
    if !seed.is_multiple_of(2) && rng.random_bool(0.75) {
        flags += &draw(rng, SPARK, " ");
        jobs.extend((0..rng.random_range(1..=3)).map(|number| draw_application(rng, number)));
    }
    (jobs + queues, flags)
}

fn check(seed: u64) {
    let (jobs, flags) = draw_scenario(seed);
    let scenario = with_flags(&jobs, &flags);
    let ran = run_on(&scenario, &Engine::Sequential);
    assert_sound(&ran);
    let failures = &scenario.cluster.failures;
    if failures.attempt_failure == 0.0 && failures.losses.is_empty() && failures.mean_time_between_losses.is_none() {
        assert!(ran.records.jobs.iter().all(|job| job.status != Status::Failed), "a job failed for no reason");
    }
    ran.assert_same_results(&run_on(&scenario, &reckless(&scenario, 2 + seed as u32 % 3, seed)), "forced rollbacks");

    let busy = run_on(&with_flags(&jobs, &format!("{flags} cluster.every_heartbeat=true")), &Engine::Sequential);
    assert!(ran.records.jobs == busy.records.jobs, "idle heartbeats changed a job");
    assert!(ran.records.tasks == busy.records.tasks, "idle heartbeats changed a task");
    assert!(ran.records.flows == busy.records.flows, "idle heartbeats changed a flow");
    assert!(ran.outcome.uses == busy.outcome.uses, "idle heartbeats changed what was full");
}

fn check_all(seeds: Range<u64>) {
    let fails = |&seed: &u64| {
        println!("seed {seed}");
        let failed = catch_unwind(|| check(seed)).is_err();
        if failed {
            let (jobs, flags) = draw_scenario(seed);
            println!("seed {seed} fails: {flags}\n{jobs}");
        }
        failed
    };
    assert_eq!(seeds.filter(fails).collect::<Vec<_>>(), [0; 0], "the seeds that fail");
}

#[test]
fn jobs_end_with_their_bytes_on_any_engine_with_or_without_idle_heartbeats() {
    check_all(0..48);
}

#[test]
#[ignore = "slow"]
fn the_same_holds_for_many_more_seeds() {
    check_all(48..300);
}
