//! Reads the queues and users that are declared, in `[[scheduler.queue]]`, `[[scheduler.user]]` or Hadoop's files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Result;
use super::forms::{Amount, Capacity, PARENT_TEMPLATE, Portions, QueueName, QueuePath, TEMPLATE, listed};
use super::keys::*;
use super::rules::Rule;
use crate::conf::{Rank, Source};
use crate::hadoop::scheduler::{Order, QueueSettings};
use crate::scenario::form::{Form, Text};
use crate::scenario::key::Key;
use crate::scenario::record::Record;
use crate::scenario::section::{Given, Section};
use crate::scenario::workload::Workload;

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
    pub capacity: Option<Portions>,
    pub max_capacity: Portions,
    pub share: Option<Given<f64>>,
    /// Whether nothing declares it but a flag or a study that gives it a share.
    pub has_only_a_share: bool,
    /// Whether a share has put its capacity above the maximum that it was given.
    pub has_raised_maximum: bool,
    pub labels: Labels,
    /// Its place among its siblings, where that is not by name. Queues that are made come last, in that order.
    pub position: Option<u32>,
    pub is_managed: bool,
    pub max_container: Amount,
    pub min_user_percent: f64,
    pub max_applications: Option<Option<u32>>,
    pub stopped: bool,
    pub carried: Carried,
    /// Where the keys were given that later checks may blame.
    places: BTreeMap<&'static str, Source>,
}

pub(super) const NO_LABELS: &str = "none";

/// What a queue has to do with node labels.
#[derive(Debug, Clone, Default)]
pub(super) struct Labels {
    /// Those that its jobs may ask for, unless that is all.
    accessible: Option<Vec<String>>,
    pub usual: Option<String>,
    pub capacity: BTreeMap<String, Portions>,
    pub max_capacity: BTreeMap<String, Portions>,
}

impl Labels {
    pub fn allows(&self, label: &str) -> bool {
        self.accessible.as_ref().is_none_or(|labels| labels.iter().any(|own| own == label))
    }

    pub fn has_capacity(&self, label: &str) -> bool {
        self.capacity.contains_key(label) || self.max_capacity.contains_key(label)
    }

    fn read(&mut self, entry: &Section) -> Result<()> {
        if let Some(list) = entry.read_optional(&LABELS)? {
            let named = || listed(&list).filter(|label| *label != NO_LABELS).map(String::from).collect();
            self.accessible = listed(&list).all(|label| label != "*").then(named);
        }
        let inherited = self.usual.take().filter(|label| self.allows(label));
        self.usual = entry.read_optional(&DEFAULT_LABEL)?.or(inherited).filter(|label| !label.is_empty());
        self.capacity = entry.read_optional(&LABEL_CAPACITY)?.unwrap_or_default();
        self.max_capacity = entry.read_optional(&LABEL_MAX_CAPACITY)?.unwrap_or_default();
        Ok(())
    }
}

impl Queue {
    /// Where a key was given for this queue or for all, if it was.
    pub fn place_of(&self, key: &str) -> Option<&Source> {
        self.places.get(key)
    }

    /// Whether its entry tells of a tree of queues. One with only a share may be for a queue that placement makes.
    pub fn declares_queues(&self) -> bool {
        self.is_declared && (self.share.is_none() || self.capacity.is_some())
    }

    /// A queue that has nothing of its own. It takes some settings from its parent and the others from `usual`.
    pub fn under(parent: &Self, usual: &Self, source: &Source) -> Self {
        let QueueSettings { order, max_jobs, .. } = usual.settings;
        let settings =
            QueueSettings { order, max_jobs, weight: 1.0, default_priority: 0, priority: 0, ..parent.settings.clone() };
        let labels = Labels { capacity: BTreeMap::new(), max_capacity: BTreeMap::new(), ..parent.labels.clone() };
        let mut places = usual.places.clone();
        for key in ["stopped", "labels", "max_container", "user_limit_factor"] {
            places.extend(parent.places.get(key).map(|source| (key, source.clone())));
        }
        let (source, &Self { min_user_percent, stopped, max_container, .. }) = (source.clone(), parent);
        Self { source, settings, labels, min_user_percent, stopped, max_container, places, ..usual.clone() }
    }

