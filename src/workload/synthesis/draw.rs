//! Draws jobs from classes. Every draw is stratified, so shares and totals hold for each seed and not only on average.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::quantity::Measure;
use super::{Class, Classes, Owner, Pattern, Quantity, applications};
use crate::error::InputError;
use crate::stats::open_unit;
use crate::units::{Bytes, SimTime};
use crate::workload::history::RecordedJob;
use crate::workload::{MAX_TASKS_PER_JOB, PriorityNumber};

/// Keeps these streams apart from the others that come from the scenario's seed.
const STREAMS: u64 = u64::from_be_bytes(*b"c\0\0\0\0\0\0\0");
/// Stands in the place of a burst's number, for the stream of submit times.
const ARRIVALS: usize = 1 << 23;
/// The largest size that a trace may give.
const MAX_SIZE: Bytes = Bytes(1 << 54);

type Values = [Option<f64>; Quantity::ALL.len()];
/// For each quantity, a number for each job, or none if it is not drawn.
type Columns = [Vec<f64>; Quantity::ALL.len()];

/// One job.
pub(crate) struct Drawn<'a> {
    pub name: String,
    /// The place of its class.
    pub class: usize,
    pub submit: SimTime,
    pub user: Option<&'a str>,
    pub queue: Option<&'a str>,
    pub priority: Option<PriorityNumber>,
    values: Values,
    application: Option<&'a RecordedJob>,
}

impl Drawn<'_> {
    pub fn count(&self, quantity: Quantity) -> Option<u32> {
        self.values[quantity as usize].map(|count| count as u32)
    }

    pub fn size(&self, quantity: Quantity) -> Option<Bytes> {
        self.values[quantity as usize].map(|bytes| Bytes(bytes as u64))
    }

    pub fn time(&self, quantity: Quantity) -> Option<SimTime> {
        self.values[quantity as usize].map(|seconds| SimTime::millis((seconds * 1e3).round() as u64))
    }

    fn into_record(self) -> RecordedJob {
        if let Some(real) = self.application {
            return applications::again(real, self.name, self.submit);
        }
        RecordedJob {
            user: self.user.map(String::from),
            queue: self.queue.map(String::from),
            priority: self.priority,
            input: self.size(Quantity::Input),
            shuffle: self.size(Quantity::Shuffle),
            output: self.size(Quantity::Output),
            maps: self.count(Quantity::Maps),
            reduces: self.count(Quantity::Reduces),
            map_time: self.time(Quantity::MapTime).or(self.time(Quantity::MapCpu)),
            reduce_time: self.time(Quantity::ReduceTime).or(self.time(Quantity::ReduceCpu)),
            ..RecordedJob::new(self.name, self.submit)
        }
    }
}

impl Classes {
    /// The jobs of this `seed`, in order of submission. It is an error if one is too large to simulate.
    pub fn draw(&self, seed: u64) -> Result<impl Iterator<Item = RecordedJob>, InputError> {
        let mut jobs = Vec::new();
        self.draw_each(seed, |job| jobs.push(job))?;
        jobs.sort_by_key(|job| job.submit);
        Ok(jobs.into_iter().map(Drawn::into_record))
    }

    /// Gives `take` the jobs class by class, so that they are never all held at once.
    pub(crate) fn draw_each<'a>(&'a self, seed: u64, mut take: impl FnMut(Drawn<'a>)) -> Result<(), InputError> {
        // Each class of each burst has a stream of its own, so that changing one leaves the others' sizes alone.
        let stream = |burst: usize, class: usize| {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(STREAMS + ((burst as u64) << 32) + class as u64);
            random
        };
        for (place, times) in self.arrivals(&mut stream(ARRIVALS, 0)).into_iter().enumerate() {
            self.add_jobs(place, "", times, &mut stream(0, place), &mut take)?;
        }
        for (burst, number) in self.bursts.iter().zip(1..) {
            let weight = |(place, class): (_, &Class)| burst.class.map_or(class.share, |only| f64::from(only == place));
            let weights: Vec<f64> = self.classes.iter().enumerate().map(weight).collect();
            for (place, count) in apportion(&weights, burst.jobs, 0.5).enumerate() {
                let mut random = stream(number, place);
                let times = (0..count).map(|_| burst.at + burst.duration.scale(open_unit(&mut random))).collect();
                self.add_jobs(place, &format!("burst{number}-"), times, &mut random, &mut take)?;
            }
        }
        Ok(())
    }

    /// Each class's submit times. The classes that share the pattern share one draw of it, so that each step has its due.
    fn arrivals(&self, random: &mut ChaCha8Rng) -> Vec<Vec<SimTime>> {
        let period = self.period();
        let mut draw = |pattern: &Pattern, count: usize| -> Vec<SimTime> {
            let (stride, offset) = (pattern.passes(period, self.duration) / count as f64, open_unit(random));
            let passes = (0..count).map(|rank| stride * (rank as f64 + offset));
            let mut times: Vec<_> =
                passes.map(|passes| pattern.moment(period, self.duration, passes, open_unit(random))).collect();
            times.shuffle(random);
            times
        };
        let counts: Vec<_> = self.classes.iter().zip(apportion(&self.weights(), self.jobs(), 0.5)).collect();
        let sharing = counts.iter().filter(|(class, _)| class.pattern.is_none()).map(|(_, count)| count).sum();
        let mut shared = draw(&self.pattern, sharing).into_iter();
        let times = |(class, count): (&Class, usize)| match &class.pattern {
            Some(own) => draw(own, count),
            None => shared.by_ref().take(count).collect(),
        };
        counts.into_iter().map(times).collect()
    }

