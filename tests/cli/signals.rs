use std::fs::File;
use std::process::Command;

use crate::running::Running;
use crate::sandbox::Sandbox;

/// Starts a run of millions of tasks into `results`, and waits until it has claimed that folder.
fn long(sandbox: &Sandbox, flags: &str) -> Running {
    let rows = (0..20_000).map(|job| format!("job{job}\t{}\t1000\t5e10\t1e10\t1e10\n", 1000 * job));
    sandbox.write("long.tsv", rows.collect::<String>());
    let mut run =
        Running::start(sandbox, &format!("run small.toml --set workload.swim=long.tsv --out results {flags}"));
    assert!(run.lasts_until(|| sandbox.path("results/.howdah-partial/series.csv").exists()), "the run ended by itself");
    run
}

#[test]
fn an_interrupted_run_keeps_the_old_results() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("run small.toml --out results --record tasks");
    let old = sandbox.results("results");
    assert_eq!(long(&sandbox, "--force").stop("INT"), Some(1));
    for (name, text) in old {
        assert!(sandbox.read(&format!("results/{name}")).starts_with(&text), "{name}");
    }
}

#[test]
fn a_folder_is_refused_while_in_use_and_cleaned_after_a_kill() {
    let sandbox = Sandbox::new();
    let run = long(&sandbox, "--record flows");
    sandbox.refuses("run small.toml --out results --force", &["another run"]);
    assert_eq!(run.stop("KILL"), None);
    assert_eq!(sandbox.names("results"), [".howdah-partial", "checkpoint-000000.howdah"]);

    sandbox.succeeds("run small.toml --out results");
    assert_eq!(
        sandbox.names("results"),
        [
            "causes.csv",
            "jobs.csv",
            "queue-use.csv",
            "rack-use.csv",
            "report.html",
            "scenario.toml",
            "series.csv",
            "summary.json"
        ]
    );
}

#[test]
fn a_run_that_is_still_loading_stops_too() {
    let sandbox = Sandbox::new();
    assert!(Command::new("mkfifo").arg(sandbox.path("slow.toml")).status().unwrap().success());
    let run = Running::start(&sandbox, "run slow.toml --out results");
    // This returns once the run has opened the pipe, where it then waits for ever.
    let _pipe = File::options().write(true).open(sandbox.path("slow.toml")).unwrap();
    assert_eq!(run.stop("INT"), Some(1));
    assert!(!sandbox.path("results").exists());
}

#[test]
fn a_large_run_that_is_stopped_amid_one_long_step_can_be_resumed() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.toml", "workload.job = [{ maps = 1, input = '400 MiB', reduces = 0 }]");
    let mut run = Running::start(&sandbox, "run wide.toml -D dfs.blocksize=1k --out results");
    assert!(run.lasts_until(|| sandbox.path("results/checkpoint-000000.howdah").exists()));
    assert_eq!(run.stop("TERM"), Some(1));
    assert_eq!(sandbox.summary("--resume results")["results"]["jobs"]["succeeded"], 1);
}
