use howdah::hadoop::ResourceModel;
use howdah::units::{Bytes, JobId, SimTime};

use super::*;

/// Tasks that launch 2 s after they are assigned, and are heard of when `heard` says.
fn tracked(heard: fn(f64) -> f64) -> Sandbox {
    let tasks = (0..12).map(|index| {
        let length = 3.0 + 1.7 * f64::from(index);
        let mut task = task(if index == 0 { "setup" } else { "map" }, 12.0, 12.0 + length);
        (task["start_s"], task["finish_s"]) = (10.into(), (10.0 + heard(2.0 + length)).into());
        task
    });
    history(&[job("a", 60.0, tasks)])
}

#[test]
fn the_launch_time_and_the_heartbeat_are_found() {
    let cluster = load(&tracked(|time| (time / 7.0).ceil() * 7.0), "", &[]).scenario.cluster;
    assert_eq!((cluster.task_launch, cluster.heartbeat), (SimTime::secs(2), SimTime::secs(7)));
    assert!(!cluster.out_of_band_heartbeat);
    assert!(load(&tracked(|time| time), "", &[]).scenario.cluster.out_of_band_heartbeat);
}

#[test]
fn the_scenario_wins_over_what_the_history_shows() {
    let sandbox = tracked(|time| (time / 7.0).ceil() * 7.0);
    let heartbeat = |tables, flags: &[&str]| load(&sandbox, tables, flags).scenario.cluster.heartbeat;
    assert_eq!(heartbeat("cluster.heartbeat = '4 s'", &[]), SimTime::secs(4));
    assert_eq!(heartbeat("", &["mapreduce.jobtracker.heartbeats.in.second=20"]), SimTime::secs(5));
}

#[test]
fn hosts_racks_and_slots_are_those_of_the_history() {
    let map = |start, finish| with(task("map", start, finish), json!({ "host": "b1" }));
    let hosts = [("a1", "/a"), ("b1", "/b"), ("b2", "/b")].map(|(host, rack)| json!({ "host": host, "rack": rack }));
    let maps = [map(1.0, 10.0), map(2.0, 20.0), map(3.0, 20.0), map(10.0, 20.0)];
    let sandbox = history(&[&hosts[..], &[job("a", 20.0, maps)]].concat());
    let scenario = load(&sandbox, "", &[]).scenario;
    assert_eq!((scenario.network.racks, scenario.cluster.groups[0].map_slots), (vec![1, 2], 3));
    assert_eq!(load(&sandbox, "cluster.nodes = 30", &[]).scenario.network.racks, [20, 10]);
}

#[test]
fn a_yarn_history_brings_its_containers_unless_the_scenario_has_slots() {
    let mut yarn = sort("a");
    yarn["properties"] = json!({
        "mapreduce.framework.name": "yarn", "yarn.nodemanager.resource.memory-mb": "24576",
        "yarn.scheduler.maximum-allocation-mb": "16384", "mapreduce.map.memory.mb": "10240",
    });
    let sandbox = history(&[yarn]);
    let scenario = load(&sandbox, "", &[]).scenario;
    assert_eq!(scenario.cluster.resources, ResourceModel::Containers);
    assert_eq!(
        (scenario.cluster.groups[0].memory, scenario.jobs.get(JobId(0)).conf.map.container.units),
        (Bytes::mib(24576), 10240)
    );
    assert_eq!(load(&sandbox, "cluster.map_slots = 2", &[]).scenario.cluster.resources, ResourceModel::Slots);
}
