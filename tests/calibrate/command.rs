//! `howdah calibrate` as a user runs it.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::synthetic::{Truth, workload_file};

fn history() -> Value {
    Truth { cores: 8, disk: "400 MB/s", link: "1 Gbit/s" }.history()
}

fn sandbox_with(jobs: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("run.jsonl", workload_file(jobs));
    sandbox
}

fn job_time(sandbox: &Sandbox, arguments: &str) -> f64 {
    sandbox.summary(arguments)["results"]["jobs"]["duration_s"]["mean"].as_f64().unwrap()
}

#[test]
fn the_folder_runs_without_warnings_wherever_it_is_moved_and_flags_win_over_its_rates() {
    let sandbox = sandbox_with(&[history()]);
    let report = sandbox.succeeds("calibrate run.jsonl --out new/fit").stdout;
    assert!(report.contains("Not determined by the runs"), "{report}");
    assert_eq!(sandbox.names("new/fit"), ["fit.json", "report.html", "scenario.toml", "workload.jsonl"]);
    let time = job_time(&sandbox, "new/fit/scenario.toml");

    std::fs::rename(sandbox.path("new/fit"), sandbox.path("moved")).unwrap();
    std::fs::remove_file(sandbox.path("run.jsonl")).unwrap();
    assert_eq!(job_time(&sandbox, "moved/scenario.toml"), time);
    let warnings = sandbox.succeeds("check moved/scenario.toml").stderr;
    assert!(!warnings.contains("warning"), "{warnings}");
    for flag in ["map_speed=4MB/s", "map_startup=20s", "reduce_startup=20s", "merge_speed=10MB/s"] {
        assert!(job_time(&sandbox, &format!("moved/scenario.toml --set workload.{flag}")) > time + 10.0, "{flag}");
    }
}

#[test]
fn a_calibration_is_replaced_only_by_force_and_then_comes_out_the_same() {
    let sandbox = sandbox_with(&[history()]);
    sandbox.succeeds("calibrate run.jsonl --out fit");
    let first = sandbox.results("fit");
    sandbox.write("fit/scenario.toml", "# mine");
    sandbox.refuses("calibrate run.jsonl --out fit", &["exists already", "--force"]);
    assert_eq!(sandbox.read("fit/scenario.toml"), "# mine");
    sandbox.refuses("calibrate fit/workload.jsonl --out fit --force", &["reads this file"]);
    sandbox.write("copy.jsonl", sandbox.read("fit/workload.jsonl"));
    sandbox.succeeds("calibrate copy.jsonl --out fit --force");
    assert_eq!(sandbox.results("fit"), first);
}

#[test]
fn a_configuration_file_wins_over_the_runs_own_under_either_name() {
    let sandbox = sandbox_with(&[history()]);
    let property = |name, value| format!("<property><name>{name}</name><value>{value}</value></property>");
    let properties = property("io.sort.mb", 300) + &property("yarn.nodemanager.resource.cpu-vcores", 6);
    sandbox.write("site.xml", format!("<configuration>{properties}</configuration>"));
    sandbox.succeeds("calibrate run.jsonl --conf site.xml --out fit");
    assert!(sandbox.read("fit/scenario.toml").contains("\ncores = 6 "));
    let scenario = howdah::scenario::load(&sandbox.path("fit/scenario.toml"), &Default::default()).unwrap().scenario;
    assert_eq!(scenario.jobs.get(howdah::units::JobId(0)).conf.sort_buffer, howdah::units::Bytes::mib(300));
}

#[test]
fn what_cannot_be_fitted_is_refused_and_nothing_is_written() {
    let mut classic = history();
    (classic["id"], classic["masters"]) = ("old".into(), json!([]));
    classic["tasks"].as_array_mut().unwrap().push(json!({ "kind": "setup" }));
    let sandbox = sandbox_with(&[history(), classic]);
    sandbox.refuses("calibrate run.jsonl --out fit", &["j ran under YARN and old in MRv1 slots"]);
    sandbox.refuses("calibrate day.tsv --out fit", &["day.tsv", "nothing to fit"]);
    sandbox.refuses("calibrate run.jsonl --conf small.toml --out fit", &["small.toml"]);
    sandbox.refuses("calibrate run.jsonl --out day.tsv", &["day.tsv", "not a folder"]);
    assert!(!sandbox.path("fit").exists());
}

