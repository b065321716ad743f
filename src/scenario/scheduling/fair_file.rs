//! Reads `fair-scheduler.xml`, in MRv1's form or YARN's, and the properties that stand for its rules of placement.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use roxmltree::Node;

use super::Result;
use super::forms::{QueueName, QueuePath, TEMPLATE, listed, without_dots};
use super::keys::{Offered, Offers};
use super::rules::{ANY_GROUP, PRIMARY_GROUP, SECONDARY_GROUP, SPECIFIED, USER, needs_groups};
use super::tuning::{FAIR_FILE, FAIR_UNDECLARED, FAIR_USER_QUEUES, POOL_FILE, POOL_NAME_PROPERTY, POOL_UNDECLARED};
use crate::conf::{Rank, Source};
use crate::hadoop::Version;
use crate::io::decode;
use crate::io::xml::{XmlFile, text_of};
use crate::scenario::form::{Form, Text, integer};
use crate::scenario::properties::{Properties, follows_from};
use crate::scenario::section::Given;
use crate::units::SimTime;

/// Elements, each with the key that it stands for.
type Elements = &'static [(&'static str, &'static str)];

const IN_QUEUE: Elements = &[
    ("weight", "weight"),
    ("minMaps", "min_maps"),
    ("minReduces", "min_reduces"),
    ("maxMaps", "max_maps"),
    ("maxReduces", "max_reduces"),
    ("minResources", "min_resources"),
    ("maxResources", "max_resources"),
    ("maxRunningJobs", "max_jobs"),
    ("maxRunningApps", "max_jobs"),
    ("maxContainerAllocation", "max_container"),
    ("maxAMShare", "max_master_share"),
    ("schedulingMode", "order"),
    ("schedulingPolicy", "order"),
    ("minSharePreemptionTimeout", "min_share_timeout"),
    ("fairSharePreemptionTimeout", "fair_share_timeout"),
    ("fairSharePreemptionThreshold", "fair_share_threshold"),
    ("allowPreemptionFrom", "preemptable"),
];
const IN_TEMPLATE: Elements = &[("maxChildResources", "max_resources")];
const IN_USER: Elements = &[("maxRunningJobs", "max_jobs"), ("maxRunningApps", "max_jobs")];
const AT_TOP: Elements = &[
    ("userMaxJobsDefault", "user_max_jobs"),
    ("userMaxAppsDefault", "user_max_jobs"),
    ("poolMaxJobsDefault", "max_jobs"),
    ("queueMaxAppsDefault", "max_jobs"),
    ("queueMaxResourcesDefault", "max_resources"),
    ("queueMaxAMShareDefault", "max_master_share"),
    ("defaultPoolSchedulingMode", "order"),
    ("defaultQueueSchedulingMode", "order"),
    ("defaultQueueSchedulingPolicy", "order"),
    ("defaultMinSharePreemptionTimeout", "min_share_timeout"),
    ("fairSharePreemptionTimeout", "fair_share_timeout"),
    ("defaultFairSharePreemptionTimeout", "fair_share_timeout"),
    ("defaultFairSharePreemptionThreshold", "fair_share_threshold"),
];

/// Reads `file`, or else the one that Hadoop's settings point to, if there is one.
pub(super) fn read(file: Option<PathBuf>, properties: &Properties) -> Result<Offered> {
    let mut offered = Offered::default();
    if let Some(path) = file.map_or_else(|| locate(properties), |file| Ok(Some(file)))? {
        let file = XmlFile::read(&path)?;
        let document = file.parse(&["allocations"])?;
        let further = properties.configuration.find(&["yarn.resource-types"]);
        let further =
            further.and_then(|types| properties.configuration.read(types, &Text).value.ok()).unwrap_or_default();
        let mut reader = Reader { file: &file, properties, further, parents: BTreeSet::new(), offered: &mut offered };
        reader.allocations(document.root_element())?;
        offered.file = Some(path);
    }
    if !offered.general.iter().any(|(key, _)| *key == "placement") {
        offered.general.push(("placement", placement_by_properties(properties)?));
    }
    Ok(offered)
}

