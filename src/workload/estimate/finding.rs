//! A value that was read from histories, with the evidence for it.

use serde::Serialize;

/// What a value rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The runs' configuration states it.
    Configured,
    /// The histories show it.
    Measured,
    /// Simulations with it match the runs, and those with much more or much less do not.
    Fitted,
    /// The runs bound it on one side only.
    Bounded,
    /// The runs say nothing of it.
    Assumed,
}

impl Basis {
    /// Its spelling in the report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Configured => "configured",
            Self::Measured => "measured",
            Self::Fitted => "fitted",
            Self::Bounded => "bounded",
            Self::Assumed => "assumed",
        }
    }

    /// Whether the runs settle the value.
    pub fn is_determined(self) -> bool {
        !matches!(self, Self::Bounded | Self::Assumed)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Finding<T> {
    pub value: T,
    pub basis: Basis,
    /// In words. It quotes nothing from the histories.
    pub evidence: String,
}

impl<T> Finding<T> {
    pub fn new(value: T, basis: Basis, evidence: impl Into<String>) -> Self {
        Self { value, basis, evidence: evidence.into() }
    }
}

/// The value that occurs most often, and the greatest of several that do.
pub(super) fn commonest<T: Ord + Copy>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map(|same| same[0])
}
