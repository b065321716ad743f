//! The bytes of shuffles, spills and HDFS.

use std::collections::BTreeMap;

use howdah::simulation::FlowKind;

use super::*;
use crate::flags::with_flags;
use crate::support::agree_on;

const SORT: [&str; 2] = ["tasks = 80, task_time = '1 s', shuffle = '8 GB', expansion = 0", "tasks = 80, expansion = 0"];

/// An executor on each of so many nodes, one of which also has the ApplicationMaster.
fn one_on_each(nodes: u32) -> String {
    format!("cluster.nodes={nodes} cluster.memory=4GiB spark.executor.instances={nodes} spark.executor.memory=2g")
}

#[test]
fn each_of_n_nodes_sends_all_but_an_nth_of_what_it_wrote_with_or_without_gathering() {
    for (gather, tolerance) in [("off", 0.0001), ("on", 0.15)] {
        let ran =
            run(&[SORT[0], "tasks = 800, task_time = '1 s'"], &format!("{} network.gather={gather}", one_on_each(10)));
        assert_near(ran.traffic(FlowKind::Shuffle) as f64, 7.2e9, 1e3);
        let mut sent = BTreeMap::<_, f64>::new();
        ran.flows(FlowKind::Shuffle).for_each(|flow| *sent.entry(flow.src).or_default() += flow.bytes.0 as f64);
        assert_eq!(sent.len(), 10);
        sent.values().for_each(|bytes| assert_near(bytes / 0.72e9, 1.0, tolerance));
    }
}

#[test]
fn a_shuffle_takes_as_long_as_the_slowest_of_links_disks_and_servers() {
    // Each of four nodes holds 2 GB, of which it sends and receives 1.5.
    let slowest = [
        ("network.host_link=10MB/s", 150.0),
        ("cluster.shuffle_speed=10MB/s", 150.0),
        ("cluster.disks=1 cluster.disk_speed=10MB/s", 200.0),
    ];
    for (flags, least) in slowest {
        let took = run(&SORT, &format!("{} {flags}", one_on_each(4))).stage_seconds(1);
        assert!((least..1.25 * least).contains(&took), "{flags}: {took}");
    }
}

#[test]
fn events_grow_with_tasks_and_not_with_maps_times_reduces() {
    let events = |tasks: u32| {
        let stages = [format!("tasks = {tasks}, task_time = '1 s', shuffle = '1 GB'"), format!("tasks = {tasks}")];
        run(&[&stages[0], &stages[1]], &one_on_each(20)).outcome.engine.events_committed as f64 / f64::from(2 * tasks)
    };
    assert!(events(200) < 8.0 && events(2000) < 8.0, "{} and {} events a task", events(200), events(2000));
}

#[test]
fn a_task_spills_each_time_that_its_share_of_memory_fills() {
    // A task has 0.6 × (1,300 − 300) / 2 = 300 MiB, and needs 400 MiB for 200 MiB of records.
    let stages = ["tasks = 4, shuffle = '800 MiB', expansion = 0", "tasks = 4, expansion = 2"];
    let spilled = |flags| (run(&stages, flags).job("a").bytes.local_written.0 >> 20) - 800;
    assert_eq!([spilled("spark.executor.memory=1300m"), spilled("spark.executor.memory=2g")], [600, 0]);
}

#[test]
fn output_goes_down_a_pipeline_or_is_striped() {
    let written = |flags| run(&["tasks = 2, output = '600 MiB'"], flags).traffic(FlowKind::HdfsWrite) >> 20;
    assert_eq!(written(""), 1200);
    // Each of the five blocks of a group goes over the network, unless it stays on the writer.
    assert!((800..=1000).contains(&written("cluster.nodes=8 app.erasure_coding=RS-3-2-1024k")));
}

#[test]
fn both_network_models_carry_the_same_shuffle_on_any_engine() {
    let toml =
        application(&["input = '2 MB', tasks = 8, shuffle = '2 MB', task_time = '1 s'", "tasks = 8, output = '1 MB'"]);
    let flags = format!("{} network.hosts_per_rack=2 network.gather=off workload.variation=0", one_on_each(4));
    let flags = format!("{flags} spark.scheduler.minRegisteredResourcesRatio=1 spark.locality.wait=0");
    let [flows, packets] =
        ["flow", "packet"].map(|model| agree_on(&with_flags(&toml, &format!("{flags} network.model={model}"))));
    assert!(packets.outcome.packets.is_some() && flows.traffic(FlowKind::Shuffle) > 1_000_000);
    assert_near(packets.traffic(FlowKind::Shuffle) as f64 / flows.traffic(FlowKind::Shuffle) as f64, 1.0, 0.15);
    assert_near(packets.seconds("a"), flows.seconds("a"), 0.5);
}
