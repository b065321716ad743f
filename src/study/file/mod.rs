//! The study file: a scenario, its seeds, and what to vary, tune or size. `docs/studies.md` lists the keys.
//!
//! It is read with the scenario's own machinery, so its values take the same forms and its errors the same shape.

mod dimension;
mod range;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub(crate) use self::dimension::{Dimension, Values};

pub(crate) use self::range::{Range, in_one_unit, split_number};
use super::asked::Asked;
use crate::Result;
use crate::error::InputError;
use crate::io::text;
use crate::scenario::form::{Form, Seed, Text, Whole};
use crate::scenario::{Base, Node, Overrides, Record, Section, Table, absolute, builtins, nearest};

/// The version of the study format that this release reads.
const FORMAT: u32 = 1;
/// The most runs that a sweep may have, and so the most seeds and the most values of one setting.
pub(crate) const MAX_RUNS: u32 = 100_000;
/// The top-level keys that only some commands read.
const COMMAND_KEYS: [&str; 7] = ["vary", "case", "samples", "sample_seed", "metric", "tune", "size"];

/// A study file, with the scenario that it names.
#[derive(Debug)]
pub struct Study {
    name: String,
    folder: PathBuf,
    document: Table,
    base: Base,
    asked: Asked,
    seeds: Vec<u64>,
}

impl Study {
    /// Reads the keys that all commands share. `flags` win over the file and its scenario.
    pub fn read(path: &Path, flags: &Overrides) -> Result<Self> {
        let name = path.display().to_string();
        let document = Table::parse(&text::read(path)?, &name)?;
        let near = path.parent().unwrap_or(Path::new(""));
        let (folder, record) = (absolute(near)?, Record::default());
        let root = Section::root(&document, &name, &folder, &record);

        let format = root.get("format", Whole(1, u32::MAX), FORMAT)?;
        if format > FORMAT {
            let cause = format!("this is study format {format}, and this release reads up to format {FORMAT}");
            return Err(root.error("format", cause).remedy("use a newer Howdah").into());
        }
        let named = root.optional("scenario", Text)?;
        if named.is_none() && ["workload", "cluster"].iter().any(|key| document.0.contains_key(*key)) {
            let remedy = "write a study file that names it, as in `scenario = \"cluster.toml\"`";
            return Err(root.source.error("this is a scenario, not a study").remedy(remedy).into());
        }
        for key in COMMAND_KEYS.into_iter().chain(["seeds", "set"]) {
            root.has(key);
        }
        root.finish()?;
        let Some(named) = named else {
            let remedy = "add a line such as `scenario = \"cluster.toml\"` before the first table";
            return Err(root.source.error("the study names no scenario").remedy(remedy).into());
        };
        check_exists(&root, &named, near)?;

        let base = Base::find(&named, near, dimension::changes(&root, "set", &folder)?, flags)?;
        let asked = Asked::in_document(&document);
        let base = base.selecting(asked.selectors());
        let seeds = read_seeds(&root, &base, flags)?;
        Ok(Self { name, folder, document, base, asked, seeds })
    }

    /// What stands for the file in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The scenario, with `[set]` and the flags.
    pub(crate) fn base(&self) -> &Base {
        &self.base
    }

    /// The metrics that it names under a top-level key.
    pub(super) fn asked(&self, key: &str) -> Asked {
        self.asked.under(key)
    }

    /// The seeds of the replications. There is at least one.
    pub fn seeds(&self) -> &[u64] {
        &self.seeds
    }

    /// Reads top-level keys, whose names have been checked.
    pub(crate) fn root<T>(&self, read: impl FnOnce(&Section) -> Result<T>) -> Result<T> {
        read(&Section::root(&self.document, &self.name, &self.folder, &Record::default()))
    }

    /// Reads the table `[key]` if there is one, and refuses any key in it that `read` has not asked for.
    pub(crate) fn table<T>(&self, key: &'static str, read: impl FnOnce(&Section) -> Result<T>) -> Result<Option<T>> {
        self.root(|root| {
            let table = root.table(key)?;
            let content = root.has(key).then(|| read(&table)).transpose()?;
            table.finish()?;
            Ok(content)
        })
    }

    /// A warning for each of these top-level keys that the file has, for a command that ignores them.
    pub(crate) fn unused(&self, keys: &[&str]) -> Vec<String> {
        let given = keys.iter().filter_map(|&key| Some((key, &self.document.0.get(key)?.source)));
        given.map(|(key, source)| format!("{source}: `{key}` has no effect: it is for another command")).collect()
    }
}

fn check_exists(root: &Section, named: &str, folder: &Path) -> Result<(), InputError> {
    let (path, names) = (folder.join(named), builtins().iter().map(|builtin| builtin.name));
    if path.exists() || names.clone().any(|name| name == named) {
        return Ok(());
    }
    let error = root.error("scenario", format_args!("there is no file {}", path.display()));
    Err(match nearest(named, names) {
        Some(near) => error.remedy(format_args!("did you mean the built-in scenario `{near}`?")),
        None => error.remedy("a relative path starts from the study's folder"),
    })
}

/// A list of seeds, or how many to count up from the scenario's.
fn read_seeds(root: &Section, base: &Base, flags: &Overrides) -> Result<Vec<u64>> {
    let counted = |count: usize| -> Result<Vec<u64>> {
        let first = flags.seed.map_or_else(|| base.seed(), Ok)?;
        Ok((0..count as u64).map(|step| first.wrapping_add(step)).collect())
    };
    let Some(Node::List(listed)) = root.entry("seeds").map(|entry| &entry.node) else {
        return counted(root.get("seeds", Whole(1, MAX_RUNS), 1)? as usize);
    };
    let seeds: Vec<u64> =
        listed.iter().map(|seed| Seed.parse(seed)).collect::<Result<_, _>>().map_err(|it| root.error("seeds", it))?;
    if seeds.is_empty() || seeds.len() > MAX_RUNS as usize {
        return Err(root.error("seeds", format_args!("must list from 1 to {MAX_RUNS} seeds")).into());
    }
    let mut seen = HashSet::new();
    if let Some(seed) = seeds.iter().find(|&seed| !seen.insert(seed)) {
        return Err(root.error("seeds", format_args!("lists {seed} twice")).into());
    }
    let is_overridden = flags.seed.is_some() || base.flags().iter().any(|change| change.key == "seed");
    if is_overridden { counted(seeds.len()) } else { Ok(seeds) }
}
