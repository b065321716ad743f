//! Reads `capacity-scheduler.xml`, in MRv1's form or YARN's. Its properties may also be given like any others.

use std::path::PathBuf;

use super::Result;
use super::forms::{QueueName, QueuePath, without_dots};
use super::keys::{Offered, Offers};
use super::tuning::{CALCULATOR, MAPPINGS, MAPPINGS_OVERRIDE, MASTER_PERCENT, MAX_APPLICATIONS, QUEUE_NAMES};
use crate::conf::{Source, decode};
use crate::scenario::form::{Form, Number, Switch, Text};
use crate::scenario::properties::Properties;
use crate::scenario::section::Given;
use crate::units::Bytes;

/// The starts of the names of a queue's properties, in MRv1's form and in YARN's.
const FLAT: &str = "mapred.capacity-scheduler.queue.";
const NESTED: &str = "yarn.scheduler.capacity.root.";

/// The ends of properties' names, each with the key that it stands for.
type Endings = &'static [(&'static str, &'static str)];

const OF_CHILD: Endings = &[("capacity", "capacity"), ("maximum-capacity", "max_capacity")];
const OF_USERS: Endings =
    &[("minimum-user-limit-percent", "min_user_percent"), ("user-limit-factor", "user_limit_factor")];
const OF_POOL: Endings = &[("supports-priority", "priorities")];
const OF_QUEUE: Endings =
    &[("disable_preemption", "preemptable"), ("state", "stopped"), ("max-parallel-apps", "max_jobs")];
const OF_LEAF: Endings = &[
    ("ordering-policy", "order"),
    ("maximum-am-resource-percent", "max_master_share"),
    ("maximum-applications", "max_applications"),
];

/// Adds `file`, or else the one in `hadoop.conf_dir`, to the properties, and gathers the queues from them all.
pub(super) fn read(file: Option<PathBuf>, properties: &mut Properties) -> Result<Offered> {
    let usual = properties.conf_dir.as_ref().and_then(|folder| decode::find(folder, "capacity-scheduler.xml"));
    if let Some(file) = file.or(usual) {
        properties.configuration.add_file(&file)?;
    }
    let mut offered = Offered::default();
    if is_flat(properties) {
        read_flat(properties, &mut offered)?;
        return Ok(offered);
    }
    for (key, property) in [("max_applications", &MAX_APPLICATIONS), ("max_master_share", &MASTER_PERCENT)] {
        offered.general.extend(properties.peek(property)?.map(|given| (key, given)));
    }
    read_nested(properties, &QueuePath::new(), None, &mut offered)?;
    offered.mappings = read_mappings(properties)?;
    Ok(offered)
}

/// The cluster's own form counts, unless only the other declares queues.
fn is_flat(properties: &Properties) -> bool {
    let is_nested = properties.configuration.find(&[&format!("{NESTED}queues")]).is_some();
    match (flat_capacities(properties).next().is_some(), is_nested) {
        (flat, nested) if flat != nested => flat,
        _ => !properties.has_containers(),
    }
}

/// The queues that have a capacity in MRv1's form, with where it is given.
fn flat_capacities<'a>(properties: &'a Properties) -> impl Iterator<Item = (&'a str, &'a Source)> {
    let configuration = &properties.configuration;
    configuration.names().filter_map(|name| {
        Some((name.strip_prefix(FLAT)?.strip_suffix(".capacity")?, &configuration.find(&[name])?.source))
    })
}

/// A property's text, as its key takes it; or `None` where it only says that it is not set.
fn convert(key: &str, text: String) -> Option<String> {
    let is_minus_one = text.parse() == Ok(-1.0);
    Some(match (key, &*text.to_ascii_lowercase()) {
        ("max_capacity" | "max_applications" | "max_master_share" | "capacity", _) if is_minus_one => return None,
        ("user_limit_factor", _) if is_minus_one => "unlimited".into(),
        ("preemptable", "true") | ("stopped", "running") => "false".into(),
        ("preemptable", "false") | ("stopped", "stopped") => "true".into(),
        _ => text,
    })
}

