//! The settings that a job's tasks show, where its history lacks them. They count as its own, but yield to whatever
//! the scenario has in place of Hadoop's default.

use super::OwnProperties;
use super::overrides::Overridden;
use crate::scenario::form::Form;
use crate::scenario::properties::catalogue::*;
use crate::scenario::properties::{Properties, Property};
use crate::units::Bytes;

pub(super) struct Inferred {
    pub block_size: Option<Bytes>,
    pub others: Vec<(&'static str, String)>,
}

/// What the scenario says that bears on them.
pub(super) struct Rivals {
    /// The properties for which it has values of its own.
    chosen: Vec<&'static str>,
    /// The size of a split under its blocks and a largest split that it imposes on the jobs, if it imposes one alone.
    imposed_split: Option<Bytes>,
}

impl Rivals {
    pub fn of(properties: &Properties, overridden: &Overridden) -> Self {
        let chosen = [
            chosen(properties, &REPLICATION),
            chosen(properties, &SLOWSTART),
            chosen(properties, &SORT_MB),
            chosen(properties, &CHILD_OPTIONS),
            chosen(properties, &MAP_MEMORY),
            chosen(properties, &REDUCE_MEMORY),
            chosen(properties, &MASTER_MEMORY),
        ];
        let size = |property| Some(properties.peek_or_default(property).ok()?.value);
        let is_imposed = overridden.has(SPLIT_MAX.name()) && !overridden.has(BLOCK_SIZE.name());
        let imposed_split = is_imposed.then(|| size(&SPLIT_MAX).min(size(&BLOCK_SIZE))).flatten();
        Self { chosen: chosen.into_iter().flatten().collect(), imposed_split }
    }
}

/// A resolved scenario spells out every default, so only another value counts as chosen.
fn chosen<F: Form>(properties: &Properties, property: &Property<F>) -> Option<&'static str> {
    let given = properties.peek(property).ok()??;
    let default = property.form.parse(property.about.defaults[properties.release.line() as usize]).ok();
    (Some(given.value) != default).then_some(property.name())
}

impl Inferred {
    /// The job's `own` properties with these, unless that changes nothing.
    pub fn added_to(self, own: &OwnProperties, rivals: &Rivals) -> Option<OwnProperties> {
        // Equal splits may as well come from a largest split size, which is what raising that size implies.
        let size = self.block_size.map(|size| match rivals.imposed_split {
            Some(imposed) if imposed > size => (SPLIT_MAX.name(), size.0.to_string()),
            _ => (BLOCK_SIZE.name(), size.0.to_string()),
        });
        let others = self.others.into_iter().filter(|(name, _)| !rivals.chosen.contains(name));
        let added: Vec<_> = size.into_iter().chain(others).collect();
        (!added.is_empty()).then(|| own.clone().into_iter().chain(added).collect())
    }
}
