//! Writes down the settings that runs without their `conf.xml` show in what their tasks did.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, OF_JOBS};
use super::runs::Runs;
use crate::conf::properties::catalogue::BLOCK_SIZE;
use crate::scenario::one_of;
use crate::workload::estimate::cluster::{Evidence, Shown};
use crate::workload::estimate::finding::Finding;
use crate::workload::estimate::settings;

/// Gives each run what it lacks, and says what they all show of their cluster.
pub(super) fn infer(runs: &mut Runs, draft: &mut Draft) -> Shown {
    let mut evidence = Evidence::default();
    runs.hosts.iter().for_each(|host| _ = evidence.node(&host.name));
    runs.all.iter().for_each(|run| evidence.add(&run.record));
    let shown = evidence.conclude();

    let mut all = BTreeMap::<_, (Finding<String>, BTreeSet<String>)>::new();
    let mut note = |name, found: Finding<String>| {
        let value = found.value.clone();
        all.entry(name).or_insert((found, BTreeSet::new())).1.insert(value);
    };
    for record in runs.all.iter_mut().map(|run| &mut run.record) {
        // This one is left to the loader, since what equal splits mean depends on the setting that is changed.
        if let Some(Finding { value, basis, evidence }) = settings::block_size(record) {
            note(BLOCK_SIZE.name(), Finding { value: value.0.to_string(), basis, evidence });
        }
        let mut inferred = settings::infer(record);
        inferred.extend(shown.containers(&record.id));
        for (name, found) in inferred {
            record.properties.insert(name.into(), found.value.clone());
            note(name, found);
        }
    }
    for (name, (first, values)) in all {
        draft.set(&format!("{OF_JOBS}{name}"), one_of(values), first.basis, first.evidence);
    }
    shown
}
