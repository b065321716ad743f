//! The columns of each CSV file.
//!
//! Where a row leaves `Time` or `Amount` open, it is written with exact values, and pages read it as `f64`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::cells::{Framework, Name, Size, Status, TaskKind, shortest, six_decimals};
use super::file::table;
use crate::io::cell::Seconds;

table! {
    const JOBS = "jobs.csv";
    #[derive(Debug, Serialize, Deserialize)]
    struct JobRow<Time> {
        job: Name,
        queue: Name,
        user: Name,
        status: Status,
        submit_s: Time,
        /// Empty if no task was granted.
        start_s: Option<Time>,
        finish_s: Time,
        maps: u64,
        reduces: u64,
        input_bytes: Size,
        shuffle_bytes: Size,
        output_bytes: Size,
        local_read_bytes: Size,
        local_written_bytes: Size,
    }
    added {
        framework: Framework,
        deadline_s: Option<f64>,
        memory_gib_s: Option<f64>,
        vcore_s: Option<f64>,
    }
}

table! {
    const CAUSES = "causes.csv";
    #[derive(Serialize)]
    struct CauseRow {
        job: Name,
        time_s: Seconds,
        queue_limit_s: Seconds,
        memory_s: Seconds,
        vcores_s: Seconds,
        slots_s: Seconds,
        job_limit_s: Seconds,
        start_up_s: Seconds,
        driver_s: Seconds,
        too_few_tasks_s: Seconds,
        skew_s: Seconds,
        cores_s: Seconds,
        disks_s: Seconds,
        links_s: Seconds,
        fixed_time_s: Seconds,
        failures_s: Seconds,
    }
}

table! {
    const SERIES = "series.csv";
    #[derive(Debug, Serialize, Deserialize)]
    struct IntervalRow<Time, Amount> {
        start_s: Time,
        end_s: Time,
        jobs_waiting: f64 => "six_decimals",
        jobs_running: f64 => "six_decimals",
        maps_waiting: f64 => "six_decimals",
        maps_running: f64 => "six_decimals",
        reduces_waiting: f64 => "six_decimals",
        reduces_running: f64 => "six_decimals",
        core_use: f64 => "six_decimals",
        memory_use: f64 => "six_decimals",
        disk_use: f64 => "six_decimals",
        hdfs_read_bytes: Amount,
        shuffle_bytes: Amount,
        hdfs_write_bytes: Amount,
        other_bytes: Amount,
        cross_rack_bytes: Amount,
    }
}

table! {
    const QUEUE_USE = "queue-use.csv";
    #[derive(Debug, Serialize, Deserialize)]
    struct QueueUseRow<Time> {
        /// Empty for the rest of the queues together.
        queue: Name,
        start_s: Time,
        end_s: Time,
        map_slot_use: Option<f64> => "six_decimals",
        reduce_slot_use: Option<f64> => "six_decimals",
        container_use: Option<f64> => "six_decimals",
    }
}

table! {
    const RACK_USE = "rack-use.csv";
    #[derive(Debug, Serialize, Deserialize)]
    struct RackUseRow<Time> {
        first_rack: u32,
        last_rack: u32,
        start_s: Time,
        end_s: Time,
        rack_out_use: Option<f64> => "six_decimals",
        rack_in_use: Option<f64> => "six_decimals",
        host_out_use: Option<f64> => "six_decimals",
        host_in_use: Option<f64> => "six_decimals",
    }
}

table! {
    const TASKS = "tasks.csv";
    #[derive(Serialize, Deserialize)]
    struct TaskRow {
        job: Name,
        task: u32,
        attempt: u32,
        kind: TaskKind,
        node: u32,
        locality: Option<Cow<'static, str>>,
        status: Status,
        start_s: Seconds,
        finish_s: Seconds,
    }
    added {
        stage: Option<u32>,
    }
}

table! {
    const STAGES = "stages.csv";
    #[derive(Debug, Serialize, Deserialize)]
    struct StageRow<Time> {
        job: Name,
        stage: u32,
        attempt: u32,
        status: Status,
        tasks: u64,
        submit_s: Time,
        finish_s: Time,
        input_bytes: Size,
        shuffle_read_bytes: Size,
        shuffle_write_bytes: Size,
    }
}

table! {
    const EXECUTORS = "executors.csv";
    #[derive(Debug, Serialize, Deserialize)]
    struct ExecutorRow<Time> {
        job: Name,
        executor: u32,
        node: u32,
        slots: u32,
        start_s: Time,
        /// Empty if it never registered.
        ready_s: Option<Time>,
        finish_s: Time,
        end: Cow<'static, str>,
        tasks: u64,
        busy_s: Time,
    }
}

table! {
    const FLOWS = "flows.csv";
    #[derive(Serialize)]
    struct FlowRow {
        flow: u64,
        job: Option<Name>,
        kind: &'static str,
        src: u32,
        dst: u32,
        bytes: u64,
        start_s: Seconds,
        finish_s: Seconds,
        task: Option<String>,
        hop: Option<u8>,
    }
    added {
        ideal_s: Seconds,
        retransmissions: Option<u32>,
        coflow: Option<u32>,
    }
}

table! {
    const LINKS = "links.csv";
    #[derive(Serialize)]
    struct LinkRow {
        link: u32,
        from: Name,
        to: Name,
        rate_bps: f64 => "shortest",
        start_s: Seconds,
        end_s: Seconds,
        bytes: u64,
        drops: u64,
        marks: u64,
    }
}

table! {
    const PORTS = "ports.csv";
    #[derive(Serialize)]
    struct PortRow {
        link: u32,
        from: Name,
        to: Name,
        rate_bps: f64 => "shortest",
        bytes: u64,
        throughput_bps: f64 => "shortest",
        packets: u64,
        drops: u64,
        loss_rate: f64 => "shortest",
        marks: u64,
        retransmissions: u64,
        timeouts: u64,
        length_mean: f64 => "six_decimals",
        length_p50: f64 => "six_decimals",
        length_p95: f64 => "six_decimals",
        length_p99: f64 => "six_decimals",
        length_max: f64 => "six_decimals",
        delay_mean_s: Seconds,
        delay_p50_s: Seconds,
        delay_p95_s: Seconds,
        delay_p99_s: Seconds,
        delay_max_s: Seconds,
    }
}

table! {
    const TRACE = "network-trace.csv";
    #[derive(Serialize, Deserialize)]
    struct TraceRow<Time> {
        time_s: Time,
        from: Name,
        to: Name,
        flow: Option<u32>,
        connection: Option<u64>,
        window_bytes: Option<u64>,
        flight_bytes: Option<u64>,
        rtt_s: Option<Time>,
        queue_packets: Option<u32>,
    }
}
