//! What one attempt spends its time on.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::network::{Delivery, HeldBy};
use crate::units::SimTime;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Activity {
    StartUp,
    Cores,
    Disks,
    #[default]
    Links,
    /// Waiting for the disks of another node, which is slow.
    Straggler,
}

impl Activity {
    /// What held a transfer back.
    #[inline]
    pub fn of<T>(delivery: &Delivery<T>) -> Self {
        match delivery.held_by {
            HeldBy::Links => Self::Links,
            HeldBy::Disks => Self::Disks,
            HeldBy::SlowDisks => Self::Straggler,
        }
    }
}

/// Cores, disks and links serve a step side by side. Its own computing counts first, and each of the others only for
/// as long as it then keeps the step waiting.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Stopwatch {
    /// The time up to this has been counted.
    counted: SimTime,
    /// In nanoseconds. Only their proportions matter, so they are kept small.
    times: [f32; 5],
}

impl Stopwatch {
    pub fn starting(time: SimTime) -> Self {
        Self { counted: time, times: [0.0; 5] }
    }

    /// Counts the time up to `until` that has not been counted.
    #[inline]
    pub fn count(&mut self, until: SimTime, activity: Activity) {
        if until > self.counted {
            self.times[activity as usize] += (until.0 - self.counted.0) as i64 as f32;
            self.counted = until;
        }
    }

    /// Forgets the time before `now`, unless the attempt is still being launched.
    pub fn restart(&mut self, now: SimTime) {
        if self.counted <= now || self.times[Activity::StartUp as usize + 1..] != [0.0; 4] {
            *self = Self::starting(now);
        }
    }

    /// What an attempt has spent, whose work would have taken `alone` with its node and the network to itself.
    #[inline]
    pub fn read(&self, alone: SimTime) -> Spent {
        Spent { times: self.times, alone: alone.0 as f32 }
    }
}

/// An attempt's nanoseconds by [`Activity`], or the sum of several attempts'.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Spent {
    pub(super) times: [f32; 5],
    pub(super) alone: f32,
}

impl Spent {
    /// For an attempt that only lets its `time` pass.
    pub fn passing(time: SimTime) -> Self {
        Self { times: [0.0, time.0 as f32, 0.0, 0.0, 0.0], alone: time.0 as f32 }
    }

    /// So much of its computing was start-up.
    #[must_use]
    pub fn with_warm_up(mut self, time: SimTime) -> Self {
        let time = (time.0 as f32).min(self.times[Activity::Cores as usize]);
        self.times[Activity::Cores as usize] -= time;
        self.times[Activity::StartUp as usize] += time;
        Self { alone: (self.alone - time).max(0.0), ..self }
    }
}

/// It decides nothing, so it is no part of the digest.
impl Hash for Spent {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
