use std::collections::BTreeSet;
use std::sync::Arc;

use howdah::units::{Bytes, JobId, SimTime};
use howdah::workload::{Priority, Splitting};

use super::*;

/// A job whose shuffle and output make 6 GiB, and a map-only job.
const TRACE: &str = "a\t5\t5\t1000\t4294967296\t2147483648\nb\t1\t0\t1000\t0\t10\n";

fn reduces(loaded: &Loaded) -> Vec<u32> {
    loaded.scenario.jobs.iter().map(|submission| submission.job.reduces).collect()
}

fn names(loaded: &Loaded) -> Vec<String> {
    loaded.scenario.jobs.iter().map(|submission| submission.job.name).collect()
}

#[test]
fn an_entry_gives_every_field_of_its_job() {
    let toml = "[[workload.job]]\nname = 'j'\nsubmit = '5 s'\nuser = 'ana'\npriority = 'VERY_HIGH'\ninput = '3 GB'\n\
                files = 7\ncombine_splits = true\nreduces = 2\nreduce_time = '1 min'\nkill_at = '1 h'\nskew = 0.5\n\
                output_replication = 1\nqueue = 'etl'";
    let loaded = load(toml, &[]);
    let job = &loaded.scenario.jobs.get(JobId(0)).job;
    assert_eq!((job.submit, job.user.as_str(), job.priority), (SimTime::secs(5), "ana", Priority::VeryHigh));
    assert_eq!((job.input, job.splitting, job.reduces), (Bytes(3_000_000_000), Splitting::Combined { files: 7 }, 2));
    assert_eq!((job.reduce_time, job.kill_at), (Some(SimTime::secs(60)), Some(SimTime::secs(3_600))));
    assert_eq!((job.profile.skew, job.queue.as_deref()), (0.5, Some("etl")));
    assert_eq!((conf(&loaded).replication, conf(&loaded).output_replication), (3, 1));
}

#[test]
fn a_map_only_job_stays_map_only() {
    let toml = "[[workload.job]]\nshuffle = 9\n[[workload.job]]\nreduces = 4\n[[workload.job]]\nmaps = 5\n\
                [[workload.job]]\nreduces = 0\n[[workload.job]]\nshuffle = 9\nhadoop.mapred.reduce.tasks = 0\n\
                [[workload.job]]\nhadoop.mapred.reduce.tasks = 6";
    assert_eq!(reduces(&load(toml, &[])), [1, 4, 0, 0, 0, 6]);
    assert_eq!(reduces(&load(&format!("hadoop.mapred.reduce.tasks = 3\n{toml}"), &[])), [3, 4, 0, 0, 0, 6]);
    assert_eq!(reduces(&load(toml, &["-Dmapreduce.job.reduces=8"])), [8, 8, 0, 0, 0, 8]);
}

#[test]
fn zero_reduces_drop_the_shuffle_with_a_warning() {
    let loaded = load(SORT, &["-Dmapreduce.job.reduces=0"]);
    let job = &loaded.scenario.jobs.get(JobId(0)).job;
    assert_eq!((job.reduces, job.shuffle, job.output), (0, Bytes::ZERO, Bytes(1 << 30)));
    assert_warns(&loaded, &["-D mapreduce.job.reduces=0", "no shuffle"]);
}

#[test]
fn only_an_explicit_reduce_count_replaces_the_swim_rule() {
    let folder = folder(&[("day.tsv", TRACE), ("mapred-site.xml", &xml(&[("mapred.reduce.tasks", "9")]))]);
    let toml = format!("[hadoop]\nconf_dir = '.'\n[workload]\nswim = 'day.tsv'\n{SORT}");
    let with = |given: &[&str]| try_load(folder.path(), &toml, given).unwrap();
    assert_eq!(names(&with(&[])), ["sort", "b", "a"]);
    assert_eq!(reduces(&with(&[])), [9, 0, 3]);
    assert_eq!(reduces(&with(&["-Dmapreduce.job.reduces=5"])), [5, 0, 5]);
    assert_eq!(reduces(&with(&["-Dmapreduce.job.reduces=0"])), [0, 0, 0]);
    assert_eq!(reduces(&with(&["workload.input_scale=2"])), [9, 0, 6]);
    assert_eq!(with(&["workload.input_scale=2"]).scenario.jobs.get(JobId(0)).job.input, Bytes(2 << 30));
}

