//! Servers that share their capacity max-min fairly, kept in virtual time: links, and a node's cores.
//!
//! A server's *level* is the rate of each customer that takes all it can get, and its virtual time is the integral of the
//! level, so a customer is done when that reaches its [`Tag`]. A customer that something else holds below the level is
//! *paced*: it takes only its own rate, until the level falls to that.
//!
//! Customers leave without any event, whenever the server is next looked at. Only a *watch* needs a timer. An arrival
//! can only delay a watch, so a timer may fire early and be set again, but is never cancelled.

use std::cmp::Ordering;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::prefetch;
use crate::engine::state::{HeapRow, HeapTable, Key, Rewind, RowMut, Step};
use crate::units::SimTime;

/// A point of a server's virtual time. It is never negative, so its bits sort as its value does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Tag(u64);

impl Tag {
    #[inline]
    fn new(value: f64) -> Self {
        Self(value.max(0.0).to_bits())
    }

    #[inline]
    fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// Names a paced customer, so that it can be withdrawn.
pub(crate) type Owner = Option<NonZeroU64>;

/// A customer that takes a fixed rate. Rates here are in work a nanosecond.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Paced {
    until: SimTime,
    rate: f64,
    owner: Owner,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Clock {
    virtual_time: f64,
    updated: SimTime,
    /// All the work that customers have brought, and how much of it was done by `updated`.
    offered: f64,
    served: f64,
    /// The rate of the whole server, and the most that one customer gets.
    capacity: f64,
    ceiling: f64,
    /// The sum of the paced customers' rates, and the greatest at the last arrival.
    paced: f64,
    fastest: f32,
    /// Whether the fastest may have left since.
    is_fastest_gone: bool,
}

enum Departure {
    Sharing,
    Paced,
}

impl Clock {
    /// With no customer `sharing`, the level is what the fastest paced one could have.
    #[inline(always)]
    fn level(&self, sharing: usize) -> f64 {
        let spare = self.capacity - self.paced;
        let level = if sharing == 0 { spare + f64::from(self.fastest) } else { spare / f64::from(sharing as u32) };
        if level < self.ceiling { level } else { self.ceiling }
    }

    /// Work that counts as none: a thousandth of a nanosecond's, or what floating point cannot tell from none.
    #[inline]
    fn rounding(&self, tag: Tag) -> f64 {
        0.001 * self.ceiling + tag.value() * (8.0 * f64::EPSILON)
    }

    /// Serves from `at` until `horizon`, both in nanoseconds after `updated`, or until virtual time reaches `least` or
    /// the last of `paced` is done, and says which of the two it was.
    #[inline(always)]
    fn serve(
        &mut self,
        (at, horizon): (&mut f64, f64),
        (least, sharing): (Option<Tag>, usize),
        paced: &[Paced],
    ) -> Option<Departure> {
        let (mut until, mut departure, level) = (horizon, None, self.level(sharing));
        let first_paced = paced.last().map(|first| nanos(first.until - self.updated));
        if let Some(done) = first_paced.filter(|&done| done <= until) {
            (until, departure) = (done, Some(Departure::Paced));
        }
        let mut reached = self.virtual_time + (until - *at) * level;
        if let Some(least) = least.map(Tag::value).filter(|&least| least <= reached) {
            reached = least.max(self.virtual_time);
            (until, departure) = (*at + (reached - self.virtual_time) / level, Some(Departure::Sharing));
        }
        self.served += (reached - self.virtual_time) * f64::from(sharing as u32) + (until - *at) * self.paced;
        (self.virtual_time, *at) = (reached, until);
        match (&departure, paced) {
            (Some(Departure::Paced), [_]) => (self.paced, self.fastest, self.is_fastest_gone) = (0.0, 0.0, false),
            (Some(Departure::Paced), [.., first]) => {
                self.paced -= first.rate;
                self.is_fastest_gone |= first.rate as f32 >= self.fastest;
            }
            _ => {}
        }
        departure
    }

