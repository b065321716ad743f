//! Finds the classes of a trace.

use std::collections::BTreeMap;
use std::fmt;

use super::k_means::cluster;
use super::outline::outline;
use super::{Class, Classes, Clustering, Correlations, Owner, Pattern, Quantity};
use crate::display::plot::Unit;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::error::InputError;
use crate::stats::Sorted;
use crate::units::SimTime;
use crate::workload::describe::{Observed, Sample};

/// The paper's step for the pattern of submissions.
const STEP: SimTime = SimTime::secs(5);

/// The classes of a trace, and how they were found. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fitted {
    /// The classes, the most frequent first.
    pub classes: Classes,
    /// Those of the six features that vary in the trace.
    pub features: Vec<&'static str>,
    /// The number of clusters.
    pub clusters: usize,
    /// Each number that was tried, with the share of the variance that it explains.
    pub explained: Vec<(usize, f64)>,
}

impl Classes {
    /// Finds the classes and the pattern of arrivals of a trace. The same trace always gives the same ones.
    pub(crate) fn fit(trace: &Sample, clustering: Clustering) -> Result<Fitted, InputError> {
        let no_jobs = || InputError::new("there are no jobs to learn from").remedy("name a workload that has some");
        let pattern = pattern_of(trace).ok_or_else(no_jobs)?;
        if trace.jobs.iter().filter_map(|job| job.spark.as_ref()).any(|application| application.whole.is_none()) {
            let error = InputError::new("Spark applications are drawn only from their event logs");
            return Err(error.remedy("name the logs, or a workload file that was imported from them"));
        }
        let clusters = cluster(&trace.jobs, clustering);

        // A cluster is parted where its jobs differ in kind, so that every job of a class has each of its quantities.
        let mut groups = BTreeMap::<_, Vec<&Observed>>::new();
        for (job, label) in trace.jobs.iter().zip(clusters.labels) {
            let known = Quantity::ALL.map(|quantity| quantity.of(job).is_some());
            groups.entry((label, job.spark.is_some(), job.has_reduces(), known)).or_default().push(job);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|jobs| std::cmp::Reverse(jobs.len()));

        let classes = Self {
            count: trace.len() as f64,
            duration: pattern.end(),
            pattern,
            classes: groups.iter().zip(1..).map(|(jobs, number)| class_of(jobs, format!("class{number}"))).collect(),
            owners: groups.iter().enumerate().flat_map(|(class, jobs)| owners_of(jobs, class)).collect(),
            bursts: Vec::new(),
        };
        Ok(Fitted { classes, features: clusters.features, clusters: clusters.chosen, explained: clusters.tried })
    }
}

/// Time counts from the first submission's step.
fn pattern_of(trace: &Sample) -> Option<Pattern> {
    let counts = trace.submissions_per(STEP);
    let first = *counts.keys().next()?;
    Some(Pattern::new(STEP, counts.into_iter().map(|(number, jobs)| (STEP * (number - first), jobs as f64))))
}

fn class_of(jobs: &[&Observed], name: String) -> Class {
    let column = |quantity: Quantity| Some((quantity, jobs.iter().map(|job| quantity.of(job)).collect::<Option<_>>()?));
    let columns: Vec<(Quantity, Vec<f64>)> = Quantity::ALL.into_iter().filter_map(column).collect();
    let sorted =
        columns.iter().filter_map(|(quantity, values)| Some((*quantity, Sorted::new(values.iter().copied())?)));
    Class {
        name,
        share: jobs.len() as f64,
        spreads: sorted.map(|(quantity, values)| (quantity, outline(&values, quantity))).collect(),
        correlations: Correlations::fit(&columns),
        pattern: None,
        queue: None,
        priority: None,
        applications: jobs.iter().filter_map(|job| job.spark.as_ref()?.whole.clone()).collect(),
    }
}

fn owners_of(jobs: &[&Observed], class: usize) -> Vec<Owner> {
    let named =
        |name: &Option<String>| name.as_deref().map(str::trim).filter(|name| !name.is_empty()).map(String::from);
    let mut counts = BTreeMap::new();
    jobs.iter().for_each(|job| *counts.entry((named(&job.user), named(&job.queue), job.priority)).or_default() += 1.0);
    if counts.keys().all(|owner| *owner == (None, None, None)) {
        return Vec::new();
    }
    let class = Some(class);
    counts.into_iter().map(|((user, queue, priority), share)| Owner { user, queue, priority, share, class }).collect()
}

impl fmt::Display for Fitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = if self.features.is_empty() { "none varies".into() } else { self.features.join(", ") };
        let explained: Vec<_> = self.explained.iter().map(|(k, share)| format!("{k}: {:.0}%", 100.0 * share)).collect();
        writeln!(f, "Features   {features}")?;
        writeln!(f, "Clusters   {} (variance explained by {})\n", self.clusters, explained.join(", "))?;
        let mut table = TextTable::new([Left(10), Right(6), Left(12), Right(9)]);
        table.row(["Class", "share", "", "least", "median", "greatest"]);
        let total: f64 = self.classes.classes.iter().map(|class| class.share).sum();
        for class in &self.classes.classes {
            let mut heading = Some([class.name.clone(), Unit::Share.format(class.share / total)]);
            for (quantity, spread) in class.spreads.iter().filter(|(_, spread)| spread.quantile(1.0) > 0.0) {
                let [least, median, greatest] =
                    [0.0, 0.5, 1.0].map(|share| quantity.measure().unit().format(spread.quantile(share)));
                let [name, share] = heading.take().unwrap_or_default();
                table.row([name, share, quantity.key().to_owned(), least, median, greatest]);
            }
            if let Some([name, share]) = heading {
                table.row([name, share, "does nothing".to_owned()]);
            }
        }
        write!(f, "{table}")
    }
}
