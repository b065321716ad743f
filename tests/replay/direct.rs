//! `howdah run` on a trace, a history or an event log, with no scenario.

use super::*;
use crate::event_log::{Log, stage, waves};

#[test]
fn a_history_runs_on_its_own_hosts_from_a_file_or_a_folder_and_can_be_cut_by_its_name() {
    let named = |id: &str, name: &str| {
        let mut job = sort(id);
        job["name"] = name.into();
        job
    };
    let sandbox = history(&[named("a", "etl-monday"), named("b", "report")]);
    let printed = sandbox.succeeds("run jobs.jsonl");
    assert!(printed.stdout.contains("2 of 2 succeeded") && !printed.stderr.contains("warning"), "{}", printed.stderr);
    assert!(printed.stderr.contains("Cluster: 4 nodes") && printed.stderr.contains("ran on"), "{}", printed.stderr);
    assert!(sandbox.succeeds("run . --set workload.only.name=etl-*").stdout.contains("1 of 1 succeeded"));
    sandbox.refuses("run jobs.jsonl --set workload.only.name=reprot", &["did you mean `report`?"]);
}

#[test]
fn a_trace_with_no_hosts_gets_nodes_for_its_busiest_hour_which_init_prints() {
    // An hour in which 576 jobs each keep a core busy for 2,000 s fills ten nodes of 32 cores. Later there is a lull.
    let row = |job: u64| format!("job{job}\t{}\t0\t100000000000\t0\t0\n", if job < 576 { job } else { job * 100 });
    let sandbox = Sandbox::new();
    sandbox.write("day.tsv", (0..600).map(row).collect::<String>());
    let scenario = sandbox.succeeds("init day.tsv").stdout;
    // Launches add a second to each of a job's 746 maps, and the hour is to fill half of the cluster.
    assert!(scenario.contains(&format!("nodes = {}\n", (20.0_f64 * 2746.0 / 2000.0).ceil())), "{scenario}");
    sandbox.write("day", scenario);
    let digest = |file| sandbox.summary(&format!("{file} --set workload.until=2s"))["results"]["digest"].clone();
    assert_eq!(digest("day.tsv"), digest("day"));
    assert!(sandbox.succeeds("check day.tsv --set workload.load=2").stderr.contains("Cluster: 28 nodes"));
    assert!(!sandbox.succeeds("check day.tsv --set cluster.nodes=4").stderr.contains("warning"));
}

#[test]
fn an_event_log_runs_on_as_many_nodes_as_hold_its_executors() {
    let (only, sandbox) = (stage(0, 8, &[], (0, "HadoopRDD")), Sandbox::new());
    let mut log = Log::new("app", 2, 1, &[]);
    log.start_job(0, 12.0, std::slice::from_ref(&only)).run_stage(&only, 12.0, waves(8, 2, 12.0, 5.0, 0.0));
    sandbox.write("application_1", log.end_job(0, 32.0).end(33.0));
    let time = sandbox.summary("application_1")["results"]["jobs"]["duration_s"]["mean"].as_f64().unwrap();
    assert_near(time, 33.0, 0.5);
    assert!(sandbox.succeeds("run application_1 -D spark.executor.instances=4").stderr.contains("Cluster: 4 nodes"));
}

#[test]
fn a_scenario_by_any_name_is_refused_as_one_and_other_files_as_traces() {
    let sandbox = Sandbox::new();
    sandbox.write("mine", "# mine\n[cluster]\nnodes = \n");
    sandbox.refuses("run mine", &["mine:3"]);
    sandbox.write("notes.txt", "Dear diary\n");
    sandbox.refuses("run notes.txt", &["no jobs found", "notes.txt"]);
}

#[test]
fn the_page_of_a_replay_leads_with_the_fit_and_keeps_names_as_text() {
    let sandbox = history(&[sort("<b>a"), sort("b")]);
    sandbox.succeeds("replay jobs.jsonl --out out");
    let page = sandbox.read("out/replay.html");
    assert!(page.contains("of 2 successful jobs replayed within 10%") && page.contains("<svg"));
    assert!(page.contains("&lt;b&gt;a") && !page.contains("<b>a"));
}
