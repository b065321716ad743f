//! A scenario that is loaded many times over, with other settings and seeds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::change::property_in;
use super::document::Table;
use super::record::{Record, toml_string};
use super::selector::Selector;
use super::traces::{Reader, Traces};
use super::{Change, ContentHash, Loaded, Overrides, Plugins, SchedulerFile, builtins, loader};
use crate::Result;
use crate::conf::gate;
use crate::error::InputError;
use crate::io::toml_text;

/// A scenario's text with the changes that all its variants share. Each trace that they name is read once.
///
/// It is serialised without comments, and with only as much of Hadoop's properties as its loads so far have needed.
#[derive(Debug, Clone, Deserialize)]
pub struct Base {
    name: String,
    text: String,
    folder: PathBuf,
    /// What goes beneath a variant's own changes.
    fixed: Vec<Change>,
    /// What goes on top of them.
    flags: Vec<Change>,
    #[serde(default)]
    selectors: Vec<Selector>,
    #[serde(skip)]
    plugins: Plugins,
    #[serde(skip)]
    traces: Arc<Traces>,
    /// The properties whose values any load has used.
    #[serde(skip)]
    needed: Arc<Mutex<BTreeSet<String>>>,
}

impl Serialize for Base {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let needed = self.needed.lock().unwrap_or_else(PoisonError::into_inner);
        let stored = |name: &str, value: &str| match needed.contains(name) {
            true => gate::relevant_part(name, value),
            false => super::form::WITHHELD.into(),
        };
        let text = toml_text::rewritten(&self.text, |keys, value| Some(stored(property_in(&keys.join("."))?, value)));
        let changes = |changes: &[Change]| {
            let mut changes = changes.to_vec();
            for change in &mut changes {
                if let Some(name) = change.any_property() {
                    change.value = stored(name, &change.value);
                }
            }
            changes
        };
        let mut fields = serializer.serialize_struct("Base", 6)?;
        fields.serialize_field("name", &self.name)?;
        fields.serialize_field("text", &text)?;
        fields.serialize_field("folder", &self.folder)?;
        fields.serialize_field("fixed", &changes(&self.fixed))?;
        fields.serialize_field("flags", &changes(&self.flags))?;
        fields.serialize_field("selectors", &self.selectors)?;
        fields.end()
    }
}

impl Base {
    /// The scenario file `named`, starting from `folder`, or else the built-in scenario of that name.
    pub(crate) fn find(named: &str, folder: &Path, fixed: Vec<Change>, flags: &Overrides) -> Result<Self> {
        let path = folder.join(named);
        let (name, text, folder) = match builtins().iter().find(|it| it.name == named && !path.is_file()) {
            Some(builtin) => (format!("built-in {named}.toml"), builtin.text.to_owned(), folder),
            None => (path.display().to_string(), crate::io::text::read(&path)?, path.parent().unwrap_or(folder)),
        };
        Self::new(name, text, folder, fixed, flags)
    }

    fn new(name: String, text: String, folder: &Path, fixed: Vec<Change>, flags: &Overrides) -> Result<Self> {
        let here = absolute(Path::new(""))?;
        // As a key of [hadoop], a property would lose to the study's own changes.
        let as_property = |it: Change| match it.property().is_none() && it.key.starts_with("hadoop.") {
            true => Change::new(it.key, it.value, it.place),
            false => it,
        };
        let plugins = flags.plugins().clone();
        let flags = flags.changes().into_iter().map(|change| as_property(change).in_folder(&here)).collect();
        Ok(Self {
            name,
            text,
            folder: absolute(folder)?,
            fixed,
            flags,
            selectors: Vec::new(),
            plugins,
            traces: Arc::default(),
            needed: Arc::default(),
        })
    }

    /// What stands for the scenario in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its variants may name, and are built with.
    pub(crate) fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    /// The same scenario with these plug-ins, which a stored one lacks.
    pub(crate) fn with_plugins(self, plugins: &Plugins) -> Self {
        Self { plugins: plugins.clone(), ..self }
    }

    /// The same scenario, whose runs also give the figures of these parts.
    pub(crate) fn selecting(self, selectors: Vec<Selector>) -> Self {
        Self { selectors, ..self }
    }

