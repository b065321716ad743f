//! The size of the cluster, and what becomes of `[[cluster.group]]` when a flag or a study changes it.
//!
//! Only the scenario's own file can give a cluster plain nodes beside its groups. Any other cluster of groups keeps
//! its kinds of node, and their proportions, at every size.

use std::collections::{BTreeMap, BinaryHeap};

use super::document::{Entry, Node, Table};
use super::form::{Form, Switch, Text, Whole};
use super::key::keys;
use super::section::{Given, Section};
use crate::conf::{Rank, Source};
use crate::error::InputError;
use crate::units::Bytes;

/// The most nodes that a cluster may have.
pub const MAX_NODES: u32 = 1_000_000;

keys! {
    SIZE_KEYS {
        /// If left out, it follows from any network shape, rack table, groups or flow list.
        pub(super) NODES: Whole = "nodes", Whole(1, MAX_NODES), default 100;
    }

    GROUP_KEYS {
        /// For `--set`.
        pub(super) GROUP_NAME: Text = "name", Text, needs [Jobs];
        /// Its nodes, numbered group by group.
        pub(super) GROUP_SIZE: Whole = "nodes", Whole(0, MAX_NODES), default 1;
        /// Their [node label](schedulers.md#node-labels).
        pub(super) GROUP_LABEL: Text = "label", Text, needs [Capacity, Containers];
        /// If false, they also run tasks that ask for no label.
        pub(super) GROUP_EXCLUSIVE: Switch = "exclusive", Switch, unset "`true`", needs [Capacity, Containers];
    }
}

/// Whether the scenario, before any flag is applied to it, may have nodes that are in no group.
pub(super) fn has_plain_nodes(document: &Table) -> bool {
    let nodes = |table: &Table| match table.0.get("nodes") {
        Some(Entry { node: Node::Scalar(text), .. }) => GROUP_SIZE.form.parse(text).ok().map(u64::from),
        _ => None,
    };
    let Some(Entry { node: Node::Table(cluster), .. }) = document.0.get("cluster") else { return true };
    let Some(Entry { node: Node::Tables(groups), .. }) = cluster.0.get("group") else { return true };
    let grouped: u64 = groups.iter().map(|(group, _)| nodes(group).unwrap_or(1)).sum();
    grouped == 0 || nodes(cluster).map_or(cluster.0.contains_key("rack_table"), |count| count > grouped)
}

/// Offers the groups the sizes that add up to a flag's `cluster.nodes` or rack table, or else the cluster the sum of
/// the groups that flags have changed. Where there are plain nodes, they take up a change for as long as they can.
pub(super) fn fit(
    cluster: &Section,
    groups: &[Section],
    racks: Option<&[u32]>,
    has_plain_nodes: bool,
) -> Result<(), InputError> {
    if groups.is_empty() {
        return Ok(());
    }
    let (mut free, mut sizes, mut pinned, mut pin) = (Vec::new(), Vec::new(), 0, None);
    for group in groups {
        match group.given(&GROUP_SIZE)? {
            Some(size) if size.source.rank == Rank::Flag => {
                (pinned, pin) = (pinned + u64::from(size.value), Some(size.source));
            }
            size => {
                free.push(group);
                sizes.push(size.map_or(1, |size| size.value));
            }
        }
    }
    let grouped = pinned + sizes.iter().copied().map(u64::from).sum::<u64>();
    let listed = racks.map(|racks| Given { value: racks.iter().sum(), source: cluster.source_of("rack_table") });
    let own = if cluster.has("nodes") { cluster.given(&NODES)? } else { None };
    let Some(Given { value: count, source }) = own.into_iter().chain(listed).find(|it| it.source.rank == Rank::Flag)
    else {
        cluster.offer("nodes", pin.filter(|_| !has_plain_nodes).map(|source| Given { value: grouped, source }));
        return Ok(());
    };

    let count = u64::from(count);
    if count == grouped || has_plain_nodes && count > grouped {
        return Ok(());
    }
    if count < pinned || count > pinned && grouped == pinned {
        let cause = format!("the cluster is to have {count} nodes, but the groups that are set with it have {pinned}");
        return Err(source.error(cause).remedy("set either the size of the cluster or those of its groups"));
    }
    for (group, value) in free.into_iter().zip(apportion(count - pinned, &sizes)) {
        group.offer("nodes", Some(Given { value, source: source.clone() }));
    }
    Ok(())
}

