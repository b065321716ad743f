use crate::sandbox::{SCENARIO, Sandbox};

#[test]
fn results_are_replaced_only_with_force_and_then_entirely() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("run small.toml --out results --record tasks,links");
    sandbox.write("results/notes.txt", "mine");
    sandbox.write("results/flows.csv", "src,dst,bytes,start_s\n");
    let first = sandbox.results("results");

    sandbox.refuses("run small.toml --out results --seed 9", &["results", "--force"]);
    assert_eq!(sandbox.results("results"), first);

    sandbox.succeeds("run small.toml --out results --seed 9 --force");
    let second = sandbox.results("results");
    let names = "causes.csv flows.csv jobs.csv notes.txt queue-use.csv rack-use.csv report.html scenario.toml series.csv summary.json";
    assert_eq!(sandbox.names("results").join(" "), names);
    assert_ne!(second["summary.json"], first["summary.json"]);
    assert_eq!([&second["notes.txt"], &second["flows.csv"]], [&first["notes.txt"], &first["flows.csv"]]);
}

#[test]
fn a_users_file_with_the_name_of_a_result_is_never_replaced() {
    for name in ["scenario.toml", "summary.json", "jobs.csv"] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "{\n  \"format\": 1\n}\n");
        sandbox.refuses("run small.toml --out . --force", &[name, "did not write"]);
        assert_eq!(sandbox.read(name), "{\n  \"format\": 1\n}\n");
        assert_eq!(sandbox.names(".").len(), 3);
    }
}

#[test]
fn a_table_of_captured_flows_is_not_taken_for_a_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("typed.csv", "kind,src,dst,bytes,start_s,finish_s\nshuffle,a,b,1000,0,1\n");
    sandbox.succeeds("traffic capture typed.csv --out flows.csv");
    let captured = sandbox.read("flows.csv");
    sandbox.refuses("run small.toml --out . --force --record flows", &["flows.csv", "did not write"]);
    sandbox.succeeds("run small.toml --out . --force");
    assert_eq!(sandbox.read("flows.csv"), captured);
}

#[test]
fn the_inputs_of_a_run_are_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("scenario.toml", SCENARIO);
    sandbox.refuses("run scenario.toml --out . --force", &["scenario.toml", "reads this file"]);
    assert_eq!(sandbox.read("scenario.toml"), SCENARIO);

    sandbox.succeeds("run small.toml --out results --record flows");
    let before = sandbox.results("results");
    sandbox.refuses("run results/scenario.toml --seed 9 --out results --force", &["reads this file"]);
    sandbox.refuses("run small.toml --set workload.flows=results/flows.csv --out results --force", &["flows.csv"]);
    assert_eq!(sandbox.results("results"), before);
}

#[test]
fn the_resolved_scenario_gives_the_same_results() {
    let sandbox = Sandbox::new();
    let overrides = "--seed 5 --set cluster.nodes=9 --set workload.load=2 -D dfs.replication=2";
    sandbox.succeeds(&format!("run small.toml {overrides} --out deep/first"));
    let first = sandbox.results("deep/first");
    sandbox.succeeds("run deep/first/scenario.toml --out second");
    assert_eq!(sandbox.results("second"), first);
    sandbox.succeeds("run deep/first/scenario.toml --out deep/first --force");
    assert_eq!(sandbox.results("deep/first"), first);
}
