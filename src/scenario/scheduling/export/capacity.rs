//! The properties of `capacity-scheduler.xml`, in YARN's form or MRv1's.

use indexmap::IndexMap;
use roxmltree::Document;

use super::super::forms::{self, ByName, PARENT_TEMPLATE, Portion, Portions, ResourceAmount, TEMPLATE};
use super::super::queues::{NO_LABELS, Queue};
use super::super::rules::{Action, Condition, Rule, SPECIFIED, USER};
use super::super::shares::rounded;
use super::super::tuning::{CALCULATOR, MAPPING_FORMAT, MAPPINGS, MAPPINGS_OVERRIDE, QUEUE_NAMES};
use super::text::{Edits, element, is_same, nested};
use super::{Export, count};
use crate::conf::gate;
use crate::conf::properties::modelled;
use crate::conf::property_file::field;
use crate::hadoop::Resources;
use crate::io::xml::XmlFile;
use crate::scenario::form::{Form, Text};

const YARN: &str = "yarn.scheduler.capacity.";
const MRV1: &str = "mapred.capacity-scheduler.";

/// Properties by name, in the order in which they are to be added.
type Properties = IndexMap<String, String>;

/// Whether the file is for this kind of cluster, or else for neither.
pub(super) fn has_form(file: &XmlFile, containers: bool) -> bool {
    let Ok(document) = file.parse(&["configuration"]) else { return false };
    let has = |start: &str| document.descendants().any(|it| field(it, "name").is_some_and(|it| it.contains(start)));
    let (own, other) = if containers { (YARN, MRV1) } else { (MRV1, YARN) };
    has(own) || !has(other)
}

pub(super) fn write<'a, 'input>(export: &mut Export, document: &'a Document<'input>) -> Edits<'a, 'input> {
    let mut properties = Properties::new();
    if export.tree.setup.containers {
        add_general(export, &mut properties);
    } else {
        let names = Vec::from_iter(export.tree.paths.concat()).join(",");
        export.notes.push(format!("Set {} to {names} in mapred-site.xml.", QUEUE_NAMES.name()));
    }
    add_queues(export, &mut properties);

    let (mut edits, root) = (Edits::new(document), document.root_element());
    let has_includes = root.descendants().any(|node| node.tag_name().name() == "include");
    let mut missing = properties.clone();
    for node in root.descendants().filter(|node| node.tag_name().name() == "property") {
        let name = field(node, "name").unwrap_or_default().trim().to_owned();
        let old = field(node, "value").unwrap_or_default();
        let Some(value) = properties.get(&name) else {
            if may_be_secret(&name, old.trim()) {
                edits.replace(node, String::new());
                export.notes.push(format!("`{name}` is no setting of queues and may be a secret, so it is left out."));
            }
            continue;
        };
        match node.children().rfind(|child| child.tag_name().name().eq_ignore_ascii_case("value")) {
            Some(written) => edits.set_text(written, value),
            None => edits.replace(node, property(&name, value)),
        }
        // An included file may have the property too, and the last one counts.
        if !has_includes || is_same(&old, value) {
            missing.shift_remove(&name);
        }
    }
    missing.iter().for_each(|(name, value)| edits.append(root, property(name, value)));
    edits
}

fn property(name: &str, value: &str) -> String {
    nested("property", "", &[element("name", name), element("value", value)])
}

fn may_be_secret(name: &str, value: &str) -> bool {
    let is_schedulers = ["yarn.scheduler.", MRV1, "mapred.queue."].iter().any(|start| name.starts_with(start));
    let is_number = modelled(name).is_some() && gate::is_plain(value);
    !is_number && (gate::is_secret(name) || !is_schedulers && gate::shown(name, value, || false) != value)
}

fn add_general(export: &mut Export, properties: &mut Properties) {
    for name in export.settings.keys().filter(|name| name.starts_with(YARN)) {
        let Some(value) = export.general(name) else { continue };
        let is_short = name == CALCULATOR.name() && !value.contains('.');
        let package = if is_short { "org.apache.hadoop.yarn.util.resource." } else { "" };
        properties.insert(name.clone(), format!("{package}{value}"));
    }
    for (key, ending) in [("max_applications", "maximum-applications"), ("user_max_jobs", "user.max-parallel-apps")] {
        properties.extend(export.general(&format!("scheduler.{key}")).map(|it| (format!("{YARN}{ending}"), count(it))));
    }
    let limits = export.user_limits().map(|(user, it)| (format!("{YARN}user.{user}.max-parallel-apps"), count(it)));
    properties.extend(limits);
    let Some(shown) = export.general("scheduler.placement").map(String::from) else { return };
    match mappings(&export.queues.placement.value) {
        Some((mappings, _)) if mappings.is_empty() && !export.has_file => {}
        Some((mappings, overrides)) => {
            let values = [mappings.join(","), overrides.to_string(), "legacy".into()];
            let names = [MAPPINGS.name(), MAPPINGS_OVERRIDE.name(), MAPPING_FORMAT.name()].map(String::from);
            properties.extend(names.into_iter().zip(values).take(if export.has_file { 3 } else { 2 }));
        }
        None => export.notes.push(format!("It lacks the rules of placement, which have no short form there: {shown}.")),
    }
}

