//! Traffic models: small, anonymous descriptions of the flows that one type of job makes.
//!
//! A [`Model`] has an [`Entry`] for each stage, input size and cluster setting that was captured. An entry has up to
//! three [`Component`]s. [`Model::select`] finds or interpolates the entries that a replay needs, as [`Stage`]s that
//! jobs are drawn from. `docs/traffic.md` describes the file.

mod builtin;
mod conditions;
mod curve;
mod draw;
mod file;
mod parameter;
mod reader;
mod select;
mod stage;
mod writer;

use serde::{Deserialize, Serialize};

pub use self::conditions::Conditions;
pub(crate) use self::curve::Curve;
pub(crate) use self::draw::{JobTraffic, Planned, Script, score};
pub use self::file::ModelFile;
pub use self::parameter::Parameter;
#[cfg(test)]
pub use self::select::Selection;
pub use self::stage::Stage;
use super::capture::Kind;
use crate::units::Bytes;

/// The kinds of traffic that a model describes, in the order that a job makes them.
pub const KINDS: [Kind; 3] = [Kind::HdfsRead, Kind::Shuffle, Kind::HdfsWrite];
/// The most entries in a model.
pub const MAX_ENTRIES: usize = 10_000;
/// The version of the file that this release reads and writes.
const FORMAT: i64 = 1;
/// Sizes are in megabytes, as Keddah publishes them.
pub(crate) const MEGABYTE: f64 = 1e6;
/// The value in the code of Keddah's authors.
pub(crate) const DEFAULT_SLOWSTART: f64 = 0.75;

/// The traffic of one type of job. Its `Display` is the text of its file.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// What was captured. No two have the same stage and conditions.
    pub(crate) entries: Vec<Entry>,
    /// The input of a job that names none. Without it, that is the first entry's.
    pub(crate) default_input: Option<Bytes>,
    /// For a job that is sized by its clusters and samples, the size of one sample.
    pub(crate) sample_size: Option<Bytes>,
    /// If there are any, the model is derived: for each stage, the shares in which the entries' bytes are dealt again
    /// among `KINDS`.
    pub(crate) mixes: Vec<[f64; 3]>,
    /// What a derived model's entries are.
    pub(crate) basis: Basis,
}

/// Where a derived model gets its volume and timing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The built-in TeraSort.
    #[default]
    TeraSort,
    /// Entries of its own, which were fitted to simulated runs.
    Simulation,
}

impl Basis {
    const ALL: [Self; 2] = [Self::TeraSort, Self::Simulation];

    /// Its value of `derived_from`.
    fn name(self) -> &'static str {
        match self {
            Self::TeraSort => "terasort",
            Self::Simulation => "simulation",
        }
    }
}

/// One stage of a job, at one input size and cluster setting.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// Which of the job's stages it is, from 1.
    pub stage: u32,
    /// What it was captured under.
    pub conditions: Conditions,
    /// How many runs it was fitted to, if that is known.
    pub runs: Option<u32>,
    /// What its start times count from.
    pub clock: Clock,
    /// The share of the maps that end before the reduces are asked for.
    pub slowstart: f64,
    /// One for each of [`KINDS`] that the stage makes.
    pub components: [Option<Component>; 3],
}

/// What start times count from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// The stage's submission.
    #[default]
    Submission,
    /// Its first flow, for a capture that does not show submissions. A replay takes its first container's launch.
    FirstFlow,
}

/// One kind of a stage's traffic: Keddah's five parameters, and what a fit finds besides.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Component {
    /// The containers that make such traffic, in one job.
    pub containers: Parameter,
    /// The hosts that one container fetches from or writes to.
    pub peers: Parameter,
    /// The flows between a container and one peer.
    pub flows: Parameter,
    /// A flow's size in megabytes.
    pub size: Parameter,
    /// A flow's start in seconds.
    pub start: Parameter,
    /// A container's flows in all. A task's bytes are nearly fixed, so this varies less than peers times flows would.
    pub flows_per_container: Option<Parameter>,
    /// The hops of a write's pipeline. Without it there is one.
    pub hops: Option<Parameter>,
    /// The megabytes a second at which a container makes or uses a flow's bytes. Without it only the network holds
    /// flows back.
    pub pace: Option<Parameter>,
    /// The share of the paces' variance that lies between jobs.
    pub pace_variance: f64,
    /// The shares of the start times' variance that lie between jobs, and between the containers of a job.
    pub start_variance: [f64; 2],
}

impl Component {
    /// Each parameter with its key in the file.
    pub fn parameters(&self, kind: Kind) -> impl Iterator<Item = (&'static str, &Parameter)> {
        let parameters = [
            ("containers", Some(&self.containers)),
            (peers_key(kind), Some(&self.peers)),
            ("flows", Some(&self.flows)),
            ("size_mb", Some(&self.size)),
            ("start_s", Some(&self.start)),
            ("flows_per_container", self.flows_per_container.as_ref()),
            ("hops", self.hops.as_ref()),
            ("pace_mb_s", self.pace.as_ref()),
        ];
        parameters.into_iter().filter_map(|(key, parameter)| Some((key, parameter?)))
    }
}

pub(crate) fn peers_key(kind: Kind) -> &'static str {
    if kind == Kind::HdfsWrite { "destinations" } else { "sources" }
}

impl Model {
    /// The input of a job that names none, if the model knows any.
    pub(crate) fn usual_input(&self) -> Option<Bytes> {
        self.default_input.or(self.entries.first()?.conditions.input)
    }

    /// Adds `entry`, in place of any for the same stage and conditions. Says whether there was one.
    pub(crate) fn insert(&mut self, entry: Entry) -> bool {
        let found = self.entries.iter().position(|old| (old.stage, old.conditions) == (entry.stage, entry.conditions));
        match found {
            Some(place) => self.entries[place] = entry,
            None => self.entries.push(entry),
        }
        found.is_some()
    }
}
