//! The `[size]` table, read and checked against the scenario.

use super::kinds::{Kind, LOAD, NODES, setting};
use crate::Result;
use crate::error::InputError;
use crate::scenario::Section;
use crate::scenario::form::{Whole, WordOr};
use crate::study::file::MAX_RUNS;
use crate::study::target::{Target, number, texts};
use crate::study::{Change, Dimension, Study, Values, seeds};

const MOST_LOADS: usize = 100;
const USUAL_MOST_SEEDS: u32 = 16;
const EXAMPLE: &str = "target = \"p95_job_time <= 10 min\" and nodes = { min = 100, max = 4000 }";

pub(super) struct Request {
    /// There is at least one, and all must be met.
    pub targets: Vec<Target>,
    /// There is at least one.
    pub kinds: Vec<Kind>,
    pub spare_racks: u32,
    /// Each multiple of the scenario's load, with the change that gives it.
    pub loads: Vec<(f64, Option<Change>)>,
    pub patience: Option<usize>,
    /// The study's seeds, and then those that a size may get if it is in doubt.
    pub seeds: Vec<u64>,
    /// The nodes that the scenario has.
    pub own_nodes: u32,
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
        let spare_racks = table.get("spare_racks", Whole(0, 1000), 0)?;
        table.has("kind");
        table.finish()?;
        if targets.is_empty() {
            let remedy = format_args!("[size] needs keys such as {EXAMPLE}");
            return Err(table.error("target", "is missing").remedy(remedy).into());
        }
        let kinds = Kind::read_all(study, table, nodes.as_ref(), spare_racks)?;

        let load = |changes: &[Change]| study.base().load(changes, study.seeds()[0]);
        let scenario = load(&[])?;
        let loads = match loads {
            Some(loads) => multiples(&loads, setting(&scenario, LOAD).unwrap_or(1.0)),
            None => Ok(vec![(1.0, None)]),
        };
        let loads = loads.map_err(|cause| table.error("load", cause))?;
        let mut warnings = study.unused(&["vary", "case", "samples", "sample_seed", "metric"]);
        for (kind, (_, change)) in kinds.iter().flat_map(|kind| loads.iter().map(move |load| (kind, load))) {
            // What holds for the scenario's own size, such as that it has one rack, need not hold for those to be tried.
            let largest = kind.sizes.iter().rev().find_map(|&size| load(&kind.at_work(size, change)).ok());
            let largest = largest.map_or_else(|| load(&[&kind.changes, change.as_slice()].concat()), Ok)?;
            let new = largest.warnings.into_iter().filter(|warning| !warnings.contains(warning));
            warnings.extend(Vec::from_iter(new));
        }
        let own_nodes = scenario.scenario.network.host_count();
        Ok(Self { targets, kinds, spare_racks, loads, patience, seeds, own_nodes, warnings })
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
