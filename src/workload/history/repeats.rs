//! Lets each job through once, though it may come as a history, in a Rumen or SLS trace, and in a workload file.
//!
//! A job counts once, with a warning, even if it is in a history, a Rumen trace and a workload file. Records are of one job
//! if they have the same Hadoop id and submit time; an SLS trace, whose times start from zero, needs only the id. Jobs with
//! other ids, such as SWIM's, must be in different files and agree in their sizes and times too.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::{CALENDAR_TIME, Item, Outcome, RecordedJob};

/// The most tasks and other items that wait behind a record for which a fuller one may still come.
const MAX_WAITING: usize = 50_000;

/// Where a job was first met.
#[derive(Clone, Copy)]
struct First {
    file: usize,
    /// Its place among all the items that were let through.
    place: usize,
}

/// A queue of items, from which repeated jobs are left out.
pub(super) struct Repeats {
    /// Whether a later file may hold a fuller record.
    has_many_files: bool,
    seen: HashMap<u64, First>,
    waiting: VecDeque<Item>,
    /// The sum of their weights.
    weight: usize,
    released: usize,
}

impl Repeats {
    pub(super) fn new(has_many_files: bool) -> Self {
        Self { has_many_files, seen: HashMap::new(), waiting: VecDeque::new(), weight: 0, released: 0 }
    }

    /// Takes an item of the file with this number. It is false for a job that came before, of whose two records the
    /// fuller is kept if the first still waits.
    pub(super) fn push(&mut self, item: Item, file: usize) -> bool {
        if let Item::Job(job) = &item
            && let Some(first) = self.earlier(job, file)
        {
            let kept = first.place.checked_sub(self.released).map(|place| &mut self.waiting[place]);
            if let Some(kept) = kept.filter(|kept| matches!(kept, Item::Job(kept) if fullness(job) > fullness(kept))) {
                self.weight = self.weight - weight(kept) + weight(&item);
                *kept = item;
            }
            return false;
        }
        self.weight += weight(&item);
        self.waiting.push_back(item);
        true
    }

    /// The next item that need not wait any longer. At the end none does.
    pub(super) fn pop(&mut self, is_end: bool) -> Option<Item> {
        let may_improve = |job: &RecordedJob| has_hadoop_id(job) && !matches!(fullness(job), (true, true, 1..));
        let waits = matches!(self.waiting.front()?, Item::Job(job) if self.has_many_files && may_improve(job));
        if waits && !is_end && self.weight <= MAX_WAITING {
            return None;
        }
        self.released += 1;
        self.waiting.pop_front().inspect(|item| self.weight -= weight(item))
    }

    /// Where the job came before, if it did. Otherwise it is remembered.
    fn earlier(&mut self, job: &RecordedJob, file: usize) -> Option<First> {
        let here = First { file, place: self.released + self.waiting.len() };
        if !has_hadoop_id(job) {
            // Any trace may have a `job0`, so all else must agree too. Within one file, rows that are alike are meant.
            if !self.has_many_files {
                return None;
            }
            let sizes = (job.input, job.shuffle, job.output, job.maps, job.reduces, job.map_time, job.reduce_time);
            let times: Vec<_> = job.tasks.iter().flat_map(|task| &task.attempts).map(|it| it.finish).collect();
            let key = hash((&job.id, job.submit, &job.user, &job.queue, &job.properties, sizes, times));
            return Some(*self.seen.entry(key).or_insert(here)).filter(|first| first.file != file);
        }
        // SLS's converter keeps the ids of a Rumen trace, but counts times from the first submission.
        let is_dated = job.submit > CALENDAR_TIME;
        let on_other_clock = self.seen.get(&hash((&job.id, !is_dated))).filter(|first| first.file != file);
        let first = self.seen.get(&hash((&job.id, job.submit))).or(on_other_clock).copied();
        for key in [hash((&job.id, job.submit)), hash((&job.id, is_dated))] {
            self.seen.entry(key).or_insert(first.unwrap_or(here));
        }
        first
    }
}

/// Whether its id is like `job_1475271333482_0121`, or a Spark application's, which a cluster gives out once.
fn has_hadoop_id(job: &RecordedJob) -> bool {
    if job.spark.is_some() {
        return true;
    }
    let numbers = job.id.strip_prefix("job_").and_then(|rest| rest.split_once('_'));
    numbers.is_some_and(|(cluster, number)| cluster.parse::<u64>().is_ok() && number.parse::<u64>().is_ok())
}

/// Orders the records of one job: by whether they reach its end, then have its bytes, then by their properties.
fn fullness(job: &RecordedJob) -> (bool, bool, usize) {
    (job.status != Some(Outcome::Unfinished), job.input.is_some(), job.properties.len())
}

fn weight(item: &Item) -> usize {
    let Item::Job(job) = item else { return 1 };
    1 + job.tasks.len() + job.spark.as_ref().map_or(0, |run| run.attempts().count())
}

fn hash(key: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
}
