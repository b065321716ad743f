//! Executors in YARN's containers.

use howdah::simulation::{ExecutorEnd, Status};

use super::*;
use crate::flags::with_flags;
use crate::support::agree_on;

const DYNAMIC: &str = "spark.dynamicAllocation.enabled=true cluster.nodes=40";
/// The application fills the cluster, and a rival claims half of it.
const PREEMPTING: &str = "cluster.memory=4GiB network.hosts_per_rack=2 app.queue=a spark.executor.instances=7 \
    scheduler.policy=fair scheduler.preemption=true scheduler.fair_share_timeout=5s scheduler.fair_share_threshold=1";
const RIVAL: &str = "[[workload.job]]\nname = 'rival'\nqueue = 'b'\nsubmit = '100 s'\nmaps = 40\nmap_time = '20 s'\n";

#[test]
fn overhead_and_rounding_decide_how_many_executors_fit() {
    // The ApplicationMaster takes 1 of 16 GiB. 1,664 + 384 MiB fills 2 GiB, and a MiB more takes 3. 4 GiB + 10% takes 5.
    for (memory, executors) in [("1664m", 7), ("1665m", 5), ("4g", 3)] {
        let flags = format!("cluster.nodes=1 spark.executor.instances=20 spark.executor.memory={memory}");
        assert_eq!(run(&["tasks = 1"], &flags).executors().len(), executors, "{memory}");
    }
}

#[test]
fn the_first_job_waits_for_its_executors_but_not_for_ever() {
    let ran = run(&["tasks = 1"], "");
    assert_eq!(ran.executors().iter().filter_map(|executor| executor.ready).max(), Some(ran.stage(0).submit));
    // The ApplicationMaster is granted within a second and starts in three, and the driver starts up in five.
    let starved = run(&["tasks = 1"], "spark.executor.instances=1000");
    assert_near(starved.stage(0).submit.as_secs_f64(), 0.5 + 3.0 + 5.0 + 30.0, 0.7);
}

#[test]
fn a_backlog_doubles_the_executors_that_are_added_up_to_what_its_tasks_fill() {
    let flags = format!("{DYNAMIC} spark.dynamicAllocation.schedulerBacklogTimeout=10s");
    let ran = run(&["tasks = 24, task_time = '100 s'"], &flags);
    let rounds =
        ran.executors().into_iter().map(|executor| (seconds(ran.stage(0).submit, executor.start) / 10.0) as u32);
    assert_eq!(Vec::from_iter(rounds), [1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4]);
}

#[test]
fn the_rounds_of_a_backlog_do_not_pile_up_on_the_same_nodes() {
    let ran = run(&["tasks = 126, task_time = '100 s'"], &format!("{DYNAMIC} cluster.nodes=400"));
    let nodes = std::collections::BTreeSet::from_iter(ran.executors().iter().map(|executor| executor.node));
    assert_eq!((ran.executors().len(), nodes.len()), (63, 63));
}

#[test]
fn an_idle_executor_is_released_unless_only_it_can_serve_its_shuffle() {
    let stages = ["tasks = 8, task_time = '30 s', shuffle = 800", "tasks = 1, task_time = '500 s'"];
    let released = |flags| {
        let ran = run(&stages, &format!("{DYNAMIC} {flags}"));
        let early = ran.executors().into_iter().filter(|executor| executor.finish < ran.stage(1).finish);
        Vec::from_iter(early.map(|executor| (executor.end, seconds(executor.ready.unwrap(), executor.finish) as u32)))
    };
    assert_eq!(released("spark.shuffle.service.enabled=true"), [(ExecutorEnd::Released, 90); 3]);
    assert_eq!(released("spark.shuffle.service.enabled=true spark.dynamicAllocation.minExecutors=3").len(), 1);
    assert_eq!(released(""), []);
}

#[test]
fn a_task_with_more_to_fetch_from_a_preempted_executor_fails_unless_a_service_has_that() {
    let stages = ["tasks = 14, task_time = '10 s', shuffle = '14 GB'", "tasks = 14, task_time = '300 s'"];
    for (has_service, fails) in [(false, true), (true, false)] {
        let flags = all_flags(&format!("{PREEMPTING} spark.shuffle.service.enabled={has_service}"));
        let ran = agree_on(&with_flags(&(application(&stages) + RIVAL), &flags));
        crate::invariants::assert_sound(&ran);
        let job = ran.job("a");
        assert!(job.status == Status::Succeeded && job.tasks.killed > 0, "{job:?}");
        // All of the stage's tasks were running, and each is killed with its executor or fails its next fetch.
        let firsts = || ran.records.tasks.iter().filter(|task| task.stage == Some(1) && task.attempt == 0);
        let [killed, failed] =
            [Status::Killed, Status::Failed].map(|end| firsts().filter(|task| task.status == end).count());
        assert_eq!((failed, job.tasks.failed > 0), (if fails { 14 - killed } else { 0 }, fails));
    }
}

#[test]
fn a_preempted_executors_maps_run_again_unless_a_service_keeps_their_output() {
    let toml =
        application(&["tasks = 28, task_time = '10 s', shuffle = '28 MB'", "tasks = 140, task_time = '30 s'"]) + RIVAL;
    for has_service in [false, true] {
        let flags = all_flags(&format!("{PREEMPTING} spark.shuffle.service.enabled={has_service}"));
        let ran = agree_on(&with_flags(&toml, &flags));
        crate::invariants::assert_sound(&ran);
        assert!(ran.records.jobs.iter().all(|job| job.status == Status::Succeeded));
        assert!(ran.executors().iter().any(|executor| executor.end == ExecutorEnd::Preempted));
        assert_eq!(ran.stage(0).attempt == 0, has_service);
        // It gets its executors back once the rival has ended.
        assert_eq!(ran.executors().iter().filter(|executor| executor.end == ExecutorEnd::Stopped).count(), 7);
    }
}
