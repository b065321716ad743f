//! The metrics that a study file names, and whether its scenario has them.
//!
//! They are found before any command reads its keys, so that every run keeps the figures of their selectors, wherever
//! it is simulated.

use super::target::Target;
use super::{Metric, Outcome, Trial};
use crate::conf::Source;
use crate::error::InputError;
use crate::scenario::selector::Selector;
use crate::scenario::{Base, Node, Table};

/// The keys, at any depth, whose texts are metrics or bounds on them.
const KEYS: [&str; 4] = ["metric", "objective", "target", "constraints"];

#[derive(Debug, Clone, Default)]
pub(super) struct Asked(Vec<Mention>);

#[derive(Debug, Clone)]
struct Mention {
    /// The top-level key that it stands under.
    top: String,
    metric: Metric,
    source: Source,
}

impl Asked {
    /// What is no metric is passed over here, and refused by the command that reads its key.
    pub fn in_document(document: &Table) -> Self {
        let mut asked = Self::default();
        asked.search(document, None);
        asked
    }

    fn search(&mut self, table: &Table, top: Option<&str>) {
        for (key, entry) in &table.0 {
            let top = top.unwrap_or(key);
            let texts = match &entry.node {
                Node::Scalar(text) => std::slice::from_ref(text),
                Node::List(texts) => &texts[..],
                Node::Table(inner) => {
                    self.search(inner, Some(top));
                    continue;
                }
                Node::Tables(inner) => {
                    inner.iter().for_each(|(inner, _)| self.search(inner, Some(top)));
                    continue;
                }
            };
            let texts = texts.iter().filter(|_| KEYS.contains(&key.as_str()));
            let metrics =
                texts.flat_map(|text| Target::parse(text).map(|it| it.metric).or_else(|_| Metric::named(text)));
            self.0.extend(metrics.map(|metric| Mention { top: top.into(), metric, source: entry.source.clone() }));
        }
    }

    /// Those under one top-level key.
    pub fn under(&self, top: &str) -> Self {
        Self(self.0.iter().filter(|mention| mention.top == top).cloned().collect())
    }

    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        self.0.iter().map(|mention| &mention.metric)
    }

    /// Each once, in an order that does not depend on the file's.
    pub fn selectors(&self) -> Vec<Selector> {
        let mut selectors = Vec::from_iter(self.metrics().filter_map(Metric::selector));
        selectors.sort_by_cached_key(|selector| format!("{selector:?}"));
        selectors.dedup();
        selectors
    }

    /// Refuses a metric that none of the valid trials can have.
    pub fn check_before<'a>(
        &self,
        base: &Base,
        trials: impl IntoIterator<Item = &'a Trial> + Clone,
    ) -> Result<(), InputError> {
        self.0.iter().filter(|mention| mention.metric.has_needs()).try_for_each(|mention| {
            let loaded = trials.clone().into_iter().flat_map(|trial| base.load(&trial.changes, trial.seed));
            mention.unless_any(loaded.map(|loaded| mention.metric.check(&loaded.scenario)))
        })
    }

    /// Refuses a selector that has matched nothing in any of the runs that succeeded.
    pub fn check_after(&self, runs: impl Iterator<Item = Outcome> + Clone) -> Result<(), InputError> {
        self.0.iter().filter(|mention| mention.metric.selector().is_some()).try_for_each(|mention| {
            mention.unless_any(runs.clone().flatten().map(|summary| mention.metric.check_matched(&summary.results)))
        })
    }
}

impl Mention {
    /// The first of the objections, if all the checks make one.
    fn unless_any(&self, mut checks: impl Iterator<Item = Result<(), String>>) -> Result<(), InputError> {
        match checks.next() {
            Some(Err(cause)) if checks.all(|check| check.is_err()) => {
                Err(self.source.error(format_args!("{}: {cause}", self.metric.figure)))
            }
            _ => Ok(()),
        }
    }
}
