//! Which changes to a logged application go beyond those that `docs/accuracy.md` checks against real runs.

use std::collections::BTreeSet;

use crate::hadoop::{ClusterSettings, SparkConf};
use crate::scenario::record::Record;
use crate::workload::spark::Logged;

/// The most by which the executors of two runs differ, of those that agree well with each other's predictions.
const VALIDATED_FACTOR: u32 = 3;

/// No real runs differ in these alone.
const HARDWARE: [&str; 12] = [
    "cluster.core_speedup",
    "cluster.disk_speedup",
    "cluster.cores",
    "cluster.disks",
    "cluster.disk_speed",
    "cluster.disk_seek",
    "cluster.page_cache",
    "cluster.shuffle_speed",
    "cluster.object_store_speed",
    "network.topology",
    "network.host_link",
    "network.uplink",
];

pub(super) struct Doubts {
    has_other_hardware: bool,
    applications: usize,
    reasons: BTreeSet<&'static str>,
}

impl Doubts {
    pub fn new(record: &Record) -> Self {
        Self { has_other_hardware: record.is_flagged(&HARDWARE), applications: 0, reasons: BTreeSet::new() }
    }

    /// Takes an application's configuration as it really was and as it is simulated.
    pub fn add(
        &mut self,
        logged: &Logged,
        [real, now]: [&SparkConf; 2],
        cluster: &ClusterSettings,
        scale: f64,
        is_recut: bool,
    ) {
        let had = if now.dynamic.is_some() { real.executors } else { logged.executors };
        let (fewer, more) = (had.min(now.executors), had.max(now.executors));
        let has_other_executors = fewer != more || real.slots != now.slots || real.dynamic != now.dynamic;
        let is_changed = has_other_executors || is_recut || scale != 1.0;
        let reasons = [
            (more > VALIDATED_FACTOR * fewer && now.dynamic.is_none(), "over 3 times as many or as few executors"),
            (real.slots != now.slots, "other cores for an executor"),
            (
                real.slots != now.slots && cluster.groups.iter().all(|node| node.cores < now.slots),
                "more tasks on an executor than its node has cores, which they share",
            ),
            (real.slots == now.slots && real.task_memory != now.task_memory, "other memory"),
            (
                logged.crowded_cores.is_some_and(|had| cluster.groups.iter().any(|node| u64::from(node.cores) != had)),
                "other cores for a node, on which its tasks slowed each other",
            ),
            (self.has_other_hardware && !logged.application.is_recorded, "other hardware"),
            (is_recut, "other numbers of tasks"),
            (scale != 1.0, "another size of input"),
            (is_changed && now.dynamic.is_some(), "dynamic allocation"),
            (is_changed && logged.is_adaptive, "adaptive execution, which would plan anew"),
            (is_changed && logged.reads_cache(), "cached data, which is taken to fit as it did"),
        ];
        self.applications += usize::from(reasons.iter().any(|(holds, _)| *holds));
        self.reasons.extend(reasons.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason));
    }

    pub fn in_words(self, all: usize) -> Option<String> {
        let reasons = Vec::from_iter(self.reasons).join("; ");
        let which = if all > 1 { format!(" for {} of {all} applications", self.applications) } else { String::new() };
        (self.applications > 0).then(|| {
            format!("the prediction{which} is outside what was validated ({reasons}); docs/accuracy.md has the errors")
        })
    }
}
