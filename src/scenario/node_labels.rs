//! The labels that groups of nodes have, and those that a job asks for.

use super::form::{Switch, Text};
use super::node_groups::{GROUP_EXCLUSIVE, GROUP_LABEL};
use super::properties::{Properties, Property};
use super::section::Section;
use crate::conf::properties::schedulers::{JOB_LABEL, MAP_LABEL, MASTER_LABEL, REDUCE_LABEL};
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, NodeLabel};

type Result<T> = std::result::Result<T, InputError>;

/// Hadoop keeps its nodes' labels in a store of its own, so this says only that the scenario should name them.
const ENABLED: &str = "yarn.node-labels.enabled";

pub(super) fn of_group(group: &Section, properties: &Properties) -> Result<Option<NodeLabel>> {
    if !properties.has_containers() {
        group.disable(&[GROUP_LABEL.name()], "it is for containers, and cluster.resources is slots");
    } else if group.has(GROUP_LABEL.name()) && properties.peek_named(&[ENABLED], &Switch)?.is_some_and(|it| !it.value) {
        group.disable(&[GROUP_LABEL.name()], "yarn.node-labels.enabled is false");
    }
    let name = group.read_optional(&GROUP_LABEL)?.filter(|name| !name.is_empty());
    if name.is_none() {
        group.disable(&[GROUP_EXCLUSIVE.name()], "the group has no label");
    }
    let is_exclusive = group.read_optional(&GROUP_EXCLUSIVE)?.unwrap_or(true);
    Ok(name.map(|name| NodeLabel { name, is_exclusive }))
}

/// The labels of a job's maps, reduces and ApplicationMaster.
pub(super) fn of_job(properties: &Properties, cluster: &ClusterSettings) -> Result<[Option<String>; 3]> {
    let labels = || cluster.groups.iter().filter_map(|group| Some(&*group.label.as_ref()?.name));
    let read = |property: &Property<Text>| {
        let Some(given) = properties.peek(property)?.filter(|given| !given.value.is_empty()) else { return Ok(None) };
        if labels().any(|label| label == given.value) {
            return properties.optional(property);
        }
        let Some(other) = labels().next() else {
            let why = "no node has a label; see cluster.group.label";
            properties.record.warn_no_effect(&given.source, property.name(), why);
            return Ok(None);
        };
        let cause = format!("{}: no node has the label `{}`", property.name(), given.value);
        Err(given.source.error(cause).remedy(format_args!("use one of cluster.group.label, such as `{other}`")))
    };
    let (of_job, own) = (read(&JOB_LABEL)?, [read(&MAP_LABEL)?, read(&REDUCE_LABEL)?, read(&MASTER_LABEL)?]);
    Ok(own.map(|own| own.or_else(|| of_job.clone())))
}
