//! Finds the smallest or cheapest cluster that meets a target, at some multiples of the load. `docs/studies.md` has the method.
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
mod kinds;
mod page;
mod request;
mod search;
mod words;

use std::collections::BTreeMap;
use std::ops::Range;

pub use self::answer::{Answer, Need, Size};
use self::goal::Goal;
use self::kinds::{Kind, LOAD, NODES};
use self::request::Request;
use self::search::{Search, Sizes};
use super::flaws::{Fated, Flaws};
use super::inquiry::{FORMAT, Inquiry};
use super::memory::MemoryRule;
use super::{Change, Outcome, SearchOptions, Study, Watch, seeds};
use crate::display::plot::panels;
use crate::{Error, Result};

pub(super) const COMMAND: &str = "size";
const CURVE_FILE: &str = "curve.csv";
/// The column that names a kind of node.
const KIND: &str = "kind";
const PLOT_FILE: &str = "curve.svg";
/// What a size that needs more seeds gets at the least. Heartbeats round times off, so fewer often agree by chance.
const FEWEST_SEEDS: usize = 4;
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
        let Request { kinds, loads, .. } = &sizing.request;
        for (kind, (_, load)) in kinds.iter().flat_map(|kind| loads.iter().map(move |load| (kind, load))) {
            let mut errors = kind.sizes.iter().rev().map(|&nodes| sizing.fault(kind, nodes, load));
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
        let named = request.kinds[0].name.as_ref().map(|_| KIND);
        let keys = named.into_iter().chain([NODES, LOAD]).map(String::from).collect();
        let results = (COMMAND, &[CURVE_FILE, PLOT_FILE][..]);
        let mut inquiry = Inquiry::open(study, results, keys, options, watch)?;
        let (mut loads, mut has_fated, mut alike) = (Vec::new(), false, Vec::new());
        for (multiple, load) in &request.loads {
            let mut needs = Vec::new();
            for kind in &request.kinds {
                inquiry.label = kind.name.clone().map(|name| (KIND, name));
                let mut search = Search::new(kind.sizes.clone(), kind.rack);
                let (runs, fated) = (BTreeMap::new(), Vec::new());
                let mut cluster = Cluster { sizing: self, kind, load, watch, inquiry: &mut inquiry, runs, fated };
                search.run(request.patience, &mut cluster)?;
                let facts = |nodes| (cluster.flaws(nodes), cluster.price(nodes));
                let need = Need::new((*multiple, kind.name.clone()), &search, &cluster.runs, cluster.goal(), facts);
                has_fated |= cluster.fated.iter().any(|fated| fated.count() > 0);
                if need.shown().is_some_and(|size| seeds::change_nothing(&cluster.runs[&size.nodes])) {
                    alike.push(need.name());
                }
                needs.push(need);
            }
            loads.push(Need::cheapest(needs));
        }
        alike.dedup();
        let cautions = inquiry.failures().into_iter().chain(loads.iter().flat_map(Need::cautions));
        let cautions = cautions.chain(has_fated.then(|| FATED.into()));
        let alike = (!alike.is_empty()).then(|| seeds::caution(&format!("at {}", alike.join(" or "))));
        let cautions = cautions.chain(alike).collect();
        let mut answer = Answer {
            format: FORMAT,
            command: COMMAND.into(),
            study: study.name().into(),
            target: request.targets.iter().map(|target| target.text.clone()).collect(),
            metric: request.targets[0].metric.name.to_string(),
            bound: request.targets[0].bound,
            spare_racks: request.spare_racks,
            scenario_nodes: request.own_nodes,
            seeds: study.seeds().to_vec(),
            most_seeds: request.seeds.len(),
            runs: inquiry.runs(),
            cautions,
            folder_keeps_earlier: false,
            loads,
        };
        let files = [(CURVE_FILE, answer.curve_csv()), (PLOT_FILE, panels(&answer.charts(), 1))];
        let met = |answer: &Answer| answer.loads.iter().map(|need| need.nodes.is_some()).collect();
        answer.folder_keeps_earlier = inquiry.finish(&answer, met, &answer.page(), &files)?;
        Ok(answer)
    }

    /// Why the cluster cannot have so many nodes, if it cannot.
    fn fault(&self, kind: &Kind, nodes: u32, load: &Option<Change>) -> Option<Error> {
        let fault = |changes: Vec<Change>| self.study.base().load(&changes, self.study.seeds()[0]).err();
        fault(kind.at_work(nodes, load)).or_else(|| (kind.spare > 0).then(|| fault(kind.whole(nodes)))?)
    }
}

