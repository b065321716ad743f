//! Writes the queues in force as `capacity-scheduler.xml` or `fair-scheduler.xml`.
//!
//! Where the scenario reads such a file, the result is that file's text with only what differs changed, so access
//! lists, comments and all else that Howdah does not model stay. Otherwise it starts empty.

mod access;
mod capacity;
mod fair;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

use self::access::AccessLists;
use super::Result;
use super::forms::{QueueName, QueuePath};
use super::hierarchy::Hierarchy;
use super::queues::Queues;
use crate::conf::{Rank, Source};
use crate::io::xml::XmlFile;
use crate::scenario::SchedulerFile;
use crate::scenario::form::Form;
use crate::scenario::record::Record;

/// A setting in force.
struct Value {
    text: String,
    /// Whether the user's file lacks it: it is neither from there nor a default.
    is_new: bool,
    is_flag: bool,
}

/// The queues, and what is known of their settings in the scenario's own terms.
struct Export<'a> {
    tree: &'a Hierarchy,
    queues: &'a Queues,
    /// By their full names.
    settings: BTreeMap<String, Value>,
    /// Those of queues, by queue and key.
    own: BTreeMap<QueuePath, BTreeMap<String, Value>>,
    has_file: bool,
    /// Those of the other policy's file, if the queues are from there.
    access: AccessLists,
    notes: Vec<String>,
}

