//! Makes jobs of what was recorded and of the scenario's settings.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::imported::ImportedJob;
use super::inferred::Rivals;
use super::overrides::Overridden;
use super::{Histories, OwnProperties, requests};
use crate::Result;
use crate::conf::{Rank, Source};
use crate::error::InputError;
use crate::hadoop::{JobConf, Spills};
use crate::scenario::form::Form;
use crate::scenario::job_conf::{self, Bounds, Configured};
use crate::scenario::job_settings::JobSettings;
use crate::scenario::own_values::OwnValues;
use crate::scenario::properties::catalogue::*;
use crate::scenario::properties::{Properties, Property};
use crate::scenario::record::Record;
use crate::scenario::trace::{Trace, forced_reduces};
use crate::units::Bytes;
use crate::workload::estimate::counters::{Compressed, End};
use crate::workload::estimate::settings::READ_AHEAD;
use crate::workload::history::script;
use crate::workload::{Job, MAX_TASKS_PER_JOB, Split, Splitting, swim};

/// Hadoop 1's default. It tells small files from blocks where a history comes without its configuration.
const LEAST_USUAL_BLOCK: Bytes = Bytes::mib(64);

const ASSUMED_COSTS: &str = "workload.assumed_costs";

/// What the rest of the scenario says of the recorded jobs.
pub(in crate::scenario) struct Context<'a> {
    pub trace: &'a Trace,
    pub settings: &'a JobSettings,
    pub scale: f64,
    pub properties: &'a Properties<'a>,
    pub bounds: &'a Bounds<'a>,
    /// Whether no other source has jobs.
    pub is_only_source: bool,
}

/// Jobs in a row that have one configuration.
pub(in crate::scenario) struct Batch {
    pub source: Source,
    pub configured: Configured,
    pub jobs: Vec<Job>,
}

/// What the jobs with one set of properties have in common.
struct Shared {
    configured: Configured,
    /// The names of those that went into it.
    used: BTreeSet<&'static str>,
}

impl Histories {
    pub(in crate::scenario) fn into_batches(mut self, context: &Context) -> Result<Vec<Batch>> {
        let (applications, others) = (std::mem::take(&mut self.applications), self.jobs.len());
        if applications.is_empty() {
            return self.into_mapreduce(context);
        }
        let context = &Context { is_only_source: context.is_only_source && others == 0, ..*context };
        let of_spark = applications.into_batches(context, &self.overridden, &self.source, others)?;
        let mut batches = if others > 0 { self.into_mapreduce(context)? } else { Vec::new() };
        batches.extend(of_spark);
        Ok(batches)
    }

