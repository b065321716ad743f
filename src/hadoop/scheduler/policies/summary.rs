//! What the whole workload tells about each queue before the run, so that a search can pass queues over.

use serde::{Deserialize, Serialize};

use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::PolicySetup;
use crate::hadoop::scheduler::settings::ROOT;

/// What never changes about a queue, besides its settings.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct QueueSummary {
    pub children: u32,
    /// Part by part, of the containers that its jobs will ever ask for.
    pub smallest: Resources,
    pub smallest_task: Resources,
    pub largest_task: Resources,
    /// In a leaf.
    pub largest_master: Resources,
    /// In a leaf and in the root, whether all its jobs' ApplicationMasters are of one size.
    pub masters_alike: bool,
}

/// One for each queue.
pub(super) fn summaries(setup: &PolicySetup) -> Vec<QueueSummary> {
    let queues = &setup.settings.queues;
    let mut summaries = vec![
        QueueSummary {
            children: 0,
            smallest: Resources::UNLIMITED,
            smallest_task: Resources::UNLIMITED,
            largest_master: Resources::NONE,
            largest_task: Resources::NONE,
            masters_alike: true
        };
        queues.len()
    ];
    let mut first_masters = vec![None; queues.len()];
    for job in setup.jobs {
        let master = job.master_size(setup.cluster_settings).unwrap_or(Resources::SLOT);
        for queue in [job.queue.index(), ROOT.index()] {
            summaries[queue].masters_alike &= *first_masters[queue].get_or_insert(master) == master;
        }
        let summary = &mut summaries[job.queue.index()];
        summary.smallest = summary.smallest.within(master);
        summary.largest_master += master - summary.largest_master;
        for (_, size) in job.task_sizes(setup.cluster_settings) {
            summary.smallest = summary.smallest.within(size);
            summary.smallest_task = summary.smallest_task.within(size);
            summary.largest_task += size - summary.largest_task;
        }
    }
    for (index, parent) in queues.iter().enumerate().rev().filter_map(|(index, queue)| Some((index, queue.parent?))) {
        let (child, parent) = (summaries[index], &mut summaries[parent.index()]);
        parent.children += 1;
        parent.smallest = parent.smallest.within(child.smallest);
        parent.largest_task += child.largest_task - parent.largest_task;
    }
    summaries
}
