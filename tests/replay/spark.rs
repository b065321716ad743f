//! Spark's event logs as jobs of a scenario. The expected spans follow from the synthetic logs' waves of tasks.

use std::collections::HashMap;

use howdah::engine::Engine;
use howdah::scenario::{self, Overrides};
use serde_json::{Value, json};

use crate::event_log::{Log, Task, stage, waves};
use crate::sandbox::Sandbox;
use crate::support::{Ran, agree_on, assert_near, run_on, shared};
use crate::{MB, assert_warns, load, run, sort};

const RECORDED: &str = "workload.timing=recorded";
/// A task ends with writing its shuffle data, which here takes no time.
const QUICK_DISKS: &str = "[cluster]\ndisk_speed = '100 GB/s'\ndisk_seek = '0 s'";
const SCAN: (u32, &str) = (0, "FileScanRDD");

fn folder(log: String) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.jsonl", log);
    sandbox
}

fn span(ran: &Ran) -> f64 {
    let stages = ran.records.stages.iter();
    (stages.clone().map(|it| it.finish).max().unwrap() - stages.map(|it| it.submit).min().unwrap()).as_secs_f64()
}

#[track_caller]
fn assert_span(sandbox: &Sandbox, flags: &[&str], seconds: f64) {
    assert_near(span(&run(sandbox, QUICK_DISKS, flags)), seconds, 0.2);
}

/// One job of one stage from 12 s on, on executors of one core.
fn one_stage(executors: u32, properties: &[(&str, &str)], tasks: impl Iterator<Item = Task>) -> Sandbox {
    let tasks: Vec<_> = tasks.collect();
    let end = tasks.iter().map(|task| task.finish).fold(0.0, f64::max);
    let only = stage(0, tasks.iter().filter(|task| task.reason == "Success").count() as u32, &[], SCAN);
    let mut log = Log::new("app", executors, 1, properties);
    log.start_job(0, 12.0, std::slice::from_ref(&only)).run_stage(&only, 12.0, tasks).end_job(0, end);
    folder(log.end(end + 1.0))
}

/// On two executors: 16 maps of 5 s with a warm-up of 3 s, then 8 reduces of 4 s. The span is 59 s.
fn query() -> String {
    let (maps, reduces) = (stage(0, 16, &[], SCAN), stage(1, 8, &[0], (1, "ShuffledRowRDD")));
    let reduce = |task: Task| task.fetching(2 * MB, 0.0).with("Peak Execution Memory", 1000 * MB);
    let mut log = Log::new("app", 2, 1, &[("spark.sql.shuffle.partitions", "8"), ("spark.executor.memory", "4g")]);
    log.start_job(0, 12.0, &[maps.clone(), reduces.clone()])
        .run_stage(&maps, 12.0, waves(16, 2, 12.0, 5.0, 3.0).map(|task| task.reading(10 * MB).writing(MB)))
        .run_stage(&reduces, 55.0, waves(8, 2, 55.0, 4.0, 0.0).map(reduce))
        .end_job(0, 71.0);
    log.end(72.0)
}

#[test]
fn executors_that_no_property_names_and_no_task_called_for_are_there_from_the_start() {
    // One task runs as four executors register, and then eight tasks take two waves.
    let (first, second) = (stage(0, 1, &[], SCAN), stage(1, 8, &[], (1, "FileScanRDD")));
    let mut log = Log::new("app", 4, 1, &[("spark.dynamicAllocation.enabled", "true")]);
    log.start_job(0, 5.0, std::slice::from_ref(&first)).run_stage(&first, 5.0, waves(1, 1, 10.0, 2.0, 0.0));
    log.end_job(0, 12.0).start_job(1, 12.0, std::slice::from_ref(&second));
    let sandbox = folder(log.run_stage(&second, 12.0, waves(8, 4, 12.0, 2.0, 0.0)).end_job(1, 16.0).end(17.0));
    assert_near(span(&agree_on(&load(&sandbox, QUICK_DISKS, &[]).scenario)), 11.0, 0.5);
    assert_near(span(&run(&sandbox, QUICK_DISKS, &["spark.dynamicAllocation.maxExecutors=2"])), 15.0, 0.5);
    assert!(span(&run(&sandbox, QUICK_DISKS, &["spark.dynamicAllocation.initialExecutors=0"])) > 16.0);
}

