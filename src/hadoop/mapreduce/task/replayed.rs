//! An attempt of a job that is drawn from a traffic model. It computes nothing, and only makes its flows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Assignment;
use crate::engine::mix;
use crate::hadoop::records::Status;
use crate::traffic::model::Script;
use crate::units::{Bytes, SimTime};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Replayed {
    pub script: Arc<Script>,
    /// What the script's start times count from.
    pub zero: SimTime,
    /// The attempt ends when this many flows have: all of them, unless it fails.
    pub flows: u32,
}

impl Assignment {
    /// The same attempt, with a script in place of its work.
    pub fn replaying(self, script: Arc<Script>, zero: SimTime) -> Self {
        let all = script.flows.len() as u64;
        let flows = if self.outcome == Status::Succeeded { all } else { mix(self.name, all) % all.max(1) };
        Self {
            replayed: Some(Box::new(Replayed { script, zero, flows: flows as u32 })),
            fetch: None,
            stages: Default::default(),
            input: Bytes::ZERO,
            output: Bytes::ZERO,
            reports: false,
            ..self
        }
    }
}
