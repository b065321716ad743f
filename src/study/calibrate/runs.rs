//! The real runs, and the figures by which a simulation is set beside them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::average;
use super::site::Site;
use crate::Result;
use crate::error::InputError;
use crate::scenario::{Plugins, modelled_properties};
use crate::units::{Bytes, SimTime};
use crate::workload::estimate::settings::has_conf;
use crate::workload::history::timeline::{TaskLine, Timeline};
use crate::workload::history::{self, Attempt, Counters, Host, Outcome, RecordedJob, TaskKind};

pub(super) const MAP: usize = 0;
pub(super) const REDUCE: usize = 1;

pub(super) struct Runs {
    /// In order of submission, each with an id of its own.
    pub all: Vec<Run>,
    /// Spark's, likewise.
    pub applications: Vec<RecordedJob>,
    pub hosts: Vec<Host>,
    pub warnings: Vec<String>,
    /// What they are simulated with.
    pub plugins: Plugins,
}

pub(super) struct Run {
    pub record: RecordedJob,
    /// The successful maps and reduces.
    pub tasks: [Vec<Task>; 2],
    pub times: Times,
    /// Whether it came with any Hadoop properties of the kind that every `conf.xml` has.
    pub has_conf: bool,
}

/// A successful attempt. Times are seconds, and moments count from the job's submission.
pub(super) struct Task {
    pub start: f64,
    pub finish: f64,
    /// Its length, without a reduce's wait for maps.
    pub work: f64,
    pub cpu: Option<f64>,
    /// The larger of its input and its output.
    pub bytes: f64,
    /// A map's last spill and merge, or a reduce's merge after its last fetch.
    pub merging: Option<f64>,
    /// A reduce's time after that merge.
    pub reducing: Option<f64>,
    pub counters: Counters,
}

/// Seconds and bytes of one job, real or simulated.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Times {
    pub job: Option<f64>,
    /// From its submission to its first task, and from its last task to its end.
    pub opening: Option<f64>,
    pub closing: Option<f64>,
    /// Means over the successful maps and reduces, with and without the wait for maps.
    pub length: [Option<f64>; 2],
    pub work: [Option<f64>; 2],
    /// From the first start of a successful map to the last end of one.
    pub map_phase: Option<f64>,
    pub local_bytes: Option<f64>,
}

impl Runs {
    pub fn read(paths: &[impl AsRef<Path>], confs: &[PathBuf], plugins: &Plugins) -> Result<Self> {
        let mut warnings = Vec::new();
        let site = Site::read(paths, confs, &mut warnings)?;
        let has_confs = !confs.is_empty();
        let files = confs.iter().filter(|path| !path.is_dir());
        let mut confs = files.map(|path| Conf::read(path)).collect::<Result<Vec<_>>>()?;
        let mut trace = history::collect(paths, history::Options::default())?;
        warnings.extend(trace.notices.iter().map(ToString::to_string));
        warnings.extend(trace.report.warnings());

        let count = trace.jobs.len();
        trace.jobs.retain(|job| job.spark.is_some() || attempts(job).any(|(_, attempt)| attempt.start.is_some()));
        if trace.jobs.is_empty() {
            let place: Vec<_> = paths.iter().map(|path| path.as_ref().display().to_string()).collect();
            let error =
                InputError::new("no job has a task that started, so there is nothing to fit").at(place.join(", "));
            return Err(error
                .remedy("give job histories, event logs or a Rumen trace; other traces run as workload.jobs")
                .into());
        }
        if trace.jobs.len() < count {
            warnings.push(format!("left out {} of {count} jobs, which started no task", count - trace.jobs.len()));
        }
        trace.jobs.sort_by_key(|job| job.submit);
        let mut applications = Vec::from_iter(trace.jobs.extract_if(.., |job| job.spark.is_some()));
        if trace.jobs.is_empty() && has_confs {
            let remedy = "to use the cluster's files, give the scenario hadoop.conf_dir";
            warnings.push(format!("--conf is not used, since an event log has its own properties; {remedy}"));
            confs.clear();
        }

        for conf in &mut confs {
            if conf.job.take_if(|id| trace.jobs.iter().all(|job| job.id != *id)).is_some() {
                let path = conf.path.display();
                warnings.push(format!("{path} is the configuration of none of these jobs, and is applied to them all"));
            }
        }

        let mut ids = BTreeSet::new();
        let mut name_apart = |record: &mut RecordedJob, row: usize| {
            while !ids.insert(record.id.clone()) {
                record.id = format!("{}+{row}", record.id);
            }
        };
        applications.iter_mut().zip(0..).for_each(|(record, row)| name_apart(record, row));
        let all = trace.jobs.into_iter().enumerate().map(|(row, mut record)| {
            for conf in confs.iter().filter(|conf| conf.job.as_ref().is_none_or(|id| *id == record.id)) {
                overlay(&mut record.properties, &conf.properties);
            }
            name_apart(&mut record, row);
            record.rates = None;
            let mut run = Run::new(record);
            site.complete(&mut run.record);
            run
        });
        Ok(Self { all: all.collect(), applications, hosts: trace.hosts, warnings, plugins: plugins.clone() })
    }
}

