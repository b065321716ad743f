//! The part of a run that a metric is about: what stands between the braces of `p95_wait{queue=adhoc}`.

mod flows;
mod jobs;

use serde::{Deserialize, Serialize};

pub(crate) use self::flows::{FlowFacts, FlowSelector};
pub(crate) use self::jobs::{JobSelector, family, fits};
use super::{Scenario, nearest};

/// Some of the things that a run has many of.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Selector {
    Jobs(JobSelector),
    Flows(FlowSelector),
}

impl Selector {
    /// Its one spelling, under which the results keep its figures.
    pub fn text(&self) -> &str {
        match self {
            Self::Jobs(jobs) => jobs.text(),
            Self::Flows(flows) => flows.text(),
        }
    }

    /// What follows a metric's label, such as `of queue adhoc`.
    pub fn in_words(&self) -> String {
        match self {
            Self::Jobs(jobs) => jobs.in_words(),
            Self::Flows(flows) => flows.in_words(),
        }
    }

    /// Says why it can match nothing in the scenario, as far as that is known before a run.
    pub fn check(&self, scenario: &Scenario) -> Result<(), String> {
        match self {
            Self::Jobs(jobs) => jobs.check(scenario),
            Self::Flows(flows) => flows.check(scenario),
        }
    }
}

/// The pairs of `queue=adhoc, tasks=..10`, with their keys in lower case. Quotes let a value hold a comma.
pub(crate) fn terms(text: &str) -> Result<Vec<(String, String)>, String> {
    let mut quote = None;
    let is_separator = |letter: char| {
        match quote {
            None if matches!(letter, '"' | '\'') => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
        letter == ',' && quote.is_none()
    };
    let mut terms: Vec<(String, String)> = Vec::new();
    for term in text.split(is_separator).map(str::trim) {
        let pair = term.split_once('=').map(|(key, value)| (key.trim().to_ascii_lowercase(), unquoted(value.trim())));
        let Some((key, value)) = pair.filter(|(key, value)| !key.is_empty() && !value.is_empty()) else {
            return Err(format!("`{{{text}}}` is no selector; write it like `{{queue=adhoc}}` or `{{tasks=..10}}`"));
        };
        if terms.iter().any(|(earlier, _)| *earlier == key) {
            return Err(format!("`{{{text}}}` has `{key}` twice; give each its own metric"));
        }
        terms.push((key, value.into()));
    }
    Ok(terms)
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// The one spelling of some [`terms`].
pub(crate) fn spelling(terms: &[(String, String)]) -> String {
    let term = |(key, value): &(String, String)| match value {
        _ if value.contains('"') => format!("{key}='{value}'"),
        _ if value.contains([',', '\'']) || value.trim() != value => format!("{key}=\"{value}\""),
        _ => format!("{key}={value}"),
    };
    Vec::from_iter(terms.iter().map(term)).join(",")
}

/// A range of counts or sizes that includes both its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub least: u64,
    pub most: u64,
}

impl Span {
    /// Reads `a..b`, `..b`, `a..` or `a`, each end with `read`.
    pub fn parse(text: &str, read: impl Fn(&str) -> Result<u64, String>) -> Result<Self, String> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        let end = |text: &str, open: u64| if text.trim().is_empty() { Ok(open) } else { read(text.trim()) };
        let span = Self { least: end(least, 0)?, most: end(most, u64::MAX)? };
        if span.least > span.most {
            return Err(format!("`{text}` ends before it starts; did you mean `{}..{}`?", most.trim(), least.trim()));
        }
        Ok(span)
    }

    pub fn contains(self, value: u64) -> bool {
        (self.least..=self.most).contains(&value)
    }

    /// A span as it was written, for a sentence: `up to 10`.
    pub fn in_words(text: &str) -> String {
        match text.split_once("..").map(|(least, most)| (least.trim(), most.trim())) {
            None => text.into(),
            Some(("", "")) => "any".into(),
            Some(("", most)) => format!("up to {most}"),
            Some((least, "")) => format!("at least {least}"),
            Some((least, most)) => format!("{least} to {most}"),
        }
    }
}

/// Why `things`, which are selected by these `keys`, cannot be by `key`.
fn unknown_key(things: &str, key: &str, keys: &[&'static str]) -> String {
    match nearest(key, keys.iter().copied()) {
        Some(near) => format!("{things} are not selected by `{key}`; did you mean `{near}`?"),
        None => format!("{things} are not selected by `{key}`; choose from {}", keys.join(", ")),
    }
}