    /// Serves on with no arrival, until `horizon` or until virtual time reaches `goal`, and gives the nanoseconds that
    /// took. Only the customers of `server` below the goal can leave.
    #[inline]
    fn look_ahead<const N: usize>(&mut self, server: &Server<N>, horizon: f64, goal: Tag) -> f64 {
        let mut leaving = SmallVec::<[Tag; 16]>::new();
        collect_below(&server.left, 0, goal, &mut leaving);
        leaving.sort_unstable_by(|a, b| b.cmp(a));
        let (mut at, mut sharing, mut paced) = (0.0, server.left.len(), &server.middle[..]);
        while sharing > 0 || !paced.is_empty() {
            match self.serve((&mut at, horizon), (leaving.last().copied().or(Some(goal)), sharing), paced) {
                Some(Departure::Paced) => paced = &paced[..paced.len() - 1],
                Some(Departure::Sharing) if leaving.pop().is_some() => sharing -= 1,
                _ => break,
            }
        }
        at
    }
}

#[inline(always)]
fn nanos(time: SimTime) -> f64 {
    time.0 as i64 as f64
}

/// Adds the tags below `goal` from `place` of the heap down.
#[inline(always)]
fn collect_below(heap: &[Tag], place: usize, goal: Tag, tags: &mut SmallVec<[Tag; 16]>) {
    fn from(heap: &[Tag], place: usize, goal: Tag, tags: &mut SmallVec<[Tag; 16]>) {
        tags.push(heap[place]);
        collect_below(heap, 2 * place + 1, goal, tags);
        collect_below(heap, 2 * place + 2, goal, tags);
    }
    if heap.get(place).is_some_and(|&tag| tag < goal) {
        from(heap, place, goal, tags);
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Watch {
    due: Tag,
    watcher: Key,
    /// From here on it may be taken early, which spares setting its timer again.
    ripe: Tag,
    /// When the timer that was last set for it fires.
    alarm: SimTime,
}

/// The alarm has no part in the order, so that setting it again moves no watch past its own duplicate.
impl Ord for Watch {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.due, self.watcher, self.ripe).cmp(&(other.due, other.watcher, other.ripe))
    }
}

impl PartialOrd for Watch {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Watch {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Watch {}

/// How much of a customer's work is left, and how long that takes if nobody comes or goes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Remainder {
    pub work: f64,
    pub time: SimTime,
}

/// A server's clock, with the customers that share on the left, the paced ones in the middle, the first to leave last,
/// and its watches on the right.
type Server<const N: usize> = HeapRow<Clock, Tag, Paced, Watch, N>;
type ServerMut<'a, const N: usize> = RowMut<'a, Clock, Tag, Paced, Watch, N>;

/// Each server has room beside its clock for `N` customers that share.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SharedServers<const N: usize> {
    servers: HeapTable<Clock, Tag, Paced, Watch, N>,
}

impl<const N: usize> Rewind for SharedServers<N> {
    fn rewind(&mut self, step: Step) {
        self.servers.rewind(step);
    }

    #[inline]
    fn commit(&mut self, step: Step) {
        self.servers.commit(step);
    }
}

impl<const N: usize> SharedServers<N> {
    /// Servers with these capacities and ceilings for one customer, in work a second.
    pub fn new(speeds: impl Iterator<Item = (f64, f64)>) -> Self {
        let clock = |(capacity, ceiling): (f64, f64)| Clock {
            capacity: capacity / 1e9,
            ceiling: ceiling.min(capacity) / 1e9,
            ..Clock::default()
        };
        Self { servers: HeapTable::new(speeds.map(clock)) }
    }

    /// Adds a customer that takes all it can get.
    #[inline]
    pub fn offer(&mut self, step: Step, now: SimTime, server: usize, work: f64) -> Tag {
        self.offer_paced(step, now, server, [work, 0.0], None)
    }

    /// Adds a customer, which may be paced to take a time. It brings new `work`, and the `rest` of work that was
    /// withdrawn. Its tag says when the new work could be done.
    #[inline]
    pub fn offer_paced(
        &mut self,
        step: Step,
        now: SimTime,
        server: usize,
        [work, rest]: [f64; 2],
        pace: Option<(SimTime, Owner)>,
    ) -> Tag {
        let mut server = self.servers.get_mut(step, server);
        let tag = Tag::new(virtual_time(&mut server, now) + work);
        let clock = server.head_mut();
        (clock.offered, clock.updated) = (clock.offered + work, now);
        match pace {
            Some((time, owner)) => {
                let customer = Paced { until: now + time, rate: (work + rest) / nanos(time), owner };
                (clock.paced, clock.fastest) = (clock.paced + customer.rate, clock.fastest.max(customer.rate as f32));
                let place = server.middle.partition_point(|other| other.until > customer.until);
                server.insert_middle(place, customer);
            }
            None => server.push_left(Tag::new(tag.value() + rest)),
        }
        let Clock { capacity, paced, fastest, is_fastest_gone, .. } = server.head;
        if is_fastest_gone || f64::from(fastest) * f64::from(server.left.len() as u32) + paced > capacity {
            stop_pacing_above_level(&mut server);
        }
        tag
    }

