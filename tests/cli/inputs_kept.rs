//! No command replaces a file that it reads, by whatever way it comes to read it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::sandbox::{SCENARIO, Sandbox, TRACE};

const HISTORY: &str = include_str!("../../examples/history.jsonl");

fn all_files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = WalkDir::new(sandbox.path("")).into_iter().flatten().filter(|entry| entry.path().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

/// Asserts that the command names the file as one that it reads, and writes nothing at all.
#[track_caller]
fn assert_keeps(sandbox: &Sandbox, arguments: &str, file: &str) {
    let before = all_files(sandbox);
    sandbox.refuses(arguments, &[file, "reads this file"]);
    assert!(all_files(sandbox) == before, "howdah {arguments}");
}

#[test]
fn what_a_scenario_reads_is_kept_under_any_of_its_names() {
    let sandbox = Sandbox::new();
    sandbox.write("small.toml", format!("{SCENARIO}[hadoop]\nconf_dir = 'conf'"));
    let include = "<xi:include xmlns:xi='http://www.w3.org/2001/XInclude' href='part.xml'/>";
    sandbox.write("conf/hdfs-site.xml", format!("<configuration>{include}</configuration>"));
    sandbox.write("conf/part.xml", "<property><name>dfs.replication</name><value>2</value></property>");
    fs::hard_link(sandbox.path("day.tsv"), sandbox.path("hard")).unwrap();
    std::os::unix::fs::symlink("day.tsv", sandbox.path("soft")).unwrap();
    for file in ["day.tsv", "conf/../day.tsv", "hard", "soft", "conf/hdfs-site.xml", "conf/part.xml"] {
        assert_keeps(&sandbox, &format!("synthesize small.toml --out {file} --force"), file);
        assert_keeps(&sandbox, &format!("synthesize small.toml --out new.jsonl --save-classes {file} --force"), file);
        assert_keeps(&sandbox, &format!("partition small.toml --parts 2 --out {file}"), file);
    }
    assert_keeps(&sandbox, "traffic fit small.toml --runs 8 --out new.toml --plot day.tsv --force", "day.tsv");
    assert_keeps(&sandbox, "traffic validate small.toml --replay small.toml --runs 8 --plot hard --force", "hard");
    sandbox.succeeds("run small.toml --out results --record flows");
    assert_keeps(&sandbox, "traffic capture results/flows.csv --conf conf --out conf/part.xml --force", "part.xml");
}

#[test]
fn an_input_with_the_name_of_a_result_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("fit/workload.jsonl", HISTORY);
    assert_keeps(&sandbox, "calibrate fit/workload.jsonl --out fit --force", "workload.jsonl");
    sandbox.write("out/replay.json", HISTORY);
    assert_keeps(&sandbox, "replay out/replay.json --out out --force", "replay.json");

    sandbox.succeeds("describe day.tsv --plots plots");
    let plot = format!("plots/{}", sandbox.names("plots").pop().unwrap());
    sandbox.write(&plot, TRACE);
    assert_keeps(&sandbox, &format!("describe small.toml --set workload.swim={plot} --plots plots --force"), &plot);

    sandbox.write("results/.howdah-partial/day.tsv", TRACE);
    let run = "run small.toml --set workload.swim=results/.howdah-partial/day.tsv --out results --force";
    assert_keeps(&sandbox, run, "day.tsv");
}

#[test]
fn a_study_keeps_an_earlier_result_that_has_become_its_input() {
    let sandbox = Sandbox::new();
    let study = "scenario = 'small.toml'\nseeds = 2\n";
    sandbox.write("sweep.toml", format!("{study}vary = {{ 'dfs.replication' = [1, 2] }}"));
    sandbox.write("size.toml", format!("{study}size = {{ target = 'all jobs within 1 h', nodes = [4, 8] }}"));
    for command in ["sweep", "size"] {
        sandbox.write("small.toml", SCENARIO);
        sandbox.succeeds(&format!("{command} {command}.toml --out {command}"));
        sandbox.write(&format!("{command}/runs.csv"), TRACE);
        let link = format!("{command}.tsv");
        fs::hard_link(sandbox.path(&format!("{command}/runs.csv")), sandbox.path(&link)).unwrap();
        sandbox.write("small.toml", SCENARIO.replace("day.tsv", &link));
        assert_keeps(&sandbox, &format!("{command} {command}.toml --out {command} --force"), "runs.csv");
    }
}

#[test]
fn the_files_beside_an_input_that_go_with_it_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("run small.toml --out results --record flows");
    assert_keeps(&sandbox, "traffic export results --out results/summary.json --force", "summary.json");
    assert_keeps(&sandbox, "traffic export results --out results/flows.csv --force", "flows.csv");
    assert_keeps(&sandbox, "traffic validate results --replay results --plot results/jobs.csv --force", "jobs.csv");
}

#[test]
fn a_file_is_written_again_where_that_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("history.jsonl", HISTORY);
    sandbox.succeeds("replay history.jsonl --out out");
    let first = sandbox.results("out");
    sandbox.succeeds("replay out/replay-scenario.toml --out out --force");
    assert_eq!(sandbox.results("out"), first);
    assert_keeps(&sandbox, "replay out/replay-scenario.toml --seed 2 --out out --force", "replay-scenario.toml");

    for parts in [2, 3] {
        sandbox.succeeds(&format!("partition small.toml --parts {parts} --out map.toml"));
    }
}

/// These read only what Howdah keeps for itself, or the system's own figures.
const OPEN_FILES_THEMSELVES: [&str; 14] = [
    "engine/stats.rs",
    "engine/stopwatch.rs",
    "io/inputs.rs",
    "io/output.rs",
    "results/writer.rs",
    "run/checkpoint",
    "run/folder.rs",
    "run/tables.rs",
    "simulation/memory/limit.rs",
    "study/folder",
    "study/folder.rs",
    "study/runner",
    "study/slurm",
    "study/sweep/files.rs",
];

#[test]
fn files_are_opened_and_replaced_only_where_the_inputs_are_known() {
    let calls = ["File::open", "File::create", "File::options", "OpenOptions", "fs::read(", "fs::read_to_string"];
    let calls = [&calls[..], &["from_path(", "fs::write", "fs::copy", "fs::rename", "remove_file", "remove_dir_all"]];
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in WalkDir::new(&src).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(&src).unwrap();
        let is_test = name.starts_with("tests") || name.ends_with("tests.rs");
        if is_test || OPEN_FILES_THEMSELVES.iter().any(|place| name.starts_with(place)) {
            continue;
        }
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.lines().take_while(|line| *line != "mod tests {");
        for line in code.filter(|line| !line.trim_start().starts_with("//")) {
            let is_direct = calls.concat().iter().any(|call| {
                line.replace("OutputFile", "").replace("ModelFile", "").replace("hdfs::", "").contains(call)
            });
            assert!(!is_direct, "{} goes round `io::inputs` or `OutputFile`: {line}", name.display());
        }
    }
}
