//! Reads the queues and users that are declared, in `[[scheduler.queue]]`, `[[scheduler.user]]` or Hadoop's files.

use std::collections::{BTreeMap, BTreeSet};

use super::Result;
use super::forms::{Amount, Capacity, Portion, QueueName, QueuePath, ResourceAmount};
use super::keys::{Offered, Offers, Setup, disable_queue_keys, offer_all};
use super::placement::{Rule, Rules};
use crate::conf::{Rank, Source};
use crate::hadoop::Version;
use crate::hadoop::scheduler::{Order, QueueSettings};
use crate::scenario::form::{ANY_TIME, Choice, Form, Number, SHARE, Switch, Text, Whole, WordOr};
use crate::scenario::record::Record;
use crate::scenario::section::{Given, Section};
use crate::scenario::workload::Workload;

const COUNT: Whole = Whole(0, i32::MAX as u32);
const LIMIT: WordOr<Whole> = WordOr("unlimited", COUNT);
const PERCENT: Number = Number(0.0, 100.0);
const WHOLE_PARENT: Portion = Portion::PercentOfParent(100.0);

/// A queue, before the cluster's size and its place in the tree are known.
#[derive(Debug, Clone)]
pub(super) struct Queue {
    /// Where it is declared, or else where a job first asks for it.
    pub source: Source,
    pub is_declared: bool,
    /// Whether it holds no jobs itself, even while it has no children.
    pub is_parent: bool,
    pub settings: QueueSettings,
    pub min_share: [Amount; 2],
    pub max_share: [Amount; 2],
    pub capacity: Option<Portion>,
    pub max_capacity: Portion,
    pub min_user_percent: f64,
    pub max_applications: Option<Option<u32>>,
    pub stopped: bool,
    /// Where the keys were given that later checks may blame.
    places: BTreeMap<&'static str, Source>,
}

impl Queue {
    /// Where a key was given for this queue or for all, if it was.
    pub fn place_of(&self, key: &str) -> Option<&Source> {
        self.places.get(key)
    }

    /// A queue that has nothing of its own. It takes some settings from its parent and the others from `usual`.
    pub fn under(parent: &Self, usual: &Self, source: &Source) -> Self {
        let QueueSettings { order, max_jobs, .. } = usual.settings;
        let settings = QueueSettings { order, max_jobs, weight: 1.0, ..parent.settings.clone() };
        let mut places = usual.places.clone();
        places.extend(parent.places.get_key_value("stopped").map(|(&key, source)| (key, source.clone())));
        let (min_user_percent, stopped) = (parent.min_user_percent, parent.stopped);
        Self { source: source.clone(), settings, min_user_percent, stopped, places, ..usual.clone() }
    }

    /// Reads the keys that `[scheduler]` sets for all queues, there or in an entry that lies `above` it.
    fn read_shared(&mut self, section: &Section, above: Option<&Section>, setup: Setup) -> Result<()> {
        let orders = [("fifo", Order::Fifo), ("fair", Order::Fair), ("drf", Order::Drf)];
        let orders = Choice(if setup.is_capacity { &orders[..2] } else { &orders });
        let (timeout, factor) = (|| WordOr("never", ANY_TIME), WordOr("unlimited", Number(0.0, 1e9)));
        let own = &mut self.settings;
        own.order = section.inherit(above, "order", orders, own.order)?;
        own.priorities = section.inherit(above, "priorities", Switch, own.priorities)?;
        own.max_jobs = section.inherit(above, "max_jobs", LIMIT, own.max_jobs)?;
        own.max_master_share = section.inherit(above, "max_master_share", SHARE, own.max_master_share)?;
        own.min_share_timeout = section.inherit(above, "min_share_timeout", timeout(), own.min_share_timeout)?;
        own.fair_share_timeout = section.inherit(above, "fair_share_timeout", timeout(), own.fair_share_timeout)?;
        own.fair_share_threshold = section.inherit(above, "fair_share_threshold", SHARE, own.fair_share_threshold)?;
        own.user_limit_factor = section.inherit(above, "user_limit_factor", factor, own.user_limit_factor)?;
        self.min_user_percent = section.inherit(above, "min_user_percent", PERCENT, self.min_user_percent)?;
        self.max_share[0] = section.inherit(above, "max_resources", ResourceAmount, self.max_share[0])?;
        Ok(())
    }

