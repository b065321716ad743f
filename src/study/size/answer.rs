//! The content of `answer.json` and `curve.csv`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::goal::Goal;
use super::search::Search;
use crate::report::{Pressure, Resource, Results};
use crate::stats::mean;
use crate::study::flaws::Flaws;
use crate::study::table::{number_cell, text_cell, to_csv};
use crate::study::target::{Target, mean_of};
use crate::study::{Metric, Outcome, seeds};

/// The sizes that a study found. Figures are in seconds or bytes. Its `Display` form is the text for people.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The version of this format.
    pub format: u32,
    /// Always `size`.
    pub command: String,
    /// The study file.
    pub study: String,
    /// What must hold, as the study has it.
    pub target: Vec<String>,
    /// The metric of the first target, which every `value` is of.
    pub metric: String,
    /// That target's bound.
    pub bound: f64,
    /// How many racks each size has to spare. Its nodes and price include them, and its figures are without them.
    #[serde(default)]
    pub spare_racks: u32,
    /// The nodes that the scenario itself has.
    pub scenario_nodes: u32,
    /// The seeds that each size ran on.
    pub seeds: Vec<u64>,
    /// The most seeds that a size in doubt could get.
    #[serde(default)]
    pub most_seeds: usize,
    /// The runs used.
    pub runs: usize,
    /// What limits the answer.
    pub cautions: Vec<String>,
    /// Whether it was not written, since it falls short and the folder has an earlier answer that does not.
    #[serde(skip)]
    pub folder_keeps_earlier: bool,
    /// The answer for each load, in the study's order.
    pub loads: Vec<Need>,
}

/// What one load needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Need {
    /// The multiple of the scenario's load.
    pub load: f64,
    /// The kind of node, if the study lists any.
    #[serde(default)]
    pub kind: Option<String>,
    /// What its `nodes` cost an hour, if they have prices.
    #[serde(default)]
    pub price_per_hour: Option<f64>,
    /// The fewest nodes that were found to meet the target, if any were.
    pub nodes: Option<u32>,
    /// If the seeds leave that in doubt: the least size that may meet the target, and the least that surely does.
    #[serde(default)]
    pub range: Option<(u32, Option<u32>)>,
    /// How many smaller sizes were not tried. With 0, the answer is certainly that of a scan.
    pub untried: usize,
    /// What is nearest to its limit at that size, or else at the largest.
    pub saturates_first: Option<Resource>,
    /// The same in words, with the evidence.
    pub verdict: Option<String>,
    /// Every size that was tried, from the least.
    pub curve: Vec<Size>,
    /// What the same load needs of each other kind, from the cheapest. This one is cheaper still.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_kinds: Vec<Need>,
}

/// How one size fared. Figures are means over the seeds, and missing if a run failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// Its nodes.
    pub nodes: u32,
    /// What they cost an hour, if they have prices.
    #[serde(default)]
    pub price_per_hour: Option<f64>,
    /// Whether the means meet every target.
    pub meets_target: bool,
    /// How many seeds it ran on. Without it, those of the study.
    #[serde(default)]
    pub seeds: Option<usize>,
    /// How many seeds meet them on their own.
    pub seeds_met: usize,
    /// The metric of the first target.
    pub value: Option<f64>,
    /// Half the width of its 95% confidence interval, given two seeds that differ.
    pub margin: Option<f64>,
    /// The metrics of any further targets, in the study's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_values: Vec<Option<f64>>,
    /// The mean job time.
    pub mean_job_time_s: Option<f64>,
    /// The 95th-percentile job time.
    pub p95_job_time_s: Option<f64>,
    /// The most jobs that failed or were killed on any seed, beyond those that were in their histories.
    pub jobs_lost: u64,
    /// The jobs that it loses and the rules of memory that it breaks, in words.
    #[serde(default)]
    pub flaw: Option<String>,
    /// What is nearest to its limit, on most seeds.
    pub saturates_first: Option<Resource>,
    /// How hard each resource was pressed, on the first of those seeds.
    pub saturation: BTreeMap<Resource, Pressure>,
}

fn results(runs: &[Outcome]) -> impl DoubleEndedIterator<Item = &Results> {
    runs.iter().flatten().map(|summary| &summary.results)
}

/// The first of the runs that agree with most others on what saturates first.
fn typical(runs: &[Outcome]) -> Option<&Results> {
    results(runs).rev().max_by_key(|one| results(runs).filter(|other| other.tightest() == one.tightest()).count())
}

