//! Reads Hadoop properties as typed values.
//!
//! Reading a declared property lists it with its source and writes it to the resolved file. What the user gave and
//! nothing read is reported at the end.

mod recorded;
mod release;
mod resource_types;
mod sources;
mod unread;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub(super) use release::Release;
pub(super) use sources::{CLUSTER_KEYS, HADOOP_KEYS, follows_from};

use super::form::Form;
use super::record::{BlockId, Record, toml_string, toml_value};
use super::section::Given;
pub use crate::conf::properties::unmodelled::UNMODELLED_PROPERTIES;
pub use crate::conf::properties::{Applies, ModelledProperty, modelled_properties};
pub(super) use crate::conf::properties::{Property, catalogue, forms};
use crate::conf::properties::{modelled, unmodelled};
use crate::conf::{Configuration, Definition, Need, Rank, Source};
use crate::error::InputError;
use crate::hadoop::{ResourceModel, Version};

type Result<T> = std::result::Result<T, InputError>;

/// The properties of the whole scenario, or of one job.
pub(super) struct Properties<'a> {
    pub configuration: Configuration<'a>,
    pub conf_dir: Option<PathBuf>,
    pub release: Release,
    pub resources: ResourceModel,
    pub record: &'a Record,
    block: BlockId,
    /// What goes before a name in the list of settings.
    prefix: String,
    base: Option<&'a Properties<'a>>,
    in_force: RefCell<BTreeMap<String, String>>,
    /// Whether they have been read for a Spark application.
    pub has_spark: Cell<bool>,
}

