//! YARN: the sizes of containers, application masters, ramp-up and reduce preemption.

use howdah::simulation::{Status, TaskKind};
use howdah::units::SimTime;

use crate::flags::{NO_BACKUPS, one_job, run_job};
use crate::support::agree_on;

const YARN: &str = "cluster.resources=containers scheduler.policy=fifo cluster.nodes=1 cluster.memory=8GiB";
/// The node without the master is lost with its maps' outputs, and reduces that need them fill the other.
pub const STARVED_MAPS: &str = "cluster.resources=containers scheduler.policy=fifo cluster.nodes=2 cluster.cores=16 \
    cluster.memory=10GiB job.maps=16 job.map_time=10s job.shuffle=1MiB job.reduces=40 job.reduce_time=30s lose=0@40s \
    mapreduce.map.speculative=false mapreduce.reduce.speculative=false";

#[test]
fn requests_are_rounded_up_to_the_minimum_allocation() {
    let at_once = |flags| run_job(&format!("{YARN} job.maps=20 job.map_time=30s {flags}")).most_at_once(TaskKind::Map);
    // The master's 1,536 MiB occupy 2,048, which leaves 6,144.
    assert_eq!(at_once("mapreduce.map.memory.mb=100"), 6);
    assert_eq!(at_once("mapreduce.map.memory.mb=1025"), 3);
    // In steps of 512 it leaves 6,656, and a map takes 1,536.
    assert_eq!(at_once("mapreduce.map.memory.mb=1025 yarn.scheduler.minimum-allocation-mb=512"), 4);
}

#[test]
fn vcores_count_only_under_the_dominant_resource_calculator() {
    let flags = format!("{YARN} scheduler.policy=capacity cluster.cores=3 job.maps=20 job.map_time=30s");
    let dominant = "yarn.scheduler.capacity.resource-calculator=DominantResourceCalculator";
    assert_eq!(run_job(&flags).most_at_once(TaskKind::Map), 6);
    assert_eq!(run_job(&format!("{flags} {dominant}")).most_at_once(TaskKind::Map), 2);
}

#[test]
fn the_first_task_waits_for_the_master_and_for_its_heartbeats() {
    // Up to 1 s for the master's container, 3 s to launch it, and 1 to 2 s for its first request.
    for seed in 1..=5 {
        let start = run_job(&format!("{YARN} cluster.nodes=3 seed={seed}")).job("j").start.unwrap().as_secs_f64();
        assert!((4.0..=6.1).contains(&start), "{start}");
    }
}

#[test]
fn the_limit_on_masters_bounds_the_jobs_that_run() {
    // Ten nodes have 80 GiB and a master takes 2: a tenth under Capacity, and half under FIFO.
    for (policy, jobs) in [("capacity", 4), ("fifo", 20)] {
        let flags = format!("{YARN} cluster.nodes=10 scheduler.policy={policy} job.count=30 job.map_time=100s");
        assert_eq!(run_job(&flags).most_at_once(TaskKind::Map), jobs, "{policy}");
    }
}

#[test]
fn while_maps_wait_reduces_ramp_up_with_the_finished_share_to_the_limit() {
    let job = "job.maps=200 job.map_time=10s job.shuffle=1MiB job.reduces=30";
    for (limit, most) in [(0.5, 10), (0.25, 5)] {
        let limit_flag = format!("yarn.app.mapreduce.am.job.reduce.rampup.limit={limit}");
        let ran = run_job(&format!("{YARN} cluster.memory=22GiB {job} {limit_flag} {NO_BACKUPS}"));
        let (maps, reduces) = (ran.attempts(TaskKind::Map), ran.attempts(TaskKind::Reduce));
        // Until the last 20, the maps could use all 20 containers.
        let early: Vec<_> = reduces.iter().filter(|reduce| reduce.start < maps[179].start).collect();
        assert_eq!(early.len(), most);
        for (reduce, running) in early.iter().zip(1..) {
            let finished = maps.iter().filter(|map| map.finish <= reduce.start).count();
            assert!(running <= 20 * finished / 200, "reduce {running} started after {finished} maps");
        }
    }
}

