//! Which of the scheduler's keys matter under each policy, and the values that Hadoop's files offer for them.

use std::collections::BTreeMap;

use crate::conf::Source;
use crate::hadoop::Version;
use crate::scenario::section::{Given, Section};

/// What decides which keys of a queue matter.
#[derive(Debug, Clone, Copy)]
pub(super) struct Setup {
    pub is_fair: bool,
    pub is_capacity: bool,
    pub containers: bool,
    pub preemption: bool,
    pub version: Version,
}

/// Keys with values from outside the scenario's own tables.
pub(super) type Offers = Vec<(&'static str, Given<String>)>;

/// What one of Hadoop's files says, in the scenario's terms.
#[derive(Default)]
pub(super) struct Offered {
    /// For `[scheduler]`.
    pub general: Offers,
    /// For `[[scheduler.queue]]` and `[[scheduler.user]]`, by name, with where each is declared.
    pub queues: BTreeMap<String, (Source, Offers)>,
    pub users: BTreeMap<String, (Source, Offers)>,
    /// Rules of placement to go before and after the one for a job's own choice.
    pub mappings: Option<Given<[Vec<String>; 2]>>,
}

/// Offers each value to its key, or warns that the key cannot matter. Call it once the keys are disabled.
pub(super) fn offer_all(section: &Section, offers: Offers) {
    for (key, given) in offers {
        match section.why_disabled(key) {
            Some(why) => section.record.warn_no_effect(&given.source, &section.full_name(key), why),
            None => section.offer(key, Some(given)),
        }
    }
}

pub(super) fn disable_switches(section: &Section, policy: &str, containers: bool) {
    if policy != "round-robin" {
        section.disable(&["whole_jobs"], "it is for the round-robin policy");
    }
    if policy != "fair" && policy != "capacity" {
        section.disable(&["allocation_file"], "only the fair and capacity policies have queues to configure");
    }
    match policy {
        "round-robin" => section.disable(&["preemption"], "round-robin never preempts"),
        "capacity" if !containers => section.disable(&["preemption"], "MRv1's Capacity scheduler never preempts"),
        _ => {}
    }
}

/// Disables the keys of a queue, and their defaults in `[scheduler]`, that cannot matter. A later reason replaces an
/// earlier one, so the broadest come last.
pub(super) fn disable_queue_keys(section: &Section, setup: Setup) {
    const SLOTS: &[&str] = &["min_maps", "min_reduces", "max_maps", "max_reduces"];
    const TIMEOUTS: &[&str] = &["min_share_timeout", "fair_share_timeout", "fair_share_threshold"];
    const RESOURCES: &[&str] = &["min_resources", "max_resources"];
    const CAPACITY: &[&str] =
        &["capacity", "max_capacity", "min_user_percent", "user_limit_factor", "max_applications"];
    const BOTH: &[&str] = &[
        "order",
        "priorities",
        "max_jobs",
        "max_master_share",
        "preemptable",
        "stopped",
        "placement",
        "user_max_jobs",
    ];
    let rules: [(bool, &[&[&str]], &str); 6] = [
        (!setup.preemption, &[TIMEOUTS, &["preemptable"]], "preemption is off; see scheduler.preemption"),
        (setup.containers, &[SLOTS], "it is for slots, and this cluster has containers"),
        (
            !setup.containers,
            &[RESOURCES, &["max_master_share", "max_applications"]],
            "it is for containers, and cluster.resources is slots",
        ),
        (!setup.is_fair, &[SLOTS, TIMEOUTS, RESOURCES, &["weight", "parent"]], "it is for the fair policy"),
        (!setup.is_capacity, &[CAPACITY], "it is for the capacity policy"),
        (!setup.is_fair && !setup.is_capacity, &[BOTH], "it is for the fair and capacity policies"),
    ];
    for (_, lists, why) in rules.into_iter().filter(|(applies, ..)| *applies) {
        lists.iter().for_each(|keys| section.disable(keys, why));
    }
}
