//! The figures of `summary.json` as pages name and show them.

use super::stored::StoredRun;
use crate::display::numbers::thousands;
use crate::display::page::Cell;
use crate::display::plot::Unit;
use crate::io::paths::without_folders;
use crate::simulation::Resource;

/// A field of the summary.
#[derive(Debug, Clone, Copy)]
pub(super) struct Figure {
    pub label: &'static str,
    pub path: &'static str,
    pub unit: Unit,
}

pub(super) const fn figure(label: &'static str, path: &'static str, unit: Unit) -> Figure {
    Figure { label, path, unit }
}

pub(super) const RUN_LENGTH: Figure = figure("Simulated time", "results.simulated_s", Unit::Seconds);
pub(super) const MEAN_TIME: Figure = figure("Mean job time", "results.jobs.duration_s.mean", Unit::Seconds);
pub(super) const MEDIAN_TIME: Figure = figure("Median job time", "results.jobs.duration_s.p50", Unit::Seconds);
pub(super) const P95_TIME: Figure = figure("95% of jobs within", "results.jobs.duration_s.p95", Unit::Seconds);
pub(super) const LONGEST_TIME: Figure = figure("Longest job", "results.jobs.duration_s.max", Unit::Seconds);
pub(super) const SUCCEEDED: Figure = figure("Jobs succeeded", "results.jobs.succeeded", Unit::Number);
pub(super) const FLOWS: Figure = figure("Flows", "results.network.flows", Unit::Number);
pub(super) const THROUGHPUT: Figure =
    figure("Mean flow speed", "results.network.mean_flow_throughput_bps", Unit::BitsPerSecond);
pub(super) const CROSS_RACK: Figure = figure("Cross-rack traffic", "results.network.cross_rack_bytes", Unit::Bytes);
pub(super) const OVERSUBSCRIPTION: Figure =
    figure("Oversubscription, to 1", "results.network.oversubscription", Unit::Number);

pub(super) const MEAN_WAIT: Figure = figure("Mean wait", "results.jobs.wait_s.mean", Unit::Seconds);
pub(super) const P95_WAIT: Figure = figure("95% of waits within", "results.jobs.wait_s.p95", Unit::Seconds);
pub(super) const MEAN_SLOWDOWN: Figure = figure("Mean slowdown", "results.jobs.slowdown.mean", Unit::Number);
pub(super) const P95_SLOWDOWN: Figure = figure("95% of slowdowns within", "results.jobs.slowdown.p95", Unit::Number);
pub(super) const FAIRNESS: Figure = figure("Fairness", "results.jobs.fairness", Unit::Number);
pub(super) const MISSED: Figure = figure("Missed deadlines", "results.jobs.deadline_misses", Unit::Number);
pub(super) const COST: Figure = figure("Cost", "results.cost", Unit::Number);

pub(super) const OF_DEADLINES: [Figure; 2] =
    [figure("Jobs with a deadline", "results.jobs.deadlines", Unit::Number), MISSED];

pub(super) const OF_HOLDINGS: [Figure; 3] = [
    figure("GiB-hours held", "results.jobs.memory_gib_hours", Unit::Number),
    figure("Vcore-hours held", "results.jobs.vcore_hours", Unit::Number),
    COST,
];

/// Those that only a run of jobs has.
pub(super) const OF_JOBS: &[Figure] = &[
    MEAN_TIME,
    MEDIAN_TIME,
    P95_TIME,
    figure("99% of jobs within", "results.jobs.duration_s.p99", Unit::Seconds),
    LONGEST_TIME,
    figure("Jobs submitted", "results.jobs.submitted", Unit::Number),
    SUCCEEDED,
    figure("Jobs failed", "results.jobs.failed", Unit::Number),
    figure("Jobs killed", "results.jobs.killed", Unit::Number),
    figure("Maps", "results.tasks.maps", Unit::Number),
    figure("Reduces", "results.tasks.reduces", Unit::Number),
    figure("Attempts failed", "results.tasks.failed", Unit::Number),
    figure("Attempts killed", "results.tasks.killed", Unit::Number),
    figure("Input", "results.bytes.input", Unit::Bytes),
    figure("Shuffled", "results.bytes.shuffle", Unit::Bytes),
    figure("Output", "results.bytes.output", Unit::Bytes),
    figure("Local disk reads", "results.bytes.local_read", Unit::Bytes),
    figure("Local disk writes", "results.bytes.local_written", Unit::Bytes),
    figure("Cores in use", "results.mean_use.cores", Unit::Share),
    figure("Memory in use", "results.mean_use.memory", Unit::Share),
    figure("Disks in use", "results.mean_use.disks", Unit::Share),
];

