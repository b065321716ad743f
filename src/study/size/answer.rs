//! The content of `answer.json` and `curve.csv`, and the same in words.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::goal::Goal;
use super::search::Search;
use crate::display::plot::Unit;
use crate::display::table::TextTable;
use crate::display::words::{capitalised, plain};
use crate::report::{Pressure, Resource, Results};
use crate::stats::mean;
use crate::study::flaws::Flaws;
use crate::study::table::{number_cell, to_csv};
use crate::study::target::mean_of;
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
}

/// How one size fared. Figures are means over the seeds, and missing if a run failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// Its nodes.
    pub nodes: u32,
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

fn in_nodes(nodes: u32) -> String {
    if nodes == 1 { "1 node".into() } else { format!("{nodes} nodes") }
}

impl Size {
    fn new(nodes: u32, runs: &[Outcome], goal: Goal, flaws: &Flaws) -> Self {
        let (figures, typical) = (goal.figures(&goal.targets[0], runs), typical(runs));
        Self {
            nodes,
            meets_target: goal.worst_miss(runs) <= 0.0,
            seeds: Some(runs.len()),
            seeds_met: runs
                .chunks(1)
                .enumerate()
                .filter(|&(seed, run)| goal.on_seed(seed).worst_miss(run) <= 0.0)
                .count(),
            value: figures.as_deref().and_then(mean),
            margin: figures.as_deref().and_then(seeds::margin),
            mean_job_time_s: mean_of(&Metric::MEAN_JOB_TIME, runs),
            p95_job_time_s: mean_of(&Metric::P95_JOB_TIME, runs),
            jobs_lost: goal.losses(runs).map(|[failed, killed, _]| failed + killed).max().unwrap_or(0),
            flaw: flaws.in_words(),
            saturates_first: typical.and_then(Results::tightest),
            saturation: typical.map(|it| it.saturation.clone()).unwrap_or_default(),
        }
    }

    pub(super) fn show(&self, unit: Unit) -> String {
        let margin = self.margin.filter(|&margin| margin > 0.0);
        let margin = margin.map(|margin| format!(" \u{b1} {}", unit.format(margin))).unwrap_or_default();
        self.value.map_or_else(|| "none".into(), |value| unit.format(value) + &margin)
    }

    pub(super) fn tightest(&self) -> String {
        self.saturates_first.map(|resource| resource.to_string()).unwrap_or_default()
    }
}

impl Need {
    pub(super) fn new(
        load: f64,
        search: &Search,
        runs: &BTreeMap<u32, Vec<Outcome>>,
        goal: Goal,
        flaws: impl Fn(u32) -> Flaws,
    ) -> Self {
        let nodes = search.answer();
        let shown = runs.range(..=nodes.unwrap_or(u32::MAX)).next_back().and_then(|(_, runs)| typical(runs));
        Self {
            load,
            nodes,
            range: search.range(),
            untried: search.untried_below().count(),
            saturates_first: shown.and_then(Results::tightest),
            verdict: shown.map(Results::verdict),
            curve: runs.iter().map(|(&nodes, runs)| Size::new(nodes, runs, goal, &flaws(nodes))).collect(),
        }
    }

    /// The size that was found, or else the largest.
    pub(super) fn shown(&self) -> Option<&Size> {
        self.curve.iter().find(|size| size.meets_target).or(self.curve.last())
    }

    /// The answer as a number or a range, if there is one.
    pub(super) fn in_figures(&self) -> Option<String> {
        Some(match (self.nodes?, self.range) {
            (nodes, None) => nodes.to_string(),
            (_, Some((least, Some(sure)))) => format!("{least} to {sure}"),
            (_, Some((least, None))) => format!("at least {least}"),
        })
    }

    pub(super) fn name(&self) -> String {
        format!("{}\u{d7} the load", self.load)
    }

    pub(super) fn finding(&self) -> Option<String> {
        Some(format!("At {}, on {}: {}", self.name(), in_nodes(self.shown()?.nodes), self.verdict.as_ref()?))
    }

    /// What chance leaves open, if anything.
    fn doubt(&self) -> Option<String> {
        let at = format!("At {}", self.name());
        let seeds = self.curve.iter().filter_map(|size| size.seeds).max()?;
        if self.shown()?.seeds == Some(1) && self.nodes.is_some() {
            return Some(format!("{at}, the answer rests on one seed, and may be chance."));
        }
        let (least, sure) = self.range?;
        let sure = sure.map_or("no size that was tried surely does".into(), |sure| format!("{sure} surely do"));
        let least = in_nodes(least);
        Some(format!(
            "{at}, {seeds} seeds leave it open: {least} may meet the target, and {sure}. size.most_seeds allows more."
        ))
    }

