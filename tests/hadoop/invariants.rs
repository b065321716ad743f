//! What must hold of any run.

use std::collections::BTreeSet;

use howdah::hadoop::{ResourceModel, Resources};
use howdah::simulation::{Framework, JobRecord, Status, TaskKind, TaskRecord};
use howdah::units::{Bytes, JobId, SimTime};

use crate::flags::peak;
use crate::support::Ran;

pub fn assert_sound(ran: &Ran) {
    let ended: BTreeSet<_> = ran.records.jobs.iter().map(|job| job.job).collect();
    assert_eq!([ended.len(), ran.records.jobs.len()], [ran.scenario.jobs.len(); 2], "each job ends once");
    for job in &ran.records.jobs {
        assert_attempts_match_counters(ran, job);
        if is_spark(ran, job.job) {
            assert_stages_match_attempts(ran, job);
        }
        if job.status == Status::Succeeded {
            assert_bytes_conserved(ran, job);
        }
    }
    assert_nodes_within_capacity(ran);
    for link in &ran.records.links {
        assert!(link.bytes.0 as f64 <= link.rate.0 * (link.end - link.start).as_secs_f64() + 1.0, "{link:?}");
    }
    for row in &ran.outcome.series {
        let jobs = (row.jobs_waiting + row.jobs_running) / ran.scenario.jobs.len() as f64;
        assert!([jobs, row.core_use, row.disk_use].iter().all(|&share| share <= 1.0 + 1e-6), "{row:?}");
    }
    let in_flows: Bytes = ran.records.flows.iter().map(|flow| flow.bytes).sum();
    assert_eq!(in_flows, ran.outcome.traffic.by_kind.into_iter().sum(), "the flows are all the traffic");
}

fn is_spark(ran: &Ran, job: JobId) -> bool {
    ran.scenario.jobs.framework(job) == Framework::Spark
}

fn assert_stages_match_attempts(ran: &Ran, job: &JobRecord) {
    let stages = Vec::from_iter(ran.records.stages.iter().filter(|stage| stage.job == job.job));
    let attempts = Vec::from_iter(ran.records.tasks.iter().filter(|attempt| attempt.job == job.job));
    let executors = Vec::from_iter(ran.records.executors.iter().filter(|executor| executor.job == job.job));
    assert_eq!(BTreeSet::from_iter(stages.iter().map(|stage| (stage.stage, stage.attempt))).len(), stages.len());
    assert_eq!(executors.iter().map(|executor| executor.tasks).sum::<u64>(), attempts.len() as u64);
    for executor in &executors {
        assert!(executor.busy <= (executor.finish - executor.start) * executor.slots.into(), "{executor:?}");
    }
    if job.status == Status::Succeeded && stages.iter().all(|stage| stage.attempt == 0) {
        let successes = attempts.iter().filter(|attempt| attempt.status == Status::Succeeded).count();
        assert_eq!(stages.iter().map(|stage| stage.tasks).sum::<u64>(), successes as u64);
        assert!(stages.iter().map(|stage| stage.shuffle_read).sum::<Bytes>() >= job.bytes.shuffle);
    }
}

fn assert_attempts_match_counters(ran: &Ran, job: &JobRecord) {
    let attempts: Vec<_> = ran.records.tasks.iter().filter(|attempt| attempt.job == job.job).collect();
    let with = |status| attempts.iter().filter(move |attempt| attempt.status == status);
    let done: BTreeSet<_> = with(Status::Succeeded).map(|attempt| (attempt.kind, attempt.task)).collect();
    let names: BTreeSet<_> = attempts.iter().map(|attempt| (attempt.kind, attempt.task, attempt.attempt)).collect();
    assert_eq!(names.len(), attempts.len(), "an attempt is recorded once");
    // One of Spark's succeeds again if its output was lost.
    assert!(done.len() == with(Status::Succeeded).count() || is_spark(ran, job.job), "a task succeeds once");
    assert_eq!(
        [done.len(), with(Status::Killed).count(), with(Status::Failed).count()].map(|count| count as u64),
        [job.tasks.maps + job.tasks.reduces, job.tasks.killed, job.tasks.failed]
    );
    for attempt in attempts {
        assert!(job.submit <= attempt.start && attempt.start <= attempt.finish, "{attempt:?}");
        assert!(attempt.finish <= job.finish, "{attempt:?} outlasts {job:?}");
    }
}

