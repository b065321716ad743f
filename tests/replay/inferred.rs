//! What a history shows without its configuration.

use std::collections::BTreeSet;

use howdah::hadoop::ResourceModel;
use howdah::units::{Bytes, JobId};

use super::waves::{MIB, Waves};
use super::*;

const RECORDED: &str = "workload.timing=recorded";

/// A wave more or less would be a fifth of a job's time.
#[track_caller]
fn assert_replays(jobs: &[Waves], lines: &[Value]) {
    let ran = run(&history(lines), "", &[RECORDED]);
    assert_eq!(ran.scenario.cluster.resources, ResourceModel::Containers);
    jobs.iter().for_each(|job| assert_near(ran.seconds(job.id), job.seconds(), 0.06 * job.seconds()));
}

#[test]
fn the_master_takes_the_room_that_it_really_took() {
    for at_once in [&[5, 5, 5][..], &[4, 5, 5], &[1, 3], &[1, 7, 7], &[0, 2, 2], &[6]] {
        let job = Waves { at_once, ..Waves::USUAL };
        assert_replays(&[job], &[job.job()]);
    }
}

#[test]
fn each_job_gets_the_containers_that_it_shows_whichever_of_them_are_configured() {
    let later = |id, submit, at_once| Waves { id, submit, at_once, ..Waves::USUAL };
    let jobs =
        [Waves::USUAL, later("twin", 500.0, &[3, 3]), later("small", 1e3, &[9, 10]), later("large", 2e3, &[1, 2])];
    let mut lines = jobs.map(Waves::job);
    assert_replays(&jobs, &lines);
    lines[0]["properties"] =
        json!({ "yarn.nodemanager.resource.memory-mb": "20480", "mapreduce.map.memory.mb": "6144" });
    assert_replays(&jobs, &lines);
    let scenario = load(&history(&lines), "", &[]).scenario;
    let sizes: Vec<_> = scenario.jobs.iter().map(|it| it.conf.map.container.units).collect();
    assert_eq!((scenario.cluster.groups[0].memory, &sizes[..3]), (Bytes::mib(20480), &[6144, 6144, 2048][..]));
}

#[test]
fn a_clients_default_for_the_nodes_memory_yields_to_what_they_held() {
    let job = Waves { at_once: &[5, 6], ..Waves::USUAL };
    let mut line = job.job();
    line["properties"] = json!({ "yarn.nodemanager.resource.memory-mb": "8192", "mapreduce.map.memory.mb": "9216" });
    assert_replays(&[job], &[line]);
}

#[test]
fn jobs_that_shared_the_nodes_show_their_room_together() {
    let jobs = ["a", "b"].map(|id| Waves { id, at_once: &[2, 2, 2], ..Waves::USUAL });
    let mut lines = jobs.map(Waves::job);
    lines[1]["masters"][0]["host"] = "host1".into();
    let ran = run(&history(&lines), "", &[RECORDED]);
    assert_near(ran.seconds("a").max(ran.seconds("b")), jobs[0].seconds(), 8.0);
}

#[test]
fn what_is_inferred_yields_to_the_scenario_and_stays_when_the_nodes_grow() {
    let sandbox = history(&[Waves::USUAL.job()]);
    let sizes = |tables, flags: &[&str]| {
        let scenario = load(&sandbox, tables, flags).scenario;
        (scenario.cluster.groups[0].memory.0 / MIB, scenario.jobs.get(JobId(0)).conf.map.container.units)
    };
    // These are the least that leave Hadoop's default master room beside three maps, and none for a fourth.
    assert_eq!(sizes("", &[]), (11264, 3072));
    assert_eq!(sizes("", &["cluster.memory=32GiB"]), (32768, 3072));
    assert_eq!(sizes("", &["mapreduce.map.memory.mb=1024"]), (11264, 1024));
    assert_eq!(sizes("[hadoop]\n'mapreduce.map.memory.mb' = 4096", &[]), (11264, 4096));
    assert_eq!(sizes("", &["workload.infer_settings=false"]), (16384, 1024));
}

#[test]
fn maps_wait_for_locality_only_if_the_real_ones_did() {
    let delay = |gap: f64| {
        let mut job = Waves::USUAL.job();
        let last = job["tasks"].as_array_mut().unwrap().last_mut().unwrap();
        let start = last["attempts"][0]["start_s"].as_f64().unwrap() - 1.0 + gap;
        last["locations"] = json!(["host0"]);
        *last = with(last.clone(), json!({ "locality": "rack_local", "start_s": start }));
        let settings = load(&history(&[job]), "", &[RECORDED]).settings;
        settings.into_iter().find(|it| it.key.ends_with("node-locality-delay")).unwrap().value
    };
    assert_eq!([1.0, 5.0].map(delay), ["-1", "40"]);
}

#[test]
fn equal_splits_show_the_block_size_and_what_is_read_past_them_is_no_input() {
    let maps = |bytes, properties: Value, flag| {
        let mut job = Waves { bytes, at_once: &[4, 4], waves: 10, ..Waves::USUAL }.job();
        job["properties"] = properties;
        run(&history(&[job]), "", &[flag]).job("a").tasks.maps
    };
    let (cut, configured) = (24 * MIB + 131_072 + 120, json!({ "dfs.blocksize": "128m" }));
    assert_eq!(maps(cut, json!({}), "dfs.blocksize=48m"), 40);
    assert_eq!(maps(cut, json!({}), "dfs.blocksize=12m"), 160);
    assert_eq!(maps(cut, json!({}), "mapred.max.split.size=50331648"), 40);
    assert_eq!(maps(cut, configured.clone(), "dfs.blocksize=48m"), 40);
    assert_eq!(maps(16 * MIB, json!({}), "dfs.blocksize=64m"), 20);
    // These may be files of one size, which no larger block joins.
    assert_eq!(maps(24 * MIB + 107_264, configured.clone(), "dfs.blocksize=64m"), 80);
    assert_eq!(maps(16 * MIB, configured, "dfs.blocksize=64m"), 80);
    assert_eq!(maps(10 * MIB, json!({}), "dfs.blocksize=64m"), 80);
}

#[test]
fn a_split_of_leftovers_runs_last_and_lies_on_several_nodes() {
    let mut job = Waves { bytes: 300 * MB, at_once: &[1, 1, 1], ..Waves::USUAL }.job();
    job["properties"] =
        json!({ "dfs.replication": "1", "dfs.blocksize": "100000000", "mapreduce.map.speculative": "false" });
    job["tasks"][0]["locations"] = json!([]);
    let ran = support::agree_on(&load(&history(&[job]), "", &[]).scenario);
    let leftover = ran.records.tasks.iter().find(|task| task.task == 0).unwrap();
    assert!(ran.records.tasks.iter().all(|task| task.start <= leftover.start));
    let reads = ran.records.flows.iter().filter(|flow| flow.dst == leftover.node && flow.start > leftover.start);
    assert_eq!(reads.map(|flow| flow.src).collect::<BTreeSet<_>>().len(), 2);
}
