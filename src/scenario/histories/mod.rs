//! `workload.jobs`: the jobs of histories, traces and workload files.
//!
//! They are read before the `cluster`, for which they give defaults, and each is cut down at once to an `imported` job.
//! Once the cluster is known, `assembly` gives each its configuration, its estimated rates and the scenario's changes.
//! The tables here are for MapReduce; `spark` has the applications of event logs.
//!
//! | Part | Replayed as work | Left to the simulation |
//! |---|---|---|
//! | Start of a job | From submission until its tasks were made, up to `workload.startup_limit` (30 s); its setup task | Waiting for room or for admission |
//! | Map | Each attempt, from its start to its end | Waiting for a slot, the launch, the heartbeat that reports it, gaps between attempts |
//! | Reduce | Its time after the last map was reported done, and at least its time after its shuffle | The same, and its wait for maps, during which it holds its slot |
//! | Speculative attempt | It is asked for as long after its original as it really started | |
//! | End of a job | Its cleanup task, or its commit up to the same limit | |
//!
//! | What | Comes from |
//! |---|---|
//! | Splits | Each map's bytes and hosts. On a cluster of another shape, a host stands for the nodes at the like place. |
//! | Computing | Each task's CPU counter, up to its wall time. With no counter, a map's wall time, and a reduce's after its shuffle. |
//! | Shuffle and output | Each task's share of the bytes |
//! | Record size, combiner, compression, skew | The maps' counters, the job's configuration and the reduces' bytes |
//! | Setup and commit | Their recorded times, with their launches and reports |
//! | Properties that it lacks | What its tasks show, as `inferred` has it |
//!
//! A key such as `workload.map_speed` replaces the measured value when it is not at its default. `cluster.core_speed` does
//! not: it is the speed at which the jobs count as measured. Changing the block size or a split size cuts the input afresh,
//! with each split that was short of a block taken as the end of a file, and changing `mapreduce.job.reduces` shares the
//! shuffle afresh with the measured skew. A history does not record disk or network speeds, so the errors are large until
//! `calibrate` has fitted them.

mod assembly;
mod cluster;
mod hosts;
mod imported;
mod inferred;
mod keys;
mod not_modelled;
mod overrides;
mod requests;
mod spark;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub(super) use self::assembly::{Batch, Context};
use self::cluster::{Evidence, RecordedCluster, Use, names_files};
use self::hosts::Hosts;
use self::imported::{ImportedJob, ReplayMode};
use self::inferred::Inferred;
pub(super) use self::keys::KEYS;
use self::keys::{ASSUMED_COSTS, INFER_SETTINGS, JOBS, RECORDED_WORK, STARTUP_LIMIT, TIMING};
use self::not_modelled::NotModelled;
use self::overrides::Overridden;
pub(super) use self::overrides::note_flags;
use self::spark::Applications;
use super::Setting;
use super::properties::modelled_properties;
use super::section::Section;
use crate::Result;
use crate::conf::{Need, Rank, Source};
use crate::units::SimTime;
use crate::workload::MAX_JOBS;
use crate::workload::estimate::counters::End;
use crate::workload::estimate::settings;
use crate::workload::history::{CALENDAR_TIME, Item, Task};

/// How many of the readers' notices are passed on in full.
const MOST_NOTICES: usize = 20;

/// A job's properties that Howdah models, under their newest names.
type OwnProperties = BTreeMap<&'static str, String>;

pub(super) struct Histories {
    jobs: Vec<(ImportedJob, Arc<OwnProperties>)>,
    applications: Applications,
    /// For the jobs that show settings which they lack, by their places.
    inferred: BTreeMap<usize, Inferred>,
    assumed_costs: Option<End>,
    pub cluster: RecordedCluster,
    pub not_modelled: Vec<Setting>,
    /// The names that users gave the jobs, by their ids, if the scenario picks jobs out.
    pub titles: HashMap<String, String>,
    overridden: Overridden,
    source: Source,
}

impl Histories {
    pub(super) fn has_spark(&self) -> bool {
        !self.applications.is_empty()
    }