fn assert_bytes_conserved(ran: &Ran, record: &JobRecord) {
    let submission = &ran.scenario.jobs.get(record.job);
    let (job, conf, tasks) = (&submission.job, &submission.conf, record.tasks.maps + record.tasks.reduces);
    if is_spark(ran, record.job) {
        let moved = [record.bytes.input, record.bytes.shuffle, record.bytes.output];
        return assert_eq!(moved, [job.input, job.shuffle, job.output], "{}", job.name);
    }
    let assert_shrunk = |counted: Bytes, raw: Bytes, factor: f64| {
        let rounding = if factor == 1.0 { 0 } else { tasks };
        assert!(counted.0.abs_diff(raw.scale(factor).0) <= rounding, "{counted:?} of {raw:?} in {}", job.name);
    };
    let compression = |is_on| if is_on { job.profile.compression } else { 1.0 };
    assert_eq!((record.bytes.input, record.tasks.reduces), (job.input, job.reduces.into()));
    assert_shrunk(record.bytes.output, job.output, compression(conf.compress_output));
    if job.profile.recombine == 1.0 && job.profile.combine_exponent == 1.0 {
        assert_shrunk(record.bytes.shuffle, job.shuffle, job.profile.combine * compression(conf.compress_map_output));
    }
}

fn assert_nodes_within_capacity(ran: &Ran) {
    let cluster = &ran.scenario.cluster;
    let groups: Vec<_> = cluster.groups.iter().flat_map(|group| (0..group.count).map(move |_| group)).collect();
    let mut attempts: Vec<_> = ran.records.tasks.iter().collect();
    attempts.sort_by_key(|attempt| attempt.node);
    for on_node in attempts.chunk_by(|a, b| a.node == b.node) {
        let most = |size: &dyn Fn(&TaskRecord) -> u64| {
            peak(on_node.iter().map(|attempt| (attempt.start.0, attempt.finish.0, size(attempt))))
        };
        let (node, group) = (on_node[0].node, groups[on_node[0].node.index()]);
        if cluster.resources == ResourceModel::Slots {
            assert!(most(&|attempt| (attempt.kind == TaskKind::Map).into()) <= group.map_slots.into(), "{node}");
            assert!(most(&|attempt| (attempt.kind == TaskKind::Reduce).into()) <= group.reduce_slots.into(), "{node}");
            continue;
        }
        // An executor's container is that of a map in its job's configuration.
        let executors = ran.records.executors.iter().filter(|executor| executor.node == node);
        let held = executors.map(|it| (it.start.0, it.finish.0, ran.scenario.jobs.get(it.job).conf.map.container));
        let container = |attempt: &TaskRecord| {
            let conf = &ran.scenario.jobs.get(attempt.job).conf;
            if attempt.kind == TaskKind::Map { conf.map.container } else { conf.reduce.container }
        };
        let own = on_node.iter().filter(|attempt| !is_spark(ran, attempt.job));
        let held = Vec::from_iter(held.chain(own.map(|it| (it.start.0, it.finish.0, container(it)))));
        let most = |size: fn(Resources) -> u64| peak(held.iter().map(|&(from, to, amount)| (from, to, size(amount))));
        assert!(most(|it| it.units) <= group.offered.units, "memory of node {node}");
        assert!(!cluster.count_vcores || most(|it| it.vcores) <= group.offered.vcores, "{node}");
    }
    // A task is launched a message later than its grant, so a loss in its first second may miss it.
    for &(time, node) in cluster.failures.losses.iter().filter(|_| cluster.failures.mean_time_between_losses.is_none())
    {
        let spans = |attempt: &&&TaskRecord| attempt.start + SimTime::secs(1) < time && time < attempt.finish;
        for attempt in attempts.iter().filter(|attempt| attempt.node == node).filter(spans) {
            assert_eq!(attempt.status, Status::Killed, "{attempt:?} outlived its node");
        }
    }
}
