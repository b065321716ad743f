//! What is searched when the study does not say.
//!
//! A study that asks about the jobs of some queues searches those queues' shares. Any other searches the properties
//! that a job's owner may set and that cost nothing but memory which the job already has. Containers and heaps are left
//! alone, since a simulated task never runs out of memory. Executors are the exception: up to four times as many.

use std::collections::BTreeSet;

use crate::hadoop::{NodeGroup, ResourceModel, Submission};
use crate::scenario::selector::terms;
use crate::scenario::{Loaded, Scenario, queue_shares};
use crate::study::memory::MemoryRule;
use crate::study::{Change, Dimension, Metric, Study};
use crate::units::Bytes;

const MOST_TASKS: u64 = 10_000;
/// Fair's default room for ApplicationMasters. Capacity's is a fifth of it.
const MASTER_SHARE: f64 = 0.5;
/// Of a longer list, only the middle value is loaded to see whether the setting matters.
const MOST_CHECKED: usize = 12;
/// Properties that set a number of tasks, each with the end of the keys that fix those tasks' time. Fewer such tasks
/// would not be longer, so they would gain by leaving work undone.
const TASK_COUNTS: [(&str, &str); 4] = [
    ("mapreduce.job.reduces", ".reduce_time"),
    ("mapreduce.input.fileinputformat.split.minsize", ".map_time"),
    ("spark.sql.shuffle.partitions", ".task_time"),
    ("spark.sql.files.maxPartitionBytes", ".task_time"),
];

type Space = Vec<(String, Vec<String>)>;

/// The settings that can matter to this scenario, and that the study leaves open. `metrics` are those of the constraints
/// and the objective; the first of the two to select any queue decides.
pub(super) fn dimensions(study: &Study, baseline: &Loaded, metrics: [Vec<&Metric>; 2]) -> Vec<Dimension> {
    let scenario = &baseline.scenario;
    let mut space = metrics.iter().map(|it| of_queues(scenario, it)).find(|it| !it.is_empty()).unwrap_or_default();
    if space.is_empty() {
        space = [of_mapreduce(scenario), of_spark(scenario)].concat();
        let states = |time: &str| baseline.settings.iter().any(|setting| setting.key.ends_with(time));
        space.retain(|(key, _)| !TASK_COUNTS.iter().any(|&(count, time)| key.as_str() == count && states(time)));
    }
    let (place, breaches) = (format!("{}, default search", study.name()), MemoryRule::breaches(scenario).len());
    let usable = |(key, mut values): (String, Vec<String>)| {
        let is_idle = |warning: &String| warning.starts_with(&place) && warning.contains("has no effect");
        let works = |value: &String| {
            let loaded = study.base().load(&[Change::new(&key, value, &place)], study.seeds()[0]);
            loaded.is_ok_and(|it| {
                !it.warnings.iter().any(is_idle) && MemoryRule::breaches(&it.scenario).len() <= breaches
            })
        };
        if values.len() <= MOST_CHECKED {
            values.retain(works);
        } else if !works(&values[values.len() / 2]) {
            return None;
        }
        let blank = Change::new(&key, "", &place);
        (values.len() > 1 && !study.base().fixes(&blank)).then(|| Dimension::listing(blank, values))
    };
    space.into_iter().filter_map(usable).collect()
}

fn texts(values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

/// The counts up to `most`, each about a quarter above the last, and those that are `also` wanted.
fn counts(least: u64, most: u64, also: &[u64]) -> Vec<String> {
    let steps = std::iter::successors(Some(least.max(1)), |count| Some(count + (count / 4).max(1)));
    let all = steps.take_while(|&count| count <= most.min(MOST_TASKS)).chain(also.iter().copied());
    texts(BTreeSet::from_iter(all.filter(|&count| count > 0)))
}

/// The value that all have. A search gives every job the same, which would make other jobs of those that differ.
fn common<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values = BTreeSet::from_iter(values);
    values.pop_first().filter(|_| values.is_empty())
}

