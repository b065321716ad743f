//! Who may submit to a queue and who may administer it. Howdah does not model that, but a queue that carries over to the
//! other policy must not lose it. Both schedulers spell the lists alike.

use std::collections::BTreeMap;
use std::path::Path;

use roxmltree::Node;

use super::super::Result;
use super::super::forms::{QueueName, QueuePath};
use crate::conf::property_file::field;
use crate::io::xml::{XmlFile, text_of};
use crate::scenario::form::Form;

/// Each list's name under Capacity and under Fair.
const NAMES: [[&str; 2]; 2] =
    [["acl_submit_applications", "aclSubmitApps"], ["acl_administer_queue", "aclAdministerApps"]];

#[derive(Default)]
pub(super) struct AccessLists(BTreeMap<(QueuePath, [&'static str; 2]), String>);

impl AccessLists {
    /// Reads either scheduler's file.
    pub fn read(path: &Path) -> Result<Self> {
        let file = XmlFile::read(path)?;
        let document = file.parse(&["configuration", "allocations"])?;
        let lists = document.descendants().flat_map(|node| {
            NAMES.into_iter().filter_map(move |names| {
                let (queue, list) = of_capacity(node, names[0]).or_else(|| of_fair(node, names[1]))?;
                Some(((QueueName.parse(&queue).ok()?, names), list))
            })
        });
        Ok(Self(lists.collect()))
    }

    /// A queue's lists, each with its name under Capacity and under Fair.
    pub fn of(&self, path: &[String]) -> impl Iterator<Item = ([&'static str; 2], String)> {
        NAMES.into_iter().filter_map(move |names| Some((names, self.0.get(&(path.to_vec(), names))?.clone())))
    }
}

fn of_capacity(node: Node, ending: &str) -> Option<(String, String)> {
    let name = field(node, "name").filter(|_| node.has_tag_name("property"))?;
    let queue = name.trim().strip_prefix("yarn.scheduler.capacity.")?.strip_suffix(ending)?.strip_suffix('.')?;
    Some((queue.into(), field(node, "value")?))
}

fn of_fair(node: Node, tag: &str) -> Option<(String, String)> {
    let mut names =
        Vec::from_iter(node.has_tag_name(tag).then_some(node)?.ancestors().filter_map(|it| it.attribute("name")));
    names.reverse();
    Some((names.join("."), text_of(node)))
}
