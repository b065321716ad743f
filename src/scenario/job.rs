//! One `[[workload.job]]` entry.

use super::form::{ANY_SIZE, ANY_TIME, NAMES, Naming, Size, Switch, Text, Time, Whole};
use super::job_settings::{self, JobSettings};
use super::key::keys;
use super::properties::Properties;
use super::properties::catalogue;
use super::section::{Given, Section};
use crate::conf::{Need, Rank, Source};
use crate::error::InputError;
use crate::units::{Bytes, SimTime};
use crate::workload::MAX_TASKS_PER_JOB;
use crate::workload::{Job, MAX_JOBS, Splitting};

type Result<T> = std::result::Result<T, InputError>;

const MAX_TASKS: u32 = MAX_TASKS_PER_JOB as u32;

keys! {
    KEYS {
        /// Unique among the jobs.
        NAME: Text = "name", Text, unset "`job-N`", needs [Jobs];
        /// When it is submitted.
        SUBMIT: Time = "submit", ANY_TIME, default SimTime::ZERO, needs [Jobs];
        /// Who submits it.
        pub(super) USER: Text = "user", Text, default Job::new("", SimTime::ZERO).user, needs [Jobs];
        /// What its maps read.
        INPUT: Size = "input", ANY_SIZE, default Bytes::ZERO, needs [Jobs];
        /// What they emit, before any combiner or compression.
        SHUFFLE: Size = "shuffle", ANY_SIZE, default Bytes::ZERO, needs [Jobs];
        /// What it writes to HDFS, before compression and replication.
        OUTPUT: Size = "output", ANY_SIZE, default Bytes::ZERO, needs [Jobs];
        /// Equal files that hold the input, each split as in Hadoop.
        FILES: Whole = "files", Whole(1, MAX_TASKS), default 1, needs [Jobs];
        /// Combines blocks up to the largest split size, as Hive does.
        COMBINE_SPLITS: Switch = "combine_splits", Switch, default false, needs [Jobs];
        /// Maps, which share the input equally.
        MAPS: Whole = "maps", Whole(1, MAX_TASKS), unset "one a split", needs [Jobs];
        /// With 0 it is map-only.
        REDUCES: Whole = "reduces", Whole(0, MAX_TASKS), unset "`mapreduce.job.reduces`; 0 with no shuffle",
            needs [Jobs];
        /// Every map takes this long and computes nothing else.
        MAP_TIME: Time = "map_time", ANY_TIME, needs [Jobs];
        /// Every reduce takes this long once it has its input.
        REDUCE_TIME: Time = "reduce_time", ANY_TIME, needs [Reduces];
        /// It is killed then, unless it has ended.
        KILL_AT: Time = "kill_at", ANY_TIME, needs [Jobs];
        /// Jobs or series that must succeed first, or it is killed.
        pub(super) AFTER: Naming = "after", NAMES, needs [Jobs];
        /// Makes a series `NAME-1`, `NAME-2`, …. 0 leaves the entry out.
        COUNT: Whole = "count", Whole(0, MAX_JOBS as u32), default 1;
        /// The time between those. `kill_at` moves with each.
        INTERVAL: Time = "interval", ANY_TIME, default SimTime::ZERO, needs [Jobs];
    }
}

/// An entry: one job, or a series of like ones.
pub(super) struct JobEntry {
    pub job: Job,
    pub settings: JobSettings,
    pub after: Vec<String>,
    pub series: Series,
}

/// How many jobs an entry stands for, and the time between them.
pub(super) struct Series {
    pub count: u32,
    pub interval: SimTime,
}

impl Series {
    /// Reads an entry's name and times. Gives its first job with nothing else in it.
    pub(super) fn read(entry: &Section, usual_name: String) -> Result<(Job, Self)> {
        let mut job = Job::new(entry.read_or(&NAME, usual_name)?, entry.read(&SUBMIT)?);
        let count = entry.read(&COUNT)?;
        if count == 1 {
            entry.disable(&["interval"], "count is 1");
        }
        let interval = entry.read(&INTERVAL)?;
        job.kill_at = entry.read_optional(&KILL_AT)?;
        if job.kill_at.is_some_and(|time| time < job.submit) {
            return Err(entry.error("kill_at", format_args!("is before the job's submission at {}", job.submit)));
        }
        if job.kill_at.unwrap_or(job.submit) + interval * count.saturating_sub(1).into() > SimTime::LIMIT {
            return Err(entry.error("interval", "puts the last job beyond the limit of 100 years"));
        }
        Ok((job, Self { count, interval }))
    }

