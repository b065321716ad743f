//! A recorded job's profile, from its counters: what its data is like, and how fast its code computes.

use super::combining::Recombined;
use super::rules::{LARGEST_SHARE, assumed_sorting, shares};
use crate::stats::{mean, std_dev};
use crate::units::{Bytes, Rate, SimTime};
use crate::workload::history::timeline::{TaskLine, Timeline, mean_work};
use crate::workload::history::{Counters, Rates};
use crate::workload::{Job, Recorded, Script};

/// Whether the real job compressed its map output, and its output.
#[derive(Clone, Copy)]
pub(crate) struct Compressed {
    pub map_output: bool,
    pub output: bool,
}

/// An end of the range of the costs that calibration had to assume.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Low,
    High,
}

/// What a job's successful attempts counted.
pub(crate) struct Measured {
    costs: [Vec<Cost>; 2],
    mean_work: [Option<SimTime>; 2],
    emitted: Bytes,
    materialized: Bytes,
    records: u64,
    /// The records into and out of the maps' combiner.
    combined: (u64, u64),
    pub recombined: Option<Recombined>,
    setup: Option<SimTime>,
    cleanup: Option<SimTime>,
    /// What calibration has put in place of the estimates.
    fitted: Rates,
}

#[derive(Clone, Copy)]
struct Cost {
    cpu: Option<SimTime>,
    /// The wall time in which it can have computed.
    wall: SimTime,
}

impl Cost {
    /// The processor's time counts every thread, and a task is modelled as one. Where a history has none, the wall
    /// time stands for it. The `startup` is computed apart from the data.
    fn seconds(self, launch: SimTime, startup: SimTime) -> f64 {
        let cpu = self.cpu.filter(|&cpu| cpu > SimTime::ZERO);
        (cpu.map_or(self.wall - launch, |cpu| cpu.min(self.wall)) - startup).as_secs_f64()
    }
}

impl Measured {
    pub fn of(timeline: &Timeline, frame: &Script, fitted: Option<Rates>) -> Self {
        let maps = &timeline.tasks[0];
        let sum = |counter: fn(&Counters) -> Option<u64>| {
            maps.iter().filter_map(|line| counter(&line.counters)).fold(0, u64::saturating_add)
        };
        let cost = |line: &TaskLine| {
            let cpu = line.counters.cpu;
            // The time of a fetch follows from the network, so it is no part of a reduce's computing.
            // Calibration does count it, and takes off what the simulated network explains.
            let is_apart = cpu.is_none() && fitted.is_none();
            let wall = line.success().map(|span| span.after_shuffle.filter(|_| is_apart).unwrap_or(span.work));
            Cost { cpu, wall: wall.or(cpu).unwrap_or_default() }
        };
        Self {
            costs: timeline.tasks.each_ref().map(|lines| lines.iter().map(cost).collect()),
            mean_work: timeline.tasks.each_ref().map(|lines| mean_work(lines)),
            emitted: Bytes(sum(|counters| counters.map_output.map(|bytes| bytes.0))),
            materialized: Bytes(sum(|counters| left_on_disk(counters).map(|bytes| bytes.0))),
            records: sum(|counters| counters.output_records),
            combined: (sum(|counters| counters.combine_input_records), sum(|counters| counters.combine_output_records)),
            recombined: Recombined::of(maps.iter().map(|line| &line.counters)),
            setup: Some(frame.startup + frame.setup.unwrap_or_default()).filter(|&time| time > SimTime::ZERO),
            cleanup: frame.cleanup.or(frame.commit),
            fitted: fitted.unwrap_or_default(),
        }
    }