    /// A scenario that is in no file, and names its inputs by their full paths.
    pub(crate) fn of_text(name: &str, text: &str, flags: &Overrides) -> Result<Self> {
        Self::new(name.to_owned(), text.to_owned(), Path::new(""), Vec::new(), flags)
    }

    /// The same scenario, in which a variant's own changes win over the flags.
    pub(crate) fn with_flags_beneath(mut self) -> Self {
        self.fixed.append(&mut self.flags);
        self
    }

    /// The changes that the command line makes.
    pub(crate) fn flags(&self) -> &[Change] {
        &self.flags
    }

    /// Whether the study or the command line gives all variants one value for what this would change.
    pub(crate) fn fixes(&self, change: &Change) -> bool {
        self.fixed.iter().chain(&self.flags).any(|fixed| fixed.target() == change.target())
    }

    /// The seed that the scenario would run with.
    pub(crate) fn seed(&self) -> Result<u64> {
        let mut document = Table::parse(&self.text, &self.name)?;
        let mut seeds = self.fixed.iter().chain(&self.flags).filter(|change| change.key == "seed");
        seeds.try_for_each(|change| document.set(change))?;
        loader::seed_of(&document, &self.name)
    }

    /// Loads and validates the scenario with these changes and this seed.
    pub fn load(&self, changes: &[Change], seed: u64) -> Result<Loaded> {
        self.load_into(changes, seed, &self.record())
    }

    /// Like [`load`](Self::load), with a hash of the resolved scenario and of all that its files hold. The folders
    /// that the files are in do not count.
    pub(crate) fn identify(&self, changes: &[Change], seed: u64) -> Result<(Loaded, ContentHash)> {
        let record = self.record();
        let loaded = self.load_into(changes, seed, &record)?;
        let mut text = loaded.resolved_toml.clone();
        for path in &loaded.inputs {
            let content = record.traces.hash(path)?;
            let name = path.file_name().unwrap_or_default().display();
            text = text.replace(&toml_string(&path.to_string_lossy()), &format!("{name} {content}"));
        }
        text.extend(self.selectors.iter().map(|selector| format!("\n{selector:?}")));
        Ok((loaded, ContentHash::of(text)))
    }

    /// The queues that these changes give, as Hadoop reads them, if the policy has any.
    pub(crate) fn scheduler_file(&self, changes: &[Change], seed: u64) -> Result<Option<SchedulerFile>> {
        let mut record = self.record();
        record.wants_scheduler_file = true;
        self.load_into(changes, seed, &record)?;
        Ok(record.scheduler_file.take())
    }

    /// What a study may show of a change's value. It gives the same runs, or else a scenario that is refused.
    pub(crate) fn shown(&self, change: &Change, seed: u64) -> String {
        change.shown(|name| {
            let record = self.record();
            self.load_into(std::slice::from_ref(change), seed, &record).is_ok() && record.needed.take().contains(name)
        })
    }

    fn record(&self) -> Record {
        Record::reading_with(Reader::sharing(&self.traces))
    }

    fn load_into(&self, changes: &[Change], seed: u64, record: &Record) -> Result<Loaded> {
        let all = self.fixed.iter().chain(changes).chain(&self.flags);
        // A seed among them says only where the replications start.
        let changes: Vec<_> = all.filter(|change| change.key != "seed").cloned().collect();
        let overrides = Overrides::default().with_plugins(&self.plugins).with_seed(seed);
        let loaded = loader::load_changed(&self.text, &self.name, &self.folder, &changes, &overrides, record);
        self.needed.lock().unwrap_or_else(PoisonError::into_inner).extend(record.needed.borrow().iter().cloned());
        let mut loaded = loaded?;
        loaded.scenario.selectors.clone_from(&self.selectors);
        Ok(loaded)
    }
}

/// A folder's path as it holds in any working folder, such as that of a batch job.
pub(crate) fn absolute(folder: &Path) -> Result<PathBuf, InputError> {
    std::path::absolute(Path::new(".").join(folder)).map_err(|error| InputError::new(error).at("the working folder"))
}
