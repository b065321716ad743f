//! The containers that one application waits for, and which of them suits a node best.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::classes::ClassTable;
use super::places::{Places, Sieve};
use super::protocol::{Application, Numbered};
use super::view::Next;
use crate::engine::sharing;
use crate::engine::state::{Map, Step, Table};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::records::Locality;
use crate::hadoop::resources::Lane;
use crate::units::HostId;

/// More containers than this are taken to prefer every rack, which they nearly do.
const MOST_SIFTED: u32 = 32;

/// How far one request has come.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Progress {
    waiting: u32,
    class: u8,
    /// The containers that are numbered below this have been asked for.
    asked: u32,
    /// With no places: how many of the waiting ones are in `again`.
    again: u32,
    /// With places: where its part of `waits` and of `cursors` starts.
    first_flag: u32,
    first_cursor: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Backlog {
    requests: Table<Progress>,
    /// For each container that has a place, whether it waits.
    waits: Table<bool>,
    /// For each list of a request's places, and then for all its containers: none waits before this position.
    cursors: Table<u32>,
    /// What has been asked for again and has no place, by request and in order, each with a node to avoid.
    again: Map<(u16, u32), (u32, Option<HostId>)>,
    #[serde(with = "sharing")]
    pub application: Arc<Application>,
}

crate::rewindable!(Backlog { requests, waits, cursors, again } constant { application });

impl Backlog {
    pub fn new(application: Arc<Application>, classes: &ClassTable) -> Self {
        let (mut waits, mut cursors) = (Vec::new(), 0);
        let requests = application.requests.iter().map(|request| {
            let (first_flag, first_cursor) = (waits.len() as u32, cursors as u32);
            if let Some(places) = &request.places {
                waits.extend((0..request.count).map(|number| number < request.at_first));
                cursors += places.list_count() + 1;
            }
            let class = classes.of_request(application.id, request) as u8;
            Progress { waiting: request.at_first, class, asked: request.at_first, again: 0, first_flag, first_cursor }
        });
        let requests = requests.collect::<Vec<_>>().into();
        Self { requests, waits: waits.into(), cursors: vec![0; cursors].into(), again: Map::default(), application }
    }

    /// The requests that wait, in order, each with its lane and how many of its containers do.
    #[inline]
    pub fn waiting(&self) -> impl Iterator<Item = (Next, Lane, u32)> {
        self.requests.iter().enumerate().filter(|(_, progress)| progress.waiting > 0).map(|(number, progress)| {
            let request = &self.application.requests[number];
            let next = Next {
                request: number as u16,
                component: request.component,
                class: progress.class,
                size: request.size,
            };
            (next, request.lane, progress.waiting)
        })
    }

    pub fn waits_for(&self, request: u16) -> bool {
        self.requests[usize::from(request)].waiting > 0
    }

    #[inline]
    pub fn places(&self, request: u16) -> Option<&Places> {
        self.application.requests[usize::from(request)].places.as_ref()
    }

    /// The nodes that a container prefers.
    #[inline]
    pub fn hosts_of(&self, which: Numbered) -> &[HostId] {
        self.places(which.request).map_or(&[], |places| places.hosts_of(which.number))
    }

    /// The containers that wait and have a place.
    pub fn waiting_with_places(&self) -> impl Iterator<Item = Numbered> {
        let requests = self.requests.iter().zip(0..);
        let requests = requests.filter(|&(progress, request)| progress.waiting > 0 && self.places(request).is_some());
        requests.flat_map(|(progress, request)| {
            let flags = self.waits[progress.first_flag as usize..][..progress.asked as usize].iter().zip(0..);
            flags.filter(|(waits, _)| **waits).map(move |(_, number)| Numbered { request, number })
        })
    }

    /// The racks that those containers prefer.
    pub fn racks(&self, cluster: &Cluster) -> Sieve {
        let with_places = self.waiting().filter(|(next, ..)| self.places(next.request).is_some());
        if with_places.map(|(.., count)| count).sum::<u32>() > MOST_SIFTED {
            return Sieve::FULL;
        }
        let mut racks = Sieve::EMPTY;
        let hosts = self.waiting_with_places().flat_map(|which| self.hosts_of(which));
        hosts.for_each(|&host| racks.insert(cluster.rack_of(host).0));
        racks
    }

    /// Asks for a request's containers that are numbered below `until`, and gives the numbers that this adds.
    pub fn add_more(&mut self, step: Step, cluster: &Cluster, request: u16, until: u32) -> std::ops::Range<u32> {
        let has_places = self.places(request).is_some();
        let progress = self.requests.get_mut(step, request.into());
        let added = progress.asked..until;
        progress.asked = until;
        if has_places {
            added.clone().for_each(|number| self.put_back(step, cluster, Numbered { request, number }));
        } else {
            progress.waiting += added.len() as u32;
        }
        added
    }