impl Properties<'_> {
    pub(super) fn has_containers(&self) -> bool {
        self.resources == ResourceModel::Containers
    }

    /// Why a property has no effect on this cluster, if it has none.
    fn obstacle(&self, applies: Applies) -> Option<&'static str> {
        let line = self.release.line();
        match applies {
            Applies::Slots if self.has_containers() => Some("it is for slots, and this cluster has containers"),
            Applies::Containers | Applies::ContainersSince273 | Applies::ResourceTypes if !self.has_containers() => {
                Some("it is for containers, and cluster.resources is slots")
            }
            Applies::ContainersSince273 if !self.release.has_changes_of_2_7_3() => {
                Some("it came with Hadoop 2.6.5 and 2.7.3; see hadoop.version")
            }
            Applies::ResourceTypes if !self.release.has_resource_types() => {
                Some("it came with Hadoop 2.10 and 3.0; see hadoop.version")
            }
            Applies::Hadoop1 if line != Version::Hadoop1 => Some("only Hadoop 1 reads it; see hadoop.version"),
            Applies::SinceHadoop2 if line == Version::Hadoop1 => Some("Hadoop 1 does not read it; see hadoop.version"),
            Applies::Hadoop3 if line != Version::Hadoop3 => Some("only Hadoop 3 reads it; see hadoop.version"),
            _ => None,
        }
    }

    pub(super) fn applies<F>(&self, property: &Property<F>) -> bool {
        self.obstacle(property.about.applies).is_none()
    }

    /// The value that the user gave, if it applies here, without putting it in force.
    pub(super) fn peek<F: Form>(&self, property: &Property<F>) -> Result<Option<Given<F::Value>>> {
        if self.applies(property) { self.peek_named(property.about.names, &property.form) } else { Ok(None) }
    }

    /// Like [`peek`](Self::peek), for a name that is put together while loading, such as a queue's.
    pub(super) fn peek_named<F: Form>(&self, names: &[&str], form: &F) -> Result<Option<Given<F::Value>>> {
        self.configuration.consult(names).map_or(Ok(None), |definition| self.parse(definition, names, form))
    }

    /// The value in a job's own table, even where a flag wins over it.
    pub(super) fn peek_own<F: Form>(&self, property: &Property<F>) -> Result<Option<Given<F::Value>>> {
        let names = property.about.names;
        let own = self.base.and_then(|_| self.configuration.consult_own(names));
        own.map_or(Ok(None), |definition| self.parse(definition, names, &property.form))
    }

    fn parse<F: Form>(&self, definition: &Definition, names: &[&str], form: &F) -> Result<Option<Given<F::Value>>> {
        let Definition { name, source, .. } = definition;
        // Hadoop treats a blank in a file as unset.
        if definition.is_blank() && !source.is_explicit() {
            return Ok(None);
        }
        let definitions = self.configuration.definitions(names);
        if let Some(locked) = definitions.iter().find(|other| other.is_final && source.is_explicit()) {
            let at = &locked.source;
            self.record.warn(source, format_args!("`{name}` is final at {at}, so a real job could not change it"));
        }
        let reading = self.configuration.read(definition, form);
        for variable in &reading.environment {
            self.record.warn(source, format_args!("`{name}` refers to the environment variable {variable}"));
        }
        self.record.needs(names.iter().copied().chain(reading.variables.iter().map(String::as_str)));
        match reading.value {
            Ok(value) => Ok(Some(Given { value, source: source.clone() })),
            Err(cause) if F::FORGIVEN_IN_XML && !source.is_explicit() => {
                self.record.warn(source, format_args!("{name}: {cause}; the default is used, as in Hadoop"));
                Ok(None)
            }
            Err(cause) => Err(source.error(format_args!("{name}: {cause}"))),
        }
    }

    fn default_of<F: Form>(&self, property: &Property<F>) -> Option<Given<F::Value>> {
        let text = property.about.defaults[self.release.line() as usize];
        let value = Some(text).filter(|text| !text.is_empty()).and_then(|text| property.form.parse(text).ok())?;
        let source = match property.about.needs.contains(&Need::Spark) {
            true => Source::new(Rank::Default, "default of Spark 3.5"),
            false => Source::new(Rank::Default, format_args!("default of Hadoop {}", self.release)),
        };
        Some(Given { value, source })
    }

    /// The value given or else the default, without putting it in force.
    pub(super) fn peek_or_default<F: Form>(&self, property: &Property<F>) -> Result<Given<F::Value>> {
        self.peek(property)?.or_else(|| self.default_of(property)).ok_or_else(|| self.unset(property))
    }

    fn unset<F>(&self, property: &Property<F>) -> InputError {
        InputError::new(format_args!("Hadoop {} has no default for `{}`", self.release, property.name()))
    }

    /// The value in force of a property that has a default.
    pub(super) fn get<F: Form>(&self, property: &Property<F>) -> Result<F::Value> {
        let applicable = self.optional(property)?;
        applicable.or_else(|| Some(self.default_of(property)?.value)).ok_or_else(|| self.unset(property))
    }

    /// The value in force, or `None` if the property does not apply here or has neither a value nor a default.
    pub(super) fn optional<F: Form>(&self, property: &Property<F>) -> Result<Option<F::Value>> {
        if !self.applies(property) {
            return Ok(None);
        }
        let default = self.default_of(property);
        let Some(given) = self.peek(property)?.or_else(|| default.clone()) else { return Ok(None) };
        let is_default = default.is_some_and(|default| default.value == given.value);
        self.settle(property.name(), property.form.show(&given.value), &given.source, is_default);
        Ok(Some(given.value))
    }

    /// Puts a value in force: lists it and writes it to the resolved file, unless a job merely inherits it.
    pub(super) fn settle(&self, name: &str, text: String, source: &Source, is_default: bool) {
        let inherited = self.base.is_some_and(|base| base.in_force.borrow().get(name) == Some(&text));
        if inherited || self.in_force.borrow_mut().insert(name.into(), text.clone()).is_some() {
            return;
        }
        let table = if self.base.is_some() { "hadoop." } else { "" };
        self.record.write(self.block, &format!("{table}{}", toml_string(name)), &toml_value(&text));
        // What a job's own property needs is a matter of that job, for `warn_lacking`.
        let declared = modelled(name).filter(|_| self.base.is_none());
        let needs = declared.map_or(&[Need::Jobs][..], |property| property.needs);
        self.record.list(self.block, format!("{}{name}", self.prefix), text, source, is_default, needs);
    }

    /// Where a property's value came from, if not from its default.
    pub(super) fn source_of<F>(&self, property: &Property<F>) -> Option<&Source> {
        self.configuration.find(property.about.names).map(|definition| &definition.source)
    }

    /// Warns of each of MapReduce's properties in a Spark application's own table.
    pub(super) fn warn_of_mapreduce(&self) {
        let idle = self.configuration.names().filter_map(modelled).filter(|property| property.is_of_mapreduce());
        for definition in idle.filter_map(|property| self.configuration.consult_own(property.names)) {
            self.record.warn_no_effect(&definition.source, &definition.name, "the job is a Spark application");
        }
    }

    /// Warns of each property in a job's own table that needs something that the job lacks.
    pub(super) fn warn_lacking(&self, need: Need, why: &str) {
        let idle = self.configuration.names().filter_map(modelled).filter(|property| property.needs.contains(&need));
        for definition in idle.filter_map(|property| self.configuration.consult_own(property.names)) {
            self.record.warn_no_effect(&definition.source, &definition.name, why);
        }
    }
}

// The declarations lie in a layer below the model, and so repeat its limit.
const _: () = assert!(catalogue::MAX_REPLICATION == crate::hadoop::MAX_REPLICATION);