    pub(super) fn read(workload: &Section, hadoop: &Section) -> Result<Option<Self>> {
        let paths = workload.paths(&JOBS)?;
        if paths.is_empty() {
            workload.lacks(Need::RecordedJobs, &[KEYS], "it is for workload.jobs, and there is none");
        }
        let is_recorded = workload.read(&TIMING)?;
        if !is_recorded && !paths.is_empty() {
            workload.disable(&["recorded_work"], "workload.timing is not recorded");
        }
        let mode = ReplayMode {
            is_recorded,
            holds_slots: workload.read(&RECORDED_WORK)?,
            startup_limit: workload.read(&STARTUP_LIMIT)?,
        };
        let infers = workload.read_or(&INFER_SETTINGS, !names_files(hadoop))?;
        let assumed_costs = workload.read(&ASSUMED_COSTS)?;
        let overridden = Overridden::read(workload)?;
        if paths.is_empty() {
            return Ok(None);
        }

        // A flag's text may be a long list of paths.
        let source = workload.source_of("jobs");
        let source = if source.rank == Rank::Flag { Source::new(Rank::Flag, "workload.jobs") } else { source };
        let (mut jobs, mut hosts, mut notices) = (Vec::new(), Hosts::default(), 0);
        let (mut sets, mut uses) = (BTreeSet::<Arc<OwnProperties>>::new(), HashMap::new());
        let (mut evidence, mut not_modelled) = (Evidence::default(), NotModelled::default());
        let (mut requests_unused, mut with_tasks) = (0, Vec::new());
        let (mut applications, mut titles) = (Applications::default(), HashMap::new());
        let report = workload.record.traces.histories(&paths, |item| {
            match item {
                Item::Job(_) if jobs.len() + applications.len() == MAX_JOBS => {
                    return Err(workload.error("jobs", format_args!("holds over {MAX_JOBS} jobs")).into());
                }
                Item::Job(record) => {
                    not_modelled.add(record);
                    let name = unique(&record.id, &mut uses);
                    if let Some(title) = record.name.as_ref().filter(|_| workload.has("only")) {
                        titles.insert(name.clone(), title.clone());
                    }
                    if let Some(run) = &record.spark {
                        applications.add((record, run), name, (mode, &overridden), &mut hosts);
                        return Ok(());
                    }
                    let own = Arc::new(own_properties(&record.properties));
                    let own = sets.get(&own).cloned().unwrap_or(own);
                    sets.insert(own.clone());
                    // A copy of a job, made by hand, did not run beside the job itself.
                    if name == record.id {
                        evidence.add(record);
                    }
                    if !record.tasks.is_empty() {
                        let others = if infers { settings::infer(record) } else { Vec::new() };
                        let others = others.into_iter().map(|(name, found)| (name, found.value)).collect();
                        let block_size = settings::block_size(record).map(|found| found.value);
                        with_tasks.push((jobs.len(), record.id.clone(), Inferred { block_size, others }));
                    }
                    let imported = ImportedJob::new(record, name, mode, &mut hosts);
                    let asks =
                        |task: &Task| task.memory.is_some() || task.vcores.is_some() || task.request_delay.is_some();
                    requests_unused += usize::from(!imported.is_scripted() && record.tasks.iter().any(asks));
                    jobs.push((imported, own));
                }
                Item::Host(host) => {
                    evidence.cluster.node(&host.name);
                    hosts.list(host);
                }
                Item::Notice(notice) => {
                    notices += 1;
                    if notices <= MOST_NOTICES {
                        workload.record.warn(&source, notice);
                    }
                }
            }
            Ok(())
        })?;
        if notices > MOST_NOTICES {
            let more = notices - MOST_NOTICES;
            workload.record.warn(&source, format_args!("{more} more notices, which `howdah import` lists"));
        }
        report.warnings().iter().for_each(|warning| workload.record.warn(&source, warning));
        if requests_unused > 0 {
            let message = "are modelled, so their tasks' own memory_bytes, vcores and request_delay_s are not used; \
                workload.timing = \"recorded\" uses them";
            workload.record.warn(&source, format_args!("{requests_unused} of {} jobs {message}", jobs.len()));
        }
        let (is_exception, what): (fn(&ImportedJob) -> bool, _) = match mode.is_recorded {
            true => (|imported| !imported.is_scripted(), "have no recorded tasks, and are modelled"),
            false => (ImportedJob::is_scripted, "record no bytes, so their tasks take their recorded times"),
        };
        let exceptions = jobs.iter().filter(|(imported, _)| is_exception(imported)).count();
        if exceptions > 0 {
            workload.record.warn(&source, format_args!("{exceptions} of {} jobs {what}", jobs.len()));
        }

        if evidence.reports.is_empty() {
            let why = "no job's history has a JobTracker's times";
            workload.record.warn_idle(why, |key| key == "workload.recorded_work");
        }

        let (racks, numbers) = hosts.rack_by_rack();
        let submissions = jobs.iter().map(|(imported, _)| imported.job.submit).chain(applications.submissions());
        let origin = submissions.filter(|&submit| submit > CALENDAR_TIME).min().unwrap_or_default();
        applications.count_from(origin);
        for (imported, _) in &mut jobs {
            imported.renumber_hosts(&racks, &numbers);
            imported.count_from(if imported.job.submit > CALENDAR_TIME { origin } else { SimTime::ZERO });
        }
        let is_all_scripted = jobs.iter().all(|(imported, _)| imported.is_scripted());
        let usage = Use { holds_slots: mode.holds_slots, is_all_scripted, infers };
        let cluster = evidence.conclude(racks, hosts.hardware(&numbers), usage, &source);
        let inferred = with_tasks.into_iter().map(|(row, id, mut inferred)| {
            let containers = cluster.shown.containers(&id).filter(|_| infers);
            inferred.others.extend(containers.map(|(name, found)| (name, found.value)));
            (row, inferred)
        });
        Ok(Some(Self {
            jobs,
            applications,
            inferred: inferred.collect(),
            assumed_costs,
            cluster,
            not_modelled: not_modelled.into_settings(&source),
            titles,
            overridden,
            source,
        }))
    }
}

fn own_properties(recorded: &BTreeMap<String, String>) -> OwnProperties {
    if recorded.is_empty() {
        return OwnProperties::new();
    }
    let value = |names: &[&str]| names.iter().find_map(|&name| recorded.get(name).filter(|it| !it.trim().is_empty()));
    modelled_properties().filter_map(|property| Some((property.names[0], value(property.names)?.clone()))).collect()
}

/// The second job of one id is `ID+2`.
fn unique(id: &str, uses: &mut HashMap<String, u32>) -> String {
    let mut name = id.to_owned();
    while let Some(count) = uses.get_mut(&name) {
        *count += 1;
        name = format!("{name}+{count}");
    }
    uses.insert(name.clone(), 1);
    name
}