    /// Takes away the paced customer of an `owner`, and gives the work that it had left, to be offered again.
    #[inline]
    pub fn withdraw(&mut self, step: Step, now: SimTime, server: usize, owner: NonZeroU64) -> f64 {
        let mut server = self.servers.get_mut(step, server);
        virtual_time(&mut server, now);
        let Some(place) = server.middle.iter().position(|customer| customer.owner == Some(owner)) else { return 0.0 };
        let customer = server.remove_middle(place);
        stop_pacing_above_level(&mut server);
        customer.rate * nanos(customer.until - now)
    }

    /// The rate that one more customer could have.
    #[inline]
    pub fn level_for_another(&mut self, step: Step, now: SimTime, server: usize) -> f64 {
        let mut server = self.servers.get_mut(step, server);
        virtual_time(&mut server, now);
        let (clock, sharing) = (&server.head, server.left.len() + 1);
        let (mut level, mut slowed) = (clock.level(sharing), usize::MAX);
        // Those who are paced above the level come down to it, which raises it, so fewer may have to.
        while level < clock.fastest.into() {
            let above = server.middle.iter().filter(|customer| customer.rate > level);
            let (count, rates) = above.fold((0, 0.0), |(count, rates), customer| (count + 1, rates + customer.rate));
            if count >= std::mem::replace(&mut slowed, count) {
                break;
            }
            level = Clock { paced: clock.paced - rates, ..*clock }.level(sharing + count);
        }
        level
    }

    /// The level when the server was last looked at.
    #[inline]
    pub fn level(&self, server: usize) -> f64 {
        let server = &self.servers[server];
        server.head.level(server.left.len())
    }

    #[inline]
    pub fn remainder(&mut self, step: Step, now: SimTime, server: usize, tag: Tag) -> Remainder {
        if tag == Tag::default() || tag.value() <= self.servers[server].head.virtual_time {
            return Remainder::default();
        }
        let mut server = self.servers.get_mut(step, server);
        let work = tag.value() - virtual_time(&mut server, now);
        if work <= server.head.rounding(tag) || is_idle(&server) {
            return Remainder::default();
        }
        Remainder { work, time: SimTime((work / server.head.level(server.left.len())) as u64) + SimTime(1) }
    }

    /// Asks to be told when `lead` work is left of the customer at `tag`, or up to half as much again. Call it after
    /// `remainder`. Returns the time of a timer to set, whose handler calls `take_due` and `rearm`.
    #[inline]
    pub fn watch(&mut self, step: Step, server: usize, tag: Tag, lead: f64, watcher: Key) -> Option<SimTime> {
        self.watch_within(step, server, tag, [lead, 1.5 * lead], watcher)
    }

    /// As `watch`, with the least and the most work that may be left.
    #[inline]
    pub fn watch_within(
        &mut self,
        step: Step,
        server: usize,
        tag: Tag,
        [least, most]: [f64; 2],
        watcher: Key,
    ) -> Option<SimTime> {
        let mut server = self.servers.get_mut(step, server);
        let due = Tag::new(tag.value() - least);
        let ripe = Tag::new(tag.value() - most.max(server.head.rounding(tag) / 2.0));
        let is_first = server.right.first().is_none_or(|first| (due, watcher) < (first.due, first.watcher));
        let alarm = is_first.then(|| earliest_time_of(&server, due));
        server.push_right(Watch { due, watcher, ripe, alarm: alarm.unwrap_or_default() });
        alarm
    }

    #[inline(always)]
    pub fn prefetch(&self, server: usize) {
        prefetch(&self.servers[server]);
    }

