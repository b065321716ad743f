//! Adds up the jobs' causes as they end.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::hadoop::NarrowPhase;
use crate::report::summary::{CauseSummary, NarrowPhaseSummary};
use crate::simulation::{Cause, Causes, TaskKind};
use crate::units::SimTime;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CauseTotals {
    nanos: [u128; Cause::ALL.len()],
    /// With its job's time.
    narrowest: Option<(NarrowPhase, SimTime)>,
}

impl CauseTotals {
    pub(super) fn add(&mut self, causes: &Causes) {
        self.nanos.iter_mut().zip(Cause::ALL).for_each(|(sum, cause)| *sum += u128::from(causes[cause].0));
        if let Some(phase) = causes.narrowest.filter(|it| self.narrowest.is_none_or(|(known, _)| it.lost > known.lost))
        {
            self.narrowest = Some((phase, causes.total()));
        }
    }

    /// Of the causes that took any time.
    pub(super) fn summary(&self) -> BTreeMap<Cause, CauseSummary> {
        let whole = self.nanos.iter().sum::<u128>() as f64;
        let summary = |nanos: u128| CauseSummary { time_s: nanos as f64 / 1e9, share: nanos as f64 / whole };
        Cause::ALL.into_iter().zip(self.nanos).filter(|it| it.1 > 0).map(|(cause, it)| (cause, summary(it))).collect()
    }

    pub(super) fn narrowest_phase(&self) -> Option<NarrowPhaseSummary> {
        let (NarrowPhase { is_of_reduces, stage, tasks, room, length, .. }, job_time) = self.narrowest?;
        let share_of_job = length.0 as f64 / job_time.0 as f64;
        let kind = if is_of_reduces { TaskKind::Reduce } else { TaskKind::Map };
        Some(NarrowPhaseSummary { kind: kind.name().into(), stage, tasks, room, share_of_job })
    }
}