/// A file of Hadoop properties that the user named.
struct Conf<'a> {
    path: &'a Path,
    /// The only job that it is for.
    job: Option<String>,
    properties: BTreeMap<String, String>,
}

impl<'a> Conf<'a> {
    fn read(path: &'a Path) -> Result<Self> {
        Ok(Self { path, properties: history::read_properties(path)?, job: history::job_id(path) })
    }
}

fn overlay(properties: &mut BTreeMap<String, String>, conf: &BTreeMap<String, String>) {
    for property in modelled_properties().filter(|property| property.names.iter().any(|name| conf.contains_key(*name)))
    {
        property.names.iter().for_each(|name| _ = properties.remove(*name));
    }
    properties.extend(conf.clone());
}

/// Every attempt of a job, with its task's kind.
pub(super) fn attempts(job: &RecordedJob) -> impl Iterator<Item = (TaskKind, &Attempt)> + Clone {
    job.tasks.iter().flat_map(|task| task.attempts.iter().map(|attempt| (task.kind, attempt)))
}

pub(super) fn seconds_between(from: Option<SimTime>, to: Option<SimTime>) -> Option<f64> {
    from.zip(to).filter(|(from, to)| from <= to).map(|(from, to)| (to - from).as_secs_f64())
}

pub(super) fn size(bytes: Option<Bytes>) -> f64 {
    bytes.unwrap_or_default().0 as f64
}

impl Run {
    fn new(record: RecordedJob) -> Self {
        let timeline = Timeline::of(&record);
        let tasks = timeline.tasks.each_ref().map(|lines| {
            let task = |line: &TaskLine| {
                let (span, counters) = (line.success()?, line.counters);
                let phase = |of: fn(&Attempt) -> Option<f64>| {
                    of(line.task.successful()?).filter(|&it| it <= span.finish.as_secs_f64())
                };
                let moved = [counters.hdfs_read, counters.map_output, counters.shuffle, counters.hdfs_written];
                Some(Task {
                    start: span.start.as_secs_f64(),
                    finish: span.finish.as_secs_f64(),
                    work: span.work.as_secs_f64(),
                    cpu: counters.cpu.map(SimTime::as_secs_f64).filter(|&cpu| cpu > 0.0),
                    bytes: size(moved.into_iter().flatten().max()),
                    merging: match line.task.kind {
                        TaskKind::Map => phase(|it| seconds_between(it.map_finish, it.finish)),
                        _ => phase(|it| seconds_between(it.shuffle_finish, it.sort_finish)),
                    },
                    reducing: phase(|it| seconds_between(it.sort_finish, it.finish)),
                    counters,
                })
            };
            lines.iter().filter_map(task).collect::<Vec<_>>()
        });
        let job = record.duration().filter(|_| timeline.outcome == Outcome::Succeeded).map(SimTime::as_secs_f64);
        let starts = timeline.tasks.iter().flatten().flat_map(|line| &line.spans).map(|span| span.start);
        let counts_local = job.is_some() && record.local_read.or(record.local_written).is_some();
        let first_map = tasks[MAP].iter().map(|task| task.start).reduce(f64::min);
        let last_map = tasks[MAP].iter().map(|task| task.finish).reduce(f64::max);
        let times = Times {
            job,
            opening: starts.min().map(SimTime::as_secs_f64),
            closing: job.zip(timeline.last_success()).map(|(job, last)| (job - last.as_secs_f64()).max(0.0)),
            length: tasks.each_ref().map(|tasks| average(tasks.iter().map(|task| task.finish - task.start))),
            work: tasks.each_ref().map(|tasks| average(tasks.iter().map(|task| task.work))),
            map_phase: first_map.zip(last_map).map(|(first, last)| last - first),
            local_bytes: counts_local.then(|| size(record.local_read) + size(record.local_written)),
        };
        let has_conf = has_conf(&record);
        Self { record, tasks, times, has_conf }
    }

    /// Whether most of its tasks of a kind say how long they computed.
    pub fn counts_cpu(&self, kind: usize) -> bool {
        2 * self.tasks[kind].iter().filter(|task| task.cpu.is_some()).count() > self.tasks[kind].len()
    }

    /// Its value of a modelled property, by the newest name, whichever name it used.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.record.property(modelled_properties().find(|property| property.names[0] == name)?.names)
    }
}

impl Times {
    /// Each figure's mean over the runs that have it.
    pub fn mean(runs: &[Self]) -> Self {
        let mean = |figure: &dyn Fn(&Self) -> Option<f64>| average(runs.iter().filter_map(figure));
        Self {
            job: mean(&|times| times.job),
            opening: mean(&|times| times.opening),
            closing: mean(&|times| times.closing),
            length: [MAP, REDUCE].map(|kind| mean(&|times| times.length[kind])),
            work: [MAP, REDUCE].map(|kind| mean(&|times| times.work[kind])),
            map_phase: mean(&|times| times.map_phase),
            local_bytes: mean(&|times| times.local_bytes),
        }
    }
}