    /// Prefetches the customers that did not fit beside the clock.
    #[inline(always)]
    pub fn prefetch_crowd(&self, server: usize) {
        let Server { left, middle, .. } = &self.servers[server];
        left.first().into_iter().for_each(prefetch);
        middle.last().into_iter().for_each(prefetch);
    }

    /// The watcher whose time comes first.
    #[inline]
    pub fn first_watcher(&self, server: usize) -> Option<Key> {
        self.servers[server].right.first().map(|watch| watch.watcher)
    }

    /// A watcher whose time has come.
    #[inline]
    pub fn take_due(&mut self, step: Step, now: SimTime, server: usize) -> Option<Key> {
        let mut server = self.servers.get_mut(step, server);
        let ripe = server.right.first()?.ripe;
        let is_due = ripe.value() <= virtual_time(&mut server, now) || is_idle(&server);
        is_due.then(|| server.pop_right()).flatten().map(|watch| watch.watcher)
    }

    /// The time of a timer to set, if the first watch has none still to come.
    #[inline]
    pub fn rearm(&mut self, step: Step, now: SimTime, server: usize) -> Option<SimTime> {
        let mut server = self.servers.get_mut(step, server);
        let first = *server.right.first().filter(|first| first.alarm <= now)?;
        let alarm = earliest_time_of(&server, first.due);
        server.replace_least_right(Watch { alarm, ..first });
        Some(alarm)
    }

