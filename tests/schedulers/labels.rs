//! Node labels. Four of the ten nodes, with 32 containers, are labelled `fast`.

use super::support::agree_on;
use super::*;

const MAPS: &str = "maps = 200, map_time = '100 s'";
const FAST: &str = "hadoop.mapreduce.job.node-label-expression = 'fast'";

fn labelled(exclusive: bool) -> Case {
    let keys = format!("cluster.group = [{{ nodes = 6 }}, {{ nodes = 4, label = 'fast', exclusive = {exclusive} }}]");
    Case { keys, ..containers("capacity") }
}

/// A job's attempts that run at a moment, on the nodes with no label and on the others.
fn split(ran: &Ran, job: &str, at: f64) -> [usize; 2] {
    let at = SimTime::from_secs_f64(at);
    let running = || ran.attempts(job).filter(|task| task.start <= at && at < task.finish);
    [false, true].map(|is_fast| running().filter(|task| (task.node.index() >= 6) == is_fast).count())
}

#[test]
fn an_exclusive_partition_runs_only_what_asks_for_it() {
    let plain = labelled(true).job("plain", MAPS);
    assert_eq!(split(&plain.run(), "plain", 50.0), [47, 0]);
    let ran = plain.job("fast", &format!("{MAPS}, {FAST}")).run();
    assert_eq!(["plain", "fast"].map(|job| split(&ran, job, 50.0)), [[47, 0], [0, 31]]);
}

#[test]
fn maps_and_the_master_may_each_ask_for_a_label() {
    let held = |whose| {
        let job = format!("{MAPS}, hadoop.mapreduce.{whose}.node-label-expression = 'fast'");
        split(&labelled(true).job("job", &job).run(), "job", 50.0)
    };
    assert_eq!(["map", "job.am"].map(held), [[0, 32], [48, 0]]);
}

#[test]
fn queues_have_capacities_of_their_own_in_a_partition() {
    let case = labelled(true).with("scheduler.user_limit_factor=9 @a.capacity=90 @b.capacity=10");
    let case = case.with("@a.label_capacity=fast=25 @b.label_capacity=fast=75 @b.default_label=fast");
    let ran = case.job("a", &format!("queue = 'a', {MAPS}, {FAST}")).job("b", &format!("queue = 'b', {MAPS}")).run();
    assert_eq!(["a", "b"].map(|job| split(&ran, job, 150.0)), [[0, 7], [0, 23]]);
}

#[test]
fn a_partition_that_is_not_exclusive_is_lent_until_it_is_asked_for() {
    let case = labelled(false).job("plain", MAPS);
    assert_eq!(split(&case.run(), "plain", 50.0), [47, 32]);
    let ran = case.job("fast", &format!("submit = '60 s', {MAPS}, {FAST}")).run();
    assert_eq!(split(&ran, "fast", 250.0), [0, 31]);
}

#[test]
fn reduces_that_fill_one_partition_do_not_hold_up_the_maps_in_another() {
    let job = "maps = 150, map_time = '20 s', shuffle = '1 MB', reduces = 60, \
               hadoop.mapreduce.reduce.node-label-expression = 'fast'";
    let ran = labelled(true).job("job", job).run();
    assert_eq!(ran.count(Status::Succeeded), 1);
    assert!(ran.attempts("job").all(|task| (task.node.index() >= 6) == (task.kind == TaskKind::Reduce)));
    assert!(matches!(split(&ran, "job", 65.0), [47, 1..=32]));
}

#[test]
fn partitions_are_the_same_on_every_engine_and_with_every_heartbeat() {
    let sort = "maps = 30, input = '30 MB', map_time = '9 s', shuffle = '5 MB', reduces = 5";
    for exclusive in [true, false] {
        let case = labelled(exclusive)
            .with("@a.capacity=30 @b.capacity=70 scheduler.user_limit_factor=4 scheduler.preemption=true")
            .with("failures.mean_time_between_losses=40s failures.repair=20s failures.node_expiry=5s")
            .job("hog", "queue = 'a', maps = 90, map_time = '50 s'")
            .job(
                "fast",
                &format!("queue = 'b', submit = '15 s', {sort}, {FAST}, hadoop.mapreduce.map.memory.mb = 3072"),
            )
            .job("both", &format!("queue = 'b', {sort}, hadoop.mapreduce.reduce.node-label-expression = 'fast'"));
        let ran = agree_on(&case.scenario());
        assert!(*ran.outcome.engine.rolled_back_by_lp.last().unwrap() > 0);
        assert_eq!(ran.count(Status::Succeeded), 3);
        assert!(ran.records.tasks == case.with("cluster.every_heartbeat=true").run().records.tasks);
    }
}