    /// Reads the keys that `[scheduler]` sets for all queues, there or in an entry that lies `above` it.
    fn read_shared(&mut self, section: &Section, above: Option<&Section>, setup: Setup) -> Result<()> {
        let own = &mut self.settings;
        own.order = section.inherit(above, &ORDER, own.order)?;
        own.priorities = section.inherit(above, &PRIORITIES, own.priorities)?;
        own.max_jobs = section.inherit(above, &MAX_JOBS, own.max_jobs)?;
        own.max_master_share = section.inherit(above, &MAX_MASTER_SHARE, own.max_master_share)?;
        own.min_share_timeout = section.inherit(above, &MIN_SHARE_TIMEOUT, own.min_share_timeout)?;
        own.fair_share_timeout = section.inherit(above, &FAIR_SHARE_TIMEOUT, own.fair_share_timeout)?;
        own.fair_share_threshold = section.inherit(above, &FAIR_SHARE_THRESHOLD, own.fair_share_threshold)?;
        own.user_limit_factor = section.inherit(above, &USER_LIMIT_FACTOR, own.user_limit_factor)?;
        self.min_user_percent = section.inherit(above, &MIN_USER_PERCENT, self.min_user_percent)?;
        // Under Capacity the key may be disabled above, and still stand in here.
        let above = above.filter(|_| !(setup.is_capacity && self.carried.maximum));
        self.max_share[0] = section.inherit(above, &MAX_RESOURCES, self.max_share[0])?;
        Ok(())
    }

