//! One attempt on its node. It first shuffles or replays its flows, if it has any, and then goes through its stages
//! in steps. Where its disks have no queue it takes several steps as one *stride*.

use serde::{Deserialize, Serialize};

use super::container::{Container, Progress, REPORT_INTERVAL};
use super::hdfs_streams::HdfsStreams;
use super::replaying::Replay;
use super::shuffle::Shuffles;
use crate::engine::Timer;
use crate::engine::state::Key;
use crate::hadoop::cluster::{DISK_REQUEST, OPENING};
use crate::hadoop::critical_path::Activity;
use crate::hadoop::events::Ticket;
use crate::hadoop::hdfs::Unavailable;
use crate::hadoop::mapreduce::messages::{Purpose, TaskEvent};
use crate::hadoop::mapreduce::task::Stage;
use crate::hadoop::records::{ByteCounters, Status};
use crate::network::{Delivery, Tag, bulk};
use crate::units::{Bytes, SimTime};

/// Each stride at disks without a queue is this many times the last.
const STRIDE_GROWTH: u64 = 4;
/// A long reduce that reports its progress takes at least so many strides.
const REPORTS_OF_A_REDUCE: u64 = 12;
/// An attempt's last step is taken as done this long before its end, unless cores are short.
const SURE_END: SimTime = SimTime::secs(1);

/// What will wake an attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Waits {
    Timer(Timer),
    Cores(Tag),
    Hdfs,
    #[default]
    Shuffle,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub progress: Progress,
    pub state: State,
}

