//! A list of jobs that takes a few dozen bytes for each. What jobs share is kept once, and the rest as numbers of
//! varying length. A job comes out exactly as it went in.

mod name;
mod numbers;
#[cfg(test)]
mod tests;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;

use self::numbers::{Reader, Writer};
use super::spark::Application;
use super::{Job, Priority, PriorityNumber, Profile, Recorded, Splitting};
use crate::units::{Bytes, SimTime};

/// Jobs, each with a tag whose meaning is the holder's. Few different tags cost nothing.
#[derive(Clone, Default)]
pub(crate) struct PackedJobs {
    /// Where each job starts in `bytes`, with its submit time and the place of its shape.
    starts: Vec<u32>,
    bytes: Vec<u8>,
    shapes: IndexSet<Shape>,
    texts: IndexSet<Box<str>>,
    profiles: IndexSet<SharedProfile>,
    recorded: Vec<Arc<Recorded>>,
    applications: Vec<Arc<Application>>,
}

/// What many jobs have in common, and which of the optional numbers they have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shape {
    tag: u32,
    /// This and the next two are places in `texts`.
    name_pattern: u32,
    user: u32,
    queue: Option<u32>,
    profile: u32,
    priority: Priority,
    priority_number: Option<PriorityNumber>,
    splitting: u8,
    has_times: [bool; 6],
    is_recorded: bool,
    is_spark: bool,
}

/// A profile apart from its tasks' speeds and startups, which a class draws for each job.
#[derive(Clone)]
struct SharedProfile(Profile);

impl SharedProfile {
    fn bits(&self) -> impl Hash + Eq {
        let Profile {
            map_speed: _,
            reduce_speed: _,
            map_startup: _,
            reduce_startup: _,
            sort_speed,
            merge_speed,
            setup_time,
            commit_time,
            record_size,
            record_framing,
            combine,
            combine_exponent,
            recombine,
            compression,
            variation,
            skew,
        } = self.0;
        let speeds = [sort_speed, merge_speed].map(|speed| speed.map(|speed| speed.0.to_bits()));
        (
            speeds,
            setup_time,
            commit_time,
            [record_size, record_framing],
            [combine, combine_exponent, recombine, compression, variation, skew].map(f64::to_bits),
        )
    }
}

impl PartialEq for SharedProfile {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for SharedProfile {}

impl Hash for SharedProfile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl PackedJobs {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn push(&mut self, job: &Job, tag: usize) {
        let Job {
            ref name,
            submit,
            ref queue,
            ref user,
            priority,
            priority_number,
            input,
            shuffle,
            output,
            splitting,
            reduces,
            map_time,
            reduce_time,
            profile,
            kill_at,
            deadline,
            ref recorded,
            ref spark,
        } = *job;
        let (splitting, count) = match splitting {
            Splitting::Files { files } => (0, files),
            Splitting::Combined { files } => (1, files),
            Splitting::Blocks { min_maps } => (2, min_maps),
            Splitting::Maps(maps) => (3, maps),
        };
        let if_any = |time: SimTime| (time > SimTime::ZERO).then_some(time);
        let times =
            [map_time, reduce_time, kill_at, deadline, if_any(profile.map_startup), if_any(profile.reduce_startup)];
        let (pattern, name_numbers) = name::split(name);
        let shape = Shape {
            tag: tag as u32,
            name_pattern: self.share(&pattern),
            user: self.share(user),
            queue: queue.as_ref().map(|queue| self.share(queue)),
            profile: self.profiles.insert_full(SharedProfile(profile)).0 as u32,
            priority,
            priority_number,
            splitting,
            has_times: times.map(|time| time.is_some()),
            is_recorded: recorded.is_some(),
            is_spark: spark.is_some(),
        };

