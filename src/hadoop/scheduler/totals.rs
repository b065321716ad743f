//! What all applications hold and ask for.

use serde::{Deserialize, Serialize};

use super::gauges::Gauges;
use super::nodes::{Class, Classes};
use super::protocol::Component;
use super::view::{ClusterView, JobView};
use crate::engine::state::{Cell, Step, Table};
use crate::units::SimTime;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Totals {
    pub view: Cell<ClusterView>,
    pub gauges: Gauges,
    /// For each class, the applications whose next request it is.
    askers: Table<u32>,
    asked: Cell<Classes>,
}

crate::rewindable!(Totals { view, gauges, askers, asked });

impl Totals {
    pub fn new(view: ClusterView, queues: usize, classes: usize) -> Self {
        let askers = vec![0; classes].into();
        Self { view: Cell::new(view), gauges: Gauges::new(queues), askers, asked: Cell::default() }
    }

    /// The classes that some application wants next.
    #[inline]
    pub fn asked(&self) -> Classes {
        *self.asked
    }

    /// How many want a class next.
    #[inline]
    pub fn askers(&self, class: Class) -> usize {
        self.askers[class] as usize
    }

    /// Moves an application's part of every total from one view of it to the next.
    #[inline(always)]
    pub fn account(&mut self, step: Step, now: SimTime, components: &[Component; 2], views: [Option<&JobView>; 2]) {
        self.view.get_mut(step).account(views);
        for &lane in self.view.lanes() {
            let class_of = |view: Option<&JobView>| view?.next_class(lane);
            let (before, after) = (class_of(views[0]), class_of(views[1]));
            if before != after {
                before.into_iter().for_each(|class| self.count_asker(step, class, -1));
                after.into_iter().for_each(|class| self.count_asker(step, class, 1));
            }
        }
        self.gauges.account(step, now, &self.view, components, views);
    }

    fn count_asker(&mut self, step: Step, class: Class, change: i32) {
        let askers = self.askers.get_mut(step, class);
        *askers = askers.wrapping_add_signed(change);
        let asked = self.asked.get_mut(step);
        asked.0 = asked.0 & !(1 << class) | u64::from(*askers > 0) << class;
    }
}
