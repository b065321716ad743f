use crate::sandbox::{SCENARIO, Sandbox, TRACE};

#[test]
fn a_bad_trace_is_refused_with_file_line_and_cause() {
    let sandbox = Sandbox::new();
    for (trace, words) in [
        (String::new(), ["day.tsv:1", "empty"]),
        (format!("{TRACE}last\t9\t4\t12"), ["day.tsv:4", "cut off"]),
        (format!("{TRACE}last\t9\t4\t-1\t0\t0\n"), ["day.tsv:4", "negative"]),
        (format!("{TRACE}last\t9\t4\t1e30\t0\t0\n"), ["day.tsv:4", "too large"]),
        ("<?xml version=\"1.0\"?>\n<configuration/>\n".into(), ["day.tsv:1", "not a SWIM trace"]),
    ] {
        sandbox.write("day.tsv", trace);
        sandbox.refuses("check small.toml", &words);
        sandbox.refuses("run small.toml --out results", &words);
        assert!(!sandbox.path("results").exists());
    }
}

#[test]
fn a_missing_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.refuses("run absent.toml", &["absent.toml"]);
    sandbox.refuses("run absent", &["absent", "built-in"]);
    sandbox.refuses("init absent", &["absent", "built-in"]);
    sandbox.refuses("run small.toml --set workload.swim=absent.tsv", &["absent.tsv"]);
    sandbox.refuses("run small.toml --partition absent.toml", &["absent.toml"]);
}

#[test]
fn a_bad_scenario_is_refused_with_file_line_and_cause() {
    let sandbox = Sandbox::new();
    for (line, words) in [
        ("nodse = 12", ["bad.toml:2", "nodes"]),
        ("nodes = 0", ["bad.toml:2", "nodes"]),
        ("memory = \"16 ms\"", ["bad.toml:2", "ms"]),
        ("nodes = ", ["bad.toml:2", "error"]),
        ("reduce_slots = 0", ["reduce", "slot"]),
    ] {
        sandbox.write("bad.toml", SCENARIO.replace("nodes = 12", line));
        sandbox.refuses("run bad.toml", &words);
    }
    sandbox.write("notes.toml", "neither a scenario nor a trace\n");
    sandbox.refuses("run notes.toml", &["notes.toml:1"]);
}

#[test]
fn bad_and_contradictory_flags_are_usage_errors() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("partition small.toml --parts 2 --out map.toml");
    for (flags, word) in [
        ("--threads 0", "--threads"),
        ("--threads 1025", "1024"),
        ("--threads 2 --engine sequential", "--threads"),
        ("--partition map.toml --engine checking", "--partition"),
        ("--partition map.toml --threads 3", "2 parts"),
        ("--partition map.toml --set cluster.nodes=400", "logical processes"),
        ("--record tasks", "--out"),
        ("--record jobs --out results", "tasks"),
        ("--set cluster.nodes", "="),
        ("--set cluster.nodse=3", "cluster.nodes"),
        ("--out day.tsv", "a file is in the way"),
    ] {
        sandbox.refuses(&format!("run small.toml {flags}"), &[word]);
    }
    sandbox.refuses("partition small.toml --parts 0 --out map.toml", &["--parts"]);
    sandbox.refuses("partition small.toml --parts 2 --out small.toml", &["reads this file"]);
    sandbox.write("notes.txt", "mine");
    sandbox.refuses("partition small.toml --parts 2 --out notes.txt", &["not replaced"]);
}