    /// All the work that a server has done by `time`, which is no earlier than its last use. It changes nothing, not
    /// even by rounding, so measuring cannot change a run.
    #[inline]
    pub fn served_by(&self, server: usize, time: SimTime) -> f64 {
        let server = &self.servers[server];
        let mut clock = server.head;
        // Once the paced have left, a server works no slower than for one customer, and a host's link no faster either.
        let unpaced = server.middle.first().map_or(clock.updated, |last| last.until);
        let least = clock.served + nanos(time - unpaced) * clock.ceiling;
        if least >= clock.offered || (server.middle.is_empty() && clock.ceiling == clock.capacity) {
            return least.min(clock.offered);
        }
        if server.left.is_empty() {
            let done = |customer: &Paced| customer.rate * nanos(customer.until.min(time) - clock.updated);
            return (clock.served + server.middle.iter().map(done).sum::<f64>()).min(clock.offered);
        }
        let elapsed = nanos(time - clock.updated);
        let farthest = Tag::new(clock.virtual_time + elapsed * clock.ceiling);
        if server.left.iter().filter(|&&tag| tag > farthest).count() as f64 * clock.ceiling >= clock.capacity {
            return (clock.served + elapsed * clock.capacity).min(clock.offered);
        }
        clock.look_ahead(server, elapsed, farthest);
        clock.served.min(clock.offered)
    }
}

#[inline(always)]
fn is_idle<const N: usize>(server: &Server<N>) -> bool {
    server.left.is_empty() && server.middle.is_empty()
}

/// An idle server's clock stands still until the next arrival.
#[inline(always)]
fn virtual_time<const N: usize>(server: &mut ServerMut<N>, now: SimTime) -> f64 {
    if server.head.updated != now && !is_idle(server) {
        serve_until(server, now);
    }
    server.head.virtual_time
}

#[inline]
fn serve_until<const N: usize>(server: &mut ServerMut<N>, now: SimTime) {
    let (mut clock, mut at) = (server.head, 0.0);
    let horizon = nanos(now - clock.updated);
    let (mut sharing, mut paced) = ((server.left.first().copied(), server.left.len()), server.middle.len());
    while sharing.1 > 0 || paced > 0 {
        match clock.serve((&mut at, horizon), sharing, &server.middle[..paced]) {
            Some(Departure::Sharing) => {
                server.pop_left();
                sharing = (server.left.first().copied(), sharing.1 - 1);
            }
            Some(Departure::Paced) => paced -= 1,
            None => break,
        }
    }
    if paced < server.middle.len() {
        server.truncate_middle(paced);
    }
    *server.head_mut() = Clock { updated: now, ..clock };
}

/// After an arrival, those who are paced faster than the level share like the others, with the work that they have left.
#[inline(never)]
fn stop_pacing_above_level<const N: usize>(server: &mut ServerMut<N>) {
    loop {
        let (mut place, mut fastest, mut paced) = (0, 0.0, 0.0);
        for (at, customer) in server.middle.iter().enumerate() {
            paced += customer.rate;
            if customer.rate > fastest {
                (place, fastest) = (at, customer.rate);
            }
        }
        let sharing = f64::from(server.left.len() as u32);
        let clock = server.head_mut();
        (clock.paced, clock.fastest, clock.is_fastest_gone) = (paced, fastest as f32, false);
        if fastest * sharing + paced <= clock.capacity {
            return;
        }
        let (virtual_time, now) = (clock.virtual_time, clock.updated);
        let customer = server.remove_middle(place);
        server.push_left(Tag::new(virtual_time + customer.rate * nanos(customer.until - now)));
    }
}

/// When virtual time reaches `tag` if nobody arrives.
#[inline]
fn earliest_time_of<const N: usize>(server: &Server<N>, tag: Tag) -> SimTime {
    let mut clock = server.head;
    clock.updated + SimTime(clock.look_ahead(server, f64::INFINITY, tag) as u64) + SimTime(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Servers = SharedServers<2>;

    #[test]
    fn the_work_done_follows_the_ceiling_and_the_capacity_without_any_event() {
        let mut servers = Servers::new([(10.0, 10.0), (20.0, 10.0)].into_iter());
        for (server, work) in [(0, 10.0), (0, 30.0), (1, 10.0), (1, 20.0), (1, 60.0)] {
            servers.offer(Step::UNLOGGED, SimTime::ZERO, server, work);
        }
        // The second is full until its second customer leaves, at 2.5 s, and then serves the third at the ceiling.
        for (secs, done) in
            [(1, [10.0, 20.0]), (2, [20.0, 40.0]), (3, [30.0, 55.0]), (6, [40.0, 85.0]), (7, [40.0, 90.0])]
        {
            let served = [0, 1].map(|server| servers.served_by(server, SimTime::secs(secs)));
            assert!(
                served.iter().zip(done).all(|(served, done)| (served - done).abs() < 1e-9),
                "{served:?} at {secs} s"
            );
        }
    }

    #[test]
    fn a_paced_customer_takes_its_own_rate_until_the_level_falls_below_it() {
        let (mut servers, step, start) = (Servers::new([(12.0, 12.0)].into_iter()), Step::UNLOGGED, SimTime::ZERO);
        let level = |servers: &mut Servers| (servers.level_for_another(step, start, 0) * 1e9).round();
        servers.offer_paced(step, start, 0, [20.0, 0.0], Some((SimTime::secs(10), None)));
        servers.offer_paced(step, start, 0, [40.0, 0.0], Some((SimTime::secs(10), None)));
        assert_eq!((level(&mut servers), servers.served_by(0, SimTime::secs(5)).round()), (6.0, 30.0));
        let tag = servers.offer(step, start, 0, 60.0);
        assert_eq!(servers.remainder(step, start, 0, tag).time.as_secs_f64().round(), 10.0);
        // Two more leave 2.5 for each, but for the one that wants only 2.
        servers.offer(step, start, 0, 60.0);
        servers.offer(step, start, 0, 60.0);
        assert_eq!(((servers.level(0) * 1e10).round(), level(&mut servers)), (25.0, 2.0));
        assert_eq!([5, 30].map(|secs| servers.served_by(0, SimTime::secs(secs)).round()), [60.0, 240.0]);
    }

    #[test]
    fn a_withdrawn_customer_frees_its_rate_and_gives_back_its_work() {
        let (mut servers, step) = (Servers::new([(10.0, 10.0)].into_iter()), Step::UNLOGGED);
        let (owner, later) = (NonZeroU64::MIN, SimTime::secs(4));
        servers.offer_paced(step, SimTime::ZERO, 0, [30.0, 0.0], Some((SimTime::secs(10), Some(owner))));
        assert_eq!(servers.withdraw(step, later, 0, NonZeroU64::MAX), 0.0);
        let rest = servers.withdraw(step, later, 0, owner);
        assert_eq!((rest.round(), (servers.level_for_another(step, later, 0) * 1e9).round()), (18.0, 10.0));
        servers.offer_paced(step, later, 0, [2.0, rest], None);
        assert_eq!([5, 9].map(|secs| servers.served_by(0, SimTime::secs(secs)).round()), [22.0, 32.0]);
    }
}
