//! Hadoop 3's binary histories, against what Hadoop's own parser read in them.

use std::path::Path;

use howdah::units::{Bytes, SimTime};
use howdah::workload::history::{self, Options, Outcome, RecordedJob, TaskKind};

use super::{RealJob, answers, real_jobs};

pub(super) fn assert_imports(history: &Path, real: &RealJob) -> RecordedJob {
    let mut trace = history::collect(&[history.to_owned()], Options::default()).unwrap();
    assert!(trace.notices.is_empty() && trace.report.unknown_events.is_empty(), "{:?}", trace.notices);
    let job = trace.jobs.remove(0);
    let since_submission = |time: Option<SimTime>| (time.unwrap() - job.submit).0 / 1_000_000;
    assert_eq!(job.status, Some(Outcome::Succeeded));
    assert_eq!(
        [job.launch, job.finish].map(since_submission),
        [real.launch_ms, real.finish_ms].map(|ms| ms - real.submit_ms)
    );
    for (kind, real) in [(TaskKind::Map, &real.maps), (TaskKind::Reduce, &real.reduces)] {
        let attempts = job.tasks_of(kind).map(|task| task.successful().unwrap());
        assert_eq!(Vec::from_iter(attempts.map(|it| [it.start, it.finish].map(since_submission))), real.spans_ms);
    }
    let counted = [job.local_read, job.local_written, job.shuffle, job.output].map(Option::unwrap_or_default);
    let expected = [
        real.total(|it| it.file_bytes_read),
        real.total(|it| it.file_bytes_written),
        real.total(|it| it.reduce_shuffle_bytes),
        real.total(|it| it.hdfs_bytes_written),
    ];
    assert_eq!(counted, expected.map(Bytes), "{}", real.run);
    job
}

#[test]
fn every_history_imports_with_hadoops_times_and_counters() {
    let plans = ["terasort", "wordcount", "others"].map(answers);
    let jobs = plans.iter().flat_map(|plan| real_jobs(plan).into_iter().map(move |job| (plan, job)));
    let histories = jobs.map(|(plan, job)| (plan.join(format!("{}.jhist.gz", job.run)), job));
    let imported =
        histories.filter(|(history, _)| history.exists()).map(|(history, job)| assert_imports(&history, &job));
    assert_eq!(imported.filter(|job| job.property(&["mapreduce.task.io.sort.mb"]).is_some()).count(), 9);
}