/// The cluster of one kind of node, under one load.
struct Cluster<'a, 'b> {
    sizing: &'a Sizing<'a>,
    kind: &'a Kind,
    load: &'a Option<Change>,
    watch: &'a dyn Watch,
    inquiry: &'a mut Inquiry<'b>,
    /// Each size's runs, on the first few of the request's seeds.
    runs: BTreeMap<u32, Vec<Outcome>>,
    /// For each seed that has been used.
    fated: Vec<Fated>,
}

impl Cluster<'_, '_> {
    fn goal(&self) -> Goal<'_> {
        Goal { targets: &self.sizing.request.targets, fated: &self.fated }
    }

    /// Runs these sizes on the seeds at these places.
    fn run(&mut self, nodes: &[u32], places: Range<usize>) -> Result<()> {
        let Sizing { study, request } = self.sizing;
        for &seed in request.seeds[..places.end].iter().skip(self.fated.len()) {
            self.fated.push(Fated::of(&study.base().load(self.load.as_slice(), seed)?.scenario));
        }
        let points: Vec<_> = nodes.iter().map(|&nodes| self.kind.at_work(nodes, self.load)).collect();
        for (&nodes, runs) in nodes.iter().zip(self.inquiry.run(&points, &request.seeds[places])?) {
            self.runs.entry(nodes).or_default().extend(runs);
        }
        Ok(())
    }

    /// What so many nodes cost an hour, those to spare included.
    fn price(&self, nodes: u32) -> Option<f64> {
        let study = self.sizing.study;
        study.base().load(&self.kind.whole(nodes), study.seeds()[0]).ok()?.scenario.cluster.price_per_hour()
    }

    fn flaws(&self, nodes: u32) -> Flaws {
        let Sizing { study, request } = self.sizing;
        let loaded = study.base().load(&self.kind.at_work(nodes, self.load), request.seeds[0]);
        let mut flaws = Flaws::before_any_run(loaded.map(|it| MemoryRule::breaches(&it.scenario)).unwrap_or_default());
        self.runs[&nodes].iter().zip(&self.fated).for_each(|(run, &fated)| flaws.add(run, fated));
        flaws
    }
}

impl Sizes for Cluster<'_, '_> {
    fn can_build(&mut self, nodes: u32) -> Result<bool> {
        if self.watch.stop_requested() {
            return Err(Error::Interrupted);
        }
        Ok(self.sizing.fault(self.kind, nodes, self.load).is_none())
    }

    fn misses(&mut self, nodes: &[u32]) -> Result<Vec<f64>> {
        self.run(nodes, 0..self.sizing.study.seeds().len())?;
        Ok(nodes.iter().map(|nodes| self.goal().worst_miss(&self.runs[nodes])).collect())
    }

    fn settle(&mut self, nodes: u32) -> Result<(f64, bool)> {
        let most = self.sizing.request.seeds.len();
        loop {
            let (goal, runs) = (self.goal(), &self.runs[&nodes]);
            let (used, is_in_doubt) = (runs.len(), goal.is_in_doubt(runs));
            let is_untested = used < FEWEST_SEEDS && goal.lacks_an_interval(runs) && !seeds::change_nothing(runs);
            if used == most || !(is_in_doubt || is_untested) {
                return Ok((goal.worst_miss(runs), is_in_doubt));
            }
            self.run(&[nodes], used..most.min((2 * used).max(FEWEST_SEEDS)))?;
        }
    }
}
