//! Draws Spark applications. A graph of stages has no few numbers that could stand for it, so each is a real one again.

use std::sync::Arc;

use rand::Rng;
use rand::seq::SliceRandom;

use crate::units::SimTime;
use crate::workload::history::RecordedJob;

/// One of `real` for each of `count` jobs. All come equally often, to the nearest job, and those that come once more
/// are spread evenly over the sizes.
pub(super) fn deal<'a>(real: &'a [Arc<RecordedJob>], count: usize, random: &mut impl Rng) -> Vec<&'a RecordedJob> {
    if real.is_empty() {
        return Vec::new();
    }
    let mut by_size: Vec<_> = real.iter().map(Arc::as_ref).collect();
    by_size.sort_by_cached_key(|job| job.spark.as_ref().map(|run| run.attempts().map(|it| it.run).sum::<SimTime>()));
    let offset = random.random_range(0..real.len());
    let mut dealt: Vec<_> = (0..count).map(|rank| by_size[(rank * real.len() + offset) / count]).collect();
    dealt.shuffle(random);
    dealt
}

/// `real` under another id at another time, and on no host in particular.
pub(super) fn again(real: &RecordedJob, id: String, submit: SimTime) -> RecordedJob {
    let mut job =
        RecordedJob { id, submit, name: None, finish: real.duration().map(|time| submit + time), ..real.clone() };
    job.spark.iter_mut().flat_map(|run| &mut run.executors).for_each(|executor| executor.host = None);
    job
}