/// Those that only a run with Spark has.
pub(super) const OF_SPARK: [Figure; 4] = [
    figure("Applications", "results.spark.applications", Unit::Number),
    figure("Executors granted", "results.spark.executors", Unit::Number),
    figure("Their cores' time", "results.spark.executor_core_s", Unit::Seconds),
    figure("Of which busy", "results.spark.executor_use", Unit::Share),
];

pub(super) const LOCALITY: [Figure; 3] = [
    figure("Node-local maps", "results.tasks.node_local", Unit::Number),
    figure("Rack-local maps", "results.tasks.rack_local", Unit::Number),
    figure("Off-rack maps", "results.tasks.off_rack", Unit::Number),
];

pub(super) const TRAFFIC: [Figure; 4] = [
    figure("HDFS read traffic", "results.network.bytes.hdfs_read", Unit::Bytes),
    figure("Shuffle traffic", "results.network.bytes.shuffle", Unit::Bytes),
    figure("HDFS write traffic", "results.network.bytes.hdfs_write", Unit::Bytes),
    figure("Other traffic", "results.network.bytes.other", Unit::Bytes),
];

pub(super) const MEAN_FCT: Figure =
    figure("Mean flow time", "results.network.completion.completion_s.mean", Unit::Seconds);
pub(super) const P99_FLOW_SLOWDOWN: Figure =
    figure("99% of flows' slowdowns within", "results.network.completion.slowdown.p99", Unit::Number);
pub(super) const MEAN_FLOW_SLOWDOWN: Figure =
    figure("Mean flow slowdown", "results.network.completion.slowdown.mean", Unit::Number);

/// Those of a run that has timed its flows.
pub(super) const OF_FLOWS: &[Figure] = &[
    MEAN_FCT,
    figure("99% of flows within", "results.network.completion.completion_s.p99", Unit::Seconds),
    MEAN_FLOW_SLOWDOWN,
    P99_FLOW_SLOWDOWN,
    figure("Mean coflow time", "results.network.completion.coflows.completion_s.mean", Unit::Seconds),
];

/// Those that only the packet model has.
pub(super) const OF_PACKETS: &[Figure] = &[
    figure("Packets sent", "results.network.packets_sent", Unit::Number),
    figure("Packets dropped", "results.network.packets_dropped", Unit::Number),
    figure("Packets marked", "results.network.packets_marked", Unit::Number),
    figure("Packets reordered", "results.network.packets_reordered", Unit::Number),
    figure("Retransmissions", "results.network.retransmissions", Unit::Number),
    figure("Timeouts", "results.network.timeouts", Unit::Number),
    figure("Loss rate", "results.network.loss_rate", Unit::Share),
];

impl StoredRun {
    fn field(&self, path: &str) -> Option<&serde_json::Number> {
        self.json.pointer(&format!("/{}", path.replace('.', "/")))?.as_number()
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.field(path).is_some()
    }

    /// A figure, if the summary has it.
    pub(super) fn value(&self, figure: Figure) -> Option<f64> {
        self.field(figure.path)?.as_f64()
    }

    pub(super) fn cell(&self, figure: Figure) -> Cell {
        self.cell_at(figure.path, figure.unit)
    }

    pub(super) fn text(&self, figure: Figure) -> String {
        self.field(figure.path).map_or("\u{2013}".into(), |number| spelt(number, figure.unit))
    }

    /// A field for reading, with its path and the exact text that the summary has there.
    pub(super) fn cell_at(&self, path: &str, unit: Unit) -> Cell {
        let exact = |number| Cell::exact(spelt(number, unit), number).field(path);
        self.field(path).map_or_else(|| Cell::number(f64::NAN, unit), exact)
    }

    /// A cell for one figure of a resource's pressure, which is empty if the run has none.
    pub(super) fn pressure(&self, resource: Resource, figure: &str) -> Cell {
        let share = self.json["results"]["saturation"][resource.name()][figure].as_f64();
        let share = share.filter(|_| resource != Resource::Scheduling || figure == "saturated");
        let cell = |share| Cell::share(share).field(format_args!("results.saturation.{}.{figure}", resource.name()));
        let is_cause = figure == "saturated" && self.summary.results.bottleneck == Some(resource);
        share.map(cell).map_or_else(Cell::default, |cell| if is_cause { cell.strong() } else { cell })
    }
}

fn spelt(number: &serde_json::Number, unit: Unit) -> String {
    match number.as_u64() {
        Some(count) if unit == Unit::Number => thousands(count),
        _ => unit.format(number.as_f64().unwrap_or_default()),
    }
}

/// A user's text, cut so that no name can make a page large.
pub(super) fn clipped(text: &str) -> String {
    const LETTERS: usize = 120;
    // A path that was cut would end in the name of a folder.
    let text = without_folders(text);
    match text.char_indices().nth(LETTERS) {
        Some((end, _)) => format!("{}\u{2026}", &text[..end]),
        None => text,
    }
}
