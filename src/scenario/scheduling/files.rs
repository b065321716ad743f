//! Chooses which of Hadoop's two files declares the queues, so that they outlast a change of policy.

use std::path::PathBuf;

use super::keys::{ALLOCATION_FILE, Offered, share_keys};
use super::tuning::{CONTAINER_SCHEDULER, SLOT_SCHEDULER};
use super::{Result, capacity_file, fair_file, policy_of_class};
use crate::conf::{Rank, Source};
use crate::io::xml::XmlFile;
use crate::scenario::document::Node;
use crate::scenario::form::Text;
use crate::scenario::properties::Properties;
use crate::scenario::section::{Given, Section};

/// It is not declared with the modelled properties, so that no workload file keeps it.
const STATIC_GROUPS: &str = "hadoop.user.group.static.mapping.overrides";

/// Fair for Capacity, and Capacity for Fair.
pub(super) fn other_than(policy: &str) -> &'static str {
    if policy == "fair" { "capacity" } else { "fair" }
}

pub(super) fn read(section: &Section, policy: &str, properties: &mut Properties) -> Result<Offered> {
    let (file, site, other) = (section.absorbed_path(&ALLOCATION_FILE)?, site_policy(properties), other_than(policy));
    let warn_unused = |outcome: &str| {
        if let Some((name, source)) = site.as_ref().filter(|(name, _)| name != policy && has_queues(name)) {
            section.record.warn(source, format_args!("the queues of the {name} policy are not used: {outcome}"));
        }
    };
    if !has_queues(policy) {
        warn_unused(&format!("the {policy} policy has none"));
        return Ok(Offered::default());
    }
    if let Some(path) = &file {
        let root = if other == "fair" { "allocations" } else { "configuration" };
        if XmlFile::read(path)?.parse(&[root]).is_ok() {
            let offered = read_for(other, file.clone(), properties)?;
            if !offered.queues.is_empty() {
                return Ok(Offered { is_carried: true, file: None, carried_file: file, ..offered });
            }
        }
        return read_for(policy, file, properties);
    }
    let own = read_for(policy, None, properties)?;
    // A site's folder often has the file of a scheduler that it does not run, which must not count by itself.
    let is_changed = site.as_ref().map_or(section.source_of("policy").rank > Rank::Default, |(name, _)| name == other);
    if !is_changed {
        return Ok(own);
    }
    if own.divides_cluster() || gives_shares(section, policy, properties.has_containers()) {
        warn_unused(&format!("the {policy} policy has queues of its own"));
        return Ok(own);
    }
    let carried = read_for(other, None, properties)?;
    if !carried.divides_cluster() {
        return Ok(own);
    }
    let general = own.general.into_iter().chain(carried.general).collect();
    let users = own.users.into_iter().chain(carried.users).collect();
    Ok(Offered { general, users, is_carried: true, file: own.file, carried_file: carried.file.clone(), ..carried })
}

/// Adds the users' groups, where Hadoop's files list them as `ana=eng,ops;bo=ops`.
pub(super) fn add_groups(properties: &Properties, offered: &mut Offered) -> Result<()> {
    let Some(Given { value, source }) = properties.peek_named(&[STATIC_GROUPS], &Text)? else { return Ok(()) };
    let members = value.split(';').filter_map(|entry| entry.split_once('='));
    for (user, groups) in members.filter(|(_, groups)| !groups.trim().is_empty()) {
        let (_, offers) = offered.users.entry(user.trim().into()).or_insert((source.clone(), Vec::new()));
        offers.push(("groups", Given { value: groups.trim().into(), source: source.clone() }));
    }
    Ok(())
}

fn has_queues(policy: &str) -> bool {
    policy == "fair" || policy == "capacity"
}

fn read_for(policy: &str, file: Option<PathBuf>, properties: &mut Properties) -> Result<Offered> {
    if policy == "fair" { fair_file::read(file, properties) } else { capacity_file::read(file, properties) }
}

/// The policy that Hadoop's settings name before anything overrides them.
fn site_policy(properties: &Properties) -> Option<(String, Source)> {
    let class = if properties.has_containers() { &CONTAINER_SCHEDULER } else { &SLOT_SCHEDULER };
    let definitions = properties.configuration.definitions(class.about.names);
    let first = definitions.iter().find(|it| it.source.rank < Rank::Flag && !it.is_blank())?;
    Some((policy_of_class(properties.configuration.read(first, &Text).value.ok()?), first.source.clone()))
}

/// Whether the scenario's own file gives some queue a share in the terms of this policy.
fn gives_shares(section: &Section, policy: &str, containers: bool) -> bool {
    let Some(Node::Tables(queues)) = section.entry("queue").map(|entry| &entry.node) else { return false };
    let keys = share_keys(policy == "fair", containers);
    let mut shares = queues.iter().flat_map(|(queue, _)| keys.iter().filter_map(|&key| queue.0.get(key)));
    shares.any(|share| share.source.rank < Rank::Flag)
}
