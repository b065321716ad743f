//! Jobs, stages and the order of tasks.

use howdah::simulation::{Framework, Locality};
use howdah::units::JobId;

use super::*;
use crate::flags::peak;

#[test]
fn a_stage_runs_in_waves_of_all_the_executors_cores() {
    for (flags, waves) in [("", 5.0), ("spark.executor.instances=4", 3.0), ("spark.task.cpus=2", 10.0)] {
        assert_near(run(&["tasks = 20, task_time = '10 s'"], flags).stage_seconds(0), waves * 10.0, 0.001);
    }
}

#[test]
fn messages_add_nothing_even_to_tasks_of_milliseconds() {
    let ran = run(&["tasks = 400, task_time = '5 ms'"], "");
    assert_near(ran.stage_seconds(0), 0.5, 0.001);
    assert_eq!((ran.job("a").tasks.maps, ran.scenario.jobs.framework(JobId(0))), (400, Framework::Spark));
}

#[test]
fn executors_with_more_cores_than_their_node_has_share_those() {
    let flags = "cluster.nodes=1 cluster.cores=2 yarn.nodemanager.resource.cpu-vcores=8";
    assert_near(run(&["tasks = 4, task_time = '100 s'"], flags).stage_seconds(0), 200.0, 0.5);
}

#[test]
fn only_the_first_wave_on_an_executor_warms_up() {
    assert_near(run(&["tasks = 12, task_time = '10 s'"], "cluster.executor_warm_up=3s").stage_seconds(0), 33.0, 0.001);
}

#[test]
fn independent_stages_overlap_and_a_child_waits_for_all_its_parents() {
    let ran = run(
        &[
            "name = 'join', parents = ['long', 'short'], tasks = 1, task_time = '1 s'",
            "name = 'long', parents = [], tasks = 2, task_time = '30 s', shuffle = 100",
            "name = 'short', parents = [], tasks = 2, task_time = '5 s', shuffle = 50",
        ],
        "",
    );
    assert_eq!((ran.stage(1).submit, ran.stage(0).submit), (ran.stage(2).submit, ran.stage(1).finish));
    assert_near(ran.stage_seconds(2), 5.0, 0.001);
    assert_eq!(ran.stage(0).shuffle_read.0, 150);
}

#[test]
fn a_later_job_skips_a_stage_whose_output_is_there_and_waits_for_the_driver() {
    let stages = ["name = 'map', tasks = 4, shuffle = 100", "tasks = 4", "job = 'again', parents = ['map'], tasks = 4"];
    let ran = run(&stages, "app.driver_time=7s");
    assert_eq!(Vec::from_iter(ran.records.stages.iter().map(|stage| stage.stage)), [0, 1, 2]);
    assert_near(seconds(ran.stage(1).finish, ran.stage(2).submit), 7.0, 0.0);
    assert_eq!((ran.job("a").bytes.shuffle.0, ran.job("a").bytes.local_written.0), (200, 100));
}

#[test]
fn fifo_serves_the_first_job_and_fair_pools_share_the_cores() {
    let stages =
        ["job = 'big', tasks = 40, task_time = '10 s'", "job = 'small', parents = [], tasks = 4, task_time = '10 s'"];
    let small = |mode| run(&stages, &format!("app.concurrent_jobs=true spark.scheduler.mode={mode}")).stage_seconds(1);
    assert_near(small("FIFO"), 110.0, 0.001);
    // It misses the first wave, and has half of the next two.
    assert_near(small("FAIR"), 30.0, 0.001);
}

#[test]
fn pools_get_their_minimum_shares_and_then_cores_by_their_weights() {
    let stages =
        ["job = 'x', tasks = 600, task_time = '1 s'", "job = 'y', parents = [], tasks = 600, task_time = '1 s'"];
    let flags = "app.concurrent_jobs=true spark.scheduler.mode=FAIR spark.executor.instances=6 app.variation=0.1";
    for (setting, cores) in [("weight=1", 6), ("weight=3", 9), ("min_share=10", 10), ("min_share=2", 6)] {
        let ran = run(&stages, &format!("{flags} cluster.spark_pool.y.{setting}"));
        let moment = ran.stage(1).submit + SimTime::secs(20);
        let running = ran.records.tasks.iter().filter(|task| (task.start..task.finish).contains(&moment));
        assert_eq!(running.filter(|task| task.stage == Some(1)).count(), cores, "{setting}");
    }
}

#[test]
fn the_stages_of_a_pool_take_turns_unless_it_is_fair_inside() {
    let stages = ["tasks = 40, task_time = '10 s'", "parents = [], tasks = 4, task_time = '10 s'"];
    let small = |order| {
        run(&stages, &format!("spark.scheduler.mode=FAIR cluster.spark_pool.default.order={order}")).stage_seconds(1)
    };
    assert_near(small("fifo"), 110.0, 0.001);
    assert_near(small("fair"), 30.0, 0.001);
}

#[test]
fn a_small_input_is_split_to_fill_the_cores_and_a_large_one_by_the_largest_split() {
    for (input, tasks) in [("6 MiB", 2), ("100 MiB", 4), ("2 GiB", 16)] {
        assert_eq!(run(&[&format!("input = '{input}'")], "").stage(0).tasks, tasks, "{input}");
    }
    assert_eq!(run(&["input = '2 GiB'"], "workload.input_scale=3").stage(0).tasks, 48);
}

#[test]
fn a_stage_waits_at_its_inputs_nodes_and_then_at_their_racks() {
    // Two executors on 40 nodes hold about a twentieth of the only replicas.
    let flags = "cluster.nodes=40 network.hosts_per_rack=4 dfs.replication=1 spark.locality.wait=20s";
    let ran = run(&["input = '200 MiB', tasks = 200, task_time = '10 ms'"], flags);
    // Each wait counts from the last launch before it, and ends at the next of the offers that come once a second.
    for (locality, waited) in [(Locality::NodeLocal, 0.0), (Locality::RackLocal, 21.0), (Locality::OffRack, 42.0)] {
        let starts = ran.records.tasks.iter().filter(|task| task.locality == Some(locality)).map(|task| task.start);
        assert_near(seconds(ran.stage(0).submit, starts.min().unwrap()), waited, 0.1);
    }
}

#[test]
fn no_executor_runs_more_tasks_than_it_has_slots() {
    let ran = run(&["tasks = 99, task_time = '1 s', variation = 1"], "spark.executor.instances=3");
    assert_eq!(peak(ran.records.tasks.iter().map(|task| (task.start.0, task.finish.0, 1))), 6);
    assert_eq!(ran.executors().iter().map(|executor| executor.tasks).sum::<u64>(), 99);
}

#[test]
fn the_object_store_holds_a_task_to_its_speed_and_a_node_to_its_link() {
    let read = |flags| run(&["input = '400 MB', tasks = 4, storage = 'object-store'"], flags).stage_seconds(0);
    assert_near(read("cluster.object_store_speed=10MB/s"), 10.0, 0.05);
    assert_near(read("cluster.object_store_speed=10MB/s cluster.nodes=1 network.host_link=20MB/s"), 20.0, 0.05);
}
