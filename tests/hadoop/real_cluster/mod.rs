//! Howdah against what Hadoop 3.5.0 did on the cluster of `tests/reference/cluster`. With `--nocapture` these print the
//! figures of docs/accuracy.md.

mod bytes;
mod histories;
mod live;
mod sleep;
mod traffic;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::flags::run_with;
use crate::support::Ran;

const CLUSTER: &str = include_str!("../../reference/cluster/scenario.toml");

/// A line that `answers.py` wrote.
#[derive(Deserialize)]
struct RealJob {
    run: String,
    submit_ms: u64,
    launch_ms: u64,
    finish_ms: u64,
    maps: RealTasks,
    reduces: RealTasks,
    /// A capture of several jobs has none.
    wire: Option<Wire>,
}

/// The successful attempts of one kind, and the sums of their counters.
#[derive(Deserialize)]
struct RealTasks {
    /// From the job's submission.
    spans_ms: Vec<[u64; 2]>,
    spills: Vec<u64>,
    file_bytes_read: u64,
    file_bytes_written: u64,
    hdfs_bytes_written: u64,
    reduce_shuffle_bytes: u64,
}

/// TCP payload between hosts.
#[derive(Clone, Copy, Deserialize)]
struct Wire {
    shuffled: u64,
    written: u64,
}

impl RealJob {
    fn total(&self, counter: fn(&RealTasks) -> u64) -> u64 {
        counter(&self.maps) + counter(&self.reduces)
    }
}

fn reference(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reference").join(path)
}

fn answers(plan: &str) -> PathBuf {
    reference("answers/cluster").join(plan)
}

fn real_jobs(folder: &Path) -> Vec<RealJob> {
    let lines = std::fs::read_to_string(folder.join("runs.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The real cluster as a scenario that can be anywhere, with a workload.
fn cluster_with(workload: &str) -> String {
    format!("{}\n{workload}", CLUSTER.replace("\"conf\"", &format!("'{}'", reference("cluster/conf").display())))
}

fn repeating(history: &Path) -> String {
    cluster_with(&format!("[workload]\njobs = '{}'", history.display()))
}

fn on_many_seeds(toml: &str, flags: &str) -> Vec<Ran> {
    (1..=30).map(|seed| run_with(toml, &format!("{flags} seed={seed}"))).collect()
}

fn mean<T>(items: &[T], figure: impl Fn(&T) -> f64) -> f64 {
    items.iter().map(figure).sum::<f64>() / items.len() as f64
}

/// Figures that are all printed before any miss fails the test.
#[derive(Default)]
struct Figures {
    misses: Vec<String>,
}

impl Figures {
    fn within(&mut self, share: f64, what: &str, real: f64, simulated: f64) {
        let error = if simulated == real { 0.0 } else { simulated / real - 1.0 };
        self.note(error.abs() <= share, format!("{what}: {real:.2} / {simulated:.2} ({:+.1}%)", error * 100.0));
    }

    fn note(&mut self, is_met: bool, figure: String) {
        println!("{figure}");
        self.misses.extend((!is_met).then_some(figure));
    }

    #[track_caller]
    fn assert_met(self) {
        assert!(self.misses.is_empty(), "{:#?}", self.misses);
    }
}