    /// Gives the job its own profile, on nodes that take `launch` to start a task and usually sort at `sort_speed`.
    pub fn apply(
        &self,
        job: &mut Job,
        recorded: &mut Recorded,
        compressed: Compressed,
        launch: SimTime,
        sort_speed: Rate,
    ) {
        let usual = job.profile;
        self.describe_data(job, compressed);
        // A fitted startup may include waits, so the tasks' efforts are reckoned from no more than they all computed.
        let startup = |kind: usize, fitted: Option<SimTime>, launch| {
            let costs = self.costs[kind].iter().map(|cost| cost.seconds(launch, SimTime::ZERO)).filter(|&it| it > 0.0);
            Some(fitted?.min(SimTime::from_secs_f64(LARGEST_SHARE * costs.reduce(f64::min)?)))
        };
        job.profile.map_startup = startup(0, self.fitted.map_startup, launch).unwrap_or(usual.map_startup);
        job.profile.reduce_startup =
            startup(1, self.fitted.reduce_startup, SimTime::ZERO).unwrap_or(usual.reduce_startup);
        self.rate_maps(job, recorded, launch, sort_speed);
        self.rate_reduces(job, recorded);
        let sizes: Vec<f64> = recorded.partitions.iter().map(|bytes| bytes.0 as f64).collect();
        if let Some((deviation, mean)) = std_dev(&sizes).zip(mean(&sizes).filter(|&mean| mean > 0.0)) {
            job.profile.skew = (deviation / mean).min(10.0);
        }
        job.profile.setup_time = self.setup.or(usual.setup_time);
        job.profile.commit_time = self.cleanup.or(usual.commit_time);
        job.profile = job.profile.with(&self.fitted);
    }

    /// Says for maps and for reduces whether the startup in force is an assumed one, and moves it to an `end` of its
    /// range. The speed of the code moves the other way, so that a task of the recorded size computes as long as before.
    pub fn vary_assumed(&self, job: &mut Job, end: Option<End>) -> [bool; 2] {
        let (fitted, profile) = (&self.fitted, &mut job.profile);
        let emitted = if job.reduces > 0 { job.shuffle } else { job.output };
        let handled = [job.input.max(emitted), job.shuffle.scale(profile.combine).max(job.output)];
        let assumed = [
            (fitted.map_startup, fitted.map_startup_low.zip(fitted.map_startup_high)),
            (fitted.reduce_startup, fitted.reduce_startup_low.zip(fitted.reduce_startup_high)),
        ];
        [0, 1].map(|kind| {
            let (startup, speed) = match kind {
                0 => (&mut profile.map_startup, &mut profile.map_speed),
                _ => (&mut profile.reduce_startup, &mut profile.reduce_speed),
            };
            let ((usual, Some((low, high))), Some(speed)) = (assumed[kind], speed) else { return false };
            let code = handled[kind].0 as f64 / speed.0 / self.costs[kind].len() as f64;
            let is_assumed = usual == Some(*startup) && code.is_normal();
            if let Some(end) = end.filter(|_| is_assumed) {
                let bound = if end == End::Low { low } else { high };
                let moved = (bound.as_secs_f64() - startup.as_secs_f64()).min(LARGEST_SHARE * code);
                *startup = SimTime::from_secs_f64((startup.as_secs_f64() + moved).max(0.0));
                speed.0 *= code / (code - moved);
            }
            is_assumed
        })
    }

    /// A history counts bytes as they are stored, and a job's sizes are from before combining and compression.
    fn describe_data(&self, job: &mut Job, compressed: Compressed) {
        let stored = if job.shuffle > Bytes::ZERO { job.shuffle } else { self.materialized };
        let profile = &mut job.profile;
        if job.reduces > 0 {
            job.shuffle = stored.max(self.emitted);
            let left = if stored > Bytes::ZERO { stored.0 as f64 / job.shuffle.0 as f64 } else { 1.0 };
            (profile.combine, profile.recombine) = (left, 1.0);
            if compressed.map_output {
                let (into, out) = self.combined;
                let combine = if out > 0 { out as f64 / into.max(out) as f64 } else { 1.0 };
                profile.compression = (left / combine).clamp(0.001, 1.0);
                profile.combine = (left / profile.compression).min(1.0);
            }
            if self.records > 0 {
                let of_one = |bytes: Bytes| bytes.scale(1.0 / self.records as f64);
                profile.record_size = of_one(job.shuffle).max(Bytes(1));
                if self.emitted > Bytes::ZERO {
                    profile.record_framing = profile.record_size - of_one(self.emitted);
                }
            }
        }
        if compressed.output {
            job.output = job.output.scale(1.0 / profile.compression);
        }
    }

