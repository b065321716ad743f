//! The `[workload]` table: gathers the jobs of every source, checks them, and puts them in order of submission.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::cut::Cut;
use super::form::Number;
use super::histories::{self, Batch, Histories};
use super::job::JobEntry;
use super::job_conf::{self, Bounds, ByValue, Configured, Obstacle};
use super::job_context::Context;
use super::job_settings::JobSettings;
use super::keddah::Replays;
use super::key::keys;
use super::limits::JobCounter;
use super::origin::Origin;
use super::properties::Properties;
use super::section::{Given, Section};
use super::spark::SparkEntry;
use super::trace::Trace;
use super::{Setting, classes, cluster, dependencies, erasure_coding, keddah, limits, spark_conf};
use crate::Result;
use crate::conf::{Need, Rank, Source};
use crate::hadoop::{JobConf, Jobs, Submission};
use crate::units::{JobId, QueueId, UserId};
use crate::workload::{Job, PackedJobs, scale_load};

keys! {
    KEYS {
        /// Multiplies the number of jobs in the same period, by sampling or copying.
        LOAD: Number = "load", Number(1e-6, 1e6), default 1.0, needs [Jobs];
        /// Multiplies every job's input, shuffle and output.
        INPUT_SCALE: Number = "input_scale", Number(0.0, 1e9), default 1.0, needs [Jobs];
    }
}

/// The jobs in order of submission.
pub(super) struct Workload {
    /// Each is tagged with the index of its origin.
    jobs: PackedJobs,
    origins: Vec<Origin>,
    /// The stages of the jobs that are drawn from traffic models, by the index of their origin.
    replays: HashMap<usize, Replays>,
    after: Vec<Vec<JobId>>,
    /// The properties in the jobs' own tables that are not modelled.
    pub not_modelled: Vec<Setting>,
}

impl Workload {
    /// Reads the jobs. Call it after `workload.flows` has been read.
    pub(super) fn read(
        workload: &Section,
        mut histories: Option<Histories>,
        properties: &Properties,
        bounds: &Bounds,
        seed: u64,
    ) -> Result<Self> {
        let settings = JobSettings::read(workload, None, properties)?;
        let trace = Trace::read(workload, histories.is_some())?;
        let load = workload.read(&LOAD)?;
        let scale = workload.read(&INPUT_SCALE)?;
        let mut counter = JobCounter::new(workload, load);
        let drawn = classes::read(workload, scale, &settings, properties, seed, &mut counter)?;
        let cut = Cut::read(workload, histories.as_mut().map(|it| std::mem::take(&mut it.titles)).unwrap_or_default())?;
        let entries = workload.entries("job")?;
        let applications = workload.entries("spark")?;
        let replayed = workload.entries("keddah")?;
        workload.finish()?;

        let shared = job_conf::read(properties, bounds)?;
        let has_spark = !applications.is_empty() || histories.as_ref().is_some_and(Histories::has_spark);
        let for_spark = has_spark.then(|| spark_conf::read(properties, bounds)).transpose()?;
        let has_entries = [&entries, &applications, &replayed].iter().any(|list| !list.is_empty());
        let is_only_source = trace.path.is_none() && drawn.is_none() && !has_entries;
        let sources = [
            ("jobs", histories.is_some()),
            ("swim", trace.path.is_some()),
            ("class", drawn.is_some()),
            ("job", !entries.is_empty()),
            ("spark", !applications.is_empty()),
            ("keddah", !replayed.is_empty()),
        ];
        warn_of_company(workload, sources.into_iter().filter_map(|(key, is_given)| is_given.then_some(key)));

        let context = Context { workload, settings: &settings, properties, shared: &shared, bounds, scale, seed };
        let mut gathered = Gathered::new(context, &cut, load, counter);
        if let Some(histories) = histories {
            gathered.add_recorded(histories, &trace, is_only_source)?;
        }
        gathered.add_trace(&trace)?;
        if let Some((source, jobs)) = drawn {
            gathered.add_unnamed(source, &shared, jobs)?;
        }
        let mut not_modelled = gathered.add_entries(&entries)?;
        if let Some(for_spark) = &for_spark {
            not_modelled.extend(gathered.add_applications(&applications, for_spark)?);
        }
        gathered.add_keddah(&replayed)?;

        let Gathered { jobs, origins, replays, .. } = gathered;
        let names = dependencies::Names::of(&jobs, &origins)?;
        let mut jobs = scale_load(cut.apply(jobs)?, load, seed);
        jobs.sort_by_submit();
        limits::check_totals(&jobs, &origins, bounds.cluster)?;
        let after = names.awaited(&jobs, &origins)?;
        Ok(Self { jobs, origins, replays, after, not_modelled })
    }

