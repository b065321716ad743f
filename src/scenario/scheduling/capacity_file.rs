//! Reads `capacity-scheduler.xml`, in MRv1's form or YARN's. Its properties may also be given like any others.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::forms::{
    Capacity, MAX_DEPTH, PARENT_TEMPLATE, Portion, QueueName, QueuePath, TEMPLATE, listed, without_dots,
};
use super::keys::{Offered, Offers};
use super::queues::NO_LABELS;
use super::tuning::{LEGACY_MODE, MASTER_PERCENT, MAX_APPLICATIONS, QUEUE_NAMES};
use super::{Result, mappings};
use crate::conf::Source;
use crate::io::decode;
use crate::scenario::form::{Form, Switch, Text, Whole};
use crate::scenario::properties::Properties;
use crate::scenario::section::Given;

/// The starts of the names of a queue's properties, in MRv1's form and in YARN's.
const FLAT: &str = "mapred.capacity-scheduler.queue.";
const NESTED: &str = "yarn.scheduler.capacity.root.";
/// Hadoop's second way to make queues, which may nest.
const FLEXIBLE: &str = "auto-queue-creation-v2";

/// The ends of properties' names, each with the key that it stands for.
type Endings = &'static [(&'static str, &'static str)];

const OF_CHILD: Endings = &[("capacity", "capacity"), ("maximum-capacity", "max_capacity")];
const OF_USERS: Endings =
    &[("minimum-user-limit-percent", "min_user_percent"), ("user-limit-factor", "user_limit_factor")];
const OF_POOL: Endings = &[("supports-priority", "priorities")];
const OF_RIVAL: Endings = &[("priority", "priority")];
const OF_QUEUE: Endings = &[
    ("disable_preemption", "preemptable"),
    ("state", "stopped"),
    ("max-parallel-apps", "max_jobs"),
    ("default-node-label-expression", "default_label"),
];
const OF_LEAF: Endings = &[
    ("ordering-policy", "order"),
    ("maximum-am-resource-percent", "max_master_share"),
    ("maximum-applications", "max_applications"),
    ("default-application-priority", "default_priority"),
];

/// Adds `file`, or else the one in `hadoop.conf_dir`, to the properties, and gathers the queues from them all.
pub(super) fn read(file: Option<PathBuf>, properties: &mut Properties) -> Result<Offered> {
    let usual = properties.conf_dir.as_ref().and_then(|folder| decode::find(folder, "capacity-scheduler.xml"));
    let mut offered = Offered { file: file.or(usual), ..Offered::default() };
    if let Some(file) = &offered.file {
        properties.configuration.add_file(file)?;
    }
    if is_flat(properties) {
        read_flat(properties, &mut offered)?;
        return Ok(offered);
    }
    for (key, property) in [("max_applications", &MAX_APPLICATIONS), ("max_master_share", &MASTER_PERCENT)] {
        offered.general.extend(properties.peek(property)?.map(|given| (key, given)));
    }
    offered.general.extend(gather(
        properties,
        "yarn.scheduler.capacity.",
        &[OF_USERS, &[("max-parallel-apps", "max_jobs")]],
    )?);
    read_users(properties, &mut offered)?;
    read_nested(properties, &QueuePath::new(), None, false, &mut offered)?;
    offered.mappings = mappings::read(properties)?;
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
        // Each partition has its own order here, so these are alike.
        ("order", "fifo-with-partitions" | "fifo-for-pending-apps") => "fifo".into(),
        ("order", class) if class.contains(".fifoorderingpolicy") => "fifo".into(),
        ("order", class) if class.ends_with(".fairorderingpolicy") => "fair".into(),
        _ => text,
    })
}

fn gather(properties: &Properties, start: &str, lists: &[Endings]) -> Result<Offers> {
    let mut offers = Offers::new();
    for &(ending, key) in lists.iter().copied().flatten() {
        if let Some(Given { value, source }) = text(properties, start, ending)? {
            offers.extend(convert(key, value).map(|value| (key, Given { value, source })));
        }
    }
    Ok(offers)
}

fn text(properties: &Properties, start: &str, ending: &str) -> Result<Option<Given<String>>> {
    properties.peek_named(&[&format!("{start}{ending}")], &Text)
}

