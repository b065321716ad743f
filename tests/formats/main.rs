//! Every format that Howdah stores and reads back, as each release wrote it.
//!
//! `scripts/make-format-samples.sh` makes a release's folder from synthetic input, which the expected values come
//! from. Simulated times change with the model, so none is expected here.

#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use self::sandbox::Sandbox;

/// The input, shuffle and output bytes of the two jobs in `day.tsv`.
const BYTES: [u64; 3] = [300_000_000, 100_000_000, 100_001_000];

/// A copy of each release's samples.
fn releases() -> Vec<Sandbox> {
    let copy = |release: &Path| {
        let sandbox = Sandbox::new();
        for file in WalkDir::new(release).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            sandbox.write(file.path().strip_prefix(release).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
        sandbox
    };
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")).unwrap();
    let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let releases: Vec<_> = folders.map(|folder| copy(&folder)).collect();
    assert!(!releases.is_empty());
    releases
}

fn bytes(summary: &Value) -> [u64; 3] {
    ["input", "shuffle", "output"].map(|kind| summary["results"]["bytes"][kind].as_u64().unwrap())
}

/// The values of a CSV file's column.
fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(sandbox.path(file)).unwrap();
    let place = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[place].to_owned()).collect()
}

#[test]
fn scenarios_and_partition_maps_run() {
    for samples in releases() {
        let typed = samples.summary("scenario.toml");
        assert_eq!(bytes(&typed), BYTES);
        let resolved = samples.summary("results/scenario.toml --partition partition.toml");
        assert_eq!((bytes(&resolved), &resolved["engine"]["threads"]), (BYTES, &2.into()));
    }
}

#[test]
fn a_map_of_a_fat_tree_under_the_packet_model_runs() {
    for samples in releases() {
        let mapped = samples.summary("pods.toml --partition pods-partition.toml");
        assert_eq!(mapped["engine"]["threads"], 2);
        assert_eq!(mapped["results"], samples.summary("pods.toml --engine sequential")["results"]);
    }
}

#[test]
fn a_workload_file_runs_and_is_written_again_with_nothing_lost() {
    for samples in releases() {
        let summary = samples.summary("scenario.toml --set workload.swim= --set workload.jobs=workload.jsonl");
        assert_eq!(bytes(&summary)[0], 200_000_000 + 134_217_728);
        samples.succeeds("import workload.jsonl --out again.jsonl");
        let after_header = |name| samples.read(name).split_once('\n').unwrap().1.to_owned();
        assert_eq!(after_header("again.jsonl"), after_header("workload.jsonl"));
        assert!(after_header("again.jsonl").contains("\"cpu_s\":8.1"));
    }
}

#[test]
fn a_flow_table_is_fitted_and_a_traffic_model_replayed() {
    for samples in releases() {
        samples.succeeds("traffic capture flow-table.csv --out again.csv");
        assert_eq!(column(&samples, "again.csv", "bytes"), ["2000000", "3000000"]);
        samples.succeeds("traffic fit flow-table.csv --out fitted.toml");

        samples.write("replay.toml", "cluster.nodes = 4\n[[workload.keddah]]\nmodel = 'traffic-model.toml'\n");
        let results = &samples.summary("replay.toml")["results"];
        assert!(results["jobs"]["succeeded"].as_u64() > Some(0) && results["network"]["flows"].as_u64() > Some(0));
    }
}

#[test]
fn a_result_folder_is_reported_compared_described_exported_and_replaced() {
    for samples in releases() {
        samples.succeeds("report results");
        let stored: Value = serde_json::from_str(&samples.read("results/summary.json")).unwrap();
        assert!(samples.read("results/report.html").contains(stored["results"]["digest"].as_str().unwrap()));
        assert_eq!(bytes(&samples.summary("--resume results")), BYTES);
        samples.succeeds("run scenario.toml --out new");
        samples.succeeds("compare results new");
        assert!(samples.succeeds("describe results").stdout.contains("2 succeeded"));
        samples.succeeds("traffic export results --out list.csv");
        assert_eq!(column(&samples, "list.csv", "bytes").len(), column(&samples, "results/flows.csv", "bytes").len());

        // Only a file that is known as Howdah's is replaced or removed.
        samples.succeeds("run scenario.toml --out results --force");
        assert_eq!(samples.results("results"), samples.results("new"));
    }
}

#[test]
fn a_checkpoint_is_resumed_whatever_has_become_of_its_body() {
    for samples in releases() {
        let trace = samples.read("day.tsv");
        samples.write("day.tsv", trace.replace("scan", "grep"));
        samples.refuses("run --resume stopped", &["day.tsv", "has changed"]);
        samples.write("day.tsv", trace);
        assert_eq!(bytes(&samples.summary("--resume stopped")), BYTES.map(|bytes| 20 * bytes));
        samples.succeeds("run stopped/scenario.toml --out unbroken");
        assert_eq!(samples.results("stopped"), samples.results("unbroken"));
    }
}

#[test]
fn a_study_runs_and_the_folders_of_studies_are_reported() {
    for samples in releases() {
        samples.succeeds("report sweep");
        assert!(samples.read("sweep/report.html").contains("dfs.replication"));
        samples.succeeds("sweep study.toml --out sweep");
        assert_eq!(column(&samples, "sweep/runs.csv", "dfs.replication"), ["1", "3"]);
    }
}

