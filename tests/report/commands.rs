//! `howdah report` and `howdah compare`.

use std::fs;

use crate::sandbox::Sandbox;

fn with_results() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.succeeds("run small.toml --out a --threads 2");
    sandbox
}

#[test]
fn report_builds_the_same_page_from_the_folder_alone() {
    let sandbox = with_results();
    let page = sandbox.read("a/report.html");
    for name in ["a/report.html", "day.tsv", "small.toml"] {
        fs::remove_file(sandbox.path(name)).unwrap();
    }
    fs::rename(sandbox.path("a"), sandbox.path("moved")).unwrap();
    // As an editor on Windows saves it.
    sandbox.write("moved/jobs.csv", format!("\u{feff}{}\r\n", sandbox.read("moved/jobs.csv").replace('\n', "\r\n")));
    for _ in 0..2 {
        sandbox.succeeds("report moved");
        assert!(sandbox.read("moved/report.html") == page);
    }
}

#[test]
fn sparks_timeline_has_the_stages_and_executors_that_the_files_have() {
    let sandbox = Sandbox::new();
    let stages = "stage = [{ input = '1 GB', shuffle = '100 MB' }, { tasks = 8, task_time = '10 s' }]";
    let toml = format!("[[workload.job]]\n[[workload.spark]]\nname = '<b>'\ncount = 4\n{stages}");
    sandbox.write("spark.toml", toml);
    assert!(sandbox.succeeds("run spark.toml --out plain").stdout.contains("not validated"));
    assert!(["--record stages", "not validated"].iter().all(|text| sandbox.read("plain/report.html").contains(text)));

    let spark = sandbox.summary("spark.toml --out a --record stages")["results"]["spark"].take();
    assert_eq!((&spark["applications"], &spark["executors"]), (&4.into(), &8.into()));
    let header =
        "job,stage,attempt,status,tasks,submit_s,finish_s,input_bytes,shuffle_read_bytes,shuffle_write_bytes\n";
    assert!(sandbox.read("a/stages.csv").starts_with(header));
    let ending = |word| sandbox.read("a/jobs.csv").lines().filter(|row| row.contains(word)).count();
    assert_eq!([",framework,", ",mapreduce,", ",spark,"].map(ending), [1, 1, 4]);
    let page = sandbox.read("a/report.html");
    // Each chart is drawn for a wide screen and for a narrow one.
    let labels =
        [("aria-label=\"Its stages", 3), ("aria-label=\"Its executors", 3), ("\nstage 1\n", 6), ("\n2 on node ", 6)];
    for (label, count) in labels {
        assert_eq!(page.matches(label).count(), count, "{label}");
    }
    assert!(page.contains("The 3 longest of 4 applications") && !page.contains("<b>-"));
    sandbox.succeeds("report a");
    assert!(sandbox.read("a/report.html") == page);
}

#[test]
fn the_threads_loads_add_up_to_the_engines_totals() {
    let engine = Sandbox::new().summary("small.toml --threads 3")["engine"].take();
    let workers = engine["workers"].as_array().unwrap();
    assert_eq!(workers.len(), 3);
    for field in ["events_committed", "events_rolled_back"] {
        assert_eq!(workers.iter().map(|worker| worker[field].as_u64().unwrap()).sum::<u64>(), engine[field]);
    }
}

#[test]
fn a_page_replaces_no_file_of_the_users() {
    let sandbox = with_results();
    sandbox.write("a/report.html", "<!DOCTYPE html>\nmine");
    for command in ["report a", "compare a a --out a/report.html", "run small.toml --out a --force"] {
        sandbox.refuses(command, &["report.html", "did not write"]);
    }
    sandbox.refuses("report a --out a/jobs.csv", &["jobs.csv", "did not write"]);
    assert_eq!(sandbox.read("a/report.html"), "<!DOCTYPE html>\nmine");
}

#[test]
fn a_damaged_or_newer_folder_is_refused_with_its_file_and_line() {
    let sandbox = with_results();
    sandbox.refuses("report nowhere", &["nowhere", "not a folder"]);
    sandbox.refuses("compare a .", &["no finished run"]);
    type Damage = fn(String) -> String;
    let cases: [(&str, Damage, &[&str]); 6] = [
        ("summary.json", |text| text.replacen("\"format\": 1", "\"format\": 99", 1), &["format 99", "newer"]),
        ("jobs.csv", |text| text.replacen("succeeded", "done", 1), &["jobs.csv:2", "done"]),
        ("jobs.csv", |text| text.replace(',', ";"), &["jobs.csv:1", "commas"]),
        ("jobs.csv", |text| text.split_inclusive('\n').take(2).collect(), &["has 1 jobs", "summary has 3"]),
        ("series.csv", |text| text.replacen("\n0.0", "\nx", 1), &["series.csv:2", "start_s"]),
        ("rack-use.csv", |text| text + "0,0\n", &["rack-use.csv:", "2 columns"]),
    ];
    for (name, damage, words) in cases {
        let (name, whole) = (format!("a/{name}"), sandbox.read(&format!("a/{name}")));
        sandbox.write(&name, damage(whole.clone()));
        sandbox.refuses("report a", words);
        sandbox.write(&name, whole);
    }
}

