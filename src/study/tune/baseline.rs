//! The best settings beside the scenario as it is: what they replace, and what their gain takes on trust.

use std::collections::{BTreeMap, BTreeSet};

use super::QueueShare;
use crate::display::numbers::binary_bytes;
use crate::display::plot::Unit;
use crate::scenario::{Loaded, Setting, one_of, queue_shares};
use crate::study::Change;

const REDUCES: &str = "mapreduce.job.reduces";
const COMPRESS: &str = "mapreduce.map.output.compress";
const RATIO: &str = "workload.compression";

fn setting<'a>(loaded: &'a Loaded, key: &str) -> Option<&'a Setting> {
    loaded.settings.iter().find(|setting| setting.key == key)
}

/// The value that `change` replaces, in words, since jobs may each have their own.
pub(super) fn replaced(baseline: &Loaded, change: &Change) -> String {
    let key = change.target();
    if key == REDUCES {
        let reduces = baseline.scenario.jobs.iter().map(|it| it.job.reduces).filter(|&reduces| reduces > 0);
        return one_of(BTreeSet::from_iter(reduces));
    }
    if let Some(name) = key.strip_prefix("scheduler.queue.").and_then(|rest| rest.strip_suffix(".share")) {
        let shares = queue_shares(&baseline.scenario.scheduler);
        let own = shares.iter().find(|(own, _)| own == name.trim_start_matches("root."));
        return own.map(|(_, share)| Unit::Number.format(*share)).unwrap_or_default();
    }
    let in_job = format!(".hadoop.{key}");
    let listed = baseline.settings.iter().filter(|it| it.key == key || it.key.ends_with(&in_job));
    baseline.own_values.get(key).cloned().unwrap_or_else(|| one_of(BTreeSet::from_iter(listed.map(|it| &it.value))))
}

/// The queues whose shares differ, if both scenarios have queues.
pub(super) fn moved_shares(baseline: &Loaded, best: &Loaded) -> Vec<QueueShare> {
    let before = BTreeMap::from_iter(queue_shares(&baseline.scenario.scheduler));
    let pairs = queue_shares(&best.scenario.scheduler).into_iter();
    let pairs = pairs.filter_map(|(name, tuned)| Some(QueueShare { baseline: *before.get(&name)?, name, tuned }));
    pairs.filter(|queue| (queue.tuned - queue.baseline).abs() > 0.005).collect()
}

/// A caution if the best settings leave one of Spark's tasks less memory.
pub(super) fn less_task_memory(baseline: &Loaded, best: &Loaded) -> Option<String> {
    let pairs = baseline.scenario.jobs.confs().zip(best.scenario.jobs.confs());
    let memory =
        pairs.filter_map(|(old, new)| Some((new.spark.as_ref()?.task_memory, old.spark.as_ref()?.task_memory)));
    let (new, old) = memory.filter(|(new, old)| new < old).min()?;
    let [new, old] = [new, old].map(|memory| binary_bytes(memory.0));
    Some(format!(
        "These settings leave a task {new} of execution memory in place of {old}. A simulated task only spills, where a \
         real one may run out of memory."
    ))
}

/// A caution if the best settings compress the map output of a job for which nobody has said how well that goes.
pub(super) fn assumed_compression(baseline: &Loaded, best: &Loaded) -> Option<String> {
    let ratio = setting(best, RATIO).filter(|ratio| ratio.source.starts_with("default"))?;
    let mut pairs = baseline.scenario.jobs.iter().zip(&best.scenario.jobs);
    let is_assumed = pairs.any(|(old, new)| {
        let is_new = new.job.reduces > 0 && new.conf.compress_map_output && !old.conf.compress_map_output;
        is_new && ratio.value.parse() == Ok(new.job.profile.compression)
    });
    is_assumed.then(|| {
        format!(
            "The gain from {COMPRESS} assumes that the data shrinks to {} of its size. Set {RATIO} to what yours does.",
            ratio.value
        )
    })
}
