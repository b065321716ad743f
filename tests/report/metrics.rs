//! Waits, slowdown, deadlines, fairness and cost, against sums made from the CSV files.

use std::collections::HashMap;

use serde_json::Value;

use crate::sandbox::Sandbox;

type Row = HashMap<String, String>;

/// Three tenants on a small cluster, with attempts that fail, a job that is killed, and deadlines that are missed.
const SHARED: &str = "
[cluster]
resources = 'containers'
price_per_hour = 2
group = [{ nodes = 3 }, { nodes = 1, price_per_hour = 5 }]
[network]
hosts_per_rack = 2
[scheduler]
queue = [{ name = 'batch.etl', capacity = 60 }, { name = 'batch.ml', capacity = 40 },
    { name = 'batch', capacity = 70 }, { name = 'adhoc', capacity = 30 }]
[failures]
attempt_failure = 0.05
[hadoop]
'mapreduce.map.memory.mb' = 2048
'mapreduce.reduce.memory.mb' = 3072
'mapreduce.reduce.cpu.vcores' = 2
'yarn.app.mapreduce.am.resource.mb' = 1024
[[workload.job]]
name = 'etl'
queue = 'batch.etl'
user = 'airflow'
count = 4
interval = '20 s'
maps = 40
map_time = '20 s'
deadline = '150 s'
[[workload.job]]
name = 'query'
queue = 'adhoc'
user = 'ana'
count = 21
interval = '6 s'
input = '300 MB'
shuffle = '50 MB'
[[workload.job]]
name = 'doomed'
queue = 'adhoc'
user = 'ben'
map_time = '1 h'
kill_at = '40 s'
deadline = '1 h'
[[workload.spark]]
name = 'train'
queue = 'batch.ml'
user = 'ben'
count = 2
deadline = '1 h'
stage = [{ input = '1 GB', shuffle = '100 MB' }, { tasks = 8, task_time = '10 s' }]
hadoop = { 'spark.executor.memory' = '1536m', 'spark.executor.cores' = 2 }
";

fn shared() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shared.toml", SHARED);
    sandbox
}

fn rows(sandbox: &Sandbox, file: &str) -> Vec<Row> {
    csv::Reader::from_path(sandbox.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} of {row:?}"))
}

fn tasks(job: &Row) -> f64 {
    number(job, "maps") + number(job, "reduces")
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, what: &str) {
    assert!((found - wanted).abs() <= 1e-8 * wanted.abs().max(1.0), "{what}: {found}, not {wanted}");
}

/// Each metric of some rows of `jobs.csv`, by its column in `runs.csv` and its place in a summary.
fn by_hand(jobs: &[&Row]) -> Vec<(&'static str, &'static str, f64)> {
    let time = |job: &Row| number(job, "finish_s") - number(job, "submit_s");
    let wait = |job: &Row| number(job, "start_s") - number(job, "submit_s");
    let slowdown = |job: &Row| (time(job) / (time(job) - wait(job)).max(10.0)).max(1.0);
    let sorted = |of: &dyn Fn(&Row) -> f64| {
        let mut values = Vec::from_iter(jobs.iter().filter(|job| job["status"] == "succeeded").map(|job| of(job)));
        values.sort_by(f64::total_cmp);
        values
    };
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let p95 = |values: &[f64]| values[(0.95 * values.len() as f64).ceil() as usize - 1];
    let hours = |column| jobs.iter().map(|job| number(job, column)).sum::<f64>() / 3600.0;
    let mut figures = vec![
        ("memory_gib_hours", "/memory_gib_hours", hours("memory_gib_s")),
        ("vcore_hours", "/vcore_hours", hours("vcore_s")),
    ];
    let due = Vec::from_iter(jobs.iter().filter(|job| !job["deadline_s"].is_empty()));
    if !due.is_empty() {
        let late = due.iter().filter(|job| job["status"] != "succeeded" || time(job) > number(job, "deadline_s"));
        figures.push(("deadline_misses", "/deadline_misses", late.count() as f64));
    }
    let (times, waits, slowdowns) = (sorted(&time), sorted(&wait), sorted(&slowdown));
    if !times.is_empty() {
        let squares = Vec::from_iter(slowdowns.iter().map(|slowdown| slowdown * slowdown));
        figures.extend([
            ("mean_job_time_s", "/duration_s/mean", mean(&times)),
            ("p95_job_time_s", "/duration_s/p95", p95(&times)),
            ("mean_wait_s", "/wait_s/mean", mean(&waits)),
            ("p95_wait_s", "/wait_s/p95", p95(&waits)),
            ("mean_job_slowdown", "/slowdown/mean", mean(&slowdowns)),
            ("p95_job_slowdown", "/slowdown/p95", p95(&slowdowns)),
            ("fairness", "/fairness", mean(&slowdowns).powi(2) / mean(&squares)),
        ]);
    }
    figures
}

