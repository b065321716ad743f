//! `howdah describe` and `howdah synthesize`, as they are typed.

use serde_json::Value;

use crate::sandbox::Sandbox;

fn describe(sandbox: &Sandbox, workload: &str) -> Value {
    serde_json::from_str(&sandbox.succeeds(&format!("describe {workload} --json")).stdout).unwrap()
}

#[test]
fn a_trace_its_scenario_and_its_results_are_described_alike() {
    let sandbox = Sandbox::new();
    let summary = &sandbox.summary("small.toml --out results --record tasks")["results"];
    let [trace, planned, ran] = ["day.tsv", "small.toml", "results"].map(|workload| describe(&sandbox, workload));
    for description in [&trace, &planned, &ran] {
        let totals = ["input", "shuffle", "output"].map(|size| description["bytes"][size]["total"].as_f64().unwrap());
        assert_eq!(totals, [1.7e9, 1e9, 1_000_030_000.0]);
    }
    for kind in ["maps", "reduces"] {
        assert_eq!(planned["tasks"][kind]["per_job"]["total"].as_f64(), summary["tasks"][kind].as_f64());
        assert_eq!(ran["tasks"][kind]["duration_s"]["count"], summary["tasks"][kind]);
    }
    assert!(sandbox.succeeds("describe day.tsv").stdout.contains("cannot give"));
}

#[test]
fn a_name_that_is_guarded_against_spreadsheets_is_described_as_it_was_given() {
    let sandbox = Sandbox::new();
    sandbox.write("ops.toml", "cluster.nodes = 2\n[[workload.job]]\nuser = '@ops'\nmaps = 1\nmap_time = '1 s'");
    sandbox.succeeds("run ops.toml --out results");
    assert!(sandbox.read("results/jobs.csv").contains(",'@ops,"));
    assert_eq!(describe(&sandbox, "results")["users"][0]["name"], "@ops");
}

#[test]
fn jobs_of_one_name_keep_their_own_tasks_unless_they_overlap() {
    let sandbox = Sandbox::new();
    let trace = |second: u32| format!("a\t0\t0\t0\t0\t0\na\t{second}\t0\t0\t0\t0\n");
    sandbox.write("day.tsv", trace(1000));
    sandbox.succeeds("run small.toml --out apart --record tasks");
    assert_eq!(describe(&sandbox, "apart")["nodes_per_job"]["count"], 2);
    sandbox.write("day.tsv", trace(0));
    sandbox.succeeds("run small.toml --out together --record tasks");
    sandbox.refuses("describe together", &["tasks.csv", "ran at once"]);
}

#[test]
fn the_file_and_the_saved_classes_run_the_same_jobs_and_draw_them_again() {
    let sandbox = Sandbox::new();
    let flags = "--jobs 20 --burst 4,2s,1s --seed 8 --out new.jsonl --save-classes classes.toml";
    assert!(sandbox.succeeds(&format!("synthesize day.tsv {flags}")).stdout.contains("24 synthetic jobs"));
    sandbox.succeeds("synthesize classes.toml --out again.jsonl");
    assert_eq!(sandbox.read("new.jsonl"), sandbox.read("again.jsonl"));

    sandbox.write("file.toml", "seed = 8\n[workload]\njobs = 'new.jsonl'");
    let [file, classes] = ["file.toml", "classes.toml"].map(|scenario| sandbox.summary(scenario)["results"].clone());
    assert_eq!(file["jobs"]["succeeded"], 24);
    assert_eq!((&file["bytes"], &file["tasks"]["maps"]), (&classes["bytes"], &classes["tasks"]["maps"]));
}

#[test]
fn nothing_is_replaced_without_force_and_an_input_never() {
    let sandbox = Sandbox::new();
    sandbox.write("plots/hdfs-bytes.svg", "mine");
    sandbox.refuses("describe day.tsv --plots plots", &["hdfs-bytes.svg", "--force"]);
    sandbox.refuses("synthesize day.tsv --out new.jsonl --save-classes small.toml", &["small.toml", "--force"]);
    sandbox.refuses("synthesize day.tsv --out ./day.tsv --force", &["also the input"]);
    sandbox.refuses("synthesize . --out day.tsv --force", &["would be read"]);
    sandbox.refuses("synthesize day.tsv --out new --save-classes ./new --force", &["the same file"]);
    assert_eq!(sandbox.names("."), ["day.tsv", "plots", "small.toml"]);
    assert_eq!(sandbox.names("plots"), ["hdfs-bytes.svg"]);
    sandbox.succeeds("describe day.tsv --plots plots --force");
    assert!(sandbox.read("plots/hdfs-bytes.svg").starts_with("<svg"));
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("newer/jobs.csv", "");
    sandbox.write("newer/summary.json", "{\"format\": 2}");
    for (arguments, cause) in [
        ("describe nothing.tsv", "nothing.tsv"),
        ("describe newer", "format 2"),
        ("describe day.tsv small.toml", "name it alone"),
        ("describe day.tsv --set seed=2", "not a scenario"),
        ("synthesize day.tsv --out x --jobs 0", "--jobs"),
        ("synthesize day.tsv --out x --burst 5,1h", "500,13h,10min"),
        ("synthesize day.tsv --out x --burst 9999999,1h,1s", "over the limit"),
        ("synthesize day.tsv --out x --duration 36000d", "over the limit"),
        ("synthesize yunti-day --set workload.count=5 --out x --clusters 3", "has its classes already"),
    ] {
        sandbox.refuses(arguments, &[cause]);
    }
}

#[test]
fn jobs_that_count_twice_or_from_another_origin_get_a_warning() {
    let sandbox = Sandbox::new();
    let job = r#"{"id":"a","submit_s":1500000000,"tasks":[{"kind":"map","index":0}]}"#;
    sandbox.write("dated.jsonl", format!("{{\"howdah\":\"workload\",\"format\":1}}\n{job}"));
    assert_eq!(sandbox.succeeds("describe dated.jsonl").stderr, "");
    assert!(sandbox.succeeds("describe dated.jsonl dated.jsonl").stderr.contains("more than once"));
    assert!(sandbox.succeeds("describe dated.jsonl day.tsv").stderr.contains("some jobs have dates"));
}

#[test]
fn a_flag_that_does_not_reach_the_classes_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("classes.toml", "[workload]\ncount = 3\n[[workload.class]]\ninput = '1 GB'");
    let flags = "--set workload.count=4 --set workload.load=2 -D dfs.replication=1";
    let printed = sandbox.succeeds(&format!("synthesize classes.toml {flags} --out new.jsonl"));
    assert!(printed.stdout.contains("4 synthetic jobs") && !printed.stderr.contains("workload.count"));
    assert!(printed.stderr.contains("use --load") && printed.stderr.contains("`dfs.replication` has no effect"));
}
