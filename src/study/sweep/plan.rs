//! `sweep.json`: the points of a sweep, and the name under which the folder stores each of their runs.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::design::{CASE, Design};
use crate::Result;
use crate::scenario::{ContentHash, Scenario};
use crate::study::flaws::Fated;
use crate::study::folder::{read_json, refuse_newer};
use crate::study::memory::MemoryRule;
use crate::study::{Metric, Study, labels};

/// The file that marks a folder as a sweep's.
pub const PLAN_FILE: &str = "sweep.json";
const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    format: u32,
    /// The name of the study's file.
    pub study: String,
    pub metric: String,
    pub keys: Vec<String>,
    pub seeds: Vec<u64>,
    /// Whether the points are a Latin hypercube, and not a grid.
    #[serde(rename = "sampled")]
    pub is_sampled: bool,
    /// Whether each run keeps a result folder.
    #[serde(default, rename = "recorded", skip_serializing_if = "std::ops::Not::not")]
    pub is_recorded: bool,
    pub points: Vec<PlannedPoint>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct PlannedPoint {
    /// One for each key.
    pub values: Vec<String>,
    /// The places among the keys of those that its case sets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pinned: Vec<usize>,
    /// One for each seed.
    pub runs: Vec<ContentHash>,
    /// One for each seed, unless no run has such jobs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fated: Vec<Fated>,
    /// The rules of memory that it breaks, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub out_of_memory: Vec<String>,
    /// This and `flaw` follow from the runs. They are written for other programs, and are no part of the plan.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub rank: Option<usize>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub flaw: Option<String>,
}

/// What loading a run's scenario shows.
pub(super) struct PlannedRun {
    key: ContentHash,
    /// What a sweep of it is about, unless the study says.
    metric: Metric,
    fated: Fated,
    out_of_memory: Vec<String>,
}

impl PlannedRun {
    pub(super) fn new(key: ContentHash, scenario: &Scenario) -> Self {
        let metric = match &scenario.flow_groups {
            _ if !scenario.jobs.is_empty() => Metric::MEAN_JOB_TIME,
            _ if !scenario.times_flows() => Metric::MAKESPAN,
            groups if !groups.traffic.is_empty() => Metric::MEAN_FLOW_SLOWDOWN,
            groups if !groups.coflows.is_empty() => Metric::MEAN_CCT,
            _ => Metric::MAKESPAN,
        };
        Self { key, metric, fated: Fated::of(scenario), out_of_memory: MemoryRule::breaches(scenario) }
    }
}

impl Plan {
    /// The `runs` go point by point, and seed by seed within a point.
    pub(super) fn new(study: &Study, design: Design, runs: &[PlannedRun], is_recorded: bool) -> Self {
        let seeds = study.seeds().to_vec();
        let points = design.points.into_iter().zip(runs.chunks(seeds.len())).map(|(point, runs)| {
            let has_fated = runs.iter().any(|run| run.fated.count() > 0);
            let worst = runs.iter().map(|run| &run.out_of_memory).max_by_key(|breaches| breaches.len());
            PlannedPoint {
                values: point.values,
                pinned: point.pinned,
                runs: runs.iter().map(|run| run.key).collect(),
                fated: runs.iter().map(|run| run.fated).filter(|_| has_fated).collect(),
                out_of_memory: worst.cloned().unwrap_or_default(),
                rank: None,
                flaw: None,
            }
        });
        let points = points.collect();
        let usual = runs.iter().find(|run| run.metric == Metric::MEAN_JOB_TIME).or(runs.first());
        let metric = design.metric.or_else(|| Some(usual?.metric.clone())).unwrap_or(Metric::MAKESPAN);
        let study = Path::new(study.name()).file_name().unwrap_or_default().display().to_string();
        Self {
            format: FORMAT,
            study,
            metric: metric.name.into(),
            keys: design.keys,
            seeds,
            is_sampled: design.is_sampled,
            is_recorded,
            points,
        }
    }

    pub(super) fn read(folder: &Path) -> Result<Self> {
        read_json(&folder.join(PLAN_FILE), "sweep", FORMAT, |plan: &Self| {
            let fits =
                |point: &PlannedPoint| point.values.len() == plan.keys.len() && point.runs.len() == plan.seeds.len();
            !plan.seeds.is_empty() && plan.points.iter().all(fits) && Metric::named(&plan.metric).is_ok()
        })
    }

    /// The same plan, with its stored values fit to be shown.
    pub(super) fn gated(mut self) -> Self {
        for (index, key) in self.keys.iter().enumerate().filter(|(_, key)| *key != CASE) {
            labels::gate(key, self.points.iter_mut().map(|point| &mut point.values[index]));
        }
        self
    }

    pub(super) fn refuse_newer(folder: &Path) -> Result<()> {
        refuse_newer(&folder.join(PLAN_FILE), "sweep", FORMAT)
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a plan holds numbers and text") + "\n"
    }
}