#[test]
fn the_summarys_figures_are_sums_of_the_rows_of_jobs_on_every_engine() {
    let sandbox = shared();
    let results = sandbox.summary("shared.toml --engine sequential --out a")["results"].take();
    for flags in ["--threads 3", "--engine checking"] {
        assert_eq!(sandbox.summary(&format!("shared.toml {flags}"))["results"], results, "{flags}");
    }
    let (jobs, figure) = (rows(&sandbox, "a/jobs.csv"), |of: &Value, path| of.pointer(path).unwrap().as_f64().unwrap());
    let cost = (3.0 * 2.0 + 5.0) * figure(&results, "/simulated_s") / 3600.0;
    assert_near(figure(&results, "/cost"), cost, "cost");
    let check = |summary: &Value, jobs: &[&Row]| {
        assert_eq!(summary["submitted"], jobs.len(), "{summary}");
        by_hand(jobs).into_iter().for_each(|(name, path, wanted)| assert_near(figure(summary, path), wanted, name));
        let share = figure(summary, "/memory_gib_hours") / figure(&results, "/jobs/memory_gib_hours");
        assert_near(figure(summary, "/cost"), share * cost, "its cost");
    };
    check(&results["jobs"], &Vec::from_iter(&jobs));
    let misses = figure(&results, "/jobs/deadline_misses");
    assert!(results["jobs"]["deadlines"] == 7 && (2.0..5.0).contains(&misses), "some are met: {}", results["jobs"]);

    type Belongs = fn(&Row, &str) -> bool;
    let divisions: [(&str, usize, Belongs); 4] = [
        ("queue", 3, |job, name| job["queue"] == name),
        ("user", 3, |job, name| job["user"] == name),
        ("name", 4, |job, name| job["job"].starts_with(name.trim_end_matches('*'))),
        ("tasks", 2, |job, name| name == if tasks(job) <= 10.0 { "..10" } else { "11..100" }),
    ];
    for (key, count, belongs) in divisions {
        let groups = results["jobs_by"][key].as_array().unwrap();
        assert_eq!(groups.len(), count, "{key}");
        for group in groups {
            check(group, &Vec::from_iter(jobs.iter().filter(|job| belongs(job, group["name"].as_str().unwrap()))));
        }
    }
}

#[test]
fn a_job_is_charged_for_its_attempts_or_executors_and_its_master() {
    let sandbox = shared();
    sandbox.succeeds("run shared.toml --record tasks,stages --out a");
    let [attempts, executors] = ["a/tasks.csv", "a/executors.csv"].map(|file| rows(&sandbox, file));
    assert!(["failed", "killed"].iter().all(|status| attempts.iter().any(|attempt| attempt["status"] == *status)));
    for job in rows(&sandbox, "a/jobs.csv") {
        let held = |rows: &[Row], kind: Option<&str>| -> f64 {
            let own = rows.iter().filter(|row| row["job"] == job["job"] && kind.is_none_or(|kind| row["kind"] == kind));
            own.map(|row| number(row, "finish_s") - number(row, "start_s")).sum()
        };
        let (memory, vcores) = if job["framework"] == "spark" {
            (2.0 * held(&executors, None), 2.0 * held(&executors, None))
        } else {
            let [maps, reduces] = ["map", "reduce"].map(|kind| held(&attempts, Some(kind)));
            (2.0 * maps + 3.0 * reduces, maps + 2.0 * reduces)
        };
        // Each master has 1 GiB and 1 vcore, from its launch before the first task until the end.
        let master = number(&job, "memory_gib_s") - memory;
        assert_near(number(&job, "vcore_s") - vcores, master, &job["job"]);
        let since = |column| number(&job, "finish_s") - number(&job, column);
        assert!((since("start_s") + 3.0..=since("submit_s")).contains(&master), "{master} s for {job:?}");
    }
}

