//! The settings that a job without its `conf.xml` still shows in what its tasks did.

use super::finding::{Basis, Finding, commonest};
use crate::conf::form::Form;
use crate::conf::properties::Property;
use crate::conf::properties::catalogue::*;
use crate::units::{Bytes, SimTime};
use crate::workload::history::timeline::Timeline;
use crate::workload::history::{Counters, RecordedJob, TaskKind};

const MIB: u64 = 1 << 20;
/// Hadoop's defaults.
const SORT_BUFFER_MIB: u64 = 100;
const HEAP_MIB: u64 = 200;
const SPILL_SHARE: f64 = 0.8;
const USUAL_SLOWSTART: f64 = 0.05;
const METADATA_PER_RECORD: f64 = 16.0;
/// A split with more hosts than this is combined from many blocks.
const MOST_REPLICAS: usize = 10;
/// A reduce starts up to this long after the map that let it: the heartbeats of a node and of its master.
const GRANT_DELAY: SimTime = SimTime::secs(5);
/// A map reads its split's description, and whole buffers past its end to finish the last record: at most this much.
pub(crate) const READ_AHEAD: Bytes = Bytes(256 << 10);
const SMALLEST_BUFFER: u64 = 4096;
const LONGEST_DESCRIPTION: u64 = 1024;

