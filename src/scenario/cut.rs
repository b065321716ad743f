//! `workload.from`, `workload.until` and `workload.only`: a part of the workload, by time, name, user and queue.

use std::collections::{BTreeSet, HashMap};

use super::form::{ANY_TIME, NAMES, Naming, Time};
use super::key::keys;
use super::section::Section;
use super::selector::{family, fits};
use super::spelling::nearest;
use crate::display::words::plain;
use crate::error::InputError;
use crate::units::SimTime;
use crate::workload::{Job, PackedJobs};

type Result<T> = std::result::Result<T, InputError>;

/// How many of the valid values a message lists.
const MOST_CHOICES: usize = 12;

keys! {
    KEYS {
        /// Keeps the jobs that are submitted from then on, and starts the clock then.
        FROM: Time = "from", ANY_TIME, unset "the start", needs [Jobs];
        /// Keeps those that are submitted before then, on the same clock as `from`.
        UNTIL: Time = "until", ANY_TIME, unset "the end", needs [Jobs];
    }

    ONLY_KEYS {
        /// A job's name, or the name that its history gives it.
        NAME: Naming = "name", NAMES, needs [Jobs];
        /// Who submits it.
        USER: Naming = "user", NAMES, needs [Jobs];
        /// The queue that it asks for, or one above that.
        QUEUE: Naming = "queue", NAMES, needs [Jobs];
    }
}

#[derive(Clone, Copy)]
enum Field {
    Name,
    User,
    Queue,
}

impl Field {
    fn key(self) -> &'static str {
        [NAME, USER, QUEUE][self as usize].name()
    }
}

fn below_root(queue: &str) -> &str {
    queue.strip_prefix("root.").unwrap_or(queue)
}

/// Which jobs the scenario keeps.
pub(super) struct Cut<'a> {
    workload: &'a Section<'a>,
    only: Section<'a>,
    from: Option<SimTime>,
    until: Option<SimTime>,
    /// A job must fit one pattern of each.
    conditions: Vec<(Field, Vec<String>)>,
    /// What histories call their jobs, whose names here are their ids.
    titles: HashMap<String, String>,
}

impl<'a> Cut<'a> {
    pub(super) fn read(workload: &'a Section<'a>, titles: HashMap<String, String>) -> Result<Self> {
        let (from, until) = (workload.read_optional(&FROM)?, workload.read_optional(&UNTIL)?);
        if let Some(until) = until.filter(|&until| until <= from.unwrap_or_default()) {
            let cause = format!("is {until}, so the window from {} is empty", from.unwrap_or_default());
            return Err(workload.error("until", cause).remedy("give the time at which it ends, not its length"));
        }
        let only = workload.inner_table("only", workload.has("only"))?;
        let mut conditions = Vec::new();
        for (field, key) in [(Field::Name, &NAME), (Field::User, &USER), (Field::Queue, &QUEUE)] {
            conditions.push((field, only.names(key)?));
        }
        conditions.retain(|(_, patterns)| !patterns.is_empty());
        only.finish()?;
        Ok(Self { workload, only, from, until, conditions, titles })
    }

    pub(super) fn keeps(&self, job: &Job) -> bool {
        let is_within = self.from.is_none_or(|from| job.submit >= from) && self.until.is_none_or(|it| job.submit < it);
        is_within && self.admits(&self.conditions, job)
    }

    /// The jobs that are kept, on a clock that starts at `from`. There must be one, if there was any.
    pub(super) fn apply(&self, jobs: PackedJobs) -> Result<PackedJobs> {
        if self.from.or(self.until).is_none() && self.conditions.is_empty() || jobs.len() == 0 {
            return Ok(jobs);
        }
        let (mut kept, from) = (PackedJobs::default(), self.from.unwrap_or_default());
        for (job, tag) in jobs.iter().filter(|(job, _)| self.keeps(job)) {
            kept.push(&Job { submit: job.submit - from, kill_at: job.kill_at.map(|time| time - from), ..job }, tag);
        }
        match kept.len() {
            0 => Err(self.unmatched(&jobs).unwrap_or_else(|| self.empty_window(&jobs))),
            _ => Ok(kept),
        }
    }