/// What stands between `start` and `end` in the names of properties, such as a user or a label.
fn between<'a>(properties: &'a Properties, start: &str, end: &str) -> Vec<&'a str> {
    properties.configuration.names_from(start).filter_map(|name| name[start.len()..].strip_suffix(end)).collect()
}

fn is_legacy(properties: &Properties) -> Result<bool> {
    Ok(properties.peek(&LEGACY_MODE)?.is_none_or(|given| given.value))
}

/// A capacity and a maximum. In the legacy mode Hadoop passes over a maximum unless both are absolute or neither is.
fn capacities(properties: &Properties, start: &str) -> Result<Offers> {
    let mut offers = gather(properties, start, &[OF_CHILD])?;
    if let Some((key, given)) = offers.iter().find(|(_, it)| it.value.starts_with('[') && !it.value.contains("memory"))
    {
        let ending = if *key == "capacity" { "capacity" } else { "maximum-capacity" };
        let error = given.source.error(format_args!("{start}{ending}: the value gives no amount of memory"));
        return Err(error.remedy("write it like `[memory=10240,vcores=12]`, or give a percentage"));
    }
    if let [(_, capacity), (_, most)] = &offers[..]
        && capacity.value.starts_with('[') != most.value.starts_with('[')
        && most.value.parse() != Ok(100.0)
        && is_legacy(properties)?
    {
        let why = format!("only one of it and the capacity is absolute, and {} is not false", LEGACY_MODE.name());
        properties.record.warn_no_effect(&most.source, &format!("{start}maximum-capacity"), &why);
        offers.pop();
    }
    Ok(offers)
}

/// One value for a key of the form `NAME=VALUE; NAME=VALUE`.
fn by_name(key: &'static str, values: Vec<(&str, Given<String>)>) -> Option<(&'static str, Given<String>)> {
    let source = values.iter().map(|(_, given)| &given.source).max_by_key(|source| source.rank)?.clone();
    let entries: Vec<_> = values.iter().map(|(name, given)| format!("{name}={}", given.value)).collect();
    Some((key, Given { value: entries.join("; "), source }))
}

/// A queue's capacities: on the nodes that have no label, and on those of each label.
fn all_capacities(properties: &Properties, start: &str) -> Result<Offers> {
    let (mut offers, start) = (capacities(properties, start)?, format!("{start}accessible-node-labels."));
    let labels = [".capacity", ".maximum-capacity"].map(|end| between(properties, &start, end));
    let mut values = [Vec::new(), Vec::new()];
    for label in labels.into_iter().flatten().collect::<BTreeSet<_>>() {
        for (key, given) in capacities(properties, &format!("{start}{label}."))? {
            values[usize::from(key == "max_capacity")].push((label, given));
        }
    }
    let keyed = ["label_capacity", "label_max_capacity"].into_iter().zip(values);
    offers.extend(keyed.filter_map(|(key, values)| by_name(key, values)));
    Ok(offers)
}

/// The settings besides its capacities that a parent or a leaf has.
fn settings(properties: &Properties, start: &str, is_leaf: bool) -> Result<Offers> {
    let mut offers = gather(properties, start, if is_leaf { &[OF_QUEUE, OF_USERS, OF_LEAF] } else { &[OF_QUEUE] })?;
    // A blank list gives access to no label, and does not leave the parent's. The root has them all.
    let list =
        properties.configuration.consult(&[&format!("{start}accessible-node-labels")]).filter(|_| start != NESTED);
    if let Some(source) = list.map(|list| list.source.clone()) {
        let value = text(properties, start, "accessible-node-labels")?.map_or(NO_LABELS.into(), |list| list.value);
        offers.push(("labels", Given { value, source }));
    }
    let (of_users, mut weights) = (format!("{start}user-settings."), Vec::new());
    for user in between(properties, &of_users, ".weight") {
        weights.extend(text(properties, &of_users, &format!("{user}.weight"))?.map(|weight| (user, weight)));
    }
    offers.extend(by_name("user_weights", weights));
    offers.extend(max_container(properties, start)?.map(|given| ("max_container", given)));
    Ok(offers)
}

