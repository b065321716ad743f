//! The public histories and traces in `../shared/data`, against the figures that come with them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use howdah::units::{Bytes, SimTime};
use howdah::workload::history::{self, Locality, Notice, Options, Outcome, RecordedJob, TaskKind, Trace};

use crate::avro::to_binary;
use crate::{assert_says, jobs};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name)
}

fn read(name: &str) -> Trace {
    history::collect(&[data(name)], Options::default()).unwrap()
}

/// The rows of `runs.tsv`, by column.
fn runs() -> Vec<HashMap<String, String>> {
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(data("history/runs.tsv")).unwrap();
    let runs: Vec<_> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(runs.len(), 24);
    runs
}

fn count(jobs: &[RecordedJob], kind: TaskKind) -> usize {
    jobs.iter().map(|job| job.tasks_of(kind).count()).sum()
}

#[test]
#[ignore = "needs ../shared"]
fn every_history_in_the_folder_imports() {
    let Trace { report, notices, .. } = read("history");
    let files = [
        ("Avro-Json history", 24),
        ("Rumen topology", 3),
        ("Rumen trace", 6),
        ("SLS node list", 2),
        ("SLS trace", 1),
        ("text history", 4),
    ];
    assert_eq!((report.files, report.skipped, report.unknown_events.len()), (files.into(), 0, 0));
    let [Notice::Incomplete(endless), Notice::Ignored(table), Notice::Incomplete(truncated)] = &notices[..] else {
        panic!("{notices:?}");
    };
    assert_says(endless, &["no-finish-event.jhist:15:"]);
    assert_says(table, &["runs.tsv"]);
    assert_says(truncated, &["truncated.log:58:"]);
}

