//! One setting that wins over the scenario, from a flag or a study.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::spelling::nearest;
use crate::conf::properties::catalogue::REDUCES;
use crate::conf::properties::{is_known, modelled_properties};
use crate::conf::{Rank, Source, gate};
use crate::error::InputError;

/// The top-level tables of a scenario.
pub(super) const TABLES: [&str; 6] = ["cluster", "network", "scheduler", "failures", "hadoop", "workload"];

/// A value for a scenario key or a Hadoop property. It ranks as a flag does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The key or property, as the user wrote it.
    pub key: String,
    /// Its value, as `--set` or `-D` takes it.
    pub value: String,
    /// What messages about it point at, such as a file and line.
    pub place: String,
    /// Where a relative path in the value starts. Without it, that is the working folder.
    pub folder: Option<PathBuf>,
    /// The property's name, if it is one.
    property: Option<String>,
}

impl Change {
    /// A change of what `key` names, which may be a scenario key or a Hadoop property.
    pub fn new(key: impl Into<String>, value: impl Into<String>, place: impl Display) -> Self {
        let key = key.into();
        let property = match key.split_once('.') {
            Some(("hadoop", name)) => name.contains('.').then(|| name.to_owned()),
            Some((table, _)) if TABLES.contains(&table) => None,
            _ => (is_known(&key) || looks_like_property(&key)).then(|| key.clone()),
        };
        Self { key, value: value.into(), place: place.to_string(), folder: None, property }
    }

    /// What `--set` asks for, or else `-D`. Its place shows the value only if that can be no secret.
    pub(super) fn of_flag(key: &str, value: &str, is_property: bool) -> Self {
        let name = key.trim().replace('"', "");
        let is_shown = match property_in(&name).or(is_property.then_some(&name)) {
            Some(property) => looks_like_property(property) && gate::may_quote(property, value),
            None => sets_scenario_key(&name, value) && !gate::is_secret(&name) || gate::may_quote(&name, value),
        };
        let flag = if is_property { "-D" } else { "--set" };
        let place =
            if is_shown || value.is_empty() { format!("{flag} {key}={value}") } else { format!("{flag} {key}") };
        let property = is_property.then(|| name.clone());
        Self { key: name, value: value.into(), place, folder: None, property }
    }

    /// The same change, with relative paths starting from `folder`.
    #[must_use]
    pub fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    /// The name of the Hadoop property that it sets, unless it sets a scenario key.
    pub fn property(&self) -> Option<&str> {
        self.property.as_deref()
    }

    /// The Hadoop property that it sets, for the whole scenario or for one job.
    pub(super) fn any_property(&self) -> Option<&str> {
        self.property().or_else(|| property_in(&self.key))
    }

    /// What a study's tables and files may show of its value. `is_read` says whether a scenario reads a property.
    pub(crate) fn shown(&self, is_read: impl FnOnce(&str) -> bool) -> String {
        match self.any_property() {
            Some(name) => gate::shown(name, &self.value, || is_read(name)),
            None if sets_scenario_key(&self.key, &self.value) => self.value.clone(),
            // It may be another program's property, in the wrong place.
            None => gate::shown(&self.key, &self.value, || false),
        }
    }

    /// One name for all the ways of writing what it sets.
    pub(crate) fn target(&self) -> &str {
        let Some(name) = self.property() else { return &self.key };
        modelled_properties().find(|property| property.names.contains(&name)).map_or(name, |it| it.names[0])
    }

    /// Whether it sets a number of reduces: Hadoop's property, or the key of an entry of the workload.
    pub(crate) fn sets_reduces(&self) -> bool {
        match self.any_property() {
            Some(name) => REDUCES.about.names.contains(&name),
            None => matches!(self.key.split('.').collect::<Vec<_>>()[..], ["workload", _, .., "reduces"]),
        }
    }

    /// Whether it bears on what `capacity-scheduler.xml` or `fair-scheduler.xml` holds.
    pub(crate) fn sets_scheduler(&self) -> bool {
        let starts = ["scheduler.", "yarn.scheduler.capacity.", "mapred.capacity-scheduler."];
        starts.iter().any(|start| self.target().starts_with(start))
    }

    /// Refuses a property that Howdah has never heard of, which `-D` only warns of. A study would spend many runs on it.
    pub(crate) fn check_spelling(&self) -> Result<(), InputError> {
        let Some(name) = self.property().filter(|&name| name == self.key && !is_known(name)) else { return Ok(()) };
        let error = InputError::new(format_args!("unknown Hadoop property `{name}`")).at(&self.place);
        Err(match nearest(name, modelled_properties().flat_map(|property| property.names).copied()) {
            Some(near) => error.remedy(format_args!("did you mean `{near}`?")),
            None => error.remedy(format_args!("if other properties refer to it, write `hadoop.{name}`")),
        })
    }

    pub(super) fn source(&self) -> Source {
        Source { folder: self.folder.as_deref().map(Into::into), ..Source::new(Rank::Flag, &self.place) }
    }
}

/// The Hadoop property that a key reaches through a `hadoop` table, as in `workload.job.sort.hadoop.io.sort.mb`.
pub(super) fn property_in(key: &str) -> Option<&str> {
    match key.strip_prefix("hadoop.") {
        Some(name) => name.contains('.').then_some(name),
        None => key.starts_with("workload.").then(|| key.split_once(".hadoop.")).flatten().map(|(_, name)| name),
    }
}

/// Whether it gives one value to a key of Howdah's own. A whole table may hold properties, and so may `[hadoop]`.
fn sets_scenario_key(key: &str, value: &str) -> bool {
    let is_key = match key.split_once('.') {
        Some(("hadoop", key)) => ["version", "conf_dir", "job_conf"].contains(&key),
        Some((table, _)) => TABLES.contains(&table) && !key.ends_with(".hadoop"),
        None => ["seed", "format"].contains(&key),
    };
    is_key && !value.contains('{')
}

/// Whether the name starts as Hadoop's do, or is a slip for one that is modelled.
fn looks_like_property(name: &str) -> bool {
    let names = || modelled_properties().flat_map(|property| property.names).copied();
    let family = name.split_once('.').map(|(family, _)| family);
    family.is_some() && (names().any(|known| known.split('.').next() == family) || nearest(name, names()).is_some())
}
