//! The scenario file as a tree of untyped values that know their source, with `--set` applied to it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use toml_edit::{Item, TableLike, Value};

use super::Change;
use super::spelling::nearest;
use crate::conf::{Rank, Source, gate};
use crate::error::InputError;
use crate::io::text::Lines;
use crate::io::toml_text;

/// The keys that hold lists of tables.
const LISTS: &[&str] = &[
    "workload.job",
    "workload.spark",
    "workload.keddah",
    "workload.class",
    "workload.user",
    "workload.burst",
    TRAFFIC,
    "cluster.group",
    "failures.loss",
    "failures.link",
    "failures.switch",
];
/// While this list has at most one entry, `--set` needs no name to reach it, and makes it if need be.
const TRAFFIC: &str = "workload.traffic";
/// Lists whose entries may also come from Hadoop's files, so that `--set` makes an entry that the scenario lacks.
const OPEN_LISTS: [&str; 3] = ["cluster.spark_pool", "scheduler.queue", "scheduler.user"];
/// Tables that `--set` takes whole, as in `failures.loss={rack=1, at="10 min"}`.
const INLINE: [&str; 4] = ["failures.loss", "failures.link", "failures.switch", "workload.only"];
/// A key that names no entry of one of these lists, such as `failures.loss.rack`, goes to one that is added to it.
const FAILURES: [&str; 3] = ["failures.loss", "failures.link", "failures.switch"];
const ADDED: &str = "added";
/// Tables of this name hold Hadoop properties, whose dots are part of the name.
const PROPERTIES: &str = "hadoop";
const MAX_DEPTH: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Table(pub BTreeMap<String, Entry>);

#[derive(Debug)]
pub(crate) struct Entry {
    pub node: Node,
    pub source: Source,
}

#[derive(Debug)]
pub(crate) enum Node {
    /// Text, a number or a boolean. Each key's form decides how to read it, so quotes never matter.
    Scalar(String),
    List(Vec<String>),
    Table(Table),
    Tables(Vec<(Table, Source)>),
}

impl Table {
    /// Parses TOML. `name` stands for the file in messages.
    pub(crate) fn parse(text: &str, name: &str) -> Result<Self, InputError> {
        let text = text.trim_start_matches('\u{feff}');
        let document = toml_text::parse(text, name, gate::may_quote)?;
        let file = File { name, text, lines: Lines::of(text) };
        file.table(document.as_table(), Rank::Scenario)
    }

    /// The name by which `--set` reaches the entry at `index` of a list: its own, or else its number from 1.
    pub(super) fn label(&self, index: usize) -> String {
        match self.0.get("name") {
            Some(Entry { node: Node::Scalar(name), .. }) => name.clone(),
            _ => (index + 1).to_string(),
        }
    }

    /// Applies the change of a scenario key.
    pub(super) fn set(&mut self, change: &Change) -> Result<(), InputError> {
        let value = change.value.trim();
        let node = match value.parse::<Value>() {
            Ok(Value::InlineTable(table)) if INLINE.contains(&&*change.key) => {
                return table.iter().try_for_each(|(key, value)| {
                    let mut inner = change.clone();
                    (inner.key, inner.value) = (format!("{}.{key}", change.key), value.to_string());
                    self.set(&inner)
                });
            }
            Ok(Value::String(text)) => Node::Scalar(text.value().trim().into()),
            _ => Node::Scalar(value.into()),
        };
        self.set_below("", &change.key, Entry { node, source: change.source() })
    }

