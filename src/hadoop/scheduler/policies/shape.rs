//! What the whole workload tells about each queue before the run, so that a search can pass queues over.

use serde::{Deserialize, Serialize};

use super::tree::ROOT;
use crate::hadoop::Resources;
use crate::hadoop::scheduler::PolicySetup;

/// What never changes about a queue, besides its settings.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Shape {
    pub children: u32,
    /// Part by part, of the containers that its jobs will ever ask for.
    pub smallest: Resources,
    pub largest_task: Resources,
    /// In a leaf and in the root, whether all its jobs' application masters are of one size.
    pub masters_alike: bool,
}

/// One for each queue.
pub(super) fn shapes(setup: &PolicySetup) -> Vec<Shape> {
    let queues = &setup.settings.queues;
    let mut shapes =
        vec![
            Shape { children: 0, smallest: Resources::UNLIMITED, largest_task: Resources::NONE, masters_alike: true };
            queues.len()
        ];
    let size = |container: Resources| match (setup.cluster.uses_containers, setup.cluster_settings.count_vcores) {
        (false, _) => Resources::SLOT,
        (true, true) => container,
        (true, false) => Resources { vcores: 0, ..container },
    };
    let mut first_masters = vec![None; queues.len()];
    for job in setup.jobs {
        let (shape, conf) = (&mut shapes[job.queue.index()], &job.conf);
        shape.smallest = shape.smallest.within(size(conf.master_container));
        shape.masters_alike &=
            *first_masters[job.queue.index()].get_or_insert(conf.master_container) == conf.master_container;
        for task in [Some(conf.map), (job.job.reduces > 0).then_some(conf.reduce)].into_iter().flatten() {
            shape.smallest = shape.smallest.within(size(task.container));
            shape.largest_task += size(task.container) - shape.largest_task;
        }
    }
    let masters = || setup.jobs.confs().map(|conf| conf.master_container);
    shapes[ROOT.index()].masters_alike = masters().zip(masters().skip(1)).all(|(one, next)| one == next);
    for (index, parent) in queues.iter().enumerate().rev().filter_map(|(index, queue)| Some((index, queue.parent?))) {
        let (child, parent) = (shapes[index], &mut shapes[parent.index()]);
        parent.children += 1;
        parent.smallest = parent.smallest.within(child.smallest);
        parent.largest_task += child.largest_task - parent.largest_task;
    }
    shapes
}
