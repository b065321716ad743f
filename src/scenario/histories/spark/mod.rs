//! The Spark applications among `workload.jobs`.
//!
//! An application keeps its own properties, except that its executors are those that it really got. Under recorded
//! timing it runs on those very executors, unless the scenario changes them or its tasks.

mod cluster;
mod validation;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::cluster::Footprint;
use super::OwnProperties;
use super::assembly::{Batch, Context, configure};
use super::hosts::Hosts;
use super::imported::ReplayMode;
use super::overrides::Overridden;
use crate::Result;
use crate::conf::properties::spark::*;
use crate::conf::{Configuration, Rank, Source};
use crate::scenario::form::Form;
use crate::scenario::own_values::OwnValues;
use crate::scenario::properties::{Properties, Property};
use crate::scenario::record::Record;
use crate::scenario::spark_conf;
use crate::units::SimTime;
use crate::workload::history::spark::record::{Partitioning, SparkRun};
use crate::workload::history::{CALENDAR_TIME, Outcome, RecordedJob};
use crate::workload::spark::{Logged, Resizing, Timing};
use crate::workload::{Job, RealRun, Recorded};

#[derive(Default)]
pub(in crate::scenario) struct Applications(Vec<Imported>);

struct Imported {
    /// Its name and times. The rest waits for the scenario's settings.
    job: Job,
    user: Option<String>,
    own: OwnProperties,
    logged: Logged,
    footprint: Footprint,
}

impl Applications {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn add(
        &mut self,
        (record, run): (&RecordedJob, &SparkRun),
        name: String,
        (mode, overridden): (ReplayMode, &Overridden),
        hosts: &mut Hosts,
    ) {
        let ReplayMode { is_recorded, startup_limit, .. } = mode;
        let keeps_executors = is_recorded && !changes_executors(overridden) && !changes_tasks(overridden);
        let logged = Logged::of(record, run, Timing { is_recorded, keeps_executors, startup_limit });

        let mut own = super::own_properties(&record.properties);
        own.insert(EXECUTOR_CORES.name(), logged.executor_cores.to_string());
        if own_value(&own, &DYNAMIC) != Some(true) {
            own.insert(INSTANCES.name(), logged.executors.to_string());
        }
        // Under dynamic allocation none means 0. It must not take the 2 that a resolved scenario has for fixed ones.
        own.entry(INSTANCES.name()).or_insert_with(|| "0".into());
        let share = if logged.starts_early { 0.0 } else { Logged::REGISTERED_SHARE };
        own.insert(REGISTERED_SHARE.name(), share.to_string());

        let (job, footprint) = (job(record, run, name), Footprint::of(record, run, hosts));
        self.0.push(Imported { job, user: record.user.clone(), own, logged, footprint });
    }

    pub(super) fn submissions(&self) -> impl Iterator<Item = SimTime> {
        self.0.iter().map(|imported| imported.job.submit)
    }

    /// Counts the times that are dates from `origin`.
    pub(super) fn count_from(&mut self, origin: SimTime) {
        for Imported { job, .. } in self.0.iter_mut().filter(|imported| imported.job.submit > CALENDAR_TIME) {
            (job.submit, job.kill_at) = (job.submit - origin, job.kill_at.map(|time| time - origin));
        }
    }