    fn set_below(&mut self, path: &str, key: &str, new: Entry) -> Result<(), InputError> {
        let Some((head, rest)) = key.split_once('.').filter(|_| path.matches('.').count() < MAX_DEPTH) else {
            let empties = matches!(&new.node, Node::Scalar(text) if text.is_empty());
            if let Some(Entry { node: Node::Tables(entries), .. }) = self.0.get_mut(key).filter(|_| empties) {
                entries.clear();
                return Ok(());
            }
            if let Some(Entry { node: Node::Table(_) | Node::Tables(_), .. }) = self.0.get(key) {
                return Err(new.source.error(format_args!("`{key}` is a table")).remedy("set a key inside it"));
            }
            self.0.insert(key.into(), new);
            return Ok(());
        };
        let path = format!("{path}{head}");
        let is_open = OPEN_LISTS.contains(&&*path);
        let empty =
            if is_open || LISTS.contains(&&*path) { Node::Tables(Vec::new()) } else { Node::Table(Table::default()) };
        let entry = self.0.entry(head.into()).or_insert_with(|| Entry { node: empty, source: new.source.clone() });
        match &mut entry.node {
            Node::Table(table) if head == PROPERTIES => {
                table.0.insert(rest.into(), new);
                Ok(())
            }
            Node::Table(table) => table.set_below(&format!("{path}."), rest, new),
            // An earlier change has taken the list's entries away.
            Node::Scalar(text) if text.is_empty() && FAILURES.contains(&&*path) => {
                self.0.remove(head);
                self.set_below(&path[..path.len() - head.len()], key, new)
            }
            Node::Tables(tables) if is_open || FAILURES.contains(&&*path) && !rest.contains('.') => {
                let Some((name, inner)) = rest.rsplit_once('.').or((!is_open).then_some((ADDED, rest))) else {
                    let remedy = format!("reach an entry by its name, as in `{path}.NAME.KEY`");
                    return Err(new.source.error(format_args!("`{path}` is a list of tables")).remedy(remedy));
                };
                let found = tables.iter().enumerate().position(|(index, (table, _))| table.label(index) == name);
                let index = found.unwrap_or_else(|| {
                    let name = Entry { node: Node::Scalar(name.into()), source: new.source.clone() };
                    tables.push((Table([("name".into(), name)].into()), new.source.clone()));
                    tables.len() - 1
                });
                tables[index].0.set_below(&format!("{path}.entry."), inner, new)
            }
            Node::Tables(tables) if path == TRAFFIC && tables.len() <= 1 && !rest.contains('.') => {
                tables.resize_with(1, || (Table::default(), new.source.clone()));
                tables[0].0.set_below(&format!("{path}.entry."), rest, new)
            }
            Node::Tables(tables) => {
                let labels: Vec<String> = tables.iter().enumerate().map(|(i, (table, _))| table.label(i)).collect();
                let defaults = tables.iter().enumerate().filter(|_| path == "workload.keddah");
                let defaults = defaults.flat_map(|(index, (table, _))| {
                    default_keddah_names(table, index).into_iter().map(move |name| (index, name))
                });
                // A name may hold dots itself, so the longest that fits is meant.
                let matches =
                    labels.iter().cloned().enumerate().chain(defaults).filter_map(|(index, label)| {
                        Some((index, rest.strip_prefix(label.as_str())?.strip_prefix('.')?))
                    });
                match matches.min_by_key(|(_, inner)| inner.len()) {
                    Some((index, inner)) => tables[index].0.set_below(&format!("{path}.entry."), inner, new),
                    None => Err(no_such_entry(&path, rest, &labels, &new.source)),
                }
            }
            _ => Err(new.source.error(format_args!("`{path}` is a value and has no keys inside it"))),
        }
    }
}

fn no_such_entry(list: &str, rest: &str, labels: &[String], source: &Source) -> InputError {
    let name = rest.split('.').next().unwrap_or(rest);
    let error = source.error(format_args!("the scenario has no [[{list}]] named `{name}`"));
    match nearest(name, labels.iter().map(String::as_str)).or(labels.first().map(String::as_str)) {
        Some(label) => error.remedy(format_args!("reach an entry by its name, as in `{list}.{label}.KEY`")),
        None => error,
    }
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
    lines: Lines,
}

