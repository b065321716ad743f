//! The elements of `fair-scheduler.xml`, in YARN's form or MRv1's.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use super::super::forms::{QueueName, QueuePath, ResourceAmount, TEMPLATE, without_dots};
use super::super::rules::{Action, PRIMARY_GROUP, Rule, SECONDARY_GROUP, SPECIFIED, USER, Undeclared};
use super::super::shares::rounded;
use super::text::{Edits, attribute, element, nested};
use super::{Export, count};
use crate::hadoop::Resources;
use crate::hadoop::scheduler::Order;
use crate::scenario::form::Form;
use crate::units::SimTime;

/// Elements with their texts.
type Elements = Vec<(&'static str, String)>;

const POLICY: &str = "queuePlacementPolicy";

/// MRv1's name for an element, which YARN takes too.
fn older(tag: &str) -> &str {
    match tag {
        "maxRunningApps" => "maxRunningJobs",
        "schedulingPolicy" => "schedulingMode",
        "userMaxAppsDefault" => "userMaxJobsDefault",
        _ => tag,
    }
}

fn is_queue(node: &Node) -> bool {
    node.has_tag_name("queue") || node.has_tag_name("pool")
}

struct Writer<'e, 'a, 'input> {
    export: &'e Export<'e>,
    edits: Edits<'a, 'input>,
    /// The elements that declare each queue.
    declared: BTreeMap<QueuePath, Vec<Node<'a, 'input>>>,
    root: Node<'a, 'input>,
    notes: Vec<String>,
}

pub(super) fn write<'a, 'input>(export: &mut Export, document: &'a Document<'input>) -> Edits<'a, 'input> {
    let (root, containers) = (document.root_element(), export.tree.setup.containers);
    let mut writer = Writer { export, edits: Edits::new(document), declared: BTreeMap::new(), root, notes: Vec::new() };
    writer.find_queues(root, &[]);
    for markup in writer.queue(0) {
        writer.edits.append(root, markup);
    }
    writer.users();
    if !containers {
        let timeout = writer.export.general("scheduler.fair_share_timeout").map(seconds);
        writer.set(&[root], Vec::from_iter(timeout.map(|it| ("fairSharePreemptionTimeout", it))));
    }
    let Writer { mut edits, notes, .. } = writer;
    export.notes.extend(notes);

    let shown = export.settings.get("scheduler.placement").filter(|it| it.is_new || export.queues.is_carried);
    let written = root.children().find(|node| node.has_tag_name(POLICY));
    if let Some(shown) = shown.map(|it| it.text.clone()).filter(|it| it != "specified, user" || written.is_some()) {
        match (placement(&export.queues.placement.value).filter(|_| containers), written) {
            (Some(rules), Some(written)) => edits.replace(written, nested(POLICY, "", &rules).replace('\n', "\n  ")),
            (Some(rules), None) => edits.append(root, nested(POLICY, "", &rules)),
            (None, _) => export.notes.push(format!("It lacks the rules of placement, which it cannot hold: {shown}.")),
        }
    }
    edits
}

