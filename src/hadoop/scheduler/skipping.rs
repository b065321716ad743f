//! Finds the next heartbeat that can change anything, so that the others need not be events.
//!
//! After any change, the next node on which some request fits gets an offer. If it is given nothing,
//! the sizes that fit it go *quiet*: no other node is offered for their sake, unless a job that waits for locality has
//! input there, or its wait runs out. Parked jobs are quiet whatever changes. Offers that are skipped are still counted, by arithmetic.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::application::{ApplicationState, Parked};
use super::classes::{Class, Classes};
use super::node_sets::{NodeSets, set_bits};
use super::nodes::NodeTracker;
use super::places::Sieve;
use super::protocol::Numbered;
use crate::engine::state::{Cell, Step, Table, Tallies};
use crate::hadoop::cluster::{Beat, Cluster};
use crate::units::{HostId, JobId, SimTime};

/// How long a job passes nodes over before it accepts one that is farther from its input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait {
    /// This long from the first node that it passed over.
    Time(SimTime),
    /// Until it has passed over this many heartbeats at which its container would have fitted.
    Offers(u64),
}

impl Wait {
    pub(super) const FOR_EVER: Self = Self::Offers(u64::MAX);
}

/// Why the jobs passed a node over.
#[derive(Debug, Default)]
pub(super) struct Passed {
    pub node_matters: bool,
    pub to_park: SmallVec<[(JobId, Parked); 2]>,
    waiting: Classes,
    racks: Sieve,
    least_time: Option<SimTime>,
    least_offers: SmallVec<[(Class, u64); 2]>,
}

impl Passed {
    /// Notes a job that waits for locality, with the racks that it would take and what is left of its waits.
    pub fn note_waiting(&mut self, class: Class, racks: Sieve, waits: impl Iterator<Item = Wait>) {
        self.waiting.0 |= 1 << class;
        self.racks |= racks;
        for wait in waits {
            match (wait, self.least_offers.iter_mut().find(|(other, _)| *other == class)) {
                (Wait::Time(time), _) => self.least_time = Some(self.least_time.map_or(time, |least| least.min(time))),
                (Wait::Offers(count), Some((_, least))) => *least = count.min(*least),
                (Wait::Offers(count), None) => self.least_offers.push((class, count)),
            }
        }
    }
}

/// What some jobs that pass nodes over wait for, besides the nodes that they prefer.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Waiting {
    pub classes: Classes,
    /// The racks in which they would take any node.
    pub racks: Sieve,
    /// When the first of their waits runs out.
    pub ends: Beat,
}

impl Default for Waiting {
    fn default() -> Self {
        Self { classes: Classes(0), racks: Sieve::EMPTY, ends: Beat::MAX }
    }
}

impl Waiting {
    #[inline]
    fn add(&mut self, other: Self) {
        self.classes.0 |= other.classes.0;
        self.racks |= other.racks;
        self.ends = self.ends.min(other.ends);
    }
}

