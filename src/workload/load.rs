//! Makes a workload heavier or lighter within the same period.

use std::collections::HashSet;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Job, PackedJobs};
use crate::units::SimTime;

/// Keeps these streams apart from the others that come from the scenario's seed.
const STREAMS: u64 = u64::from_be_bytes(*b"load\0\0\0\0");

/// Multiplies the number of jobs by `load`, to the nearest whole job and at least one.
///
/// Below 1, a random sample is kept. Above 1, the jobs stay as they are and copies follow them, named `NAME.1`,
/// `NAME.2` and so on, at times near the original's. With one seed, a higher load holds all the jobs of a lower one.
/// A copy has the tag of its original. The caller keeps the product within [`MAX_JOBS`](super::MAX_JOBS).
pub fn scale_load(jobs: PackedJobs, load: f64, seed: u64) -> PackedJobs {
    let wanted = ((jobs.len() as f64 * load).round() as usize).max(1);
    if jobs.len() == 0 || wanted == jobs.len() {
        return jobs;
    }
    let stream = |number: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(STREAMS + number as u64);
        random
    };
    // A job of rank r is in every round that has more than r jobs.
    let mut ranks: Vec<usize> = (0..jobs.len()).collect();
    ranks.shuffle(&mut stream(0));
    if wanted < jobs.len() {
        let mut kept = PackedJobs::default();
        jobs.iter().zip(ranks).filter(|(_, rank)| *rank < wanted).for_each(|((job, tag), _)| kept.push(&job, tag));
        return kept;
    }

    let period = Period::of(&jobs);
    let names = (0..jobs.len()).map(|place| jobs.name(place));
    let names_like_copies: HashSet<String> = names.filter(|name| name.contains('.')).collect();
    let mut scaled = jobs.clone();
    for round in 1..wanted.div_ceil(jobs.len()) {
        let mut random = stream(round);
        for ((job, tag), &rank) in jobs.iter().zip(&ranks) {
            let submit = period.jitter(job.submit, &mut random);
            if round * jobs.len() + rank < wanted {
                let mut name = format!("{}.{round}", job.name);
                while names_like_copies.contains(&name) {
                    name.push('+');
                }
                let kill_at = job.kill_at.map(|time| submit + (time - job.submit));
                scaled.push(&Job { name, submit, kill_at, ..job }, tag);
            }
        }
    }
    scaled
}

/// The time from the first submission to the last.
struct Period {
    first: SimTime,
    last: SimTime,
    /// How far a copy may move: enough to part it from its original, and too little to flatten the day's peaks.
    reach: SimTime,
}

impl Period {
    fn of(jobs: &PackedJobs) -> Self {
        let times = || (0..jobs.len()).map(|place| jobs.submit(place));
        let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
        Self { first, last, reach: (last - first) / jobs.len().min(100) as u64 }
    }

    fn jitter(&self, time: SimTime, random: &mut impl Rng) -> SimTime {
        SimTime(random.random_range((time - self.reach).max(self.first).0..=(time + self.reach).min(self.last).0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scale_load(jobs: Vec<Job>, load: f64, seed: u64) -> Vec<Job> {
        let mut packed = PackedJobs::default();
        jobs.iter().for_each(|job| packed.push(job, 0));
        super::scale_load(packed, load, seed).iter().map(|(job, _)| job).collect()
    }

    fn jobs() -> Vec<Job> {
        (0..200).map(|index| Job::new(format!("job{index}"), SimTime::secs(50 + 10 * index))).collect()
    }

    #[test]
    fn a_load_of_one_changes_nothing() {
        assert_eq!(scale_load(jobs(), 1.0, 7), jobs());
    }

    #[test]
    fn the_count_scales_within_the_same_period_under_unique_names() {
        let mut jobs = jobs();
        jobs[1].name = "job0.1".into();
        for (load, count) in [(1e-9, 1), (0.25, 50), (2.0, 400), (3.5, 700)] {
            let scaled = scale_load(jobs.clone(), load, 7);
            assert_eq!(scaled.len(), count);
            assert_eq!(scaled.iter().map(|job| &job.name).collect::<HashSet<_>>().len(), count);
            assert!(scaled.iter().all(|job| (jobs[0].submit..=jobs[199].submit).contains(&job.submit)));
        }
    }

    #[test]
    fn a_higher_load_holds_the_jobs_of_a_lower_one() {
        for (low, high) in [(0.3, 0.6), (0.6, 1.5), (1.5, 2.25)] {
            let more = scale_load(jobs(), high, 7);
            assert!(scale_load(jobs(), low, 7).iter().all(|job| more.contains(job)));
        }
    }

    #[test]
    fn the_seed_decides_the_sample_and_the_times() {
        for load in [0.5, 2.0] {
            assert_eq!(scale_load(jobs(), load, 7), scale_load(jobs(), load, 7));
            assert_ne!(scale_load(jobs(), load, 7), scale_load(jobs(), load, 8));
        }
    }
}
