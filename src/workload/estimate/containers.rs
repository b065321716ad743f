//! A node's memory, and the containers of jobs that come without their configuration. All sizes are MiB.
//!
//! A history does not state sizes, but it shows how many tasks a full node ran, with and without an ApplicationMaster.
//! So a job gets containers that give those numbers. Of all that do, it gets the nearest to what the configured jobs
//! asked for, or else to Hadoop's defaults. A job that ran beside others shows no numbers of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::crowd::{Crowd, MASTER, MOST_TRIES, Span};
use super::finding::{Basis, Finding, commonest};
use super::loads::Loads;
use crate::units::SimTime;

const MAP: usize = 0;
const REDUCE: usize = 1;
/// Hadoop's defaults.
const USUAL_MEMORY: u64 = 8192;
pub(super) const USUAL_TASK: u64 = 1024;
pub(super) const USUAL_MASTER: u64 = 1536;
/// No finer sizes are tried, whatever the scheduler allows.
const FINEST: u64 = 128;

/// For a map, a reduce and the ApplicationMaster.
pub(super) type Sizes = [Option<u64>; 3];

/// A job that ran under YARN.
pub(super) struct Tenant {
    pub id: String,
    pub asked: Sizes,
    /// The most that one of its tasks used.
    pub used: u64,
    pub spans: Vec<Span>,
}

/// How the scheduler rounds a request.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub least: u64,
    pub step: u64,
}

impl Rounding {
    fn granted(self, asked: u64) -> u64 {
        asked.max(self.least).max(1).next_multiple_of(self.step.max(1))
    }

    /// Every multiple of this is granted as it is.
    fn grain(self) -> u64 {
        self.granted(FINEST)
    }
}

pub(super) struct Containers {
    pub memory: Finding<u64>,
    /// For each job that lacks some sizes, those.
    pub inferred: BTreeMap<String, Sizes>,
    pub largest: u64,
}

/// The jobs of one cluster.
struct Tenants<'a> {
    all: &'a [Tenant],
    nodes: usize,
    rounding: Rounding,
    is_alone: Vec<bool>,
    /// For each job, how its maps and its reduces filled the nodes, if they did and their sizes are unknown.
    crowds: Vec<[Option<Crowd>; 2]>,
    /// What the jobs that are configured were granted most often.
    known: Sizes,
}

pub(super) fn infer(all: &[Tenant], nodes: usize, configured: Option<u64>, rounding: Rounding) -> Containers {
    let tenants = Tenants::new(all, nodes, rounding);
    let mut memory = tenants.memory(configured);
    let usual = tenants.usual_map(memory.value);
    let firm = memory.basis.is_determined().then_some(memory.value);
    let sizes = all.iter().zip(&tenants.crowds).map(|(job, crowds)| tenants.sizes(job, crowds, usual, firm));
    let sizes: Vec<_> = sizes.collect();

    let peak = if firm.is_some() { 0 } else { loads(all.iter().zip(sizes.iter().copied())).peak() as u64 };
    let needed = |&[map, reduce, master]: &[u64; 3]| match nodes {
        0 | 1 => map.max(reduce) + master,
        _ => map.max(reduce).max(master),
    };
    let needed = sizes.iter().map(needed).fold(peak, u64::max);
    if memory.value < needed {
        memory = Finding::new(needed, Basis::Bounded, "enough for the containers that ran");
    }
    let lacking = all.iter().zip(&sizes).filter(|(job, _)| job.asked.contains(&None)).map(|(job, sizes)| {
        let has_run = |kind| job.spans.iter().any(|span| span.kind == kind || kind == MASTER);
        let lacks = |kind: usize| job.asked[kind].is_none() && has_run(kind);
        (job.id.clone(), [MAP, REDUCE, MASTER].map(|kind| lacks(kind).then_some(sizes[kind])))
    });
    Containers { memory, inferred: lacking.collect(), largest: sizes.iter().flatten().copied().max().unwrap_or(0) }
}

