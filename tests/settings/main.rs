//! Quantities, scenarios and Hadoop's configuration files, through the public loader.

#[path = "../support/builtin.rs"]
mod builtin;
mod cluster;
mod containers;
mod cut;
mod documentation;
mod jobs;
mod needs;
mod overrides;
mod property_files;
mod quantities;
mod queue_files;
mod queue_placement;
mod queue_policies;
mod queues;
mod real_files;
mod refusals;
mod resolved;
mod resources;
mod what_if;

use std::fs;
use std::path::Path;

use howdah::hadoop::JobConf;
use howdah::scenario::{Loaded, Overrides, load_str};
use howdah::units::JobId;
use howdah::{Error, Result};
use tempfile::TempDir;

/// A job with a shuffle, for tests of everything else. It goes last in a scenario.
const SORT: &str = "[[workload.job]]\nname = 'sort'\ninput = '1 GiB'\nshuffle = '1 GiB'\noutput = '1 GiB'\n";

/// Overrides from `key=value` and `-Dname=value`.
fn flags(flags: &[&str]) -> Overrides {
    let mut overrides = Overrides::default();
    for flag in flags {
        let (key, value) = flag.split_once('=').unwrap();
        match key.strip_prefix("-D") {
            Some(name) => overrides.define.push((name.into(), value.into())),
            None => overrides.set.push((key.into(), value.into())),
        }
    }
    overrides
}

/// Loads a scenario named `s.toml`. Whatever loads must also come back equal from its resolved form.
fn try_load(folder: &Path, toml: &str, given: &[&str]) -> Result<Loaded> {
    let loaded = load_str(toml, "s.toml", folder, &flags(given))?;
    assert_resolves(&loaded);
    Ok(loaded)
}

fn assert_resolves(loaded: &Loaded) {
    let again = load_str(&loaded.resolved_toml, "resolved", Path::new("/nowhere"), &Overrides::default());
    let again = again.unwrap_or_else(|error| panic!("{error}\n{}", loaded.resolved_toml));
    assert!(again.scenario == loaded.scenario, "this resolves to another scenario:\n{}", loaded.resolved_toml);
}

fn load(toml: &str, given: &[&str]) -> Loaded {
    try_load(Path::new("."), toml, given).unwrap()
}

/// The configuration of the first job.
fn conf(loaded: &Loaded) -> JobConf {
    JobConf::clone(&loaded.scenario.jobs.get(JobId(0)).conf)
}

fn source<'a>(loaded: &'a Loaded, key: &str) -> &'a str {
    &loaded.settings.iter().find(|setting| setting.key == key).unwrap_or_else(|| panic!("no {key}")).source
}

#[track_caller]
fn assert_refused(result: Result<Loaded>, parts: &[&str]) {
    let message = match result {
        Err(Error::Input(error)) => error.to_string(),
        Err(other) => panic!("not an input error: {other}"),
        Ok(_) => panic!("accepted, but should say {parts:?}"),
    };
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` lacks one of {parts:?}");
}

#[track_caller]
fn assert_warns(loaded: &Loaded, parts: &[&str]) {
    let found = loaded.warnings.iter().any(|warning| parts.iter().all(|part| warning.contains(part)));
    assert!(found, "none of {:#?} says {parts:?}", loaded.warnings);
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// A property file with one property a line, from line 2. A name that ends in `!` is final.
fn xml(properties: &[(&str, &str)]) -> String {
    let lines = properties.iter().map(|(name, value)| {
        let (is_final, name) = (name.ends_with('!'), name.trim_end_matches('!'));
        format!("<property><name>{name}</name><value>{value}</value><final>{is_final}</final></property>\n")
    });
    format!("<configuration>\n{}</configuration>\n", lines.collect::<String>())
}

/// Loads [`SORT`] with these files as its `conf_dir`.
fn try_site(files: &[(&str, &str)], given: &[&str]) -> Result<Loaded> {
    try_load(folder(files).path(), &format!("[hadoop]\nconf_dir = '.'\n{SORT}"), given)
}