    /// Adds a job of the class at `place` for each of the `times`.
    fn add_jobs<'a>(
        &'a self,
        place: usize,
        prefix: &str,
        mut times: Vec<SimTime>,
        random: &mut ChaCha8Rng,
        take: &mut impl FnMut(Drawn<'a>),
    ) -> Result<(), InputError> {
        if times.is_empty() {
            return Ok(());
        }
        times.sort_unstable();
        let class = &self.classes[place];
        let columns = class.values(times.len(), random)?;
        let mut owners = self.owners_of(place, times.len(), random).into_iter();
        let mut applications = applications::deal(&class.applications, times.len(), random).into_iter();
        for (job, time) in times.into_iter().enumerate() {
            let owner = owners.next();
            take(Drawn {
                name: format!("{prefix}{}-{}", class.name, job + 1),
                class: place,
                submit: SimTime::millis(time.0 / SimTime::millis(1).0),
                user: owner.and_then(|owner| owner.user.as_deref()),
                queue: owner.and_then(|owner| owner.queue.as_deref()).or(class.queue.as_deref()),
                priority: owner.and_then(|owner| owner.priority).or(class.priority),
                values: columns.each_ref().map(|column| column.get(job).copied()),
                application: applications.next(),
            });
        }
        Ok(())
    }

    /// An owner for each of a class's jobs, or none if the class has no users.
    fn owners_of(&self, class: usize, jobs: usize, random: &mut ChaCha8Rng) -> Vec<&Owner> {
        let named = |class| self.owners.iter().filter(move |owner| owner.share > 0.0 && owner.class == class);
        let has_own = named(Some(class)).next().is_some();
        let owners: Vec<&Owner> = named(has_own.then_some(class)).collect();
        let shares: Vec<f64> = owners.iter().map(|owner| owner.share).collect();
        let counts = apportion(&shares, jobs, open_unit(random));
        let mut dealt: Vec<_> =
            counts.zip(owners).flat_map(|(count, owner)| std::iter::repeat_n(owner, count)).collect();
        dealt.shuffle(random);
        dealt
    }
}

impl Class {
    /// A Latin hypercube: each quantity has one job in each of its strata, and the correlations decide which.
    fn values(&self, count: usize, random: &mut ChaCha8Rng) -> Result<Columns, InputError> {
        let (mut scores, mut columns) = (Columns::default(), Columns::default());
        self.spreads.keys().for_each(|&quantity| scores[quantity as usize].reserve_exact(count));
        for _ in 0..count {
            let of_job = self.correlations.scores(random);
            self.spreads.keys().for_each(|&quantity| scores[quantity as usize].push(of_job[quantity as usize]));
        }
        let mut order: Vec<usize> = (0..count).collect();
        for (&quantity, spread) in &self.spreads {
            // The values take the place of the scores.
            let mut column = std::mem::take(&mut scores[quantity as usize]);
            order.sort_by(|&a, &b| column[a].total_cmp(&column[b]));
            for (rank, &job) in order.iter().enumerate() {
                let tasks = spread.per.and_then(|per| columns[per as usize].get(job).copied()).unwrap_or(1.0);
                let value = tasks * spread.stratum(rank, count, random.random_range(-1.0..=1.0));
                column[job] = self.whole(quantity, value)?;
            }
            columns[quantity as usize] = column;
        }
        let mut shuffles = std::mem::take(&mut columns[Quantity::Shuffle as usize]);
        let jobs = shuffles.iter_mut().zip(&columns[Quantity::Reduces as usize]);
        jobs.filter(|(_, reduces)| **reduces == 0.0).for_each(|(shuffle, _)| *shuffle = 0.0);
        columns[Quantity::Shuffle as usize] = shuffles;
        Ok(columns)
    }

    /// Rounds a value as its quantity needs, and checks it against the limits.
    fn whole(&self, quantity: Quantity, value: f64) -> Result<f64, InputError> {
        let (rounded, limit) = match quantity.measure() {
            Measure::Count if value > 0.0 || quantity == Quantity::Maps => (value.round().max(1.0), MAX_TASKS_PER_JOB),
            Measure::Count | Measure::Size => (value.round(), MAX_SIZE.0),
            Measure::Time => (value, SimTime::LIMIT.as_secs_f64() as u64),
        };
        if rounded <= limit as f64 {
            return Ok(rounded);
        }
        let [value, limit] = [value, limit as f64].map(|value| quantity.measure().unit().format(value));
        let cause =
            format!("class `{}` gives a job {} of {value}, over the limit of {limit}", self.name, quantity.key());
        Err(InputError::new(cause).remedy("narrow its spread"))
    }
}

/// Shares `total` by weight, so that each gets its due rounded up or down. `offset`, from 0 to 1, decides which.
fn apportion(weights: &[f64], total: usize, offset: f64) -> impl Iterator<Item = usize> + use<'_> {
    let (whole, mut sum, mut given) = (weights.iter().sum::<f64>(), 0.0, 0);
    weights.iter().map(move |weight| {
        sum += weight;
        let due = ((sum / whole * total as f64 + offset) as usize).min(total);
        due - std::mem::replace(&mut given, due)
    })
}