impl<'a> Export<'a> {
    fn new(tree: &'a Hierarchy, queues: &'a Queues, file: Option<&XmlFile>, record: &Record) -> Self {
        let in_file = file.map(|file| format!("{}:", file.path().display()));
        let (mut settings, mut own) = (BTreeMap::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        record.each_in_force(|name, text, Source { rank, place, .. }, is_deliberate| {
            let is_new = match rank {
                Rank::Default => place.starts_with("default:"),
                Rank::Xml => !in_file.as_ref().is_some_and(|start| place.starts_with(start)),
                _ => is_deliberate || file.is_some(),
            };
            let value = Value { text: text.into(), is_new, is_flag: *rank == Rank::Flag };
            let of_queue = name.strip_prefix("scheduler.queue.").and_then(|rest| rest.rsplit_once('.'));
            match of_queue.and_then(|(queue, key)| Some((QueueName.parse(queue).ok()?, key))) {
                Some((path, key)) => own.entry(path).or_default().insert(key.to_owned(), value),
                None => settings.insert(name.to_owned(), value),
            };
        });
        Self {
            tree,
            queues,
            settings,
            own,
            has_file: file.is_some(),
            access: AccessLists::default(),
            notes: Vec::new(),
        }
    }

    /// The value of a setting by its full name, if the file lacks it.
    fn general(&self, name: &str) -> Option<&str> {
        self.settings.get(name).filter(|value| value.is_new).map(|value| &*value.text)
    }

    /// What a queue itself has for a key, if the file lacks it.
    fn own(&self, path: &[String], key: &str) -> Option<&str> {
        self.own.get(path)?.get(key).filter(|value| value.is_new).map(|value| &*value.text)
    }

    /// The same of a key that a queue takes from `[scheduler]`, and from the queues above it if it `descends`.
    fn shared(&self, path: &[String], key: &str, descends: bool) -> Option<&str> {
        let lengths = (if descends { 0 } else { path.len() }..=path.len()).rev();
        let nearest = lengths.filter_map(|length| self.own.get(&path[..length])?.get(key)).next();
        let general = self.settings.get(&format!("scheduler.{key}"));
        let value = nearest.filter(|own| own.is_flag || !general.is_some_and(|it| it.is_flag)).or(general)?;
        value.is_new.then_some(&*value.text)
    }

    /// Whether a queue's part of its parent may be other than the file says.
    fn has_new_share(&self, index: usize, key: &str) -> bool {
        let (tree, path) = (self.tree, &self.tree.paths[index]);
        let siblings = tree.queues[index].settings.parent.map_or(&[][..], |parent| &tree.children[parent.index()]);
        siblings.iter().any(|&sibling| tree.queues[sibling].share.is_some())
            || tree.queues[index].carried.share
            || self.own.get(path).and_then(|own| own.get(key)).is_none_or(|value| value.is_new)
    }

    /// The users whose own limits the file lacks.
    fn user_limits(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().filter(|(_, value)| value.is_new).filter_map(|(name, value)| {
            Some((name.strip_prefix("scheduler.user.")?.strip_suffix(".max_jobs")?, &*value.text))
        })
    }

    /// Why Hadoop's file cannot hold these queues, if it cannot.
    fn obstacle(&self) -> Option<String> {
        let Hierarchy { paths, setup, .. } = self.tree;
        let is_unfit = |name: &&String| name.contains(|c: char| c == ',' || c.is_control()) || name.contains("${");
        match paths.iter().flatten().find(is_unfit) {
            Some(name) => Some(format!("Hadoop takes no queue named `{}`", name.escape_debug())),
            None => {
                (!setup.containers && paths.iter().any(|it| it.len() > 1)).then(|| "MRv1's queues do not nest".into())
            }
        }
    }

    /// Notes what belongs in Hadoop's other files.
    fn note_site_settings(&mut self) {
        let setup = self.tree.setup;
        let (site, class, switch) = match (setup.containers, setup.is_fair) {
            (true, true) => ("yarn", "FairScheduler", "yarn.scheduler.fair.preemption"),
            (true, false) => ("yarn", "CapacityScheduler", "yarn.resourcemanager.scheduler.monitor.enable"),
            (false, true) => ("mapred", "FairScheduler", "mapred.fairscheduler.preemption"),
            (false, false) => ("mapred", "CapacityTaskScheduler", ""),
        };
        let flagged = |name: &str| self.settings.get(name).filter(|it| it.is_flag || it.is_new && !self.has_file);
        let policy = flagged("scheduler.policy").map(|_| format!("{site}-site.xml must name the {class}."));
        let preemption =
            flagged("scheduler.preemption").map(|it| format!("Set {switch} to {} in {site}-site.xml.", it.text));
        self.notes.extend(policy.into_iter().chain(preemption));
        if self.queues.carried_file.is_some() && setup.containers {
            let other = SchedulerFile::NAMES[usize::from(!setup.is_fair)];
            self.notes.push(format!(
                "It has the access lists of {other}, but no other setting that only that scheduler has."
            ));
        }
    }
}

/// A limit as Hadoop takes it.
fn count(text: &str) -> String {
    if text == "unlimited" { i32::MAX.to_string() } else { text.into() }
}

pub(super) fn scheduler_file(tree: &Hierarchy, queues: &Queues, record: &Record) -> Result<SchedulerFile> {
    let (is_fair, containers) = (tree.setup.is_fair, tree.setup.containers);
    let name = SchedulerFile::NAMES[usize::from(is_fair)];
    let file = queues.file.as_deref().map(XmlFile::read).transpose()?;
    let file = file.filter(|file| is_fair || capacity::has_form(file, containers));
    let mut export = Export::new(tree, queues, file.as_ref(), record);
    if let Some(obstacle) = export.obstacle() {
        return Ok(SchedulerFile { name, text: None, notes: vec![format!("It is not written: {obstacle}.")] });
    }
    export.note_site_settings();
    if let Some(path) = queues.carried_file.as_ref().filter(|_| containers) {
        export.access = AccessLists::read(path)?;
    }
    let root = if is_fair { "allocations" } else { "configuration" };
    let file = file.unwrap_or_else(|| XmlFile::within(Path::new(name), 1, format!("<{root}>\n</{root}>\n")));
    let document = file.parse(&[root])?;
    let edited = if is_fair { fair::write(&mut export, &document) } else { capacity::write(&mut export, &document) };
    Ok(SchedulerFile { name, text: Some(edited.finish(SchedulerFile::OPENING)), notes: export.notes })
}