    fn into_mapreduce(self, context: &Context) -> Result<Vec<Batch>> {
        let Self { mut jobs, inferred, assumed_costs, overridden, source, .. } = self;
        let (rivals, mut sets) = (Rivals::of(context.properties, &overridden), BTreeSet::<Arc<_>>::new());
        for (row, inferred) in inferred {
            if let Some(all) = inferred.added_to(&jobs[row].1, &rivals) {
                jobs[row].1 = sets.get(&all).cloned().unwrap_or_else(|| Arc::new(all));
                sets.insert(jobs[row].1.clone());
            }
        }
        let may_reduce =
            |imported: &ImportedJob| imported.reduces.map_or(imported.job.shuffle > Bytes::ZERO, |reduces| reduces > 0);
        let forced = if jobs.iter().any(|(imported, _)| may_reduce(imported)) {
            forced_reduces(context.properties)?
        } else {
            None
        };
        if !context.properties.has_containers() && jobs.iter().any(|(imported, _)| !imported.requests.is_empty()) {
            let message = "the tasks' container sizes are not used, since this cluster has slots; \
                cluster.resources = \"containers\" uses them";
            context.properties.record.warn(&source, message);
        }
        let mut shadowed: Option<BTreeSet<&str>> = None;
        let mut all_have = Vec::<&str>::new();
        let mut note = |has: fn(&ImportedJob) -> bool, names: &[&'static str]| {
            if jobs.iter().all(|(imported, _)| has(imported)) && !names.iter().any(|name| overridden.has(name)) {
                all_have.extend(names);
            }
        };
        note(|imported| imported.reduces.is_some(), &[REDUCES.name()]);
        note(|imported| imported.job.queue.is_some(), &["workload.queue", "workload.queues", QUEUE.name()]);
        note(|imported| imported.user.is_some(), &["workload.users"]);
        note(|imported| imported.priority.is_some(), &["workload.priority", PRIORITY.name()]);
        let knows_tasks = jobs.iter().all(|(imported, _)| imported.maps.is_some() && imported.reduces.is_some());
        let (mut confs, mut batches) = (BTreeMap::<Arc<OwnProperties>, Shared>::new(), Vec::<Batch>::new());
        let (mut latest, count) = (None, jobs.len());
        let (mut owners, leaning) = (Vec::new(), Cell::new(0));
        for (row, (imported, own)) in jobs.into_iter().enumerate() {
            if !latest.as_ref().is_some_and(|latest| Arc::ptr_eq(latest, &own)) {
                if !confs.contains_key(&own) {
                    let place = Source::new(Rank::Entry, format_args!("{source}: job `{}`", imported.job.name));
                    let (configured, used) = configure(job_conf::read, &own, &place, &overridden, context)?;
                    shadowed = Some(shadowed.map_or_else(|| used.clone(), |names| &names & &used));
                    confs.insert(own.clone(), Shared { configured, used });
                }
                batches.push(Batch {
                    source: source.clone(),
                    configured: confs[&own].configured.clone(),
                    jobs: Vec::new(),
                });
                owners.push(own.clone());
            }
            let batch = batches.last_mut().expect("the first job starts a batch");
            let (overridden, conf, leaning) = (&overridden, &batch.configured.conf, &leaning);
            let maker = Maker { context, overridden, own: &own, conf, forced, assumed_costs, leaning };
            batch.jobs.push(maker.make(imported, row).map_err(|cause| source.error(cause))?);
            latest = Some(own);
        }
        let record = context.properties.record;
        match (leaning.get(), assumed_costs) {
            (0, _) => record.warn_idle("no job has tasks of new sizes and an assumed cost", |key| key == ASSUMED_COSTS),
            (_, Some(_)) => {}
            (leaning, None) => {
                record.leans_on_assumed_costs.set(true);
                let message = "have tasks of new sizes, and a fixed cost for each that calibration had to assume";
                let remedy = format_args!("{ASSUMED_COSTS} = \"low\" and \"high\" give the range of the results");
                record.warn(&source, format_args!("{leaning} of {count} jobs {message}; {remedy}"));
            }
        }
        let mut own_values = OwnValues::default();
        for (own, batch) in owners.iter().zip(&batches) {
            confs[own].used.iter().for_each(|&name| own_values.add(name, &own[name], batch.jobs.len()));
        }
        context.properties.record.own_values.borrow_mut().extend(own_values.in_words(count));
        if context.is_only_source {
            let why =
                "every recorded job has its own; to replace those, give it as a flag or name it in workload.overrides";
            let shadowed = shadowed.unwrap_or_default();
            let is_unused = |key: &str| knows_tasks && key == "workload.bytes_per_task";
            record.warn_idle("every recorded job has its numbers of tasks", is_unused);
            record.warn_idle(why, |key| shadowed.contains(key) || all_have.contains(&key));
        }
        Ok(batches)
    }
}

/// The configuration of jobs with these properties, and the names of those that went into it. A value that cannot be
/// read is left out, since the user cannot mend a history.
pub(super) fn configure(
    read_conf: fn(&Properties, &Bounds) -> Result<Configured, InputError>,
    own: &OwnProperties,
    place: &Source,
    overridden: &Overridden,
    context: &Context,
) -> Result<(Configured, BTreeSet<&'static str>)> {
    let read = |values: &[(&'static str, &str)]| {
        // They stay in the history, and so are no part of the resolved scenario.
        let unlisted = Record::default();
        let properties = context.properties.with_recorded(values, place, &unlisted);
        let mut configured = read_conf(&properties, context.bounds)?;
        properties.pass_on_to_scenario();
        // The real job ran with its own values.
        configured.caution.take_if(|(source, _)| source == place);
        let unused: BTreeSet<_> = properties.configuration.unconsulted().map(|it| it.name.as_str()).collect();
        let used = values.iter().map(|(name, _)| *name).filter(|name| !unused.contains(name)).collect();
        Ok::<_, InputError>((configured, used))
    };
    let mut values: Vec<_> = own.iter().map(|(name, value)| (*name, value.as_str())).collect();
    values.retain(|(name, _)| !overridden.has(name));
    if read(&values).is_err() {
        values.retain(|&value| {
            let warn = |error: &_| context.properties.record.warn(error, "the scenario's value is used");
            read(&[value]).inspect_err(warn).is_ok()
        });
    }
    Ok(read(&values)?)
}

/// Makes the jobs of one configuration.
struct Maker<'a> {
    context: &'a Context<'a>,
    overridden: &'a Overridden,
    own: &'a OwnProperties,
    conf: &'a JobConf,
    /// The scenario's number of reduces.
    forced: Option<u32>,
    assumed_costs: Option<End>,
    /// Counts the jobs whose times depend on an assumed cost.
    leaning: &'a Cell<usize>,
}

