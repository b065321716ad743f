//! Places every job, completes the tree of queues with those that were made, and checks that each job could run.

use std::collections::{HashMap, HashSet};

use super::feasibility::Placed;
use super::forms::QueuePath;
use super::hierarchy::Hierarchy;
use super::placement::{Placer, asked_queue};
use super::queues::{Queue, Queues};
use super::rules::Rule;
use super::{Result, export, user_limit};
use crate::hadoop::ClusterSettings;
use crate::hadoop::scheduler::{Partition, QueueSettings};
use crate::scenario::record::Record;
use crate::scenario::spelling::nearest;
use crate::scenario::workload::Workload;
use crate::units::QueueId;

pub(super) struct Assignment {
    pub queue_names: Vec<String>,
    pub queues: Vec<QueueSettings>,
    pub partitions: Vec<Partition>,
    /// The queue of each job.
    pub placed: Vec<QueueId>,
}

pub(super) fn assign(
    mut queues: Queues,
    jobs: &Workload,
    cluster: &ClusterSettings,
    record: &Record,
) -> Result<Assignment> {
    let (choices, chosen) = choose(&mut queues, jobs, record)?;
    let all = std::mem::take(&mut queues.declared);
    let tree = Hierarchy::new(all, (queues.setup, queues.max_applications), cluster, record)?;
    let index_of = |path: &QueuePath| tree.paths.partition_point(|other| other < path);
    let leaves: Vec<Option<usize>> = choices.iter().map(|path| path.as_ref().map(index_of)).collect();

    let (mut spread, mut checked, mut placed) = (tree.spread(), HashSet::new(), Vec::new());
    let mut has_jobs = vec![false; tree.paths.len()];
    for ((job, conf, source), choice) in jobs.iter().zip(chosen) {
        let leaf = leaves[choice as usize].or_else(|| spread.next());
        let leaf = leaf.ok_or_else(|| source.error(format_args!("no queue is open to job `{}`", job.name)))?;
        let is_first = !std::mem::replace(&mut has_jobs[leaf], true);
        if checked.insert((leaf, is_first, std::ptr::from_ref(conf), job.reduces > 0)) {
            Placed { tree: &tree, cluster, leaf, is_first, job: &job, conf }.check(source)?;
        }
        placed.push(QueueId(leaf as u32));
    }
    drop(spread);
    check_shares(&tree, &has_jobs)?;
    if !placed.is_empty() {
        warn_of_placement(&tree, &queues, jobs, &placed, leaves.contains(&None), record);
        warn_of_limits(&tree, &queues, &placed, record);
        user_limit::warn(&tree, jobs, &placed, record);
    }
    if record.wants_scheduler_file {
        record.scheduler_file.replace(Some(export::scheduler_file(&tree, &queues, record)?));
    }
    let queue_names = (0..tree.paths.len()).map(|index| tree.name(index)).collect();
    let queues = tree.queues.into_iter().map(|queue| queue.settings).collect();
    Ok(Assignment { queue_names, queues, partitions: tree.partitions, placed })
}

/// What placement has answered, and for each job which of those answers is its own. A trace has millions of like jobs,
/// so the rules are applied again only once a queue has been made.
fn choose(queues: &mut Queues, jobs: &Workload, record: &Record) -> Result<(Vec<Option<QueuePath>>, Vec<u32>)> {
    let by_name = queues.placement.value.iter().any(Rule::reads_job_name);
    let (mut placer, mut known) = (Placer::new(queues, record), HashMap::new());
    let (mut choices, mut chosen) = (Vec::new(), Vec::new());
    for (job, _, source) in jobs.iter() {
        let likeness = (job.queue.clone(), job.user.clone(), by_name.then(|| job.name.clone()));
        let (made, choice) = known.entry(likeness).or_insert((None, u32::MAX));
        if made.replace(placer.made()) != Some(placer.made()) {
            let path = placer.place(&job, source)?;
            if choices.get(*choice as usize) != Some(&path) {
                *choice = choices.len() as u32;
                choices.push(path);
            }
        }
        chosen.push(*choice);
    }
    Ok((choices, chosen))
}

