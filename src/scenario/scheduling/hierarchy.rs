//! The whole tree of queues, with what each is given of the cluster and of each partition.

use std::collections::BTreeMap;

use super::Result;
use super::capacities::{Allotment, Child, Family};
use super::forms::{Portions, QueueName, QueuePath};
use super::keys::{Carried, Setup};
use super::queues::Queue;
use super::shares;
use crate::error::InputError;
use crate::hadoop::scheduler::{Lane, Order, Partition, QueueSettings};
use crate::hadoop::{ClusterSettings, NodeGroup, NodeLabel, Resources};
use crate::scenario::form::Form;
use crate::scenario::record::Record;
use crate::units::QueueId;

/// The queues in order of path, which is the order of their `QueueId`s.
pub(super) struct Hierarchy {
    pub paths: Vec<QueuePath>,
    pub queues: Vec<Queue>,
    /// In Hadoop's order.
    pub children: Vec<Vec<usize>>,
    /// Under Capacity, one for each node label.
    pub partitions: Vec<Partition>,
    /// What the nodes outside those offer, by lane.
    pub total: [Resources; 2],
    pub setup: Setup,
}

/// What some groups of nodes offer, by lane.
pub(super) fn total(
    cluster: &ClusterSettings,
    containers: bool,
    counts: impl Fn(&NodeGroup) -> bool,
) -> [Resources; 2] {
    let offered = |group: &NodeGroup| match containers {
        true => [cluster.counted(group.offered), Resources::NONE],
        false => [group.map_slots, group.reduce_slots].map(|slots| Resources::SLOT * slots.into()),
    };
    let groups = || cluster.groups.iter().filter(|group| counts(group));
    [0, 1].map(|lane| groups().fold(Resources::NONE, |sum, group| sum + offered(group)[lane] * group.count.into()))
}

/// The cluster's labels, each once.
fn labels_of(cluster: &ClusterSettings) -> Result<Vec<NodeLabel>> {
    let mut labels: Vec<NodeLabel> = Vec::new();
    for label in cluster.groups.iter().filter_map(|group| group.label.as_ref()) {
        match labels.iter().find(|other| other.name == label.name) {
            None => labels.push(label.clone()),
            Some(other) if other == label => {}
            Some(_) => {
                let error = InputError::new(format_args!("the label `{}` is exclusive on only some nodes", label.name));
                return Err(error.at("cluster.group.exclusive").remedy("give all its groups the same value"));
            }
        }
    }
    Ok(labels)
}

impl Hierarchy {
    pub fn new(
        queues: BTreeMap<QueuePath, Queue>,
        (setup, max_applications): (Setup, Option<u32>),
        cluster: &ClusterSettings,
        record: &Record,
    ) -> Result<Self> {
        let (paths, mut queues): (Vec<_>, Vec<_>) = queues.into_iter().unzip();
        let mut children = vec![Vec::new(); paths.len()];
        for (index, path) in paths.iter().enumerate().skip(1) {
            let parent = paths.partition_point(|other| other[..] < path[..path.len() - 1]);
            queues[index].settings.parent = Some(QueueId(parent as u32));
            children[parent].push(index);
        }
        for siblings in &mut children {
            siblings.sort_by_key(|&child| (!queues[child].is_declared, queues[child].position));
        }
        let total = total(cluster, setup.containers, |group| !setup.is_capacity || group.label.is_none());
        let mut tree = Self { paths, queues, children, partitions: Vec::new(), total, setup };
        tree.resolve_shares(record)?;
        if setup.is_capacity {
            tree.apply_shares(record)?;
        }
        let has_carried = tree.queues.iter().any(|queue| queue.carried != Carried::default());
        if setup.is_capacity || has_carried {
            let labels = if setup.is_capacity { labels_of(cluster)? } else { Vec::new() };
            tree.resolve_default_labels(&labels, record)?;
            tree.resolve_capacities(labels, max_applications, cluster, record)?;
        }
        if setup.is_fair && has_carried {
            tree.capacities_to_shares();
        }
        if setup.is_fair {
            tree.apply_shares(record)?;
        }
        Ok(tree)
    }

    pub fn name(&self, index: usize) -> String {
        QueueName.show(&self.paths[index])
    }

    pub fn is_leaf(&self, index: usize) -> bool {
        index > 0 && self.children[index].is_empty() && !self.queues[index].is_parent
    }

