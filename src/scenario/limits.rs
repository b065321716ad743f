//! Refuses workloads that are too large to simulate.

use std::collections::BTreeSet;

use super::containers::MAX_CONTAINER_SIZES;
use super::origin::Origin;
use super::section::Section;
use crate::error::InputError;
use crate::hadoop::scheduler::has_too_many_classes;
use crate::hadoop::{ClusterSettings, JobConf, Jobs, ResourceModel, Resources, SchedulerSettings};
use crate::units::Bytes;
use crate::workload::{Job, MAX_JOBS, MAX_TASKS_PER_JOB, PackedJobs, Splitting};

/// The most that all jobs together may read, shuffle and write, replicas included. It leaves the counters room for
/// merge passes and repeated attempts.
const MAX_BYTES: Bytes = Bytes(1 << 60);
/// The most maps and reduces in all jobs together, which is many hours of simulating.
const MAX_TASKS: u64 = 10_000_000_000;

/// Counts jobs before they are made, so that too many are refused before they fill the memory.
pub(super) struct JobCounter<'a> {
    workload: &'a Section<'a>,
    load: f64,
    jobs: usize,
}

impl<'a> JobCounter<'a> {
    pub(super) fn new(workload: &'a Section<'a>, load: f64) -> Self {
        Self { workload, load, jobs: 0 }
    }

    /// Adds the jobs that `key` of `section` asks for.
    pub(super) fn add(&mut self, jobs: usize, section: &Section, key: &str) -> Result<(), InputError> {
        self.jobs += jobs;
        let (section, key) = match self.jobs {
            jobs if jobs > MAX_JOBS => (section, key),
            jobs if (jobs as f64 * self.load).round() > MAX_JOBS as f64 => (self.workload, "load"),
            _ => return Ok(()),
        };
        Err(section.error(key, format_args!("brings the workload over {MAX_JOBS} jobs, which is the limit")))
    }
}

/// `tasks` is the count so far, with the copies that `workload.load` will make. The caller gives the error its place.
pub(super) fn check_tasks(tasks: f64) -> Result<(), InputError> {
    if tasks <= MAX_TASKS as f64 {
        return Ok(());
    }
    Err(InputError::new(format_args!("the workload has over {MAX_TASKS} tasks, which is the limit"))
        .remedy("use fewer or smaller jobs, or lower workload.load or workload.input_scale"))
}

/// Gives about how many tasks the job has. The caller gives the error its place.
pub(super) fn check_job(job: &Job, conf: &JobConf) -> Result<u64, InputError> {
    if let Some(application) = &job.spark {
        return match application.task_count() {
            tasks @ ..=MAX_TASKS_PER_JOB => Ok(tasks),
            tasks => Err(InputError::new(format_args!(
                "application `{}` has {tasks} tasks, over the limit of {MAX_TASKS_PER_JOB}",
                job.name
            ))
            .remedy("make it smaller, or give its stages fewer tasks")),
        };
    }
    let files = match job.splitting {
        Splitting::Files { files } | Splitting::Combined { files } => u64::from(files),
        Splitting::Blocks { .. } | Splitting::Maps(_) => 1,
    };
    let pieces = |size: Bytes| job.input.0.div_ceil(files).div_ceil(size.0).saturating_mul(files);
    let maps = job.recorded_maps().unwrap_or_else(|| match job.splitting {
        Splitting::Maps(maps) => maps.into(),
        _ => pieces(conf.split_max.min(conf.block_size).max(conf.split_min)),
    });
    let counts = [
        (pieces(conf.block_size), "blocks of input"),
        (maps, "maps"),
        (job.shuffle.0.div_ceil(conf.block_size.0), "blocks' worth of shuffle"),
        (job.output.0.div_ceil(conf.block_size.0), "blocks of output"),
    ];
    match counts.into_iter().find(|&(count, _)| count > MAX_TASKS_PER_JOB) {
        None => Ok(maps + u64::from(job.reduces)),
        Some((count, what)) => Err(InputError::new(format_args!(
            "job `{}` has {count} {what}, over the limit of {MAX_TASKS_PER_JOB}",
            job.name
        ))
        .remedy("make the job smaller, or its blocks and splits larger")),
    }
}

pub(super) fn check_totals(jobs: &PackedJobs, origins: &[Origin], cluster: &ClusterSettings) -> Result<(), InputError> {
    let mut total = Bytes::ZERO;
    let mut sizes = BTreeSet::new();
    for (job, origin) in jobs.iter() {
        let Origin { conf, source, .. } = &origins[origin];
        let over = |limit: String| source.error(format_args!("job `{}` brings the workload over {limit}", job.name));
        total += job.input + job.shuffle + job.output * conf.output_replication.into();
        if total > MAX_BYTES {
            return Err(over(format!("{MAX_BYTES} of data")));
        }
        if cluster.resources == ResourceModel::Containers {
            sizes.extend([conf.master_container, conf.map.container]);
            sizes.extend((job.reduces > 0).then_some(conf.reduce.container));
            let own = job.script().into_iter().flat_map(|script| script.tasks.iter().flatten());
            sizes.extend(
                own.filter_map(|task| task.container).map(|it| Resources { units: it.memory_mib, vcores: it.vcores }),
            );
        }
        if sizes.len() > MAX_CONTAINER_SIZES {
            return Err(over(format!("{MAX_CONTAINER_SIZES} different sizes of container")));
        }
    }
    Ok(())
}

/// With node labels, a size of container counts once for each partition that it may run in.
pub(super) fn check_partitions(
    jobs: &Jobs,
    cluster: &ClusterSettings,
    scheduler: &SchedulerSettings,
    section: &Section,
) -> Result<(), InputError> {
    if !has_too_many_classes(jobs, cluster, scheduler) {
        return Ok(());
    }
    let cause = format!(
        "there are over 254 node labels, or over {MAX_CONTAINER_SIZES} kinds of container, by label, size and resource types"
    );
    Err(section.source.error(cause).remedy("use fewer labels in cluster.group, or fewer sizes"))
}