#[test]
fn runs_with_little_to_show_have_pages_too() {
    let sandbox = Sandbox::new();
    sandbox.write("flows.csv", "src,dst,bytes,start_s\n0,1,0,0\n");
    sandbox.write("flows.toml", "[cluster]\nnodes = 2\n[network]\ntopology = 'star'\n[workload]\nflows = 'flows.csv'");
    sandbox.succeeds("run flows.toml --out idle");
    sandbox.succeeds("run small.toml --set failures.attempt_failure=0.999 --out failing");
    sandbox.succeeds("compare idle failing --out both.html");
    assert!(sandbox.read("idle/report.html").contains("Nothing crossed the network"));
    assert!(sandbox.read("failing/report.html").contains("No job succeeded"));
    for name in ["idle/report.html", "failing/report.html", "both.html"] {
        assert!(!["NaN", ">inf", " inf ", "inf%"].iter().any(|word| sandbox.read(name).contains(word)), "{name}");
    }
}

#[test]
fn a_page_has_no_chart_that_says_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("one.toml", "[[workload.job]]\nname = 'j'\ninput = '1 GB'");
    sandbox.succeeds("run one.toml --out one");
    let several = "--set workload.job.j.count=9 --set workload.job.j.shuffle=1GB --set cluster.nodes=2";
    sandbox.succeeds(&format!("run one.toml {several} --out several"));
    for title in ["Job time, by size", "Wait for the first task, by size", "Every job", "Jobs", "Reduces"] {
        let has = |run: &str| sandbox.read(&format!("{run}/report.html")).contains(&format!("aria-label=\"{title}\""));
        assert_eq!([has("one"), has("several")], [false, true], "{title}");
    }
}

#[test]
fn compare_gives_the_change_and_the_settings_that_differ() {
    let sandbox = Sandbox::new();
    let job = "[[workload.job]]\nname = 'probe'\nmaps = 40\nmap_time = '1000 s'\nvariation = 0";
    sandbox.write("waves.toml", format!("[cluster]\nnodes = 5\nmap_slots = 2\n{job}"));
    sandbox.succeeds("run waves.toml --out four");
    sandbox.succeeds("run waves.toml --set cluster.nodes=20 --out one");
    let text = sandbox.succeeds("compare four one").stdout;
    let row =
        |start: &str| text.lines().find(|line| line.starts_with(start)).map(|line| line.split_whitespace().collect());
    let opening = "Against four, one changes cluster.nodes from 5 to 20.\nJobs took 75% less time in one than in four";
    assert!(text.starts_with(opening), "{text}");
    assert_eq!(row("cluster.nodes"), Some(vec!["cluster.nodes", "5", "20"]));
    assert_eq!(row("Bottleneck"), Some("Bottleneck map slots tasks of a fixed time".split(' ').collect::<Vec<_>>()));
    assert_eq!(row("cluster.map_slots"), None);
    assert!(sandbox.succeeds("compare one four").stdout.contains("times as long in four as in one"));
    sandbox.succeeds("run waves.toml --set scheduler.policy=fair --out fair");
    let text = sandbox.succeeds("compare four fair").stdout;
    assert!(text.starts_with("Against four, fair changes scheduler.policy from fifo to fair.\n"), "{text}");
    sandbox.succeeds("run waves.toml --set cluster.resources=containers --set cluster.price_per_hour=2 --out yarn");
    let text = sandbox.succeeds("compare four/ yarn").stdout;
    let opening =
        "Against four, yarn changes cluster.resources from slots to containers and sets cluster.price_per_hour";
    assert!(text.starts_with(opening) && text.contains("scheduler.policy"), "{text}");
    assert!(sandbox.succeeds("compare one one").stdout.contains("the same results"));
}

#[test]
fn a_run_says_once_that_jobs_fail_for_missing_input() {
    let sandbox = Sandbox::new();
    let jobs = "[[workload.job]]\ninput = '4 GiB'\nsubmit = '1 h'\n".repeat(2);
    sandbox.write("loss.toml", format!("cluster.nodes = 3\n[[failures.loss]]\nnode = 1\n{jobs}"));
    for (flags, warnings) in [
        ("-D dfs.replication=1", 1),
        ("-D dfs.replication=1 --threads 2 --out results", 1),
        // These jobs fail too, with all their input there.
        ("-D dfs.replication=2 --set failures.attempt_failure=0.999", 0),
    ] {
        let run = sandbox.succeeds(&format!("run loss.toml {flags}"));
        assert!(run.stdout.contains("0 of 2 succeeded, 2 failed"), "{}", run.stdout);
        assert_eq!(run.stderr.matches("input blocks are missing").count(), warnings, "{}", run.stderr);
    }
}