fn loads<'a>(jobs: impl Iterator<Item = (&'a Tenant, [u64; 3])>) -> Loads<u32> {
    let mut loads = Loads::default();
    for (job, sizes) in jobs {
        job.spans.iter().for_each(|span| loads.add(span.host, span.from, span.until, sizes[span.kind] as f64));
    }
    loads
}

/// For each job, whether no other held a container while its tasks ran.
fn alone(all: &[Tenant]) -> Vec<bool> {
    let period = |job: &Tenant| {
        let tasks = || job.spans.iter().filter(|span| span.kind != MASTER);
        tasks().map(|span| span.from).min().zip(tasks().map(|span| span.until).max())
    };
    let mut periods: Vec<_> = all.iter().enumerate().filter_map(|(row, job)| Some((period(job)?, row))).collect();
    periods.sort_unstable();
    let (mut is_alone, mut busy_until) = (vec![true; all.len()], SimTime::ZERO);
    for (place, &((from, until), row)) in periods.iter().enumerate() {
        is_alone[row] = busy_until <= from && periods.get(place + 1).is_none_or(|((next, _), _)| until <= *next);
        busy_until = busy_until.max(until);
    }
    is_alone
}

impl Tenant {
    fn spans_of(&self, kind: usize) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(move |span| span.kind == kind)
    }

    fn crowd(&self, kind: usize, nodes: usize) -> Option<Crowd> {
        let crowd = Crowd::of(self.spans_of(kind).chain(self.spans_of(MASTER)), nodes, 0.5)?;
        // A node gets one reduce a heartbeat, so brief ones take turns on nodes that are far from full.
        let outlasts_filling = |span: &Span| span.until - span.from > SimTime::secs(crowd.most() + 1);
        (kind == MAP || self.spans_of(kind).any(outlasts_filling)).then_some(crowd)
    }

    /// The most of its tasks of a kind that one host ran at once.
    fn most_at_once(&self, kind: usize) -> u64 {
        let mut loads = Loads::default();
        self.spans_of(kind).for_each(|span| loads.add(span.host, span.from, span.until, 1.0));
        loads.peak() as u64
    }
}

impl<'a> Tenants<'a> {
    fn new(all: &'a [Tenant], nodes: usize, rounding: Rounding) -> Self {
        let granted = |kind: usize| all.iter().filter_map(move |job| Some(rounding.granted(job.asked[kind]?)));
        let (known, is_alone) = ([MAP, REDUCE, MASTER].map(|kind| commonest(granted(kind))), alone(all));
        // With nothing else to go by, the jobs that ran together are taken to have had containers of one size.
        let together = all.iter().zip(&is_alone).filter(|&(_, &is_alone)| !is_alone && known[MAP].is_none());
        let together = Crowd::of(together.flat_map(|(job, _)| &job.spans), nodes, 1.0);
        let crowds = all.iter().zip(&is_alone).map(|(job, &is_alone)| {
            [MAP, REDUCE].map(|kind| match job.asked[kind] {
                None if is_alone => job.crowd(kind, nodes),
                None if kind == MAP => together,
                _ => None,
            })
        });
        Self { all, nodes, rounding, crowds: crowds.collect(), is_alone, known }
    }

    /// The size of a map before the nodes' memory is known.
    fn plain_map(&self) -> u64 {
        let used = || commonest(self.all.iter().map(|job| job.used.max(1).next_multiple_of(USUAL_TASK)));
        self.known[MAP].unwrap_or_else(|| self.rounding.granted(used().unwrap_or(USUAL_TASK)))
    }

    fn usual_master(&self) -> u64 {
        self.known[MASTER].unwrap_or(self.rounding.granted(USUAL_MASTER))
    }