/// Four nodes that hold four containers each, with `memory` MiB, and one job of 82 maps and 20 reduces.
fn with_leftovers(policy: &str, memory: u32) -> String {
    format!(
        "cluster.resources=containers scheduler.policy={policy} cluster.nodes=4 cluster.memory=24GiB {NO_BACKUPS} \
         yarn.nodemanager.resource.memory-mb={memory} yarn.scheduler.minimum-allocation-mb=512 \
         yarn.app.mapreduce.am.resource.mb=512 mapreduce.map.memory.mb=5120 mapreduce.reduce.memory.mb=5120 \
         job.maps=82 job.map_time=20s job.shuffle=100MB job.reduces=20 job.reduce_time=15s"
    )
}

#[test]
fn capacity_reserves_the_nodes_leftovers_so_they_raise_no_reduces() {
    let early = |policy, memory| {
        let ran = run_job(&with_leftovers(policy, memory));
        let last_map = ran.attempts(TaskKind::Map).last().unwrap().start;
        ran.attempts(TaskKind::Reduce).iter().filter(|reduce| reduce.start < last_map).count()
    };
    // Half of the 16 containers, whether the nodes' leftovers add up to none or to two more.
    assert_eq!([early("capacity", 20_992), early("capacity", 23_552)], [8, 8]);
    // FIFO reserves nothing, so the job believes that it has room for 18.
    assert!(early("fifo", 23_552) > 8);
    agree_on(&one_job(&with_leftovers("capacity", 23_552)));
}

#[test]
fn reduces_start_on_the_third_heartbeat_after_the_map_that_allows_them() {
    // The first decides on them, the second asks, and the third collects. The node's heartbeats fall between these.
    let job = "job.maps=1 job.map_time=10.5s job.shuffle=1MiB job.reduces=1";
    let ran = run_job(&format!("{YARN} cluster.master_launch=2.5s {job}"));
    let wait = ran.attempts(TaskKind::Reduce)[0].start - ran.attempts(TaskKind::Map)[0].finish;
    assert!(SimTime::secs(2) < wait && wait <= SimTime::secs(3), "{wait}");
}

#[test]
fn reduces_that_hold_every_container_are_preempted_for_a_map() {
    for limit in [0.0, 0.5, 1.0] {
        let limits = format!(
            "yarn.app.mapreduce.am.job.reduce.rampup.limit={limit} \
             yarn.app.mapreduce.am.job.reduce.preemption.limit={limit}"
        );
        for policy in ["fifo", "fair", "capacity", "round-robin"] {
            let ran = run_job(&format!("{STARVED_MAPS} {limits} scheduler.policy={policy}"));
            assert_eq!(ran.job("j").status, Status::Succeeded, "{policy}, {limit}");
            assert!(!ran.attempts_that(Status::Killed, TaskKind::Reduce).is_empty(), "{policy}, {limit}");
        }
    }
}

#[test]
fn the_room_of_preempted_reduces_goes_to_the_maps() {
    // Until the lost node expires, its room looks free.
    let ran = run_job(STARVED_MAPS);
    let again = ran.attempts(TaskKind::Map).iter().filter(|map| map.attempt > 0).map(|map| map.finish).max().unwrap();
    assert!(again < SimTime::secs(200), "{again}");
    let preempted = ran.attempts_that(Status::Killed, TaskKind::Reduce).iter().filter(|it| it.node.0 == 1).count();
    assert!(preempted <= 10, "{preempted} reduces made room for at most ten maps");
}

#[test]
fn reduces_are_preempted_only_after_the_delay() {
    let first_kill = |delay| {
        let ran = run_job(&format!("{STARVED_MAPS} mapreduce.job.reducer.preempt.delay.sec={delay}"));
        ran.attempts_that(Status::Killed, TaskKind::Reduce).iter().map(|reduce| reduce.finish).min().unwrap()
    };
    assert_eq!(first_kill(50) - first_kill(10), SimTime::secs(40));
}