    /// Asks for one container again. Says whether that adds one: a container that has a place waits only once.
    pub fn add_again(&mut self, step: Step, cluster: &Cluster, which: Numbered, avoid: Option<HostId>) -> bool {
        let Numbered { request, number } = which;
        if self.places(request).is_some() {
            let is_new = !self.waits[(self.requests[usize::from(request)].first_flag + number) as usize];
            if is_new {
                self.put_back(step, cluster, which);
            }
            return is_new;
        }
        let last = self.again.range((request, 0)..=(request, u32::MAX)).next_back();
        let turn = last.map_or(0, |(&(_, turn), _)| turn + 1);
        self.again.insert(step, (request, turn), (number, avoid));
        let progress = self.requests.get_mut(step, request.into());
        (progress.waiting, progress.again) = (progress.waiting + 1, progress.again + 1);
        true
    }

    fn put_back(&mut self, step: Step, cluster: &Cluster, Numbered { request, number }: Numbered) {
        let progress = self.requests.get_mut(step, request.into());
        progress.waiting += 1;
        *self.waits.get_mut(step, (progress.first_flag + number) as usize) = true;
        let places = self.application.requests[usize::from(request)].places.as_ref().expect("the request has places");
        let mut lower = |list: usize, position: u32| {
            let cursor = self.cursors.get_mut(step, progress.first_cursor as usize + list);
            *cursor = position.min(*cursor);
        };
        for &host in places.hosts_of(number) {
            for (list, numbers) in [places.on_node(host), places.in_rack_of(cluster, host)].into_iter().flatten() {
                lower(list, numbers.partition_point(|&other| other < number) as u32);
            }
        }
        lower(places.list_count(), number);
    }

    /// Of a request with no places that waits: the container whose turn it is, unless that must avoid `node`.
    #[inline]
    pub fn next_in_order(&self, request: u16, node: HostId) -> Option<Numbered> {
        let progress = &self.requests[usize::from(request)];
        if progress.again == 0 {
            return Some(Numbered { request, number: progress.asked - progress.waiting });
        }
        let (_, &(number, avoid)) = self.again.range((request, 0)..).next()?;
        (avoid != Some(node)).then_some(Numbered { request, number })
    }

    /// Whether a waiting container of a request may prefer a node, or any in its rack, or none. A no is certain.
    #[inline]
    pub fn may_suit(&self, cluster: &Cluster, request: u16, node: HostId, or_rack: bool) -> bool {
        let Some(places) = self.places(request).filter(|places| places.is_complete()) else { return true };
        let found = if or_rack { places.in_rack_of(cluster, node) } else { places.on_node(node) };
        found.is_some_and(|(list, numbers)| {
            (self.cursors[self.requests[usize::from(request)].first_cursor as usize + list] as usize) < numbers.len()
        })
    }

    /// Of a request with places that waits: the container whose place is nearest to a node, and how near, unless that
    /// is beyond `farthest`.
    #[inline]
    pub fn nearest(
        &mut self,
        step: Step,
        cluster: &Cluster,
        request: u16,
        node: HostId,
        farthest: Locality,
    ) -> Option<(Numbered, Locality)> {
        let Self { requests, waits, cursors, application, .. } = self;
        let (progress, wanted) = (requests[usize::from(request)], &application.requests[usize::from(request)]);
        let places = wanted.places.as_ref().expect("the request has places");
        let waits = &waits[progress.first_flag as usize..][..wanted.count as usize];
        let mut first_of = |(list, numbers): (usize, &[u32])| {
            let cursor = progress.first_cursor as usize + list;
            advance(step, cursors, cursor, numbers, |&number| waits[number as usize]).map(|position| numbers[position])
        };
        let (number, locality) = if let Some(number) = places.on_node(node).and_then(&mut first_of) {
            (number, Locality::NodeLocal)
        } else if farthest == Locality::NodeLocal {
            return None;
        } else if let Some(number) = places.in_rack_of(cluster, node).and_then(&mut first_of) {
            (number, Locality::RackLocal)
        } else if farthest == Locality::RackLocal {
            return None;
        } else {
            let any = advance(step, cursors, progress.first_cursor as usize + places.list_count(), waits, |&it| it);
            (any.expect("a container waits") as u32, Locality::OffRack)
        };
        Some((Numbered { request, number }, locality))
    }

    /// Takes off the container that [`next_in_order`](Self::next_in_order) or [`nearest`](Self::nearest) gave.
    #[inline]
    pub fn take(&mut self, step: Step, Numbered { request, number }: Numbered) {
        let has_places = self.places(request).is_some();
        let progress = self.requests.get_mut(step, request.into());
        progress.waiting -= 1;
        if has_places {
            *self.waits.get_mut(step, (progress.first_flag + number) as usize) = false;
        } else if progress.again > 0 {
            progress.again -= 1;
            let first = *self.again.range((request, 0)..).next().expect("it is counted").0;
            self.again.remove(step, &first);
        }
    }
}

/// Moves a cursor on to the first item of its list that waits, and gives that position if there is one.
#[inline]
fn advance<T>(
    step: Step,
    cursors: &mut Table<u32>,
    cursor: usize,
    list: &[T],
    waits: impl Fn(&T) -> bool,
) -> Option<usize> {
    let from = cursors[cursor] as usize;
    let found = list[from..].iter().position(waits).map(|ahead| from + ahead);
    if found.unwrap_or(list.len()) != from {
        *cursors.get_mut(step, cursor) = found.unwrap_or(list.len()) as u32;
    }
    found
}
