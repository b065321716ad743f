//! Speculative execution: a second attempt for a slow task.
//!
//! Attempts do not report their progress every few seconds. They report the end that their progress points to, and
//! only when that has moved, so the ApplicationMaster looks at them only while one of them is long.
//!
//! | Release | Speculates on |
//! |---|---|
//! | Hadoop 1 | Every task that has run for 60 s and trails the mean progress by 0.2. |
//! | Hadoop 2 and 3 | The task that a replacement of mean length would beat by the most, once 5% have finished. One map and one reduce in 15 s, and at most 10 at once, or 1% of the tasks, or 10% of those that run. |
//!
//! An attempt reports the end that its progress points to when that has moved by a quarter. One that looks shorter than
//! 12.5 s is never reported as slow, and scans of long attempts space out to a sixteenth of their age.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};

use super::attempts::{Attempt, Launch};
use super::{MapReduceMaster, Phase};
use crate::engine::Timer;
use crate::hadoop::cluster::Cluster;
use crate::hadoop::events::Cx;
use crate::hadoop::mapreduce::messages::JobEvent;
use crate::hadoop::records::TaskKind;
use crate::hadoop::scheduler::ContainerId;
use crate::hadoop::settings::Version;
use crate::units::SimTime;

/// Hadoop 1 speculates on a task that has run this long and trails the mean progress by this much.
const MRV1_LAG: SimTime = SimTime::secs(60);
const MRV1_GAP: f64 = 0.2;
/// Later releases look this often, and wait this long after starting a speculative attempt.
const BETWEEN_SCANS: SimTime = SimTime::secs(1);
const AFTER_SPECULATION: SimTime = SimTime::secs(15);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Speculator {
    pub timer: Option<Timer>,
    /// For maps and reduces: whether an attempt has reported that it is long.
    suspects: [bool; 2],
    next_scan: SimTime,
}

impl MapReduceMaster {
    pub(super) fn note_estimate(&mut self, container: ContainerId, expected_end: SimTime, cx: &Cx) {
        let Some(attempt) = self.attempts.get_mut(cx.step(), &container) else { return };
        attempt.expected_end = expected_end;
        if !self.speculator.suspects[attempt.launch.kind as usize] {
            self.speculator.get_mut(cx.step()).suspects[attempt.launch.kind as usize] = true;
        }
    }

    pub(super) fn schedule_speculation(&mut self, cluster: &Cluster, cx: &mut Cx) {
        let kinds = [TaskKind::Map, TaskKind::Reduce];
        if self.speculator.timer.is_none() && kinds.into_iter().any(|kind| self.may_speculate(cluster, kind)) {
            let timer =
                self.set_timer(self.speculator.next_scan.max(cx.now() + BETWEEN_SCANS), JobEvent::Speculate, cx);
            self.speculator.get_mut(cx.step()).timer = Some(timer);
        }
    }

    fn may_speculate(&self, cluster: &Cluster, kind: TaskKind) -> bool {
        let (tasks, maps) = (self.progress(kind), self.progress(TaskKind::Map));
        // A reduce that waits for maps is not slow.
        let has_its_input = kind == TaskKind::Map || (maps.done == self.plan.maps && maps.idle == 0);
        let has_a_mean = tasks.done > 0 && u64::from(tasks.done) * 20 >= self.plan.count(kind).into();
        self.speculator.suspects[kind as usize]
            && self.plan.submission(cluster).conf.of(kind).speculative
            && tasks.idle == 0
            && has_its_input
            && (has_a_mean || cluster.settings.version == Version::Hadoop1)
    }

