//! A logged application with more or less data, or cut into other numbers of tasks.

use super::application::{Stage, Storage, Task, Tasks};
use super::logged::{Cut, Logged};
use crate::units::Bytes;
use crate::workload::MAX_TASKS_PER_JOB;
use crate::workload::history::spark::record::Partitioning;

/// Before 1.6, Spark received a block into one of Netty's buffers, which is copied whenever it grows by this much.
const NETTY_STEP: Bytes = Bytes::mib(4);
/// What a byte of a result takes to arrive at the usual 10 Gbit/s. The rest of the driver's time is then that copying.
const ARRIVAL_SECONDS: f64 = 8.0 / 10e9;

/// What a scenario changes of an application's stages.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Resizing {
    /// The factor on its data.
    pub scale: f64,
    pub shuffle_partitions: Option<u32>,
    pub parallelism: Option<u32>,
    /// Where no property sets the parallelism: the executors' cores as they were and as they are now.
    pub cores: Option<[u32; 2]>,
    /// The factor on the size of a file's splits.
    pub splits: Option<f64>,
}

impl Logged {
    /// Whether a stage's number of tasks follows from this.
    pub fn has(&self, partitioning: Partitioning) -> bool {
        self.cuts.iter().any(|cut| cut.partitioning == partitioning)
    }

    pub fn reads_cache(&self) -> bool {
        self.application.stages.iter().any(|stage| stage.storage == Storage::Cache)
    }

    /// It is true if any stage has changed its number of tasks for a property.
    pub fn resize(&mut self, resizing: Resizing) -> Result<bool, String> {
        let (copies_results, mut is_recut, mut all) = (self.release.is_some_and(|it| it < (1, 6)), false, 0.0);
        for (stage, cut) in self.application.stages.iter_mut().zip(&self.cuts).filter(|it| it.0.tasks.count() > 0) {
            let (total, before) = (stage.tasks.total(), f64::from(stage.tasks.count()));
            let has_data = total.input + total.shuffle_read + total.shuffle_write + total.output > Bytes::ZERO;
            let scale = if has_data { resizing.scale } else { 1.0 };
            // More input comes as more splits, and a larger shuffle as larger partitions.
            let reads_splits = total.input > Bytes::ZERO && total.shuffle_read == Bytes::ZERO;
            let splits = if reads_splits { (before * scale).round().max(1.0) } else { before };
            let asked = match cut.partitioning {
                Partitioning::Fixed => None,
                Partitioning::ShufflePartitions => resizing.shuffle_partitions.map(f64::from),
                Partitioning::Parallelism => {
                    let cores = resizing.cores.filter(|&[real, now]| real == stage.tasks.count() && real != now);
                    resizing.parallelism.or(cores.map(|[_, now]| now)).map(f64::from)
                }
                Partitioning::Files => resizing.splits.map(|factor| (splits / factor).ceil()),
            };
            let count = asked.unwrap_or(splits);
            all += count.max(splits);
            if all > MAX_TASKS_PER_JOB as f64 {
                return Err(format!("that gives it over {MAX_TASKS_PER_JOB} tasks, which is the limit"));
            }
            is_recut |= count != splits;
            if scale != 1.0 || count != before {
                let (result, spent) = (cut.result.0 as f64, total.collect.as_secs_f64() / before);
                let is_copied = copies_results && cut.result > NETTY_STEP && spent > 0.0;
                let copying = if is_copied { (1.0 - result * ARRIVAL_SECONDS / spent).max(0.0) } else { 0.0 };
                // The copies of a byte grow in number with its result.
                let collect = 1.0 - copying + copying * scale * before / count;
                reshape(stage, cut, [splits as usize, count as usize], scale * before / splits, collect);
            }
        }
        Ok(is_recut)
    }
}

/// Repeats or thins the tasks evenly until there are `splits`, multiplies each by `scale`, and shares them among `count`.
fn reshape(stage: &mut Stage, cut: &Cut, [splits, count]: [usize; 2], scale: f64, collect: f64) {
    let before = stage.tasks.count() as usize;
    // Files are packed in their order. Fewer partitions of a hash each take every `count`-th of the old ones.
    let mut order: Vec<_> = (0..splits).collect();
    if cut.partitioning != Partitioning::Files {
        order.sort_by_key(|index| index % count);
    }
    let split = |place: usize| {
        let task = stage.tasks.get(((2 * order[place] + 1) * before / (2 * splits)) as u32);
        Task { work: task.work - cut.overhead, ..task }.map(|amount| Bytes(amount).scale(scale).0)
    };
    // On a line of `splits * count` units, a split has `count` of them and a new task `splits`.
    let task = |index: usize| {
        let (from, to) = (index * splits, (index + 1) * splits);
        let pieces = (from / count..to.div_ceil(count)).map(|old| {
            let up_to = |amount: u64, unit: usize| {
                Bytes(amount).portion(unit.saturating_sub(old * count).min(count) as u64, count as u64)
            };
            split(old).map(|amount| (up_to(amount, to) - up_to(amount, from)).0)
        });
        let task: Task = pieces.sum();
        Task { work: task.work + cut.overhead, collect: task.collect.scale(collect), ..task }
    };
    stage.tasks = Tasks::Listed((0..count).map(task).collect());
    if count != before {
        (stage.placement, stage.failures) = Default::default();
    }
}