/// The rules as `queue-mappings`, and whether those overrule a job's own choice.
fn mappings(rules: &[Rule]) -> Option<(Vec<String>, bool)> {
    let (mut mappings, mut before) = (Vec::new(), None);
    for Rule { conditions, action } in rules {
        let path = match action {
            Action::Queue(pattern, _) => pattern.path.join("."),
            Action::Spread | Action::Reject if conditions.is_empty() => break,
            _ => return None,
        };
        match (&conditions[..], &*path) {
            ([], SPECIFIED) => before = before.or(Some(mappings.len())),
            ([], "default") => break,
            (_, path) if path.replace(USER, "").contains('%') => return None,
            ([], path) => mappings.push(format!("u:{USER}:{path}")),
            ([Condition::User(user)], path) => mappings.push(format!("u:{user}:{path}")),
            ([Condition::Group(group)], path) if group != "*" => mappings.push(format!("g:{group}:{path}")),
            _ => return None,
        }
    }
    let before = before.unwrap_or(mappings.len());
    (before == 0 || before == mappings.len()).then_some((mappings, before > 0))
}

fn add_queues(export: &mut Export, properties: &mut Properties) {
    let (tree, containers) = (export.tree, export.tree.setup.containers);
    // Hadoop makes those of a template itself.
    let is_made = |index: usize| {
        let path = &tree.paths[index];
        !tree.queues[index].is_declared
            && export.queues.templates.keys().any(|it| path.starts_with(&it[..it.len() - 1]))
    };
    let start_of = |path: &[String]| match containers {
        true => path.iter().fold(format!("{YARN}root."), |start, name| start + name + "."),
        false => format!("{MRV1}queue.{}.", path.concat().replace("_dot_", ".")),
    };
    for index in (usize::from(!containers)..tree.queues.len()).filter(|&index| !is_made(index)) {
        let (path, queue) = (&tree.paths[index], &tree.queues[index]);
        let children = Vec::from_iter(tree.children[index].iter().copied().filter(|&child| !is_made(child)));
        let mut own = Vec::new();
        if !children.is_empty() {
            let names = children.iter().map(|&child| tree.paths[child][path.len()].as_str());
            own.push(("queues".into(), Vec::from_iter(names).join(",")));
        }
        if children.iter().any(|&child| export.own(&tree.paths[child], "priority").is_some_and(|it| it != "0")) {
            own.push(("ordering-policy".into(), "priority-utilization".into()));
        }
        if index > 0 && export.has_new_share(index, "capacity") {
            own.push(("capacity".into(), capacity(export, index)));
        }
        if queue.carried.maximum {
            let above = queue.settings.parent.map_or(1.0, |parent| tree.queues[parent.index()].settings.max_capacity);
            let most = 100.0 * queue.settings.max_capacity / above.max(f64::MIN_POSITIVE);
            own.extend((index > 0).then(|| ("maximum-capacity".into(), rounded(most).to_string())));
        } else if queue.has_raised_maximum || export.own(path, "max_capacity").is_some() {
            own.push(("maximum-capacity".into(), shown(queue.max_capacity)));
        }
        own.extend(export.access.of(path).map(|([ending, _], list)| (ending.into(), list)));
        own.extend(settings(export, path, queue, tree.is_leaf(index)));
        properties.extend(own.into_iter().map(|(ending, value)| (start_of(path) + &ending, value)));
    }
    for (path, template) in export.queues.templates.iter().filter(|_| containers) {
        let parent = &path[..path.iter().position(|it| it == TEMPLATE || it == PARENT_TEMPLATE).unwrap_or(0)];
        let (way, kind) = match (template.is_managed, path.last().is_some_and(|last| last == TEMPLATE)) {
            (true, _) => ("auto-create-child-queue", "leaf-queue-template."),
            (false, true) => ("auto-queue-creation-v2", "auto-queue-creation-v2.leaf-template."),
            (false, false) => ("auto-queue-creation-v2", "auto-queue-creation-v2.parent-template."),
        };
        let mut own = settings(export, path, template, kind.contains("leaf"));
        own.extend(export.own(path, "capacity").and(template.capacity).map(|it| ("capacity".into(), shown(it))));
        own.extend(export.own(path, "max_capacity").map(|_| ("maximum-capacity".into(), shown(template.max_capacity))));
        if export.own(path, "name").is_some() {
            properties.insert(format!("{}{way}.enabled", start_of(parent)), "true".into());
        }
        let start = start_of(parent) + &"*.".repeat(path.len() - parent.len() - 1) + kind;
        properties.extend(own.into_iter().map(|(ending, value)| (format!("{start}{ending}"), value)));
    }
}