    /// A queue and those above it.
    pub fn path(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.queues[index].settings.parent.map(QueueId::index))
    }

    fn apply_shares(&mut self, record: &Record) -> Result<()> {
        for (parent, family) in self.children.iter().enumerate() {
            let name = |index: usize| QueueName.show(&self.paths[index]);
            shares::apply(&mut self.queues, (parent, family), name, self.setup, record)?;
        }
        Ok(())
    }

    fn resolve_shares(&mut self, record: &Record) -> Result<()> {
        for index in 0..self.queues.len() {
            let (name, is_leaf, queue) = (self.name(index), self.is_leaf(index), &mut self.queues[index]);
            if !is_leaf && queue.settings.order == Order::Fifo {
                if let Some(source) = queue.place_of("order") {
                    return Err(
                        source.error(format_args!("the queue `{name}` is a parent, and only a leaf can be fifo"))
                    );
                }
                queue.settings.order = Order::Fair;
            }
            queue.settings.min_user_share = queue.min_user_percent / 100.0;
            for lane in 0..2 {
                let least = queue.min_share[lane].resolve(self.total[lane], 0);
                let mut most = queue.max_share[lane].resolve(self.total[lane], u64::MAX);
                if !least.fits_in(most) && self.setup.has_yarn(3, 0) {
                    record.warn(
                        &queue.source,
                        format_args!("the maximum of the queue `{name}` is raised to its minimum"),
                    );
                    most += least - most;
                } else if !least.fits_in(most) {
                    record.warn(&queue.source, format_args!("the minimum of the queue `{name}` is cut to its maximum"));
                }
                (queue.settings.min_share[lane], queue.settings.max_share[lane]) = (least.within(most), most);
            }
        }
        Ok(())
    }

    fn resolve_default_labels(&mut self, labels: &[NodeLabel], record: &Record) -> Result<()> {
        for queue in &mut self.queues {
            let source = ["default_label", "label_capacity", "label_max_capacity"].map(|key| queue.place_of(key));
            let Some(source) = source.into_iter().flatten().next().cloned().or(queue
                .labels
                .usual
                .as_ref()
                .map(|_| queue.source.clone()))
            else {
                continue;
            };
            if labels.is_empty() {
                record.warn(&source, "a queue's node labels have no effect: no node has one; see cluster.group.label");
            } else if let Some(usual) = &queue.labels.usual {
                let index = labels.iter().position(|label| label.name == *usual);
                let unknown =
                    || source.error(format_args!("no node has the label `{usual}`")).remedy("set cluster.group.label");
                queue.settings.default_partition = 1 + index.ok_or_else(unknown)?;
            }
        }
        Ok(())
    }

    /// Each queue's part of the nodes of a label, or of those with none.
    fn allot(&self, label: Option<&str>, total: Resources, record: &Record) -> Result<Vec<Allotment>> {
        // A label that no queue has a capacity for is divided like the other nodes.
        let own = label.filter(|label| self.queues.iter().any(|queue| queue.labels.has_capacity(label)));
        let keys = if own.is_some() { ["label_capacity", "label_max_capacity"] } else { ["capacity", "max_capacity"] };
        let child = |&index: &usize| {
            let (name, queue) = (self.name(index), &self.queues[index]);
            let Some(label) = own else {
                return Child { name, queue, capacity: queue.capacity, max_capacity: queue.max_capacity };
            };
            let usual_maximum = Portions::percent(if queue.labels.has_capacity(label) { 100.0 } else { 0.0 });
            let capacity = Some(queue.labels.capacity.get(label).copied().unwrap_or(Portions::percent(0.0)));
            let max_capacity = queue.labels.max_capacity.get(label).copied().unwrap_or(usual_maximum);
            Child { name, queue, capacity, max_capacity }
        };
        let mut allotments = vec![Allotment::WHOLE; self.queues.len()];
        for (parent, children) in self.children.iter().enumerate().filter(|(_, children)| !children.is_empty()) {
            let (name, above, setup) = (self.name(parent), allotments[parent], self.setup);
            let family = Family { name, above, children: children.iter().map(child).collect(), total, keys, setup };
            let is_fairs = setup.is_capacity && family.children.iter().any(|child| child.queue.carried.share);
            let parts = if is_fairs && own.is_none() { family.divide_fairly() } else { family.divide(record)? };
            children.iter().zip(parts).for_each(|(&child, allotment)| allotments[child] = allotment);
        }
        Ok(allotments)
    }

    fn resolve_capacities(
        &mut self,
        labels: Vec<NodeLabel>,
        max_applications: Option<u32>,
        cluster: &ClusterSettings,
        record: &Record,
    ) -> Result<()> {
        let unlabelled = self.allot(None, self.total[0], record)?;
        let labelled = labels.iter().map(|label| {
            self.allot(Some(&label.name), total(cluster, true, |group| group.label.as_ref() == Some(label))[0], record)
        });
        let labelled = labelled.collect::<Result<Vec<_>>>()?;
        self.queues[0].settings.max_applications = max_applications;
        for index in 1..self.queues.len() {
            let largest = labelled.iter().chain([&unlabelled]).flat_map(|all| all[index].guarantee).fold(0.0, f64::max);
            let (is_leaf, queue) = (self.is_leaf(index), &mut self.queues[index]);
            unlabelled[index].apply(&mut queue.settings);
            if self.setup.is_capacity {
                limit_applications(queue, max_applications.filter(|_| is_leaf), largest, self.setup);
            }
        }
        for (label, allotments) in labels.into_iter().zip(labelled) {
            let mut queues: Vec<QueueSettings> = self.queues.iter().map(|queue| queue.settings.clone()).collect();
            for ((settings, queue), allotment) in queues.iter_mut().zip(&self.queues).zip(allotments) {
                if queue.labels.allows(&label.name) { allotment } else { Allotment::default() }.apply(settings);
            }
            self.partitions.push(Partition { label, queues });
        }
        Ok(())
    }

    /// Gives Fair its own terms for the queues that have Capacity's. Siblings' weights average 1, which is also that of
    /// a queue that is made beside them.
    fn capacities_to_shares(&mut self) {
        for children in &self.children {
            let carried: Vec<usize> =
                children.iter().copied().filter(|&child| self.queues[child].carried.share).collect();
            let sum: f64 = carried.iter().map(|&child| self.queues[child].settings.capacity).sum();
            for &child in carried.iter().filter(|_| sum > 0.0) {
                let settings = &mut self.queues[child].settings;
                settings.weight = settings.capacity * carried.len() as f64 / sum;
            }
        }
        let lanes: &[Lane] =
            if self.setup.containers { &[Lane::Containers] } else { &[Lane::MapSlots, Lane::ReduceSlots] };
        for settings in self.queues.iter_mut().map(|queue| &mut queue.settings) {
            for &lane in lanes {
                let (index, most) = (lane.index(), settings.maximum(lane, self.total[lane.index()]));
                (settings.min_share[index], settings.max_share[index]) = (settings.min_share[index].within(most), most);
            }
        }
    }

    /// The open leaves, for ever, each as often as its capacity says. Steps of the golden ratio keep that even.
    pub fn spread(&self) -> impl Iterator<Item = usize> {
        let leaves = (0..self.queues.len()).filter(|&index| self.is_leaf(index) && !self.queues[index].stopped);
        let ends = leaves.scan(0.0, |end, index| {
            *end += self.queues[index].settings.capacity;
            Some((*end, index))
        });
        let ends: Vec<(f64, usize)> = ends.collect();
        (1u32..).map_while(move |turn| {
            let point = (f64::from(turn) * 0.618_033_988_749_895).fract() * ends.last()?.0;
            Some(ends.get(ends.partition_point(|&(end, _)| end <= point))?.1)
        })
    }
}

/// A leaf takes its part of `all` the applications, by its `largest` capacity in any partition, and a user a part of
/// that. Queues that are made share a parent over time, so only one with no capacity is held to its part.
fn limit_applications(queue: &mut Queue, all: Option<u32>, largest: f64, setup: Setup) {
    // Outside the legacy mode a weight may get only what rounding has left over.
    let is_leftover = !setup.checks_capacities && all.is_some_and(|all| f64::from(all.max(10_000)) * largest < 1.0);
    let is_shut = queue.capacity.is_some() && (largest == 0.0 || is_leftover);
    let part = |all: u32| if is_shut { 0 } else { ((f64::from(all) * largest + 1e-9) as u32).max(1) };
    let usual = all.filter(|_| queue.is_declared || is_shut).map(part);
    let settings = &mut queue.settings;
    settings.max_applications = queue.max_applications.unwrap_or(usual).filter(|_| !queue.is_managed);
    let of_user = settings.user_limit_factor.map(|factor| factor * settings.min_user_share).filter(|&part| part < 1.0);
    settings.max_user_applications = settings
        .max_applications
        .zip(of_user)
        .filter(|_| all.is_some())
        .map(|(most, part)| (f64::from(most) * part + 1e-9) as u32);
}