    pub(super) fn speculate(&mut self, cluster: &Cluster, cx: &mut Cx) {
        let (step, now) = (cx.step(), cx.now());
        let mut speculator = Speculator { timer: None, next_scan: SimTime::MAX, ..*self.speculator };
        let mut pause = SimTime::ZERO;
        for kind in [TaskKind::Map, TaskKind::Reduce] {
            if self.phase() != Phase::Running || !self.may_speculate(cluster, kind) {
                continue;
            }
            // Scans space out as the attempts age, so a task of days costs few events.
            let youngest = self.running(kind).rfind(|attempt| self.is_candidate(attempt, now));
            let youngest = youngest.or_else(|| self.running(kind).rfind(|attempt| self.is_backed(attempt)));
            speculator.suspects[kind as usize] = youngest.is_some();
            let next_scan = youngest.map_or(SimTime::MAX, |attempt| now + (now - attempt.launch.start) / 16);
            speculator.next_scan = speculator.next_scan.min(next_scan);

            let slow = if cluster.settings.version == Version::Hadoop1 {
                self.trailing(kind, now)
            } else {
                let slowest = self.outrun(kind, now);
                pause = if slowest.is_some() { AFTER_SPECULATION } else { pause };
                slowest.into_iter().collect()
            };
            for launch in slow {
                self.ask_to_speculate(cluster, kind, launch.task, launch.node, cx);
            }
        }
        let soonest = if speculator.next_scan == SimTime::MAX { now } else { speculator.next_scan };
        self.speculator.set(step, Speculator { next_scan: soonest.max(now + pause), ..speculator });
    }

    /// The attempts of a kind, oldest first.
    fn running(&self, kind: TaskKind) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.values().filter(move |attempt| attempt.launch.kind == kind)
    }

    /// Whether its task has a second attempt, or has asked for one.
    #[inline]
    fn is_backed(&self, Attempt { launch, twin, .. }: &Attempt) -> bool {
        twin.is_some() || self.speculation_asked.contains(&(launch.kind, launch.task))
    }

    #[inline]
    fn is_candidate(&self, attempt: &Attempt, now: SimTime) -> bool {
        attempt.expected_end > now && !self.is_backed(attempt)
    }

    /// Over all the tasks of a kind, where a task with two attempts counts their mean.
    fn mean_progress(&self, kind: TaskKind, now: SimTime) -> f64 {
        let part = |attempt: &Attempt| progress(attempt, now) / if attempt.twin.is_some() { 2.0 } else { 1.0 };
        let done = f64::from(self.progress(kind).done) + self.running(kind).map(part).sum::<f64>();
        (done / f64::from(self.plan.count(kind))).min(1.0)
    }

    /// Hadoop 1's rule.
    fn trailing(&self, kind: TaskKind, now: SimTime) -> Vec<Launch> {
        let mean = LazyCell::new(|| self.mean_progress(kind, now));
        let old = self.running(kind).take_while(|attempt| now - attempt.launch.start >= MRV1_LAG);
        let trails = |attempt: &&Attempt| self.is_candidate(attempt, now) && *mean - progress(attempt, now) >= MRV1_GAP;
        old.filter(trails).map(|attempt| attempt.launch).collect()
    }

    /// Later releases' rule: the attempt that a replacement would beat by the most.
    fn outrun(&self, kind: TaskKind, now: SimTime) -> Option<Launch> {
        let tasks = self.progress(kind);
        let replacement_end = now + tasks.done_time / tasks.done.into();
        let beaten = self.running(kind).filter(|attempt| attempt.expected_end > replacement_end);
        let slowest = beaten.filter(|attempt| !self.is_backed(attempt)).max_by_key(|attempt| attempt.expected_end)?;
        let backed = self.running(kind).filter(|attempt| self.is_backed(attempt));
        let speculating = backed.map(|attempt| if attempt.twin.is_some() { 1 } else { 2 }).sum::<u32>() / 2;
        let most = 10.max(self.plan.count(kind) / 100).max(tasks.running / 10);
        (speculating < most).then_some(slowest.launch)
    }
}

fn progress(attempt: &Attempt, now: SimTime) -> f64 {
    let start = attempt.launch.start;
    ((now - start).0 as f64 / (attempt.expected_end - start).0.max(1) as f64).min(1.0)
}