    /// Reads the keys that only an entry has.
    fn read_own(&mut self, entry: &Section, setup: Setup) -> Result<()> {
        self.settings.weight = entry.read(&WEIGHT)?;
        self.min_share[0] = entry.read(&MIN_RESOURCES)?;
        let least = [entry.read(&MIN_MAPS)?, entry.read(&MIN_REDUCES)?];
        let most = [entry.read(&MAX_MAPS)?, entry.read(&MAX_REDUCES)?];
        if !setup.containers {
            self.min_share = least.map(|slots| Amount::of_slots(Some(slots)));
            self.max_share = most.map(Amount::of_slots);
        }
        self.is_parent = entry.read_optional(&PARENT)?.unwrap_or(false);
        let capacity = |takes_weights| Capacity { takes_weights, containers: setup.containers };
        self.capacity = entry.read_optional(&CAPACITY.with_form(capacity(true)))?;
        self.max_capacity = entry.read(&MAX_CAPACITY.with_form(capacity(false)))?;
        self.share = entry.read_optional(&QUEUE_SHARE)?.map(|value| Given { value, source: entry.source_of("share") });
        self.labels.read(entry)?;
        self.position = entry.read_optional(&POSITION)?;
        self.is_managed = entry.read_optional(&MANAGED)?.unwrap_or(false);
        self.max_container = entry.read_optional(&MAX_CONTAINER)?.unwrap_or_default().or(self.max_container);
        self.settings.priority = entry.read_optional(&QUEUE_PRIORITY)?.unwrap_or(0);
        self.settings.user_weights.extend(entry.read_optional(&USER_WEIGHTS)?.unwrap_or_default());
        self.settings.default_priority = entry.read_optional(&DEFAULT_PRIORITY)?.map_or(0, |number| number.0);
        self.max_applications = entry.read_optional(&QUEUE_APPLICATIONS)?;
        self.settings.preemptable = entry.read_optional(&PREEMPTABLE)?.unwrap_or(self.settings.preemptable);
        self.stopped |= entry.read_optional(&STOPPED)?.unwrap_or(false);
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
    /// The root, the declared queues and those above them. Placement adds the queues that it makes.
    pub declared: BTreeMap<QueuePath, Queue>,
    /// By their whole names, which end in `*` or `**`.
    pub templates: BTreeMap<QueuePath, Queue>,
    /// What a queue has that declares nothing.
    pub usual: Queue,
    pub placement: Given<Vec<Rule>>,
    pub max_applications: Option<u32>,
    /// Whether users have no limit only because no queue is declared for Capacity.
    pub lifts_user_limits: bool,
    pub preemption_source: Source,
    /// The file of the policy in force, if there is one.
    pub file: Option<PathBuf>,
    /// Whether the queues were written for the other policy, and its file if they are from there.
    pub is_carried: bool,
    pub carried_file: Option<PathBuf>,
    usual_user: Given<Option<u32>>,
    users: BTreeMap<String, User>,
}

struct User {
    max_jobs: Option<Given<Option<u32>>>,
    groups: Vec<String>,
}

impl Queues {
    pub fn read(section: &Section, setup: Setup, offered: Offered) -> Result<Self> {
        let entries = queue_entries(section, offered.queues)?;
        let carried = carried_keys(&entries, setup);
        let general =
            Carried::of(setup, |key| key == "max_resources" && gives(section, &offered.general, key), |_| false);
        disable_queue_keys(section, setup, general);
        let mut children = entries.iter().filter(|(path, _)| !path.is_empty());
        let declares =
            children.clone().any(|(_, (entry, offers))| !entry.has("share") || gives(entry, offers, "capacity"));
        if let Some((_, (entry, _))) =
            children.find(|(path, _)| offered.is_carried || carried[*path] != Carried::default())
        {
            report_carried(section.record, &entry.source, setup);
        }
        // Queues that were written for one policy keep its way of placing jobs, and its lack of a limit on users.
        let is_carried = offered.is_carried || carried.values().any(|carried| carried.share);
        if setup.is_capacity && is_carried {
            section.derive("user_limit_factor", "unlimited", "the queues are those of fair");
            section.derive("placement", "specified, user", "the queues are those of fair");
        } else if setup.is_capacity && !declares {
            section.derive("user_limit_factor", "unlimited", "no queue is declared");
        }
        offer_all(section, offered.general);
        if offered.mappings.is_some() || if is_carried { setup.is_fair } else { setup.is_capacity } {
            section.offer("placement", Some(capacity_placement(&entries, declares, offered.mappings)));
        }
        let mut usual = hadoops_defaults(setup, &section.source);
        usual.read_shared(section, None, setup)?;
        usual.note_places(section, &["max_jobs", "max_resources", "user_limit_factor"]);
        let max_applications = section.read(&MAX_APPLICATIONS)?;
        let placement =
            Given { value: section.read_or(&PLACEMENT, Vec::new())?, source: section.source_of("placement") };
        let usual_user = Given { value: section.read(&USER_MAX_JOBS)?, source: section.source_of("user_max_jobs") };

        let mut root = Queue { is_declared: true, max_share: Default::default(), ..usual.clone() };
        root.settings.max_jobs = None;
        let mut declared = BTreeMap::from([(QueuePath::new(), root)]);
        let mut templates = BTreeMap::<QueuePath, Queue>::new();
        for (path, (entry, offers)) in entries {
            let carried = carried[&path];
            let mut queue = match path.split_last() {
                Some((_, parent)) => {
                    let parent = declared.get(parent).unwrap_or_else(|| &templates[parent]);
                    Queue { is_declared: true, ..Queue::under(parent, &usual, &entry.source) }
                }
                None => {
                    let keys = [
                        "share",
                        "weight",
                        "min_maps",
                        "min_reduces",
                        "min_resources",
                        "capacity",
                        "max_capacity",
                        "max_applications",
                        "label_capacity",
                        "label_max_capacity",
                    ];
                    entry.disable(&keys, "the root has the whole cluster");
                    declared[&path].clone()
                }
            };
            if max_applications.is_none() {
                entry.disable(&["max_applications"], "scheduler.max_applications is unlimited");
            }
            if setup.is_fifo {
                entry.disable(&["priorities"], "fifo has no queues; see scheduler.priorities");
            }
            let template = path.split_last().filter(|(last, _)| [TEMPLATE, PARENT_TEMPLATE].contains(&last.as_str()));
            if template.is_none() {
                entry.disable(&["managed"], "it is for templates");
            } else {
                entry.disable(&["share"], "a template stands for any number of queues");
            }
            queue.carried = carried;
            let is_flags = entry.source.rank == Rank::Flag && offers.is_empty();
            queue.has_only_a_share = is_flags && entry.has("share") && !entry.has("capacity") && !entry.has("weight");
            disable_queue_keys(&entry, setup, carried);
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
                "labels",
                "default_label",
                "label_capacity",
                "label_max_capacity",
                "max_container",
                "user_limit_factor",
            ];
            queue.note_places(&entry, &blamed);
            entry.finish()?;
            match template {
                Some((_, parent)) => {
                    declared.entry(parent.to_vec()).and_modify(|parent| parent.is_parent = true);
                    templates.insert(path.clone(), Queue { is_declared: false, ..queue })
                }
                None => declared.insert(path.clone(), queue),
            };
        }
        Ok(Self {
            setup,
            declared,
            templates,
            usual,
            placement,
            max_applications: max_applications.filter(|_| section.why_disabled("max_applications").is_none()),
            lifts_user_limits: is_carried || !declares,
            file: offered.file,
            is_carried,
            carried_file: offered.carried_file,
            preemption_source: section.source_of("preemption"),
            users: read_users(section, setup, offered.users, &usual_user)?,
            usual_user,
        })
    }

