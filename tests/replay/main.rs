//! `workload.jobs`, the two timings, and `howdah replay`. The histories are synthetic, but for those of `real_files`.

mod cluster;
mod command;
mod direct;
#[allow(dead_code)]
#[path = "../support/event_log.rs"]
mod event_log;
mod inferred;
mod modelled;
mod real_files;
mod recorded;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod sls;
mod spark;
#[path = "../support/mod.rs"]
mod support;
mod waves;

use howdah::engine::Engine;
use howdah::scenario::{Loaded, Overrides, load_str};
use serde_json::{Value, json};

use self::sandbox::Sandbox;
use self::support::{Ran, assert_near, run_on};

const MB: u64 = 1_000_000;
/// A cluster whose own delays add up to under a second for a job.
const PROMPT: &str = "[cluster]\nheartbeat = '10 ms'\ntask_launch = '10 ms'\n";

fn attempt(status: &str, start: f64, finish: f64) -> Value {
    json!({ "status": status, "start_s": start, "finish_s": finish })
}

/// A task of one successful attempt.
fn task(kind: &str, start: f64, finish: f64) -> Value {
    json!({ "kind": kind, "attempts": [attempt("succeeded", start, finish)] })
}

/// The task, with these fields added to its first attempt.
fn with(mut task: Value, fields: Value) -> Value {
    task["attempts"][0].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    task
}

/// A successful job that was submitted at 0, with its tasks and attempts numbered and its bytes summed.
fn job(id: &str, finish: f64, tasks: impl IntoIterator<Item = Value>) -> Value {
    let mut tasks: Vec<_> = tasks.into_iter().collect();
    for (index, task) in tasks.iter_mut().enumerate() {
        task["index"] = index.into();
        let attempts = task["attempts"].as_array_mut().unwrap();
        attempts.iter_mut().enumerate().for_each(|(number, attempt)| attempt["number"] = number.into());
    }
    let sum = |name: &str| tasks.iter().filter_map(|task| task["attempts"][0]["counters"][name].as_u64()).sum::<u64>();
    json!({
        "id": id, "status": "succeeded", "submit_s": 0, "finish_s": finish, "input_bytes": sum("hdfs_read"),
        "shuffle_bytes": sum("shuffle"), "output_bytes": sum("hdfs_written"), "tasks": tasks,
    })
}

/// Four maps of 100 MB, which computed for 10 of their 30 s, and two reduces that computed for 5 s.
fn sort(id: &str) -> Value {
    let map = |host| {
        let counters = json!({ "hdfs_read": 100 * MB, "map_output": 20 * MB, "cpu_s": 10 });
        let mut map = with(task("map", 1.0, 31.0), json!({ "host": format!("h{host}"), "counters": counters }));
        map["locations"] = json!([format!("h{host}")]);
        map
    };
    let counters = json!({ "shuffle": 40 * MB, "hdfs_written": MB, "cpu_s": 5 });
    let reduce = with(task("reduce", 32.0, 52.0), json!({ "counters": counters }));
    job(id, 52.0, (0..4).map(map).chain([reduce.clone(), reduce]))
}

/// A folder with these lines in `jobs.jsonl`.
fn history(lines: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    let lines: Vec<_> = lines.iter().map(Value::to_string).collect();
    sandbox.write("jobs.jsonl", format!("{{\"howdah\":\"workload\",\"format\":1}}\n{}\n", lines.join("\n")));
    sandbox
}

/// Loads the tables with the folder's jobs. A flag whose name has no table of the scenario is a property.
fn load(sandbox: &Sandbox, tables: &str, flags: &[&str]) -> Loaded {
    let pairs = flags.iter().map(|flag| flag.split_once('=').unwrap()).map(|(key, value)| (key.into(), value.into()));
    let is_key = |key: &str| ["workload.", "cluster.", "network.", "scheduler."].iter().any(|it| key.starts_with(it));
    let (set, define): (Vec<_>, Vec<_>) = pairs.partition(|(key, _): &(String, String)| is_key(key));
    let toml = match tables.split_once("[workload]") {
        Some((before, after)) => format!("{before}[workload]\njobs = 'jobs.jsonl'{after}"),
        None => format!("{tables}\n[workload]\njobs = 'jobs.jsonl'"),
    };
    let loaded =
        load_str(&toml, "test.toml", &sandbox.path(""), &Overrides::default().with_keys(set).with_properties(define));
    let loaded = loaded.unwrap_or_else(|error| panic!("{error}"));
    assert!(support::scenario(&loaded.resolved_toml) == loaded.scenario, "the resolved scenario differs");
    loaded
}

fn run(sandbox: &Sandbox, tables: &str, flags: &[&str]) -> Ran {
    run_on(&load(sandbox, tables, flags).scenario, &Engine::Sequential)
}

#[track_caller]
fn assert_warns(loaded: &Loaded, words: &str) {
    assert!(loaded.warnings.iter().any(|warning| warning.contains(words)), "{:?}", loaded.warnings);
}
