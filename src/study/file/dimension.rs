//! Tables whose keys are scenario keys and Hadoop properties: those that fix values, and those that vary them.

use std::collections::HashSet;
use std::path::Path;

use super::range::{self, Range, Written};
use super::{MAX_RUNS, Study};
use crate::conf::form::WITHHELD;
use crate::error::InputError;
use crate::scenario::{Change, Entry, Node, Section, Table, nearest, toml_list};

type Result<T> = std::result::Result<T, InputError>;

/// The most keys in one table of settings, those of its ranges included.
const MAX_KEYS: usize = 1_000;

/// A setting with the values that it may take.
#[derive(Debug, Clone)]
pub(crate) struct Dimension {
    pub key: String,
    pub values: Values,
    /// A change of this setting, which lacks only the value.
    blank: Change,
}

#[derive(Debug, Clone)]
pub(crate) enum Values {
    /// Never empty. A range with a step or a count becomes one of these.
    List(Vec<String>),
    Range(Range),
}

impl Dimension {
    /// These values, of which there is at least one, for the setting that `blank` changes.
    pub(crate) fn listing(blank: Change, values: Vec<String>) -> Self {
        Self { key: blank.key.clone(), values: Values::List(values), blank }
    }

    /// The value at `share`, from 0 to 1, of the way through. Each value of a list has an equal part of the way.
    pub(crate) fn at(&self, share: f64) -> String {
        match &self.values {
            Values::List(list) => list[((share * list.len() as f64) as usize).min(list.len() - 1)].clone(),
            Values::Range(range) => range.show(range.at(share)),
        }
    }

    /// How many values there are, unless there is one between any two.
    pub(crate) fn levels(&self) -> Option<u64> {
        match &self.values {
            Values::List(list) => Some(list.len() as u64),
            Values::Range(range) => range.is_whole.then_some((range.max - range.min) as u64 + 1),
        }
    }

    pub(crate) fn change(&self, value: &str) -> Change {
        let mut change = self.blank.clone();
        change.value = value.into();
        change
    }

    /// An error at its line.
    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> InputError {
        InputError::new(format_args!("{}: {cause}", self.key)).at(&self.blank.place)
    }
}

impl Study {
    /// The lists and ranges in the table under `key`, in the file's order.
    pub(crate) fn dimensions(&self, section: &Section, key: &'static str) -> Result<Vec<Dimension>> {
        let leaves = settings_under(section, key)?;
        let dimensions = self.group(&leaves)?;
        check_distinct(dimensions.iter().map(|dimension| &dimension.blank))?;
        Ok(dimensions)
    }

    /// The list or range under `key`, as the values of `setting`.
    pub(crate) fn dimension(&self, section: &Section, key: &'static str, setting: &str) -> Result<Option<Dimension>> {
        let Some(entry) = section.entry(key) else { return Ok(None) };
        let leaves = match &entry.node {
            Node::Table(table) => leaves(&format!("{setting}."), table),
            Node::Scalar(only) => return self.listed(setting, entry, std::slice::from_ref(only)).map(Some),
            _ => vec![(setting.to_owned(), entry)],
        };
        match self.group(&leaves)?.pop().filter(|dimension| dimension.key == setting) {
            None => Err(section.error(key, "must be a list or a range").remedy(SHAPES)),
            found => Ok(found),
        }
    }

    /// The values in the table under `key`, for a case. They may not be what a flag sets.
    pub(crate) fn changes(&self, section: &Section, key: &'static str) -> Result<Vec<Change>> {
        let mut changes = changes(section, key, &self.folder)?;
        for change in &mut changes {
            self.check_free(change)?;
            change.value = self.base.shown(change, self.seeds[0]);
        }
        Ok(changes)
    }

    /// A range's keys are leaves like any other, since a bare `cluster.nodes` is a table too.
    fn group(&self, leaves: &[(String, &Entry)]) -> Result<Vec<Dimension>> {
        let scalar = |name: String| {
            leaves.iter().find_map(|(key, entry)| match &entry.node {
                Node::Scalar(text) if *key == name => Some(text.as_str()),
                _ => None,
            })
        };
        let mut dimensions: Vec<Dimension> = Vec::new();
        for (name, entry) in leaves {
            let (setting, part) = name.rsplit_once('.').unwrap_or(("", name));
            let [min, max, step, count, scale] = range::KEYS.map(|part| scalar(format!("{setting}.{part}")));
            let error = |cause: &str| entry.source.error(format_args!("{setting}: {cause}"));
            match (&entry.node, min.zip(max)) {
                (Node::List(values), None) => dimensions.push(self.listed(name, entry, values)?),
                (Node::Scalar(_), Some((min, max))) if part == "min" => {
                    let blank = self.blank(setting, entry)?;
                    let written = Written { min, max, step, count, scale };
                    let values = written.values(|value| self.takes(&blank, value)).map_err(|it| error(&it))?;
                    dimensions.push(Dimension { key: setting.into(), values, blank });
                }
                (Node::Scalar(_), Some(_)) if range::KEYS.contains(&part) => {}
                (_, Some(_)) => {
                    let error = error(&format!("a range has no key `{part}` with such a value"));
                    return Err(match nearest(part, range::KEYS).filter(|&near| near != part) {
                        Some(near) => error.remedy(format_args!("did you mean `{near}`?")),
                        None => error.remedy("its keys are min, max, step, count and scale = \"log\""),
                    });
                }
                _ if range::KEYS.contains(&part) => return Err(error("a range needs both min and max")),
                _ => {
                    let remedy = format!("{SHAPES}; a fixed value goes under [set]");
                    return Err(entry.source.error(format_args!("{name}: must be a list or a range")).remedy(remedy));
                }
            }
        }
        Ok(dimensions)
    }

