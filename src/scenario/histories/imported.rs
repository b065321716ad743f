//! All that a simulation needs of one recorded job.

use std::sync::Arc;

use super::hosts::Hosts;
use super::requests::{self, ResourceRequest};
use crate::units::{Bytes, HostId, SimTime};
use crate::workload::estimate::counters::Measured;
use crate::workload::estimate::tracker::had_job_tracker;
use crate::workload::history::timeline::{Span, TaskLine, Timeline, mean_work};
use crate::workload::history::{Coflow, Counters, Outcome, RecordedJob, script};
use crate::workload::{Job, PriorityNumber, RealAttempt, RealRun, Recorded, Script, Split};

/// How the scenario wants its jobs replayed.
#[derive(Clone, Copy)]
pub(super) struct ReplayMode {
    pub is_recorded: bool,
    /// Whether a recorded MRv1 task works for as long as it held its slot.
    pub holds_slots: bool,
    pub startup_limit: SimTime,
}

pub(super) struct ImportedJob {
    /// Its name, times and sizes. The rest waits for the scenario's settings.
    pub job: Job,
    pub user: Option<String>,
    pub priority: Option<PriorityNumber>,
    /// How many tasks it had, if that is known.
    pub maps: Option<u32>,
    pub reduces: Option<u32>,
    pub recorded: Option<Box<Recorded>>,
    /// Only if its tasks are known and their times are to be modelled.
    pub measured: Option<Box<Measured>>,
    /// Those of its scripted tasks that have container sizes of their own.
    pub requests: Box<[ResourceRequest]>,
}

impl ImportedJob {
    pub fn new(record: &RecordedJob, name: String, mode: ReplayMode, hosts: &mut Hosts) -> Self {
        let job = Job {
            queue: record.queue.clone().filter(|queue| !queue.trim().is_empty()),
            input: record.input.unwrap_or_default(),
            shuffle: record.shuffle.unwrap_or_default(),
            output: record.output.unwrap_or_default(),
            map_time: record.map_time,
            reduce_time: record.reduce_time,
            ..Job::new(name, record.submit)
        };
        let (user, priority, maps, reduces) = (record.user.clone(), record.priority, record.maps, record.reduces);
        let mut imported =
            Self { job, user, priority, maps, reduces, recorded: None, measured: None, requests: Box::default() };
        let mut timeline = Timeline::of(record);
        let attempts = timeline.tasks.each_ref().map(|lines| real_attempts(lines, record));
        if mode.holds_slots && had_job_tracker(record) {
            timeline.widen_to_slots(record.submit);
        }
        let did_nothing = timeline.outcome != Outcome::Succeeded
            && imported.bytes() == Bytes::ZERO
            && imported.job.map_time.is_none();
        if let Some(coflow) = &record.coflow {
            imported.pin(coflow, hosts);
        } else if did_nothing || timeline.tasks.iter().any(|lines| !lines.is_empty()) {
            imported.take_tasks(record, &timeline, mode, hosts);
        }
        let (outcome, duration) = (timeline.outcome, timeline.end);
        let has_end = record.finish.is_some() || (outcome != Outcome::Succeeded && duration > SimTime::ZERO);
        if outcome == Outcome::Failed {
            imported.recorded.get_or_insert_default().fails = true;
        } else if outcome != Outcome::Succeeded && (has_end || did_nothing) {
            imported.job.kill_at = Some(record.submit + duration);
        }
        if has_end {
            let local = record.local_read.or(record.local_written);
            let local = local.map(|_| record.local_read.unwrap_or_default() + record.local_written.unwrap_or_default());
            let real = RealRun {
                name: imported.job.name.clone(),
                outcome,
                duration,
                span: None,
                local,
                reduces: imported.reduces.unwrap_or(0),
                attempts,
            };
            imported.recorded.get_or_insert_default().real = Some(Arc::new(real));
        }
        imported
    }

    fn bytes(&self) -> Bytes {
        self.job.input + self.job.shuffle + self.job.output
    }

    /// Whether its tasks take their recorded times.
    pub fn is_scripted(&self) -> bool {
        self.recorded.as_ref().is_some_and(|recorded| recorded.script.is_some())
    }