impl<'a, 'input> Writer<'_, 'a, 'input> {
    fn element(&self, tag: &str, text: &str) -> String {
        element(if self.export.tree.setup.containers { tag } else { older(tag) }, text)
    }

    fn find_queues(&mut self, parent: Node<'a, 'input>, above: &[String]) {
        for node in parent.children().filter(is_queue) {
            let name = node.attribute("name").unwrap_or_default().trim();
            let name = if self.export.tree.setup.containers { name.into() } else { without_dots(name) };
            let name = if parent == self.root { name } else { format!("{}.{name}", QueueName.show(&above.to_vec())) };
            if let Ok(path) = QueueName.parse(&name) {
                self.find_queues(node, &path);
                self.declared.entry(path).or_default().push(node);
            }
        }
    }

    /// Changes the elements that these `parents` have, and adds the others to the last.
    fn set(&mut self, parents: &[Node<'a, 'input>], elements: Elements) {
        for (tag, text) in elements {
            let children = parents.iter().flat_map(Node::children);
            let written = Vec::from_iter(children.filter(|it| it.has_tag_name(tag) || it.has_tag_name(older(tag))));
            written.iter().for_each(|&node| self.edits.set_text(node, &text));
            // A weight of 1 goes without saying.
            if written.is_empty() && (tag, &*text) != ("weight", "1") {
                self.edits.append(parents[parents.len() - 1], self.element(tag, &text));
            }
        }
    }

    /// Changes a queue and those below it where the file declares them. Gives the markup of what its parent must add.
    fn queue(&mut self, index: usize) -> Vec<String> {
        let tree = self.export.tree;
        let (path, queue) = (&tree.paths[index], &tree.queues[index]);
        let children: Vec<_> = tree.children[index].iter().flat_map(|&child| self.queue(child)).collect();
        let mut elements = settings(self.export, index);
        if let Some(nodes) = self.declared.get(path).cloned() {
            self.set(&nodes, elements);
            children.into_iter().for_each(|child| self.edits.append(nodes[nodes.len() - 1], child));
            return Vec::new();
        }
        elements.retain(|(tag, text)| (*tag, &**text) != ("weight", "1"));
        // Placement makes such a queue again, and the root is always there.
        let is_implied = index == 0 || !queue.is_declared && children.is_empty();
        if elements.is_empty() && is_implied {
            return children;
        }
        if index == 0 && !self.declared.is_empty() {
            self.set_for_root(elements);
            return children;
        }
        let mut markup = Vec::from_iter(elements.iter().map(|(tag, text)| self.element(tag, text)));
        let name = path.last().map_or("root", String::as_str);
        if !tree.setup.containers {
            return vec![nested("pool", &attribute("name", &name.replace("_dot_", ".")), &markup)];
        }
        let kind = if queue.is_parent { attribute("type", "parent") } else { String::new() };
        markup.extend(children);
        vec![nested("queue", &(attribute("name", name) + &kind), &markup)]
    }

    /// Hadoop takes `root` only if no other queue stands beside it. In such a file, the defaults for all queues serve.
    fn set_for_root(&mut self, elements: Elements) {
        for (tag, text) in elements {
            let default = match tag {
                "schedulingPolicy" => "defaultQueueSchedulingPolicy",
                "minSharePreemptionTimeout" => "defaultMinSharePreemptionTimeout",
                "fairSharePreemptionTimeout" => "defaultFairSharePreemptionTimeout",
                "fairSharePreemptionThreshold" => "defaultFairSharePreemptionThreshold",
                _ => {
                    self.notes.push(format!("It has no element for the root, and so lacks the root's <{tag}>."));
                    continue;
                }
            };
            self.set(&[self.root], vec![(default, text)]);
        }
    }

    fn users(&mut self) {
        let (export, root) = (self.export, self.root);
        let usual = export.general("scheduler.user_max_jobs").map(|it| ("userMaxAppsDefault", count(it)));
        self.set(&[root], Vec::from_iter(usual));
        for (user, limit) in export.user_limits() {
            let is_users = |it: &Node| it.has_tag_name("user") && it.attribute("name").map(str::trim) == Some(user);
            let nodes = Vec::from_iter(root.children().filter(is_users));
            if nodes.is_empty() {
                let limit = self.element("maxRunningApps", &count(limit));
                self.edits.append(root, nested("user", &attribute("name", user), &[limit]));
            } else {
                self.set(&nodes, vec![("maxRunningApps", count(limit))]);
            }
        }
    }
}

/// Hadoop multiplies it by 1,000, which must not overflow.
fn seconds(time: &str) -> String {
    time.parse::<SimTime>().map_or(i64::MAX / 1000, |time| time.as_secs_f64().ceil() as i64).to_string()
}

/// Hadoop wants both resources, in one form. One that is left out has the value `unset`.
fn resources(export: &Export, amount: &str, unset: u64) -> String {
    let percentages = amount.matches('%').count();
    match (percentages, amount.contains(',')) {
        _ if unset == 0 => {}
        (2, _) => return amount.into(),
        (1, false) => return format!("{amount}, 100% {}", if amount.ends_with("cpu") { "memory" } else { "cpu" }),
        _ => {}
    }
    let amount = ResourceAmount.parse(amount).unwrap_or_default();
    let Resources { units, vcores } = amount.resolve(export.tree.total[0], unset);
    format!("{units} mb, {vcores} vcores")
}

