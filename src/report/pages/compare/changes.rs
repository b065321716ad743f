//! The settings that differ between two runs: those that the user changed, and those that came with them.
//!
//! A resolved scenario states every setting and not who chose it, so the two are told apart by what is known to follow
//! from what. A setting that was changed together with one that it follows is still shown, among the followers.

use std::collections::BTreeSet;

use crate::io::paths::without_folders;
use crate::report::pages::figures::clipped;
use crate::report::pages::stored::StoredRun;

const OVERRIDES: &str = "workload.overrides";
const AS_RECORDED: &str = "as recorded";
/// The changes that a sentence names.
const NAMED: usize = 3;

/// A setting, the settings whose defaults it moves, and the starts of those that exist only with some of its values.
type Leader = (&'static str, &'static [&'static str], &'static [&'static str]);

const OF_TOPOLOGY: &[&str] =
    &["network.k", "network.hosts_per_rack", "network.racks_per_pod", "network.core_switches", "network.uplink"];
const OF_BUFFERS: &[&str] = &["network.max_window", "network.red_max_packets"];
const LEADERS: &[Leader] = &[
    (
        "cluster.resources",
        &["cluster.heartbeat", "scheduler.policy", "hadoop.version", "hadoop.dfs.blocksize"],
        &[
            "cluster.ma",
            "cluster.job_conf_size",
            "cluster.reduce_slots",
            "scheduler.",
            "hadoop.",
            "workload.setup_time",
        ],
    ),
    (
        "hadoop.version",
        &["scheduler.priorities", "hadoop.yarn.scheduler.maximum-allocation-vcores", "hadoop.dfs.blocksize"],
        &["hadoop.", "cluster.job_conf_size"],
    ),
    (
        "scheduler.policy",
        &["scheduler.order", "scheduler.max_master_share", "scheduler.placement"],
        &["scheduler.", "hadoop.yarn.", "hadoop.mapred."],
    ),
    ("scheduler.preemption", &[], &["hadoop.yarn.", "hadoop.mapred."]),
    ("cluster.nodes", &["cluster.heartbeat", "network.k", "network.torus"], &[]),
    ("cluster.core_speed", &["cluster.sort_speed", "cluster.compress_speed"], &[]),
    ("cluster.placement", &[], &["cluster.skewed_"]),
    ("network.topology", OF_TOPOLOGY, &["network."]),
    ("network.k", OF_TOPOLOGY, &[]),
    ("network.model", &[], &["network."]),
    ("network.transport", &[], &["network."]),
    ("network.queue", &[], &["network."]),
    ("network.host_link", OF_BUFFERS, &[]),
];

/// A setting with its value on each side, if that has it.
pub(super) struct Change<'a> {
    key: &'a str,
    values: [Option<&'a str>; 2],
}

impl Change<'_> {
    pub fn is_on_both_sides(&self) -> bool {
        !self.values.contains(&None)
    }

    /// Its key and its two values, fit to be shown.
    pub fn cells(&self) -> [String; 3] {
        let [a, b] = self.values.map(|value| value.unwrap_or("\u{2013}"));
        let elsewhere = if without_folders(a) == without_folders(b) { ", in another folder" } else { "" };
        [clipped(self.key), clipped(a), clipped(b) + elsewhere]
    }

    fn in_words(&self) -> String {
        let [key, before, after] = self.cells();
        match self.values {
            [None, _] => format!("sets {key} to {after}"),
            [_, None] => format!("leaves out {key}"),
            _ => format!("changes {key} from {before} to {after}"),
        }
    }

    fn follows(&self, &(leader, moved, starts): &Leader) -> bool {
        let comes_with_it = !self.is_on_both_sides() && starts.iter().any(|start| self.key.starts_with(start));
        self.key != leader && (comes_with_it || moved.contains(&self.key))
    }
}

pub(super) struct Changes<'a> {
    pub chosen: Vec<Change<'a>>,
    /// Those that both sides have come first.
    pub following: Vec<Change<'a>>,
}

impl<'a> Changes<'a> {
    pub fn between(runs: [&'a StoredRun; 2]) -> Self {
        let keys: BTreeSet<_> = runs.iter().flat_map(|run| run.settings.keys()).collect();
        let mut all = Vec::from_iter(keys.into_iter().map(|key| Change { key, values: values(runs, key) }));
        all.retain(|change| change.values[0] != change.values[1]);
        if all.iter().any(|change| change.values.contains(&Some(AS_RECORDED))) {
            all.retain(|change| change.key != OVERRIDES);
        }
        all.sort_by_key(|change| !change.is_on_both_sides());
        let has_changed = |key: &str| all.iter().any(|change| change.key == key && change.is_on_both_sides());
        let leaders = Vec::from_iter(LEADERS.iter().filter(|(key, ..)| has_changed(key)));
        let (following, chosen) = all.into_iter().partition(|it| leaders.iter().any(|leader| it.follows(leader)));
        Self { chosen, following }
    }

    /// What the run called `after` does otherwise than the one called `before`.
    pub fn in_words(&self, [before, after]: [&str; 2]) -> String {
        let named = if self.chosen.len() > NAMED { NAMED - 1 } else { NAMED };
        let mut parts = Vec::from_iter(self.chosen.iter().take(named).map(Change::in_words));
        if self.chosen.len() > named {
            parts.push(format!("differs in {} more settings", self.chosen.len() - named));
        }
        match parts.split_last() {
            None => format!("The runs {before} and {after} have the same settings."),
            Some((only, [])) => format!("Against {before}, {after} {only}."),
            Some((last, others)) => format!("Against {before}, {after} {} and {last}.", others.join(", ")),
        }
    }
}

/// Where only one side overrides the recorded jobs' own values, the other's scenario does not say what they ran with.
fn values<'a>(runs: [&'a StoredRun; 2], key: &str) -> [Option<&'a str>; 2] {
    let quoted = format!("\"{}\"", key.strip_prefix("hadoop.").unwrap_or(key));
    let overrides = |run: &StoredRun| run.settings.get(OVERRIDES).is_some_and(|list| list.contains(&quoted));
    let is_overridden = runs.into_iter().any(overrides);
    runs.map(|run| match is_overridden && !overrides(run) && run.settings.contains_key("workload.jobs") {
        true => Some(AS_RECORDED),
        false => run.settings.get(key).map(String::as_str),
    })
}
