//! The flow model. Each link shares its rate max-min fairly, and a transfer goes in slices. A slice is offered to all
//! the links and disks of its path at once, and the next follows when the slowest has served it. A link that is not the
//! bottleneck *paces* the slice at the rate that it has there, and so keeps the rest for others. That approaches
//! max-min fairness over the whole network with no state shared among sites.
//!
//! The site that starts a transfer drives it: it serves its own leg, offers each slice to the legs in other sites with
//! the time that it expects, and waits for their replies. A leg that has room for the slice replies at once. Any other
//! replies just before it is done, so that the messages cost the transfer no time. A task's transfer is announced ahead
//! of its time, and its messages travel in that notice, which gives the engine its lookahead. Those of a long slice
//! take longer still, so that workers can drift further apart without a rollback.
//!
//! A link always serves the whole slice, so none ever carries more than its rate. A slice between two sites costs two to
//! four events, however many links it crosses: only the link that looks slowest sets a timer.

mod disk_time;
mod failures;
mod links;
mod route;
mod slicing;

use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use self::disk_time::DiskTime;
use self::failures::{Way, largest_slice, surviving_part};
use self::links::{Links, Tags, Unfinished, time_at, use_disks};
pub(super) use self::route::Stop;
use self::route::{Leg, Route};
use self::slicing::{Cut, Lags, NOTICE};
pub(crate) use self::slicing::{bulk, finest_slice, lag_of_tasks, turn};
use super::transfer::{Carried, Concluded, Ended};
use super::{Delivery, DiskId, Disks, Forwarding, HopEnded, Network, Owner, Transfer};
use crate::engine::state::{Cell, Key, Slab, Step};
use crate::engine::{Context, Upcoming, mix};
use crate::units::{Bytes, HostId, LpId, SimTime, SiteId};

/// Set in the key of a watch that is for a visit, and not for one of the site's own transfers.
const VISITING: u32 = 1 << 31;
/// A leg that is this many times as fast as the rest of a timed flow's path is not likely to become its bottleneck.
const SAFE_MARGIN: f64 = 1.5;
/// A task's slices are longer, so the rates that they meet at first say less about the rest.
const SAFE_MARGIN_OF_TASKS: f64 = 2.0;
/// A slice that took this many times as long as it would alone has met competition.
const HINDERED: f64 = 1.1;

#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) enum FlowEvent {
    /// A slice of one of this site's transfers starts.
    Slice { transfer: Key },
    /// Its home leg may be done.
    Due { transfer: Key },
    /// A slice starts on a leg in this site.
    Offer(Offer),
    /// A watch on a link may be due.
    Alarm { link: u32 },
    /// A leg has served its slice, and alone would take `time` over another like it.
    Served { transfer: Key, time: SimTime, on_disks: DiskTime },
}

/// One slice, as offered to a leg away from home.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Offer {
    leg: Leg,
    bytes: Bytes,
    seeks: u32,
    /// How long the rest of the path is expected to take over it.
    expected: SimTime,
    reply: Reply,
    caller: Caller,
}

