//! Warns where Capacity's limit on a user, which comes with any declared queue, would leave the cluster idle.

use std::collections::{BTreeSet, HashMap};

use super::hierarchy::Hierarchy;
use crate::hadoop::{JobConf, expected_maps};
use crate::scenario::record::Record;
use crate::scenario::workload::Workload;
use crate::units::{QueueId, SimTime};
use crate::workload::Job;

/// A user's jobs that are submitted within this time are taken to want their containers together.
const TOGETHER: SimTime = SimTime::secs(60);

/// The memory or slots that a job's maps or executors would hold if they could.
fn demand(job: &Job, conf: &JobConf, containers: bool) -> f64 {
    let count = match (&job.spark, &conf.spark) {
        (Some(_), Some(spark)) => spark.dynamic.as_ref().map_or(spark.executors, |dynamic| dynamic.most).into(),
        _ => expected_maps(job, conf).min(conf.map.running_limit.map_or(u64::MAX, u64::from)),
    };
    count as f64 * if containers { conf.map.container.units as f64 } else { 1.0 }
}

/// A factor that was written for Howdah, or that is not Hadoop's default, is taken as meant.
pub(super) fn warn(tree: &Hierarchy, jobs: &Workload, placed: &[QueueId], record: &Record) {
    let binds = |leaf: usize| {
        let (queue, settings) = (&tree.queues[leaf], &tree.queues[leaf].settings);
        let is_meant = queue.place_of("user_limit_factor").is_some_and(|source| source.is_explicit());
        !is_meant && settings.user_limit_factor == Some(1.0) && settings.capacity < settings.max_capacity
    };
    if !tree.setup.is_capacity || !(0..tree.queues.len()).any(|index| tree.is_leaf(index) && binds(index)) {
        return;
    }
    let (mut bursts, mut held_back) = (HashMap::new(), BTreeSet::new());
    for ((job, conf, _), leaf) in jobs.iter().zip(placed.iter().map(|leaf| leaf.index())).filter(|it| binds(it.1)) {
        let (start, wanted) = bursts.entry((leaf, job.user.clone())).or_insert((job.submit, 0.0));
        if job.submit > *start + TOGETHER {
            (*start, *wanted) = (job.submit, 0.0);
        }
        *wanted += demand(&job, conf, tree.setup.containers);
        if *wanted > tree.queues[leaf].settings.capacity * tree.total[0].units as f64 {
            held_back.insert(leaf);
        }
    }
    for leaf in held_back {
        let (queue, name) = (&tree.queues[leaf], tree.name(leaf));
        let message = format!(
            "with Hadoop's user-limit-factor of 1, no user of the queue `{name}` gets more than its guarantee, so \
             tasks may wait while the cluster is idle; scheduler.user_limit_factor = \"unlimited\" lifts that"
        );
        record.warn(queue.place_of("user_limit_factor").unwrap_or(&queue.source), message);
    }
}
