//! When the cluster last had no room for each class of request, and what it lacked. It decides nothing.

use serde::{Deserialize, Serialize};

use super::classes::{Class, Classes};
use super::nodes::NodeTracker;
use super::view::ClusterView;
use crate::engine::state::{Step, Table};
use crate::hadoop::causes::Cause;
use crate::hadoop::resources::{Lane, Resources};
use crate::units::SimTime;

/// A cluster is full with less than one part in so many free. Some room is always on its way from one task to the next.
const FULL_BELOW_ONE_IN: u64 = 10;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Shortages {
    latest: Table<Option<(SimTime, Cause)>>,
}

crate::rewindable!(Shortages { latest });

impl Shortages {
    pub fn new(nodes: &NodeTracker) -> Self {
        Self { latest: vec![None; nodes.classes.len()].into() }
    }

    /// Call it before room is freed, since only that ends a shortage.
    #[inline]
    pub fn note(&mut self, step: Step, now: SimTime, nodes: &NodeTracker, view: &ClusterView, requested: Classes) {
        for class in requested.iter() {
            if let Some(cause) = lack(nodes, view, class) {
                *self.latest.get_mut(step, class) = Some((now, cause));
            }
        }
    }

    /// What a class lacks, or has lacked `since` that time.
    #[inline]
    pub fn since(&self, since: SimTime, nodes: &NodeTracker, view: &ClusterView, class: Class) -> Option<Cause> {
        let earlier = self.latest[class].filter(|&(time, _)| time >= since);
        earlier.map(|(_, cause)| cause).or_else(|| lack(nodes, view, class))
    }
}

#[inline]
fn lack(nodes: &NodeTracker, view: &ClusterView, class: Class) -> Option<Cause> {
    let (lane, size) = (nodes.classes.lane(class), nodes.classes.size(class));
    let capacity = view.capacity(lane);
    let Resources { units, vcores } = capacity - view.held(lane);
    let is_scarce =
        units * FULL_BELOW_ONE_IN < capacity.units || size.vcores > 0 && vcores * FULL_BELOW_ONE_IN < capacity.vcores;
    (is_scarce || nodes.fitted_by(class).len == 0).then_some(match lane {
        Lane::Containers if vcores.saturating_mul(size.units) < units.saturating_mul(size.vcores) => Cause::Vcores,
        Lane::Containers => Cause::Memory,
        _ => Cause::Slots,
    })
}