    /// The size of a map for a job that shows none.
    fn usual_map(&self, memory: u64) -> u64 {
        match commonest(self.crowds.iter().filter_map(|crowds| crowds[MAP])).filter(|_| self.known[MAP].is_none()) {
            Some(crowd) => crowd.task_size(memory, self.plain_map(), self.usual_master(), self.rounding.grain()),
            None => self.plain_map(),
        }
    }

    fn memory(&self, configured: Option<u64>) -> Finding<u64> {
        let (plain, crowds) = (self.plain_map(), BTreeSet::from_iter(self.crowds.iter().flatten().flatten().copied()));
        let weighed = |counts: &dyn Fn(usize) -> bool| {
            let jobs = self.all.iter().enumerate().filter(|(row, _)| counts(*row));
            loads(jobs.map(|(_, job)| (job, self.sizes(job, &[None; 2], plain, None))))
        };
        let is_known = |row: usize| self.all[row].asked[MAP].is_some();
        let is_guessed = |row: usize| !is_known(row) && !self.is_alone[row];
        // Where sizes are guessed, so is the load, and that cannot refute a value which someone has set.
        if let Some(told) = configured.filter(|&told| told != USUAL_MEMORY)
            && (self.known[MAP].is_none() || (0..self.all.len()).any(is_guessed))
            && told as f64 >= weighed(&is_known).peak()
        {
            return Finding::new(told, Basis::Configured, "no containers of known sizes took more");
        }
        let unit = self.all.iter().filter_map(|job| job.asked[MAP]).min().map_or(plain, |it| self.rounding.granted(it));
        let counts = |row| is_known(row) || if self.known[MAP].is_some() { is_guessed(row) } else { crowds.is_empty() };
        let held = weighed(&counts).held(unit as f64, self.nodes);
        let found = held.settle(configured, USUAL_MEMORY, " MiB");
        let Some(most) = crowds.iter().map(|crowd| crowd.most()).max().filter(|_| !found.basis.is_determined()) else {
            return found;
        };

        let (master, grain) = (self.usual_master(), self.rounding.grain());
        let misses = |memory: u64| {
            let each = crowds.iter().map(|it| it.misses(memory, it.task_size(memory, plain, master, grain), master));
            each.fold((0, 0), |sums, misses| (sums.0 + misses.0, sums.1 + misses.1))
        };
        // Containers of up to eight steps more are tried, since small ones cannot give every number of tasks.
        let (least, step) = ((most * plain).max(held.most as u64).max(master), self.rounding.granted(USUAL_TASK));
        let tries = (0..=8 * (most + 1)).take(MOST_TRIES).map(|steps| least + steps * step);
        let memory = tries.min_by_key(|&memory| misses(memory)).unwrap_or(least);
        Finding::new(memory, Basis::Measured, "with the jobs' containers, it holds the tasks that a full node ran")
    }

    /// A job's containers, on nodes of this `memory` if that is settled.
    fn sizes(&self, job: &Tenant, crowds: &[Option<Crowd>; 2], usual_map: u64, memory: Option<u64>) -> [u64; 3] {
        let (asked, grain) = (job.asked.map(|it| it.map(|it| self.rounding.granted(it))), self.rounding.grain());
        let master = asked[MASTER].unwrap_or(self.usual_master());
        let task = |kind: usize, usual: u64| match (asked[kind], memory, crowds[kind]) {
            (Some(size), ..) => size,
            (None, Some(memory), Some(crowd)) => crowd.task_size(memory, usual, master, grain),
            (None, Some(memory), None) if usual * job.most_at_once(kind).max(1) > memory => {
                (memory / job.most_at_once(kind).max(1) / grain).max(1) * grain
            }
            _ => usual,
        };
        let map = task(MAP, usual_map);
        let reduce = task(REDUCE, self.known[REDUCE].filter(|_| map == usual_map).unwrap_or(map));
        match (asked[MASTER], memory, crowds[MAP]) {
            (None, Some(memory), Some(crowd)) => [map, reduce, crowd.master_size(memory, map, master, grain)],
            _ => [map, reduce, master],
        }
    }
}
