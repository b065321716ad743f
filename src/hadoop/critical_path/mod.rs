//! Splits a job's time along its critical path into causes that add up. It only watches, and costs no event.
//!
//! The path runs through the job's *phases*: its maps and then its reduces, or a chain of Spark's stages. Within a
//! phase it follows the attempt that ends last, through its wait and then its work. Each attempt carries a
//! [`Stopwatch`], and the scheduler says with each grant what held it up. `docs/explain.md` has the rules.

mod phase;
mod stopwatch;

use serde::{Deserialize, Serialize};

pub(crate) use self::phase::{LastAttempt, Phase, Width};
pub(crate) use self::stopwatch::{Activity, Spent, Stopwatch};
use super::causes::{Cause, Causes, Delayed};
use super::cluster::Cluster;
use crate::units::SimTime;

/// A job's critical path from its submission `until` some moment.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Path {
    pub causes: Causes,
    until: SimTime,
}

impl Path {
    pub fn starting(now: SimTime) -> Self {
        Self { causes: Causes::default(), until: now }
    }

    /// Puts the time from its end to `time` down to one cause.
    pub fn extend(&mut self, time: SimTime, cause: Cause) {
        self.causes[cause] += time - self.until;
        self.until = self.until.max(time);
    }

    /// Extends it to a grant at `time`.
    pub fn wait(&mut self, cluster: &Cluster, time: SimTime, delayed: Delayed) {
        self.extend(time, cause_of_wait(cluster, time - self.until, delayed));
    }

    /// Extends it to the start of an ApplicationMaster.
    pub fn start_master(&mut self, cluster: &Cluster, now: SimTime, delayed: Delayed) {
        self.wait(cluster, now - cluster.settings.master_launch, delayed);
        self.extend(now, Cause::StartUp);
    }

    /// All that the job has done so far has to be done again.
    pub fn write_off(&mut self) {
        for cause in Cause::ALL.into_iter().filter(|&cause| !phase::is_wait_for_scheduler(cause)) {
            let time = std::mem::take(&mut self.causes[cause]);
            self.causes[Cause::Failures] += time;
        }
    }
}

/// Where there is room, a request is granted within a few heartbeats. If that took longer, a limit held it back, even
/// if the limit has been lifted since: that on running jobs, for one.
#[inline]
pub(crate) fn cause_of_wait(cluster: &Cluster, waited: SimTime, Delayed { by, for_locality }: Delayed) -> Cause {
    let settings = cluster.settings;
    let usual = (settings.heartbeat + settings.master_heartbeat + cluster.handoff) * 3;
    if by == Cause::StartUp && !for_locality && waited > usual { Cause::QueueLimit } else { by }
}