/// Refuses a share for a queue that is not there, which a slip in its name would otherwise make.
fn check_shares(tree: &Hierarchy, has_jobs: &[bool]) -> Result<()> {
    let is_closed = tree.setup.is_capacity && tree.queues.iter().any(|queue| queue.place_of("capacity").is_some());
    let is_unknown =
        |&index: &usize| tree.queues[index].has_only_a_share && tree.is_leaf(index) && (is_closed || !has_jobs[index]);
    let Some(index) = (0..tree.queues.len()).find(is_unknown) else { return Ok(()) };
    let (name, others) = (tree.name(index), (1..tree.queues.len()).filter(|other| !is_unknown(other)));
    let others = Vec::from_iter(others.map(|other| tree.name(other)));
    let error = tree.queues[index].source.error(format_args!("there is no queue `{name}` to give a share"));
    Err(match nearest(&name, others.iter().map(String::as_str)) {
        Some(near) => error.remedy(format_args!("did you mean `{near}`?")),
        None => {
            error.remedy(format_args!("declare it, or take one such as {}", others[..others.len().min(8)].join(", ")))
        }
    })
}

/// Says where the jobs went that name no queue, unless the user chose the rules or they went to `default`.
fn warn_of_placement(
    tree: &Hierarchy,
    queues: &Queues,
    jobs: &Workload,
    placed: &[QueueId],
    is_spread: bool,
    record: &Record,
) {
    let unnamed = || jobs.iter().zip(placed).filter(|((job, ..), _)| asked_queue(job).is_none());
    let Some(((.., source), first)) = unnamed().find(|(_, queue)| tree.name(queue.index()) != "default") else {
        return;
    };
    let how = match unnamed().all(|(_, queue)| queue == first) {
        _ if queues.placement.source.is_explicit() => return,
        _ if is_spread => {
            "are spread over the leaves in proportion to their capacities, as there is no `default`".into()
        }
        true => format!("go in the queue `{}`", tree.name(first.index())),
        false => "go in queues by their users".into(),
    };
    let (jobs, see) = match unnamed().any(|((job, ..), _)| job.queue.is_some()) {
        true => ("jobs that name no queue, or `default`,", "name `root.default` to insist, or see"),
        false => ("jobs that name no queue", "see workload.queue and"),
    };
    record.warn(source, format_args!("{jobs} {how}; {see} scheduler.placement"));
}

fn warn_of_limits(tree: &Hierarchy, queues: &Queues, placed: &[QueueId], record: &Record) {
    let mut jobs = vec![0; tree.queues.len()];
    placed.iter().flat_map(|leaf| tree.path(leaf.index())).for_each(|index| jobs[index] += 1);
    let counted = || tree.queues.iter().enumerate().map(|(index, queue)| (index, queue, jobs[index]));
    let over = counted().filter_map(|(index, queue, jobs)| {
        Some((index, queue, queue.settings.max_applications.filter(|&most| jobs > most)?))
    });
    if let Some((index, queue, most)) = over.min_by_key(|&(.., most)| most) {
        let message = format!(
            "the queue `{}` rejects a job, which fails, whenever it holds {most} that run or wait",
            tree.name(index)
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
            &format!("scheduler.queue.{}", tree.name(index)),
            "no job is placed in it",
        );
    }
    let times_out = |queue: &Queue| queue.settings.min_share_timeout.or(queue.settings.fair_share_timeout).is_some();
    if queues.setup.is_fair && queues.setup.preemption && !tree.queues.iter().any(times_out) {
        let why = "no queue has a timeout; see scheduler.min_share_timeout and scheduler.fair_share_timeout";
        record.warn_no_effect(&queues.preemption_source, "scheduler.preemption", why);
    }
}
