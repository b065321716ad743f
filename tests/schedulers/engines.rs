//! Under every policy, with preemption, backups and lost nodes, every job ends and every way of running agrees.

use super::preemption::{more_masters_than_the_guarantee, owed_less_than_a_map, within_a_leaf};
use super::properties::in_full;
use super::support::agree_on;
use super::*;

const FAILURES: &str = "failures.mean_time_between_losses=40s failures.repair=30s failures.node_expiry=10s \
    failures.slow_nodes=0.2 -Dmapreduce.map.speculative=true -Dmapreduce.reduce.speculative=true \
    -Dmapreduce.am.max-attempts=99 -Dyarn.resourcemanager.am.max-attempts=99";
const FAIR: &str = "scheduler.fair_share_timeout=3s scheduler.min_share_timeout=1s scheduler.user_max_jobs=3 \
    @p.max_jobs=4 @p.a.weight=2 @p.b.order=fifo @c.weight=1";
const CAPACITY: &str = "@p.capacity=60 @p.max_capacity=90 @p.a.capacity=30 @p.b.order=fair @c.min_user_percent=30 \
    scheduler.user_limit_factor=3 scheduler.max_master_share=0.3";

/// Each policy on each kind of cluster, and whether it preempts.
fn policies() -> Vec<(Case, bool)> {
    let yarn_fair = containers("fair").with(FAIR).with("@c.min_resources=30% @p.max_resources=90%").with(
        "-Dyarn.scheduler.fair.waitTimeBeforeKill=1000 -Dyarn.scheduler.fair.locality.threshold.node=0.5 \
         -Dyarn.scheduler.fair.locality.threshold.rack=1",
    );
    let yarn_capacity = containers("capacity")
        .with(CAPACITY)
        .with("-Dyarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=1000")
        .with("-Dyarn.cluster.max-application-priority=9 @c.default_priority=7");
    let preempting = [
        slots("fifo"),
        containers("fifo"),
        slots("fair").with(FAIR).with("@c.min_maps=8 @p.max_maps=20 -Dmapred.fairscheduler.preemption.interval=2000"),
        yarn_fair.with("hadoop.version=2.7.1"),
        yarn_fair.with("scheduler.order=drf -Dyarn.scheduler.fair.assignmultiple=true"),
        yarn_capacity.with("hadoop.version=2.7.1"),
        yarn_capacity.with(&in_full("I.enabled=true I.preemption-order-policy=priority_first")),
        yarn_capacity.with("-Dyarn.scheduler.capacity.resource-calculator=DominantResourceCalculator"),
    ];
    let others = [
        slots("capacity").with(CAPACITY),
        slots("round-robin"),
        containers("round-robin"),
        containers("round-robin").with("scheduler.whole_jobs=true"),
    ];
    let preempting = preempting.map(|case| (case.with("scheduler.preemption=true"), true));
    preempting.into_iter().chain(others.map(|case| (case, false))).collect()
}

/// Jobs of several queues, users, priorities and sizes of container on six nodes in three racks.
fn mixed(case: &Case) -> Case {
    let case = case.with("cluster.nodes=6 network.hosts_per_rack=2 -Ddfs.replication=2");
    let sort = "maps = 5, input = '50 MB', map_time = '6 s', shuffle = '5 MB', reduces = 4";
    case.job("hog", "queue = 'p.a', maps = 60, input = '60 MB', map_time = '40 s', priority = 'low'")
        .job("sort", &format!("queue = 'p.b', user = 'bo', count = 4, interval = '7 s', submit = '9 s', {sort}, hadoop.mapreduce.reduce.memory.mb = 3072"))
        .job("wide", &format!("queue = 'c', user = 'cy', count = 3, interval = '9 s', submit = '12 s', {sort}, priority = 'high', hadoop.mapreduce.map.cpu.vcores = 3"))
        .job("tiny", "queue = 'c', count = 5, interval = '4 s', submit = '15 s', maps = 2, input = '2 MB', map_time = '2 s'")
}

/// A job may fail only because every replica of a block was lost, which uses up a map's four attempts.
#[track_caller]
fn assert_all_ended(ran: &Ran, case: &Case) {
    let ended = ran.records.jobs.iter().filter(|job| job.status == Status::Succeeded || job.tasks.failed >= 4);
    assert_eq!(ended.count(), ran.scenario.jobs.len(), "{}", case.flags);
}

#[test]
fn time_warp_rolls_the_scheduler_back_and_equals_the_sequential_engine() {
    for (case, preempts) in policies() {
        assert_eq!(!mixed(&case).run().kills("hog").is_empty(), preempts, "{}", case.flags);
        let ran = agree_on(&mixed(&case).with(FAILURES).scenario());
        assert!(*ran.outcome.engine.rolled_back_by_lp.last().unwrap() > 0, "{}", case.flags);
        assert_all_ended(&ran, &case);
    }
}

#[test]
fn the_engines_agree_where_application_masters_are_preempted_and_within_a_leaf() {
    let within = within_a_leaf().with(&in_full("I.enabled=true scheduler.min_user_percent=50"));
    let by_size = owed_less_than_a_map().with(&in_full("F.sizebasedweight=true"));
    for case in [by_size, more_masters_than_the_guarantee(), within] {
        let ran = agree_on(&case.scenario());
        assert!(!ran.kills("").is_empty() && ran.outcome.engine.rolled_back_by_lp.iter().sum::<u64>() > 0);
        run_on(&case.scenario(), &Engine::Checking).assert_same_results(&ran, &case.flags);
        assert!(case.with("cluster.every_heartbeat=true").run().records.tasks == ran.records.tasks, "{}", case.flags);
    }
}

#[test]
fn every_event_can_be_undone() {
    for (case, _) in policies() {
        let case = case.with("cluster.nodes=3 cluster.cores=4 cluster.memory=4GiB").with(FAILURES);
        let case = case.job("hog", "queue = 'p.a', maps = 12, map_time = '20 s', priority = 'low'");
        let scenario =
            case.job("late", "queue = 'c', count = 2, submit = '8 s', input = '1 MB', shuffle = '1 MB'").scenario();
        run_on(&scenario, &Engine::Checking).assert_same_results(&run_on(&scenario, &Engine::Sequential), &case.flags);
    }
}

#[test]
fn every_job_ends_and_skipping_heartbeats_changes_nothing() {
    for (case, _) in policies() {
        for seed in 1..=3 {
            let case = mixed(&case).with(if seed > 1 { FAILURES } else { "" }).with(&format!("seed={seed}"));
            let (skipped, all) = (case.run(), case.with("cluster.every_heartbeat=true").run());
            assert_all_ended(&skipped, &case);
            let differs = skipped.records.tasks.iter().zip(&all.records.tasks).find(|(one, other)| one != other);
            assert_eq!(differs, None, "{}", case.flags);
            assert!(skipped.records.jobs == all.records.jobs, "{}", case.flags);
        }
    }
}
