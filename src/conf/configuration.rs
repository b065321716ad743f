//! Hadoop properties from every source, and the rule for which definition is in force.
//!
//! | Feature | Rule |
//! |---|---|
//! | Old and new names | Both work for every version. The later definition wins. A property with no value changes nothing. |
//! | `<final>` | Later XML files cannot change the property. The scenario and flags can, with a warning. |
//! | `${name}` | Replaced by that property's value when read. An unknown name stays as it is. The 20th substitution in a value is an error. |
//! | `${env.X}`, `${env.X:-default}`, `${env.X-default}` | Replaced from the environment, with a warning. The resolved scenario holds the result. |
//! | `<xi:include>` | Splices in a local file, or its `<xi:fallback>` if there is no such file. Their number and nesting have limits. XML entities cannot be declared. |
//! | Integers | Decimal or `0x` hexadecimal. |
//! | Block and split sizes | Also take `k`, `m`, `g`, `t`, `p` or `e` (powers of 1,024) or a unit such as `MiB`, in every version. |
//! | Booleans | Neither `true` nor `false` gives the default and a warning in an XML file, and is an error elsewhere. |

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::form::Form;
use super::gate::{self, Reading};
use super::properties::modelled;
use crate::error::InputError;

/// The kinds of source. A later one wins over an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Default,
    /// One of Hadoop's XML files.
    Xml,
    Scenario,
    /// An entry of a list in the scenario: a job or a group of nodes.
    Entry,
    Flag,
}

/// Where a value came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Source {
    pub(crate) rank: Rank,
    /// A file and line, a flag, or what a default follows from.
    pub(crate) place: String,
    /// Where a relative path in the value starts, if that does not follow from the rank.
    pub(crate) folder: Option<Arc<Path>>,
}

impl Source {
    pub(crate) fn new(rank: Rank, place: impl fmt::Display) -> Self {
        Self { rank, place: place.to_string(), folder: None }
    }

    /// Whether the user wrote it for Howdah, and so expects it to matter.
    pub(crate) fn is_explicit(&self) -> bool {
        self.rank >= Rank::Scenario
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> InputError {
        InputError::new(cause).at(self)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place)
    }
}

/// One place that gives a property a value. The value may be a secret, so only the [`gate`] can read it.
pub(crate) struct Definition {
    /// The name as written there, old or new.
    pub(crate) name: String,
    /// The value before `${...}` is expanded. `None` only marks the property final.
    value: Option<String>,
    pub(crate) source: Source,
    pub(crate) is_final: bool,
    /// Whether its file says that it is only a copy of Hadoop's default, as a job's `conf.xml` does.
    pub(crate) is_hadoops_default: bool,
    order: usize,
    consulted: Cell<bool>,
}

impl Definition {
    fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.value().is_empty()
    }

    /// Whether a property that is not modelled has a value with which it does what Howdah assumes.
    pub(crate) fn is_neutral(&self) -> bool {
        gate::is_neutral(&self.name, self.value())
    }
}

/// Property definitions, optionally on top of others, as a job's lie on top of the cluster's.
#[derive(Default)]
pub(crate) struct Configuration<'a> {
    base: Option<&'a Configuration<'a>>,
    definitions: BTreeMap<String, Vec<Definition>>,
    next_order: usize,
}

impl<'a> Configuration<'a> {
    pub(crate) fn on_top_of(base: &'a Configuration<'a>) -> Self {
        Self { base: Some(base), definitions: BTreeMap::new(), next_order: base.next_order }
    }

    pub(crate) fn set(&mut self, name: &str, value: &str, source: Source) {
        self.define(name, Some(value), source);
    }

    /// Gives a property a value in place of all that it has been given so far.
    pub(crate) fn replace(&mut self, names: &[&str], value: &str, source: Source) {
        names.iter().for_each(|name| drop(self.definitions.remove(*name)));
        self.set(names[0], value, source);
    }

    pub(super) fn define(&mut self, name: &str, value: Option<&str>, source: Source) -> &mut Definition {
        let definitions = self.definitions.entry(name.into()).or_default();
        let index = definitions.len();
        definitions.push(Definition {
            name: name.into(),
            value: value.map(|value| value.trim().to_owned()),
            source,
            is_final: false,
            is_hadoops_default: false,
            order: self.next_order,
            consulted: Cell::new(false),
        });
        self.next_order += 1;
        &mut definitions[index]
    }

    /// A definition's value in the given form, with its variables taken from these properties and the environment.
    pub(crate) fn read<F: Form>(&self, definition: &Definition, form: &F) -> Reading<F::Value> {
        let property = |name: &str| {
            let found = self.consult(modelled(name).map_or(&[name], |property| property.names));
            found.map(|definition| definition.value().to_owned())
        };
        gate::read(&definition.name, definition.value(), form, &property, &|name| std::env::var(name).ok())
    }

    /// What a file may hold of the value in force of a property that goes by any of `names`.
    pub(crate) fn kept(&self, names: &[&str]) -> Option<String> {
        let definition = self.find(names)?;
        let property = |name: &str| {
            let found = self.find(modelled(name).map_or(&[name], |property| property.names));
            found.map(|definition| definition.value().to_owned())
        };
        gate::kept(&definition.name, definition.value(), &property)
    }

    /// Every definition of a property that goes by any of `names`, weakest first.
    pub(crate) fn definitions(&self, names: &[&str]) -> Vec<&Definition> {
        let mut found = self.base.map(|base| base.definitions(names)).unwrap_or_default();
        found.extend(names.iter().filter_map(|&name| self.definitions.get(name)).flatten());
        found.sort_by_key(|definition| (definition.source.rank, definition.order));
        found
    }

    /// The definition in force. `final` binds later XML files only, as in Hadoop, where code may still set the key.
    pub(crate) fn find(&self, names: &[&str]) -> Option<&Definition> {
        let (mut in_force, mut locked) = (None, false);
        for definition in self.definitions(names) {
            if definition.value.is_some() && (!locked || definition.source.is_explicit()) {
                in_force = Some(definition);
            }
            locked |= definition.is_final;
        }
        in_force
    }

    /// Like [`find`](Self::find), and remembers that the property was of use.
    pub(crate) fn consult(&self, names: &[&str]) -> Option<&Definition> {
        self.definitions(names).iter().for_each(|definition| definition.consulted.set(true));
        self.find(names)
    }

    /// Like [`consult`](Self::consult), but blind to the base.
    pub(crate) fn consult_own(&self, names: &[&str]) -> Option<&Definition> {
        let own = names.iter().filter_map(|&name| self.definitions.get(name)).flatten();
        let own = own.inspect(|definition| definition.consulted.set(true));
        own.max_by_key(|definition| (definition.source.rank, definition.order))
    }

    /// For each name that nothing has consulted, its definition in force, unless that lies in the base.
    pub(crate) fn unconsulted(&self) -> impl Iterator<Item = &Definition> {
        let first_own = self.base.map_or(0, |base| base.next_order);
        let in_force = self.names().filter_map(|name| self.find(&[name]));
        in_force.filter(move |definition| !definition.consulted.get() && definition.order >= first_own)
    }

    /// The names defined here and not merely in the base, in alphabetical order.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    /// Those of them that start with `start`.
    pub(crate) fn names_from(&self, start: &str) -> impl Iterator<Item = &str> {
        let later = self.definitions.range(start.to_owned()..).map(|(name, _)| name.as_str());
        later.take_while(move |name| name.starts_with(start))
    }
}
