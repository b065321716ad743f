//! One phase of a job: tasks of one kind, all of which must end before the job goes on.

use serde::{Deserialize, Serialize};

use super::Path;
use super::stopwatch::{Activity, Spent};
use crate::hadoop::causes::{Cause, NarrowPhase};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::records::TaskKind;
use crate::hadoop::resources::Resources;
use crate::units::SimTime;

const HARDWARE: [(Activity, Cause); 3] =
    [(Activity::Cores, Cause::Cores), (Activity::Disks, Cause::Disks), (Activity::Links, Cause::Links)];
const WAITS: [Cause; 7] =
    [Cause::QueueLimit, Cause::Memory, Cause::Vcores, Cause::Slots, Cause::JobLimit, Cause::StartUp, Cause::Failures];

pub(super) fn is_wait_for_scheduler(cause: Cause) -> bool {
    cause == Cause::QueueLimit || is_lack_of_room(cause)
}

fn is_lack_of_room(cause: Cause) -> bool {
    matches!(cause, Cause::Memory | Cause::Vcores | Cause::Slots)
}

/// Nanoseconds by cause.
type Weights = [f64; Cause::ALL.len()];

/// What has happened in a phase so far. Sums of time are in nanoseconds, and only their proportions matter.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Phase {
    start: SimTime,
    /// Its waits have been counted up to this moment, by their places in [`WAITS`].
    waited_until: SimTime,
    waits: [f32; WAITS.len()],
    /// When it first had an attempt running, and when the latest task had its first.
    first_launch: Option<SimTime>,
    last_new_task: SimTime,
    most_running: u32,
    /// The attempts that have succeeded, and what they spent.
    succeeded: u32,
    spent: Spent,
    /// The time of the attempts that did not.
    wasted: f32,
    /// How long its attempts have waited for lost input to be made again, and until when.
    stalled: f32,
    stalled_until: SimTime,
}

/// The attempt whose success ends a phase.
#[derive(Clone, Copy)]
pub(crate) struct LastAttempt {
    pub kind: TaskKind,
    /// For one of Spark's, its stage's number.
    pub stage: Option<u32>,
    pub launched: SimTime,
    pub spent: Spent,
    /// Why it was needed, unless it was its task's first.
    pub repeats_for: Option<Cause>,
    /// Whether the workload states its time.
    pub is_fixed: bool,
}

/// What the cluster has for the tasks of a phase.
pub(crate) struct Width {
    /// How many cores, disks and hosts' links there are.
    servers: [f64; 3],
    /// How many of the tasks it holds, and how many of those the job allows itself.
    room: f64,
    allowed: f64,
}

impl Width {
    /// For tasks of a `kind`, of which each slot or `container` runs `each`, and the job at most `limit`.
    pub fn new(cluster: &Cluster, kind: TaskKind, container: Resources, each: u32, limit: Option<u32>) -> Self {
        let mut width = Self { servers: [0.0; 3], room: 0.0, allowed: 0.0 };
        for group in &cluster.settings.groups {
            let held = match kind {
                _ if cluster.uses_containers() => group.offered.holds(cluster.settings.counted(container)) as f64,
                TaskKind::Map => group.map_slots.into(),
                TaskKind::Reduce => group.reduce_slots.into(),
            };
            let count = f64::from(group.count);
            width.room += count * held * f64::from(each);
            for (servers, own) in width.servers.iter_mut().zip([group.cores, group.disks, 1]) {
                *servers += count * f64::from(own);
            }
        }
        Self { allowed: limit.map_or(width.room, |limit| width.room.min(limit.into())), ..width }
    }
}

impl Phase {
    /// A phase that starts `now`, with so many of its attempts `running` already.
    pub fn starting(now: SimTime, running: u32) -> Self {
        let first_launch = (running > 0).then_some(now);
        Self {
            start: now,
            waited_until: now,
            first_launch,
            last_new_task: now,
            most_running: running,
            ..Self::default()
        }
    }

    /// How long its tasks have waited since that was last counted.
    #[inline]
    pub fn uncounted(&self, now: SimTime) -> SimTime {
        now - self.waited_until
    }

    /// Whether it has had as many attempts running as a `limit` allows.
    #[inline]
    pub fn has_reached(&self, limit: Option<u32>) -> bool {
        limit.is_some_and(|limit| self.most_running >= limit)
    }

    /// Counts that wait.
    #[inline]
    pub fn wait(&mut self, now: SimTime, cause: Cause) {
        let place = WAITS.iter().position(|&wait| wait == cause).expect("a task waits for one of these");
        self.waits[place] += self.uncounted(now).0 as i64 as f32;
        self.waited_until = now;
    }

