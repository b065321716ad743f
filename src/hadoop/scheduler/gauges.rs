//! What has waited and run over time, and what each queue has held. It is only recorded, and decides nothing.

use serde::{Deserialize, Serialize};

use super::classes::Classes;
use super::nodes::NodeTracker;
use super::protocol::Component;
use super::view::{ClusterView, JobView};
use crate::engine::state::{Cell, Step, Table};
use crate::hadoop::cluster::{Cluster, Usage};
use crate::hadoop::resources::{Lane, Resources};
use crate::units::SimTime;

/// Some levels, and their integrals over time up to `since`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(bound = "[u64; N]: Serialize + for<'a> Deserialize<'a>, [f64; N]: Serialize + for<'a> Deserialize<'a>")]
struct Levels<const N: usize> {
    since: SimTime,
    levels: [u64; N],
    integrals: [f64; N],
}

impl<const N: usize> Levels<N> {
    const ZERO: Self = Self { since: SimTime::ZERO, levels: [0; N], integrals: [0.0; N] };

    #[inline]
    fn integrals_at(&self, time: SimTime) -> [f64; N] {
        let elapsed = (time - self.since).as_secs_f64();
        std::array::from_fn(|at| self.integrals[at] + self.levels[at] as i64 as f64 * elapsed)
    }

    /// Moves one job's part of the levels.
    #[inline]
    fn shift(&mut self, now: SimTime, before: [u64; N], after: [u64; N]) {
        if now != self.since {
            (self.integrals, self.since) = (self.integrals_at(now), now);
        }
        for (at, level) in self.levels.iter_mut().enumerate() {
            *level = level.wrapping_add(after[at]).wrapping_sub(before[at]);
        }
    }
}

/// The two amounts that are recorded: map slots and reduce slots, or the MiB and the vcores of containers.
#[inline]
fn amounts(cluster: &ClusterView, of: impl Fn(Lane) -> Resources) -> [u64; 2] {
    if cluster.uses_containers {
        let Resources { units, vcores } = of(Lane::Containers);
        return [units, vcores];
    }
    [of(Lane::MapSlots).units, of(Lane::ReduceSlots).units]
}

/// A job's part of the levels that [`Gauges::usage_by`] names.
#[inline(always)]
fn levels_of(cluster: &ClusterView, components: &[Component; 2], job: &JobView) -> [u64; 7] {
    let ([first, second], started) = (job.components, u64::from(job.has_started));
    let memory = match cluster.uses_containers {
        true => job.held(Lane::Containers).units << 20,
        false => {
            (components[0].slot_memory * first.running.into() + components[1].slot_memory * second.running.into()).0
        }
    };
    [
        1 - started,
        first.waiting.into(),
        second.waiting.into(),
        started,
        first.running.into(),
        second.running.into(),
        memory,
    ]
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Gauges {
    cluster: Cell<Levels<7>>,
    /// The [`amounts`] that each queue holds.
    queues: Table<Levels<2>>,
}

crate::rewindable!(Gauges { cluster, queues });

impl Gauges {
    pub fn new(queues: usize) -> Self {
        Self { cluster: Cell::new(Levels::ZERO), queues: vec![Levels::ZERO; queues].into() }
    }

    /// Moves a job's part of every level from one view of it to the next.
    #[inline(always)]
    pub fn account(
        &mut self,
        step: Step,
        now: SimTime,
        cluster: &ClusterView,
        components: &[Component; 2],
        views: [Option<&JobView>; 2],
    ) {
        let Some(job) = views[0].or(views[1]) else { return };
        let levels = |view: Option<&JobView>| view.map_or([0; 7], |view| levels_of(cluster, components, view));
        self.cluster.get_mut(step).shift(now, levels(views[0]), levels(views[1]));
        let held = |view: Option<&JobView>| view.map_or([0; 2], |view| amounts(cluster, |lane| view.held(lane)));
        if held(views[0]) != held(views[1]) {
            self.queues.get_mut(step, job.queue.index()).shift(now, held(views[0]), held(views[1]));
        }
    }

    pub fn usage_by(&self, time: SimTime) -> Usage {
        let [jobs, first, second, running @ .., memory_bytes] = self.cluster.integrals_at(time);
        Usage { waiting: [jobs, first, second], running, memory_bytes, ..Usage::default() }
    }

    pub fn held_by_queue(&self, time: SimTime) -> Vec<[f64; 2]> {
        self.queues.iter().map(|held| held.integrals_at(time)).collect()
    }
}

/// The scheduler at the end of an interval.
#[derive(Debug, Clone)]
pub(crate) struct SchedulerSample {
    /// For each queue, the [`amounts`] that it has held from time zero, in unit-seconds.
    pub held_by_queue: Vec<[f64; 2]>,
    /// The jobs that wait or run at this moment.
    pub jobs: usize,
    pub lanes: [LaneSample; 2],
}

/// One of the [`amounts`] at a moment.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LaneSample {
    pub capacity: u64,
    pub held: u64,
    pub wanted: u64,
    /// What is free on the nodes where some waiting request fits.
    pub usable: u64,
}

impl LaneSample {
    pub(super) fn both(cluster: &Cluster, view: &ClusterView, nodes: &NodeTracker, asked: Classes) -> [Self; 2] {
        let usable = amounts(view, |lane| {
            let asked = nodes.in_lane(asked, lane).0;
            let open = cluster.hosts().take_while(|_| asked != 0).filter(|&node| nodes.fitting(node).0 & asked != 0);
            open.fold(Resources::NONE, |sum, node| sum + nodes.free(node, lane))
        });
        let [capacity, held, wanted] = [ClusterView::capacity, ClusterView::held, ClusterView::wanted]
            .map(|figure| amounts(view, |lane| figure(view, lane)));
        [0, 1].map(|at| Self { capacity: capacity[at], held: held[at], wanted: wanted[at], usable: usable[at] })
    }
}