/// What a node list says of one host.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hardware {
    pub memory: Option<Bytes>,
    pub cores: Option<u32>,
}

/// Offers the cluster what the listed `hosts` have, where the scenario gives nothing of its own. Hosts that differ make
/// groups, unless it has its own: in their order at their own number, and else in their proportions.
pub(super) fn offer_listed<'a>(
    cluster: &Section<'a>,
    groups: &mut Vec<Section<'a>>,
    racks: Option<&[u32]>,
    hosts: &[Hardware],
) -> Result<(), InputError> {
    let source = Source::new(Rank::Xml, "default: the node list");
    let offer = |section: &Section, hardware: Hardware| {
        section.offer("memory", hardware.memory.map(|value| Given { value, source: source.clone() }));
        section.offer("cores", hardware.cores.map(|value| Given { value, source: source.clone() }));
    };
    let (lacks_memory, lacks_cores) = (!cluster.has("memory"), !cluster.has("cores"));
    let used = |host: &Hardware| Hardware {
        memory: host.memory.filter(|_| lacks_memory),
        cores: host.cores.filter(|_| lacks_cores),
    };
    let runs = hosts.chunk_by(|a, b| used(a) == used(b));
    let mut kinds: Vec<_> = runs.map(|run| (used(&run[0]), run.len() as u32)).collect();
    if let [(hardware, _)] = kinds[..] {
        offer(cluster, hardware);
    }
    if kinds.len() <= 1 || !groups.is_empty() {
        return Ok(());
    }
    let count = cluster.given(&NODES)?.map(|given| given.value).or(racks.map(|racks| racks.iter().sum()));
    if let Some(count) = count.filter(|&count| count as usize != hosts.len()) {
        let mut sizes = BTreeMap::<Hardware, u32>::new();
        kinds.iter().for_each(|&(hardware, size)| *sizes.entry(hardware).or_default() += size);
        let shares = apportion(count.into(), &Vec::from_iter(sizes.values().copied()));
        kinds = sizes.into_keys().zip(shares).collect();
    }
    for (index, (hardware, value)) in kinds.into_iter().enumerate() {
        let group = cluster.extra_entry("group", &format!("listed{index}"), &source);
        group.offer("nodes", Some(Given { value, source: source.clone() }));
        offer(&group, hardware);
        groups.push(group);
    }
    Ok(())
}

/// Divides `total` in the proportions of `sizes` by the Huntington-Hill method. Every group gets a node before any gets
/// a second, and none loses one as the total grows.
fn apportion(total: u64, sizes: &[u32]) -> Vec<u32> {
    let mut shares = vec![0; sizes.len()];
    // Floats that are not negative are in the order of their bits.
    let claim = |group: usize, share: u32| {
        let priority = f64::from(sizes[group]) / (f64::from(share) * f64::from(share + 1)).sqrt();
        (priority.to_bits(), sizes[group], std::cmp::Reverse(group))
    };
    let mut claims: BinaryHeap<_> = (0..sizes.len()).filter(|&it| sizes[it] > 0).map(|it| claim(it, 0)).collect();
    for _ in 0..total {
        let mut first = claims.peek_mut().expect("some group has nodes");
        let group = first.2.0;
        shares[group] += 1;
        *first = claim(group, shares[group]);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_are_exact_and_no_group_shrinks_as_the_cluster_grows() {
        let sizes = [30, 1, 0, 9];
        assert_eq!(apportion(120, &sizes), [90, 3, 0, 27]);
        assert_eq!([1, 2, 3].map(|total| apportion(total, &sizes)), [[1, 0, 0, 0], [1, 0, 0, 1], [1, 1, 0, 1]]);
        for total in 0..200 {
            let (smaller, larger) = (apportion(total, &sizes), apportion(total + 1, &sizes));
            assert!(smaller.iter().zip(&larger).all(|(before, after)| before <= after), "{total}");
            assert_eq!(u64::from(smaller.iter().sum::<u32>()), total);
        }
    }
}