    /// An attempt of this `number` within its task starts, after a wait for `cause`, and so many are then `running`.
    #[inline]
    pub fn launch(&mut self, now: SimTime, cause: Cause, number: u32, running: u32) {
        self.wait(now, cause);
        self.first_launch.get_or_insert(now);
        self.most_running = self.most_running.max(running);
        if number == 0 {
            self.last_new_task = now;
        }
    }

    #[inline]
    pub fn succeed(&mut self, spent: &Spent) {
        self.succeeded += 1;
        self.spent.alone += spent.alone;
        self.spent.times.iter_mut().zip(spent.times).for_each(|(sum, time)| *sum += time);
    }

    /// The work of an attempt that was `launched` then is lost.
    pub fn waste(&mut self, launched: SimTime, now: SimTime) {
        self.wasted += (now - launched.max(self.start)).0 as f32;
    }

    /// Some of its input was lost at `from`, and is there again `now`.
    pub fn stall(&mut self, from: SimTime, now: SimTime) {
        self.stalled += (now - from.max(self.stalled_until).max(self.start)).0 as f32;
        self.stalled_until = now;
    }

    /// Extends a path that ends where the phase starts, to its end.
    pub fn close(&self, path: &mut Path, now: SimTime, last: &LastAttempt, width: &Width) {
        let length = |time: SimTime| time.0 as f64;
        let launched = last.launched.max(self.start);
        let queued_until = if last.repeats_for.is_some() { launched.min(self.last_new_task) } else { launched };
        let (repeating, running) = (length(launched - queued_until), length(now - launched));
        let stalled = (f64::from(self.stalled) - repeating).clamp(0.0, running);

        let mut weights = Weights::default();
        weights[last.repeats_for.unwrap_or(Cause::Failures) as usize] += repeating;
        weights[Cause::Failures as usize] += stalled;
        let first = self.first_launch.unwrap_or(self.start).min(queued_until);
        self.share_wait(&mut weights, [first - self.start, queued_until - first].map(length), last.is_fixed, width);
        self.share_work(&mut weights, running - stalled, last, width);
        if last.is_fixed {
            weights[Cause::FixedTime as usize] = std::mem::take(&mut weights[Cause::Cores as usize]);
        }

        // What rounding leaves goes to the largest, so that the causes add up to the nanosecond.
        let (whole, sum) = (now - path.until, weights.iter().sum::<f64>().max(1.0));
        let lost = whole.scale(weights[Cause::TooFewTasks as usize] / sum);
        if lost > path.causes.narrowest.map_or(SimTime::ZERO, |phase| phase.lost) {
            let (LastAttempt { kind, stage, .. }, tasks, room) = (*last, self.succeeded, width.allowed as u32);
            path.causes.narrowest =
                Some(NarrowPhase { is_of_reduces: kind == TaskKind::Reduce, stage, tasks, room, length: whole, lost });
        }
        let largest = Cause::ALL.into_iter().max_by(|&a, &b| weights[a as usize].total_cmp(&weights[b as usize]));
        for cause in Cause::ALL.into_iter().filter(|&cause| Some(cause) != largest && weights[cause as usize] > 0.0) {
            path.extend(now.min(path.until + whole.scale(weights[cause as usize] / sum)), cause);
        }
        path.extend(now, largest.expect("there are causes"));
    }

    /// Shares out the last attempt's wait: for the phase's `first` launch, and then `behind` the phase's other tasks.
    ///
    /// A wait behind others is as long as they make it. So their start-up, lost work and waits for slow nodes take their
    /// part of it, and so does hardware that was too busy for more tasks at once to have helped.
    fn share_wait(&self, weights: &mut Weights, [first, behind]: [f64; 2], is_fixed: bool, width: &Width) {
        let (waited, wasted) = (self.waits.iter().copied().map(f64::from).sum::<f64>(), f64::from(self.wasted));
        if waited == 0.0 {
            weights[Cause::StartUp as usize] += first + behind;
            return;
        }
        let (start_up, work) = (time_of(&self.spent, Activity::StartUp), work_of(&self.spent));
        let straggling = time_of(&self.spent, Activity::Straggler);
        let held = (start_up + work + wasted + straggling).max(1.0);
        for (cause, wait) in WAITS.into_iter().zip(self.waits).filter(|&(_, wait)| wait > 0.0) {
            let [first, mut behind] = [first, behind].map(|time| time * f64::from(wait) / waited);
            if is_wait_for_scheduler(cause) || cause == Cause::JobLimit {
                let at_once = if is_lack_of_room(cause) { width.room } else { self.most_running.into() };
                let (hardware, saturation) = self.busiest(at_once, is_fixed, width);
                let taken = [
                    (Cause::StartUp, start_up),
                    (Cause::Failures, wasted),
                    (Cause::Skew, straggling),
                    (hardware, work * saturation),
                ];
                taken.iter().for_each(|&(cause, time)| weights[cause as usize] += behind * time / held);
                behind *= (1.0 - taken.iter().map(|(_, time)| time / held).sum::<f64>()).max(0.0);
            }
            weights[cause as usize] += first + behind;
        }
    }

