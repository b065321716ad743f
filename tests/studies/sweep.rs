//! What a sweep's rows hold, wherever they were made.

use crate::sandbox::{Sandbox, TRACE};
use crate::tables::{GRID, column, gathered, number, rows, with_study};

#[test]
fn each_row_is_what_a_single_run_with_those_flags_gives() {
    let sandbox = with_study(&format!("{GRID}\"workload.input_scale\" = [0.5]\n[set]\nworkload.load = 2"));
    sandbox.succeeds("sweep study.toml --out out -D dfs.blocksize=256m --seed 7");
    let runs = rows(&sandbox, "out/runs.csv");
    assert_eq!(column(&runs, "seed"), ["7", "8"].repeat(6));
    for row in runs.iter().step_by(5) {
        let (nodes, copies, seed) = (&row["cluster.nodes"], &row["dfs.replication"], &row["seed"]);
        let fixed = "--set workload.load=2 --set workload.input_scale=0.5 -D dfs.blocksize=256m";
        let flags = format!("small.toml {fixed} --set cluster.nodes={nodes} -D dfs.replication={copies} --seed {seed}");
        let results = &sandbox.summary(&flags)["results"];
        assert_eq!(results["digest"], row["digest"]);
        assert_eq!(results["jobs"]["duration_s"]["mean"], number(row, "mean_job_time_s"));
        assert_eq!(results["jobs"]["duration_s"]["p95"], number(row, "p95_job_time_s"));
        assert_eq!(results["simulated_s"], number(row, "makespan_s"));
        assert_eq!(results["network"]["cross_rack_bytes"].to_string(), row["cross_rack_bytes"]);
    }
}

/// Of two values, the 95% interval is their mean ± 12.706 times half their distance.
#[test]
fn points_have_students_interval_and_paired_differences() {
    let sandbox = with_study(GRID);
    sandbox.succeeds("sweep study.toml --out out");
    let times: Vec<_> = rows(&sandbox, "out/runs.csv").iter().map(|row| number(row, "mean_job_time_s")).collect();
    assert!(times.chunks(2).any(|pair| pair[0] != pair[1]));
    let best = times.chunks(2).min_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1]))).unwrap();
    for (point, pair) in rows(&sandbox, "out/points.csv").iter().zip(times.chunks(2)) {
        let differences = [pair[0] - best[0], pair[1] - best[1]];
        for (name, [a, b]) in [("mean_job_time_s", [pair[0], pair[1]]), ("difference_from_best", differences)] {
            let (mean, margin) = ((a + b) / 2.0, 12.7062 * (a - b).abs() / 2.0);
            for (ending, expected) in [("", mean), ("_ci_low", mean - margin), ("_ci_high", mean + margin)] {
                let column = format!("{name}{ending}");
                match a == b && !ending.is_empty() {
                    true => assert_eq!(point[&column], "", "equal figures give no interval"),
                    false => assert!((number(point, &column) - expected).abs() < 1e-3, "{column}"),
                }
            }
        }
    }
}

#[test]
fn cores_threads_and_shards_change_no_file() {
    let sandbox = with_study(GRID);
    sandbox.succeeds("sweep study.toml --out one --cores 1");
    sandbox.succeeds("sweep study.toml --out many --cores 4 --threads 2");
    let shards = [1, 2, 3, 4, 5].map(|shard| {
        let mut command = sandbox.command(&format!("sweep study.toml --out shards --cores 1 --shard {shard}/5"));
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap()
    });
    for (shard, runs) in shards.into_iter().zip([3, 3, 2, 2, 2]) {
        let output = shard.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && said.contains(&format!("Simulated {runs} runs.")), "{said}");
    }
    assert_eq!(rows(&sandbox, "one/runs.csv").len(), 12);
    assert!(gathered(&sandbox, "many") == gathered(&sandbox, "one"));
    assert!(gathered(&sandbox, "shards") == gathered(&sandbox, "one"));
}

#[test]
fn shards_from_machines_with_other_paths_merge_by_copying() {
    let [here, there] = [GRID, GRID].map(with_study);
    here.succeeds("sweep study.toml --out out --shard 1/2");
    there.succeeds("sweep study.toml --out out --shard 2/2");
    assert!(here.succeeds("sweep study.toml --out out --status").stdout.contains("6 of the 12 runs are not done"));
    for name in there.names("out/runs") {
        here.write(&format!("out/runs/{name}"), there.read(&format!("out/runs/{name}")));
    }
    assert!(here.succeeds("sweep study.toml --out out").stderr.contains("Simulated 0 runs"));
    assert_eq!(rows(&here, "out/runs.csv").len(), 12);
}

/// A pipe can be read only once: a second reader would wait for ever.
#[test]
fn a_trace_is_read_once_for_all_points_and_seeds() {
    let sandbox = with_study(&format!("{GRID}\"workload.input_scale\" = [0.1, 0.2]"));
    let pipe = sandbox.path("day.tsv");
    std::fs::remove_file(&pipe).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut sweep = sandbox
        .command("sweep study.toml --out out")
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    std::thread::spawn(move || std::fs::write(pipe, TRACE));
    crate::tables::wait_until(|| sweep.try_wait().unwrap().is_some());
    assert!(sweep.wait().unwrap().success());
    assert_eq!(column(&rows(&sandbox, "out/runs.csv"), "jobs_succeeded"), ["3"; 24]);
}