impl Attempt {
    pub fn bytes(&self) -> ByteCounters {
        let (mut bytes, (input, output)) = (self.progress.bytes, self.state.streams.delivered());
        bytes += ByteCounters { input, output, ..ByteCounters::default() };
        bytes
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct State {
    pub waits: Waits,
    /// The current step ends only once the cores have served these.
    computing: [Tag; 2],
    /// The next step.
    pub stage: u16,
    step: u16,
    /// How many steps were last taken as one.
    stride: u16,
    nominal_done: SimTime,
    /// How far that is ahead of where single steps would on average be during the stride.
    nominal_lead: SimTime,
    streams: HdfsStreams,
    /// What held their latest delivery back.
    streams_wait_for: Activity,
    pub shuffle: Option<Key>,
    replay: Replay,
}

/// An attempt that is acting. Its methods return a status when the attempt has ended.
pub(super) struct Running<'a, 'c> {
    pub on: Container<'a, 'c>,
    pub state: &'a mut State,
    pub shuffles: &'a mut Shuffles,
}

impl Running<'_, '_> {
    pub fn begin(&mut self) -> Option<Status> {
        if self.on.work.replayed.is_some() {
            return Replay::begin(&mut self.on).then(|| self.advance())?;
        }
        if self.on.work.fetch.is_none() {
            return self.advance();
        }
        self.state.shuffle = Some(self.shuffles.open(&mut self.on));
        self.shuffle(self.on.progress.not_before)
    }

    pub fn delivered(&mut self, purpose: Purpose, delivery: &Delivery<Ticket>) -> Option<Status> {
        match purpose {
            Purpose::Fetch(fetch) => {
                self.on.progress.stopwatch.count(delivery.at, Activity::of(delivery));
                self.shuffles.fetched(&mut self.on, self.state.shuffle?, fetch, delivery);
                self.shuffle(delivery.at)
            }
            Purpose::Replayed(flow) => {
                self.on.progress.stopwatch.count(delivery.at, Activity::Links);
                let outcome =
                    self.state.replay.delivered(&mut self.on, flow, delivery).then_some(self.on.work.outcome)?;
                if outcome == Status::Succeeded { self.advance() } else { Some(outcome) }
            }
            Purpose::Read | Purpose::Write => {
                self.state.streams_wait_for = Activity::of(delivery);
                if self.state.waits == Waits::Hdfs {
                    self.on.progress.stopwatch.count(self.on.cx.now(), Activity::of(delivery));
                }
                let fed = self.state.streams.receive(&mut self.on, purpose, delivery);
                self.after_streams(fed)
            }
        }
    }

    /// A transfer has been aborted because a node at its other end was lost.
    pub fn broken(&mut self, purpose: Purpose, undelivered: Bytes) -> Option<Status> {
        match purpose {
            Purpose::Fetch(fetch) => {
                self.shuffles.fetch_broken(&mut self.on, self.state.shuffle?, fetch, undelivered);
                self.shuffle(self.on.cx.now() + OPENING)
            }
            Purpose::Replayed(flow) => {
                Replay::send(&mut self.on, flow, Some(undelivered));
                None
            }
            Purpose::Read | Purpose::Write => {
                let fed = self.state.streams.resume(&mut self.on, purpose, undelivered);
                self.after_streams(fed)
            }
        }
    }

    fn after_streams(&mut self, fed: Result<(), Unavailable>) -> Option<Status> {
        match fed {
            Err(Unavailable) => Some(Status::Failed),
            Ok(()) if self.state.waits == Waits::Hdfs => self.advance(),
            Ok(()) => None,
        }
    }

    /// So many maps are known to have finished. A reduce is on its job's critical path only once they all have.
    pub fn learn_of_outputs(&mut self, count: u32, start: SimTime) -> Option<Status> {
        if count == self.on.work.fetch_plan().maps {
            self.on.progress.stopwatch.restart(self.on.cx.now());
        }
        self.shuffle(start)
    }

    /// Does all that the shuffle can do from `start` on, and goes on to the reduce if that is all.
    pub fn shuffle(&mut self, start: SimTime) -> Option<Status> {
        if !self.shuffles.carry_on(&mut self.on, self.state.shuffle?, start) {
            return None;
        }
        self.state.shuffle = None;
        self.advance()
    }

    /// A piece of a merge may be done. The call may be meant for an attempt that had the same key, or has stopped
    /// shuffling.
    pub fn merged(&mut self) -> Option<Status> {
        let shuffle = self.state.shuffle.filter(|_| self.state.waits == Waits::Shuffle)?;
        self.shuffles.finish_merging(&mut self.on, shuffle).then(|| self.shuffle(self.on.cx.now() + OPENING))?
    }

    /// A watch on the cores is due. It may be that of a killed attempt that had the same key.
    pub fn computed(&mut self) -> Option<Status> {
        let Waits::Cores(work) = self.state.waits else { return self.merged() };
        if self.on.computing_left(work).1 { None } else { self.advance() }
    }

    /// Runs steps until one has to wait.
    pub fn advance(&mut self) -> Option<Status> {
        while !self.must_wait() {
            let Some(stage) = self.on.work.stages.get(usize::from(self.state.stage)) else {
                return Some(self.on.work.outcome);
            };
            let (from, count) = (u64::from(self.state.step), stage.steps());
            let to = if from + 1 == count { count } else { (from + self.next_stride(stage)).min(count) };
            let state = &mut *self.state;
            (state.stage, state.step) = if to == count { (state.stage + 1, 0) } else { (state.stage, to as u16) };
            self.start_stride(&stage.part([from, to], count), to - from);
            let now = self.on.cx.now();
            if self.state.streams.feed(&mut self.on, now).is_err() {
                return Some(Status::Failed);
            }
        }
        None
    }

    /// How many steps to take as one. Steps are for taking turns at a disk, so they grow while it has no queue.
    fn next_stride(&mut self, stage: &Stage) -> u64 {
        let Self { on, state, .. } = self;
        let read = on.work.reads.first().filter(|_| stage.input > Bytes::ZERO);
        let first = (bulk(&on.cluster.network.settings).0 / DISK_REQUEST.0).max(1);
        let mut stride = match on.is_disk_busy(read.map(|read| read.block().name)) {
            true => 1,
            false if u64::from(state.stride) < first || first == 1 => first,
            false => u64::from(state.stride) * STRIDE_GROWTH,
        };
        // Blocks lie on different disks, and are read one after another.
        if let Some(read) = read.filter(|_| on.work.reads.len() > 1) {
            stride = stride.min(read.bytes.0.div_ceil(DISK_REQUEST.0).max(1));
        }
        // A reduce's phases count a third each whatever they take, so the end that it reports moves as it goes on.
        if on.work.reports && on.work.fetch.is_some() {
            let longest = (on.work.nominal / REPORTS_OF_A_REDUCE).max(REPORT_INTERVAL);
            let step = stage.nominal(on.cluster.node(on.work.node)) / stage.steps();
            stride = stride.min(longest.0 / step.0.max(1)).max(1);
        }
        state.stride = stride.min(u16::MAX.into()) as u16;
        stride
    }

    /// Arranges to be woken by whatever looks slowest, if the step is not over.
    fn must_wait(&mut self) -> bool {
        let Self { on, state, .. } = self;
        on.progress.stopwatch.count(on.progress.not_before, Activity::Disks);
        if state.streams.ready() > on.cx.now() {
            on.progress.stopwatch.count(state.streams.ready(), state.streams_wait_for);
        }
        on.progress.wait_until(state.streams.ready());
        let (now, not_before) = (on.cx.now(), on.progress.not_before);
        let (mut computing, mut work) = (SimTime::ZERO, Tag::default());
        // Both get the same rate, so the one with the later tag ends last.
        if let Some(last) = state.computing.into_iter().max().filter(|&last| last != work) {
            (computing, work) = (on.computing_left(last).0, last);
        }
        let end = not_before.max(now + computing);
        if state.streams.are_behind() {
            state.waits = Waits::Hdfs;
        } else if end == now || Self::is_sure_to_end(on, state, end, computing) {
            on.progress.not_before = end;
            on.progress.stopwatch.count(end, Activity::Cores);
            return false;
        } else if now + computing > not_before && computing > SimTime::ZERO && !on.has_spare_cores() {
            on.watch_cores(work);
            state.waits = Waits::Cores(work);
        } else {
            // With a core to itself it can end no sooner than this, and seldom ends later.
            state.waits = Waits::Timer(on.cx.set_timer(end, TaskEvent::Resume { attempt: on.key }));
        }
        if !on.work.reports {
            return true;
        }
        let (done, at) = match state.waits {
            Waits::Hdfs => (state.nominal_done.scale(state.streams.kept_up()), end),
            _ => (state.nominal_done - state.nominal_lead, (end - state.nominal_lead).max(now)),
        };
        let finished = done.0 as f64 / on.work.nominal.0.max(1) as f64;
        on.report(if on.work.fetch.is_some() { (1.0 + 2.0 * finished) / 3.0 } else { finished }, at);
        true
    }

    /// Whether the step's `end` is so near, and so little can move it, that it needs no event.
    #[inline]
    fn is_sure_to_end(on: &Container, state: &State, end: SimTime, computing: SimTime) -> bool {
        let (now, rest) = (on.cx.now(), &on.work.stages[usize::from(state.stage)..]);
        let left = end - now;
        let is_near = match rest.iter().find(|stage| !stage.is_empty()) {
            Some(next) => left <= OPENING * 2 && next.input.max(next.output) == Bytes::ZERO,
            None => {
                left <= SURE_END
                    && on.work.outcome == Status::Succeeded
                    && (computing <= OPENING * 2 || on.has_spare_cores())
            }
        };
        is_near && on.cluster.outages.keeps(on.work.node, now, end)
    }

    fn start_stride(&mut self, step: &Stage, steps: u64) {
        let Self { on, state, .. } = self;
        let (now, ahead) = (on.cx.now(), on.progress.not_before - on.cx.now());
        state.computing = Default::default();
        for (work, time) in state.computing.iter_mut().zip(step.computing) {
            if time > SimTime::ZERO {
                *work = on.compute(time);
            }
        }
        let least = if ahead > SimTime::ZERO { step.least.max(step.computing[0]) } else { step.least };
        on.progress.not_before = on.use_local_disks(step.local_read, step.local_written).max(now + least) + ahead;
        // A spill's least time includes its writing. Only a first stage that moves nothing is start-up.
        let own = step.computing[0].max(if step.local_written == Bytes::ZERO { step.least } else { SimTime::ZERO });
        let moved = step.input + step.output + step.local_read + step.local_written;
        let is_start_up =
            state.stage == 1 && moved == Bytes::ZERO && step.least == SimTime::ZERO && on.work.fetch.is_none();
        on.progress.stopwatch.count(now + ahead + own, if is_start_up { Activity::StartUp } else { Activity::Cores });
        state.streams.extend(step, on.work);
        if on.work.reports {
            let nominal = step.nominal(on.cluster.node(on.work.node));
            state.nominal_done += nominal;
            state.nominal_lead = nominal.portion(steps - 1, 2 * steps);
        }
    }
}
