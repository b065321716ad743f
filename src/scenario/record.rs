//! What loading leaves behind besides the scenario: the settings in force, warnings and the resolved file.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::{Display, Write};
use std::path::PathBuf;

use super::traces::Reader;
use super::{SchedulerFile, Setting};
use crate::conf::{Need, Rank, Source};

/// A table of the resolved file.
#[derive(Debug, Clone, Copy)]
pub(super) struct BlockId(usize);

struct Block {
    /// Its own place, after those of the tables that it lies in.
    path: Vec<usize>,
    header: String,
    lines: String,
}

struct InForce {
    key: String,
    value: String,
    source: Source,
    /// Whether it was asked for on purpose, and does not merely spell out a default as a resolved file does.
    deliberate: bool,
    needs: &'static [Need],
}

#[derive(Default)]
pub(crate) struct Record {
    pub(super) traces: Reader,
    /// What recorded jobs have in place of the settings, in words.
    pub(super) own_values: RefCell<BTreeMap<String, String>>,
    /// The given properties that are not modelled, and of whose effect nothing is known.
    pub(super) unknown: RefCell<Vec<Setting>>,
    /// The properties whose values were of use, by themselves or as variables.
    pub(super) needed: RefCell<BTreeSet<String>>,
    /// Whether some job's time depends on a cost that its calibration had to assume.
    pub(super) leans_on_assumed_costs: Cell<bool>,
    /// Whether to write the queues as Hadoop's file, and that file if the policy has one.
    pub(super) wants_scheduler_file: bool,
    pub(super) scheduler_file: RefCell<Option<SchedulerFile>>,
    blocks: RefCell<Vec<Block>>,
    settings: RefCell<Vec<(usize, InForce)>>,
    warnings: RefCell<Vec<String>>,
    inputs: RefCell<BTreeSet<PathBuf>>,
}

impl Record {
    pub(super) fn reading_with(traces: Reader) -> Self {
        Self { traces, ..Self::default() }
    }

    /// Starts a table of the resolved file, printed after the table that it is `under`, if there is one.
    pub(super) fn block(&self, header: String, under: Option<BlockId>) -> BlockId {
        let mut blocks = self.blocks.borrow_mut();
        let id = blocks.len();
        let path = under.iter().flat_map(|parent| blocks[parent.0].path.clone()).chain([id]).collect();
        blocks.push(Block { path, header, lines: String::new() });
        BlockId(id)
    }

    /// Adds `key = value` to the resolved file. Both are already TOML.
    pub(super) fn write(&self, block: BlockId, key: &str, value: &str) {
        let _ = writeln!(self.blocks.borrow_mut()[block.0].lines, "{key} = {value}");
    }

    pub(super) fn needs<'a>(&self, properties: impl Iterator<Item = &'a str>) {
        self.needed.borrow_mut().extend(properties.map(String::from));
    }

    /// Notes a file or folder that the resolved file names.
    pub(super) fn input(&self, path: &str) {
        self.inputs.borrow_mut().insert(path.into());
    }

    pub(super) fn inputs(&self) -> Vec<PathBuf> {
        self.inputs.borrow().iter().cloned().collect()
    }

    /// Lists a setting as in force.
    pub(super) fn list(
        &self,
        block: BlockId,
        key: String,
        value: String,
        source: &Source,
        is_default: bool,
        needs: &'static [Need],
    ) {
        let deliberate = source.rank == Rank::Flag || source.is_explicit() && !is_default;
        let family = self.blocks.borrow()[block.0].path[0];
        self.settings.borrow_mut().push((family, InForce { key, value, source: source.clone(), deliberate, needs }));
    }

    pub(super) fn warn(&self, place: impl Display, message: impl Display) {
        self.warnings.borrow_mut().push(format!("{place}: {message}"));
    }

    pub(super) fn warn_no_effect(&self, source: &Source, key: &str, why: &str) {
        self.warn(source, format_args!("`{key}` has no effect: {why}"));
    }

    /// Warns of each deliberate setting whose full name is picked out by `idle`.
    pub(super) fn warn_idle(&self, why: &str, idle: impl Fn(&str) -> bool) {
        self.warn_once(why, |setting| idle(&setting.key));
    }

    /// Warns of each deliberate setting that needs something that `is_lacking`.
    pub(super) fn warn_lacking(&self, why: &str, is_lacking: impl Fn(Need) -> bool) {
        self.warn_once(why, |setting| setting.needs.iter().copied().any(&is_lacking));
    }

    /// A setting is warned of only for the first reason that is found.
    fn warn_once(&self, why: &str, idle: impl Fn(&InForce) -> bool) {
        for (_, setting) in self.settings.borrow_mut().iter_mut() {
            if setting.deliberate && idle(setting) {
                self.warn_no_effect(&setting.source, &setting.key, why);
                setting.deliberate = false;
            }
        }
    }

    /// Warns of a setting that does less than its name suggests, if it was asked for on purpose.
    pub(super) fn warn_if_deliberate(&self, key: &str, message: &str) {
        for (_, setting) in self.settings.borrow().iter().filter(|(_, it)| it.deliberate && it.key == key) {
            self.warn(&setting.source, format_args!("`{key}` {message}"));
        }
    }

    /// Whether this setting was asked for on purpose, and is not known to have no effect.
    pub(super) fn is_deliberate(&self, key: &str) -> bool {
        self.settings.borrow().iter().any(|(_, it)| it.deliberate && it.key == key)
    }

    /// Whether a flag or a study has set one of these.
    pub(super) fn is_flagged(&self, keys: &[&str]) -> bool {
        self.settings.borrow().iter().any(|(_, it)| it.source.rank == Rank::Flag && keys.contains(&&*it.key))
    }

    /// Visits each setting so far, with its value, its source and whether it was asked for on purpose.
    pub(super) fn each_in_force(&self, mut visit: impl FnMut(&str, &str, &Source, bool)) {
        self.settings.borrow().iter().for_each(|(_, it)| visit(&it.key, &it.value, &it.source, it.deliberate));
    }

    /// The settings in force, table by table.
    pub(super) fn settings(&self) -> Vec<Setting> {
        let settings = self.settings.borrow();
        let mut ordered: Vec<_> = settings.iter().collect();
        ordered.sort_by_key(|(family, _)| family);
        ordered.iter().map(|(_, setting)| Setting::new(&setting.key, &setting.value, &setting.source)).collect()
    }

    /// The warnings in order, each once, however many jobs gave cause for it.
    pub(super) fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.borrow();
        let mut seen = HashSet::new();
        warnings.iter().filter(|warning| seen.insert(warning.as_str())).cloned().collect()
    }

    pub(super) fn resolved_toml(&self) -> String {
        let blocks = self.blocks.borrow();
        let mut ordered: Vec<&Block> = blocks.iter().collect();
        ordered.sort_by_key(|block| &block.path);
        ordered.iter().map(|block| format!("{}\n{}", block.header, block.lines)).collect::<Vec<_>>().join("\n")
    }
}

/// `text` as a TOML value: bare if it is a number or boolean that reads back as the same text.
pub(crate) fn toml_value(text: &str) -> String {
    let integer = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    let decimal = text.contains('.') && text.parse::<f64>().is_ok_and(|number| number.to_string() == text);
    if integer || decimal || text.parse::<bool>().is_ok() { text.into() } else { toml_string(text) }
}

pub(crate) fn toml_string(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

pub(crate) fn toml_list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| toml_string(item)).collect::<Vec<_>>().join(", "))
}
