//! `howdah tune`: its files, its constraints and its refusals.

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::tables::{column, number, rows, with_study};

const REDUCES: &str = "mapreduce.job.reduces";
const SORT: &str = "mapreduce.task.io.sort.mb";

/// A sort on four nodes of Hadoop 1, with one reduce and a heap of 200 MiB.
const SCENARIO: &str = "[cluster]\nnodes = 4\ndisks = 1\n[network]\nhosts_per_rack = 2\nslice = '64 MiB'\n\
    [[workload.job]]\nname = 'sort'\ninput = '1 GiB'\nshuffle = '1 GiB'\n";

fn sandbox(seeds: u32, table: &str) -> Sandbox {
    let sandbox = with_study(&format!("scenario = 'sort.toml'\nseeds = {seeds}\n[tune]\n{table}"));
    sandbox.write("sort.toml", SCENARIO);
    sandbox
}

fn tune(sandbox: &Sandbox, flags: &str) -> Value {
    serde_json::from_str(&sandbox.succeeds(&format!("tune study.toml --json {flags}")).stdout).unwrap()
}

fn job_time(sandbox: &Sandbox, arguments: &str) -> f64 {
    sandbox.summary(arguments)["results"]["jobs"]["duration_s"]["mean"].as_f64().unwrap()
}

#[test]
fn the_gain_is_that_of_the_written_xml_on_seeds_that_the_search_never_saw() {
    let search =
        format!("search = {{ '{REDUCES}' = {{ min = 1, max = 16 }}, 'dfs.blocksize' = ['32 MiB', '96 MiB'] }}");
    let sandbox = sandbox(3, &format!("budget = 30\nconfirm = 3\n{search}"));
    let answer = tune(&sandbox, "--out out");
    let (runs, gain) = (rows(&sandbox, "out/runs.csv"), &answer["gain"]);
    assert!(runs.len() <= 30 && answer["runs"] == runs.len());
    let (search, confirmation) = runs.split_at(runs.iter().position(|run| number(run, "seed") > 3.0).unwrap());
    // The scenario as it is, the best settings, and any smaller change.
    assert!(search.len() > 20 && [6, 9].contains(&confirmation.len()));
    assert!(confirmation.chunks(3).all(|point| column(point, "seed") == ["4", "5", "6"]));

    let gains = [4, 5, 6].map(|seed| {
        let tuned = job_time(&sandbox, &format!("sort.toml --seed {seed} --set hadoop.job_conf=out/best.xml"));
        assert_eq!(tuned, job_time(&sandbox, &format!("out/best.toml --seed {seed}")));
        job_time(&sandbox, &format!("sort.toml --seed {seed}")) - tuned
    });
    let mean = gains.iter().sum::<f64>() / 3.0;
    // Student's t for two degrees of freedom is 4.3027.
    let margin = 4.3027 * (gains.iter().map(|gain| (gain - mean).powi(2)).sum::<f64>() / 2.0 / 3.0).sqrt();
    for (end, expected) in [(0, mean - margin), (1, mean + margin)] {
        assert!((gain["interval"][end].as_f64().unwrap() - expected).abs() < 1e-3, "{gain}");
    }
    assert_eq!(gain["is_confirmed"], true);

    // Hadoop 1 knows neither the newer names nor units.
    let xml = sandbox.read("out/best.xml");
    assert!(xml.contains("<name>mapred.reduce.tasks</name>") && xml.contains("<name>dfs.block.size</name>"));
    assert!(xml.contains("<value>33554432</value>") || xml.contains("<value>100663296</value>"), "{xml}");
}

#[test]
fn a_result_never_replaces_a_file_that_the_study_reads() {
    let sandbox = sandbox(1, &format!("budget = 6\nsearch = {{ '{REDUCES}' = [2] }}"));
    tune(&sandbox, "--out out");
    let study = sandbox.read("study.toml");
    sandbox.write("again.toml", study.replace("sort.toml", "out/best.toml"));
    sandbox.write("other.xml", "<configuration/>");
    sandbox.write("searched.toml", study.replace("[2]", "[2], 'hadoop.job_conf' = ['other.xml', 'out/best.xml']"));
    sandbox.write("etc/mapred-site.xml", "<configuration><include href='../out/best.xml'/></configuration>");
    let refuses = |arguments: &str, file: &str| {
        let before = sandbox.read(file);
        sandbox.refuses(&format!("tune {arguments} --out out --force"), &[file, "reads this file"]);
        assert_eq!(sandbox.read(file), before);
    };
    refuses("again.toml", "out/best.toml");
    refuses("study.toml --set hadoop.job_conf=out/best.xml", "out/best.xml");
    refuses("study.toml --set hadoop.conf_dir=etc", "out/best.xml");
    refuses("searched.toml", "out/best.xml");
    sandbox.write("out/best.toml", study.replace("sort.toml", "../sort.toml"));
    refuses("out/best.toml", "out/best.toml");
}