    /// Names the first condition that leaves no job, and the nearest value that would leave one.
    fn unmatched(&self, jobs: &PackedJobs) -> Option<InputError> {
        let meeting = |count: usize| {
            jobs.iter().map(|(job, _)| job).filter(move |job| self.admits(&self.conditions[..count], job))
        };
        let place = (0..self.conditions.len()).find(|&place| meeting(place + 1).next().is_none())?;
        let (field, patterns) = &self.conditions[place];
        let choices = BTreeSet::from_iter(meeting(place).map(|job| match field {
            Field::Name => plain(&family(self.values(*field, &job)[0])),
            _ => plain(self.values(*field, &job)[0]),
        }));
        let (choices, asked) = (Vec::from_iter(choices.iter().map(String::as_str)), plain(&patterns.join("`, `")));
        let earlier = Vec::from_iter(self.conditions[..place].iter().map(|(field, _)| field.key())).join(" and ");
        let among = if place == 0 { String::new() } else { format!(" of that {earlier}") };
        let error = self.only.error(field.key(), format_args!("no job{among} matches `{asked}`"));
        Some(match nearest(&patterns[0], choices.iter().copied()) {
            Some(near) => error.remedy(format_args!("did you mean `{near}`?")),
            None => {
                let more = if choices.len() > MOST_CHOICES { " and others" } else { "" };
                error
                    .remedy(format_args!("choose from {}{more}", choices[..choices.len().min(MOST_CHOICES)].join(", ")))
            }
        })
    }

    fn empty_window(&self, jobs: &PackedJobs) -> InputError {
        let matching = jobs.iter().filter(|(job, _)| self.admits(&self.conditions, job));
        let times = BTreeSet::from_iter(matching.map(|(job, _)| job.submit));
        let (from, second) = (self.from.unwrap_or_default(), SimTime::secs(1).0);
        let whole = |time: &SimTime| SimTime(time.0 - time.0 % second);
        let before = times.range(..from).next_back().map(|time| (from - *time, "from", whole(time)));
        let after = self.until.and_then(|until| {
            times.range(until..).next().map(|time| (*time - until, "until", whole(time) + SimTime(second)))
        });
        let (_, key, time) = before.into_iter().chain(after).min().expect("some job matches, outside the window");
        let [first, last] = [times.first(), times.last()].map(|time| time.map(whole).unwrap_or_default());
        let which = if self.conditions.is_empty() { "" } else { " that matches workload.only" };
        let window = self.until.map_or(format!("from {from} on"), |until| format!("from {from} until {until}"));
        self.workload
            .error(key, format_args!("no job{which} is submitted {window}; they come from {first} to {last}"))
            .remedy(format_args!("the nearest is within workload.{key} = \"{time}\""))
    }

    fn admits(&self, conditions: &[(Field, Vec<String>)], job: &Job) -> bool {
        conditions.iter().all(|(field, patterns)| {
            let values = self.values(*field, job);
            patterns.iter().any(|pattern| {
                let pattern = if matches!(field, Field::Queue) { below_root(pattern) } else { pattern };
                values.iter().any(|value| fits(pattern, value))
            })
        })
    }

    /// All that a pattern may fit. The first is the one to suggest.
    fn values<'j>(&'j self, field: Field, job: &'j Job) -> Vec<&'j str> {
        match field {
            Field::Name => self.titles.get(&job.name).into_iter().chain([&job.name]).map(String::as_str).collect(),
            Field::User => vec![&job.user],
            Field::Queue => {
                let path = below_root(job.queue.as_deref().unwrap_or("default"));
                let parents = path.match_indices('.').map(|(end, _)| &path[..end]);
                [path].into_iter().chain(parents).chain(path.rsplit('.').next()).collect()
            }
        }
    }
}
