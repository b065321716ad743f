//! Turns a run's records into the rows of its CSV files.

use std::fs::File;
use std::io::Read;

use super::folder::ResultFolder;
use crate::Result;
use crate::io::cell::Seconds;
use crate::io::checksum::Checksum;
use crate::network::{Sample, TraceRecord};
use crate::results::{
    self, CAUSES, CauseRow, EXECUTORS, ExecutorRow, FLOWS, FlowRow, IntervalRow, JOBS, JobRow, LINKS, LinkRow, Name,
    PORTS, PortRow, QueueUseRow, RackUseRow, SERIES, STAGES, Size, StageRow, TASKS, TRACE, TaskRow, TraceRow, Writer,
};
use crate::scenario::Scenario;
use crate::simulation::{
    Cause, ExecutorRecord, FlowKind, FlowRecord, Framework, JobRecord, LinkRecord, LinkTotals, Outcome, SeriesRow,
    StageRecord, Status, TaskKind, TaskRecord,
};
use crate::units::{QueueId, SimTime};

/// The open CSV files of one run.
pub(super) struct Tables<'a> {
    scenario: &'a Scenario,
    jobs: Writer<JobRow<Seconds>>,
    causes: Writer<CauseRow>,
    series: Writer<IntervalRow<Seconds, u64>>,
    tasks: Option<Writer<TaskRow>>,
    flows: Option<Writer<FlowRow>>,
    links: Option<Writer<LinkRow>>,
    stages: Option<Writer<StageRow<Seconds>>>,
    executors: Option<Writer<ExecutorRow<Seconds>>>,
    trace: Option<Writer<TraceRow<Seconds>>>,
}

impl<'a> Tables<'a> {
    /// Starts the files or, given what [`sync`](Self::sync) said, goes on from there and drops any later rows.
    pub(super) fn open(scenario: &'a Scenario, folder: &ResultFolder, written: Option<&[Checksum]>) -> Result<Self> {
        let (staging, mut written) = (folder.staging(), written.into_iter().flatten().copied());
        let is_traced = scenario.network.packets.as_ref().is_some_and(|packets| packets.trace.is_on());
        let mut next = || written.next().unwrap_or_default();
        Ok(Self {
            scenario,
            jobs: Writer::resume(&staging, next())?,
            causes: Writer::resume(&staging, next())?,
            series: Writer::resume(&staging, next())?,
            tasks: folder.will_hold(TASKS).then(|| Writer::resume(&staging, next())).transpose()?,
            flows: folder.will_hold(FLOWS).then(|| Writer::resume(&staging, next())).transpose()?,
            links: folder.will_hold(LINKS).then(|| Writer::resume(&staging, next())).transpose()?,
            stages: folder.will_hold(STAGES).then(|| Writer::resume(&staging, next())).transpose()?,
            executors: folder.will_hold(EXECUTORS).then(|| Writer::resume(&staging, next())).transpose()?,
            trace: is_traced.then(|| Writer::resume(&staging, next())).transpose()?,
        })
    }

    /// Puts every row so far on the disk, and gives a checksum of each file.
    pub(super) fn sync(&mut self) -> Result<Vec<Checksum>> {
        let sums = [
            Some(self.jobs.sync()),
            Some(self.causes.sync()),
            Some(self.series.sync()),
            self.tasks.as_mut().map(Writer::sync),
            self.flows.as_mut().map(Writer::sync),
            self.links.as_mut().map(Writer::sync),
            self.stages.as_mut().map(Writer::sync),
            self.executors.as_mut().map(Writer::sync),
            self.trace.as_mut().map(Writer::sync),
        ];
        sums.into_iter().flatten().collect()
    }

    /// Says which file no longer starts with what [`sync`](Self::sync) put in it, if any.
    pub(super) fn check(folder: &ResultFolder, written: &[Checksum]) -> Result<(), String> {
        let files = [JOBS, CAUSES, SERIES, TASKS, FLOWS, LINKS, STAGES, EXECUTORS, TRACE]
            .into_iter()
            .filter(|&file| folder.will_hold(file));
        for (path, expected) in files.map(|file| folder.staged(file)).zip(written) {
            let found = File::open(&path).and_then(|file| Checksum::of_all(file.take(expected.bytes)));
            if found.ok() != Some(*expected) {
                return Err(format!("rows that it counts on are missing from {}", path.display()));
            }
        }
        Ok(())
    }

