//! The models in `configs/traffic/`, which are built into the binary.
//!
//! For the derived models the paper gives only the shares of reads, shuffle and writes. Each stage deals some total of
//! bytes in those shares. Kmeans and PageRank take the total and the start times of a TeraSort of the same input, and
//! the others those of their own job in the Hadoop model. Their volume and timing are therefore assumptions, as is
//! Kmeans's sample of 160 bytes. Their default input is 3 GB, and Kmeans's 400 MB.
//! `run` and `check` warn that such a model is derived.
//!
//! `terasort` is Table 8 as published, although Table 2 contradicts it: Table 2 has 90% shuffle and no writes, while
//! Table 8's means give writes of about twice the input and a shuffle of 8% to 14% of it. The table lacks the reads'
//! sources, flows and size, which come from the authors' code. That a map's reads start together is an assumption.

use std::path::Path;

use super::Model;

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../../configs/traffic/", $name, ".toml"))),)*]
    };
}

const FILES: &[(&str, &str)] =
    files!["terasort", "sort", "wordcount", "bayes", "kmeans", "pagerank", "hive-join", "hive-aggregation",];

fn file(name: &str) -> Option<&'static (&'static str, &'static str)> {
    FILES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name.replace(['_', ' '], "-")))
}

impl Model {
    pub(crate) fn is_builtin(name: &str) -> bool {
        file(name).is_some()
    }

    /// The names of the built-in models.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(name, _)| *name)
    }

    /// The built-in model of this name, in any letter case.
    pub fn builtin(name: &str) -> Option<Self> {
        let (name, text) = file(name)?;
        Some(Self::parse(text, Path::new(name)).expect("the tests read every built-in model"))
    }
}
