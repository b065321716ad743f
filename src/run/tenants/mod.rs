//! How the jobs fared: all together, by queue, user, name and size, and for each selector of a study.
//!
//! Each job is kept once, in 20 bytes, in the tally of the jobs that are like it in all those ways. A group is some of
//! those tallies, so its percentiles are exact.

mod tally;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use self::tally::Tally;
use crate::report::summary::{JobGroup, JobGroups, JobSummary};
use crate::scenario::Scenario;
use crate::scenario::selector::{JobSelector, Selector, family};
use crate::simulation::JobRecord;
use crate::units::SimTime;

/// The most tasks of each size of job, and the selector's value for it.
const SIZES: [(u64, &str); 4] = [(10, "..10"), (100, "11..100"), (1000, "101..1000"), (u64::MAX, "1001..")];
/// Past this many groups, those that held the least memory share one with an empty name.
const MOST_GROUPS: usize = 64;
/// Where every job has a name of its own, names say nothing, and only so many families of them are told apart.
const MOST_FAMILIES: usize = 4096;

/// All that tells jobs apart before they run.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Kind {
    /// Its queue, user and family of names, as places in the list of names.
    names: [u32; 3],
    deadline: Option<SimTime>,
    /// Whether each selector admits it.
    admitted: Vec<bool>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tenants {
    names: Vec<String>,
    kinds: Vec<Kind>,
    /// For each job, a place in `kinds`.
    kind_of: Vec<u32>,
    /// By the place of the kind and of the size.
    tallies: BTreeMap<(u32, usize), Tally>,
    selected: Vec<(JobSelector, Tally)>,
}

impl Tenants {
    pub fn new(scenario: &Scenario) -> Self {
        let of_jobs = |selector: &Selector| match selector {
            Selector::Jobs(jobs) => Some((jobs.clone(), Tally::default())),
            Selector::Flows(_) => None,
        };
        let selected = Vec::from_iter(scenario.selectors.iter().flat_map(of_jobs));
        let (mut names, mut families, mut kinds) = (IndexSet::<String>::new(), IndexSet::new(), IndexSet::new());
        let kind_of = Vec::from_iter(scenario.jobs.iter().map(|job| {
            let own = family(&job.job.name);
            if families.len() < MOST_FAMILIES && !families.contains(&own) {
                families.insert(own.clone());
            }
            let queue = &scenario.scheduler.queue_names[job.queue.index()];
            let place =
                |name: &str| names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.into()).0) as u32;
            let kind = Kind {
                names: [queue.as_str(), &job.job.user, if families.contains(&own) { &own } else { "" }].map(place),
                deadline: job.job.deadline,
                admitted: selected.iter().map(|(selector, _)| selector.admits(scenario, &job)).collect(),
            };
            kinds.insert_full(kind).0 as u32
        }));
        let (names, kinds) = (Vec::from_iter(names), Vec::from_iter(kinds));
        Self { names, kinds, kind_of, tallies: BTreeMap::new(), selected }
    }

    pub fn add(&mut self, job: &JobRecord) {
        let place = self.kind_of[job.job.index()];
        let size = SIZES.partition_point(|&(most, _)| most < job.tasks.maps + job.tasks.reduces);
        let Kind { deadline, admitted, .. } = &self.kinds[place as usize];
        self.tallies.entry((place, size)).or_default().add(job, *deadline);
        for ((selector, tally), &is_admitted) in self.selected.iter_mut().zip(admitted) {
            if is_admitted && selector.admits_size(job) {
                tally.add(job, *deadline);
            }
        }
    }

    /// All the jobs, their groups, and those of each selector. They share the run's `cost` by the memory that they held.
    pub fn summaries(&self, cost: Option<f64>) -> (JobSummary, JobGroups, BTreeMap<String, JobSummary>) {
        let all = Vec::from_iter(self.tallies.values());
        let memory = memory(&all);
        let price = cost.filter(|_| memory > 0.0).map(|cost| cost / memory);
        let [queue, user, name] = [0, 1, 2].map(|which| {
            let mut groups = BTreeMap::<&str, Vec<&Tally>>::new();
            for (&(kind, _), tally) in &self.tallies {
                groups.entry(&self.names[self.kinds[kind as usize].names[which] as usize]).or_default().push(tally);
            }
            largest(groups).into_iter().map(|(name, parts)| group(name, &parts, price)).collect()
        });
        let tasks = SIZES.iter().enumerate().filter_map(|(size, (_, name))| {
            let parts = Vec::from_iter(self.tallies.iter().filter(|(key, _)| key.1 == size).map(|(_, tally)| tally));
            (!parts.is_empty()).then(|| group(name, &parts, price))
        });
        let selected = self.selected.iter().map(|(it, tally)| (it.text().into(), Tally::summary(&[tally], price)));
        let whole = JobSummary { submitted: self.kind_of.len() as u64, cost, ..Tally::summary(&all, None) };
        (whole, JobGroups { queue, user, name, tasks: tasks.collect() }, selected.collect())
    }
}

fn memory(parts: &[&Tally]) -> f64 {
    parts.iter().map(|tally| tally.memory()).sum()
}

fn group(name: &str, parts: &[&Tally], price: Option<f64>) -> JobGroup {
    JobGroup { name: name.into(), jobs: Tally::summary(parts, price) }
}

/// The groups from the one that held the most memory down, and last the rest.
fn largest<'a>(mut groups: BTreeMap<&'a str, Vec<&'a Tally>>) -> Vec<(&'a str, Vec<&'a Tally>)> {
    let mut rest = groups.remove("").unwrap_or_default();
    let mut groups = Vec::from_iter(groups.into_iter().map(|(name, parts)| (memory(&parts), name, parts)));
    groups.sort_by(|a, b| b.0.total_cmp(&a.0));
    rest.extend(groups.drain(groups.len().min(MOST_GROUPS)..).flat_map(|(.., parts)| parts));
    let named = groups.into_iter().map(|(_, name, parts)| (name, parts));
    named.chain((!rest.is_empty()).then_some(("", rest))).collect()
}