    /// `first_row` is the number of recorded jobs that are not Spark's.
    pub(super) fn into_batches(
        self,
        context: &Context,
        overridden: &Overridden,
        source: &Source,
        first_row: usize,
    ) -> Result<Vec<Batch>> {
        let (record, cluster) = (context.properties.record, context.bounds.cluster);
        let changed =
            |property| context.properties.optional(property).map(|it| it.filter(|_| overridden.has(property.name())));
        let (shuffle_partitions, parallelism) = (changed(&SHUFFLE_PARTITIONS)?, changed(&PARALLELISM)?);
        self.warn_of_idle(context, overridden, first_row);

        let (mut confs, mut batches, mut doubts) = (BTreeMap::new(), Vec::new(), validation::Doubts::new(record));
        let count = self.len();
        let is_made_fixed = overridden.has(DYNAMIC.name()) && !context.properties.get(&DYNAMIC)?;
        for (Imported { mut job, user, mut own, mut logged, .. }, row) in self.0.into_iter().zip(first_row..) {
            if is_made_fixed {
                own.insert(INSTANCES.name(), logged.executors.to_string());
            }
            let initial = unnamed_executors(&own, &logged, overridden, context.properties)?;
            own.extend(initial.map(|count| (INITIAL_EXECUTORS.name(), count.to_string())));
            if !confs.contains_key(&own) {
                let place = Source::new(Rank::Entry, format_args!("{source}: job `{}`", job.name));
                let (configured, _) = configure(spark_conf::read, &own, &place, overridden, context)?;
                let real = as_recorded(&own, context.properties, |it| spark_conf::read(it, context.bounds).ok());
                let real = real.map(|real| real.conf);
                let displaced =
                    real.as_ref().and_then(|real| self::cluster::displaced(&logged, [real, &configured.conf], cluster));
                displaced.into_iter().for_each(|message| record.warn(source, message));
                confs.insert(own.clone(), (configured, real.and_then(|real| real.spark)));
            }
            let (configured, real) = &confs[&own];
            let conf = configured.conf.spark.as_deref().expect("it was read for Spark");
            let real = real.as_deref().unwrap_or(conf);

            logged.fit_memory(real.task_memory);
            let splits = (conf.split_max != real.split_max).then(|| conf.split_max.0 as f64 / real.split_max.0 as f64);
            let follows_cores = changes_executors(overridden) && conf.dynamic.or(real.dynamic).is_none();
            let cores = (follows_cores && !own.contains_key(PARALLELISM.name()))
                .then_some([real.parallelism, conf.parallelism]);
            let resized =
                logged.resize(Resizing { scale: context.scale, shuffle_partitions, parallelism, cores, splits });
            let is_recut = resized.map_err(|cause| source.error(format_args!("job `{}`: {cause}", job.name)))?;
            if conf.dynamic.is_some() && !overridden.has(DYNAMIC.name()) && overridden.has(INSTANCES.name()) {
                let remedy = format_args!("for a fixed number, also set {}=false", DYNAMIC.name());
                let message = format!("is only the first number of executors under dynamic allocation; {remedy}");
                record.warn_if_deliberate(INSTANCES.name(), &message);
            }
            doubts.add(&logged, [real, conf], cluster, context.scale, is_recut);
            // A request waits half a heartbeat for a node's, and half of one for the ApplicationMaster's.
            let to_grant = cluster.heartbeat / 2 + cluster.master_heartbeat / 2;
            let to_driver = cluster.heartbeat / 2 + cluster.master_launch;
            logged.start_on([to_driver, to_grant, cluster.spark.executor_launch], initial);

            let any = |names: &[&str]| names.iter().any(|name| overridden.has(name));
            let queue = job.queue.take().filter(|_| !any(&["workload.queue", "workload.queues"]));
            context.trace.deal(row, &mut job, context.settings);
            let given = context.properties.optional(&QUEUE)?.filter(|_| queue.is_none() || any(&[QUEUE.name()]));
            job.queue = given.filter(|_| !any(&["workload.queue", "workload.queues"])).or(queue).or(job.queue);
            job.user = user.filter(|_| !any(&["workload.users"])).unwrap_or(job.user);
            let total = logged.application.total();
            (job.input, job.shuffle, job.output) = (total.input, total.shuffle_write, total.output);
            job.spark = Some(Arc::new(logged.application));
            batches.push(Batch { source: source.clone(), configured: configured.clone(), jobs: vec![job] });
        }
        doubts.in_words(count).into_iter().for_each(|doubt| record.warn(source, doubt));
        Ok(batches)
    }

    /// Tells of the applications' own values, and of the scenario's that cannot matter.
    fn warn_of_idle(&self, context: &Context, overridden: &Overridden, others: usize) {
        let record = context.properties.record;
        let (mut own_values, mut shadowed) = (OwnValues::default(), None::<BTreeSet<&str>>);
        for Imported { own, .. } in &self.0 {
            let names: BTreeSet<_> = own.keys().copied().filter(|name| !overridden.has(name)).collect();
            names.iter().for_each(|&name| own_values.add(name, &own[name], 1));
            shadowed = Some(shadowed.map_or_else(|| names.clone(), |all| &all & &names));
        }
        record.own_values.borrow_mut().extend(own_values.in_words(self.len() + others));
        let Some(shadowed) = shadowed.filter(|_| context.is_only_source) else { return };
        let why = "every logged application has its own; to replace those, give it as a flag or name it in workload.overrides";
        record.warn_idle(why, |key| shadowed.contains(key));
        for (name, partitioning) in [
            (SHUFFLE_PARTITIONS.name(), Partitioning::ShufflePartitions),
            (PARALLELISM.name(), Partitioning::Parallelism),
            (SPLIT_MAX.name(), Partitioning::Files),
        ] {
            if !self.0.iter().any(|imported| imported.logged.has(partitioning)) {
                record.warn_idle("no logged stage had its number of tasks from it", |key| key == name);
            }
        }
        let why =
            "logged stages keep their tasks; to cut them anew, give it as a flag or name it in workload.overrides";
        record.warn_idle(why, |key| {
            [SHUFFLE_PARTITIONS.name(), PARALLELISM.name()].contains(&key) && !overridden.has(key)
        });
        let measured = [SPLIT_MIN.name(), "cluster.executor_warm_up", "cluster.executor_launch"];
        record.warn_idle("a logged application's times were measured", |key| measured.contains(&key));
        if context.bounds.cluster.groups.len() == 1 {
            let why = "a logged application's times were measured; `cluster.core_speedup = 2` halves them";
            record.warn_idle(why, |key| key == "cluster.core_speed");
        }
        let of_mapreduce = ["workload.assumed_costs", "workload.infer_settings"];
        record.warn_idle("every job is a Spark application", |key| of_mapreduce.contains(&key));
    }
}

