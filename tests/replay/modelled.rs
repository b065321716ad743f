use howdah::simulation::{FlowKind, Locality, TaskKind};
use howdah::units::{Bytes, JobId};

use super::*;

/// Disks and links that take no time to speak of.
const FAST: &str = "[cluster]\nheartbeat = '10 ms'\ntask_launch = '10 ms'\ndisk_speed = '100 GB/s'\ndisk_seek = '0 s'\n\
    [network]\nhost_link = '1000 Gbit/s'\n";

fn lengths(ran: &Ran, kind: TaskKind) -> Vec<f64> {
    let mut tasks: Vec<_> = ran.records.tasks.iter().filter(|task| task.kind == kind).collect();
    tasks.sort_by_key(|task| task.task);
    tasks.iter().map(|task| (task.finish - task.start).as_secs_f64()).collect()
}

#[test]
fn each_task_computes_for_as_long_as_its_counter_says() {
    let mut uneven = sort("a");
    uneven["tasks"][2]["attempts"][0]["counters"]["cpu_s"] = 22.into();
    let ran = run(&history(&[uneven]), FAST, &["mapreduce.job.reduce.slowstart.completedmaps=1"]);
    let times = [lengths(&ran, TaskKind::Map), lengths(&ran, TaskKind::Reduce)].concat();
    assert_eq!(times.len(), 6);
    times.into_iter().zip([10.0, 10.0, 22.0, 10.0, 5.0, 5.0]).for_each(|(time, cpu)| assert_near(time, cpu, 0.3));
}

#[test]
fn the_rest_of_a_tasks_time_follows_from_the_hardware() {
    let ran = run(&history(&[sort("a")]), FAST, &["cluster.disk_speed=2MB/s", "cluster.disks=1"]);
    // 100 MB are read and 20 MB spilled.
    lengths(&ran, TaskKind::Map).into_iter().for_each(|time| assert_near(time, 60.0, 3.0));
}

#[test]
fn a_shuffle_that_was_not_counted_follows_from_the_maps_local_bytes() {
    let counters = json!({ "hdfs_read": MB, "map_output": 90 * MB, "local_written": 20 * MB, "local_read": 10 * MB });
    let map = with(task("map", 1.0, 9.0), json!({ "counters": counters }));
    let ran = run(&history(&[job("a", 20.0, [map, task("reduce", 10.0, 20.0)])]), FAST, &[]);
    assert_near(ran.job("a").bytes.shuffle.0 as f64, 10e6, 10.0);
}

#[test]
fn setup_takes_as_long_as_the_job_tracker_saw() {
    let mut setup = task("setup", 3.0, 5.0);
    (setup["start_s"], setup["finish_s"]) = (1.into(), 17.into());
    let tasks = sort("a")["tasks"].as_array().unwrap().iter().cloned().chain([setup]).collect::<Vec<_>>();
    let ran = run(&history(&[job("a", 52.0, tasks)]), FAST, &[]);
    assert_near(ran.job("a").start.unwrap().as_secs_f64(), 16.0, 0.1);
}

#[test]
fn a_given_speed_replaces_the_measured_one() {
    let ran = run(&history(&[sort("a")]), &format!("{FAST}[workload]\nmap_speed = '2 MB/s'"), &[]);
    lengths(&ran, TaskKind::Map).into_iter().for_each(|time| assert_near(time, 50.0, 0.5));
}

#[test]
fn splits_stay_on_their_hosts() {
    let mut moved = sort("a");
    (0..4).for_each(|map| moved["tasks"][map]["locations"] = json!(["h2"]));
    let ran = run(&history(&[moved]), FAST, &["dfs.replication=1"]);
    let reads: Vec<_> = ran.records.flows.iter().filter(|flow| flow.kind == FlowKind::HdfsRead).collect();
    assert!(!reads.is_empty() && reads.iter().all(|flow| flow.src.0 == 2));
    assert!(
        ran.records
            .tasks
            .iter()
            .all(|it| it.locality.is_none() || (it.locality == Some(Locality::NodeLocal)) == (it.node.0 == 2))
    );
}

#[test]
fn flags_plan_the_tasks_afresh_and_keep_the_bytes() {
    let sandbox = history(&[sort("a")]);
    let cases = [
        ("workload.input_scale=1", (4, 2), 1),
        ("mapreduce.job.reduces=5", (4, 5), 1),
        ("mapred.reduce.tasks=1", (4, 1), 1),
        ("dfs.blocksize=25000000", (16, 2), 1),
        ("workload.input_scale=3", (12, 2), 3),
    ];
    for (flag, tasks, scale) in cases {
        let ran = run(&sandbox, FAST, &[flag]);
        let record = ran.job("a");
        assert_eq!((record.tasks.maps, record.tasks.reduces), tasks, "{flag}");
        assert_eq!((record.bytes.input.0, record.bytes.shuffle.0), (400 * MB * scale, 80 * MB * scale), "{flag}");
    }
}