/// The rest follows from these, and shows in the reply.
impl Hash for Offer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.bytes, self.caller.transfer).hash(state);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Reply {
    Never,
    /// At once if the leg has room for the slice, and otherwise when it is served.
    SoonestSafe,
    /// The same, but only with room to spare.
    WhenServed,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Caller {
    site: SiteId,
    transfer: Key,
    /// The nanoseconds that a message takes either way.
    lag: u32,
    /// A reply is of no use sooner than this.
    not_before: SimTime,
    on_disks: DiskTime,
}

impl Caller {
    /// Tells the caller that the leg is done at `end`, and would take `time` over a like slice.
    #[inline]
    fn reply<E: From<FlowEvent>, F>(self, end: SimTime, time: SimTime, cx: &mut Context<E, F>) {
        let lag = SimTime(self.lag.into());
        let arrival = (end - lag).max(cx.now() + lag).max(self.not_before);
        cx.send_at(
            LpId(self.site.0),
            arrival,
            FlowEvent::Served { transfer: self.transfer, time, on_disks: self.on_disks },
        );
    }
}

#[inline]
fn nanos_of(lag: SimTime) -> u32 {
    lag.0.min(u32::MAX.into()) as u32
}

/// A timed flow's slices follow so closely that one may come while a link still has the last. A task's need no name.
#[inline]
fn owner_of(site: SiteId, transfer: Key, is_timed: bool) -> Owner {
    NonZeroU64::new(u64::from(site.0 + 1) << 32 | u64::from(transfer.0)).filter(|_| is_timed)
}

/// Another site's slice that is being watched here.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Visit {
    leg: Leg,
    tags: Tags,
    bytes: Bytes,
    caller: Caller,
    /// The reply leaves with at least so many bytes still to serve.
    least_lead: f32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Progress {
    delivered: Bytes,
    slice: Bytes,
    tags: Tags,
    /// When the slice began on the links, how far that was ahead of its time, and the soonest that it can end there.
    began: SimTime,
    ahead: SimTime,
    not_before: SimTime,
    /// In nanoseconds a byte: the latest word from the legs away from home, and what the last slice took.
    pace_elsewhere: f32,
    last_pace: f32,
    /// The nanoseconds by which the other legs lagged.
    lag: u32,
    /// At the slowest of its legs.
    on_disks: DiskTime,
    legs_awaited: u16,
    aborted: bool,
    /// Whether it has had no path since `began`.
    is_stalled: bool,
}

/// One site's part of the network, for transfers with tickets `T`. Site number `n` must be LP number `n`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FlowNetwork<T> {
    links: Links,
    /// These two have the same keys. They are apart so that a change logs only the small one.
    routes: Slab<Route<T>>,
    progress: Slab<Progress>,
    visits: Slab<Visit>,
    pub carried: Cell<Carried>,
    pub ended: Cell<Ended>,
    site: SiteId,
}

crate::rewindable!(FlowNetwork<T> { links, routes, progress, visits, carried, ended } constant { site });

impl<T: Copy> FlowNetwork<T> {
    pub fn new(network: &Network, site: SiteId) -> Self {
        let (routes, progress, visits, carried, ended) = Default::default();
        Self { links: Links::new(network, site), routes, progress, visits, carried, ended, site }
    }

    /// Starts a transfer. Its first slice follows one propagation delay after its start.
    pub fn start<E: From<FlowEvent>, F>(
        &mut self,
        network: &Network,
        transfer: Transfer<T>,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) {
        // For a flow list this counts the site's flows so far, so a row keeps its path whatever the speeds or slices.
        let earlier = self.ended.hops + self.routes.len() as u64;
        let connection = mix(earlier, 0) ^ transfer.start.0;
        self.routes.prefetch(self.routes.next_key());
        self.progress.prefetch(self.routes.next_key());
        let (route, delay) = Route::new(network, self.site, transfer, connection, disks.are_contended());
        route.legs[0].1.links().iter().for_each(|&link| self.links.servers.prefetch(link as usize));
        let (first_slice, slice) = (route.start + delay, route.cut.next(route.bytes, Bytes::ZERO, 0.0));
        self.progress.insert(cx.step(), Progress { slice, ..Progress::default() });
        let transfer = self.routes.insert(cx.step(), route);
        self.schedule_slice(network, transfer, first_slice, disks, cx);
    }

    /// Aborts the transfers that `doomed` picks by ticket and hosts, and gives their tickets and undelivered bytes.
    /// A slice that is under way still runs to its end, but nothing more is reported.
    pub fn abort(&mut self, step: Step, doomed: impl Fn(&T, &[HostId]) -> bool) -> Vec<(T, Bytes)> {
        let mut aborted = Vec::new();
        for (key, route) in self.routes.iter() {
            if doomed(&route.ticket, &route.hosts) && !self.progress[key].aborted {
                let progress = self.progress.get_mut(step, key);
                progress.aborted = true;
                aborted.push((route.ticket, route.bytes - progress.delivered));
            }
        }
        aborted
    }

    /// The bytes that a link, by its place in the site, has carried by `time`.
    pub fn carried_by(&self, link: usize, time: SimTime) -> f64 {
        self.links.servers.served_by(link, time)
    }