impl Maker<'_> {
    fn make(&self, imported: ImportedJob, row: usize) -> Result<Job, String> {
        let ImportedJob { mut job, user, priority, maps, reduces, mut recorded, measured, requests } = imported;
        let Self { context, overridden, .. } = self;
        let any = |names: &[&str]| names.iter().any(|name| overridden.has(name));
        let queue = job.queue.take().filter(|_| !any(&["workload.queue", "workload.queues", QUEUE.name()]));
        context.trace.deal(row, &mut job, context.settings);
        job.queue = queue.or(job.queue);
        job.user = user.filter(|_| !any(&["workload.users"])).unwrap_or(job.user);
        let priority = priority.filter(|_| !any(&["workload.priority", PRIORITY.name()]));
        job.ask_for_priority(priority.or(context.settings.priority));
        job.reduces = reduces.unwrap_or(0);
        let mut is_assumed = [false; 2];
        if let (Some(measured), Some(recorded)) = (measured, &mut recorded) {
            let is_on = |property| self.own_value(property).unwrap_or(false);
            let compressed = Compressed { map_output: is_on(&COMPRESS_MAP_OUTPUT), output: is_on(&COMPRESS_OUTPUT) };
            let (usual, cluster) = (job.profile, context.bounds.cluster);
            measured.apply(&mut job, recorded, compressed, cluster.task_launch, cluster.sort_speed);
            let exponent = measured.recombined.and_then(|maps| {
                Spills::new(maps.emitted, &self.as_it_spilled(), &job.profile).exponent_for(maps.repeats)
            });
            job.profile.combine_exponent = exponent.unwrap_or(1.0);
            overridden.restore(usual, &mut job, recorded);
            is_assumed = measured.vary_assumed(&mut job, self.assumed_costs);
        }
        job.recorded = recorded.map(Arc::from);
        requests::grant(&requests, &mut job, self.conf, context.bounds, overridden)?;
        if job.script().is_none() {
            self.plan_tasks(&mut job, maps, reduces).map_err(|cause| format!("job `{}`: {cause}", job.name))?;
            let are_resized = [job.recorded_maps().is_none(), Some(job.reduces) != reduces || context.scale != 1.0];
            let leans =
                is_assumed.into_iter().zip(are_resized).any(|(is_assumed, are_resized)| is_assumed && are_resized);
            self.leaning.set(self.leaning.get() + usize::from(leans));
        } else if context.scale != 1.0 && job.input + job.shuffle + job.output > Bytes::ZERO {
            script::scale(&mut job, context.scale);
        }
        if job.reduces == 0 {
            job.shuffle = Bytes::ZERO;
        }
        Ok(job)
    }

    /// Keeps the tasks that are known unless the scenario changes them, and works out the others as for SWIM.
    fn plan_tasks(&self, job: &mut Job, maps: Option<u32>, reduces: Option<u32>) -> Result<(), String> {
        job.scale_data(self.context.scale);
        if maps.is_none() || reduces.is_none() {
            job.shuffle = if reduces == Some(0) { Bytes::ZERO } else { job.shuffle };
            swim::add_tasks(job, self.context.trace.bytes_per_task)?;
        }
        job.reduces = reduces.unwrap_or(job.reduces);
        if job.reduces > 0 && (reduces.is_none() || self.overridden.has(REDUCES.name())) {
            job.reduces = self.forced.unwrap_or(job.reduces);
        }
        if u64::from(job.reduces) > MAX_TASKS_PER_JOB {
            return Err(format!("it has {} reduces, over the limit of {MAX_TASKS_PER_JOB}", job.reduces));
        }

        let splits_change = job.input > Bytes::ZERO
            && (self.changes(&BLOCK_SIZE, self.conf.block_size)
                || self.changes(&SPLIT_MIN, self.conf.split_min)
                || self.changes(&SPLIT_MAX, self.conf.split_max));
        match (job.recorded.as_ref().filter(|recorded| !recorded.splits.is_empty()), maps) {
            (Some(recorded), _) if splits_change => {
                job.splitting = self.splitting(&recorded.splits);
                job.input = self.without_read_ahead(job.input, &recorded.splits);
                job.forget_splits();
            }
            (None, Some(maps)) if !splits_change => {
                let scale = if job.input > Bytes::ZERO { self.context.scale } else { 1.0 };
                job.splitting = Splitting::Maps(((f64::from(maps) * scale).round() as u32).max(1));
            }
            _ => {}
        }
        Ok(())
    }

    fn own_value<F: Form>(&self, property: &Property<F>) -> Option<F::Value> {
        property.form.parse(self.own.get(property.name())?.trim()).ok()
    }

    /// The configuration with the sort buffer that the real job had, whatever the scenario puts in its place.
    fn as_it_spilled(&self) -> JobConf {
        JobConf {
            sort_buffer: self.replaced(&SORT_MB).map_or(self.conf.sort_buffer, |mib| Bytes::mib(mib.into())),
            spill_percent: self.replaced(&SPILL_PERCENT).unwrap_or(self.conf.spill_percent),
            record_percent: self.conf.record_percent.map(|now| self.replaced(&RECORD_PERCENT).unwrap_or(now)),
            ..self.conf.clone()
        }
    }

    /// If the scenario overrides a property, the job's own value, or else Hadoop's first default.
    fn replaced<F: Form>(&self, property: &Property<F>) -> Option<F::Value> {
        let value = self.own_value(property).or_else(|| property.form.parse(property.about.defaults[0]).ok());
        value.filter(|_| self.overridden.has(property.name()))
    }

    fn changes<F: Form>(&self, property: &Property<F>, in_force: F::Value) -> bool {
        self.overridden.has(property.name()) && self.own_value(property) != Some(in_force)
    }

    /// The size of the recorded splits, if they were not combined and the job's properties tell.
    fn plain_split(&self) -> Option<Bytes> {
        let most = [self.own_value(&BLOCK_SIZE), self.own_value(&SPLIT_MAX)].into_iter().flatten().min()?;
        Some(most.max(self.own_value(&SPLIT_MIN).unwrap_or_default()))
    }

    /// What maps read past the ends of their splits is no more input, or it would add up to a split of its own.
    fn without_read_ahead(&self, input: Bytes, splits: &[Split]) -> Bytes {
        let Some(plain) = self.plain_split() else { return input };
        let excess: Bytes = splits.iter().map(|split| split.bytes - plain).filter(|&it| it <= READ_AHEAD).sum();
        let total: Bytes = splits.iter().map(|split| split.bytes).sum();
        if excess == Bytes::ZERO { input } else { input - input.portion(excess.0, total.0) }
    }

    /// The rule that gave the recorded splits. Only combining makes splits larger than a block and than the least size.
    /// Otherwise each short split is the end of a file.
    fn splitting(&self, splits: &[Split]) -> Splitting {
        let largest = splits.iter().map(|split| split.bytes).max().unwrap_or_default();
        let plain = self.own_value(&BLOCK_SIZE).map(|block| block.max(self.own_value(&SPLIT_MIN).unwrap_or_default()));
        if plain.is_some_and(|plain| largest > plain.scale(1.2)) && self.conf.split_max < Bytes(i64::MAX as u64) {
            return Splitting::Combined { files: 1 };
        }
        let ends = splits.iter().filter(|split| split.bytes < plain.unwrap_or(largest).min(largest).scale(0.9)).count();
        let all_short = largest < plain.unwrap_or(LEAST_USUAL_BLOCK).scale(0.9)
            && self.own_value(&SPLIT_MAX).is_none_or(|most| largest < most.scale(0.9));
        let files = if all_short { splits.len() } else { ends };
        Splitting::Files { files: ((files as f64 * self.context.scale).round() as u32).max(1) }
    }
}