impl Size {
    fn new(nodes: u32, runs: &[Outcome], goal: Goal, (flaws, price_per_hour): (Flaws, Option<f64>)) -> Self {
        let (figures, typical) = (goal.figures(&goal.targets[0], runs), typical(runs));
        let value_of = |target| mean(&goal.figures(target, runs)?);
        Self {
            nodes,
            price_per_hour,
            meets_target: goal.worst_miss(runs) <= 0.0,
            seeds: Some(runs.len()),
            seeds_met: runs
                .chunks(1)
                .enumerate()
                .filter(|&(seed, run)| goal.on_seed(seed).worst_miss(run) <= 0.0)
                .count(),
            value: figures.as_deref().and_then(mean),
            margin: figures.as_deref().and_then(seeds::margin),
            other_values: goal.targets[1..].iter().map(value_of).collect(),
            mean_job_time_s: mean_of(&Metric::MEAN_JOB_TIME, runs),
            p95_job_time_s: mean_of(&Metric::P95_JOB_TIME, runs),
            jobs_lost: goal.losses(runs).map(|[failed, killed, _]| failed + killed).max().unwrap_or(0),
            flaw: flaws.in_words(),
            saturates_first: typical.and_then(Results::tightest),
            saturation: typical.map(|it| it.saturation.clone()).unwrap_or_default(),
        }
    }
}

impl Need {
    pub(super) fn new(
        (load, kind): (f64, Option<String>),
        search: &Search,
        runs: &BTreeMap<u32, Vec<Outcome>>,
        goal: Goal,
        facts: impl Fn(u32) -> (Flaws, Option<f64>),
    ) -> Self {
        let nodes = search.answer();
        let shown = runs.range(..=nodes.unwrap_or(u32::MAX)).next_back().and_then(|(_, runs)| typical(runs));
        let curve = Vec::from_iter(runs.iter().map(|(&nodes, runs)| Size::new(nodes, runs, goal, facts(nodes))));
        Self {
            load,
            kind,
            price_per_hour: curve.iter().find(|size| Some(size.nodes) == nodes).and_then(|size| size.price_per_hour),
            nodes,
            range: search.range(),
            untried: search.untried_below().count(),
            saturates_first: shown.and_then(Results::tightest),
            verdict: shown.map(Results::verdict),
            curve,
            other_kinds: Vec::new(),
        }
    }

    /// The cheapest that meets the target, or else the first, with the others in it. There is at least one.
    pub(super) fn cheapest(mut needs: Vec<Self>) -> Self {
        let price = |need: &Self| need.price_per_hour.unwrap_or(f64::INFINITY);
        needs.sort_by(|first, second| price(first).total_cmp(&price(second)));
        let cheapest = needs.remove(0);
        Self { other_kinds: needs, ..cheapest }
    }

    /// This kind and then the others.
    pub(super) fn kinds(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.other_kinds)
    }

    /// The size that was found, or else the largest.
    pub(super) fn shown(&self) -> Option<&Size> {
        self.curve.iter().find(|size| size.meets_target).or(self.curve.last())
    }
}

impl Answer {
    /// Whether every load has a size.
    pub fn is_met(&self) -> bool {
        self.loads.iter().all(|need| need.nodes.is_some())
    }

    pub(in crate::study) fn is_sound(&self) -> bool {
        Metric::named(&self.metric).is_ok()
    }

    pub(super) fn metric(&self) -> Metric {
        Metric::named(&self.metric).unwrap_or(Metric::P95_JOB_TIME)
    }

    /// The targets that the sizes have `other_values` for.
    pub(super) fn other_targets(&self) -> Vec<Target> {
        let known = self.loads.iter().flat_map(|need| &need.curve).map(|size| size.other_values.len()).min();
        self.target.iter().skip(1).take(known.unwrap_or(0)).map_while(|text| Target::parse(text).ok()).collect()
    }

    pub(super) fn curve_csv(&self) -> String {
        let header = "load,nodes,meets_target,seeds_met,value,margin,mean_job_time_s,p95_job_time_s,saturates_first,\
            jobs_lost,seeds,flaw,kind,price_per_hour";
        let row = |(Need { load, kind, .. }, size): (&Need, &Size)| {
            let facts =
                [load.to_string(), size.nodes.to_string(), size.meets_target.to_string(), size.seeds_met.to_string()];
            let figures = [size.value, size.margin, size.mean_job_time_s, size.p95_job_time_s].map(number_cell);
            let resource = size.saturates_first.map_or("", |resource| resource.name());
            let seeds = size.seeds.unwrap_or(self.seeds.len()).to_string();
            let rest = [resource.into(), size.jobs_lost.to_string(), seeds, size.flaw.clone().unwrap_or_default()];
            let kind = [text_cell(kind.as_deref().unwrap_or_default()), number_cell(size.price_per_hour)];
            let others = size.other_values.iter().copied().map(number_cell);
            facts.into_iter().chain(figures).chain(rest).chain(kind).chain(others).collect()
        };
        let sizes =
            self.loads.iter().flat_map(Need::kinds).flat_map(|need| need.curve.iter().map(move |size| (need, size)));
        let others = (2..=self.target.len()).map(|number| format!("value_{number}"));
        to_csv(header.split(',').map(String::from).chain(others).collect(), sizes.map(row))
    }
}
