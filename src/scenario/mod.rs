//! Loading, overriding and validating settings.
//!
//! [`load`], [`load_str`] and [`load_builtin`] give a [`Scenario`] that the model can run without checking anything.
//! `docs/settings.md` lists the keys.
//!
//! ```
//! use howdah::scenario::{Overrides, load_str};
//! use howdah::units::JobId;
//!
//! let toml = "[[workload.job]]\nname = 'sort'\ninput = '1 GiB'\nshuffle = '1 GiB'";
//! let overrides = Overrides::default().with_properties([("mapreduce.job.reduces", "8")]);
//! let loaded = load_str(toml, "example", ".".as_ref(), &overrides)?;
//! assert_eq!(loaded.scenario.jobs.get(JobId(0)).job.reduces, 8);
//! # Ok::<(), howdah::Error>(())
//! ```

mod base;
mod builtin;
mod change;
mod classes;
mod cluster;
mod containers;
mod content_hash;
mod cut;
mod dependencies;
mod document;
mod erasure_coding;
mod failures;
mod fitting;
mod flows;
mod further_resources;
mod histories;
mod idle;
mod job;
mod job_conf;
mod job_context;
mod job_settings;
mod keddah;
mod key;
mod limits;
mod link_failures;
mod loader;
mod network;
mod node_groups;
mod node_labels;
mod node_manager;
mod origin;
mod overrides;
mod own_values;
mod plugins;
mod properties;
mod record;
mod reference;
mod sample;
mod scheduling;
mod section;
pub(crate) mod selector;
mod spark;
mod spark_cluster;
mod spark_conf;
mod spark_pools;
mod spelling;
mod trace;
mod traces;
mod upgrades;
mod workload;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use base::Base;
pub(crate) use base::absolute;
pub use builtin::{Builtin, DEFAULT_BUILTIN, builtins, load_builtin};
pub(crate) use change::Change;
pub(crate) use content_hash::ContentHash;
pub(crate) use document::{Entry, Node, Table};
pub(crate) use fitting::fitting_scenario;
pub use loader::load_str;
pub(crate) use node_groups::MAX_NODES;
pub use overrides::Overrides;
pub(crate) use own_values::one_of;
pub use plugins::{PluginKey, Plugins};
pub use properties::{Applies, ModelledProperty, UNMODELLED_PROPERTIES, modelled_properties};
pub(crate) use record::{Record, toml_list, toml_string, toml_value};
pub use reference::reference;
pub(crate) use scheduling::queue_shares;
pub(crate) use section::Section;
pub(crate) use spelling::nearest;

use crate::Result;
use crate::conf::Source;
pub(crate) use crate::conf::form;
use crate::hadoop::{ClusterSettings, Jobs, SchedulerSettings};
use crate::io::text;
use crate::network::NetworkSettings;
use crate::workload::Flow;

/// Everything that decides a run's results.
///
/// Only loading validates it and derives the settings that follow from others, so change it through [`Overrides`].
/// The exception is `flows`, which a program may fill itself.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// The seed of every random stream.
    pub seed: u64,
    /// The nodes and daemons.
    pub cluster: ClusterSettings,
    /// The network.
    pub network: NetworkSettings,
    /// The scheduler.
    pub scheduler: SchedulerSettings,
    /// The jobs in order of submit time, ties in the order given. A job's place here is its `JobId`.
    pub jobs: Jobs,
    /// The bare flows in order of start time, ties in the order given.
    pub flows: Vec<Flow>,
    /// The parts of the run whose figures a study wants.
    pub(crate) selectors: Vec<selector::Selector>,
    pub(crate) flow_groups: flows::FlowGroups,
}

/// A scenario, with an account of how it came about.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Loaded {
    /// What to simulate.
    pub scenario: Scenario,
    /// Every setting in force.
    pub settings: Vec<Setting>,
    /// The Hadoop properties for which recorded jobs have their own values, which win over `settings`. Each has those
    /// values in words, such as `100 or 200`.
    pub own_values: BTreeMap<String, String>,
    /// What the user should know, such as settings that have no effect. Each starts with its place.
    pub warnings: Vec<String>,
    /// The given Hadoop properties that affect a real cluster's performance but are not modelled. Their values are
    /// left empty, since any may be a secret.
    pub not_modelled: Vec<Setting>,
    /// The other given properties that are not modelled, likewise. Those of families that are known to move no time or
    /// bytes, such as addresses and logs, are left out.
    pub other_properties: Vec<Setting>,
    /// A scenario file that gives an equal [`Scenario`] from any folder, with no flags and no `*-site.xml`.
    pub resolved_toml: String,
    /// The files and folders that the resolved scenario names, by their full paths.
    pub inputs: Vec<PathBuf>,
    /// Whether the results depend on a cost that a calibration had to assume. Loading again with
    /// `workload.assumed_costs` at `low` and at `high` then gives their range.
    pub leans_on_assumed_costs: bool,
}

/// A scenario key or Hadoop property with its value.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// Its name, as `--set` or `-D` takes it.
    pub key: String,
    /// Its value, as they take it.
    pub value: String,
    /// A file and line, a flag, or text that starts with `default`.
    pub source: String,
}

impl Setting {
    fn new(key: &str, value: &str, source: &Source) -> Self {
        Self { key: key.into(), value: value.into(), source: source.to_string() }
    }
}

/// The queues of a scenario, as one of Hadoop's two files.
#[derive(Debug, Clone)]
pub(crate) struct SchedulerFile {
    pub name: &'static str,
    /// Its content, unless Hadoop's form cannot hold the queues.
    pub text: Option<String>,
    /// What else a cluster needs to behave as simulated, in sentences.
    pub notes: Vec<String>,
}

impl SchedulerFile {
    pub const NAMES: [&str; 2] = ["capacity-scheduler.xml", "fair-scheduler.xml"];
    /// How each of them starts.
    pub const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Written by Howdah. -->\n";
}

/// Loads a scenario file.
pub fn load(path: &Path, overrides: &Overrides) -> Result<Loaded> {
    let base_dir = path.parent().unwrap_or(Path::new(""));
    load_str(&text::read(path)?, &path.display().to_string(), base_dir, overrides)
}