impl File<'_> {
    fn source(&self, rank: Rank, span: Option<Range<usize>>) -> Source {
        match span {
            Some(span) => Source::new(rank, format_args!("{}:{}", self.name, self.lines.at(span.start))),
            None => Source::new(rank, self.name),
        }
    }

    fn table(&self, table: &dyn TableLike, rank: Rank) -> Result<Table, InputError> {
        let mut entries = Table::default();
        for (key, item) in table.iter() {
            let source = self.source(rank, table.key(key).and_then(|key| key.span()));
            let node = match item.as_table_like() {
                Some(inner) if key == PROPERTIES => {
                    let mut properties = Table::default();
                    flatten("", self.table(inner, rank)?, &mut properties)?;
                    Node::Table(properties)
                }
                Some(inner) => Node::Table(self.table(inner, rank)?),
                None => self.value(item, &source)?,
            };
            entries.0.insert(key.into(), Entry { node, source });
        }
        Ok(entries)
    }

    fn value(&self, item: &Item, source: &Source) -> Result<Node, InputError> {
        let entry = |table: &dyn TableLike, span| Ok((self.table(table, Rank::Entry)?, self.source(Rank::Entry, span)));
        match item {
            Item::ArrayOfTables(tables) => {
                tables.iter().map(|table| entry(table, table.span())).collect::<Result<_, _>>().map(Node::Tables)
            }
            Item::Value(Value::Array(array)) if !array.is_empty() && array.iter().all(Value::is_inline_table) => {
                let tables = array.iter().filter_map(Value::as_inline_table);
                tables.map(|table| entry(table, table.span())).collect::<Result<_, _>>().map(Node::Tables)
            }
            Item::Value(Value::Array(array)) => {
                array.iter().map(|value| self.scalar(value, source)).collect::<Result<_, _>>().map(Node::List)
            }
            Item::Value(value) => self.scalar(value, source).map(Node::Scalar),
            Item::None | Item::Table(_) => Ok(Node::Table(Table::default())),
        }
    }

    fn scalar(&self, value: &Value, source: &Source) -> Result<String, InputError> {
        match value {
            Value::String(text) => Ok(text.value().trim().into()),
            Value::Integer(number) => Ok(number.value().to_string()),
            Value::Array(_) | Value::InlineTable(_) => Err(source.error("this list may hold only plain values")),
            // As written, so that version 2.10 is not 2.1 and 1.5E+18 keeps every digit.
            _ => Ok(value.span().and_then(|span| self.text.get(span)).unwrap_or_default().replace('_', "")),
        }
    }
}

/// Turns the nested tables that a bare `dfs.blocksize` makes in TOML back into one name.
fn flatten(prefix: &str, table: Table, flat: &mut Table) -> Result<(), InputError> {
    for (key, entry) in table.0 {
        let name = format!("{prefix}{key}");
        match entry.node {
            Node::Table(inner) => flatten(&format!("{name}."), inner, flat)?,
            _ if flat.0.contains_key(&name) => return Err(entry.source.error(format_args!("`{name}` is set twice"))),
            _ => drop(flat.0.insert(name, entry)),
        }
    }
    Ok(())
}

/// The names that the Keddah entry at `index` may get by default, so that `--set` can reach it before it is read.
fn default_keddah_names(entry: &Table, index: usize) -> Vec<String> {
    match entry.0.get("model").map(|model| &model.node) {
        _ if entry.0.contains_key("name") => Vec::new(),
        Some(Node::Scalar(model)) => vec![model_label(model), numbered_keddah_name(index)],
        Some(Node::List(models)) if models.len() == 1 => vec![model_label(&models[0]), numbered_keddah_name(index)],
        _ => vec![numbered_keddah_name(index)],
    }
}

pub(super) fn model_label(model: &str) -> String {
    Path::new(model).file_stem().unwrap_or_default().display().to_string()
}

pub(super) fn numbered_keddah_name(index: usize) -> String {
    format!("keddah-{}", index + 1)
}