#[test]
fn a_larger_driver_gets_a_node_of_its_own_or_says_what_it_displaces() {
    let (sandbox, driver) = (folder(query()), "spark.yarn.am.memory=4g");
    assert_span(&sandbox, &[driver], 59.0);
    let loaded = load(&sandbox, "[cluster]\nnodes = 2", &[driver]);
    assert_warns(&loaded, "leaves room for 1 executors, not 2");
}

#[test]
fn emrs_name_for_the_overhead_factor_sizes_the_container() {
    let memory = |properties: &[(&str, &str)]| {
        let sandbox = one_stage(1, properties, waves(1, 1, 12.0, 1.0, 0.0));
        load(&sandbox, "", &[]).scenario.jobs.iter().next().unwrap().conf.map.container.units
    };
    let heap = ("spark.executor.memory", "16g");
    assert_eq!(
        [memory(&[heap]), memory(&[heap, ("spark.yarn.executor.memoryOverheadFactor", "0.1875")])],
        [18432, 19456]
    );
}

#[test]
fn an_application_takes_its_real_time_under_both_timings() {
    let sandbox = folder(query());
    for flags in [&[][..], &[RECORDED]] {
        let ran = run(&sandbox, "", flags);
        assert_near(span(&ran), 59.0, 0.2);
        assert_near(ran.seconds("app"), 72.0, 0.5);
        assert_eq!([ran.job("app").bytes.input.0, ran.job("app").bytes.shuffle.0], [160 * MB, 16 * MB]);
    }
    let summary: Value = serde_json::from_str(&sandbox.succeeds("replay jobs.jsonl --json").stdout).unwrap();
    assert!(summary["span"]["max"].as_f64().unwrap() < 0.005, "{summary}");
}

#[test]
fn each_executor_warms_up_once_however_many_there_are() {
    let sandbox = folder(query());
    for (executors, map_waves, reduce_waves) in [(1, 16.0, 8.0), (4, 4.0, 2.0), (6, 3.0, 2.0), (16, 1.0, 1.0)] {
        for timing in [RECORDED, "workload.timing=modelled"] {
            let flag = format!("spark.executor.instances={executors}");
            assert_span(&sandbox, &[&flag, timing], 3.0 + 5.0 * map_waves + 4.0 * reduce_waves);
        }
    }
    // These nodes have room for only two, and the driver's wait for more is before the span.
    assert_span(&sandbox, &["spark.executor.instances=4", "cluster.nodes=2"], 59.0);
}

#[test]
fn a_wait_for_cores_is_no_work_and_the_drivers_time_is() {
    let stages = [0, 1, 2].map(|id| stage(id, 1, &[], (id, "HadoopRDD")));
    let mut log = Log::new("app", 1, 1, &[]);
    log.start_job(0, 12.0, &stages[..1]).start_job(1, 12.0, &stages[1..2]);
    log.run_stage(&stages[0], 12.0, [Task::new(0, 0, 12.0, 22.0)]).end_job(0, 22.0);
    log.run_stage(&stages[1], 12.0, [Task::new(0, 0, 22.0, 32.0)]).end_job(1, 32.0);
    log.start_job(2, 39.0, &stages[2..]).run_stage(&stages[2], 39.0, [Task::new(0, 0, 39.0, 41.0)]).end_job(2, 41.0);
    let sandbox = folder(log.end(42.0));
    assert_span(&sandbox, &[], 10.0 + 10.0 + 7.0 + 2.0);
    assert_span(&sandbox, &["spark.executor.instances=2"], 10.0 + 7.0 + 2.0);
}

