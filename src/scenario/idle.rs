//! Warns of settings that are valid, but that need something that this scenario lacks.

use super::record::Record;
use super::{Scenario, job_settings};
use crate::conf::Need;
use crate::conf::properties::modelled;
use crate::hadoop::Submission;
use crate::units::Bytes;
use crate::workload::Splitting;
use crate::workload::spark::Storage;

/// A setting gets the first reason that holds, so the broadest come first.
pub(super) fn warn(scenario: &Scenario, record: &Record) {
    let check = |need: Need, is_met: bool, why: &str| {
        if !is_met {
            record.warn_lacking(why, |own| own == need);
        }
    };
    let has_flows = !scenario.flows.is_empty();
    check(Need::FlowList, has_flows, "the workload has no bare flows");
    let why = "the workload has no bare flows and no traffic model";
    check(Need::TimedFlows, has_flows || scenario.jobs.has_drawn_traffic(), why);
    if scenario.jobs.is_empty() {
        let why = "the workload has no jobs";
        record.warn_lacking(why, Need::implies_jobs);
        return record.warn_idle(why, |key| scenario.scheduler.plugin_keys.contains_key(key));
    }

    let any = |has: fn(&Submission) -> bool| scenario.jobs.iter().any(|submission| has(&submission));
    let has_pools = scenario.jobs.confs().any(|conf| conf.spark.as_ref().is_some_and(|it| it.has_fair_pools));
    check(Need::FairPools, has_pools, "no application has spark.scheduler.mode FAIR");
    if scenario.jobs.has_spark() {
        warn_of_spark(scenario, record);
    }
    let why = "every job is drawn from a traffic model; see [[workload.keddah]]";
    check(Need::RealTasks, any(|it| it.traffic.is_none()), why);
    let is_modelled = any(|it| it.job.spark.as_ref().map_or(it.job.script().is_none(), |spark| !spark.is_recorded));
    let why = "every task takes its recorded time; see workload.timing";
    check(Need::ModelledTasks, is_modelled, why);
    check(Need::Transfers, is_modelled || has_flows, why);
    check(Need::Reduces, any(|it| it.job.reduces > 0), "no job has reduces");
    let fetches = any(|it| it.job.reduces > 0 || it.job.spark.is_some() && it.job.shuffle > Bytes::ZERO);
    check(Need::Fetches, fetches, "no job has reduces or fetches a shuffle");
    check(Need::Splits, any(splits_input), "no job has input to split");
    check(Need::Hdfs, any(|it| it.job.input + it.job.output > Bytes::ZERO), "no job reads or writes HDFS");
    let replicates = any(|it| it.conf.erasure_coding.is_none() || it.conf.output_erasure_coding.is_none());
    check(Need::Replicas, replicates, "every job's data is erasure-coded");
    let why = "every job's output is erasure-coded; see workload.output_erasure_coding";
    check(Need::ReplicatedOutput, any(|it| it.conf.output_erasure_coding.is_none()), why);
    let compresses = any(|it| it.conf.compress_map_output || it.conf.compress_output);
    check(Need::Compression, compresses, "no job compresses its map output or its output");
    let combines = any(|it| it.job.profile.combine < 1.0 || it.job.profile.recombine < 1.0);
    check(Need::Combiner, combines, "no job has a combiner; see workload.combine");

    let failures = &scenario.cluster.failures;
    let has_losses = !failures.losses.is_empty() || failures.mean_time_between_losses.is_some();
    check(Need::SlowNodes, failures.slow_nodes > 0.0, "failures.slow_nodes is 0");
    check(Need::Losses, has_losses, "no node is lost");
    check(Need::Failures, has_losses || failures.attempt_failure > 0.0, "nothing fails; see [failures]");
}

fn warn_of_spark(scenario: &Scenario, record: &Record) {
    let applications = || scenario.jobs.iter().map(|submission| submission.job.spark);
    if applications().all(|spark| spark.is_some()) {
        let keys = job_settings::of_mapreduce();
        let is_idle = |key: &str| {
            modelled(key).is_some_and(|it| it.is_of_mapreduce())
                || key == "cluster.task_launch"
                || key.strip_prefix("workload.").is_some_and(|key| keys.contains(&key))
        };
        record.warn_idle("every job is a Spark application", is_idle);
    }
    if !applications().flatten().any(|spark| spark.stages.iter().any(|stage| stage.storage == Storage::ObjectStore)) {
        record.warn_lacking("no stage uses the object store", |need| need == Need::ObjectStore);
    }
}

fn splits_input(Submission { job, traffic, .. }: &Submission) -> bool {
    traffic.is_some() || job.input > Bytes::ZERO && !matches!(job.splitting, Splitting::Maps(_))
}
