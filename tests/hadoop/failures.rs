//! Attempts that fail, and nodes that are lost.

use howdah::simulation::{FlowKind, Status, TaskKind};
use howdah::units::{Bytes, SimTime};
use statrs::statistics::Statistics;

use crate::flags::{NO_BACKUPS, run_job};
use crate::support::{Ran, assert_near};

/// Two waves of one map on each of four nodes.
const WAVES: &str = "cluster.nodes=4 cluster.map_slots=1 job.maps=8 job.map_time=20s";
/// The only node, and so the application master, is away from 20 s to 50 s.
pub const LOST_MASTER: &str = "cluster.resources=containers scheduler.policy=fifo cluster.nodes=1 cluster.memory=3GiB \
    job.maps=4 job.map_time=10s lose=0@20s failures.repair=30s";

fn run_without_backups(flags: &str) -> Ran {
    run_job(&format!("{flags} {NO_BACKUPS}"))
}

fn retry_starts(ran: &Ran) -> Vec<f64> {
    ran.attempts(TaskKind::Map).iter().filter(|map| map.attempt > 0).map(|map| map.start.as_secs_f64()).collect()
}

#[test]
fn attempts_fail_at_the_given_rate_and_halfway_on_average() {
    let flags = "cluster.nodes=20 cluster.task_launch=0 job.maps=1000 job.map_time=10s mapreduce.map.maxattempts=30";
    let ran = run_without_backups(&format!("{flags} failures.attempt_failure=0.2"));
    let failed = ran.attempts_that(Status::Failed, TaskKind::Map);
    // Geometric: 0.2 / 0.8 failures a task. Both bounds are three standard errors.
    assert_near(failed.len() as f64, 250.0, 53.0);
    assert_near(failed.iter().map(|map| (map.finish - map.start).as_secs_f64()).mean(), 5.0, 0.55);
    assert_eq!(ran.job("j").status, Status::Succeeded);
}

#[test]
fn the_fourth_failed_attempt_fails_the_job() {
    let ran = run_job("cluster.nodes=4 job.map_time=10s failures.attempt_failure=1");
    assert_eq!((ran.job("j").status, ran.job("j").tasks.failed), (Status::Failed, 4));
}

#[test]
fn a_lost_node_is_noticed_after_600_to_800_seconds_and_costs_no_attempt() {
    let ran = run_without_backups(&format!("{WAVES} lose=2@30s mapreduce.map.maxattempts=1"));
    // With no reduces, its finished map stays finished.
    let [again] = retry_starts(&ran)[..] else { panic!("only the running map runs again") };
    assert!((630.0..=831.0).contains(&again), "{again}");
    assert_eq!((ran.job("j").status, ran.job("j").tasks.killed), (Status::Succeeded, 1));
}

#[test]
fn finished_maps_run_again_soon_after_reduces_fail_to_fetch_them() {
    for gather in ["off", "on"] {
        // The maps end at about 44 s, and the reduces run in turn on one slot until long after the loss.
        let job = "job.shuffle=80MiB job.reduces=12 job.reduce_time=30s cluster.reduce_slots=1";
        let ran = run_without_backups(&format!("{WAVES} {job} lose=2@60s network.gather={gather}"));
        let again = retry_starts(&ran);
        assert!(again.len() == 2 && again.iter().all(|start| (90.0..120.0).contains(start)), "{again:?}");
        assert!(ran.attempts_that(Status::Succeeded, TaskKind::Map).iter().all(|map| map.node.0 != 2));
        assert!(ran.flows(FlowKind::Shuffle).all(|flow| flow.src.0 != 2 || flow.start < SimTime::secs(60)));
    }
}

#[test]
fn transfers_that_a_loss_breaks_are_finished_from_elsewhere() {
    let job = "job.input=512MiB job.shuffle=512MiB job.output=512MiB job.reduces=3 dfs.blocksize=32m";
    // A slice that is under way runs to its end, so each transfer must have several.
    let flags =
        format!("cluster.nodes=6 network.host_link=100Mbit/s network.slice=256KiB {job} failures.node_expiry=10s");
    let unharmed = run_job(&flags);
    for kind in [FlowKind::HdfsRead, FlowKind::Shuffle, FlowKind::HdfsWrite] {
        let flow = unharmed.flows(kind).next().unwrap();
        let (victim, time) =
            (if kind == FlowKind::HdfsWrite { flow.dst } else { flow.src }, (flow.start + flow.finish) / 2);
        let ran = run_job(&format!("{flags} lose={victim}@{}ns", time.0));
        assert_eq!((ran.job("j").status, ran.job("j").tasks.failed), (Status::Succeeded, 0));
        let cut = ran.flows(kind).find(|cut| (cut.src, cut.dst, cut.start) == (flow.src, flow.dst, flow.start));
        assert!(cut.unwrap().bytes < flow.bytes, "{kind:?} went on");
    }
}

#[test]
fn a_lost_nodes_blocks_are_copied_again_after_630_seconds() {
    // Skewed placement puts a replica of every block on each of the first three nodes.
    let placement = "cluster.placement=skewed cluster.skewed_nodes=0.5 cluster.skewed_replicas=1";
    let flags = format!("cluster.nodes=6 {placement} job.input=256MiB job.map_time=1000s lose=1@100s");
    for stored in [0, 500] {
        let ran = run_job(&format!("{flags} cluster.stored_per_node={stored}MiB"));
        assert_eq!(ran.traffic(FlowKind::Other), Bytes::mib(256 + stored).0);
        assert_near(ran.flows(FlowKind::Other).map(|flow| flow.start).min().unwrap().as_secs_f64(), 730.0, 0.2);
        assert!(ran.flows(FlowKind::Other).all(|flow| flow.src.0 != 1 && flow.dst.0 != 1));
    }
}

