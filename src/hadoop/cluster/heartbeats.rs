//! When each node reports. Heartbeats are arithmetic, so one that can change nothing need not be an event.

use rand::seq::SliceRandom;

use crate::engine::Stream;
use crate::units::{HostId, SimTime};

/// The cluster's heartbeats in one sequence, from 0. The nodes take turns at even intervals, in a seeded order.
pub(crate) type Beat = u64;

pub(crate) struct Heartbeats {
    interval: SimTime,
    hosts: Vec<HostId>,
    turns: Vec<u32>,
}

impl Heartbeats {
    pub fn new(seed: u64, nodes: usize, interval: SimTime) -> Self {
        let mut hosts: Vec<_> = (0..nodes as u32).map(HostId).collect();
        hosts.shuffle(&mut Stream::new(seed, "heartbeat phases", 0));
        let mut turns = vec![0; nodes];
        hosts.iter().zip(0..).for_each(|(host, turn)| turns[host.index()] = turn);
        Self { interval, hosts, turns }
    }

    /// A node's place in each round.
    #[inline]
    pub fn turn_of(&self, host: HostId) -> usize {
        self.turns[host.index()] as usize
    }

    #[inline]
    pub fn host_at(&self, turn: usize) -> HostId {
        self.hosts[turn]
    }

    #[inline]
    pub fn host_of(&self, beat: Beat) -> HostId {
        self.hosts[(beat % self.hosts.len() as u64) as usize]
    }

    #[inline]
    pub fn time_of(&self, beat: Beat) -> SimTime {
        let nodes = self.hosts.len() as u64;
        self.interval * (beat / nodes) + self.interval.portion(beat % nodes, nodes)
    }

    /// The first heartbeat at or after `time`.
    #[inline]
    pub fn first_from(&self, time: SimTime) -> Beat {
        let (nodes, interval) = (self.hosts.len() as u64, self.interval.0);
        let within = match (time.0 % interval).checked_mul(nodes) {
            Some(product) => product.div_ceil(interval),
            None => (u128::from(time.0 % interval) * u128::from(nodes)).div_ceil(interval.into()) as u64,
        };
        (time.0 / interval).saturating_mul(nodes).saturating_add(within)
    }

    /// When `host` first reports at or after `time`.
    #[inline]
    pub fn next_of(&self, host: HostId, time: SimTime) -> SimTime {
        next_tick(self.time_of(self.turn_of(host) as u64), self.interval, time)
    }
}

/// The first of `origin`, `origin + period`, ... that is at or after `time`.
#[inline]
pub(crate) fn next_tick(origin: SimTime, period: SimTime, time: SimTime) -> SimTime {
    if period == SimTime::ZERO { time } else { origin + period * (time - origin).0.div_ceil(period.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_beats_are_inverse_and_each_node_reports_once_an_interval() {
        let beats = Heartbeats::new(1, 7, SimTime::secs(3));
        for beat in 0..50 {
            let (time, host) = (beats.time_of(beat), beats.host_of(beat));
            assert_eq!([beats.first_from(time), beats.first_from(time + SimTime(1))], [beat, beat + 1]);
            assert_eq!(beats.next_of(host, time), time);
            assert_eq!(beats.next_of(host, time + SimTime(1)), time + SimTime::secs(3));
        }
    }
}
