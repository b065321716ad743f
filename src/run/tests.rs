//! The report, fed with records whose sums are known.

use std::fs;
use std::path::Path;

use super::{Report, ResultFolder};
use crate::scenario::{self, Overrides, Scenario};
use crate::simulation::*;
use crate::units::{Bytes, HostId, JobId, SimTime};
use crate::workload::flow_list;

fn scenario() -> Scenario {
    let text = "[[workload.job]]\nname = \"probe\"\nmaps = 1\nmap_time = \"1 s\"\n";
    scenario::load_str(text, "probe.toml", Path::new("."), &Overrides::default()).unwrap().scenario
}

fn job(status: Status, duration: SimTime) -> JobRecord {
    let submit = SimTime::secs(10_000_000) + SimTime(1);
    let tasks = TaskCounters { maps: 2, ..TaskCounters::default() };
    let bytes = ByteCounters { input: Bytes(3), ..ByteCounters::default() };
    JobRecord {
        executors: None,
        job: JobId(0),
        status,
        submit,
        start: None,
        finish: submit + duration,
        tasks,
        bytes,
        held: Holdings::default(),
        is_input_missing: false,
        causes: Default::default(),
    }
}

fn outcome(series: Vec<SeriesRow>) -> Outcome {
    let engine = EngineStats::default();
    let traffic = Traffic::default();
    Outcome {
        digest: 0xabc,
        simulated: SimTime::ZERO,
        flows: 0,
        mean_flow_throughput_bps: 0.0,
        oversubscription: None,
        traffic,
        series,
        uses: Uses::default(),
        packets: None,
        failures: None,
        completion: None,
        engine,
    }
}

#[test]
fn durations_are_of_the_jobs_that_succeeded() {
    let mut report = Report::new(&scenario());
    for seconds in 1..=100 {
        report.job(&job(Status::Succeeded, SimTime::secs(seconds))).unwrap();
    }
    for status in [Status::Failed, Status::Killed, Status::Killed] {
        report.job(&job(status, SimTime::secs(5_000))).unwrap();
    }
    let results = report.finish(&outcome(vec![])).unwrap().results;

    assert_eq!((results.jobs.succeeded, results.jobs.failed, results.jobs.killed), (100, 1, 2));
    assert_eq!((results.tasks.maps, results.bytes.input), (206, 309));
    let time = results.jobs.duration_s;
    assert_eq!((time.mean, time.max), (50.5, 100.0));
    for (found, exact) in [(time.p50, 50.0), (time.p95, 95.0), (time.p99, 99.0)] {
        assert!((exact..=exact * 1.001).contains(&found), "{found} for {exact}");
    }
}

#[test]
fn mean_use_is_over_the_run_though_the_last_interval_outlasts_it() {
    let row = |start, end, core_use| SeriesRow {
        start: SimTime::secs(start),
        end: SimTime::secs(end),
        core_use,
        ..SeriesRow::default()
    };
    let mut outcome = outcome(vec![row(0, 3, 0.5), row(3, 9, 0.25)]);
    outcome.simulated = SimTime::secs(4);
    let summary = Report::new(&scenario()).finish(&outcome).unwrap();
    assert_eq!(summary.results.mean_use.cores, 0.75);
}

#[test]
fn a_run_in_which_nothing_happened_has_only_numbers_in_its_summary() {
    let summary = Report::new(&scenario()).finish(&outcome(vec![])).unwrap();
    assert!(!summary.to_json().contains("null") && !summary.to_string().contains("NaN"));
    assert_eq!(summary.results.digest, "0000000000000abc");
}

#[test]
fn names_stay_text_and_times_keep_every_nanosecond() {
    let mut scenario = scenario();
    let mut jobs = Vec::from_iter(&scenario.jobs);
    jobs[0].job.name = "=1+1, \"two\"\nlines".into();
    scenario.jobs = jobs.into_iter().collect();
    let folder = tempfile::tempdir().unwrap();
    let recording = Recording { flows: true, ..Recording::default() };
    let claimed = ResultFolder::claim(folder.path(), "", recording, &[], false).unwrap();
    let mut report = Report::in_folder(&scenario, claimed).unwrap();
    let ended = job(Status::Killed, SimTime(2));
    report.job(&ended).unwrap();
    let (src, dst, bytes, start) = (HostId(1), HostId(0), Bytes(7), ended.submit);
    let flow = FlowRecord {
        flow: 0,
        job: Some(JobId(0)),
        kind: FlowKind::Shuffle,
        src,
        dst,
        bytes,
        start,
        finish: start,
        task: None,
        hop: 0,
        ideal: SimTime::ZERO,
        retransmissions: 0,
        coflow: None,
    };
    report.flow(&flow).unwrap();
    report.finish(&outcome(vec![])).unwrap();

    let jobs = fs::read_to_string(folder.path().join("jobs.csv")).unwrap();
    let row = "\"'=1+1, \"\"two\"\"\nlines\",default,hadoop,killed,10000000.000000001,,10000000.000000003,2,0,3,0,0,0,0,mapreduce,,0.0,0.0\n";
    assert_eq!(jobs.split_once('\n').unwrap().1, row);
    let flows = flow_list::read(&folder.path().join("flows.csv"), 2).unwrap();
    assert_eq!(flows, [crate::workload::Flow { index: 0, src, dst, bytes, start }]);
}
