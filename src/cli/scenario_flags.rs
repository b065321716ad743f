//! What every command that reads a scenario shares: finding it, overriding it and passing on its warnings.

use std::path::Path;

use clap::Args;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::console;
use crate::Result;
use crate::conf::form::WITHHELD;
use crate::error::InputError;
use crate::scenario::{self, Builtin, Loaded, Overrides, Plugins};

#[derive(Args)]
#[command(next_help_heading = "Overrides")]
pub(super) struct ScenarioFlags {
    /// Override a scenario key, such as cluster.nodes=2000
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// Override a Hadoop property, such as mapreduce.job.reduces=5
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = assignment)]
    define: Vec<(String, String)>,

    /// Override the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl ScenarioFlags {
    /// Loads the file `source` or, if there is no such file, the built-in scenario of that name. A trace or a folder
    /// of histories gets a scenario that fits it.
    pub(super) fn load(&self, source: &Path, plugins: &Plugins) -> Result<Loaded> {
        let is_file = source.exists() && !source.is_dir();
        match source.to_str().and_then(builtin) {
            Some(builtin) if !is_file => self.load_builtin(builtin.name, plugins),
            None if !source.exists() && source.extension().is_none() && source.components().count() == 1 => {
                Err(unknown("there is no such file or built-in scenario").at(source.display()).into())
            }
            _ => {
                refuse_folder_of_scenario(source)?;
                let Some(fitting) = scenario::fitting_scenario(source)? else {
                    return scenario::load(source, &self.overrides(plugins)).inspect(warn);
                };
                let loaded = fitting.load(&self.overrides(plugins))?;
                console::note(fitting.in_words(&loaded.scenario));
                Ok(loaded).inspect(warn)
            }
        }
    }

    pub(super) fn seed(&self) -> Option<u64> {
        self.seed
    }

    /// Whether there is any `--set` or `-D`.
    pub(super) fn has_settings(&self) -> bool {
        !self.set.is_empty() || !self.define.is_empty()
    }

    /// The keys and properties that they set.
    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.set.iter().chain(&self.define).map(|(key, _)| key.as_str())
    }

    pub(super) fn load_builtin(&self, name: &str, plugins: &Plugins) -> Result<Loaded> {
        scenario::load_builtin(name, &self.overrides(plugins)).inspect(warn)
    }

    /// Loads a scenario that has only what the flags give.
    pub(super) fn load_empty(&self, plugins: &Plugins) -> Result<Loaded> {
        scenario::load_str("", "the command line", Path::new(""), &self.overrides(plugins)).inspect(warn)
    }

    /// These flags, after those of a command's own arguments that have a value.
    pub(super) fn after<const N: usize>(&self, keys: [(&str, Option<String>); N]) -> Self {
        let own = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        Self { set: own.chain(self.set.clone()).collect(), define: self.define.clone(), seed: self.seed }
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.has_settings() && self.seed.is_none()
    }

    pub(super) fn overrides(&self, plugins: &Plugins) -> Overrides {
        let mut overrides = Overrides::default().with_keys(self.set.clone()).with_properties(self.define.clone());
        overrides.seed = self.seed;
        overrides.with_plugins(plugins)
    }
}

pub(super) fn builtin(name: &str) -> Option<&'static Builtin> {
    scenario::builtins().iter().find(|builtin| builtin.name == name)
}

/// Whether a path among those of histories and traces stands for a scenario.
pub(super) fn is_scenario(path: &Path) -> bool {
    let is_builtin = !path.exists() && path.to_str().and_then(builtin).is_some();
    is_builtin || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// An error whose remedy names the built-in scenarios.
pub(super) fn unknown(cause: &str) -> InputError {
    let names: Vec<_> = scenario::builtins().iter().map(|builtin| builtin.name).collect();
    InputError::new(cause).remedy(format_args!("the built-in scenarios are {}", names.join(", ")))
}

/// Refuses a folder such as `calibrate` or `tune` writes, whose scenario is more likely meant than the jobs in it.
pub(super) fn refuse_folder_of_scenario(folder: &Path) -> Result<(), InputError> {
    let error = InputError::new("is a folder, not a scenario").at(folder.display());
    match ["scenario.toml", "best.toml"].iter().map(|name| folder.join(name)).find(|file| file.is_file()) {
        Some(file) => Err(error.remedy(format_args!("did you mean {}?", file.display()))),
        None => Ok(()),
    }
}

/// Names the given properties that a real cluster would heed and the simulation does not.
pub(super) fn note_not_modelled(loaded: &Loaded) {
    const MOST_NAMED: usize = 12;
    let names: Vec<_> = loaded.not_modelled.iter().take(MOST_NAMED).map(|setting| setting.key.as_str()).collect();
    let (count, names) = (loaded.not_modelled.len(), names.join(", "));
    let settings = console::count(count, "Hadoop setting");
    match count {
        0 => {}
        1 => console::note(format_args!("{settings} is not modelled, and would change a real run: {names}.")),
        2..=MOST_NAMED => {
            console::note(format_args!("{settings} are not modelled, and would change a real run: {names}."));
        }
        _ => console::note(format_args!(
            "{settings} are not modelled, and would change a real run: {names}, and others that `howdah check` lists."
        )),
    }
}

fn warn(loaded: &Loaded) {
    for warning in &loaded.warnings {
        console::note(format_args!("warning: {warning}"));
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    // Only an entry's name may hold other characters. Elsewhere they start a value that has a `=` of its own.
    let has_entry = |key: &str| ["workload.", "cluster.", "scheduler."].iter().any(|table| key.starts_with(table));
    let is_key = |key: &str| !key.is_empty() && (!key.contains([':', ' ', '{']) || has_entry(key));
    match text.split_once('=') {
        Some((key, value)) if is_key(key.trim()) => Ok((key.trim().to_owned(), value.to_owned())),
        _ => Err("write a name, `=` and a value, with no spaces around the `=`"),
    }
}

/// Takes the value of a malformed `--set` or `-D`, which may be a password, out of an error of usage.
pub(super) fn without_values(mut error: clap::Error) -> clap::Error {
    let context = |kind| error.get(kind).map(ContextValue::to_string).unwrap_or_default();
    let (argument, value) = (context(ContextKind::InvalidArg), context(ContextKind::InvalidValue));
    let is_flag = |word: &str| word.starts_with("--set") || word.starts_with("-D");
    let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    match error.kind() {
        ErrorKind::ValueValidation if is_flag(&argument) => {
            let end = value.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).unwrap_or(value.len());
            let name = Some(&value[..end]).filter(|name| name.contains('.')).unwrap_or_default();
            let shown = if name == value { value.clone() } else { format!("{name} {WITHHELD}").trim().into() };
            error.insert(ContextKind::InvalidValue, ContextValue::String(shown));
        }
        // A space within an assignment makes an argument of the rest.
        ErrorKind::UnknownArgument if !argument.starts_with('-') => {
            let mut before = words.iter().rev().skip_while(|word| **word != argument).skip(1);
            if before.find(|word| word.starts_with('-')).is_some_and(|word| is_flag(word)) {
                error.insert(ContextKind::InvalidArg, ContextValue::String(WITHHELD.into()));
                let tip = "write a name, `=` and a value with no spaces between them, and quote a value that has any";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
        }
        _ => {}
    }
    error
}
