//! Selects jobs by their queue, user, name, framework or size.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Span, spelling, terms, unknown_key};
use crate::display::words::plain;
use crate::hadoop::{JobRecord, Submission};
use crate::scenario::{Scenario, nearest};
use crate::units::Bytes;

const KEYS: [&str; 6] = ["queue", "user", "name", "framework", "tasks", "input"];
/// How many of the valid values a message lists.
const MOST_CHOICES: usize = 12;

/// The jobs that meet all of its conditions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobSelector {
    text: String,
    /// Each with its value as it was written.
    conditions: Vec<(Condition, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Condition {
    Queue,
    User,
    Name,
    Framework,
    Tasks(Span),
    Input(Span),
}

impl Condition {
    fn parse(key: &str, value: &str) -> Result<Self, String> {
        let count = |text: &str| text.parse().map_err(|_| format!("`{text}` is not a number of tasks"));
        let size = |text: &str| text.parse::<Bytes>().map(|size| size.0).map_err(|error| error.to_string());
        match key {
            "queue" => Ok(Self::Queue),
            "user" => Ok(Self::User),
            "name" => Ok(Self::Name),
            "framework" => Ok(Self::Framework),
            "tasks" => Span::parse(value, count).map(Self::Tasks),
            "input" => Span::parse(value, size).map(Self::Input),
            _ => Err(unknown_key("jobs", key, &KEYS)),
        }
    }

    /// What it looks at in a job that has yet to run, and the key for that.
    fn subject<'a>(self, scenario: &'a Scenario, job: &'a Submission) -> Option<(&'static str, &'a str)> {
        match self {
            Self::Queue => Some(("queue", &scenario.scheduler.queue_names[job.queue.index()])),
            Self::User => Some(("user", &job.job.user)),
            Self::Name => Some(("name", &job.job.name)),
            Self::Framework => Some(("framework", if job.spark().is_some() { "spark" } else { "mapreduce" })),
            Self::Tasks(_) | Self::Input(_) => None,
        }
    }

    fn admits(self, value: &str, scenario: &Scenario, job: &Submission) -> bool {
        let Some((_, own)) = self.subject(scenario, job) else { return true };
        match self {
            // A parent stands for all the queues under it.
            Self::Queue => {
                let mut paths = own.match_indices('.').map(|(end, _)| &own[..end]).chain([own]);
                let within = value.strip_prefix("root.").unwrap_or(value);
                value == "root" || paths.any(|path| fits(within, path) || path == value)
            }
            Self::Framework => own.eq_ignore_ascii_case(value),
            _ => fits(value, own),
        }
    }
}

impl JobSelector {
    /// Reads what stands between the braces.
    pub fn parse(text: &str) -> Result<Self, String> {
        let terms = terms(text)?;
        let conditions = terms.iter().map(|(key, value)| Ok((Condition::parse(key, value)?, value.clone())));
        Ok(Self { text: spelling(&terms), conditions: conditions.collect::<Result<_, String>>()? })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn in_words(&self) -> String {
        let words = |(condition, value): &(Condition, String)| match condition {
            Condition::Queue => format!("in queue {value}"),
            Condition::User => format!("of user {value}"),
            Condition::Name => format!("named {value}"),
            Condition::Framework => format!("run by {value}"),
            Condition::Tasks(_) => format!("with {} tasks", Span::in_words(value)),
            Condition::Input(_) => format!("with {} of input", Span::in_words(value)),
        };
        let words = plain(&Vec::from_iter(self.conditions.iter().map(words)).join(" "));
        match self.conditions[0].0 {
            Condition::Queue | Condition::User => words,
            _ => format!("of jobs {words}"),
        }
    }

    /// Whether a job meets the conditions that do not depend on its run.
    pub fn admits(&self, scenario: &Scenario, job: &Submission) -> bool {
        self.conditions.iter().all(|(condition, value)| condition.admits(value, scenario, job))
    }

    /// Whether a job that has ended meets the others.
    pub fn admits_size(&self, job: &JobRecord) -> bool {
        self.conditions.iter().all(|(condition, _)| match condition {
            Condition::Tasks(span) => span.contains(job.tasks.maps + job.tasks.reduces),
            Condition::Input(span) => span.contains(job.bytes.input.0),
            _ => true,
        })
    }

    /// Names the first condition that leaves no job, and the nearest value that would.
    pub fn check(&self, scenario: &Scenario) -> Result<(), String> {
        if scenario.jobs.iter().any(|job| self.admits(scenario, &job)) {
            return Ok(());
        }
        let cause = format!("no job matches `{{{}}}`", plain(&self.text));
        for (place, (condition, value)) in self.conditions.iter().enumerate() {
            let earlier = &self.conditions[..place];
            let left =
                || scenario.jobs.iter().filter(|job| earlier.iter().all(|(it, value)| it.admits(value, scenario, job)));
            if left().any(|job| condition.admits(value, scenario, &job)) {
                continue;
            }
            let (mut key, mut choices) = ("", BTreeSet::new());
            for job in left() {
                let Some((own_key, own)) = condition.subject(scenario, &job) else { continue };
                key = own_key;
                choices.insert(plain(&if *condition == Condition::Name { family(own) } else { own.into() }));
            }
            let choices = Vec::from_iter(choices.iter().map(String::as_str));
            return Err(match nearest(value, choices.iter().copied()) {
                _ if choices.is_empty() => format!("{cause}: the scenario has no jobs"),
                Some(near) => format!("{cause}; did you mean `{key}={near}`?"),
                None => {
                    let more = if choices.len() > MOST_CHOICES { " and others" } else { "" };
                    let listed = choices[..choices.len().min(MOST_CHOICES)].join(", ");
                    format!("{cause}; choose the {key} from {listed}{more}")
                }
            });
        }
        Err(cause)
    }
}

/// The pattern for a name and those that differ from it only in the numbers at their end: `etl-*` for `etl-12`.
pub(crate) fn family(name: &str) -> String {
    let tail = name.trim_end_matches(|letter: char| !letter.is_alphabetic()).len();
    match name[tail..].find(|letter: char| letter.is_ascii_digit()) {
        Some(digit) => format!("{}*", &name[..tail + digit]),
        None => name.into(),
    }
}

/// Whether `text` fits a pattern in which `*` stands for anything.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}