    fn listed(&self, key: &str, entry: &Entry, values: &[String]) -> Result<Dimension> {
        let blank = self.blank(key, entry)?;
        let shown = |(index, value): (usize, &String)| {
            let mut change = blank.clone();
            change.value = value.clone();
            match self.base.shown(&change, self.seeds[0]) {
                label if label == WITHHELD => format!("{label} #{}", index + 1),
                label => label,
            }
        };
        let values: Vec<_> = values.iter().enumerate().map(shown).collect();
        let dimension = Dimension { key: key.into(), values: Values::List(values.clone()), blank };
        let mut seen = HashSet::new();
        match values.iter().find(|&value| !seen.insert(value)) {
            Some(value) => Err(dimension.error(format_args!("lists `{value}` twice"))),
            None if values.is_empty() || values.len() > MAX_RUNS as usize => {
                Err(dimension.error(format_args!("must list from 1 to {MAX_RUNS} values")))
            }
            None => Ok(dimension),
        }
    }

    fn blank(&self, key: &str, entry: &Entry) -> Result<Change> {
        let blank = Change::new(key, "", &entry.source).in_folder(&self.folder);
        blank.check_spelling()?;
        self.check_free(&blank)?;
        Ok(blank)
    }

    /// Refuses to vary what would be overruled, since the results would bear the wrong values.
    fn check_free(&self, change: &Change) -> Result<()> {
        let error = |cause: String| InputError::new(cause).at(&change.place);
        match self.base.flags().iter().find(|flag| flag.target() == change.target()) {
            _ if change.key == "seed" => Err(error("`seed` cannot be varied here".into()).remedy("use `seeds`")),
            Some(flag) => Err(error(format!("`{}` is varied here, but fixed by {}", change.key, flag.place))
                .remedy("leave out one of the two")),
            None => Ok(()),
        }
    }

    /// Whether the scenario accepts this value for the setting, and puts it in force.
    fn takes(&self, blank: &Change, value: &str) -> bool {
        // Hadoop's sizes may be read with a fraction, but nobody means one.
        if blank.property().is_some() && value.parse::<f64>().is_err() {
            return false;
        }
        let mut change = blank.clone();
        change.value = value.into();
        let loaded = self.base.load(&[change], self.seeds[0]);
        loaded.is_ok_and(|loaded| loaded.settings.iter().any(|setting| setting.key == blank.target()))
    }
}

const SHAPES: &str = "write [1, 2, 4] or { min = 1, max = 4 }";

/// The values in the table under `key`, which have not passed the gate. Paths in them start from `folder`.
pub(super) fn changes(section: &Section, key: &'static str, folder: &Path) -> Result<Vec<Change>> {
    let leaves = settings_under(section, key)?;
    let change = |(name, entry): (String, &Entry)| {
        let mut change = Change::new(&name, "", &entry.source).in_folder(folder);
        change.value = match &entry.node {
            Node::Scalar(text) => text.clone(),
            Node::List(items) if change.property().is_some() => items.join(","),
            Node::List(items) => toml_list(items),
            _ => return Err(entry.source.error(format_args!("{name}: must be a value")).remedy("set keys one by one")),
        };
        change.check_spelling()?;
        Ok(change)
    };
    let changes: Vec<_> = leaves.into_iter().map(change).collect::<Result<_>>()?;
    check_distinct(changes.iter())?;
    Ok(changes)
}

fn settings_under<'a>(section: &Section<'a>, key: &'static str) -> Result<Vec<(String, &'a Entry)>> {
    let leaves = section.raw_table(key)?.map(|table| leaves("", table)).unwrap_or_default();
    if leaves.len() > MAX_KEYS {
        return Err(section.error(key, format_args!("has over {MAX_KEYS} keys")));
    }
    Ok(leaves)
}

/// What a table holds, under dotted names and in the order of the file's lines.
fn leaves<'a>(prefix: &str, table: &'a Table) -> Vec<(String, &'a Entry)> {
    let below = table.0.iter().flat_map(|(key, entry)| match &entry.node {
        Node::Table(inner) if !inner.0.is_empty() => leaves(&format!("{prefix}{key}."), inner),
        _ => vec![(format!("{prefix}{key}"), entry)],
    });
    let mut leaves: Vec<_> = below.collect();
    // Places differ only in their line numbers.
    leaves.sort_by_key(|(_, entry)| (entry.source.place.len(), &entry.source.place));
    leaves
}

fn check_distinct<'a>(changes: impl Iterator<Item = &'a Change> + Clone) -> Result<()> {
    for (index, change) in changes.clone().enumerate() {
        if let Some(earlier) = changes.clone().take(index).find(|earlier| earlier.target() == change.target()) {
            let cause = format!("`{}` is the same setting as `{}` at {}", change.key, earlier.key, earlier.place);
            return Err(InputError::new(cause).at(&change.place).remedy("keep one of them"));
        }
    }
    Ok(())
}
