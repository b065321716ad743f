//! The least delays that a model promises between its LPs.

use super::Model;
use crate::units::{LpId, SimTime};

#[derive(Debug, Clone, Copy)]
pub(super) struct Lookahead {
    near: SimTime,
    distant: SimTime,
    first_distant: LpId,
}

impl Lookahead {
    pub fn of(model: &impl Model) -> Self {
        let near = model.lookahead();
        let (first_distant, distant) = model.distant_lps().unwrap_or((LpId(0), near));
        Self { near, distant: distant.max(near), first_distant }
    }

    #[inline]
    pub fn between(&self, from: LpId, to: LpId) -> SimTime {
        match from.max(to) {
            _ if from == to => SimTime::ZERO,
            later if later < self.first_distant => self.near,
            _ => self.distant,
        }
    }

    /// The least delay of an event that reaches `worker` from another, given the worker of each LP.
    pub fn at_worker(&self, worker: usize, assignment: &[u32]) -> SimTime {
        let near = &assignment[..self.first_distant.index().min(assignment.len())];
        let held = near.iter().filter(|&&owner| owner as usize == worker).count();
        if held == 0 || held == near.len() { self.distant } else { self.near }
    }

    /// How many LPs come before the distant ones.
    pub fn near_lps(&self) -> usize {
        self.first_distant.index()
    }

    pub fn is_zero(&self) -> bool {
        self.distant == SimTime::ZERO
    }
}
