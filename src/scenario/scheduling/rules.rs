//! The rules of placement, and how `scheduler.placement` spells them.

use super::forms::{QueueName, QueuePath};
use crate::scenario::form::{Choice, Form};

/// The parts of a rule's path that stand for a job's user, the queue that it asks for, and its name.
pub(super) const USER: &str = "%user";
pub(super) const SPECIFIED: &str = "%specified";
pub(super) const APPLICATION: &str = "%application";
pub(super) const PRIMARY_GROUP: &str = "%primary_group";
/// The first of the user's further groups that has a queue at that place.
pub(super) const SECONDARY_GROUP: &str = "%secondary_group";
/// The same, but of all the user's groups.
pub(super) const ANY_GROUP: &str = "%group";
/// `root.default`, until a rule sets another.
pub(super) const DEFAULT: &str = "%default";

/// Whether a path, or a part of one, depends on the user's groups.
pub(super) fn needs_groups(path: &str) -> bool {
    path.split('.').any(|part| [PRIMARY_GROUP, SECONDARY_GROUP, ANY_GROUP].contains(&part))
}

/// A queue as a rule or a job names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    pub path: QueuePath,
    /// Whether it starts with `root`. Otherwise Capacity looks for its first part at any depth.
    pub is_rooted: bool,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(Self { path: QueueName.parse(text)?, is_rooted: text.split('.').next().map(str::trim) == Some("root") })
    }

    fn show(&self) -> String {
        let root = self.is_rooted.then_some("root");
        root.into_iter().chain(self.path.iter().map(String::as_str)).collect::<Vec<_>>().join(".")
    }
}

/// What becomes of a job that a rule would put in a queue that is not declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Undeclared {
    Create,
    NextRule,
    /// The queue is made if its parent has a template. Otherwise the job is refused.
    Refuse,
    /// The queue is made if its parent has a template. Otherwise the next rule applies.
    FromTemplate,
    /// The next rule applies, unless an earlier job has made the queue.
    NextUnlessMade,
    /// Fair's nested rules: the queue is made unless its parent is declared as a leaf.
    Nest,
    /// The same, but the parent must be declared.
    NestInDeclared,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Condition {
    User(String),
    /// With `*`, the user has any.
    Group(String),
    JobName(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Action {
    Queue(Pattern, Undeclared),
    SetDefault(Pattern),
    /// Over all leaves, in proportion to their capacities.
    Spread,
    Reject,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Rule {
    pub conditions: Vec<Condition>,
    pub action: Action,
}

const VERBS: Choice<Undeclared> = Choice(&[
    ("queue", Undeclared::Create),
    ("queue-if-declared", Undeclared::NextRule),
    ("queue-or-refuse", Undeclared::Refuse),
    ("queue-if-allowed", Undeclared::FromTemplate),
    ("queue-if-exists", Undeclared::NextUnlessMade),
    ("nested", Undeclared::Nest),
    ("nested-in-declared", Undeclared::NestInDeclared),
]);

/// The rules of one word. Those that choose a queue have its path of one part.
const WORDS: Choice<Word> = Choice(&[
    ("specified", Word::Queue(SPECIFIED, Undeclared::Create)),
    ("specified-if-declared", Word::Queue(SPECIFIED, Undeclared::NextRule)),
    ("specified-or-refuse", Word::Queue(SPECIFIED, Undeclared::Refuse)),
    ("user", Word::Queue(USER, Undeclared::Create)),
    ("user-if-declared", Word::Queue(USER, Undeclared::NextRule)),
    ("spread", Word::Spread),
    ("reject", Word::Reject),
]);

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Queue(&'static str, Undeclared),
    Spread,
    Reject,
}

impl From<Word> for Action {
    fn from(word: Word) -> Self {
        match word {
            Word::Queue(part, undeclared) => {
                Self::Queue(Pattern { path: vec![part.into()], is_rooted: false }, undeclared)
            }
            Word::Spread => Self::Spread,
            Word::Reject => Self::Reject,
        }
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split(':').map(str::trim).collect();
        let (mut rest, mut conditions) = (&parts[..], Vec::new());
        while let [word @ ("for-user" | "for-group" | "for-job"), name, more @ ..] = rest {
            let condition = match *word {
                "for-user" => Condition::User,
                "for-group" => Condition::Group,
                _ => Condition::JobName,
            };
            conditions.push(condition((*name).into()));
            rest = more;
        }
        let action = match *rest {
            ["map", user, queue] => {
                conditions.push(Condition::User(user.into()));
                Action::Queue(Pattern::parse(queue)?, Undeclared::Create)
            }
            ["user-under", queue] => Action::Queue(Pattern::parse(&format!("{queue}.{USER}"))?, Undeclared::Create),
            ["set-default", queue] => Action::SetDefault(Pattern::parse(queue)?),
            [verb, queue] => Action::Queue(Pattern::parse(queue)?, VERBS.parse(verb)?),
            _ => {
                let others = ", queue:QUEUE, user-under:QUEUE, map:USER:QUEUE and the others in docs/schedulers.md";
                WORDS.parse(&rest.join(":")).map_err(|cause| cause + others)?.into()
            }
        };
        Ok(Self { conditions, action })
    }

    fn show(&self) -> String {
        let conditions = self.conditions.iter().map(|condition| match condition {
            Condition::User(user) => format!("for-user:{user}:"),
            Condition::Group(group) => format!("for-group:{group}:"),
            Condition::JobName(name) => format!("for-job:{name}:"),
        });
        let word = WORDS.0.iter().find(|&&(_, word)| self.action == word.into());
        let action = match (word, &self.action) {
            (None, Action::Queue(path, undeclared)) => format!("{}:{}", VERBS.show(undeclared), path.show()),
            (None, Action::SetDefault(path)) => format!("set-default:{}", path.show()),
            _ => word.map(|&(word, _)| word.into()).unwrap_or_default(),
        };
        conditions.chain([action]).collect()
    }

    pub fn reads_job_name(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::JobName(_)))
            || matches!(&self.action, Action::Queue(it, _) | Action::SetDefault(it) if it.path.contains(&APPLICATION.into()))
    }

    pub fn reads_groups(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::Group(_)))
            || matches!(&self.action, Action::Queue(it, _) if it.path.iter().any(|part| needs_groups(part)))
    }
}

/// Rules with commas between them.
pub(super) struct Rules;

impl Form for Rules {
    type Value = Vec<Rule>;

    fn parse(&self, text: &str) -> Result<Vec<Rule>, String> {
        text.split(',').map(Rule::parse).collect()
    }

    fn show(&self, rules: &Vec<Rule>) -> String {
        rules.iter().map(Rule::show).collect::<Vec<_>>().join(", ")
    }

    fn describe(&self) -> String {
        "rules".into()
    }
}
