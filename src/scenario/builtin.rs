//! The scenarios in `configs/`, which are built into the binary.

use std::path::Path;

use super::{Loaded, Overrides, load_str};
use crate::Result;
use crate::error::InputError;

/// The scenario that runs when none is named.
pub const DEFAULT_BUILTIN: &str = "default";

/// A commented scenario that needs no other file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Builtin {
    /// Its file's name in `configs/`, without `.toml`.
    pub name: &'static str,
    /// What it shows, in one line.
    pub summary: &'static str,
    /// The file.
    pub text: &'static str,
}

macro_rules! builtin {
    ($name:literal, $summary:literal) => {
        Builtin { name: $name, summary: $summary, text: include_str!(concat!("../../configs/", $name, ".toml")) }
    };
}

/// Every built-in scenario.
pub fn builtins() -> &'static [Builtin] {
    &[
        builtin!("starter", "A present-day YARN cluster of 30 nodes, with Spark and MapReduce in two queues"),
        builtin!("default", "An hour of queries, reports and batch jobs on 300 nodes"),
        builtin!("yunti-day", "A synthetic day of 67,855 jobs on 2,000 nodes, from the WaxElephant paper's statistics"),
        builtin!("yunti-peak", "That cluster's night peak, loaded until slots run out and preemption is frequent"),
        builtin!("spark-day", "A synthetic day of Spark and MapReduce in shared queues on 2,000 nodes"),
        builtin!("yarn", "A small YARN cluster with two kinds of node and a chain of jobs"),
        builtin!("failures", "Slow nodes, failing attempts and lost nodes on 60 nodes"),
        builtin!("waxelephant-wordcount", "WordCount on the 50-node cluster of the WaxElephant paper"),
        builtin!("waxelephant-sort", "Sort on the 50-node cluster of the WaxElephant paper"),
        builtin!("keddah-fat-tree", "The 64-host fat-tree of the Keddah paper"),
        builtin!("keddah-camcube", "The 64-host CamCube of the Keddah paper"),
        builtin!("keddah-dcell", "The 42-host DCell of the Keddah paper"),
        builtin!("keddah-topologies", "That paper's comparison of topologies, packet by packet"),
        builtin!("keddah-transports", "That paper's comparison of NewReno and DCTCP, packet by packet"),
        builtin!("leaf-spine-25g", "Web-search flows on a 25/100 Gbit/s leaf-spine, packet by packet"),
        builtin!("fat-tree-100g", "Web-search flows and incast on a 100 Gbit/s fat-tree, packet by packet"),
    ]
}

/// Loads a built-in scenario.
pub fn load_builtin(name: &str, overrides: &Overrides) -> Result<Loaded> {
    let Some(builtin) = builtins().iter().find(|builtin| builtin.name == name) else {
        let names: Vec<&str> = builtins().iter().map(|builtin| builtin.name).collect();
        let error = InputError::new(format_args!("there is no built-in scenario `{name}`"));
        return Err(error.remedy(format_args!("choose from {}", names.join(", "))).into());
    };
    load_str(builtin.text, &format!("built-in {name}.toml"), Path::new(""), overrides)
}