/// The executors that an application under dynamic allocation started with, if its log shows more than its properties
/// name. A number that the scenario gives wins, and so does its limit.
fn unnamed_executors(
    own: &OwnProperties,
    logged: &Logged,
    overridden: &Overridden,
    scenario: &Properties,
) -> Result<Option<u32>> {
    let is_given = [INITIAL_EXECUTORS.name(), INSTANCES.name()].iter().any(|name| overridden.has(name));
    if own_value(own, &DYNAMIC) != Some(true) || is_given {
        return Ok(None);
    }
    let named = [own_value(own, &MIN_EXECUTORS), own_value(own, &INITIAL_EXECUTORS), own_value(own, &INSTANCES)];
    let own_most = own_value(own, &MOST_EXECUTORS).filter(|_| !overridden.has(MOST_EXECUTORS.name()));
    let most = own_most.unwrap_or(scenario.peek_or_default(&MOST_EXECUTORS)?.value);
    let named = named.into_iter().flatten().max().unwrap_or(0);
    Ok(Some(logged.initial_executors.min(most).min(MAX_EXECUTORS)).filter(|&shown| shown > named))
}

fn changes_executors(overridden: &Overridden) -> bool {
    let fixed = [INSTANCES.name(), EXECUTOR_CORES.name(), TASK_CORES.name(), DYNAMIC.name()];
    let bounds = [MIN_EXECUTORS.name(), MOST_EXECUTORS.name(), INITIAL_EXECUTORS.name(), ALLOCATION_RATIO.name()];
    let timeouts = [BACKLOG_TIMEOUT.name(), SUSTAINED_TIMEOUT.name(), IDLE_TIMEOUT.name()];
    fixed.iter().chain(&bounds).chain(&timeouts).any(|name| overridden.has(name))
}

fn changes_tasks(overridden: &Overridden) -> bool {
    [SHUFFLE_PARTITIONS.name(), PARALLELISM.name(), SPLIT_MAX.name()].iter().any(|name| overridden.has(name))
}

fn own_value<F: Form>(own: &OwnProperties, property: &Property<F>) -> Option<F::Value> {
    property.form.parse(own.get(property.name())?.trim()).ok()
}

/// Reads an application's own properties, with Spark's defaults for the rest and nothing of the scenario's.
fn as_recorded<T>(own: &OwnProperties, scenario: &Properties, read: impl FnOnce(&Properties) -> T) -> T {
    let (unlisted, source) = (Record::default(), Source::new(Rank::Entry, "the log"));
    let mut properties = scenario.with_recorded(&[], &source, &unlisted);
    properties.configuration = Configuration::default();
    own.iter().for_each(|(name, value)| properties.configuration.set(name, value, source.clone()));
    read(&properties)
}

fn job(record: &RecordedJob, run: &SparkRun, name: String) -> Job {
    let duration = record.duration().unwrap_or_else(|| run.end());
    // The log of a session that is still open holds all the work that it has been given so far.
    let is_idle = run.jobs.iter().all(|job| job.finish.is_some());
    let outcome = record.status.filter(|&it| it != Outcome::Unfinished || !is_idle).unwrap_or(Outcome::Succeeded);
    let (attempts, span) = (Default::default(), Some(run.span()));
    let real = RealRun { name: name.clone(), outcome, duration, span, local: None, reduces: 0, attempts };
    let recorded = Recorded { fails: outcome == Outcome::Failed, real: Some(Arc::new(real)), ..Recorded::default() };
    Job {
        queue: record.queue.clone().filter(|queue| !queue.trim().is_empty()),
        kill_at: matches!(outcome, Outcome::Killed | Outcome::Unfinished).then(|| record.submit + duration),
        recorded: Some(Arc::new(recorded)),
        ..Job::new(name, record.submit)
    }
}
