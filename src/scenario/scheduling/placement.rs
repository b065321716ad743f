//! The rules that choose a job's queue. The first that applies decides.

use std::collections::{BTreeMap, HashMap};

use super::Result;
use super::forms::{QueueName, QueuePath, without_dots};
use super::queues::{Queue, Queues};
use crate::conf::Source;
use crate::scenario::form::{Choice, Form};
use crate::scenario::record::Record;
use crate::scenario::spelling::nearest;
use crate::workload::Job;

/// What becomes of a job that a rule would put in a queue that is not declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Undeclared {
    Create,
    NextRule,
    Refuse,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Rule {
    /// The queue that the job asks for, if it asks.
    Specified(Undeclared),
    /// The queue named after the job's user.
    User(Undeclared),
    UserUnder(QueuePath),
    /// One user's jobs go in one queue.
    Map(String, QueuePath),
    Queue(QueuePath),
    /// Over all leaves, in proportion to their capacities.
    Spread,
    Reject,
}

const WORDS: Choice<Rule> = Choice(&[
    ("specified", Rule::Specified(Undeclared::Create)),
    ("specified-if-declared", Rule::Specified(Undeclared::NextRule)),
    ("specified-or-refuse", Rule::Specified(Undeclared::Refuse)),
    ("user", Rule::User(Undeclared::Create)),
    ("user-if-declared", Rule::User(Undeclared::NextRule)),
    ("spread", Rule::Spread),
    ("reject", Rule::Reject),
]);

/// Rules with commas between them.
pub(super) struct Rules;

impl Form for Rules {
    type Value = Vec<Rule>;

    fn parse(&self, text: &str) -> std::result::Result<Vec<Rule>, String> {
        let rule = |text: &str| match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["queue", queue] => QueueName.parse(queue).map(Rule::Queue),
            ["user-under", queue] => QueueName.parse(queue).map(Rule::UserUnder),
            ["map", user, queue] => QueueName.parse(queue).map(|queue| Rule::Map(user.into(), queue)),
            _ => WORDS.parse(text.trim()).map_err(|cause| cause + ", queue:QUEUE, user-under:QUEUE, map:USER:QUEUE"),
        };
        text.split(',').map(rule).collect()
    }

    fn show(&self, rules: &Vec<Rule>) -> String {
        let shown = rules.iter().map(|rule| match rule {
            Rule::Queue(queue) => format!("queue:{}", QueueName.show(queue)),
            Rule::UserUnder(queue) => format!("user-under:{}", QueueName.show(queue)),
            Rule::Map(user, queue) => format!("map:{user}:{}", QueueName.show(queue)),
            rule => WORDS.show(rule),
        });
        shown.collect::<Vec<_>>().join(", ")
    }
}

/// Applies the rules to the declared queues.
pub(super) struct Placer<'a> {
    queues: &'a Queues,
    /// Capacity knows a queue by the last part of its path, where no other has the same.
    by_last_name: HashMap<&'a str, Option<&'a QueuePath>>,
    record: &'a Record,
}

impl<'a> Placer<'a> {
    pub fn new(queues: &'a Queues, record: &'a Record) -> Self {
        let mut by_last_name = HashMap::new();
        for (path, last) in queues.declared.keys().filter_map(|path| Some((path, path.last()?))) {
            by_last_name.entry(last.as_str()).and_modify(|only| *only = None).or_insert(Some(path));
        }
        by_last_name.retain(|_, _| queues.setup.is_capacity);
        Self { queues, by_last_name, record }
    }

    fn declared(&self) -> &'a BTreeMap<QueuePath, Queue> {
        &self.queues.declared
    }

    fn find(&self, path: &QueuePath) -> Option<QueuePath> {
        let flat = [without_dots(&path.join("."))];
        let exact = self.declared().get_key_value(path).or_else(|| self.declared().get_key_value(&flat[..]));
        exact.map(|(path, _)| path).or_else(|| *self.by_last_name.get(&*flat[0])?).cloned()
    }

    /// A job's queue, or `None` if it is to be spread. `source` is where the job names its queue.
    pub fn place(&self, job: &Job, source: &Source) -> Result<Option<QueuePath>> {
        let user = || without_dots(&job.user);
        for rule in &self.queues.placement.value {
            let (path, undeclared) = match (rule, &job.queue) {
                (Rule::Specified(undeclared), Some(name)) => {
                    let path = QueueName
                        .parse(name)
                        .map_err(|cause| source.error(format_args!("job `{}`: {cause}", job.name)))?;
                    if self.find(&path).is_none() {
                        self.report_undeclared(job, name, *undeclared, source)?;
                    }
                    (path, *undeclared)
                }
                (Rule::User(undeclared), _) => (vec![user()], *undeclared),
                (Rule::UserUnder(parent), _) => ([&parent[..], &[user()]].concat(), Undeclared::Create),
                (Rule::Map(user, queue), _) if *user == job.user => (queue.clone(), Undeclared::Create),
                (Rule::Queue(queue), _) => (queue.clone(), Undeclared::Create),
                (Rule::Spread, _) => return Ok(None),
                (Rule::Reject, _) => break,
                (Rule::Specified(_) | Rule::Map(..), _) => continue,
            };
            if let Some(path) = self.find(&path).or((undeclared == Undeclared::Create).then_some(path)) {
                return Ok(Some(path));
            }
        }
        let cause =
            format!("the rules of placement at {} give job `{}` no queue", self.queues.placement.source, job.name);
        Err(source.error(cause).remedy("give the job a declared queue, or change scheduler.placement"))
    }

    fn report_undeclared(&self, job: &Job, name: &str, undeclared: Undeclared, source: &Source) -> Result<()> {
        let first = self.declared().iter().find(|(path, _)| !path.is_empty());
        let others =
            first.map_or_else(String::new, |(_, queue)| format!(" (the queues are declared at {})", queue.source));
        let warn = |outcome| {
            self.record.warn(source, format_args!("the queue `{name}` is not declared{others}, so {outcome}"))
        };
        match undeclared {
            Undeclared::Create if first.is_none() => {}
            Undeclared::Create => warn("it is made with the default settings"),
            Undeclared::NextRule => warn("the next rule of scheduler.placement applies"),
            Undeclared::Refuse => {
                // A queue's first child comes straight after it.
                let paths: Vec<_> = self.declared().keys().collect();
                let is_leaf = |&at: &usize| paths.get(at + 1).is_none_or(|next| !next.starts_with(paths[at]));
                let names: Vec<String> = (1..paths.len()).filter(is_leaf).map(|at| QueueName.show(paths[at])).collect();
                let error =
                    source.error(format_args!("job `{}` asks for the unknown queue `{name}`{others}", job.name));
                return Err(match nearest(name, names.iter().map(String::as_str)) {
                    Some(near) => error.remedy(format_args!("did you mean `{near}`?")),
                    None if names.is_empty() => error.remedy("declare it in a [[scheduler.queue]]"),
                    None if job.recorded.is_some() => error.remedy(format_args!(
                        "declare it, or move the recorded jobs to a queue that is, as with --set workload.queue={}",
                        names[0]
                    )),
                    None => {
                        error.remedy(format_args!("use a queue such as {}", names[..names.len().min(8)].join(", ")))
                    }
                });
            }
        }
        Ok(())
    }
}