    /// The template for a leaf or a parent that is not declared. Under Fair a leaf's also serves for a parent.
    pub fn template_for(&self, path: &[String], is_leaf: bool) -> Option<&Queue> {
        let is_declared = |length: &usize| self.declared.get(&path[..*length]).is_some_and(|queue| queue.is_declared);
        let above = &path[..(0..path.len()).rev().find(is_declared)?];
        let named = |last: &str| {
            let between = vec![PARENT_TEMPLATE.to_owned(); path.len() - above.len() - 1];
            self.templates.get(&[above, &between, &[last.to_owned()]].concat())
        };
        let of_leaf = || named(TEMPLATE).filter(|_| is_leaf || self.setup.is_fair);
        named(PARENT_TEMPLATE).filter(|_| !is_leaf).or_else(of_leaf)
    }

    pub fn groups_of(&self, user: &str) -> &[String] {
        self.users.get(user).map_or(&[], |user| &user.groups)
    }

    /// The limit on running jobs of each user of the workload that has one.
    pub fn user_limits(&self, jobs: &Workload, record: &Record) -> Result<BTreeMap<String, u32>> {
        // Collecting would first hold a name for every job.
        let mut users = BTreeSet::new();
        users.extend(jobs.iter().map(|(job, ..)| job.user));
        let limits = self.users.iter().filter_map(|(name, user)| Some((name, user.max_jobs.as_ref()?)));
        for (name, limit) in limits.filter(|(name, limit)| limit.source.is_explicit() && !users.contains(*name)) {
            record.warn_no_effect(&limit.source, &format!("scheduler.user.{name}"), "this user has no job");
        }
        let limited = users.iter().filter_map(|user| {
            let own = self.users.get(user).and_then(|user| user.max_jobs.as_ref());
            let Given { value, source } = own.unwrap_or(&self.usual_user);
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
        priorities: match (setup.is_fair, setup.is_capacity) {
            (true, _) => !setup.containers,
            (_, true) => setup.has_yarn(2, 8),
            _ => !(setup.is_fifo && setup.containers) || setup.preemption,
        },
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
        max_capacity: MAX_CAPACITY.default_value(),
        share: None,
        has_only_a_share: false,
        has_raised_maximum: false,
        labels: Labels::default(),
        position: None,
        is_managed: false,
        max_container: Amount::default(),
        min_user_percent: MIN_USER_PERCENT.default_value(),
        max_applications: None,
        stopped: false,
        carried: Carried::default(),
        places: BTreeMap::new(),
    }
}

type Entries<'a, Name> = BTreeMap<Name, (Section<'a>, Offers)>;

/// The entries of a list by name, with one more for each name that only Hadoop's file has.
fn named_entries<'a, F: Form<Value: Ord>>(
    section: &Section<'a>,
    key: &'static str,
    name_key: &Key<F>,
    offered: BTreeMap<String, (Source, Offers)>,
) -> Result<Entries<'a, F::Value>> {
    let (mut entries, form) = (BTreeMap::new(), &name_key.form);
    for entry in section.entries(key)? {
        let name = entry.given(name_key)?.ok_or_else(|| entry.error("name", "is missing"))?;
        let name = entry.accept(name_key, name);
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
    let mut entries = named_entries(section, "queue", &QUEUE_NAME, offered)?;
    for (path, source) in
        entries.iter().map(|(path, (entry, _))| (path.clone(), entry.source.clone())).collect::<Vec<_>>()
    {
        if path.iter().rev().skip(1).any(|name| name == TEMPLATE) {
            let cause = format!("the queue `{}` is below a template", QueueName.show(&path));
            return Err(source.error(cause).remedy("use `*` only as the last part of a name"));
        }
        for above in (1..path.len()).map(|length| path[..length].to_vec()) {
            let name = QueueName.show(&above);
            entries.entry(above).or_insert_with(|| (section.extra_entry("queue", &name, &source), Offers::new()));
        }
    }
    Ok(entries)
}

