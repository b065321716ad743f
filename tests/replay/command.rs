use std::collections::HashMap;

use super::*;

const FILES: [&str; 7] = [
    "replay-errors.csv",
    "replay-jobs.csv",
    "replay-scenario.toml",
    "replay-tasks.csv",
    "replay.html",
    "replay.json",
    "replay.svg",
];

fn rows(sandbox: &Sandbox, file: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(sandbox.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn summary(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.succeeds(&format!("replay {arguments} --json")).stdout).unwrap()
}

#[test]
fn a_miss_is_traced_to_a_wait_on_a_cluster_that_the_trace_left_empty() {
    let waited = job("=waited", 400.0, [task("map", 300.0, 400.0)]);
    let sandbox = history(&[job("prompt", 151.0, [task("map", 1.0, 151.0)]), waited]);
    sandbox.write("prompt.toml", format!("{PROMPT}nodes = 10"));
    let summary = summary(&sandbox, "jobs.jsonl prompt.toml --timing recorded --out out");
    assert_eq!(summary["succeeded_within_10_percent"], 0.5);
    assert_near(summary["job_time"]["max"].as_f64().unwrap(), 0.75, 0.002);
    assert_eq!(summary["misses"]["waited_longer"], 1);
    // The other job's map ran for half of the wait, on one node of ten.
    assert_near(summary["misses"]["most_running_per_node"].as_f64().unwrap(), 0.05, 1e-9);
    assert!(summary["local_io"].is_null());

    assert_eq!(sandbox.names("out"), FILES);
    let job = &rows(&sandbox, "out/replay-jobs.csv")[1];
    assert_eq!([&job["job"], &job["real_s"], &job["real_wait_s"]], ["'=waited", "400.000", "300.000"]);
    let steps: Vec<_> =
        rows(&sandbox, "out/replay-errors.csv").into_iter().filter(|it| it["quantity"] == "job_time").collect();
    assert_eq!([&steps[0]["share"], &steps[1]["share"]], ["0.500000", "1.000000"]);
    assert_eq!(self::summary(&sandbox, "out/replay-scenario.toml"), summary);
}

#[test]
fn a_modelled_replay_compares_local_bytes_and_leaves_copies_out() {
    let mut counted = sort("a");
    // Each map spills once, and the reduces write what they fetched and read it back.
    (counted["local_written_bytes"], counted["local_read_bytes"]) = ((200 * MB).into(), (100 * MB).into());
    let sandbox = history(&[counted]);
    let modelled = summary(&sandbox, "jobs.jsonl --timing modelled --set workload.load=2 --out out");
    assert_eq!([&modelled["jobs"], &modelled["map_time"]["count"], &modelled["reduce_time"]["count"]], [1, 4, 2]);
    assert_near(modelled["local_io"]["bias"].as_f64().unwrap(), 240.0 / 300.0 - 1.0, 1e-6);
    assert!(sandbox.read("out/replay.svg").contains("Error of local I/O"));

    let replanned = summary(&sandbox, "jobs.jsonl --timing modelled -D mapreduce.job.reduces=3");
    assert!(replanned["reduce_time"].is_null() && replanned["map_time"]["count"] == 4);
}

#[test]
fn several_paths_may_hold_commas_and_a_repeated_job_counts_once() {
    let sandbox = history(&[sort("a")]);
    sandbox.write("one,two/jobs.jsonl", sandbox.read("jobs.jsonl"));
    assert_eq!(summary(&sandbox, "one,two")["jobs"], 1);
    assert_eq!(summary(&sandbox, "one,two jobs.jsonl")["jobs"], 1);
    assert!(sandbox.succeeds("replay one,two jobs.jsonl").stderr.contains("more than once"));
}

#[test]
fn bad_input_is_refused_and_nothing_is_replaced() {
    let sandbox = history(&[sort("a")]);
    sandbox.refuses("replay day.tsv --out new", &["nothing to compare"]);
    sandbox.refuses("replay missing.jhist --out new", &["missing.jhist"]);
    sandbox.refuses("replay small.toml small.toml", &["second scenario"]);
    sandbox.refuses("replay jobs.jsonl --set workload.overrides=io.sort.md", &["did you mean `io.sort.mb`"]);
    sandbox.refuses("replay jobs.jsonl --set workload.input_scale=1e8", &["over the limit"]);
    sandbox.refuses("replay jobs.jsonl --out day.tsv", &["in the way"]);
    assert!(!sandbox.path("new").exists());

    sandbox.write("out/replay.json", "mine");
    sandbox.refuses("replay jobs.jsonl --out out", &["replay.json", "--force"]);
    assert_eq!((sandbox.names("out").len(), sandbox.read("out/replay.json")), (1, "mine".into()));
    sandbox.succeeds("replay jobs.jsonl --out out --force");
    assert_eq!(sandbox.names("out"), FILES);
}

#[test]
fn a_run_names_the_settings_that_are_not_modelled() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.succeeds("run small.toml").stderr.contains("not modelled"));
    let names = ["dfs.namenode.ec.system.default.policy", "yarn.node-labels.enabled"];
    let flags: String = names.iter().map(|name| format!(" -D {name}=1")).collect();
    let stderr = sandbox.succeeds(&format!("run small.toml{flags}")).stderr;
    let note = format!("2 Hadoop settings are not modelled, and would change a real run: {}.", names.join(", "));
    assert!(stderr.contains(&note), "{stderr}");
}

#[test]
fn a_swim_job_of_too_many_blocks_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("day.tsv", "small\t0\t0\t1\t0\t0\n\nhuge\t1\t1\t9000000000000000\t0\t0\n");
    sandbox.refuses("run small.toml", &["day.tsv:3: job `huge`", "blocks of input"]);
}

#[test]
fn local_bytes_that_are_only_hadoops_overhead_stay_out_of_the_summary() {
    let counters = json!({ "hdfs_read": 100 * MB, "cpu_s": 10 });
    let mut scan = job("scan", 12.0, [with(task("map", 1.0, 11.0), json!({ "counters": counters }))]);
    scan["local_written_bytes"] = 230_000.into();
    let sandbox = history(&[scan]);
    assert!(summary(&sandbox, "jobs.jsonl --timing modelled --out out")["local_io"].is_null());
    assert_eq!(rows(&sandbox, "out/replay-jobs.csv")[0]["real_local_bytes"], "230000");
    assert!(sandbox.succeeds("replay jobs.jsonl --timing modelled").stdout.contains("Left out of local I/O"));
}

#[test]
fn jobs_from_a_flag_say_whose_company_they_run_in_and_can_run_alone() {
    let sandbox = history(&[sort("a")]);
    sandbox.write("own.toml", "[[workload.job]]\nmaps = 1\nmap_time = '1 s'");
    let stderr = sandbox.succeeds("replay jobs.jsonl own.toml").stderr;
    assert!(stderr.contains("to run them alone, add --set workload.job="), "{stderr}");
    let alone = "own.toml --set workload.swim=day.tsv --set workload.job=";
    assert_eq!(sandbox.summary(alone)["results"]["jobs"]["submitted"], sandbox.read("day.tsv").lines().count());
    assert!(!sandbox.succeeds(&format!("run {alone}")).stderr.contains("alone"));
}