    /// Each job with its configuration, and the place that names its queue, for errors.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Job, &JobConf, &Source)> {
        self.jobs.iter().map(|(job, origin)| (job, &*self.origins[origin].conf, &self.origins[origin].queue_source))
    }

    /// The jobs, each in the queue at the same place in `queues`.
    pub(super) fn into_submissions(self, queues: Vec<QueueId>) -> Jobs {
        let mut users = HashMap::new();
        let submissions = self.jobs.iter().zip(queues).map(|((job, origin), queue)| {
            let next = UserId(users.len() as u32);
            let user = *users.entry(job.user.clone()).or_insert(next);
            let (conf, after) = (self.origins[origin].conf.clone(), self.after[origin].clone());
            Submission { job, conf, queue, user, after, traffic: None }
        });
        let type_of = |place| Some(self.replays.get(&self.jobs.tag(place))?.type_of(&self.jobs.name(place)));
        keddah::expand(submissions, (0..self.jobs.len()).map(type_of))
    }
}

/// A trace that a flag names joins the scenario's other `sources` of jobs, where the user may expect it to replace them.
fn warn_of_company<'k>(workload: &Section, sources: impl Iterator<Item = &'k str>) {
    let is_flag = |key: &&str| ["jobs", "swim"].contains(key) && workload.source_of(key).rank == Rank::Flag;
    let (flagged, own): (Vec<_>, Vec<_>) = sources.partition(is_flag);
    let Some(flagged) = flagged.first() else { return };
    for key in own {
        let remedy = match key {
            "class" => "use a scenario with no classes".into(),
            _ => format!("add --set workload.{key}="),
        };
        let message =
            format!("its jobs run beside those of the scenario's workload.{key}; to run them alone, {remedy}");
        workload.record.warn(workload.full_name(flagged), message);
    }
}

/// The jobs read so far. Each source of jobs has a method that adds its own.
struct Gathered<'a> {
    context: Context<'a>,
    cut: &'a Cut<'a>,
    load: f64,
    counter: JobCounter<'a>,
    tasks: u64,
    jobs: PackedJobs,
    origins: Vec<Origin>,
    replays: HashMap<usize, Replays>,
    confs: HashSet<ByValue>,
}

impl<'a> Gathered<'a> {
    fn new(context: Context<'a>, cut: &'a Cut<'a>, load: f64, counter: JobCounter<'a>) -> Self {
        let (jobs, origins, replays, confs) = Default::default();
        Self { context, cut, load, counter, tasks: 0, jobs, origins, replays, confs }
    }

    fn add_recorded(&mut self, histories: Histories, trace: &Trace, is_only_source: bool) -> Result<()> {
        let Context { workload, settings, properties, bounds, scale, .. } = self.context;
        let context = histories::Context { trace, settings, scale, properties, bounds, is_only_source };
        for Batch { source, configured, jobs } in histories.into_batches(&context)? {
            self.counter.add(jobs.len(), workload, "jobs")?;
            self.add_unnamed(source, &configured, jobs)?;
        }
        Ok(())
    }

    fn add_trace(&mut self, trace: &Trace) -> Result<()> {
        let Some(path) = &trace.path else { return Ok(()) };
        let Context { workload, settings, properties, shared, scale, .. } = self.context;
        let jobs = trace.jobs(scale, settings, properties, &shared.conf)?;
        self.counter.add(jobs.len(), workload, "swim")?;
        self.add_unnamed(Source::new(Rank::Scenario, path.display()), shared, jobs)
    }

    /// Gives the properties in the entries' own tables that are not modelled. All are counted before any job is made.
    fn add_entries(&mut self, entries: &[Section]) -> Result<Vec<Setting>> {
        let Context { workload, settings, properties, shared, bounds, scale, .. } = self.context;
        let (mut not_modelled, mut series) = (Vec::new(), Vec::new());
        for (index, section) in entries.iter().enumerate() {
            let own = properties.for_job(section)?;
            let entry = JobEntry::read(section, index, workload, settings, own.as_ref().unwrap_or(properties))?;
            let configured = own.as_ref().map(|own| job_conf::read(own, bounds)).transpose()?;
            if let Some(own) = own.as_ref().filter(|_| entry.job.reduces == 0) {
                own.warn_lacking(Need::Reduces, "the job has no reduces");
            }
            not_modelled.extend(own.iter().flat_map(Properties::finish));
            self.counter.add(entry.series.count as usize, section, "count")?;
            series.push((section, entry, configured.map(Box::new)));
        }
        for (section, entry, configured) in series {
            let configured = configured.as_deref().unwrap_or(shared);
            let conf = self.share(configured, &entry.settings)?;
            let origin = Origin::of_entry(entry.job.name.clone(), section, workload, conf, entry.after.clone());
            self.add(origin, configured, entry.jobs(scale))?;
        }
        Ok(not_modelled)
    }

