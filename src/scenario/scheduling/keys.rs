//! The scheduler's keys, which of them matter under each policy, and the values that Hadoop's files offer for them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::forms::{self, Amount, ByName, Portions, QueueName, ResourceAmount};
use super::rules::Rules;
use crate::conf::{Need, Source};
use crate::hadoop::scheduler::{Order, QueueSettings};
use crate::scenario::form::{
    ANY_TIME, Choice, FILE, NAMES, Naming, Number, Pluggable, SHARE, Switch, Text, Time, Whole, WordOr,
};
use crate::scenario::job_settings::Priorities;
use crate::scenario::key::{keys, needing};
use crate::scenario::properties::Release;
use crate::scenario::section::{Given, Section};

const POLICIES: [&str; 4] = ["fifo", "fair", "capacity", "round-robin"];
const COUNT: Whole = Whole(0, i32::MAX as u32);
const LIMIT: WordOr<Whole> = WordOr("unlimited", COUNT);
const APPLICATIONS: WordOr<Whole> = WordOr("unlimited", Whole(1, COUNT.1));

keys! {
    POLICY_KEYS {
        /// See [schedulers](schedulers.md).
        pub(super) POLICY: Pluggable<'static> = "policy",
            Pluggable::new(|| POLICIES.map(String::from).into(), "docs/schedulers.md"),
            unset "Hadoop's class, else `fifo`; `capacity` with containers", needs [Jobs];
        /// `fair-scheduler.xml` or `capacity-scheduler.xml`.
        pub(super) ALLOCATION_FILE: Naming = "allocation_file", FILE, unset "that of `hadoop.conf_dir`", needs [Queues];
        /// Lets FIFO, Fair or Capacity kill tasks to free resources.
        pub(super) PREEMPTION: Switch = "preemption", Switch, default false, needs [Jobs];
        /// A job waits until all of it fits.
        pub(super) WHOLE_JOBS: Switch = "whole_jobs", Switch, default false, needs [RoundRobin];
    }

    GENERAL_KEYS {
        /// The first rule that applies chooses a job's queue.
        pub(super) PLACEMENT: Rules = "placement", Rules, unset "the policy's", needs [Queues];
        /// The most jobs that one user runs at once.
        pub(super) USER_MAX_JOBS: WordOr<Whole> = "user_max_jobs", LIMIT, default None, needs [Queues];
        /// The most jobs that run or wait. `unlimited` lifts the queues' limits too.
        pub(super) MAX_APPLICATIONS: WordOr<Whole> = "max_applications", APPLICATIONS, default Some(10_000),
            needs [Capacity, Containers];
    }

    SHARED_KEYS {
        /// `fifo` is for leaves only.
        pub(super) ORDER: Choice<'static, Order> = "order",
            Choice(&[("fifo", Order::Fifo), ("fair", Order::Fair), ("drf", Order::Drf)]),
            unset "`fair`; `fifo` under Capacity", needs [Queues];
        /// Whether jobs' priorities count.‡
        pub(super) PRIORITIES: Switch = "priorities", Switch, unset "as in Hadoop", needs [Jobs];
        /// The most that run at once in and below it. More wait, in order.
        pub(super) MAX_JOBS: WordOr<Whole> = "max_jobs", LIMIT, default QueueSettings::default().max_jobs,
            needs [Queues];
        /// The part for ApplicationMasters. Under Fair it is of the fair share, and 1 is no limit.‡
        pub(super) MAX_MASTER_SHARE: Number = "max_master_share", SHARE, unset "0.5; 0.1 under Capacity",
            needs [Queues, Containers];
        /// Its maximum share.
        pub(super) MAX_RESOURCES: ResourceAmount = "max_resources", ResourceAmount, default Amount::default(),
            needs [Fair, Containers];
        /// How long it stays below its minimum before it preempts.‡
        pub(super) MIN_SHARE_TIMEOUT: WordOr<Time> = "min_share_timeout", WordOr("never", ANY_TIME),
            default QueueSettings::default().min_share_timeout, needs [Fair, Preemption];
        /// The same for the threshold of its fair share.‡
        pub(super) FAIR_SHARE_TIMEOUT: WordOr<Time> = "fair_share_timeout", WordOr("never", ANY_TIME),
            default QueueSettings::default().fair_share_timeout, needs [Fair, Preemption];
        /// That threshold.‡
        pub(super) FAIR_SHARE_THRESHOLD: Number = "fair_share_threshold", SHARE,
            default QueueSettings::default().fair_share_threshold, needs [Fair, Preemption];
        /// The least to which the user limit falls as users compete.‡
        pub(super) MIN_USER_PERCENT: Number = "min_user_percent", Number(0.0, 100.0), default 100.0, needs [Capacity];
        /// The most that one user holds, in multiples of its guarantee.‡
        pub(super) USER_LIMIT_FACTOR: WordOr<Number> = "user_limit_factor", WordOr("unlimited", Number(0.0, 1e9)),
            unset "1; `unlimited` with no queue declared", needs [Capacity];
    }

    QUEUE_KEYS {
        /// Such as `dev.eng`. `root` is above all, and `users.*` is a [template](schedulers.md#queues-that-placement-makes).
        pub(super) QUEUE_NAME: QueueName = "name", QueueName, unset "required", needs [Jobs];
        /// It is no leaf, even with no children.
        pub(super) PARENT: Switch = "parent", Switch, default false, needs [Queues];
        /// A template whose queues get their whole capacity while their parent has that left, and later ones none.
        pub(super) MANAGED: Switch = "managed", Switch, unset "`false`", needs [Capacity];
        /// Its place in Hadoop's list of siblings. The last go short where capacities exceed the parent's.
        pub(super) POSITION: Whole = "position", COUNT, unset "by name", needs [Capacity];
        /// Its percentage of its parent, in place of its `capacity` or `weight`. Siblings keep their proportions.
        pub(super) QUEUE_SHARE: forms::Percentage = "share", forms::Percentage, needs [Queues];
        /// Among its siblings.
        pub(super) WEIGHT: Number = "weight", Number(0.0, 1e6), default 1.0, needs [Fair];
        /// Its minimum share.
        pub(super) MIN_MAPS: Whole = "min_maps", COUNT, default 0, needs [Fair, Slots];
        /// Likewise.
        pub(super) MIN_REDUCES: Whole = "min_reduces", COUNT, default 0, needs [Fair, Slots];
        /// Its maximum share.
        pub(super) MAX_MAPS: WordOr<Whole> = "max_maps", LIMIT, default None, needs [Fair, Slots];
        /// Likewise.
        pub(super) MAX_REDUCES: WordOr<Whole> = "max_reduces", LIMIT, default None, needs [Fair, Slots];
        /// Its minimum share.
        pub(super) MIN_RESOURCES: ResourceAmount = "min_resources", ResourceAmount, default Amount::default(),
            needs [Fair, Containers];
        /// Its guarantee. Siblings add up to 100% of their parent's (with slots, at most), or all give weights (`"2w"`)
        /// or, with containers, amounts: `"10 GiB"`, `"[memory=10240,vcores=12]"`.
        pub(super) CAPACITY: forms::Capacity = "capacity", forms::Capacity { takes_weights: true, containers: true },
            unset "an equal part of the rest", needs [Capacity];
        /// Its maximum, of its parent's or, with containers, as amounts.
        pub(super) MAX_CAPACITY: forms::Capacity = "max_capacity",
            forms::Capacity { takes_weights: false, containers: true }, default Portions::percent(100.0),
            needs [Capacity];
        /// The node labels that its jobs may ask for: `"gpu, ssd"`, `"*"` or `"none"`.‡
        pub(super) LABELS: Text = "labels", Text, unset "`*`", needs [Capacity, Containers];
        /// That of a job that asks for none.‡
        pub(super) DEFAULT_LABEL: Text = "default_label", Text, needs [Capacity, Containers];
        /// Its `capacity` on the nodes of each label: `"gpu=40; ssd=2w"`.
        pub(super) LABEL_CAPACITY: ByName<forms::Capacity> = "label_capacity",
            ByName(forms::Capacity { takes_weights: true, containers: true }),
            unset "0, or `capacity` if no queue has one", needs [Capacity, Containers];
        /// Its `max_capacity` there.
        pub(super) LABEL_MAX_CAPACITY: ByName<forms::Capacity> = "label_max_capacity",
            ByName(forms::Capacity { takes_weights: false, containers: true }), unset "100",
            needs [Capacity, Containers];
        /// Of siblings that are both below their guarantees, or both not, the higher goes first.
        pub(super) QUEUE_PRIORITY: Whole = "priority", COUNT, unset "0", needs [Capacity, Containers];
        /// Multiplies some users' limits: `"ana=2; bo=0.5"`.‡
        pub(super) USER_WEIGHTS: ByName<Number> = "user_weights", ByName(Number(0.0, 1e6)),
            needs [Capacity, Containers];
        /// A job that asks for a larger one is an input error.‡
        pub(super) MAX_CONTAINER: ResourceAmount = "max_container", ResourceAmount, needs [Queues, Containers];
        /// A job that arrives while this many run or wait fails.
        pub(super) QUEUE_APPLICATIONS: WordOr<Whole> = "max_applications", APPLICATIONS,
            unset "a declared leaf's part of `scheduler.max_applications`", needs [Capacity, Containers];
        /// Of a job that asks for none.
        pub(super) DEFAULT_PRIORITY: Priorities = "default_priority", Priorities, unset "0",
            needs [Capacity, Containers];
        /// Whether its tasks may be preempted.‡
        pub(super) PREEMPTABLE: Switch = "preemptable", Switch, unset "`true`", needs [Queues, Preemption];
        /// A job in it is an input error.‡
        pub(super) STOPPED: Switch = "stopped", Switch, default false, needs [Queues];
    }

    USER_KEYS {
        /// The user.
        pub(super) USER_NAME: Text = "name", Text, unset "required", needs [Jobs];
        /// The user's own limit.
        pub(super) USER_JOBS: WordOr<Whole> = "max_jobs", LIMIT, unset "`scheduler.user_max_jobs`", needs [Queues];
        /// The user's groups, for placement. The first is the primary one.
        pub(super) USER_GROUPS: Naming = "groups", NAMES, unset "those of `hadoop.user.group.static.mapping.overrides`",
            needs [Queues];
    }
}

