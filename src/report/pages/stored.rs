//! A finished run, read back from its folder. Pages are made from this alone, so they can always be made again.

use std::collections::BTreeMap;
use std::convert::identity;
use std::path::Path;

use super::run_page::trace::Trace;
use crate::Result;
use crate::error::InputError;
use crate::io::inputs;
use crate::report::summary::Summary;
use crate::results::{
    self, AGAIN, EXECUTORS, ExecutorRow, Framework, IntervalRow, JOBS, JobRow, QueueUseRow, RackUseRow, SCENARIO,
    STAGES, SUMMARY, StageRow, Status,
};

pub(super) type Interval = IntervalRow<f64, f64>;
pub(super) type QueueUse = QueueUseRow<f64>;
pub(super) type RackUse = RackUseRow<f64>;
pub(super) type Stage = StageRow<f64>;
pub(super) type Executor = ExecutorRow<f64>;

/// The Spark applications that a page has timelines of.
const TIMELINES: usize = 3;

/// The results in a folder.
#[derive(Debug)]
pub struct StoredRun {
    pub(super) summary: Summary,
    /// The summary, for looking up fields by name.
    pub(super) json: serde_json::Value,
    pub(super) scenario: String,
    /// The scenario's values, by their dotted keys.
    pub(super) settings: BTreeMap<String, String>,
    pub(super) jobs: Vec<Job>,
    pub(super) series: Vec<Interval>,
    pub(super) queues: Vec<QueueUse>,
    pub(super) racks: Vec<RackUse>,
    pub(super) trace: Trace,
    /// Spark's longest applications, if stages were recorded.
    pub(super) applications: Vec<Application>,
}

#[derive(Debug)]
pub(super) struct Application {
    /// Its place among the jobs.
    pub job: usize,
    pub stages: Vec<Stage>,
    pub executors: Vec<Executor>,
}

impl Application {
    /// Keeps only the rows of the longest, since a run may have millions.
    fn read_longest(jobs: &[Job], folder: &Path) -> Result<Vec<Self>> {
        let mut places = Vec::from_iter((0..jobs.len()).filter(|&place| jobs[place].framework == Framework::Spark));
        if places.is_empty() || ![STAGES, EXECUTORS].iter().all(|file| folder.join(file.name).is_file()) {
            return Ok(Vec::new());
        }
        places.sort_by(|&a, &b| jobs[b].time().total_cmp(&jobs[a].time()));
        places.truncate(TIMELINES);
        // A name may recur.
        let owner = |name: &str, from: f64, to: f64| {
            let is_owner = |job: &Job| *job.job == *name && job.submit_s <= from && to <= job.finish_s;
            places.iter().position(|&place| is_owner(&jobs[place]))
        };
        let mut longest =
            Vec::from_iter(places.iter().map(|&job| Self { job, stages: Vec::new(), executors: Vec::new() }));
        results::for_each(folder, |row: Stage| {
            if let Some(owner) = owner(&row.job.0, row.submit_s, row.finish_s) {
                longest[owner].stages.push(row);
            }
            Ok(())
        })?;
        results::for_each(folder, |row: Executor| {
            if let Some(owner) = owner(&row.job.0, row.start_s, row.finish_s) {
                longest[owner].executors.push(row);
            }
            Ok(())
        })?;
        Ok(longest)
    }
}

/// The part of a job's row that pages show, since a run may have millions.
#[derive(Debug)]
pub(super) struct Job {
    pub job: Box<str>,
    pub queue: Box<str>,
    pub user: Box<str>,
    pub status: Status,
    framework: Framework,
    pub submit_s: f64,
    pub start_s: Option<f64>,
    pub finish_s: f64,
    pub tasks: u64,
}

impl Job {
    fn new(row: JobRow<f64>) -> Self {
        let JobRow { job, queue, user, status, framework, submit_s, start_s, finish_s, maps, reduces, .. } = row;
        let tasks = maps.saturating_add(reduces);
        Self {
            job: job.0.into(),
            queue: queue.0.into(),
            user: user.0.into(),
            status,
            framework,
            submit_s,
            start_s,
            finish_s,
            tasks,
        }
    }

    pub fn time(&self) -> f64 {
        self.finish_s - self.submit_s
    }

    /// Until its first task was granted.
    pub fn wait(&self) -> f64 {
        self.start_s.unwrap_or(self.finish_s) - self.submit_s
    }
}

impl StoredRun {
    /// Reads the folder that a run wrote.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(SUMMARY.name);
        if !path.exists() {
            let cause =
                if folder.is_dir() { "holds no finished run: it has no summary.json" } else { "is not a folder" };
            let error = InputError::new(cause).at(folder.display());
            return Err(error.remedy("name a folder that `howdah run --out` wrote").into());
        }
        Self::beside(Summary::read(&path)?, folder)
    }

    /// Reads the files that go with `summary`.
    pub(crate) fn beside(summary: Summary, folder: &Path) -> Result<Self> {
        let path = folder.join(SCENARIO.name);
        let flaw = |cause: &dyn std::fmt::Display| InputError::new(cause).at(path.display()).remedy(AGAIN);
        let scenario = inputs::read_to_string(&path).map_err(|error| flaw(&error))?;
        let mut settings = BTreeMap::new();
        let table = scenario.parse::<toml::Table>().map_err(|error| flaw(&error.message()))?;
        flatten("", &table.into(), &mut settings);

        let (jobs, submitted) = (results::read(folder, Job::new)?, summary.results.jobs.submitted);
        if jobs.len() as u64 != submitted {
            let cause = format_args!("has {} jobs, but the summary has {submitted}", jobs.len());
            return Err(InputError::new(cause).at(folder.join(JOBS.name).display()).remedy(AGAIN).into());
        }
        Ok(Self {
            json: serde_json::to_value(&summary).expect("a summary holds only numbers and strings"),
            series: results::read(folder, identity)?,
            queues: results::read(folder, identity)?,
            racks: results::read(folder, identity)?,
            trace: Trace::read(folder)?,
            applications: Application::read_longest(&jobs, folder)?,
            summary,
            scenario,
            settings,
            jobs,
        })
    }

    pub(super) fn succeeded(&self) -> impl Iterator<Item = &Job> + Clone {
        self.jobs.iter().filter(|job| job.status == Status::Succeeded)
    }
}

/// An entry of a list goes by its name, as it does after `--set`.
fn flatten(key: &str, value: &toml::Value, settings: &mut BTreeMap<String, String>) {
    let below = |part: &str| if key.is_empty() { part.to_owned() } else { format!("{key}.{part}") };
    match value {
        toml::Value::Table(table) => table.iter().for_each(|(part, value)| flatten(&below(part), value, settings)),
        toml::Value::Array(entries) if entries.first().is_some_and(toml::Value::is_table) => {
            let mut seen = std::collections::HashSet::new();
            for (place, entry) in entries.iter().enumerate() {
                let name = entry.get("name").and_then(toml::Value::as_str).filter(|name| seen.insert(*name));
                flatten(&below(name.unwrap_or(&place.to_string())), entry, settings);
            }
        }
        _ => drop(settings.insert(key.into(), value.as_str().map_or_else(|| value.to_string(), Into::into))),
    }
}
