use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::units::Rate;

/// Of any length, with the extremes among them.
fn number(random: &mut ChaCha8Rng) -> u64 {
    *[0, u64::MAX, random.random::<u64>() >> random.random_range(0..64)].choose(random).unwrap()
}

fn time(random: &mut ChaCha8Rng) -> SimTime {
    if random.random() { SimTime(number(random)) } else { SimTime::millis(random.random_range(0..1 << 30)) }
}

fn speed(random: &mut ChaCha8Rng) -> Rate {
    Rate(number(random) as f64 / 7.0)
}

fn text(random: &mut ChaCha8Rng) -> String {
    let pieces = ["", "job", "-", ".", "é", "\0", "0", "00", "1", "42", "99999999999999999999", "10000000000000000000"];
    (0..random.random_range(0..5)).map(|_| *pieces.choose(random).unwrap()).collect()
}

fn maybe<T>(random: &mut ChaCha8Rng, draw: fn(&mut ChaCha8Rng) -> T) -> Option<T> {
    random.random::<bool>().then(|| draw(random))
}

fn any_job(random: &mut ChaCha8Rng) -> Job {
    let count = number(random) as u32;
    let splittings = [
        Splitting::Files { files: count },
        Splitting::Combined { files: count },
        Splitting::Blocks { min_maps: count },
        Splitting::Maps(count),
    ];
    // One field at a time differs from the usual, so that two profiles which are taken for one show.
    let mut profile = Profile {
        map_speed: maybe(random, speed),
        reduce_speed: maybe(random, speed),
        map_startup: time(random),
        reduce_startup: time(random),
        ..Profile::default()
    };
    match random.random_range(0..11) {
        0 => profile.sort_speed = Some(speed(random)),
        1 => profile.merge_speed = Some(speed(random)),
        2 => profile.setup_time = Some(time(random)),
        3 => profile.commit_time = Some(time(random)),
        4 => profile.record_size = Bytes(number(random)),
        5 => profile.combine = random.random(),
        6 => profile.recombine = random.random(),
        7 => profile.compression = random.random(),
        8 => profile.variation = random.random(),
        9 => profile.skew = random.random(),
        _ => {}
    }
    Job {
        name: text(random),
        submit: time(random),
        queue: maybe(random, text),
        user: text(random),
        priority: *[Priority::VeryHigh, Priority::Normal, Priority::Low].choose(random).unwrap(),
        priority_number: maybe(random, |random| PriorityNumber(random.random())),
        input: Bytes(number(random)),
        shuffle: Bytes(number(random)),
        output: Bytes(number(random)),
        splitting: *splittings.choose(random).unwrap(),
        reduces: number(random) as u32,
        map_time: maybe(random, time),
        reduce_time: maybe(random, time),
        profile,
        kill_at: maybe(random, time),
        deadline: maybe(random, time),
        recorded: maybe(random, |random| {
            Arc::new(Recorded { partitions: vec![Bytes(number(random))], ..Recorded::default() })
        }),
        spark: maybe(random, |random| Arc::new(Application { startup: time(random), ..Application::default() })),
    }
}

#[test]
fn every_field_comes_out_as_it_went_in_and_sorting_keeps_ties_in_order() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut jobs: Vec<_> = (0..3000).map(|_| (any_job(&mut random), random.random_range(0..5))).collect();
    let mut packed = PackedJobs::default();
    jobs.iter().for_each(|(job, tag)| packed.push(job, *tag));
    jobs.sort_by_key(|(job, _)| job.submit);
    packed.sort_by_submit();

    assert_eq!(packed.len(), jobs.len());
    for (place, (job, tag)) in jobs.into_iter().enumerate() {
        assert_eq!((&packed.name(place), packed.submit(place), packed.tag(place)), (&job.name, job.submit, tag));
        assert_eq!(packed.get(place), (job, tag));
    }
}

#[test]
fn a_drawn_job_takes_under_forty_bytes() {
    let (mut random, mut packed) = (ChaCha8Rng::seed_from_u64(2), PackedJobs::default());
    for number in 0..1000 {
        let mut job = Job::new(format!("query-{number}"), SimTime::millis(random.random_range(0..604_800_000)));
        let mut speed =
            |bytes: u64| Some(Rate(bytes as f64 / SimTime::millis(random.random_range(1..1_200_000)).as_secs_f64()));
        (job.input, job.shuffle, job.output) = (Bytes(20 << 26), Bytes(5 << 22), Bytes(1 << 20));
        (job.splitting, job.reduces) = (Splitting::Maps(20), 5);
        (job.profile.map_speed, job.profile.reduce_speed) = (speed(1 << 26), speed(1 << 22));
        packed.push(&job, 0);
        assert_eq!(packed.get(number).0, job);
    }
    assert!(packed.bytes.len() + size_of_val(&packed.starts[..]) < 40 * 1000);
    assert!(packed.shapes.len() <= 2 && packed.profiles.len() == 1);
}
