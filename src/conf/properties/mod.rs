//! The Hadoop properties that Howdah knows.
//!
//! A modelled property is declared once, with `properties!`. Scenarios read it by that declaration, a job's
//! history keeps it by the same one, and the warnings and the reference follow from it.

pub(crate) mod catalogue;
mod declaration;
pub(crate) mod forms;
pub(crate) mod resource_types;
pub(crate) mod schedulers;
pub(crate) mod spark;
pub(crate) mod unmodelled;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use declaration::{Applies, ModelledProperty};
pub(crate) use declaration::{Declared, Group, Property, Scope};

/// The modelled properties, subject by subject.
pub(crate) fn groups() -> impl Iterator<Item = &'static Group> {
    catalogue::GROUPS.iter().chain(resource_types::GROUPS).chain(schedulers::GROUPS).chain(spark::GROUPS)
}

fn declarations() -> impl Iterator<Item = &'static Declared> {
    groups().flat_map(|group| group.properties)
}

/// Every Hadoop property that Howdah models.
pub fn modelled_properties() -> impl Iterator<Item = &'static ModelledProperty> {
    declarations().map(|declared| &declared.about)
}

pub(super) fn declared(name: &str) -> Option<&'static Declared> {
    static BY_NAME: LazyLock<HashMap<&str, &Declared>> = LazyLock::new(|| {
        declarations().flat_map(|declared| declared.about.names.iter().map(move |&name| (name, declared))).collect()
    });
    BY_NAME.get(name).copied()
}

/// The modelled property that has this among its names.
pub(crate) fn modelled(name: &str) -> Option<&'static ModelledProperty> {
    declared(name).map(|declared| &declared.about)
}

/// Whether it is one of the schedulers' own.
pub(crate) fn is_of_schedulers(property: &ModelledProperty) -> bool {
    property.scope == Scope::Scheduler
}

/// Whether its value may name a site's queues, users or node labels.
pub(crate) fn may_hold_names(property: &ModelledProperty) -> bool {
    is_of_schedulers(property) || property.names[0].ends_with(".node-label-expression")
}

/// Whether Howdah models the property, or knows that it does not.
pub(crate) fn is_known(name: &str) -> bool {
    modelled(name).is_some() || unmodelled::affects_performance(name) || unmodelled::is_scheduler_property(name)
}