#[test]
fn a_job_fails_when_the_last_replica_of_its_input_is_lost() {
    let flags = "cluster.nodes=3 cluster.map_slots=1 job.input=2GiB job.map_time=20s lose=1@10s";
    assert_eq!(run_job(&format!("{flags} dfs.replication=1")).job("j").status, Status::Failed);
    assert_eq!(run_job(&format!("{flags} dfs.replication=2")).job("j").status, Status::Succeeded);
    // Two replicas outlive two losses only if there is time to copy between them.
    let twice = format!("{flags} dfs.replication=2 lose=2@40s");
    assert_eq!(run_job(&twice).job("j").status, Status::Failed);
    assert_eq!(run_job(&format!("{twice} failures.datanode_expiry=5s")).job("j").status, Status::Succeeded);
}

#[test]
fn input_was_there_before_its_job_so_earlier_losses_take_it() {
    let status = |flags: &str| run_job(&format!("job.submit=5h job.input=4GiB {flags}")).job("j").status;
    for splits in ["", "job.combine_splits=true"] {
        assert_eq!(status(&format!("{splits} cluster.nodes=4 dfs.replication=1 lose=1@0s")), Status::Failed);
        let twice = format!("{splits} cluster.nodes=4 dfs.replication=2 lose=1@60s");
        // HDFS copies a lost node's blocks after 630 s.
        assert_eq!(status(&format!("{twice} lose=2@680s")), Status::Failed);
        assert_eq!(status(&format!("{twice} lose=2@700s lose=3@1400s")), Status::Succeeded);
    }
    // A repaired node is empty. With no other node to copy to, it gets its blocks back.
    assert_eq!(status("cluster.nodes=4 dfs.replication=1 lose=1@60s failures.repair=1h"), Status::Failed);
    let in_turn = "lose=0@1min lose=1@2h lose=0@4h failures.repair=30min";
    assert_eq!(status(&format!("cluster.nodes=2 dfs.replication=2 {in_turn}")), Status::Succeeded);
}

#[test]
fn the_input_of_a_job_that_comes_just_after_a_loss_is_copied_too() {
    let placement = "cluster.placement=skewed cluster.skewed_nodes=0.5 cluster.skewed_replicas=1";
    for (lost, submit) in [(0, 0), (100, 100), (100, 400)] {
        let job = format!("job.input=256MiB job.map_time=1000s job.submit={submit}s");
        let ran = run_job(&format!("cluster.nodes=6 {placement} {job} lose=1@{lost}s"));
        assert_eq!(ran.traffic(FlowKind::Other), Bytes::mib(256).0, "lost at {lost} s, submitted at {submit} s");
    }
}

#[test]
fn a_repaired_node_takes_tasks_again() {
    let ran = run_without_backups(&format!("{WAVES} job.maps=40 lose=2@10s failures.repair=50s"));
    let starts: Vec<_> =
        ran.attempts(TaskKind::Map).iter().filter(|map| map.node.0 == 2).map(|map| map.start).collect();
    assert_near(starts[1].as_secs_f64(), 60.25, 0.25);
}

#[test]
fn a_map_does_not_outlive_a_short_loss_during_its_launch() {
    let job = "cluster.nodes=2 cluster.map_slots=1 cluster.task_launch=10s job.maps=2 job.map_time=10s";
    let ran = run_without_backups(&format!(
        "{job} mapreduce.job.committer.setup.cleanup.needed=false lose=1@5s failures.repair=1s"
    ));
    assert_eq!((ran.job("j").status, ran.job("j").tasks.killed), (Status::Succeeded, 1));
}

#[test]
fn nodes_are_lost_at_the_given_rate() {
    // Each loss shows as 1 MiB copied again. The late job keeps the cluster alive for 400 mean intervals.
    let losses = "failures.mean_time_between_losses=100s failures.repair=2s cluster.stored_per_node=1MiB";
    let ran = run_job(&format!("cluster.nodes=20 {losses} job.submit=40000s"));
    assert_near((ran.traffic(FlowKind::Other) >> 20) as f64, 400.0, 60.0);
}

#[test]
fn a_second_master_keeps_the_finished_tasks_and_there_is_no_third() {
    let ran = run_job(LOST_MASTER);
    let tasks: Vec<_> = ran.attempts(TaskKind::Map).iter().map(|map| (map.task, map.status)).collect();
    let (done, killed) = (Status::Succeeded, Status::Killed);
    assert_eq!(tasks, [(0, done), (1, killed), (1, done), (2, done), (3, done)]);
    assert_eq!(run_job(&format!("{LOST_MASTER} lose=0@65s")).job("j").status, Status::Failed);
}

#[test]
fn a_job_makes_no_progress_without_its_master() {
    // Only the master's node is too full for a map.
    let sizes = "cluster.memory=2GiB mapreduce.map.memory.mb=2048 job.maps=6 job.map_time=20s";
    let flags = format!("cluster.resources=containers scheduler.policy=fifo cluster.nodes=3 {sizes}");
    let unharmed = run_job(&flags);
    let master = (0..3).find(|&node| unharmed.attempts(TaskKind::Map).iter().all(|map| map.node.0 != node)).unwrap();
    let ran = run_job(&format!("{flags} lose={master}@35s"));
    let (lost, expired) = (SimTime::secs(35), SimTime::secs(635));
    assert!(ran.attempts(TaskKind::Map).iter().all(|map| map.finish <= lost || map.start >= expired));
    assert_eq!((ran.job("j").status, ran.job("j").tasks.killed), (Status::Succeeded, 2));
}