    /// The hardware that so many such tasks `at_once` keep busiest, and the share of the gain from twice as many that it
    /// would deny them: none while it is half idle, and all when it is never idle.
    fn busiest(&self, at_once: f64, is_fixed: bool, width: &Width) -> (Cause, f64) {
        let work = work_of(&self.spent).max(1.0);
        let hindered = 1.0 - f64::from(self.spent.alone) / work;
        let uses = HARDWARE.into_iter().zip(width.servers).map(|((activity, cause), servers)| {
            // A task whose time is stated only lets it pass.
            let time = if is_fixed && activity == Activity::Cores { 0.0 } else { time_of(&self.spent, activity) };
            let (share, tasks_each) = ((time / work).min(1.0), at_once / servers);
            // A server is idle only while none of its tasks wants it.
            let used = if tasks_each > 1.0 { 1.0 - (1.0 - share).powf(tasks_each) } else { share * tasks_each };
            // What tasks lost to one another shows a limit that those counts do not, such as an uplink or a hot disk.
            (cause, (2.0 * used - 1.0).max(hindered.min(share)).max(0.0), share)
        });
        let (cause, saturation, _) =
            uses.max_by(|a, b| (a.1 * a.2).total_cmp(&(b.1 * b.2))).expect("there is hardware");
        (cause, saturation)
    }

    /// Shares out the `time` for which the last attempt ran.
    fn share_work(&self, weights: &mut Weights, time: f64, last: &LastAttempt, width: &Width) {
        let (own, tasks) = (&last.spent, f64::from(self.succeeded.max(1)));
        let (start_up, work) = (time_of(own, Activity::StartUp), work_of(own));
        let straggling = time_of(own, Activity::Straggler);
        let scale = time / (start_up + work + straggling).max(1.0);
        weights[Cause::Skew as usize] += straggling * scale;
        if work == 0.0 {
            weights[Cause::StartUp as usize] += time - straggling * scale;
            return;
        }
        weights[Cause::StartUp as usize] += start_up * scale;

        // A task that is long only because it met more competition is no straggler.
        let [mean_work, mean_alone] = [work_of(&self.spent), self.spent.alone.into()].map(|sum| sum / tasks);
        let skew = (1.0 - mean_alone / f64::from(own.alone).max(1.0)).min(1.0 - mean_work / work).max(0.0);
        weights[Cause::Skew as usize] += work * skew * scale;

        // More tasks help only where there is room for them, only with what a task takes alone, and only until they are
        // no longer than their start-up. A phase that uses half of what it could is wide enough.
        let (usual, waited) = (work * (1.0 - skew), WAITS.into_iter().zip(self.waits));
        let held_back: f32 = waited.filter(|&(cause, _)| is_wait_for_scheduler(cause)).map(|(_, wait)| wait).sum();
        let free = (1.0 - f64::from(held_back) / time.max(1.0)).max(0.0);
        let overhead = time_of(&self.spent, Activity::StartUp) / tasks;
        let divisible = if last.is_fixed { 0.0 } else { free * ((mean_alone.min(usual) - overhead) / usual).max(0.0) };
        for ((activity, cause), servers) in HARDWARE.into_iter().zip(width.servers) {
            let part = time_of(own, activity) * (1.0 - skew) * scale;
            let idle = (1.0 - 2.0 * tasks / servers.min(width.allowed)).max(0.0);
            weights[Cause::TooFewTasks as usize] += part * divisible * idle;
            weights[cause as usize] += part * (1.0 - divisible * idle);
        }
    }
}

fn time_of(spent: &Spent, activity: Activity) -> f64 {
    spent.times[activity as usize].into()
}

/// All but start-up and waits for slow nodes.
fn work_of(spent: &Spent) -> f64 {
    HARDWARE.into_iter().map(|(activity, _)| time_of(spent, activity)).sum()
}
