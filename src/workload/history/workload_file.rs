//! Reads Howdah's own workload file: a header, then jobs and hosts, as JSON Lines.
//!
//! | Job key | Meaning |
//! |---|---|
//! | `id`, `name`, `user`, `queue` | The queue is the last that it was in. A job with no `id` is named after its place. |
//! | `priority` | `very_high`, `high`, `normal`, `low`, `very_low` or a whole number |
//! | `status`, `submit_s`, `launch_s`, `finish_s` | At launch its tasks could be scheduled. `submit_s` defaults to 0. |
//! | `input_bytes`, `shuffle_bytes`, `output_bytes`, `local_read_bytes`, `local_written_bytes` | The job's own counters, or else the sums over its successful attempts. When typed, they may have units. |
//! | `maps`, `reduces` | The counts that it declared. `tasks` may hold others. |
//! | `map_time_s`, `reduce_time_s` | For a job without `tasks`: mean task times, in place of those that follow from its bytes |
//! | `properties` | Hadoop properties as strings, under the names that the job used |
//! | `rates` | Its fitted costs, if `calibrate` wrote the file |
//! | `masters` | `host` and `start_s` of each attempt of its ApplicationMaster |
//! | `tasks` | Below |
//! | `spark` | A Spark application's executors, jobs and stages, as `spark/record.rs` has them |
//! | `coflow` | `racks` (a count), `mappers` (a rack each, from 0) and `reducers` (`[rack, bytes]` each) |
//!
//! | Task key | Meaning |
//! |---|---|
//! | `kind`, `index`, `status` | `kind` is `map`, `reduce`, `setup` or `cleanup`. `index` is the number that ends its id. |
//! | `start_s`, `finish_s` | By the clock of the JobTracker or the ApplicationMaster. Under MRv1 an attempt's times are by its host's. |
//! | `locations` | The hosts of its split, as `host` or `/rack/host` |
//! | `memory_bytes`, `vcores` | Its container, where that differs from its job's. Overriding the job's property overrides these too. |
//! | `request_delay_s` | Its container is not asked for until this long after the job's submission. This and the sizes hold for recorded timing. |
//! | `attempts` | Every attempt, failed and killed ones too |
//!
//! | Attempt key | Meaning |
//! |---|---|
//! | `number`, `status`, `host`, `rack` | A map whose output was lost later is `failed` or `killed`, and keeps its first `finish_s`. |
//! | `locality` | `node_local`, `rack_local` or `off_rack`: as recorded, or else from its host and the task's locations |
//! | `start_s`, `finish_s` | Launch and end |
//! | `map_finish_s` | The end of the map function, before the last spill and merge |
//! | `shuffle_finish_s`, `sort_finish_s` | The ends of a reduce's fetching, which includes its wait for maps, and of its merge |
//! | `counters` | Below |

use serde::Deserialize;

use super::input::Input;
use super::json::{self, Fault};
use super::sink::Sink;
use super::{FORMAT, Host, RecordedJob, properties};
use crate::error::InputError;
use crate::workload::MAX_TASKS_PER_JOB;

#[derive(Deserialize)]
struct Header {
    howdah: String,
    format: f64,
}

pub(super) fn read(mut input: Input, sink: &Sink) -> Result<(), InputError> {
    json::seek(&mut input)?;
    if !read_header(&mut input)? {
        return Err(input
            .error_at(input.line, "the workload file has no header, or a malformed one")
            .remedy(format_args!(r#"start it with the line {{"howdah":"workload","format":{FORMAT}}}"#)));
    }
    let mut jobs = 0;
    while json::seek(&mut input)? {
        let line = input.line;
        match json::parse::<RecordedJob>(&mut input) {
            Ok(mut job) => {
                if job.id.is_empty() {
                    job.id = format!("job{jobs}");
                }
                jobs += 1;
                check(&mut job).map_err(|cause| input.error_at(line, cause))?;
                properties::select_stored(&mut job);
                sink.job(job)?;
            }
            Err(Fault::Object(error)) => match json::parse::<Host>(&mut input) {
                Ok(host) => sink.host(host)?,
                // Files that were joined have a header each.
                Err(_) if read_header(&mut input)? => {}
                Err(as_host) if input.window().starts_with(br#"{"host""#) => return Err(as_host.into()),
                Err(_) => return Err(error),
            },
            Err(Fault::End(error)) => return Err(error),
        }
    }
    Ok(())
}

/// Whether a header comes next.
fn read_header(input: &mut Input) -> Result<bool, InputError> {
    let line = input.line;
    match json::parse(input) {
        Ok(Header { howdah, .. }) if howdah != "workload" => {
            Err(input.error_at(line, format_args!("this is a file of the kind {howdah:?}, not a workload")))
        }
        Ok(Header { format, .. }) if format > FORMAT.into() => Err(input
            .error_at(
                line,
                format_args!("the workload file is of format {format}, and this release reads up to {FORMAT}"),
            )
            .remedy("use a newer Howdah, or import the histories again")),
        Ok(_) => Ok(true),
        Err(Fault::Object(_)) => Ok(false),
        Err(Fault::End(error)) => Err(error),
    }
}

/// Makes a job that was typed keep the promises that its type makes.
fn check(job: &mut RecordedJob) -> Result<(), String> {
    job.check_size()?;
    if let Some(coflow) = &job.coflow {
        coflow.check()?;
    }
    if let Some(run) = &mut job.spark {
        if !job.tasks.is_empty() || job.coflow.is_some() || job.maps.or(job.reduces).is_some() {
            return Err("a Spark application has stages, and no `tasks`, `maps`, `reduces` or `coflow`".into());
        }
        run.check()?;
    }
    job.sort_tasks();
    Ok(())
}

impl RecordedJob {
    pub(super) fn check_size(&self) -> Result<(), String> {
        match self.maps.max(self.reduces).filter(|&count| u64::from(count) > MAX_TASKS_PER_JOB) {
            Some(count) => Err(format!("the job has {count} tasks of one kind, over the limit of {MAX_TASKS_PER_JOB}")),
            None => Ok(()),
        }
    }
}
