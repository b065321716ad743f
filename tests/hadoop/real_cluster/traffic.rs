//! Keddah's tool chain on the real cluster's packets.

use std::path::Path;

use howdah::traffic::capture::{Flow, FlowTable, Kind};
use serde_json::Value;

use super::{Figures, RealJob, answers, cluster_with, real_jobs};
use crate::sandbox::Sandbox;

/// Compares the table that `traffic capture` made with what `answers.py` counted in the same packets.
pub(super) fn assert_table_holds(folder: &Path, real: &RealJob) -> FlowTable {
    let table = FlowTable::read(&folder.join(format!("flows/{}.csv.gz", real.run))).unwrap();
    let sent = |kind, asker: &str| {
        let is_asked = |flow: &&Flow| flow.task.as_ref().is_some_and(|task| task.starts_with(asker));
        let flows = table.flows.iter().filter(|flow| flow.kind == kind && !flow.is_local());
        flows.filter(is_asked).map(|flow| flow.bytes.0).sum::<u64>()
    };
    let counted = [sent(Kind::Shuffle, ""), sent(Kind::HdfsWrite, "attempt_")];
    assert_eq!(counted, [real.wire.unwrap().shuffled, real.wire.unwrap().written], "{}", real.run);
    table
}

/// Fits a model to the repeats of a run, and sets its replays beside them.
fn assert_replays(plan: &str, run: &str) {
    let (sandbox, folder, mut figures) = (Sandbox::new(), answers(plan), Figures::default());
    for real in real_jobs(&folder) {
        assert_table_holds(&folder, &real);
        let name = format!("{}.csv.gz", real.run);
        if name.starts_with(run) {
            sandbox.write(&format!("tables/{name}"), std::fs::read(folder.join("flows").join(&name)).unwrap());
        }
    }
    sandbox.write("replay.toml", cluster_with("[[workload.keddah]]\nmodel = 'model.toml'"));
    sandbox.succeeds("traffic fit tables --nodes 4 --out model.toml");
    let printed = sandbox.command("traffic validate tables --replay replay.toml --json").output().unwrap();
    let validation: Value = serde_json::from_slice(&printed.stdout).unwrap();
    println!("{run}: {}, and a ramp {}", validation["curves"]["median"], validation["ramp"]);
    for (figure, kinds) in ["flows", "flow_bytes"].map(|figure| (figure, validation[figure].as_object().unwrap())) {
        for (kind, means) in kinds {
            let [captured, replayed] = ["captured", "replayed"].map(|side| means[side].as_f64().unwrap());
            figures.within(0.1, &format!("{run}, {kind} {figure}"), captured, replayed);
        }
    }
    figures.assert_met();
}

#[test]
fn a_model_of_terasorts_packets_replays_as_many_flows_of_the_same_size() {
    assert_replays("terasort", "terasort-2mb");
}

#[test]
fn a_model_of_wordcounts_packets_replays_as_many_flows_of_the_same_size() {
    assert_replays("wordcount", "wordcount-1mb");
}