/// A property by its newest name, with the value that the tasks show.
pub(crate) type Inferred = (&'static str, Finding<String>);

/// A job's own value of a property, if it has one that can be read.
pub(super) fn own<F: Form>(record: &RecordedJob, property: &Property<F>) -> Option<F::Value> {
    property.form.parse(record.property(property.about.names)?.trim()).ok()
}

/// Whether it came with Hadoop properties of the kind that every `conf.xml` has.
pub(crate) fn has_conf(record: &RecordedJob) -> bool {
    record.property(SORT_MB.about.names).is_some()
}

/// A job that really ran under YARN has a master or counters, and one of SLS has neither.
pub(crate) fn is_of_sls(record: &RecordedJob) -> bool {
    own(record, &FRAMEWORK).is_some_and(|name| name == "yarn")
        && record.property(NODE_MEMORY.about.names).is_none()
        && record.masters.is_empty()
        && record.input.is_none()
}

/// Those that a job lacks and shows, but for its containers, which depend on the other jobs.
pub(crate) fn infer(record: &RecordedJob) -> Vec<Inferred> {
    if record.tasks.is_empty() || has_conf(record) || is_of_sls(record) {
        return Vec::new();
    }
    let has_reduces = record.tasks_of(TaskKind::Reduce).next().is_some();
    let shown = [
        (REPLICATION.about, replication(record), Basis::Measured, "the commonest number of hosts that hold a split"),
        (
            SLOWSTART.about,
            has_reduces.then(|| slowstart(record)).flatten().map(|share| share.to_string()),
            Basis::Measured,
            "the maps that were done when the first reduce started",
        ),
        (
            SORT_MB.about,
            sort_buffer(record).map(|mib| mib.to_string()),
            Basis::Bounded,
            "it holds what a map spilled in one go",
        ),
        (
            CHILD_OPTIONS.about,
            Some(used_mib(record))
                .filter(|&mib| mib > HEAP_MIB)
                .map(|mib| format!("-Xmx{}m", mib.next_multiple_of(64))),
            Basis::Assumed,
            "the most memory that a task used",
        ),
    ];
    let lacking = shown.into_iter().filter(|(property, ..)| record.property(property.names).is_none());
    lacking
        .filter_map(|(property, value, basis, evidence)| {
            Some((property.names[0], Finding::new(value?, basis, evidence)))
        })
        .collect()
}

fn counters(record: &RecordedJob, kind: TaskKind) -> impl Iterator<Item = &Counters> + Clone {
    record.tasks_of(kind).filter_map(|task| Some(&task.successful()?.counters))
}

/// The most memory that one of its tasks is known to have needed.
pub(super) fn used_mib(record: &RecordedJob) -> u64 {
    let all = counters(record, TaskKind::Map).chain(counters(record, TaskKind::Reduce));
    let used = all.filter_map(|it| Some(it.memory?.0.div_ceil(MIB).min(MIB))).max();
    used.max(sort_buffer(record).map(|mib| mib + SORT_BUFFER_MIB)).unwrap_or(0)
}

fn replication(record: &RecordedJob) -> Option<String> {
    let counts = record.tasks.iter().map(|task| task.locations.len()).filter(|&count| count > 0);
    commonest(counts).filter(|&count| count <= MOST_REPLICAS).map(|count| count.to_string())
}

/// The share of the maps that had long finished when the first reduce started, or all if none still ran.
fn slowstart(record: &RecordedJob) -> Option<f64> {
    let timeline = Timeline::of(record);
    let [maps, reduces] = &timeline.tasks;
    let first = reduces.iter().flat_map(|line| &line.spans).map(|span| span.start).min()?;
    let done_by = |time| maps.iter().filter(|line| line.success().is_some_and(|span| span.finish < time)).count();
    let share = (100 * done_by(first - GRANT_DELAY)).checked_div(maps.len())? as f64 / 100.0;
    (share > USUAL_SLOWSTART).then(|| if done_by(first) == maps.len() { 1.0 } else { share })
}

/// The least buffer that holds the largest output that a map spilled in one go, if the default would not.
fn sort_buffer(record: &RecordedJob) -> Option<u64> {
    let needs = counters(record, TaskKind::Map).filter_map(|counters| {
        let (records, spilled) = (counters.output_records?, counters.spilled_records?);
        let (data, metadata) = (counters.map_output.unwrap_or_default().0 as f64, records as f64 * METADATA_PER_RECORD);
        // Hadoop 1 keeps a twentieth of the buffer for metadata.
        let needed = if record.masters.is_empty() { (data / 0.95).max(metadata / 0.05) } else { data + metadata };
        (spilled == records).then_some(needed / SPILL_SHARE / MIB as f64)
    });
    // The model's records also carry their framing, for which a tenth is left.
    let most = needs.reduce(f64::max).filter(|&mib| mib > SORT_BUFFER_MIB as f64);
    most.map(|mib| ((1.1 * mib).ceil() as u64).min(2047))
}

/// The size of the blocks of a job's input, if equal splits show it and its properties do not explain them.
///
/// A file keeps the block size that it was written with, so even a configured job may show another. It takes maps that
/// read on past their splits to overrule the configuration, since files of one size would look the same.
pub(crate) fn block_size(record: &RecordedJob) -> Option<Finding<Bytes>> {
    let sizes = counters(record, TaskKind::Map).filter_map(|it| Some(it.hdfs_read?.0));
    let is_near_whole = |size: &u64| *size >= MIB && size % MIB <= READ_AHEAD.0;
    let block = commonest(sizes.clone().filter(is_near_whole).map(|size| size / MIB * MIB))?;
    let full = sizes.clone().filter(|size| (block..=block.saturating_add(READ_AHEAD.0)).contains(size));
    let total: f64 = sizes.clone().map(|size| size as f64).sum();
    let count = full.clone().count();
    // A file's last split may be a tenth larger.
    let are_equal = count > 1
        && count as f64 * block as f64 >= total / 2.0
        && sizes.max().is_some_and(|largest| Bytes(largest) <= Bytes(block).scale(1.1) + READ_AHEAD);
    // Most maps need one more buffer, whose size is a power of two.
    let is_one_buffer = |excess: u64| (excess / SMALLEST_BUFFER).is_power_of_two();
    let read_on = |size: &u64| is_one_buffer(size - block) && size % SMALLEST_BUFFER < LONGEST_DESCRIPTION;
    let are_cut = 2 * full.filter(read_on).count() >= count;

    let (least, most) = (own(record, &SPLIT_MIN).unwrap_or_default(), own(record, &SPLIT_MAX).unwrap_or(Bytes::MAX));
    let is_unexplained = least < Bytes(block) && Bytes(block) + READ_AHEAD < most;
    let is_shown = match own(record, &BLOCK_SIZE) {
        Some(configured) => are_cut && configured != Bytes(block),
        None => are_cut || block.is_power_of_two() || block.is_multiple_of(16 * MIB),
    };
    (are_equal && is_unexplained && is_shown)
        .then(|| Finding::new(Bytes(block), Basis::Measured, "most splits are of this size"))
}