fn of_queues(scenario: &Scenario, metrics: &[&Metric]) -> Space {
    let terms = metrics.iter().filter_map(|metric| terms(metric.selector()?.text()).ok()).flatten();
    let asked = BTreeSet::from_iter(terms.filter(|(key, _)| key == "queue").map(|(_, queue)| queue));
    let is_asked = |name: &str| {
        asked.iter().any(|it| it.trim_start_matches("root.") == name || name.rsplit('.').next() == Some(it))
    };
    let (scheduler, mut space) = (&scenario.scheduler, Space::new());
    let mut open = Vec::from_iter(scheduler.queues.iter().filter_map(|queue| queue.parent));
    for ((name, own), queue) in queue_shares(scheduler).into_iter().zip(&scheduler.queues) {
        // One of any siblings takes what the others leave.
        let siblings = Vec::from_iter((0..open.len()).filter(|&index| Some(open[index]) == queue.parent));
        if is_asked(&name) && siblings.len() > 1 {
            open.swap_remove(siblings[0]);
            let shares = (5..=95).step_by(5).chain(Some(own.round() as u32).filter(|own| (1..100).contains(own)));
            space.push((format!("scheduler.queue.{name}.share"), texts(BTreeSet::from_iter(shares))));
            // Room for ApplicationMasters grows with the share, but costs the other queues far less.
            if scenario.cluster.resources == ResourceModel::Containers && queue.max_master_share < MASTER_SHARE {
                let values = texts([queue.max_master_share, MASTER_SHARE]);
                space.push((format!("scheduler.queue.{name}.max_master_share"), values));
            }
        }
    }
    space
}

fn of_mapreduce(scenario: &Scenario) -> Space {
    let jobs = || scenario.jobs.iter().filter(|job| job.spark().is_none());
    let reducing = || jobs().filter(|it| it.job.reduces > 0);
    let Some(Submission { conf, .. }) = reducing().next().or_else(|| jobs().next()) else { return Space::new() };
    let (cluster, mut space) = (&scenario.cluster, Space::new());
    let mut add = |key: &str, values| space.push((key.into(), values));
    if let Some(own) = common(reducing().map(|it| u64::from(it.job.reduces))) {
        let on_node = |group: &NodeGroup| match cluster.resources {
            ResourceModel::Containers => group.offered.units / conf.reduce.container.units.max(1),
            _ => group.reduce_slots.into(),
        };
        let wave: u64 = cluster.groups.iter().map(|group| on_node(group) * u64::from(group.count)).sum();
        add("mapreduce.job.reduces", counts(own / 8, (2 * wave).max(4 * own), &[own]));
    }
    let buffers = [50, 100, 200, 400, 800, 1600, conf.sort_buffer.0 / Bytes::mib(1).0];
    add("mapreduce.task.io.sort.mb", texts(BTreeSet::from(buffers)));
    add("mapreduce.task.io.sort.factor", texts(BTreeSet::from([10, 100, conf.sort_factor])));
    let starts = [0.05, 0.5, 0.8, 1.0, conf.slowstart].map(f64::to_bits);
    add("mapreduce.job.reduce.slowstart.completedmaps", texts(BTreeSet::from(starts).into_iter().map(f64::from_bits)));
    add("mapreduce.map.output.compress", texts([false, true]));
    if let Some(block) = common(jobs().map(|it| it.conf.block_size.0)) {
        let sizes = |sizes: [u64; 3]| texts(BTreeSet::from(sizes).into_iter().map(in_mebibytes));
        add("mapreduce.input.fileinputformat.split.minsize", sizes([conf.split_min.0, 2 * block, 4 * block]));
    }
    space
}

/// As Hadoop and Spark both spell a size.
fn in_mebibytes(bytes: u64) -> String {
    let mebibyte = Bytes::mib(1).0;
    if bytes > 0 && bytes.is_multiple_of(mebibyte) { format!("{}m", bytes / mebibyte) } else { bytes.to_string() }
}

fn of_spark(scenario: &Scenario) -> Space {
    let confs =
        Vec::from_iter(scenario.jobs.iter().filter(|it| it.spark().is_some()).filter_map(|it| it.conf.spark.clone()));
    let Some(first) = confs.first() else { return Space::new() };
    let mut space = Space::new();
    let mut add = |key: &str, values| space.push((key.into(), values));
    if let Some(Some(own)) = common(confs.iter().map(|it| it.dynamic.is_none().then_some(u64::from(it.executors)))) {
        add("spark.executor.instances", counts(own / 2, 4 * own, &[own]));
    }
    if let Some(own) = common(confs.iter().map(|it| u64::from(it.shuffle_partitions))) {
        let cores = u64::from(first.executors) * u64::from(first.slots);
        add("spark.sql.shuffle.partitions", counts((own / 8).min(cores), (4 * own).max(4 * cores), &[own, cores]));
    }
    let split = first.split_max.0;
    add(
        "spark.sql.files.maxPartitionBytes",
        texts([split / 4, split / 2, split, 2 * split, 4 * split].map(in_mebibytes)),
    );
    let waits = [0, 3000, (first.locality_wait.as_secs_f64() * 1000.0).round() as u64];
    add("spark.locality.wait", texts(BTreeSet::from(waits).into_iter().map(|wait| format!("{wait}ms"))));
    add("spark.speculation", texts([false, true]));
    space
}
