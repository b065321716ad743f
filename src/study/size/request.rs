//! The `[size]` table, read and checked against the scenario.

use std::collections::BTreeSet;

use crate::Result;
use crate::error::InputError;
use crate::scenario::form::{Form, Whole, WordOr};
use crate::scenario::{Loaded, MAX_NODES, Section};
use crate::study::file::MAX_RUNS;
use crate::study::target::{Target, number, texts};
use crate::study::{Change, Dimension, Study, Values, seeds};

pub(super) const NODES: &str = "cluster.nodes";
pub(super) const LOAD: &str = "workload.load";
const MOST_LOADS: usize = 100;
const USUAL_MOST_SEEDS: u32 = 16;
const EXAMPLE: &str = "target = \"p95_job_time <= 10 min\" and nodes = { min = 100, max = 4000 }";

pub(super) struct Request {
    /// There is at least one, and all must be met.
    pub targets: Vec<Target>,
    pub nodes: Dimension,
    pub sizes: BTreeSet<u32>,
    /// Each multiple of the scenario's load, with the change that gives it.
    pub loads: Vec<(f64, Option<Change>)>,
    pub patience: Option<usize>,
    /// The study's seeds, and then those that a size may get if it is in doubt.
    pub seeds: Vec<u64>,
    /// The nodes that the scenario has, and those in one of its racks.
    pub own_nodes: u32,
    pub rack: Option<u32>,
    pub warnings: Vec<String>,
}

impl Request {
    pub fn read(study: &Study) -> Result<Self> {
        let missing = InputError::new("the study has no [size] table").at(study.name());
        let request = study.table("size", |table| Self::from_table(study, table))?;
        Ok(request.ok_or_else(|| missing.remedy(format_args!("add one with keys such as {EXAMPLE}")))?)
    }

    fn from_table(study: &Study, table: &Section) -> Result<Self> {
        let targets = texts(table, "target")?.iter().map(|text| Target::parse(text));
        let targets: Vec<_> = targets.collect::<Result<_, _>>().map_err(|cause| table.error("target", cause))?;
        let (nodes, loads) = (study.dimension(table, "nodes", NODES)?, study.dimension(table, "load", LOAD)?);
        let patience = table.get("patience", WordOr("all", Whole(0, MAX_RUNS)), Some(32))?.map(|it| it as usize);
        let own = study.seeds();
        let most =
            table.get("most_seeds", Whole(own.len() as u32, MAX_RUNS), USUAL_MOST_SEEDS.max(own.len() as u32))?;
        let seeds = own.iter().copied().chain(seeds::after(own)).take(most as usize).collect();
        table.finish()?;
        let missing = |key| table.error(key, "is missing").remedy(format_args!("[size] needs keys such as {EXAMPLE}"));
        let nodes = nodes.ok_or_else(|| missing("nodes"))?;
        if targets.is_empty() {
            return Err(missing("target").into());
        }
        let sizes = sizes(&nodes).map_err(|cause| table.error("nodes", cause))?;

        let load = |changes: &[Change]| study.base().load(changes, study.seeds()[0]);
        let scenario = load(&[])?;
        let loads = match loads {
            Some(loads) => multiples(&loads, setting(&scenario, LOAD).unwrap_or(1.0)),
            None => Ok(vec![(1.0, None)]),
        };
        let loads = loads.map_err(|cause| table.error("load", cause))?;
        let mut warnings = study.unused(&["vary", "case", "samples", "sample_seed", "metric"]);
        for (_, change) in &loads {
            // What holds for the scenario's own size, such as that it has one rack, need not hold for those to be tried.
            let at = |size: &u32| load(&[&[nodes.change(&size.to_string())], change.as_slice()].concat()).ok();
            let largest = sizes.iter().rev().find_map(at).map_or_else(|| load(change.as_slice()), Ok)?;
            let new = largest.warnings.into_iter().filter(|warning| !warnings.contains(warning));
            warnings.extend(Vec::from_iter(new));
        }
        let rack = setting(&scenario, "network.hosts_per_rack").map(|hosts| hosts as u32).filter(|&hosts| hosts > 1);
        let own_nodes = scenario.scenario.network.host_count();
        Ok(Self { targets, nodes, sizes, loads, patience, seeds, own_nodes, rack, warnings })
    }
}

fn setting(loaded: &Loaded, key: &str) -> Option<f64> {
    number(&loaded.settings.iter().find(|setting| setting.key == key)?.value)
}

fn sizes(nodes: &Dimension) -> Result<BTreeSet<u32>, String> {
    let count = |text: &String| Whole(1, MAX_NODES).parse(text);
    match &nodes.values {
        Values::List(list) => list.iter().map(count).collect(),
        Values::Range(range) => match (count(&range.show(range.min))?, count(&range.show(range.max))?) {
            (min, max) if max - min >= MAX_RUNS => Err(format!("has over {MAX_RUNS} sizes; give it a step")),
            (min, max) => Ok((min..=max).collect()),
        },
    }
}

fn multiples(loads: &Dimension, own: f64) -> Result<Vec<(f64, Option<Change>)>, String> {
    let multiple = |text: &String| {
        let multiple = number(text.trim_end_matches(['x', '\u{d7}'])).filter(|&multiple| multiple > 0.0);
        let multiple = multiple.ok_or_else(|| format!("`{text}` is not a number above 0"))?;
        // Twelve digits hide what a product such as 3 × 0.1 leaves behind.
        let load = number(&format!("{:.11e}", multiple * own)).ok_or_else(|| format!("`{text}` is too large"))?;
        Ok((multiple, Some(loads.change(&load.to_string()))))
    };
    match &loads.values {
        Values::List(list) if list.len() <= MOST_LOADS => list.iter().map(multiple).collect(),
        _ => Err(format!("must be a list of up to {MOST_LOADS} multiples, such as [1, 2], or a range with a step")),
    }
}