#[test]
fn only_a_recorded_replay_repeats_idle_executors_and_failed_attempts() {
    let on_one = one_stage(2, &[], waves(4, 1, 12.0, 5.0, 0.0));
    assert_span(&on_one, &[RECORDED], 20.0);
    assert_span(&on_one, &[], 10.0);

    let failure = Task { reason: "ExceptionFailure", ..Task::new(0, 0, 12.0, 20.0) };
    let retried = one_stage(1, &[], [failure, Task::new(0, 0, 20.0, 25.0)].into_iter());
    assert_span(&retried, &[RECORDED], 13.0);
    assert_span(&retried, &[], 5.0);
}

#[test]
fn the_driver_takes_one_result_at_a_time_on_any_number_of_executors() {
    let task = |index: u32| {
        let task = Task::new(index, index, 12.0, 13.0 + 2.0 * f64::from(index + 1));
        task.with("Executor Run Time", 1000).with("Result Size", 100 * MB)
    };
    let sandbox = one_stage(8, &[], (0..8).map(task));
    assert_span(&sandbox, &[], 1.0 + 8.0 * 2.0);
    assert_span(&sandbox, &["spark.executor.instances=1"], 1.0 + 8.0 * 2.0);
}

#[test]
fn more_input_is_more_splits_and_larger_partitions() {
    let ran = run(&folder(query()), "", &["workload.input_scale=2"]);
    let stages: Vec<_> = ran.records.stages.iter().map(|it| [it.tasks, it.input.0, it.shuffle_read.0]).collect();
    assert_eq!(stages, [[32, 320 * MB, 0], [8, 0, 32 * MB]]);
    assert_near(span(&ran), 3.0 + 16.0 * 5.0 + 4.0 * 8.0, 0.3);
}

#[test]
fn other_partitions_and_splits_share_the_same_work_and_bytes() {
    let sandbox = folder(query());
    let ran = run(&sandbox, QUICK_DISKS, &["spark.sql.shuffle.partitions=3", "spark.sql.files.maxPartitionBytes=256m"]);
    let stages: Vec<_> = ran.records.stages.iter().map(|it| [it.tasks, it.input.0, it.shuffle_read.0]).collect();
    assert_eq!(stages, [[8, 160 * MB, 0], [3, 0, 16 * MB]]);
    assert_near(span(&ran), 3.0 + 4.0 * 10.0 + 2.0 * 32.0 / 3.0, 0.3);
    assert_warns(&load(&sandbox, "", &["spark.default.parallelism=5"]), "no logged stage had its number of tasks");
}

#[test]
fn less_memory_spills_and_slower_hardware_holds_tasks_up() {
    let sandbox = folder(query());
    let written = |flags: &[&str]| run(&sandbox, "", flags).job("app").bytes.local_written.0;
    assert_eq!(written(&[]), 16 * MB);
    assert!(written(&["spark.executor.memory=1g"]) > 24 * MB);
    // Each executor reads 80 MB from the object store, and so needs 80 s.
    assert!(span(&run(&sandbox, "", &["network.host_link=1 MB/s"])) > 80.0 + 16.0);
    assert!(
        span(&run(&sandbox, "", &["cluster.disks=1", "cluster.disk_speed=0.1 MB/s", "cluster.page_cache=0"])) > 160.0
    );
}

#[test]
fn dynamic_allocation_may_be_turned_on_and_off() {
    let flags = ["spark.dynamicAllocation.enabled=true", "spark.dynamicAllocation.maxExecutors=8"];
    assert_eq!(run(&folder(query()), "", &flags).records.executors.len(), 8);

    let dynamic = one_stage(2, &[("spark.dynamicAllocation.enabled", "true")], waves(8, 2, 12.0, 5.0, 0.0));
    assert_warns(&load(&dynamic, "", &["spark.executor.instances=4"]), "only the first number of executors");
    assert_span(&dynamic, &["spark.dynamicAllocation.enabled=false", "spark.executor.instances=4"], 10.0);
}