/// A path in a site file is one on the real cluster, so only its last part is looked for, beside that file.
fn locate(properties: &Properties) -> Result<Option<PathBuf>> {
    let folder = properties.conf_dir.as_deref();
    let property = if properties.has_containers() { &FAIR_FILE } else { &POOL_FILE };
    let Some(Given { value, source }) = properties.peek(property)? else {
        return Ok(folder.and_then(|folder| decode::find(folder, "fair-scheduler.xml")));
    };
    let named = Path::new(&value);
    let beside = folder.zip(named.file_name()).and_then(|(folder, name)| decode::find(folder, name.to_str()?));
    let start = source.folder.as_deref().or(folder.filter(|_| source.rank < Rank::Flag));
    let as_named = source.is_explicit().then(|| start.unwrap_or(Path::new("")).join(named));
    let found = as_named.into_iter().chain(beside).find(|file| file.is_file());
    let cause = format!("{}: there is no file `{value}` here or in hadoop.conf_dir", property.name());
    match found {
        None if source.is_explicit() => return Err(source.error(cause).remedy("set scheduler.allocation_file")),
        None => properties
            .record
            .warn(&source, format_args!("{cause}, so no queue is declared; see scheduler.allocation_file")),
        Some(_) => {}
    }
    Ok(found)
}

fn placement_by_properties(properties: &Properties) -> Result<Given<String>> {
    let containers = properties.has_containers();
    let creates = properties.peek_or_default(if containers { &FAIR_UNDECLARED } else { &POOL_UNDECLARED })?;
    let by_user = match containers {
        true => properties.peek_or_default(&FAIR_USER_QUEUES)?,
        false => properties.peek_or_default(&POOL_NAME_PROPERTY)?.map(|name| name == "user.name"),
    };
    let rules = match (creates.value, by_user.value) {
        (true, true) => "specified, user",
        (true, false) => "specified, queue:default",
        (false, true) if containers => "specified-if-declared, user-if-declared, queue:default",
        (false, false) if containers => "specified-if-declared, queue:default",
        (false, true) => "specified-or-refuse, user-if-declared, queue:default",
        (false, false) => "specified-or-refuse, queue:default",
    };
    Ok(follows_from(rules.into(), "Hadoop's", &[&creates.source, &by_user.source]))
}

/// An element's text, as its key takes it.
fn convert(key: &str, text: &str) -> String {
    match (key, integer(text)) {
        ("min_share_timeout" | "fair_share_timeout", Ok(seconds)) => match u64::try_from(seconds) {
            Ok(seconds) if seconds as f64 <= SimTime::LIMIT.as_secs_f64() => format!("{seconds} s"),
            _ => "never".into(),
        },
        ("max_master_share", _) if text.trim_end_matches('f').parse() == Ok(-1.0) => "1".into(),
        ("order", _) => match text.rsplit('.').next() {
            Some("FairSharePolicy") => "fair".into(),
            Some("FifoPolicy") => "fifo".into(),
            Some("DominantResourceFairnessPolicy") => "drf".into(),
            _ => text.into(),
        },
        _ => text.into(),
    }
}

fn elements<'a, 'input>(parent: Node<'a, 'input>) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.children().filter(Node::is_element)
}

struct Reader<'a> {
    file: &'a XmlFile,
    properties: &'a Properties<'a>,
    /// The list of resource types besides memory and vcores.
    further: String,
    parents: BTreeSet<String>,
    offered: &'a mut Offered,
}

