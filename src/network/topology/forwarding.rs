//! Which links work at each moment of a run, and the shortest paths over those that are known to.
//!
//! The schedule is shared and no event changes it, so both ends of a link see it fail at the same instant, whatever
//! their logical processes. Routes at a time are those for the links that worked `reroute_delay` before it.

use std::ops::Range;
use std::sync::OnceLock;

use super::failed_links::LinkNames;
use super::reach::Reach;
use super::shortest_paths::{Links, Routes};
use super::{Graph, Vertex};
use crate::error::InputError;
use crate::network::NetworkSettings;
use crate::units::{HostId, LinkId, SimTime};

/// A link or switch that fails during a run.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkFailure {
    /// The names of the link's ends, or of a switch that loses all its links.
    pub name: String,
    /// When it fails.
    pub at: SimTime,
    /// How long it is down, unless that is for good.
    pub repair: Option<SimTime>,
}

/// A mistake in a schedule, with the place of the failure that shows it.
type BadFailure = (usize, InputError);

pub(crate) struct Forwarding {
    /// When each link is down.
    outages: Vec<Box<[Range<SimTime>]>>,
    /// Time zero and each later time at which a link fails or recovers, in order.
    changes: Vec<SimTime>,
    /// For the links that work from each of those. They are made when first needed.
    routes: Vec<OnceLock<Routes>>,
    /// From the first failure to the last repair.
    disturbed: Range<SimTime>,
    reroute_delay: SimTime,
    hosts_forward: bool,
}

impl Forwarding {
    /// It is an error if a host is cut off for good, so whatever waits for a path gets one in the end.
    pub fn new(graph: &Graph, settings: &NetworkSettings) -> Result<Self, BadFailure> {
        let (names, failures) = (LinkNames::new(graph), &settings.link_failures);
        let mut outages = vec![Vec::new(); graph.links().len()];
        for name in &settings.failed_links {
            let links = names.links(name).map_err(|error| (0, error))?;
            links.iter().for_each(|link| outages[link.index()].push(SimTime::ZERO..SimTime::MAX));
        }
        let (mut changes, mut disturbed) = (vec![SimTime::ZERO], SimTime::MAX..SimTime::ZERO);
        for (place, failure) in failures.iter().enumerate() {
            let down = failure.at..failure.at + failure.repair.unwrap_or(SimTime::MAX);
            let links = names.links(&failure.name).map_err(|error| (place, error))?;
            links.iter().for_each(|link| outages[link.index()].push(down.clone()));
            changes.extend([down.start, down.end].into_iter().filter(|&time| time < SimTime::MAX));
            disturbed = disturbed.start.min(down.start)..disturbed.end.max(down.end);
        }
        changes.sort_unstable();
        changes.dedup();
        let forwarding = Self {
            outages: outages.into_iter().map(Into::into).collect(),
            routes: changes.iter().map(|_| OnceLock::new()).collect(),
            changes,
            disturbed,
            reroute_delay: settings.reroute_delay,
            hosts_forward: names.intact.needs_hosts_to_forward(),
        };
        forwarding.check_lasting_failures(graph, failures)?;
        forwarding.routes_at(graph, SimTime::ZERO).check_size().map_err(|error| (0, error))?;
        Ok(forwarding)
    }

    /// Blames the first failure after which those that are never repaired leave a host cut off.
    fn check_lasting_failures(&self, graph: &Graph, failures: &[LinkFailure]) -> Result<(), BadFailure> {
        let check = |failure: &LinkFailure| {
            let is_lost = |down: &Range<SimTime>| down.start <= failure.at && down.end == SimTime::MAX;
            let remedy = "give it a `repair` time, or fail fewer links; to take a node out, use [[failures.loss]]";
            Reach::new(graph, |link| !self.outages[link.index()].iter().any(is_lost)).check(self.hosts_forward, remedy)
        };
        let mut lasting: Vec<_> = failures.iter().enumerate().filter(|(_, it)| it.repair.is_none()).collect();
        lasting.sort_by_key(|(_, failure)| failure.at);
        let Some(&(place, failure)) = lasting.get(lasting.partition_point(|(_, failure)| check(failure).is_ok()))
        else {
            return Ok(());
        };
        let at = format!("from {} on, and for good", failure.at);
        check(failure).map_err(|error| (place, error.at(at)))
    }

    /// The first moment from `time` on at which a link is down, or never.
    #[inline]
    pub fn down_from(&self, link: LinkId, time: SimTime) -> SimTime {
        let outages = self.outages[link.index()].iter().filter(|down| down.end > time);
        outages.map(|down| down.start.max(time)).min().unwrap_or(SimTime::MAX)
    }

    /// The first time after `time` at which a link or the routes change, or never.
    pub fn next_change(&self, time: SimTime) -> SimTime {
        let after = |delay: SimTime| {
            let passed = self.changes.partition_point(|&change| change + delay <= time);
            self.changes.get(passed).map_or(SimTime::MAX, |&change| change + delay)
        };
        after(SimTime::ZERO).min(after(self.reroute_delay))
    }

    /// Whether the routes at `time` may avoid a link that has failed during the run.
    #[inline]
    pub fn has_detours(&self, time: SimTime) -> bool {
        self.disturbed.contains(&(time - self.reroute_delay))
    }

    /// Whether the routes at `time` avoid a link.
    #[inline]
    pub fn avoids(&self, link: LinkId, time: SimTime) -> bool {
        let known = time - self.reroute_delay;
        self.outages[link.index()].iter().any(|down| down.contains(&known))
    }

    /// The links out of `at` that start a shortest path to `dst` by the routes at `time`. There may be none.
    #[inline]
    pub(in crate::network) fn next_hops(&self, graph: &Graph, at: Vertex, dst: HostId, time: SimTime) -> Links {
        self.routes_at(graph, time).next_hops(graph.place_of(at), dst)
    }

    #[inline]
    fn routes_at(&self, graph: &Graph, time: SimTime) -> &Routes {
        let epoch = self.changes.partition_point(|&change| change <= time - self.reroute_delay) - 1;
        self.routes[epoch].get_or_init(|| {
            Routes::of_any_size(graph, &Reach::new(graph, |link| !self.avoids(link, time)), self.hosts_forward)
        })
    }
}
