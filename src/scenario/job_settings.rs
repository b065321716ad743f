//! The keys that `[workload]` sets for every job, and an entry for its own jobs.

use super::erasure_coding::Policy;
use super::form::{ANY_TIME, Form, Number, SHARE, Size, Speed, Text, Time, Whole, WordOr};
use super::key::keys;
use super::properties::{Properties, catalogue};
use super::section::{Given, Section};
use crate::conf::{Need, Rank, Source};
use crate::error::InputError;
use crate::hadoop::{ErasureCoding, MAX_REPLICATION};
use crate::units::{Bytes, SimTime};
use crate::workload::{PriorityNumber, Profile};

type Result<T> = std::result::Result<T, InputError>;

pub(super) const PRIORITIES: Priorities = Priorities;

keys! {
    KEYS {
        /// The queue that it asks for. With `default`, placement chooses.
        pub(super) QUEUE: WordOr<Text> = "queue", WordOr("", Text), default None, needs [Jobs], also [recorded];
        /// `auto` is its queue's under YARN's Capacity, and elsewhere `normal`.
        pub(super) PRIORITY: WordOr<Priorities> = "priority", WordOr("auto", PRIORITIES), default None, needs [Jobs],
            also [recorded];
        /// The time from its submission within which it should succeed. It is [counted](results.md#who-waits), and changes nothing.
        DEADLINE: Time = "deadline", ANY_TIME, needs [Jobs];
        /// A map's speed on a core of `cluster.core_speed`. `auto` is that speed.
        MAP_SPEED: WordOr<Speed> = "map_speed", WordOr("auto", Speed), default Profile::default().map_speed,
            needs [ModelledTasks, RealTasks], also [recorded];
        /// The same for a reduce.
        REDUCE_SPEED: WordOr<Speed> = "reduce_speed", WordOr("auto", Speed), default Profile::default().reduce_speed,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// The same for sorting a spill. `auto` is `cluster.sort_speed`.
        SORT_SPEED: WordOr<Speed> = "sort_speed", WordOr("auto", Speed), default Profile::default().sort_speed,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// The same for the raw bytes that a merge writes.
        MERGE_SPEED: WordOr<Speed> = "merge_speed", WordOr("unlimited", Speed), default Profile::default().merge_speed,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// What each map computes on such a core before touching data.
        MAP_STARTUP: Time = "map_startup", ANY_TIME, default Profile::default().map_startup,
            needs [ModelledTasks, RealTasks], also [recorded];
        /// The same for a reduce, before its first fetch.
        REDUCE_STARTUP: Time = "reduce_startup", ANY_TIME, default Profile::default().reduce_startup,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// From submission until it asks for maps. `auto` is a setup task.
        SETUP_TIME: WordOr<Time> = "setup_time", WordOr("auto", ANY_TIME), default Profile::default().setup_time,
            needs [Slots], also [recorded];
        /// From its last task's end to its own. `auto` is a cleanup task; with containers, 0.
        COMMIT_TIME: WordOr<Time> = "commit_time", WordOr("auto", ANY_TIME), default Profile::default().commit_time,
            needs [Jobs], also [recorded];
        /// Of a map output record.
        RECORD_SIZE: Size = "record_size", Size(Bytes(1)), default Profile::default().record_size,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// The part of that which is its lengths on disk, and takes no room in the sort buffer.
        RECORD_FRAMING: Size = "record_framing", Size(Bytes::ZERO), default Profile::default().record_framing,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// The share of a map's output that the combiner leaves in one spill; 1 for no combiner.
        COMBINE: Number = "combine", SHARE, default Profile::default().combine,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// A spill of a share x of the map's output keeps x to this power of that; 0 if each spill has every key.
        COMBINE_EXPONENT: Number = "combine_exponent", SHARE, default Profile::default().combine_exponent,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// The share left when the final merge combines again.
        RECOMBINE: Number = "recombine", SHARE, default Profile::default().recombine,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// Compressed over raw size.
        COMPRESSION: Number = "compression", Number(0.001, 1.0), default Profile::default().compression,
            needs [ModelledTasks, RealTasks, Compression], also [recorded];
        /// The coefficient of variation of a log-normal factor on each task's computing.
        VARIATION: Number = "variation", Number(0.0, 10.0), default Profile::default().variation,
            needs [ModelledTasks, RealTasks], also [recorded];
        /// The same for the sizes of the reduces' partitions.
        SKEW: Number = "skew", Number(0.0, 10.0), default Profile::default().skew,
            needs [Reduces, ModelledTasks, RealTasks], also [recorded];
        /// Replicas of the output. `auto` is `dfs.replication`.
        pub(super) OUTPUT_REPLICATION: WordOr<Whole> = "output_replication", WordOr("auto", Whole(1, MAX_REPLICATION)),
            default None, needs [ModelledTasks, Hdfs, ReplicatedOutput];
        /// The policy of the input and the output. `auto` is `cluster.erasure_coding`.
        ERASURE_CODING: WordOr<Policy> = "erasure_coding", WordOr("auto", Policy), default None,
            needs [ModelledTasks, RealTasks, Hdfs];
        /// The policy of the output alone. `auto` is `erasure_coding`.
        OUTPUT_ERASURE_CODING: WordOr<Policy> = "output_erasure_coding", WordOr("auto", Policy), default None,
            needs [ModelledTasks, RealTasks, Hdfs];
    }
}