    /// Like [`add_entries`](Self::add_entries), for Spark's. `shared` is for those with no properties of their own.
    fn add_applications(&mut self, entries: &[Section], shared: &Configured) -> Result<Vec<Setting>> {
        let Context { workload, settings, properties, bounds, scale, seed, .. } = self.context;
        let (mut not_modelled, mut series) = (Vec::new(), Vec::new());
        for (index, section) in entries.iter().enumerate() {
            let own = properties.for_job(section)?;
            let hadoop = own.as_ref().unwrap_or(properties);
            let entry = SparkEntry::read(section, index, (workload, settings), hadoop, bounds.cluster)?;
            let configured = own.as_ref().map(|own| spark_conf::read(own, bounds)).transpose()?;
            own.iter().for_each(Properties::warn_of_mapreduce);
            not_modelled.extend(own.iter().flat_map(Properties::finish));
            self.counter.add(entry.series.count as usize, section, "count")?;
            series.push((section, entry, configured.map(Box::new)));
        }
        for (index, (section, entry, configured)) in series.into_iter().enumerate() {
            let configured = configured.as_deref().unwrap_or(shared);
            let conf = self.share(configured, &entry.settings)?;
            let spark = configured.conf.spark.as_deref().expect("it was read for Spark");
            let origin = Origin::of_entry(entry.job.name.clone(), section, workload, conf, entry.after.clone());
            self.add(origin, configured, entry.jobs(spark, scale, seed, index))?;
        }
        Ok(not_modelled)
    }

    fn add_keddah(&mut self, entries: &[Section]) -> Result<()> {
        for (index, section) in entries.iter().enumerate() {
            let (origin, replays, jobs) =
                keddah::read(section, index, &self.origins, &self.context, &mut self.counter)?;
            self.replays.insert(self.origins.len(), replays);
            self.add(origin, self.context.shared, jobs)?;
        }
        Ok(())
    }

    /// Adds jobs that no entry names.
    fn add_unnamed(
        &mut self,
        source: Source,
        configured: &Configured,
        jobs: impl IntoIterator<Item = Job>,
    ) -> Result<()> {
        let conf = self.share(configured, self.context.settings)?;
        self.add(Origin::unnamed(source, self.context.workload, conf), configured, jobs)
    }

    /// One allocation for all the jobs whose configuration is the same.
    fn share(&mut self, configured: &Configured, settings: &JobSettings) -> Result<Arc<JobConf>> {
        let (mut conf, bounds) = (configured.conf.clone(), self.context.bounds);
        conf.output_replication = settings.output_replication.unwrap_or(conf.replication).min(bounds.nodes);
        let source = bounds.section.source_of(cluster::ERASURE_CODING.name());
        let codings = settings.erasure_coding(Given { value: bounds.cluster.erasure_coding, source });
        for (policy, source) in codings.iter().filter_map(|given| Some((given.value?, &given.source))) {
            erasure_coding::check(policy, conf.block_size, bounds.cluster, (self.context.workload.record, source))?;
        }
        [conf.erasure_coding, conf.output_erasure_coding] = codings.map(|given| given.value);
        let conf = ByValue(Arc::new(conf));
        let shared = self.confs.get(&conf).unwrap_or(&conf).0.clone();
        self.confs.insert(conf);
        Ok(shared)
    }

    fn add(&mut self, origin: Origin, configured: &Configured, jobs: impl IntoIterator<Item = Job>) -> Result<()> {
        if let Some((source, message)) = &configured.caution {
            self.context.workload.record.warn(source, message);
        }
        for mut job in jobs {
            job.deadline = job.deadline.or(self.context.settings.deadline);
            // One that is cut out need not fit, but others may name it, and so may an error.
            if !self.cut.keeps(&job) {
                self.jobs.push(&job, self.origins.len());
                continue;
            }
            let for_reduces = configured.reduce_obstacle.as_ref().filter(|_| job.reduces > 0);
            if let Some(Obstacle { source, cause }) = configured.obstacle.as_ref().or(for_reduces) {
                let source = source.as_ref().unwrap_or(&origin.source);
                return Err(source.error(format_args!("job `{}` can never be placed: {cause}", job.name)).into());
            }
            self.tasks += limits::check_job(&job, &origin.conf).map_err(|error| error.at(&origin.source))?;
            limits::check_tasks(self.tasks as f64 * self.load).map_err(|error| error.at(&origin.source))?;
            self.jobs.push(&job, self.origins.len());
        }
        self.origins.push(origin);
        Ok(())
    }
}