fn max_container(properties: &Properties, start: &str) -> Result<Option<Given<String>>> {
    let mut parts = Vec::new();
    if let Some(Given { value, source }) = text(properties, start, "maximum-allocation")? {
        let form = Capacity { takes_weights: false, containers: true };
        let vector =
            form.parse(&format!("[{}]", value.trim_matches(['[', ']']))).map_err(|cause| source.error(cause))?;
        for (portion, unit) in [(Some(vector.memory), "mb"), (vector.vcores, "vcores")] {
            if let Some(Portion::Absolute(amount)) = portion {
                parts.push(Given { value: format!("{amount} {unit}"), source: source.clone() });
            }
        }
    } else {
        for unit in ["mb", "vcores"] {
            let given = text(properties, start, &format!("maximum-allocation-{unit}"))?.filter(|it| it.value != "-1");
            parts.extend(given.map(|given| given.map(|amount| format!("{amount} {unit}"))));
        }
    }
    Ok(parts.into_iter().reduce(|all, part| all.map(|all| format!("{all}, {}", part.value))))
}

fn read_users(properties: &Properties, offered: &mut Offered) -> Result<()> {
    let start = "yarn.scheduler.capacity.user.";
    offered.general.extend(gather(properties, start, &[&[("max-parallel-apps", "user_max_jobs")]])?);
    for user in between(properties, start, ".max-parallel-apps") {
        if let Some(given) = text(properties, start, &format!("{user}.max-parallel-apps"))? {
            offered.users.insert(user.into(), (given.source.clone(), vec![("max_jobs", given)]));
        }
    }
    Ok(())
}

