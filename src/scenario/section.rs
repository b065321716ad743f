//! Reads the keys of one table of the scenario.
//!
//! Reading a key lists it with its source, writes it to the resolved file, and makes it known, so that
//! [`Section::finish`] can refuse every other key. A scenario's own keys are read by their declarations. Those of
//! plug-ins and of studies are read by name and form.

mod declared;
mod paths;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use super::document::{Entry, Node, Table};
use super::form::{Form, Naming};
use super::key::Key;
use super::record::{BlockId, Record, toml_list, toml_string, toml_value};
use super::spelling::nearest;
use crate::conf::{Need, Rank, Source, gate};
use crate::error::InputError;

type Result<T> = std::result::Result<T, InputError>;

/// A value with its source.
#[derive(Debug, Clone)]
pub(crate) struct Given<T> {
    pub value: T,
    pub source: Source,
}

impl<T> Given<T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Given<U> {
        Given { value: convert(self.value), source: self.source }
    }
}

pub(crate) struct Section<'a> {
    /// What goes before a key to make its full name, such as `cluster.`.
    prefix: String,
    /// The same in a table's header, where the entries of lists go unnamed.
    header_prefix: String,
    table: Option<&'a Table>,
    /// Where the table starts.
    pub source: Source,
    base_dir: &'a Path,
    pub record: &'a Record,
    pub(super) block: BlockId,
    keys: RefCell<Keys>,
}

#[derive(Default)]
struct Keys {
    known: BTreeSet<&'static str>,
    offered: BTreeMap<&'static str, Given<String>>,
    disabled: BTreeMap<&'static str, &'static str>,
    needs: BTreeMap<&'static str, &'static [Need]>,
    in_force: BTreeMap<&'static str, Source>,
    /// What the resolved file has in place of a value that follows from other settings, such as `auto`.
    rules: BTreeMap<&'static str, String>,
}

impl<'a> Section<'a> {
    pub(crate) fn root(table: &'a Table, name: &str, base_dir: &'a Path, record: &'a Record) -> Self {
        let block = record.block("# A resolved scenario. Running it gives the same results.".into(), None);
        let source = Source::new(Rank::Scenario, name);
        let (prefix, header_prefix) = Default::default();
        Self { prefix, header_prefix, table: Some(table), source, base_dir, record, block, keys: RefCell::default() }
    }

    fn child(&self, name: &str, table: Option<&'a Table>, source: &Source, block: BlockId) -> Self {
        let prefix = format!("{}{name}.", self.prefix);
        let header_prefix = format!("{}{}.", self.header_prefix, name.split('.').next().unwrap_or(name));
        Self { prefix, header_prefix, table, source: source.clone(), block, keys: RefCell::default(), ..*self }
    }

