//! The kinds of node among which `size` chooses, and the racks that it keeps to spare.

use std::collections::{BTreeSet, HashSet};

use crate::Result;
use crate::scenario::form::{Form, Text, Whole};
use crate::scenario::{Loaded, MAX_NODES, Section};
use crate::study::file::MAX_RUNS;
use crate::study::target::number;
use crate::study::{Change, Dimension, Study, Values};

pub(super) const NODES: &str = "cluster.nodes";
pub(super) const LOAD: &str = "workload.load";
const MOST_KINDS: usize = 100;

/// A cluster that can be bought in several sizes.
pub(super) struct Kind {
    /// There is none if the study lists no kinds.
    pub name: Option<String>,
    pub changes: Vec<Change>,
    nodes: Dimension,
    pub sizes: BTreeSet<u32>,
    /// The nodes in a full rack.
    pub rack: Option<u32>,
    /// How many of any size's nodes are to spare.
    pub spare: u32,
}

impl Kind {
    /// Each `[[size.kind]]`, or else the scenario's own. `nodes` are the sizes of those that give none.
    pub fn read_all(study: &Study, table: &Section, nodes: Option<&Dimension>, spare_racks: u32) -> Result<Vec<Self>> {
        let (entries, mut kinds, mut names) = (table.entries("kind")?, Vec::new(), HashSet::new());
        if entries.len() > MOST_KINDS {
            return Err(table.error("kind", format_args!("lists over {MOST_KINDS} kinds")).into());
        }
        for (index, entry) in entries.iter().enumerate() {
            let name = entry.get("name", Text, (index + 1).to_string())?;
            let (changes, own) = (study.changes(entry, "set")?, study.dimension(entry, "nodes", NODES)?);
            entry.finish()?;
            if !names.insert(name.clone()) {
                return Err(entry.error("name", "an earlier kind has this name").into());
            }
            if let Some(Change { key, .. }) = changes.iter().find(|it| [NODES, LOAD].contains(&it.target())) {
                let remedy = "give `nodes` here or in [size], and `load` in [size]";
                return Err(entry
                    .error("set", format_args!("`{key}` is what the search varies"))
                    .remedy(remedy)
                    .into());
            }
            let (kind, loaded) = Self::new(study, table, Some(name), changes, own.as_ref().or(nodes), spare_racks)?;
            if entries.len() > 1 && loaded.scenario.cluster.price_per_hour().is_none() {
                let remedy = "add \"cluster.price_per_hour\" to its `set`";
                return Err(entry.error("set", "the kind has no price to be compared by").remedy(remedy).into());
            }
            kinds.push(kind);
        }
        if kinds.is_empty() {
            kinds.push(Self::new(study, table, None, Vec::new(), nodes, spare_racks)?.0);
        }
        Ok(kinds)
    }

    fn new(
        study: &Study,
        table: &Section,
        name: Option<String>,
        changes: Vec<Change>,
        nodes: Option<&Dimension>,
        spare_racks: u32,
    ) -> Result<(Self, Loaded)> {
        let remedy = "[size] needs keys such as nodes = { min = 100, max = 4000 }";
        let nodes = nodes.cloned().ok_or_else(|| table.error("nodes", "is missing").remedy(remedy))?;
        let mut sizes = sizes(&nodes).map_err(|cause| table.error("nodes", cause))?;
        let loaded = study.base().load(&changes, study.seeds()[0])?;
        let rack = setting(&loaded, "network.hosts_per_rack").map(|hosts| hosts as u32);
        if spare_racks > 0 && rack.is_none() {
            let error = table.error("spare_racks", "the network has no racks of one size");
            return Err(error.remedy("use a topology that takes network.hosts_per_rack, and no rack table").into());
        }
        let spare = spare_racks.saturating_mul(rack.unwrap_or(0));
        sizes.retain(|&size| size > spare);
        if sizes.is_empty() {
            return Err(table
                .error("nodes", format_args!("no size is above the {spare} nodes that are to spare"))
                .into());
        }
        Ok((Self { name, changes, nodes, sizes, rack: rack.filter(|&hosts| hosts > 1), spare }, loaded))
    }

    /// The changes that give a cluster of so many nodes.
    pub fn whole(&self, nodes: u32) -> Vec<Change> {
        [self.nodes.change(&nodes.to_string())].into_iter().chain(self.changes.clone()).collect()
    }

    /// Those that give what is left of it, once the racks that it has to spare are gone, under a load.
    pub fn at_work(&self, nodes: u32, load: &Option<Change>) -> Vec<Change> {
        self.whole(nodes - self.spare).into_iter().chain(load.clone()).collect()
    }
}

pub(super) fn setting(loaded: &Loaded, key: &str) -> Option<f64> {
    number(&loaded.settings.iter().find(|setting| setting.key == key)?.value)
}

fn sizes(nodes: &Dimension) -> Result<BTreeSet<u32>, String> {
    let count = |text: &String| Whole(1, MAX_NODES).parse(text);
    match &nodes.values {
        Values::List(list) => list.iter().map(count).collect(),
        Values::Range(range) => match (count(&range.show(range.min))?, count(&range.show(range.max))?) {
            (min, max) if max - min >= MAX_RUNS => Err(format!("has over {MAX_RUNS} sizes; give it a step")),
            (min, max) => Ok((min..=max).collect()),
        },
    }
}