#[test]
#[ignore = "needs ../shared"]
fn tasks_bytes_and_times_equal_the_table_of_runs() {
    for run in runs() {
        let name = &run["file"];
        let job = &read(&format!("history/{name}")).jobs[0];
        let check = |column: &str, found: Option<String>| {
            assert!(run[column].is_empty() || found.as_ref() == Some(&run[column]), "{name}: {column} is {found:?}");
        };
        let seconds = |time: SimTime| format!("{:.3}", time.as_secs_f64());
        check("maps", job.maps.map(|maps| maps.to_string()));
        check("reduces", job.reduces.map(|reduces| reduces.to_string()));
        check("status", job.status.map(|status| format!("{status:?}").to_uppercase()));
        check("submit_to_finish_s", job.duration().map(seconds));
        check("launch_to_finish_s", job.finish.zip(job.launch).map(|(finish, launch)| seconds(finish - launch)));
        check("slowstart", job.property(&["mapreduce.job.reduce.slowstart.completedmaps"]).map(String::from));
        check("parallel_copies", job.property(&["mapreduce.reduce.shuffle.parallelcopies"]).map(String::from));

        let attempts = job.tasks.iter().flat_map(|task| &task.attempts);
        let hosts: BTreeSet<_> = attempts.clone().filter_map(|attempt| attempt.host.as_ref()).collect();
        check("hosts", Some(hosts.len().to_string()));
        let local = attempts.filter(|attempt| attempt.locality == Some(Locality::NodeLocal));
        check("data_local_maps", Some(local.count().to_string()));
        check("maps", Some(job.tasks_of(TaskKind::Map).count().to_string()));
        // This job declares one reduce and runs two, and its own counters leave the second out.
        let extra = usize::from(name == "jhist/sleep.jhist");
        check("reduces", Some((job.tasks_of(TaskKind::Reduce).count() - extra).to_string()));

        let columns =
            ["hdfs_bytes_read", "shuffle_bytes", "hdfs_bytes_written", "file_bytes_read", "file_bytes_written"];
        let totals = [job.input, job.shuffle, job.output, job.local_read, job.local_written];
        let counters = job.tasks.iter().filter_map(|task| task.successful()).map(|attempt| attempt.counters);
        let by_task = counters.map(|c| [c.hdfs_read, c.shuffle, c.hdfs_written, c.local_read, c.local_written]);
        for (place, column) in columns.into_iter().enumerate() {
            check(column, totals[place].map(|bytes| bytes.0.to_string()));
            if extra == 0 {
                check(column, Some(by_task.clone().filter_map(|bytes| bytes[place]).sum::<Bytes>().0.to_string()));
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn avro_binary_from_apaches_library_gives_the_same_jobs() {
    for run in runs() {
        let json = std::fs::read_to_string(data("history").join(&run["file"])).unwrap();
        let [from_binary, from_json] = [to_binary(&json), json.into()].map(|content| {
            let trace = crate::file(content).unwrap();
            Vec::from_iter(trace.jobs.into_iter().map(crate::without_paths))
        });
        assert!(from_binary == from_json, "{}", run["file"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn text_histories_agree_with_the_rumen_traces_beside_them() {
    for (text, rumen, count) in
        [("4-jobs.log.gz", "4-jobs.rumen.json.gz", 4), ("truncated.log", "truncated.rumen.json", 1)]
    {
        let [text, rumen] = [text, rumen].map(|name| read(&format!("history/text/{name}")).jobs);
        assert_eq!((text.len(), rumen.len()), (count, count));
        for (text, rumen) in text.iter().zip(&rumen) {
            let head =
                |job: &RecordedJob| (job.id.clone(), job.user.clone(), job.priority, job.status, job.maps, job.reduces);
            let times = |job: &RecordedJob| (job.submit, job.launch, job.finish);
            let bytes = |job: &RecordedJob| [job.input, job.shuffle, job.output, job.local_read, job.local_written];
            assert_eq!((head(text), times(text), bytes(text)), (head(rumen), times(rumen), bytes(rumen)));
            assert_eq!(text.tasks.len(), rumen.tasks.len());
            for (text, rumen) in text.tasks.iter().zip(&rumen.tasks) {
                let mut text = text.clone();
                for (attempt, logged) in text.attempts.iter_mut().zip(&rumen.attempts) {
                    // Rumen has no field for this counter, and loses the host of an attempt that did not succeed.
                    attempt.counters.combine_output_records = None;
                    if logged.host.is_none() && logged.status != Some(Outcome::Succeeded) {
                        (attempt.host, attempt.rack, attempt.locality) = (None, None, None);
                    }
                }
                assert_eq!(&text, rumen);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn rumen_traces_have_their_published_counts() {
    let nineteen = read("history/rumen/19-jobs.trace.json.gz").jobs;
    assert_eq!(
        (nineteen.len(), count(&nineteen, TaskKind::Map), count(&nineteen, TaskKind::Reduce)),
        (19, 8_573, 3_256)
    );
    assert_eq!(nineteen.iter().filter(|job| job.status == Some(Outcome::Failed)).count(), 5);
    assert_eq!(read("history/rumen/59-jobs.trace.json.gz").jobs.len(), 59);
    let files = ["topology", "trace"].map(|part| data(&format!("history/rumen/19-jobs.{part}.json.gz")));
    let hosts = history::collect(&files, Options::default()).unwrap().hosts;
    assert_eq!((hosts.len(), BTreeSet::from_iter(hosts.iter().map(|host| &host.rack)).len()), (1_545, 41));
}

#[test]
#[ignore = "needs ../shared"]
fn the_facebook_traces_have_their_published_counts() {
    let jobs_of = |name| jobs(std::fs::read(data(name)).unwrap());
    assert_eq!(jobs_of("swim/FB-2009_samples_24_times_1hr_0.tsv").len(), 5_894);
    let coflows = jobs_of("coflow/FB2010-1Hr-150-0.txt");
    assert_eq!((coflows.len(), coflows[0].coflow.as_ref().unwrap().racks), (526, 150));
}
