//! An attempt's work as a few stages. A stage runs in equal steps. Each step is offered to the cores, disks and
//! network at once, and the next follows when the slowest has served it, so they overlap as they do in Hadoop.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Spills;
use super::shuffle_files::ShuffleFiles;
use crate::hadoop::cluster::{Cluster, DISK_REQUEST};
use crate::hadoop::jobs::Submission;
use crate::hadoop::settings::NodeGroup;
use crate::units::{Bytes, HostId, Rate, SimTime};

/// A longer stage has larger steps.
const MOST_STEPS: u64 = 1024;
pub(crate) const DECOMPRESSION_SPEEDUP: f64 = 3.0;

pub(crate) type Stages = SmallVec<[Stage; 2]>;

/// An empty stage would cost as much to run as any other.
#[inline(always)]
fn add(stages: &mut Stages, stage: Stage) {
    if !stage.is_empty() {
        stages.push(stage);
    }
}

#[derive(Debug, Clone, Copy, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Stage {
    /// From and to HDFS.
    pub input: Bytes,
    pub output: Bytes,
    pub local_read: Bytes,
    pub local_written: Bytes,
    /// Time on a core, for the task's own thread and for its spill thread or the JVM's compiler.
    pub computing: [SimTime; 2],
    /// It lasts at least this long.
    pub least: SimTime,
}

impl Stage {
    #[inline]
    pub fn steps(&self) -> u64 {
        let most = self.input.max(self.output).max(self.local_read).max(self.local_written);
        most.0.div_ceil(DISK_REQUEST.0).clamp(1, MOST_STEPS)
    }

    /// The steps `from..to` of `count`, as one. The steps add up to the stage exactly.
    #[inline]
    pub fn part(&self, [from, to]: [u64; 2], count: u64) -> Self {
        if to - from == count {
            return *self;
        }
        let bytes = |total: Bytes| match total {
            Bytes::ZERO => total,
            _ => total.portion(to, count) - total.portion(from, count),
        };
        self.map(bytes, |time| if time == SimTime::ZERO { time } else { time.portion(to - from, count) })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.input.max(self.output).max(self.local_read).max(self.local_written) == Bytes::ZERO
            && self.computing[0].max(self.computing[1]).max(self.least) == SimTime::ZERO
    }

    pub fn scale(&self, share: f64) -> Self {
        self.map(|bytes| bytes.scale(share), |time| time.scale(share))
    }

    #[inline]
    fn map(&self, bytes: impl Fn(Bytes) -> Bytes, time: impl Fn(SimTime) -> SimTime) -> Self {
        Self {
            input: bytes(self.input),
            output: bytes(self.output),
            local_read: bytes(self.local_read),
            local_written: bytes(self.local_written),
            computing: self.computing.map(&time),
            least: time(self.least),
        }
    }

    /// How long it takes with a node to itself, roughly. Progress is measured in this.
    #[inline]
    pub fn nominal(&self, node: &NodeGroup) -> SimTime {
        let disks = node.disk_speed.time_for(self.input.max(self.output).max(self.local_read + self.local_written));
        disks.max(self.computing[0]).max(self.least)
    }
}

/// Works out the stages of one job's tasks on one node.
pub(crate) struct Stager<'a> {
    cluster: &'a Cluster<'a>,
    submission: &'a Submission,
    host: HostId,
    /// How many times longer the same computing takes here than on the reference core.
    pace: f64,
    /// How many times longer this task computes on its data here than a mean task does there.
    factor: f64,
}

impl<'a> Stager<'a> {
    pub fn new(cluster: &'a Cluster, submission: &'a Submission, host: HostId, effort: f64) -> Self {
        let factor = effort * cluster.slowdown(host) * cluster.settings.core_speed.0 / cluster.node(host).core_speed.0;
        let pace = cluster.slowdown(host) * cluster.settings.core_speed.0 / cluster.node(host).core_speed.0;
        Self { cluster, submission, host, pace, factor }
    }

    /// A map of a job with no reduces.
    pub fn map_to_hdfs(&self, input: Bytes, output: Bytes) -> Stages {
        let (job, stage) = (&self.submission.job, Stage { input, ..self.writing(output) });
        let mut stages = self.map_startup();
        stages.push(self.processing(stage, input.max(output), job.profile.map_speed, job.map_time));
        stages
    }

    pub fn map(&self, input: Bytes, spills: &Spills) -> Stages {
        let (job, conf) = (&self.submission.job, &*self.submission.conf);
        let emitted = spills.emitted();
        let mapping = Stage { input, ..Stage::default() };
        let mapping = self.processing(mapping, input.max(emitted), job.profile.map_speed, job.map_time);
        let mut stages = self.map_startup();
        if spills.count == 1 {
            stages.push(mapping);
        } else {
            // While a spill runs, the map fills what is left of the buffer, and then waits for the spill.
            let free_buffer = spills.full.scale((1.0 / conf.spill_percent - 1.0).min(1.0));
            let overlap = (free_buffer * (spills.count - 2) + free_buffer.min(spills.last)).0 as f64 / emitted.0 as f64;
            let (alone, beside) = (mapping.scale(1.0 - overlap), mapping.scale(overlap));
            let spill = self.spill(emitted - spills.last, spills.written - spills.last_written);
            let (computing, least) = ([beside.computing[0], spill.computing[0]], beside.least.max(spill.least));
            stages.extend([alone, Stage { input: input - alone.input, computing, least, ..spill }]);
        }
        add(&mut stages, self.spill(spills.last, spills.last_written));
        if spills.count > 1 {
            let (local_read, local_written) = spills.merge(conf.sort_factor);
            stages.push(self.merging(local_read, local_written));
        }
        stages
    }

