//! `howdah size`: its answer where theory gives one, what saturates, and its refusals.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::tables::{column, rows, with_study};

/// 48 maps of 100 s, on nodes that run four at once.
const WAVES: &str = "[cluster]\nmap_slots = 4\n[[workload.job]]\nmaps = 48\nmap_time = '100 s'\n";

fn sandbox(scenario: &str, table: &str) -> Sandbox {
    let sandbox = with_study(&format!("scenario = 'cluster.toml'\n[size]\n{table}"));
    sandbox.write("cluster.toml", scenario);
    sandbox
}

fn size(sandbox: &Sandbox, flags: &str) -> Value {
    serde_json::from_str(&sandbox.succeeds(&format!("size study.toml --json {flags}")).stdout).unwrap()
}

fn each(answer: &Value, field: &str) -> Value {
    answer["loads"].as_array().unwrap().iter().map(|need| need[field].clone()).collect()
}

#[test]
fn two_waves_take_an_eighth_as_many_nodes_as_there_are_maps() {
    let sandbox = sandbox(WAVES, "target = 'all jobs within 250 s'\nnodes = { min = 1, max = 90 }\nload = [1, 2, 3]");
    let answer = size(&sandbox, "--out out");
    assert_eq!(each(&answer, "nodes"), json!([6, 12, 18]));
    assert_eq!(each(&answer, "saturates_first"), json!(["map_slots", "map_slots", "map_slots"]));
    assert_eq!(answer["runs"], rows(&sandbox, "out/runs.csv").len());
    let curve = rows(&sandbox, "out/curve.csv");
    let first = curve.iter().find(|row| row["load"] == "2" && row["meets_target"] == "true").unwrap();
    assert_eq!(first["nodes"], "12");

    let page = sandbox.read("out/report.html");
    assert!(page.contains("12 nodes at 2\u{d7} the load"));
    std::fs::remove_file(sandbox.path("out/report.html")).unwrap();
    sandbox.succeeds("report out");
    assert_eq!(sandbox.read("out/report.html"), page);
}

#[test]
fn each_target_has_its_figure_so_that_the_one_that_decides_shows() {
    let sandbox = sandbox(WAVES, "target = ['jobs_failed <= 0', 'makespan <= 250 s']\nnodes = [3, 6]");
    let text = sandbox.succeeds("size study.toml --out out").stdout;
    let curve = rows(&sandbox, "out/curve.csv");
    let waves = curve.iter().map(|row| (&*row["value"], row["value_2"].parse::<f64>().unwrap() as u32 / 100));
    assert_eq!(Vec::from_iter(waves), [("0", 4), ("0", 2)]);
    for text in [text, sandbox.read("out/report.html")] {
        assert!(text.contains("Makespan") && text.contains("0 and ") && text.contains(" min on 3"), "{text}");
    }
}

#[test]
fn a_load_multiplies_the_scenarios_own() {
    let scenario = format!("[workload]\nload = 2\n{WAVES}");
    let sandbox = sandbox(&scenario, "target = 'makespan <= 250 s'\nnodes = [6, 12, 24, 48]\nload = [1, 2]");
    assert_eq!(each(&size(&sandbox, ""), "nodes"), json!([12, 24]));
}

#[test]
fn it_names_the_part_that_was_made_slow() {
    let scenario = "[network]\nhosts_per_rack = 4\nslice = '64 MiB'\n\
        [[workload.job]]\ninput = '2 GiB'\nshuffle = '2 GiB'\noutput = '2 GiB'\nreduces = 16";
    let sandbox = sandbox(scenario, "target = 'makespan <= 1 h'\nnodes = [8]");
    for (flags, slow) in [
        ("--set cluster.disks=1 --set cluster.disk_speed=5MB/s", "disks"),
        ("--set network.uplink=20Mbit/s", "uplinks"),
    ] {
        assert_eq!(each(&size(&sandbox, flags), "saturates_first"), json!([slow]));
    }
}

#[test]
fn a_target_out_of_reach_gives_no_size_and_status_1() {
    let sandbox = sandbox(WAVES, "target = 'p95_job_time <= 250 s'\nnodes = { min = 4, max = 8 }\nload = [1, 4]");
    let output = sandbox.command("size study.toml --out out").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let headline = "No size up to 8 nodes meets the target \u{201c}p95_job_time <= 250 s\u{201d} at 4\u{d7} the load. \
        It takes 6 nodes at 1\u{d7} the load.\n";
    assert!(String::from_utf8(output.stdout).unwrap().starts_with(headline));
    assert!(sandbox.read("out/report.html").contains("<h1>No size up to 8 nodes meets"));
    assert_eq!(each(&serde_json::from_str(&sandbox.read("out/answer.json")).unwrap(), "nodes"), json!([6, null]));
}

#[test]
fn a_percentile_is_not_met_by_the_few_jobs_that_survive() {
    let scenario = "[failures]\nattempt_failure = 0.5\n[hadoop]\n'mapreduce.map.maxattempts' = 1\n\
        [[workload.job]]\ncount = 30\nmaps = 1\nmap_time = '1 s'";
    let sandbox = sandbox(scenario, "target = '95% of jobs within 1 h'\nnodes = [4, 8]");
    let output = sandbox.command("size study.toml").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().contains("jobs fail or are killed"));
}