/// The names in a list, each once.
fn names(list: &Given<String>) -> Result<Vec<&str>> {
    let mut seen = BTreeSet::new();
    match listed(&list.value).find(|name| !seen.insert(*name)) {
        Some(name) => Err(list.source.error(format_args!("the queue `{name}` is listed twice"))),
        None => Ok(listed(&list.value).collect()),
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

/// Reads a queue and those below it. Each but the root is `listed` somewhere, and has some settings from that list.
fn read_nested(
    properties: &Properties,
    path: &QueuePath,
    listed: Option<(&Source, Offers)>,
    mut by_priority: bool,
    offered: &mut Offered,
) -> Result<()> {
    let start = start_of(path);
    let children = text(properties, &start, "queues")?;
    // The root's capacities are always 100, and files often say so.
    let mut capacities = all_capacities(properties, &start)?;
    let has_templates = read_templates(properties, path, offered)?;
    let is_leaf = children.is_none() && !has_templates && listed.is_some();
    let mut offers = settings(properties, &start, is_leaf)?;
    if let Some((list, from_list)) = &listed {
        if !capacities.iter().any(|(key, _)| *key == "capacity") {
            let cause = format!("the queue `{}` has no capacity", QueueName.show(path));
            if !properties.release.is_at_least(3, 1) {
                return Err(list.error(cause).remedy(format_args!("set {start}capacity")));
            }
            properties.record.warn(list, format_args!("{cause}, so it has 0; see {start}capacity"));
            capacities.push(("capacity", Given { value: "0".into(), source: (*list).clone() }));
        }
        offers.extend(capacities.into_iter().chain(from_list.clone()));
    } else if let Some(limit) = offered.general.iter().find(|(key, _)| *key == "max_jobs") {
        offers.insert(0, limit.clone());
    }
    if let Some(source) = listed.map(|(list, _)| list).or(offers.first().map(|(_, given)| &given.source)).cloned() {
        offered.queues.insert(QueueName.show(path), (source, offers));
    }
    if !is_leaf && let Some(policy) = text(properties, &start, "ordering-policy")? {
        by_priority = policy.value == "priority-utilization";
    }
    let Some(list) = children else { return Ok(()) };
    let mut kinds = BTreeSet::new();
    for name in names(&list)? {
        kinds.extend(text(properties, &start, &format!("{name}.capacity"))?.map(|it| it.value.starts_with('[')));
    }
    let order_counts = kinds.len() > 1 || !is_legacy(properties)?;
    for (position, name) in names(&list)?.into_iter().enumerate() {
        if name.contains('.') {
            return Err(list.source.error(format_args!("the queue `{name}` has a dot in its name")));
        }
        let child =
            QueueName.parse(&format!("{}.{name}", QueueName.show(path))).map_err(|cause| list.source.error(cause))?;
        let mut own = gather(properties, &start_of(&child), if by_priority { &[OF_RIVAL] } else { &[] })?;
        own.extend(order_counts.then(|| ("position", list.clone().map(|_| position.to_string()))));
        read_nested(properties, &child, Some((&list.source, own)), by_priority, offered)?;
    }
    Ok(())
}

fn start_of(path: &[String]) -> String {
    path.iter().fold(NESTED.to_owned(), |start, name| start + name + ".")
}

/// Reads the settings of the queues that are made under a parent, and says whether it allows that in either of Hadoop's
/// two ways.
fn read_templates(properties: &Properties, path: &QueuePath, offered: &mut Offered) -> Result<bool> {
    let (start, mut name) = (start_of(path), QueueName.show(path));
    let switch = |name: &str| {
        let given = properties.peek_named(&[&format!("{start}{name}.enabled")], &Switch)?;
        Result::Ok(given.filter(|given| given.value).map(|given| given.source))
    };
    if let Some(source) = switch("auto-create-child-queue")? {
        let usual = [("capacity", "0"), ("managed", "true")];
        let offers = template(properties, &source, &usual, &[format!("{start}leaf-queue-template.")], true)?;
        offered.queues.insert(format!("{name}.{TEMPLATE}"), (source, offers));
        return Ok(true);
    }
    let Some(source) = switch(FLEXIBLE)? else { return Ok(false) };
    let names = [&*start, "yarn.scheduler.capacity."].map(|start| format!("{start}{FLEXIBLE}.maximum-queue-depth"));
    let depths = [&names[0], &names[1]].map(|name| properties.peek_named(&[name], &Whole(0, i32::MAX as u32)));
    let depth = depths.into_iter().find_map(Result::transpose).transpose()?.map_or(2, |depth| depth.value as usize);
    let mut parent = path.clone();
    for level in 1..=depth.min(MAX_DEPTH - path.len()) {
        // The last names of a parent may be given as `*`, and the more exact name wins.
        let owners = (0..=depth.min(parent.len()))
            .map(|wild| start_of(&[&parent[..parent.len() - wild], &vec![TEMPLATE.to_owned(); wild]].concat()));
        for (last, kind) in [(TEMPLATE, "leaf-template"), (PARENT_TEMPLATE, "parent-template")] {
            let (is_leaf, kinds) = (last == TEMPLATE, [kind, "template"]);
            let starts = kinds.map(|kind| owners.clone().map(move |owner| format!("{owner}{FLEXIBLE}.{kind}.")));
            let usual = [("capacity", "1w"), ("user_limit_factor", "unlimited"), ("max_master_share", "1")];
            let starts: Vec<_> = starts.into_iter().flatten().collect();
            let mut offers = template(properties, &source, &usual[..if is_leaf { 3 } else { 1 }], &starts, is_leaf)?;
            for (_, Given { source, .. }) in offers.extract_if(.., |(key, _)| *key == "user_weights") {
                properties
                    .record
                    .warn(&source, "a user's weight has no effect: Hadoop takes none from such a template");
            }
            let has_capacity = |start: &String| properties.configuration.find(&[&format!("{start}capacity")]).is_some();
            if !starts.iter().any(has_capacity) && !is_legacy(properties)? {
                for (_, Given { source, .. }) in offers.extract_if(.., |(key, _)| *key == "max_capacity") {
                    let why = "outside the legacy mode, Hadoop takes it only from a template that has a capacity";
                    properties.record.warn(&source, format_args!("a maximum capacity has no effect: {why}"));
                }
            }
            if is_leaf || level < depth {
                offered.queues.insert(format!("{name}.{last}"), (source.clone(), offers));
            }
        }
        parent.push(TEMPLATE.into());
        name = format!("{name}.{PARENT_TEMPLATE}");
    }
    Ok(true)
}

/// For each key, the first value under one of `starts`, or else the `usual` one.
fn template(
    properties: &Properties,
    source: &Source,
    usual: &[(&'static str, &str)],
    starts: &[String],
    is_leaf: bool,
) -> Result<Offers> {
    let mut found = Offers::new();
    for start in starts {
        found.extend(all_capacities(properties, start)?.into_iter().chain(settings(properties, start, is_leaf)?));
    }
    found.extend(usual.iter().map(|&(key, value)| (key, Given { value: value.into(), source: source.clone() })));
    let mut seen = BTreeSet::new();
    found.retain(|(key, _)| seen.insert(*key));
    Ok(found)
}
