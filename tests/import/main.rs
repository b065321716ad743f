//! `howdah import` and the readers behind it.

mod avro;
mod command;
mod damage;
#[allow(dead_code)]
#[path = "../support/event_log.rs"]
mod event_log;
mod fuzz;
mod histories;
#[path = "../support/mutation.rs"]
mod mutation;
mod real_files;
mod samples;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod spark;
mod traces;
mod workload_file;

use howdah::workload::history::{self, Options, RecordedJob, Trace};
use mutation::gzip;
use sandbox::Sandbox;

/// Reads a folder that holds these files.
fn folder(files: &[(&str, &[u8])]) -> howdah::Result<Trace> {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, content)| sandbox.write(&format!("in/{name}"), content));
    history::collect(&[sandbox.path("in")], Options::default())
}

/// Reads one file, which is named `input`.
fn file(content: impl AsRef<[u8]>) -> howdah::Result<Trace> {
    let sandbox = Sandbox::new();
    sandbox.write("input", content);
    history::collect(&[sandbox.path("input")], Options::default())
}

/// The jobs of a file that is read without a notice.
#[track_caller]
fn jobs(content: impl AsRef<[u8]>) -> Vec<RecordedJob> {
    let trace = file(content).unwrap();
    assert_eq!(trace.notices, []);
    trace.jobs.into_iter().map(without_paths).collect()
}

fn without_paths(mut job: RecordedJob) -> RecordedJob {
    (job.source, job.conf) = (None, None);
    job
}

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in: {message}");
}
