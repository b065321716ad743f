//! Processor-sharing servers kept in virtual time: links, and a node's cores.
//!
//! A server's virtual time is the work that each of its customers has had, so a customer is done when it reaches
//! that customer's [`Tag`]. Customers leave without any event, whenever the server is next looked at. Only a *watch*
//! needs a timer. An arrival can only delay a watch, so a timer may fire early and be set again, but is never
//! cancelled.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::state::{HeapRow, HeapTable, Key, RowMut, Step};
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

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Clock {
    virtual_time: f64,
    updated: SimTime,
    /// All the work that customers have brought, and how much of it was done by `updated`.
    offered: f64,
    served: f64,
    /// The nanoseconds that a unit of work takes the whole server, and at the least takes one customer.
    server_pace: f64,
    customer_pace: f64,
}

impl Clock {
    /// The nanoseconds that a unit of virtual time takes.
    #[inline]
    fn pace(&self, customers: f64) -> f64 {
        let shared = customers * self.server_pace;
        if shared > self.customer_pace { shared } else { self.customer_pace }
    }

    /// Work that counts as none: a thousandth of a nanosecond's, or what floating point cannot tell from none.
    #[inline]
    fn rounding(&self, tag: Tag) -> f64 {
        0.001 / self.customer_pace + tag.value() * (8.0 * f64::EPSILON)
    }

    /// Moves on to `now`, and gives the nanoseconds that are to be served.
    #[inline]
    fn elapse(&mut self, now: SimTime) -> f64 {
        (now - std::mem::replace(&mut self.updated, now)).0 as f64
    }

    /// Spends `elapsed` on so many customers until the one at `least` is done. Says whether it is.
    #[inline(always)]
    fn serve(&mut self, elapsed: &mut f64, least: Tag, customers: usize) -> bool {
        let customers = f64::from(customers as u32);
        let (pace, ahead) = (self.pace(customers), least.value() - self.virtual_time);
        if ahead * pace > *elapsed {
            self.virtual_time += *elapsed / pace;
            self.served += *elapsed / pace * customers;
            return false;
        }
        *elapsed -= ahead * pace;
        self.virtual_time = least.value();
        self.served += ahead * customers;
        true
    }

