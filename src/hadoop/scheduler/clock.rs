//! The scheduler's own time, and its one timer.
//!
//! What the scheduler decides takes a handoff to reach anyone. So it need not wake for each heartbeat or review: it
//! catches up on them, in order and as of each one's own time, whenever a message comes or half a handoff has passed.
//! The outcome is the same, and a busy scheduler has hardly more events than messages.

use serde::{Deserialize, Serialize};

use super::protocol::{Messages, SchedulerEvent};
use crate::engine::{Context, Timer};
use crate::hadoop::cluster::Beat;
use crate::units::SimTime;

/// With no task running and nothing heard for this long, the jobs that are left are stuck, and the scheduler stops.
const STALL: SimTime = SimTime::secs(86_400);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Clock {
    /// The time of what the scheduler is doing, which may be a little before that of its event.
    pub now: SimTime,
    /// The next heartbeat, review or change of a node that matters.
    pub due: Option<SimTime>,
    /// That heartbeat, if nothing else is due with it.
    pub due_beat: Option<Beat>,
    /// The last message or grant.
    pub last_progress: SimTime,
    timer: Option<Timer>,
}

impl Clock {
    /// Whether a scheduler with no task running should still try at `time`.
    #[inline]
    pub fn still_tries_at(&self, time: SimTime) -> bool {
        time < self.last_progress + STALL
    }

    /// Keeps the timer early enough. What is `urgent` has no time to spare, so it is not put off.
    #[inline]
    pub fn set_timer<F>(&mut self, handoff: SimTime, urgent: Option<SimTime>, cx: &mut Context<impl Messages, F>) {
        let latest = self.due.map(|due| {
            let put_off = (due + handoff / 2).min(due.max(SimTime::LIMIT));
            urgent.map_or(put_off, |urgent| urgent.min(put_off)).max(cx.now())
        });
        let set = self.timer.filter(|timer| !cx.has_fired(*timer));
        let will_do = match (set, latest) {
            (Some(timer), Some(latest)) => timer.time() <= latest,
            (set, latest) => set.is_none() && latest.is_none(),
        };
        if !will_do {
            set.into_iter().for_each(|timer| cx.cancel(timer));
            self.timer = latest.map(|time| cx.set_timer(time, SchedulerEvent::Wake));
        }
    }
}
