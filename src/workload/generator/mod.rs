//! The traffic generator: bare flows from a pattern, a distribution of sizes and a load.
//!
//! Arrivals are a Poisson process, given their number: that follows from the load, and their times are uniform. Sizes
//! are a stratified sample in random order, one from each equal share of the distribution. Each flow therefore has the
//! distribution's size, and yet a short run has the load that was asked for, which a few huge flows would else decide.

mod sizes;

use rand::Rng;
use rand::seq::{SliceRandom, index};

pub(crate) use self::sizes::Sizes;
use super::Flow;
use crate::units::{Bytes, HostId, SimTime};

/// Who sends to whom.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// Any host to any other.
    Random,
    /// Each host to one other, which no second host sends to.
    Permutation,
    /// Every ordered pair equally often.
    AllToAll,
    /// Bursts, in which several hosts start to send to one at the same time.
    Incast { senders: u32, receiver: Option<HostId> },
}

/// When flows arrive.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Arrivals {
    /// The pattern once, all at the start.
    Round,
    /// So many bytes, over this time.
    Poisson { bytes: f64, duration: SimTime },
}

#[derive(Debug, Clone)]
pub(crate) struct Generator {
    /// At least two.
    pub hosts: u32,
    pub pattern: Pattern,
    pub sizes: Sizes,
    pub start: SimTime,
    pub arrivals: Arrivals,
}

impl Generator {
    /// The mean number of flows.
    pub fn expected_flows(&self) -> f64 {
        match self.arrivals {
            Arrivals::Round => self.round() as f64,
            Arrivals::Poisson { bytes, .. } => bytes / self.sizes.mean(),
        }
    }

    /// How many consecutive flows make a coflow, if they make any.
    pub fn coflow_size(&self) -> Option<u64> {
        let is_together = matches!(self.arrivals, Arrivals::Round) || matches!(self.pattern, Pattern::Incast { .. });
        is_together.then(|| self.round())
    }

    /// The flows in order of start, numbered from `first`.
    pub fn draw(&self, first: u32, rng: &mut impl Rng) -> Vec<Flow> {
        let together = self.coflow_size().unwrap_or(1) as usize;
        let starts = self.starts(together, rng);
        let count = starts.len() * together;
        let stratum = |place: usize| self.sizes.quantile((place as f64 + rng.random::<f64>()) / count as f64);
        let mut sizes: Vec<Bytes> = (0..count).map(stratum).collect();
        sizes.shuffle(rng);
        let flow = |(place, ((src, dst), bytes)): (usize, _)| {
            Flow::new(first + place as u32, HostId(src), HostId(dst), bytes, starts[place / together])
        };
        self.pairs(count, rng).into_iter().zip(sizes).enumerate().map(flow).collect()
    }

    /// The flows of the pattern once.
    fn round(&self) -> u64 {
        let hosts = u64::from(self.hosts);
        match self.pattern {
            Pattern::Random | Pattern::Permutation => hosts,
            Pattern::AllToAll => hosts * (hosts - 1),
            Pattern::Incast { senders, .. } => senders.into(),
        }
    }

    /// One time for each `together` flows.
    fn starts(&self, together: usize, rng: &mut impl Rng) -> Vec<SimTime> {
        let Arrivals::Poisson { duration, .. } = self.arrivals else { return vec![self.start] };
        let count = (self.expected_flows() / together as f64 + rng.random::<f64>()) as usize;
        let mut starts: Vec<_> = (0..count).map(|_| self.start + SimTime(rng.random_range(0..duration.0))).collect();
        starts.sort_unstable();
        starts
    }

    fn pairs<R: Rng>(&self, count: usize, rng: &mut R) -> Vec<(u32, u32)> {
        let hosts = self.hosts;
        let other_than = |host: u32, place: u32| place + u32::from(place >= host);
        let is_round = matches!(self.arrivals, Arrivals::Round);
        let sender = |place: usize, rng: &mut R| if is_round { place as u32 } else { rng.random_range(0..hosts) };
        let mut pairs = Vec::with_capacity(count);
        match self.pattern {
            Pattern::Random => pairs.extend((0..count).map(|place| {
                let src = sender(place, rng);
                (src, other_than(src, rng.random_range(0..hosts - 1)))
            })),
            Pattern::Permutation => {
                let partners = derangement(hosts, rng);
                pairs.extend((0..count).map(|place| sender(place, rng)).map(|src| (src, partners[src as usize])));
            }
            Pattern::AllToAll => {
                let (all, others) = (self.round() as usize, hosts as usize - 1);
                while pairs.len() < count {
                    pairs.extend(index::sample(rng, all, all.min(count - pairs.len())).into_iter().map(|pair| {
                        let src = (pair / others) as u32;
                        (src, other_than(src, (pair % others) as u32))
                    }));
                }
            }
            Pattern::Incast { senders, receiver } => {
                while pairs.len() < count {
                    let dst = receiver.map_or_else(|| rng.random_range(0..hosts), |host| host.0);
                    let places = index::sample(rng, hosts as usize - 1, senders as usize);
                    pairs.extend(places.into_iter().map(|place| (other_than(dst, place as u32), dst)));
                }
            }
        }
        pairs
    }
}

/// A uniform choice among the orders that leave no host in its place. It takes e tries on average.
fn derangement(hosts: u32, rng: &mut impl Rng) -> Vec<u32> {
    let mut partners: Vec<u32> = (0..hosts).collect();
    while partners.iter().zip(0..).any(|(&partner, host)| partner == host) {
        partners.shuffle(rng);
    }
    partners
}