#[test]
fn a_failed_run_is_recorded_and_the_rest_go_on() {
    let sandbox = with_study("scenario = 'doomed.toml'\n[vary]\nfailures.repair = ['never', '1 min']");
    let loss = "[[failures.loss]]\nnode = 0\nat = '5 s'";
    sandbox.write("doomed.toml", format!("cluster.nodes = 1\n{loss}\n[[workload.job]]\nmaps = 4\nmap_time = '60 s'"));
    for (flag, simulated) in [("", "2 runs"), ("", "0 runs"), ("--retry-failed", "1 run;"), ("--force", "2 runs")] {
        let output = sandbox.command(&format!("sweep study.toml --out out {flag}")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{said}");
        assert!(said.contains(&format!("Simulated {simulated}")) && said.contains("1 run failed"), "{said}");
    }
    let runs = rows(&sandbox, "out/runs.csv");
    assert_eq!(column(&runs, "status"), ["failed", "succeeded"]);
    assert!(runs[0]["error"].contains("can never finish") && runs[0]["makespan_s"].is_empty());
    assert_eq!(column(&rows(&sandbox, "out/points.csv"), "runs_failed"), ["1", "0"]);
    assert!(sandbox.read("out/report.html").contains("can never finish"));
}

/// One wave of maps takes as long as a map, however many nodes stand idle.
#[test]
fn the_setting_that_matters_most_is_named_in_a_grid_and_in_a_sample() {
    let sandbox = Sandbox::new();
    sandbox.write("probe.toml", "[[workload.job]]\nname = 'probe'\nmaps = 4\nmap_time = '60 s'");
    let vary = |count: &str| {
        format!(
            "[vary]\ncluster.nodes = {{ min = 8, max = 20{count} }}\n\
             workload.job.probe.map_time = {{ min = '100 s', max = '10 min'{count} }}"
        )
    };
    for design in [vary(", count = 3"), format!("samples = 16\n{}", vary(""))] {
        sandbox.write("study.toml", format!("scenario = 'probe.toml'\n{design}"));
        let printed = sandbox.succeeds("sweep study.toml --out out");
        assert!(printed.stdout.starts_with("workload.job.probe.map_time matters most"), "{}", printed.stdout);
        let effects = rows(&sandbox, "out/effects.csv");
        assert!(number(&effects[0], "variance_share") > 0.9 && number(&effects[1], "variance_share") < 0.05);
        if !design.starts_with("samples") {
            assert!((number(&effects[0], "swing") - 500.0).abs() < 5.0 && effects[0]["best_value"] == "100 s");
        }
    }
}

#[test]
fn names_stay_text_in_every_file() {
    let names = ["=1+1", "@SUM(A1)", "<script>alert(1)</script>", "a,\"b\" $(touch x)"];
    let cases: String = names.iter().map(|name| format!("[[case]]\nname = '{name}'\n")).collect();
    let sandbox = with_study(&format!("scenario = 'small.toml'\n[vary]\nworkload.queue = ['-2+3', '<b>']\n{cases}"));
    sandbox.succeeds("sweep study.toml --out out");
    for file in ["out/runs.csv", "out/points.csv"] {
        let rows = rows(&sandbox, file);
        let cases: Vec<_> = column(&rows, "case").into_iter().step_by(2).collect();
        assert_eq!(cases, ["'=1+1", "'@SUM(A1)", names[2], names[3]]);
        assert_eq!(rows[0]["workload.queue"], "'-2+3");
    }
    for row in rows(&sandbox, "out/effects.csv") {
        assert!(["best_value", "worst_value"].iter().all(|name| !row[*name].starts_with(['=', '@', '-'])));
    }
    for markup in ["out/report.html", "out/plots.svg"].map(|file| sandbox.read(file)) {
        assert!(markup.contains("&lt;b&gt;") && !markup.contains("<script>") && !markup.contains("<b><"));
    }
}

#[test]
fn the_report_command_rebuilds_the_page() {
    let sandbox = with_study(GRID);
    sandbox.succeeds("sweep study.toml --out out");
    let page = sandbox.read("out/report.html");
    std::fs::remove_file(sandbox.path("out/report.html")).unwrap();
    sandbox.succeeds("report out");
    assert!(sandbox.read("out/report.html") == page);
    sandbox.write("out/sweep.json", "{\"format\": 2}");
    sandbox.refuses("report out", &["sweep.json", "sweep format 2"]);
}

#[test]
fn files_of_the_users_are_never_replaced() {
    let sandbox = with_study(GRID);
    sandbox.write("out/points.csv", "mine");
    sandbox.refuses("sweep study.toml --out out --force", &["points.csv", "did not write"]);
    assert_eq!((sandbox.names("out").len(), sandbox.read("out/points.csv").as_str()), (1, "mine"));
    sandbox.refuses("sweep study.toml --out day.tsv", &["a file is in the way"]);
}