        self.starts.push(u32::try_from(self.bytes.len()).expect("the most jobs allowed fit in 4 GiB"));
        let mut writer = Writer(&mut self.bytes);
        writer.time(submit);
        writer.number(self.shapes.insert_full(shape).0 as u64);
        let sizes = [input.0, shuffle.0, output.0, count.into(), reduces.into()];
        name_numbers.into_iter().chain(sizes).for_each(|number| writer.number(number));
        times.into_iter().flatten().for_each(|time| writer.time(time));
        let [of_map, of_reduce] = bytes_of_tasks(sizes, profile.combine);
        writer.speed(profile.map_speed, of_map);
        writer.speed(profile.reduce_speed, of_reduce);
        if let Some(recorded) = recorded {
            writer.number(self.recorded.len() as u64);
            self.recorded.push(recorded.clone());
        }
        if let Some(application) = spark {
            writer.number(self.applications.len() as u64);
            self.applications.push(application.clone());
        }
    }

    fn share(&mut self, text: &str) -> u32 {
        self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u32
    }

    /// The job at a place, and its tag.
    pub fn get(&self, place: usize) -> (Job, usize) {
        let (submit, shape, mut reader) = self.open(place);
        let text = |place: u32| &*self.texts[place as usize];
        let name = name::join(text(shape.name_pattern), || reader.number());
        let sizes @ [input, shuffle, output, count, reduces] = [(); 5].map(|()| reader.number());
        let [map_time, reduce_time, kill_at, deadline, map_startup, reduce_startup] =
            shape.has_times.map(|has| has.then(|| reader.time()));
        let shared = self.profiles[shape.profile as usize].0;
        let [map_speed, reduce_speed] = bytes_of_tasks(sizes, shared.combine).map(|bytes| reader.speed(bytes));
        let [map_startup, reduce_startup] = [map_startup, reduce_startup].map(Option::unwrap_or_default);
        let job = Job {
            name,
            submit,
            queue: shape.queue.map(|queue| text(queue).into()),
            user: text(shape.user).into(),
            priority: shape.priority,
            priority_number: shape.priority_number,
            input: Bytes(input),
            shuffle: Bytes(shuffle),
            output: Bytes(output),
            splitting: match shape.splitting {
                0 => Splitting::Files { files: count as u32 },
                1 => Splitting::Combined { files: count as u32 },
                2 => Splitting::Blocks { min_maps: count as u32 },
                _ => Splitting::Maps(count as u32),
            },
            reduces: reduces as u32,
            map_time,
            reduce_time,
            profile: Profile { map_speed, reduce_speed, map_startup, reduce_startup, ..shared },
            kill_at,
            deadline,
            recorded: shape.is_recorded.then(|| self.recorded[reader.number() as usize].clone()),
            spark: shape.is_spark.then(|| self.applications[reader.number() as usize].clone()),
        };
        (job, shape.tag as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Job, usize)> {
        (0..self.len()).map(|place| self.get(place))
    }

    pub fn name(&self, place: usize) -> String {
        let (_, shape, mut reader) = self.open(place);
        name::join(&self.texts[shape.name_pattern as usize], || reader.number())
    }

    pub fn tag(&self, place: usize) -> usize {
        self.open(place).1.tag as usize
    }

    pub fn submit(&self, place: usize) -> SimTime {
        Reader(&self.bytes[self.starts[place] as usize..]).time()
    }

    fn open(&self, place: usize) -> (SimTime, &Shape, Reader<'_>) {
        let mut reader = Reader(&self.bytes[self.starts[place] as usize..]);
        (reader.time(), &self.shapes[reader.number() as usize], reader)
    }

    /// Jobs of the same time keep their order.
    pub fn sort_by_submit(&mut self) {
        self.starts.sort_by_key(|&start| Reader(&self.bytes[start as usize..]).time());
    }
}

/// The bytes that a class's map and reduce compute on. Where this is wrong for a job, its speeds only take more room.
fn bytes_of_tasks([input, shuffle, output, maps, reduces]: [u64; 5], combine: f64) -> [Bytes; 2] {
    let of_maps = input.max(if reduces == 0 { output } else { shuffle });
    let of_reduces = output.max(Bytes(shuffle).scale(combine).0);
    [Bytes(of_maps / maps.max(1)), Bytes(of_reduces / reduces.max(1))]
}
