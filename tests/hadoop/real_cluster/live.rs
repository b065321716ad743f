//! One job on a cluster that is started for it.

use std::collections::BTreeSet;
use std::process::Command;

use howdah::traffic::capture::Kind;
use serde_json::Value;

use super::histories::assert_imports;
use super::traffic::assert_table_holds;
use super::{answers, real_jobs, reference, repeating};
use crate::sandbox::Sandbox;

/// No value here is Hadoop's default, the site's or the plan's.
const STUDY: &str = "scenario = 'terasort.toml'\n[tune]\nbudget = 20\n\
    search = { 'mapreduce.job.reduces' = [2, 3], 'mapreduce.task.io.sort.mb' = [1, 3], 'dfs.blocksize' = ['5 MiB', '6 MiB'] }";

#[track_caller]
fn succeeds(command: &mut Command) {
    let ran = command.output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

#[test]
#[ignore = "needs Java, Maven, tcpdump and root"]
fn hadoop_runs_a_job_with_the_tuned_settings_and_its_history_and_packets_import() {
    let sandbox = Sandbox::new();
    sandbox.write("terasort.toml", repeating(&answers("terasort/terasort-2mb-1.jhist.gz")));
    sandbox.write("study.toml", STUDY);
    let answer: Value = serde_json::from_str(&sandbox.succeeds("tune study.toml --out tuned --json").stdout).unwrap();

    let plan = "set mapreduce.terasort.partitions.sample=2000 mapreduce.terasort.output.replication=3\n\
        prepare teragen 40000 /rows\ncapture tuned terasort -conf tuned/best.xml /rows /sorted";
    sandbox.write("plan.txt", plan);
    let in_sandbox = |script| {
        let mut command = Command::new(reference(script));
        command.current_dir(sandbox.path(""));
        command
    };
    succeeds(in_sandbox("../../scripts/reference.sh").args(["cluster", "plan.txt", "records"]));
    succeeds(in_sandbox("cluster/answers.py").args([
        "records",
        "--out",
        "kept",
        "--howdah",
        env!("CARGO_BIN_EXE_howdah"),
    ]));

    let real = &real_jobs(&sandbox.path("kept"))[0];
    let job = assert_imports(&sandbox.path("kept/tuned.jhist.gz"), real);
    let tuned = answer["properties"].as_object().unwrap();
    assert_eq!(tuned.len(), 3);
    for (name, value) in tuned {
        assert_eq!(job.property(&[name.as_str()]), value.as_str(), "{name}");
    }
    assert_eq!(tuned["mapreduce.job.reduces"], real.reduces.spans_ms.len().to_string());

    let table = assert_table_holds(&sandbox.path("kept"), real);
    let writes = table.flows.iter().filter(|flow| flow.kind == Kind::HdfsWrite && flow.bytes.0 > 1_000_000);
    let hops: BTreeSet<_> = writes.map(|flow| (flow.hop, flow.is_local())).collect();
    assert_eq!(hops, [(Some(0), true), (Some(1), false), (Some(2), false)].into());
}
