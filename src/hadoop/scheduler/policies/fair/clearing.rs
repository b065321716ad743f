//! Hadoop 3's choice of victims under Fair: for each container that a job is owed, enough on one node to make room.
//!
//! A job that prefers some nodes looks only there, and on the first of them for as many containers as prefer it. So a
//! large job may find far fewer victims than it is owed. Hadoop takes nodes and their containers in the order of its hash
//! tables, with the ApplicationMasters last. It takes one of those only if no node will do without.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::Fair;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::{Container, ContainerId, JobView, Lane, Request, RequestKind, Review};
use crate::units::{HostId, JobId};

const LANE: Lane = Lane::Containers;

type Victims<'a> = SmallVec<[&'a Container; 4]>;

/// What could make room in one review.
#[derive(Default)]
pub(super) struct Clearing<'a> {
    /// All that has not been warned.
    by_node: BTreeMap<HostId, Vec<&'a Container>>,
    with_masters: BTreeSet<HostId>,
    shielded: BTreeSet<ContainerId>,
    doomed: BTreeMap<JobId, Resources>,
    claimed: BTreeMap<HostId, Resources>,
    /// For each size, no node before this one can be cleared of tasks for it.
    cursors: BTreeMap<Resources, HostId>,
}

fn is_master(container: &Container) -> bool {
    container.kind == RequestKind::Master
}

fn masters(victims: &Victims) -> usize {
    victims.iter().filter(|victim| is_master(victim)).count()
}

impl<'a> Clearing<'a> {
    pub fn new(fair: &Fair, review: &Review<'a>) -> Self {
        let warnings = &fair.starvation.warnings;
        let mut all = Self { shielded: warnings.shielded(review), ..Self::default() };
        for container in review.containers_and_masters() {
            if warnings.has(container.id) {
                *all.doomed.entry(container.job).or_default() += container.size;
            } else {
                all.by_node.entry(container.node).or_default().push(container);
                all.with_masters.extend(is_master(container).then_some(container.node));
            }
        }
        let order = |container: &&Container| (is_master(container), container.id.serial.reverse_bits());
        all.by_node.values_mut().for_each(|containers| containers.sort_unstable_by_key(order));
        // The claims that lapse in this review are listed in order.
        for (claim, amount) in review.reservations.claims.iter() {
            if review.lapsed.binary_search(&claim).is_err() {
                *all.claimed.entry(claim.0).or_default() += amount;
            }
        }
        all
    }

    /// Chooses the victims for as many of a job's next request as it is `owed`.
    pub fn make_room(
        &mut self,
        fair: &Fair,
        review: &Review<'a>,
        job: &JobView,
        owed: Resources,
    ) -> Vec<&'a Container> {
        let Some(request) = job.next(LANE) else { return Vec::new() };
        // Victims are chosen for their memory and vcores, which are of no use while something else is lacking.
        if self.by_node.keys().all(|&node| review.nodes.lacks_further(node, job.next[0])) {
            return Vec::new();
        }
        let mut left = (owed.units / request.size.units.max(1)).min(job.counts(request.kind).waiting.into());
        let mut places: Vec<_> =
            review.preferred_nodes(job).into_iter().map(|(node, count)| (Some(node), count)).collect();
        if places.is_empty() {
            places = vec![(None, left)];
        }
        let mut chosen = Vec::new();
        for (node, count) in places {
            let count = count.min(left);
            left -= count;
            for _ in 0..count {
                let Some(victims) = self.best(fair, review, request, node).filter(|it| !it.is_empty()) else { break };
                victims.iter().for_each(|victim| self.doom(victim));
                chosen.extend(victims);
            }
        }
        chosen
    }

    fn doom(&mut self, victim: &Container) {
        *self.doomed.entry(victim.job).or_default() += victim.size;
        *self.claimed.entry(victim.node).or_default() += victim.size;
        self.by_node.entry(victim.node).or_default().retain(|other| other.id != victim.id);
    }

    /// The victims on the `preferred` node. Another will do only to spare an ApplicationMaster.
    fn best(
        &mut self,
        fair: &Fair,
        review: &Review,
        request: Request,
        preferred: Option<HostId>,
    ) -> Option<Victims<'a>> {
        let there = match preferred {
            Some(node) => Some(self.on_node(fair, review, request, node)?),
            None => None,
        };
        if there.as_ref().is_some_and(|victims| masters(victims) == 0) {
            return there;
        }
        let from = self.cursors.get(&request.size).copied().unwrap_or(HostId(0));
        let of_tasks = self.by_node.range(from..).find_map(|(&node, _)| {
            Some((node, self.on_node(fair, review, request, node).filter(|victims| masters(victims) == 0)?))
        });
        self.cursors.insert(request.size, of_tasks.as_ref().map_or(HostId(u32::MAX), |(node, _)| *node));
        of_tasks.map(|(_, victims)| victims).or_else(|| {
            let elsewhere = self.with_masters.iter().filter_map(|&node| self.on_node(fair, review, request, node));
            there.into_iter().chain(elsewhere).min_by_key(masters)
        })
    }

    /// As many of a node's containers as make room for a request, if there are so many whose jobs keep their shares.
    fn on_node(&self, fair: &Fair, review: &Review, request: Request, node: HostId) -> Option<Victims<'a>> {
        let reserved = review.reservations.on(node).map(|reservation| reservation.size).unwrap_or_default();
        let claimed = self.claimed.get(&node).copied().unwrap_or_default();
        let (mut room, mut victims) = (review.nodes.free(node, LANE) - reserved - claimed, Victims::new());
        for &container in self.by_node.get(&node)? {
            let doomed = self.doomed.get(&container.job).copied().unwrap_or_default();
            let taken = victims.iter().filter(|it| it.job == container.job).fold(doomed, |sum, it| sum + it.size);
            if self.may_die(fair, review, container, taken) {
                room += container.size;
                victims.push(container);
            }
            if request.size.fits_in(room) {
                return Some(victims).filter(|victims| masters(victims) > 0 || review.could_host(node, LANE, request));
            }
        }
        None
    }

    /// Whether a container's job keeps its fair share without it, and without `taken`.
    fn may_die(&self, fair: &Fair, review: &Review, container: &Container, taken: Resources) -> bool {
        let keeps_share = |job: &JobView| {
            fair.tree.settings(job.queue).preemptable
                && (taken + container.size).fits_in(job.held(LANE))
                && !fair.is_below(job.queue, job.held(LANE) - taken - container.size, fair.job_share(job))
        };
        (fair.settings.preempts_masters || !is_master(container))
            && review.job(container.job).is_some_and(keeps_share)
            && !self.shielded.contains(&container.id)
    }
}