fn gather(properties: &Properties, start: &str, lists: &[Endings]) -> Result<Offers> {
    let mut offers = Offers::new();
    for &(ending, key) in lists.iter().copied().flatten() {
        if let Some(Given { value, source }) = properties.peek_named(&[&format!("{start}{ending}")], &Text)? {
            let value = match value.starts_with('[') {
                true => absolute(properties, &format!("{start}{ending}"), &value, &source)?,
                false => value,
            };
            offers.extend(convert(key, value).map(|value| (key, Given { value, source })));
        }
    }
    Ok(offers)
}

/// The memory of absolute resources such as `[memory=10240,vcores=12]`. Queues are measured by that alone.
fn absolute(properties: &Properties, name: &str, text: &str, source: &Source) -> Result<String> {
    let parts = text.trim_matches(['[', ']']).split(',').filter_map(|part| part.split_once('='));
    let amount = |kinds: &[&str]| parts.clone().find(|(kind, _)| kinds.contains(&kind.trim())).map(|it| it.1.trim());
    let unit = |amount: &str| if amount.ends_with(|last: char| last.is_ascii_digit()) { " MiB" } else { "B" };
    let memory = amount(&["memory", "memory-mb"]).and_then(|it| format!("{it}{}", unit(it)).parse::<Bytes>().ok());
    let Some(memory) = memory else {
        let cause = format!("{name}: `{text}` gives no amount of memory");
        return Err(source.error(cause).remedy("write it like `[memory=10240,vcores=12]`, or give a percentage"));
    };
    // Under the default calculator, Hadoop too looks only at memory.
    if amount(&["vcores"]).is_some() && properties.peek(&CALCULATOR)?.is_some_and(|it| it.value.contains("Dominant")) {
        let message = format!("{name}: its vcores are ignored; the queue has the same part of them as of the memory");
        properties.record.warn(source, message);
    }
    Ok(memory.to_string())
}

/// The names in a list, each once.
fn names(list: &Given<String>) -> Result<Vec<&str>> {
    let mut names: Vec<&str> = list.value.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(list.source.error(format_args!("the queue `{}` is listed twice", pair[0]))),
        None => Ok(names),
    }
}

fn read_flat(properties: &Properties, offered: &mut Offered) -> Result<()> {
    offered.general = gather(properties, "mapred.capacity-scheduler.default-", &[OF_USERS, OF_POOL])?;
    // The list is in `mapred-site.xml`, so a file that is given alone comes without it.
    let list = properties.peek_named(QUEUE_NAMES.about.names, &Text)?;
    let queues: Vec<(&str, Option<&Source>)> = match &list {
        Some(list) => names(list)?.into_iter().map(|name| (name, Some(&list.source))).collect(),
        None if flat_capacities(properties).next().is_none() => vec![("default", None)],
        None => flat_capacities(properties).map(|(name, source)| (name, Some(source))).collect(),
    };
    for (name, declared) in queues {
        let offers = gather(properties, &format!("{FLAT}{name}."), &[OF_CHILD, OF_USERS, OF_POOL])?;
        let source = declared.or(offers.first().map(|(_, given)| &given.source));
        if let Some(source) = source.cloned() {
            offered.queues.insert(QueueName.show(&vec![without_dots(name)]), (source, offers));
        }
    }
    Ok(())
}