/// Ties each field of a [`Profile`] to its key.
macro_rules! profile {
    ($($field:ident: $key:ident),*) => {
        fn read_profile(section: &Section, above: Option<(&Section, &JobSettings)>) -> Result<Profile> {
            Ok(Profile { $($field: section.shared(above, &$key, |it| it.profile.$field)?),* })
        }

        /// The keys that a Spark application has no use for.
        pub(super) fn of_mapreduce() -> Vec<&'static str> {
            [$(stringify!($field)),*].into_iter().filter(|&key| key != VARIATION.name()).collect()
        }

        /// Puts the scenario's `usual` values over a recorded job's `own`, where they are not the defaults or where
        /// their keys, by their full names, are overriding.
        pub(super) fn overrule(own: &mut Profile, usual: &Profile, is_overriding: impl Fn(&str) -> bool) {
            $(if is_overriding(concat!("workload.", stringify!($field))) || usual.$field != $key.default_value() {
                own.$field = usual.$field;
            })*
        }
    };
}

profile! {
    map_speed: MAP_SPEED, reduce_speed: REDUCE_SPEED, sort_speed: SORT_SPEED, merge_speed: MERGE_SPEED,
    map_startup: MAP_STARTUP, reduce_startup: REDUCE_STARTUP, setup_time: SETUP_TIME, commit_time: COMMIT_TIME,
    record_size: RECORD_SIZE, record_framing: RECORD_FRAMING, combine: COMBINE, combine_exponent: COMBINE_EXPONENT,
    recombine: RECOMBINE, compression: COMPRESSION, variation: VARIATION, skew: SKEW
}

/// One of MapReduce's names, or a whole number.
pub(super) struct Priorities;

impl Form for Priorities {
    type Value = PriorityNumber;

    fn parse(&self, text: &str) -> std::result::Result<PriorityNumber, String> {
        text.parse()
    }

    fn show(&self, priority: &PriorityNumber) -> String {
        priority.to_string()
    }

    fn describe(&self) -> String {
        "priority".into()
    }
}

/// What `[workload]` sets for every job, and an entry for itself.
#[derive(Clone)]
pub(super) struct JobSettings {
    pub queue: Option<String>,
    pub priority: Option<PriorityNumber>,
    pub deadline: Option<SimTime>,
    pub profile: Profile,
    pub output_replication: Option<u32>,
    erasure_coding: Option<Option<ErasureCoding>>,
    output_erasure_coding: Option<Option<ErasureCoding>>,
    /// Where those two are set.
    coding_sources: [Source; 2],
}

impl JobSettings {
    /// Reads them from `[workload]`, or from an entry that lies under the table `above`.
    pub(super) fn read(section: &Section, above: Option<(&Section, &Self)>, hadoop: &Properties) -> Result<Self> {
        // `default` is what a job has when it asks for no queue, and every saved conf.xml says so.
        let queue =
            hadoop.peek(&catalogue::QUEUE)?.filter(|given| given.source.is_explicit() || given.value != "default");
        let priority = hadoop.peek(&catalogue::PRIORITY)?;
        let is_new = |given: &Given<String>| above.is_none() || given.source.rank >= Rank::Entry;
        section.offer("queue", queue.filter(is_new));
        section.offer("priority", priority.filter(is_new));
        if hadoop.has_containers() {
            section.lacks(Need::Slots, &[KEYS], "with containers, a job's setup is part of cluster.master_launch");
        }
        Ok(Self {
            queue: section.shared(above, &QUEUE, |it| it.queue.clone())?,
            priority: section.shared(above, &PRIORITY, |it| it.priority)?,
            deadline: section.shared_optional(above, &DEADLINE, |it| it.deadline)?,
            profile: read_profile(section, above)?,
            output_replication: section.shared(above, &OUTPUT_REPLICATION, |it| it.output_replication)?,
            erasure_coding: section.shared(above, &ERASURE_CODING, |it| it.erasure_coding)?,
            output_erasure_coding: section.shared(above, &OUTPUT_ERASURE_CODING, |it| it.output_erasure_coding)?,
            coding_sources: [ERASURE_CODING.name(), OUTPUT_ERASURE_CODING.name()].map(|key| match above {
                Some((parent, _)) if !section.has(key) => parent.source_of(key),
                _ => section.source_of(key),
            }),
        })
    }

    /// The erasure coding of the input and of the output, each with the place that sets it, given the `cluster`'s.
    pub(super) fn erasure_coding(&self, cluster: Given<Option<ErasureCoding>>) -> [Given<Option<ErasureCoding>>; 2] {
        let own = |value, source: &Source| Given { value, source: source.clone() };
        let input = self.erasure_coding.map_or(cluster, |value| own(value, &self.coding_sources[0]));
        let output = self.output_erasure_coding.map(|value| own(value, &self.coding_sources[1]));
        [input.clone(), output.unwrap_or(input)]
    }
}