    pub(super) fn job(&mut self, record: &JobRecord) -> Result<()> {
        let submission = self.scenario.jobs.get(record.job);
        let row = JobRow {
            job: name(&submission.job.name),
            queue: self.queue_name(submission.queue),
            user: name(&submission.job.user),
            status: status(record.status),
            submit_s: Seconds(record.submit),
            start_s: record.start.map(Seconds),
            finish_s: Seconds(record.finish),
            maps: record.tasks.maps,
            reduces: record.tasks.reduces,
            input_bytes: Size(record.bytes.input),
            shuffle_bytes: Size(record.bytes.shuffle),
            output_bytes: Size(record.bytes.output),
            local_read_bytes: Size(record.bytes.local_read),
            local_written_bytes: Size(record.bytes.local_written),
            framework: match self.scenario.jobs.framework(record.job) {
                Framework::MapReduce => results::Framework::MapReduce,
                Framework::Spark => results::Framework::Spark,
            },
            deadline_s: submission.job.deadline.map(SimTime::as_secs_f64),
            memory_gib_s: Some(record.held.memory_gib_s()),
            vcore_s: Some(record.held.vcore_s()),
        };
        self.jobs.write(&row)?;
        self.causes.write(&causes(row.job, record))
    }

    pub(super) fn task(&mut self, record: &TaskRecord) -> Result<()> {
        let Some(tasks) = &mut self.tasks else { return Ok(()) };
        tasks.write(&TaskRow {
            job: Name(self.scenario.jobs.name(record.job)),
            task: record.task,
            attempt: record.attempt,
            kind: match record.kind {
                TaskKind::Map => results::TaskKind::Map,
                TaskKind::Reduce => results::TaskKind::Reduce,
            },
            node: record.node.0,
            locality: record.locality.map(|locality| locality.name().into()),
            status: status(record.status),
            start_s: Seconds(record.start),
            finish_s: Seconds(record.finish),
            stage: record.stage,
        })
    }

    pub(super) fn trace(&mut self, record: &TraceRecord) -> Result<()> {
        let Some(trace) = &mut self.trace else { return Ok(()) };
        let mut row = TraceRow {
            time_s: Seconds(record.time),
            from: name(&record.from),
            to: name(&record.to),
            flow: None,
            connection: None,
            window_bytes: None,
            flight_bytes: None,
            rtt_s: None,
            queue_packets: None,
        };
        match record.sample {
            Sample::Connection { flow, connection, window, flight, rtt } => {
                (row.flow, row.connection, row.rtt_s) = (flow, Some(connection), Some(Seconds(rtt)));
                (row.window_bytes, row.flight_bytes) = (Some(window.0), Some(flight.0));
            }
            Sample::Port { packets } => row.queue_packets = Some(packets),
        }
        trace.write(&row)
    }

    pub(super) fn stage(&mut self, record: &StageRecord) -> Result<()> {
        let Some(stages) = &mut self.stages else { return Ok(()) };
        stages.write(&StageRow {
            job: Name(self.scenario.jobs.name(record.job)),
            stage: record.stage,
            attempt: record.attempt,
            status: status(record.status),
            tasks: record.tasks,
            submit_s: Seconds(record.submit),
            finish_s: Seconds(record.finish),
            input_bytes: Size(record.input),
            shuffle_read_bytes: Size(record.shuffle_read),
            shuffle_write_bytes: Size(record.shuffle_write),
        })
    }

    pub(super) fn executor(&mut self, record: &ExecutorRecord) -> Result<()> {
        let Some(executors) = &mut self.executors else { return Ok(()) };
        executors.write(&ExecutorRow {
            job: Name(self.scenario.jobs.name(record.job)),
            executor: record.executor,
            node: record.node.0,
            slots: record.slots,
            start_s: Seconds(record.start),
            ready_s: record.ready.map(Seconds),
            finish_s: Seconds(record.finish),
            end: record.end.name().into(),
            tasks: record.tasks,
            busy_s: Seconds(record.busy),
        })
    }

    pub(super) fn flow(&mut self, record: &FlowRecord) -> Result<()> {
        let Some(flows) = &mut self.flows else { return Ok(()) };
        flows.write(&FlowRow {
            flow: record.flow,
            job: record.job.map(|job| Name(self.scenario.jobs.name(job))),
            kind: record.kind.name(),
            src: record.src.0,
            dst: record.dst.0,
            bytes: record.bytes.0,
            start_s: Seconds(record.start),
            finish_s: Seconds(record.finish),
            task: record.task.map(|attempt| attempt.to_string()),
            hop: (record.kind == FlowKind::HdfsWrite).then_some(record.hop),
            ideal_s: Seconds(record.ideal),
            retransmissions: self.scenario.network.packets.is_some().then_some(record.retransmissions),
            coflow: record.coflow,
        })
    }

    pub(super) fn link(&mut self, record: &LinkRecord) -> Result<()> {
        let Some(links) = &mut self.links else { return Ok(()) };
        links.write(&LinkRow {
            link: record.link.0,
            from: name(&record.from),
            to: name(&record.to),
            rate_bps: record.rate.0 * 8.0,
            start_s: Seconds(record.start),
            end_s: Seconds(record.end),
            bytes: record.bytes.0,
            drops: record.drops,
            marks: record.marks,
        })
    }