#[test]
fn a_bound_on_dynamic_allocation_takes_no_nodes_from_fixed_executors() {
    assert_span(&folder(query()), &["spark.dynamicAllocation.maxExecutors=1"], 59.0);
}

#[test]
fn a_task_may_take_all_the_cores_of_a_logged_executor() {
    let only = stage(0, 2, &[], SCAN);
    let mut log = Log::new("app", 1, 2, &[]);
    log.start_job(0, 12.0, std::slice::from_ref(&only));
    log.run_stage(&only, 12.0, (0..2).map(|index| Task::new(index, 0, 12.0, 17.0))).end_job(0, 17.0);
    assert_span(&folder(log.end(18.0)), &["spark.task.cpus=2"], 10.0);
}

#[test]
fn a_prediction_outside_what_was_validated_says_so() {
    let sandbox = folder(query());
    for flags in [&[][..], &["spark.executor.instances=6"], &["spark.executor.instances=1"]] {
        assert_eq!(load(&sandbox, "", flags).warnings, [""; 0], "{flags:?}");
    }
    for (flag, reason) in [
        ("spark.executor.instances=7", "times as many"),
        ("spark.executor.cores=2", "other cores"),
        ("spark.executor.memory=2g", "other memory"),
        ("spark.sql.shuffle.partitions=4", "other numbers of tasks"),
        ("network.host_link=25 Gbit/s", "other hardware"),
        ("workload.input_scale=2", "another size of input"),
        ("spark.dynamicAllocation.enabled=true", "dynamic allocation"),
    ] {
        let loaded = load(&sandbox, "", &[flag]);
        assert_warns(&loaded, "outside what was validated");
        assert_warns(&loaded, reason);
    }
    let replanned = "{\"Event\":\"org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate\"}\n";
    let adaptive = folder(query() + replanned);
    assert_warns(&load(&adaptive, "", &["spark.executor.instances=3"]), "adaptive execution");
}

#[test]
fn an_executor_that_fits_on_no_node_is_refused() {
    let command = "replay jobs.jsonl --set cluster.memory=8GiB -D spark.executor.memory=16g";
    folder(query()).refuses(command, &["executor", "spark.executor.memory"]);
}

#[test]
fn logs_run_beside_histories_alike_on_every_engine() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.jsonl/log", query());
    sandbox.write("jobs.jsonl/sort", format!("{}\n{}\n", json!({"howdah": "workload", "format": 1}), sort("sort")));
    let tables = "[cluster]\nnodes = 6\n[network]\nhosts_per_rack = 2";
    for flags in [&[RECORDED][..], &["spark.executor.instances=5", "workload.load=2"]] {
        let ran = agree_on(&load(&sandbox, tables, flags).scenario);
        assert_eq!([ran.job("app").bytes.input.0, ran.job("sort").bytes.input.0], [160 * MB, 400 * MB]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_applications_replay_on_their_own_executors() {
    let data = shared().join("data/spark");
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(data.join("runs.tsv")).unwrap();
    let mut errors = Vec::new();
    for row in table.deserialize::<HashMap<String, String>>().map(Result::unwrap) {
        let (name, real) = (&row["file"], row["seconds from first job submitted to last job ended"].parse::<f64>());
        let is_repeat = name.ends_with("-b.gz") || name.ends_with("-c.gz");
        let Some(real) = real.ok().filter(|_| !row["application seconds"].is_empty() && !is_repeat) else { continue };
        let toml = format!("[workload]\njobs = '{name}'\ntiming = 'recorded'");
        let scenario = scenario::load_str(&toml, name, &data, &Overrides::default()).unwrap().scenario;
        errors.push((span(&run_on(&scenario, &Engine::Sequential)) / real - 1.0).abs());
        assert!(errors.last() <= Some(&0.1), "{name}: {:?}", errors.last());
    }
    assert!(errors.len() > 50 && errors.iter().sum::<f64>() <= 0.03 * errors.len() as f64, "{errors:?}");
}