fn shown(portions: Portions) -> String {
    match portions {
        Portions { memory: Portion::Absolute(mib), vcores: None } => format!("[memory={}]", mib.floor()),
        _ => forms::Capacity { takes_weights: true, containers: true }.show(&portions),
    }
}

/// A queue that has no capacity of its own gets what it had in the simulation, in the terms of its siblings.
fn capacity(export: &Export, index: usize) -> String {
    let (tree, queue) = (export.tree, &export.tree.queues[index]);
    let parent = queue.settings.parent.map_or(0, |parent| parent.index());
    let siblings = || tree.children[parent].iter().map(|&sibling| &tree.queues[sibling]);
    let kind =
        siblings().filter_map(|it| it.capacity).map(|it| it.memory).find(|it| *it != Portion::PercentOfParent(0.0));
    match (queue.capacity, kind) {
        (Some(own), _) => shown(own),
        (None, Some(Portion::Weight(_))) => "1w".into(),
        (None, Some(Portion::Absolute(_))) => {
            let Resources { units, vcores } = queue.settings.guarantee(tree.total[0]);
            if vcores == 0 { format!("[memory={units}]") } else { format!("[memory={units},vcores={vcores}]") }
        }
        // Hadoop wants 100 in all, even where maximums keep the siblings from using it.
        (None, _) => {
            let sum: f64 = siblings().map(|sibling| sibling.settings.capacity).sum();
            rounded(100.0 * queue.settings.capacity / sum.max(f64::MIN_POSITIVE)).to_string()
        }
    }
}

/// All but its children and its capacities, by the ends of the properties' names.
fn settings(export: &Export, path: &[String], queue: &Queue, is_leaf: bool) -> Vec<(String, String)> {
    let (setup, mut all) = (export.tree.setup, Vec::new());
    let mut add = |ending: &str, value: Option<String>| all.extend(value.map(|value| (ending.to_owned(), value)));
    let own = |key: &str| export.own(path, key);
    let of_leaf = |key: &str, descends: bool| export.shared(path, key, descends).filter(|_| is_leaf);
    // Only Hadoop 3.4 and later take -1 for no limit, so the factor is one that reaches the whole cluster.
    let factor = |factor: &str| match factor {
        "unlimited" => (1.0 / queue.settings.capacity.clamp(1e-4, 0.01)).ceil().to_string(),
        _ => factor.to_owned(),
    };
    add("user-limit-factor", of_leaf("user_limit_factor", true).map(factor));
    add("minimum-user-limit-percent", of_leaf("min_user_percent", true).map(String::from));
    if !setup.containers {
        add("supports-priority", of_leaf("priorities", true).map(String::from));
        return all;
    }
    add("ordering-policy", of_leaf("order", false).map(|order| order.replace("drf", "fair")));
    add("maximum-am-resource-percent", of_leaf("max_master_share", true).map(String::from));
    add(
        "max-parallel-apps",
        if path.is_empty() { own("max_jobs") } else { export.shared(path, "max_jobs", false) }.map(count),
    );
    add("maximum-applications", own("max_applications").map(count));
    add("default-application-priority", own("default_priority").map(|_| queue.settings.default_priority.to_string()));
    add("priority", own("priority").map(String::from));
    add("disable_preemption", own("preemptable").map(|it| (it == "false").to_string()));
    add("state", own("stopped").map(|it| if it == "true" { "STOPPED" } else { "RUNNING" }.into()));
    add("accessible-node-labels", own("labels").map(|it| if it == NO_LABELS { " " } else { it }.into()));
    add("default-node-label-expression", own("default_label").map(String::from));
    let largest = own("max_container").and_then(|it| ResourceAmount.parse(it).ok());
    let largest = largest.map(|amount| amount.resolve(export.tree.total[0], 0));
    add("maximum-allocation-mb", largest.filter(|it| it.units > 0).map(|it| it.units.to_string()));
    add("maximum-allocation-vcores", largest.filter(|it| it.vcores > 0).map(|it| it.vcores.to_string()));
    for (user, weight) in own("user_weights").and_then(|it| ByName(Text).parse(it).ok()).unwrap_or_default() {
        add(&format!("user-settings.{user}.weight"), Some(weight));
    }
    for (key, ending, values) in [
        ("label_capacity", "capacity", &queue.labels.capacity),
        ("label_max_capacity", "maximum-capacity", &queue.labels.max_capacity),
    ] {
        for (label, &portions) in values.iter().filter(|_| own(key).is_some()) {
            add(&format!("accessible-node-labels.{label}.{ending}"), Some(shown(portions)));
        }
    }
    all
}
