//! Finds the smallest cluster that meets a target, at some multiples of the load. `docs/tuning.md` has the method.
//!
//! ```no_run
//! use howdah::study::{SearchOptions, Study, size::Sizing};
//!
//! let study = Study::read("study.toml".as_ref(), &Default::default())?;
//! for need in Sizing::prepare(&study)?.run(&SearchOptions::default(), &())?.loads {
//!     println!("{} times the load needs {:?} nodes", need.load, need.nodes);
//! }
//! # Ok::<(), howdah::Error>(())
//! ```

mod answer;
mod goal;
mod page;
mod request;
mod search;

use std::collections::BTreeMap;

pub use self::answer::{Answer, Need, Size};
use self::goal::{Fated, Goal};
use self::request::{LOAD, NODES, Request};
use self::search::{Search, Sizes};
use super::inquiry::{FORMAT, Inquiry};
use super::{Change, Outcome, SearchOptions, Study, Watch};
use crate::plot::panels;
use crate::{Error, Result};

pub(super) const COMMAND: &str = "size";
const CURVE_FILE: &str = "curve.csv";
const PLOT_FILE: &str = "curve.svg";
const FATED: &str = "Jobs that failed or were killed in their histories end so at any size. They load the cluster, but \
    job times omit them and they do not count as lost.";

/// A study whose `[size]` table has been checked.
pub struct Sizing<'a> {
    study: &'a Study,
    request: Request,
}

impl<'a> Sizing<'a> {
    /// Reads the table, and loads the scenario at each load and at one of the sizes.
    pub fn prepare(study: &'a Study) -> Result<Self> {
        let sizing = Self { study, request: Request::read(study)? };
        for (_, load) in &sizing.request.loads {
            let mut errors = sizing.request.sizes.iter().rev().map(|&nodes| sizing.fault(nodes, load));
            if let Some(first) = errors.next().flatten().filter(|_| errors.all(|error| error.is_some())) {
                return Err(first);
            }
        }
        Ok(sizing)
    }

    /// What the user should know before the search.
    pub fn warnings(&self) -> &[String] {
        &self.request.warnings
    }

    /// Searches at each load, and writes the results if there is a folder.
    pub fn run(&self, options: &SearchOptions, watch: &dyn Watch) -> Result<Answer> {
        let Self { study, request } = self;
        let keys = [NODES, LOAD].map(String::from).to_vec();
        let results = (COMMAND, &[CURVE_FILE, PLOT_FILE][..]);
        let mut inquiry = Inquiry::open(study, results, &request.inputs, keys, options, watch)?;
        let (mut loads, mut has_fated) = (Vec::new(), false);
        for (multiple, load) in &request.loads {
            let fated = |&seed: &u64| Ok(Fated::of(&study.base().load(load.as_slice(), seed)?.scenario));
            let fated = study.seeds().iter().map(fated).collect::<Result<Vec<_>>>()?;
            has_fated |= fated.iter().any(|fated| fated.count() > 0);
            let goal = Goal { targets: &request.targets, fated: &fated };
            let mut search = Search::new(request.sizes.clone(), request.rack);
            let mut cluster = Cluster { sizing: self, load, goal, watch, inquiry: &mut inquiry, runs: BTreeMap::new() };
            search.run(request.patience, &mut cluster)?;
            loads.push(Need::new(*multiple, &search, &cluster.runs, goal));
        }
        let cautions = inquiry.failures().into_iter().chain(loads.iter().flat_map(Need::cautions));
        let cautions = cautions.chain(has_fated.then(|| FATED.into())).collect();
        let answer = Answer {
            format: FORMAT,
            command: COMMAND.into(),
            study: study.name().into(),
            target: request.targets.iter().map(|target| target.text.clone()).collect(),
            metric: request.targets[0].metric.name.into(),
            bound: request.targets[0].bound,
            scenario_nodes: request.own_nodes,
            seeds: study.seeds().to_vec(),
            runs: inquiry.runs(),
            cautions,
            loads,
        };
        let files = [(CURVE_FILE, answer.curve_csv()), (PLOT_FILE, panels(&[answer.chart()], 1))];
        inquiry.finish(&answer, &answer.page(), &files)?;
        Ok(answer)
    }

    fn changes(&self, nodes: u32, load: &Option<Change>) -> Vec<Change> {
        [self.request.nodes.change(&nodes.to_string())].into_iter().chain(load.clone()).collect()
    }

    /// Why the cluster cannot have so many nodes, if it cannot.
    fn fault(&self, nodes: u32, load: &Option<Change>) -> Option<Error> {
        self.study.base().load(&self.changes(nodes, load), self.study.seeds()[0]).err()
    }
}

/// The cluster under one load.
struct Cluster<'a, 'b> {
    sizing: &'a Sizing<'a>,
    load: &'a Option<Change>,
    goal: Goal<'a>,
    watch: &'a dyn Watch,
    inquiry: &'a mut Inquiry<'b>,
    runs: BTreeMap<u32, Vec<Outcome>>,
}

impl Sizes for Cluster<'_, '_> {
    fn can_build(&mut self, nodes: u32) -> Result<bool> {
        if self.watch.stop_requested() {
            return Err(Error::Interrupted);
        }
        Ok(self.sizing.fault(nodes, self.load).is_none())
    }

    fn misses(&mut self, nodes: &[u32]) -> Result<Vec<f64>> {
        let points: Vec<_> = nodes.iter().map(|&nodes| self.sizing.changes(nodes, self.load)).collect();
        let runs = self.inquiry.run(&points, self.sizing.study.seeds())?;
        let misses = runs.iter().map(|runs| self.goal.worst_miss(runs)).collect();
        self.runs.extend(nodes.iter().copied().zip(runs));
        Ok(misses)
    }
}
