//! `traffic capture` and `traffic locality`, and the scripts that go with them.

mod commands;
mod fuzz;
mod namespaces;
mod packets;
mod real_files;
mod records;
mod requests;
mod samples;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
#[path = "../support/mod.rs"]
mod support;
mod wire;

use std::process::Command;

use howdah::traffic::capture::{Capture, Kind, Options};
use support::mutation::gzip;
use tempfile::TempDir;

/// Reads files with this content, which are named `0`, `1` and so on.
fn try_read(files: &[impl AsRef<[u8]>], options: &Options) -> howdah::Result<Capture> {
    let folder = TempDir::new().unwrap();
    let paths: Vec<_> = (0..files.len()).map(|index| folder.path().join(index.to_string())).collect();
    paths.iter().zip(files).for_each(|(path, content)| std::fs::write(path, content).unwrap());
    Capture::read(&paths, options)
}

#[track_caller]
fn read(files: &[impl AsRef<[u8]>]) -> Capture {
    try_read(files, &Options::default()).unwrap()
}

/// The kind and the bytes of each flow, in order of their start.
fn kinds(capture: &Capture) -> Vec<(Kind, u64)> {
    capture.table.flows.iter().map(|flow| (flow.kind, flow.bytes.0)).collect()
}

#[track_caller]
fn assert_warns(capture: &Capture, words: &str) {
    assert!(capture.warnings.iter().any(|warning| warning.contains(words)), "{:?}", capture.warnings);
}

/// What an outside program prints. It must succeed.
#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