    #[inline]
    pub fn handle<E: From<FlowEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        event: &FlowEvent,
        disks: &mut impl Disks,
        mut deliver: impl FnMut(Delivery<T>),
        cx: &mut Context<E, F>,
    ) {
        let (step, now) = (cx.step(), cx.now());
        match *event {
            FlowEvent::Slice { transfer } if self.progress[transfer].is_stalled && self.progress[transfer].aborted => {
                self.end_transfer(network, transfer, self.progress[transfer].began, cx);
            }
            FlowEvent::Slice { transfer } => self.start_slice(network, transfer, disks, cx),
            FlowEvent::Due { transfer } => {
                self.conclude(network, transfer, disks, cx).into_iter().for_each(&mut deliver)
            }
            FlowEvent::Offer(ref offer) => self.receive(network, offer, disks, cx),
            FlowEvent::Served { transfer, time, on_disks } => {
                let progress = self.progress.get_mut(step, transfer);
                progress.on_disks = progress.on_disks.max(on_disks);
                progress.pace_elsewhere = progress.pace_elsewhere.max(time.0 as f32 / progress.slice.0 as f32);
                progress.legs_awaited -= 1;
                if progress.legs_awaited == 0 {
                    self.conclude(network, transfer, disks, cx).into_iter().for_each(&mut deliver);
                }
            }
            FlowEvent::Alarm { link } => {
                while let Some(watcher) = self.links.servers.take_due(step, now, link as usize) {
                    match watcher.0 & VISITING {
                        0 => self.conclude(network, watcher, disks, cx).into_iter().for_each(&mut deliver),
                        _ => self.conclude_visit(Key(watcher.0 ^ VISITING), cx),
                    }
                }
                if let Some(alarm) = self.links.servers.rearm(step, now, link as usize) {
                    cx.set_timer(alarm, *event);
                }
            }
        }
    }

    /// Prefetches for an event. Once it is next, gives the ticket that it may deliver to, and shows the disks it asks.
    #[inline(always)]
    pub fn prefetch(&self, event: &FlowEvent, upcoming: Upcoming, disk: impl Fn(DiskId)) -> Option<&T> {
        let servers = &self.links.servers;
        let links = |leg: &Leg| leg.links().iter().for_each(|&link| servers.prefetch(link as usize));
        let own = |transfer| {
            self.routes.prefetch(transfer);
            self.progress.prefetch(transfer);
        };
        match (event, upcoming) {
            (FlowEvent::Offer(offer), Upcoming::Second) => {
                links(&offer.leg);
                self.visits.prefetch(self.visits.next_key());
            }
            (FlowEvent::Offer(offer), Upcoming::First) => {
                offer.leg.links().iter().for_each(|&link| servers.prefetch_crowd(link as usize));
                offer.leg.disks().iter().copied().for_each(disk);
            }
            (&FlowEvent::Alarm { link }, Upcoming::Second) => servers.prefetch(link as usize),
            (&FlowEvent::Alarm { link }, Upcoming::First) => {
                servers.prefetch_crowd(link as usize);
                match servers.first_watcher(link as usize)? {
                    Key(visit) if visit & VISITING != 0 => self.visits.prefetch(Key(visit ^ VISITING)),
                    transfer => own(transfer),
                }
            }
            (
                &(FlowEvent::Slice { transfer } | FlowEvent::Due { transfer } | FlowEvent::Served { transfer, .. }),
                _,
            ) => {
                if upcoming == Upcoming::First {
                    let route = self.routes.get(transfer)?;
                    links(&route.legs[0].1);
                    return Some(&route.ticket);
                }
                own(transfer);
            }
        }
        None
    }

    /// Starts the slice that is due at `start`, now if that is near enough.
    #[inline]
    fn schedule_slice<E: From<FlowEvent>, F>(
        &mut self,
        network: &Network,
        transfer: Key,
        start: SimTime,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) {
        let notice = if self.routes[transfer].cut.is_timed { SimTime::ZERO } else { NOTICE };
        let (wait, progress) = (start - cx.now(), self.progress.get_mut(cx.step(), transfer));
        if wait <= notice * 2 {
            progress.ahead = wait;
            self.start_slice(network, transfer, disks, cx);
        } else {
            progress.ahead = notice;
            cx.set_timer(start - notice, FlowEvent::Slice { transfer });
        }
    }

    /// Puts a transfer on the path of its next slice, and says how long that lasts. If there is none, it waits for one.
    #[cold]
    fn find_way<E: From<FlowEvent>, F>(
        &mut self,
        (network, forwarding): (&Network, &Forwarding),
        transfer: Key,
        cx: &mut Context<E, F>,
    ) -> Option<SimTime> {
        let (route, progress) = (&self.routes[transfer], self.progress.get_mut(cx.step(), transfer));
        let start = cx.now() + progress.ahead;
        let way = Way::at(network, forwarding, route, start);
        progress.is_stalled = way.until == start;
        if progress.is_stalled {
            progress.began = start;
            let open = Way::next_open(network, forwarding, route, start);
            cx.set_timer(open - progress.ahead, FlowEvent::Slice { transfer });
            return None;
        }
        let legs = route.legs_over(network, &way.links);
        if legs != route.legs {
            self.routes.get_mut(cx.step(), transfer).legs = legs;
        }
        Some(way.until - start)
    }

    /// Serves the home leg, and offers the slice to the others.
    fn start_slice<E: From<FlowEvent>, F>(
        &mut self,
        network: &Network,
        transfer: Key,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) {
        let time_left = match network.forwarding().map(|it| self.find_way((network, it), transfer, cx)) {
            Some(None) => return,
            found => found.flatten(),
        };
        let (route, progress, now) = (&self.routes[transfer], self.progress.get_mut(cx.step(), transfer), cx.now());
        let (home, Cut { lag, is_timed, .. }) = (&route.legs[0].1, route.cut);
        let owner = owner_of(self.site, transfer, is_timed);
        let room = self.links.make_room(home, owner, cx);
        let ceiling = network.ceiling.0 / 1e9;
        // A transfer that nothing holds back at home goes at once.
        if !is_timed && !route.cut.takes_turns && progress.delivered == Bytes::ZERO && progress.slice < route.bytes {
            let unhindered = time_at(ceiling, route.bytes).max(route.least_duration);
            if time_at(room.least_level(), route.bytes) <= unhindered {
                progress.slice = route.bytes.min(bulk(&network.settings));
            }
        }
        if let Some(time_left) = time_left {
            let level = room.least_level().min(ceiling);
            progress.slice = progress.slice.min(largest_slice(time_left, level, progress.last_pace));
        }
        let bytes = progress.slice;
        let (seeks, least) = route.needs(progress.delivered, bytes);
        let disks_done = use_disks(home, (bytes, seeks), progress.ahead, disks, cx);
        let (not_before, on_disks) = (disks_done.max(now + least), DiskTime::new(disks_done - now, home, disks));
        let at_home = time_at(room.least_level(), bytes).max(not_before - now);
        let expected = at_home.max(SimTime((progress.pace_elsewhere * bytes.0 as f32) as u64));
        let tags = self.links.serve(home, room, bytes, expected, cx);

        // A slice that is over before a reply can come waits for one only as often as its bytes would add up to one
        // that is not, or if it needs a disk.
        let (fastest, mut legs_awaited) = (time_at(ceiling, bytes), 0);
        let is_brief = fastest < lag * 2 && ((mix(now.0, transfer.0.into()) >> 32) * (lag * 2).0) >> 32 >= fastest.0;
        // A link that fails must not carry a slice later than the home leg has planned for.
        let lags = match is_timed || time_left.is_some() {
            true => Lags { awaited: lag, unawaited: lag },
            false => Lags::of_task(lag, SimTime(progress.lag.into()), [fastest.max(least), at_home]),
        };
        progress.lag = nanos_of(lags.awaited);
        for &(site, leg) in &route.legs[1..] {
            let reply = match is_timed {
                true => Reply::WhenServed,
                false if is_brief && leg.disks().iter().all(|disk| disk.is_cache()) => Reply::Never,
                false => Reply::SoonestSafe,
            };
            legs_awaited += u16::from(reply != Reply::Never);
            let not_before = if leg.links().is_empty() { not_before } else { not_before.max(now + fastest) };
            let lag = nanos_of(if reply == Reply::Never { lags.unawaited } else { lags.awaited });
            let caller = Caller { site: self.site, transfer, lag, not_before, on_disks };
            let offer = Offer { leg, bytes, seeks, expected: at_home, reply, caller };
            cx.send(LpId(site.0), SimTime(caller.lag.into()), FlowEvent::Offer(offer));
        }
        *progress = Progress { tags, began: now, not_before, pace_elsewhere: 0.0, on_disks, legs_awaited, ..*progress };
        if legs_awaited == 0 && self.await_home(transfer, cx).is_some() {
            cx.set_timer(not_before, FlowEvent::Due { transfer });
        }
    }

    /// When the home leg ends its slice, if that is known. If not, arranges to look again.
    #[inline]
    fn await_home<E: From<FlowEvent>, F>(&mut self, transfer: Key, cx: &mut Context<E, F>) -> Option<SimTime> {
        let (route, progress, now) = (&self.routes[transfer], &self.progress[transfer], cx.now());
        let Some(slowest) = self.links.slowest(route.legs[0].1.links(), &progress.tags, cx) else {
            return Some(progress.not_before.max(now));
        };
        // Arrivals put an end off a little at a time, and a task's slice is not worth a timer for each.
        let slack = if route.cut.is_timed { SimTime::ZERO } else { ((now - progress.began) / 16).min(NOTICE / 2) };
        if slowest.time <= slack {
            return Some(progress.not_before.max(now + slowest.time));
        }
        if now + slowest.time <= progress.not_before {
            cx.set_timer(progress.not_before, FlowEvent::Due { transfer });
            return None;
        }
        let early = if route.cut.is_timed { 0.0 } else { (NOTICE.0 as f64 / 4.0 / slowest.time.0 as f64).min(0.02) };
        let (link, left) = (slowest.link, [0.0, slowest.work * early]);
        if let Some(alarm) = self.links.servers.watch_within(cx.step(), link as usize, slowest.tag, left, transfer) {
            cx.set_timer(alarm, FlowEvent::Alarm { link });
        }
        None
    }

    /// Serves a slice on a leg that is not its home leg.
    #[inline]
    fn receive<E: From<FlowEvent>, F>(
        &mut self,
        network: &Network,
        &Offer { ref leg, bytes, seeks, expected, reply, mut caller }: &Offer,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) {
        let (room, now) = (
            self.links.make_room(leg, owner_of(caller.site, caller.transfer, reply == Reply::WhenServed), cx),
            cx.now(),
        );
        let disks_done = use_disks(leg, (bytes, seeks), SimTime::ZERO, disks, cx);
        let (on_links, otherwise) = (time_at(room.least_level(), bytes), expected.max(disks_done - now));
        let tags = self.links.serve(leg, room, bytes, on_links.max(otherwise), cx);
        caller.not_before = caller.not_before.max(disks_done - SimTime(caller.lag.into()));
        caller.on_disks = DiskTime::new(disks_done - now, leg, disks);
        let is_unhindered = on_links <= time_at(network.ceiling.0 / 1e9, bytes);
        let has_room = is_unhindered || on_links.scale(SAFE_MARGIN_OF_TASKS) <= otherwise;
        match reply {
            Reply::Never => {}
            Reply::SoonestSafe if has_room => caller.reply(now + on_links, on_links.max(disks_done - now), cx),
            Reply::WhenServed if on_links.scale(SAFE_MARGIN) <= otherwise => caller.reply(now + on_links, on_links, cx),
            _ => {
                let least_lag = if reply == Reply::WhenServed { caller.lag.into() } else { network.lag.0 as f64 };
                let least_lead = (2.0 * least_lag * network.ceiling.0 / 1e9) as f32;
                let visit = self.visits.insert(cx.step(), Visit { leg: *leg, tags, bytes, caller, least_lead });
                self.conclude_visit(visit, cx);
            }
        }
    }

    /// Replies if the leg is so nearly done that the reply and the next offer take the rest. If not, watches it.
    #[inline]
    fn conclude_visit<E: From<FlowEvent>, F>(&mut self, key: Key, cx: &mut Context<E, F>) {
        let Visit { ref leg, ref tags, bytes, caller, least_lead } = self.visits[key];
        let slowest = self.links.slowest(leg.links(), tags, cx);
        let in_two_lags = |slowest: Unfinished| 2.0 * f64::from(caller.lag) * slowest.work / slowest.time.0 as f64;
        let lead = slowest.map_or(0.0, in_two_lags).max(least_lead.into());
        if let Some(Unfinished { link, tag, .. }) = slowest.filter(|slowest| slowest.work > 2.0 * lead) {
            if let Some(alarm) = self.links.servers.watch(cx.step(), link as usize, tag, lead, Key(key.0 | VISITING)) {
                cx.set_timer(alarm, FlowEvent::Alarm { link });
            }
            return;
        }
        let level = leg.links().iter().map(|&link| self.links.servers.level(link as usize)).fold(f64::MAX, f64::min);
        caller.reply(cx.now() + slowest.map_or(SimTime::ZERO, |slowest| slowest.time), time_at(level, bytes), cx);
        self.visits.discard(cx.step(), key);
    }

    /// Ends a slice that the other legs have served, if the home leg has too, and goes on to the next.
    fn conclude<E: From<FlowEvent>, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        transfer: Key,
        disks: &mut impl Disks,
        cx: &mut Context<E, F>,
    ) -> Option<Delivery<T>> {
        let end = self.await_home(transfer, cx)?;
        let (route, progress) = (&self.routes[transfer], self.progress.get_mut(cx.step(), transfer));
        let (slice, at) = (progress.slice, end + progress.ahead);
        let bytes = match network.forwarding() {
            Some(forwarding) => {
                surviving_part(network, forwarding, route, slice, [progress.began + progress.ahead, at])
            }
            None => slice,
        };
        progress.delivered += bytes;
        let (is_last, aborted) = (progress.delivered == route.bytes, progress.aborted);
        let held_by = progress.on_disks.held_by(end - progress.began);
        let delivery = Delivery { ticket: route.ticket, bytes, at, is_last, held_by };

        let carried = self.carried.get_mut(cx.step());
        carried.by_class[usize::from(route.class)] += bytes * route.hops.into();
        carried.cross_rack += bytes * route.cross_rack_hops.into();
        if is_last || aborted {
            self.end_transfer(network, transfer, at, cx);
        } else {
            let pace = (end - progress.began).0 as f32 / slice.0 as f32;
            let change = (std::mem::replace(&mut progress.last_pace, pace) / pace - 1.0).abs();
            let unhindered = time_at(network.ceiling.0 / 1e9, slice).max(progress.not_before - progress.began);
            let stays_fine = route.cut.is_timed && end - progress.began > unhindered.scale(HINDERED);
            let last = if stays_fine { Bytes::ZERO } else { slice };
            progress.slice = route.cut.next(route.bytes - progress.delivered, last, change.into());
            self.schedule_slice(network, transfer, at, disks, cx);
        }
        (!aborted && (is_last || bytes > Bytes::ZERO)).then_some(delivery)
    }

    fn end_transfer<E, F: From<HopEnded<T>>>(
        &mut self,
        network: &Network,
        transfer: Key,
        finish: SimTime,
        cx: &mut Context<E, F>,
    ) {
        let bytes = self.progress.remove(cx.step(), transfer).delivered;
        let &Route { ticket, class, start, connection, ref hosts, .. } = &self.routes[transfer];
        let is_whole = bytes == self.routes[transfer].bytes;
        Concluded { ticket, class, hosts, connection, bytes, start, is_whole, resent: &[] }.report(
            network,
            finish,
            &mut self.ended,
            cx,
        );
        self.routes.discard(cx.step(), transfer);
    }
}