    /// Reads the keys that only an entry has.
    fn read_own(&mut self, entry: &Section, setup: Setup) -> Result<()> {
        self.settings.weight = entry.get("weight", Number(0.0, 1e6), 1.0)?;
        self.min_share[0] = entry.get("min_resources", ResourceAmount, Amount::default())?;
        let least = [entry.get("min_maps", COUNT, 0)?, entry.get("min_reduces", COUNT, 0)?];
        let most = [entry.get("max_maps", LIMIT, None)?, entry.get("max_reduces", LIMIT, None)?];
        if !setup.containers {
            self.min_share = least.map(|slots| Amount::of_slots(Some(slots)));
            self.max_share = most.map(Amount::of_slots);
        }
        self.is_parent = entry.optional("parent", Switch)?.unwrap_or(false);
        let capacity = || Capacity { containers: setup.containers };
        self.capacity = entry.optional("capacity", capacity())?;
        self.max_capacity = entry.get("max_capacity", capacity(), WHOLE_PARENT)?;
        self.max_applications = entry.optional("max_applications", WordOr("unlimited", Whole(1, COUNT.1)))?;
        self.settings.preemptable = entry.optional("preemptable", Switch)?.unwrap_or(self.settings.preemptable);
        self.stopped |= entry.optional("stopped", Switch)?.unwrap_or(false);
        Ok(())
    }

    fn note_places(&mut self, section: &Section, keys: &[&'static str]) {
        for &key in keys.iter().filter(|key| section.why_disabled(key).is_none()) {
            let source = section.source_of(key);
            if source.rank > Rank::Default {
                self.places.insert(key, source);
            }
        }
    }
}

/// All that is declared of queues and users.
pub(super) struct Queues {
    pub setup: Setup,
    /// The root, the declared queues and those above them.
    pub declared: BTreeMap<QueuePath, Queue>,
    /// What a queue has that declares nothing.
    pub usual: Queue,
    pub placement: Given<Vec<Rule>>,
    pub max_applications: Option<u32>,
    pub preemption_source: Source,
    usual_user: Given<Option<u32>>,
    users: BTreeMap<String, Given<Option<u32>>>,
}

impl Queues {
    pub fn read(section: &Section, setup: Setup, offered: Offered) -> Result<Self> {
        disable_queue_keys(section, setup);
        let entries = queue_entries(section, offered.queues)?;
        let declares = entries.keys().any(|path| !path.is_empty());
        if setup.is_capacity {
            if !declares {
                section.derive("user_limit_factor", "unlimited", "no queue is declared");
            }
            section.offer("placement", Some(capacity_placement(&entries, declares, offered.mappings)));
        }
        offer_all(section, offered.general);
        let mut usual = hadoops_defaults(setup, &section.source);
        usual.read_shared(section, None, setup)?;
        usual.note_places(section, &["max_jobs", "max_resources"]);
        let max_applications = section.get("max_applications", WordOr("unlimited", Whole(1, COUNT.1)), Some(10_000))?;
        let placement =
            Given { value: section.get("placement", Rules, Vec::new())?, source: section.source_of("placement") };
        let usual_user =
            Given { value: section.get("user_max_jobs", LIMIT, None)?, source: section.source_of("user_max_jobs") };

        let mut root = Queue { is_declared: true, max_share: Default::default(), ..usual.clone() };
        root.settings.max_jobs = None;
        let mut declared = BTreeMap::from([(QueuePath::new(), root)]);
        for (path, (entry, offers)) in entries {
            let mut queue = match path.split_last() {
                Some((_, parent)) => {
                    Queue { is_declared: true, ..Queue::under(&declared[parent], &usual, &entry.source) }
                }
                None => {
                    let keys = [
                        "weight",
                        "min_maps",
                        "min_reduces",
                        "min_resources",
                        "capacity",
                        "max_capacity",
                        "max_applications",
                    ];
                    entry.disable(&keys, "the root has the whole cluster");
                    declared[&path].clone()
                }
            };
            if max_applications.is_none() {
                entry.disable(&["max_applications"], "scheduler.max_applications is unlimited");
            }
            disable_queue_keys(&entry, setup);
            offer_all(&entry, offers);
            queue.read_shared(&entry, Some(section), setup)?;
            queue.read_own(&entry, setup)?;
            let blamed = [
                "order",
                "max_jobs",
                "max_resources",
                "max_maps",
                "max_reduces",
                "capacity",
                "max_capacity",
                "stopped",
            ];
            queue.note_places(&entry, &blamed);
            entry.finish()?;
            declared.insert(path, queue);
        }
        Ok(Self {
            setup,
            declared,
            usual,
            placement,
            max_applications: max_applications.filter(|_| section.why_disabled("max_applications").is_none()),
            preemption_source: section.source_of("preemption"),
            users: read_users(section, setup, offered.users, &usual_user)?,
            usual_user,
        })
    }