#[test]
fn the_results_are_the_same_on_any_cores_and_no_run_is_done_twice() {
    let sandbox = sandbox(2, &format!("budget = 20\nsearch = {{ '{REDUCES}' = {{ min = 1, max = 40 }} }}"));
    let files = |folder: &str| {
        ["answer.json", "runs.csv", "best.xml", "report.html"].map(|name| sandbox.read(&format!("{folder}/{name}")))
    };
    let stored = || Vec::from_iter(sandbox.names("one/runs").iter().map(|it| sandbox.read(&format!("one/runs/{it}"))));
    let answer = tune(&sandbox, "--out one --cores 1");
    tune(&sandbox, "--out three --cores 3");
    assert_eq!(files("one"), files("three"));
    assert_eq!(answer, serde_json::from_str::<Value>(&sandbox.read("one/answer.json")).unwrap());

    // A stored run has its wall time.
    let before = stored();
    tune(&sandbox, "--out one");
    assert_eq!(stored(), before);
    tune(&sandbox, "--out one --force");
    assert_ne!(stored(), before);

    std::fs::remove_file(sandbox.path("one/report.html")).unwrap();
    sandbox.succeeds("report one");
    assert_eq!(files("one"), files("three"));
    sandbox.write("one/answer.json", sandbox.read("one/answer.json").replace("\"format\": 1", "\"format\": 2"));
    sandbox.refuses("report one", &["answer format 2"]);
}

#[test]
fn no_run_has_a_sort_buffer_that_its_heap_cannot_hold() {
    let search =
        format!("search = {{ '{SORT}' = [50, 200, 400], 'mapred.child.java.opts' = ['-Xmx200m', '-Xmx300m'] }}");
    let tried = |table: &str| {
        let answer = tune(&sandbox(1, table), "");
        let point = |it: &Value| format!("{} {}", it["settings"][SORT], it["settings"]["mapred.child.java.opts"]);
        let mut points: Vec<_> = answer["tried"].as_array().unwrap().iter().map(point).collect();
        points.sort();
        points.join(", ").replace('"', "")
    };
    assert_eq!(tried(&search), "200 -Xmx300m, 50 -Xmx200m, 50 -Xmx300m");
    assert_eq!(tried(&format!("check_memory = false\n{search}")).matches("400").count(), 2);
}

#[test]
fn heaps_must_fit_their_containers_and_nodes_unless_the_search_cannot_help_it() {
    let containers = sandbox(1, "search = { 'mapreduce.map.java.opts' = ['-Xmx1g', '-Xmx2g'] }");
    assert_eq!(tune(&containers, "--set cluster.resources=containers -D mapreduce.map.memory.mb=1024")["refused"], 1);
    // Eight such maps and four reduces are over 16 GiB.
    assert_eq!(tune(&containers, "")["refused"], 1);
    let other = sandbox(1, &format!("search = {{ '{REDUCES}' = [2, 4] }}"));
    let printed = other.succeeds("tune study.toml --set cluster.memory=1GiB");
    assert!(printed.stderr.contains("no searched setting can mend that"), "{}", printed.stderr);
}

#[test]
fn constraints_between_settings_and_on_metrics_are_kept() {
    let search = "[tune.search]\ncluster.map_slots = { min = 1, max = 4 }\ncluster.reduce_slots = [1, 2]\n\
        mapred.reduce.tasks = [1, 8]";
    let slots = sandbox(1, &format!("constraints = ['cluster.map_slots + 2 * cluster.reduce_slots <= 5']\n{search}"));
    assert_eq!(tune(&slots, "--out out")["tried"].as_array().unwrap().len(), 8);
    let runs = rows(&slots, "out/runs.csv").into_iter().filter(|run| !run["cluster.map_slots"].is_empty());
    assert!(
        runs.into_iter().all(|it| number(&it, "cluster.map_slots") + 2.0 * number(&it, "cluster.reduce_slots") <= 5.0)
    );
    assert!(slots.read("out/best.xml").contains("mapred.tasktracker.map.tasks.maximum"));

    // More nodes are faster, and two of them are one rack.
    let search = "search = { 'cluster.nodes' = [1, 2, 8] }";
    assert_eq!(tune(&sandbox(1, search), "")["best"]["cluster.nodes"], "8");
    let local = sandbox(1, &format!("constraints = 'cross_rack_bytes <= 1 MB'\n{search}"));
    assert_eq!(tune(&local, "")["best"]["cluster.nodes"], "2");
}

