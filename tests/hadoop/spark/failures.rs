//! Slow nodes, failing tasks and lost nodes.

use howdah::simulation::{ExecutorEnd, Status};
use howdah::units::HostId;

use super::*;

/// Three executors on nodes of their own, and the ApplicationMaster on the fourth.
pub const APART: &str = "cluster.memory=2GiB spark.executor.instances=3";
/// The maps take 10 s, and the reduces ten waves of 20 s.
pub const TWO_STAGES: [&str; 2] =
    ["tasks = 6, task_time = '10 s', shuffle = '600 MB'", "tasks = 60, task_time = '20 s'"];

/// The node of the first executor, and that of the ApplicationMaster.
pub fn nodes() -> [HostId; 2] {
    let ran = run(&TWO_STAGES, APART);
    let is_free = |node: &HostId| ran.executors().iter().all(|executor| executor.node != *node);
    [ran.executors()[0].node, (0..4).map(HostId).find(is_free).unwrap()]
}

#[test]
fn a_failed_fetch_fails_the_stage_and_only_the_missing_maps_run_again() {
    let ran = run(&TWO_STAGES, &format!("{APART} lose={}@60s", nodes()[0]));
    let attempts = ran.records.stages.iter().map(|stage| (stage.stage, stage.attempt, stage.status));
    let (fine, failed) = (Status::Succeeded, Status::Failed);
    assert_eq!(Vec::from_iter(attempts), [(0, 0, fine), (1, 0, failed), (0, 1, fine), (1, 1, fine)]);
    assert_eq!((ran.stage(0).tasks, ran.records.stages[1].tasks + ran.stage(1).tasks), (2, 60));
    assert_eq!(ran.stage(0).submit - ran.records.stages[1].finish, SimTime::millis(200));
    // The fetch is tried three times more, five seconds apart, by the first task that starts after the loss.
    let first = ran.records.tasks.iter().find(|task| task.status == failed).unwrap();
    assert_near(seconds(first.start, first.finish), 15.0, 0.2);
    let lost = ran.executors()[0];
    assert_eq!((lost.end, lost.finish), (ExecutorEnd::Lost, SimTime::secs(180)));
}

#[test]
fn a_stages_next_attempt_does_not_wait_for_a_silent_executor_to_time_out() {
    let flags = format!("{APART} lose={}@60s spark.network.timeout=9m", nodes()[0]);
    let ran = run(&[TWO_STAGES[0], "tasks = 18, task_time = '20 s'"], &flags);
    assert_eq!((ran.job("a").status, ran.job("a").tasks.killed, ran.stage(1).attempt), (Status::Succeeded, 2, 1));
    assert!(ran.job("a").finish < SimTime::secs(180), "{:?}", ran.job("a"));
}

#[test]
fn a_lost_master_restarts_the_application_only_in_cluster_mode() {
    let stages = ["tasks = 6, task_time = '10 s'", "job = 'second', parents = [], tasks = 60, task_time = '20 s'"];
    let flags = format!("{APART} lose={}@60s failures.repair=30s", nodes()[1]);
    for (mode, runs) in [("client", 1), ("cluster", 2)] {
        let ran = run(&stages, &format!("{flags} spark.submit.deployMode={mode}"));
        assert_eq!((ran.job("a").status, ran.job("a").tasks.maps), (Status::Succeeded, 66));
        assert_eq!((ran.stage(0).attempt + 1, ran.executors().len()), (runs, 6), "{mode}");
    }
    assert_eq!(run(&stages, &format!("{flags} spark.yarn.maxAppAttempts=1")).job("a").status, Status::Failed);
}

#[test]
fn the_fourth_failure_of_a_task_fails_the_application() {
    let ran = run(&["tasks = 1, task_time = '10 s'"], "failures.attempt_failure=1");
    assert_eq!(
        (ran.job("a").status, ran.job("a").tasks.failed, ran.stage(0).status),
        (Status::Failed, 4, Status::Killed)
    );
}

#[test]
fn input_with_no_replica_left_fails_the_application_and_says_so() {
    let ran = run(&["input = '40 MB', tasks = 40"], "dfs.replication=1 lose=1@0s");
    assert!(ran.job("a").status == Status::Failed && ran.job("a").is_input_missing);
}

#[test]
fn a_task_past_the_multiple_of_the_median_gets_a_copy_on_another_node_and_the_first_wins() {
    let flags = "cluster.memory=3GiB spark.executor.instances=4 failures.slow_nodes=0.25 failures.slowdown=10";
    let ran = |more| run(&["tasks = 8, task_time = '10 s'"], &format!("{flags} {more}"));
    assert_near(ran("").stage_seconds(0), 100.0, 0.001);
    let raced = ran("spark.speculation=true");
    assert_near(raced.stage_seconds(0), 15.0 + 10.0, 0.2);
    assert_eq!(raced.job("a").tasks.killed, 2);
}

#[test]
fn a_killed_application_gives_its_executors_back() {
    let next = "[[workload.job]]\nname = 'next'\nsubmit = '40 s'\n";
    let toml = application(&["tasks = 100, task_time = '100 s'"]) + next;
    let ran = run_with(&toml, &all_flags(&format!("{APART} app.kill_at=50s")));
    assert_eq!((ran.job("a").status, ran.job("a").tasks.killed), (Status::Killed, 6));
    assert_near(ran.job("next").finish.as_secs_f64(), 57.0, 3.0);
}
