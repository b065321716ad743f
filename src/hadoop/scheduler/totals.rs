//! What all applications hold and ask for.

use serde::{Deserialize, Serialize};

use super::classes::{Class, ClassTable, Classes};
use super::gauges::Gauges;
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
    requested: Cell<Classes>,
    asked: Cell<Classes>,
    offered_for: Vec<Classes>,
}

crate::rewindable!(Totals { view, gauges, askers, requested, asked } constant { offered_for });

impl Totals {
    pub fn new(view: ClusterView, queues: usize, classes: &ClassTable) -> Self {
        let (askers, offered_for) = (vec![0; classes.len()].into(), classes.offered_for());
        Self {
            view: Cell::new(view),
            gauges: Gauges::new(queues),
            askers,
            requested: Cell::default(),
            asked: Cell::default(),
            offered_for,
        }
    }

    /// The classes that some application wants next.
    #[inline]
    pub fn requested(&self) -> Classes {
        *self.requested
    }

    /// Those, and the ones that it would reserve or borrow.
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
        let classes = |view: Option<&JobView>| view.map_or([None; 2], JobView::next_classes);
        let (before, after) = (classes(views[0]), classes(views[1]));
        if before != after {
            before.into_iter().flatten().for_each(|class| self.count_asker(step, class.into(), -1));
            after.into_iter().flatten().for_each(|class| self.count_asker(step, class.into(), 1));
        }
        self.gauges.account(step, now, &self.view, components, views);
    }

    fn count_asker(&mut self, step: Step, class: Class, change: i32) {
        let askers = self.askers.get_mut(step, class);
        *askers = askers.wrapping_add_signed(change);
        if (*askers > 0) != self.requested.has(class) {
            self.requested.get_mut(step).0 ^= 1 << class;
            let asked = self.requested.iter().fold(0, |asked, class| asked | self.offered_for[class].0);
            self.asked.set(step, Classes(asked));
        }
    }
}