fn settings(export: &Export, index: usize) -> Elements {
    let (tree, mut all) = (export.tree, Elements::new());
    let (path, queue, containers) = (&tree.paths[index], &tree.queues[index], tree.setup.containers);
    let mut add = |tag: &'static str, text: Option<String>| all.extend(text.map(|text| (tag, text)));
    let own = |key: &str| export.own(path, key);
    let below_root = |key: &str| if index == 0 { own(key) } else { export.shared(path, key, false) };
    let (settings, most) = (&queue.settings, |amount: &str| resources(export, amount, i32::MAX as u64));
    if index == 0 && !containers {
        return all;
    }
    add("weight", (index > 0 && export.has_new_share(index, "weight")).then(|| rounded(settings.weight).to_string()));
    add("maxRunningApps", below_root("max_jobs").map(count));
    let order = export.shared(path, "order", false).map(|_| match settings.order {
        Order::Fifo => "fifo",
        Order::Drf => "drf",
        _ => "fair",
    });
    add("schedulingPolicy", order.map(String::from));
    add("minSharePreemptionTimeout", export.shared(path, "min_share_timeout", true).map(seconds));
    let is_carried = queue.carried.maximum && settings.max_capacity < 1.0;
    if !containers {
        for (lane, [least, most], keys) in [
            (0, ["minMaps", "maxMaps"], ["min_maps", "max_maps"]),
            (1, ["minReduces", "maxReduces"], ["min_reduces", "max_reduces"]),
        ] {
            add(least, own(keys[0]).map(String::from));
            add(most, is_carried.then(|| settings.max_share[lane].units.to_string()).or(own(keys[1]).map(count)));
        }
        return all;
    }
    add("minResources", own("min_resources").map(|amount| resources(export, amount, 0)));
    let carried = is_carried.then(|| format!("{}%", rounded(100.0 * settings.max_capacity)));
    add("maxResources", carried.or(below_root("max_resources").map(most)));
    add("maxChildResources", export.own(&[&path[..], &[TEMPLATE.into()]].concat(), "max_resources").map(most));
    add("maxContainerAllocation", own("max_container").map(most));
    let masters = export.shared(path, "max_master_share", true).filter(|_| tree.is_leaf(index));
    add("maxAMShare", masters.map(|share| if share == "1" { "-1" } else { share }.into()));
    add("fairSharePreemptionTimeout", export.shared(path, "fair_share_timeout", true).map(seconds));
    add("fairSharePreemptionThreshold", export.shared(path, "fair_share_threshold", true).map(String::from));
    add("allowPreemptionFrom", own("preemptable").map(String::from));
    all.extend(export.access.of(path).map(|([_, tag], list)| (tag, list)));
    all
}

/// The rules as Fair's, if it has such. Hadoop allows none after one that always applies.
fn placement(rules: &[Rule]) -> Option<Vec<String>> {
    let rule = |name: &str, more: &str| format!("<rule{}{more}/>", attribute("name", name));
    let mut markup = Vec::new();
    for Rule { conditions, action } in rules {
        let (path, undeclared) = match action {
            _ if !conditions.is_empty() => return None,
            Action::Queue(pattern, undeclared) => (pattern.path.join("."), *undeclared),
            Action::Spread | Action::Reject => break,
            Action::SetDefault(_) => return None,
        };
        let creates = matches!(undeclared, Undeclared::Create | Undeclared::Nest | Undeclared::NestInDeclared);
        let create = if creates { String::new() } else { attribute("create", "false") };
        let named = |queue: &str, create: &str| match queue {
            SPECIFIED => Some(rule("specified", create)),
            USER => Some(rule("user", create)),
            PRIMARY_GROUP => Some(rule("primaryGroup", create)),
            SECONDARY_GROUP => Some(rule("secondaryGroupExistingQueue", create)),
            _ => (!queue.contains('%')).then(|| rule("default", &(attribute("queue", queue) + create))),
        };
        markup.push(match path.strip_suffix(USER).and_then(|parent| parent.strip_suffix('.')) {
            Some(parent) => nested("rule", &(attribute("name", "nestedUserQueue") + &create), &[named(parent, "")?]),
            None => named(&path, &create)?,
        });
        if creates && path != SPECIFIED && !path.contains("group") || !path.contains('%') {
            return Some(markup);
        }
    }
    markup.push(rule("reject", ""));
    Some(markup)
}