#[test]
fn a_cluster_that_loses_jobs_meets_no_target_that_does_not_allow_for_them() {
    // Under 12 nodes the long job takes two waves and is killed, which leaves the short one's time.
    let deadline = format!("{WAVES}kill_at = '150 s'\n[[workload.job]]\nsubmit = '200 s'\nmaps = 1\nmap_time = '1 s'");
    let least = |scenario: &str, target: &str| {
        let sandbox = sandbox(scenario, &format!("target = {target}\nnodes = [6, 12, 24]"));
        let output = sandbox.command("size study.toml --json").output().unwrap();
        each(&serde_json::from_slice(&output.stdout).unwrap(), "nodes")[0].as_u64()
    };
    for target in ["'mean_job_time <= 1 h'", "'makespan <= 1 h'", "'95% of jobs within 1 h'"] {
        assert_eq!(least(&deadline, target), Some(12), "{target}");
    }
    assert_eq!(least(&deadline, "['makespan <= 1 h', 'jobs_succeeded >= 1']"), Some(6));

    let failing = format!("[failures]\nattempt_failure = 0.9\n[hadoop]\n'mapreduce.map.maxattempts' = 1\n{WAVES}");
    assert_eq!(least(&failing, "'makespan <= 1 h'"), None);
    assert_eq!(least(&failing, "['makespan <= 1 h', 'jobs_failed <= 1']"), Some(6));
}

#[test]
fn sizes_that_the_topology_cannot_have_are_never_run() {
    let scenario = format!("[network]\ntopology = 'dcell'\nhosts_per_rack = 4\n{WAVES}");
    let sandbox = sandbox(&scenario, "target = 'makespan <= 250 s'\nnodes = { min = 5, max = 19 }");
    // A DCell of one level is whole racks.
    assert_eq!(each(&size(&sandbox, "--out out"), "nodes"), json!([8]));
    assert_eq!(column(&rows(&sandbox, "out/curve.csv"), "nodes"), ["8", "12", "16"]);
    sandbox.write("study.toml", sandbox.read("study.toml").replace("19", "7"));
    sandbox.refuses("size study.toml", &["no DCell", "set cluster.nodes to 8"]);
}

#[test]
fn a_bad_table_is_refused_before_any_run() {
    let (target, nodes) = ("target = 'makespan <= 1 h'", "nodes = [2, 4]");
    for (table, words) in [
        (target.to_owned(), &["size.nodes", "is missing"][..]),
        (nodes.into(), &["size.target", "is missing"]),
        (format!("{nodes}\ntarget = 'p95_job_time = 10 min'"), &["study.toml:4", "has no <="]),
        (format!("{nodes}\ntarget = 'p95_jobtime <= 10 min'"), &["did you mean `p95_job_time`"]),
        (format!("{nodes}\ntarget = 'p95_job_time <= 1,5 min'"), &["comma"]),
        (format!("{nodes}\ntarget = '90% of jobs within 1 h'"), &["50%, 95%, 99% or 100%"]),
        (format!("{target}\nnodes = {{ min = 0, max = 9 }}"), &["size.nodes", "from 1"]),
        (format!("{target}\nnodes = {{ min = 1, max = 1000000 }}"), &["give it a step"]),
        (format!("{target}\n{nodes}\nload = [1, 0]"), &["size.load", "above 0"]),
        (format!("{target}\n{nodes}\nlaod = 2"), &["did you mean `size.load`"]),
    ] {
        let sandbox = sandbox(WAVES, &table);
        sandbox.refuses("size study.toml --out out", words);
        assert!(!sandbox.path("out").exists(), "{table}");
    }
}

#[test]
fn a_cluster_of_groups_grows_by_its_own_kinds_of_node() {
    // A node of each kind runs 12 maps at once, where two default nodes would run 16.
    let groups = "[[cluster.group]]\nmap_slots = 2\n[[cluster.group]]\nmap_slots = 10\ncores = 16";
    let scenario = format!("{groups}\n[[workload.job]]\nmaps = 48\nmap_time = '100 s'");
    let sandbox = sandbox(&scenario, "target = 'makespan <= 150 s'\nnodes = { min = 2, max = 20, step = 2 }");
    assert_eq!(each(&size(&sandbox, ""), "nodes"), json!([8]));
}

#[test]
fn warnings_are_about_the_sizes_to_be_tried() {
    let scenario = WAVES.replace("[cluster]", "network.uplink = '3 Gbit/s'\n[cluster]\nnodes = 2");
    let warns = |nodes: &str| {
        let sandbox = sandbox(&scenario, &format!("target = 'makespan <= 1 h'\nnodes = {nodes}"));
        sandbox.succeeds("size study.toml").stderr.contains("all hosts are in one rack")
    };
    assert_eq!([warns("[4, 8]"), warns("[4, 40]")], [true, false]);
}