/// What has been learnt since the last change.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Refusals {
    quiet: Classes,
    /// Of the jobs that want those and are not parked.
    waiting: Waiting,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Position {
    /// The first heartbeat that has been neither run nor skipped.
    next_beat: Beat,
    /// The classes for which offers are counted: those of which a job has ever waited for some number of them.
    counted: Classes,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Skipping {
    position: Cell<Position>,
    refusals: Cell<Refusals>,
    /// For each class, the heartbeats so far at which it fitted.
    offers: Table<u64>,
    /// The waiting containers of the jobs that have waited for locality: how many of each job prefer each node.
    wanted_nodes: Tallies<JobId>,
    /// One set: the nodes that have any.
    wanted: NodeSets,
}

crate::rewindable!(Skipping { position, refusals, offers, wanted_nodes, wanted });

impl Skipping {
    pub fn new(cluster: &Cluster, nodes: &NodeTracker) -> Self {
        Self {
            position: Cell::default(),
            refusals: Cell::default(),
            offers: vec![0; nodes.classes.len()].into(),
            wanted_nodes: Tallies::new(cluster.node_count()),
            wanted: NodeSets::new(1, cluster.node_count()),
        }
    }

    #[inline]
    pub fn next_beat(&self) -> Beat {
        self.position.next_beat
    }

    #[inline]
    pub fn offers(&self, class: Class) -> u64 {
        self.offers[class]
    }

    /// Moves on to `beat`, counting the offers that the heartbeats before it would have been.
    #[inline]
    pub fn pass_to(&mut self, step: Step, nodes: &NodeTracker, asked: Classes, beat: Beat) {
        let Position { next_beat, counted } = *self.position;
        if beat > next_beat {
            for class in Classes(asked.0 & counted.0).iter() {
                *self.offers.get_mut(step, class) += nodes.fitted_by(class).count(next_beat..beat);
            }
            self.position.get_mut(step).next_beat = beat;
        }
    }

    /// Counts a heartbeat out of turn, at which these classes are asked for and fit.
    pub fn count_extra(&mut self, step: Step, offered: Classes) {
        Classes(offered.0 & self.position.counted.0).iter().for_each(|class| *self.offers.get_mut(step, class) += 1);
    }

    /// Something has changed, so nothing is known to be quiet.
    #[inline]
    pub fn stir(&mut self, step: Step) {
        if self.refusals.quiet.0 != 0 {
            self.refusals.set(step, Refusals::default());
        }
    }

    /// Learns from a heartbeat. `refused` are the classes that fitted on it, if it was given nothing at all.
    #[inline]
    pub fn learn(
        &mut self,
        step: Step,
        cluster: &Cluster,
        nodes: &NodeTracker,
        now: SimTime,
        refused: Option<Classes>,
        passed: &Passed,
    ) {
        for &(class, _) in &passed.least_offers {
            self.position.get_mut(step).counted.0 |= 1 << class;
        }
        let next_beat = self.next_beat();
        if refused.is_none() || self.refusals.waiting.ends < next_beat {
            self.stir(step);
        }
        let Some(refused) = refused.filter(|refused| refused.0 != 0 && !passed.node_matters) else { return };
        let refusals = self.refusals.get_mut(step);
        refusals.quiet.0 |= refused.0;
        if passed.waiting.0 != 0 {
            let by_time = passed.least_time.map(|left| cluster.heartbeats.first_from((now + left).min(SimTime::LIMIT)));
            let by_offers = passed.least_offers.iter();
            let by_offers = by_offers.filter_map(|&(class, left)| nodes.fitted_by(class).nth(next_beat, left));
            let ends = by_offers.chain(by_time).min().unwrap_or(Beat::MAX);
            refusals.waiting.add(Waiting { classes: passed.waiting, racks: passed.racks, ends });
        }
    }

    /// The next heartbeat that may change something, for the `parked` jobs or for what the others have `asked` for.
    #[inline]
    pub fn next_useful(&self, cluster: &Cluster, nodes: &NodeTracker, asked: Classes, parked: Waiting) -> Option<Beat> {
        let (from, mut first, loud) = (self.next_beat(), Beat::MAX, Classes(asked.0 & !self.refusals.quiet.0));
        first = nodes.ripe().first(from..first).unwrap_or(first);
        for class in loud.iter() {
            first = nodes.offered_for(class).first(from..first).unwrap_or(first);
        }
        let mut waiting = parked;
        if self.refusals.waiting.classes.0 != 0 {
            waiting.add(self.refusals.waiting);
        }
        for class in Classes(waiting.classes.0 & !loud.0).iter() {
            let (offered, wanted) = (nodes.offered_for(class), self.wanted.get(0).words);
            first = offered.first_of(from..first.min(waiting.ends), |word, bits| bits & wanted[word]).unwrap_or(first);
            if waiting.racks != Sieve::EMPTY {
                let is_near = |turn| waiting.racks.may_hold(cluster.rack_of(cluster.heartbeats.host_at(turn)).0);
                let until = first.min(waiting.ends);
                let near =
                    |word: usize, bits| set_bits(bits).find(|bit| is_near(word * 64 + bit)).map_or(0, |bit| 1 << bit);
                first = offered.first_of(from..until, near).unwrap_or(first);
            }
            first = offered.first(from.max(waiting.ends)..first).unwrap_or(first);
        }
        (first < Beat::MAX).then_some(first)
    }

    /// The jobs that have waited for locality and have a waiting container that prefers a node.
    #[inline]
    pub fn jobs_wanting(&self, node: HostId) -> impl ExactSizeIterator<Item = JobId> {
        self.wanted_nodes.keys(node.index())
    }

    /// Whether a job is one of those.
    #[inline]
    pub fn wants(&self, job: JobId, node: HostId) -> bool {
        self.wanted_nodes.counts(node.index(), job)
    }

    /// Starts counting a job's waiting containers as wanting their nodes.
    pub fn advertise(&mut self, step: Step, cluster: &Cluster, job: &mut ApplicationState) {
        if !job.delay.is_advertised {
            job.delay.get_mut(step).is_advertised = true;
            self.want_all(step, cluster, job, 1);
        }
    }

    /// Adds `change` to the nodes of each waiting container of a job that has been advertised.
    pub fn want_all(&mut self, step: Step, cluster: &Cluster, job: &ApplicationState, change: i32) {
        if job.delay.is_advertised {
            job.backlog.waiting_with_places().for_each(|which| self.want(step, cluster, job, which, change));
        }
    }

    #[inline]
    pub fn want(&mut self, step: Step, cluster: &Cluster, job: &ApplicationState, which: Numbered, change: i32) {
        if !job.delay.is_advertised {
            return;
        }
        let id = job.view.id;
        for &host in job.backlog.hosts_of(which) {
            let was_empty = self.jobs_wanting(host).len() == 0;
            self.wanted_nodes.add(step, host.index(), id, change);
            if was_empty != (self.jobs_wanting(host).len() == 0) {
                self.wanted.set(step, 0, cluster.heartbeats.turn_of(host), was_empty);
            }
        }
    }
}