fn gives(section: &Section, offers: &Offers, key: &'static str) -> bool {
    section.has(key) || offers.iter().any(|(offered, _)| *offered == key)
}

/// What each entry has only in the other policy's terms. Shares are relative, so siblings must all go by the same.
fn carried_keys(entries: &Entries<QueuePath>, setup: Setup) -> BTreeMap<QueuePath, Carried> {
    let keys = [true, false].map(|of_fair| share_keys(of_fair, setup.containers)).concat();
    let parent = |path: &QueuePath| path.split_last().map(|(_, parent)| parent.to_vec());
    let mut in_family = BTreeSet::new();
    for (path, (entry, offers)) in entries.iter().filter(|(path, _)| !path.is_empty()) {
        in_family.extend(keys.iter().filter(|key| gives(entry, offers, key)).map(|&key| (parent(path), key)));
    }
    let carried = entries.iter().map(|(path, (entry, offers))| {
        let family_has = |key| in_family.contains(&(parent(path), key));
        (path.clone(), Carried::of(setup, |key| gives(entry, offers, key), family_has))
    });
    carried.collect()
}

fn report_carried(record: &Record, source: &Source, setup: Setup) {
    let (from, to, how) = match setup.is_fair {
        true => ("capacity", "fair", "capacities become weights"),
        false => ("fair", "capacity", "each queue's fair share of a busy cluster becomes its capacity"),
    };
    let message = format!(
        "the queues of the {from} policy carry over to {to}: {how}, and maximums stay; the wait for locality, the \
         pace of preemption and whether vcores count are those of {to}"
    );
    record.warn(source, message);
}

fn read_users(
    section: &Section,
    setup: Setup,
    offered: BTreeMap<String, (Source, Offers)>,
    usual: &Given<Option<u32>>,
) -> Result<BTreeMap<String, User>> {
    let mut users = BTreeMap::new();
    for (name, (entry, offers)) in named_entries(section, "user", &USER_NAME, offered)? {
        disable_queue_keys(&entry, setup, Carried::default());
        offer_all(&entry, offers);
        let max_jobs = entry.given(&USER_JOBS)?.filter(|own| own.source.rank >= usual.source.rank);
        max_jobs.iter().for_each(|own| _ = entry.accept(&USER_JOBS, own.clone()));
        let groups = match entry.has(USER_GROUPS.name()) {
            true => entry.names(&USER_GROUPS)?,
            false => listed(&entry.optional(USER_GROUPS.name(), Text)?.unwrap_or_default()).map(String::from).collect(),
        };
        users.insert(name, User { max_jobs, groups });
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
    let defaults = entries.keys().filter(|path| path.last().is_some_and(|name| name == "default"));
    let default = defaults.min_by_key(|path| path.len()).map(|path| format!("queue:{}", QueueName.show(path)));
    let own = if declares { "specified-or-refuse" } else { "specified" };
    let last = default.unwrap_or_else(|| if declares { "spread" } else { "queue:default" }.into());
    let mappings =
        mappings.unwrap_or(Given { value: Default::default(), source: Source::new(Rank::Default, "default") });
    mappings.map(|[before, after]| [before, vec![own.into()], after, vec![last]].concat().join(", "))
}