impl Reader<'_> {
    fn source(&self, node: Node) -> Source {
        Source::new(Rank::Xml, self.file.place(node))
    }

    fn allocations(&mut self, root: Node) -> Result<()> {
        for element in elements(root) {
            match element.tag_name().name() {
                "queue" | "pool" => self.queue(element, None)?,
                "user" => {
                    let offers: Offers =
                        elements(element).filter_map(|setting| self.setting(setting, IN_USER)).collect();
                    let (name, source) = (self.name(element)?, self.source(element));
                    self.offered.users.entry(name).or_insert((source, Vec::new())).1.extend(offers);
                }
                "queuePlacementPolicy" => {
                    let rules = Given { value: self.placement(element)?, source: self.source(element) };
                    self.offered.general.push(("placement", rules));
                }
                _ => self.offered.general.extend(self.setting(element, AT_TOP)),
            }
        }
        if self.properties.has_containers() {
            self.limit_root();
            if self.properties.release.line() == Version::Hadoop3 {
                self.stop_impossible_queues();
            }
        }
        Ok(())
    }

    fn name(&self, element: Node) -> Result<String> {
        let name = element.attribute("name").map(str::trim).filter(|name| !name.is_empty());
        let tag = element.tag_name().name();
        name.map(String::from).ok_or_else(|| self.file.error(element, format_args!("this <{tag}> has no name")))
    }

    fn queue(&mut self, element: Node, parent: Option<&QueuePath>) -> Result<()> {
        let name = self.name(element)?;
        let name = if self.properties.has_containers() { name } else { without_dots(&name) };
        let name = parent.map_or_else(|| name.clone(), |parent| format!("{}.{name}", QueueName.show(parent)));
        let path = QueueName.parse(&name).map_err(|cause| self.file.error(element, cause))?;
        let is_parent = element.attribute("type").is_some_and(|kind| kind.trim().eq_ignore_ascii_case("parent"));
        let has_children = elements(element).any(|child| matches!(child.tag_name().name(), "queue" | "pool"));
        self.parents.extend((is_parent || has_children).then(|| QueueName.show(&path)));
        let mut offers = Offers::new();
        for child in elements(element) {
            match child.tag_name().name() {
                "queue" | "pool" => self.queue(child, Some(&path))?,
                "maxChildResources" if is_parent || has_children || path.is_empty() => {
                    let template = (self.source(child), Offers::from_iter(self.setting(child, IN_TEMPLATE)));
                    self.offered.queues.insert(format!("{}.{TEMPLATE}", QueueName.show(&path)), template);
                }
                _ => offers.extend(self.setting(child, IN_QUEUE)),
            }
        }
        let source = self.source(element);
        if is_parent {
            offers.push(("parent", Given { value: "true".into(), source: source.clone() }));
        }
        self.offered.queues.entry(QueueName.show(&path)).or_insert((source, Vec::new())).1.extend(offers);
        Ok(())
    }

    fn setting(&self, element: Node, known: Elements) -> Option<(&'static str, Given<String>)> {
        let (tag, source) = (element.tag_name().name(), self.source(element));
        let found = known.iter().find(|(name, _)| *name == tag);
        if found.is_none() && !tag.starts_with("acl") {
            self.properties.record.warn_no_effect(
                &source,
                &format!("<{tag}>"),
                "it is not modelled, or does not belong here",
            );
        }
        let (&(_, key), text) = (found?, text_of(element));
        if key == "min_resources" && text.contains('%') {
            self.properties.record.warn_no_effect(&source, "<minResources>", "Hadoop takes no percentage there");
            return None;
        }
        // Only the nodes limit a further kind of resource.
        let is_further = |part: &&str| {
            part.split_once('=').is_some_and(|(name, _)| listed(&self.further).any(|it| it == name.trim()))
        };
        let parts: Vec<&str> = text.split(',').filter(|part| !is_further(part)).collect();
        (!parts.is_empty()).then(|| (key, Given { value: convert(key, parts.join(",").trim()), source }))
    }

    fn placement(&self, policy: Node) -> Result<String> {
        let (mut rules, mut ending) = (Vec::new(), "queue:default");
        for rule in elements(policy) {
            let name = self.name(rule)?;
            // Hadoop 3 lets more rules have a parent rule, and takes the last where there are several.
            let is_hadoop_3 = self.properties.release.line() == Version::Hadoop3;
            let parent = match &*name {
                "default" | "specified" | "reject" => None,
                _ if is_hadoop_3 => elements(rule).last(),
                "nestedUserQueue" => elements(rule).next(),
                _ => None,
            };
            let queue = match (&*name, parent) {
                ("reject", _) => return Ok([rules, vec!["reject".into()]].concat().join(", ")),
                ("nestedUserQueue", None) => {
                    return Err(self.file.error(rule, "nestedUserQueue has no rule inside it"));
                }
                (_, Some(parent)) => format!("{}.{}", self.queue_of(parent)?, self.queue_of(rule)?),
                (_, None) => self.queue_of(rule)?,
            };
            let verb = match (creates(rule), parent.map(creates)) {
                (false, _) => "queue-if-declared",
                (true, None) => "queue",
                (true, Some(false)) => "nested-in-declared",
                (true, Some(true)) => "nested",
            };
            rules.push(format!("{verb}:{queue}"));
            // Hadoop rejects a job that passes the last rule, as one can whose parent is a leaf.
            ending = match (verb, needs_groups(&queue)) {
                ("queue", false) if queue != SPECIFIED => return Ok(rules.join(", ")),
                ("nested", false) if is_hadoop_3 => "reject",
                ("nested", true) if is_hadoop_3 => "for-group:*:reject, queue:default",
                _ => "queue:default",
            };
        }
        rules.push(ending.into());
        Ok(rules.join(", "))
    }

    /// The queue that a rule gives by itself.
    fn queue_of(&self, rule: Node) -> Result<String> {
        let queue = match &*self.name(rule)? {
            "specified" => SPECIFIED,
            "user" | "nestedUserQueue" => USER,
            "default" => rule.attribute("queue").filter(|queue| !queue.is_empty()).unwrap_or("default"),
            "primaryGroup" => PRIMARY_GROUP,
            "secondaryGroupExistingQueue" if self.properties.release.is_at_least(3, 4) => ANY_GROUP,
            "secondaryGroupExistingQueue" => SECONDARY_GROUP,
            name => return Err(self.file.error(rule, format_args!("there is no rule of placement named `{name}`"))),
        };
        Ok(queue.into())
    }

    /// YARN's defaults for all queues bind the root too.
    fn limit_root(&mut self) {
        let limits = self.offered.general.iter().filter(|(key, _)| ["max_jobs", "max_resources"].contains(key));
        for (key, given) in limits {
            let (_, offers) = self.offered.queues.entry("root".into()).or_insert((given.source.clone(), Vec::new()));
            offers.insert(0, (key, given.clone()));
        }
    }

    /// Hadoop 3 starts without the queues whose policies do not go together, and so takes no job in them.
    fn stop_impossible_queues(&mut self) {
        let order = |offers: &Offers| offers.iter().rfind(|(key, _)| *key == "order").map(|(_, given)| given.clone());
        let usual = order(&self.offered.general);
        let is = |name: &str, policy: &str| {
            let own = self.offered.queues.get(name).and_then(|(_, offers)| order(offers)).or(usual.clone());
            own.filter(|given| given.value.eq_ignore_ascii_case(policy)).map(|given| given.source)
        };
        let mut stopped = Vec::new();
        for name in self.offered.queues.keys().filter(|name| *name != "root" && !name.ends_with(TEMPLATE)) {
            let parent = name.rsplit_once('.').map_or("root", |(parent, _)| parent);
            let drf = is(name, "drf").filter(|_| is(parent, "drf").is_none());
            stopped.extend(drf.map(|source| (name.clone(), source, "it is drf and its parent is not")));
            let fifo = is(name, "fifo").filter(|_| self.parents.contains(name));
            stopped.extend(fifo.map(|source| (name.clone(), source, "a parent cannot be fifo")));
        }
        for (name, source, why) in stopped {
            self.properties.record.warn(&source, format_args!("Hadoop does not make the queue `{name}`, since {why}"));
            self.offered.queues.entry(name).and_modify(|(_, offers)| {
                offers.retain(|(key, _)| *key != "order");
                offers.push(("stopped", Given { value: "true".into(), source }));
            });
        }
    }
}

/// As in Java, any word but `true` is false.
fn creates(rule: Node) -> bool {
    rule.attribute("create").is_none_or(|create| create.is_empty() || create.eq_ignore_ascii_case("true"))
}