    /// Writes the tables that are known only at the end, and closes every file once it is on the disk.
    pub(super) fn finish(mut self, outcome: &Outcome, folder: &ResultFolder) -> Result<()> {
        let staging = folder.staging();
        Writer::create(&staging)?.finish(outcome.uses.queues.iter().map(|row| {
            let [map_slot_use, reduce_slot_use, container_use] = row.uses;
            let queue = row.queue.map(|queue| self.queue_name(queue)).unwrap_or_default();
            let (start_s, end_s) = (Seconds(row.start), Seconds(row.end));
            QueueUseRow { queue, start_s, end_s, map_slot_use, reduce_slot_use, container_use }
        }))?;
        Writer::create(&staging)?.finish(outcome.uses.racks.iter().map(|row| {
            let [rack_out_use, rack_in_use, host_out_use, host_in_use] = row.uses;
            let (first_rack, last_rack) = (row.first_rack.0, row.last_rack.0);
            let (start_s, end_s) = (Seconds(row.start), Seconds(row.end));
            RackUseRow { first_rack, last_rack, start_s, end_s, rack_out_use, rack_in_use, host_out_use, host_in_use }
        }))?;
        if let Some(packets) = outcome.packets.as_ref().filter(|_| folder.will_hold(PORTS)) {
            Writer::create(&staging)?.finish(packets.links.iter().map(|link| port(link, outcome.simulated)))?;
        }
        outcome.series.iter().try_for_each(|row| self.series.write(&interval(row)))?;
        self.sync().map(drop)
    }

    fn queue_name(&self, queue: QueueId) -> Name {
        name(&self.scenario.scheduler.queue_names[queue.index()])
    }
}

fn name(text: &str) -> Name {
    Name(text.to_owned())
}

fn status(status: Status) -> results::Status {
    match status {
        Status::Succeeded => results::Status::Succeeded,
        Status::Failed => results::Status::Failed,
        Status::Killed => results::Status::Killed,
    }
}

fn causes(job: Name, record: &JobRecord) -> CauseRow {
    let of = |cause: Cause| Seconds(record.causes[cause]);
    CauseRow {
        job,
        time_s: Seconds(record.finish - record.submit),
        queue_limit_s: of(Cause::QueueLimit),
        memory_s: of(Cause::Memory),
        vcores_s: of(Cause::Vcores),
        slots_s: of(Cause::Slots),
        job_limit_s: of(Cause::JobLimit),
        start_up_s: of(Cause::StartUp),
        driver_s: of(Cause::Driver),
        too_few_tasks_s: of(Cause::TooFewTasks),
        skew_s: of(Cause::Skew),
        cores_s: of(Cause::Cores),
        disks_s: of(Cause::Disks),
        links_s: of(Cause::Links),
        fixed_time_s: of(Cause::FixedTime),
        failures_s: of(Cause::Failures),
    }
}

fn interval(row: &SeriesRow) -> IntervalRow<Seconds, u64> {
    let traffic = |kind: FlowKind| row.traffic.by_kind[kind as usize].0;
    IntervalRow {
        start_s: Seconds(row.start),
        end_s: Seconds(row.end),
        jobs_waiting: row.jobs_waiting,
        jobs_running: row.jobs_running,
        maps_waiting: row.maps_waiting,
        maps_running: row.maps_running,
        reduces_waiting: row.reduces_waiting,
        reduces_running: row.reduces_running,
        core_use: row.core_use,
        memory_use: row.memory_use,
        disk_use: row.disk_use,
        hdfs_read_bytes: traffic(FlowKind::HdfsRead),
        shuffle_bytes: traffic(FlowKind::Shuffle),
        hdfs_write_bytes: traffic(FlowKind::HdfsWrite),
        other_bytes: traffic(FlowKind::Other),
        cross_rack_bytes: row.traffic.cross_rack.0,
    }
}

/// What a link did in a packet run that lasted until `end`.
fn port(link: &LinkTotals, end: SimTime) -> PortRow {
    let (length, delay) = (link.queue.length_packets, link.queue.delay_s);
    let seconds = |delay| Seconds(SimTime::from_secs_f64(delay));
    PortRow {
        link: link.link.0,
        from: name(&link.from),
        to: name(&link.to),
        rate_bps: link.rate.0 * 8.0,
        bytes: link.bytes.0,
        throughput_bps: (link.bytes.0 as f64 * 8.0 / end.max(SimTime(1)).as_secs_f64()).round(),
        packets: link.packets,
        drops: link.drops,
        loss_rate: link.drops as f64 / link.packets as f64,
        marks: link.marks,
        retransmissions: link.retransmissions,
        timeouts: link.timeouts,
        length_mean: length.mean,
        length_p50: length.p50,
        length_p95: length.p95,
        length_p99: length.p99,
        length_max: length.max,
        delay_mean_s: seconds(delay.mean),
        delay_p50_s: seconds(delay.p50),
        delay_p95_s: seconds(delay.p95),
        delay_p99_s: seconds(delay.p99),
        delay_max_s: seconds(delay.max),
    }
}
