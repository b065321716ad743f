//! A kind of job, and who submits jobs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Correlations, Pattern, Quantity, Spread};
use crate::workload::PriorityNumber;
use crate::workload::history::RecordedJob;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Class {
    pub name: String,
    /// Its weight among the classes.
    pub share: f64,
    pub spreads: BTreeMap<Quantity, Spread>,
    pub correlations: Correlations,
    pub pattern: Option<Pattern>,
    /// What its jobs ask for, unless their user asks for something else.
    pub queue: Option<String>,
    pub priority: Option<PriorityNumber>,
    /// If there are any, its jobs are these Spark applications again, and its spreads only describe them.
    pub applications: Vec<Arc<RecordedJob>>,
}

/// A user, with what the user's jobs ask for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Owner {
    pub user: Option<String>,
    pub queue: Option<String>,
    pub priority: Option<PriorityNumber>,
    /// The weight among the users of a class.
    pub share: f64,
    /// The class of the user's jobs. With none, it is any class that has no users of its own.
    pub class: Option<usize>,
}
