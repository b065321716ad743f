//! Gathers one application's events. Any of them may be missing.

use std::collections::HashMap;

use serde_json::from_str;

use super::events::*;
use super::graph::Graph;
use super::properties::Properties;
use super::record::{Attempt, Executor, MAX_ATTEMPTS, SparkRun, peak, too_many_attempts};
use crate::units::{Bytes, SimTime};
use crate::workload::history::{Outcome, RecordedJob};

/// Until the end, its moments count from 1970.
#[derive(Default)]
pub(super) struct Listener {
    /// Its jobs and stages come from the graph at the end.
    run: SparkRun,
    pub adaptive: bool,
    properties: Properties,
    start: Option<ApplicationStart>,
    has_second_start: bool,
    end: Option<ApplicationEnd>,
    /// Each executor's place, by its id.
    executors: HashMap<String, u32>,
    graph: Graph,
    attempts: usize,
}

impl Listener {
    /// Whether it has heard nothing of an application yet.
    pub fn is_new(&self) -> bool {
        self.start.is_none() && self.attempts == 0
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn hear(&mut self, kind: Kind, line: &str) -> serde_json::Result<()> {
        match kind {
            Kind::TaskEnd => self.end_task(from_str(line)?),
            Kind::Stage => self.graph.note_stage(&from_str::<StageEvent>(line)?.info),
            Kind::JobStart => self.graph.start_job(from_str(line)?),
            Kind::JobEnd => self.graph.end_job(&from_str(line)?),
            Kind::ExecutorAdded => self.add_executor(from_str(line)?),
            Kind::ExecutorRemoved => {
                let ExecutorEvent { time, id, .. } = from_str(line)?;
                if let Some(&place) = self.executors.get(&id) {
                    self.run.executors[place as usize].removed.get_or_insert(time.0);
                }
            }
            Kind::LogStart => {
                let LogStart { version } = from_str(line)?;
                let numbers = version.chars().take_while(|c| c.is_ascii_digit() || *c == '.');
                self.run.version = numbers.take(16).collect();
            }
            Kind::Environment => {
                self.properties = Properties::of(&from_str::<Environment>(line)?.properties, self.run.release());
            }
            Kind::ApplicationStart => {
                let start: ApplicationStart = from_str(line)?;
                self.has_second_start |= self.start.is_some();
                self.start = Some(start);
            }
            Kind::ApplicationEnd => self.end = Some(from_str(line)?),
            Kind::Replanned => self.adaptive = true,
            Kind::Unused => {}
        }
        Ok(())
    }

    /// Why the reading cannot go on, if it cannot.
    pub fn check(&self) -> Result<(), String> {
        if self.has_second_start {
            return Err("a second application starts before the first has ended; give each a file of its own".into());
        }
        if self.attempts > MAX_ATTEMPTS { Err(too_many_attempts()) } else { Ok(()) }
    }

    fn add_executor(&mut self, ExecutorEvent { time, id, info }: ExecutorEvent) {
        let executor = Executor { host: info.host, cores: info.cores, added: time.0, removed: None };
        self.executors.insert(id, self.run.executors.len() as u32);
        self.run.executors.push(executor);
    }

    fn end_task(&mut self, TaskEnd { stage, stage_attempt, end, info, metrics }: TaskEnd) {
        let reason = end.as_ref().map_or("Success", |end| &end.reason);
        // This tells again of a task that had succeeded, when its output is lost.
        if reason == "Resubmitted" {
            return;
        }
        if !self.executors.contains_key(&*info.executor) {
            let host = Some(info.host.to_string()).filter(|host| !host.is_empty());
            let (time, id) = (info.start, info.executor.to_string());
            self.add_executor(ExecutorEvent { time, id, info: ExecutorInfo { host, cores: 0 } });
        }
        let executor = self.executors[&*info.executor];
        let added = &mut self.run.executors[executor as usize].added;
        *added = info.start.0.min(*added);
        let metrics = metrics.unwrap_or_default();
        let attempt = Attempt {
            task: info.index,
            executor,
            failed: reason != "Success",
            start: info.start.0,
            finish: info.finish.0.max(info.start.0),
            deserialize: metrics.deserialize.0,
            run: (metrics.run.0 + metrics.serialize.0).min(info.finish.0 - info.start.0),
            fetch_wait: metrics.shuffle_read.wait.0,
            input: metrics.input.bytes.0,
            shuffle_read: metrics.shuffle_read.remote.0 + metrics.shuffle_read.local.0,
            shuffle_write: metrics.shuffle_write.bytes.0,
            output: metrics.output.bytes.0,
            result: metrics.result.0,
            memory: metrics.peak_memory.0.max(metrics.memory_spilled.0),
            spill: metrics.disk_spilled.0,
        };
        self.attempts += 1;
        self.graph.add_attempt(stage, stage_attempt.max(0) as u32, attempt, info.locality == "NODE_LOCAL");
    }

    /// The application unless it ran no task, and whether the log lacks events of its jobs, stages or tasks.
    pub fn finish(self) -> Result<Option<(RecordedJob, bool)>, String> {
        let Self { mut run, adaptive, properties, start, end, graph, attempts, .. } = self;
        let lacks_events = graph.finish(&properties, &mut run)?;
        if attempts == 0 {
            return Ok(None);
        }
        run.adaptive = adaptive;
        count_cores(&mut run, properties.task_cores.unwrap_or(1));
        let moments = run.executors.iter().map(|it| it.added).chain(run.jobs.iter().map(|it| it.submit));
        let origin = start.as_ref().map(|start| start.time.0).or(moments.min()).unwrap_or_default();
        count_from(&mut run, origin);
        run.check()?;

        let last_job = run.jobs.iter().max_by_key(|job| job.finish);
        let status = end.as_ref().map_or(Outcome::Unfinished, |end| {
            let has_failed = end.exit_code.is_some_and(|code| code != 0) || last_job.is_some_and(|job| job.failed);
            if has_failed { Outcome::Failed } else { Outcome::Succeeded }
        });
        let total = |bytes: fn(&Attempt) -> Bytes| Some(run.attempts().filter(|it| !it.failed).map(bytes).sum());
        let mut job = RecordedJob {
            queue: properties.queue,
            status: Some(status),
            finish: end.map(|end| end.time.0.max(origin + run.end())),
            input: total(|attempt| attempt.input),
            shuffle: total(|attempt| attempt.shuffle_write),
            output: total(|attempt| attempt.output),
            properties: properties.kept,
            ..RecordedJob::new(format!("application-{}", origin.0 / SimTime::millis(1).0), origin)
        };
        if let Some(ApplicationStart { name, id, attempt, user, .. }) = start {
            let suffix = attempt.filter(|number| number != "1").map(|number| format!("_{number}"));
            job.id = id.filter(|id| !id.is_empty()).unwrap_or(job.id) + &suffix.unwrap_or_default();
            (job.name, job.user) = (name, user);
        }
        let lacks_events = lacks_events || run.stages.iter().any(|stage| stage.dropped() > 0);
        Ok(Some((RecordedJob { spark: Some(Box::new(run)), ..job }, lacks_events)))
    }
}

/// An executor whose arrival is not in the log has the cores of the most tasks that it ran at once.
fn count_cores(run: &mut SparkRun, task_cores: u32) {
    let is_unknown = |attempt: &&Attempt| run.executors[attempt.executor as usize].cores == 0;
    let mut spans: Vec<_> =
        run.attempts().filter(is_unknown).map(|it| (it.executor, it.start, it.executed())).collect();
    spans.sort_unstable();
    for own in spans.chunk_by(|a, b| a.0 == b.0) {
        let slots = peak(own.iter().map(|&(_, start, end)| (start, end, 1)));
        run.executors[own[0].0 as usize].cores = task_cores.saturating_mul(slots as u32);
    }
    run.executors.iter_mut().for_each(|executor| executor.cores = executor.cores.max(1));
}

fn count_from(run: &mut SparkRun, origin: SimTime) {
    let shift = |start: &mut SimTime, end: Option<&mut SimTime>| {
        *start -= origin;
        end.into_iter().for_each(|end| *end = (*end - origin).max(*start));
    };
    run.executors.iter_mut().for_each(|executor| shift(&mut executor.added, executor.removed.as_mut()));
    run.jobs.iter_mut().for_each(|job| shift(&mut job.submit, job.finish.as_mut()));
    for stage in &mut run.stages {
        shift(&mut stage.submit, stage.finish.as_mut());
        stage.attempts.iter_mut().for_each(|attempt| shift(&mut attempt.start, Some(&mut attempt.finish)));
    }
}
