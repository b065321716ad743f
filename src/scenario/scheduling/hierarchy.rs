//! Completes the tree of queues with those that placement makes, and checks that every job could run in its own.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::capacities::Family;
use super::forms::{QueueName, QueuePath};
use super::keys::{Carried, Setup};
use super::placement::{Placer, asked_queue};
use super::queues::{Queue, Queues};
use super::rules::Rule;
use super::{Placed, Result};
use crate::conf::Source;
use crate::hadoop::scheduler::{Lane, Order};
use crate::hadoop::{ClusterSettings, JobConf, NodeGroup, Resources};
use crate::scenario::form::Form;
use crate::scenario::record::Record;
use crate::scenario::workload::Workload;
use crate::units::{Bytes, QueueId};
use crate::workload::Job;

/// The queues in order of path, which is the order of their `QueueId`s.
struct Hierarchy {
    paths: Vec<QueuePath>,
    queues: Vec<Queue>,
    children: Vec<Vec<usize>>,
    /// What the whole cluster offers, by lane.
    total: [Resources; 2],
    containers: bool,
}

pub(super) fn build(mut queues: Queues, jobs: &Workload, cluster: &ClusterSettings, record: &Record) -> Result<Placed> {
    let (placer, mut chosen) = (Placer::new(&queues, record), HashMap::new());
    let by_name = queues.placement.value.iter().any(Rule::reads_job_name);
    let settings = |job: &Job| (job.queue.clone(), job.user.clone(), by_name.then(|| job.name.clone()));
    let mut first_asked = BTreeMap::new();
    for (job, _, source) in jobs.iter() {
        if let Entry::Vacant(entry) = chosen.entry(settings(&job)) {
            let path = placer.place(&job, source)?;
            path.iter().for_each(|path| _ = first_asked.entry(path.clone()).or_insert(source));
            entry.insert(path);
        }
    }
    for (path, source) in first_asked {
        for length in 1..=path.len() {
            if !queues.declared.contains_key(&path[..length]) {
                let template = queues.template_for(&path[..length]).cloned();
                let made = template
                    .unwrap_or_else(|| Queue::under(&queues.declared[&path[..length - 1]], &queues.usual, source));
                queues.declared.insert(path[..length].to_vec(), made);
            }
        }
    }
    let mut tree = Hierarchy::new(std::mem::take(&mut queues.declared), cluster, queues.setup.containers);
    tree.resolve_shares(record)?;
    let has_carried = tree.queues.iter().any(|queue| queue.carried != Carried::default());
    if queues.setup.is_capacity || has_carried {
        tree.resolve_capacities(queues.setup, queues.max_applications)?;
    }
    if queues.setup.is_fair && has_carried {
        tree.capacities_to_shares();
    }

    let (mut spread, mut checked, mut placed) = (tree.spread(), HashSet::new(), Vec::new());
    for (job, conf, source) in jobs.iter() {
        let index = match &chosen[&settings(&job)] {
            Some(path) => tree.paths.partition_point(|other| other < path),
            None => {
                spread.next().ok_or_else(|| source.error(format_args!("no queue is open to job `{}`", job.name)))?
            }
        };
        if checked.insert((index, std::ptr::from_ref(conf), job.reduces > 0)) {
            tree.check_job(index, &job, conf, source)?;
        }
        placed.push(QueueId(index as u32));
    }
    drop(spread);
    if !placed.is_empty() {
        let is_spread = chosen.values().any(Option::is_none);
        tree.warn_of_placement(&queues, jobs, &placed, is_spread, record);
        tree.warn_of_limits(&queues, &placed, record);
    }
    let names = tree.paths.iter().map(|path| QueueName.show(path)).collect();
    Ok((names, tree.queues.into_iter().map(|queue| queue.settings).collect(), placed))
}

fn total(cluster: &ClusterSettings, containers: bool) -> [Resources; 2] {
    let offered = |group: &NodeGroup| match containers {
        true => [
            Resources { vcores: group.offered.vcores * u64::from(cluster.count_vcores), ..group.offered },
            Resources::NONE,
        ],
        false => [group.map_slots, group.reduce_slots].map(|slots| Resources::SLOT * slots.into()),
    };
    [0, 1].map(|lane| {
        cluster.groups.iter().fold(Resources::NONE, |sum, group| sum + offered(group)[lane] * group.count.into())
    })
}

