//! Selects flows and coflows by their size, kind, start or entry of `[[workload.traffic]]`.

use serde::{Deserialize, Serialize};

use super::{Span, spelling, terms, unknown_key};
use crate::display::words::plain;
use crate::error::InputError;
use crate::hadoop::FlowKind;
use crate::scenario::Scenario;
use crate::units::{Bytes, SimTime};

const KEYS: [&str; 4] = ["bytes", "kind", "start", "traffic"];
const BARE: &str = "bare";
const KINDS: [&str; 5] = [BARE, "hdfs_read", "shuffle", "hdfs_write", "other"];

/// What a selector looks at. A coflow has the bytes of all its flows, and the start of the first.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FlowFacts {
    pub kind: FlowKind,
    /// Its index, if it is a bare flow.
    pub row: Option<u32>,
    pub bytes: Bytes,
    pub start: SimTime,
}

impl FlowFacts {
    /// Sets the bare flows apart from the rest of `other`.
    pub fn kind_name(&self) -> &'static str {
        if self.row.is_some() { BARE } else { self.kind.name() }
    }
}

/// The flows that meet all of its conditions. With none, it only asks that flows be timed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FlowSelector {
    text: String,
    /// Each with its value as it was written.
    conditions: Vec<(Condition, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Condition {
    Bytes(Span),
    Kind(String),
    Start(Span),
    Traffic,
}

impl Condition {
    fn parse(key: &str, value: &str) -> Result<Self, String> {
        let told = |error: InputError| error.to_string();
        match key {
            "bytes" | "size" => Span::parse(value, |it| Ok(it.parse::<Bytes>().map_err(told)?.0)).map(Self::Bytes),
            "start" => Span::parse(value, |it| Ok(it.parse::<SimTime>().map_err(told)?.0)).map(Self::Start),
            "kind" => match value.to_ascii_lowercase().replace(['-', ' '], "_") {
                kind if KINDS.contains(&kind.as_str()) => Ok(Self::Kind(kind)),
                _ => Err(format!("`{}` is no kind of flow; choose from {}", plain(value), KINDS.join(", "))),
            },
            "traffic" => Ok(Self::Traffic),
            _ => Err(unknown_key("flows", key, &KEYS)),
        }
    }
}

impl FlowSelector {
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
        let words = self.conditions.iter().map(|(condition, value)| match condition {
            Condition::Bytes(_) => Span::in_words(value),
            Condition::Kind(kind) => format!("kind {kind}"),
            Condition::Start(_) => format!("start {}", Span::in_words(value)),
            Condition::Traffic => format!("traffic {value}"),
        });
        format!("({})", Vec::from_iter(words).join(", "))
    }

    pub fn admits(&self, scenario: &Scenario, flow: &FlowFacts) -> bool {
        self.conditions.iter().all(|(condition, value)| match condition {
            Condition::Bytes(span) => span.contains(flow.bytes.0),
            // As in flows.csv, `other` takes in the bare flows.
            Condition::Kind(kind) => kind == flow.kind_name() || kind == flow.kind.name(),
            Condition::Start(span) => span.contains(flow.start.0),
            Condition::Traffic => {
                let mut entries = scenario.flow_groups.traffic.iter();
                entries.any(|(name, rows)| name == value && flow.row.is_some_and(|row| rows.contains(&row)))
            }
        })
    }

    /// Says why it can match nothing in the scenario, as far as that is known before a run.
    pub fn check(&self, scenario: &Scenario) -> Result<(), String> {
        let names = Vec::from_iter(scenario.flow_groups.traffic.iter().map(|(name, _)| name.as_str()));
        self.conditions.iter().try_for_each(|(condition, value)| match condition {
            Condition::Traffic if !names.contains(&value.as_str()) => {
                let known = if names.is_empty() { "none".into() } else { names.join(", ") };
                Err(format!("no [[workload.traffic]] is called `{}`; there are: {}", plain(value), plain(&known)))
            }
            Condition::Kind(kind) if scenario.jobs.is_empty() && ![BARE, "other"].contains(&kind.as_str()) => {
                Err(format!("the workload has no jobs, and so no flows of the kind {kind}"))
            }
            _ => Ok(()),
        })
    }
}