/// What decides which keys of a queue matter.
#[derive(Debug, Clone, Copy)]
pub(super) struct Setup {
    pub is_fifo: bool,
    pub is_fair: bool,
    pub is_capacity: bool,
    pub containers: bool,
    pub preemption: bool,
    pub release: Release,
    /// Whether siblings' capacities must be of one kind and add up, as they need not outside Hadoop's legacy mode.
    pub checks_capacities: bool,
}

impl Setup {
    /// Whether the cluster runs YARN of this release or a later one.
    pub fn has_yarn(self, major: u32, minor: u32) -> bool {
        self.containers && self.release.is_at_least(major, minor)
    }
}

pub(super) const NO_FAIR_PRIORITIES: &str = "YARN's Fair scheduler has no priorities";

/// The keys that give a queue its share, under Fair or under Capacity.
pub(super) fn share_keys(of_fair: bool, containers: bool) -> &'static [&'static str] {
    match (of_fair, containers) {
        (true, true) => &["weight", "min_resources"],
        (true, false) => &["weight", "min_maps"],
        (false, _) => &["capacity"],
    }
}

/// The keys that give a queue its maximum, under Fair or under Capacity.
pub(super) fn maximum_keys(of_fair: bool, containers: bool) -> &'static [&'static str] {
    match (of_fair, containers) {
        (true, true) => &["max_resources"],
        (true, false) => &["max_maps", "max_reduces"],
        (false, _) => &["max_capacity"],
    }
}

