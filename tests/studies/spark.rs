//! Studies of Spark's applications.

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::tables::{number, rows, with_study};

/// 48 tasks of 100 s. A node has room for two executors of two cores, and for the ApplicationMaster.
const WAVES: &str = "cluster = { nodes = 16, memory = '5 GiB' }\nworkload.variation = 0\n\
    hadoop = { 'spark.executor.cores' = 2, 'mapreduce.map.memory.mb' = 4096 }\n\
    [[workload.spark]]\nstage = [{ tasks = 48, task_time = '100 s' }]\n";

fn sandbox(tables: &str) -> Sandbox {
    let sandbox = with_study(&format!("scenario = 'waves.toml'\n{tables}"));
    sandbox.write("waves.toml", WAVES);
    sandbox
}

fn answer(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.succeeds(&format!("{arguments} --json")).stdout).unwrap()
}

#[test]
fn a_sweep_gives_the_time_and_the_cost_of_each_number_of_executors() {
    let sandbox = sandbox("[vary]\n'spark.executor.instances' = [6, 12, 20]");
    sandbox.succeeds("sweep study.toml --out out");
    let runs = rows(&sandbox, "out/runs.csv");
    assert_eq!(runs.len(), 3);
    for (run, (cores, waves)) in runs.iter().zip([(12.0, 4.0), (24.0, 2.0), (40.0, 2.0)]) {
        let held = number(run, "executor_core_time_s");
        assert!((0.0..20.0).contains(&(number(run, "mean_job_time_s") - 100.0 * waves)), "{run:?}");
        assert!((0.0..10.0).contains(&(held / cores - 100.0 * waves)), "{run:?}");
        // The first task on each core takes a second more.
        assert!((number(run, "executor_use") * held - 4800.0 - cores).abs() < 0.01, "{run:?}");
    }
    assert!(rows(&sandbox, "out/points.csv").iter().all(|point| point["flaw"].is_empty()));
}

#[test]
fn two_waves_take_six_nodes() {
    let sandbox = sandbox(
        "set.'spark.executor.instances' = 24\n[size]\ntarget = 'all jobs within 280 s'\nnodes = { min = 1, max = 20 }",
    );
    assert_eq!(answer(&sandbox, "size study.toml")["loads"][0]["nodes"], 6);
}

#[test]
fn tune_writes_the_defaults_that_give_its_gain_and_replaces_none_of_the_users() {
    let search = "'spark.executor.instances' = [4, 12, 20], 'spark.executor.memory' = ['768 MiB'], \
        'dfs.replication' = [2]";
    let sandbox = sandbox(&format!(
        "[tune]\nobjective = 'executor_core_time'\nconstraints = ['max_job_time <= 250 s']\nbudget = 8\n\
         search = {{ {search} }}"
    ));
    let found = answer(&sandbox, "tune study.toml --out out");
    let written = sandbox.read("out/spark-defaults.conf");
    let lines = Vec::from_iter(written.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(lines, ["spark.executor.instances 12", "spark.executor.memory 768m"]);
    let xml = sandbox.read("out/best.xml");
    assert!(xml.contains("<name>dfs.replication") && !xml.contains("<name>spark"), "{xml}");
    assert!(found["cautions"].to_string().contains("may run out of memory"), "{found}");
    let again = sandbox.summary(&format!("waves.toml --set hadoop.conf_dir=out --seed {}", found["gain"]["seeds"][0]));
    assert_eq!(again["results"]["spark"]["executor_core_s"], found["gain"]["pairs"][0][1]);

    sandbox.write("out/spark-defaults.conf", "spark.master yarn\n");
    sandbox.refuses("tune study.toml --out out --force", &["spark-defaults.conf", "did not write"]);
    assert_eq!(sandbox.read("out/spark-defaults.conf"), "spark.master yarn\n");
}
