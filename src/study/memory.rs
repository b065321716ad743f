//! Whether tasks would fit in a real node's memory. A simulated task never runs out of it.

use crate::hadoop::{ResourceModel, Submission, TaskConf};
use crate::scenario::Scenario;
use crate::units::Bytes;

/// Something that a real cluster needs and the model does without, so that a search would gladly break it.
#[derive(Clone, Copy)]
pub(super) struct MemoryRule {
    pub text: &'static str,
    /// What is the case where it is broken.
    breach: &'static str,
    /// What a job needs over what it has, if the rule is about such a job. Above 1 it is broken.
    demand: fn(&Scenario, &Submission) -> Option<f64>,
}

impl MemoryRule {
    pub const ALL: [Self; 3] = [
        Self {
            text: "the sort buffer is smaller than the map's heap",
            breach: "the sort buffer fills the heap",
            demand: sort_buffer,
        },
        Self { text: "a task's heap fits in its container", breach: "a heap exceeds its container", demand: container },
        Self {
            text: "the heaps of a node's slots fit in its memory",
            breach: "the slots' heaps exceed the node",
            demand: slots,
        },
    ];

    /// Each rule that the scenario breaks, in a few words.
    pub fn breaches(scenario: &Scenario) -> Vec<String> {
        Self::ALL.iter().filter(|rule| !rule.holds(scenario)).map(|rule| rule.breach.into()).collect()
    }

    /// The greatest demand of any job.
    pub fn demand(&self, scenario: &Scenario) -> f64 {
        // An executor's container follows from its heap, and so always holds it.
        let jobs = scenario.jobs.iter().filter(|job| job.spark().is_none());
        jobs.filter_map(|job| (self.demand)(scenario, &job)).fold(0.0, f64::max)
    }

    pub fn holds(&self, scenario: &Scenario) -> bool {
        self.demand(scenario) <= 1.0
    }
}

fn sort_buffer(_: &Scenario, Submission { job, conf, .. }: &Submission) -> Option<f64> {
    (job.reduces > 0).then(|| (conf.sort_buffer.0 + 1) as f64 / conf.map.heap.0 as f64)
}

fn container(scenario: &Scenario, Submission { job, conf, .. }: &Submission) -> Option<f64> {
    let demand = |task: &TaskConf| task.heap.0 as f64 / Bytes::mib(task.container.units).0 as f64;
    let reduce = if job.reduces > 0 { demand(&conf.reduce) } else { 0.0 };
    (scenario.cluster.resources == ResourceModel::Containers).then(|| demand(&conf.map).max(reduce))
}

fn slots(scenario: &Scenario, Submission { conf, .. }: &Submission) -> Option<f64> {
    let heaps = |slots: u32, task: &TaskConf| f64::from(slots) * task.heap.0 as f64;
    let groups = scenario.cluster.groups.iter().filter(|_| scenario.cluster.resources == ResourceModel::Slots);
    let demands = groups.map(|it| (heaps(it.map_slots, &conf.map) + heaps(it.reduce_slots, &conf.reduce), it.memory));
    demands.map(|(heaps, memory)| heaps / memory.0 as f64).reduce(f64::max)
}
