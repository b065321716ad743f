//! The room that preemption makes on a node for one job. The job is offered that node before anyone else, from the
//! choice of the victims until it has had as much as they held. Unlike a reservation, a claim keeps nobody off the node.

use serde::{Deserialize, Serialize};

use crate::engine::state::{Map, Step};
use crate::hadoop::resources::Resources;
use crate::units::{HostId, JobId};

pub(super) type Claim = (HostId, JobId);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Claims {
    amounts: Map<Claim, Resources>,
}

crate::rewindable!(Claims { amounts });

impl Claims {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty()
    }

    pub fn has(&self, claim: Claim) -> bool {
        self.amounts.contains_key(&claim)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Claim, Resources)> {
        self.amounts.iter().map(|(&claim, &amount)| (claim, amount))
    }

    /// The jobs that have a claim on a node.
    pub fn on(&self, node: HostId) -> Vec<JobId> {
        self.amounts.range((node, JobId(0))..=(node, JobId(u32::MAX))).map(|(&(_, job), _)| job).collect()
    }

    pub fn add(&mut self, step: Step, claim: Claim, amount: Resources) {
        *self.amounts.get_or_default(step, claim) += amount;
    }

    /// Takes an amount off a claim, if there is one.
    pub fn settle(&mut self, step: Step, claim: Claim, amount: Resources) {
        let Some(left) = self.amounts.get_mut(step, &claim) else { return };
        *left -= amount;
        if *left == Resources::NONE {
            self.amounts.remove(step, &claim);
        }
    }
}
