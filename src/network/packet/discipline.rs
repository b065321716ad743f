//! Queue disciplines: which arriving packets are marked or dropped. Those that are let in leave in order.

use std::sync::Arc;

use rand::Rng;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::RedSettings;
use super::state::State;
use crate::engine::Stream;
use crate::engine::state::{Step, Table};
use crate::units::SimTime;

/// A rule for admitting packets to a link's queue. One value serves every link. A rule that needs more than four
/// numbers for each is a [`StatefulDiscipline`].
pub trait QueueDiscipline: Send + Sync {
    /// Judges a packet. One that finds the buffer full is dropped whatever the verdict.
    ///
    /// `memory` belongs to this queue and is zero at first. It and `rng` are rolled back and saved for the discipline.
    fn judge(&self, arrival: &Arrival, memory: &mut [f64; 4], rng: &mut Stream) -> Verdict;
}

/// A rule for admitting packets whose fields are its state. Each queue gets a copy of the value that was registered,
/// which is rolled back and saved for it, as that of a [`StatefulControl`](super::StatefulControl) is.
///
/// ```
/// use howdah::engine::Stream;
/// use howdah::network::{Arrival, Protocols, StatefulDiscipline, Verdict};
///
/// /// Drops a packet once ten in a row have had to wait.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
/// struct Impatient {
///     in_a_row: u32,
/// }
///
/// impl StatefulDiscipline for Impatient {
///     fn judge(&mut self, arrival: &Arrival, _: &mut Stream) -> Verdict {
///         self.in_a_row = if arrival.waiting > 0 { self.in_a_row % 10 + 1 } else { 0 };
///         if self.in_a_row == 10 { Verdict::Drop } else { Verdict::Accept }
///     }
/// }
///
/// Protocols::default().register_stateful_queue("impatient", |_| Impatient::default());
/// ```
pub trait StatefulDiscipline: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Judges a packet. One that finds the buffer full is dropped whatever the verdict.
    fn judge(&mut self, arrival: &Arrival, rng: &mut Stream) -> Verdict;
}

/// A packet, and the queue as it finds it. A test can start from the default.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Arrival {
    /// The time.
    pub now: SimTime,
    /// How many packets wait, besides the one being sent. Each priority is counted apart, and so are a host's own
    /// packets and those that it forwards.
    pub waiting: u32,
    /// How long this packet would wait, unless one of a higher priority comes.
    pub delay: SimTime,
    /// How long the link has had nothing to send.
    pub idle: SimTime,
    /// How long the link takes to send a full segment.
    pub segment_time: SimTime,
    /// Whether the packet's connection uses ECN.
    pub uses_ecn: bool,
}

/// What becomes of a packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It joins the queue.
    Accept,
    /// It joins the queue, and if it carries data of a connection that uses ECN, it is marked.
    Mark,
    /// It is lost.
    Drop,
}

/// The discipline of a run.
#[derive(Clone)]
pub(super) enum Discipline {
    /// Drops only when the buffer is full, and marks from a threshold on, as DCTCP wants. It is the usual one and
    /// has no memory, so it is spared a dynamic call for each packet.
    DropTail {
        threshold: u32,
    },
    Plugged(Arc<dyn QueueDiscipline>),
    Stateful(Arc<Judge>),
}

type Judge = dyn Fn(&Arrival, &mut State, &mut Stream) -> Verdict + Send + Sync;

/// What the discipline knows of each of a site's queues. Only the table that it uses has rows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Memories {
    numbers: Table<[f64; 4]>,
    states: Table<State>,
}

crate::rewindable!(Memories { numbers, states });

impl Discipline {
    pub fn stateful<Q: StatefulDiscipline>(first: Q) -> Self {
        Self::Stateful(Arc::new(move |arrival, state, rng| state.get(&first).judge(arrival, rng)))
    }

    pub fn memories(&self, queues: usize) -> Memories {
        match self {
            Self::DropTail { .. } => Memories::default(),
            Self::Plugged(_) => Memories { numbers: vec![[0.0; 4]; queues].into(), ..Memories::default() },
            Self::Stateful(_) => Memories { states: vec![State::Unused; queues].into(), ..Memories::default() },
        }
    }

    #[inline(always)]
    pub fn judge(
        &self,
        arrival: &Arrival,
        (memories, place, step): (&mut Memories, usize, Step),
        rng: &mut Stream,
    ) -> Verdict {
        match self {
            Self::DropTail { threshold } if *threshold > 0 && arrival.waiting >= *threshold => Verdict::Mark,
            Self::DropTail { .. } => Verdict::Accept,
            Self::Plugged(discipline) => discipline.judge(&{ *arrival }, memories.numbers.get_mut(step, place), rng),
            Self::Stateful(judge) => judge(&{ *arrival }, memories.states.get_mut(step, place), rng),
        }
    }
}

/// Random early detection (Floyd and Jacobson, 1993).
pub(super) struct Red(pub RedSettings);

impl QueueDiscipline for Red {
    fn judge(&self, arrival: &Arrival, [mean, spared, last_arrival, _]: &mut [f64; 4], rng: &mut Stream) -> Verdict {
        let RedSettings { min_packets, max_packets, probability, weight } = self.0;
        let (min, max) = (f64::from(min_packets), f64::from(max_packets));
        // An idle link counts as if it had been sending packets that each found the queue empty.
        let now = arrival.now.0 as f64;
        let idle = (arrival.idle.0 as f64).min(now - std::mem::replace(last_arrival, now));
        let missed = (idle / arrival.segment_time.0 as f64).floor();
        if missed > 0.0 && *mean > 1e-3 {
            *mean *= libm::pow(1.0 - weight, missed);
        }
        *mean += weight * (f64::from(arrival.waiting) - *mean);
        if *mean < min {
            *spared = 0.0;
            return Verdict::Accept;
        }
        if *mean < max {
            // The chance grows with each packet spared, which spaces the picked ones evenly.
            let chance = probability * (*mean - min) / (max - min);
            if rng.random::<f64>() * (1.0 - *spared * chance) >= chance {
                *spared += 1.0;
                return Verdict::Accept;
            }
        }
        *spared = 0.0;
        if arrival.uses_ecn { Verdict::Mark } else { Verdict::Drop }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn red_spaces_its_picks_uniformly_up_to_the_inverse_of_the_chance() {
        let red = Red(RedSettings { min_packets: 20, max_packets: 60, probability: 0.1, weight: 1.0 });
        let (mut memory, mut rng, zero) = ([0.0; 4], Stream::new(1, "test", 0), SimTime::ZERO);
        let mut picks = |waiting| {
            let arrival =
                Arrival { now: zero, waiting, delay: zero, idle: zero, segment_time: SimTime(1), uses_ecn: false };
            Vec::from_iter((0..21_000).filter(|_| red.judge(&arrival, &mut memory, &mut rng) == Verdict::Drop))
        };
        assert_eq!((picks(19).len(), picks(60).len()), (0, 21_000));
        // A chance of 0.05 gives gaps of 1 to 20, whose mean is 10.5.
        let halfway = picks(40);
        assert!(halfway.len().abs_diff(2000) < 80, "{}", halfway.len());
        assert_eq!(halfway.windows(2).map(|pair| pair[1] - pair[0]).max(), Some(20));
    }
}