#[test]
fn the_folder_of_a_packet_run_is_reported_compared_and_replaced() {
    for samples in releases() {
        samples.succeeds("report packets");
        let stored: Value = serde_json::from_str(&samples.read("packets/summary.json")).unwrap();
        let network = &stored["results"]["network"];
        assert_eq!(samples.summary("--resume packets")["results"]["network"], *network);
        assert!(samples.read("packets/report.html").contains("results.network.switch_queues.delay_s.p99"));
        let drops = column(&samples, "packets/ports.csv", "drops");
        assert_eq!(network["packets_dropped"], drops.iter().map(|it| it.parse::<u64>().unwrap()).sum::<u64>());
        samples.succeeds("compare results packets");
        assert_eq!(bytes(&samples.summary("packets/scenario.toml")), BYTES.map(|bytes| bytes / 100));

        samples.succeeds("run scenario.toml --out packets --force");
        assert!(!samples.path("packets/ports.csv").exists());
    }
}

#[test]
fn a_tuning_is_reported_its_best_settings_run_and_its_study_runs_again() {
    for samples in releases() {
        samples.succeeds("report tuned");
        assert!(samples.read("tuned/report.html").contains("mapreduce.job.reduces"));
        let stored: Value = serde_json::from_str(&samples.read("tuned/answer.json")).unwrap();
        for scenario in ["tuned/best.toml", "scenario.toml --set hadoop.job_conf=tuned/best.xml"] {
            assert_eq!(bytes(&samples.summary(scenario)), BYTES);
        }
        let reduces = samples.summary("tuned/best.toml")["results"]["tasks"]["reduces"].to_string();
        assert_eq!(stored["best"]["mapreduce.job.reduces"], reduces);
        assert!(samples.read("tuned/best.xml").contains(&format!("<value>{reduces}</value>")));
        samples.succeeds("tune study.toml --out tuned");
        assert_eq!(column(&samples, "tuned/runs.csv", "seed").len(), 8);
    }
}

#[test]
fn a_sizing_is_reported_and_its_study_runs_again() {
    for samples in releases() {
        samples.succeeds("report sized");
        assert!(samples.read("sized/report.html").contains("takes 4 nodes"));
        assert_eq!(column(&samples, "sized/curve.csv", "nodes"), ["4", "6"]);
        assert!(samples.succeeds("size study.toml --out sized").stdout.contains("takes 4 nodes"));
    }
}

#[test]
fn a_file_of_a_newer_format_is_refused_by_name() {
    let (toml, json, compact) =
        (["format = 1", "format = 99"], ["\"format\": 1", "\"format\": 99"], ["\"format\":1", "\"format\":99"]);
    let first_run = |samples: &Sandbox| format!("sweep/runs/{}", samples.names("sweep/runs")[0]);
    for samples in releases() {
        let cases: [(&str, _, &[&str]); 16] = [
            ("scenario.toml", toml, &["run scenario.toml"]),
            ("study.toml", toml, &["sweep study.toml", "tune study.toml", "size study.toml"]),
            ("partition.toml", toml, &["run scenario.toml --partition partition.toml"]),
            ("workload.jsonl", compact, &["describe workload.jsonl", "run --set workload.jobs=workload.jsonl"]),
            ("flow-table.csv", [",1\n", ",99\n"], &["traffic fit flow-table.csv --out fitted.toml"]),
            ("traffic-model.toml", toml, &["run replay.toml"]),
            (
                "results/summary.json",
                json,
                &[
                    "report results",
                    "compare results results",
                    "describe results",
                    "run --resume results",
                    "traffic export results --out list.csv",
                    "traffic fit results --out fitted.toml",
                ],
            ),
            ("stopped/checkpoint-000001.howdah", ["format 1", "format 99"], &["run --resume stopped"]),
            ("packets/summary.json", json, &["report packets", "compare results packets"]),
            ("tuned/answer.json", json, &["report tuned", "tune study.toml --out tuned"]),
            ("tuned/best.toml", toml, &["run tuned/best.toml"]),
            ("sized/answer.json", json, &["report sized", "size study.toml --out sized"]),
            ("sweep/sweep.json", json, &["report sweep", "sweep study.toml --out sweep"]),
            (&first_run(&samples), compact, &["report sweep"]),
            ("queued/slurm/1/batch.json", compact, &["sweep study.toml --out queued --status"]),
            ("queued/slurm/1/task-0.json", compact, &["slurm-task queued/slurm/1/task-0.json"]),
        ];
        samples.write("replay.toml", "[[workload.keddah]]\nmodel = 'traffic-model.toml'\n");
        for (file, [now, newer], commands) in cases {
            let stored = fs::read(samples.path(file)).unwrap();
            let place = memchr::memmem::find(&stored, now.as_bytes()).unwrap_or_else(|| panic!("{file} has no {now}"));
            samples.write(file, [&stored[..place], newer.as_bytes(), &stored[place + now.len()..]].concat());
            commands.iter().for_each(|command| samples.refuses(command, &[file, "format 99"]));
            samples.write(file, stored);
        }
    }
}
