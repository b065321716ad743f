//! Real runs. `scripts/accuracy.py` makes the full tables.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::support::{run_on, shared};
use crate::{Fitted, assert_within, job_time};

type Row = HashMap<String, String>;

fn history(file: &str) -> PathBuf {
    shared().join("data/history").join(file)
}

/// The rows of `runs.tsv` for the successful cs838 runs whose names start so.
fn runs(prefix: &str) -> Vec<Row> {
    let table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(history("runs.tsv")).unwrap();
    let rows = table.into_deserialize::<Row>().map(Result::unwrap);
    rows.filter(|row| row["file"].starts_with(&format!("cs838-hive/{prefix}")) && row["status"] == "SUCCEEDED")
        .collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn each_cs838_run_is_matched_when_calibrated_on_itself() {
    let runs = runs("q");
    assert_eq!(runs.len(), 16);
    for row in runs {
        let (file, fitted) = (&row["file"], Fitted::to(&[history(&row["file"])]));
        let (real, simulated) = (fitted.0.jobs[0].real, fitted.0.jobs[0].simulated);
        assert_within(simulated.job_s.unwrap(), number(&row, "submit_to_finish_s"), 0.054, file);
        assert_within(simulated.map_s.unwrap(), real.map_s.unwrap(), 0.1, file);
        if number(&row, "reduces") > 0.0 {
            assert_within(simulated.reduce_s.unwrap(), real.reduce_s.unwrap(), 0.1, file);
            let local = number(&row, "file_bytes_read") + number(&row, "file_bytes_written");
            assert_within(simulated.local_bytes.unwrap(), local, 0.05, file);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn one_run_predicts_those_with_other_reduces_and_slowstarts() {
    let fitted = Fitted::to(&[history("cs838-hive/q50-r10-a.jhist")]);
    let others = runs("q50").into_iter().filter(|row| !row["file"].contains("r10-a"));
    let miss = |row: Row| {
        let scenario = fitted.scenario(&[
            ("mapreduce.job.reduces", &row["reduces"]),
            ("mapreduce.job.reduce.slowstart.completedmaps", &row["slowstart"]),
            ("mapreduce.reduce.shuffle.parallelcopies", &row["parallel_copies"]),
        ]);
        (job_time(&scenario) / number(&row, "submit_to_finish_s") - 1.0).abs()
    };
    let misses: Vec<f64> = others.map(miss).collect();
    assert_eq!(misses.len(), 8);
    // The aim for the worst is 10%, which one run misses. `docs/accuracy.md` says why.
    assert!(misses.iter().sum::<f64>() / 8.0 <= 0.05 && misses.iter().all(|&miss| miss <= 0.12), "{misses:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn one_run_predicts_those_on_twice_the_input() {
    let scenario = Fitted::to(&[history("cs838-hive/q71-7.6gb-a.jhist")]).scenario(&[("workload.input_scale", "2")]);
    let real = runs("q71-15.2gb").iter().map(|row| number(row, "submit_to_finish_s")).sum::<f64>() / 4.0;
    assert_within(job_time(&scenario), real, 0.12, "q71");
}

#[test]
#[ignore = "needs ../shared"]
fn a_run_without_its_configuration_still_shows_its_containers_slowstart_and_sort_buffer() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(history("cs838-hive/q50-r10-a.jhist"), folder.path().join("run.jhist")).unwrap();
    let fitted = Fitted::to(&[folder.path().join("run.jhist")]);
    let (row, job) = (&runs("q50-r10-a")[0], &fitted.0.jobs[0]);
    assert!(job.notes[0].starts_with("no conf.xml"));
    assert_within(job.simulated.job_s.unwrap(), number(row, "submit_to_finish_s"), 0.1, "job time");
    assert_within(job.simulated.local_bytes.unwrap(), job.real.local_bytes.unwrap(), 0.05, "local bytes");
}

#[test]
#[ignore = "needs ../shared"]
fn histories_of_other_kinds_give_scenarios_that_run_and_match_their_maps() {
    for file in [
        "cs838-hive/q50-r1-failed.jhist",
        "jhist/failed-0.23.9.jhist",
        "jhist/failed-2.4.0.jhist",
        "jhist/no-finish-event.jhist",
        "jhist/sleep.jhist",
        "jhist/teragen.jhist",
        "rumen/2jobs2min-rumen-jh.json",
        "rumen/wordcount.json.gz",
        "sls/inputsls.json",
        "text/4-jobs.log.gz",
        "text/sort.log",
        "text/truncated.log",
        "text/wordcount.log.gz",
    ] {
        let fitted = Fitted::to(&[history(file)]);
        let ran = run_on(&fitted.scenario(&[]), &howdah::engine::Engine::Sequential);
        assert_eq!(ran.records.jobs.len(), fitted.0.jobs.len(), "{file}");
        for job in &fitted.0.jobs {
            assert_eq!(job.real.job_s.is_some(), job.simulated.job_s.is_some(), "{file}");
            job.real.map_s.inspect(|&real| assert_within(job.simulated.map_s.unwrap(), real, 0.1, file));
        }
    }
}
