//! Reads the jobs and tasks of a result folder.

use std::collections::HashMap;
use std::path::Path;

use super::{Observed, Sample};
use crate::Result;
use crate::error::InputError;
use crate::io::cell::Seconds;
use crate::io::table::excerpt;
use crate::results::{self, JOBS, JobRow, SUMMARY, Status, TASKS, TaskKind, TaskRow, version};
use crate::stats::mean;
use crate::units::SimTime;
use crate::workload::history::Outcome;

/// What is kept of a job's attempts until all have been read.
#[derive(Clone, Default)]
struct Attempts {
    nodes: Vec<u32>,
    last_map_finish: SimTime,
    reduces: Vec<(SimTime, SimTime)>,
}

impl Sample {
    /// Whether `path` is a folder that a run has written.
    pub fn is_result_folder(path: &Path) -> bool {
        path.join(JOBS.name).is_file() && path.join(SUMMARY.name).is_file()
    }

    /// Reads a result folder: its jobs, and their tasks if the run recorded them.
    pub fn read_results(folder: &Path) -> Result<Self> {
        version::read_summary(&folder.join(SUMMARY.name))?;
        let (names, mut jobs): (Vec<_>, Vec<_>) = results::read(folder, named_job)?.into_iter().unzip();
        if jobs.is_empty() {
            let error = InputError::new("the run had no jobs").at(folder.join(JOBS.name).display());
            return Err(error.remedy("name the folder of a run of jobs, not of bare flows").into());
        }
        let tasks = folder.join(TASKS.name);
        if tasks.exists() {
            let places = places_by_name(&names, &jobs).map_err(|error| error.at(tasks.display()))?;
            read_tasks(folder, &places, &mut jobs)?;
        }
        Ok(jobs.into_iter().collect())
    }
}

fn named_job(row: JobRow<Seconds>) -> (String, Observed) {
    let mut job = Observed {
        queue: Some(row.queue.0),
        user: Some(row.user.0),
        status: Some(match row.status {
            Status::Succeeded => Outcome::Succeeded,
            Status::Failed => Outcome::Failed,
            Status::Killed => Outcome::Killed,
        }),
        submit: row.submit_s.0,
        start: Some(row.start_s.map_or(row.finish_s.0, |start| start.0)),
        finish: Some(row.finish_s.0),
        input: Some(row.input_bytes.0),
        shuffle: Some(row.shuffle_bytes.0),
        output: Some(row.output_bytes.0),
        local_read: Some(row.local_read_bytes.0),
        local_written: Some(row.local_written_bytes.0),
        ..Observed::default()
    };
    (job.maps.count, job.reduces.count) = (row.maps.try_into().ok(), row.reduces.try_into().ok());
    (row.job.0, job)
}

/// The places of the jobs of each name, in order of submission. A trace may use a name again.
fn places_by_name<'a>(names: &'a [String], jobs: &[Observed]) -> Result<HashMap<&'a str, Vec<usize>>, InputError> {
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    order.sort_by_key(|&place| jobs[place].submit);
    let mut by_name = HashMap::<_, Vec<usize>>::new();
    for place in order {
        let earlier = by_name.entry(names[place].as_str()).or_default();
        if earlier.last().is_some_and(|&last| jobs[last].finish > Some(jobs[place].submit)) {
            let name = excerpt(names[place].as_bytes());
            return Err(InputError::new(format_args!(
                "two jobs named {name} ran at once, so their tasks cannot be told apart"
            ))
            .remedy("give them different names, or run without `--record tasks`"));
        }
        earlier.push(place);
    }
    Ok(by_name)
}

fn read_tasks(folder: &Path, by_name: &HashMap<&str, Vec<usize>>, jobs: &mut [Observed]) -> Result<(), InputError> {
    let mut attempts = vec![Attempts::default(); jobs.len()];
    results::for_each(folder, |row: TaskRow| {
        let unknown = || InputError::new("jobs.csv has no such job").remedy("use the files of one run");
        let (places, start) = (by_name.get(row.job.0.as_str()).ok_or_else(unknown)?, row.start_s.0);
        let place = places[places.partition_point(|&place| jobs[place].submit <= start).saturating_sub(1)];
        let (job, seen) = (&mut jobs[place], &mut attempts[place]);
        seen.nodes.push(row.node);
        if row.status == Status::Succeeded {
            let finish = row.finish_s.0;
            if row.kind == TaskKind::Map {
                job.maps.seconds.push((finish - start).as_secs_f64());
                seen.last_map_finish = seen.last_map_finish.max(finish);
            } else {
                job.reduces.seconds.push((finish - start).as_secs_f64());
                seen.reduces.push((start, finish));
            }
        }
        Ok(())
    })?;
    for (job, mut seen) in jobs.iter_mut().zip(attempts) {
        seen.nodes.sort_unstable();
        seen.nodes.dedup();
        job.nodes = Some(seen.nodes.len() as u32).filter(|&nodes| nodes > 0);
        let work = |&(start, finish): &(SimTime, SimTime)| (finish - start.max(seen.last_map_finish)).as_secs_f64();
        job.maps.work = mean(&job.maps.seconds);
        job.reduces.work = mean(&seen.reduces.iter().map(work).collect::<Vec<_>>());
    }
    Ok(())
}