#[test]
fn settings_that_meet_no_constraint_are_not_handed_to_hadoop() {
    let sandbox = sandbox(1, &format!("constraints = 'makespan < 1 s'\nsearch = {{ '{REDUCES}' = [2, 4] }}"));
    let output = sandbox.command("tune study.toml --out out").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().starts_with("No settings that were tried meet"));
    assert!(!sandbox.read("out/best.xml").contains("<property>"));
}

#[test]
fn a_setting_does_not_win_by_losing_the_slow_jobs() {
    let sandbox = sandbox(1, "search = { 'workload.job.sort.kill_at' = ['10 s', '1 h'] }");
    sandbox.write("sort.toml", format!("{SCENARIO}[[workload.job]]\nmaps = 1\nmap_time = '1 s'"));
    let answer = tune(&sandbox, "");
    assert_eq!(answer["best"]["workload.job.sort.kill_at"], "1 h");
    assert_eq!((&answer["gain"]["mean"], &answer["gain"]["is_confirmed"]), (&0.0.into(), &false.into()));
}

#[test]
fn values_stay_text_in_the_xml_and_the_page() {
    let queue = "a--><b>&c --d";
    for (key, values) in [("mapreduce.job.queuename", vec![queue]), ("workload.queue", vec![])] {
        let sandbox = sandbox(1, &format!("search = {{ '{key}' = ['{queue}'] }}"));
        tune(&sandbox, "--out out");
        let xml = sandbox.read("out/best.xml");
        let document = roxmltree::Document::parse(&xml).unwrap();
        let written = document.descendants().filter(|node| node.has_tag_name("value")).filter_map(|node| node.text());
        assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(written)), values);
        assert!(!sandbox.read("out/report.html").contains("--><b>"));
    }
}

#[test]
fn a_bad_table_is_refused_before_any_run() {
    let search = format!("search = {{ '{REDUCES}' = [1, 2] }}");
    for (table, words) in [
        ("search = {}".into(), &["tune.search", "names no setting"][..]),
        (format!("budgt = 50\n{search}"), &["study.toml:4", "did you mean `tune.budget`"]),
        (format!("budget = 5\n{search}"), &["tune.budget", "from 6"]),
        (format!("budget = 10\nconfirm = 5\n{search}"), &["tune.confirm", "from 2 to 4"]),
        (format!("objective = 'makespam'\n{search}"), &["did you mean `makespan`"]),
        (format!("constraints = ['makespan <= 60']\n{search}"), &["tune.constraints", "has no unit"]),
        (format!("constraints = ['{SORT} < 9']\n{search}"), &["nor a searched setting"]),
        (format!("constraints = ['{REDUCES} > 2']\n{search}"), &["no point that may be run", "> 2"]),
        (format!("search = {{ '{REDUCES}' = {{ min = 0, max = 9 }} }}"), &["drops its shuffle"]),
        (format!("search = {{ '{SORT}' = [300, 400] }}"), &["sort buffer is smaller"]),
        ("search = { 'cluster.node' = [1, 2] }".into(), &["study.toml:4", "cluster.nodes"]),
    ] {
        let sandbox = sandbox(1, &table);
        sandbox.refuses("tune study.toml --out out", words);
        assert!(!sandbox.path("out").exists(), "{table}");
    }
    let flows = with_study("scenario = 'flows.toml'");
    flows.write("flows.toml", "workload.flows = 'flows.csv'");
    flows.write("flows.csv", "src,dst,bytes,start_s\n0,1,1000,0");
    flows.refuses("tune study.toml", &["none of the usual settings", "search = {"]);
    let slip = sandbox(1, "search = { 'scheduler.policy' = ['fifo', 'fiar'] }");
    assert!(slip.succeeds("tune study.toml").stderr.contains("the search leaves out `fiar`"));
}
