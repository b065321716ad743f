//! A part of the workload, by time, name, user and queue.

use howdah::units::SimTime;

use super::*;

const DAY: &str = "[[workload.job]]\nname = 'etl'\nuser = 'airflow'\nqueue = 'batch.etl'\ncount = 4\ninterval = '1 h'
    [[workload.job]]\nname = 'report'\nuser = 'ana'\nsubmit = '90 min'\nkill_at = '100 min'\nafter = ['etl']";

/// Each job's user and its submission in minutes.
fn kept(flags: &[&str]) -> Vec<(String, u64)> {
    let jobs = load(DAY, flags).scenario.jobs;
    jobs.iter().map(|it| (it.job.user, it.job.submit.0 / SimTime::secs(60).0)).collect()
}

#[test]
fn a_window_includes_its_start_and_starts_the_clock_there() {
    let window = ["workload.from=1h", "workload.until=2h"];
    assert_eq!(kept(&window), [("airflow".into(), 0), ("ana".into(), 30)]);
    let report = load(DAY, &window).scenario.jobs.get(JobId(1));
    assert_eq!((report.job.kill_at, report.after), (Some(SimTime::secs(2400)), vec![JobId(0)]));
    assert_eq!(kept(&["workload.from=1h", "workload.until=2h", "workload.load=3"]).len(), 6);
}

#[test]
fn a_job_must_fit_one_pattern_of_every_key() {
    for (flag, count) in [
        ("workload.only.name=etl*", 4),
        ("workload.only.user=ana, airflow", 5),
        ("workload.only.queue=root.batch", 4),
        ("workload.only.queue=etl", 4),
        ("workload.only={queue='default', name=['x', 'r*t']}", 1),
    ] {
        assert_eq!(kept(&[flag]).len(), count, "{flag}");
    }
}

#[test]
fn a_cut_that_leaves_nothing_names_the_nearest_that_would() {
    let cases: [(&[&str], &str); 6] = [
        (&["workload.only.user=anna"], "did you mean `ana`?"),
        (&["workload.only={user='ana', queue='ml'}"], "choose from default"),
        (&["workload.only.usr=ana"], "did you mean `workload.only.user`?"),
        (&["workload.from=5h"], "workload.from = \"3 h\""),
        (&["workload.from=10min", "workload.until=55min"], "workload.until = \"3601 s\""),
        (&["workload.from=2h", "workload.until=1h"], "is empty"),
    ];
    for (flags, part) in cases {
        assert_refused(try_load(Path::new("."), DAY, flags), &[part]);
    }
}