    /// The job at `index`, which comes so much `later` than the `first`. A series is `NAME-1`, `NAME-2` and so on.
    pub(super) fn member(&self, first: &Job, index: u32, later: SimTime) -> Job {
        Job {
            name: if self.count == 1 { first.name.clone() } else { format!("{}-{}", first.name, index + 1) },
            submit: first.submit + later,
            kill_at: first.kill_at.map(|time| time + later),
            ..first.clone()
        }
    }
}

impl JobEntry {
    /// Reads the entry at `index` of the list. `hadoop` includes its own properties.
    pub(super) fn read(
        entry: &Section,
        index: usize,
        workload: &Section,
        like: &JobSettings,
        hadoop: &Properties,
    ) -> Result<Self> {
        let (mut job, series) = Series::read(entry, format!("job-{}", index + 1))?;
        job.user = entry.read(&USER)?;
        job.input = entry.read(&INPUT)?;
        job.shuffle = entry.read(&SHUFFLE)?;
        job.output = entry.read(&OUTPUT)?;
        job.splitting = read_splitting(entry)?;
        job.reduces = read_reduces(entry, &job, hadoop)?;
        if job.reduces == 0 {
            entry.lacks(Need::Reduces, &[KEYS, job_settings::KEYS], "the job has no reduces");
            job.shuffle = Bytes::ZERO;
        }
        job.map_time = entry.read_optional(&MAP_TIME)?;
        job.reduce_time = entry.read_optional(&REDUCE_TIME)?;
        if job.map_time.is_some() {
            entry.disable(&["map_speed", "map_startup"], "map_time fixes the maps' length");
        }
        if job.reduce_time.is_some() {
            entry.disable(&["reduce_speed", "reduce_startup"], "reduce_time fixes the reduces' length");
        }
        let settings = JobSettings::read(entry, Some((workload, like)), hadoop)?;
        job.ask_for_priority(settings.priority);
        job.deadline = settings.deadline;
        let after = entry.names(&AFTER)?;
        entry.finish()?;
        Ok(Self { job, settings, after, series })
    }

    /// Its jobs, with their sizes multiplied by `scale`.
    pub(super) fn jobs(&self, scale: f64) -> impl Iterator<Item = Job> {
        let job = &self.job;
        (0..self.series.count).map(move |index| Job {
            queue: self.settings.queue.clone(),
            profile: self.settings.profile,
            input: job.input.scale(scale),
            shuffle: job.shuffle.scale(scale),
            output: job.output.scale(scale),
            ..self.series.member(job, index, self.series.interval * index.into())
        })
    }
}

fn read_splitting(entry: &Section) -> Result<Splitting> {
    let maps = entry.read_optional(&MAPS)?;
    if maps.is_some() {
        entry.disable(&["files", "combine_splits"], "the job gives its number of maps");
    }
    let files = entry.read(&FILES)?;
    let combined = entry.read(&COMBINE_SPLITS)?;
    Ok(maps.map_or(if combined { Splitting::Combined { files } } else { Splitting::Files { files } }, Splitting::Maps))
}

/// A job is map-only by its own word, which no property overrides. Any other job's count follows the usual ranks.
fn read_reduces(entry: &Section, job: &Job, hadoop: &Properties) -> Result<u32> {
    let count = |given: Given<Option<u32>>| Some(Given { value: given.value?, source: given.source });
    let own = match entry.given(&REDUCES)? {
        Some(own) => Some(own),
        None => hadoop.peek_own(&catalogue::REDUCES)?.and_then(count),
    };
    if own.as_ref().map_or(job.shuffle > Bytes::ZERO, |own| own.value > 0) {
        entry.offer("reduces", count(hadoop.peek_or_default(&catalogue::REDUCES)?));
    } else if !entry.has("reduces") {
        let unset = Given { value: 0, source: Source::new(Rank::Default, "default: the job has no shuffle") };
        entry.offer("reduces", own.or(Some(unset)));
    }
    let reduces = entry.read_or(&REDUCES, 1)?;
    if reduces == 0 && job.shuffle > Bytes::ZERO {
        let message = format!("with no reduces, job `{}` has no shuffle and its maps write its output", job.name);
        entry.record.warn(entry.source_of("reduces"), message);
    }
    Ok(reduces)
}