#[test]
fn a_traces_jobs_are_dealt_to_queues_and_users_whatever_the_seed() {
    let trace: String = (0..600).map(|row| format!("j{row}\t{row}\t1\t1\t0\t0\n")).collect();
    let folder = folder(&[("day.tsv", &trace)]);
    let toml = "[workload]\nswim = 'day.tsv'\nqueues = ['a', 'b', 'c']\nusers = 3";
    let jobs = try_load(folder.path(), toml, &[]).unwrap().scenario.jobs;
    let pairs: BTreeSet<_> = jobs.iter().map(|submission| (submission.queue, submission.user)).collect();
    assert_eq!(pairs.len(), 9);
    let in_a = jobs.iter().filter(|submission| submission.job.queue.as_deref() == Some("a")).count();
    assert!((160..240).contains(&in_a), "{in_a}");
    assert_eq!(try_load(folder.path(), toml, &["seed=2", "workload.queues=a,b,c"]).unwrap().scenario.jobs, jobs);
    let moved = try_load(folder.path(), toml, &["-Dmapreduce.job.queuename=x"]).unwrap();
    assert!(moved.scenario.jobs.iter().all(|submission| submission.job.queue.as_deref() == Some("x")));
}

#[test]
fn after_names_jobs_or_whole_series_by_their_place_in_time() {
    let toml = "[[workload.job]]\nname = 'last'\nsubmit = '15 s'\nafter = ['step']\n\
                [[workload.job]]\nname = 'step'\ncount = 3\ninterval = '10 s'\n\
                [[workload.job]]\nname = 'early'\nsubmit = '1 h'\nafter = 'step-2'";
    let loaded = load(toml, &[]);
    assert_eq!(names(&loaded), ["step-1", "step-2", "last", "step-3", "early"]);
    assert_eq!(loaded.scenario.jobs.get(JobId(2)).after, [JobId(0), JobId(1), JobId(3)]);
    assert_eq!(loaded.scenario.jobs.get(JobId(4)).after, [JobId(1)]);
}

#[test]
fn copies_made_by_load_keep_their_settings_and_dependencies() {
    let toml =
        "[[workload.job]]\nname = 'a.1'\nhadoop.dfs.replication = 1\n[[workload.job]]\nname = 'a'\nafter = ['a.1']";
    let jobs = load(toml, &["workload.load=3"]).scenario.jobs;
    let (first, second): (Vec<_>, Vec<_>) = jobs.iter().partition(|submission| submission.conf.replication == 1);
    assert_eq!((first.len(), second.len()), (3, 3));
    assert!(first.iter().all(|job| job.after.is_empty()) && second.iter().all(|job| job.after.len() == 3));
}

#[test]
fn jobs_with_equal_settings_share_one_configuration() {
    let toml =
        "[[workload.job]]\n[[workload.job]]\nhadoop.dfs.replication = 3\n[[workload.job]]\nhadoop.dfs.replication = 2";
    let jobs = Vec::from_iter(&load(toml, &[]).scenario.jobs);
    assert!(Arc::ptr_eq(&jobs[0].conf, &jobs[1].conf) && !Arc::ptr_eq(&jobs[0].conf, &jobs[2].conf));
}

#[test]
fn a_list_made_of_changed_submissions_gives_them_back() {
    let toml = "[[workload.job]]\nname = 'a'\ncount = 3\ninterval = '1 s'\nuser = 'ann'\nhadoop.dfs.replication = 1\n\
                [[workload.keddah]]\nmodel = 'kmeans'\nqueue = 'q'\nafter = ['a-2']";
    let loaded = load(toml, &[]).scenario.jobs;
    let mut submissions = Vec::from_iter(&loaded);
    submissions[0].job.name = "renamed-007".into();
    let changed = howdah::hadoop::Jobs::from_iter(submissions.clone());
    assert_eq!(Vec::from_iter(&changed), submissions);
    assert!(changed != loaded && changed.name(JobId(0)) == "renamed-007");
    assert!(changed.submit_times().eq([0, 0, 0, 1, 2].map(SimTime::secs)));
}

#[test]
fn the_names_within_the_longest_series_are_known_like_any_other() {
    let attempt = |other: &str| {
        let toml = format!("[[workload.job]]\nname = 'step'\ncount = 9\n[[workload.job]]\n{other}");
        try_load(Path::new("."), &toml, &[])
    };
    assert_refused(attempt("name = 'step-4'"), &["`step-4` is already used"]);
    assert_refused(attempt("after = ['step-44']"), &["no job named `step-44`", "did you mean `step-4`?"]);
}
