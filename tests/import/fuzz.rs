//! Seeded damage to a file of every format.

use std::sync::mpsc;
use std::time::Duration;

use howdah::workload::history::{self, Item, Notice, Options, Writer};

use crate::mutation::{cases, mutant};
use crate::{Sandbox, samples, spark};

/// Imports a folder of mutants, and gives the number of jobs that it kept and of notices.
fn import_mutants(original: &[u8], count: u64) -> (usize, usize) {
    let sandbox = Sandbox::new();
    for seed in 0..count {
        sandbox.write(&format!("in/mutant-{seed}"), mutant(original, seed));
    }
    let mut writer = Writer::create(&sandbox.path("out"), false).unwrap();
    let mut notices = 0;
    let paths = [sandbox.path("in"), sandbox.path("day.tsv")];
    let report = history::read(&paths, Options::default(), |item| match item {
        Item::Job(job) => writer.job(&job),
        Item::Host(host) => writer.host(&host),
        Item::Notice(Notice::Ignored(error) | Notice::Skipped(error) | Notice::Incomplete(error)) => {
            notices += 1;
            assert!(error.to_string().contains("mutant-"), "no file is named in: {error}");
            Ok(())
        }
        _ => Ok(()),
    });
    let report = report.unwrap();
    writer.finish().unwrap();
    // Whatever was let through must be fit to read again.
    let again = history::read(&[sandbox.path("out")], Options::default(), |_| Ok(())).unwrap();
    assert_eq!((again.jobs, again.hosts), (report.jobs, report.hosts));
    (report.jobs + report.hosts - crate::sandbox::TRACE.lines().count(), notices)
}

#[test]
fn no_damage_makes_a_reader_panic_or_hang() {
    let count = cases(400);
    let log = spark::sample().into_bytes();
    let logs = [("event log in zip", spark::zip(&[("log", &log)])), ("event log", log)];
    for (name, original) in samples::all().into_iter().chain(logs) {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(import_mutants(&original, count)));
        // The limit only turns a hang into a failure.
        let result = receiver.recv_timeout(Duration::from_secs(600));
        let (kept, notices) = result.unwrap_or_else(|cause| panic!("{name}: {cause}"));
        assert!(kept > 0 && notices > 0, "{name}: the mutants were all sound or all refused");
    }
}