    /// The limit on running jobs of each user of the workload that has one.
    pub fn user_limits(&self, jobs: &Workload, record: &Record) -> Result<BTreeMap<String, u32>> {
        // Collecting would first hold a name for every job.
        let mut users = BTreeSet::new();
        users.extend(jobs.iter().map(|(job, ..)| job.user));
        for (name, limit) in
            self.users.iter().filter(|(name, limit)| limit.source.is_explicit() && !users.contains(*name))
        {
            record.warn_no_effect(&limit.source, &format!("scheduler.user.{name}"), "this user has no job");
        }
        let limited = users.iter().filter_map(|user| {
            let Given { value, source } = self.users.get(user).unwrap_or(&self.usual_user);
            Some(match (*value)? {
                0 => Err(source.error(format_args!("the user `{user}` has jobs, and a limit of 0 running jobs"))),
                limit => Ok((user.clone(), limit)),
            })
        });
        limited.collect()
    }
}

fn hadoops_defaults(setup: Setup, source: &Source) -> Queue {
    let settings = QueueSettings {
        order: if setup.is_fair { Order::Fair } else { Order::Fifo },
        priorities: if setup.containers { setup.version >= Version::Hadoop3 } else { setup.is_fair },
        max_master_share: if setup.is_fair { 0.5 } else { 0.1 },
        user_limit_factor: setup.is_capacity.then_some(1.0),
        ..QueueSettings::default()
    };
    Queue {
        source: source.clone(),
        is_declared: false,
        is_parent: false,
        settings,
        min_share: Default::default(),
        max_share: Default::default(),
        capacity: None,
        max_capacity: WHOLE_PARENT,
        min_user_percent: 100.0,
        max_applications: None,
        stopped: false,
        places: BTreeMap::new(),
    }
}

type Entries<'a, Name> = BTreeMap<Name, (Section<'a>, Offers)>;

/// The entries of a list by name, with one more for each name that only Hadoop's file has.
fn named_entries<'a, F: Form<Value: Ord>>(
    section: &Section<'a>,
    key: &'static str,
    form: &F,
    offered: BTreeMap<String, (Source, Offers)>,
) -> Result<Entries<'a, F::Value>> {
    let mut entries = BTreeMap::new();
    for entry in section.entries(key)? {
        let name = entry.peek("name", form)?.ok_or_else(|| entry.error("name", "is missing"))?;
        let name = entry.settle("name", form, name);
        if entries.contains_key(&name) {
            return Err(entry.error("name", format_args!("the {key} `{}` is declared twice", form.show(&name))));
        }
        entries.insert(name, (entry, Offers::new()));
    }
    for (name, (source, offers)) in offered {
        let name = form.parse(&name).map_err(|cause| source.error(cause))?;
        entries
            .entry(name.clone())
            .or_insert_with(|| (section.extra_entry(key, &form.show(&name), &source), Offers::new()))
            .1 = offers;
    }
    Ok(entries)
}

/// The declared queues, and those above them but the root.
fn queue_entries<'a>(
    section: &Section<'a>,
    offered: BTreeMap<String, (Source, Offers)>,
) -> Result<Entries<'a, QueuePath>> {
    let mut entries = named_entries(section, "queue", &QueueName, offered)?;
    for (path, source) in
        entries.iter().map(|(path, (entry, _))| (path.clone(), entry.source.clone())).collect::<Vec<_>>()
    {
        for above in (1..path.len()).map(|length| path[..length].to_vec()) {
            let name = QueueName.show(&above);
            entries.entry(above).or_insert_with(|| (section.extra_entry("queue", &name, &source), Offers::new()));
        }
    }
    Ok(entries)
}

fn read_users(
    section: &Section,
    setup: Setup,
    offered: BTreeMap<String, (Source, Offers)>,
    usual: &Given<Option<u32>>,
) -> Result<BTreeMap<String, Given<Option<u32>>>> {
    let mut users = BTreeMap::new();
    for (name, (entry, offers)) in named_entries(section, "user", &Text, offered)? {
        disable_queue_keys(&entry, setup);
        offer_all(&entry, offers);
        if let Some(own) = entry.peek("max_jobs", &LIMIT)?.filter(|own| own.source.rank >= usual.source.rank) {
            entry.settle("max_jobs", &LIMIT, own.clone());
            users.insert(name, own);
        }
        entry.finish()?;
    }
    Ok(users)
}

/// Hadoop refuses a job that names no queue where there is no `default`. A trace names none, so its jobs are spread.
fn capacity_placement(
    entries: &Entries<QueuePath>,
    declares: bool,
    mappings: Option<Given<[Vec<String>; 2]>>,
) -> Given<String> {
    let has_default = entries.keys().any(|path| path.last().is_some_and(|name| name == "default"));
    let own = if declares { "specified-or-refuse" } else { "specified" };
    let last = if has_default || !declares { "queue:default" } else { "spread" };
    let mappings =
        mappings.unwrap_or(Given { value: Default::default(), source: Source::new(Rank::Default, "default") });
    mappings.map(|[before, after]| [before, vec![own.into()], after, vec![last.into()]].concat().join(", "))
}