/// What a queue has only in the keys of the other of Fair and Capacity, which then stand in for this policy's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Carried {
    pub share: bool,
    pub maximum: bool,
}

impl Carried {
    /// `has` tells whether a queue gives a key, and `family_has` whether it or a sibling does.
    pub fn of(setup: Setup, has: impl Fn(&'static str) -> bool, family_has: impl Fn(&'static str) -> bool) -> Self {
        let only_other = |keys: fn(bool, bool) -> &'static [&'static str], has: &dyn Fn(&'static str) -> bool| {
            let gives = |of_fair| keys(of_fair, setup.containers).iter().any(|key| has(key));
            (setup.is_fair || setup.is_capacity) && gives(!setup.is_fair) && !gives(setup.is_fair)
        };
        Self { share: only_other(share_keys, &family_has), maximum: only_other(maximum_keys, &has) }
    }

    fn keys(self, of_fair: bool, containers: bool) -> Vec<&'static str> {
        let share = if self.share { share_keys(of_fair, containers) } else { &[] };
        [share, if self.maximum { maximum_keys(of_fair, containers) } else { &[] }].concat()
    }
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
    /// Whether the file is that of the other policy.
    pub is_carried: bool,
    /// The file of the policy in force, if there is one.
    pub file: Option<PathBuf>,
    /// That of the other policy, if the queues are from there.
    pub carried_file: Option<PathBuf>,
}