    fn rate_maps(&self, job: &mut Job, recorded: &mut Recorded, launch: SimTime, sort_speed: Rate) {
        let costs: Vec<f64> = self.costs[0].iter().map(|cost| cost.seconds(launch, job.profile.map_startup)).collect();
        let splits: Vec<_> = recorded.splits.iter().map(|split| split.bytes).collect();
        let inputs = shares(job.input.0 as f64, &splits);
        let has_outputs = recorded.map_outputs.iter().any(|&bytes| bytes > Bytes::ZERO);
        let output = if job.reduces > 0 { job.shuffle } else { job.output };
        let outputs = shares(output.0 as f64, if has_outputs { &recorded.map_outputs } else { &splits });
        let handled: Vec<f64> = inputs.iter().zip(&outputs).map(|(input, output)| input.max(*output)).collect();
        let (total, bytes) = (costs.iter().sum::<f64>(), handled.iter().sum::<f64>());
        if bytes == 0.0 {
            job.map_time = job.map_time.or(self.mean_work[0].map(|work| work - launch));
        }
        if bytes == 0.0 || total == 0.0 {
            return;
        }
        // The counter includes the sorting of spills, which the model adds by itself.
        let sorted = if job.reduces > 0 { job.shuffle.0 as f64 } else { 0.0 };
        let sorting = assumed_sorting(sorted, job.profile.sort_speed.unwrap_or(sort_speed), total);
        let (speed, per_sorted) = (bytes / (total - sorting), if sorted > 0.0 { sorting / sorted } else { 0.0 });
        job.profile.map_speed = Some(Rate(speed));
        job.profile.sort_speed = (sorted > 0.0).then(|| Rate(1.0 / per_sorted));
        let expected = handled.iter().zip(&outputs).map(|(handled, output)| handled / speed + output * per_sorted);
        recorded.efforts[0] = efforts(&costs, expected);
    }

    fn rate_reduces(&self, job: &mut Job, recorded: &mut Recorded) {
        let costs: Vec<f64> =
            self.costs[1].iter().map(|cost| cost.seconds(SimTime::ZERO, job.profile.reduce_startup)).collect();
        let inputs = shares(job.shuffle.scale(job.profile.combine).0 as f64, &recorded.partitions);
        let outputs = shares(job.output.0 as f64, &recorded.reduce_outputs);
        let handled: Vec<f64> = inputs.iter().zip(&outputs).map(|(input, output)| input.max(*output)).collect();
        let (total, bytes) = (costs.iter().sum::<f64>(), handled.iter().sum::<f64>());
        if bytes == 0.0 {
            job.reduce_time = job.reduce_time.or(self.mean_work[1]);
        } else if total > 0.0 {
            job.profile.reduce_speed = Some(Rate(bytes / total));
            recorded.efforts[1] = efforts(&costs, handled.iter().map(|handled| handled * total / bytes));
        }
    }
}

/// A map's final output. Without a counter for it, that is what the map wrote and did not read back for a merge.
fn left_on_disk(counters: &Counters) -> Option<Bytes> {
    let unread = || Some((counters.local_written? - counters.local_read.unwrap_or_default()).min(counters.map_output?));
    counters.map_output_materialized.or_else(unread)
}

/// The factor that takes each task from the time that its bytes give to the time that it had.
fn efforts(costs: &[f64], expected: impl Iterator<Item = f64>) -> Vec<f32> {
    let effort = |(&cost, expected): (&f64, f64)| if cost > 0.0 && expected > 0.0 { cost / expected } else { 1.0 };
    costs.iter().zip(expected).map(|pair| effort(pair) as f32).collect()
}