    fn take_tasks(&mut self, record: &RecordedJob, timeline: &Timeline, mode: ReplayMode, hosts: &mut Hosts) {
        let [maps, reduces] = &timeline.tasks;
        for attempt in record.tasks.iter().flat_map(|task| &task.attempts) {
            attempt.host.iter().for_each(|host| _ = hosts.number(host, attempt.rack.as_deref()));
        }
        let split = |line: &TaskLine| Split {
            bytes: line.counters.hdfs_read.unwrap_or_default(),
            hosts: line.task.locations.iter().map(|at| hosts.number(&at.host, at.rack.as_deref())).collect(),
        };
        let mut recorded = Recorded { splits: maps.iter().map(split).collect(), ..Recorded::default() };
        recorded.splits.resize_with(maps.len().max(1), Split::default);
        (self.maps, self.reduces) = (Some(recorded.splits.len() as u32), Some(reduces.len() as u32));

        let has_times = timeline.tasks.iter().flatten().any(|line| !line.spans.is_empty());
        let is_scripted =
            (mode.is_recorded && has_times) || (self.bytes() == Bytes::ZERO && self.job.map_time.is_none());
        // The model adds a launch and a heartbeat only to recorded setup and cleanup tasks.
        let frame = script::frame(record, timeline, mode.holds_slots || !is_scripted, mode.startup_limit);
        if is_scripted {
            // A job whose tasks have fixed times pays nothing else for them, whatever the scenario's profile.
            self.job.map_time = Some(mean_work(maps).unwrap_or_default());
            self.job.reduce_time = Some(mean_work(reduces).unwrap_or_default());
            self.requests = requests::of(timeline);
            recorded.script = Some(Arc::new(Script { tasks: script::tasks(timeline), ..frame }));
        } else {
            let each = |lines: &[TaskLine], counter: fn(&Counters) -> Option<Bytes>| -> Vec<_> {
                lines.iter().map(|line| counter(&line.counters).unwrap_or_default()).collect()
            };
            recorded.map_outputs = match reduces.is_empty() {
                true => each(maps, |counters| counters.hdfs_written),
                false => each(maps, |counters| counters.map_output.or(counters.map_output_materialized)),
            };
            recorded.partitions = each(reduces, |counters| counters.shuffle);
            recorded.reduce_outputs = each(reduces, |counters| counters.hdfs_written);
            self.measured = Some(Box::new(Measured::of(timeline, &frame, record.rates)));
        }
        self.recorded = Some(Box::new(recorded));
    }

    /// A coflow is a shuffle between tasks that compute nothing and stay in their racks.
    fn pin(&mut self, coflow: &Coflow, hosts: &mut Hosts) {
        let mut port = |rack: u32| hosts.port(rack, coflow.racks);
        let mappers: Vec<_> = coflow.mappers.iter().map(|&rack| port(rack)).collect();
        let reducers = coflow.reducers.iter().map(|&(rack, _)| port(rack)).collect();
        let splits = mappers.iter().map(|&host| Split { bytes: Bytes::ZERO, hosts: vec![host] }).collect();
        let partitions: Vec<_> = coflow.reducers.iter().map(|&(_, bytes)| bytes).collect();
        (self.maps, self.reduces) = (Some(mappers.len() as u32), Some(partitions.len() as u32));
        (self.job.map_time, self.job.reduce_time) = (Some(SimTime::ZERO), Some(SimTime::ZERO));
        self.job.shuffle = partitions.iter().copied().sum();
        self.recorded =
            Some(Box::new(Recorded { splits, partitions, pins: [mappers, reducers], ..Recorded::default() }));
    }

    pub fn renumber_hosts(&mut self, racks: &Arc<[u32]>, numbers: &[HostId]) {
        let Some(recorded) = self.recorded.as_deref_mut() else { return };
        recorded.racks = racks.clone();
        let lists = recorded.splits.iter_mut().map(|split| &mut split.hosts).chain(&mut recorded.pins);
        lists.flatten().for_each(|host| *host = numbers[host.index()]);
    }

    pub fn count_from(&mut self, origin: SimTime) {
        self.job.submit -= origin;
        self.job.kill_at = self.job.kill_at.map(|time| time - origin);
    }
}

fn real_attempts(lines: &[TaskLine], record: &RecordedJob) -> Vec<RealAttempt> {
    let had_job_tracker = had_job_tracker(record);
    let attempts = lines.iter().zip(0..).flat_map(|(line, task)| {
        let [assigned, reported] =
            [line.task.start, line.task.finish].map(|time| Some(time.filter(|_| had_job_tracker)? - record.submit));
        line.spans.iter().map(move |&Span { start, finish, outcome, .. }| RealAttempt {
            task,
            assigned,
            reported,
            start,
            finish,
            succeeded: outcome == Outcome::Succeeded,
        })
    });
    attempts.collect()
}