#[test]
fn a_rate_that_was_edited_to_zero_is_refused_with_its_line() {
    let mut job = history();
    job["rates"] = json!({ "map_bytes_per_s": 0 });
    sandbox_with(&[job]).refuses("run --set workload.jobs=run.jsonl", &["run.jsonl:2", "not above 0"]);
}

#[test]
fn a_jobs_configuration_goes_to_that_job_alone() {
    let mut other = history();
    other["id"] = "k".into();
    let sandbox = sandbox_with(&[history(), other]);
    for (job, mib) in [("j", 150), ("k", 170), ("stranger", 190)] {
        let property = |name, value: String| format!("<property><name>{name}</name><value>{value}</value></property>");
        let own = property("mapreduce.job.dir", format!("/staging/{job}")) + &property("io.sort.mb", mib.to_string());
        sandbox.write(&format!("{job}.xml"), format!("<configuration>{own}</configuration>"));
    }
    let stderr = sandbox.succeeds("calibrate run.jsonl --conf stranger.xml --conf j.xml --conf k.xml --out fit").stderr;
    assert!(stderr.contains("stranger.xml is the configuration of none") && !stderr.contains("j.xml"), "{stderr}");
    let scenario = howdah::scenario::load(&sandbox.path("fit/scenario.toml"), &Default::default()).unwrap().scenario;
    let buffers: Vec<_> = scenario.jobs.iter().map(|it| (it.job.name, it.conf.sort_buffer.0 >> 20)).collect();
    assert_eq!(buffers, [("j".into(), 150), ("k".into(), 170)]);
    sandbox.refuses("calibrate run.jsonl --conf fit --out other", &["fit", "holds none of core-site.xml"]);
}

#[test]
fn a_map_only_run_without_its_configuration_gets_no_setting_for_reduces() {
    let mut scan = history();
    scan["tasks"].as_array_mut().unwrap().retain(|task| task["kind"] == "map");
    (scan["properties"], scan["reduces"], scan["shuffle_bytes"]) = (json!({}), 0.into(), 0.into());
    let sandbox = sandbox_with(&[scan]);
    sandbox.succeeds("calibrate run.jsonl --out fit");
    assert!(sandbox.read("fit/scenario.toml").contains("mapreduce.map.memory.mb"));
    let warnings = sandbox.succeeds("check fit/scenario.toml").stderr;
    assert!(!warnings.contains("warning"), "{warnings}");
}

#[test]
fn a_folder_of_site_files_gives_a_run_only_what_it_lacks() {
    let mut job = history();
    job["properties"]["mapreduce.task.io.sort.mb"] = "150".into();
    let sandbox = sandbox_with(&[job]);
    let properties = [("io.sort.mb", "300"), ("io.sort.factor", "77"), ("fs.s3a.secret.key", "hush")]
        .map(|(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>"));
    sandbox.write("etc/mapred-site.xml", format!("<configuration>{}</configuration>", properties.concat()));
    sandbox.write("etc/fair-scheduler.xml", "<allocations/>");
    let stderr = sandbox.succeeds("calibrate run.jsonl --conf etc --out fit").stderr;
    assert!(stderr.contains("--set hadoop.conf_dir=etc"), "{stderr}");
    let loaded = howdah::scenario::load(&sandbox.path("fit/scenario.toml"), &Default::default()).unwrap();
    let own = ["mb", "factor"].map(|name| &*loaded.own_values[&format!("mapreduce.task.io.sort.{name}")]);
    assert_eq!(own, ["150", "77"]);
    assert!(!sandbox.read("fit/workload.jsonl").contains("hush"));

    let stderr = sandbox.succeeds("calibrate run.jsonl etc --out other").stderr;
    assert!(stderr.contains("its site files are not read; add --conf etc"), "{stderr}");
}

#[test]
fn a_cluster_of_one_rack_gets_more_racks_as_it_grows() {
    let sandbox = sandbox_with(&[history()]);
    sandbox.succeeds("calibrate run.jsonl --out fit");
    let racks = |changes: &[(&str, &str)]| {
        howdah::scenario::load(&sandbox.path("fit/scenario.toml"), &crate::overrides(changes))
            .unwrap()
            .scenario
            .network
            .racks
    };
    assert_eq!(racks(&[]).len(), 1);
    assert_eq!(racks(&[("cluster.nodes", "1000")]), [20; 50]);

    sandbox.write("fit/star.toml", sandbox.read("fit/scenario.toml").replace("\"tree\"", "\"star\""));
    assert!(sandbox.succeeds("check fit/star.toml --set cluster.nodes=1000").stderr.contains("1000 on one switch"));
}