impl Offered {
    /// Whether it has more than the one queue that Hadoop's own files come with.
    pub fn divides_cluster(&self) -> bool {
        self.queues.keys().any(|name| name != "root" && name != "default")
    }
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
        section.lacks(Need::RoundRobin, &[POLICY_KEYS], "it is for the round-robin policy");
    }
    if policy != "fair" && policy != "capacity" {
        section.lacks(Need::Queues, &[POLICY_KEYS], "only the fair and capacity policies have queues to configure");
    }
    match policy {
        "round-robin" => section.disable(&["preemption"], "round-robin never preempts"),
        "capacity" if !containers => section.disable(&["preemption"], "MRv1's Capacity scheduler never preempts"),
        _ => {}
    }
}

/// Disables the keys of a queue, and their defaults in `[scheduler]`, that cannot matter. A later reason replaces an
/// earlier one, so the broadest come last.
pub(super) fn disable_queue_keys(section: &Section, setup: Setup, carried: Carried) {
    let has_queues = setup.is_fair || setup.is_capacity;
    let needs = |need| needing(&[GENERAL_KEYS, SHARED_KEYS, QUEUE_KEYS, USER_KEYS], need);
    let priorities = || vec![PRIORITIES.name()];
    let rules = [
        (!setup.preemption, needs(Need::Preemption), "preemption is off; see scheduler.preemption"),
        (setup.containers, needs(Need::Slots), "it is for slots, and this cluster has containers"),
        (!setup.containers, needs(Need::Containers), "it is for containers, and cluster.resources is slots"),
        (setup.is_fair && setup.containers, priorities(), NO_FAIR_PRIORITIES),
        (setup.is_fifo && setup.preemption, priorities(), "fifo preempts by priority, so they count"),
        (!setup.is_fair, needs(Need::Fair), "it is for the fair policy"),
        (!setup.is_capacity, needs(Need::Capacity), "it is for the capacity policy"),
        (!has_queues, needs(Need::Queues), "it is for the fair and capacity policies"),
        (!has_queues && !setup.is_fifo, priorities(), "it is for the fifo, fair and capacity policies"),
    ];
    let stand_ins = carried.keys(!setup.is_fair, setup.containers);
    for (_, mut keys, why) in rules.into_iter().filter(|(applies, ..)| *applies) {
        keys.retain(|key| !stand_ins.contains(key));
        section.disable(&keys, why);
    }
    // None of these is given, and their defaults must not overrule the stand-ins when the resolved scenario is read.
    section.disable(&carried.keys(setup.is_fair, setup.containers), "the other policy's keys stand in for it");
}