    /// What the table has under `key`, as it was parsed.
    pub(crate) fn entry(&self, key: &'static str) -> Option<&'a Entry> {
        self.keys.borrow_mut().known.insert(key);
        self.table?.0.get(key)
    }

    pub(crate) fn full_name(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    pub(crate) fn has(&self, key: &'static str) -> bool {
        self.entry(key).is_some()
    }

    /// The raw table under `key`.
    pub(crate) fn raw_table(&self, key: &'static str) -> Result<Option<&'a Table>> {
        match self.entry(key).map(|entry| &entry.node) {
            None => Ok(None),
            Some(Node::Table(table)) => Ok(Some(table)),
            Some(_) => Err(self.error(key, format_args!("must be a table; write [{}]", self.full_name(key)))),
        }
    }

    /// The top-level table `[key]`, which may be absent.
    pub(crate) fn table(&self, key: &'static str) -> Result<Self> {
        let block = self.record.block(format!("[{key}]"), None);
        Ok(self.child(key, self.raw_table(key)?, self.entry(key).map_or(&self.source, |entry| &entry.source), block))
    }

    /// The table under `key` in this one, which may be absent. The resolved file has it only if it `is_in_force`.
    pub(super) fn inner_table(&self, key: &'static str, is_in_force: bool) -> Result<Self> {
        let header = format!("[{}]", self.full_name(key));
        let block = if is_in_force { self.record.block(header, Some(self.block)) } else { self.block };
        Ok(self.child(key, self.raw_table(key)?, self.entry(key).map_or(&self.source, |entry| &entry.source), block))
    }

    /// Whether anything has asked for `key`.
    pub(super) fn knows(&self, key: &str) -> bool {
        self.keys.borrow().known.contains(key)
    }

    /// The entries of the list `[[key]]`. An empty text means none, so that a flag can take them away.
    pub(crate) fn entries(&self, key: &'static str) -> Result<Vec<Self>> {
        let header = format!("[[{}{key}]]", self.header_prefix);
        let tables = match self.entry(key).map(|entry| &entry.node) {
            Some(Node::Tables(tables)) => &tables[..],
            Some(Node::List(list)) if list.is_empty() => &[],
            Some(Node::Scalar(text)) if text.is_empty() => &[],
            None => &[],
            Some(_) => return Err(self.error(key, format_args!("must be a list of tables; write {header}"))),
        };
        let sections = tables.iter().enumerate().map(|(index, (table, source))| {
            let block = self.record.block(header.clone(), Some(self.block));
            self.child(&format!("{key}.{}", table.label(index)), Some(table), source, block)
        });
        Ok(sections.collect())
    }

    /// An entry of the list `[[key]]` that the scenario lacks, for values from elsewhere to be offered to.
    pub(super) fn extra_entry(&self, key: &'static str, name: &str, source: &Source) -> Self {
        let block = self.record.block(format!("[[{}]]", self.full_name(key)), Some(self.block));
        let entry = self.child(&format!("{key}.{name}"), None, source, block);
        entry.put_in_force("name", name.into(), Some(toml_string(name)), source.clone(), false);
        entry
    }

    /// Lets a value from elsewhere, such as a Hadoop property, stand for `key` unless the key's own source ranks as
    /// high, or an earlier offer higher. Call it before reading the key.
    pub(super) fn offer(&self, key: &'static str, rival: Option<Given<impl Display>>) {
        let outranked =
            |rival: &Given<_>| self.keys.borrow().offered.get(key).is_some_and(|it| it.source.rank > rival.source.rank);
        let Some(rival) = rival.filter(|rival| !outranked(rival)) else { return };
        match self.entry(key) {
            Some(own) if own.source.rank == rival.source.rank => {
                if !matches!(&own.node, Node::Scalar(text) if *text == rival.value.to_string()) {
                    let winner = self.full_name(key);
                    self.record.warn(&rival.source, format_args!("is overruled by `{winner}` at {}", own.source));
                }
            }
            Some(own) if own.source.rank > rival.source.rank => {}
            _ => drop(self.keys.borrow_mut().offered.insert(key, rival.map(|value| value.to_string()))),
        }
    }

    /// Offers a default that follows from other settings, saying how.
    pub(super) fn derive(&self, key: &'static str, value: impl Display, how: &str) {
        self.offer(key, Some(Given { value, source: Source::new(Rank::Default, format_args!("default: {how}")) }));
    }

    /// Has the resolved file give `rule` for `key`, so that its value still follows the settings that are changed there.
    /// The rule must parse to the same value. Call it before reading the key.
    pub(super) fn resolve_as(&self, key: &'static str, rule: impl Display) {
        self.keys.borrow_mut().rules.insert(key, rule.to_string());
    }

    /// Declares that `keys` cannot matter here. Reading one still checks it, then warns and gives the default.
    pub(super) fn disable(&self, keys: &[&'static str], why: &'static str) {
        self.keys.borrow_mut().disabled.extend(keys.iter().map(|&key| (key, why)));
    }

    /// Warns that `keys`, which have been read, turn out to have no effect.
    pub(super) fn warn_idle(&self, keys: &[&str], why: &str) {
        self.record.warn_idle(why, |name| name.strip_prefix(&self.prefix).is_some_and(|key| keys.contains(&key)));
    }

    /// Why `key` cannot matter here, if it has been disabled.
    pub(super) fn why_disabled(&self, key: &str) -> Option<&'static str> {
        self.keys.borrow().disabled.get(key).copied()
    }

    /// The value given for `key`, without putting it in force.
    pub(crate) fn peek<F: Form>(&self, key: &'static str, form: &F) -> Result<Option<Given<F::Value>>> {
        let parse = |text: &str, source: &Source| match form.parse(text) {
            Ok(value) => Ok(Given { value, source: source.clone() }),
            Err(cause) => Err(source.error(format_args!("{}: {cause}", self.full_name(key)))),
        };
        let own = match self.entry(key) {
            None => None,
            Some(Entry { node: Node::Scalar(text), source }) => Some(parse(text, source)?),
            Some(_) => return Err(self.error(key, "must be a single value, not a list or table")),
        };
        if self.is_disabled(key) {
            return Ok(None);
        }
        let offered = self.keys.borrow().offered.get(key).cloned();
        let Some(Given { value, source }) = offered else { return Ok(own) };
        // What is offered may be the text of a Hadoop property.
        match gate::parse(&value, form) {
            Ok(value) => Ok(Some(Given { value, source })),
            Err(cause) => Err(source.error(format_args!("{}: {cause}", self.full_name(key)))),
        }
    }

    fn is_disabled(&self, key: &'static str) -> bool {
        let why = self.why_disabled(key);
        if let (Some(why), Some(entry)) = (why, self.entry(key)) {
            self.record.warn_no_effect(&entry.source, &self.full_name(key), why);
        }
        why.is_some()
    }

    fn put_in_force(&self, key: &'static str, text: String, toml: Option<String>, source: Source, is_default: bool) {
        if let Some(toml) = self.keys.borrow().rules.get(key).map(|rule| toml_string(rule)).or(toml) {
            self.record.write(self.block, key, &toml);
        }
        let needs = self.keys.borrow().needs.get(key).copied().unwrap_or_default();
        self.record.list(self.block, self.full_name(key), text, &source, is_default, needs);
        self.keys.borrow_mut().in_force.insert(key, source);
    }

    fn settle<F: Form>(&self, key: &'static str, form: &F, given: Given<F::Value>) -> F::Value {
        let text = form.show(&given.value);
        self.put_in_force(key, text.clone(), Some(toml_value(&text)), given.source, false);
        given.value
    }

    /// The value of `key`, or else `default`.
    pub(crate) fn get<F: Form>(&self, key: &'static str, form: F, default: F::Value) -> Result<F::Value> {
        self.get_or(key, &form, default)
    }

    fn get_or<F: Form>(&self, key: &'static str, form: &F, default: F::Value) -> Result<F::Value> {
        let unset = || Given { value: default.clone(), source: Source::new(Rank::Default, "default") };
        let Given { value, source } = self.peek(key, form)?.unwrap_or_else(unset);
        if !self.keys.borrow().disabled.contains_key(key) {
            let text = form.show(&value);
            self.put_in_force(key, text.clone(), Some(toml_value(&text)), source, value == default);
        }
        Ok(value)
    }

    /// The value of a key that has no default.
    pub(crate) fn optional<F: Form>(&self, key: &'static str, form: F) -> Result<Option<F::Value>> {
        Ok(self.peek(key, &form)?.map(|given| self.settle(key, &form, given)))
    }

    /// A list of names. A single text is split at commas, which is how a flag gives a list.
    pub(super) fn names(&self, key: &Key<Naming>) -> Result<Vec<String>> {
        let key = self.declare(key);
        let Some(entry) = self.entry(key).filter(|_| !self.is_disabled(key)) else { return Ok(Vec::new()) };
        let names: Vec<String> = match &entry.node {
            Node::List(names) => names.clone(),
            Node::Scalar(text) => split_list(text),
            _ => return Err(self.error(key, "must be a list of names")),
        };
        if names.iter().any(String::is_empty) {
            return Err(self.error(key, "holds an empty name"));
        }
        self.put_in_force(key, names.join(", "), Some(toml_list(&names)), entry.source.clone(), names.is_empty());
        Ok(names)
    }

    /// Where the value of `key` came from.
    pub(crate) fn source_of(&self, key: &str) -> Source {
        let keys = self.keys.borrow();
        let given = keys.in_force.get(key).or_else(|| Some(&self.table?.0.get(key)?.source));
        given.cloned().unwrap_or_else(|| Source::new(Rank::Default, "default"))
    }

    /// An error about `key`, at its line if it has one and else at the table's.
    pub(crate) fn error(&self, key: &str, cause: impl Display) -> InputError {
        let source = Some(self.source_of(key)).filter(|source| source.rank > Rank::Default);
        source.as_ref().unwrap_or(&self.source).error(format_args!("{}: {cause}", self.full_name(key)))
    }

    /// Refuses any key that nothing has asked for.
    pub(crate) fn finish(&self) -> Result<()> {
        self.finish_except(|_| false)
    }

    pub(super) fn finish_except(&self, free: impl Fn(&str) -> bool) -> Result<()> {
        let known = &self.keys.borrow().known;
        let mut entries = self.table.iter().flat_map(|table| &table.0);
        let Some((key, entry)) = entries.find(|(key, _)| !known.contains(key.as_str()) && !free(key)) else {
            return Ok(());
        };
        let error = entry.source.error(format_args!("unknown key `{}`", self.full_name(key)));
        Err(match nearest(key, known.iter().copied()) {
            _ if ["dfs", "io", "mapred", "mapreduce", "spark", "yarn"]
                .contains(&key.split('.').next().unwrap_or(key)) =>
            {
                error.remedy("Hadoop properties go under [hadoop] or after -D")
            }
            Some(near) => error.remedy(format_args!("did you mean `{}`?", self.full_name(near))),
            None => error.remedy(format_args!("the keys here are {}", Vec::from_iter(known.clone()).join(", "))),
        })
    }
}

/// The items of a list as a flag gives it: as in TOML, where they may hold commas, or else between commas.
fn split_list(text: &str) -> Vec<String> {
    if let Some(items) = text.parse::<toml::Value>().ok().and_then(|list| list.try_into().ok()) {
        return items;
    }
    let names = text.trim_matches(['[', ']']).split(',').map(|name| name.trim().trim_matches(['"', '\'']));
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}