    pub(super) fn cautions(&self) -> Vec<String> {
        let Some(size) = self.shown() else { return Vec::new() };
        let at = format!("At {}", self.name());
        let flaw =
            size.flaw.as_ref().map(|flaw| format!("{at}, the result on {} has a flaw: {flaw}.", in_nodes(size.nodes)));
        if !size.meets_target {
            let remedy = "A size where jobs fail or are killed misses the target. If that is expected, add a target on \
                jobs_failed or jobs_succeeded to say how many may.";
            let remedy = (size.jobs_lost > 0).then(|| remedy.into());
            return [self.doubt(), flaw, remedy].into_iter().flatten().collect();
        }
        let larger = self.curve.iter().filter(|other| other.nodes > size.nodes);
        let missed: Vec<_> = larger.filter(|it| !it.meets_target).map(|it| it.nodes.to_string()).collect();
        let least = (self.curve[0].nodes == size.nodes)
            .then(|| format!("{at}, even the least size allowed meets the target, so fewer nodes may."));
        let uneven =
            (!missed.is_empty()).then(|| format!("{at}, these larger sizes miss the target: {}.", missed.join(", ")));
        [self.doubt(), least, uneven, flaw].into_iter().flatten().collect()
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

    /// The answer in a sentence or two. Loads that no size carries come first.
    pub(super) fn headline(&self) -> String {
        let target = format!("target \u{201c}{}\u{201d}", self.target.join(" and "));
        let met = self.loads.iter().filter_map(|need| {
            let nodes = need.in_figures()?;
            Some(format!("{nodes} {} at {}", if nodes == "1" { "node" } else { "nodes" }, need.name()))
        });
        let met = Vec::from_iter(met).join(", and ");
        let unmet = || self.loads.iter().filter(|need| need.nodes.is_none());
        if self.is_met() {
            return format!("The {target} takes {met}.");
        }
        let most = unmet().filter_map(Need::shown).map(|size| size.nodes).max().unwrap_or(0);
        let loads = Vec::from_iter(unmet().map(|need| format!("{}\u{d7}", need.load))).join(" or ");
        let rest = if met.is_empty() { met } else { format!(" It takes {met}.") };
        format!("No size up to {} meets the {target} at {loads} the load.{rest}", in_nodes(most))
    }

    pub(super) fn seeds_met(&self, size: &Size) -> String {
        format!("{} of {}", size.seeds_met, size.seeds.unwrap_or(self.seeds.len()))
    }

    /// The header and rows of the answer. The figures are of the size found, or else of the largest.
    pub(super) fn rows(&self) -> Vec<Vec<String>> {
        let Metric { label, unit, .. } = self.metric();
        let header = ["Load", "Nodes", &capitalised(label), "Seeds that meet it", "Saturates first", "Next smaller"];
        let row = |need: &Need| {
            let size = need.shown()?;
            let smaller = need.curve.iter().rfind(|other| other.nodes < size.nodes).filter(|_| size.meets_target);
            Some(vec![
                format!("{}\u{d7}", need.load),
                if size.meets_target { size.nodes.to_string() } else { format!("none up to {}", size.nodes) },
                size.show(unit),
                self.seeds_met(size),
                size.tightest(),
                smaller
                    .map(|it| {
                        let mark = if it.jobs_lost > 0 { ", which loses jobs" } else { "" };
                        format!("{} on {}{mark}", it.show(unit), it.nodes)
                    })
                    .unwrap_or_default(),
            ])
        };
        [header.map(String::from).to_vec()].into_iter().chain(self.loads.iter().filter_map(row)).collect()
    }

    pub(super) fn curve_csv(&self) -> String {
        let header = "load,nodes,meets_target,seeds_met,value,margin,mean_job_time_s,p95_job_time_s,saturates_first,\
            jobs_lost,seeds,flaw";
        let row = |(load, size): (f64, &Size)| {
            let facts =
                [load.to_string(), size.nodes.to_string(), size.meets_target.to_string(), size.seeds_met.to_string()];
            let figures = [size.value, size.margin, size.mean_job_time_s, size.p95_job_time_s].map(number_cell);
            let resource = size.saturates_first.map_or("", |resource| resource.name());
            let seeds = size.seeds.unwrap_or(self.seeds.len()).to_string();
            let rest = [resource.into(), size.jobs_lost.to_string(), seeds, size.flaw.clone().unwrap_or_default()];
            facts.into_iter().chain(figures).chain(rest).collect()
        };
        let sizes = self.loads.iter().flat_map(|need| need.curve.iter().map(|size| (need.load, size)));
        to_csv(header.split(',').map(String::from).collect(), sizes.map(row))
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines = [self.headline()].into_iter().chain(self.loads.iter().filter_map(Need::finding));
        lines.chain(self.cautions.clone()).try_for_each(|line| writeln!(f, "{}", plain(&line)))?;
        write!(f, "\n{}", TextTable::default().with_rows(self.rows()))
    }
}