#[test]
fn a_studys_selectors_pick_the_same_rows() {
    let sandbox = shared();
    sandbox.succeeds("run shared.toml --out a");
    let jobs = rows(&sandbox, "a/jobs.csv");
    type Picks = fn(&Row) -> bool;
    let cases: [(&str, &str, Picks); 6] = [
        ("p95_wait_s", "queue=adhoc", |job| job["queue"] == "adhoc"),
        ("deadline_misses", "queue=root.batch", |job| job["queue"].starts_with("batch.")),
        ("mean_job_slowdown", "user=ben,framework=spark", |job| job["framework"] == "spark"),
        ("fairness", "name=q*y-1*", |job| job["job"].starts_with("query-1")),
        ("mean_job_time_s", "tasks=5..40", |job| (5.0..=40.0).contains(&tasks(job))),
        ("vcore_hours", "input=0.5GB..", |job| number(job, "input_bytes") >= 5e8),
    ];
    let columns = cases.map(|(metric, selector, _)| format!("{metric}{{{selector}}}"));
    let bounds = columns.each_ref().map(|it| format!("{it} >= 0{}", if it.contains("_s{") { " s" } else { "" }));
    // A bound on the jobs that succeed allows for the one that is killed.
    let size = format!(
        "[size]\nnodes = [4]\nmost_seeds = 1\ntarget = {:?}",
        [&bounds[..], &["jobs_succeeded > 1".into()]].concat()
    );
    sandbox.write("study.toml", format!("scenario = 'shared.toml'\nmetric = 'P95_Wait{{ Queue = adhoc }}'\n{size}"));
    sandbox.succeeds("size study.toml --out sized");
    let run = &rows(&sandbox, "sized/runs.csv")[0];
    for ((metric, _, picks), column) in cases.iter().zip(&columns) {
        let figures = by_hand(&Vec::from_iter(jobs.iter().filter(|job| picks(job))));
        assert_near(number(run, column), figures.iter().find(|it| it.0 == *metric).unwrap().2, column);
    }
    sandbox.succeeds("sweep study.toml --out swept");
    assert_eq!(rows(&sandbox, "swept/points.csv")[0][&columns[0]], run[&columns[0]]);
    sandbox.succeeds("report swept");
    assert!(sandbox.read("swept/report.html").contains("95th-percentile wait in queue adhoc"));
}

#[test]
fn a_metric_that_no_run_can_have_is_refused_with_the_nearest_choice() {
    let sandbox = shared();
    let search = "search = { 'dfs.replication' = [1, 2] }";
    for (metric, words) in [
        ("p95_wiat", "did you mean `p95_wait`?"),
        ("p95_wait{queu=adhoc}", "did you mean `queue`?"),
        ("p95_wait{queue=adhock}", "did you mean `queue=adhoc`?"),
        ("p95_wait{queue=adhoc,user=airflow}", "choose the user from ana, ben"),
        ("mean_wait{name=query}", "did you mean `name=query-*`?"),
        ("mean_wait{tasks=10..1}", "did you mean `1..10`?"),
        ("mean_wait{queue}", "write it like `{queue=adhoc}`"),
        ("makespan{queue=adhoc}", "takes no selector"),
        ("deadline_misses{user=ana}", "set `deadline`"),
    ] {
        let bound = if metric.starts_with("deadline") { "1" } else { "1 s" };
        let tables =
            format!("[tune]\nobjective = '{metric}'\n{search}\n[size]\nnodes = [4]\ntarget = '{metric} < {bound}'");
        sandbox.write("study.toml", format!("scenario = 'shared.toml'\nmetric = '{metric}'\n{tables}"));
        for (command, line) in [("sweep", 2), ("tune", 4), ("size", 8)] {
            sandbox.refuses(&format!("{command} study.toml --out {command}"), &[&format!("study.toml:{line}"), words]);
            assert!(!sandbox.path(&format!("{command}/runs")).exists(), "{command} ran for {metric}");
        }
    }
    sandbox.write("study.toml", "scenario = 'shared.toml'\nmetric = 'mean_wait{tasks=500..}'");
    sandbox.refuses("sweep study.toml", &["no job matches", "`tasks=11..100`"]);
    sandbox.write("study.toml", "scenario = 'small.toml'\nmetric = 'cost'");
    sandbox.refuses("sweep study.toml", &["study.toml:2", "cluster.price_per_hour"]);
    sandbox.write("half.toml", SHARED.replace("price_per_hour = 2\n", ""));
    sandbox.refuses("run half.toml", &["only some of the nodes have a price"]);
}

#[test]
fn an_axis_is_in_order_of_value_whatever_its_units() {
    let sandbox = Sandbox::new();
    let search = "[tune]\nbudget = 12\nsearch = { 'network.host_link' = ['10 Gbit/s', '500 Mbit/s', '1 Gbit/s'] }";
    sandbox.write("study.toml", format!("scenario = 'small.toml'\n{search}"));
    sandbox.succeeds("tune study.toml --out out");
    let plot = sandbox.read("out/report.html");
    let places = ["\n500 Mbit/s\n", "\n1 Gbit/s\n", "\n10 Gbit/s\n"].map(|label| plot.find(label).unwrap());
    assert!(places.is_sorted(), "{places:?}");
}