    /// What a reduce does once it has fetched its `input`.
    pub fn reduce(&self, input: Bytes, files: &ShuffleFiles, output: Bytes) -> Stages {
        let job = &self.submission.job;
        let (raw, mut stage) = (self.raw(input), Stage { local_read: files.feed, ..self.writing(output) });
        stage.computing[0] += self.decompressing(input);
        let reducing = self.processing(stage, raw.max(output), job.profile.reduce_speed, job.reduce_time);
        let mut stages = Stages::new();
        add(&mut stages, self.merging(files.final_read, files.final_written));
        stages.push(reducing);
        stages
    }

    /// What a reduce's own thread, and the JVM's compiler, compute before its first fetch.
    pub fn reduce_startup(&self) -> [SimTime; 2] {
        let job = &self.submission.job;
        if job.reduce_time.is_some() { [SimTime::ZERO; 2] } else { self.starting(job.profile.reduce_startup) }
    }

    fn starting(&self, startup: SimTime) -> [SimTime; 2] {
        let all = (self.cluster.settings.launch_cpu + startup).scale(self.pace);
        let beside = all.scale(1.0 - 1.0 / self.cluster.settings.startup_threads);
        [all - beside, beside]
    }

    /// What a merge computes to write `stored` bytes, apart from any codec.
    pub fn merge_time(&self, stored: Bytes) -> SimTime {
        self.submission.job.profile.merge_speed.map_or(SimTime::ZERO, |speed| self.compute(self.raw(stored), speed))
    }

    #[inline]
    fn map_startup(&self) -> Stages {
        let (job, mut stages) = (&self.submission.job, Stages::new());
        if job.map_time.is_none() {
            add(&mut stages, Stage { computing: self.starting(job.profile.map_startup), ..Stage::default() });
        }
        stages
    }

    /// Adds the user's code to a stage, or makes it last a fixed time.
    fn processing(&self, stage: Stage, bytes: Bytes, speed: Option<Rate>, fixed: Option<SimTime>) -> Stage {
        let code = self.compute(bytes, speed.unwrap_or(self.cluster.settings.core_speed));
        match fixed {
            Some(time) => Stage { least: time.scale(self.cluster.stretch(self.host)), ..stage },
            None => Stage { computing: [stage.computing[0] + code, SimTime::ZERO], ..stage },
        }
    }

    fn writing(&self, output: Bytes) -> Stage {
        if !self.submission.conf.compress_output {
            return Stage { output, ..Stage::default() };
        }
        let computing = [self.compute(output, self.cluster.settings.compress_speed), SimTime::ZERO];
        Stage { output: output.scale(self.submission.job.profile.compression), computing, ..Stage::default() }
    }

    /// A spill sorts and then writes, so its times add up, unless a page cache takes the writes.
    fn spill(&self, emitted: Bytes, written: Bytes) -> Stage {
        let (node, speed) = (self.cluster.node(self.host), self.submission.job.profile.sort_speed);
        let sorting = self.compute(emitted, speed.unwrap_or(self.cluster.settings.sort_speed));
        let writing = match node.page_cache {
            Bytes::ZERO => node.disk_speed.time_for(written).scale(self.cluster.slowdown(self.host)),
            _ => SimTime::ZERO,
        };
        let computing = [sorting + self.compressing(written), SimTime::ZERO];
        Stage { local_written: written, computing, least: sorting + writing, ..Stage::default() }
    }

    fn merging(&self, local_read: Bytes, local_written: Bytes) -> Stage {
        let coding = self.decompressing(local_read) + self.compressing(local_written);
        let computing = [coding + self.merge_time(local_written), SimTime::ZERO];
        Stage { local_read, local_written, computing, ..Stage::default() }
    }

    /// The size of map output before compression.
    fn raw(&self, stored: Bytes) -> Bytes {
        stored.scale(1.0 / map_output_compression(self.submission))
    }

    fn compressing(&self, stored: Bytes) -> SimTime {
        match self.submission.conf.compress_map_output {
            true => self.compute(self.raw(stored), self.cluster.settings.compress_speed),
            false => SimTime::ZERO,
        }
    }

    fn decompressing(&self, stored: Bytes) -> SimTime {
        self.compressing(stored).scale(1.0 / DECOMPRESSION_SPEEDUP)
    }

    fn compute(&self, bytes: Bytes, speed: Rate) -> SimTime {
        Rate(speed.0 / self.factor).time_for(bytes)
    }
}

pub(crate) fn map_output_compression(submission: &Submission) -> f64 {
    if submission.conf.compress_map_output { submission.job.profile.compression } else { 1.0 }
}