/// Reads a queue and those below it. Each but the root is `listed` somewhere.
fn read_nested(
    properties: &Properties,
    path: &QueuePath,
    listed: Option<&Source>,
    offered: &mut Offered,
) -> Result<()> {
    let start = path.iter().fold(NESTED.to_owned(), |start, name| start + name + ".");
    let children = properties.peek_named(&[&format!("{start}queues")], &Text)?;
    // The root's capacities are always 100, and files often say so.
    let capacities = gather(properties, &start, &[OF_CHILD])?;
    let is_leaf = children.is_none() && listed.is_some();
    let mut offers = gather(properties, &start, if is_leaf { &[OF_QUEUE, OF_USERS, OF_LEAF] } else { &[OF_QUEUE] })?;
    if let Some(listed) = listed {
        if !capacities.iter().any(|(key, _)| *key == "capacity") {
            let cause = format!("the queue `{}` has no capacity", QueueName.show(path));
            return Err(listed.error(cause).remedy(format_args!("set {start}capacity")));
        }
        offers.extend(capacities);
    }
    if let Some(source) = listed.or(offers.first().map(|(_, given)| &given.source)).cloned() {
        offered.queues.insert(QueueName.show(path), (source, offers));
    }
    let Some(list) = children else { return Ok(()) };
    let mut siblings = Vec::new();
    for name in names(&list)? {
        if name.contains('.') {
            return Err(list.source.error(format_args!("the queue `{name}` has a dot in its name")));
        }
        let child =
            QueueName.parse(&format!("{}.{name}", QueueName.show(path))).map_err(|cause| list.source.error(cause))?;
        read_nested(properties, &child, Some(&list.source), offered)?;
        siblings.push(QueueName.show(&child));
    }
    weights_to_percentages(&siblings, offered)
}

/// Hadoop 3.4 also takes capacities such as `2w`, which divide the parent's by weight.
fn weights_to_percentages(siblings: &[String], offered: &mut Offered) -> Result<()> {
    let mut weights = Vec::new();
    for name in siblings {
        let offers = &offered.queues[name].1;
        let Some(index) = offers.iter().position(|(key, _)| *key == "capacity") else { continue };
        let Given { value, source } = &offers[index].1;
        let Some(weight) = value.strip_suffix('w') else { continue };
        let wrong = |cause| source.error(format_args!("the weight of the queue `{name}`: {cause}"));
        weights.push((name, index, Number(0.0, 10_000.0).parse(weight.trim()).map_err(wrong)?));
    }
    let sum: f64 = weights.iter().map(|(.., weight)| weight).sum();
    for &(name, index, weight) in &weights {
        let Some((_, offers)) = offered.queues.get_mut(name) else { continue };
        let capacity = &mut offers[index].1;
        if weights.len() < siblings.len() {
            let cause = format!("the queue `{name}` has a weight, and a sibling has a percentage");
            return Err(capacity.source.error(cause).remedy("give all siblings the same kind of capacity"));
        }
        capacity.value = (100.0 * (weight / sum.max(f64::MIN_POSITIVE))).to_string();
    }
    Ok(())
}

fn read_mappings(properties: &Properties) -> Result<Option<Given<[Vec<String>; 2]>>> {
    let Some(Given { value, source }) = properties.peek_named(MAPPINGS.about.names, &Text)? else { return Ok(None) };
    let mut rules = Vec::new();
    for mapping in value.split(',').map(str::trim).filter(|mapping| !mapping.is_empty()) {
        match mapping.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["u", "%user", "%user"] => rules.push("user-if-declared".into()),
            ["u", "%user", queue] if !queue.contains('%') => rules.push(format!("queue:{queue}")),
            ["u", user, queue] if !queue.contains('%') => rules.push(format!("map:{user}:{queue}")),
            ["u" | "g", _, _] => properties.record.warn_no_effect(
                &source,
                mapping,
                "users have no groups here, and no queue is made for one",
            ),
            _ => return Err(source.error(format_args!("{}: `{mapping}` is not like `u:USER:QUEUE`", MAPPINGS.name()))),
        }
    }
    let overrides = properties.peek_named(MAPPINGS_OVERRIDE.about.names, &Switch)?.is_some_and(|given| given.value);
    Ok(Some(Given { value: if overrides { [rules, Vec::new()] } else { [Vec::new(), rules] }, source }))
}