impl Hierarchy {
    fn new(queues: BTreeMap<QueuePath, Queue>, cluster: &ClusterSettings, containers: bool) -> Self {
        let (paths, mut queues): (Vec<_>, Vec<_>) = queues.into_iter().unzip();
        let mut children = vec![Vec::new(); paths.len()];
        for (index, path) in paths.iter().enumerate().skip(1) {
            let parent = paths.partition_point(|other| other[..] < path[..path.len() - 1]);
            queues[index].settings.parent = Some(QueueId(parent as u32));
            children[parent].push(index);
        }
        Self { paths, queues, children, total: total(cluster, containers), containers }
    }

    fn name(&self, index: usize) -> String {
        QueueName.show(&self.paths[index])
    }

    fn is_leaf(&self, index: usize) -> bool {
        index > 0 && self.children[index].is_empty() && !self.queues[index].is_parent
    }

    /// A queue and those above it.
    fn path(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.queues[index].settings.parent.map(QueueId::index))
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
                let most = queue.max_share[lane].resolve(self.total[lane], u64::MAX);
                if !least.fits_in(most) {
                    record.warn(&queue.source, format_args!("the minimum of the queue `{name}` is cut to its maximum"));
                }
                (queue.settings.min_share[lane], queue.settings.max_share[lane]) = (least.within(most), most);
            }
        }
        Ok(())
    }

    fn resolve_capacities(&mut self, setup: Setup, max_applications: Option<u32>) -> Result<()> {
        self.queues[0].settings.max_applications = max_applications;
        let memory = self.containers.then(|| Bytes(self.total[0].units.saturating_mul(1 << 20)));
        for parent in 0..self.queues.len() {
            let children = self.children[parent].iter().map(|&child| (self.name(child), &self.queues[child])).collect();
            let above = (self.name(parent), &self.queues[parent].settings);
            let family = Family { parent: above, children, memory, is_checked: setup.checks_capacities };
            let parts = match setup.is_capacity && family.children.iter().any(|(_, queue)| queue.carried.share) {
                true => family.divide_fairly(self.total[0].units),
                false => family.divide()?,
            };
            for (&child, [capacity, max_capacity]) in self.children[parent].iter().zip(parts) {
                let (is_leaf, queue) = (self.is_leaf(child), &mut self.queues[child]);
                (queue.settings.capacity, queue.settings.max_capacity) = (capacity, max_capacity);
                let by_capacity = |all: u32| ((f64::from(all) * capacity + 1e-9) as u32).max(1);
                let usual = max_applications.filter(|_| is_leaf && queue.is_declared).map(by_capacity);
                queue.settings.max_applications = queue.max_applications.unwrap_or(usual);
            }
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
        let lanes: &[Lane] = if self.containers { &[Lane::Containers] } else { &[Lane::MapSlots, Lane::ReduceSlots] };
        for settings in self.queues.iter_mut().map(|queue| &mut queue.settings) {
            for &lane in lanes {
                let (index, most) = (lane.index(), settings.maximum(lane, self.total[lane.index()]));
                (settings.min_share[index], settings.max_share[index]) = (settings.min_share[index].within(most), most);
            }
        }
    }

    /// The open leaves, for ever, each as often as its capacity says. Steps of the golden ratio keep that even.
    fn spread(&self) -> impl Iterator<Item = usize> {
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

    fn check_job(&self, leaf: usize, job: &Job, conf: &JobConf, source: &Source) -> Result<()> {
        if !self.is_leaf(leaf) {
            let (name, mut below) = (self.name(leaf), (leaf..self.queues.len()).filter(|&index| self.is_leaf(index)));
            let declared = self.children[leaf].first().map_or(&self.queues[leaf], |&child| &self.queues[child]);
            let cause = format!(
                "job `{}` is placed in the queue `{name}`, which is not a leaf (see {})",
                job.name, declared.source
            );
            let remedy =
                below.next().map_or_else(|| "a leaf".into(), |leaf| format!("a leaf, such as `{}`", self.name(leaf)));
            return Err(source.error(cause).remedy(format_args!("use {remedy}")));
        }
        for index in self.path(leaf) {
            let queue = &self.queues[index];
            let refuse = |keys: &[&str], cause: &str| {
                let place = keys.iter().find_map(|key| queue.place_of(key)).unwrap_or(&queue.source);
                Err(place.error(format_args!(
                    "job `{}` can never run: the queue `{}` {cause}",
                    job.name,
                    self.name(index)
                )))
            };
            if queue.stopped {
                return refuse(&["stopped"], "is stopped");
            }
            if queue.settings.max_jobs == Some(0) {
                return refuse(&["max_jobs"], "has a limit of 0 running jobs");
            }
            for (lane, need, key, what) in self.needs(job, conf) {
                let maximum = queue.settings.maximum(lane, self.total[lane.index()]);
                if !need.fits_in(maximum) {
                    let cause = match lane {
                        Lane::Containers if need.units > maximum.units => {
                            format!("{} MiB, and {what} need {}", maximum.units, need.units)
                        }
                        Lane::Containers => format!("{} vcores, and {what} need {}", maximum.vcores, need.vcores),
                        _ => format!("0 {what}"),
                    };
                    return refuse(&[key, "max_capacity"], &format!("has a maximum of {cause}"));
                }
            }
        }
        Ok(())
    }

    /// The least that a job must hold at once to run each kind of task, with the key that limits it and its name.
    fn needs(&self, job: &Job, conf: &JobConf) -> impl Iterator<Item = (Lane, Resources, &'static str, &'static str)> {
        let with_master = |task: Resources| {
            let both = task + conf.master_container;
            if self.total[0].vcores == 0 { Resources { vcores: 0, ..both } } else { both }
        };
        let first = if conf.spark.is_some() { "its master and one executor" } else { "its master and one map" };
        let needs = match self.containers {
            true => [
                (Lane::Containers, with_master(conf.map.container), "max_resources", first),
                (Lane::Containers, with_master(conf.reduce.container), "max_resources", "its master and one reduce"),
            ],
            false => [
                (Lane::MapSlots, Resources::SLOT, "max_maps", "map slots"),
                (Lane::ReduceSlots, Resources::SLOT, "max_reduces", "reduce slots"),
            ],
        };
        needs.into_iter().take(if job.reduces > 0 { 2 } else { 1 })
    }

    /// Says where the jobs went that name no queue, unless the user chose the rules or they went to `default`.
    fn warn_of_placement(
        &self,
        queues: &Queues,
        jobs: &Workload,
        placed: &[QueueId],
        is_spread: bool,
        record: &Record,
    ) {
        let unnamed = || jobs.iter().zip(placed).filter(|((job, ..), _)| asked_queue(job).is_none());
        let Some(((.., source), first)) = unnamed().find(|(_, queue)| self.name(queue.index()) != "default") else {
            return;
        };
        let how = match unnamed().all(|(_, queue)| queue == first) {
            _ if queues.placement.source.is_explicit() => return,
            _ if is_spread => {
                "are spread over the leaves in proportion to their capacities, as there is no `default`".into()
            }
            true => format!("go in the queue `{}`", self.name(first.index())),
            false => "go in queues by their users".into(),
        };
        let (jobs, see) = match unnamed().any(|((job, ..), _)| job.queue.is_some()) {
            true => ("jobs that name no queue, or `default`,", "name `root.default` to insist, or see"),
            false => ("jobs that name no queue", "see workload.queue and"),
        };
        record.warn(source, format_args!("{jobs} {how}; {see} scheduler.placement"));
    }

    fn warn_of_limits(&self, queues: &Queues, placed: &[QueueId], record: &Record) {
        let mut jobs = vec![0; self.queues.len()];
        placed.iter().flat_map(|leaf| self.path(leaf.index())).for_each(|index| jobs[index] += 1);
        let counted = || self.queues.iter().enumerate().map(|(index, queue)| (index, queue, jobs[index]));
        let over = counted().filter_map(|(index, queue, jobs)| {
            Some((index, queue, queue.settings.max_applications.filter(|&most| jobs > most)?))
        });
        if let Some((index, queue, most)) = over.min_by_key(|&(.., most)| most) {
            let message = format!(
                "the queue `{}` rejects a job, which fails, whenever it holds {most} that run or wait",
                self.name(index)
            );
            record.warn(
                &queue.source,
                format_args!("{message}; scheduler.max_applications = \"unlimited\" lifts every such limit"),
            );
        }
        // Under Capacity an empty queue still takes its part from the others.
        for (index, queue, _) in
            counted().filter(|&(_, queue, jobs)| jobs == 0 && queues.setup.is_fair && queue.source.is_explicit())
        {
            record.warn_no_effect(
                &queue.source,
                &format!("scheduler.queue.{}", self.name(index)),
                "no job is placed in it",
            );
        }
        let times_out =
            |queue: &Queue| queue.settings.min_share_timeout.or(queue.settings.fair_share_timeout).is_some();
        if queues.setup.is_fair && queues.setup.preemption && !self.queues.iter().any(times_out) {
            let why = "no queue has a timeout; see scheduler.min_share_timeout and scheduler.fair_share_timeout";
            record.warn_no_effect(&queues.preemption_source, "scheduler.preemption", why);
        }
    }
}
