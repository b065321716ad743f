//! Refuses a job that Hadoop would reject whenever it came, or could never run.

use super::Result;
use super::hierarchy::{Hierarchy, total};
use crate::conf::Source;
use crate::hadoop::scheduler::{Lane, QueueSettings};
use crate::hadoop::{ClusterSettings, JobConf, NodeGroup, Resources};
use crate::workload::Job;

/// The places in `JobConf::labels`.
const KINDS: [&str; 3] = ["map", "reduce", "master"];
const MASTER: usize = 2;

/// A job in its leaf.
pub(super) struct Placed<'a> {
    pub tree: &'a Hierarchy,
    pub cluster: &'a ClusterSettings,
    pub leaf: usize,
    /// Whether no earlier job is in that leaf.
    pub is_first: bool,
    pub job: &'a Job,
    pub conf: &'a JobConf,
}

impl Placed<'_> {
    /// `source` is where the job names its queue.
    pub fn check(&self, source: &Source) -> Result<()> {
        self.check_leaf(source)?;
        for index in self.tree.path(self.leaf) {
            let queue = &self.tree.queues[index];
            if queue.stopped {
                return self.refuse(index, &["stopped"], "is stopped");
            }
            if queue.settings.max_jobs == Some(0) {
                return self.refuse(index, &["max_jobs"], "has a limit of 0 running jobs");
            }
        }
        self.tasks()
            .chain(self.tree.setup.containers.then_some(MASTER))
            .try_for_each(|kind| self.check_container(kind))?;
        self.tasks().try_for_each(|kind| self.check_maximums(kind))?;
        let settings = &self.tree.queues[self.leaf].settings;
        match settings.max_user_applications.or(settings.max_applications) {
            Some(0) => {
                self.refuse(self.leaf, &["capacity"], "takes no jobs, as its part of scheduler.max_applications is 0")
            }
            _ => Ok(()),
        }
    }

    fn tasks(&self) -> impl Iterator<Item = usize> + use<> {
        0..1 + usize::from(self.job.reduces > 0)
    }

    fn name(&self, kind: usize) -> &'static str {
        if self.conf.spark.is_some() && kind == 0 { "executor" } else { KINDS[kind] }
    }

    fn size(&self, kind: usize) -> Resources {
        [self.conf.map.container, self.conf.reduce.container, self.conf.master_container][kind]
    }

    fn partition(&self, kind: usize) -> usize {
        let label = self.conf.labels[kind].as_ref();
        let named = self.tree.partitions.iter().position(|partition| Some(&partition.label.name) == label);
        named.map_or(self.tree.queues[self.leaf].settings.default_partition, |index| index + 1)
    }

    fn is_in(&self, partition: usize, group: &NodeGroup) -> bool {
        let label = partition.checked_sub(1).map(|index| &self.tree.partitions[index].label);
        self.tree.partitions.is_empty() || group.label.as_ref() == label
    }

    fn settings(&self, partition: usize, queue: usize) -> &QueueSettings {
        let labelled = partition.checked_sub(1).map(|index| &self.tree.partitions[index].queues[queue]);
        labelled.unwrap_or(&self.tree.queues[queue].settings)
    }

    /// Words that say where a partition is, if the cluster has several.
    fn whereabouts(&self, partition: usize) -> String {
        match partition.checked_sub(1) {
            Some(index) => format!(" on the nodes labelled `{}`", self.tree.partitions[index].label.name),
            None if self.tree.partitions.is_empty() => String::new(),
            None => " on the nodes with no label".into(),
        }
    }

    fn refuse(&self, index: usize, keys: &[&str], cause: &str) -> Result<()> {
        let (queue, name) = (&self.tree.queues[index], self.tree.name(index));
        let place = keys.iter().find_map(|key| queue.place_of(key)).unwrap_or(&queue.source);
        Err(place.error(format_args!("job `{}` can never run: the queue `{name}` {cause}", self.job.name)))
    }

    fn check_leaf(&self, source: &Source) -> Result<()> {
        let (tree, leaf) = (self.tree, self.leaf);
        if tree.is_leaf(leaf) {
            return Ok(());
        }
        let (name, mut below) = (tree.name(leaf), (leaf..tree.queues.len()).filter(|&index| tree.is_leaf(index)));
        let declared = &tree.queues[tree.children[leaf].first().map_or(leaf, |&child| child)].source;
        let cause =
            format!("job `{}` is placed in the queue `{name}`, which is not a leaf (see {declared})", self.job.name);
        let remedy =
            below.next().map_or_else(|| "a leaf".into(), |leaf| format!("a leaf, such as `{}`", tree.name(leaf)));
        Err(source.error(cause).remedy(format_args!("use {remedy}")))
    }

    /// Whether the job is in Capacity's `default` by that short name, which another queue has too.
    fn is_ambiguous(&self) -> bool {
        let is_default = |path: &[String]| path.last().is_some_and(|name| name == "default");
        self.tree.setup.is_capacity
            && self.job.queue.as_deref().is_none_or(|name| name == "default")
            && is_default(&self.tree.paths[self.leaf])
            && self.tree.paths.iter().filter(|path| is_default(path)).count() > 1
    }

    fn check_container(&self, kind: usize) -> Result<()> {
        let (queue, size, what) = (&self.tree.queues[self.leaf], self.size(kind), self.name(kind));
        if !self.tree.setup.containers {
            return Ok(());
        }
        let largest = queue.max_container.resolve(total(self.cluster, true, |_| true)[0], u64::MAX);
        // Hadoop checks a master before it makes the queue, and only if it finds the queue by the name that is given.
        if !size.fits_in(largest) && (kind != MASTER || (queue.is_declared || !self.is_first) && !self.is_ambiguous()) {
            let cause = format!(
                "takes no container as large as its {what}'s, of {} MiB and {} vcores",
                size.units, size.vcores
            );
            return self.refuse(self.leaf, &["max_container"], &cause);
        }
        let partition = self.partition(kind);
        if partition.checked_sub(1).is_some_and(|index| !queue.labels.allows(&self.tree.partitions[index].label.name)) {
            return self.refuse(self.leaf, &["labels"], &format!("may run nothing{}", self.whereabouts(partition)));
        }
        let need = self.cluster.counted(self.least_for(kind, partition));
        let holds = |group: &NodeGroup| {
            let at_once = if group.count > 1 { self.cluster.counted(size) } else { need };
            self.is_in(partition, group) && at_once.fits_in(group.offered)
        };
        if self.tree.partitions.is_empty() || self.cluster.groups.iter().any(holds) {
            return Ok(());
        }
        let cause = format!("would run its {what}{}, and none has room for it", self.whereabouts(partition));
        self.refuse(self.leaf, &["default_label"], &cause)
    }

    /// What the job must hold at once in a partition while it runs a container of this kind.
    fn least_for(&self, kind: usize, partition: usize) -> Resources {
        let part = |kind| if self.partition(kind) == partition { self.size(kind) } else { Resources::NONE };
        part(MASTER) + if kind == MASTER { Resources::NONE } else { part(kind) }
    }

    fn check_maximums(&self, kind: usize) -> Result<()> {
        let containers = self.tree.setup.containers;
        for partition in [self.partition(kind), self.partition(MASTER)] {
            let (lane, need, key) = match (containers, kind) {
                (true, _) => (Lane::Containers, self.cluster.counted(self.least_for(kind, partition)), "max_resources"),
                (false, 0) => (Lane::MapSlots, Resources::SLOT, "max_maps"),
                (false, _) => (Lane::ReduceSlots, Resources::SLOT, "max_reduces"),
            };
            let all = total(self.cluster, containers, |group| self.is_in(partition, group))[lane.index()];
            for index in self.tree.path(self.leaf) {
                let (maximum, what) = (self.settings(partition, index).maximum(lane, all), self.name(kind));
                let (there, both) = (self.whereabouts(partition), format!("its master and one {what} need"));
                let cause = match lane {
                    _ if need.fits_in(maximum) => continue,
                    Lane::Containers if need.units > maximum.units => {
                        format!("{} MiB{there}, and {both} {}", maximum.units, need.units)
                    }
                    Lane::Containers => format!("{} vcores{there}, and {both} {}", maximum.vcores, need.vcores),
                    _ => format!("0 {what} slots"),
                };
                let own = if partition == 0 { "max_capacity" } else { "label_max_capacity" };
                return self.refuse(index, &[key, own], &format!("has a maximum of {cause}"));
            }
        }
        Ok(())
    }
}