    /// All the work done by `time`, if the customers with these tags are there and no more come.
    fn served_among(mut self, tags: &[Tag], time: SimTime) -> f64 {
        let mut elapsed = self.elapse(time);
        let farthest = Tag::new(self.virtual_time + elapsed / self.customer_pace);
        let staying = tags.iter().filter(|&&tag| tag > farthest).count();
        if staying as f64 * self.server_pace >= self.customer_pace {
            return self.served + elapsed / self.server_pace;
        }
        let mut tags = SmallVec::<[Tag; 16]>::from_slice(tags);
        tags.sort_unstable_by(|a, b| b.cmp(a));
        while let Some(least) = tags.pop()
            && self.serve(&mut elapsed, least, tags.len() + 1)
        {}
        self.served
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

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SharedServers {
    /// Each server's clock, with its customers on the left and its watches on the right.
    servers: HeapTable<Clock, Tag, Watch>,
}

crate::rewindable!(SharedServers { servers });

impl SharedServers {
    /// Servers with these capacities and ceilings for one customer, in work a second.
    pub fn new(speeds: impl Iterator<Item = (f64, f64)>) -> Self {
        let clock = |(capacity, ceiling): (f64, f64)| Clock {
            server_pace: 1e9 / capacity,
            customer_pace: 1e9 / ceiling.min(capacity),
            ..Clock::default()
        };
        Self { servers: HeapTable::new(speeds.map(clock)) }
    }

    /// Adds a customer.
    #[inline]
    pub fn offer(&mut self, step: Step, now: SimTime, server: usize, work: f64) -> Tag {
        let mut server = self.servers.get_mut(step, server);
        let tag = Tag::new(virtual_time(&mut server, now) + work);
        server.head_mut().offered += work;
        server.push_left(tag);
        tag
    }

    #[inline]
    pub fn remainder(&mut self, step: Step, now: SimTime, server: usize, tag: Tag) -> Remainder {
        let mut server = self.servers.get_mut(step, server);
        if tag.value() <= server.head.virtual_time {
            return Remainder::default();
        }
        let work = tag.value() - virtual_time(&mut server, now);
        if work <= server.head.rounding(tag) {
            return Remainder::default();
        }
        let time = work * server.head.pace(f64::from(server.left.len() as u32));
        Remainder { work, time: SimTime(time as u64) + SimTime(1) }
    }

    /// Asks to be told when `lead` work is left of the customer at `tag`, or up to half as much again. Call it after
    /// `remainder`. Returns the time of a timer to set, whose handler calls `take_due` and `rearm`.
    #[inline]
    pub fn watch(&mut self, step: Step, server: usize, tag: Tag, lead: f64, watcher: Key) -> Option<SimTime> {
        let mut server = self.servers.get_mut(step, server);
        let due = Tag::new(tag.value() - lead);
        let ripe = Tag::new(tag.value() - (1.5 * lead).max(server.head.rounding(tag) / 2.0));
        let is_first = server.right.first().is_none_or(|first| (due, watcher) < (first.due, first.watcher));
        let alarm = is_first.then(|| earliest_time_of(&server, due));
        server.push_right(Watch { due, watcher, ripe, alarm: alarm.unwrap_or_default() });
        alarm
    }

    /// A watcher whose time has come.
    #[inline]
    pub fn take_due(&mut self, step: Step, now: SimTime, server: usize) -> Option<Key> {
        let mut server = self.servers.get_mut(step, server);
        let ripe = server.right.first()?.ripe;
        let is_due = ripe.value() <= virtual_time(&mut server, now);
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
        let clock = &self.servers[server].head;
        // A server works no slower than for one customer, and a host's link no faster either.
        let least = clock.served + (time - clock.updated).0 as f64 / clock.customer_pace;
        let is_exact = least >= clock.offered || clock.customer_pace == clock.server_pace;
        if is_exact { least } else { clock.served_among(&self.servers[server].left, time) }.min(clock.offered)
    }
}

#[inline(always)]
fn virtual_time(server: &mut RowMut<Clock, Tag, Watch>, now: SimTime) -> f64 {
    if server.head.updated != now {
        let mut clock = *server.head_mut();
        let mut elapsed = clock.elapse(now);
        while let Some(&least) = server.left.first()
            && clock.serve(&mut elapsed, least, server.left.len())
        {
            server.pop_left();
        }
        let head = server.head_mut();
        (head.updated, head.virtual_time, head.served) = (clock.updated, clock.virtual_time, clock.served);
    }
    server.head.virtual_time
}

/// A time no later than the one at which virtual time reaches `tag`. It is exact if nobody arrives and the ceiling
/// binds throughout or not at all.
#[inline]
fn earliest_time_of(server: &HeapRow<Clock, Tag, Watch>, tag: Tag) -> SimTime {
    let (clock, tags) = (&server.head, &server.left[..]);
    let ahead = tag.value() - clock.virtual_time;
    let work = ahead * f64::from(tags.len() as u32) - shortfall(tags, 0, tag);
    clock.updated + SimTime((work * clock.server_pace).max(ahead * clock.customer_pace) as u64) + SimTime(1)
}

/// How far the tags in the heap below `place` fall short of `tag`, in sum.
#[inline(always)]
fn shortfall(heap: &[Tag], place: usize, tag: Tag) -> f64 {
    fn from(heap: &[Tag], place: usize, tag: Tag) -> f64 {
        tag.value() - heap[place].value() + shortfall(heap, 2 * place + 1, tag) + shortfall(heap, 2 * place + 2, tag)
    }
    if heap.get(place).is_some_and(|&earlier| earlier < tag) { from(heap, place, tag) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_work_done_follows_the_ceiling_and_the_capacity_without_any_event() {
        let mut servers = SharedServers::new([(10.0, 10.0), (20.0, 10.0)].into_iter());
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
}
