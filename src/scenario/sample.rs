//! A scenario's jobs, for description and synthesis.

use super::Scenario;
use crate::hadoop::{Submission, expected_maps};
use crate::units::{Bytes, SimTime};
use crate::workload::Job;
use crate::workload::describe::{Application, Observed, Sample, Tasks};

impl From<&Scenario> for Sample {
    /// The jobs as they are planned. They have not run, so they have no outcomes or durations.
    fn from(scenario: &Scenario) -> Self {
        let tasks = |count: u64, time: Option<SimTime>| Tasks {
            count: u32::try_from(count).ok(),
            work: time.filter(|_| count > 0).map(SimTime::as_secs_f64),
            seconds: Vec::new(),
        };
        let observe = |Submission { job, conf, queue, .. }: &Submission| Observed {
            user: Some(job.user.clone()),
            queue: scenario.scheduler.queue_names.get(queue.index()).cloned(),
            priority: job.asked_priority(),
            submit: job.submit,
            input: Some(job.input),
            shuffle: Some(job.shuffle),
            output: Some(job.output),
            maps: tasks(spark_tasks(job, false).unwrap_or_else(|| expected_maps(job, conf)), job.map_time),
            reduces: tasks(spark_tasks(job, true).unwrap_or(job.reduces.into()), job.reduce_time),
            spark: job.spark.as_ref().map(|application| {
                let (jobs, stages) = (application.jobs.len(), application.stages.len());
                Box::new(Application { jobs, stages, ..Application::default() })
            }),
            ..Observed::default()
        };
        scenario.jobs.iter().map(|submission| observe(&submission)).collect()
    }
}

/// The tasks of a Spark application's stages that fetch, or of the others.
fn spark_tasks(job: &Job, fetches: bool) -> Option<u64> {
    let tasks = job.spark.as_ref()?.stages.iter().map(|stage| &stage.tasks);
    Some(tasks.filter(|it| (it.total().shuffle_read > Bytes::ZERO) == fetches).map(|it| u64::from(it.count())).sum())
}
