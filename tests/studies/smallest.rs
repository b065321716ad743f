//! What `tune` searches by itself, what each setting gains, and the smallest change.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::tables::{rows, with_study};

/// Four waves of maps, on nodes that start each task in a second.
const WAVES: &str =
    "cluster = { nodes = 4, map_slots = 1 }\n[[workload.job]]\nname = 'scan'\nmaps = 16\nmap_time = '100 s'";

fn tuned(scenario: &str, study: &str) -> (Sandbox, String, Value) {
    let sandbox = with_study(&format!("scenario = 's.toml'\nseeds = 2\n{study}"));
    sandbox.write("s.toml", scenario);
    let printed = sandbox.succeeds("tune study.toml --out out").stdout;
    let answer: Value = serde_json::from_str(&sandbox.read("out/answer.json")).unwrap();
    assert!(
        answer["runs"] == rows(&sandbox, "out/runs.csv").len() && answer["runs"].as_u64() <= answer["budget"].as_u64()
    );
    (sandbox, printed, answer)
}

fn keys(settings: &Value) -> Vec<&str> {
    settings.as_object().unwrap().keys().map(String::as_str).collect()
}

fn job_time(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.summary(arguments)["results"]["jobs"]["duration_s"]["mean"].take()
}

#[test]
fn the_change_that_matters_is_told_from_those_that_hardly_do() {
    let search = "[tune.search]\ncluster.map_slots = [1, 4]\ncluster.task_launch = ['0.5 s']\ncluster.disks = [4]";
    let (sandbox, printed, answer) = tuned(&WAVES.replace("nodes = 4", "nodes = 4, disks = 4"), search);
    assert!(printed.starts_with("One change cuts the mean job time") && printed.contains("no change"), "{printed}");
    assert_eq!(answer["changed"], json!(["cluster.map_slots", "cluster.task_launch"]));
    assert_eq!(answer["smallest"]["settings"], json!({ "cluster.map_slots": "4" }));
    // One wave in place of four.
    let alone = |key: &str| answer["gains_alone"][key]["share"].as_f64().unwrap();
    assert!((0.65..0.76).contains(&alone("cluster.map_slots")) && alone("cluster.task_launch").abs() < 0.03);
    let by_hand = job_time(&sandbox, "s.toml --seed 2 --set cluster.task_launch=0.5s");
    assert_eq!(answer["gains_alone"]["cluster.task_launch"]["pairs"][1][1], by_hand);

    let gain = &answer["smallest"]["gain"];
    assert_eq!(gain["pairs"][0][1], job_time(&sandbox, &format!("out/smallest.toml --seed {}", gain["seeds"][0])));
    assert!(sandbox.read("out/smallest.xml").contains("mapred.tasktracker.map.tasks.maximum"));
    let page = sandbox.read("out/report.html");
    sandbox.succeeds("report out");
    assert_eq!(sandbox.read("out/report.html"), page);
}

#[test]
fn changes_that_help_only_together_are_kept_together() {
    // More slots are of no use while the job may run four maps, nor a higher limit while there are four slots.
    let scenario = format!("hadoop = {{ version = 3, 'mapreduce.job.running.map.limit' = 4 }}\n{WAVES}");
    let scenario = scenario.replace("map_slots = 1", "resources = 'containers', memory = '2 GiB'");
    let search = "[tune.search]\ncluster.task_launch = ['0.5 s']\ncluster.memory = ['8 GiB']\n\
        mapreduce.job.running.map.limit = [16]";
    let (_, printed, answer) = tuned(&scenario, search);
    assert_eq!(keys(&answer["smallest"]["settings"]), ["cluster.memory", "mapreduce.job.running.map.limit"]);
    assert!(printed.starts_with("2 changes cut"), "{printed}");
}

#[test]
fn with_no_search_given_a_lone_reduce_is_found() {
    let scenario = "cluster.nodes = 8\nnetwork.slice = '64 MiB'\n[[workload.job]]\ninput = '1 GiB'\nshuffle = '1 GiB'\n\
        reduces = 1\nreduce_speed = '2 MB/s'";
    let (_, _, answer) = tuned(scenario, "tune.budget = 50");
    assert_eq!(keys(&answer["smallest"]["settings"]), ["mapreduce.job.reduces"]);
    assert!(answer["smallest"]["gain"]["share"].as_f64().unwrap() > 0.8 && keys(&answer["best"]).len() > 3);
    assert_eq!(answer["refused"], 0);
}

#[test]
fn the_usual_search_leaves_out_what_cannot_matter_or_is_fixed_and_knows_spark() {
    let searched =
        |scenario: &str, set: &str| keys(&tuned(scenario, &format!("tune.budget = 6\n{set}")).2["best"]).join(" ");
    assert_eq!(searched("workload.job = [{ input = '1 GiB' }]", ""), "mapreduce.input.fileinputformat.split.minsize");
    let mixed = "network.slice = '64 MiB'\nworkload.job = [{ shuffle = '1 MB', reduces = 1 }, { shuffle = '1 MB', reduces = 9 }]";
    let of_mixed = searched(mixed, "set.'mapred.compress.map.output' = false");
    assert!(of_mixed.contains("slowstart") && !of_mixed.contains("job.reduces") && !of_mixed.contains("compress"));
    let timed =
        "workload.job = [{ input = '1 GiB', map_time = '9 s', shuffle = '1 MB', reduces = 4, reduce_time = '9 s' }]";
    let of_timed = searched(timed, "");
    assert!(of_timed.contains("slowstart") && !of_timed.contains("job.reduces") && !of_timed.contains("split"));
    let of_spark = searched("workload.spark = [{ stage = [{ tasks = 8, task_time = '9 s' }] }]", "");
    assert!(of_spark.contains("spark.executor.instances") && !of_spark.contains("mapreduce"), "{of_spark}");
}