#[test]
fn a_jobs_own_settings_win_over_the_scenario_and_lose_to_flags() {
    let mut own = sort("a");
    (own["properties"], own["queue"]) = (json!({ "io.sort.mb": "50" }), "etl".into());
    let sandbox = history(&[own]);
    let tables = "[hadoop]\n'mapreduce.task.io.sort.mb' = 60\n[workload]\nqueue = 'adhoc'";
    let in_force = |loaded: &Loaded| {
        let submission = &loaded.scenario.jobs.get(JobId(0));
        (submission.conf.sort_buffer, submission.job.queue.clone().unwrap())
    };

    let plain = load(&sandbox, tables, &[]);
    assert_eq!(in_force(&plain), (Bytes::mib(50), "etl".into()));
    assert_warns(&plain, "`mapreduce.task.io.sort.mb` has no effect: every recorded job has its own");
    assert_warns(&plain, "`workload.queue` has no effect");
    let listed = load(&sandbox, &format!("{tables}\noverrides = ['io.sort.mb', 'workload.queue']"), &[]);
    assert_eq!(in_force(&listed), (Bytes::mib(60), "adhoc".into()));
    let flagged = load(&sandbox, tables, &["io.sort.mb=70", "workload.queue=night"]);
    assert_eq!(in_force(&flagged), (Bytes::mib(70), "night".into()));
}

#[test]
fn a_recorded_value_that_cannot_be_read_is_left_out() {
    let mut own = sort("a");
    own["properties"] = json!({ "io.sort.mb": "lots", "io.sort.factor": "33" });
    let loaded = load(&history(&[own]), "", &[]);
    let conf = &loaded.scenario.jobs.get(JobId(0)).conf;
    assert_eq!((conf.sort_buffer, conf.sort_factor), (Bytes::mib(100), 33));
    assert_warns(&loaded, "`lots` is not a whole number");
}

#[test]
fn a_swim_trace_is_the_same_under_either_key() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("import day.tsv --out day.jsonl");
    for flags in
        ["", "--set workload.input_scale=2 --set workload.load=2 --set workload.queues=a,b -D mapreduce.job.reduces=3"]
    {
        let results = |source: &str| sandbox.summary(&format!("small.toml {source} {flags}"))["results"].clone();
        for file in ["day.tsv", "day.jsonl"] {
            assert_eq!(results(&format!("--set workload.swim= --set workload.jobs={file}")), results(""), "{file}");
        }
    }
}

#[test]
fn a_coflow_moves_its_bytes_between_its_racks() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.jsonl", "4 1\n1 0 2 0 1 1 3:10.0\n");
    let ran = run(&sandbox, "", &[]);
    let mut flows: Vec<_> = ran.records.flows.iter().map(|flow| (flow.src.0, flow.dst.0, flow.bytes)).collect();
    flows.sort();
    let half = ran.scenario.jobs.get(JobId(0)).job.shuffle / 2;
    assert_eq!(flows, [(0, 3, half), (1, 3, half)]);
}

#[test]
fn hardware_that_the_measured_jobs_do_not_feel_gets_a_warning() {
    let sandbox = history(&[sort("a")]);
    assert_warns(&load(&sandbox, "", &["cluster.core_speed=1GB/s"]), "cluster.core_speedup = 2");
    assert!(!load(&sandbox, "", &[]).warnings.iter().any(|warning| warning.contains("core_speed")));
}

#[test]
fn a_sort_buffer_is_checked_against_the_jobs_own_heap() {
    let mut own = sort("a");
    own["properties"] = json!({ "mapred.child.java.opts": "-Xmx800m", "io.sort.mb": "300" });
    let sandbox = history(&[own]);
    let warnings = load(&sandbox, "", &["io.sort.mb=400"]).warnings;
    assert!(!warnings.iter().any(|warning| warning.contains("out of memory")), "{warnings:?}");
    assert_warns(&load(&sandbox, "", &["io.sort.mb=900"]), "its sort buffer is 900 MiB and its heap 800 MiB");
    assert_warns(&load(&sandbox, "", &["mapred.child.java.opts=-Xmx250m"]), "is 300 MiB and its heap 250 MiB");
}

#[test]
fn small_files_are_not_joined_by_a_larger_split() {
    let map = with(task("map", 1.0, 5.0), json!({ "counters": { "hdfs_read": 10 * MB, "cpu_s": 2 } }));
    let sandbox = history(&[job("a", 6.0, vec![map; 10])]);
    for (flag, maps) in
        [("dfs.blocksize=256m", 10), ("mapred.max.split.size=16000000", 10), ("dfs.blocksize=5000000", 20)]
    {
        assert_eq!(run(&sandbox, FAST, &[flag]).job("a").tasks.maps, maps, "{flag}");
    }
}
